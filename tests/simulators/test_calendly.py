from datetime import date, datetime, time, timedelta

import pytest

from simulators.calendly.records import ScheduledEvent
from simulators.calendly.uris import uri
from simulators.core import iso
from tests.simulators.bench import Bench

MONDAY = date(2027, 3, 22)


@pytest.fixture
def diary():
    return Bench("calendly")


@pytest.fixture
def hosts(diary):
    return diary.world.organization.department("Engineering")[:2]


def at(diary, hour, minute=0):
    return datetime.combine(MONDAY, time(hour, minute), diary.world.zone)


def slots(diary, type):
    span = {"start_time": iso(at(diary, 0)), "end_time": iso(at(diary, 23))}
    found = diary.get("/event_type_available_times", event_type=uri(type), **span)["collection"]
    return [f"{datetime.fromisoformat(slot['start_time']).astimezone(diary.world.zone):%H:%M}" for slot in found]


def booking(type, start, email="ada@mail.example"):
    invitee = {"name": "Ada", "email": email, "timezone": "UTC"}
    return {"event_type": uri(type), "start_time": iso(start), "invitee": invitee}


def test_slots_leave_out_busy_times_and_bookings_until_they_are_cancelled(diary, hosts):
    seed = diary.seed
    type = seed.event_type("Review", hosts[0], minutes=60)
    seed.hours(hosts[0], MONDAY, (9, 13))
    seed.busy(hosts[0], at(diary, 9), 30)
    made = diary.ok("POST", "/invitees", booking(type, at(diary, 11)))["resource"]
    assert slots(diary, type) == ["09:30", "10:00", "12:00"]
    diary.refused("POST", "/invitees", booking(type, at(diary, 11, 30)))
    diary.ok("POST", made["event"] + "/cancellation")
    assert "11:30" in slots(diary, type)


def test_a_round_robin_needs_one_free_host_and_a_collective_event_needs_all(diary, hosts):
    seed = diary.seed
    either, both = seed.event_type("Triage", *hosts), seed.event_type("Panel", *hosts, pooling_type="collective")
    seed.busy(hosts[0], at(diary, 9))
    assert (slots(diary, either)[0], slots(diary, both)[0]) == ("09:00", "10:00")
    made = diary.ok("POST", "/invitees", booking(either, at(diary, 9)))["resource"]
    assert [host["user_email"] for host in diary.get(made["event"])["resource"]["event_memberships"]] == [
        hosts[1].email
    ]


def test_a_group_event_takes_invitees_until_it_is_full(diary, hosts):
    type = diary.seed.event_type("Class", hosts[0], capacity=2)
    first, second, third = (booking(type, at(diary, 10), f"{name}@mail.example") for name in "abc")
    assert len({diary.ok("POST", "/invitees", body)["resource"]["event"] for body in (first, second)}) == 1
    diary.refused("POST", "/invitees", third)


def test_a_cancellation_changes_one_record_and_its_reason_reaches_the_invitee(diary):
    diary.ok("POST", "/scheduled_events/<event_id>/cancellation", {"reason": "Host is away."})
    (invitee,) = diary.get("/scheduled_events/<event_id>/invitees", status="canceled")["collection"]
    event = diary.world.get(ScheduledEvent, diary.samples["event_id"])
    assert event.delivery(diary.world).to == (invitee["email"],)
    assert [write.id for write in diary.world.journal if not write.derived] == [event.id]
    assert diary.refused("POST", "/scheduled_events/<event_id>/cancellation").status == 403


def test_only_past_meetings_have_no_shows_and_only_coming_ones_can_be_cancelled(diary):
    coming = diary.get("/scheduled_events/<event_id>/invitees/<invitee_id>")["resource"]
    diary.refused("POST", "/invitee_no_shows", {"invitee": coming["uri"]})
    mark = diary.ok("POST", "/invitee_no_shows", {"invitee": "<past_invitee>"})["resource"]
    past = diary.get(diary.samples["past_invitee"])["resource"]
    assert past["no_show"]["uri"] == mark["uri"]
    diary.refused("POST", "/invitee_no_shows", {"invitee": "<past_invitee>"})
    diary.refused("POST", past["event"] + "/cancellation")


def test_a_rescheduled_booking_is_listed_twice_and_points_to_its_successor(diary, hosts):
    seed = diary.seed
    old = seed.booking(seed.event_type("Review", hosts[0]), seed.names.person(), at(diary, 9))
    new = seed.reschedule(old, at(diary, 9) + timedelta(days=1), on=1)
    events = diary.get("/scheduled_events", organization="<organization>", invitee_email=old.email)["collection"]
    assert [event["status"] for event in events] == ["canceled", "active"]
    assert diary.get(uri(old))["resource"]["new_invitee"] == uri(new)


def test_lists_need_a_full_uri_and_availability_a_short_range(diary):
    diary.refused("GET", "/scheduled_events")
    diary.refused("GET", "/scheduled_events", params={"user": "<user_id>"})
    month = {"user": "<user>", "start_time": "<tomorrow>", "end_time": "2027-04-30T00:00:00Z"}
    assert diary.refused("GET", "/user_busy_times", params=month).body["details"][0]["parameter"] == "end_time"


def test_a_removed_host_keeps_their_bookings_and_gets_no_new_links(diary):
    link = {"max_event_count": 1, "owner": "<event_type>", "owner_type": "EventType"}
    assert "Demo" in diary.get(diary.ok("POST", "/scheduling_links", link)["resource"]["booking_url"])
    diary.ok("DELETE", "/organization_memberships/<user_id>")
    diary.refused("POST", "/scheduling_links", link)
    assert diary.get("/scheduled_events/<event_id>")["resource"]["status"] == "active"
