"""Search, and the workspace's users."""

from typing import Literal

from simulators import core
from simulators.core import ApiError, Body, Json, Request, World
from simulators.notion import present, workspace
from simulators.notion.records import Database, DataSource, Page, User
from simulators.notion.routes import api, is_legacy


class ObjectFilter(Body):
    property: Literal["object"]
    value: Literal["page", "data_source", "database"]


class Recency(Body):
    timestamp: Literal["last_edited_time"]
    direction: Literal["ascending", "descending"]


class Search(Body):
    query: str = ""
    filter: ObjectFilter | None = None
    sort: Recency | None = None


@api.post("/search", example={"query": "", "filter": {"property": "object", "value": "page"}}, reads=True)
def search(world: World, request: Request, page: core.Page, body: Search) -> Json:
    """Find wiki pages, policies, documents and databases by words in their title. It does not search their text.

    Databases come as data sources, and their rows as pages. The most recently edited come first. The trash is left out:
    a data source's query shows its trashed rows with in_trash: true.
    """
    wanted = body.filter.value if body.filter else None
    legacy = is_legacy(request, by_default=wanted == "database")
    tables = "database" if legacy else "data_source"
    if wanted not in (None, "page", tables):
        raise ApiError(f'In this version, filter.value should be "page" or "{tables}".', field="filter")
    everything: list[Page | Database | DataSource] = [*world.all(Page)]
    everything += world.all(Database) if legacy else world.all(DataSource)
    matches = [
        found
        for found in everything
        if wanted in (None, found.__kind__.name) and not workspace.in_trash(world, found)
        if all(word in found.title.casefold() for word in body.query.casefold().split())
    ]
    matches.sort(key=lambda found: found.last_edited_time, reverse=not body.sort or body.sort.direction == "descending")

    def show(found: Page | Database | DataSource) -> Json:
        if isinstance(found, Page):
            return present.page(world, found, legacy=legacy)
        if isinstance(found, DataSource):
            return present.source(world, found)
        return present.database(
            world, found, legacy=len(world.all(DataSource, parent_id=found.id, in_trash=False)) == 1
        )

    found = page.of(matches)
    return present.listed(f"page_or_{tables}", [show(item) for item in found.items], found)


@api.get("/users")
def list_users(world: World, page: core.Page) -> Json:
    """List the people and bots in the workspace with their email addresses, to assign or mention someone."""
    found = page.of(world.all(User))
    return present.listed("user", [present.user(user) for user in found.items], found)


@api.get("/users/me")
def get_bot_user(world: World) -> Json:
    """Get the integration's own bot user, and the person for whom it acts."""
    owner = present.user(world.all(User, email=world.organization.me.email)[0])
    details = {"owner": {"type": "user", "user": owner}, "workspace_name": world.organization.name}
    return present.user(workspace.bot(world)) | {"bot": details}


@api.get("/users/{user_id}")
def get_user(world: World, user_id: str) -> Json:
    """Get a user's name and email address."""
    return present.user(workspace.find(world, User, user_id))
