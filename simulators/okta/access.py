"""Who is who, and what each user can reach."""

from simulators.core import NotFound, World
from simulators.okta.records import App, AppGroup, AppUser, Group, Membership, Role, User


def me(world: World) -> User:
    """Found in the starting state, as the caller may since have changed their own login."""
    login = world.organization.me.email
    return world.require(User, (world.start.having(User, "login", login) or world.all(User, login=login))[0].id)


def user(world: World, key: str) -> User:
    """By id, by login, or by the part of a login before the @ if only one user has it."""
    if found := me(world) if key == "me" else world.get(User, key):
        return found
    named = [user for user in world.all(User) if key.lower() in (user.login, user.login.partition("@")[0])]
    if len(named) != 1:
        raise NotFound("user", key)
    return named[0]


def members(world: World, group: Group) -> list[User]:
    ids = {membership.user_id for membership in world.all(Membership, group_id=group.id)}
    return [user for user in world.all(User) if group.type == "BUILT_IN" or user.id in ids]


def groups(world: World, user: User) -> list[Group]:
    ids = {membership.group_id for membership in world.all(Membership, user_id=user.id)}
    return [group for group in world.all(Group) if group.type == "BUILT_IN" or group.id in ids]


def app_groups(world: World, app: App) -> list[AppGroup]:
    return sorted(world.all(AppGroup, app_id=app.id), key=lambda assignment: assignment.priority)


def grant(world: World, app: App, user: User) -> AppUser | AppGroup | None:
    """What gives a user an app: their own assignment, or else that of their first group by priority."""
    if user.status == "DEPROVISIONED":
        return None
    ids = {group.id for group in groups(world, user)}
    through = next((assignment for assignment in app_groups(world, app) if assignment.group_id in ids), None)
    return world.first(AppUser, user_id=user.id, app_id=app.id) or through


def roles(world: World, user: User) -> list[Role]:
    """Their own and their groups'."""
    holders = {user.id, *(group.id for group in groups(world, user))}
    return [role for role in world.all(Role) if role.assignee_id in holders]
