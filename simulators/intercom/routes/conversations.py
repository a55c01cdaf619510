from typing import Annotated, Literal

from simulators.core import ApiError, Body, Email, Instant, Json, NotFound, Page, Request, Resource, Text, World, doc
from simulators.core.filters import ordered
from simulators.families.support import every, live
from simulators.intercom import APP, inbox, present, rules
from simulators.intercom.records import Admin, Contact, Conversation, ConversationPart, Team
from simulators.intercom.routes import Attributes, Reference, api
from simulators.intercom.search import Search, search

Display = Annotated[Literal["plaintext"] | None, doc("In place of HTML")]


class Customer(Reference):
    type: Literal["user", "lead", "contact"]


class Teammate(Reference):
    type: Literal["admin"]


class NewConversation(Body):
    sender: Annotated[Customer, doc(name="from")]
    body: Text
    subject: str = ""


class NewMessage(Body):
    message_type: Literal["in_app", "inapp", "email"]
    sender: Annotated[Teammate, doc(name="from")]
    to: Customer
    body: Text
    subject: Annotated[str, doc("Required for email")] = ""
    template: Literal["plain", "personal"] = "plain"
    create_conversation_without_contact_reply: bool = False


class ConversationChanges(Body):
    title: str | None = None
    read: bool = False
    custom_attributes: Attributes = {}


class ContactKey(Body):
    intercom_user_id: str | None = None
    user_id: Annotated[str | None, doc("A contact's external_id")] = None
    email: Email | None = None

    def contact(self, world: World) -> Contact:
        keys = {"id": self.intercom_user_id, "external_id": self.user_id, "email": self.email and self.email.lower()}
        given = {name: value for name, value in keys.items() if value}
        if not given:
            raise ApiError("Name the contact by intercom_user_id, user_id or email.", reason="missing")
        if not (found := every(world, Contact, **given)):
            raise NotFound("contact", ", ".join(given.values()))
        return found[0]


class Answer(ContactKey):
    message_type: Annotated[Literal["comment", "note"], doc("A comment reaches the customer, and a note does not")]
    type: Annotated[Literal["admin", "user"], doc("user writes as the customer")]
    admin_id: str | None = None
    body: Text


class Step(Body):
    message_type: Literal["close", "open", "snoozed", "assignment"]
    admin_id: Annotated[str, doc("The teammate who acts")]
    type: Annotated[Literal["admin", "team"], doc("For an assignment, the kind of assignee")] = "admin"
    assignee_id: Annotated[str | None, doc("0 unassigns")] = None
    snoozed_until: Annotated[Instant | None, doc("Unix time")] = None
    body: Annotated[str | None, doc("With close or assignment: a message that the customer sees")] = None


class Acting(Body):
    admin_id: str


class Joining(Acting):
    customer: ContactKey


class Redaction(Body):
    type: Literal["conversation_part"]
    conversation_id: str
    conversation_part_id: str


def _admin(world: World, id: str | None) -> Admin:
    if id is None:
        raise ApiError("Missing required parameter: admin_id", reason="missing", field="admin_id")
    return world.require(Admin, id, field="admin_id")


@api.get("/conversations")
def list_conversations(world: World, page: Page) -> Json:
    """List customer chats (conversations) in every state, the last updated first, with only their first message."""
    return present.conversations(world, page.of(ordered(world.all(Conversation), [("updated_at", True)], getattr)))


@api.post("/conversations/search", reads=True, example={"query": {"field": "state", "operator": "=", "value": "open"}})
def search_conversations(world: World, request: Request, body: Search) -> Json:
    """Find customer chats by state, open, contact_ids, tag_ids, admin_assignee_id, team_assignee_id, priority,
    created_at, updated_at, snoozed_until, source.author.email, source.subject or source.body (the first message
    only). Snoozed ones count as open=true.
    """
    return present.conversations(world, search(world, request, Conversation, world.all(Conversation), body))


@api.get("/conversations/{conversation_id}", query={"display_as": "plaintext"})
def get_conversation(world: World, conversation_id: str, display_as: Display = None) -> Json:
    """Read a customer chat in full: the first message is its source, and replies, notes and events are its parts."""
    return present.conversation(world, conversation_id, as_text=bool(display_as))


@api.put("/conversations/{conversation_id}", example={"title": "Wrong size"}, read_back="get_conversation")
def update_conversation(
    world: World, conversation_id: str, body: ConversationChanges, display_as: Display = None
) -> Json:
    """Set a customer chat's title or custom attributes, or mark it as read."""
    rules.change(world, world.require(Conversation, conversation_id), **body.given())
    return present.conversation(world, conversation_id, as_text=bool(display_as))


conversations = Resource(api, present.ENVELOPE, Conversation, "/conversations/{conversation_id}")
conversations.delete("Delete a customer chat for good.", rules.delete_conversation)


@api.post("/conversations", example={"from": {"type": "user", "id": "<contact_id>"}, "body": "I cannot log in."})
def create_conversation(world: World, body: NewConversation) -> Json:
    """Start a chat in a customer's name, as if they had written in. To write to them, send a message."""
    contact = live(world, Contact, body.sender.id, field="from")
    made = inbox.start(world, contact, body.body, subject=body.subject)
    shown = {"type": "user_message", "id": made.id, "created_at": made.created_at, "body": made.body}
    return shown | {"message_type": "inapp", "conversation_id": made.id}


@api.post(
    "/messages",
    example={
        "message_type": "in_app",
        "from": {"type": "admin", "id": "<admin_id>"},
        "to": {"type": "user", "id": "<contact_id>"},
        "body": "Your export is ready.",
        "create_conversation_without_contact_reply": True,
    },
)
def send_message(world: World, body: NewMessage) -> Json:
    """Write to a customer first, by in-app chat or email. It shows in the inbox only if it creates a conversation."""
    if body.message_type == "email" and not body.subject:
        raise ApiError("An email needs a subject.", status=422, reason="missing", field="subject")
    admin, contact = _admin(world, body.sender.id), live(world, Contact, body.to.id, field="to")
    kind = "email" if body.message_type == "email" else "in_app"
    message = inbox.send(world, admin, contact, message_type=kind, subject=body.subject, body=body.body)
    opened = (
        {"conversation_id": inbox.open_from(world, message).id}
        if body.create_conversation_without_contact_reply
        else {}
    )
    return APP.wire(message, omit=["admin_id", "contact_id", "sent_to"], type="admin_message", **opened)


@api.post(
    "/conversations/{conversation_id}/reply",
    example={"message_type": "comment", "type": "admin", "admin_id": "<admin_id>", "body": "This is fixed now."},
)
def reply_to_conversation(world: World, conversation_id: str, body: Answer) -> Json:
    """Answer the customer in a chat, or leave an internal note. An answer reopens a closed or snoozed chat."""
    conversation = world.require(Conversation, conversation_id)
    if body.message_type == "comment":
        author = _admin(world, body.admin_id) if body.type == "admin" else body.contact(world)
        inbox.reply(world, conversation, author, body.body)
    elif body.type == "admin":
        inbox.note(world, conversation, _admin(world, body.admin_id), body.body)
    else:
        raise ApiError("Only an admin can leave a note.", field="type")
    return present.conversation(world, conversation_id)


@api.post(
    "/conversations/{conversation_id}/parts",
    example={"message_type": "close", "type": "admin", "admin_id": "<admin_id>"},
)
def manage_conversation(world: World, conversation_id: str, body: Step) -> Json:
    """Close, reopen, snooze or assign a customer chat. Assigning it to a team takes it from its teammate."""
    conversation, admin = world.require(Conversation, conversation_id), _admin(world, body.admin_id)
    takes = {"close": ["body"], "open": [], "snoozed": ["snoozed_until"], "assignment": ["assignee_id", "body"]}
    for name in ("assignee_id", "snoozed_until", "body"):
        if getattr(body, name) and name not in takes[body.message_type]:
            raise ApiError(f"{name} does not go with the message_type {body.message_type}.", field=name)
    match body:
        case Step(message_type="close"):
            inbox.close(world, conversation, admin, body.body)
        case Step(message_type="open"):
            inbox.reopen(world, conversation, admin)
        case Step(message_type="snoozed") if body.snoozed_until:
            inbox.snooze(world, conversation, admin, body.snoozed_until)
        case Step(assignee_id="0"):
            inbox.assign(world, conversation, admin, None, body.body)
        case Step(assignee_id=str(id)):
            assignee = world.get(Team, id) or world.require(Admin, id, field="assignee_id")
            inbox.assign(world, conversation, admin, assignee, body.body)
        case _:
            raise ApiError(f"Missing required parameter: {takes[body.message_type][0]}", reason="missing")
    return present.conversation(world, conversation_id)


@api.post(
    "/conversations/{conversation_id}/customers",
    example={"admin_id": "<admin_id>", "customer": {"intercom_user_id": "<lead_id>"}},
)
def add_participant(world: World, conversation_id: str, body: Joining) -> Json:
    """Add a contact to a customer chat, so that they get its replies."""
    conversation = world.require(Conversation, conversation_id)
    _admin(world, body.admin_id)
    rules.change(world, conversation, contact_ids=[*conversation.contact_ids, body.customer.contact(world).id])
    return present.conversation(world, conversation_id)


@api.delete(
    "/conversations/{conversation_id}/customers/{contact_id}",
    using={"conversation_id": "group_conversation_id"},
    example={"admin_id": "<admin_id>"},
)
def remove_participant(world: World, conversation_id: str, contact_id: str, body: Acting) -> Json:
    """Remove a contact from a group chat."""
    conversation = world.require(Conversation, conversation_id)
    _admin(world, body.admin_id)
    if contact_id not in conversation.contact_ids:
        raise NotFound("participant", contact_id)
    if len(conversation.contact_ids) == 1:
        raise ApiError("The last customer cannot be removed.", status=422)
    rules.change(world, conversation, contact_ids=[id for id in conversation.contact_ids if id != contact_id])
    return present.conversation(world, conversation_id)


@api.post(
    "/conversations/redact",
    example={"type": "conversation_part", "conversation_id": "<conversation_id>", "conversation_part_id": "<part_id>"},
)
def redact_conversation_part(world: World, body: Redaction) -> Json:
    """Erase one reply or note in a customer chat, such as one that holds sensitive data."""
    part = world.require(ConversationPart, body.conversation_part_id)
    if part.conversation_id != body.conversation_id or not part.body:
        raise NotFound("message in that conversation", part.id)
    world.update(part, redacted=True)
    return present.conversation(world, part.conversation_id)
