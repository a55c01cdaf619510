"""Every builder enters its change in the system log. `by=` names who made it: a person, or a system by its name."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from simulators.core import Person, Seeder, When
from simulators.okta import access, present, rules
from simulators.okta.records import (
    App,
    AppGroup,
    AppUser,
    Attribute,
    AttributeType,
    Factor,
    FactorType,
    Group,
    LogEvent,
    Membership,
    Party,
    Role,
    RoleType,
    Session,
    Status,
    User,
)
from simulators.okta.rules import Actor

Who = Person | User
By = Who | str | None
"""None is the IT manager."""

PASSWORD = "Tr4il-m1x-9931"
APPS = {
    "Intranet": "Everyone",
    "Payslips": "Everyone",
    "Expense Claims": "Everyone",
    "Quote Builder": "Sales",
    "Brand Library": "Marketing",
    "Build Server": "Engineering",
    "Call Console": "Support",
    "Budget Planner": "Finance",
}
# How a user who has just become active reaches each other status.
STEPS = {
    "RECOVERY": Actor.reset_password,
    "PASSWORD_EXPIRED": Actor.expire_password,
    "LOCKED_OUT": Actor.lock,
    "SUSPENDED": Actor.suspend,
    "DEPROVISIONED": Actor.deactivate,
}


class Okta(Seeder):
    def user(self, who: Who) -> User:
        """The account as it now stands. Someone who has none gets an active one, in no group."""
        if isinstance(who, User):
            return self.world.require(User, who.id)
        return self.world.first(User, login=who.email) or self.account(who, on=self.random.randint(400, 900))

    def account(
        self, person: Person, status: Status = "ACTIVE", *, by: By = None, on: When = None, **profile: Any
    ) -> User:
        """A new account. `profile` has Okta's names; another `login` makes a second account for the same person."""
        boss = self.world.first(User, login=person.manager or "")
        usual = {
            "login": person.email,
            "email": person.email,
            "firstName": person.first,
            "lastName": person.last,
            "title": person.title,
            "department": person.department,
            "managerId": boss and boss.login,
        }
        with self._acting(by, on) as actor:
            user = actor.create_user(usual | profile)
            if status == "STAGED":
                return user
            if status != "PROVISIONED":
                user = self.world.update(user, password_changed=self.world.now)
            user = actor.activate(user)
            return STEPS[status](actor, user) if status in STEPS else user

    def forget(self, who: Who) -> None:
        """Remove every trace of a colleague whom a scenario has just added, so that the agent has to create them."""
        world, user = self.world, self.user(who)
        events = [event for event in world.all(LogEvent) if user.id in [p.id for p in (event.actor, *event.target)]]
        for record in (*events, *world.all(Membership, user_id=user.id), *world.all(Factor, user_id=user.id), user):
            world.delete(record)

    def status(self, who: Who, status: Status, *, by: By = None, on: When = None) -> User:
        """Take an active user to a status such as SUSPENDED or DEPROVISIONED, or bring anyone back to ACTIVE."""
        user = self.user(who)
        with self._acting(by, on) as actor:
            if status != "ACTIVE":
                return STEPS[status](actor, user)
            if user.status in ("SUSPENDED", "LOCKED_OUT"):
                return actor.unsuspend(user) if user.status == "SUSPENDED" else actor.unlock(user)
            is_off = user.status in ("STAGED", "DEPROVISIONED")
            return actor.set_password(actor.activate(user) if is_off else user, PASSWORD)

    def profile(self, who: Who, *, by: By = None, on: When = None, **attributes: Any) -> User:
        user = self.user(who)
        with self._acting(by, on) as actor:
            return actor.set_profile(user, present.profile(user) | attributes)

    def attribute(self, name: str, type: AttributeType = "string") -> Attribute:
        return rules.create(self.world, Attribute, name=name, type=type)

    def group(self, name: str, *members: Who, on: When = None, **fields: Any) -> Group:
        """Found, or made with `description` or `type`. An APP_GROUP is imported, and the API cannot change it."""
        users = [self.user(member) for member in members]
        with self._acting(None, self.random.randint(200, 390) if on is None else on) as actor:
            group = self.world.first(Group, name=name) or actor.create_group(name, **fields)
            for user in users:
                actor.join(group, user)
        return self.world.require(Group, group.id)

    def join(self, who: Who, group: Group, *, by: By = None, on: When = None) -> Membership:
        """Also gives the record of a membership that they already have."""
        user = self.user(who)
        with self._acting(by, on) as actor:
            return actor.join(group, user)

    def leave(self, who: Who, group: Group, *, by: By = None, on: When = None) -> None:
        user = self.user(who)
        with self._acting(by, on) as actor:
            actor.leave(group, user)

    def app(self, label: str, *groups: Group, active: bool = True, on: When = None) -> App:
        """Found or made, and assigned to the groups."""
        with self._acting(None, self.random.randint(160, 199) if on is None else on) as actor:
            app = self.world.first(App, label=label) or rules.create(self.world, App, label=label)
            for group in groups:
                actor.assign_group(app, group)
            return app if active else actor.switch_app(app, on=False)

    def assign(self, who: Who, app: App, *, by: By = None, on: When = None, **profile: Any) -> AppUser:
        user = self.user(who)
        with self._acting(by, on) as actor:
            return actor.assign_user(app, user, profile=profile)

    def assign_group(self, group: Group, app: App, *, by: By = None, on: When = None, **profile: Any) -> AppGroup:
        with self._acting(by, on) as actor:
            return actor.assign_group(app, group, profile=profile)

    def unassign(self, who: Who, app: App, *, by: By = None, on: When = None) -> None:
        user = self.user(who)
        with self._acting(by, on) as actor:
            actor.unassign_user(app, user)

    def role(self, holder: Who | Group, type: RoleType, *, by: By = None, on: When = None) -> Role:
        assignee = holder if isinstance(holder, Group) else self.user(holder)
        with self._acting(by, on) as actor:
            return actor.grant_role(assignee, type)

    def factor(
        self, who: Who, type: FactorType = "push", *, pending: bool = False, on: When = None, **profile: str
    ) -> Factor:
        """`profile` is such as `phoneNumber` or a device's `name`."""
        user, status = self.user(who), "PENDING_ACTIVATION" if pending else "ACTIVE"
        with self._acting(user, on) as actor:
            if not pending:
                actor.log("user.mfa.factor.activate", user)
            return rules.create(self.world, Factor, user_id=user.id, factor_type=type, status=status, profile=profile)

    def sign_in(
        self,
        who: Who,
        app: App | None = None,
        *,
        on: When = None,
        failure: str | None = None,
        live: bool = False,
        ip: str | None = None,
        city: str = "Portland",
        country: str = "United States",
    ) -> LogEvent:
        """To Okta, or to an app. `failure` is a reason such as INVALID_CREDENTIALS; `live` keeps a Session."""
        world, user = self.world, self.user(who)
        details: dict[str, Any] = {
            "result": "FAILURE" if failure else "SUCCESS",
            "reason": failure,
            "ip_address": ip or f"198.51.100.{sum(user.id.encode()) % 250 + 1}",
            "city": city,
            "country": country,
            "session_id": rules.create(world, Session, user_id=user.id).id if live else None,
        }
        with self._acting(user, on) as actor:
            if not failure:
                world.update(user, last_login=max(user.last_login or world.now, world.now))
            if app:
                return actor.log("user.authentication.sso", app, **details)
            return actor.log("user.session.start", **details)

    def event(self, event_type: str, message: str, *targets: User | Group | App, by: By = None, on: When) -> LogEvent:
        """Any other entry in the log. It changes nothing else."""
        with self._acting(by, on) as actor:
            return actor.log(event_type, *targets, message=message)

    def setup(self) -> None:
        rules.create(self.world, Group, name="Everyone", description="All users in your organization", type="BUILT_IN")

    def welcome(self, person: Person) -> None:
        if self.world.first(User, login=person.email):
            return
        since = min(self.world.now, self.world.start.now - timedelta(days=self.random.randint(400, 900)))
        user = self.account(person, on=since)
        self.factor(user, on=since, credentialId=user.login)
        if person.department:
            self.group(person.department, user, on=since, description=f"The {person.department} department")
        if person.title == "IT Manager" or person.email == self.world.organization.me.email:
            self.role(user, "SUPER_ADMIN", on=since)

    def background(self) -> None:
        world, random = self.world, self.random
        apps = [self.app(label, self.group(group)) for label, group in APPS.items()]
        whiteboard = self.app("Whiteboard")
        for _ in self.many(4):
            self.assign(self.colleague(), whiteboard)
        for _ in self.many(2):
            leaver = self.account(self.names.person(world.organization.domain), on=random.randint(700, 1200))
            self.status(leaver, "DEPROVISIONED", on=random.randint(200, 600))
        for person in world.organization.staff:
            self.sign_in(person, on=self._working_day(1, 6))
        for _ in self.many(70):
            user = self.user(self.colleague())
            usable = [app for app in apps if access.grant(world, app, user)]
            self.sign_in(user, random.choice([None, *usable]), on=self._working_day(1, 80))

    def samples(self) -> dict[str, str]:
        person = self.world.organization.titled("Account Executive")
        group = self.group("Beta Testers", person, self.world.organization.me)
        app = self.app("Survey Studio", group)
        self.attribute("badgeNumber")
        self.assign(person, app, role="Owner")
        self.sign_in(person, on=0, live=True)
        return {
            "user_id": self.user(person).id,
            "staged_user_id": self.account(self.names.person(), "STAGED").id,
            "invited_user_id": self.account(self.names.person(), "PROVISIONED").id,
            "suspended_user_id": self.account(self.names.person(), "SUSPENDED").id,
            "locked_user_id": self.account(self.names.person(), "LOCKED_OUT").id,
            "factor_id": self.factor(person, "sms", phoneNumber=person.phone).id,
            "group_id": group.id,
            "app_id": app.id,
            "inactive_app_id": self.app("Old Wiki", active=False).id,
            "role_id": self.role(person, "REPORT_ADMIN").id,
            "group_role_id": self.role(group, "READ_ONLY_ADMIN").id,
        }

    @contextmanager
    def _acting(self, by: By, on: When) -> Iterator[Actor]:
        by = by or self.world.first(User, title="IT Manager") or "Okta System"
        if isinstance(by, str):
            identity = Party(id="system", type="SystemPrincipal", alternate_id="system", display_name=by)
        else:
            identity = rules.party(self.user(by))
        with self.dated(on):
            yield Actor(self.world, identity)

    def _working_day(self, newest: int, oldest: int) -> int:
        weekday = self.world.today.weekday()
        return self.random.choice([age for age in range(newest, oldest + 1) if (weekday - age) % 7 < 5])
