"""Creating, finding, editing and moving issues."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from simulators.core import ApiError, CamelBody, Csv, Json, Page, Paging, Reply, Request, World, doc
from simulators.families.atlassian import document
from simulators.jira import error, fields, present, rules
from simulators.jira.jql import search
from simulators.jira.present import View
from simulators.jira.records import Change, Field, Issue, Project, Transition
from simulators.jira.routes import api

SEARCH_PAGING = Paging("token", "nextPageToken", "maxResults", default=50, maximum=100, next="nextPageToken")
NEW_ISSUE = {"project": {"key": "<project_key>"}, "issuetype": {"name": "Task"}, "summary": "Replace the door reader"}

Jql = Annotated[str, doc('Such as project = OPS AND statusCategory != Done AND text ~ "refund" ORDER BY created')]
Fields = Annotated[Csv[str], doc("Field ids such as summary,status,assignee,comment; or *all, *navigable, -field")]
Expand = Csv[Literal["changelog", "transitions", "names"]]


class IssueChanges(CamelBody):
    fields: Annotated[
        dict[str, Any],
        doc(
            "By field id: summary, description (a document), issuetype, priority and security {name}, assignee and "
            "reporter {accountId}, parent {key}, labels, components, fixVersions and versions [{name}], duedate, "
            "customfield_N (an option is {value}). null clears"
        ),
    ] = {}
    update: Annotated[
        dict[str, list[dict[str, Any]]],
        doc('set, add or remove, as in {"labels": [{"add": "vip"}], "comment": [{"add": {"body": ...}}]}'),
    ] = {}

    def values(
        self, world: World, request: Request, screen: Mapping[str, Field], project_id: str | None, issue: Issue | None
    ) -> dict[str, Any]:
        update = {id: operations for id, operations in self.update.items() if id != "comment"}
        return fields.Form(world, request, screen, project_id).read(self.fields, update, issue)

    def add_comments(self, world: World, request: Request, issue: Issue) -> None:
        for operation in self.update.get("comment", ()):
            added = operation.get("add")
            if len(operation) != 1 or not isinstance(added, dict) or set(added) != {"body"}:
                raise ApiError('A comment is added as {"add": {"body": ...}}.', field="comment")
            rules.comment(world, issue, fields.rich_text(request, added["body"], "comment"), rules.me(world))


class NewIssues(CamelBody):
    issue_updates: Annotated[list[IssueChanges], doc(min_length=1, max_length=50)]


class TransitionId(CamelBody):
    ignored = frozenset({"name"})

    id: str


class Move(IssueChanges):
    transition: TransitionId


class Assignee(CamelBody):
    account_id: Annotated[str | None, doc("null unassigns")]


class Count(CamelBody):
    jql: Jql


class Search(Count):
    ignored = frozenset({"reconcileIssues", "fieldsByKeys"})

    fields: Fields = []
    expand: Expand | None = None


def _create(world: World, request: Request, body: IssueChanges) -> Json:
    screen = fields.editable(world, "project")
    project_id = fields.Form(world, request, screen, None).value("project", body.fields.get("project"))
    issue = rules.create_issue(world, body.values(world, request, screen, project_id, None), rules.me(world))
    body.add_comments(world, request, issue)
    return View(world, request).reference(issue)


def _screen(world: World, transition: Transition) -> dict[str, Field]:
    return fields.editable(world, *(["resolution"] if rules.category(world, transition.to) == "done" else []))


@api.post("/issue", example={"fields": NEW_ISSUE | {"description": document("It rejects badges.")}}, status=201)
def create_issue(world: World, request: Request, body: IssueChanges) -> Json:
    """Create an issue: file a ticket, bug, task, epic or subtask. It needs project {key}, issuetype and summary.

    Under /rest/api/2, which has all the same routes, descriptions and comments are plain strings and not documents.
    """
    return _create(world, request, body)


@api.post("/issue/bulk", example={"issueUpdates": [{"fields": NEW_ISSUE}]})
def create_issues(world: World, request: Request, body: NewIssues) -> Reply:
    """Create up to 50 issues at once. Each succeeds or fails alone: check `errors`."""
    issues, errors = [], []
    for number, item in enumerate(body.issue_updates):
        try:
            with world.atomic():
                issues.append(_create(world, request, item))
        except ApiError as refusal:
            errors.append({"status": 400, "elementErrors": error(refusal).body, "failedElementNumber": number})
    return Reply({"issues": issues, "errors": errors}, 201 if issues else 400)


@api.get("/issue/{issue_key}")
def get_issue(
    world: World, request: Request, issue_key: str, fields: Fields | None = None, expand: Expand | None = None
) -> Json:
    """Read an issue by key or id, with its comments, links and subtasks."""
    return View(world, request).issue(rules.find_issue(world, issue_key), fields or (), expand or ())


@api.put(
    "/issue/{issue_key}",
    example={"fields": {"priority": {"name": "High"}}, "update": {"labels": [{"add": "security"}]}},
    read_back="get_issue",
)
def edit_issue(world: World, request: Request, issue_key: str, body: IssueChanges, return_issue: bool = False) -> Reply:
    """Edit an issue's fields: priority, due date, labels, versions and more. Only a transition changes its status."""
    issue = rules.find_issue(world, issue_key)
    values = body.values(world, request, fields.editable(world), issue.project_id, issue)
    issue = rules.edit(world, issue, values, rules.me(world))
    body.add_comments(world, request, issue)
    return Reply(View(world, request).issue(issue, ())) if return_issue else Reply(status=204)


@api.delete("/issue/{issue_key}", query={"deleteSubtasks": "true"}, status=204)
def delete_issue(world: World, issue_key: str, delete_subtasks: bool = False) -> None:
    """Delete an issue for good."""
    issue = rules.find_issue(world, issue_key)
    if world.first(Issue, parent_id=issue.id, type="Subtask") and not delete_subtasks:
        raise ApiError("The issue has subtasks. Set deleteSubtasks to true to delete it with them.")
    rules.delete_issue(world, issue)


@api.put("/issue/{issue_key}/assignee", example={"accountId": "<account_id>"}, status=204)
def assign_issue(world: World, request: Request, issue_key: str, body: Assignee) -> None:
    """Assign an issue to an owner, or unassign it."""
    issue = rules.find_issue(world, issue_key)
    # -1 asks for the project's default, which is nobody.
    wanted = None if body.account_id == "-1" else body.account_id
    assignee = fields.Form(world, request, fields.editable(world), None).value("assignee", {"accountId": wanted})
    rules.edit(world, issue, {"assignee": assignee}, rules.me(world))


@api.get("/issue/{issue_key}/transitions")
def list_transitions(
    world: World, request: Request, issue_key: str, expand: Literal["transitions.fields"] | None = None
) -> Json:
    """List the status changes that the workflow allows an issue now, with the ids that moving it needs."""
    issue, view = rules.find_issue(world, issue_key), View(world, request)
    project, shown = world.require(Project, issue.project_id), []
    for transition in rules.open_transitions(world, issue):
        asked = {
            id: field for id, field in _screen(world, transition).items() if id in (*transition.requires, "resolution")
        }
        screen = {"fields": view.screen(asked, project, transition.requires)} if expand else {}
        shown.append(view.transition(transition) | screen)
    return {"transitions": shown}


@api.post(
    "/issue/{issue_key}/transitions",
    example={"transition": {"id": "41"}, "fields": {"resolution": {"name": "Won't Do"}}},
    status=204,
)
def transition_issue(world: World, request: Request, issue_key: str, body: Move) -> None:
    """Change an issue's status: start, resolve, close or reopen it. The id is a transition's, not a status's."""
    issue = rules.find_issue(world, issue_key)
    transition = next((found for found in rules.open_transitions(world, issue) if found.id == body.transition.id), None)
    if transition is None:
        raise ApiError(f"Transition id '{body.transition.id}' is not valid for this issue.")
    values = body.values(world, request, _screen(world, transition), issue.project_id, issue)
    body.add_comments(world, request, rules.move(world, issue, transition, values, rules.me(world)))


@api.get("/issue/{issue_key}/changelog")
def list_changes(world: World, request: Request, page: Page, issue_key: str) -> Json:
    """Read an issue's history: who changed which field, when, and from what. Oldest first."""
    found = page.of(world.all(Change, issue_id=rules.find_issue(world, issue_key).id))
    return present.paged(found, "values", [View(world, request).change(change) for change in found.items])


@api.get("/issue/{issue_key}/editmeta")
def get_edit_metadata(world: World, request: Request, issue_key: str) -> Json:
    """List the fields that can be edited on an issue, with their allowed values."""
    project = world.require(Project, rules.find_issue(world, issue_key).project_id)
    return {"fields": View(world, request).screen(fields.editable(world), project, fields.REQUIRED)}


@api.get("/search/jql", query={"jql": "created >= -365d", "fields": "summary,status"}, paging=SEARCH_PAGING)
def search_issues(
    world: World, request: Request, page: Page, jql: Jql, fields: Fields | None = None, expand: Expand | None = None
) -> Json:
    """Search for or list issues (tickets, bugs) with JQL. Without `fields`, only their ids come back."""
    found, view = page.of(search(world, jql)), View(world, request)
    shown = [
        view.issue(issue, fields or ["id"], expand or ()) if fields or expand else {"id": issue.id}
        for issue in found.items
    ]
    return {"issues": shown, "isLast": not found.more} | ({"nextPageToken": found.next} if found.more else {})


@api.post(
    "/search/jql",
    example={"jql": "project = <project_key> ORDER BY priority DESC", "fields": ["summary", "assignee"]},
    paging=SEARCH_PAGING,
    reads=True,
)
def search_issues_by_post(world: World, request: Request, page: Page, body: Search) -> Json:
    """Search for issues with JQL sent in the body. Without `fields`, only their ids come back."""
    return search_issues(world, request, page, body.jql, body.fields, body.expand)


@api.post("/search/approximate-count", example={"jql": "resolution = Unresolved"}, reads=True)
def count_issues(world: World, body: Count) -> Json:
    """Count the issues that match a JQL query."""
    return {"count": len(search(world, body.jql))}
