from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import model_validator

from simulators.confluence import APP, storage
from simulators.confluence.present import Format
from simulators.core import CamelBody, Router, doc
from simulators.core.filters import ordered
from simulators.families.atlassian import Node

T = TypeVar("T")

BodyFormat = Annotated[Format | None, doc("Without it, the text is left out. storage is XHTML", name="body-format")]
DateOrder = Literal["created-date", "-created-date", "modified-date", "-modified-date"]
SORT_KEYS = {"created-date": "created_at", "modified-date": "updated_at"}

v2 = Router(APP, "/wiki/api/v2")
v1 = Router(APP, "/wiki/rest/api")


class Markup(CamelBody):
    representation: Literal["storage", "atlas_doc_format", "wiki"]
    value: Annotated[str, doc("For storage, well-formed XHTML. For atlas_doc_format, the document as JSON text")]

    @model_validator(mode="before")
    @classmethod
    def _unnested(cls, data: Any) -> Any:
        """It may also come under the name of its format, as a read gives it."""
        if isinstance(data, dict) and len(data) == 1:
            [(name, inner)] = data.items()
            return {"representation": name} | inner if isinstance(inner, dict) else data
        return data

    def stored(self) -> str:
        if self.representation == "atlas_doc_format":
            return storage.from_document(Node.model_validate_json(self.value))
        return storage.from_wiki(self.value) if self.representation == "wiki" else self.value


class NextVersion(CamelBody):
    number: Annotated[int, doc("The current version's number plus one")]
    message: str = ""
    minor_edit: bool = False


def in_order(items: Iterable[T], sort: str | None) -> list[T]:
    keys = [(SORT_KEYS.get(sort.lstrip("-"), sort.lstrip("-")), sort.startswith("-"))] if sort else []
    return ordered(items, keys, getattr)
