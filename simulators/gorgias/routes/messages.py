from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Instant, Json, NotFound, Page, Resource, Text, World, doc
from simulators.core.markup import text_of
from simulators.gorgias import present, rules
from simulators.gorgias.records import Channel, Customer, Message, Ticket
from simulators.gorgias.routes import ByCreation, Party, api


class Endpoint(Body):
    ignored = frozenset({"id", "name"})

    address: Text


class Source(Body):
    ignored = frozenset({"type"})

    sender: Annotated[Endpoint | None, doc("For an outgoing email, an email integration's address", name="from")] = None
    to: list[Endpoint] = []
    cc: list[Endpoint] = []
    bcc: list[Endpoint] = []


class NewMessage(Body):
    ignored = frozenset({"stripped_text", "stripped_html"})

    channel: Annotated[Channel, doc("internal-note for a note that the customer does not see")]
    from_agent: bool
    via: Literal[Channel, "helpdesk"] = "api"
    public: Annotated[bool | None, doc("Follows from the channel")] = None
    sender: Annotated[Party | None, doc("By default you, or the ticket's customer")] = None
    receiver: Party | None = None
    source: Source = Source()
    subject: str | None = None
    body_text: str | None = None
    body_html: str | None = None
    external_id: str | None = None
    sent_datetime: Annotated[Instant | None, doc("If given, the message is only recorded and not sent")] = None


def write(world: World, ticket: Ticket, body: NewMessage) -> Message:
    text = text_of(body.body_html or "") or (body.body_text or "").strip()
    if not text:
        raise ApiError("A message needs a body_text or a body_html.", reason="missing", field="body_text")
    if body.public not in (None, body.channel != "internal-note"):
        raise ApiError("Only a message on the channel internal-note is private, and it always is.", field="public")
    source, customer = body.source, world.require(Customer, ticket.customer_id)
    addressed = {name: [each.address.lower() for each in getattr(source, name)] for name in ("to", "cc", "bcc")}
    fields: dict[str, Any] = {"from_address": source.sender and source.sender.address.lower(), **addressed}
    fields |= {"channel": body.channel, "subject": body.subject, "body_text": text, "external_id": body.external_id}
    fields["imported_datetime"] = body.sent_datetime
    if not body.from_agent:
        return rules.post(world, ticket, body.sender.customer(world, "sender") if body.sender else customer, **fields)
    if body.channel in rules.UNSENT or not source.to:
        receiver = body.receiver.customer(world, "receiver") if body.receiver else customer
        fields["to"] = rules.recipients(body.channel, receiver)
    return rules.post(world, ticket, body.sender.user(world, "sender") if body.sender else rules.me(world), **fields)


def _message(world: World, ticket_id: str, message_id: str) -> Message:
    message = world.require(Message, message_id)
    if message.ticket_id != ticket_id:
        raise NotFound("message", message_id)
    return message


messages = Resource(api, present.ENVELOPE, Message, "/messages/{message_id}", present.message)


@api.get("/messages", query={"ticket_id": "<ticket_id>"})
def list_messages(
    world: World, page: Page, ticket_id: str | None = None, order_by: ByCreation = "created_datetime:desc"
) -> Any:
    """List the messages and internal notes of all support tickets, or of one."""
    found = world.all(Message, ticket_id=ticket_id) if ticket_id else world.all(Message)
    return messages.show_page(world, page, present.in_order(found, order_by))


@api.get("/tickets/{ticket_id}/messages")
def list_ticket_messages(
    world: World, page: Page, ticket_id: str, order_by: ByCreation = "created_datetime:asc"
) -> Any:
    """Read a support ticket's conversation: the customer's messages, replies and internal notes."""
    found = world.all(Message, ticket_id=world.require(Ticket, ticket_id).id)
    return messages.show_page(world, page, present.in_order(found, order_by))


@api.get("/tickets/{ticket_id}/messages/{message_id}")
def get_message(world: World, ticket_id: str, message_id: str) -> Json:
    """Read one message on a support ticket."""
    return present.message(world, _message(world, ticket_id, message_id))


@api.post(
    "/tickets/{ticket_id}/messages",
    example={
        "channel": "email",
        "from_agent": True,
        "via": "api",
        "body_text": "This is fixed now.",
        "source": {"from": {"address": "<support_address>"}, "to": [{"address": "<customer_email>"}]},
    },
    status=201,
)
def create_message(world: World, ticket_id: str, body: NewMessage) -> Json:
    """Answer the customer on a support ticket, or leave an internal note with the channel internal-note. An email
    needs source.from, with an address that the integrations list. The channels api and phone send nothing.
    """
    return present.message(world, write(world, world.require(Ticket, ticket_id), body))


@api.delete("/tickets/{ticket_id}/messages/{message_id}", status=204)
def delete_message(world: World, ticket_id: str, message_id: str) -> None:
    """Delete a message or note from a support ticket. One that was sent stays sent."""
    world.delete(_message(world, ticket_id, message_id))
