from collections import Counter
from datetime import date, timedelta
from typing import Literal

from simulators.core import World
from simulators.facebook_pages.records import Page, PageDay, PageMetric, Post, Reaction
from simulators.facebook_pages.routes import api
from simulators.families.meta import Bound, Listed
from simulators.families.meta_insights import INSIGHT, Insight, days, end_time, insight

PostMetric = Literal[
    "post_media_view",
    "post_total_media_view_unique",
    "post_clicks",
    "post_reactions_like_total",
    "post_reactions_by_type_total",
]
DAYS_SUMMED = {"day": 1, "week": 7, "days_28": 28}


@api.edge("/{page_id}/insights", INSIGHT, query={"metric": "page_media_view,page_follows", "period": "day"})
def get_page_insights(
    world: World,
    page_id: str,
    metric: Listed[Literal[PageMetric, "page_follows"]],
    period: Literal["day", "week", "days_28", "total_over_range"] = "day",
    since: Bound = None,
    until: Bound = None,
) -> list[Insight]:
    """Report a Facebook Page's daily analytics: views (formerly impressions), engagement and followers. It covers since
    to the day before until, at most 93 days, and by default the last two. Each value's end_time is the midnight,
    Pacific time, after its day. week and days_28 are rolling sums. page_follows is the total on the day."""
    figures = {found.day: found.metrics for found in world.all(PageDay, page_id=page_id)}
    covered = days(world, since, until, longest=93)
    length = DAYS_SUMMED.get(period, len(covered))

    def value(name: str, last: date) -> int:
        if name == "page_follows":
            later = [found for day, found in figures.items() if day > last]
            gained = sum(found.get("page_daily_follows", 0) - found.get("page_daily_unfollows", 0) for found in later)
            return world.require(Page, page_id).followers_count - gained
        return sum(figures.get(last - timedelta(days=n), {}).get(name, 0) for n in range(length))

    ends = covered if period in DAYS_SUMMED else covered[-1:]
    return [
        insight(page_id, name, period, values=[{"value": value(name, day), "end_time": end_time(day)} for day in ends])
        for name in dict.fromkeys(metric)
    ]


@api.edge("/{post_id}/insights", INSIGHT, query={"metric": "post_media_view,post_clicks"})
def get_post_insights(
    world: World, post_id: str, metric: Listed[PostMetric], period: Literal["lifetime"] = "lifetime"
) -> list[Insight]:
    """Report how a Facebook post has performed: views (formerly impressions), people reached, clicks and reactions."""
    reactions = Counter(reaction.type.lower() for reaction in world.all(Reaction, object_id=post_id))
    figures = {
        **world.require(Post, post_id).metrics,
        "post_reactions_like_total": reactions["like"],
        "post_reactions_by_type_total": reactions,
    }
    return [insight(post_id, name, period, values=[{"value": figures.get(name, 0)}]) for name in dict.fromkeys(metric)]
