"""Runs against the first of them, scenario by scenario."""

from collections.abc import Sequence
from typing import Any

from automationbench.errors import UsageError
from automationbench.reports.analysis import by_scenario, figures, headline
from automationbench.reports.statistics import paired_difference
from automationbench.runs.store import Store
from automationbench.runs.summary import RATES, summarise

SETTINGS = {
    "version": "benchmark versions",
    "difficulty": "difficulties",
    "toolset": "toolsets",
    "max_steps": "step limits",
    "pack_digest": "packs",
}


def compare(stores: Sequence[Store]) -> dict[str, Any]:
    """Over the tasks and seeds that every run has."""
    plans, runs = [store.started_plan() for store in stores], [headline(list(store.outcomes())) for store in stores]
    for store, plan in zip(stores, plans, strict=True):
        if missing := summarise(store, plan)["unscored"]:
            raise UsageError(f"{store.folder} is incomplete, with {missing} episodes unscored. Resume it first.")
    played = [{(outcome.task, outcome.seed) for outcome in run} for run in runs]
    shared = set.intersection(*played)
    if not shared:
        raise UsageError("These runs have no task and seed in common.")
    runs = [[outcome for outcome in run if (outcome.task, outcome.seed) in shared] for run in runs]
    warnings = [
        f"The {what} differ ({', '.join(map(str, values))}), so a difference may not be the agents'."
        for name, what in SETTINGS.items()
        if len(values := dict.fromkeys(getattr(plan, name) for plan in plans)) > 1
    ]
    if left_out := len(set.union(*played) - shared):
        warnings.append(f"{left_out} tasks or seeds are left out, as not every run has them.")
    rows: list[dict[str, Any]] = []
    for store, plan, run in zip(stores, plans, runs, strict=True):
        gains = {
            name: {
                task: score - first
                for (task, score), first in zip(
                    by_scenario(run, field).items(), by_scenario(runs[0], field).values(), strict=True
                )
            }
            for name, field in RATES.items()
        }
        against_first = {
            "differences": {name: vars(paired_difference(list(gain.values()))) for name, gain in gains.items()},
            "gained": [task for task, gain in gains["pass_rate"].items() if gain > 0],
            "lost": [task for task, gain in gains["pass_rate"].items() if gain < 0],
        }
        rows.append({"folder": str(store.folder), "name": plan.name, **figures(run)} | (against_first if rows else {}))
    return {"runs": rows, "warnings": warnings}
