"""Saving and deleting records of any object. The routes and the seed builders both go through here."""

from collections.abc import Mapping
from typing import Any

from simulators.core import ApiError, Json, World
from simulators.core.values import plain
from simulators.salesforce import triggers
from simulators.salesforce.fields import Field
from simulators.salesforce.query.conditions import meets
from simulators.salesforce.records import (
    Account,
    AccountTeamMember,
    CampaignMember,
    Case,
    Contact,
    Contract,
    CustomRecord,
    Lead,
    Opportunity,
    OpportunityLineItem,
    OpportunityTeamMember,
    Pricebook2,
    PricebookEntry,
    Product2,
    User,
    ValidationRule,
)
from simulators.salesforce.schema import ObjectType, Org
from simulators.salesforce.sobject import SObject

Values = Mapping[Field, Any]

UNIQUE: dict[type[SObject], tuple[str, ...]] = {
    User: ("username",),
    CampaignMember: ("campaign_id", "lead_id", "contact_id"),
    PricebookEntry: ("product2_id", "pricebook2_id"),
    AccountTeamMember: ("account_id", "user_id"),
    OpportunityTeamMember: ("opportunity_id", "user_id"),
}


def me(world: World) -> User | None:
    """None only while the org's first users are being made."""
    return world.first(User, email=world.organization.me.email)


def writable(of: ObjectType, body: Json, *, creating: bool) -> Values:
    """A request's fields, if a caller may set them all."""
    if not of.writable:
        raise ApiError(f"entity type cannot be written: {of.name}", code="CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY")
    values = {of.field(name): value for name, value in body.items() if name != "attributes"}
    allowed = ("write", "create") if creating else ("write",)
    if locked := [field.name for field in values if field.access not in allowed]:
        message = f"Unable to create/update fields: {', '.join(locked)}. They are read-only."
        raise ApiError(message, code="INVALID_FIELD_FOR_INSERT_UPDATE", fields=locked)
    return values


def create(org: Org, of: ObjectType, values: Values, *, by: User | None = None) -> SObject:
    values = _parsed(org, of, values, None)
    actor = by or me(org.world)
    fields = triggers.stamps(org.world, of.kind) | _stored(values, {})
    if actor:
        fields |= {"created_by_id": actor.id, "last_modified_by_id": actor.id}
        if "ownerid" in of.fields:
            fields.setdefault("owner_id", actor.id)
    if of.kind is CustomRecord:
        fields["object"] = of.name
    return _save(org, of.kind(**fields), None, values)


def update(org: Org, record: SObject, values: Values, *, by: User | None = None) -> SObject:
    if isinstance(record, Lead) and record.is_converted:
        raise ApiError("cannot reference converted lead", code="CANNOT_UPDATE_CONVERTED_LEAD")
    values = _parsed(org, org.type_of(record), values, record)
    actor, now = by or me(org.world), org.world.now
    modified = {"last_modified_date": now, "system_modstamp": now, "last_modified_by_id": actor and actor.id}
    return _save(org, record.but(**_stored(values, record.custom) | modified), record, values)


def identified(org: Org, of: ObjectType, name: str, value: Any) -> SObject | None:
    """The record that an external id names."""
    field = of.fields.get(name.lower())
    if field is None or not field.identifies:
        message = f"Provided external ID field does not exist or is not accessible: {name}"
        raise ApiError(message, status=404, reason="not_found")
    if field.type == "id":
        return org.require(str(value), of)
    if (wanted := field.parse(value)) is None:
        raise ApiError(f"{field.name} not specified", reason="missing", field=field.name)
    found = _holders(org, of, field, wanted)
    if len(found) > 1:
        message = f"More than one record has this {field.name}: {', '.join(record.id for record in found)}"
        raise ApiError(message, status=300, code="DUPLICATE_EXTERNAL_ID", field=field.name)
    return found[0] if found else None


def upsert(org: Org, of: ObjectType, name: str, value: Any, body: Json) -> tuple[SObject, bool]:
    """The record, and whether it is new."""
    if record := identified(org, of, name, value):
        return update(org, record, writable(of, body, creating=False)), False
    return create(org, of, writable(of, body | {name: value}, creating=True)), True


def delete(org: Org, record: SObject) -> None:
    """It goes to the recycle bin with the records that belong to it. Other references to it are cleared."""
    if obstacle := _obstacle(org, record):
        raise ApiError(f"The record cannot be deleted: {obstacle}.", code="DELETE_FAILED")
    _recycle(org, record)


def _recycle(org: Org, record: SObject) -> None:
    world = org.world
    deleted = world.update(record, is_deleted=True)
    with world.consequences():
        for child_type, field in org.references_to(org.type_of(record)):
            for child in org.pointing(child_type, field, record.id):
                if field.cascade:
                    _recycle(org, child)
                else:
                    world.update(child, **_stored({field: None}, child.custom))
        triggers.follow(world, deleted, record, ())


def _obstacle(org: Org, record: SObject) -> str | None:
    def has(kind: type[SObject], **equal: Any) -> bool:
        return bool(triggers.live(org.world, kind, **equal))

    match record:
        case User():
            return "users are deactivated, by setting IsActive to false"
        case Account() if has(Case, account_id=record.id):
            return "it has cases"
        case Account() if has(Opportunity, account_id=record.id, is_won=True):
            return "it has closed won opportunities"
        case Account() if has(Contract, account_id=record.id, status="Activated"):
            return "it has active contracts"
        case Contact() if has(Case, contact_id=record.id):
            return "it has cases"
        case Pricebook2() if record.is_standard or has(Opportunity, pricebook2_id=record.id):
            return "it is the standard price book or is in use"
        case Product2() if has(OpportunityLineItem, product2_id=record.id):
            return "it is on opportunities"
        case PricebookEntry() if has(OpportunityLineItem, pricebook_entry_id=record.id):
            return "it is on opportunities"
    of = org.type_of(record)
    if not of.writable:
        return "history is read-only"
    owned = ((child, field) for child, field in org.references_to(of) if field.attribute == "owner_id")
    return "it owns records" if any(org.pointing(child, field, record.id) for child, field in owned) else None


def _parsed(org: Org, of: ObjectType, values: Values, before: SObject | None) -> Values:
    parsed = {field: field.parse(value) for field, value in values.items()}
    if before is None:
        # A null on a new record asks for the field's default.
        parsed = {field: value for field, value in parsed.items() if value is not None}
        missing = [field.name for field in of.fields.values() if field.required and field not in parsed]
    else:
        missing = [field.name for field, value in parsed.items() if value is None and not of.nillable(field)]
    if missing:
        message = f"Required fields are missing: [{', '.join(missing)}]"
        raise ApiError(message, code="REQUIRED_FIELD_MISSING", fields=missing)
    for field, value in parsed.items():
        if value is None or (before and value == before.value(field)):
            continue
        if field.targets:
            parsed[field] = _referenced(org, field, value, before).id
        if field.custom and field.identifies and (holders := _holders(org, of, field, value)):
            message = f"duplicate value found: {field.name} duplicates value on record with id: {holders[0].id}"
            raise ApiError(message, code="DUPLICATE_VALUE", field=field.name)
    return parsed


def _referenced(org: Org, field: Field, id: str, record: SObject | None) -> SObject:
    target = org.find(id)
    if target is None or target.object_name not in field.targets:
        code = "FIELD_INTEGRITY_EXCEPTION" if target else "INVALID_CROSS_REFERENCE_KEY"
        message = f"{field.name}: {id} is not the id of any {' or '.join(field.targets)}"
        raise ApiError(message, code=code if len(id) in (15, 18) else "MALFORMED_ID", field=field.name)
    if target.is_deleted:
        raise ApiError("entity is deleted", code="ENTITY_IS_DELETED", field=field.name)
    if isinstance(target, Lead) and target.is_converted:
        raise ApiError("cannot reference converted lead", code="CANNOT_UPDATE_CONVERTED_LEAD", field=field.name)
    if isinstance(target, User) and not target.is_active and not field.custom:
        message = f"operation performed with inactive user [{target.id}]"
        raise ApiError(message, code="INACTIVE_OWNER_OR_USER", field=field.name)
    ancestor: SObject | None = target
    while record and ancestor and ancestor.object_name == record.object_name:
        if ancestor.id == record.id:
            raise ApiError("A record cannot be its own ancestor.", code="CIRCULAR_DEPENDENCY", field=field.name)
        ancestor = org.find(ancestor.value(field))
    return target


def _holders(org: Org, of: ObjectType, field: Field, value: Any) -> list[SObject]:
    return [record for record in org.records(of) if str(record.value(field)).casefold() == str(value).casefold()]


def _stored(values: Values, custom: Mapping[str, Any]) -> Json:
    merged = {**custom, **{field.name: plain(value) for field, value in values.items() if field.custom}}
    standard = {field.attribute: value for field, value in values.items() if not field.custom}
    return standard | {"custom": {name: value for name, value in merged.items() if value is not None}}


def _save(org: Org, record: SObject, before: SObject | None, values: Values) -> SObject:
    world, given = org.world, [field.attribute for field in values]
    record = record.but(**triggers.completed(world, record, before, given))
    if names := UNIQUE.get(type(record)):
        twins = triggers.live(world, type(record), **{name: getattr(record, name) for name in names})
        if twin := next((found for found in twins if found.id != record.id), None):
            raise ApiError(f"This {record.object_name} already exists: {twin.id}", code="DUPLICATE_VALUE")
    for rule in world.all(ValidationRule, object=record.object_name):
        if meets(org, record, rule.condition):
            raise ApiError(rule.message, code="FIELD_CUSTOM_VALIDATION_EXCEPTION")
    record = world.update(record, **record.__dict__) if before else world.add(record)
    with world.consequences():
        triggers.follow(world, record, before, given)
    return world.require(type(record), record.id)
