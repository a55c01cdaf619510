from typing import Annotated, Literal

from simulators.core import CamelBody, Json, NotFound, Text, World, doc
from simulators.trello import present, rules
from simulators.trello.records import Board, Card, CheckItem, Checklist
from simulators.trello.routes import Fields, Moment, Position, api


class ChecklistChanges(CamelBody):
    name: Text | None = None
    pos: Position = None


class ChecklistOnCard(ChecklistChanges):
    id_checklist_source: Annotated[str | None, doc("A checklist whose items to copy")] = None


class NewChecklist(ChecklistOnCard):
    id_card: str


class ItemFields(ChecklistChanges):
    due: Moment = None
    id_member: str | None = None


class NewItem(ItemFields):
    name: Text
    checked: bool = False


class ItemChanges(ItemFields):
    state: Literal["complete", "incomplete"] | None = None


def editable(world: World, checklist_id: str) -> Checklist:
    """The checklist, once its card is marked as active."""
    checklist = world.require(Checklist, checklist_id)
    rules.touch(world, rules.editable_card(world, checklist.id_card))
    return checklist


def checked(world: World, item: CheckItem) -> CheckItem:
    card = world.require(Card, world.require(Checklist, item.id_checklist).id_card)
    rules.check_members(world, card.id_board, filter(None, [item.id_member]))
    return item


@api.get("/cards/{card_id}/checklists")
def list_card_checklists(world: World, card_id: str, fields: Fields = None) -> list[Json]:
    """Read a card's checklists, with their items (subtasks) and which are ticked."""
    return present.each(world, rules.placed(world, Checklist, rules.find(world, Card, card_id).id), fields)


@api.get("/boards/{board_id}/checklists")
def list_board_checklists(world: World, board_id: str, fields: Fields = None) -> list[Json]:
    """Read the checklists of all a board's cards in one call."""
    cards = rules.cards_on(world, rules.find(world, Board, board_id))
    return [checklist for card in cards for checklist in list_card_checklists(world, card.id, fields)]


@api.get("/checklists/{checklist_id}")
def get_checklist(world: World, checklist_id: str, fields: Fields = None) -> Json:
    """Read one checklist with its items."""
    return present.show(world, world.require(Checklist, checklist_id), fields)


@api.post("/checklists", example={"idCard": "<card_id>", "name": "Sign-off"})
def create_checklist(world: World, body: NewChecklist) -> Json:
    """Add a checklist to a card, empty or copied from another."""
    return create_card_checklist(world, body.id_card, body)


@api.post("/cards/{card_id}/checklists", example={"name": "Sign-off"})
def create_card_checklist(world: World, card_id: str, body: ChecklistOnCard) -> Json:
    """Add a checklist to this card, empty or copied from another."""
    fields = body.model_dump(exclude_none=True, exclude={"id_card"})
    return present.show(world, rules.add_checklist(world, rules.editable_card(world, card_id), **fields))


@api.put("/checklists/{checklist_id}", example={"name": "Before leaving"}, read_back="get_checklist")
def update_checklist(world: World, checklist_id: str, body: ChecklistChanges) -> Json:
    """Rename or reorder a checklist."""
    return present.show(world, rules.change(world, editable(world, checklist_id), **body.given()))


@api.delete("/checklists/{checklist_id}")
def delete_checklist(world: World, checklist_id: str) -> Json:
    """Delete a checklist and its items."""
    rules.remove(world, editable(world, checklist_id))
    return present.DELETED


@api.post("/checklists/{checklist_id}/checkItems", example={"name": "Photograph the meter"})
def add_check_item(world: World, checklist_id: str, body: NewItem) -> CheckItem:
    """Add an item (a subtask, a step) to a checklist."""
    fields = body.given("checked") | {"state": "complete" if body.checked else "incomplete"}
    return checked(world, rules.create(world, CheckItem, id_checklist=editable(world, checklist_id).id, **fields))


@api.put("/cards/{card_id}/checkItem/{item_id}", example={"state": "complete"})
def update_check_item(world: World, card_id: str, item_id: str, body: ItemChanges) -> CheckItem:
    """Tick or untick a checklist item, or rename it, assign it or give it a due date."""
    item = world.require(CheckItem, item_id)
    if editable(world, item.id_checklist).id_card != rules.find(world, Card, card_id).id:
        raise NotFound("checklist item on this card", item_id)
    return checked(world, rules.change(world, item, **body.given()))


@api.put("/cards/{card_id}/checklist/{checklist_id}/checkItem/{item_id}", example={"state": "complete"})
def update_item_in_checklist(
    world: World, card_id: str, checklist_id: str, item_id: str, body: ItemChanges
) -> CheckItem:
    """Tick or change an item, naming its checklist too."""
    return update_check_item(world, card_id, item_of(world, checklist_id, item_id).id, body)


@api.delete("/checklists/{checklist_id}/checkItems/{item_id}")
def delete_check_item(world: World, checklist_id: str, item_id: str) -> Json:
    """Remove an item from a checklist."""
    world.delete(item_of(world, editable(world, checklist_id).id, item_id))
    return present.DELETED


def item_of(world: World, checklist_id: str, item_id: str) -> CheckItem:
    item = world.require(CheckItem, item_id)
    if item.id_checklist != checklist_id:
        raise NotFound("item in this checklist", item_id)
    return item
