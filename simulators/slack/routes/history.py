from decimal import Decimal
from typing import Annotated, Literal

from simulators.core import ApiError, Json, Page, Text, World, doc, unix
from simulators.slack import conversations, messages, present
from simulators.slack.records import File, Message
from simulators.slack.routes import NUMBERED, ChannelId, Ts, UserId, read
from simulators.slack.search import search

Bound = Annotated[Decimal | None, doc("Unix time or a message's ts")]
Inclusive = Annotated[bool, doc("Include messages exactly at oldest or latest")]


def _between(found: list[Message], oldest: Bound, latest: Bound, inclusive: bool) -> list[Message]:
    def is_within(ts: Decimal) -> bool:
        return (inclusive and ts in (oldest, latest)) or (ts > (oldest or 0) and (not latest or ts < latest))

    return [message for message in found if is_within(Decimal(message.id))]


def _shown(world: World, page: Page, wanted: list[Message]) -> Json:
    found = page.of(wanted)
    return present.page(found, messages=[present.message(world, item) for item in found.items], has_more=found.more)


@read("/conversations.history", query={"channel": "<channel>"})
def get_history(
    world: World,
    page: Page,
    channel: ChannelId,
    oldest: Bound = None,
    latest: Bound = None,
    inclusive: Inclusive = False,
) -> Json:
    """Read the messages in a channel or direct message, newest first. Replies in threads are not included: read a
    message that has a reply_count with conversations.replies."""
    everything = world.all(Message, channel_id=conversations.find(world, channel).id)
    top = [message for message in everything if message.thread_ts is None or message.reply_broadcast]
    top.sort(key=lambda message: message.id, reverse=True)
    return _shown(world, page, _between(top, oldest, latest, inclusive))


@read("/conversations.replies", query={"channel": "<channel>", "ts": "<ts>"})
def get_thread(
    world: World,
    page: Page,
    channel: ChannelId,
    ts: Annotated[str, doc("The ts of the thread's first message. A reply's ts gives only that reply")],
    oldest: Bound = None,
    latest: Bound = None,
    inclusive: Inclusive = False,
) -> Json:
    """Read a thread: a message and then its replies, oldest first."""
    parent = messages.find(world, conversations.find(world, channel), ts, "thread_not_found")
    return _shown(world, page, [parent, *_between(messages.replies(world, parent), oldest, latest, inclusive)])


@read("/chat.getPermalink", query={"channel": "<channel>", "message_ts": "<ts>"})
def get_permalink(world: World, channel: ChannelId, message_ts: Ts) -> Json:
    """Get a link to a chat message, to share or to record elsewhere."""
    message = messages.find(world, conversations.find(world, channel), message_ts)
    return present.ok(channel=channel, permalink=present.permalink(world, message))


@read("/search.messages", query={"query": "in:#general after:2020-01-31"}, paging=NUMBERED)
def search_messages(
    world: World,
    page: Page,
    query: Text,
    sort: Annotated[Literal["score", "timestamp"], doc("Matches score alike, so both go by time")] = "score",
    sort_dir: Literal["asc", "desc"] = "desc",
) -> Json:
    """Search chat messages and thread replies in every channel and direct message that you can see. All words must
    match. Also takes "a phrase", prefix*, -word, OR, in:#channel, from:@username, from:<@USERID>, to:me, has:pin,
    is:thread, on:, and before: and after: (YYYY-MM-DD, that day excluded). A match does not show its replies or
    reactions: read them with conversations.replies. A reply's permalink holds its thread_ts."""
    found = page.of(search(world, query)[:: 1 if sort_dir == "asc" else -1])
    matches = [present.match(world, message) for message in found.items]
    return present.ok(query=query, messages={"total": found.total, "matches": matches, "paging": present.paging(found)})


@read("/files.list", query={"channel": "<channel>"}, paging=NUMBERED)
def list_files(
    world: World,
    page: Page,
    channel: ChannelId | None = None,
    user: UserId | None = None,
    ts_from: Bound = None,
    ts_to: Bound = None,
) -> Json:
    """List the files that people shared in chat."""
    places = [conversations.find(world, channel)] if channel else conversations.visible(world)
    author = conversations.user(world, user).id if user else None

    def is_wanted(message: Message) -> bool:
        shared = unix(messages.sent_at(world, message))
        is_there = any(place.id == message.channel_id for place in places)
        return is_there and author in (None, message.user_id) and (ts_from or 0) <= shared <= (ts_to or shared)

    found = page.of([file for file in world.all(File) if is_wanted(world.require(Message, file.message_id))])
    return present.ok(files=[present.file(world, file) for file in found.items], paging=present.paging(found))


@read("/files.info", query={"file": "<file>"})
def get_file(world: World, file: Annotated[str, doc("The file's id")]) -> Json:
    """Read a text or CSV file that is attached to a chat message."""
    found = world.get(File, file)
    if not found or not conversations.can_see(world, world.require(Message, found.message_id).conversation(world)):
        raise ApiError(f"No file that you can see has the id '{file}'.", reason="not_found", code="file_not_found")
    return present.ok(file=present.file(world, found), content=found.content, is_truncated=False)
