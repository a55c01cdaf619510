"""Parses the Google Ads Query Language."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from simulators.core import ApiError
from simulators.core.filters import AllOf, Compare, Filter, Not
from simulators.core.grammar import Grammar

GAQL = Grammar(
    r"""
    ?start: query
    query: _SELECT names [_FROM NAME] [where] [order] [_LIMIT NUMBER]
    names: NAME ("," NAME)*
    where: _WHERE condition (_AND condition)*
    order: _ORDER _BY ordering ("," ordering)*
    ordering: NAME [DIRECTION]
    ?condition: NAME OPERATOR value -> compare
              | NAME [NOT] _IN values -> among
              | NAME [NOT] _LIKE string -> like
              | NAME _IS [NOT] _NULL -> null
              | NAME _CONTAINS QUANTITY values -> contains
              | NAME _BETWEEN value _AND value -> between
              | NAME _DURING NAME -> during
    values: "(" value ("," value)* ")"
    ?value: string | NUMBER | NAME
    string: STRING
    _SELECT.2: /select\b/i
    _FROM.2: /from\b/i
    _WHERE.2: /where\b/i
    _AND.2: /and\b/i
    _ORDER.2: /order\b/i
    _BY.2: /by\b/i
    _LIMIT.2: /limit\b/i
    _IN.2: /in\b/i
    _LIKE.2: /like\b/i
    _IS.2: /is\b/i
    _NULL.2: /null\b/i
    _CONTAINS.2: /contains\b/i
    _BETWEEN.2: /between\b/i
    _DURING.2: /during\b/i
    NOT.2: /not\b/i
    QUANTITY.2: /(any|all|none)\b/i
    DIRECTION.2: /(asc|desc)\b/i
    OPERATOR: /!=|<=|>=|=|<|>/
    NAME: /[A-Za-z][A-Za-z0-9_.]*/
    NUMBER: /-?[0-9]{1,19}(\.[0-9]+)?/
    STRING: /'(\\.|[^'\\])*'|"(\\.|[^"\\])*"/
    %ignore /\s+/
    """,
    supported="SELECT fields FROM resource WHERE a AND b ORDER BY field DESC LIMIT n, with =, !=, <, <=, >, >=, "
    "[NOT] IN, [NOT] LIKE, IS [NOT] NULL, CONTAINS ANY, ALL or NONE, BETWEEN and DURING. "
    "There is no OR, no * and no GROUP BY.",
    code="queryError.UNEXPECTED_INPUT",
)


@dataclass(frozen=True)
class Query:
    selected: tuple[str, ...]
    resource: str | None
    conditions: tuple[Filter, ...]
    """Each is about one field."""
    order: tuple[tuple[str, bool], ...]
    limit: int | None


def parse(text: str, today: date) -> Query:
    query: Query = GAQL.parse(text, _Builder(today))
    return query


def date_ranges(today: date) -> dict[str, tuple[date, date]]:
    """The first and last day of each. Those that count back in days leave today out."""
    day = timedelta(days=1)
    monday, sunday, first = today - today.weekday() * day, today - today.isoweekday() % 7 * day, today.replace(day=1)
    return {
        "TODAY": (today, today),
        "YESTERDAY": (today - day, today - day),
        **{f"LAST_{count}_DAYS": (today - count * day, today - day) for count in (7, 14, 30)},
        "THIS_WEEK_MON_TODAY": (monday, today),
        "THIS_WEEK_SUN_TODAY": (sunday, today),
        "LAST_WEEK_MON_SUN": (monday - 7 * day, monday - day),
        "LAST_WEEK_SUN_SAT": (sunday - 7 * day, sunday - day),
        "LAST_BUSINESS_WEEK": (monday - 7 * day, monday - 3 * day),
        "THIS_MONTH": (first, today),
        "LAST_MONTH": ((first - day).replace(day=1), first - day),
    }


class _Builder:
    def __init__(self, today: date) -> None:
        self._today = today

    def query(self, names: Any, resource: str | None, where: Any, order: Any, limit: str | None) -> Query:
        if limit is not None and not (limit.isdigit() and int(limit)):
            raise ApiError("LIMIT must be a whole number above 0.", code="queryError.LIMIT_VALUE_TOO_LOW")
        return Query(names, resource, where or (), order or (), int(limit) if limit else None)

    def names(self, *items: Any) -> tuple[Any, ...]:
        return items

    where = order = values = names

    def ordering(self, field: str, direction: str | None) -> tuple[str, bool]:
        return field, (direction or "").upper() == "DESC"

    def string(self, text: str) -> str:
        return re.sub(r"\\(.)", r"\1", text[1:-1])

    def compare(self, field: str, operator: Any, value: str) -> Filter:
        return Compare(field, operator, value)

    def among(self, field: str, negated: str | None, values: tuple[str, ...]) -> Filter:
        return _unless(negated, Compare(field, "in", values))

    def like(self, field: str, negated: str | None, pattern: str) -> Filter:
        return _unless(negated, Compare(field, "like", pattern))

    def null(self, field: str, negated: str | None) -> Filter:
        return _unless(negated, Compare(field, "empty"))

    def contains(self, field: str, quantity: str, values: tuple[str, ...]) -> Filter:
        if quantity.upper() == "ALL":
            return AllOf(tuple(Compare(field, "=", value) for value in values))
        return _unless(quantity.upper() == "NONE", Compare(field, "in", values))

    def between(self, field: str, low: object, high: object) -> Filter:
        return AllOf((Compare(field, ">=", low), Compare(field, "<=", high)))

    def during(self, field: str, name: str) -> Filter:
        ranges = date_ranges(self._today)
        if name.upper() not in ranges:
            message = f"Invalid date literal supplied for DURING: {name}. Use BETWEEN, or one of {', '.join(ranges)}."
            raise ApiError(message, code="queryError.INVALID_VALUE_WITH_DURING_OPERATOR")
        return self.between(field, *(day.isoformat() for day in ranges[name.upper()]))


def _unless(negated: object, filter: Filter) -> Filter:
    return Not(filter) if negated else filter
