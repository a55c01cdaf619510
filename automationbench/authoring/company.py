"""The seeded company in which a scenario plants its story."""

import itertools
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from decimal import Decimal
from random import Random
from typing import TypeVar, cast

from simulators.core import Business, Person, Seeder, World, catalog, cents
from simulators.core.organization import Names
from simulators.core.population import ACCOUNT_AGE

T = TypeVar("T")
S = TypeVar("S", bound=Seeder)

MORE_ITEMS_ON_HARD = 2


class Company:
    def __init__(self, world: World, scenario: str, *, hard: bool) -> None:
        self._world, self._hard = world, hard
        self._stream = f"{scenario} {world.start.seed}"
        self.random = Random(self._stream)
        """The scenario's own stream. Draw every choice from it."""
        self._names = Names(Random(f"{self._stream} names"), for_scenario=True)
        self._seeders: dict[str, Seeder] = {}
        self.name, self.domain, self.me = world.organization.name, world.organization.domain, world.organization.me
        self.today, self.zone = world.today, world.zone

    def ago(self, days: int) -> date:
        return self.today - timedelta(days=days)

    def count(self, low: int, high: int | None = None) -> int:
        """How many items of a kind to plant. On hard difficulty it is twice as many."""
        return self.random.randint(low, high or low) * (MORE_ITEMS_ON_HARD if self._hard else 1)

    def amount(self, low: int, high: int) -> Decimal:
        """An amount with cents."""
        return cents(Decimal(self.random.randint(low * 100, high * 100)) / 100)

    def shuffled(self, items: Iterable[T]) -> list[T]:
        listed = list(items)
        self.random.shuffle(listed)
        return listed

    def numbers(self, prefix: str = "") -> Iterator[str]:
        """An endless supply of distinct references that show no order, such as INV-48213."""
        start, step = self.random.randrange(90_000), self.random.choice([7919, 15_013, 23_459, 41_077])
        return (f"{prefix}{10_000 + (start + step * n) % 90_000}" for n in itertools.count())

    def colleague(self, title: str) -> Person:
        """Whoever has this title. If nobody has, someone is hired."""
        return next((person for person in self._world.organization.staff if person.title == title), None) or self.hire(
            title
        )

    def hire(
        self,
        title: str,
        department: str = "Operations",
        *,
        manager: Person | None = None,
        first: str | None = None,
        last: str | None = None,
    ) -> Person:
        """One more colleague, with an account in every app. Give `first` or `last` to make a namesake."""
        organization = self._world.organization
        boss = manager or organization.titled("COO")
        person = self._names.person(self.domain, title, first=first, last=last).but(
            department=department, manager=boss.email
        )
        if any(other.email == person.email for other in organization.staff):
            person = person.but(email=person.email.replace("@", f"{len(organization.staff)}@"))
        self._world.organization = organization.but(staff=(*organization.staff, person))
        with self._world.at(self._world.start.now - ACCOUNT_AGE):
            for app in self._world.start.apps:
                self.seeder(catalog.seeder(app)).welcome(person)
        return person

    def person(
        self, at: Business | None = None, title: str = "", *, first: str | None = None, last: str | None = None
    ) -> Person:
        """An outsider, at a business or with a private address."""
        return self._names.person(at.domain if at else "mail.example", title, first=first, last=last)

    def business(self, trade: str, *, like: Business | None = None) -> Business:
        """An outside firm: `business("Maltings")`. One that is `like` another shares the first word of its name."""
        return self._names.business(trade, stem=like.name.split()[0] if like else None)

    def seeder(self, kind: type[S]) -> S:
        app = catalog.app_of(kind)
        if app not in self._seeders:
            self._seeders[app] = kind(self._world, Random(f"{self._stream} {app}"), self._names)
        return cast(S, self._seeders[app])
