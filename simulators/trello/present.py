"""Records as Trello's API shows them, and the choice of their fields."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from simulators.core import ApiError, Json, Record, World
from simulators.trello import APP, rules
from simulators.trello.records import (
    Action,
    Attachment,
    Board,
    Card,
    CheckItem,
    Checklist,
    Comment,
    CustomField,
    Label,
    List,
    Member,
)

Closable = TypeVar("Closable", Board, List, Card)
Fields = Collection[str] | None

DELETED = {"_value": None}


def show(world: World, record: Record, fields: Fields = None) -> Json:
    shown = _whole(world, record)
    if not fields or "all" in fields:
        return shown
    if unknown := [name for name in fields if name not in shown]:
        raise ApiError(f"Invalid value for fields: {unknown[0]}. The fields are {', '.join(shown)}.", field="fields")
    return {name: value for name, value in shown.items() if name == "id" or name in fields}


def each(world: World, records: Iterable[Record], fields: Fields = None) -> list[Json]:
    return [show(world, record, fields) for record in records]


def filtered(world: World, records: Iterable[Closable], filter: str) -> list[Closable]:
    """`visible` leaves out the open cards of an archived list too."""

    def is_wanted(record: Closable) -> bool:
        if filter == "visible" and isinstance(record, Card) and world.require(List, record.id_list).closed:
            return False
        return filter == "all" or (filter != "none" and record.closed == (filter == "closed"))

    return [record for record in records if is_wanted(record)]


def history(world: World, cards: Iterable[Card], types: Collection[str]) -> list[Action | Comment]:
    """Newest first. A type may name the field that changed, as in `updateCard:idList`."""

    def names(event: Action | Comment) -> list[str]:
        if isinstance(event, Comment):
            return ["all", "commentCard"]
        return ["all", event.type, *(f"{event.type}:{name}" for name in event.data.get("old", ()))]

    events: list[Action | Comment] = []
    for card in cards:
        events += [*world.all(Action, id_card=card.id), *world.all(Comment, id_card=card.id)]
    wanted = [event for event in events if any(name in types for name in names(event))]
    return sorted(wanted, key=lambda event: event.date)[::-1]


def card(
    world: World,
    card: Card,
    fields: Fields = None,
    *,
    actions: Sequence[str] | None = None,
    attachments: bool = False,
    members: bool = False,
    checklists: str = "none",
    custom_field_items: bool = False,
) -> Json:
    shown = show(world, card, fields)
    if actions:
        shown["actions"] = each(world, history(world, [card], actions)[: APP.paging.default])
    if attachments:
        shown["attachments"] = each(world, world.all(Attachment, id_card=card.id))
    if members:
        shown["members"] = each(world, (world.require(Member, id) for id in card.id_members))
    if checklists == "all":
        shown["checklists"] = each(world, rules.placed(world, Checklist, card.id))
    if custom_field_items:
        shown["customFieldItems"] = field_items(world, card)
    return shown


def field_items(world: World, card: Card) -> list[Json]:
    return [field_item(card, world.require(CustomField, id)) for id in card.custom_fields]


def field_item(card: Card, field: CustomField) -> Json:
    held = card.custom_fields.get(field.id)
    shown = {"id": card.id[:12] + field.id[12:], "idCustomField": field.id, "idModel": card.id, "modelType": "card"}
    if field.type == "list" or held is None:
        return shown | {"value": None, "idValue": next((one.id for one in field.options if one.text == held), None)}
    return shown | {"value": {"checked": "true"} if field.type == "checkbox" else {field.type: str(held)}}


def _links(letter: str, record: Board | Card, prefix: str = "") -> dict[str, Any]:
    short, slug = f"https://trello.com/{letter}/{record.short_link}", re.sub(r"\W+", "-", record.name.lower())
    return {"short_url": short, "url": f"{short}/{prefix}{slug[:40].strip('-')}"}


def _whole(world: World, record: Record) -> Json:
    match record:
        case Card():
            return _card(world, record)
        case Board():
            return APP.wire(record, **_links("b", record))
        case Member():
            initials = "".join(word[0] for word in record.full_name.split())
            # The vendor shows no one's address but the caller's own.
            email = record.email if record.email == world.organization.me.email else None
            return APP.wire(record, email=email, initials=initials, status="disconnected", avatar_url=None)
        case Checklist():
            items = each(world, rules.placed(world, CheckItem, record.id))
            return APP.wire(record, id_board=world.require(Card, record.id_card).id_board, check_items=items)
        case CustomField():
            options = [{"id": option.id, "value": {"text": option.text}} for option in record.options]
            return APP.wire(record, omit=["id_board"], id_model=record.id_board, model_type="board", options=options)
        case Action() | Comment():
            return _event(world, record)
    return APP.wire(record)


def _card(world: World, card: Card) -> Json:
    checklists = [checklist.id for checklist in rules.placed(world, Checklist, card.id)]
    states = [item.state for id in checklists for item in world.all(CheckItem, id_checklist=id)]
    badges = {
        "checkItems": len(states),
        "checkItemsChecked": states.count("complete"),
        "comments": len(world.all(Comment, id_card=card.id)),
        "attachments": len(world.all(Attachment, id_card=card.id)),
    }
    return APP.wire(
        card,
        omit=["custom_fields"],
        labels=[APP.wire(world.require(Label, id), omit=["id_board"]) for id in card.id_labels],
        id_checklists=checklists,
        badges=badges,
        **_links("c", card, f"{card.id_short}-"),
    )


def _event(world: World, event: Action | Comment) -> Json:
    card, author = world.require(Card, event.id_card), world.require(Member, event.id_member_creator)
    data: Json = {"text": event.text} if isinstance(event, Comment) else dict(event.data)
    return {
        "id": event.id,
        "type": "commentCard" if isinstance(event, Comment) else event.type,
        "date": event.date,
        "data": {**data, "card": {"id": card.id, "name": card.name, **data.get("card", {})}},
        "idMemberCreator": author.id,
        "memberCreator": show(world, author, ["fullName", "username"]),
    }
