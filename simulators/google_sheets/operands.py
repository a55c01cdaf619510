"""The values that formulas compute with, and the conversions and operators between them."""

import operator
from collections.abc import Callable
from typing import Self

from simulators.core.filters import ORDERINGS
from simulators.google_sheets import notation


class Fault(Exception):
    """An error value such as #DIV/0!. It is held like any value, and raised when something needs its content."""


class Styled(float):
    """A number that passes its format on, so that a sum of dollars is displayed in dollars."""

    pattern: str

    def __new__(cls, number: float, pattern: str) -> Self:
        styled = super().__new__(cls, number)
        styled.pattern = pattern
        return styled


Single = bool | float | str | Fault | None
Table = list[list[Single]]
Value = Single | Table

ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}
COMPARISONS = {"=": operator.eq, "<>": operator.ne, **ORDERINGS}


def attempt(function: Callable[..., Value], *arguments: object) -> Value:
    """The result, or the error value that stands for its failure."""
    try:
        result = function(*arguments)
    except Fault as fault:
        return fault
    except ZeroDivisionError:
        return Fault("#DIV/0!")
    except (ArithmeticError, ValueError):
        return Fault("#NUM!")
    if isinstance(result, float) and not abs(result) < 1e300:
        return Fault("#NUM!")
    return Fault("#VALUE!") if isinstance(result, str) and len(result) > notation.MAX_TEXT else result


def table(value: Value) -> Table:
    return value if isinstance(value, list) else [[value]]


def flat(*values: Value) -> list[Single]:
    return [item for value in values for row in table(value) for item in row]


def single(value: Value) -> bool | float | str | None:
    first, *others = flat(value)
    if others:
        raise Fault("#VALUE!")
    if isinstance(first, Fault):
        raise first
    return first


def number(value: Value) -> float:
    found = single(value)
    if not isinstance(found, str):
        return found if isinstance(found, float) else float(found or 0)
    if spelt := notation.number_in(found or "0"):
        return Styled(*spelt)
    raise Fault("#VALUE!")


def numbers(*values: Value) -> list[float]:
    """Text and truth values in a range are passed over, as by SUM."""
    found = [single(item) for value in values for item in (flat(value) if isinstance(value, list) else [number(value)])]
    return [item for item in found if isinstance(item, float)]


def text(value: Value) -> str:
    return notation.display(single(value))


def truth(value: Value) -> bool:
    found = single(value)
    return (
        found.upper() == "TRUE"
        if isinstance(found, str) and found.upper() in ("TRUE", "FALSE")
        else bool(number(found))
    )


def pattern_of(*values: Single) -> str:
    return next((value.pattern for value in values if isinstance(value, Styled) and value.pattern), "")


def rank(value: Single) -> tuple[int, float | str]:
    """Numbers come before text, which comes in any letter case before truth values."""
    if isinstance(value, bool):
        return 2, value
    if isinstance(value, float):
        return 0, float(f"{value:.15g}")
    return 1, str(value or "").casefold()


def operate(left: Value, symbol: str, right: Value) -> Value:
    """Ranges are combined cell by cell, as inside SUMPRODUCT."""
    lefts, rights = flat(left), flat(right)
    size = max(len(lefts), len(rights))
    if size == 1:
        return _operate(single(left), symbol, single(right))
    pairs = zip(*(side * size if len(side) == 1 else side for side in (lefts, rights)), strict=False)
    return [flat(attempt(operate, one, symbol, other)) for one, other in pairs]


def _operate(left: Single, symbol: str, right: Single) -> Single:
    if symbol == "&":
        return text(left) + text(right)
    if symbol in COMPARISONS:
        # An empty cell is 0 beside a number, and empty text beside anything else.
        if isinstance(left, float) or isinstance(right, float):
            left, right = (0.0 if side is None else side for side in (left, right))
        return bool(COMPARISONS[symbol](rank(left), rank(right)))
    sides = number(left), number(right)
    result, patterns = ARITHMETIC[symbol](*sides), [pattern_of(side) for side in sides]
    if not isinstance(result, float):
        raise Fault("#NUM!")
    if symbol in "+-":
        is_duration = symbol == "-" and all(map(notation.is_temporal, patterns))
        return result if is_duration else Styled(result, pattern_of(*sides))
    amounts = [pattern for pattern in patterns if pattern and "%" not in pattern and not notation.is_temporal(pattern)]
    return Styled(result, amounts[0]) if len(amounts) == 1 else result
