"""Finds things in the workspace, says where they lie, and stamps who changed them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID

from simulators.core import ApiError, Record, World
from simulators.notion.records import Block, Database, DataSource, Page, User

R = TypeVar("R", bound=Record)
Node = Page | Database | DataSource | Block
N = TypeVar("N", bound=Node)

MAX_NESTING = 60


def dashed(id: str) -> str:
    """Links spell an id without its dashes, and the API takes either."""
    with suppress(ValueError):
        return str(UUID(id))
    raise ApiError(f"The id should be a valid uuid, instead was `{id}`.", field="id")


def url(id: str) -> str:
    return f"https://www.notion.so/{id.replace('-', '')}"


def find(world: World, kind: type[R], id: str) -> R:
    if found := world.get(kind, dashed(id)):
        return found
    other = node(world, dashed(id))
    hint = f" That is the id of a {other.__kind__.name}." if other else ""
    raise ApiError(f"Could not find {kind.__kind__.name} with ID: {id}.{hint}", status=404, reason="not_found")


def node(world: World, id: str | None) -> Node | None:
    return world.get(Page, id) or world.get(Database, id) or world.get(DataSource, id) or world.get(Block, id)


def lineage(world: World, found: Node | None) -> Iterator[Node]:
    """The thing itself, then all that holds it."""
    while found:
        yield found
        found = node(world, found.parent_id)


def in_trash(world: World, found: Node) -> bool:
    return any(holder.in_trash for holder in lineage(world, found))


def editable(world: World, found: N) -> N:
    if in_trash(world, found):
        raise ApiError("Can't edit block that is archived. You must unarchive the block before editing.")
    return found


def check_room(world: World, parent: Node) -> None:
    if len(list(lineage(world, editable(world, parent)))) >= MAX_NESTING:
        raise ApiError(f"Content nests at most {MAX_NESTING} levels deep.")


def bot(world: World) -> User:
    """The integration, which is the author of all that the API writes."""
    return world.all(User, email=None)[0]


def edited(world: World, by: User) -> dict[str, Any]:
    return {"last_edited_time": world.now, "last_edited_by": by.id}


def created(world: World, by: User) -> dict[str, Any]:
    return {"created_time": world.now, "created_by": by.id, **edited(world, by)}
