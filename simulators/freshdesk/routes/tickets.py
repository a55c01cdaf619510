from datetime import timedelta
from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Csv, Email, Instant, Json, NotFound, Page, Resource, Text, World, doc
from simulators.core.filters import ordered
from simulators.freshdesk import APP, present, rules
from simulators.freshdesk.query import search
from simulators.freshdesk.records import (
    OPEN,
    Agent,
    Contact,
    Conversation,
    CustomField,
    Priority,
    Status,
    Ticket,
    Type,
)
from simulators.freshdesk.routes import SEARCH_PAGING, Query, api

STATUSES = {2: "Open", 3: "Pending", 4: "Resolved", 5: "Closed"}


class TicketChanges(Body):
    subject: Text | None = None
    description: Annotated[Text | None, doc("HTML")] = None
    status: Annotated[Status | None, doc("2 open, 3 pending, 4 resolved, 5 closed")] = None
    priority: Annotated[Priority | None, doc("1 low, 2 medium, 3 high, 4 urgent")] = None
    source: Literal[1, 2, 3, 7, 9, 10] | None = None
    type: Type | None = None
    requester_id: str | None = None
    responder_id: Annotated[str | None, doc("The assigned agent")] = None
    group_id: str | None = None
    company_id: str | None = None
    tags: Annotated[list[str], doc("Replaces all the tags")] = []
    custom_fields: dict[str, Any] = {}
    due_by: Instant | None = None


class NewTicket(TicketChanges):
    subject: Text
    description: Annotated[Text, doc("HTML")]
    email: Annotated[Email | None, doc("The requester, in place of requester_id")] = None
    name: str | None = None
    cc_emails: list[Email] = []


class Wording(Body):
    body: Annotated[Text, doc("HTML")]


class Answer(Wording):
    user_id: str | None = None
    cc_emails: list[Email] = []
    bcc_emails: list[Email] = []


class Note(Wording):
    user_id: str | None = None
    private: Annotated[bool, doc("False shows the note to the customer")] = True
    notify_emails: Annotated[list[Email], doc("Agents to notify")] = []


tickets = Resource(api, present.ENVELOPE, Ticket, "/tickets/{ticket_id}", present.ticket)
conversations = Resource(api, present.ENVELOPE, Conversation, "/conversations/{conversation_id}", present.conversation)


@api.get("/tickets", query={"updated_since": "2020-01-01T00:00:00Z"})
def list_tickets(
    world: World,
    page: Page,
    filter: Literal["new_and_my_open", "deleted"] | None = None,
    requester_id: str | None = None,
    email: str | None = None,
    company_id: str | None = None,
    updated_since: Instant | None = None,
    order_by: Literal["created_at", "due_by", "updated_at", "status"] = "created_at",
    order_type: Literal["asc", "desc"] = "desc",
    include: Csv[Literal["description", "requester", "company"]] | None = None,
) -> Any:
    """List support tickets. Without updated_since, only those created in the past 30 days.
    Deleted ones show only with filter=deleted.
    """
    mine = (None, rules.me(world).id)

    def is_wanted(ticket: Ticket) -> bool:
        return (
            ticket.deleted == (filter == "deleted")
            and (filter != "new_and_my_open" or (ticket.status == OPEN and ticket.responder_id in mine))
            and requester_id in (None, ticket.requester_id)
            and company_id in (None, ticket.company_id)
            and (not email or str(world.require(Contact, ticket.requester_id).email).lower() == email.lower())
            and (
                ticket.updated_at >= updated_since if updated_since else world.now - ticket.created_at <= timedelta(30)
            )
        )

    wanted = [ticket for ticket in world.all(Ticket) if is_wanted(ticket)]
    found = page.of(ordered(wanted, [(order_by, order_type == "desc")], getattr))
    return present.ENVELOPE.many("tickets", [present.ticket(world, item, include or ()) for item in found.items], found)


@api.get("/search/tickets", query={"query": '"status:>2"'}, paging=SEARCH_PAGING)
def search_tickets(world: World, page: Page, query: Query) -> Json:
    """Find support tickets of any age by status, priority, agent_id, group_id, tag, type, dates or custom fields.
    Deleted ones are left out: the ticket list shows them with filter=deleted.
    """
    found = page.of(search(world, Ticket, query))
    return {"total": found.total, "results": [present.ticket(world, ticket) for ticket in found.items]}


@api.get("/tickets/{ticket_id}", query={"include": "requester"})
def get_ticket(
    world: World, ticket_id: str, include: Csv[Literal["conversations", "requester", "company"]] | None = None
) -> Json:
    """Read a support ticket. include=conversations adds only its first ten replies and notes."""
    return present.ticket(world, world.require(Ticket, ticket_id), ["description", *(include or ())])


tickets.create(
    "Open a support ticket for a customer.",
    NewTicket,
    lambda world, body: rules.open_ticket(world, **body.model_dump(exclude_none=True)),
    example={"email": "ada@mail.example", "subject": "Cannot log in", "description": "Since Monday.", "priority": 2},
)
tickets.update(
    "Change a support ticket: resolve or close it, assign it to an agent or group, set its priority, tags or fields.",
    TicketChanges,
    lambda world, ticket, body: rules.change(world, rules.live_ticket(world, ticket.id), **body.given()),
    example={"status": 4, "responder_id": "<agent_id>"},
    read_back="get_ticket",
)
tickets.delete(
    "Move a support ticket to the trash.",
    lambda world, ticket: rules.change(world, rules.live_ticket(world, ticket.id), deleted=True),
)


@api.put("/tickets/{ticket_id}/restore", using={"ticket_id": "deleted_ticket_id"}, status=204)
def restore_ticket(world: World, ticket_id: str) -> None:
    """Restore a deleted support ticket."""
    ticket = world.require(Ticket, ticket_id)
    if not ticket.deleted:
        raise NotFound("deleted ticket", ticket_id)
    rules.change(world, ticket, deleted=False)


@api.get("/ticket_fields")
def list_ticket_fields(world: World) -> list[Json]:
    """List the ticket statuses and the custom ticket fields with their choices."""
    status = {"id": 1, "name": "status", "label": "Status", "default": True, "choices": STATUSES}
    return [
        status,
        *(APP.wire(field, omit=["owner"], default=False) for field in world.all(CustomField, owner="ticket")),
    ]


@api.get("/tickets/{ticket_id}/conversations")
def list_conversations(world: World, page: Page, ticket_id: str) -> Any:
    """Read the replies and notes on a support ticket, oldest first."""
    ticket = world.require(Ticket, ticket_id)
    return conversations.show_page(world, page, world.all(Conversation, ticket_id=ticket.id))


@api.post("/tickets/{ticket_id}/reply", example={"body": "This is fixed now."}, status=201)
def reply_to_ticket(world: World, ticket_id: str, body: Answer) -> Json:
    """Answer the customer on a support ticket, by email."""
    return present.conversation(world, rules.converse(world, rules.live_ticket(world, ticket_id), **body.given()))


@api.post("/tickets/{ticket_id}/notes", example={"body": "Waiting on billing.", "private": True}, status=201)
def add_note(world: World, ticket_id: str, body: Note) -> Json:
    """Leave an internal note on a support ticket."""
    ticket = rules.live_ticket(world, ticket_id)
    for address in body.notify_emails:
        if not world.first(Agent, email=address.lower()):
            raise ApiError(f"There is no agent matching {address}", field="notify_emails")
    fields = body.model_dump(exclude={"notify_emails"})
    return present.conversation(world, rules.converse(world, ticket, source=2, notify=body.notify_emails, **fields))


def edit_note(world: World, conversation: Conversation, body: Wording) -> Conversation:
    if conversation.source != 2:
        raise ApiError("Only notes can be edited.", status=405)
    return rules.change(world, conversation, body=body.body)


conversations.update("Edit a note on a support ticket.", Wording, edit_note, example={"body": "Billing has answered."})
conversations.delete("Delete a reply or note from a support ticket.")
