"""Works out who is on call. Turns and restrictions keep to the schedule's wall clock across daylight saving."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from simulators.core import ApiError, World
from simulators.pagerduty.records import EscalationPolicy, Layer, Override, Rule, Schedule, User

LONGEST_RANGE = timedelta(days=366)
OVERFLOW = timedelta(days=35)
"""How far beyond a range the true start and end of a shift are looked for."""

Span = tuple[datetime, datetime]


class Shift(NamedTuple):
    start: datetime
    end: datetime
    user_id: str


def checked_span(since: datetime, until: datetime) -> Span:
    if not timedelta() <= until - since <= LONGEST_RANGE:
        raise ApiError("until must be after since, and within a year of it.", field="until")
    return since, max(until, since + timedelta(seconds=1))


def widened(span: Span) -> Span:
    return span[0] - OVERFLOW, span[1] + OVERFLOW


def touching(shifts: Sequence[Shift], span: Span) -> list[Shift]:
    return [shift for shift in shifts if shift.start < span[1] and span[0] < shift.end]


def layer_shifts(schedule: Schedule, layer: Layer, span: Span) -> list[Shift]:
    zone, turn = ZoneInfo(schedule.time_zone), timedelta(seconds=layer.rotation_turn_length_seconds)
    origin = layer.rotation_virtual_start.astimezone(zone)
    shifts = []
    for start, end in _in_force(layer, zone, span):
        # Arithmetic between times of one zone is by the wall clock.
        number = (start.astimezone(zone) - origin) // turn
        while start < end:
            handover = min((origin + turn * (number + 1)).astimezone(UTC), end)
            if handover > start:
                shifts.append(Shift(start, handover, layer.user_ids[number % len(layer.user_ids)]))
                start = handover
            number += 1
    return _flattened(shifts)


def override_shifts(world: World, schedule: Schedule, span: Span) -> list[Shift]:
    overrides = world.all(Override, schedule_id=schedule.id)
    clipped = [Shift(max(found.start, span[0]), min(found.end, span[1]), found.user_id) for found in overrides]
    return _flattened([shift for shift in clipped if shift.start < shift.end])


def final_shifts(world: World, schedule: Schedule, span: Span) -> list[Shift]:
    layers = [shift for layer in schedule.layers for shift in layer_shifts(schedule, layer, span)]
    return _flattened([*layers, *override_shifts(world, schedule, span)])


def on_call(world: World, rule: Rule) -> list[str]:
    """The ids of the users whom a level of an escalation policy would page now."""
    found = []
    for id in rule.target_ids:
        schedule = world.get(Schedule, id)
        shifts = final_shifts(world, schedule, checked_span(world.now, world.now)) if schedule else []
        found += [shift.user_id for shift in shifts] if schedule else [id]
    return [id for id in dict.fromkeys(found) if world.get(User, id)]


def first_responders(world: World, policy: EscalationPolicy, level: int = 1) -> tuple[int, list[str]]:
    """The first level from `level` up that has anyone on call, and who that is."""
    for number, rule in enumerate(policy.rules[level - 1 :], level):
        if users := on_call(world, rule):
            return number, users
    raise ApiError(f"Nobody is on call at level {level} or above of the escalation policy {policy.name}.")


def _in_force(layer: Layer, zone: ZoneInfo, span: Span) -> Iterator[Span]:
    first, last = max(span[0], layer.start).astimezone(UTC), min(span[1], layer.end or span[1]).astimezone(UTC)
    if not layer.restrictions:
        yield first, last
    for restriction in layer.restrictions:
        for offset in range(-7, (last - first).days + 2):
            day = first.astimezone(zone).date() + timedelta(days=offset)
            if restriction.start_day_of_week in (None, day.isoweekday()):
                start = datetime.combine(day, restriction.start_time_of_day, zone)
                end = start + timedelta(seconds=restriction.duration_seconds)
                yield max(start.astimezone(UTC), first), min(end.astimezone(UTC), last)


def _flattened(shifts: Sequence[Shift]) -> list[Shift]:
    """Where shifts overlap, the later in the list wins. One user's adjoining shifts become one."""
    moments = sorted({moment for shift in shifts for moment in (shift.start, shift.end)})
    index = {moment: n for n, moment in enumerate(moments)}
    holders = {n: shift.user_id for shift in shifts for n in range(index[shift.start], index[shift.end])}
    result: list[Shift] = []
    for n, (start, end) in enumerate(pairwise(moments)):
        if result and (result[-1].end, result[-1].user_id) == (start, holders.get(n)):
            result[-1] = result[-1]._replace(end=end)
        elif n in holders:
            result.append(Shift(start, end, holders[n]))
    return result
