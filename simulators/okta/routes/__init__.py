from typing import Literal

from simulators.core import Router
from simulators.okta import APP

SortOrder = Literal["asc", "desc"]

api = Router(APP, "/api/v1")
