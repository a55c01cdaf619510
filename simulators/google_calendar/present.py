"""Records as the Calendar API shows them."""

from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from simulators.core import Json, Slice, World, iso_millis
from simulators.google_calendar import APP, access
from simulators.google_calendar.records import AclRule, Attendee, Calendar, Event, ListEntry

MEET = "https://meet.google.com/"
# Google leaves these out while they have their default value.
PLAIN_FIELDS = (
    "summary",
    "description",
    "location",
    "color_id",
    "recurrence",
    "recurring_event_id",
    "visibility",
    "transparency",
    "guests_can_modify",
    "guests_can_invite_others",
    "guests_can_see_other_guests",
    "attachments",
    "extended_properties",
    "reminders",
)


def page(kind: str, found: Slice[Any], items: list[Json], **extra: Any) -> Json:
    return _filled({"kind": f"calendar#{kind}", **extra, "nextPageToken": found.next}) | {"items": items}


def calendar(calendar: Calendar) -> Json:
    return {"kind": "calendar#calendar"} | APP.wire(calendar, omit=["type"])


def list_entry(world: World, entry: ListEntry) -> Json:
    found = world.require(Calendar, entry.id)
    own = {"accessRole": access.role(world, found), "primary": entry.id == world.organization.me.email}
    return _filled(calendar(found) | APP.wire(entry) | own | {"kind": "calendar#calendarListEntry"})


def rule(rule: AclRule) -> Json:
    scope = _filled({"type": rule.scope_type, "value": rule.scope_value})
    return {"kind": "calendar#aclRule", "id": rule.shown_as(), "scope": scope, "role": rule.role}


def clock(moment: datetime, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).isoformat(timespec="seconds").replace("+00:00", "Z")


def event(
    world: World, calendar: Calendar, event: Event, zone: ZoneInfo | None = None, max_attendees: int | None = None
) -> Json:
    """As it looks on `calendar`. Someone who may not see its details is shown only when it is."""

    def time(moment: date) -> Json:
        if isinstance(moment, datetime):
            return {"dateTime": clock(moment, zone or ZoneInfo(calendar.time_zone)), "timeZone": event.time_zone}
        return {"date": moment}

    shown = {"kind": "calendar#event", "id": event.id, "status": event.status}
    times = {"start": time(event.start), "end": time(event.end)}
    if not access.sees_details(world, calendar, event):
        return shown | times | {"visibility": "private"}
    values = {name: getattr(event, name) for name in PLAIN_FIELDS}
    plain = {APP.spelling(name): value for name, value in values.items() if value != Event.model_fields[name].default}
    is_cut = max_attendees is not None and len(event.attendees) > max_attendees
    is_secret = not event.guests_can_see_other_guests and calendar.id != event.calendar
    attendees = [found for found in event.attendees if found.email == calendar.id or not (is_cut or is_secret)]
    details = {
        "originalStartTime": event.original_start and time(event.original_start),
        "organizer": _filled({"email": event.calendar, "self": event.calendar == calendar.id}),
        "creator": {"email": event.creator},
        "attendees": [_attendee(calendar, event, found) for found in attendees],
        "attendeesOmitted": is_cut,
        "eventType": event.event_type,
        "htmlLink": f"https://www.google.com/calendar/event?eid={event.id}",
        "iCalUID": ical_uid(event),
        "created": iso_millis(event.created),
        "updated": iso_millis(event.updated),
    }
    if url := event.conference_url:
        details["hangoutLink"] = url.startswith(MEET) and url
        details["conferenceData"] = {"entryPoints": [{"entryPointType": "video", "uri": url}]}
    return shown | plain | times | _filled(details) | {"sequence": event.sequence}


def ical_uid(event: Event) -> str:
    return f"{event.recurring_event_id or event.id}@google.com"


def _attendee(calendar: Calendar, event: Event, attendee: Attendee) -> Json:
    marks = {"organizer": attendee.email == event.calendar, "self": attendee.email == calendar.id}
    return _filled(APP.wire(attendee, omit=["removed"]) | marks)


def _filled(values: Json) -> Json:
    return {name: value for name, value in values.items() if value}
