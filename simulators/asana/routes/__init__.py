from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from simulators.asana import APP, present
from simulators.asana.records import Workspace
from simulators.core import ApiError, Body, Request, Router, World, doc
from simulators.core.markup import text_of

T = TypeVar("T")

Who = Annotated[T, doc("A user's gid or email address, or me")]
RichText = Annotated[str, doc("In place of the plain text, inside <body> tags", pattern=r"(?s)^<body>.*</body>\s*$")]


def check_workspace(world: World, request: Request, path: Mapping[str, str]) -> None:
    """There is one workspace, so naming it narrows nothing, but naming another is a mistake."""
    data = request.data.get("data") if isinstance(request.data, dict) else None
    named = data.get("workspace") if isinstance(data, dict) else None
    if "workspace_gid" in path:
        world.require(Workspace, path["workspace_gid"])
    if gid := named or request.param("workspace"):
        world.require(Workspace, str(gid), field="workspace")


def plain_fields(body: Body, name: str, *omit: str) -> dict[str, Any]:
    """The fields that the caller sent, with `html_<name>` turned into `name`."""
    fields = body.given("workspace", *omit)
    if f"html_{name}" in fields:
        if name in fields:
            raise ApiError(f"Must supply only one of {name} and html_{name}", field=name)
        fields[name] = text_of(fields.pop(f"html_{name}"))
    return fields


api = Router(APP, "/api/1.0", before=check_workspace, after=present.enveloped, accepts=("opt_fields",))
