"""A finished run, entered by its calls alone: the board plays them again and grades them itself."""

import json
import secrets
from collections import Counter
from hashlib import sha256
from typing import Annotated, Any

from pydantic import AfterValidator, Field
from sqlmodel import Session, select

from automationbench.episodes.episode import MAX_CALLS, Call, Episode
from automationbench.episodes.task import Task
from automationbench.errors import UsageError
from automationbench.leaderboard.tables import MAINTAINER, Graded, HeldTask, Submission, TaskSet
from automationbench.runs.store import Store
from automationbench.runs.summary import summarise
from automationbench.runs.version import benchmark_version
from automationbench.serving.episodes import Strict
from automationbench.serving.lobby import Refusal

MAX_TRIALS = 16


def _printable(text: str) -> str:
    if not text.isprintable() or not text.strip():
        raise ValueError("it must be printable text")
    return text.strip()


Name = Annotated[str, Field(max_length=100), AfterValidator(_printable)]
Cost = Annotated[float | None, Field(ge=0, le=1e6, allow_inf_nan=False)]


class Entrant(Strict):
    model: Name
    reasoning_effort: Name | None = None


class SentCall(Strict):
    tool: Annotated[str, Field(max_length=200)]
    arguments: Any = None
    raw: bool = False


class SentEpisode(Strict):
    task: Name
    seed: int
    digest: Name
    calls: Annotated[list[SentCall], Field(max_length=MAX_CALLS + 1)]
    cost_usd: Cost = None


class Upload(Entrant):
    version: Name
    episodes: list[SentEpisode]


def upload_of(store: Store) -> Upload:
    plan = store.started_plan()
    if not summarise(store, plan)["complete"]:
        raise UsageError(f"{store.folder} is incomplete. Resume it first.")
    if plan.toolset != "api":
        raise UsageError(f"A board ranks the api toolset, and this run used {plan.toolset}.")
    episodes = [
        SentEpisode(
            calls=[
                SentCall(**{name: call[name] for name in SentCall.model_fields})
                for call in store.transcript(found.slot).calls
            ],
            **{name: getattr(found, name) for name in ("task", "seed", "digest", "cost_usd")},
        )
        for found in store.outcomes()
    ]
    effort = plan.agent.get("reasoning_effort")
    return Upload(model=plan.name, reasoning_effort=effort, version=plan.version, episodes=episodes)


def held_task(session: Session, set_name: str, round: int, position: int) -> Task:
    return Task.from_spec(json.loads(session.get_one(HeldTask, (set_name, round, position)).spec))


def graded(submission: Submission, number: int, episode: Episode, cost_usd: float | None) -> Graded:
    grade = episode.grade()
    scores: dict[str, Any] = {
        "partial_credit": grade.partial_credit,
        "guarded_credit": grade.guarded_credit,
        "cost_usd": cost_usd,
    }
    return Graded(
        submission=submission.id, number=number, task=episode.task.id, passed=grade.task_completed_correctly, **scores
    )


def enter(session: Session, task_set: TaskSet, submitter: str, upload: Upload) -> Submission:
    if task_set.held_out and submitter != MAINTAINER:
        raise Refusal(400, "This set is held out: submit a model to it with --model, not a run.")
    if upload.version != benchmark_version():
        raise Refusal(409, f"The run is of benchmark {upload.version}, and this board's is {benchmark_version()}.")
    positions = _positions(session, task_set, upload)
    played = sorted(episode.model_dump_json(exclude={"cost_usd"}) for episode in upload.episodes)
    fingerprint = sha256(json.dumps([upload.version, played]).encode()).hexdigest()
    if session.exec(
        select(Submission).filter_by(set_name=task_set.name, submitter=submitter, fingerprint=fingerprint)
    ).first():
        raise Refusal(409, "You have already submitted these calls.")
    submission = Submission(
        id=secrets.token_urlsafe(16),
        set_name=task_set.name,
        submitter=submitter,
        fingerprint=fingerprint,
        complete=True,
        **upload.model_dump(exclude={"episodes"}),
    )
    grades = []
    for number, sent in enumerate(upload.episodes):
        episode = held_task(session, task_set.name, sent.seed, positions[sent.task]).start()
        for call in sent.calls:
            episode.repeat(Call(call.tool, call.arguments, "", raw=call.raw))
        grades.append(graded(submission, number, episode, sent.cost_usd))
    session.add(submission)
    session.flush()
    session.add_all(grades)
    return submission


def _positions(session: Session, task_set: TaskSet, upload: Upload) -> dict[str, int]:
    """Refuses a run that lacks any of the set, or has more. A held-out set may be run on some of its rounds."""
    columns = select(HeldTask.task, HeldTask.round, HeldTask.digest, HeldTask.position)
    held = session.exec(columns.filter_by(set_name=task_set.name)).all()
    digests, counts = (
        {(task, round): digest for task, round, digest, _ in held},
        Counter((e.task, e.seed) for e in upload.episodes),
    )
    for episode in upload.episodes:
        if digests.get((episode.task, episode.seed)) != episode.digest:
            raise Refusal(400, f"Unknown task digest: this set has no such {episode.task} on seed {episode.seed}.")
    rounds, trials = {round for _, round in counts}, max(counts.values(), default=1)
    wanted = [slot for slot in digests if slot[1] in rounds or not (task_set.held_out and rounds)]
    if short := [slot for slot in wanted if counts[slot] < trials]:
        raise Refusal(
            400, f"The run is incomplete: it lacks {len(short)} episodes, such as {short[0][0]} on seed {short[0][1]}."
        )
    if trials > MAX_TRIALS:
        raise Refusal(400, f"A submission may have at most {MAX_TRIALS} trials.")
    return {task: position for task, _, _, position in held}
