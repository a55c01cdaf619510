"""What an episode's operations cost, as multiples of an empty FastAPI route called over ASGI in the same run."""

import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import FastAPI

import automationbench as ab
from simulators.core import World, asgi, gateway

REPEATS = 300
GMAIL = "https://gmail.googleapis.com"
LABELS = "/gmail/v1/users/me/labels"


def seconds(action: Callable[[], object], repeats: int = REPEATS) -> float:
    action()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def over_asgi(app: FastAPI, path: str) -> None:
    """Step the coroutine by hand, so that no event loop is counted."""

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": b""}

    async def send(message: Any) -> None:
        assert message.get("status", 200) == 200

    scope = {
        "type": "http",
        "method": "GET",
        "path": path,
        "raw_path": path.encode(),
        "query_string": b"",
        "headers": [],
    }
    with suppress(StopIteration):
        app(scope, receive, send).send(None)


def main() -> None:
    empty = FastAPI()

    @empty.get("/")
    async def nothing() -> dict[str, int]:
        return {}

    tasks = [ab.load_task(id) for id in ab.list_tasks()[:: len(ab.list_tasks()) // 40]]
    fetches, grades = [], []
    for task in tasks:
        solved = task.start()
        task.solve(solved)
        episode = task.start()
        for call in solved.calls[:-1]:
            fetches.append(seconds(lambda: episode.fork().call(call.tool, call.arguments), 3))  # noqa: B023
            episode.call(call.tool, call.arguments)
        grades.append(seconds(solved.grade, 5) / (len(task.assertions) + len(solved.changes())))
    world = World(tasks[0].world)
    costs = {
        "list Gmail's labels through the gateway": seconds(
            lambda: gateway.send(world, gateway.request("GET", GMAIL + LABELS))
        ),
        "the same through Gmail's FastAPI app": seconds(partial(over_asgi, asgi.vendor_app("gmail", world), LABELS)),
        "api_fetch, median over the references": statistics.median(fetches),
        "api_search": seconds(lambda: tasks[0].start().call("api_search", {"query": "pay a supplier's bill"})),
        "start an episode": seconds(tasks[0].start),
        "fork a solved episode": seconds(solved.fork),
        "grade, for each assertion or change": statistics.median(grades),
    }
    unit = seconds(partial(over_asgi, empty, "/"))
    for name, cost in costs.items():
        print(f"{cost / unit:6.2f}  {name}")


if __name__ == "__main__":
    main()
