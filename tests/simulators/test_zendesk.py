import pytest

from simulators.zendesk.records import Comment, Ticket, User
from tests.simulators.bench import Bench


@pytest.fixture
def desk():
    return Bench("zendesk")


def update(desk, id="<ticket_id>", **fields):
    return desk.ok("PUT", f"/tickets/{id}.json", {"ticket": fields})["ticket"]


def found(desk, query):
    return {str(result["id"]) for result in desk.get("/search", query=query)["results"]}


def test_a_public_comment_reaches_the_requester_and_ccs_and_a_note_does_not(desk):
    update(desk, comment={"html_body": "<b>Hi</b>"}, email_ccs=[{"user_email": "boss@mail.example"}])
    update(desk, comment={"body": "Tricky.", "public": False})
    reply, note = desk.world.all(Comment, ticket_id=desk.samples["ticket_id"])[-2:]
    delivery = reply.delivery(desk.world)
    assert (delivery.to, delivery.text) == (
        (desk.world.organization.customers[0].contact.email, "boss@mail.example"),
        "Hi",
    )
    assert (note.delivery(desk.world), note.note_on()) == (None, desk.samples["ticket_id"])


def test_a_closed_ticket_refuses_updates_and_takes_a_follow_up(desk):
    follow_up = {"ticket": {"via_followup_source_id": "<ticket_id>", "comment": {"body": "Again."}}}
    desk.refused("POST", "/tickets", follow_up)
    update(desk, status="closed")
    assert desk.refused("PUT", "/tickets/<ticket_id>", {"ticket": {"status": "open"}}).status == 422
    made = desk.ok("POST", "/tickets", follow_up)["ticket"]
    assert (made["subject"], made["tags"]) == ("Wrong size", ["orders"])
    assert desk.get("/tickets/<ticket_id>")["ticket"]["followup_ids"] == [made["id"]]


@pytest.mark.parametrize("public", [True, False])
def test_the_first_comment_is_the_submitters_who_is_by_default_the_requester(desk, public):
    ticket = {"requester_id": "<user_id>", "comment": {"body": "Rang us.", "public": public}}
    for fields, author in (({}, "user_id"), ({"submitter_id": "<agent_id>"}, "agent_id")):
        made = desk.ok("POST", "/tickets", {"ticket": ticket | fields})
        assert made["ticket"]["submitter_id"] == made["audit"]["events"][0]["author_id"] == int(desk.samples[author])


@pytest.mark.parametrize("public", [True, False])
@pytest.mark.parametrize("fields", [{}, {"submitter_id": "<user_id>"}])
def test_a_follow_ups_first_comment_is_by_whoever_made_it(desk, fields, public):
    update(desk, status="closed")
    follow_up = {"via_followup_source_id": "<ticket_id>", "comment": {"body": "Again.", "public": public}}
    made = desk.ok("POST", "/tickets", {"ticket": follow_up | fields})["ticket"]
    (comment,) = desk.world.all(Comment, ticket_id=str(made["id"]))
    assert comment.author_id == str(made["submitter_id"]) == str(desk.get("/users/me")["user"]["id"])
    assert (str(made["requester_id"]), bool(comment.sent_to)) == (desk.samples["user_id"], public)


def test_the_count_of_tickets_leaves_out_deleted_ones(desk):
    count = desk.get("/tickets/count.json")["count"]
    assert count["value"] == desk.get("/tickets")["count"]
    assert count["refreshed_at"].endswith("Z")
    desk.ok("DELETE", "/tickets/<ticket_id>")
    assert desk.get("/tickets/count")["count"]["value"] == count["value"] - 1


def test_an_assignee_must_be_in_the_group_and_opens_a_new_ticket(desk):
    desk.refused("PUT", "/tickets/<ticket_id>", {"ticket": {"assignee_id": "<agent_id>", "group_id": "<group_id>"}})
    desk.refused("PUT", "/tickets/<ticket_id>", {"ticket": {"assignee_id": "<user_id>"}})
    assert update(desk, assignee_id="<agent_id>")["status"] == "open"
    assert update(desk, group_id="<group_id>")["assignee_id"] is None


def test_solving_a_problem_solves_its_incidents_with_the_same_comment(desk):
    update(desk, type="problem")
    incident = update(desk, "<duplicate_ticket_id>", type="incident", problem_id="<ticket_id>")
    update(desk, status="solved", comment={"body": "Fixed for all."})
    assert desk.get("/tickets/<ticket_id>/incidents")["tickets"][0]["status"] == "solved"
    assert desk.get(f"/tickets/{incident['id']}/comments")["comments"][-1]["body"] == "Fixed for all."


def test_a_drop_downs_value_is_a_tag_and_may_be_required_to_solve(desk):
    field = desk.seed.field("Outcome", "Paid", "Not eligible", required=True)
    desk.refused("PUT", "/tickets/<ticket_id>", {"ticket": {"status": "solved"}})
    desk.refused("PUT", "/tickets/<ticket_id>", {"ticket": {"custom_fields": [{"id": field.id, "value": "lost"}]}})
    assert update(desk, custom_fields=[{"id": field.id, "value": "paid"}])["tags"] == ["orders", "paid"]
    desk.ok("PUT", "/tickets/<ticket_id>/tags", {"tags": ["not_eligible"]})
    assert found(desk, f"custom_field_{field.id}:not_eligible") == {desk.samples["ticket_id"]}
    assert desk.world.get(Ticket, desk.samples["ticket_id"]).tags == ("orders",)


def test_search_compares_ranks_and_dates_and_takes_a_repeated_keyword_as_or(desk):
    first, second = desk.samples["ticket_id"], desk.samples["duplicate_ticket_id"]
    update(desk, priority="urgent", status="pending")
    assert found(desk, "type:ticket status<solved") == found(desk, "status:new status:pending") == {first, second}
    assert found(desk, "priority>high assignee:none") == found(desk, 'created:2027-03-08 "ordered large"') == {first}
    assert found(desk, "type:ticket created>4days -tags:orders") == {second}
    assert found(desk, "type:user buyer@home.example") == {desk.samples["user_id"]}
    assert desk.refused("GET", "/search", params={"query": "colour:red"}).status == 400


def test_a_bulk_update_reports_each_failure_and_keeps_the_rest(desk):
    update(desk, "<duplicate_ticket_id>", status="closed")
    ids = {"ids": "<duplicate_ticket_id>,<ticket_id>"}
    job = desk.ok("PUT", "/tickets/update_many", {"ticket": {"additional_tags": ["VIP"]}}, ids)["job_status"]
    assert [result["success"] for result in job["results"]] == [False, True]
    assert desk.get("/tickets/<ticket_id>/tags")["tags"] == ["orders", "vip"]


def test_a_merge_closes_the_source_and_copies_its_requester(desk):
    source = desk.seed.ticket(desk.seed.names.person(), "Same", "Me too.", on=1)
    desk.ok("POST", "/tickets/<ticket_id>/merge", {"ids": [source.id]})
    closed = desk.get(f"/tickets/{source.id}")["ticket"]
    assert (closed["status"], closed["tags"]) == ("closed", ["closed_by_merge"])
    assert desk.get("/tickets/<ticket_id>")["ticket"]["email_cc_ids"] == [int(source.requester_id)]


def test_a_macros_preview_saves_nothing_and_can_be_sent_as_an_update(desk):
    macro = desk.seed.macro("Done", "Bye {{ticket.requester.first_name}}", status="solved", current_tags="quiet")
    changes = desk.get(f"/tickets/<ticket_id>/macros/{macro.id}/apply")["result"]["ticket"]
    assert desk.get("/tickets/<ticket_id>")["ticket"]["status"] == "new"
    desk.ok("PUT", "/tickets/<ticket_id>", {"ticket": changes | {"macro_ids": [macro.id]}})
    used, comment, *events = desk.get("/tickets/<ticket_id>/audits")["audits"][-1]["events"]
    assert (used["macro_title"], comment["body"]) == (
        "Done",
        f"Bye {desk.world.organization.customers[0].contact.first}",
    )
    assert {"type": "Change", "field_name": "status", "value": "solved", "previous_value": "new"} in events


def test_a_new_email_is_secondary_and_no_two_users_share_one(desk):
    before = desk.get("/users/<user_id>")["user"]["email"]
    assert desk.ok("PUT", "/users/<user_id>", {"user": {"email": "New@mail.example"}})["user"]["email"] == before
    twin = desk.refused("POST", "/users", {"user": {"name": "Twin", "email": "new@mail.example"}})
    assert twin.body["details"]["email"][0]["error"] == "DuplicateValue"


def test_a_user_with_open_tickets_cannot_be_deleted_but_can_be_merged(desk):
    desk.refused("DELETE", "/users/<user_id>")
    desk.ok("PUT", "/users/<user_id>/merge", {"user": {"id": "<spare_user_id>"}})
    assert desk.world.get(Ticket, desk.samples["ticket_id"]).requester_id == desk.samples["spare_user_id"]
    assert "buyer@home.example" in desk.world.get(User, desk.samples["spare_user_id"]).emails


def test_lists_page_by_cursor_as_well_as_by_number(desk):
    first = desk.get("/tickets", **{"page[size]": 5})
    assert desk.get(first["links"]["next"])["tickets"] == desk.get("/tickets", page=2, per_page=5)["tickets"]
