"""`automationbench export`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from automationbench.cli import options
from automationbench.cli.options import option


def export(
    folder: options.RunFolder,
    format: Annotated[str, option(help="episodes: a line of JSON for each.")] = "episodes",
    out: Annotated[Path | None, option(help="A file, in place of standard output.")] = None,
) -> None:
    """Print a run's episodes, with their calls and graded assertions."""
    options.choice("format", format, ["episodes"])

    from automationbench.runs.export import replacing, write_lines
    from automationbench.runs.store import open_store

    with open_store(folder) as store, replacing(out) if out else nullcontext(sys.stdout) as file:
        write_lines(store, file)
