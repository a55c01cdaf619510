import pytest
from facebook_business.adobjects.adaccount import AdAccount
from facebook_business.adobjects.adspixel import AdsPixel
from facebook_business.adobjects.serverside.action_source import ActionSource
from facebook_business.adobjects.serverside.custom_data import CustomData
from facebook_business.adobjects.serverside.event import Event
from facebook_business.adobjects.serverside.event_request import EventRequest
from facebook_business.adobjects.serverside.user_data import UserData
from facebook_business.exceptions import FacebookRequestError

from simulators.core import unix
from simulators.facebook_conversions.rules import hashed
from tests.clients.graph import connect


def test_the_client_manages_pixels_and_sends_hashed_events(serve, monkeypatch):
    vendor = serve("facebook_conversions")
    account, world = AdAccount(connect(vendor, monkeypatch)["ad_account_id"]), vendor.bench.world

    def send(event_time):
        event = Event(
            event_name="Purchase",
            event_time=event_time,
            action_source=ActionSource.WEBSITE,
            user_data=UserData(email="Ada@mail.example", phone="+1 503 555 0100"),
            custom_data=CustomData(value=12.5, currency="usd"),
        )
        return EventRequest(pixel_id=id, events=[event]).execute()

    id = account.create_ads_pixel(params={"name": "Canada"})["id"]
    AdsPixel(id).api_update(params={"name": "Canada shop"})
    assert AdsPixel(id).api_get(fields=["name"])["name"] == "Canada shop"
    assert len({pixel["id"] for pixel in account.get_ads_pixels(params={"limit": 2})}) == 4
    assert send(unix(world.now)).events_received == 1
    customer = {"em": hashed("em", "ada@mail.example"), "ph": hashed("ph", "+15035550100")}
    assert world.journal[-1].after.user_data == customer
    with pytest.raises(FacebookRequestError, match="too old"):
        send(1_000_000_000)
