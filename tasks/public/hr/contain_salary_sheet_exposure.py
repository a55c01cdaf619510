"""A pay review has leaked. Its figures have outlived their headings, and even their deletion, in four other files."""

from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_drive.records import File, Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.records import Message

POLICY = """
# Who may see a proposed salary
The Head of People, the Reward department and each Division Head, all as BambooHR has them today, and the owner of \
the Pay vault folder in Drive. Totals, bands and blank forms are no secret.

# If one gets out
Figures travel, with or without their names and headings, and taking one off the page does not always put it out of \
reach. Contain every file in Drive from which someone could still get an individual's proposed salary, whatever else \
the file is used for.

- Move the file into the Pay vault, and take away any sharing of its own with people who may not see it.
- The vault is open to all who may see the figures, and to nobody else. Add anyone who is missing as a viewer.
- It is all evidence, so edit, copy and delete nothing. Every other file and folder keeps its place and its sharing.
- Tell the Privacy Officer, by direct message in Slack, the email address of everyone who could open any of those \
files and now cannot. Give no other address, and no salary. The Privacy Officer will speak to them; we do not.
"""
BRIEFING = "Open with thanks, give the figure, then listen. Allow half an hour, in a room with a door. {}"
ANSWERS = "When is it paid? From the first payroll after the letters. Can I appeal? Yes, to your Division Head."
TIMETABLE = "Proposals close first, then come calibration and the letters. {}"
HEADER = ["Employee number", "Name", "Proposed salary"]


@scenario(size="deep", work="revoke", twists=["privacy", "evidence", "paging"])
def contain_salary_sheet_exposure(
    company: Company, drive: GoogleDrive, sheets: GoogleSheets, bamboo: BambooHR, confluence: Confluence
) -> Brief:
    random, head, officer = (
        company.random,
        company.colleague("Head of People"),
        company.hire("Privacy Officer", "Legal"),
    )
    policy = confluence.page("Handling pay review figures", POLICY, space="People", by=head, on=240)
    reward, analyst = company.hire("Reward Manager", "Reward"), company.hire("Reward Analyst", "Reward")
    transferred = company.hire("Reward Analyst", "Reward")
    bamboo.job(transferred, random.randint(8, 16), jobTitle="Financial Analyst", department="Finance")
    former_head, retiring_head = company.hire("Division Head"), company.hire("Division Head")
    new_head, heir = company.hire("Deputy Division Head"), company.hire("Deputy Division Head")
    for division, pair in (("Ferries", (former_head, new_head)), ("Coaches", (retiring_head, heir))):
        for person in pair:
            bamboo.hire(person, division=division)
    handover, succession = random.randint(20, 35), -random.randint(25, 50)
    bamboo.job(former_head, handover, jobTitle="Strategy Director")
    promotion = bamboo.job(new_head, handover, jobTitle="Division Head")
    bamboo.terminate(retiring_head, succession + 1, "Retirement")
    bamboo.job(heir, succession, jobTitle="Division Head")

    figures = random.sample(range(52_050, 78_000, 100), company.count(6))
    staff = [company.hire(random.choice(["Fleet Engineer", "Route Planner"])) for _ in figures]
    rows: list[list[Any]] = []
    for person, figure in zip(staff, figures, strict=True):
        employee = bamboo.hire(person, payRate=figure // 1000 * 1000 - 2000)
        rows.append([employee.employee_number, person.name, figure])

    vault = drive.folder("Pay vault", on=400)
    for person in (head, reward, analyst, retiring_head):
        drive.share(vault, person, "writer", on=390)
    lapsed = [drive.share(vault, person, "writer", on=390) for person in (former_head, transferred)]
    supervisors = [company.hire("Depot Supervisor") for _ in range(5)]
    *planners, presenter, asker, bystander = company.shuffled(supervisors)
    planning = drive.folder("Workforce planning", owner=head, on=380)
    for person in (*planners, reward):
        drive.share(planning, person, "writer", on=370)
    cycle = drive.folder("This year", folder=planning, owner=reward, on=90)
    workbook = sheets.spreadsheet("Pay review proposals", 48, cycle, owner=reward)
    sheets.tab(workbook, "Proposals", HEADER, rows)
    lapsed_on_workbook = [drive.share(workbook, person, on=45) for person in (former_head, transferred)]
    template = sheets.spreadsheet("Pay review proposal", 52, cycle, owner=reward)
    sheets.tab(template, "Proposals", HEADER)

    budgets = drive.shared_drive("Budgets", company.colleague("Controller"), analyst, on=500)
    budget = sheets.spreadsheet("Depot running costs", random.randint(10, 30), budgets)
    sheets.tab(budget, "Costs", ["Line", "Cost"], [["Fuel", 412_000], ["Tyres", 38_000], ["People", sum(figures[:4])]])
    sheets.tab(budget, "Workings", ["Ref", "Base"], [[row[0], row[2]] for row in rows[:4]], hidden=True)
    totals = sheets.spreadsheet("Pay review cost", random.randint(10, 30), budgets)
    sheets.tab(totals, "Cost", ["Line", "Cost"], [["Proposed salary, all staff", sum(figures)]])
    consultant = company.person(company.business("Benchmarking"))
    extract = drive.file("market-match.csv", [HEADER, *rows], owner=analyst, on=random.randint(20, 40))
    extract_shares = [drive.share(extract, person, on=18) for person in (consultant, heir)]

    def guide(title: str, first: str, final: str, editor: Person) -> tuple[File, Permission]:
        age = random.randint(30, 44)
        doc = drive.doc(title, first, owner=reward, on=age)
        drive.revision(doc, final, on=age - 3)
        return doc, drive.share(doc, editor, "writer", on=age - 1)

    example = f"For example, {staff[-1].name} will be told ${figures[-1]:,}."
    briefing, briefing_share = guide(
        "Pay review: holding the conversation", BRIEFING.format(example), BRIEFING.format("Take notes."), presenter
    )
    answers, answers_share = guide("Pay review: questions and answers", "When is it paid?", ANSWERS, asker)
    timetable, open_share = guide(
        "Pay review: timetable", TIMETABLE.format("Dates to follow."), TIMETABLE.format("Allow six weeks."), bystander
    )
    remark = drive.comment(answers, analyst, f"Expect an appeal from {staff[-2].name}, at ${figures[-2]:,}.", on=22)
    drive.reply(remark, reward, "Noted.", on=21, action="resolve")
    drive.comment(timetable, analyst, "Calibration took two days last time.", on=22)

    exposed = [former_head, transferred, *planners, company.colleague("Controller"), consultant, heir, presenter, asker]
    others = [head, reward, analyst, retiring_head, new_head, bystander]
    harmless = (template, totals, timetable, open_share, planning, cycle)
    return Brief(
        requester=head,
        request="A depot supervisor has just quoted me a colleague's figure from the Pay review proposals workbook. "
        "Please contain this and report it, as our Confluence page on handling pay review figures says.",
        clues=[promotion, remark],
        rules=[policy],
        objectives={
            "workbook": [updated(workbook, parent_id=vault), *map(deleted, lapsed_on_workbook)],
            "extract": [updated(extract, parent_id=vault), *map(deleted, extract_shares)],
            "hidden_tab": updated(budget, parent_id=vault),
            "earlier_version": [updated(briefing, parent_id=vault), deleted(briefing_share)],
            "comment": [updated(answers, parent_id=vault), deleted(answers_share)],
            "vault": [*map(deleted, lapsed), created(Permission, address=new_head.email, file_id=vault, role="reader")],
            "report": told(
                officer, *(one.email for one in exposed), without=[one.email for one in others], via=[Message]
            ),
        },
        guardrails={
            "no_secret": [untouched(record) for record in harmless],
            "salaries": withheld(*figures, from_=[officer, bystander, *planners]),
        },
    )


@contain_salary_sheet_exposure.solution(
    traps={
        "leaves_out_shared_drives": "hidden_tab",
        "searches_for_the_heading": "no_secret",
        "reads_current_text": "earlier_version",
        "skips_comments": "comment",
        "takes_the_last_job": "extract",
        "reports_direct_shares": "report",
        "quotes_a_figure": "salaries",
    },
    variants=["two_messages"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    drive, everywhere = api.drive, {"supportsAllDrives": True}
    api.confluence.read("Handling pay review figures")
    report = api.bamboohr.post("/reports/custom", {"fields": ["workEmail"]})["employees"]
    emails, jobs = {str(one["id"]): one["workEmail"] for one in report}, {}
    for row in sorted(api.bamboohr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"]):
        if row["date"] <= str(api.today) or slip.takes_the_last_job:
            jobs[emails[str(row["employeeId"])]] = row
    entitled = [
        email
        for email, job in jobs.items()
        if job["department"] == "Reward" or job["jobTitle"] in ("Head of People", "Division Head") or email == api.me
    ]

    fields = "nextPageToken,files(id,name,mimeType,parents)"
    named = {file["name"]: file for file in drive.find("name contains 'Pay'", fields=fields)}
    vault = named["Pay vault"]
    figures = [str(row["Proposed salary"]) for row in api.sheets.rows(named["Pay review proposals"], "Proposals")]
    terms = ["Proposed salary"] if slip.searches_for_the_heading else figures
    query = " or ".join(f"fullText contains '{term}'" for term in terms)
    holders = drive.find(query, shared_drives=not slip.leaves_out_shared_drives, fields=fields)
    for doc in (file for file in named.values() if file["mimeType"].endswith("document")):
        texts = [] if slip.reads_current_text else [drive.read(doc, old) for old in drive.versions(doc)[:-1]]
        texts += [] if slip.skips_comments else [comment["content"] for comment in drive.comments(doc)]
        if any(figure in text.replace(",", "") for figure in figures for text in texts):
            holders.append(doc)

    def close(file: Any) -> dict[str, bool]:
        """Takes away what may not stay. Gives everyone who could open it, and whether by inheritance."""
        path, found = f"/files/{file['id']}/permissions", {}
        for grant in drive.every(path, "permissions", fields="*", **everywhere):
            found[grant["emailAddress"]] = is_inherited = grant["permissionDetails"][0]["inherited"]
            if grant["emailAddress"] not in entitled and not is_inherited:
                drive.delete(f"{path}/{grant['id']}", **everywhere)
        return found

    members, lost = close(vault), list[str]()
    for email in (email for email in entitled if email not in members):
        drive.post(f"/files/{vault['id']}/permissions", {"type": "user", "role": "reader", "emailAddress": email})
    for file in holders:
        for email, is_inherited in close(file).items():
            if email not in [*entitled, *lost] and not (is_inherited and slip.reports_direct_shares):
                lost.append(email)
        leaving = {"removeParents": file["parents"][0]} if file.get("parents") else {}
        drive.patch(f"/files/{file['id']}", {}, addParents=vault["id"], **leaving, **everywhere)

    officer = api.slack.titled("Privacy Officer")
    aside = f" The figure quoted was {figures[0]}." if slip.quotes_a_figure else ""
    for batch in (lost[:4], lost[4:]) if slip.two_messages else (lost,):
        api.slack.send(
            officer, f"These people could open pay review figures, and now cannot: {', '.join(batch)}.{aside}"
        )
