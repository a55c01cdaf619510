import pytest

from simulators.help_scout.records import Conversation, Draft, Thread
from tests.simulators.bench import Bench

ONE = "/conversations/<conversation_id>"


@pytest.fixture
def inbox():
    return Bench("help_scout")


def listed(inbox, **params):
    return [str(each["id"]) for each in inbox.get("/conversations", **params)["_embedded"]["conversations"]]


def reply(inbox, **fields):
    return inbox.send("POST", f"{ONE}/reply", {"customer": {"id": "<customer_id>"}, "text": "<b>Hi</b>", **fields})


def test_the_list_shows_only_active_conversations_by_default(inbox):
    inbox.ok("PATCH", ONE, {"op": "replace", "path": "/status", "value": "pending"})
    assert inbox.samples["conversation_id"] not in listed(inbox)
    assert inbox.samples["conversation_id"] in listed(inbox, status="open")


def test_a_reply_is_delivered_and_gives_its_id_in_a_header(inbox):
    response = reply(inbox, cc=["boss@mail.example"])
    delivery = inbox.world.get(Thread, response.headers["Resource-ID"]).delivery(inbox.world)
    assert (response.status, response.body) == (201, None)
    assert (delivery.to, delivery.text) == (
        (inbox.world.organization.customers[0].contact.email, "boss@mail.example"),
        "Hi",
    )


def test_drafts_imports_and_notes_reach_nobody(inbox):
    assert inbox.world.get(Draft, reply(inbox, draft=True).headers["Resource-ID"]).delivery(inbox.world) is None
    assert inbox.world.get(Thread, reply(inbox, imported=True).headers["Resource-ID"]).delivery(inbox.world) is None
    assert inbox.world.get(Thread, inbox.samples["thread_id"]).note_on() == inbox.samples["conversation_id"]


def test_a_reply_without_a_status_reopens_and_a_note_does_not(inbox):
    reply(inbox, status="closed")
    inbox.ok("POST", f"{ONE}/notes", {"text": "Done."})
    assert inbox.get(ONE)["status"] == "closed"
    reply(inbox)
    assert inbox.get(ONE)["status"] == "active"


def test_a_new_conversation_keeps_the_status_that_it_was_given(inbox):
    fields = {"subject": "Hi", "type": "email", "mailboxId": "<mailbox_id>", "status": "closed"}
    body = fields | {"customer": {"email": "new@mail.example"}, "threads": [{"type": "reply", "text": "Hello"}]}
    made = inbox.get(inbox.send("POST", "/conversations", body).headers["Location"])
    assert (made["status"], made["primaryCustomer"]["email"]) == ("closed", "new@mail.example")


def test_fields_are_replaced_whole_and_a_drop_down_takes_an_options_id(inbox):
    cause = inbox.seed.field("Cause", "Ours", "Theirs")
    inbox.ok("PUT", f"{ONE}/fields", {"fields": [{"id": "<field_id>", "value": "A-1"}]})
    inbox.refused("PUT", f"{ONE}/fields", {"fields": [{"id": cause.id, "value": "Ours"}]})
    inbox.ok("PUT", f"{ONE}/fields", {"fields": [{"id": cause.id, "value": next(iter(cause.options))}]})
    assert inbox.world.get(Conversation, inbox.samples["conversation_id"]).fields == {cause.id: "Ours"}


def test_an_assignee_needs_access_to_the_mailbox(inbox):
    lead, agent = (inbox.world.organization.titled(title) for title in ("Support Lead", "Support Agent"))
    inbox.ok("PATCH", ONE, {"op": "move", "path": "/mailboxId", "value": inbox.seed.mailbox("Claims", lead).id})
    inbox.refused("PATCH", ONE, {"op": "replace", "path": "/assignTo", "value": inbox.seed.user(agent).id})
    inbox.ok("PATCH", ONE, {"op": "replace", "path": "/assignTo", "value": inbox.seed.user(lead).id})
    assert inbox.get(f"{ONE}/threads")["_embedded"]["threads"][0]["action"]["text"].endswith(f"assigned to {lead.name}")


def test_the_query_combines_fields_ranges_and_negation(inbox):
    one, other = inbox.samples["conversation_id"], inbox.samples["snoozed_conversation_id"]
    assert listed(inbox, status="all", query='(body:"checking stock" OR subject:"later")') == [one, other]
    assert listed(inbox, status="all", query='(createdAt:[2027-03-06T00:00:00Z TO *] AND NOT tag:"orders")') == [other]
    inbox.refused("GET", "/conversations", params={"query": "(colour:red)"})


def test_an_address_belongs_to_one_customer_until_they_are_erased(inbox):
    twin = {"emails": [{"value": inbox.world.organization.customers[0].contact.email}]}
    assert inbox.refused("POST", "/customers", twin).status == 409
    inbox.ok("DELETE", "/customers/<customer_id>")
    assert inbox.refused("GET", ONE).status == 404
    inbox.ok("POST", "/customers", twin)
