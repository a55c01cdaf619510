from datetime import date
from typing import Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Delivery, Harmless, Map, Record, World, ids
from simulators.families.meta import timestamp
from simulators.families.meta_accounts import Page as Page
from simulators.families.meta_insights import end_time

ReactionType = Literal["LIKE", "LOVE", "CARE", "HAHA", "WOW", "SAD", "ANGRY"]
PageMetric = Literal[
    "page_media_view",
    "page_post_engagements",
    "page_views_total",
    "page_daily_follows",
    "page_daily_unfollows",
]


class Visitor(Record, ids=ids.number(14, prefix="24")):
    """Someone outside the company. No route shows the email address, which tells namesakes apart."""

    name: str
    email: str


class Post(Record, ids=ids.number(15, prefix="122"), undo="leaves_trace"):
    """Published, scheduled, or neither, which is a draft. Its id is its Page's, an underscore and a number."""

    page_id: str
    author_id: str
    message: str | None = None
    link: str | None = None
    image_urls: tuple[str, ...] = ()
    is_published: bool = True
    scheduled_publish_time: AwareDatetime | None = None
    is_hidden: bool = False
    is_pinned: bool = False
    shares: int = 0
    metrics: Map[int] = EMPTY
    created_time: Harmless[AwareDatetime]
    updated_time: Harmless[AwareDatetime]

    def delivery(self, world: World) -> Delivery | None:
        """A scheduled post counts, since it goes out with no further step."""
        if self.author_id != self.page_id or not (self.is_published or self.scheduled_publish_time):
            return None
        return Delivery(("public",), "\n".join(filter(None, [self.message, self.link])))


class Photo(Record, ids=ids.number(15, prefix="121"), role="harmless"):
    """An upload, which nobody sees until a post carries it."""

    page_id: str
    url: str
    name: str | None = None
    alt_text_custom: str | None = None
    post_id: str | None = None
    created_time: AwareDatetime


class Comment(Record, ids=ids.number(16), undo="leaves_trace"):
    page_id: str
    post_id: str
    parent_id: str | None = None
    author_id: str
    message: str
    attachment_url: str | None = None
    is_hidden: bool = False
    created_time: AwareDatetime

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(("public",), self.message) if self.author_id == self.page_id else None


class Reaction(Record, role="harmless"):
    object_id: str
    author_id: str
    type: ReactionType = "LIKE"

    def shown_as(self) -> str:
        return self.author_id


class Block(Record):
    page_id: str
    visitor_id: str

    def natural_key(self, world: World) -> str:
        return f"{self.page_id} {self.visitor_id}"

    def shown_as(self) -> str:
        return self.visitor_id


class Recommendation(Record):
    page_id: str
    author_id: str
    recommendation_type: Literal["positive", "negative"]
    review_text: str
    created_time: AwareDatetime

    def shown_as(self) -> str:
        return self.review_text


class PageDay(Record):
    """A Page's figures for one day, by `PageMetric`."""

    page_id: str
    day: date
    metrics: Map[int]

    def shown_as(self) -> str:
        return timestamp(end_time(self.day))
