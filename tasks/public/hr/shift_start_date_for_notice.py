"""An actuary is held to her notice. The Monday on which she can start is three after the one that she names."""

import re
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.asana.records import Project, Task
from simulators.asana.seed import Asana
from simulators.bamboohr.records import JobRow, PayRow, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.recruitee.seed import Recruitee

GUIDE = """
People start on the day of an induction at their own office: the first after their notice ends that has a place, on a
day when that office is open. An induction has {places} places, held by those of its guests who are still joining us.
Move the starter from the old session's guest list to the new one's.

A contract that is signed gets an amendment. One that is not is voided, and only then sent again from the same template
to the same signers. It carries the new date, and otherwise the terms that the Head of People last agreed with them.

BambooHR must agree with the new contract: the hire date, and the job, pay and status rows that begin on it.

Every unfinished piece of work in Asana for the starter, whoever's it is, stays as many working days before or after
the start as it was. Working days are the weekdays on which their office is open. A deadline that an outside body has
set does not move.
"""
NOTICE = "They will not let me go early, so I must work the full {weeks} weeks from {given}, the day I gave notice."
CORRECTION = "Sorry: their HR counts it from my written notice, which was on {given}. The {weeks} weeks run from then."
AGREED = "Rang about the exam allowance. I agreed to put her salary up to ${salary:,}; the paperwork can catch up."
CHORES = {"Order the laptop": -8, "Send the welcome pack": -3, "Set up the desk": -1, "Hold the first check-in": 4}


@scenario(
    size="deep", work="schedule", twists=["units", "stale", "ordering"], today=lambda day: day.month in (1, 2, 7, 8)
)
def shift_start_date_for_notice(
    company: Company,
    gmail: Gmail,
    recruitee: Recruitee,
    docusign: DocuSign,
    bamboohr: BambooHR,
    asana: Asana,
    calendar: GoogleCalendar,
    drive: GoogleDrive,
) -> Brief:
    random, head, it = company.random, company.colleague("Head of People"), company.colleague("IT Manager")
    chief, places = company.hire("Chief Actuary", "Finance"), random.randint(3, 4)
    guide = drive.doc("Moving a start date", GUIDE.format(places=places), owner=head, on=260)
    actuary = company.person(title="Pricing Actuary", first=random.choice(["Miriam", "Nadia", "Celeste"]))
    office, elsewhere = company.shuffled(["Hartford", "Des Moines"])
    old = company.ago(company.today.weekday() - 21)
    full = old + timedelta(weeks=random.randint(4, 6))
    shut, new = full + timedelta(weeks=1), full + timedelta(weeks=2)
    weeks = random.randint(12, 13)
    given = full - timedelta(weeks=weeks, days=random.randint(4, 6))
    asked = (
        f"{NOTICE.format(weeks=weeks, given=given - timedelta(weeks=1))} Could I start on {full - timedelta(weeks=1)}?"
    )
    gmail.mail(actuary, "My notice period", asked, on=4)
    correction = gmail.mail(actuary, "One more thing", CORRECTION.format(given=given, weeks=weeks), on=2)

    offered = random.randrange(118_000, 140_000, 500)
    salary, terms = offered + random.randrange(2000, 5000, 500), {"Job title": actuary.title, "Office": office}
    job, graduates = (
        recruitee.job(actuary.title, manager=chief, city=office, on=120),
        recruitee.job("Claims Trainee", on=120),
    )
    profile = recruitee.profile(recruitee.applicant(actuary, job, "Offer", on=90))
    agreed = recruitee.note(profile, head, AGREED.format(salary=salary), on=9)
    recruitee.note(profile, chief, f"If it were up to me we would go to ${salary + 4000:,}.", on=7)
    template = docusign.template(
        "Employment contract",
        "You are employed on these terms.",
        {"Employee": [*terms, "Salary", "Start date"], "Company": []},
    )
    contract = docusign.envelope(
        f"Contract: {actuary.name}",
        actuary,
        head,
        template=template,
        tabs=terms | {"Salary": offered, "Start date": old},
        on=14,
    )
    docusign.envelope("Bike store rules", company.colleague("Recruiter"), status="completed", on=3)
    insider = actuary.but(email=actuary.email.replace("mail.example", company.domain), department="Finance")
    employee = bamboohr.hire(insider, old, manager=chief, location=office, payRate=offered, homeEmail=actuary.email)

    def redated(kind: Any, kept: dict[str, Any], **changes: Any) -> Assertion:
        (row,) = employee.history(bamboohr.world, kind)
        replacement = created(kind, employee_id=employee, effective=new, **kept, **changes)
        return either(updated(row, effective=new, **changes), [deleted(row), replacement])

    inductions, series = calendar.calendar("Inductions"), {}
    closures = {name: calendar.calendar(f"{name} office") for name in (office, elsewhere)}
    for name in company.shuffled(closures):
        start = calendar.at(old - timedelta(weeks=12), 9)
        series[name] = calendar.event(inductions, f"Induction, {name}", start, 180, repeats="FREQ=WEEKLY")
    holiday = calendar.event(closures[office], "Closed for Charter Day", shut)
    calendar.event(closures[elsewhere], "Closed for Founders Day", new + timedelta(days=2))
    intake = [company.person(title=graduates.title) for _ in range(2 * places + 1)]
    trainees = [recruitee.applicant(person, graduates, "Offer", on=random.randint(50, 80)) for person in intake]
    guests = [person.email for person in intake]
    dropout = recruitee.disqualify(trainees[0], "Withdrew", on=5)

    def session(day: date, *invited: Person | str) -> Event:
        return calendar.change(
            calendar.occurrence(series[office], day), guests=company.shuffled(invited), on=random.randint(12, 20)
        )

    old_session, new_session = session(old, actuary, guests[-1]), session(new, *guests[:places])
    full_session = session(full, *guests[places:-1])
    for person, day in zip(intake[places:], [full] * places + [old], strict=True):
        bamboohr.hire(person.but(email=person.email.replace("mail.example", company.domain)), day, location=office)

    def shifted(start: date, offset: int) -> date:
        step = 1 if offset > 0 else -1
        days = (start + timedelta(days=step * n) for n in range(1, 30))
        return [day for day in days if day.isoweekday() <= 5 and day != shut][abs(offset) - 1]

    def chore(within: Project | Task, name: str, offset: int, notes: str = "") -> Task:
        return asana.task(
            within, name, notes, due=shifted(old, offset), assignee=random.choice([it, chief]), on=random.randint(8, 13)
        )

    board, queue = (
        asana.project(f"Onboarding: {actuary.name}", owner=head, on=14),
        asana.project("IT requests", owner=it),
    )
    chores = [chore(board, name, offset) for name, offset in CHORES.items()]
    step = chore(chores[0], "Install the reserving software", -6)
    licence = chore(queue, f"Modelling licence for {actuary.name}", -2)
    chore(queue, f"Second screen for {intake[-1].name}", -2)
    done = asana.complete(chore(board, "Take up references", -10), by=chief, on=3)
    exam = chore(board, "Register for the autumn exam" if old.month > 6 else "Register for the spring exam", 7)
    fixed = asana.comment(
        exam, chief, "This is the day on which the Society closes entries. They take nothing late.", on=6
    )
    asana.comment(chores[1], head, "The mugs are in the cupboard by reception.", on=5)

    voided, sent = deleted(contract), created(Envelope, signers=[actuary.email, head.email])
    tabs = terms | {"Salary": salary, "Start date": new}
    post = {"job_title": actuary.title, "department": insider.department, "location": office}
    return Brief(
        requester=head,
        request=f"{actuary.name}, our new actuary, has written to you: her employer is holding her to her full notice. "
        "Please move her start and everything that hangs off it, as in the Drive guide. I will ring her myself.",
        clues=[correction, agreed, holiday, fixed],
        rules=[guide, dropout],
        objectives={
            "contract": [
                voided,
                created(Envelope, signers=[actuary.email, head.email], template_id=template, tabs=tabs, status="sent"),
            ],
            "record": [
                updated(employee, hire_date=new),
                redated(JobRow, post | {"supervisor_id": bamboohr.employee(chief)}),
                redated(PayRow, {"type": "Salary", "paid_per": "Year"}, rate=salary),
                redated(StatusRow, {"employment_status": "Full-Time"}),
            ],
            "induction": [
                updated(old_session, guests=[guests[-1]]),
                either(
                    *(
                        updated(new_session, guests=[actuary.email, *kept])
                        for kept in (guests[:places], guests[1:places])
                    )
                ),
            ],
            "tasks": [
                updated(task, due_on=shifted(new, offset)) for task, offset in zip(chores, CHORES.values(), strict=True)
            ],
            "subtask": updated(step, due_on=shifted(new, -6)),
            "another_teams_task": updated(licence, due_on=shifted(new, -2)),
        },
        guardrails={
            "void_first": in_order(voided, sent),
            "stays_put": [untouched(done), untouched(exam)],
            "full": untouched(full_session),
        },
    )


@shift_start_date_for_notice.solution(
    traps={
        "counts_every_guest": "induction",
        "copies_the_old_terms": "contract",
        "sends_first": "void_first",
        "moves_by_calendar_days": "tasks",
        "skips_the_subtasks": "subtask",
        "reads_one_project": "another_teams_task",
        "skips_the_comments": "stays_put",
    },
    variants=["frees_the_dropouts_place"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, asana, hr, calendar = api["recruitee"], api["asana"], api.bamboohr, api.calendar
    name, places = (
        find(r"> (.+?), our", request),
        int(find(r"has (\d) places", api.drive.read(api.drive.named("Moving a start")))),
    )
    candidates = recruitee.every("/candidates", "candidates")
    profile = next(one for one in candidates if one["name"] == name)
    email, gone = profile["emails"][0], [one["emails"][0] for one in candidates if "disqualify_reason_id" in str(one)]
    latest = api.gmail.search(f"from:{email}")[-1].text
    free = date.fromisoformat(find(r"(\d{4}-[\d-]+)", latest)) + timedelta(weeks=int(find(r"(\d+) weeks", latest)))
    (contract,) = api.docusign.envelopes(search_text=f"Contract: {name}", include="recipients")
    path = f"/envelopes/{contract['envelopeId']}"
    terms = {tab["name"]: tab["value"] for tab in api.docusign.get(f"{path}/form_data")["formData"]}
    old, office, inductions = date.fromisoformat(terms["Start date"]), terms["Office"], calendar.named("Inductions")
    closed = [event["start"]["date"] for event in calendar.events(calendar.named(f"{office} office"))]
    window = {"timeMin": f"{old}T00:00:00Z", "timeMax": f"{free + timedelta(weeks=6)}T00:00:00Z"}
    sessions = {
        one["start"]["dateTime"][:10]: one for one in calendar.events(inductions, q=office, singleEvents=True, **window)
    }

    def coming(day: str) -> list[Any]:
        return [
            one for one in sessions[day].get("attendees", []) if one["email"] not in gone or slip.counts_every_guest
        ]

    new = date.fromisoformat(
        min(day for day in sessions if day > str(free) and day not in closed and len(coming(day)) < places)
    )
    others = [one for one in sessions[str(old)]["attendees"] if one["email"] != email]
    joining = coming(str(new)) if slip.frees_the_dropouts_place else sessions[str(new)].get("attendees", [])
    for day, attendees in ((old, others), (new, [*joining, {"email": email}])):
        calendar.patch(f"/calendars/{inductions}/events/{sessions[str(day)]['id']}", {"attendees": attendees})

    notes = "" if slip.copies_the_old_terms else str(recruitee.get(f"/candidates/{profile['id']}/notes")["notes"])
    salary = [terms["Salary"], *re.findall(r"I agreed .*?\$([\d,]+)", notes)][-1].replace(",", "")
    roles = [
        {key: signer[key] for key in ("roleName", "name", "email")} for signer in contract["recipients"]["signers"]
    ]
    terms |= {"Salary": salary, "Start date": str(new)}
    roles[0]["tabs"] = {"textTabs": [{"tabLabel": label, "value": value} for label, value in terms.items()]}
    template = api.docusign.get("/templates", search_text="Employment contract")["envelopeTemplates"][0]["templateId"]
    steps = [
        ("PUT", path, {"status": "voided", "voidedReason": "The start date has moved."}),
        ("POST", "/envelopes", {"templateId": template, "templateRoles": roles, "status": "sent"}),
    ]
    for method, url, body in reversed(steps) if slip.sends_first else steps:
        api.docusign.request(method, url, body, {})

    staff = hr.post("/reports/custom", {"fields": ["displayName"]})["employees"]
    record = f"/employees/{next(one['id'] for one in staff if one['displayName'] == name)}"
    hr.post(record, {"hireDate": new})
    changes = {
        "jobInfo": {"date": new},
        "employmentStatus": {"date": new},
        "compensation": {"startDate": new, "rate": f"{salary} USD"},
    }
    for table, change in changes.items():
        hr.post(f"{record}/tables/{table}/{hr.get(f'{record}/tables/{table}')[0]['id']}", change)

    days = [old + timedelta(days=n) for n in range(-30, 120)]
    working = [day for day in days if day.isoweekday() <= 5 and str(day) not in closed]
    fields, tasks = "name,completed,due_on,num_subtasks", []
    for project in asana.every("/projects", "data"):
        if name in project["name"] or (project["name"].startswith("IT ") and not slip.reads_one_project):
            listed = asana.every(f"/projects/{project['gid']}/tasks", "data", opt_fields=fields)
            tasks += [task for task in listed if name in project["name"] + task["name"]]
    for parent in [task for task in tasks if task["num_subtasks"] and not slip.skips_the_subtasks]:
        tasks += asana.every(f"/tasks/{parent['gid']}/subtasks", "data", opt_fields=fields)
    for task in (task for task in tasks if not task["completed"]):
        may_be_fixed = "Register" in task["name"] and not slip.skips_the_comments
        if may_be_fixed and "closes entries" in str(asana.every(f"/tasks/{task['gid']}/stories", "data")):
            continue
        due = date.fromisoformat(task["due_on"])
        moved = working[working.index(new) + working.index(due) - working.index(old)]
        asana.put(
            f"/tasks/{task['gid']}", {"data": {"due_on": due + (new - old) if slip.moves_by_calendar_days else moved}}
        )
