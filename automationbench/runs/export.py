"""A run's episodes as JSON, written one at a time so that memory stays flat."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from automationbench.runs.store import Store

TRANSCRIBED = ("system_prompt", "prompt", "summary", "assertions", "calls", "turns", "changes")


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write beside the file and then move into place, so that a failure leaves the old one whole."""
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def episodes(store: Store) -> Iterator[dict[str, Any]]:
    for outcome in store.outcomes():
        transcript = store.transcript(outcome.slot)
        figures = asdict(outcome)
        earlier = [{"version": found.version, **found.grade} for found in store.earlier_grades(outcome.slot)]
        yield figures | {name: getattr(transcript, name) for name in TRANSCRIBED} | {"earlier_grades": earlier}


def write_lines(store: Store, file: TextIO) -> None:
    file.writelines(json.dumps(episode) + "\n" for episode in episodes(store))


def write_document(store: Store, summary: Mapping[str, Any], file: TextIO) -> None:
    file.write(f'{{"summary": {json.dumps(summary)}, "episodes": [')
    file.writelines(",\n"[not number :] + json.dumps(episode) for number, episode in enumerate(episodes(store)))
    file.write("\n]}\n")
