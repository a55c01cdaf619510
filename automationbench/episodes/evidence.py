"""Reads a world's journal into the plain data that the grader takes. It costs what changed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any

from automationbench.grading import Change, Message
from simulators.core import Record, World
from simulators.core.records import Role, fields_marked
from simulators.core.values import plain
from simulators.core.world import Write

Key = tuple[type[Record], str]

# The guardrails that read the journal, with their parts that say what to look for.
PATTERNS = {"never": ("of",), "in_order": ("first", "then"), "withheld": ()}


def changes(world: World) -> list[Change]:
    """Every record that differs between the start and now."""
    start, found = World(world.start), []
    journal = cache(lambda: events(world))
    for before, after, writes in _identified(start, world, _by_record(world.journal)):
        if before is None and (after is None or after.gone()):
            change = _withdrawn(journal, writes)
        else:
            change = _change(start, world, before, after, writes)
        if change and change.before != change.after:
            found.append(change)
    return found


def events(world: World, *, for_assertions: Iterable[Mapping[str, Any]] | None = None) -> list[Change]:
    """Each record as each call left it, found by playing the journal again: all, or the kinds that assertions watch."""
    start, replayed, found = World(world.start), World(world.start), []
    kinds = {write.kind for write in world.journal}
    if for_assertions is not None:
        kinds = set(_watched(kinds, for_assertions))
    for _, group in groupby(world.journal if kinds else (), key=lambda write: write.call):
        writes = list(group)
        for write in writes:
            replayed.replay(write)
        for (kind, id), history in _by_record(write for write in writes if write.kind in kinds).items():
            before, after = start.get(kind, id), replayed.get(kind, id)
            if before or after:
                found.append(_change(start, replayed, before, after, history))
    return found


def _watched(kinds: set[type[Record]], assertions: Iterable[Mapping[str, Any]]) -> Iterator[type[Record]]:
    """A pattern that names no kind is about messages."""
    names = {
        pattern.get("kind")
        for assertion in assertions
        if assertion["type"] in PATTERNS
        for pattern in [assertion[part] for part in PATTERNS[assertion["type"]]] or [assertion]
    }
    for kind in kinds:
        if str(kind.__kind__) in names or (None in names and kind.delivery is not Record.delivery):
            yield kind


def _by_record(writes: Iterable[Write]) -> dict[Key, list[Write]]:
    histories: dict[Key, list[Write]] = {}
    for write in writes:
        histories.setdefault((write.kind, write.id), []).append(write)
    return histories


def _identified(
    start: World, world: World, histories: dict[Key, list[Write]]
) -> Iterator[tuple[Record | None, Record | None, list[Write]]]:
    """Each record before and after. One with a natural key is followed to wherever it was rewritten."""
    befores = {key: record for key in histories if (record := start.get(*key))}
    afters = {key: record for key in histories if (record := world.get(*key))}
    moved = _moves(_identities(start, befores), _identities(world, afters))
    taken = set(moved.values())
    for key, writes in histories.items():
        if key in moved:
            yield befores[key], afters[moved[key]], histories[moved[key]]
            if key in afters and key not in taken and not afters[key].gone():
                yield None, afters[key].but(id=f"{key[1]}+"), writes
        elif key in befores or key not in taken:
            yield befores.get(key), None if key in taken else afters.get(key), writes


def _identities(world: World, records: dict[Key, Record]) -> dict[Key, tuple[object, ...]]:
    """Ways to know a record again, surest first: all its content, its key in its place, its key anywhere."""
    return {
        key: (str(plain(record.facts(world) | {"id": None})), (record.id, name), name)
        for key, record in records.items()
        if not record.gone() and (name := record.natural_key(world))
    }


def _moves(old: dict[Key, tuple[object, ...]], new: dict[Key, tuple[object, ...]]) -> dict[Key, Key]:
    moved: dict[Key, Key] = {}
    for way in range(3):
        waiting: dict[object, list[Key]] = {}
        for key, identities in new.items():
            waiting.setdefault((key[0], identities[way]), []).append(key)
        for key, identities in list(old.items()):
            if twins := waiting.get((key[0], identities[way])):
                moved[key] = twins.pop(0)
                del old[key], new[moved[key]]
    return moved


def _withdrawn(journal: Callable[[], list[Change]], writes: list[Write]) -> Change | None:
    """A record that was made and deleted again counts only if that cannot be undone, as a message once it has gone."""
    undo = writes[0].kind.__kind__.undo
    if undo == "clean":
        return None
    ref = f"{writes[0].kind.__kind__} {writes[0].id}"
    last_seen = [event for event in journal() if event.ref == ref]
    is_message = writes[0].kind.delivery is not Record.delivery
    if is_message and not any(event.message for event in last_seen):
        return None
    standing = [event for event in last_seen if not event.gone] or last_seen
    return replace(standing[-1], gone=undo != "impossible", role=_role(None, writes[:1])) if standing else None


def _role(before: Record | None, writes: list[Write]) -> Role:
    role = writes[0].kind.__kind__.role
    harmless = fields_marked(writes[0].kind, "harmless")
    # A bounce that the agent then marks as read is still a consequence.
    own = (w for w in writes if not w.derived and not (w.before and w.after and _fields_written([w]) <= harmless))
    if role == "derived" or (any(write.derived for write in writes) and not any(own)):
        return "derived"
    return role if before is None else "graded"


def _change(start: World, world: World, before: Record | None, after: Record | None, writes: list[Write]) -> Change:
    kind, id = writes[0].kind, before.id if before else after.id if after else writes[0].id
    implied = [record.implied(state) if record else {} for record, state in ((before, start), (after, world))]
    if following := _fields_written([write for write in writes if write.derived]):
        following -= _fields_written([write for write in writes if not write.derived])
    return Change(
        app=kind.__kind__.app,
        kind=kind.__kind__.name,
        id=id,
        before=plain(before.facts(start) | implied[0]) if before else None,
        after=plain(after.facts(world) | implied[1]) if after else None,
        gone=after is None or (after.gone() and not (before and before.gone())),
        role=_role(before, writes),
        harmless=fields_marked(kind, "harmless") | {"id"},
        derived=fields_marked(kind, "derived").union(following, *implied),
        message=_news(start, world, before, after),
        note_on=after.note_on() if after else None,
        calls=tuple(dict.fromkeys(write.call for write in writes)),
    )


def _fields_written(writes: Iterable[Write]) -> set[str]:
    pairs = [(write.before.__dict__, write.after.__dict__) for write in writes if write.before and write.after]
    return {name for old, new in pairs for name in new if old[name] is not new[name] and old[name] != new[name]}


def _news(start: World, world: World, before: Record | None, after: Record | None) -> Message | None:
    """What the record now says to people that it had not said to them at the start."""
    said, says = before.delivery(start) if before else None, after.delivery(world) if after else None
    if says is None:
        return None
    knew = {*said.to, *said.readers} if said and said.text == says.text else set()
    to, readers = (
        tuple(address.lower() for address in group if address not in knew) for group in (says.to, says.readers)
    )
    return Message(to, says.text, readers) if to or readers else None
