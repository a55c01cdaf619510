"""Rules for PagerDuty's configuration. The routes and the seed builders both go through here."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, Record, World, ids
from simulators.pagerduty.records import (
    ID,
    EscalationPolicy,
    Incident,
    Layer,
    MaintenanceWindow,
    Override,
    Schedule,
    Service,
    Team,
    TeamMember,
    TeamRole,
    User,
)

R = TypeVar("R", bound=Record)

UNIQUE: dict[type[Record], str] = {
    User: "email",
    **dict.fromkeys((Team, Schedule, EscalationPolicy, Service), "name"),
}
REFERENCES: dict[str, type[Record]] = {
    "escalation_policy_id": EscalationPolicy,
    "service_ids": Service,
    "team_ids": Team,
}


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    return _checked(world, world.create(kind, **fields), fields)


def change(world: World, record: R, /, **fields: Any) -> R:
    return _checked(world, world.update(record, **fields), fields)


def me(world: World) -> User:
    """Found in the starting state, as the caller may since have changed their own address."""
    address = world.organization.me.email
    return world.require(User, (world.start.having(User, "email", address) or world.all(User, email=address))[0].id)


def responder(world: World, user_id: str) -> User:
    user = world.require(User, user_id, field="user")
    if user.role == "read_only_user":
        raise ApiError(f"{user.name} is a stakeholder, and cannot be put on call or assigned.", field="user")
    return user


def add_service(world: World, **fields: Any) -> Service:
    key = ids.token("", 32, ids.HEX)(world.draw("pagerduty.integration_key"))
    return create(world, Service, integration_key=key, **fields)


def with_layers(world: World, layers: Sequence[Layer], given: Iterable[Mapping[str, Any]]) -> list[Layer]:
    """One given with an id replaces that layer; one without goes on top. A layer is never removed, only ended."""
    result = {layer.id: layer for layer in layers}
    for fields in given:
        if fields.get("id") and fields["id"] not in result:
            raise NotFound("schedule layer", fields["id"], field="schedule_layers")
        id = fields.get("id") or ID(world.draw("pagerduty.layer"))
        name = fields.get("name") or (result[id].name if id in result else f"Layer {len(result) + 1}")
        layer = Layer(**{**fields, "id": id, "name": name})
        if layer != result.get(id):
            for user_id in layer.user_ids:
                responder(world, user_id)
        result[id] = layer
    return list(result.values())


def add_override(world: World, schedule: Schedule, user_id: str, start: datetime, end: datetime) -> Override:
    _check_period(world, start, end)
    return create(world, Override, schedule_id=schedule.id, user_id=responder(world, user_id).id, start=start, end=end)


def cut_short(world: World, record: R, start: str, end: str) -> R | None:
    """What has not begun is deleted, what is under way ends now, and what is over stays. Gives what is left."""
    if getattr(record, end) <= world.now:
        raise ApiError("It has already ended, and cannot be deleted.", status=405)
    if getattr(record, start) < world.now:
        return world.update(record, **{end: world.now})
    world.delete(record)
    return None


def in_maintenance(world: World, service: Service) -> bool:
    windows = world.all(MaintenanceWindow)
    return any(service.id in found.service_ids and found.start_time <= world.now < found.end_time for found in windows)


def join(world: World, team: Team, user: User, role: TeamRole) -> TeamMember:
    known = world.first(TeamMember, user_id=user.id, team_id=team.id)
    if known:
        return world.update(known, role=role)
    return create(world, TeamMember, team_id=team.id, user_id=user.id, role=role)


def delete_user(world: World, user: User) -> None:
    if user.id == me(world).id:
        raise ApiError("You cannot delete yourself.")
    uses = [
        *(f"incident {found.id}" for found in world.all(Incident) if user.id in found.assignee_ids),
        *(f"schedule {found.id}" for found in world.all(Schedule) if user.id in found.rostered(world)),
        *_policies_targeting(world, user.id),
    ]
    with world.consequences():
        for override in world.all(Override, user_id=user.id):
            if override.end > world.now:
                cut_short(world, override, "start", "end")
    _delete(world, user, uses, world.all(TeamMember, user_id=user.id))


def delete_team(world: World, team: Team) -> None:
    uses = [f"escalation policy {found.id}" for found in world.all(EscalationPolicy) if team.id in found.team_ids]
    _delete(world, team, uses, world.all(TeamMember, team_id=team.id))


def delete_schedule(world: World, schedule: Schedule) -> None:
    _delete(world, schedule, _policies_targeting(world, schedule.id), world.all(Override, schedule_id=schedule.id))


def delete_policy(world: World, policy: EscalationPolicy) -> None:
    services = [f"service {found.id}" for found in world.all(Service, escalation_policy_id=policy.id)]
    incidents = world.all(Incident, escalation_policy_id=policy.id)
    _delete(world, policy, [*services, *(f"incident {found.id}" for found in incidents if found.status != "resolved")])


def delete_service(world: World, service: Service) -> None:
    with world.consequences():
        for window in world.all(MaintenanceWindow):
            world.update(window, service_ids=[id for id in window.service_ids if id != service.id])
    _delete(world, service, [], world.all(Incident, service_id=service.id))


def _policies_targeting(world: World, id: str) -> list[str]:
    return [f"escalation policy {policy.id}" for policy in world.all(EscalationPolicy) if policy.targets(id)]


def _delete(world: World, record: Record, uses: Sequence[str], dependents: Iterable[Record] = ()) -> None:
    if uses:
        raise ApiError(f"It cannot be deleted while it is in use by: {', '.join(uses)}.")
    with world.consequences():
        for dependent in dependents:
            world.delete(dependent)
    world.delete(record)


def _check_period(world: World, start: datetime, end: datetime) -> None:
    if end <= max(start, world.now):
        raise ApiError("The end must be after the start, and in the future.", field="end")


def _checked(world: World, record: R, fields: Mapping[str, Any]) -> R:
    kind = type(record)
    if (name := UNIQUE.get(kind, "")) in fields:
        holders = [other for other in world.all(kind) if getattr(other, name).lower() == fields[name].lower()]
        if len(holders) > 1:
            raise ApiError(f"{name.capitalize()} has already been taken.", field=name)
    for name in sorted(fields.keys() & REFERENCES.keys()):
        for id in fields[name] if name.endswith("_ids") else [fields[name]]:
            world.require(REFERENCES[name], id, field=name)
    if isinstance(record, EscalationPolicy):
        for id in (id for rule in record.rules for id in rule.target_ids if not world.get(Schedule, id)):
            responder(world, id)
    if isinstance(record, MaintenanceWindow):
        _check_period(world, record.start_time, record.end_time)
    return record
