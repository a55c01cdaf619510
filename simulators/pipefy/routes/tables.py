from collections.abc import Sequence
from typing import Any

from simulators.core import Json, World
from simulators.families.graphql import children, link
from simulators.pipefy import rules, values
from simulators.pipefy.records import Field, Organization, Table, TableRecord
from simulators.pipefy.routes import answers, api, deleted
from simulators.pipefy.search import connection, with_value


def in_table(world: World, table_id: str) -> list[TableRecord]:
    return world.all(TableRecord, repo_id=world.require(Table, table_id).id)


@api.query("{ table(id: <table_id>) { name table_fields { id label type required options } } }")
def table(world: World, id: str) -> Table:
    """Read a database table (a register, a list) and its fields. Find its id under organizations."""
    return world.require(Table, id)


@api.query("{ tables(ids: [<table_id>]) { id name table_records_count } }")
def tables(world: World, ids: list[str]) -> list[Table]:
    """Read several database tables by their ids."""
    return [world.require(Table, id) for id in ids]


@api.query(
    """{ table_records(table_id: <table_id>) { edges { node { id title record_fields { name value } } }
    pageInfo { hasNextPage endCursor } } }"""
)
def table_records(world: World, table_id: str, **page: Any) -> Json:
    """List a database table's records (rows), oldest first and 50 a page, or search them by title."""
    return connection(world, in_table(world, table_id), **page)


@api.query("{ table_record(id: <record_id>) { title record_fields { name value field { id } } } }")
def table_record(world: World, id: str) -> TableRecord:
    """Read one record (a row) of a database table."""
    return world.require(TableRecord, id)


@api.query(
    """{ findRecords(tableId: <table_id>, search: {fieldId: "serial", fieldValue: "LT-204"}) {
    edges { node { id title } } } }"""
)
def find_records(world: World, table_id: str, search: Json, **page: Any) -> Json:
    """Look up the records of a database table that have an exact value in a field."""
    return connection(world, with_value(world, in_table(world, table_id), table_id, **search), **page)


@api.mutation('{ createTable(input: {organization_id: <organization_id>, name: "Vehicles"}) { table { id } } }')
def create_table(world: World, organization_id: str, **fields: Any) -> Json:
    """Create a database table. Add its columns with createTableField."""
    world.require(Organization, organization_id)
    return {"table": world.create(Table, **fields)}


@api.mutation('{ updateTable(input: {id: <table_id>, name: "Hardware"}) { table { id } } }')
def update_table(world: World, id: str, **changes: Any) -> Json:
    """Rename or describe a database table."""
    return {"table": world.update(world.require(Table, id), **changes)}


@api.mutation("{ deleteTable(input: {id: <table_id>}) { success } }")
def delete_table(world: World, id: str) -> Json:
    """Delete a database table and all its records, for good."""
    return deleted(world, Table, id)


@api.mutation(
    '{ createTableField(input: {table_id: <table_id>, label: "Bought", type: "date"}) { table_field { id } } }'
)
def create_table_field(world: World, table_id: str, **fields: Any) -> Json:
    """Add a field (a column) to a database table: short_text, number, currency, date, email, select and more."""
    return {"table_field": rules.add_field(world, world.require(Table, table_id).id, **fields)}


@api.mutation(
    """{ createTableRecord(input: {table_id: <table_id>, fields_attributes: [{field_id: "serial",
    field_value: "LT-310"}]}) { table_record { id } } }"""
)
def create_table_record(world: World, table_id: str, fields_attributes: Sequence[Json] = (), **fields: Any) -> Json:
    """Add a record (a row) to a database table. Without a title it takes the value of the first field."""
    table = world.require(Table, table_id)
    return {"table_record": rules.add_record(world, table, answers(fields_attributes), **fields)}


@api.mutation('{ updateTableRecord(input: {id: <record_id>, title: "Spare"}) { table_record { id } } }', patch=True)
def update_table_record(world: World, id: str, **changes: Any) -> Json:
    """Change the title or due date of a table's record. For its fields, use setTableRecordFieldValue."""
    return {"table_record": rules.change(world, world.require(TableRecord, id), **changes)}


@api.mutation(
    """{ setTableRecordFieldValue(input: {table_record_id: <record_id>, field_id: "serial", value: "LT-205"}) {
    table_record { id } } }"""
)
def set_table_record_field_value(world: World, table_record_id: str, field_id: str, value: Sequence[Any] = ()) -> Json:
    """Set one field of a record (a row) in a database table. Null clears it."""
    record = rules.fill(world, world.require(TableRecord, table_record_id), {field_id: value})
    field = rules.field(world, record.repo_id, field_id)
    shown = values.show(world, field, record.values[field.key]) if field.key in record.values else None
    return {"table_record": record, "table_record_field": shown}


@api.mutation("{ deleteTableRecord(input: {id: <record_id>}) { success } }")
def delete_table_record(world: World, id: str) -> Json:
    """Delete a record (a row) from a database table, for good."""
    return deleted(world, TableRecord, id)


api.fields(
    "Table",
    table_fields=children(Field, "repo_id"),
    table_records=lambda world, table, **page: table_records(world, table.id, **page),
    table_records_count=lambda world, table: len(in_table(world, table.id)),
)
api.fields("TableRecord", table=link(Table, "repo_id"))
