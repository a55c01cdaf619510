"""monday.com's business rules. The resolvers and the seed builders both go through here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, World, ids
from simulators.monday import cells
from simulators.monday.records import SUFFIX, Activity, Board, Column, Group, Item, Tag, Update, User, Workspace

Stateful = TypeVar("Stateful", Board, Group, Item)
Placed = TypeVar("Placed", Group, Column, Item)

STEP = 65536.0
STATUS_LABELS = {"0": "Working on it", "1": "Done", "2": "Stuck"}
SUBITEM_COLUMNS = (("person", "Owner", "people"), ("status", "Status", "status"), ("date0", "Date", "date"))


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def user_ids(world: World, wanted: Iterable[str]) -> list[str]:
    return [world.require(User, id).id for id in wanted]


def live(world: World, kind: type[Stateful], id: str) -> Stateful:
    record = world.require(kind, id)
    if record.gone():
        raise NotFound(kind.__kind__.name, id)
    return record


def active(world: World, kind: type[Stateful], id: str, board_id: str | None = None) -> Stateful:
    """A record that may be changed, and that is on the given board."""
    record = live(world, kind, id)
    noun = kind.__kind__.name
    if board_id is not None and record.__dict__["board_id"] != live(world, Board, board_id).id:
        raise ApiError(f"The {noun} {id} is not on the board {board_id}.", code="ResourceNotFoundException")
    if record.state == "archived":
        raise ApiError(f"The {noun} {id} is archived and cannot be changed.", code="RecordInvalidException")
    return record


def placed(world: World, kind: type[Placed], **equal: str) -> list[Placed]:
    """The active records that have the given values, in their order on the screen."""
    found = [record for record in world.all(kind, **equal) if getattr(record, "state", "active") == "active"]
    return sorted(found, key=lambda record: record.position)


def position(siblings: Sequence[Placed], relative_to: str | None = None, method: str | None = "after_at") -> float:
    """Beside one of the siblings, or with none named, before or after them all."""
    taken: list[float] = [sibling.position for sibling in siblings] or [0.0]
    places = [taken[0] - 2 * STEP, *taken, taken[-1] + 2 * STEP]
    known = [sibling.id for sibling in siblings]
    if relative_to is not None and relative_to not in known:
        raise ApiError(f"There is nothing with the id '{relative_to}' to be placed beside.", field="relative_to")
    is_before = method == "before_at"
    index = known.index(relative_to) + 1 if relative_to else 1 if is_before else -2
    return (places[index] + places[index + (-1 if is_before else 1)]) / 2


def column(world: World, board_id: str, key: str) -> Column:
    found = world.first(Column, board_id=board_id, key=key)
    if found is None:
        known = ", ".join(column.key for column in placed(world, Column, board_id=board_id))
        message = f"The column id '{key}' doesn't exist on the board. Its columns are: {known}"
        raise ApiError(message, code="InvalidColumnIdException")
    return found


def tag(world: World, name: str) -> Tag:
    return world.first(Tag, name=name) or world.create(Tag, name=name)


def add_board(world: World, groups: Sequence[str], workspace_id: str | None = None, **fields: Any) -> Board:
    workspace = world.all(Workspace)[0] if workspace_id is None else world.require(Workspace, workspace_id)
    creator = fields.pop("creator_id", me(world).id)
    owners = user_ids(world, fields.pop("owner_ids", None) or [creator])
    subscribers = [*owners, *user_ids(world, fields.pop("subscriber_ids", ()))]
    fields |= {"creator_id": creator, "owner_ids": owners, "subscriber_ids": subscribers}
    board = world.create(Board, workspace_id=workspace.id, **fields)
    with world.consequences():
        add_column(world, board, "Name", "name", key="name")
        for title in groups:
            add_group(world, board, title)
    return board


def add_group(
    world: World, board: Board, title: str, relative_to: str | None = None, method: str = "after_at", **fields: Any
) -> Group:
    place = position(placed(world, Group, board_id=board.id), relative_to, method)
    return world.create(Group, board_id=board.id, title=title, position=place, **fields)


def add_column(
    world: World,
    board: Board,
    title: str,
    type: str,
    *,
    key: str | None = None,
    after: str | None = None,
    **fields: Any,
) -> Column:
    key = key or ids.token(f"{type}_mk", 6, SUFFIX)(world.draw("monday.column_key"))
    if not re.fullmatch(r"[a-z][a-z0-9_]*", key) or world.first(Column, board_id=board.id, key=key):
        raise ApiError(f"The column id '{key}' must be new on the board, and in lower case with underscores.")
    if type == "status":
        fields["labels"] = fields.get("labels") or STATUS_LABELS
    beside = column(world, board.id, after).id if after else None
    place = position(placed(world, Column, board_id=board.id), beside)
    return world.create(Column, board_id=board.id, key=key, title=title, type=type, position=place, **fields)


def subitem_board(world: World, board: Board) -> Board:
    """A board gets one when its first subitem is made."""
    if board.parent_board_id:
        raise ApiError("A subitem cannot have subitems of its own.")
    if known := world.first(Board, parent_board_id=board.id):
        return known
    with world.consequences():
        made = add_board(
            world, ["Subitems"], board.workspace_id, name=f"Subitems of {board.name}"[:255], parent_board_id=board.id
        )
        for key, title, type in SUBITEM_COLUMNS:
            add_column(world, made, title, type, key=key)
    return made


def add_item(
    world: World,
    board: Board,
    name: str,
    group_id: str | None = None,
    relative_to: str | None = None,
    method: str | None = None,
    **fields: Any,
) -> Item:
    """Without a group, it joins the item that it is placed beside, or else the top group."""
    if board.parent_board_id and "parent_item_id" not in fields:
        raise ApiError("Items cannot be created on a subitems board. Use create_subitem.")
    if relative_to and not group_id:
        group_id = active(world, Item, relative_to, board.id).group_id
    group = active(world, Group, group_id, board.id) if group_id else placed(world, Group, board_id=board.id)[0]
    place = position(placed(world, Item, group_id=group.id), relative_to, method)
    fields = {"creator_id": me(world).id, **fields}
    item = world.create(Item, board_id=board.id, group_id=group.id, name=name, position=place, **fields)
    _log(world, item, "create_pulse", item.creator_id, group_id=group.id)
    return item


def fill(world: World, item: Item, given: Any, *, create_labels: bool = False, by: str | None = None) -> Item:
    """Set cells from the API's values, by column key. The column `name` renames the item."""
    if not isinstance(given, dict):
        raise ApiError("column_values must be a JSON object of values by column id.", code="ColumnValueException")
    for key, value in given.items():
        target = column(world, item.board_id, key)
        if target.type == "name":
            item = world.update(item, name=value, updated_at=world.now)
            continue
        meaning, caption = cells.read(world, target, value, create_labels=create_labels)
        before, target = item, world.require(Column, target.id)
        values, captions = _with(item.values, key, meaning), _with(item.captions, key, caption)
        item = world.update(item, values=values, captions=captions, updated_at=world.now)
        if item.values != before.values:
            old, new = (cells.show(world, version, target)["text"] for version in (before, item))
            change = {"column_title": target.title, "previous_textual_value": old, "textual_value": new}
            _log(world, item, "update_column_value", by, column_id=key, **change)
    return item


def move(world: World, item: Item, group: Group, *, by: str | None = None) -> Item:
    if item.parent_item_id:
        raise ApiError("A subitem moves only with its parent.")
    place = position(placed(world, Item, group_id=group.id))
    source, destination = ({"id": one.id, "title": one.title} for one in (world.require(Group, item.group_id), group))
    item = world.update(item, board_id=group.board_id, group_id=group.id, position=place, updated_at=world.now)
    _log(world, item, "move_pulse_from_group", by, source_group=source, dest_group=destination)
    return item


def transfer(world: World, item: Item, group: Group, mapping: Mapping[str, str | None] | None = None) -> Item:
    """Move an item to another board. Unless mapped, a value goes to the column of the same title and type."""
    values: dict[str, Any] = {}
    captions: dict[str, str] = {}
    for key in mapping or ():
        column(world, item.board_id, key)
    for key, value in item.values.items():
        source = column(world, item.board_id, key)
        if mapping is None:
            target = world.first(Column, board_id=group.board_id, title=source.title, type=source.type)
        else:
            target = column(world, group.board_id, target_key) if (target_key := mapping.get(key)) else None
        if target is None or source.type in cells.LINKING:
            continue
        if target.type != source.type:
            raise ApiError(f"The {source.type} column '{key}' cannot be mapped to a {target.type} column.")
        if source.type in ("status", "dropdown"):
            with world.consequences():
                labels = {"label": value} if source.type == "status" else {"labels": list(value)}
                cells.read(world, target, labels, create_labels=True)
        values[target.key] = value
        captions |= {target.key: item.captions[key]} if key in item.captions else {}
    with world.consequences():
        for subitem in world.all(Item, parent_item_id=item.id):
            home = subitem_board(world, world.require(Board, group.board_id))
            transfer(world, subitem, placed(world, Group, board_id=home.id)[0])
    item = world.update(item, values=values, captions=captions, board_id=group.board_id)
    return world.update(item, group_id=group.id) if item.parent_item_id else move(world, item, group)


def duplicate(world: World, item: Item, *, with_updates: bool = False, **changes: Any) -> Item:
    board = world.require(Board, item.board_id)
    fields = item.model_dump(include={"name", "group_id", "parent_item_id", "values", "captions"}) | changes
    copy = add_item(world, board, **fields)
    with world.consequences():
        for subitem in placed(world, Item, parent_item_id=item.id):
            duplicate(world, subitem, with_updates=with_updates, parent_item_id=copy.id)
        copies: dict[str | None, str] = {}
        for update in world.all(Update, item_id=item.id) if with_updates else ():
            copies[update.id] = post(world, copy, update.body, copies.get(update.parent_id), update.creator_id).id
    return copy


def retire(world: World, record: Stateful, state: str) -> Stateful:
    """Archive or delete a board, a group or an item, and with it the items that it holds."""
    if isinstance(record, Group) and placed(world, Group, board_id=record.board_id) == [record]:
        raise ApiError("A board must keep at least one group.", code="DeleteLastGroupException")
    holder = {Board: "board_id", Group: "group_id", Item: "parent_item_id"}[type(record)]
    with world.consequences():
        for item in world.all(Item, **{holder: record.id}):
            if item.state not in (state, "deleted"):
                retire(world, item, state)
    if isinstance(record, Item):
        _log(world, record, "archive_pulse" if state == "archived" else "delete_pulse", None)
    return world.update(record, state=state)


def remove_column(world: World, target: Column) -> None:
    if target.type == "name":
        raise ApiError("The name column cannot be deleted.", code="DeleteMandatoryColumnException")
    with world.consequences():
        for item in world.all(Item, board_id=target.board_id):
            values, captions = _with(item.values, target.key, None), _with(item.captions, target.key, None)
            world.update(item, values=values, captions=captions)
    world.delete(target)


def post(world: World, item: Item, body: str, parent_id: str | None = None, by: str | None = None) -> Update:
    """A reply to a reply joins the same thread."""
    if parent_id:
        parent = world.require(Update, parent_id)
        if parent.item_id != item.id:
            raise ApiError(f"The update {parent_id} is on another item.")
        parent_id = parent.parent_id or parent.id
    return world.create(Update, item_id=item.id, parent_id=parent_id, body=body, creator_id=by or me(world).id)


def _with(values: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    return {name: held for name, held in {**values, key: value}.items() if held is not None}


def _log(world: World, item: Item, event: str, by: str | None, **data: Any) -> None:
    world.update(world.require(Board, item.board_id), updated_at=world.now)
    world.create(
        Activity,
        board_id=item.board_id,
        item_id=item.id,
        column_key=data.get("column_id"),
        user_id=by or me(world).id,
        event=event,
        data={"pulse_id": int(item.id), "pulse_name": item.name, **data},
    )
