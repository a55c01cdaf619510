"""Airtable Web API."""

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis

TYPES = {
    "missing": "INVALID_REQUEST_MISSING_FIELDS",
    "malformed": "INVALID_REQUEST_BODY",
    "not_found": "NOT_FOUND",
    "no_route": "NOT_FOUND",
    "unauthorized": "AUTHENTICATION_REQUIRED",
    "forbidden": "INVALID_PERMISSIONS",
    "rate_limited": "RATE_LIMIT_REACHED",
    "unavailable": "SERVICE_UNAVAILABLE",
}


def error(refusal: ApiError) -> Reply:
    problem = {"type": refusal.code or TYPES.get(refusal.reason, "INVALID_REQUEST_UNKNOWN"), "message": refusal.message}
    return Reply({"error": problem}, 422 if refusal.status == 400 else refusal.status)


APP = Manifest(
    title="Airtable",
    purpose="Databases of tables and linked records: registers, trackers and inventories",
    base_url="https://api.airtable.com/v0",
    error=error,
    paging=Paging("token", "offset", "pageSize", default=100, maximum=100, next="offset"),
    spelling=to_camel,
    instant=iso_millis,
    nulls=False,
    left_out="Attachments, webhooks, sync, interfaces, sharing and the enterprise routes. Computed fields can be read "
    "but not created, and formulas have the commonest functions only.",
)
