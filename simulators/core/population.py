"""Builds a company's starting state from its apps' seed builders, and converts it to and from plain data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

from simulators.core import catalog
from simulators.core.organization import Organization, found
from simulators.core.records import Record
from simulators.core.values import plain
from simulators.core.world import Snapshot, World, Write

ACCOUNT_AGE = timedelta(days=1500)

Births = dict[tuple[type[Record], str], datetime]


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


@lru_cache(maxsize=128)
def _planted(setting: Setting, app: str, with_background: bool) -> World:
    world = World(replace(_empty(setting), apps=(app,)))
    seeder = catalog.seeder(app)(world, Random(f"background {setting.seed} {app}"), scale=setting.scale)
    with world.at(world.now - ACCOUNT_AGE):
        seeder.setup()
        for person in world.organization.staff:
            seeder.welcome(person)
    if with_background:
        seeder.background()
    return world


def _births(journal: Iterable[Write]) -> Births:
    return {(write.kind, write.id): write.at for write in journal if write.before is None}


def _aged(record: Record, now: datetime) -> Record:
    """What was planted with no date has long been there. Stamped with the task's own moment, it would stand out."""
    stamps = [name for name, value in record.__dict__.items() if isinstance(value, datetime) and value == now]
    if any(name.startswith("created") for name in stamps):
        return record.but(**dict.fromkeys(stamps, now - ACCOUNT_AGE))
    return record


class Population:
    """A world under construction. Seed builders add to `world`, and `settle` freezes the result."""

    def __init__(self, setting: Setting, apps: Iterable[str], *, bare: Iterable[str] = (), salt: str = "") -> None:
        """The apps in `bare` get their account and users but no background."""
        apps, bare = tuple(sorted(apps)), set(bare)
        tables: dict[type[Record], dict[str, Record]] = {}
        counters: dict[str, int] = {}
        self._births: Births = {}
        for app in apps:
            part = _planted(setting, app, app not in bare)
            for kind in part.kinds():
                tables.setdefault(kind, {}).update((record.id, record) for record in part.all(kind))
            counters |= {name: max(count, counters.get(name, 0)) for name, count in part.counters.items()}
            self._births |= _births(part.journal)
        self.world = World(replace(_empty(setting), apps=apps, tables=tables, counters=counters, salt=salt))

    def settle(self) -> Snapshot:
        """Order each table by the records' dates, so that a list does not show which ones were planted last."""
        world, births = self.world, self._births | _births(self.world.journal)
        tables = {
            kind: {
                record.id: _aged(record, world.start.now)
                for record in sorted(records, key=lambda record: births[kind, record.id])
            }
            for kind in sorted(world.kinds(), key=lambda kind: str(kind.__kind__))
            if (records := world.all(kind))
        }
        counters = {**world.start.counters, **world.counters}
        return replace(world.start, organization=world.organization, tables=tables, counters=counters)


def dump(snapshot: Snapshot) -> dict[str, Any]:
    return {
        "seed": snapshot.seed,
        "salt": snapshot.salt,
        "now": snapshot.now.isoformat(),
        "apps": list(snapshot.apps),
        "organization": plain(snapshot.organization),
        "counters": dict(sorted(snapshot.counters.items())),
        "records": [
            {"app": kind.__kind__.app, "kind": kind.__kind__.name, "id": record.id, "fields": plain(record)}
            for kind, table in snapshot.tables.items()
            for record in table.values()
        ],
    }


def load(data: Mapping[str, Any]) -> Snapshot:
    tables: dict[type[Record], dict[str, Record]] = {}
    for entry in data["records"]:
        kind = catalog.kinds(entry["app"])[entry["kind"]]
        tables.setdefault(kind, {})[entry["id"]] = kind.model_validate(entry["fields"])
    organization = Organization.model_validate(data["organization"])
    now = datetime.fromisoformat(data["now"])
    return Snapshot(data["seed"], organization, now, tuple(data["apps"]), tables, data["counters"], data["salt"])
