"""The board's figures: aggregates only, with one table for each set and benchmark version."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from sqlmodel import Session, col, select

from automationbench.leaderboard.tables import MAINTAINER, Graded, Submission, TaskSet
from automationbench.reports.statistics import estimate, paired_difference

SCORES = {"pass_rate": "passed", "partial_credit": "partial_credit", "guarded_credit": "guarded_credit"}
# A held-out domain with fewer tasks would give away single grades.
FEWEST_TASKS_SHOWN = 5


def _by_task(grades: Sequence[Graded], score: str) -> dict[str, float]:
    scores = defaultdict(list)
    for grade in grades:
        scores[grade.task].append(getattr(grade, SCORES[score]))
    return {task: fmean(found) for task, found in sorted(scores.items())}


def aggregate(grades: Sequence[Graded], *, held_out: bool) -> dict[str, Any]:
    domains = defaultdict(list)
    for grade in grades:
        domains[grade.task.partition(".")[0]].append(grade)
    is_too_fine = held_out and any(len(_by_task(group, "pass_rate")) < FEWEST_TASKS_SHOWN for group in domains.values())
    costs = [grade.cost_usd for grade in grades if grade.cost_usd is not None]
    return {
        **{score: vars(estimate(list(_by_task(grades, score).values()))) for score in SCORES},
        "domains": {
            domain: {score: fmean(_by_task(group, score).values()) for score in SCORES}
            for domain, group in sorted(domains.items())
            if not is_too_fine
        },
        "episodes": len(grades),
        "cost_usd": fmean(costs) if len(costs) == len(grades) else None,
    }


def standings(session: Session) -> list[dict[str, Any]]:
    """A row is the mean of all of a submitter's finished submissions of a model, so that trying again picks no best."""
    sets = {
        found.name: found
        for found in session.exec(select(TaskSet).order_by(col(TaskSet.held_out).desc(), col(TaskSet.name)))
    }
    entries: dict[tuple[str, str], dict[tuple[str, str | None, str], list[Graded]]] = defaultdict(
        lambda: defaultdict(list)
    )
    finished = select(Submission, Graded).join(Graded).where(col(Submission.complete))
    for submission, grade in session.exec(finished):
        entrant = submission.model, submission.reasoning_effort, submission.submitter
        entries[submission.set_name, submission.version][entrant].append(grade)
    tables = []
    for name, task_set in sets.items():
        about = {
            "set": name,
            "held_out": task_set.held_out,
            "difficulty": task_set.difficulty,
            "pack_sha256": task_set.pack_digest,
        }
        for version in sorted(version for set_name, version in entries if set_name == name) or [""]:
            rows = _rows(
                entries.get((name, version), {}), entries.get((task_set.against or "", version), {}), task_set.held_out
            )
            tables.append(about | {"version": version or None, "rows": rows})
    return tables


def _rows(entries: dict[Any, list[Graded]], public: dict[Any, list[Graded]], held_out: bool) -> list[dict[str, Any]]:
    verified = [grades for (_, _, submitter), grades in entries.items() if submitter == MAINTAINER]
    rows = []
    for (model, effort, submitter), grades in entries.items():
        row = {"model": model, "reasoning_effort": effort, "submitter": submitter, "verified": submitter == MAINTAINER}
        figures, twin = aggregate(grades, held_out=held_out), public.get((model, effort, submitter))
        ranks = {score: 1 + sum(_beats(other, grades, score) for other in verified) for score in SCORES}
        gaps = {score: fmean(_by_task(twin, score).values()) - figures[score]["mean"] for score in SCORES if twin}
        rows.append(row | figures | {"rank": ranks if row["verified"] else None, "public_gap": gaps or None})
    return sorted(rows, key=lambda row: (not row["verified"], -row["pass_rate"]["mean"], row["model"]))


def _beats(one: Sequence[Graded], other: Sequence[Graded], score: str) -> bool:
    """Rows share a rank unless the paired interval of their difference leaves out zero."""
    pairs = zip(_by_task(one, score).values(), _by_task(other, score).values(), strict=True)
    return paired_difference([first - second for first, second in pairs]).low > 0
