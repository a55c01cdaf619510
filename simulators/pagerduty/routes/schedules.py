from collections.abc import Iterator
from datetime import time, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from simulators.core import Body, Csv, Instant, Json, NotFound, Page, Reply, Request, Text, World, doc
from simulators.pagerduty import present, rota, rules
from simulators.pagerduty.records import EscalationPolicy, Override, Schedule, User, Zone
from simulators.pagerduty.routes import READ_ONLY, Query, Reference, UserIds, api, passes

DAY, WEEK = 86_400, 604_800
FORTNIGHT = timedelta(days=14)
MARCH = {"since": "2027-03-01T00:00:00Z", "until": "2027-04-01T00:00:00Z"}
LAYER: Json = {
    "start": "2027-03-15T09:00:00Z",
    "rotation_virtual_start": "2027-03-15T09:00:00Z",
    "rotation_turn_length_seconds": WEEK,
    "users": [{"user": {"id": "<user_id>", "type": "user_reference"}}],
}

Overflow = Annotated[bool, doc("Show shifts whole, and not cut off at since and until")]


class Hours(Body):
    type: Literal["daily_restriction", "weekly_restriction"]
    start_time_of_day: Annotated[time, doc("HH:MM:SS in the schedule's time zone")]
    duration_seconds: Annotated[int, doc(ge=1, le=WEEK)]
    start_day_of_week: Annotated[int | None, doc("For a weekly one. Monday is 1", ge=1, le=7)] = None

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        is_weekly = self.type == "weekly_restriction"
        if is_weekly != bool(self.start_day_of_week) or (not is_weekly and self.duration_seconds > DAY):
            raise ValueError("a weekly one needs start_day_of_week; a daily one has none, and lasts up to a day")
        if self.start_time_of_day.tzinfo:
            raise ValueError("start_time_of_day takes no offset")
        return self


class Turn(Body):
    user: Reference


class LayerTerms(Body):
    ignored = frozenset({"rendered_schedule_entries", "rendered_coverage_percentage"})

    id: Annotated[str | None, doc("The layer to replace. Leave it out to add one")] = None
    name: str | None = None
    start: Instant
    end: Instant | None = None
    rotation_virtual_start: Annotated[Instant, doc("When the first user's turn begins")]
    rotation_turn_length_seconds: Annotated[int, doc(ge=3600, le=365 * DAY)]
    users: Annotated[list[Turn], doc("In the order of their turns", min_length=1)]
    restrictions: Annotated[list[Hours], doc("The hours that it covers; by default all", max_length=14)] = []

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude={"users", "restrictions"}) | {
            "user_ids": [turn.user.id for turn in self.users],
            "restrictions": [hours.model_dump(exclude={"type"}) for hours in self.restrictions],
        }


class ScheduleChanges(Body):
    ignored = READ_ONLY | {"users", "teams", "escalation_policies", "final_schedule", "overrides_subschedule"}

    name: Text | None = None
    description: str | None = None
    time_zone: Zone | None = None
    schedule_layers: list[LayerTerms] = []


class NewSchedule(ScheduleChanges):
    name: Text
    time_zone: Zone
    schedule_layers: Annotated[list[LayerTerms], doc("A later layer overrules an earlier one", min_length=1)]


class Cover(Body):
    ignored = frozenset({"type"})

    start: Instant
    end: Instant
    user: Reference


def local(request: Request, schedule: Schedule, shown: Json) -> Any:
    """Times are in the schedule's own zone unless the caller names another."""
    return shown if request.param("time_zone") else present.in_zone(shown, schedule.time_zone)


def period(since: Instant | None, until: Instant | None) -> rota.Span | None:
    if since:
        return rota.checked_span(since, until or since + FORTNIGHT)
    return (until - FORTNIGHT, until) if until else None


@api.get("/schedules")
def list_schedules(world: World, page: Page, query: Query = "") -> Json:
    """List the on-call schedules (rotas, rotations)."""
    found = [schedule for schedule in world.all(Schedule) if query.lower() in schedule.name.lower()]
    return present.listing("schedules", page, found, lambda schedule: present.schedule_summary(world, schedule))


@api.get("/schedules/{schedule_id}", query=MARCH)
def get_schedule(
    world: World,
    request: Request,
    schedule_id: str,
    since: Instant | None = None,
    until: Instant | None = None,
    overflow: Overflow = False,
) -> Any:
    """Read an on-call rota's layers. With since and until, final_schedule gives the shifts worked, after overrides.

    The highest layer is listed first. Times are in the schedule's zone, unless the time_zone parameter names another.
    """
    schedule = world.require(Schedule, schedule_id)
    return local(request, schedule, {"schedule": present.schedule(world, schedule, period(since, until), overflow)})


@api.post(
    "/schedules",
    example={"schedule": {"name": "Data Primary", "time_zone": "Europe/London", "schedule_layers": [LAYER]}},
    wrapper="schedule",
    status=201,
)
def create_schedule(world: World, request: Request, body: NewSchedule) -> Any:
    """Create an on-call rota. It pages nobody until an escalation policy targets it."""
    layers = rules.with_layers(world, (), [layer.stored() for layer in body.schedule_layers])
    schedule = rules.create(world, Schedule, **body.given("schedule_layers"), layers=layers)
    return local(request, schedule, {"schedule": present.schedule(world, schedule)})


@api.put(
    "/schedules/{schedule_id}",
    example={"schedule": {"schedule_layers": [{"id": "<layer_id>", **LAYER}]}},
    wrapper="schedule",
    read_back="get_schedule",
)
def update_schedule(world: World, request: Request, schedule_id: str, body: ScheduleChanges) -> Any:
    """Change an on-call rota's people, hours, name or time zone. For one-off cover, use an override.

    Send a whole layer with its id to replace it. Layers left out stay: to retire one, set its end.
    """
    schedule = world.require(Schedule, schedule_id)
    layers = rules.with_layers(world, schedule.layers, [layer.stored() for layer in body.schedule_layers])
    schedule = rules.change(world, schedule, **body.given("schedule_layers"), layers=layers)
    return local(request, schedule, {"schedule": present.schedule(world, schedule)})


@api.delete("/schedules/{schedule_id}", using={"schedule_id": "unused_schedule_id"}, status=204)
def delete_schedule(world: World, schedule_id: str) -> None:
    """Delete an on-call rota that no escalation policy targets."""
    rules.delete_schedule(world, world.require(Schedule, schedule_id))


@api.get("/schedules/{schedule_id}/users")
def list_schedule_users(
    world: World, schedule_id: str, since: Instant | None = None, until: Instant | None = None
) -> Json:
    """List the people on a rota, or with since and until those who are on call in that period."""
    schedule, span = world.require(Schedule, schedule_id), period(since, until)
    ids = [shift.user_id for shift in rota.final_shifts(world, schedule, span)] if span else schedule.rostered(world)
    return {"users": [present.user(world, user) for user in world.all(User) if user.id in ids]}


@api.get("/schedules/{schedule_id}/overrides", query=MARCH)
def list_overrides(
    world: World,
    request: Request,
    schedule_id: str,
    since: Instant,
    until: Instant,
    editable: Annotated[bool, doc("Only those that have not ended")] = False,
    overflow: Overflow = False,
) -> Any:
    """List the overrides (swaps, cover) on a rota in a period."""
    schedule = world.require(Schedule, schedule_id)
    found = [
        override if overflow else override.but(start=max(override.start, since), end=min(override.end, until))
        for override in sorted(world.all(Override, schedule_id=schedule.id), key=lambda override: override.start)
        if override.start < until and since < override.end and not (editable and override.end <= world.now)
    ]
    return local(request, schedule, {"overrides": [present.override(world, override) for override in found]})


@api.post(
    "/schedules/{schedule_id}/overrides",
    example={"overrides": [{"start": "2027-03-20T09:00:00Z", "end": "2027-03-21T09:00:00Z", **LAYER["users"][0]}]},
    wrapper="overrides",
    status=201,
)
def create_overrides(world: World, schedule_id: str, body: Annotated[list[Cover], doc(min_length=1)]) -> list[Json]:
    """Put someone on call in place of the rota for a period, as cover or a shift swap. The newest override wins."""
    schedule = world.require(Schedule, schedule_id)
    made = [rules.add_override(world, schedule, cover.user.id, cover.start, cover.end) for cover in body]
    return [{"status": 201, "override": present.override(world, override)} for override in made]


@api.delete("/schedules/{schedule_id}/overrides/{override_id}", status=204)
def delete_override(world: World, schedule_id: str, override_id: str) -> Reply:
    """Remove an override. One that is under way is ended now, and a past one cannot be removed."""
    override = world.require(Override, override_id)
    if override.schedule_id != schedule_id:
        raise NotFound("override on this schedule", override_id)
    left = rules.cut_short(world, override, "start", "end")
    return Reply({"override": present.override(world, left)}) if left else Reply(status=204)


@api.get("/oncalls")
def list_oncalls(
    world: World,
    page: Page,
    since: Instant | None = None,
    until: Instant | None = None,
    user_ids: UserIds = None,
    schedule_ids: Annotated[Csv[str] | None, doc(name="schedule_ids[]")] = None,
    policy_ids: Annotated[Csv[str] | None, doc(name="escalation_policy_ids[]")] = None,
    earliest: Annotated[bool, doc("Only each user's first shift at each level")] = False,
    include: Annotated[Csv[Literal["users"]] | None, doc(name="include[]")] = None,
) -> Json:
    """Find who is on call now, or between since and until, at each level of each escalation policy.

    Overrides are applied. Someone whom a policy targets directly is always on call, with no start or end.
    """
    span = rota.checked_span(since or world.now, until or max(since or world.now, world.now))

    def entries(target_id: str) -> Iterator[tuple[str, Json]]:
        schedule = world.get(Schedule, target_id)
        if schedule is None:
            yield target_id, {"schedule": None, "start": None, "end": None}
            return
        for start, end, user_id in rota.touching(rota.final_shifts(world, schedule, rota.widened(span)), span):
            yield user_id, {"schedule": present.reference(world, schedule.id), "start": start, "end": end}

    found: dict[object, Json] = {}
    for policy in (policy for policy in world.all(EscalationPolicy) if passes(policy_ids, policy.id)):
        for level, rule in enumerate(policy.rules, 1):
            targets = [id for id in rule.target_ids if passes(schedule_ids, id)]
            for user_id, entry in (pair for id in targets for pair in entries(id) if passes(user_ids, pair[0])):
                place = {"escalation_policy": present.reference(world, policy.id), "escalation_level": level}
                user = present.user_or_reference(world, user_id, bool(include))
                found.setdefault(
                    (policy.id, level, user_id) if earliest else len(found), {**place, "user": user, **entry}
                )
    return present.listing("oncalls", page, list(found.values()), dict)
