from typing import Annotated, Literal

from simulators.core import Body, Router, doc
from simulators.zendesk import APP

SortOrder = Literal["asc", "desc"]
TagList = Annotated[list[str], doc("Replaces all the tags")]

api = Router(APP, "/api/v2", json_suffix=True)


class Fields(Body):
    """Clients send back the read-only fields of what they read."""

    ignored = frozenset({"id", "url", "created_at", "updated_at"})
