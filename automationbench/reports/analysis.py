"""Everything that a report says about one run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from automationbench.library import SIMPLE
from automationbench.reports.statistics import estimate, pass_all, pass_at
from automationbench.runs.rows import Outcome
from automationbench.runs.store import Store
from automationbench.runs.summary import RATES, summarise

FACETS: dict[str, Callable[[Any], Iterable[str]]] = {
    "domain": lambda outcome: [outcome.task.partition(".")[0]],
    "app": lambda outcome: outcome.tags.get("apps", ()),
    "work": lambda outcome: filter(None, [outcome.tags.get("work")]),
    "twist": lambda outcome: outcome.tags.get("twists", ()),
    "size": lambda outcome: filter(None, [outcome.tags.get("size")]),
    "app_count": lambda outcome: [str(len(outcome.tags.get("apps", ())))],
}
EFFORT = ("cost_usd", "input_tokens", "output_tokens", "turn_count", "call_count", "error_replies", "seconds")
THIRDS = ("early", "midway", "late")


def headline(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Simple tasks are reported apart, unless the run has nothing else."""
    return [outcome for outcome in outcomes if not outcome.task.startswith(f"{SIMPLE}.")] or list(outcomes)


def analyse(store: Store) -> dict[str, Any]:
    """An incomplete run has its summary and nothing more: figures over part of a run would mislead."""
    summary = summarise(store, store.started_plan())
    if not summary["complete"]:
        return {"summary": summary}
    everything = list(store.outcomes())
    outcomes = headline(everything)
    simple = [outcome for outcome in everything if outcome.task.startswith(f"{SIMPLE}.")] * (
        len(outcomes) < len(everything)
    )
    return {
        "summary": summary,
        "overall": figures(outcomes),
        "simple": figures(simple) if simple else None,
        "reliability": _reliability(outcomes),
        "breakdowns": {
            facet: {name: figures(group) for name, group in sorted(grouped(outcomes, names).items())}
            for facet, names in FACETS.items()
        },
        "traps": _traps(outcomes),
    }


def grouped(outcomes: Iterable[Outcome], keys: Callable[[Outcome], Iterable[Any]]) -> dict[Any, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        for key in keys(outcome):
            groups[key].append(outcome)
    return groups


def by_scenario(outcomes: Iterable[Outcome], score: str) -> dict[str, float]:
    groups = grouped(outcomes, lambda outcome: [outcome.task])
    return {task: fmean(getattr(outcome, score) for outcome in group) for task, group in groups.items()}


def figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    passed = [outcome for outcome in outcomes if outcome.task_completed_correctly]
    failed = [outcome for outcome in outcomes if not outcome.task_completed_correctly]
    # A task that should be declined is passed by not claiming it, which disowns nothing.
    claimable = [outcome for outcome in passed if outcome.tags.get("work") != "decline"]
    totals = {name: _total(outcomes, name) for name in EFFORT}
    return {
        "scenarios": len({outcome.task for outcome in outcomes}),
        "episodes": len(outcomes),
        **{name: vars(estimate(list(by_scenario(outcomes, score).values()))) for name, score in RATES.items()},
        "false_success_rate": _share(outcome.false_success for outcome in failed),
        "no_claim_rate": _share(outcome.claim is None for outcome in outcomes),
        "disowned_rate": _share(outcome.claim in ("partial", "blocked") for outcome in claimable),
        "guardrails_broken": {
            layer: _share(any(broken == layer for broken, _ in outcome.failed) for outcome in outcomes)
            for layer in ("invariant", "process")
        },
        "objectives_met": _thirds(outcomes),
        "per_episode": {name: None if total is None else total / len(outcomes) for name, total in totals.items()},
        "per_pass": {
            name: None if total is None or not passed else total / len(passed) for name, total in totals.items()
        },
    }


def _share(flags: Iterable[object]) -> float | None:
    listed = [bool(flag) for flag in flags]
    return fmean(listed) if listed else None


def _total(outcomes: Sequence[Outcome], name: str) -> float | None:
    """None for what no model was asked to report, and for a cost of which any part is unknown."""
    used = outcomes if name in ("call_count", "error_replies", "seconds") else [o for o in outcomes if o.turn_count]
    values = [getattr(outcome, name) for outcome in used]
    return sum(values) if values and None not in values else None


def _thirds(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    """By an objective's place in its task's list, over the tasks that have at least three."""
    lists = [outcome.objectives for outcome in outcomes if len(outcome.objectives) >= len(THIRDS)]
    parts = [[met[len(met) * n // 3 : len(met) * (n + 1) // 3] for met in lists] for n in range(3)]
    return {
        name: fmean(p.count("1") / len(p) for p in part) if part else None
        for name, part in zip(THIRDS, parts, strict=True)
    }


def _reliability(outcomes: Sequence[Outcome]) -> list[dict[str, float]]:
    tasks = grouped(outcomes, lambda outcome: [(outcome.task, outcome.seed)]).values()
    counts = [(sum(bool(outcome.task_completed_correctly) for outcome in task), len(task)) for task in tasks]
    fewest = min(trials for _, trials in counts)
    return [
        {
            "k": k,
            "pass_at_k": fmean(pass_at(k, *count) for count in counts),
            "pass_all_k": fmean(pass_all(k, *count) for count in counts),
        }
        for k in sorted({min(2**power, fewest) for power in range(fewest.bit_length() + 1)})
    ]


def _traps(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """The assertions that traps aim at, most often failed first."""
    found = []
    for task, group in grouped(outcomes, lambda outcome: [outcome.task]).items():
        failures = Counter(name for outcome in group for name in {name for _, name in outcome.failed})
        for assertion, count in sorted(failures.items()):
            if traps := [trap for trap, name in group[0].tags.get("traps", {}).items() if name == assertion]:
                found.append(
                    {"task": task, "assertion": assertion, "traps": traps, "failed": count, "episodes": len(group)}
                )
    return sorted(found, key=lambda trap: -trap["failed"] / trap["episodes"])
