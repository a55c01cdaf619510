from simulators.families import google
from simulators.google_calendar import APP

api = google.router(APP, "/calendar/v3")
