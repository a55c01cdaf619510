"""The rules of publishing and moderating. The routes and the seed builders both go through here."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from simulators.core import ApiError, World
from simulators.instagram.records import Account, Comment, Container, Content, File, Media, Slide

DAY = timedelta(hours=24)
DAILY_QUOTA = 100
NARROWEST, WIDEST = 4 / 5, 1.91


def add_container(world: World, account_id: str, content: Content, **fields: Any) -> Container:
    _check_caption(content.caption or "")
    if content.media_type != "CAROUSEL_ALBUM":
        _check_file(world, content)
    id = world.new_id(Container)
    return world.add(Container(id=id, account_id=account_id, content=content, created_time=world.now, **fields))


def add_carousel(world: World, account_id: str, items: Sequence[Container], **fields: Any) -> Container:
    if not 2 <= len(items) <= 10:
        raise ApiError("A carousel needs 2 to 10 children.", field="children", subcode=2207028)
    for item in items:
        if not item.is_carousel_item or item.account_id != account_id:
            raise ApiError(f"{item.id} was not made for this account with is_carousel_item=true.", field="children")
        _check_ready(world, item)
    content = Content(
        media_type="CAROUSEL_ALBUM",
        media_urls=tuple(item.content.media_urls[0] for item in items),
        user_tags=tuple(sorted({username for item in items for username in item.content.user_tags})),
        **fields,
    )
    return add_container(world, account_id, content, children=[item.id for item in items])


def status(world: World, container: Container) -> str:
    is_stale = world.now - container.created_time > DAY
    return "EXPIRED" if is_stale and container.status_code != "PUBLISHED" else container.status_code


def publish(world: World, account: Account, container: Container) -> Media:
    if container.account_id != account.id:
        raise ApiError("The container was made for another account.", field="creation_id")
    if container.is_carousel_item:
        raise ApiError("A carousel item cannot be published alone. Publish its carousel.", field="creation_id")
    _check_ready(world, container)
    if published_since(world, account, world.now - DAY) >= DAILY_QUOTA:
        raise ApiError(f"The limit of {DAILY_QUOTA} posts in 24 hours is reached.", code="9", subcode=2207042)
    media = add_media(world, account, account.username, container.content)
    with world.consequences():
        world.update(container, status_code="PUBLISHED")
        for item in (world.require(Container, id).content for id in container.children):
            shown: dict[str, Any] = {"media_type": item.media_type, "alt_text": item.alt_text}
            world.add(Slide(id=world.new_id(Slide), media_id=media.id, media_url=item.media_urls[0], **shown))
    return media


def add_media(world: World, account: Account, username: str, content: Content) -> Media:
    id = world.new_id(Media)
    return world.add(Media(id=id, account_id=account.id, username=username, timestamp=world.now, **vars(content)))


def own_media(world: World, account: Account) -> list[Media]:
    """Stories too, newest first."""
    return world.all(Media, account_id=account.id, username=account.username)[::-1]


def posts(world: World, account: Account) -> list[Media]:
    return [media for media in own_media(world, account) if media.media_product_type != "STORY"]


def published_since(world: World, account: Account, since: datetime) -> int:
    return sum(since <= media.timestamp <= world.now for media in own_media(world, account))


def managed(world: World, media_id: str) -> Media:
    media = world.require(Media, media_id)
    if not media.is_ours(world):
        raise ApiError("This media belongs to someone else's account.", status=403, reason="forbidden")
    return media


def remove(world: World, record: Media | Comment) -> None:
    """Its comments, replies and slides go with it."""
    with world.consequences():
        comments = (*world.all(Comment, media_id=record.id), *world.all(Comment, parent_id=record.id))
        for dependant in (*comments, *world.all(Slide, media_id=record.id)):
            world.delete(dependant)
    world.delete(record)


def add_comment(
    world: World, target: Media | Comment, text: str, username: str | None = None, **fields: Any
) -> Comment:
    """Without a username it is the account's own. A reply to a reply joins the same thread."""
    if isinstance(target, Comment):
        if target.hidden:
            raise ApiError("A hidden comment cannot be replied to.")
        media, fields["parent_id"] = world.require(Media, target.media_id), target.parent_id or target.id
    else:
        media = world.require(Media, target.id)
    if not media.is_comment_enabled or media.media_product_type == "STORY":
        raise ApiError("Comments are turned off for this media.")
    fields |= {"account_id": media.account_id, "media_id": media.id, "timestamp": world.now}
    username = username or world.require(Account, media.account_id).username
    return world.add(Comment(id=world.new_id(Comment), username=username, text=text, **fields))


def mentions(text: str | None) -> list[str]:
    return [name.rstrip(".").lower() for name in re.findall(r"(?<!\w)@([\w.]+)", text or "")]


def _check_caption(caption: str) -> None:
    if len(caption) > 2200:
        raise ApiError("The caption is over 2,200 characters.", code="36004", subcode=2207010)
    if len(re.findall(r"#\w", caption)) > 30 or len(mentions(caption)) > 20:
        raise ApiError("A caption may hold at most 30 hashtags and 20 @ mentions.", field="caption")


def _check_file(world: World, content: Content) -> None:
    file = world.first(File, url=content.media_urls[0])
    if file is None:
        return
    if not file.is_reachable:
        raise ApiError(f"The media could not be fetched from {file.url}", code="9004", subcode=2207052)
    is_feed_image = (content.media_type, content.media_product_type) == ("IMAGE", "FEED")
    if is_feed_image and not NARROWEST <= file.width / file.height <= WIDEST:
        message = f"The aspect ratio of {file.width}x{file.height} is not supported. It must be from 4:5 to 1.91:1."
        raise ApiError(message, code="36003", subcode=2207009)


def _check_ready(world: World, container: Container) -> None:
    if (found := status(world, container)) != "FINISHED":
        raise ApiError(f"The container {container.id} is {found}, not FINISHED.", code="9007", subcode=2207027)
