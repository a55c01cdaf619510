"""Pipefy's GraphQL API."""

from simulators.core import ApiError, Manifest, Paging, Reply
from simulators.families import graphql

CODES = {
    "not_found": "RESOURCE_NOT_FOUND",
    "forbidden": "PERMISSION_DENIED",
    "unauthorized": "UNAUTHORIZED",
    "rate_limited": "TOO_MANY_REQUESTS",
    "unavailable": "INTERNAL_SERVER_ERROR",
}


def error(refusal: ApiError) -> Reply:
    return graphql.errors(refusal, code=refusal.code or CODES.get(refusal.reason, "RECORD_INVALID"))


APP = Manifest(
    title="Pipefy",
    purpose="Request and approval workflows: cards that move through phases, and database tables (GraphQL)",
    base_url="https://api.pipefy.com/graphql",
    hosts=("app.pipefy.com",),
    error=error,
    paging=Paging("token", "after", "first", default=50, maximum=50),
    left_out="Attachments, emails, automations, AI agents, reports, webhooks, field conditions, and pipe relations "
    "other than connector fields. A request with any error is undone as a whole, and gives no partial data.",
)
