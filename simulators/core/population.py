"""Builds a company's starting state from its apps' seed builders, and converts it to and from plain data."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

from simulators.core import catalog
from simulators.core.organization import Organization, found
from simulators.core.records import Record
from simulators.core.values import plain
from simulators.core.world import Snapshot, World, Write

ACCOUNT_AGE = timedelta(days=1500)

Tables = dict[type[Record], dict[str, Record]]
Births = dict[type[Record], dict[str, datetime]]


@dataclass(frozen=True)
class Setting:
    """All that a company's background depends on, so that one background serves many scenarios."""

    seed: int
    today: date
    scale: int = 1


@lru_cache(maxsize=8)
def _empty(setting: Setting) -> Snapshot:
    organization = found(setting.seed, setting.scale)
    morning = datetime.combine(setting.today, time(9, 30), ZoneInfo(organization.timezone))
    return Snapshot(setting.seed, organization, morning.astimezone(UTC), apps=())


@dataclass(frozen=True)
class _Background:
    """One app's share of a company, with the work that every scenario would otherwise repeat."""

    tables: Tables
    counters: Mapping[str, int]
    births: Births
    aged: Mapping[tuple[type[Record], str], Record]


@lru_cache(maxsize=128)
def _planted(setting: Setting, app: str, with_background: bool) -> _Background:
    world = World(replace(_empty(setting), apps=(app,)))
    seeder = catalog.seeder(app)(world, Random(f"background {setting.seed} {app}"), scale=setting.scale)
    with world.at(world.now - ACCOUNT_AGE):
        seeder.setup()
        for person in world.organization.staff:
            seeder.welcome(person)
    if with_background:
        seeder.background()
    tables = {kind: {record.id: record for record in world.all(kind)} for kind in world.kinds()}
    aged = {
        (kind, id): older
        for kind, table in tables.items()
        for id, record in table.items()
        if (older := _aged(record, world.start.now)) is not record
    }
    return _Background(tables, world.counters, _births(world.journal), aged)


def _births(journal: Iterable[Write]) -> Births:
    births: Births = {}
    for write in journal:
        if write.before is None:
            births.setdefault(write.kind, {})[write.id] = write.at
    return births


@cache
def _is_stamped(kind: type[Record]) -> bool:
    return any(name.startswith("created") for name in kind.model_fields)


def _aged(record: Record, now: datetime) -> Record:
    """What was planted with no date has long been there. Stamped with the task's own moment, it would stand out."""
    if _is_stamped(type(record)) and now in record.__dict__.values():
        stamps = [name for name, value in record.__dict__.items() if value == now]
        if any(name.startswith("created") for name in stamps):
            return record.but(**dict.fromkeys(stamps, now - ACCOUNT_AGE))
    return record


class Population:
    """A world under construction. Seed builders add to `world`, and `settle` freezes the result."""

    def __init__(self, setting: Setting, apps: Iterable[str], *, bare: Iterable[str] = (), salt: str = "") -> None:
        """The apps in `bare` get their account and users but no background."""
        apps, bare = tuple(sorted(apps)), set(bare)
        self._parts = [_planted(setting, app, app not in bare) for app in apps]
        tables: Tables = {}
        counters: dict[str, int] = {}
        for part in self._parts:
            tables |= {kind: tables[kind] | table if kind in tables else table for kind, table in part.tables.items()}
            counters |= {name: max(count, counters.get(name, 0)) for name, count in part.counters.items()}
        self.world = World(replace(_empty(setting), apps=apps, tables=tables, counters=counters, salt=salt))

    def settle(self) -> Snapshot:
        """Order each table by the records' dates, so that a list does not show which ones were planted last."""
        world, start = self.world, self.world.start
        tables = {kind: dict(table) for kind, table in start.tables.items()}
        for part in self._parts:
            for (kind, id), record in part.aged.items():
                tables[kind][id] = record
        for kind, written in world.written().items():
            table = tables.setdefault(kind, {})
            for id, latest in written.items():
                if latest is None:
                    table.pop(id, None)
                else:
                    table[id] = _aged(latest, start.now)
        births: Births = {}
        for known in (*(part.births for part in self._parts), _births(world.journal)):
            for kind, moments in known.items():
                births.setdefault(kind, {}).update(moments)
        ordered = {
            kind: {id: tables[kind][id] for id in sorted(tables[kind], key=births[kind].__getitem__)}
            for kind in sorted(tables, key=lambda kind: str(kind.__kind__))
            if tables[kind]
        }
        counters = {**start.counters, **world.counters}
        return replace(start, organization=world.organization, tables=ordered, counters=counters)


def dump(snapshot: Snapshot) -> dict[str, Any]:
    records = [
        {"app": kind.__kind__.app, "kind": kind.__kind__.name, "id": record.id, "fields": plain(record)}
        for kind, table in snapshot.tables.items()
        for record in table.values()
    ]
    return _heading(snapshot) | {"records": records}


def canonical(snapshot: Snapshot) -> str:
    """`dump` as JSON with sorted keys. A background's records are spelt once, however many tasks hold them."""
    before, _, after = json.dumps(_heading(snapshot) | {"records": []}, sort_keys=True).rpartition('"records": []')
    records = ", ".join([record.canonical() for table in snapshot.tables.values() for record in table.values()])
    return f'{before}"records": [{records}]{after}'


def _heading(snapshot: Snapshot) -> dict[str, Any]:
    return {
        "seed": snapshot.seed,
        "salt": snapshot.salt,
        "now": snapshot.now.isoformat(),
        "apps": list(snapshot.apps),
        "organization": plain(snapshot.organization),
        "counters": dict(sorted(snapshot.counters.items())),
    }


def load(data: Mapping[str, Any]) -> Snapshot:
    tables: Tables = {}
    for entry in data["records"]:
        kind = catalog.kinds(entry["app"])[entry["kind"]]
        tables.setdefault(kind, {})[entry["id"]] = kind.model_validate(entry["fields"])
    organization = Organization.model_validate(data["organization"])
    now = datetime.fromisoformat(data["now"])
    counters = {name: int(count) for name, count in data["counters"].items()}
    return Snapshot(int(data["seed"]), organization, now, tuple(data["apps"]), tables, counters, str(data["salt"]))
