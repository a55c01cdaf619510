from decimal import Decimal
from hashlib import sha256

import pytest

from simulators.core import unix
from simulators.facebook_conversions.records import Duplicate, Event, Pixel
from simulators.facebook_conversions.rules import hashed
from tests.simulators.bench import Bench

DAY = 86400
EMAIL = hashed("em", "ada@mail.example")


@pytest.fixture
def graph():
    return Bench("facebook_conversions")


def purchase(graph, age=60, **changes):
    return {
        "event_name": "Purchase",
        "event_time": unix(graph.world.now) - age,
        "event_id": "order-7",
        "action_source": "website",
        "user_data": {"em": EMAIL},
        "custom_data": {"value": 12.5, "currency": "USD"},
    } | changes


def send(graph, *events):
    """The records that the events became."""
    graph.ok("POST", "/<pixel_id>/events", {"data": events})
    return [write.after for write in graph.world.journal[-len(events) :]]


def test_different_spellings_of_an_event_give_the_same_facts(graph):
    custom = {"value": "12.50", "currency": "usd", "plan": "gold"}
    (event,) = send(graph, purchase(graph, user_data={"em": [EMAIL.upper()], "lead_id": 14}, custom_data=custom))
    assert (event.value, event.currency, event.custom_data) == (Decimal("12.5"), "USD", {"plan": "gold"})
    assert event.user_data == {"em": EMAIL, "lead_id": "14"}


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"user_data": {"em": "ada@mail.example"}}, "SHA-256"),
        ({"user_data": {"ct": EMAIL, "country": EMAIL}}, "too little"),
        ({"user_data": {}}, "too little"),
        ({"custom_data": {"value": 5}}, "currency"),
        ({"age": 8 * DAY}, "too old"),
        ({"age": -DAY}, "future"),
    ],
)
def test_one_bad_event_refuses_the_whole_batch(graph, changes, complaint):
    batch = {"data": [purchase(graph), purchase(graph, **changes)]}
    assert complaint in graph.refused("POST", "/<pixel_id>/events", batch).text


def test_a_store_sale_may_be_62_days_old(graph):
    assert isinstance(send(graph, purchase(graph, 60 * DAY, action_source="physical_store"))[0], Event)


def test_a_repeat_needs_the_same_name_and_event_id(graph):
    unnamed = purchase(graph, event_id=None)
    made = send(graph, purchase(graph), purchase(graph), purchase(graph, event_name="Lead"), unnamed, unnamed)
    assert [type(record) for record in made] == [Event, Duplicate, Event, Event, Event]


def test_a_repeat_counts_again_after_48_hours_or_on_another_pixel(graph):
    graph.seed.event(graph.world.get(Pixel, graph.samples["pixel_id"]), "Purchase", on=3, value=5, event_id="order-7")
    graph.seed.event(graph.seed.pixel("Staging"), "Purchase", on=0, value=5, event_id="order-7")
    assert isinstance(send(graph, purchase(graph))[0], Event)


def test_stats_count_repeats_and_tell_them_apart(graph):
    def counts(**query):
        rows = [row for tally in graph.get("/<pixel_id>/stats", **query)["data"] for row in tally["data"]]
        return {row["value"]: row["count"] for row in rows}

    assert counts(aggregation="event_total_counts") == {"AddToCart": 3, "Purchase": 2}
    assert counts(aggregation="event_total_counts", event_source="WEB_ONLY") == {"Purchase": 1}
    assert counts(aggregation="event_processing_results", event="Purchase") == {"processed": 1, "deduplicated": 1}
    assert counts(end_time=unix(graph.world.now) - 5 * DAY) == {}


def test_customer_information_is_normalised_before_hashing():
    assert hashed("em", " Ada@Mail.example ") == sha256(b"ada@mail.example").hexdigest()
    assert hashed("ph", "+1 (503) 555-0100") == sha256(b"15035550100").hexdigest()


def test_a_rule_is_used_once_until_its_custom_conversion_is_deleted(graph):
    body = {"name": "Twin", "event_source_id": "<pixel_id>", **graph.get("/<custom_conversion_id>", fields="rule")}
    del body["id"]
    assert "already has this rule" in graph.refused("POST", "/<ad_account_id>/customconversions", body).text
    graph.ok("DELETE", "/<custom_conversion_id>")
    graph.ok("POST", "/<ad_account_id>/customconversions", body)
