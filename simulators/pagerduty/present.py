"""Records as PagerDuty's API shows them. `include` names the references to expand in place."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from simulators.core import Envelope, Json, Page, Record, Slice, World
from simulators.pagerduty import APP, rota, rules
from simulators.pagerduty.records import (
    EscalationPolicy,
    Incident,
    Layer,
    LogEntry,
    MaintenanceWindow,
    Note,
    Override,
    Priority,
    ResponderRequest,
    Schedule,
    Service,
    Team,
    TeamMember,
    User,
)

T = TypeVar("T")
Include = Collection[str]

NAMED = (User, Schedule, EscalationPolicy, Service, Team)


def paged(name: str, items: list[Any], found: Slice[Any]) -> Json:
    return {name: items, "limit": found.size, "offset": found.offset, "more": found.more, "total": found.total}


ENVELOPE = Envelope(many=paged, one=lambda name, shown: {name: shown}, wrapper=lambda name: name)


def listing(name: str, page: Page, items: Sequence[T], show: Callable[[T], Any]) -> Json:
    found = page.of(items)
    return paged(name, [show(item) for item in found.items], found)


def in_zone(value: Any, zone: str) -> Any:
    if isinstance(value, dict):
        return {key: in_zone(item, zone) for key, item in value.items()}
    if isinstance(value, list):
        return [in_zone(item, zone) for item in value]
    return value.astimezone(ZoneInfo(zone)).isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value


def reference(world: World, id: str) -> Json:
    """Of a user, schedule, escalation policy, service or team, even one that has since been deleted."""
    for kind in NAMED:
        found: Any = world.get(kind, id) or world.start.tables.get(kind, {}).get(id)
        if found:
            return {"id": id, "type": f"{kind.__kind__.name}_reference", "summary": found.name}
    return {"id": id, "type": "reference", "summary": None}


def references(world: World, ids: Sequence[str]) -> list[Json]:
    return [reference(world, id) for id in ids]


def whole(record: Record, *omit: str, **extra: Any) -> Json:
    return APP.wire(record, omit=omit, type=record.__kind__.name, **extra)


def team_ids(world: World, record: User | Service | Incident) -> list[str]:
    if isinstance(record, User):
        return [member.team_id for member in world.all(TeamMember, user_id=record.id)]
    owner = world.require(Service, record.service_id) if isinstance(record, Incident) else record
    return list(world.require(EscalationPolicy, owner.escalation_policy_id).team_ids)


def team(world: World, team: Team) -> Json:
    return whole(team)


def contact_methods(user: User) -> list[Json]:
    methods = [{"id": f"{user.id}E", "type": "email_contact_method", "label": "Default", "address": user.email}]
    phone = {"id": f"{user.id}P", "type": "phone_contact_method", "label": "Mobile", "country_code": 1}
    return [*methods, *([phone | {"address": user.phone.removeprefix("+1")}] if user.phone else [])]


def user(world: World, user: User, include: Include = ()) -> Json:
    shown = whole(user, "phone", teams=references(world, team_ids(world, user)))
    return shown | ({"contact_methods": contact_methods(user)} if "contact_methods" in include else {})


def user_or_reference(world: World, id: str, expand: bool) -> Json:
    return user(world, found) if expand and (found := world.get(User, id)) else reference(world, id)


def policy(world: World, policy: EscalationPolicy) -> Json:
    levels = [
        APP.wire(rule, omit=["target_ids"], id=f"{policy.id}{level}", targets=references(world, rule.target_ids))
        for level, rule in enumerate(policy.rules, 1)
    ]
    services = [service.id for service in world.all(Service, escalation_policy_id=policy.id)]
    linked = {"services": references(world, services), "teams": references(world, policy.team_ids)}
    return whole(policy, "rules", "team_ids", escalation_rules=levels, **linked)


def service_status(world: World, service: Service) -> str:
    statuses = {incident.status for incident in world.all(Incident, service_id=service.id)}
    if service.disabled or rules.in_maintenance(world, service):
        return "disabled" if service.disabled else "maintenance"
    return "critical" if "triggered" in statuses else "warning" if "acknowledged" in statuses else "active"


def service(world: World, service: Service, include: Include = ()) -> Json:
    shown = whole(
        service,
        *("escalation_policy_id", "disabled", "urgency", "integration_key"),
        status=service_status(world, service),
        escalation_policy=reference(world, service.escalation_policy_id),
        teams=references(world, team_ids(world, service)),
        incident_urgency_rule={"type": "constant", "urgency": service.urgency},
    )
    if "escalation_policies" in include:
        shown["escalation_policy"] = policy(world, world.require(EscalationPolicy, service.escalation_policy_id))
    if "integrations" in include:
        kind = "events_api_v2_inbound_integration"
        shown["integrations"] = [{"id": f"{service.id}I", "type": kind, "integration_key": service.integration_key}]
    return shown


def maintenance_window(world: World, window: MaintenanceWindow) -> Json:
    linked = {"services": references(world, window.service_ids), "created_by": reference(world, window.created_by_id)}
    return whole(window, "service_ids", "created_by_id", **linked)


def schedule_summary(world: World, schedule: Schedule) -> Json:
    policies = [policy.id for policy in world.all(EscalationPolicy) if policy.targets(schedule.id)]
    users = references(world, schedule.rostered(world))
    return whole(schedule, "layers", users=users, escalation_policies=references(world, policies))


def schedule(world: World, schedule: Schedule, span: rota.Span | None = None, overflow: bool = False) -> Json:
    """Shifts are worked out only for a span."""

    def entries(shifts: Callable[[rota.Span], list[rota.Shift]]) -> Json:
        found = rota.touching(shifts(rota.widened(span) if overflow else span), span) if span else []
        shown = [{"start": start, "end": end, "user": reference(world, id)} for start, end, id in found]
        return {"rendered_schedule_entries": shown}

    def layer(layer: Layer) -> Json:
        restrictions = [
            APP.wire(found, type="weekly_restriction" if found.start_day_of_week else "daily_restriction")
            for found in layer.restrictions
        ]
        users = [{"user": reference(world, id)} for id in layer.user_ids]
        shown = APP.wire(layer, omit=["user_ids"], users=users, restrictions=restrictions)
        return shown | entries(lambda within: rota.layer_shifts(schedule, layer, within))

    return schedule_summary(world, schedule) | {
        "schedule_layers": [layer(found) for found in reversed(schedule.layers)],
        "overrides_subschedule": entries(lambda within: rota.override_shifts(world, schedule, within)),
        "final_schedule": entries(lambda within: rota.final_shifts(world, schedule, within)),
    }


def override(world: World, override: Override) -> Json:
    return APP.wire(override, omit=["schedule_id", "user_id"], user=reference(world, override.user_id))


def priority(world: World, priority: Priority) -> Json:
    return whole(priority, summary=priority.name)


def incident(world: World, incident: Incident, include: Include = ()) -> Json:
    found = world.get(Priority, incident.priority_id)
    acknowledgers = [incident.acknowledger_id] if incident.acknowledger_id else []
    plain = ("incident_number", "title", "status", "urgency", "incident_key", "created_at", "resolved_at")
    shown: Json = {"id": incident.id, "type": "incident", **{name: getattr(incident, name) for name in plain}}
    shown |= {
        "last_status_change_at": incident.last_status_change_at,
        "priority": found and priority(world, found),
        "service": reference(world, incident.service_id),
        "escalation_policy": reference(world, incident.escalation_policy_id),
        "assignments": [
            {"assignee": user_or_reference(world, id, "assignees" in include)} for id in incident.assignee_ids
        ],
        "acknowledgements": [
            {"at": incident.last_status_change_at, "acknowledger": reference(world, id)} for id in acknowledgers
        ],
        "html_url": f"https://company.pagerduty.com/incidents/{incident.id}",
    }
    if "services" in include:
        shown["service"] = service(world, world.require(Service, incident.service_id))
    if "teams" in include:
        shown["teams"] = references(world, team_ids(world, incident))
    if incident.details:
        shown["body"] = {"type": "incident_body", "details": incident.details}
    if incident.merged_into_id:
        target = {"id": incident.merged_into_id, "type": "incident_reference"}
        shown["resolve_reason"] = {"type": "merge_resolve_reason", "incident": target}
    if incident.snoozed_seconds:
        due = incident.updated_at + timedelta(seconds=incident.snoozed_seconds)
        shown["pending_actions"] = [{"type": "unacknowledge", "at": due}]
    if requests := world.all(ResponderRequest, incident_id=incident.id):
        shown["responder_requests"] = [responder_request(world, request) for request in requests]
    return shown


def responder_request(world: World, request: ResponderRequest) -> Json:
    return {
        "id": request.id,
        "requester": reference(world, request.sender_id),
        "requested_at": request.created_at,
        "message": request.message,
        "responder_request_targets": [{"responder_request_target": reference(world, id)} for id in request.target_ids],
    }


def note(world: World, note: Note) -> Json:
    return APP.wire(note, omit=["incident_id", "user_id"], user=reference(world, note.user_id))


def log_entry(world: World, entry: LogEntry) -> Json:
    agent = reference(world, entry.agent_id or world.require(Incident, entry.incident_id).service_id)
    about = {"id": entry.incident_id, "type": "incident_reference"}
    return APP.wire(entry, omit=["incident_id", "agent_id"], agent=agent, incident=about)
