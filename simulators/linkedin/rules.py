"""LinkedIn's rules for pages and their posts. The routes and the seed builders both go through here."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from simulators.core import ApiError, World
from simulators.families import linkedin
from simulators.linkedin.records import (
    Comment,
    Member,
    Organization,
    Post,
    Reach,
    Reaction,
    ReactionType,
    Role,
)

PUBLISHERS = ("ADMINISTRATOR", "CONTENT_ADMINISTRATOR", "DIRECT_SPONSORED_CONTENT_POSTER")
DUPLICATE_WINDOW = timedelta(minutes=10)


def me(world: World) -> Member:
    return world.require(Member, linkedin.member_id(world.organization.me))


def holds_role(world: World, organization_id: str, among: Collection[str] | None = None) -> bool:
    roles = world.all(Role, organization_id=organization_id, member_id=me(world).id, state="APPROVED")
    return any(among is None or role.role in among for role in roles)


def managed_page(world: World, organization_id: str) -> Organization:
    """A page's statistics and settings are open only to those with a role on it."""
    page = world.require(Organization, organization_id)
    if not holds_role(world, page.id):
        raise ApiError(f"You have no role on the page of {page.name}.", status=403, reason="forbidden")
    return page


def speaks_for(world: World, actor_id: str) -> bool:
    return actor_id == me(world).id or holds_role(world, actor_id, PUBLISHERS)


def acting_as(world: World, actor_id: str) -> str:
    if not speaks_for(world, actor_id):
        message = f"You may act only as yourself or as a page on which you may publish, and not as {actor_id}."
        raise ApiError(message, status=403, reason="forbidden")
    return actor_id


def publish(world: World, author_id: str, commentary: str, **fields: Any) -> Post:
    post = linkedin.add(world, Post, author_id=author_id, commentary=commentary, **fields)
    _check(world, post)
    if post.visibility == "CONNECTIONS" and world.get(Organization, author_id):
        raise ApiError("A page has no connections: its posts are PUBLIC or LOGGED_IN.", status=422)
    if post.reshare_of and world.require(Post, post.reshare_of).reshare_disabled:
        raise ApiError("The author has turned off resharing for that post.", status=403, reason="forbidden")
    for other in world.all(Post, author_id=author_id, commentary=commentary, reshare_of=post.reshare_of):
        is_recent = abs(world.now - other.created_at) < DUPLICATE_WINDOW
        if other.id != post.id and is_recent and other.implied(world) == post.implied(world):
            raise ApiError(f"Content is a duplicate of {other.id}", status=422, code="DUPLICATE_POST")
    return post


def edit(world: World, post: Post, commentary: str, **fields: Any) -> Post:
    edited = post.edited or commentary != post.commentary
    return _check(world, linkedin.change(world, post, commentary=commentary, edited=edited, **fields))


def _check(world: World, post: Post) -> Post:
    if not (post.commentary.strip() or post.link or post.poll or post.reshare_of):
        raise ApiError("A post needs commentary or content.", status=422, code="INVALID_VALUE_BLANK_FIELD")
    for id in post.mentions:
        require_actor(world, id, "commentary")
    return post


def require_actor(world: World, id: str, field: str) -> Organization | Member:
    return world.get(Organization, id) or world.require(Member, id, field=field)


def post_of(world: World, target: Post | Comment) -> Post:
    return target if isinstance(target, Post) else world.require(Post, target.post_id)


def comments_on(world: World, target: Post | Comment) -> list[Comment]:
    """A post's first-level comments, or a comment's replies."""
    if isinstance(target, Post):
        return world.all(Comment, post_id=target.id, parent_id=None)
    return world.all(Comment, parent_id=target.id)


def comment(world: World, target: Post | Comment, actor_id: str, text: str, **fields: Any) -> Comment:
    """Threads are two levels deep, so an answer to a reply joins the comment that it is under."""
    post = post_of(world, target)
    if not post.comments_open:
        raise ApiError("Comments are turned off on this post.", status=403, reason="forbidden")
    parent_id = (target.parent_id or target.id) if isinstance(target, Comment) else None
    return linkedin.add(world, Comment, post_id=post.id, parent_id=parent_id, actor_id=actor_id, text=text, **fields)


def react(world: World, target: Post | Comment, actor_id: str, type: ReactionType) -> Reaction:
    """A second reaction replaces the first."""
    if earlier := world.first(Reaction, target_id=target.id, actor_id=actor_id):
        return world.update(earlier, type=type)
    return linkedin.add(world, Reaction, target_id=target.id, actor_id=actor_id, type=type)


def allow_comments(world: World, post: Post, allowed: bool) -> Post:
    """Turning comments off deletes those that there are."""
    with world.consequences():
        for made in () if allowed else comments_on(world, post):
            remove(world, made)
    return linkedin.change(world, post, comments_open=allowed)


def remove(world: World, target: Post | Comment) -> None:
    with world.consequences():
        for answer in comments_on(world, target):
            remove(world, answer)
        for record in (*world.all(Reaction, target_id=target.id), *world.all(Reach, post_id=target.id)):
            world.delete(record)
    world.delete(target)
