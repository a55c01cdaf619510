import json

import pytest

from simulators.recruitee.records import InterviewEvent, Note, Offer
from tests.simulators.bench import Bench


@pytest.fixture
def ats():
    return Bench("recruitee")


def found(ats, *filters):
    return {hit["name"] for hit in ats.get("/search/new/candidates", filters_json=json.dumps(filters))["hits"]}


def test_a_new_candidate_lands_in_applied_and_joins_a_job_only_once(ats):
    made = ats.ok("POST", "/candidates", {"candidate": {"name": "Ada"}, "offers": ["<offer_id>"]})
    assert [reference["name"] for reference in made["references"] if reference["type"] == "Stage"] == ["Applied"]
    assert (
        ats.refused("POST", "/placements", {"candidate_id": made["candidate"]["id"], "offer_id": "<offer_id>"}).status
        == 422
    )


def test_a_stage_must_belong_to_the_jobs_own_pipeline(ats):
    seed = ats.seed
    foreign = seed.stage(seed.job("Driver", pipeline=seed.pipeline("Depots", "Road test")), "Road test")
    ats.refused("PATCH", "/placements/<placement_id>/change_stage", {"stage_id": foreign.id})


def test_disqualifying_keeps_the_stage_and_moving_requalifies(ats):
    path = "/placements/<placement_id>"
    ats.refused("PATCH", f"{path}/requalify")
    rejected = ats.ok("PATCH", f"{path}/disqualify", {"disqualify_reason_id": "<disqualify_reason_id>"})
    assert (rejected["placement"]["disqualify_reason"], rejected["references"][1]["name"]) == ("Not a fit", "Applied")
    assert not ats.get("/candidates", offer_id="<offer_id>", qualified=True)["candidates"]
    ats.ok("PATCH", f"{path}/change_stage", {"stage_id": "<stage_id>"})
    assert len(ats.get("/candidates", offer_id="<offer_id>", qualified=True)["candidates"]) == 1


def test_only_a_published_job_is_public_and_it_needs_a_description(ats):
    id = str(ats.ok("POST", "/offers", {"offer": {"title": "Chef", "salary": {"min": 50000}}})["offer"]["id"])
    ats.refused("PATCH", f"/offers/{id}/publish")
    ats.ok("PATCH", f"/offers/{id}", {"offer": {"description": "<p>Cook.</p>"}})
    assert ats.world.get(Offer, id).delivery(ats.world) is None
    ats.ok("PATCH", f"/offers/{id}/publish")
    assert ats.world.get(Offer, id).delivery(ats.world).text == "Chef\nCook.\n50000"


def test_an_archived_job_takes_no_candidates(ats):
    ats.ok("PATCH", "/offers/<other_offer_id>/archive")
    ats.refused("POST", "/placements", {"candidate_id": "<candidate_id>", "offer_id": "<other_offer_id>"})


def test_the_text_search_understands_boolean_operators(ats):
    seed = ats.seed
    for name, letter in (("A", "I drive tankers."), ("B", "I drive tankers at night."), ("C", "I fix cranes.")):
        seed.candidate(seed.names.person(), name=name, cover_letter=letter)
    assert found(ats, {"field": "all", "query": '(tankers OR cranes) NOT "at night"'}) == {"A", "C"}
    ats.refused("GET", "/search/new/candidates", params={"filters_json": '[{"field":"all","query":"(a"}]'})


def test_search_filters_combine_and_unknown_ones_are_refused(ats):
    name = ats.get("/candidates/<candidate_id>")["candidate"]["name"]
    on_job = {"filter": "jobs", "id": {"in": [int(ats.samples["offer_id"])]}}
    assert len(found(ats, on_job)) == 2
    assert found(ats, on_job, {"field": "average_score", "gte": 75}) == {name}
    assert name not in found(ats, on_job, {"field": "disqualify_reasons", "has_one_of": ["Withdrew"]})
    ats.refused("GET", "/search/new/candidates", params={"filters_json": '[{"filter":"tags","name":{"in":["x"]}}]'})


def test_a_note_annotates_its_candidate_and_a_colleagues_private_one_is_hidden(ats):
    seed = ats.seed
    placement = seed.applicant(seed.names.person(), seed.job("Chef"))
    theirs = seed.note(seed.profile(placement), seed.colleague(), "Unsure.", private=True, on=1)
    path = f"/candidates/{placement.candidate_id}/notes"
    mine = ats.ok("POST", path, {"note": {"body": "Called."}})["note"]
    assert ats.get(path)["notes"] == [mine]
    assert ats.world.get(Note, str(mine["id"])).note_on() == placement.candidate_id
    assert ats.refused("DELETE", f"/notes/{theirs.id}").status == 403


def test_a_candidate_hears_of_an_interview_only_when_it_is_scheduled(ats):
    def delivery():
        return ats.world.get(InterviewEvent, ats.samples["event_id"]).delivery(ats.world)

    ats.ok("PATCH", "/interview/events/<event_id>", {"interview_event": {"private_note": "Probe the gap."}})
    assert delivery() is None
    ats.ok("POST", "/interview/events/<event_id>/schedule")
    assert list(delivery().to) == ats.get("/candidates/<candidate_id>")["candidate"]["emails"]
    assert "gap" not in delivery().text


def test_a_deleted_candidate_leaves_the_pipeline(ats):
    ats.ok("DELETE", "/candidates/<candidate_id>")
    assert ats.get("/offers/<offer_id>")["offer"]["candidates_count"] == 1
    assert not ats.get("/interview/events", offer_id="<offer_id>")["interview_events"]
    ats.refused("PATCH", "/placements/<placement_id>/change_stage", {"stage_id": "<stage_id>"})
