"""A run folder's database. Each episode is saved in one transaction, so a crash loses no finished one.

It uses sqlite3 directly: importing an ORM takes longer than building, solving and grading a task.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from filelock import FileLock, Timeout

from automationbench.errors import UsageError
from automationbench.runs.plan import Plan, Slot
from automationbench.runs.rows import EarlierGrade, Outcome, Row, Transcript

R = TypeVar("R", bound=Row)

FORMAT = 1
TABLES = {"run", "outcome", "transcript", "earliergrade"}
SQL_TYPES = {str: "VARCHAR", int: "INTEGER", float: "FLOAT", bool: "BOOLEAN", dict: "JSON", list: "JSON"}
READERS: dict[str, Callable[[Any], Any]] = {"JSON": json.loads, "BOOLEAN": bool}
IN_SLOT = "WHERE task = ? AND seed = ? AND trial = ?"

Packed = tuple[type[Row], list[Any]]
"""A row as the database takes it, so that a worker can do the encoding."""


class Column(NamedTuple):
    name: str
    type: str


def _sql_type(annotation: Any) -> str:
    return SQL_TYPES.get(get_origin(annotation) or annotation) or SQL_TYPES[get_args(annotation)[0]]


COLUMNS: dict[type[Row], list[Column]] = {
    kind: [Column(field.name, _sql_type(field.type)) for field in fields(kind)]
    for kind in (Outcome, Transcript, EarlierGrade)
}


class StoreFailed(Exception):
    """The folder cannot be written, as when the disk is full."""


class Store:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self._database = folder, connection

    @property
    def plan(self) -> Plan | None:
        found = self._database.execute('SELECT "plan" FROM run').fetchone()
        return Plan(**json.loads(found[0])) if found else None

    def started_plan(self) -> Plan:
        """For readers: `open_store` has already refused a folder that has none."""
        plan = self.plan
        assert plan is not None
        return plan

    def adopt(self, plan: Plan, *, afresh: bool = False) -> None:
        with self._writing():
            for table in ("outcome", "transcript") if afresh else ():
                self._database.execute(f"DELETE FROM {table}")
            self._put_plan(plan)

    def save(self, outcome: Outcome, transcript: Transcript) -> None:
        self.save_packed([packed(outcome), packed(transcript)])

    def save_packed(self, rows: Iterable[Packed]) -> None:
        with self._writing():
            self._put(rows)

    def save_all(self, plan: Plan, rows: Iterable[Row]) -> None:
        """In one transaction: if making the rows raises, nothing has changed."""
        with self._writing():
            self._put(map(packed, rows))
            self._put_plan(plan)

    def earlier_grades(self, slot: Slot) -> list[EarlierGrade]:
        return list(self._select(EarlierGrade, f"{IN_SLOT} ORDER BY id", slot))

    def containing(self, text: str) -> set[Slot]:
        query = "SELECT task, seed, trial FROM transcript WHERE instr(searchable, ?)"
        return {Slot(*row) for row in self._database.execute(query, [text.lower()])}

    def outcomes(self) -> Iterator[Outcome]:
        return self._select(Outcome, "ORDER BY task, seed, trial")

    def trials(self, task: str, seed: int) -> int:
        query = "SELECT count(*) FROM outcome WHERE task = ? AND seed = ?"
        return int(self._database.execute(query, (task, seed)).fetchone()[0])

    def outcome(self, slot: Slot) -> Outcome | None:
        return next(self._select(Outcome, IN_SLOT, slot), None)

    def transcript(self, slot: Slot) -> Transcript:
        (found,) = self._select(Transcript, IN_SLOT, slot)
        return found

    def create_tables(self) -> None:
        def listed(kind: type[Row]) -> str:
            return ", ".join(f"{column.name} {column.type}" for column in COLUMNS[kind])

        with self._writing():
            for statement in (
                'TABLE IF NOT EXISTS run (id INTEGER PRIMARY KEY, format INTEGER, "plan" JSON)',
                f"TABLE IF NOT EXISTS outcome ({listed(Outcome)}, PRIMARY KEY (task, seed, trial))",
                f"TABLE IF NOT EXISTS transcript ({listed(Transcript)}, PRIMARY KEY (task, seed, trial))",
                f"TABLE IF NOT EXISTS earliergrade (id INTEGER PRIMARY KEY, {listed(EarlierGrade)})",
                "INDEX IF NOT EXISTS ix_earliergrade_task ON earliergrade (task)",
            ):
                self._database.execute(f"CREATE {statement}")

    def _select(self, kind: type[R], clause: str, values: tuple[Any, ...] = ()) -> Iterator[R]:
        columns = COLUMNS[kind]
        readers = [(name, READERS[sql]) for name, sql in columns if sql in READERS]
        names = [column.name for column in columns]
        for row in self._database.execute(f"SELECT {', '.join(names)} FROM {kind.__name__} {clause}", values):
            found = dict(zip(names, row, strict=True))
            yield kind(**found | {name: read(found[name]) for name, read in readers if found[name] is not None})

    def _put(self, rows: Iterable[Packed]) -> None:
        for kind, values in rows:
            names, marks = ", ".join(column.name for column in COLUMNS[kind]), ", ".join("?" * len(values))
            self._database.execute(f"INSERT OR REPLACE INTO {kind.__name__} ({names}) VALUES ({marks})", values)

    def _put_plan(self, plan: Plan) -> None:
        self._database.execute("INSERT OR REPLACE INTO run VALUES (1, ?, ?)", (FORMAT, _json(asdict(plan))))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._database:
                self._database.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.Error as error:
            raise StoreFailed(f"{self.folder / 'run.db'} cannot be written: {error}") from None


def packed(row: Row) -> Packed:
    kind = type(row)
    return kind, [_json(getattr(row, name)) if sql == "JSON" else getattr(row, name) for name, sql in COLUMNS[kind]]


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
            connection = stack.enter_context(closing(sqlite3.connect(file, timeout=60, isolation_level=None)))
            _check_format(file, _format(connection), may_be_new=create)
            if write:
                stack.enter_context(FileLock(folder / "run.lock", timeout=wait))
            found = _format(connection)
        except Timeout:
            raise UsageError(f"Another run is using {folder}. Wait for it, or choose another --out.") from None
        except (OSError, sqlite3.Error) as error:
            raise UsageError(f"{file} cannot be opened: {error}") from None
        store = Store(folder, connection)
        if found is None:
            store.create_tables()
        yield store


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
    if row is None and not tables <= TABLES:
        raise sqlite3.DatabaseError("it is some other program's database")
    return int(row[0]) if row else None
