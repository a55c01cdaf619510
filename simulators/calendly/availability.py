"""When hosts can be booked."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from simulators.calendly.records import BusyTime, EventType, Invitee, Schedule, ScheduledEvent, User
from simulators.core import World

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
STEP_MINUTES = 30

Busy = BusyTime | ScheduledEvent


def busy(world: World, user: User, start: datetime, end: datetime) -> list[Busy]:
    events = [event for event in world.all(ScheduledEvent, status="active") if user.id in event.host_ids]
    entries: list[Busy] = [*events, *world.all(BusyTime, user_id=user.id)]
    overlapping = [entry for entry in entries if entry.start_time < end and start < entry.end_time]
    return sorted(overlapping, key=lambda entry: entry.start_time)


def group_session(world: World, type: EventType, start: datetime) -> ScheduledEvent | None:
    """The event that a further invitee would join."""
    if type.capacity == 1:
        return None
    return world.first(ScheduledEvent, event_type_id=type.id, start_time=start, status="active")


def seats(world: World, type: EventType, start: datetime) -> int:
    if not type.active or start <= world.now:
        return 0
    if session := group_session(world, type, start):
        return type.capacity - len(world.all(Invitee, event_id=session.id, status="active"))
    return type.capacity if free_hosts(world, type, start) else 0


def free_hosts(world: World, type: EventType, start: datetime) -> list[User]:
    """Who would host at this time: everyone, or for a round robin the free host with the fewest bookings."""
    end, hosts = start + timedelta(minutes=type.duration), _hosts(world, type)
    free = [host for host in hosts if _works(world, host, start, end) and not busy(world, host, start, end)]
    if type.pooling_type != "round_robin":
        return free if free == hosts else []
    booked = world.all(ScheduledEvent, event_type_id=type.id, status="active")
    return sorted(free, key=lambda host: sum(host.id in event.host_ids for event in booked))[:1]


def open_times(world: World, type: EventType, start: datetime, end: datetime) -> dict[datetime, int]:
    """The seats left at each start time that is offered."""
    step = timedelta(minutes=min(type.duration, STEP_MINUTES))
    days = [start.date() + timedelta(days=n) for n in range(-1, (end - start).days + 3)]
    spans = [span for host in _hosts(world, type) for day in days for span in _hours(world, host, day)]
    starts = sorted({opens + n * step for opens, closes in spans for n in range((closes - opens) // step)})
    return {time: left for time in starts if start <= time <= end and (left := seats(world, type, time)) > 0}


def _hosts(world: World, type: EventType) -> list[User]:
    return [host for id in type.host_ids if not (host := world.require(User, id)).removed]


def _hours(world: World, host: User, day: date) -> Iterator[tuple[datetime, datetime]]:
    schedule, zone = world.all(Schedule, user_id=host.id)[0], ZoneInfo(host.timezone)
    for hours in schedule.overrides.get(day.isoformat(), schedule.weekly.get(WEEKDAYS[day.weekday()], ())):
        opens, closes = (datetime.combine(day, time, zone).astimezone(UTC) for time in (hours.start, hours.end))
        yield opens, closes


def _works(world: World, host: User, start: datetime, end: datetime) -> bool:
    day = start.astimezone(ZoneInfo(host.timezone)).date()
    return any(opens <= start and end <= closes for opens, closes in _hours(world, host, day))
