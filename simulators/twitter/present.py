"""Every field that X can show of a record. A `View` keeps those that the caller asked for."""

from datetime import timedelta

from simulators.core import Json, World
from simulators.twitter import APP, rules, text
from simulators.twitter.records import Bookmark, DirectMessage, Follow, Like, List, ListMember, Tweet, User


def user(world: World, user: User) -> Json:
    metrics = {
        "followers_count": user.other_followers + len(world.all(Follow, target_id=user.id)),
        "following_count": len(world.all(Follow, holder_id=user.id)),
        "tweet_count": len(world.all(Tweet, author_id=user.id)),
        "listed_count": len(world.all(ListMember, target_id=user.id)),
    }
    return APP.wire(user, omit=["other_followers", "open_to_messages", "email"], public_metrics=metrics)


def entities(words: str) -> Json:
    kinds = (("mentions", "username", text.MENTION), ("hashtags", "tag", text.HASHTAG))
    found: Json = {
        kind: [{"start": match.start(), "end": match.end(), name: match[1]} for match in pattern.finditer(words)]
        for kind, name, pattern in kinds
    }
    found["urls"] = [
        {"start": match.start(), "end": match.end(), "url": match[0], "expanded_url": match[0]}
        for match in text.URL.finditer(words)
    ]
    return {kind: items for kind, items in found.items() if items}


def public_metrics(world: World, tweet: Tweet) -> Json:
    return {
        "retweet_count": tweet.other_reposts + len(world.all(Tweet, repost_of=tweet.id)),
        "reply_count": len(world.all(Tweet, reply_to_id=tweet.id)),
        "like_count": tweet.other_likes + len(world.all(Like, target_id=tweet.id)),
        "quote_count": len(world.all(Tweet, quoted_id=tweet.id)),
        "bookmark_count": len(world.all(Bookmark, target_id=tweet.id)),
        "impression_count": tweet.impressions,
    }


def tweet(world: World, tweet: Tweet) -> Json:
    words = rules.full_text(world, tweet)
    references = {"replied_to": tweet.reply_to_id, "quoted": tweet.quoted_id, "retweeted": tweet.repost_of}
    return {
        "id": tweet.id,
        "text": words,
        "edit_history_tweet_ids": [tweet.id],
        "author_id": tweet.author_id,
        "created_at": tweet.created_at,
        "conversation_id": tweet.conversation_id,
        "in_reply_to_user_id": tweet.reply_to_user_id,
        "referenced_tweets": [{"type": type, "id": id} for type, id in references.items() if id] or None,
        "attachments": tweet.poll and {"poll_ids": [tweet.id]},
        "entities": entities(words) or None,
        "public_metrics": public_metrics(world, tweet),
        "reply_settings": tweet.reply_settings,
        "lang": "en",
        "possibly_sensitive": False,
    }


def polls(world: World, tweet: Tweet) -> list[Json]:
    if tweet.poll is None:
        return []
    end = tweet.created_at + timedelta(minutes=tweet.poll.duration_minutes)
    options = [{"position": n, "label": label, "votes": 0} for n, label in enumerate(tweet.poll.options, 1)]
    status = "open" if end > world.now else "closed"
    return [APP.wire(tweet.poll, id=tweet.id, options=options, end_datetime=end, voting_status=status)]


def direct_message(world: World, message: DirectMessage) -> Json:
    fields = {"dm_conversation_id": message.conversation_id, "entities": entities(message.text) or None}
    return APP.wire(message, omit=["conversation_id"], event_type="MessageCreate", **fields)


def user_list(world: World, found: List) -> Json:
    return APP.wire(found, member_count=len(world.all(ListMember, holder_id=found.id)), follower_count=0)
