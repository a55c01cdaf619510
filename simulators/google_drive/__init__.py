"""Google Drive API v3: what the person whom the agent acts as can open."""

from pydantic.alias_generators import to_camel

from simulators.core import Manifest, Paging, iso_millis
from simulators.families import google

APP = Manifest(
    title="Google Drive",
    purpose="Files and folders: find, read and share documents and spreadsheets",
    base_url="https://www.googleapis.com/drive/v3",
    hosts=("docs.google.com",),
    error=google.error,
    paging=Paging("token", "pageToken", "pageSize", default=100, maximum=1000, next="nextPageToken"),
    spelling=to_camel,
    instant=iso_millis,
    nulls=False,
    ignored=google.STANDARD_PARAMETERS,
    left_out="Binary content and exports, resumable uploads, the change feed, labels, approvals, the members of "
    "groups, and revisions of spreadsheets.",
)
