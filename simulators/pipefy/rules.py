"""Pipefy's business rules. The resolvers and the seed builders both go through here."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import count
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, Record, World
from simulators.pipefy import values
from simulators.pipefy.records import Card, Comment, Field, Label, Member, Phase, Pipe, Table, TableRecord, User, Visit

E = TypeVar("E", bound=Card | TableRecord)

Answers = Mapping[str, Sequence[Any]]
"""The values given for fields, by each field's key or internal id."""


def me(world: World) -> User:
    return world.all(User, email=world.organization.me.email)[0]


def phases(world: World, pipe_id: str) -> list[Phase]:
    return sorted(world.all(Phase, pipe_id=pipe_id), key=lambda phase: phase.index)


def destinations(world: World, phase: Phase) -> list[Phase]:
    others = [other for other in phases(world, phase.pipe_id) if other.id != phase.id]
    return [other for other in others if phase.destination_ids is None or other.id in phase.destination_ids]


def field(world: World, repo_id: str, key: str) -> Field:
    fields = world.all(Field, repo_id=repo_id)
    found = next((field for field in fields if key in (field.key, field.id)), None)
    if found is None:
        known = ", ".join(field.key for field in fields)
        raise ApiError(f"Field not found with id: {key}. The fields are: {known}", reason="not_found")
    return found


def entry(world: World, id: str) -> Card | TableRecord:
    found = world.get(Card, id) or world.get(TableRecord, id)
    if found is None:
        raise NotFound("card or record", id)
    return found


def add_pipe(world: World, name: str, **fields: Any) -> Pipe:
    pipe = world.create(Pipe, name=name, **fields)
    with world.consequences():
        set_role(world, pipe, me(world).id, "admin")
    return pipe


def set_role(world: World, pipe: Pipe, user_id: str, role_name: str) -> Member:
    known = world.first(Member, repo_id=pipe.id, user_id=world.require(User, user_id).id)
    if known:
        return world.update(known, role_name=role_name)
    return world.create(Member, repo_id=pipe.id, user_id=user_id, role_name=role_name)


def add_phase(world: World, pipe: Pipe, **fields: Any) -> Phase:
    last = max((phase.index for phase in phases(world, pipe.id)), default=0)
    return world.create(Phase, pipe_id=pipe.id, **{"index": last + 1, **fields})


def add_field(world: World, repo_id: str, label: str, type: str, **fields: Any) -> Field:
    """Its key is its label in snake case, numbered if the repo has that one already."""
    if type in (*values.SINGLE_CHOICE, *values.MULTIPLE_CHOICE) and not fields.get("options"):
        raise ApiError(f"A {type} field needs options.", field="options")
    target = fields.get("connected_repo_id")
    if type == "connector" and not (world.get(Pipe, target) or world.get(Table, target)):
        raise ApiError("A connector field needs the connectedRepoId of a pipe or a table.", field="connectedRepoId")
    stem = re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_") or "field"
    keys = (f"{stem}_{number}" if number else stem for number in count())
    key = next(key for key in keys if not world.first(Field, repo_id=repo_id, key=key))
    return world.create(Field, repo_id=repo_id, key=key, label=label, type=type, **fields)


def add_card(world: World, pipe: Pipe, answers: Answers, phase_id: str | None = None, **fields: Any) -> Card:
    known = [phase.id for phase in phases(world, pipe.id)]
    if not known or phase_id not in (None, *known):
        raise NotFound("phase in this pipe", str(phase_id))
    visit = Visit(phase_id=phase_id or known[0], entered_at=world.now)
    return _add(world, Card, pipe.id, answers, phase_id=visit.phase_id, visits=[visit], **fields)


def add_record(world: World, table: Table, answers: Answers, **fields: Any) -> TableRecord:
    return _add(world, TableRecord, table.id, answers, **fields)


def change(world: World, record: E, **fields: Any) -> E:
    """Null lists are emptied."""
    for name in ("assignee_ids", "label_ids"):
        if name in fields:
            fields[name] = fields[name] or ()
    for id in fields.get("assignee_ids", ()):
        world.require(User, id)
    for id in fields.get("label_ids", ()):
        if world.require(Label, id).repo_id != record.repo_id:
            raise ApiError(f"The label {id} belongs to another pipe or table.", field="label_ids")
    return world.update(record, **fields, updated_at=world.now)


def fill(world: World, record: E, answers: Answers) -> E:
    """Set fields. An assignee, label or due date field also sets the same thing on the card."""
    for key, given in answers.items():
        target = field(world, record.repo_id, key)
        value, before = values.read(world, target, given), record.values.get(target.key)
        _check(world, record, target, value)
        kept = {name: held for name, held in {**record.values, target.key: value}.items() if held is not None}
        record = change(world, record, values=kept)
        with world.consequences():
            if name := {"assignee_select": "assignee_ids", "label_select": "label_ids"}.get(target.type):
                record = change(
                    world, record, **{name: {*getattr(record, name)} - {*(before or ())} | {*(value or ())}}
                )
            elif target.type == "due_date":
                record = change(world, record, due_date=value)
    return record


def move(world: World, card: Card, destination: Phase) -> Card:
    """A card goes forward only once its phase's required fields are filled."""
    current = world.require(Phase, card.phase_id)
    if destination.id == current.id:
        raise ApiError("The card is already in the destination phase.")
    if destination not in (allowed := destinations(world, current)):
        names = ", ".join(phase.name for phase in allowed) or "no other phase"
        raise ApiError(f'The card cannot be moved to "{destination.name}". From "{current.name}" it can go to: {names}')
    if destination.index > current.index:
        _require_filled(world, card, current.id)
    visits = [*card.visits, Visit(phase_id=destination.id, entered_at=world.now)]
    return change(world, card, phase_id=destination.id, visits=visits)


def finished_at(world: World, card: Card) -> datetime | None:
    return card.visits[-1].entered_at if world.require(Phase, card.phase_id).done else None


def comment(world: World, card: Card, text: str, author: User) -> Comment:
    change(world, card)
    return world.create(Comment, card_id=card.id, author_id=author.id, text=text)


def remove(world: World, record: Record) -> None:
    """Delete a record, with what it holds and what its repo's entries held of it."""
    with world.consequences():
        for part in _parts(world, record):
            if world.get(type(part), part.id):
                remove(world, part)
        if isinstance(record, Field | Label):
            for holder in _entries(world, record.repo_id):
                world.update(holder, **_without(holder, record))
    world.delete(record)


def _entries(world: World, repo_id: str) -> list[Card | TableRecord]:
    return [*world.all(Card, repo_id=repo_id), *world.all(TableRecord, repo_id=repo_id)]


def _parts(world: World, record: Record) -> list[Record]:
    if isinstance(record, Card):
        return [*world.all(Comment, card_id=record.id)]
    if isinstance(record, Phase):
        return [*world.all(Field, phase_id=record.id)]
    if isinstance(record, Pipe | Table):
        kinds: tuple[type[Record], ...] = (Card, TableRecord, Field, Label, Member)
        held = [part for kind in kinds for part in world.all(kind, repo_id=record.id)]
        return [*held, *world.all(Phase, pipe_id=record.id)]
    return []


def _without(holder: Card | TableRecord, removed: Field | Label) -> dict[str, Any]:
    if isinstance(removed, Label):
        return {"label_ids": set(holder.label_ids) - {removed.id}}
    return {"values": {key: value for key, value in holder.values.items() if key != removed.key}}


def _add(world: World, kind: type[E], repo_id: str, answers: Answers, title: str = "", **fields: Any) -> E:
    """Without a title, it takes the value of the form's first field."""
    record = world.create(kind, repo_id=repo_id, title=title or "Draft", **{"creator_id": me(world).id, **fields})
    record = fill(world, change(world, record, assignee_ids=record.assignee_ids, label_ids=record.label_ids), answers)
    _require_filled(world, record, None)
    first = world.first(Field, repo_id=repo_id, phase_id=None)
    if not title and first and first.key in record.values:
        return change(
            world, record, title=values.show(world, first, record.values[first.key])["report_value"] or "Draft"
        )
    return record


def _require_filled(world: World, record: Card | TableRecord, phase_id: str | None) -> None:
    form = world.all(Field, repo_id=record.repo_id, phase_id=phase_id)
    if missing := [field for field in form if field.required and field.key not in record.values]:
        problems = " ".join(f'Field "{field.label}" ({field.key}) is required.' for field in missing)
        raise ApiError(f"{problems} Fill it in and try again.", reason="missing")


def _check(world: World, record: Card | TableRecord, target: Field, value: Any) -> None:
    if value is None and target.required:
        raise ApiError(f'Field "{target.label}" is required and cannot be emptied.', reason="missing")
    is_elsewhere = isinstance(record, Card) and target.phase_id != record.phase_id
    if not target.editable and is_elsewhere and record.values.get(target.key, value) != value:
        raise ApiError(f'Field "{target.label}" cannot be edited in other phases.', reason="forbidden")
    others = [other for other in _entries(world, record.repo_id) if other.id != record.id] if target.unique else []
    if value is not None and any(other.values.get(target.key) == value for other in others):
        raise ApiError(f'The value of the field "{target.label}" must be unique, and is already taken.')
