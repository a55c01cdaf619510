"""The rules for conversations and their threads."""

from collections.abc import Iterable, Mapping
from typing import Any

from simulators.core import ApiError, World
from simulators.families.support import Store, fits, serial
from simulators.help_scout.records import Conversation, Customer, CustomField, Draft, Folder, Mailbox, Tag, Thread, User

STORE = Store({"mailbox_id": Mailbox, "customer_id": Customer, "assignee_id": User}, merged="fields")
MAX_THREADS = 100


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def name_of(person: User | Customer) -> str:
    return " ".join(filter(None, (person.first_name, person.last_name)))


def posts(world: World, conversation: Conversation) -> list[Thread | Draft]:
    """Oldest first."""
    found: list[Thread | Draft] = [
        *world.all(Thread, conversation_id=conversation.id),
        *world.all(Draft, conversation_id=conversation.id),
    ]
    return sorted(found, key=lambda post: post.created_at)


def folder_of(world: World, conversation: Conversation) -> Folder:
    by_assignee = {None: "unassigned", me(world).id: "mytickets"}.get(conversation.assignee_id, "assigned")
    type = conversation.status if conversation.status in ("closed", "spam") else by_assignee
    return world.all(Folder, mailbox_id=conversation.mailbox_id, type=type)[0]


def start(world: World, *, tags: Iterable[str] = (), **fields: Any) -> Conversation:
    number = serial(world, {conversation.number for conversation in world.all(Conversation)})
    closed_at = world.now if fields.get("status") == "closed" else None
    made = STORE.create(world, Conversation, number=number, tags=_tags(world, tags), closed_at=closed_at, **fields)
    _check_access(world, made)
    return made


def change(world: World, conversation: Conversation, actor: User | None = None, **fields: Any) -> Conversation:
    """A change of status, assignee or mailbox leaves a line item among the threads."""
    before = world.require(Conversation, conversation.id)
    if "tags" in fields:
        fields["tags"] = _tags(world, fields["tags"])
    after, events = STORE.change(world, before, **fields), []
    if after.status != before.status:
        events.append(f"marked as {after.status.title()}")
        world.update(after, closed_at=world.now if after.status == "closed" else None)
    if after.assignee_id != before.assignee_id:
        assignee = world.get(User, after.assignee_id)
        events.append(f"assigned to {name_of(assignee) if assignee else 'Anyone'}")
    with world.consequences():
        if after.mailbox_id != before.mailbox_id:
            events.append(f"moved this from {world.require(Mailbox, before.mailbox_id).name}")
            assignee = world.get(User, after.assignee_id)
            stays = assignee and world.require(Mailbox, after.mailbox_id).admits(assignee)
            after = world.update(after, fields={}, assignee_id=after.assignee_id if stays else None)
        _check_access(world, after)
        actor = actor or me(world)
        for event in events:
            body = f"{name_of(actor)} {event}"
            STORE.create(world, Thread, conversation_id=after.id, type="lineitem", body=body, author_id=actor.id)
    return world.require(Conversation, after.id)


def field_values(world: World, mailbox_id: str, values: Mapping[str, str | None]) -> dict[str, str | None]:
    """From what the API takes, where a drop-down's value is its option's id, to what a conversation holds."""
    held = {}
    for id, value in values.items():
        field = world.require(CustomField, id, field="fields")
        if field.mailbox_id != mailbox_id:
            raise ApiError(f"The field {field.name} belongs to another mailbox.", field="fields")
        if value and not fits(value, field.type, field.options):
            wanted = "the id of one of its options" if field.options else f"a {field.type} value"
            raise ApiError(f"The field {field.name} takes {wanted}.", field="fields")
        held[id] = value and field.options.get(value, value)
    return held


def post(
    world: World,
    conversation: Conversation,
    type: str,
    author: User | Customer,
    body: str,
    *,
    changes: Mapping[str, Any] | None = None,
    **fields: Any,
) -> Thread:
    """Anything but a note or an import makes the conversation active, unless `changes` give it a status."""
    conversation, changes = world.require(Conversation, conversation.id), changes or {}
    if len(posts(world, conversation)) >= MAX_THREADS:
        raise ApiError(f"A conversation holds at most {MAX_THREADS} threads. Start a new one.", status=412)
    thread = STORE.create(
        world, Thread, conversation_id=conversation.id, type=type, author_id=author.id, body=body, **fields
    )
    if type != "note" and not thread.imported:
        with world.consequences():
            if "status" not in changes:
                world.update(conversation, status="active", closed_at=None)
            if type == "customer" and conversation.unsnooze_on_customer_reply:
                world.update(conversation, snoozed_until=None)
    change(world, conversation, author if isinstance(author, User) else None, **changes)
    return thread


def address_of(world: World, customer: Customer, asked: str | None = None) -> str:
    """Where a reply goes."""
    addresses = customer.values(world, "emails")
    if not addresses:
        raise ApiError("The customer has no email address to reply to.", field="customer")
    return asked.lower() if asked and asked.lower() in addresses else addresses[0]


def _tags(world: World, names: Iterable[str]) -> list[str]:
    """Tags are in lower case, and using one makes it."""
    tags = [name.strip().lower() for name in names if name.strip()]
    for name in tags:
        if not world.first(Tag, name=name):
            STORE.create(world, Tag, name=name)
    return tags


def _check_access(world: World, conversation: Conversation) -> None:
    assignee = world.get(User, conversation.assignee_id)
    if assignee and not world.require(Mailbox, conversation.mailbox_id).admits(assignee):
        raise ApiError(f"{name_of(assignee)} has no access to this mailbox.", field="assignTo")
