from typing import Annotated, Any, Literal

from simulators.core import (
    ApiError,
    CamelBody,
    Csv,
    Email,
    Instant,
    Json,
    Page,
    Paging,
    Reply,
    Request,
    Text,
    World,
    doc,
)
from simulators.core.filters import ordered
from simulators.families.support import live
from simulators.help_scout import present, rules
from simulators.help_scout.query import CONVERSATIONS, matching
from simulators.help_scout.records import Channel, Conversation, Status
from simulators.help_scout.routes import api
from simulators.help_scout.routes.threads import (
    CustomerKey,
    Incoming,
    NewNote,
    NewReply,
    Words,
    write_incoming,
    write_note,
    write_reply,
)

Embed = Annotated[Literal["threads"] | None, doc("Adds the messages")]

PATCHES = {
    ("replace", "/subject"): "subject",
    ("replace", "/status"): "status",
    ("replace", "/assignTo"): "assignee_id",
    ("remove", "/assignTo"): "assignee_id",
    ("replace", "/primaryCustomer.id"): "customer_id",
    ("move", "/mailboxId"): "mailbox_id",
}
SORTS = {"createdAt": "created_at", "modifiedAt": "updated_at", "mailboxid": "mailbox_id"}


class FieldValue(CamelBody):
    id: str
    value: Annotated[str | None, doc("For a drop-down, the option's id. Dates are YYYY-MM-DD")]


class FirstThread(Words):
    type: Annotated[Literal["customer", "reply", "note", "phone", "chat"], doc("A reply is emailed to the customer")]
    customer: CustomerKey | None = None
    user: str | None = None
    draft: bool = False
    cc: list[Email] = []
    bcc: list[Email] = []


class NewConversation(CamelBody):
    subject: Text
    type: Channel
    mailbox_id: str
    status: Literal["active", "pending", "closed"]
    customer: CustomerKey
    threads: Annotated[list[FirstThread], doc(min_length=1, max_length=rules.MAX_THREADS)]
    assign_to: str | None = None
    tags: list[str] = []
    fields: list[FieldValue] = []
    imported: Annotated[bool, doc("Sends nothing")] = False


class Patch(CamelBody):
    op: Literal["replace", "move", "remove"]
    path: Literal["/subject", "/status", "/assignTo", "/primaryCustomer.id", "/mailboxId"]
    value: Text | None = None


class Tags(CamelBody):
    tags: list[str]


class Fields(CamelBody):
    fields: list[FieldValue]


class Snooze(CamelBody):
    snoozed_until: Instant
    unsnooze_on_customer_reply: bool


@api.get("/conversations", query={"status": "all"}, paging=Paging("page", "page", None, default=25, maximum=25))
def list_conversations(
    world: World,
    page: Page,
    status: Status | Literal["all", "open"] = "active",
    mailbox: Csv[str] | None = None,
    folder: str | None = None,
    tag: Annotated[Csv[str] | None, doc("Any of these")] = None,
    assigned_to: Annotated[str | None, doc("A user's id", name="assigned_to")] = None,
    number: int | None = None,
    modified_since: Instant | None = None,
    query: Annotated[str | None, doc('Such as (email:"ada@mail.example" AND subject:"refund")')] = None,
    sort_field: Literal["createdAt", "modifiedAt", "mailboxid", "number", "status", "subject"] = "createdAt",
    sort_order: Literal["asc", "desc"] = "desc",
    embed: Embed = None,
) -> Json:
    """List or search the customer emails (conversations, tickets) in the shared inboxes. It gives only active ones
    unless status says otherwise; open means active or pending, and all leaves out spam. query takes subject, body,
    email, tag, number, customerIds, assigned, mailboxid and createdAt:[2027-01-01T00:00:00Z TO *], with AND, OR and
    NOT.
    """
    statuses = {"all": ("active", "pending", "closed"), "open": ("active", "pending")}.get(status, (status,))
    wanted = [
        conversation
        for conversation in world.all(Conversation, deleted=False)
        if conversation.status in statuses
        and (not mailbox or conversation.mailbox_id in mailbox)
        and (not folder or rules.folder_of(world, conversation).id == folder)
        and (not tag or any(name.lower() in conversation.tags for name in tag))
        and assigned_to in (None, conversation.assignee_id)
        and number in (None, conversation.number)
        and (not modified_since or conversation.updated_at >= modified_since)
    ]
    key = (SORTS.get(sort_field, sort_field), sort_order == "desc")
    found = page.of(ordered(matching(world, wanted, CONVERSATIONS, query), [key], getattr))
    shown = [present.conversation(world, each, with_threads=bool(embed)) for each in found.items]
    return present.embedded("conversations", shown, found)


@api.get("/conversations/{conversation_id}", query={"embed": "threads"})
def get_conversation(world: World, conversation_id: str, embed: Embed = None) -> Json:
    """Read a customer conversation by its id, which is not its number."""
    return present.conversation(world, live(world, Conversation, conversation_id), with_threads=bool(embed))


@api.post(
    "/conversations",
    example={
        "subject": "Your order",
        "type": "email",
        "mailboxId": "<mailbox_id>",
        "status": "active",
        "customer": {"email": "ada@mail.example"},
        "threads": [{"type": "reply", "customer": {"email": "ada@mail.example"}, "text": "It ships today."}],
    },
    status=201,
)
def create_conversation(world: World, request: Request, body: NewConversation) -> Reply:
    """Start a conversation (ticket): email a customer, or log what they said. The Resource-ID header has its id."""
    conversation = rules.start(
        world,
        **body.given("customer", "threads", "assign_to", "fields", "imported"),
        customer_id=body.customer.customer(world).id,
        assignee_id=body.assign_to,
        fields=rules.field_values(world, body.mailbox_id, {field.id: field.value for field in body.fields}),
    )
    for thread in body.threads:
        given = thread.model_dump(exclude_unset=True, exclude={"type", "customer"})
        given["imported"] = thread.imported or body.imported
        customer = thread.customer or body.customer
        if thread.type == "reply":
            write_reply(world, conversation, NewReply(**given, customer=customer))
        elif thread.type == "note":
            write_note(world, conversation, NewNote(**given))
        else:
            with world.consequences():
                write_incoming(world, conversation, thread.type, Incoming(**given, customer=customer))
    world.update(conversation, status=conversation.status, closed_at=conversation.closed_at)
    return present.created(conversation, request)


@api.patch(
    "/conversations/{conversation_id}",
    example={"op": "replace", "path": "/status", "value": "closed"},
    status=204,
    read_back="get_conversation",
)
def update_conversation(world: World, conversation_id: str, body: Patch) -> None:
    """Close, reopen, assign, retitle or move a conversation, one change a call. Use replace on /status (active,
    pending, closed, spam), /assignTo, /subject or /primaryCustomer.id; remove on /assignTo; move on /mailboxId, which
    clears its custom fields.
    """
    conversation = live(world, Conversation, conversation_id)
    if (body.op, body.path) not in PATCHES:
        raise ApiError(f"{body.path} does not take the operation {body.op}.", field="op")
    if body.op != "remove" and body.value is None:
        raise ApiError("Missing required parameter: value", reason="missing", field="value")
    change: dict[str, Any] = {PATCHES[body.op, body.path]: None if body.op == "remove" else body.value}
    rules.change(world, conversation, **change)


@api.delete("/conversations/{conversation_id}", status=204)
def delete_conversation(world: World, conversation_id: str) -> None:
    """Delete a customer conversation."""
    rules.change(world, live(world, Conversation, conversation_id), deleted=True)


@api.put("/conversations/{conversation_id}/tags", example={"tags": ["orders", "vip"]}, status=204)
def set_tags(world: World, conversation_id: str, body: Tags) -> None:
    """Add or remove tags on a conversation by sending the whole list: any left out are removed."""
    rules.change(world, live(world, Conversation, conversation_id), tags=body.tags)


@api.put(
    "/conversations/{conversation_id}/fields", example={"fields": [{"id": "<field_id>", "value": "A-1"}]}, status=204
)
def set_custom_fields(world: World, conversation_id: str, body: Fields) -> None:
    """Set a conversation's custom fields by sending them all: any left out are cleared."""
    conversation = live(world, Conversation, conversation_id)
    values = rules.field_values(world, conversation.mailbox_id, {field.id: field.value for field in body.fields})
    rules.change(world, conversation, fields=dict.fromkeys(conversation.fields) | values)


@api.put(
    "/conversations/{conversation_id}/snooze",
    example={"snoozedUntil": "2035-01-08T14:00:00Z", "unsnoozeOnCustomerReply": True},
    status=204,
)
def snooze_conversation(world: World, conversation_id: str, body: Snooze) -> None:
    """Snooze a conversation until a later time."""
    conversation = live(world, Conversation, conversation_id)
    if body.snoozed_until <= world.now:
        raise ApiError("It must be in the future.", field="snoozedUntil")
    rules.change(world, conversation, **body.given())


@api.delete("/conversations/{conversation_id}/snooze", using={"conversation_id": "snoozed_conversation_id"}, status=204)
def unsnooze_conversation(world: World, conversation_id: str) -> None:
    """Wake a snoozed conversation."""
    rules.change(world, live(world, Conversation, conversation_id), snoozed_until=None)
