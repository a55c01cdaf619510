from datetime import UTC, datetime

import pytest
from twilio.base.exceptions import TwilioRestException
from twilio.rest import Client


def test_the_client_sends_reads_pages_and_redacts_messages(serve):
    vendor = serve("twilio")
    client = Client(vendor.bench.samples["account_sid"], "dummy")
    client.api.base_url = vendor.url("api.twilio.com")
    sender = client.incoming_phone_numbers.list()[0].phone_number

    sent = client.messages.create(to="+12025550143", from_=sender, body="Ready & waiting")
    read = client.messages(sent.sid).fetch()
    assert (read.status, read.body, read.date_sent.year) == ("delivered", "Ready & waiting", 2027)
    messages = client.messages.list(date_sent_after=datetime(2026, 1, 1, tzinfo=UTC), page_size=10)
    assert len({message.sid for message in messages}) == len(messages) > 30
    assert client.messages(sent.sid).update(body="").body == ""
    assert client.usage.records.today.list(category="sms-outbound")[0].count == "1"
    with pytest.raises(TwilioRestException) as refusal:
        client.messages.create(to="12", from_=sender, body="Hello")
    assert refusal.value.code == 21211
