"""The fields of each type of node."""

from simulators.core import Json, World, unix
from simulators.facebook_pages import rules
from simulators.facebook_pages.records import Comment, Page, Photo, Post, Reaction, Recommendation, Visitor
from simulators.families.meta_fields import View


def _author(world: World, record: Post | Comment | Reaction | Recommendation) -> Json:
    author = world.get(Page, record.author_id) or world.require(Visitor, record.author_id)
    return {"name": author.name, "id": author.id}


def _permalink(post_id: str) -> str:
    return f"https://www.facebook.com/{post_id.replace('_', '/posts/')}"


def _status_type(world: World, post: Post) -> str:
    return "added_photos" if post.image_urls else "shared_story" if post.link else "mobile_status_update"


def _parent(world: World, comment: Comment) -> Json | None:
    parent = world.get(Comment, comment.parent_id)
    if parent is None:
        return None
    return {
        "created_time": parent.created_time,
        "from": _author(world, parent),
        "message": parent.message,
        "id": parent.id,
    }


def _picture(url: str) -> Json:
    return {"type": "photo", "url": url, "media": {"image": {"src": url}}}


POST: View[Post] = View(
    "Post",
    "created_time,message",
    "id,message,created_time,updated_time,is_published,is_hidden,is_pinned",
    {
        "from": _author,
        "scheduled_publish_time": lambda world, post: post.scheduled_publish_time and unix(post.scheduled_publish_time),
        "permalink_url": lambda world, post: _permalink(post.id),
        "full_picture": lambda world, post: next(iter(post.image_urls), None),
        "status_type": _status_type,
        "shares": lambda world, post: {"count": post.shares} if post.shares else None,
    },
)
ATTACHMENT: View[Post] = View(
    "StoryAttachment",
    "type,url,media,subattachments",
    "",
    {
        "type": lambda world, post: "share" if post.link else "album" if post.image_urls[1:] else "photo",
        "media_type": lambda world, post: "link" if post.link else "album" if post.image_urls[1:] else "photo",
        "url": lambda world, post: post.link or _permalink(post.id),
        "unshimmed_url": lambda world, post: post.link or _permalink(post.id),
        "media": lambda world, post: _picture(post.image_urls[0])["media"] if post.image_urls else None,
        "subattachments": lambda world, post: (
            {"data": [_picture(url) for url in post.image_urls]} if post.image_urls[1:] else None
        ),
    },
)
PHOTO: View[Photo] = View(
    "Photo",
    "created_time,name",
    "id,name,created_time,alt_text_custom",
    {
        "images": lambda world, photo: [{"source": photo.url}],
        "page_story_id": lambda world, photo: photo.post_id,
    },
)
COMMENT: View[Comment] = View(
    "Comment",
    "created_time,from,message",
    "id,message,created_time,is_hidden",
    {
        "from": _author,
        "parent": _parent,
        "attachment": lambda world, comment: comment.attachment_url and _picture(comment.attachment_url),
        "comment_count": lambda world, comment: len(rules.comments_under(world, comment)),
        "like_count": lambda world, comment: len(world.all(Reaction, object_id=comment.id, type="LIKE")),
        "user_likes": lambda world, comment: bool(world.all(Reaction, object_id=comment.id, author_id=comment.page_id)),
        "can_hide": lambda world, comment: comment.author_id != comment.page_id,
        "permalink_url": lambda world, comment: f"{_permalink(comment.post_id)}?comment_id={comment.id.split('_')[1]}",
    },
)
REACTION: View[Reaction] = View(
    "Profile",
    "name,type",
    "type",
    {
        "id": lambda world, reaction: reaction.author_id,
        "name": lambda world, reaction: _author(world, reaction)["name"],
    },
)
VISITOR: View[Visitor] = View("Profile", "name", "id,name")
RECOMMENDATION: View[Recommendation] = View(
    "Recommendation",
    "created_time,recommendation_type,review_text",
    "created_time,recommendation_type,review_text",
    {"reviewer": _author},
)
