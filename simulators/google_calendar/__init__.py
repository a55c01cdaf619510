"""Google Calendar API v3: the calendars of the company's staff, teams and rooms."""

from pydantic.alias_generators import to_camel

from simulators.core import Manifest, Paging
from simulators.families import google

APP = Manifest(
    title="Google Calendar",
    purpose="Calendars: meetings, invitations, rooms and who is free",
    base_url="https://www.googleapis.com/calendar/v3",
    hosts=("calendar.googleapis.com",),
    error=google.error,
    paging=Paging("token", "pageToken", "maxResults", default=250, maximum=2500, next="nextPageToken"),
    spelling=to_camel,
    nulls=False,
    ignored=google.STANDARD_PARAMETERS | {"alwaysIncludeEmail", "showHiddenInvitations"},
    left_out=(
        "quickAdd, import, clear, sync tokens, push notifications, invitation emails, colours, groups as guests and "
        "working locations. All guests share one copy of an event. Without timeMax, a series is expanded a year ahead."
    ),
)
