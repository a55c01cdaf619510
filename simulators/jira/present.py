"""Records as Jira's API shows them, in the version of the API that was called."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from simulators.core import Json, Request, Slice, World
from simulators.families.atlassian import document
from simulators.jira import APP, fields, rules
from simulators.jira.jql import CATEGORIES
from simulators.jira.records import (
    Change,
    Comment,
    Component,
    Field,
    Issue,
    Link,
    LinkType,
    Project,
    Term,
    Transition,
    User,
    Version,
    Worklog,
)

NAVIGABLE = ("subtasks", "issuelinks", "timespent")
ON_REQUEST = ("comment", "worklog")


def paged(found: Slice[Any], name: str, shown: list[Json]) -> Json:
    position = {"startAt": found.offset, "maxResults": found.size, "total": found.total}
    return position | ({"isLast": not found.more} if name == "values" else {}) | {name: shown}


def duration(seconds: int) -> str:
    parts = []
    for unit, size in rules.SECONDS.items():
        count, seconds = divmod(seconds, size)
        parts += [f"{count}{unit}"] if count else []
    return " ".join(parts)


class View:
    def __init__(self, world: World, request: Request) -> None:
        self._world, self._documents = world, fields.uses_documents(request)
        self._base = f"{request.origin}/rest/api/{3 if self._documents else 2}"

    def time(self, moment: datetime) -> str:
        return moment.astimezone(self._world.zone).strftime("%Y-%m-%dT%H:%M:%S.000%z")

    def text(self, text: str | None) -> Any:
        return document(text) if text and self._documents else text

    def user(self, id: str) -> Json:
        user = self._world.require(User, id)
        return {"accountId": id, "displayName": user.name, "emailAddress": user.email, "active": user.active}

    def account(self, user: User) -> Json:
        about = {"accountType": "atlassian", "timeZone": self._world.organization.timezone}
        return {"self": f"{self._base}/user?accountId={user.id}"} | self.user(user.id) | about

    def term(self, term: Term) -> Json:
        shown: Json = {"id": term.id, "name": term.name}
        if term.category:
            id, name = CATEGORIES[term.category]
            shown["statusCategory"] = {"id": id, "key": term.category, "name": name}
        return shown | ({"subtask": term.name == "Subtask"} if term.vocabulary == "issuetype" else {})

    def terms(self, vocabulary: str) -> list[Json]:
        return [self.term(term) for term in self._world.all(Term, vocabulary=vocabulary)]

    def status(self, name: str) -> Json:
        return self.term(self._world.all(Term, name=name, vocabulary="status")[0])

    def project(self, project: Project, expand: Collection[str] = ()) -> Json:
        shown = APP.wire(project, omit=["lead_id", "statuses", "transitions"], lead=self.user(project.lead_id))
        if "issueTypes" in expand:
            shown["issueTypes"] = self.terms("issuetype")
        return {"self": f"{self._base}/project/{project.id}"} | shown

    def version(self, version: Version) -> Json:
        shown = APP.wire(version, project_id=int(version.project_id), self=f"{self._base}/version/{version.id}")
        return {name: value for name, value in shown.items() if value is not None}

    def component(self, component: Component) -> Json:
        shown = APP.wire(
            component,
            omit=["lead_id"],
            self=f"{self._base}/component/{component.id}",
            lead=component.lead_id and self.user(component.lead_id),
            project=self._world.require(Project, component.project_id).key,
            project_id=int(component.project_id),
        )
        return {name: value for name, value in shown.items() if value is not None}

    def field(self, field: Field) -> Json:
        type = "string" if field.type == "document" else field.type
        schema = {"type": "array", "items": type} if field.many else {"type": type}
        return {"id": field.id, "key": field.id, "name": field.name, "custom": not field.attribute, "schema": schema}

    def screen(self, screen: Mapping[str, Field], project: Project, required: Collection[str]) -> dict[str, Json]:
        shown = {}
        for id, field in screen.items():
            about = {name: value for name, value in self.field(field).items() if name in ("key", "name", "schema")}
            operations = ["add", "set", "remove"] if field.many else ["set"]
            shown[id] = {"fieldId": id, "required": id in required, **about, "operations": operations}
            if field.type not in (*fields.SCALARS, "user", "issuelink", "project"):
                choices = fields.choices(self._world, field, project.id)
                shown[id]["allowedValues"] = [self._item(field, choice.stored) for choice in choices]
        return shown

    def transition(self, transition: Transition) -> Json:
        return {"id": transition.id, "name": transition.name, "to": self.status(transition.to)}

    def reference(self, issue: Issue) -> Json:
        return {"id": issue.id, "key": issue.key, "self": f"{self._base}/issue/{issue.id}"}

    def issue(self, issue: Issue, asked: Collection[str], expand: Collection[str] = ()) -> Json:
        known = fields.every(self._world)
        navigable = [*known, *NAVIGABLE]
        if not asked or all(name.startswith("-") for name in asked):
            asked = [*asked, "*all"]
        ids = [
            id
            for id in (*navigable, *ON_REQUEST)
            if f"-{id}" not in asked and (id in asked or "*all" in asked or ("*navigable" in asked and id in navigable))
        ]
        values = {id: self._value(issue, known[id]) if id in known else self._related(issue, id) for id in ids}
        shown = self.reference(issue) | ({"fields": values} if values else {})
        if "names" in expand:
            shown["names"] = {id: known[id].name for id in ids if id in known}
        if "transitions" in expand:
            shown["transitions"] = [self.transition(found) for found in rules.open_transitions(self._world, issue)]
        if "changelog" in expand:
            histories = [self.change(change) for change in reversed(self._world.all(Change, issue_id=issue.id))]
            shown["changelog"] = _whole("histories", histories)
        return shown

    def change(self, change: Change) -> Json:
        items = [APP.wire(item, omit=["from_id"]) | {"from": item.from_id} for item in change.items]
        author = self.user(change.author_id)
        return {"id": change.id, "author": author, "created": self.time(change.created), "items": items}

    def comment(self, comment: Comment) -> Json:
        return self._authored(comment) | {"body": self.text(comment.body)}

    def worklog(self, work: Worklog) -> Json:
        spent = {"timeSpent": duration(work.seconds), "timeSpentSeconds": work.seconds}
        about = {"issueId": work.issue_id, "comment": self.text(work.comment), "started": self.time(work.started)}
        return self._authored(work) | about | spent

    def link(self, link: Link, seen_from: Issue | None = None) -> Json:
        ends = {"inwardIssue": link.source_id, "outwardIssue": link.target_id}
        others = {end: self._brief(id) for end, id in ends.items() if seen_from is None or id != seen_from.id}
        return {"id": link.id, "type": self._world.first(LinkType, name=link.type), **others}

    def _authored(self, record: Comment | Worklog) -> Json:
        return {
            "self": f"{self._base}/issue/{record.issue_id}/{record.__kind__.name}/{record.id}",
            "id": record.id,
            "author": self.user(record.author_id),
            "created": self.time(record.created),
            "updated": self.time(record.updated),
        }

    def _brief(self, id: str) -> Json:
        return self.issue(self._world.require(Issue, id), ("summary", "status", "issuetype"))

    def _related(self, issue: Issue, id: str) -> Any:
        world = self._world
        match id:
            case "subtasks":
                return [self._brief(child.id) for child in world.all(Issue, parent_id=issue.id, type="Subtask")]
            case "issuelinks":
                return [self.link(link, issue) for link in rules.links(world, issue)]
            case "comment":
                return _whole("comments", [self.comment(found) for found in world.all(Comment, issue_id=issue.id)])
            case "worklog":
                return _whole("worklogs", [self.worklog(found) for found in world.all(Worklog, issue_id=issue.id)])
        return sum(work.seconds for work in world.all(Worklog, issue_id=issue.id)) or None

    def _value(self, issue: Issue, field: Field) -> Any:
        stored = fields.held(issue, field)
        if stored is None:
            return None
        return [self._item(field, item) for item in stored] if field.many else self._item(field, stored)

    def _item(self, field: Field, stored: Any) -> Any:
        match field.type:
            case "string" | "number" | "date":
                return stored
            case "document":
                return self.text(stored)
            case "datetime":
                return self.time(fields.MOMENT.validate_python(stored))
            case "user":
                return self.user(stored)
            case "issuelink":
                return self._brief(stored)
            case "version":
                version = self.version(self._world.require(Version, stored))
                return {name: version[name] for name in ("id", "name", "released", "releaseDate") if name in version}
            case "status" | "issuetype":
                return self.term(self._world.all(Term, name=stored, vocabulary=field.type)[0])
        choice = fields.chosen(self._world, field, stored)
        shown = {"id": choice.id, "value" if field.type == "option" else "name": choice.name}
        return shown | ({"key": choice.key} if choice.key else {})


def _whole(name: str, shown: list[Json]) -> Json:
    return {"startAt": 0, "maxResults": len(shown), "total": len(shown), name: shown}
