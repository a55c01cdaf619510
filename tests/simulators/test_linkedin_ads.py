from datetime import date
from decimal import Decimal

import pytest

from simulators.families import linkedin
from simulators.linkedin_ads.records import Campaign, Creative, SegmentEntry
from tests.simulators.bench import Bench

CAMPAIGNS = "/adAccounts/<account_id>/adCampaigns"
CAMPAIGN = f"{CAMPAIGNS}/<campaign_id>"
CREATIVES = "/adAccounts/<account_id>/creatives"


@pytest.fixture
def ads():
    return Bench("linkedin_ads")


def setting(**fields):
    return {"patch": {"$set": fields}}


def usd(amount):
    return {"amount": str(amount), "currencyCode": "USD"}


def test_a_search_needs_every_field_to_match_one_of_its_values(ads):
    ads.seed.campaign("Launch (EMEA)", status="PAUSED")
    ads.seed.campaign("Launch (EMEA)", status="DRAFT")
    search = "(name:(values:List(Launch (EMEA),Spring webinar)),status:(values:List(PAUSED,ACTIVE)))"
    found = ads.get(CAMPAIGNS, q="search", search=search, fields="name")["elements"]
    assert sorted(campaign["name"] for campaign in found) == ["Launch (EMEA)", "Spring webinar"]
    assert "budget" in ads.refused("GET", CAMPAIGNS, params={"q": "search", "search": "(budget:(values:List(1)))"}).text


def test_a_partial_update_changes_only_the_fields_that_it_names(ads):
    before = ads.world.get(Campaign, ads.samples["campaign_id"])
    ads.ok(
        "POST",
        CAMPAIGN,
        {"patch": {"runSchedule": {"$set": {"end": 1893456000000}}, "$set": {"totalBudget": usd(900)}}},
    )
    ads.ok("POST", CAMPAIGN, {"patch": {"$delete": ["dailyBudget"]}})
    after = ads.world.get(Campaign, before.id)
    changed = {name for name, value in after if getattr(before, name) != value}
    assert changed == {"end", "total_budget", "daily_budget", "last_modified_at"}


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"dailyBudget": usd(9)}, "FIELD_VALUE_TOO_LOW"),
        ({"dailyBudget": {"amount": "50", "currencyCode": "EUR"}}, "CURRENCY_MISMATCH"),
        ({"totalBudget": usd(400)}, "FIELD_VALUE_TOO_LOW"),
        ({"unitCost": usd(51)}, "FIELD_VALUE_TOO_HIGH"),
        ({"status": "DRAFT"}, "INVALID_STATUS_TRANSITION"),
        ({"campaignGroup": "urn:li:sponsoredCampaignGroup:<draft_group_id>"}, "ILLEGAL_ARGUMENT"),
    ],
)
def test_a_campaign_refuses_an_impossible_change(ads, fields, code):
    ads.seed.spend(ads.world.get(Campaign, ads.samples["campaign_id"]), 401, on=1)
    assert ads.refused("POST", CAMPAIGN, setting(**fields)).body["code"] == code


def test_a_campaign_that_has_ended_restarts_only_with_a_later_end(ads):
    url = f"{CAMPAIGNS}/{ads.seed.campaign('Old', status='COMPLETED', end=date(2027, 3, 1), on=30).id}"
    assert ads.refused("POST", url, setting(status="ACTIVE")).body["code"] == "DATE_TOO_EARLY"
    ads.ok("POST", url, {"patch": {"$set": {"status": "ACTIVE"}, "runSchedule": {"$delete": ["end"]}}})
    assert ads.get(url)["servingStatuses"] == ["RUNNABLE"]


def test_pausing_a_group_holds_its_campaigns_and_ads_without_changing_them(ads):
    ads.ok("POST", "/adAccounts/<account_id>/adCampaignGroups/<group_id>", setting(status="PAUSED"))
    assert ads.get(CAMPAIGN)["status"] == "ACTIVE"
    assert ads.get(f"{CREATIVES}/<creative_urn>")["servingHoldReasons"] == ["CAMPAIGN_GROUP_STATUS_HOLD"]


def test_only_a_draft_is_deleted_outright(ads):
    ads.refused("DELETE", CAMPAIGN)
    ads.ok("POST", CAMPAIGN, setting(status="PENDING_DELETION"))
    assert ads.world.get(Campaign, ads.samples["campaign_id"]).gone()
    ads.refused("POST", CAMPAIGN, setting(status="ACTIVE"))


def test_a_campaign_answers_only_in_its_own_account_and_to_a_high_enough_role(ads):
    europe = ads.seed.account("Europe", "EUR", role="VIEWER")
    campaign = ads.seed.campaign("Berlin", account=europe, targets=["Germany"])
    url = f"/adAccounts/{europe.id}/adCampaigns/{campaign.id}"
    assert ads.refused("GET", f"{CAMPAIGNS}/{campaign.id}").status == 404
    assert ads.get(url)["dailyBudget"] == {"amount": "50.00", "currencyCode": "EUR"}
    assert ads.refused("POST", url, setting(status="PAUSED")).status == 403


def test_a_report_adds_up_the_days_in_each_period(ads):
    campaign = ads.seed.campaign("Berlin", account=ads.seed.account("Europe", "EUR"), on=60)
    for day, cost in ((date(2027, 1, 30), 7), (date(2027, 1, 31), 10), (date(2027, 2, 1), 20), (date(2027, 2, 9), 30)):
        ads.seed.spend(campaign, cost, on=day, clicks=2)
    asked = {
        "q": "analytics",
        "pivot": "CAMPAIGN",
        "timeGranularity": "MONTHLY",
        "dateRange": "(start:(year:2027,month:1,day:31))",
        "campaigns": f"List(urn:li:sponsoredCampaign:{campaign.id})",
    }
    rows = ads.get("/adAnalytics", **asked, fields="costInLocalCurrency,costInUsd")["elements"]
    assert [[Decimal(cost) for cost in row.values()] for row in rows] == [[10, Decimal("10.8")], [50, 54]]
    assert list(ads.get("/adAnalytics", **asked)["elements"][0]) == ["impressions", "clicks"]


def test_targeting_needs_a_location_and_known_entities(ads):
    def including(facet, urn):
        return setting(targetingCriteria={"include": {"and": [{"or": {f"urn:li:adTargetingFacet:{facet}": [urn]}}]}})

    ads.refused("POST", CAMPAIGN, including("seniorities", "urn:li:seniority:6"))
    ads.refused("POST", CAMPAIGN, including("locations", "urn:li:geo:1"))
    found = ads.get("/adTargetingEntities", q="typeahead", facet="urn:li:adTargetingFacet:locations", query="germ")
    ads.ok("POST", CAMPAIGN, including("locations", found["elements"][0]["urn"]))
    assert ads.world.get(Campaign, ads.samples["campaign_id"]).include == ({"locations": ("urn:li:geo:101282230",)},)


def test_an_audience_holds_each_company_once(ads):
    url, entry = "/dmpSegments/<segment_id>/companies", {"companyWebsiteDomain": "Acme.example"}
    ads.ok("POST", url, {"elements": [entry | {"action": "ADD"}] * 2})
    assert ads.get("/dmpSegments/<segment_id>")["inputCount"] == 2
    ads.ok("POST", url, entry | {"action": "REMOVE"})
    assert not ads.world.all(SegmentEntry, domain="acme.example")


def test_the_billing_admin_cannot_be_removed(ads):
    owner = linkedin.member_id(ads.world.organization.titled("Head of Marketing"))
    assert (
        "BILLING" in ads.refused("DELETE", f"/adAccountUsers/(account:<account_urn>,user:urn:li:person:{owner})").text
    )


def test_with_the_pages_app_every_sponsored_post_is_a_real_one():
    ads = Bench("linkedin_ads", "linkedin")
    for creative in ads.world.all(Creative):
        assert not creative.post_id or ads.get(f"/posts/{creative.post_id}")["contentLandingPage"]
    body = {"campaign": "urn:li:sponsoredCampaign:<campaign_id>", "content": {"reference": "urn:li:share:1"}}
    assert "No such post" in ads.refused("POST", CREATIVES, body).text
