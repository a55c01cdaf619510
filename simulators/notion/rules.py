"""How pages, databases and comments are made and changed. The routes and the seed builders both go through here."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from simulators.core import ApiError, Json, World, ids
from simulators.notion import content, richtext, schema, values, workspace
from simulators.notion.drafts import Draft
from simulators.notion.records import Block, Comment, Database, DataSource, Page, Spans, User

Placed = TypeVar("Placed", bound=Page | Database)


def add_page(
    world: World,
    parent: Page | DataSource | None,
    given: Mapping[str, Any],
    drafts: Sequence[Draft],
    by: User,
    **fields: Any,
) -> Page:
    if parent:
        workspace.check_room(world, parent)
    page = Page(
        id=world.new_id(Page),
        parent_id=parent.id if parent else None,
        title="",
        number=_next_number(world, parent),
        **workspace.created(world, by),
        **fields,
    )
    statuses = {found.name: found.options[0].name for found in schema.of(world, page) if found.type == "status"}
    page = world.add(page.but(**values.written(world, page.but(properties=statuses), given)))
    content.mirror(world, page)
    if drafts:
        content.append(world, page, drafts, by)
    return world.require(Page, page.id)


def change(world: World, found: Placed, by: User, **changes: Any) -> Placed:
    """What is in the trash can only be restored."""
    if changes.keys() - {"in_trash"} and changes.get("in_trash") is not False:
        workspace.editable(world, found)
    found = world.update(found, **changes, **workspace.edited(world, by))
    content.mirror(world, found)
    return found


def move(world: World, found: Placed, parent: Page | DataSource | None, by: User) -> Placed:
    """A page that leaves its data source leaves its properties behind."""
    parent_id = parent.id if parent else None
    if parent_id == found.parent_id:
        return found
    if any(holder.id == found.id for holder in workspace.lineage(world, parent)):
        raise ApiError("Nothing can be moved into itself.", field="parent")
    if parent:
        workspace.check_room(world, parent)
    emptied = {"properties": {}, "number": _next_number(world, parent)} if isinstance(found, Page) else {}
    return change(world, found, by, parent_id=parent_id, **emptied)


def add_database(
    world: World, parent: Page | None, title: str, definitions: Mapping[str, Json | None], by: User, **fields: Any
) -> Database:
    if parent:
        workspace.check_room(world, parent)
    fields |= {"id": world.new_id(Database), "parent_id": parent.id if parent else None}
    database = world.add(Database(title=title, **fields, **workspace.created(world, by)))
    content.mirror(world, database)
    with world.consequences():
        add_source(world, database, title, definitions or {"Name": {"title": {}}}, by)
    return database


def add_source(
    world: World, database: Database, title: str, definitions: Mapping[str, Json | None], by: User
) -> DataSource:
    properties = schema.redefined(world, (), definitions)
    id, parent_id = world.new_id(DataSource), workspace.editable(world, database).id
    return world.add(
        DataSource(id=id, parent_id=parent_id, title=title, properties=properties, **workspace.created(world, by))
    )


def redefine(world: World, source: DataSource, definitions: Mapping[str, Json | None], by: User) -> DataSource:
    properties = schema.redefined(world, workspace.editable(world, source).properties, definitions)
    schema.migrate(world, source, properties)
    return world.update(source, properties=properties, **workspace.edited(world, by))


def comment(world: World, parent: Page | Block | Comment, spans: Spans, by: User) -> Comment:
    """On a page or a block it opens a discussion, and on a comment it joins that one's."""
    if not richtext.plain(spans):
        raise ApiError("A comment needs rich_text or markdown.", reason="missing", field="rich_text")
    page = workspace.editable(world, world.require(Page, parent.id if isinstance(parent, Page) else parent.page_id))
    made = Comment(
        id=world.new_id(Comment),
        page_id=page.id,
        parent_id=parent.parent_id if isinstance(parent, Comment) else parent.id,
        discussion_id=parent.discussion_id
        if isinstance(parent, Comment)
        else ids.uuid(world.draw("notion.discussion")),
        text=richtext.plain(spans),
        spans=spans,
        created_time=world.now,
        created_by=by.id,
        last_edited_time=world.now,
    )
    return world.add(made)


def _next_number(world: World, parent: Page | DataSource | None) -> int:
    return world.count(f"notion.number.{parent.id}") if isinstance(parent, DataSource) else 0
