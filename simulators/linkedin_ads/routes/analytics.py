from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from dateutil.relativedelta import relativedelta

from simulators.core import ApiError, Body, Csv, Json, Request, World, cents, doc
from simulators.families import linkedin
from simulators.families.linkedin import AccountUrn, CampaignUrn, Restli, urn
from simulators.linkedin_ads import rules
from simulators.linkedin_ads.records import Campaign, CampaignGroup, Creative, Performance
from simulators.linkedin_ads.routes import ACCOUNT, CreativeUrn, GroupUrn, api

Pivot = Literal["ACCOUNT", "CAMPAIGN_GROUP", "CAMPAIGN", "CREATIVE", "SHARE"]
Granularity = Literal["ALL", "DAILY", "MONTHLY", "YEARLY"]
Field = Literal[
    "pivotValues",
    "dateRange",
    "impressions",
    "clicks",
    "landingPageClicks",
    "costInLocalCurrency",
    "costInUsd",
    "externalWebsiteConversions",
    "conversionValueInLocalCurrency",
    "oneClickLeads",
]

# What takes a day to the first and to the last of its period.
PERIODS: Mapping[str, tuple[relativedelta, relativedelta]] = {
    "DAILY": (relativedelta(), relativedelta()),
    "MONTHLY": (relativedelta(day=1), relativedelta(day=31)),
    "YEARLY": (relativedelta(month=1, day=1), relativedelta(month=12, day=31)),
}
EXAMPLE = {
    "timeGranularity": "ALL",
    "dateRange": "(start:(year:2026,month:1,day:1),end:(year:2028,month:12,day:31))",
    "accounts": f"List({ACCOUNT})",
    "fields": "pivotValues,dateRange,impressions,clicks,costInLocalCurrency",
}


class Day(Body):
    year: int
    month: int
    day: int

    def as_date(self) -> date:
        try:
            return date(self.year, self.month, self.day)
        except ValueError as error:
            raise ApiError(f"Invalid dateRange: {error}", field="dateRange") from None


class DateRange(Body):
    start: Day
    end: Day | None = None


def lineage(world: World, row: Performance) -> dict[Pivot, str | None]:
    campaign, creative = world.require(Campaign, row.campaign_id), world.get(Creative, row.creative_id)
    return {
        "ACCOUNT": urn("sponsoredAccount", campaign.account_id),
        "CAMPAIGN_GROUP": urn("sponsoredCampaignGroup", campaign.group_id),
        "CAMPAIGN": urn("sponsoredCampaign", campaign.id),
        "CREATIVE": row.creative_id,
        "SHARE": creative.post_id if creative else None,
    }


def metrics(world: World, rows: list[Performance]) -> Json:
    def money(amount: Callable[[Performance], Decimal]) -> str:
        return str(cents(sum(map(amount, rows), Decimal())))

    def dollars(row: Performance) -> Decimal:
        currency = rules.account_of(world, world.require(Campaign, row.campaign_id)).currency
        return row.cost * Decimal(rules.DOLLARS[currency])

    clicks = sum(row.clicks for row in rows)
    return {
        "impressions": sum(row.impressions for row in rows),
        "clicks": clicks,
        "landingPageClicks": clicks,
        "costInLocalCurrency": money(lambda row: row.cost),
        "costInUsd": money(dollars),
        "externalWebsiteConversions": sum(row.conversions for row in rows),
        "conversionValueInLocalCurrency": money(lambda row: row.conversion_value),
        "oneClickLeads": sum(row.leads for row in rows),
    }


def spelt(day: date) -> Json:
    return {"year": day.year, "month": day.month, "day": day.day}


@api.get(
    "/adAnalytics#statistics",
    name="get_statistics",
    description="Report ad spend and results broken down by up to three pivots at once, such as campaign and creative.",
    query={"q": "statistics", "pivots": "List(CAMPAIGN,CREATIVE)", **EXAMPLE},
)
@api.get("/adAnalytics#analytics", query={"q": "analytics", "pivot": "CAMPAIGN", **EXAMPLE})
def get_analytics(
    world: World,
    request: Request,
    q: Literal["analytics", "statistics"],
    date_range: Annotated[Restli[DateRange], doc("UTC days, both included. Without an end, up to today")],
    time_granularity: Granularity,
    pivot: Pivot | None = None,
    pivots: Restli[Annotated[list[Pivot], doc(min_length=1, max_length=3)]] | None = None,
    accounts: Annotated[Restli[list[AccountUrn]] | None, doc("List of URNs")] = None,
    campaign_groups: Annotated[Restli[list[GroupUrn]] | None, doc("List of URNs")] = None,
    campaigns: Annotated[Restli[list[CampaignUrn]] | None, doc("List of URNs")] = None,
    creatives: Annotated[Restli[list[CreativeUrn]] | None, doc("List of URNs")] = None,
    fields: Csv[Field] | None = None,
) -> Json:
    """Report LinkedIn ad spend and performance: cost, impressions, clicks, conversions and leads, by campaign, group,
    account or creative. Give one of accounts, campaignGroups, campaigns or creatives. Without fields it gives only
    impressions and clicks: ask for pivotValues to tell the rows apart. What delivered nothing has no row."""
    linkedin.check_finder(request, {"analytics": "pivot?", "statistics": "pivots"})
    first, last = date_range.start.as_date(), date_range.end.as_date() if date_range.end else world.now.date()
    if last < first:
        raise ApiError("dateRange ends before it starts.", field="dateRange")
    if not (accounts or campaign_groups or campaigns or creatives):
        raise ApiError("Give one of accounts, campaignGroups, campaigns or creatives.", reason="missing")
    owners = [
        *(rules.account_of(world, world.require(CampaignGroup, id)).id for id in campaign_groups or ()),
        *(rules.account_of(world, world.require(Campaign, id)).id for id in campaigns or ()),
        *(rules.account_of(world, world.require(Creative, id)).id for id in creatives or ()),
    ]
    for account_id in (*(accounts or ()), *owners):
        rules.account(world, account_id)

    def is_wanted(row: Performance) -> bool:
        campaign = world.require(Campaign, row.campaign_id)
        found = (campaign.account_id, campaign.group_id, campaign.id, row.creative_id)
        facets = zip(found, (accounts, campaign_groups, campaigns, creatives), strict=True)
        return first <= row.day <= last and all(id in wanted for id, wanted in facets if wanted)

    groups: dict[tuple[date, date, tuple[str | None, ...]], list[Performance]] = defaultdict(list)
    for row in filter(is_wanted, world.all(Performance)):
        start, end = (
            (row.day + step for step in PERIODS[time_granularity]) if time_granularity != "ALL" else (first, last)
        )
        values = tuple(lineage(world, row)[name] for name in pivots or ([pivot] if pivot else []))
        if all(values):
            groups[max(start, first), min(end, last), values].append(row)
    elements = [
        {"pivotValues": values, "dateRange": {"start": spelt(start), "end": spelt(end)}, **metrics(world, rows)}
        for (start, end, values), rows in sorted(groups.items(), key=lambda group: group[0])
    ]
    return linkedin.whole([{name: row[name] for name in fields or ("impressions", "clicks")} for row in elements])
