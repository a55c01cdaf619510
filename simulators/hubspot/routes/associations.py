from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, Page, Reply, Router, Text, World, doc
from simulators.hubspot import APP, associations, present, rules
from simulators.hubspot.crm_object import CrmObject
from simulators.hubspot.routes import LONG_PAGES
from simulators.hubspot.schema import Kind, kind_named

ONE = "/objects/{object_type}/{object_id}/associations"
MANY = "/associations/{object_type}/{to_type}"
UNLINKED = {"to_id": "other_company_id"}
PRIMARY_COMPANY = [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 1}]

v4 = Router(APP, "/crm/v4")


class Reference(CamelBody):
    id: str


class TypeSpec(CamelBody):
    association_category: Literal["HUBSPOT_DEFINED", "USER_DEFINED"]
    association_type_id: int


class Pair(CamelBody):
    source: Annotated[Reference, doc(name="from")]
    to: Reference
    types: Annotated[list[TypeSpec], doc(min_length=1)]


class Pairs(CamelBody):
    inputs: Annotated[list[Pair], doc(max_length=2000)]


class Sources(CamelBody):
    inputs: Annotated[list[Reference], doc(max_length=1000)]


class NewLabel(CamelBody):
    ignored = frozenset({"name"})

    label: Text


def labels_of(world: World, source: Kind, to: Kind, wanted: list[TypeSpec]) -> list[str]:
    known = {(found.category, found.id): found.label for found in associations.types(world, source, to)}
    keys = [(spec.association_category, spec.association_type_id) for spec in wanted]
    if wrong := next((key for key in keys if key not in known), None):
        valid = ", ".join(f"{category} {id} ({label or 'unlabeled'})" for (category, id), label in known.items())
        raise ApiError(f"{wrong[1]} is not an association type from {source.plural} to {to.plural}. Use: {valid}")
    return [label for key in keys if (label := known[key])]


def _pair(world: World, object_type: str, object_id: str, to_type: str, to_id: str) -> tuple[CrmObject, CrmObject]:
    return rules.require(world, kind_named(object_type), object_id), rules.require(world, kind_named(to_type), to_id)


def _label(world: World, record: CrmObject, other: CrmObject, types: list[TypeSpec], *, replace: bool) -> Json:
    associations.associate(world, record, other, labels_of(world, type(record), type(other), types), replace=replace)
    return {
        "fromObjectTypeId": record.type_id,
        "fromObjectId": int(record.id),
        "toObjectTypeId": other.type_id,
        "toObjectId": int(other.id),
        "labels": associations.related(world, record, type(other))[other.id],
    }


@v4.get(ONE + "/{to_type}", paging=LONG_PAGES)
def list_associations(world: World, page: Page, object_type: str, object_id: str, to_type: str) -> Json:
    """List the records of one type that are associated with a record, with labels such as Primary or Parent Company:
    a company's contacts or deals, a deal's notes or line items."""
    record = rules.require(world, kind_named(object_type), object_id)
    found = page.of(present.associated(world, record, kind_named(to_type)))
    return present.page(found, found.items)


@v4.put(ONE + "/default/{to_type}/{to_id}", using=UNLINKED)
def associate(world: World, object_type: str, object_id: str, to_type: str, to_id: str) -> Reply:
    """Associate (link) two records with no label, such as a contact with a company or a note with a deal. A record's
    first company becomes its primary one."""
    record, other = _pair(world, object_type, object_id, to_type, to_id)
    associations.associate(world, record, other)
    plain = associations.types(world, type(record), type(other))[0]
    spec = {"associationCategory": plain.category, "associationTypeId": plain.id}
    return present.batch(world, [{"from": {"id": record.id}, "to": {"id": other.id}, "associationSpec": spec}], [])


@v4.put(ONE + "/{to_type}/{to_id}", example=PRIMARY_COMPANY, using=UNLINKED, status=201)
def associate_with_labels(
    world: World, object_type: str, object_id: str, to_type: str, to_id: str, body: list[TypeSpec]
) -> Json:
    """Associate two records with labels, which replace the pair's others. Type 1 makes a company a contact's primary
    company, 5 a deal's, and 14 makes it another company's parent."""
    return _label(world, *_pair(world, object_type, object_id, to_type, to_id), body, replace=True)


@v4.delete(ONE + "/{to_type}/{to_id}", status=204)
def remove_association(world: World, object_type: str, object_id: str, to_type: str, to_id: str) -> None:
    """Remove the association between two records (unlink them), with all its labels."""
    associations.dissociate(world, *_pair(world, object_type, object_id, to_type, to_id))


@v4.post(MANY + "/batch/read", example={"inputs": [{"id": "<contact_id>"}]}, reads=True)
def read_associations(world: World, object_type: str, to_type: str, body: Sources) -> Reply:
    """Read the associations of many records in bulk, such as the company of each deal."""
    kind, to = kind_named(object_type), kind_named(to_type)
    records = {item.id: rules.find(world, kind, item.id) for item in body.inputs}
    found = {id: record and present.associated(world, record, to) for id, record in records.items()}
    results = [{"from": {"id": id}, "to": links} for id, links in found.items() if links]
    return present.batch(world, results, [id for id, links in found.items() if not links])


@v4.post(
    MANY + "/batch/create",
    example={
        "inputs": [{"from": {"id": "<contact_id>"}, "to": {"id": "<other_company_id>"}, "types": PRIMARY_COMPANY}]
    },
    status=201,
)
def create_associations(world: World, object_type: str, to_type: str, body: Pairs) -> Reply:
    """Associate many pairs of records in bulk."""
    results = [
        _label(world, *_pair(world, object_type, pair.source.id, to_type, pair.to.id), pair.types, replace=False)
        for pair in body.inputs
    ]
    return present.batch(world, results, [], 201)


@v4.get(MANY + "/labels")
def list_association_labels(world: World, object_type: str, to_type: str) -> Json:
    """List the association types and labels from one object type to another, with their ids."""
    types = associations.types(world, kind_named(object_type), kind_named(to_type))
    return {"results": [present.association_type(found) for found in types]}


@v4.post(MANY + "/labels", example={"label": "Billing contact"})
def create_association_label(world: World, object_type: str, to_type: str, body: NewLabel) -> Json:
    """Define a custom association label between two object types."""
    source, to = kind_named(object_type), kind_named(to_type)
    associations.define(world, source, to, body.label)
    return {"results": [present.association_type(associations.types(world, source, to)[-1])]}
