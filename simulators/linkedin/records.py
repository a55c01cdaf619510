import re
from datetime import date
from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import Delivery, Harmless, Part, Record, World, ids

SHARE = "urn:li:share:"
MENTION = re.compile(r"@\[([^\[\]]*)\]\(urn:li:\w+:([\w-]+)\)")

RoleName = Literal["ADMINISTRATOR", "CONTENT_ADMINISTRATOR", "DIRECT_SPONSORED_CONTENT_POSTER", "ANALYST", "CURATOR"]
RoleState = Literal["APPROVED", "REQUESTED", "REJECTED", "REVOKED"]
ReactionType = Literal["LIKE", "PRAISE", "EMPATHY", "INTEREST", "APPRECIATION", "ENTERTAINMENT"]
Visibility = Literal["PUBLIC", "CONNECTIONS", "LOGGED_IN"]
CallToAction = Literal[
    "APPLY",
    "DOWNLOAD",
    "VIEW_QUOTE",
    "LEARN_MORE",
    "SIGN_UP",
    "SUBSCRIBE",
    "REGISTER",
    "JOIN",
    "ATTEND",
    "REQUEST_DEMO",
]
PollDuration = Literal["ONE_DAY", "THREE_DAYS", "SEVEN_DAYS", "FOURTEEN_DAYS"]


class Organization(Record, ids=ids.number(8)):
    """A company's page, or with a parent a showcase page."""

    name: str
    vanity_name: str
    description: str | None = None
    website: str | None = None
    parent_id: str | None = None
    followers: int = 0


class Member(Record, ids=ids.token("", 10)):
    first_name: str
    last_name: str
    headline: str = ""


class Role(Record):
    organization_id: str
    member_id: str
    role: RoleName
    state: RoleState = "APPROVED"

    def shown_as(self) -> str:
        return self.member_id


class Poll(Part):
    question: str
    options: tuple[str, ...]
    duration: PollDuration


class Post(Record, ids=ids.number(17, f"{SHARE}74"), undo="leaves_trace"):
    author_id: str
    """A page or a member."""
    commentary: str
    visibility: Visibility = "PUBLIC"
    in_feed: bool = True
    """False for a post that is seen only as an ad."""
    link: str | None = None
    link_title: str | None = None
    link_description: str | None = None
    poll: Poll | None = None
    reshare_of: str | None = None
    reshare_disabled: bool = False
    landing_page: str | None = None
    call_to_action: CallToAction | None = None
    ad_account_id: str | None = None
    comments_open: bool = True
    edited: Harmless[bool] = False
    created_at: AwareDatetime
    last_modified_at: Harmless[AwareDatetime]

    @property
    def text(self) -> str:
        """The commentary as readers see it, without the markup of mentions, hashtags and escapes."""
        named = MENTION.sub(r"\1", self.commentary)
        return re.sub(r"\\([|{}@\[\]()<>#\\*_~])", r"\1", re.sub(r"\{hashtag\|\\?#\|(\w+)\}", r"#\1", named))

    @property
    def mentions(self) -> list[str]:
        return sorted({id for _, id in MENTION.findall(self.commentary)})

    def facts(self, world: World) -> dict[str, Any]:
        return super().facts(world) | {"commentary": self.text, "mentions": self.mentions}

    def implied(self, world: World) -> dict[str, Any]:
        """`content` is all that a reader sees, so that a link counts in the commentary and as an article alike."""
        poll = (self.poll.question, *self.poll.options) if self.poll else ()
        parts = (self.text, self.link_title, self.link_description, self.link, self.landing_page, *poll)
        return {"content": "\n".join(filter(None, parts))}

    def delivery(self, world: World) -> Delivery:
        return Delivery(("public",), self.implied(world)["content"])


class Comment(Record, ids=ids.number(17, "74"), undo="leaves_trace"):
    post_id: str
    parent_id: str | None = None
    actor_id: str
    text: str
    mentions: Harmless[tuple[tuple[int, int, str], ...]] = ()
    """The start and length of each name in the text, with the id of whom it names."""
    created_at: AwareDatetime
    last_modified_at: Harmless[AwareDatetime]

    def delivery(self, world: World) -> Delivery:
        return Delivery(("public",), self.text)


class Reaction(Record, role="harmless"):
    target_id: str
    """A post or a comment."""
    actor_id: str
    type: ReactionType = "LIKE"
    created_at: AwareDatetime

    def shown_as(self) -> str:
        return self.actor_id


class Reach(Record, role="derived"):
    """How a post did on one day. Its reactions and comments are counted from their own records."""

    post_id: str
    day: date
    impressions: int
    clicks: int = 0
    shares: int = 0

    def shown_as(self) -> str:
        return self.post_id


class FollowerGain(Record, role="derived"):
    organization_id: str
    day: date
    organic: int
    paid: int = 0

    def shown_as(self) -> str:
        return self.organization_id
