"""The command line. Each command imports what it needs when it runs, so that the others start quickly."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from automationbench import __version__
from automationbench.cli import authoring, browse, leaderboard, play, results, run, serve
from automationbench.cli.output import Exit, complain
from automationbench.errors import HarnessError, UsageError
from automationbench.runs.workers import collect_less_often

app = typer.Typer(
    help="A benchmark of business automation for tool-calling models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    run.run,
    results.report,
    results.view,
    results.compare,
    results.regrade,
    results.export,
    browse.apps,
    authoring.validate,
    authoring.new,
    serve.serve,
    serve.mcp,
    leaderboard.pack,
    leaderboard.submit,
):
    app.command()(command)
app.add_typer(browse.tasks, name="tasks")
app.add_typer(leaderboard.board, name="leaderboard")
app.add_typer(play.play, name="play")


@app.callback(invoke_without_command=True)
def options(version: Annotated[bool, typer.Option("--version", help="Show the release.")] = False) -> None:
    if version:
        print(__version__)
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A name that the terminal's encoding lacks must not cost a run.
            stream.reconfigure(errors="backslashreplace")
    collect_less_often()
    try:
        app(arguments, prog_name="automationbench")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UsageError, OSError) as error:
        complain(f"Error: {error}")
        sys.exit(Exit.BAD_USAGE)
    except HarnessError as error:
        complain(f"A fault of the benchmark, not of the agent: {error}")
        sys.exit(Exit.INCOMPLETE)
