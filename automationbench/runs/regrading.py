"""Plays a run's stored calls again, with no model, and grades them by this release's rules."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from automationbench.agents.agent import PAUSED, Attempt
from automationbench.episodes.episode import Episode
from automationbench.episodes.task import Task
from automationbench.errors import UsageError
from automationbench.runs.effects import writes_by_call
from automationbench.runs.plan import Plan, Slot
from automationbench.runs.recording import record, recorded_calls
from automationbench.runs.rows import EarlierGrade, Row, Transcript
from automationbench.runs.store import Store
from automationbench.runs.version import benchmark_version

SCORES = ("partial_credit", "task_completed_correctly", "guarded_credit", "false_success")


class Diverged(Exception):
    """The calls no longer do what they did, so a new grade would not be this agent's."""


def replay(plan: Plan, transcript: Transcript, build: Callable[[str, int], Task] | None = None) -> Episode:
    try:
        task = (build or plan.builder())(transcript.task, transcript.seed)
    except UsageError as error:
        raise Diverged(str(error)) from None
    if task.start_digest != transcript.start_digest:
        raise Diverged("its request or starting records have changed")
    episode = task.start(plan.toolset, max_steps=plan.max_steps)
    calls = recorded_calls(transcript)
    for call in calls:
        episode.repeat(call)
    for number, (stored, now) in enumerate(zip(transcript.calls, writes_by_call(episode), strict=False), 1):
        if stored.get("state") != now.get("state"):
            raise Diverged(f"the state differs after call {number}, {stored['operation'] or stored['tool']}")
    episode.calls = calls
    return episode


@dataclass
class Regrading:
    episodes: int = 0
    changed: list[tuple[Slot, float | None, float | None]] = field(default_factory=list)
    """Each episode whose scores moved, with its partial credit before and after."""
    diverged: list[tuple[Slot, str]] = field(default_factory=list)


def regrade(store: Store, *, tasks_dir: str | None = None, drop_diverged: bool = False) -> Regrading:
    """All or nothing, so that one folder never mixes versions. Dropped episodes are unscored, for a resume to play."""
    stored, result = store.started_plan(), Regrading()
    plan = replace(stored, version=benchmark_version(), tasks_dir=tasks_dir or stored.tasks_dir)
    build = plan.builder()
    outcomes = [outcome for outcome in store.outcomes() if outcome.is_scored or outcome.ended == PAUSED]

    def rows() -> Iterator[Row]:
        for old in sorted(outcomes, key=lambda outcome: outcome.seed):
            transcript = store.transcript(old.slot)
            grade = {name: getattr(old, name) for name in (*SCORES, "ended")} | {"assertions": transcript.assertions}
            result.episodes += 1
            try:
                attempt = Attempt(replay(plan, transcript, build), transcript.turns, transcript.history)
            except Diverged as why:
                result.diverged.append((old.slot, str(why)))
                unscored: dict[str, Any] = dict.fromkeys(SCORES)
                new = replace(old, ended="diverged", error=str(why), **unscored)
            else:
                new, transcript = record(old.slot, attempt, old.ended)
                new.seconds, new.lost_cost_usd = old.seconds, old.lost_cost_usd
                if any(getattr(old, name) != getattr(new, name) for name in SCORES):
                    result.changed.append((old.slot, old.partial_credit, new.partial_credit))
            yield from (new, transcript)
            if old.is_scored:
                yield EarlierGrade(version=stored.version, grade=grade, **old.slot._asdict())
        if result.diverged and not drop_diverged:
            raise Diverged

    with suppress(Diverged):
        store.save_all(plan, rows())
    return result
