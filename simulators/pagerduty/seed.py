"""A naive datetime is in the schedule's time zone where there is a schedule, and otherwise in the company's."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from simulators.core import Person, Seeder, When
from simulators.core.seeding import moment
from simulators.pagerduty import response, rota, rules
from simulators.pagerduty.records import (
    EscalationPolicy,
    Incident,
    MaintenanceWindow,
    Note,
    Override,
    Priority,
    Restriction,
    Rule,
    Schedule,
    Service,
    StatusUpdate,
    Team,
    User,
)

Who = Person | User
Target = Who | Schedule

WEEK = timedelta(days=7)
PRIORITIES = ("Critical", "Major", "Moderate", "Minor", "Cosmetic")
FAULTS = {
    "Intranet": ("Page load time above 4 seconds", "Search index is stale", "Certificate expires in 14 days"),
    "Build Server": ("Disk usage above 85%", "Build queue is backed up", "A build agent is offline"),
    "Office Network": ("Packet loss on the second floor", "Access point unreachable", "VPN latency is high"),
    "Backups": ("Nightly backup ran late", "Snapshot verification timed out"),
}
FINDINGS = ("Cleared after a restart.", "Recovered by itself.", "A noisy check; raised its threshold.", "Freed space.")


class PagerDuty(Seeder):
    def user(self, who: Who, **fields: Any) -> User:
        """Found or made. `fields` are such as `time_zone` and `role`; another `email` makes a second account."""
        if isinstance(who, User):
            return rules.change(self.world, who, **fields)
        if known := self.world.first(User, email=fields.get("email", who.email)):
            return rules.change(self.world, known, **fields)
        usual = {"name": who.name, "email": who.email, "job_title": who.title or None, "phone": who.phone}
        return rules.create(self.world, User, **{**usual, "time_zone": self.world.organization.timezone, **fields})

    def team(self, name: str, *members: Who) -> Team:
        team = self.world.first(Team, name=name) or rules.create(self.world, Team, name=name)
        for member in members:
            rules.join(self.world, team, self.user(member), "responder")
        return team

    def schedule(self, name: str, *people: Who, zone: str | None = None, **layer: Any) -> Schedule:
        """A rota with one layer, whose options are those of `layer`."""
        with self.dated(self.random.randint(200, 400)):
            zone = zone or self.world.organization.timezone
            empty = rules.create(self.world, Schedule, name=name, time_zone=zone, layers=())
        return self.layer(empty, *people, **layer)

    def layer(
        self,
        schedule: Schedule,
        *people: Who,
        turn: timedelta = WEEK,
        first_turn: datetime | None = None,
        hours: tuple[time, time] | None = None,
        weekdays: Sequence[int] = (),
        start: datetime | None = None,
        end: datetime | None = None,
        name: str | None = None,
    ) -> Schedule:
        """Add a layer on top, running since last year or `start`.

        The first person's turn begins at `first_turn`, by default 9:00 on this week's Monday. `hours` may run past
        midnight, and `weekdays` (Monday is 1) are the days on which they begin.
        """
        today = self.world.start.now.astimezone(self.world.zone).date()
        monday = datetime.combine(today - timedelta(days=today.weekday()), time(9))
        opens, closes = hours or (time(), time())
        seconds = (datetime.combine(today, closes) - datetime.combine(today, opens)).seconds or 86_400
        days: Sequence[int | None] = weekdays or ([None] if hours else [])
        fields = {
            "name": name,
            "start": self._in(schedule, start or monday - 60 * WEEK),
            "end": end and self._in(schedule, end),
            "rotation_virtual_start": self._in(schedule, first_turn or monday),
            "rotation_turn_length_seconds": int(turn.total_seconds()),
            "user_ids": [self.user(person).id for person in people],
            "restrictions": [
                Restriction(start_time_of_day=opens, duration_seconds=seconds, start_day_of_week=day) for day in days
            ],
        }
        below = self.world.require(Schedule, schedule.id).layers
        return self.world.update(schedule, layers=rules.with_layers(self.world, below, [fields]))

    def override(self, schedule: Schedule, who: Who, start: datetime, end: datetime, *, on: When = None) -> Override:
        """Where overrides overlap, the one with the later `on` wins."""
        user, start, end = self.user(who), self._in(schedule, start), self._in(schedule, end)
        with self.dated(self._ahead_of(start) if on is None else on):
            return rules.add_override(self.world, schedule, user.id, start, end)

    def shifts(self, schedule: Schedule, since: datetime, until: datetime) -> list[rota.Shift]:
        """Who is on call when, after overrides. It plants nothing."""
        span = self._in(schedule, since), self._in(schedule, until)
        return rota.final_shifts(self.world, self.world.require(Schedule, schedule.id), span)

    def policy(
        self, name: str, *levels: Target | list[Target], team: Team | None = None, delay: int = 30, **fields: Any
    ) -> EscalationPolicy:
        """Each level is a person, a schedule or a list of them."""

        def rule(targets: list[Target]) -> Rule:
            ids = tuple((target if isinstance(target, Schedule) else self.user(target)).id for target in targets)
            return Rule(escalation_delay_in_minutes=delay, target_ids=ids)

        fields["rules"] = [rule(level if isinstance(level, list) else [level]) for level in levels]
        return rules.create(self.world, EscalationPolicy, name=name, team_ids=[team.id] if team else [], **fields)

    def service(self, name: str, policy: EscalationPolicy | None = None, **fields: Any) -> Service:
        """By default on the account's first policy. `fields` are such as `description`, `urgency` and `disabled`."""
        policy = policy or self.world.all(EscalationPolicy)[0]
        with self.dated(self.random.randint(400, 900)):
            return rules.add_service(self.world, name=name, escalation_policy_id=policy.id, **fields)

    def maintenance(
        self, services: Sequence[Service], start: datetime, end: datetime, description: str, *, by: Who | None = None
    ) -> MaintenanceWindow:
        """Plant it after any incidents that begin inside it, which it would prevent."""
        world, author = self.world, self.user(by or self.world.organization.titled("IT Manager"))
        start, end = (moment(world, self.random, when).astimezone(UTC) for when in (start, end))
        terms = {"description": description, "service_ids": [service.id for service in services]}
        with self.dated(self._ahead_of(start)):
            return rules.create(
                world, MaintenanceWindow, **terms, start_time=start, end_time=end, created_by_id=author.id
            )

    def priority(self, name: str) -> Priority:
        """P1 to P5."""
        return self.world.all(Priority, name=name)[0]

    def incident(
        self,
        service: Service,
        title: str,
        *,
        on: When = None,
        acknowledged_after: int | None = None,
        resolved_after: int | None = None,
        priority: str | None = None,
        assignees: Sequence[Who] = (),
        **fields: Any,
    ) -> Incident:
        """Its first assignee acts so many minutes after `on`. `fields` are such as `details` and `urgency`."""
        world, ids = self.world, [self.user(assignee).id for assignee in assignees]
        priority_id = self.priority(priority).id if priority else None
        with self.dated(on):
            incident = response.trigger(world, None, service, title, ids, priority_id=priority_id, **fields)
        responder = world.require(User, (ids or incident.assignee_ids)[0])
        if acknowledged_after is not None:
            self.acknowledge(incident, responder, on=incident.created_at + timedelta(minutes=acknowledged_after))
        if resolved_after is not None:
            self.resolve(incident, responder, on=incident.created_at + timedelta(minutes=resolved_after))
        return world.require(Incident, incident.id)

    def acknowledge(self, incident: Incident, by: Who, *, on: When) -> Incident:
        with self.dated(on):
            return response.set_status(self.world, self.user(by), incident, "acknowledged")

    def resolve(self, incident: Incident, by: Who, *, on: When) -> Incident:
        with self.dated(on):
            return response.set_status(self.world, self.user(by), incident, "resolved")

    def reassign(self, incident: Incident, by: Who, *to: Who, on: When) -> Incident:
        with self.dated(on):
            return response.assign(self.world, self.user(by), incident, [self.user(who).id for who in to])

    def escalate(self, incident: Incident, by: Who, level: int, *, on: When) -> Incident:
        with self.dated(on):
            return response.escalate(self.world, self.user(by), incident, incident.escalation_policy_id, level)

    def merge(self, source: Incident, target: Incident, by: Who, *, on: When) -> Incident:
        with self.dated(on):
            return response.merge(self.world, self.user(by), target, source)

    def note(self, incident: Incident, by: Who, text: str, *, on: When) -> Note:
        with self.dated(on):
            return response.annotate(self.world, self.user(by), incident, text)

    def status_update(self, incident: Incident, by: Who, text: str, *, on: When) -> StatusUpdate:
        with self.dated(on):
            return response.update_stakeholders(self.world, self.user(by), incident, text)

    def setup(self) -> None:
        for number, description in enumerate(PRIORITIES, 1):
            rules.create(self.world, Priority, name=f"P{number}", description=description)
        self.user(self.world.organization.me, role="admin")
        self.policy("Default", self.world.organization.titled("IT Manager"))

    def welcome(self, person: Person) -> None:
        if person.department in ("Engineering", "Support"):
            self.user(person)

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        crew = [organization.titled(title) for title in ("IT Manager", "Senior Engineer", "Engineer")]
        schedule = self.schedule("Internal Tools Primary", *crew)
        levels = schedule, organization.titled("Head of Engineering")
        policy = self.policy("Internal Tools", *levels, team=self.team("Internal Tools", *crew))
        services = [self.service(name, policy) for name in FAULTS]
        for _ in self.many(24):
            service, minutes = random.choice(services), random.randint(12, 50)
            incident = self.incident(
                service,
                random.choice(FAULTS[service.name]),
                acknowledged_after=random.randint(1, 8),
                resolved_after=minutes,
                priority=random.choice(("P3", "P4", "P4", None)),
                urgency=random.choice(("high", "low", "low")),
            )
            if random.random() < 0.4:
                responder = self.world.all(User, email=incident.paged[0])[0]
                self.note(incident, responder, random.choice(FINDINGS), on=incident.resolved_at)
        for _ in self.many(3):
            night = datetime.combine(self.world.today - timedelta(days=random.randint(10, 150)), time(22))
            self.maintenance([random.choice(services)], night, night + timedelta(hours=2), "Routine patching")

    def samples(self) -> dict[str, str]:
        organization, now = self.world.organization, self.world.now
        lead, agent = organization.titled("Support Lead"), organization.titled("Support Agent")
        schedule = self.schedule("Portal Primary", lead, agent)
        policy = self.policy("Portal", schedule, lead)
        service = self.service("Customer Portal", policy)
        incident = self.incident(service, "Sign-in errors", on=1, acknowledged_after=5, priority="P2")
        self.status_update(incident, lead, "We are looking into it.", on=0)
        response.request_responders(self.world, self.user(lead), incident, "Can you help?", [self.user(agent).id])
        start = now + timedelta(days=3)
        return {
            "user_id": self.user(lead).id,
            "idle_user_id": self.user(self.names.person()).id,
            "team_id": self.team("Portal", lead, agent).id,
            "schedule_id": schedule.id,
            "layer_id": schedule.layers[0].id,
            "unused_schedule_id": self.schedule("Trial Rota", agent).id,
            "override_id": self.override(schedule, agent, start, start + timedelta(days=1)).id,
            "policy_id": policy.id,
            "unused_policy_id": self.policy("Trial Policy", agent).id,
            "service_id": service.id,
            "routing_key": service.integration_key,
            "window_id": self.maintenance([service], start, start + timedelta(hours=1), "Database upgrade").id,
            "incident_id": incident.id,
            "duplicate_id": self.incident(service, "Sign-in is slow", on=0).id,
            "note_id": self.note(incident, lead, "It may be DNS.", on=0).id,
        }

    def _ahead_of(self, start: datetime) -> datetime:
        return min(start, self.world.start.now) - timedelta(days=2)

    @staticmethod
    def _in(schedule: Schedule, when: datetime) -> datetime:
        return (when if when.tzinfo else when.replace(tzinfo=ZoneInfo(schedule.time_zone))).astimezone(UTC)
