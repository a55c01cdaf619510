from collections.abc import Sequence
from datetime import datetime
from typing import Any

from simulators.core import ApiError, Json, World
from simulators.families.graphql import children, link, links
from simulators.pipefy import rules
from simulators.pipefy.records import Card, Comment, Field, Label, Phase, Pipe, TableRecord, User
from simulators.pipefy.routes import answers, api, deleted
from simulators.pipefy.search import connection, filtered, with_value
from simulators.pipefy.values import holds_many, show


def in_pipe(world: World, pipe_id: str) -> list[Card]:
    return world.all(Card, repo_id=world.require(Pipe, pipe_id).id)


@api.query(
    """{ card(id: <card_id>) { title current_phase { name } fields { name value field { id } } assignees { name }
    labels { name } comments { id text author_name created_at } } }"""
)
def card(world: World, id: str) -> Card:
    """Read a card (a request, a case) with its form answers, comments and history. Only filled fields are listed."""
    return world.require(Card, id)


@api.query(
    """{ cards(pipe_id: <pipe_id>, search: {include_done: false}) { pageInfo { hasNextPage endCursor }
    edges { node { id title current_phase { name } fields { name value } } } } }"""
)
def cards(world: World, pipe_id: str, **page: Any) -> Json:
    """List a pipe's cards (requests), oldest first and 50 a page, or search them by title, assignee or label."""
    return connection(world, in_pipe(world, pipe_id), **page)


@api.query(
    """{ allCards(pipeId: <pipe_id>, filter: {field: "updated_at", operator: gte, value: "2020-01-01T00:00:00Z"}) {
    edges { node { id title } } pageInfo { hasNextPage endCursor } } }"""
)
def all_cards(world: World, pipe_id: str, filter: Json | None = None, **page: Any) -> Json:
    """List all of a pipe's cards, 50 a page, or filter by updated_at, created_at, due_date, finished_at or title."""
    return connection(world, filtered(world, in_pipe(world, pipe_id), filter or {}), **page)


@api.query(
    """{ findCards(pipeId: <pipe_id>, search: {fieldId: "equipment", fieldValue: "Laptop"}) {
    edges { node { id title } } } }"""
)
def find_cards(world: World, pipe_id: str, search: Json, **page: Any) -> Json:
    """Find the cards in a pipe that have an exact value in a form field."""
    return connection(world, with_value(world, in_pipe(world, pipe_id), pipe_id, **search), **page)


@api.mutation(
    """{ createCard(input: {pipe_id: <pipe_id>, title: "Second monitor",
    fields_attributes: [{field_id: "equipment", field_value: "Monitor"}]}) { card { id } } }"""
)
def create_card(world: World, pipe_id: str, fields_attributes: Sequence[Json] = (), **fields: Any) -> Json:
    """Create a card: submit a request or open a case in a pipe. The start form's required fields must be given."""
    return {"card": rules.add_card(world, world.require(Pipe, pipe_id), answers(fields_attributes), **fields)}


@api.mutation("{ updateCard(input: {id: <card_id>, assignee_ids: [<user_id>]}) { card { id } } }", patch=True)
def update_card(world: World, id: str, **changes: Any) -> Json:
    """Assign a card, or change its title, labels or due date. Lists replace what the card had."""
    return {"card": rules.change(world, world.require(Card, id), **changes)}


@api.mutation('{ updateCardField(input: {card_id: <card_id>, field_id: "cost", new_value: "1250.50"}) { success } }')
def update_card_field(world: World, card_id: str, field_id: str, new_value: Sequence[Any] = ()) -> Json:
    """Fill in one form field on a card. Dates are ISO 8601; assignees, labels and connections are ids. Null clears."""
    return {"card": rules.fill(world, world.require(Card, card_id), {field_id: new_value}), "success": True}


@api.mutation(
    """{ updateFieldsValues(input: {nodeId: <card_id>, values: [{fieldId: "cost", value: "980"},
    {fieldId: "equipment", value: "Tablet"}]}) { success } }"""
)
def update_fields_values(world: World, node_id: str, values: list[Json]) -> Json:
    """Fill in several form fields on a card or a table's record. ADD and REMOVE edit a field that holds a list."""
    entry = rules.entry(world, node_id)
    for change in values:
        field, given = rules.field(world, entry.repo_id, change["field_id"]), list(map(str, change.get("value", ())))
        if change["operation"] != "REPLACE":
            if not holds_many(field):
                raise ApiError(f'Field "{field.label}" holds one value, so it takes only REPLACE.')
            kept = [value for value in entry.values.get(field.key, ()) if value not in given]
            given = kept + given if change["operation"] == "ADD" else kept
        entry = rules.fill(world, entry, {field.key: given})
    return {"success": True, "updated_node": entry, "user_errors": []}


@api.mutation(
    """{ moveCardToPhase(input: {card_id: <card_id>, destination_phase_id: <next_phase_id>}) {
    card { current_phase { name } } } }"""
)
def move_card_to_phase(world: World, card_id: str, destination_phase_id: str) -> Json:
    """Move a card to another phase, as to approve, reject or finish a request.

    To go forward, first fill the required fields of the phase that it is in.
    """
    return {"card": rules.move(world, world.require(Card, card_id), world.require(Phase, destination_phase_id))}


@api.mutation("{ deleteCard(input: {id: <card_id>}) { success } }")
def delete_card(world: World, id: str) -> Json:
    """Delete a card and its comments, for good."""
    return deleted(world, Card, id)


@api.mutation('{ createComment(input: {card_id: <card_id>, text: "Quote requested."}) { comment { id } } }')
def create_comment(world: World, card_id: str, text: str) -> Json:
    """Leave a comment (a note) on a card."""
    return {"comment": rules.comment(world, world.require(Card, card_id), text, rules.me(world))}


@api.mutation('{ updateComment(input: {id: <comment_id>, text: "Quote received."}) { comment { id } } }')
def update_comment(world: World, id: str, text: str) -> Json:
    """Edit a comment that you left on a card."""
    comment = world.require(Comment, id)
    if comment.author_id != rules.me(world).id:
        raise ApiError("Permission denied: only its author can edit a comment.", reason="forbidden")
    return {"comment": world.update(comment, text=text)}


@api.mutation("{ deleteComment(input: {id: <comment_id>}) { success } }")
def delete_comment(world: World, id: str) -> Json:
    """Delete a comment from a card."""
    return deleted(world, Comment, id)


def filled_fields(world: World, entry: Card | TableRecord) -> list[Json]:
    fields = world.all(Field, repo_id=entry.repo_id)
    return [show(world, field, entry.values[field.key]) for field in fields if field.key in entry.values]


def phases_history(world: World, card: Card) -> list[Json]:
    history: dict[str, Json] = {}
    exits = [*(visit.entered_at for visit in card.visits[1:]), None]
    for visit, left_at in zip(card.visits, exits, strict=True):
        first = {"phase": world.get(Phase, visit.phase_id), "first_time_in": visit.entered_at, "duration": 0}
        stay = history.setdefault(visit.phase_id, first)
        duration = stay["duration"] + seconds(visit.entered_at, left_at or world.now)
        stay.update(last_time_in=visit.entered_at, last_time_out=left_at, duration=duration)
    return list(history.values())


def seconds(start: datetime, end: datetime) -> int:
    return int((end - start).total_seconds())


def is_late(world: World, card: Card) -> bool:
    limit = world.require(Phase, card.phase_id).lateness_time
    return limit is not None and seconds(card.visits[-1].entered_at, world.now) > limit


api.fields(
    "Card",
    fields=filled_fields,
    phases_history=phases_history,
    late=is_late,
    pipe=link(Pipe, "repo_id"),
    current_phase=link(Phase, "phase_id"),
    comments=children(Comment, "card_id"),
    comments_count=lambda world, card: len(world.all(Comment, card_id=card.id)),
    done=lambda world, card: world.require(Phase, card.phase_id).done,
    finished_at=rules.finished_at,
    started_current_phase_at=lambda world, card: card.visits[-1].entered_at,
    current_phase_age=lambda world, card: seconds(card.visits[-1].entered_at, world.now),
    age=lambda world, card: seconds(card.created_at, world.now),
    creator_email=lambda world, card: world.require(User, card.creator_id).email,
    url=lambda world, card: f"https://app.pipefy.com/open-cards/{card.id}",
)
api.fields("TableRecord", record_fields=filled_fields)
for owner in ("Card", "TableRecord"):
    api.fields(
        owner,
        assignees=links(User, "assignee_ids"),
        labels=links(Label, "label_ids"),
        created_by=link(User, "creator_id"),
    )
api.fields(
    "Comment",
    author=link(User, "author_id"),
    author_name=lambda world, comment: world.require(User, comment.author_id).name,
)
