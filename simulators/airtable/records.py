from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Harmless, Map, Record, World, ids

LINK = "multipleRecordLinks"
TEXT_TYPES = ("singleLineText", "multilineText", "richText", "email", "url", "phoneNumber")
NUMBER_TYPES = ("number", "currency", "percent", "rating", "duration")
COMPUTED_TYPES = ("formula", "rollup", "count", "multipleLookupValues", "autoNumber", "createdTime", "lastModifiedTime")

Permission = Literal["read", "comment", "edit", "create"]


class User(Record, ids=ids.token("usr", 14)):
    email: str
    name: str


class Base(Record, ids=ids.token("app", 14)):
    name: str
    permission_level: Permission = "create"
    """What the agent may do in it."""
    created_time: AwareDatetime

    def implied(self, world: World) -> dict[str, Any]:
        return {"tables": tuple(table.name for table in world.all(Table, base_id=self.id))}


class Table(Record, ids=ids.token("tbl", 14)):
    base_id: str
    name: str
    description: str | None = None

    def implied(self, world: World) -> dict[str, Any]:
        return {"fields": {field.name: field.type for field in fields_of(world, self.id)}}


class Field(Record, ids=ids.token("fld", 14)):
    table_id: str
    name: str
    type: str
    description: str | None = None
    options: Map[Any] = EMPTY
    """As Airtable spells them."""
    is_reverse: bool = False
    """Whether Airtable made it, as the other end of a link field."""
    position: Harmless[int]

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(choice["name"] for choice in self.options.get("choices", ()))

    def implied(self, world: World) -> dict[str, Any]:
        return {"choices": self.choices}


def fields_of(world: World, table_id: str) -> list[Field]:
    """The first is the primary field, which names each row."""
    return sorted(world.all(Field, table_id=table_id), key=lambda field: field.position)


class View(Record, ids=ids.token("viw", 14)):
    """The API names a view and applies it, but never shows its filter or order."""

    table_id: str
    name: str
    formula: str = ""
    order: tuple[tuple[str, bool], ...] = ()
    """Field ids, each with whether it descends."""


class Row(Record, ids=ids.token("rec", 14)):
    """What Airtable calls a record."""

    table_id: str
    cells: Map[Any] = EMPTY
    """JSON values by field id, none of them empty. A choice is held by name and a collaborator by email address."""
    number: int
    created_time: AwareDatetime
    modified_time: Harmless[AwareDatetime]

    def facts(self, world: World) -> dict[str, Any]:
        """Fields by name, without the empty, the computed and reverse links. Numbers and dates are typed, and lists
        sorted."""
        return {"table": self.table_id, "fields": self._by_name(world, reverse=False)}

    def implied(self, world: World) -> dict[str, Any]:
        """Reverse links follow from other rows, so they must not count beside a change to this row's own fields."""
        return {"reverse": self._by_name(world, reverse=True)}

    def _by_name(self, world: World, *, reverse: bool) -> dict[str, Any]:
        fields = [field for field in fields_of(world, self.table_id) if field.is_reverse == reverse]
        return {field.name: _meant(field, self.cells[field.id]) for field in fields if field.id in self.cells}


def _meant(field: Field, cell: Any) -> Any:
    if field.type in NUMBER_TYPES:
        return Decimal(str(cell))
    if field.type in ("date", "dateTime"):
        return (date if field.type == "date" else datetime).fromisoformat(cell)
    return tuple(sorted(cell)) if isinstance(cell, tuple) else cell


class Comment(Record, ids=ids.token("com", 14)):
    row_id: str
    author_id: str
    text: str
    parent_comment_id: str | None = None
    created_time: AwareDatetime
    last_updated_time: Harmless[AwareDatetime | None] = None

    def note_on(self) -> str:
        return self.row_id
