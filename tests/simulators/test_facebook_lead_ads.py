import json

import pytest

from simulators.core import unix
from simulators.facebook_lead_ads.records import Form
from tests.simulators.bench import Bench

FORM = {
    "name": "Quote",
    "questions": [{"type": "PHONE"}, {"type": "CUSTOM", "label": "Roof type", "options": [{"value": "Flat roof"}]}],
    "privacy_policy": {"url": "https://shop.example/privacy"},
    "follow_up_action_url": "https://shop.example",
}


@pytest.fixture
def graph():
    return Bench("facebook_lead_ads")


def ids(reply):
    return [item["id"] for item in reply["data"]]


def test_a_new_form_gets_keys_from_its_wording_and_keeps_its_consent_text(graph):
    disclaimer = {"body": {"text": "We may call."}, "checkboxes": [{"key": "calls", "text": "I agree."}]}
    id = graph.ok("POST", "/<page_id>/leadgen_forms", FORM | {"locale": "FR_FR", "custom_disclaimer": disclaimer})["id"]
    shown = graph.get(f"/{id}", fields="locale,questions{key,options}")
    assert shown["locale"] == "fr_FR"
    assert shown["questions"] == [
        {"key": "phone_number"},
        {"key": "roof_type", "options": [{"key": "flat_roof", "value": "Flat roof"}]},
    ]
    assert graph.world.get(Form, id).implied(graph.world)["consent_text"] == "We may call.\nI agree."


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"name": "Free estimate"}, "already exists"),
        ({"questions": [{"type": "CUSTOM"}]}, "needs a label"),
        ({"questions": [{"type": "EMAIL", "label": "Mail"}]}, "non-custom"),
        ({"questions": [{"type": "EMAIL"}, {"type": "EMAIL"}]}, "used twice"),
        ({"follow_up_action_url": None}, "follow_up_action_url"),
        ({"locale": "xx_XX"}, "locale"),
    ],
)
def test_an_unsound_form_is_refused(graph, changes, complaint):
    assert complaint in graph.refused("POST", "/<page_id>/leadgen_forms", FORM | changes).text


def test_a_form_can_be_archived_but_not_edited_and_keeps_its_leads(graph):
    graph.refused("POST", "/<form_id>", {"status": "ACTIVE", "name": "Renamed"})
    graph.ok("POST", "/<form_id>", {"status": "ARCHIVED"})
    assert graph.samples["lead_id"] in ids(graph.get("/<form_id>/leads"))
    graph.refused("POST", "/<form_id>/test_leads")


def test_leads_expire_after_90_days(graph):
    old = graph.seed.lead(graph.world.get(Form, graph.samples["form_id"]), graph.seed.names.person(), on=91)
    assert old.id not in ids(graph.get("/<form_id>/leads"))
    graph.refused("GET", f"/{old.id}")
    counts = graph.get("/<form_id>", fields="leads_count,expired_leads_count")
    assert (counts["leads_count"], counts["expired_leads_count"]) == (3, 1)


def test_leads_are_filtered_by_time_and_show_unticked_boxes(graph):
    form = graph.seed.form("Solar", checkboxes={"calls": "Call me."})
    early, late = (graph.seed.lead(form, graph.seed.names.person(), on=age) for age in (5, 2))
    after = [{"field": "time_created", "operator": "GREATER_THAN", "value": unix(early.created_time)}]
    for filtering in (after, json.dumps(after)):
        found = graph.get(f"/{form.id}/leads", filtering=filtering, fields="custom_disclaimer_responses")["data"]
        assert found == [{"custom_disclaimer_responses": [{"checkbox_key": "calls", "is_checked": ""}], "id": late.id}]


def test_a_form_holds_one_test_lead_and_only_test_leads_can_be_deleted(graph):
    graph.refused("POST", "/<tested_form_id>/test_leads")
    graph.refused("DELETE", "/<lead_id>")
    graph.ok("DELETE", "/<test_lead_id>")
    made = graph.ok("POST", "/<tested_form_id>/test_leads")
    assert ids(graph.get("/<tested_form_id>/test_leads")) == [made["id"]]


def test_an_ad_follows_its_campaign_and_archiving_is_for_good(graph):
    graph.ok("POST", "/<campaign_id>", {"status": "PAUSED"})
    assert graph.get("/<ad_id>", fields="effective_status")["effective_status"] == "CAMPAIGN_PAUSED"
    graph.ok("POST", "/<campaign_id>", {"status": "ARCHIVED"})
    assert graph.samples["ad_id"] not in ids(graph.get("/<ad_account_id>/ads"))
    assert ids(graph.get("/<ad_account_id>/ads", effective_status='["ARCHIVED"]')) == [graph.samples["ad_id"]]
    graph.refused("POST", "/<ad_id>", {"status": "ACTIVE"})
