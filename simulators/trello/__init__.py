"""Trello's REST API, version 1."""

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis


def error(refusal: ApiError) -> Reply:
    return Reply(refusal.message, refusal.status, media_type="text/plain")


APP = Manifest(
    title="Trello",
    purpose="Kanban boards of lists and cards, for tasks and jobs",
    base_url="https://api.trello.com/1",
    hosts=("trello.com",),
    rewrites=((r"^/1/(card|board|list|member|checklist|label|action|organization)/", r"/1/\1s/"),),
    error=error,
    paging=Paging("page", "page", "limit", default=50, maximum=1000, first=0),
    spelling=to_camel,
    instant=iso_millis,
    merged=True,
    ignored=frozenset({"key", "token", "badges", "organization_fields"}),
    left_out="Uploads, covers, stickers, votes, reactions, notifications, Power-Ups, webhooks, board preferences and "
    "batch requests. Attachments are links.",
)
