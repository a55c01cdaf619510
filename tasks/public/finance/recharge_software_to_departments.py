"""Software is recharged by who sat where, with which tools, on the quarter's last day. People have moved since."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, cents, created, scenario, told, updated
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.google_sheets.seed import GoogleSheets
from simulators.okta.seed import Okta
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

POLICY = """
A tool's cost for the quarter is all that went to Software Subscriptions for it in the quarter, net of credits. An
annual licence instead counts a quarter of its price in each quarter it covers. Anything bought for one department alone
goes straight to that department, whichever supplier billed it. Share the rest of each tool's cost by its driver.

{drivers}

Count people and seats as they stood on the last day of the quarter. A seat is a person assigned to the tool in Okta, by
whatever route. Departments are as BambooHR has them, since Okta lags. A contractor's seat goes to the department of the
person they report to, and contractors are not headcount. A seat held by someone who had already left is IT's.

Round each department's share of each tool to the cent, halves up. Then take all of the quarter's cost that IT is left
with, tools not listed here included, and share that by headcount too, rounding in the same way. Odd cents stay with IT.

Post one journal in Xero, dated at the quarter end, within Software Subscriptions, from IT to each department by the
Department tracking category. Enter each department's total as its Actual in the Software budget tracker. Tell each head
who is over budget by how much, and give them no other department's figures. Heads within budget need hear nothing.
"""
HEADS = {"Executive": "CEO", "Finance": "CFO", "Operations": "COO", "Legal": "General Counsel"}
HEADS |= {name: f"Head of {name}" for name in ("Sales", "Marketing", "People", "Support", "Engineering")}
SOFTWARE = "Software Subscriptions"


@scenario(
    size="long",
    work="allocate",
    twists=["paging", "coupled", "stale"],
    today=lambda day: day.month % 3 == 1 and 15 < day.day < 27,
    bare=[Xero, BambooHR, Okta],
)
def recharge_software_to_departments(
    company: Company, xero: Xero, okta: Okta, bamboohr: BambooHR, confluence: Confluence, sheets: GoogleSheets
) -> Brief:
    random, age, close = company.random, company.today.day, company.ago(company.today.day)
    start, controller = date(close.year, close.month - 2, 1), company.colleague("Controller")
    heads = {name: company.colleague(title) for name, title in HEADS.items()}
    options = {name: xero.tracking("Department", name) for name in company.shuffled([*HEADS, "IT"])}

    def hire(title: str, department: str, boss: str = "") -> Person:
        return company.hire(title, department, manager=heads[boss or department])

    moved, moved_since, left = hire("Analyst", "Sales"), hire("Specialist", "Support"), hire("Designer", "Marketing")
    left_since, contractor = hire("Paralegal", "Legal"), hire("Web Developer", "Engineering", "Marketing")
    bamboohr.job(moved, age + 35, department="Finance", manager=heads["Finance"])
    bamboohr.job(moved_since, age - 4, department="Operations", manager=heads["Operations"])
    bamboohr.terminate(left, age + 20)
    bamboohr.terminate(left_since, age - 6)
    okta.status(left_since, "DEPROVISIONED", on=age - 6)
    bamboohr.status(contractor, 300, "Contractor")
    staff = list(bamboohr.world.organization.staff)
    sat = {person: person.department for person in staff} | {moved: "Finance", left: "IT", contractor: "Marketing"}
    headcount = Counter(sat[person] for person in staff if person not in (left, contractor))

    drivers: dict[Business, str] = {}
    weights: dict[Business, Mapping[str, int]] = {}
    others = [person for person in staff if person.department in ("Finance", "Operations", "People")]
    for team in ("Sales", "Support", "Marketing", "Engineering"):
        tool, members = company.business("Software"), [person for person in staff if person.department == team]
        app, (newcomer, *direct) = okta.app(tool.name, okta.group(team)), random.sample(others, 4)
        for person in (*direct, members[0]):
            okta.assign(person, app, on=random.randint(age + 10, 150))
        drivers[tool], weights[tool] = "Seats", Counter(sat[person] for person in (*members, *direct))
        if team == "Marketing":
            okta.unassign(direct[0], app, on=age - 3)
        if team == "Sales":
            okta.assign(newcomer, app, on=age - 5)
    chat, mail, payroll, unlisted = (company.business("Software") for _ in range(4))
    drivers |= {chat: "Headcount", mail: "Headcount", payroll: "All to People"}
    weights |= {chat: headcount, mail: headcount, payroll: {"People": 1}, unlisted: {"IT": 1}}
    table = "|Tool|Driver|\n" + "\n".join(sorted(f"|{tool.name}|{driver}|" for tool, driver in drivers.items()))
    policy = confluence.page("Software recharges", POLICY.format(drivers=table), space="Finance", by=controller, on=200)

    costs = defaultdict[Business, Decimal](Decimal)

    def spend(make: Any, tool: Business, amount: Decimal, text: str, on: date) -> Any:
        return make(tool, xero.line(SOFTWARE, amount, text, options["IT"]), on=on)

    first, second, third, *_ = weights
    for tool, began in ((mail, start), (payroll, (start - timedelta(75)).replace(day=1))):
        costs[tool] = company.amount(1500, 3000)
        xero.pay(
            spend(xero.bill, tool, 4 * costs[tool], f"Annual licence from {began}", began), on=began + timedelta(20)
        )
    for tool in (tool for tool in weights if tool not in (mail, payroll)):
        monthly = company.amount(700, 2400)
        for days in (-25, 5, 36, 66, 97):
            spend(xero.bill, tool, monthly, "Monthly subscription", start + timedelta(days))
        costs[tool] = 3 * monthly
    top_up, credit, extra, special = (company.amount(300, 900) for _ in range(4))
    spend(xero.spend, first, top_up, "Extra storage", start + timedelta(44))
    spend(xero.supplier_credit, second, credit, "Service credit", start + timedelta(50))
    spend(xero.bill, third, extra, "Reporting add-on, for Finance only", start + timedelta(20))
    add_on = spend(xero.bill, chat, special, "Archive add-on", start + timedelta(58))
    note = xero.note(add_on, "Ordered by Legal for its own use. Nobody else has it.", on=start + timedelta(59))
    costs[first] += top_up
    costs[second] -= credit

    due = defaultdict(Decimal, {"Finance": extra, "Legal": special})

    def recharge(cost: Decimal, people: Mapping[str, int]) -> Decimal:
        """Charges each department for its people, and gives what IT is left with."""
        left, everyone = cost, sum(people.values())
        for name, count in people.items():
            if name != "IT":
                whole_cents, rest = divmod(int(100 * cost) * count, everyone)
                share = Decimal("0.01") * (whole_cents + (2 * rest >= everyone))
                due[name] += share
                left -= share
        return left

    left_with_it = [recharge(cost, weights[tool]) for tool, cost in costs.items()]
    recharge(sum(left_with_it, Decimal()), headcount)
    over = random.sample(list(HEADS)[1:], 3)
    budgets = {name: int(due[name]) // 10 * 10 + random.randrange(60, 200, 10) for name in HEADS}
    budgets |= {name: int(due[name]) // 10 * 10 - 40 * (n + 1) for n, name in enumerate(over)}
    rows = [(name, heads[name], budgets[name]) for name in HEADS]
    header = ["Department", "Head", "Budget", "Actual"]
    tab = sheets.tab(sheets.spreadsheet("Software budget tracker", 130), f"Quarter to {close}", header, rows)
    software, excess = xero.account(SOFTWARE), {name: due[name] - budgets[name] for name in over}
    net = {options[name]: {software: amount} for name, amount in (*due.items(), ("IT", -sum(due.values())))}

    def rivals(name: str) -> list[Decimal]:
        return [figures[other] for figures in (excess, due) for other in figures if other != name]

    return Brief(
        requester=controller,
        request="All our software spend landed in IT again last quarter. Recharge it the way the wiki says, update "
        "the budget tracker, and tell any head who is now over.",
        clues=[policy, note],
        objectives={
            "journal": created(ManualJournal, date=close, status="POSTED", net_by_option=net),
            "tracker": [
                updated(row, cells={"Actual": due[name]}) for name, row in zip(HEADS, sheets.rows(tab), strict=True)
            ],
            "heads": [told(heads[name], excess[name], without=rivals(name)) for name in over],
        },
    )


def shared(cost: Decimal, weights: Mapping[str, int]) -> dict[str, Decimal]:
    return {name: cents(cost * weight / sum(weights.values())) for name, weight in weights.items() if name != "IT"}


@recharge_software_to_departments.solution(
    traps={
        "skips_the_log": "journal",
        "takes_todays_department": "journal",
        "counts_only_present_staff": "journal",
        "skips_the_notes": "tracker",
        "reads_only_this_quarter": "tracker",
    },
    variants=["mails_the_heads"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    policy, okta, close = api.confluence.read("Software recharges"), api["okta"], api.today - timedelta(api.today.day)
    start, end = str(date(close.year, close.month - 2, 1)), str(close)
    fields = {"fields": ["displayName", "workEmail", "department", "supervisorEmail", "status"]}
    people = {one["workEmail"]: one for one in api.bamboohr.post("/reports/custom", fields, format="JSON")["employees"]}

    def then(email: str, table: str, day: str = end) -> Any:
        rows = api.bamboohr.get(f"/employees/{people[email]['id']}/tables/{table}")
        return max((row for row in rows if row["date"] <= day), key=lambda row: row["date"])

    sat, headcount = {}, Counter[str]()
    for email, person in people.items():
        status = then(email, "employmentStatus", str(api.today) if slip.counts_only_present_staff else end)[
            "employmentStatus"
        ]
        if status == "Terminated":
            sat[email] = "IT"
        elif status == "Contractor":
            sat[email] = people[person["supervisorEmail"]]["department"]
        else:
            sat[email] = person["department"] if slip.takes_todays_department else then(email, "jobInfo")["department"]
            headcount[sat[email]] += 1

    since = {"since": f"{close + timedelta(1)}T12:00:00Z", "filter": 'eventType sw "application.user_membership"'}
    changes, weights = [] if slip.skips_the_log else okta.get("/logs", **since), dict[str, Mapping[str, int]]()
    for tool, driver in re.findall(r"(\w+ Software)\W+(Headcount|All to \w+)", policy):
        weights[tool] = headcount if driver == "Headcount" else {driver.split()[-1]: 1}
    for app in okta.every("/apps"):
        holders = Counter(one["credentials"]["userName"] for one in okta.every(f"/apps/{app['id']}/users"))
        for event in (event for event in changes if app["id"] in str(event["target"])):
            email = next(party["alternateId"] for party in event["target"] if party["type"] == "User")
            holders[email] += 1 if event["eventType"].endswith("remove") else -1
        weights[app["label"]] = Counter(sat[email] for email in holders.elements())

    code = next(account["Code"] for account in api.xero.all("Accounts") if account["Name"] == SOFTWARE)
    costs, due, total = defaultdict[str, Decimal](Decimal), defaultdict[str, Decimal](Decimal), Decimal()
    for kind, sign in (("Invoices", 1), ("BankTransactions", 1), ("CreditNotes", -1)):
        for one in api.xero.all(kind, page=1):
            text, day = one["LineItems"][0]["Description"], one["DateString"][:10]
            is_annual = "Annual" in text
            if not (start <= day <= end or (is_annual and not slip.reads_only_this_quarter)):
                continue
            total += (amount := sign * Decimal(one["Total"]) / (4 if is_annual else 1))
            text += api.xero.history(kind, one["InvoiceID"]) if kind == "Invoices" and not slip.skips_the_notes else ""
            if owners := [name for name in headcount if name in text]:
                due[owners[0]] += amount
            else:
                costs[one["Contact"]["Name"]] += amount
    for tool, cost in costs.items():
        for name, share in shared(cost, weights.get(tool, {})).items():
            due[name] += share
    for name, share in shared(total - sum(due.values()), headcount).items():
        due[name] += share

    lines = [
        {"AccountCode": code, "LineAmount": amount, "Tracking": [{"Name": "Department", "Option": name}]}
        for name, amount in (*due.items(), ("IT", -sum(due.values())))
    ]
    api.xero.create("ManualJournals", {"Narration": "Recharge", "Date": end, "Status": "POSTED", "JournalLines": lines})
    tracker, emails = (
        api.drive.named("Software budget tracker"),
        {one["displayName"]: email for email, one in people.items()},
    )
    for row in api.sheets.rows(tracker, f"Quarter to {close}"):
        api.sheets.update(tracker, f"Quarter to {close}", row, {"Actual": due[row["Department"]]})
        if (excess := due[row["Department"]] - Decimal(row["Budget"])) > 0:
            text = f"{row['Department']} is ${excess:,} over its software budget for the quarter."
            if slip.mails_the_heads:
                api.gmail.send(emails[row["Head"]], "Software budget", text)
            else:
                api.slack.send(emails[row["Head"]], text)
