from typing import Annotated

from simulators.core import doc
from simulators.families import google
from simulators.google_drive import APP

Fields = Annotated[str, doc("The fields to return, or * for all. Without it there are only a few")]
AllDrives = Annotated[bool, doc("Must be true for anything in a shared drive")]

api = google.router(APP, "/drive/v3")
