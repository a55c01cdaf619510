"""What LinkedIn's three APIs share: the Rest.li 2.0 protocol, URNs, and the ids on which they must agree."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import unquote

from pydantic import AfterValidator, BeforeValidator, Discriminator, Tag, WithJsonSchema
from pydantic.alias_generators import to_camel

from simulators.core import (
    ApiError,
    Body,
    CamelBody,
    Json,
    Manifest,
    Money,
    NotFound,
    Page,
    Paging,
    Person,
    Record,
    Reply,
    Request,
    Router,
    World,
    doc,
    ids,
)
from simulators.core.grammar import Grammar

T = TypeVar("T")
R = TypeVar("R", bound=Record)
B = TypeVar("B", bound=Body)


class Flight(NamedTuple):
    """A campaign that every company runs, with the post that it sponsors."""

    campaign_id: str
    post_id: str
    name: str
    copy: str
    page: str


ORGANIZATION_ID = "48213907"
ACCOUNT_ID = "509374128"
FLIGHTS = (
    Flight("318264954", "urn:li:share:7381046295518273641", "Brand awareness", "Meet the team behind it.", "about"),
    Flight("352907116", "urn:li:share:7392751830946127358", "Buyer's guide", "Ten questions to ask first.", "guide"),
    Flight("347581623", "urn:li:share:7369428017735904162", "Site retargeting", "Still comparing options?", "compare"),
    Flight("329746380", "urn:li:share:7405183962274650819", "Newsletter sign-ups", "One useful read a month.", "news"),
)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
OFFSETS = Paging("offset", "start", "count", default=10, maximum=100)
CODES = {
    "missing": "MISSING_FIELD",
    "unknown_parameter": "ILLEGAL_ARGUMENT",
    "malformed": "ILLEGAL_ARGUMENT",
    "not_found": "NOT_FOUND",
    "no_route": "RESOURCE_NOT_FOUND",
    "unauthorized": "INVALID_ACCESS_TOKEN",
    "forbidden": "ACCESS_DENIED",
    "conflict": "CONFLICT",
    "rate_limited": "TOO_MANY_REQUESTS",
    "unavailable": "SERVICE_UNAVAILABLE",
}

# The query has been percent-decoded by now, so a key or a value may hold the colons and brackets of a URN.
RESTLI = Grammar(
    r"""
    ?start: value
    ?value: _LIST (value ("," value)*)? ")" -> items
          | "(" (pair ("," pair)*)? ")" -> record
          | TEXT -> text
    pair: KEY value
    _LIST.2: "List("
    KEY: / *(urn:li:\w+:)?[\w%]+:/
    TEXT: /[^(),]+(\([^()]*\)[^(),]*)*/
    """,
    supported="Rest.li 2.0 values: List(a,b) and (key:value,key:value), as in (status:(values:List(ACTIVE,PAUSED))).",
    code="ILLEGAL_ARGUMENT",
)


class _Values:
    def items(self, *values: Any) -> list[Any]:
        return list(values)

    def record(self, *pairs: tuple[str, Any]) -> Json:
        return dict(pairs)

    def pair(self, key: str, value: Any) -> tuple[str, Any]:
        return self.text(key[:-1]), value

    def text(self, text: str) -> str:
        return unquote(text.strip())


def _decoded(value: Any) -> Any:
    # A parameter of a list type arrives wrapped in a list.
    text = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(text, str) or not text.startswith(("List(", "(")):
        raise ValueError("write a list as List(a,b) and an object as (key:value)")
    return RESTLI.parse(text, _Values())


def millis(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(milliseconds=1)


def _moment(value: Any) -> Any:
    if isinstance(value, datetime):
        return value
    if not re.fullmatch("[0-9]{1,13}", str(value)):
        raise ValueError("it must be a whole number of milliseconds since 1970")
    return EPOCH + timedelta(milliseconds=int(value))


def urn(entity: str, id: str | None) -> str | None:
    return id and f"urn:{'lla' if entity == 'llaPartnerConversion' else 'li'}:{entity}:{id}"


def id_in(text: str, *entities: str) -> str:
    """The id in a URN, which must be that of one of the entities."""
    text = unquote(text)
    id = text.rpartition(":")[2]
    if text not in [urn(entity, id) for entity in entities] or not id:
        forms = " or ".join(str(urn(entity, "{id}")) for entity in entities)
        raise ApiError(f"'{text}' is not a URN of the form {forms}", code="INVALID_URN_TYPE")
    return id


def naming(*entities: str) -> AfterValidator:
    """For `Annotated`: a field that is sent as a URN and read as the id in it."""
    return AfterValidator(lambda text: id_in(text, *entities))


Restli = Annotated[T, BeforeValidator(_decoded), WithJsonSchema({"type": "string"})]
"""A list or an object in the query."""

Millis = Annotated[
    datetime, BeforeValidator(_moment), WithJsonSchema({"type": "integer", "description": "Epoch milliseconds"})
]
Patch = Annotated[
    Json, doc('{"$set": {field: value}, "$delete": [field]}, or {field: {"$set": ...}} for a part of one')
]
OrganizationUrn = Annotated[str, naming("organization", "organizationBrand"), doc("urn:li:organization:{id}")]
AccountUrn = Annotated[str, naming("sponsoredAccount"), doc("urn:li:sponsoredAccount:{id}")]
CampaignUrn = Annotated[str, naming("sponsoredCampaign"), doc("urn:li:sponsoredCampaign:{id}")]
Currency = Annotated[str, doc(pattern="^[A-Z]{3}$")]
Url = Annotated[str, doc(pattern=r"^https?://\S+$")]


class Amount(CamelBody):
    amount: Annotated[Money, doc(ge=0), WithJsonSchema({"type": "string"})]
    currency_code: Currency


class Elements(Body):
    elements: Annotated[list[Json], doc("A batch, each as the single body is", min_length=1, max_length=5000)]


OneOrMany = Annotated[
    Annotated[T, Tag("entity")] | Annotated[Elements, Tag("batch")],
    Discriminator(lambda data: "batch" if isinstance(data, dict) and "elements" in data else "entity"),
]
"""The body of a route that creates an entity or a batch of them."""


def each(model: type[B], body: B | Elements) -> list[B]:
    return [model.model_validate(item) for item in body.elements] if isinstance(body, Elements) else [body]


def hashed(email: str) -> str:
    """An address as LinkedIn matches it."""
    return sha256(email.strip().lower().encode()).hexdigest()


def member_id(person: Person) -> str:
    return ids.token("", 10)(int(hashed(person.email), 16))


def error(refusal: ApiError) -> Reply:
    code = refusal.code or CODES.get(refusal.reason, "INVALID_VALUE_FOR_FIELD")
    return Reply({"status": refusal.status, "code": code, "message": refusal.message}, refusal.status)


def manifest(*, key_orders: Iterable[tuple[str, str]], **own: Any) -> Manifest:
    """`key_orders` gives the documented order of each compound key in a path, which a caller may reverse."""
    swaps = [(rf"/\(({last}:.*),({first}:.*)\)$", r"/(\2,\1)") for first, last in key_orders]
    return Manifest(
        base_url="https://api.linkedin.com/rest",
        error=error,
        paging=OFFSETS,
        rewrites=((r"^/v2/(?!me$|userinfo|people/|ugcPosts)", "/rest/"), (r"^/rest/(me$|people/)", r"/v2/\1"), *swaps),
        spelling=to_camel,
        instant=millis,
        ignored=frozenset({"oauth2_access_token"}),
        **own,
    )


def _without_nulls(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list | tuple) else value


def _projected(world: World, request: Request, reply: Reply) -> Reply:
    body = _without_nulls(reply.body)
    fields = [name.strip() for key, value in request.query if key == "fields" for name in value.split(",") if name]

    def chosen(entity: Json) -> Json:
        return {name: value for name, value in entity.items() if name in fields}

    if not fields or not body:
        return replace(reply, body=body)
    if "elements" in body:
        return replace(reply, body=body | {"elements": [chosen(entity) for entity in body["elements"]]})
    if "results" in body:
        return replace(reply, body=body | {"results": {id: chosen(entity) for id, entity in body["results"].items()}})
    return replace(reply, body=chosen(body))


def router(app: Manifest, prefix: str = "/rest") -> Router:
    """A router whose replies leave out nulls and honour `fields`."""
    return Router(app, prefix, after=_projected, accepts=("fields",))


def check_finder(request: Request, finders: Mapping[str | None, str]) -> None:
    """Where finders share a URL, each takes only its own parameters: `"author sortBy?"`. None is the get by ids."""
    q, given = request.param("q"), [name for name, _ in request.query]
    if q is None and "ids" not in given:
        raise ApiError(f"Give ids, or a finder: q={' or q='.join(filter(None, finders))}.", reason="missing", field="q")
    use = f"q={q}" if q else "A get by ids"
    takes = {finder: names.replace("?", "").split() for finder, names in finders.items()}
    for name in given:
        if name not in takes[q] and any(name in names for names in takes.values()):
            raise ApiError(f"{use} does not take {name}.", reason="unknown_parameter", field=name)
    for name in finders[q].split():
        if name not in given and not name.endswith("?"):
            raise ApiError(f"{use} needs the parameter {name}.", reason="missing", field=name)


def collection(page: Page, items: Sequence[T], present: Callable[[T], Json]) -> Json:
    found = page.of(items)
    links = [{"rel": "next", "href": found.next_url, "type": "application/json"}] if found.more else []
    paging = {"start": found.offset, "count": found.size, "total": found.total, "links": links}
    return {"elements": [present(item) for item in found.items], "paging": paging}


def whole(elements: list[Json]) -> Json:
    """A collection that is never paged."""
    return {"elements": elements, "paging": {"start": 0, "count": len(elements), "links": []}}


def batch(keys: Iterable[str], fetch: Callable[[str], Json]) -> Json:
    """A batch get, whose keys fail one by one."""
    results, errors = {}, {}
    for key in keys:
        try:
            results[key] = fetch(key)
        except ApiError as refusal:
            errors[key] = error(refusal).body
    return {"results": results, "statuses": {key: body["status"] for key, body in errors.items()}, "errors": errors}


def created(id: str, body: Json | None = None) -> Reply:
    return Reply(body, 201, {"x-restli-id": id})


def accepted(body: Body) -> Reply:
    """The reply to a `OneOrMany` whose entities get no ids."""
    return (
        Reply({"elements": [{"status": 201} for _ in body.elements]})
        if isinstance(body, Elements)
        else Reply(None, 201)
    )


def _applied(entity: Any, patch: Any) -> Json:
    if not isinstance(entity, dict) or not isinstance(patch, dict):
        raise ApiError('Invalid patch: new values go inside "$set", as in {"patch": {"$set": {"name": "New"}}}.')
    to_set, to_delete = patch.get("$set", {}), patch.get("$delete", [])
    if not isinstance(to_set, dict) or not isinstance(to_delete, list):
        raise ApiError('Invalid patch: "$set" takes an object, and "$delete" a list of field names.')
    parts = {
        name: _applied(entity.get(name, {}), part) for name, part in patch.items() if name not in ("$set", "$delete")
    }
    return {name: value for name, value in (entity | parts | to_set).items() if name not in to_delete}


def patched(model: type[B], shown: Json, patch: Json) -> B:
    """Apply a partial update to an entity as it is shown. `model` has the fields that may change."""
    editable = [str(field.alias) for field in model.model_fields.values()]
    entity = _applied({name: value for name, value in _without_nulls(shown).items() if name in editable}, patch)
    for name in (*entity, *patch.get("$delete", [])):
        if name not in editable:
            message = f"{name} cannot be changed. A partial update takes {', '.join(editable)}."
            raise ApiError(message, status=422, reason="unknown_parameter", field=str(name))
    return model.model_validate(entity)


def add(world: World, kind: type[R], /, **fields: Any) -> R:
    stamps: dict[str, Any] = {
        name: world.now for name in ("created_at", "last_modified_at") if name in kind.model_fields
    }
    return world.add(kind(id=fields.pop("id", None) or world.new_id(kind), **stamps | fields))


def change(world: World, record: R, /, **fields: Any) -> R:
    return world.update(record, **fields, last_modified_at=world.now)


def held_elsewhere(world: World, kind: str) -> list[Any] | None:
    """The records of another LinkedIn app's kind, such as `linkedin.post`, or None if that app is not connected."""
    if kind.partition(".")[0] not in world.start.apps:
        return None
    return next((world.all(found) for found in world.kinds() if str(found.__kind__) == kind), [])


def check_known(world: World, kind: str, id: str, *, field: str) -> None:
    """A reference into another LinkedIn app is taken on trust when that app is not connected."""
    records = held_elsewhere(world, kind)
    if records is not None and id not in [record.id for record in records]:
        raise NotFound(kind.partition(".")[2], id, field=field)
