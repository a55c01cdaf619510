"""Reads numbers, dates and words out of text, however they are spelt."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo
from decimal import Decimal
from functools import lru_cache
from html import unescape

PUNCTUATION = str.maketrans("‘’‚“”„‐‑‒–−", "'''\"\"\"-----") | {ord("—"): " - "}
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥]|USD|EUR|GBP|CAD|AUD|NZD|CHF|JPY|MXN)"
DIGITS = r"(?P<european>\d{1,3}(?:\.\d{3})+,\d\d?)|(?P<plain>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)"
WHOLE_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?{CURRENCY}? ?(?P<late_sign>-)?(?:{DIGITS}) ?(?:{CURRENCY}|%|x)?(?(open)\))",
    re.ASCII,
)
UNIT = r"(?i:x|h|hrs?|hours?|mins?|d|days?|lbs?|kg|t|km|mi|pcs|usd|eur|gbp)\b"
NUMBER_IN_TEXT = re.compile(
    rf"(?:{CURRENCY}|(?<![A-Za-z0-9#])(?<!\d[.,]))(?:{DIGITS})(?![.,]?\d)(?={UNIT}|{CURRENCY}|[^A-Za-z]|$)", re.ASCII
)
# These hold digits but no amount: a reference such as INV-1500, a time of day, a URL, and a list item's number.
NOT_AN_AMOUNT = re.compile(
    r"\b[A-Za-z][A-Za-z0-9]{0,30}(?:-\d+)+\b(?![.,]\d)"
    r"|(?<![\d.])\d\d?(?::\d\d)+\b(?!\.\d)|https?://\S+|^\d\d?[.)] (?=\S)",
    re.ASCII,
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b(?![.,:]\d\d\d?\b)"
YEAR = r"(?:(?:, ?|[ -])(?P<year>(?:19|2[01])\d\d)\b(?![.,]\d))?"
DATES = tuple(
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"\b(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"\b(?P<month>\d\d?)[/-](?P<day>\d\d?)[/-](?P<year>\d{4}|\d\d)\b",
        rf"\b{MONTH} {DAY}(?:-(?P<other>\d\d?)\b(?![.,]\d))?{YEAR}",
        rf"(?<![\d.,$-])\b(?:(?P<other>\d\d?)-)?{DAY}(?: of |[ -]){MONTH}{YEAR}",
    )
)
# It could as well be two numbers, so it is read as both.
SHORT_DATE = re.compile(r"(?<![\d/.])(?P<month>\d\d?)/(?P<day>\d\d?)(?![\d/])(?P<year>)", re.ASCII)

Day = tuple[int | None, int, int]
"""Year (None where it is left out), month and day."""


def tidy(text: str) -> str:
    """The text with its typography and spacing made plain."""
    return " ".join(unicodedata.normalize("NFKC", unescape(text)).translate(PUNCTUATION).split())


@lru_cache(maxsize=64)
def words(text: str) -> str:
    """Letters and digits alone, spaced so that `in` finds whole words: INV1042 and inv-1042 are alike."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", tidy(text)))
    found = re.findall(r"\d+|[^\W\d_]+", unaccented.casefold().replace("&", " and "))
    return f" {' '.join(found)} "


def number(value: object) -> Decimal | None:
    """The number that a value is, if it is one: 1500, "1,500", "$1500.00", "(1,500)"."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float | Decimal):
        return Decimal(f"{value:.15g}" if isinstance(value, float) else value)
    found = WHOLE_NUMBER.fullmatch(tidy(value)) if isinstance(value, str) and len(value) < 50 else None
    if found is None:
        return None
    return -_digits(found) if found["open"] or "-" in (found["sign"], found["late_sign"]) else _digits(found)


def numbers_in(text: str) -> frozenset[Decimal]:
    """Without signs, which prose gives in words."""
    return _read(text)[0]


def dates_in(text: str) -> tuple[Day, ...]:
    """A date in figures is month first unless it cannot be. A range gives both its ends."""
    return _read(text)[1]


@lru_cache(maxsize=64)
def _read(text: str) -> tuple[frozenset[Decimal], tuple[Day, ...]]:
    """Each line and table cell is read alone, so that a month ending one never takes a number from the next."""
    numbers: set[Decimal] = set()
    days: list[Day] = []
    for piece in re.split(r"[\n\t|]", re.sub(r"(?<=[a-z])–", " ", text.replace("_", " "))):
        piece = tidy(piece) if re.search(r"\d", piece) else ""
        for found in sorted((found for pattern in DATES for found in pattern.finditer(piece)), key=_surest):
            if piece[found.start() : found.end()] == found[0]:
                days += _days(found)
                piece = piece[: found.start()] + ";" * len(found[0]) + piece[found.end() :]
        days += (day for short in SHORT_DATE.finditer(piece) for day in _days(short))
        # A comma between amounts, as in CSV, does not join them.
        piece = re.sub(r"(\.\d\d|\d{4}),(?=\d)|(?<=\d),(?=\d{4}|\d\d?\.\d)", r"\1 ", NOT_AN_AMOUNT.sub(" ", piece))
        numbers.update(map(_digits, NUMBER_IN_TEXT.finditer(piece)))
    return frozenset(numbers), tuple(days)


def _surest(found: re.Match[str]) -> tuple[bool, int, int]:
    """In `12 March 5, 2027` the reading with a year wins, and in `12 March 5` the American one."""
    return not found["year"], DATES.index(found.re), found.start()


def _days(found: re.Match[str]) -> Iterator[Day]:
    name, year = found["month"].lower(), int(found["year"] or 0)
    month = int(name) if name.isdigit() else MONTHS.index(name[:3]) + 1
    for day in map(int, filter(None, (found["day"], found.groupdict().get("other")))):
        yield (year + 2000 if 0 < year < 100 else year or None), *((day, month) if month > 12 else (month, day))


def instant(value: object, zone: tzinfo) -> datetime | None:
    """An ISO 8601 time, in `zone` if it names none."""
    with suppress(ValueError):
        if isinstance(value, str) and len(value) > 10:
            moment = datetime.fromisoformat(value.strip())
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    return None


def day(value: object, zone: tzinfo) -> date | None:
    """The date that a value is. A time falls on its day in `zone`, but midnight UTC is how APIs spell a bare date."""
    with suppress(ValueError, OverflowError):
        if moment := instant(value, zone):
            is_bare = moment.astimezone(UTC).time() == time() and not moment.utcoffset()
            return moment.date() if is_bare else moment.astimezone(zone).date()
        if isinstance(value, str) and len(value) < 40:
            ((year, month, of_month),) = dates_in(value)
            return date(year, month, of_month) if year else None
    return None


def _digits(found: re.Match[str]) -> Decimal:
    european = found["european"]
    return Decimal(european.replace(".", "").replace(",", ".") if european else found["plain"].replace(",", ""))
