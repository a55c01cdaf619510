"""Replies, notes, and what customers said."""

from typing import Annotated, Any, Literal

from simulators.core import ApiError, CamelBody, Email, Json, NotFound, Page, Reply, Text, World, doc
from simulators.families.support import live
from simulators.help_scout import customers, present, rules
from simulators.help_scout.records import Conversation, Customer, Draft, Status, Thread, User
from simulators.help_scout.routes import api


class CustomerKey(CamelBody):
    id: str | None = None
    email: Annotated[Email | None, doc("In place of id. An unknown address makes a customer")] = None
    first_name: str | None = None
    last_name: str | None = None

    def customer(self, world: World) -> Customer:
        if self.id:
            return world.require(Customer, self.id, field="customer")
        if not self.email:
            raise ApiError("The customer needs an id or an email.", reason="missing", field="customer")
        with world.consequences():
            known = customers.holder(world, self.email)
            return known or customers.add(world, [{"value": self.email}], [], **self.given("id", "email"))


class Words(CamelBody):
    text: Annotated[Text, doc("HTML")]
    imported: Annotated[bool, doc("Only records it: nothing is sent and the status stays")] = False


class NewNote(Words):
    user: Annotated[str | None, doc("The author's id, if not you")] = None
    status: Status | None = None


class Incoming(Words):
    customer: CustomerKey


class NewReply(NewNote):
    customer: Annotated[CustomerKey, doc("Whom it goes to: usually the conversation's primaryCustomer")]
    draft: Annotated[bool, doc("Saves it without sending")] = False
    assign_to: str | None = None
    cc: list[Email] = []
    bcc: list[Email] = []


class Rewording(CamelBody):
    op: Literal["replace"]
    path: Literal["/text"]
    value: Text


def _author(world: World, id: str | None) -> User:
    return world.require(User, id, field="user") if id else rules.me(world)


def write_reply(world: World, conversation: Conversation, body: NewReply) -> Thread | Draft:
    author, to = _author(world, body.user), rules.address_of(world, body.customer.customer(world), body.customer.email)
    recipients: dict[str, Any] = {"to": [to], "cc": body.cc, "bcc": body.bcc}
    changes = {name: value for name, value in (("status", body.status), ("assignee_id", body.assign_to)) if value}
    if not body.draft:
        return rules.post(
            world, conversation, "message", author, body.text, changes=changes, imported=body.imported, **recipients
        )
    rules.change(world, conversation, author, **changes)
    return rules.STORE.create(
        world, Draft, conversation_id=conversation.id, type="message", body=body.text, author_id=author.id, **recipients
    )


def write_note(world: World, conversation: Conversation, body: NewNote) -> Thread:
    changes = {"status": body.status} if body.status else {}
    author = _author(world, body.user)
    return rules.post(world, conversation, "note", author, body.text, changes=changes, imported=body.imported)


def write_incoming(world: World, conversation: Conversation, type: str, body: Incoming) -> Thread:
    return rules.post(world, conversation, type, body.customer.customer(world), body.text, imported=body.imported)


@api.get("/conversations/{conversation_id}/threads")
def list_threads(world: World, page: Page, conversation_id: str) -> Json:
    """Read the emails, replies, notes and history of a conversation, newest first."""
    found = page.of(rules.posts(world, live(world, Conversation, conversation_id))[::-1])
    return present.embedded("threads", [present.thread(world, post) for post in found.items], found)


@api.post(
    "/conversations/{conversation_id}/reply",
    example={"customer": {"id": "<customer_id>"}, "text": "This is fixed now.", "status": "closed"},
    status=201,
)
def reply_to_conversation(world: World, conversation_id: str, body: NewReply) -> Reply:
    """Answer the customer by email, or save a draft. With no status, a reply makes the conversation active."""
    return present.created(write_reply(world, live(world, Conversation, conversation_id), body))


@api.post("/conversations/{conversation_id}/notes", example={"text": "Waiting on billing."}, status=201)
def add_note(world: World, conversation_id: str, body: NewNote) -> Reply:
    """Leave an internal note on a conversation."""
    return present.created(write_note(world, live(world, Conversation, conversation_id), body))


def _declare_incoming(route: str, type: str, purpose: str) -> None:
    example = {"customer": {"id": "<customer_id>"}, "text": "It has arrived."}

    @api.post(
        f"/conversations/{{conversation_id}}/{route}",
        name=f"add_{type}_thread",
        description=purpose,
        example=example,
        status=201,
    )
    def add_thread(world: World, conversation_id: str, body: Incoming) -> Reply:
        return present.created(write_incoming(world, live(world, Conversation, conversation_id), type, body))


_declare_incoming("customer", "customer", "Add a message to a conversation in the customer's name. Nothing is sent.")
_declare_incoming("phones", "phone", "Log a phone call with the customer on a conversation.")
_declare_incoming("chats", "chat", "Log a chat with the customer on a conversation.")


@api.patch(
    "/conversations/{conversation_id}/threads/{thread_id}",
    example={"op": "replace", "path": "/text", "value": "Billing has answered."},
    status=204,
)
def edit_thread(world: World, conversation_id: str, thread_id: str, body: Rewording) -> None:
    """Edit the text of a note, a draft or a message in a conversation. An email that was sent is not sent again."""
    posts = rules.posts(world, live(world, Conversation, conversation_id))
    post = next((post for post in posts if post.id == thread_id and post.type != "lineitem"), None)
    if post is None:
        raise NotFound("thread", thread_id)
    world.update(post, body=body.value)
