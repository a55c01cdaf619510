from typing import Annotated, Any

from simulators.core import ApiError, Body, Request, Router, World, doc
from simulators.notion import APP, VERSION, schema, workspace
from simulators.notion.records import DataSource, Page

Decoration = Annotated[dict[str, Any] | None, doc('{"emoji": "..."} or {"external": {"url": "..."}}')]


class Parent(Body):
    """One of these."""

    ignored = frozenset({"type"})

    page_id: str | None = None
    data_source_id: str | None = None
    database_id: Annotated[str | None, doc("Stands for the database's only data source")] = None
    workspace: bool = False

    def find(self, world: World) -> Page | DataSource | None:
        if self.data_source_id is not None:
            return workspace.find(world, DataSource, self.data_source_id)
        if self.database_id is not None:
            return schema.only_source(world, self.database_id)
        if self.page_id is not None:
            return workspace.find(world, Page, self.page_id)
        if not self.workspace:
            raise ApiError("A parent needs page_id, data_source_id, database_id or workspace.", field="parent")
        return None


class Trashable(Body):
    in_trash: bool | None = None
    archived: Annotated[bool | None, doc("The older name of in_trash")] = None

    @property
    def trashing(self) -> dict[str, bool]:
        wanted = self.archived if self.in_trash is None else self.in_trash
        return {} if wanted is None else {"in_trash": wanted}


def is_legacy(request: Request, *, by_default: bool = False) -> bool:
    """Whether the caller speaks a version from before data sources."""
    version = request.headers.get("notion-version")
    return version < VERSION if version else by_default


api = Router(APP, "/v1")
