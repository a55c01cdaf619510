"""The rules of scheduling. The routes and the seed builders both go through here."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from simulators.core import ApiError, World
from simulators.google_calendar import agenda, recurrence
from simulators.google_calendar.records import Attendee, Calendar, Event, instant

TIMING = ("start", "end", "recurrence")
OPEN_TO_GUESTS = ("attendees", "color_id", "reminders", "extended_properties")


def schedule(world: World, calendar: Calendar, *, attendees: Iterable[Mapping[str, Any]] = (), **fields: Any) -> Event:
    usual: dict[str, Any] = {
        "id": world.new_id(Event),
        "time_zone": calendar.time_zone,
        "creator": world.organization.me.email,
        "created": world.now,
        "updated": world.now,
    }
    event = _checked(Event(calendar=calendar.id, **usual | fields))
    return world.add(_with_rooms(world, event.but(attendees=_invited(world, event, attendees))))


def change(world: World, before: Event, **fields: Any) -> Event:
    """A change to a series reaches its changed occurrences, in whatever they had in common with it."""
    if "attendees" in fields:
        fields["attendees"] = _invited(world, before, fields["attendees"])
    after = before.but(**fields)
    if after == before:
        return before
    is_moved = any(getattr(before, name) != getattr(after, name) for name in TIMING)
    after = _with_rooms(world, _checked(after), again=is_moved).but(
        updated=world.now, sequence=before.sequence + is_moved
    )
    if world.get(Event, before.id) is None:
        return world.add(after)
    with world.consequences():
        for exception in world.all(Event, recurring_event_id=before.id):
            _follow(world, exception, before, after)
    return world.update(before, **after.__dict__)


def change_as_guest(world: World, event: Event, guest: str, **fields: Any) -> Event:
    """A guest answers for themselves and may invite others. The rest is the organizer's."""
    if not event.guests_can_modify:
        wanted = event.but(**{name: value for name, value in fields.items() if name not in OPEN_TO_GUESTS})
        held = {found.email for found in event.attendees if not found.removed} - {guest}
        listed = {found["email"].lower() for found in fields.get("attendees", ())} - {guest}
        may_list = listed == held or (listed > held and event.guests_can_invite_others) or "attendees" not in fields
        if wanted != event or not may_list:
            message = f"Shared properties can only be changed by the organizer: use the calendar {event.calendar}."
            raise ApiError(message, status=403, reason="forbidden", code="forbiddenForNonOrganizer")
    return change(world, event, **fields)


def respond(world: World, event: Event, guest: str, **answer: Any) -> Event:
    listed = [found.__dict__ | (answer if found.email == guest else {}) for found in event.attendees]
    return change(world, event, attendees=listed)


def delete(world: World, event: Event, calendar_id: str) -> Event:
    """On a guest's calendar it declines and hides the event, which goes on for the others."""
    if event.status == "cancelled":
        raise ApiError("Resource has been deleted", status=410)
    if calendar_id == event.calendar:
        return change(world, event, status="cancelled")
    return respond(world, event, calendar_id, response_status="declined", removed=True)


def move(world: World, event: Event, destination: Calendar) -> Event:
    if event.recurring_event_id or event.event_type != "default":
        message = "Only an ordinary event or a whole series can move to another calendar."
        raise ApiError(message, code="cannotChangeOrganizerOfInstance")
    return change(world, event, calendar=destination.id)


def _checked(event: Event) -> Event:
    is_timed = isinstance(event.start, datetime)
    if is_timed != isinstance(event.end, datetime):
        raise ApiError("Start and end times must either both be date or both be dateTime.", code="invalid")
    if event.end < event.start or (event.end == event.start and not is_timed):
        hint = "" if is_timed else " An all-day event's end.date is the day after its last."
        raise ApiError(f"The specified time range is empty.{hint}", code="timeRangeEmpty")
    if event.recurrence and event.recurring_event_id:
        raise ApiError("One occurrence of a series cannot itself recur.", code="invalid", field="recurrence")
    recurrence.starts(event, event.span[1])
    return event


def _invited(world: World, event: Event, wanted: Iterable[Mapping[str, Any]]) -> tuple[Attendee, ...]:
    """Those who were invited before keep their answers."""
    held, listed = {found.email: found for found in event.attendees}, {}
    for fields in wanted:
        email = fields["email"].lower()
        new = Attendee(email=email, response_status="accepted" if email == event.calendar else "needsAction")
        attendee = held.get(email, new).but(**{**fields, "email": email})
        calendar = world.get(Calendar, email)
        is_room = calendar is not None and calendar.type == "room"
        listed[email] = attendee.but(resource=True, display_name=calendar.summary) if calendar and is_room else attendee
    return tuple(listed.values())


def _with_rooms(world: World, event: Event, *, again: bool = False) -> Event:
    """A room accepts if it is free, and otherwise declines without stopping the event."""

    def answered(room: Attendee) -> Attendee:
        if not room.resource or room.removed or not (again or room.response_status == "needsAction"):
            return room
        taken = agenda.busy(world, room.email, agenda.Window(*event.span), apart_from=event.id)
        return room.but(response_status="declined" if taken else "accepted")

    return event.but(attendees=[answered(attendee) for attendee in event.attendees])


def _follow(world: World, exception: Event, before: Event, after: Event) -> None:
    start = exception.original_start or exception.start
    if not after.recurrence or start not in recurrence.starts(after, instant(start, after.zone)):
        world.delete(exception)
        return
    shared = [name for name in Event.model_fields if name not in ("id", *TIMING)]
    inherited = {name: getattr(after, name) for name in shared if getattr(exception, name) == getattr(before, name)}
    world.update(exception, **inherited | ({"status": "cancelled"} if after.status == "cancelled" else {}))
