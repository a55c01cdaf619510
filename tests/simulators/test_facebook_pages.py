from datetime import date, timedelta

import pytest

from simulators.core import unix
from simulators.facebook_pages.records import Comment, Post
from tests.simulators.bench import Bench


@pytest.fixture
def graph():
    return Bench("facebook_pages")


def ids(reply):
    return [item["id"] for item in reply["data"]]


def test_a_scheduled_post_joins_the_feed_only_when_published(graph):
    soon = unix(graph.world.now + timedelta(days=1))
    body = {"message": "Soon.", "published": False, "scheduled_publish_time": soon}
    id = graph.ok("POST", "/<page_id>/feed", body)["id"]
    assert graph.get(f"/{id}", fields="scheduled_publish_time") == {"scheduled_publish_time": soon, "id": id}
    assert id not in ids(graph.get("/<page_id>/feed"))
    graph.ok("POST", f"/{id}", {"is_published": True})
    assert ids(graph.get("/<page_id>/feed"))[0] == id
    assert id not in ids(graph.get("/<page_id>/scheduled_posts"))
    graph.refused("POST", f"/{id}", {"scheduled_publish_time": soon})


@pytest.mark.parametrize(("minutes", "published"), [(5, False), (76 * 24 * 60, False), (60, True)])
def test_scheduling_needs_an_unpublished_post_and_a_time_in_range(graph, minutes, published):
    time = unix(graph.world.now + timedelta(minutes=minutes))
    body = {"message": "Soon.", "published": published, "scheduled_publish_time": time}
    assert "scheduled publish time" in graph.refused("POST", "/<page_id>/feed", body).text


def test_what_the_page_says_is_public_but_a_draft_and_a_visitors_comment_are_not_its_messages(graph):
    world = graph.world
    draft = graph.ok("POST", "/<page_id>/feed", {"message": "Not yet.", "published": False})["id"]
    reply = graph.ok("POST", "/<comment_id>/comments", {"message": "Yes."})["id"]
    assert world.get(Comment, reply).delivery(world).to == ("public",)
    assert world.get(Post, draft).delivery(world) is None
    assert world.get(Comment, graph.samples["comment_id"]).delivery(world) is None


def test_both_ways_to_post_a_photo_give_the_same_post(graph):
    url = "https://shop.example/a.jpg"
    direct = graph.ok("POST", "/<page_id>/photos", {"url": url, "caption": "Look."})["post_id"]
    photo = graph.ok("POST", "/<page_id>/photos", {"url": url, "published": False})["id"]
    form = f'message=Look.&attached_media[0]={{"media_fbid":"{photo}"}}'
    posts = [graph.world.get(Post, id) for id in (direct, graph.ok("POST", "/<page_id>/feed", form)["id"])]
    assert {(post.message, post.image_urls) for post in posts} == {("Look.", (url,))}
    assert "already posted" in graph.refused("POST", "/<page_id>/feed", form).text


def test_replies_are_one_level_deep_and_listed_only_in_the_stream(graph):
    first = ids(graph.get("/<comment_id>/comments"))[0]
    second = graph.ok("POST", f"/{first}/comments", {"message": "There is."})["id"]
    assert ids(graph.get("/<comment_id>/comments")) == [first, second]
    assert ids(graph.get("/<post_id>/comments")) == [graph.samples["comment_id"]]
    assert ids(graph.get("/<post_id>/comments", filter="stream", order="reverse_chronological"))[0] == second


def test_the_page_hides_only_visitors_comments_and_edits_only_its_own(graph):
    ours = ids(graph.get("/<comment_id>/comments"))[0]
    assert graph.refused("POST", f"/{ours}", {"is_hidden": True}).body["error"]["code"] == 200
    assert graph.refused("POST", "/<comment_id>", {"message": "Great shop!"}).body["error"]["code"] == 200
    graph.ok("POST", "/<comment_id>?is_hidden=true")
    assert graph.get("/<comment_id>", fields="is_hidden")["is_hidden"] is True


def test_deleting_a_post_takes_its_comments_as_a_consequence(graph):
    graph.ok("DELETE", "/<post_id>")
    assert [write.id for write in graph.world.journal if not write.derived] == [graph.samples["post_id"]]
    assert graph.refused("GET", "/<comment_id>").body["error"]["error_subcode"] == 33


def test_pinning_a_post_unpins_the_last(graph):
    old = graph.seed.post("Old news.", is_pinned=True)
    graph.ok("POST", "/<post_id>", {"is_pinned": True})
    assert not graph.world.get(Post, old.id).is_pinned


def test_page_insights_sum_the_days_from_since_to_the_eve_of_until(graph):
    page = graph.seed.page("Branch", followers_count=100)
    for day in (1, 2, 3):
        graph.seed.page_figures(date(2027, 3, day), page=page, page_media_view=10 * day, page_daily_follows=day)

    def values(metric, period):
        reply = graph.get(f"/{page.id}/insights", metric=metric, period=period, since="2027-03-01", until="2027-03-03")
        return reply["data"][0]["values"]

    assert values("page_media_view", "total_over_range") == [{"value": 30, "end_time": "2027-03-03T08:00:00+0000"}]
    assert [day["value"] for day in values("page_media_view", "week")] == [10, 30]
    assert [day["value"] for day in values("page_follows", "day")] == [95, 97]
