"""The `search` parameter of the finders, and their paging by token."""

from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Json, Page, Paging, doc
from simulators.core.filters import AllOf, Compare, select
from simulators.families.linkedin import Restli

TOKENS = Paging("token", "pageToken", "pageSize", default=100, maximum=1000, next="metadata.nextPageToken")


class Values(Body):
    values: list[str]


Search = Annotated[
    Restli[dict[str, Values | bool]] | None,
    doc("(status:(values:List(ACTIVE,PAUSED)),name:(values:List(Exact name))). Every field must match a value"),
]
SortOrder = Annotated[Literal["ASCENDING", "DESCENDING"], doc("By id")]


def matching(entities: Iterable[Json], search: Search, fields: Sequence[str]) -> list[Json]:
    """An id may be searched for by its URN."""
    comparisons = []
    for field, wanted in (search or {}).items():
        if field not in fields:
            raise ApiError(f"search takes {', '.join(fields)}, and not {field}.", reason="unknown_parameter")
        values = wanted.values if isinstance(wanted, Values) else [str(wanted)]
        comparisons.append(Compare(field, "in", [v.rpartition(":")[2] for v in values] if field == "id" else values))
    return select(entities, AllOf(tuple(comparisons)), dict.get)


def paged(page: Page, entities: Iterable[Json], sort_order: SortOrder) -> Json:
    in_order = sorted(entities, key=lambda entity: entity["id"], reverse=sort_order == "DESCENDING")
    # With an id on each, a token keeps its place when a record is added between pages.
    found = page.of([SimpleNamespace(id=entity["id"], entity=entity) for entity in in_order])
    return {"elements": [item.entity for item in found.items], "metadata": {"nextPageToken": found.next}}
