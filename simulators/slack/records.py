from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime

from simulators.core import Delivery, Harmless, Map, Part, Record, World, ids
from simulators.slack import markup

Ids = Annotated[tuple[str, ...], AfterValidator(lambda given: tuple(sorted(set(given))))]


class User(Record, ids=ids.token("U0", 9, ids.UPPER)):
    name: str
    real_name: str
    display_name: str = ""
    email: str | None = None
    title: str = ""
    phone: str = ""
    status_text: str = ""
    status_emoji: str = ""
    status_expiration: int = 0
    tz: str
    is_admin: bool = False
    is_restricted: bool = False
    """A guest."""
    is_bot: bool = False
    deleted: bool = False

    def gone(self) -> bool:
        return self.deleted


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def addresses(world: World, user_ids: Iterable[str]) -> tuple[str, ...]:
    users = (world.get(User, id) for id in user_ids)
    return tuple(sorted({user.email for user in users if user and user.email}))


class Channel(Record, ids=ids.token("C0", 9, ids.UPPER), undo="leaves_trace"):
    name: str
    is_private: bool = False
    is_archived: bool = False
    is_general: bool = False
    topic: str = ""
    purpose: str = ""
    member_ids: Ids = ()
    creator: str
    created: AwareDatetime

    def facts(self, world: World) -> dict[str, Any]:
        """The agent may come and go in a public channel. Leaving a private one counts, as there is no way back."""
        own = me(world).id
        others = tuple(id for id in self.member_ids if id != own)
        return super().facts(world) | {"member_ids": others, "shut_out": self.is_private and own not in self.member_ids}

    def implied(self, world: World) -> dict[str, Any]:
        """`members` are the email addresses of everyone but the agent."""
        return {"members": addresses(world, self.facts(world)["member_ids"])}


class Direct(Record, ids=ids.token("D0", 9, ids.UPPER), role="harmless"):
    """A direct message conversation, with one person or with several."""

    member_ids: Ids
    created: AwareDatetime

    @property
    def is_group(self) -> bool:
        return len(self.member_ids) > 2


Conversation = Channel | Direct


class UserGroup(Record, ids=ids.token("S0", 9, ids.UPPER)):
    name: str
    handle: str = ""
    description: str = ""
    user_ids: Ids = ()
    channel_ids: Ids = ()
    disabled_at: AwareDatetime | None = None
    created: AwareDatetime

    def implied(self, world: World) -> dict[str, Any]:
        return {"members": addresses(world, self.user_ids)}

    def gone(self) -> bool:
        return self.disabled_at is not None


class File(Record, ids=ids.token("F0", 9, ids.UPPER)):
    message_id: str
    name: str
    content: str


class Post(Part):
    """What a message says and where, whether it is sent or scheduled."""

    channel_id: str
    user_id: str
    text: str = ""
    blocks: tuple[Map[Any], ...] = ()
    attachments: tuple[Map[Any], ...] = ()
    thread_ts: str | None = None
    """The parent, if this is a reply."""
    reply_broadcast: bool = False

    @property
    def source(self) -> str:
        """All of the markup. The text often repeats a block, as its fallback."""
        shown = list(markup.lines((self.blocks, self.attachments)))
        return "\n".join(filter(None, shown if self.text in shown else [self.text, *shown]))

    def content(self, world: World) -> str:
        def name_of(id: str) -> str | None:
            user, channel, group = world.get(User, id), world.get(Channel, id), world.get(UserGroup, id)
            return user.real_name if user else channel.name if channel else group.handle if group else None

        return markup.spelt(self.source, name_of)

    def conversation(self, world: World) -> Conversation:
        return world.get(Channel, self.channel_id) or world.require(Direct, self.channel_id)

    def implied(self, world: World) -> dict[str, Any]:
        """`content` is all that a reader sees, and `mentions` are email addresses."""
        return {"content": self.content(world), "mentions": addresses(world, markup.mentioned(self.source))}

    def delivery(self, world: World) -> Delivery | None:
        if self.user_id != me(world).id:
            return None
        place = self.conversation(world)
        if isinstance(place, Channel):
            return Delivery((f"#{place.name}",), self.content(world), addresses(world, place.member_ids))
        others = [id for id in place.member_ids if id != self.user_id]
        return Delivery(addresses(world, others or place.member_ids), self.content(world))


class Message(Post, Record, undo="leaves_trace"):
    """Its id is its `ts`."""

    edited_at: Harmless[AwareDatetime | None] = None
    tombstone: bool = False
    """Deleted, but kept as the head of its replies."""

    def gone(self) -> bool:
        return self.tombstone


class ScheduledMessage(Post, Record, ids=ids.token("Q0", 9, ids.UPPER)):
    post_at: AwareDatetime
    created: AwareDatetime


class Reaction(Record, role="harmless"):
    message_id: str
    user_id: str
    name: str

    def shown_as(self) -> str:
        return self.name


class Pin(Record):
    channel_id: str
    message_id: str
    created_by: str
    created: AwareDatetime

    def natural_key(self, world: World) -> str:
        return self.message_id

    def shown_as(self) -> str:
        return self.message_id
