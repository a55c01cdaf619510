from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import date

import pytest

from simulators.gmail.records import Message
from tests.simulators.bench import Bench


@pytest.fixture
def gmail():
    return Bench("gmail")


def raw(text):
    return {"raw": urlsafe_b64encode(text.encode()).decode()}


def found(gmail, query):
    return {message["id"] for message in gmail.get("/messages", q=query).get("messages", [])}


def test_search_operators_combine(gmail):
    early = gmail.seed.mail("ada@byron.example", "Zebra crossing", "Paint it white.", on=date(2027, 1, 5))
    late = gmail.seed.mail(
        "bob@byron.example", "Crossing zebra", "Paint it red.", on=date(2027, 2, 5), attachments={"a.csv": "quagga"}
    )
    assert found(gmail, "zebra") == {early.id, late.id}
    assert found(gmail, '"zebra crossing"') == {early.id}
    assert found(gmail, "from:byron.example -white") == {late.id}
    assert found(gmail, "from:(ada@ OR bob@) before:2027/02/01") == {early.id}
    assert found(gmail, "subject:zebra has:attachment quagga") == {late.id}
    assert found(gmail, "zeb") == set()
    assert found(gmail, "byro white") == {early.id}


def test_an_unknown_operator_says_what_is_supported(gmail):
    assert "newer_than" in gmail.refused("GET", "/messages", params={"q": "size:5M"}).text


def test_trash_is_searched_only_on_request(gmail):
    assert not found(gmail, "cake")
    assert found(gmail, "in:trash cake") == found(gmail, "in:anywhere cake") == {gmail.samples["trashed_id"]}


def test_a_reply_joins_its_thread(gmail):
    sent = gmail.ok(
        "POST", "/messages/send", raw("To: a@b.example\nSubject: Re: x\n\nYes") | {"threadId": "<thread_id>"}
    )
    assert [message["id"] for message in gmail.get("/threads/<thread_id>")["messages"]][-1] == sent["id"]


def test_recipients_include_cc_and_bcc_and_text_is_utf8(gmail):
    mail = 'To: "Byron, Ada" <Ada@b.example>\nCc: c@b.example\nBcc: d@b.example\nSubject: Café €5\n\n山田 – 5'
    message = gmail.world.get(Message, gmail.ok("POST", "/messages/send", raw(mail))["id"])
    assert message.recipients == ("ada@b.example", "c@b.example", "d@b.example")
    assert (message.subject, message.text) == ("Café €5", "山田 – 5")
    assert "山田" in urlsafe_b64decode(gmail.get(f"/messages/{message.id}", format="raw")["raw"]).decode()


@pytest.mark.parametrize("body", [raw("Subject: x\n\nNobody"), raw("To: nobody\n\nx"), {"raw": "To: a@b.example\n\nx"}])
def test_a_mail_that_could_reach_nobody_is_refused(gmail, body):
    assert gmail.refused("POST", "/messages/send", body).status == 400


def test_mail_to_a_dead_address_bounces_into_its_thread(gmail):
    gmail.seed.dead_address("gone@b.example")
    sent = gmail.ok("POST", "/messages/send", raw("To: gone@b.example\n\nHello"))
    assert "not delivered" in gmail.get(f"/threads/{sent['threadId']}")["messages"][1]["snippet"]


def test_another_persons_mailbox_is_refused(gmail):
    assert gmail.refused("GET", "https://gmail.googleapis.com/gmail/v1/users/a@b.example/messages").status == 403


def test_fields_chooses_parts_of_a_reply(gmail):
    assert gmail.get("/messages", fields="messages(id)", maxResults=1).keys() == {"messages"}
    assert gmail.get("/messages/<message_id>", fields="payload/mimeType") == {
        "payload": {"mimeType": "multipart/mixed"}
    }
