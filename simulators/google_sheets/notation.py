"""How typed text becomes a number or a date, and how a number is displayed, in the en_US locale."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

from simulators.core import ApiError
from simulators.families.google_files import Scalar
from simulators.google_sheets.records import Cell

MAX_TEXT = 50_000
EPOCH = datetime.fromisoformat("1899-12-30")
PLAIN_TEXT = "@"

NUMBER = re.compile(r"([-+]?)([$€£]?)(-?)([0-9]{1,3}(?:,[0-9]{3})+|[0-9]*)(?:\.([0-9]*))?(%?)")
DAYS = {
    "%Y-%m-%d": "yyyy-mm-dd",
    "%Y/%m/%d": "yyyy/mm/dd",
    "%m/%d/%Y": "m/d/yyyy",
    "%b %d, %Y": "mmm d, yyyy",
    "%B %d, %Y": "mmmm d, yyyy",
    "%d %b %Y": "d mmm yyyy",
    "%d %B %Y": "d mmmm yyyy",
}
TIMES = {"%H:%M": "hh:mm", "%H:%M:%S": "hh:mm:ss", "%I:%M %p": "h:mm am/pm"}
MOMENTS = DAYS | TIMES | {f"{day} {time}": f"{DAYS[day]} {TIMES[time]}" for day in list(DAYS)[:3] for time in TIMES}
MAY_BE_A_MOMENT = re.compile(r"(?i)(\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*[-/: ]")
LITERAL = r'"[^"]*"|\[[^\]]*\]|[\\_*].'


def serial(moment: datetime) -> float:
    """Sheets holds a date as the days since the end of 1899."""
    return (moment - EPOCH) / timedelta(days=1)


def moment_of(days: float) -> datetime:
    return EPOCH + timedelta(seconds=round(days * 86400))


def is_temporal(pattern: str) -> bool:
    return bool(pattern) and bool(re.search("[ymdhs]", re.sub(LITERAL, "", pattern.lower())))


def number_in(text: str) -> tuple[float, str] | None:
    """The number, amount, percentage, date or time that the text spells, with the format that it implies."""
    text = text.strip()
    if len(text) > 30 or not re.search("[0-9]", text):
        return None
    if found := NUMBER.fullmatch(text):
        sign, currency, inner_sign, whole, fraction, percent = found.groups("")
        number = float(f"{inner_sign or sign}0{whole.replace(',', '')}.{fraction}")
        decimals = ".00" if fraction else ""
        if percent:
            return number / 100, f"0{decimals}%"
        return number, f"{currency}#,##0{decimals}" if currency or "," in whole else ""
    for spelling, pattern in MOMENTS.items() if MAY_BE_A_MOMENT.match(text) else ():
        try:
            days = serial(datetime.strptime(text, spelling))  # noqa: DTZ007 - a cell's time has no zone
        except ValueError:
            continue
        return days % 1 if spelling in TIMES else days, pattern
    return None


def typed(value: Scalar, pattern: str = "") -> Cell:
    """A cell as if someone typed the value into one that has this format."""
    if not isinstance(value, str) or pattern == PLAIN_TEXT or len(value) > MAX_TEXT:
        return stored(value, pattern)
    if value.startswith("=") and len(value) > 1:
        return Cell(formula=value, pattern=pattern)
    if value.upper() in ("TRUE", "FALSE"):
        return stored(value.upper() == "TRUE", pattern)
    if found := number_in(value):
        number, implied = found
        return stored(number, pattern if pattern and is_temporal(pattern) >= is_temporal(implied) else implied)
    return stored(value.removeprefix("'"), pattern)


def stored(value: Scalar | None, pattern: str = "") -> Cell:
    """A cell that holds exactly this value."""
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise ApiError(f"Your input contains more than the maximum of {MAX_TEXT} characters in a single cell.")
    if value is None or value == "":
        return Cell(pattern=pattern)
    if isinstance(value, bool | str):
        return Cell(value=value, text=display(value), pattern=pattern)
    number = float(f"{value:.15g}")
    exact = int(number) if number.is_integer() and abs(number) < 1e15 else number
    return Cell(value=exact, text=display(number, pattern), pattern=pattern, moment=_iso(number, pattern))


def display(value: Scalar | None, pattern: str = "") -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if _iso(value, pattern):
        return _dated(moment_of(value), pattern)
    return _numeral(value, pattern)


def rounded(number: float, places: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return Decimal(f"{number:.15g}").quantize(Decimal(1).scaleb(-max(-300, min(places, 30))), rounding, Context(400))


def _iso(days: float, pattern: str) -> str | None:
    if not is_temporal(pattern) or not 0 <= days < 2_900_000:
        return None
    moment = moment_of(days)
    if days < 1:
        return moment.time().isoformat("seconds" if moment.second else "minutes")
    return moment.isoformat() if days % 1 else moment.date().isoformat()


def _numeral(number: float, pattern: str) -> str:
    sections = pattern.split(";")
    has_own_sign = number < 0 and len(sections) > 1
    found = re.fullmatch(rf"((?:{LITERAL}|[^#0])*+)([#0,]+)(?:\.([#0]*))?(.*)", sections[has_own_sign])
    if found is None:
        return f"{number + 0:.15g}".upper()
    before, whole, fraction, after = found.groups("")
    amount = rounded(abs(number) * (100 if "%" in after else 1), len(fraction))
    units, _, decimals = format(amount, ",f" if "," in whole else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    digits = units.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")
    sign = "-" if number < 0 and amount and not has_own_sign else ""
    return sign + _literal(before) + digits + _literal(after)


def _literal(text: str) -> str:
    """What the part of a format around its digits prints."""
    return re.sub(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]', lambda found: found[1] or "", text)


def _dated(moment: datetime, pattern: str) -> str:
    hour = (moment.hour % 12 or 12) if "am/pm" in pattern.lower() else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}
    names = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "dddd": "%A", "ddd": "%a", "am/pm": "%p"}

    def spell(found: re.Match[str]) -> str:
        token = found[0].lower()
        if token in names:
            return moment.strftime(names[token])
        if token[0] not in numbers:
            return _literal(found[0])
        # Next to a colon, m means minutes.
        is_minutes = token[0] == "m" and ":" in pattern[max(found.start() - 1, 0) : found.end() + 1]
        return str(numbers["n" if is_minutes else token[0]]).zfill(len(token))

    return re.sub(rf"(?i){LITERAL}|am/pm|yyyy|yy|m{{1,4}}|d{{1,4}}|hh?|ss?", spell, pattern)
