"""Resolves the fields and functions that a query names into ways of reading them from records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any

from simulators.core import ApiError
from simulators.salesforce.fields import NUMERIC, Field
from simulators.salesforce.query.syntax import Term
from simulators.salesforce.records import User
from simulators.salesforce.schema import ObjectType, Org, standard_type
from simulators.salesforce.sobject import SObject

MAX_PARENTS = 5
TYPE = Field(name="Type", attribute="object_name")
"""The object that a reference to several leads to."""

DATE_PARTS: dict[str, Callable[[date], int | date]] = {
    "CALENDAR_YEAR": lambda day: day.year,
    "CALENDAR_QUARTER": lambda day: (day.month + 2) // 3,
    "CALENDAR_MONTH": lambda day: day.month,
    "DAY_IN_MONTH": lambda day: day.day,
    "DAY_ONLY": lambda day: day,
}
AGGREGATES: dict[str, Callable[[list[Any]], Any]] = {
    "COUNT": len,
    "COUNT_DISTINCT": lambda values: len({str(value).casefold() for value in values}),
    "SUM": lambda values: sum(values) if values else None,
    "AVG": lambda values: sum(values) / len(values) if values else None,
    "MIN": lambda values: min(values, default=None),
    "MAX": lambda values: max(values, default=None),
}


def malformed(message: str) -> ApiError:
    return ApiError(message, code="MALFORMED_QUERY")


@dataclass(frozen=True)
class Reader:
    field: Field
    """What the values are."""
    read: Callable[[Any], Any]
    parents: tuple[Field, ...] = ()


@dataclass(frozen=True)
class Scope:
    """The object in a FROM clause."""

    org: Org
    of: ObjectType
    alias: str | None = None

    def of_record(self, term: Term) -> Reader:
        if term.function and term.function not in DATE_PARTS:
            raise malformed(f"{term.function}() is unknown, or is not allowed in this clause.")
        reader = self._path(term.path)
        if not term.function:
            return reader
        if reader.field.type not in ("date", "datetime"):
            raise ApiError(f"{term.function}() needs a date field, not {term.path}.", code="INVALID_FIELD")

        def read(record: SObject) -> Any:
            found = reader.read(record)
            day = found.astimezone(UTC).date() if isinstance(found, datetime) else found
            return day and DATE_PARTS[term.function](day)

        return Reader(replace(reader.field, type="date" if term.function == "DAY_ONLY" else "int"), read)

    def of_group(self, term: Term, grouping: Sequence[Term]) -> Reader:
        """Reads a list of records that agree in the `grouping`."""
        if term.function not in AGGREGATES:
            single = self.of_record(term)
            if self._meaning(term) not in map(self._meaning, grouping):
                raise malformed(f"Field must be grouped or aggregated: {term.path}")
            return replace(single, read=lambda group: single.read(group[0]))
        reader = self._path(term.path or "Id")
        needs_number = term.function in ("SUM", "AVG") and reader.field.type not in NUMERIC
        if needs_number or reader.field.type in ("textarea", "boolean"):
            raise malformed(f"field {reader.field.name} does not support aggregate operator {term.function}")

        def read(group: list[SObject]) -> Any:
            return AGGREGATES[term.function]([value for value in map(reader.read, group) if value is not None])

        return Reader(replace(reader.field, type="int") if "COUNT" in term.function else reader.field, read)

    def _meaning(self, term: Term) -> tuple[object, ...]:
        reader = self._path(term.path)
        return term.function, reader.parents, reader.field

    def _path(self, path: str) -> Reader:
        *steps, last = path.split(".")
        if steps and steps[0].lower() in (self.of.name.lower(), (self.alias or "").lower()):
            del steps[0]
        if len(steps) > MAX_PARENTS:
            raise malformed(f"A field can be at most {MAX_PARENTS} relationships away.")
        of, parents = self.of, []
        for step in steps:
            parents.append(self._parent(of, step))
            # Through a reference to several objects, only the fields of a name can be read. A user has them all.
            of = standard_type(User) if len(parents[-1].targets) > 1 else self.org.type(parents[-1].targets[0])
        mixed = bool(parents) and len(parents[-1].targets) > 1
        field = TYPE if mixed and last.lower() == "type" else of.field(last)

        def read(record: SObject) -> Any:
            found: SObject | None = record
            for parent in parents:
                found = self.org.find(found.value(parent)) if found else None
            return found and found.value(field)

        return Reader(field, read, tuple(parents))

    def _parent(self, of: ObjectType, name: str) -> Field:
        links = [field for field in of.fields.values() if field.relationship]
        for field in links:
            if str(field.relationship).lower() == name.lower():
                return field
        known = ", ".join(str(field.relationship) for field in links)
        message = f"Didn't understand relationship '{name}' in field path. {of.name} has: {known}"
        raise ApiError(message, code="INVALID_FIELD")
