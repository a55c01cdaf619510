"""Zoom's business rules. The routes and the seed builders both go through here."""

from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from simulators.core import ApiError, NotFound, World, ids
from simulators.zoom import occurrences
from simulators.zoom.records import (
    LICENSED,
    MANUAL,
    NO_REGISTRATION,
    Instance,
    Meeting,
    Panelist,
    Recording,
    Registrant,
    Session,
    User,
    Webinar,
)

S = TypeVar("S", bound=Session)

INSTANT = 1
NO_FIXED_TIME, FIXED_SERIES = (3, 6), (8, 9)


def user(world: World, key: str) -> User:
    """By id, by email address, or `me`."""
    email = world.organization.me.email if key == "me" else key.lower()
    if found := world.get(User, key) or world.first(User, email=email):
        return found
    raise NotFound("user", key)


def add_user(world: World, email: str, **fields: Any) -> User:
    if world.first(User, email=email):
        raise ApiError(f"User already in the account: {email}", status=409, reason="conflict", code="1005")
    fields = {"timezone": world.organization.timezone, **fields}
    return world.add(User(id=world.new_id(User), email=email, created_at=world.now, **fields))


def change_user(world: World, person: User, **fields: Any) -> User:
    changed = world.update(person, **fields)
    if changed.webinar and changed.type != LICENSED:
        raise ApiError("Only a licensed user can hold a webinar license.", code="1122")
    return changed


def check_removable(world: World, person: User) -> None:
    if person.role_name == "Owner" or person == user(world, "me"):
        raise ApiError("Neither the account's owner nor you yourself can be deactivated or removed.", code="200")


def schedule(world: World, kind: type[S], host: User, **fields: Any) -> S:
    """As at the vendor, a start that is missing or past becomes the present."""
    zone = fields.setdefault("timezone", host.timezone)
    fields.setdefault("password", ids.number(6)(world.draw("zoom.passcode")))
    start = _in_utc(fields.pop("start_time", None), zone) or world.now
    if fields["type"] not in NO_FIXED_TIME:
        fields["start_time"] = world.now if fields["type"] == INSTANT else max(start, world.now)
    session = kind(id=world.new_id(kind), host_id=host.id, created_at=world.now, **fields)
    _check(world, session, None)
    return world.add(session)


def change(world: World, session: S, **fields: Any) -> S:
    start = _in_utc(fields.pop("start_time", None), fields.get("timezone", session.timezone))
    if start and start != session.start_time:
        _check_future(world, start)
        fields["start_time"] = start
    if fields.get("type", session.type) not in FIXED_SERIES:
        fields.setdefault("recurrence", None)
    if fields.get("type", session.type) in NO_FIXED_TIME:
        fields["start_time"] = None
    changed = world.update(session, **fields)
    _check(world, changed, session)
    if (changed.start_time, changed.recurrence) != (session.start_time, session.recurrence):
        with world.consequences():
            return world.update(changed, exceptions={})
    return changed


def change_occurrence(world: World, session: S, id: str, *, timezone: str | None = None, **fields: Any) -> S:
    session = world.require(type(session), session.id)
    if start := _in_utc(fields.pop("start_time", None), timezone or session.timezone):
        _check_future(world, start)
        fields["start_time"] = start
    return world.update(session, exceptions={**session.exceptions, id: occurrences.require(session, id).but(**fields)})


def delete(world: World, session: Session) -> None:
    """Its reports and recordings remain."""
    world.delete(session)
    with world.consequences():
        for kind in (Registrant, Panelist):
            for person in world.all(kind, session_id=session.id):
                world.delete(person)


def check_registration(session: Session) -> None:
    if session.approval_type == NO_REGISTRATION:
        raise ApiError(f"Registration has not been enabled for this {session.__kind__.name}: {session.id}.")


def register(world: World, session: Session, email: str, *, auto_approve: bool = False, **fields: Any) -> Registrant:
    """Registering an address again gives the registration that it has."""
    check_registration(session)
    email = email.lower()
    if email == world.require(User, session.host_id).email:
        raise ApiError("The host cannot register.", code="3027")
    if all(occurrences.is_over(sitting, world.now) for sitting in occurrences.sittings(session)):
        raise ApiError(f"The {session.__kind__.name} is over, and registration has closed.", code="3038")
    status = "pending" if session.approval_type == MANUAL and not auto_approve else "approved"
    fields = {"session_id": session.id, "email": email, "status": status, "create_time": world.now, **fields}
    known = world.first(Registrant, session_id=session.id, email=email)
    return known or world.add(Registrant(id=world.new_id(Registrant), **fields))


def add_panelist(world: World, webinar: Webinar, name: str, email: str) -> Panelist:
    known = world.first(Panelist, session_id=webinar.id, email=email.lower())
    return known or world.add(
        Panelist(id=world.new_id(Panelist), session_id=webinar.id, name=name, email=email.lower())
    )


def instances(world: World, key: str, kind: type[Session] | None = None) -> list[Instance]:
    """The instance with this UUID, or all those of the meeting or webinar with this number, in order."""
    # Zoom has callers encode some UUIDs twice.
    found = world.all(Instance, id=unquote(key)) or world.all(Instance, session_id=key)
    wanted = [instance for instance in found if kind is None or instance.is_webinar == (kind is Webinar)]
    return sorted(wanted, key=lambda instance: instance.start_time)


def held(world: World, key: str, kind: type[Session] = Meeting) -> Instance:
    """A number means the latest instance."""
    if found := instances(world, key, kind):
        return found[-1]
    raise ApiError(f"{kind.__name__} does not exist or has not been held: {key}", status=404, code="3001")


def recording(world: World, key: str, *, trashed: bool = False) -> Recording:
    for instance in reversed(instances(world, key)):
        if found := world.first(Recording, instance_id=instance.id, trashed=trashed):
            return found
    raise NotFound("recording", key)


def _in_utc(start: datetime | None, zone: str) -> datetime | None:
    """A time with no offset is local to the zone."""
    return start and (start if start.tzinfo else start.replace(tzinfo=ZoneInfo(zone))).astimezone(UTC)


def _check_future(world: World, start: datetime) -> None:
    if start < world.now:
        raise ApiError("start_time must be in the future.", field="start_time")


def _check(world: World, session: Session, before: Session | None) -> None:
    host = world.require(User, session.host_id)
    if before is None or before.host_id != host.id:
        if host.status != "active":
            raise ApiError(f"{host.email} is not an active user, and cannot host.", code="3161")
        if isinstance(session, Webinar) and not host.webinar:
            raise ApiError(f"Webinar plan is missing: {host.email} has no webinar license.", code="200")
    if session.approval_type != NO_REGISTRATION and host.type != LICENSED:
        raise ApiError("Registration is only available to licensed hosts.", code="200")
    if (session.type in FIXED_SERIES) != (session.recurrence is not None):
        raise ApiError("recurrence goes with a recurring type with a fixed time: 8, or 9 for a webinar.")
    if session.start_time is None and session.type not in NO_FIXED_TIME:
        raise ApiError("This type needs a start_time.", reason="missing", field="start_time")
    for email in session.alternative_hosts:
        is_new = before is None or email not in before.alternative_hosts
        if is_new and not world.first(User, email=email, status="active", type=LICENSED):
            raise ApiError(
                f"Unable to assign '{email}' as an alternative host: not an active licensed user.", code="1114"
            )
