"""An issue's fields: which there are, what each may hold, and how a request's value becomes a stored one."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple, get_args

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from simulators.core import ApiError, Instant, Request, World, iso
from simulators.families.atlassian import Node
from simulators.jira.records import Component, Field, Issue, Project, Scalar, Term, User, Version

SYSTEM = (
    Field(id="summary", name="Summary", type="string", attribute="summary"),
    Field(id="description", name="Description", type="document", attribute="description"),
    Field(id="project", name="Project", type="project", attribute="project_id"),
    Field(id="issuetype", name="Issue Type", type="issuetype", attribute="type"),
    Field(id="status", name="Status", type="status", attribute="status"),
    Field(id="resolution", name="Resolution", type="resolution", attribute="resolution"),
    Field(id="priority", name="Priority", type="priority", attribute="priority"),
    Field(id="security", name="Security Level", type="securitylevel", attribute="security"),
    Field(id="assignee", name="Assignee", type="user", attribute="assignee_id"),
    Field(id="reporter", name="Reporter", type="user", attribute="reporter_id"),
    Field(id="creator", name="Creator", type="user", attribute="creator_id"),
    Field(id="parent", name="Parent", type="issuelink", attribute="parent_id"),
    Field(id="labels", name="Labels", type="string", many=True, attribute="labels"),
    Field(id="components", name="Components", type="component", many=True, attribute="component_ids"),
    Field(id="fixVersions", name="Fix versions", type="version", many=True, attribute="fix_version_ids"),
    Field(id="versions", name="Affects versions", type="version", many=True, attribute="affected_version_ids"),
    Field(id="duedate", name="Due date", type="date", attribute="due"),
    Field(id="created", name="Created", type="datetime", attribute="created"),
    Field(id="updated", name="Updated", type="datetime", attribute="updated"),
    Field(id="resolutiondate", name="Resolved", type="datetime", attribute="resolved"),
)
SCALARS = get_args(Scalar)
READ_ONLY = ("project", "status", "resolution", "creator", "created", "updated", "resolutiondate")
REQUIRED = ("summary", "project", "issuetype", "priority", "reporter")
NUMBER, DAY, MOMENT = TypeAdapter(FiniteFloat), TypeAdapter(date), TypeAdapter(Instant)


class Choice(NamedTuple):
    """A value that a field can refer to. Its `key` is a project's or issue's key, or a user's address."""

    stored: str
    id: str
    name: str
    key: str = ""

    def answers_to(self, text: str) -> bool:
        return bool(text) and text.casefold() in (self.id, self.name.casefold(), self.key.casefold())


def every(world: World) -> dict[str, Field]:
    return {field.id: field for field in (*SYSTEM, *world.all(Field))}


def editable(world: World, *also: str) -> dict[str, Field]:
    return {id: field for id, field in every(world).items() if id not in READ_ONLY or id in also}


def held(issue: Issue, field: Field) -> Any:
    return getattr(issue, field.attribute) if field.attribute else issue.custom_fields.get(field.id)


def choices(world: World, field: Field, project_id: str | None = None) -> list[Choice]:
    match field.type:
        case "option":
            return [Choice(text, f"{field.id[-3:]}{n:02}", text) for n, text in enumerate(field.options)]
        case "user":
            return [Choice(user.id, user.id, user.name, user.email) for user in world.all(User)]
        case "project":
            return [Choice(project.id, project.id, project.name, project.key) for project in world.all(Project)]
        case "issuelink":
            return [Choice(issue.id, issue.id, issue.key, issue.key) for issue in world.all(Issue)]
        case "version" | "component":
            parts: Sequence[Version | Component] = (
                world.all(Version) if field.type == "version" else world.all(Component)
            )
            return [Choice(part.id, part.id, part.name) for part in parts if project_id in (None, part.project_id)]
    return [Choice(term.name, term.id, term.name) for term in world.all(Term, vocabulary=field.type)]


def chosen(world: World, field: Field, stored: str) -> Choice:
    return next(choice for choice in choices(world, field) if choice.stored == stored)


def uses_documents(request: Request) -> bool:
    return request.path.startswith("/rest/api/3/")


def rich_text(request: Request, value: Any, field: str) -> str:
    """API 3 takes only a document and API 2 only a string."""
    if not uses_documents(request):
        if not isinstance(value, str):
            raise ApiError("Operation value must be a string", field=field)
        return value.strip()
    if not isinstance(value, dict) or value.get("type") != "doc" or value.get("version") != 1:
        message = "Operation value must be an Atlassian Document (see the Atlassian Document Format)"
        raise ApiError(message, field=field)
    return Node.model_validate(value).as_text().strip()


class Form:
    """Reads the `fields` and `update` of a request into stored values by field id."""

    def __init__(self, world: World, request: Request, screen: Mapping[str, Field], project_id: str | None) -> None:
        self._world, self._request, self._screen, self._project_id = world, request, screen, project_id

    def read(
        self, fields: Mapping[str, Any], update: Mapping[str, list[dict[str, Any]]], issue: Issue | None
    ) -> dict[str, Any]:
        values = {id: self.value(id, value) for id, value in fields.items()}
        for id, operations in update.items():
            if id in fields:
                raise ApiError(f"Field '{id}' cannot appear in both 'fields' and 'update'.", field=id)
            field = self._field(id)
            values[id] = held(issue, field) if issue else None
            for verb, value in (pair for operation in operations for pair in operation.items()):
                if verb == "set":
                    values[id] = self.value(id, value)
                elif verb in ("add", "remove") and field.many:
                    item = self._item(field, value)
                    others = [other for other in values[id] or () if other != item]
                    values[id] = [*others, item] if verb == "add" else others
                else:
                    raise ApiError(f"Field '{id}' does not support the operation '{verb}'.", field=id)
        return values

    def value(self, id: str, value: Any) -> Any:
        field = self._field(id)
        if value is None or (field.type == "user" and value in ({"accountId": None}, {"id": None})):
            return None
        if field.many and not isinstance(value, list):
            raise ApiError(f"Specify the value for {id} in an array", field=id)
        return [self._item(field, item) for item in value] if field.many else self._item(field, value)

    def _field(self, id: str) -> Field:
        if id not in self._screen:
            raise ApiError(f"Field '{id}' cannot be set. It is not on the appropriate screen, or unknown.", field=id)
        return self._screen[id]

    def _item(self, field: Field, value: Any) -> Any:
        if field.type == "document":
            return rich_text(self._request, value, field.id)
        return scalar(field, value) if field.type in SCALARS else self._reference(field, value)

    def _reference(self, field: Field, value: Any) -> str:
        ways = {"user": "accountId", "option": "value", "project": "key", "issuelink": "key"}
        way = ways.get(field.type, "name")
        if not isinstance(value, dict) or not value.keys() & {"id", way}:
            raise ApiError(f"Specify {field.name} as an object with its 'id' or '{way}'.", field=field.id)
        wanted, by_id = str(value.get("id") or value.get(way)), bool(value.get("id")) or field.type == "user"
        for choice in choices(self._world, field, self._project_id):
            if wanted.casefold() == (choice.id if by_id else choice.key or choice.name).casefold():
                return choice.stored
        raise ApiError(f"'{wanted}' is not a valid value for {field.name}.", field=field.id)


def scalar(field: Field, value: Any) -> Any:
    try:
        match field.type:
            case "number":
                return NUMBER.validate_python(value, strict=True)
            case "date":
                return DAY.validate_strings(str(value), strict=True).isoformat()
            case "datetime":
                return iso(MOMENT.validate_python(value))
    except ValidationError:
        raise ApiError(f"Operation value must be a {field.type}", field=field.id) from None
    if not isinstance(value, str):
        raise ApiError("Operation value must be a string", field=field.id)
    if len(value) > 255 or "\n" in value:
        raise ApiError(f"{field.name} must be one line of at most 255 characters.", field=field.id)
    if field.many and len(value.split()) != 1:
        raise ApiError(f"The label '{value}' can't be empty or contain spaces.", field=field.id)
    return value.strip()
