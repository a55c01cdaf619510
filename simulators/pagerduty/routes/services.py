from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Csv, Instant, Json, Page, Request, Resource, Text, World, doc
from simulators.pagerduty import present, rules
from simulators.pagerduty.records import EscalationPolicy, MaintenanceWindow, Service, Urgency
from simulators.pagerduty.routes import (
    READ_ONLY,
    Query,
    Reference,
    ServiceIds,
    TeamIds,
    UserIds,
    api,
    caller,
    ids_of,
    passes,
)

LEVEL = {"escalation_delay_in_minutes": 15, "targets": [{"id": "<user_id>", "type": "user_reference"}]}

Includes = Annotated[Csv[Literal["escalation_policies", "integrations", "teams"]] | None, doc(name="include[]")]
Seconds = Annotated[int | None, doc("Seconds; null for never", ge=0)]


class UrgencyRule(Body):
    type: Literal["constant"]
    urgency: Urgency


class ServiceChanges(Body):
    ignored = READ_ONLY | {"created_at", "teams", "integrations"}

    name: Text | None = None
    description: str | None = None
    status: Annotated[
        Literal["active", "warning", "critical", "maintenance", "disabled"] | None,
        doc("disabled turns it off; any other turns it on"),
    ] = None
    escalation_policy: Reference | None = None
    incident_urgency_rule: UrgencyRule | None = None
    auto_resolve_timeout: Seconds = None
    acknowledgement_timeout: Seconds = None

    def stored(self) -> dict[str, Any]:
        fields = self.given("status", "escalation_policy", "incident_urgency_rule")
        if self.status:
            fields["disabled"] = self.status == "disabled"
        if self.escalation_policy:
            fields["escalation_policy_id"] = self.escalation_policy.id
        if self.incident_urgency_rule:
            fields["urgency"] = self.incident_urgency_rule.urgency
        return fields


class NewService(ServiceChanges):
    name: Text
    escalation_policy: Reference


class Level(Body):
    ignored = frozenset({"id"})

    escalation_delay_in_minutes: Annotated[int, doc(ge=1)]
    targets: Annotated[list[Reference], doc("Users and schedules", min_length=1)]


Levels = Annotated[list[Level], doc("All the levels, in order", min_length=1, max_length=20)]


class PolicyChanges(Body):
    ignored = READ_ONLY | {"services"}

    name: Text | None = None
    description: str | None = None
    escalation_rules: Levels | None = None
    num_loops: Annotated[int, doc(ge=0, le=9)] = 0
    teams: Annotated[list[Reference] | None, doc(max_length=1)] = None

    def stored(self) -> dict[str, Any]:
        fields = self.given("escalation_rules", "teams")
        if self.escalation_rules:
            levels = self.escalation_rules
            fields["rules"] = [level.given("targets") | {"target_ids": ids_of(level.targets)} for level in levels]
        if self.teams is not None:
            fields["team_ids"] = ids_of(self.teams)
        return fields


class NewPolicy(PolicyChanges):
    name: Text
    escalation_rules: Levels


class WindowChanges(Body):
    ignored = READ_ONLY | {"created_by", "teams"}

    description: str | None = None
    start_time: Instant | None = None
    end_time: Instant | None = None
    services: Annotated[list[Reference] | None, doc(min_length=1)] = None

    def stored(self) -> dict[str, Any]:
        return self.given("services") | ({"service_ids": ids_of(self.services)} if self.services else {})


class NewWindow(WindowChanges):
    start_time: Instant
    end_time: Instant
    services: Annotated[list[Reference], doc(min_length=1)]


services = Resource(api, present.ENVELOPE, Service, "/services/{service_id}", present.service)
policies = Resource(api, present.ENVELOPE, EscalationPolicy, "/escalation_policies/{policy_id}", present.policy)
windows = Resource(
    api, present.ENVELOPE, MaintenanceWindow, "/maintenance_windows/{window_id}", present.maintenance_window
)


@api.get("/services", query={"include[]": "integrations"})
def list_services(
    world: World, page: Page, query: Query = "", team_ids: TeamIds = None, include: Includes = None
) -> Json:
    """List the monitored services (systems), each with its state and the escalation policy that says who is paged."""
    found = [
        service
        for service in sorted(world.all(Service), key=lambda service: service.name.lower())
        if query.lower() in service.name.lower() and passes(team_ids, *present.team_ids(world, service))
    ]
    return present.listing("services", page, found, lambda service: present.service(world, service, include or ()))


@api.get("/services/{service_id}")
def get_service(world: World, service_id: str, include: Includes = None) -> Json:
    """Read a monitored service."""
    return {"service": present.service(world, world.require(Service, service_id), include or ())}


services.create(
    "Add a service for incidents to be raised on.",
    NewService,
    lambda world, body: rules.add_service(world, **body.stored()),
    example={"service": {"name": "Data Warehouse", "escalation_policy": {"id": "<policy_id>"}}},
)
services.update(
    "Change a service: hand it to another escalation policy and so to its team, rename it or disable it.",
    ServiceChanges,
    lambda world, service, body: rules.change(world, service, **body.stored()),
    example={"service": {"escalation_policy": {"id": "<unused_policy_id>", "type": "escalation_policy_reference"}}},
    read_back="get_service",
)
services.delete("Delete a service and all its incidents for good. Disabling it keeps them.", rules.delete_service)


@api.get("/escalation_policies")
def list_escalation_policies(
    world: World, page: Page, query: Query = "", user_ids: UserIds = None, team_ids: TeamIds = None
) -> Any:
    """List the escalation policies: who is paged first, and who next. user_ids[] finds those that target a user."""
    found = [
        policy
        for policy in sorted(world.all(EscalationPolicy), key=lambda policy: policy.name.lower())
        if query.lower() in policy.name.lower()
        and passes(team_ids, *policy.team_ids)
        and passes(user_ids, *(id for rule in policy.rules for id in rule.target_ids))
    ]
    return policies.show_page(world, page, found)


policies.get("Read an escalation policy's levels and the services that use it.")
policies.create(
    "Create an escalation policy, whose levels page users or on-call schedules in turn.",
    NewPolicy,
    lambda world, body: rules.create(world, EscalationPolicy, **body.stored()),
    example={"escalation_policy": {"name": "Data", "escalation_rules": [LEVEL]}},
)
policies.update(
    "Change whom an escalation policy pages, or its team. escalation_rules replaces all its levels.",
    PolicyChanges,
    lambda world, policy, body: rules.change(world, policy, **body.stored()),
    example={"escalation_policy": {"escalation_rules": [LEVEL]}},
    read_back="get_escalation_policy",
)
policies.delete(
    "Delete an escalation policy that no service uses.", rules.delete_policy, using={"policy_id": "unused_policy_id"}
)


@api.get("/maintenance_windows")
def list_maintenance_windows(
    world: World,
    page: Page,
    query: Annotated[str, doc("Any part of the description")] = "",
    service_ids: ServiceIds = None,
    filter: Annotated[Literal["past", "ongoing", "future", "open", "all"], doc("open is ongoing or future")] = "all",
) -> Any:
    """List maintenance windows (planned downtime), latest first."""

    def phases(window: MaintenanceWindow) -> tuple[str, ...]:
        if window.end_time <= world.now:
            return "all", "past"
        return "all", "open", "future" if window.start_time > world.now else "ongoing"

    found = [
        window
        for window in sorted(world.all(MaintenanceWindow), key=lambda window: window.start_time, reverse=True)
        if query.lower() in (window.description or "").lower()
        and passes(service_ids, *window.service_ids)
        and filter in phases(window)
    ]
    return windows.show_page(world, page, found)


@api.post(
    "/maintenance_windows",
    example={
        "maintenance_window": {
            "start_time": "2027-03-20T02:00:00Z",
            "end_time": "2027-03-20T04:00:00Z",
            "services": [{"id": "<service_id>", "type": "service_reference"}],
        }
    },
    wrapper="maintenance_window",
    status=201,
)
def create_maintenance_window(world: World, request: Request, body: NewWindow) -> Any:
    """Schedule a maintenance window, in which the services raise no incidents and page nobody."""
    window = rules.create(world, MaintenanceWindow, **body.stored(), created_by_id=caller(world, request).id)
    return windows.show(world, window)


def reschedule(world: World, window: MaintenanceWindow, body: WindowChanges) -> MaintenanceWindow:
    if window.end_time <= world.now:
        raise ApiError("A maintenance window that has ended cannot be changed.")
    return rules.change(world, window, **body.stored())


windows.get("Read a maintenance window.")
windows.update(
    "Move or extend a maintenance window that has not ended, or change its services.",
    WindowChanges,
    reschedule,
    example={"maintenance_window": {"end_time": "2027-03-25T06:00:00Z"}},
    read_back="get_maintenance_window",
)
windows.delete(
    "Cancel a future maintenance window, or end one that is under way.",
    lambda world, window: rules.cut_short(world, window, "start_time", "end_time"),
)
