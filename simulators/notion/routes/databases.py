from typing import Annotated, Any

from simulators import core
from simulators.core import ApiError, Body, Csv, Json, Request, World, doc
from simulators.notion import VERSION, present, richtext, rules, schema, workspace
from simulators.notion.query import Query, Sort
from simulators.notion.records import Database, DataSource, Page
from simulators.notion.richtext import RichText, runs
from simulators.notion.routes import Decoration, Parent, Trashable, api, is_legacy
from simulators.notion.schema import Definitions

PROPERTIES = {"Name": {"title": {}}, "Cost": {"number": {"format": "dollar"}}}
QUERY = {
    "filter": {"property": "Status", "status": {"does_not_equal": "Done"}},
    "sorts": [{"property": "Due", "direction": "ascending"}],
}


class Titled(Body):
    title: RichText = []
    description: RichText = []

    def texts(self, world: World) -> dict[str, str]:
        given = [name for name in Titled.model_fields if name in self.model_fields_set]
        return {name: richtext.plain(richtext.spans(world, getattr(self, name))) for name in given}


class InitialSource(Body):
    properties: Definitions = {}


class DatabaseFields(Titled):
    is_inline: bool = False
    icon: Decoration = None
    properties: Annotated[Definitions, doc(f"Only before version {VERSION}")] = {}

    def fields(self, world: World) -> Json:
        return self.model_dump(include={"is_inline", "icon"}, exclude_unset=True) | self.texts(world)

    def is_legacy(self, request: Request) -> bool:
        legacy = is_legacy(request, by_default=bool(self.properties))
        if self.properties and not legacy:
            raise ApiError(f"Since version {VERSION}, properties belong to a data source.", field="properties")
        return legacy


class NewDatabase(DatabaseFields):
    parent: Parent
    initial_data_source: InitialSource = InitialSource()


class DatabaseChanges(DatabaseFields, Trashable):
    parent: Parent | None = None


class DatabaseParent(Body):
    ignored = frozenset({"type"})

    database_id: str


class NewSource(Body):
    parent: DatabaseParent
    title: RichText = []
    properties: Definitions


class SourceChanges(Titled, Trashable):
    properties: Definitions = {}


class Question(Trashable):
    filter: Annotated[
        dict[str, Any] | None,
        doc(
            '{"property": NAME, TYPE: {CONDITION: value}}, or {"and": [...]} or {"or": [...]}. Conditions: equals, '
            "does_not_equal, contains, does_not_contain, starts_with, greater_than, less_than, before, after, "
            "on_or_before, on_or_after, past_week, next_month, is_empty, is_not_empty and the like"
        ),
    ] = None
    sorts: list[Sort] = []

    def answer(
        self, world: World, page: core.Page, source: DataSource, only: list[str] | None, *, legacy: bool
    ) -> Json:
        rows = world.all(Page, parent_id=source.id, in_trash=self.trashing.get("in_trash", False))
        found = page.of(Query(world, source).run(rows[::-1], self.filter, self.sorts))
        results = [present.page(world, row, only, legacy=legacy) for row in found.items]
        return present.listed("page_or_database" if legacy else "page_or_data_source", results, found)


def holder(world: World, parent: Parent) -> Page | None:
    found = parent.find(world)
    if isinstance(found, DataSource):
        raise ApiError("A database's parent is a page or the workspace.", field="parent")
    return found


@api.post(
    "/databases",
    example={
        "parent": {"page_id": "<page_id>"},
        "title": runs("Furniture"),
        "initial_data_source": {"properties": PROPERTIES},
    },
)
def create_database(world: World, request: Request, body: NewDatabase) -> Json:
    """Create a database (a table or tracker) under a page, with its first data source and that one's properties."""
    definitions, fields = body.properties or body.initial_data_source.properties, body.fields(world)
    title = fields.pop("title", "")
    database = rules.add_database(world, holder(world, body.parent), title, definitions, workspace.bot(world), **fields)
    return present.database(world, database, legacy=body.is_legacy(request))


@api.get("/databases/{database_id}")
def get_database(world: World, request: Request, database_id: str) -> Json:
    """Get a database with the ids of its data sources, which hold its properties and rows."""
    return present.database(world, workspace.find(world, Database, database_id), legacy=is_legacy(request))


@api.patch("/databases/{database_id}", example={"title": runs("Moving tasks")}, read_back="get_database")
def update_database(world: World, request: Request, database_id: str, body: DatabaseChanges) -> Json:
    """Rename, describe, move, trash or restore a database. To change its columns, update its data source."""
    database, bot, fields = workspace.find(world, Database, database_id), workspace.bot(world), body.fields(world)
    if body.properties:
        rules.redefine(world, schema.only_source(world, database.id), body.properties, bot)
    if body.parent:
        database = rules.move(world, database, holder(world, body.parent), bot)
    with world.consequences():
        for source in world.all(DataSource, parent_id=database.id, title=database.title):
            world.update(source, title=fields.get("title", source.title))
    database = rules.change(world, database, bot, **fields, **body.trashing)
    return present.database(world, database, legacy=body.is_legacy(request))


@api.post("/databases/{database_id}/query", example=QUERY, reads=True)
def query_database(
    world: World,
    request: Request,
    page: core.Page,
    database_id: str,
    body: Question,
    filter_properties: Csv[str] | None = None,
) -> Json:
    """List or filter a database's rows with Notion-Version: 2022-06-28. Newer versions query a data source instead.
    Rows in the trash show only with in_trash: true.
    """
    if not is_legacy(request, by_default=True):
        raise ApiError(f"Invalid request URL. Since {VERSION}, query /v1/data_sources/ID/query.", reason="no_route")
    return body.answer(world, page, schema.only_source(world, database_id), filter_properties, legacy=True)


@api.post(
    "/data_sources",
    example={"parent": {"database_id": "<database_id>"}, "title": runs("Costs"), "properties": PROPERTIES},
)
def create_data_source(world: World, body: NewSource) -> Json:
    """Add another data source, a table with properties of its own, to a database."""
    database, title = (
        workspace.find(world, Database, body.parent.database_id),
        richtext.plain(richtext.spans(world, body.title)),
    )
    return present.source(world, rules.add_source(world, database, title, body.properties, workspace.bot(world)))


@api.get("/data_sources/{data_source_id}")
def get_data_source(world: World, data_source_id: str) -> Json:
    """Get the schema of a database's data source: its properties (columns) with their types and options."""
    return present.source(world, workspace.find(world, DataSource, data_source_id))


@api.patch(
    "/data_sources/{data_source_id}",
    example={"properties": {"Notes": {"rich_text": {}}, "Due": {"name": "Deadline"}}},
    read_back="get_data_source",
)
def update_data_source(world: World, data_source_id: str, body: SourceChanges) -> Json:
    """Add, rename or remove the properties (columns) of a database's data source, or rename or trash it.

    A null removes a property. A list of options replaces the old one, and rows lose the options that are left out.
    """
    source, bot, texts = workspace.find(world, DataSource, data_source_id), workspace.bot(world), body.texts(world)
    if body.properties:
        source = rules.redefine(world, source, body.properties, bot)
    if "description" in texts:
        rules.change(world, world.require(Database, source.parent_id), bot, description=texts.pop("description"))
    return present.source(world, world.update(source, **texts, **body.trashing, **workspace.edited(world, bot)))


@api.post("/data_sources/{data_source_id}/query", example=QUERY, reads=True)
def query_data_source(
    world: World, page: core.Page, data_source_id: str, body: Question, filter_properties: Csv[str] | None = None
) -> Json:
    """List, filter and sort the rows (records, entries, pages) of a database. Without sorts, the newest come first.

    It takes a data source's id, which search gives, and not the database's. Rows in the trash show only with in_trash:
    true.
    """
    return body.answer(world, page, workspace.find(world, DataSource, data_source_id), filter_properties, legacy=False)
