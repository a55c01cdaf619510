"""The account's object types and their properties: standard ones, read from the record classes, and custom ones."""

from dataclasses import replace
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from typing import Any, get_args

from pydantic import AwareDatetime

from simulators.core import ApiError, World
from simulators.hubspot import records
from simulators.hubspot.crm_object import CrmObject
from simulators.hubspot.properties import DataType, Definition, Traits, invalid

Kind = type[CrmObject]
Definitions = dict[str, Definition]

KINDS: tuple[Kind, ...] = (
    records.Company,
    records.Contact,
    records.Deal,
    records.Ticket,
    records.Product,
    records.LineItem,
    records.Note,
    records.Task,
    records.Call,
    records.Meeting,
    records.LoggedEmail,
)
PYTHON_TYPES: dict[Any, DataType] = {bool: "bool", Decimal: "number", AwareDatetime: "datetime"}
SYSTEM: tuple[tuple[str, DataType, str], ...] = (
    ("hs_object_id", "number", "id"),
    ("createdate", "datetime", "created_at"),
    ("hs_createdate", "datetime", "created_at"),
    ("lastmodifieddate", "datetime", "updated_at"),
    ("hs_lastmodifieddate", "datetime", "updated_at"),
)


def singular(kind: Kind) -> str:
    return kind.__kind__.name.removeprefix("logged_")


def kind_named(name: str) -> Kind:
    """By its plural, its singular or its type id."""
    for kind in KINDS:
        if name.lower() in (kind.plural, singular(kind), kind.type_id):
            return kind
    known = ", ".join(kind.plural for kind in KINDS)
    raise ApiError(f"Unable to infer object type from: {name}. Use one of: {known}")


@cache
def standard(kind: Kind) -> Definitions:
    found = {}
    for name, info in kind.model_fields.items():
        if name not in CrmObject.model_fields:
            traits = next((mark for mark in info.metadata if isinstance(mark, Traits)), Traits())
            type = "enumeration" if traits.options else _inferred(info.annotation)
            found[name] = Definition(name=name, type=type, attribute=name, **vars(traits))
    return found | {
        name: Definition(name=name, type=type, attribute=field, read_only=True) for name, type, field in SYSTEM
    }


def _inferred(annotation: Any) -> DataType:
    arguments = get_args(annotation)
    return _inferred(arguments[0]) if arguments else PYTHON_TYPES.get(annotation, "string")


def definitions(world: World, kind: Kind) -> Definitions:
    found = dict(standard(kind))
    for added in world.all(records.Property, object=kind.plural, archived=False):
        known = found.get(added.name)
        found[added.name] = replace(known, options=added.options) if known else added.definition()
    return found


def defined(known: Definitions, name: str) -> Definition:
    if name.lower() in known:
        return known[name.lower()]
    close = get_close_matches(name[:80].lower(), known, n=1, cutoff=0.7)
    advice = f" Did you mean {close[0]}?" if close else ""
    raise invalid(name, "PROPERTY_DOESNT_EXIST", f'Property "{name}" does not exist.{advice}')
