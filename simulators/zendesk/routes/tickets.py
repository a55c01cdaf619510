"""Reading and writing tickets, one at a time and in bulk."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

from simulators.core import (
    ApiError,
    Body,
    Csv,
    Email,
    Instant,
    Json,
    NotFound,
    Page,
    Request,
    Resource,
    Text,
    World,
    doc,
)
from simulators.core.markup import text_of
from simulators.families.support import every, live
from simulators.zendesk import people, present, tickets
from simulators.zendesk.records import Audit, JobStatus, Macro, Organization, Priority, Status, Ticket, Type, User
from simulators.zendesk.routes import Fields, SortOrder, api
from simulators.zendesk.search import in_order
from simulators.zendesk.store import STORE, spelt
from simulators.zendesk.tickets import Remark

Ids = Annotated[Csv[str], doc("Up to 100, comma-separated", min_length=1, max_length=100)]
Sideloads = Csv[Literal["users", "groups", "organizations"]] | None


class NewComment(Fields):
    body: Text | None = None
    html_body: Text | None = None
    public: Annotated[bool, doc("True emails the requester and CCs. False makes an internal note")] = True
    author_id: str | None = None

    def remark(self) -> Remark:
        text = text_of(self.html_body) if self.html_body else (self.body or "").strip()
        if not text:
            raise ApiError("Comment: cannot be blank", code="BlankValue", field="comment")
        return Remark(text, self.public, self.author_id)


class Requester(Fields):
    email: Email
    name: str | None = None


class Participant(Body):
    user_id: str | None = None
    user_email: Email | None = None
    user_name: str | None = None
    action: Literal["put", "delete"] = "put"


class FieldValue(Body):
    id: str
    value: Any


class TicketFields(Fields):
    subject: str | None = None
    comment: NewComment | None = None
    status: Status | None = None
    priority: Priority | None = None
    type: Type | None = None
    requester_id: str | None = None
    requester: Annotated[Requester | None, doc("In place of requester_id. An unknown address makes a user")] = None
    assignee_id: str | None = None
    assignee_email: Email | None = None
    group_id: str | None = None
    organization_id: str | None = None
    email_ccs: list[Participant] = []
    followers: list[Participant] = []
    problem_id: Annotated[str | None, doc("For an incident: the problem ticket behind it")] = None
    external_id: str | None = None
    due_at: Annotated[Instant | None, doc("Only for the type task")] = None
    tags: Annotated[list[str], doc("Replaces all the tags, also those that hold a drop-down field's value")] = []
    custom_fields: list[FieldValue] = []

    def resolved(self, world: World, ticket: Ticket | None = None) -> dict[str, Any]:
        """The record's fields, with people as ids."""
        fields = {name: value for name, value in self.given().items() if name in Ticket.model_fields}
        fields["custom_fields"] = {entry.id: entry.value for entry in self.custom_fields}
        if self.requester:
            fields["requester_id"] = people.known_or_added(world, self.requester.email, self.requester.name).id
        if self.assignee_email:
            fields["assignee_id"] = _user_id(world, Participant(user_email=self.assignee_email))
        for name, changes in (("email_cc_ids", self.email_ccs), ("follower_ids", self.followers)):
            for change in changes:
                id, standing = _user_id(world, change), fields.get(name, getattr(ticket, name, ()))
                fields[name] = [*standing, id] if change.action == "put" else [each for each in standing if each != id]
        return fields


class NewTicket(TicketFields):
    description: Annotated[Text | None, doc("In place of a public comment")] = None
    submitter_id: Annotated[
        str | None, doc("Author of the first comment. By default the requester, and on a follow-up always you")
    ] = None
    via_followup_source_id: Annotated[str | None, doc("The closed ticket that this follows up")] = None


class TicketChanges(TicketFields):
    ignored = Fields.ignored | {"description", "submitter_id", "via", "satisfaction_rating"}

    additional_tags: list[str] = []
    remove_tags: list[str] = []
    macro_ids: Annotated[list[str], doc("Only records in the audit which macros were used")] = []
    safe_update: Annotated[bool, doc("Refuse if the ticket has changed since updated_stamp")] = False
    updated_stamp: Instant | None = None


class ListedChanges(TicketChanges):
    ignored = TicketChanges.ignored - {"id"}

    id: str


class BulkChanges(Body):
    ticket: Annotated[TicketChanges | None, doc("The same change for each of the ids in the query")] = None
    tickets: Annotated[list[ListedChanges], doc("Or a change of its own for each ticket", max_length=100)] = []


class Merge(Body):
    ids: Annotated[list[str], doc("The duplicates", min_length=1)]
    target_comment: Text | None = None
    source_comment: Text | None = None
    target_comment_is_public: bool = False
    source_comment_is_public: bool = False


def _user_id(world: World, participant: Participant) -> str:
    if participant.user_email:
        return people.known_or_added(world, participant.user_email, participant.user_name).id
    return live(world, User, participant.user_id or "", field="user_id").id


def _create(world: World, body: NewTicket) -> Ticket:
    remark = (body.comment or NewComment(body=body.description)).remark()
    fields = {name: value for name, value in body.resolved(world).items() if value is not None}
    if body.via_followup_source_id:
        # Zendesk's one exception to the submitter's default: a follow-up is always the work of whoever makes it.
        remark, fields["submitter_id"] = Remark(remark.text, remark.public), people.me(world).id
    return tickets.open_ticket(world, remark, **fields)


def _update(world: World, ticket_id: str, body: TicketChanges) -> Ticket:
    ticket = live(world, Ticket, ticket_id)
    if body.safe_update and body.updated_stamp != ticket.updated_at.replace(microsecond=0):
        message = "The ticket has changed since updated_stamp. Read it again."
        raise ApiError(message, status=409, reason="conflict", code="UpdateConflict")
    fields = body.resolved(world, ticket)
    if body.additional_tags or body.remove_tags:
        tags = spelt([*fields.get("tags", tickets.all_tags(world, ticket)), *body.additional_tags])
        fields["tags"] = [tag for tag in tags if tag not in spelt(body.remove_tags)]
    macros = [world.require(Macro, id, field="macro_ids") for id in body.macro_ids]
    return tickets.update(world, ticket, body.comment.remark() if body.comment else None, macros=macros, **fields)


def _delete(world: World, ticket_id: str) -> Ticket:
    return STORE.change(world, live(world, Ticket, ticket_id), deleted=True)


def _with_audit(world: World, ticket: Ticket) -> Json:
    latest = world.all(Audit, ticket_id=ticket.id)[-1]
    return {"ticket": present.ticket(world, ticket), "audit": present.audit(world, latest)}


def _job(world: World, action: str, step: Callable[..., Ticket], items: Iterable[tuple[Any, ...]]) -> Json:
    """Each item succeeds or fails alone."""
    results: list[Json] = []
    for index, item in enumerate(items):
        try:
            with world.atomic():
                outcome: Json = {"id": int(step(world, *item).id), "success": True, "status": f"{action.title()}d"}
        except ApiError as error:
            name = "TicketNotFound" if error.status == 404 else f"Ticket{action.title()}Failed"
            outcome = {"success": False, "error": name, "details": error.message}
        results.append({"index": index, "action": action, **outcome})
    return {"job_status": present.job_status(world, STORE.create(world, JobStatus, results=results))}


@api.get("/tickets", query={"sort_by": "updated_at", "sort_order": "desc"})
def list_tickets(
    world: World,
    request: Request,
    page: Page,
    external_id: str | None = None,
    sort_by: Literal["created_at", "updated_at", "id", "status", "subject"] = "created_at",
    sort_order: SortOrder = "asc",
    sort: Annotated[str | None, doc("With cursors", pattern="^-?(updated_at|id|status)$")] = None,
    include: Sideloads = None,
) -> Json:
    """List all support tickets, whatever their status. To filter them, use search. Like every list, it pages by
    page and per_page, or by page[size] and page[after]. Deleted and spam tickets show only in /deleted_tickets.
    """
    key, descending = (sort.lstrip("-"), sort[0] == "-") if sort else (sort_by, sort_order == "desc")
    found = in_order(every(world, Ticket, external_id=external_id), key, descending)
    return present.listing(world, request, page, "tickets", found, present.ticket, include)


@api.get("/tickets/count")
def count_tickets(world: World) -> Json:
    """Count all support tickets, whatever their status."""
    return {"count": {"value": len(every(world, Ticket)), "refreshed_at": world.now}}


@api.get("/tickets/show_many", query={"ids": "<ticket_id>"})
def get_many_tickets(world: World, ids: Ids, include: Sideloads = None) -> Json:
    """Read several support tickets at once by their ids."""
    found = [ticket for ticket in every(world, Ticket) if ticket.id in ids]
    return {"tickets": [present.ticket(world, ticket) for ticket in found]} | present.sideloads(world, found, include)


@api.get("/tickets/{ticket_id}", query={"include": "users"})
def get_ticket(world: World, ticket_id: str, include: Sideloads = None) -> Json:
    """Read a support ticket. Its description is only the first comment: the rest are listed apart."""
    ticket = live(world, Ticket, ticket_id)
    return {"ticket": present.ticket(world, ticket)} | present.sideloads(world, [ticket], include)


@api.get("/users/{user_id}/tickets/requested")
def list_requested_tickets(world: World, request: Request, page: Page, user_id: str) -> Json:
    """List the support tickets that a customer raised."""
    found = every(world, Ticket, requester_id=world.require(User, user_id).id)
    return present.listing(world, request, page, "tickets", found, present.ticket)


@api.get("/organizations/{organization_id}/tickets")
def list_organization_tickets(world: World, request: Request, page: Page, organization_id: str) -> Json:
    """List the support tickets of a customer company."""
    found = every(world, Ticket, organization_id=world.require(Organization, organization_id).id)
    return present.listing(world, request, page, "tickets", found, present.ticket)


@api.get("/tickets/{ticket_id}/incidents")
def list_incidents(world: World, request: Request, page: Page, ticket_id: str) -> Json:
    """List the incident tickets that are linked to a problem ticket."""
    found = every(world, Ticket, problem_id=live(world, Ticket, ticket_id).id)
    return present.listing(world, request, page, "tickets", found, present.ticket)


@api.post(
    "/tickets",
    wrapper="ticket",
    example={
        "ticket": {
            "subject": "Cannot log in",
            "comment": {"body": "Since Monday."},
            "requester": {"name": "Ada Byron", "email": "ada@mail.example"},
            "priority": "high",
        }
    },
    status=201,
)
def create_ticket(world: World, body: NewTicket) -> Json:
    """Open a support ticket, or a follow-up to a closed one. It needs a comment, and the requester is emailed a public
    one. With no requester, it is yours.
    """
    return _with_audit(world, _create(world, body))


@api.put(
    "/tickets/{ticket_id}",
    wrapper="ticket",
    example={"ticket": {"status": "solved", "comment": {"body": "This is fixed now.", "public": True}}},
    read_back="get_ticket",
    also=("PATCH",),
)
def update_ticket(world: World, ticket_id: str, body: TicketChanges) -> Json:
    """Reply to the customer, add an internal note, or change a support ticket: solve, assign, escalate, tag or set
    fields. A comment is public unless it says otherwise. A closed ticket cannot change. Solving a problem solves its
    linked incidents, with the same comment.
    """
    return _with_audit(world, _update(world, ticket_id, body))


@api.delete("/tickets/{ticket_id}", status=204)
def delete_ticket(world: World, ticket_id: str) -> None:
    """Delete a support ticket. It can be restored."""
    _delete(world, ticket_id)


@api.get("/deleted_tickets")
def list_deleted_tickets(world: World, request: Request, page: Page) -> Json:
    """List the deleted support tickets that can be restored."""

    def brief(world: World, ticket: Ticket) -> Json:
        return {"id": int(ticket.id), "subject": ticket.subject, "previous_state": ticket.status}

    return present.listing(world, request, page, "deleted_tickets", world.all(Ticket, deleted=True), brief)


@api.put("/deleted_tickets/{ticket_id}/restore", using={"ticket_id": "deleted_ticket_id"})
def restore_ticket(world: World, ticket_id: str) -> None:
    """Restore a deleted support ticket."""
    ticket = world.require(Ticket, ticket_id)
    if not ticket.deleted:
        raise NotFound("deleted ticket", ticket_id)
    STORE.change(world, ticket, deleted=False)


@api.put("/tickets/{ticket_id}/mark_as_spam")
def mark_ticket_as_spam(world: World, ticket_id: str) -> None:
    """Mark a support ticket as spam, which deletes it and suspends its requester."""
    requester = world.require(User, _delete(world, ticket_id).requester_id)
    if requester.is_agent:
        raise ApiError("An agent's ticket cannot be marked as spam.")
    with world.consequences():
        people.change_user(world, requester, suspended=True)


@api.post(
    "/tickets/create_many",
    wrapper="tickets",
    example={"tickets": [{"subject": "Renewal", "comment": {"body": "Call them.", "public": False}}]},
)
def create_many_tickets(world: World, body: Annotated[list[NewTicket], doc(min_length=1, max_length=100)]) -> Json:
    """Open up to 100 support tickets in bulk. The job's results say which failed."""
    return _job(world, "create", _create, [(each,) for each in body])


@api.put(
    "/tickets/update_many",
    query={"ids": "<ticket_id>"},
    example={"ticket": {"priority": "urgent", "additional_tags": ["outage"]}},
)
def update_many_tickets(world: World, body: BulkChanges, ids: Ids | None = None) -> Json:
    """Change up to 100 support tickets in bulk, or comment on them. The job's results say which failed."""
    if ids and body.ticket and not body.tickets:
        return _job(world, "update", _update, [(id, body.ticket) for id in dict.fromkeys(ids)])
    if body.tickets and not ids and not body.ticket:
        return _job(world, "update", _update, [(each.id, each) for each in body.tickets])
    raise ApiError("Send either ids in the query with a ticket, or tickets that each have an id.", reason="missing")


@api.delete("/tickets/destroy_many", query={"ids": "<ticket_id>"})
def delete_many_tickets(world: World, ids: Ids) -> Json:
    """Delete up to 100 support tickets in bulk."""
    return _job(world, "delete", _delete, [(id,) for id in ids])


@api.post("/tickets/{ticket_id}/merge", example={"ids": ["<duplicate_ticket_id>"]})
def merge_tickets(world: World, ticket_id: str, body: Merge) -> Json:
    """Merge duplicate support tickets into this one. They close for good, and their requesters are copied on it."""
    target = live(world, Ticket, ticket_id)
    sources = [live(world, Ticket, id, field="ids") for id in dict.fromkeys(body.ids)]
    numbers = ", ".join(f"#{source.id}" for source in sources)
    on_target = Remark(
        body.target_comment or f"Closed and merged into this request: {numbers}.", body.target_comment_is_public
    )
    on_source = Remark(
        body.source_comment or f"Closed and merged into request #{target.id}.", body.source_comment_is_public
    )
    tickets.merge(world, target, sources, on_target, on_source)
    job = STORE.create(world, JobStatus, results=[{"id": int(target.id), "action": "merge", "success": True}])
    return {"job_status": present.job_status(world, job)}


jobs = Resource(api, present.ENVELOPE, JobStatus, "/job_statuses/{job_status_id}", present.job_status)
jobs.get("Check the results of a bulk change or a merge of support tickets.")
