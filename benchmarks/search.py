"""How often api_search has the right endpoint in its top five, on queries written without sight of the descriptions.

Tune on search_tuning.tsv, whose misses `--misses` shows. Leave search_held_out.tsv unread.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from automationbench.authoring.scenario import OFFICE
from automationbench.episodes import endpoints
from automationbench.episodes.search import search

OTHER_APPS = 2


class Query(NamedTuple):
    app: str
    text: str
    right: set[str]


def queries(name: str) -> Iterator[Query]:
    for line in Path(__file__).with_name(f"search_{name}.tsv").read_text(encoding="utf-8").splitlines():
        app, text, routes = line.split("\t")
        paths = endpoints.document(app)["paths"]
        named = (route.split(" ", 1) for route in routes.split(" | "))
        yield Query(app, text, {f"{app}_{paths[path][method.lower()]['operationId']}" for method, path in named})


def top_five(query: Query, *, named: bool, every_app: bool) -> list[str]:
    """A task's world connects the office apps and a few more."""
    others = Random(query.app).sample(endpoints.apps(), OTHER_APPS)
    connected = endpoints.apps() if every_app else sorted({*OFFICE, *others, query.app})
    text = f"{query.app.replace('_', ' ')} {query.text}" if named else query.text
    return [endpoint.name for endpoint in search(text, connected, 5)]


def accuracy(sample: list[Query], *, named: bool, every_app: bool) -> float:
    return fmean(not query.right.isdisjoint(top_five(query, named=named, every_app=every_app)) for query in sample)


def main() -> None:
    tuning, held_out = list(queries("tuning")), list(queries("held_out"))
    if "--misses" in sys.argv:
        for query in tuning:
            if query.right.isdisjoint(found := top_five(query, named=False, every_app=False)):
                print(f"{query.text}: wanted {' or '.join(sorted(query.right))}, got {', '.join(found[:3])}")
    for name, sample in (("tuning", tuning), ("held out", held_out))[: 1 if "--misses" in sys.argv else 2]:
        for every_app, named in ((False, True), (False, False), (True, True), (True, False)):
            setting = f"{'all apps' if every_app else 'a task world'}, {'with' if named else 'without'} the app's name"
            print(f"{accuracy(sample, named=named, every_app=every_app):6.1%}  {len(sample)} {name} queries, {setting}")


if __name__ == "__main__":
    main()
