"""Calendly's business rules. The routes and the seed builders both go through here."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from simulators.calendly import availability
from simulators.calendly.records import (
    Cancellation,
    EventType,
    Invitation,
    Invitee,
    Location,
    NoShow,
    ScheduledEvent,
    SchedulingLink,
    User,
)
from simulators.core import ApiError, World, ids


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def slug(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", name.lower())) or "meeting"


def forbidden(message: str) -> ApiError:
    return ApiError(message, status=403, reason="forbidden")


def invite(world: World, email: str) -> Invitation:
    if world.first(User, email=email, removed=False):
        raise ApiError(f"{email} is already a member of your organization.", field="email")
    if world.first(Invitation, email=email, status="pending"):
        raise ApiError(f"{email} has already been invited.", field="email")
    return world.add(Invitation(id=world.new_id(Invitation), email=email, created_at=world.now))


def remove(world: World, user: User) -> User:
    """Their booked events stand, but nobody can book them again."""
    if user.role == "owner" or user == me(world):
        raise forbidden("Neither the organization's owner nor you yourself can be removed.")
    with world.consequences():
        for type in world.all(EventType, host_ids=(user.id,)):
            world.update(type, active=False)
    return world.update(user, removed=True)


def add_event_type(world: World, hosts: Sequence[User], name: str, **fields: Any) -> EventType:
    if any(host.removed for host in hosts):
        raise forbidden("The owner is no longer a member of your organization.")
    rivals = [type for type in world.all(EventType) if type.host_ids[0] == hosts[0].id or type.pooling_type]
    choices = [slug(name), *(f"{slug(name)}-{n + 1}" for n in range(len(rivals)))]
    fields |= {"slug": next(choice for choice in choices if all(type.slug != choice for type in rivals))}
    fields |= {"host_ids": [host.id for host in hosts], "created_at": world.now, "updated_at": world.now}
    return world.add(EventType(id=world.new_id(EventType), name=name, **fields))


def make_link(world: World, type: EventType, **overrides: Any) -> SchedulingLink:
    if not type.active:
        raise ApiError("The event type is turned off, so it cannot be booked.", field="owner")
    return world.add(SchedulingLink(id=world.new_id(SchedulingLink), event_type_id=type.id, **overrides))


def book(
    world: World,
    type: EventType,
    start: datetime,
    hosts: Sequence[User],
    *,
    location: Location | None = None,
    guests: Iterable[str] = (),
    **invitee: Any,
) -> Invitee:
    """The caller has chosen the `hosts`, and so has checked the time."""
    stamps: dict[str, Any] = {"created_at": world.now, "updated_at": world.now}
    with world.consequences():
        event = availability.group_session(world, type, start) or world.add(
            ScheduledEvent(
                id=world.new_id(ScheduledEvent),
                name=type.name,
                event_type_id=type.id,
                host_ids=tuple(host.id for host in hosts),
                start_time=start,
                end_time=start + timedelta(minutes=type.duration),
                location=_place(world, type, location),
                **stamps,
            )
        )
        world.update(event, guests=sorted({*event.guests, *(guest.lower() for guest in guests)}))
    if world.first(Invitee, event_id=event.id, email=invitee["email"], status="active"):
        raise ApiError("This invitee is already booked on the event.", field="invitee.email")
    return world.add(Invitee(id=world.new_id(Invitee), event_id=event.id, **stamps, **invitee))


def _place(world: World, type: EventType, chosen: Location | None) -> Location | None:
    offered = next((place for place in type.locations if chosen is None or place.kind == chosen.kind), None)
    if offered is None:
        if chosen:
            raise ApiError("The event type does not offer this kind of location.", field="location.kind")
        return None
    if chosen and chosen.location:
        return chosen
    if offered.kind == "zoom_conference":
        return offered.but(location=f"https://us02web.zoom.us/j/{ids.number(10, '8')(world.draw('calendly.zoom'))}")
    return offered


def cancel(world: World, event: ScheduledEvent, by: User | Invitee, reason: str | None) -> Cancellation:
    """A host cancels for everyone. An invitee cancels their own place, and the event if it was the last."""
    if event.status == "canceled":
        raise forbidden("Event is already canceled")
    if event.end_time <= world.now:
        raise forbidden("Event is in the past and cannot be canceled")
    cancellation = Cancellation(
        canceled_by=by.name,
        reason=reason,
        canceler_type="host" if isinstance(by, User) else "invitee",
        created_at=world.now,
    )
    change = {"status": "canceled", "cancellation": cancellation, "updated_at": world.now}
    with world.consequences():
        for invitee in world.all(Invitee, event_id=event.id, status="active") if isinstance(by, User) else [by]:
            world.update(invitee, **change)
    if not world.first(Invitee, event_id=event.id, status="active"):
        world.update(event, **change)
    return cancellation


def mark_no_show(world: World, invitee: Invitee) -> NoShow:
    if invitee.status == "canceled":
        raise ApiError("A canceled invitee cannot be marked as a no-show.", field="invitee")
    if world.require(ScheduledEvent, invitee.event_id).start_time > world.now:
        raise ApiError("The event has not started yet.", field="invitee")
    if world.first(NoShow, invitee_id=invitee.id):
        raise ApiError("The invitee is already marked as a no-show.", field="invitee")
    return world.add(NoShow(id=world.new_id(NoShow), invitee_id=invitee.id, created_at=world.now))
