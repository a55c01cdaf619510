from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from simulators.core import Envelope, Json, Page, Paging, Record, Request, Resource, Router, World, doc
from simulators.stripe import APP, expansion, present
from simulators.stripe.params import Params, Span
from simulators.stripe.rules import objects
from simulators.stripe.search import FIELDS, search

R = TypeVar("R", bound=Record)

SEARCH_PAGING = Paging("token", "page", "limit", default=10, maximum=100, next="next_page")
ENVELOPE = Envelope(
    many=lambda name, items, found: present.collection(f"/v1/{name}", items, has_more=found.more),
    deleted=lambda name, record: present.deleted(name, record.id),
    created_status=200,
    update_method="POST",
    newest_first=True,
)

api = Router(APP, "/v1", after=expansion.expand, accepts=("expand",))


def resource(kind: type[R], path: str) -> Resource[R]:
    return Resource(api, ENVELOPE, kind, path, present.show)


def changed(world: World, record: R, body: Params) -> R:
    return objects.change(world, record, **body.given())


def listed(
    world: World,
    request: Request,
    page: Page,
    records: Sequence[R],
    *,
    where: Callable[[R], bool] = lambda record: True,
    show: Callable[[World, R], Json] = present.show,
    **wanted: Any,
) -> Json:
    """A page of the records, newest first, whose fields equal the `wanted` values or lie in the `wanted` spans."""

    def matches(record: R) -> bool:
        found = ((getattr(record, name), value) for name, value in wanted.items() if value is not None)
        return all(value.holds(held) if isinstance(value, Span) else held == value for held, value in found)

    # The record that a page starts after may have stopped matching since, as when an open invoice was paid.
    cursor = request.param(APP.paging.position)
    found = page.of([item for item in reversed(records) if item.id == cursor or (matches(item) and where(item))])
    return present.collection(request.path, [show(world, item) for item in found.items], has_more=found.more)


def searchable(kind: type[Record], path: str, purpose: str, example: str) -> None:
    description = (
        f"{purpose} Fields: {', '.join(FIELDS[kind])} and metadata['key']. Join clauses with AND or OR. "
        "Text goes in quotes, ~ matches part of it, and numbers and Unix times take > and <."
    )

    @api.get(
        f"/{path}/search",
        name=f"search_{path}",
        description=description,
        query={"query": example},
        paging=SEARCH_PAGING,
    )
    def handler(world: World, page: Page, query: Annotated[str, doc(min_length=1)]) -> Json:
        found = page.of(search(world, kind, query))
        shown = present.collection(f"/v1/{path}/search", [present.show(world, item) for item in found.items])
        return shown | {"object": "search_result", "has_more": found.more, "next_page": found.next}
