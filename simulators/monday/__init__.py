"""monday.com's GraphQL API."""

from simulators.core import ApiError, Manifest, NotFound, Paging, Reply
from simulators.families import graphql

CODES = {"rate_limited": "RATE_LIMIT_EXCEEDED", "unavailable": "INTERNAL_SERVER_ERROR", "unauthorized": "UNAUTHORIZED"}


def error(refusal: ApiError) -> Reply:
    code = refusal.code or CODES.get(refusal.reason, "InvalidArgumentException")
    if isinstance(refusal, NotFound):
        has_own_code = refusal.noun in ("board", "item", "column", "user")
        code = f"Invalid{refusal.noun.title()}IdException" if has_own_code else "ResourceNotFoundException"
    return graphql.errors(refusal, code=code, status_code=refusal.status)


APP = Manifest(
    title="monday.com",
    purpose="Work management: project boards of items with statuses, owners and dates (GraphQL)",
    base_url="https://api.monday.com/v2",
    error=error,
    paging=Paging("page", "page", "limit", default=25, maximum=500),
    left_out="Files, docs, folders, views, webhooks, automations, templates, and formula and mirror columns. "
    "A request with any error is undone as a whole, and gives no partial data.",
)
