"""A model's turns in one episode, kept on disk so that an interrupted episode goes on as it was going."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from automationbench.agents.provider import ToolCall, Turn, Usage


class TurnJournal:
    def __init__(self, file: Path) -> None:
        self._file = file
        # A last line with no end was cut short, and nothing was done on its word.
        whole, _, _ = (file.read_bytes() if file.exists() else b"").rpartition(b"\n")
        self._lines = whole.splitlines()
        if file.exists():
            os.truncate(file, len(whole) + bool(whole))

    def turn(self, number: int) -> Turn | None:
        if number >= len(self._lines):
            return None
        kept = json.loads(self._lines[number])
        typed = {
            "calls": [ToolCall(**call) for call in kept["calls"]],
            "usage": kept["usage"] and Usage(**kept["usage"]),
        }
        return Turn(**kept | typed)

    def add(self, turn: Turn) -> None:
        self._lines.append(json.dumps(asdict(turn)).encode())
        with self._file.open("ab") as file:
            file.write(self._lines[-1] + b"\n")
            file.flush()
            os.fsync(file.fileno())
