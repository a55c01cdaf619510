from simulators.core import Router
from simulators.salesforce import APP, ROOT

api = Router(APP, ROOT)
