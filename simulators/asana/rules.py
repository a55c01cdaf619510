"""Asana's business rules. The routes and the seed builders both go through here."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypeVar

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from simulators.asana.records import (
    Activity,
    CustomField,
    Option,
    Project,
    Section,
    StatusUpdate,
    Story,
    Tag,
    Task,
    User,
)
from simulators.core import ApiError, Csv, NotFound, Record, World

R = TypeVar("R", bound=Record)

MAX_NESTING = 5
MAX_DEPENDENCIES = 30
NUMBER, DAY, GIDS = TypeAdapter(FiniteFloat), TypeAdapter(date), TypeAdapter(Csv[str])


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def find_user(world: World, reference: str, field: str | None = None) -> User:
    """By gid, by email address, or as `me`."""
    user = me(world) if reference == "me" else world.get(User, reference) or world.first(User, email=reference.lower())
    if user is None:
        raise NotFound("user", reference, field=field)
    return user


def member_ids(world: World, references: Iterable[str], field: str) -> list[str]:
    users = [find_user(world, reference, field) for reference in references]
    if removed := next((user for user in users if user.removed), None):
        raise ApiError(f"{field}: Not a user in Organization: {removed.id}", field=field)
    return [user.id for user in users]


def make(world: World, kind: type[R], /, **fields: Any) -> R:
    stamps = {name: world.now for name in ("created_at", "modified_at") if name in kind.model_fields}
    return world.add(kind(id=world.new_id(kind), **stamps, **fields))


def create_project(world: World, by: User, **fields: Any) -> Project:
    project = make(world, Project, **{"owner_id": by.id, "member_ids": [by.id], **fields})
    with world.consequences():
        make(world, Section, project_id=project.id, name="Untitled section")
    return change_project(world, project)


def change_project(world: World, project: Project, **fields: Any) -> Project:
    project = world.update(project, **fields, modified_at=world.now)
    _check_dates(project)
    return project


def delete_project(world: World, project: Project) -> None:
    """Tasks go with it, unless they are also somewhere else."""
    with world.consequences():
        for task in tasks_in(world, project):
            if world.get(Task, task.id) and len(task.section_ids) == 1 and not task.parent_id:
                delete_task(world, task)
        for task in tasks_in(world, project):
            world.update(task, section_ids=sections_outside(world, task, project.id))
        for record in (*world.all(Section, project_id=project.id), *world.all(StatusUpdate, parent_id=project.id)):
            world.delete(record)
    world.delete(project)


def tasks_in(world: World, project: Project) -> list[Task]:
    sections, tasks = world.all(Section, project_id=project.id), world.all(Task)
    return [task for section in sections for task in tasks if section.id in task.section_ids]


def section_of(world: World, project_id: str, section_id: str | None = None) -> Section:
    """The section that is named, or else the project's first."""
    sections = world.all(Section, project_id=world.require(Project, project_id, field="project").id)
    section = world.require(Section, section_id, field="section") if section_id else sections[0]
    if section not in sections:
        raise ApiError("section: Section must be in the project", field="section")
    return section


def sections_outside(world: World, task: Task, project_id: str) -> list[str]:
    return [id for id in task.section_ids if world.require(Section, id).project_id != project_id]


def place(world: World, task: Task, section: Section, by: User) -> Task:
    task = world.require(Task, task.id)
    return change_task(world, task, by, section_ids=[*sections_outside(world, task, section.project_id), section.id])


def create_task(world: World, by: User, **fields: Any) -> Task:
    task = make(world, Task, created_by_id=by.id, follower_ids=[by.id])
    return change_task(world, task, by, **fields | {"follower_ids": [by.id, *fields.get("follower_ids", ())]})


def change_task(world: World, task: Task, by: User, **fields: Any) -> Task:
    """Custom fields are merged; every other field is replaced. An assignee starts to follow the task."""
    before, custom = world.require(Task, task.id), fields.pop("custom_fields", {})
    after = before.but(**fields)
    if fields.get("due_at") and after.due_at:
        after = after.but(due_on=after.due_at.astimezone(world.zone).date())
    elif "due_on" in fields:
        after = after.but(due_at=None)
    elif "due_at" in fields:
        after = after.but(due_on=None)
    after = _decided(before, after, fields).but(custom_fields=_custom_values(world, after, custom))
    _check_task(world, after)
    if after == before:
        return before
    world.update(before, **dict(after) | {"modified_at": world.now})
    for subtype, text in _narrated(world, before, after):
        make(world, Activity, task_id=task.id, resource_subtype=subtype, text=f"{by.name} {text}", created_by_id=by.id)
    follows: dict[str, Any] = {}
    if after.completed != before.completed:
        follows = {"completed_at": world.now, "completed_by_id": by.id}
        follows = follows if after.completed else dict.fromkeys(follows)
    if after.assignee_id not in (None, before.assignee_id):
        follows["follower_ids"] = (*after.follower_ids, after.assignee_id)
    with world.consequences():
        return world.update(before, **follows)


def delete_task(world: World, task: Task) -> None:
    with world.consequences():
        for subtask in world.all(Task, parent_id=task.id):
            delete_task(world, subtask)
        for dependent in dependents(world, task):
            world.update(dependent, dependency_ids=without(dependent.dependency_ids, [task.id]))
        for story in stories(world, task):
            world.delete(story)
    world.delete(task)


def delete_tag(world: World, tag: Tag) -> None:
    with world.consequences():
        for task in world.all(Task):
            if tag.id in task.tag_ids:
                world.update(task, tag_ids=without(task.tag_ids, [tag.id]))
    world.delete(tag)


def comment(world: World, task: Task, by: User, text: str, **fields: Any) -> Story:
    world.update(task, modified_at=world.now)
    return make(world, Story, task_id=task.id, text=text, created_by_id=by.id, **fields)


def stories(world: World, task: Task) -> list[Story | Activity]:
    found: list[Story | Activity] = [*world.all(Activity, task_id=task.id), *world.all(Story, task_id=task.id)]
    return sorted(found, key=lambda story: story.created_at)


def dependents(world: World, task: Task) -> list[Task]:
    return [other for other in world.all(Task) if task.id in other.dependency_ids]


def fields_of(world: World, task: Task) -> list[CustomField]:
    """Those of its projects, and of the projects of the tasks above it."""
    projects = [id for holder in (task, *_ancestors(world, task)) for id in holder.project_ids(world)]
    ids = [id for project_id in projects for id in world.require(Project, project_id).custom_field_ids]
    return [world.require(CustomField, id) for id in dict.fromkeys([*ids, *task.custom_fields])]


def create_field(world: World, name: str, options: Iterable[str], **fields: Any) -> CustomField:
    if any(field.name.lower() == name.lower() for field in world.all(CustomField)):
        raise ApiError("name: A custom field with this name already exists", reason="conflict", field="name")
    field = make(world, CustomField, name=name, **fields)
    for option in options:
        add_option(world, field, option)
    return world.require(CustomField, field.id)


def add_option(world: World, field: CustomField, name: str) -> Option:
    options = world.require(CustomField, field.id).options
    if field.type not in ("enum", "multi_enum") or name.lower() in (option.name.lower() for option in options):
        raise ApiError("enum_options: Only an enum field has options, and their names differ", field="enum_options")
    return world.update(field, options=(*options, Option(id=world.new_id(CustomField), name=name))).options[-1]


def without(ids: Iterable[str], unwanted: Iterable[str]) -> list[str]:
    return sorted(set(ids) - set(unwanted))


def _ancestors(world: World, task: Task) -> list[Task]:
    found = [task]
    while parent := world.get(Task, found[-1].parent_id):
        if parent.id == task.id:
            raise ApiError("parent: A task cannot be a subtask of itself or of its subtasks", field="parent")
        found.append(parent)
    return found[1:]


def _decided(before: Task, after: Task, fields: Mapping[str, Any]) -> Task:
    """An approval is complete exactly when it is not pending, and completing one approves it."""
    if after.resource_subtype != "approval":
        if fields.get("approval_status"):
            raise ApiError("approval_status: Only an approval task has one", field="approval_status")
        return after.but(approval_status=None)
    if fields.get("approval_status") or (after.approval_status and after.completed == before.completed):
        return after.but(completed=after.approval_status != "pending")
    return after.but(approval_status="approved" if after.completed else "pending")


def _custom_values(world: World, task: Task, given: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(task.custom_fields)
    fields = {field.id: field for field in fields_of(world, task)} if given else {}
    for id, value in given.items():
        if id not in fields:
            raise ApiError(f"Custom field with ID {id} is not on given object", field="custom_fields")
        try:
            values[id] = None if value is None else _custom_value(world, fields[id], value)
        except ValidationError:
            raise ApiError(f"custom_fields: Not a valid {fields[id].type} value for {id}") from None
    return {id: value for id, value in values.items() if value not in (None, "", [])}


def _custom_value(world: World, field: CustomField, value: Any) -> Any:
    match field.type, value:
        case "text", str():
            return value
        case "number", _:
            return round(NUMBER.validate_python(value), field.precision or None)
        case "date", {"date": day}:
            return DAY.validate_python(day).isoformat()
        case "people", _:
            return sorted(set(member_ids(world, GIDS.validate_python(value), "custom_fields")))
        case ("enum", str() | int()) | ("multi_enum", list()):
            ids = [str(id) for id in value] if isinstance(value, list) else [str(value)]
            if unknown := without(ids, (option.id for option in field.options)):
                raise ApiError(f"enum_value: Not the gid of an option of {field.name}: {unknown[0]}")
            return ids[0] if field.type == "enum" else sorted(set(ids))
    raise ApiError(f"custom_fields: Not a valid {field.type} value for {field.id}")


def _check_dates(record: Task | Project) -> None:
    if record.start_on and (record.due_on is None or record.due_on < record.start_on):
        raise ApiError("start_on: There must be a due date, on or after the start date", field="start_on")


def _check_task(world: World, task: Task) -> None:
    _check_dates(task)
    if task.resource_subtype == "milestone" and task.start_on:
        raise ApiError("start_on: A milestone cannot have a start date", field="start_on")
    if len(_ancestors(world, task)) > MAX_NESTING:
        raise ApiError(f"parent: Subtasks nest at most {MAX_NESTING} deep", field="parent")
    if len(task.dependency_ids) > MAX_DEPENDENCIES:
        raise ApiError(f"dependencies: A task has at most {MAX_DEPENDENCIES}", field="dependencies")
    for id in task.tag_ids:
        world.require(Tag, id, field="tags")
    awaited = list(task.dependency_ids)
    for id in awaited:
        if id == task.id:
            raise ApiError("dependencies: This would make a task wait on itself", field="dependencies")
        awaited += without(world.require(Task, id, field="dependencies").dependency_ids, awaited)


def _narrated(world: World, before: Task, after: Task) -> Iterable[tuple[str, str]]:
    if before.name and after.name != before.name:
        yield "name_changed", f'changed the name from "{before.name}" to "{after.name}"'
    if after.assignee_id != before.assignee_id:
        assignee = world.get(User, after.assignee_id)
        yield ("assigned", f"assigned to {assignee.name}") if assignee else ("unassigned", "unassigned the task")
    if after.due_on != before.due_on:
        yield "due_date_changed", f"changed the due date to {after.due_on}" if after.due_on else "removed the due date"
    for section in (world.require(Section, id) for id in without(after.section_ids, before.section_ids)):
        project = world.require(Project, section.project_id)
        if project.id in before.project_ids(world):
            yield "section_changed", f'moved this task to "{section.name}" in {project.name}'
        else:
            yield "added_to_project", f"added this task to {project.name}"
    if after.completed != before.completed:
        state = "complete" if after.completed else "incomplete"
        yield f"marked_{state}", f"marked this task {(after.approval_status or state).replace('_', ' ')}"
