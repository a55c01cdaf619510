"""Okta's business rules. The routes and the seed builders both go through here."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, NotFound, Record, World
from simulators.okta import access
from simulators.okta.records import (
    App,
    AppGroup,
    AppUser,
    Attribute,
    Factor,
    Group,
    LogEvent,
    Membership,
    Party,
    Profile,
    Role,
    RoleType,
    Session,
    Status,
    User,
)

R = TypeVar("R", bound=Record)

BASE_ATTRIBUTES = {to_camel(name): name for name in Profile.model_fields}
PYTHON_TYPES = {"string": str, "boolean": bool, "integer": int}
STAMPS = ("created", "published", "last_updated", "last_membership_updated")
EVENTS = {
    "user.lifecycle.create": "Create Okta user",
    "user.lifecycle.activate": "Activate Okta user",
    "user.lifecycle.reactivate": "Reactivate Okta user",
    "user.lifecycle.deactivate": "Deactivate Okta user",
    "user.lifecycle.suspend": "Suspend Okta user",
    "user.lifecycle.unsuspend": "Unsuspend Okta user",
    "user.lifecycle.delete.completed": "Delete Okta user completed",
    "user.account.update_profile": "Update user profile for Okta",
    "user.account.update_password": "User update password for Okta",
    "user.account.reset_password": "Fired when the user's Okta password is reset",
    "user.account.expire_password": "Expire password for Okta user",
    "user.account.lock": "Max sign in attempts exceeded",
    "user.account.unlock_by_admin": "User account unlock by admin",
    "user.account.privilege.grant": "Grant user privilege",
    "user.account.privilege.revoke": "Revoke user privilege",
    "user.session.start": "User login to Okta",
    "user.session.clear": "Clear user session",
    "user.authentication.sso": "User single sign on to app",
    "user.mfa.factor.activate": "Activate factor for user",
    "user.mfa.factor.deactivate": "Reset factor for user",
    "user.mfa.factor.reset_all": "Reset all factors for user",
    "group.lifecycle.create": "Create Okta group",
    "group.lifecycle.delete": "Delete Okta group",
    "group.profile.update": "Update Okta group profile",
    "group.privilege.grant": "Grant group privilege",
    "group.privilege.revoke": "Revoke group privilege",
    "group.user_membership.add": "Add user to group membership",
    "group.user_membership.remove": "Remove user from group membership",
    "group.application_assignment.add": "Add assigned application to group",
    "group.application_assignment.remove": "Remove assigned application from group",
    "application.user_membership.add": "Add user to application membership",
    "application.user_membership.update": "Update user's application membership",
    "application.user_membership.remove": "Remove user's application membership",
    "application.lifecycle.activate": "Activate application",
    "application.lifecycle.deactivate": "Deactivate application",
}
WITH_PASSWORD: tuple[Status, ...] = ("ACTIVE", "RECOVERY", "PASSWORD_EXPIRED", "LOCKED_OUT")


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    stamps = {name: world.now for name in STAMPS if name in kind.model_fields}
    return world.add(kind(id=world.new_id(kind), **stamps, **fields))


def party(record: User | Group | App) -> Party:
    if isinstance(record, User):
        return Party(id=record.id, type="User", alternate_id=record.login, display_name=record.name)
    if isinstance(record, Group):
        return Party(id=record.id, type="UserGroup", alternate_id="unknown", display_name=record.name)
    return Party(id=record.id, type="AppInstance", alternate_id=record.label, display_name=record.label)


@dataclass(frozen=True)
class Actor:
    """Makes changes, and enters each in the system log under its name."""

    world: World
    identity: Party

    @classmethod
    def caller(cls, world: World) -> "Actor":
        return cls(world, party(access.me(world)))

    def log(self, event_type: str, *targets: User | Group | App, message: str = "", **details: Any) -> LogEvent:
        what = {"event_type": event_type, "display_message": message or EVENTS[event_type]}
        return create(self.world, LogEvent, **what, actor=self.identity, target=list(map(party, targets)), **details)

    def create_user(self, profile: Mapping[str, Any]) -> User:
        user = create(self.world, User, **_checked_profile(self.world, profile, None))
        self.log("user.lifecycle.create", user)
        return user

    def set_profile(self, user: User, profile: Mapping[str, Any]) -> User:
        """The whole profile: attributes that are left out are removed."""
        return self._change(user, "user.account.update_profile", **_checked_profile(self.world, profile, user))

    def set_password(self, user: User, password: str) -> User:
        is_strong = len(password) >= 8 and all(re.search(kind, password) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
        if not is_strong or user.login.partition("@")[0] in password.lower():
            rule = "at least 8 characters, a lowercase letter, an uppercase letter, a number, no parts of the username"
            raise ApiError(f"password: Password requirements were not met: {rule}.", field="password")
        status = "ACTIVE" if user.status in ("PROVISIONED", "RECOVERY", "PASSWORD_EXPIRED") else user.status
        return self._change(user, "user.account.update_password", password_changed=self.world.now, status=status)

    def activate(self, user: User) -> User:
        """Someone without a password stays PROVISIONED until they follow the activation link."""
        if user.status not in ("STAGED", "DEPROVISIONED"):
            raise ApiError("Activation failed because the user is already active", status=403, code="E0000016")
        status = "ACTIVE" if user.password_changed else "PROVISIONED"
        return self._change(user, "user.lifecycle.activate", status=status, activated=self.world.now)

    def reactivate(self, user: User) -> User:
        _require_status(user, ("PROVISIONED", "RECOVERY"))
        return self._change(user, "user.lifecycle.reactivate", status="PROVISIONED")

    def deactivate(self, user: User) -> User:
        """Their password, sessions, own apps and own admin roles go. Their groups stay."""
        self._refuse_self(user)
        if user.status == "DEPROVISIONED":
            raise ApiError("The user is already deactivated.", status=404)
        with self.world.consequences():
            for assignment in self.world.all(AppUser, user_id=user.id):
                self.log("application.user_membership.remove", user, self.world.require(App, assignment.app_id))
            self._drop(AppUser, Session, user_id=user.id)
            self._drop(Role, assignee_id=user.id)
            self.world.update(user, password_changed=None)
        return self._change(user, "user.lifecycle.deactivate", status="DEPROVISIONED")

    def suspend(self, user: User) -> User:
        self._refuse_self(user)
        if user.status != "ACTIVE":
            raise ApiError(f"Cannot suspend a user that is not active: this one is {user.status}", field="status")
        with self.world.consequences():
            self._drop(Session, user_id=user.id)
        return self._change(user, "user.lifecycle.suspend", status="SUSPENDED")

    def unsuspend(self, user: User) -> User:
        if user.status != "SUSPENDED":
            raise ApiError("Cannot unsuspend a user that is not suspended", field="status")
        return self._change(user, "user.lifecycle.unsuspend", status="ACTIVE")

    def lock(self, user: User) -> User:
        _require_status(user, ["ACTIVE"])
        return self._change(user, "user.account.lock", status="LOCKED_OUT")

    def unlock(self, user: User) -> User:
        if user.status != "LOCKED_OUT":
            raise ApiError("Unlock is not allowed for this user.", status=403, code="E0000032")
        return self._change(user, "user.account.unlock_by_admin", status="ACTIVE")

    def reset_password(self, user: User) -> User:
        _require_status(user, WITH_PASSWORD)
        return self._change(user, "user.account.reset_password", status="RECOVERY")

    def expire_password(self, user: User) -> User:
        _require_status(user, WITH_PASSWORD)
        return self._change(user, "user.account.expire_password", status="PASSWORD_EXPIRED")

    def clear_sessions(self, user: User) -> None:
        self._drop(Session, user_id=user.id)
        self.log("user.session.clear", user)

    def reset_factors(self, user: User) -> None:
        self._drop(Factor, user_id=user.id)
        self.log("user.mfa.factor.reset_all", user)

    def delete_user(self, user: User) -> None:
        with self.world.consequences():
            self._drop(Membership, Factor, user_id=user.id)
            self._drop(Role, assignee_id=user.id)
        self.world.delete(user)
        self.log("user.lifecycle.delete.completed", user)

    def create_group(self, name: str, **fields: Any) -> Group:
        _require_free_name(self.world, name, None)
        group = create(self.world, Group, name=name, **fields)
        self.log("group.lifecycle.create", group)
        return group

    def rename_group(self, group: Group, name: str, description: str | None) -> Group:
        _require_free_name(self.world, name, editable(group))
        self.log("group.profile.update", group)
        return self.world.update(group, name=name, description=description, last_updated=self.world.now)

    def delete_group(self, group: Group) -> None:
        with self.world.consequences():
            self._drop(Membership, AppGroup, group_id=group.id)
            self._drop(Role, assignee_id=group.id)
        self.world.delete(group)
        self.log("group.lifecycle.delete", group)

    def join(self, group: Group, user: User) -> Membership:
        if known := self.world.first(Membership, user_id=user.id, group_id=group.id):
            return known
        self.log("group.user_membership.add", user, self.world.update(group, last_membership_updated=self.world.now))
        return create(self.world, Membership, group_id=group.id, user_id=user.id)

    def leave(self, group: Group, user: User) -> None:
        if membership := self.world.first(Membership, user_id=user.id, group_id=group.id):
            self.world.delete(membership)
            self.world.update(group, last_membership_updated=self.world.now)
            self.log("group.user_membership.remove", user, group)

    def assign_user(self, app: App, user: User, **fields: Any) -> AppUser:
        if user.status == "DEPROVISIONED":
            raise ApiError("An app cannot be assigned to a deactivated user.", field="id")
        if known := self.world.first(AppUser, user_id=user.id, app_id=app.id):
            self.log("application.user_membership.update", user, app)
            return self.world.update(known, **fields)
        self.log("application.user_membership.add", user, app)
        return create(self.world, AppUser, app_id=app.id, user_id=user.id, **{"user_name": user.login, **fields})

    def unassign_user(self, app: App, user: User) -> None:
        grant = access.grant(self.world, app, user)
        if grant is None:
            raise NotFound("app user", user.id)
        if isinstance(grant, AppGroup):
            message = "The application cannot be unassigned from the user while their group memberships grant access."
            raise ApiError(message, status=403, code="E0000046")
        self.world.delete(grant)
        self.log("application.user_membership.remove", user, app)

    def assign_group(self, app: App, group: Group, **fields: Any) -> AppGroup:
        if known := self.world.first(AppGroup, group_id=group.id, app_id=app.id):
            return self.world.update(known, **fields, last_updated=self.world.now)
        self.log("group.application_assignment.add", app, group)
        fields = {"priority": len(access.app_groups(self.world, app)), **fields}
        return create(self.world, AppGroup, app_id=app.id, group_id=group.id, **fields)

    def unassign_group(self, app: App, group: Group) -> None:
        self._drop(AppGroup, group_id=group.id, app_id=app.id)
        self.log("group.application_assignment.remove", app, group)

    def switch_app(self, app: App, *, on: bool) -> App:
        self.log("application.lifecycle.activate" if on else "application.lifecycle.deactivate", app)
        return self.world.update(app, status="ACTIVE" if on else "INACTIVE", last_updated=self.world.now)

    def grant_role(self, assignee: User | Group, type: RoleType) -> Role:
        if self.world.first(Role, assignee_id=assignee.id, type=type):
            raise ApiError("The role specified is already assigned.", status=409, code="E0000090")
        self.log("user.account.privilege.grant" if isinstance(assignee, User) else "group.privilege.grant", assignee)
        return create(self.world, Role, assignee_id=assignee.id, type=type)

    def revoke_role(self, assignee: User | Group, role: Role) -> None:
        if role.assignee_id != assignee.id:
            raise NotFound("role assigned directly to them", role.id)
        self.world.delete(role)
        self.log("user.account.privilege.revoke" if isinstance(assignee, User) else "group.privilege.revoke", assignee)

    def _change(self, user: User, event_type: str, **changes: Any) -> User:
        if changes.get("status", user.status) != user.status:
            changes["status_changed"] = self.world.now
        changed = self.world.update(user, **changes, last_updated=self.world.now)
        self.log(event_type, changed)
        return changed

    def _drop(self, *kinds: type[Record], **equal: str) -> None:
        for kind in kinds:
            for record in self.world.all(kind, **equal):
                self.world.delete(record)

    def _refuse_self(self, user: User) -> None:
        if user.id == access.me(self.world).id:
            raise ApiError("You cannot deactivate or suspend your own account.", status=403, reason="forbidden")


def editable(group: Group) -> Group:
    if group.type != "OKTA_GROUP":
        message = f"Only groups of type OKTA_GROUP can be changed, and {group.name} is {group.type}."
        raise ApiError(message, status=403, reason="forbidden")
    return group


def _require_status(user: User, allowed: Collection[Status]) -> None:
    if user.status not in allowed:
        message = f"This operation is not allowed in the user's current status, {user.status}."
        raise ApiError(message, status=403, code="E0000038")


def _require_free_name(world: World, name: str, group: Group | None) -> None:
    if any(other.name.lower() == name.lower() and other != group for other in world.all(Group)):
        raise ApiError("name: An object with this field already exists in the current organization", field="name")


def _checked_profile(world: World, profile: Mapping[str, Any], user: User | None) -> dict[str, Any]:
    """A profile as the record's fields."""
    types = dict.fromkeys(BASE_ATTRIBUTES, "string") | {found.name: found.type for found in world.all(Attribute)}
    for name, value in profile.items():
        if name not in types:
            raise ApiError(f"Property name '{name}' is not defined in the user profile", field=name)
        if value is not None and type(value) is not PYTHON_TYPES[types[name]]:
            raise ApiError(f"{name}: The value must be of type {types[name]}", field=name)
    fields: dict[str, Any] = {stored: profile.get(name) or None for name, stored in BASE_ATTRIBUTES.items()}
    for name, stored in BASE_ATTRIBUTES.items():
        if not fields[stored] and Profile.model_fields[stored].is_required():
            raise ApiError(f"{name}: The field cannot be left blank", reason="missing", field=name)
        if fields[stored] and name in ("login", "email", "secondEmail"):
            if not re.fullmatch(r"[^@\s]+@[^@\s]+\.[^@\s]+", fields[stored]):
                raise ApiError(f"{name}: Must be in the form of an email address", field=name)
            fields[stored] = fields[stored].lower()
    if any(user is None or holder.id != user.id for holder in world.all(User, login=fields["login"])):
        raise ApiError("login: An object with this field already exists in the current organization", field="login")
    custom = {name: value for name, value in profile.items() if name not in BASE_ATTRIBUTES and value is not None}
    return {**fields, "custom": custom}
