from contextlib import nullcontext
from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Csv, Instant, Json, Page, Resource, Text, World, doc
from simulators.gorgias import present, rules
from simulators.gorgias.filters import matching
from simulators.gorgias.records import Channel, CustomField, Priority, Tag, Ticket, View
from simulators.gorgias.routes import ByTime, Party, api
from simulators.gorgias.routes.messages import NewMessage, write


class TeamKey(Body):
    ignored = frozenset({"name"})

    id: str | None


class TagKey(Body):
    ignored = frozenset({"id", "decoration"})

    name: Text


class FieldValue(Body):
    id: str
    value: Any


class TicketChanges(Body):
    subject: str | None = None
    status: Literal["open", "closed"] = "open"
    priority: Priority = "normal"
    channel: Channel = "email"
    customer: Party | None = None
    assignee_user: Annotated[Party | None, doc("Null unassigns")] = None
    assignee_team: TeamKey | None = None
    external_id: str | None = None
    language: str | None = None
    spam: bool = False
    tags: Annotated[list[TagKey], doc("Replaces all the tags")] = []
    custom_fields: list[FieldValue] = []
    meta: dict[str, Any] = {}
    snooze_datetime: Annotated[Instant | None, doc("Closes it until then")] = None
    trashed_datetime: Annotated[Instant | None, doc("A time moves it to the trash, and null restores it")] = None

    def resolved(self, world: World) -> dict[str, Any]:
        """The record's fields, with people and teams as ids."""
        given = self.given()
        fields = {name: value for name, value in given.items() if name in Ticket.model_fields}
        fields["custom_fields"] = {entry.id: entry.value for entry in self.custom_fields}
        if "tags" in given:
            fields["tags"] = [tag.name for tag in self.tags]
        if self.customer:
            fields["customer_id"] = self.customer.customer(world, "customer").id
        if "assignee_user" in given:
            named = self.assignee_user
            fields["assignee_user_id"] = (
                named.user(world, "assignee_user").id if named and (named.id or named.email) else None
            )
        if "assignee_team" in given:
            fields["assignee_team_id"] = self.assignee_team and self.assignee_team.id
        return fields


class NewTicket(TicketChanges):
    messages: Annotated[list[NewMessage], doc(min_length=1, max_length=500)]
    via: Literal[Channel, "helpdesk"] = "api"
    from_agent: bool = False


class TagList(Body):
    names: list[Text] = []
    ids: list[str] = []

    def resolved(self, world: World) -> list[str]:
        if not self.model_fields_set:
            raise ApiError("Give the tags' names or ids.", reason="missing", field="names")
        return [*self.names, *(world.require(Tag, id, field="ids").name for id in self.ids)]


class Search(Body):
    search: Annotated[str, doc("Words in the subject, the messages or the customer's details")] = ""
    filters: Annotated[
        str, doc('As in a view: eq(ticket.status, "open") && containsAny(ticket.tags.name, ["vip"])')
    ] = ""


tickets = Resource(api, present.ENVELOPE, Ticket, "/tickets/{ticket_id}", present.ticket)
tickets.get("Read a support ticket with all its messages and custom fields.")
tickets.delete("Delete a support ticket for good. To trash it, set its trashed_datetime.", rules.delete_ticket)


def _listed(world: World, page: Page, records: list[Ticket], order_by: str = "created_datetime:desc") -> Json:
    found = page.of(present.in_order(records, order_by))
    return present.listed("tickets", [present.summary(world, ticket) for ticket in found.items], found)


@api.get("/tickets")
def list_tickets(
    world: World,
    page: Page,
    customer_id: str | None = None,
    external_id: str | None = None,
    ticket_ids: Csv[str] | None = None,
    view_id: str | None = None,
    trashed: Annotated[bool, doc("False leaves out those in the trash")] = True,
    order_by: ByTime = "created_datetime:desc",
) -> Json:
    """List support tickets, open and closed, each with an excerpt. To filter by status or tag, use a view or search."""
    wanted = [
        ticket
        for ticket in world.all(Ticket)
        if customer_id in (None, ticket.customer_id)
        and external_id in (None, ticket.external_id)
        and (not ticket_ids or ticket.id in ticket_ids)
        and (trashed or not ticket.gone())
    ]
    if view_id:
        wanted = matching(world, wanted, world.require(View, view_id, field="view_id").filters)
    return _listed(world, page, wanted, order_by)


@api.post("/tickets/search", reads=True, example={"search": "", "filters": 'eq(ticket.status, "open")'})
def search_tickets(world: World, page: Page, body: Search, order_by: ByTime = "created_datetime:desc") -> Json:
    """Find support tickets by words, such as an order number, or by status, tags, assignee, channel and dates.
    Trash is left out, and so is spam unless filters names ticket.spam: the ticket list has both.
    """
    return _listed(world, page, matching(world, world.all(Ticket), body.filters, body.search), order_by)


views = Resource(api, present.ENVELOPE, View, "/views/{view_id}")
views.listing("List the views, which are the saved queues of support tickets.")


@api.get("/views/{view_id}/items")
def list_view_tickets(world: World, page: Page, view_id: str) -> Json:
    """List the support tickets in a view (queue).
    Trash is left out, and so is spam unless the view filters on it: the ticket list has both.
    """
    return _listed(world, page, matching(world, world.all(Ticket), world.require(View, view_id).filters))


@api.post(
    "/tickets",
    example={
        "customer": {"email": "ada@mail.example"},
        "subject": "Parcel is late",
        "messages": [{"channel": "api", "from_agent": False, "body_text": "It was due on Monday."}],
    },
    status=201,
)
def create_ticket(world: World, body: NewTicket) -> Json:
    """Open a support ticket for a customer, with at least one message. An agent's email in it is sent."""
    first, fields = body.messages[0], body.resolved(world)
    if "customer_id" not in fields:
        party = (first.receiver if first.from_agent else first.sender) or Party()
        fields["customer_id"] = party.customer(world, "customer").id
    channel = "api" if first.channel == "internal-note" else first.channel
    ticket = rules.open_ticket(world, **{"channel": channel, "from_agent": first.from_agent, **fields})
    for message in body.messages:
        with nullcontext() if message.from_agent else world.consequences():
            write(world, ticket, message)
    state = {name: getattr(ticket, name) for name in ("status", "snooze_datetime", "closed_datetime")}
    return present.ticket(world, world.update(ticket, **state))


@api.put(
    "/tickets/{ticket_id}",
    example={"status": "closed", "assignee_user": {"id": "<user_id>"}},
    status=202,
    read_back="get_ticket",
)
def update_ticket(world: World, ticket_id: str, body: TicketChanges) -> Json:
    """Change a support ticket: close, reopen, snooze or trash it, assign it to a user or team, or set its fields."""
    return present.ticket(world, rules.change(world, world.require(Ticket, ticket_id), **body.resolved(world)))


@api.get("/tickets/{ticket_id}/tags")
def list_ticket_tags(world: World, ticket_id: str) -> Json:
    """List a support ticket's tags."""
    return {"object": "list", "data": present.tags(world, world.require(Ticket, ticket_id))}


@api.post("/tickets/{ticket_id}/tags", example={"names": ["vip"]}, status=201)
def add_ticket_tags(world: World, ticket_id: str, body: TagList) -> None:
    """Add tags to a support ticket, keeping those that it has. Letter case matters, and a new name makes a tag."""
    ticket = world.require(Ticket, ticket_id)
    rules.change(world, ticket, tags=[*ticket.tags, *body.resolved(world)])


@api.put("/tickets/{ticket_id}/tags", example={"names": ["vip"]}, status=202, read_back="list_ticket_tags")
def set_ticket_tags(world: World, ticket_id: str, body: TagList) -> None:
    """Replace all the tags of a support ticket."""
    rules.change(world, world.require(Ticket, ticket_id), tags=body.resolved(world))


@api.delete("/tickets/{ticket_id}/tags", example={"names": ["orders"]}, status=204)
def remove_ticket_tags(world: World, ticket_id: str, body: TagList) -> None:
    """Remove some tags from a support ticket."""
    ticket, unwanted = world.require(Ticket, ticket_id), body.resolved(world)
    rules.change(world, ticket, tags=[name for name in ticket.tags if name not in unwanted])


@api.get("/custom-fields", query={"object_type": "Ticket"})
def list_custom_fields(world: World, page: Page, object_type: Literal["Ticket"]) -> Json:
    """List the custom fields that support tickets can have, with their choices."""
    found = page.of(world.all(CustomField))
    return present.listed("custom_fields", [present.custom_field(world, field) for field in found.items], found)


def _values(world: World, ticket: Ticket) -> list[Json]:
    return [
        {"field": present.custom_field(world, world.require(CustomField, id)), "value": value}
        for id, value in ticket.custom_fields.items()
    ]


@api.get("/tickets/{ticket_id}/custom-fields")
def list_ticket_field_values(world: World, ticket_id: str) -> Json:
    """Read the custom fields that are set on a support ticket."""
    return {"object": "list", "data": _values(world, world.require(Ticket, ticket_id))}


@api.put(
    "/tickets/{ticket_id}/custom-fields",
    example=[{"id": "<field_id>", "value": "A-2"}],
    status=202,
    read_back="list_ticket_field_values",
)
def set_ticket_field_values(world: World, ticket_id: str, body: list[FieldValue]) -> list[Json]:
    """Set custom fields on a support ticket. The others keep their values."""
    values = {entry.id: entry.value for entry in body}
    return _values(world, rules.change(world, world.require(Ticket, ticket_id), custom_fields=values))


@api.delete("/tickets/{ticket_id}/custom-fields/{field_id}", status=204)
def clear_ticket_field_value(world: World, ticket_id: str, field_id: str) -> None:
    """Clear a custom field on a support ticket."""
    rules.change(world, world.require(Ticket, ticket_id), custom_fields={world.require(CustomField, field_id).id: None})
