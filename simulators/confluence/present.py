"""Records as Confluence's two APIs show them."""

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal, TypeVar
from urllib.parse import quote_plus
from zlib import crc32

from simulators.confluence import APP, cql, rules, storage
from simulators.confluence.records import Comment, Page, Space, User, Version
from simulators.core import Json, Request, World, paging

T = TypeVar("T")

Format = Literal["storage", "atlas_doc_format", "view"]

EXCERPT_LENGTH = 240


def listing(request: Request, page: paging.Page, items: Sequence[T], show: Callable[[T], Any]) -> Json:
    """The next page's link is relative: to the site in v2, and to the base link in v1."""
    found, base = page.of(items), f"{request.origin}/wiki"
    is_v1 = request.path.startswith("/wiki/rest/")
    following = {"next": found.next_url.removeprefix(base if is_v1 else request.origin)} if found.next_url else {}
    counts = {"start": found.offset, "limit": found.size, "size": len(found.items), "totalSize": found.total}
    shown = {"results": [show(item) for item in found.items], **(counts if is_v1 else {})}
    return shown | {"_links": following | {"base": base}}


def body(markup: str, format: str | None) -> Json:
    if format == "atlas_doc_format":
        markup = json.dumps({"version": 1} | storage.to_document(markup).model_dump(exclude_defaults=True))
    return {format: {"representation": format, "value": markup}} if format else {}


def web_link(world: World, page: Page) -> str:
    return f"/spaces/{world.require(Space, page.space_id).key}/pages/{page.id}/{quote_plus(page.title)}"


def space(space: Space, description_format: str | None = None) -> Json:
    plain = {"representation": description_format, "value": space.description}
    description = {description_format: plain} if description_format else None
    return APP.wire(space, description=description, type="global") | {"_links": {"webui": f"/spaces/{space.key}"}}


def version(version: Version) -> Json:
    return APP.wire(version, omit=["id", "page_id", "title", "body"])


def page(world: World, page: Page, format: str | None = None, number: int | None = None) -> Json:
    edition = rules.version(world, page, page.version if number is None else number)
    return APP.wire(
        page,
        omit=["labels", "updated_at"],
        title=edition.title,
        status=page.status if edition.number == page.version else "historical",
        parent_type=page.parent_id and "page",
        version=version(edition),
        body=body(edition.body, format),
    ) | {"_links": {"webui": web_link(world, page)}}


def child(page: Page, **extra: Any) -> Json:
    return {"id": page.id, "status": page.status, "title": page.title, **extra}


def label(name: str) -> Json:
    """A label exists only on pages, so its id follows from its name."""
    return {"id": str(crc32(name.encode())), "name": name, "prefix": "global"}


def comment(world: World, comment: Comment, format: str | None) -> Json:
    return {
        "id": comment.id,
        "status": "current",
        "title": cql.title(world, comment),
        "pageId": comment.page_id,
        "parentCommentId": comment.parent_id,
        "version": {"number": comment.version, "authorId": comment.author_id, "createdAt": comment.updated_at},
        "body": body(comment.body, format),
    }


def user(user: User) -> Json:
    return {"type": "known", "accountId": user.id, "email": user.email, "displayName": user.name}


def v1_version(world: World, version: Version) -> Json:
    by = user(world.require(User, version.author_id))
    return APP.wire(
        version, omit=["id", "page_id", "title", "body", "author_id", "created_at"], by=by, when=version.created_at
    )


def content(world: World, item: cql.Content, expand: Collection[str] = ()) -> Json:
    """A page or comment as v1 shows it."""
    page = cql.page_of(world, item)
    shown: Json = {"id": item.id, "type": item.__kind__.name, "status": page.status, "title": cql.title(world, item)}
    for name in expand:
        match name.split("."):
            case ["body", format]:
                shown["body"] = shown.get("body", {}) | body(item.body, format)
            case ["space"]:
                home = world.require(Space, page.space_id)
                shown["space"] = {"id": int(home.id), "key": home.key, "name": home.name}
            case ["history"]:
                author = user(world.require(User, item.author_id))
                shown["history"] = {"createdBy": author, "createdDate": item.created_at}
            case ["version"] if isinstance(item, Page):
                shown["version"] = v1_version(world, rules.version(world, item, item.version))
            case ["version"]:
                shown["version"] = {"number": item.version, "when": item.updated_at}
            case ["ancestors"] if isinstance(item, Page):
                shown["ancestors"] = [child(above, type="page") for above in rules.ancestors(world, item)]
            case ["metadata", "labels"] if isinstance(item, Page):
                shown["metadata"] = {"labels": {"results": [label(name) for name in item.labels]}}
    return shown | {"_links": {"webui": web_link(world, page)}}


def excerpt(item: cql.Content, stems: Sequence[str]) -> str:
    """The text from a little before the first word that was sought."""
    text = " ".join(storage.to_text(item.body).split())
    first = min((at for stem in stems if (at := text.lower().find(stem)) >= 0), default=0)
    start = text.rfind(" ", 0, max(first - EXCERPT_LENGTH // 4, 0)) + 1
    return text[start : start + EXCERPT_LENGTH]
