"""Saving, archiving and merging CRM records. The routes and the seed builders both go through here."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from simulators.core import ApiError, Json, NotFound, World
from simulators.hubspot import associations, lists, pipelines, schema
from simulators.hubspot.crm_object import LINKED, PRIMARY, CrmObject, Superseded
from simulators.hubspot.properties import Definition, invalid, text
from simulators.hubspot.records import (
    Activity,
    Company,
    Contact,
    Deal,
    Goods,
    LineItem,
    Meeting,
    Membership,
    Owner,
    Party,
    Product,
    Property,
    StaticList,
    Task,
    Ticket,
)

C = TypeVar("C", bound=CrmObject)
Values = Mapping[Definition, Any]

ONE_NEEDED: dict[schema.Kind, tuple[str, ...]] = {
    Contact: ("email", "firstname", "lastname"),
    Company: ("name", "domain"),
    Ticket: ("hs_pipeline_stage",),
    Product: ("name",),
    LineItem: ("name", "hs_product_id"),
}


def define(world: World, kind: schema.Kind, **fields: Any) -> Property:
    added = Property(id=world.new_id(Property), object=kind.plural, **fields)
    reserved = (*CrmObject.model_fields, "labels", *(f"{name}_ids" for name in LINKED))
    if added.name in reserved or world.first(Property, object=kind.plural, name=added.name):
        raise ApiError(f"A property named '{added.name}' already exists.", status=409, reason="conflict")
    check_options(added)
    return world.add(added)


def check_options(added: Property) -> None:
    if added.type == "enumeration" and not added.options:
        raise ApiError("An enumeration property needs at least one option.", field="options")


def find(world: World, kind: type[C], id: str, by: str | None = None, *, archived: bool = False) -> C | None:
    """By its id, or `by` a unique property. The id of a merged record leads to the one that remains."""
    if by in (None, "hs_object_id"):
        record = world.get(kind, id)
        while record and record.merged_into:
            record = world.get(kind, record.merged_into)
        return record if record and record.archived == archived else None
    definition = schema.defined(schema.definitions(world, kind), str(by))
    if not definition.unique:
        raise ApiError(f"idProperty must be a property with unique values, which {by} is not.", field="idProperty")
    return _holder(world.all(kind, archived=archived), definition, id)


def require(world: World, kind: type[C], id: str, by: str | None = None, *, archived: bool = False) -> C:
    if record := find(world, kind, id, by, archived=archived):
        return record
    raise NotFound(schema.singular(kind), id)


def writable(world: World, kind: schema.Kind, properties: Json) -> Values:
    known = schema.definitions(world, kind)
    values = {schema.defined(known, name): value for name, value in properties.items()}
    if locked := next((definition.name for definition in values if definition.read_only), None):
        raise invalid(locked, "READ_ONLY_VALUE", "it is a read only property; its value cannot be set.")
    return values


def create(world: World, kind: type[C], values: Values) -> C:
    blank = kind(id=world.new_id(kind), created_at=world.now, updated_at=world.now)
    return world.add(_completed(world, _with(world, blank, values), values))


def update(world: World, record: C, values: Values) -> C:
    before = world.require(type(record), record.id)
    after = _completed(world, _with(world, before, values), values)
    if (
        isinstance(before, Party)
        and isinstance(after, Party)
        and 0 <= _progress(world, after) < _progress(world, before)
    ):
        raise invalid("lifecyclestage", "INVALID_OPTION", 'it only moves forward. Clear it with "" first to go back.')
    after = _store(world, before, after)
    closes = isinstance(before, Deal) and isinstance(after, Deal) and after.hs_is_closed and not before.hs_is_closed
    if closes and "closedate" not in (definition.name for definition in values):
        with world.consequences():
            return _store(world, after, after.but(closedate=world.now))
    return after


def archive(world: World, record: CrmObject, *, merged_into: str | None = None) -> None:
    with world.consequences():
        for other, _ in associations.everything(world, record):
            associations.dissociate(world, record, other)
        for membership in world.all(Membership, record_id=record.id):
            world.delete(membership)
    world.update(record, archived=True, merged_into=merged_into, updated_at=world.now)


def merge(world: World, primary: C, other: C) -> C:
    """The primary's values win and its gaps are filled. It gains the other's associations, lists and addresses."""
    if not isinstance(primary, Party | Deal | Ticket):
        raise ApiError("Only contacts, companies, deals and tickets can be merged.")
    if primary.id == other.id:
        raise ApiError("A record cannot be merged with itself.")
    kind = type(other)
    related, memberships = associations.everything(world, other), world.all(Membership, record_id=other.id)
    archive(world, other, merged_into=primary.id)
    with world.consequences():
        for record, labels in related:
            if record.id != primary.id and record.id not in associations.related(world, primary, type(record)):
                # The primary record keeps its own primary company and its own parent.
                own = {associations.PARENT} if getattr(primary, "hs_parent_company_id", None) else set()
                own |= {PRIMARY} if isinstance(record, Company) else set()
                associations.associate(world, primary, record, [label for label in labels if label not in own])
        for membership in memberships:
            lists.add(world, world.require(StaticList, membership.list_id), primary.id)
        current = world.require(kind, primary.id)
        return _store(world, current, _combined(world, current, other))


def _combined(world: World, primary: C, other: C) -> C:
    known = schema.definitions(world, type(primary)).values()
    gaps = [found.attribute for found in known if found.attribute and not found.read_only]
    fields = {name: getattr(other, name) for name in gaps if getattr(primary, name) is None}
    if isinstance(primary, Party) and isinstance(other, Party) and _progress(world, other) > _progress(world, primary):
        fields["lifecyclestage"] = other.lifecyclestage
    if isinstance(primary, Contact) and isinstance(other, Contact):
        additional = [*primary.addresses, *other.addresses][1:]
        fields["hs_additional_emails"] = ";".join(additional) or None
    created = min(primary.created_at, other.created_at)
    return primary.but(**fields, custom={**other.custom, **primary.custom}, created_at=created)


def _progress(world: World, party: Party) -> int:
    stages = [option.value for option in schema.definitions(world, type(party))["lifecyclestage"].options]
    return stages.index(party.lifecyclestage) if party.lifecyclestage in stages else -1


def _holder(records: list[C], definition: Definition, wanted: str) -> C | None:
    def held(record: CrmObject) -> list[str]:
        if isinstance(record, Contact) and definition.name == "email":
            return record.addresses
        return [written.lower()] if (written := text(record.value(definition))) else []

    return next((record for record in records if wanted.lower() in held(record)), None)


def _with(world: World, record: C, values: Values) -> C:
    fields, custom = {}, dict(record.custom)
    for definition, given in values.items():
        value = definition.parse(given)
        if value is not None and value != record.value(definition):
            _check(world, record, definition, value)
        if definition.attribute:
            fields[definition.attribute] = value.lower() if value and definition.attribute == "email" else value
        elif value is None:
            custom.pop(definition.name, None)
        else:
            custom[definition.name] = str(text(value))
    return record.but(**fields, custom=custom)


def _check(world: World, record: CrmObject, definition: Definition, value: Any) -> None:
    if definition.attribute == "email" and not re.fullmatch(r"[^@\s]+@[^@\s.]+\.[^@\s]+", value):
        raise invalid("email", "INVALID_EMAIL", f"Email address {value} is invalid")
    if definition.attribute == "hubspot_owner_id" and not world.first(Owner, id=value, archived=False):
        raise invalid(definition.name, "INVALID_OWNER_ID", f"{value} is not the id of an active owner")
    if definition.attribute == "hs_product_id" and not find(world, Product, value):
        raise invalid(definition.name, "INVALID_OPTION", f"{value} is not the id of a product")
    if definition.unique:
        if isinstance(record, Contact) and definition.name == "email":
            rivals: list[Any] = world.all(Contact, email=value.lower()) + world.all(Contact, has_more_addresses=True)
        else:
            rivals = world.all(type(record))
        others = [other for other in rivals if other.id != record.id and not other.archived]
        if holder := _holder(others, definition, str(text(value))):
            message = f"{type(record).__name__} already exists. Existing ID: {holder.id}"
            raise ApiError(message, status=409, reason="conflict", field=definition.name)


def _completed(world: World, record: C, values: Values) -> C:
    """With the properties that follow from the others."""
    if isinstance(record, Meeting):
        record = record.but(hs_timestamp=record.hs_timestamp or record.hs_meeting_start_time)
    needed = ("hs_timestamp",) if isinstance(record, Activity) else ONE_NEEDED.get(type(record), ())
    if needed and not any(getattr(record, name) for name in needed):
        message = f"Some required properties were not set: {' or '.join(needed)}"
        raise ApiError(message, reason="missing", code="MISSING_REQUIRED_PROPERTY", field=needed[0])
    given = [definition.name for definition in values]
    follows: Json = {}
    match record:
        case Deal() | Ticket():
            follows = pipelines.placed(world, record, given)
        case Task():
            done = record.hs_task_status == "COMPLETED"
            follows = {"hs_task_completion_date": (record.hs_task_completion_date or world.now) if done else None}
        case LineItem():
            follows = _priced(world, record)
    return record.but(**follows)


def _priced(world: World, item: LineItem) -> Json:
    """What a line item does not say comes from its product."""
    product = world.get(Product, item.hs_product_id)
    names = [name for name in Goods.model_fields if name not in CrmObject.model_fields]
    fields = {name: getattr(product, name) for name in names if product and getattr(item, name) is None}
    price, quantity = fields.get("price", item.price) or 0, 1 if item.quantity is None else item.quantity
    amount = round(price * quantity * (100 - (item.hs_discount_percentage or 0)) / 100, 2)
    return fields | {"quantity": quantity, "amount": amount}


def _store(world: World, before: C, after: C) -> C:
    changed = [
        Superseded(name=name, value=text(before.value(definition)), until=world.now)
        for name, definition in schema.definitions(world, type(before)).items()
        if not definition.read_only and before.value(definition) != after.value(definition)
    ]
    if after == before:
        return before
    return world.update(before, **vars(after) | {"history": (*before.history, *changed), "updated_at": world.now})
