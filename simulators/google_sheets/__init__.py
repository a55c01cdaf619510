"""Google Sheets API v4. Spreadsheets are found, shared and deleted through Google Drive."""

from pydantic.alias_generators import to_camel

from simulators.core import Manifest, Paging
from simulators.families import google

APP = Manifest(
    title="Google Sheets",
    purpose="Spreadsheets: read and write the rows of trackers, logs and tables",
    base_url="https://sheets.googleapis.com/v4",
    error=google.error,
    paging=Paging("token", "pageToken", "pageSize", default=100, maximum=100, next="nextPageToken"),
    spelling=to_camel,
    nulls=False,
    ignored=google.STANDARD_PARAMETERS,
    left_out="Charts, pivot tables, named and protected ranges, notes, developer metadata, array formulas and the "
    "rarer functions. Formatting other than number formats is accepted and not kept.",
)
