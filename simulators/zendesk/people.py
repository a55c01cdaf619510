"""The rules for users, organizations and groups."""

from collections.abc import Iterable
from typing import Any, TypeVar

from simulators.core import ApiError, Record, World
from simulators.families.support import every
from simulators.zendesk.records import (
    Comment,
    Group,
    GroupMembership,
    Identity,
    Organization,
    OrganizationMembership,
    Owner,
    Ticket,
    User,
)
from simulators.zendesk.store import STORE, custom_values, spelt

P = TypeVar("P", User, Organization)


def me(world: World) -> User:
    user = holder(world, world.organization.me.email)
    if user is None:
        raise ApiError("No user has the address that you signed in with.", status=401, reason="unauthorized")
    return user


def holder(world: World, email: str) -> User | None:
    identity = world.first(Identity, value=email.lower())
    return world.get(User, identity.user_id) if identity else None


def add_user(world: World, **fields: Any) -> User:
    """A user joins the organization that owns their mail domain."""
    domain = (fields.get("email") or "").partition("@")[2].lower()
    owner = next((found.id for found in world.all(Organization) if domain in found.domain_names), None)
    return _mirrored(world, STORE.create(world, User, **{"organization_id": owner, **_tidy(world, "user", fields)}))


def known_or_added(world: World, email: str, name: str | None = None) -> User:
    with world.consequences():
        return holder(world, email) or add_user(world, name=name or email.partition("@")[0], email=email)


def change_user(world: World, user: User, **fields: Any) -> User:
    changed = STORE.change(world, user, **_tidy(world, "user", fields))
    emails, organization_ids = changed.emails, changed.organization_ids
    # When the primary address or the default organization goes, the next takes its place.
    changed = world.update(
        changed,
        email=next(iter(emails), None),
        other_emails=[email for email in emails if email != emails[0]],
        organization_id=next(iter(organization_ids), None),
        other_organization_ids=[id for id in organization_ids if id != organization_ids[0]],
    )
    is_locked_out = changed.suspended or not changed.active or changed.role != "admin"
    if world.organization.me.email in user.emails and is_locked_out:
        raise ApiError("You cannot suspend, delete or downgrade yourself.", status=403, reason="forbidden")
    return _mirrored(world, changed)


def set_emails(world: World, user: User, emails: Iterable[str]) -> User:
    """The first is the primary one."""
    primary, *others = [email.lower() for email in emails] or [""]
    return change_user(world, user, email=primary or None, other_emails=others)


def set_organizations(world: World, user: User, ids: Iterable[str]) -> User:
    """The first is the default one."""
    default, *others = list(ids) or [""]
    return change_user(world, user, organization_id=default or None, other_organization_ids=others)


def delete_user(world: World, user: User) -> User:
    if any(ticket.status != "closed" for ticket in every(world, Ticket, requester_id=user.id)):
        raise ApiError("Cannot delete a user who is the requester of tickets that are not closed.")
    return change_user(world, user, active=False)


def merge_users(world: World, source: User, target: User) -> User:
    if source.is_agent or target.is_agent or source.id == target.id:
        raise ApiError("Only an end user can be merged, and only into another end user.")
    change_user(world, source, active=False)
    with world.consequences():
        for ticket in world.all(Ticket, requester_id=source.id):
            world.update(ticket, requester_id=target.id)
        for comment in world.all(Comment, author_id=source.id):
            world.update(comment, author_id=target.id)
        target = set_emails(world, target, [*target.emails, *source.emails])
        return set_organizations(world, target, [*target.organization_ids, *source.organization_ids])


def add_organization(world: World, **fields: Any) -> Organization:
    return _unique(world, STORE.create(world, Organization, **_tidy(world, "organization", fields)), "name")


def change_organization(world: World, organization: Organization, **fields: Any) -> Organization:
    return _unique(world, STORE.change(world, organization, **_tidy(world, "organization", fields)), "name")


def delete_organization(world: World, organization: Organization) -> None:
    with world.consequences():
        for user in world.all(User):
            if organization.id in user.organization_ids:
                set_organizations(world, user, [id for id in user.organization_ids if id != organization.id])
        for ticket in world.all(Ticket, organization_id=organization.id):
            world.update(ticket, organization_id=None)
    world.delete(organization)


def delete_group(world: World, group: Group) -> None:
    if group.id == world.all(Group)[0].id:
        raise ApiError("The account's default group cannot be deleted.")
    with world.consequences():
        for user in world.all(User):
            if group.id in user.group_ids:
                change_user(world, user, group_ids=[id for id in user.group_ids if id != group.id])
        for record in (*world.all(Ticket, group_id=group.id), *world.all(Organization, group_id=group.id)):
            world.update(record, group_id=None)
    world.delete(group)


def _tidy(world: World, owner: Owner, fields: dict[str, Any]) -> dict[str, Any]:
    tags = {"tags": spelt(fields["tags"])} if "tags" in fields else {}
    return fields | tags | {"custom_fields": custom_values(world, owner, fields.get("custom_fields", {}))}


def _unique(world: World, record: P, *names: str) -> P:
    for name in ("external_id", *names):
        value = (getattr(record, name) or "").lower()
        others = (other for other in every(world, type(record)) if other.id != record.id)
        if value and any((getattr(other, name) or "").lower() == value for other in others):
            raise ApiError(f"The {name} has already been taken", code="DuplicateValue", field=name)
    return record


def _mirrored(world: World, user: User) -> User:
    """Bring the identities and memberships, which have ids of their own, into line with the user."""
    if user.group_ids and not user.is_agent:
        raise ApiError("Only agents can belong to groups. Remove the memberships first.", field="role")
    for email in user.emails if user.active else ():
        if (other := holder(world, email)) and other.id != user.id:
            raise ApiError(
                f"Email: {email} is already being used by another user", code="DuplicateValue", field="email"
            )
    mirrors: list[tuple[type[Record], str, tuple[str, ...]]] = [
        (Identity, "value", user.emails),
        (OrganizationMembership, "organization_id", user.organization_ids),
        (GroupMembership, "group_id", user.group_ids),
    ]
    for kind, name, values in mirrors:
        standing = {getattr(record, name): record for record in world.all(kind, user_id=user.id)}
        for value in values if user.active else ():
            if not standing.pop(value, None):
                STORE.create(world, kind, user_id=user.id, **{name: value})
        for record in standing.values():
            world.delete(record)
    return _unique(world, user)
