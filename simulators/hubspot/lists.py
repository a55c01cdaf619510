"""Static lists of records, and the email subscriptions of addresses."""

from simulators.core import ApiError, World
from simulators.hubspot.records import Membership, StaticList, Subscription

SUBSCRIPTION_TYPES = {
    "41870231": "Marketing Information",
    "41870232": "Customer Service Communication",
    "41870233": "One to One",
}


def named(world: World, name: str) -> StaticList | None:
    return next((found for found in world.all(StaticList) if found.name.casefold() == name.casefold()), None)


def check_name(world: World, name: str, renamed: StaticList | None = None) -> None:
    if named(world, name) not in (None, renamed):
        raise ApiError(f"A list named {name} already exists.", field="name")


def create(world: World, name: str, object_type_id: str) -> StaticList:
    check_name(world, name)
    id = world.new_id(StaticList)
    return world.add(
        StaticList(id=id, name=name, object_type_id=object_type_id, created_at=world.now, updated_at=world.now)
    )


def add(world: World, to: StaticList, record_id: str) -> Membership | None:
    """None if the record is a member already."""
    membership = Membership(id=f"{to.id}:{record_id}", list_id=to.id, record_id=record_id, added_at=world.now)
    return None if world.get(Membership, membership.id) else world.add(membership)


def choose(world: World, email: str, subscription_id: str, *, subscribed: bool, **basis: str | None) -> Subscription:
    status = "SUBSCRIBED" if subscribed else "NOT_SUBSCRIBED"
    fields = {"id": f"{subscription_id}:{email}", "email": email, "subscription_id": subscription_id, "status": status}
    known = world.get(Subscription, fields["id"])
    return (
        world.update(known, status=status, **basis) if known else world.add(Subscription.model_validate(fields | basis))
    )
