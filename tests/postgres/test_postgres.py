"""The board on a real PostgreSQL, which this starts in a temporary folder with no TCP port."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.leaderboard.board import survives_a_kill_mid_submission


@pytest.fixture
def database():
    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", f"{folder}/data", *arguments],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        run("initdb", "-U", "board", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-h '' -k {folder}", "start")
        try:
            yield f"postgresql://board@/postgres?host={folder}"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def test_on_postgresql_the_board_survives_a_kill_mid_submission(cli, host, monkeypatch, database):
    survives_a_kill_mid_submission(cli, host, monkeypatch, database)
