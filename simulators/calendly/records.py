from datetime import date, time
from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World, ids

ORGANIZATION_ID = "6f1c9b0e-52d4-4a87-9c3e-b7a20d48e915"

Status = Literal["active", "canceled"]


def link_code(bits: int) -> str:
    code = ids.token("", 10, "bcdfghjkmnpqrstvwxyz23456789")(bits)
    return f"{code[:4]}-{code[4:7]}-{code[7:]}"


class User(Record):
    """Its membership of the organization has the same id."""

    name: str
    email: str
    slug: str
    timezone: str
    role: Literal["owner", "admin", "user"] = "user"
    removed: bool = False
    created_at: AwareDatetime

    def gone(self) -> bool:
        return self.removed


class Invitation(Record, undo="leaves_trace"):
    email: str
    status: Literal["pending", "accepted", "declined"] = "pending"
    created_at: AwareDatetime


class Hours(Part):
    start: time
    end: time


class Schedule(Record):
    """A user's bookable hours, in their own time zone."""

    user_id: str
    weekly: Map[tuple[Hours, ...]]
    """By the weekday's name in lower case."""
    overrides: Map[tuple[Hours, ...]] = EMPTY
    """By ISO date."""


class BusyTime(Record):
    """An entry in a user's connected calendar."""

    user_id: str
    start_time: AwareDatetime
    end_time: AwareDatetime


class Location(Part):
    kind: str
    location: str | None = None


class EventType(Record):
    name: str
    slug: str
    duration: int
    host_ids: tuple[str, ...]
    """Its owner comes first."""
    pooling_type: Literal["round_robin", "collective"] | None = None
    capacity: int = 1
    """More than one makes it a group event."""
    active: bool = True
    secret: bool = False
    description: str | None = None
    color: Harmless[str] = "#8247f5"
    locations: tuple[Location, ...] = ()
    questions: tuple[str, ...] = ()
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        owner = "team" if self.pooling_type else world.require(User, self.host_ids[0]).slug
        return {"scheduling_url": f"https://calendly.com/{owner}/{self.slug}"}


class SchedulingLink(Record, ids=link_code):
    """A single-use link. The fields after the event type are what a share overrides."""

    event_type_id: str
    name: str | None = None
    duration: int | None = None
    start_date: date | None = None
    end_date: date | None = None

    def implied(self, world: World) -> dict[str, Any]:
        return {"booking_url": f"https://calendly.com/d/{self.id}/{world.require(EventType, self.event_type_id).slug}"}


class Cancellation(Part):
    canceled_by: str
    reason: str | None
    canceler_type: Literal["host", "invitee"]
    created_at: AwareDatetime


class ScheduledEvent(Record, undo="leaves_trace"):
    name: str
    event_type_id: str
    host_ids: tuple[str, ...]
    start_time: AwareDatetime
    end_time: AwareDatetime
    location: Location | None = None
    guests: tuple[str, ...] = ()
    meeting_notes_plain: str | None = None
    status: Status = "active"
    cancellation: Derived[Cancellation | None] = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        return {"reason": self.cancellation and self.cancellation.reason}

    def gone(self) -> bool:
        return self.status == "canceled"

    def delivery(self, world: World) -> Delivery | None:
        """A host's reason for cancelling is mailed to everyone who was booked."""
        if not (self.cancellation and self.cancellation.canceler_type == "host" and self.cancellation.reason):
            return None
        told = world.all(Invitee, event_id=self.id, cancellation=self.cancellation)
        return Delivery((*(invitee.email for invitee in told), *self.guests), self.cancellation.reason)


class Answer(Part):
    question: str
    answer: str


class Invitee(Record, undo="leaves_trace"):
    """A booking. The event that it makes follows from it."""

    event_id: str
    name: str
    email: str
    timezone: str
    text_reminder_number: str | None = None
    answers: tuple[Answer, ...] = ()
    tracking: Map[str | None] = EMPTY
    status: Status = "active"
    cancellation: Derived[Cancellation | None] = None
    old_invitee_id: str | None = None
    """The booking that this one was rescheduled from."""
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        event = world.require(ScheduledEvent, self.event_id)
        return {name: getattr(event, name) for name in ("event_type_id", "start_time", "host_ids", "guests")}

    def gone(self) -> bool:
        return self.status == "canceled"


class NoShow(Record):
    invitee_id: str
    created_at: Harmless[AwareDatetime]

    def natural_key(self, world: World) -> str | None:
        return self.invitee_id


class RoutingForm(Record):
    name: str
    questions: tuple[str, ...]
    created_at: AwareDatetime


class Submission(Record):
    form_id: str
    answers: tuple[Answer, ...]
    invitee_id: str | None = None
    """Set if they went on to book."""
    created_at: AwareDatetime
