import pytest
import tweepy

from simulators.twitter import ACCOUNT_ID


def test_the_client_posts_reads_pages_and_updates(serve):
    client = tweepy.Client("dummy", "key", "secret", f"{ACCOUNT_ID}-token", "secret")
    serve("twitter").redirect(client.session)

    made = client.create_tweet(text="Hello #world").data["id"]
    assert client.like(made).data == {"liked": True}
    read = client.get_tweet(made, tweet_fields=["created_at", "public_metrics"], expansions=["author_id"])
    assert (read.data.public_metrics["like_count"], read.data.created_at.year) == (1, 2027)
    assert read.includes["users"][0].id == int(ACCOUNT_ID)
    timeline = list(tweepy.Paginator(client.get_users_tweets, ACCOUNT_ID, max_results=5).flatten())
    query = {"query": f"from:{ACCOUNT_ID}", "start_time": "2020-01-01T00:00:00Z"}
    assert list(tweepy.Paginator(client.search_all_tweets, **query).flatten()) == timeline
    assert len({tweet.id for tweet in timeline}) == len(timeline) > 20
    watched = client.create_list("Press").data["id"]
    client.update_list(watched, name="Trade press")
    assert client.get_list(watched).data.name == "Trade press"
    with pytest.raises(tweepy.Forbidden, match="duplicate"):
        client.create_tweet(text="Hello #world")
