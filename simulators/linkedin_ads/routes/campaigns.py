from typing import Annotated, Literal

from simulators.core import ApiError, Body, CamelBody, Json, Page, Reply, Request, Text, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import AccountUrn, Amount, Millis, OrganizationUrn, Patch, Restli
from simulators.linkedin_ads import present, rules, targeting
from simulators.linkedin_ads.records import (
    Account,
    Campaign,
    CampaignGroup,
    CampaignType,
    CostType,
    Format,
    GroupStatus,
    Objective,
    Optimization,
    Status,
)
from simulators.linkedin_ads.routes import ACCOUNT, GroupUrn, api
from simulators.linkedin_ads.search import TOKENS, Search, SortOrder, matching, paged

GROUPS = "/adAccounts/{account_id}/adCampaignGroups"
CAMPAIGNS = "/adAccounts/{account_id}/adCampaigns"
FINDERS = {"search": "search? sortOrder?", None: "ids"}

Ids = Annotated[Restli[list[str]] | None, doc("List(123,456), in place of q and search")]


class RunSchedule(Body):
    start: Millis
    end: Millis | None = None


class AnyOf(Body):
    entities: Annotated[dict[str, list[str]], doc("The URNs of entities by the URN of their facet", name="or")]

    def facets(self) -> Json:
        return {targeting.facet_in(facet): urns for facet, urns in self.entities.items() if urns}


class AllOf(Body):
    clauses: Annotated[list[AnyOf], doc(name="and")]


class TargetingCriteria(Body):
    include: AllOf
    exclude: AnyOf | None = None


class Locale(Body):
    country: Annotated[str, doc(pattern="^[A-Z]{2}$")]
    language: Annotated[str, doc(pattern="^[a-z]{2}$")]


class Run(CamelBody):
    name: Annotated[Text, doc(max_length=200)]
    run_schedule: RunSchedule
    total_budget: Annotated[Amount | None, doc("The lifetime budget")] = None

    def fields(self, account: Account) -> Json:
        """The body as the record's fields."""
        fields = dict(self)
        if fields.pop("account", account.id) != account.id:
            raise ApiError("account must be the same in the body as in the URL.", field="account")
        for name, value in self:
            if isinstance(value, Amount) and value.currency_code != account.currency:
                raise ApiError(
                    f"Amounts must be in the account's currency, {account.currency}.", code="CURRENCY_MISMATCH"
                )
            if isinstance(value, Amount):
                fields[name] = value.amount
        return dict(fields.pop("run_schedule")) | fields


class GroupChanges(Run):
    status: GroupStatus


class NewGroup(GroupChanges):
    account: AccountUrn


class CampaignChanges(Run):
    status: Status
    daily_budget: Amount | None = None
    unit_cost: Annotated[Amount | None, doc("The bid")] = None
    cost_type: CostType
    optimization_target_type: Optimization = "NONE"
    creative_selection: Literal["OPTIMIZED", "ROUND_ROBIN"] = "OPTIMIZED"
    targeting_criteria: TargetingCriteria
    locale: Locale
    audience_expansion_enabled: bool = False
    offsite_delivery_enabled: bool = False
    political_intent: Literal["POLITICAL", "NOT_POLITICAL", "NOT_DECLARED"] = "NOT_DECLARED"

    def fields(self, account: Account) -> Json:
        fields = super().fields(account)
        criteria = fields.pop("targeting_criteria")
        return fields | {
            "locale": f"{self.locale.language}_{self.locale.country}",
            "include": [facets for clause in criteria.include.clauses if (facets := clause.facets())],
            "exclude": criteria.exclude.facets() if criteria.exclude else {},
        }


class NewCampaign(CampaignChanges):
    account: AccountUrn
    group_id: Annotated[GroupUrn, doc("urn:li:sponsoredCampaignGroup:{id}", name="campaignGroup")]
    type: CampaignType
    objective_type: Objective | None = None
    format: Format | None = None
    organization_id: Annotated[OrganizationUrn | None, doc("The page, as a URN", name="associatedEntity")] = None


@api.get(GROUPS, query={"q": "search", "search": "(status:(values:List(ACTIVE,DRAFT)))"}, paging=TOKENS)
def search_campaign_groups(
    world: World,
    request: Request,
    page: Page,
    account_id: str,
    q: Literal["search"] | None = None,
    search: Search = None,
    sort_order: SortOrder = "ASCENDING",
    ids: Ids = None,
) -> Json:
    """List an ad account's campaign groups with q=search, or search them by id, name or status."""
    linkedin.check_finder(request, FINDERS)
    account = rules.account(world, account_id)
    if ids is not None:
        return linkedin.batch(ids, lambda id: get_campaign_group(world, account_id, id))
    groups = [present.campaign_group(world, group) for group in world.all(CampaignGroup, account_id=account.id)]
    return paged(page, matching(groups, search, ("id", "name", "status")), sort_order)


@api.get(GROUPS + "/{group_id}")
def get_campaign_group(world: World, account_id: str, group_id: str) -> Json:
    """Read a campaign group: its status, dates and total budget."""
    return present.campaign_group(world, rules.within(world, rules.account(world, account_id), CampaignGroup, group_id))


@api.post(
    GROUPS,
    example={"account": ACCOUNT, "name": "Autumn launch", "status": "ACTIVE", "runSchedule": {"start": 1893456000000}},
    status=201,
)
def create_campaign_group(world: World, account_id: str, body: NewGroup) -> Reply:
    """Create a campaign group to hold ad campaigns. A totalBudget needs an end. The id is in the x-restli-id header."""
    account = rules.account(world, account_id, "CAMPAIGN_MANAGER")
    return linkedin.created(rules.create(world, CampaignGroup, account_id=account.id, **body.fields(account)).id)


@api.post(
    GROUPS + "/{group_id}",
    wrapper="patch",
    example={"patch": {"$set": {"status": "PAUSED"}}},
    status=204,
    read_back="get_campaign_group",
)
def update_campaign_group(world: World, account_id: str, group_id: str, body: Patch) -> None:
    """Pause, resume or archive a campaign group, or change its name, runSchedule or totalBudget. Pausing it holds all
    its campaigns, which keep their own statuses."""
    account = rules.account(world, account_id, "CAMPAIGN_MANAGER")
    group = rules.within(world, account, CampaignGroup, group_id)
    changes = linkedin.patched(GroupChanges, present.campaign_group(world, group), body)
    rules.change(world, group, **changes.fields(account))


@api.delete(GROUPS + "/{group_id}", using={"group_id": "draft_group_id"}, status=204)
def delete_campaign_group(world: World, account_id: str, group_id: str) -> None:
    """Delete a DRAFT campaign group and its campaigns. For any other, set the status to PENDING_DELETION."""
    rules.delete(
        world, rules.within(world, rules.account(world, account_id, "CAMPAIGN_MANAGER"), CampaignGroup, group_id)
    )


@api.get(CAMPAIGNS, query={"q": "search"}, paging=TOKENS)
def search_campaigns(
    world: World,
    request: Request,
    page: Page,
    account_id: str,
    q: Literal["search"] | None = None,
    search: Search = None,
    sort_order: SortOrder = "ASCENDING",
    ids: Ids = None,
) -> Json:
    """List an ad account's campaigns with q=search, or search them by id, name, status, type, campaignGroup or
    associatedEntity. fields=id,name,status keeps the reply short."""
    linkedin.check_finder(request, FINDERS)
    account = rules.account(world, account_id)
    if ids is not None:
        return linkedin.batch(ids, lambda id: get_campaign(world, account_id, id))
    campaigns = [present.campaign(world, campaign) for campaign in world.all(Campaign, account_id=account.id)]
    fields = ("id", "name", "status", "type", "campaignGroup", "associatedEntity")
    return paged(page, matching(campaigns, search, fields), sort_order)


@api.get(CAMPAIGNS + "/{campaign_id}")
def get_campaign(world: World, account_id: str, campaign_id: str) -> Json:
    """Read an ad campaign: its status, budgets, bid, dates and targeting, and why it may not be serving."""
    return present.campaign(world, rules.within(world, rules.account(world, account_id), Campaign, campaign_id))


@api.post(
    CAMPAIGNS,
    example={
        "account": ACCOUNT,
        "campaignGroup": "urn:li:sponsoredCampaignGroup:<group_id>",
        "name": "Autumn webinar",
        "status": "DRAFT",
        "type": "SPONSORED_UPDATES",
        "costType": "CPM",
        "dailyBudget": {"amount": "50", "currencyCode": "USD"},
        "runSchedule": {"start": 1893456000000},
        "locale": {"country": "US", "language": "en"},
        "targetingCriteria": {"include": {"and": [{"or": {f"{targeting.FACET}locations": ["urn:li:geo:103644278"]}}]}},
    },
    status=201,
)
def create_campaign(world: World, account_id: str, body: NewCampaign) -> Reply:
    """Create a LinkedIn ad campaign. It needs a location to target, and a dailyBudget or else a totalBudget with an
    end, in the account's currency. It cannot start in the past. The id is in the x-restli-id header."""
    account = rules.account(world, account_id, "CAMPAIGN_MANAGER")
    rules.within(world, account, CampaignGroup, body.group_id, field="campaignGroup")
    fields = body.fields(account) | {"organization_id": body.organization_id or account.organization_id}
    return linkedin.created(rules.create(world, Campaign, account_id=account.id, **fields).id)


@api.post(
    CAMPAIGNS + "/{campaign_id}",
    wrapper="patch",
    example={"patch": {"$set": {"status": "PAUSED", "dailyBudget": {"amount": "75", "currencyCode": "USD"}}}},
    status=204,
    read_back="get_campaign",
)
def update_campaign(world: World, account_id: str, campaign_id: str, body: Patch) -> None:
    """Pause, activate or archive an ad campaign, or change its dailyBudget, totalBudget, unitCost (bid), runSchedule,
    name or targetingCriteria. $set replaces a field whole, so give runSchedule its start too. A campaign cannot move
    to another group or account."""
    account = rules.account(world, account_id, "CAMPAIGN_MANAGER")
    campaign = rules.within(world, account, Campaign, campaign_id)
    changes = linkedin.patched(CampaignChanges, present.campaign(world, campaign), body)
    rules.change(world, campaign, **changes.fields(account))


@api.delete(CAMPAIGNS + "/{campaign_id}", using={"campaign_id": "draft_campaign_id"}, status=204)
def delete_campaign(world: World, account_id: str, campaign_id: str) -> None:
    """Delete a DRAFT ad campaign and its creatives. For any other, set the status to PENDING_DELETION."""
    rules.delete(
        world, rules.within(world, rules.account(world, account_id, "CAMPAIGN_MANAGER"), Campaign, campaign_id)
    )
