from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Instant, Json, JsonText, World, doc
from simulators.facebook_pages import present, rules
from simulators.facebook_pages.records import Photo, Post
from simulators.facebook_pages.routes import api
from simulators.families.meta import Bound, Url, within

Message = Annotated[str | None, doc(max_length=63206)]
PublishTime = Annotated[Instant | None, doc("Unix time or ISO 8601, from 10 minutes to 75 days ahead")]


class Timing(Body):
    published: Annotated[bool, doc("Must be false to schedule")] = True
    scheduled_publish_time: PublishTime = None
    unpublished_content_type: Literal["SCHEDULED", "DRAFT"] | None = None

    @property
    def state(self) -> Json:
        implied = None if self.published else "SCHEDULED" if self.scheduled_publish_time else "DRAFT"
        if self.unpublished_content_type not in (None, implied):
            raise ApiError("unpublished_content_type does not agree with published and scheduled_publish_time.")
        return {"is_published": self.published, "scheduled_publish_time": self.scheduled_publish_time}


class AttachedPhoto(Body):
    media_fbid: str


class NewPost(Timing):
    message: Message = None
    link: Url | None = None
    attached_media: Annotated[JsonText[list[JsonText[AttachedPhoto]]], doc("Photos uploaded with published=false")] = []


class NewPhoto(Timing):
    url: Annotated[Url, doc("Where the image is")]
    caption: Message = None
    message: Annotated[Message, doc("The older name of caption")] = None
    alt_text_custom: str | None = None
    temporary: Annotated[bool, doc("For a photo that a scheduled post will carry")] = False


class PostChanges(Body):
    message: Message = None
    scheduled_publish_time: PublishTime = None
    is_published: Annotated[bool | None, doc("True publishes a scheduled post or a draft now")] = None
    is_hidden: bool | None = None
    is_pinned: bool | None = None


def _feed(world: World, page_id: str, since: datetime | None, until: datetime | None, hidden: bool) -> list[Post]:
    published = _newest_first(world.all(Post, page_id=page_id, is_published=True))
    return [post for post in published if within(post.created_time, since, until) and (hidden or not post.is_hidden)]


def _newest_first(posts: Iterable[Post]) -> list[Post]:
    return sorted(posts, key=lambda post: post.created_time, reverse=True)


@api.edge("/{page_id}/feed", present.POST, query={"fields": "message,from,comments.limit(0).summary(true)"})
def list_feed(
    world: World, page_id: str, since: Bound = None, until: Bound = None, include_hidden: bool = False
) -> list[Post]:
    """List what is on a Facebook Page's timeline, newest first: its own posts and visitors', but not scheduled ones.
    fields can nest an edge, as in message,comments.filter(stream).limit(50){message,from,is_hidden}."""
    return _feed(world, page_id, since, until, include_hidden)


@api.edge("/{page_id}/published_posts", present.POST, name="list_published_posts")
@api.edge("/{page_id}/posts", present.POST, query={"fields": "message,created_time,permalink_url"})
def list_posts(
    world: World, page_id: str, since: Bound = None, until: Bound = None, include_hidden: bool = False
) -> list[Post]:
    """List the posts that a Facebook Page itself has published, newest first."""
    return [post for post in _feed(world, page_id, since, until, include_hidden) if post.author_id == page_id]


@api.edge("/{page_id}/visitor_posts", present.POST, query={"fields": "message,from,created_time"})
def list_visitor_posts(
    world: World, page_id: str, since: Bound = None, until: Bound = None, include_hidden: bool = False
) -> list[Post]:
    """List the posts that visitors wrote on a Facebook Page, newest first."""
    return [post for post in _feed(world, page_id, since, until, include_hidden) if post.author_id != page_id]


@api.edge("/{page_id}/scheduled_posts", present.POST, query={"fields": "message,scheduled_publish_time"})
def list_scheduled_posts(world: World, page_id: str) -> list[Post]:
    """List a Facebook Page's scheduled (queued, upcoming) posts. Ask for scheduled_publish_time, which is Unix time."""
    return _newest_first(post for post in world.all(Post, page_id=page_id) if post.scheduled_publish_time)


@api.post("/{page_id}/feed", example={"message": "We open late on Thursdays.", "link": "https://shop.example/hours"})
def create_post(world: World, page_id: str, body: NewPost) -> Json:
    """Publish or schedule a post (an announcement, a notice) on a Facebook Page. To schedule it, send published=false
    and scheduled_publish_time; published=false alone makes a draft."""
    photos = [world.require(Photo, photo.media_fbid, field="attached_media") for photo in body.attached_media]
    return {"id": rules.add_post(world, page_id, photos, message=body.message, link=body.link, **body.state).id}


@api.node("/{post_id}", present.POST, query={"fields": "message,is_published,is_hidden,attachments"})
def get_post(world: World, post_id: str) -> Post:
    """Read a Facebook post, published or scheduled. Its id has the form pageid_number."""
    return world.require(Post, post_id)


@api.post("/{post_id}", example={"message": "Doors open at ten."}, read_back="get_post")
def update_post(world: World, post_id: str, body: PostChanges) -> Json:
    """Edit a Facebook post's text, reschedule it, publish it now, pin it or hide it. Its link and photos are fixed."""
    rules.change_post(world, world.require(Post, post_id), **body.model_dump(exclude_none=True))
    return {"success": True}


@api.delete("/{post_id}")
def delete_post(world: World, post_id: str) -> Json:
    """Delete a Facebook post with its comments, or cancel a scheduled post."""
    rules.remove(world, world.require(Post, post_id))
    return {"success": True}


@api.edge("/{post_id}/attachments", present.ATTACHMENT)
def list_attachments(world: World, post_id: str) -> list[Post]:
    """Show the link or the photos that a Facebook post carries."""
    post = world.require(Post, post_id)
    return [post] if post.link or post.image_urls else []


@api.edge("/{page_id}/photos", present.PHOTO, query={"type": "uploaded", "fields": "name,images,page_story_id"})
def list_photos(world: World, page_id: str, type: Literal["profile", "uploaded"] = "profile") -> list[Photo]:
    """List the photos of a Facebook Page, newest first. Send type=uploaded: the default lists only profile pictures."""
    return world.all(Photo, page_id=page_id)[::-1] if type == "uploaded" else []


@api.post("/{page_id}/photos", example={"url": "https://shop.example/window.jpg", "caption": "Our new window."})
def create_photo(world: World, page_id: str, body: NewPhoto) -> Json:
    """Post or schedule a photo (an image, a poster) with a caption on a Facebook Page. With published=false and no
    time it is only uploaded, for the attached_media of a post with several photos."""
    if body.temporary and (body.published or body.scheduled_publish_time):
        raise ApiError("A temporary photo needs published=false and no scheduled_publish_time.", field="temporary")
    caption = body.caption or body.message
    photo = rules.upload(world, page_id, body.url, name=caption, alt_text_custom=body.alt_text_custom)
    if not body.published and not body.scheduled_publish_time:
        return {"id": photo.id}
    return {"id": photo.id, "post_id": rules.add_post(world, page_id, [photo], message=caption, **body.state).id}


@api.node("/{photo_id}", present.PHOTO, query={"fields": "name,images,page_story_id"})
def get_photo(world: World, photo_id: str) -> Photo:
    """Read a Facebook photo. page_story_id is the post that carries it, and that holds its comments."""
    return world.require(Photo, photo_id)


@api.delete("/{photo_id}")
def delete_photo(world: World, photo_id: str) -> Json:
    """Delete a Facebook photo. A post is deleted with its last photo."""
    rules.remove_photo(world, world.require(Photo, photo_id))
    return {"success": True}
