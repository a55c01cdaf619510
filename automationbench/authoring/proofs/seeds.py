"""Proofs that compare a scenario's tasks across seeds and across processes."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from functools import cache, lru_cache
from hashlib import sha256
from math import comb, prod
from pathlib import Path
from typing import Any

from automationbench.authoring.proofs.solvability import strings
from automationbench.authoring.proofs.trial import Checks, unless
from automationbench.authoring.scenario import Scenario
from automationbench.episodes.task import Task
from automationbench.layout import ROOT
from automationbench.library import Library
from simulators.core.values import plain

FEWEST_SEEDS = 4
BY_CHANCE = 0.001
TELLING = r"decoys?|distractors?|red herring|correct answer|wrong one|do not use|ignore this"
NAMING = ("$id", "id", "label", "to", "cc", "key", "$new")


def _tasks(scenario: Scenario, seeds: Sequence[int], difficulty: str) -> list[Task]:
    return [_built(scenario, seed, difficulty) for seed in range(seeds[0], seeds[0] + FEWEST_SEEDS)]


@lru_cache(maxsize=4 * FEWEST_SEEDS)
def _built(scenario: Scenario, seed: int, difficulty: str) -> Task:
    """The proofs here all look at the same few tasks."""
    return scenario.build(seed, difficulty)


def _objectives(task: Task) -> list[Any]:
    return [assertion for assertion in task.assertions if assertion["role"] == "objective"]


def _ids(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[key] for key in ("$id", "id") if isinstance(value.get(key), str))
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _ids(item)


def _positions(task: Task) -> dict[str, tuple[list[int], int]]:
    """For each kind that objectives point at: where those records stand among their kind, and how many there are."""
    targets = set(_ids(_objectives(task)))
    return {
        str(kind.__kind__): ([position for position, id in enumerate(table) if id in targets], len(table))
        for kind, table in task.world.tables.items()
        if not targets.isdisjoint(table)
    }


def _anonymous(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _anonymous(item) for key, item in value.items() if key not in NAMING}
    return [_anonymous(item) for item in value] if isinstance(value, list) else value


def answers_vary(scenario: Scenario, seeds: Sequence[int], difficulty: str) -> Checks:
    """With ids removed, the expected values or the targets' positions differ between seeds"""
    answers = set()
    for task in _tasks(scenario, seeds, difficulty):
        # Among the background every position moves with the seed, so only the planted records count.
        background, targets = scenario.background(task.seed, difficulty).world, set(_ids(_objectives(task)))
        planted = [[id for id in table if not background.get(kind, id)] for kind, table in task.world.tables.items()]
        places = [place for ids in planted for place, id in enumerate(ids) if id in targets]
        answers.add(json.dumps([_anonymous(_objectives(task)), places]))
    yield unless(
        len(answers) > 1, "Every seed has the same answer. Draw its amounts, dates or targets from the company."
    )


def nothing_gives_targets_away(scenario: Scenario, seeds: Sequence[int], difficulty: str) -> Checks:
    """No record holds a telling label, and targets are not first or newest by rule"""
    tasks = _tasks(scenario, seeds, difficulty)
    names = [re.escape(name) for name in scenario.traps if "_" in name]
    telling = re.compile(rf"(?i)\b({'|'.join([TELLING, *names])})\b")
    for task in tasks:
        records = [plain(record) for table in task.world.tables.values() for record in table.values()]
        found = telling.search("\n".join([task.prompt, *strings(records)]))
        yield found and f"A record or the request says '{found[0]}', which labels it for the agent."
    positions = [_positions(task) for task in tasks]
    for kind in positions[0]:
        layouts = [found[kind] for found in positions if kind in found]
        chance = prod(1 / comb(size, len(places)) for places, size in layouts)
        first = all(places[-1] == len(places) - 1 for places, _ in layouts)
        newest = all(places[0] == size - len(places) for places, size in layouts)
        problem = (
            f"The {kind} targets are always the {'oldest' if first else 'newest'}. Spread their dates among the others."
        )
        yield unless(chance > BY_CHANCE or not (first or newest), problem)


def fingerprint(scenario: Scenario, seed: int, difficulty: str) -> str:
    """Of the task, and of every reply to its reference."""
    task = _built(scenario, seed, difficulty)
    episode = task.start()
    task.solve(episode)
    played = [[call.arguments, call.result] for call in episode.calls]
    return f"{task.digest}:{sha256(json.dumps([episode.system_prompt, played]).encode()).hexdigest()[:16]}"


def same_bytes_elsewhere(scenario: Scenario, seeds: Sequence[int], difficulty: str) -> Checks:
    """The same seed gives the same bytes in another process, time zone and locale"""
    folder, other = str(Path(scenario.setup.__code__.co_filename).parent), _elsewhere()
    assert other.stdin and other.stdout
    for seed in seeds:
        ours = fingerprint(scenario, seed, difficulty)
        print(json.dumps([folder, scenario.id, seed, difficulty]), file=other.stdin, flush=True)
        theirs = other.stdout.readline().strip()
        what = "records or assertions" if ours.split(":")[0] != theirs.split(":")[0] else "reference's calls"
        advice = theirs if " " in theirs else "Look for a set, a clock or unseeded randomness."
        yield unless(ours == theirs, f"The {what} of seed {seed} differ in another process. {advice}")


@cache
def _elsewhere() -> "subprocess.Popen[str]":
    """One process serves all the scenarios, as starting it costs more than most do. It ends when its input does."""
    changed = {"TZ": "Pacific/Chatham", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    changed["PYTHONHASHSEED"] = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    program = f"import sys; sys.path.append({str(ROOT)!a}); from {__name__} import main; main()"
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program], env=os.environ | changed, stdin=pipe, stdout=pipe, text=True
    )


def main() -> None:
    for folder, id, seed, difficulty in map(json.loads, sys.stdin):
        try:
            with redirect_stdout(sys.stderr):
                answer = fingerprint(Library.at(folder).scenario(id), seed, difficulty)
        except Exception as error:
            answer = f"It raised {error!a}"
        print(answer, flush=True)
