"""Arithmetic on whole minor units."""

from decimal import Decimal
from fractions import Fraction


def rounded(amount: Fraction | Decimal) -> int:
    """Halves go away from zero."""
    whole = int(abs(Fraction(amount)) + Fraction(1, 2))
    return whole if amount >= 0 else -whole


def percent(amount: Fraction | int, percentage: Decimal) -> int:
    return rounded(amount * Fraction(percentage) / 100)
