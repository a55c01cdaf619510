"""Records as Slack's API shows them."""

from typing import Any

from simulators.core import Json, Slice, World, unix
from simulators.slack import APP, messages
from simulators.slack.records import (
    Channel,
    Conversation,
    Direct,
    File,
    Message,
    Pin,
    Post,
    Reaction,
    User,
    UserGroup,
    me,
)

TEAM_ID = "T04K7QW2M9B"
PROFILE = ("display_name", "email", "title", "phone", "status_text", "status_emoji", "status_expiration")


def ok(**fields: Any) -> Json:
    return {"ok": True, **fields}


def page(found: Slice[Any], **fields: Any) -> Json:
    return ok(**fields, response_metadata={"next_cursor": found.next or ""})


def paging(found: Slice[Any]) -> Json:
    return {"count": found.size, "total": found.total, "page": found.number, "pages": found.pages}


def domain(world: World) -> str:
    return world.organization.domain.partition(".")[0]


def url(world: World) -> str:
    return f"https://{domain(world)}.slack.com/"


def permalink(world: World, message: Message) -> str:
    thread = f"?thread_ts={message.thread_ts}" if message.thread_ts else ""
    return f"{url(world)}archives/{message.channel_id}/p{message.id.replace('.', '')}{thread}"


def profile(user: User) -> Json:
    return {name: value for name in ("real_name", *PROFILE) if (value := getattr(user, name)) is not None}


def user(user: User) -> Json:
    return APP.wire(user, omit=PROFILE, profile=profile(user))


def partner(world: World, direct: Direct) -> str:
    """The other person in a one-to-one conversation, or oneself in one's own."""
    own = me(world).id
    return next((id for id in direct.member_ids if id != own), own)


def name(world: World, place: Conversation) -> str:
    if isinstance(place, Channel):
        return place.name
    if place.is_group:
        return f"mpdm-{'--'.join(world.require(User, id).name for id in place.member_ids)}-1"
    return partner(world, place)


def conversation_type(place: Conversation) -> str:
    if isinstance(place, Channel):
        return "private_channel" if place.is_private else "public_channel"
    return "mpim" if place.is_group else "im"


def conversation(world: World, place: Conversation) -> Json:
    if isinstance(place, Direct):
        who = {"name": name(world, place)} if place.is_group else {"user": partner(world, place)}
        return APP.wire(place, omit=["member_ids"], is_im=not place.is_group, is_mpim=place.is_group, **who)
    return APP.wire(
        place,
        omit=["member_ids"],
        topic={"value": place.topic},
        purpose={"value": place.purpose},
        is_channel=True,
        is_member=me(world).id in place.member_ids,
        num_members=len(place.member_ids),
    )


def post(post: Post) -> Json:
    optional = {"blocks": post.blocks, "attachments": post.attachments, "thread_ts": post.thread_ts}
    return {"type": "message", "user": post.user_id, "text": post.text} | _filled(optional)


def message(world: World, message: Message) -> Json:
    shown = post(message) | {"ts": message.id}
    if message.tombstone:
        shown = {"type": "message", "subtype": "tombstone", "text": "This message was deleted.", "ts": message.id}
    if replies := messages.replies(world, message):
        shown |= {
            "thread_ts": message.id,
            "reply_count": len(replies),
            "reply_users": list(dict.fromkeys(reply.user_id for reply in replies)),
            "latest_reply": replies[-1].id,
        }
    reactors: dict[str, list[str]] = {}
    for reaction in world.all(Reaction, message_id=message.id):
        reactors.setdefault(reaction.name, []).append(reaction.user_id)
    optional = {
        "subtype": message.reply_broadcast and "thread_broadcast",
        "edited": message.edited_at and {"user": message.user_id, "ts": f"{unix(message.edited_at)}.000000"},
        "reactions": [{"name": name, "users": users, "count": len(users)} for name, users in reactors.items()],
        "pinned_to": [pin.channel_id for pin in world.all(Pin, message_id=message.id)],
        "files": [file(world, found) for found in world.all(File, message_id=message.id)],
    }
    return shown | _filled(optional)


def match(world: World, found: Message) -> Json:
    """Search leaves out reactions and reply counts, and shows a reply's thread only in its permalink."""
    place = found.conversation(world)
    kind = conversation_type(place)
    where = {"id": place.id, "name": name(world, place), "is_private": kind != "public_channel", "is_im": kind == "im"}
    shown = {key: value for key, value in post(found).items() if key != "thread_ts"}
    username = world.require(User, found.user_id).name
    return shown | {"username": username, "ts": found.id, "channel": where, "permalink": permalink(world, found)}


def file(world: World, file: File) -> Json:
    shared_in = world.require(Message, file.message_id)
    return APP.wire(
        file,
        omit=["message_id", "content"],
        title=file.name,
        filetype="csv" if file.name.endswith(".csv") else "text",
        size=len(file.content.encode()),
        user=shared_in.user_id,
        created=messages.sent_at(world, shared_in),
        channels=[shared_in.channel_id],
    )


def group(group: UserGroup, *, with_users: bool = True) -> Json:
    return APP.wire(
        group,
        omit=["user_ids", "channel_ids", "disabled_at", "created"],
        date_create=group.created,
        date_delete=group.disabled_at or 0,
        prefs={"channels": group.channel_ids},
        users=group.user_ids if with_users else None,
        user_count=len(group.user_ids),
    )


def _filled(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}
