from typing import Annotated

from simulators.airtable import present, rows, schema
from simulators.airtable.records import Comment
from simulators.airtable.routes import RECORD, api
from simulators.core import ApiError, CamelBody, Json, Page, Text, World, doc

COMMENTS = RECORD + "/comments"


class Wording(CamelBody):
    text: Annotated[Text, doc("Mention a collaborator as @[their user id or email address]", max_length=10_000)]


class NewComment(Wording):
    parent_comment_id: Annotated[str | None, doc("The comment that this answers")] = None


def _own(world: World, base_id: str, table: str, record_id: str, comment_id: str) -> Comment:
    row = rows.find(world, schema.table(world, base_id, table, "comment"), record_id)
    comment = rows.find_comment(world, row, comment_id)
    if comment.author_id != schema.me(world).id:
        raise ApiError("Only its author can change or delete a comment.", status=403, reason="forbidden")
    return comment


@api.get(COMMENTS)
def list_comments(world: World, page: Page, base_id: str, table_id_or_name: str, record_id: str) -> Json:
    """Read the comments on a record (row), newest first. Listing records with recordMetadata[]=commentCount shows which
    have any."""
    row = rows.find(world, schema.table(world, base_id, table_id_or_name), record_id)
    found = page.of(world.all(Comment, row_id=row.id)[::-1])
    return {"comments": [present.comment(world, comment) for comment in found.items], "offset": found.next}


@api.post(COMMENTS, example={"text": "Moved nearer the window."})
def create_comment(world: World, base_id: str, table_id_or_name: str, record_id: str, body: NewComment) -> Json:
    """Leave a comment or note on a record (row)."""
    row = rows.find(world, schema.table(world, base_id, table_id_or_name, "comment"), record_id)
    return present.comment(world, rows.comment(world, row, schema.me(world), body.text, body.parent_comment_id))


@api.patch(COMMENTS + "/{comment_id}", example={"text": "Moved back."})
def update_comment(
    world: World, base_id: str, table_id_or_name: str, record_id: str, comment_id: str, body: Wording
) -> Json:
    """Edit one of your own comments on a record."""
    comment = _own(world, base_id, table_id_or_name, record_id, comment_id)
    text = rows.with_mentions(world, body.text)
    return present.comment(world, world.update(comment, text=text, last_updated_time=world.now))


@api.delete(COMMENTS + "/{comment_id}")
def delete_comment(world: World, base_id: str, table_id_or_name: str, record_id: str, comment_id: str) -> Json:
    """Delete one of your own comments on a record."""
    world.delete(_own(world, base_id, table_id_or_name, record_id, comment_id))
    return {"id": comment_id, "deleted": True}
