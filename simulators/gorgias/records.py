from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World, ids
from simulators.core.markup import text_of
from simulators.families.support import Address, Members

Channel = Literal[
    "email", "chat", "sms", "phone", "api", "contact_form", "facebook", "instagram-comment", "internal-note"
]
Priority = Literal["low", "normal", "high", "critical"]
Role = Literal["admin", "agent", "basic-agent", "lite-agent", "observer-agent"]
DataType = Literal["text", "number", "boolean"]


class User(Record, ids=ids.number(8)):
    name: str
    email: Address
    role: Role = "agent"
    active: bool = True
    created_datetime: AwareDatetime

    def gone(self) -> bool:
        return not self.active


class Team(Record, ids=ids.number(4)):
    name: str
    member_ids: Members = ()


class Integration(Record, ids=ids.number(5)):
    """A mailbox that email can be sent from."""

    name: str
    address: str


class Tag(Record, ids=ids.number(6), role="harmless"):
    """A ticket holds its tags' names, in which letter case matters."""

    name: str
    description: str | None = None
    decoration: Harmless[Map[str] | None] = None
    created_datetime: AwareDatetime


class CustomField(Record, ids=ids.number(4)):
    label: str
    data_type: DataType
    choices: tuple[str, ...] = ()


class Handle(Part):
    """A way to reach a customer besides their main address."""

    type: str
    address: Address


class Customer(Record, ids=ids.number(9)):
    name: str | None = None
    email: Address | None = None
    handles: tuple[Handle, ...] = ()
    external_id: str | None = None
    language: str | None = None
    timezone: str | None = None
    note: str | None = None
    created_datetime: AwareDatetime
    updated_datetime: Harmless[AwareDatetime]

    @property
    def addresses(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.email, *(handle.address for handle in self.handles))))

    def implied(self, world: World) -> dict[str, Any]:
        return {"addresses": self.addresses}


class Ticket(Record, ids=ids.number(8)):
    subject: str | None = None
    status: Literal["open", "closed"] = "open"
    priority: Priority = "normal"
    channel: Channel = "email"
    from_agent: bool = False
    customer_id: str
    assignee_user_id: str | None = None
    assignee_team_id: str | None = None
    external_id: str | None = None
    language: str | None = None
    spam: bool = False
    tags: Members = ()
    custom_fields: Map[Any] = EMPTY
    """By the field's id."""
    meta: Map[Any] = EMPTY
    snooze_datetime: AwareDatetime | None = None
    trashed_datetime: AwareDatetime | None = None
    closed_datetime: Derived[AwareDatetime | None] = None
    created_datetime: AwareDatetime
    updated_datetime: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.trashed_datetime is not None


class Message(Record, ids=ids.number(9), undo="leaves_trace"):
    ticket_id: str
    channel: Channel
    from_agent: bool
    sender_id: str
    subject: str | None = None
    body_text: str
    from_address: str | None = None
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    bcc: tuple[str, ...] = ()
    external_id: str | None = None
    imported_datetime: AwareDatetime | None = None
    """When it was sent, if that was elsewhere and this only records it."""
    created_datetime: AwareDatetime

    def delivery(self, world: World) -> Delivery | None:
        is_sent = self.from_agent and self.to and not self.imported_datetime
        return Delivery((*self.to, *self.cc, *self.bcc), self.body_text) if is_sent else None

    def note_on(self) -> str | None:
        return self.ticket_id if self.channel == "internal-note" else None


class Action(Part):
    name: str
    title: str = ""
    type: str = "user"
    arguments: Map[Any] = EMPTY


class Macro(Record, ids=ids.number(6)):
    name: str
    language: str | None = None
    actions: tuple[Action, ...] = ()
    archived: bool = False
    created_datetime: AwareDatetime
    updated_datetime: Harmless[AwareDatetime]

    def argument(self, action: str, name: str) -> str:
        return next((str(each.arguments.get(name) or "") for each in self.actions if each.name == action), "")

    @property
    def text(self) -> str:
        """The reply that it writes."""
        return text_of(self.argument("setResponseText", "body_html")) or self.argument("setResponseText", "body_text")

    def implied(self, world: World) -> dict[str, Any]:
        return {"text": self.text}


class SatisfactionSurvey(Record, ids=ids.number(7)):
    ticket_id: str
    customer_id: str
    score: Literal[1, 2, 3, 4, 5] | None = None
    body_text: str | None = None
    should_send_datetime: AwareDatetime | None = None
    sent_datetime: AwareDatetime | None = None
    scored_datetime: AwareDatetime | None = None
    created_datetime: AwareDatetime


class View(Record, ids=ids.number(6)):
    name: str
    filters: str
