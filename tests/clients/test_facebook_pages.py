import pytest
from facebook_business.adobjects.comment import Comment
from facebook_business.adobjects.page import Page
from facebook_business.adobjects.pagepost import PagePost
from facebook_business.exceptions import FacebookRequestError

from tests.clients.graph import connect


def test_the_client_creates_reads_pages_and_moderates_posts(serve, monkeypatch):
    samples = connect(serve("facebook_pages"), monkeypatch)
    page = Page(samples["page_id"])

    made = page.create_feed(params={"message": "Open late.", "published": True})
    assert PagePost(made["id"]).api_get(fields=["message"])["message"] == "Open late."
    posts = [post["id"] for post in page.get_posts(params={"limit": 10})]
    assert len(set(posts)) == len(posts) > 25
    Comment(samples["comment_id"]).api_update(params={"is_hidden": True})
    assert Comment(samples["comment_id"]).api_get(fields=["is_hidden"])["is_hidden"] is True
    assert page.get_insights(params={"metric": ["page_media_view"]})[0]["name"] == "page_media_view"
    with pytest.raises(FacebookRequestError) as refusal:
        PagePost("1_2").api_get()
    assert (refusal.value.api_error_code(), refusal.value.api_error_subcode()) == (100, 33)
