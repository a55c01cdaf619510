"""Records as Airtable's API shows them."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from simulators.airtable import APP
from simulators.airtable.reading import Reader
from simulators.airtable.records import Comment, Field, Row, Table, User, View, fields_of
from simulators.airtable.rows import MENTION
from simulators.core import Json, World


def rows(
    world: World, found: Sequence[Row], *, by_id: bool, only: Sequence[Field] = (), as_text_in: ZoneInfo | None = None
) -> list[Json]:
    """Empty cells are left out, and so are unticked checkboxes."""
    reader = Reader(world)

    def cells(row: Row) -> Json:
        values = {
            field.id if by_id else field.name: (
                reader.display(row, field, as_text_in) or None if as_text_in else reader.json(row, field)
            )
            for field in only or reader.fields(row.table_id)
        }
        return {key: value for key, value in values.items() if value is not None}

    return [{"id": row.id, "createdTime": row.created_time, "fields": cells(row)} for row in found]


def field(field: Field) -> Json:
    return APP.wire(field, omit=["table_id", "is_reverse", "position"], options=field.options or None)


def table(world: World, table: Table, *, with_visible_fields: bool = False) -> Json:
    fields = fields_of(world, table.id)
    visible = {"visibleFieldIds": [found.id for found in fields]} if with_visible_fields else {}
    views = [
        {"id": view.id, "name": view.name, "type": "grid", **visible} for view in world.all(View, table_id=table.id)
    ]
    return APP.wire(
        table, omit=["base_id"], primary_field_id=fields[0].id, fields=list(map(field, fields)), views=views
    )


def comment(world: World, comment: Comment) -> Json:
    mentioned = {
        user.id: {"type": "user", "id": user.id, "displayName": user.name, "email": user.email}
        for id in MENTION.findall(comment.text)
        if (user := world.get(User, id))
    }
    author = world.require(User, comment.author_id)
    shown = APP.wire(comment, omit=["row_id", "author_id"], author=author, mentioned=mentioned or None)
    return shown | {"lastUpdatedTime": comment.last_updated_time}
