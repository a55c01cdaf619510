"""Whether a found value means what an assertion expects.

An expected value is JSON. Text, numbers and booleans stand for themselves, a list is a set, and an object names only
the keys that matter. An object with one of the keys in `OPERATORS` is a typed matcher.
"""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from functools import lru_cache
from typing import Any

from . import spelling
from .pairing import pair_up

OPERATORS = frozenset(
    {"$any", "$id", "$new", "$date", "$instant", "$one_of", "$between", "$including", "$exactly", "$pairs", "$mentions"}
)
CONTAINERS: Any = (dict, list)
NOTHING: tuple[Any, ...] = (None, "", [], {})
PHONE = re.compile(r"\+1\d{10}")
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}

_encode = json.JSONEncoder(ensure_ascii=False).encode


def operator_of(expected: Any) -> str | None:
    if isinstance(expected, dict):
        for key in expected:
            if key in OPERATORS:
                return str(key)
    return None


def lookup_key(value: Any) -> str | None:
    """What an expected id or plain text shares with every value that it matches, for indexing records."""
    value = value.get("$id") if isinstance(value, dict) else value
    return _plain(value) if isinstance(value, str) and value and not PHONE.fullmatch(value) else None


@dataclass
class Matcher:
    zone: tzinfo = UTC
    new_ids: dict[str, Collection[str]] = field(default_factory=dict)
    """For each `created` assertion that others refer to, the ids of the records that stand for it."""

    def __call__(self, expected: Any, found: Any) -> bool:
        if type(expected) is str and expected == found:
            return True
        if operator := operator_of(expected):
            return self._typed(operator, expected, found)
        if isinstance(expected, dict):
            found = {} if found is None else found
            return isinstance(found, dict) and all(self(item, found.get(key)) for key, item in expected.items())
        if isinstance(expected, list):
            return len(_items(found)) == len(expected) and self._includes(expected, _items(found))
        if expected is None:
            return found in NOTHING
        if isinstance(expected, bool):
            return expected is (TRUTHS.get(found.strip().lower()) if isinstance(found, str) else found or False)
        if isinstance(expected, str):
            text = "" if found is None or isinstance(found, list | dict) else str(found)
            if PHONE.fullmatch(expected):
                return re.sub(r"\D", "", text) in (expected[1:], expected[2:])
            return _plain(text) == _plain(expected)
        return spelling.number(found) == spelling.number(expected)

    def mentions(self, text: str, value: Any) -> bool:
        """Whether prose holds a value: a whole number, a date in any spelling, words on their boundaries."""
        match operator_of(value):
            case "$one_of":
                return any(self.mentions(text, choice) for choice in value["$one_of"])
            case "$date":
                wanted = date.fromisoformat(value["$date"])
                spellings = {(wanted.year, wanted.month, wanted.day), (None, wanted.month, wanted.day)}
                return not spellings.isdisjoint(spelling.dates_in(text))
            case "$between":
                return any(self(value, found) for found in spelling.numbers_in(text))
            case "$new":
                return any(self.mentions(text, id) for id in self.new_ids.get(value["$new"], ()))
            case "$exactly":
                return value["$exactly"] in text
            case "$id":
                value = value["$id"]
        if isinstance(value, str) and PHONE.fullmatch(value):
            return bool(re.search(rf"(?<!\d)1?{'[ ().-]*'.join(value[2:])}(?!\d)", text))
        if isinstance(value, str):
            return spelling.words(value) in spelling.words(text)
        return spelling.number(abs(value)) in spelling.numbers_in(text)

    def _typed(self, operator: str, expected: Mapping[str, Any], found: Any) -> bool:
        argument = expected[operator]
        match operator:
            case "$id" | "$exactly":
                return bool(found == argument)
            case "$new":
                return isinstance(found, str) and found in self.new_ids.get(argument, ())
            case "$date":
                return spelling.day(found, self.zone) == date.fromisoformat(argument)
            case "$instant":
                return spelling.instant(found, self.zone) == datetime.fromisoformat(argument)
            case "$one_of":
                return any(self(choice, found) for choice in argument)
            case "$between":
                return self._between(argument[0], argument[1], found)
            case "$including":
                return self._includes(argument, _items(found))
            case "$pairs":
                pairs = [{"key": key, "value": item} for key, item in found.items()] if isinstance(found, dict) else []
                return self([{"key": key, "value": item} for key, item in argument], pairs)
            case "$mentions":
                text = "\n".join(map(str, found)) if isinstance(found, list) else "" if found is None else str(found)
                rivals = expected.get("without", ())
                has_all = all(self.mentions(text, value) for value in argument)
                return has_all and not any(self.mentions(text, rival) for rival in rivals)
        return True

    def _between(self, low: Any, high: Any, found: Any) -> bool:
        operator = operator_of(low)
        values: list[Any]
        if operator is None:
            values = [spelling.number(value) for value in (low, found, high)]
        else:
            read = spelling.day if operator == "$date" else spelling.instant
            values = [read(value, self.zone) for value in (low[operator], found, high[operator])]
        return values[1] is not None and bool(values[0] <= values[1] <= values[2])

    def _includes(self, expected: list[Any], items: list[Any]) -> bool:
        fits = [[index for index, item in enumerate(items) if self(wanted, item)] for wanted in expected]
        return len(pair_up(fits)) == len(expected)


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    return spelling.tidy(text).casefold()


def _items(found: Any) -> list[Any]:
    """A set may be held as a list, or as comma-separated text."""
    if isinstance(found, str):
        return [item for item in found.split(",") if item.strip()]
    return found if isinstance(found, list) else [] if found is None else [found]


def describe(value: Any) -> str:
    """An expected or a found value, in words."""
    if not isinstance(value, CONTAINERS):
        text = _encode(value)
        return text if len(text) <= 400 else text[:400] + '…"'
    operator = operator_of(value)
    argument: Any = value[operator] if operator else None
    match operator:
        case None if isinstance(value, dict):
            return "{" + ", ".join(f"{key}: {describe(item)}" for key, item in value.items()) + "}"
        case None:
            return f"[{_listed(value)}]"
        case "$any":
            return "anything"
        case "$id" if "label" in value:
            return f"{value['label']} [{argument}]"
        case "$new":
            return f"the new record of {argument}"
        case "$one_of":
            return " or ".join(map(describe, argument))
        case "$between":
            return f"{describe(argument[0])} to {describe(argument[1])}"
        case "$including":
            return f"at least [{_listed(argument)}]"
        case "$exactly":
            return f"exactly {describe(argument)}"
        case "$pairs":
            return "{" + ", ".join(f"{describe(key)}: {describe(item)}" for key, item in argument) + "}"
        case "$mentions":
            rivals = f" and none of {_listed(value['without'])}" if value.get("without") else ""
            return f"text with {_listed(argument) or 'anything'}{rivals}"
    return str(argument)


def _listed(values: list[Any]) -> str:
    return ", ".join(map(describe, values))
