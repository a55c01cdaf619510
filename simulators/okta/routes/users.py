from typing import Annotated, Any, Literal

from simulators.core import CamelBody, Json, NotFound, Page, Reply, World, doc
from simulators.core.filters import ordered
from simulators.okta import access, present, query
from simulators.okta.records import App, Attribute, Factor, Group, Profile, User
from simulators.okta.routes import SortOrder, api
from simulators.okta.rules import BASE_ATTRIBUTES, Actor, editable

FILTERABLE = ("id", "status", "lastUpdated", "profile.login", "profile.email", "profile.firstName", "profile.lastName")
DATES = ("created", "activated", "statusChanged", "lastUpdated", "lastLogin", "passwordChanged")
PROFILE = {"firstName": "Ada", "lastName": "Quill", "email": "ada@mail.example", "login": "ada@mail.example"}

Attributes = Annotated[dict[str, Any], doc("login, email, firstName, lastName, title, department, managerId and more")]


class Password(CamelBody):
    value: str


class Credentials(CamelBody):
    ignored = frozenset({"provider"})

    password: Password | None = None


class UserChanges(CamelBody):
    ignored = frozenset({"id", "status", "type", "_links", *DATES})

    profile: Attributes = {}
    credentials: Credentials | None = None


class WholeUser(UserChanges):
    profile: Attributes


class NewUser(WholeUser):
    group_ids: list[str] = []


def with_password(actor: Actor, user: User, body: UserChanges) -> User:
    password = body.credentials.password if body.credentials else None
    return actor.set_password(user, password.value) if password else user


@api.get("/users", query={"search": 'profile.email pr and not (status eq "STAGED")'})
def list_users(
    world: World,
    page: Page,
    search: Annotated[str | None, doc('Such as profile.department eq "Sales" and status eq "ACTIVE"')] = None,
    filter: Annotated[str | None, doc("Like search, but only on id, status, lastUpdated, login, email, names")] = None,
    q: Annotated[str, doc("The start of a first name, last name or email address")] = "",
    sort_by: str | None = None,
    sort_order: SortOrder = "asc",
) -> Reply:
    """List or search user accounts (logins). Deactivated (DEPROVISIONED) ones show only with search or filter."""
    attributes = [*BASE_ATTRIBUTES, *(attribute.name for attribute in world.all(Attribute))]
    searchable = ["id", "status", *DATES, *(f"profile.{name}" for name in attributes)]
    users = [
        present.user(user)
        for user in world.all(User)
        if (search or filter or user.status != "DEPROVISIONED")
        and any(text.lower().startswith(q.lower()) for text in (user.name, user.last_name, user.email))
    ]
    users = query.matching(query.matching(users, search, searchable), filter, FILTERABLE)
    if sort_by:
        query.require_known(sort_by, searchable)
        users = ordered(users, [(sort_by, sort_order == "desc")], query.value)
    return present.listing(page, users)


@api.get("/users/{user_id}")
def get_user(world: World, user_id: str) -> Json:
    """Read a user's profile, account status and last sign-in, by id or login. `me` is yourself."""
    return present.user(access.user(world, user_id))


@api.post("/users", example={"profile": PROFILE, "groupIds": ["<group_id>"]}, query={"activate": False})
def create_user(
    world: World, body: NewUser, activate: bool = True, next_login: Literal["changePassword"] | None = None
) -> Json:
    """Create a login for a new hire or contractor. login, email, firstName and lastName are required.

    With activate=false it is STAGED. Otherwise it is ACTIVE if given a password, or PROVISIONED and sent an invitation.
    """
    actor = Actor.caller(world)
    user = with_password(actor, actor.create_user(body.profile), body)
    for group_id in body.group_ids:
        actor.join(editable(world.require(Group, group_id, field="groupIds")), user)
    if activate:
        user = actor.activate(user)
    return present.user(actor.expire_password(user) if next_login and user.status == "ACTIVE" else user)


@api.post("/users/{user_id}", example={"profile": {"title": "Team Lead"}}, read_back="get_user")
def update_user(world: World, user_id: str, body: UserChanges) -> Json:
    """Change some of a user's profile attributes, such as name, department or manager, or set their password."""
    actor, user = Actor.caller(world), access.user(world, user_id)
    if body.profile:
        user = actor.set_profile(user, present.profile(user) | body.profile)
    return present.user(with_password(actor, user, body))


@api.put("/users/{user_id}", example={"profile": PROFILE}, read_back="get_user")
def replace_user(world: World, user_id: str, body: WholeUser) -> Json:
    """Replace a user's whole profile. Attributes that are left out are erased: POST changes only some."""
    actor = Actor.caller(world)
    return present.user(with_password(actor, actor.set_profile(access.user(world, user_id), body.profile), body))


@api.delete("/users/{user_id}", status=204)
def delete_user(world: World, user_id: str, send_email: bool = False) -> None:
    """Delete a deactivated user for good. On any other user, this only deactivates them."""
    actor, user = Actor.caller(world), access.user(world, user_id)
    if user.status == "DEPROVISIONED":
        actor.delete_user(user)
    else:
        actor.deactivate(user)


@api.get("/meta/schemas/user/default")
def get_user_schema(world: World) -> Json:
    """List the base and custom attributes that a user's profile may have."""
    required = [name for name, stored in BASE_ATTRIBUTES.items() if Profile.model_fields[stored].is_required()]
    base = {"properties": {name: {"type": "string"} for name in BASE_ATTRIBUTES}, "required": required}
    custom = {"properties": {attribute.name: {"type": attribute.type} for attribute in world.all(Attribute)}}
    return {"name": "user", "type": "object", "definitions": {"base": base, "custom": custom}}


@api.get("/users/{user_id}/groups")
def list_user_groups(world: World, user_id: str) -> list[Json]:
    """List the groups that a user belongs to."""
    return [present.group(world, group) for group in access.groups(world, access.user(world, user_id))]


@api.get("/users/{user_id}/appLinks")
def list_user_apps(world: World, user_id: str) -> list[Json]:
    """List the active apps that a user can sign in to, whether assigned directly or through a group."""
    user = access.user(world, user_id)
    return [
        {"label": app.label, "appName": present.app_name(app), "appInstanceId": app.id}
        for app in world.all(App, status="ACTIVE")
        if access.grant(world, app, user)
    ]


def enrolled(world: World, user_id: str, factor_id: str) -> Factor:
    factor = world.require(Factor, factor_id)
    if factor.user_id != access.user(world, user_id).id:
        raise NotFound("factor of this user", factor_id)
    return factor


@api.get("/users/{user_id}/factors")
def list_factors(world: World, user_id: str) -> list[Json]:
    """List the multi-factor (MFA, 2FA) methods that a user has enrolled: push, SMS, authenticator app, security key."""
    return [present.factor(factor) for factor in world.all(Factor, user_id=access.user(world, user_id).id)]


@api.get("/users/{user_id}/factors/{factor_id}")
def get_factor(world: World, user_id: str, factor_id: str) -> Json:
    """Read one of a user's MFA factors."""
    return present.factor(enrolled(world, user_id, factor_id))


@api.delete("/users/{user_id}/factors/{factor_id}", status=204)
def unenroll_factor(world: World, user_id: str, factor_id: str) -> None:
    """Remove one of a user's MFA factors, such as a lost phone."""
    world.delete(enrolled(world, user_id, factor_id))
    Actor.caller(world).log("user.mfa.factor.deactivate", access.user(world, user_id))
