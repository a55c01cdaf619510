from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World, ids
from simulators.core.markup import text_of
from simulators.families.support import Address, Members

OBJECT_ID = ids.token("6", 23, ids.HEX)

Model = Literal["contact", "company", "conversation"]
DataType = Literal["string", "integer", "float", "boolean", "date"]
PartType = Literal["comment", "note", "assignment", "close", "open", "snoozed"]


class Admin(Record, ids=ids.number(7)):
    name: str
    email: str
    job_title: str = ""
    away_mode_enabled: bool = False
    away_mode_reassign: bool = False
    is_bot: bool = False


class Team(Record, ids=ids.number(8)):
    name: str
    admin_ids: Members = ()


class Tag(Record, ids=ids.number(8), role="harmless"):
    """What is tagged holds the tag's name."""

    name: str


class DataAttribute(Record, ids=ids.number(7)):
    model: Model
    name: str
    data_type: DataType
    description: str | None = None
    options: tuple[str, ...] = ()


class Company(Record, ids=OBJECT_ID):
    company_id: str
    """The id in the account's own systems."""
    name: str | None = None
    plan: str | None = None
    size: int | None = None
    website: str | None = None
    industry: str | None = None
    monthly_spend: int = 0
    remote_created_at: AwareDatetime | None = None
    tags: Members = ()
    custom_attributes: Map[Any] = EMPTY
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Contact(Record, ids=OBJECT_ID):
    role: Literal["user", "lead"] = "user"
    external_id: str | None = None
    email: Address | None = None
    phone: str | None = None
    name: str | None = None
    owner_id: str | None = None
    unsubscribed_from_emails: bool = False
    has_hard_bounced: bool = False
    signed_up_at: AwareDatetime | None = None
    last_seen_at: AwareDatetime | None = None
    language_override: str | None = None
    location: Map[str] = EMPTY
    company_ids: Members = ()
    tags: Members = ()
    custom_attributes: Map[Any] = EMPTY
    archived: bool = False
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.archived


class Note(Record, ids=ids.number(9)):
    contact_id: str
    admin_id: str
    body: str
    created_at: AwareDatetime

    def note_on(self) -> str:
        return self.contact_id


class Rating(Part):
    rating: Literal[1, 2, 3, 4, 5]
    remark: str | None = None
    created_at: AwareDatetime


class Conversation(Record, ids=ids.number(12, prefix="215")):
    title: str | None = None
    subject: str = ""
    body: str
    """The message that started it."""
    author_id: str
    channel: Literal["conversation", "email"] = "conversation"
    contact_ids: Members
    state: Literal["open", "closed", "snoozed"] = "open"
    snoozed_until: AwareDatetime | None = None
    priority: Literal["priority", "not_priority"] = "not_priority"
    admin_assignee_id: str | None = None
    team_assignee_id: str | None = None
    tags: Members = ()
    custom_attributes: Map[Any] = EMPTY
    rating: Rating | None = None
    read: Harmless[bool] = False
    waiting_since: Derived[AwareDatetime | None] = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class ConversationPart(Record, ids=ids.number(11), undo="leaves_trace"):
    """A reply, a note, or a change of state, which may carry a reply."""

    conversation_id: str
    part_type: PartType
    author_id: str
    body: str | None = None
    assigned_to_id: str | None = None
    sent_to: tuple[str, ...] = ()
    redacted: bool = False
    created_at: AwareDatetime

    def gone(self) -> bool:
        return self.redacted

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.sent_to, text_of(self.body)) if self.sent_to and self.body else None

    def note_on(self) -> str | None:
        return self.conversation_id if self.part_type == "note" else None


class Message(Record, ids=ids.number(10), undo="impossible"):
    """One that a teammate started."""

    message_type: Literal["in_app", "email"]
    admin_id: str
    contact_id: str
    subject: str = ""
    body: str
    sent_to: tuple[str, ...]
    created_at: AwareDatetime

    def delivery(self, world: World) -> Delivery:
        return Delivery(self.sent_to, f"{self.subject}\n{text_of(self.body)}".strip())


class Collection(Record, ids=ids.number(8)):
    name: str
    description: str | None = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Article(Record, ids=ids.number(8)):
    title: str
    description: str | None = None
    body: str = ""
    author_id: str
    state: Literal["draft", "published"] = "draft"
    parent_id: str | None = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(("public",), f"{self.title}\n{text_of(self.body)}") if self.state == "published" else None
