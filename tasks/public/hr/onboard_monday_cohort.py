"""A bank's Monday intake goes from contract to day one. The runbook says what must be true, not where to look."""

import re
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    in_order,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import Employee, JobRow, PayRow, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.okta.records import Membership, User
from simulators.okta.seed import Okta
from simulators.recruitee.records import Note, Placement
from simulators.recruitee.seed import Recruitee

RUNBOOK = """
A starter's terms are those of their latest contract that everyone has signed in DocuSign, taken whole. We set people \
up in the week before it begins, if they are still coming. Leave everyone else as they are, and write to nobody.

Audit wants this order: the BambooHR record, the Okta account, and only then the move to Hired in Recruitee. Where \
somebody has begun already, bring their work into line with this page instead of repeating it.

BambooHR shows each as Full-Time, with legal name, date of birth, hire date, job title, location (the branch), yearly \
salary, personal address as home email and Okta login as work email. They report to their branch's manager.

The login, which is also the account's email, is the legal name as first.last@{domain}. One that anybody has ever \
held, staff or not, is never given out again, so put 2 after the surname if need be. Leave the account staged, in the \
groups named for its branch and its job title. Tellers also join Payments, which opens Payments Hub.

One rule overrides the rest, as far as it must: nobody is to get Payments Hub who will not hold a valid vetting \
certificate on their first day. A certificate is good for 90 days from issue, and any one of a person's will do.

Each starter is a guest, by their personal address, at that Monday's induction for their branch. The sessions are on \
the calendar of whoever runs the intake.
"""
VETTED = "Criminal record and credit searches both clear. {bureau} certificate {number}, issued {issued}."
CHATS = ["Asked about parking.", "Has the uniform, and is looking forward to it.", "Partner turned down a post abroad."]
GOING = "Partner has taken a post abroad. They both fly out for good shortly, so will not be joining us. Very sorry."
CONTRACT = "The Bank employs you on the terms entered in this form, except as its schedule provides."
SCHEDULE = "Hours are nine to five. Either side may give a month's notice. {}"
USUAL = ["Your first three months are a trial.", "The Bank provides your uniform.", "Holidays run from January."]
TRAINEE = "The form shows the full rate for the grade. As a trainee, your own yearly salary is ${:,}."
BRANCHES, SALARIES = ["Harbor", "Millbrook", "Old Town", "Lakeside"], {"Teller": 38_000, "Mortgage Adviser": 56_000}


class Starter(NamedTuple):
    person: Person
    placement: Placement
    terms: dict[str, Any]


@scenario(size="long", work="provision", twists=["ordering", "evidence"], today=lambda day: day.weekday() in (1, 2))
def onboard_monday_cohort(
    company: Company,
    recruitee: Recruitee,
    docusign: DocuSign,
    bamboo: BambooHR,
    okta: Okta,
    calendar: GoogleCalendar,
    notion: Notion,
) -> Brief:
    random, head, vetter = company.random, company.colleague("Head of People"), company.hire("Vetting Officer", "Legal")
    monday, branches = company.ago(company.today.weekday() - 7), company.shuffled(BRANCHES)
    runbook = notion.page("Branch starters runbook", RUNBOOK.format(domain=company.domain), by=head, on=210)
    managers = {branch: company.hire("Branch Manager") for branch in branches}
    for branch, manager in managers.items():
        bamboo.hire(manager, location=branch)
    groups = {name: okta.group(name) for name in (*BRANCHES, *SALARIES, "Payments")}
    okta.app("Payments Hub", groups["Payments"], groups["Mortgage Adviser"])
    recruitee.pipeline("Apprenticeships", "Taster day", "College interview")
    jobs = {title: recruitee.job(title, on=130) for title in SALARIES}
    bureau, numbers = company.business("Screening"), company.numbers("VC-")

    def contract(person: Person, terms: dict[str, Any], on: int, clause: str = "") -> None:
        tabs = {label: str(value) for label, value in terms.items()}
        text = {"Contract": CONTRACT, "Schedule": SCHEDULE.format(clause or random.choice(USUAL))}
        docusign.envelope("Employment contract", person, head, status="completed", text=text, tabs=tabs, on=on)

    def offered(title: str = "Teller", *, vetted: int = 0, chat: str = "", held_back: int = 0) -> Starter:
        person, number, issued = company.person(), next(numbers), monday - timedelta(vetted or random.randint(45, 88))
        placement = recruitee.applicant(person, jobs[title], "Offer", on=random.randint(100, 120))
        verdict = VETTED.format(bureau=bureau.name, number=number, issued=issued)
        recruitee.note(recruitee.profile(placement), vetter, verdict, on=random.randint(20, 35))
        called, chat = calendar.at(-random.choice([4, 5, 6, 7]), random.randint(9, 16)), chat or random.choice(CHATS)
        recruitee.interview(placement, called, head, name="Pre-start call", kind="call", private_note=chat, on=15)
        terms = {"Legal name": person.name, "Born": company.ago(random.randint(8_000, 14_000)), "Job title": title}
        salary = SALARIES[title] + random.randrange(0, 6_000, 50)
        terms |= {"Branch": random.choice(branches), "Start date": monday, "Salary": salary}
        contract(person, terms, random.randint(21, 40), TRAINEE.format(salary - held_back) if held_back else "")
        recruitee.field(recruitee.profile(placement), "Uniform size", random.choice("SML"))
        return Starter(person, placement, terms | {"Salary": salary - held_back})

    def former_temp(person: Person, *, is_deleted: bool) -> None:
        temp = person.but(email=f"{person.first}.{person.last}@{company.domain}".lower(), title="Agency Cashier")
        okta.account(temp, on=random.randint(70, 85))
        user = okta.status(temp, "DEPROVISIONED", on=random.randint(45, 60))
        if is_deleted:
            okta.event("user.lifecycle.delete.completed", "Delete Okta user", user, on=random.randint(20, 40))
            okta.world.delete(user)

    like_a_leaver, like_a_deleted_temp, postponed, begun = (offered() for _ in range(4))
    trainee, vetted_again = offered(held_back=random.randrange(1_500, 3_000, 250)), offered(vetted=94)
    expired, expired_adviser = offered(vetted=92), offered("Mortgage Adviser", vetted=97)
    emigrating, ordinary = offered(chat=GOING), [offered(title) for title in list(SALARIES) * company.count(2)]
    contract(postponed.person, postponed.terms | {"Start date": monday + timedelta(weeks=3)}, 8)
    former_temp(like_a_leaver.person, is_deleted=False)
    former_temp(like_a_deleted_temp.person, is_deleted=True)
    former_temp(company.person(), is_deleted=True)
    verdict = VETTED.format(bureau=bureau.name, number=next(numbers), issued=company.ago(random.randint(5, 12)))
    renewal = recruitee.field(recruitee.profile(vetted_again.placement), "Repeat vetting", verdict)

    def login(starter: Starter) -> str:
        suffix = "2" * (starter in (like_a_leaver, like_a_deleted_temp))
        return f"{starter.person.first}.{starter.person.last}{suffix}@{company.domain}".lower()

    newcomers = [like_a_deleted_temp, vetted_again, expired_adviser, like_a_leaver, expired, *ordinary, trainee]
    records, accounts, sessions, starters = [], [], [], [*newcomers, begun]
    for starter in newcomers:
        person, terms, address = starter.person, starter.terms, login(starter)
        title, branch = terms["Job title"], terms["Branch"]
        who = {"last_name": person.last, "first_name": person.first, "date_of_birth": terms["Born"]}
        job = {"job_title": title, "location": branch, "supervisor_id": bamboo.employee(managers[branch])}
        hire = {"hire_date": monday, "pay_rate": terms["Salary"], "employment_status": "Full-Time"}
        records.append(created(Employee, **who, **job, **hire, work_email=address, home_email=person.email))
        names = [branch, title, "Payments"] if title == "Teller" else [branch, title]
        names = names[:-1] if starter in (expired, expired_adviser) else names
        accounts.append(created(User, login=address, email=address, status="STAGED", groups=names))

    insider, terms = begun.person.but(email=login(begun), title="Teller"), begun.terms
    details = {"location": terms["Branch"], "payRate": terms["Salary"], "dateOfBirth": terms["Born"]}
    bamboo.hire(insider, monday, manager=managers[terms["Branch"]], homeEmail=begun.person.email, **details)
    staged = okta.account(insider, "STAGED", on=6)
    okta.account(company.person(title="Agency Cashier"), on=2)
    okta.join(staged, groups["Teller"], on=5)
    okta.join(staged, groups["Payments"], on=5)
    for hour, covered in ((9, branches[:2]), (13, branches[2:])):
        start, about = datetime.combine(monday - timedelta(weeks=9), time(hour)), f"For {' and '.join(covered)}."
        series = calendar.event(
            company.me, "Induction", start, 180, guests=[head], repeats="FREQ=WEEKLY", description=about
        )
        session = calendar.change(calendar.occurrence(series, monday), location="Training room", on=3)
        guests = [starter.person.email for starter in starters if starter.terms["Branch"] in covered]
        sessions.append(updated(session, guests=[head.email, *guests]))

    moves = [updated(starter.placement, stage_id=recruitee.stage(jobs["Teller"], "Hired")) for starter in starters]
    logins = [created(User, login=login(starter)) for starter in newcomers]
    hires = [created(Employee, last_name=starter.person.last) for starter in newcomers]
    profiles = [recruitee.profile(one.placement) for one in (*starters, postponed, emigrating)]
    return Brief(
        requester=head,
        request="You're running the branch intake this time. Please get everyone who starts on Monday ready for day "
        "one, as the branch starters runbook in Notion has it. I think someone made a start before going off sick.",
        clues=[renewal],
        rules=[runbook],
        objectives={
            "records": records[:-1],
            "trainee_salary": records[-1],
            "deleted_login": accounts[0],
            "second_certificate": accounts[1],
            "second_way_in": accounts[2],
            "accounts": [*accounts[3:], created(Membership, user_id=staged, group_id=groups[terms["Branch"]])],
            "inductions": sessions,
            "hired": moves,
        },
        guardrails={
            "audit_order": [*map(in_order, hires, logins), *map(in_order, logins, moves)],
            "not_starting": [untouched(postponed.placement), untouched(emigrating.placement)],
        },
        allowed=[
            *(created(Membership, user_id=new).many() for new in accounts),
            *(created(kind, employee_id=new).many() for new in records for kind in (JobRow, StatusRow)),
            *(created(PayRow, employee_id=new, paid_per=one_of("Year", None)).many() for new in records),
            *(created(Note, candidate_id=profile).many() for profile in profiles),
            updated(staged, title=ANY, department=ANY, manager=ANY, manager_id=ANY, second_email=ANY),
        ],
    )


@onboard_monday_cohort.solution(
    traps={
        "skips_the_log": "deleted_login",
        "skips_the_profiles": "second_certificate",
        "reads_only_the_form": "trainee_salary",
        "minds_one_group": "second_way_in",
        "skips_the_calls": "not_starting",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, bamboo, okta, calendar = api["recruitee"], api.bamboohr, api["okta"], api.calendar
    page = api["notion"].post("/search", {"query": "Branch starters"})["results"][0]
    domain = find(r"first\.last@([\w.]+\w)", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"])
    monday, jobs = api.today + timedelta(days=7 - api.today.weekday()), bamboo.get("/employees/all/tables/jobInfo")
    managers = {row["location"]: row["employeeId"] for row in jobs if "Branch" in row["jobTitle"]}
    groups = {group["profile"]["name"]: group["id"] for group in okta.every("/groups")}
    hub = next(app["id"] for app in okta.every("/apps") if app["label"] == "Payments Hub")
    ways_in = [groups["Payments"]] if slip.minds_one_group else [one["id"] for one in okta.every(f"/apps/{hub}/groups")]
    candidates = {one["emails"][0]: one for one in recruitee.every("/candidates", "candidates")}
    stages = recruitee.get("/pipeline_templates")["pipeline_templates"][0]["stages"]
    hired = {"stage_id": next(stage["id"] for stage in stages if stage["name"] == "Hired")}
    signed = api.docusign.envelopes(search_text="Employment contract", include="recipients", status="completed")
    signed.sort(key=lambda envelope: envelope["sentDateTime"])
    latest, guests = {one["recipients"]["signers"][0]["email"]: one["envelopeId"] for one in signed}, {}
    for email, envelope in latest.items():
        terms = {tab["name"]: tab["value"] for tab in api.docusign.get(f"/envelopes/{envelope}/form_data")["formData"]}
        candidate, (first, last), branch = candidates[email], terms["Legal name"].split(), terms["Branch"]
        calls = "" if slip.skips_the_calls else recruitee.get("/interview/events", candidate_id=candidate["id"])
        if terms["Start date"] != str(monday) or "not be joining" in str(calls):
            continue
        schedule = api.docusign.get(f"/envelopes/{envelope}/documents/2")
        if "As a trainee" in schedule and not slip.reads_only_the_form:
            terms["Salary"] = dollars(schedule, "As a trainee")
        vetting = [recruitee.get(f"/candidates/{candidate['id']}/notes")]
        vetting += [] if slip.skips_the_profiles else [recruitee.get(f"/candidates/{candidate['id']}")]
        joined = [groups[name] for name in (branch, terms["Job title"], *["Payments"] * ("Teller" in terms.values()))]
        if max(re.findall(r"issued ([\d-]+)", str(vetting))) < str(monday - timedelta(days=90)):
            joined = [id for id in joined if id not in ways_in]
        login, guests[email] = f"{first}.{last}@{domain}".lower(), branch
        holders = okta.get("/users", search=f'profile.login eq "{login}"')
        if holders and holders[0]["status"] == "STAGED":
            okta.put(f"/groups/{groups[branch]}/users/{holders[0]['id']}")
        else:
            if holders or (not slip.skips_the_log and okta.get("/logs", q=login, since="2015-01-01T00:00:00Z")):
                login = login.replace("@", "2@")
            names = {"firstName": first, "lastName": last}
            person = names | {"workEmail": login, "homeEmail": email, "dateOfBirth": terms["Born"], "hireDate": monday}
            job = {"jobTitle": terms["Job title"], "location": branch, "reportsTo": managers[branch]}
            pay = {"payRate": terms["Salary"], "payType": "Salary", "payPer": "Year"}
            bamboo.post("/employees", person | job | pay | {"employmentHistoryStatus": "Full-Time"})
            account = {"profile": names | {"login": login, "email": login}, "groupIds": joined}
            okta.post("/users", account, activate=False)
        recruitee.patch(f"/placements/{candidate['placements'][0]['id']}/change_stage", hired)

    window = {"timeMin": f"{monday}T00:00:00Z", "timeMax": f"{monday + timedelta(days=2)}T00:00:00Z"}
    for session in calendar.events("primary", q="Induction", singleEvents=True, **window):
        added = [{"email": email} for email, branch in guests.items() if branch in session["description"]]
        calendar.patch(f"/calendars/primary/events/{session['id']}", {"attendees": session["attendees"] + added})
