from collections.abc import Sequence

from simulators.core import ApiError, Json, World
from simulators.families.graphql import link
from simulators.monday import cells, rules, search
from simulators.monday.records import Board, Group, Item, User
from simulators.monday.routes import among, api, paged
from simulators.monday.routes.account import address
from simulators.monday.routes.boards import columns

MAX_IDS = 100


@api.query(
    """{ boards(ids: [<board_id>]) { items_page(limit: 100, query_params: {rules: [{column_id: "due_date",
    compare_value: ["EXACT", "2020-01-01"], operator: greater_than}]}) {
    cursor items { id name group { title } column_values { id text } } } } }""",
    under="Board",
)
def items_page(
    world: World, holder: Board | Group, limit: int, cursor: str | None = None, query_params: Json | None = None
) -> Json:
    """List, filter or search the items (rows, tasks) on a board. A field of boards and of their groups.

    query_params takes rules, operator (and, or) and order_by. A rule's operator is any_of (the default; label indexes
    for a status, "person-ID" for people), not_any_of, contains_text, is_empty, greater_than, lower_than or between.
    A rule may name the columns "name" and "group". Continue with next_items_page. Archived items are left out: the
    items query reads them by id.
    """
    if cursor is not None and query_params is not None:
        raise ApiError("Give query_params for the first page and a cursor for later ones, not both.")
    if cursor is not None:
        return next_items_page(world, cursor, limit)
    scope = (
        {"board_id": holder.board_id, "group_id": holder.id} if isinstance(holder, Group) else {"board_id": holder.id}
    )
    return search.page(world, search.Search.model_validate(scope | (query_params or {})), limit)


@api.query('{ next_items_page(cursor: "<cursor>", limit: 100) { cursor items { id name } } }')
def next_items_page(world: World, cursor: str, limit: int) -> Json:
    """Get the next page of a board's items, from the cursor of the page before. The last page's cursor is null."""
    return search.page(world, search.resumed(cursor), limit)


@api.query(
    """{ items_page_by_column_values(board_id: <board_id>, columns: [{column_id: "status", column_values: ["Done"]}]) {
    cursor items { id name } } }"""
)
def items_page_by_column_values(
    world: World, board_id: str, limit: int, columns: list[Json] | None = None, cursor: str | None = None
) -> Json:
    """Find a board's items by the exact text of their name, status or other columns. Every column must match.
    Archived items are left out: the items query reads them by id.
    """
    if (cursor is None) == (columns is None):
        raise ApiError("Give either columns or a cursor.")
    if cursor is not None:
        return next_items_page(world, cursor, limit)
    shown = tuple((column["column_id"], tuple(column["column_values"] or [""])) for column in columns or ())
    return search.page(world, search.Search(board_id=rules.live(world, Board, board_id).id, shown=shown), limit)


@api.query(
    """{ items(ids: [<item_id>]) { id name state column_values { id text value ... on BoardRelationValue {
    display_value linked_item_ids } } subitems { id name } updates { text_body creator { name } } } }"""
)
def items(
    world: World,
    limit: int,
    page: int,
    ids: Sequence[str] = (),
    exclude_nonactive: bool = False,
    newest_first: bool = False,
) -> Sequence[Item]:
    """Read items (rows, tasks) by their ids, with column values, subitems and updates. Archived ones show too."""
    if not 0 < len(ids) <= MAX_IDS:
        raise ApiError(f"Give from 1 to {MAX_IDS} ids. To list a board's items, use items_page under boards.")
    found = [item for item in among(world.all(Item), ids) if item.state == "active" or not exclude_nonactive]
    return paged(found[::-1] if newest_first else found, limit, page)


@api.mutation(
    r"""{ create_item(board_id: <board_id>, group_id: "<group_id>", item_name: "Book the venue",
    column_values: "{\"status\": {\"label\": \"Working on it\"}, \"due_date\": {\"date\": \"2027-06-01\"}}") { id } }"""
)
def create_item(
    world: World,
    board_id: str,
    item_name: str,
    group_id: str | None = None,
    column_values: str = "{}",
    create_labels_if_missing: bool = False,
    relative_to: str | None = None,
    position_relative_method: str | None = None,
) -> Item:
    """Add an item (a row, a task) to a board, by default in its top group.

    column_values is a JSON string of values by column id, as in change_multiple_column_values.
    """
    board = rules.active(world, Board, board_id)
    item = rules.add_item(world, board, item_name, group_id, relative_to, position_relative_method)
    return rules.fill(world, item, cells.decoded(column_values), create_labels=create_labels_if_missing)


@api.mutation('{ create_subitem(parent_item_id: <item_id>, item_name: "Get three quotes") { id board { id } } }')
def create_subitem(
    world: World, parent_item_id: str, item_name: str, column_values: str = "{}", create_labels_if_missing: bool = False
) -> Item:
    """Add a subitem (a subtask) under an item. Subitems live on a board of their own, with its own id and columns."""
    parent = rules.active(world, Item, parent_item_id)
    board = rules.subitem_board(world, world.require(Board, parent.board_id))
    item = rules.add_item(world, board, item_name, parent_item_id=parent.id)
    return rules.fill(world, item, cells.decoded(column_values), create_labels=create_labels_if_missing)


@api.mutation(
    r"""{ change_multiple_column_values(board_id: <board_id>, item_id: <item_id>, column_values:
    "{\"status\": {\"label\": \"Done\"}, \"owner\": {\"personsAndTeams\": [{\"id\": <user_id>, \"kind\": \"person\"}]}}"
    ) { id } }"""
)
def change_multiple_column_values(
    world: World, board_id: str, column_values: str, item_id: str = "", create_labels_if_missing: bool = False
) -> Item:
    """Update an item: set its status, owner, dates or other columns, or rename it with "name".

    column_values is a JSON string by column id. Text and numbers are strings; date {"date"}, timeline {"from","to"},
    dropdown {"labels":[]}, checkbox {"checked":"true"}, email {"email","text"}, link {"url","text"}, connected items
    {"item_ids":[]}; null clears.
    """
    item = rules.active(world, Item, item_id, board_id)
    return rules.fill(world, item, cells.decoded(column_values), create_labels=create_labels_if_missing)


@api.mutation(
    r"""{ change_column_value(board_id: <board_id>, item_id: <item_id>, column_id: "due_date",
    value: "{\"date\": \"2027-06-01\"}") { id } }"""
)
def change_column_value(
    world: World, board_id: str, column_id: str, value: str, item_id: str = "", create_labels_if_missing: bool = False
) -> Item:
    """Set one column of an item from a JSON string, in the formats of change_multiple_column_values."""
    item = rules.active(world, Item, item_id, board_id)
    return rules.fill(world, item, {column_id: cells.decoded(value)}, create_labels=create_labels_if_missing)


@api.mutation(
    """{ change_simple_column_value(board_id: <board_id>, item_id: <item_id>, column_id: "status", value: "Done") {
    id } }"""
)
def change_simple_column_value(
    world: World,
    board_id: str,
    column_id: str,
    value: str = "",
    item_id: str = "",
    create_labels_if_missing: bool = False,
) -> Item:
    """Set one column of an item from plain text: a status label, a number, a date, or user ids with commas.

    An empty value clears it.
    """
    item = rules.active(world, Item, item_id, board_id)
    return rules.fill(world, item, {column_id: value}, create_labels=create_labels_if_missing)


@api.mutation('{ move_item_to_group(item_id: <item_id>, group_id: "<other_group_id>") { id } }')
def move_item_to_group(world: World, group_id: str, item_id: str = "") -> Item:
    """Move an item to another group (section) of its board."""
    item = rules.active(world, Item, item_id)
    return rules.move(world, item, rules.active(world, Group, group_id, item.board_id))


@api.mutation('{ move_item_to_board(item_id: <item_id>, board_id: <far_board_id>, group_id: "<far_group_id>") { id } }')
def move_item_to_board(
    world: World, item_id: str, board_id: str, group_id: str, columns_mapping: list[Json] | None = None
) -> Item:
    """Move an item to another board. Without a mapping, it keeps the values of columns with the same title and type."""
    item, board = rules.active(world, Item, item_id), rules.active(world, Board, board_id)
    if item.parent_item_id or board.parent_board_id:
        raise ApiError("Items cannot be moved to or from a subitems board.")
    mapping = None if columns_mapping is None else {pair["source"]: pair.get("target") for pair in columns_mapping}
    return rules.transfer(world, item, rules.active(world, Group, group_id, board.id), mapping)


@api.mutation("{ duplicate_item(board_id: <board_id>, item_id: <item_id>, with_updates: true) { id name } }")
def duplicate_item(world: World, board_id: str, item_id: str = "", with_updates: bool = False) -> Item:
    """Copy an item with its column values and subitems."""
    item = rules.active(world, Item, item_id, board_id)
    return rules.duplicate(world, item, with_updates=with_updates, name=f"{item.name} (copy)", relative_to=item.id)


@api.mutation("{ archive_item(item_id: <item_id>) { id state } }")
def archive_item(world: World, item_id: str = "") -> Item:
    """Archive an item, which takes it off its board."""
    return rules.retire(world, rules.active(world, Item, item_id), "archived")


@api.mutation("{ delete_item(item_id: <item_id>) { id } }")
def delete_item(world: World, item_id: str = "") -> Item:
    """Delete an item or a subitem."""
    return rules.retire(world, rules.live(world, Item, item_id), "deleted")


def column_values(world: World, item: Item, ids: list[str] | None = None, types: list[str] | None = None) -> list[Json]:
    found = columns(world, world.require(Board, item.board_id), ids, types)
    return [cells.show(world, item, column) for column in found if column.type != "name"]


api.fields("Group", items_page=items_page)
api.fields(
    "Item",
    column_values=column_values,
    board=link(Board, "board_id"),
    group=link(Group, "group_id"),
    parent_item=link(Item, "parent_item_id"),
    creator=link(User, "creator_id"),
    subitems=lambda world, item: rules.placed(world, Item, parent_item_id=item.id),
    url=lambda world, item: f"{address(world)}/boards/{item.board_id}/pulses/{item.id}",
)
