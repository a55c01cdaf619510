"""Confluence Cloud: API v2, and the parts of v1 that it has not replaced, such as search."""

from http import HTTPStatus

from pydantic.alias_generators import to_camel

from simulators.core import ApiError, Manifest, Paging, Reply, iso_millis
from simulators.families import atlassian


def error(refusal: ApiError) -> Reply:
    code = "INVALID_REQUEST_PARAMETER" if refusal.status == 400 else HTTPStatus(refusal.status).name
    problem = {"status": refusal.status, "code": code, "title": refusal.message, "detail": None}
    return Reply({"errors": [problem]}, refusal.status)


APP = Manifest(
    title="Confluence",
    purpose="The company wiki: policies, handbooks and runbooks",
    base_url=f"{atlassian.SITE}/wiki",
    hosts=atlassian.HOSTS,
    error=error,
    paging=Paging("token", "cursor", "limit", default=25, maximum=250, next="_links.next"),
    spelling=to_camel,
    instant=iso_millis,
    left_out="Blog posts, attachments, inline comments, restrictions, templates, whiteboards, the rendering of macros "
    "and writes of content through v1. Errors have v2's shape on every route.",
)
