"""Organizations and groups, and who belongs to each."""

from typing import Annotated, Any

from simulators.core import ApiError, Json, Page, Request, Resource, Text, World, doc
from simulators.families.support import every, live
from simulators.zendesk import people, present
from simulators.zendesk.records import Group, GroupMembership, Organization, OrganizationMembership, User
from simulators.zendesk.routes import Fields, TagList, api


class OrganizationChanges(Fields):
    name: Text | None = None
    domain_names: list[str] = []
    external_id: str | None = None
    details: str | None = None
    notes: str | None = None
    group_id: Annotated[str | None, doc("The group that its new tickets go to")] = None
    tags: TagList = []
    custom_fields: Annotated[dict[str, Any], doc("By key", name="organization_fields")] = {}


class NewOrganization(OrganizationChanges):
    name: Text


class GroupChanges(Fields):
    name: Text | None = None
    description: str | None = None


class NewGroup(GroupChanges):
    name: Text


class NewOrganizationMembership(Fields):
    user_id: str
    organization_id: str
    default: bool = False


class NewGroupMembership(Fields):
    user_id: str
    group_id: str


organizations = Resource(api, present.ENVELOPE, Organization, "/organizations/{organization_id}", present.organization)
organizations.get("Get a customer company (organization) in the help desk.")
organizations.create(
    "Add a customer company to the help desk. New users at its domains join it.",
    NewOrganization,
    lambda world, body: people.add_organization(world, **body.given()),
    example={"organization": {"name": "Byron Engines", "domain_names": ["byron.example"]}},
)
organizations.update(
    "Change a customer company's name, notes, tags or fields in the help desk.",
    OrganizationChanges,
    lambda world, organization, body: people.change_organization(world, organization, **body.given()),
    example={"organization": {"notes": "Key account"}},
    read_back="get_organization",
)
organizations.delete("Delete a customer company. Its users and tickets stay.", people.delete_organization)


@api.get("/organizations")
def list_organizations(world: World, request: Request, page: Page) -> Json:
    """List the customer companies in the help desk."""
    return present.listing(world, request, page, "organizations", world.all(Organization), present.organization)


@api.get("/organizations/search", query={"name": "Byron Engines"})
def find_organization(world: World, name: str | None = None, external_id: str | None = None) -> Json:
    """Look up a customer company by its exact name or its external id. For part of a name, use search."""
    if (name is None) == (external_id is None):
        raise ApiError("Give either name or external_id.", reason="missing", field="name")
    named = every(world, Organization, external_id=external_id)
    found = [present.organization(world, each) for each in named if name is None or each.name.lower() == name.lower()]
    return {"organizations": found, "next_page": None, "count": len(found)}


@api.get("/organizations/{organization_id}/users")
def list_organization_users(world: World, request: Request, page: Page, organization_id: str) -> Json:
    """List the people at a customer company."""
    id = world.require(Organization, organization_id).id
    found = [user for user in every(world, User) if id in user.organization_ids]
    return present.listing(world, request, page, "users", found, present.user)


def _join_organization(world: World, body: NewOrganizationMembership) -> OrganizationMembership:
    user, id = live(world, User, body.user_id, field="user_id"), body.organization_id
    if world.require(Organization, id, field="organization_id").id in user.organization_ids:
        raise ApiError("The user is already a member.", code="DuplicateValue", field="user_id")
    people.set_organizations(
        world, user, [id, *user.organization_ids] if body.default else [*user.organization_ids, id]
    )
    return world.all(OrganizationMembership, user_id=user.id, organization_id=id)[0]


def _leave_organization(world: World, membership: OrganizationMembership) -> None:
    user = world.require(User, membership.user_id)
    people.set_organizations(world, user, [id for id in user.organization_ids if id != membership.organization_id])


organization_memberships = Resource(
    api,
    present.ENVELOPE,
    OrganizationMembership,
    "/organization_memberships/{organization_membership_id}",
    present.organization_membership,
)
organization_memberships.create(
    "Add a user to a customer company, keeping any others that they belong to.",
    NewOrganizationMembership,
    _join_organization,
    example={"organization_membership": {"user_id": "<spare_user_id>", "organization_id": "<organization_id>"}},
)
organization_memberships.delete("Remove a user from a customer company.", _leave_organization)


@api.get("/users/{user_id}/organization_memberships")
def list_organization_memberships(world: World, request: Request, page: Page, user_id: str) -> Json:
    """List the customer companies that a user belongs to."""
    found = world.all(OrganizationMembership, user_id=world.require(User, user_id).id)
    return present.listing(world, request, page, "organization_memberships", found, present.organization_membership)


groups = Resource(api, present.ENVELOPE, Group, "/groups/{group_id}")
groups.get("Get a support group (team).")
groups.create("Create a support group (team).", NewGroup, example={"group": {"name": "Returns"}})
groups.update("Rename a support group.", GroupChanges, example={"group": {"name": "Tier 2"}}, read_back="get_group")
groups.delete("Delete a support group. Its tickets are left with none.", people.delete_group)


@api.get("/groups")
def list_groups(world: World, request: Request, page: Page) -> Json:
    """List the support groups (teams) that tickets can be assigned to."""
    return present.listing(world, request, page, "groups", world.all(Group))


@api.get("/group_memberships")
def list_group_memberships(world: World, request: Request, page: Page) -> Json:
    """List which agents are in which support groups."""
    return present.listing(world, request, page, "group_memberships", world.all(GroupMembership))


@api.get("/groups/{group_id}/users")
def list_group_users(world: World, request: Request, page: Page, group_id: str) -> Json:
    """List the agents in a support group."""
    id = world.require(Group, group_id).id
    found = [user for user in every(world, User) if id in user.group_ids]
    return present.listing(world, request, page, "users", found, present.user)


def _join_group(world: World, body: NewGroupMembership) -> GroupMembership:
    user = live(world, User, body.user_id, field="user_id")
    if body.group_id in user.group_ids:
        raise ApiError("The agent is already a member.", code="DuplicateValue", field="user_id")
    people.change_user(world, user, group_ids=[*user.group_ids, body.group_id])
    return world.all(GroupMembership, user_id=user.id, group_id=body.group_id)[0]


def _leave_group(world: World, membership: GroupMembership) -> None:
    user = world.require(User, membership.user_id)
    people.change_user(world, user, group_ids=[id for id in user.group_ids if id != membership.group_id])


group_memberships = Resource(api, present.ENVELOPE, GroupMembership, "/group_memberships/{group_membership_id}")
group_memberships.create(
    "Add an agent to a support group.",
    NewGroupMembership,
    _join_group,
    example={"group_membership": {"user_id": "<agent_id>", "group_id": "<group_id>"}},
)
group_memberships.delete("Remove an agent from a support group.", _leave_group)
