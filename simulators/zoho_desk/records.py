from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World, ids
from simulators.core.markup import text_of
from simulators.families.support import Address, Members

ID = ids.number(7, prefix="91460300000")

Module = Literal["tickets", "contacts", "accounts", "tasks"]
StatusType = Literal["Open", "On Hold", "Closed"]
Priority = Literal["High", "Medium", "Low"]
Channel = Literal["Phone", "Email", "Web", "Chat"]
Classification = Literal["Question", "Problem", "Feature", "Others"]
Permission = Literal["Admin", "AgentPublic", "AgentPersonal", "Light"]
AgentStatus = Literal["ACTIVE", "DISABLED"]
TaskStatus = Literal["Not Started", "Deferred", "In Progress", "Waiting on someone else", "Completed", "Canceled"]
TaskPriority = Literal["Highest", "High", "Normal", "Low", "Lowest"]
FieldType = Literal["Text", "Number", "Decimal", "Date", "Boolean", "Picklist"]


class Department(Record, ids=ID):
    name: str
    description: str | None = None
    address: str
    """Where its mail comes from."""
    created_time: AwareDatetime


class Agent(Record, ids=ID):
    first_name: str | None = None
    last_name: str
    email_id: Address
    phone: str | None = None
    role_permission_type: Permission = "AgentPublic"
    associated_department_ids: Members
    status: AgentStatus = "ACTIVE"


class Licence(Record, ids=ID):
    """Without one, seats are not limited. Only a refusal shows it."""

    seats: int


class Status(Record, ids=ID):
    name: str
    type: StatusType

    def shown_as(self) -> str:
        return self.name


class CustomField(Record, ids=ID):
    module: Module
    api_name: str
    display_label: str
    type: FieldType
    allowed_values: tuple[str, ...] = ()


class Item(Part):
    """What the records of every module have."""

    description: str | None = None
    cf: Map[str] = EMPTY
    is_trashed: bool = False
    created_time: AwareDatetime
    modified_time: Harmless[AwareDatetime]


class Account(Item, Record, ids=ID):
    account_name: str
    email: Address | None = None
    phone: str | None = None
    website: str | None = None
    industry: str | None = None
    street: str | None = None
    city: str | None = None
    state: str | None = None
    code: str | None = None
    owner_id: str | None = None

    def gone(self) -> bool:
        return self.is_trashed


class Contact(Item, Record, ids=ID):
    first_name: str | None = None
    last_name: str
    email: Address | None = None
    secondary_email: Address | None = None
    phone: str | None = None
    mobile: str | None = None
    title: str | None = None
    account_id: str | None = None
    owner_id: str | None = None

    def gone(self) -> bool:
        return self.is_trashed


class Ticket(Item, Record, ids=ID):
    ticket_number: str
    subject: str
    department_id: str
    contact_id: str
    account_id: str | None = None
    email: Address | None = None
    phone: str | None = None
    status: str = "Open"
    status_type: Derived[StatusType] = "Open"
    priority: Priority | None = None
    channel: Channel = "Phone"
    category: str | None = None
    sub_category: str | None = None
    classification: Classification | None = None
    assignee_id: str | None = None
    due_date: AwareDatetime | None = None
    resolution: str | None = None
    tags: Members = ()
    is_spam: bool = False
    closed_time: Derived[AwareDatetime | None] = None

    def gone(self) -> bool:
        return self.is_trashed


class Thread(Record, ids=ID, undo="leaves_trace"):
    """An email to or from the customer."""

    ticket_id: str
    direction: Literal["in", "out"]
    author_id: str
    from_email_address: str
    to: tuple[str, ...]
    cc: tuple[str, ...] = ()
    bcc: tuple[str, ...] = ()
    content: str
    is_forward: bool = False
    created_time: AwareDatetime

    def delivery(self, world: World) -> Delivery | None:
        return Delivery((*self.to, *self.cc, *self.bcc), text_of(self.content)) if self.direction == "out" else None


class Comment(Record, ids=ID, undo="leaves_trace"):
    ticket_id: str
    commenter_id: str
    content: str
    content_type: Harmless[Literal["html", "plainText"]] = "html"
    is_public: bool = False
    shown_to: tuple[str, ...] = ()
    """The customer, who reads a public comment in the portal."""
    commented_time: AwareDatetime

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.shown_to, text_of(self.content)) if self.shown_to else None

    def note_on(self) -> str | None:
        return None if self.is_public else self.ticket_id


class Event(Record, ids=ID, role="derived"):
    """A change of a ticket's properties."""

    ticket_id: str
    actor_id: str
    changes: Map[tuple[Any, Any]]
    """The value before and after, by the property's name."""
    created_time: AwareDatetime

    def shown_as(self) -> str:
        return "TicketUpdated"


class Task(Item, Record, ids=ID):
    subject: str
    department_id: str
    ticket_id: str | None = None
    contact_id: str | None = None
    owner_id: str | None = None
    status: TaskStatus = "Not Started"
    priority: TaskPriority = "High"
    category: str | None = None
    due_date: AwareDatetime | None = None
    completed_time: Derived[AwareDatetime | None] = None

    def gone(self) -> bool:
        return self.is_trashed
