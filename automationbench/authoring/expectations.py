"""Matchers: what a field may hold, where a plain value says too little or too much."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Expectation:
    operator: str
    argument: Any
    options: dict[str, Any] = field(default_factory=dict)


ANY = Expectation("$any", True)
"""Any value. In `allowed`, it lets a field change freely."""


def one_of(*choices: Any) -> Expectation:
    return Expectation("$one_of", choices)


def between(low: Any, high: Any) -> Expectation:
    """A number, date or moment in a range, ends included."""
    return Expectation("$between", (low, high))


def including(*items: Any) -> Expectation:
    """A set that holds these, and may hold more."""
    return Expectation("$including", items)


def exactly(text: str) -> Expectation:
    """This spelling and no other. Use it only where the task states the format."""
    return Expectation("$exactly", text)


def mentions(*values: Any, without: Iterable[Any] = ()) -> Expectation:
    """Free text that holds each value and none of its rivals. Give amounts as numbers and dates as dates."""
    return Expectation("$mentions", values, {"without": tuple(without)})


def in_total(total: Any) -> Expectation:
    """For a field of `created`: one new record or several may add up to this number, or to this `{record: number}`."""
    return Expectation("$total", total)
