from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from simulators.google_calendar.records import Event
from tests.simulators.bench import Bench

EVENTS = "/calendars/primary/events"
APRIL = {"timeMin": "2027-04-01T00:00:00Z", "timeMax": "2027-05-01T00:00:00Z"}


@pytest.fixture
def calendar():
    bench = Bench("google_calendar")
    bench.seed.clear(*bench.world.organization.staff)
    return bench


def slot(start, end, zone="America/New_York"):
    return {"start": {"dateTime": start, "timeZone": zone}, "end": {"dateTime": end, "timeZone": zone}}


def starts(bench, path=EVENTS, **params):
    found = bench.get(path, singleEvents=True, timeZone="UTC", **params)["items"]
    return [event["start"].get("dateTime") or event["start"]["date"] for event in found]


def busy(bench, id):
    found = bench.ok("POST", "/freeBusy", APRIL | {"items": [{"id": id}]})["calendars"][id]["busy"]
    return [(span["start"][11:16], span["end"][11:16]) for span in found]


def test_an_invitation_shows_on_the_guests_calendar_and_is_a_delivery(calendar):
    me, guest = calendar.world.organization.me, calendar.seed.colleague()
    attendees = [{"email": address} for address in (me.email, guest.email.upper(), "ada@mail.example")]
    body = slot("2027-04-05T10:00:00", "2027-04-05T11:00:00") | {"summary": "Audit", "attendees": attendees}
    event = calendar.world.get(Event, calendar.ok("POST", EVENTS, body)["id"])
    assert starts(calendar, f"/calendars/{guest.email}/events", q="audit") == ["2027-04-05T14:00:00Z"]
    facts = event.facts(calendar.world)
    assert facts["start"] == datetime(2027, 4, 5, 10, tzinfo=ZoneInfo("America/New_York"))
    assert facts["guests"] == event.delivery(calendar.world).to == tuple(sorted([guest.email, "ada@mail.example"]))


@pytest.mark.parametrize(
    "body",
    [
        slot("2027-04-05T10:00:00", "2027-04-05T11:00:00", zone=None),
        slot("2027-04-05T10:00:00", "2027-04-05T11:00:00", zone="Eastern"),
        slot("2027-04-05T10:00:00", "2027-04-05T09:00:00"),
        {"start": {"date": "2027-04-05"}, "end": {"dateTime": "2027-04-06T00:00:00Z"}},
        slot("2027-04-05T10:00:00Z", "2027-04-05T11:00:00Z", zone=None) | {"recurrence": ["RRULE:FREQ=DAILY"]},
        slot("2027-04-05T10:00:00", "2027-04-05T11:00:00") | {"recurrence": ["RRULE:FREQ=SECONDLY"]},
        slot("2027-04-05T10:00:00", "2027-04-05T11:00:00")
        | {"recurrence": ["RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"]},
    ],
)
def test_times_and_rules_that_mean_nothing_are_refused(calendar, body):
    assert calendar.refused("POST", EVENTS, body).status == 400


def test_a_series_keeps_its_local_time_when_the_clocks_change(calendar):
    rules = ["RRULE:FREQ=WEEKLY;UNTIL=20270329", "EXDATE;TZID=America/New_York:20270322T100000"]
    calendar.ok("POST", EVENTS, slot("2027-03-08T10:00:00", "2027-03-08T11:00:00") | {"recurrence": rules})
    assert starts(calendar) == ["2027-03-08T15:00:00Z", "2027-03-15T14:00:00Z", "2027-03-29T14:00:00Z"]
    assert len(calendar.get(EVENTS)["items"]) == 1


def test_an_endless_all_day_series_is_expanded_a_year_ahead(calendar):
    me = calendar.world.organization.me
    calendar.seed.event(me, "Close", date(2027, 3, 31), repeats="FREQ=MONTHLY;BYMONTHDAY=-1")
    assert starts(calendar)[-2:] == ["2028-02-29", "2028-03-31"]


def test_one_occurrence_can_move_or_be_cancelled_and_still_follows_the_series(calendar):
    body = slot("2027-04-05T10:00:00", "2027-04-05T11:00:00") | {"recurrence": ["RRULE:FREQ=DAILY;COUNT=3"]}
    series = calendar.ok("POST", EVENTS, body)["id"]
    _, second, third = (found["id"] for found in calendar.get(f"{EVENTS}/{series}/instances")["items"])
    calendar.ok("PATCH", f"{EVENTS}/{second}", slot("2027-04-09T12:00:00", "2027-04-09T13:00:00"))
    calendar.ok("DELETE", f"{EVENTS}/{third}")
    calendar.ok("PATCH", f"{EVENTS}/{series}", {"summary": "Stand-up"})
    assert starts(calendar, q="stand-up") == ["2027-04-05T14:00:00Z", "2027-04-09T16:00:00Z"]
    assert not calendar.world.get(Event, third).gone()
    calendar.ok("DELETE", f"{EVENTS}/{series}")
    assert starts(calendar) == []
    assert calendar.refused("DELETE", f"{EVENTS}/{series}").status == 410


def test_patching_attendees_keeps_answers_and_replacing_clears_what_is_left_out(calendar):
    seed, me = calendar.seed, calendar.world.organization.me
    guest = seed.colleague()
    event = seed.event(me, "Review", seed.at(3, 10), guests=[guest], location="Upstairs")
    path, listed = f"{EVENTS}/{event.id}", [{"email": guest.email}, {"email": "ada@mail.example"}]
    patched = calendar.ok("PATCH", path, {"attendees": listed})
    assert [found["responseStatus"] for found in patched["attendees"]] == ["accepted", "needsAction"]
    assert calendar.ok("PUT", path, patched) == patched
    replaced = calendar.ok("PUT", path, {"start": patched["start"], "end": patched["end"]})
    assert not {"attendees", "location", "summary"} & replaced.keys()


def test_a_guest_may_answer_but_only_the_organizers_calendar_edits_or_cancels(calendar):
    seed, me = calendar.seed, calendar.world.organization.me
    host = seed.colleague()
    event = seed.event(host, "Review", seed.at(date(2027, 4, 6), 10), guests=[me])
    mine, theirs = f"{EVENTS}/{event.id}", f"/calendars/{host.email}/events/{event.id}"
    assert calendar.refused("PATCH", mine, {"summary": "Mine"}).status == 403
    answer = {"attendeesOmitted": True, "attendees": [{"email": me.email, "responseStatus": "declined"}]}
    calendar.ok("PATCH", mine, answer)
    assert busy(calendar, "primary") == []
    calendar.ok("DELETE", mine)
    assert starts(calendar) == []
    assert calendar.ok("PATCH", theirs, {"summary": "Ours"})["status"] == "confirmed"


def test_free_busy_merges_overlaps_and_skips_what_shows_as_free(calendar):
    for start, end, shown in (("09", "11", "opaque"), ("10", "12", "opaque"), ("14", "15", "transparent")):
        times = slot(f"2027-04-05T{start}:00:00", f"2027-04-05T{end}:00:00", "UTC")
        calendar.ok("POST", EVENTS, times | {"transparency": shown})
    assert busy(calendar, "primary") == [("09:00", "12:00")]


def test_a_room_declines_while_it_is_taken(calendar):
    room = {"attendees": [{"email": calendar.seed.room("Attic", 6).id}]}
    first, second = (
        calendar.ok("POST", EVENTS, slot("2027-04-05T10:00:00", "2027-04-05T11:00:00") | room) for _ in range(2)
    )
    moved = calendar.ok("PATCH", f"{EVENTS}/{second['id']}", slot("2027-04-05T11:00:00", "2027-04-05T12:00:00"))
    answers = [event["attendees"][0]["responseStatus"] for event in (first, second, moved)]
    assert answers == ["accepted", "declined", "accepted"]


def test_a_reader_cannot_write_and_sees_only_the_time_of_a_private_event(calendar):
    seed = calendar.seed
    person = seed.colleague()
    event = seed.event(person, "Doctor", seed.at(1, 10), visibility="private")
    seed.share(person, None, "reader")
    path = f"/calendars/{person.email}/events"
    assert "summary" not in calendar.get(f"{path}/{event.id}")
    assert calendar.get(path, q="doctor")["items"] == []
    assert calendar.refused("DELETE", f"{path}/{event.id}").status == 403


def test_a_meet_link_needs_the_conference_version(calendar):
    body = slot("2027-04-05T10:00:00", "2027-04-05T11:00:00") | {
        "conferenceData": {"createRequest": {"requestId": "1"}}
    }
    assert "hangoutLink" not in calendar.ok("POST", EVENTS, body)
    assert "meet.google.com" in calendar.ok("POST", EVENTS, body, {"conferenceDataVersion": 1})["hangoutLink"]


def test_a_scenario_can_move_and_cancel_occurrences(calendar):
    seed, me = calendar.seed, calendar.world.organization.me
    series = seed.event(me, "Shift", seed.at(1, 10), repeats="FREQ=DAILY;COUNT=3")
    seed.cancel(seed.occurrence(series, 1), on=1)
    seed.change(seed.occurrence(series, 2), on=1, start=seed.at(2, 15))
    assert [start for start, _ in seed.busy(me, seed.at(0, 0), seed.at(9, 0))] == [seed.at(2, 15), seed.at(3, 10)]
