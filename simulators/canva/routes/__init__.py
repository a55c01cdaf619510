from collections.abc import Iterable
from typing import Annotated, Literal

from simulators.canva import APP
from simulators.canva.rules import F
from simulators.core import Router, Text, doc
from simulators.core.filters import ordered

SORT_FIELDS = {"modified": "updated_at", "created": "created_at", "title": "name"}

Title = Annotated[Text, doc(max_length=255)]
PageNumbers = Annotated[list[int] | None, doc("Counted from 1. All of them if left out", min_length=1, max_length=500)]
Order = Literal["modified_descending", "modified_ascending", "title_descending", "title_ascending"]

api = Router(APP, "/rest/v1")


def in_order(items: Iterable[F], order: str) -> list[F]:
    """By relevance, the most recently modified come first."""
    field, _, direction = order.partition("_")
    return ordered(items, [(SORT_FIELDS.get(field, "updated_at"), direction != "ascending")], getattr)
