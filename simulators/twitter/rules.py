"""X's rules. The routes and the seed builders both go through here."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, World
from simulators.twitter import ACCOUNT_ID, text
from simulators.twitter.records import (
    Bookmark,
    Conversation,
    DirectMessage,
    Follow,
    Like,
    List,
    ListMember,
    Mark,
    Tweet,
    User,
)

M = TypeVar("M", bound=Mark)

EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657000, UTC)
LONGEST_POST = 280
DUPLICATE_WINDOW = timedelta(days=1)


def forbidden(message: str) -> ApiError:
    return ApiError(message, status=403, reason="forbidden")


def snowflake(world: World) -> str:
    """X's ids rise with time, which since_id and until_id rely on."""
    return str((world.now - EPOCH) // timedelta(milliseconds=1) << 22 | world.draw("twitter.snowflake") % 2**22)


def me(world: World, user_id: str = ACCOUNT_ID) -> User:
    if user_id != ACCOUNT_ID:
        raise ApiError(f"The id in the path [{user_id}] must be that of the signed-in user [{ACCOUNT_ID}].")
    return world.require(User, ACCOUNT_ID)


def named(world: World, username: str) -> User:
    found = next((user for user in world.all(User) if user.username.lower() == username.lower()), None)
    if found is None:
        raise NotFound("user", username)
    return found


def follows(world: World, follower_id: str, user_id: str) -> bool:
    return world.first(Follow, holder_id=follower_id, target_id=user_id) is not None


def can_read(world: World, user_id: str) -> bool:
    return not world.require(User, user_id).protected or user_id == ACCOUNT_ID or follows(world, ACCOUNT_ID, user_id)


def tweets(world: World, **equal: str) -> list[Tweet]:
    """Those that the account may see, newest first."""
    seen = [tweet for tweet in world.all(Tweet, **equal) if can_read(world, tweet.author_id)]
    return sorted(seen, key=lambda tweet: int(tweet.id), reverse=True)


def tweet(world: World, id: str, *, field: str | None = None) -> Tweet:
    found = world.require(Tweet, id, field=field)
    if not can_read(world, found.author_id):
        raise NotFound("tweet", id, field=field)
    return found


def original(world: World, id: str, field: str) -> Tweet:
    """Whatever is done to a repost is done to what it reposts."""
    return world.require(Tweet, tweet(world, id, field=field).repost_of or id)


def full_text(world: World, tweet: Tweet) -> str:
    """As X shows it: a repost names its source, and a reply opens with whom it answers."""
    if source := world.get(Tweet, tweet.repost_of):
        return f"RT @{world.require(User, source.author_id).username}: {tweet.text}"
    answered = world.get(User, tweet.reply_to_user_id)
    if answered and answered.id != tweet.author_id and answered.username.lower() not in text.mentions(tweet.text):
        return f"@{answered.username} {tweet.text}"
    return tweet.text


def mentions(world: World, tweet: Tweet, user: User) -> bool:
    return user.username.lower() in text.mentions(full_text(world, tweet))


def post(world: World, author: User, words: str, *, reply_to: Tweet | None = None, **fields: Any) -> Tweet:
    if not words.strip() and not fields.get("quoted_id"):
        raise ApiError("A post needs text.", reason="missing", field="text")
    if (length := text.length(words)) > LONGEST_POST:
        raise forbidden(
            f"Your post is {length} characters long, over the limit of {LONGEST_POST}. A link counts as 23."
        )
    id = snowflake(world)
    if reply_to:
        _check_may_reply(world, author, reply_to)
        fields |= {"reply_to_id": reply_to.id, "reply_to_user_id": reply_to.author_id}
    thread = reply_to.conversation_id if reply_to else id
    new = Tweet(id=id, author_id=author.id, text=words, conversation_id=thread, created_at=world.now, **fields)
    alike = world.all(Tweet, author_id=author.id, text=words, reply_to_id=new.reply_to_id, quoted_id=new.quoted_id)
    if any(abs(world.now - other.created_at) < DUPLICATE_WINDOW and not other.repost_of for other in alike):
        raise forbidden("You are not allowed to create a Tweet with duplicate content.")
    return world.add(new)


def _check_may_reply(world: World, author: User, parent: Tweet) -> None:
    root = world.get(Tweet, parent.conversation_id)
    if (
        root is None
        or root.reply_settings == "everyone"
        or root.author_id == author.id
        or mentions(world, root, author)
    ):
        return
    if root.reply_settings != "following" or not follows(world, root.author_id, author.id):
        raise forbidden("The author of this conversation has limited who can reply, and you are not among them.")


def repost(world: World, user: User, source: Tweet) -> Tweet:
    if world.require(User, source.author_id).protected:
        raise forbidden("A protected account's posts cannot be reposted.")
    if earlier := world.first(Tweet, repost_of=source.id, author_id=user.id):
        return earlier
    id = snowflake(world)
    return world.add(
        Tweet(id=id, author_id=user.id, text=source.text, conversation_id=id, repost_of=source.id, created_at=world.now)
    )


def delete(world: World, tweet: Tweet) -> None:
    """Replies and quotes outlive the post."""
    with world.consequences():
        marks = [mark for kind in (Like, Bookmark) for mark in world.all(kind, target_id=tweet.id)]
        for record in (*marks, *world.all(Tweet, repost_of=tweet.id)):
            world.delete(record)
    world.delete(tweet)


def mark(world: World, kind: type[M], holder_id: str, target_id: str) -> M:
    """Doing it again changes nothing."""
    if holder_id == target_id:
        raise ApiError("You cannot do that to yourself.")
    known = world.first(kind, holder_id=holder_id, target_id=target_id)
    return known or world.add(kind(id=world.new_id(kind), holder_id=holder_id, target_id=target_id))


def unmark(world: World, kind: type[Mark], holder_id: str, target_id: str) -> None:
    for found in world.all(kind, holder_id=holder_id, target_id=target_id):
        world.delete(found)


def targets(world: World, kind: type[Mark], holder_id: str) -> list[User]:
    """The users whom a user follows or mutes, or who are on a list, latest first."""
    return [world.require(User, mark.target_id) for mark in reversed(world.all(kind, holder_id=holder_id))]


def add_list(world: World, owner: User, **fields: Any) -> List:
    return world.add(List(id=world.new_id(List), owner_id=owner.id, created_at=world.now, **fields))


def delete_list(world: World, found: List) -> None:
    with world.consequences():
        for member in world.all(ListMember, holder_id=found.id):
            world.delete(member)
    world.delete(found)


def pair_id(user: User) -> str:
    return "-".join(sorted([ACCOUNT_ID, user.id], key=int))


def conversation_with(world: World, user: User) -> Conversation:
    known = world.get(Conversation, pair_id(user))
    return known or world.add(Conversation(id=pair_id(user), participant_ids=(ACCOUNT_ID, user.id)))


def start_group(world: World, users: Iterable[User]) -> Conversation:
    members = (ACCOUNT_ID, *(user.id for user in users))
    return world.add(Conversation(id=world.new_id(Conversation), participant_ids=members))


def message(world: World, conversation: Conversation, sender_id: str, words: str) -> DirectMessage:
    for user in (world.require(User, id) for id in conversation.participant_ids if id != sender_id):
        has_written = world.first(DirectMessage, conversation_id=conversation.id, sender_id=user.id)
        if not (user.open_to_messages or has_written or follows(world, user.id, sender_id)):
            raise forbidden(f"You do not have permission to DM one or more participants: @{user.username}.")
    fields = {"conversation_id": conversation.id, "sender_id": sender_id, "text": words}
    return world.add(DirectMessage(id=snowflake(world), created_at=world.now, **fields))
