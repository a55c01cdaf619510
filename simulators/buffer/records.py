from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Delivery, Harmless, Map, Record, World, ids

ID = ids.token("6", 23, ids.HEX)

Service = Literal["twitter", "linkedin", "facebook", "instagram"]
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Event = Literal["like", "comment", "share", "favorite", "retweet", "mention"]
Times = Annotated[tuple[str, ...], AfterValidator(lambda times: tuple(sorted(set(times))))]


class Profile(Record, ids=ID):
    """A social account that is connected to Buffer."""

    service: Service
    service_username: str
    timezone: str
    schedule: Map[Times] = EMPTY
    """The local times of its slots, by day."""
    default: bool = False
    disconnected: bool = False
    followers: int = 0
    created_at: AwareDatetime


class Update(Record, ids=ID):
    """A post. One that is queued can be deleted without trace, and one that is sent not at all."""

    profile_id: str
    text: str
    status: Literal["buffer", "sent", "error"] = "buffer"
    due_at: AwareDatetime
    """Also its place in the queue."""
    pinned: Harmless[bool] = False
    """Whether it has a time of its own, and so stays put when the queue moves."""
    link: str | None = None
    title: str | None = None
    description: str | None = None
    photo: str | None = None
    thumbnail: Harmless[str | None] = None
    error: Harmless[str | None] = None
    statistics: Map[int] = EMPTY
    created_at: AwareDatetime

    def implied(self, world: World) -> dict[str, Any]:
        """`content` is all that a reader sees, so that a link counts in the text and as media alike."""
        return {"content": "\n".join(filter(None, (self.text, self.title, self.description, self.link)))}

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(("public",), self.implied(world)["content"]) if self.status == "sent" else None


class Interaction(Record, ids=ID):
    update_id: str
    event: Event
    username: str
    text: str | None = None
    created_at: AwareDatetime
