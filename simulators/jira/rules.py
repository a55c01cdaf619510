"""Jira's business rules. The routes and the seed builders both go through here.

`values` are stored values by field id, and `by` is the account id of whoever acts.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from simulators.core import ApiError, World
from simulators.families.atlassian import account_id
from simulators.jira import fields
from simulators.jira.records import (
    Category,
    Change,
    ChangedField,
    Comment,
    Component,
    Field,
    Issue,
    Link,
    LinkType,
    Project,
    Term,
    Transition,
    User,
    Version,
    Worklog,
)

P = TypeVar("P", Version, Component)

STATUSES = ("To Do", "In Progress", "In Review", "Done")
LEVELS = {"Subtask": -1, "Epic": 1}
USUAL_RESOLUTION = "Done"
SECONDS = {"w": 5 * 8 * 3600, "d": 8 * 3600, "h": 3600, "m": 60}


def me(world: World) -> str:
    return account_id(world, world.organization.me.email)


def find_issue(world: World, id_or_key: str) -> Issue:
    issue = world.get(Issue, id_or_key) or world.first(Issue, key=id_or_key.upper())
    if issue is None:
        raise ApiError("Issue does not exist or you do not have permission to see it.", status=404, reason="not_found")
    return issue


def find_project(world: World, id_or_key: str) -> Project:
    return world.first(Project, key=id_or_key.upper()) or world.require(Project, id_or_key)


def category(world: World, status: str) -> Category:
    return world.all(Term, name=status, vocabulary="status")[0].category or "new"


def open_workflow(statuses: Sequence[str]) -> list[Transition]:
    return [Transition(id=f"{n}1", name=status, to=status) for n, status in enumerate(statuses, 1)]


def save_project(world: World, project: Project) -> Project:
    if not re.fullmatch(r"[A-Z][A-Z0-9]{1,9}", project.key):
        raise ApiError("A project key is 2 to 10 capital letters or digits, the first a letter.", field="projectKey")
    world.require(User, project.lead_id, field="leadAccountId")
    for other in world.all(Project):
        if other.id != project.id and (other.key == project.key or other.name.lower() == project.name.lower()):
            raise ApiError(f"Project '{other.name}' ({other.key}) uses this key or name.", field="projectKey")
    return world.update(project, **dict(project)) if world.get(Project, project.id) else world.add(project)


def save_part(world: World, part: P) -> P:
    """Add or replace a version or component, whose name is unique in its project."""
    for other in world.all(type(part), project_id=part.project_id):
        if other.id != part.id and other.name.lower() == part.name.lower():
            raise ApiError(f"A {part.__kind__.name} with this name already exists in this project.", field="name")
    if isinstance(part, Component):
        if part.lead_id:
            world.require(User, part.lead_id, field="leadAccountId")
    elif part.start_date and part.release_date and part.start_date > part.release_date:
        raise ApiError("The start date must not be after the release date.", field="startDate")
    return world.update(part, **dict(part)) if world.get(type(part), part.id) else world.add(part)


def swap_part(world: World, part: P, field_id: str, successor_id: str | None, issues: Sequence[Issue]) -> None:
    """Take a version or component off one field of the issues, putting another in its place if one is named."""
    successors = [world.require(type(part), successor_id)] if successor_id else []
    if any(other.project_id != part.project_id or other.id == part.id for other in successors):
        raise ApiError(f"Issues can only move to another {part.__kind__.name} of the same project.")
    field = fields.every(world)[field_id]
    for issue in issues:
        if part.id in (before := fields.held(issue, field)):
            after = [id for id in before if id != part.id] + [other.id for other in successors]
            edit(world, issue, {field_id: after}, me(world))


def create_issue(world: World, values: Mapping[str, Any], by: str) -> Issue:
    values = {"reporter": by, "priority": "Medium", **values}
    _check(world, dict.fromkeys(fields.REQUIRED) | values, None)
    project = world.require(Project, values["project"])
    issue = Issue(
        id=world.new_id(Issue),
        key=f"{project.key}-{world.count(f'jira.key.{project.id}')}",
        status=project.statuses[0],
        creator_id=by,
        watcher_ids=(by,),
        created=world.now,
        updated=world.now,
        **_attributes(world, {"assignee": _default_assignee(world, project, values), **values}, {}),
    )
    _check_hierarchy(world, issue)
    return world.add(issue)


def edit(world: World, issue: Issue, values: Mapping[str, Any], by: str) -> Issue:
    before = world.require(Issue, issue.id)
    _check(world, values, before)
    after = world.update(before, **_attributes(world, values, before.custom_fields))
    _check_hierarchy(world, after)
    return _logged(world, before, after, by)


def open_transitions(world: World, issue: Issue) -> list[Transition]:
    transitions = world.require(Project, issue.project_id).transitions
    return [transition for transition in transitions if not transition.origins or issue.status in transition.origins]


def move(world: World, issue: Issue, transition: Transition, values: Mapping[str, Any], by: str) -> Issue:
    """Finishing an issue resolves it and reopening it clears that. Only an unusual resolution is a choice."""
    others = {id: value for id, value in values.items() if id != "resolution"}
    before = edit(world, issue, others, by)
    for field in (fields.every(world)[id] for id in transition.requires):
        if (values.get(field.id) or fields.held(before, field)) in (None, ()):
            raise ApiError(f"{field.name} is required.", reason="missing", field=field.id)
    world.update(before, status=transition.to)
    resolution = None
    if category(world, transition.to) == "done":
        resolution = values.get("resolution") or before.resolution or USUAL_RESOLUTION
        if before.resolution or resolution != USUAL_RESOLUTION:
            world.update(before, resolution=resolution)
    with world.consequences():
        after = world.update(before, resolution=resolution, resolved=resolution and (before.resolved or world.now))
    return _logged(world, before, after, by)


def delete_issue(world: World, issue: Issue) -> None:
    """Subtasks go with it, while an epic's children only lose their parent."""
    with world.consequences():
        for child in world.all(Issue, parent_id=issue.id):
            if child.type == "Subtask":
                delete_issue(world, child)
            else:
                edit(world, child, {"parent": None}, me(world))
        attached = [record for kind in (Comment, Worklog, Change) for record in world.all(kind, issue_id=issue.id)]
        for record in (*attached, *links(world, issue)):
            world.delete(record)
    world.delete(issue)


def comment(world: World, issue: Issue, text: str, by: str) -> Comment:
    stamps = {"created": world.now, "updated": world.now}
    world.update(issue, updated=world.now)
    return world.add(Comment(id=world.new_id(Comment), issue_id=issue.id, author_id=by, body=worded(text), **stamps))


def worded(text: str) -> str:
    if not text:
        raise ApiError("Comment body can not be empty!", field="comment")
    return text


def log_work(world: World, issue: Issue, seconds: int, started: datetime, text: str | None, by: str) -> Worklog:
    world.update(issue, updated=world.now)
    work: dict[str, Any] = {"seconds": seconds, "started": started, "created": world.now, "updated": world.now}
    return world.add(Worklog(id=world.new_id(Worklog), issue_id=issue.id, author_id=by, comment=text, **work))


def links(world: World, issue: Issue) -> list[Link]:
    return world.all(Link, source_id=issue.id) + world.all(Link, target_id=issue.id)


def link(world: World, source: Issue, kind: LinkType, target: Issue) -> Link:
    """Making a link again changes nothing."""
    if source.id == target.id:
        raise ApiError("You cannot link an issue to itself.")
    known = world.first(Link, source_id=source.id, target_id=target.id, type=kind.name)
    if known is None and kind.inward == kind.outward:
        known = world.first(Link, source_id=target.id, target_id=source.id, type=kind.name)
    return known or world.add(Link(id=world.new_id(Link), type=kind.name, source_id=source.id, target_id=target.id))


def _default_assignee(world: World, project: Project, values: Mapping[str, Any]) -> str | None:
    components = [world.require(Component, id) for id in values.get("components") or ()]
    for component in sorted(components, key=lambda component: component.name):
        leads = {"COMPONENT_LEAD": component.lead_id, "PROJECT_LEAD": project.lead_id}
        if (lead := world.get(User, leads.get(component.assignee_type))) and lead.active:
            return lead.id
    return None


def _attributes(world: World, values: Mapping[str, Any], custom: Mapping[str, Any]) -> dict[str, Any]:
    attributes, custom, known = {}, dict(custom), fields.every(world)
    for id, value in values.items():
        stored = sorted(set(value or ())) if known[id].many else None if value == "" else value
        if attribute := known[id].attribute:
            attributes[attribute] = stored
        else:
            custom[id] = stored
    return attributes | {"custom_fields": {id: value for id, value in custom.items() if value not in (None, [])}}


def _check(world: World, values: Mapping[str, Any], issue: Issue | None) -> None:
    for id in fields.REQUIRED:
        if id in values and not values[id]:
            raise ApiError(f"You must specify the {id} of the issue.", reason="missing", field=id)
    assignee = world.get(User, values.get("assignee"))
    if assignee and not assignee.active and (issue is None or issue.assignee_id != assignee.id):
        raise ApiError(f"User '{assignee.id}' cannot be assigned issues.", field="assignee")
    if issue and "issuetype" in values and (issue.type == "Subtask") != (values["issuetype"] == "Subtask"):
        raise ApiError("An edit cannot turn an issue into a subtask, or back.", field="issuetype")


def _check_hierarchy(world: World, issue: Issue) -> None:
    parent, level = world.get(Issue, issue.parent_id), LEVELS.get(issue.type, 0)
    if level < 0 and (parent is None or parent.project_id != issue.project_id):
        raise ApiError("A subtask needs a parent in the same project.", field="parent")
    if parent and LEVELS.get(parent.type, 0) != level + 1:
        raise ApiError("Given parent work item does not belong to appropriate hierarchy.", field="parent")
    if any(LEVELS.get(child.type, 0) != level - 1 for child in world.all(Issue, parent_id=issue.id)):
        raise ApiError("This issue type does not fit the issue's children.", field="issuetype")


def _logged(world: World, before: Issue, after: Issue, by: str) -> Issue:
    def spelt(issue: Issue, field: Field) -> tuple[str | None, str | None]:
        stored = fields.held(issue, field)
        items = stored if isinstance(stored, tuple) else [] if stored is None else [stored]
        if field.type in fields.SCALARS:
            return None, " ".join(map(str, items)) or None
        chosen = [fields.chosen(world, field, item) for item in items]
        return ",".join(item.id for item in chosen) or None, ", ".join(item.name for item in chosen) or None

    items = []
    for field in fields.editable(world, "status", "resolution").values():
        if fields.held(before, field) != fields.held(after, field):
            (old_id, old), (new_id, new) = spelt(before, field), spelt(after, field)
            name = field.id if field.attribute else field.name
            items.append(
                ChangedField(field=name, field_id=field.id, from_id=old_id, from_string=old, to=new_id, to_string=new)
            )
    if not items:
        return after
    world.add(Change(id=world.new_id(Change), issue_id=after.id, author_id=by, created=world.now, items=tuple(items)))
    return world.update(after, updated=world.now)
