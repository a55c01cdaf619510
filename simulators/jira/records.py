from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Derived, Harmless, Map, Part, Record, World, ids

ID = ids.number(5, prefix="1")

Sorted = Annotated[tuple[str, ...], AfterValidator(lambda items: tuple(sorted(set(items))))]
Category = Literal["new", "indeterminate", "done"]
Vocabulary = Literal["issuetype", "priority", "resolution", "status", "securitylevel"]
Scalar = Literal["string", "document", "number", "date", "datetime"]
Reference = Literal["option", "user", "project", "version", "component", "issuelink"]


class User(Record):
    name: str
    email: str
    active: bool = True


class Term(Record, ids=ID):
    """An issue type, priority, resolution, status or security level. Issues hold its name."""

    vocabulary: Vocabulary
    name: str
    category: Category | None = None


class Field(Record, ids=ids.number(3, prefix="customfield_10")):
    """Only custom fields are stored: the system's are constants, which name their attribute of `Issue`."""

    name: str
    type: Scalar | Reference | Vocabulary
    many: bool = False
    options: tuple[str, ...] = ()
    attribute: str | None = None


class Transition(Part):
    id: str
    name: str
    to: str
    origins: tuple[str, ...] = ()
    """The statuses that it leaves from. With none, it is open to all."""
    requires: tuple[str, ...] = ()
    """The ids of the fields that must be filled."""


class Project(Record, ids=ID):
    key: str
    name: str
    description: str = ""
    lead_id: str
    project_type_key: str = "software"
    statuses: tuple[str, ...]
    """New issues take the first."""
    transitions: tuple[Transition, ...]


class Version(Record, ids=ID):
    project_id: str
    name: str
    description: str | None = None
    start_date: date | None = None
    release_date: date | None = None
    released: bool = False
    archived: bool = False


class Component(Record, ids=ID):
    project_id: str
    name: str
    description: str | None = None
    lead_id: str | None = None
    assignee_type: str = "PROJECT_DEFAULT"


class Issue(Record, ids=ID):
    key: str
    project_id: str
    type: str
    summary: str
    description: str | None = None
    status: str
    resolution: str | None = None
    priority: str = "Medium"
    security: str | None = None
    assignee_id: str | None = None
    reporter_id: str
    creator_id: str
    parent_id: str | None = None
    labels: Sorted = ()
    component_ids: Sorted = ()
    fix_version_ids: Sorted = ()
    affected_version_ids: Sorted = ()
    watcher_ids: Sorted = ()
    due: date | None = None
    custom_fields: Map[Any] = EMPTY
    """By field id. An option is its text, a user their account id and a date its ISO form."""
    created: AwareDatetime
    updated: Harmless[AwareDatetime]
    resolved: Derived[AwareDatetime | None] = None

    def implied(self, world: World) -> dict[str, Any]:
        assignee = world.get(User, self.assignee_id)
        return {
            "assignee": assignee and assignee.email,
            "text": f"{self.summary}\n{self.description or ''}",
            "custom": {world.require(Field, id).name: value for id, value in self.custom_fields.items()},
        }


class Comment(Record, ids=ID, undo="leaves_trace"):
    issue_id: str
    author_id: str
    body: str
    created: AwareDatetime
    updated: Harmless[AwareDatetime]

    def note_on(self) -> str | None:
        return self.issue_id


class Worklog(Record, ids=ID):
    issue_id: str
    author_id: str
    seconds: int
    started: AwareDatetime
    comment: str | None = None
    created: AwareDatetime
    updated: Harmless[AwareDatetime]


class LinkType(Record, ids=ID):
    name: str
    outward: str
    inward: str


class Link(Record, ids=ID):
    """Reads as source, the type's outward phrase, target: OPS-1 blocks OPS-2."""

    type: str
    source_id: str
    target_id: str

    def facts(self, world: World) -> dict[str, Any]:
        """A link that reads the same both ways has no direction."""
        kind, ends = world.all(LinkType, name=self.type)[0], [self.source_id, self.target_id]
        source_id, target_id = sorted(ends) if kind.inward == kind.outward else ends
        return super().facts(world) | {"source_id": source_id, "target_id": target_id}

    def implied(self, world: World) -> dict[str, Any]:
        return {"issue_ids": sorted([self.source_id, self.target_id])}


class ChangedField(Part):
    field: str
    field_id: str
    from_id: str | None
    from_string: str | None
    to: str | None
    to_string: str | None


class Change(Record, ids=ids.number(7), role="derived"):
    issue_id: str
    author_id: str
    created: AwareDatetime
    items: tuple[ChangedField, ...]
