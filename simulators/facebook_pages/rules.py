"""The rules of posting and moderating. The routes and the seed builders both go through here."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from simulators.core import ApiError, World
from simulators.facebook_pages.records import Block, Comment, Photo, Post, Reaction, ReactionType, Visitor

SOONEST, LATEST = timedelta(minutes=10), timedelta(days=75)


def upload(world: World, page_id: str, url: str, **fields: Any) -> Photo:
    return world.add(Photo(id=world.new_id(Photo), page_id=page_id, url=url, created_time=world.now, **fields))


def add_post(world: World, page_id: str, photos: Sequence[Photo] = (), **fields: Any) -> Post:
    usual: dict[str, Any] = {"author_id": page_id, "created_time": world.now, "updated_time": world.now}
    id = f"{page_id}_{world.new_id(Post)}"
    post = Post(id=id, page_id=page_id, image_urls=tuple(photo.url for photo in photos), **usual | fields)
    _check_content(post)
    _check_schedule(world, post.is_published, post.scheduled_publish_time)
    for photo in photos:
        if photo.page_id != page_id or world.require(Photo, photo.id).post_id:
            raise ApiError(f"The photo {photo.id} is already posted, or is another Page's.", field="attached_media")
        with world.consequences():
            world.update(photo, post_id=id)
    return world.add(post)


def change_post(world: World, post: Post, **changes: Any) -> Post:
    """A Page has one pinned post, so pinning one unpins the last."""
    if post.author_id != post.page_id and changes.keys() - {"is_hidden"}:
        raise ApiError("A visitor's post can only be hidden or deleted.", status=403, reason="forbidden")
    is_published = changes.get("is_published", post.is_published)
    if post.is_published and (not is_published or "scheduled_publish_time" in changes):
        raise ApiError("A published post cannot be unpublished or scheduled. Hide or delete it instead.")
    _check_schedule(world, is_published, changes.get("scheduled_publish_time"))
    if is_published and not post.is_published:
        changes |= {"scheduled_publish_time": None, "created_time": world.now}
    if changes.get("is_pinned"):
        if not is_published:
            raise ApiError("Only a published post can be pinned.", field="is_pinned")
        with world.consequences():
            for pinned in world.all(Post, page_id=post.page_id, is_pinned=True):
                world.update(pinned, is_pinned=pinned.id == post.id)
    _check_content(post.but(**changes))
    return world.update(post, **changes, updated_time=world.now)


def remove(world: World, record: Post | Comment) -> None:
    """Its comments, reactions and photos go with it."""
    with world.consequences():
        for comment in comments_under(world, record):
            remove(world, comment)
        for dependant in (*world.all(Reaction, object_id=record.id), *world.all(Photo, post_id=record.id)):
            world.delete(dependant)
    world.delete(record)


def remove_photo(world: World, photo: Photo) -> None:
    """A post goes with its last photo."""
    post = world.get(Post, photo.post_id)
    if post is None:
        world.delete(photo)
    elif others := [other.url for other in world.all(Photo, post_id=post.id) if other.id != photo.id]:
        world.update(post, image_urls=sorted(others, key=post.image_urls.index), updated_time=world.now)
        with world.consequences():
            world.delete(photo)
    else:
        remove(world, post)


def comments_under(world: World, target: Post | Comment) -> list[Comment]:
    """A post's top-level comments or a comment's replies, oldest first."""
    if isinstance(target, Post):
        return world.all(Comment, post_id=target.id, parent_id=None)
    return world.all(Comment, parent_id=target.id)


def add_comment(world: World, target: Post | Comment, author_id: str, message: str, **fields: Any) -> Comment:
    """Threads are one level deep: a reply to a reply joins the same thread."""
    if isinstance(target, Comment):
        post, parent_id = world.require(Post, target.post_id), target.parent_id or target.id
    else:
        post, parent_id = target, None
    if not post.is_published:
        raise ApiError("A post cannot be commented on until it is published.")
    fields |= {"page_id": post.page_id, "post_id": post.id, "parent_id": parent_id, "created_time": world.now}
    id = f"{post.id.partition('_')[2]}_{world.new_id(Comment)}"
    return world.add(Comment(id=id, author_id=author_id, message=message, **fields))


def change_comment(world: World, comment: Comment, **changes: Any) -> Comment:
    is_ours = comment.author_id == comment.page_id
    if "message" in changes and not is_ours:
        raise ApiError("Only the Page's own comments can be edited.", status=403, reason="forbidden")
    if changes.get("is_hidden") and is_ours:
        raise ApiError("The Page cannot hide its own comment.", status=403, reason="forbidden")
    return world.update(comment, **changes)


def react(world: World, target: Post | Comment, author_id: str, type: ReactionType = "LIKE") -> Reaction:
    """Each author has one reaction to a thing."""
    if earlier := world.first(Reaction, object_id=target.id, author_id=author_id):
        return world.update(earlier, type=type)
    return world.add(Reaction(id=world.new_id(Reaction), object_id=target.id, author_id=author_id, type=type))


def block(world: World, page_id: str, visitor_id: str) -> Block:
    world.require(Visitor, visitor_id, field="user")
    known = world.first(Block, page_id=page_id, visitor_id=visitor_id)
    return known or world.add(Block(id=world.new_id(Block), page_id=page_id, visitor_id=visitor_id))


def _check_content(post: Post) -> None:
    if not (post.message or post.link or post.image_urls):
        raise ApiError("The post is empty. Give it a message, a link or a photo.", code="197")
    if post.link and post.image_urls:
        raise ApiError("A post cannot have both a link and photos. Put the link in the message.", field="link")


def _check_schedule(world: World, is_published: bool, moment: datetime | None) -> None:
    if moment and is_published:
        raise ApiError("You cannot specify a scheduled publish time on a published post. Send published=false.")
    if moment and not SOONEST <= moment - world.now <= LATEST:
        raise ApiError("The specified scheduled publish time is invalid: it must be 10 minutes to 75 days from now.")
