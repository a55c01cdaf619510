"""Pages, their tree and their history."""

from typing import Annotated, Literal

from simulators.confluence import present, rules
from simulators.confluence.records import Page, Space, Status, Version
from simulators.confluence.routes import BodyFormat, DateOrder, Markup, NextVersion, in_order, v1, v2
from simulators.core import ApiError, CamelBody, Csv, Json, NotFound, Reply, Request, Text, World, doc, ids, paging

Order = Literal[DateOrder, "id", "-id", "title", "-title"]
Statuses = Annotated[Csv[Status] | None, doc("By default, current and archived")]
Publication = Literal["current", "draft"]


class NewPage(CamelBody):
    space_id: Annotated[str, doc("The space's id, not its key")]
    status: Publication = "current"
    title: Annotated[str, doc(max_length=255)] = ""
    parent_id: str | None = None
    body: Markup | None = None


class Retitling(CamelBody):
    status: Publication
    title: Annotated[Text, doc(max_length=255)]


class PageChanges(Retitling):
    id: str
    body: Markup
    version: NextVersion
    space_id: str | None = None
    parent_id: str | None = None
    owner_id: str | None = None


class PageId(CamelBody):
    id: str


class Archiving(CamelBody):
    pages: Annotated[list[PageId], doc(min_length=1, max_length=300)]


class Restored(CamelBody):
    version_number: int
    message: str = ""
    restore_title: bool = False


class Restoration(CamelBody):
    operation_key: Literal["restore"]
    params: Restored


@v2.get("/pages")
def list_pages(
    world: World,
    request: Request,
    page: paging.Page,
    id: Csv[str] | None = None,
    space_id: Annotated[Csv[str] | None, doc(name="space-id")] = None,
    title: Annotated[str | None, doc("The whole title")] = None,
    status: Statuses = None,
    sort: Order | None = None,
    body_format: BodyFormat = None,
) -> Json:
    """List wiki pages, or look one up by its exact title. To find words in pages, use search."""
    found = [
        item
        for item in world.all(Page)
        if item.status in (status or ("current", "archived"))
        and (not id or item.id in id)
        and (not space_id or item.space_id in space_id)
        and (not title or item.title.lower() == title.lower())
    ]
    return present.listing(request, page, in_order(found, sort), lambda item: present.page(world, item, body_format))


@v2.get("/spaces/{space_id}/pages")
def list_space_pages(
    world: World,
    request: Request,
    page: paging.Page,
    space_id: str,
    depth: Literal["all", "root"] = "all",
    title: str | None = None,
    status: Statuses = None,
    sort: Order | None = None,
    body_format: BodyFormat = None,
) -> Json:
    """List the wiki pages of one space."""
    space = world.require(Space, space_id)
    roots = [item.id for item in world.all(Page, space_id=space.id, parent_id=None)] if depth == "root" else None
    return list_pages(world, request, page, roots, [space.id], title, status, sort, body_format)


@v2.get("/pages/{page_id}", query={"body-format": "storage"})
def get_page(
    world: World,
    page_id: str,
    body_format: BodyFormat = None,
    version: Annotated[int | None, doc("The number of an earlier version to read")] = None,
    status: Csv[Status] | None = None,
    include_labels: Annotated[bool, doc(name="include-labels")] = False,
) -> Json:
    """Read a wiki page, such as a policy, procedure, handbook or runbook. Its text comes only with body-format."""
    found = world.require(Page, page_id)
    if status and found.status not in status:
        raise NotFound("page", page_id)
    labels = {"labels": {"results": [present.label(name) for name in found.labels]}} if include_labels else {}
    return present.page(world, found, body_format, version) | labels


@v2.post(
    "/pages",
    example={
        "spaceId": "<space_id>",
        "title": "Visitor parking",
        "body": {"representation": "storage", "value": "<p>Use bays 1 to 4.</p>"},
    },
)
def create_page(world: World, body: NewPage) -> Json:
    """Write and publish a new wiki page (document). Titles are unique in a space."""
    space, markup = world.require(Space, body.space_id), body.body.stored() if body.body else ""
    fields = body.model_dump(include={"status", "parent_id"}, exclude_none=True)
    return present.page(
        world, rules.create_page(world, space, body.title, markup, rules.me(world), **fields), "storage"
    )


@v2.put(
    "/pages/{page_id}",
    example={
        "id": "<page_id>",
        "status": "current",
        "title": "Bike shed",
        "body": {"representation": "storage", "value": "<p>It has 30 racks.</p>"},
        "version": {"number": 3, "message": "More racks"},
    },
    read_back="get_page",
)
def update_page(world: World, page_id: str, body: PageChanges) -> Json:
    """Edit a wiki page. The body replaces all its text, so read it first; version.number is the current one plus 1.

    It also publishes a draft (as version 1), and restores a trashed page as it was.
    """
    found = world.require(Page, page_id)
    if body.id != found.id or body.space_id not in (None, found.space_id):
        raise ApiError("The id and spaceId must be the page's own.", field="id")
    if found.gone() and body.status == "current":
        return present.page(world, rules.change(world, found, status="current"), "storage")
    if body.version.number != rules.next_version(found):
        message = f"Version must be {rules.next_version(found)}. Current version is: {found.version}"
        raise ApiError(message, status=409, reason="conflict")
    fields = body.model_dump(include={"status", "title", "parent_id", "owner_id"}, exclude_none=True)
    remarks = body.version.message, body.version.minor_edit
    revised = rules.revise(world, found, rules.me(world), *remarks, body=body.body.stored(), **fields)
    return present.page(world, revised, "storage")


@v2.put("/pages/{page_id}/title", example={"status": "current", "title": "Cycle store"})
def rename_page(world: World, page_id: str, body: Retitling) -> Json:
    """Rename a wiki page and leave its text alone."""
    found = rules.live_page(world, page_id)
    if body.status != found.status:
        raise ApiError(f"The page's status is {found.status}.", field="status")
    return present.page(world, rules.revise(world, found, rules.me(world), title=body.title))


@v2.delete("/pages/{page_id}", status=204)
def delete_page(world: World, page_id: str, purge: bool = False, draft: bool = False) -> None:
    """Move a wiki page to the trash. purge erases one that is already there, and draft discards a draft."""
    found = world.require(Page, page_id) if purge else rules.live_page(world, page_id)
    if purge != found.gone() or draft != (found.status == "draft"):
        raise ApiError(f"The page is {found.status}. purge is for trashed pages and draft for drafts, which need it.")
    if purge or draft:
        rules.purge(world, found)
    else:
        rules.retire(world, found, "trashed")


@v1.post("/content/archive", example={"pages": [{"id": "<page_id>"}]})
def archive_pages(world: World, body: Archiving) -> Reply:
    """Archive outdated wiki pages, which takes them out of search."""
    for item in body.pages:
        found = world.require(Page, item.id, field="pages")
        if found.status != "current":
            raise ApiError(f"Page {found.id} is {found.status}, and only a current page can be archived.")
        rules.retire(world, found, "archived")
    return Reply({"id": ids.number(9)(world.draw("confluence.task"))}, 202)


@v1.put("/content/{page_id}/move/append/{target_id}")
def move_page(world: World, page_id: str, target_id: str) -> Json:
    """Move a wiki page, with the pages below it, under another page in any space."""
    found, target = rules.live_page(world, page_id), rules.live_page(world, target_id)
    return {"pageId": rules.change(world, found, parent_id=target.id, space_id=target.space_id).id}


@v2.get("/pages/{page_id}/children")
def list_child_pages(world: World, request: Request, page: paging.Page, page_id: str) -> Json:
    """List the wiki pages directly under a page.
    Archived pages and drafts are left out: /pages lists them by status.
    """
    found = rules.children(world, rules.live_page(world, page_id))
    return present.listing(request, page, found, lambda item: present.child(item, spaceId=item.space_id))


@v2.get("/pages/{page_id}/descendants", using={"page_id": "target_id"})
def list_descendants(
    world: World, request: Request, page: paging.Page, page_id: str, depth: Annotated[int, doc(ge=1, le=10)] = 2
) -> Json:
    """List the tree of wiki pages below a page, down to `depth` levels.
    Archived pages and drafts are left out: /pages lists them by status.
    """
    top = rules.live_page(world, page_id)

    def level(item: Page) -> int:
        return len(rules.ancestors(world, item)) - len(rules.ancestors(world, top))

    found = [item for item in rules.descendants(world, top) if item.status == "current" and level(item) <= depth]
    return present.listing(
        request, page, found, lambda item: present.child(item, type="page", parentId=item.parent_id, depth=level(item))
    )


@v2.get("/pages/{page_id}/ancestors")
def list_ancestors(world: World, page_id: str) -> Json:
    """List the ids of the wiki pages above a page, from the top down."""
    above = rules.ancestors(world, rules.live_page(world, page_id))
    return {"results": [{"id": item.id, "type": "page"} for item in above]}


@v2.get("/pages/{page_id}/versions")
def list_versions(
    world: World,
    request: Request,
    page: paging.Page,
    page_id: str,
    sort: Literal["modified-date", "-modified-date"] = "-modified-date",
    body_format: BodyFormat = None,
) -> Json:
    """Read a wiki page's revision history: who edited it, when and why. body-format adds each version's text."""

    def show(version: Version) -> Json:
        then = {"id": version.page_id, "title": version.title, "body": present.body(version.body, body_format)}
        return present.version(version) | {"page": then}

    versions = world.all(Version, page_id=world.require(Page, page_id).id)
    return present.listing(request, page, in_order(versions, sort.replace("modified-date", "number")), show)


@v2.get("/pages/{page_id}/versions/{version_number}")
def get_version(world: World, page_id: str, version_number: str) -> Json:
    """Get the author, date and message of one version of a wiki page."""
    found = world.require(Page, page_id)
    version = rules.version(world, found, version_number)
    following = version.number + 1 if version.number < found.version else None
    return present.version(version) | {"prevVersion": version.number - 1 or None, "nextVersion": following}


@v1.post("/content/{page_id}/version", example={"operationKey": "restore", "params": {"versionNumber": 1}})
def restore_version(world: World, page_id: str, body: Restoration) -> Json:
    """Revert a wiki page to an earlier version's text, as a new version."""
    found = rules.live_page(world, page_id)
    old = rules.version(world, found, body.params.version_number)
    title = old.title if body.params.restore_title else found.title
    revised = rules.revise(world, found, rules.me(world), body.params.message, title=title, body=old.body)
    return present.v1_version(world, rules.version(world, revised, revised.version))
