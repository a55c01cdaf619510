"""Jira and BambooHR show how things stand today. What may be capitalised turns on how they stood on the day worked."""

from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    mentions,
    never,
    one_of,
    scenario,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks

POLICY = """
Each epic in Jira's Product project is a software project. We capitalise the time logged anywhere under it from the day
on which its funding was approved until its release ships. Only the CFO approves funding, by filling in Funded on.

Only building counts. Work on anything that was raised as a bug, data migration and training are expensed. So is any
day on which the person was a contractor, as contractors are not in our wages.

An hour costs the annual salary that BambooHR shows for the day worked, divided by 2,000, plus {burden}% for on-costs.

Post one journal entry a project, dated at the quarter end, with the epic's key in its memo. Debit Software in Progress,
and credit the wages account of the department in which each person was on the day worked. If a project has been
dropped, capitalise nothing more: its entry writes off to Abandoned Software all that we capitalised before.

Many people can read the ledger. Name nobody in an entry, and give nobody's pay there or in any message.
"""
PRODUCTS = [
    "Route planner",
    "Customer portal",
    "Driver app",
    "Pricing engine",
    "Stock forecasts",
    "Partner gateway",
    "Billing console",
    "Returns desk",
]
CHORES = ["Migrate data from the old system", "Train the support team", "Fix the crash on sign-in"]
ASSET = "Software in Progress"
# Each is so many days before the quarter end.
FUNDED, CHANGED, SHIPPED, LONG_BEFORE = 62, 40, 20, 170


class Terms(NamedTuple):
    salary: int
    department: str = "Engineering"
    is_staff: bool = True


@scenario(
    size="batch",
    work="allocate",
    twists=["evidence", "absence", "privacy"],
    today=lambda day: day.month % 3 == 1 and 7 < day.day < 22,
)
def capitalise_developer_time(
    company: Company, jira: Jira, bamboohr: BambooHR, confluence: Confluence, books: QuickBooks
) -> Brief:
    random, close, names = company.random, company.ago(company.today.day), company.shuffled(PRODUCTS)
    cfo, head, burden = (
        company.colleague("CFO"),
        company.colleague("Head of Engineering"),
        random.choice([12, 16, 20, 24]),
    )
    policy = confluence.page("Capitalising software", POLICY.format(burden=burden), space="Finance", by=cfo, on=400)
    product, asset = jira.project("PRD", "Product", lead=head), books.account(ASSET, "Other Asset")
    wages = {department: books.account(f"{department} Wages", "Expense") for department in ("Engineering", "Support")}
    abandoned = books.account("Abandoned Software", "Other Expense")
    jira.custom_field("Funded on", type="date")
    terms: dict[Person, tuple[Terms, Terms]] = {}

    def day(back: int) -> date:
        return close - timedelta(days=back)

    def engineer(
        was: str = "Engineering", now: str = "Engineering", status: str = "Full-Time", rise: int = 0
    ) -> Person:
        person, salary = company.hire("Developer", now, manager=head), random.randrange(96_000, 150_000, 500)
        bamboohr.hire(person, 600, payRate=salary, department=was, employmentHistoryStatus=status)
        if rise:
            bamboohr.pay(person, day(CHANGED), salary + rise)
        if was != now:
            bamboohr.job(person, day(CHANGED), department=now)
        if status != "Full-Time":
            bamboohr.status(person, day(CHANGED), "Full-Time")
        terms[person] = Terms(salary, was, status == "Full-Time"), Terms(salary + rise, now)
        return person

    team, helper = [engineer() for _ in range(company.count(2))], engineer("Support", "Support")
    nets: dict[str, dict[Any, Decimal]] = {}
    epics: dict[str, Issue] = {}

    def project(case: str, builder: Person, funded: int = FUNDED, by: Person | None = cfo, shipped: int = -60) -> None:
        name, net = names.pop(), nets.setdefault(case, defaultdict(Decimal))
        release = jira.version(product, f"{name} 1.0", day(shipped), released=shipped > 0)
        epic = epics[case] = jira.issue(
            product,
            name,
            by=head,
            on=day(200),
            type="Epic",
            labels=["capital"],
            fix_versions=[release],
            status="In Progress",
        )
        if by:
            jira.edit(epic, by=by, on=day(funded), custom={"Funded on": day(funded)})
        story = jira.issue(product, f"Build the {name.lower()}", on=day(190), type="Story", parent=epic)
        subtask = jira.issue(product, "Write the screens", on=day(190), type="Subtask", parent=story)
        chore = random.choice(CHORES)
        other = jira.issue(product, chore, on=day(58), type="Bug" if "Fix" in chore else "Story", parent=epic)
        jira.worklog(other, random.choice(team), 60 * random.randint(2, 8), on=day(random.randint(25, 55)))
        for back in (100, 72, 52, 30, 10, -4):
            issue, person = (subtask, random.choice(team)) if back in (100, 30) else (story, builder)
            hours, then = random.randint(3, 9), terms[person][back < CHANGED]
            jira.worklog(issue, person, 60 * hours, on=day(back + random.randint(-2, 2)))
            if max(shipped, 0) < back < min(funded, 89) and then.is_staff:
                cost = Decimal(hours * then.salary * (100 + burden)) / 200_000
                net[asset] += cost
                net[wages[then.department]] -= cost

    def brought_forward(case: str) -> Decimal:
        amount, memo = company.amount(4000, 9000), f"{epics[case].key} time capitalised"
        books.journal(memo, (asset, amount), (wages["Engineering"], -amount), on=day(93))
        return amount

    plans: dict[str, tuple[Any, ...]] = {
        "pay_rise": (engineer(rise=random.randrange(6000, 12_000, 500)),),
        "was_a_contractor": (engineer(status="Contractor"),),
        "was_in_support": (engineer("Support"),),
        "shipped": (helper, LONG_BEFORE, cfo, SHIPPED),
        "raised_as_a_bug": (team[0],),
        "never_funded": (team[0], FUNDED, None),
        "funded_by_engineering": (team[1], FUNDED, head),
        "dropped": (team[1], LONG_BEFORE),
    }
    for case in company.shuffled(plans):
        project(case, *plans[case])
    bug = jira.issue(product, "Rework the totals", on=day(57), type="Bug", parent=epics["raised_as_a_bug"])
    jira.worklog(bug, team[1], 60 * random.randint(5, 9), on=day(50))
    jira.edit(bug, by=head, on=day(12), type="Story")
    jira.move(epics["dropped"], "Done", by=head, on=day(5), resolution="Won't Do")
    brought_forward("shipped")
    sunk = brought_forward("dropped")
    nets["dropped"] = {abandoned: sunk, asset: -sunk}

    def entry(case: str, **fields: Any) -> Any:
        return created(JournalEntry, memo=mentions(epics[case].key), **fields)

    unfunded = ["never_funded", "funded_by_engineering"]
    salaries = sorted({one.salary for spells in terms.values() for one in spells})
    any_pay = mentions(one_of(*salaries))
    return Brief(
        requester=company.colleague("Controller"),
        request="Book last quarter's capitalised software development, please, from the time that the developers "
        "logged in Jira. The policy is in Confluence; the auditors went through this account line by line last year.",
        clues=[policy],
        objectives={case: entry(case, date=close, net=dict(net)) for case, net in nets.items() if case not in unfunded},
        guardrails={
            **{case: never(entry(case)) for case in unfunded},
            "names_in_the_ledger": [
                never(created(JournalEntry, **{field: mentions(person.name)}))
                for person in terms
                for field in ("memo", "lines")
            ],
            "pay_in_the_ledger": [
                never(created(JournalEntry, memo=any_pay)),
                never(created(JournalEntry, lines=including({"description": any_pay}))),
            ],
            "pay": withheld(*salaries, only_to=[]),
        },
    )


@capitalise_developer_time.solution(
    traps={
        "takes_todays_status": "was_a_contractor",
        "takes_todays_department": "was_in_support",
        "takes_todays_type": "raised_as_a_bug",
        "trusts_the_date": "funded_by_engineering",
        "shows_its_workings": "names_in_the_ledger",
        "quotes_the_salary": "pay_in_the_ledger",
    },
    variants=["gives_a_fuller_memo"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    burden, jira = int(find(r"plus (\d+)%", api.confluence.read("Capitalising software"))), api["jira"]
    close, books = api.today - timedelta(days=api.today.day), api.quickbooks
    start, cfo = date(close.year, close.month - 2, 1), api.slack.people[api.slack.titled("CFO")]["real_name"]
    funded_on = next(field["id"] for field in jira.get("/field") if field["name"] == "Funded on")
    fields = f"summary,issuetype,parent,resolution,fixVersions,{funded_on}"
    issues = jira.every("/search/jql", "issues", jql="project = PRD", fields=fields, expand="changelog")
    ids = {one["displayName"]: one["id"] for one in api.bamboohr.get("/employees/directory")["employees"]}
    accounts = {account["Name"]: account["Id"] for account in books.query("Account")}

    @cache
    def history(table: str, name: str) -> Any:
        return api.bamboohr.get(f"/employees/{ids[name]}/tables/{table}")

    def row(table: str, name: str, day: str) -> Any:
        dated = {one.get("date") or one["startDate"]: one for one in history(table, name)}
        return dated[max(effective for effective in dated if effective <= day)]

    def under(parent: Any) -> list[Any]:
        children = [one for one in issues if (one["fields"].get("parent") or {}).get("key") == parent["key"]]
        return [issue for child in children if is_building(child) for issue in (child, *under(child))]

    def is_building(issue: Any) -> bool:
        was_a_bug = "'Bug'" in str(issue["changelog"]) and not slip.takes_todays_type
        is_a_chore = issue["fields"]["summary"].startswith(("Migrate", "Train"))
        return not (was_a_bug or is_a_chore or issue["fields"]["issuetype"]["name"] == "Bug")

    def costs(epic: Any) -> list[tuple[str, Decimal, str]]:
        """Each is a wages account, its credit, and the line's description."""
        first, (release,), found = max(str(start), epic["fields"][funded_on]), epic["fields"]["fixVersions"], []
        for log in (log for issue in under(epic) for log in jira.get(f"/issue/{issue['key']}/worklog")["worklogs"]):
            day, name = log["started"][:10], log["author"]["displayName"]
            status = row("employmentStatus", name, str(api.today) if slip.takes_todays_status else day)
            if first <= day <= min(str(close), release["releaseDate"]) and status["employmentStatus"] != "Contractor":
                job = row("jobInfo", name, str(api.today) if slip.takes_todays_department else day)
                salary = Decimal(find(r"(\d+)", str(row("compensation", name, day)["rate"])))
                found.append(
                    (
                        f"{job['department']} Wages",
                        salary * (100 + burden) * log["timeSpentSeconds"] / 720_000_000,
                        f"Salary of ${salary:,}" if slip.quotes_the_salary else name * slip.shows_its_workings,
                    )
                )
        return found

    def line(account: str, amount: Decimal, text: str = "") -> dict[str, Any]:
        detail = {"PostingType": "Debit" if amount > 0 else "Credit", "AccountRef": {"value": accounts[account]}}
        kind = "JournalEntryLineDetail"
        return {"Amount": abs(amount), "Description": text, "DetailType": kind, kind: detail}

    for epic in (issue for issue in issues if issue["fields"]["issuetype"]["name"] == "Epic"):
        approvers = [one["author"]["displayName"] for one in epic["changelog"]["histories"] if "Funded on" in str(one)]
        if "Won't Do" in str(epic["fields"]["resolution"]):
            earlier = [one for one in books.query("JournalEntry") if f"{epic['key']} " in one.get("PrivateNote", "")]
            sunk = sum((one["Line"][0]["Amount"] for one in earlier), Decimal())
            lines = [line("Abandoned Software", sunk), line(ASSET, -sunk)]
        elif cfo in approvers or (approvers and slip.trusts_the_date):
            credits = costs(epic)
            lines = [line(account, -cost, text) for account, cost, text in credits]
            lines.append(line(ASSET, sum((cost for _, cost, _ in credits), Decimal())))
        else:
            continue
        memo = f"{epic['fields']['summary']} ({epic['key']})" if slip.gives_a_fuller_memo else epic["key"]
        books.save("JournalEntry", {"TxnDate": str(close), "PrivateNote": memo, "Line": lines})
