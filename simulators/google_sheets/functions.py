"""The functions that formulas can call."""

import math
import re
import statistics
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP
from fnmatch import fnmatchcase
from functools import partial

from dateutil.relativedelta import relativedelta

from simulators.google_sheets import notation
from simulators.google_sheets.operands import (
    COMPARISONS,
    Fault,
    Single,
    Styled,
    Table,
    Value,
    flat,
    number,
    numbers,
    pattern_of,
    rank,
    single,
    table,
    text,
    truth,
)

DATE = "m/d/yyyy"


def _aggregate(combine: Callable[[list[float]], float], *values: Value) -> float:
    found = numbers(*values)
    return Styled(combine(found), pattern_of(*found))


def _mean(found: list[float]) -> float:
    return math.fsum(found) / len(found)


def _round(rounding: str, value: Value, places: Value = 0.0) -> float:
    return Styled(float(notation.rounded(number(value), int(number(places)), rounding)), pattern_of(number(value)))


def _to_multiple(step: Callable[[float], int], value: Value, factor: Value = 1.0) -> float:
    return step(round(number(value) / number(factor), 12)) * number(factor)


def _criterion(value: Value) -> Callable[[Single], bool]:
    """As COUNTIF reads it: a value, text with wildcards, or either behind a comparison."""
    wanted, symbol = single(value), "="
    if isinstance(wanted, str):
        symbol, wanted = re.findall("(?s)^(<>|<=|>=|<|>|=)?(.*)", wanted)[0]
        wanted = (
            spelt[0]
            if (spelt := notation.number_in(wanted))
            else {"TRUE": True, "FALSE": False}.get(wanted.upper(), wanted)
        )
    kind, key = rank(wanted)

    def matches(item: Single) -> bool:
        found_kind, found = rank(item)
        if isinstance(key, str) and symbol in ("", "=", "<>"):
            return (isinstance(found, str) and fnmatchcase(found, key.replace("[", "[[]"))) != (symbol == "<>")
        return bool(COMPARISONS[symbol or "="](found, key)) if found_kind == kind else symbol == "<>"

    return matches


def _where(values: Value, cells: Value, criterion: Value, *more: Value) -> Table:
    """The values at the places where every range meets the criterion that follows it."""
    if len(more) % 2:
        raise Fault("#N/A")
    pairs = [(cells, criterion), *zip(more[::2], more[1::2], strict=True)]
    verdicts = [list(map(_criterion(wanted), flat(area))) for area, wanted in pairs]
    return [[item] for item, *met in zip(flat(values), *verdicts, strict=False) if all(met)]


def _position(key: Value, among: list[Single], order: float = 0) -> int:
    """Of the first exact match or, in a range that is sorted one way or the other, of the nearest before the key."""
    wanted, ranks = rank(single(key)), [(index, rank(item)) for index, item in enumerate(among) if item is not None]
    holds = COMPARISONS["<=" if order > 0 else ">=" if order else "="]
    found = [index for index, item in ranks if item[0] == wanted[0] and holds(item, wanted)]
    if not found:
        raise Fault("#N/A")
    return found[-1 if order else 0]


def _index(cells: Value, row: Value, column: Value = None) -> Single:
    rows, down, across = table(cells), int(number(row)), int(number(column))
    down, across = (1, down) if len(rows) == 1 and not across else (down, across or 1)
    if not (0 < down <= len(rows) and 0 < across <= len(rows[0])):
        raise Fault("#REF!")
    return rows[down - 1][across - 1]


def _vlookup(key: Value, cells: Value, column: Value, is_sorted: Value = True) -> Single:
    return _index(cells, _position(key, [row[0] for row in table(cells)], truth(is_sorted)) + 1.0, column)


def _xlookup(key: Value, among: Value, results: Value, missing: Value = None) -> Value:
    if missing is not None and rank(single(key)) not in map(rank, flat(among)):
        return missing
    return _index(results, _position(key, flat(among)) + 1.0)


def _ifs(*pairs: Value) -> Value:
    return next((then for test, then in zip(pairs[::2], pairs[1::2], strict=False) if truth(test)), Fault("#N/A"))


def _sumproduct(*ranges: Value) -> float:
    groups = zip(*map(flat, ranges), strict=False)
    return math.fsum(math.prod(0.0 if isinstance(item, str) else number(item) for item in group) for group in groups)


def _textjoin(separator: Value, skip_empty: Value, *values: Value) -> str:
    return text(separator).join(text(item) for item in flat(*values) if text(item) or not truth(skip_empty))


def _substitute(value: Value, old: Value, new: Value) -> str:
    if text(value).count(text(old)) * len(text(new)) > notation.MAX_TEXT:
        raise Fault("#VALUE!")
    return text(value).replace(text(old), text(new)) if text(old) else text(value)


def _moment(value: Value) -> datetime:
    return notation.moment_of(number(value))


def _date(year: Value, month: Value, day: Value) -> float:
    first = notation.EPOCH.replace(int(number(year)), 1, 1) + relativedelta(months=int(number(month)) - 1)
    return Styled(notation.serial(first + timedelta(days=int(number(day)) - 1)), DATE)


def _months_later(day: int | None, start: Value, months: Value) -> float:
    later = _moment(start) + relativedelta(months=int(number(months)), day=day)
    return Styled(notation.serial(later) // 1, pattern_of(number(start)) or DATE)


FUNCTIONS: Mapping[str, Callable[..., Value]] = {
    "SUM": partial(_aggregate, math.fsum),
    "AVERAGE": partial(_aggregate, _mean),
    "MEDIAN": partial(_aggregate, statistics.median),
    "MIN": partial(_aggregate, partial(min, default=0)),
    "MAX": partial(_aggregate, partial(max, default=0)),
    "PRODUCT": partial(_aggregate, math.prod),
    "SUMPRODUCT": _sumproduct,
    "COUNT": lambda *values: float(sum(isinstance(item, float) for item in flat(*values))),
    "COUNTA": lambda *values: float(sum(item is not None for item in flat(*values))),
    "COUNTIF": lambda cells, wanted: float(len(_where(cells, cells, wanted))),
    "COUNTIFS": lambda cells, wanted, *more: float(len(_where(cells, cells, wanted, *more))),
    "SUMIF": lambda cells, wanted, values=None: _aggregate(math.fsum, _where(values or cells, cells, wanted)),
    "SUMIFS": lambda values, cells, wanted, *more: _aggregate(math.fsum, _where(values, cells, wanted, *more)),
    "AVERAGEIF": lambda cells, wanted, values=None: _aggregate(_mean, _where(values or cells, cells, wanted)),
    "ROUND": partial(_round, ROUND_HALF_UP),
    "ROUNDUP": partial(_round, ROUND_UP),
    "ROUNDDOWN": partial(_round, ROUND_DOWN),
    "CEILING": partial(_to_multiple, math.ceil),
    "FLOOR": partial(_to_multiple, math.floor),
    "INT": lambda value: _to_multiple(math.floor, value),
    "ABS": lambda value: Styled(abs(number(value)), pattern_of(number(value))),
    "MOD": lambda value, divisor: number(value) % number(divisor),
    "SQRT": lambda value: math.sqrt(number(value)),
    "POWER": lambda base, exponent: math.pow(number(base), number(exponent)),
    "IF": lambda test, then, otherwise=False: then if truth(test) else otherwise,
    "IFS": _ifs,
    "IFERROR": lambda value, otherwise=None: otherwise if isinstance(flat(value)[0], Fault) else value,
    "AND": lambda *values: all(map(truth, flat(*values))),
    "OR": lambda *values: any(map(truth, flat(*values))),
    "NOT": lambda value: not truth(value),
    "ISBLANK": lambda value: flat(value) == [None],
    "ISNUMBER": lambda value: isinstance(flat(value)[0], float),
    "VLOOKUP": _vlookup,
    "XLOOKUP": _xlookup,
    "INDEX": _index,
    "MATCH": lambda key, among, order=1.0: _position(key, flat(among), number(order)) + 1.0,
    "CONCAT": lambda first, second: text(first) + text(second),
    "CONCATENATE": partial(_textjoin, "", True),
    "TEXTJOIN": _textjoin,
    "LEFT": lambda value, count=1.0: text(value)[: int(number(count))],
    "RIGHT": lambda value, count=1.0: text(value)[::-1][: int(number(count))][::-1],
    "MID": lambda value, start, count: text(value)[int(number(start)) - 1 :][: int(number(count))],
    "LEN": lambda value: float(len(text(value))),
    "UPPER": lambda value: text(value).upper(),
    "LOWER": lambda value: text(value).lower(),
    "TRIM": lambda value: " ".join(text(value).split()),
    "SUBSTITUTE": _substitute,
    "TEXT": lambda value, pattern: notation.display(number(value), text(pattern)),
    "VALUE": number,
    "HYPERLINK": lambda url, label=None: text(label) or text(url),
    "DATE": _date,
    "YEAR": lambda value: float(_moment(value).year),
    "MONTH": lambda value: float(_moment(value).month),
    "DAY": lambda value: float(_moment(value).day),
    "DAYS": lambda end, start: number(end) // 1 - number(start) // 1,
    "EDATE": partial(_months_later, None),
    "EOMONTH": partial(_months_later, 31),
}
