"""Freshdesk API v2."""

from simulators.core import ApiError, Manifest, Paging, Reply

CODES = {"missing": "missing_field", "unknown_parameter": "invalid_field", "conflict": "duplicate_value"}


def error(refusal: ApiError) -> Reply:
    if refusal.status not in (400, 409):
        return Reply({"code": refusal.code or refusal.reason, "message": refusal.message}, refusal.status)
    code = refusal.code or CODES.get(refusal.reason, "invalid_value")
    problem = {"field": refusal.field, "message": refusal.message, "code": code}
    return Reply({"description": "Validation failed", "errors": [problem]}, refusal.status)


APP = Manifest(
    title="Freshdesk",
    purpose="Customer support tickets and the help centre",
    base_url="https://company.freshdesk.com/api/v2",
    hosts=("*.freshdesk.com",),
    error=error,
    paging=Paging("page", "page", "per_page", default=30, maximum=100),
    numeric_ids=True,
    left_out="Attachments, SLA policies, automations, forums, surveys, translations and a contact's other emails.",
)
