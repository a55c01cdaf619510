"""What a maintainer does: add sets, and issue or revoke tokens."""

import json
import re
import secrets
from collections.abc import Iterable
from hashlib import sha256

from sqlmodel import Session, select

from automationbench.episodes.task import Task
from automationbench.errors import UsageError, unknown
from automationbench.leaderboard.tables import MAINTAINER, HeldTask, Submitter, TaskSet


def hashed(token: str) -> str:
    """Tokens are 256 random bits, so a fast hash is enough."""
    return sha256(token.encode(errors="replace")).hexdigest()


def add_set(session: Session, described: TaskSet, tasks: Iterable[tuple[int, Task]]) -> int:
    """`tasks` come with their rounds, in the same order within each."""
    if not re.fullmatch(r"\w[\w.-]{0,59}", described.name, re.ASCII):
        raise UsageError("A set's name is up to 60 letters, digits, dots, dashes and underscores.")
    if session.get(TaskSet, described.name):
        raise UsageError(f"The set {described.name} already exists, and a set never changes. Choose another name.")
    public = session.exec(select(TaskSet.name).filter_by(held_out=False)).all()
    if described.against and described.against not in public:
        raise unknown("public set", described.against, public)
    session.add(described)
    positions: dict[str, int] = {}
    for round, task in tasks:
        session.flush()
        place = {"round": round, "position": positions.setdefault(task.id, len(positions))}
        session.add(
            HeldTask(set_name=described.name, task=task.id, digest=task.digest, spec=json.dumps(task.spec()), **place)
        )
    return len(positions)


def issue_token(session: Session, name: str, quota: int) -> str:
    """A submitter's earlier token stops working. What they have spent stays spent."""
    if name == MAINTAINER or not (name.isprintable() and 0 < len(name.strip()) <= 100):
        raise UsageError(f"A submitter's name is up to 100 printable characters, and not '{MAINTAINER}'.")
    token = "abt_" + secrets.token_urlsafe(32)
    session.merge(Submitter(name=name, token_hash=hashed(token), quota=quota))
    return token


def revoke_token(session: Session, name: str) -> None:
    submitter = session.get(Submitter, name)
    if submitter is None:
        raise unknown("submitter", name, session.exec(select(Submitter.name)).all())
    submitter.token_hash = None
