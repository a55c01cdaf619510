"""`automationbench tasks` and `automationbench apps`."""

from typing import Annotated

import typer

from automationbench.cli import options
from automationbench.cli.output import inert, print_json, print_table
from automationbench.library import Library

tasks = typer.Typer(help="Look at the tasks.", no_args_is_help=True)


@tasks.command("list")
def list_tasks(
    domain: options.Domains = None, tasks_dir: options.TasksDir = None, as_json: options.AsJson = False
) -> None:
    """List the tasks with their size, kind of work, twists and apps."""
    library = Library.at(tasks_dir)
    found = [{"id": id, **library.scenario(id).tags} for id in library.select(domain or ())]
    if as_json:
        print_json(found)
        return
    rows = [(t["id"], t["size"] or "", t["work"] or "", ", ".join(t["twists"]), ", ".join(t["apps"])) for t in found]
    print_table(("Task", "Size", "Work", "Twists", "Apps"), rows, text_columns=5)
    print(f"{len(found)} tasks")


@tasks.command()
def show(
    id: options.TaskId,
    seed: options.Seed = 0,
    difficulty: options.Difficulty = "standard",
    tasks_dir: options.TasksDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a task's request and its answers. With --json, the whole task with its records."""
    scenario = Library.at(tasks_dir).scenario(id)
    task = scenario.build(seed, difficulty)
    if as_json:
        print_json(task.spec() | {"digest": task.digest})
        return
    records = sum(map(len, task.world.tables.values()))
    print(f"{task.id}, seed {seed}, {difficulty}, digest {task.digest}\n{records} records in {', '.join(task.apps)}\n")
    print(inert(task.prompt))
    rows = [(result.layer, result.name, result.expected) for result in task.start().grade().assertions]
    print_table(("Layer", "Assertion", "Expects"), rows, text_columns=3)
    if scenario.traps:
        print_table(("Trap", "Caught by"), scenario.traps.items(), text_columns=2)


def apps(
    name: Annotated[str | None, typer.Argument(metavar="[APP]", help="List this app's endpoints.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the simulated apps, or one app's endpoints."""
    from automationbench.episodes import endpoints

    if name:
        found = [
            endpoint.summary for endpoint in endpoints.endpoints(options.choice("app", name, endpoints.apps())).values()
        ]
        columns = ["method", "url", "description"]
    else:
        about = {app: endpoints.document(app)["info"] for app in endpoints.apps()}
        found = [
            {"app": app, "title": info["title"], "purpose": info["description"], "base_url": info["x-base-url"]}
            | {"left_out": info["x-left-out"], "endpoints": len(endpoints.endpoints(app))}
            for app, info in about.items()
        ]
        columns = ["app", "purpose", "base_url", "endpoints"]
    if as_json:
        print_json(found)
        return
    print_table(
        (column.replace("_", " ").capitalize() for column in columns),
        ([row[c] for c in columns] for row in found),
        text_columns=3,
    )
    print(
        f"{len(found)} endpoints"
        if name
        else f"{len(found)} apps, {sum(row['endpoints'] for row in found):,} endpoints"
    )
