from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, AwareDatetime, Field

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World, ids
from simulators.core.markup import text_of

Role = Literal["none", "freeBusyReader", "reader", "writer", "owner"]
Response = Literal["needsAction", "declined", "tentative", "accepted"]
Status = Literal["confirmed", "tentative", "cancelled"]
Visibility = Literal["default", "public", "private", "confidential"]
EventType = Literal["default", "outOfOffice", "focusTime"]

Moment = Annotated[
    Annotated[AwareDatetime, AfterValidator(lambda moment: moment.astimezone(UTC))] | date,
    Field(union_mode="left_to_right"),
]
"""An instant, or a date for an all-day event."""


def instant(moment: date, zone: ZoneInfo) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time(), zone)


class Calendar(Record, ids=lambda bits: ids.token("c_", 26, ids.HEX)(bits) + "@group.calendar.google.com"):
    """A person's has their address as its id."""

    type: Literal["person", "shared", "room"] = "shared"
    summary: str
    description: str | None = None
    location: str | None = None
    time_zone: str


class ListEntry(Record, role="harmless"):
    """A calendar in the list of the agent's own user. It has the calendar's id."""

    summary_override: Harmless[str | None] = None
    color_id: Harmless[str | None] = None
    hidden: Harmless[bool] = False
    selected: Harmless[bool] = True


class AclRule(Record):
    calendar: str
    scope_type: Literal["user", "group", "domain", "default"]
    scope_value: str | None = None
    role: Role

    def gone(self) -> bool:
        return self.role == "none"

    def shown_as(self) -> str:
        return f"{self.scope_type}:{self.scope_value}" if self.scope_value else self.scope_type


class Attendee(Part):
    email: str
    display_name: str | None = None
    response_status: Response = "needsAction"
    optional: bool = False
    resource: bool = False
    comment: str | None = None
    removed: bool = False
    """Whether they deleted the event from their own calendar."""


class Attachment(Part):
    file_url: str
    title: str | None = None


class Event(Record, ids=ids.token("", 26, "0123456789abcdefghijklmnopqrstuv")):
    """It is on its organizer's calendar, and shows on every attendee's.

    One occurrence of a series becomes a record only when it is changed or cancelled.
    """

    calendar: str
    status: Status = "confirmed"
    summary: str | None = None
    description: str | None = None
    location: str | None = None
    start: Moment
    end: Moment
    """Exclusive, so an all-day event ends on the next day."""
    time_zone: Harmless[str]
    recurrence: tuple[str, ...] = ()
    recurring_event_id: str | None = None
    original_start: Moment | None = None
    attendees: Derived[tuple[Attendee, ...]] = ()
    """Graded as `guests`, `rooms` and `declined`."""
    visibility: Visibility = "default"
    transparency: Literal["opaque", "transparent"] = "opaque"
    event_type: EventType = "default"
    guests_can_modify: bool = False
    guests_can_invite_others: bool = True
    guests_can_see_other_guests: bool = True
    conference_url: str | None = None
    attachments: tuple[Attachment, ...] = ()
    extended_properties: Map[Map[str]] = EMPTY
    color_id: Harmless[str | None] = None
    reminders: Harmless[Map[Any] | None] = None
    creator: str
    created: AwareDatetime
    updated: Harmless[AwareDatetime]
    sequence: Harmless[int] = 0

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def span(self) -> tuple[datetime, datetime]:
        return instant(self.start, self.zone), instant(self.end, self.zone)

    @property
    def guests(self) -> tuple[str, ...]:
        """Whether the organizer is also listed as an attendee makes no difference."""
        present = (found.email for found in self.attendees if not found.resource and not found.removed)
        return tuple(sorted(email for email in present if email != self.calendar))

    @property
    def text(self) -> str:
        links = (self.conference_url, *(attachment.file_url for attachment in self.attachments))
        return "\n".join(filter(None, (self.summary, text_of(self.description or ""), self.location, *links)))

    def attendee(self, email: str) -> Attendee | None:
        return next((found for found in self.attendees if found.email == email and not found.removed), None)

    def facts(self, world: World) -> dict[str, Any]:
        """`declined` is whether the agent's own user has."""
        me = self.attendee(world.organization.me.email)
        return self.__dict__ | {
            "guests": self.guests,
            "rooms": tuple(sorted(found.email for found in self.attendees if found.resource and not found.removed)),
            "declined": me is not None and me.response_status == "declined",
        }

    def implied(self, world: World) -> dict[str, Any]:
        """`people` are the colleagues and outsiders in it besides the agent's user, whoever's calendar it is on."""
        start, calendar = self.span[0], world.get(Calendar, self.calendar)
        people = {*self.guests, *([self.calendar] if calendar and calendar.type == "person" else [])}
        is_timed = isinstance(self.start, datetime)
        return {
            "people": tuple(sorted(people - {world.organization.me.email})),
            "responses": {found.email: found.response_status for found in self.attendees},
            "all_day": not is_timed,
            "day": start.astimezone(world.zone).date() if is_timed else self.start,
            "minutes": int((self.end - self.start).total_seconds()) // 60,
            "text": self.text,
        }

    def gone(self) -> bool:
        """A cancelled occurrence is not gone: its record is what takes it out of the series."""
        return self.status == "cancelled" and self.recurring_event_id is None

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.guests, self.text) if self.guests and self.status != "cancelled" else None
