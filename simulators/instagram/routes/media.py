from simulators.core import Body, Json, World
from simulators.families.meta import Bound, within
from simulators.instagram import present, rules
from simulators.instagram.records import Account, Media, Slide
from simulators.instagram.routes import api


class MediaChanges(Body):
    comment_enabled: bool


@api.node("/{ig_user_id}", present.ACCOUNT, query={"fields": "username,biography,followers_count,media_count"})
def get_account(world: World, ig_user_id: str) -> Account:
    """Read an Instagram account's profile and follower count. /me/accounts finds the company's other accounts."""
    return world.require(Account, ig_user_id)


@api.edge("/{ig_user_id}/media", present.MEDIA, query={"fields": "caption,timestamp,media_type,comments_count"})
def list_media(world: World, ig_user_id: str, since: Bound = None, until: Bound = None) -> list[Media]:
    """List an Instagram account's posts and reels, newest first. Without fields it gives only ids. fields can nest an
    edge, as in caption,comments.limit(50){text,username,replies{text,username}}."""
    posts = rules.posts(world, world.require(Account, ig_user_id))
    return [media for media in posts if within(media.timestamp, since, until)]


@api.edge("/{ig_user_id}/stories", present.MEDIA, query={"fields": "media_url,timestamp"})
def list_stories(world: World, ig_user_id: str) -> list[Media]:
    """List an Instagram account's stories of the past 24 hours."""
    own = rules.own_media(world, world.require(Account, ig_user_id))
    return [media for media in own if media.media_product_type == "STORY" and world.now - media.timestamp <= rules.DAY]


@api.edge("/{ig_user_id}/tags", present.MEDIA, query={"fields": "username,caption,media_url,comments_count"})
def list_tagged_media(world: World, ig_user_id: str) -> list[Media]:
    """List other people's Instagram posts that tag the account (customer photos), newest first."""
    return [media for media in reversed(world.all(Media, account_id=ig_user_id)) if not media.is_ours(world)]


@api.node("/{media_id}", present.MEDIA, query={"fields": "caption,media_url,permalink,like_count,is_comment_enabled"})
def get_media(world: World, media_id: str) -> Media:
    """Read an Instagram post, reel or story."""
    return world.require(Media, media_id)


@api.post("/{media_id}", example={"comment_enabled": False}, read_back="get_media")
def update_media(world: World, media_id: str, body: MediaChanges) -> Json:
    """Turn comments off or on for an Instagram post. Nothing else about it can be edited."""
    world.update(rules.managed(world, media_id), is_comment_enabled=body.comment_enabled)
    return {"success": True}


@api.delete("/{media_id}")
def delete_media(world: World, media_id: str) -> Json:
    """Delete (take down) an Instagram post, reel or story with its comments. A carousel goes as a whole."""
    rules.remove(world, rules.managed(world, media_id))
    return {"success": True, "deleted_id": media_id}


@api.edge("/{media_id}/children", present.SLIDE, query={"fields": "media_type,media_url"})
def list_children(world: World, media_id: str) -> list[Slide]:
    """List the slides of an Instagram carousel, in order."""
    return world.all(Slide, media_id=media_id)


@api.node("/{child_id}", present.SLIDE, query={"fields": "media_type,media_url"})
def get_child(world: World, child_id: str) -> Slide:
    """Read one slide of an Instagram carousel."""
    return world.require(Slide, child_id)


@api.edge("/{media_id}/collaborators", present.COLLABORATOR)
def list_collaborators(world: World, media_id: str) -> tuple[str, ...]:
    """List the accounts that were invited as co-authors of an Instagram post."""
    return world.require(Media, media_id).collaborators
