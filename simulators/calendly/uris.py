"""Calendly refers to everything by URI."""

from typing import TypeVar

from simulators.calendly import APP
from simulators.calendly.records import (
    ORGANIZATION_ID,
    EventType,
    Invitation,
    Invitee,
    NoShow,
    RoutingForm,
    Schedule,
    ScheduledEvent,
    Submission,
    User,
)
from simulators.core import ApiError, Record, World

R = TypeVar("R", bound=Record)

ORGANIZATION = f"{APP.base_url}/organizations/{ORGANIZATION_ID}"
PATHS: dict[type[Record], str] = {
    User: "users",
    Invitation: f"organizations/{ORGANIZATION_ID}/invitations",
    Schedule: "user_availability_schedules",
    EventType: "event_types",
    ScheduledEvent: "scheduled_events",
    Invitee: "scheduled_events/{event_id}/invitees",
    NoShow: "invitee_no_shows",
    RoutingForm: "routing_forms",
    Submission: "routing_form_submissions",
}


def uri(record: Record) -> str:
    return f"{APP.base_url}/{PATHS[type(record)].format_map(vars(record))}/{record.id}"


def resolve(world: World, kind: type[R], given: str, field: str) -> R:
    record = world.get(kind, given.rpartition("/")[2])
    if record is None or uri(record) != given:
        form = f"{APP.base_url}/{PATHS[kind]}/{{uuid}}"
        raise ApiError(f"{field} must be the full URI of an existing resource, as in {form}", field=field)
    return record


def check_organization(given: str | None) -> None:
    if given not in (None, ORGANIZATION):
        raise ApiError(f"organization must be your organization's URI: {ORGANIZATION}", field="organization")


def scope(world: World, user: str | None, organization: str | None) -> User | None:
    """The user that a list is narrowed to, or None for the whole organization."""
    check_organization(organization)
    if user is None and organization is None:
        message = "At least one of organization or user must be given, as a URI. GET /users/me has both."
        raise ApiError(message, reason="missing", field="organization")
    return None if user is None else resolve(world, User, user, "user")
