"""Records: the frozen rows of a world, and what each kind tells the grader about itself."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from simulators.core.ids import IdFormat, uuid
from simulators.core.values import sorted_json

if TYPE_CHECKING:
    from simulators.core.world import World

T = TypeVar("T")

Harmless = Annotated[T, "harmless"]
"""A field whose change never counts against an agent: a read mark, a modified time, a version number."""

Derived = Annotated[T, "derived"]
"""A field that only ever follows from other changes: a balance, a total, a count of replies."""

Role = Literal["graded", "harmless", "derived"]
Undo = Literal["clean", "leaves_trace", "impossible"]


@dataclass(frozen=True)
class Kind:
    app: str
    name: str
    ids: IdFormat
    role: Role
    undo: Undo

    def __str__(self) -> str:
        return f"{self.app}.{self.name}"


@dataclass(frozen=True)
class Delivery:
    """Text that reached people. An address is an email address, a phone number, `#channel` or `public`."""

    to: tuple[str, ...]
    text: str
    readers: tuple[str, ...] = ()
    """Who can read it without being addressed, such as a channel's members."""


class Part(BaseModel):
    """A frozen value inside a record, such as an invoice's line."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    def __eq__(self, other: object) -> bool:
        """Several times quicker than pydantic's, which also compares what a part never has."""
        return self is other or (type(self) is type(other) and self.__dict__ == other.__dict__)

    def but(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        validated: Self = self.__pydantic_validator__.validate_python({**self.__dict__, **changes})
        return validated


class Record(Part):
    """One row of an app's state. A subclass declares its kind in the class statement:

    - `ids`: the vendor's id format.
    - `role`: `harmless` if making one never counts against an agent (a draft); `derived` if every one follows from
      another change (a ledger entry, an audit event).
    - `undo`: what deleting a new one achieves. `clean`: as if never made. `leaves_trace`: it no longer does its job,
      but it happened (a post, a payment). `impossible`: nothing (a sent mail).
    - `app`: only for a record that is defined outside its app's folder.
    """

    __slots__ = ("_canonical",)
    __kind__: ClassVar[Kind]

    id: str

    def __init_subclass__(
        cls, *, ids: IdFormat = uuid, role: Role = "graded", undo: Undo = "clean", app: str | None = None
    ) -> None:
        super().__init_subclass__()
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        cls.__kind__ = Kind(app or cls.__module__.split(".")[1], name, ids, role, undo)

    def facts(self, world: "World") -> dict[str, Any]:
        """The state that is graded. Override it where the stored fields spell a thing and do not mean it."""
        return dict(self.__dict__)

    def implied(self, world: "World") -> dict[str, Any]:
        """More that assertions may name, which follows from the facts: a journal's net by account."""
        return {}

    def gone(self) -> bool:
        """Whether the vendor keeps the record but counts it as deleted: trashed, voided."""
        return False

    def delivery(self, world: "World") -> Delivery | None:
        """What this record said to whom, if it is a message."""
        return None

    def note_on(self) -> str | None:
        """The id of the record that this annotates, if it is an internal note which only colleagues see."""
        return None

    def natural_key(self, world: "World") -> str | None:
        """What identifies a record that has no id at the vendor, so that one rewritten elsewhere is still itself."""
        return None

    def shown_as(self) -> str:
        """The text by which a reply shows this record."""
        return self.id

    def canonical(self) -> str:
        """Its entry in a task's `records`, as JSON with sorted keys."""
        try:
            text: str = object.__getattribute__(self, "_canonical")
        except AttributeError:
            kind = self.__kind__
            text = sorted_json({"app": kind.app, "kind": kind.name, "id": self.id, "fields": self.__dict__})
            object.__setattr__(self, "_canonical", text)
        return text


@cache
def fields_marked(kind: type[Record], mark: Literal["harmless", "derived"]) -> frozenset[str]:
    return frozenset(name for name, field in kind.model_fields.items() if mark in field.metadata)
