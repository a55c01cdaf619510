from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from simulators.asana import WORKSPACE_GID, rules
from simulators.asana.records import (
    CustomField,
    FieldType,
    Health,
    Project,
    Section,
    StatusUpdate,
    Story,
    Tag,
    Task,
    Team,
    User,
    Workspace,
)
from simulators.core import Person, Seeder, When

# Team, project, and its tasks about any of its subjects.
PLANS = (
    (
        "Marketing",
        "Website upkeep",
        ("Refresh the photos on the {} page", "Check the links on the {} page", "Shorten the {} page"),
        ("About", "Careers", "Contact", "Press"),
    ),
    (
        "Operations",
        "Office improvements",
        ("Repaint the {}", "Choose plants for the {}", "Replace the lamps in the {}"),
        ("kitchen", "reception", "boardroom", "library corner"),
    ),
    (
        "People",
        "Team socials",
        ("Find a date for the {}", "Send invitations for the {}", "Share photos from the {}"),
        ("quiz night", "bake-off", "river walk", "board game evening"),
    ),
)
NOTES = ("", "", "Nothing elaborate is needed.", "Last year's notes are a good start.", "Came up at the team meeting.")
REMARKS = ("On it.", "This went faster than expected.", "Looks good to me.", "All finished, thanks for the help.")


class Asana(Seeder):
    """`task` and `change` take a task's fields as keywords.

    They are `assignee` and `followers` (people), `due` (a date or a moment), `tags` (names), `waits_on` (tasks),
    `custom` (values by field name, with options by name), and any plain field of `Task`, such as `start_on`,
    `completed`, `resource_subtype` and `approval_status`.
    """

    def user(self, person: Person) -> User:
        known = self.world.first(User, email=person.email)
        return known or rules.make(self.world, User, name=person.name, email=person.email)

    def remove(self, person: Person) -> User:
        """Their tasks stay theirs, but they can be given no more."""
        return self.world.update(self.user(person), removed=True)

    def team(self, name: str, *members: Person) -> Team:
        """The team of this name, made if need be. Each department has one from the start."""
        team = self.world.first(Team, name=name) or rules.make(self.world, Team, name=name)
        return self.world.update(team, member_ids=[*team.member_ids, *self._ids(members)])

    def tag(self, name: str) -> Tag:
        return self.world.first(Tag, name=name) or rules.make(self.world, Tag, name=name)

    def custom_field(self, name: str, *options: str, type: FieldType | None = None, precision: int = 2) -> CustomField:
        """By default it holds text, or one of its options if it has any."""
        type = type or ("enum" if options else "text")
        return rules.create_field(self.world, name, options, type=type, precision=precision if type == "number" else 0)

    def project(
        self,
        name: str,
        notes: str = "",
        *,
        team: str = "Operations",
        owner: Person | None = None,
        members: Iterable[Person] = (),
        sections: Iterable[str] = (),
        custom_fields: Iterable[CustomField] = (),
        on: When = 200,
        **fields: Any,
    ) -> Project:
        """`fields` are any others of `Project`, such as `due_on` and `archived`."""
        owner = owner or self.colleague()
        fields |= {
            "team_id": self.team(team).id,
            "member_ids": self._ids([owner, *members]),
            "custom_field_ids": [field.id for field in custom_fields],
        }
        with self.dated(on):
            project = rules.create_project(self.world, self.user(owner), name=name, notes=notes, **fields)
            for index, section in enumerate(sections):
                if index == 0:
                    self.world.update(rules.section_of(self.world, project.id), name=section)
                self.section(project, section)
        return project

    def section(self, project: Project, name: str) -> Section:
        known = self.world.first(Section, project_id=project.id, name=name)
        return known or rules.make(self.world, Section, project_id=project.id, name=name)

    def task(
        self,
        within: Project | Task | None,
        name: str,
        notes: str = "",
        *,
        section: str | None = None,
        by: Person | None = None,
        on: When = None,
        **keywords: Any,
    ) -> Task:
        """In a project, as a subtask of a task, or in neither."""
        fields = self._fields(keywords)
        if isinstance(within, Project):
            place = self.section(within, section) if section else rules.section_of(self.world, within.id)
            fields["section_ids"] = [place.id]
        elif within:
            fields["parent_id"] = within.id
        with self.dated(on):
            return rules.create_task(self.world, self.user(by or self.colleague()), name=name, notes=notes, **fields)

    def change(self, task: Task, *, by: Person, on: When, **keywords: Any) -> Task:
        with self.dated(on):
            return rules.change_task(self.world, task, self.user(by), **self._fields(keywords))

    def complete(self, task: Task, *, by: Person, on: When) -> Task:
        return self.change(task, by=by, on=on, completed=True)

    def move(self, task: Task, project: Project, section: str, *, by: Person, on: When) -> Task:
        """To another section, or into one more project."""
        with self.dated(on):
            return rules.place(self.world, task, self.section(project, section), self.user(by))

    def comment(self, task: Task, author: Person, text: str, *, on: When) -> Story:
        with self.dated(on):
            return rules.comment(self.world, task, self.user(author), text)

    def status_update(self, project: Project, author: Person, health: Health, text: str, *, on: When) -> StatusUpdate:
        with self.dated(on):
            fields = {"title": f"Status update {self.world.today}", "text": text, "status_type": health}
            return rules.make(
                self.world, StatusUpdate, parent_id=project.id, created_by_id=self.user(author).id, **fields
            )

    def setup(self) -> None:
        self.world.add(Workspace(id=WORKSPACE_GID, name=self.world.organization.name))

    def welcome(self, person: Person) -> None:
        self.user(person)
        if person.department:
            self.team(person.department, person)

    def background(self) -> None:
        random, effort = self.random, self.custom_field("T-shirt size", "Small", "Medium", "Large")
        for team, name, chores, subjects in PLANS:
            people = self.world.organization.department(team)
            stages = ("To do", "Doing", "Done")
            project = self.project(
                name, team=team, owner=people[0], members=people, sections=stages, custom_fields=[effort]
            )
            titles = [chore.format(subject) for chore in chores for subject in subjects]
            random.shuffle(titles)
            for n in self.many(10):
                owner, age = random.choice(people), random.randint(12, 160)
                task = self.task(
                    project,
                    titles[n % len(titles)],
                    random.choice(NOTES),
                    by=people[0],
                    on=age,
                    assignee=owner,
                    due=self.world.today - timedelta(days=age - random.randint(6, 10)),
                    tags=["Quick win"] if random.random() < 0.2 else [],
                    custom={effort.name: random.choice(effort.options).name},
                )
                if random.random() < 0.4:
                    self.comment(task, owner, random.choice(REMARKS), on=age - 3)
                self.move(task, project, "Done", by=owner, on=age - 4)
                self.complete(task, by=owner, on=age - 5)
            self.status_update(project, people[0], "on_track", "Everything planned so far is finished.", on=5)

    def samples(self) -> dict[str, str]:
        me = self.world.organization.me
        project = self.project("Warehouse move", owner=me, sections=("Planned", "Done"))
        blocker, other = (self.task(project, name, on=6) for name in ("Sign the lease", "Label the shelves"))
        task = self.task(project, "Book the van", by=me, on=5, assignee=me, tags=["Heavy"], waits_on=[blocker])
        self.task(task, "Measure the gate", on=4)
        self.status_update(project, me, "on_track", "The lease is nearly signed.", on=2)
        return {
            "project_gid": project.id,
            "other_project_gid": self.project("Fleet").id,
            "section_gid": self.section(project, "Done").id,
            "task_gid": task.id,
            "other_gid": other.id,
            "blocker_gid": blocker.id,
            "blocked_gid": self.task(project, "Load the racks", on=4, waits_on=[task]).id,
            "story_gid": self.comment(task, me, "One van should do.", on=3).id,
            "tag_gid": self.tag("Heavy").id,
            "other_tag_gid": self.tag("Outdoors").id,
            "custom_field_gid": self.custom_field("Floor", "Ground", "First").id,
            "team_gid": project.team_id,
            "user_gid": self.user(self.world.organization.titled("Office Manager")).id,
        }

    def _ids(self, people: Iterable[Person]) -> list[str]:
        return [self.user(person).id for person in people]

    def _fields(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name, value in keywords.items():
            match name:
                case "assignee":
                    fields["assignee_id"] = self.user(value).id if value else None
                case "followers":
                    fields["follower_ids"] = self._ids(value)
                case "due":
                    fields["due_at" if isinstance(value, datetime) else "due_on"] = value
                case "tags":
                    fields["tag_ids"] = [self.tag(tag).id for tag in value]
                case "waits_on":
                    fields["dependency_ids"] = [task.id for task in value]
                case "custom":
                    named = [(self.world.all(CustomField, name=label)[0], item) for label, item in value.items()]
                    fields["custom_fields"] = {field.id: self._custom(field, item) for field, item in named}
                case _:
                    fields[name] = value
        return fields

    def _custom(self, field: CustomField, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._custom(field, item) for item in value]
        if isinstance(value, Person):
            return self.user(value).id
        if isinstance(value, date):
            return {"date": value}
        return next((option.id for option in field.options if option.name == value), value)
