from datetime import timedelta
from typing import Annotated, Any, Literal

from simulators.core import ApiError, CamelBody, Csv, Email, Instant, Json, Page, Text, World, doc
from simulators.families.support import every, live
from simulators.zoho_desk import present, rules
from simulators.zoho_desk.records import Account, Channel, Classification, Contact, Event, Priority, Ticket
from simulators.zoho_desk.routes import ByTime, CustomCriterion, CustomValues, Everywhere, Ids, Range, api
from simulators.zoho_desk.search import in_order, search
from simulators.zoho_desk.store import create, trash

Include = Csv[Literal["contacts", "assignee", "departments"]] | None
Order = Annotated[
    str,
    doc("createdTime, modifiedTime or dueDate. A minus reverses it", pattern="^-?(createdTime|modifiedTime|dueDate)$"),
]


class TicketChanges(CamelBody):
    subject: Annotated[Text | None, doc(max_length=255)] = None
    description: str | None = None
    contact_id: str | None = None
    email: Email | None = None
    phone: str | None = None
    status: Annotated[str | None, doc("Open, On Hold, Escalated, Closed, or one of the organization's own")] = None
    priority: Priority | None = None
    channel: Channel | None = None
    category: str | None = None
    sub_category: str | None = None
    classification: Classification | None = None
    assignee_id: Annotated[str | None, doc("An agent of the ticket's department")] = None
    due_date: Instant | None = None
    resolution: str | None = None
    cf: CustomValues = {}


class Requester(CamelBody):
    first_name: str | None = None
    last_name: Text | None = None
    email: Email | None = None
    phone: str | None = None


class NewTicket(TicketChanges):
    subject: Annotated[Text, doc(max_length=255)]
    department_id: str
    contact: Annotated[Requester | None, doc("In place of contactId. An unknown address makes a contact")] = None


class Move(CamelBody):
    department_id: str


class Selection(CamelBody):
    ids: Ids


class Spam(Selection):
    is_spam: bool


class Trashed(CamelBody):
    ticket_ids: Ids


class BulkChange(Selection):
    field_name: Annotated[str, doc("Such as status, priority, assigneeId or a custom field's API name")]
    field_value: Any = None
    is_custom_field: bool = False


class Tags(CamelBody):
    tags: Annotated[list[Text], doc(min_length=1)]


def _contact(world: World, body: NewTicket) -> Contact:
    if body.contact_id:
        return live(world, Contact, body.contact_id, field="contact_id")
    details = body.contact or Requester()
    name = details.last_name or (details.email or "").partition("@")[0]
    if not name:
        raise ApiError(
            "Give a contactId, or a contact with a lastName or an email.", reason="missing", field="contact_id"
        )
    with world.consequences():
        known = rules.contact_at(world, details.email) if details.email else None
        return known or create(world, Contact, **details.given("last_name"), last_name=name)


def _selected(world: World, ids: list[str]) -> list[Ticket]:
    return [live(world, Ticket, id, field="ids") for id in dict.fromkeys(ids)]


def _listed(world: World, page: Page, tickets: list[Ticket], sort_by: str, include: Include) -> Any:
    found = page.of(in_order(tickets, sort_by))
    return present.data([present.ticket(world, ticket, include, brief=True) for ticket in found.items])


def _tags(ticket: Ticket) -> list[Json]:
    return [{"name": name, "tagType": "MANUAL"} for name in ticket.tags]


@api.get("/tickets", query={"include": "assignee"})
def list_tickets(
    world: World,
    page: Page,
    department_id: str | None = None,
    department_ids: Csv[str] | None = None,
    status: Csv[str] | None = None,
    priority: Csv[Priority] | None = None,
    channel: Csv[Channel] | None = None,
    assignee: Annotated[Csv[str] | None, doc("Agents' ids, or Unassigned")] = None,
    received_in_days: Annotated[int | None, doc(ge=1, le=90)] = None,
    sort_by: Order = "-createdTime",
    include: Include = None,
) -> Any:
    """List support tickets, without their descriptions or custom fields. Like every list, it gives only 10 unless
    limit says more, and an empty 204 if there are none. Spam is left out: /tickets/search includes it.
    """
    wanted = [
        ticket
        for ticket in every(world, Ticket, department_id=department_id, is_spam=False)
        if (not department_ids or ticket.department_id in department_ids)
        and (not status or ticket.status.lower() in map(str.lower, status))
        and (not priority or ticket.priority in priority)
        and (not channel or ticket.channel in channel)
        and (not assignee or (ticket.assignee_id or "Unassigned") in assignee)
        and (not received_in_days or world.now - ticket.created_time <= timedelta(received_in_days))
    ]
    return _listed(world, page, wanted, sort_by, include)


@api.get("/contacts/{contact_id}/tickets")
def list_contact_tickets(
    world: World, page: Page, contact_id: str, sort_by: Order = "-createdTime", include: Include = None
) -> Any:
    """List the support tickets that a customer raised."""
    return _listed(world, page, every(world, Ticket, contact_id=live(world, Contact, contact_id).id), sort_by, include)


@api.get("/accounts/{account_id}/tickets")
def list_account_tickets(
    world: World, page: Page, account_id: str, sort_by: Order = "-createdTime", include: Include = None
) -> Any:
    """List the support tickets of a customer company."""
    return _listed(world, page, every(world, Ticket, account_id=live(world, Account, account_id).id), sort_by, include)


@api.get("/tickets/search", query={"status": "Open,On Hold"})
def search_tickets(
    world: World,
    page: Page,
    everywhere: Everywhere = None,
    ticket_number: str | None = None,
    subject: str | None = None,
    description: str | None = None,
    status: str | None = None,
    priority: str | None = None,
    category: str | None = None,
    tag: str | None = None,
    email: str | None = None,
    contact_name: str | None = None,
    account_name: str | None = None,
    contact_id: str | None = None,
    account_id: str | None = None,
    assignee_id: str | None = None,
    department_id: str | None = None,
    custom_field1: CustomCriterion = None,
    custom_field2: CustomCriterion = None,
    created_time_range: Range = None,
    modified_time_range: Range = None,
    due_date_range: Range = None,
    sort_by: ByTime = "-createdTime",
) -> Any:
    """Find support tickets by number, words, customer, status, tag, dates or custom fields, and get them in full.
    A * is a wildcard, commas separate alternatives, and ${empty} matches no value.
    """
    matches = search(
        world,
        Ticket,
        sort_by,
        all=everywhere,
        tags=tag,
        subject=subject,
        description=description,
        category=category,
        email=email,
        contact_name=contact_name,
        account_name=account_name,
        contact_id=contact_id,
        ticket_number=ticket_number,
        status=status,
        priority=priority,
        account_id=account_id,
        assignee_id=assignee_id,
        department_id=department_id,
        custom_field1=custom_field1,
        custom_field2=custom_field2,
        created_time_range=created_time_range,
        modified_time_range=modified_time_range,
        due_date_range=due_date_range,
    )
    found = page.of(matches)
    return present.counted([present.ticket(world, ticket) for ticket in found.items], found)


@api.get("/tickets/{ticket_id}", query={"include": "contacts"})
def get_ticket(world: World, ticket_id: str, include: Include = None) -> Json:
    """Read a support ticket by its id, which is not its number. Its emails are threads, listed apart."""
    return present.ticket(world, live(world, Ticket, ticket_id), include)


@api.post(
    "/tickets",
    example={
        "subject": "Cannot log in",
        "departmentId": "<department_id>",
        "contactId": "<contact_id>",
        "priority": "High",
    },
)
def create_ticket(world: World, body: NewTicket) -> Json:
    """Open a support ticket for a customer in a department."""
    fields = body.model_dump(exclude_none=True, exclude={"contact", "contact_id"})
    return present.ticket(world, rules.open_ticket(world, _contact(world, body), **fields))


@api.patch("/tickets/{ticket_id}", example={"status": "On Hold", "assigneeId": "<agent_id>"}, read_back="get_ticket")
def update_ticket(world: World, ticket_id: str, body: TicketChanges) -> Json:
    """Change a support ticket: close it, hold it, assign it, or set its priority, due date, resolution or custom
    fields. Its department changes only by a move.
    """
    return present.ticket(world, rules.update(world, live(world, Ticket, ticket_id), **body.given()))


@api.post("/tickets/{ticket_id}/move", example={"departmentId": "<other_department_id>"})
def move_ticket(world: World, ticket_id: str, body: Move) -> Json:
    """Move a support ticket to another department. An assignee who is not in that department loses it."""
    return present.ticket(world, rules.update(world, live(world, Ticket, ticket_id), **body.given()))


@api.post("/tickets/{ticket_id}/merge", example={"ids": ["<duplicate_ticket_id>"]})
def merge_tickets(world: World, ticket_id: str, body: Selection) -> Json:
    """Merge duplicate support tickets into this one, which gets their emails, comments and tasks."""
    target = live(world, Ticket, ticket_id)
    rules.merge(world, target, _selected(world, body.ids))
    return present.ticket(world, target)


@api.post("/closeTickets", example={"ids": ["<ticket_id>"]})
def close_tickets(world: World, body: Selection) -> None:
    """Close up to 50 support tickets at once."""
    for ticket in _selected(world, body.ids):
        rules.update(world, ticket, status="Closed")


@api.post("/tickets/updateMany", example={"ids": ["<ticket_id>"], "fieldName": "priority", "fieldValue": "Low"})
def update_many_tickets(world: World, body: BulkChange) -> Json:
    """Set one field on up to 50 support tickets in bulk. The results say which failed."""
    change = {body.field_name: body.field_value}
    fields = TicketChanges.model_validate({"cf": change} if body.is_custom_field else change).given()
    results = []
    for id in dict.fromkeys(body.ids):
        errors = None
        try:
            with world.atomic():
                rules.update(world, live(world, Ticket, id), **fields)
        except ApiError as error:
            errors = [{"errorCode": "INVALID_DATA", "message": error.message}]
        results.append({"id": id, "success": errors is None, "errors": errors})
    return {"results": results}


@api.post("/tickets/markSpam", example={"ids": ["<ticket_id>"], "isSpam": True})
def mark_tickets_as_spam(world: World, body: Spam) -> None:
    """Mark support tickets as spam, which takes them out of the list, or as not spam."""
    for ticket in _selected(world, body.ids):
        rules.update(world, ticket, is_spam=body.is_spam)


@api.post("/tickets/moveToTrash", example={"ticketIds": ["<ticket_id>"]}, status=204)
def delete_tickets(world: World, body: Trashed) -> None:
    """Delete support tickets, with their tasks."""
    trash(world, Ticket, body.ticket_ids)


@api.get("/tickets/{ticket_id}/History")
def list_ticket_history(world: World, page: Page, ticket_id: str) -> Any:
    """Read who changed a support ticket's status, assignee or other fields, and when, newest first."""
    found = page.of(world.all(Event, ticket_id=live(world, Ticket, ticket_id).id)[::-1])
    return present.data([present.event(world, event) for event in found.items])


@api.get("/tickets/{ticket_id}/tags")
def list_ticket_tags(world: World, ticket_id: str) -> Json:
    """List a support ticket's tags."""
    return {"tags": _tags(live(world, Ticket, ticket_id))}


@api.post("/tickets/{ticket_id}/associateTag", example={"tags": ["vip"]})
def add_ticket_tags(world: World, ticket_id: str, body: Tags) -> Json:
    """Add tags to a support ticket."""
    ticket = live(world, Ticket, ticket_id)
    return {"data": _tags(rules.update(world, ticket, tags=[*ticket.tags, *map(str.lower, body.tags)]))}


@api.post("/tickets/{ticket_id}/dissociateTag", example={"tags": ["orders"]})
def remove_ticket_tags(world: World, ticket_id: str, body: Tags) -> None:
    """Remove tags from a support ticket."""
    ticket = live(world, Ticket, ticket_id)
    rules.update(world, ticket, tags=[tag for tag in ticket.tags if tag not in map(str.lower, body.tags)])
