"""How the viewer's pages slow down from 600 episodes to 6,000. Each run is the finance references, copied."""

import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from fastapi.testclient import TestClient

from automationbench.reports.viewer import viewer_app

PAGES = {
    "overview": "/0/",
    "filtered list": "/0/episodes?result=passed&twist=identity&start=100",
    "search": "/0/episodes?q=hold+on",
    "episode": "/0/episodes/finance.sweep_restaurant_cash/0/7",
}


def multiply(folder: Path, trials: int) -> None:
    with closing(sqlite3.connect(folder / "run.db")) as database, database:
        for table in ("outcome", "transcript"):
            columns = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]
            values = ", ".join("?" if name == "trial" else name for name in columns)
            copy = f"INSERT OR IGNORE INTO {table} SELECT {values} FROM {table} WHERE trial = 0"
            database.executemany(copy, [(trial,) for trial in range(1, trials)])
        database.execute("UPDATE run SET plan = json_set(plan, '$.trials', ?)", (trials,))


def seconds(folder: Path) -> dict[str, float]:
    client = TestClient(viewer_app([folder]), base_url="http://127.0.0.1")

    def timed(page: str) -> float:
        started = time.perf_counter()
        client.get(page).raise_for_status()
        return time.perf_counter() - started

    first = {"first page": timed("/0/")}
    return first | {name: statistics.median(timed(page) for _ in range(3)) for name, page in PAGES.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, "-m", "automationbench.run", "--domain", "finance", "--limit", "10", "--out", name]
        subprocess.run(command, check=True, capture_output=True)
        measured = []
        for trials in (60, 600):
            multiply(folder, trials)
            measured.append(seconds(folder))
    for page, small in measured[0].items():
        print(f"{measured[1][page] / small:5.1f} times as long ({measured[1][page]:.2f} s)  {page}")


if __name__ == "__main__":
    main()
