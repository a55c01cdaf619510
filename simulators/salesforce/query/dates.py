"""SOQL's relative dates, such as LAST_N_DAYS:30. Weeks start on Sunday and the fiscal year in January."""

import re
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

UNITS = {
    "DAY": relativedelta(days=1),
    "WEEK": relativedelta(weeks=1),
    "MONTH": relativedelta(months=1),
    "QUARTER": relativedelta(months=3),
    "YEAR": relativedelta(years=1),
}
SHORTHAND = {
    "TODAY": ("N_DAYS_AGO", 0),
    "YESTERDAY": ("N_DAYS_AGO", 1),
    "TOMORROW": ("NEXT_N_DAYS", 1),
    "LAST_90_DAYS": ("LAST_N_DAYS", 90),
    "NEXT_90_DAYS": ("NEXT_N_DAYS", 90),
}
MAX_COUNT = 1500


def span(word: str, count: int | None, today: date) -> tuple[date, date] | None:
    """The first day that a literal covers and the first after it, or None if it is no date literal."""
    if count is None and word in SHORTHAND:
        word, count = SHORTHAND[word]
    unit = next((name for name in UNITS if name in word), None)
    if unit is None or (count or 0) > (MAX_COUNT * 30 if unit == "DAY" else MAX_COUNT):
        return None
    form = re.sub(f"(FISCAL_)?{unit}", "UNIT", word)
    if count is None:
        steps = {"THIS_UNIT": (0, 1), "LAST_UNIT": (-1, 0), "NEXT_UNIT": (1, 2)}
    else:
        # Of the LAST_N literals, only days include the current one.
        last = (-count, int(unit == "DAY"))
        steps = {"LAST_N_UNITS": last, "NEXT_N_UNITS": (1, count + 1), "N_UNITS_AGO": (-count, 1 - count)}
    if form not in steps:
        return None
    start, (first, after) = _start(unit, today), steps[form]
    return start + UNITS[unit] * first, start + UNITS[unit] * after


def _start(unit: str, today: date) -> date:
    if unit in ("DAY", "WEEK"):
        return today - timedelta(days=today.isoweekday() % 7 if unit == "WEEK" else 0)
    months = UNITS[unit].months or 12
    return date(today.year, (today.month - 1) // months * months + 1, 1)
