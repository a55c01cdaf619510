"""The rules for conversations. Each step adds a part, which is graded only if it says something."""

from contextlib import nullcontext
from datetime import datetime
from typing import Any

from simulators.core import ApiError, World
from simulators.intercom import rules
from simulators.intercom.records import Admin, Contact, Conversation, ConversationPart, Message, PartType, Team
from simulators.intercom.rules import STORE


def start(world: World, contact: Contact, body: str, **fields: Any) -> Conversation:
    fields = {"author_id": contact.id, "contact_ids": [contact.id], "waiting_since": world.now} | fields
    return rules.create(world, Conversation, body=body, **fields)


def send(world: World, admin: Admin, contact: Contact, **fields: Any) -> Message:
    if fields["message_type"] == "email" and not contact.email:
        raise ApiError("The contact has no email address.", status=422, field="to")
    return STORE.create(world, Message, admin_id=admin.id, contact_id=contact.id, sent_to=[_address(contact)], **fields)


def open_from(world: World, message: Message) -> Conversation:
    with world.consequences():
        return start(
            world,
            world.require(Contact, message.contact_id),
            message.body,
            subject=message.subject,
            author_id=message.admin_id,
            admin_assignee_id=message.admin_id,
            channel="email" if message.message_type == "email" else "conversation",
            waiting_since=None,
        )


def reply(world: World, conversation: Conversation, author: Admin | Contact, body: str) -> ConversationPart:
    """A reply from either side reopens the conversation."""
    conversation = world.require(Conversation, conversation.id)
    fields: dict[str, Any] = {"state": "open", "snoozed_until": None, "waiting_since": None}
    if isinstance(author, Contact):
        if author.id not in conversation.contact_ids:
            raise ApiError("That contact is not in this conversation.", status=403, reason="forbidden")
        fields["waiting_since"] = conversation.waiting_since or world.now
        assignee = world.get(Admin, conversation.admin_assignee_id)
        if assignee and assignee.away_mode_enabled and assignee.away_mode_reassign:
            fields["admin_assignee_id"] = None
    with world.consequences():
        STORE.change(world, conversation, **fields)
    return _part(world, conversation, "comment", author, body)


def note(world: World, conversation: Conversation, admin: Admin, body: str) -> ConversationPart:
    return _part(world, STORE.change(world, conversation), "note", admin, body)


def assign(
    world: World, conversation: Conversation, admin: Admin, to: Admin | Team | None, body: str | None = None
) -> Conversation:
    """A teammate takes it within its team. A team takes it from any teammate, and None leaves it with neither."""
    fields = {"admin_assignee_id": to.id} if isinstance(to, Admin) else {"team_assignee_id": to and to.id}
    changed = STORE.change(world, conversation, **fields)
    if not isinstance(to, Admin):
        with world.consequences() if to else nullcontext():
            changed = world.update(conversation, admin_assignee_id=None)
    _part(world, changed, "assignment", admin, body, assigned_to_id=to and to.id)
    return changed


def close(world: World, conversation: Conversation, admin: Admin, body: str | None = None) -> Conversation:
    _part(world, conversation, "close", admin, body)
    return _awake(world, STORE.change(world, conversation, state="closed", waiting_since=None))


def reopen(world: World, conversation: Conversation, admin: Admin) -> Conversation:
    _part(world, conversation, "open", admin, None)
    return _awake(world, STORE.change(world, conversation, state="open"))


def snooze(world: World, conversation: Conversation, admin: Admin, until: datetime) -> Conversation:
    if until <= world.now:
        raise ApiError("snoozed_until must be in the future.", field="snoozed_until")
    _part(world, conversation, "snoozed", admin, None)
    return STORE.change(world, conversation, state="snoozed", snoozed_until=until)


def _awake(world: World, conversation: Conversation) -> Conversation:
    with world.consequences():
        return world.update(conversation, snoozed_until=None)


def _address(contact: Contact) -> str:
    """A visitor who left no address still reads the chat."""
    return contact.email or contact.phone or contact.id


def _part(
    world: World, conversation: Conversation, type: PartType, author: Admin | Contact, body: str | None, **fields: Any
) -> ConversationPart:
    if body and type != "note" and isinstance(author, Admin):
        contacts = world.require(Conversation, conversation.id).contact_ids
        fields["sent_to"] = [_address(world.require(Contact, id)) for id in contacts]
    with nullcontext() if body else world.consequences():
        return STORE.create(
            world,
            ConversationPart,
            conversation_id=conversation.id,
            part_type=type,
            author_id=author.id,
            body=body,
            **fields,
        )
