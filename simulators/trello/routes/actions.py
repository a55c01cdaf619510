"""Comments, and the history that they are part of."""

from collections.abc import Callable
from typing import Annotated

from simulators.core import ApiError, Csv, Json, NotFound, Page, Text, World, doc
from simulators.trello import present, rules
from simulators.trello.records import Board, Card, Comment, List
from simulators.trello.routes import Bound, Fields, api, is_between

Types = Annotated[Csv[str] | None, doc("all, commentCard, createCard, updateCard, or such as updateCard:idList")]


def action_listing(noun: str, purpose: str, default: list[str], find: Callable[[World, str], list[Card]]) -> None:
    @api.get(f"/{noun}s/{{id}}/actions", name=f"list_{noun}_actions", description=purpose, using={"id": f"{noun}_id"})
    def list_actions(
        world: World,
        page: Page,
        id: str,
        filter: Types = None,
        fields: Fields = None,
        since: Bound = None,
        before: Bound = None,
    ) -> list[Json]:
        events = present.history(world, find(world, id), filter or default)
        return present.each(
            world, page.of([one for one in events if is_between(one.date, since, before)]).items, fields
        )


action_listing(
    "card",
    "Read a card's comments and its moves between lists, newest first. filter=all adds the rest of its history.",
    ["commentCard", "updateCard:idList"],
    lambda world, id: [rules.find(world, Card, id)],
)
action_listing(
    "list",
    "Read the activity on the cards now in a list, newest first. filter=commentCard gives only their comments.",
    ["all"],
    lambda world, id: world.all(Card, id_list=rules.find(world, List, id).id),
)
action_listing(
    "board",
    "Read the activity on a board's cards, newest first. filter=commentCard gives all their comments in one call.",
    ["all"],
    lambda world, id: rules.cards_on(world, rules.find(world, Board, id)),
)


@api.post("/cards/{card_id}/actions/comments", example={"text": "The part arrives on Friday."})
def add_comment(world: World, card_id: str, text: Text) -> Json:
    """Leave a comment (a note) on a card."""
    return present.show(world, rules.comment(world, rules.editable_card(world, card_id), text, rules.me(world)))


def editable_comment(world: World, action_id: str, card_id: str | None = None) -> Comment:
    comment = world.require(Comment, action_id)
    if rules.editable_card(world, card_id or comment.id_card).id != comment.id_card:
        raise NotFound("comment on this card", action_id)
    return comment


@api.put("/actions/{action_id}", example={"text": "The part arrives on Monday."})
def update_comment(world: World, action_id: str, text: Text) -> Json:
    """Edit a comment that you wrote."""
    comment = editable_comment(world, action_id)
    if comment.id_member_creator != rules.me(world).id:
        raise ApiError("Only its author can edit a comment.", status=401, reason="forbidden")
    return present.show(world, world.update(comment, text=text))


@api.put("/cards/{card_id}/actions/{action_id}/comments", example={"text": "The part arrives on Monday."})
def update_card_comment(world: World, card_id: str, action_id: str, text: Text) -> Json:
    """Edit a comment that you wrote on this card."""
    return update_comment(world, editable_comment(world, action_id, card_id).id, text)


@api.delete("/actions/{action_id}")
def delete_comment(world: World, action_id: str) -> Json:
    """Delete a comment."""
    world.delete(editable_comment(world, action_id))
    return present.DELETED


@api.delete("/cards/{card_id}/actions/{action_id}/comments")
def delete_card_comment(world: World, card_id: str, action_id: str) -> Json:
    """Delete a comment from this card."""
    return delete_comment(world, editable_comment(world, action_id, card_id).id)
