from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Literal

from simulators.core import ApiError, Csv, Instant, Json, Page, Text, World, doc
from simulators.twitter import APP, present, rules
from simulators.twitter.records import Follow, Mute, Tweet, User
from simulators.twitter.routes import TWEET_FIELDS, api
from simulators.twitter.search import QUERY, search
from simulators.twitter.views import View, showing

TIMELINE = replace(APP.paging, default=10)
RESULTS = replace(TIMELINE, position="next_token")
RECENT = timedelta(days=7)
STEPS = {"hour": timedelta(hours=1), "day": timedelta(days=1)}

Query = Annotated[Text, doc(QUERY.supported, max_length=1024)]
Id = Annotated[str | None, doc(pattern="^[0-9]{1,19}$")]
Exclude = Csv[Literal["replies", "retweets"]] | None
Order = Literal["recency", "relevancy"]


def between(
    tweets: Iterable[Tweet], start: datetime | None, end: datetime | None, since_id: str | None, until_id: str | None
) -> list[Tweet]:
    if start and end and start >= end:
        raise ApiError("start_time must be before end_time.", field="start_time")
    return [
        tweet
        for tweet in tweets
        if (start is None or tweet.created_at >= start)
        and (end is None or tweet.created_at < end)
        and (since_id is None or int(tweet.id) > int(since_id))
        and (until_id is None or int(tweet.id) < int(until_id))
    ]


def without(tweets: Iterable[Tweet], exclude: Exclude) -> list[Tweet]:
    """A post in the author's own thread does not count as a reply."""
    return [
        tweet
        for tweet in tweets
        if not ("retweets" in (exclude or ()) and tweet.repost_of)
        and not ("replies" in (exclude or ()) and tweet.reply_to_user_id not in (None, tweet.author_id))
    ]


def recent_start(world: World, start_time: datetime | None) -> datetime:
    earliest = world.start.now - RECENT
    if start_time and start_time < earliest:
        message = f"start_time must be on or after {APP.instant(earliest)}. For older posts, use /tweets/search/all."
        raise ApiError(message, field="start_time")
    return start_time or earliest


def ranked(world: World, tweets: list[Tweet], order: Order) -> list[Tweet]:
    if order == "recency":
        return tweets
    return sorted(tweets, key=lambda tweet: sum(present.public_metrics(world, tweet).values()), reverse=True)


@api.get("/users/{user_id}/tweets", query={"tweet.fields": "created_at,public_metrics"}, paging=TIMELINE)
@showing(Tweet)
def list_user_tweets(
    world: World,
    view: View,
    page: Page,
    user_id: str,
    exclude: Exclude = None,
    start_time: Instant | None = None,
    end_time: Instant | None = None,
    since_id: Id = None,
    until_id: Id = None,
) -> Json:
    """List what the account or any other user has tweeted, newest first, with their replies and retweets."""
    user = world.require(User, user_id)
    if not rules.can_read(world, user.id):
        raise rules.forbidden(f"@{user.username}'s posts are protected.")
    tweets = without(rules.tweets(world, author_id=user.id), exclude)
    return view.page(page, between(tweets, start_time, end_time, since_id, until_id), least=5)


@api.get("/users/{user_id}/mentions", query=TWEET_FIELDS, paging=TIMELINE)
@showing(Tweet)
def list_mentions(
    world: World,
    view: View,
    page: Page,
    user_id: str,
    start_time: Instant | None = None,
    end_time: Instant | None = None,
    since_id: Id = None,
    until_id: Id = None,
) -> Json:
    """List the tweets that mention or reply to the account, newest first. expansions=author_id says who wrote each."""
    user = world.require(User, user_id)
    tweets = [tweet for tweet in rules.tweets(world) if not tweet.repost_of and rules.mentions(world, tweet, user)]
    return view.page(page, between(tweets, start_time, end_time, since_id, until_id), least=5)


@api.get("/users/{user_id}/timelines/reverse_chronological", query=TWEET_FIELDS)
@showing(Tweet)
def get_home_timeline(
    world: World,
    view: View,
    page: Page,
    user_id: str,
    exclude: Exclude = None,
    start_time: Instant | None = None,
    end_time: Instant | None = None,
    since_id: Id = None,
    until_id: Id = None,
) -> Json:
    """Read the home feed: the tweets of the account and of those whom it follows and has not muted."""
    me = rules.me(world, user_id)
    followed, muted = ({mark.target_id for mark in world.all(kind, holder_id=me.id)} for kind in (Follow, Mute))
    tweets = without((tweet for tweet in rules.tweets(world) if tweet.author_id in {me.id, *followed} - muted), exclude)
    return view.page(page, between(tweets, start_time, end_time, since_id, until_id))


@api.get("/tweets/search/recent", query={"query": "@<username> -is:retweet", **TWEET_FIELDS}, paging=RESULTS)
@showing(Tweet)
def search_recent(
    world: World,
    view: View,
    page: Page,
    query: Query,
    sort_order: Order = "recency",
    start_time: Instant | None = None,
    end_time: Instant | None = None,
    since_id: Id = None,
    until_id: Id = None,
) -> Json:
    """Search the tweets of the past seven days. conversation_id:{id} finds the replies in a thread."""
    tweets = between(rules.tweets(world), recent_start(world, start_time), end_time, since_id, until_id)
    return view.page(page, ranked(world, search(world, tweets, query), sort_order), least=10)


@api.get(
    "/tweets/search/all",
    query={"query": "from:<username>", "start_time": "2020-01-01T00:00:00Z", **TWEET_FIELDS},
    paging=RESULTS,
)
@showing(Tweet)
def search_all(
    world: World,
    view: View,
    page: Page,
    query: Query,
    sort_order: Order = "recency",
    start_time: Instant | None = None,
    end_time: Instant | None = None,
    since_id: Id = None,
    until_id: Id = None,
) -> Json:
    """Search the full archive for tweets of any age. Without start_time or since_id, it looks back only 30 days."""
    start = start_time or (None if since_id else (end_time or world.now) - timedelta(days=30))
    tweets = between(rules.tweets(world), start, end_time, since_id, until_id)
    return view.page(page, ranked(world, search(world, tweets, query), sort_order), least=10)


@api.get("/tweets/counts/recent", query={"query": "@<username>", "granularity": "day"})
def count_recent(
    world: World,
    query: Query,
    granularity: Literal["hour", "day"] = "hour",
    start_time: Instant | None = None,
    end_time: Instant | None = None,
) -> Json:
    """Count the tweets of the past seven days that match a search, by UTC hour or day."""
    start, end, step = recent_start(world, start_time), min(end_time or world.now, world.now), STEPS[granularity]
    origin = start.replace(hour=start.hour if granularity == "hour" else 0, minute=0, second=0, microsecond=0)
    tweets = search(world, between(rules.tweets(world), start, end, None, None), query)
    counts = Counter((tweet.created_at - origin) // step for tweet in tweets)
    periods = [
        {"start": max(start, origin + n * step), "end": min(end, origin + (n + 1) * step), "tweet_count": counts[n]}
        for n in range(-((origin - end) // step))
    ]
    return {"data": periods, "meta": {"total_tweet_count": len(tweets)}}
