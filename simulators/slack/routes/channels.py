from typing import Annotated, Literal

from simulators.core import ApiError, Csv, Json, Page, Text, World, doc
from simulators.slack import conversations, present
from simulators.slack.records import Conversation, Direct, me
from simulators.slack.routes import ChannelId, UserId, read, write

Types = Annotated[
    Csv[Literal["public_channel", "private_channel", "im", "mpim"]] | None,
    doc("Comma-separated. The default is public_channel alone"),
]
UserIds = Annotated[Csv[str], doc("Comma-separated user ids", min_length=1)]
Line = Annotated[str, doc(max_length=250)]

EVERY_TYPE = {"types": "public_channel,private_channel,im,mpim"}


def _listed(world: World, page: Page, places: list[Conversation], types: Types, exclude_archived: bool) -> Json:
    wanted = [
        place
        for place in places
        if present.conversation_type(place) in (types or ["public_channel"])
        and (isinstance(place, Direct) or not (exclude_archived and place.is_archived))
    ]
    found = page.of(wanted)
    return present.page(found, channels=[present.conversation(world, place) for place in found.items])


def _shown(world: World, place: Conversation) -> Json:
    return present.ok(channel=present.conversation(world, place))


@read("/conversations.list", query=EVERY_TYPE)
def list_conversations(world: World, page: Page, types: Types = None, exclude_archived: bool = False) -> Json:
    """List chat channels, to find a channel's id by its name. Your private channels, direct messages (im) and group
    direct messages (mpim) show only if `types` asks for them."""
    return _listed(world, page, conversations.visible(world), types, exclude_archived)


@read("/users.conversations", query={"user": "<user>", **EVERY_TYPE})
def list_user_conversations(
    world: World, page: Page, user: UserId | None = None, types: Types = None, exclude_archived: bool = False
) -> Json:
    """List the channels that a person is a member of, or your own. Private ones show only if you are in them too."""
    member = conversations.user(world, user) if user else me(world)
    theirs = [place for place in conversations.visible(world) if member.id in place.member_ids]
    return _listed(world, page, theirs, types, exclude_archived)


@read("/conversations.info", query={"channel": "<channel>"})
def get_conversation(world: World, channel: ChannelId, include_num_members: bool = False) -> Json:
    """Get a channel's name, topic and purpose, and whether it is private or archived."""
    shown = present.conversation(world, place := conversations.find(world, channel))
    shown.pop("num_members", None)
    return present.ok(channel=shown | ({"num_members": len(place.member_ids)} if include_num_members else {}))


@read("/conversations.members", query={"channel": "<channel>"})
def list_members(world: World, page: Page, channel: ChannelId) -> Json:
    """List the user ids of the people in a channel or direct message."""
    found = page.of(conversations.find(world, channel).member_ids)
    return present.page(found, members=found.items)


@write("/conversations.create", example={"name": "project-harbor", "is_private": True})
def create_channel(
    world: World,
    name: Annotated[Text, doc("Lower-case letters, digits, hyphens and underscores")],
    is_private: bool = False,
) -> Json:
    """Create a public or private channel, with you as its only member."""
    return _shown(world, conversations.create_channel(world, me(world), name, is_private=is_private))


@write("/conversations.open", example={"users": "<other_user>"})
def open_direct_message(
    world: World, users: UserIds | None = None, channel: ChannelId | None = None, return_im: bool = False
) -> Json:
    """Open a private direct message (DM) with one person, or a group DM with up to eight, and get its id. Leave
    yourself out of `users`. The same people always get the same conversation."""
    known = world.all(Direct)
    if users:
        members = [conversations.active_user(world, id).id for id in users]
        place: Conversation = conversations.direct(world, [me(world).id, *members])
    elif channel:
        place = conversations.find(world, channel)
    else:
        raise ApiError("Give users or channel.", reason="missing", code="users_list_not_supplied")
    if not isinstance(place, Direct):
        raise ApiError("This is a channel, not a direct message.", code="method_not_supported_for_channel_type")
    repeated = {"no_op": True, "already_open": True} if place in known else {}
    return present.ok(**repeated, channel=present.conversation(world, place) if return_im else {"id": place.id})


@write("/conversations.join", example={"channel": "<other_channel>"})
def join_channel(world: World, channel: ChannelId) -> Json:
    """Join a public channel. You can read one without joining, but not post in it."""
    place, own = conversations.channel(world, channel), me(world).id
    conversations.check_unarchived(place)
    warning = {"warning": "already_in_channel"} if own in place.member_ids else {}
    return _shown(world, conversations.admit(world, place, [own])) | warning


@write("/conversations.leave", example={"channel": "<channel>"})
def leave_channel(world: World, channel: ChannelId) -> Json:
    """Leave a channel. A private one cannot be joined again without an invitation."""
    place, own = conversations.channel(world, channel), me(world).id
    conversations.check_unarchived(place)
    if place.is_general:
        raise ApiError("Nobody can leave the general channel.", code="cant_leave_general")
    if own not in place.member_ids:
        return present.ok(not_in_channel=True)
    if place.is_private and place.member_ids == (own,):
        raise ApiError("The last member cannot leave a private channel. Archive it.", code="last_member")
    conversations.remove(world, place, own)
    return present.ok()


@write("/conversations.invite", example={"channel": "<channel>", "users": "<other_user>"})
def invite_to_channel(
    world: World,
    channel: ChannelId,
    users: UserIds,
    force: Annotated[bool, doc("Skip those who cannot be invited")] = False,
) -> Json:
    """Add people to a channel that you are in. Without `force`, nobody is added if one of them cannot be."""
    place = conversations.joined_channel(world, channel)
    admitted, refusals = [], []
    for id in users:
        try:
            invited = conversations.active_user(world, id)
            if invited == me(world):
                raise ApiError("You cannot invite yourself.", code="cant_invite_self")
            if id in place.member_ids:
                raise ApiError(f"{invited.real_name} ({id}) is already in #{place.name}.", code="already_in_channel")
            admitted.append(id)
        except ApiError as refusal:
            refusals.append(refusal)
    if refusals and not (force and admitted):
        raise refusals[0]
    return _shown(world, conversations.admit(world, place, admitted))


@write("/conversations.kick", example={"channel": "<channel>", "user": "<user>"})
def remove_from_channel(world: World, channel: ChannelId, user: UserId) -> Json:
    """Remove a person from a channel."""
    place, member = conversations.channel(world, channel), conversations.user(world, user)
    conversations.check_unarchived(place)
    if member == me(world):
        raise ApiError("Use conversations.leave to remove yourself.", code="cant_kick_self")
    if place.is_general:
        raise ApiError("Nobody can be removed from the general channel.", code="cant_kick_from_general")
    if member.id not in place.member_ids:
        raise ApiError(f"{member.real_name} is not in #{place.name}.", code="not_in_channel")
    conversations.remove(world, place, member.id)
    return present.ok()


@write("/conversations.rename", example={"channel": "<channel>", "name": "office-move-2"})
def rename_channel(world: World, channel: ChannelId, name: Text) -> Json:
    """Rename a channel that you are in."""
    place = conversations.joined_channel(world, channel)
    if name != place.name:
        conversations.check_name(world, name)
    return _shown(world, world.update(place, name=name))


@write("/conversations.setTopic", example={"channel": "<channel>", "topic": "Moving day is Friday"})
def set_channel_topic(world: World, channel: ChannelId, topic: Line) -> Json:
    """Set the topic shown at the top of a channel that you are in."""
    return _shown(world, world.update(conversations.joined_channel(world, channel), topic=topic))


@write("/conversations.setPurpose", example={"channel": "<channel>", "purpose": "Planning the move"})
def set_channel_purpose(world: World, channel: ChannelId, purpose: Line) -> Json:
    """Set the description (purpose) of a channel that you are in."""
    return _shown(world, world.update(conversations.joined_channel(world, channel), purpose=purpose))


@write("/conversations.archive", example={"channel": "<channel>"})
def archive_channel(world: World, channel: ChannelId) -> Json:
    """Archive a channel, closing it to new messages. Its history stays readable and its name stays taken."""
    conversations.archive(world, conversations.channel(world, channel))
    return present.ok()


@write("/conversations.unarchive", example={"channel": "<archived_channel>"})
def unarchive_channel(world: World, channel: ChannelId) -> Json:
    """Reopen an archived channel, which also makes you a member."""
    place = conversations.channel(world, channel)
    if not place.is_archived:
        raise ApiError(f"#{place.name} is not archived.", code="not_archived")
    conversations.admit(world, world.update(place, is_archived=False), [me(world).id])
    return present.ok()
