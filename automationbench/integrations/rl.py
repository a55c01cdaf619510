"""A reset/step environment in Gymnasium's style, over tool calls."""

import copy
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from os import PathLike, fspath
from random import Random
from typing import Any

from automationbench.episodes.episode import Episode
from automationbench.episodes.task import Task
from automationbench.errors import UsageError, unknown
from automationbench.library import Library

__all__ = ["Env", "split_of"]

REWARDS = ("partial_credit", "guarded_credit", "task_completed_correctly")
SPLITS = ("train", "test", "all")
ONE_IN = 5

Action = Mapping[str, Any] | Sequence[Mapping[str, Any]]


def split_of(task: str) -> str:
    """`test` for about a fifth of scenarios. It follows from the id alone, so adding scenarios moves none."""
    return "test" if int.from_bytes(sha256(task.encode()).digest()[:4]) % ONE_IN == 0 else "train"


def tasks_in(split: str, domain: str | None, tasks_dir: str | PathLike[str] | None) -> list[str]:
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    if tasks := [id for id in Library.at(tasks_dir).select([domain or ""]) if split in ("all", split_of(id))]:
        return tasks
    raise UsageError(f"No task of {domain or 'these domains'} is in the {split} split.")


@lru_cache(maxsize=16)
def built(task: str, seed: int, difficulty: str, tasks_dir: str | None) -> Task:
    """A group of rollouts shares one task."""
    return Library.at(tasks_dir).scenario(task).build(seed, difficulty)


class Env:
    """The reward comes once, on the last step."""

    def __init__(
        self,
        split: str = "train",
        *,
        domain: str | None = None,
        reward: str = "partial_credit",
        difficulty: str = "standard",
        toolset: str = "api",
        max_steps: int = 400,
        tasks_dir: str | PathLike[str] | None = None,
        out: str | PathLike[str] | None = None,
    ) -> None:
        if reward not in REWARDS:
            raise unknown("reward", reward, REWARDS)
        self.tasks = tasks_in(split, domain, tasks_dir)
        self._reward, self._difficulty, self._toolset, self._max_steps = reward, difficulty, toolset, max_steps
        self._tasks_dir, self._random, self._steps = None if tasks_dir is None else fspath(tasks_dir), Random(), 0
        self._episode: Episode | None = None
        self._recorder = None
        if out:
            from automationbench.runs.recorder import Recorder

            self._recorder = Recorder(out, "rl", tasks_dir)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Draw a scenario and its seed, unless `options` gives `task` or `seed`. `seed` fixes all later draws."""
        if seed is not None:
            self._random = Random(seed)
        chosen: dict[str, Any] = {"task": self._random.choice(self.tasks), "seed": self._random.getrandbits(48)}
        if wrong := sorted((options or {}).keys() - chosen.keys()):
            raise unknown("option", wrong[0], chosen)
        chosen |= options or {}
        task = built(chosen["task"], chosen["seed"], self._difficulty, self._tasks_dir)
        if task.id not in self.tasks:
            raise UsageError(f"{task.id} is not in this environment's split.")
        self._episode, self._steps = task.start(self._toolset, max_steps=self._max_steps), 0
        if self._recorder:
            self._recorder.admit(self._episode)
        view = {"system_prompt": self._episode.system_prompt, "prompt": task.prompt, "tools": self._episode.tools}
        return view, {"task": task.id, "seed": task.seed}

    def step(self, action: Action) -> tuple[list[str], float, bool, bool, dict[str, Any]]:
        """One model turn: a `{"tool", "arguments"}` or a list of them. No calls ends it, as a reply without any does.

        Gives the calls' results, the reward, `terminated`, `truncated`, and on the last step the grade.
        """
        if (episode := self._episode) is None:
            raise UsageError("The episode has ended or not begun: call reset().")
        calls = [action] if isinstance(action, Mapping) else action
        results = [episode.call(call.get("tool", ""), call.get("arguments")) for call in calls]
        self._steps += 1
        terminated = episode.finished or not calls
        if not terminated and self._steps < self._max_steps:
            return results, 0.0, False, False, {}
        self._episode, grade = None, episode.grade().to_dict()
        if self._recorder:
            self._recorder.add(episode, summarised=False)
        return results, float(grade[self._reward]), terminated, not terminated, grade

    def fork(self) -> "Env":
        """An independent copy at the same step, for a group of rollouts."""
        twin = copy.copy(self)
        twin._episode, twin._random = self._episode and self._episode.fork(), copy.copy(self._random)
        return twin

    def close(self) -> None:
        """Write the run folder's summary and report."""
        if self._recorder:
            self._recorder.summarise()
