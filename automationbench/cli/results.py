"""The commands that work on run folders."""

import io
import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from automationbench.cli import options
from automationbench.cli.options import option
from automationbench.cli.output import Exit, complain, inert, print_json, print_table
from automationbench.cli.serve import listen, run_server
from automationbench.errors import UsageError

RunFolders = Annotated[list[Path], typer.Argument(metavar="DIR...", help="Run folders.")]
Out = Annotated[Path | None, option(help="The file to write.")]

LINES_SHOWN = 20


def _band(estimate: dict[str, float], sign: str = "") -> str:
    return f"{estimate['mean']:{sign}.1%} ({estimate['low']:{sign}.1%} to {estimate['high']:{sign}.1%})"


def _dollars(amount: float | None) -> str:
    return "-" if amount is None else f"${amount:,.3f}"


def _scores(figures: dict[str, Any]) -> list[str]:
    return [_band(figures[name]) for name in ("pass_rate", "partial_credit", "guarded_credit")]


def report(folder: options.RunFolder, out: Out = None, as_json: options.AsJson = False) -> None:
    """Print a run's scores with 95% intervals, and write its report.html."""
    from automationbench.reports.analysis import analyse
    from automationbench.reports.pages import write_report
    from automationbench.runs.store import open_store

    options.check_target(out)
    with open_store(folder) as store:
        found = analyse(store)
        if as_json:
            print_json(found)
        elif "overall" in found:
            groups = found["breakdowns"]["domain"] | {"simple": found["simple"], "all": found["overall"]}
            rows = [(name, figures["scenarios"], *_scores(figures)) for name, figures in groups.items() if figures]
            print_table(("Domain", "Scenarios", "Pass rate", "Partial credit", "Guarded credit"), rows, total=True)
        if out or not as_json:
            complain(f"Wrote {write_report(store, out)}")
    if not found["summary"]["complete"]:
        complain(f"The run is incomplete, with {found['summary']['unscored']} episodes unscored, so it has no figures.")
        raise typer.Exit(Exit.INCOMPLETE)


def view(
    folders: RunFolders,
    port: Annotated[int, option(help="On 127.0.0.1. 0 takes any free port.", min=0, max=65535)] = 7575,
) -> None:
    """Browse runs' episodes, transcripts and grades."""
    from automationbench.reports.viewer import viewer_app
    from automationbench.runs.store import open_store

    for folder in folders:
        with open_store(folder):
            pass
    run_server(viewer_app(folders), listen(port), "The viewer is at")


def compare(folders: RunFolders, as_json: options.AsJson = False) -> None:
    """Compare runs with the first, scenario by scenario."""
    if len(folders) < 2:
        raise UsageError("Give at least two run folders.")

    from automationbench.reports import comparison
    from automationbench.runs.store import open_store

    with ExitStack() as stack:
        found = comparison.compare([stack.enter_context(open_store(folder)) for folder in folders])
    for warning in found["warnings"]:
        complain(f"Warning: {warning}")
    if as_json:
        print_json(found)
        return
    rows = [
        (
            run["folder"],
            run["name"],
            *_scores(run),
            *(_dollars(run[per]["cost_usd"]) for per in ("per_episode", "per_pass")),
        )
        for run in found["runs"]
    ]
    print_table(
        ("Run", "Agent", "Pass rate", "Partial credit", "Guarded credit", "An episode", "A pass"), rows, text_columns=2
    )
    first, *others = found["runs"]
    for run in others:
        print(inert(f"{run['folder']} against {first['folder']}, paired over {run['scenarios']} scenarios:"))
        for name, difference in run["differences"].items():
            reading = (
                "better" if difference["low"] > 0 else "worse" if difference["high"] < 0 else "not clearly different"
            )
            print(f"  {name.replace('_', ' '):15} {_band(difference, '+')}, {reading}")
        for label in (label for label in ("gained", "lost") if run[label]):
            more = f" and {len(run[label]) - LINES_SHOWN} more" * (len(run[label]) > LINES_SHOWN)
            print(inert(f"  {label} {len(run[label])}: {', '.join(run[label][:LINES_SHOWN])}{more}"))


def regrade(
    folder: options.RunFolder,
    tasks_dir: Annotated[Path | None, option(help="Where the run's own scenarios are now.")] = None,
    drop_diverged: Annotated[
        bool, option("--drop-diverged", help="Leave those unscored, and regrade the rest.")
    ] = False,
) -> None:
    """Replay a run's calls with no model and grade them afresh. The earlier grades are kept."""
    from automationbench.reports.pages import write_report
    from automationbench.runs import regrading
    from automationbench.runs.store import open_store
    from automationbench.runs.summary import summarise, write_summary

    with open_store(folder, write=True) as store:
        result = regrading.regrade(store, tasks_dir=options.absolute(tasks_dir), drop_diverged=drop_diverged)
        for slot, why in result.diverged[:LINES_SHOWN]:
            complain(f"{slot.task} (seed {slot.seed}, trial {slot.trial}) diverges: {why}.")
        if result.diverged and not drop_diverged:
            complain(
                f"{len(result.diverged)} of {result.episodes} diverge, so nothing was changed. See --drop-diverged."
            )
            raise typer.Exit(Exit.INCOMPLETE)
        write_summary(folder, summarise(store, store.started_plan()))
        write_report(store)
    for slot, before, after in result.changed[:LINES_SHOWN]:
        print(
            inert(f"{slot.task} (seed {slot.seed}, trial {slot.trial}): partial credit {before:.2f} is now {after:.2f}")
        )
    print(f"Replayed {result.episodes - len(result.diverged)} episodes, and {len(result.changed)} grades changed.")
    if result.diverged:
        raise typer.Exit(Exit.INCOMPLETE)


def export(
    folder: options.RunFolder,
    format: Annotated[
        str, option(help="episodes (JSON lines), csv, sft (training data) or sqlite (an end state).")
    ] = "episodes",
    out: Out = None,
    include_failures: Annotated[bool, option("--include-failures", help="For sft: not only the passes.")] = False,
    task: Annotated[str | None, option(help="For sqlite: which episode, if the run has several.")] = None,
    seed: Annotated[int | None, option(help="For sqlite.")] = None,
    trial: Annotated[int | None, option(help="For sqlite.")] = None,
) -> None:
    """Write a run's episodes to standard output or a file."""
    format = options.choice("format", format, ["episodes", "csv", "sft", "sqlite"])
    if (format != "sqlite" and (task, seed, trial) != (None, None, None)) or (format != "sft" and include_failures):
        raise UsageError("--task, --seed and --trial are for sqlite, and --include-failures is for sft.")
    if format == "sqlite" and not out and sys.stdout.isatty():
        raise UsageError("A database is not for a terminal: give --out FILE.")
    options.check_target(out)

    from automationbench.reports import formats
    from automationbench.runs.export import replacing, write_lines
    from automationbench.runs.store import open_store

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with open_store(folder) as store, replacing(out) if out else nullcontext(sys.stdout) as file:
        if format == "episodes":
            write_lines(store, file)
        elif format == "csv":
            formats.write_csv(store, file)
        elif format == "sft":
            count = formats.write_sft(store, file, include_failures=include_failures)
            complain(
                f"{count} {'graded' if include_failures else 'passed'} episodes, played by {store.started_plan().name}."
            )
        else:
            slots = [
                found.slot
                for found in store.outcomes()
                if task in (None, found.task, found.task.partition(".")[2])
                and seed in (None, found.seed)
                and trial in (None, found.trial)
            ]
            if len(slots) != 1:
                raise UsageError(f"{len(slots)} episodes match. Pick one with --task, --seed and --trial.")
            file.buffer.write(formats.end_state(store, slots[0]))
