"""`automationbench run`."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from automationbench.cli import models, options
from automationbench.cli.options import option
from automationbench.cli.output import Exit, complain, inert, print_table, progress
from automationbench.errors import UsageError
from automationbench.library import Library

if TYPE_CHECKING:
    from automationbench.agents.agent import Agent
    from automationbench.agents.loop import Budget
    from automationbench.runs.packs import Pack
    from automationbench.runs.plan import Plan
    from automationbench.runs.rows import Outcome
    from automationbench.runs.store import Store
    from automationbench.runs.workers import Spread

RUN = "Run"
FAILURES_SHOWN = 5


def run(
    context: typer.Context,
    domain: options.Domains = None,
    task: options.Tasks = None,
    tasks_dir: options.TasksDir = None,
    pack: Annotated[
        Path | None, option(help="A set made by `pack`. --seed and --seeds count its rounds.", panel="Tasks")
    ] = None,
    limit: Annotated[
        int | None, option("--limit", "--num-examples", help="Only this many tasks.", panel="Tasks", min=-1)
    ] = None,
    skip: Annotated[int, option(help="Leave out this many tasks first.", panel="Tasks", min=0)] = 0,
    seed: options.Seed = 0,
    seeds: options.Seeds = 1,
    trials: Annotated[int, option(help="Repeats of each seed.", panel="Tasks", min=1)] = 1,
    difficulty: Annotated[str | None, option(help="standard (the default) or hard.", panel="Tasks")] = None,
    toolset: options.Toolset = "api",
    max_steps: Annotated[int, option(help="Model turns an episode.", panel="Tasks", min=1)] = 400,
    model: models.Name = None,
    agent: Annotated[
        str | None, option(help="In place of a model: reference, noop or FILE.py:FUNCTION.", panel=models.PANEL)
    ] = None,
    api: models.Api = None,
    base_url: models.BaseUrl = None,
    api_key_var: models.KeyVar = None,
    api_key: models.Key = None,
    reasoning_effort: models.Effort = None,
    temperature: models.Temperature = None,
    max_tokens: models.MaxTokens = None,
    timeout: models.Timeout = 600,
    max_retries: models.MaxRetries = 8,
    headers: models.Headers = None,
    extra_body: models.ExtraBody = None,
    input_cost: models.InputCost = None,
    output_cost: models.OutputCost = None,
    cached_cost: models.CachedCost = None,
    concurrency: Annotated[
        int, option("--concurrency", "--max-concurrent", help="Episodes at a time.", panel=RUN, min=1)
    ] = 16,
    workers: Annotated[
        int | None, option(help="Processes to share them. Default: one, or one a core on Ray.", panel=RUN, min=1)
    ] = None,
    backend: options.Backend = "local",
    max_cost: Annotated[
        float | None, option(help="Pause once the folder has cost this many dollars.", panel=RUN, min=0)
    ] = None,
    out: Annotated[Path | None, option(help="The run folder. The same command resumes it.", panel=RUN)] = None,
    export_json: Annotated[
        Path | None, option(help="Also write the summary and episodes to this file.", panel=RUN)
    ] = None,
) -> None:
    """Evaluate a model or an agent."""
    packed = _opened(pack, tasks_dir, difficulty, toolset, rounds=seed + seeds) if pack else None
    tasks = options.selected(packed or Library.at(tasks_dir), domain, task)[skip:][: None if limit == -1 else limit]
    if not tasks:
        raise UsageError("--skip and --limit leave no task.")
    options.check_target(export_json)

    from automationbench.agents import functions
    from automationbench.agents.loop import Budget
    from automationbench.episodes.task import DIFFICULTIES
    from automationbench.episodes.toolsets import TOOLSETS
    from automationbench.runs.plan import Plan
    from automationbench.runs.version import benchmark_version
    from automationbench.runs.workers import BACKENDS, Spread

    budget = Budget(max_cost)
    player: Agent
    if model and agent:
        raise UsageError("Give --model or --agent, not both.")
    if model:
        player = models.agent(context.params, budget)
    elif base_url or api or reasoning_effort or max_cost is not None:
        raise UsageError("--base-url, --api, --reasoning-effort and --max-cost need --model.")
    else:
        player = functions.named(agent or "reference")
    plan = Plan(
        player.settings(),
        tasks,
        benchmark_version(),
        seed=seed,
        seeds=seeds,
        trials=trials,
        difficulty=packed.difficulty
        if packed
        else options.choice("difficulty", difficulty or "standard", DIFFICULTIES),
        toolset=options.choice("toolset", toolset, TOOLSETS),
        max_steps=max_steps,
        tasks_dir=options.absolute(tasks_dir),
        pack=options.absolute(pack),
        pack_digest=packed.digest if packed else None,
    )
    if plan.agent == {"agent": "reference"}:
        if packed:
            raise UsageError("A pack holds no solutions. Give --model or --agent.")
        print(
            "Running the reference solutions. This checks the benchmark and measures no model: for that, give --model."
        )
    spread = Spread(concurrency, workers, options.choice("backend", backend, BACKENDS))
    _carry_out(plan, player, budget, spread, out or options.new_folder(plan.name), export_json)


def _opened(pack: Path, tasks_dir: Path | None, difficulty: str | None, toolset: str, *, rounds: int) -> "Pack":
    from automationbench.runs.packs import Pack

    packed = Pack(pack)
    if tasks_dir or toolset == "direct" or difficulty not in (None, packed.difficulty):
        raise UsageError(f"This pack is {packed.difficulty}, and takes neither --tasks-dir nor the direct toolset.")
    if rounds > packed.rounds:
        raise UsageError(f"This pack has {packed.rounds} rounds, and --seed and --seeds ask for {rounds}.")
    return packed


def _carry_out(
    plan: "Plan", agent: "Agent", budget: "Budget", spread: "Spread", folder: Path, export_json: Path | None
) -> None:
    from automationbench.reports.pages import write_report
    from automationbench.runs import export
    from automationbench.runs.runner import Runner
    from automationbench.runs.store import StoreFailed, open_store
    from automationbench.runs.summary import summarise, write_summary

    advice = f"The run is incomplete, so it has no headline figure. To resume, repeat the command with --out {folder}"
    stopped = None
    try:
        with open_store(folder, write=True, create=True) as store:
            runner = Runner(store, plan, agent, budget)
            tally = runner.tally
            if tally.scored:
                complain(f"Resuming {folder}: {tally.scored} of {tally.total} episodes are done.")
            # Should this process be killed, the folder must not hold an earlier, complete summary.
            write_summary(folder, summarise(store, plan))
            with progress(tally.total, tally.scored) as show:

                def watch(outcome: "Outcome | None") -> None:
                    if outcome and outcome.error and tally.unscored <= FAILURES_SHOWN:
                        complain(f"{outcome.task} (seed {outcome.seed}) is unscored. {outcome.ended}: {outcome.error}")
                    rate = f"{tally.passed / tally.scored:.0%} passed" if tally.scored else "none scored yet"
                    cost = f", ${budget.spent:,.2f}" if budget.spent else ""
                    show(tally.scored + tally.unscored, f"{tally.running} running, {rate}{cost}")

                stopped = runner.run(spread, watch)
            summary = summarise(store, plan)
            write_summary(folder, summary)
            write_report(store)
            if export_json:
                with export.replacing(export_json) as file:
                    export.write_document(store, summary, file)
            if tally.scored or not stopped:
                _print_summary(store, plan, summary)
    except (StoreFailed, OSError) as error:
        complain(f"{stopped or error}\n{advice}")
        raise typer.Exit(Exit.INCOMPLETE) from None
    if not summary["complete"]:
        complain(f"{stopped}\n{advice}" if stopped else advice)
        raise typer.Exit(Exit.INCOMPLETE)


def _print_summary(store: "Store", plan: "Plan", summary: dict[str, Any]) -> None:
    def row(name: str, figures: dict[str, Any]) -> list[object]:
        rates = (figures[key] for key in ("pass_rate", "partial_credit", "guarded_credit", "false_success_rate"))
        episodes = f"{figures['episodes']}" + f" ({figures['unscored']} unscored)" * bool(figures["unscored"])
        return [name, episodes, *("-" if rate is None else f"{rate:.1%}" for rate in rates)]

    rows = [row(domain, figures) for domain, figures in summary["domains"].items()]
    headings = ("Domain", "Episodes", "Pass rate", "Partial credit", "Guarded credit", "False success")
    print_table(headings, [*rows, row("all", summary)] if len(rows) > 1 else rows, total=True)
    failed = (
        outcome for outcome in store.outcomes() if outcome.task_completed_correctly is False and outcome.call_count
    )
    for outcome in islice(failed, FAILURES_SHOWN):
        first = next(result for result in store.transcript(outcome.slot).assertions if not result["passed"])
        reason = f"{first['name']}: expected {first['expected'][:200]}; found {first['found'][:200]}"
        print(inert(f"{outcome.task} (seed {outcome.seed}) scored {outcome.partial_credit:.2f}. {reason}"))
    if summary["turn_count"]:
        tokens = f"{summary['input_tokens']:,} tokens in, {summary['output_tokens']:,} out"
        cost = "cost unknown" if summary["cost_usd"] is None else f"${summary['cost_usd']:,.2f}"
        print(f"{summary['turn_count']:,} turns, {tokens}, {cost}.")
    print(
        inert(f"{plan.name}, {plan.difficulty} difficulty, {plan.toolset} toolset. See {store.folder / 'report.html'}")
    )
