from typing import Annotated, Any

from simulators.core import Body, Router, doc
from simulators.intercom import APP

Attributes = Annotated[dict[str, Any], doc("By the name of an existing data attribute. Others keep their values")]

api = Router(APP)


class Reference(Body):
    id: str
