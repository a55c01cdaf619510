"""Calendars, and what the agent's own user may do with each."""

from typing import Any, get_args

from simulators.core import ApiError, NotFound, World
from simulators.google_calendar.records import AclRule, Calendar, Event, ListEntry, Role
from simulators.google_calendar.recurrence import zone_named

ROLES: tuple[Role, ...] = get_args(Role)


def role(world: World, calendar: Calendar) -> Role:
    """The highest that any rule gives."""
    scopes = (None, world.organization.me.email, world.organization.domain)
    held = [rule.role for rule in world.all(AclRule, calendar=calendar.id) if rule.scope_value in scopes]
    return max(held, key=ROLES.index, default=ROLES[0])


def allows(world: World, calendar: Calendar, least: Role) -> bool:
    return ROLES.index(role(world, calendar)) >= ROLES.index(least)


def lookup(world: World, id: str) -> Calendar | None:
    calendar = world.get(Calendar, world.organization.me.email if id == "primary" else id.lower())
    return calendar if calendar and allows(world, calendar, "freeBusyReader") else None


def calendar(world: World, id: str, least: Role = "freeBusyReader") -> Calendar:
    found = lookup(world, id)
    if found is None:
        raise NotFound("calendar", id)
    if not allows(world, found, least):
        message = f"You need to have {least} access to this calendar."
        raise ApiError(message, status=403, reason="forbidden", code="requiredAccessLevel")
    return found


def sees_details(world: World, calendar: Calendar, event: Event) -> bool:
    me = world.organization.me.email
    needed: dict[str, Role] = {"public": "freeBusyReader", "default": "reader"}
    return event.attendee(me) is not None or allows(world, calendar, needed.get(event.visibility, "writer"))


def add_calendar(world: World, owner: str, *, time_zone: str | None = None, **fields: Any) -> Calendar:
    zone = zone_named(time_zone or world.organization.timezone)
    made = world.add(Calendar(id=fields.pop("id", None) or world.new_id(Calendar), time_zone=zone.key, **fields))
    with world.consequences():
        share(world, made, "user", owner, "owner")
        world.add(ListEntry(id=made.id))
    return made


def delete_calendar(world: World, calendar: Calendar) -> None:
    if calendar.type != "shared":
        raise ApiError("Cannot delete a person's or a room's calendar.", code="cannotDeletePrimaryCalendar")
    with world.consequences():
        held = [*world.all(Event, calendar=calendar.id), *world.all(AclRule, calendar=calendar.id)]
        for record in [*held, *world.all(ListEntry, id=calendar.id)]:
            world.delete(record)
    world.delete(calendar)


def share(world: World, calendar: Calendar, scope_type: Any, scope_value: str | None, role: Role) -> AclRule:
    """A scope has one rule, so sharing with it again changes its role."""
    if (scope_type == "default") == bool(scope_value):
        raise ApiError("Every scope but default needs a value.", code="invalid", field="scope")
    value = scope_value.lower() if scope_value else None
    rule = AclRule(id="", calendar=calendar.id, scope_type=scope_type, scope_value=value, role=role)
    rule = rule.but(id=f"{calendar.id}/{rule.shown_as()}")
    return world.update(rule, role=role) if world.get(AclRule, rule.id) else world.add(rule)


def check_changeable(world: World, calendar: Calendar, scope_value: str | None) -> None:
    if (scope_value or "").lower() in (world.organization.me.email, calendar.id):
        message = "Cannot change your own access level, or that of a primary calendar's owner."
        raise ApiError(message, status=403, reason="forbidden", code="cannotChangeOwnAcl")
