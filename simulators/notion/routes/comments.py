from typing import Annotated

from simulators import core
from simulators.core import ApiError, Body, Json, World, doc
from simulators.notion import present, richtext, rules, workspace
from simulators.notion.records import Block, Comment, Page, Spans
from simulators.notion.richtext import RichText, runs
from simulators.notion.routes import api


class Wording(Body):
    rich_text: RichText = []
    markdown: Annotated[str, doc("In place of rich_text")] = ""

    def spans(self, world: World) -> Spans:
        if bool(self.rich_text) == bool(self.markdown):
            raise ApiError("A comment takes either rich_text or markdown.", field="rich_text")
        return richtext.spans(world, self.rich_text) or richtext.from_markdown(self.markdown)


class Subject(Body):
    ignored = frozenset({"type"})

    page_id: str | None = None
    block_id: str | None = None


class NewComment(Wording):
    parent: Subject | None = None
    discussion_id: Annotated[str | None, doc("To reply, in place of parent")] = None


def find_subject(world: World, id: str) -> Page | Block:
    return world.get(Page, workspace.dashed(id)) or workspace.find(world, Block, id)


def own_comment(world: World, comment_id: str) -> Comment:
    comment = workspace.find(world, Comment, comment_id)
    if comment.created_by != workspace.bot(world).id:
        raise ApiError("An integration can change only its own comments.", status=403, reason="forbidden")
    return comment


@api.get("/comments", query={"block_id": "<page_id>"})
def list_comments(world: World, page: core.Page, block_id: Annotated[str, doc("The id of a page or a block")]) -> Json:
    """Read the unresolved comments on a page or database row, oldest first. Those on a block are under its own id."""
    found = page.of(world.all(Comment, parent_id=find_subject(world, block_id).id, resolved=False))
    return present.listed("comment", [present.comment(world, comment) for comment in found.items], found)


@api.get("/comments/{comment_id}")
def get_comment(world: World, comment_id: str) -> Json:
    """Read one comment."""
    return present.comment(world, workspace.find(world, Comment, comment_id))


@api.post("/comments", example={"parent": {"page_id": "<page_id>"}, "rich_text": runs("The date is confirmed.")})
def create_comment(world: World, body: NewComment) -> Json:
    """Leave a comment or note on a page, database row or block, or reply in a discussion. A mention notifies a user."""
    parent: Page | Block | Comment | None
    if body.parent and body.discussion_id is None:
        parent = find_subject(world, body.parent.page_id or body.parent.block_id or "")
    elif body.discussion_id and not body.parent:
        parent = world.first(Comment, discussion_id=workspace.dashed(body.discussion_id), resolved=False)
    else:
        raise ApiError("Give either parent or discussion_id.", field="parent")
    if parent is None:
        raise ApiError(f"Could not find discussion with ID: {body.discussion_id}.", status=404, reason="not_found")
    return present.comment(world, rules.comment(world, parent, body.spans(world), workspace.bot(world)))


@api.patch("/comments/{comment_id}", example={"rich_text": runs("The date has moved.")}, read_back="get_comment")
def update_comment(world: World, comment_id: str, body: Wording) -> Json:
    """Edit a comment that this integration wrote."""
    comment, spans = own_comment(world, comment_id), body.spans(world)
    return present.comment(
        world, world.update(comment, spans=spans, text=richtext.plain(spans), last_edited_time=world.now)
    )


@api.delete("/comments/{comment_id}")
def delete_comment(world: World, comment_id: str) -> Json:
    """Delete a comment that this integration wrote."""
    comment = own_comment(world, comment_id)
    world.delete(comment)
    return present.comment(world, comment)
