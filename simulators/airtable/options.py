"""The types of field that can be created, and the options that each requires."""

from typing import Annotated, Any, Literal

from pydantic import model_validator

from simulators.airtable.records import LINK, TEXT_TYPES
from simulators.core import CamelBody, Text, doc

DATE_FORMATS = {"local": "l", "friendly": "LL", "us": "M/D/YYYY", "european": "D/M/YYYY", "iso": "YYYY-MM-DD"}
TIME_FORMATS = {"12hour": "h:mma", "24hour": "HH:mm"}


class Number(CamelBody):
    precision: Annotated[int, doc(ge=0, le=8)]


class Currency(Number):
    symbol: str


class Checkbox(CamelBody):
    icon: Text
    color: Text


class Rating(Checkbox):
    max: Annotated[int, doc(ge=1, le=10)]


class Duration(CamelBody):
    duration_format: Literal["h:mm", "h:mm:ss"]


class Choice(CamelBody):
    name: Text
    color: str = "grayLight2"


class Select(CamelBody):
    choices: list[Choice]


class Format(CamelBody):
    name: str
    format: str | None = None

    def complete(self, formats: dict[str, str]) -> None:
        if self.name not in formats or self.format not in (None, formats[self.name]):
            raise ValueError(f"the names and their formats are {formats}")
        self.format = formats[self.name]


class Date(CamelBody):
    date_format: Format

    @model_validator(mode="after")
    def _with_date_format(self) -> Any:
        self.date_format.complete(DATE_FORMATS)
        return self


class DateTime(Date):
    time_format: Format
    time_zone: Text

    @model_validator(mode="after")
    def _with_time_format(self) -> Any:
        self.time_format.complete(TIME_FORMATS)
        return self


class Link(CamelBody):
    linked_table_id: str


OPTIONS: dict[str, type[CamelBody]] = {
    **dict.fromkeys((*TEXT_TYPES, "singleCollaborator", "multipleCollaborators"), CamelBody),
    "number": Number,
    "percent": Number,
    "currency": Currency,
    "rating": Rating,
    "duration": Duration,
    "checkbox": Checkbox,
    "singleSelect": Select,
    "multipleSelects": Select,
    "date": Date,
    "dateTime": DateTime,
    LINK: Link,
}
