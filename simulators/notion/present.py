"""Records as Notion's API shows them."""

from collections.abc import Sequence
from typing import Any

from simulators.core import Json, Slice, World
from simulators.notion import content, richtext, schema, values, workspace
from simulators.notion.drafts import TEXTLESS
from simulators.notion.records import Block, Comment, Database, DataSource, Page, Property, User


def listed(type: str, results: list[Json], found: Slice[Any] | None = None) -> Json:
    cursor = found.next if found else None
    return {
        "object": "list",
        "results": results,
        "next_cursor": cursor,
        "has_more": bool(cursor),
        "type": type,
        type: {},
    }


def user(user: User) -> Json:
    kind = {"type": "person", "person": {"email": user.email}} if user.email else {"type": "bot", "bot": {}}
    return {"object": "user", "id": user.id, "name": user.name, **kind}


def page(world: World, page: Page, only: Sequence[str] | None = None, *, legacy: bool = False) -> Json:
    known = schema.of(world, page)
    properties = [schema.require(known, key) for key in only] if only else known
    shown: Json = _node(world, "page", page) | {
        "properties": {found.name: value(world, page, found) for found in properties},
        "url": workspace.url(page.id),
    }
    if legacy and "database_id" in shown["parent"]:
        shown["parent"] = {"type": "database_id", "database_id": shown["parent"]["database_id"]}
    public_url = page.published and workspace.url(page.id).replace("www.notion.so", "company.notion.site")
    return shown | _set(icon=page.icon, cover=page.cover, is_locked=page.is_locked, public_url=public_url)


def value(world: World, page: Page, found: Property) -> Json:
    return {"id": found.id, "type": found.type, found.type: _content(world, page, found)}


def database(world: World, database: Database, *, legacy: bool = False) -> Json:
    """Before data sources, a database had the properties itself."""
    shown = _node(world, "database", database) | {
        "title": _text(database.title),
        "description": _text(database.description),
        "is_inline": database.is_inline,
        "url": workspace.url(database.id),
        **_set(icon=database.icon),
    }
    if legacy:
        return shown | {"properties": _properties(schema.only_source(world, database.id))}
    sources = world.all(DataSource, parent_id=database.id, in_trash=False)
    return shown | {"data_sources": [{"id": source.id, "name": source.title} for source in sources]}


def source(world: World, source: DataSource) -> Json:
    database = world.require(Database, source.parent_id)
    return _node(world, "data_source", source) | {
        "title": _text(source.title),
        "description": _text(database.description),
        "properties": _properties(source),
        "database_parent": _parent(world, database.parent_id),
        "url": workspace.url(database.id),
    }


def block(world: World, block: Block) -> Json:
    body = dict(block.settings)
    if subpage := content.subpage(world, block.id):
        body["title"] = subpage.title
    elif block.type == "table_row":
        body["cells"] = [richtext.shown(cell) for cell in block.cells]
    elif block.type not in TEXTLESS:
        body["rich_text"] = richtext.shown(block.spans)
    return {
        "object": "block",
        "id": block.id,
        "parent": _parent(world, block.parent_id),
        "last_edited_time": block.last_edited_time,
        "has_children": bool(content.children(world, block.id)),
        "in_trash": workspace.in_trash(world, block),
        "type": block.type,
        block.type: body,
    }


def comment(world: World, comment: Comment) -> Json:
    author = world.require(User, comment.created_by)
    return {
        "object": "comment",
        "id": comment.id,
        "parent": _parent(world, comment.parent_id),
        "discussion_id": comment.discussion_id,
        "created_time": comment.created_time,
        "last_edited_time": comment.last_edited_time,
        "created_by": {"object": "user", "id": author.id},
        "display_name": {"type": "user" if author.email else "integration", "resolved_name": author.name},
        "rich_text": richtext.shown(comment.spans),
    }


def _node(world: World, object: str, found: Page | Database | DataSource) -> Json:
    in_trash = workspace.in_trash(world, found)
    return {
        "object": object,
        "id": found.id,
        "created_time": found.created_time,
        "last_edited_time": found.last_edited_time,
        "created_by": {"object": "user", "id": found.created_by},
        "last_edited_by": {"object": "user", "id": found.last_edited_by},
        "parent": _parent(world, found.parent_id),
        "archived": in_trash,
        "in_trash": in_trash,
    }


def _parent(world: World, id: str | None) -> Json:
    found = workspace.node(world, id)
    if found is None:
        return {"type": "workspace", "workspace": True}
    key = f"{found.__kind__.name}_id"
    return {"type": key, key: found.id} | ({"database_id": found.parent_id} if isinstance(found, DataSource) else {})


def _properties(source: DataSource) -> Json:
    def definition(found: Property) -> Json:
        settings = {"options": found.options} if found.type in schema.CHOICES else found.settings
        return {"id": found.id, "name": found.name, "type": found.type, found.type: settings}

    return {found.name: definition(found) for found in source.properties}


def _content(world: World, page: Page, found: Property) -> Any:
    stored = values.read(world, page, found)
    match found.type:
        case "title" | "rich_text":
            return richtext.shown(page.styled[found.id]) if stored else []
        case "select" | "status":
            return next((option for option in found.options if option.name == stored), None)
        case "multi_select":
            return [option for option in found.options if option.name in (stored or ())]
        case "date":
            return stored and {"start": stored.partition("/")[0], "end": stored.partition("/")[2] or None}
        case "people":
            return [user(world.require(User, id)) for id in stored or ()]
        case "created_by" | "last_edited_by":
            return user(world.require(User, stored))
        case "relation":
            return [{"id": id} for id in stored]
        case "rollup":
            return {"type": "number", "number": stored, "function": found.settings["function"]}
        case "unique_id":
            return {"number": stored, "prefix": found.settings["prefix"]}
    return stored


def _text(text: str) -> list[Json]:
    return richtext.shown(richtext.unstyled(text))


def _set(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
