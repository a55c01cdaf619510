"""The one filter model that every query language is parsed onto."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, Literal, TypeVar

from simulators.core.errors import ApiError

T = TypeVar("T")

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "in", "contains", "starts", "ends", "like", "words", "empty"]
Lookup = Callable[[str], Any]
"""Gives a field's value for the record at hand."""

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Compare:
    """Text compares in any letter case, `value` is read as the field's type, and a list matches if any item does.

    `like` has SQL's `%` and `_`. `words` finds a phrase on word boundaries, as a search box does.
    """

    field: str
    operator: Operator
    value: Any = None

    def __call__(self, lookup: Lookup) -> bool:
        found = lookup(self.field)
        if type(found) is str and self.value is not None and self.operator not in ("empty", "!=", "in"):
            return self._holds(found, self.operator, self.value)
        items = [item for item in (found if isinstance(found, list | tuple) else [found]) if item is not None]
        if self.operator == "empty" or (self.value is None and self.operator in ("=", "!=")):
            return all(item == "" for item in items) != (self.operator == "!=")
        if self.operator == "!=":
            return not any(self._holds(item, "=", self.value) for item in items)
        if self.operator == "in":
            return any(self._holds(item, "=", value) for item in items for value in self.value)
        return any(self._holds(item, self.operator, self.value) for item in items)

    def _holds(self, found: Any, how: str, wanted: Any) -> bool:
        if wanted is None:
            return False
        if how == "=" or how in ORDERINGS:
            left, right = self._alike(found, wanted)
            return bool(ORDERINGS.get(how, operator.eq)(left, right))
        text, part = str(found).casefold(), str(wanted).casefold()
        match how:
            case "starts":
                return text.startswith(part)
            case "ends":
                return text.endswith(part)
            case "like":
                return fnmatchcase(text, re.sub(r"[*?\[]", r"[\g<0>]", part).replace("%", "*").replace("_", "?"))
            case "words":
                needle = _phrase(part)
                return needle.split(" ")[1] in text and needle in _words(text)
        return part in text

    def _alike(self, found: Any, wanted: Any) -> tuple[Any, Any]:
        if type(found) is str:
            return found.casefold(), str(wanted).casefold()
        try:
            if isinstance(found, bool):
                return found, {"true": True, "false": False, "1": True, "0": False}[str(wanted).lower()]
            if isinstance(found, int | float | Decimal):
                if not (number := Decimal(str(wanted))).is_finite():
                    raise ValueError(wanted)
                return Decimal(str(found)), number
            if isinstance(found, date):
                moment = wanted if isinstance(wanted, date) else datetime.fromisoformat(str(wanted))
                if not isinstance(found, datetime):
                    return found, moment.date() if isinstance(moment, datetime) else moment
                moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
                return found, moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (KeyError, ValueError, InvalidOperation):
            raise ApiError(f"'{wanted}' is not a valid value for {self.field}.", field=self.field) from None
        return str(found).casefold(), str(wanted).casefold()


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Filter", ...]

    def __call__(self, lookup: Lookup) -> bool:
        return all(part(lookup) for part in self.parts)


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Filter", ...]

    def __call__(self, lookup: Lookup) -> bool:
        return any(part(lookup) for part in self.parts)


@dataclass(frozen=True)
class Not:
    part: "Filter"

    def __call__(self, lookup: Lookup) -> bool:
        return not self.part(lookup)


Filter = Compare | AllOf | AnyOf | Not


def comparisons(filter: Filter) -> Iterator[Compare]:
    """Every comparison in a filter, so that unknown fields can be refused even when there are no records."""
    if isinstance(filter, Compare):
        yield filter
    else:
        for part in (filter.part,) if isinstance(filter, Not) else filter.parts:
            yield from comparisons(part)


def select(items: Iterable[T], filter: Filter, value: Callable[[T, str], Any]) -> list[T]:
    return [item for item in items if filter(lambda field: value(item, field))]


def ordered(items: Iterable[T], keys: Iterable[tuple[str, bool]], value: Callable[[T, str], Any]) -> list[T]:
    """Sort by `(field, descending)` keys. Empty values sort lowest, and text in any letter case."""

    def rank(found: Any) -> tuple[int, Any]:
        if found is None:
            return 0, 0
        if isinstance(found, int | float | Decimal):
            return 1, found
        return (2, found) if isinstance(found, datetime) else (3, str(found).casefold())

    result = list(items)
    for field, descending in reversed(list(keys)):
        result.sort(key=lambda item: rank(value(item, field)), reverse=descending)
    return result


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text)) + " "


_phrase = lru_cache(maxsize=256)(_words)
