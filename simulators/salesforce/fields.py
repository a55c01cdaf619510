"""What Salesforce knows about a field, and how it reads a value for one."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field as Limits
from pydantic import TypeAdapter, ValidationError

from simulators.core import ApiError, Derived, Email, Instant, Money

T = TypeVar("T")

FieldType = Literal[
    "id",
    "reference",
    "string",
    "textarea",
    "email",
    "phone",
    "url",
    "picklist",
    "multipicklist",
    "boolean",
    "int",
    "double",
    "percent",
    "currency",
    "date",
    "datetime",
]
Number = Annotated[Decimal, Limits(gt=-(10**13), lt=10**13, decimal_places=8)]

NUMERIC = ("int", "double", "percent", "currency")
PARSED_AS: dict[FieldType, Any] = {
    "email": Email,
    "boolean": bool,
    "int": Annotated[int, Limits(gt=-(10**9), lt=10**9)],
    "double": Number,
    "percent": Number,
    "currency": Money,
    "date": Annotated[date, Limits(ge=date(1700, 1, 1), le=date(4000, 12, 31))],
    "datetime": Instant,
}


@dataclass(frozen=True, kw_only=True)
class Traits:
    """For `Annotated`: what a record's field is beyond its Python type."""

    type: FieldType = "string"
    access: Literal["write", "create", "read"] = "write"
    choices: tuple[str, ...] = ()
    restricted: bool = False
    targets: tuple[str, ...] = ()
    """The objects that a reference may point to."""
    children: str | None = None
    """What the parent calls the records that point to it."""
    cascade: bool = False
    """Whether the record is deleted with its parent."""
    identifies: bool = False
    """Whether a record can be read or upserted by this field's value."""


@dataclass(frozen=True, kw_only=True)
class Field(Traits):
    name: str
    attribute: str
    """The record's field, or the API name again for a custom one."""
    required: bool = False

    @property
    def custom(self) -> bool:
        return self.name.endswith("__c")

    @property
    def relationship(self) -> str | None:
        if not self.targets:
            return None
        return self.name.removesuffix("c") + "r" if self.custom else self.name.removesuffix("Id")

    @property
    def length(self) -> int:
        return 32_000 if self.type in ("textarea", "multipicklist") else 255

    def parse(self, value: Any) -> Any:
        """The value as a record holds it. Empty text clears a field."""
        value = value.strip() if isinstance(value, str) else value
        if value is None or value == "":
            return False if self.type == "boolean" else None
        if isinstance(value, dict | list):
            raise self._unreadable(value)
        if self.type in PARSED_AS:
            return self.typed(value)
        text = str(value)
        if len(text) > self.length:
            message = f"{self.name}: data value too large (max length={self.length})"
            raise ApiError(message, code="STRING_TOO_LONG", field=self.name)
        if self.type == "multipicklist":
            return ";".join(sorted({self._choice(part.strip()) for part in text.split(";")}))
        return self._choice(text) if self.type == "picklist" else text

    def typed(self, value: Any) -> Any:
        try:
            found = _adapter(self.type).validate_python(value)
        except ValidationError:
            raise self._unreadable(value) from None
        return found.lower() if self.type == "email" else found

    def _choice(self, text: str) -> str:
        known = next((choice for choice in self.choices if choice.casefold() == text.casefold()), None)
        if known is None and self.restricted:
            message = f"{self.name}: bad value for restricted picklist field: {text}. Use: {', '.join(self.choices)}"
            raise ApiError(message, code="INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST", field=self.name)
        return known or text

    def _unreadable(self, value: Any) -> ApiError:
        if self.type == "email":
            message = f"{self.name}: invalid email address: {value}"
            return ApiError(message, code="INVALID_EMAIL_ADDRESS", field=self.name)
        message = f"Cannot deserialize instance of {self.type} from value {value} for {self.name}"
        return ApiError(message, code="JSON_PARSER_ERROR", field=self.name)


@cache
def _adapter(type: FieldType) -> TypeAdapter[Any]:
    return TypeAdapter(PARSED_AS.get(type, str))


def picklist(*choices: str, restricted: bool = False) -> Traits:
    return Traits(type="picklist", choices=choices, restricted=restricted)


def lookup(*targets: str, children: str | None = None, cascade: bool = False) -> Traits:
    return Traits(type="reference", targets=targets, children=children, cascade=cascade)


def master(*targets: str, children: str | None = None) -> Traits:
    """A parent that is set once, and that takes the record with it when deleted."""
    return Traits(type="reference", access="create", targets=targets, children=children, cascade=True)


def stamp(*targets: str) -> Traits:
    """A reference that only Salesforce sets."""
    return Traits(type="reference", access="read", targets=targets)


READ_ONLY = Traits(access="read")

Computed = Annotated[Derived[T], READ_ONLY]
LongText = Annotated[str | None, Traits(type="textarea")]
Phone = Annotated[str | None, Traits(type="phone")]
Url = Annotated[str | None, Traits(type="url")]
Mailbox = Annotated[str | None, Traits(type="email", identifies=True)]
Currency = Annotated[Money | None, Traits(type="currency")]
Percent = Annotated[Number | None, Traits(type="percent")]
