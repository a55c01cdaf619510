"""Turns an attempt into its stored form, and a paused one back."""

from dataclasses import fields
from typing import Any

from automationbench.agents.agent import GRADED, PAUSED, Attempt
from automationbench.agents.provider import Usage
from automationbench.episodes.episode import Call, Episode
from automationbench.runs.plan import Slot
from automationbench.runs.store import Outcome, Transcript


def record(slot: Slot, attempt: Attempt, ended: str, error: str | None = None) -> tuple[Outcome, Transcript]:
    episode, turns = attempt.episode, attempt.turns
    graded = episode.grade().to_dict() if ended in GRADED else {}
    transcript = Transcript(
        **slot._asdict(),
        system_prompt=episode.system_prompt,
        prompt=episode.prompt,
        summary=episode.summary,
        assertions=graded.pop("assertions", []),
        calls=[vars(call) for call in episode.calls],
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
        turn_count=len(turns),
        call_count=len(episode.calls),
        error_replies=sum(call.is_error for call in episode.calls),
        cost_usd=sum(costs) if costs and None not in costs else None,
    )
    return outcome, transcript


def restore(episode: Episode, transcript: Transcript) -> Attempt:
    for call in transcript.calls:
        episode.call(call["tool"], call["arguments"])
    # A call that was not JSON cannot be made again as it was, so keep the record of it.
    episode.calls = [Call(**call) for call in transcript.calls]
    return Attempt(episode, transcript.turns, transcript.history)
