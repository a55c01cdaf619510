from datetime import date

import pytest

from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import Campaign, Keyword
from tests.simulators.bench import Bench

ACCOUNT = f"customers/{CUSTOMER_ID}"
SEARCH = f"/{ACCOUNT}/googleAds:search"
KEYWORD = f"{ACCOUNT}/adGroupCriteria/<ad_group_id>~<keyword_id>"


@pytest.fixture
def ads():
    return Bench("google_ads")


def rows(ads, query):
    return ads.ok("POST", SEARCH, {"query": query}).get("results", [])


def code(failure):
    return next(iter(failure["details"][0]["errors"][0]["errorCode"].values()))


def mutate(ads, collection, *operations, **options):
    return ads.ok("POST", f"/{ACCOUNT}/{collection}:mutate", {"operations": operations, **options})


def refusal(ads, collection, *operations):
    return code(ads.refused("POST", f"/{ACCOUNT}/{collection}:mutate", {"operations": operations}).body["error"])


@pytest.fixture
def tents(ads):
    """A campaign with two keywords that ran in February and March."""
    seed = ads.seed
    group = seed.ad_group(seed.campaign("Tents"), "Family")
    big, small = seed.keyword(group, "big tent"), seed.keyword(group, "small tent")
    seed.traffic(big, [date(2027, 2, day) for day in (3, 4, 5)], clicks=10, cost="33.35", conversions=1)
    seed.traffic(big, [date(2027, 3, 2)], clicks=4, cost=8, device="MOBILE")
    seed.traffic(small, [date(2027, 2, 4)], clicks=30, cost="6.65", conversions=3)
    return "campaign.name = 'Tents'"


def test_metrics_are_summed_over_the_dates_and_ratios_are_of_the_sums(ads, tents):
    fields = "metrics.cost_micros, metrics.clicks, metrics.cost_per_conversion"
    (row,) = rows(ads, f"SELECT {fields} FROM campaign WHERE {tents} AND segments.date DURING LAST_MONTH")
    assert row["metrics"] == {"costMicros": "40000000", "clicks": "40", "costPerConversion": 10_000_000}


def test_a_segment_splits_rows_and_drops_idle_ones(ads, tents):
    where = f"FROM keyword_view WHERE {tents} AND segments.date BETWEEN '2027-03-01' AND '2027-03-09'"
    assert [row["metrics"]["clicks"] for row in rows(ads, f"SELECT metrics.clicks {where}")] == ["4", "0"]
    (row,) = rows(ads, f"SELECT segments.week, segments.device, metrics.clicks {where}")
    assert row["segments"] == {"week": "2027-03-01", "device": "MOBILE"}


def test_filters_on_metrics_apply_to_totals_before_order_and_limit(ads, tents):
    query = f"select ad_group_criterion.keyword.text from keyword_view where {tents} and metrics.clicks > 12"
    assert len(rows(ads, query)) == 2
    (row,) = rows(ads, f"{query} order by metrics.clicks desc limit 1")
    assert row["adGroupCriterion"]["keyword"] == {"text": "small tent"}


def test_queries_that_google_refuses_are_refused_with_its_codes(ads):
    for query, expected in {
        "SELECT * FROM campaign": "UNEXPECTED_INPUT",
        "SELECT campaign.id FROM campaign WHERE campaign.id = 1 OR campaign.id = 2": "UNEXPECTED_INPUT",
        "SELECT campaign.budget FROM campaign": "UNRECOGNIZED_FIELD",
        "SELECT ad_group.name FROM campaign": "PROHIBITED_RESOURCE_TYPE_IN_SELECT_CLAUSE",
        "SELECT metrics.clicks FROM ad_group_criterion": "PROHIBITED_METRIC_IN_SELECT_OR_WHERE_CLAUSE",
        "SELECT segments.date FROM campaign": "EXPECTED_FILTERS_ON_DATE_RANGE",
        "SELECT campaign.id FROM campaign WHERE campaign.status = 'ACTIVE'": "BAD_ENUM_CONSTANT",
        "SELECT ad_group.id FROM ad_group WHERE segments.date DURING LAST_9_DAYS": "INVALID_VALUE_WITH_DURING_OPERATOR",
        "SELECT click_view.gclid FROM click_view": "EXPECTED_FILTER_ON_A_SINGLE_DAY",
    }.items():
        assert code(ads.refused("POST", SEARCH, {"query": query}).body["error"]) == expected


def test_a_long_report_comes_in_pages_of_ten_thousand(ads):
    seed = ads.seed
    seed.traffic(seed.campaign("Old"), range(1, 10_003), clicks=20_000, cost=9000)
    dates = "segments.date BETWEEN '1990-01-01' AND '2030-01-01'"
    query = f"SELECT segments.date FROM campaign WHERE campaign.name = 'Old' AND {dates}"
    first = ads.ok("POST", SEARCH, {"query": query})
    second = ads.ok("POST", SEARCH, {"query": query, "pageToken": first["nextPageToken"]})
    assert (len(first["results"]), len(second["results"]), second.get("nextPageToken")) == (10_000, 2, None)


def test_an_update_sets_only_its_mask_and_clears_what_is_masked_but_absent(ads):
    def keyword():
        return ads.world.get(Keyword, ads.samples["keyword_id"])

    update = {"resourceName": KEYWORD, "status": "PAUSED", "cpcBidMicros": "2500000"}
    mutate(ads, "adGroupCriteria", {"update": update, "updateMask": "cpc_bid_micros"})
    assert (keyword().status, keyword().cpc_bid_micros) == ("ENABLED", 2_500_000)
    mutate(ads, "adGroupCriteria", {"update": {"resourceName": KEYWORD}, "updateMask": "cpcBidMicros"})
    assert keyword().cpc_bid_micros is None
    assert refusal(ads, "adGroupCriteria", {"update": update}) == "FIELD_MASK_MISSING"
    assert refusal(ads, "adGroupCriteria", {"update": update, "updateMask": "keyword.text"}) == "IMMUTABLE_FIELD"


def test_a_batch_is_all_or_nothing_unless_partial_failure_is_set(ads):
    good, bad = ({"create": {"name": "New", "amountMicros": amount}} for amount in (5_000_000, 25))
    assert refusal(ads, "campaignBudgets", good, bad) == "NON_MULTIPLE_OF_MINIMUM_CURRENCY_UNIT"
    assert mutate(ads, "campaignBudgets", good, validateOnly=True) == {}
    assert not ads.world.journal
    reply = mutate(ads, "campaignBudgets", good, bad, partialFailure=True)
    assert [bool(result) for result in reply["results"]] == [True, False]
    assert reply["partialFailureError"]["details"][0]["errors"][0]["location"]["fieldPathElements"][0]["index"] == 1


def test_what_is_removed_stays_in_reports_and_cannot_return(ads):
    name = f"{ACCOUNT}/campaigns/<campaign_id>"
    assert (
        refusal(ads, "campaignBudgets", {"remove": f"{ACCOUNT}/campaignBudgets/<budget_id>"})
        == "CAMPAIGN_BUDGET_IN_USE"
    )
    mutate(ads, "campaigns", {"remove": name})
    assert ads.world.get(Campaign, ads.samples["campaign_id"]).gone()
    assert len(rows(ads, "SELECT campaign.id FROM campaign WHERE campaign.status IN (REMOVED)")) == 1
    revival = {"update": {"resourceName": name, "status": "ENABLED"}, "updateMask": "status"}
    assert refusal(ads, "campaigns", revival) == "OPERATION_NOT_PERMITTED_FOR_REMOVED_RESOURCE"


def test_a_new_bidding_strategy_replaces_the_old(ads):
    update = {
        "resourceName": f"{ACCOUNT}/campaigns/<campaign_id>",
        "maximizeConversions": {"targetCpaMicros": 9_000_000},
    }
    operation = {"update": update, "updateMask": "maximizeConversions.targetCpaMicros"}
    (result,) = mutate(ads, "campaigns", operation, responseContentType="MUTABLE_RESOURCE")["results"]
    assert result["campaign"]["biddingStrategyType"] == "MAXIMIZE_CONVERSIONS"


def test_a_campaign_keyword_is_negative_and_is_not_added_twice(ads):
    criterion = {"campaign": f"{ACCOUNT}/campaigns/<campaign_id>", "keyword": {"text": "free", "matchType": "BROAD"}}
    assert refusal(ads, "campaignCriteria", {"create": criterion}) == "CANNOT_TARGET_CRITERION"
    first, second = mutate(ads, "campaignCriteria", *[{"create": criterion | {"negative": True}}] * 2)["results"]
    assert first == second


def test_an_upload_rejects_expired_and_repeated_rows_and_counts_the_rest(ads):
    old = ads.seed.click(ads.world.get(Keyword, ads.samples["keyword_id"]), on=120)
    row = {"conversionAction": f"{ACCOUNT}/conversionActions/<conversion_action_id>", "conversionDateTime": "<time>"}
    conversions = [row | {"gclid": gclid, "conversionValue": 100} for gclid in ("<gclid>", old.id, "<gclid>")]
    reply = ads.ok("POST", f"/{ACCOUNT}:uploadClickConversions", {"conversions": conversions, "partialFailure": True})
    errors = reply["partialFailureError"]["details"][0]["errors"]
    assert [error["errorCode"]["conversionUploadError"] for error in errors] == [
        "EXPIRED_EVENT",
        "CLICK_CONVERSION_ALREADY_EXISTS",
    ]
    (found,) = rows(ads, "SELECT metrics.conversions_value FROM campaign WHERE campaign.id = <campaign_id>")
    assert found["metrics"]["conversionsValue"] == 500
