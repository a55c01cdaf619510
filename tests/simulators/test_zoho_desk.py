import pytest

from simulators.zoho_desk.records import Comment, Thread
from tests.simulators.bench import Bench

ONE = "/tickets/<ticket_id>"


@pytest.fixture
def desk():
    return Bench("zoho_desk")


def found(desk, **criteria):
    return [ticket["id"] for ticket in (desk.get("/tickets/search", **criteria) or {"data": []})["data"]]


def test_lists_give_ten_by_default_and_no_content_when_empty(desk):
    assert len(desk.get("/tickets")["data"]) == 10
    assert desk.send("GET", "/tickets", params={"status": "Escalated"}).status == 204


def test_a_reply_must_come_from_a_support_address_and_may_close_the_ticket(desk):
    mail = {"channel": "EMAIL", "to": "Ada <Ada@mail.example>", "content": "<b>Hi</b>", "ticketStatus": "Closed"}
    desk.refused("POST", f"{ONE}/sendReply", mail | {"fromEmailAddress": "me@mail.example"})
    sent = desk.ok("POST", f"{ONE}/sendReply", mail | {"fromEmailAddress": "<support_address>"})
    delivery = desk.world.get(Thread, sent["id"]).delivery(desk.world)
    assert (delivery.to, delivery.text, desk.get(ONE)["statusType"]) == (("ada@mail.example",), "Hi", "Closed")


def test_only_a_public_comment_reaches_the_customer(desk):
    public, private = (
        desk.world.get(Comment, desk.ok("POST", f"{ONE}/comments", {"content": "Hi", "isPublic": flag})["id"])
        for flag in (True, False)
    )
    assert public.delivery(desk.world).to == (desk.samples["contact_email"],)
    assert (private.delivery(desk.world), private.note_on()) == (None, desk.samples["ticket_id"])


def test_a_custom_status_has_its_type_and_shows_in_the_history(desk):
    desk.refused("PATCH", ONE, {"status": "Awaiting parts"})
    desk.seed.status("Awaiting parts", "On Hold")
    assert desk.ok("PATCH", ONE, {"status": "Awaiting parts"})["statusType"] == "On Hold"
    change = desk.get(f"{ONE}/History")["data"][0]["eventInfo"][0]
    assert change["propertyValue"] == {"previousValue": "Open", "updatedValue": "Awaiting parts"}


def test_an_assignee_must_belong_to_the_tickets_department(desk):
    me = desk.ok("PATCH", ONE, {"assigneeId": desk.get("/myinfo")["id"]})["assigneeId"]
    assert desk.ok("POST", f"{ONE}/move", {"departmentId": "<other_department_id>"})["assigneeId"] is None
    assert desk.refused("PATCH", ONE, {"assigneeId": me}).body["errors"][0]["fieldName"] == "/assigneeId"


def test_a_seat_must_be_freed_before_another_agent_is_activated(desk):
    desk.seed.seats(free=0)
    assert desk.refused("POST", "/agents/activate", {"agentIds": ["<former_agent_id>"]}).status == 403
    desk.ok("POST", "/agents/<agent_id>/deactivate")
    desk.ok("POST", "/agents/activate", {"agentIds": ["<former_agent_id>"]})


def test_search_takes_wildcards_alternatives_ranges_and_custom_fields(desk):
    one, other = desk.samples["ticket_id"], desk.samples["duplicate_ticket_id"]
    desk.refused("PATCH", ONE, {"cf": {"cf_colour": "red"}})
    desk.ok("PATCH", ONE, {"cf": {"cf_order_number": 4417}})
    assert found(desk, subject="siz*", status="Open,Escalated") == [other, one]
    assert found(desk, customField1="cf_order_number:4417") == found(desk, _all="checking stock") == [one]
    assert found(desk, createdTimeRange="2027-03-09T06:00:00.000Z,2027-03-11T00:00:00.000Z") == [other]


def test_a_merge_moves_the_emails_and_removes_the_duplicate(desk):
    desk.ok("POST", f"{ONE}/merge", {"ids": ["<duplicate_ticket_id>"]})
    assert desk.get(ONE)["threadCount"] == "2"
    assert desk.refused("GET", "/tickets/<duplicate_ticket_id>").status == 404


def test_a_trashed_contact_takes_their_tickets_and_tasks_along(desk):
    desk.ok("POST", "/contacts/moveToTrash", {"contactIds": ["<contact_id>"]})
    assert desk.refused("GET", ONE).status == desk.refused("GET", "/tasks/<task_id>").status == 404


def test_another_organizations_id_is_refused(desk):
    assert desk.refused("GET", "/tickets", headers={"orgId": "1"}).body["errorCode"] == "OAUTH_ORG_MISMATCH"
