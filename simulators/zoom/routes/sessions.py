"""Scheduling meetings and webinars."""

import re
from datetime import UTC, date, datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

from simulators.core import ApiError, Body, Email, Instant, Json, NotFound, Page, Text, World, doc
from simulators.zoom import APP, occurrences, present, rules
from simulators.zoom.records import Meeting, Panelist, Session, User, Webinar
from simulators.zoom.routes import Zone, api

EXAMPLE = {"start_time": "<next_week>T15:00:00", "timezone": "America/Chicago", "duration": 45}
MeetingList = Literal["scheduled", "upcoming", "upcoming_meetings", "previous_meetings"]
OccurrenceId = Annotated[str | None, doc("To act on one occurrence of a recurring series")]


def _plausible(start: datetime) -> datetime:
    if not 1970 <= start.year <= 2200:
        raise ValueError("the year is out of range")
    return start


class Repeats(Body):
    type: Annotated[Literal[1, 2, 3], doc("1 daily, 2 weekly, 3 monthly")]
    repeat_interval: Annotated[int, doc(ge=1, le=99)] = 1
    weekly_days: Annotated[str, doc("1 is Sunday: 2,4", pattern=r"^[1-7](,[1-7])*$")] | None = None
    monthly_day: Annotated[int, doc(ge=1, le=31)] | None = None
    end_times: Annotated[int, doc(ge=1, le=occurrences.MAX_OCCURRENCES)] | None = None
    end_date_time: Instant | None = None


class Invitee(Body):
    email: Email


class Options(Body):
    approval_type: Annotated[Literal[0, 1, 2], doc("Registration: 0 automatic, 1 by manual approval, 2 none")] = 2
    alternative_hosts: Annotated[str, doc("Licensed users' addresses, joined by semicolons")] = ""
    auto_recording: Literal["local", "cloud", "none"] = "none"
    audio: Literal["both", "telephony", "voip"] = "both"
    host_video: bool = False
    meeting_authentication: bool = False
    close_registration: bool = False
    registrants_email_notification: bool = True


class MeetingOptions(Options):
    meeting_invitees: list[Invitee] = []
    participant_video: bool = False
    join_before_host: bool = False
    mute_upon_entry: bool = False
    waiting_room: bool = True


class WebinarOptions(Options):
    practice_session: bool = False


class Details(Body):
    ignored = APP.ignored

    topic: Annotated[Text, doc(max_length=200)] | None = None
    agenda: Annotated[str, doc(max_length=2000)] = ""
    start_time: (
        Annotated[datetime, AfterValidator(_plausible), doc("UTC with a Z, or else local to timezone")] | None
    ) = None
    timezone: Zone | None = None
    duration: Annotated[int, doc("In minutes", ge=1, le=1440)] = 60
    password: Annotated[str, doc(max_length=10)] = ""
    recurrence: Repeats | None = None
    schedule_for: Annotated[str | None, doc("The id or address of another user, who becomes the host")] = None

    def changes(self, world: World) -> Json:
        """What was sent, as a record's fields."""
        fields = self.model_dump(exclude_unset=True, exclude_none=True, exclude={"schedule_for"})
        fields |= fields.pop("settings", {})
        if "alternative_hosts" in fields:
            fields["alternative_hosts"] = re.findall(r"[^;,\s]+", fields["alternative_hosts"])
        if "meeting_invitees" in fields:
            fields["meeting_invitees"] = [invitee["email"] for invitee in fields["meeting_invitees"]]
        return fields | ({"host_id": rules.user(world, self.schedule_for).id} if self.schedule_for else {})


class MeetingDetails(Details):
    type: Annotated[Literal[1, 2, 3, 8], doc("1 instant, 2 scheduled, 3 recurring at no fixed time, 8 recurring")] = 2
    settings: MeetingOptions | None = None


class WebinarDetails(Details):
    type: Annotated[Literal[5, 6, 9], doc("5 single, 6 recurring at no fixed time, 9 recurring")] = 5
    settings: WebinarOptions | None = None


class NewPanelist(Body):
    name: Text
    email: Email


class NewPanelists(Body):
    panelists: Annotated[list[NewPanelist], doc(min_length=1, max_length=100)]


def _create(world: World, kind: type[Session], user_id: str, body: MeetingDetails | WebinarDetails) -> Json:
    fields: Json = {"topic": f"Zoom {kind.__name__}", "type": body.type} | body.changes(world)
    host = world.require(User, fields.pop("host_id", rules.user(world, user_id).id))
    return present.session(world, rules.schedule(world, kind, host, **fields))


def _read(world: World, session: Session, occurrence_id: str | None) -> Json:
    if occurrence_id:
        found = occurrences.require(session, occurrence_id)
        return present.session(world, session) | {"start_time": found.start_time, "duration": found.duration}
    return present.session(world, session)


def _update(world: World, session: Session, occurrence_id: str | None, body: Details) -> None:
    fields = body.changes(world)
    if not occurrence_id:
        rules.change(world, session, **fields)
    elif others := sorted(fields.keys() - {"start_time", "timezone", "duration"}):
        raise ApiError(f"Only the time and length of one occurrence can change, not: {', '.join(others)}")
    else:
        rules.change_occurrence(world, session, occurrence_id, **fields)


def _delete(world: World, session: Session, occurrence_id: str | None) -> None:
    if occurrence_id:
        rules.change_occurrence(world, session, occurrence_id, status="deleted")
    else:
        rules.delete(world, session)


def _hosted(world: World, kind: type[Session], user_id: str, which: str) -> list[Session]:
    """A list of upcoming or previous ones has a row for each occurrence of a series."""
    sessions = [
        found for found in world.all(kind, host_id=rules.user(world, user_id).id) if found.type != rules.INSTANT
    ]
    if which != "scheduled":
        sittings = [sitting for session in sessions for sitting in occurrences.sittings(session)]
        sessions = [
            found for found in sittings if occurrences.is_over(found, world.now) == (which == "previous_meetings")
        ]
    return sorted(sessions, key=lambda session: session.start_time or session.created_at)


def _listing(page: Page, name: str, sessions: list[Session]) -> Json:
    # Rows are paged by position, since the occurrences of a series share its id.
    return present.page(page, name, [present.listed(session) for session in sessions], dict)


@api.get("/users/{user_id}/meetings")
def list_meetings(
    world: World,
    page: Page,
    user_id: str,
    type: MeetingList = "scheduled",
    first: Annotated[date | None, doc("A day in UTC", name="from")] = None,
    to: date | None = None,
) -> Json:
    """List the video meetings that a user has scheduled, past and upcoming. For calls that really took place, use the
    meetings report."""

    def is_wanted(meeting: Session) -> bool:
        days = [(found.start_time or world.now).astimezone(UTC).date() for found in occurrences.sittings(meeting)]
        return not (first or to) or any((first or day) <= day <= (to or day) for day in days)

    return _listing(
        page, "meetings", [meeting for meeting in _hosted(world, Meeting, user_id, type) if is_wanted(meeting)]
    )


@api.post("/users/{user_id}/meetings", example={"topic": "Product demo", **EXAMPLE}, status=201)
def create_meeting(world: World, user_id: str, body: MeetingDetails) -> Json:
    """Schedule a video meeting (a call) hosted by a user, and get its join link. Nobody is sent an invitation. A start
    in the past becomes now."""
    return _create(world, Meeting, user_id, body)


@api.get("/meetings/{meeting_id}")
def get_meeting(world: World, meeting_id: str, occurrence_id: OccurrenceId = None) -> Json:
    """Read a scheduled meeting: its time, host, join link, settings and occurrences."""
    return _read(world, world.require(Meeting, meeting_id), occurrence_id)


@api.patch("/meetings/{meeting_id}", example=EXAMPLE, status=204, read_back="get_meeting")
def update_meeting(world: World, meeting_id: str, body: MeetingDetails, occurrence_id: OccurrenceId = None) -> None:
    """Reschedule or edit a meeting, or hand it to another host with schedule_for. Its link and registrants stay."""
    _update(world, world.require(Meeting, meeting_id), occurrence_id, body)


@api.delete("/meetings/{meeting_id}", status=204)
def delete_meeting(
    world: World,
    meeting_id: str,
    occurrence_id: OccurrenceId = None,
    schedule_for_reminder: bool = True,
    cancel_meeting_reminder: bool = False,
) -> None:
    """Cancel (delete) a meeting, or one occurrence of it."""
    _delete(world, world.require(Meeting, meeting_id), occurrence_id)


@api.get("/meetings/{meeting_id}/invitation")
def get_meeting_invitation(world: World, meeting_id: str) -> Json:
    """Get the text of a meeting's invitation, to paste into an email or a calendar event."""
    meeting = world.require(Meeting, meeting_id)
    start = meeting.start_time and meeting.start_time.astimezone(ZoneInfo(meeting.timezone))
    lines = [
        f"{world.require(User, meeting.host_id).name} invites you to a Zoom meeting.",
        f"Topic: {meeting.topic}",
        f"Time: {start:%b %d, %Y %I:%M %p} {meeting.timezone}" if start else "Time: any time",
        f"Join: {meeting.join_url}",
        f"Meeting ID: {meeting.id}",
        f"Passcode: {meeting.password}",
    ]
    return {"invitation": "\r\n".join(lines)}


@api.get("/users/{user_id}/webinars")
def list_webinars(world: World, page: Page, user_id: str, type: Literal["scheduled", "upcoming"] = "scheduled") -> Json:
    """List the webinars that a user hosts, past and upcoming."""
    return _listing(page, "webinars", _hosted(world, Webinar, user_id, type))


@api.post(
    "/users/{user_id}/webinars", example={"topic": "Tour", **EXAMPLE, "settings": {"approval_type": 0}}, status=201
)
def create_webinar(world: World, user_id: str, body: WebinarDetails) -> Json:
    """Schedule a webinar, for a host who holds a webinar license. settings.approval_type turns registration on."""
    return _create(world, Webinar, user_id, body)


@api.get("/webinars/{webinar_id}")
def get_webinar(world: World, webinar_id: str, occurrence_id: OccurrenceId = None) -> Json:
    """Read a webinar: its time, host, agenda, registration link and settings."""
    return _read(world, world.require(Webinar, webinar_id), occurrence_id)


@api.patch("/webinars/{webinar_id}", example=EXAMPLE, status=204, read_back="get_webinar")
def update_webinar(world: World, webinar_id: str, body: WebinarDetails, occurrence_id: OccurrenceId = None) -> None:
    """Reschedule or edit a webinar. Its registrants and panelists stay."""
    _update(world, world.require(Webinar, webinar_id), occurrence_id, body)


@api.delete("/webinars/{webinar_id}", status=204)
def delete_webinar(
    world: World, webinar_id: str, occurrence_id: OccurrenceId = None, cancel_webinar_reminder: bool = False
) -> None:
    """Cancel (delete) a webinar with its registrations, or one occurrence of it."""
    _delete(world, world.require(Webinar, webinar_id), occurrence_id)


@api.get("/webinars/{webinar_id}/panelists")
def list_panelists(world: World, webinar_id: str) -> Json:
    """List a webinar's panelists (speakers), each with their own join link."""
    webinar = world.require(Webinar, webinar_id)
    panelists = [
        APP.wire(panelist, omit=["session_id"], join_url=present.personal_link(webinar, panelist.id))
        for panelist in world.all(Panelist, session_id=webinar.id)
    ]
    return {"total_records": len(panelists), "panelists": panelists}


@api.post(
    "/webinars/{webinar_id}/panelists",
    example={"panelists": [{"name": "Ada", "email": "ada@mail.example"}]},
    status=201,
)
def add_panelists(world: World, webinar_id: str, body: NewPanelists) -> Json:
    """Add panelists (speakers) to a webinar."""
    webinar = world.require(Webinar, webinar_id)
    added = [rules.add_panelist(world, webinar, person.name, person.email) for person in body.panelists]
    return {"id": ",".join(panelist.id for panelist in added), "updated_at": world.now}


@api.delete("/webinars/{webinar_id}/panelists/{panelist_id}", status=204)
def remove_panelist(world: World, webinar_id: str, panelist_id: str) -> None:
    """Remove a panelist from a webinar, by id or email address."""
    panelists = world.all(Panelist, session_id=world.require(Webinar, webinar_id).id)
    found = [panelist for panelist in panelists if panelist_id == panelist.id or panelist_id.lower() == panelist.email]
    if not found:
        raise NotFound("panelist", panelist_id)
    world.delete(found[0])
