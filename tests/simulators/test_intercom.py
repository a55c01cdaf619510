import pytest

from simulators.core import unix
from simulators.intercom.records import ConversationPart, Message
from tests.simulators.bench import Bench


@pytest.fixture
def inbox():
    return Bench("intercom")


def act(inbox, route, message_type, **fields):
    body = {"message_type": message_type, "type": "admin", "admin_id": "<admin_id>", **fields}
    return inbox.ok("POST", f"/conversations/<conversation_id>/{route}", body)


def where(field, operator, value):
    return {"field": field, "operator": operator, "value": value}


def test_replies_and_closing_words_reach_the_customer_and_notes_do_not(inbox):
    act(inbox, "reply", "comment", body="<b>Hi</b>")
    act(inbox, "reply", "note", body="Tricky.")
    act(inbox, "parts", "close", body="Bye")
    reply, note, close = inbox.world.all(ConversationPart, conversation_id=inbox.samples["conversation_id"])[-3:]
    address = inbox.get("/contacts/<contact_id>")["email"]
    assert [(sent.to, sent.text) for sent in (reply.delivery(inbox.world), close.delivery(inbox.world))] == [
        ((address,), "Hi"),
        ((address,), "Bye"),
    ]
    assert (note.delivery(inbox.world), note.note_on()) == (None, inbox.samples["conversation_id"])


def test_closing_without_words_changes_only_the_conversation(inbox):
    act(inbox, "parts", "close")
    assert {write.kind.__name__ for write in inbox.world.journal if not write.derived} == {"Conversation"}


def test_a_snooze_must_end_in_the_future_and_a_customers_reply_ends_it(inbox):
    now = unix(inbox.world.now)
    late = {"message_type": "snoozed", "admin_id": "<admin_id>", "snoozed_until": now - 1}
    inbox.refused("POST", "/conversations/<conversation_id>/parts", late)
    snoozed = act(inbox, "parts", "snoozed", snoozed_until=now + 3600)
    assert (snoozed["state"], snoozed["open"], snoozed["snoozed_until"]) == ("snoozed", True, now + 3600)
    woken = act(inbox, "reply", "comment", type="user", user_id="<external_id>", body="Any news?")
    assert (woken["state"], woken["snoozed_until"]) == ("open", None)


def test_a_team_takes_a_conversation_from_its_teammate(inbox):
    assert act(inbox, "parts", "assignment", assignee_id="<admin_id>")["admin_assignee_id"] == int(
        inbox.samples["admin_id"]
    )
    moved = act(inbox, "parts", "assignment", type="team", assignee_id="<team_id>")
    assert (moved["admin_assignee_id"], moved["team_assignee_id"]) == (None, int(inbox.samples["team_id"]))


def test_search_nests_filters_and_refuses_unknown_fields(inbox):
    either = {"operator": "OR", "value": [where("tag_ids", "IN", ["<tag_id>"]), where("source.body", "~", "nothing")]}
    query = {"operator": "AND", "value": [where("open", "=", True), where("admin_assignee_id", "=", 0), either]}
    found = inbox.ok("POST", "/conversations/search", {"query": query})["conversations"]
    assert [each["id"] for each in found] == [inbox.samples["conversation_id"]]
    inbox.refused("POST", "/conversations/search", {"query": where("colour", "=", "red")})


def test_search_pages_by_the_cursor_in_its_body(inbox):
    def ids(**pagination):
        found = inbox.ok("POST", "/contacts/search", {"query": where("role", "=", "user"), "pagination": pagination})
        return [each["id"] for each in found["data"]], found["pages"]["next"]["starting_after"]

    first, cursor = ids(per_page=3)
    assert first + ids(per_page=3, starting_after=cursor)[0] == ids(per_page=6)[0]


def test_custom_attributes_must_exist_and_fit_their_definition(inbox):
    for wrong in ({"tier": "Paid"}, {"plan": "Gold"}, {"plan": 3}):
        inbox.refused("PUT", "/contacts/<contact_id>", {"custom_attributes": wrong})
    inbox.ok("PUT", "/contacts/<contact_id>", {"custom_attributes": {"plan": "Paid"}})
    assert (
        inbox.ok("POST", "/contacts/search", {"query": where("custom_attributes.plan", "=", "Paid")})["total_count"]
        == 1
    )


def test_a_lead_may_share_a_users_address_and_be_merged_into_them(inbox):
    address = inbox.get("/contacts/<contact_id>")["email"]
    assert inbox.refused("POST", "/contacts", {"email": address}).status == 409
    lead = inbox.ok("POST", "/contacts", {"email": address, "role": "lead"})["id"]
    chat = inbox.ok("POST", "/conversations", {"from": {"type": "lead", "id": lead}, "body": "Hello"})[
        "conversation_id"
    ]
    inbox.refused("POST", "/contacts/merge", {"from": "<contact_id>", "into": lead})
    inbox.ok("POST", "/contacts/merge", {"from": lead, "into": "<contact_id>"})
    assert inbox.get(f"/conversations/{chat}")["source"]["author"]["id"] == inbox.samples["contact_id"]


def test_a_renamed_tag_stays_on_what_had_it(inbox):
    inbox.ok("POST", "/tags", {"id": "<tag_id>", "name": "Early access"})
    assert [tag["name"] for tag in inbox.get("/contacts/<contact_id>/tags")["data"]] == ["Early access"]


def test_a_company_is_listed_only_once_it_has_a_contact(inbox):
    before = inbox.get("/companies")["total_count"]
    made = inbox.ok("POST", "/companies", {"company_id": "C-1", "name": "Empty"})
    assert inbox.get("/companies")["total_count"] == before
    inbox.ok("POST", "/contacts/<lead_id>/companies", {"id": made["id"]})
    assert inbox.get("/companies")["total_count"] == before + 1


def test_an_outbound_message_is_delivered_without_opening_a_conversation(inbox):
    parties = {"from": {"type": "admin", "id": "<admin_id>"}, "to": {"type": "user", "id": "<contact_id>"}}
    sent = inbox.ok("POST", "/messages", {"message_type": "email", "subject": "Notice", "body": "Soon.", **parties})
    assert "conversation_id" not in sent
    assert inbox.world.get(Message, sent["id"]).delivery(inbox.world).text == "Notice\nSoon."
