"""Recruitee's ATS API. In its words, a job opening is an offer and an application is a placement."""

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis

COMPANY_ID = "73914"


def error(refusal: ApiError) -> Reply:
    problem = {"code": refusal.code or refusal.reason, "message": refusal.message, "field": refusal.field}
    is_invalid = refusal.status == 400 and refusal.reason != "malformed"
    return Reply({"error": [refusal.message], "errors": [problem]}, 422 if is_invalid else refusal.status)


APP = Manifest(
    title="Recruitee",
    purpose="Hiring: job openings, candidates, interviews and evaluations",
    base_url=f"https://api.recruitee.com/c/{COMPANY_ID}",
    error=error,
    paging=Paging("offset", "offset", "limit", default=100, maximum=1000),
    tenant={"company_id": COMPANY_ID},
    instant=iso_millis,
    numeric_ids=True,
    left_out="CVs and other files, the mailbox, questionnaires, merges, automations, reports and the careers site.",
)
