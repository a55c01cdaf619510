"""What ties a task to others, and to projects, tags and followers."""

from collections.abc import Callable
from typing import Any

from simulators.asana import rules
from simulators.asana.records import Project, Section, Tag, Task, User
from simulators.asana.routes import Who, api
from simulators.core import Body, Csv, Page, Slice, World
from simulators.core.routing import Handler


class Parent(Body):
    parent: str | None


class ProjectReference(Body):
    project: str


class Placement(ProjectReference):
    section: str | None = None


class TaskReference(Body):
    task: str


class TagReference(Body):
    tag: str


class Followers(Body):
    followers: Who[Csv[str]]


class Dependencies(Body):
    dependencies: Csv[str]


class Dependents(Body):
    dependents: Csv[str]


def _action(name: str, **example: Any) -> Callable[[Handler], Handler]:
    return api.post(f"/tasks/{{task_gid}}/{name}", example={"data": example}, wrapper="data")


def _add(world: World, task_gid: str, field: str, ids: list[str]) -> Task:
    task = world.require(Task, task_gid)
    return rules.change_task(world, task, rules.me(world), **{field: [*getattr(task, field), *ids]})


def _remove(world: World, task_gid: str, field: str, records: list[Task] | list[Tag] | list[User]) -> Task:
    task = world.require(Task, task_gid)
    kept = rules.without(getattr(task, field), (record.id for record in records))
    return rules.change_task(world, task, rules.me(world), **{field: kept})


@_action("setParent", parent="<other_gid>")
def set_parent(world: World, task_gid: str, body: Parent) -> Task:
    """Make a task a subtask of another, or with null a task of its own."""
    parent_id = world.require(Task, body.parent, field="parent").id if body.parent else None
    return rules.change_task(world, world.require(Task, task_gid), rules.me(world), parent_id=parent_id)


@_action("addProject", project="<other_project_gid>")
def add_task_to_project(world: World, task_gid: str, body: Placement) -> None:
    """Add a task to a project, or move it to another section there. It stays in its other projects."""
    task, section = world.require(Task, task_gid), rules.section_of(world, body.project, body.section)
    if body.section or body.project not in task.project_ids(world):
        rules.place(world, task, section, rules.me(world))


@_action("removeProject", project="<project_gid>")
def remove_task_from_project(world: World, task_gid: str, body: ProjectReference) -> None:
    """Take a task out of a project without deleting it."""
    task, project = world.require(Task, task_gid), world.require(Project, body.project, field="project")
    rules.change_task(world, task, rules.me(world), section_ids=rules.sections_outside(world, task, project.id))


@api.post("/sections/{section_gid}/addTask", example={"data": {"task": "<task_gid>"}}, wrapper="data")
def move_task_to_section(world: World, section_gid: str, body: TaskReference) -> None:
    """Move a task to a section (board column, stage)."""
    section = world.require(Section, section_gid)
    rules.place(world, world.require(Task, body.task, field="task"), section, rules.me(world))


@_action("addTag", tag="<other_tag_gid>")
def add_tag(world: World, task_gid: str, body: TagReference) -> None:
    """Put a tag (label) on a task, by the tag's gid."""
    _add(world, task_gid, "tag_ids", [body.tag])


@_action("removeTag", tag="<tag_gid>")
def remove_tag(world: World, task_gid: str, body: TagReference) -> None:
    """Take a tag off a task."""
    _remove(world, task_gid, "tag_ids", [world.require(Tag, body.tag, field="tag")])


@_action("addFollowers", followers=["<user_gid>"])
def add_followers(world: World, task_gid: str, body: Followers) -> Task:
    """Add followers (collaborators) to a task."""
    return _add(world, task_gid, "follower_ids", rules.member_ids(world, body.followers, "followers"))


@_action("removeFollowers", followers=["me"])
def remove_followers(world: World, task_gid: str, body: Followers) -> Task:
    """Remove followers (collaborators) from a task."""
    users = [rules.find_user(world, reference, "followers") for reference in body.followers]
    return _remove(world, task_gid, "follower_ids", users)


@api.get("/tasks/{task_gid}/dependencies")
def list_dependencies(world: World, page: Page, task_gid: str) -> Slice[Task]:
    """List the tasks that a task is blocked by (waits on)."""
    return page.of([world.require(Task, id) for id in world.require(Task, task_gid).dependency_ids])


@_action("addDependencies", dependencies=["<other_gid>"])
def add_dependencies(world: World, task_gid: str, body: Dependencies) -> None:
    """Mark a task as blocked by (waiting on) other tasks."""
    _add(world, task_gid, "dependency_ids", body.dependencies)


@_action("removeDependencies", dependencies=["<blocker_gid>"])
def remove_dependencies(world: World, task_gid: str, body: Dependencies) -> None:
    """Stop a task from being blocked by other tasks."""
    blockers = [world.require(Task, gid, field="dependencies") for gid in body.dependencies]
    _remove(world, task_gid, "dependency_ids", blockers)


@api.get("/tasks/{task_gid}/dependents")
def list_dependents(world: World, page: Page, task_gid: str) -> Slice[Task]:
    """List the tasks that a task is blocking."""
    return page.of(rules.dependents(world, world.require(Task, task_gid)))


@_action("addDependents", dependents=["<other_gid>"])
def add_dependents(world: World, task_gid: str, body: Dependents) -> None:
    """Mark a task as blocking other tasks."""
    task = world.require(Task, task_gid)
    for gid in body.dependents:
        _add(world, gid, "dependency_ids", [task.id])


@_action("removeDependents", dependents=["<blocked_gid>"])
def remove_dependents(world: World, task_gid: str, body: Dependents) -> None:
    """Stop a task from blocking other tasks."""
    task = world.require(Task, task_gid)
    for gid in body.dependents:
        _remove(world, gid, "dependency_ids", [task])
