from datetime import datetime
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Json, Text, World, doc
from simulators.facebook_pages import present, rules
from simulators.facebook_pages.records import Comment, Post, Reaction, ReactionType
from simulators.facebook_pages.routes import api
from simulators.families.meta import Bound, Url, within

Order = Literal["chronological", "reverse_chronological"]
Depth = Annotated[Literal["toplevel", "stream"], doc("stream includes replies")]
Wording = Annotated[Text, doc(max_length=8000)]


class NewComment(Body):
    message: Wording
    attachment_url: Annotated[Url | None, doc("An image")] = None


class CommentChanges(Body):
    message: Wording | None = None
    is_hidden: bool | None = None


def _arranged(comments: list[Comment], order: Order, since: datetime | None) -> list[Comment]:
    recent = [comment for comment in comments if within(comment.created_time, since, None)]
    return sorted(recent, key=lambda comment: comment.created_time, reverse=order != "chronological")


def _target(world: World, object_id: str) -> Post | Comment:
    return world.get(Post, object_id) or world.require(Comment, object_id)


@api.edge(
    "/{post_id}/comments", present.COMMENT, query={"filter": "stream", "fields": "message,from,is_hidden,parent{id}"}
)
def list_comments(
    world: World, post_id: str, filter: Depth = "toplevel", order: Order = "chronological", since: Bound = None
) -> list[Comment]:
    """Read the comments on a Facebook post, hidden ones too. Replies are left out unless filter=stream."""
    comments = world.all(Comment, post_id=post_id)
    return _arranged([comment for comment in comments if filter == "stream" or not comment.parent_id], order, since)


@api.post("/{post_id}/comments", example={"message": "Tickets are still available."})
def create_comment(world: World, post_id: str, body: NewComment) -> Json:
    """Comment publicly on a Facebook post, as the Page."""
    post = world.require(Post, post_id)
    return {"id": rules.add_comment(world, post, post.page_id, **body.given()).id}


@api.edge("/{comment_id}/comments", present.COMMENT)
def list_replies(
    world: World, comment_id: str, filter: Depth = "toplevel", order: Order = "chronological", since: Bound = None
) -> list[Comment]:
    """Read the replies to a Facebook comment. Replies have none of their own, so both filters give the same."""
    return _arranged(world.all(Comment, parent_id=comment_id), order, since)


@api.post("/{comment_id}/comments", example={"message": "Yes, there is parking behind the shop."})
def reply_to_comment(world: World, comment_id: str, body: NewComment) -> Json:
    """Answer a Facebook comment publicly, as the Page. An answer to a reply joins the same thread."""
    comment = world.require(Comment, comment_id)
    return {"id": rules.add_comment(world, comment, comment.page_id, **body.given()).id}


@api.node("/{comment_id}", present.COMMENT, query={"fields": "message,from,is_hidden,like_count"})
def get_comment(world: World, comment_id: str) -> Comment:
    """Read a Facebook comment or reply."""
    return world.require(Comment, comment_id)


@api.post("/{comment_id}", example={"is_hidden": True}, read_back="get_comment")
def update_comment(world: World, comment_id: str, body: CommentChanges) -> Json:
    """Moderate a Facebook comment: hide or unhide a visitor's, or edit the Page's own."""
    if not (changes := body.model_dump(exclude_none=True)):
        raise ApiError("Missing required parameter: message or is_hidden", reason="missing")
    rules.change_comment(world, world.require(Comment, comment_id), **changes)
    return {"success": True}


@api.delete("/{comment_id}")
def delete_comment(world: World, comment_id: str) -> Json:
    """Delete a Facebook comment and its replies for good."""
    rules.remove(world, world.require(Comment, comment_id))
    return {"success": True}


@api.edge("/{object_id}/reactions", present.REACTION, query={"summary": "true"})
def list_reactions(world: World, object_id: str, type: ReactionType | None = None) -> list[Reaction]:
    """List or count the reactions to a Facebook post or comment."""
    return [reaction for reaction in world.all(Reaction, object_id=object_id) if type in (None, reaction.type)]


@api.edge("/{object_id}/likes", present.REACTION, using={"object_id": "comment_id"})
def list_likes(world: World, object_id: str) -> list[Reaction]:
    """List or count the likes of a Facebook post or comment."""
    return world.all(Reaction, object_id=object_id, type="LIKE")


@api.post("/{object_id}/likes", using={"object_id": "comment_id"})
def like(world: World, object_id: str) -> Json:
    """Like a Facebook post or comment, as the Page."""
    target = _target(world, object_id)
    rules.react(world, target, target.page_id)
    return {"success": True}


@api.delete("/{object_id}/likes")
def unlike(world: World, object_id: str) -> Json:
    """Take back the Page's like of a Facebook post or comment."""
    for reaction in world.all(Reaction, object_id=object_id, author_id=_target(world, object_id).page_id):
        world.delete(reaction)
    return {"success": True}
