from collections.abc import Mapping
from datetime import datetime
from typing import Annotated

from pydantic import TypeAdapter

from simulators.core import ApiError, Instant, Request, Router, World, doc
from simulators.twilio import ACCOUNT_SID, APP, rules

MOMENT = TypeAdapter[datetime](Instant)

Moment = Annotated[str, doc(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ].+)?$")]
"""A day in UTC, which stands for all of it, or an exact time."""
Sender = Annotated[str | None, doc(name="From")]
Url = Annotated[str, doc(pattern=r"^https?://\S+$")]


def within(moment: datetime | None, on: str | None, before: str | None, after: str | None) -> bool:
    """Both bounds are inclusive."""
    if moment is None:
        return not (on or before or after)

    def comparable(bound: str) -> datetime:
        return moment.replace(hour=0, minute=0, second=0, microsecond=0) if len(bound) == 10 else moment

    return (
        (not on or moment.date() == MOMENT.validate_python(on).date())
        and (not before or comparable(before) <= MOMENT.validate_python(before))
        and (not after or moment >= MOMENT.validate_python(after))
    )


def same_number(wanted: str | None, number: str) -> bool:
    return not wanted or rules.e164(wanted) == number


def check_request(world: World, request: Request, path: Mapping[str, str]) -> None:
    if path["account_sid"] != ACCOUNT_SID:
        raise ApiError(f"Authentication Error: this account's SID is {ACCOUNT_SID}.", status=401, reason="unauthorized")
    if request.param("Page") not in (None, "0") and not request.param("PageToken"):
        raise ApiError("Page does not select a page by itself: follow next_page_uri.", field="Page")


api = Router(APP, "/2010-04-01/Accounts/{account_sid}", before=check_request, accepts=("Page",))
