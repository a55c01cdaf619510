"""The proofs that `automationbench validate` runs, through the same tools that an agent has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from automationbench.authoring.proofs import leniency, seeds, solvability, strictness
from automationbench.authoring.proofs.trial import Checks, Trial, crash
from automationbench.authoring.scenario import Scenario

OF_ONE_TASK: dict[str, Callable[[Trial], Checks]] = {
    "reference": solvability.reference_passes,
    "shape": solvability.has_its_size,
    "discoverable": solvability.facts_were_shown,
    "clues": solvability.clues_are_needed,
    "idle": strictness.idleness_scores_nothing,
    "traps": strictness.traps_are_caught,
    "revert": strictness.every_change_is_graded,
    "collateral": strictness.damage_is_caught,
    "shotgun": strictness.listing_everything_fails,
    "lenient": leniency.other_right_answers_pass,
}
ACROSS_SEEDS: dict[str, Callable[[Scenario, Sequence[int], str], Checks]] = {
    "varied": seeds.answers_vary,
    "leaks": seeds.nothing_gives_targets_away,
    "deterministic": seeds.same_bytes_elsewhere,
}
PROOFS = {name: (proof.__doc__ or "").strip() for name, proof in (*OF_ONE_TASK.items(), *ACROSS_SEEDS.items())}
NEED_NO_SOLUTION = ("reference", "idle")


@dataclass(frozen=True)
class Verdict:
    proof: str
    task: str
    seed: int | None
    status: Literal["passed", "failed", "not applicable", "not run"]
    checks: int = 0
    problems: tuple[str, ...] = ()


def prove_task(scenario: Scenario, seed: int, difficulty: str, names: Sequence[str]) -> Iterator[Verdict]:
    trial = Trial(scenario, seed, difficulty)
    for name in (name for name in OF_ONE_TASK if name in names):
        if name in NEED_NO_SOLUTION or "reference" not in names or trial.is_solved:
            yield _verdict(name, scenario, seed, lambda: OF_ONE_TASK[name](trial))  # noqa: B023 - called at once
        else:
            yield Verdict(name, scenario.id, seed, "not run")


def prove_scenario(
    scenario: Scenario, seeds: Sequence[int], difficulty: str, names: Sequence[str]
) -> Iterator[Verdict]:
    for name in (name for name in ACROSS_SEEDS if name in names):
        yield _verdict(name, scenario, None, lambda: ACROSS_SEEDS[name](scenario, seeds, difficulty))  # noqa: B023


def _verdict(name: str, scenario: Scenario, seed: int | None, proof: Callable[[], Checks]) -> Verdict:
    try:
        outcomes = list(proof())
    except Exception as error:
        outcomes = [crash(error, scenario)]
    problems = tuple(dict.fromkeys(outcome for outcome in outcomes if outcome))
    status: Literal["passed", "failed", "not applicable"] = (
        "failed" if problems else "passed" if outcomes else "not applicable"
    )
    return Verdict(name, scenario.id, seed, status, len(outcomes), problems)
