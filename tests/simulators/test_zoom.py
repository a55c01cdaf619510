from datetime import timedelta

import pytest

from tests.simulators.bench import Bench


@pytest.fixture
def zoom():
    return Bench("zoom")


def schedule(zoom, **body):
    return zoom.ok("POST", "/users/me/meetings", {"timezone": "America/New_York"} | body)


def test_a_start_is_local_unless_it_ends_in_z(zoom):
    assert schedule(zoom, start_time="2027-04-01T09:00:00")["start_time"] == "2027-04-01T13:00:00Z"
    assert schedule(zoom, start_time="2027-04-01T09:00:00Z")["start_time"] == "2027-04-01T09:00:00Z"


def test_a_series_keeps_its_local_hour_and_loses_one_occurrence_at_a_time(zoom):
    weekly = {"type": 2, "weekly_days": "6", "end_times": 3}
    made = schedule(zoom, type=8, start_time="2027-03-12T09:00:00", recurrence=weekly)
    zoom.ok("DELETE", f"/meetings/{made['id']}", params={"occurrence_id": made["occurrences"][1]["occurrence_id"]})
    upcoming = zoom.get("/users/me/meetings", type="upcoming")["meetings"]
    assert [meeting["start_time"] for meeting in upcoming] == ["2027-03-12T14:00:00Z", "2027-03-26T13:00:00Z"]


def test_hosts_must_be_active_and_licensed_for_what_they_host(zoom):
    leaver = zoom.seed.user(zoom.world.organization.titled("Engineer"), status="inactive")
    zoom.refused("POST", f"/users/{leaver.email}/meetings", {})
    zoom.refused("PATCH", "/meetings/<meeting_id>", {"schedule_for": leaver.email})
    zoom.refused("PATCH", "/meetings/<meeting_id>", {"settings": {"alternative_hosts": leaver.email}})
    assert zoom.refused("POST", "/users/me/webinars", {}).body["code"] == 200


def test_a_vetted_registrant_is_listed_only_once_approved(zoom):
    path, ada = "/webinars/<webinar_id>/registrants", {"email": "ada@mail.example", "first_name": "Ada"}
    zoom.ok("PATCH", "/webinars/<webinar_id>", {"settings": {"approval_type": 1}})
    made = zoom.ok("POST", path, ada)
    assert "join_url" not in made
    assert zoom.ok("POST", path, ada)["registrant_id"] == made["registrant_id"]
    assert zoom.get(path)["total_records"] == 1
    zoom.ok("PUT", f"{path}/status", {"action": "approve", "registrants": [{"email": ada["email"]}]})
    assert zoom.get(path)["total_records"] == 2
    zoom.refused("POST", "/webinars/<past_webinar_id>/registrants", ada)


def test_a_number_reports_the_latest_instance_with_a_row_for_each_stay(zoom):
    seed = zoom.seed
    series, guest = seed.weekly(zoom.world.organization.me, "Sync", 14, times=4), seed.names.person()
    first, second = (seed.held(series, at=series.start_time + timedelta(weeks=n), with_host=False) for n in (0, 1))
    seed.attendance(first, "Boardroom")
    seed.attendance(second, guest, 0, 10)
    seed.attendance(second, guest, 25)
    assert [row["duration"] for row in zoom.get(f"/report/meetings/{series.id}/participants")["participants"]] == [
        600,
        300,
    ]
    assert zoom.get(f"/past_meetings/{first.id}/participants")["participants"][0]["user_email"] == ""
    zoom.refused("GET", "/past_meetings/<meeting_id>")


def test_absentees_are_the_approved_registrants_who_never_joined(zoom):
    seed = zoom.seed
    webinar = seed.webinar(zoom.world.organization.me, "Tour", 5)
    came, missed, denied = (seed.names.person() for _ in range(3))
    for person, status in ((came, "approved"), (missed, "approved"), (denied, "denied")):
        seed.registrant(webinar, person, status=status)
    seed.held(webinar, came)
    assert [row["email"] for row in zoom.get(f"/past_webinars/{webinar.id}/absentees")["registrants"]] == [missed.email]


def test_recordings_are_listed_by_month_and_a_transcript_reads_until_it_is_trashed(zoom):
    path = "/users/<user_id>/recordings"
    assert zoom.get(path)["meetings"] == []
    zoom.refused("GET", path, params={"from": "2026-12-01", "to": "<today>"})
    (recording,) = zoom.get(path, **{"from": "<month_ago>"})["meetings"]
    url = recording["recording_files"][1]["download_url"]
    assert zoom.get(url).endswith(": In spring.\n")
    zoom.ok("DELETE", "/meetings/<past_meeting_id>/recordings")
    zoom.refused("GET", url)


def test_a_removed_user_takes_along_what_was_not_transferred(zoom):
    zoom.ok("DELETE", "/users/<user_id>", params={"transfer_email": "<my_email>", "transfer_meeting": True})
    assert zoom.get("/meetings/<meeting_id>")["host_email"] == zoom.samples["my_email"]
    zoom.refused("GET", "/webinars/<webinar_id>")
    zoom.refused("GET", "/meetings/<past_meeting_id>/recordings")
