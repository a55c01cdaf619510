"""Reads cells: as JSON, as the text that Airtable displays, and as a formula sees them."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from simulators.airtable import functions
from simulators.airtable.formulas import Formula, Scope, compiled
from simulators.airtable.records import COMPUTED_TYPES, LINK, NUMBER_TYPES, Field, Row, User, fields_of
from simulators.core import World
from simulators.core.filters import ordered


class Reader:
    """It keeps the schema and the compiled formulas, so it lasts for one reply."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.fields = cache(lambda table_id: fields_of(world, table_id))
        self.formula = cache(self._compiled)

    def json(self, row: Row, field: Field) -> Any:
        """None if the cell is empty."""
        if field.type == "multipleLookupValues":
            found = [self.json(other, source) for other, source in self._sources(row, field)]
            items = [item for value in found for item in (value if isinstance(value, list | tuple) else [value])]
            return [item for item in items if item is not None] or None
        if field.type in COMPUTED_TYPES:
            value = self.operand(row, field)
            return {"error": "#ERROR!"} if value is functions.ERROR else None if value in ("", ()) else value
        cell = row.cells.get(field.id)
        if cell and field.type == "singleCollaborator":
            return self._user(cell)
        return [self._user(email) for email in cell] if cell and field.type == "multipleCollaborators" else cell

    def display(self, row: Row, field: Field, zone: ZoneInfo) -> str:
        value, options = self.operand(row, field), field.options
        if field.type == "checkbox":
            return "checked" if value else ""
        if isinstance(value, Decimal) and "precision" in options:
            digits = f"{abs(value) * (100 if field.type == 'percent' else 1):.{options['precision']}f}"
            return f"{'-' * (value < 0)}{options.get('symbol', '')}{digits}{'%' * (field.type == 'percent')}"
        if isinstance(value, datetime) and "dateFormat" in options:
            local = value.astimezone(zone).replace(tzinfo=None) if field.type == "dateTime" else value
            return functions.formatted(local, options["dateFormat"]["format"] + " HH:mm" * (field.type == "dateTime"))
        return functions.text(value)

    def operand(self, row: Row, field: Field) -> Any:
        """To a formula, a link is the names of the linked rows and never their ids."""
        if field.type in COMPUTED_TYPES:
            return self._computed(row, field)
        cell = row.cells.get(field.id)
        if field.type == "checkbox":
            return Decimal(bool(cell))
        if cell is None:
            return None
        if field.type in NUMBER_TYPES:
            return Decimal(str(cell))
        if field.type in ("date", "dateTime"):
            return functions.moment(cell)
        items = cell if isinstance(cell, tuple) else (cell,)
        if field.type == LINK:
            return ", ".join(self.title(self._world.require(Row, id)) for id in items)
        return ", ".join(self._user(item).name if "Collaborator" in field.type else item for item in items)

    def title(self, row: Row) -> str:
        return self.display(row, self.fields(row.table_id)[0], self._world.zone)

    def matching(self, rows: Iterable[Row], table_id: str, source: str) -> list[Row]:
        if not source.strip():
            return list(rows)
        formula = self.formula(table_id, source)
        return [row for row in rows if functions.truthy(self._evaluate(formula, row))]

    def sorted(self, rows: Iterable[Row], order: Iterable[tuple[str, bool]]) -> list[Row]:
        """A single select sorts in the order of its choices."""

        def key(row: Row, field_id: str) -> Any:
            field = self._world.require(Field, field_id)
            value = self.operand(row, field)
            if field.type == "singleSelect" and value:
                return field.choices.index(value)
            return value if isinstance(value, Decimal | datetime) else functions.text(value) or None

        return ordered(rows, order, key)

    def _compiled(self, table_id: str, source: str) -> Formula:
        keys = {key.lower(): field.id for field in self.fields(table_id) for key in (field.id, field.name)}
        return compiled(source, lambda name: keys.get(name.lower()))

    def _evaluate(self, formula: Formula, row: Row) -> Any:
        return formula(Scope(row, self._world.now, lambda id: self.operand(row, self._world.require(Field, id))))

    def _computed(self, row: Row, field: Field) -> Any:
        match field.type:
            case "formula":
                return self._evaluate(self.formula(row.table_id, field.options["formula"]), row)
            case "count":
                return Decimal(len(row.cells.get(field.options["recordLinkFieldId"], ())))
            case "autoNumber":
                return Decimal(row.number)
            case "createdTime":
                return row.created_time
            case "lastModifiedTime":
                return row.modified_time
        found = [self.operand(other, source) for other, source in self._sources(row, field)]
        values = tuple(item for value in found for item in (value if isinstance(value, tuple) else [value]))
        values = tuple(value for value in values if value is not None)
        if field.type == "rollup":
            return compiled(field.options["formula"], str)(Scope(row, self._world.now, lambda name: values))
        return values

    def _sources(self, row: Row, field: Field) -> list[tuple[Row, Field]]:
        source = self._world.require(Field, field.options["fieldIdInLinkedTable"])
        return [(self._world.require(Row, id), source) for id in row.cells.get(field.options["recordLinkFieldId"], ())]

    def _user(self, email: str) -> User:
        return self._world.all(User, email=email)[0]
