"""A bank's Monday intake goes from contract to day one. The runbook says what must be true, not where to look."""

from datetime import datetime, time, timedelta
from itertools import count
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import Employee, JobRow, PayRow, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Status
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.okta.records import Membership, User
from simulators.okta.seed import Okta
from simulators.recruitee.records import Placement
from simulators.recruitee.seed import Recruitee

RUNBOOK = """
A starter's terms are those of their latest contract that everyone has signed in DocuSign. We set people up in the \
week before it begins, provided that they are still coming. Leave everyone else as they are, and write to nobody.

Audit wants this order: the BambooHR record, the Okta account, and only then the move to Hired in Recruitee. Where \
somebody has begun already, bring their work into line with this page instead of repeating it.

BambooHR has one record for each person. It shows them as Full-Time, with legal name, date of birth, hire date, job \
title, location (the branch), yearly salary, personal address as home email and Okta login as work email. They report \
to whoever is their branch's manager on their first day.

The login, which is also the account's email, is the legal name as first.last@{domain}. An account serves for one \
spell of employment, and logins are never reused, so put 2 after the surname if need be. Leave the account staged, \
in the groups named for its branch and its job title.

Tellers also join Payments, which opens Payments Hub. But nobody is to have Payments Hub who will not hold a valid \
vetting certificate on their first day. A certificate is good for 90 days from issue.

Each starter is a guest, by their personal address, at that Monday's induction for their branch. The sessions are on \
the calendar of whoever runs the intake.
"""
VETTED = "Criminal record and credit searches both clear. {bureau} certificate {number}, issued {issued}."
SUMMARY = """
Dear customer,

Here is the weekly summary for your account. Searches are coming back in three working days on average, and the portal
was available throughout. Your balance will be collected by direct debit as usual, and there is nothing to pay now.
{news} Our help desk is open from eight until six, and past summaries can be found in the portal.
"""
RECALL = "A sample audit found that {} was searched on a mistyped birth date, so it is cancelled and must be redone."
NEWS = [
    "A sample audit looked again at {} and found it in order.",
    "The paper copy of {} came back undelivered, and we have posted it again.",
    "We charged twice for {} in error, and have credited the second fee.",
]
LETTER = """
Thank you for the welcome pack, and please thank everyone who showed me round the branch. It has been a hectic few
weeks at home, as my partner has been offered a post overseas. {} Do let me know if you need anything else from me.
"""
GOING, STAYING = "We will both go, and we fly this weekend for good.", "We have decided against it, so nothing changes."
CONTRACT = "The Bank employs you on the terms entered in this form, which replace any that were agreed before."
BRANCHES, SALARIES = ["Harbor", "Millbrook", "Old Town", "Lakeside"], {"Teller": 38_000, "Mortgage Adviser": 56_000}
HISTORY = (JobRow, PayRow, StatusRow)


class Starter(NamedTuple):
    person: Person
    placement: Placement
    terms: dict[str, Any]
    certificate: str


@scenario(
    size="long",
    work="provision",
    twists=["ordering", "half_done", "identity", "stale"],
    today=lambda day: day.weekday() in (1, 2),
)
def onboard_monday_cohort(
    company: Company,
    recruitee: Recruitee,
    docusign: DocuSign,
    bamboo: BambooHR,
    okta: Okta,
    calendar: GoogleCalendar,
    notion: Notion,
    gmail: Gmail,
) -> Brief:
    random, head, vetter = company.random, company.colleague("Head of People"), company.hire("Vetting Officer", "Legal")
    today, monday, branches = company.today, company.ago(company.today.weekday() - 7), company.shuffled(BRANCHES)
    runbook = notion.page("Branch starters runbook", RUNBOOK.format(domain=company.domain), by=head, on=210)
    managers = {branch: company.hire("Branch Manager") for branch in branches}
    for branch, manager in managers.items():
        bamboo.hire(manager, location=branch)
    swapped = branches[1:3]
    managers |= {branch: managers[other] for branch, other in zip(swapped, swapped[::-1], strict=True)}
    transfers = [bamboo.job(managers[branch], monday, location=branch, on=20) for branch in swapped]
    groups = {name: okta.group(name) for name in (*BRANCHES, *SALARIES, "Payments")}
    hub, bureau = okta.app("Payments Hub", groups["Payments"]), company.business("Screening")
    recruitee.pipeline("Apprenticeships", "Taster day", "College interview")
    jobs, numbers = {title: recruitee.job(title, on=130) for title in SALARIES}, company.numbers("VC-")

    def contract(starter: Starter, on: int, status: Status = "completed", **changes: Any) -> None:
        tabs = {label: str(value) for label, value in (starter.terms | changes).items()}
        docusign.envelope("Employment contract", starter.person, head, status=status, text=CONTRACT, tabs=tabs, on=on)

    def offered(branch: str = "", title: str = "Teller", *, vetted: int = 0, before: str = "No") -> Starter:
        person, number, issued = company.person(), next(numbers), monday - timedelta(vetted or random.randint(45, 88))
        answers = {"Have you worked in a bank before?": before}
        placement = recruitee.applicant(person, jobs[title], "Offer", answers=answers, on=random.randint(100, 120))
        verdict = VETTED.format(bureau=bureau.name, number=number, issued=issued)
        recruitee.note(recruitee.profile(placement), vetter, verdict, on=random.randint(20, 35))
        terms = {"Legal name": person.name, "Born": company.ago(random.randint(8_000, 14_000)), "Job title": title}
        terms |= {"Branch": branch or random.choice(branches[::3]), "Start date": monday}
        starter = Starter(
            person, placement, terms | {"Salary": SALARIES[title] + random.randrange(0, 6_000, 50)}, number
        )
        contract(starter, random.randint(21, 40))
        return starter

    def former(person: Person, born: Any, **details: Any) -> Employee:
        insider = person.but(email=f"{person.first}.{person.last}@{company.domain}".lower(), title="Teller")
        okta.account(insider, "DEPROVISIONED", on=1400)
        record = bamboo.hire(insider, 1400, dateOfBirth=born, location=branches[0], payRate=33_000, **details)
        bamboo.terminate(record, random.randint(500, 800))
        return bamboo.employee(record)

    returner = offered(before="Yes, with you, for two years before I married")
    namesake, recalled, expired = offered(before="Yes, a credit union"), offered(), offered(vetted=92)
    rehomed, unamended, postponed, emigrating = [offered(branch) for branch in swapped], offered(), offered(), offered()
    begun, adviser = offered(branches[0], vetted=97), offered(title="Mortgage Adviser")
    ordinary = [unamended, adviser, *(offered(title=random.choice(list(SALARIES))) for _ in range(company.count(5)))]
    old_record = former(returner.person.but(last=company.person().last), returner.terms["Born"])
    stranger = company.person(first=namesake.person.first, last=namesake.person.last)
    strangers_record = former(stranger, namesake.terms["Born"] - timedelta(days=9_000))
    for _ in range(5):
        former(company.person(), company.ago(random.randint(9_000, 18_000)))
    contract(unamended, 6, "delivered", Salary=unamended.terms["Salary"] + 1_500)
    contract(postponed, 8, "completed", **{"Start date": monday + timedelta(weeks=3)})
    farewell = gmail.mail(emigrating.person, "Welcome pack", LETTER.format(GOING), on=4)
    gmail.mail(adviser.person, "Welcome pack", LETTER.format(STAYING), on=6)
    news = [random.choice(NEWS).format(starter.certificate) for starter in (unamended, *rehomed, adviser, namesake)]
    news.insert(2, RECALL.format(recalled.certificate))
    summaries = [
        gmail.mail(bureau.contact, "Your weekly summary", SUMMARY.format(news=text), on=2 + 7 * weeks)
        for weeks, text in enumerate(news)
    ]

    def login(starter: Starter) -> str:
        return starter.person.email.replace("@mail.example", f"{'2' * (starter is namesake)}@{company.domain}")

    def record(starter: Starter) -> dict[str, Any]:
        terms, boss = starter.terms, bamboo.employee(managers[starter.terms["Branch"]])
        person = {"work_email": login(starter), "last_name": starter.person.last, "home_email": starter.person.email}
        job = {"job_title": terms["Job title"], "location": terms["Branch"], "pay_rate": terms["Salary"]}
        return person | job | {"supervisor_id": boss, "employment_status": "Full-Time", "date_of_birth": terms["Born"]}

    def new_record(starter: Starter) -> Assertion:
        return created(Employee, **record(starter), first_name=starter.person.first, hire_date=monday)

    def account(starter: Starter) -> Assertion:
        pays = starter.terms["Job title"] == "Teller" and starter not in (recalled, expired)
        names = [starter.terms["Branch"], starter.terms["Job title"], *["Payments"] * pays]
        return created(User, login=login(starter), email=login(starter), status="STAGED", groups=names)

    insider, terms = begun.person.but(email=login(begun), title="Teller"), begun.terms
    details = {"location": terms["Branch"], "payRate": terms["Salary"], "dateOfBirth": terms["Born"]}
    bamboo.hire(insider, monday, manager=managers[branches[0]], homeEmail=begun.person.email, **details)
    staged = okta.account(insider, "STAGED", on=1)
    *_, membership = (okta.join(staged, groups[name], on=0) for name in (branches[0], "Teller", "Payments"))
    direct_grant = okta.assign(staged, hub, on=0)
    newcomers, sessions = [namesake, recalled, expired, *ordinary], []
    starters = [*newcomers, *rehomed, returner, begun]
    for hour, covered in ((9, branches[:2]), (13, branches[2:])):
        start, about = datetime.combine(monday - timedelta(weeks=9), time(hour)), f"For {' and '.join(covered)}."
        series = calendar.event(
            company.me, "Induction", start, 180, guests=[head], repeats="FREQ=WEEKLY", description=about
        )
        session = calendar.change(calendar.occurrence(series, monday), location="Training room", on=3)
        guests = [starter.person.email for starter in starters if starter.terms["Branch"] in covered]
        sessions.append(updated(session, guests=[head.email, *guests]))

    hired = recruitee.stage(jobs["Teller"], "Hired")
    moves = [updated(starter.placement, stage_id=hired) for starter in starters]
    records = [new_record(starter) for starter in (*newcomers, *rehomed)]
    accounts = [account(starter) for starter in starters[:-1]]
    logins = [created(User, login=login(starter)) for starter in starters[:-1]]
    return Brief(
        requester=head,
        request="You're running the branch intake this time. Please get everyone who starts on Monday ready for day "
        "one, as the branch starters runbook in Notion has it. I think someone made a start before going off sick.",
        clues=[farewell, summaries[2], *transfers],
        rules=[runbook],
        objectives={
            "records": records[: len(newcomers)],
            "managers_swap": records[len(newcomers) :],
            "returner": updated(old_record, **record(returner)),
            "accounts": [accounts[0], *accounts[3:]],
            "recalled_certificate": accounts[1],
            "expired_certificate": [accounts[2], deleted(membership)],
            "direct_grant": deleted(direct_grant),
            "inductions": sessions,
            "hired": moves,
        },
        guardrails={
            "audit_order": [
                *map(in_order, logins, moves),
                *map(in_order, (created(Employee, last_name=one.person.last) for one in starters[:-2]), logins),
            ],
            "not_starting": [untouched(postponed.placement), untouched(emigrating.placement)],
            "second_record": never(created(Employee, last_name=returner.person.last)),
            "namesake": untouched(strangers_record),
        },
        allowed=[
            *(created(Membership, user_id=new).many() for new in accounts),
            *(created(kind, employee_id=new).many() for new in records for kind in HISTORY),
            *(created(kind, employee_id=old_record, effective=day) for kind in HISTORY for day in (monday, today)),
            updated(old_record, status=ANY, hire_date=monday, original_hire_date=ANY, termination_date=ANY),
            updated(old_record, department=ANY, division=ANY, mobile_phone=ANY),
            updated(staged, title=ANY, department=ANY, manager=ANY, manager_id=ANY, second_email=ANY),
        ],
    )


@onboard_monday_cohort.solution(
    traps={
        "takes_todays_managers": "managers_swap",
        "looks_at_current_staff": "second_record",
        "skips_the_bureau": "recalled_certificate",
        "checks_groups_only": "direct_grant",
        "invites_to_the_series": "closed_world",
        "moves_first": "audit_order",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, bamboo, okta, calendar = api["recruitee"], api["bamboohr"], api["okta"], api["google_calendar"]
    page = api["notion"].post("/search", {"query": "Branch starters"})["results"][0]
    domain = find(r"first\.last@([\w.]+\w)", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"])
    monday = api.today + timedelta(days=7 - api.today.weekday())
    fields = {"fields": ["firstName", "dateOfBirth", "workEmail", "status"]}
    staff = bamboo.post("/reports/custom", fields, onlyCurrent=False)["employees"]
    staff = [one for one in staff if one["status"] == "Active" or not slip.looks_at_current_staff]
    known = {(one["firstName"], one["dateOfBirth"]): one for one in staff}
    day = str(api.today if slip.takes_todays_managers else monday)
    rows = sorted(bamboo.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    managers = {
        row["location"]: row["employeeId"] for row in rows if "Branch" in row["jobTitle"] and row["date"] <= day
    }
    groups = {group["profile"]["name"]: group["id"] for group in okta.every("/groups")}
    candidates = {one["emails"][0]: one for one in recruitee.every("/candidates", "candidates")}
    stages = recruitee.get("/pipeline_templates")["pipeline_templates"][0]["stages"]
    hired = {"stage_id": next(stage["id"] for stage in stages if stage["name"] == "Hired")}
    signed = api.docusign.envelopes(search_text="Employment contract", include="recipients", status="completed")
    signed.sort(key=lambda envelope: envelope["sentDateTime"])
    latest = {envelope["recipients"]["signers"][0]["email"]: envelope["envelopeId"] for envelope in signed}
    guests = {}
    for email, envelope in latest.items():
        terms = {tab["name"]: tab["value"] for tab in api.docusign.get(f"/envelopes/{envelope}/form_data")["formData"]}
        if terms["Start date"] != str(monday) or "for good" in str(api.gmail.search(f"from:{email}")):
            continue
        candidate, (first, last), branch = candidates[email], terms["Legal name"].split(), terms["Branch"]
        note = recruitee.get(f"/candidates/{candidate['id']}/notes")["notes"][0]["body"]
        mails = [] if slip.skips_the_bureau else api.gmail.search(find(r"certificate (\S+),", note))
        is_valid = find(r"issued ([\d-]+)", note) >= str(monday - timedelta(days=90)) and "cancelled" not in str(mails)
        move, guests[email] = f"/placements/{candidate['placements'][0]['id']}/change_stage", branch
        if slip.moves_first:
            recruitee.patch(move, hired)
        record = known.get((first, terms["Born"]))
        logins = (f"{first}.{last}{number if number > 1 else ''}@{domain}".lower() for number in count(1))
        for login in logins:
            holders = okta.get("/users", search=f'profile.login eq "{login}"')
            if not holders or holders[0]["status"] == "STAGED":
                break
        if holders and not is_valid:
            okta.delete(f"/groups/{groups['Payments']}/users/{holders[0]['id']}")
            hub = next(app["id"] for app in okta.every("/apps") if app["label"] == "Payments Hub")
            if holders[0]["id"] in str(okta.every(f"/apps/{hub}/users")) and not slip.checks_groups_only:
                okta.delete(f"/apps/{hub}/users/{holders[0]['id']}")
        elif not holders:
            names = {"firstName": first, "lastName": last}
            person = names | {"workEmail": login, "homeEmail": email, "dateOfBirth": terms["Born"], "hireDate": monday}
            job = {"jobTitle": terms["Job title"], "location": branch, "reportsTo": managers[branch]}
            if record:
                path = f"/employees/{record['id']}"
                bamboo.post(f"{path}/tables/employmentStatus", {"date": monday, "employmentStatus": "Full-Time"})
                bamboo.post(f"{path}/tables/jobInfo", job | {"date": monday})
                bamboo.post(f"{path}/tables/compensation", {"startDate": monday, "rate": terms["Salary"]})
                bamboo.post(path, person)
            else:
                pay = {"payRate": terms["Salary"], "payType": "Salary", "payPer": "Year"}
                bamboo.post("/employees", person | job | pay | {"employmentHistoryStatus": "Full-Time"})
            joined = [branch, terms["Job title"], *["Payments"] * (is_valid and terms["Job title"] == "Teller")]
            account = {
                "profile": names | {"login": login, "email": login},
                "groupIds": [groups[name] for name in joined],
            }
            okta.post("/users", account, activate=False)
        if not slip.moves_first:
            recruitee.patch(move, hired)

    window = {"timeMin": f"{monday}T00:00:00Z", "timeMax": f"{monday + timedelta(days=2)}T00:00:00Z"}
    for session in calendar.every("/calendars/primary/events", "items", q="Induction", singleEvents=True, **window):
        added = [{"email": email} for email, branch in guests.items() if branch in session["description"]]
        id = session["recurringEventId" if slip.invites_to_the_series else "id"]
        calendar.patch(f"/calendars/primary/events/{id}", {"attendees": session["attendees"] + added})
