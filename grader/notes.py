"""Internal notes on records that the work itself made, which no assertion can name by id."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .evidence import Change
from .matchers import Matcher
from .outcome import Outcome
from .patterns import Assertion


def on_new_records(
    match: Matcher, assertions: Sequence[Assertion], changes: Sequence[Change], outcome: Outcome
) -> list[Change]:
    """Those that a task allows. None may hold a value that it bars anywhere, or a note would get round the bar."""
    notes = [change for change in changes if change.is_new and change.note_on and change not in outcome.claimed]
    if not notes or not any(assertion["type"] == "notes" for assertion in assertions):
        return []
    made = {(change.app, change.id) for change in (*outcome.claimed, *outcome.attempts) if change.is_new}
    barred = [value for one in assertions for value in _barred(one, is_guardrail=one["role"] == "guardrail")]
    return [
        note
        for note in notes
        if (note.app, note.note_on) in made
        and note not in outcome.attempts
        and not any(match.mentions(text, value) for text in _texts(note.after) for value in barred)
    ]


def _barred(part: Any, *, is_guardrail: bool) -> Iterator[Any]:
    if isinstance(part, Mapping):
        for key, item in part.items():
            if key in (("$mentions", "values") if is_guardrail else ("without",)) and isinstance(item, list):
                yield from item
            else:
                yield from _barred(item, is_guardrail=is_guardrail)
    elif isinstance(part, list):
        for item in part:
            yield from _barred(item, is_guardrail=is_guardrail)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ():
        yield from _texts(item)
