"""A task: what a scenario and a seed make. All of it is plain data but the reference solution."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from hashlib import sha256
from random import Random
from typing import Any

from automationbench.episodes.episode import Episode
from automationbench.errors import UsageError
from simulators.core import catalog, population
from simulators.core.population import Population, Setting
from simulators.core.world import Snapshot

DIFFICULTIES = ("standard", "hard")
FORMAT = 1


def working_day(seed: int, is_suitable: Callable[[date], bool] | None = None) -> date:
    """The day on which a seed's tasks are set: the first suitable weekday from a seeded date."""
    start = date(2027, 1, 11) + timedelta(days=Random(f"today {seed}").randrange(340))
    for day in (start + timedelta(days=offset) for offset in range(3000)):
        if day.weekday() < 5 and (is_suitable is None or is_suitable(day)):
            return day
    raise UsageError("No weekday in eight years suits this scenario's `today`.")


def _digest(data: Any) -> str:
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Task:
    id: str
    difficulty: str
    prompt: str
    world: Snapshot = field(repr=False)
    assertions: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    tags: Mapping[str, Any] = field(default_factory=dict)
    """The scenario's size, kind of work, twists, apps and traps."""
    solution: Callable[[Episode], object] | None = field(default=None, repr=False)

    @classmethod
    def sandbox(cls, seed: int) -> "Task":
        return cls("sandbox", "standard", "", Population(Setting(seed, working_day(seed)), catalog.names()).settle())

    @classmethod
    def from_spec(cls, spec: Mapping[str, Any]) -> "Task":
        if spec.get("format") != FORMAT:
            raise UsageError(f"This task is in format {spec.get('format')}, and this release reads format {FORMAT}.")
        return cls(
            spec["id"], spec["difficulty"], spec["prompt"], population.load(spec), spec["assertions"], spec["tags"]
        )

    @property
    def domain(self) -> str:
        return self.id.partition(".")[0]

    @property
    def seed(self) -> int:
        return self.world.seed

    @property
    def apps(self) -> list[str]:
        return list(self.world.apps)

    @cached_property
    def digest(self) -> str:
        """Changes with anything that the agent could see or be graded on."""
        return _digest([self.id, self.start_digest, self.tags, self.assertions])

    @cached_property
    def start_digest(self) -> str:
        """Of what the agent starts with. It stays the same when only assertions are mended."""
        text = f"[{json.dumps(self.difficulty)}, {json.dumps(self.prompt)}, {population.canonical(self.world)}]"
        return sha256(text.encode()).hexdigest()[:16]

    @cached_property
    def reference_operations(self) -> list[str]:
        episode = self.start()
        self.solve(episode)
        return list(dict.fromkeys(call.operation for call in episode.calls if call.operation))

    def spec(self) -> dict[str, Any]:
        own = {"format": FORMAT, "id": self.id, "difficulty": self.difficulty, "prompt": self.prompt}
        graded = json.loads(json.dumps({"tags": self.tags, "assertions": self.assertions}))
        return own | population.dump(self.world) | dict(graded)

    def start(self, toolset: str = "api", *, max_steps: int = 400) -> Episode:
        return Episode(self, toolset, max_steps=max_steps)

    def solve(self, episode: Episode) -> None:
        """Run the reference solution, through `episode.call`."""
        if self.solution is None:
            raise UsageError(f"The task {self.id} has no reference solution.")
        self.solution(episode)
