import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, TypeVar

from simulators.core import (
    Body,
    Csv,
    Envelope,
    Instant,
    Json,
    Page,
    Record,
    Reply,
    Request,
    Resource,
    Router,
    World,
    doc,
)
from simulators.shopify import APP, VERSION, wire
from simulators.shopify.rules import store

R = TypeVar("R", bound=Record)

ENVELOPE = Envelope(
    many=lambda name, items, found: Reply({name: items}, headers=found.link_header),
    one=lambda name, shown: {name: shown},
    deleted=lambda name, record: {},
    wrapper=lambda name: name,
)

api = Router(APP, f"/admin/api/{VERSION}", before=wire.restore_filters, after=wire.finish, accepts=("fields",))


class Filters(Body):
    """The query parameters of a list and of its count."""

    newest_first: ClassVar[bool] = False

    ids: Csv[str] | None = None
    since_id: Annotated[int | None, doc("Only higher ids, listed in order of id")] = None
    created_at_min: Instant | None = None
    created_at_max: Instant | None = None
    updated_at_min: Instant | None = None
    updated_at_max: Instant | None = None

    def keeps(self, world: World, record: Any) -> bool:
        """Fields named for a time bound it, and `wants` sees to the rest."""
        times = [(name.rpartition("_"), bound) for name, bound in self if bound and name.endswith(("_min", "_max"))]
        return (
            (not self.ids or record.id in self.ids)
            and int(record.id) > (self.since_id or 0)
            and all(_is_within(getattr(record, name), side, bound) for (name, _, side), bound in times)
            and self.wants(world, record)
        )

    def wants(self, world: World, record: Any) -> bool:
        return True

    def chosen(self, world: World, kind: type[R]) -> list[R]:
        found = [record for record in world.all(kind) if self.keeps(world, record)]
        if self.since_id is not None:
            return sorted(found, key=lambda record: int(record.id))
        return found[::-1] if self.newest_first else found


def _is_within(moment: Any, side: str, bound: Any) -> bool:
    return moment is not None and bool(moment >= bound if side == "min" else moment <= bound)


def as_it_is(world: World, record: Any) -> Any:
    return record


def changed(world: World, record: R, body: Body) -> R:
    return store.change(world, record, **body.given())


def paged(
    world: World,
    request: Request,
    page: Page,
    name: str,
    records: Sequence[R],
    show: Callable[[World, R], Any] = as_it_is,
) -> Reply:
    found = page.of(records)
    return Reply({name: [show(world, record) for record in found.items]}, headers=wire.link_header(request, found))


def resource(
    kind: type[R],
    purpose: str,
    filters: type[Filters],
    show: Callable[[World, R], Any] = as_it_is,
    query: Json | None = None,
) -> Resource[R]:
    """Declares the list and the count of a kind, and gives the rest of its routes to be declared."""
    name = kind.__kind__.name

    def listing(world: World, request: Request, page: Page, **given: Any) -> Reply:
        return paged(world, request, page, f"{name}s", filters(**given).chosen(world, kind), show)

    def count(world: World, **given: Any) -> Json:
        return {"count": len(filters(**given).chosen(world, kind))}

    _with_parameters(listing, filters)
    _with_parameters(count, filters)
    counts = f"Count {name.replace('_', ' ')}s, with the same filters and defaults as their list."
    api.get(f"/{name}s.json", name=f"list_{name}s", description=purpose, query=query or {})(listing)
    api.get(f"/{name}s/count.json", name=f"count_{name}s", description=counts)(count)
    return Resource(api, ENVELOPE, kind, f"/{name}s/{{{name}_id}}.json", show)


def _with_parameters(handler: Any, filters: type[Filters]) -> None:
    *fixed, _ = inspect.signature(handler).parameters.values()
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=_annotation(field))
        for name, field in filters.model_fields.items()
    ]
    handler.__signature__ = inspect.Signature([*fixed, *keywords])


def _annotation(field: Any) -> Any:
    return Annotated[field.rebuild_annotation(), doc(field.description)]
