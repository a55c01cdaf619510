"""Comments on a file, and the replies that resolve and reopen them."""

from contextlib import nullcontext
from typing import Any, Literal

from simulators.core import ApiError, World
from simulators.google_drive import rules
from simulators.google_drive.records import Comment, CommentReply, File, Remark

Action = Literal["resolve", "reopen"]


def comment(world: World, file: File, author: str, content: str, **fields: Any) -> Comment:
    fields |= {"id": world.new_id(Comment), "created_time": world.now, "modified_time": world.now}
    return world.add(Comment(file_id=file.id, author=author, content=content, **fields))


def reply(world: World, comment: Comment, author: str, content: str, action: Action | None) -> CommentReply:
    if not content and not action:
        raise ApiError("A reply needs content or an action.", reason="missing", field="content")
    with world.consequences():
        world.update(comment, modified_time=world.now)
    if action:
        world.update(comment, resolved=action == "resolve")
    made = CommentReply(
        id=world.new_id(CommentReply),
        file_id=comment.file_id,
        comment_id=comment.id,
        author=author,
        content=content,
        action=action,
        created_time=world.now,
        modified_time=world.now,
    )
    # A reply with no words only records the action.
    with nullcontext() if content else world.consequences():
        return world.add(made)


def edit(world: World, remark: Remark, **changes: Any) -> Remark:
    if remark.author != world.organization.me.email:
        raise rules.forbidden("Only its author can edit or delete a comment or reply.")
    return world.update(remark, modified_time=world.now, **changes)
