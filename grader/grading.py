"""Puts the layers together, and charges each mistake once."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from . import invariants, notes, process
from .evidence import Evidence
from .matchers import Matcher
from .outcome import Outcome
from .patterns import Assertion, wanted
from .results import Grade, Result


def grade(assertions: Sequence[Assertion], evidence: Evidence) -> Grade:
    """Raises ValueError for a task with no objective, which any episode would pass."""
    if not any(assertion["role"] == "objective" for assertion in assertions):
        raise ValueError("A task needs at least one objective.")
    match = Matcher(ZoneInfo(evidence.timezone))
    claims = [assertion for assertion in assertions if assertion["role"] != "guardrail"]
    ways = [_way(assertion, evidence) for assertion in claims]
    outcome = Outcome(match, evidence.changes, [step for way in ways for step in way])
    outcome.claimed.update(notes.on_new_records(match, assertions, evidence.changes, outcome))

    results, position = [], 0
    for assertion, way in zip(claims, ways, strict=True):
        if assertion["role"] == "objective":
            findings = [outcome.findings[position + offset] for offset in range(len(way))]
            options = assertion.get("options", [way])
            expected = ", or else ".join(" and ".join(map(wanted, option)) for option in options)
            met, found = all(finding.met for finding in findings), "; ".join(finding.found for finding in findings)
            records = tuple(change.ref for finding in findings for change in finding.records)
            results.append(Result(assertion["name"], "outcome", met, expected, found, records))
        position += len(way)

    stray = invariants.strays(evidence.changes, outcome)
    guardrails = [
        invariants.untouched(assertion, evidence.changes, stray)
        if assertion["type"] == "untouched"
        else process.check(match, assertion, evidence)
        for assertion in assertions
        if assertion["role"] == "guardrail"
    ]
    named = {ref for result in guardrails if not result.passed for ref in result.records or [result.name]}
    excused = {change.ref for change in stray if change in outcome.attempts}
    mistakes = (named | {change.ref for change in stray}) - excused
    results += [*guardrails, *invariants.closed_world(stray, outcome, named)]
    return Grade(tuple(results), len(mistakes), evidence.claim)


def _way(assertion: Assertion, evidence: Evidence) -> Sequence[Assertion]:
    """The assertion itself or, of an `either`, the option that the agent came closest to."""
    if assertion["type"] != "either":
        return [assertion]
    inherited = {"name": assertion["name"], "role": assertion["role"]}
    options = [[{**step, **inherited} for step in option] for option in assertion["options"]]

    def closeness(option: Sequence[Assertion]) -> tuple[float, int]:
        trial = Outcome(Matcher(ZoneInfo(evidence.timezone)), evidence.changes, option)
        met = sum(finding.met for finding in trial.findings.values())
        return met / len(option), len(trial.claimed) + len(trial.attempts)

    return max(options, key=closeness)
