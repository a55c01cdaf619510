"""A profile's queue. Updates with no time of their own fill the schedule's free slots in order, and close up."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime, time, timedelta
from itertools import count, islice
from typing import get_args
from zoneinfo import ZoneInfo

from simulators.buffer.records import Day, Profile, Update
from simulators.core import ApiError, World

DAYS: tuple[Day, ...] = get_args(Day)


def pending(world: World, profile: Profile) -> list[Update]:
    return sorted(world.all(Update, profile_id=profile.id, status="buffer"), key=lambda update: update.due_at)


def floating(world: World, profile: Profile) -> list[Update]:
    return [update for update in pending(world, profile) if not update.pinned]


def free_slots(world: World, profile: Profile) -> Iterator[datetime]:
    """They count from the start of the task, so that none passes while an agent works."""
    if not any(profile.schedule.values()):
        raise ApiError("With no posting times, a profile can hold only updates that have a scheduled_at.", code="1013")
    now, zone = world.start.now, ZoneInfo(profile.timezone)
    taken = {update.due_at for update in pending(world, profile) if update.pinned}
    for day in (now.astimezone(zone).date() + timedelta(days) for days in count()):
        for clock in profile.schedule.get(DAYS[day.weekday()], ()):
            slot = datetime.combine(day, time.fromisoformat(clock), zone).astimezone(UTC)
            if slot > now and slot not in taken:
                yield slot


def next_slot(world: World, profile: Profile) -> datetime:
    return next(islice(free_slots(world, profile), len(floating(world, profile)), None))


def arrange(
    world: World, profile: Profile, order: Sequence[Update] | None = None, moved: Collection[Update] = ()
) -> None:
    """Give out the slots again. Only the updates in `moved` are the caller's doing: the rest just make way."""
    chosen = [update.id for update in moved]
    for update, slot in zip(
        floating(world, profile) if order is None else order, free_slots(world, profile), strict=False
    ):
        with nullcontext() if update.id in chosen else world.consequences():
            world.update(update, due_at=slot)


def reorder(world: World, profile: Profile, first: Sequence[Update], offset: int = 0) -> None:
    """Put updates in a row after the first `offset` others. They give up any times of their own."""
    moved = [world.update(update, pinned=False) for update in first]
    others = [update for update in floating(world, profile) if update not in moved]
    arrange(world, profile, [*others[:offset], *moved, *others[offset:]], moved)
