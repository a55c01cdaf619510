"""Gmail API v1: the mailbox of the person whom the agent acts as."""

from pydantic.alias_generators import to_camel

from simulators.core import Manifest, Paging
from simulators.families import google

APP = Manifest(
    title="Gmail",
    purpose="Email: read, search and send mail",
    base_url="https://gmail.googleapis.com/gmail/v1/users/me",
    hosts=("www.googleapis.com",),
    error=google.error,
    paging=Paging("token", "pageToken", "maxResults", default=100, maximum=500, next="nextPageToken"),
    tenant={"user_id": "me"},
    spelling=to_camel,
    nulls=False,
    ignored=google.STANDARD_PARAMETERS,
    left_out="Settings, filters, history, push notifications, import and media uploads. Attachments are text.",
)
