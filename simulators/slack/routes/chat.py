from datetime import UTC, datetime
from typing import Annotated, Any

from simulators.core import ApiError, Body, Json, JsonText, Page, World, doc, unix
from simulators.slack import conversations, messages, present
from simulators.slack.records import Pin, Post, Reaction, ScheduledMessage, me
from simulators.slack.routes import ChannelId, Ts, read, write

Emoji = Annotated[str, doc("An emoji's name without colons, such as white_check_mark")]


class Wording(Body):
    # A user token posts as its user whatever these say, and the rest only affect how a client draws the message.
    ignored = frozenset(
        {"as_user", "username", "icon_emoji", "icon_url"}
        | {"mrkdwn", "parse", "link_names", "unfurl_links", "unfurl_media"}
    )

    text: Annotated[str | None, doc("Mention a person as <@USERID>")] = None
    markdown_text: Annotated[str | None, doc("Markdown, in place of text and blocks")] = None
    blocks: Annotated[JsonText[list[Json]] | None, doc("Block Kit layout")] = None
    attachments: JsonText[list[Json]] | None = None

    def fields(self, *omit: str) -> dict[str, Any]:
        fields = self.model_dump(exclude_none=True, exclude={"channel", "markdown_text", *omit})
        if self.markdown_text is None:
            return fields
        if self.text or self.blocks:
            raise ApiError("markdown_text cannot go with text or blocks.", code="markdown_text_conflict")
        return fields | {"text": self.markdown_text}


class NewMessage(Wording):
    channel: Annotated[str, doc("A conversation's id, a #channel-name, or a user's id for a direct message")]
    thread_ts: Annotated[str | None, doc("The ts of the message to reply to in its thread")] = None
    reply_broadcast: Annotated[bool | None, doc("Also show the reply in the channel")] = None

    def post(self, world: World) -> Post:
        place = conversations.destination(world, self.channel)
        return messages.compose(world, place, me(world), **self.fields("post_at"))


class LaterMessage(NewMessage):
    post_at: Annotated[int, doc("Unix time in seconds, within 120 days", ge=0, lt=10**11)]


class Edit(Wording):
    channel: ChannelId
    ts: Ts


@write("/chat.postMessage", example={"channel": "<channel>", "text": "The movers are booked."})
def post_message(world: World, body: NewMessage) -> Json:
    """Send a chat message to tell or notify someone: post in a channel that you are in, reply in a thread, or send a
    colleague a private direct message (DM) by giving their user id as the channel."""
    message = messages.send(world, body.post(world))
    return present.ok(channel=message.channel_id, ts=message.id, message=present.message(world, message))


@write("/chat.update", example={"channel": "<channel>", "ts": "<ts>", "text": "Crates arrive on Thursday."})
def update_message(world: World, body: Edit) -> Json:
    """Edit one of your own chat messages. New text without blocks removes the old blocks."""
    message = messages.changeable(world, body.channel, body.ts)
    if message.user_id != me(world).id:
        raise ApiError("Only its author can edit a message.", code="cant_update_message")
    if not (fields := body.fields("ts")):
        raise ApiError("Give text, blocks or attachments.", reason="missing", code="no_text")
    message = messages.edit(world, message, **fields)
    return present.ok(channel=body.channel, ts=message.id, text=message.text, message=present.message(world, message))


@write("/chat.delete", example={"channel": "<channel>", "ts": "<ts>"})
def delete_message(world: World, channel: ChannelId, ts: Ts) -> Json:
    """Delete a chat message. Its thread's replies stay."""
    messages.delete(world, messages.changeable(world, channel, ts))
    return present.ok(channel=channel, ts=ts)


@write("/chat.scheduleMessage", example={"channel": "<channel>", "text": "Pack today.", "post_at": "<post_at>"})
def schedule_message(world: World, body: LaterMessage) -> Json:
    """Schedule a chat message or reminder to be sent later, to a channel or a person."""
    later = messages.schedule(world, body.post(world), datetime.fromtimestamp(body.post_at, UTC))
    return present.ok(
        channel=later.channel_id, scheduled_message_id=later.id, post_at=later.post_at, message=present.post(later)
    )


@read("/chat.scheduledMessages.list")
def list_scheduled_messages(
    world: World, page: Page, channel: ChannelId | None = None, oldest: int = 0, latest: int | None = None
) -> Json:
    """List your chat messages that are waiting to be sent. oldest and latest bound post_at, in Unix time."""
    place = conversations.find(world, channel).id if channel else None
    wanted = [
        later
        for later in world.all(ScheduledMessage)
        if place in (None, later.channel_id) and oldest <= (due := unix(later.post_at)) <= (latest or due)
    ]
    found = page.of(wanted)
    shown = [
        {"id": it.id, "channel_id": it.channel_id, "post_at": it.post_at, "date_created": it.created, "text": it.text}
        for it in found.items
    ]
    return present.page(found, scheduled_messages=shown)


@write(
    "/chat.deleteScheduledMessage", example={"channel": "<channel>", "scheduled_message_id": "<scheduled_message_id>"}
)
def delete_scheduled_message(world: World, channel: ChannelId, scheduled_message_id: str) -> Json:
    """Cancel a scheduled chat message before it is sent."""
    place, later = conversations.find(world, channel), world.get(ScheduledMessage, scheduled_message_id)
    if later is None or later.channel_id != place.id:
        raise ApiError("No such message is scheduled in this conversation.", code="invalid_scheduled_message_id")
    world.delete(later)
    return present.ok()


@write("/reactions.add", example={"channel": "<channel>", "timestamp": "<ts>", "name": "white_check_mark"})
def add_reaction(world: World, channel: ChannelId, timestamp: Ts, name: Emoji) -> Json:
    """React to a chat message with an emoji."""
    messages.react(world, messages.changeable(world, channel, timestamp), me(world), name)
    return present.ok()


@write("/reactions.remove", example={"channel": "<channel>", "timestamp": "<ts>", "name": "eyes"})
def remove_reaction(world: World, channel: ChannelId, timestamp: Ts, name: Emoji) -> Json:
    """Take back one of your emoji reactions."""
    message = messages.changeable(world, channel, timestamp)
    reaction = world.first(Reaction, message_id=message.id, user_id=me(world).id, name=messages.emoji(name))
    if reaction is None:
        raise ApiError("You have not added this reaction.", code="no_reaction")
    world.delete(reaction)
    return present.ok()


@read("/reactions.get", query={"channel": "<channel>", "timestamp": "<ts>"})
def get_reactions(
    world: World, channel: ChannelId, timestamp: Ts, full: Annotated[bool, doc("Lists are always whole")] = True
) -> Json:
    """See who reacted to a chat message, and with which emoji."""
    message = messages.find(world, conversations.find(world, channel), timestamp)
    return present.ok(type="message", channel=channel, message=present.message(world, message))


@write("/pins.add", example={"channel": "<channel>", "timestamp": "<ts>"})
def pin_message(world: World, channel: ChannelId, timestamp: Ts) -> Json:
    """Pin a message to a channel that you are in."""
    conversations.check_writable(world, conversations.find(world, channel))
    messages.pin(world, messages.changeable(world, channel, timestamp), me(world))
    return present.ok()


@write("/pins.remove", example={"channel": "<channel>", "timestamp": "<pinned_ts>"})
def unpin_message(world: World, channel: ChannelId, timestamp: Ts) -> Json:
    """Unpin a message from a channel that you are in."""
    conversations.check_writable(world, conversations.find(world, channel))
    pin = world.first(Pin, message_id=messages.changeable(world, channel, timestamp).id)
    if pin is None:
        raise ApiError("This message is not pinned.", code="no_pin")
    world.delete(pin)
    return present.ok()


@read("/pins.list", query={"channel": "<channel>"})
def list_pins(world: World, channel: ChannelId) -> Json:
    """Read the messages pinned in a channel, where teams keep their rules and standing notices."""
    place = conversations.find(world, channel)
    items = [
        {"type": "message", "channel": place.id, "created": pin.created, "created_by": pin.created_by}
        | {"message": present.message(world, messages.find(world, place, pin.message_id))}
        for pin in reversed(world.all(Pin, channel_id=place.id))
    ]
    return present.ok(items=items)
