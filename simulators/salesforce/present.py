"""Records and metadata as the API shows them."""

import re
from collections.abc import Iterable

from simulators.core import Json
from simulators.salesforce import ROOT
from simulators.salesforce.fields import Field
from simulators.salesforce.schema import ObjectType, Org
from simulators.salesforce.sobject import SObject


def url(record: SObject) -> str:
    return f"{ROOT}/sobjects/{record.object_name}/{record.id}"


def attributes(record: SObject) -> Json:
    return {"attributes": {"type": record.object_name, "url": url(record)}}


def record(org: Org, record: SObject, names: Iterable[str] | None = None) -> Json:
    of = org.type_of(record)
    fields = [of.field(name) for name in (*names, "Id")] if names else of.fields.values()
    return attributes(record) | {field.name: record.value(field) for field in fields}


def saved(record: SObject, created: bool | None = None) -> Json:
    """Only an upsert says whether it `created` the record."""
    return {"id": record.id, "success": True, "errors": []} | ({} if created is None else {"created": created})


def summary(of: ObjectType) -> Json:
    return {
        "name": of.name,
        "label": _label(of.name),
        "keyPrefix": of.kind.__kind__.ids(0)[:3],
        "custom": of.name.endswith("__c"),
        "createable": of.writable,
        "updateable": of.writable,
    }


def description(org: Org, of: ObjectType) -> Json:
    children = [
        {"childSObject": child.name, "field": field.name, "relationshipName": field.children}
        for child, field in org.references_to(of)
        if field.children
    ]
    return summary(of) | {"fields": [_field(of, field) for field in of.fields.values()], "childRelationships": children}


def _field(of: ObjectType, field: Field) -> Json:
    shown: Json = {
        "name": field.name,
        "label": _label(field.name),
        "type": field.type,
        "custom": field.custom,
        "nillable": of.nillable(field),
        "createable": of.writable and field.access != "read",
        "updateable": of.writable and field.access == "write",
    }
    if field.choices:
        shown["restrictedPicklist"] = field.restricted
        shown["picklistValues"] = [{"value": choice, "active": True} for choice in field.choices]
    if field.targets:
        shown |= {"referenceTo": field.targets, "relationshipName": field.relationship}
    if field.identifies:
        shown |= {"idLookup": True, "externalId": field.custom}
    return shown


def _label(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name.removesuffix("__c"))
