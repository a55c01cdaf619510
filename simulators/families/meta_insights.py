"""Daily figures as the insights of Pages and Instagram accounts give them."""

from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from simulators.core import ApiError, Map, Part, World
from simulators.families.meta_fields import View


class Insight(Part):
    id: str
    name: str
    period: str
    values: tuple[Map[Any], ...] = ()
    total_value: Map[int] | None = None


INSIGHT: View[Insight] = View("InsightsResult", "name,period,values,total_value", "id,name,period,values,total_value")


def insight(node_id: str, name: str, period: str, **figures: Any) -> Insight:
    return Insight(id=f"{node_id}/insights/{name}/{period}", name=name, period=period, **figures)


def end_time(day: date) -> datetime:
    """Meta's days end at midnight Pacific time."""
    return datetime.combine(day + timedelta(days=1), time(), ZoneInfo("America/Los_Angeles"))


def days(world: World, since: datetime | None, until: datetime | None, *, longest: int) -> list[date]:
    """From `since` to the day before `until`, and no later than yesterday. Without `since`, two days."""
    end = until.date() if until else world.today
    start = since.date() if since else end - timedelta(days=2)
    if start > end:
        raise ApiError("since must be earlier than until.", field="since")
    if (end - start).days > longest:
        raise ApiError(f"There cannot be more than {longest} days between since and until.", field="since")
    return [start + timedelta(days=n) for n in range((min(end, world.today) - start).days)]
