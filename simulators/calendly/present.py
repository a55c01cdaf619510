"""Records as Calendly's API shows them."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from simulators.calendly import APP, availability
from simulators.calendly.records import (
    Answer,
    EventType,
    Hours,
    Invitation,
    Invitee,
    Location,
    NoShow,
    RoutingForm,
    Schedule,
    ScheduledEvent,
    SchedulingLink,
    Submission,
    User,
)
from simulators.calendly.uris import ORGANIZATION, uri
from simulators.core import ApiError, Json, Page, World
from simulators.core.filters import ordered

T = TypeVar("T")


def collection(
    world: World,
    page: Page,
    records: Sequence[T],
    show: Callable[[World, T], Json],
    sort: str | None = None,
    sortable: Sequence[str] = ("created_at",),
) -> Json:
    """`sort` is such as `name:asc,created_at:desc`."""
    keys = [key.strip().partition(":") for key in sort.split(",")] if sort else []
    if any(name not in sortable or direction not in ("asc", "desc", "") for name, _, direction in keys):
        raise ApiError(f"sort takes field:asc or field:desc, by {', '.join(sortable)}", field="sort")
    found = page.of(ordered(records, [(name, direction == "desc") for name, _, direction in keys], getattr))
    pagination = {"count": len(found.items), "next_page": found.next_url, "next_page_token": found.next}
    return {"collection": [show(world, record) for record in found.items], "pagination": pagination}


def user(user: User) -> Json:
    page = f"https://calendly.com/{user.slug}"
    return {"uri": uri(user)} | APP.wire(user, omit=["id", "role", "removed"], scheduling_url=page)


def membership(world: World, member: User) -> Json:
    own = f"{APP.base_url}/organization_memberships/{member.id}"
    return {"uri": own, "role": member.role, "user": user(member), "organization": ORGANIZATION}


def invitation(world: World, invitation: Invitation) -> Json:
    return {"uri": uri(invitation)} | APP.wire(invitation, omit=["id"], organization=ORGANIZATION)


def schedule(world: World, schedule: Schedule) -> Json:
    def intervals(day: Iterable[Hours]) -> list[Json]:
        return [{"from": f"{hours.start:%H:%M}", "to": f"{hours.end:%H:%M}"} for hours in day]

    owner, weekdays = world.require(User, schedule.user_id), availability.WEEKDAYS
    rules = [{"type": "wday", "wday": day, "intervals": intervals(schedule.weekly.get(day, ()))} for day in weekdays]
    rules += [{"type": "date", "date": day, "intervals": intervals(hours)} for day, hours in schedule.overrides.items()]
    about = {"default": True, "name": "Working hours", "user": uri(owner), "timezone": owner.timezone}
    return {"uri": uri(schedule), **about, "rules": rules}


def busy_time(entry: availability.Busy) -> Json:
    times = {"start_time": entry.start_time, "end_time": entry.end_time}
    if isinstance(entry, ScheduledEvent):
        return {"type": "calendly", **times, "event": {"uri": uri(entry)}}
    return {"type": "external", **times}


def event_type(world: World, type: EventType) -> Json:
    owner = world.require(User, type.host_ids[0])
    return {"uri": uri(type)} | APP.wire(
        type,
        omit=["id", "host_ids", "capacity", "description", "questions"],
        kind="group" if type.capacity > 1 else "solo",
        description_plain=type.description,
        profile=None if type.pooling_type else {"type": "User", "name": owner.name, "owner": uri(owner)},
        custom_questions=[{"name": name, "position": n, "required": False} for n, name in enumerate(type.questions)],
        **type.implied(world),
    )


def link(world: World, link: SchedulingLink) -> Json:
    return link.implied(world) | {"owner": uri(world.require(EventType, link.event_type_id)), "owner_type": "EventType"}


def event(world: World, event: ScheduledEvent) -> Json:
    type, invitees = world.require(EventType, event.event_type_id), world.all(Invitee, event_id=event.id)
    hosts = [world.require(User, id) for id in event.host_ids]
    active = sum(invitee.status == "active" for invitee in invitees)
    return {"uri": uri(event)} | APP.wire(
        event,
        omit=["id", "event_type_id", "host_ids", "guests", *([] if event.cancellation else ["cancellation"])],
        event_type=uri(type),
        location=event.location and _location(event.location),
        invitees_counter={"total": len(invitees), "active": active, "limit": type.capacity},
        event_memberships=[{"user": uri(host), "user_email": host.email, "user_name": host.name} for host in hosts],
        event_guests=[{"email": email} for email in event.guests],
    )


def _location(place: Location) -> Json:
    if place.kind.endswith("_conference"):
        return {"type": place.kind.replace("zoom_conference", "zoom"), "join_url": place.location}
    return {"type": place.kind, "location": place.location}


def invitee(world: World, invitee: Invitee) -> Json:
    old, new = world.get(Invitee, invitee.old_invitee_id), world.first(Invitee, old_invitee_id=invitee.id)
    missed, form = world.first(NoShow, invitee_id=invitee.id), world.first(Submission, invitee_id=invitee.id)
    return {"uri": uri(invitee)} | APP.wire(
        invitee,
        omit=["id", "event_id", "answers", "old_invitee_id", *([] if invitee.cancellation else ["cancellation"])],
        event=uri(world.require(ScheduledEvent, invitee.event_id)),
        questions_and_answers=_answers(invitee.answers),
        rescheduled=new is not None,
        old_invitee=old and uri(old),
        new_invitee=new and uri(new),
        no_show=missed and {"uri": uri(missed), "created_at": missed.created_at},
        routing_form_submission=form and uri(form),
        cancel_url=f"https://calendly.com/cancellations/{invitee.id}",
        reschedule_url=f"https://calendly.com/reschedulings/{invitee.id}",
    )


def _answers(answers: Iterable[Answer]) -> list[Json]:
    return [APP.wire(answer, position=position) for position, answer in enumerate(answers)]


def no_show(world: World, mark: NoShow) -> Json:
    return {"uri": uri(mark), "invitee": uri(world.require(Invitee, mark.invitee_id)), "created_at": mark.created_at}


def routing_form(world: World, form: RoutingForm) -> Json:
    questions = [{"name": name, "type": "text"} for name in form.questions]
    return {"uri": uri(form)} | APP.wire(form, omit=["id"], questions=questions, status="published")


def submission(world: World, submission: Submission) -> Json:
    booked = world.get(Invitee, submission.invitee_id)
    return {
        "uri": uri(submission),
        "routing_form": uri(world.require(RoutingForm, submission.form_id)),
        "questions_and_answers": submission.answers,
        "submitter": booked and uri(booked),
        "submitter_type": booked and "Invitee",
        "created_at": submission.created_at,
    }
