from dataclasses import replace

from simulators.core import CamelBody, Json, Page, Request, World
from simulators.okta import APP, access, present
from simulators.okta.records import Group, Role, RoleType, User
from simulators.okta.routes import api
from simulators.okta.rules import Actor


class NewRole(CamelBody):
    type: RoleType


@api.get("/iam/assignees/users", paging=replace(APP.paging, default=100, next="_links.next.href"))
def list_administrators(world: World, page: Page, request: Request) -> Json:
    """List the ids of all users who hold an admin role, directly or through a group."""
    found = page.of([user for user in world.all(User) if access.roles(world, user)])
    users = f"{request.origin}{api.prefix}/users"
    return {
        "value": [{"id": user.id, "_links": {"roles": {"href": f"{users}/{user.id}/roles"}}} for user in found.items],
        "_links": {"next": {"href": found.next_url}} if found.more else {},
    }


@api.get("/users/{user_id}/roles")
def list_user_roles(world: World, user_id: str) -> list[Json]:
    """List a user's administrator roles (privileges). assignmentType is GROUP for one that comes from a group."""
    return [present.role(world, role) for role in access.roles(world, access.user(world, user_id))]


@api.post("/users/{user_id}/roles", example={"type": "HELP_DESK_ADMIN"}, status=201)
def assign_role_to_user(world: World, user_id: str, body: NewRole, disable_notifications: bool = False) -> Json:
    """Make a user an administrator of some kind."""
    return present.role(world, Actor.caller(world).grant_role(access.user(world, user_id), body.type))


@api.delete("/users/{user_id}/roles/{role_id}", status=204)
def unassign_role_from_user(world: World, user_id: str, role_id: str) -> None:
    """Revoke an admin role that a user holds directly. One from a group ends only when they leave the group."""
    Actor.caller(world).revoke_role(access.user(world, user_id), world.require(Role, role_id))


@api.get("/groups/{group_id}/roles")
def list_group_roles(world: World, group_id: str) -> list[Json]:
    """List the administrator roles that a group gives its members."""
    return [present.role(world, role) for role in world.all(Role, assignee_id=world.require(Group, group_id).id)]


@api.post("/groups/{group_id}/roles", example={"type": "HELP_DESK_ADMIN"})
def assign_role_to_group(world: World, group_id: str, body: NewRole, disable_notifications: bool = False) -> Json:
    """Give every member of a group an administrator role."""
    return present.role(world, Actor.caller(world).grant_role(world.require(Group, group_id), body.type))


@api.delete("/groups/{group_id}/roles/{role_id}", using={"role_id": "group_role_id"}, status=204)
def unassign_role_from_group(world: World, group_id: str, role_id: str) -> None:
    """Revoke an administrator role from a group."""
    Actor.caller(world).revoke_role(world.require(Group, group_id), world.require(Role, role_id))
