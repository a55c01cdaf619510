from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from simulators.airtable import present, rows, schema
from simulators.airtable.reading import Reader
from simulators.airtable.records import LINK, Comment, Row, Table, View, fields_of
from simulators.airtable.routes import RECORD, TABLE, api
from simulators.core import ApiError, CamelBody, Json, Page, Request, World, doc

MAX_BATCH = 10

Cells = Annotated[
    Json,
    doc(
        "Values by field name or id. A select takes its choice's name, a link a list of record ids, a date YYYY-MM-DD, "
        'a percent a fraction, a collaborator {"email": ...}. null empties a cell'
    ),
]
Formula = Annotated[str, doc("Such as AND({Status}='Open', {Amount}>100, IS_BEFORE({Due}, '2027-04-01'))")]
Names = Annotated[list[str] | None, doc("Only these fields")]
Most = Annotated[int | None, doc("The limit over all pages", ge=1)]
CellFormat = Annotated[Literal["json", "string"], doc("string shows links by name, and needs timeZone and userLocale")]
Metadata = list[Literal["commentCount"]] | None


class Sort(CamelBody):
    field: str
    direction: Literal["asc", "desc"] = "asc"


class Listing(CamelBody):
    filter_by_formula: Formula = ""
    fields: Names = None
    sort: list[Sort] | None = None
    view: str | None = None
    max_records: Most = None
    cell_format: CellFormat = "json"
    time_zone: str | None = None
    user_locale: str | None = None
    return_fields_by_field_id: bool = False
    record_metadata: Metadata = None


class Write(CamelBody):
    typecast: Annotated[
        bool, doc("Convert text to each field's type. It creates any select choice or linked record that is missing")
    ] = False
    return_fields_by_field_id: bool = False

    def shown(self, world: World, written: list[Row]) -> list[Json]:
        """As they stand after the whole call, since a later row may link to an earlier one."""
        latest = [world.require(Row, row.id) for row in written]
        return present.rows(world, latest, by_id=self.return_fields_by_field_id)


class NewRecord(CamelBody):
    fields: Cells


class NewRecords(Write):
    records: Annotated[list[NewRecord] | None, doc(min_length=1, max_length=MAX_BATCH)] = None
    fields: Annotated[Json | None, doc("For one record, in place of records")] = None


class Change(Write, NewRecord):
    pass


class ChangedRecord(NewRecord):
    ignored = frozenset({"createdTime"})

    id: Annotated[str | None, doc("Required, except in an upsert")] = None


class Upsert(CamelBody):
    fields_to_merge_on: Annotated[list[str], doc("The fields that identify a record", min_length=1, max_length=3)]


class Changes(Write):
    records: Annotated[list[ChangedRecord], doc(min_length=1, max_length=MAX_BATCH)]
    perform_upsert: Upsert | None = None


def _text_zone(cell_format: str, time_zone: str | None, user_locale: str | None) -> ZoneInfo | None:
    """The zone in which to show cells as text, if that is asked for."""
    if cell_format == "json":
        return None
    name = "UTC" if time_zone == "utc" else time_zone
    if not name or not user_locale or name not in available_timezones():
        raise ApiError("cellFormat=string needs a valid timeZone and a userLocale.", reason="missing")
    return ZoneInfo(name)


def _listed(world: World, page: Page, table: Table, asked: Listing) -> Json:
    reader, wanted = Reader(world), world.all(Row, table_id=table.id)
    fields = reader.fields(table.id)
    if asked.view:
        view = schema.named(world.all(View, table_id=table.id), asked.view)
        if view is None:
            raise ApiError(f"View {asked.view} not found", code="VIEW_NAME_NOT_FOUND")
        wanted = reader.sorted(reader.matching(wanted, table.id, view.formula), view.order)
    order = [(schema.field(fields, sort.field).id, sort.direction == "desc") for sort in asked.sort or ()]
    wanted = reader.sorted(reader.matching(wanted, table.id, asked.filter_by_formula), order)
    found = page.of(wanted[: asked.max_records])
    shown = present.rows(
        world,
        found.items,
        by_id=asked.return_fields_by_field_id,
        only=[schema.field(fields, name) for name in asked.fields or ()],
        as_text_in=_text_zone(asked.cell_format, asked.time_zone, asked.user_locale),
    )
    for record in shown if asked.record_metadata else ():
        record["commentCount"] = len(world.all(Comment, row_id=record["id"]))
    return {"records": shown, **({"offset": found.next} if found.more else {})}


@api.get(TABLE, query={"filterByFormula": "{Height}>20", "sort[0][field]": "Height"})
def list_records(
    world: World,
    page: Page,
    base_id: str,
    table_id_or_name: str,
    filter_by_formula: Formula = "",
    fields: Names = None,
    sort: Annotated[list[Sort] | None, doc("As sort[0][field]=Due&sort[0][direction]=desc")] = None,
    view: Annotated[str | None, doc("A view's name or id, which may hide records")] = None,
    max_records: Most = None,
    cell_format: CellFormat = "json",
    time_zone: str | None = None,
    user_locale: str | None = None,
    return_fields_by_field_id: bool = False,
    record_metadata: Metadata = None,
) -> Json:
    """List or search the records (rows) of a table. Empty cells and unticked checkboxes are left out. In
    filterByFormula, text is case-sensitive (use LOWER, FIND), a link field is the linked records' names and not their
    ids, and dates need IS_SAME, IS_BEFORE, IS_AFTER or DATESTR rather than =."""
    asked = Listing.model_construct(
        filter_by_formula=filter_by_formula,
        fields=fields,
        sort=sort,
        view=view,
        max_records=max_records,
        cell_format=cell_format,
        time_zone=time_zone,
        user_locale=user_locale,
        return_fields_by_field_id=return_fields_by_field_id,
        record_metadata=record_metadata,
    )
    return _listed(world, page, schema.table(world, base_id, table_id_or_name), asked)


@api.post(TABLE + "/listRecords", example={"filterByFormula": "NOT({Flowers})", "fields": ["Name"]}, reads=True)
def search_records(
    world: World,
    page: Page,
    base_id: str,
    table_id_or_name: str,
    body: Listing,
    time_zone: str | None = None,
    user_locale: str | None = None,
) -> Json:
    """List or search the records (rows) of a table with the options in a body, for formulas too long for a URL."""
    locale = {"time_zone": time_zone or body.time_zone, "user_locale": user_locale or body.user_locale}
    return _listed(world, page, schema.table(world, base_id, table_id_or_name), body.model_copy(update=locale))


@api.get(RECORD)
def get_record(
    world: World,
    base_id: str,
    table_id_or_name: str,
    record_id: str,
    cell_format: CellFormat = "json",
    time_zone: str | None = None,
    user_locale: str | None = None,
    return_fields_by_field_id: bool = False,
) -> Json:
    """Read one record (row), such as one that a link field points to. It may be in any table of the base."""
    table = schema.table(world, base_id, table_id_or_name)
    row = world.get(Row, record_id)
    if row is None or world.require(Table, row.table_id).base_id != base_id:
        row = rows.find(world, table, record_id)
    zone = _text_zone(cell_format, time_zone, user_locale)
    return present.rows(world, [row], by_id=return_fields_by_field_id, as_text_in=zone)[0]


@api.post(TABLE, example={"records": [{"fields": {"Name": "Aloe", "Height": 25, "Room": ["<room_id>"]}}]})
def create_records(world: World, base_id: str, table_id_or_name: str, body: NewRecords) -> Json:
    """Add up to 10 records (rows) to a table. If one is refused, none is added."""
    table = schema.table(world, base_id, table_id_or_name, "edit")
    if body.fields is not None and body.records is None:
        return body.shown(world, [rows.create(world, table, body.fields, typecast=body.typecast)])[0]
    if body.records is None or body.fields is not None:
        raise ApiError("Give either records or fields.", reason="missing")
    made = [rows.create(world, table, record.fields, typecast=body.typecast) for record in body.records]
    return {"records": body.shown(world, made)}


@api.put(
    RECORD,
    name="replace_record",
    description="Overwrite a record (row), emptying every cell that is not given. PATCH keeps them.",
    example={"fields": {"Name": "Fern"}},
    read_back="get_record",
)
@api.patch(RECORD, example={"fields": {"Light": "Shade", "Repotted": "2027-01-15"}}, read_back="get_record")
def update_record(
    world: World, request: Request, base_id: str, table_id_or_name: str, record_id: str, body: Change
) -> Json:
    """Change some cells of a record (row), such as its status. A list of links or choices replaces the old list."""
    row = rows.find(world, schema.table(world, base_id, table_id_or_name, "edit"), record_id)
    row = rows.update(world, row, body.fields, typecast=body.typecast, replace=request.method == "PUT")
    return body.shown(world, [row])[0]


@api.put(
    TABLE,
    name="replace_records",
    description="Overwrite or upsert up to 10 records (rows), emptying every cell that is not given. PATCH keeps them.",
    example={"records": [{"id": "<record_id>", "fields": {"Name": "Fern"}}]},
)
@api.patch(TABLE, example={"records": [{"id": "<record_id>", "fields": {"Height": 48}}]}, read_back="list_records")
def update_records(world: World, request: Request, base_id: str, table_id_or_name: str, body: Changes) -> Json:
    """Change some cells of up to 10 records (rows) at once. With performUpsert, a record without an id updates the one
    that matches on the merge fields, or is created. If one is refused, none is changed."""
    table = schema.table(world, base_id, table_id_or_name, "edit")
    written: list[Row] = []
    outcomes: dict[str, list[str]] = {"createdRecords": [], "updatedRecords": []}
    for record in body.records:
        row = rows.find(world, table, record.id, in_body=True) if record.id else _match(world, table, record, body)
        if row and any(row.id == other.id for other in written):
            raise ApiError(f"Record {row.id} cannot be updated twice in one request.", code="INVALID_RECORDS")
        target = row or rows.create(world, table, {})
        written.append(
            rows.update(world, target, record.fields, typecast=body.typecast, replace=request.method == "PUT")
        )
        outcomes["updatedRecords" if row else "createdRecords"].append(target.id)
    return {"records": body.shown(world, written), **(outcomes if body.perform_upsert else {})}


def _match(world: World, table: Table, record: ChangedRecord, body: Changes) -> Row | None:
    if body.perform_upsert is None:
        raise ApiError("Each record needs an id, unless performUpsert is given.", code="INVALID_RECORDS")
    fields = fields_of(world, table.id)
    given = {schema.field(fields, name).id: value for name, value in record.fields.items()}
    keys: dict[str, Any] = {}
    for field in (schema.field(fields, name) for name in body.perform_upsert.fields_to_merge_on):
        if field.type == LINK or field.id not in given:
            message = f'To merge on "{field.name}", each record must give it, and it cannot be a link.'
            raise ApiError(message, code="INVALID_VALUE_FOR_COLUMN")
        keys[field.id] = rows.cell(world, field, given[field.id], typecast=body.typecast)
    matches = [row for row in world.all(Row, table_id=table.id) if all(row.cells.get(id) == keys[id] for id in keys)]
    if len(matches) > 1:
        raise ApiError("More than one record matches on fieldsToMergeOn.", code="INVALID_VALUE_FOR_COLUMN")
    return matches[0] if matches else None


@api.delete(RECORD)
def delete_record(world: World, base_id: str, table_id_or_name: str, record_id: str) -> Json:
    """Delete a record (row), with its comments and the links to it."""
    rows.delete(world, rows.find(world, schema.table(world, base_id, table_id_or_name, "edit"), record_id))
    return {"id": record_id, "deleted": True}


@api.delete(TABLE, query={"records[]": ["<record_id>"]})
def delete_records(
    world: World,
    base_id: str,
    table_id_or_name: str,
    records: Annotated[list[str], doc("Record ids, as records[]=…&records[]=…", min_length=1, max_length=MAX_BATCH)],
) -> Json:
    """Delete up to 10 records (rows) at once."""
    return {"records": [delete_record(world, base_id, table_id_or_name, id) for id in records]}
