"""Confluence's business rules. The routes and the seed builders both go through here. `by` is an account id."""

import re
from collections.abc import Iterable
from typing import Any

from simulators.confluence import storage
from simulators.confluence.records import Comment, Page, Space, User, Version
from simulators.core import ApiError, NotFound, World
from simulators.families.atlassian import account_id


def me(world: World) -> str:
    return account_id(world, world.organization.me.email)


def live_page(world: World, page_id: str) -> Page:
    page = world.require(Page, page_id)
    if page.gone():
        raise NotFound("page", page_id)
    return page


def ancestors(world: World, page: Page) -> list[Page]:
    """From the top of the space down."""
    parent = world.get(Page, page.parent_id)
    return [*ancestors(world, parent), parent] if parent else []


def children(world: World, page: Page) -> list[Page]:
    return world.all(Page, parent_id=page.id, status="current")


def descendants(world: World, page: Page) -> list[Page]:
    """In any status, each after its parent."""
    return [found for child in world.all(Page, parent_id=page.id) for found in (child, *descendants(world, child))]


def version(world: World, page: Page, number: int | str) -> Version:
    for found in world.all(Version, page_id=page.id):
        if str(found.number) == str(number):
            return found
    raise NotFound("version", str(number))


def create_space(world: World, key: str, name: str, description: str, by: str) -> Space:
    """A space starts with a home page."""
    if any(space.key.lower() == key.lower() for space in world.all(Space)):
        raise ApiError(f"A space already exists with key {key}", field="key")
    id = world.new_id(Space)
    space = world.add(Space(id=id, key=key, name=name, description=description, author_id=by, created_at=world.now))
    with world.consequences():
        home = create_page(world, space, name, storage.from_text(description), by)
        return world.update(space, homepage_id=home.id)


def create_page(world: World, space: Space, title: str, body: str, by: str, **fields: Any) -> Page:
    """Without a parent, it goes under the space's home page."""
    stamps = {"author_id": by, "owner_id": by, "created_at": world.now, "updated_at": world.now}
    fields = {"parent_id": space.homepage_id, **stamps, **fields}
    page = Page(id=world.new_id(Page), space_id=space.id, title=title.strip(), body=body, **fields)
    _check(world, page)
    return _recorded(world, world.add(page), by)


def revise(world: World, page: Page, by: str, message: str = "", minor_edit: bool = False, **fields: Any) -> Page:
    """A draft has no history, so saving or publishing it replaces its first version."""
    page = world.require(Page, page.id)
    if page.status == "archived":
        raise ApiError("An archived page cannot be edited.")
    if page.status != "draft" and fields.get("status") == "draft":
        raise ApiError("A published page cannot become a draft.", field="status")
    if page.status == "draft":
        world.delete(version(world, page, 1))
    after = change(world, page, **fields, version=next_version(page), updated_at=world.now)
    return _recorded(world, after, by, message, minor_edit)


def next_version(page: Page) -> int:
    return page.version if page.status == "draft" else page.version + 1


def change(world: World, page: Page, **fields: Any) -> Page:
    """A page that moves to another space takes its descendants along."""
    _check(world, page.but(**fields))
    after = world.update(page, **fields)
    if after.space_id != page.space_id:
        with world.consequences():
            for child in world.all(Page, parent_id=page.id):
                change(world, child, space_id=after.space_id)
    return after


def retire(world: World, page: Page, status: str) -> Page:
    """Archive or trash a page. Its children move up to its parent."""
    page = world.require(Page, page.id)
    if _is_home(world, page):
        raise ApiError(f"A space's home page cannot be {status}.")
    with world.consequences():
        for child in world.all(Page, parent_id=page.id):
            world.update(child, parent_id=page.parent_id)
    return world.update(page, status=status)


def purge(world: World, page: Page) -> None:
    with world.consequences():
        for kind in (Version, Comment):
            for record in world.all(kind, page_id=page.id):
                world.delete(record)
    world.delete(page)


def label(world: World, page: Page, names: Iterable[str]) -> Page:
    """Labels are in lower case, and a space or a comma parts two of them."""
    labels = [word for name in names for word in name.lower().replace(",", " ").split()]
    if bad := next((word for word in labels if re.search(r"[:;.?&\[\]()#^*@!<>]", word)), None):
        raise ApiError(f"The label '{bad}' contains invalid characters.", field="name")
    return world.update(page, labels=(*world.require(Page, page.id).labels, *labels))


def comment(world: World, page: Page, body: str, by: str, parent: Comment | None = None) -> Comment:
    fields: dict[str, Any] = {"parent_id": parent and parent.id, "created_at": world.now, "updated_at": world.now}
    return world.add(Comment(id=world.new_id(Comment), page_id=page.id, body=worded(body), author_id=by, **fields))


def worded(body: str) -> str:
    if not storage.to_text(body).strip():
        raise ApiError("A comment cannot be empty.", field="body")
    return body


def delete_comment(world: World, comment: Comment) -> None:
    with world.consequences():
        for reply in world.all(Comment, parent_id=comment.id):
            world.update(reply, parent_id=comment.parent_id)
    world.delete(comment)


def _is_home(world: World, page: Page) -> bool:
    return world.first(Space, homepage_id=page.id) is not None


def _recorded(world: World, page: Page, by: str, message: str = "", minor_edit: bool = False) -> Page:
    world.add(
        Version(
            id=world.new_id(Version),
            page_id=page.id,
            number=page.version,
            title=page.title,
            body=page.body,
            message=message,
            minor_edit=minor_edit,
            author_id=by,
            created_at=world.now,
        )
    )
    return page


def _check(world: World, page: Page) -> None:
    storage.to_document(page.body)
    world.require(User, page.owner_id, field="ownerId")
    if page.status == "current":
        if not page.title.strip():
            raise ApiError("A published page needs a title.", reason="missing", field="title")
        rivals = world.all(Page, space_id=page.space_id, status="current")
        if any(other.id != page.id and other.title.lower() == page.title.lower() for other in rivals):
            raise ApiError("A page with this title already exists in this space.", reason="conflict", field="title")
    if page.parent_id:
        parent = live_page(world, page.parent_id)
        above = [*ancestors(world, parent), parent]
        if parent.space_id != page.space_id or parent.status != "current":
            raise ApiError("The parent must be a published page of the same space.", field="parentId")
        if _is_home(world, page) or page.id in [other.id for other in above]:
            raise ApiError("A page cannot move under itself, and a home page cannot move.", field="parentId")
        if len(above) > storage.MAX_DEPTH:
            raise ApiError(f"Pages nest at most {storage.MAX_DEPTH} deep.", field="parentId")
