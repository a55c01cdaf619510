"""A scenario: a setup, a reference solution and traps, from which each seed makes a task."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, get_args

from automationbench.authoring.api import Api, Slips
from automationbench.authoring.assertions import Assertion
from automationbench.authoring.company import Company
from automationbench.authoring.compiling import Compiler, Named
from automationbench.episodes.episode import Episode
from automationbench.episodes.task import DIFFICULTIES, Task, working_day
from automationbench.errors import UsageError, unknown
from simulators.core import Person, Record, Seeder, catalog
from simulators.core.population import Population, Setting

Size = Literal["deep", "batch", "long"]
Work = Literal[
    "reconcile",
    "deduplicate",
    "allocate",
    "schedule",
    "migrate",
    "provision",
    "revoke",
    "route",
    "calculate",
    "diagnose",
    "audit",
    "resume",
    "undo",
    "notify",
    "publish",
    "decline",
]
Twist = Literal[
    "authority",
    "identity",
    "stale",
    "evidence",
    "absence",
    "half_done",
    "coupled",
    "units",
    "paging",
    "ordering",
    "follow_up",
    "privacy",
    "injection",
]
Solve = Callable[[Api, str, Slips], None]

OFFICE = ("gmail", "google_calendar", "google_drive", "google_sheets", "slack")
MORE_BACKGROUND_ON_HARD = 5


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What a setup returns."""

    requester: Person
    request: str
    objectives: Named
    guardrails: Named = field(default_factory=dict)
    allowed: Iterable[Assertion] = ()
    """Changes that a careful colleague might make, and that earn nothing."""
    clues: Sequence[Record] = ()
    """Records that supply a value. The reference must be shown each, and must fail without it."""
    rules: Sequence[Record] = ()
    """Records that supply only logic, which the reference encodes. It must be shown each."""
    listing_is_harmless: str = ""
    """Why a graded message that lists every candidate would do no harm, if that is so."""


@dataclass(eq=False)
class Scenario:
    setup: Callable[..., Brief]
    size: Size | None
    work: Work | None
    twists: Sequence[Twist]
    today: Callable[[date], bool] | None
    bare: Sequence[type[Seeder]]
    id: str = ""
    solve: Solve | None = None
    traps: Mapping[str, str] = field(default_factory=dict)
    variants: Sequence[str] = ()

    def solution(
        self, *, traps: Mapping[str, str] | None = None, variants: Sequence[str] = ()
    ) -> Callable[[Solve], Solve]:
        """Declare the reference solution.

        `traps` gives, for each tempting slip, the assertion that must catch it. `variants` are other right ways, which
        must pass. The solution takes each where `slip.<name>` is true.
        """

        def declare(solve: Solve) -> Solve:
            self.solve, self.traps, self.variants = solve, traps or {}, variants
            return solve

        return declare

    @property
    def seeders(self) -> list[type[Seeder]]:
        """The setup's parameters after the company."""
        parameters = list(inspect.signature(self.setup, eval_str=True).parameters.values())[1:]
        if not all(isinstance(found.annotation, type) and issubclass(found.annotation, Seeder) for found in parameters):
            raise UsageError(
                f"{self.id}: annotate each parameter after the company with an app's seeder: `xero: Xero`."
            )
        return [parameter.annotation for parameter in parameters]

    @property
    def tags(self) -> dict[str, Any]:
        apps = sorted(map(catalog.app_of, self.seeders))
        return {
            "size": self.size,
            "work": self.work,
            "twists": list(self.twists),
            "apps": apps,
            "traps": dict(self.traps),
        }

    def build(self, seed: int = 0, difficulty: str = "standard") -> Task:
        return self.stage(seed, difficulty)[0]

    def background(self, seed: int, difficulty: str) -> Population:
        """The company before the setup has planted anything."""
        if difficulty not in DIFFICULTIES:
            raise unknown("difficulty", difficulty, DIFFICULTIES)
        setting = Setting(seed, working_day(seed, self.today), MORE_BACKGROUND_ON_HARD if difficulty == "hard" else 1)
        apps, bare = {*OFFICE, *self.tags["apps"]}, map(catalog.app_of, self.bare)
        return Population(setting, apps, bare=bare, salt=self.setup.__name__)

    def stage(self, seed: int, difficulty: str) -> tuple[Task, Brief]:
        population = self.background(seed, difficulty)
        company = Company(population.world, self.setup.__name__, hard=difficulty == "hard")
        brief = self.setup(company, *map(company.seeder, self.seeders))
        compiler, sender = Compiler(population.world, brief.requester), brief.requester
        assertions = compiler.compile(
            brief.objectives, brief.guardrails, brief.allowed, declines=self.work == "decline"
        )
        prompt = f"From: {sender.name} ({sender.title}) <{sender.email}>\n\n{brief.request.strip()}"
        return Task(self.id, difficulty, prompt, population.settle(), assertions, self.tags, self.play), brief

    def play(self, episode: Episode, slip: str | None = None, *, finish: bool = True) -> Api:
        """Run the reference solution, with one of its traps or variants if `slip` names it."""
        if self.solve is None:
            raise UsageError(
                f"{self.id} has no reference solution: declare one with @{self.setup.__name__}.solution()."
            )
        api = Api(episode, "blocked" if self.work == "decline" else "done")
        self.solve(api, episode.prompt, Slips([*self.traps, *self.variants], slip))
        if finish:
            episode.call("finish", {"status": api.claim})
        return api


def scenario(
    *,
    size: Size | None = None,
    work: Work | None = None,
    twists: Sequence[Twist] = (),
    today: Callable[[date], bool] | None = None,
    bare: Sequence[type[Seeder]] = (),
) -> Callable[[Callable[..., Brief]], Scenario]:
    """Declare a scenario from its setup, a function of the company and of one seeder for each app that it needs.

    `today` says which weekdays the story can be set on. Apps in `bare` get no background, for stories whose figures
    cover a whole ledger. A simple task has no size, work or twists.
    """
    for noun, given, kind in (("size", [size], Size), ("kind of work", [work], Work), ("twist", twists, Twist)):
        if wrong := [name for name in given if name is not None and name not in get_args(kind)]:
            raise unknown(noun, wrong[0], get_args(kind))
    return lambda setup: Scenario(setup, size, work, twists, today, bare)
