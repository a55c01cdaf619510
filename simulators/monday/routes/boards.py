import json
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from simulators.core import ApiError, Body, World, doc, unix
from simulators.families.graphql import link, links
from simulators.monday import cells, rules
from simulators.monday.records import Activity, Board, Column, Group, Item, Tag, User, Workspace
from simulators.monday.routes import among, api, paged
from simulators.monday.routes.account import account, address


class Choice(Body):
    id: Annotated[int, Field(ge=0, lt=1000)]
    name: str


class Choices(Body):
    labels: list[Choice] = []


class Defaults(Body):
    labels: dict[Annotated[str, Field(pattern=r"^(0|[1-9][0-9]{0,2})$")], str] = {}
    settings: Choices = Choices()
    board_ids: Annotated[list[str], doc(name="boardIds")] = []


@api.query(
    "{ boards { id name owners { id } subscribers { id } groups { id title } columns { id title type settings_str } } }"
)
def boards(
    world: World,
    state: str,
    limit: int,
    page: int,
    ids: list[str] | None = None,
    workspace_ids: list[str] | None = None,
    board_kind: str | None = None,
    order_by: str | None = None,
) -> Sequence[Board]:
    """List project boards, newest first, with their groups and columns. A column's settings_str has its labels."""
    found = [
        board
        for board in among(reversed(world.all(Board)), ids)
        if state in ("all", board.state)
        and board_kind in (None, board.board_kind)
        and (workspace_ids is None or board.workspace_id in workspace_ids)
    ]
    if order_by == "used_at":
        found.sort(key=lambda board: board.updated_at, reverse=True)
    return paged(found, limit, page)


@api.query("{ boards(ids: [<board_id>]) { activity_logs(limit: 10) { id event data user_id } } }", under="Board")
def activity_logs(
    world: World,
    board: Board,
    limit: int,
    page: int,
    item_ids: list[str] | None = None,
    column_ids: list[str] | None = None,
    user_ids: list[str] | None = None,
    from_: datetime | None = None,
    to: datetime | None = None,
) -> Sequence[Activity]:
    """Read a board's history, newest first: who changed which item's column, from what to what.

    A field of boards. created_at is Unix time in ten-millionths of a second.
    """
    found = [
        entry
        for entry in reversed(world.all(Activity, board_id=board.id))
        if (item_ids is None or entry.item_id in item_ids)
        and (column_ids is None or entry.column_key in column_ids)
        and (user_ids is None or entry.user_id in user_ids)
        and (from_ or entry.created_at) <= entry.created_at <= (to or entry.created_at)
    ]
    return paged(found, limit, page)


@api.mutation('{ create_board(board_name: "Office move", board_kind: public) { id groups { id } } }')
def create_board(
    world: World,
    board_name: str,
    board_owner_ids: Sequence[str] = (),
    board_subscriber_ids: Sequence[str] = (),
    empty: bool = False,
    **fields: Any,
) -> Board:
    """Create a project board with one group. Unless it is to be empty, it starts with a sample item."""
    fields |= {"owner_ids": board_owner_ids, "subscriber_ids": board_subscriber_ids}
    board = rules.add_board(world, ["Group Title"], name=board_name, **fields)
    if not empty:
        with world.consequences():
            rules.add_item(world, board, "Task 1")
    return board


@api.mutation('{ update_board(board_id: <board_id>, board_attribute: name, new_value: "Launch plan") }')
def update_board(world: World, board_id: str, board_attribute: str, new_value: str) -> str:
    """Rename a board or change its description."""
    world.update(rules.active(world, Board, board_id), **{board_attribute: new_value}, updated_at=world.now)
    return json.dumps({"success": True})


@api.mutation("{ archive_board(board_id: <board_id>) { id state } }")
def archive_board(world: World, board_id: str) -> Board:
    """Archive a finished board with its items."""
    return rules.retire(world, rules.active(world, Board, board_id), "archived")


@api.mutation("{ delete_board(board_id: <board_id>) { id state } }")
def delete_board(world: World, board_id: str) -> Board:
    """Delete a board with its items."""
    return rules.retire(world, rules.live(world, Board, board_id), "deleted")


@api.mutation("{ add_users_to_board(board_id: <board_id>, user_ids: [<user_id>], kind: owner) { id name } }")
def add_users_to_board(world: World, board_id: str, user_ids: list[str], kind: str) -> list[User]:
    """Give people access to a board, as subscribers or owners."""
    board, added = rules.active(world, Board, board_id), rules.user_ids(world, user_ids)
    owners = [*board.owner_ids, *(added if kind == "owner" else ())]
    world.update(board, owner_ids=owners, subscriber_ids=[*board.subscriber_ids, *added])
    return among(world.all(User), added)


@api.mutation("{ delete_subscribers_from_board(board_id: <board_id>, user_ids: [<user_id>]) { id } }")
def delete_subscribers_from_board(world: World, board_id: str, user_ids: list[str]) -> list[User]:
    """Remove people from a board, whether they subscribe to it or own it."""
    board, removed = rules.active(world, Board, board_id), rules.user_ids(world, user_ids)
    if not (owners := set(board.owner_ids) - set(removed)):
        raise ApiError("A board must keep at least one owner.")
    world.update(board, owner_ids=owners, subscriber_ids=set(board.subscriber_ids) - set(removed))
    return among(world.all(User), removed)


@api.mutation('{ create_group(board_id: <board_id>, group_name: "Next month") { id } }')
def create_group(
    world: World,
    board_id: str,
    group_name: str,
    group_color: str | None = None,
    relative_to: str | None = None,
    position_relative_method: str = "before_at",
) -> Group:
    """Add a group, which is a section of items, to a board. By default it goes on top."""
    board, color = rules.active(world, Board, board_id), {"color": group_color} if group_color else {}
    return rules.add_group(world, board, group_name, relative_to, position_relative_method, **color)


@api.mutation(
    '{ update_group(board_id: <board_id>, group_id: "<group_id>", group_attribute: title, new_value: "Now") { id } }'
)
def update_group(world: World, board_id: str, group_id: str, group_attribute: str, new_value: str) -> Group:
    """Rename or recolour a group of items, or move it beside the group whose id is new_value."""
    group = rules.active(world, Group, group_id, board_id)
    if group_attribute in ("title", "color"):
        return world.update(group, **{group_attribute: new_value})
    method = group_attribute.removeprefix("relative_position_") + "_at"
    return world.update(
        group, position=rules.position(groups(world, world.require(Board, board_id)), new_value, method)
    )


@api.mutation('{ duplicate_group(board_id: <board_id>, group_id: "<group_id>", group_title: "April") { id } }')
def duplicate_group(
    world: World, board_id: str, group_id: str, group_title: str | None = None, add_to_top: bool = False
) -> Group:
    """Copy a group with its items, such as a template or last month's checklist."""
    group = rules.active(world, Group, group_id, board_id)
    place = (None, "before_at") if add_to_top else (group.id, "after_at")
    title = group_title or f"Duplicate of {group.title}"
    copy = rules.add_group(world, rules.active(world, Board, board_id), title, *place, color=group.color)
    for item in rules.placed(world, Item, group_id=group.id):
        rules.duplicate(world, item, group_id=copy.id)
    return copy


@api.mutation('{ archive_group(board_id: <board_id>, group_id: "<group_id>") { id archived } }')
def archive_group(world: World, board_id: str, group_id: str) -> Group:
    """Archive a group and all its items."""
    return rules.retire(world, rules.active(world, Group, group_id, board_id), "archived")


@api.mutation('{ delete_group(board_id: <board_id>, group_id: "<group_id>") { id deleted } }')
def delete_group(world: World, board_id: str, group_id: str) -> Group:
    """Delete a group and all its items."""
    return rules.retire(world, rules.active(world, Group, group_id, board_id), "deleted")


@api.mutation(
    r"""{ create_column(board_id: <board_id>, title: "Risk", column_type: status,
    defaults: "{\"labels\": {\"1\": \"Low\", \"2\": \"High\"}}") { id } }"""
)
def create_column(
    world: World,
    board_id: str,
    title: str,
    column_type: str,
    id: str | None = None,
    description: str | None = None,
    defaults: str = "{}",
    after_column_id: str | None = None,
) -> Column:
    """Add a column (a field) to a board: status, text, numbers, date, people, dropdown, checkbox, timeline and more.

    A dropdown's defaults are {"settings": {"labels": [{"id": 1, "name": "A"}]}}.
    """
    board, given = rules.active(world, Board, board_id), Defaults.model_validate(cells.decoded(defaults))
    if column_type == "name":
        raise ApiError("A board has only one name column.", code="InvalidColumnTypeException")
    return rules.add_column(
        world,
        board,
        title,
        column_type,
        key=id,
        after=after_column_id,
        description=description,
        labels=given.labels | {str(choice.id): choice.name for choice in given.settings.labels},
        board_ids=[rules.live(world, Board, id).id for id in given.board_ids],
    )


@api.mutation('{ change_column_title(board_id: <board_id>, column_id: "status", title: "Stage") { id title } }')
def change_column_title(world: World, board_id: str, column_id: str, title: str) -> Column:
    """Rename a board's column."""
    return world.update(rules.column(world, rules.active(world, Board, board_id).id, column_id), title=title)


@api.mutation('{ delete_column(board_id: <board_id>, column_id: "notes") { id } }')
def delete_column(world: World, board_id: str, column_id: str) -> Column:
    """Delete a board's column, and its value on every item."""
    column = rules.column(world, rules.active(world, Board, board_id).id, column_id)
    rules.remove_column(world, column)
    return column


def columns(world: World, board: Board, ids: list[str] | None = None, types: list[str] | None = None) -> list[Column]:
    found = among(rules.placed(world, Column, board_id=board.id), ids)
    return [column for column in found if types is None or column.type in types]


def groups(world: World, board: Board, ids: list[str] | None = None) -> list[Group]:
    return among(rules.placed(world, Group, board_id=board.id), ids)


def tags_in_use(world: World, board: Board) -> list[Tag]:
    items, holders = rules.placed(world, Item, board_id=board.id), columns(world, board, types=["tags"])
    return among(world.all(Tag), [id for item in items for column in holders for id in item.values.get(column.key, ())])


api.fields(
    "Board",
    columns=columns,
    groups=groups,
    tags=tags_in_use,
    top_group=lambda world, board: groups(world, board)[0],
    items_count=lambda world, board: len(rules.placed(world, Item, board_id=board.id)),
    owners=links(User, "owner_ids"),
    subscribers=links(User, "subscriber_ids"),
    creator=link(User, "creator_id"),
    workspace=link(Workspace, "workspace_id"),
    type=lambda world, board: "sub_items_board" if board.parent_board_id else "board",
    permissions=lambda world, board: "everyone",
    url=lambda world, board: f"{address(world)}/boards/{board.id}",
)
api.fields(
    "Group",
    archived=lambda world, group: group.state == "archived",
    deleted=lambda world, group: group.gone(),
)
api.fields(
    "Column",
    id=lambda world, column: column.key,
    settings_str=lambda world, column: cells.settings(column),
    settings=lambda world, column: json.loads(cells.settings(column)),
)
api.fields(
    "ActivityLogType",
    data=lambda world, entry: json.dumps(entry.data, ensure_ascii=False, separators=(",", ":")),
    entity=lambda world, entry: "pulse",
    account_id=lambda world, entry: account(world)["id"],
    created_at=lambda world, entry: str(unix(entry.created_at) * 10**7),
)
