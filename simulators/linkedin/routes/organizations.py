from typing import Annotated, Literal

from simulators.core import Json, Page, Request, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import OrganizationUrn, Restli
from simulators.linkedin import present, rules
from simulators.linkedin.records import Member, Organization, Role, RoleName, RoleState
from simulators.linkedin.routes import PAGE, api, unversioned

Ids = Annotated[Restli[list[str]], doc("List(123,456)")]


@unversioned.get("/me")
def get_me(world: World) -> Json:
    """Read your own LinkedIn profile. Your URN is urn:li:person:{id}."""
    return present.member(rules.me(world))


@unversioned.get("/userinfo")
def get_user_info(world: World) -> Json:
    """See who is signed in, with their email address. sub is the member's id."""
    me = world.organization.me
    return {
        "sub": rules.me(world).id,
        "name": me.name,
        "given_name": me.first,
        "family_name": me.last,
        "email": me.email,
    }


@unversioned.get("/people/(id:{person_id})")
def get_person(world: World, person_id: str) -> Json:
    """Look up the name and headline of a member, such as a commenter, by the id in their person URN."""
    return present.member(world.require(Member, person_id))


@api.get(
    "/organizationAcls#organization",
    name="list_page_admins",
    description="List who has admin or other access to a company page.",
    query={"q": "organization", "organization": PAGE},
)
@api.get("/organizationAcls#roleAssignee", query={"q": "roleAssignee"})
def list_my_pages(
    world: World,
    request: Request,
    page: Page,
    q: Literal["roleAssignee", "organization"],
    organization: OrganizationUrn | None = None,
    role: RoleName | None = None,
    state: RoleState | None = None,
) -> Json:
    """List the company and showcase pages that you manage, with your role on each. Names come from /organizations."""
    linkedin.check_finder(request, {"roleAssignee": "", "organization": "organization"})
    if organization:
        roles = world.all(Role, organization_id=rules.managed_page(world, organization).id)
    else:
        roles = world.all(Role, member_id=rules.me(world).id)
    wanted = [found for found in roles if role in (None, found.role) and state in (None, found.state)]
    return linkedin.collection(page, wanted, present.role)


@api.get("/organizations/{organization_id}")
def get_organization(world: World, organization_id: str) -> Json:
    """Read a company page on which you have a role. For any other company, use /organizationsLookup."""
    return present.organization(rules.managed_page(world, organization_id))


@api.get(
    "/organizations#vanityName",
    name="find_organization",
    description="Find any company's page and id by its vanity name, as in linkedin.com/company/{vanityName}.",
    query={"q": "vanityName", "vanityName": "<vanity_name>"},
)
@api.get(
    "/organizations#parentOrganization",
    name="list_showcase_pages",
    description="List the showcase and brand pages under a company page.",
    query={"q": "parentOrganization", "parent": PAGE},
)
@api.get("/organizations", query={"ids": "List(<organization_id>)"})
def get_organizations(
    world: World,
    request: Request,
    page: Page,
    q: Literal["vanityName", "parentOrganization"] | None = None,
    ids: Ids | None = None,
    vanity_name: str = "",
    parent: OrganizationUrn | None = None,
) -> Json:
    """Read several of the company pages that you manage, by id."""
    linkedin.check_finder(request, {None: "ids", "vanityName": "vanityName", "parentOrganization": "parent"})
    if ids is not None:
        return linkedin.batch(ids, lambda id: get_organization(world, id))
    wanted = {"parent_id": parent} if parent else {"vanity_name": vanity_name.lower()}
    return linkedin.collection(page, world.all(Organization, **wanted), present.organization)


@api.get("/organizationsLookup", query={"ids": "List(<organization_id>)"})
def look_up_organizations(world: World, ids: Ids) -> Json:
    """Look up the names and websites of any companies by id, whether or not you manage their pages."""
    return linkedin.batch(ids, lambda id: present.organization(world.require(Organization, id)))


@api.get("/networkSizes/{organization_urn}", query={"edgeType": "COMPANY_FOLLOWED_BY_MEMBER"})
def count_followers(
    world: World, organization_urn: str, edge_type: Literal["COMPANY_FOLLOWED_BY_MEMBER", "CompanyFollowedByMember"]
) -> Json:
    """Count the followers of a company page, given as urn:li:organization:{id}."""
    return {"firstDegreeSize": world.require(Organization, linkedin.id_in(organization_urn, "organization")).followers}
