"""Rules for incidents, from trigger to resolution. `by` is None where monitoring acts and not a user."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from simulators.core import ApiError, World
from simulators.pagerduty import rota, rules
from simulators.pagerduty.records import (
    EscalationPolicy,
    Incident,
    LogEntry,
    Note,
    Priority,
    ResponderRequest,
    Service,
    Status,
    StatusUpdate,
    User,
)

NUMBERED_FROM = datetime(2015, 1, 1, tzinfo=UTC)


def open_with_key(world: World, service: Service, key: str | None) -> Incident | None:
    same = world.all(Incident, service_id=service.id, incident_key=key) if key else []
    return next((incident for incident in same if incident.status != "resolved"), None)


def trigger(
    world: World, by: User | None, service: Service, title: str, assignee_ids: Sequence[str] = (), **fields: Any
) -> Incident:
    """Without assignees, it goes to whoever is on call."""
    if service.disabled or rules.in_maintenance(world, service):
        raise ApiError(f"The service {service.name} is disabled or in maintenance, and takes no new incidents.")
    if open_with_key(world, service, fields.get("incident_key")):
        raise ApiError("Open incident with matching dedup key already exists on this service.", code="2002")
    fields = {"urgency": service.urgency, "escalation_policy_id": service.escalation_policy_id, **fields}
    _check_priority(world, fields)
    if not assignee_ids:
        policy = world.require(EscalationPolicy, fields["escalation_policy_id"], field="escalation_policy")
        fields["escalation_level"], assignee_ids = rota.first_responders(world, policy)
    incident = rules.create(
        world,
        Incident,
        incident_number=_number(world),
        title=title,
        service_id=service.id,
        assignee_ids=assignee_ids,
        paged=_addresses(world, assignee_ids),
        last_status_change_at=world.now,
        **fields,
    )
    _log(world, by, incident, "trigger", "Triggered through the API.")
    _log(world, by, incident, "assign", f"Assigned to {_names(world, assignee_ids)}.")
    return incident


def edit(world: World, by: User, incident: Incident, **fields: Any) -> Incident:
    """Its title, urgency or priority. Only the priority can change once it is resolved."""
    _check_priority(world, fields)
    changed = incident.but(**fields)
    if (changed.title, changed.urgency) != (incident.title, incident.urgency):
        _require_open(incident)
    if changed.urgency != incident.urgency:
        _log(world, by, incident, "urgency_change", f"Urgency changed to {changed.urgency}.")
    if changed.priority_id != incident.priority_id:
        priority = world.get(Priority, changed.priority_id)
        _log(world, by, incident, "priority_change", f"Priority changed to {priority.name if priority else 'none'}.")
    return world.update(incident, **fields, updated_at=world.now)


def set_status(world: World, by: User | None, incident: Incident, status: Status) -> Incident:
    _require_open(incident)
    with world.consequences():
        if status == "resolved":
            world.update(incident, assignee_ids=(), resolved_at=world.now, snoozed_seconds=None)
    verb = {"triggered": "unacknowledge", "acknowledged": "acknowledge", "resolved": "resolve"}[status]
    _log(world, by, incident, verb, f"{verb.capitalize()}d by {by.name if by else 'the API'}.")
    acknowledger = by.id if by and status == "acknowledged" else None
    return world.update(
        incident, status=status, acknowledger_id=acknowledger, last_status_change_at=world.now, updated_at=world.now
    )


def assign(world: World, by: User, incident: Incident, user_ids: Sequence[str]) -> Incident:
    """The new assignees have yet to acknowledge it."""
    _require_open(incident)
    with world.consequences():
        world.update(incident, status="triggered", acknowledger_id=None, snoozed_seconds=None)
    _log(world, by, incident, "assign", f"Assigned to {_names(world, user_ids)}.")
    return world.update(incident, assignee_ids=user_ids, updated_at=world.now)


def escalate(world: World, by: User, incident: Incident, policy_id: str, level: int) -> Incident:
    _require_open(incident)
    policy = world.require(EscalationPolicy, policy_id, field="escalation_policy")
    reached, user_ids = rota.first_responders(world, policy, level)
    _log(world, by, incident, "escalate", f"Escalated to level {reached} of {policy.name}.")
    with world.consequences():
        assign(world, by, incident, user_ids)
    return world.update(incident, escalation_policy_id=policy.id, escalation_level=reached)


def snooze(world: World, by: User, incident: Incident, seconds: int) -> Incident:
    if incident.status != "acknowledged":
        raise ApiError("Only an acknowledged incident can be snoozed.")
    _log(world, by, incident, "snooze", f"Snoozed by {by.name}.")
    return world.update(incident, snoozed_seconds=seconds, updated_at=world.now)


def merge(world: World, by: User, target: Incident, source: Incident) -> Incident:
    _require_open(target)
    if source.id == target.id or source.merged_into_id:
        raise ApiError(f"Incident {source.id} is the target, or is already merged.", field="source_incidents")
    with world.consequences():
        if source.status != "resolved":
            set_status(world, by, source, "resolved")
    return world.update(source, merged_into_id=target.id)


def annotate(world: World, by: User, incident: Incident, content: str) -> Note:
    _log(world, by, incident, "annotate", f"Note added by {by.name}.")
    return rules.create(world, Note, incident_id=incident.id, user_id=by.id, content=content)


def update_stakeholders(world: World, by: User, incident: Incident, message: str) -> StatusUpdate:
    _log(world, by, incident, "status_update", message)
    recipients = _addresses(world, incident.assignee_ids) or incident.paged
    return rules.create(
        world, StatusUpdate, incident_id=incident.id, sender_id=by.id, message=message, recipients=recipients
    )


def request_responders(
    world: World, by: User, incident: Incident, message: str, target_ids: Sequence[str]
) -> ResponderRequest:
    _require_open(incident)
    user_ids = []
    for id in target_ids:
        policy = world.get(EscalationPolicy, id)
        user_ids += rota.first_responders(world, policy)[1] if policy else [id]
    _log(world, by, incident, "responder_request", f"{by.name} asked {_names(world, user_ids)} to respond.")
    notice = {"incident_id": incident.id, "sender_id": by.id, "message": message}
    return rules.create(
        world, ResponderRequest, **notice, target_ids=target_ids, recipients=_addresses(world, user_ids)
    )


def _number(world: World) -> int:
    """Taken from the clock, so that incidents are numbered by date in whatever order they were planted."""
    taken = {incident.incident_number for incident in world.all(Incident)}
    number = (world.now - NUMBERED_FROM) // timedelta(hours=4)
    while number in taken:
        number += 1
    return number


def _require_open(incident: Incident) -> None:
    if incident.status == "resolved":
        raise ApiError(f"Incident Already Resolved: {incident.id}")


def _check_priority(world: World, fields: dict[str, Any]) -> None:
    if fields.get("priority_id") is not None:
        world.require(Priority, fields["priority_id"], field="priority")


def _addresses(world: World, user_ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({rules.responder(world, id).email for id in user_ids}))


def _names(world: World, user_ids: Iterable[str]) -> str:
    return ", ".join(rules.responder(world, id).name for id in user_ids)


def _log(world: World, by: User | None, incident: Incident, action: str, summary: str) -> None:
    agent_id = by.id if by else None
    rules.create(
        world, LogEntry, incident_id=incident.id, type=f"{action}_log_entry", summary=summary, agent_id=agent_id
    )
