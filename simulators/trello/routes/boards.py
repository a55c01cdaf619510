"""Boards, and their lists and labels."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from simulators.core import ApiError, CamelBody, Json, Text, World, doc
from simulators.trello import present, rules
from simulators.trello.records import Board, Card, Color, CustomField, Label, List, Member, Membership, Organization
from simulators.trello.routes import CardShowing, Fields, Position, Showing, api, field_route
from simulators.trello.routes.people import members_of

DEFAULT_LISTS = ("To Do", "Doing", "Done")


class NewBoard(CamelBody):
    name: Text
    desc: str = ""
    id_organization: str | None = None
    default_lists: bool = True
    default_labels: bool = True
    permission_level: Annotated[Literal["private"], doc(name="prefs_permissionLevel")] = "private"


class BoardChanges(CamelBody):
    name: Text | None = None
    desc: str | None = None
    closed: bool | None = None


class ListOnBoard(CamelBody):
    name: Text
    pos: Position = "top"


class NewList(ListOnBoard):
    id_board: str


class ListChanges(CamelBody):
    name: Text | None = None
    closed: bool | None = None
    pos: Position = None


class LabelChanges(CamelBody):
    name: str = ""
    color: Annotated[Color | None, BeforeValidator(lambda value: None if value in ("", "null") else value)] = None


class NewLabel(LabelChanges):
    id_board: str


@api.get("/members/{member_id}/boards", query={"filter": "open", "fields": "name,desc"}, using={"member_id": "me"})
def list_boards(
    world: World, member_id: str, filter: Showing = "all", fields: Fields = None, lists: Showing = "none"
) -> list[Json]:
    """List the boards that a member is on. Start with the member `me` to find a board's id."""
    member = rules.find(world, Member, member_id)
    boards = [board for board in world.all(Board) if world.first(Membership, id_board=board.id, id_member=member.id)]
    return [get_board(world, board.id, fields, lists) for board in present.filtered(world, boards, filter)]


@api.get("/organizations/{organization_id}/boards", query={"fields": "name,closed"})
def list_workspace_boards(
    world: World, organization_id: str, filter: Showing = "all", fields: Fields = None
) -> list[Json]:
    """List all the boards of a workspace."""
    boards = world.all(Board, id_organization=rules.find(world, Organization, organization_id).id)
    return present.each(world, present.filtered(world, boards, filter), fields)


@api.get("/boards/{board_id}", query={"lists": "open", "labels": "all", "memberships": "all"})
def get_board(
    world: World,
    board_id: str,
    fields: Fields = None,
    lists: Showing = "none",
    cards: CardShowing = "none",
    labels: Literal["all", "none"] = "none",
    members: Literal["all", "none"] = "none",
    memberships: Literal["all", "none"] = "none",
    custom_fields: bool = False,
    card_fields: Annotated[Fields, doc(name="card_fields")] = None,
) -> Json:
    """Read a board, and in the same call any of its lists, cards, labels, members and custom fields."""
    board = rules.find(world, Board, board_id)
    shown = present.show(world, board, fields)
    if lists != "none":
        shown["lists"] = list_lists(world, board.id, lists)
    if cards != "none":
        shown["cards"] = present.each(world, present.filtered(world, rules.cards_on(world, board), cards), card_fields)
    if labels == "all":
        shown["labels"] = world.all(Label, id_board=board.id)
    if members == "all":
        shown["members"] = present.each(world, members_of(world, board))
    if memberships == "all":
        shown["memberships"] = world.all(Membership, id_board=board.id)
    if custom_fields:
        shown["customFields"] = present.each(world, rules.placed(world, CustomField, board.id))
    return shown


@api.post("/boards", example={"name": "Office move", "defaultLists": False})
def create_board(world: World, body: NewBoard) -> Json:
    """Create a board. By default it gets the lists To Do, Doing and Done, and six unnamed labels."""
    lists = DEFAULT_LISTS if body.default_lists else ()
    return present.show(world, rules.add_board(world, lists, **body.given("default_lists", "permission_level")))


@api.put("/boards/{board_id}", example={"desc": "Jobs for this quarter."}, read_back="get_board")
def update_board(world: World, board_id: str, body: BoardChanges) -> Json:
    """Rename or describe a board, or close (archive) or reopen it."""
    board = rules.find(world, Board, board_id) if "closed" in body.given() else rules.open_board(world, board_id)
    return present.show(world, world.update(board, **body.given()))


@api.delete("/boards/{board_id}")
def delete_board(world: World, board_id: str) -> Json:
    """Delete a board and all its cards, for good. To archive it, update it with closed."""
    rules.remove(world, rules.find(world, Board, board_id))
    return present.DELETED


@api.get("/boards/{board_id}/lists")
def list_lists(
    world: World,
    board_id: str,
    filter: Showing = "open",
    fields: Fields = None,
    cards: Showing = "none",
    card_fields: Annotated[Fields, doc(name="card_fields")] = None,
) -> list[Json]:
    """List a board's lists (its columns or stages) from left to right, optionally with their cards."""

    def shown(column: List) -> Json:
        held = present.filtered(world, rules.placed(world, Card, column.id), cards)
        return present.show(world, column, fields) | (
            {} if cards == "none" else {"cards": present.each(world, held, card_fields)}
        )

    lists = rules.placed(world, List, rules.find(world, Board, board_id).id)
    return [shown(column) for column in present.filtered(world, lists, filter)]


@api.get("/lists/{list_id}")
def get_list(world: World, list_id: str, fields: Fields = None) -> Json:
    """Read a list's name and board."""
    return present.show(world, world.require(List, list_id), fields)


@api.post("/lists", example={"idBoard": "<board_id>", "name": "Waiting", "pos": "bottom"})
def create_list(world: World, body: NewList) -> List:
    """Add a list (a column) to a board, by default at the far left."""
    board = rules.open_board(world, body.id_board, "idBoard")
    return rules.create(world, List, id_board=board.id, name=body.name, pos=body.pos)


@api.post("/boards/{board_id}/lists", example={"name": "Waiting"})
def create_list_on_board(world: World, board_id: str, body: ListOnBoard) -> List:
    """Add a list (a column) to this board, by default at the far left."""
    return rules.create(world, List, id_board=rules.open_board(world, board_id).id, name=body.name, pos=body.pos)


@api.put("/lists/{list_id}", example={"name": "Booked"}, read_back="get_list")
def update_list(world: World, list_id: str, body: ListChanges) -> Json:
    """Rename or reorder a list, or archive it with closed. Lists cannot be deleted."""
    column = world.require(List, list_id)
    rules.open_board(world, column.id_board)
    return present.show(world, rules.change(world, column, **body.given()))


@api.post("/lists/{list_id}/archiveAllCards")
def archive_all_cards(world: World, list_id: str) -> Json:
    """Archive every card in a list."""
    for card in world.all(Card, id_list=world.require(List, list_id).id, closed=False):
        rules.change_card(world, card, closed=True)
    return {}


@api.post("/lists/{list_id}/moveAllCards", example={"idBoard": "<board_id>", "idList": "<other_list_id>"})
def move_all_cards(world: World, list_id: str, id_board: str, id_list: str) -> list[Json]:
    """Move every open card in a list to another list."""
    if world.require(List, id_list, field="idList").id_board != rules.open_board(world, id_board, "idBoard").id:
        raise ApiError("Invalid value for idList: the list is not on that board.")
    cards = present.filtered(world, rules.placed(world, Card, world.require(List, list_id).id), "open")
    moved = [rules.change_card(world, card, id_board=id_board, id_list=id_list) for card in cards]
    return present.each(world, moved, ["idBoard", "idList", "pos"])


@api.get("/boards/{board_id}/labels")
def list_labels(
    world: World, board_id: str, fields: Fields = None, limit: Annotated[int, doc(ge=0, le=1000)] = 50
) -> list[Json]:
    """List a board's labels (tags), to get the ids that cards take."""
    return present.each(world, world.all(Label, id_board=rules.find(world, Board, board_id).id)[:limit], fields)


@api.post("/labels", example={"idBoard": "<board_id>", "name": "Warranty", "color": "sky"})
def create_label(world: World, body: NewLabel) -> Label:
    """Create a label (a tag) on a board."""
    board = rules.open_board(world, body.id_board, "idBoard")
    return rules.create(world, Label, id_board=board.id, **body.given("id_board"))


@api.post("/boards/{board_id}/labels", example={"name": "Warranty", "color": "sky"})
def create_label_on_board(world: World, board_id: str, body: LabelChanges) -> Label:
    """Create a label (a tag) on this board."""
    return rules.create(world, Label, id_board=rules.open_board(world, board_id).id, **body.given())


@api.put("/labels/{label_id}", example={"name": "Rush"})
def update_label(world: World, label_id: str, body: LabelChanges) -> Label:
    """Rename or recolour a label, on every card that has it."""
    label = world.require(Label, label_id)
    rules.open_board(world, label.id_board)
    return world.update(label, **body.given())


@api.delete("/labels/{label_id}")
def delete_label(world: World, label_id: str) -> Json:
    """Delete a label from its board and from every card."""
    label = world.require(Label, label_id)
    rules.open_board(world, label.id_board)
    rules.remove(world, label)
    return present.DELETED


field_route("board", BoardChanges, update_board)
field_route("list", ListChanges, update_list)
