"""Buffer API v1."""

from simulators.core import ApiError, Manifest, NotFound, Paging, Reply, unix

CODES = {"unauthorized": 1001, "unknown_parameter": 1003, "missing": 1004, "invalid": 1006, "malformed": 1006}
NOT_FOUND = {"profile": 1010, "update": 1020}


def error(refusal: ApiError) -> Reply:
    code = NOT_FOUND.get(refusal.noun) if isinstance(refusal, NotFound) else refusal.code or CODES.get(refusal.reason)
    return Reply({"success": False, "message": refusal.message, "code": int(code or refusal.status)}, refusal.status)


APP = Manifest(
    title="Buffer",
    purpose="Social media scheduling: queued and sent posts for X, LinkedIn, Facebook and Instagram",
    base_url="https://api.bufferapp.com/1",
    error=error,
    paging=Paging("page", "page", "count", default=20, maximum=100),
    instant=unix,
    nulls=False,
    encoding="form",
    merged=True,
    ignored=frozenset({"access_token", "pretty"}),
    left_out="Drafts, retweets, locations, link shortening and the newer GraphQL API. The queue sends nothing while a "
    "task runs, and what is shared does not appear in the LinkedIn and X apps.",
)
