from datetime import timedelta

import pytest

from simulators.core import catalog
from simulators.families import linkedin
from simulators.linkedin_conversions.records import CampaignConversion, ConversionEvent
from tests.simulators.bench import Bench

ACCOUNT = "urn:li:sponsoredAccount:<account_id>"
FAMILY = ("linkedin", "linkedin_ads", "linkedin_conversions")


@pytest.fixture
def tracking():
    return Bench("linkedin_conversions")


def event(bench, days_ago=1, **changes):
    return {
        "conversion": "<conversion_urn>",
        "conversionHappenedAt": linkedin.millis(bench.world.now - timedelta(days_ago)),
        "user": {"userIds": [{"idType": "SHA256_EMAIL", "idValue": "<email_hash>"}]},
    } | changes


def received(bench):
    return bench.world.all(ConversionEvent, conversion_id=bench.samples["conversion_id"])


def association(campaign_id):
    key = {"campaign": f"urn:li:sponsoredCampaign:{campaign_id}", "conversion": "<conversion_urn>"}
    return "PUT", f"/campaignConversions/(campaign:{key['campaign']},conversion:{key['conversion']})", key


def test_an_event_with_a_known_id_is_counted_once(tracking):
    batch = [event(tracking, eventId="a"), event(tracking, eventId="a"), event(tracking), event(tracking)]
    assert tracking.ok("POST", "/conversionEvents", {"elements": batch}) == {"elements": [{"status": 201}] * 4}
    assert [found.event_id for found in received(tracking)] == ["a", None, None]


@pytest.mark.parametrize("days_ago", [91, -1])
def test_one_event_outside_the_past_90_days_fails_the_batch(tracking, days_ago):
    batch = {"elements": [event(tracking), event(tracking, days_ago)]}
    assert "90 days" in tracking.refused("POST", "/conversionEvents", batch).text


def test_a_person_is_identified_by_a_hash_or_a_name_and_never_by_an_address(tracking):
    for user in ({"userIds": [{"idType": "SHA256_EMAIL", "idValue": "ada@mail.example"}]}, {"userIds": []}):
        tracking.refused("POST", "/conversionEvents", event(tracking, user=user))
    named = {"userIds": [], "userInfo": {"firstName": "Ada", "lastName": "Byron"}}
    tracking.ok("POST", "/conversionEvents", event(tracking, user=named))
    assert received(tracking)[0].last_name == "Byron"


@pytest.mark.parametrize("fields", [{"enabled": False}, {"conversion_method": None}])
def test_only_an_enabled_api_rule_takes_events(tracking, fields):
    rule = f"urn:lla:llaPartnerConversion:{tracking.seed.rule('Demo', **fields).id}"
    assert "takes no events" in tracking.refused("POST", "/conversionEvents", event(tracking, conversion=rule)).text


def test_long_attribution_windows_are_only_for_some_types(tracking):
    url = "/conversions/<conversion_id>"
    tracking.ok("POST", url, {"patch": {"$set": {"postClickAttributionWindowSize": 365}}})
    tracking.refused("POST", url, {"patch": {"$set": {"type": "DOWNLOAD"}}})
    assert tracking.get(url)["postClickAttributionWindowSize"] == 365


def test_associating_twice_makes_one_association(tracking):
    for _ in range(2):
        tracking.ok(*association(linkedin.FLIGHTS[2].campaign_id))
    assert [write.kind for write in tracking.world.journal] == [CampaignConversion]
    tracking.refused(*association(1))


def test_with_the_ads_app_a_rule_takes_any_campaign_of_its_own_account():
    both = Bench("linkedin_conversions", "linkedin_ads")
    ads = catalog.seeder("linkedin_ads")(both.world, both.seed.random)
    both.ok(*association(ads.campaign("Ours").id))
    both.refused(*association(ads.campaign("Theirs", account=ads.account("Europe", "EUR")).id))
    rule = {"name": "Trial", "type": "START_TRIAL", "account": ACCOUNT}
    made = both.ok("POST", "/conversions", rule, {"autoAssociationType": "ALL_CAMPAIGNS"})
    assert len(made["campaigns"]) == len(linkedin.FLIGHTS) + 1


@pytest.mark.parametrize("app", FAMILY)
def test_each_example_also_works_with_all_three_apps_on_the_host(app):
    others = [other for other in FAMILY if other != app]
    replies = {operation.name: Bench(app, *others).example(operation) for operation in catalog.operations(app)}
    assert not {name: reply.text for name, reply in replies.items() if reply.refused}
