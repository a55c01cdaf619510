"""PagerDuty's REST API v2, with an administrator's token, and its Events API v2."""

from simulators.core import ApiError, Manifest, Paging, Reply

CODES = {400: 2001, 401: 2006, 403: 2010, 404: 2100, 429: 2020}


def error(refusal: ApiError) -> Reply:
    shown = {"message": refusal.message, "code": int(refusal.code or CODES.get(refusal.status, 2000))}
    if refusal.status == 400:
        shown |= {"message": "Invalid Input Provided", "errors": [refusal.message]}
    return Reply({"error": shown}, refusal.status)


APP = Manifest(
    title="PagerDuty",
    purpose="Incidents, paging and on-call schedules",
    base_url="https://api.pagerduty.com",
    hosts=("api.eu.pagerduty.com", "events.pagerduty.com"),
    error=error,
    paging=Paging("offset", "offset", "limit", default=25, maximum=100),
    ignored=frozenset({"total"}),
    left_out=(
        "Alerts apart from their incidents, timed escalation, notification rules, support hours, business services, "
        "orchestrations, workflows, custom fields, status pages and analytics. Editing a layer also rewrites its past."
    ),
)
