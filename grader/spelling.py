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
NUMBER_IN_TEXT = re.compile(
    rf"(?:{CURRENCY}|(?<![A-Za-z0-9#])(?<!\d[.,]))(?:{DIGITS})(?![.,]?\d)(?=x\b|{CURRENCY}|[^A-Za-z]|$)", re.ASCII
)
# References such as INV-1500 and times of day hold digits, but no amount.
NOT_AN_AMOUNT = re.compile(r"(?<=[A-Za-z0-9])-\d+\b(?![.,]\d)|(?<![\d.])\d\d?(?::\d\d)+\b(?!\.\d)", re.ASCII)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b(?![.,]\d\d\d?\b)"
YEAR = r"(?:(?:, ?|[ -])(?P<year>(?:19|2[01])\d\d)\b(?![.,]\d))?"
DATES = tuple(
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"\b(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"\b(?P<month>\d\d?)[/-](?P<day>\d\d?)[/-](?P<year>\d{4}|\d\d)\b",
        rf"\b{MONTH} {DAY}{YEAR}",
        rf"(?<![\d.,$])\b{DAY}(?: of |[ -]){MONTH}{YEAR}",
    )
)


def tidy(text: str) -> str:
    """The text with its typography and spacing made plain."""
    return " ".join(unicodedata.normalize("NFKC", unescape(text)).translate(PUNCTUATION).split())


@lru_cache(maxsize=64)
def words(text: str) -> str:
    """Letters and digits alone, spaced so that `in` finds whole words: INV1042 and inv-1042 are alike."""
    found = re.findall(r"\d+|[^\W\d_]+", tidy(text).casefold().replace("&", " and "))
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


@lru_cache(maxsize=16)
def numbers_in(text: str) -> frozenset[Decimal]:
    """Without signs, which prose gives in words."""
    text = tidy(text)
    for pattern in (*DATES, NOT_AN_AMOUNT):
        text = pattern.sub(" ", text)
    # A comma between amounts, as in CSV, does not join them.
    text = re.sub(r"(\.\d\d|\d{4}),(?=\d)|(?<=\d),(?=\d{4}|\d\d?\.\d)", r"\1 ", text)
    return frozenset(_digits(found) for found in NUMBER_IN_TEXT.finditer(text))


def dates_in(text: str) -> Iterator[tuple[int | None, int, int]]:
    """Year (None where it is left out), month and day. A date in figures is month first unless it cannot be."""
    text = tidy(text)
    for pattern in DATES:
        for found in pattern.finditer(text):
            name, day, year = found["month"].lower(), int(found["day"]), int(found["year"] or 0)
            month = int(name) if name.isdigit() else MONTHS.index(name[:3]) + 1
            yield (year + 2000 if 0 < year < 100 else year or None), *((day, month) if month > 12 else (month, day))
        text = pattern.sub(" ", text)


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
