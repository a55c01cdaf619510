"""The world: a copy-on-write layer over a snapshot of records, with a journal of writes."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from simulators.core.errors import ApiError, NotFound
from simulators.core.organization import Organization
from simulators.core.records import Record

R = TypeVar("R", bound=Record)

MAX_WRITES = 50_000
GONE = object()


class Write(NamedTuple):
    call: int
    at: datetime
    kind: type[Record]
    id: str
    before: Record | None
    after: Record | None
    derived: bool


@dataclass(frozen=True)
class Snapshot:
    """A starting state, shared by every world that is started from it. Each table is in order of creation."""

    seed: int
    organization: Organization
    now: datetime
    apps: tuple[str, ...]
    tables: Mapping[type[Record], Mapping[str, Record]] = field(default_factory=dict)
    counters: Mapping[str, int] = field(default_factory=dict)
    salt: str = ""
    """Makes new ids differ between scenarios, so that the id of one task's clue is no guide to another's."""
    _indexes: dict[tuple[type[Record], str], dict[Hashable, list[Record]]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def having(self, kind: type[Record], name: str, value: Hashable) -> list[Record]:
        if (kind, name) not in self._indexes:
            index: dict[Hashable, list[Record]] = {}
            for record in self.tables.get(kind, {}).values():
                index.setdefault(getattr(record, name), []).append(record)
            self._indexes[kind, name] = index
        return self._indexes[kind, name].get(value, [])


class World:
    def __init__(self, start: Snapshot) -> None:
        self.start = start
        self.organization = start.organization
        self.now = start.now
        """In UTC. It moves on a second with each call that writes."""
        self.journal: list[Write] = []
        self.counters: dict[str, int] = {}
        self.memos: dict[Hashable, Any] = {}
        """Immutable values that are no part of the graded state, such as the reply to an idempotency key."""
        self._layer: dict[type[Record], dict[str, Any]] = {}
        """The records written since the start, with None for the deleted."""
        self._indexes: dict[type[Record], dict[str, dict[Hashable, list[str]]]] = {}
        """By kind, field and value, the ids in the layer. Each is made when it is first asked for."""
        self._call = 0
        self._deriving = False

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.organization.timezone)

    @property
    def today(self) -> date:
        return self.now.astimezone(self.zone).date()

    def get(self, kind: type[R], id: str | None) -> R | None:
        layer = self._layer.get(kind)
        table: Any = layer if layer and id in layer else self.start.tables.get(kind)
        found: R | None = table.get(id) if table else None
        return found

    def require(self, kind: type[R], id: str, *, field: str | None = None) -> R:
        """The record, or the vendor's not-found error. `field` names the part of the body that held the id."""
        record = self.get(kind, id)
        if record is None:
            raise NotFound(kind.__kind__.name.replace("_", " "), id, field=field)
        return record

    def all(self, kind: type[R], /, **equal: Hashable) -> list[R]:
        """The records of a kind, oldest first, whose fields or properties have the given values.

        The first is looked up in an index, so name the rarest first.
        """
        table, layer = self.start.tables.get(kind, {}), self._layer.get(kind)
        if not equal:
            merged: Mapping[str, Any] = {**table, **layer} if layer else table
            return [record for record in merged.values() if record is not None]
        (name, value), *others = equal.items()
        records: list[Any] = self.start.having(kind, name, value).copy()
        if layer:
            written = {id: layer[id] for id in self._index(kind, name).get(value, ())}
            kept = {old.id: old for old in records if old.id not in layer or old.id in written}
            records = list((kept | written).values())
        for name, value in others:
            records = [record for record in records if getattr(record, name) == value]
        return records

    def first(self, kind: type[R], /, **equal: Hashable) -> R | None:
        return next(iter(self.all(kind, **equal)), None)

    def count(self, name: str) -> int:
        """Advance a named counter, such as `xero.invoice_number`. The first value is 1."""
        self.counters[name] = self.counters.get(name, self.start.counters.get(name, 0)) + 1
        return self.counters[name]

    def draw(self, name: str) -> int:
        """The next 512 seeded bits of a named stream, for ids that are not a record's: `ids.uuid(world.draw(...))`."""
        return int.from_bytes(
            blake2b(f"{self.start.seed}{self.start.salt} {name} {self.count(name)}".encode()).digest()
        )

    def new_id(self, kind: type[Record]) -> str:
        while True:
            id = kind.__kind__.ids(self.draw(str(kind.__kind__)))
            if id not in self.start.tables.get(kind, ()) and id not in self._layer.get(kind, ()):
                return id

    def add(self, record: R) -> R:
        if self.get(type(record), record.id) is not None:
            noun = record.__kind__.name.replace("_", " ")
            raise ApiError(f"A {noun} with the id '{record.id}' already exists.", status=409, reason="conflict")
        self._write(type(record), record.id, None, record)
        return record

    def create(self, kind: type[R], /, **fields: Any) -> R:
        """Add a record with a new id, and with `created_at` and `updated_at` where its kind has them."""
        stamps = {name: self.now for name in ("created_at", "updated_at") if name in kind.__pydantic_fields__}
        return self.add(kind(id=self.new_id(kind), **stamps, **fields))

    def update(self, record: R, /, **changes: Any) -> R:
        """Change fields of the record as it now stands, even if `record` is an older copy."""
        before = self.require(type(record), record.id)
        after = before.but(**changes) if changes else before
        if after.__dict__ != before.__dict__:
            self._write(type(record), record.id, before, after)
        return after

    def delete(self, record: Record) -> None:
        self._write(type(record), record.id, self.require(type(record), record.id), None)

    @contextmanager
    def consequences(self) -> Iterator[None]:
        """Mark the writes inside as following from another, which is the one that gets graded."""
        outer, self._deriving = self._deriving, True
        try:
            yield
        finally:
            self._deriving = outer

    @contextmanager
    def at(self, moment: datetime) -> Iterator[None]:
        """Set the clock, so that seed builders can run the routes' own rules in the past."""
        present, self.now = self.now, moment.astimezone(UTC)
        try:
            yield
        finally:
            self.now = present

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """Undo the writes inside if it raises. It nests, for batch routes whose items fail one by one."""
        mark, counters = len(self.journal), self.counters.copy()
        try:
            yield
        except BaseException:
            while len(self.journal) > mark:
                write = self.journal.pop()
                self._indexes.pop(write.kind, None)
                if write.before is self.start.tables.get(write.kind, {}).get(write.id):
                    self._layer[write.kind].pop(write.id, None)
                else:
                    self._layer[write.kind][write.id] = write.before
            self.counters = counters
            raise

    def end_call(self) -> None:
        if self.journal and self.journal[-1].call == self._call:
            self._call += 1
            self.now += timedelta(seconds=1)

    def replay(self, write: Write) -> None:
        self.journal.append(write)
        layer, indexes = self._layer.setdefault(write.kind, {}), self._indexes.get(write.kind, {})
        for name, index in list(indexes.items()):
            if write.after is not None and write.id not in layer:
                index.setdefault(getattr(write.after, name), []).append(write.id)
            elif getattr(layer.get(write.id), name, GONE) != getattr(write.after, name, GONE):
                del indexes[name]
        layer[write.id] = write.after

    def fork(self) -> "World":
        twin = World(self.start)
        twin.organization, twin.now, twin._call = self.organization, self.now, self._call
        twin.journal, twin.counters, twin.memos = self.journal.copy(), self.counters.copy(), self.memos.copy()
        twin._layer = {kind: layer.copy() for kind, layer in self._layer.items()}
        return twin

    def kinds(self) -> list[type[Record]]:
        return list(dict.fromkeys([*self.start.tables, *self._layer]))

    def written(self) -> Mapping[type[Record], Mapping[str, Record | None]]:
        """The records that were written since the start, with None for the deleted."""
        return self._layer

    def _index(self, kind: type[Record], name: str) -> dict[Hashable, list[str]]:
        indexes = self._indexes.setdefault(kind, {})
        if name not in indexes:
            index: dict[Hashable, list[str]] = {}
            for id, record in self._layer[kind].items():
                if record is not None:
                    index.setdefault(getattr(record, name), []).append(id)
            indexes[name] = index
        return indexes[name]

    def _write(self, kind: type[Record], id: str, before: Record | None, after: Record | None) -> None:
        if len(self.journal) >= MAX_WRITES:
            raise ApiError(f"The limit of {MAX_WRITES:,} written records an episode is reached.", status=413)
        self.replay(Write(self._call, self.now, kind, id, before, after, self._deriving))
