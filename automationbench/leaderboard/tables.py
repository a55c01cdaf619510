"""The board's database, on SQLite or PostgreSQL."""

from sqlalchemy import BigInteger, Engine, UniqueConstraint, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import registry
from sqlmodel import Field, Session, SQLModel, create_engine, select

from automationbench.errors import UsageError, require

FORMAT = 1
MAINTAINER = "maintainer"


class Table(SQLModel, registry=registry()):
    pass


class Board(Table, table=True):
    id: int = Field(default=1, primary_key=True)
    format: int = FORMAT


class Submitter(Table, table=True):
    name: str = Field(primary_key=True)
    token_hash: str | None = Field(default=None, unique=True)
    """None once it is revoked."""
    quota: int = 0
    """How many submissions they may start on each held-out set."""


class TaskSet(Table, table=True):
    name: str = Field(primary_key=True)
    held_out: bool
    difficulty: str
    pack_digest: str | None = None
    against: str | None = None
    """The public set whose scores give the gap."""


class HeldTask(Table, table=True):
    set_name: str = Field(primary_key=True, foreign_key="taskset.name")
    round: int = Field(primary_key=True, sa_type=BigInteger)
    """A public set's seed, or which of a pack's secret seeds."""
    position: int = Field(primary_key=True)
    task: str
    digest: str
    spec: str


class Submission(Table, table=True):
    __table_args__ = (UniqueConstraint("set_name", "submitter", "fingerprint"),)

    id: str = Field(primary_key=True)
    set_name: str = Field(foreign_key="taskset.name")
    submitter: str = Field(foreign_key="submitter.name")
    fingerprint: str
    """What a submitter may use only once: an upload's digest, or a round."""
    round: int | None = None
    model: str
    reasoning_effort: str | None = None
    version: str
    complete: bool = False


class PlayedCall(Table, table=True):
    submission: str = Field(primary_key=True, foreign_key="submission.id")
    position: int = Field(primary_key=True)
    number: int = Field(primary_key=True)
    call: str
    """The tool and its arguments, as JSON."""


class Graded(Table, table=True):
    submission: str = Field(primary_key=True, foreign_key="submission.id")
    number: int = Field(primary_key=True)
    task: str
    passed: bool
    partial_credit: float
    guarded_credit: float
    cost_usd: float | None = None


def connect(database: str) -> Engine:
    """A path is a SQLite file. No message here shows the URL, which may hold a password."""
    try:
        url = make_url(database if "://" in database else f"sqlite:///{database}")
        if url.drivername in ("postgres", "postgresql"):
            require("psycopg", "postgres")
            url = url.set(drivername="postgresql+psycopg")
        engine = create_engine(
            url, pool_pre_ping=True, connect_args={"timeout": 60} if url.drivername == "sqlite" else {}
        )
        with engine.connect() as connection:
            stored = connection.scalar(select(Board.format)) if inspect(connection).has_table("board") else None
        if stored not in (None, FORMAT):
            raise UsageError(f"The board is in format {stored}, and this release reads format {FORMAT}.")
        if stored is None:
            Table.metadata.create_all(engine)
            with Session(engine) as session, session.begin():
                session.add_all([Board(), Submitter(name=MAINTAINER)])
    except ArgumentError:
        raise UsageError("--db takes a SQLite file's path or a postgresql:// URL.") from None
    except DBAPIError as error:
        raise UsageError(f"The board's database cannot be opened: {error.orig}") from None
    return engine
