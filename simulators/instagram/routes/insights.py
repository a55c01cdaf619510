from typing import Literal

from simulators.core import ApiError, World
from simulators.families.meta import Bound, Listed
from simulators.families.meta_insights import INSIGHT, Insight, days, end_time, insight
from simulators.instagram import rules
from simulators.instagram.records import AccountDay, AccountMetric, Comment
from simulators.instagram.routes import api

MediaMetric = Literal["views", "reach", "likes", "comments", "saved", "shares", "total_interactions"]

TIME_SERIES = ("reach", "follower_count")
INTERACTIONS = ("likes", "comments", "saved", "shares")


@api.edge("/{ig_user_id}/insights", INSIGHT, query={"metric": "reach,follower_count", "period": "day"})
def get_account_insights(
    world: World,
    ig_user_id: str,
    metric: Listed[AccountMetric],
    period: Literal["day"],
    metric_type: Literal["time_series", "total_value"] = "time_series",
    since: Bound = None,
    until: Bound = None,
) -> list[Insight]:
    """Report an Instagram account's analytics from since to the day before until: at most 30 days, and by default the
    last two. Only reach and follower_count (new followers) come by the day, each with the end_time of the midnight,
    Pacific time, after it. The others, such as views (formerly impressions), need metric_type=total_value."""
    figures = {found.day: found.metrics for found in world.all(AccountDay, account_id=ig_user_id)}
    covered = days(world, since, until, longest=30)

    def report(name: str) -> Insight:
        daily = {day: figures.get(day, {}).get(name, 0) for day in covered}
        if metric_type == "total_value" and name != "follower_count":
            return insight(ig_user_id, name, period, total_value={"value": sum(daily.values())})
        if metric_type == "time_series" and name in TIME_SERIES:
            values = [{"value": value, "end_time": end_time(day)} for day, value in daily.items()]
            return insight(ig_user_id, name, period, values=values)
        other = "time_series" if metric_type == "total_value" else "total_value"
        raise ApiError(f"The metric {name} must be asked for with metric_type={other}.", field="metric")

    return [report(name) for name in dict.fromkeys(metric)]


@api.edge("/{media_id}/insights", INSIGHT, query={"metric": "views,reach,total_interactions"})
def get_media_insights(
    world: World, media_id: str, metric: Listed[MediaMetric], period: Literal["lifetime"] = "lifetime"
) -> list[Insight]:
    """Report how an Instagram post or reel has performed: views (formerly impressions), reach and engagement."""
    figures = {**rules.managed(world, media_id).metrics, "comments": len(world.all(Comment, media_id=media_id))}
    figures["total_interactions"] = sum(figures.get(name, 0) for name in INTERACTIONS)
    return [insight(media_id, name, period, values=[{"value": figures.get(name, 0)}]) for name in dict.fromkeys(metric)]
