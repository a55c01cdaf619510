from simulators.core import Router
from simulators.jira import APP

api = Router(APP, "/rest/api/3")
