"""Turns an attempt into its stored form, and a paused one back."""

import json
from dataclasses import fields
from typing import Any

from automationbench.agents.agent import GRADED, PAUSED, Attempt
from automationbench.agents.provider import Usage
from automationbench.episodes.episode import Call, Episode
from automationbench.runs.effects import difference, writes_by_call
from automationbench.runs.plan import Slot
from automationbench.runs.rows import Outcome, Transcript


def record(slot: Slot, attempt: Attempt[Episode], ended: str, error: str | None = None) -> tuple[Outcome, Transcript]:
    episode, turns = attempt.episode, attempt.turns
    graded = episode.grade().to_dict() if ended in GRADED else {}
    results = graded.pop("assertions", [])
    transcript = Transcript(
        **slot._asdict(),
        searchable=_searchable(attempt, results),
        system_prompt=episode.system_prompt,
        prompt=episode.prompt,
        summary=episode.summary,
        assertions=results,
        calls=[vars(call) | written for call, written in zip(episode.calls, writes_by_call(episode), strict=True)],
        start_digest=episode.task.start_digest,
        changes=[difference(change, change.before) for change in episode.changes()] if graded else [],
        turns=turns,
        history=attempt.history if ended == PAUSED else [],
    )
    costs = [turn["cost_usd"] for turn in turns]
    tokens: dict[str, Any] = {
        bucket.name: sum((turn["usage"] or {}).get(bucket.name, 0) for turn in turns) for bucket in fields(Usage)
    }
    outcome = Outcome(
        **slot._asdict(),
        **graded,
        **tokens,
        digest=episode.task.digest,
        tags=dict(episode.task.tags),
        ended=ended,
        error=error and error.encode(errors="replace").decode(),
        failed=[[result["layer"], result["name"]] for result in results if not result["passed"]],
        objectives="".join(str(int(result["passed"])) for result in results if result["layer"] == "outcome"),
        turn_count=len(turns),
        call_count=len(episode.calls),
        error_replies=sum(call.is_error for call in episode.calls),
        cost_usd=sum(costs) if costs and None not in costs else None,
    )
    return outcome, transcript


def _searchable(attempt: Attempt[Episode], results: list[dict[str, Any]]) -> str:
    """The request, all that the agent said and sent, the errors that it met, and the failed assertions."""
    episode, failed = attempt.episode, [result for result in results if not result["passed"]]
    calls = [[call.operation, call.tool, call.arguments, call.is_error and call.result] for call in episode.calls]
    said = [episode.prompt, *(turn["text"] for turn in attempt.turns), json.dumps([calls, failed], ensure_ascii=False)]
    return "\n".join(said).lower().encode(errors="replace").decode()


def recorded_calls(transcript: Transcript) -> list[Call]:
    return [Call(**{field.name: call[field.name] for field in fields(Call)}) for call in transcript.calls]


def restore(episode: Episode, transcript: Transcript) -> Attempt[Episode]:
    calls = recorded_calls(transcript)
    for call in calls:
        episode.repeat(call)
    # A call that was not JSON cannot be made again as it was, so keep the record of it.
    episode.calls = calls
    return Attempt(episode, transcript.turns, transcript.history)
