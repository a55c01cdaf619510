from datetime import UTC, date, datetime
from typing import Annotated
from zoneinfo import available_timezones

from dateutil.relativedelta import relativedelta
from pydantic import AfterValidator

from simulators.core import ApiError, Router, doc
from simulators.zoom import APP

api = Router(APP, "/v2")


def _known_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError("use a time zone's name, such as America/New_York")
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]

LAST_MONTH = {"from": "<month_ago>", "to": "<today>"}
FIRST_DAY = doc("A day in UTC, at most a month before to", name="from")


class Period:
    """The days that a report covers."""

    def __init__(self, first: date, last: date) -> None:
        if not date(1970, 1, 1) <= first <= last or last - relativedelta(months=1) > first:
            raise ApiError("from must be no later than to, and at most one month before it.", field="from")
        self.first, self.last = first, last
        self.shown = {"from": first, "to": last}

    def __contains__(self, moment: datetime) -> bool:
        return self.first <= moment.astimezone(UTC).date() <= self.last
