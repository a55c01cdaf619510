"""The rules of messages, threads, reactions and pins, for the routes and the seed builders alike."""

import re
from datetime import datetime, timedelta
from typing import Any

from simulators.core import ApiError, World, unix
from simulators.slack import conversations
from simulators.slack.records import (
    Conversation,
    Direct,
    File,
    Message,
    Pin,
    Post,
    Reaction,
    ScheduledMessage,
    User,
    me,
)

BLOCK_CONTENTS = {
    "section": ("text", "fields"),
    "header": ("text",),
    "markdown": ("text",),
    "context": ("elements",),
    "actions": ("elements",),
    "rich_text": ("elements",),
    "image": ("image_url", "slack_file"),
    "table": ("rows",),
    "divider": ("type",),
}
EMOJI_ALIASES = {"thumbsup": "+1", "thumbsdown": "-1"}
MAX_BLOCKS, MAX_TEXT, MAX_DAYS_AHEAD = 50, 40_000, 120


def find(world: World, place: Conversation, ts: str, code: str = "message_not_found") -> Message:
    found = world.get(Message, ts)
    if found is None or found.channel_id != place.id:
        raise ApiError(f"No message in this conversation has the ts '{ts}'.", reason="not_found", code=code)
    return found


def changeable(world: World, channel_id: str, ts: str) -> Message:
    place = conversations.find(world, channel_id)
    conversations.check_unarchived(place)
    found = find(world, place, ts)
    if found.tombstone:
        raise ApiError("This message was deleted.", reason="not_found", code="message_not_found")
    return found


def replies(world: World, parent: Message) -> list[Message]:
    return sorted(world.all(Message, thread_ts=parent.id), key=lambda reply: reply.id)


def sent_at(world: World, message: Message) -> datetime:
    return datetime.fromtimestamp(int(message.id.partition(".")[0]), world.zone)


def compose(world: World, place: Conversation, author: User, *, thread_ts: str | None = None, **fields: Any) -> Post:
    """Threads do not nest: an answer to a reply joins the parent's thread."""
    if thread_ts:
        parent = find(world, place, thread_ts, "thread_not_found")
        fields["thread_ts"] = parent.thread_ts or parent.id
    else:
        fields["reply_broadcast"] = False
    post = Post(channel_id=place.id, user_id=author.id, **fields)
    _check(post)
    return post


def send(world: World, post: Post) -> Message:
    return world.add(Message(id=_new_ts(world, post.channel_id), **post.__dict__))


def schedule(world: World, post: Post, post_at: datetime) -> ScheduledMessage:
    if post_at <= world.now:
        raise ApiError(f"post_at has passed: the time is now {unix(world.now)}.", code="time_in_past")
    if post_at > world.now + timedelta(days=MAX_DAYS_AHEAD):
        raise ApiError(f"post_at is more than {MAX_DAYS_AHEAD} days away.", code="time_too_far")
    id = world.new_id(ScheduledMessage)
    return world.add(ScheduledMessage(id=id, post_at=post_at, created=world.now, **post.__dict__))


def edit(world: World, message: Message, **fields: Any) -> Message:
    """New text replaces the blocks too, unless they are sent again."""
    if "text" in fields:
        fields.setdefault("blocks", ())
    _check(message.but(**fields))
    return world.update(message, edited_at=world.now, **fields)


def delete(world: World, message: Message) -> None:
    """An admin may delete what others wrote, but only in channels."""
    if message.user_id != me(world).id and isinstance(message.conversation(world), Direct):
        raise ApiError("Only its author can delete a direct message.", code="cant_delete_message")
    with world.consequences():
        for kind in (Reaction, Pin, File):
            for attached in world.all(kind, message_id=message.id):
                world.delete(attached)
    if replies(world, message):
        world.update(message, tombstone=True)
    else:
        world.delete(message)


def emoji(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9_+'-]+(::skin-tone-[2-6])?", name):
        raise ApiError(f"'{name}' is not an emoji's name. Give it without colons, as in eyes.", code="invalid_name")
    return EMOJI_ALIASES.get(name, name)


def react(world: World, message: Message, user: User, name: str) -> Reaction:
    fields = {"message_id": message.id, "user_id": user.id, "name": emoji(name)}
    if world.first(Reaction, **fields):
        raise ApiError("You have already added this reaction.", code="already_reacted")
    return world.add(Reaction(id=world.new_id(Reaction), **fields))


def pin(world: World, message: Message, user: User) -> Pin:
    if world.first(Pin, message_id=message.id):
        raise ApiError("This message is pinned already.", code="already_pinned")
    id = world.new_id(Pin)
    return world.add(
        Pin(id=id, channel_id=message.channel_id, message_id=message.id, created_by=user.id, created=world.now)
    )


def _check(post: Post) -> None:
    if not (post.text.strip() or post.blocks or post.attachments):
        raise ApiError("A message needs text, blocks or attachments.", reason="missing", code="no_text")
    if len(post.text) > MAX_TEXT:
        raise ApiError(f"The text is over {MAX_TEXT:,} characters.", code="msg_too_long")
    if len(post.blocks) > MAX_BLOCKS:
        raise ApiError(f"A message holds at most {MAX_BLOCKS} blocks.", code="invalid_blocks")
    for index, block in enumerate(post.blocks):
        needs = BLOCK_CONTENTS.get(str(block.get("type")))
        if needs is None:
            raise ApiError(f"blocks/{index} needs a type: {', '.join(BLOCK_CONTENTS)}.", code="invalid_blocks")
        if not any(block.get(key) for key in needs):
            raise ApiError(f"blocks/{index} needs {' or '.join(needs)}.", code="invalid_blocks")
        if block["type"] in ("section", "header") and not isinstance(block.get("text", {}), dict):
            raise ApiError(f"blocks/{index}/text must be an object with type and text.", code="invalid_blocks")


def _new_ts(world: World, channel_id: str) -> str:
    """The fraction is drawn, not counted, so that it does not show which messages were planted last."""
    second = f"{unix(world.now)}."
    rivals = [int(other.id[-6:]) for other in world.all(Message, channel_id=channel_id) if other.id.startswith(second)]
    fraction = max(rivals) + 10 if rivals else world.draw("slack.ts") % 90_000 * 10 + 9
    while world.get(Message, f"{second}{fraction:06}"):
        fraction += 10
    return f"{second}{fraction:06}"
