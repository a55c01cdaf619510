"""Search, and the other reads that only v1 has."""

from typing import Annotated, Literal

from simulators.confluence import cql as language
from simulators.confluence import present, rules
from simulators.confluence.records import Comment, Space, User
from simulators.confluence.routes import v1
from simulators.core import Csv, Json, Page, Paging, Request, World, doc

Cql = Annotated[str, doc('Such as text ~ "refund limit" AND space = FIN AND type = page ORDER BY lastmodified DESC')]
Expansion = Literal[
    "body.storage", "body.view", "body.atlas_doc_format", "version", "space", "ancestors", "history", "metadata.labels"
]
ResultExpansion = Literal[
    "content.body.storage",
    "content.body.view",
    "content.body.atlas_doc_format",
    "content.version",
    "content.space",
    "content.ancestors",
    "content.history",
    "content.metadata.labels",
]


@v1.get("/search", query={"cql": 'type = page AND text ~ "team"'})
def search(
    world: World,
    request: Request,
    page: Page,
    cql: Cql,
    expand: Csv[ResultExpansion] | None = None,
    excerpt: Literal["highlight", "indexed", "none"] = "highlight",
    include_archived_spaces: bool = False,
) -> Json:
    """Search the wiki with CQL to find a policy, procedure, handbook, runbook or any page by the words in it.

    text ~ needs every word, in the title or the body. Results hold only an excerpt: read the page for the rest.
    Archived spaces need includeArchivedSpaces=true. Archived pages and drafts are left out: /pages lists them by
    status.
    """
    found, stems = language.search(world, cql, archived_spaces=include_archived_spaces)
    parts = [name.removeprefix("content.") for name in expand or ()]

    def show(item: language.Content) -> Json:
        space = world.require(Space, language.page_of(world, item).space_id)
        return {
            "content": present.content(world, item, parts),
            "title": language.title(world, item),
            "excerpt": "" if excerpt == "none" else present.excerpt(item, stems),
            "resultGlobalContainer": {"title": space.name, "displayUrl": f"/spaces/{space.key}"},
            "entityType": "content",
            "lastModified": item.updated_at,
        }

    return present.listing(request, page, found, show)


@v1.get("/content/search", query={"cql": "label = <label>", "expand": "body.storage"})
def search_content(world: World, request: Request, page: Page, cql: Cql, expand: Csv[Expansion] | None = None) -> Json:
    """Find wiki pages and comments with CQL. expand=body.storage brings their whole text.
    Archived pages, drafts and the pages of archived spaces are left out: /pages lists them, drafts with status=draft.
    """
    found, _ = language.search(world, cql)
    return present.listing(request, page, found, lambda item: present.content(world, item, expand or ()))


@v1.get("/content/{page_id}", query={"expand": "body.storage,version"})
def get_content(world: World, page_id: str, expand: Csv[Expansion] | None = None) -> Json:
    """Read a wiki page or comment through the older API. expand=body.storage brings its text."""
    item = world.get(Comment, page_id) or rules.live_page(world, page_id)
    return present.content(world, item, expand or ("space", "history", "version"))


@v1.get(
    "/search/user",
    query={"cql": 'user.fullname ~ "a"'},
    paging=Paging("offset", "start", "limit", default=25, maximum=100),
)
def search_users(world: World, request: Request, page: Page, cql: str) -> Json:
    """Find a wiki user's account id by name, with CQL such as user.fullname ~ "Ada"."""
    found = language.search_users(world, cql)
    return present.listing(request, page, found, lambda user: {"user": present.user(user), "entityType": "user"})


@v1.get("/user", query={"accountId": "<account_id>"})
def get_user(world: World, account_id: str) -> Json:
    """Get the name and email address behind an account id, such as a page's author or owner."""
    return present.user(world.require(User, account_id))


@v1.get("/user/current")
def get_own_user(world: World) -> Json:
    """Get the wiki user that you are signed in as."""
    return get_user(world, rules.me(world))
