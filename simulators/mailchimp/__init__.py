"""Mailchimp Marketing API 3.0."""

from datetime import UTC
from http import HTTPStatus

from simulators.core import ApiError, Manifest, Paging, Reply

TITLES = {400: "Invalid Resource", 401: "API Key Invalid", 404: "Resource Not Found"}


def error(refusal: ApiError) -> Reply:
    problem = {
        "type": "https://mailchimp.com/developer/marketing/docs/errors/",
        "title": refusal.code or TITLES.get(refusal.status) or HTTPStatus(refusal.status).phrase,
        "status": refusal.status,
        "detail": refusal.message,
    }
    errors = {"errors": [{"field": refusal.field, "message": refusal.message}]} if refusal.field else {}
    return Reply(problem | errors, refusal.status)


APP = Manifest(
    title="Mailchimp",
    purpose="Email marketing: mailing lists, subscribers, newsletters and their results",
    base_url="https://us1.api.mailchimp.com/3.0",
    hosts=("*.api.mailchimp.com",),
    error=error,
    paging=Paging("offset", "offset", "count", default=10, maximum=1000),
    instant=lambda moment: moment.astimezone(UTC).isoformat(timespec="seconds"),
    left_out="Automations, A/B and RSS campaigns, templates, e-commerce, landing pages, webhooks and batch jobs.",
)
