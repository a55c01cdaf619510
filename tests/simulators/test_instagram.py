import pytest

from simulators.instagram.records import Comment, Media
from tests.simulators.bench import Bench

IMAGE = "https://shop.example/a.jpg"


@pytest.fixture
def graph():
    return Bench("instagram")


def prepare(graph, **body):
    return graph.ok("POST", "/<ig_user_id>/media", body)["id"]


def publish(graph, container):
    return graph.ok("POST", "/<ig_user_id>/media_publish", {"creation_id": container})["id"]


def test_a_container_is_private_until_it_is_published_once(graph):
    before = graph.get("/<ig_user_id>/media")
    container = prepare(graph, image_url=IMAGE, caption="New in.")
    assert graph.get("/<ig_user_id>/media") == before
    delivery = graph.world.get(Media, publish(graph, container)).delivery(graph.world)
    assert (delivery.to, delivery.text) == (("public",), "New in.")
    assert "PUBLISHED" in graph.refused("POST", "/<ig_user_id>/media_publish", {"creation_id": container}).text


def test_a_container_expires_and_belongs_to_one_account(graph):
    stale = graph.seed.container("Late.", on=2)
    foreign = graph.seed.container("Bonjour.", account=graph.seed.account("shop.fr", "Shop France"))
    assert "EXPIRED" in graph.refused("POST", "/<ig_user_id>/media_publish", {"creation_id": stale.id}).text
    assert "another account" in graph.refused("POST", "/<ig_user_id>/media_publish", {"creation_id": foreign.id}).text


def test_a_carousel_keeps_the_order_of_its_children(graph):
    urls = [f"https://shop.example/{name}.jpg" for name in "cab"]
    items = [prepare(graph, image_url=url, is_carousel_item=True) for url in urls]
    graph.refused("POST", "/<ig_user_id>/media_publish", {"creation_id": items[0]})
    graph.refused("POST", "/<ig_user_id>/media", {"media_type": "CAROUSEL", "children": items[:1]})
    media = publish(graph, prepare(graph, media_type="CAROUSEL", children=",".join(items), caption="Three."))
    slides = graph.get(f"/{media}", fields="children{media_url}")["children"]["data"]
    assert [slide["media_url"] for slide in slides] == urls == list(graph.world.get(Media, media).media_urls)
    assert graph.world.get(Media, media).implied(graph.world)["slides"] == dict(zip("123", urls, strict=True))


def test_a_tall_image_is_refused_in_the_feed_but_not_as_a_story(graph):
    graph.seed.file(IMAGE, 1080, 1920)
    assert graph.refused("POST", "/<ig_user_id>/media", {"image_url": IMAGE}).body["error"]["code"] == 36003
    story = publish(graph, prepare(graph, image_url=IMAGE, media_type="STORIES"))
    assert {"id": story} in graph.get("/<ig_user_id>/stories")["data"]
    assert {"id": story} not in graph.get("/<ig_user_id>/media")["data"]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"caption": "No picture."}, "image_url"),
        ({"image_url": IMAGE, "caption": "#tag " * 31}, "30 hashtags"),
        ({"image_url": IMAGE, "caption": "Lost.", "is_carousel_item": True}, "caption does not apply"),
        ({"video_url": IMAGE, "media_type": "VIDEO"}, "REELS"),
    ],
)
def test_an_unsound_container_is_refused(graph, body, complaint):
    assert complaint in graph.refused("POST", "/<ig_user_id>/media", body).text


def test_a_reply_to_a_reply_joins_the_thread(graph):
    first = graph.get("/<comment_id>/replies")["data"][0]["id"]
    second = graph.ok("POST", f"/{first}/replies", {"message": "It is."})["id"]
    assert graph.world.get(Comment, second).parent_id == graph.samples["comment_id"]


def test_hidden_comments_and_closed_posts_take_no_answers(graph):
    graph.ok("POST", "/<comment_id>", {"hide": True})
    assert "hidden" in graph.refused("POST", "/<comment_id>/replies", {"message": "Hello."}).text
    graph.ok("POST", "/<media_id>", {"comment_enabled": False})
    assert "turned off" in graph.refused("POST", "/<media_id>/comments", {"message": "Hello."}).text


def test_someone_elses_post_can_only_be_answered_where_it_mentions_the_account(graph):
    silent = graph.seed.tagged_post("ada.makes", "My new boots.")
    assert graph.refused("DELETE", f"/{silent.id}").status == 403
    assert graph.refused("POST", f"/{silent.id}/comments", {"message": "Nice."}).status == 403
    assert (
        "not mentioned"
        in graph.refused("POST", "/<ig_user_id>/mentions", {"media_id": silent.id, "message": "Hi"}).text
    )


def test_most_account_metrics_come_only_as_totals(graph):
    assert "total_value" in graph.refused("GET", "/<ig_user_id>/insights?metric=views&period=day").text
    daily, total = (
        graph.get("/<ig_user_id>/insights", metric="reach", period="day", metric_type=type)["data"][0]
        for type in ("time_series", "total_value")
    )
    assert total["total_value"]["value"] == sum(day["value"] for day in daily["values"]) > 0
