from datetime import date

import pytest

from simulators.hubspot.records import Company, Contact, Deal, Note
from tests.simulators.bench import Bench

OBJECTS = "/crm/v3/objects"
CONTACT, DEAL = f"{OBJECTS}/contacts/<contact_id>", f"{OBJECTS}/deals/<deal_id>"


@pytest.fixture
def crm():
    return Bench("hubspot")


def found(crm, plural, *groups, **more):
    """The ids that a search gives. Each group is a list of (property, operator, value)."""
    filters = [[{"propertyName": p, "operator": o, "value": v} for p, o, v in group] for group in groups]
    body = {"filterGroups": [{"filters": group} for group in filters], **more}
    return [record["id"] for record in crm.ok("POST", f"{OBJECTS}/{plural}/search", body)["results"]]


def types(id, category="HUBSPOT_DEFINED"):
    return [{"associationCategory": category, "associationTypeId": id}]


def facts(crm, kind, id):
    return crm.world.get(kind, crm.filled(id)).facts(crm.world)


def test_search_joins_filters_by_and_and_groups_by_or(crm):
    seed = crm.seed
    firm = seed.company("Quill")
    small, large = (seed.deal(firm, "Quill", amount, closes=date(2027, 5, 1)).id for amount in (900, 10000))
    theirs = ("associations.company", "EQ", firm.id)
    assert found(crm, "deals", [theirs, ("amount", "GT", 1000)]) == [large]
    assert found(crm, "deals", [theirs, ("closedate", "LT", "1809129600000")]) == []
    either = [theirs, ("amount", "LT", 1000)], [theirs, ("amount", "EQ", "10000.00")]
    assert found(crm, "deals", *either, sorts=["-amount"]) == [large, small]
    crm.refused("POST", f"{OBJECTS}/deals/search", {"filters": [{"propertyName": "value", "operator": "HAS_PROPERTY"}]})


def test_tokens_match_whole_words_and_addresses(crm):
    seed = crm.seed
    ada = seed.contact(seed.names.person("quill.example"), jobtitle="Chief Baker").id
    seed.contact(seed.names.person("mail.example", last="Quill"))
    assert found(crm, "contacts", [("email", "CONTAINS_TOKEN", "*@quill.example")]) == [ada]
    assert found(crm, "contacts", [("jobtitle", "CONTAINS_TOKEN", "bak")]) == []
    assert found(crm, "contacts", [("jobtitle", "CONTAINS_TOKEN", "bak*")]) == [ada]
    assert len(found(crm, "contacts", query="quil")) == 2


def test_custom_properties_are_checked_returned_on_request_and_graded_by_name(crm):
    crm.seed.property(Contact, "tier", "gold", "silver")
    crm.seed.property(Contact, "renews", type="date")
    for wrong in ({"tier": "Gold"}, {"renews": "2027-05-01T09:00:00Z"}, {"teir": "gold"}, {"hs_object_id": "1"}):
        crm.refused("PATCH", CONTACT, {"properties": wrong})
    crm.ok("PATCH", CONTACT, {"properties": {"tier": "gold", "renews": 1809129600000}})
    assert "tier" not in crm.get(CONTACT)["properties"]
    assert crm.get(CONTACT, properties="renews")["properties"]["renews"] == "2027-05-01"
    assert facts(crm, Contact, "<contact_id>")["renews"] == date(2027, 5, 1)


def test_an_email_address_belongs_to_one_contact(crm):
    twin = {"properties": {"email": crm.samples["contact_email"].upper()}}
    response = crm.refused("POST", f"{OBJECTS}/contacts", twin)
    assert (response.status, response.body["message"].split()[-1]) == (409, crm.samples["contact_id"])


def test_a_lifecycle_stage_goes_back_only_after_it_is_cleared(crm):
    crm.ok("PATCH", CONTACT, {"properties": {"lifecyclestage": "customer"}})
    crm.refused("PATCH", CONTACT, {"properties": {"lifecyclestage": "subscriber"}})
    for stage in ("", "subscriber"):
        crm.ok("PATCH", CONTACT, {"properties": {"lifecyclestage": stage}})
    history = crm.get(CONTACT, propertiesWithHistory="lifecyclestage")["propertiesWithHistory"]["lifecyclestage"]
    assert [version["value"] for version in history] == ["subscriber", "", "customer", "lead"]


def test_a_deals_stage_must_be_in_its_pipeline_and_winning_dates_it(crm):
    crm.refused("PATCH", DEAL, {"properties": {"dealstage": "Closed Won"}})
    crm.refused("PATCH", DEAL, {"properties": {"pipeline": "<pipeline_id>"}})
    assert crm.ok("PATCH", DEAL, {"properties": {"dealstage": "closedwon"}})["properties"]["hs_is_closed_won"] == "true"
    assert crm.world.journal[-1].derived
    implied = crm.world.get(Deal, crm.samples["deal_id"]).implied(crm.world)
    assert implied == {"stage": "Closed Won", "closes": crm.world.today}


def test_a_note_is_on_the_same_record_however_it_is_associated(crm):
    body = {"properties": {"hs_note_body": "Hi", "hs_timestamp": "2027-03-10"}}
    crm.refused("POST", f"{OBJECTS}/notes", body | {"associations": [{"to": {"id": "<deal_id>"}, "types": types(202)}]})
    inline = crm.ok(
        "POST", f"{OBJECTS}/notes", body | {"associations": [{"to": {"id": "<deal_id>"}, "types": types(214)}]}
    )
    later = crm.ok("POST", f"{OBJECTS}/notes", body)
    crm.ok("PUT", f"/crm/v4/objects/deal/<deal_id>/associations/default/note/{later['id']}")
    assert {crm.world.get(Note, note["id"]).note_on() for note in (inline, later)} == {crm.samples["deal_id"]}


def test_a_contact_has_one_primary_company(crm):
    first, second = crm.samples["company_id"], crm.samples["other_company_id"]
    crm.ok("PUT", f"/crm/v4/objects/companies/{second}/associations/contacts/<contact_id>", types(2))
    assert facts(crm, Contact, "<contact_id>")["company_ids"] == (second, first)
    crm.ok("DELETE", f"{OBJECTS}/companies/{second}")
    assert facts(crm, Contact, "<contact_id>")["associatedcompanyid"] == first


def test_labels_read_from_both_sides(crm):
    seed = crm.seed
    group = seed.company("Quill Group")
    branch = seed.company("Quill West", parent=group)
    (child,) = crm.get(f"/crm/v4/objects/companies/{group.id}/associations/companies")["results"]
    assert [type["label"] for type in child["associationTypes"]] == [None, "Child Company"]
    assert facts(crm, Company, branch.id)["hs_parent_company_id"] == group.id
    seed.associate(branch, crm.world.get(Contact, crm.samples["twin_id"]), "Billing")
    assert facts(crm, Contact, "<twin_id>")["labels"] == {branch.id: ("Billing",)}


def test_a_merge_fills_gaps_and_moves_associations_and_lists(crm):
    crm.ok("PATCH", CONTACT, {"properties": {"city": "Boise", "lastname": "Old", "lifecyclestage": "customer"}})
    writes = len(crm.world.journal)
    pair = {"primaryObjectId": "<twin_id>", "objectIdToMerge": "<contact_id>"}
    merged = crm.ok("POST", f"{OBJECTS}/contacts/merge", pair)["properties"]
    assert (merged["city"], merged["lifecyclestage"]) == ("Boise", "customer")
    assert merged["lastname"] != "Old"
    twin = crm.samples["twin_id"]
    assert crm.get(f"{OBJECTS}/contacts/<contact_email>", idProperty="email")["id"] == crm.get(CONTACT)["id"] == twin
    assert facts(crm, Deal, "<deal_id>")["contact_ids"] == (twin,)
    assert crm.get("/crm/v3/lists/<list_id>/memberships")["results"][0]["recordId"] == twin
    assert [write.id for write in crm.world.journal[writes:] if not write.derived] == [crm.samples["contact_id"]]


def test_a_planted_merge_takes_both_records_as_they_now_stand(crm):
    kept, lost = (crm.seed.company(name, on=30) for name in ("Quill Foods", "Quill Freight"))
    crm.seed.change(lost, on=20, city="Boise")
    crm.seed.merge(kept, lost, on=10)
    merged = crm.get(f"{OBJECTS}/companies/{lost.id}", properties="city")
    assert (merged["id"], merged["properties"]["city"]) == (kept.id, "Boise")


def test_a_batch_reports_unknown_ids_and_fails_whole_on_a_bad_value(crm):
    good = {"id": "<contact_id>", "properties": {"city": "Boise"}}
    path = f"{OBJECTS}/contacts/batch/update"
    crm.refused("POST", path, {"inputs": [good, {"id": "<twin_id>", "properties": {"email": "nobody"}}]})
    response = crm.send("POST", path, {"inputs": [good, good | {"id": "7"}]})
    assert (response.status, response.body["errors"][0]["context"]["ids"]) == (207, ["7"])


def test_someone_who_opted_out_cannot_be_subscribed(crm):
    consent = {"emailAddress": "<contact_email>", "subscriptionId": "<subscription_id>"}
    crm.ok("POST", "/communication-preferences/v3/unsubscribe", consent)
    crm.refused("POST", "/communication-preferences/v3/subscribe", consent)
