"""Which episodes a run is made of, and whether a run folder can go on with them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from automationbench.library import Library

if TYPE_CHECKING:
    from automationbench.episodes.task import Task


class Slot(NamedTuple):
    task: str
    seed: int
    trial: int


@dataclass(frozen=True)
class Plan:
    agent: Mapping[str, Any]
    tasks: list[str]
    version: str
    seed: int = 0
    seeds: int = 1
    trials: int = 1
    difficulty: str = "standard"
    toolset: str = "api"
    max_steps: int = 400
    tasks_dir: str | None = None
    pack: str | None = None
    """A pack's path. Its tasks' seeds are secret, so the plan's seeds count its rounds."""
    pack_digest: str | None = None
    open_ended: bool = False
    """Whether its episodes are whichever an outside agent chose to play."""

    def __len__(self) -> int:
        return len(self.tasks) * self.seeds * self.trials

    @property
    def name(self) -> str:
        return str(self.agent.get("model") or self.agent["agent"])

    def slots(self) -> Iterator[Slot]:
        """Seed by seed, so that one company's background serves all its tasks."""
        for seed in range(self.seed, self.seed + self.seeds):
            yield from (Slot(task, seed, trial) for task in self.tasks for trial in range(self.trials))

    def builder(self) -> Callable[[str, int], "Task"]:
        """From a task's id and seed to the task."""
        if self.pack:
            from automationbench.runs.packs import Pack

            return Pack(Path(self.pack)).task
        library = Library.at(self.tasks_dir)
        return lambda task, seed: library.scenario(task).build(seed, self.difficulty)

    def conflicts(self, stored: "Plan") -> list[str]:
        """Why this plan cannot continue a stored one. It may add tasks, seeds and trials."""
        ours, theirs = self._fixed(), stored._fixed()
        found = [
            f"{name.replace('_', ' ')} was {theirs.get(name)} and is now {ours.get(name)}"
            for name in {**theirs, **ours}
            if ours.get(name) != theirs.get(name)
        ]
        found += [
            f"{name} was {getattr(stored, name)} and is now {getattr(self, name)}"
            for name in ("seeds", "trials")
            if getattr(self, name) < getattr(stored, name)
        ]
        if dropped := sorted({*stored.tasks} - {*self.tasks}):
            found.append(
                f"the tasks no longer include {dropped[0]}" + f" and {len(dropped) - 1} more" * (len(dropped) > 1)
            )
        return found

    def _fixed(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name)
            for name in ("seed", "difficulty", "toolset", "max_steps", "open_ended", "pack_digest")
        }
        return {**self.agent, **own, "benchmark_version": self.version}
