"""What every Salesforce record has, and the setup by which an org adds to the standard objects."""

import string
from typing import Annotated, Any

from pydantic import AwareDatetime

from simulators.core import EMPTY, Harmless, Map, Record, World, ids
from simulators.salesforce.fields import READ_ONLY, Computed, Field, FieldType, Traits, stamp

CHECKSUM = string.ascii_uppercase + "012345"


def long_id(id: str) -> str:
    """A 15-character id with the three characters that record its letter case. Other text is left as it is."""
    if len(id) != 15:
        return id
    blocks = (id[start : start + 5] for start in (0, 5, 10))
    return id + "".join(CHECKSUM[sum(2**n for n, c in enumerate(block) if c.isupper())] for block in blocks)


def key(prefix: str) -> ids.IdFormat:
    """The id format of an object, whose first three characters say which it is."""
    short = ids.token(f"{prefix}Hs0000", 6)
    return lambda bits: long_id(short(bits))


class CustomObject(Record, ids=key("01I")):
    name: str

    def shown_as(self) -> str:
        return self.name


class CustomField(Record, ids=key("00N")):
    """Under the name of a standard picklist, it replaces that picklist's values."""

    object: str
    name: str
    type: FieldType = "string"
    choices: tuple[str, ...] = ()
    target: str | None = None
    required: bool = False
    external_id: bool = False

    def described(self) -> Field:
        return Field(
            name=self.name,
            attribute=self.name,
            type=self.type,
            choices=self.choices,
            restricted=bool(self.choices),
            targets=(self.target,) if self.target else (),
            children=self.object.removesuffix("__c") + "s__r" if self.target else None,
            required=self.required,
            identifies=self.external_id,
        )

    def shown_as(self) -> str:
        return self.name


class ValidationRule(Record, ids=key("03d")):
    """Refuses to save a record that meets a SOQL condition. No route shows it."""

    object: str
    condition: str
    message: str


class SObject(Record):
    id: Annotated[str, Traits(type="id", access="read", identifies=True)]
    is_deleted: Annotated[bool, READ_ONLY] = False
    created_date: Computed[AwareDatetime]
    created_by_id: Annotated[str | None, stamp("User")] = None
    last_modified_date: Annotated[Harmless[AwareDatetime], READ_ONLY]
    last_modified_by_id: Annotated[Harmless[str | None], stamp("User")] = None
    system_modstamp: Annotated[Harmless[AwareDatetime], READ_ONLY]
    custom: Map[Any] = EMPTY
    """The custom fields that hold a value, as JSON."""

    @property
    def object_name(self) -> str:
        return type(self).__name__

    def value(self, field: Field) -> Any:
        """None for a field of another object, which a query can ask for through a reference to several."""
        if not field.custom:
            return getattr(self, field.attribute, None)
        stored = self.custom.get(field.name)
        return field.parse(None) if stored is None else field.typed(stored)

    def facts(self, world: World) -> dict[str, Any]:
        """Each custom field is a fact under its API name, such as `Tier__c`."""
        fields = [field.described() for field in world.all(CustomField, object=self.object_name)]
        standard = {name: value for name, value in self.__dict__.items() if name != "custom"}
        return standard | {field.name: self.value(field) for field in fields if field.custom}

    def gone(self) -> bool:
        return self.is_deleted
