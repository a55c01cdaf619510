"""Reduces a query or a description to the terms that search compares."""

import re
from functools import cache, lru_cache
from pathlib import Path

ACTIONS = ("list", "get", "create", "update", "delete")
LONGEST_PHRASE = 3
WORD = re.compile(r"[^\W_]+")
FILLER = frozenset(
    WORD.findall(
        "a an the of to for in on at by with from and or as is are was be it its this that their them they i we our us "
        "you your has have had do does did so can into one some someone somebody api endpoint please want need via "
        "using"
    )
)
JOINT = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|['’]s\b")


def words(text: str) -> list[str]:
    return WORD.findall(JOINT.sub(" ", text).lower())


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Crude, but the same on both sides."""
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=\w{3})(ing|ed)$|(?<=\w[^su])s$", "", word)
    return re.sub(r"(?<=\w{3})e$|(?<=([b-df-hj-np-tv-z]))\1$", "", word)


@cache
def _thesaurus() -> dict[tuple[str, ...], list[str]]:
    lines = Path(__file__).with_name("thesaurus.txt").read_text(encoding="utf-8").splitlines()
    found: dict[tuple[str, ...], list[str]] = {}
    for number, line in enumerate(line for line in lines if line and not line.startswith("#")):
        for phrase in line.split(","):
            found.setdefault(tuple(map(stem, words(phrase))), []).append(f"m{number}")
    return found


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in FILLER]


def meanings(text: str) -> list[str]:
    """A term for each line of the thesaurus that the text touches."""
    stemmed, known = tuple(map(stem, words(text))), _thesaurus()
    phrases = [stemmed[start : start + size] for start in range(len(stemmed)) for size in range(1, LONGEST_PHRASE + 1)]
    return list({meaning: None for phrase in phrases if phrase in known for meaning in known[phrase]})


def actions(text: str) -> set[str]:
    """What the first word or phrase that names an action could mean."""
    stemmed = [stem(word) for word in words(text)]
    for start in range(len(stemmed)):
        for size in range(LONGEST_PHRASE, 0, -1):
            numbers = [int(meaning[1:]) for meaning in _thesaurus().get(tuple(stemmed[start : start + size]), ())]
            if named := {ACTIONS[number] for number in numbers if number < len(ACTIONS)}:
                return named
    return set()
