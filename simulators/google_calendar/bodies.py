"""An event as callers write it, and the record's fields that this means."""

import datetime as dt
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from simulators.core import ApiError, CamelBody, Email, Text, World, doc, ids
from simulators.google_calendar.present import MEET
from simulators.google_calendar.records import Event, EventType, Response, Status, Visibility
from simulators.google_calendar.recurrence import zone_named

MEET_CODE = ids.token("", 10, "abcdefghijkmnopqrstuvwxyz")


def in_range(moment: dt.date) -> dt.date:
    if not 1900 < moment.year < 2200:
        raise ValueError("the year is out of range")
    return moment


class Time(CamelBody):
    date_time: Annotated[dt.datetime, AfterValidator(in_range), doc("With an offset, or else give timeZone")] | None = (
        None
    )
    date: Annotated[dt.date, AfterValidator(in_range), doc("For an all-day event; the end is exclusive")] | None = None
    time_zone: Annotated[str | None, doc("Such as America/Chicago. A recurring event needs it")] = None

    def moment(self, name: str, usual_zone: str | None) -> dt.date:
        zone = self.time_zone or usual_zone
        named = zone_named(zone) if zone else None
        if self.date and not self.date_time:
            return self.date
        if self.date or not self.date_time:
            raise ApiError(f"Invalid {name} time: give either dateTime or date.", code="invalid", field=name)
        if not (self.date_time.tzinfo or named):
            raise ApiError(f"Missing time zone definition for {name} time.", code="required", field=name)
        return self.date_time.replace(tzinfo=self.date_time.tzinfo or named, microsecond=0)


class Guest(CamelBody):
    ignored = frozenset({"id", "self", "organizer", "resource"})

    email: Annotated[Email, doc("A person's address, or a room's calendar id")]
    display_name: str | None = None
    optional: bool = False
    response_status: Response = "needsAction"
    comment: str | None = None


class Reminder(CamelBody):
    method: Literal["email", "popup"]
    minutes: Annotated[int, doc(ge=0, le=40320)]


class Reminders(CamelBody):
    use_default: bool = False
    overrides: Annotated[list[Reminder], doc(max_length=5)] = []


class EntryPoint(CamelBody):
    ignored = frozenset({"label", "meetingCode", "passcode", "password", "pin"})

    entry_point_type: Literal["video", "phone", "sip", "more"] = "video"
    uri: Text


class Conference(CamelBody):
    ignored = frozenset({"conferenceId", "conferenceSolution"})

    create_request: Annotated[dict[str, Any] | None, doc('{"requestId": "any"} adds a Meet link')] = None
    entry_points: list[EntryPoint] = []

    def url(self, world: World, held: str | None) -> str | None:
        if self.entry_points or self.create_request is None:
            return next((point.uri for point in self.entry_points), None)
        code = MEET_CODE(world.draw("google_calendar.meet"))
        return held if held and held.startswith(MEET) else f"{MEET}{code[:3]}-{code[3:7]}-{code[7:]}"


class File(CamelBody):
    ignored = frozenset({"fileId", "iconLink", "mimeType"})

    file_url: Text
    title: str | None = None


class EventChanges(CamelBody):
    ignored = frozenset(
        {"id", "kind", "etag", "htmlLink", "iCalUID", "created", "updated", "creator", "organizer", "sequence"}
        | {"recurringEventId", "originalStartTime", "hangoutLink", "eventType"}
    )

    summary: Annotated[str | None, doc("The title")] = None
    description: str | None = None
    location: str | None = None
    start: Time | None = None
    end: Time | None = None
    attendees: Annotated[list[Guest] | None, doc("The whole list: anyone left out is removed")] = None
    attendees_omitted: Annotated[bool, doc("True changes only the listed attendees, as for an RSVP")] = False
    recurrence: Annotated[list[str] | None, doc("As in RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=8", max_length=50)] = None
    status: Status | None = None
    visibility: Visibility | None = None
    transparency: Annotated[Literal["opaque", "transparent"] | None, doc("transparent shows as free")] = None
    guests_can_modify: bool | None = None
    guests_can_invite_others: bool | None = None
    guests_can_see_other_guests: bool | None = None
    conference_data: Annotated[Conference | None, doc("Needs conferenceDataVersion=1")] = None
    attachments: Annotated[list[File] | None, doc("Needs supportsAttachments=true")] = None
    extended_properties: dict[Literal["private", "shared"], dict[str, str | None]] | None = None
    color_id: str | None = None
    reminders: Reminders | None = None

    def fields(self, world: World, held: Event | None, *, whole: bool, unsupported: list[str]) -> dict[str, Any]:
        """Null clears a field, and so does leaving it out of a `whole` event. Google ignores the `unsupported`."""
        sent = dict.fromkeys(EventChanges.model_fields if whole else ()) | self.given()
        fields = {name: value for name, value in sent.items() if name not in (*unsupported, "attendees_omitted")}
        fields |= self._times(None if whole else held, [name for name in ("start", "end") if name in fields])
        if "conference_data" in fields:
            del fields["conference_data"]
            fields["conference_url"] = self.conference_data and self.conference_data.url(
                world, held.conference_url if held else None
            )
        if self.reminders:
            fields["reminders"] = self.reminders.model_dump(by_alias=True)
        if self.extended_properties:
            fields["extended_properties"] = self._properties(held if not whole else None)
        if held and self.attendees_omitted:
            fields["attendees"] = [*(found.__dict__ for found in held.attendees), *(fields.get("attendees") or ())]
        return {name: Event.model_fields[name].default if value is None else value for name, value in fields.items()}

    def _times(self, held: Event | None, names: list[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name in names:
            time: Time | None = getattr(self, name)
            if time is None:
                raise ApiError(f"Missing {name} time.", reason="missing", code="required", field=name)
            found[name] = time.moment(name, held.time_zone if held else None)
        if self.start and self.start.time_zone:
            found["time_zone"] = self.start.time_zone
        elif self.recurrence and not held and isinstance(found.get("start"), dt.datetime):
            raise ApiError("Missing time zone definition for start time.", code="required", field="start")
        return found

    def _properties(self, held: Event | None) -> dict[str, Any]:
        merged: dict[str, Any] = dict(held.extended_properties) if held else {}
        for scope, changes in (self.extended_properties or {}).items():
            values = {**merged.get(scope, {}), **changes}
            merged[scope] = {key: value for key, value in values.items() if value is not None}
        return merged


class WholeEvent(EventChanges):
    start: Time
    end: Time


class NewEvent(WholeEvent):
    ignored = EventChanges.ignored - {"id", "eventType"}

    id: Annotated[str | None, doc("Your own, to make a retry safe", pattern="^[0-9a-v]{5,1024}$")] = None
    event_type: EventType | None = None

    def given(self, *omit: str) -> dict[str, Any]:
        return {name: value for name, value in super().given(*omit).items() if value is not None}
