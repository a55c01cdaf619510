from typing import Annotated

from simulators.core import Paging, Router, doc
from simulators.freshdesk import APP

SEARCH_PAGING = Paging("page", "page", None, default=30, maximum=30)

Query = Annotated[str, doc("In double quotes: \"status:2 AND tag:'vip' AND created_at:>'2027-01-31'\"")]

api = Router(APP, "/api/v2")
