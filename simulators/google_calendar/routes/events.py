"""Events, their occurrences, and who is free."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, AwareDatetime

from simulators.core import ApiError, CamelBody, Json, Page, World, doc
from simulators.google_calendar import access, agenda, present, rules
from simulators.google_calendar.bodies import EventChanges, NewEvent, WholeEvent, in_range
from simulators.google_calendar.records import Calendar, Event, EventType, instant
from simulators.google_calendar.recurrence import zone_named
from simulators.google_calendar.routes import api

EVENTS = "/calendars/{calendar_id}/events"
EVENT = EVENTS + "/{event_id}"
SLOT = {
    "start": {"dateTime": "2027-03-16T14:00:00", "timeZone": "America/Chicago"},
    "end": {"dateTime": "2027-03-16T14:30:00", "timeZone": "America/Chicago"},
}
MONTH = {"timeMin": "2027-03-01T00:00:00Z", "timeMax": "2027-04-01T00:00:00Z"}

Bound = Annotated[AwareDatetime, AfterValidator(in_range), doc("RFC 3339, with an offset or Z")]
Count = Annotated[int, doc(ge=1)]
Updates = Literal["all", "externalOnly", "none"]
Version = Annotated[int, doc(ge=0, le=1)]
Properties = Annotated[list[str] | None, doc("name=value")]


class Item(CamelBody):
    id: Annotated[str, doc("A colleague's address or a calendar's id")]


class Availability(CamelBody):
    ignored = frozenset({"calendarExpansionMax", "groupExpansionMax"})

    time_min: Bound
    time_max: Bound
    time_zone: str = "UTC"
    items: Annotated[list[Item], doc(max_length=50)]


def window(start: datetime | None, end: datetime | None) -> agenda.Window:
    if start and end and start >= end:
        raise ApiError("The specified time range is empty.", code="timeRangeEmpty")
    return agenda.Window(start, end)


def zone_for(calendar: Calendar, name: str | None) -> ZoneInfo:
    return zone_named(name or calendar.time_zone)


def listed(world: World, page: Page, calendar: Calendar, events: list[Event], zone: ZoneInfo, most: int | None) -> Json:
    found = page.of(events)
    about = {"summary": calendar.summary, "description": calendar.description, "timeZone": calendar.time_zone}
    items = [present.event(world, calendar, event, zone, most) for event in found.items]
    return present.page("events", found, items, **about, accessRole=access.role(world, calendar))


def mentions(event: Event, query: str) -> bool:
    people = (f"{found.email} {found.display_name or ''}" for found in event.attendees)
    text = " ".join([event.text, event.calendar, *people]).casefold()
    return all(word.strip('"') in text for word in query.casefold().split())


def has_properties(event: Event, scope: str, wanted: Iterable[str] | None) -> bool:
    held = [f"{name}={value}" for name, value in event.extended_properties.get(scope, {}).items()]
    return all(pair in held for pair in wanted or ())


def unsupported(conference_data_version: int, supports_attachments: bool) -> list[str]:
    return ["conference_data"] * (not conference_data_version) + ["attachments"] * (not supports_attachments)


@api.get(EVENTS, query={**MONTH, "singleEvents": True, "orderBy": "startTime"})
def list_events(
    world: World,
    page: Page,
    calendar_id: str,
    time_min: Bound | None = None,
    time_max: Bound | None = None,
    q: Annotated[str, doc("Words in the title, description, location or attendees")] = "",
    single_events: Annotated[bool, doc("Expand recurring events into their occurrences")] = False,
    order_by: Literal["startTime", "updated"] | None = None,
    show_deleted: bool = False,
    updated_min: Bound | None = None,
    event_types: list[EventType] | None = None,
    ical_uid: Annotated[str | None, doc(name="iCalUID")] = None,
    private_extended_property: Properties = None,
    shared_extended_property: Properties = None,
    time_zone: str | None = None,
    max_attendees: Count | None = None,
) -> Json:
    """List or search the meetings and events on a calendar: someone's schedule or agenda. The calendar is primary
    (your own), a colleague's email address, or an id from the calendar list. Pass singleEvents=true to see each
    occurrence of a recurring meeting on its date. Cancelled events are left out unless showDeleted=true."""
    calendar = access.calendar(world, calendar_id)
    if order_by == "startTime" and not single_events:
        raise ApiError("orderBy=startTime is only available with singleEvents=true.", code="badRequest")

    def is_wanted(event: Event) -> bool:
        # Beside an unexpanded series, a cancelled occurrence is what shows the gap in it.
        shows_cancelled = show_deleted or updated_min or (event.recurring_event_id and not single_events)
        return (
            (event.status != "cancelled" or bool(shows_cancelled))
            and (not q or (mentions(event, q) and access.sees_details(world, calendar, event)))
            and (not updated_min or event.updated >= updated_min)
            and (not event_types or event.event_type in event_types)
            and ical_uid in (None, present.ical_uid(event))
            and has_properties(event, "private", private_extended_property)
            and has_properties(event, "shared", shared_extended_property)
        )

    events = list(
        filter(is_wanted, agenda.events(world, calendar.id, window(time_min, time_max), single=single_events))
    )
    if order_by == "updated":
        events.sort(key=lambda event: event.updated)
    return listed(world, page, calendar, events, zone_for(calendar, time_zone), max_attendees)


@api.get(EVENT + "/instances", using={"event_id": "series_id"}, query=MONTH)
def list_instances(
    world: World,
    page: Page,
    calendar_id: str,
    event_id: str,
    time_min: Bound | None = None,
    time_max: Bound | None = None,
    original_start: Bound | None = None,
    show_deleted: bool = False,
    time_zone: str | None = None,
    max_attendees: Count | None = None,
) -> Json:
    """List the occurrences of a recurring meeting. Each has an id with which it alone can be moved or cancelled."""
    calendar, within = access.calendar(world, calendar_id), window(time_min, time_max)
    series = agenda.find(world, calendar.id, event_id)
    changed = filter(within.holds, world.all(Event, recurring_event_id=series.id))
    events = [
        event
        for event in agenda.in_order([*agenda.occurrences(world, series, within), *changed])
        if agenda.is_on(event, calendar.id) and (show_deleted or event.status != "cancelled")
        if original_start in (None, instant(event.original_start or event.start, event.zone))
    ]
    return listed(world, page, calendar, events, zone_for(calendar, time_zone), max_attendees)


@api.get(EVENT)
def get_event(
    world: World, calendar_id: str, event_id: str, time_zone: str | None = None, max_attendees: Count | None = None
) -> Json:
    """Get a meeting or event with its attendees and their responses."""
    calendar = access.calendar(world, calendar_id)
    event = agenda.find(world, calendar.id, event_id)
    return present.event(world, calendar, event, zone_for(calendar, time_zone), max_attendees)


@api.post(
    EVENTS,
    example={"summary": "Project kickoff", **SLOT, "attendees": [{"email": "ada@mail.example"}]},
    query={"sendUpdates": "all"},
)
def create_event(
    world: World,
    calendar_id: str,
    body: NewEvent,
    send_updates: Updates = "none",
    send_notifications: bool = False,
    conference_data_version: Version = 0,
    supports_attachments: bool = False,
) -> Json:
    """Schedule a meeting or add an event, deadline or reminder to a calendar, and invite guests. To book a room, add
    its calendar id as an attendee: it declines if it is taken. Clashes between people are not checked."""
    calendar = access.calendar(world, calendar_id, "writer")
    skipped = unsupported(conference_data_version, supports_attachments)
    event = rules.schedule(world, calendar, **body.fields(world, None, whole=False, unsupported=skipped))
    return present.event(world, calendar, event)


def edit(world: World, calendar_id: str, event_id: str, body: EventChanges, skipped: list[str]) -> Json:
    calendar = access.calendar(world, calendar_id, "writer")
    event = agenda.find(world, calendar.id, event_id)
    fields = body.fields(world, event, whole=isinstance(body, WholeEvent), unsupported=skipped)
    if calendar.id == event.calendar:
        return present.event(world, calendar, rules.change(world, event, **fields))
    return present.event(world, calendar, rules.change_as_guest(world, event, calendar.id, **fields))


@api.patch(EVENT, example=SLOT, read_back="get_event")
def patch_event(
    world: World,
    calendar_id: str,
    event_id: str,
    body: EventChanges,
    send_updates: Updates = "none",
    send_notifications: bool = False,
    conference_data_version: Version = 0,
    supports_attachments: bool = False,
) -> Json:
    """Reschedule or edit a meeting, add or remove guests, or accept or decline an invitation. Only the fields that you
    send change, but attendees replaces the whole list. Use the organizer's calendar for anything but a response. A
    series' id changes every occurrence, and an occurrence's id only that one."""
    return edit(world, calendar_id, event_id, body, unsupported(conference_data_version, supports_attachments))


@api.put(EVENT, example={"summary": "Supplier review", **SLOT}, read_back="get_event")
def replace_event(
    world: World,
    calendar_id: str,
    event_id: str,
    body: WholeEvent,
    send_updates: Updates = "none",
    send_notifications: bool = False,
    conference_data_version: Version = 0,
    supports_attachments: bool = False,
) -> Json:
    """Replace a whole event. Whatever you leave out is cleared, guests included: patch to change only some fields."""
    return edit(world, calendar_id, event_id, body, unsupported(conference_data_version, supports_attachments))


@api.delete(EVENT, status=204)
def delete_event(
    world: World, calendar_id: str, event_id: str, send_updates: Updates = "none", send_notifications: bool = False
) -> None:
    """Cancel a meeting, a whole series or one occurrence. On a guest's calendar this only declines it for that guest:
    use the organizer's to cancel it for everyone."""
    calendar = access.calendar(world, calendar_id, "writer")
    rules.delete(world, agenda.find(world, calendar.id, event_id), calendar.id)


@api.post(EVENT + "/move", query={"destination": "<shared_id>"})
def move_event(
    world: World,
    calendar_id: str,
    event_id: str,
    destination: str,
    send_updates: Updates = "none",
    send_notifications: bool = False,
) -> Json:
    """Move an event to another calendar, which hands it over to a new organizer. Its time stays the same."""
    source, target = (access.calendar(world, id, "writer") for id in (calendar_id, destination))
    event = agenda.find(world, source.id, event_id)
    if event.calendar != source.id:
        message = f"Only the organizer can move an event: use the calendar {event.calendar}."
        raise ApiError(message, status=403, reason="forbidden", code="cannotChangeOrganizer")
    return present.event(world, target, rules.move(world, event, target))


@api.post("/freeBusy", example={**MONTH, "items": [{"id": "primary"}]}, reads=True)
def query_free_busy(world: World, body: Availability) -> Json:
    """Check availability to find a free slot: the times when colleagues or meeting rooms are busy."""
    within, zone = window(body.time_min, body.time_max), zone_named(body.time_zone)

    def answer(id: str) -> Json:
        calendar = access.lookup(world, id)
        if calendar is None:
            return {"errors": [{"domain": "global", "reason": "notFound"}], "busy": []}
        spans = agenda.busy(world, calendar.id, within)
        return {
            "busy": [{"start": present.clock(start, zone), "end": present.clock(end, zone)} for start, end in spans]
        }

    bounds = {"timeMin": body.time_min, "timeMax": body.time_max}
    return {"kind": "calendar#freeBusy", **bounds, "calendars": {item.id: answer(item.id) for item in body.items}}
