from datetime import UTC, datetime

import pytest

from simulators.twilio import billing
from simulators.twilio.records import Message, MessagingService, ScheduledMessage
from tests.simulators.bench import Bench

ROOT = "/Accounts/<account_sid>"
PHONE = "+12025550143"


@pytest.fixture
def twilio():
    return Bench("twilio")


def text(twilio, **fields):
    return twilio.send("POST", f"{ROOT}/Messages.json", {"To": PHONE, "From": "<number>", "Body": "Hello", **fields})


def test_a_text_is_delivered_to_the_number_in_international_form(twilio):
    sent = text(twilio, To="(202) 555-0143").body
    assert (sent["status"], twilio.get(f"{ROOT}/Messages/{sent['sid']}.json")["status"]) == ("queued", "delivered")
    delivery = twilio.world.get(Message, sent["sid"]).delivery(twilio.world)
    assert (delivery.to, delivery.text) == ((PHONE,), "Hello")


def test_a_text_to_a_dead_number_is_accepted_and_then_shows_as_undelivered(twilio):
    twilio.seed.undeliverable(PHONE, 30006)
    sent = text(twilio).body
    later = twilio.get(f"{ROOT}/Messages/{sent['sid']}.json")
    assert (sent["error_code"], later["status"], later["error_code"]) == (None, "undelivered", 30006)


def test_stop_blocks_one_sender_until_start(twilio):
    other = twilio.seed.number("Alerts")
    twilio.seed.reply(PHONE, "Please stop by tomorrow", on=4)
    assert not text(twilio).refused
    twilio.seed.reply(PHONE, "Stop", on=3)
    assert text(twilio).body["code"] == 21610
    assert not text(twilio, From=other.phone_number).refused
    twilio.seed.reply(PHONE, "START", on=2)
    assert not text(twilio).refused


@pytest.mark.parametrize(
    ("fields", "code"),
    [({"To": "555-0143"}, 21211), ({"From": PHONE}, 21606), ({"Body": ""}, 21602), ({"Body": "x" * 1601}, 21617)],
)
def test_a_bad_text_is_refused_with_the_vendors_code(twilio, fields, code):
    assert text(twilio, **fields).body["code"] == code


def test_scheduling_needs_a_service_and_can_be_canceled(twilio):
    later = {"SendAt": "2027-03-12T15:00:00Z", "ScheduleType": "fixed"}
    assert text(twilio, **later).body["code"] == 35118
    sid = text(twilio, **later, MessagingServiceSid=twilio.world.all(MessagingService)[0].id).body["sid"]
    twilio.ok("POST", f"{ROOT}/Messages/{sid}.json", {"Status": "canceled"})
    assert twilio.world.get(ScheduledMessage, sid).gone()
    twilio.refused("POST", f"{ROOT}/Messages/<message_sid>.json", {"Status": "canceled"})


def test_redacting_hides_a_text_without_unsending_it(twilio):
    assert twilio.ok("POST", f"{ROOT}/Messages/<message_sid>.json", "Body=")["body"] == ""
    assert twilio.world.get(Message, twilio.samples["message_sid"]).delivery(twilio.world).text


def test_date_bounds_include_their_whole_day(twilio):
    for day in (1, 2, 3):
        twilio.seed.text(PHONE, f"Day {day}", on=datetime(2027, 3, day, 18, tzinfo=UTC))

    def bodies(query):
        return [found["body"] for found in twilio.ok("GET", f"{ROOT}/Messages.json?To={PHONE}&{query}")["messages"]]

    assert bodies("DateSent>=2027-03-02") == ["Day 3", "Day 2"]
    assert bodies("DateSent<=2027-03-02") == ["Day 2", "Day 1"]
    assert bodies("DateSent<=2027-03-02T12:00:00Z") == ["Day 1"]


def test_one_unicode_character_shortens_every_segment():
    assert [billing.segments(body) for body in ("a" * 160, "a" * 161, "a" * 159 + "€", "a" * 140 + "’")] == [1, 2, 2, 3]


def test_usage_counts_what_is_sent_and_what_is_planted(twilio):
    twilio.seed.usage("sms-inbound", 10, on=0)
    text(twilio, Body="a" * 200)
    [today] = twilio.get(f"{ROOT}/Usage/Records/Today.json", Category="sms")["usage_records"]
    assert (today["count"], today["usage"], today["price"]) == ("11", "12", "0.0996")


def test_a_call_ends_as_the_line_answers(twilio):
    twilio.seed.unanswered(PHONE, "busy")
    body = {"To": PHONE, "From": "<number>", "Twiml": "<Response><Say>Hello</Say></Response>"}
    sid = twilio.ok("POST", f"{ROOT}/Calls.json", body)["sid"]
    assert twilio.get(f"{ROOT}/Calls/{sid}.json")["status"] == "busy"


def test_a_released_number_can_no_longer_send(twilio):
    twilio.ok("DELETE", f"{ROOT}/IncomingPhoneNumbers/<number_sid>.json")
    assert text(twilio).body["code"] == 21606
