"""When a recurring event happens: RFC 5545's RRULE, RDATE and EXDATE lines, expanded within bounds."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr

from simulators.core import ApiError
from simulators.google_calendar.records import Event, instant

MAX_OCCURRENCES = 2000

WEEKDAY = "(MO|TU|WE|TH|FR|SA|SU)"
ANY_RULE = {"INTERVAL": r"[1-9]\d?", "COUNT": r"[1-9]\d{0,3}", "UNTIL": r"\w+", "WKST": WEEKDAY}
SHORT_RULE = ANY_RULE | {"BYDAY": f"{WEEKDAY}(,{WEEKDAY})*"}
LONG_RULE = ANY_RULE | {
    "BYDAY": f"([+-]?[1-4])?{WEEKDAY}(,([+-]?[1-4])?{WEEKDAY})*",
    "BYMONTHDAY": r"-?[1-9]\d?(,-?[1-9]\d?)*",
    "BYMONTH": r"\d\d?(,\d\d?)*",
    "BYSETPOS": r"-?[1-9]\d?",
}
# dateutil searches up to the year 9999 for a rule that never matches, so short steps take only parts that can.
PARTS = {"DAILY": SHORT_RULE, "WEEKLY": SHORT_RULE, "MONTHLY": LONG_RULE, "YEARLY": LONG_RULE}


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ApiError(f"Invalid time zone: '{name}'. Use a name such as America/Chicago.", code="invalid") from None


def stamp(moment: date) -> str:
    """As it is written in a rule and in the id of an occurrence."""
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}" if isinstance(moment, datetime) else f"{moment:%Y%m%d}"


def unstamped(text: str, zone: ZoneInfo) -> date:
    """Raises ValueError."""
    if not re.fullmatch(r"(19|2[01])\d{6}(T\d{6}Z?)?", text):
        raise ValueError(text)
    if "T" not in text:
        return date.fromisoformat(text)
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def starts(series: Event, until: datetime) -> list[date]:
    """When each occurrence up to `until` starts. They keep their time of day across changes of the clocks."""
    found, excluded = {series.start}, set[date]()
    for line in series.recurrence:
        head, _, value = line.partition(":")
        name, *parameters = head.split(";")
        try:
            if name.upper() == "RRULE":
                found.update(_ruled(series, value.upper(), until))
            elif name.upper() in ("RDATE", "EXDATE"):
                (found if name.upper() == "RDATE" else excluded).update(_listed(series, parameters, value))
            else:
                raise ValueError(line)
        except ValueError:
            message = f"Invalid recurrence rule: '{line}'. An example is RRULE:FREQ=WEEKLY;BYDAY=MO,TH;COUNT=10."
            raise ApiError(message, code="invalid", field="recurrence") from None
    return sorted(start for start in found - excluded if instant(start, series.zone) <= until)


def occurrence(series: Event, start: date) -> Event:
    own = {"id": f"{series.id}_{stamp(start)}", "start": start, "end": start + (series.end - series.start)}
    return series.model_copy(update=own | {"recurrence": (), "recurring_event_id": series.id, "original_start": start})


def _ruled(series: Event, rule: str, until: datetime) -> Iterator[date]:
    parts = dict(part.split("=") for part in rule.rstrip(";").split(";"))
    frequency = parts.pop("FREQ", "")
    allowed = PARTS.get(frequency)
    if not allowed or not all(name in allowed and re.fullmatch(allowed[name], parts[name]) for name in parts):
        raise ValueError(rule)
    if "UNTIL" in parts:
        last = unstamped(parts.pop("UNTIL"), series.zone)
        until = min(until, last if isinstance(last, datetime) else datetime.combine(last, time.max, series.zone))
    text = ";".join(f"{name}={value}" for name, value in {"FREQ": frequency, **parts}.items())
    moments = rrulestr(text, dtstart=series.span[0].astimezone(series.zone), cache=True)
    if next(iter(moments), None) is None:
        raise ValueError(rule)
    for moment in takewhile(lambda moment: moment <= until, islice(moments, MAX_OCCURRENCES)):
        yield moment.astimezone(UTC) if isinstance(series.start, datetime) else moment.date()


def _listed(series: Event, parameters: list[str], values: str) -> Iterator[date]:
    named = (zone_named(found[5:]) for found in parameters if found.upper().startswith("TZID="))
    zone = next(named, series.zone)
    for value in values.split(","):
        moment = unstamped(value, zone)
        if isinstance(moment, datetime) != isinstance(series.start, datetime):
            raise ValueError(value)
        yield moment
