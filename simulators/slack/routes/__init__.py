"""Slack answers every method by GET and by POST, so `read` and `write` differ in the verb that they document."""

from functools import partial
from typing import Annotated

from simulators.core import Paging, Router, doc
from simulators.slack import APP

NUMBERED = Paging("page", "page", "count", default=20, maximum=100)

ChannelId = Annotated[str, doc("The conversation's id, not its name")]
Ts = Annotated[str, doc("The message's ts, as text")]
UserId = Annotated[str, doc("A user's id")]

api = Router(APP, "/api")
read = partial(api.get, also=("POST",))
write = partial(api.post, also=("GET",))
