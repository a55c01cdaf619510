"""The fields and tables of an employee's record, and how a value given for one is read."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any
from zlib import crc32

from pydantic.alias_generators import to_snake

from simulators.bamboohr.records import (
    CustomField,
    Employee,
    FieldType,
    JobRow,
    ListOption,
    PayRow,
    StatusRow,
    TableRow,
)
from simulators.core import ApiError, NotFound, World, cents

Row = JobRow | PayRow | StatusRow | TableRow


@dataclass(frozen=True)
class Field:
    alias: str
    type: FieldType = "text"
    stored_as: str = ""
    list_alias: str = ""
    """The list that it draws on, where that has another alias."""
    custom: CustomField | None = None

    @cached_property
    def id(self) -> str:
        return self.custom.id if self.custom else str(10_000 + crc32(self.alias.encode()) % 90_000)

    @property
    def name(self) -> str:
        return self.custom.name if self.custom else to_snake(self.alias).replace("_", " ").capitalize()

    @cached_property
    def attribute(self) -> str:
        return self.stored_as or to_snake(self.alias)


@dataclass(frozen=True)
class Table:
    alias: str
    columns: tuple[Field, ...]
    kind: type[Row] = TableRow


def _texts(aliases: str) -> tuple[Field, ...]:
    return tuple(Field(alias) for alias in aliases.split())


PERSONAL = (
    *_texts("firstName lastName middleName preferredName employeeNumber"),
    *(Field(alias, "list") for alias in ("status", "gender", "maritalStatus")),
    *(Field(alias, "date") for alias in ("hireDate", "originalHireDate", "dateOfBirth")),
    *(Field(alias, "email") for alias in ("workEmail", "homeEmail")),
    *(Field(alias, stored_as=alias) for alias in ("address1", "address2")),
    *_texts("city state zipcode country workPhone mobilePhone homePhone"),
    Field("standardHoursPerWeek", "number"),
)
JOB = Table(
    "jobInfo",
    (
        Field("date", "date", "effective"),
        *(Field(alias, "list") for alias in ("location", "department", "division", "jobTitle")),
        Field("reportsTo", "employee", "supervisor_id"),
    ),
    JobRow,
)
PAY = Table(
    "compensation",
    (
        Field("startDate", "date", "effective"),
        Field("rate", "currency"),
        Field("type", "list", list_alias="payType"),
        Field("paidPer", "list", list_alias="payPer"),
        Field("exempt", "list"),
        Field("paySchedule", "list"),
        Field("reason", "list", list_alias="payChangeReason"),
        Field("comment"),
    ),
    PayRow,
)
STATUS = Table(
    "employmentStatus",
    (
        Field("date", "date", "effective"),
        Field("employmentStatus", "list", list_alias="employmentHistoryStatus"),
        Field("terminationTypeId", "list", "termination_type"),
        Field("terminationReasonId", "list", "termination_reason"),
        Field("terminationRehireId", "list", "eligible_for_rehire"),
        Field("comment"),
    ),
    StatusRow,
)
TABLES = (
    JOB,
    PAY,
    STATUS,
    Table("bonus", (Field("date", "date"), Field("amount", "currency"), *_texts("reason comment"))),
    Table("commission", (Field("date", "date"), Field("amount", "currency"), Field("comment"))),
    Table("emergencyContacts", (*_texts("name relationship mobilePhone homePhone"), Field("email", "email"))),
    Table("dependents", (*_texts("firstName lastName relationship"), Field("dateOfBirth", "date"))),
)
# Fields of the employee that show a column of the current row of a history table.
CURRENT: Mapping[str, tuple[Table, str]] = {
    **{column.alias: (JOB, column.alias) for column in JOB.columns[1:]},
    "supervisorEId": (JOB, "reportsTo"),
    "payRate": (PAY, "rate"),
    "payType": (PAY, "type"),
    "payPer": (PAY, "paidPer"),
    "paySchedule": (PAY, "paySchedule"),
    "payChangeReason": (PAY, "reason"),
    "exempt": (PAY, "exempt"),
    "employmentHistoryStatus": (STATUS, "employmentStatus"),
}
CALCULATED = (
    *_texts("displayName supervisor supervisorId supervisorEmail bestEmail lastChanged"),
    Field("payRateEffectiveDate", "date"),
    Field("terminationDate", "date"),
)
FIXED_LISTS = {
    "status": ("Active", "Inactive"),
    "gender": ("Female", "Male", "Non-Binary"),
    "maritalStatus": ("Single", "Married", "Common Law", "Domestic Partnership"),
    "payType": ("Salary", "Hourly", "Commission Only"),
    "payPer": ("Hour", "Day", "Week", "Month", "Quarter", "Year", "PayPeriod", "Piece"),
    "exempt": ("Exempt", "Non-exempt"),
    "terminationTypeId": ("Resignation (Voluntary)", "Termination (Involuntary)", "Death"),
    "terminationRehireId": ("Yes", "No", "Upon review"),
}
GROWING_LISTS = (
    "department",
    "division",
    "location",
    "jobTitle",
    "employmentHistoryStatus",
    "paySchedule",
    "payChangeReason",
    "terminationReasonId",
)


def custom(world: World, table: str | None = None) -> tuple[Field, ...]:
    return tuple(Field(found.alias, found.type, custom=found) for found in world.all(CustomField, table=table))


def of_employee(world: World) -> tuple[Field, ...]:
    current = (Field(alias, find(table.columns, column).type) for alias, (table, column) in CURRENT.items())
    return (*PERSONAL, *current, *CALCULATED, *custom(world))


def tables(world: World) -> tuple[Table, ...]:
    aliases = dict.fromkeys(field.table for field in world.all(CustomField) if field.table)
    return (*TABLES, *(Table(alias, custom(world, alias)) for alias in aliases))


def table(world: World, alias: str) -> Table:
    for found in tables(world):
        if found.alias.lower() == alias.lower():
            return found
    raise NotFound("table", alias)


def find(fields: Iterable[Field], key: str) -> Field:
    """By alias, in any letter case, or by id."""
    lowered = key.lower()
    for field in fields:
        if lowered == field.id or lowered == field.alias.lower():
            return field
    message = f"Unknown field: {key}. /meta/fields and /meta/tables list the fields."
    raise ApiError(message, reason="unknown_parameter", field=key)


def read(world: World, field: Field, value: Any) -> str | None:
    """The value in its stored spelling, or None if it is blank."""
    if field.type == "currency" and isinstance(value, Mapping):
        value = f"{value.get('value', value.get('amount'))} {value.get('currency', '')}"
    if isinstance(value, Mapping | list):
        raise _invalid(field, value, "a single value")
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    match field.type:
        case "date":
            try:
                return date.fromisoformat(text).isoformat()
            except ValueError:
                raise _invalid(field, text, "a date as YYYY-MM-DD") from None
        case "email":
            return _matched(field, text, r"[^@\s]+@[^@\s]+\.[^@\s]+", "an email address")[0].lower()
        case "number":
            return f"{Decimal(_matched(field, text, r'-?[0-9]{1,12}([.][0-9]+)?', 'a number')[0]).normalize():f}"
        case "currency":
            pattern = r"\$?(-?[0-9]{1,12}(?:\.[0-9]+)?) ?([A-Za-z]{3})?"
            money = _matched(field, text.replace(",", ""), pattern, "an amount such as 1200.50 USD")
            return f"{cents(money[1])} {(money[2] or 'USD').upper()}"
        case "checkbox":
            ticked = _matched(field, text.lower(), "(true|yes|1)|false|no|0", "true or false")[1]
            return "true" if ticked else "false"
        case "list":
            return _option(world, field, text)
        case "employee":
            return _employee_id(world, field, text)
    return text


def _option(world: World, field: Field, text: str) -> str:
    """The organisation's own lists, such as departments, take in a new value."""
    alias = field.list_alias or field.alias
    names = FIXED_LISTS.get(alias) or [option.name for option in world.all(ListOption, alias=alias)]
    if known := next((name for name in names if name.casefold() == text.casefold()), None):
        return known
    if alias not in GROWING_LISTS:
        raise _invalid(field, text, f"one of {', '.join(names)}")
    with world.consequences():
        return world.add(ListOption(id=world.new_id(ListOption), alias=alias, name=text)).name


def _employee_id(world: World, field: Field, text: str) -> str:
    found = [
        employee.id
        for employee in world.all(Employee)
        if text.lower() in (employee.id, employee.name.lower(), f"{employee.last_name}, {employee.first_name}".lower())
    ]
    if len(found) != 1:
        raise _invalid(field, text, "an employee's id, or a full name that only one employee has")
    return found[0]


def _matched(field: Field, text: str, pattern: str, expected: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text):
        return found
    raise _invalid(field, text, expected)


def _invalid(field: Field, value: object, expected: str) -> ApiError:
    return ApiError(f"Invalid value for {field.alias}: '{value}'. Expected {expected}.", status=409, field=field.alias)
