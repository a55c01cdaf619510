import pytest

from simulators.mailchimp.records import Campaign, Member
from tests.simulators.bench import Bench

MEMBERS = "/lists/<list_id>/members"
SEGMENTS = "/lists/<list_id>/segments"


@pytest.fixture
def chimp():
    return Bench("mailchimp")


def readers(chimp, count, **fields):
    seed = chimp.seed
    return [seed.member(seed.names.person("readers.example"), **fields) for _ in range(count)]


def test_a_member_answers_to_hash_address_and_contact_id(chimp):
    member = chimp.get(f"{MEMBERS}/<subscriber_hash>")
    for key in (member["email_address"].upper(), member["contact_id"]):
        assert chimp.get(f"{MEMBERS}/{key}") == member


def test_only_an_admins_unsubscribe_can_be_reversed(chimp):
    left, removed = readers(chimp, 2)
    chimp.seed.opt_out(left)
    chimp.ok("PATCH", f"{MEMBERS}/{removed.hash}", {"status": "unsubscribed"})
    chimp.ok("PATCH", f"{MEMBERS}/{removed.hash}", {"status": "subscribed"})
    refusal = chimp.refused("PATCH", f"{MEMBERS}/{left.hash}", {"status": "subscribed"})
    assert refusal.body["title"] == "Member In Compliance State"


def test_an_archived_contact_can_return_and_an_erased_one_cannot(chimp):
    again = {"email_address": "<email>", "status": "subscribed"}
    assert chimp.refused("POST", MEMBERS, again).body["title"] == "Member Exists"
    chimp.ok("DELETE", f"{MEMBERS}/<email>")
    assert chimp.ok("POST", MEMBERS, again)["tags"][0]["name"] == "Wholesale"
    chimp.ok("POST", f"{MEMBERS}/<email>/actions/delete-permanent")
    assert chimp.refused("POST", MEMBERS, again).body["title"] == "Forgotten Email Not Subscribed"


def test_a_batch_reports_its_failures_and_keeps_the_rest(chimp):
    members = [{"email_address": address, "status": "subscribed"} for address in ("<email>", "new@mail.example")]
    reply = chimp.ok("POST", "/lists/<list_id>", {"members": members})
    assert (reply["total_created"], reply["errors"][0]["error_code"]) == (1, "ERROR_CONTACT_EXISTS")


def test_merge_values_are_checked_and_stored_by_type(chimp):
    chimp.seed.merge_field("RENEWS", "date")
    chimp.seed.merge_field("CLUB", "dropdown", "North", "South")
    for values in ({"CLUB": "East"}, {"RENEWS": "soon"}, {"NOPE": "x"}):
        chimp.refused("PATCH", f"{MEMBERS}/<email>", {"merge_fields": values})
    values = chimp.ok("PATCH", f"{MEMBERS}/<email>", {"merge_fields": {"RENEWS": "05/31/2027"}})["merge_fields"]
    assert values["RENEWS"] == "2027-05-31"
    assert values["FNAME"]


def test_tagging_by_member_or_by_segment_ends_the_same(chimp):
    one, other = readers(chimp, 2)
    chimp.ok("POST", f"{MEMBERS}/{one.hash}/tags", {"tags": [{"name": "wholesale", "status": "active"}]})
    chimp.ok("POST", f"{SEGMENTS}/<tag_id>", {"members_to_add": [other.email_address]})
    assert {chimp.world.get(Member, member.id).tags for member in (one, other)} == {("Wholesale",)}


def test_a_segment_compares_numbers_as_numbers(chimp):
    chimp.seed.merge_field("VISITS", "number")
    (regular,), _ = (readers(chimp, 1, merge_fields={"VISITS": visits}, on=visits) for visits in (12, 3))
    options = {"conditions": [{"field": "VISITS", "op": "greater", "value": 9}]}
    segment = chimp.ok("POST", SEGMENTS, {"name": "Regulars", "options": options})
    found = chimp.get(f"{SEGMENTS}/{segment['id']}/members", fields="members.email_address")
    assert found == {"members": [{"email_address": regular.email_address}]}


def test_a_sent_campaign_reaches_only_subscribers_of_its_segment_and_is_final(chimp):
    readers(chimp, 1, tags=["Wholesale"], status="unsubscribed")
    recipients = {"list_id": "<list_id>", "segment_opts": {"saved_segment_id": "<segment_id>"}}
    chimp.ok("PATCH", "/campaigns/<campaign_id>", {"recipients": recipients})
    chimp.ok("POST", "/campaigns/<campaign_id>/actions/send")
    delivery = chimp.world.get(Campaign, chimp.samples["campaign_id"]).delivery(chimp.world)
    assert (delivery.to, delivery.text) == ((chimp.samples["email"],), "Spring news\nWe have moved.")
    chimp.refused("POST", "/campaigns/<campaign_id>/actions/send")
    chimp.refused("PUT", "/campaigns/<campaign_id>/content", {"html": "Oops"})


def test_deleting_a_tag_empties_what_targets_it(chimp):
    recipients = {"list_id": "<list_id>", "segment_opts": {"saved_segment_id": "<segment_id>"}}
    chimp.ok("PATCH", "/campaigns/<campaign_id>", {"recipients": recipients})
    chimp.ok("DELETE", f"{SEGMENTS}/<tag_id>")
    assert not chimp.get("/campaigns/<campaign_id>/send-checklist")["is_ready"]
    chimp.refused("POST", "/campaigns/<campaign_id>/actions/send")


def test_a_schedule_is_a_future_quarter_hour_and_is_moved_by_unscheduling(chimp):
    path = "/campaigns/<scheduled_id>/actions"
    chimp.refused("POST", f"{path}/schedule", {"schedule_time": "2027-04-01T09:15:00Z"})
    chimp.ok("POST", f"{path}/unschedule")
    for moment in ("2027-04-01T09:10:00Z", "2027-01-01T09:15:00Z"):
        chimp.refused("POST", f"{path}/schedule", {"schedule_time": moment})
    chimp.ok("POST", f"{path}/schedule", {"schedule_time": "2027-04-01T09:15:00-04:00"})
    assert chimp.get("/campaigns/<scheduled_id>")["send_time"] == "2027-04-01T13:15:00+00:00"


def test_a_resend_leaves_out_openers_and_those_who_joined_since(chimp):
    sent = chimp.get("/reports/<sent_id>")
    resend = chimp.ok("POST", "/campaigns/<sent_id>/actions/create-resend")
    assert resend["recipients"]["recipient_count"] == sent["emails_sent"] - sent["opens"]["unique_opens"]


def test_reports_tell_total_clicks_from_unique_ones(chimp):
    keen, casual = readers(chimp, 2, on=40)
    seed, url = chimp.seed, "https://shop.example/sale?a=1&b=2"
    sent = seed.send(seed.campaign("Sale", f"Go to {url}.", on=5), on=4)
    seed.clicked(sent, url, keen, keen, casual)
    (link,) = chimp.get(f"/reports/{sent.id}/click-details")["urls_clicked"]
    assert (link["url"], link["total_clicks"], link["unique_clicks"]) == (url, 3, 2)
