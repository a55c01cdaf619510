from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import Delivery, Derived, Harmless, Part, Record, World, ids
from simulators.core.markup import text_of

ID = ids.number(8)

Names = Annotated[tuple[str, ...], AfterValidator(lambda names: tuple(sorted(set(names))))]
OfferKind = Literal["job", "talent_pool"]
OfferStatus = Literal["draft", "internal", "published", "closed", "archived"]
Category = Literal["source", "apply", "phone_screen", "interview", "evaluation", "offer", "hire", "none"]
Rating = Literal["strong_no", "no", "neutral", "yes", "strong_yes"]
InterviewKind = Literal["meeting", "call", "video_call"]
FieldKind = Literal["single_line", "multi_line", "number", "date", "boolean"]
Period = Literal["hour", "month", "year"]


class Admin(Record, ids=ids.number(6)):
    """A colleague with a seat."""

    first_name: str
    last_name: str
    email: str


class Department(Record, ids=ids.number(6)):
    name: str


class DisqualifyReason(Record, ids=ids.number(6)):
    name: str


class Tag(Record, ids=ID, role="harmless"):
    """Candidates carry it by name."""

    name: str


class Source(Record, ids=ID, role="harmless"):
    name: str


class PipelineTemplate(Record, ids=ids.number(7)):
    title: str
    default: bool = False


class Stage(Record, ids=ids.number(7)):
    pipeline_template_id: str
    name: str
    category: Category
    position: int


class Salary(Part):
    min: int | None = None
    max: int | None = None
    currency: str | None = None
    period: Period | None = None


class Offer(Record, ids=ids.number(7), undo="leaves_trace"):
    """A job opening or a talent pool."""

    title: str
    slug: Derived[str]
    kind: OfferKind = "job"
    status: OfferStatus = "draft"
    description: str = ""
    requirements: str = ""
    department_id: str | None = None
    pipeline_template_id: str | None = None
    recruiter_id: str | None = None
    hiring_manager_id: str | None = None
    city: str | None = None
    state_code: str | None = None
    country_code: str | None = None
    remote: bool = False
    employment_type: str | None = None
    min_hours: int | None = None
    max_hours: int | None = None
    salary: Salary = Salary()
    number_of_openings: int = 1
    offer_tags: Names = ()
    published_at: Derived[AwareDatetime | None] = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def delivery(self, world: World) -> Delivery | None:
        pay = " ".join(str(value) for value in self.salary.__dict__.values() if value is not None)
        parts = (self.title, text_of(self.description), text_of(self.requirements), pay)
        return Delivery(("public",), "\n".join(filter(None, parts))) if self.status == "published" else None


class Answer(Part):
    """To a screening question on a job's application form."""

    offer_id: str
    question: str
    content: str


class Candidate(Record, ids=ID):
    name: str
    emails: tuple[str, ...] = ()
    phones: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    social_links: tuple[str, ...] = ()
    cover_letter: str | None = None
    source: Literal["manual", "career_site"] = "manual"
    sources: Names = ()
    tags: Names = ()
    open_question_answers: tuple[Answer, ...] = ()
    deleted: bool = False
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def gone(self) -> bool:
        return self.deleted


class ProfileField(Record, ids=ID):
    candidate_id: str
    name: str
    kind: FieldKind
    values: tuple[str | bool | float, ...]


class Placement(Record, ids=ID):
    """A candidate's application to a job, or their place in a talent pool, which has no stages."""

    candidate_id: str
    offer_id: str
    stage_id: str | None = None
    disqualify_reason_id: str | None = None
    disqualified_at: Derived[AwareDatetime | None] = None
    hired_at: Derived[AwareDatetime | None] = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    @property
    def disqualified(self) -> bool:
        return self.disqualify_reason_id is not None

    def implied(self, world: World) -> dict[str, Any]:
        """An assertion cannot know the id of a candidate whom the agent adds."""
        candidate = world.require(Candidate, self.candidate_id)
        return {"name": candidate.name, "emails": candidate.emails, "disqualified": self.disqualified}


class Note(Record, ids=ID):
    candidate_id: str | None = None
    offer_id: str | None = None
    admin_id: str
    body: str
    visibility: Literal["public", "private"] = "public"
    """Public means the whole hiring team."""
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def note_on(self) -> str | None:
        return self.candidate_id or self.offer_id


class InterviewResult(Record, ids=ID):
    """An evaluation."""

    candidate_id: str
    offer_id: str
    stage_id: str
    admin_id: str
    rating: Rating
    rating_note: str | None = None
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class InterviewEvent(Record, ids=ID, undo="leaves_trace"):
    candidate_id: str
    offer_id: str | None = None
    stage_id: str | None = None
    name: str | None = None
    kind: InterviewKind = "meeting"
    starts_at: AwareDatetime
    duration: int = 30
    timezone: Harmless[str]
    location: str | None = None
    admin_ids: Names = ()
    note: str | None = None
    private_note: str | None = None
    scheduled: bool = False
    """Whether the candidate has been invited."""
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def delivery(self, world: World) -> Delivery | None:
        emails = world.require(Candidate, self.candidate_id).emails
        text = "\n".join(filter(None, (self.name, self.starts_at.isoformat(), self.location, self.note)))
        return Delivery(emails[:1], text) if self.scheduled else None


class Task(Record, ids=ID):
    title: str
    description: str | None = None
    candidate_id: str | None = None
    admin_ids: Names = ()
    due_date: date | None = None
    completed: bool = False
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]
