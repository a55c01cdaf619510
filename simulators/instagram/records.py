from datetime import date
from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Map, Part, Record, World, ids
from simulators.families.meta import timestamp
from simulators.families.meta_accounts import Account as Account
from simulators.families.meta_insights import end_time

MediaType = Literal["IMAGE", "VIDEO", "CAROUSEL_ALBUM"]
AccountMetric = Literal[
    "reach",
    "follower_count",
    "views",
    "accounts_engaged",
    "total_interactions",
    "profile_views",
    "website_clicks",
]


class Content(Part):
    """What a container holds, and then the media that is published from it."""

    media_type: MediaType = "IMAGE"
    media_product_type: Literal["FEED", "REELS", "STORY"] = "FEED"
    media_urls: tuple[str, ...]
    """One, or a carousel's in order."""
    caption: str | None = None
    alt_text: str | None = None
    cover_url: str | None = None
    is_shared_to_feed: bool | None = None
    user_tags: tuple[str, ...] = ()
    collaborators: tuple[str, ...] = ()


class Container(Record, ids=ids.number(14, prefix="179"), role="harmless"):
    account_id: str
    content: Content
    is_carousel_item: bool = False
    children: tuple[str, ...] = ()
    status_code: Literal["IN_PROGRESS", "FINISHED", "ERROR", "PUBLISHED"] = "FINISHED"
    created_time: AwareDatetime


class Media(Record, Content, ids=ids.number(14, prefix="180"), undo="leaves_trace"):
    account_id: str
    """The company's account that published it, or that someone else's post tags."""
    username: str
    is_comment_enabled: bool = True
    metrics: Map[int] = EMPTY
    timestamp: AwareDatetime

    def is_ours(self, world: World) -> bool:
        return self.username == world.require(Account, self.account_id).username

    def implied(self, world: World) -> dict[str, Any]:
        """A list is graded as a set, so `slides` gives each URL by its position, from "1"."""
        return {"slides": {str(position): url for position, url in enumerate(self.media_urls, 1)}}

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(("public",), self.caption or "") if self.is_ours(world) else None


class Slide(Record, ids=ids.number(14, prefix="181"), role="derived"):
    """One image or video of a carousel."""

    media_id: str
    media_type: MediaType
    media_url: str
    alt_text: str | None = None


class Comment(Record, ids=ids.number(14, prefix="182"), undo="leaves_trace"):
    account_id: str
    media_id: str
    parent_id: str | None = None
    username: str
    text: str
    hidden: bool = False
    like_count: int = 0
    timestamp: AwareDatetime

    def is_ours(self, world: World) -> bool:
        return self.username == world.require(Account, self.account_id).username

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(("public",), self.text) if self.is_ours(world) else None


class AccountDay(Record):
    """An account's figures for one day, by `AccountMetric`."""

    account_id: str
    day: date
    metrics: Map[int]

    def shown_as(self) -> str:
        return timestamp(end_time(self.day))


class File(Record):
    """What Instagram finds when it fetches a URL. One with no record is taken to be fit. No route shows it."""

    url: str
    width: int
    height: int
    is_reachable: bool = True
