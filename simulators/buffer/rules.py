"""Buffer's rules. The routes and the seed builders both go through here."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from simulators.buffer import queue
from simulators.buffer.records import Day, Profile, Update
from simulators.core import ApiError, World

LIMITS = {"twitter": 280, "linkedin": 3000, "facebook": 5000, "instagram": 2200}
TWITTER_LINK = 23
DUPLICATE_WINDOW = timedelta(days=1)


def add(world: World, profile: Profile, *, at: datetime | None = None, now: bool = False, **fields: Any) -> Update:
    """It is sent now, pinned to a time, or put at the end of the queue."""
    _check_connected(profile)
    due_at = world.now if now else _future(world, at) if at else queue.next_slot(world, profile)
    fields |= {"status": "sent" if now else "buffer", "pinned": at is not None, "due_at": due_at}
    update = world.add(Update(id=world.new_id(Update), profile_id=profile.id, created_at=world.now, **fields))
    return _settle(world, update)


def edit(world: World, update: Update, *, at: datetime | None = None, now: bool = False, **fields: Any) -> Update:
    """An update that failed goes back into the queue when it is given a new time."""
    check_unsent(update)
    if now:
        _check_connected(world.require(Profile, update.profile_id))
        fields |= {"status": "sent"}
    elif at:
        fields |= {"due_at": _future(world, at), "pinned": True}
    if now or at:
        with world.consequences():
            world.update(update, error=None, **({"due_at": world.now} if now else {"status": "buffer"}))
    return _settle(world, world.update(update, **fields))


def destroy(world: World, update: Update) -> None:
    check_unsent(update)
    world.delete(update)
    queue.arrange(world, world.require(Profile, update.profile_id))


def set_schedule(world: World, profile: Profile, schedules: Iterable[tuple[Iterable[Day], Iterable[str]]]) -> Profile:
    times: dict[str, list[str]] = {}
    for days, clocks in schedules:
        for day in days:
            times.setdefault(day, []).extend(clock.zfill(5) for clock in clocks)
    profile = world.update(profile, schedule={day: times[day] for day in queue.DAYS if times.get(day)})
    queue.arrange(world, profile)
    return profile


def check_unsent(update: Update) -> None:
    if update.status == "sent":
        raise ApiError("This update has been sent. It can be changed or deleted only on the network.", code="1022")


def _check_connected(profile: Profile) -> None:
    if profile.disconnected:
        message = f"Buffer has lost access to {profile.service_username}. Its owner must reconnect it."
        raise ApiError(message, status=403, reason="forbidden", code="1011")


def _future(world: World, moment: datetime) -> datetime:
    if moment <= world.now:
        raise ApiError("An update cannot be scheduled in the past.", code="1034", field="scheduled_at")
    return moment


def _settle(world: World, update: Update) -> Update:
    """Check an update as it now stands, and let the queue close up around it."""
    profile = world.require(Profile, update.profile_id)
    counted = re.sub(r"https?://\S+", "x" * TWITTER_LINK, update.text) if profile.service == "twitter" else update.text
    if len(counted) > (limit := LIMITS[profile.service]):
        raise ApiError(f"The text is {len(counted)} characters long, over {profile.service}'s limit of {limit}.")
    if not (update.text.strip() or update.link or update.photo):
        raise ApiError("An update needs text or media.", reason="missing", field="text")
    if profile.service == "instagram" and not update.photo:
        raise ApiError("An update for Instagram needs media[photo].", reason="missing", field="media")
    for other in world.all(Update, profile_id=profile.id, text=update.text, link=update.link, photo=update.photo):
        if other.id != update.id and other.status != "error" and abs(other.due_at - update.due_at) < DUPLICATE_WINDOW:
            raise ApiError(f"The same post goes out on this profile within a day of it: {other.id}.", code="1025")
    queue.arrange(world, profile)
    return update
