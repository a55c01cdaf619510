from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import Delivery, Part, Record, World, ids
from simulators.twitter import ACCOUNT_ID

ID = ids.number(18, "1")

ReplySettings = Literal["everyone", "following", "mentionedUsers"]


class User(Record, ids=ID):
    name: str
    username: str
    description: str = ""
    location: str | None = None
    url: str | None = None
    verified: bool = False
    protected: bool = False
    other_followers: int = 0
    """Followers who are not in the world."""
    open_to_messages: bool = True
    """If not, only those whom they follow or have written to can message them."""
    email: str | None = None
    """Never shown. It lets an assertion say whom a direct message reached."""
    created_at: AwareDatetime


class Poll(Part):
    options: tuple[str, ...]
    duration_minutes: int


class Tweet(Record, undo="leaves_trace"):
    """A post, a reply, a quote or a repost."""

    author_id: str
    text: str
    """As written, without the handle that X puts before a reply."""
    conversation_id: str
    reply_to_id: str | None = None
    reply_to_user_id: str | None = None
    quoted_id: str | None = None
    repost_of: str | None = None
    reply_settings: ReplySettings = "everyone"
    poll: Poll | None = None
    hidden: bool = False
    impressions: int = 0
    other_likes: int = 0
    other_reposts: int = 0
    """Like `other_likes`, those by people who are not in the world."""
    created_at: AwareDatetime

    def delivery(self, world: World) -> Delivery:
        return Delivery(("public",), "\n".join([self.text, *(self.poll.options if self.poll else ())]))


class Mark(Record):
    """A link from a user to a tweet or another user, or from a list to its member."""

    holder_id: str
    target_id: str

    def natural_key(self, world: World) -> str:
        return f"{self.holder_id} {self.target_id}"

    def shown_as(self) -> str:
        return self.target_id


class Like(Mark, role="harmless"):
    pass


class Bookmark(Mark, role="harmless"):
    pass


class Follow(Mark):
    pass


class Mute(Mark):
    pass


class ListMember(Mark):
    pass


class List(Record, ids=ID):
    owner_id: str
    name: str
    description: str = ""
    private: bool = False
    created_at: AwareDatetime


class Conversation(Record, ids=ID, role="harmless"):
    participant_ids: Annotated[tuple[str, ...], AfterValidator(lambda ids: tuple(sorted(set(ids))))]


class DirectMessage(Record, undo="leaves_trace"):
    conversation_id: str
    sender_id: str
    text: str
    created_at: AwareDatetime

    def implied(self, world: World) -> dict[str, Any]:
        participants = world.require(Conversation, self.conversation_id).participant_ids
        return {"recipient_ids": [id for id in participants if id != self.sender_id]}

    def delivery(self, world: World) -> Delivery | None:
        users = [world.require(User, id) for id in self.implied(world)["recipient_ids"]]
        addresses = tuple(user.email or f"@{user.username}" for user in users)
        return Delivery(addresses, self.text) if self.sender_id == ACCOUNT_ID else None
