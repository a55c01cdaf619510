from datetime import date
from html import escape
from typing import Annotated, Literal

from simulators.calendly import APP, availability, present, rules, uris
from simulators.calendly.records import EventType, SchedulingLink, User
from simulators.calendly.routes import WEEK, EventTypeUri, OrganizationUri, Place, Sort, UserUri, api, check_week
from simulators.core import ApiError, Body, Instant, Json, Page, Reply, Router, Text, World, doc, iso

Minutes = Annotated[int, doc("In minutes", ge=1, le=720)]

site = Router(APP, origin="https://calendly.com")


class EventTypeChanges(Body):
    name: Text | None = None
    active: bool | None = None
    duration: Minutes | None = None
    description: str | None = None
    color: Annotated[str, doc(pattern=r"^#[0-9a-fA-F]{6}$")] | None = None
    locations: list[Place] = []


class NewEventType(EventTypeChanges):
    owner: UserUri
    name: Text
    active: bool = False
    duration: Minutes = 30


class NewLink(Body):
    max_event_count: Literal[1]
    owner: EventTypeUri
    owner_type: Literal["EventType"]


class NewShare(Body):
    event_type: EventTypeUri
    name: Text | None = None
    duration: Minutes | None = None
    period_type: Literal["fixed", "unlimited"] = "unlimited"
    start_date: date | None = None
    end_date: date | None = None


@api.get("/event_types", query={"organization": "<organization>"})
def list_event_types(
    world: World,
    page: Page,
    user: UserUri | None = None,
    organization: OrganizationUri | None = None,
    active: bool | None = None,
    sort: Sort = "name:asc",
) -> Json:
    """List event types: the kinds of meeting that people can book, each with its booking link (scheduling_url).
    Give a user or the organization."""
    host = uris.scope(world, user, organization)
    types = [
        type
        for type in world.all(EventType)
        if active in (None, type.active) and (not host or host.id in type.host_ids)
    ]
    return present.collection(world, page, types, present.event_type, sort, ("name", "created_at", "updated_at"))


@api.get("/event_types/{event_type_id}")
def get_event_type(world: World, event_type_id: str) -> Json:
    """Read an event type, with its length, booking link and questions."""
    return {"resource": present.event_type(world, world.require(EventType, event_type_id))}


@api.post(
    "/event_types", example={"owner": "<user>", "name": "Renewal call", "duration": 20, "active": True}, status=201
)
def create_event_type(world: World, body: NewEventType) -> Json:
    """Create a one-on-one event type (a booking page) for a user. It is off unless active is true."""
    owner = uris.resolve(world, User, body.owner, "owner")
    made = rules.add_event_type(world, [owner], **body.model_dump(exclude={"owner"}, exclude_none=True))
    return {"resource": present.event_type(world, made)}


@api.patch("/event_types/{event_type_id}", example={"active": False}, read_back="get_event_type")
def update_event_type(world: World, event_type_id: str, body: EventTypeChanges) -> Json:
    """Turn a one-on-one event type on or off, or change its name, length or location. Bookings stay as they are."""
    type = world.require(EventType, event_type_id)
    if type.pooling_type or type.capacity > 1:
        raise ApiError("Only one-on-one event types can be updated.")
    return {"resource": present.event_type(world, world.update(type, **body.given(), updated_at=world.now))}


@api.get("/event_type_memberships", query={"event_type": "<event_type>"})
def list_event_type_hosts(world: World, page: Page, event_type: EventTypeUri) -> Json:
    """List the hosts of an event type, such as the members of a round robin."""
    hosts = [world.require(User, id) for id in uris.resolve(world, EventType, event_type, "event_type").host_ids]
    members = [host for host in hosts if not host.removed]
    return present.collection(world, page, members, lambda world, host: {"member": present.user(host)})


@api.get("/event_type_available_times", query={"event_type": "<event_type>", **WEEK})
def list_available_times(world: World, event_type: EventTypeUri, start_time: Instant, end_time: Instant) -> Json:
    """List the free slots at which an event type can be booked, over at most 7 future days."""
    check_week(world, start_time, end_time)
    type = uris.resolve(world, EventType, event_type, "event_type")
    page = type.implied(world)["scheduling_url"]
    slots = [
        {
            "status": "available",
            "invitees_remaining": seats,
            "start_time": iso(time),
            "scheduling_url": f"{page}/{iso(time)}",
        }
        for time, seats in availability.open_times(world, type, start_time, end_time).items()
    ]
    return {"collection": slots}


@api.post(
    "/scheduling_links", example={"max_event_count": 1, "owner": "<event_type>", "owner_type": "EventType"}, status=201
)
def create_scheduling_link(world: World, body: NewLink) -> Json:
    """Create a single-use booking link for an event type, to send to one person. Links cannot be listed or deleted."""
    return {
        "resource": present.link(world, rules.make_link(world, uris.resolve(world, EventType, body.owner, "owner")))
    }


@api.post("/shares", example={"event_type": "<event_type>", "duration": 60}, status=201)
def create_share(world: World, body: NewShare) -> Json:
    """Create a single-use booking link for a one-on-one event type with its own name, length or range of dates."""
    type = uris.resolve(world, EventType, body.event_type, "event_type")
    if type.pooling_type or type.capacity > 1:
        raise ApiError("Only one-on-one event types can be shared with changes.", field="event_type")
    dates = [day for day in (body.start_date, body.end_date) if day]
    if len(dates) != (2 if body.period_type == "fixed" else 0) or dates != sorted(dates):
        raise ApiError("start_date and end_date go together, in order, with period_type fixed.", field="period_type")
    overrides = body.given("event_type", "period_type")
    link = rules.make_link(world, type, **overrides)
    return {"resource": {"scheduling_links": [present.link(world, link)], "share_override": overrides}}


@site.get("/d/{link_id}")
def open_booking_link(world: World, link_id: str) -> Reply:
    """Open a single-use booking link's web page, to see whose meeting it books."""
    link = world.require(SchedulingLink, link_id)
    type = world.require(EventType, link.event_type_id)
    hosts = ", ".join(world.require(User, id).name for id in type.host_ids)
    lines = [link.name or type.name, hosts, f"{link.duration or type.duration} min"]
    lines += [f"{link.start_date} to {link.end_date}"] if link.start_date else []
    head = f'<link rel="canonical" href="{link.implied(world)["booking_url"]}">'
    return Reply(head + "".join(f"<p>{escape(line)}</p>" for line in lines), media_type="text/html")
