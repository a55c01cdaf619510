"""The types from which handlers declare what they accept."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel, to_pascal

from simulators.core.forms import parse_json

T = TypeVar("T")


def doc(description: str | None = None, *, name: str | None = None, **limits: Any) -> Any:
    """For `Annotated`: a description, the vendor's name where the app's spelling does not give it, and limits."""
    if name:
        limits["alias"] = name
    return Field(description=description, **limits)


class Body(BaseModel):
    """A request body or a part of one. A field that it does not declare is refused by name."""

    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    ignored: ClassVar[frozenset[str]] = frozenset()
    """Fields, as spelt on the wire, that the vendor ignores too: mostly read-only ones that clients send back."""

    @model_validator(mode="before")
    @classmethod
    def _without_ignored(cls, data: Any) -> Any:
        if cls.ignored and isinstance(data, dict):
            return {key: value for key, value in data.items() if key not in cls.ignored}
        return data

    def given(self, *omit: str) -> dict[str, Any]:
        """The fields that the caller sent, ready for `world.update`."""
        return self.model_dump(exclude_unset=True, exclude=set(omit))


class CamelBody(Body):
    model_config = ConfigDict(alias_generator=to_camel)


class PascalBody(Body):
    model_config = ConfigDict(alias_generator=to_pascal)


def _split(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        return items
    return [piece.strip() for item in items for piece in item.split(",") if piece.strip()]


def _in_utc(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 2200:
        raise ValueError("the year is out of range")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Csv = Annotated[list[T], BeforeValidator(_split)]
"""A list that may also arrive comma-separated."""

JsonText = Annotated[T, BeforeValidator(lambda value: parse_json(value) if isinstance(value, str) else value)]
"""A structure that may also arrive as JSON text, as it must in a form."""

Instant = Annotated[datetime, AfterValidator(_in_utc)]
"""ISO 8601 or Unix time, converted to UTC. One with no offset is taken as UTC."""

Email = Annotated[str, Field(pattern=r"^[^@\s<>,]+@[^@\s<>,]+\.[^@\s<>,]+$")]
Text = Annotated[str, Field(min_length=1)]
"""Text that may not be empty."""
