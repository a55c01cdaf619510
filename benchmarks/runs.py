"""What whole runs cost, as ratios within this run. Name some of `start`, `model`, `memory` and `workers`, or none."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from loopback_model import CALLS, CONCURRENCY

import automationbench as ab

EPISODES = 600
MODEL = str(Path(__file__).with_name("loopback_model.py"))
FIRST_GRADE = "import automationbench as ab; t = ab.load_task({!r}); e = t.start(); t.solve(e); e.grade()"


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def python(*arguments: object, given: str = "") -> Cost:
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    # Users' Pythons keep their compiled files.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=environment) as process:
        assert process.stdin
        process.stdin.write(given.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run(*flags: object) -> Cost:
    with TemporaryDirectory() as folder:
        return python("-m", "automationbench.run", "--out", folder, *flags)


def distinct(episodes: int) -> list[object]:
    """Flags for that many episodes, each of a task that must be built."""
    tasks = max(count for count in range(1, len(ab.list_tasks()) + 1) if episodes % count == 0)
    return ["--limit", tasks, "--seeds", episodes // tasks]


@contextmanager
def served() -> Iterator[list[object]]:
    with subprocess.Popen([sys.executable, MODEL], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield ["--model", "loopback", "--concurrency", CONCURRENCY, "--base-url", server.stdout.readline().strip()]
        finally:
            server.kill()


def start() -> None:
    ids = ab.list_tasks()
    ids, ratios = ids[:: len(ids) // 10], list[list[float]]()
    for id in ids:
        run("--task", id)
        costs = python("-c", "import fastapi"), python("-c", FIRST_GRADE.format(id)), run("--task", id)
        ratios.append([cost.cpu / costs[0].cpu for cost in costs[1:]])
    for name, found in zip(
        ("in Python", "by `run`, with its folder and report"), zip(*ratios, strict=True), strict=True
    ):
        print(f"{statistics.median(found):5.2f}  start to first grade {name}, over `import fastapi`")


def model() -> None:
    episode = ab.load_task(ab.list_tasks()[0]).start()
    given = {
        "messages": [{"role": "system", "content": episode.system_prompt}, {"role": "user", "content": episode.prompt}],
        "tools": [{"type": "function", "function": tool} for tool in episode.tools],
        "results": [episode.call(*call) for call in CALLS],
    }
    with served() as flags:
        bare = statistics.median(python(MODEL, flags[-1], EPISODES, given=json.dumps(given)).cpu for _ in range(3))
        for name, chosen in (
            (f"{EPISODES} episodes, each of a new task", distinct(EPISODES)),
            (f"{EPISODES} episodes, 15 trials of each task", [*distinct(EPISODES // 15), "--trials", 15]),
        ):
            cost = run(*flags, *chosen)
            print(f"{cost.cpu / bare:5.2f}  {name}, CPU over the bare loop's; {cost.megabytes:.0f} MB")


def memory() -> None:
    with served() as flags:
        few, many = (run(*flags, *distinct(episodes)) for episodes in (EPISODES, 10 * EPISODES))
    print(f"{many.megabytes / few.megabytes:5.2f}  memory of {10 * EPISODES} episodes, over that of {EPISODES}")


def workers() -> None:
    one, two = (run(*distinct(EPISODES), "--workers", count) for count in (1, 2))
    print(f"{one.wall / two.wall:5.2f}  throughput of two workers over one, on {EPISODES} reference episodes")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, model, memory, workers)}
    for name in sys.argv[1:] or parts:
        parts[name]()
