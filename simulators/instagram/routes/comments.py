from typing import Annotated

from simulators.core import ApiError, Body, Json, Text, World, doc
from simulators.instagram import present, rules
from simulators.instagram.records import Account, Comment, Media
from simulators.instagram.routes import api


class NewComment(Body):
    message: Annotated[Text, doc(max_length=2200)]


class MentionReply(NewComment):
    media_id: str
    comment_id: Annotated[str | None, doc("The comment, if the mention is not in the caption")] = None


class Visibility(Body):
    hide: bool


def _moderated(world: World, comment_id: str) -> Comment:
    comment = world.require(Comment, comment_id)
    rules.managed(world, comment.media_id)
    return comment


@api.edge("/{media_id}/comments", present.COMMENT, query={"fields": "text,username,hidden,replies{text,username}"})
def list_comments(world: World, media_id: str) -> list[Comment]:
    """Read the top-level comments on an Instagram post, newest first, hidden ones too. Ask for username to see who
    wrote each, and nest replies to see the answers."""
    return world.all(Comment, media_id=media_id, parent_id=None)[::-1]


@api.post("/{media_id}/comments", example={"message": "Terms: https://shop.example/terms"})
def create_comment(world: World, media_id: str, body: NewComment) -> Json:
    """Comment publicly on one of the account's own Instagram posts."""
    return {"id": rules.add_comment(world, rules.managed(world, media_id), body.message).id}


@api.node("/{comment_id}", present.COMMENT, query={"fields": "text,username,hidden,media"})
def get_comment(world: World, comment_id: str) -> Comment:
    """Read an Instagram comment or reply."""
    return world.require(Comment, comment_id)


@api.post("/{comment_id}", example={"hide": True}, read_back="get_comment")
def hide_comment(world: World, comment_id: str, body: Visibility) -> Json:
    """Moderate an Instagram comment: hide or unhide it. The account's own comments always stay visible."""
    comment = _moderated(world, comment_id)
    world.update(comment, hidden=body.hide and not comment.is_ours(world))
    return {"success": True}


@api.delete("/{comment_id}")
def delete_comment(world: World, comment_id: str) -> Json:
    """Delete a comment and its replies from one of the account's own Instagram posts, for good."""
    rules.remove(world, _moderated(world, comment_id))
    return {"success": True}


@api.edge("/{comment_id}/replies", present.COMMENT, query={"fields": "text,username,timestamp"})
def list_replies(world: World, comment_id: str) -> list[Comment]:
    """Read the replies to an Instagram comment, oldest first."""
    return world.all(Comment, parent_id=comment_id)


@api.post("/{comment_id}/replies", example={"message": "Yes, in all sizes."})
def reply_to_comment(world: World, comment_id: str, body: NewComment) -> Json:
    """Answer an Instagram comment publicly. An answer to a reply joins the same thread, and a hidden comment cannot be
    answered."""
    return {"id": rules.add_comment(world, _moderated(world, comment_id), body.message).id}


@api.post("/{ig_user_id}/mentions", example={"media_id": "<tagged_media_id>", "message": "Thanks for sharing!"})
def reply_to_mention(world: World, ig_user_id: str, body: MentionReply) -> Json:
    """Comment on someone else's Instagram post whose caption @mentions the account, or answer a comment that does."""
    media = world.require(Media, body.media_id, field="media_id")
    comment = world.require(Comment, body.comment_id, field="comment_id") if body.comment_id else None
    if comment and comment.media_id != media.id:
        raise ApiError("The comment is not on that media.", field="comment_id")
    mentioned = rules.mentions(comment.text if comment else media.caption)
    if media.account_id != ig_user_id or world.require(Account, ig_user_id).username not in mentioned:
        raise ApiError("The account is not mentioned there.", code="10")
    return {"id": rules.add_comment(world, comment or media, body.message).id}
