"""Zoom API v2, as an admin of the account."""

from simulators.core import ApiError, Manifest, NotFound, Paging, Reply

CODES = {400: 300, 401: 124}
MISSING = {"user": 1001, "meeting": 3001, "webinar": 3001, "recording": 3301, "registrant": 3079}


def error(refusal: ApiError) -> Reply:
    usual = CODES.get(refusal.status, refusal.status)
    code = MISSING.get(refusal.noun, usual) if isinstance(refusal, NotFound) else int(refusal.code or usual)
    return Reply({"code": code, "message": refusal.message}, refusal.status)


APP = Manifest(
    title="Zoom",
    purpose="Video meetings and webinars: scheduling, registrants, attendance, recordings and transcripts",
    base_url="https://api.zoom.us/v2",
    hosts=("zoom.us", "*.zoom.us"),
    error=error,
    paging=Paging("token", "next_page_token", "page_size", default=30, maximum=300, next="next_page_token"),
    nulls=False,
    # A client repeats the path's parameters under these names.
    ignored=frozenset({"id", "user_id"}),
    left_out="Meetings in progress, polls, surveys, templates, groups, roles, Team Chat, Phone and Rooms.",
)
