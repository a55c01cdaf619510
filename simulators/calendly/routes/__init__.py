from datetime import datetime, timedelta
from typing import Annotated

from simulators.calendly import APP
from simulators.core import ApiError, Body, Router, Text, World, doc

UserUri = Annotated[str, doc("A user's full URI")]
OrganizationUri = Annotated[str, doc("The organization's full URI, from /users/me")]
EventTypeUri = Annotated[str, doc("An event type's full URI")]
Sort = Annotated[str | None, doc("field:asc or field:desc")]

WEEK = {"start_time": "<tomorrow>", "end_time": "<next_week>"}

api = Router(APP)


class Place(Body):
    kind: Annotated[Text, doc("Such as zoom_conference, physical or outbound_call")]
    location: str | None = None


def check_week(world: World, start: datetime, end: datetime) -> None:
    if start < world.now:
        raise ApiError("start_time must be in the future", field="start_time")
    if not timedelta(0) < end - start <= timedelta(days=7):
        raise ApiError("end_time must be after start_time, by no more than 7 days", field="end_time")
