"""Options that several commands take."""

import re
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from automationbench.errors import UsageError, unknown
from automationbench.library import Catalogue


def option(*names: str, help: str, panel: str | None = None, **limits: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **limits)


Domains = Annotated[
    list[str] | None, option("--domain", "--domains", help="Comma-separated. Default: all six.", panel="Tasks")
]
Tasks = Annotated[list[str] | None, option("--task", "--tasks", help="Task ids, comma-separated.", panel="Tasks")]
TasksDir = Annotated[Path | None, option(help="A folder of scenarios, in place of the public ones.", panel="Tasks")]
Seed = Annotated[int, option(help="Which company and figures.", panel="Tasks", min=0, max=2**62)]
Seeds = Annotated[int, option(help="How many seeds, counting from --seed.", panel="Tasks", min=1)]
Difficulty = Annotated[str, option(help="standard or hard.", panel="Tasks")]
Toolset = Annotated[str, option(help="api, actions or direct.", panel="Tasks")]
Backend = Annotated[str, option(help="local, or ray for the cluster at RAY_ADDRESS.", panel="Run")]
AsJson = Annotated[bool, option("--json", help="Print JSON.")]
TaskId = Annotated[str, typer.Argument(metavar="ID", help="A task's id, such as finance.reconcile_supplier_statement.")]
RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]


def choice(noun: str, given: str, known: Sequence[str]) -> str:
    if given.strip().lower() not in known:
        raise unknown(noun, given, known)
    return given.strip().lower()


def selected(library: Catalogue, domains: list[str] | None, tasks: list[str] | None) -> list[str]:
    if found := library.select(domains or (), tasks or ()):
        return found
    present = ", ".join(dict.fromkeys(id.partition(".")[0] for id in library.ids)) or "none"
    raise UsageError(f"No task matches. The domains that have tasks: {present}.")


def check_target(file: Path | None) -> None:
    if file and (
        file.is_dir() or (file.name == "run.db" or (file.name == "summary.json" and file.with_name("run.db").exists()))
    ):
        raise UsageError(f"{file} is a folder or one of a run's own files. Choose another name to write to.")


def absolute(tasks_dir: Path | None) -> str | None:
    return str(tasks_dir.resolve()) if tasks_dir else None


def new_folder(name: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", name).strip(".-") + time.strftime("-%Y%m%d-%H%M%S")
    return next(path for n in count(1) if not (path := Path("runs") / (stem + f"-{n}" * (n > 1))).exists())
