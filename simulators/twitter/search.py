"""X's search operators."""

from typing import Any

from simulators.core import World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Not, select
from simulators.core.grammar import Grammar
from simulators.twitter import rules, text
from simulators.twitter.records import Tweet, User

QUERY = Grammar(
    r"""
    ?start: any_of
    ?any_of: all_of (_OR all_of)*
    ?all_of: term+
    ?term: "-" term -> negation
         | "(" any_of ")"
         | OPERATOR (WORD | PHRASE) -> operator
         | PHRASE -> phrase
         | WORD -> word
    _OR.3: /OR(?=[\s("])/
    OPERATOR.2: /[a-z_]+:(?!\/\/)/
    PHRASE: /"[^"]*"/
    WORD: /[^\s()"-][^\s()"]*/
    %ignore /\s+/
    """,
    supported='words (a space means and), "a phrase", #hashtag, @handle, OR, -, ( ), from:, to:, url:, '
    "conversation_id:, in_reply_to_tweet_id:, quotes_of_tweet_id:, retweets_of:, retweets_of_tweet_id:, lang:, "
    "is:retweet, is:reply, is:quote, is:verified, has:links, has:mentions, has:hashtags and has:media.",
)
STORED_AS = {
    "conversation_id": "conversation_id",
    "in_reply_to_tweet_id": "reply_to_id",
    "quotes_of_tweet_id": "quoted_id",
    "retweets_of_tweet_id": "repost_of",
}
FLAGS = {"is": ("retweet", "reply", "quote", "verified"), "has": ("links", "mentions", "hashtags", "media", "images")}


class _Filters:
    def word(self, word: str) -> Filter:
        if word == "AND":
            raise QUERY.refusal("AND is not an operator: use a space")
        if word[0] in "#@":
            return Compare("hashtags" if word[0] == "#" else "mentions", "=", word[1:])
        return self.phrase(word)

    def phrase(self, phrase: str) -> Filter:
        return Compare("text", "words", phrase.strip('"'))

    def operator(self, operator: str, value: str) -> Filter:
        name, value = operator[:-1], value.strip('"').removeprefix("@")
        if name == "url":
            return Compare("links", "contains", value)
        if name in (*STORED_AS, "from", "to", "retweets_of", "lang") or value in FLAGS.get(name, ()):
            return Compare(name, "=", value)
        raise QUERY.refusal(f"{operator}{value} is not an operator")


def _stands_alone(filter: Filter) -> bool:
    """Whether it narrows the search to something, as negations, flags and languages do not."""
    if isinstance(filter, AllOf | AnyOf):
        return (any if isinstance(filter, AllOf) else all)(map(_stands_alone, filter.parts))
    return not isinstance(filter, Not) and filter.field not in (*FLAGS, "lang")


def search(world: World, tweets: list[Tweet], query: str) -> list[Tweet]:
    filter = QUERY.parse(query, _Filters())
    if not _stands_alone(filter):
        raise QUERY.refusal("each alternative needs a word, a handle or an operator such as from: that is not negated")

    def names(user_id: str | None) -> list[str]:
        user = world.get(User, user_id)
        return [user.id, user.username] if user else []

    def value(tweet: Tweet, field: str) -> Any:
        words = rules.full_text(world, tweet)
        match field:
            case "text":
                return words
            case "links" | "mentions" | "hashtags":
                return {"links": text.URL, "mentions": text.MENTION, "hashtags": text.HASHTAG}[field].findall(words)
            case "from" | "to":
                return names(tweet.author_id if field == "from" else tweet.reply_to_user_id)
            case "retweets_of":
                source = world.get(Tweet, tweet.repost_of)
                return names(source.author_id if source else None)
            case "is":
                flags = (
                    tweet.repost_of,
                    tweet.reply_to_id,
                    tweet.quoted_id,
                    world.require(User, tweet.author_id).verified,
                )
                return [name for name, holds in zip(FLAGS["is"], flags, strict=True) if holds]
            case "has":
                return [name for name in ("links", "mentions", "hashtags") if value(tweet, name)]
            case "lang":
                return "en"
        return getattr(tweet, STORED_AS[field])

    return select(tweets, filter, value)
