"""Tasks and subtasks."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Literal

from simulators.asana import rules
from simulators.asana.records import Approval, Project, Section, Subtype, Tag, Task
from simulators.asana.routes import RichText, Who, api, plain_fields
from simulators.core import ApiError, Body, Csv, Instant, Page, Slice, World, doc

DETAILS = {"opt_fields": "name,completed,due_on,assignee.name,memberships.section.name"}

Since = Annotated[Literal["now"] | Instant | None, doc("Leaves out tasks completed before then. now: only open ones")]


class TaskChanges(Body):
    name: str = ""
    notes: str = ""
    html_notes: RichText = ""
    resource_subtype: Subtype = "default_task"
    assignee: Who[str | None] = None
    completed: bool = False
    approval_status: Approval | None = None
    start_on: date | None = None
    due_on: date | None = None
    due_at: Instant | None = None
    custom_fields: Annotated[
        dict[str, Any], doc('By field gid: text, a number, an option\'s gid, a list of gids, or {"date": ...}')
    ] = {}

    def changes(self, world: World, *omit: str) -> dict[str, Any]:
        fields = plain_fields(self, "notes", "assignee", *omit)
        if self.due_on and self.due_at:
            raise ApiError("You may only provide one of due_on or due_at", field="due_on")
        if "assignee" in self.model_fields_set:
            fields["assignee_id"] = rules.member_ids(world, [self.assignee], "assignee")[0] if self.assignee else None
        return fields


class Membership(Body):
    project: str
    section: str | None = None


class NewTask(TaskChanges):
    workspace: str | None = None
    parent: str | None = None
    projects: Csv[str] = []
    memberships: Annotated[list[Membership], doc("Puts it in a given section")] = []
    tags: Csv[str] = []
    followers: Who[Csv[str]] = []


def _unless_done_before(tasks: Iterable[Task], since: Since) -> list[Task]:
    return [
        task for task in tasks if not (since and task.completed_at) or (since != "now" and task.completed_at >= since)
    ]


@api.post(
    "/tasks",
    example={"data": {"name": "Order crates", "projects": ["<project_gid>"], "assignee": "me", "due_on": "2027-04-02"}},
    wrapper="data",
    status=201,
)
def create_task(world: World, body: NewTask) -> Task:
    """Create a task (to-do, action item) in projects, under a parent, or loose in the workspace."""
    places = [*(Membership(project=gid) for gid in body.projects), *body.memberships]
    if not (places or body.parent or body.workspace):
        raise ApiError("You should specify one of workspace, parent, projects", reason="missing", field="workspace")
    sections = {place.project: rules.section_of(world, place.project, place.section).id for place in places}
    return rules.create_task(
        world,
        rules.me(world),
        **body.changes(world, "parent", "projects", "memberships", "tags", "followers"),
        parent_id=world.require(Task, body.parent, field="parent").id if body.parent else None,
        section_ids=list(sections.values()),
        tag_ids=body.tags,
        follower_ids=rules.member_ids(world, body.followers, "followers"),
    )


@api.post("/tasks/{task_gid}/subtasks", example={"data": {"name": "Get three quotes"}}, wrapper="data", status=201)
def create_subtask(world: World, task_gid: str, body: NewTask) -> Task:
    """Add a subtask (checklist step) to a task."""
    return create_task(world, body.model_copy(update={"parent": world.require(Task, task_gid).id}))


@api.get("/tasks/{task_gid}")
def get_task(world: World, task_gid: str) -> Task:
    """Read a task with its notes, assignee, dates and custom fields. Its comments are its stories."""
    return world.require(Task, task_gid)


@api.put("/tasks/{task_gid}", example={"data": {"completed": True}}, wrapper="data", read_back="get_task")
def update_task(world: World, task_gid: str, body: TaskChanges) -> Task:
    """Complete, reopen, reassign, reschedule or edit a task. Projects, tags and followers have their own routes."""
    return rules.change_task(world, world.require(Task, task_gid), rules.me(world), **body.changes(world))


@api.delete("/tasks/{task_gid}")
def delete_task(world: World, task_gid: str) -> None:
    """Delete a task with its subtasks."""
    rules.delete_task(world, world.require(Task, task_gid))


@api.get("/tasks", query={"project": "<project_gid>", **DETAILS})
def list_tasks(
    world: World,
    page: Page,
    project: str | None = None,
    section: str | None = None,
    tag: str | None = None,
    assignee: Who[str | None] = None,
    workspace: str | None = None,
    completed_since: Since = None,
    modified_since: Instant | None = None,
) -> Slice[Task]:
    """List the tasks of one project, section or tag, or a person's tasks (assignee with workspace).

    Lists give only names unless opt_fields asks for more. Completed tasks are included.
    """
    if sum(map(bool, (project, section, tag, assignee))) != 1 or (assignee and not workspace):
        raise ApiError("Must specify exactly one of project, tag, section, or assignee + workspace")
    if project:
        tasks = rules.tasks_in(world, world.require(Project, project, field="project"))
    elif assignee:
        tasks = world.all(Task, assignee_id=rules.find_user(world, assignee, "assignee").id)
    else:
        holder = world.require(Section, section, field="section") if section else world.require(Tag, str(tag))
        tasks = [task for task in world.all(Task) if holder.id in (*task.section_ids, *task.tag_ids)]
    changed = [task for task in tasks if modified_since is None or task.modified_at >= modified_since]
    return page.of(_unless_done_before(changed, completed_since))


@api.get("/projects/{project_gid}/tasks", query=DETAILS)
def list_project_tasks(world: World, page: Page, project_gid: str, completed_since: Since = None) -> Slice[Task]:
    """List a project's tasks, without their subtasks. Only names come back unless opt_fields asks for more."""
    return list_tasks(world, page, project=world.require(Project, project_gid).id, completed_since=completed_since)


@api.get("/sections/{section_gid}/tasks", query=DETAILS)
def list_section_tasks(world: World, page: Page, section_gid: str, completed_since: Since = None) -> Slice[Task]:
    """List the tasks in a section (board column). Only names come back unless opt_fields asks for more."""
    return list_tasks(world, page, section=world.require(Section, section_gid).id, completed_since=completed_since)


@api.get("/tags/{tag_gid}/tasks", query=DETAILS)
def list_tagged_tasks(world: World, page: Page, tag_gid: str) -> Slice[Task]:
    """List the tasks that have a tag."""
    return list_tasks(world, page, tag=tag_gid)


@api.get("/tasks/{task_gid}/subtasks", query={"opt_fields": "name,completed,assignee.name"})
def list_subtasks(world: World, page: Page, task_gid: str) -> Slice[Task]:
    """List a task's subtasks (checklist). Only names come back unless opt_fields asks for more."""
    return page.of(world.all(Task, parent_id=world.require(Task, task_gid).id))
