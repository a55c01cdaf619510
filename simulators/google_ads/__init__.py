"""Google Ads API v24 over REST: one advertiser's account of search campaigns."""

from collections.abc import Iterable

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Body, Json, Manifest, Paging, Reply
from simulators.families import google

CUSTOMER_ID = "4817302956"

CODES = {"missing": "fieldError.REQUIRED", "not_found": "mutateError.RESOURCE_NOT_FOUND"}


class Message(Body):
    """Protocol buffers take a field's name in camel case or in snake case."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


def failure(refusals: Iterable[ApiError]) -> list[Json]:
    """A refusal's code is `family.NAME`. Its details may give the `field` and `index` of the item at fault as `at`."""
    errors = []
    for refusal in refusals:
        family, _, name = (refusal.code or CODES.get(refusal.reason, "requestError.UNKNOWN")).partition(".")
        problem: Json = {"errorCode": {family: name}, "message": refusal.message}
        if "at" in refusal.details:
            field, index = refusal.details["at"]
            problem["location"] = {"fieldPathElements": [{"fieldName": field, "index": index}]}
        errors.append(problem)
    return [{"@type": "type.googleapis.com/google.ads.googleads.v24.errors.GoogleAdsFailure", "errors": errors}]


def error(refusal: ApiError) -> Reply:
    status, _ = google.STATUSES.get(refusal.status, ("INVALID_ARGUMENT", ""))
    body = {"code": refusal.status, "message": refusal.message, "status": status}
    is_known = refusal.code or refusal.reason in CODES
    return Reply({"error": body | ({"details": failure([refusal])} if is_known else {})}, refusal.status)


APP = Manifest(
    title="Google Ads",
    purpose="Paid search advertising: campaigns, budgets, keywords, ads, spend and conversions",
    base_url="https://googleads.googleapis.com/v24",
    rewrites=((r"^/v\d+/", "/v24/"),),
    error=error,
    paging=Paging("token", "pageToken", None, default=10_000, maximum=10_000, next="nextPageToken"),
    tenant={"customer_id": CUSTOMER_ID},
    spelling=to_camel,
    nulls=False,
    ignored=google.STANDARD_PARAMETERS,
    left_out="Manager accounts, campaigns other than search, assets, audiences, change history and REGEXP_MATCH.",
)
