from datetime import time
from functools import cache
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, AwareDatetime

from simulators.core import Delivery, Derived, Harmless, Part, Record, World, ids

ID = ids.token("P", 6, ids.UPPER)
LONG_ID = ids.token("Q", 13, ids.UPPER)

_zones = cache(available_timezones)


def _known_zone(name: str) -> str:
    if name not in _zones():
        raise ValueError("it must be an IANA time zone, such as Europe/London")
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]
Ids = Annotated[tuple[str, ...], AfterValidator(lambda found: tuple(sorted(set(found))))]
Status = Literal["triggered", "acknowledged", "resolved"]
Urgency = Literal["high", "low"]
UserRole = Literal["admin", "user", "limited_user", "observer", "restricted_access", "read_only_user"]
TeamRole = Literal["observer", "responder", "manager"]


class User(Record, ids=ID):
    name: str
    email: str
    role: UserRole = "user"
    time_zone: Zone
    job_title: str | None = None
    description: str | None = None
    phone: str | None = None


class Team(Record, ids=ID):
    name: str
    description: str | None = None


class TeamMember(Record):
    team_id: str
    user_id: str
    role: TeamRole = "manager"

    def natural_key(self, world: World) -> str:
        return f"{self.team_id} {self.user_id}"

    def shown_as(self) -> str:
        return self.user_id


class Restriction(Part):
    """When a layer is in force, by the clock of its schedule's zone: daily, or weekly from a day (Monday is 1)."""

    start_time_of_day: time
    duration_seconds: int
    start_day_of_week: int | None = None


class Layer(Part):
    id: str
    name: str
    start: AwareDatetime
    end: AwareDatetime | None = None
    rotation_virtual_start: AwareDatetime
    rotation_turn_length_seconds: int
    user_ids: tuple[str, ...]
    restrictions: tuple[Restriction, ...] = ()


class Schedule(Record, ids=ID):
    name: str
    description: str | None = None
    time_zone: Zone
    layers: tuple[Layer, ...]
    """Each one overrules those before it."""

    def facts(self, world: World) -> dict[str, Any]:
        return {**self.__dict__, "layers": [layer.model_dump(exclude={"id", "name"}) for layer in self.layers]}

    def implied(self, world: World) -> dict[str, Any]:
        return {"user_ids": self.rostered(world)}

    def rostered(self, world: World) -> list[str]:
        """The users of the layers that have not ended, in their turns' order."""
        running = [layer for layer in self.layers if layer.end is None or layer.end > world.now]
        return list(dict.fromkeys(id for layer in running for id in layer.user_ids))


class Override(Record, ids=LONG_ID):
    schedule_id: str
    user_id: str
    start: AwareDatetime
    end: AwareDatetime


class Rule(Part):
    escalation_delay_in_minutes: int = 30
    target_ids: Ids
    """Users and schedules."""


class EscalationPolicy(Record, ids=ID):
    name: str
    description: str | None = None
    rules: tuple[Rule, ...]
    num_loops: int = 0
    team_ids: Ids = ()

    def implied(self, world: World) -> dict[str, Any]:
        return {"levels": [rule.target_ids for rule in self.rules], "first_level": self.rules[0].target_ids}

    def targets(self, id: str) -> bool:
        return any(id in rule.target_ids for rule in self.rules)


class Service(Record, ids=ID):
    name: str
    description: str | None = None
    escalation_policy_id: str
    disabled: bool = False
    urgency: Urgency = "high"
    auto_resolve_timeout: int | None = None
    acknowledgement_timeout: int | None = None
    integration_key: str
    created_at: AwareDatetime


class MaintenanceWindow(Record, ids=ID):
    description: str | None = None
    start_time: AwareDatetime
    end_time: AwareDatetime
    service_ids: Ids
    created_by_id: str


class Priority(Record, ids=ID):
    name: str
    description: str


class Incident(Record, ids=LONG_ID, undo="impossible"):
    incident_number: int
    title: str
    details: str | None = None
    service_id: str
    status: Status = "triggered"
    urgency: Urgency
    priority_id: str | None = None
    incident_key: str | None = None
    escalation_policy_id: str
    escalation_level: int = 1
    assignee_ids: Ids = ()
    paged: Derived[tuple[str, ...]] = ()
    """The addresses of those who were notified when it was triggered."""
    acknowledger_id: Derived[str | None] = None
    snoozed_seconds: int | None = None
    merged_into_id: str | None = None
    created_at: AwareDatetime
    resolved_at: Derived[AwareDatetime | None] = None
    last_status_change_at: Harmless[AwareDatetime]
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        priority = world.get(Priority, self.priority_id)
        return {"priority": priority and priority.name}

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.paged, f"{self.title}\n{self.details or ''}".strip()) if self.paged else None


class Note(Record, ids=ID):
    incident_id: str
    user_id: str
    content: str
    created_at: AwareDatetime

    def note_on(self) -> str | None:
        return self.incident_id


class Notice(Part):
    incident_id: str
    sender_id: str
    message: str
    recipients: Derived[tuple[str, ...]]
    created_at: AwareDatetime


class StatusUpdate(Record, Notice, ids=ID, undo="impossible"):
    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.recipients, self.message) if self.recipients else None

    def shown_as(self) -> str:
        return self.message


class ResponderRequest(Record, Notice, ids=ID, undo="impossible"):
    target_ids: Ids
    """Users and escalation policies."""

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.recipients, self.message) if self.recipients else None


class LogEntry(Record, ids=ids.token("R", 25, ids.UPPER), role="derived"):
    incident_id: str
    type: str
    summary: str
    agent_id: str | None
    """None where the service or PagerDuty itself acted."""
    created_at: AwareDatetime
