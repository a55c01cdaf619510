"""What each operation costs in a world with ten times the records, over its cost in the usual world."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from calls import seconds

import automationbench as ab
from automationbench.authoring.clients.client import Refused
from automationbench.authoring.scenario import OFFICE, Scenario
from automationbench.episodes.task import working_day
from automationbench.library import Library
from automationbench.runs.workers import collect_less_often
from simulators.core import World, catalog, gateway, population
from simulators.core.population import Population, Setting
from simulators.core.world import Snapshot


@dataclass(eq=False)
class Scaled(Scenario):
    scale: int = 1

    def background(self, seed: int, difficulty: str) -> Population:
        population._planted.cache_clear()
        setting = Setting(seed, working_day(seed, self.today), self.scale)
        return Population(setting, {*OFFICE, *self.tags["apps"]}, bare=map(catalog.app_of, self.bare))


def size(world: Snapshot) -> int:
    return sum(map(len, world.tables.values()))


def tenfold(build: Callable[[int], Snapshot]) -> int:
    """The scale of background that gives ten times the records. Some records do not grow with it."""
    one, two = size(build(1)), size(build(2))
    return math.ceil(1 + 9 * one / (two - one))


def task_costs(scenario: Scenario, scale: int) -> dict[str, float]:
    scaled = Scaled(**vars(scenario), scale=scale)
    task = scaled.build()
    costs = {"records": size(task.world), "build a task, background included": seconds(scaled.build, 3)}
    task.solve(solved := task.start())
    return costs | {"start": seconds(task.start), "fork": seconds(solved.fork), "grade": seconds(solved.grade, 9)}


def listings(app: str, scale: int) -> dict[str, float]:
    """Each route that lists without an id, as it is documented."""
    world, costs = World(Population(Setting(0, working_day(0), scale), [app]).settle()), {}
    for operation in catalog.operations(app):
        if operation.method == "GET" and "{" not in operation.path and "<" not in str(operation.query):
            origin = operation.router.origin or "https://" + urlsplit(catalog.manifest(app).base_url).netloc
            request = gateway.request("GET", origin + operation.path.partition("#")[0], operation.query)
            if not gateway.send(world, request).refused:
                costs[f"{app}_{operation.name}"] = seconds(partial(gateway.send, world, request), 15)
    return costs


def show(name: str, ratios: dict[str, float]) -> None:
    worst = sorted(ratios, key=ratios.__getitem__)[::-1]
    named = ", ".join(f"{key} {ratios[key]:.1f}" for key in worst[:5])
    over = sum(ratio > 12 for ratio in ratios.values())
    print(f"{statistics.median(ratios.values()):5.2f}  {name}: median of {len(ratios)}, {over} over 12. Most: {named}")


def main() -> None:
    collect_less_often()
    ratios: dict[str, dict[str, float]] = {}
    for id in ab.list_tasks()[:: len(ab.list_tasks()) // 10]:
        scenario = Library.at(None).scenario(id)
        scale = tenfold(lambda scale: Scaled(**vars(scenario), scale=scale).build().world)  # noqa: B023
        try:
            usual, large = task_costs(scenario, 1), task_costs(scenario, scale)
        except Refused as error:
            print(f"Left out {id}, whose reference was not written for a world of that size: {str(error)[:100]}")
            continue
        for name in usual:
            ratios.setdefault(name, {})[id] = large[name] / usual[name]
    for app in catalog.names():
        usual, large = listings(app, 1), listings(app, 10)
        ratios.setdefault("list records", {}).update({name: large[name] / usual[name] for name in usual})
    for name, found in ratios.items():
        show(name, found)


if __name__ == "__main__":
    main()
