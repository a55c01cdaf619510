"""What the accounting apps share."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Any


def summed(amounts: Iterable[tuple[str, Decimal]]) -> dict[str, Decimal]:
    """The sum for each key, less those that come to zero."""
    sums: dict[str, Decimal] = {}
    for key, amount in amounts:
        sums[key] = sums.get(key, Decimal(0)) + amount
    return {key: amount for key, amount in sorted(sums.items()) if amount}


def lean(value: Any) -> Any:
    """Without the empty fields, which these vendors leave out of their replies."""
    if isinstance(value, dict):
        return {name: shown for name, item in value.items() if (shown := lean(item)) not in (None, [], {})}
    return [lean(item) for item in value] if isinstance(value, list) else value


def in_range(day: date) -> date:
    if not 1900 <= day.year <= 2200:
        raise ValueError("the year is out of range")
    return day
