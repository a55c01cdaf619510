"""The Notion API at version 2025-09-03, and the database routes of the version before it."""

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis

VERSION = "2025-09-03"
CODES = {
    "malformed": "invalid_json",
    "not_found": "object_not_found",
    "no_route": "invalid_request_url",
    "unauthorized": "unauthorized",
    "forbidden": "restricted_resource",
    "conflict": "conflict_error",
    "rate_limited": "rate_limited",
    "unavailable": "service_unavailable",
}


def error(refusal: ApiError) -> Reply:
    status = {"no_route": 400, "not_found": 404}.get(refusal.reason, refusal.status)
    code = "gateway_timeout" if status == 504 else CODES.get(refusal.reason, "validation_error")
    return Reply({"object": "error", "status": status, "code": code, "message": refusal.message}, status)


APP = Manifest(
    title="Notion",
    purpose="The company wiki: pages, policies, notes and databases",
    base_url="https://api.notion.com/v1",
    error=error,
    paging=Paging("token", "start_cursor", "page_size", default=100, maximum=100, next="next_cursor"),
    tenant={"Notion-Version": VERSION},
    instant=iso_millis,
    left_out="Formula and file properties, two-way relations, rollups other than numeric ones, templates, views, file "
    "uploads, and media, column and synced blocks. Markdown has pipe tables.",
)
