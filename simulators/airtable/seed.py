import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from simulators.airtable import rows, schema
from simulators.airtable.reading import Reader
from simulators.airtable.records import LINK, Base, Comment, Field, Permission, Row, Table, User, View, fields_of
from simulators.core import Json, Person, Seeder, When
from simulators.core.seeding import moment

Column = str | list[str] | set[str] | Table
"""A key of `TYPES`, a list of choices for a single select, a set for a multiple select, or a table to link to."""

ISO = {"dateFormat": {"name": "iso"}}
TYPES: dict[str, tuple[str, Json]] = {
    "text": ("singleLineText", {}),
    "long text": ("multilineText", {}),
    "email": ("email", {}),
    "url": ("url", {}),
    "phone": ("phoneNumber", {}),
    "number": ("number", {"precision": 2}),
    "integer": ("number", {"precision": 0}),
    "currency": ("currency", {"precision": 2, "symbol": "$"}),
    "percent": ("percent", {"precision": 2}),
    "rating": ("rating", {"max": 5, "icon": "star", "color": "yellowBright"}),
    "duration": ("duration", {"durationFormat": "h:mm"}),
    "checkbox": ("checkbox", {"icon": "check", "color": "greenBright"}),
    "date": ("date", ISO),
    "datetime": ("dateTime", ISO | {"timeFormat": {"name": "24hour"}, "timeZone": "client"}),
    "collaborator": ("singleCollaborator", {}),
    "collaborators": ("multipleCollaborators", {}),
}
AUTOMATIC: dict[str, tuple[str, Json]] = {
    "autonumber": ("autoNumber", {}),
    "created": ("createdTime", {}),
    "modified": ("lastModifiedTime", {"isValid": True}),
}

ROOMS = ("Atrium", "Boardroom", "Library", "Kitchen", "Studio", "Terrace")
KIT = ("Screen", "Whiteboard", "Speakerphone")
PLANTS = ("Snake plant", "Monstera", "Rubber plant", "Peace lily", "Spider plant", "Jade", "Pothos", "Yucca", "Orchid")
TALKS = (
    ("Sourdough for beginners", "Hobbies"),
    ("Keyboard shortcuts worth learning", "Skills"),
    ("Writing shorter emails", "Skills"),
    ("A walk across Spain", "Travel"),
    ("Keeping bees on a roof", "Hobbies"),
    ("How to read a chart", "Skills"),
    ("Night trains of Europe", "Travel"),
    ("Stretching at your desk", "Wellbeing"),
    ("Sleep, and how to get some", "Wellbeing"),
    ("Phone photography", "Hobbies"),
)
REMARKS = ("Really enjoyed this one.", "The room was full.", "Good questions at the end.", "Worth repeating some day.")


class Airtable(Seeder):
    def user(self, person: Person) -> User:
        known = self.world.first(User, email=person.email.lower())
        return known or self.world.add(User(id=self.world.new_id(User), email=person.email.lower(), name=person.name))

    def base(self, name: str, *, permission: Permission = "create") -> Base:
        """The base of that name, made if need be. `permission` limits the agent, not the builders."""
        with self.dated(self.random.randint(400, 900)):
            known = self.world.first(Base, name=name)
            return known or schema.create_base(self.world, name, permission_level=permission)

    def table(
        self, base: Base | str, name: str, columns: Mapping[str, Column], *, description: str | None = None
    ) -> Table:
        """As in `table("Fleet", "Vans", {"Plate": "text", "Status": ["Active", "Sold"], "Depot": depots})`. The first
        column is the primary one. A link's reverse field takes this table's name."""
        base = self.base(base) if isinstance(base, str) else base
        (primary, kind), *others = columns.items()
        with self.world.at(base.created_time):
            table = schema.create_table(self.world, base, name, [_declared(primary, kind)], description)
        for other in others:
            self.field(table, *other)
        return table

    def field(self, table: Table, name: str, column: Column, *, description: str | None = None) -> Field:
        """One more column, such as a link from a table to itself. It may also be one of `AUTOMATIC`."""
        if isinstance(column, str) and column in AUTOMATIC:
            type, options = AUTOMATIC[column]
            return schema.add_field(self.world, table, name, type, options=options, description=description)
        return schema.create_field(self.world, table, **_declared(name, column), description=description)

    def formula(self, table: Table, name: str, formula: str) -> Field:
        """A computed column. Put every field's name in braces: `{Quantity} * {Price}`."""
        options = {"isValid": True, "formula": self._by_id(table, formula)}
        return schema.add_field(self.world, table, name, "formula", options=options)

    def lookup(self, table: Table, name: str, link: str, source: str, *, rollup: str | None = None) -> Field:
        """A column of the linked rows' `source` values or, with a `rollup` such as `SUM(values)`, of their summary."""
        through = self._field(table.id, link)
        target = self._field(through.options["linkedTableId"], source)
        options = {"isValid": True, "recordLinkFieldId": through.id, "fieldIdInLinkedTable": target.id}
        if rollup:
            return schema.add_field(self.world, table, name, "rollup", options=options | {"formula": rollup})
        return schema.add_field(self.world, table, name, "multipleLookupValues", options=options)

    def count(self, table: Table, name: str, link: str) -> Field:
        options = {"isValid": True, "recordLinkFieldId": self._field(table.id, link).id}
        return schema.add_field(self.world, table, name, "count", options=options)

    def view(self, table: Table, name: str, formula: str = "", *, sort: Iterable[str] = ()) -> View:
        """A saved filter. A field in `sort` descends if its name starts with a minus."""
        order = tuple((self._field(table.id, key.removeprefix("-")).id, key.startswith("-")) for key in sort)
        id, formula = self.world.new_id(View), formula and self._by_id(table, formula)
        return self.world.add(View(id=id, table_id=table.id, name=name, formula=formula, order=order))

    def row(self, table: Table, fields: Mapping[str, Any], *, on: When = None) -> Row:
        """Values are plain: text, numbers, Decimals, dates, people, rows to link to, or lists of them."""
        with self.dated(on):
            return rows.create(self.world, table, self._cells(table.id, fields))

    def rows(self, table: Table, *lines: Sequence[Any], on: When = None) -> list[Row]:
        """Several rows, each with values in the order of the columns. A line may stop short."""
        names = [field.name for field in fields_of(self.world, table.id)]
        return [self.row(table, dict(zip(names[: len(line)], line, strict=True)), on=on) for line in lines]

    def change(self, row: Row, fields: Mapping[str, Any], *, on: When) -> Row:
        with self.dated(on):
            return rows.update(self.world, row, self._cells(row.table_id, fields))

    def comment(
        self, row: Row, author: Person, text: str, *, on: When = None, reply_to: Comment | None = None
    ) -> Comment:
        """Without `on`, it follows soon after the row or its last comment."""
        earlier: list[Row | Comment] = [row, *self.world.all(Comment, row_id=row.id)]
        last = max(record.created_time for record in earlier)
        soon = last + min(timedelta(hours=1), (self.world.start.now - last) / 2)
        with self.dated(soon if on is None else on):
            return rows.comment(self.world, row, self.user(author), text, reply_to.id if reply_to else None)

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        random, today = self.random, self.world.today
        rooms = self.table("Office life", "Rooms", {"Name": "text", "Floor": "integer", "Kit": set(KIT)})
        lines = [(name, random.randint(1, 3), random.sample(KIT, random.randint(0, 2))) for name in ROOMS]
        places = self.rows(rooms, *lines, on=390)
        columns: dict[str, Column] = {"Name": "text", "Height": "integer", "Light": ["Sun", "Shade"], "Room": rooms}
        plants = self.table("Office life", "Plants", columns | {"Flowers": "checkbox", "Repotted": "date"})
        self.count(rooms, "Plant count", "Plants")
        for number in self.many(18):
            name, age = f"{random.choice(PLANTS)} {number + 1}", random.randint(10, 300)
            care = (random.randint(15, 140), random.choice(["Sun", "Shade"]), random.choice(places))
            self.rows(plants, (name, *care, random.random() < 0.3, today - timedelta(age)), on=age)
        columns = {"Title": "text", "Theme": sorted({theme for _, theme in TALKS}), "Speaker": "collaborator"}
        talks = self.table("Lunch and learn", "Talks", columns | {"Held": "date", "Audience": "integer"})
        for number in self.many(len(TALKS)):
            age = random.randint(10, 360)
            held = (self.colleague(), today - timedelta(age), random.randint(6, 24))
            (talk,) = self.rows(talks, (*TALKS[number % len(TALKS)], *held), on=age)
            if random.random() < 0.4:
                self.comment(talk, self.colleague(), random.choice(REMARKS))

    def samples(self) -> dict[str, str]:
        (plants,), (rooms,) = (self.world.all(Table, name=name) for name in ("Plants", "Rooms"))
        room = self.world.all(Row, table_id=rooms.id)[0]
        row = self.row(plants, {"Name": "Boston fern", "Height": 40, "Light": "Sun", "Room": room}, on=3)
        return {
            "base_id": plants.base_id,
            "table_id": plants.id,
            "table_id_or_name": plants.id,
            "field_id": self._field(plants.id, "Name").id,
            "record_id": row.id,
            "room_id": room.id,
            "comment_id": self.comment(row, self.world.organization.me, "A gift from next door.").id,
        }

    def _field(self, table_id: str, name: str) -> Field:
        return schema.field(fields_of(self.world, table_id), name)

    def _by_id(self, table: Table, formula: str) -> str:
        """So that it survives the renaming of a field."""
        Reader(self.world).formula(table.id, formula)
        return re.sub(r"\{([^{}]+)\}", lambda found: f"{{{self._field(table.id, found[1]).id}}}", formula)

    def _cells(self, table_id: str, fields: Mapping[str, Any]) -> Json:
        def sent(field: Field, value: Any) -> Any:
            if isinstance(value, Person) and "Collaborator" in field.type:
                return {"id": self.user(value).id}
            if isinstance(value, Person):
                return {"email": value.email, "phoneNumber": value.phone}.get(field.type, value.name)
            if isinstance(value, date):
                return (moment(self.world, self.random, value) if isinstance(value, datetime) else value).isoformat()
            return value.id if isinstance(value, Row) else float(value) if isinstance(value, Decimal) else value

        def cell(field: Field, value: Any) -> Any:
            if value is None or field.type not in rows.LIST_TYPES:
                return sent(field, value)
            items = sorted(value) if isinstance(value, set) else value if isinstance(value, list | tuple) else [value]
            return [sent(field, item) for item in items]

        return {name: cell(self._field(table_id, name), value) for name, value in fields.items()}


def _declared(name: str, column: Column) -> Json:
    """The field as the API would be asked for it."""
    if isinstance(column, Table):
        return {"name": name, "type": LINK, "options": {"linkedTableId": column.id}}
    if isinstance(column, str):
        return {"name": name, "type": TYPES[column][0], "options": TYPES[column][1]}
    type, choices = ("singleSelect", column) if isinstance(column, list) else ("multipleSelects", sorted(column))
    return {"name": name, "type": type, "options": {"choices": [{"name": choice} for choice in choices]}}
