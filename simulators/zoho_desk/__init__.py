"""Zoho Desk API v1."""

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis

ORG_ID = "803417265"

CODES = {
    "not_found": "URL_NOT_FOUND",
    "no_route": "URL_NOT_FOUND",
    "unauthorized": "INVALID_OAUTH",
    "forbidden": "FORBIDDEN",
    "rate_limited": "TOO_MANY_REQUESTS",
    "unavailable": "INTERNAL_SERVER_ERROR",
}
PROBLEMS = {"invalid": "invalid", "not_found": "invalid", "missing": "missing", "conflict": "duplicate"}


def error(refusal: ApiError) -> Reply:
    status = 422 if refusal.status == 400 else refusal.status
    if status == 422 and refusal.field and refusal.reason in PROBLEMS:
        problem = {"fieldName": f"/{to_camel(refusal.field)}", "errorType": PROBLEMS[refusal.reason]}
        return Reply({"errorCode": "INVALID_DATA", "message": refusal.message, "errors": [problem]}, status)
    code = refusal.code or CODES.get(refusal.reason, "UNPROCESSABLE_ENTITY")
    return Reply({"errorCode": code, "message": refusal.message}, status)


APP = Manifest(
    title="Zoho Desk",
    purpose="Customer support tickets and follow-up tasks, by department",
    base_url="https://desk.zoho.com/api/v1",
    error=error,
    paging=Paging("offset", "from", "limit", default=10, maximum=100),
    tenant={"orgId": ORG_ID},
    spelling=to_camel,
    instant=iso_millis,
    left_out="Attachments, teams, products, contracts, time entries, calls, events, blueprints, SLAs, views, "
    "the recycle bin and the knowledge base.",
)
