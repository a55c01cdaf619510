import pytest

from simulators.twitter.records import DirectMessage, Tweet
from tests.simulators.bench import Bench


@pytest.fixture
def x():
    return Bench("twitter")


def texts(reply):
    return [item["text"] for item in reply.get("data", [])]


def test_a_reply_joins_the_conversation_and_opens_with_whom_it_answers(x):
    made = x.ok("POST", "/tweets", {"text": "Until six.", "reply": {"in_reply_to_tweet_id": "<tweet_id>"}})["data"]
    handle = x.get("/users/<participant_id>")["data"]["username"]
    assert made["text"] == f"@{handle} Until six."
    assert texts(x.get("/tweets/search/recent", query="conversation_id:<own_tweet_id>"))[0] == made["text"]
    delivery = x.world.get(Tweet, made["id"]).delivery(x.world)
    assert (delivery.to, delivery.text) == (("public",), "Until six.")


def test_a_link_counts_as_23_characters_and_an_emoji_as_two(x):
    link = "https://shop.example/" + "a" * 200
    x.ok("POST", "/tweets", {"text": f"{'a' * 256} {link}"})
    assert x.refused("POST", "/tweets", {"text": f"{'a' * 255}🎉 {link}"}).status == 403


def test_the_same_text_is_a_duplicate_unless_it_answers_another_post(x):
    first, second = ({"text": "Thanks!", "reply": {"in_reply_to_tweet_id": id}} for id in ("<tweet_id>", "<praise_id>"))
    x.ok("POST", "/tweets", first)
    x.ok("POST", "/tweets", second)
    assert "duplicate" in x.refused("POST", "/tweets", first).body["detail"]


def test_fields_and_related_objects_are_shown_only_when_asked_for(x):
    assert list(x.get("/tweets/<tweet_id>")["data"]) == ["id", "text", "edit_history_tweet_ids"]
    asked = {
        "post.fields": "public_metrics",
        "expansions": "author_id,referenced_tweets.id",
        "user.fields": "protected",
    }
    reply = x.get("/tweets/<tweet_id>", **asked)
    assert reply["data"]["referenced_tweets"] == [{"type": "replied_to", "id": x.samples["own_tweet_id"]}]
    assert list(reply["includes"]["users"][0]) == ["id", "name", "username", "protected"]
    assert reply["includes"]["tweets"][0]["public_metrics"]["reply_count"] == 1
    assert "email" in x.refused("GET", "/users/me", params={"user.fields": "email"}).text


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("ferry late", ["Ferry late again #commute"]),
        ("ferry -late OR tram", ["Tram late", "Ferry times https://port.example/times"]),
        ("(ferry OR tram) late -#commute", ["Tram late"]),
        ('"late again" from:rider -is:retweet', ["Ferry late again #commute"]),
        ('url:"port.example" has:links', ["Ferry times https://port.example/times"]),
        ("fer", []),
    ],
)
def test_search_matches_whole_words_and_binds_and_before_or(x, query, found):
    seed = x.seed
    rider = seed.user(seed.names.person(), "rider")
    for age, text in enumerate(["Tram late", "Ferry late again #commute", "Ferry times https://port.example/times"], 1):
        seed.tweet(text, by=rider, on=age)
    assert texts(x.get("/tweets/search/recent", query=query)) == found


@pytest.mark.parametrize("query", ["-ferry", "is:reply", "a AND b", "since:2027-01-01 a", "(a", "a OR -b"])
def test_search_refuses_what_x_does(x, query):
    assert x.refused("GET", "/tweets/search/recent", params={"query": query}).status == 400


def test_an_older_post_is_found_only_in_the_archive(x):
    x.seed.tweet("Zeppelin rides", on=40)
    assert x.get("/tweets/search/recent", query="zeppelin") == {"meta": {"result_count": 0}}
    assert texts(x.get("/tweets/search/all", query="zeppelin")) == []
    assert texts(x.get("/tweets/search/all", query="zeppelin", start_time="2027-01-01T00:00:00Z")) == ["Zeppelin rides"]


def test_ids_rise_with_time_so_since_id_gives_what_is_newer(x):
    mentions = x.get("/users/<user_id>/mentions", since_id="<praise_id>")
    assert x.samples["tweet_id"] in [tweet["id"] for tweet in mentions["data"]]
    assert int(mentions["meta"]["oldest_id"]) > int(x.samples["praise_id"])


def test_a_closed_inbox_takes_a_message_only_after_its_owner_has_written(x):
    person = x.seed.names.person()
    user = x.seed.user(person, open_to_messages=False)
    url = f"/dm_conversations/with/{user.id}/messages"
    assert x.refused("POST", url, {"text": "Your code"}).status == 403
    x.seed.message_from(user, "Hello?", on=1)
    sent = x.world.get(DirectMessage, x.ok("POST", url, {"text": "Your code"})["data"]["dm_event_id"])
    assert sent.delivery(x.world).to == (person.email,)


def test_protected_posts_and_limited_replies_are_out_of_reach(x):
    seed = x.seed
    secret = seed.tweet("Secret", by=seed.user(seed.names.person(), protected=True), on=1)
    closed = seed.tweet("No replies", by=seed.names.person(), on=1, reply_settings="mentionedUsers")
    lookup = x.refused("GET", f"/tweets/{secret.id}")
    assert (lookup.status, lookup.body["errors"][0]["title"]) == (200, "Not Found Error")
    assert x.refused("POST", "/tweets", {"text": "Hi", "reply": {"in_reply_to_tweet_id": closed.id}}).status == 403


def test_deleting_a_post_takes_its_reposts_but_leaves_its_replies(x):
    assert x.refused("DELETE", "/tweets/<tweet_id>").status == 403
    x.ok("DELETE", "/tweets/<own_tweet_id>")
    assert [write.id for write in x.world.journal if not write.derived] == [x.samples["own_tweet_id"]]
    assert not x.world.all(Tweet, repost_of=x.samples["own_tweet_id"])
    assert x.get("/tweets/<tweet_id>", expansions="referenced_tweets.id").keys() == {"data"}
