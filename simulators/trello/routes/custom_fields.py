from decimal import Decimal
from typing import Annotated, Any, Literal

from simulators.core import ApiError, CamelBody, Instant, Json, NotFound, Text, World, doc, iso_millis
from simulators.core.values import plain
from simulators.trello import present, rules
from simulators.trello.records import Board, Card, CustomField, FieldType
from simulators.trello.routes import Position, api


class Wording(CamelBody):
    text: Text


class NewOption(CamelBody):
    value: Wording


class NewField(CamelBody):
    id_model: Annotated[str, doc("The board")]
    model_type: Literal["board"]
    name: Text
    type: FieldType
    options: list[NewOption] = []
    pos: Position = None


class Typed(CamelBody):
    text: str | None = None
    number: Annotated[Decimal, doc(gt=-(10**15), lt=10**15, decimal_places=15)] | None = None
    date: Instant | None = None
    checked: bool | None = None


class Setting(CamelBody):
    value: Annotated[Typed | Literal[""] | None, doc("With the one key of the field's type")] = None
    id_value: Annotated[str | None, doc("For a list field, the option's id")] = None


def meaning(field: CustomField, body: Setting) -> Any:
    """What the card is to hold, or None to clear it."""
    given = body.value.given() if isinstance(body.value, Typed) else {}
    if not body.given():
        raise ApiError("Give a value or an idValue.", reason="missing")
    if field.type == "list":
        options = {option.id: option.text for option in field.options}
        if given or (body.id_value and body.id_value not in options):
            raise ApiError(f"'{field.name}' takes the idValue of one of its options.")
        return options.get(body.id_value or "")
    key = "checked" if field.type == "checkbox" else field.type
    if body.id_value or given.keys() - {key}:
        raise ApiError(f"""Invalid value for the custom field's type: '{field.name}' takes {{"{key}": ...}}.""")
    if (value := given.get(key)) in (None, ""):
        return None
    return iso_millis(value) if key == "date" else plain(value)


@api.get("/boards/{board_id}/customFields")
def list_custom_fields(world: World, board_id: str) -> list[Json]:
    """List a board's custom fields, with their types and the options of dropdowns."""
    return present.each(world, rules.placed(world, CustomField, rules.find(world, Board, board_id).id))


@api.post("/customFields", example={"idModel": "<board_id>", "modelType": "board", "name": "Hours", "type": "number"})
def create_custom_field(world: World, body: NewField) -> Json:
    """Add a custom field to a board's cards. A dropdown has the type list."""
    board, options = rules.open_board(world, body.id_model, "idModel"), [one.value.text for one in body.options]
    return present.show(world, rules.add_custom_field(world, board, body.name, body.type, options, pos=body.pos))


@api.delete("/customFields/{custom_field_id}")
def delete_custom_field(world: World, custom_field_id: str) -> Json:
    """Delete a custom field, and its value on every card."""
    field = world.require(CustomField, custom_field_id)
    rules.open_board(world, field.id_board)
    rules.remove(world, field)
    return present.DELETED


@api.get("/cards/{card_id}/customFieldItems")
def list_custom_field_items(world: World, card_id: str) -> list[Json]:
    """Read the values of a card's custom fields. Their names are in the board's customFields."""
    return present.field_items(world, rules.find(world, Card, card_id))


@api.put("/cards/{card_id}/customField/{custom_field_id}/item", example={"value": {"number": "180.50"}})
def set_custom_field_item(world: World, card_id: str, custom_field_id: str, body: Setting) -> Json:
    """Set a custom field on a card: a value of text, number, date or checked, or a dropdown's idValue. "" clears it."""
    card, field = rules.editable_card(world, card_id), world.require(CustomField, custom_field_id)
    if field.id_board != card.id_board:
        raise NotFound("custom field on this card's board", custom_field_id)
    return present.field_item(rules.set_custom_field(world, card, field, meaning(field, body)), field)
