from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Derived, Harmless, Map, Part, Record, World, ids

GID = ids.number(13, prefix="120")

Gids = Annotated[tuple[str, ...], AfterValidator(lambda gids: tuple(sorted(set(gids))))]
FieldType = Literal["text", "number", "enum", "multi_enum", "date", "people"]
Subtype = Literal["default_task", "milestone", "approval"]
Approval = Literal["pending", "approved", "rejected", "changes_requested"]
Health = Literal["on_track", "at_risk", "off_track", "on_hold", "complete"]


class Workspace(Record):
    name: str


class User(Record, ids=GID):
    name: str
    email: str
    removed: bool = False

    def gone(self) -> bool:
        return self.removed


class Team(Record, ids=GID):
    name: str
    member_ids: Gids = ()


class Tag(Record, ids=GID):
    name: str
    notes: str = ""
    color: Harmless[str | None] = None


class Option(Part):
    id: str
    name: str


class CustomField(Record, ids=GID):
    name: str
    type: FieldType
    description: str = ""
    precision: int = 0
    options: tuple[Option, ...] = ()


class Project(Record, ids=GID):
    name: str
    notes: str = ""
    team_id: str
    owner_id: str | None
    archived: bool = False
    start_on: date | None = None
    due_on: date | None = None
    color: Harmless[str | None] = None
    member_ids: Gids = ()
    custom_field_ids: tuple[str, ...] = ()
    created_at: AwareDatetime
    modified_at: Harmless[AwareDatetime]


class Section(Record, ids=GID):
    project_id: str
    name: str


class Task(Record, ids=GID):
    name: str = ""
    notes: str = ""
    resource_subtype: Subtype = "default_task"
    assignee_id: str | None = None
    completed: bool = False
    approval_status: Approval | None = None
    start_on: date | None = None
    due_on: date | None = None
    due_at: AwareDatetime | None = None
    parent_id: str | None = None
    section_ids: Gids = ()
    """One for each project that it is in."""
    tag_ids: Gids = ()
    follower_ids: Gids = ()
    dependency_ids: Gids = ()
    custom_fields: Map[Any] = EMPTY
    """By field id. Options and people are their ids, and a date its ISO form."""
    created_by_id: str
    completed_by_id: Derived[str | None] = None
    completed_at: Derived[AwareDatetime | None] = None
    created_at: AwareDatetime
    modified_at: Harmless[AwareDatetime]

    def project_ids(self, world: World) -> list[str]:
        return sorted(world.require(Section, id).project_id for id in self.section_ids)

    def display_value(self, world: World, field: CustomField) -> Any:
        value = self.custom_fields.get(field.id)
        if value is None or field.type in ("text", "number", "date"):
            return value
        if field.type == "people":
            return ", ".join(world.require(User, id).name for id in value)
        chosen = [value] if field.type == "enum" else value
        return ", ".join(option.name for option in field.options if option.id in chosen)

    def implied(self, world: World) -> dict[str, Any]:
        assignee = world.get(User, self.assignee_id)
        fields = [world.require(CustomField, id) for id in self.custom_fields]
        return {
            "assignee": assignee and assignee.email,
            "project_ids": self.project_ids(world),
            "text": f"{self.name}\n{self.notes}",
            "custom": {field.name: self.display_value(world, field) for field in fields},
        }


class Story(Record, ids=GID, undo="leaves_trace"):
    """A comment."""

    task_id: str
    text: str
    is_pinned: Harmless[bool] = False
    created_by_id: str
    created_at: AwareDatetime

    def note_on(self) -> str | None:
        return self.task_id


class Activity(Record, ids=GID, role="derived"):
    """A story that the system writes when a task changes."""

    task_id: str
    resource_subtype: str
    text: str
    created_by_id: str
    created_at: AwareDatetime


class StatusUpdate(Record, ids=GID, undo="leaves_trace"):
    parent_id: str
    status_type: Health
    title: str = ""
    text: str
    created_by_id: str
    created_at: AwareDatetime

    def note_on(self) -> str | None:
        return self.parent_id
