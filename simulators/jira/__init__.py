"""Jira Cloud platform API. Version 3 is documented; version 2 is the same with plain text for documents."""

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply
from simulators.families import atlassian


def error(refusal: ApiError) -> Reply:
    if refusal.status == 400 and refusal.field not in (None, "query", "body"):
        return Reply({"errorMessages": [], "errors": {refusal.field: refusal.message}}, 400)
    return Reply({"errorMessages": [refusal.message], "errors": {}}, refusal.status)


APP = Manifest(
    title="Jira",
    purpose="Issues, bugs, incidents and releases",
    base_url=f"{atlassian.SITE}/rest/api/3",
    hosts=atlassian.HOSTS,
    rewrites=((r"^/rest/api/(2|latest)/", "/rest/api/3/"),),
    error=error,
    paging=Paging("offset", "startAt", "maxResults", default=50, maximum=100),
    spelling=to_camel,
    ignored=frozenset({"notifyUsers", "updateHistory", "failFast"}),
    left_out="Boards and sprints, attachments, estimates, votes, remote links, filters, permissions, schemes and "
    "Service Management. Rich text is kept as plain text, so emphasis is lost.",
)
