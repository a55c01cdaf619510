"""When a recurring meeting or webinar falls."""

from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from dateutil import rrule

from simulators.core import NotFound, unix
from simulators.zoom.records import Occurrence, Session

MAX_OCCURRENCES = 60


def of(session: Session) -> list[Occurrence]:
    """They keep their local hour when the clocks change. Deleted ones are included."""
    rule, start = session.recurrence, session.start_time
    if rule is None or start is None:
        return []
    # Zoom counts weekdays from 1 for Sunday, and dateutil from 0 for Monday.
    weekdays = [(int(day) - 2) % 7 for day in rule.weekly_days.split(",")] if rule.weekly_days else None
    times = rrule.rrule(
        (rrule.DAILY, rrule.WEEKLY, rrule.MONTHLY)[rule.type - 1],
        dtstart=start.astimezone(ZoneInfo(session.timezone)),
        interval=rule.repeat_interval,
        wkst=rrule.SU,
        byweekday=weekdays if rule.type == 2 else None,
        bymonthday=rule.monthly_day if rule.type == 3 else None,
    )
    count = rule.end_times or (MAX_OCCURRENCES if rule.end_date_time else 1)
    usual = [
        Occurrence(occurrence_id=f"{unix(time)}000", start_time=time.astimezone(UTC), duration=session.duration)
        for time in takewhile(lambda time: time <= (rule.end_date_time or time), islice(times, count))
    ]
    return [session.exceptions.get(found.occurrence_id, found) for found in usual]


def require(session: Session, id: str) -> Occurrence:
    for found in of(session):
        if found.occurrence_id == id and found.status == "available":
            return found
    raise NotFound("occurrence", id)


def sittings(session: Session) -> list[Session]:
    """The session at each of its times."""
    if session.recurrence is None:
        return [session]
    available = [found for found in of(session) if found.status == "available"]
    return [session.but(start_time=found.start_time, duration=found.duration, recurrence=None) for found in available]


def is_over(sitting: Session, now: datetime) -> bool:
    return sitting.start_time is not None and sitting.start_time + timedelta(minutes=sitting.duration) <= now
