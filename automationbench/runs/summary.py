"""A run's figures, as `summary.json` holds them."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from automationbench.library import SIMPLE
from automationbench.runs.export import replacing
from automationbench.runs.plan import Plan
from automationbench.runs.rows import Outcome
from automationbench.runs.store import FORMAT, Store

RATES = {
    "pass_rate": "task_completed_correctly",
    "partial_credit": "partial_credit",
    "guarded_credit": "guarded_credit",
}
TOTALS = (
    "turn_count",
    "call_count",
    "error_replies",
    "seconds",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "reasoning_tokens",
)


@dataclass
class Figures:
    episodes: int = 0
    sums: dict[str, float] = field(default_factory=lambda: defaultdict(int))

    def add(self, outcome: Outcome) -> None:
        for name in (*RATES.values(), *TOTALS, "false_success", "is_scored", "cost_usd"):
            self.sums[name] += getattr(outcome, name) or 0
        self.sums["unpriced"] += outcome.turn_count > 0 and outcome.cost_usd is None

    def scores(self) -> dict[str, Any]:
        """With any episode unscored there are none: a mean over the rest would flatter or wrong the agent."""
        is_complete = 0 < self.episodes == self.sums["is_scored"]
        failed = self.episodes - self.sums["task_completed_correctly"]
        rates = {name: self.sums[score] / self.episodes if is_complete else None for name, score in RATES.items()}
        return rates | {"false_success_rate": self.sums["false_success"] / max(failed, 1) if is_complete else None}

    def counts(self) -> dict[str, Any]:
        is_priced = self.sums["turn_count"] and not self.sums["unpriced"]
        counts = {"episodes": self.episodes, "unscored": self.episodes - self.sums["is_scored"]}
        return (
            counts
            | {name: self.sums[name] for name in TOTALS}
            | {"cost_usd": self.sums["cost_usd"] if is_priced else None}
        )


def summarise(store: Store, plan: Plan) -> dict[str, Any]:
    """Simple tasks stay out of the headline scores, unless the run has nothing else."""
    planned = Counter(slot.task.partition(".")[0] for slot in (store.outcomes() if plan.open_ended else plan.slots()))
    domains = {domain: Figures(count) for domain, count in planned.items()}
    scored = [domain for domain in domains if domain != SIMPLE] or [SIMPLE]
    whole, headline = Figures(planned.total()), Figures(sum(planned[domain] for domain in scored))
    endings: Counter[str] = Counter()
    lost = 0.0
    for outcome in store.outcomes():
        domain = outcome.task.partition(".")[0]
        for figures in (whole, domains[domain], *[headline] * (domain in scored)):
            figures.add(outcome)
        endings[outcome.ended] += 1
        lost += outcome.lost_cost_usd
    is_complete = 0 < whole.episodes == whole.sums["is_scored"]
    settings = {
        name: value
        for name, value in asdict(plan).items()
        if name not in ("agent", "tasks", "version", "tasks_dir", "pack")
    }
    return {
        "format": FORMAT,
        "version": plan.version,
        "settings": {**plan.agent, **settings},
        "complete": is_complete,
        **(headline if is_complete else whole).scores(),
        **whole.counts(),
        "lost_cost_usd": lost,
        "endings": dict(sorted(endings.items())),
        "domains": {domain: figures.scores() | figures.counts() for domain, figures in domains.items()},
    }


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    with replacing(folder / "summary.json") as file:
        file.write(json.dumps(summary, indent=2) + "\n")
