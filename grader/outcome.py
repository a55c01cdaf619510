"""Layer 1: which objectives are met, and which changes the assertions account for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from . import spelling
from .evidence import Change, Path, value_at
from .matchers import Matcher, describe, lookup_key, operator_of
from .pairing import pair_up
from .patterns import Assertion, fits, misses, named_paths, shown


@dataclass(frozen=True)
class Finding:
    met: bool
    found: str
    records: tuple[Change, ...] = ()


class Outcome:
    """Settles objectives and allowances against the changes. What is left over is for the closed world."""

    def __init__(self, match: Matcher, changes: Sequence[Change], assertions: Sequence[Assertion]) -> None:
        self._match, self._changes = match, changes
        self._by_ref = {change.ref: change for change in changes}
        self._new: dict[str, list[Change]] = defaultdict(list)
        for change in changes:
            if change.is_new and not change.gone:
                self._new[change.type].append(change)
        self._indexes: dict[tuple[str, Path], dict[str | None, list[Change]]] = {}
        self.claimed: set[Change] = set()
        self.claimed_paths: dict[Change, set[Path]] = defaultdict(set)
        self.attempts: dict[Change, str] = {}
        """Changes that were a wrong try at an objective, with its name."""
        self.findings: dict[int, Finding] = {}

        numbered = list(enumerate(assertions))
        for stage in _stages([entry for entry in numbered if entry[1]["type"] == "created"]):
            self._settle_created(stage)
        for index, assertion in numbered:
            if assertion["type"] in ("updated", "deleted"):
                self.findings[index] = self._settle_existing(assertion)
            elif assertion["type"] == "told":
                self.findings[index] = self._settle_told(assertion)
            elif assertion["type"] == "notes":
                self.claimed.update(change for change in changes if change.is_new and change.note_on in assertion["on"])

    def _settle_existing(self, assertion: Assertion) -> Finding:
        change = self._by_ref.get(f"{assertion['kind']} {assertion['id']}")
        if change is None:
            return Finding(False, "it unchanged")
        named = [path for path, _ in named_paths(assertion.get("fields", {}))]
        met = fits(self._match, assertion, change)
        if change.after is not None:
            self.claimed_paths[change].update(named if met else {*named} - {*misses(self._match, assertion, change)})
        if met and assertion["type"] == "deleted":
            self.claimed.add(change)
        elif not met and assertion["role"] == "objective":
            self.attempts.setdefault(change, assertion["name"])
        if assertion["role"] != "objective":
            return Finding(met, "", (change,))
        found = "it deleted" if change.gone else shown(change, named) or "it changed but still there"
        return Finding(met, found, (change,))

    def _settle_created(self, stage: list[tuple[int, Assertion]]) -> None:
        """Single records first, objectives before allowances, so that a loose assertion never starves a strict one."""

        fitting = {index: self._fitting(assertion) for index, assertion in stage}

        def free(index: int) -> list[Change]:
            return [change for change in fitting[index] if change not in self.claimed]

        singles = [entry for entry in stage if "totals" not in entry[1] and not entry[1].get("many")]
        singles.sort(key=lambda entry: entry[1]["role"] != "objective")
        paired = pair_up([free(index) for index, _ in singles])
        for position, change in paired.items():
            named = [path for path, _ in named_paths(singles[position][1]["fields"])]
            self.findings[singles[position][0]] = Finding(True, f"{change.ref}: {shown(change, named)}", (change,))
        self.claimed.update(paired.values())
        for index, assertion in sorted(stage, key=lambda entry: bool(entry[1].get("many"))):
            if assertion.get("many"):
                self.claimed.update(change for change in free(index) if change not in self.attempts)
            elif "totals" in assertion and (parts := free(index)):
                self.findings[index] = self._settle_total(assertion, parts)
        unmet = [entry for entry in stage if entry[0] not in self.findings and entry[1]["role"] == "objective"]
        tried = pair_up([self._near_misses(assertion) for _, assertion in unmet])
        for position, (index, assertion) in enumerate(unmet):
            self.findings[index] = Finding(False, "none")
            if attempt := tried.get(position):
                self.attempts[attempt] = assertion["name"]
                wrong = shown(attempt, misses(self._match, assertion, attempt))
                self.findings[index] = Finding(False, f"{attempt.ref} with {wrong}", (attempt,))
        for index, assertion in stage:
            if "key" in assertion:
                # A wrong attempt stands in for the right record, so that what refers to it is not charged as well.
                stand_ins = [*fitting[index], *(self.findings[index].records if index in self.findings else ())]
                self._match.new_ids[assertion["key"]] = {change.id for change in stand_ins}

    def _fitting(self, assertion: Assertion) -> list[Change]:
        found = [change for change in self._candidates(assertion) if fits(self._match, assertion, change)]
        # Where a consequence would fit too, the agent's own record is the one that needs the claim.
        return sorted(found, key=lambda change: change.role != "graded")

    def _candidates(self, assertion: Assertion) -> list[Change]:
        """The new records that agree with its first field, by an index: trying every pair is quadratic."""
        kind, (path, expected) = assertion["kind"], next(named_paths(assertion["fields"]), ((), None))
        if (key := lookup_key(expected)) is None:
            return self._new[kind]
        if (kind, path) not in self._indexes:
            index = self._indexes[kind, path] = defaultdict(list)
            for change in self._new[kind]:
                index[lookup_key(str(value_at(change.after, path)))].append(change)
        return self._indexes[kind, path][key]

    def _settle_total(self, assertion: Assertion, parts: list[Change]) -> Finding:
        sums = {name: _sum([value_at(part.after, (name,)) for part in parts]) for name in assertion["totals"]}
        met = self._match(assertion["totals"], sums)
        if met:
            self.claimed.update(parts)
        elif assertion["role"] == "objective":
            self.attempts.update(dict.fromkeys(parts, str(assertion["name"])))
        return Finding(met, f"{', '.join(part.ref for part in parts)} adding up to {describe(sums)}", tuple(parts))

    def _near_misses(self, assertion: Assertion) -> list[Change]:
        """Unclaimed records about the same thing, nearest first. The first field named says what a record is about."""
        about, expected = next(named_paths(assertion["fields"]), ((), None))
        is_identity = operator_of(expected) in (None, "$id", "$new") and not isinstance(expected, int | float | list)
        wrong = {
            change: misses(self._match, assertion, change)
            for change in self._new[assertion["kind"]]
            if change not in self.claimed and change not in self.attempts and change.role == "graded"
        }
        near = [change for change, paths in wrong.items() if not (is_identity and about in paths)]
        return sorted(near, key=lambda change: len(wrong[change]))

    def _settle_told(self, assertion: Assertion) -> Finding:
        """A notice may be split over several messages, but none may be repeated or reach anyone else."""
        sent = [change for change in self._changes if change.is_new and fits(self._match, assertion, change)]
        is_objective = assertion["role"] == "objective"
        standing = {change: change.message for change in sent if change.message and not (change.gone and is_objective)}
        text = "\n".join(message.text for message in standing.values())
        met = bool(standing) and self._match(assertion["text"], text)
        seen: set[object] = set()
        for change, message in standing.items():
            if not set(message.to) <= {*assertion["to"], *assertion["cc"]}:
                continue
            # A colleague may be told twice in other words. To an outsider, the whole notice again is a repeat.
            is_outsider = set(assertion["to"]).isdisjoint(assertion["cc"]) and not assertion["to"][0].startswith("#")
            is_whole = is_outsider and assertion["text"]["$mentions"] and self._match(assertion["text"], message.text)
            said = (frozenset(message.to), is_whole or spelling.words(message.text))
            if is_objective and not met:
                self.attempts.setdefault(change, assertion["name"])
            elif met and (said not in seen or assertion.get("many")):
                self.claimed.add(change)
            seen.add(said)
        return Finding(met, describe(text) if standing else "none", tuple(standing))


def _sum(values: list[Any]) -> Any:
    """Of numbers, or of objects that map keys to numbers. Keys that cancel out are dropped."""
    if any(isinstance(value, Mapping) for value in values):
        keys = dict.fromkeys(key for value in values for key in value or ())
        return {key: total for key in keys if (total := _sum([(value or {}).get(key) for value in values]))}
    return float(sum((spelling.number(value) or 0 for value in values), Decimal()))


def _stages(waiting: list[tuple[int, Assertion]]) -> Iterator[list[tuple[int, Assertion]]]:
    """Groups in which each assertion comes after those whose keys it lists in `after`."""
    while waiting:
        unsettled = {assertion.get("key") for _, assertion in waiting}
        ready = {index for index, assertion in waiting if unsettled.isdisjoint(assertion.get("after", ()))}
        if not ready:
            raise ValueError("Assertions refer to each other in a circle.")
        yield [entry for entry in waiting if entry[0] in ready]
        waiting = [entry for entry in waiting if entry[0] not in ready]
