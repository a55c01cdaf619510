"""`automationbench play`: take a task from a shell."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from automationbench.cli import options
from automationbench.cli.options import option
from automationbench.cli.output import inert, print_json
from automationbench.errors import UsageError
from automationbench.library import Library

play = typer.Typer(
    help="Take a task from a shell. Nothing of the answer is shown before `finish`.", no_args_is_help=True
)

USAGE = """\
Make a call, or several at once (`-` reads the JSON from standard input):
  automationbench play call {folder} TOOL '{{"argument": "value"}}'
  automationbench play call {folder} '[{{"tool": "TOOL", "arguments": {{}}}}, ...]'
Then end the episode and see its grade:
  automationbench play finish {folder} --status done|partial|blocked"""


@play.command()
def start(
    id: options.TaskId,
    out: Annotated[Path, option(help="A new folder, which keeps the episode between commands.")],
    seed: options.Seed = 0,
    difficulty: options.Difficulty = "standard",
    toolset: options.Toolset = "api",
    tasks_dir: options.TasksDir = None,
) -> None:
    """Show the system prompt, the tools and the request."""
    task = Library.at(tasks_dir).resolve(id)

    from automationbench.runs import play
    from automationbench.runs.plan import Plan
    from automationbench.runs.version import benchmark_version

    settings: dict[str, Any] = {"difficulty": difficulty, "toolset": toolset, "tasks_dir": options.absolute(tasks_dir)}
    episode = play.start(Plan(play.AGENT, [task], benchmark_version(), seed, **settings), out)
    tools = "\n".join(json.dumps(tool) for tool in episode.tools)
    print(
        f"{episode.system_prompt}\n\nTools:\n{tools}\n\n{USAGE.format(folder=out)}\n\nThe request:\n\n{episode.prompt}"
    )


@play.command()
def call(
    folder: options.RunFolder,
    tool: Annotated[str, typer.Argument(help="A tool's name, or a JSON list of calls, or - to read that list.")],
    arguments: Annotated[str, typer.Argument(metavar="[JSON]", help="The arguments, or - to read them.")] = "{}",
) -> None:
    """Call a tool, or several in order. Each result is printed on a line of its own."""
    tool, arguments = (_standard_input() if text == "-" else text for text in (tool, arguments))
    calls = _listed(tool) if tool.lstrip()[:1] in ("[", "{", "") else [(tool, arguments)]

    from automationbench.runs import play

    with play.resumed(folder) as episode:
        results = [episode.call(name, given) for name, given in calls]
    print("\n".join(results))


@play.command()
def finish(
    folder: options.RunFolder,
    status: Annotated[str | None, option(help="Your claim: done, partial or blocked. Default: none.")] = None,
    summary: Annotated[str, option(help="A few words for the log.")] = "",
    as_json: options.AsJson = False,
) -> None:
    """End the episode and show its grade."""
    from automationbench.episodes.tools import CLAIMS
    from automationbench.runs import play

    claim = {"status": options.choice("status", status, CLAIMS), "summary": summary} if status else None
    with play.resumed(folder, ending=True, claim=claim) as episode:
        grade = episode.grade()
    if as_json:
        print_json(grade.to_dict())
        return
    print("Passed." if grade.task_completed_correctly else "Failed.", end=" ")
    print(f"{grade.objectives_met} of {grade.objectives} objectives met.", end=" ")
    print(f"Partial credit {grade.partial_credit:.2f}, guarded credit {grade.guarded_credit:.2f}.")
    for failure in grade.failures:
        print(inert(f"- {failure}"))


def _standard_input() -> str:
    content = sys.stdin.buffer.read()
    return content.decode(json.detect_encoding(content), errors="replace")


def _listed(text: str) -> list[tuple[str, Any]]:
    try:
        found = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The calls are not valid JSON, so none was made: {error}") from None
    calls = found if isinstance(found, list) else [found]
    if not all(
        isinstance(entry, dict) and "tool" in entry and entry.keys() <= {"tool", "arguments"} for entry in calls
    ):
        raise UsageError('Give each call as {"tool": NAME, "arguments": {...}}. None was made.')
    return [(entry["tool"], entry.get("arguments")) for entry in calls]
