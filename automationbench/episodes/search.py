"""Finds endpoints from an agent's own words, by BM25 over SQLite's FTS5."""

import re
import sqlite3
import threading
from collections.abc import Sequence
from functools import lru_cache

from automationbench.episodes import endpoints
from automationbench.episodes.endpoints import Endpoint


def search(query: str, connected: Sequence[str], top_k: int) -> list[Endpoint]:
    found = _index(tuple(connected)).search(query, top_k)
    if len(found) < top_k:
        others = tuple(app for app in endpoints.apps() if app not in connected)
        found += _index(others).search(query, top_k - len(found))
    return found


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower())


class _Index:
    def __init__(self, apps: Sequence[str]) -> None:
        self._endpoints = [endpoint for app in apps for endpoint in endpoints.endpoints(app).values()]
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE found USING fts5(app, name, purpose, tokenize='porter')")
        rows = [(n, e.title, " ".join(_words(e.operation)), e.description) for n, e in enumerate(self._endpoints)]
        self._database.executemany("INSERT INTO found(rowid, app, name, purpose) VALUES (?, ?, ?, ?)", rows)

    def search(self, query: str, top_k: int) -> list[Endpoint]:
        terms = " OR ".join(f'"{word}"' for word in dict.fromkeys(_words(query)[:40]))
        if not terms:
            return []
        statement = "SELECT rowid FROM found WHERE found MATCH ? ORDER BY bm25(found, 3, 3, 1), rowid LIMIT ?"
        with self._lock:
            return [self._endpoints[row] for (row,) in self._database.execute(statement, (terms, top_k))]


_index = lru_cache(maxsize=32)(_Index)
