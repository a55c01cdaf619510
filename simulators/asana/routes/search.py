"""Task search, whose filters are query parameters, and the search for anything by name."""

import re
from collections.abc import Mapping
from datetime import date
from inspect import Parameter, Signature
from typing import Annotated, Any, Literal

from simulators.asana import APP, rules
from simulators.asana.records import CustomField, Project, Subtype, Tag, Task, Team, User
from simulators.asana.routes import api, check_workspace
from simulators.core import ApiError, Csv, Instant, Record, Request, Router, World, doc
from simulators.core.filters import AllOf, Compare, Filter, Not, Operator, ordered, select

PEOPLE = ("assignee", "followers", "created_by")
FILTERS: dict[str, Any] = {
    "text": str,
    "resource_subtype": Subtype,
    **dict.fromkeys(("completed", "is_subtask", "is_blocked", "is_blocking"), bool),
    **{f"{name}.{how}": Csv[str] for name in PEOPLE for how in ("any", "not")},
    **{f"{name}.{how}": Csv[str] for name in ("projects", "sections", "tags") for how in ("any", "not", "all")},
    "teams.any": Csv[str],
    **{
        f"{event}_on{how}": date
        for event in ("due", "start", "created", "completed", "modified")
        for how in ("", ".before", ".after")
    },
    **{
        f"{event}_at.{how}": Instant
        for event in ("due", "created", "completed", "modified")
        for how in ("before", "after")
    },
}
OPERATORS: dict[str, Operator] = {
    "": "=",
    "any": "in",
    "before": "<",
    "after": ">",
    "value": "=",
    "less_than": "<",
    "greater_than": ">",
    "contains": "contains",
    "starts_with": "starts",
    "ends_with": "ends",
}
ATTRIBUTES = {
    "assignee": "assignee_id",
    "followers": "follower_ids",
    "created_by": "created_by_id",
    "sections": "section_ids",
    "tags": "tag_ids",
    "due_date": "due_on",
}
NAMED: dict[str, type[Record]] = {kind.__kind__.name: kind for kind in (CustomField, Project, Tag, Task, Team, User)}


def _gather_custom_fields(world: World, request: Request, path: Mapping[str, str]) -> None:
    """A handler cannot declare names that hold a gid, so they are respelt as the keys of one parameter."""
    check_workspace(world, request, path)
    request.query = [(re.sub(r"^custom_fields\.(.+)", r"custom_fields[\1]", key), text) for key, text in request.query]


searching = Router(APP, api.prefix, before=_gather_custom_fields, after=api.after, accepts=api.accepts)


def _value(world: World, task: Task, name: str) -> Any:
    match name:
        case "text":
            return f"{task.name}\n{task.notes}"
        case "projects":
            return task.project_ids(world)
        case "teams":
            return [world.require(Project, id).team_id for id in task.project_ids(world)]
        case "is_subtask":
            return task.parent_id is not None
        case "is_blocked":
            return any(not world.require(Task, id).completed for id in task.dependency_ids)
        case "is_blocking":
            return not task.completed and bool(rules.dependents(world, task))
        case "created_on" | "completed_on" | "modified_on":
            moment = getattr(task, name.removesuffix("on") + "at")
            return moment and moment.astimezone(world.zone).date()
    return task.custom_fields.get(name) if name.isdigit() else getattr(task, ATTRIBUTES.get(name, name))


def _filter(world: World, parameter: str, wanted: Any) -> Filter:
    name, _, how = parameter.partition(".")
    if name == "text":
        return AllOf(tuple(Compare(name, "contains", word.strip('"')) for word in wanted.split()))
    if name in PEOPLE:
        wanted = [rules.find_user(world, reference, parameter).id for reference in wanted]
    match how:
        case "not":
            return Not(Compare(name, "in", wanted))
        case "all":
            return AllOf(tuple(Compare(name, "=", gid) for gid in wanted))
        case "is_set" if wanted in ("true", "false"):
            return Compare(name, "!=" if wanted == "true" else "=", None)
    if how not in OPERATORS:
        raise ApiError(f"Unknown or unsupported filter: {parameter}={wanted}", reason="unknown_parameter")
    return Compare(name, OPERATORS[how], wanted)


def _with_filters(handler: Any) -> Any:
    """Spell out `**filters` as one optional parameter for each of `FILTERS`."""
    *fixed, _ = Signature.from_callable(handler).parameters.values()
    optional = [
        Parameter(
            name.replace(".", "__"),
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, doc(name=name)],
        )
        for name, kind in FILTERS.items()
    ]
    handler.__signature__ = Signature([*fixed, *optional])
    return handler


@searching.get(
    "/workspaces/{workspace_gid}/tasks/search",
    query={"text": "van", "completed": "false", "opt_fields": "name,due_on,assignee.name,projects.name"},
)
@_with_filters
def search_tasks(
    world: World,
    custom_fields: Annotated[
        dict[str, str] | None,
        doc("Sent as custom_fields.{gid}.value, or .is_set, .contains, .starts_with, .less_than or .greater_than"),
    ] = None,
    sort_by: Literal["due_date", "created_at", "completed_at", "modified_at"] = "modified_at",
    sort_ascending: bool = False,
    limit: Annotated[int, doc(ge=1, le=100)] = 20,
    **filters: Any,
) -> list[Task]:
    """Search for tasks and subtasks by words, assignee, project, tag, due date, completion or custom field.

    It has no pages and gives 20 results unless limit is raised. Only names come back unless opt_fields asks for more.
    """
    given = {name.replace("__", "."): wanted for name, wanted in filters.items() if wanted is not None}
    for name, wanted in (custom_fields or {}).items():
        world.require(CustomField, name.partition(".")[0], field="custom_fields")
        given[name] = wanted

    def value(task: Task, name: str) -> Any:
        return _value(world, task, name)

    found = select(world.all(Task), AllOf(tuple(_filter(world, *entry) for entry in given.items())), value)
    return ordered(found, [(sort_by, not sort_ascending)], value)[:limit]


@api.get("/workspaces/{workspace_gid}/typeahead", query={"resource_type": "project", "query": "move"})
def find_by_name(
    world: World,
    resource_type: Literal["custom_field", "project", "tag", "task", "team", "user"],
    query: str = "",
    count: Annotated[int, doc(ge=1, le=100)] = 20,
) -> list[Record]:
    """Find the gid of a project, user, tag, team, task or custom field from part of its name."""
    every_word = AllOf(tuple(Compare("name", "contains", word) for word in query.split()))
    return select([record for record in world.all(NAMED[resource_type]) if not record.gone()], every_word, getattr)[
        :count
    ]
