"""What the commands print. Text from tasks, models and users is never read as markup."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

SECONDS_BETWEEN_LINES = 10


class Exit(IntEnum):
    PROOF_FAILED = 1
    BAD_USAGE = 2
    INCOMPLETE = 3


def complain(text: str) -> None:
    print(inert(text), file=sys.stderr)


def inert(text: str) -> str:
    """The text without the control characters that would drive a terminal."""
    return "".join(character if character.isprintable() or character in "\n\t" else "?" for character in text)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=None if is_terminal else 200)


def print_table(
    headings: Iterable[str], rows: Iterable[Iterable[object]], *, text_columns: int = 1, total: bool = False
) -> None:
    """The first `text_columns` are aligned left. With `total`, the last row stands out."""
    from rich import box
    from rich.table import Table

    table, cells = Table(box=box.SIMPLE_HEAD, pad_edge=False), [[inert(str(cell)) for cell in row] for row in rows]
    for position, heading in enumerate(headings):
        table.add_column(heading, justify="left" if position < text_columns else "right", overflow="fold")
    for row in cells:
        table.add_row(*row, style="bold" if total and row is cells[-1] else None)
    _console().print(table)


@contextmanager
def progress(total: int, done: int = 0) -> Iterator[Callable[[int, str], None]]:
    """Gives a function of how many are done and a status. It draws a bar on a terminal, and plain lines elsewhere."""
    if sys.stderr.isatty():
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        columns = (
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False),
            TimeRemainingColumn(),
        )
        with Progress(*columns, console=_console(stderr=True), transient=True, speed_estimate_period=1800) as bar:
            row = bar.add_task("", total=total, completed=done)
            yield lambda count, status: bar.update(row, completed=count, description=status)
        return
    started = printed = time.perf_counter()

    def line(count: int, status: str) -> None:
        nonlocal printed
        now = time.perf_counter()
        if count > done and (count == total or now - printed > SECONDS_BETWEEN_LINES):
            printed, left = now, round((now - started) / (count - done) * (total - count))
            complain(f"{count}/{total} done, {status}" + f", {left // 60}m{left % 60:02}s left" * (count < total))

    yield line
