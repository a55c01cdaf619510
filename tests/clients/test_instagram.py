import pytest
from facebook_business.adobjects.igcomment import IGComment
from facebook_business.adobjects.igmedia import IGMedia
from facebook_business.adobjects.iguser import IGUser
from facebook_business.exceptions import FacebookRequestError

from tests.clients.graph import connect


def test_the_client_publishes_reads_pages_and_moderates(serve, monkeypatch):
    samples = connect(serve("instagram"), monkeypatch)
    account = IGUser(samples["ig_user_id"])

    container = account.create_media(params={"image_url": "https://shop.example/a.jpg", "caption": "New in."})
    made = account.create_media_publish(params={"creation_id": container["id"]})
    assert IGMedia(made["id"]).api_get(fields=["caption"])["caption"] == "New in."
    posts = [media["id"] for media in account.get_media(params={"limit": 10})]
    assert len(set(posts)) == len(posts) > 25
    IGComment(samples["comment_id"]).api_update(params={"hide": True})
    assert IGComment(samples["comment_id"]).api_get(fields=["hidden"])["hidden"] is True
    with pytest.raises(FacebookRequestError, match="PUBLISHED"):
        account.create_media_publish(params={"creation_id": container["id"]})
