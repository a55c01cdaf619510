"""Records as Canva's API shows them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from simulators.canva import TEAM_ID
from simulators.canva.records import Artwork, Asset, BrandTemplate, Comment, Design, Folder, Item, Reply, Thread, User
from simulators.canva.rules import Filed
from simulators.core import Json, Page, World

T = TypeVar("T")


def listing(page: Page, items: Sequence[T], show: Callable[[T], Any]) -> Json:
    found = page.of(items)
    return {"items": [show(item) for item in found.items]} | ({"continuation": found.next} if found.next else {})


def design_url(design_id: str, mode: str = "edit") -> str:
    return f"https://www.canva.com/design/{design_id}/{mode}"


def design(design: Design) -> Json:
    return {
        "id": design.id,
        **({"title": design.title} if design.title else {}),
        "owner": team_user(design.owner_id),
        "urls": {"edit_url": design_url(design.id), "view_url": design_url(design.id, "view")},
        "page_count": len(design.pages),
        "design_types": [design.design_type],
        **_times(design),
    }


def template(template: BrandTemplate) -> Json:
    return {
        "id": template.id,
        "title": template.title,
        "view_url": design_url(template.id, "view"),
        "create_url": design_url(template.id, "remix"),
        **_times(template),
    }


def dataset(artwork: Artwork) -> Json:
    return {"dataset": {name: {"type": type} for name, type in artwork.dataset.items()}} if artwork.dataset else {}


def folder(folder: Folder) -> Json:
    return {"id": folder.id, "name": folder.name, **_times(folder)}


def asset(asset: Asset) -> Json:
    owner = team_user(asset.owner_id)
    return {"type": "image", "id": asset.id, "name": asset.name, "tags": asset.tags, "owner": owner, **_times(asset)}


def item(item: Filed) -> Json:
    match item:
        case Folder():
            return {"type": "folder", "folder": folder(item)}
        case Design():
            return {"type": "design", "design": design(item)}
        case Asset():
            return {"type": "image", "image": asset(item)}
    return {"type": "brand_template", "brand_template": template(item)}


def team_user(user_id: str) -> Json:
    return {"user_id": user_id, "team_id": TEAM_ID}


def thread(world: World, thread: Thread) -> Json:
    roles = {"assignee": thread.assignee_id, "resolver": thread.resolver_id}
    people = {role: _user(world, id) for role, id in roles.items() if id}
    return {
        "id": thread.id,
        "thread_type": {"type": "comment", **_said(world, thread), **people},
        **_byline(world, thread),
    }


def reply(world: World, reply: Reply) -> Json:
    return {"id": reply.id, "thread_id": reply.thread_id, **_said(world, reply), **_byline(world, reply)}


def _times(item: Item) -> Json:
    return {"created_at": item.created_at, "updated_at": item.updated_at}


def _user(world: World, user_id: str) -> Json:
    return {"id": user_id, "display_name": world.require(User, user_id).display_name}


def _said(world: World, comment: Comment) -> Json:
    users = {f"{user.id}:{TEAM_ID}": user for user in comment.mentioned(world)}
    mentions = {
        tag: {"tag": tag, "user": team_user(user.id) | {"display_name": user.display_name}}
        for tag, user in users.items()
    }
    return {"content": {"plaintext": comment.message}, "mentions": mentions}


def _byline(world: World, comment: Comment) -> Json:
    times = {"created_at": comment.created_at, "updated_at": comment.created_at}
    return {"design_id": comment.design_id, "author": _user(world, comment.author_id), **times}
