from typing import Literal

from simulators.core import ApiError, Body, Email, NotFound, Router, World
from simulators.gorgias import APP, rules
from simulators.gorgias.records import Customer, User

ByCreation = Literal["created_datetime:asc", "created_datetime:desc"]
ByTime = Literal[ByCreation, "updated_datetime:asc", "updated_datetime:desc"]

api = Router(APP, "/api")


class Party(Body):
    """A customer or a user, by id or by email address."""

    id: str | None = None
    email: Email | None = None
    name: str | None = None

    def customer(self, world: World, field: str) -> Customer:
        """An unknown address makes one."""
        if self.id:
            return world.require(Customer, self.id, field=field)
        if not self.email:
            raise ApiError(f"{field} needs an id or an email.", reason="missing", field=field)
        with world.consequences():
            return rules.holder(world, self.email) or rules.add_customer(world, email=self.email, name=self.name)

    def user(self, world: World, field: str) -> User:
        found = world.get(User, self.id) if self.id else world.first(User, email=(self.email or "").lower())
        if found is None:
            raise NotFound("user", self.id or self.email or "", field=field)
        return found
