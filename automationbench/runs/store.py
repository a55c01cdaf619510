"""A run folder's database. Each episode is saved in one transaction, so a crash loses no finished one."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import JSON, Engine, StaticPool
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import registry
from sqlmodel import Field, Session, SQLModel, col, create_engine, delete, select

from automationbench.errors import UsageError
from automationbench.runs.plan import Plan, Slot

FORMAT = 1


class Table(SQLModel, registry=registry()):
    """Our tables stay out of the metadata of a user's own SQLModel program."""


class Run(Table, table=True):
    id: int = Field(default=1, primary_key=True)
    format: int = FORMAT
    plan: dict[str, Any] = Field(sa_type=JSON)


class Keyed(Table):
    task: str = Field(primary_key=True)
    seed: int = Field(primary_key=True)
    trial: int = Field(primary_key=True)


class Outcome(Keyed, table=True):
    """An episode's figures. The scores are None while it is unscored."""

    digest: str
    tags: dict[str, Any] = Field(sa_type=JSON)
    ended: str
    error: str | None = None
    claim: str | None = None
    partial_credit: float | None = None
    task_completed_correctly: bool | None = None
    guarded_credit: float | None = None
    false_success: bool | None = None
    failed: list[list[str]] = Field(default_factory=list, sa_type=JSON)
    """The layer and name of each failed assertion."""
    objectives: str = ""
    """A 1 or a 0 for each objective, in the task's order."""
    turn_count: int = 0
    call_count: int = 0
    error_replies: int = 0
    seconds: float = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: float | None = None
    lost_cost_usd: float = 0
    """What earlier attempts at it cost, which ended in an error."""

    @property
    def slot(self) -> Slot:
        return Slot(self.task, self.seed, self.trial)

    @property
    def is_scored(self) -> bool:
        return self.partial_credit is not None


class Transcript(Keyed, table=True):
    searchable: str = ""
    """In lower case. It comes first, so that a search reads none of the bulky columns."""
    system_prompt: str = ""
    prompt: str = ""
    summary: str = ""
    assertions: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    calls: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    start_digest: str = ""
    changes: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    turns: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    history: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    """Kept only while the episode is paused."""


class EarlierGrade(Table, table=True):
    """What an episode scored before `regrade`."""

    id: int | None = Field(default=None, primary_key=True)
    version: str
    task: str = Field(index=True)
    seed: int
    trial: int
    grade: dict[str, Any] = Field(sa_type=JSON)


class StoreFailed(Exception):
    """The folder cannot be written, as when the disk is full."""


class Store:
    def __init__(self, folder: Path, engine: Engine) -> None:
        self.folder, self._engine = folder, engine
        self._transaction: Session | None = None

    @property
    def plan(self) -> Plan | None:
        with self._reading() as session:
            run = session.get(Run, 1)
        return Plan(**run.plan) if run else None

    def started_plan(self) -> Plan:
        """For readers: `open_store` has already refused a folder that has none."""
        with self._reading() as session:
            return Plan(**session.get_one(Run, 1).plan)

    def adopt(self, plan: Plan, *, afresh: bool = False) -> None:
        with self._writing() as session:
            for table in (Outcome, Transcript) if afresh else ():
                session.exec(delete(table))
            session.merge(Run(plan=asdict(plan)))

    def save(self, outcome: Outcome, transcript: Transcript) -> None:
        with self._writing() as session:
            session.merge(outcome)
            session.merge(transcript)

    def save_all(self, plan: Plan, rows: Iterable[Table]) -> None:
        """In one transaction: if making the rows raises, nothing has changed."""
        with self._writing() as session:
            for row in rows:
                session.merge(row)
                session.flush()
            session.merge(Run(plan=asdict(plan)))

    def earlier_grades(self, slot: Slot) -> list[EarlierGrade]:
        with self._reading() as session:
            return list(session.exec(select(EarlierGrade).filter_by(**slot._asdict()).order_by(col(EarlierGrade.id))))

    def containing(self, text: str) -> set[Slot]:
        found = col(Transcript.searchable).contains(text.lower(), autoescape=True)
        with self._reading() as session:
            return {
                Slot(*row)
                for row in session.exec(select(Transcript.task, Transcript.seed, Transcript.trial).where(found))
            }

    def outcomes(self) -> Iterator[Outcome]:
        ordered = select(Outcome).order_by(col(Outcome.task), col(Outcome.seed), col(Outcome.trial))
        with self._reading() as session:
            yield from session.exec(ordered.execution_options(yield_per=200))

    def trials(self, task: str, seed: int) -> int:
        with self._reading() as session:
            return len(session.exec(select(Outcome.trial).filter_by(task=task, seed=seed)).all())

    def outcome(self, slot: Slot) -> Outcome | None:
        with self._reading() as session:
            return session.get(Outcome, tuple(slot))

    def transcript(self, slot: Slot) -> Transcript:
        with self._reading() as session:
            return session.get_one(Transcript, tuple(slot))

    def _reading(self) -> AbstractContextManager[Session]:
        """There is one connection, so a session of its own would roll back a write in progress when it closed."""
        return nullcontext(self._transaction) if self._transaction else Session(self._engine)

    @contextmanager
    def _writing(self) -> Iterator[Session]:
        try:
            with Session(self._engine) as session, session.begin():
                self._transaction = session
                yield session
        except DBAPIError as error:
            raise StoreFailed(f"{self.folder / 'run.db'} cannot be written: {error.orig}") from None
        finally:
            self._transaction = None


@contextmanager
def open_store(folder: Path, *, write: bool = False, create: bool = False, wait: float = 0) -> Iterator[Store]:
    """A writer holds the folder's lock. A folder that is not a run of this format is refused, and never altered."""
    file = folder / "run.db"
    if not create and not file.is_file():
        raise UsageError(f"{folder} is not a run folder: it has no run.db.")
    with ExitStack() as stack:
        try:
            if create:
                folder.mkdir(parents=True, exist_ok=True)
            connection = stack.enter_context(closing(sqlite3.connect(file, timeout=60)))
            _check_format(file, _format(connection), may_be_new=create)
            if write:
                stack.enter_context(FileLock(folder / "run.lock", timeout=wait))
            found = _format(connection)
        except Timeout:
            raise UsageError(f"Another run is using {folder}. Wait for it, or choose another --out.") from None
        except (OSError, sqlite3.Error) as error:
            raise UsageError(f"{file} cannot be opened: {error}") from None
        engine = create_engine(
            "sqlite://",
            creator=lambda: connection,
            poolclass=StaticPool,
            json_serializer=_json,
        )
        if found is None:
            try:
                Table.metadata.create_all(engine)
            except DBAPIError as error:
                raise StoreFailed(f"{file} cannot be written: {error.orig}") from None
        yield Store(folder, engine)


def _check_format(file: Path, found: int | None, *, may_be_new: bool) -> None:
    if found not in (None, FORMAT):
        raise UsageError(f"{file} is in format {found}, and this release reads format {FORMAT}. Upgrade to read it.")
    if found is None and not may_be_new:
        raise UsageError(f"{file} is half-written: its run was stopped before it began. Run it again.")


def _json(value: Any) -> str:
    """Text is stored as itself, so that it can be searched. Half a surrogate pair, which SQLite refuses, is escaped."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _format(connection: sqlite3.Connection) -> int | None:
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    row = connection.execute("SELECT format FROM run").fetchone() if "run" in tables else None
    if row is None and not tables <= Table.metadata.tables.keys():
        raise sqlite3.DatabaseError("it is some other program's database")
    return int(row[0]) if row else None
