import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from simulators.basecamp import ACCOUNT_ID, APP, present, rules
from simulators.basecamp.records import Project, Recording, Tool
from simulators.core import NotFound, Page, Reply, Request, Router, World, doc

Html = Annotated[str | None, doc("HTML")]
People = Annotated[list[str] | None, doc("The ids of people on the project")]


def _check_scope(world: World, request: Request, path: Mapping[str, str]) -> None:
    """The account must be ours, and a project named in the URL must hold what the URL goes on to name."""
    if path["account_id"] != ACCOUNT_ID:
        raise NotFound("account", path["account_id"])
    if scoped := re.search(r"/buckets/(\d+)/\w+/(\d+)", request.path):
        project, item = world.require(Project, scoped[1]), world.get(Tool, scoped[2])
        if (item or rules.find_recording(world, scoped[2])).project_id != project.id:
            raise NotFound("recording in this project", scoped[2])


def _show(world: World, request: Request, reply: Reply) -> Reply:
    """Handlers may return a project, tool or recording as it is."""
    view = present.View(world, request)
    match reply.body:
        case Project():
            return replace(reply, body=view.project(reply.body))
        case Tool():
            return replace(reply, body=view.tool(reply.body))
        case Recording():
            return replace(reply, body=view.recording(reply.body))
    return reply


def listed(world: World, request: Request, page: Page, recordings: list[Any], status: str = "active") -> Reply:
    """A page of the recordings that have a status."""
    found = [recording for recording in recordings if rules.status_of(world, recording) == status]
    return present.listing(page, found, present.View(world, request).recording)


api = Router(APP, "/{account_id}", json_suffix=True, before=_check_scope, after=_show)
