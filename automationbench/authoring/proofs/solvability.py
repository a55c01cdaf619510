"""Proofs that a task can be solved, and by what an agent can find."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from automationbench.authoring.proofs.trial import Checks, Trial, reasons, unless
from automationbench.episodes.endpoints import endpoints
from simulators.core import Record
from simulators.core.markup import text_of
from simulators.core.values import plain

CALLS = {"deep": (12, 40), "batch": (30, 100), "long": (100, 300)}
MIN_RECORDS = 300
MAX_REPLIES = 250_000
LONG_TEXT = 60


def reference_passes(trial: Trial) -> Checks:
    """The reference passes, on documented routes, with no unplanned error reply"""
    yield unless(trial.grade.task_completed_correctly, f"The reference fails. {reasons(trial.grade)}")
    yield from (f"The reference carried on after an error reply: {problem}" for problem in trial.api.session.unplanned)
    documented = {name for app in trial.task.apps for name in endpoints(app)}
    for call in trial.solved.calls:
        if call.tool == "api_fetch" and call.operation not in documented:
            yield f"Search does not document {call.arguments['method']} {call.arguments['url']}."


def has_its_size(trial: Trial) -> Checks:
    """It has its stated size, its tags, two apps, a clue and two traps"""
    scenario, calls = trial.scenario, trial.solved.calls
    if trial.task.domain == "simple":
        return
    if scenario.size is None or scenario.work is None:
        yield "Give @scenario a size and a kind of work, or put the file in a folder named simple."
        return
    yield unless(2 <= len(scenario.twists) <= 4, "Tag it with the two to four twists that matter most.")
    yield unless(len(scenario.traps) >= 2, "Give its solution at least two traps.")
    yield unless(trial.brief.clues, "Name the records that supply its values in `clues`.")
    used = {call.operation for call in calls}
    apps = [app for app in trial.task.apps if not used.isdisjoint(endpoints(app))]
    fewest = 4 if scenario.size == "long" else 2
    yield unless(len(apps) >= fewest, f"The reference uses {len(apps)} apps, and this size needs {fewest}.")
    records = sum(map(len, trial.task.world.tables.values()))
    yield unless(records >= MIN_RECORDS, f"Its world has {records} records, and needs {MIN_RECORDS}.")
    if trial.task.difficulty == "standard":
        low, high = CALLS[scenario.size]
        yield unless(
            low <= len(calls) <= high, f"The reference makes {len(calls)} calls; {scenario.size} is {low} to {high}."
        )
        size = sum(len(call.result) for call in calls)
        yield unless(size < MAX_REPLIES, f"The reference's replies total {size:,} characters, over {MAX_REPLIES:,}.")


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def facts_were_shown(trial: Trial) -> Checks:
    """Each clue, and each record that the reference names or writes to, was shown to it first"""
    world, episode = trial.task.world, trial.solved
    seen, journal = episode.system_prompt + episode.prompt, iter(episode.world.journal)
    by_id = {(kind.__kind__.app, id): record for kind, table in world.tables.items() for id, record in table.items()}

    def was_shown(record: Record) -> bool:
        return json.dumps(record.shown_as(), ensure_ascii=False)[1:-1] in seen

    for call in episode.calls:
        app = next((app for app in world.apps if call.operation in endpoints(app)), "")
        texts = [unquote(text) for text in strings(call.arguments)]
        tokens = [*texts, *(token for text in texts for token in re.findall(r"[\w.@-]{5,}", text))]
        named = [by_id[app, token] for token in tokens if len(token) > 4 and (app, token) in by_id]
        writes = [next(journal) for _ in range(call.writes)]
        written = [world.tables.get(write.kind, {}).get(write.id) for write in writes if not write.derived]
        for record in {(type(found), found.id): found for found in (*named, *written) if found}.values():
            problem = f"{call.operation} uses {record.__kind__} {record.id}, which no earlier reply showed."
            yield unless(was_shown(record) or record.id in seen, problem)
        seen += call.result
    letters = _letters(text_of("\n".join(text for call in episode.calls for text in strings(json.loads(call.result)))))
    for clue in (*trial.brief.clues, *trial.brief.rules):
        # A list may show a record's id and opening words alone, so a long text must be seen to its end.
        longest = max(strings(plain(world.tables[type(clue)][clue.id])), key=len)
        was_read = _letters(text_of(longest))[-30:] in letters if len(longest) > LONG_TEXT else was_shown(clue)
        yield unless(was_read, f"The reference never reads the clue {clue.__kind__} {clue.id}: {longest[:60]!r}")


def clues_are_needed(trial: Trial) -> Checks:
    """Without any one clue the reference does not pass"""
    world = trial.task.world
    for clue in trial.brief.clues:
        rest = {id: record for id, record in world.tables[type(clue)].items() if id != clue.id}
        episode = replace(trial.task, world=replace(world, tables={**world.tables, type(clue): rest})).start()
        try:
            trial.scenario.play(episode)
            passes = episode.grade().task_completed_correctly
        except Exception:
            passes = False
        longest = max(strings(plain(clue)), key=len)
        yield unless(
            not passes,
            f"The reference passes without the clue {clue.__kind__} {clue.id} ({longest[:60]!r}). "
            "Make it read the value there or, if the record supplies only logic, move it to `rules`.",
        )
