"""Records as Asana shows them: compact in lists and inside others, whole alone, or as `opt_fields` chooses."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from html import escape
from typing import Any
from urllib.parse import urlsplit

from simulators.asana import APP, WORKSPACE_GID, rules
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
    Team,
    User,
    Workspace,
)
from simulators.core import Json, Record, Reply, Request, Slice, World

Selection = dict[str, "Selection"]

REFERENCES: dict[str, type[Record]] = {
    "assignee": User,
    "owner": User,
    "member": User,
    "follower": User,
    "created_by": User,
    "completed_by": User,
    "team": Team,
    "project": Project,
    "tag": Tag,
}
COMPACT: dict[type[Record], tuple[str, ...]] = {
    Task: ("name", "resource_subtype"),
    Story: ("created_at", "created_by", "resource_subtype", "type", "text"),
    Activity: ("created_at", "created_by", "resource_subtype", "type", "text"),
    StatusUpdate: ("title", "resource_subtype"),
    CustomField: ("name", "type", "enum_options"),
}
ON_REQUEST = ("html_notes", "html_text", "dependencies", "dependents", "num_subtasks")


def enveloped(world: World, request: Request, reply: Reply) -> Reply:
    """Handlers return a record, a list or a page of them, or nothing."""
    selection: Selection = {}
    for path in ",".join(value for name, value in request.query if name == "opt_fields").split(","):
        level = selection
        for name in filter(None, path.strip().removeprefix("this.").split(".")):
            level = level.setdefault(name, {})
    result = reply.body
    if isinstance(result, Slice):
        return replace(reply, body={"data": _shown(world, result.items, selection), "next_page": _next_page(result)})
    if isinstance(result, Record) and not selection:
        result = {name: value for name, value in _whole(world, result).items() if name not in ON_REQUEST}
    return replace(reply, body={"data": {} if result is None else _shown(world, result, selection)})


def option(option: Option) -> Json:
    return {"gid": option.id, "resource_type": "enum_option", "name": option.name, "enabled": True}


def setting(world: World, project: Project, field_id: str) -> Json:
    """A setting has no record, so its gid is made of its project's and its field's."""
    field = world.require(CustomField, field_id)
    return {"gid": project.id[:8] + field.id[8:], "resource_type": "custom_field_setting", "custom_field": field}


def _next_page(found: Slice[Any]) -> Json | None:
    if found.next_url is None:
        return None
    path = found.next_url.partition(urlsplit(APP.base_url).path)[2]
    return {"offset": found.next, "path": path, "uri": found.next_url}


def _shown(world: World, value: Any, selection: Selection) -> Any:
    """Like Asana, it passes over names that it does not know."""
    if isinstance(value, list | tuple):
        return [_shown(world, item, selection) for item in value]
    if isinstance(value, Record):
        compact = ("resource_type", *COMPACT.get(type(value), ("name",)))
        selection, value = selection or {name: {} for name in compact}, _whole(world, value)
    if isinstance(value, Mapping):
        names = [name for name in value if not selection or name == "gid" or name in selection]
        return {name: _shown(world, value[name], selection.get(name, {})) for name in names}
    return value


def _each(world: World, kind: type[Record], ids: Iterable[str]) -> list[Record]:
    return [world.require(kind, id) for id in ids]


def _whole(world: World, record: Record) -> Json:
    shown: Json = {"gid": record.id, "resource_type": record.__kind__.name}
    for name, value in record:
        stem, _, suffix = name.rpartition("_")
        if suffix == "id" and stem in REFERENCES:
            shown[stem] = world.get(REFERENCES[stem], value)
        elif suffix == "ids" and stem in REFERENCES:
            shown[f"{stem}s"] = _each(world, REFERENCES[stem], value)
        elif suffix not in ("id", "ids") and name not in ("options", "removed"):
            shown[name] = value
        if name in ("notes", "text"):
            shown[f"html_{name}"] = f"<body>{escape(value, quote=False)}</body>"
    return shown | _beyond_fields(world, record)


def _beyond_fields(world: World, record: Record) -> Json:
    workspace = world.require(Workspace, WORKSPACE_GID)
    match record:
        case Workspace():
            return {"is_organization": True, "email_domains": [world.organization.domain]}
        case User():
            return {"workspaces": [] if record.removed else [workspace]}
        case CustomField():
            return {"resource_subtype": record.type, "enum_options": [option(found) for found in record.options]}
        case Project():
            return {
                "workspace": workspace,
                "custom_field_settings": [setting(world, record, id) for id in record.custom_field_ids],
                "current_status_update": next(reversed(world.all(StatusUpdate, parent_id=record.id)), None),
                "permalink_url": f"https://app.asana.com/0/{record.id}/list",
            }
        case Task():
            sections = [world.require(Section, id) for id in record.section_ids]
            places = [{"project": world.require(Project, found.project_id), "section": found} for found in sections]
            return {
                "parent": world.get(Task, record.parent_id),
                "projects": [place["project"] for place in places],
                "memberships": places,
                "custom_fields": [_field_value(world, record, field) for field in rules.fields_of(world, record)],
                "dependencies": _each(world, Task, record.dependency_ids),
                "dependents": rules.dependents(world, record),
                "num_subtasks": len(world.all(Task, parent_id=record.id)),
                "workspace": workspace,
                "permalink_url": f"https://app.asana.com/0/0/{record.id}",
            }
        case Story():
            return {"resource_subtype": "comment_added", "type": "comment", "target": world.get(Task, record.task_id)}
        case Activity():
            return {"resource_type": "story", "type": "system", "target": world.get(Task, record.task_id)}
        case StatusUpdate():
            return {"resource_subtype": "project_status_update", "parent": world.get(Project, record.parent_id)}
    return {}


def _field_value(world: World, task: Task, field: CustomField) -> Json:
    value, display = task.custom_fields.get(field.id), task.display_value(world, field)
    options = {found.id: option(found) for found in field.options}
    shown: Json = {"gid": field.id, "name": field.name, "type": field.type}
    match field.type:
        case "enum":
            shown |= {"enum_options": list(options.values()), "enum_value": value and options[value]}
        case "multi_enum":
            shown |= {"enum_options": list(options.values()), "multi_enum_values": [options[id] for id in value or ()]}
        case "people":
            shown["people_value"] = _each(world, User, value or ())
        case "date":
            shown["date_value"] = value and {"date": value, "date_time": None}
        case _:
            shown[f"{field.type}_value"] = value
    return shown | {"display_value": None if display is None else str(display)}
