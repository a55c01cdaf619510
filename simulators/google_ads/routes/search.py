from typing import Annotated, Literal

from simulators.core import ApiError, Json, NotFound, Page, Request, World, doc
from simulators.core.filters import AllOf, comparisons, ordered, select
from simulators.google_ads import APP, CUSTOMER_ID, Message, gaql, reporting
from simulators.google_ads.routes import api
from simulators.google_ads.views import camel, nested

FIELD_COLUMNS = ("name", "category", "selectable", "filterable", "sortable")

# One URL answers every question, so it is documented once for each that is often asked.
QUESTIONS = {
    "campaign": (
        "List ad campaigns with their status, daily budget, spend, clicks and conversions. Money is in micros. "
        "Metrics cover all time unless segments.date is filtered.",
        "campaign.id, campaign.name, campaign.status, campaign_budget.amount_micros, metrics.cost_micros, "
        "metrics.conversions FROM campaign WHERE segments.date DURING LAST_30_DAYS",
    ),
    "campaign_budget": (
        "List daily ad budgets, and how many campaigns share each.",
        "campaign_budget.name, campaign_budget.amount_micros, campaign_budget.reference_count FROM campaign_budget",
    ),
    "ad_group": (
        "List ad groups with their default bids and performance.",
        "campaign.name, ad_group.name, ad_group.status, ad_group.cpc_bid_micros, metrics.clicks FROM ad_group",
    ),
    "ad_group_ad": (
        "List ads with their headlines, descriptions (ad copy), landing pages and performance.",
        "ad_group_ad.status, ad_group_ad.ad.id, ad_group_ad.ad.final_urls, "
        "ad_group_ad.ad.responsive_search_ad.headlines FROM ad_group_ad",
    ),
    "keyword_view": (
        "List keywords with their bids and performance. An ad group's negative keywords come too. FROM "
        "ad_group_criterion gives the same without metrics.",
        "ad_group_criterion.keyword.text, ad_group_criterion.keyword.match_type, ad_group_criterion.negative, "
        "ad_group_criterion.status, ad_group_criterion.cpc_bid_micros, metrics.cost_micros FROM keyword_view",
    ),
    "search_term_view": (
        "Report the search terms that people typed before seeing an ad, with their cost and conversions.",
        "search_term_view.search_term, campaign.name, metrics.cost_micros FROM search_term_view "
        "ORDER BY metrics.cost_micros DESC LIMIT 20",
    ),
    "campaign_criterion": (
        "List campaigns' negative keywords and targeted locations. FROM geo_target_constant names the locations.",
        "campaign.name, campaign_criterion.negative, campaign_criterion.keyword.text, "
        "campaign_criterion.keyword.match_type, campaign_criterion.location.geo_target_constant "
        "FROM campaign_criterion",
    ),
    "shared_set": (
        "List the shared negative keyword lists.",
        "shared_set.name, shared_set.status FROM shared_set",
    ),
    "shared_criterion": (
        "List the keywords in shared negative keyword lists.",
        "shared_set.name, shared_criterion.keyword.text, shared_criterion.keyword.match_type FROM shared_criterion",
    ),
    "campaign_shared_set": (
        "See which campaigns use which shared negative keyword lists.",
        "campaign.name, shared_set.name, campaign_shared_set.status FROM campaign_shared_set",
    ),
    "label": ("List the ad account's labels.", "label.name, label.status FROM label"),
    "campaign_label": ("See which ad campaigns carry which labels.", "campaign.name, label.name FROM campaign_label"),
    "ad_group_label": ("See which ad groups carry which labels.", "ad_group.name, label.name FROM ad_group_label"),
    "conversion_action": (
        "List conversion actions (goals), with how many conversions were uploaded to each.",
        "conversion_action.name, conversion_action.type, conversion_action.click_through_lookback_window_days, "
        "metrics.all_conversions, metrics.all_conversions_value FROM conversion_action",
    ),
    "click_view": (
        "List one day's ad clicks with their click ids (gclid), campaigns and keywords.",
        "click_view.gclid, campaign.name FROM click_view WHERE segments.date DURING YESTERDAY",
    ),
}


class Question(Message):
    query: Annotated[str, doc("GAQL")]


class Settings(Message):
    return_total_results_count: bool = False
    return_summary_row: bool = False


class Search(Question):
    page_token: Annotated[str | None, doc("Pages are fixed at 10,000 rows: use LIMIT, as there is no pageSize")] = None
    search_settings: Settings = Settings()


class Stream(Question):
    summary_row_setting: Literal["NO_SUMMARY_ROW", "SUMMARY_ROW_WITH_RESULTS"] = "NO_SUMMARY_ROW"


def _reply(query: gaql.Query, rows: list[Json], **extra: object) -> Json:
    reply = {"results": rows, "fieldMask": ",".join(map(camel, query.selected)), **extra}
    return {name: value for name, value in reply.items() if value}


@api.post(
    "/customers/{customer_id}/googleAds:search",
    example={
        "query": "SELECT customer.currency_code, segments.date, metrics.cost_micros FROM customer "
        "WHERE segments.date DURING LAST_7_DAYS"
    },
    reads=True,
)
def search(world: World, request: Request, body: Search) -> Json:
    """Read anything in the ad account, or report spend and performance, with a GAQL query. Metrics (impressions,
    clicks, cost_micros, conversions, conversions_value, ctr, average_cpc, cost_per_conversion) are summed over the
    dates in WHERE. Selecting a segment (date, week, month, day_of_week, device) gives a row for each value. Removed
    things are included unless filtered out by status. 1,000,000 micros is one unit of currency.
    """
    query, settings = gaql.parse(body.query, world.today), body.search_settings
    rows, summary = reporting.run(world, query)
    found = Page(APP.paging, request, body.page_token).of(rows[: query.limit])
    return _reply(
        query,
        found.items,
        nextPageToken=found.next,
        totalResultsCount=settings.return_total_results_count and str(len(rows)),
        summaryRow=settings.return_summary_row and summary,
    )


for resource, (purpose, example) in QUESTIONS.items():
    api.post(
        f"/customers/{{customer_id}}/googleAds:search#{resource}",
        name=f"search_{resource}",
        description=f"{purpose} It is a GAQL query FROM {resource}.",
        example={"query": f"SELECT {example}"},
        reads=True,
    )(search)


@api.post(
    "/customers/{customer_id}/googleAds:searchStream",
    example={"query": "SELECT geo_target_constant.id, geo_target_constant.name FROM geo_target_constant"},
    reads=True,
)
def search_stream(world: World, body: Stream) -> list[Json]:
    """Run a GAQL query and get all its rows at once, in an array of batches."""
    query = gaql.parse(body.query, world.today)
    rows, summary = reporting.run(world, query)
    totals = [_reply(query, [], summaryRow=summary)] if body.summary_row_setting != "NO_SUMMARY_ROW" else []
    return [_reply(query, rows[: query.limit]), *totals]


@api.get("/customers:listAccessibleCustomers")
def list_accessible_customers() -> Json:
    """List the ad accounts (customer ids) that you can use."""
    return {"resourceNames": [f"customers/{CUSTOMER_ID}"]}


def _field(name: str, category: str) -> Json:
    usable = dict.fromkeys(FIELD_COLUMNS[2:], category != "RESOURCE")
    return {"resource_name": f"googleAdsFields/{name}", "name": name, "category": category, **usable}


@api.post("/googleAdsFields:search", example={"query": "SELECT name WHERE name LIKE 'campaign.%'"}, reads=True)
def search_fields(world: World, body: Question) -> Json:
    """Find which resources, fields, segments and metrics GAQL has. This query takes no FROM."""
    query = gaql.parse(body.query, world.today)
    wanted = AllOf(query.conditions)
    named = {*query.selected, *(test.field for test in comparisons(wanted)), *(field for field, _ in query.order)}
    if query.resource or not named <= set(FIELD_COLUMNS):
        raise ApiError(f"Use no FROM, and only {', '.join(FIELD_COLUMNS)}.", code="queryError.UNRECOGNIZED_FIELD")
    fields = select((_field(*entry) for entry in reporting.catalogue().items()), wanted, dict.get)
    shown = ordered(fields, query.order, dict.get)[: query.limit]
    results = [nested({column: field[column] for column in ("resource_name", *query.selected)}) for field in shown]
    return {"results": results, "totalResultsCount": str(len(fields))}


@api.get("/googleAdsFields/{field_name}")
def get_field(field_name: str) -> Json:
    """Check that a GAQL field exists, and how it can be used."""
    category = reporting.catalogue().get(field_name)
    if category is None:
        raise NotFound("field", field_name)
    return nested(_field(field_name, category))
