"""X (Twitter) API v2, signed in as the company's account."""

from http import HTTPStatus

from simulators.core import ApiError, Json, Manifest, NotFound, Paging, Reply, iso_millis

ACCOUNT_ID = "1284930571628374016"
PROBLEMS = "https://api.twitter.com/2/problems"


def not_found(refusal: NotFound) -> Json:
    return {
        "value": refusal.id,
        "detail": f"Could not find {refusal.noun} with id: [{refusal.id[:100]}].",
        "title": "Not Found Error",
        "resource_type": refusal.noun,
        "type": f"{PROBLEMS}/resource-not-found",
    }


def error(refusal: ApiError) -> Reply:
    """A lookup that finds nothing is a 200 with `errors` and no `data`."""
    if isinstance(refusal, NotFound) and refusal.field is None:
        return Reply({"errors": [not_found(refusal)]})
    if refusal.status == 400:
        problem = {"title": "Invalid Request", "detail": "One or more parameters to your request was invalid."}
        return Reply({"errors": [{"message": refusal.message}], **problem, "type": f"{PROBLEMS}/invalid-request"}, 400)
    title = HTTPStatus(refusal.status).phrase
    return Reply(
        {"title": title, "detail": refusal.message, "type": "about:blank", "status": refusal.status}, refusal.status
    )


APP = Manifest(
    title="X (Twitter)",
    purpose="Social media: tweets, mentions, replies and direct messages",
    base_url="https://api.x.com/2",
    hosts=("api.twitter.com",),
    error=error,
    paging=Paging("token", "pagination_token", "max_results", default=100, maximum=100, next="meta.next_token"),
    tenant={"user_id": ACCOUNT_ID},
    instant=iso_millis,
    nulls=False,
    left_out="Media, places, edits, votes in polls, Spaces, communities, trends, streams and blocking. Links are not "
    "shortened to t.co, and every post is in English.",
)
