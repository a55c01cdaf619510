"""The rules of rows, their cells, links and comments, for the routes and the seed builders alike."""

import re
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from datetime import UTC, date, datetime
from typing import Any

from simulators.airtable import functions, schema
from simulators.airtable.reading import Reader
from simulators.airtable.records import (
    COMPUTED_TYPES,
    LINK,
    NUMBER_TYPES,
    TEXT_TYPES,
    Base,
    Comment,
    Field,
    Row,
    Table,
    User,
    fields_of,
)
from simulators.core import ApiError, NotFound, World, iso_millis

LIST_TYPES = (LINK, "multipleSelects", "multipleCollaborators")
WRITTEN_DATES = ("%m/%d/%Y", "%B %d, %Y", "%b %d, %Y", "%d %B %Y")
MENTION = re.compile(r"@\[([^\[\]]+)\]")


def find(world: World, table: Table, row_id: str, *, in_body: bool = False) -> Row:
    row = world.get(Row, row_id)
    if row is not None and row.table_id == table.id:
        return row
    if in_body:
        raise ApiError(f"Record ID {row_id} does not exist in {table.name}.", code="ROW_DOES_NOT_EXIST")
    raise NotFound("record", row_id)


def create(world: World, table: Table, given: Mapping[str, Any], *, typecast: bool = False) -> Row:
    number, now = world.count(f"airtable.rows.{table.id}"), world.now
    row = world.add(Row(id=world.new_id(Row), table_id=table.id, number=number, created_time=now, modified_time=now))
    return update(world, row, given, typecast=typecast)


def update(world: World, row: Row, given: Mapping[str, Any], *, typecast: bool = False, replace: bool = False) -> Row:
    """Of a link's two ends, the reverse field is always the consequence, so either way of linking grades alike."""
    fields = fields_of(world, row.table_id)
    cells: dict[str, Any] = dict.fromkeys(row.cells) if replace else {}
    for name, value in given.items():
        field = schema.field(fields, name)
        cells[field.id] = cell(world, field, value, typecast=typecast)
    for field in (field for field in fields if field.id in cells):
        before = world.require(Row, row.id).cells.get(field.id, ())
        _store(world, row.id, field, cells[field.id])
        if other_end := world.get(Field, field.options.get("inverseLinkFieldId")):
            after = cells[field.id] or ()
            for id in (id for id in (*before, *after) if (id in before) != (id in after)):
                _relink(world, id, other_end, row.id, is_linked=id in after)
    return world.require(Row, row.id)


def delete(world: World, row: Row) -> None:
    with world.consequences():
        for link in world.all(Field, type=LINK):
            for other in (
                world.all(Row, table_id=link.table_id) if link.options["linkedTableId"] == row.table_id else ()
            ):
                _relink(world, other.id, link, row.id, is_linked=False)
        for comment in world.all(Comment, row_id=row.id):
            world.delete(comment)
    world.delete(row)


def cell(world: World, field: Field, value: Any, *, typecast: bool) -> Any:
    """A value as it is stored, or None for an empty cell."""
    if field.type in COMPUTED_TYPES:
        message = f'Field "{field.name}" cannot accept a value because the field is computed'
        raise ApiError(message, code="INVALID_VALUE_FOR_COLUMN")
    if value is None or (value == "" and (typecast or field.type in TEXT_TYPES)):
        return None
    if field.type not in LIST_TYPES:
        return _item(world, field, value, typecast)
    if typecast and isinstance(value, str):
        value = [value] if value in field.choices or _titled(world, field, value) else re.split(r",\s*", value)
    if not isinstance(value, list):
        raise _unacceptable(field, "a list of record ids" if field.type == LINK else "a list")
    return tuple(dict.fromkeys(_item(world, field, item, typecast) for item in value)) or None


def comment(world: World, row: Row, author: User, text: str, parent_id: str | None = None) -> Comment:
    parent = find_comment(world, row, parent_id) if parent_id else None
    made = Comment(
        id=world.new_id(Comment),
        row_id=row.id,
        author_id=author.id,
        text=with_mentions(world, text),
        parent_comment_id=(parent.parent_comment_id or parent.id) if parent else None,
        created_time=world.now,
    )
    return world.add(made)


def find_comment(world: World, row: Row, comment_id: str) -> Comment:
    found = world.get(Comment, comment_id)
    if found is None or found.row_id != row.id:
        raise NotFound("comment", comment_id)
    return found


def with_mentions(world: World, text: str) -> str:
    """A mention by email address is stored as one by id."""
    return MENTION.sub(lambda found: f"@[{user.id}]" if (user := schema.user(world, found[1])) else found[0], text)


def _store(world: World, row_id: str, field: Field, value: Any) -> None:
    row = world.require(Row, row_id)
    if row.cells.get(field.id) != value:
        cells = {id: held for id, held in {**row.cells, field.id: value}.items() if held is not None}
        with world.consequences() if field.is_reverse else nullcontext():
            world.update(row, cells=cells, modified_time=world.now)


def _relink(world: World, row_id: str, field: Field, target_id: str, *, is_linked: bool) -> None:
    others = tuple(id for id in world.require(Row, row_id).cells.get(field.id, ()) if id != target_id)
    _store(world, row_id, field, (*others, target_id) if is_linked else others or None)


def _item(world: World, field: Field, value: Any, typecast: bool) -> Any:
    if field.type in NUMBER_TYPES:
        return _number(field, value, typecast)
    if field.type == "checkbox":
        if not (typecast or isinstance(value, bool)):
            raise _unacceptable(field, "true or false")
        return str(value).lower() in ("true", "1", "yes", "checked", "x") or None
    if "Collaborator" in field.type:
        return _collaborator(world, field, value, typecast)
    if typecast and isinstance(value, int | float):
        value = str(value)
    if not isinstance(value, str) or not value:
        raise _unacceptable(field, "text")
    if field.type == LINK:
        return _link(world, field, value, typecast)
    if field.type in ("date", "dateTime"):
        return _date(field, value, typecast)
    return value if field.type in TEXT_TYPES else _choice(world, field, value, typecast)


def _number(field: Field, value: Any, typecast: bool) -> int | float | None:
    if typecast and isinstance(value, str):
        with suppress(ValueError):
            value = float(re.sub(r"[$€£,%\s]", "", value)) / (100 if field.type == "percent" and "%" in value else 1)
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 2**53:
        raise _unacceptable(field, "a number")
    if field.type == "rating":
        if value not in range(field.options["max"] + 1):
            raise _unacceptable(field, f"a whole number up to {field.options['max']}")
        return int(value) or None
    return int(value) if value == int(value) else value


def _date(field: Field, value: str, typecast: bool) -> str:
    for pattern in WRITTEN_DATES if typecast else ():
        with suppress(ValueError):
            value = datetime.strptime(value, pattern).replace(tzinfo=UTC).isoformat()
    try:
        if field.type == "dateTime":
            return iso_millis(functions.moment(value))
        return (functions.moment(value).date() if typecast else date.fromisoformat(value)).isoformat()
    except ValueError:
        raise _unacceptable(field, "YYYY-MM-DD" if field.type == "date" else "an ISO 8601 time") from None


def _choice(world: World, field: Field, value: str, typecast: bool) -> str:
    choices = world.require(Field, field.id).options["choices"]
    known = [choice["name"] for choice in choices if value in (choice["id"], choice["name"])]
    if not known and typecast:
        known = [choice["name"] for choice in choices if choice["name"].lower() == value.strip().lower()]
    if known:
        return str(known[0])
    if not typecast or world.require(Base, world.require(Table, field.table_id).base_id).permission_level != "create":
        message = f'Insufficient permissions to create new select option "{value}" in "{field.name}"'
        raise ApiError(message, code="INVALID_MULTIPLE_CHOICE_OPTIONS")
    schema.add_choice(world, field, value)
    return value


def _collaborator(world: World, field: Field, value: Any, typecast: bool) -> str:
    key = (value.get("id") or value.get("email")) if isinstance(value, dict) else value if typecast else None
    user = (schema.user(world, key) or world.first(User, name=key)) if isinstance(key, str) else None
    if user is None:
        raise _unacceptable(field, 'a collaborator, as {"email": ...} or {"id": ...}')
    return user.email


def _link(world: World, field: Field, value: str, typecast: bool) -> str:
    """With typecast, a name that no row has makes a new row."""
    table = world.require(Table, field.options["linkedTableId"])
    if not typecast or re.fullmatch(r"rec[A-Za-z0-9]{14}", value):
        return find(world, table, value, in_body=True).id
    primary = fields_of(world, table.id)[0]
    return (_titled(world, field, value) or create(world, table, {primary.id: value}, typecast=True)).id


def _titled(world: World, field: Field, title: str) -> Row | None:
    reader, candidates = Reader(world), world.all(Row, table_id=field.options.get("linkedTableId"))
    return next((row for row in candidates if reader.title(row).lower() == title.strip().lower()), None)


def _unacceptable(field: Field, takes: str) -> ApiError:
    message = f'Field "{field.name}" cannot accept the provided value. It takes {takes}.'
    return ApiError(message, code="INVALID_VALUE_FOR_COLUMN")
