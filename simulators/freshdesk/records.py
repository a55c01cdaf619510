from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Delivery, Harmless, Map, Record, World, ids
from simulators.core.markup import text_of

ID = ids.number(11)

OPEN, PENDING, RESOLVED, CLOSED = 2, 3, 4, 5
Status = Literal[2, 3, 4, 5]
Priority = Literal[1, 2, 3, 4]
Type = Literal["Question", "Incident", "Problem", "Feature Request", "Refund"]
Tags = Annotated[tuple[str, ...], AfterValidator(lambda tags: tuple(sorted(set(tags))))]


class Company(Record, ids=ID):
    name: str
    description: str | None = None
    note: str | None = None
    domains: tuple[str, ...] = ()
    account_tier: str | None = None
    custom_fields: Map[Any] = EMPTY
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Contact(Record, ids=ID):
    name: str
    email: str | None = None
    other_emails: Tags = ()
    phone: str | None = None
    mobile: str | None = None
    job_title: str | None = None
    description: str | None = None
    company_id: str | None = None
    tags: Tags = ()
    custom_fields: Map[Any] = EMPTY
    deleted: bool = False
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.deleted


class Agent(Record, ids=ID):
    name: str
    email: str
    available: bool = True
    occasional: bool = False
    signature: str | None = None
    ticket_scope: Literal[1, 2, 3] = 1
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Group(Record, ids=ID):
    name: str
    description: str | None = None
    agent_ids: Tags = ()
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class CustomField(Record, ids=ID):
    owner: Literal["ticket", "contact", "company"]
    name: str
    label: str
    choices: tuple[str, ...] = ()


class Ticket(Record, ids=ids.number(6)):
    subject: str
    description: str
    requester_id: str
    status: Status = 2
    priority: Priority = 1
    source: int = 2
    type: Type | None = None
    responder_id: str | None = None
    group_id: str | None = None
    company_id: str | None = None
    cc_emails: tuple[str, ...] = ()
    tags: Tags = ()
    custom_fields: Map[Any] = EMPTY
    due_by: AwareDatetime
    deleted: bool = False
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.deleted


class Conversation(Record, ids=ID, undo="leaves_trace"):
    """A reply or a note."""

    ticket_id: str
    body: str
    user_id: str
    private: bool = False
    incoming: bool = False
    source: Literal[0, 2] = 0
    """0 for a reply, 2 for a note."""
    to_emails: tuple[str, ...] = ()
    cc_emails: tuple[str, ...] = ()
    bcc_emails: tuple[str, ...] = ()
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def delivery(self, world: World) -> Delivery | None:
        recipients = (*self.to_emails, *self.cc_emails, *self.bcc_emails)
        return Delivery(recipients, text_of(self.body)) if recipients and not self.incoming else None

    def note_on(self) -> str | None:
        return self.ticket_id if self.private else None


class TimeEntry(Record, ids=ID):
    ticket_id: str
    agent_id: str
    time_spent: str
    billable: bool = True
    note: str | None = None
    executed_at: AwareDatetime
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        hours, minutes = self.time_spent.split(":")
        return {"minutes": int(hours) * 60 + int(minutes)}


class Category(Record, ids=ID):
    name: str
    description: str | None = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Folder(Record, ids=ID):
    category_id: str
    name: str
    description: str | None = None
    visibility: Literal[1, 2, 3] = 1
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Article(Record, ids=ID):
    folder_id: str
    title: str
    description: str
    status: Literal[1, 2]
    tags: Tags = ()
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def delivery(self, world: World) -> Delivery | None:
        folder = world.get(Folder, self.folder_id)
        is_public = self.status == 2 and folder is not None and folder.visibility != 3
        return Delivery(("public",), f"{self.title}\n{text_of(self.description)}") if is_public else None
