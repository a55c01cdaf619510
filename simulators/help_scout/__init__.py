"""Help Scout Inbox (Mailbox) API 2.0."""

from http import HTTPStatus

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply


def error(refusal: ApiError) -> Reply:
    problem = {"path": refusal.field, "message": refusal.message, "source": "JSON"}
    return Reply({"message": HTTPStatus(refusal.status).phrase, "_embedded": {"errors": [problem]}}, refusal.status)


APP = Manifest(
    title="Help Scout",
    purpose="Shared email inboxes for customer conversations",
    base_url="https://api.helpscout.net/v2",
    error=error,
    paging=Paging("page", "page", None, default=50, maximum=50),
    spelling=to_camel,
    nulls=False,
    numeric_ids=True,
    left_out="Attachments, workflows, reports, ratings, webhooks, organizations, customers' postal addresses and "
    "social profiles, scheduled replies and Docs.",
)
