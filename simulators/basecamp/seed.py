from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Any, TypeVar

from simulators.basecamp import rules
from simulators.basecamp.records import (
    Comment,
    Document,
    Message,
    Project,
    Recording,
    ScheduleEntry,
    Status,
    Todo,
    Todolist,
    Tool,
    User,
)
from simulators.core import Person, Seeder, When
from simulators.core.markup import html_of

R = TypeVar("R", bound=Recording)

# Department, project, and its to-dos about any of its subjects, each of which is a list.
PLANS = (
    (
        "Operations",
        "Office spruce-up",
        ("Clear out the {}", "Choose a colour for the {}", "Hang prints in the {}", "Photograph the {}"),
        ("kitchen", "reception", "boardroom"),
    ),
    (
        "Marketing",
        "Company scrapbook",
        ("Collect pictures of the {}", "Write captions for the {}", "Lay out the {} pages", "Proofread the {} pages"),
        ("early years", "first office", "summer picnic"),
    ),
    (
        "People",
        "Volunteering days",
        ("Pick a date for the {}", "Gather sign-ups for the {}", "Arrange lifts to the {}", "Say thanks for the {}"),
        ("park clean-up", "food bank shift", "tree planting"),
    ),
)
REMARKS = ("I'll take this one.", "Done, and it looks good.", "Thanks, that was quick.", "Easier than last time.")


class Basecamp(Seeder):
    """Texts are plain. Whoever writes, is assigned or takes part is put on the project."""

    def user(self, person: Person, company: str | None = None) -> User:
        """A colleague, or someone from another `company`."""
        organization = self.world.organization
        company = organization.name if person.email.endswith(f"@{organization.domain}") else company
        return rules.invite(
            self.world, name=person.name, email_address=person.email, title=person.title or None, company=company
        )

    def project(self, name: str, description: str = "", *, people: Iterable[Person] = (), on: When = 200) -> Project:
        """The agent's own user is always on it."""
        me = self.user(self.world.organization.me)
        with self.dated(on):
            project = rules.create_project(self.world, me, name=name, description=description)
        self.grant(project, *people)
        return project

    def grant(self, project: Project, *people: Person) -> list[str]:
        """Gives their ids."""
        return [rules.grant(self.world, project, self.user(person)).user_id for person in people]

    def revoke(self, project: Project, person: Person) -> None:
        rules.revoke(self.world, project, self.user(person))

    def tool(self, project: Project, name: str) -> Tool:
        return self.world.all(Tool, project_id=project.id, name=name)[0]

    def todolist(
        self, project: Project, name: str, text: str = "", *, by: Person | None = None, on: When = None
    ) -> Todolist:
        return self._record(Todolist, self.tool(project, "todoset"), name, text, by, on)

    def todo(
        self,
        todolist: Todolist,
        title: str,
        text: str = "",
        *,
        assignees: Iterable[Person] = (),
        due: date | None = None,
        starts: date | None = None,
        by: Person | None = None,
        on: When = None,
    ) -> Todo:
        ids = self.grant(self._project(todolist), *assignees)
        return self._record(Todo, todolist, title, text, by, on, assignee_ids=ids, due_on=due, starts_on=starts)

    def complete(self, todo: Todo, *, by: Person, on: When) -> Todo:
        self.grant(self._project(todo), by)
        with self.dated(on):
            return rules.complete(self.world, todo, self.user(by))

    def message(
        self, project: Project, author: Person, subject: str, text: str, *, on: When = None, draft: bool = False
    ) -> Message:
        status = "drafted" if draft else "active"
        return self._record(Message, self.tool(project, "message_board"), subject, text, author, on, status=status)

    def document(
        self, project: Project, title: str, text: str, *, by: Person | None = None, on: When = None
    ) -> Document:
        return self._record(Document, self.tool(project, "vault"), title, text, by, on)

    def entry(
        self,
        project: Project,
        summary: str,
        starts: date,
        ends: date | None = None,
        *,
        text: str = "",
        participants: Iterable[Person] = (),
        by: Person | None = None,
        on: When = None,
    ) -> ScheduleEntry:
        """Dates make it all-day. Moments (naive means the company's zone) last an hour unless it has an end."""
        all_day = not isinstance(starts, datetime)
        starts_at = rules.instant(self.world, starts)
        ends_at = rules.instant(self.world, ends) if ends else starts_at + timedelta(hours=0 if all_day else 1)
        times = {"starts_at": starts_at, "ends_at": ends_at, "all_day": all_day}
        ids = self.grant(project, *participants)
        return self._record(
            ScheduleEntry, self.tool(project, "schedule"), summary, text, by, on, participant_ids=ids, **times
        )

    def comment(self, subject: Recording, author: Person, text: str, *, on: When) -> Comment:
        self.grant(self._project(subject), author)
        with self.dated(on):
            return rules.comment(self.world, subject, self.user(author), html_of(text))

    def change(self, recording: R, *, on: When, **fields: Any) -> R:
        """`fields` are the record's own, such as `due_on`, or `status` to archive or trash it."""
        with self.dated(on):
            return rules.change(self.world, recording, **fields)

    def close(self, project: Project, status: Status = "archived") -> Project:
        """It becomes read-only, so fill it first."""
        return self.world.update(project, status=status)

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        random = self.random
        for department, name, chores, subjects in PLANS:
            people = self.world.organization.department(department)
            lead, project = people[0], self.project(name, f"Looked after by {department}.", people=people)
            self.message(project, lead, "Welcome", f"This is where we keep track of the {name.lower()}.", on=190)
            self.document(project, "Ideas", f"From our first chat: {', '.join(subjects)}.", by=lead, on=189)
            for n in self.many(len(subjects)):
                subject, age = subjects[n % len(subjects)], random.randint(25, 170)
                start = self.world.today - timedelta(days=age)
                todolist = self.todolist(project, f"{subject.capitalize()} ({start:%B})", by=lead, on=age)
                for step, chore in enumerate(chores, 1):
                    owner, due = random.choice(people), start + timedelta(days=4 * step + 1)
                    todo = self.todo(todolist, chore.format(subject), assignees=[owner], due=due, by=lead, on=age - 1)
                    if random.random() < 0.3:
                        self.comment(todo, owner, random.choice(REMARKS), on=age - 4 * step + 1)
                    self.complete(todo, by=owner, on=age - 4 * step)
                meeting = datetime.combine(start + timedelta(days=7), time(random.randint(9, 15)))
                self.entry(project, f"Catch-up on the {subject}", meeting, participants=people[:3], by=lead, on=age)

    def samples(self) -> dict[str, str]:
        organization = self.world.organization
        me, manager = organization.me, organization.titled("Office Manager")
        project = self.project("Warehouse move", people=[manager])
        todolist = self.todolist(project, "Preparations", by=me, on=9)
        todo = self.todo(todolist, "Book the van", by=me, on=8)
        old = self.todo(todolist, "Hire a forklift", by=me, on=8)
        return {
            "project_id": project.id,
            "archived_project_id": self.close(self.project("Old depot")).id,
            "todoset_id": self.tool(project, "todoset").id,
            "board_id": self.tool(project, "message_board").id,
            "vault_id": self.tool(project, "vault").id,
            "schedule_id": self.tool(project, "schedule").id,
            "todolist_id": todolist.id,
            "other_todolist_id": self.todolist(project, "Afterwards", by=me, on=9).id,
            "todo_id": todo.id,
            "recording_id": todo.id,
            "done_todo_id": self.complete(self.todo(todolist, "Sign the lease", by=me, on=8), by=manager, on=7).id,
            "archived_id": self.change(old, on=6, status="archived").id,
            "comment_id": self.comment(todo, me, "One should do.", on=5).id,
            "message_id": self.message(project, me, "We are moving", "More soon.", on=9).id,
            "document_id": self.document(project, "Access", "Use the main gate.", by=me, on=9).id,
            "entry_id": self.entry(project, "Keys", self.world.today + timedelta(days=20), by=me, on=4).id,
            "person_id": self.user(manager).id,
            "outsider_id": self.user(organization.titled("Engineer")).id,
        }

    def _project(self, item: Tool | Recording) -> Project:
        return self.world.require(Project, item.project_id)

    def _record(
        self, kind: type[R], parent: Tool | Recording, title: str, text: str, by: Person | None, on: When, **fields: Any
    ) -> R:
        """Without an author, it is someone who is already on the project."""
        if by:
            self.grant(self._project(parent), by)
        members = rules.members(self.world, parent.project_id)
        author = self.user(by) if by else self.random.choice(members[1:] or members)
        with self.dated(on):
            return rules.record(self.world, kind, parent, author, title=title, body=text and html_of(text), **fields)
