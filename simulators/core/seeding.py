"""The base of every app's seed builders."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from random import Random

from simulators.core.organization import Names, Person
from simulators.core.values import cents
from simulators.core.world import World

When = int | date | datetime | None
"""Days ago, a day, or an exact moment (naive means the company's zone). None is some working day in the past."""


def moment(world: World, random: Random, when: When) -> datetime:
    """A moment in working hours on the given day. One that falls today is earlier than the start of the task."""
    if isinstance(when, datetime):
        return when if when.tzinfo else when.replace(tzinfo=world.zone)
    today = world.start.now.astimezone(world.zone).date()
    if when is None:
        when = today - timedelta(days=random.randint(3, 150))
        when -= timedelta(days=max(0, when.weekday() - 4))
    day = today - timedelta(days=when) if isinstance(when, int) else when
    first_hour, hours = (7, 2) if day == today else (8, 10)
    return datetime.combine(day, time(first_hour), world.zone) + timedelta(seconds=random.randrange(hours * 3600))


class Seeder(ABC):
    """Plants an app's records through the same rules as its routes. A scenario gets one for each app that it names."""

    def __init__(self, world: World, random: Random, names: Names | None = None, scale: int = 1) -> None:
        self.world, self.random, self.scale = world, random, scale
        self.names = names or Names(random)

    def setup(self) -> None:  # noqa: B027 - some apps start empty
        """Plant what a new account has, such as a chart of accounts. It runs first, dated years ago."""

    def welcome(self, person: Person) -> None:  # noqa: B027 - some apps have no users
        """Give a colleague their account. It runs for all staff, and for each colleague that a scenario adds."""

    @abstractmethod
    def background(self) -> None:
        """Plant ordinary records that call for no action, in numbers set by `self.many`."""

    @abstractmethod
    def samples(self) -> dict[str, str]:
        """Plant what the documented examples act on, and give the value of each `<placeholder>` and path parameter."""

    def dated(self, when: When) -> AbstractContextManager[None]:
        return self.world.at(moment(self.world, self.random, when))

    def many(self, count: int) -> range:
        return range(count * self.scale)

    def colleague(self) -> Person:
        """Anyone on the staff but the agent's own user."""
        organization = self.world.organization
        return self.random.choice([person for person in organization.staff if person.email != organization.me.email])

    def amount(self, low: int, high: int) -> Decimal:
        return cents(Decimal(self.random.randint(low * 100, high * 100)) / 100)
