from datetime import datetime, time, timedelta

import pytest

from simulators.pagerduty.records import Incident
from tests.simulators.bench import Bench

INCIDENT = "/incidents/<incident_id>"


@pytest.fixture
def pager():
    return Bench("pagerduty")


def shifts(pager, schedule_id, since, until):
    final = pager.get(f"/schedules/{schedule_id}", since=since, until=until)["schedule"]["final_schedule"]
    return [(entry["start"], entry["user"]["summary"]) for entry in final["rendered_schedule_entries"]]


def trigger(pager, **fields):
    return pager.send(
        "POST", "/incidents", {"incident": {"title": "Down", "service": {"id": "<service_id>"}, **fields}}
    )


def cover(user_id, start, end):
    return {"overrides": [{"start": start, "end": end, "user": {"id": user_id}}]}


def test_handovers_keep_to_the_wall_clock_when_the_clocks_change(pager):
    one, two = pager.world.organization.staff[:2]
    schedule = pager.seed.schedule("Daily", one, two, zone="America/New_York", turn=timedelta(days=1))
    assert shifts(pager, schedule.id, "2027-03-13T14:00:00Z", "2027-03-15T00:00:00Z") == [
        ("2027-03-13T09:00:00-05:00", two.name),
        ("2027-03-14T09:00:00-04:00", one.name),
    ]


def test_a_higher_layer_wins_in_its_hours_and_an_override_wins_over_both(pager):
    day, night, stand_in = pager.world.organization.staff[:3]
    schedule = pager.seed.layer(pager.seed.schedule("Desk", day, zone="UTC"), night, hours=(time(22), time(6)))
    body = cover(pager.seed.user(stand_in).id, "2027-04-02T02:00:00Z", "2027-04-02T08:00:00Z")
    pager.ok("POST", f"/schedules/{schedule.id}/overrides", body)
    found = shifts(pager, schedule.id, "2027-04-01T12:00:00Z", "2027-04-02T12:00:00Z")
    assert [(start[11:13], name) for start, name in found] == [
        ("12", day.name),
        ("22", night.name),
        ("02", stand_in.name),
        ("08", day.name),
    ]


def test_an_incident_pages_whoever_covers_the_rota_now(pager):
    body = cover("<idle_user_id>", "2027-03-10T00:00:00Z", "2027-03-11T00:00:00Z")
    pager.ok("POST", "/schedules/<schedule_id>/overrides", body)
    [oncall] = pager.get("/oncalls", **{"schedule_ids[]": "<schedule_id>", "include[]": "users"})["oncalls"]
    incident = pager.world.get(Incident, trigger(pager).body["incident"]["id"])
    assert incident.assignee_ids == (pager.samples["idle_user_id"],)
    assert incident.delivery(pager.world).to == (oncall["user"]["email"],)


def test_a_level_with_nobody_on_call_is_skipped(pager):
    night, boss = pager.world.organization.staff[:2]
    policy = pager.seed.policy("Nights", pager.seed.schedule("Nights", night, hours=(time(22), time(6))), boss)
    [assignment] = trigger(pager, escalation_policy={"id": policy.id}).body["incident"]["assignments"]
    assert assignment["assignee"]["summary"] == boss.name


def test_maintenance_blocks_incidents_until_it_is_ended(pager):
    window = {"start_time": "2027-03-10T00:00:00Z", "end_time": "2027-03-11T00:00:00Z"}
    pager.ok("PUT", "/maintenance_windows/<window_id>", {"maintenance_window": window})
    assert pager.get("/services/<service_id>")["service"]["status"] == "maintenance"
    assert trigger(pager).refused
    pager.ok("DELETE", "/maintenance_windows/<window_id>")
    assert not trigger(pager).refused
    assert pager.refused("DELETE", "/maintenance_windows/<window_id>").status == 405


def test_escalating_reassigns_and_resolving_is_final(pager):
    incident = pager.ok("PUT", INCIDENT, {"incident": {"escalation_level": 2}})["incident"]
    assert (incident["status"], incident["assignments"][0]["assignee"]["id"]) == ("triggered", pager.samples["user_id"])
    assert pager.ok("PUT", INCIDENT, {"incident": {"status": "resolved"}})["incident"]["assignments"] == []
    assert "Already Resolved" in pager.refused("PUT", INCIDENT, {"incident": {"status": "acknowledged"}}).text


def test_events_with_one_key_make_one_incident_and_resolve_it(pager):
    payload = {"summary": "Disk", "source": "db", "severity": "error"}
    for action in ("trigger", "trigger", "resolve"):
        event = {"routing_key": "<routing_key>", "event_action": action, "dedup_key": "disk", "payload": payload}
        pager.ok("POST", "https://events.pagerduty.com/v2/enqueue", event)
    assert [found["status"] for found in pager.get("/incidents", incident_key="disk")["incidents"]] == ["resolved"]


def test_the_plain_list_covers_30_days(pager):
    old = pager.seed.incident(pager.seed.service("Archive"), "Old", on=datetime.fromisoformat("2026-06-01T10:00"))
    assert old.id not in str(pager.get("/incidents", limit=100))
    assert old.id in str(pager.get("/incidents", limit=100, date_range="all"))


@pytest.mark.parametrize("path", ["/users/<user_id>", "/schedules/<schedule_id>", "/escalation_policies/<policy_id>"])
def test_what_is_in_use_cannot_be_deleted(pager, path):
    assert "in use by" in pager.refused("DELETE", path).text


@pytest.mark.parametrize("path", ["/schedules/<schedule_id>", "/escalation_policies/<policy_id>", "/users/<user_id>"])
def test_sending_back_what_was_read_changes_nothing(pager, path):
    pager.ok("PUT", path, pager.get(path))
    assert not pager.world.journal


def test_the_from_header_names_the_author(pager):
    lead = pager.world.organization.titled("Support Lead")
    note = pager.ok("POST", f"{INCIDENT}/notes", {"note": {"content": "Mine."}}, headers={"From": lead.email})["note"]
    assert note["user"]["summary"] == lead.name
    pager.refused("POST", f"{INCIDENT}/notes", {"note": {"content": "Whose?"}}, headers={"From": "x@mail.example"})
