from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Harmless, Map, Money, Part, Record, World, ids

ID = ids.number(6)
TERMINATED = "Terminated"

FieldType = Literal["text", "email", "date", "number", "currency", "checkbox", "list", "employee"]
RequestStatus = Literal["requested", "approved", "denied", "canceled"]
PolicyType = Literal["accruing", "manual", "discretionary"]
Units = Literal["hours", "days"]
Amount = Money
"""Hours or days, held to two places."""


class Dated(Part):
    """A row of a history table. It holds from `effective` until the next row does."""

    employee_id: str
    effective: date


D = TypeVar("D", "JobRow", "PayRow", "StatusRow")


class JobRow(Record, Dated, ids=ID):
    job_title: str | None = None
    department: str | None = None
    division: str | None = None
    location: str | None = None
    supervisor_id: str | None = None


class PayRow(Record, Dated, ids=ID):
    rate: Money | None = None
    currency: str = "USD"
    type: str | None = None
    paid_per: str | None = None
    pay_schedule: str | None = None
    exempt: str | None = None
    reason: str | None = None
    comment: str | None = None


class StatusRow(Record, Dated, ids=ID):
    employment_status: str
    termination_type: str | None = None
    termination_reason: str | None = None
    eligible_for_rehire: str | None = None
    comment: str | None = None


class TableRow(Record, ids=ID):
    """A row of any other table, such as `bonus` or a custom one. `values` are by column alias."""

    employee_id: str
    table: str
    values: Map[str] = EMPTY


class Employee(Record, ids=ids.number(4)):
    first_name: str
    last_name: str
    middle_name: str | None = None
    preferred_name: str | None = None
    employee_number: str | None = None
    status: Literal["Active", "Inactive"] = "Active"
    hire_date: date | None = None
    original_hire_date: date | None = None
    date_of_birth: date | None = None
    gender: str | None = None
    marital_status: str | None = None
    work_email: str | None = None
    home_email: str | None = None
    work_phone: str | None = None
    mobile_phone: str | None = None
    home_phone: str | None = None
    address1: str | None = None
    address2: str | None = None
    city: str | None = None
    state: str | None = None
    zipcode: str | None = None
    country: str | None = None
    standard_hours_per_week: str | None = None
    custom_fields: Map[str] = EMPTY
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}"

    def history(self, world: World, kind: type[D]) -> list[D]:
        return sorted(world.all(kind, employee_id=self.id), key=lambda row: row.effective)

    def row(self, world: World, kind: type[D], day: date = date.max) -> D | None:
        """The row that holds on a day; by default the last, even if it is still to come."""
        return next((row for row in reversed(self.history(world, kind)) if row.effective <= day), None)

    def termination_date(self, world: World) -> date | None:
        last = self.row(world, StatusRow)
        return last.effective if last and last.employment_status == TERMINATED else None

    def implied(self, world: World) -> dict[str, Any]:
        """What the last row of each history table says."""
        job, pay, status = self.row(world, JobRow), self.row(world, PayRow), self.row(world, StatusRow)
        job_fields = ("job_title", "department", "division", "location", "supervisor_id")
        return {name: getattr(job, name, None) for name in job_fields} | {
            "pay_rate": pay and pay.rate,
            "employment_status": status and status.employment_status,
            "termination_date": self.termination_date(world),
        }


class CustomField(Record, ids=ids.number(4)):
    alias: str
    name: str
    type: FieldType = "text"
    table: str | None = None
    """The custom table of which it is a column."""


class ListOption(Record, ids=ID):
    alias: str
    name: str
    archived: bool = False


class Report(Record, ids=ids.number(3)):
    name: str
    columns: tuple[str, ...]


class TimeOffType(Record, ids=ids.number(3)):
    name: str
    units: Units


class TimeOffPolicy(Record, ids=ids.number(3)):
    name: str
    type_id: str
    type: PolicyType
    per_month: Amount = Decimal(0)
    """Credited on the first of each month."""


class PolicyAssignment(Record, ids=ID):
    employee_id: str
    type_id: str
    policy_id: str
    accrual_start_date: date

    def shown_as(self) -> str:
        return self.policy_id


class TimeOffRequest(Record, ids=ID):
    employee_id: str
    type_id: str
    start: date
    end: date
    status: RequestStatus
    amount: Amount
    dates: Map[Amount]
    """The amount taken on each day, without the days on which it is nil."""
    superseded: Harmless[bool] = False
    """Whether it was canceled by a request that took its place."""
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]

    def implied(self, world: World) -> dict[str, Any]:
        notes = [note.text for note in world.all(TimeOffNote, request_id=self.id)]
        return {"type": world.require(TimeOffType, self.type_id).name, "notes": "\n".join(notes)}

    def gone(self) -> bool:
        return self.status == "canceled"


class TimeOffNote(Record, ids=ID):
    request_id: str
    author: Literal["employee", "manager"]
    text: str

    def note_on(self) -> str | None:
        return self.request_id

    def shown_as(self) -> str:
        return self.text


class BalanceAdjustment(Record, ids=ID, undo="impossible"):
    employee_id: str
    type_id: str
    effective: date
    amount: Amount
    note: str | None = None

    def implied(self, world: World) -> dict[str, Any]:
        return {"type": world.require(TimeOffType, self.type_id).name}

    def shown_as(self) -> str:
        """No route lists adjustments: they show only in the balance of their type."""
        return self.type_id


class Holiday(Record, ids=ID):
    name: str
    start: date
    end: date


class TrainingType(Record, ids=ids.number(3)):
    name: str
    description: str | None = None
    link_url: str | None = None
    required: bool = False
    due_from_hire_date: int | None = None
    renewable: bool = False
    frequency: int | None = None


class TrainingRecord(Record, ids=ID):
    employee_id: str
    type_id: str
    completed: date
    instructor: str | None = None
    hours: Amount | None = None
    credits: Amount | None = None
    cost: Money | None = None
    currency: str = "USD"
    notes: str | None = None


class Goal(Record, ids=ID):
    employee_id: str
    title: str
    description: str | None = None
    due_date: date
    percent_complete: int = 0
    completion_date: date | None = None
    status: Literal["in_progress", "completed", "closed"] = "in_progress"
    shared_with_employee_ids: Annotated[tuple[str, ...], AfterValidator(lambda found: tuple(sorted(set(found))))]
    updated_at: Harmless[AwareDatetime]


class GoalComment(Record, ids=ID):
    goal_id: str
    author_id: str
    text: str
    created_at: AwareDatetime

    def note_on(self) -> str | None:
        return self.goal_id


class FileCategory(Record, ids=ids.number(3)):
    name: str
    owner: Literal["employee", "company"]


class File(Record, ids=ID):
    employee_id: str | None
    """None for a company file."""
    category_id: str
    name: str
    text: str
    shared: bool = False
    created_by: str
    created_at: AwareDatetime
