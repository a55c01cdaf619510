"""One of Xero's collections, such as Invoices: they are all listed, wrapped and saved alike."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Annotated, Any, Generic, TypeVar, Unpack

from dateutil.parser import parse
from pydantic import BeforeValidator, create_model

from simulators.core import ApiError, Json, Page, Request, Router, World, doc
from simulators.core.routing import Options
from simulators.families.ledgers import lean
from simulators.xero import documents, query, rules
from simulators.xero.bodies import Fields
from simulators.xero.records import Stamped, Trade

R = TypeVar("R", bound=Stamped)
F = TypeVar("F", bound=Fields)

Where = Annotated[
    str | None,
    doc(
        'As in Status=="AUTHORISED" AND Date>=DateTime(2027,01,31) AND Contact.ContactID==Guid("id"). Or Contains("x")'
    ),
]
Order = Annotated[str | None, doc("A field, then ASC or DESC")]
Summarize = Annotated[bool, doc("False saves the valid records and reports the others", name="summarizeErrors")]


def batch_of(name: str, item: type[Fields]) -> Any:
    """The type of a body that holds `items` under a name. Xero also takes one of them, or a list, with no wrapper."""

    def wrapped(data: Any) -> Any:
        if isinstance(data, dict) and any(key.lower() == name.lower() for key in data):
            return data
        return {name: data if isinstance(data, list) else [data]}

    items: Any = Annotated[list.__class_getitem__(item), doc(name=name, min_length=1)]
    return Annotated[create_model(name, __base__=Fields, items=(items, ...)), BeforeValidator(wrapped)]


def only(items: Sequence[F]) -> F:
    if len(items) > 1:
        raise ApiError("This URL takes one record at a time.")
    return items[0]


def envelope(name: str, shown: Iterable[Json], **extra: Any) -> Json:
    return {"Status": "OK", **extra, name: [lean(record) for record in shown]}


def save_each(world: World, items: Iterable[F], save: Callable[[F], Json], summarize: bool) -> list[Json]:
    """With `summarize`, one refusal fails them all."""

    def attempt(fields: F) -> Json:
        try:
            with world.atomic():
                return save(fields) | {"StatusAttributeString": "OK"}
        except ApiError as error:
            return {"StatusAttributeString": "ERROR", "ValidationErrors": [{"Message": error.message}]}

    return [save(fields) if summarize else attempt(fields) for fields in items]


@dataclass(frozen=True)
class Endpoint(Generic[R]):
    router: Router
    name: str
    kind: type[R]
    show: Callable[[World, R], Json]
    key: str | None = None
    """A field that identifies a record as well as its id does."""

    def find(self, world: World, key: str) -> R:
        return rules.find(world, self.kind, key, *filter(None, [self.key]))

    def reply(self, world: World, *records: R) -> Json:
        return envelope(self.name, (self.show(world, record) for record in records))

    def search(
        self,
        world: World,
        request: Request,
        records: Iterable[R],
        where: str | None,
        order: str | None,
        page: Page | None = None,
        *,
        lines: bool | None = None,
    ) -> Json:
        """Unless the caller asks for a page, every match comes back, by default without its lines."""
        found = query.search([self.show(world, record) for record in _modified(request, records)], where, order)
        extra = {}
        if page and any(name.lower() in ("page", "pagesize") for name, _ in request.query):
            part = page.of(found)
            counts = {"page": part.number, "pageSize": part.size, "pageCount": part.pages, "itemCount": part.total}
            found, extra = part.items, {"pagination": counts}
        reply = envelope(self.name, found, **extra)
        if not (bool(extra) if lines is None else lines):
            for record in reply[self.name]:
                record.update({name: [] for name in ("LineItems", "JournalLines") if name in record})
        return reply

    def listing(self, purpose: str, *, paged: bool = False, **options: Unpack[Options]) -> None:
        def whole(world: World, request: Request, where: Where = None, order: Order = None) -> Json:
            return self.search(world, request, world.all(self.kind), where, order)

        def in_pages(world: World, request: Request, page: Page, where: Where = None, order: Order = None) -> Json:
            return self.search(world, request, world.all(self.kind), where, order, page)

        name = "list" + re.sub("([A-Z])", r"_\1", self.name).lower()
        self._declare("GET", f"/{self.name}", name, purpose, in_pages if paged else whole, options)

    def get(self, purpose: str, **options: Unpack[Options]) -> None:
        def handler(world: World, id: str) -> Json:
            return self.reply(world, self.find(world, id))

        self._declare_on_item("GET", "get", purpose, handler, options)

    def create(
        self, purpose: str, item: type[F], save: Callable[[World, R | None, F], R], **options: Unpack[Options]
    ) -> None:
        """PUT only creates. POST, where `also` allows it, updates the records that it recognises."""

        def handler(world: World, request: Request, body: Any, summarize: Summarize = True) -> Json:
            def saved(fields: F) -> Json:
                fields.round_prices(_places(request))
                existing = self._recognised(world, fields, by_key=request.method == "POST")
                if existing and request.method == "PUT":
                    raise ApiError(f"PUT only creates. To change this record, POST to /{self.name}/{existing.id}.")
                return self.show(world, save(world, existing, fields))

            return envelope(self.name, save_each(world, body.items, saved, summarize))

        handler.__annotations__["body"] = batch_of(self.name, item)
        self._declare("PUT", f"/{self.name}", f"create_{self.kind.__kind__.name}", purpose, handler, options)

    def update(self, purpose: str, item: type[F], save: Callable[[World, R, F], R], **options: Unpack[Options]) -> None:
        def handler(world: World, request: Request, id: str, body: Any) -> Json:
            existing, fields = self.find(world, id), only(body.items)
            if (getattr(fields, "id", None) or existing.id).lower() != existing.id:
                raise ApiError("The ID in the body is not that of the record in the URL.")
            fields.round_prices(_places(request))
            return self.reply(world, save(world, existing, fields))

        handler.__annotations__["body"] = batch_of(self.name, item)
        self._declare_on_item("POST", "update", purpose, handler, options)

    def _recognised(self, world: World, fields: Fields, *, by_key: bool) -> R | None:
        if id := getattr(fields, "id", None):
            return rules.find(world, self.kind, id, field="ID")
        if not by_key or self.key is None or getattr(fields, "type", None) in ("ACCPAY", "ACCPAYCREDIT"):
            return None
        known = world.all(self.kind)
        known = [record for record in known if not isinstance(record, Trade) or documents.is_ours(record)]
        return rules.matching(known, self.key, getattr(fields, self.key))

    def _declare_on_item(self, method: str, verb: str, purpose: str, handler: Any, options: Options) -> None:
        noun = self.kind.__kind__.name
        defaults: Options = {"using": {"id": f"{noun}_id"}}
        self._declare(method, f"/{self.name}/{{id}}", f"{verb}_{noun}", purpose, handler, defaults | options)

    def _declare(self, method: str, path: str, name: str, purpose: str, handler: Any, options: Options) -> None:
        defaults: Options = {"name": name, "description": purpose}
        self.router.route(method, path, **defaults | options)(handler)


def _places(request: Request) -> int:
    return 4 if ("unitdp", "4") in ((name.lower(), value) for name, value in request.query) else 2


def _modified(request: Request, records: Iterable[R]) -> Iterable[R]:
    header = request.headers.get("if-modified-since")
    if not header:
        return records
    try:
        if not re.search(r"\d{4}-\d\d-\d\d|\d\d? [A-Za-z]{3} \d{4}", header):
            raise ValueError(header)
        since = parse(header)
        since = since.astimezone(UTC) if since.tzinfo else since.replace(tzinfo=UTC)
    except ValueError:
        raise ApiError(f"Invalid If-Modified-Since: '{header}'. Give a time such as 2027-01-31T00:00:00.") from None
    return [record for record in records if record.updated_at >= since]
