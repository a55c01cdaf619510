"""Slack Web API, called with the user token of the person whom the agent acts as, who is a workspace admin."""

from simulators.core import ApiError, Manifest, Paging, Reply, unix

CODES = {
    "malformed": "invalid_json",
    "no_route": "unknown_method",
    "unauthorized": "invalid_auth",
    "rate_limited": "ratelimited",
    "unavailable": "service_unavailable",
}


def error(refusal: ApiError) -> Reply:
    """Slack refuses with a 200, unless it is throttling or down."""
    code = refusal.code or CODES.get(refusal.reason, "invalid_arguments")
    body = {"ok": False, "error": code, "response_metadata": {"messages": [f"[ERROR] {refusal.message}"]}}
    return Reply(body, refusal.status if refusal.status >= 429 else 200)


APP = Manifest(
    title="Slack",
    purpose="Team chat: channels, threads and direct messages",
    base_url="https://slack.com/api",
    hosts=("*.slack.com",),
    error=error,
    paging=Paging("token", "cursor", "limit", default=100, maximum=1000, next="response_metadata.next_cursor"),
    instant=unix,
    nulls=False,
    merged=True,
    ignored=frozenset({"token", "pretty", "team_id"}),
    left_out="File uploads, ephemeral messages, join and topic notices, read marks, reminders, bookmarks, canvases, "
    "calls, interactive views, Slack Connect and the admin methods. Files are text.",
)
