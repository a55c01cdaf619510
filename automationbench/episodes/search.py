"""Finds endpoints from an agent's own words: BM25 over SQLite's FTS5, then a second look at the best."""

import re
import sqlite3
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from automationbench.episodes import endpoints
from automationbench.episodes.endpoints import Endpoint
from automationbench.episodes.meanings import actions, meanings, stem, stems, words

LONGEST_QUERY = 400
SHORTLIST = 60
# Each column's weight in BM25.
COLUMNS = {"name": 3.0, "purpose": 2.0, "phrases": 1.5, "details": 0.6, "app": 0.5, "named": 1.2, "meant": 1.0}
NAMED_APP, NAME_COVERED, SAME_ACTION, CONTRARY = 2.0, 0.5, 0.2, 0.25
BEST_MATCHES = f"""
    SELECT rowid,
        bm25(found, {", ".join(map(str, COLUMNS.values()))})
        * iif(instr(?, ' ' || owner || ' '), {NAMED_APP}, 1) AS score
    FROM found WHERE found MATCH ? ORDER BY score, rowid LIMIT {SHORTLIST}
"""


def search(query: str, connected: Sequence[str], top_k: int) -> list[Endpoint]:
    """Connected apps come first."""
    found = _index(tuple(connected)).search(query[:LONGEST_QUERY], top_k)
    if len(found) < top_k:
        others = tuple(app for app in endpoints.apps() if app not in connected)
        found += _index(others).search(query[:LONGEST_QUERY], top_k - len(found))
    return found


@dataclass(frozen=True)
class _Entry:
    endpoint: Endpoint
    name: tuple[frozenset[str], ...]
    """For each word of the operation's name, the terms that stand for it."""
    actions: set[str]

    def fit(self, terms: set[str], wanted: set[str]) -> float:
        """What BM25 cannot see: how much of the name the query accounts for, and whether it does what is asked."""
        covered = sum(not terms.isdisjoint(word) for word in self.name) / max(len(self.name), 1)
        is_backwards = bool(wanted) and (wanted <= {"list", "get"}) != self.endpoint.described["x-reads"]
        is_unasked_deletion = self.actions == {"delete"} and "delete" not in wanted
        is_contrary = is_backwards or is_unasked_deletion
        return 1 + NAME_COVERED * covered**2 + SAME_ACTION * bool(wanted & self.actions) - CONTRARY * is_contrary


class _Index:
    def __init__(self, apps: Sequence[str]) -> None:
        self._entries: list[_Entry] = []
        self._by_name: dict[frozenset[str], list[int]] = {}
        self._names = {app: _spellings(app) for app in apps}
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(f"CREATE VIRTUAL TABLE found USING fts5({', '.join(COLUMNS)}, owner UNINDEXED)")
        rows: list[tuple[int | str, ...]] = []
        for endpoint in (endpoint for app in apps for endpoint in endpoints.endpoints(app).values()):
            name, (purpose, _, details) = endpoint.operation, endpoint.description.partition(". ")
            fields = " ".join([*endpoint.query["properties"], endpoint.url.split("/", 3)[-1]])
            phrases = endpoint.described.get("x-phrases", "")
            about = f"{endpoint.app} {endpoint.title} {endpoint.purpose}"
            columns = [
                *map(stems, (name, purpose, phrases, f"{details} {fields}", about)),
                meanings(name),
                meanings(purpose),
            ]
            rows.append((len(rows), *map(" ".join, columns), endpoint.app))
            terms = tuple(frozenset([*stems(word), *meanings(word)]) for word in words(name) if stems(word))
            for spelling in {_name_key(f"{app} {name}") for app in ("", endpoint.app, endpoint.title)}:
                self._by_name.setdefault(spelling, []).append(len(self._entries))
            self._entries.append(_Entry(endpoint, terms, actions(words(name)[0])))
        marks = ", ".join("?" * (len(COLUMNS) + 2))
        self._database.executemany(f"INSERT INTO found(rowid, {', '.join(COLUMNS)}, owner) VALUES ({marks})", rows)

    def search(self, query: str, top_k: int) -> list[Endpoint]:
        text = " ".join(words(query))
        named = {app for app, pattern in self._names.items() if pattern.search(text)}
        terms, wanted = {*stems(query), *meanings(query)}, actions(query)
        if not terms:
            return []
        match = " OR ".join(f'"{term}"' for term in sorted(terms))
        with self._lock:
            shortlist = self._database.execute(BEST_MATCHES, (f" {' '.join(named)} ", match)).fetchall()
        ranked = sorted(shortlist, key=lambda row: row[1] * self._entries[row[0]].fit(terms, wanted))
        # BM25 thinks little of words that most of an app's operations share, as in "list orders".
        by_name = self._by_name.get(_name_key(query), [])
        return [self._entries[row].endpoint for row in dict.fromkeys([*by_name, *(row for row, _ in ranked)])][:top_k]


def _name_key(text: str) -> frozenset[str]:
    return frozenset(stem("create") if word in (stem("add"), "new") else word for word in stems(text))


def _spellings(app: str) -> re.Pattern[str]:
    """`help scout` or `helpscout`; and `sheets` for Google Sheets, or `zoho` for Zoho Desk."""
    parts = app.split("_")
    short = {"google": parts[-1], "help": ""}.get(parts[0], parts[0])
    spellings = [" ?".join(parts), " ?".join(words(endpoints.document(app)["info"]["title"])), short]
    return re.compile(rf"\b({'|'.join(filter(None, spellings))})\b")


_index = lru_cache(maxsize=32)(_Index)
