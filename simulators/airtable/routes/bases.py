from typing import Annotated, Literal

from simulators.airtable import APP, present, schema
from simulators.airtable.options import OPTIONS
from simulators.airtable.records import Base, Table, User, fields_of
from simulators.airtable.routes import api
from simulators.core import CamelBody, Json, NotFound, Page, Paging, Text, World, doc

TABLES = "/meta/bases/{base_id}/tables"
FIELD_OPTIONS = (
    "Required for: number and percent {precision}; currency {precision, symbol}; singleSelect and multipleSelects "
    '{choices: [{name}]}; date {dateFormat: {name: "iso"}}; dateTime {dateFormat, timeFormat: {name: "24hour"}, '
    'timeZone}; checkbox {icon: "check", color: "greenBright"}; rating {max, icon, color}; duration {durationFormat}; '
    "multipleRecordLinks {linkedTableId}"
)
NEW_TABLE = {"name": "Lockers", "fields": [{"name": "Number", "type": "singleLineText"}]}


class Labels(CamelBody):
    name: Text | None = None
    description: str | None = None


class NewField(Labels):
    name: Text
    type: Annotated[str, doc(", ".join(OPTIONS))]
    options: Annotated[Json | None, doc(FIELD_OPTIONS)] = None


class NewTable(Labels):
    name: Text
    fields: Annotated[list[NewField], doc("The first is the primary field", min_length=1, max_length=500)]


class NewBase(CamelBody):
    name: Text
    workspace_id: Annotated[str, doc("Shown by any existing base")]
    tables: Annotated[list[NewTable], doc(min_length=1)]


@api.get("/meta/whoami")
def who_am_i(world: World) -> Json:
    """Find out which Airtable user you are."""
    return APP.wire(schema.me(world), omit=["name"])


@api.get("/meta/bases", paging=Paging("token", "offset", None, default=1000, maximum=1000, next="offset"))
def list_bases(world: World, page: Page) -> Json:
    """List the bases (databases) with their ids. Start here to find a register, tracker or list, then read the base's
    tables."""
    found = page.of(world.all(Base))
    following = {"offset": found.next} if found.more else {}
    return {"bases": [APP.wire(base, omit=["created_time"]) for base in found.items], **following}


@api.get("/meta/bases/{base_id}", query={"include": "collaborators"})
def get_base(
    world: World, base_id: str, include: list[Literal["collaborators", "inviteLinks", "interfaces"]] | None = None
) -> Json:
    """Get a base's workspace id and, with include=collaborators, the user ids and addresses of the people in it."""
    base, own = schema.base(world, base_id), schema.me(world)
    people = [
        {"userId": user.id, "email": user.email, "permissionLevel": base.permission_level if user == own else "create"}
        | {"createdTime": base.created_time, "grantedByUserId": world.all(User)[0].id}
        for user in world.all(User)
    ]
    extras: dict[str, Json] = {
        "collaborators": {"individualCollaborators": {"baseCollaborators": people, "workspaceCollaborators": []}},
        "inviteLinks": {"inviteLinks": {"baseInviteLinks": [], "workspaceInviteLinks": []}},
        "interfaces": {"interfaces": {}},
    }
    shown = APP.wire(base, workspace_id=schema.WORKSPACE_ID)
    for name in include or ():
        shown |= extras[name]
    return shown


@api.post("/meta/bases", example={"name": "Gym", "workspaceId": schema.WORKSPACE_ID, "tables": [NEW_TABLE]})
def create_base(world: World, body: NewBase) -> Json:
    """Create a base (database) with its first tables."""
    if body.workspace_id != schema.WORKSPACE_ID:
        raise NotFound("workspace", body.workspace_id)
    base = schema.create_base(world, body.name)
    with world.consequences():
        tables = [schema.create_table(world, base, **table.model_dump()) for table in body.tables]
    return {"id": base.id, "tables": [present.table(world, table) for table in tables]}


@api.get(TABLES)
def get_base_schema(world: World, base_id: str, include: list[Literal["visibleFieldIds"]] | None = None) -> Json:
    """List a base's tables with their fields (columns), field types, select choices, links and views."""
    tables = world.all(Table, base_id=schema.base(world, base_id).id)
    return {"tables": [present.table(world, table, with_visible_fields=bool(include)) for table in tables]}


@api.post(TABLES, example=NEW_TABLE)
def create_table(world: World, base_id: str, body: NewTable) -> Json:
    """Add a table to a base."""
    return present.table(world, schema.create_table(world, schema.base(world, base_id, "create"), **body.model_dump()))


@api.patch(TABLES + "/{table_id_or_name}", example={"description": "One row for each pot"})
def update_table(world: World, base_id: str, table_id_or_name: str, body: Labels) -> Json:
    """Rename a table or change its description."""
    table = schema.table(world, base_id, table_id_or_name, "create")
    return present.table(world, schema.relabel(world, table, body.model_dump(exclude_none=True)))


@api.post(TABLES + "/{table_id}/fields", example={"name": "Pot size", "type": "number", "options": {"precision": 0}})
def create_field(world: World, base_id: str, table_id: str, body: NewField) -> Json:
    """Add a field (column) to a table. A link field also adds its reverse to the linked table. Fields cannot be
    deleted."""
    table = schema.table(world, base_id, table_id, "create")
    return present.field(schema.create_field(world, table, **body.model_dump()))


@api.patch(TABLES + "/{table_id}/fields/{field_id}", example={"name": "Plant"})
def update_field(world: World, base_id: str, table_id: str, field_id: str, body: Labels) -> Json:
    """Rename a field (column) or change its description. To add a select choice, write a record with typecast."""
    table = schema.table(world, base_id, table_id, "create")
    field = next((field for field in fields_of(world, table.id) if field.id == field_id), None)
    if field is None:
        raise NotFound("field", field_id)
    return present.field(schema.relabel(world, field, body.model_dump(exclude_none=True)))
