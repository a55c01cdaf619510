"""The values, operators and functions of Airtable's formulas.

A value is blank (None), a Decimal, text, a moment in UTC, a tuple of values or `ERROR`. True and false are 1 and 0.
A function that raises ValueError or ArithmeticError gives `ERROR`.
"""

import operator
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from decimal import ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, ROUND_UP, Decimal
from functools import partial
from typing import Any

from dateutil.relativedelta import relativedelta

from simulators.core import ApiError, iso_millis

ERROR = object()
MAX_TEXT = 100_000
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
MONTHS = {"months": 1, "quarters": 3, "years": 12}
SHORT_UNITS = dict(zip("smhdwMQy", [*SECONDS, *MONTHS], strict=True))
PERIODS = {"years": "%Y", "months": "%Y%m", "weeks": "%Y%U", "days": "%Y%j", "hours": "%Y%j%H", "minutes": "%Y%j%H%M"}
DATE_TOKENS = {
    "YYYY": "{0:%Y}",
    "YY": "{0:%y}",
    "MMMM": "{0:%B}",
    "MMM": "{0:%b}",
    "MM": "{0:%m}",
    "M": "{0.month}",
    "DD": "{0:%d}",
    "D": "{0.day}",
    "dddd": "{0:%A}",
    "ddd": "{0:%a}",
    "HH": "{0:%H}",
    "mm": "{0:%M}",
    "ss": "{0:%S}",
    "L": "{0:%m/%d/%Y}",
    "l": "{0.month}/{0.day}/{0.year}",
    "LL": "{0:%B} {0.day}, {0.year}",
}


def text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(text, value))
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, datetime):
        return iso_millis(value)
    return "#ERROR!" if value is ERROR else value or ""


def number(value: Any) -> Decimal:
    if isinstance(value, Decimal):
        return value
    if not re.fullmatch(r"(-?[0-9]*\.?[0-9]+)?", spelt := text(value).strip()):
        raise ValueError(value)
    return Decimal(spelt or 0)


def moment(value: Any) -> datetime:
    found = value if isinstance(value, datetime) else datetime.fromisoformat(text(value))
    return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)


def truthy(value: Any) -> bool:
    return value is not ERROR and bool(value)


def formatted(value: Any, pattern: Any = None) -> str:
    if pattern is None:
        return text(moment(value))

    def spell(token: re.Match[str]) -> str:
        if token[0] not in DATE_TOKENS:
            raise _unsupported(f"The date format '{token[0]}' is not supported. Use {', '.join(DATE_TOKENS)}.")
        return DATE_TOKENS[token[0]].format(moment(value))

    return re.sub(r"([A-SU-Za-z])\1*", spell, text(pattern))


def _equal(left: Any, right: Any) -> bool:
    """A blank equals 0 and empty text. A date equals text only if that spells the whole moment."""
    if left is None or right is None:
        return not left and not right
    return text(left) == text(right)


def _ordering(holds: Callable[[Any, Any], Any], left: Any, right: Any) -> bool:
    if isinstance(left, datetime) or isinstance(right, datetime):
        return bool(left and right and holds(moment(left), moment(right)))
    read = number if isinstance(left, Decimal) or isinstance(right, Decimal) else text
    return bool(holds(read(left), read(right)))


def _flat(values: Iterable[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, tuple) else [value])]


def _numbers(values: Iterable[Any]) -> list[Decimal]:
    return [number(value) for value in _flat(values) if value is not None]


def _count(value: Any) -> int:
    return max(int(number(value)), 0)


def _find(needle: Any, haystack: Any, start: Any = None) -> int:
    return text(haystack).find(text(needle), max(_count(start) - 1, 0)) + 1


def _substitute(value: Any, old: Any, new: Any) -> str:
    if text(value).count(text(old)) * len(text(new)) > MAX_TEXT:
        raise ValueError(new)
    return text(value).replace(text(old), text(new)) if text(old) else text(value)


def _matches(value: Any, pattern: Any) -> bool:
    """Python's engine backtracks where Airtable's does not, so patterns that could run for ever are refused."""
    source = text(pattern)
    if re.search(r"\)[*+{]", source) or len(re.findall(r"[*+{]", source)) > 3 or len(re.findall(r"[(?]", source)) > 8:
        raise _unsupported(
            "REGEX_MATCH takes no repeated group, and at most three repeats and eight groups or options."
        )
    try:
        return re.search(source, text(value)) is not None
    except re.error:
        raise ValueError(source) from None


def _rounded(rounding: str, value: Any, places: Any = None) -> Decimal:
    return number(value).quantize(Decimal(1).scaleb(-int(number(places))), rounding)


def _switch(value: Any, first: Any, *rest: Any) -> Any:
    cases = (first, *rest)
    pairs = zip(cases[::2], cases[1::2], strict=False)
    return next((result for case, result in pairs if _equal(value, case)), cases[-1] if len(cases) % 2 else None)


def _unit(value: Any) -> str:
    unit = SHORT_UNITS.get(text(value)) or text(value).lower().removesuffix("s") + "s"
    if unit not in SHORT_UNITS.values():
        raise ValueError(value)
    return unit


def _date_add(value: Any, amount: Any, unit: Any) -> datetime:
    if (name := _unit(unit)) in MONTHS:
        return moment(value) + relativedelta(months=int(number(amount)) * MONTHS[name])
    return moment(value) + timedelta(seconds=int(number(amount) * SECONDS[name]))


def _date_diff(later: Any, earlier: Any, unit: Any = "seconds") -> int:
    if (name := _unit(unit)) in MONTHS:
        gap = relativedelta(moment(later), moment(earlier))
        return int((gap.years * 12 + gap.months) / MONTHS[name])
    return int((moment(later) - moment(earlier)).total_seconds() / SECONDS[name])


def _is_same(left: Any, right: Any, unit: Any = "seconds") -> bool:
    period = PERIODS.get(_unit(unit), "%Y%j%H%M%S")
    return bool(left and right) and moment(left).strftime(period) == moment(right).strftime(period)


def _parsed(value: Any, pattern: Any = None) -> datetime:
    if pattern is None or text(pattern).startswith("YYYY-MM-DD"):
        return moment(value)
    order = [token[0] for token in re.findall(r"YYYY|MM?|DD?", text(pattern))]
    parts = dict(zip(order, map(int, re.findall("[0-9]+", text(value))), strict=True))
    return datetime(parts.get("Y", 0), parts.get("M", 1), parts.get("D", 1), tzinfo=UTC)


def _unsupported(message: str) -> ApiError:
    return ApiError(message, code="INVALID_FILTER_BY_FORMULA")


OPERATORS: dict[str, Callable[..., Any]] = {
    "=": _equal,
    "!=": lambda left, right: not _equal(left, right),
    "<": partial(_ordering, operator.lt),
    "<=": partial(_ordering, operator.le),
    ">": partial(_ordering, operator.gt),
    ">=": partial(_ordering, operator.ge),
    "&": lambda left, right: text(left) + text(right),
    "+": lambda left, right: number(left) + number(right),
    "-": lambda left, right: number(left) - number(right),
    "*": lambda left, right: number(left) * number(right),
    "/": lambda left, right: number(left) / number(right),
}
ERROR_PROOF: dict[str, Callable[..., Any]] = {
    "IF": lambda test, then, otherwise=None: ERROR if test is ERROR else then if test else otherwise,
    "SWITCH": _switch,
    "ISERROR": lambda value: value is ERROR,
}
"""The functions that an error among their arguments need not spoil."""
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **ERROR_PROOF,
    "AND": lambda *values: all(values),
    "OR": lambda *values: any(values),
    "XOR": lambda *values: sum(map(bool, values)) % 2,
    "NOT": lambda value: not value,
    "TRUE": lambda: True,
    "FALSE": lambda: False,
    "BLANK": lambda: None,
    "FIND": _find,
    "SEARCH": lambda needle, haystack, start=None: _find(needle, haystack, start) or None,
    "REGEX_MATCH": _matches,
    "LOWER": lambda value: text(value).lower(),
    "UPPER": lambda value: text(value).upper(),
    "TRIM": lambda value: text(value).strip(),
    "LEN": lambda value: len(text(value)),
    "LEFT": lambda value, count: text(value)[: _count(count)],
    "RIGHT": lambda value, count: text(value)[max(len(text(value)) - _count(count), 0) :],
    "MID": lambda value, start, count: text(value)[max(_count(start) - 1, 0) :][: _count(count)],
    "CONCATENATE": lambda *values: "".join(map(text, values)),
    "SUBSTITUTE": _substitute,
    "VALUE": lambda value: number(re.sub(r"[^0-9.-]", "", text(value))),
    "ARRAYJOIN": lambda values, separator=", ": text(separator).join(map(text, _flat([values]))),
    "ARRAYUNIQUE": lambda values: tuple(dict.fromkeys(_flat([values]))),
    "ARRAYCOMPACT": lambda values: tuple(value for value in _flat([values]) if text(value)),
    "ABS": lambda value: abs(number(value)),
    "INT": lambda value: _rounded(ROUND_FLOOR, value),
    "ROUND": partial(_rounded, ROUND_HALF_UP),
    "ROUNDUP": partial(_rounded, ROUND_UP),
    "ROUNDDOWN": partial(_rounded, ROUND_DOWN),
    "MOD": lambda value, divisor: number(value) % number(divisor),
    "SUM": lambda *values: sum(_numbers(values)),
    "MIN": lambda *values: min(_numbers(values), default=0),
    "MAX": lambda *values: max(_numbers(values), default=0),
    "AVERAGE": lambda *values: sum(_numbers(values)) / len(_numbers(values)),
    "COUNT": lambda *values: sum(isinstance(value, Decimal) for value in _flat(values)),
    "COUNTA": lambda *values: sum(bool(text(value)) for value in _flat(values)),
    "IS_BEFORE": lambda left, right: bool(left and right) and moment(left) < moment(right),
    "IS_AFTER": lambda left, right: bool(left and right) and moment(left) > moment(right),
    "IS_SAME": _is_same,
    "DATEADD": _date_add,
    "DATETIME_DIFF": _date_diff,
    "DATETIME_FORMAT": formatted,
    "DATETIME_PARSE": _parsed,
    "DATESTR": lambda value: moment(value).date().isoformat(),
    "YEAR": lambda value: moment(value).year,
    "MONTH": lambda value: moment(value).month,
    "DAY": lambda value: moment(value).day,
    "HOUR": lambda value: moment(value).hour,
    "WEEKDAY": lambda value: moment(value).isoweekday() % 7,
}
