from typing import Annotated, Literal

from simulators.core import CamelBody, Json, Page, Reply, World, doc
from simulators.core.filters import ordered
from simulators.okta import access, present, query
from simulators.okta.records import App, AppGroup, Group
from simulators.okta.routes import SortOrder, api
from simulators.okta.rules import Actor, editable

FILTERABLE = ("id", "type", "lastUpdated", "lastMembershipUpdated")
SEARCHABLE = (*FILTERABLE, "created", "profile.name", "profile.description")


class GroupProfile(CamelBody):
    name: Annotated[str, doc(min_length=1, max_length=255)]
    description: str | None = None


class WholeGroup(CamelBody):
    ignored = frozenset({*FILTERABLE, "created", "objectClass", "_links"})

    profile: GroupProfile


@api.get("/groups")
def list_groups(
    world: World,
    page: Page,
    q: Annotated[str, doc("The start of the name")] = "",
    search: Annotated[str | None, doc('Such as profile.name co "Finance"')] = None,
    filter: Annotated[str | None, doc('Such as type eq "OKTA_GROUP"')] = None,
    expand: Annotated[Literal["stats"] | None, doc("Adds counts of members and apps")] = None,
    sort_by: str | None = None,
    sort_order: SortOrder = "asc",
) -> Reply:
    """List or search the groups through which people get access."""
    named = [group for group in world.all(Group) if group.name.lower().startswith(q.lower())]
    groups = [present.group(world, group, expand) for group in named]
    groups = query.matching(query.matching(groups, search, SEARCHABLE), filter, FILTERABLE)
    if sort_by:
        query.require_known(sort_by, SEARCHABLE)
        groups = ordered(groups, [(sort_by, sort_order == "desc")], query.value)
    return present.listing(page, groups)


@api.get("/groups/{group_id}")
def get_group(world: World, group_id: str) -> Json:
    """Read a group's name, description and type."""
    return present.group(world, world.require(Group, group_id))


@api.post("/groups", example={"profile": {"name": "Auditors", "description": "Read-only access to the books"}})
def create_group(world: World, body: WholeGroup) -> Json:
    """Create an access group."""
    return present.group(world, Actor.caller(world).create_group(**body.profile.model_dump()))


@api.put("/groups/{group_id}", example={"profile": {"name": "Pilot Users"}}, read_back="get_group")
def replace_group(world: World, group_id: str, body: WholeGroup) -> Json:
    """Rename a group or change its description. A description that is left out is erased."""
    group = Actor.caller(world).rename_group(world.require(Group, group_id), **body.profile.model_dump())
    return present.group(world, group)


@api.delete("/groups/{group_id}", status=204)
def delete_group(world: World, group_id: str) -> None:
    """Delete a group. Its members lose the apps and admin roles that it gave them."""
    Actor.caller(world).delete_group(editable(world.require(Group, group_id)))


@api.get("/groups/{group_id}/users")
def list_group_members(world: World, page: Page, group_id: str) -> Reply:
    """List the members of a group, deactivated ones included."""
    return present.listing(page, [present.user(user) for user in access.members(world, world.require(Group, group_id))])


@api.put("/groups/{group_id}/users/{user_id}", using={"user_id": "staged_user_id"}, status=204)
def add_group_member(world: World, group_id: str, user_id: str) -> None:
    """Add a user to a group, granting them its apps. Only groups of type OKTA_GROUP can be changed."""
    Actor.caller(world).join(editable(world.require(Group, group_id)), access.user(world, user_id))


@api.delete("/groups/{group_id}/users/{user_id}", status=204)
def remove_group_member(world: World, group_id: str, user_id: str) -> None:
    """Remove a user from a group, revoking the access that it gave them."""
    Actor.caller(world).leave(editable(world.require(Group, group_id)), access.user(world, user_id))


@api.get("/groups/{group_id}/apps")
def list_group_apps(world: World, page: Page, group_id: str) -> Reply:
    """List the apps that a group gives its members access to."""
    assignments = world.all(AppGroup, group_id=world.require(Group, group_id).id)
    return present.listing(page, [present.app(world.require(App, found.app_id)) for found in assignments])
