"""HubSpot's CRM API: v3 objects, lists and settings, and v4 associations."""

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis

CATEGORIES = {401: "INVALID_AUTHENTICATION", 404: "OBJECT_NOT_FOUND", 409: "CONFLICT", 429: "RATE_LIMITS"}


def error(refusal: ApiError) -> Reply:
    category = CATEGORIES.get(refusal.status, "VALIDATION_ERROR" if refusal.status < 500 else "INTERNAL_ERROR")
    body = {"status": "error", "message": refusal.message, "category": category}
    problem = {"message": refusal.message, "code": refusal.code, "context": {"propertyName": [refusal.field]}}
    return Reply(body | ({"errors": [problem]} if refusal.code else {}), refusal.status)


APP = Manifest(
    title="HubSpot",
    purpose="CRM: contacts, companies, deals, tickets, notes, tasks and lists",
    base_url="https://api.hubapi.com",
    hosts=("api.hubspot.com",),
    error=error,
    paging=Paging("token", "after", "limit", default=10, maximum=100, next="paging.next.after"),
    spelling=to_camel,
    instant=iso_millis,
    nulls=False,
    left_out=(
        "Custom objects, quotes, active (filtered) lists, property groups, calculated properties, imports, workflows, "
        "forms and marketing email. A merge keeps the primary record's id."
    ),
)
