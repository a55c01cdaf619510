"""`automationbench pack`, `leaderboard` and `submit`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from automationbench.cli import models, options
from automationbench.cli.options import option
from automationbench.cli.output import Exit, complain, print_table, progress
from automationbench.cli.serve import Port, listen, run_server
from automationbench.errors import UsageError, unknown
from automationbench.library import Library

if TYPE_CHECKING:
    from sqlmodel import Session

board = typer.Typer(help="Run a leaderboard.", no_args_is_help=True)

Database = Annotated[str, option("--db", help="A SQLite file or a postgresql:// URL.", envvar="AUTOMATIONBENCH_DB")]
SetName = Annotated[str, option("--set", help="Which of the board's sets.")]
Name = Annotated[str, typer.Argument(metavar="NAME")]

DATABASE = "leaderboard.db"


def pack(
    secret_file: Annotated[Path, option(help="Text from which the seeds derive. Keep it private.")],
    out: Annotated[Path, option(help="The file to write.")],
    domain: options.Domains = None,
    task: options.Tasks = None,
    tasks_dir: options.TasksDir = None,
    limit: Annotated[int | None, option(help="Only this many tasks.", min=1)] = None,
    seeds: Annotated[int, option(help="Rounds. A submitter sees each once.", min=1)] = 1,
    difficulty: options.Difficulty = "hard",
) -> None:
    """Write a held-out set: proved tasks on secret seeds, as plain data."""
    library = Library.at(tasks_dir)
    ids = options.selected(library, domain, task)[:limit]
    options.check_target(out)
    if out.resolve() == secret_file.resolve():
        raise UsageError("--out would overwrite the secret.")

    from automationbench.runs import packs

    rounds = packs.secret_seeds(packs.read_secret(secret_file), seeds)
    try:
        with progress(len(ids) * seeds) as show:
            packs.write_pack(out, library, ids, rounds, difficulty.lower(), lambda done: show(done, "proved"))
    except packs.Unsound as problem:
        complain(f"Nothing was written, as a task failed its proof. {problem}")
        raise typer.Exit(Exit.PROOF_FAILED) from None
    print(f"{packs.Pack(out).digest}  {out}")


@contextmanager
def _session(database: str) -> Iterator["Session"]:
    from sqlmodel import Session

    from automationbench.leaderboard.tables import connect

    engine = connect(database)
    try:
        with Session(engine) as session, session.begin():
            yield session
    finally:
        engine.dispose()


@board.command()
def serve(
    db: Database = DATABASE,
    port: Port = 8100,
    host: Annotated[str, option(help="Put TLS in front of any but loopback.")] = "127.0.0.1",
) -> None:
    """Serve the board's page, and take submissions."""
    from automationbench.leaderboard.server import board_app
    from automationbench.leaderboard.tables import connect

    run_server(board_app(connect(db)), listen(port, host), "The board is at")


@board.command()
def add_set(
    name: Name,
    pack: Annotated[Path | None, option(help="Makes it a held-out set. Otherwise it is of public tasks.")] = None,
    against: Annotated[str | None, option(help="The public set to show a held-out set's gap from.")] = None,
    domain: options.Domains = None,
    task: options.Tasks = None,
    tasks_dir: options.TasksDir = None,
    seed: options.Seed = 0,
    seeds: options.Seeds = 1,
    difficulty: options.Difficulty = "standard",
    db: Database = DATABASE,
) -> None:
    """Add a set of tasks. The board keeps its own copy."""
    if pack and (domain or task or tasks_dir or (seed, seeds, difficulty) != (0, 1, "standard")):
        raise UsageError("A pack is added whole: it has its own tasks, seeds and difficulty.")

    from automationbench.leaderboard import administration
    from automationbench.leaderboard.tables import TaskSet
    from automationbench.runs.packs import Pack

    if pack:
        packed = Pack(pack)
        described = TaskSet(
            name=name, held_out=True, difficulty=packed.difficulty, pack_digest=packed.digest, against=against
        )
        tasks = packed.tasks()
    else:
        library = Library.at(tasks_dir)
        scenarios = [library.scenario(id) for id in options.selected(library, domain, task)]
        described = TaskSet(name=name, held_out=False, difficulty=difficulty, against=against)
        tasks = (
            (number, found.build(number, difficulty)) for number in range(seed, seed + seeds) for found in scenarios
        )
    with _session(db) as session:
        count = administration.add_set(session, described, tasks)
    print(f"Added {name}, with {count} tasks.")


@board.command()
def issue_token(
    name: Name,
    quota: Annotated[int, option(help="Submissions on each held-out set.", min=0)] = 3,
    db: Database = DATABASE,
) -> None:
    """Print a new token for a submitter. Only its hash is kept."""
    from automationbench.leaderboard import administration

    with _session(db) as session:
        token = administration.issue_token(session, name, quota)
    print(token)


@board.command()
def revoke_token(name: Name, db: Database = DATABASE) -> None:
    """Stop a submitter's token from working. Their rows stay."""
    from automationbench.leaderboard import administration

    with _session(db) as session:
        administration.revoke_token(session, name)


@board.command()
def verify(folder: options.RunFolder, set_name: SetName, db: Database = DATABASE) -> None:
    """Enter a run that you made yourself, as verified. It is graded afresh."""
    from sqlmodel import select

    from automationbench.leaderboard import uploads
    from automationbench.leaderboard.tables import MAINTAINER, TaskSet
    from automationbench.runs.store import open_store
    from automationbench.serving.lobby import Refusal

    with open_store(folder) as store, _session(db) as session:
        if (task_set := session.get(TaskSet, set_name)) is None:
            raise unknown("set", set_name, session.exec(select(TaskSet.name)))
        try:
            uploads.enter(session, task_set, MAINTAINER, uploads.upload_of(store))
        except Refusal as refusal:
            raise UsageError(str(refusal)) from None
    print(f"Entered {folder} in {set_name} as verified.")


@board.command()
def export(out: Annotated[Path, option(help="The folder to write.")], db: Database = DATABASE) -> None:
    """Write the board as a static site."""
    from automationbench.leaderboard import site
    from automationbench.leaderboard.standings import standings
    from automationbench.runs.export import replacing

    with _session(db) as session:
        tables = standings(session)
    for name in (*site.PAGES, site.DATA):
        with replacing(out / name) as file:
            file.write(site.page(name, tables))


def submit(
    context: typer.Context,
    to: Annotated[str, option(help="The board's URL.")],
    folder: Annotated[Path | None, typer.Argument(metavar="[RUN]", help="A complete run of a public set.")] = None,
    set_name: SetName = "public",
    token_var: Annotated[str, option(help="The environment variable that holds your token.")] = "AUTOMATIONBENCH_TOKEN",
    model: models.Name = None,
    api: models.Api = None,
    base_url: models.BaseUrl = None,
    api_key_var: models.KeyVar = None,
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
    concurrency: Annotated[int, option(help="Episodes at a time.", min=1)] = 16,
    max_cost: Annotated[
        float | None, option(help="Pause once this command has counted so many dollars.", min=0)
    ] = None,
    out: Annotated[Path, option(help="Where the model's turns are kept, for a resume.")] = Path("runs/submissions"),
) -> None:
    """Upload a run to a public set, or play your model against a held-out one."""
    if (folder is None) == (model is None):
        raise UsageError("Give a run folder for a public set, or --model and --set for a held-out one.")
    token = os.environ.get(token_var, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise UsageError(f"Put the token that the board's maintainer gave you in {token_var}.")

    from automationbench.agents.failures import Fatal
    from automationbench.agents.loop import Budget
    from automationbench.leaderboard import submitting, uploads
    from automationbench.runs.store import open_store

    client = submitting.BoardClient(to, token)
    try:
        if folder:
            with open_store(folder) as store:
                if store.started_plan().pack:
                    raise UsageError("This run is of a pack, whose calls would give it away. Use `leaderboard verify`.")
                status = client.upload(set_name, uploads.upload_of(store).model_dump_json())
        else:
            agent = models.agent(context.params, Budget(max_cost))
            status = client.begin(set_name, agent.settings())
            ended: list[str | None] = []
            with progress(len(status["waiting"])) as show:

                def watch(problem: str | None) -> None:
                    if problem and problem not in ended:
                        complain(problem)
                    ended.append(problem)
                    show(len(ended), "played")

                submitting.play(client, status, agent, out, concurrency, watch)
            status = client.send(f"/submissions/{status['id']}")
    except Fatal as error:
        complain(str(error))
        status = {"scores": None}
    if status["scores"] is None:
        complain("The submission is unfinished. The same command resumes it, and spends no more of your quota.")
        raise typer.Exit(Exit.INCOMPLETE)
    _print_scores(status["scores"])


def _print_scores(scores: dict[str, Any]) -> None:
    names = ("pass_rate", "partial_credit", "guarded_credit")
    rows = [(domain, *(f"{found[name]:.1%}" for name in names)) for domain, found in scores["domains"].items()]
    rows.append(("all", *(f"{scores[name]['mean']:.1%}" for name in names)))
    print_table(("Domain", "Pass rate", "Partial credit", "Guarded credit"), rows, total=True)
