from typing import Annotated, Literal

from simulators.bamboohr import APP
from simulators.core import Router, doc

OnlyCurrent = Annotated[bool, doc("False also shows job, pay and status rows that are dated in the future")]
YesNo = Literal["yes", "no"]

api = Router(APP, "/api/v1")
