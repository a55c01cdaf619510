"""Zendesk Support API v2, and the articles of its Help Center."""

from simulators.core import ApiError, Manifest, Paging, Reply

OFFSETS = Paging("page", "page", "per_page", default=100, maximum=100)
CURSORS = Paging("token", "page[after]", "page[size]", default=100, maximum=100, next="meta.after_cursor")

NAMES = {
    "no_route": "InvalidEndpoint",
    "not_found": "RecordNotFound",
    "missing": "ParameterMissing",
    "unknown_parameter": "InvalidParameter",
    "malformed": "InvalidJSON",
    "unauthorized": "Couldn't authenticate you",
    "forbidden": "Forbidden",
    "rate_limited": "TooManyRequests",
    "unavailable": "ServiceUnavailable",
}
READ_PARAMETERS = ("query", "page", "per_page", "page[after]", "page[size]", "sort", "sort_by", "sort_order")


def error(refusal: ApiError) -> Reply:
    is_about_a_record = refusal.reason in ("invalid", "not_found", "conflict") and refusal.field not in READ_PARAMETERS
    if refusal.status == 400 and is_about_a_record:
        details = {refusal.field or "base": [{"description": refusal.message, "error": refusal.code or "InvalidValue"}]}
        return Reply({"error": "RecordInvalid", "description": "Record validation errors", "details": details}, 422)
    name = refusal.code or NAMES.get(refusal.reason, "invalid")
    return Reply({"error": name, "description": refusal.message}, refusal.status)


APP = Manifest(
    title="Zendesk",
    purpose="Customer support tickets, macros and the help centre",
    base_url="https://company.zendesk.com/api/v2",
    hosts=("*.zendesk.com",),
    rewrites=((r"/help_center/en-us/", "/help_center/"),),
    error=error,
    paging=OFFSETS,
    # Lists take cursors as well as page numbers: `present.listing` reads them from the request.
    ignored=frozenset({"page[after]", "page[size]", "include_inline_images"}),
    idempotency="Idempotency-Key",
    numeric_ids=True,
    left_out="Attachments, triggers, automations, SLAs, brands, forms, custom statuses, side conversations, "
    "incremental exports, editing views and fields, and languages other than English.",
)
