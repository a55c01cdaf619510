"""Basecamp's business rules. The routes and the seed builders both go through here."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time
from typing import Any, TypeVar

from simulators.basecamp.records import (
    Access,
    Comment,
    Document,
    Message,
    Project,
    Recording,
    ScheduleEntry,
    Todo,
    Todolist,
    Tool,
    User,
)
from simulators.core import ApiError, NotFound, World
from simulators.core.markup import text_of

R = TypeVar("R", bound=Recording)

KINDS: tuple[type[Recording], ...] = (Todo, Todolist, Message, Document, ScheduleEntry, Comment)


def me(world: World) -> User:
    return world.all(User, email_address=world.organization.me.email)[0]


def find_recording(world: World, id: str) -> Recording:
    for kind in KINDS:
        if found := world.get(kind, id):
            return found
    raise NotFound("recording", id)


def find_tool(world: World, name: str, id: str) -> Tool:
    tool = world.get(Tool, id)
    if tool is None or tool.name != name:
        raise ApiError(f"No such {name}: '{id}'. Its id is in the project's dock.", status=404, reason="not_found")
    return tool


def parent_of(world: World, recording: Recording) -> Tool | Recording:
    return world.get(Tool, recording.parent_id) or find_recording(world, recording.parent_id)


def status_of(world: World, recording: Recording) -> str:
    """What is inside something archived or trashed is so too."""
    parent = parent_of(world, recording)
    if recording.status == "active" and isinstance(parent, Recording):
        return status_of(world, parent)
    return recording.status


def instant(world: World, when: date) -> datetime:
    """A day is its midnight. That, and a time with no offset, are in the company's zone."""
    moment = when if isinstance(when, datetime) else datetime.combine(when, time())
    if not 1900 <= moment.year <= 2200:
        raise ApiError("The year is out of range.")
    return (moment if moment.tzinfo else moment.replace(tzinfo=world.zone)).astimezone(UTC)


def members(world: World, project_id: str) -> list[User]:
    return [world.require(User, access.user_id) for access in world.all(Access, project_id=project_id)]


def open_project(world: World, project_id: str) -> Project:
    project = world.require(Project, project_id)
    if project.status != "active":
        raise ApiError(f"This project is {project.status}, so it is read-only.", status=403, reason="forbidden")
    return project


def create_project(world: World, by: User, **fields: Any) -> Project:
    project = world.add(Project(id=world.new_id(Project), created_at=world.now, updated_at=world.now, **fields))
    with world.consequences():
        grant(world, project, by)
        for name in ("message_board", "todoset", "vault", "schedule"):
            world.add(Tool(id=world.new_id(Tool), project_id=project.id, name=name))
    return project


def invite(world: World, **fields: Any) -> User:
    """An address that is already known means that person."""
    address = fields.pop("email_address").lower()
    known = world.first(User, email_address=address)
    return known or world.add(User(id=world.new_id(User), email_address=address, **fields))


def grant(world: World, project: Project, user: User) -> Access:
    known = world.first(Access, project_id=project.id, user_id=user.id)
    return known or world.add(Access(id=world.new_id(Access), project_id=project.id, user_id=user.id))


def revoke(world: World, project: Project, user: User) -> None:
    for access in world.all(Access, project_id=project.id, user_id=user.id):
        world.delete(access)


def record(world: World, kind: type[R], parent: Tool | Recording, by: User, **fields: Any) -> R:
    """Unless told otherwise, a message notifies the whole project and anything else only its author."""
    open_project(world, parent.project_id)
    if isinstance(parent, Recording) and status_of(world, parent) != "active":
        raise ApiError(f"Nothing can be added to something that is {status_of(world, parent)}.")
    everyone = [user.id for user in members(world, parent.project_id)]
    made = kind(
        **{"subscriber_ids": everyone if kind is Message else [by.id], **fields},
        id=world.new_id(kind),
        project_id=parent.project_id,
        parent_id=parent.id,
        creator_id=by.id,
        created_at=world.now,
        updated_at=world.now,
    )
    _check(world, made, fields, {})
    return _subscribing(world, world.add(made))


def change(world: World, recording: R, **fields: Any) -> R:
    open_project(world, recording.project_id)
    before = world.require(type(recording), recording.id)
    _check(world, before.but(**fields), fields, dict(before))
    return _subscribing(world, world.update(before, **fields, updated_at=world.now), _involved(before))


def complete(world: World, todo: Todo, by: User | None) -> Todo:
    """By nobody, it is reopened."""
    todo = world.require(Todo, todo.id)
    if todo.completed == (by is not None):
        return todo
    return change(world, todo, completed=by is not None, completer_id=by and by.id, completed_at=by and world.now)


def comment(world: World, parent: Recording, by: User, body: str) -> Comment:
    if isinstance(parent, Comment):
        raise ApiError("A comment cannot be commented on: comment on its parent.")
    return record(world, Comment, parent, by, body=body)


def _involved(recording: Recording) -> tuple[str, ...]:
    if isinstance(recording, Todo):
        return recording.assignee_ids
    return recording.participant_ids if isinstance(recording, ScheduleEntry) else ()


def _subscribing(world: World, recording: R, already: Iterable[str] = ()) -> R:
    """New assignees and participants are subscribed."""
    with world.consequences():
        newcomers = set(_involved(recording)) - set(already)
        return world.update(recording, subscriber_ids=(*recording.subscriber_ids, *newcomers))


def _check(world: World, recording: Recording, given: Mapping[str, Any], before: Mapping[str, Any]) -> None:
    on_project = [user.id for user in members(world, recording.project_id)]
    for name in (name for name in given if name.endswith("_ids")):
        for id in given[name]:
            if id not in on_project and id not in before.get(name, ()):
                raise ApiError(f"{world.require(User, id, field=name).name} is not on this project.", field=name)
    if not (text_of(recording.body) if isinstance(recording, Comment) else recording.title).strip():
        raise ApiError("Its text can't be blank.", reason="missing")
    match recording:
        case Todo(starts_on=starts, due_on=due) if starts and (due is None or due < starts):
            raise ApiError("starts_on needs a due_on that is not before it.", field="starts_on")
        case ScheduleEntry() if recording.ends_at < recording.starts_at:
            raise ApiError("ends_at must not be before starts_at.", field="ends_at")
