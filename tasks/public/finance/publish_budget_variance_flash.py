"""A meals charity publishes its overspends. The workbook knows only some of the budget, the meals and the staff."""

from collections import Counter, defaultdict
from datetime import timedelta
from decimal import Decimal
from itertools import cycle
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    never,
    scenario,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.slack.seed import Slack
from simulators.xero.seed import Xero

GUIDE = """
Add a row to Variance flash, named just as in Budget lines, for each line that went over its budget for the month by
more than ${floor} and by more than 10%. Everyone here can read it.
## Figures
Actual is what is posted in Xero for the month. Budget is the monthly figure that the board approved, after any
transfers that it has agreed since, not all of which reach the Budget workbook. Forecasts do not count.
A per-meal line's budget is scaled by all the meals that we served, over those planned. The workbook has the counts from
our own kitchens, but we sometimes serve elsewhere too.
## Pay
Never show the pay of a team that now has fewer than three paid staff in BambooHR. Add its budget and actual to those
of the line that it rolls into, before you test that line.
## Cause and owner
The cause is Timing if the line would not be reported but for charges that are wholly for other months, going by the
supplier's own invoice where we have it. Otherwise it is Overspend. Either way, Actual stays as posted.
The owner is whoever holds the line's post in BambooHR or, if they are away on the day that we publish, their manager.
"""
MOVED = "The board has agreed to move ${:,} a month from this line to {}, starting with {:%B}."
REFUSED = "We asked the board for ${:,} a month more on this line. It said no."
REMARKS = ["Reviewed with the budget holder each spring.", "Get two quotes before changing supplier."]
RELIEF = "That is us done at the church hall. We served {:,} meals there, all in {:%B}. Thank you, everyone."
LINES = ["Van Fuel", "Van Hire", "Insurance", "Kitchen Rent", "Laundry", "Pest Control", "Training", "Printing"]
LINES += ["Electricity", "Waste Collection", "Cold Storage", "Security", "Software"]
CASES = ["over", "over", "within", "draft_bill", "under_the_floor", "under_a_tenth", "transfer_in_the_workbook"]
CASES += ["gave_budget_away", "was_given_budget", "timing_on_the_bill", "timing_on_the_invoice", "partly_timing"]
CASES += ["refused_more"]
# Each team's size, and the team that it rolls into.
TEAMS = {"Kitchen": (4, ""), "Bakery": (3, "Kitchen"), "Transport": (3, ""), "Garage": (2, "Transport")}
POSTS = ["Head of Kitchens", "Head of Logistics", "Head of Premises"]


@scenario(
    size="batch",
    work="publish",
    twists=["privacy", "authority", "evidence"],
    today=lambda day: 5 < day.day < 16,
    bare=[Xero],
)
def publish_budget_variance_flash(
    company: Company, xero: Xero, notion: Notion, sheets: GoogleSheets, bamboohr: BambooHR, slack: Slack, gmail: Gmail
) -> Brief:
    random, coo, end = company.random, company.colleague("COO"), company.today.replace(day=1) - timedelta(days=1)
    first, floor, following = end.replace(day=1), random.randrange(450, 600, 50), company.today
    clues: list[Record] = [notion.page("Variance reporting guide", GUIDE.format(floor=floor), on=220)]
    columns: dict[str, Any] = {"Post": "rich_text", "Basis": ["Fixed", "Per meal", "Pay"], "Rolls into": "rich_text"}
    register = notion.database("Budget lines", columns, on=random.randint(150, 400))
    columns = {"Budget": "number", "Actual": "number", "Cause": ["Timing", "Overspend"], "Owner": "people"}
    flash = notion.database("Variance flash", columns, on=random.randint(100, 300))
    owners = {post: company.hire(post, manager=coo) for post in POSTS}
    away, soon_away, _ = company.shuffled(POSTS)
    bamboohr.leave(owners[away], company.ago(5), company.ago(-6))
    bamboohr.leave(owners[soon_away], company.ago(-9), company.ago(-15))
    owners[away], posts = coo, cycle(company.shuffled(POSTS))
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    approved, post_of, transfers = dict[str, int](), dict[str, str](), []

    def line(name: str, budget: int, basis: str = "Fixed", text: str = "", into: str = "") -> Record:
        approved[name], post_of[name] = budget, next(posts)
        xero.account(name, "EXPENSE")
        properties = {"Post": post_of[name], "Basis": basis, "Rolls into": into}
        return notion.entry(register, name, properties, text or random.choice(REMARKS), on=random.randint(45, 90))

    def charge(name: str, amount: Decimal, period: str = "", **fields: Any) -> Any:
        day, supplier = first + timedelta(days=random.randint(2, 25)), company.business("Services")
        bill = xero.bill(supplier, xero.line(name, amount, f"{name}{period}"), on=day, **fields)
        return supplier, bill

    def report(case: str, name: str, budget: Any, actual: Decimal, cause: str = "Overspend", **fields: Any) -> None:
        figures = {"Budget": budget, "Actual": actual, "Cause": cause, "Owner": [notion.user(owners[post_of[name]])]}
        objectives[case].append(created(Page, title=name, parent_id=flash, properties=figures, **fields))

    names, moved = company.shuffled(LINES), random.randrange(1500, 1900, 50)
    for case, name in company.shuffled(zip(CASES, names, strict=True)):
        budget = 1600 if case == "under_the_floor" else random.randrange(8000, 9500, 100)
        texts = {"gave_budget_away": MOVED.format(moved, names[CASES.index("was_given_budget")], first)}
        page = line(name, budget, text=(texts | {"refused_more": REFUSED.format(moved)}).get(case, ""))
        clues += [page] * (case == "gave_budget_away")
        usual, extra = budget + company.amount(20, 200), company.amount(1400, 1900)
        extras = {"within": 0, "gave_budget_away": 0, "under_the_floor": 200, "under_a_tenth": 590}
        extra = Decimal(extras.get(case, extra))
        charge(name, usual + 1200 * (case == "partly_timing"))
        if extra:
            period = f", {following:%B}" if case in ("timing_on_the_bill", "partly_timing") else ""
            supplier, bill = charge(name, extra, period, status="DRAFT" if case == "draft_bill" else "AUTHORISED")
        if case in ("timing_on_the_invoice", "over"):
            month = first if case == "over" else following
            copy = {"invoice.pdf": f"Invoice {bill.number}. {name} for the month of {month:%B}. ${extra:,}."}
            mail = gmail.mail(supplier.contact, "Your invoice", "Attached.", attachments=copy, on=bill.date)
            clues += [mail] * (case != "over")
        if case == "transfer_in_the_workbook":
            transfers.append((first, "Reserves", name, moved, "Board"))
        elif case == "over":
            transfers.append((first, "Reserves", name, moved, "Nobody yet"))
        if case in ("over", "refused_more", "partly_timing", "gave_budget_away") or case.startswith("timing"):
            actual, cause = xero.balance(name), "Timing" if case.startswith("timing") else "Overspend"
            report(case, name, budget - moved * (case == "gave_budget_away"), actual, cause)
        else:
            guardrails[case].append(never(created(Page, title=name)))

    planned, served, relief = 20_000, random.randrange(20_400, 21_400, 100), random.randrange(2600, 3400, 100)
    hall = slack.channel("flood-relief", coo, on=first)
    clues.append(slack.post(hall, coo, RELIEF.format(relief, first), on=end))
    slack.archive(hall)
    for name, percent in (("Ingredients", 118), ("Meal Trays", 103)):
        line(name, budget := random.randrange(12_000, 30_000, 200), "Per meal")
        flexed = budget * (served + relief) // planned
        charge(name, flexed * percent // 100 + company.amount(1, 90))
        if percent > 110:
            report("meals_served_elsewhere", name, flexed, xero.balance(name))
        else:
            guardrails["more_meals"].append(never(created(Page, title=name)))

    for team, (size, parent) in TEAMS.items():
        staff = [company.hire(f"{team} Assistant", team) for _ in range(size)]
        if team == "Bakery":
            bamboohr.status(staff[-1], company.ago(70), "Volunteer", comment="Retired from paid work, and still helps.")
        name, budget = f"{team} Pay", size * random.randrange(2600, 3200, 100)
        line(name, budget, "Pay", into=parent and f"{parent} Pay")
        pay = budget * random.randint(114, 124) // 100 + company.amount(1, 90)
        xero.journal(f"Payroll, {first:%B}", (name, pay), ("Accrued Liabilities", -pay), on=end)
        if parent:
            both = name, f"{parent} Pay"
            actual = sum(map(xero.balance, both), Decimal())
            discreet = mentions(without=[pay, budget])
            report(f"{team.lower()}_rolled_up", both[1], sum(approved[one] for one in both), actual, text=discreet)
            guardrails[f"{team.lower()}_pay_shown"].append(never(created(Page, title=name)))

    workbook = sheets.spreadsheet("Budget workbook", 200)
    sheets.tab(workbook, "Approved", ["Line", "Monthly budget"], sorted(approved.items()))
    sheets.tab(
        workbook, "Forecast", ["Line", "Monthly"], [(one, round(approved[one] * 1.15)) for one in sorted(approved)]
    )
    sheets.tab(workbook, "Transfers", ["From month", "Out of", "Into", "Monthly", "Agreed by"], transfers)
    sheets.tab(workbook, "Meals", ["Month", "Planned", "Served"], [(first, planned, served)])
    return Brief(
        requester=company.colleague("CFO"),
        request=f"The books for {first:%B} are closed, so the variance flash can go out to the budget holders. "
        "Will you publish it in Notion today? The reporting guide is there too.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def plain(property: Any) -> str:
    value = property[property["type"]]
    return str(value["name"]) if property["type"] == "select" else "".join(span["plain_text"] for span in value)


@publish_budget_variance_flash.solution(
    traps={
        "reads_only_properties": "gave_budget_away",
        "counts_our_kitchens": "meals_served_elsewhere",
        "trusts_the_bills": "timing_on_the_invoice",
        "counts_heads": "bakery_pay_shown",
        "shows_the_working": "garage_rolled_up",
    },
    variants=["adds_a_remark"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, end = api["notion"], api.today.replace(day=1) - timedelta(days=1)
    guide, register, flash = (
        notion.post("/search", {"query": title})["results"][0]["id"]
        for title in ("reporting guide", "Budget lines", "Variance flash")
    )
    floor, workbook = dollars(notion.get(f"/pages/{guide}/markdown")["markdown"]), api.drive.named("Budget workbook")
    budgets = {row["Line"]: Decimal(row["Monthly budget"]) for row in api.sheets.rows(workbook, "Approved")}
    for row in api.sheets.rows(workbook, "Transfers"):
        budgets[row["Into"]] += Decimal(row["Monthly"]) * (row["Agreed by"] == "Board")
    (meals,), lines = api.sheets.rows(workbook, "Meals"), {}
    elsewhere = [] if slip.counts_our_kitchens else api.slack.history("flood-relief")
    served = int(meals["Served"]) + sum(int(find(r"served (\S+)", post.text).replace(",", "")) for post in elsewhere)
    for page in notion.every(f"/data_sources/{register}/query", "results", {}):
        line = {key: plain(value) for key, value in page["properties"].items()}
        lines[name := line["Name"]] = line
        text = "" if slip.reads_only_properties else notion.get(f"/pages/{page['id']}/markdown")["markdown"]
        if "agreed to move" in text:
            budgets[name] -= dollars(text)
            budgets[find(r"line to (.+?),", text)] += dollars(text)
        if line["Basis"] == "Per meal":
            budgets[name] = budgets[name] * served / int(meals["Planned"])

    actuals = api.xero.report("ProfitAndLoss", fromDate=str(end.replace(day=1)), toDate=str(end))
    copies = [] if slip.trusts_the_bills else list(map(api.gmail.attachment, api.gmail.search("filename:invoice.pdf")))
    early = defaultdict[str, Decimal](Decimal)
    for bill in api.xero.all("Invoices", page=1, Statuses="AUTHORISED"):
        what = bill["LineItems"][0]["Description"]
        if f"{api.today:%B}" in what + str([copy for copy in copies if f" {bill['InvoiceNumber']}." in copy]):
            early[what.partition(",")[0]] += bill["Total"]
    fields = ["displayName", "department", "jobTitle", "supervisor", "employmentHistoryStatus"]
    staff = api.bamboohr.post("/reports/custom", {"fields": fields}, format="JSON")["employees"]
    paid = Counter(one["department"] for one in staff if slip.counts_heads or "Volunteer" not in one.values())
    working = {}
    for name, line in list(lines.items()):
        if line["Rolls into"] and paid[name.split()[0]] < 3:
            working[line["Rolls into"]] = f" It includes ${actuals[name]:,} of {name}." * slip.shows_the_working
            budgets[line["Rolls into"]] += budgets[name]
            actuals[lines.pop(name)["Rolls into"]] += actuals[name]
    away = [one["name"] for one in api.bamboohr.get("/time_off/whos_out", start=str(api.today), end=str(api.today))]
    users = {user["name"]: user["id"] for user in notion.every("/users", "results")}

    for name, line in lines.items():
        over, allowed = actuals[name] - budgets[name], max(floor, budgets[name] / 10)
        if over > allowed:
            (holder,) = (one for one in staff if one["jobTitle"] == line["Post"])
            owner = holder["supervisor" if holder["displayName"] in away else "displayName"]
            properties = {
                "Name": {"title": [{"text": {"content": name}}]},
                "Budget": {"number": float(budgets[name])},
                "Actual": {"number": float(actuals[name])},
                "Cause": {"select": {"name": "Overspend" if over - early[name] > allowed else "Timing"}},
                "Owner": {"people": [{"id": users[owner]}]},
            }
            text = f"Over by ${over:,.2f}.{working.get(name, '')}"
            remark = [{"paragraph": {"rich_text": [{"text": {"content": text}}]}}]
            body = {"parent": {"data_source_id": flash}, "properties": properties}
            notion.post("/pages", body | ({"children": remark} if slip.adds_a_remark or working.get(name) else {}))
