from typing import Annotated

from simulators.core import CamelBody, Instant, Json, NotFound, Page, Paging, Text, World, doc
from simulators.families.google_files import Role
from simulators.google_drive import discussion, present, rules
from simulators.google_drive.records import Comment, CommentReply
from simulators.google_drive.routes import api

COMMENTS = "/files/{file_id}/comments"
REPLIES = COMMENTS + "/{comment_id}/replies"
PAGING = Paging("token", "pageToken", "pageSize", default=20, maximum=100, next="nextPageToken")
EVERYTHING = {"fields": "*"}

Fields = Annotated[Text, doc("The fields to return, or * for all. Comments and replies require it")]


class Wording(CamelBody):
    content: Annotated[Text, doc("Plain text. @ada@mail.example mentions someone")]


class Quotation(CamelBody):
    ignored = frozenset({"mimeType"})

    value: str


class NewComment(Wording):
    quoted_file_content: Quotation | None = None
    anchor: str | None = None


class NewReply(CamelBody):
    content: str = ""
    action: discussion.Action | None = None


def find_comment(
    world: World, file_id: str, comment_id: str, role: Role = "reader", *, deleted: bool = False
) -> Comment:
    found = world.first(Comment, file_id=rules.find(world, file_id, role).id, id=comment_id)
    if found is None or (found.deleted and not deleted):
        raise NotFound("comment", comment_id)
    return found


def find_reply(world: World, comment: Comment, reply_id: str, *, deleted: bool = False) -> CommentReply:
    found = world.first(CommentReply, comment_id=comment.id, id=reply_id)
    if found is None or (found.deleted and not deleted):
        raise NotFound("reply", reply_id)
    return found


@api.get(COMMENTS, query=EVERYTHING, paging=PAGING)
def list_comments(
    world: World,
    page: Page,
    file_id: str,
    fields: Fields,
    include_deleted: bool = False,
    start_modified_time: Instant | None = None,
) -> Json:
    """Read the comments on a document, spreadsheet or file with their replies, newest first."""
    comments = [
        comment
        for comment in world.all(Comment, file_id=rules.find(world, file_id).id)[::-1]
        if include_deleted or not comment.deleted
        if start_modified_time is None or comment.modified_time >= start_modified_time
    ]
    found = page.of(comments)
    shown = [present.remark(world, comment, with_deleted=include_deleted) for comment in found.items]
    return present.listed("comment", "comments", shown, found, fields)


@api.get(COMMENTS + "/{comment_id}", query=EVERYTHING)
def get_comment(world: World, file_id: str, comment_id: str, fields: Fields, include_deleted: bool = False) -> Json:
    """Read one comment on a file with its replies."""
    comment = find_comment(world, file_id, comment_id, deleted=include_deleted)
    return present.remark(world, comment, with_deleted=include_deleted)


@api.post(COMMENTS, example={"content": "Is this figure final?"}, query=EVERYTHING)
def create_comment(world: World, file_id: str, body: NewComment, fields: Fields) -> Json:
    """Leave a comment on a document, spreadsheet or file. Everyone who has access can read it."""
    file, me = rules.find(world, file_id, "commenter"), world.organization.me.email
    quoted = body.quoted_file_content and body.quoted_file_content.value
    return present.remark(world, discussion.comment(world, file, me, body.content, quoted=quoted, anchor=body.anchor))


@api.patch(COMMENTS + "/{comment_id}", example={"content": "Is this final?"}, query=EVERYTHING, read_back="get_comment")
def update_comment(world: World, file_id: str, comment_id: str, body: Wording, fields: Fields) -> Json:
    """Edit the text of your own comment on a file. To resolve a comment, reply to it with an action."""
    comment = find_comment(world, file_id, comment_id, "commenter")
    return present.remark(world, discussion.edit(world, comment, content=body.content))


@api.delete(COMMENTS + "/{comment_id}", status=204)
def delete_comment(world: World, file_id: str, comment_id: str) -> None:
    """Delete your own comment from a file."""
    discussion.edit(world, find_comment(world, file_id, comment_id, "commenter"), deleted=True)


@api.get(REPLIES, query=EVERYTHING, paging=PAGING)
def list_replies(
    world: World, page: Page, file_id: str, comment_id: str, fields: Fields, include_deleted: bool = False
) -> Json:
    """Read the replies to a comment on a file, oldest first."""
    replies = world.all(CommentReply, comment_id=find_comment(world, file_id, comment_id).id)
    found = page.of([reply for reply in replies if include_deleted or not reply.deleted])
    return present.listed("reply", "replies", [present.remark(world, reply) for reply in found.items], found, fields)


@api.get(REPLIES + "/{reply_id}", query=EVERYTHING)
def get_reply(
    world: World, file_id: str, comment_id: str, reply_id: str, fields: Fields, include_deleted: bool = False
) -> Json:
    """Read one reply to a comment on a file."""
    comment = find_comment(world, file_id, comment_id)
    return present.remark(world, find_reply(world, comment, reply_id, deleted=include_deleted))


@api.post(REPLIES, example={"content": "Yes, it is.", "action": "resolve"}, query=EVERYTHING)
def create_reply(world: World, file_id: str, comment_id: str, body: NewReply, fields: Fields) -> Json:
    """Answer a comment on a file, resolve it or reopen it."""
    comment = find_comment(world, file_id, comment_id, "commenter")
    return present.remark(
        world, discussion.reply(world, comment, world.organization.me.email, body.content, body.action)
    )


@api.patch(REPLIES + "/{reply_id}", example={"content": "Nearly."}, query=EVERYTHING, read_back="get_reply")
def update_reply(world: World, file_id: str, comment_id: str, reply_id: str, body: Wording, fields: Fields) -> Json:
    """Edit your own reply to a comment on a file."""
    reply = find_reply(world, find_comment(world, file_id, comment_id, "commenter"), reply_id)
    return present.remark(world, discussion.edit(world, reply, content=body.content))


@api.delete(REPLIES + "/{reply_id}", status=204)
def delete_reply(world: World, file_id: str, comment_id: str, reply_id: str) -> None:
    """Delete your own reply to a comment on a file."""
    reply = find_reply(world, find_comment(world, file_id, comment_id, "commenter"), reply_id)
    discussion.edit(world, reply, deleted=True)
