from functools import partial
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Csv, Json, Page, Text, World, doc
from simulators.twitter import rules
from simulators.twitter.records import Bookmark, Like, Mark, Poll, Tweet, User
from simulators.twitter.routes import TWEET_FIELDS, api
from simulators.twitter.views import View, showing


class InReplyTo(Body):
    in_reply_to_tweet_id: str


class NewPoll(Body):
    options: Annotated[list[Annotated[Text, doc(max_length=25)]], doc(min_length=2, max_length=4)]
    duration_minutes: Annotated[int, doc(ge=5, le=10080)]


class NewTweet(Body):
    text: str = ""
    reply: InReplyTo | None = None
    quote_tweet_id: str | None = None
    poll: NewPoll | None = None
    reply_settings: Annotated[Literal["following", "mentionedUsers"] | None, doc("Limits who can reply")] = None


class Hiding(Body):
    hidden: bool


class Chosen(Body):
    tweet_id: str


@api.post("/tweets", example={"text": "Yes, until six.", "reply": {"in_reply_to_tweet_id": "<tweet_id>"}}, status=201)
def create_tweet(world: World, body: NewTweet) -> Json:
    """Tweet: publish a post on X, reply to one in public, or quote one. It may have 280 characters, and a link counts
    as 23. For a thread, reply to your own post. It goes out at once, and cannot be edited."""
    if body.poll and body.quote_tweet_id:
        raise ApiError("A post may have a poll or a quote_tweet_id, but not both.")
    tweet = rules.post(
        world,
        rules.me(world),
        body.text,
        reply_to=rules.original(world, body.reply.in_reply_to_tweet_id, "in_reply_to_tweet_id") if body.reply else None,
        quoted_id=rules.original(world, body.quote_tweet_id, "quote_tweet_id").id if body.quote_tweet_id else None,
        poll=body.poll and Poll(**body.poll.model_dump()),
        reply_settings=body.reply_settings or "everyone",
    )
    return {"data": {"id": tweet.id, "text": rules.full_text(world, tweet), "edit_history_tweet_ids": [tweet.id]}}


@api.get("/tweets/{tweet_id}", query={"tweet.fields": "created_at,public_metrics", "expansions": "author_id"})
@showing(Tweet)
def get_tweet(world: World, view: View, tweet_id: str) -> Json:
    """Read a tweet. Only its id and text are shown unless tweet.fields asks for more, such as public_metrics."""
    return view.one(rules.tweet(world, tweet_id))


@api.get("/tweets", query={"ids": "<tweet_id>,<own_tweet_id>", "tweet.fields": "public_metrics"})
@showing(Tweet)
def get_tweets(world: World, view: View, ids: Annotated[Csv[str], doc(min_length=1, max_length=100)]) -> Json:
    """Read up to 100 tweets by id, for example for their likes, reposts and impressions."""
    return view.each(ids, partial(rules.tweet, world))


@api.delete("/tweets/{tweet_id}", using={"tweet_id": "own_tweet_id"})
def delete_tweet(world: World, tweet_id: str) -> Json:
    """Take down one of the account's own tweets for good. Replies to it stay."""
    tweet = rules.tweet(world, tweet_id, field="id")
    if tweet.author_id != rules.me(world).id:
        raise rules.forbidden("You are not authorized to delete this Tweet.")
    rules.delete(world, tweet)
    return {"data": {"deleted": True}}


@api.put("/tweets/{tweet_id}/hidden", example={"hidden": True})
def hide_reply(world: World, tweet_id: str, body: Hiding) -> Json:
    """Hide or unhide someone's reply in a conversation that the account started. Search still finds it."""
    reply, me = rules.tweet(world, tweet_id, field="tweet_id"), rules.me(world)
    root = world.get(Tweet, reply.conversation_id)
    if root is None or root.author_id != me.id or reply.author_id == me.id:
        raise rules.forbidden("You can hide only other people's replies in a conversation that you started.")
    return {"data": {"hidden": world.update(reply, hidden=body.hidden).hidden}}


@api.get("/tweets/{tweet_id}/quote_tweets", using={"tweet_id": "own_tweet_id"}, query=TWEET_FIELDS)
@showing(Tweet)
def list_quotes(world: World, view: View, page: Page, tweet_id: str) -> Json:
    """List the posts that quote a tweet."""
    return view.page(page, rules.tweets(world, quoted_id=rules.tweet(world, tweet_id).id), least=10)


@api.get("/tweets/{tweet_id}/retweeted_by", using={"tweet_id": "own_tweet_id"})
@showing(User)
def list_reposters(world: World, view: View, page: Page, tweet_id: str) -> Json:
    """See who retweeted a tweet."""
    reposts = rules.tweets(world, repost_of=rules.tweet(world, tweet_id).id)
    return view.page(page, [world.require(User, repost.author_id) for repost in reposts])


@api.post("/users/{user_id}/retweets", example={"tweet_id": "<tweet_id>"})
def repost(world: World, user_id: str, body: Chosen) -> Json:
    """Retweet (repost) a tweet to the account's followers."""
    rules.repost(world, rules.me(world, user_id), rules.original(world, body.tweet_id, "tweet_id"))
    return {"data": {"retweeted": True}}


@api.delete("/users/{user_id}/retweets/{tweet_id}", using={"tweet_id": "praise_id"})
def undo_repost(world: World, user_id: str, tweet_id: str) -> Json:
    """Undo a retweet, by the id of the original tweet."""
    source = rules.original(world, tweet_id, "source_tweet_id")
    for found in world.all(Tweet, repost_of=source.id, author_id=rules.me(world, user_id).id):
        rules.delete(world, found)
    return {"data": {"retweeted": False}}


def marked(world: World, kind: type[Mark], user: User) -> list[Tweet]:
    tweets = [world.require(Tweet, mark.target_id) for mark in reversed(world.all(kind, holder_id=user.id))]
    return [tweet for tweet in tweets if rules.can_read(world, tweet.author_id)]


@api.get("/tweets/{tweet_id}/liking_users", using={"tweet_id": "own_tweet_id"})
@showing(User)
def list_likers(world: World, view: View, page: Page, tweet_id: str) -> Json:
    """See who liked a tweet."""
    likes = world.all(Like, target_id=rules.tweet(world, tweet_id).id)
    return view.page(page, [world.require(User, like.holder_id) for like in reversed(likes)])


@api.get("/users/{user_id}/liked_tweets")
@showing(Tweet)
def list_likes(world: World, view: View, page: Page, user_id: str) -> Json:
    """List the tweets that the account has liked."""
    return view.page(page, marked(world, Like, rules.me(world, user_id)), least=5)


@api.post("/users/{user_id}/likes", example={"tweet_id": "<tweet_id>"})
def like(world: World, user_id: str, body: Chosen) -> Json:
    """Like a tweet."""
    rules.mark(world, Like, rules.me(world, user_id).id, rules.original(world, body.tweet_id, "tweet_id").id)
    return {"data": {"liked": True}}


@api.delete("/users/{user_id}/likes/{tweet_id}", using={"tweet_id": "praise_id"})
def unlike(world: World, user_id: str, tweet_id: str) -> Json:
    """Take back a like."""
    rules.unmark(world, Like, rules.me(world, user_id).id, rules.original(world, tweet_id, "tweet_id").id)
    return {"data": {"liked": False}}


@api.get("/users/{user_id}/bookmarks")
@showing(Tweet)
def list_bookmarks(world: World, view: View, page: Page, user_id: str) -> Json:
    """List the tweets that the account has saved as bookmarks."""
    return view.page(page, marked(world, Bookmark, rules.me(world, user_id)))


@api.post("/users/{user_id}/bookmarks", example={"tweet_id": "<tweet_id>"})
def bookmark(world: World, user_id: str, body: Chosen) -> Json:
    """Save a tweet as a private bookmark."""
    rules.mark(world, Bookmark, rules.me(world, user_id).id, rules.original(world, body.tweet_id, "tweet_id").id)
    return {"data": {"bookmarked": True}}


@api.delete("/users/{user_id}/bookmarks/{tweet_id}", using={"tweet_id": "praise_id"})
def remove_bookmark(world: World, user_id: str, tweet_id: str) -> Json:
    """Remove a tweet from the account's bookmarks."""
    rules.unmark(world, Bookmark, rules.me(world, user_id).id, rules.original(world, tweet_id, "tweet_id").id)
    return {"data": {"bookmarked": False}}
