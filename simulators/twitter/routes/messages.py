from datetime import timedelta
from typing import Annotated, Literal

from simulators.core import Body, Csv, Json, Page, Text, World, doc
from simulators.twitter import rules
from simulators.twitter.records import Conversation, DirectMessage, User
from simulators.twitter.routes import api
from simulators.twitter.views import View, showing

KEPT = timedelta(days=30)
DETAILS = {"dm_event.fields": "sender_id,created_at,dm_conversation_id"}

EventTypes = Csv[Literal["MessageCreate", "ParticipantsJoin", "ParticipantsLeave"]] | None


class Message(Body):
    text: Annotated[Text, doc(max_length=10_000)]


class NewGroup(Body):
    conversation_type: Literal["Group"]
    participant_ids: Annotated[list[str], doc(min_length=2, max_length=49)]
    message: Message


def events(world: World, event_types: EventTypes, **equal: str) -> list[DirectMessage]:
    if event_types and "MessageCreate" not in event_types:
        return []
    kept = [message for message in world.all(DirectMessage, **equal) if world.now - message.created_at <= KEPT]
    return sorted(kept, key=lambda message: int(message.id), reverse=True)


def send(world: World, conversation: Conversation, message: Message) -> Json:
    sent = rules.message(world, conversation, rules.me(world).id, message.text)
    return {"data": {"dm_conversation_id": conversation.id, "dm_event_id": sent.id}}


@api.get("/dm_events", query=DETAILS)
@showing(DirectMessage)
def list_direct_messages(world: World, view: View, page: Page, event_types: EventTypes = None) -> Json:
    """Read the DM inbox: direct messages received and sent in the past 30 days, newest first. dm_conversation_id holds
    both users' ids, and so says whom a sent message went to."""
    return view.page(page, events(world, event_types))


@api.get("/dm_events/{event_id}", query=DETAILS)
@showing(DirectMessage)
def get_direct_message(world: World, view: View, event_id: str) -> Json:
    """Read one direct message."""
    return view.one(world.require(DirectMessage, event_id))


@api.get("/dm_conversations/with/{participant_id}/dm_events", query=DETAILS)
@showing(DirectMessage)
def list_messages_with(
    world: World, view: View, page: Page, participant_id: str, event_types: EventTypes = None
) -> Json:
    """Read the past 30 days' direct messages with one user, newest first."""
    conversation_id = rules.pair_id(world.require(User, participant_id))
    return view.page(page, events(world, event_types, conversation_id=conversation_id))


@api.get("/dm_conversations/{conversation_id}/dm_events", query=DETAILS)
@showing(DirectMessage)
def list_conversation_messages(
    world: World, view: View, page: Page, conversation_id: str, event_types: EventTypes = None
) -> Json:
    """Read the past 30 days' direct messages in a conversation, newest first."""
    conversation = world.require(Conversation, conversation_id)
    return view.page(page, events(world, event_types, conversation_id=conversation.id))


@api.post("/dm_conversations/with/{participant_id}/messages", example={"text": "It is on its way."}, status=201)
def send_direct_message(world: World, participant_id: str, body: Message) -> Json:
    """Send a private direct message (DM) to a user, by their id. Some take messages only from those they follow."""
    return send(
        world, rules.conversation_with(world, world.require(User, participant_id, field="participant_id")), body
    )


@api.post("/dm_conversations/{conversation_id}/messages", example={"text": "Thank you for waiting."}, status=201)
def reply_in_conversation(world: World, conversation_id: str, body: Message) -> Json:
    """Answer privately in an existing direct message conversation."""
    return send(world, world.require(Conversation, conversation_id, field="dm_conversation_id"), body)


@api.post(
    "/dm_conversations",
    example={
        "conversation_type": "Group",
        "participant_ids": ["<participant_id>", "<stranger_id>"],
        "message": {"text": "Let me introduce you."},
    },
    status=201,
)
def start_group_conversation(world: World, body: NewGroup) -> Json:
    """Start a group DM with several users, all of whom see each other and every message."""
    users = [world.require(User, id, field="participant_ids") for id in body.participant_ids]
    return send(world, rules.start_group(world, users), body.message)


@api.delete("/dm_events/{event_id}")
def delete_direct_message(world: World, event_id: str) -> Json:
    """Delete a direct message that the account sent. Its recipient may already have read it."""
    message = world.require(DirectMessage, event_id, field="event_id")
    if message.sender_id != rules.me(world).id:
        raise rules.forbidden("You can delete only the messages that you sent.")
    world.delete(message)
    return {"data": {"deleted": True}}
