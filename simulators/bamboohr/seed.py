"""Builders take `Day`s for dates on the record, and `on=` for when it was entered. Columns go by their API aliases."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from simulators.bamboohr import fields, rules, time_off
from simulators.bamboohr.fields import JOB, PAY, STATUS, Field, Row, Table
from simulators.bamboohr.records import (
    TERMINATED,
    BalanceAdjustment,
    CustomField,
    Employee,
    FieldType,
    File,
    FileCategory,
    Goal,
    GoalComment,
    Holiday,
    JobRow,
    ListOption,
    PayRow,
    PolicyAssignment,
    Report,
    RequestStatus,
    StatusRow,
    TableRow,
    TimeOffPolicy,
    TimeOffRequest,
    TimeOffType,
    TrainingRecord,
    TrainingType,
    Units,
)
from simulators.core import Person, Record, Seeder, When

Day = int | date
"""A date, or days before the task; negative for days after it."""
Who = Person | Employee
Number = Decimal | int | str
Shape = FieldType | tuple[str, ...]
"""A field's type, or the choices of a dropdown."""

ACCRUALS = {"Vacation": 10, "Sick": 4}
OFFICES = ("Head Office", "Head Office", "Remote")
SALARIES = (("CEO CFO COO Counsel", 190), ("Head", 145), ("Controller Treasurer Senior Engineer", 110), ("Manager", 85))
HOLIDAYS = (("New Year's Day", 1, 1), ("Independence Day", 7, 4), ("Christmas Day", 12, 25))
COURSES = ("Effective Feedback", "Spreadsheet Skills", "Presenting with Confidence", "Project Basics", "Plain Writing")
GOALS = (
    "Write up the team's routine tasks",
    "Mentor a newer colleague",
    "Run a lunchtime talk",
    "Cut the time spent on weekly reporting",
    "Shadow another team for a week",
    "Finish a professional course",
)
REASONS = ("Family visit", "Long weekend", "Moving house", "A friend's wedding", None, None, None)


class BambooHR(Seeder):
    def employee(self, who: Who) -> Employee:
        """The record as it now stands. Someone who has none is hired on ordinary terms."""
        if isinstance(who, Employee):
            return self.world.require(Employee, who.id)
        return self.world.first(Employee, work_email=who.email) or self.hire(who)

    def hire(self, person: Person, hired: Day | None = None, *, manager: Who | None = None, **values: Any) -> Employee:
        """Start someone's record afresh, in place of any job, pay and status history that they have.

        `values` are any employee fields, such as `payRate="21.50"`, `payType="Hourly"`, `location` or custom ones.
        With another `workEmail` than the person's, it is a second record, such as a namesake's or an earlier spell's.
        """
        world, day = self.world, self._day(self.random.randint(420, 1450) if hired is None else hired)
        boss = self.employee(manager) if manager else world.first(Employee, work_email=person.manager or "")
        is_hourly = values.get("payType") == "Hourly"
        thousands = next((pay for words, pay in SALARIES if set(words.split()) & set(person.title.split())), 58)
        values = {
            "firstName": person.first,
            "lastName": person.last,
            "workEmail": person.email,
            "mobilePhone": person.phone,
            "hireDate": day,
            "jobTitle": person.title,
            "department": person.department,
            "location": self.random.choice(OFFICES),
            "reportsTo": boss and boss.id,
            "employmentHistoryStatus": "Full-Time",
            "payRate": thousands // 2 if is_hourly else thousands * 1000 + self.random.randrange(0, 12_000, 500),
            "payType": "Salary",
            "payPer": "Hour" if is_hourly else "Year",
            "paySchedule": "Monthly",
            "exempt": "Non-exempt" if is_hourly else "Exempt",
            **values,
        }
        with self._entered(day, None):
            if known := world.first(Employee, work_email=values["workEmail"] or ""):
                self._drop(known, JobRow, PayRow, StatusRow)
                employee = rules.change_employee(world, known, values, is_new=True)
            else:
                employee = rules.add_employee(world, {"employeeNumber": self._unused_number(), **values})
        for name in ACCRUALS:
            policy = world.all(TimeOffPolicy, type_id=self.time_off_type(name).id)[0]
            time_off.assign(world, employee, policy, max(day, date(self._day(0).year - 1, 1, 1)))
        return employee

    def forget(self, who: Who) -> None:
        """Remove the record of a colleague whom a scenario has just added, so that the agent has to create it."""
        employee = self.employee(who)
        self._drop(employee, JobRow, PayRow, StatusRow, PolicyAssignment)
        self.world.delete(employee)

    def change(self, who: Who, *, on: When = None, **values: Any) -> Employee:
        """Personal and custom fields, such as `homeEmail` or `customShirtSize`."""
        employee = self.employee(who)
        with self.dated(on):
            return rules.change_employee(self.world, employee, values)

    def job(self, who: Who, effective: Day, *, manager: Who | None = None, on: When = None, **columns: Any) -> JobRow:
        """A move. Whatever is not given of `jobTitle`, `department`, `division` and `location` stays as it was."""
        boss = {"reportsTo": self.employee(manager).id} if manager else {}
        return self.world.require(JobRow, self._next_row(who, JOB, effective, on, columns | boss).id)

    def pay(self, who: Who, effective: Day, rate: Number, *, on: When = None, **columns: Any) -> PayRow:
        """`rate` may name a currency: "54000 EUR". `columns` are such as `reason`, `comment`, `type` and `paidPer`."""
        given = {"rate": rate, "reason": None, "comment": None, **columns}
        return self.world.require(PayRow, self._next_row(who, PAY, effective, on, given).id)

    def status(self, who: Who, effective: Day, status: str, *, on: When = None, **columns: Any) -> StatusRow:
        """Such as Part-Time, Contractor or On Leave. One after a termination is a rehire."""
        blank = dict.fromkeys(column.alias for column in STATUS.columns[1:])
        given = {**blank, "employmentStatus": status, **columns}
        return self.world.require(StatusRow, self._next_row(who, STATUS, effective, on, given).id)

    def terminate(
        self, who: Who, effective: Day, reason: str | None = None, *, voluntary: bool = True, **columns: Any
    ) -> StatusRow:
        type = "Resignation (Voluntary)" if voluntary else "Termination (Involuntary)"
        return self.status(who, effective, TERMINATED, terminationTypeId=type, terminationReasonId=reason, **columns)

    def custom_field(self, name: str, shape: Shape = "text", *, table: str | None = None) -> CustomField:
        """The name "Shirt size" gives the alias `customShirtSize`."""
        alias, type = self._alias(name), "list" if isinstance(shape, tuple) else shape
        for choice in shape if isinstance(shape, tuple) else ():
            self.world.create(ListOption, alias=alias, name=choice)
        return self.world.create(CustomField, alias=alias, name=name, type=type, table=table)

    def custom_table(self, name: str, columns: Mapping[str, Shape]) -> str:
        """Gives its alias. The table and its columns are aliased as custom fields are."""
        for column, shape in columns.items():
            self.custom_field(column, shape, table=self._alias(name))
        return self._alias(name)

    def row(self, who: Who, table: str, *, on: When = None, **columns: Any) -> TableRow:
        """A row of bonus, commission, emergencyContacts, dependents or a custom table."""
        employee = self.employee(who)
        with self.dated(on):
            row = rules.add_row(self.world, employee, fields.table(self.world, table), columns)
        return self.world.require(TableRow, row.id)

    def report(self, name: str, *columns: str) -> Report:
        return self.world.create(Report, name=name, columns=columns)

    def time_off_type(self, name: str, units: Units = "hours", *, per_month: Number | None = 0) -> TimeOffType:
        """Found, or made with a policy: accruing `per_month`, kept by hand at 0, or without a balance at None."""
        if known := self.world.first(TimeOffType, name=name):
            return known
        type = self.world.create(TimeOffType, name=name, units=units)
        self.policy(f"Standard {name}", name, per_month)
        return type

    def policy(self, name: str, type: str, per_month: Number | None) -> TimeOffPolicy:
        kind = "discretionary" if per_month is None else "accruing" if per_month else "manual"
        type_id = self.time_off_type(type).id
        return self.world.create(TimeOffPolicy, name=name, type_id=type_id, type=kind, per_month=per_month or 0)

    def assign(self, who: Who, policy: TimeOffPolicy, since: Day) -> None:
        time_off.assign(self.world, self.employee(who), policy, self._day(since))

    def leave(
        self,
        who: Who,
        start: Day,
        end: Day | None = None,
        type: str = "Vacation",
        *,
        status: RequestStatus = "approved",
        amount: Number | None = None,
        dates: Mapping[date, Number] | None = None,
        note: str | None = None,
        manager_note: str | None = None,
        on: When = None,
    ) -> TimeOffRequest:
        """Whole working days unless `amount` or `dates` says otherwise. A weekend needs one of them.

        Leave that a seed's calendar puts wholly on company holidays stands as booked.
        """
        employee, kind = self.employee(who), self.time_off_type(type)
        span = self._day(start), self._day(start if end is None else end)
        total = None if amount is None else Decimal(amount)
        daily = {day: Decimal(share) for day, share in (dates or {}).items()}
        if total is None and not daily and not time_off.working_days(self.world, *span):
            daily = dict.fromkeys(time_off.weekdays(*span), time_off.WORKING_DAY[kind.units])
        with self._entered(span[0] - timedelta(days=0 if type == "Sick" else self.random.randint(7, 25)), on):
            request = time_off.request(self.world, employee, kind, span, status, total, daily)
            time_off.annotate(self.world, request, "employee", note)
            time_off.annotate(self.world, request, "manager", manager_note)
        return request

    def adjustment(
        self, who: Who, amount: Number, type: str = "Vacation", *, effective: Day = 1, note: str | None = None
    ) -> BalanceAdjustment:
        employee, kind, day = self.employee(who), self.time_off_type(type), self._day(effective)
        with self._entered(day, None):
            return time_off.adjust(self.world, employee, kind, day, Decimal(amount), note)

    def balance(self, who: Who, amount: Number, type: str = "Vacation", *, as_of: Day = 0) -> BalanceAdjustment:
        """Make the balance exactly `amount` on a day, by an opening adjustment. Call it after planting their leave."""
        employee, day = self.employee(who), self._day(as_of)
        held = time_off.balance(self.world, employee, self.time_off_type(type), day)
        return self.adjustment(employee, Decimal(amount) - held, type, effective=min(employee.hire_date or day, day))

    def holiday(self, name: str, start: Day, end: Day | None = None) -> Holiday:
        last = self._day(start if end is None else end)
        return self.world.create(Holiday, name=name, start=self._day(start), end=last)

    def course(self, name: str, *, renew_months: int | None = None, **values: Any) -> TrainingType:
        """Found, or made. `values` are such as `required` and `due_from_hire_date`."""
        renewal = {"renewable": bool(renew_months), "frequency": renew_months}
        known = self.world.first(TrainingType, name=name)
        return known or self.world.create(TrainingType, name=name, **renewal, **values)

    def training(self, who: Who, course: str, completed: Day, **values: Any) -> TrainingRecord:
        owner, day = {"employee_id": self.employee(who).id, "type_id": self.course(course).id}, self._day(completed)
        with self._entered(day, None):
            return self.world.create(TrainingRecord, **owner, completed=day, **values)

    def goal(
        self,
        who: Who,
        title: str,
        due: Day,
        *,
        percent: int = 0,
        closed: bool = False,
        shared_with: Sequence[Who] = (),
        on: When = None,
        **values: Any,
    ) -> Goal:
        owner = self.employee(who)
        values["shared_with_employee_ids"] = [self.employee(reader).id for reader in (owner, *shared_with)]
        with self.dated(on):
            goal = rules.add_goal(self.world, owner, title, self._day(due), percent_complete=percent, **values)
            return rules.close_goal(self.world, goal) if closed else goal

    def goal_comment(self, goal: Goal, author: Who, text: str, *, on: When) -> GoalComment:
        author_id = self.employee(author).id
        with self.dated(on):
            return self.world.create(GoalComment, goal_id=goal.id, author_id=author_id, text=text)

    def file(
        self, who: Who | None, name: str, text: str, *, category: str = "General", shared: bool = False, on: When = None
    ) -> File:
        """A document in someone's file, or with None a company one."""
        world, shelf = self.world, {"name": category, "owner": "employee" if who else "company"}
        employee_id = self.employee(who).id if who else None
        with self.dated(on):
            found = world.first(FileCategory, **shelf) or world.create(FileCategory, **shelf)
            return rules.upload(world, employee_id, found.id, name=name, text=text, shared=shared)

    def setup(self) -> None:
        for name, hours in ACCRUALS.items():
            self.time_off_type(name, per_month=hours)
        for name in ("Unpaid Leave", "Parental Leave", "Bereavement"):
            self.time_off_type(name, per_month=None)
        for name in ("Full-Time", "Part-Time", "Contractor", "Intern", TERMINATED):
            self.world.create(ListOption, alias="employmentHistoryStatus", name=name)
        for owner, name in (("employee", "General"), ("employee", "Signed Documents"), ("company", "General")):
            self.world.create(FileCategory, name=name, owner=owner)

    def welcome(self, person: Person) -> None:
        self.employee(person)

    def background(self) -> None:
        random, year = self.random, self._day(0).year
        for name, month, day in HOLIDAYS:
            for offset in (-1, 0, 1):
                self.holiday(name, date(year + offset, month, day))
        self.custom_field("Shirt size", ("S", "M", "L", "XL"))
        self.report("Headcount", "displayName", "status", "department", "jobTitle", "hireDate")
        for person in self.world.organization.staff:
            employee = self.change(person, customShirtSize=random.choice("SML"), on=random.randint(300, 400))
            first = employee.history(self.world, PayRow)[0]
            if random.random() < 0.6 and first.rate:
                raised = first.rate + random.randrange(1500, 5000, 250)
                self.pay(person, first.effective + timedelta(days=365), raised, reason="Annual review")
        for _ in self.many(30):
            self._past_leave(self.colleague())
        for _ in self.many(20):
            self.training(self.colleague(), random.choice(COURSES), random.randint(20, 400), hours=random.randint(1, 8))
        for _ in self.many(12):
            due, percent = -random.randint(60, 200), random.randrange(10, 110, 10)
            self.goal(self.colleague(), random.choice(GOALS), due, percent=percent)
        for _ in self.many(8):
            person, contact = self.colleague(), self.names.person()
            relationship = random.choice(("Spouse", "Parent", "Sibling", "Friend"))
            self.row(person, "emergencyContacts", name=contact.name, relationship=relationship, homePhone=contact.phone)
            self.file(person, "Desk assessment.txt", f"{person.name}'s chair, screen and lighting need no changes.")

    def samples(self) -> dict[str, str]:
        world, person = self.world, self.world.organization.titled("Support Agent")
        manager = self.employee(world.organization.titled("Head of Support"))
        goal = self.goal(person, "Learn the billing system", -90, percent=20, on=30)
        self.goal_comment(goal, manager, "A good start.", on=20)
        file = self.file(person, "Offer letter.txt", "We are glad to offer you the role.")
        company_file = self.file(None, "Floor plan.txt", "Reception is on the ground floor.")
        return {
            "employee_id": self.employee(person).id,
            "manager_id": manager.id,
            "table": "bonus",
            "row_id": self.row(person, "bonus", date=self._day(40), amount=300, reason="Referral").id,
            "list_field_id": Field("department").id,
            "report_id": self.report("Managers", "displayName", "supervisor").id,
            "type_id": self.adjustment(person, 8).type_id,
            "policy_id": self.policy("Long-service Vacation", "Vacation", 14).id,
            "request_id": self.leave(person, -14, -20, status="requested", note="Half term").id,
            "training_type_id": self.course("Fire Warden").id,
            "unused_training_type_id": self.course("Touch Typing").id,
            "training_record_id": self.training(person, "Fire Warden", 30).id,
            "goal_id": goal.id,
            "closed_goal_id": self.goal(person, "Pilot phone support", -30, closed=True).id,
            "file_id": file.id,
            "category_id": file.category_id,
            "company_file_id": company_file.id,
            "company_category_id": company_file.category_id,
        }

    def _day(self, day: Day) -> date:
        today = self.world.start.now.astimezone(self.world.zone).date()
        return today - timedelta(days=day) if isinstance(day, int) else day

    def _entered(self, effective: date, on: When) -> AbstractContextManager[None]:
        """Unless told otherwise, a thing is entered on its date, or in the last few days if that is still to come."""
        return self.dated(min(effective, self._day(self.random.randint(1, 5))) if on is None else on)

    def _next_row(self, who: Who, table: Table, effective: Day, on: When, columns: Mapping[str, Any]) -> Row:
        employee, day = self.employee(who), self._day(effective)
        before = rules.current_row(self.world, employee, table, day)
        with self._entered(day, on):
            return rules.add_row(self.world, employee, table, {table.columns[0].alias: day, **columns}, like=before)

    def _drop(self, employee: Employee, *kinds: type[Record]) -> None:
        for kind in kinds:
            for record in self.world.all(kind, employee_id=employee.id):
                self.world.delete(record)

    def _unused_number(self) -> str:
        taken = {employee.employee_number for employee in self.world.all(Employee)}
        return self.random.choice([str(n) for n in range(10_100, 10_400 + len(taken)) if str(n) not in taken])

    def _past_leave(self, person: Person) -> None:
        """Over a month ago, so that it stays clear of the weeks that a task is usually about."""
        day = self._day(self.random.randint(45, 240))
        start = day - timedelta(days=day.weekday() - self.random.randint(0, 2))
        end = start + timedelta(days=self.random.randint(1, 2))
        earlier = self.world.all(TimeOffRequest, employee_id=self.employee(person).id)
        if len(earlier) < 4 and not any(request.start <= end and start <= request.end for request in earlier):
            type = self.random.choice(("Vacation", "Vacation", "Vacation", "Sick"))
            self.leave(person, start, end, type, note=self.random.choice(REASONS) if type == "Vacation" else None)

    @staticmethod
    def _alias(name: str) -> str:
        return "custom" + "".join(filter(str.isalnum, name.title()))
