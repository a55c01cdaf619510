"""The Jira Query Language."""

import re
from datetime import datetime
from typing import Any

from simulators.core import ApiError, World
from simulators.core.filters import AllOf, AnyOf, Compare, Filter, Not, ordered, select
from simulators.core.grammar import Grammar
from simulators.families.atlassian import CLAUSES, ORDERINGS, Clauses, Value, indexed, text_search, unquoted
from simulators.jira import fields, rules
from simulators.jira.fields import Choice
from simulators.jira.records import Change, Comment, Field, Issue, LinkType, Version, Worklog

JQL = Grammar(
    CLAUSES
    + r"""
    %extend term: TEXT WAS operand -> was | TEXT _CHANGED qualifier* -> changed
    qualifier: QUALIFIER operand
    WAS: /was(\s+not)?(\s+in)?\b/i
    _CHANGED: /changed\b/i
    QUALIFIER: /(from|to|by|after|before)\b/i
    """,
    supported="=, !=, <, <=, >, >=, ~, !~, IN, NOT IN, IS [NOT] EMPTY, WAS, CHANGED [FROM, TO, BY, AFTER, BEFORE], "
    'AND, OR, NOT, ( ) and ORDER BY; dates as "2027-01-31 14:00" or -7d; currentUser(), now(), startOfDay() to '
    "endOfYear(), releasedVersions(), unreleasedVersions() and linkedIssues().",
)
SEARCH_ONLY = (
    Field(id="key", name="Key", type="issuelink", attribute="id"),
    Field(id="text", name="Text", type="document"),
    Field(id="comment", name="Comment", type="document"),
    Field(id="watcher", name="Watchers", type="user", many=True, attribute="watcher_ids"),
    Field(id="statusCategory", name="Status Category", type="option", options=("To Do", "In Progress", "Done")),
    Field(id="worklogAuthor", name="Worklog Author", type="user", many=True),
    Field(id="worklogDate", name="Worklog Date", type="date", many=True),
)
ALIASES = {
    "id": "key",
    "issue": "key",
    "issuekey": "key",
    "type": "issuetype",
    "component": "components",
    "fixversion": "fixversions",
    "affectedversion": "versions",
    "due": "duedate",
    "createddate": "created",
    "updateddate": "updated",
    "level": "security",
    "epic link": "parent",
}
CATEGORIES = {"new": (2, "To Do"), "indeterminate": (4, "In Progress"), "done": (3, "Done")}
WITH_HISTORY = ("status", "assignee", "reporter", "priority", "resolution")


class _Query(Clauses):
    grammar = JQL

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._fields = fields.every(world) | {field.id: field for field in SEARCH_ONLY}

    def field(self, name: str) -> Field:
        wanted = re.sub(r"^cf\[(\d+)\]$", r"customfield_\1", name.lower()).partition("[")[0]
        for field in self._fields.values():
            if ALIASES.get(wanted, wanted) in (field.id.lower(), field.name.lower()):
                return field
        raise ApiError(f"Field '{name}' does not exist or you do not have permission to view it.")

    def clause(self, name: str, operator: str, values: tuple[Value, ...]) -> Filter:
        field, operator = self.field(unquoted(name)), self.symbol(operator)
        if operator in ("!=", "!~"):
            # As in SQL, an empty field is neither equal nor unequal to anything.
            matching = self.clause(name, "=" if operator == "!=" else "~", values)
            return AllOf((Not(Compare(field.id, "empty")), Not(matching)))
        return AnyOf(tuple(self._compare(field, operator, value) for value in values))

    def was(self, name: str, operator: str, values: tuple[Value, ...]) -> Filter:
        had = AnyOf((self.clause(name, "=", values), self.changed(name, ("from", values))))
        return Not(had) if "not" in operator.lower() else had

    def qualifier(self, word: str, values: tuple[Value, ...]) -> tuple[str, tuple[Value, ...]]:
        return word.lower(), values

    def changed(self, name: str, *qualifiers: tuple[str, tuple[Value, ...]]) -> Filter:
        field = self.field(unquoted(name))
        if field.id not in WITH_HISTORY:
            raise JQL.refusal(f"history is searched only for {', '.join(WITH_HISTORY)}")
        tests: list[Filter] = [Compare("field", "=", field.id)]
        for word, values in qualifiers:
            if word in ("after", "before"):
                tests.append(Compare("at", ">" if word == "after" else "<", self.moment(values[0])))
            else:
                subject = self._fields["creator"] if word == "by" else field
                ids = [choice.id for value in values for choice in self._meant(subject, value)]
                tests.append(Compare(word, "in", ids))
        history = [
            {"issue": change.issue_id, "by": change.author_id, "at": change.created}
            | {"field": item.field_id, "from": item.from_id or "", "to": item.to or ""}
            for change in self.world.all(Change)
            for item in change.items
        ]
        return Compare("key", "in", [entry["issue"] for entry in select(history, AllOf(tuple(tests)), dict.get)])

    def lookup(self, issue: Issue, id: str) -> Any:
        field, world = self._fields[id], self.world
        match id:
            case "text":
                texts = [other.id for other in self._fields.values() if _is_text(other) and other.id != id]
                return "".join(self.lookup(issue, other) or "" for other in texts)
            case "comment":
                return indexed(" ".join(comment.body for comment in world.all(Comment, issue_id=issue.id)))
            case "statusCategory":
                return CATEGORIES[rules.category(world, issue.status)][1]
            case "worklogAuthor":
                return [work.author_id for work in world.all(Worklog, issue_id=issue.id)]
            case "worklogDate":
                return [work.started.astimezone(world.zone).date() for work in world.all(Worklog, issue_id=issue.id)]
        stored = fields.held(issue, field)
        if isinstance(stored, str) and field.type in ("date", "datetime"):
            return datetime.fromisoformat(stored) if field.type == "datetime" else fields.DAY.validate_python(stored)
        return indexed(stored) if stored and _is_text(field) else stored

    def rank(self, issue: Issue, id: str) -> Any:
        field, stored = self._fields[id], self.lookup(issue, id)
        if id == "key":
            project, _, number = issue.key.partition("-")
            return f"{project}-{number:0>9}"
        if field.type in fields.SCALARS or not stored:
            return None if stored in ((), []) else stored
        choice = fields.chosen(self.world, field, stored[0] if field.many else stored)
        return -int(choice.id) if id == "priority" else choice.name

    def _compare(self, field: Field, operator: str, value: Value) -> Filter:
        is_unresolved = field.id == "resolution" and value.text.lower() == "unresolved"
        if operator == "=" and (value.function == "empty" or is_unresolved):
            return Compare(field.id, "empty")
        if _is_text(field) != (operator == "~") or (operator in ORDERINGS and not _is_ordered(field)):
            raise ApiError(f"The operator '{operator}' is not supported by the '{field.name}' field.")
        if field.type in ("date", "datetime"):
            return Compare(field.id, ORDERINGS.get(operator, "="), self.moment(value))
        if field.type in fields.SCALARS:
            if value.function:
                raise JQL.refusal(f"{value} does not apply to {field.name}")
            if operator == "~":
                return text_search(field.id, value.text)
            return Compare(field.id, ORDERINGS.get(operator, "="), value.text)
        meant = self._meant(field, value)
        if operator in ORDERINGS:
            # The highest priority has the lowest id.
            reaches = Compare("rank", ORDERINGS[operator], -int(meant[0].id or 0))
            meant = [choice for choice in fields.choices(self.world, field) if reaches({"rank": -int(choice.id)}.get)]
        return Compare(field.id, "in", [choice.stored for choice in meant])

    def _meant(self, field: Field, value: Value) -> list[Choice]:
        choices = fields.choices(self.world, field)
        match value.function, field.type:
            case None, _:
                if named := [choice for choice in choices if choice.answers_to(value.text)]:
                    return named
                raise ApiError(f"The value '{value}' does not exist for the field '{field.name}'.")
            case "empty", _:
                return [Choice("", "", "")]
            case "currentuser", "user":
                ids = [rules.me(self.world)]
            case (("releasedversions" | "unreleasedversions"), "version"):
                versions = self.world.all(Version, released=value.function == "releasedversions")
                projects = [rules.find_project(self.world, key).id for key in value.arguments]
                ids = [version.id for version in versions if not projects or version.project_id in projects]
            case "linkedissues", "issuelink" if value.arguments:
                ids = self._linked(*value.arguments)
            case _:
                raise JQL.refusal(f"{value} is unknown or does not apply to {field.name}")
        return [choice for choice in choices if choice.id in ids]

    def _linked(self, key: str, *phrases: str) -> list[str]:
        issue, found = rules.find_issue(self.world, key), []
        for link in rules.links(self.world, issue):
            kind = self.world.all(LinkType, name=link.type)[0]
            phrase, id = (kind.outward, link.target_id) if link.source_id == issue.id else (kind.inward, link.source_id)
            if not phrases or phrase in map(str.lower, phrases):
                found.append(id)
        return found


def search(world: World, jql: str) -> list[Issue]:
    query = _Query(world)
    filter, keys = JQL.parse(jql, query)
    if filter is None:
        raise ApiError("Unbounded JQL queries are not allowed here. Please add a search restriction to your query.")
    found = select(reversed(world.all(Issue)), filter, query.lookup)
    return ordered(found, [(query.field(name).id, descending) for name, descending in keys], query.rank)


def _is_text(field: Field) -> bool:
    return field.type in ("string", "document") and not field.many


def _is_ordered(field: Field) -> bool:
    return field.type in ("number", "date", "datetime", "priority")
