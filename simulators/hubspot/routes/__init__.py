from simulators.core import Paging, Router
from simulators.hubspot import APP

LONG_PAGES = Paging("token", "after", "limit", default=100, maximum=500, next="paging.next.after")

api = Router(APP, "/crm/v3")
