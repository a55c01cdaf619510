"""`automationbench run`."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from automationbench.cli import options
from automationbench.cli.options import option
from automationbench.cli.output import Exit, complain, inert, print_table, progress
from automationbench.errors import UsageError
from automationbench.library import Library

if TYPE_CHECKING:
    from automationbench.agents.agent import Agent
    from automationbench.agents.loop import Budget
    from automationbench.runs.plan import Plan
    from automationbench.runs.store import Outcome, Store

MODEL, RUN = "Model", "Run"
DEAREST_TOKEN = 0.01
FAILURES_SHOWN = 5


def run(
    domain: options.Domains = None,
    task: options.Tasks = None,
    tasks_dir: options.TasksDir = None,
    limit: Annotated[
        int | None, option("--limit", "--num-examples", help="Only this many tasks.", panel="Tasks", min=-1)
    ] = None,
    skip: Annotated[int, option(help="Leave out this many tasks first.", panel="Tasks", min=0)] = 0,
    seed: options.Seed = 0,
    seeds: options.Seeds = 1,
    trials: Annotated[int, option(help="Repeats of each seed.", panel="Tasks", min=1)] = 1,
    difficulty: options.Difficulty = "standard",
    toolset: options.Toolset = "api",
    max_steps: Annotated[int, option(help="Model turns an episode.", panel="Tasks", min=1)] = 400,
    model: Annotated[str | None, option(help="The model's name at its provider.", panel=MODEL)] = None,
    agent: Annotated[
        str | None, option(help="In place of a model: reference, noop or FILE.py:FUNCTION.", panel=MODEL)
    ] = None,
    api: Annotated[
        str | None, option(help="chat_completions, responses or anthropic. Default: by name.", panel=MODEL)
    ] = None,
    base_url: Annotated[
        str | None, option(help="A compatible server, such as http://127.0.0.1:8080/v1.", panel=MODEL)
    ] = None,
    api_key_var: Annotated[str | None, option(help="The environment variable that holds the key.", panel=MODEL)] = None,
    api_key: Annotated[
        str | None, option(help="The key itself. Your shell's history will keep it.", panel=MODEL)
    ] = None,
    reasoning_effort: Annotated[
        str | None, option(help="none, minimal, low, medium, high, xhigh or max.", panel=MODEL)
    ] = None,
    temperature: Annotated[float | None, option(help="Default: the provider's.", panel=MODEL, min=0)] = None,
    max_tokens: Annotated[int | None, option(help="Output tokens a turn.", panel=MODEL, min=1)] = None,
    timeout: Annotated[
        float, option(help="Seconds of silence before a request is tried again.", panel=MODEL, min=0.01)
    ] = 600,
    max_retries: Annotated[int, option(help="Retries of a failed request.", panel=MODEL, min=0)] = 8,
    headers: Annotated[
        list[str] | None, option(help="NAME=VALUE, or a JSON object. May be repeated.", panel=MODEL)
    ] = None,
    extra_body: Annotated[str | None, option(help="A JSON object to merge into each request.", panel=MODEL)] = None,
    input_cost: Annotated[
        float | None, option(help="Dollars an input token, such as 3e-6.", panel=MODEL, min=0)
    ] = None,
    output_cost: Annotated[float | None, option(help="Dollars an output token.", panel=MODEL, min=0)] = None,
    cached_cost: Annotated[
        float | None, option(help="Dollars an input token read from cache.", panel=MODEL, min=0)
    ] = None,
    concurrency: Annotated[
        int, option("--concurrency", "--max-concurrent", help="Episodes at a time.", panel=RUN, min=1)
    ] = 16,
    max_cost: Annotated[
        float | None, option(help="Pause once the folder has cost this many dollars.", panel=RUN, min=0)
    ] = None,
    out: Annotated[Path | None, option(help="The run folder. The same command resumes it.", panel=RUN)] = None,
    export_json: Annotated[
        Path | None, option(help="Also write the summary and episodes to this file.", panel=RUN)
    ] = None,
) -> None:
    """Evaluate a model or an agent."""
    tasks = options.selected(Library.at(tasks_dir), domain, task)[skip:][: None if limit == -1 else limit]
    if not tasks:
        raise UsageError("--skip and --limit leave no task.")
    if export_json and export_json.is_dir():
        raise UsageError(f"--export-json takes a file, and {export_json} is a folder.")

    from automationbench.agents import functions
    from automationbench.agents.loop import Budget, ModelAgent
    from automationbench.agents.model import Model
    from automationbench.agents.prices import Prices
    from automationbench.episodes.task import DIFFICULTIES
    from automationbench.episodes.toolsets import TOOLSETS
    from automationbench.runs.plan import Plan
    from automationbench.runs.version import benchmark_version

    budget = Budget(max_cost)
    player: Agent
    if model and agent:
        raise UsageError("Give --model or --agent, not both.")
    if model:
        configured = Model.configure(
            model,
            api=api,
            base_url=base_url,
            key=api_key,
            key_var=api_key_var,
            headers=_headers(headers or []),
            extra_body=_json_object("--extra-body", extra_body or "{}"),
            reasoning_effort=reasoning_effort and reasoning_effort.lower(),
            temperature=temperature,
            max_tokens=max_tokens,
            timeout=timeout,
            max_retries=max_retries,
        )
        prices = Prices(configured, *_overrides(input_cost, output_cost, cached_cost))
        if max_cost is not None and not prices.are_known:
            raise UsageError(f"--max-cost needs a price for {model}. Give --input-cost and --output-cost.")
        player = ModelAgent(configured, prices, budget)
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
        difficulty=options.choice("difficulty", difficulty, DIFFICULTIES),
        toolset=options.choice("toolset", toolset, TOOLSETS),
        max_steps=max_steps,
        tasks_dir=options.absolute(tasks_dir),
    )
    if plan.agent == {"agent": "reference"}:
        print(
            "Running the reference solutions. This checks the benchmark and measures no model: for that, give --model."
        )
    _carry_out(plan, player, budget, concurrency, out or options.new_folder(plan.name), export_json)


def _carry_out(
    plan: "Plan", agent: "Agent", budget: "Budget", concurrency: int, folder: Path, export_json: Path | None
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

                stopped = runner.run(concurrency, watch)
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


def _json_object(flag: str, text: str) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except ValueError as error:
        raise UsageError(f"{flag} is not valid JSON: {error}") from None
    if not isinstance(found, dict):
        raise UsageError(f"{flag} must be a JSON object.")
    return found


def _headers(given: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in given:
        if text.lstrip().startswith("{"):
            found |= {name: str(value) for name, value in _json_object("--headers", text).items()}
        elif pair := re.fullmatch(r"\s*([\w-]+)\s*[=:]\s*(.*?)\s*", text):
            found[pair[1]] = pair[2]
        else:
            raise UsageError("--headers takes NAME=VALUE or a JSON object.")
    if not all(f"{name}{value}".isascii() and f"{name}{value}".isprintable() for name, value in found.items()):
        raise UsageError("--headers may hold only printable ASCII.")
    return found


def _overrides(*costs: float | None) -> tuple[float | None, ...]:
    if any(cost is not None for cost in costs) and None in costs[:2]:
        raise UsageError("Give --input-cost and --output-cost together.")
    if any(cost and cost > DEAREST_TOKEN for cost in costs):
        raise UsageError("Costs are dollars a token: for $3 a million tokens, give 3e-6.")
    return costs
