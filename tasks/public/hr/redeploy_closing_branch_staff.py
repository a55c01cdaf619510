"""An insurer's branch is closing, and its staff choose vacancies in turn. A seat miscounted costs somebody a job."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    mentions,
    never,
    scenario,
    withheld,
)
from simulators.bamboohr.records import ListOption, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.recruitee.records import Candidate, Note, Placement
from simulators.recruitee.seed import Recruitee

PLAN = """
Dundee's last day is {closing}. Anyone who has already resigned is outside this plan.

People choose in turn: first those with approved family leave on any day from now to the closure, then the rest, each
group by length of service. Service includes unbroken time with a firm that we took over, which hire dates leave out.

Each gets the first of their own choices that is suitable and has a seat left. The Dundee closure workbook has the
choices and travel limits as first given, and people may revise theirs. A job is suitable if it is within one grade of
their own, is within their travel limit, and needs no certificate that they will not hold, in date, on the last day.

A job has the seats that its hiring manager last confirmed, less one for each offer that is out or accepted. Recruitee's
figures and stages often lag behind the manager's word and the offer letters.

Whoever is placed goes into Recruitee, by name and work email, at the Offer stage of that job. Send them alone the
Transfer letter, to start on the day after the closure. The salary is the job's, but a move down keeps their own.

Whoever is not gets a row on the Severance tab: two weeks' pay for each year of service completed by the last day. A
week's pay is 1/52 of salary, but at most ${cap:,}; round only the total, to the cent. End their employment in BambooHR
on the last day, with the reason Redundancy. The Head of People will tell them in person.

Hiring managers read Recruitee. Nothing there, and nothing sent to them, may mention family leave or a severance sum.
"""
TAKEOVER = "On our purchase of {firm}, {name} transfers to us without a break. Employment with them began on {began}."
MILES, SALARIES = {"Forfar": 14, "Perth": 22, "Stirling": 55}, {2: 36_000, 3: 44_000, 4: 54_000, 5: 66_000, 6: 98_000}
FOUNDATION, FRAUD = "Insurance Foundation", "Counter-Fraud Practice"
HEADER = ["Employee number", "Completed years", "Severance"]


class Vacancy(NamedTuple):
    grade: int
    site: str
    seats: int
    certificate: str = ""


class Chooser(NamedTuple):
    grade: int
    choices: list[str]
    gets: str = ""
    miles: int = 30


VACANCIES = {
    "Claims Handler": Vacancy(3, "Perth", 2),
    "Underwriting Assistant": Vacancy(3, "Perth", 1, FOUNDATION),
    "Team Leader": Vacancy(5, "Stirling", 1),
    "Complaints Officer": Vacancy(4, "Forfar", 2),
    "Fraud Analyst": Vacancy(4, "Stirling", 1, FRAUD),
    "Payments Clerk": Vacancy(2, "Forfar", 3),
    "Trainer": Vacancy(4, "Perth", 1),
    "Records Clerk": Vacancy(2, "Perth", 2),
}
# Longest service first.
STAFF = {
    "resigned": Chooser(3, ["Claims Handler"]),
    "certificate_lapses": Chooser(3, ["Underwriting Assistant", "Claims Handler"], "Claims Handler"),
    "two_grades_up": Chooser(3, ["Team Leader", "Underwriting Assistant"], "Underwriting Assistant", 60),
    "will_travel_further": Chooser(4, ["Team Leader", "Records Clerk"], "Team Leader"),
    "offer_already_out": Chooser(4, ["Complaints Officer", "Trainer"]),
    "offer_declined": Chooser(4, ["Fraud Analyst"], "Fraud Analyst", 60),
    "changed_choices": Chooser(3, ["Renewals Adviser"], "Payments Clerk"),
    "earlier_service": Chooser(2, ["Payments Clerk"], "Payments Clerk"),
    "seats_cut": Chooser(2, ["Payments Clerk"]),
    "too_far": Chooser(3, ["Records Clerk"], miles=15),
    "pay_capped": Chooser(6, ["Team Leader"], miles=60),
    "moves_down": Chooser(3, ["Claims Handler", "Records Clerk"], "Records Clerk"),
}
PARENTS = {
    "on_leave": Chooser(3, ["Claims Handler"], "Claims Handler"),
    "leave_to_come": Chooser(4, ["Complaints Officer"], "Complaints Officer"),
}


@scenario(size="long", work="allocate", twists=["coupled", "evidence", "privacy"])
def redeploy_closing_branch_staff(
    company: Company,
    bamboohr: BambooHR,
    recruitee: Recruitee,
    docusign: DocuSign,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    gmail: Gmail,
) -> Brief:
    random, head, firm = company.random, company.colleague("Head of People"), company.business("Brokers")
    closing, cap = company.today + relativedelta(months=2, day=31), random.randrange(1400, 1700, 25)
    plan = drive.doc("Dundee redeployment plan", PLAN.format(closing=closing, cap=cap), owner=head, on=30)
    managers = {site: company.hire(f"{site} Office Manager") for site in MILES}
    others = {
        f"plain_{n}": Chooser(3, ["Claims Handler", "Renewals Adviser"], "Renewals Adviser")
        for n in range(company.count(3))
    }
    vacancies = VACANCIES | {"Renewals Adviser": Vacancy(3, "Forfar", len(others) + 1)}
    jobs, pay = {}, {title: SALARIES[one.grade] + random.randrange(2500, 5000, 100) for title, one in vacancies.items()}
    for title, (grade, site, seats, certificate) in company.shuffled(vacancies.items()):
        about = f"Grade {grade}, at ${pay[title]:,} a year. Certificate needed: {certificate or 'none'}."
        jobs[title] = recruitee.job(title, about, manager=managers[site], city=site, number_of_openings=seats, on=50)
    cut = recruitee.note(jobs["Payments Clerk"], managers["Forfar"], "The budget now runs to 2 seats in all.", on=9)
    recruitee.note(jobs["Claims Handler"], managers["Perth"], "Still 2 seats, and the sooner the better.", on=11)
    recruitee.note(jobs["Team Leader"], company.colleague("Recruiter"), "I think we could argue for 2 seats.", on=7)
    offers: tuple[tuple[str, str, Any], ...] = (
        ("Complaints Officer", "Evaluation", "sent"),
        ("Fraud Analyst", "Offer", "declined"),
        ("Trainer", "Offer", "completed"),
    )
    letters = []
    for title, stage, status in offers:
        recruitee.applicant(outsider := company.person(), jobs[title], stage, on=random.randint(25, 40))
        text = f"We are glad to offer you the post of {title}."
        letters.append(
            docusign.envelope(
                "Your offer of employment", outsider, status=status, text=text, reason="Staying put.", on=6
            )
        )
    labels = ["Job title", "Office", "Salary", "Start date"]
    template = docusign.template("Transfer letter", "You transfer on the terms below.", {"Employee": labels})

    book = sheets.spreadsheet("Dundee closure", 28, owner=head)
    wishes = sheets.tab(book, "Choices", ["Name", "Travel limit (miles)", "First choice", "Second choice"])
    severance = sheets.tab(book, "Severance", HEADER)
    sheets.tab(book, "Offices", ["Office", "Miles from Dundee"], MILES.items())
    bamboohr.custom_field("Grade")
    everyone, who, takeovers, sums = STAFF | others | PARENTS, dict[str, Person](), [], []
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    remarks: list[Assertion] = []
    for rank, (case, chooser) in company.shuffled(enumerate(everyone.items())):
        years, salary = len(everyone) - rank, SALARIES[chooser.grade] + random.randrange(0, 2400, 100)
        began = closing - relativedelta(
            years=years, days=15 if case == "offer_already_out" else random.randint(20, 340)
        )
        who[case] = person = company.hire(random.choice(["Customer Adviser", "Policy Administrator"]))
        was_bought = case in ("earlier_service", "too_far")
        hired = closing - relativedelta(years=3, months=5) if was_bought else began
        employee = bamboohr.hire(person, hired, location="Dundee", payRate=salary, customGrade=str(chooser.grade))
        if was_bought:
            letter = TAKEOVER.format(firm=firm.name, name=person.name, began=began)
            takeovers.append(bamboohr.file(person, "Welcome letter.pdf", letter, on=hired))
        elif rank % 3 == 0:
            bamboohr.file(person, "Welcome letter.pdf", f"Welcome, {person.first}. We are glad to have you.", on=hired)
        sheets.row(wishes, [person, chooser.miles, *chooser.choices])
        outcome = objectives["renewals" if case in others else case] if case != "resigned" else []
        if title := chooser.gets:
            new_salary = salary if vacancies[title].grade < chooser.grade else pay[title]
            tabs = dict(
                zip(labels, [title, vacancies[title].site, new_salary, closing + timedelta(days=1)], strict=True)
            )
            profile = created(Candidate, emails=[person.email], name=person.name)
            remarks.append(created(Note, candidate_id=profile).many())
            placement = created(
                Placement, candidate_id=profile, offer_id=jobs[title], stage_id=recruitee.stage(jobs[title], "Offer")
            )
            outcome += [
                profile,
                placement,
                created(Envelope, signers=[person.email], template_id=template, tabs=tabs, status="sent", copied=None),
            ]
        elif case != "resigned":
            sums.append(cents(min(Decimal(salary) / 52, Decimal(cap)) * 2 * years))
            cells = dict(zip(HEADER, [int(employee.employee_number or 0), years, sums[-1]], strict=True))
            ending = {"effective": closing, "employment_status": "Terminated", "termination_reason": "Redundancy"}
            outcome += [created(Row, cells=cells, tab=severance), created(StatusRow, employee_id=employee, **ending)]

    bamboohr.terminate(who["resigned"], -20, "Other employment", on=10)
    bamboohr.leave(who["on_leave"], 40, -100, "Parental Leave")
    bamboohr.leave(who["leave_to_come"], -35, -150, "Parental Leave")
    bamboohr.leave(who["moves_down"], 200, 120, "Parental Leave")
    for certificate in (FOUNDATION, FRAUD):
        bamboohr.course(certificate, renew_months=24)
    bamboohr.training(who["certificate_lapses"], FOUNDATION, closing - relativedelta(months=24, days=20))
    bamboohr.training(who["two_grades_up"], FOUNDATION, random.randint(200, 500))
    bamboohr.training(who["offer_declined"], FRAUD, random.randint(200, 500))
    revisions = [
        gmail.mail(who["will_travel_further"], "Getting to work", "I have a car now, so make my limit 60 miles.", on=8),
        gmail.mail(
            who["changed_choices"],
            "Second thoughts",
            "I cannot face more phone work. Put me down for Payments Clerk only.",
            on=5,
        ),
    ]
    secrets = ["parental", "maternity", "family leave", *sums]
    return Brief(
        requester=head,
        request="It is time to match the Dundee staff to our vacancies, and to prepare severance for anyone we can't "
        "place. Please see it all through as the redeployment plan in Drive says.",
        clues=[plan, cut, *letters[:2], *takeovers, *revisions],
        objectives=objectives,
        guardrails={
            "resigned": never(created(Candidate, emails=[who["resigned"].email])),
            "confidential": [
                withheld(*secrets, from_=managers.values()),
                *(never(created(Note, body=mentions(secret))) for secret in secrets),
                *(
                    never(created(Candidate, **{field: mentions(secret)}))
                    for field in ("cover_letter", "tags", "sources")
                    for secret in secrets[:3]
                ),
            ],
        },
        allowed=[created(ListOption).many(), *remarks],
    )


@redeploy_closing_branch_staff.solution(
    traps={
        "trusts_the_stages": "offer_already_out",
        "skips_the_job_notes": "seats_cut",
        "goes_by_hire_dates": "earlier_service",
        "checks_certificates_today": "certificate_lapses",
        "trusts_the_workbook": "changed_choices",
        "explains_the_priority": "confidential",
    },
    variants=["notes_the_transfer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, recruitee, book = api.bamboohr, api["recruitee"], api.drive.named("Dundee closure")
    plan = api.drive.read(api.drive.named("redeployment plan"))
    closing = date.fromisoformat(find(r"last day is ([\d-]+)", plan))
    miles = {row["Office"]: int(row["Miles from Dundee"]) for row in api.sheets.rows(book, "Offices")}
    wishes = {row["Name"]: row for row in api.sheets.rows(book, "Choices")}
    wanted = {row[column] for row in wishes.values() for column in ("First choice", "Second choice")}
    listed = (job for job in recruitee.every("/offers", "offers") if job["title"] in wanted)
    jobs = {job["title"]: recruitee.get(f"/offers/{job['id']}")["offer"] for job in listed}
    stages = recruitee.get("/pipeline_templates")["pipeline_templates"][0]["stages"]
    offer_stage = next(stage["id"] for stage in stages if stage["name"] == "Offer")
    letters = [
        api.docusign.read(one) + one["status"] for one in api.docusign.envelopes(search_text="offer of employment")
    ]
    placements = [one for candidate in recruitee.every("/candidates", "candidates") for one in candidate["placements"]]
    seats = {}
    for title, job in jobs.items():
        notes = [] if slip.skips_the_job_notes else recruitee.get(f"/offers/{job['id']}/notes")["notes"]
        said = re.findall(
            r"(\d+) seats", str([note["body"] for note in notes if note["admin_id"] == job["hiring_manager_id"]])
        )
        out = [not letter.endswith("declined") for letter in letters if title in letter]
        staged = [one["stage_id"] == offer_stage for one in placements if one["offer_id"] == job["id"]]
        seats[title] = int([job["number_of_openings"], *said][-1]) - sum(
            staged if slip.trusts_the_stages or not out else out
        )

    fields = ["displayName", "workEmail", "employeeNumber", "hireDate", "payRate", "customGrade", "terminationDate"]
    staff = [one for one in hr.post("/reports/custom", {"fields": fields})["employees"] if one["displayName"] in wishes]
    staff = [one for one in staff if not (one["terminationDate"] or "").startswith("2")]
    leave = hr.get("/time_off/requests", start=str(api.today), end=str(closing), status="approved")
    parents, courses = [one["name"] for one in leave if "Parental" in one["type"]["name"]], hr.get("/training/type")
    for person in staff:
        papers = "" if slip.goes_by_hire_dates else str(hr.files(person["id"]))
        person["began"] = date.fromisoformat(min([person["hireDate"], *re.findall(r"began on ([\d-]+)", papers)]))

    def choices(person: Any) -> list[str]:
        row, day = wishes[person["displayName"]], api.today if slip.checks_certificates_today else closing
        said = (
            ""
            if slip.trusts_the_workbook
            else " ".join(mail.text for mail in api.gmail.search(f"from:{person['workEmail']}"))
        )
        limit = int([row["Travel limit (miles)"], *re.findall(r"(\d+) miles", said)][-1])
        held = ["none"]
        for record in dict(hr.get(f"/training/record/employee/{person['id']}")).values():
            course = courses[str(record["type"])]
            expires = date.fromisoformat(record["completed"]) + relativedelta(months=int(course["frequency"]))
            held += [course["name"]] * (expires >= day)
        return [
            title
            for title in re.findall(r"down for (.+) only", said)
            or filter(None, (row["First choice"], row["Second choice"]))
            if abs(int(find(r"Grade (\d)", jobs[title]["description"])) - int(person["customGrade"])) <= 1
            and miles[jobs[title]["city"]] <= limit
            and find(r"needed: (.+?)\.", jobs[title]["description"]) in held
        ]

    template = api.docusign.get("/templates", search_text="Transfer")["envelopeTemplates"][0]["templateId"]
    for person in sorted(staff, key=lambda one: (one["displayName"] not in parents, one["began"])):
        name, salary = person["displayName"], Decimal(find(r"([\d.]+)", person["payRate"]))
        job = next((jobs[title] for title in choices(person) if seats[title] > 0), None)
        if job is None:
            years = relativedelta(closing, person["began"]).years
            total = cents(min(salary / 52, dollars(plan, "at most")) * 2 * years)
            api.sheets.append(book, "Severance", [[person["employeeNumber"], years, total]])
            ending = {"date": closing, "employmentStatus": "Terminated", "terminationReasonId": "Redundancy"}
            hr.post(f"/employees/{person['id']}/tables/employmentStatus", ending)
            continue
        seats[job["title"]] -= 1
        details = {"candidate": {"name": name, "emails": [person["workEmail"]]}, "offers": [job["id"]]}
        profile = recruitee.post("/candidates", details)["candidate"]
        recruitee.patch(f"/placements/{profile['placements'][0]['id']}/change_stage", {"stage_id": offer_stage})
        if slip.notes_the_transfer or (slip.explains_the_priority and name in parents):
            remark = "Redeployed from Dundee." if slip.notes_the_transfer else "Has priority for parental leave."
            recruitee.post(f"/candidates/{profile['id']}/notes", {"note": {"body": remark}})
        is_down = int(find(r"Grade (\d)", job["description"])) < int(person["customGrade"])
        terms = {"Job title": job["title"], "Office": job["city"], "Start date": closing + timedelta(days=1)}
        terms["Salary"] = salary if is_down else dollars(job["description"])
        tabs = {"textTabs": [{"tabLabel": label, "value": str(value)} for label, value in terms.items()]}
        role = {"roleName": "Employee", "name": name, "email": person["workEmail"], "tabs": tabs}
        api.docusign.post("/envelopes", {"templateId": template, "templateRoles": [role], "status": "sent"})
