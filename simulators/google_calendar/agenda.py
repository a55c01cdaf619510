"""What is on a calendar: its own events, those that it is invited to, and the occurrences of both."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from simulators.core import NotFound, World
from simulators.google_calendar import recurrence
from simulators.google_calendar.records import Event, instant

HORIZON = timedelta(days=366)


@dataclass(frozen=True)
class Window:
    """An event is in it if it ends after `start` and starts before `end`."""

    start: datetime | None = None
    end: datetime | None = None

    def holds(self, event: Event) -> bool:
        start, end = event.span
        return (self.start is None or end > self.start) and (self.end is None or start < self.end)


def is_on(event: Event, calendar_id: str) -> bool:
    return event.calendar == calendar_id or event.attendee(calendar_id) is not None


def find(world: World, calendar_id: str, event_id: str) -> Event:
    """An event, a series or one occurrence."""
    event = world.get(Event, event_id) or _unchanged_occurrence(world, event_id)
    if event is None or not is_on(event, calendar_id):
        raise NotFound("event on this calendar", event_id)
    return event


def occurrences(world: World, event: Event, window: Window) -> list[Event]:
    """Those in the window that follow the series. Changed ones are records of their own."""
    if not event.recurrence:
        return [event] if window.holds(event) else []
    until = window.end or max(world.now, window.start or world.now, event.span[0]) + HORIZON
    every = (recurrence.occurrence(event, start) for start in recurrence.starts(event, until))
    return [found for found in every if window.holds(found) and not world.get(Event, found.id)]


def events(world: World, calendar_id: str, window: Window, *, single: bool) -> list[Event]:
    """By start time, cancelled ones included. With `single`, each series is replaced by its occurrences."""
    found: list[Event] = []
    for event in world.all(Event):
        if is_on(event, calendar_id) and (within := occurrences(world, event, window)):
            found += within if single else [event]
    return in_order(found)


def in_order(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.span, event.id))


def busy(world: World, calendar_id: str, window: Window, *, apart_from: str = "") -> list[tuple[datetime, datetime]]:
    """The merged times of what blocks the calendar, cut to the window."""
    merged: list[tuple[datetime, datetime]] = []
    for event in events(world, calendar_id, window, single=True):
        attendee = event.attendee(calendar_id)
        is_free = event.status == "cancelled" or event.transparency == "transparent"
        if is_free or apart_from in (event.id, event.recurring_event_id):
            continue
        if attendee is None or attendee.response_status != "declined":
            start, end = event.span
            start, end = max(start, window.start or start), min(end, window.end or end)
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
    return merged


def _unchanged_occurrence(world: World, id: str) -> Event | None:
    series_id, _, stamp = id.partition("_")
    series = world.get(Event, series_id)
    if series and series.recurrence:
        with suppress(ValueError):
            start = recurrence.unstamped(stamp, series.zone)
            if recurrence.stamp(start) == stamp and start in recurrence.starts(series, instant(start, series.zone)):
                return recurrence.occurrence(series, start)
    return None
