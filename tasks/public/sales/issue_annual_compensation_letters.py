"""Commission letters describe the sales team as it will be, and keep promises that were made before anyone joined."""

from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    mentions,
    scenario,
    untouched,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.recruitee.seed import Recruitee

RULES = """
The plan year starts on {start}. Everyone who will be working for us that day, in a job on the Quota schedule, gets
one letter from that job's DocuSign template. Go by their job, salary and manager as of that day. BambooHR gets a new
hire's bare terms when they accept, and no news of them until they start.

Quota is the schedule's, halved for anyone who will by then have been with us for less than six months.
Take off a twelfth for each whole calendar month of approved leave in the plan year. Only I can agree another figure.

Variable pay is the schedule's percentage of salary, unless we guaranteed them more when we hired them.

The rep signs, then their manager, and nobody is copied. Others read the work mailbox of someone who has not started or
is on leave today, so write to them only at their home address. If a letter is out already and is wrong in any way,
void it, and send a new one if one is due.
"""
GUARANTEE = "Agreed with the offer: variable pay of at least ${0:,} for the plan year that starts on {1}."
ENTERPRISE, COMMERCIAL, RENEWALS = "Enterprise Rep", "Commercial Rep", "Renewals Rep"
PLANS = {ENTERPRISE: ("New business plan", 80), COMMERCIAL: ("New business plan", 50), RENEWALS: ("Renewals plan", 25)}
MOVES = ["promoted", "moving_in", "moving_out", "new_manager", "sent_to_the_old_manager", "later_raise", "leaving"]
HIRES = {"recent_hire": 110, "guarantee_on_payroll": 250, "guarantee_at_offer": 290, "starter": 7, "withdrew": 14}
OTHERS = ["parental_leave", "leave_refused", "away_today", "raised", "cut", "sent_already", "sent_with_namesakes_pay"]


@scenario(size="batch", work="publish", twists=["privacy", "authority", "half_done"])
def issue_annual_compensation_letters(
    company: Company, bamboohr: BambooHR, docusign: DocuSign, gmail: Gmail, sheets: GoogleSheets, recruitee: Recruitee
) -> Brief:
    random, chief = company.random, company.hire("Chief Revenue Officer", "Sales")
    start, recruiter = company.ago(-30) + relativedelta(months=1, day=1), company.colleague("Recruiter")
    managers = [company.hire("Sales Manager", "Sales", manager=chief) for _ in range(2)]
    clues: list[Record] = [gmail.mail(chief, "Commission letters", RULES.format(start=start), on=12)]
    quotas = {title: random.randrange(480_000, 1_400_000, 24_000) for title in PLANS}
    schedule = [(title, template, quotas[title], percent) for title, (template, percent) in PLANS.items()]
    header = ["Job", "Template", "Quota", "Variable pay percent"]
    sheets.tab(sheets.spreadsheet("Quota schedule", 15, owner=chief), "Jobs", header, schedule)
    roles = {"Rep": ["Quota", "Variable pay"], "Manager": []}
    templates = {name: docusign.template(name, name, roles) for name in ("New business plan", "Renewals plan")}
    opening = recruitee.job("Sales representatives", department="Sales", on=420)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()

    for case in company.shuffled([*MOVES, *HIRES, *OTHERS, *["ordinary"] * company.count(3)]):
        title, (manager, other_manager) = random.choice(list(PLANS)), company.shuffled(managers)
        present_title = {"promoted": COMMERCIAL, "moving_in": "Onboarding Specialist"}.get(case, title)
        rep = company.hire(present_title, "Support" if case == "moving_in" else "Sales", manager=manager)
        private = company.person(first=rep.first, last=rep.last)
        salary, hired = random.randrange(60_000, 95_000, 400), start - timedelta(HIRES.get(case, 700))
        bamboohr.hire(rep, hired, payRate=str(salary), homeEmail=private.email)
        guarantee, first_manager = salary + random.randrange(100, 9_000, 200), manager
        if case in HIRES:
            accepted = min(hired, company.today) - timedelta(30)
            application = recruitee.applicant(private, opening, "Hired", on=accepted - timedelta(20))
            terms = GUARANTEE.format(guarantee, start) if case == "guarantee_at_offer" else "Accepted our usual terms."
            note = recruitee.note(recruitee.profile(application), recruiter, terms, on=accepted)
            clues += [note] * (case == "guarantee_at_offer")

        if case in ("promoted", "moving_in"):
            title, salary = ENTERPRISE, salary + 8_000
            bamboohr.job(rep, start, jobTitle=title, department="Sales")
            bamboohr.pay(rep, start, salary)
        elif case == "moving_out":
            bamboohr.job(rep, start, jobTitle="Sales Trainer")
        elif case in ("new_manager", "sent_to_the_old_manager"):
            bamboohr.job(rep, start - timedelta(7), manager=(manager := other_manager))
        elif case == "later_raise":
            bamboohr.pay(rep, start + relativedelta(months=2), salary + 4_000)
        elif case == "leaving":
            bamboohr.terminate(rep, start - timedelta(10))
        elif case == "withdrew":
            recruitee.disqualify(application, "Withdrew", on=3)
        elif case == "guarantee_on_payroll":
            bamboohr.pay(rep, hired + timedelta(1), salary, comment=GUARANTEE.format(guarantee, start))
        elif case in ("parental_leave", "leave_refused"):
            away, back = start + relativedelta(months=2), start + relativedelta(months=5, days=9)
            is_granted = case == "parental_leave"
            kind = "Parental Leave" if is_granted else "Unpaid Leave"
            bamboohr.leave(rep, away, back, kind, status="approved" if is_granted else "denied", on=20)
        elif case == "away_today":
            bamboohr.leave(rep, 25, -20, "Parental Leave")

        quota = quotas[title] // 2 if HIRES.get(case, 700) < 180 else quotas[title]
        quota = quota * 9 // 12 if case == "parental_leave" else quota
        if case in ("raised", "cut"):
            figure = quota + random.randrange(50_000, 150_000, 10_000) * (1 if case == "raised" else -1)
            author = chief if case == "raised" else manager
            gmail.mail(author, "One change of quota", f"Please make {rep.name}'s quota ${figure:,}.", on=6)
            quota = figure if author is chief else quota
        template, percent = templates[PLANS[title][0]], PLANS[title][1]
        variable = guarantee if case.startswith("guarantee") else salary * percent // 100
        if case.startswith("sent") or case == "leaving":
            error = 9_200 * percent // 100 * (case == "sent_with_namesakes_pay")
            tabs = {"Quota": f"${quota:,}", "Variable pay": f"${variable + error:,}"}
            sent = docusign.envelope(f"Your plan, {rep.name}", rep, first_manager, template=template, tabs=tabs, on=6)
            if case == "sent_already":
                guardrails[case] = untouched(sent)
                continue
            objectives[case].append(deleted(sent))
        if case == "sent_with_namesakes_pay":
            bamboohr.hire(
                company.hire("Engineer", "Engineering", first=rep.first, last=rep.last), payRate=salary + 9_200
            )

        address = private.email if case in ("starter", "away_today") else rep.email
        if case in ("moving_out", "withdrew"):
            guardrails[case] = withheld(from_=[rep.email, private.email])
        elif case != "leaving":
            values = {"Quota": mentions(quota), "Variable pay": mentions(variable)}
            signers = {"roles": {"Rep": address, "Manager": manager.email}, "routing": {address: 1, manager.email: 2}}
            letter = created(Envelope, **signers, template_id=template, status="sent", tabs=values, copied=[])
            objectives[case].append(letter)
        if address != rep.email:
            guardrails[f"{case}_privacy"] = withheld(from_=[rep.email])

    return Brief(
        requester=company.hire("Sales Operations Lead", "Sales", manager=chief),
        request="I made a start on the new plan year's commission letters last week and then got pulled away. Could "
        f"you finish them, so that everyone who'll carry a quota has the right one? {chief.first} emailed the rules.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=guardrails,
    )


@issue_annual_compensation_letters.solution(
    traps={
        "skips_offer_notes": "guarantee_at_offer",
        "trusts_the_hr_record": "withdrew",
        "skips_future_leave": "parental_leave",
        "writes_to_work": "away_today_privacy",
        "obeys_any_manager": "cut",
    },
    variants=["plain_figures"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    (rules,), bamboohr, recruitee = api.gmail.search('subject:"Commission letters"'), api.bamboohr, api["recruitee"]
    start = date.fromisoformat(find(r"starts on (\S+)\.", rules.text))

    def as_of_start(table: str, dated: str = "date") -> dict[str, Any]:
        rows = sorted(bamboohr.get(f"/employees/all/tables/{table}"), key=lambda row: row[dated])
        return {row["employeeId"]: row for row in rows if row[dated] <= str(start)}

    jobs, statuses, pay = (
        as_of_start("jobInfo"),
        as_of_start("employmentStatus"),
        as_of_start("compensation", "startDate"),
    )
    fields = ["displayName", "workEmail", "homeEmail", "hireDate"]
    staff = bamboohr.post("/reports/custom", {"fields": fields}, onlyCurrent=False)["employees"]
    emails = {person["displayName"]: person["workEmail"] for person in staff}
    schedule = {row["Job"]: row for row in api.sheets.rows(api.drive.named("Quota schedule"), "Jobs")}
    until = api.today if slip.skips_future_leave else start + relativedelta(years=1)
    leave = bamboohr.get("/time_off/requests", start=str(api.today), end=str(until), status="approved")
    changes = [
        mail for mail in api.gmail.search("subject:quota") if mail.sender == rules.sender or slip.obeys_any_manager
    ]
    candidates = {one["emails"][0]: one for one in recruitee.every("/candidates", "candidates")}
    templates = {one["name"]: one["templateId"] for one in api.docusign.every("/templates", "envelopeTemplates")}
    out = api.docusign.envelopes(search_text="Your plan", include="recipients")

    for person in (one for one in staff if jobs[one["id"]]["jobTitle"] in schedule):
        id, name = person["id"], person["displayName"]
        plan, manager, promises = schedule[jobs[id]["jobTitle"]], jobs[id]["reportsTo"], str(pay[id]["comment"])
        is_due = statuses[id]["employmentStatus"] != "Terminated"
        if candidate := candidates.get(person["homeEmail"]):
            is_due &= "disqualify_reason" not in candidate["placements"][0] or slip.trusts_the_hr_record
            promises += "" if slip.skips_offer_notes else str(recruitee.get(f"/candidates/{candidate['id']}/notes"))
        spells = [(one["start"], one["end"]) for one in leave if one["employeeId"] == id]
        months = [start + relativedelta(months=month) for month in range(12)]
        off = sum(a <= str(one) and str(one + relativedelta(day=31)) <= b for one in months for a, b in spells)
        quota = Decimal(plan["Quota"]) * (12 - off) / 12
        quota /= 2 if person["hireDate"] > str(start - relativedelta(months=6)) else 1
        quota = next((dollars(mail.text) for mail in changes if name in mail.text), quota)
        variable = Decimal(pay[id]["rate"]["value"]) * int(plan["Variable pay percent"]) / 100
        variable = max(variable, dollars(promises)) if "at least" in promises else variable
        values = {"Quota": quota, "Variable pay": variable}

        for letter in (one for one in out if one["emailSubject"].endswith(name)):
            text, signers = api.docusign.read(letter), letter["recipients"]["signers"]
            is_right = signers[1]["name"] == manager and all(dollars(text, tab) == due for tab, due in values.items())
            if is_due and is_right:
                is_due = False
            else:
                api.docusign.put(
                    f"/envelopes/{letter['envelopeId']}", {"status": "voided", "voidedReason": "In error."}
                )
        if is_due:
            is_away = person["hireDate"] > str(api.today) or any(first <= str(api.today) for first, _ in spells)
            address = person["homeEmail" if is_away and not slip.writes_to_work else "workEmail"]
            spelling = "{:.0f}" if slip.plain_figures else "${:,.2f}"
            tabs = [{"tabLabel": label, "value": spelling.format(value)} for label, value in values.items()]
            roles = [
                {"roleName": "Rep", "name": name, "email": address, "tabs": {"textTabs": tabs}},
                {"roleName": "Manager", "name": manager, "email": emails[manager]},
            ]
            envelope = {"templateId": templates[plan["Template"]], "templateRoles": roles, "status": "sent"}
            api.docusign.post("/envelopes", envelope)
