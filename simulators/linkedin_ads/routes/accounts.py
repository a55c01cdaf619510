from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, NotFound, Page, Reply, Request, Text, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import AccountUrn, Currency, OrganizationUrn, Patch
from simulators.linkedin_ads import present, rules
from simulators.linkedin_ads.records import Account, AccountStatus, AccountUser, Role
from simulators.linkedin_ads.routes import ACCOUNT, api
from simulators.linkedin_ads.search import TOKENS, Search, SortOrder, matching, paged

USER = "/adAccountUsers/(account:{account_urn},user:{user_urn})"


class AccountChanges(CamelBody):
    name: Text
    status: AccountStatus = "ACTIVE"
    organization_id: Annotated[OrganizationUrn | None, doc("The advertiser's page, as a URN", name="reference")] = None
    notified_on_campaign_optimization: bool = False
    notified_on_creative_approval: bool = False
    notified_on_creative_rejection: bool = False
    notified_on_end_of_campaign: bool = False


class NewAccount(AccountChanges):
    type: Literal["BUSINESS"]
    currency: Currency = "USD"
    test: bool = False


class UserChanges(CamelBody):
    role: Role


class NewUser(UserChanges):
    account: AccountUrn
    user: Annotated[str, linkedin.naming("person"), doc("urn:li:person:{id}")]


@api.get("/adAccounts", query={"q": "search", "search": "(status:(values:List(ACTIVE)))"}, paging=TOKENS)
def search_accounts(
    world: World, page: Page, q: Literal["search"], search: Search = None, sort_order: SortOrder = "ASCENDING"
) -> Json:
    """List the LinkedIn ad accounts that you can use, or search them by id, name, status, reference, type or test."""
    mine = [present.account(account) for account in world.all(Account) if rules.my_role(world, account.id)]
    return paged(page, matching(mine, search, ("id", "name", "status", "reference", "type", "test")), sort_order)


@api.get("/adAccounts/{account_id}")
def get_account(world: World, account_id: str) -> Json:
    """Read an ad account: its currency, its status and the company page that it advertises for."""
    return present.account(rules.account(world, account_id))


@api.post("/adAccounts", example={"name": "Europe", "type": "BUSINESS", "currency": "EUR"}, status=201)
def create_account(world: World, body: NewAccount) -> Reply:
    """Open an ad account, with you as its billing admin. Its currency cannot be changed later."""
    me = linkedin.member_id(world.organization.me)
    return linkedin.created(rules.open_account(world, me, **body.model_dump(exclude={"type"})).id)


@api.post(
    "/adAccounts/{account_id}",
    wrapper="patch",
    example={"patch": {"$set": {"name": "North America"}}},
    status=204,
    read_back="get_account",
)
def update_account(world: World, account_id: str, body: Patch) -> None:
    """Rename an ad account, or change its status, reference or notifications."""
    account = rules.account(world, account_id, "ACCOUNT_MANAGER")
    rules.change(world, account, **linkedin.patched(AccountChanges, present.account(account), body).model_dump())


@api.get(
    "/adAccountUsers#authenticatedUser",
    name="list_my_account_roles",
    description="See your own role on each ad account.",
    query={"q": "authenticatedUser"},
)
@api.get("/adAccountUsers#accounts", query={"q": "accounts", "accounts": ACCOUNT})
def list_account_users(
    world: World,
    request: Request,
    page: Page,
    q: Literal["accounts", "authenticatedUser"],
    accounts: Annotated[str, doc("One ad account's URN")] = "",
) -> Json:
    """List who has access to an ad account, and in which role."""
    linkedin.check_finder(request, {"accounts": "accounts", "authenticatedUser": ""})
    if q == "accounts":
        account_id = linkedin.id_in(accounts.removeprefix("List(").removesuffix(")"), "sponsoredAccount")
        users = world.all(AccountUser, account_id=rules.account(world, account_id).id)
    else:
        users = world.all(AccountUser, member_id=linkedin.member_id(world.organization.me))
    return linkedin.collection(page, users, present.account_user)


def find_user(world: World, account_urn: str, user_urn: str, needs: Role) -> tuple[Account, AccountUser]:
    account = rules.account(world, linkedin.id_in(account_urn, "sponsoredAccount"), needs)
    user = world.first(AccountUser, account_id=account.id, member_id=linkedin.id_in(user_urn, "person"))
    if user is None:
        raise NotFound("user of this ad account", user_urn)
    return account, user


@api.get(USER)
def get_account_user(world: World, account_urn: str, user_urn: str) -> Json:
    """Read a member's role on an ad account."""
    return present.account_user(find_user(world, account_urn, user_urn, "VIEWER")[1])


@api.put(
    USER,
    using={"user_urn": "newcomer_urn"},
    example={"account": ACCOUNT, "user": "<newcomer_urn>", "role": "VIEWER"},
    status=204,
)
def add_account_user(world: World, account_urn: str, user_urn: str, body: NewUser) -> None:
    """Give a member access to an ad account, in a role."""
    if (body.account, body.user) != (
        linkedin.id_in(account_urn, "sponsoredAccount"),
        linkedin.id_in(user_urn, "person"),
    ):
        raise ApiError("account and user must be the same in the body as in the URL.")
    linkedin.check_known(world, "linkedin.member", body.user, field="user")
    rules.grant(world, rules.account(world, body.account, "ACCOUNT_MANAGER"), body.user, body.role)


@api.post(
    USER, wrapper="patch", example={"patch": {"$set": {"role": "VIEWER"}}}, status=204, read_back="get_account_user"
)
def update_account_user(world: World, account_urn: str, user_urn: str, body: Patch) -> None:
    """Change a member's role on an ad account."""
    account, user = find_user(world, account_urn, user_urn, "ACCOUNT_MANAGER")
    rules.grant(world, account, user.member_id, linkedin.patched(UserChanges, present.account_user(user), body).role)


@api.delete(USER, status=204)
def remove_account_user(world: World, account_urn: str, user_urn: str) -> None:
    """Revoke a member's access to an ad account."""
    account, user = find_user(world, account_urn, user_urn, "ACCOUNT_MANAGER")
    rules.grant(world, account, user.member_id, None)
