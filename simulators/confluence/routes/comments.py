from simulators.confluence import present, rules
from simulators.confluence.records import Comment
from simulators.confluence.routes import BodyFormat, DateOrder, Markup, NextVersion, in_order, v2
from simulators.core import ApiError, CamelBody, Json, Page, Request, World

WORDS = {"representation": "storage", "value": "<p>This is up to date.</p>"}


class NewComment(CamelBody):
    page_id: str | None = None
    parent_comment_id: str | None = None
    body: Markup


class CommentChanges(CamelBody):
    version: NextVersion
    body: Markup


@v2.get("/pages/{page_id}/footer-comments", query={"body-format": "storage"})
def list_comments(
    world: World,
    request: Request,
    page: Page,
    page_id: str,
    body_format: BodyFormat = None,
    sort: DateOrder | None = None,
) -> Json:
    """Read the top-level comments on a wiki page. Replies are each comment's children."""
    found = in_order(world.all(Comment, page_id=rules.live_page(world, page_id).id, parent_id=None), sort)
    return present.listing(request, page, found, lambda comment: present.comment(world, comment, body_format))


@v2.get("/footer-comments/{comment_id}/children", query={"body-format": "storage"})
def list_replies(
    world: World,
    request: Request,
    page: Page,
    comment_id: str,
    body_format: BodyFormat = None,
    sort: DateOrder | None = None,
) -> Json:
    """Read the replies to a comment on a wiki page."""
    found = in_order(world.all(Comment, parent_id=world.require(Comment, comment_id).id), sort)
    return present.listing(request, page, found, lambda comment: present.comment(world, comment, body_format))


@v2.get("/footer-comments/{comment_id}", query={"body-format": "storage"})
def get_comment(world: World, comment_id: str, body_format: BodyFormat = None) -> Json:
    """Read one comment on a wiki page."""
    return present.comment(world, world.require(Comment, comment_id), body_format)


@v2.post("/footer-comments", example={"pageId": "<page_id>", "body": WORDS}, status=201)
def add_comment(world: World, body: NewComment) -> Json:
    """Comment on a wiki page (pageId), or reply to a comment (parentCommentId)."""
    if bool(body.page_id) == bool(body.parent_comment_id):
        raise ApiError("Specify one and only one of pageId and parentCommentId.", field="pageId")
    parent = world.require(Comment, body.parent_comment_id) if body.parent_comment_id else None
    page = rules.live_page(world, parent.page_id if parent else str(body.page_id))
    return present.comment(world, rules.comment(world, page, body.body.stored(), rules.me(world), parent), "storage")


@v2.put("/footer-comments/{comment_id}", example={"version": {"number": 2}, "body": WORDS}, read_back="get_comment")
def update_comment(world: World, comment_id: str, body: CommentChanges) -> Json:
    """Reword a comment on a wiki page."""
    comment, number = world.require(Comment, comment_id), body.version.number
    if number != comment.version + 1:
        raise ApiError(f"Version must be {comment.version + 1}.", status=409, reason="conflict")
    comment = world.update(comment, body=rules.worded(body.body.stored()), version=number, updated_at=world.now)
    return present.comment(world, comment, "storage")


@v2.delete("/footer-comments/{comment_id}", status=204)
def delete_comment(world: World, comment_id: str) -> None:
    """Delete a comment from a wiki page."""
    rules.delete_comment(world, world.require(Comment, comment_id))
