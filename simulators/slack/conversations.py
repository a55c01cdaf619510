"""The rules of users, channels, direct messages and user groups, for the routes and the seed builders alike."""

import re
from collections.abc import Iterable
from typing import Any

from simulators.core import ApiError, World, ids
from simulators.slack.records import Channel, Conversation, Direct, User, UserGroup, me

GROUP_DIRECT_IDS = ids.token("G0", 9, ids.UPPER)
MAX_DIRECT_MEMBERS = 9


def user(world: World, user_id: str) -> User:
    found = world.get(User, user_id)
    if found is None:
        message = f"No user has the id '{user_id}'. Find it with users.list or users.lookupByEmail."
        raise ApiError(message, reason="not_found", code="user_not_found")
    return found


def active_user(world: World, user_id: str) -> User:
    found = user(world, user_id)
    if found.deleted:
        raise ApiError(f"The account of {found.real_name} is deactivated.", code="user_disabled")
    return found


def can_see(world: World, place: Conversation) -> bool:
    return (isinstance(place, Channel) and not place.is_private) or me(world).id in place.member_ids


def visible(world: World) -> list[Conversation]:
    places: list[Conversation] = [*world.all(Channel), *world.all(Direct)]
    return [place for place in places if can_see(world, place)]


def find(world: World, conversation_id: str) -> Conversation:
    """To those outside it, a private conversation does not exist."""
    found = world.get(Channel, conversation_id) or world.get(Direct, conversation_id)
    if found is None or not can_see(world, found):
        message = f"No conversation that you can see has the id '{conversation_id}'. Find ids with conversations.list."
        raise ApiError(message, reason="not_found", code="channel_not_found")
    return found


def channel(world: World, channel_id: str) -> Channel:
    found = find(world, channel_id)
    if not isinstance(found, Channel):
        raise ApiError("This cannot be done to a direct message.", code="method_not_supported_for_channel_type")
    return found


def check_unarchived(place: Conversation) -> None:
    if isinstance(place, Channel) and place.is_archived:
        raise ApiError(f"#{place.name} is archived.", code="is_archived")


def check_writable(world: World, place: Conversation) -> None:
    check_unarchived(place)
    if me(world).id not in place.member_ids:
        raise ApiError("You are not in this channel. Join it with conversations.join.", code="not_in_channel")


def joined_channel(world: World, channel_id: str) -> Channel:
    found = channel(world, channel_id)
    check_writable(world, found)
    return found


def destination(world: World, target: str) -> Conversation:
    """Where a message goes. Only here may a channel's name or a user's id stand for a conversation's id."""
    if world.get(User, target):
        return direct(world, [me(world).id, active_user(world, target).id])
    named = world.first(Channel, name=target.removeprefix("#").lower())
    place = find(world, named.id if named and can_see(world, named) else target)
    check_writable(world, place)
    if isinstance(place, Direct) and not place.is_group:
        for member in place.member_ids:
            active_user(world, member)
    return place


def direct(world: World, user_ids: Iterable[str]) -> Direct:
    """The same people always share the same conversation."""
    members = tuple(sorted(set(user_ids)))
    if len(members) > MAX_DIRECT_MEMBERS:
        raise ApiError(f"A direct message holds at most {MAX_DIRECT_MEMBERS} people.", code="too_many_users")
    if known := world.first(Direct, member_ids=members):
        return known
    id = GROUP_DIRECT_IDS(world.draw("slack.group_direct")) if len(members) > 2 else world.new_id(Direct)
    return world.add(Direct(id=id, member_ids=members, created=world.now))


def check_name(world: World, name: str) -> None:
    if len(name) > 80:
        raise ApiError("A channel's name has at most 80 characters.", code="invalid_name_maxlength")
    if not re.fullmatch(r"[\w-]+", name) or name != name.lower():
        message = "A channel's name takes only lower-case letters, digits, hyphens and underscores."
        raise ApiError(message, code="invalid_name_specials")
    if not name.strip("-_"):
        raise ApiError("A channel's name cannot be only punctuation.", code="invalid_name_punctuation")
    if world.first(Channel, name=name):
        raise ApiError(f"#{name} already exists, though it may be archived or private.", code="name_taken")


def create_channel(world: World, creator: User, name: str, **fields: Any) -> Channel:
    check_name(world, name)
    id = world.new_id(Channel)
    return world.add(
        Channel(id=id, name=name, creator=creator.id, member_ids=(creator.id,), created=world.now, **fields)
    )


def admit(world: World, place: Channel, user_ids: Iterable[str]) -> Channel:
    return world.update(place, member_ids=[*world.require(Channel, place.id).member_ids, *user_ids])


def remove(world: World, place: Channel, user_id: str) -> Channel:
    return world.update(place, member_ids=[id for id in world.require(Channel, place.id).member_ids if id != user_id])


def archive(world: World, place: Channel) -> Channel:
    if place.is_general:
        raise ApiError("The general channel cannot be archived.", code="cant_archive_general")
    if place.is_archived:
        raise ApiError(f"#{place.name} is archived already.", code="already_archived")
    return world.update(place, is_archived=True)


def group(world: World, group_id: str) -> UserGroup:
    found = world.get(UserGroup, group_id)
    if found is None:
        raise ApiError(f"No user group has the id '{group_id}'.", reason="not_found", code="no_such_subteam")
    return found


def check_group(world: World, wanted: UserGroup) -> UserGroup:
    """A handle is mentioned like a user's name, so it may not be that of a user, a channel or another group."""
    others = [other for other in world.all(UserGroup) if other.id != wanted.id]
    if any(other.name.lower() == wanted.name.lower() for other in others):
        raise ApiError(f"A user group is already named '{wanted.name}'.", code="name_already_exists")
    is_taken = world.first(Channel, name=wanted.handle) or world.first(User, name=wanted.handle)
    if wanted.handle and (is_taken or any(other.handle == wanted.handle for other in others)):
        raise ApiError(f"The handle '{wanted.handle}' is in use.", code="handle_already_exists")
    for channel_id in wanted.channel_ids:
        channel(world, channel_id)
    return wanted


def create_group(world: World, **fields: Any) -> UserGroup:
    return world.add(check_group(world, UserGroup(id=world.new_id(UserGroup), created=world.now, **fields)))
