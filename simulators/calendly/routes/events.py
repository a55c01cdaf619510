from typing import Annotated, Literal
from zoneinfo import available_timezones

from simulators.calendly import availability, present, rules, uris
from simulators.calendly.records import EventType, Invitee, Location, NoShow, ScheduledEvent, Status
from simulators.calendly.routes import EventTypeUri, OrganizationUri, Place, Sort, UserUri, api
from simulators.core import ApiError, Body, Email, Instant, Json, NotFound, Page, Text, World, doc

Tracked = Literal["utm_campaign", "utm_source", "utm_medium", "utm_content", "utm_term", "salesforce_uuid"]


class Cancelling(Body):
    reason: Annotated[str | None, doc("The invitees are sent it", max_length=10_000)] = None


class Booker(Body):
    email: Email
    timezone: Annotated[str, doc("Such as America/New_York")]
    name: Text | None = None
    first_name: Text | None = None
    last_name: Text | None = None
    text_reminder_number: str | None = None


class Answered(Body):
    ignored = frozenset({"position"})

    question: str
    answer: str


class Booking(Body):
    event_type: EventTypeUri
    start_time: Instant
    invitee: Booker
    location: Place | None = None
    event_guests: Annotated[list[Email], doc(max_length=10)] = []
    questions_and_answers: list[Answered] = []
    tracking: dict[Tracked, str | None] = {}


class NewNoShow(Body):
    invitee: Annotated[str, doc("An invitee's full URI")]


@api.get("/scheduled_events", query={"organization": "<organization>", "sort": "start_time:desc"})
def list_events(
    world: World,
    page: Page,
    user: UserUri | None = None,
    organization: OrganizationUri | None = None,
    invitee_email: str | None = None,
    status: Status | None = None,
    min_start_time: Instant | None = None,
    max_start_time: Instant | None = None,
    sort: Sort = "start_time:asc",
) -> Json:
    """List booked meetings (scheduled events), past and upcoming, cancelled ones included. Give a user or the
    organization. Who booked each one, and their answers, are under its invitees."""
    host = uris.scope(world, user, organization)
    theirs = {invitee.event_id for invitee in world.all(Invitee, email=(invitee_email or "").lower())}
    events = [
        event
        for event in world.all(ScheduledEvent)
        if (not host or host.id in event.host_ids)
        and (not invitee_email or event.id in theirs)
        and status in (None, event.status)
        and (min_start_time or event.start_time) <= event.start_time <= (max_start_time or event.start_time)
    ]
    return present.collection(world, page, events, present.event, sort, ("start_time",))


@api.get("/scheduled_events/{event_id}")
def get_event(world: World, event_id: str) -> Json:
    """Read a booked meeting: its time, hosts, guests, location and any cancellation."""
    return {"resource": present.event(world, world.require(ScheduledEvent, event_id))}


@api.post("/scheduled_events/{event_id}/cancellation", example={"reason": "Our engineer is away."}, status=201)
def cancel_event(world: World, event_id: str, body: Cancelling) -> Json:
    """Cancel a booked meeting for all its invitees, for good. There is no rescheduling: cancel, then book again or
    send a link."""
    return {"resource": rules.cancel(world, world.require(ScheduledEvent, event_id), rules.me(world), body.reason)}


@api.get("/scheduled_events/{event_id}/invitees")
def list_invitees(
    world: World, page: Page, event_id: str, status: Status | None = None, email: str | None = None, sort: Sort = None
) -> Json:
    """List who booked a meeting, with their answers to the booking questions, UTM tracking, reschedules and no-show
    marks."""
    booked = world.all(Invitee, event_id=world.require(ScheduledEvent, event_id).id)
    wanted = [
        found for found in booked if status in (None, found.status) and (not email or found.email == email.lower())
    ]
    return present.collection(world, page, wanted, present.invitee, sort)


@api.get("/scheduled_events/{event_id}/invitees/{invitee_id}")
def get_invitee(world: World, event_id: str, invitee_id: str) -> Json:
    """Read one invitee of a booked meeting."""
    if invitee := world.first(Invitee, event_id=event_id, id=invitee_id):
        return {"resource": present.invitee(world, invitee)}
    raise NotFound("invitee", invitee_id)


@api.post(
    "/invitees",
    example={
        "event_type": "<event_type>",
        "start_time": "<free_time>",
        "invitee": {"name": "Ada Byron", "email": "ada@mail.example", "timezone": "America/Chicago"},
    },
    status=201,
)
def book_meeting(world: World, body: Booking) -> Json:
    """Book a meeting for an invitee at one of an event type's available times. They are sent the invitation."""
    type, who, start = uris.resolve(world, EventType, body.event_type, "event_type"), body.invitee, body.start_time
    if not (who.name or who.first_name):
        raise ApiError("The invitee needs a name or a first_name.", reason="missing", field="invitee.name")
    if who.timezone not in available_timezones():
        raise ApiError(f"{who.timezone} is not a time zone.", field="invitee.timezone")
    if unasked := [given.question for given in body.questions_and_answers if given.question not in type.questions]:
        raise ApiError(f"The event type does not ask: {unasked[0]}", field="questions_and_answers")
    if start not in availability.open_times(world, type, start, start):
        raise ApiError("That start time is not available. Choose one of the available times.", field="start_time")
    invitee = rules.book(
        world,
        type,
        start,
        availability.free_hosts(world, type, start),
        location=Location(**body.location.given()) if body.location else None,
        guests=body.event_guests,
        name=who.name or " ".join(filter(None, [who.first_name, who.last_name])),
        email=who.email.lower(),
        timezone=who.timezone,
        text_reminder_number=who.text_reminder_number,
        answers=[given.model_dump() for given in body.questions_and_answers],
        tracking=body.tracking,
    )
    return {"resource": present.invitee(world, invitee)}


@api.post("/invitee_no_shows", example={"invitee": "<past_invitee>"}, status=201)
def mark_no_show(world: World, body: NewNoShow) -> Json:
    """Mark an invitee as a no-show: they missed a meeting that has started."""
    mark = rules.mark_no_show(world, uris.resolve(world, Invitee, body.invitee, "invitee"))
    return {"resource": present.no_show(world, mark)}


@api.get("/invitee_no_shows/{no_show_id}")
def get_no_show(world: World, no_show_id: str) -> Json:
    """Read a no-show mark. Its URI is on the invitee."""
    return {"resource": present.no_show(world, world.require(NoShow, no_show_id))}


@api.delete("/invitee_no_shows/{no_show_id}", status=204)
def unmark_no_show(world: World, no_show_id: str) -> None:
    """Undo a no-show mark."""
    world.delete(world.require(NoShow, no_show_id))
