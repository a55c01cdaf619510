"""A bank's Monday intake goes from contract to day one. Some are not coming, and a colleague has made a bad start."""

import re
from datetime import datetime, time, timedelta
from decimal import Decimal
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
    dollars,
    find,
    in_order,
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
from simulators.slack.seed import Slack

RUNBOOK = """
Branch starters come from the Offer stage in Recruitee. Their terms are those of their latest contract that everyone \
has signed in DocuSign, whatever the advert or anyone else says. We set people up only in the week before that \
contract's start date, and not if they have told us that they are no longer coming, which reaches us in the notes on \
their profile or by email to whoever runs the intake. Leave everyone else as they are, and write to nobody.

Audit wants three things done in this order for each starter: the BambooHR record, then the Okta account, and only \
then the move to Hired. Where somebody has begun already, bring their work into line with this page instead of \
repeating it.

The BambooHR record has the legal name, hire date, job title, location (the branch), yearly salary and manager, the \
personal address as home email, and the Okta login as work email. If the manager in the contract will have left us by \
the start date, use that person's own manager.

The login, which is also the account's email, is the legal name as first.last@{domain}. Logins are never reused: if \
anyone else has or had that one, put 2 after the surname, or else 3. Leave the account staged, as IT activates it on \
the day. It belongs in the groups named for its branch and its job title, and in no other but Payments.

Payments is for Tellers and Branch Managers, and only while the Vetting Officer's own notes in Recruitee show both the \
criminal record check and the credit check as clear. The General Counsel may narrow or widen who gets it, and does so \
in #branch-risk.

Each starter is a guest, by their personal address, at the first-day induction that covers their branch and at no \
other. The sessions are on the calendar of whoever runs the intake.
"""
FREEZE = (
    "Notes from the risk committee. The new coin counters are approved, and dual control of the night safe stays. "
    "Until the auditors have finished at {first} and {second}, nobody joining either branch is to get Payments."
)
THAW = "The auditors signed off {second} this morning, so it is back to normal there."
WISH = "Mortgage Advisers keep asking for Payments. Let's give it to the new ones from the start."
CLEAR = [
    ["Criminal record and credit checks both came back with nothing on them."],
    ["Criminal record check shows nothing. Waiting on the credit bureau.", "The bureau's report is in and is clean."],
    [
        "Credit file shows a default, which I am querying. Criminal record clear.",
        "The default was a bureau error: clear.",
    ],
]
HALF_CHECKED = [
    "Criminal record check shows nothing. The credit bureau wants a previous address before it will report."
]
REOPENED = [
    *CLEAR[0],
    "The police search was run on a mistyped birth date, so it tells us nothing. I have asked again.",
]
SMALL_TALK = [
    "Rang about uniform sizes. Their employer made a counter-offer, which they turned down. Will come by bus.",
    "Good call today. They have pulled out of a college course to free up their evenings, and asked about parking.",
    "References are in and I hear the checks are all fine. Asked whether lunch is provided on the first day.",
    "Had another interview lined up and has cancelled it. Wants to know about the cycle scheme.",
]
STAYING_PUT = (
    "Rang about uniform sizes and had a long chat. Their employer has made them team lead and they have said yes to "
    "that, with apologies to us. They spoke warmly of the branch visit and may recommend a cousin."
)
LETTER = """
Hello,

Thank you for the welcome pack, and please thank everyone who showed me round the branch. It has been a hectic few
weeks at home, as my partner has been offered a post overseas. {news} Do let me know if you need anything else from me.
"""
GOING = "We have decided that we will both go, and we fly this weekend for good."
NOT_GOING = ["We have decided against it, so nothing changes.", "It is only for a month, and I am staying here."]
BRANCHES = ["Harbor", "Millbrook", "Old Town", "Lakeside"]
SALARIES = {"Teller": 38_000, "Mortgage Adviser": 56_000, "Branch Manager": 78_000}


class Starter(NamedTuple):
    person: Person
    placement: Placement
    title: str
    branch: str
    salary: int
    manager: Person
    has_payments: bool


@scenario(
    size="long",
    work="provision",
    twists=["ordering", "half_done", "identity", "authority"],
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
    slack: Slack,
    gmail: Gmail,
) -> Brief:
    random, head, recruiter = company.random, company.colleague("Head of People"), company.colleague("Recruiter")
    monday, branches = company.ago(company.today.weekday() - 7), company.shuffled(BRANCHES)
    frozen, thawed, unmanaged, orphaned = branches
    vetter, regional = company.hire("Vetting Officer", "Legal"), company.hire("Regional Director")
    managers = {branch: company.hire("Branch Manager", manager=regional) for branch in (frozen, thawed, orphaned)}
    for branch, manager in managers.items():
        bamboo.hire(manager, location=branch)
    bamboo.terminate(managers[orphaned], monday - timedelta(days=3))
    bamboo.terminate(managers[thawed], monday + timedelta(days=25))
    groups = {name: okta.group(name) for name in (*BRANCHES, *SALARIES, "Payments")}
    notion.page("Branch starters runbook", RUNBOOK.format(domain=company.domain), by=head, on=210)
    risk, counsel = slack.channel("branch-risk", on=300), company.colleague("General Counsel")
    freeze = slack.post(risk, counsel, FREEZE.format(first=frozen, second=thawed), on=40)
    thaw = slack.reply(freeze, counsel, THAW.format(second=thawed), on=12)
    slack.post(risk, regional, WISH, on=8)
    recruitee.pipeline("Apprenticeships", "Taster day", "College interview")
    jobs = {title: recruitee.job(title, manager=regional, on=90) for title in SALARIES}

    def contract(starter: Starter, on: int, status: Status = "completed", *, weeks_later: int = 0) -> None:
        tabs = {"Legal name": starter.person.name, "Job title": starter.title, "Branch": starter.branch}
        tabs |= {"Salary": f"${starter.salary:,}", "Manager": starter.manager.name}
        tabs |= {"Start date": str(monday + timedelta(weeks=weeks_later))}
        text = "The Bank employs you on the terms entered in this form, which replace any that were agreed before."
        docusign.envelope("Employment contract", starter.person, head, status=status, text=text, tabs=tabs, on=on)

    def offered(
        title: str = "Teller",
        branch: str = "",
        *,
        person: Person | None = None,
        checks: list[str] | None = None,
        remark: str = "",
        known_as: str = "",
    ) -> Starter:
        person, branch = person or company.person(), branch or random.choice(branches[1:])
        applicant = person.but(last=known_as or person.last)
        placement = recruitee.applicant(applicant, jobs[title], "Offer", on=random.randint(45, 80))
        profile = recruitee.profile(placement)
        for position, text in enumerate(checks or random.choice(CLEAR)):
            recruitee.note(profile, vetter, text, on=random.randint(14, 19) - 7 * position)
        recruitee.note(profile, recruiter, remark or random.choice(SMALL_TALK), on=random.randint(2, 6))
        has_payments = title != "Mortgage Adviser" and branch != frozen and not checks
        salary = SALARIES[title] + random.randrange(0, 6_000, 50)
        return Starter(person, placement, title, branch, salary, managers.get(branch, regional), has_payments)

    def signed(starter: Starter) -> Starter:
        contract(starter, random.randint(21, 40))
        return starter

    def amended(starter: Starter, **first_terms: Any) -> Starter:
        signed(starter._replace(**first_terms))
        contract(starter, random.randint(5, 12))
        return starter

    new_manager = signed(offered("Branch Manager", unmanaged))
    managers[unmanaged], leaver = new_manager.person, company.person()
    okta.account(leaver.but(email=leaver.email.replace("mail.example", company.domain)), on=900)
    okta.status(leaver.but(email=leaver.email.replace("mail.example", company.domain)), "DEPROVISIONED", on=420)
    colleague = company.hire("Teller", manager=managers[frozen])
    namesakes = [
        signed(offered(person=company.person(first=twin.first, last=twin.last))) for twin in (leaver, colleague)
    ]
    unamended, brought_forward, promoted = signed(offered()), offered(), offered(branch=unmanaged)
    contract(unamended._replace(salary=unamended.salary + 1_500), random.randint(3, 9), "delivered")
    contract(brought_forward, random.randint(21, 40), weeks_later=2)
    contract(brought_forward, random.randint(5, 12))
    fresh = [
        new_manager,
        *namesakes,
        unamended,
        brought_forward,
        amended(promoted._replace(title="Mortgage Adviser", salary=55_250, has_payments=False), **promoted._asdict()),
        signed(offered(branch=frozen)),
        signed(offered(branch=thawed, known_as=company.person().last)),
        signed(offered(branch=orphaned)),
        signed(offered(checks=HALF_CHECKED)),
        signed(offered(checks=REOPENED)),
        *(signed(offered(random.choice(["Teller", "Mortgage Adviser"]))) for _ in range(company.count(2))),
    ]
    transferred = offered(branch=thawed)
    stale = transferred._replace(branch=frozen, salary=transferred.salary - 1_200, manager=managers[frozen])
    amended(transferred, **stale._asdict())
    overprivileged = signed(offered(branch=thawed, checks=HALF_CHECKED))
    unsigned, uncountersigned, postponed, emigrating = offered(), offered(), signed(offered()), signed(offered())
    contract(unsigned, random.randint(21, 40), "sent")
    contract(uncountersigned, random.randint(21, 40), "delivered")
    contract(postponed, random.randint(5, 12), weeks_later=3)
    absent = [unsigned, uncountersigned, postponed, emigrating, signed(offered(remark=STAYING_PUT))]
    farewell = gmail.mail(emigrating.person, "Welcome pack", LETTER.format(news=GOING), on=random.randint(2, 9))
    for starter, news in zip(random.sample(fresh, 2), NOT_GOING, strict=True):
        gmail.mail(starter.person, "Welcome pack", LETTER.format(news=news), on=random.randint(2, 9))

    def login(starter: Starter) -> str:
        return starter.person.email.replace("@mail.example", f"{'2' * (starter in namesakes)}@{company.domain}")

    def begun(starter: Starter) -> Employee:
        terms: dict[str, Any] = {"jobTitle": starter.title, "location": starter.branch, "payRate": starter.salary}
        inside = starter.person.but(email=login(starter))
        return bamboo.hire(inside, monday, manager=starter.manager, homeEmail=starter.person.email, **terms)

    wrong_record, right_record = begun(stale), begun(overprivileged)
    staged = okta.account(overprivileged.person.but(email=login(overprivileged)), "STAGED", on=0)
    *_, payments = (okta.join(staged, groups[name], on=0) for name in (thawed, "Teller", "Payments"))
    starters, sessions = [*fresh, transferred, overprivileged], []
    for hour, covered, invited in ((9, [frozen, unmanaged], stale), (13, [thawed, orphaned], overprivileged)):
        start, about = datetime.combine(monday, time(hour), company.zone), f"For {' and '.join(covered)}."
        guests = [recruiter, regional, invited.person]
        session = calendar.event(company.me, "First-day induction", start, 180, guests=guests, description=about, on=4)
        expected = [recruiter, regional, *(starter.person for starter in starters if starter.branch in covered)]
        sessions.append(updated(session, guests=[guest.email for guest in expected]))

    records: dict[Person, Assertion] = {}
    accounts, moves, order = [], [], []
    for starter in (*fresh, transferred):
        person, boss = starter.person, regional if starter.branch == orphaned else starter.manager
        memberships = [starter.branch, starter.title, *["Payments"] * starter.has_payments]
        accounts.append(created(User, login=login(starter), email=login(starter), status="STAGED", groups=memberships))
        moves.append(updated(starter.placement, stage_id=recruitee.stage(jobs["Teller"], "Hired")))
        order.append(in_order(created(User, login=login(starter)), moves[-1]))
        if starter is not transferred:
            names = {"last_name": person.last, "first_name": person.first}
            order.append(in_order(created(Employee, **names), created(User, login=login(starter))))
            records[person] = created(
                Employee,
                **names,
                work_email=login(starter),
                home_email=person.email,
                hire_date=monday,
                job_title=starter.title,
                location=starter.branch,
                pay_rate=starter.salary,
                supervisor_id=records.get(boss) or bamboo.employee(boss),
            )
    moves.append(updated(overprivileged.placement, stage_id=recruitee.stage(jobs["Teller"], "Hired")))
    (job_row,), (pay_row,) = wrong_record.history(bamboo.world, JobRow), wrong_record.history(bamboo.world, PayRow)
    new_boss = bamboo.employee(transferred.manager)
    return Brief(
        requester=head,
        request="You're running the branch intake this time. Please get everyone who starts on Monday ready for day "
        "one, as the branch starters runbook in Notion has it. I think someone made a start before going off sick.",
        clues=[thaw, farewell],
        rules=[freeze],
        objectives={
            "records": records.values(),
            "corrected": [
                updated(wrong_record, location=thawed, pay_rate=transferred.salary, supervisor_id=new_boss),
                deleted(payments),
            ],
            "accounts": accounts,
            "inductions": sessions,
            "hired": moves,
        },
        guardrails={
            "audit_order": order,
            "not_starting": [untouched(starter.placement) for starter in absent],
            "already_right": untouched(right_record),
        },
        allowed=[
            *(created(Membership, user_id=account).many() for account in accounts),
            *(
                created(kind, employee_id=new).many()
                for new in records.values()
                for kind in (JobRow, PayRow, StatusRow)
            ),
            *(created(kind, employee_id=wrong_record, effective=monday) for kind in (JobRow, PayRow)),
            updated(job_row, location=ANY, supervisor_id=ANY),
            updated(pay_row, rate=ANY, reason=ANY, comment=ANY),
            updated(staged, title=ANY, department=ANY, manager=ANY, manager_id=ANY, second_email=ANY),
            deleted(job_row),
            deleted(pay_row),
        ],
    )


@onboard_monday_cohort.solution(
    traps={
        "skips_the_mail": "not_starting",
        "counts_unsigned_contracts": "not_starting",
        "misses_the_thaw": "accounts",
        "keeps_the_leaving_manager": "records",
        "trusts_the_colleague": "corrected",
        "moves_first": "audit_order",
    },
    variants=["adds_rows"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, bamboo, okta, calendar = api["recruitee"], api["bamboohr"], api["okta"], api["google_calendar"]
    page = api["notion"].post("/search", {"query": "Branch starters"})["results"][0]
    domain = find(r"first\.last@([\w.]+\w)", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"])
    monday, counsel = api.today + timedelta(days=7 - api.today.weekday()), api.slack.titled("General Counsel")
    freeze, thaw = (post.text for post in api.slack.history("branch-risk") if post.author == counsel)
    vetter = api.slack.titled("Vetting Officer")
    vetter_id = next(admin["id"] for admin in recruitee.get("/admins")["admins"] if admin["email"] == vetter)
    fields = ["displayName", "homeEmail", "workEmail", "location", "supervisorEId", "terminationDate"]
    staff = bamboo.post("/reports/custom", {"fields": fields}, onlyCurrent=False)["employees"]
    named, begun = ({person[key]: person for person in staff} for key in ("displayName", "homeEmail"))
    groups = {group["profile"]["name"]: group["id"] for group in okta.every("/groups")}
    envelopes = api.docusign.envelopes(search_text="Employment contract", include="recipients")
    letters = [] if slip.skips_the_mail else api.gmail.search("from:mail.example newer_than:30d")
    gone = [mail.sender for mail in letters if "for good" in mail.text]

    starters = []
    for job in (job for job in recruitee.every("/offers", "offers") if job["status"] == "published"):
        stages = {stage["name"]: stage for stage in recruitee.get(f"/offers/{job['id']}/placements")["stages"]}
        for placement in stages["Offer"]["placements"] if "Offer" in stages else ():
            profile = f"/candidates/{placement['candidate_id']}"
            email, notes = recruitee.get(profile)["candidate"]["emails"][0], recruitee.get(f"{profile}/notes")["notes"]
            contracts = [
                envelope
                for envelope in envelopes
                if envelope["recipients"]["signers"][0]["email"] == email
                and (envelope["status"] == "completed" or slip.counts_unsigned_contracts)
            ]
            if not contracts or email in gone or "with apologies" in str(notes):
                continue
            latest = max(contracts, key=lambda envelope: envelope["sentDateTime"])
            form = api.docusign.get(f"/envelopes/{latest['envelopeId']}/form_data")["formData"]
            terms = {tab["name"]: tab["value"] for tab in form}
            verdict = next(note["body"] for note in notes if note["admin_id"] == vetter_id)
            terms |= {"email": email, "is_vetted": not re.search("previous address|asked again", verdict)}
            if terms["Start date"] == str(monday):
                starters.append(terms | {"placement": placement["id"], "hired": stages["Hired"]["id"]})

    for terms in sorted(starters, key=lambda terms: terms["Job title"] != "Branch Manager"):
        (first, last), branch, boss = terms["Legal name"].split(), terms["Branch"], named[terms["Manager"]]
        has_left = "1" < boss.get("terminationDate", "") < str(monday) and not slip.keeps_the_leaving_manager
        job = {
            "jobTitle": terms["Job title"],
            "location": branch,
            "reportsTo": boss["supervisorEId" if has_left else "id"],
        }
        move = f"/placements/{terms['placement']}/change_stage", {"stage_id": terms["hired"]}
        if slip.moves_first:
            recruitee.patch(*move)
        if record := begun.get(terms["email"]):
            login, path = record["workEmail"], f"/employees/{record['id']}"
            (job_row,), (pay_row,) = (bamboo.get(f"{path}/tables/{table}") for table in ("jobInfo", "compensation"))
            is_wrong = job_row["location"] != branch or Decimal(pay_row["rate"]["value"]) != dollars(terms["Salary"])
            if is_wrong and slip.adds_rows:
                bamboo.post(f"{path}/tables/jobInfo", job | {"date": monday})
                bamboo.post(f"{path}/tables/compensation", {"startDate": monday, "rate": terms["Salary"]})
            elif is_wrong and not slip.trusts_the_colleague:
                bamboo.post(path, job | {"payRate": terms["Salary"]})
        else:
            logins = (f"{first}.{last}{number if number > 1 else ''}@{domain}".lower() for number in count(1))
            login = next(free for free in logins if not okta.get("/users", search=f'profile.login eq "{free}"'))
            person = {"firstName": first, "lastName": last, "workEmail": login, "homeEmail": terms["email"]}
            pay = {"hireDate": monday, "payRate": terms["Salary"], "payType": "Salary", "payPer": "Year"}
            named[terms["Legal name"]] = bamboo.post("/employees", person | job | pay)
        is_frozen = branch in freeze and (branch not in thaw or slip.misses_the_thaw)
        has_payments = terms["is_vetted"] and terms["Job title"] != "Mortgage Adviser" and not is_frozen
        if record and (accounts := okta.get("/users", search=f'profile.login eq "{login}"')):
            if not has_payments:
                okta.delete(f"/groups/{groups['Payments']}/users/{accounts[0]['id']}")
        else:
            account = {"firstName": first, "lastName": last, "login": login, "email": login}
            joined = [groups[name] for name in (branch, terms["Job title"], *["Payments"] * has_payments)]
            okta.post("/users", {"profile": account, "groupIds": joined}, activate=False)
        if not slip.moves_first:
            recruitee.patch(*move)

    for session in calendar.every("/calendars/primary/events", "items", q="First-day induction"):
        hosts = [guest for guest in session["attendees"] if guest["email"].endswith(domain)]
        guests = [{"email": terms["email"]} for terms in starters if terms["Branch"] in session["description"]]
        calendar.patch(f"/calendars/primary/events/{session['id']}", {"attendees": hosts + guests})
