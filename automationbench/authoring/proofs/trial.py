"""One task under proof, with its reference played once for all the proofs to share."""

import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from automationbench.authoring.api import Api
from automationbench.authoring.scenario import Brief, Scenario
from automationbench.episodes.episode import Call, Episode
from automationbench.episodes.task import Task
from automationbench.grading import Change, Evidence, Grade, grade

Checks = Iterator[str | None]
"""One item a check: None where it held, or else what the author should mend. No items means not applicable."""


def unless(holds: object, problem: str) -> str | None:
    return None if holds else problem


def crash(error: BaseException, scenario: Scenario) -> str:
    cause = error.__cause__ or error
    frames = traceback.extract_tb(cause.__traceback__)
    own = [frame for frame in frames if frame.filename == scenario.setup.__code__.co_filename]
    place = (own or frames)[-1]
    return f"{type(error).__name__}: {error} (at {place.filename}:{place.lineno})"


def reasons(result: Grade) -> str:
    return "; ".join(map(str, result.failures[:3]))


class Trial:
    def __init__(self, scenario: Scenario, seed: int, difficulty: str) -> None:
        self.scenario, self._seed, self._difficulty = scenario, seed, difficulty

    @cached_property
    def _staged(self) -> tuple[Task, Brief]:
        return self.scenario.stage(self._seed, self._difficulty)

    @property
    def task(self) -> Task:
        return self._staged[0]

    @property
    def brief(self) -> Brief:
        return self._staged[1]

    @cached_property
    def _played(self) -> tuple[Episode, Api]:
        episode = self.task.start()
        return episode, self.scenario.play(episode, finish=False)

    @property
    def solved(self) -> Episode:
        """The reference's episode, left open so that forks can go on from it."""
        return self._played[0]

    @property
    def api(self) -> Api:
        return self._played[1]

    @cached_property
    def evidence(self) -> Evidence:
        return replace(self.solved.evidence(), claim=self.api.claim)

    @cached_property
    def grade(self) -> Grade:
        return grade(self.task.assertions, self.evidence)

    @property
    def is_solved(self) -> bool:
        try:
            return self.grade.task_completed_correctly
        except Exception:
            return False

    @cached_property
    def graded_changes(self) -> list[Change]:
        """The changes that meet objectives."""
        refs = {ref for result in self.grade.assertions if result.layer == "outcome" for ref in result.records}
        return [change for change in self.evidence.changes if change.ref in refs]

    @cached_property
    def writing_calls(self) -> list[Call]:
        """In the order of `Change.calls`."""
        return [call for call in self.solved.calls if call.writes]

    def passes_with(self, change: Change, instead: Change | None) -> bool:
        """Whether the reference's end state still passes with one change altered or taken away."""
        changes = [instead if other is change else other for other in self.evidence.changes]
        return self.passes([other for other in changes if other])

    def passes(self, changes: Sequence[Change]) -> bool:
        return grade(self.task.assertions, replace(self.evidence, changes=changes)).task_completed_correctly

    @cached_property
    def written(self) -> Episode:
        """A replay of the reference's writes alone, to fork."""
        return self.replay(self.writing_calls)

    def replay(self, calls: Iterable[Call]) -> Episode:
        """An episode that has had these calls, with no faults."""
        episode = Episode(self.task, faults=False)
        for call in calls:
            episode.repeat(call)
        return episode
