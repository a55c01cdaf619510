"""What HubSpot knows about a property, and how its values go to and from the text that the API uses."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, TypeAdapter

from simulators.core import ApiError, Derived, Instant, Part, iso

T = TypeVar("T")

DataType = Literal["string", "number", "date", "datetime", "enumeration", "bool"]
Number = Annotated[Decimal, Field(gt=-(10**15), lt=10**15, decimal_places=10)]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
PARSERS: dict[DataType, TypeAdapter[Any]] = {
    "number": TypeAdapter(Number),
    "bool": TypeAdapter(bool),
    "date": TypeAdapter(Instant),
    "datetime": TypeAdapter(Instant),
}


class Option(Part):
    label: str
    value: str


@dataclass(frozen=True, kw_only=True)
class Traits:
    """For `Annotated`: what a record's field is beyond its Python type."""

    options: tuple[Option, ...] = ()
    multiple: bool = False
    read_only: bool = False
    unique: bool = False


@dataclass(frozen=True, kw_only=True)
class Definition(Traits):
    name: str
    type: DataType
    attribute: str | None = None
    """The record's field. A custom property has none."""

    def parse(self, value: Any) -> Any:
        """The value as a record holds it. Empty text clears a property."""
        written = text(value)
        if not written or not written.strip():
            return None
        if not self.options:
            return self.typed(written.strip())
        chosen = sorted(set(filter(None, written.split(";")))) if self.multiple else [written]
        allowed = [option.value for option in self.options]
        if wrong := next((choice for choice in chosen if choice not in allowed), None):
            raise invalid(self.name, "INVALID_OPTION", f"{wrong} was not one of the allowed options: {allowed}")
        return ";".join(chosen) or None

    def typed(self, written: str) -> Any:
        """Times are ISO 8601 or Unix milliseconds."""
        if self.type not in PARSERS:
            return written
        try:
            is_unix = self.type in ("date", "datetime") and written.removeprefix("-").isdecimal()
            found = PARSERS[self.type].validate_python(
                EPOCH + timedelta(milliseconds=int(written)) if is_unix else written
            )
        except (ValueError, OverflowError):
            raise invalid(self.name, f"INVALID_{self.type.upper()}", f"{written} is not a valid {self.type}") from None
        if self.type == "date" and found.time() != time():
            raise invalid(self.name, "INVALID_DATE", f"{written} is not at midnight UTC. Use YYYY-MM-DD.")
        return found.date() if self.type == "date" else found


def text(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date):
        return iso(value) if isinstance(value, datetime) else value.isoformat()
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return None if value is None else str(value)


def invalid(name: str, code: str, problem: str) -> ApiError:
    return ApiError(f"Property values were not valid: {name}: {problem}", code=code, field=name)


def options(*values: str) -> tuple[Option, ...]:
    return tuple(Option(label=value.replace("_", " ").capitalize(), value=value) for value in values)


def one_of(*values: str) -> Traits:
    return Traits(options=options(*values))


READ_ONLY = Traits(read_only=True)

Computed = Annotated[Derived[T], READ_ONLY]
