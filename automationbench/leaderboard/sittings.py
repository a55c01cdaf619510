"""A submitter's attempt at a held-out set. The episodes stay here, and each call is stored before it is answered."""

import json
import secrets
from collections import OrderedDict
from typing import Any

from sqlmodel import Session, col, func, select

from automationbench.episodes.episode import MAX_CALLS, Episode
from automationbench.leaderboard.tables import Graded, HeldTask, PlayedCall, Submission, Submitter, TaskSet
from automationbench.leaderboard.uploads import Entrant, graded, held_task
from automationbench.runs.version import benchmark_version
from automationbench.serving.lobby import Refusal

EPISODES_KEPT = 256


def begin(session: Session, task_set: TaskSet, submitter: Submitter, entrant: Entrant) -> Submission:
    """The submitter's unfinished submission of this model, or else a new one on a round that they have not seen."""
    if not task_set.held_out:
        raise Refusal(400, "This set is public: run it yourself, and submit the run folder.")
    earlier = session.exec(select(Submission).filter_by(set_name=task_set.name, submitter=submitter.name)).all()
    wanted = (entrant.model, entrant.reasoning_effort, benchmark_version(), False)
    for submission in earlier:
        if (submission.model, submission.reasoning_effort, submission.version, submission.complete) == wanted:
            return submission
    if len(earlier) >= submitter.quota:
        raise Refusal(403, f"You have used your quota of {submitter.quota} submissions on this set.")
    if session.get(HeldTask, (task_set.name, len(earlier), 0)) is None:
        raise Refusal(403, "You have seen every round of this set.")
    submission = Submission(
        id=secrets.token_urlsafe(16),
        set_name=task_set.name,
        submitter=submitter.name,
        round=len(earlier),
        fingerprint=f"round {len(earlier)}",
        version=benchmark_version(),
        **entrant.model_dump(),
    )
    session.add(submission)
    return submission


def size(session: Session, submission: Submission) -> int:
    return session.exec(
        select(func.count()).select_from(HeldTask).filter_by(set_name=submission.set_name, round=submission.round)
    ).one()


def waiting(session: Session, submission: Submission) -> list[int]:
    """The positions of its episodes that have not ended."""
    ended = set(session.exec(select(Graded.number).filter_by(submission=submission.id)))
    return [
        position for position in range(size(session, submission)) if position not in ended and not submission.complete
    ]


class Sittings:
    """Its episodes are only a cache of the stored calls, so a crash loses nothing. It is for one thread at a time."""

    def __init__(self) -> None:
        self._episodes: OrderedDict[tuple[str, int], tuple[Episode, list[tuple[str, dict[str, Any]]]]] = OrderedDict()

    def view(self, session: Session, submission: Submission, position: int) -> dict[str, Any]:
        episode, _ = self._open(session, submission, position)
        return {
            "system_prompt": episode.system_prompt,
            "prompt": episode.prompt,
            "tools": episode.tools,
            "max_steps": episode.max_steps,
        }

    def call(
        self, session: Session, submission: Submission, position: int, number: int, tool: str, arguments: Any
    ) -> dict[str, Any]:
        """Calls are numbered from 0. One that is sent again gets its first answer, and no other can take its place."""
        episode, answers = self._open(session, submission, position)
        call = json.dumps([tool, arguments])
        if number < len(answers) and answers[number][0] == call:
            return answers[number][1]
        if number != len(answers):
            raise Refusal(409, f"A task has one attempt, and this one's next call is number {len(answers)}.")
        if number > 2 * MAX_CALLS:
            raise Refusal(409, "This episode has had too many calls. Finish it.")
        # Should anything below fail, the cache must not hold a call that the database lacks.
        del self._episodes[submission.id, position]
        answers.append((call, _answer(episode, call)))
        session.add(PlayedCall(submission=submission.id, position=position, number=number, call=call))
        session.commit()
        self._episodes[submission.id, position] = episode, answers
        return answers[-1][1]

    def finish(self, session: Session, submission: Submission, position: int, cost_usd: float | None) -> None:
        if session.get(Graded, (submission.id, position)) is None:
            session.add(graded(submission, position, self._open(session, submission, position)[0], cost_usd))
            del self._episodes[submission.id, position]
            submission.complete = not waiting(session, submission)

    def _open(
        self, session: Session, submission: Submission, position: int
    ) -> tuple[Episode, list[tuple[str, dict[str, Any]]]]:
        key = submission.id, position
        if submission.round is None or not 0 <= position < size(session, submission):
            raise Refusal(404, "No such episode.")
        if session.get(Graded, key):
            raise Refusal(409, "A task has one attempt, and this one has ended.")
        if submission.version != benchmark_version():
            raise Refusal(409, "The board has moved to another benchmark version since this submission began.")
        if key not in self._episodes:
            episode = held_task(session, submission.set_name, submission.round, position).start()
            stored = select(PlayedCall.call).filter_by(submission=submission.id, position=position)
            calls = session.exec(stored.order_by(col(PlayedCall.number)))
            self._episodes[key] = episode, [(call, _answer(episode, call)) for call in calls]
        self._episodes.move_to_end(key)
        while len(self._episodes) > EPISODES_KEPT:
            self._episodes.popitem(last=False)
        return self._episodes[key]


def _answer(episode: Episode, call: str) -> dict[str, Any]:
    made = len(episode.calls)
    result = episode.call(*json.loads(call))
    return {
        "result": result,
        "is_error": len(episode.calls) == made or episode.calls[-1].is_error,
        "finished": episode.finished,
    }
