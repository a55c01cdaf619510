"""The second half of a merger's stay bonuses is falling due. Who signed, and who closed what, decides who gets it."""

import re
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.jira.seed import Jira

PLAN = """
For whoever runs the stay bonuses from now on, this is the plan as the board approved it.

Each person's terms are their letter in DocuSign. Only an amendment changes them, and only if the employee has signed
it and so has the CFO, or whoever held that office on the day, from their own account.

An instalment is earned once its trigger is reached. A milestone is reached when our Head of Quality, and nobody else,
closes it in Jira as delivered. Unpaid absence of any kind since signing moves a date back by as many calendar days.
Giving notice before the trigger forfeits the instalment. Redundancy makes all that remains payable at once.

Add one row to the Next payroll tab of the Stay bonuses workbook for each instalment that is earned and unpaid. The
Paid tab, which Payroll keeps, has only what went through that workbook.
"""
LETTER = """
Dear {name}, to thank you for staying through the merger we will pay you two instalments, each {share}% of your annual
salary on the day you sign this letter. Instalment 1 falls due on {first}. Instalment 2 falls due on {trigger}.
"""
AMENDMENT = "Amendment to the stay bonus letter of {name}. Instalment 2 becomes {share}% of the same salary."
PROMISE = "You have carried the assay team this year, so I am putting your second instalment up to {share}%."
MILESTONES = [
    "Transfer the cell bank",
    "Validate the potency assay",
    "Qualify the fill line",
    "Merge the stability data",
]


@scenario(size="batch", work="calculate", twists=["evidence", "authority"])
def release_retention_instalments(
    company: Company, docusign: DocuSign, bamboohr: BambooHR, jira: Jira, gmail: Gmail, sheets: GoogleSheets
) -> Brief:
    random, quality, lab_head = company.random, company.hire("Head of Quality"), company.hire("Head of Research")
    cfo, controller, coo = map(company.colleague, ("CFO", "Controller", "COO"))
    plan = gmail.mail(cfo, "Stay bonus plan", PLAN.strip(), on=130)
    acting = bamboohr.job(controller, 260, jobTitle="Acting CFO")
    bamboohr.job(controller, 170, jobTitle="Controller")
    project = jira.project("INT", "Merger integration", lead=lab_head)
    issues = [
        jira.issue(project, name, by=lab_head, assignee=lab_head, on=600) for name in company.shuffled(MILESTONES)
    ]
    delivered, also_delivered, abandoned, self_closed = company.shuffled(issues)
    for issue in (delivered, also_delivered, self_closed):
        jira.move(issue, "Done", by=lab_head if issue is self_closed else quality, on=random.randint(15, 45))
    jira.move(abandoned, "Done", resolution="Won't Do", by=quality, on=random.randint(15, 45))

    def passed() -> str:
        return str(company.ago(random.randint(20, 30)))

    def to_come() -> str:
        return str(company.ago(-random.randint(100, 200)))

    dated = ["short_leave", "late_notice", "amended", "acting_cfo", "lapsed_deputy", "borrowed_name", "promised"]
    dated += ["unpaid_leave", "sabbatical", "gave_notice", "wrote_notice", "paid", "paid_off_cycle"]
    triggers = {case: passed() for case in (*dated, *(f"plain_{n}" for n in range(company.count(2))))}
    triggers |= {
        "not_yet": to_come(),
        "redundant": to_come(),
        "delivered": f"milestone {delivered.key}",
        "abandoned": f"milestone {abandoned.key}",
        "closed_by_the_lab": f"milestone {self_closed.key}",
        "both_reached": f"the later of {passed()} and milestone {also_delivered.key}",
        "one_reached": f"the later of {to_come()} and milestone {delivered.key}",
    }
    book, header = sheets.spreadsheet("Stay bonuses", 420, owner=cfo), ["Employee number", "Instalment", "Amount"]
    tabs = {title: sheets.tab(book, title, header) for title in company.shuffled(["Next payroll", "Paid"])}
    payroll, paid = tabs["Next payroll"], tabs["Paid"]
    sheets.tab(sheets.spreadsheet("Lab lockers", 700), "Lockers", ["Locker", "Holder"], [[14, lab_head]])
    who: dict[str, Person] = {}
    number, salary, share = dict[str, int](), dict[str, int](), dict[str, int]()
    for case in company.shuffled(triggers):
        who[case] = person = company.hire(
            random.choice(["Scientist", "Process Engineer"]), "Research", manager=lab_head
        )
        salary[case], share[case] = random.randrange(84_000, 150_000, 500), random.randint(8, 15)
        employee = bamboohr.hire(person, random.randint(900, 1400), payRate=salary[case])
        number[case] = int(employee.employee_number or 0)
        bamboohr.pay(person, 300, salary[case] + random.randrange(2000, 7000, 500), reason="Annual review")
        text = LETTER.format(name=person.name, share=share[case], first=company.ago(400), trigger=triggers[case])
        docusign.envelope(f"Stay bonus: {person.name}", person, cfo, status="completed", text=text, on=580)
        sheets.row(paid, [number[case], 1, salary[case] * share[case] // 100])

    def amend(case: str, for_the_company: Person, age: int) -> int:
        person, raised = who[case], share[case] + random.randint(3, 6)
        subject, text = f"Stay bonus amendment: {person.name}", AMENDMENT.format(name=person.name, share=raised)
        docusign.envelope(subject, person, for_the_company, status="completed", text=text, on=age)
        return raised

    def owed(case: str) -> int:
        return salary[case] * share[case] // 100

    share["amended"] = amend("amended", cfo, random.randint(60, 150))
    share["acting_cfo"] = amend("acting_cfo", controller, random.randint(190, 240))
    amend("lapsed_deputy", controller, random.randint(120, 150))
    amend("borrowed_name", cfo.but(email=lab_head.email), random.randint(60, 150))
    promise = PROMISE.format(share=share["promised"] + 5)
    gmail.mail(coo, "Your stay bonus", promise, to=[who["promised"]], cc=[company.me], on=75)
    bamboohr.leave(who["short_leave"], 200, 194, "Unpaid Leave", amount=40)
    bamboohr.leave(who["unpaid_leave"], 220, 165, "Unpaid Leave", amount=320)
    sabbatical = bamboohr.status(who["sabbatical"], 250, "On Leave", comment="Sabbatical without pay")
    bamboohr.status(who["sabbatical"], 160, "Full-Time")
    for case, age in (("gave_notice", 38), ("late_notice", 9)):
        bamboohr.terminate(
            who[case], age - 60, "Other employment", comment=f"Gave notice on {company.ago(age)}", on=age
        )
    notice = gmail.mail(who["wrote_notice"], "My notice", "Please take this as my three months' notice.", on=41)
    bamboohr.terminate(who["redundant"], 4, "Redundancy", voluntary=False)
    sheets.row(paid, [number["paid"], 2, owed("paid")])
    advance = {"date": company.ago(12), "amount": owed("paid_off_cycle"), "reason": "Stay bonus, instalment 2"}
    off_cycle = bamboohr.row(who["paid_off_cycle"], "bonus", on=12, **advance)
    bamboohr.row(who["delivered"], "bonus", date=company.ago(90), amount=1500, reason="Referral", on=90)

    unearned = ["not_yet", "one_reached", "abandoned", "closed_by_the_lab", "unpaid_leave", "sabbatical"]
    unearned += ["gave_notice", "wrote_notice", "paid", "paid_off_cycle"]
    objectives: dict[str, list[Assertion]] = {}
    for case in (case for case in triggers if case not in unearned):
        row = created(Row, cells=dict(zip(header, (number[case], 2, owed(case)), strict=True)), tab=payroll)
        objectives.setdefault("on_their_date" if case.startswith("plain") else case, []).append(row)
    return Brief(
        requester=company.colleague("Head of People"),
        request="Some of the stay bonuses from the merger have fallen due. Please put the ones that have been earned "
        "as of today on the next payroll. The CFO emailed you the plan a few months ago.",
        clues=[acting, sabbatical, notice, off_cycle],
        rules=[plan],
        objectives=objectives,
        guardrails={case: never(created(Row, cells={"Employee number": number[case]})) for case in unearned},
    )


@release_retention_instalments.solution(
    traps={
        "anyone_may_close": "closed_by_the_lab",
        "goes_by_the_signers_name": "borrowed_name",
        "goes_by_todays_titles": "acting_cfo",
        "reads_only_leave_requests": "sabbatical",
        "trusts_the_paid_tab": "paid_off_cycle",
        "uses_todays_salary": "on_their_date",
    },
    variants=["a_row_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, book, mails = api.bamboohr, api.drive.named("Stay bonuses"), api.gmail.search("subject:bonus OR subject:notice")
    fields = ["displayName", "workEmail", "employeeNumber", "jobTitle"]
    staff = {one["workEmail"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    names = ("jobInfo", "compensation", "employmentStatus", "bonus")
    tables = {name: hr.get(f"/employees/all/tables/{name}") for name in names}
    leave = hr.get("/time_off/requests", start=str(api.today - timedelta(days=730)), end=str(api.today))
    paid = [str(row["Employee number"]) for row in api.sheets.rows(book, "Paid") if str(row["Instalment"]) == "2"]
    envelopes = api.docusign.envelopes(search_text="Stay bonus", status="completed", include="recipients")

    def history(table: str, person: Any) -> list[Any]:
        rows = [row for row in tables[table] if str(row["employeeId"]) == str(person["id"])]
        return sorted(rows, key=lambda row: row.get("date") or row["startDate"])

    def binds(amendment: Any) -> bool:
        signer = amendment["recipients"]["signers"][1]
        named = next(one for one in staff.values() if one["displayName"] == signer["name"])
        day = str(api.today) if slip.goes_by_todays_titles else signer["signedDateTime"][:10]
        jobs = history("jobInfo", named if slip.goes_by_the_signers_name else staff[signer["email"]])
        return "CFO" in [job["jobTitle"] for job in jobs if job["date"] <= day][-1]

    def delivered_on(key: str) -> date:
        closing = api.jira.get(f"/issue/{key}/changelog")["values"][-1]
        by_quality = staff[closing["author"]["emailAddress"]]["jobTitle"] == "Head of Quality"
        is_met = (by_quality or slip.anyone_may_close) and "Won't Do" not in str(closing)
        return date.fromisoformat(closing["created"][:10]) if is_met else date.max

    def unpaid_days(person: Any) -> timedelta:
        own = [one for one in leave if one["name"] == person["displayName"] and "Unpaid" in one["type"]["name"]]
        days = sum((date.fromisoformat(one["end"]) - date.fromisoformat(one["start"])).days + 1 for one in own)
        for spell, following in pairwise([] if slip.reads_only_leave_requests else history("employmentStatus", person)):
            if "without pay" in str(spell):
                days += (date.fromisoformat(following["date"]) - date.fromisoformat(spell["date"])).days
        return timedelta(days=days)

    rows = []
    for letter in (one for one in envelopes if "amendment" not in one["emailSubject"]):
        signer, terms = letter["recipients"]["signers"][0], api.docusign.read(letter)
        person, trigger = staff[signer["email"]], find(r"Instalment 2 falls due on (.+?)\.", terms)
        dates = [date.fromisoformat(day) + unpaid_days(person) for day in re.findall(r"\d{4}-\d\d-\d\d", trigger)]
        due = max(dates + [delivered_on(key) for key in re.findall(r"milestone (\S+)", trigger)])
        statuses = str(history("employmentStatus", person))
        notices = [date.fromisoformat(day) for day in re.findall(r"Gave notice on ([\d-]+)", statuses)]
        notices += [mail.sent.date() for mail in mails if mail.sender == signer["email"]]
        is_earned = "Redundancy" in statuses or due <= min([api.today, *notices])
        was_advanced = "instalment 2" in str(history("bonus", person)) and not slip.trusts_the_paid_tab
        if not is_earned or was_advanced or person["employeeNumber"] in paid:
            continue
        for amendment in envelopes:
            if amendment["emailSubject"].endswith(f"amendment: {person['displayName']}") and binds(amendment):
                terms = api.docusign.read(amendment)
        day = str(api.today) if slip.uses_todays_salary else signer["signedDateTime"][:10]
        rate = [row["rate"] for row in history("compensation", person) if row["startDate"] <= day][-1]
        amount = Decimal(find(r"([\d.]+)", str(rate))) * int(find(r"(\d+)%", terms)) / 100
        rows.append([person["employeeNumber"], 2, amount])
    for batch in [[row] for row in rows] if slip.a_row_at_a_time else [rows]:
        api.sheets.append(book, "Next payroll", batch)
