"""`released/` holds a run of each released format, as that release stored and exported it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


@pytest.mark.parametrize("dump", sorted(Path(__file__).with_name("released").glob("*.sql")), ids=lambda dump: dump.stem)
def test_a_released_run_opens_whole(cli, dump):
    Path("old").mkdir()
    with closing(sqlite3.connect("old/run.db")) as database:
        database.executescript(dump.read_text(encoding="utf-8"))
    exported = json.loads(dump.with_suffix(".jsonl").read_text(encoding="utf-8"))
    assert exported.items() <= json.loads(cli("export", "old", "--format", "episodes").out).items()
    assert cli("report", "old").status == 0
