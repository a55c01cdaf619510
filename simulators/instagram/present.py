"""The fields of each type of node."""

from zlib import crc32

from simulators.core import Json, Map, Part, World, ids
from simulators.families.meta_fields import View
from simulators.instagram import rules
from simulators.instagram.records import Account, Comment, Container, Media, Slide

SHORTCODE = ids.token("D", 10)
USER_ID = ids.number(16)


class Quota(Part):
    quota_usage: int
    config: Map[int]


def _shortcode(world: World, media: Media) -> str:
    return SHORTCODE(int(media.id))


def _permalink(world: World, media: Media) -> str:
    section = {"FEED": "p", "REELS": "reel", "STORY": f"stories/{media.username}"}[media.media_product_type]
    return f"https://www.instagram.com/{section}/{_shortcode(world, media)}/"


def _author(world: World, comment: Comment) -> Json:
    """Other people have no record, so their ids follow from their usernames."""
    id = comment.account_id if comment.is_ours(world) else USER_ID(crc32(comment.username.encode()) ** 2)
    return {"id": id, "username": comment.username}


def _media(world: World, comment: Comment) -> Json:
    return {"id": comment.media_id, "media_product_type": world.require(Media, comment.media_id).media_product_type}


ACCOUNT: View[Account] = View(
    "IGUser",
    "id",
    "id,username,name,biography,website,followers_count,follows_count",
    {"media_count": lambda world, account: len(rules.posts(world, account))},
)
CONTAINER: View[Container] = View("IGContainer", "id", "id", {"status_code": rules.status, "status": rules.status})
MEDIA: View[Media] = View(
    "IGMedia",
    "id",
    "id,caption,timestamp,username,media_type,media_product_type,alt_text,is_comment_enabled,is_shared_to_feed",
    {
        "media_url": lambda world, media: media.media_urls[0],
        "thumbnail_url": lambda world, media: media.cover_url,
        "permalink": _permalink,
        "shortcode": _shortcode,
        "owner": lambda world, media: {"id": media.account_id} if media.is_ours(world) else None,
        "like_count": lambda world, media: media.metrics.get("likes", 0),
        "comments_count": lambda world, media: len(world.all(Comment, media_id=media.id)),
    },
)
SLIDE: View[Slide] = View("IGMedia", "id", "id,media_type,media_url,alt_text")
COMMENT: View[Comment] = View(
    "IGComment",
    "timestamp,text",
    "id,text,timestamp,username,hidden,like_count,parent_id",
    {"from": _author, "media": _media},
)
COLLABORATOR: View[str] = View("IGUser", "username", "", {"username": lambda world, username: username})
QUOTA: View[Quota] = View("ContentPublishingLimit", "quota_usage", "quota_usage,config")
