from simulators.core import Router
from simulators.help_scout import APP

api = Router(APP, "/v2")
