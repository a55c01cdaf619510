"""Canva Connect API v1."""

from simulators.core import ApiError, Manifest, NotFound, Paging, Reply, unix

TEAM_ID = "oBpVhLW22VrqtwKgaayRbP"
DOWNLOAD_HOST = "export-download.canva.com"

CODES = {
    "missing": "missing_field",
    "malformed": "bad_request_body",
    "unknown_parameter": "bad_request_params",
    "not_found": "not_found",
    "no_route": "endpoint_not_found",
    "unauthorized": "invalid_access_token",
    "forbidden": "permission_denied",
    "rate_limited": "too_many_requests",
    "unavailable": "internal_error",
}
NAMED_WHEN_MISSING = ("asset", "design", "folder", "reply", "thread", "user")


def error(refusal: ApiError) -> Reply:
    code = refusal.code or CODES.get(refusal.reason, "invalid_field")
    if isinstance(refusal, NotFound) and refusal.noun in NAMED_WHEN_MISSING:
        code = f"{refusal.noun}_not_found"
    return Reply({"code": code, "message": refusal.message}, refusal.status)


APP = Manifest(
    title="Canva",
    purpose="Graphic design: artwork, brand templates, flyers, certificates and their exports",
    base_url="https://api.canva.com/rest/v1",
    hosts=(DOWNLOAD_HOST,),
    error=error,
    paging=Paging("token", "continuation", "limit", default=25, maximum=100, next="continuation"),
    instant=unix,
    nulls=False,
    left_out="Binary uploads, imports, video, thumbnails and analytics. An exported file is its design's text.",
)
