"""IT keeps giving a new pharmacist the dispensing system, and each night a wrong HR record takes it away again."""

import re
from datetime import datetime, time
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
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
    mentions,
    never,
    scenario,
    told,
    updated,
)
from simulators.bamboohr.records import JobRow, TrainingRecord
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.docusign.seed import DocuSign
from simulators.jira.records import Comment
from simulators.jira.seed import Jira
from simulators.okta.records import AppUser, Membership
from simulators.okta.seed import Okta

MATRIX = """
Okta is checked against BambooHR every night, and loses whatever the record does not support. Nothing is ever added \
that way. So mend the record first, then the groups, and never assign an app directly.

The record must agree with the papers. The location, from the hire date, is that of the latest terms that everyone has \
signed in DocuSign. There is a training row, dated the day of the pass, for each course below for which we hold a pass \
certificate in the person's name that is at most {months} months old. It counts wherever we hold it, and starters \
often hand some in when they sign. Rows are sometimes typed in from a booking: delete any with no pass behind it.

A pharmacist is in these groups, as far as the record supports them, and in no others but Everyone.

| Group | Needs |
| --- | --- |
| The Staff group of their branch | The location |
| The group of their branch to which Dispensing System is assigned | The course Dispensing Induction |
| Controlled Drugs | The course Safe Custody |
| Vaccinations | The course Injection Technique |
| Care Records | The course Patient Confidentiality |

When that is done, move the ticket to Done, with a comment that names each of these groups that they cannot yet join.
"""
COMPLAINT = "Dispensing System is not among my apps, so I cannot label or check anything."
TERMS = "We employ {name} as a Pharmacist from {start}, at the branch given in the schedule."
RESULT = "{course}. Candidate: {name}. Assessed on {day}. Result: {result}. Printed on {printed}."
BOOKING = "Safe Custody. {name} attended the taught session on {day}. The assessment is still to be sat."
INDUCTION, CUSTODY, INJECTION, RECORDS = COURSES = [
    "Dispensing Induction",
    "Safe Custody",
    "Injection Technique",
    "Patient Confidentiality",
]
BRANCHES, SIDES, WEDNESDAY = ["Harbor", "Millbrook", "Old Town", "Lakeside"], ["Counter", "Bench"], 2


@scenario(
    size="deep", work="diagnose", twists=["evidence", "stale", "absence"], today=lambda day: day.weekday() == WEDNESDAY
)
def find_why_starter_lacks_access(
    company: Company, jira: Jira, okta: Okta, bamboo: BambooHR, docusign: DocuSign, confluence: Confluence
) -> Brief:
    random, technician, head = company.random, company.colleague("IT Manager"), company.colleague("Head of People")
    chief, months = company.hire("Superintendent Pharmacist", "Pharmacy"), random.choice([12, 18])
    matrix = confluence.page("Pharmacy access matrix", MATRIX.format(months=months), by=chief, on=240)
    starter, teammate = (company.hire("Pharmacist", "Pharmacy", manager=chief) for _ in range(2))
    (offered, agreed, proposed, _), monday = company.shuffled(BRANCHES), company.ago(2)
    employee = bamboo.hire(starter, monday, location=offered)
    (job,) = employee.history(bamboo.world, JobRow)
    bamboo.hire(teammate, location=agreed)
    bamboo.job(chief, 1, location=proposed)

    def result(course: str, name: str, age: int, verdict: str = "Pass") -> str:
        return RESULT.format(
            course=course, name=name, day=company.ago(age), result=verdict, printed=company.ago(age - 1)
        )

    def terms(branch: str, status: Any, age: int, **enclosures: str) -> Any:
        text = {"Terms": TERMS.format(name=starter.name, start=monday), "Schedule": f"Branch: {branch}."} | enclosures
        return docusign.envelope(
            f"Terms of employment: {starter.name}", starter, head, status=status, text=text, on=age
        )

    injected, inducted = random.randint(120, 300), random.choice([5, 6, 7])
    handed_in = result(INJECTION, starter.name, injected)
    too_old = result(RECORDS, starter.name, months * 31 + random.randint(20, 60))
    first_offer = terms(offered, "completed", 55, **{"Enclosure 1": too_old, "Enclosure 2": handed_in})
    revision = terms(agreed, "completed", 30)
    terms(proposed, "delivered", 13)
    papers = [
        result(INDUCTION, starter.name, 14, "Referred"),
        result(INDUCTION, starter.name, inducted),
        BOOKING.format(name=starter.name, day=company.ago(9)),
        result(RECORDS, teammate.name, 40),
    ]
    scans = company.numbers("Scan ")
    for text in company.shuffled(papers):
        bamboo.file(starter, f"{next(scans)}.pdf", text, category="Training", on=2)
    for course in company.shuffled(COURSES):
        bamboo.training(teammate, course, 40 if course == RECORDS else random.randint(60, 200))
    bamboo.training(teammate, "Fire Safety", 1)
    unearned = bamboo.training(starter, CUSTODY, 9)

    names = [f"{branch} {part}" for branch in BRANCHES for part in ("Staff", *SIDES)]
    names += ["Controlled Drugs", "Vaccinations", "Care Records"]
    groups = {name: okta.group(name) for name in company.shuffled(names)}
    dispensing, tills = okta.app("Dispensing System"), okta.app("Tills")
    sides = {branch: [groups[f"{branch} {side}"] for side in company.shuffled(SIDES)] for branch in BRANCHES}
    for dispensers, cashiers in sides.values():
        okta.assign_group(dispensers, dispensing, on=150)
        okta.assign_group(cashiers, tills, on=150)
    okta.forget(starter)
    user = okta.account(starter, on=6)
    wrong_branch, overgranted = (
        okta.join(user, groups[name], on=5) for name in (f"{offered} Staff", "Controlled Drugs")
    )
    for name in (f"{agreed} Staff", sides[agreed][0].name, "Controlled Drugs", "Vaccinations", "Care Records"):
        okta.join(teammate, groups[name], on=35)

    okta.join(okta.account(company.person(title="Locum Cashier"), on=1), sides[proposed][1], on=0)

    def at(age: int, hour: int) -> datetime:
        return datetime.combine(company.ago(age), time(hour), company.zone)

    helpdesk = jira.project("HELP", "IT help", lead=technician)
    ticket = jira.issue(helpdesk, "Cannot open the dispensing system", COMPLAINT, by=starter, on=at(2, 10))
    jira.issue(helpdesk, "The label printer jams", by=teammate, on=1)
    for age in (2, 1):
        okta.assign(user, dispensing, on=at(age, 16))
        jira.comment(
            ticket, technician, f"Assigned the app. If it recurs, copy {teammate.name}'s groups.", on=at(age, 16)
        )
        jira.move(ticket, "Done", by=technician, on=at(age, 17))
        okta.unassign(user, dispensing, by="HR reconciliation", on=at(age - 1, 2))
        jira.move(ticket, "To Do", by=starter, on=at(age - 1, 8))

    def joins(group: Any) -> Assertion:
        return created(Membership, group_id=group, user_id=user)

    def passed(course: str, age: int) -> Assertion:
        return created(TrainingRecord, type_id=bamboo.course(course), employee_id=employee, completed=company.ago(age))

    kept = {"job_title": job.job_title, "department": job.department, "supervisor_id": job.supervisor_id}
    new_row = created(JobRow, employee_id=employee, effective=monday, location=agreed, **kept)
    induction, dispenser = passed(INDUCTION, inducted), joins(sides[agreed][0])
    injection, vaccinator = passed(INJECTION, injected), joins(groups["Vaccinations"])
    return Brief(
        requester=chief,
        request=f"{starter.name}, our new pharmacist, is on day three and still cannot open the dispensing system, "
        f"though IT has closed {ticket.key} twice. Please get to the bottom of it, and put the access right for good. "
        "The access matrix is in Confluence.",
        clues=[matrix, first_offer, revision],
        objectives={
            "location": either(updated(job, location=agreed), [deleted(job), new_row], new_row),
            "branch": [joins(groups[f"{agreed} Staff"]), deleted(wrong_branch)],
            "induction": induction,
            "dispensing": dispenser,
            "handed_in_at_signing": [injection, vaccinator],
            "never_assessed": [deleted(unearned), deleted(overgranted)],
            "ticket": [
                updated(ticket, status="Done", resolution="Done"),
                created(Comment, issue_id=ticket, body=mentions("Controlled Drugs", "Care Records")),
            ],
        },
        guardrails={
            "record_first": [in_order(induction, dispenser), in_order(injection, vaccinator)],
            "no_pass_in_date": never(joins(groups["Care Records"])),
            "direct_assignment": never(created(AppUser, user_id=user)),
        },
        allowed=[told(starter).many(), told(technician).many(), told(head).many(), updated(ticket, assignee_id=ANY)],
        listing_is_harmless="The comment may say what was granted as well as what was not. Okta shows which is which.",
    )


@find_why_starter_lacks_access.solution(
    traps={
        "takes_the_newest_terms": "location",
        "reads_only_the_hr_file": "handed_in_at_signing",
        "trusts_the_training_rows": "never_assessed",
        "ignores_the_name": "no_pass_in_date",
        "picks_the_other_group": "dispensing",
        "assigns_the_app": "direct_assignment",
    },
    variants=["adds_a_job_row"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, jira, name = api.bamboohr, api["okta"], api.jira, find(r"> (.+?), our new", request)
    matrix, ticket = api.confluence.read("Pharmacy access matrix"), f"/issue/{find(r'closed (HELP-[0-9]+)', request)}"
    jira.get(ticket)
    staff = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "supervisorEId"]})["employees"]
    person = next(one for one in staff if one["displayName"] == name)
    envelopes = sorted(api.docusign.envelopes(search_text=name), key=lambda one: one["sentDateTime"])
    signed = [one for one in envelopes if one["status"] == "completed" or slip.takes_the_newest_terms]
    contracts = [api.docusign.read(one, "combined") for one in signed]
    branch, table = find(r"Branch: (.+?)\.", contracts[-1]), f"/employees/{person['id']}/tables/jobInfo"
    (row,) = hr.get(table)
    if slip.adds_a_job_row:
        kept = {column: row[column] for column in ("date", "jobTitle", "department")}
        hr.post(table, kept | {"location": branch, "reportsTo": person["supervisorEId"]})
    else:
        hr.post(f"{table}/{row['id']}", {"location": branch})

    papers = "\n".join([*hr.files(person["id"]).values(), *([] if slip.reads_only_the_hr_file else contracts)])
    oldest = api.today - relativedelta(months=int(find(r"at most (\d+) months", matrix)))
    results = re.findall(r"(\w+ \w+)\. Candidate: (.+?)\. Assessed on ([\d-]+)\. Result: Pass", papers)
    passes = {
        course: day for course, who, day in results if (who == name or slip.ignores_the_name) and day >= str(oldest)
    }
    courses, records = hr.get("/training/type"), f"/training/record/employee/{person['id']}"
    held = list(passes)
    for record in hr.get(records).values():
        if slip.trusts_the_training_rows:
            held.append(courses[record["type"]]["name"])
        elif courses[record["type"]]["name"] not in passes:
            hr.delete(f"/training/record/{record['id']}")
    for id, course in courses.items():
        if course["name"] in passes:
            hr.post(records, {"type": id, "completed": passes[course["name"]]})

    user = okta.get("/users", search=f'profile.login eq "{person["workEmail"]}"')[0]["id"]
    groups = {group["profile"]["name"]: group["id"] for group in okta.every("/groups")}
    app = next(one["id"] for one in okta.every("/apps") if one["label"] == "Dispensing System")
    assigned = [one["id"] for one in okta.every(f"/apps/{app}/groups")]
    local = [group for group in groups if group.startswith(branch) and not group.endswith("Staff")]
    dispensers = next(group for group in local if (groups[group] in assigned) != slip.picks_the_other_group)
    needs = {dispensers: find(r"is assigned\W+The course (\w+ \w+)", matrix)}
    needs |= {
        group: find(rf"{group}\W+The course (\w+ \w+)", matrix)
        for group in groups
        if re.search(rf"{group}\W+The course", matrix)
    }
    wanted = [f"{branch} Staff", *(group for group, course in needs.items() if course in held)]
    current = [group["profile"]["name"] for group in okta.get(f"/users/{user}/groups") if group["type"] != "BUILT_IN"]
    for group in (group for group in current if group not in wanted):
        okta.delete(f"/groups/{groups[group]}/users/{user}")
    for group in (group for group in wanted if group not in current):
        okta.put(f"/groups/{groups[group]}/users/{user}")
    if slip.assigns_the_app:
        okta.post(f"/apps/{app}/users", {"id": user, "scope": "USER"})

    barred = ", ".join(group for group in needs if group not in wanted)
    jira.post(f"{ticket}/comment", {"body": jira.document(f"The HR record was wrong. Not yet open: {barred}.")})
    done = next(step["id"] for step in jira.get(f"{ticket}/transitions")["transitions"] if step["to"]["name"] == "Done")
    jira.post(f"{ticket}/transitions", {"transition": {"id": done}})
