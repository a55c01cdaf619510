from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World, ids
from simulators.core.markup import text_of
from simulators.families.support import Members

Status = Literal["active", "pending", "closed", "spam"]
Channel = Literal["email", "chat", "phone"]
FieldType = Literal["singleline", "multiline", "number", "date", "dropdown"]


class User(Record, ids=ids.number(6)):
    """A person, or a team, to which conversations are assigned in the same way."""

    type: Literal["user", "team"] = "user"
    first_name: str
    last_name: str = ""
    email: str = ""
    role: Literal["owner", "admin", "user"] = "user"
    job_title: str = ""
    member_ids: Members = ()


class Mailbox(Record, ids=ids.number(6)):
    name: str
    email: str
    user_ids: Members = ()
    """Who has access, if not everyone."""
    created_at: AwareDatetime

    def admits(self, user: User) -> bool:
        return not self.user_ids or user.id in self.user_ids or user.role != "user"


class Folder(Record, ids=ids.number(7), role="derived"):
    mailbox_id: str
    name: str
    type: str


class CustomField(Record, ids=ids.number(5)):
    mailbox_id: str
    name: str
    type: FieldType
    options: Map[str] = EMPTY
    """Labels by id."""


class SavedReply(Record, ids=ids.number(7)):
    mailbox_id: str
    name: str
    text: str = ""
    chat_text: str = ""


class Tag(Record, ids=ids.number(8), role="derived"):
    name: str
    created_at: AwareDatetime


class Property(Record, ids=ids.number(6)):
    """A custom field of customers."""

    slug: str
    name: str
    type: Literal["text", "number", "url", "date", "dropdown"]
    options: tuple[str, ...] = ()

    def shown_as(self) -> str:
        return self.slug


class Customer(Record, ids=ids.number(9)):
    first_name: str | None = None
    last_name: str | None = None
    job_title: str | None = None
    organization: str | None = None
    location: str | None = None
    background: str | None = None
    properties: Map[Any] = EMPTY
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def values(self, world: World, channel: str) -> list[str]:
        return [entry.value for entry in world.all(Entry, customer_id=self.id, channel=channel)]

    def implied(self, world: World) -> dict[str, Any]:
        return {"emails": self.values(world, "emails"), "phones": self.values(world, "phones")}


class Entry(Record, ids=ids.number(9)):
    """One of a customer's email addresses or phone numbers."""

    customer_id: str
    channel: Literal["emails", "phones"]
    value: str
    type: str = "work"


class Conversation(Record, ids=ids.number(10)):
    number: int
    type: Channel = "email"
    subject: str
    status: Status = "active"
    mailbox_id: str
    customer_id: str
    assignee_id: str | None = None
    tags: Members = ()
    fields: Map[str] = EMPTY
    """By the field's id. A drop-down holds its option's label."""
    snoozed_until: AwareDatetime | None = None
    unsnooze_on_customer_reply: Harmless[bool] = True
    deleted: bool = False
    closed_at: Derived[AwareDatetime | None] = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.deleted


class Post(Part):
    conversation_id: str
    type: Literal["customer", "message", "note", "phone", "chat", "lineitem"]
    body: str
    """For a line item, what happened."""
    author_id: str
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    bcc: tuple[str, ...] = ()
    created_at: AwareDatetime


class Thread(Record, Post, ids=ids.number(10), undo="leaves_trace"):
    imported: bool = False
    """It is only a record of what was said elsewhere."""

    def delivery(self, world: World) -> Delivery | None:
        is_sent = self.type == "message" and not self.imported
        return Delivery((*self.to, *self.cc, *self.bcc), text_of(self.body)) if is_sent else None

    def note_on(self) -> str | None:
        return self.conversation_id if self.type == "note" else None


class Draft(Record, Post, ids=ids.number(10), role="harmless"):
    """A reply that waits for someone to send it."""
