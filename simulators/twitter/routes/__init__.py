from simulators.core import Router
from simulators.twitter import APP

TWEET_FIELDS = {"tweet.fields": "created_at,conversation_id,referenced_tweets", "expansions": "author_id"}

# post.fields is the newer name of tweet.fields. Nothing here has media or a place, so their fields change no reply.
api = Router(APP, "/2", accepts=("post.fields", "media.fields", "place.fields"))
