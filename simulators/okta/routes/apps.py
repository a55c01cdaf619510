from dataclasses import replace
from typing import Annotated, Any, Literal

from simulators.core import CamelBody, Json, NotFound, Page, Reply, Text, World, doc
from simulators.core.filters import select
from simulators.okta import APP, access, present, query
from simulators.okta.records import App, AppGroup, AppUser, Group, User
from simulators.okta.routes import api
from simulators.okta.rules import Actor

SHORT_PAGES = replace(APP.paging, default=20)

ExpandUser = Annotated[Literal["user"] | None, doc("Adds the Okta user, with their status")]
ExpandGroup = Annotated[Literal["group"] | None, doc("Adds the group, with its name")]
AppProfile = Annotated[dict[str, Any], doc("The app's own attributes, such as a role or licence")]


class Credentials(CamelBody):
    user_name: Text


class AppUserChanges(CamelBody):
    credentials: Credentials | None = None
    profile: AppProfile = {}

    def over(self, grant: AppUser | AppGroup | None) -> dict[str, Any]:
        name = self.credentials.given() if self.credentials else {}
        return {**name, "profile": {**(grant.profile if grant else {}), **self.profile}}


class NewAppUser(AppUserChanges):
    id: Annotated[str, doc("The user's")]
    scope: Literal["USER"] = "USER"


class GroupTerms(CamelBody):
    ignored = frozenset({"id", "lastUpdated"})

    priority: Annotated[int, doc("The lowest decides the profile of someone in several groups", ge=0)] = 0
    profile: AppProfile = {}


def held_grant(world: World, app: App, user: User) -> AppUser | AppGroup:
    if grant := access.grant(world, app, user):
        return grant
    raise NotFound("app user", user.id)


def group_assignment(world: World, app_id: str, group_id: str) -> AppGroup:
    if assignment := world.first(AppGroup, group_id=group_id, app_id=world.require(App, app_id).id):
        return assignment
    raise NotFound("group assigned to this app", group_id)


@api.get("/apps", paging=SHORT_PAGES)
def list_apps(
    world: World,
    page: Page,
    q: Annotated[str, doc("The start of the label")] = "",
    filter: Annotated[str | None, doc('On status, name, user.id or group.id, such as user.id eq "00u…"')] = None,
) -> Reply:
    """List the applications that people sign in to through single sign-on (SSO)."""

    def value(app: App, name: str) -> Any:
        if name == "user.id":
            return [user.id for user in world.all(User) if access.grant(world, app, user)]
        if name == "group.id":
            return [assignment.group_id for assignment in access.app_groups(world, app)]
        return present.app(app)[name]

    apps = [app for app in world.all(App) if app.label.lower().startswith(q.lower())]
    if filter:
        apps = select(apps, query.parse(filter, ("status", "name", "user.id", "group.id")), value)
    return present.listing(page, [present.app(app) for app in apps])


@api.get("/apps/{app_id}")
def get_app(world: World, app_id: str) -> Json:
    """Read an application's label and status."""
    return present.app(world.require(App, app_id))


@api.post("/apps/{app_id}/lifecycle/activate", using={"app_id": "inactive_app_id"})
def activate_app(world: World, app_id: str) -> Json:
    """Turn an inactive application back on."""
    Actor.caller(world).switch_app(world.require(App, app_id), on=True)
    return {}


@api.post("/apps/{app_id}/lifecycle/deactivate")
def deactivate_app(world: World, app_id: str) -> Json:
    """Turn off (retire) an application for everyone. Its assignments are kept."""
    Actor.caller(world).switch_app(world.require(App, app_id), on=False)
    return {}


@api.get("/apps/{app_id}/users", paging=replace(APP.paging, default=50, maximum=500))
def list_app_users(
    world: World,
    page: Page,
    app_id: str,
    q: Annotated[str, doc("The start of a name, login or email address")] = "",
    expand: ExpandUser = None,
) -> Reply:
    """List who has access to an application. scope is USER for a direct assignment and GROUP for one by a group."""
    app = world.require(App, app_id)
    shown = [
        present.app_user(user, grant, expand)
        for user in world.all(User)
        if any(text.lower().startswith(q.lower()) for text in (user.name, user.last_name, user.login, user.email))
        and (grant := access.grant(world, app, user))
    ]
    return present.listing(page, shown)


@api.get("/apps/{app_id}/users/{user_id}")
def get_app_user(world: World, app_id: str, user_id: str, expand: ExpandUser = None) -> Json:
    """Read a user's assignment to an application, with their username and profile in it."""
    user = access.user(world, user_id)
    return present.app_user(user, held_grant(world, world.require(App, app_id), user), expand)


@api.post("/apps/{app_id}/users", example={"id": "<staged_user_id>", "scope": "USER"})
def assign_app_to_user(world: World, app_id: str, body: NewAppUser) -> Json:
    """Give one user access to an application directly, apart from any group."""
    app, user = world.require(App, app_id), access.user(world, body.id)
    return present.app_user(
        user, Actor.caller(world).assign_user(app, user, **body.over(access.grant(world, app, user)))
    )


@api.post("/apps/{app_id}/users/{user_id}", example={"profile": {"role": "Viewer"}}, read_back="get_app_user")
def update_app_user(world: World, app_id: str, user_id: str, body: AppUserChanges) -> Json:
    """Change a user's username or profile (role, licence) in an application. A group's assignment becomes their own."""
    app, user = world.require(App, app_id), access.user(world, user_id)
    return present.app_user(user, Actor.caller(world).assign_user(app, user, **body.over(held_grant(world, app, user))))


@api.delete("/apps/{app_id}/users/{user_id}", status=204)
def unassign_app_from_user(world: World, app_id: str, user_id: str, send_email: bool = False) -> None:
    """Revoke a user's direct access to an application. Access through a group ends only when they leave the group."""
    Actor.caller(world).unassign_user(world.require(App, app_id), access.user(world, user_id))


@api.get("/apps/{app_id}/groups", paging=SHORT_PAGES)
def list_app_groups(world: World, page: Page, app_id: str, expand: ExpandGroup = None) -> Reply:
    """List the groups whose members get an application."""
    assignments = access.app_groups(world, world.require(App, app_id))
    return present.listing(page, [present.app_group(world, assignment, expand) for assignment in assignments])


@api.get("/apps/{app_id}/groups/{group_id}")
def get_app_group(world: World, app_id: str, group_id: str, expand: ExpandGroup = None) -> Json:
    """Read a group's assignment to an application."""
    return present.app_group(world, group_assignment(world, app_id, group_id), expand)


@api.put("/apps/{app_id}/groups/{group_id}", example={"profile": {"role": "Editor"}}, read_back="get_app_group")
def assign_app_to_group(world: World, app_id: str, group_id: str, body: GroupTerms) -> Json:
    """Give every member of a group access to an application, or change that assignment. The body may be empty."""
    app, group = world.require(App, app_id), world.require(Group, group_id)
    return present.app_group(world, Actor.caller(world).assign_group(app, group, **body.given()))


@api.delete("/apps/{app_id}/groups/{group_id}", status=204)
def unassign_app_from_group(world: World, app_id: str, group_id: str) -> None:
    """Stop giving an application to a group's members."""
    assignment = group_assignment(world, app_id, group_id)
    Actor.caller(world).unassign_group(world.require(App, app_id), world.require(Group, assignment.group_id))
