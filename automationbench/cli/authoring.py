"""`automationbench validate` and `automationbench new`."""

import keyword
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from automationbench.cli import options
from automationbench.cli.options import option
from automationbench.cli.output import Exit, complain, print_table, progress
from automationbench.errors import UsageError
from automationbench.layout import PACKAGE
from automationbench.library import Library, split_names

if TYPE_CHECKING:
    from automationbench.authoring.proofs import Verdict

TEMPLATE_NAME = "forward_large_orders"
PROBLEMS_SHOWN = 3


def validate(
    domain: options.Domains = None,
    task: options.Tasks = None,
    tasks_dir: options.TasksDir = None,
    seed: options.Seed = 0,
    seeds: options.Seeds = 1,
    difficulty: options.Difficulty = "standard",
    proof: Annotated[list[str] | None, option(help="Only these proofs, comma-separated.")] = None,
    workers: Annotated[int | None, option(help="Processes. Default: one a core.", panel="Run", min=1)] = None,
    backend: options.Backend = "local",
) -> None:
    """Prove that tasks can be solved, that wrong answers fail and that right ones pass."""
    library = Library.at(tasks_dir)
    tasks = options.selected(library, domain or ([] if task else ["all", "simple"]), task)

    from automationbench.authoring.proofs import PROOFS
    from automationbench.episodes.task import DIFFICULTIES
    from automationbench.runs.validation import jobs, run_jobs
    from automationbench.runs.workers import BACKENDS

    names = [options.choice("proof", name, list(PROOFS)) for name in split_names(proof or PROOFS)]
    difficulty = options.choice("difficulty", difficulty, DIFFICULTIES)
    waiting = jobs(options.absolute(tasks_dir), tasks, difficulty, names, range(seed, seed + seeds))
    counts: Counter[tuple[str, str]] = Counter()
    failures: list[Verdict] = []
    with progress(sum(job.weight for job in waiting)) as show:
        done = 0
        for job, verdicts in run_jobs(waiting, options.choice("backend", backend, BACKENDS), workers):
            done += job.weight
            for verdict in verdicts:
                counts.update({(verdict.proof, verdict.status): 1, (verdict.proof, "checks"): verdict.checks})
            failures += [verdict for verdict in verdicts if verdict.status == "failed"]
            show(done, f"{len(failures)} failed")
    columns = ["checks", "passed", "failed", "not applicable"] + ["not run"] * any(
        key == "not run" for _, key in counts
    )
    rows = [(name, PROOFS[name], *(counts[name, column] for column in columns)) for name in names]
    print_table(("Proof", "Shows", *map(str.capitalize, columns)), rows, text_columns=2)
    _explain(failures)
    broken = len({verdict.task for verdict in failures})
    print(f"{len(tasks) - broken} of {len(tasks)} scenarios hold, on {seeds} {difficulty} seed{'s' * (seeds > 1)}.")
    if failures:
        raise typer.Exit(Exit.PROOF_FAILED)


def _explain(failures: "list[Verdict]") -> None:
    grouped: dict[tuple[str, str], list[Verdict]] = {}
    for verdict in sorted(failures, key=lambda verdict: (verdict.task, verdict.seed or 0)):
        grouped.setdefault((verdict.task, verdict.proof), []).append(verdict)
    for (task, proof), verdicts in grouped.items():
        seeds = ", ".join(str(verdict.seed) for verdict in verdicts[:12] if verdict.seed is not None)
        complain(f"{task} fails '{proof}'" + f" on seed {seeds}" * bool(seeds))
        for problem in verdicts[0].problems[:PROBLEMS_SHOWN]:
            complain(f"  {problem[:1500]}")


def new(
    id: Annotated[str, typer.Argument(metavar="DOMAIN.NAME", help="Such as finance.refund_double_charges.")],
    tasks_dir: Annotated[Path | None, option(help="Where to put it. Default: tasks/public, or else my_tasks.")] = None,
) -> None:
    """Start a scenario from a small one that passes every proof."""
    found = re.fullmatch(r"([a-z][a-z0-9_]*)[./]([a-z][a-z0-9_]*)", id.strip().lower())
    if not found or keyword.iskeyword(found[2]):
        raise UsageError("Name it DOMAIN.NAME, in letters, digits and underscores: finance.refund_double_charges.")
    folder = tasks_dir or Path("tasks/public" if Path("tasks/public").is_dir() else "my_tasks")
    file = folder / found[1] / f"{found[2]}.py"
    if file.exists():
        raise UsageError(f"{file} already exists.")
    template = (PACKAGE / "authoring" / "template.py").read_text(encoding="utf-8")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(template.replace(TEMPLATE_NAME, found[2]), encoding="utf-8")
    print(f"Wrote {file}. Prove it with:\n  automationbench validate --tasks-dir {folder} --task {found[1]}.{found[2]}")
