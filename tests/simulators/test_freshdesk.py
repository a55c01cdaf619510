import pytest

from simulators.freshdesk.records import Contact, Conversation, Ticket
from tests.simulators.bench import Bench


@pytest.fixture
def desk():
    return Bench("freshdesk")


def test_the_plain_list_leaves_out_tickets_older_than_30_days(desk):
    old = desk.seed.ticket(desk.seed.names.person(), "Old", "Still waiting.", on=45)
    assert int(old.id) not in [ticket["id"] for ticket in desk.get("/tickets", per_page=100)]
    assert int(old.id) in [ticket["id"] for ticket in desk.get("/search/tickets", query='"status:2"')["results"]]


def test_a_reply_reaches_the_requester_and_a_private_note_does_not(desk):
    reply, note = (
        desk.world.get(Conversation, str(desk.ok("POST", f"/tickets/<ticket_id>/{route}", {"body": "<b>Hi</b>"})["id"]))
        for route in ("reply", "notes")
    )
    delivery = reply.delivery(desk.world)
    assert (delivery.to, delivery.text) == ((desk.world.organization.customers[0].contact.email,), "Hi")
    assert (note.delivery(desk.world), note.note_on()) == (None, desk.samples["ticket_id"])


def test_a_customers_answer_reopens_the_ticket(desk):
    desk.ok("PUT", "/tickets/<ticket_id>", {"status": 4})
    desk.ok("POST", "/tickets/<ticket_id>/reply", {"body": "Not fixed.", "user_id": "<contact_id>"})
    assert desk.world.get(Ticket, desk.samples["ticket_id"]).status == 2


def test_custom_fields_must_exist_and_hold_one_of_their_choices(desk):
    desk.seed.custom_field("ticket", "cf_plan", "Free", "Paid")
    desk.refused("PUT", "/tickets/<ticket_id>", {"custom_fields": {"cf_tier": "Paid"}})
    desk.refused("PUT", "/tickets/<ticket_id>", {"custom_fields": {"cf_plan": "Gold"}})
    desk.ok("PUT", "/tickets/<ticket_id>", {"custom_fields": {"cf_plan": "Paid"}})
    assert desk.get("/search/tickets", query="\"cf_plan:'Paid' OR priority:>4\"")["total"] == 1


def test_a_second_contact_with_the_same_address_is_refused(desk):
    address = desk.get("/contacts/<contact_id>")["email"].upper()
    assert (
        desk.refused("POST", "/contacts", {"name": "Twin", "email": address}).body["errors"][0]["code"]
        == "duplicate_value"
    )


def test_other_addresses_show_only_on_the_contact_itself(desk):
    desk.ok("PUT", "/contacts/<contact_id>", {"other_emails": ["ada@post.example"]})
    assert desk.get("/contacts/<contact_id>")["other_emails"] == ["ada@post.example"]
    assert all("other_emails" not in contact for contact in desk.get("/contacts"))


def test_a_merge_moves_the_tickets_and_needs_a_choice_between_numbers(desk):
    person = desk.seed.names.person()
    duplicate = desk.seed.contact(person)
    ticket = desk.seed.ticket(person, "Rang again", "Any news?", on=1)
    merge = {"primary_contact_id": "<contact_id>", "secondary_contact_ids": [duplicate.id]}
    desk.refused("POST", "/contacts/merge", merge)
    desk.refused("POST", "/contacts/merge", merge | {"secondary_contact_ids": ["<contact_id>"]})
    desk.ok("POST", "/contacts/merge", merge | {"contact": {"phone": person.phone}})
    assert desk.world.get(Ticket, ticket.id).requester_id == desk.samples["contact_id"]
    assert desk.world.get(Contact, duplicate.id) is None
    assert desk.get("/contacts/<contact_id>")["phone"] == person.phone


def test_any_subdomain_is_the_companys(desk):
    assert desk.get("https://acme.freshdesk.com/api/v2/agents/me") == desk.get("/agents/me")
