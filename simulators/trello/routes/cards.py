from collections.abc import Callable
from typing import Annotated, Any, Literal

from simulators.core import ApiError, CamelBody, Csv, Json, NotFound, Text, World, doc
from simulators.trello import present, rules, search
from simulators.trello.records import Attachment, Board, Card, Label, List, Member
from simulators.trello.routes import Bound, CardShowing, Fields, Moment, Position, api, field_route, is_between
from simulators.trello.routes.boards import LabelChanges

Kept = Literal["all", "attachments", "checklists", "comments", "customFields", "due", "start", "labels", "members"]
Actions = Annotated[Csv[str] | None, doc("Types of action to include, such as commentCard")]
Limit = Annotated[int, doc(ge=1, le=1000)]


class CardFields(CamelBody):
    name: str | None = None
    desc: Annotated[str | None, doc("Markdown")] = None
    start: Moment = None
    due: Moment = None
    due_complete: bool | None = None
    id_members: Annotated[Csv[str], doc("Replaces all the members")] = []
    id_labels: Annotated[Csv[str], doc("Replaces all the labels")] = []
    pos: Position = None


class CardChanges(CardFields):
    id_list: str | None = None
    id_board: Annotated[str | None, doc("Needed to move it to a list of another board")] = None
    closed: Annotated[bool | None, doc("True archives it")] = None


class NewCard(CardFields):
    id_list: str
    url_source: Annotated[str | None, doc("A link to attach")] = None
    id_card_source: Annotated[str | None, doc("A card to copy")] = None
    keep_from_source: Csv[Kept] | None = None


class Link(CamelBody):
    url: Text
    name: str | None = None


def card_listing(path: str, name: str, purpose: str, default: str, find: Callable[[World, str], list[Card]]) -> None:
    """Boards, lists and members list their cards alike."""
    sample = path.split("/")[1].removesuffix("s") + "_id"

    @api.get(path, name=name, description=purpose, using={"id": sample}, query={"fields": "name,idList,due,labels"})
    def list_cards(
        world: World,
        id: str,
        filter: CardShowing | None = None,
        fields: Fields = None,
        actions: Actions = None,
        attachments: bool = False,
        members: bool = False,
        checklists: Literal["all", "none"] = "none",
        custom_field_items: bool = False,
        since: Bound = None,
        before: Bound = None,
        limit: Annotated[Limit | None, doc("Only this many of the newest")] = None,
    ) -> list[Json]:
        found = present.filtered(world, find(world, id), filter or default)
        found = [card for card in found if is_between(rules.made_at(card.id), since, before)]
        found = sorted(found, key=lambda card: card.id, reverse=True)[:limit] if limit else found
        parts: Json = {"actions": actions, "attachments": attachments, "members": members, "checklists": checklists}
        return [present.card(world, card, fields, custom_field_items=custom_field_items, **parts) for card in found]


def assigned_to(world: World, id: str) -> list[Card]:
    member = rules.find(world, Member, id)
    return [card for card in world.all(Card) if member.id in card.id_members]


card_listing(
    "/boards/{id}/cards",
    "list_board_cards",
    "List the cards (tasks) on a board. Archived ones need filter=closed or all. Choose fields to keep it short. "
    "Open cards in an archived list need filter=open or all.",
    "visible",
    lambda world, id: rules.cards_on(world, rules.find(world, Board, id)),
)
card_listing(
    "/lists/{id}/cards",
    "list_list_cards",
    "List the open cards (tasks) in one list, from top to bottom. Archived ones need filter=closed or all.",
    "open",
    lambda world, id: rules.placed(world, Card, world.require(List, id).id),
)
card_listing(
    "/members/{id}/cards",
    "list_member_cards",
    "List the open cards assigned to a person. filter=all adds archived ones and those in archived lists.",
    "visible",
    assigned_to,
)


@api.get("/boards/{board_id}/cards/{filter}", query={"fields": "name,closed"})
def filter_board_cards(
    world: World, board_id: str, filter: str, fields: Fields = None, custom_field_items: bool = False
) -> list[Json]:
    """List a board's cards that are open, closed (archived), visible, or all."""
    if filter not in ("all", "open", "closed", "visible", "none"):
        raise ApiError("Invalid value for filter. It is one of all, open, closed, visible and none.")
    cards = present.filtered(world, rules.cards_on(world, rules.find(world, Board, board_id)), filter)
    return [present.card(world, card, fields, custom_field_items=custom_field_items) for card in cards]


@api.get("/search", query={"query": "boiler is:open", "modelTypes": "cards", "card_fields": "name,idList"})
def search_cards(
    world: World,
    query: Text,
    model_types: Csv[Literal["all", "cards", "boards", "members"]] | None = None,
    id_boards: Csv[str] | None = None,
    partial: Annotated[bool, doc("Match parts of words")] = False,
    cards_limit: Annotated[Limit, doc(name="cards_limit")] = 10,
    cards_page: Annotated[int, doc("From 0", name="cards_page", ge=0, le=100)] = 0,
    card_fields: Annotated[Fields, doc(name="card_fields")] = None,
    card_list: Annotated[bool, doc(name="card_list")] = False,
    card_board: Annotated[bool, doc(name="card_board")] = False,
    boards_limit: Annotated[Limit, doc(name="boards_limit")] = 10,
    board_fields: Annotated[Fields, doc(name="board_fields")] = None,
    member_fields: Annotated[Fields, doc(name="member_fields")] = None,
) -> Json:
    """Search cards, boards and members by whole words. It gives 10 cards unless cards_limit says more.

    Archived cards are included. Operators: @member, #label, board:, list:, name:, description:, comment:, checklist:,
    is:open, is:archived, has:attachments, due:week, due:overdue, created:14, edited:day, and - to negate.
    """
    named = [id for id in id_boards or () if id != "mine"]
    boards = [rules.find(world, Board, id) for id in dict.fromkeys(named)] or world.all(Board)
    cards = search.cards(world, [card for board in boards for card in rules.cards_on(world, board)], query, partial)
    boards = [board for board in boards if search.is_named(query, partial, board.name)]
    members = [one for one in world.all(Member) if search.is_named(query, partial, one.full_name, one.username)]
    found = {
        "cards": [
            get_card(world, card.id, card_fields, list=card_list, board=card_board)
            for card in cards[cards_page * cards_limit :][:cards_limit]
        ],
        "boards": present.each(world, boards[:boards_limit], board_fields or ["name", "idOrganization"]),
        "members": present.each(world, members, member_fields or ["fullName", "username"]),
    }
    return {kind: items for kind, items in found.items() if not model_types or {"all", kind} & {*model_types}}


@api.get("/cards/{card_id}", query={"checklists": "all", "actions": "commentCard", "customFieldItems": True})
def get_card(
    world: World,
    card_id: str,
    fields: Fields = None,
    actions: Actions = None,
    attachments: bool = False,
    members: bool = False,
    checklists: Literal["all", "none"] = "none",
    custom_field_items: bool = False,
    list: bool = False,
    board: bool = False,
) -> Json:
    """Read a card by its id or short link, and in the same call its comments, checklists or custom fields."""
    card = rules.find(world, Card, card_id)
    parts: Json = {"actions": actions, "attachments": attachments, "members": members, "checklists": checklists}
    shown = present.card(world, card, fields, custom_field_items=custom_field_items, **parts)
    if list:
        shown["list"] = world.require(List, card.id_list)
    if board:
        shown["board"] = present.show(world, world.require(Board, card.id_board), ["name", "closed"])
    return shown


@api.post("/cards", example={"idList": "<list_id>", "name": "Replace the pump", "due": "2027-06-01T17:00:00Z"})
def create_card(world: World, body: NewCard) -> Json:
    """Create a card (a task, a job) in a list, or copy one with idCardSource."""
    given = body.given("url_source", "id_card_source", "keep_from_source")
    fields: dict[str, Any] = {name: value for name, value in given.items() if value not in (None, [])}
    if body.id_card_source:
        source = rules.find(world, Card, body.id_card_source)
        card = rules.copy_card(world, source, keep=body.keep_from_source or ["all"], **fields)
    else:
        card = rules.add_card(world, **fields)
    if body.url_source:
        add_attachment(world, card.id, Link(url=body.url_source))
    return present.show(world, card)


@api.put("/cards/{card_id}", example={"idList": "<other_list_id>", "dueComplete": True}, read_back="get_card")
def update_card(world: World, card_id: str, body: CardChanges) -> Json:
    """Move a card to another list or board, archive it, mark it complete, or change its name, due date or members."""
    return present.show(world, rules.change_card(world, rules.editable_card(world, card_id), **body.given()))


@api.delete("/cards/{card_id}")
def delete_card(world: World, card_id: str) -> Json:
    """Delete a card for good, with its comments and checklists. To archive it, update it with closed."""
    rules.remove(world, rules.editable_card(world, card_id))
    return {"limits": {}}


def tagged(world: World, card_id: str, field: str, id: str, *, on: bool) -> Card:
    """The card with a label or a member put on or taken off."""
    card, noun = rules.editable_card(world, card_id), field.removeprefix("id_").removesuffix("s")
    if (id in getattr(card, field)) == on:
        raise ApiError(f"That {noun} is {'already' if on else 'not'} on the card.")
    return rules.change_card(world, card, by=None, **{field: {*getattr(card, field)} ^ {id}})


@api.post("/cards/{card_id}/idLabels", example={"value": "<other_label_id>"})
def add_card_label(world: World, card_id: str, value: str) -> tuple[str, ...]:
    """Put one of its board's labels on a card, by the label's id."""
    return tagged(world, card_id, "id_labels", value, on=True).id_labels


@api.post("/cards/{card_id}/labels", example={"name": "Warranty", "color": "sky"})
def create_card_label(world: World, card_id: str, body: LabelChanges) -> Label:
    """Label a card by name and colour. The label is created if the board has none just like it."""
    look = {"id_board": rules.editable_card(world, card_id).id_board, **body.model_dump()}
    label = world.first(Label, **look) or rules.create(world, Label, **look)
    tagged(world, card_id, "id_labels", label.id, on=True)
    return label


@api.delete("/cards/{card_id}/idLabels/{label_id}")
def remove_card_label(world: World, card_id: str, label_id: str) -> Json:
    """Take a label off a card."""
    tagged(world, card_id, "id_labels", label_id, on=False)
    return present.DELETED


@api.post("/cards/{card_id}/idMembers", example={"value": "<my_id>"})
def add_card_member(world: World, card_id: str, value: str) -> list[Json]:
    """Assign a card to a member of its board, by the member's id."""
    card = tagged(world, card_id, "id_members", value, on=True)
    return present.each(world, (world.require(Member, id) for id in card.id_members))


@api.delete("/cards/{card_id}/idMembers/{member_id}")
def remove_card_member(world: World, card_id: str, member_id: str) -> list[Json]:
    """Unassign a person from a card."""
    card = tagged(world, card_id, "id_members", member_id, on=False)
    return present.each(world, (world.require(Member, id) for id in card.id_members))


@api.get("/cards/{card_id}/attachments")
def list_attachments(
    world: World, card_id: str, fields: Fields = None, filter: Literal["false", "cover"] = "false"
) -> list[Json]:
    """List the links attached to a card. None of them is its cover."""
    attachments = world.all(Attachment, id_card=rules.find(world, Card, card_id).id)
    return present.each(world, attachments if filter == "false" else (), fields)


@api.post("/cards/{card_id}/attachments", example={"url": "https://files.example/quote", "name": "Quote"})
def add_attachment(world: World, card_id: str, body: Link) -> Attachment:
    """Attach a link to a card, such as to a document or another card."""
    card = rules.editable_card(world, card_id)
    rules.touch(world, card)
    return rules.create(world, Attachment, id_card=card.id, url=body.url, name=body.name or body.url)


@api.delete("/cards/{card_id}/attachments/{attachment_id}")
def delete_attachment(world: World, card_id: str, attachment_id: str) -> Json:
    """Remove an attachment from a card."""
    attachment = world.require(Attachment, attachment_id)
    if attachment.id_card != rules.editable_card(world, card_id).id:
        raise NotFound("attachment on this card", attachment_id)
    world.delete(attachment)
    return present.DELETED


@api.get("/cards/{card_id}/pluginData")
def list_plugin_data(world: World, card_id: str) -> list[Json]:
    """List what Power-Ups have stored on a card. This workspace has none installed."""
    rules.find(world, Card, card_id)
    return []


field_route("card", CardChanges, update_card)
