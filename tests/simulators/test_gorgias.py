import pytest

from simulators.gorgias.records import Message
from tests.simulators.bench import Bench

ONE = "/tickets/<ticket_id>"
EMAIL = {"channel": "email", "from_agent": True, "body_html": "<b>Hi</b>"}
FROM_SUPPORT = {"source": {"from": {"address": "<support_address>"}}}


@pytest.fixture
def desk():
    return Bench("gorgias")


def post(desk, body):
    return desk.world.get(Message, str(desk.ok("POST", f"{ONE}/messages", body)["id"]))


def found(desk, **body):
    return [str(ticket["id"]) for ticket in desk.ok("POST", "/tickets/search", body)["data"]]


def test_an_email_must_come_from_an_integration_and_reaches_the_customer(desk):
    desk.refused("POST", f"{ONE}/messages", EMAIL)
    delivery = post(desk, EMAIL | FROM_SUPPORT).delivery(desk.world)
    assert (delivery.to, delivery.text) == ((desk.samples["customer_email"],), "Hi")


def test_notes_and_messages_with_a_sent_time_reach_nobody(desk):
    note = post(desk, EMAIL | {"channel": "internal-note", "source": {"to": [{"address": "ada@mail.example"}]}})
    assert (note.delivery(desk.world), note.note_on()) == (None, desk.samples["ticket_id"])
    assert post(desk, EMAIL | {"sent_datetime": "2027-03-01T10:00:00Z"}).delivery(desk.world) is None
    desk.refused("POST", f"{ONE}/messages", EMAIL | FROM_SUPPORT | {"public": False})


def test_a_snooze_closes_the_ticket_until_the_customer_writes(desk):
    assert desk.ok("PUT", ONE, {"snooze_datetime": "2027-04-01T09:00:00Z"})["status"] == "closed"
    post(desk, EMAIL | {"from_agent": False})
    ticket = desk.get(ONE)
    assert (ticket["status"], ticket["snooze_datetime"]) == ("open", None)


def test_search_combines_words_with_a_views_filters(desk):
    one = [desk.samples["ticket_id"]]
    assert found(desk, filters='eq(ticket.status, "open") && containsAny(ticket.tags.name, ["x", "orders"])') == one
    assert found(desk, search="stock checking", filters="isEmpty(ticket.assignee_user.id)") == one
    desk.refused("POST", "/tickets/search", {"filters": 'eq(ticket.colour, "red")'})


def test_a_trashed_ticket_leaves_its_views(desk):
    desk.ok("PUT", ONE, {"trashed_datetime": "2027-03-10T10:00:00Z"})
    assert desk.get("/views/<view_id>/items")["data"] == []


def test_tags_differ_by_letter_case_and_can_be_merged(desk):
    desk.ok("POST", f"{ONE}/tags", {"names": ["Orders"]})
    twin, _ = desk.get(f"{ONE}/tags")["data"]
    desk.ok("PUT", "/tags/<tag_id>/merge", {"source_tags_ids": [twin["id"]]})
    assert [tag["name"] for tag in desk.get(ONE)["tags"]] == ["orders"]


def test_a_custom_field_takes_only_its_choices_and_leaves_the_others(desk):
    reason = desk.seed.field("Reason", "Lost", "Damaged")
    desk.refused("PUT", f"{ONE}/custom-fields", [{"id": reason.id, "value": "Late"}])
    values = desk.ok("PUT", f"{ONE}/custom-fields", [{"id": reason.id, "value": "Lost"}])
    assert [entry["value"] for entry in values] == ["A-1", "Lost"]


def test_a_merged_customer_gets_the_others_tickets_and_addresses(desk):
    desk.refused("POST", "/customers", {"email": "<customer_email>"})
    ids = {"source_id": "<customer_id>", "target_id": "<spare_customer_id>"}
    merged = desk.ok("PUT", "/customers/merge", {}, ids)
    assert desk.samples["customer_email"] in [channel["address"] for channel in merged["channels"]]
    assert desk.get(ONE)["customer"]["id"] == merged["id"]


def test_a_removed_user_loses_their_open_tickets_and_gets_no_more(desk):
    assignment = {"assignee_user": {"id": "<user_id>"}}
    desk.ok("PUT", ONE, assignment)
    desk.ok("DELETE", "/users/<user_id>")
    assert desk.get(ONE)["assignee_user"] is None
    desk.refused("PUT", ONE, assignment)
