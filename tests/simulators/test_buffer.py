from datetime import UTC, datetime

import pytest

from simulators.buffer.records import Update
from tests.simulators.bench import Bench


@pytest.fixture
def buffer():
    return Bench("buffer")


@pytest.fixture
def profile(buffer):
    """It posts on weekdays at noon in New York. Today's slot is taken, so A, B and C follow from 11 March."""
    profile = buffer.seed.profile("linkedin", "Jobs", times=["12:00"], timezone="America/New_York")
    buffer.seed.queued(profile, "Hold", at=datetime(2027, 3, 10, 17, tzinfo=UTC))
    for text in "ABC":
        buffer.samples = buffer.samples | {text: buffer.seed.queued(profile, text).id}
    return profile


def days(buffer, profile):
    updates = buffer.get(f"/profiles/{profile.id}/updates/pending.json")["updates"]
    return {update["text"]: update["day"].split()[1] for update in updates if update["text"] != "Hold"}


def own_writes(buffer, since):
    return [write.id for write in buffer.world.journal[since:] if not write.derived]


def test_new_posts_fill_the_next_slots_and_keep_their_local_hour_across_a_clock_change(buffer, profile):
    assert days(buffer, profile) == {"A": "11th", "B": "12th", "C": "15th"}
    hours = [buffer.world.get(Update, buffer.samples[text]).due_at.hour for text in "ABC"]
    assert hours == [17, 17, 16]


def test_a_form_body_queues_one_update_for_each_profile(buffer, profile):
    form = f"profile_ids[]={profile.id}&profile_ids[]=<profile_id>&text=New&top=true&media[link]=https://a.example"
    made = buffer.ok("POST", "/updates/create.json", form)["updates"]
    assert [update["media"] for update in made] == [{"link": "https://a.example"}] * 2
    assert days(buffer, profile) == {"New": "11th", "A": "12th", "B": "15th", "C": "16th"}


def test_deleting_a_post_moves_the_rest_up_as_a_consequence(buffer, profile):
    mark = len(buffer.world.journal)
    buffer.ok("POST", "/updates/<A>/destroy.json")
    assert days(buffer, profile) == {"B": "11th", "C": "12th"}
    assert own_writes(buffer, mark) == [buffer.samples["A"]]


def test_a_pinned_post_stays_while_the_others_are_reordered(buffer, profile):
    buffer.ok("POST", "/updates/<A>/update.json", {"text": "A", "scheduled_at": "2027-03-12T12:00:00-05:00"})
    buffer.ok("POST", f"/profiles/{profile.id}/updates/reorder.json", {"order": ["<C>", "<B>"]})
    assert days(buffer, profile) == {"C": "11th", "A": "12th", "B": "15th"}


def test_a_new_schedule_moves_the_queue(buffer, profile):
    url = f"/profiles/{profile.id}/schedules/update.json"
    buffer.ok("POST", url, "schedules[0][days][]=sat&schedules[0][times][]=9:00&schedules[0][times][]=18:00")
    assert days(buffer, profile) == {"A": "13th", "B": "13th", "C": "20th"}
    assert buffer.refused("POST", url, {"schedules": []}).body["code"] == 1013


def test_a_post_reaches_the_public_only_when_sent_and_is_then_fixed(buffer):
    def update():
        return buffer.world.get(Update, buffer.samples["update_id"])

    assert update().delivery(buffer.world) is None
    buffer.ok("POST", "/updates/<update_id>/share.json")
    assert update().delivery(buffer.world).to == ("public",)
    buffer.refused("POST", "/updates/<update_id>/destroy.json")
    buffer.refused("POST", "/updates/<update_id>/update.json", {"text": "Too late"})


@pytest.mark.parametrize(
    ("service", "fields", "code"),
    [
        ("twitter", {"text": "a" * 281}, 1006),
        ("instagram", {"text": "No picture"}, 1004),
        ("facebook", {"text": "Late", "scheduled_at": datetime(2027, 3, 1, tzinfo=UTC).timestamp()}, 1034),
    ],
)
def test_one_profile_that_refuses_a_post_stops_it_for_all(buffer, profile, service, fields, code):
    ids = [profile.id, buffer.seed.profile(service, "other").id]
    assert buffer.refused("POST", "/updates/create.json", {"profile_ids": ids, **fields}).body["code"] == code


def test_the_same_post_is_refused_within_a_day_of_itself(buffer):
    post = {"profile_ids": ["<profile_id>"], "text": "Sale"}
    buffer.ok("POST", "/updates/create.json", post | {"scheduled_at": "2027-04-01T10:00:00Z"})
    assert (
        buffer.refused("POST", "/updates/create.json", post | {"scheduled_at": "2027-04-01T18:00:00Z"}).body["code"]
        == 1025
    )
    buffer.ok("POST", "/updates/create.json", post | {"scheduled_at": "2027-04-08T10:00:00Z"})


def test_a_failed_post_is_listed_only_on_request_and_can_be_retried(buffer, profile):
    failed = buffer.seed.failed(profile, "Oops", "The network timed out.", on=1)
    url = f"/profiles/{profile.id}/updates/sent.json"
    assert (buffer.get(url)["total"], buffer.get(url, filter="all")["total"]) == (0, 1)
    buffer.ok("POST", f"/updates/{failed.id}/share.json")
    assert buffer.get(url)["total"] == 1
