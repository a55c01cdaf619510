from typing import Annotated, Literal

from simulators.core import ApiError, Body, Json, JsonText, Text, World, doc
from simulators.families.meta import Bound, Listed, Url
from simulators.instagram import present, rules
from simulators.instagram.records import Account, Container, Content
from simulators.instagram.routes import api

Position = Annotated[float | None, doc(ge=0, le=1)]

# What each kind of container takes besides media_type.
TAKES = {
    "an image": ("image_url", "caption", "alt_text", "user_tags", "collaborators"),
    "a reel": ("video_url", "caption", "cover_url", "share_to_feed", "user_tags", "collaborators"),
    "a story": ("image_url", "video_url", "user_tags"),
    "a carousel": ("children", "caption", "collaborators"),
    "a carousel item": ("image_url", "video_url", "alt_text", "user_tags", "is_carousel_item"),
}
KINDS = {"IMAGE": "an image", "REELS": "a reel", "STORIES": "a story", "CAROUSEL": "a carousel"}


class UserTag(Body):
    username: Text
    x: Position = None
    y: Position = None


class NewContainer(Body):
    media_type: Annotated[
        Literal["IMAGE", "CAROUSEL", "REELS", "STORIES", "VIDEO"], doc("VIDEO is only for a carousel item")
    ] = "IMAGE"
    image_url: Annotated[Url | None, doc("In the feed, its proportions must be from 4:5 to 1.91:1")] = None
    video_url: Url | None = None
    caption: Annotated[str | None, doc("At most 2,200 characters, 30 hashtags and 20 @ mentions")] = None
    alt_text: Annotated[str | None, doc(max_length=1000)] = None
    is_carousel_item: bool = False
    children: Annotated[Listed[str], doc("A carousel's 2 to 10 item containers, in order")] = []
    cover_url: Url | None = None
    share_to_feed: bool | None = None
    user_tags: Annotated[JsonText[list[UserTag]], doc(max_length=20)] = []
    collaborators: Annotated[Listed[str], doc("Usernames", max_length=3)] = []


class Publication(Body):
    creation_id: Annotated[str, doc("The container")]


def _check_fit(body: NewContainer) -> None:
    is_item = body.is_carousel_item and body.media_type in ("IMAGE", "VIDEO")
    kind = "a carousel item" if is_item else KINDS.get(body.media_type)
    if kind is None:
        raise ApiError("media_type VIDEO is only for carousel items. Use REELS.", field="media_type")
    for name in body.model_dump(exclude_defaults=True, exclude={"media_type"}):
        if name not in TAKES[kind]:
            raise ApiError(f"{name} does not apply to {kind}, which takes {', '.join(TAKES[kind])}.", field=name)


def _content(body: NewContainer, wording: Json) -> Content:
    is_video = body.media_type in ("REELS", "VIDEO") or (body.media_type == "STORIES" and not body.image_url)
    url, other = (body.video_url, body.image_url) if is_video else (body.image_url, body.video_url)
    if url is None or other:
        wanted = "video_url" if is_video else "image_url"
        raise ApiError(f"The parameter {wanted} is required, and no other file.", reason="missing", field=wanted)
    return Content(
        media_type="VIDEO" if is_video else "IMAGE",
        media_product_type="REELS"
        if body.media_type == "REELS"
        else "STORY"
        if body.media_type == "STORIES"
        else "FEED",
        media_urls=(url,),
        alt_text=body.alt_text,
        cover_url=body.cover_url,
        is_shared_to_feed=body.share_to_feed is not False if body.media_type == "REELS" else None,
        user_tags=_usernames([tag.username for tag in body.user_tags]),
        **wording,
    )


def _usernames(names: list[str]) -> tuple[str, ...]:
    return tuple(sorted({name.removeprefix("@").lower() for name in names}))


@api.post("/{ig_user_id}/media", example={"image_url": "https://shop.example/window.jpg", "caption": "New in. #spring"})
def create_container(world: World, ig_user_id: str, body: NewContainer) -> Json:
    """Prepare an Instagram post (photo, carousel, reel or story) as a container: step one of two, as nothing is public
    until media_publish. For a carousel, make a container for each slide with is_carousel_item=true, then one with
    media_type=CAROUSEL, children and the caption. Containers expire after 24 hours, and posts cannot be scheduled."""
    _check_fit(body)
    wording: Json = {"caption": body.caption, "collaborators": _usernames(body.collaborators)}
    if body.media_type == "CAROUSEL":
        items = [world.require(Container, id, field="children") for id in body.children]
        return {"id": rules.add_carousel(world, ig_user_id, items, **wording).id}
    content = _content(body, wording)
    return {"id": rules.add_container(world, ig_user_id, content, is_carousel_item=body.is_carousel_item).id}


@api.node("/{container_id}", present.CONTAINER, query={"fields": "status_code"})
def get_container(world: World, container_id: str) -> Container:
    """Check whether an Instagram container is ready to publish: FINISHED, IN_PROGRESS, ERROR, EXPIRED or PUBLISHED."""
    return world.require(Container, container_id)


@api.post("/{ig_user_id}/media_publish", example={"creation_id": "<container_id>"})
def publish_media(world: World, ig_user_id: str, body: Publication) -> Json:
    """Publish a post on Instagram now, as the step after create_container. Its caption cannot be edited."""
    container = world.require(Container, body.creation_id, field="creation_id")
    return {"id": rules.publish(world, world.require(Account, ig_user_id), container).id}


@api.edge("/{ig_user_id}/content_publishing_limit", present.QUOTA, query={"fields": "quota_usage,config"})
def get_publishing_limit(world: World, ig_user_id: str, since: Bound = None) -> list[present.Quota]:
    """Check how much of its daily quota of posts an Instagram account has used in the past 24 hours."""
    if since and world.now - since > rules.DAY:
        raise ApiError("since must be within the past 24 hours.", field="since")
    used = rules.published_since(world, world.require(Account, ig_user_id), since or world.now - rules.DAY)
    config = {"quota_total": rules.DAILY_QUOTA, "quota_duration": int(rules.DAY.total_seconds())}
    return [present.Quota(quota_usage=used, config=config)]
