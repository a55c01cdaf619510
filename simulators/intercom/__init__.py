"""Intercom REST API, version 2.14."""

from simulators.core import ApiError, Manifest, Paging, Reply, unix

CURSORS = Paging("token", "starting_after", "per_page", default=20, maximum=150, next="pages.next.starting_after")
NUMBERED = Paging("page", "page", "per_page", default=25, maximum=60)

CODES = {
    "missing": "parameter_not_found",
    "not_found": "not_found",
    "no_route": "not_found",
    "malformed": "client_error",
    "unauthorized": "unauthorized",
    "forbidden": "action_forbidden",
    "conflict": "conflict",
    "rate_limited": "rate_limit_exceeded",
    "unavailable": "service_unavailable",
}


def error(refusal: ApiError) -> Reply:
    problem = {"code": refusal.code or CODES.get(refusal.reason, "parameter_invalid"), "message": refusal.message}
    return Reply({"type": "error.list", "errors": [problem]}, 404 if refusal.reason == "not_found" else refusal.status)


APP = Manifest(
    title="Intercom",
    purpose="Customer chat conversations, contacts and help articles",
    base_url="https://api.intercom.io",
    error=error,
    paging=CURSORS,
    instant=unix,
    left_out="Tickets, attachments, data events, segments, subscription types, news, SLAs, translations and exports.",
)
