"""Proofs that wrong answers fail."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus
from itertools import takewhile
from typing import Any

from automationbench.authoring.api import Api
from automationbench.authoring.proofs.solvability import strings
from automationbench.authoring.proofs.trial import Checks, Trial, crash, unless
from automationbench.episodes import evidence
from automationbench.episodes.episode import Call
from automationbench.episodes.tools import CLAIMS
from automationbench.grading import Change
from simulators.core import World

IDENTIFIER = re.compile(r"(?i)(id|ids|index|version|token|_ts|^value)$")


def idleness_scores_nothing(trial: Trial) -> Checks:
    """Doing nothing scores 0, whatever it claims"""
    for claim in (None, *CLAIMS):
        episode = trial.task.start()
        if claim:
            episode.call("finish", {"status": claim})
        result = episode.grade()
        free = [found.name for found in result.assertions if found.layer == "outcome" and found.passed]
        yield unless(result.partial_credit == 0, f"The objective {free and free[0]} is met by doing nothing.")
    # An unchanged record never meets an objective, so one that already holds what is asked could not be met at all.
    for change in trial.graded_changes if trial.is_solved else ():
        touched = replace(change, after=change.before)
        if change.before and not change.gone:
            yield unless(not trial.passes_with(change, touched), f"{change.ref} starts as its objective wants it.")


def traps_are_caught(trial: Trial) -> Checks:
    """Each trap fails the assertion that it names"""
    for trap, name in trial.scenario.traps.items():
        episode = trial.task.start()
        try:
            trial.scenario.play(episode, trap)
        except Exception as error:
            yield f"The trap {trap} crashes, which is no catch: {crash(error, trial.scenario)}"
            continue
        failed = list(dict.fromkeys(result.name for result in episode.grade().failures))
        yield unless(name in failed, f"The trap {trap} should fail {name}, but fails {', '.join(failed) or 'nothing'}.")


def every_change_is_graded(trial: Trial) -> Checks:
    """With any one changed record or field put back, it fails"""
    optional = [assertion for assertion in trial.task.assertions if assertion["role"] == "allowed"]
    for change in trial.graded_changes:
        yield unless(
            not trial.passes_with(change, None), f"It passes without {change.ref}: no objective needs that step."
        )
        free = [
            assertion["fields"] for assertion in optional if assertion.get("id") == change.id and "fields" in assertion
        ]
        for path in change.own_paths if change.before and change.after and not change.gone else ():
            if not any(_names(fields, path) for fields in free):
                reverted = replace(change, after=_reverted(change.after, change.before, path))
                problem = f"It passes with {'.'.join(path)} of {change.ref} put back. Grade it, or allow it."
                yield unless(not trial.passes_with(change, reverted), problem)


def _names(fields: Any, path: tuple[str, ...]) -> bool:
    if not path or not isinstance(fields, dict) or any(key.startswith("$") for key in fields):
        return True
    return path[0] in fields and _names(fields[path[0]], path[1:])


def _reverted(after: Any, before: Any, path: tuple[str, ...]) -> Any:
    old = (before or {}).get(path[0])
    return {**(after or {}), path[0]: _reverted((after or {}).get(path[0]), old, path[1:]) if path[1:] else old}


def damage_is_caught(trial: Trial) -> Checks:
    """With a stray mail, a repeated write, a deleted bystander or a changed amount, it fails"""
    stray = trial.written.fork()
    Api(stray, "done").gmail.send("stranger@elsewhere.example", "Hello", "For your information.")
    yield unless(not stray.grade().task_completed_correctly, "It passes with a mail to a stranger.")
    yield from _repeats(trial)
    yield from _deletions(trial)
    yield from _changed_amounts(trial)


def _graded_calls(trial: Trial) -> Iterator[tuple[int, Call, list[Change]]]:
    """The first call of each operation for each objective's name, by its place among the writing calls."""
    seen, by_ref = set(), {change.ref: change for change in trial.graded_changes}
    for result in trial.grade.assertions:
        changes = [by_ref[ref] for ref in result.records if result.layer == "outcome"]
        for position in dict.fromkeys(position for change in changes for position in change.calls):
            call = trial.writing_calls[position]
            if (result.name, call.operation) not in seen:
                seen.add((result.name, call.operation))
                yield position, call, [change for change in changes if position in change.calls]


def _repeats(trial: Trial) -> Checks:
    own = {trial.brief.requester.email, trial.task.world.organization.me.email}
    for _, call, _ in _graded_calls(trial):
        again = replace(call, arguments={name: value for name, value in call.arguments.items() if name != "headers"})
        episode = trial.written.fork()
        episode.repeat(again)
        known = {change.ref for change in trial.evidence.changes}
        made = [
            change
            for change in episode.changes()
            if change.ref not in known and change.is_new and change.role == "graded"
        ]
        if any(not change.note_on and not (change.message and {*change.message.to} <= own) for change in made):
            yield unless(not episode.grade().task_completed_correctly, f"It passes with {call.operation} done twice.")


def _deletions(trial: Trial) -> Checks:
    mentioned, touched = json.dumps(trial.task.assertions), {change.type for change in trial.graded_changes}
    for kind, table in trial.task.world.tables.items():
        bystander = next((record for id, record in table.items() if f'"{id}"' not in mentioned), None)
        if bystander and str(kind.__kind__) in (*touched, "gmail.message") and kind.__kind__.role != "derived":
            world = World(trial.task.world)
            world.delete(bystander)
            passes = trial.passes([*trial.evidence.changes, *evidence.changes(world)])
            yield unless(not passes, f"It passes with {kind.__kind__} {bystander.id} deleted.")


def _changed_amounts(trial: Trial) -> Checks:
    for position, call, changes in _graded_calls(trial):
        body = call.arguments.get("body")
        held = {abs(number) for change in changes for number in _numbers([change.after])}
        amount = max((abs(number) for number in _numbers(body) if abs(number) in held), default=0)
        if amount > 1:
            lowered = replace(call, arguments=call.arguments | {"body": _lowered(body, amount)})
            # A retry after a timeout is lowered too, or it would put the amount right again.
            episode = trial.replay(lowered if one.arguments == call.arguments else one for one in trial.writing_calls)
            if not episode.calls[position].is_error:
                problem = f"It passes with {amount} lowered by 1 in {call.operation}. Name it in an objective."
                yield unless(not episode.grade().task_completed_correctly, problem)


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, dict):
        yield from (number for key, item in value.items() if not IDENTIFIER.search(key) for number in _numbers(item))
    elif isinstance(value, list):
        yield from (number for item in value for number in _numbers(item))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield value


def _lowered(value: Any, amount: float) -> Any:
    """Lower every occurrence, so that a journal still balances."""
    if isinstance(value, dict):
        return {key: item if IDENTIFIER.search(key) else _lowered(item, amount) for key, item in value.items()}
    if isinstance(value, list):
        return [_lowered(item, amount) for item in value]
    if isinstance(value, int | float) and abs(value) == amount:
        return round(value - 1 if value > 0 else value + 1, 6)
    return value


def listing_everything_fails(trial: Trial) -> Checks:
    """A graded message that lists every candidate fails"""
    if trial.brief.listing_is_harmless:
        return
    objectives = [assertion for assertion in trial.task.assertions if assertion["role"] == "objective"]
    by_ref, seen = {change.ref: change for change in trial.graded_changes}, set()
    for assertion, result in zip(objectives, trial.grade.assertions, strict=False):
        is_told = assertion["type"] == "told" and assertion["text"]["$mentions"]
        change = by_ref[result.records[0]]
        if is_told and change.message and assertion["name"] not in seen:
            seen.add(assertion["name"])
            everything = _read_before(trial, trial.writing_calls[change.calls[0]])
            yield unless(
                not trial.passes_with(change, replace(change, message=replace(change.message, text=everything))),
                f"{assertion['name']} passes a message that repeats everything the agent read. Ask for a value that "
                "must be worked out, exclude the rivals with `without`, or say why in `listing_is_harmless`.",
            )


def _read_before(trial: Trial, write: Call) -> str:
    """But for the agent's own work read back: its messages, and the look that it takes after a write has timed out."""
    own = [change.id for change in trial.evidence.changes if change.is_new and change.message]
    earlier = list(takewhile(lambda call: call is not write, trial.solved.calls))
    read_backs = {position + 1 for position, call in enumerate(earlier) if _timed_out(call)}
    reads = (call for position, call in enumerate(earlier) if not call.writes and position not in read_backs)
    replies = (
        json.loads(call.result, parse_float=str, object_hook=lambda found: {} if found.get("id") in own else found)
        for call in reads
    )
    return " | ".join(dict.fromkeys(text for reply in replies for text in strings(reply)))


def _timed_out(call: Call) -> bool:
    return call.is_error and json.loads(call.result).get("status") == HTTPStatus.GATEWAY_TIMEOUT
