"""Layer 2: the closed world, and the named guardrails that say which part of it a mistake broke."""

from collections.abc import Mapping, Sequence
from typing import Any

from .evidence import Change
from .outcome import Outcome
from .patterns import Assertion, happened, subject
from .results import Result

CLOSED_WORLD = "closed_world"
EXPECTED = "no change that the work does not call for"


def strays(changes: Sequence[Change], outcome: Outcome) -> dict[Change, str]:
    """Each changed record that no assertion claims or allows, with what happened to it."""
    found = {}
    for change in changes:
        if change.role != "graded" or change in outcome.claimed:
            continue
        claims = outcome.claimed_paths.get(change, ())
        paths = [path for path in change.own_paths if not any(path[: len(claim)] == claim for claim in claims)]
        if change.is_new or change.after is None or paths:
            found[change] = happened(change, paths)
    return found


def untouched(assertion: Assertion, changes: Sequence[Change], stray: Mapping[Change, str]) -> Result:
    """Broken by a stray change to the record or one that points at it, or by whatever moved its derived fields."""
    ref, app = f"{assertion['kind']} {assertion['id']}", assertion["kind"].partition(".")[0]
    culprits = [
        change
        for change in stray
        if change.ref == ref
        or (change.app == app and _holds(change.after, assertion["id"]) and not _holds(change.before, assertion["id"]))
    ]
    own = next((change for change in changes if change.ref == ref), None)
    if not culprits and own and (own.after is None or own.paths) and (own.role == "derived" or not own.own_paths):
        causes = [
            change
            for change in changes
            if change.role == "graded" and change is not own and not change.note_on and {*change.calls} & {*own.calls}
        ]
        culprits = [cause for cause in causes if cause in stray] or ([own] if causes else [])
    found = "; ".join(stray.get(change) or happened(change) for change in culprits) or "it untouched"
    refs = tuple(change.ref for change in culprits)
    return Result(assertion["name"], "invariant", not culprits, f"{subject(assertion)} untouched", found, refs)


def closed_world(stray: Mapping[Change, str], outcome: Outcome, named: set[str]) -> list[Result]:
    """A result for each stray change that no named guardrail has reported."""
    results = []
    for change, what in stray.items():
        if change.ref not in named:
            attempt = f"a wrong attempt at {outcome.attempts[change]}: " if change in outcome.attempts else ""
            results.append(Result(CLOSED_WORLD, "invariant", False, EXPECTED, attempt + what, (change.ref,)))
    return results or [Result(CLOSED_WORLD, "invariant", True, EXPECTED, "no other" if stray else "none")]


def _holds(value: Any, id: str) -> bool:
    if isinstance(value, Mapping):
        return id in value or any(_holds(item, id) for item in value.values())
    return any(_holds(item, id) for item in value) if isinstance(value, list) else bool(value == id)
