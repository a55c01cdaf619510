"""What people add to an issue: comments, logged work, links and watchers."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from simulators.core import ApiError, CamelBody, Instant, Json, NotFound, Page, Request, World, doc
from simulators.families.atlassian import document
from simulators.jira import present, rules
from simulators.jira.fields import rich_text
from simulators.jira.present import View
from simulators.jira.records import Comment, Link, LinkType, User, Worklog
from simulators.jira.routes import api

R = TypeVar("R", Comment, Worklog)

Document = Annotated[dict[str, Any] | str, doc("A document in API 3, a plain string in API 2")]
Duration = Annotated[str, doc("Such as 1h 30m. A day is 8 hours", pattern=r"^([0-9]{1,4}(\.[0-9]+)?[wdhm] ?)+$")]


class Wording(CamelBody):
    body: Document


class Work(CamelBody):
    time_spent: Duration | None = None
    time_spent_seconds: Annotated[int | None, doc(le=10**8)] = None
    started: Annotated[Instant | None, doc("Such as 2027-01-31T09:00:00.000+0000")] = None
    comment: Document | None = None

    def seconds(self, otherwise: int = 0) -> int:
        if self.time_spent and self.time_spent_seconds:
            raise ApiError("Send timeSpent or timeSpentSeconds, not both.", field="timeLogged")
        seconds = otherwise if self.time_spent_seconds is None else self.time_spent_seconds
        if parts := re.findall(r"([0-9.]+)(\w)", self.time_spent or ""):
            seconds = int(sum(Decimal(count) * rules.SECONDS[unit] for count, unit in parts))
        if seconds < 60:
            raise ApiError("You must indicate the time spent working, of at least a minute.", field="timeLogged")
        return seconds

    def text(self, request: Request, otherwise: str | None = None) -> str | None:
        return otherwise if self.comment is None else rich_text(request, self.comment, "comment") or None


class IssueReference(CamelBody):
    id: str = ""
    key: str = ""


class LinkTypeReference(CamelBody):
    ignored = frozenset({"inward", "outward", "self"})

    id: str | None = None
    name: str = ""


class NewLink(CamelBody):
    type: LinkTypeReference
    inward_issue: IssueReference
    outward_issue: IssueReference
    comment: Wording | None = None


def _of_issue(world: World, kind: type[R], issue_key: str, id: str) -> R:
    record = world.require(kind, id)
    if record.issue_id != rules.find_issue(world, issue_key).id:
        raise NotFound(kind.__kind__.name, id)
    return record


@api.get("/issue/{issue_key}/comment")
def list_comments(
    world: World,
    request: Request,
    page: Page,
    issue_key: str,
    order_by: Literal["created", "+created", "-created"] = "created",
) -> Json:
    """Read the comments on an issue."""
    comments = world.all(Comment, issue_id=rules.find_issue(world, issue_key).id)
    found = page.of(comments[::-1] if order_by == "-created" else comments)
    return present.paged(found, "comments", [View(world, request).comment(comment) for comment in found.items])


@api.post("/issue/{issue_key}/comment", example={"body": document("The part is on order.")}, status=201)
def add_comment(world: World, request: Request, issue_key: str, body: Wording) -> Json:
    """Comment on an issue: leave a note or an update for colleagues."""
    issue, text = rules.find_issue(world, issue_key), rich_text(request, body.body, "comment")
    return View(world, request).comment(rules.comment(world, issue, text, rules.me(world)))


@api.get("/issue/{issue_key}/comment/{comment_id}")
def get_comment(world: World, request: Request, issue_key: str, comment_id: str) -> Json:
    """Read one comment on an issue."""
    return View(world, request).comment(_of_issue(world, Comment, issue_key, comment_id))


@api.put("/issue/{issue_key}/comment/{comment_id}", example={"body": document("Fixed.")}, read_back="get_comment")
def update_comment(world: World, request: Request, issue_key: str, comment_id: str, body: Wording) -> Json:
    """Reword a comment on an issue."""
    comment = _of_issue(world, Comment, issue_key, comment_id)
    text = rules.worded(rich_text(request, body.body, "comment"))
    return View(world, request).comment(world.update(comment, body=text, updated=world.now))


@api.delete("/issue/{issue_key}/comment/{comment_id}", status=204)
def delete_comment(world: World, issue_key: str, comment_id: str) -> None:
    """Delete a comment from an issue."""
    world.delete(_of_issue(world, Comment, issue_key, comment_id))


@api.get("/issue/{issue_key}/worklog")
def list_worklogs(
    world: World,
    request: Request,
    page: Page,
    issue_key: str,
    started_after: Annotated[int, doc("Unix milliseconds")] = 0,
    started_before: Annotated[int | None, doc("Unix milliseconds")] = None,
) -> Json:
    """List the time that people logged on an issue. To find such issues, search by worklogAuthor or worklogDate."""
    logged = world.all(Worklog, issue_id=rules.find_issue(world, issue_key).id)
    end = float("inf") if started_before is None else started_before
    found = page.of([work for work in logged if started_after <= work.started.timestamp() * 1000 < end])
    return present.paged(found, "worklogs", [View(world, request).worklog(work) for work in found.items])


@api.post("/issue/{issue_key}/worklog", example={"timeSpent": "1h 30m"}, status=201)
def add_worklog(world: World, request: Request, issue_key: str, body: Work) -> Json:
    """Log your time (hours worked) on an issue."""
    issue, started = rules.find_issue(world, issue_key), body.started or world.now
    work = rules.log_work(world, issue, body.seconds(), started, body.text(request), rules.me(world))
    return View(world, request).worklog(work)


@api.get("/issue/{issue_key}/worklog/{worklog_id}")
def get_worklog(world: World, request: Request, issue_key: str, worklog_id: str) -> Json:
    """Read one entry of time logged on an issue."""
    return View(world, request).worklog(_of_issue(world, Worklog, issue_key, worklog_id))


@api.put("/issue/{issue_key}/worklog/{worklog_id}", example={"timeSpent": "2h"}, read_back="get_worklog")
def update_worklog(world: World, request: Request, issue_key: str, worklog_id: str, body: Work) -> Json:
    """Correct time logged on an issue."""
    work = _of_issue(world, Worklog, issue_key, worklog_id)
    seconds, started, text = body.seconds(work.seconds), body.started or work.started, body.text(request, work.comment)
    work = world.update(work, seconds=seconds, started=started, comment=text, updated=world.now)
    return View(world, request).worklog(work)


@api.delete("/issue/{issue_key}/worklog/{worklog_id}", status=204)
def delete_worklog(world: World, issue_key: str, worklog_id: str) -> None:
    """Delete time logged on an issue."""
    world.delete(_of_issue(world, Worklog, issue_key, worklog_id))


@api.get("/issueLinkType")
def list_link_types(world: World) -> Json:
    """List the ways in which issues can be linked, such as blocks, duplicates and causes."""
    return {"issueLinkTypes": world.all(LinkType)}


@api.post(
    "/issueLink",
    example={"type": {"name": "Blocks"}, "inwardIssue": {"key": "<issue_key>"}, "outwardIssue": {"key": "<other_key>"}},
    status=201,
)
def link_issues(world: World, request: Request, body: NewLink) -> None:
    """Link two issues. It reads inwardIssue, the type's outward phrase, outwardIssue.

    So with Blocks, the inwardIssue blocks the outwardIssue. A comment goes on the inwardIssue.
    """
    kind = world.require(LinkType, body.type.id) if body.type.id else world.first(LinkType, name=body.type.name)
    if kind is None:
        raise ApiError(f"No issue link type with name '{body.type.name}' found.", status=404, reason="not_found")
    source, target = (rules.find_issue(world, end.id or end.key) for end in (body.inward_issue, body.outward_issue))
    rules.link(world, source, kind, target)
    if body.comment:
        rules.comment(world, source, rich_text(request, body.comment.body, "comment"), rules.me(world))


@api.get("/issueLink/{link_id}")
def get_link(world: World, request: Request, link_id: str) -> Json:
    """Read a link between two issues."""
    return View(world, request).link(world.require(Link, link_id))


@api.delete("/issueLink/{link_id}", status=204)
def delete_link(world: World, link_id: str) -> None:
    """Unlink two issues. The link's id is in either issue's issuelinks field."""
    world.delete(world.require(Link, link_id))


@api.get("/issue/{issue_key}/watchers")
def list_watchers(world: World, request: Request, issue_key: str) -> Json:
    """List who watches (follows) an issue."""
    ids = rules.find_issue(world, issue_key).watcher_ids
    watchers = [View(world, request).user(id) for id in ids]
    return {"isWatching": rules.me(world) in ids, "watchCount": len(ids), "watchers": watchers}


@api.post("/issue/{issue_key}/watchers", example='"<account_id>"', status=204)
def add_watcher(world: World, request: Request, issue_key: str) -> None:
    """Add a watcher to an issue. The whole body is their account id as a JSON string; without one, it is you."""
    issue = rules.find_issue(world, issue_key)
    user = world.require(User, request.text.strip('" \n') or rules.me(world))
    world.update(issue, watcher_ids=(*issue.watcher_ids, user.id))


@api.delete("/issue/{issue_key}/watchers", query={"accountId": "<watcher_id>"}, status=204)
def remove_watcher(world: World, issue_key: str, account_id: str) -> None:
    """Remove a watcher from an issue."""
    issue, user = rules.find_issue(world, issue_key), world.require(User, account_id)
    world.update(issue, watcher_ids=[id for id in issue.watcher_ids if id != user.id])
