from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from simulators.core import Person, Record, Seeder, When
from simulators.families.atlassian import account_id
from simulators.jira import fields, rules
from simulators.jira.records import (
    Category,
    Comment,
    Component,
    Field,
    Issue,
    Link,
    LinkType,
    Project,
    Reference,
    Scalar,
    Term,
    Transition,
    User,
    Version,
    Vocabulary,
    Worklog,
)

PRIORITIES = ("Highest", "High", "Medium", "Low", "Lowest")
ISSUE_TYPES = ("Task", "Bug", "Story", "Epic", "Subtask")
RESOLUTIONS = ("Done", "Won't Do", "Duplicate", "Cannot Reproduce")
LINK_TYPES = (
    ("Blocks", "blocks", "is blocked by"),
    ("Cloners", "clones", "is cloned by"),
    ("Duplicate", "duplicates", "is duplicated by"),
    ("Problem/Incident", "causes", "is caused by"),
    ("Relates", "relates to", "relates to"),
)
KEYWORDS = {"type": "issuetype", "fix_versions": "fixVersions", "affects": "versions", "due": "duedate"}

# Type, summary and description, about one part of the portal or one place in the office.
PORTAL_WORK = (
    ("Bug", "{} page loses its filters on reload", "Set two filters, reload, and both are gone."),
    ("Bug", "{} table overflows on small screens", "The last column is cut off below 400 pixels."),
    ("Bug", "Dates on the {} page ignore the locale", "They always show month first."),
    ("Story", "Export {} as CSV", "Customers want to open the list in a spreadsheet."),
    ("Story", "Keyboard navigation for {}", "Every control should be reachable by Tab."),
    ("Task", "Add browser tests for {}", "Cover the empty state and paging."),
    ("Task", "Remove the old {} feature flag", "It has been on for everyone for a month."),
)
OFFICE_WORK = (
    ("Task", "Replace the display cable in the {}", "The picture drops out every few minutes."),
    ("Task", "Weak wifi in the {}", "Calls stutter near the window."),
    ("Task", "Label the network ports in the {}", "Nobody can tell which ones are live."),
    ("Task", "Mount a whiteboard in the {}", "The board is waiting in the storeroom."),
)
PORTAL_PARTS = ("Orders", "Profile", "Reports", "Search", "Notifications")
OFFICE_PLACES = ("boardroom", "kitchen", "reception", "training room", "east wing")
REMARKS = ("Picking this up today.", "Checked with the reporter, and it works now.", "Smaller than it looked.")


class Jira(Seeder):
    """`issue`, `edit` and `move` take an issue's fields as keywords.

    They are `type`, `priority`, `resolution` and `security` (names), `assignee` and `reporter` (people), `parent`,
    `components`, `fix_versions` and `affects` (records), `labels`, `due`, `summary`, `description`, and `custom`, which
    maps custom fields' names to values. An issue type, resolution or security level is made when first named.
    """

    def user(self, person: Person) -> User:
        id = account_id(self.world, person.email)
        return self.world.get(User, id) or self.world.add(User(id=id, name=person.name, email=person.email))

    def deactivate(self, person: Person) -> User:
        """Their issues stay theirs, but they can be given no more."""
        return self.world.update(self.user(person), active=False)

    def term(self, vocabulary: Vocabulary, name: str, category: Category | None = None) -> Term:
        known = self.world.first(Term, vocabulary=vocabulary, name=name)
        id = self.world.new_id(Term)
        return known or self.world.add(Term(id=id, vocabulary=vocabulary, name=name, category=category))

    def custom_field(self, name: str, *options: str, type: Scalar | Reference = "string", many: bool = False) -> Field:
        """With options, it is a select list."""
        id = self.world.new_id(Field)
        return self.world.add(Field(id=id, name=name, type="option" if options else type, options=options, many=many))

    def link_type(self, name: str, outward: str, inward: str) -> LinkType:
        return self.world.add(LinkType(id=self.world.new_id(LinkType), name=name, outward=outward, inward=inward))

    def project(
        self,
        key: str,
        name: str,
        *,
        lead: Person | None = None,
        description: str = "",
        statuses: Sequence[str] = rules.STATUSES,
        done: Sequence[str] = (),
        moves: Mapping[str, Sequence[str]] | None = None,
        requires: Mapping[str, Sequence[str]] | None = None,
    ) -> Project:
        """Issues start in the first status and are finished in those of `done`, or else the last.

        `moves` gives the statuses that each leads to; without it any move is open. `requires` gives the ids of the
        fields that entering a status needs.
        """
        for status in statuses:
            unfinished: Category = "new" if status == statuses[0] else "indeterminate"
            self.term("status", status, "done" if status in (done or statuses[-1:]) else unfinished)
        transitions = [
            step.but(origins=origins, requires=(requires or {}).get(step.to, ()))
            for step in rules.open_workflow(statuses)
            if (origins := [origin for origin, targets in (moves or {}).items() if step.to in targets]) or not moves
        ]
        project = Project(
            id=self.world.new_id(Project),
            key=key,
            name=name,
            description=description,
            lead_id=self.user(lead or self.colleague()).id,
            statuses=tuple(statuses),
            transitions=tuple(transitions),
        )
        return rules.save_project(self.world, project)

    def version(self, project: Project, name: str, release_date: date | None = None, **others: Any) -> Version:
        """`others` are any other fields of `Version`, such as `released`."""
        id = self.world.new_id(Version)
        version = Version(id=id, project_id=project.id, name=name, release_date=release_date, **others)
        return rules.save_part(self.world, version)

    def component(self, project: Project, name: str, lead: Person | None = None, **others: Any) -> Component:
        id, lead_id = self.world.new_id(Component), self.user(lead).id if lead else None
        component = Component(id=id, project_id=project.id, name=name, lead_id=lead_id, **others)
        return rules.save_part(self.world, component)

    def issue(
        self,
        project: Project,
        summary: str,
        description: str = "",
        *,
        by: Person | None = None,
        on: When = None,
        status: str | None = None,
        resolution: str | None = None,
        **keywords: Any,
    ) -> Issue:
        """`by` reports it. With a `status`, it is moved there at once."""
        by = by or self.colleague()
        values = self._values({"type": "Task", **keywords}, project=project, summary=summary, description=description)
        with self.dated(on):
            issue = rules.create_issue(self.world, values, self.user(by).id)
        if status in (None, issue.status):
            return issue
        return self.move(issue, str(status), by=by, on=issue.created, resolution=resolution)

    def edit(self, issue: Issue, *, by: Person, on: When, **keywords: Any) -> Issue:
        with self.dated(on):
            return rules.edit(self.world, issue, self._values(keywords), self.user(by).id)

    def move(self, issue: Issue, status: str, *, by: Person, on: When, **keywords: Any) -> Issue:
        """Go straight to any status of the project's workflow, as its history may have taken many steps."""
        if status not in self.world.require(Project, issue.project_id).statuses:
            raise ValueError(f"The workflow of {issue.key} has no status {status}")
        step = Transition(id="", name=status, to=status)
        with self.dated(on):
            return rules.move(self.world, issue, step, self._values(keywords), self.user(by).id)

    def comment(self, issue: Issue, author: Person, text: str, *, on: When) -> Comment:
        with self.dated(on):
            return rules.comment(self.world, issue, text, self.user(author).id)

    def worklog(self, issue: Issue, person: Person, minutes: int, text: str | None = None, *, on: When) -> Worklog:
        with self.dated(on):
            return rules.log_work(self.world, issue, minutes * 60, self.world.now, text, self.user(person).id)

    def link(self, issue: Issue, phrase: str, other: Issue) -> Link:
        """Reads as a sentence: `link(change, "causes", incident)`, `link(launch, "is blocked by", review)`."""
        if kind := self.world.first(LinkType, outward=phrase):
            return rules.link(self.world, issue, kind, other)
        return rules.link(self.world, other, self.world.all(LinkType, inward=phrase)[0], issue)

    def watch(self, issue: Issue, *people: Person) -> Issue:
        watchers = self.world.require(Issue, issue.id).watcher_ids
        return self.world.update(issue, watcher_ids=(*watchers, *(self.user(person).id for person in people)))

    def setup(self) -> None:
        for rank, name in enumerate(PRIORITIES, 1):
            self.world.add(Term(id=str(rank), vocabulary="priority", name=name))
        for name in ISSUE_TYPES:
            self.term("issuetype", name)
        for name in RESOLUTIONS:
            self.term("resolution", name)
        for name in rules.STATUSES:
            self.term("status", name, "new" if name == "To Do" else "done" if name == "Done" else "indeterminate")
        for link_type in LINK_TYPES:
            self.link_type(*link_type)

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        organization = self.world.organization
        engineers, it_manager = organization.department("Engineering"), organization.titled("IT Manager")
        portal = self.project("PORTAL", "Customer Portal", lead=engineers[0])
        office = self.project("OFFICE", "Office Requests", lead=it_manager)
        components = {name: self.component(portal, name, self.random.choice(engineers)) for name in PORTAL_PARTS}
        releases = {
            age: self.version(portal, f"1.{n}", self.world.today - timedelta(days=age), released=True)
            for n, age in enumerate((120, 80, 40, 2))
        }
        for age, type, summary, description, part in self._history(24, PORTAL_WORK, PORTAL_PARTS):
            release = next(version for shipped, version in releases.items() if shipped <= age - 3)
            keywords = {"type": type, "components": [components[part]], "fix_versions": [release]}
            self._finished(portal, summary, description, self.random.choice(engineers), age, keywords)
        for age, type, summary, description, _ in self._history(10, OFFICE_WORK, OFFICE_PLACES):
            self._finished(office, summary, description, it_manager, age, {"type": type})

    def samples(self) -> dict[str, str]:
        me, owner = self.world.organization.me, self.world.organization.titled("Office Manager")
        project = self.project("FAC", "Facilities", lead=me)
        self.custom_field("Floor", "Ground", "First")
        issue = self.issue(project, "Door reader is slow", "It takes three tries.", by=me, on=5)
        other, third = (self.issue(project, summary, on=4) for summary in ("Issue new badges", "Door sticks"))
        self.move(issue, "In Progress", by=me, on=3)
        return {
            "project_key": project.key,
            "project_id": project.id,
            "issue_key": issue.key,
            "other_key": other.key,
            "issue_type_id": self.term("issuetype", "Task").id,
            "comment_id": self.comment(issue, me, "The installer has been called.", on=3).id,
            "worklog_id": self.worklog(issue, me, 45, on=3).id,
            "link_id": self.link(issue, "relates to", third).id,
            "version_id": self.version(project, "Spring refit").id,
            "component_id": self.component(project, "Doors").id,
            "account_id": self.user(owner).id,
            "watcher_id": self.user(me).id,
        }

    def _history(
        self, count: int, work: Sequence[tuple[str, str, str]], subjects: Sequence[str]
    ) -> list[tuple[int, str, str, str, str]]:
        """Oldest first, so that keys rise with dates. Nothing repeats until every pairing has been used."""
        pairs = [(type, summary.format(subject), text, subject) for type, summary, text in work for subject in subjects]
        self.random.shuffle(pairs)
        ages = sorted((self.random.randint(6, 150) for _ in self.many(count)), reverse=True)
        return [(age, *pairs[n % len(pairs)]) for n, age in enumerate(ages)]

    def _finished(
        self, project: Project, summary: str, text: str, owner: Person, age: int, keywords: Mapping[str, Any]
    ) -> None:
        priority = self.random.choice(PRIORITIES[1:4])
        issue = self.issue(project, summary, text, on=age, assignee=owner, priority=priority, **keywords)
        self.move(issue, "In Progress", by=owner, on=age - 1)
        if self.random.random() < 0.5:
            self.comment(issue, owner, self.random.choice(REMARKS), on=age - 2)
        if self.random.random() < 0.3:
            self.worklog(issue, owner, self.random.randrange(30, 300, 30), on=age - 2)
        self.move(issue, "Done", by=owner, on=age - 3)

    def _values(self, keywords: Mapping[str, Any], **more: Any) -> dict[str, Any]:
        known = fields.every(self.world)
        named = {KEYWORDS.get(name, name): value for name, value in {**keywords, **more}.items()}
        for name, value in named.pop("custom", {}).items():
            named[self.world.all(Field, name=name)[0].id] = value
        return {
            id: [self._stored(known[id], item) for item in value] if known[id].many else self._stored(known[id], value)
            for id, value in named.items()
        }

    def _stored(self, field: Field, value: Any) -> Any:
        if isinstance(value, Person):
            return self.user(value).id
        if isinstance(value, Record):
            return value.id
        if value is None or field.type == "document":
            return value
        if field.type in fields.SCALARS:
            return fields.scalar(field, float(value) if isinstance(value, Decimal) else value)
        match field.type:
            case "issuetype" | "resolution" | "securitylevel":
                return self.term(field.type, value).name
        return fields.chosen(self.world, field, value).stored
