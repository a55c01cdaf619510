"""Statistics and notifications, all counted from the records. Days are UTC days, as LinkedIn's are."""

from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import Annotated, Literal

from dateutil.relativedelta import relativedelta

from simulators.core import ApiError, Body, CamelBody, Json, Page, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import Millis, OrganizationUrn, Restli
from simulators.linkedin import rules, urns
from simulators.linkedin.records import Comment, FollowerGain, Post, Reach, Reaction
from simulators.linkedin.routes import PAGE, api

STEPS = {"DAY": relativedelta(days=1), "WEEK": relativedelta(weeks=1), "MONTH": relativedelta(months=1)}
STATISTICS_KEPT = timedelta(days=366)
NOTIFICATIONS_KEPT = timedelta(days=60)

Action = Literal["LIKE", "COMMENT", "ADMIN_COMMENT", "SHARE", "SHARE_MENTION"]


class TimeRange(Body):
    start: Millis
    end: Millis | None = None


class Intervals(CamelBody):
    time_range: TimeRange
    time_granularity_type: Literal["DAY", "WEEK", "MONTH"]

    def elements(self, world: World, measure: Callable[[date, date], Json]) -> list[Json]:
        """One for each interval in the past year. `measure` gets its first day and the day after its last."""
        start, end = self.time_range.start, self.time_range.end or world.now
        if start >= end:
            raise ApiError("timeRange must start before it ends.", field="timeIntervals")
        first = datetime.combine(max(start, world.now - STATISTICS_KEPT).date(), time(), UTC)
        last = datetime.combine((min(end, world.now) - timedelta(milliseconds=1)).date(), time(), UTC) + STEPS["DAY"]
        step = STEPS[self.time_granularity_type]
        anchor = first.replace(day=1) if self.time_granularity_type == "MONTH" else first
        edges = [first]
        while edges[-1] < last:
            edges.append(min(anchor + step * len(edges), last))
        return [
            {"timeRange": {"start": since, "end": until}, **measure(since.date(), until.date())}
            for since, until in pairwise(edges)
        ]


TimeIntervals = Annotated[
    Restli[Intervals], doc("(timeRange:(start:{epoch ms},end:{epoch ms}),timeGranularityType:DAY), or WEEK or MONTH")
]


def share_totals(world: World, posts: list[Post], since: date = date.min, until: date = date.max) -> Json:
    reach = [day for post in posts for day in world.all(Reach, post_id=post.id) if since <= day.day < until]

    def count(kind: type[Post | Comment | Reaction], field: str) -> int:
        made = [record for post in posts for record in world.all(kind, **{field: post.id})]
        return sum(since <= record.__dict__["created_at"].date() < until for record in made)

    impressions = sum(day.impressions for day in reach)
    actions = {
        "clickCount": sum(day.clicks for day in reach),
        "likeCount": count(Reaction, "target_id"),
        "commentCount": count(Comment, "post_id"),
        "shareCount": sum(day.shares for day in reach) + count(Post, "reshare_of"),
    }
    engagement = round(sum(actions.values()) / impressions, 6) if impressions else 0
    return {"totalShareStatistics": {"impressionCount": impressions, **actions, "engagement": engagement}}


@api.get(
    "/organizationalEntityShareStatistics",
    query={"q": "organizationalEntity", "organizationalEntity": PAGE, "shares": "List(<post_urn>)"},
)
def get_share_statistics(
    world: World,
    q: Literal["organizationalEntity"],
    organizational_entity: OrganizationUrn,
    shares: Annotated[Restli[list[str]] | None, doc("List(urn:li:share:1,urn:li:share:2)")] = None,
    time_intervals: TimeIntervals | None = None,
) -> Json:
    """Report a page's organic post performance: impressions, clicks, likes, comments, shares and engagement. It gives
    one lifetime total, or one for each post in shares, or one for each of the timeIntervals."""
    page = rules.managed_page(world, organizational_entity)
    posts = world.all(Post, author_id=page.id)
    if shares is not None and time_intervals:
        raise ApiError("Statistics of single shares are lifetime ones: leave out timeIntervals.", field="timeIntervals")
    if shares is not None:
        named = [urns.post(world, urn, field="shares") for urn in shares]
        if foreign := [post.id for post in named if post.author_id != page.id]:
            raise ApiError(f"{foreign[0]} is not a post of this organization.", field="shares")
        elements = [{"share": post.id, **share_totals(world, [post])} for post in named]
    elif time_intervals:
        elements = time_intervals.elements(world, lambda since, until: share_totals(world, posts, since, until))
    else:
        elements = [share_totals(world, posts)]
    return linkedin.whole([{"organizationalEntity": urns.actor(world, page.id), **element} for element in elements])


@api.get(
    "/organizationalEntityFollowerStatistics",
    query={
        "q": "organizationalEntity",
        "organizationalEntity": PAGE,
        "timeIntervals": "(timeRange:(start:1767225600000),timeGranularityType:MONTH)",
    },
)
def get_follower_statistics(
    world: World,
    q: Literal["organizationalEntity"],
    organizational_entity: OrganizationUrn,
    time_intervals: TimeIntervals,
) -> Json:
    """Report a page's follower growth, organic and paid, by day, week or month over the past year."""
    page = rules.managed_page(world, organizational_entity)

    def gains(since: date, until: date) -> Json:
        days = [gain for gain in world.all(FollowerGain, organization_id=page.id) if since <= gain.day < until]
        organic, paid = sum(day.organic for day in days), sum(day.paid for day in days)
        return {
            "organizationalEntity": urns.actor(world, page.id),
            "followerGains": {"organicFollowerGain": organic, "paidFollowerGain": paid},
        }

    return linkedin.whole(time_intervals.elements(world, gains))


def happenings(world: World, page_id: str) -> Iterator[tuple[datetime, Action, Post, str | None]]:
    """When, what, on which post, and the URN of whatever it made."""
    for post in world.all(Post):
        if page_id in post.mentions:
            yield post.created_at, "SHARE_MENTION", post, urns.activity(post.id)
        if post.author_id != page_id:
            continue
        for reaction in world.all(Reaction, target_id=post.id):
            yield reaction.created_at, "LIKE", post, None
        for comment in world.all(Comment, post_id=post.id):
            action: Action = "ADMIN_COMMENT" if comment.actor_id == page_id else "COMMENT"
            yield comment.created_at, action, post, urns.of(comment)
        for reshare in world.all(Post, reshare_of=post.id):
            yield reshare.created_at, "SHARE", post, urns.activity(reshare.id)


@api.get(
    "/organizationalEntityNotifications",
    query={"q": "criteria", "organizationalEntity": PAGE, "actions": "List(COMMENT,SHARE_MENTION)"},
)
def list_notifications(
    world: World,
    page: Page,
    q: Literal["criteria"],
    organizational_entity: OrganizationUrn,
    actions: Annotated[Restli[list[Action]], doc("List of LIKE, COMMENT, ADMIN_COMMENT, SHARE and SHARE_MENTION")],
    source_post: Annotated[str | None, doc("Only those about this post")] = None,
    time_range: Annotated[Restli[TimeRange] | None, doc("(start:{epoch ms},end:{epoch ms})")] = None,
) -> Json:
    """List a page's new comments, likes, reposts and mentions across all posts in the past 60 days, newest first."""
    page_id = rules.managed_page(world, organizational_entity).id
    only = urns.post(world, source_post, field="sourcePost") if source_post else None
    since, until = world.now - NOTIFICATIONS_KEPT, world.now + STEPS["DAY"]
    if time_range:
        since, until = max(since, time_range.start), time_range.end or until
    wanted: list[Json] = [
        {
            "organizationalEntity": urns.actor(world, page_id),
            "action": action,
            "sourcePost": urns.activity(post.id),
            "generatedActivity": made,
            "lastModifiedAt": moment,
        }
        for moment, action, post, made in happenings(world, page_id)
        if action in actions and since <= moment < until and only in (None, post)
    ]
    return linkedin.collection(page, sorted(wanted, key=lambda found: found["lastModifiedAt"], reverse=True), dict)
