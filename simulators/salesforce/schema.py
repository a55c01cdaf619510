"""An org's objects and fields: the standard ones, read from the record classes, and those that its setup adds."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from types import NoneType
from typing import Any, get_args

from pydantic import AwareDatetime
from pydantic.alias_generators import to_pascal

from simulators.core import ApiError, World, catalog
from simulators.salesforce.fields import Field, FieldType, Traits
from simulators.salesforce.records import CustomField, CustomObject, CustomRecord, FieldChange, Named, Reachable
from simulators.salesforce.sobject import SObject, long_id

PYTHON_TYPES: dict[Any, FieldType] = {
    bool: "boolean",
    int: "int",
    Decimal: "double",
    date: "date",
    AwareDatetime: "datetime",
}
OPEN_TO_CUSTOM_OBJECTS = ("Tasks", "Events", "Notes", "Feeds")


@dataclass(frozen=True)
class ObjectType:
    name: str
    kind: type[SObject]
    fields: Mapping[str, Field]
    """By API name in lower case."""

    @property
    def writable(self) -> bool:
        return self.kind.__kind__.role == "graded"

    def nillable(self, field: Field) -> bool:
        if field.custom:
            return not field.required and field.type != "boolean"
        return not field.required and NoneType in get_args(self.kind.model_fields[field.attribute].annotation)

    def field(self, name: str) -> Field:
        if name.lower() in self.fields:
            return self.fields[name.lower()]
        close = get_close_matches(name[:80].lower(), self.fields, n=1, cutoff=0.7)
        advice = f"Did you mean {self.fields[close[0]].name}?" if close else "Describe the object for its fields."
        raise ApiError(f"No such column '{name}' on entity '{self.name}'. {advice}", code="INVALID_FIELD")


@cache
def standard() -> dict[str, ObjectType]:
    abstract = (SObject, Named, Reachable, FieldChange, CustomRecord)
    kinds = [kind for kind in catalog.kinds("salesforce").values() if issubclass(kind, SObject)]
    return {kind.__name__.lower(): standard_type(kind) for kind in kinds if kind not in abstract}


@cache
def standard_type(kind: type[SObject]) -> ObjectType:
    fields = []
    for attribute, info in kind.model_fields.items():
        if attribute in ("custom", "object"):
            continue
        traits = next((mark for mark in info.metadata if isinstance(mark, Traits)), Traits())
        if traits.type == "string":
            traits = replace(traits, type=_inferred(info.annotation))
        required = traits.access != "read" and attribute != "owner_id" and info.is_required()
        fields.append(Field(name=to_pascal(attribute), attribute=attribute, required=required, **asdict(traits)))
    fields.sort(key=lambda field: field.attribute != "id" and field.attribute in SObject.model_fields)
    return ObjectType(kind.__name__, kind, {field.name.lower(): field for field in fields})


def _inferred(annotation: Any) -> FieldType:
    arguments = get_args(annotation)
    return _inferred(arguments[0]) if arguments else PYTHON_TYPES.get(annotation, "string")


@cache
def _kinds_by_prefix() -> dict[str, type[SObject]]:
    kinds: list[type[SObject]] = [*(found.kind for found in standard().values()), CustomRecord]
    return {kind.__kind__.ids(0)[:3]: kind for kind in kinds}


class Org:
    """A world seen as Salesforce objects. It keeps what it has looked up, so make one for each call."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._custom = tuple(found.name for found in world.all(CustomObject))
        self._types: dict[str, ObjectType] = {}

    def types(self) -> list[ObjectType]:
        return [self.type(name) for name in sorted([*standard(), *self._custom], key=str.lower)]

    def type(self, name: str, *, status: int = 404) -> ObjectType:
        if name not in self._types:
            self._types[name] = self._extended(self._base(name, status))
        return self._types[name]

    def type_of(self, record: SObject) -> ObjectType:
        return self.type(record.object_name)

    def records(self, of: ObjectType, *, deleted: bool = False, **equal: Hashable) -> list[SObject]:
        found = self.world.all(of.kind, **equal)
        return [record for record in found if record.object_name == of.name and (deleted or not record.is_deleted)]

    def find(self, id: str | None) -> SObject | None:
        """The record of any object that has this id, even if it is deleted."""
        kind = _kinds_by_prefix().get((id or "")[:3])
        return self.world.get(kind, long_id(id)) if kind and id else None

    def require(self, id: str, of: ObjectType | None = None) -> SObject:
        record = self.find(id)
        if record is None or (of and record.object_name != of.name):
            raise ApiError(f"The requested resource does not exist: {id}", status=404, reason="not_found")
        if record.is_deleted:
            raise ApiError("entity is deleted", status=404, reason="not_found", code="ENTITY_IS_DELETED")
        return record

    def references_to(self, parent: ObjectType) -> Iterator[tuple[ObjectType, Field]]:
        for child in self.types():
            yield from ((child, field) for field in child.fields.values() if parent.name in field.targets)

    def pointing(self, child: ObjectType, field: Field, id: str) -> list[SObject]:
        if field.custom:
            return [record for record in self.records(child) if record.value(field) == id]
        return self.records(child, deleted=False, **{field.attribute: id})

    def _base(self, name: str, status: int) -> ObjectType:
        if name.lower() in standard():
            return standard()[name.lower()]
        for custom in self._custom:
            if custom.lower() == name.lower():
                return replace(standard_type(CustomRecord), name=custom)
        message = f"sObject type '{name}' is not supported. GET /sobjects lists the objects of this org."
        raise ApiError(message, status=status, code="NOT_FOUND" if status == 404 else "INVALID_TYPE")

    def _extended(self, base: ObjectType) -> ObjectType:
        fields = dict(base.fields)
        for name, field in base.fields.items():
            if self._custom and field.children in OPEN_TO_CUSTOM_OBJECTS and name != "whoid":
                fields[name] = replace(field, targets=(*field.targets, *self._custom))
        for added in self.world.all(CustomField, object=base.name):
            known = fields.get(added.name.lower())
            fields[added.name.lower()] = replace(known, choices=added.choices) if known else added.described()
        return replace(base, fields=fields)
