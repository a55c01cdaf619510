"""Calendly API v2, as an admin of the organization."""

from http import HTTPStatus

from simulators.core import ApiError, Manifest, Paging, Reply

TITLES = {400: "Invalid Argument", 401: "Unauthenticated", 403: "Permission Denied", 404: "Resource Not Found"}


def error(refusal: ApiError) -> Reply:
    body = {"title": TITLES.get(refusal.status) or HTTPStatus(refusal.status).phrase, "message": refusal.message}
    details = {"details": [{"parameter": refusal.field, "message": refusal.message}]} if refusal.field else {}
    return Reply(body | details, refusal.status)


APP = Manifest(
    title="Calendly",
    purpose="Appointment booking: booking links, booked meetings and their invitees",
    base_url="https://api.calendly.com",
    hosts=("calendly.com",),
    rewrites=((r"^(/d/[^/]+)/.*", r"\1"),),
    error=error,
    paging=Paging("token", "page_token", "count", default=20, maximum=100, next="pagination.next_page_token"),
    instant=lambda moment: moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
    left_out="Webhooks, groups, payments, one-off event types, buffers, edits to availability and the activity log.",
)
