from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World, ids
from simulators.core.markup import text_of
from simulators.families.support import Address, Members

ID = ids.number(13)

Status = Literal["new", "open", "pending", "hold", "solved", "closed"]
Priority = Literal["low", "normal", "high", "urgent"]
Type = Literal["question", "incident", "problem", "task"]
Role = Literal["end-user", "agent", "admin"]
Owner = Literal["ticket", "user", "organization"]
FieldType = Literal["text", "integer", "decimal", "date", "checkbox", "tagger"]


class Organization(Record, ids=ID):
    name: str
    domain_names: Members = ()
    external_id: str | None = None
    details: str | None = None
    notes: str | None = None
    group_id: str | None = None
    tags: Members = ()
    custom_fields: Map[Any] = EMPTY
    """By the field's key."""
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class User(Record, ids=ID):
    """Holds its own addresses and memberships, so that every route to one of them changes the same field."""

    name: str
    email: Address | None = None
    other_emails: Members = ()
    phone: str | None = None
    role: Role = "end-user"
    organization_id: str | None = None
    other_organization_ids: Members = ()
    group_ids: Members = ()
    external_id: str | None = None
    details: str | None = None
    notes: str | None = None
    time_zone: str | None = None
    locale: str = "en-US"
    verified: Harmless[bool] = False
    suspended: bool = False
    active: bool = True
    tags: Members = ()
    custom_fields: Map[Any] = EMPTY
    """By the field's key."""
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    @property
    def emails(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.email, *self.other_emails)))

    @property
    def organization_ids(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.organization_id, *self.other_organization_ids)))

    @property
    def is_agent(self) -> bool:
        return self.role != "end-user"

    def implied(self, world: World) -> dict[str, Any]:
        return {"emails": self.emails, "organization_ids": self.organization_ids}

    def gone(self) -> bool:
        return not self.active


class Identity(Record, ids=ID, role="derived"):
    user_id: str
    value: str


class OrganizationMembership(Record, ids=ID, role="derived"):
    user_id: str
    organization_id: str


class GroupMembership(Record, ids=ID, role="derived"):
    user_id: str
    group_id: str


class Group(Record, ids=ID):
    name: str
    description: str | None = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class CustomField(Record, ids=ID):
    owner: Owner
    key: str
    """A ticket's values are held by the field's id, and the others' by this."""
    title: str
    type: FieldType
    options: Map[str] = EMPTY
    """A drop-down's names, by the tag that is their value."""
    required: bool = False
    """Whether a ticket needs it to be solved."""


class Ticket(Record, ids=ids.number(6)):
    subject: str | None = None
    description: str
    status: Status = "new"
    priority: Priority | None = None
    type: Type | None = None
    requester_id: str
    submitter_id: str
    assignee_id: str | None = None
    group_id: str | None = None
    organization_id: str | None = None
    email_cc_ids: Members = ()
    follower_ids: Members = ()
    problem_id: str | None = None
    via_followup_source_id: str | None = None
    merged_into_id: Derived[str | None] = None
    external_id: str | None = None
    due_at: AwareDatetime | None = None
    tags: Members = ()
    """Without those that stand for the values of drop-down fields."""
    custom_fields: Map[Any] = EMPTY
    """By the field's id."""
    channel: str = "api"
    deleted: bool = False
    solved_at: Derived[AwareDatetime | None] = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.deleted


class Comment(Record, ids=ID, undo="leaves_trace"):
    ticket_id: str
    author_id: str
    body: str
    public: bool
    sent_to: tuple[str, ...] = ()
    created_at: AwareDatetime

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.sent_to, self.body) if self.sent_to else None

    def note_on(self) -> str | None:
        return None if self.public or self.sent_to else self.ticket_id


class Change(Part):
    field_name: str
    value: str | tuple[str, ...] | None
    previous_value: str | tuple[str, ...] | None


class Audit(Record, ids=ID, role="derived"):
    ticket_id: str
    author_id: str
    is_first: bool
    changes: tuple[Change, ...]
    comment_id: str | None
    macros: Map[str]
    """The titles of those applied, by id."""
    created_at: AwareDatetime


class SatisfactionRating(Record, ids=ID):
    ticket_id: str
    requester_id: str
    assignee_id: str | None
    group_id: str | None
    score: Literal["good", "bad"]
    comment: str | None = None
    created_at: AwareDatetime


class Action(Part):
    field: str
    value: str | tuple[str, ...]


class Macro(Record, ids=ID):
    title: str
    description: str | None = None
    active: bool = True
    actions: tuple[Action, ...]
    group_ids: Members = ()
    """The groups that it is restricted to."""
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    @property
    def text(self) -> str:
        """The comment that it writes."""
        comments = [action for action in self.actions if action.field.startswith("comment_value")]
        return "\n".join(text_of(each.value if isinstance(each.value, str) else each.value[-1]) for each in comments)

    def implied(self, world: World) -> dict[str, Any]:
        return {"text": self.text}


class View(Record, ids=ID):
    title: str
    query: str
    """Its conditions, as a search."""


class JobStatus(Record, ids=ids.token("V3-", 32, ids.HEX), role="derived"):
    results: tuple[Map[Any], ...]


class Section(Record, ids=ID):
    name: str
    created_at: AwareDatetime


class Article(Record, ids=ID):
    section_id: str
    author_id: str
    title: str
    body: str = ""
    draft: bool = False
    promoted: bool = False
    outdated: bool = False
    user_segment_id: str | None = None
    label_names: Members = ()
    archived: bool = False
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.archived

    def delivery(self, world: World) -> Delivery | None:
        is_hidden = self.draft or self.archived or self.user_segment_id
        return None if is_hidden else Delivery(("public",), f"{self.title}\n{text_of(self.body)}")
