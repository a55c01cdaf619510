"""What each call did to the world, in a form that outlasts the release which recorded it."""

import json
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

from automationbench.episodes import evidence
from automationbench.episodes.episode import Episode
from automationbench.grading import Change
from simulators.core.values import plain


def writes_by_call(episode: Episode) -> Iterator[dict[str, Any]]:
    """For each call that wrote: a digest of the `state` after it, and its `effects`."""
    journal, state = iter(episode.world.journal), sha256()
    events: dict[int, list[Change]] = {}
    for event in evidence.events(episode.world):
        events.setdefault(event.calls[0], []).append(event)
    latest: dict[str, Mapping[str, Any] | None] = {}
    for call in episode.calls:
        writes = [next(journal) for _ in range(call.writes)]
        if not writes:
            yield {}
            continue
        state.update(
            json.dumps([[str(write.kind.__kind__), write.id, plain(write.after)] for write in writes]).encode()
        )
        made = events.get(writes[0].call, [])
        yield {"state": state.hexdigest()[:16], "effects": [difference(e, latest.get(e.ref, e.before)) for e in made]}
        latest |= {event.ref: event.after for event in made}


def difference(change: Change, before: Mapping[str, Any] | None) -> dict[str, Any]:
    """`fields` gives each differing field's dotted name, old value and new value."""
    old, new = dict(_flat(before or {})), dict(_flat(change.after or {}))
    names = [
        name for name in old | new if name.partition(".")[0] not in change.harmless and old.get(name) != new.get(name)
    ]
    return {
        "record": change.ref,
        "verb": "created" if before is None else "deleted" if change.gone else "updated",
        "role": change.role,
        "fields": [[name, old.get(name), new.get(name)] for name in names],
    }


def _flat(facts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in facts.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif value not in (None, "", []):
            yield prefix + name, value
