"""Trello's business rules. The routes and the seed builders both go through here."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar, get_args

from simulators.core import ApiError, NotFound, Record, World, ids, iso_millis, unix
from simulators.trello import APP
from simulators.trello.records import (
    ID,
    Action,
    Attachment,
    Board,
    Card,
    CheckItem,
    Checklist,
    Color,
    Comment,
    CustomField,
    Label,
    List,
    Member,
    Membership,
    Option,
    Organization,
)

R = TypeVar("R", bound=Record)
Placed = TypeVar("Placed", List, Card, Checklist, CheckItem, CustomField)

STEP = 16384
PARENTS: dict[type[Record], str] = {
    List: "id_board",
    CustomField: "id_board",
    Card: "id_list",
    Checklist: "id_card",
    CheckItem: "id_checklist",
}
"""What each kind is ordered within."""
PARTS: dict[type[Record], tuple[type[Record], ...]] = {
    Board: (Card, List, Label, CustomField, Membership),
    Card: (Checklist, Attachment, Comment, Action),
    Checklist: (CheckItem,),
}
LOGGED = ("id_list", "closed", "name", "desc", "due", "due_complete")


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    """An id opens with the time of its making, which is the only place where Trello shows that."""
    if kind in PARENTS:
        fields["pos"] = _position(world, kind, fields[PARENTS[kind]], fields.get("pos") or "bottom")
    if kind in (Board, Card):
        fields["short_link"] = ids.token("", 8)(world.draw("trello.short_link"))
    stamps = {name: world.now for name in ("date", "date_last_activity") if name in kind.model_fields}
    return world.add(kind(id=f"{unix(world.now):08x}{world.new_id(kind)[8:]}", **stamps, **fields))


def made_at(id: str) -> datetime:
    return datetime.fromtimestamp(int(id[:8], 16), UTC)


def change(world: World, record: R, /, **fields: Any) -> R:
    """`pos` may be top or bottom. A record that gets a new parent goes to its bottom."""
    if parent := PARENTS.get(type(record)):
        parent_id, pos = fields.get(parent) or getattr(record, parent), fields.pop("pos", None)
        if pos or parent_id != getattr(record, parent):
            fields["pos"] = _position(world, type(record), parent_id, pos or "bottom")
    return world.update(record, **fields)


def find(world: World, kind: type[R], id: str) -> R:
    """By its id, or by what the vendor takes in its place: a short link, a username, a workspace's name or `me`."""
    other = {Board: "short_link", Card: "short_link", Member: "username", Organization: "name"}.get(kind)
    id = me(world).id if kind is Member and id == "me" else id
    return (world.first(kind, **{other: id}) if other else None) or world.require(kind, id)


def me(world: World) -> Member:
    return world.all(Member, email=world.organization.me.email)[0]


def placed(world: World, kind: type[Placed], parent_id: str) -> list[Placed]:
    return sorted(world.all(kind, **{PARENTS[kind]: parent_id}), key=lambda record: record.pos)


def cards_on(world: World, board: Board) -> list[Card]:
    return [card for column in placed(world, List, board.id) for card in placed(world, Card, column.id)]


def open_board(world: World, id: str, field: str | None = None) -> Board:
    board = world.first(Board, short_link=id) or world.require(Board, id, field=field)
    if board.closed:
        raise ApiError("Closed boards cannot be edited. Reopen the board first.", status=409, reason="conflict")
    return board


def editable_card(world: World, id: str) -> Card:
    card = find(world, Card, id)
    open_board(world, card.id_board)
    return card


def add_board(world: World, lists: Iterable[str], *, default_labels: bool = True, **fields: Any) -> Board:
    workspace = find(world, Organization, fields.pop("id_organization", None) or world.all(Organization)[0].id)
    board = create(world, Board, id_organization=workspace.id, **fields)
    with world.consequences():
        join(world, board, me(world), "admin")
        for name in lists:
            create(world, List, id_board=board.id, name=name)
        for color in get_args(Color)[:6] if default_labels else ():
            create(world, Label, id_board=board.id, color=color)
    return board


def join(world: World, board: Board, member: Member, role: str) -> Membership:
    known = world.first(Membership, id_board=board.id, id_member=member.id)
    if known is None:
        return create(world, Membership, id_board=board.id, id_member=member.id, member_type=role)
    changed = world.update(known, member_type=role)
    _keep_an_admin(world, board)
    return changed


def leave(world: World, board: Board, member: Member) -> None:
    """Whoever leaves a board comes off its cards."""
    membership = world.first(Membership, id_board=board.id, id_member=member.id)
    if membership is None:
        raise NotFound("member of this board", member.id)
    world.delete(membership)
    _keep_an_admin(world, board)
    with world.consequences():
        for card in world.all(Card, id_board=board.id):
            world.update(card, id_members=set(card.id_members) - {member.id})


def check_members(world: World, id_board: str, member_ids: Iterable[str]) -> None:
    for id in member_ids:
        if not world.first(Membership, id_board=id_board, id_member=world.require(Member, id, field="idMembers").id):
            raise ApiError(f"The member {id} is not on this board. Add them to the board first.")


def add_card(world: World, id_list: str, *, by: Member | None = None, **fields: Any) -> Card:
    column = world.require(List, id_list, field="idList")
    board = open_board(world, column.id_board)
    card = create(world, Card, id_board=board.id, id_list=column.id, id_short=_next_number(world, board.id), **fields)
    _check_card(world, card)
    _log(world, card, "createCard", by, list={"id": column.id, "name": column.name})
    return card


def change_card(world: World, card: Card, *, by: Member | None = None, **fields: Any) -> Card:
    before = card = world.require(Card, card.id)
    board = open_board(world, fields.pop("id_board", None) or card.id_board, "idBoard")
    if board.id != card.id_board:
        if not (lists := [column.id for column in placed(world, List, board.id) if not column.closed]):
            raise ApiError("The board has no open list to move the card to.")
        fields = {"id_board": board.id, "id_list": lists[0], **fields}
        with world.consequences():
            world.update(card, id_short=_next_number(world, board.id), **_carried(world, card, board.id))
    card = change(world, card, **fields, date_last_activity=world.now)
    _check_card(world, card)
    for name in LOGGED:
        if getattr(card, name) != getattr(before, name):
            _log_update(world, before, card, name, by)
    return card


def copy_card(world: World, source: Card, id_list: str, keep: Collection[str], **fields: Any) -> Card:
    """`keep` names what is copied besides the name and description."""
    id_board = world.require(List, id_list, field="idList").id_board
    held = source.model_dump() | (_carried(world, source, id_board) if id_board != source.id_board else {})
    names = {
        "due": "due",
        "start": "start",
        "labels": "id_labels",
        "members": "id_members",
        "customFields": "custom_fields",
    }
    kept = {name: held[name] for part, name in names.items() if part in keep or "all" in keep}
    card = add_card(world, id_list, **{"name": source.name, "desc": source.desc, **kept, **fields})
    with world.consequences():
        if "checklists" in keep or "all" in keep:
            for checklist in placed(world, Checklist, source.id):
                add_checklist(world, card, id_checklist_source=checklist.id)
        parts: dict[str, type[Record]] = {"attachments": Attachment, "comments": Comment}
        for part, kind in parts.items():
            for record in world.all(kind, id_card=source.id) if part in keep or "all" in keep else ():
                create(world, kind, id_card=card.id, **record.model_dump(exclude={"id", "id_card", "date"}))
    return card


def add_checklist(world: World, card: Card, id_checklist_source: str | None = None, **fields: Any) -> Checklist:
    """A copy's items start unchecked."""
    source = world.require(Checklist, id_checklist_source, field="idChecklistSource") if id_checklist_source else None
    checklist = create(world, Checklist, id_card=card.id, **({"name": source.name} if source else {}) | fields)
    for item in placed(world, CheckItem, source.id) if source else ():
        create(world, CheckItem, id_checklist=checklist.id, name=item.name)
    touch(world, card)
    return checklist


def comment(world: World, card: Card, text: str, author: Member) -> Comment:
    touch(world, card)
    return create(world, Comment, id_card=card.id, id_member_creator=author.id, text=text)


def add_custom_field(
    world: World, board: Board, name: str, type: str, options: Sequence[str], **fields: Any
) -> CustomField:
    if world.first(CustomField, id_board=board.id, name=name, type=type):
        raise ApiError("A custom field with that name and type already exists.", status=409, reason="conflict")
    if options and type != "list":
        raise ApiError("Only a custom field of the type list has options.")
    choices = [Option(id=ID(world.draw("trello.option")), text=text) for text in dict.fromkeys(options)]
    return create(world, CustomField, id_board=board.id, name=name, type=type, options=choices, **fields)


def set_custom_field(world: World, card: Card, field: CustomField, value: Any) -> Card:
    """None clears it, and so does False."""
    held = {**world.require(Card, card.id).custom_fields, field.id: value}
    return change_card(world, card, custom_fields={id: v for id, v in held.items() if v is not None and v is not False})


def touch(world: World, card: Card) -> None:
    world.update(card, date_last_activity=world.now)
    world.update(world.require(Board, card.id_board), date_last_activity=world.now)


def remove(world: World, record: Record) -> None:
    """Delete a record with its parts. A label or a custom field comes off every card."""
    with world.consequences():
        for kind in PARTS.get(type(record), ()):
            for part in world.all(kind, **{f"id_{record.__kind__.name}": record.id}):
                remove(world, part)
        for card in world.all(Card, id_board=record.id_board) if isinstance(record, Label | CustomField) else ():
            values = {id: value for id, value in card.custom_fields.items() if id != record.id}
            world.update(card, id_labels=set(card.id_labels) - {record.id}, custom_fields=values)
    world.delete(record)


def _position(world: World, kind: type[Any], parent_id: str, pos: str | float) -> float:
    taken: list[float] = [record.pos for record in world.all(kind, **{PARENTS[kind]: parent_id})]
    if pos == "top":
        return min(taken, default=2 * STEP) / 2
    return max(taken, default=0) + STEP if pos == "bottom" else float(pos)


def _next_number(world: World, id_board: str) -> int:
    return world.count(f"trello.cards.{id_board}")


def _keep_an_admin(world: World, board: Board) -> None:
    if not world.first(Membership, id_board=board.id, member_type="admin"):
        raise ApiError("A board must have at least one admin.")


def _check_card(world: World, card: Card) -> None:
    if world.require(List, card.id_list, field="idList").id_board != card.id_board:
        raise ApiError("Invalid value for idList: the list is on another board. Give that idBoard too.")
    for id in card.id_labels:
        if world.require(Label, id, field="idLabels").id_board != card.id_board:
            raise ApiError(f"Invalid value for idLabels: {id} is a label of another board.")
    check_members(world, card.id_board, card.id_members)


def _carried(world: World, card: Card, id_board: str) -> dict[str, Any]:
    """What a card keeps on another board: its labels, and the members and custom fields that the board has too."""
    labels, values = [], {}
    for id in card.id_labels:
        look = {"id_board": id_board, **world.require(Label, id).model_dump(include={"name", "color"})}
        with world.consequences():
            labels.append((world.first(Label, **look) or create(world, Label, **look)).id)
    for id, value in card.custom_fields.items():
        field = world.require(CustomField, id)
        twin = world.first(CustomField, id_board=id_board, name=field.name, type=field.type)
        if twin and (twin.type != "list" or value in [option.text for option in twin.options]):
            values[twin.id] = value
    members = [id for id in card.id_members if world.first(Membership, id_board=id_board, id_member=id)]
    return {"id_labels": labels, "id_members": members, "custom_fields": values}


def _log_update(world: World, before: Card, card: Card, name: str, by: Member | None) -> None:
    def spelt(version: Card) -> dict[str, Any]:
        value = getattr(version, name)
        return {APP.spelling(name): iso_millis(value) if isinstance(value, datetime) else value}

    ends = {"listBefore": before.id_list, "listAfter": card.id_list} if name == "id_list" else {}
    lists = {end: {"id": id, "name": world.require(List, id).name} for end, id in ends.items()}
    _log(world, card, "updateCard", by, card=spelt(card), old=spelt(before), **lists)


def _log(world: World, card: Card, type: str, by: Member | None, /, **data: Any) -> None:
    touch(world, card)
    create(world, Action, id_card=card.id, id_member_creator=(by or me(world)).id, type=type, data=data)
