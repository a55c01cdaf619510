"""Basecamp's API. Its flat routes are documented, and the older ones under `/buckets/{project}` lead to them."""

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis

ACCOUNT_ID = "5120347"


def error(refusal: ApiError) -> Reply:
    is_validation = refusal.status == 400 and refusal.reason in ("invalid", "missing", "not_found")
    status = 422 if is_validation else refusal.status
    return Reply({"status": status, "error": refusal.message}, status)


APP = Manifest(
    title="Basecamp",
    purpose="Projects with to-do lists, message boards, schedules and documents",
    base_url=f"https://3.basecampapi.com/{ACCOUNT_ID}",
    rewrites=((r"^(/\d+)/buckets/\d+/", r"\1/"),),
    error=error,
    paging=Paging("page", "page", None, default=15, maximum=15),
    tenant={"account_id": ACCOUNT_ID},
    instant=iso_millis,
    numeric_ids=True,
    left_out="Campfires, card tables, check-ins, uploads, clients, templates, to-do groups, recurring entries, events "
    "and manual order. Every page holds 15 records, where Basecamp's later pages grow.",
)
