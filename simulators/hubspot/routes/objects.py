"""The routes that serve every type of CRM record."""

from typing import Annotated, Generic, TypeVar

from simulators.core import ApiError, CamelBody, Csv, Json, Page, Paging, Reply, World, doc
from simulators.hubspot import associations, present, rules, search
from simulators.hubspot.crm_object import CrmObject
from simulators.hubspot.routes import api
from simulators.hubspot.routes.associations import Reference, TypeSpec, labels_of
from simulators.hubspot.schema import Kind, kind_named

T = TypeVar("T")

SEARCH_PAGING = Paging("offset", "after", "limit", default=10, maximum=200)
TYPES = "contacts, companies, deals, tickets, notes, tasks, calls, meetings, emails, products or line_items"

Properties = Annotated[Csv[str] | None, doc("The properties to return; only a few by default")]
History = Annotated[Csv[str] | None, doc("Properties to return with their past values")]
Associated = Annotated[Csv[str] | None, doc("Object types whose associated ids to return")]
IdProperty = Annotated[str | None, doc("A unique property that the id is a value of, such as email")]


class Changes(CamelBody):
    ignored = frozenset({"objectWriteTraceId"})

    properties: Annotated[dict[str, str | bool | None], doc('By internal name; "" clears one')]


class NewAssociation(CamelBody):
    to: Reference
    types: Annotated[list[TypeSpec], doc(min_length=1)]


class NewRecord(Changes):
    associations: list[NewAssociation] = []


class IdentifiedChanges(Changes):
    id: str
    id_property: IdProperty = None


class Batch(CamelBody, Generic[T]):
    inputs: Annotated[list[T], doc(max_length=100)]


class Wanted(Batch[Reference]):
    id_property: IdProperty = None
    properties: list[str] = []
    properties_with_history: list[str] = []


class Merge(CamelBody):
    primary_object_id: Annotated[str, doc("The record that remains")]
    object_id_to_merge: str


def _create(world: World, kind: Kind, body: NewRecord) -> Json:
    record = rules.create(world, kind, rules.writable(world, kind, body.properties))
    for wanted in body.associations:
        other = _target(world, kind, wanted)
        associations.associate(world, record, other, labels_of(world, kind, type(other), wanted.types))
    return present.saved(world, record)


def _target(world: World, kind: Kind, wanted: NewAssociation) -> CrmObject:
    for to in associations.partners(kind):
        if other := rules.find(world, to, wanted.to.id):
            return other
    raise ApiError(f"No record that {kind.plural} can be associated with has the id {wanted.to.id}.")


def _update(world: World, record: CrmObject, body: Changes) -> Json:
    return present.saved(world, rules.update(world, record, rules.writable(world, type(record), body.properties)))


def _check_distinct(inputs: list[IdentifiedChanges]) -> None:
    if len({item.id.lower() for item in inputs}) < len(inputs):
        raise ApiError("Duplicate IDs found in batch input. IDs must be unique.")


@api.get(
    "/objects/{object_type}",
    description=f"List all CRM records of one type, oldest first: {TYPES}. Name the properties that you need. "
    "Archived (deleted) ones show only with archived=true.",
)
def list_records(
    world: World,
    page: Page,
    object_type: str,
    properties: Properties = None,
    properties_with_history: History = None,
    associations: Associated = None,
    archived: bool = False,
) -> Json:
    found = page.of(world.all(kind_named(object_type), archived=archived, merged_into=None))
    shown = (present.record(world, record, properties, properties_with_history, associations) for record in found.items)
    return present.page(found, shown)


@api.post(
    "/objects/{object_type}/search",
    description=f"Search CRM records of one type by property, association or free text: {TYPES}. "
    "Archived (deleted) ones show only in the list, with archived=true.",
    example={"query": "plan", "properties": ["name", "price"]},
    using={"object_type": "product_type"},
    reads=True,
    paging=SEARCH_PAGING,
)
def search_records(world: World, page: Page, object_type: str, body: search.Search) -> Json:
    found = page.of(search.run(world, kind_named(object_type), body))
    shown = (present.record(world, record, body.properties) for record in found.items)
    return {"total": found.total} | present.page(found, shown)


@api.get("/objects/{object_type}/{object_id}", query={"properties": "email,jobtitle", "associations": "companies"})
def get_record(
    world: World,
    object_type: str,
    object_id: str,
    properties: Properties = None,
    properties_with_history: History = None,
    associations: Associated = None,
    archived: bool = False,
    id_property: IdProperty = None,
) -> Json:
    """Read one CRM record of any type, with the properties, history and associations that you name."""
    record = rules.require(world, kind_named(object_type), object_id, id_property, archived=archived)
    return present.record(world, record, properties, properties_with_history, associations)


@api.post("/objects/{object_type}", example={"properties": {"email": "ada@mail.example"}}, status=201)
def create_record(world: World, object_type: str, body: NewRecord) -> Json:
    """Create a CRM record of any type, such as a product, a line item on a deal (association type 20) or a logged
    email."""
    return _create(world, kind_named(object_type), body)


@api.patch("/objects/{object_type}/{object_id}", example={"properties": {"jobtitle": "Buyer"}}, read_back="get_record")
def update_record(
    world: World, object_type: str, object_id: str, body: Changes, id_property: IdProperty = None
) -> Json:
    """Update properties of a CRM record of any type."""
    return _update(world, rules.require(world, kind_named(object_type), object_id, id_property), body)


@api.delete("/objects/{object_type}/{object_id}", status=204)
def archive_record(world: World, object_type: str, object_id: str) -> None:
    """Delete (archive) a contact, company, deal, ticket, note, task or other CRM record."""
    rules.archive(world, rules.require(world, kind_named(object_type), object_id))


@api.post("/objects/{object_type}/merge", example={"primaryObjectId": "<contact_id>", "objectIdToMerge": "<twin_id>"})
def merge_records(world: World, object_type: str, body: Merge) -> Json:
    """Merge two duplicate contacts, companies, deals or tickets, for good. The primary's values win and the other's
    fill its gaps; the furthest lifecycle stage, all email addresses, associations and lists are kept."""
    pair = (
        rules.require(world, kind_named(object_type), id) for id in (body.primary_object_id, body.object_id_to_merge)
    )
    return present.saved(world, rules.merge(world, *pair))


@api.post("/objects/{object_type}/batch/read", example={"inputs": [{"id": "<contact_id>"}]}, reads=True)
def read_records(world: World, object_type: str, body: Wanted, archived: bool = False) -> Reply:
    """Read up to 100 CRM records in bulk, by id or by a unique property such as email."""
    kind = kind_named(object_type)
    found = {item.id: rules.find(world, kind, item.id, body.id_property, archived=archived) for item in body.inputs}
    shown = [
        present.record(world, record, body.properties, body.properties_with_history)
        for record in found.values()
        if record
    ]
    return present.batch(world, shown, [id for id, record in found.items() if not record])


@api.post(
    "/objects/{object_type}/batch/create", example={"inputs": [{"properties": {"lastname": "Byron"}}]}, status=201
)
def create_records(world: World, object_type: str, body: Batch[NewRecord]) -> Reply:
    """Create up to 100 CRM records in bulk. If one is invalid, none is made."""
    kind = kind_named(object_type)
    return present.batch(world, [_create(world, kind, item) for item in body.inputs], [], 201)


@api.post(
    "/objects/{object_type}/batch/update",
    example={"inputs": [{"id": "<contact_id>", "properties": {"jobtitle": "Buyer"}}]},
)
def update_records(world: World, object_type: str, body: Batch[IdentifiedChanges]) -> Reply:
    """Update up to 100 CRM records in bulk. If a value is invalid, none changes."""
    kind = kind_named(object_type)
    _check_distinct(body.inputs)
    found = [(item, rules.find(world, kind, item.id, item.id_property)) for item in body.inputs]
    shown = [_update(world, record, item) for item, record in found if record]
    return present.batch(world, shown, [item.id for item, record in found if not record])


@api.post(
    "/objects/{object_type}/batch/upsert",
    example={"inputs": [{"id": "<contact_email>", "idProperty": "email", "properties": {"jobtitle": "Buyer"}}]},
)
def upsert_records(world: World, object_type: str, body: Batch[IdentifiedChanges]) -> Reply:
    """Create or update (upsert) up to 100 CRM records, matched on a unique property such as a contact's email."""
    kind = kind_named(object_type)
    _check_distinct(body.inputs)

    def upsert(item: IdentifiedChanges) -> Json:
        if not item.id_property:
            raise ApiError("An upsert needs the idProperty of each input.", reason="missing", field="idProperty")
        if record := rules.find(world, kind, item.id, item.id_property):
            return _update(world, record, item) | {"new": False}
        return _create(world, kind, NewRecord(properties={item.id_property: item.id} | item.properties)) | {"new": True}

    return present.batch(world, [upsert(item) for item in body.inputs], [])


@api.post("/objects/{object_type}/batch/archive", example={"inputs": [{"id": "<contact_id>"}]}, status=204)
def archive_records(world: World, object_type: str, body: Batch[Reference]) -> None:
    """Delete (archive) up to 100 CRM records in bulk. Unknown ids are passed over."""
    kind = kind_named(object_type)
    for item in body.inputs:
        if record := rules.find(world, kind, item.id):
            rules.archive(world, record)
