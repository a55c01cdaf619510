"""Routes for plain resources, which have no business rule beyond their fields."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, Unpack

from simulators.core.http import Reply
from simulators.core.inputs import Body
from simulators.core.paging import Page, Slice
from simulators.core.records import Record
from simulators.core.routing import PLACEHOLDER, Options, Router
from simulators.core.world import World

R = TypeVar("R", bound=Record)
B = TypeVar("B", bound=Body)


@dataclass(frozen=True)
class Envelope:
    """How a vendor wraps its resources. Each function gets the resource's singular or plural name first."""

    many: Callable[[str, list[Any], Slice[Any]], Any]
    one: Callable[[str, Any], Any] = lambda name, shown: shown
    deleted: Callable[[str, Any], Any] = lambda name, record: None
    """Gives the body of a deletion's reply. None makes it a 204."""
    wrapper: Callable[[str], str | None] = lambda name: None
    """Gives the key that a request's body is wrapped in."""
    created_status: int = 201
    update_method: str = "PUT"
    newest_first: bool = False


@dataclass(frozen=True)
class Resource(Generic[R]):
    """Each method declares one route. `path` is an item's: `/coupons/{coupon_id}`."""

    router: Router
    envelope: Envelope
    kind: type[R]
    path: str
    present: Callable[[World, R], Any] = lambda world, record: record
    plural: str = ""

    def show(self, world: World, record: R) -> Any:
        return self.envelope.one(self._singular, self.present(world, record))

    def show_page(self, world: World, page: Page, records: list[R]) -> Any:
        """For lists that are written by hand too. `records` are oldest first, as the world gives them."""
        found = page.of(records[::-1] if self.envelope.newest_first else records)
        return self.envelope.many(self._plural, [self.present(world, record) for record in found.items], found)

    def listing(self, purpose: str, filters: Mapping[str, Any] | None = None, **options: Unpack[Options]) -> None:
        """`filters` gives the type of each field that a query parameter of the same name must equal."""

        def handler(world: World, page: Page, **wanted: Any) -> Any:
            records = world.all(self.kind, **{name: value for name, value in wanted.items() if value is not None})
            return self.show_page(world, page, [record for record in records if not record.gone()])

        optional = {name: annotation | None for name, annotation in (filters or {}).items()}
        self._declare("GET", self._collection, f"list_{self._plural}", purpose, handler, optional, options)

    def get(self, purpose: str, **options: Unpack[Options]) -> None:
        def handler(world: World, **path: str) -> Any:
            return self.show(world, world.require(self.kind, path[self._id]))

        self._declare("GET", self.path, f"get_{self._singular}", purpose, handler, {}, options)

    def create(
        self, purpose: str, body: type[B], rule: Callable[[World, B], R] | None = None, **options: Unpack[Options]
    ) -> None:
        """Without a `rule`, the body's fields become the record's."""

        def handler(world: World, body: B) -> Any:
            if rule:
                return self.show(world, rule(world, body))
            fields = {"id": world.new_id(self.kind), **body.model_dump(exclude_none=True)}
            return self.show(world, world.add(self.kind(**fields, **self._stamps(world, "created", "updated"))))

        defaults: dict[str, Any] = {
            "status": self.envelope.created_status,
            "wrapper": self.envelope.wrapper(self._singular),
        }
        name = f"create_{self._singular}"
        self._declare("POST", self._collection, name, purpose, handler, {"body": body}, {**defaults, **options})

    def update(
        self,
        purpose: str,
        body: type[B],
        rule: Callable[[World, R, B], R] | None = None,
        **options: Unpack[Options],
    ) -> None:
        def handler(world: World, body: B, **path: str) -> Any:
            record = world.require(self.kind, path[self._id])
            if rule:
                return self.show(world, rule(world, record, body))
            return self.show(world, world.update(record, **body.given(), **self._stamps(world, "updated")))

        defaults: dict[str, Any] = {"wrapper": self.envelope.wrapper(self._singular)}
        method, name = self.envelope.update_method, f"update_{self._singular}"
        self._declare(method, self.path, name, purpose, handler, {"body": body}, {**defaults, **options})

    def delete(
        self, purpose: str, rule: Callable[[World, R], object] | None = None, **options: Unpack[Options]
    ) -> None:
        """A `rule` does the deleting in place of `world.delete`."""

        def handler(world: World, **path: str) -> Any:
            record = world.require(self.kind, path[self._id])
            (rule or World.delete)(world, record)
            reply = self.envelope.deleted(self._singular, record)
            return Reply(status=204) if reply is None else reply

        self._declare("DELETE", self.path, f"delete_{self._singular}", purpose, handler, {}, options)

    @property
    def _singular(self) -> str:
        return self.kind.__kind__.name

    @property
    def _plural(self) -> str:
        return self.plural or self._collection.rpartition("/")[2].removesuffix(".json")

    @property
    def _collection(self) -> str:
        return self.path.rpartition("/")[0] + (".json" if self.path.endswith(".json") else "")

    @property
    def _id(self) -> str:
        return str(PLACEHOLDER.findall(self.path)[-1][0])

    def _stamps(self, world: World, *events: str) -> dict[str, Any]:
        names = [name for event in events for name in (event, f"{event}_at")]
        return {name: world.now for name in names if name in self.kind.model_fields}

    def _declare(
        self,
        method: str,
        path: str,
        name: str,
        purpose: str,
        handler: Any,
        annotations: Mapping[str, Any],
        options: Mapping[str, Any],
    ) -> None:
        """Give the generic handler the signature that a hand-written one would have."""
        fixed = {key: Any for key in ("world", "page") if key in inspect.signature(handler).parameters}
        required = fixed | ({self._id: str} if path == self.path else {})
        keyword, empty = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
        handler.__signature__ = inspect.Signature(
            [
                inspect.Parameter(key, keyword, annotation=kind, default=empty if key in (*required, "body") else None)
                for key, kind in {**required, **annotations}.items()
            ]
        )
        defaults: dict[str, Any] = {"name": name, "description": purpose}
        self.router.route(method, path, **{**defaults, **options})(handler)
