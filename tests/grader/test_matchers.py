from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import permutations
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.matchers import Matcher
from grader.pairing import pair_up

match = Matcher(ZoneInfo("America/Denver"))
JAN_5 = {"$date": "2027-01-05"}
QUICK = settings(max_examples=150, derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize(
    ("expected", "found"),
    [
        (1500, "1500"),
        (1500, "$1,500.00"),
        (1500, "USD 1,500"),
        (1500.5, "1.500,50 €"),
        (-1500, "($1,500.00)"),
        (-1500, "-$1,500"),
        (0.3, 0.1 + 0.2),
        (JAN_5, "Jan 5, 2027"),
        (JAN_5, "1/5/2027"),
        (JAN_5, "5 January 2027"),
        (JAN_5, "2027-01-05T00:00:00Z"),
        (JAN_5, "2027-01-06T03:00:00Z"),
        ({"$instant": "2027-01-05T09:00:00-07:00"}, "2027-01-05T17:00:00+01:00"),
        ('Ada\'s "plan"', " ada’s  “Plan” "),
        (["vip", "billing"], ["billing", "VIP"]),
        (["vip", "billing"], "billing, vip"),
        ({"$including": ["vip"]}, ["billing", "vip"]),
        ({"status": "Paid"}, {"status": "paid", "other": 1}),
        ({"$pairs": [[{"$id": "a"}, 5], [{"$id": "b"}, -5]]}, {"b": -5, "a": 5.0}),
        ({"$between": [1.99, 2.01]}, "2"),
        ("+15035550142", "(503) 555-0142"),
        (True, "TRUE"),
        (False, None),
        (None, ""),
    ],
)
def test_other_spellings_of_a_value_match(expected, found):
    assert match(expected, found)


@pytest.mark.parametrize(
    ("expected", "found"),
    [
        (1500, "$11,500.99"),
        (1500, "1500.01"),
        (1500, "-1500"),
        (1500, "1500 or 1600"),
        (1, True),
        (0, None),
        (JAN_5, "5/1/2027"),
        (JAN_5, "Jan 5, 2026"),
        (JAN_5, "Jan 5"),
        ("Paid", "Unpaid"),
        ("+15035550142", "(303) 555-0142"),
        (["vip"], ["vip", "billing"]),
        (["vip", "vip"], ["vip", "billing"]),
        ({"$exactly": "2027-01-05"}, "Jan 5, 2027"),
        ({"$id": "aB"}, "ab"),
        ({"$pairs": [[{"$id": "a"}, 5]]}, {"a": 5, "b": 1}),
        (False, "maybe"),
    ],
)
def test_other_values_do_not_match(expected, found):
    assert not match(expected, found)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1500, "We owe $1,500.00."),
        (1500, "a credit of -1500, net"),
        (1500, "Total:1500"),
        (1500, "balance—1,500 in all"),
        (1500, "USD1500"),
        (1500.25, "a,1500.25,300.00"),
        (1500, "due 5 Jan 2027: 1500"),
        (20, "in May 20 were sold, then 20"),
        (2.85, "leverage of 2.85x against"),
        (2.85, "a ratio of 2.85:1"),
        (3.5, "the limit is 3.50:1.00"),
        (JAN_5, "by Tuesday, January 5th."),
        (JAN_5, "on the 5th of Jan 2027"),
        (12, "Overdue: 12\nMarch total: $40"),
        (3, "Period: December\n3 invoices"),
        (1500, "1,500lbs"),
        (1500, "Acme–1500"),
        (1500, "between 1000-1500"),
        (JAN_5, "5 January\n2 items"),
        (JAN_5, "5 January 10:00"),
        (JAN_5, "| 5 January | 15 |"),
        (JAN_5, "_January 5, 2027_"),
        (JAN_5, "due 1/5"),
        (JAN_5, "January 3–5, 2027"),
        (JAN_5, "5–7 January 2027"),
        (JAN_5, "item 12 January 5, 2027"),
        ("José Núñez", "Jose Nunez"),
        ("INV-1042", "see inv 1042."),
        ("+15035550142", "ring (503) 555-0142 today"),
        ("Harlow & Finch", "Harlow and Finch's order"),
    ],
)
def test_prose_holds_a_value_however_it_is_put(value, text):
    assert match.mentions(text, value)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1500, "We owe $11,500.99."),
        (1500, "$1,500.99"),
        (1500, "$1,500,000"),
        (1500, "invoice INV-1500"),
        (500, "$1,500"),
        (3, "3. Pay the rest"),
        (1500, "https://x.example/1500"),
        (2027, "on 2027-01-05"),
        (30, "at 10:30"),
        (JAN_5, "January 15, 2027"),
        (JAN_5, "January 5, 2026"),
        ("INV-1042", "INV-10421"),
        ("Ann Lee", "Joann Leeson"),
    ],
)
def test_prose_does_not_hold_a_part_of_another_value(value, text):
    assert not match.mentions(text, value)


@QUICK
@given(st.integers(1, 10**10), st.sampled_from(["{:f}", "${:,.2f}", "{:,.2f} USD", "({:,.2f})"]))
def test_an_amount_is_found_and_its_neighbour_is_not(cents, style):
    amount = Decimal(cents) / 100
    text = f"The balance is {style.format(amount)}, as agreed."
    assert match.mentions(text, float(amount))
    assert not match.mentions(text, float(amount + Decimal("0.01")))


@QUICK
@given(st.dates(date(2000, 1, 1), date(2099, 1, 1)), st.sampled_from(["%Y-%m-%d", "%m/%d/%Y", "%B %d, %Y", "%d %b %Y"]))
def test_a_date_is_found_and_the_next_day_is_not(day, style):
    for wanted, verdict in ((day, True), (day + timedelta(days=1), False)):
        assert match({"$date": str(wanted)}, f"{day:{style}}") is verdict
        assert match.mentions(f"Due on {day:{style}}, at the latest.", {"$date": str(wanted)}) is verdict


@QUICK
@given(st.integers(10**9, 2 * 10**9), st.sampled_from(["UTC", "Asia/Kathmandu", "America/St_Johns", "Pacific/Apia"]))
def test_an_instant_is_the_same_in_every_zone(seconds, zone):
    expected = {"$instant": datetime.fromtimestamp(seconds, UTC).isoformat()}
    assert match(expected, datetime.fromtimestamp(seconds, ZoneInfo(zone)).isoformat())
    assert not match(expected, datetime.fromtimestamp(seconds + 3600, ZoneInfo(zone)).isoformat())


@QUICK
@given(*[st.lists(st.sampled_from("abc"), max_size=4)] * 2)
def test_lists_match_as_their_counts_do(expected, found):
    assert match(expected, found) is (Counter(expected) == Counter(found))
    assert match({"$including": expected}, found) is (Counter(expected) <= Counter(found))


@QUICK
@given(st.text(max_size=60))
def test_any_text_can_be_graded(text):
    for expected in (1500, JAN_5, {"$instant": "2027-01-05T00:00:00Z"}, {"$mentions": [987654.25, JAN_5]}):
        assert match(expected, text) is False


@QUICK
@given(st.lists(st.lists(st.integers(0, 4), unique=True), max_size=5))
def test_pairing_is_one_to_one_and_as_large_as_any(candidates):
    paired = pair_up(candidates)
    assert all(choice in candidates[position] for position, choice in paired.items())
    best = max(
        sum(choice in options for choice, options in zip(order, candidates, strict=False))
        for order in permutations(range(5))
    )
    assert len(set(paired.values())) == len(paired) == best
