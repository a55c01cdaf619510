from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from simulators.core import EMPTY, Person, Seeder, When
from simulators.core.markup import html_of
from simulators.core.values import plain
from simulators.recruitee import rules
from simulators.recruitee.records import (
    Admin,
    Answer,
    Candidate,
    Category,
    Department,
    DisqualifyReason,
    InterviewEvent,
    InterviewResult,
    Note,
    Offer,
    PipelineTemplate,
    Placement,
    ProfileField,
    Rating,
    Stage,
    Task,
)

STAGES: dict[str, Category] = {
    "Sourced": "source",
    "Applied": "apply",
    "Phone interview": "phone_screen",
    "On-site interview": "interview",
    "Evaluation": "evaluation",
    "Offer": "offer",
    "Hired": "hire",
}
REASONS = ("Not a fit", "Lack of experience", "Salary expectations", "Withdrew", "Position filled", "No response")
SOURCES = ("Careers site", "Referral", "Job board", "Careers fair")
# A seat that someone on the staff was hired into, and what its advert asked for.
PAST_JOBS = (
    ("Support Agent", "Answer our customers by email and phone.", "A year in a customer-facing role."),
    ("Payables Clerk", "Match, code and pay supplier invoices.", "Care with detail, and comfort with spreadsheets."),
    ("Sales Development Rep", "Open conversations with new accounts.", "Clear writing and persistence."),
    ("Content Designer", "Write and design our guides and newsletters.", "A portfolio of published work."),
    ("Engineer", "Build and run our internal tools.", "Two years of writing production software."),
)
LETTERS = (
    "I have followed your company for a while and would love to contribute.",
    "A former colleague spoke highly of the team, so I wanted to apply.",
    "I am looking for a smaller company where I can take on more.",
    "The role matches what I have enjoyed most in my current job.",
)
VERDICTS: dict[Rating, str] = {
    "no": "Struggled to give concrete examples.",
    "neutral": "Solid, but less depth than others.",
    "yes": "Well prepared and easy to talk to.",
}


class Recruitee(Seeder):
    """Stages and reasons go by name. The default pipeline has those in `STAGES`."""

    def admin(self, person: Person) -> Admin:
        known = self.world.first(Admin, email=person.email)
        return known or rules.create(
            self.world, Admin, first_name=person.first, last_name=person.last, email=person.email
        )

    def department(self, name: str) -> Department:
        return rules.named(self.world, Department, name)

    def reason(self, name: str) -> DisqualifyReason:
        return rules.named(self.world, DisqualifyReason, name)

    def pipeline(self, title: str, *stages: str) -> PipelineTemplate:
        """`stages` come between Sourced and Applied at one end and Hired at the other."""
        template = rules.create(self.world, PipelineTemplate, title=title, default=not self.world.all(PipelineTemplate))
        for position, name in enumerate(dict.fromkeys(("Sourced", "Applied", *stages, "Hired"))):
            category = STAGES.get(name, "none")
            rules.create(
                self.world, Stage, pipeline_template_id=template.id, name=name, category=category, position=position
            )
        return template

    def stage(self, job: Offer, name: str) -> Stage:
        return {stage.name: stage for stage in rules.stages(self.world, job)}[name]

    def job(
        self,
        title: str,
        description: str = "Join our team.",
        *,
        status: str = "published",
        department: str | None = None,
        manager: Person | None = None,
        pipeline: PipelineTemplate | None = None,
        on: When = None,
        **fields: Any,
    ) -> Offer:
        """`fields` are any others of `Offer`, such as `city` and `salary`."""
        defaults = {
            "description": html_of(description),
            "department_id": department and self.department(department).id,
            "hiring_manager_id": manager and self.admin(manager).id,
            "recruiter_id": self.admin(self.world.organization.titled("Recruiter")).id,
            "pipeline_template_id": pipeline and pipeline.id,
        }
        with self.dated(on):
            return rules.open_offer(self.world, title=title, status=status, **defaults | fields)

    def talent_pool(self, title: str, *, on: When = None) -> Offer:
        return self.job(title, "", kind="talent_pool", status="internal", on=on)

    def change_job(self, job: Offer, *, on: When, **fields: Any) -> Offer:
        with self.dated(on):
            return rules.change_offer(self.world, job, **fields)

    def candidate(self, person: Person, *, on: When = None, **fields: Any) -> Candidate:
        """A profile on no job yet. `fields` are any others of `Candidate`, such as `tags` and `cover_letter`."""
        fields = {"name": person.name, "emails": [person.email], "phones": [person.phone], **fields}
        with self.dated(on):
            return rules.add_candidate(self.world, **fields)

    def place(
        self,
        candidate: Candidate,
        job: Offer,
        stage: str | None = None,
        *,
        answers: Mapping[str, str] = EMPTY,
        on: When = None,
    ) -> Placement:
        """`answers` are to the job's screening questions. Without `on`, when the profile was made."""
        candidate = self.world.require(Candidate, candidate.id)
        given = [Answer(offer_id=job.id, question=question, content=text) for question, text in answers.items()]
        self.world.update(candidate, open_question_answers=[*candidate.open_question_answers, *given])
        with self.dated(candidate.created_at if on is None else on):
            return rules.place(self.world, candidate, job, stage and self.stage(job, stage).id)

    def applicant(
        self,
        person: Person,
        job: Offer,
        stage: str | None = None,
        *,
        answers: Mapping[str, str] = EMPTY,
        on: When = None,
        **fields: Any,
    ) -> Placement:
        """A new profile that applied for a job."""
        return self.place(self.candidate(person, on=on, source="career_site", **fields), job, stage, answers=answers)

    def profile(self, placement: Placement) -> Candidate:
        return self.world.require(Candidate, placement.candidate_id)

    def move(self, placement: Placement, stage: str, *, on: When) -> Placement:
        with self.dated(on):
            return rules.move(
                self.world, placement, self.stage(self.world.require(Offer, placement.offer_id), stage).id
            )

    def disqualify(self, placement: Placement, reason: str, *, on: When) -> Placement:
        with self.dated(on):
            return rules.disqualify(self.world, placement, self.reason(reason).id)

    def field(self, candidate: Candidate, name: str, value: str | float | bool | date) -> ProfileField:
        kinds = ((bool, "boolean"), (date, "date"), (str, "multi_line" if "\n" in str(value) else "single_line"))
        kind = next((kind for type, kind in kinds if isinstance(value, type)), "number")
        return rules.create(
            self.world, ProfileField, candidate_id=candidate.id, name=name, kind=kind, values=[plain(value)]
        )

    def note(self, subject: Candidate | Offer, author: Person, text: str, *, on: When, private: bool = False) -> Note:
        """Only its author sees a private one."""
        fields = {"candidate_id" if isinstance(subject, Candidate) else "offer_id": subject.id, "body": text}
        with self.dated(on):
            visibility = "private" if private else "public"
            return rules.create(self.world, Note, admin_id=self.admin(author).id, visibility=visibility, **fields)

    def evaluation(
        self, placement: Placement, reviewer: Person, rating: Rating, text: str | None = None, *, on: When
    ) -> InterviewResult:
        """Filed under the stage that the candidate has reached so far."""
        stage_id = str(self.world.require(Placement, placement.id).stage_id)
        fields = {"admin_id": self.admin(reviewer).id, "rating": rating, "rating_note": text}
        with self.dated(on):
            return rules.evaluate(
                self.world, self.profile(placement), offer_id=placement.offer_id, stage_id=stage_id, **fields
            )

    def interview(
        self, placement: Placement, at: datetime, *panel: Person, invited: bool = True, on: When = None, **fields: Any
    ) -> InterviewEvent:
        """A naive time is in the company's zone. Without `on`, it was booked when the candidate applied."""
        fields |= {"offer_id": placement.offer_id, "admin_ids": [self.admin(person).id for person in panel]}
        with self.dated(placement.created_at if on is None else on):
            starts_at = (at if at.tzinfo else at.replace(tzinfo=self.world.zone)).astimezone(UTC)
            event = rules.add_interview(self.world, self.profile(placement), starts_at=starts_at, **fields)
            return rules.invite(self.world, event) if invited else event

    def task(self, title: str, assignee: Person, *, on: When = None, **fields: Any) -> Task:
        with self.dated(on):
            return rules.create(self.world, Task, title=title, admin_ids=[self.admin(assignee).id], **fields)

    def setup(self) -> None:
        self.pipeline("Default", *STAGES)
        for name in REASONS:
            self.reason(name)

    def welcome(self, person: Person) -> None:
        self.admin(person)
        if person.department:
            self.department(person.department)

    def background(self) -> None:
        """Finished rounds of hiring, each of which brought in someone who is now on the staff."""
        for title, description, requirements in self.random.sample(PAST_JOBS, 4):
            self._past_round(self.world.organization.titled(title), description, requirements)
        pool = self.talent_pool("Open applications", on=400)
        for _ in self.many(3):
            self.applicant(self.names.person(), pool, cover_letter=self.random.choice(LETTERS), tags=["Keep in touch"])

    def samples(self) -> dict[str, str]:
        me = self.world.organization.me
        job = self.job("Buyer", on=20)
        placement = self.applicant(self.names.person(), job, tags=["Relocating"], on=9)
        candidate = self.profile(placement)
        return {
            "offer_id": self.change_job(job, status="draft", on=1).id,
            "other_offer_id": self.job("Planner", on=20).id,
            "template_id": str(job.pipeline_template_id),
            "stage_id": self.stage(job, "Phone interview").id,
            "candidate_id": candidate.id,
            "placement_id": placement.id,
            "rejected_id": self.disqualify(
                self.applicant(self.names.person(), job, "Offer", on=9), "Withdrew", on=4
            ).id,
            "disqualify_reason_id": self.reason("Not a fit").id,
            "admin_id": self.admin(me).id,
            "field_id": self.field(candidate, "Notice period", "One month").id,
            "note_id": self.note(candidate, me, "Prefers mornings.", on=8).id,
            "event_id": self.interview(placement, self.world.now + timedelta(days=2), me, invited=False).id,
            "result_id": self.evaluation(placement, me, "yes", on=3).id,
            "task_id": self.task("Book a room", me, on=2).id,
        }

    def _past_round(self, hire: Person, description: str, requirements: str) -> None:
        random, age = self.random, self.random.randint(150, 500)
        manager = next(person for person in self.world.organization.staff if person.email == hire.manager)
        job = self.job(
            hire.title,
            description,
            requirements=html_of(requirements),
            department=hire.department,
            manager=manager,
            on=age,
        )

        def applied(person: Person) -> Placement:
            extras: dict[str, Any] = {"cover_letter": random.choice(LETTERS), "sources": [random.choice(SOURCES)]}
            return self.applicant(person, job, on=age - random.randint(1, 10), **extras)

        def interviewed(placement: Placement, rating: Rating, text: str) -> None:
            days_ago = age - random.randint(16, 22)
            day = self.world.today - timedelta(days=days_ago)
            day -= timedelta(days=max(0, day.weekday() - 4))
            self.move(placement, "On-site interview", on=age - 12)
            self.interview(
                placement, datetime.combine(day, time(random.randint(9, 16))), manager, duration=60, on=age - 12
            )
            self.evaluation(placement, manager, rating, text, on=days_ago - 1)

        for _ in self.many(4):
            self.disqualify(applied(self.names.person()), random.choice(REASONS), on=age - 11)
        for _ in self.many(2):
            finalist = applied(self.names.person())
            interviewed(finalist, *random.choice(list(VERDICTS.items())))
            self.disqualify(finalist, "Position filled", on=age - 30)
        chosen = applied(hire.but(email=f"{hire.email.partition('@')[0]}@mail.example"))
        interviewed(chosen, "strong_yes", "The best of the round. Let us make an offer.")
        self.note(self.profile(chosen), self.world.organization.titled("Recruiter"), "References are in.", on=age - 27)
        self.move(chosen, "Hired", on=age - 29)
        self.change_job(job, status="archived", on=age - 31)
