"""Asana API 1.0, for one organization."""

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis

WORKSPACE_GID = "1203958217640012"


def error(refusal: ApiError) -> Reply:
    return Reply({"errors": [{"message": refusal.message}]}, refusal.status)


APP = Manifest(
    title="Asana",
    purpose="Projects, tasks and checklists",
    base_url="https://app.asana.com/api/1.0",
    error=error,
    paging=Paging("token", "offset", "limit", default=100, maximum=100, next="next_page.offset"),
    tenant={"workspace_gid": WORKSPACE_GID},
    instant=iso_millis,
    ignored=frozenset({"opt_pretty"}),
    left_out="Portfolios, goals, attachments, templates, rules, time tracking, webhooks, batches and the manual order "
    "of tasks and sections. Rich text is kept as plain text.",
)
