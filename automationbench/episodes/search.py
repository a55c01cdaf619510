"""Finds endpoints from an agent's own words: BM25, then a second look at the best.

Each app is indexed by itself and the indexes are combined for each query, so a new mix of apps costs nothing.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import log

from automationbench.episodes import endpoints
from automationbench.episodes.endpoints import Endpoint
from automationbench.episodes.meanings import actions, meanings, stem, stems, words

LONGEST_QUERY = 400
SHORTLIST = 60
K1, B = 1.2, 0.75
WEIGHTS = {"name": 3.0, "purpose": 2.0, "phrases": 1.5, "details": 0.6, "app": 0.5, "named": 1.2, "meant": 1.0}
NAMED_APP, NAME_COVERED, SAME_ACTION, CONTRARY = 2.0, 0.5, 0.2, 0.25
BEST_FIT = 1 + NAME_COVERED + SAME_ACTION


def search(query: str, connected: Sequence[str], top_k: int) -> list[Endpoint]:
    """Connected apps come first."""
    found = _best(query[:LONGEST_QUERY], connected, top_k)
    if len(found) < top_k:
        others = [app for app in endpoints.apps() if app not in connected]
        found += _best(query[:LONGEST_QUERY], others, top_k - len(found))
    return found


@dataclass(frozen=True, eq=False, slots=True)
class _Entry:
    endpoint: Endpoint
    length: int
    name: tuple[frozenset[str], ...]
    """For each word of the operation's name, the terms that stand for it."""
    actions: set[str]

    def fit(self, terms: set[str], wanted: set[str]) -> float:
        """What BM25 cannot see: how much of the name the query accounts for, and whether it does what is asked."""
        covered = 1 - sum(map(terms.isdisjoint, self.name)) / len(self.name) if self.name else 0
        is_backwards = bool(wanted) and (wanted <= {"list", "get"}) != self.endpoint.described["x-reads"]
        is_unasked_deletion = self.actions == {"delete"} and "delete" not in wanted
        is_contrary = is_backwards or is_unasked_deletion
        return 1 + NAME_COVERED * covered**2 + SAME_ACTION * bool(wanted & self.actions) - CONTRARY * is_contrary


class _Index:
    """One app's operations."""

    def __init__(self, app: str) -> None:
        self.app_name = _spellings(app)
        self.by_name: dict[frozenset[str], list[_Entry]] = {}
        self.postings: dict[str, dict[_Entry, float]] = {}
        self.size = self.length = 0
        info = endpoints.document(app)["info"]
        about = stems(f"{app} {info['title']} {info['description']}")
        for endpoint in endpoints.endpoints(app).values():
            name, (purpose, _, details) = endpoint.operation, endpoint.description.partition(". ")
            fields = " ".join([*endpoint.query["properties"], endpoint.url.split("/", 3)[-1]])
            texts = (name, purpose, endpoint.described.get("x-phrases", ""), f"{details} {fields}")
            columns = [*map(stems, texts), about, meanings(name), meanings(purpose)]
            parts = tuple(frozenset([*stems(word), *meanings(word)]) for word in words(name) if stems(word))
            entry = _Entry(endpoint, sum(map(len, columns)), parts, actions(words(name)[0]))
            self.size, self.length = self.size + 1, self.length + entry.length
            for weight, terms in zip(WEIGHTS.values(), columns, strict=True):
                for term in terms:
                    found = self.postings.setdefault(term, {})
                    found[entry] = found.get(entry, 0) + weight
            for spelling in {_name_key(stems(f"{prefix} {name}")) for prefix in ("", app, endpoint.title)}:
                self.by_name.setdefault(spelling, []).append(entry)


_index = cache(_Index)


def _best(query: str, apps: Sequence[str], top_k: int) -> list[Endpoint]:
    indexes, stemmed, wanted = [_index(app) for app in apps], stems(query), actions(query)
    terms = {*stemmed, *meanings(query)}
    if not terms or not indexes:
        return []
    scores = _bm25(indexes, terms, " ".join(words(query)))
    ranked: list[tuple[float, _Entry]] = []
    for entry in sorted(scores, key=scores.__getitem__, reverse=True)[:SHORTLIST]:
        if len(ranked) == top_k and scores[entry] * BEST_FIT <= ranked[-1][0]:
            break
        score = scores[entry] * entry.fit(terms, wanted)
        if len(ranked) < top_k or score > ranked[-1][0]:
            ranked = sorted([*ranked, (score, entry)], key=lambda pair: -pair[0])[:top_k]
    # BM25 thinks little of words that most of an app's operations share, as in "list orders".
    key = _name_key(stemmed)
    by_name = [entry for index in indexes for entry in index.by_name.get(key, ())]
    return [entry.endpoint for entry in dict.fromkeys([*by_name, *(entry for _, entry in ranked)])][:top_k]


def _bm25(indexes: Sequence[_Index], terms: set[str], text: str) -> dict[_Entry, float]:
    size = sum(index.size for index in indexes)
    floor, slope = K1 * (1 - B), K1 * B * size / sum(index.length for index in indexes)
    boosts = [NAMED_APP if index.app_name.search(text) else 1 for index in indexes]
    scores: dict[_Entry, float] = defaultdict(float)
    for term in sorted(terms):
        postings = [index.postings.get(term, {}) for index in indexes]
        holders = sum(map(len, postings))
        rarity = max(log((size - holders + 0.5) / (holders + 0.5)), 1e-6) * (K1 + 1)
        for boost, found in zip(boosts, postings, strict=True):
            for entry, count in found.items():
                scores[entry] += boost * rarity * count / (count + floor + slope * entry.length)
    return scores


def _name_key(stemmed: list[str]) -> frozenset[str]:
    return frozenset(stem("create") if word in (stem("add"), "new") else word for word in stemmed)


def _spellings(app: str) -> re.Pattern[str]:
    """`help scout` or `helpscout`; and `sheets` for Google Sheets, or `zoho` for Zoho Desk."""
    parts = app.split("_")
    short = {"google": parts[-1], "help": ""}.get(parts[0], parts[0])
    spellings = [" ?".join(parts), " ?".join(words(endpoints.document(app)["info"]["title"])), short]
    return re.compile(rf"\b({'|'.join(filter(None, spellings))})\b")
