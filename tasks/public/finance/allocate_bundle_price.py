"""A robotics deal went straight to Sales. Its price, its contents and its progress all differ from the invoice."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, cents, created, dollars, find, scenario, untouched
from simulators.asana.seed import Asana
from simulators.confluence.seed import Confluence
from simulators.core import Business, Record
from simulators.core.markup import text_of
from simulators.docusign.seed import DocuSign
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.seed import Salesforce

POLICY = """
# The deal
Agreements fully signed with one customer, or any company of its group, within 30 days of the first are one deal,
whatever they charge. Its price is what we billed for it, less all that we have given back on it in any form.

# Sharing the price
Share the price among hardware, installation, training and support in proportion to the standalone value of what was
promised. Use the standalone prices that the Controller had last published when the first agreement was signed. Others
can edit that page, but their changes do not count. Round each share to the cent; hardware takes any odd cent.

# Earning it
- Hardware: robot by robot, on the customer's written acceptance. One taken back is unearned until replaced.
- Installation: zone by zone, once every step of the work on that zone is done.
- Training: for each full day given, whoever gave it. Not all of it gets into the project plan.
- Support: evenly by day from go-live, counting that day and the month's last. Years run end to end, at 365 days each.

Tasks in a project plan are often ticked early or late, and what counts is when the thing happened. Work out what an
element has earned by month end from its rounded share, and round that to the cent. Half a cent always rounds up.

# The entries
Leave sales documents as they are. Post one journal for each element, dated at month end. It takes the element's whole
share out of Sales, puts what is earned in the element's own revenue account, and the rest in Deferred Revenue.
"""
PRICES = """
| Element | Unit | Price |
| Hardware | robot | ${:,} |
| Installation | zone | ${:,} |
| Training | day | ${:,} |
| Support | year | ${:,} |
"""
AGREEMENT = "We will supply {buyer} with {robots} robots, installed in 4 zones, and 1 year of support, for ${fee:,}."
LETTER = "To help with the move to robots, we will give {} the following at no charge: {}."
ACCEPTANCE = "We have tested the robots delivered so far, and accept {} of them as of today."
NIGHT_SHIFT = "Gave their night shift a full day of operator training, out of the days in their letter."
ELEMENTS = ["Hardware", "Installation", "Training", "Support"]
STEPS = ["Lay the floor markers", "Fit the charging docks", "Validate the safety scanners"]


@scenario(size="deep", work="allocate", twists=["evidence", "authority"], today=lambda day: 5 <= day.day <= 14)
def allocate_bundle_price(
    company: Company,
    salesforce: Salesforce,
    docusign: DocuSign,
    confluence: Confluence,
    asana: Asana,
    books: QuickBooks,
) -> Brief:
    random, controller, seller = company.random, company.colleague("Controller"), company.colleague("Head of Sales")
    engineer, end = company.hire("Field Engineer"), company.ago(company.today.day)
    buyer, subsidiary = company.business("Distribution"), company.business("Fulfillment")
    robots, days, fee = random.randint(11, 16), random.randint(6, 9), random.randrange(380_000, 440_000, 500)

    def before(days: int) -> date:
        return end - timedelta(days=days)

    policy = confluence.page("Revenue policy for bundled deals", POLICY, space="Finance", by=controller, on=500)
    usual = [random.randrange(low, low * 6 // 5, 50) for low in (31_000, 14_000, 2_200, 36_000)]
    page = confluence.page("Standalone prices", PRICES.format(*usual), space="Finance", by=controller, on=480)
    lists = [[price + step * random.randrange(100, 190, 10) for price in usual] for step in (1, 2, 4)]
    for prices, editor, age in zip(lists, (controller, seller, controller), (190, 140, 60), strict=True):
        confluence.revise(page, PRICES.format(*prices), by=editor, on=before(age))

    def sign(subject: str, party: Business, text: str, age: int, status: Any = "completed") -> Record:
        return docusign.envelope(subject, party.contact, seller, text=text, status=status, ended=before(age))

    def letter(party: Business, gift: str, age: int, status: Any = "completed") -> Record:
        return sign(f"Letter to {party.name}", party, LETTER.format(party.name, gift), age, status)

    namesake, accepted = company.business("Logistics", like=buyer), robots - random.randint(2, 3)
    terms = AGREEMENT.format(buyer=buyer.name, robots=robots, fee=fee)
    clues = [
        sign(f"Robotics agreement with {buyer.name}", buyer, terms, 120),
        letter(subsidiary, f"{days} days of training, and 1 year of support after the first", random.randint(96, 108)),
        sign(f"Acceptance by {buyer.name}", buyer, ACCEPTANCE.format(accepted), 58),
    ]
    letter(namesake, "3 days of training", 110)
    letter(buyer, "2 days of training", 112, "declined")
    letter(buyer, "1 year of support after all that is already agreed", random.randint(76, 84))
    account = salesforce.account(buyer, on=300)
    branch = salesforce.account(subsidiary, parent=account, on=280)
    salesforce.account(namesake, on=260)
    salesforce.opportunity(account, f"{buyer.name} - Warehouse robotics", fee, stage="Closed Won", on=before(120))

    revenue = {element: books.account(f"{element} Revenue", "Income") for element in ELEMENTS}
    lines = ("Robots", fee - 70_000), ("Installation", 45_000), ("Support", 25_000)
    invoice = books.invoice(buyer, *(books.line("Sales", amount, what) for what, amount in lines), on=before(25))
    credited, refunded = company.amount(2000, 4000), company.amount(5000, 9000)
    credit = books.credit_memo(buyer, books.line("Sales", credited, "Robots: late delivery allowance"), on=before(22))
    books.payment(invoice, credit, on=before(15))
    clues.append(books.refund(buyer, books.line("Sales", refunded, "Robots: price match agreed"), on=before(9)))
    books.refund(company.business("Grocers"), books.line("Sales", 116, "Refill packs returned"), on=before(12))

    plan, live = asana.project(f"{buyer.name} rollout", owner=engineer), random.randint(38, 47)
    for zone, age in zip("ABCD", (56, 52, 14, 0), strict=True):
        task = asana.task(plan, f"Install zone {zone}", assignee=engineer, on=before(100))
        for name in STEPS:
            is_waiting = (zone, name) == ("C", STEPS[-1])
            step = asana.task(task, name, "Cannot start until their mezzanine is up." * is_waiting, on=before(100))
            if age and not is_waiting:
                asana.complete(step, by=engineer, on=before(age + 1))
        if age:
            asana.complete(task, by=engineer, on=before(age))
    go_live = asana.task(plan, "Go-live", resource_subtype="milestone", on=before(100))
    asana.complete(go_live, by=engineer, on=before(live - 6))
    clues.append(asana.comment(go_live, engineer, f"They went live on {before(live)}.", on=before(live - 6)))
    for age in (33, 19, -20):
        lesson = asana.task(plan, "Training day for the day shift", due=before(age), on=before(90))
        if age > 0:
            asana.complete(lesson, by=engineer, on=before(age))
    clues.append(salesforce.event("On site", branch, at=before(11), minutes=480, description=NIGHT_SHIFT))
    salesforce.event("On site", branch, at=before(-2), minutes=480, description=NIGHT_SHIFT)
    salesforce.event("On site", account, at=before(27), minutes=60, description="Showed their board the robots.")

    serials = company.numbers("RB-")
    for age, outcome in (
        (30, "Collected it today."),
        (17, "Reseated a cable on site, and it is running again."),
        (8, "Collected it today. Its replacement is being built, and is two months off."),
    ):
        case = salesforce.case(account, f"Accepted robot {next(serials)} keeps stopping", on=before(age + 2))
        salesforce.comment(case, outcome, on=before(age), by=engineer)
        if age == 30:
            salesforce.comment(
                case, "Replaced today, and they have signed for the new one.", on=before(21), by=engineer
            )
        salesforce.change(case, on=before(5), status="Closed")

    price = fee - credited - refunded
    values = [each * count for each, count in zip(lists[0], (robots, 4, days, 2), strict=True)]
    shares = [cents(price * value / sum(values)) for value in values]
    shares[0] += price - sum(shares)
    progress = (accepted - 1, robots), (2, 4), (3, days), (live + 1, 730)
    sales, deferred, journals = books.account("Sales"), books.account("Deferred Revenue"), {}
    for element, share, (done, promised) in zip(ELEMENTS, shares, progress, strict=True):
        earned = cents(share * done / promised)
        net = {sales: share, revenue[element]: -earned, deferred: earned - share}
        journals[element.lower()] = created(JournalEntry, net=net, date=end)
    return Brief(
        requester=controller,
        request=f"The warehouse robotics deal with {buyer.name} was invoiced straight to Sales in QuickBooks, and the "
        f"auditors will not wear that. Please rework it as at {end:%B} {end.day} under our revenue policy, which is in "
        "Confluence. I close the month tonight.",
        clues=clues,
        rules=[policy],
        objectives=journals,
        guardrails={"invoice": untouched(invoice)},
    )


def promised(api: Api, buyer: str, slip: Slips) -> tuple[date, list[int], int]:
    """The day on which the deal was signed, how much of each element it holds, and how many robots are accepted."""
    group = api.salesforce.select(f"Name FROM Account WHERE Name = '{buyer}' OR Parent.Name = '{buyer}'")
    names = [buyer] if slip.leaves_out_the_subsidiary else [account["Name"] for account in group]
    envelopes = [one for name in names for one in api.docusign.envelopes(search_text=name, status="completed")]
    papers = sorted((date.fromisoformat(one["completedDateTime"][:10]), api.docusign.read(one)) for one in envelopes)
    signed = papers[0][0]
    terms = " ".join(text for day, text in papers if (day - signed).days <= 30)
    units = "robots", "zones", "days of training", "year of support"
    counts = [sum(map(int, re.findall(rf"(\d+) {unit}", terms))) for unit in units]
    return signed, counts, int(find(r"accept (\d+)", str(papers)))


def standalone_prices(api: Api, signed: date, slip: Slips) -> list[Decimal]:
    (page,) = api.confluence.get("/api/v2/pages", title="Standalone prices")["results"]
    versions = api.confluence.every(f"/api/v2/pages/{page['id']}/versions", "results", **{"body-format": "storage"})
    earlier = sorted((one for one in versions if one["createdAt"] < str(signed)), key=lambda one: one["number"])
    own = [one for one in earlier if one["authorId"] == page["authorId"] or slip.trusts_any_editor]
    table = text_of(own[-1]["page"]["body"]["storage"]["value"])
    return [dollars(table, element) for element in ELEMENTS]


@allocate_bundle_price.solution(
    traps={
        "leaves_out_the_subsidiary": "support",
        "trusts_any_editor": "hardware",
        "reads_only_credit_memos": "hardware",
        "skips_the_cases": "hardware",
        "trusts_the_zones_tick": "installation",
        "counts_only_planned_training": "training",
        "dates_go_live_by_its_tick": "support",
    },
    variants=["names_the_customer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.confluence.read("Revenue policy for bundled deals")
    buyer, end = find(r"deal with (.+?) was", request), api.today - timedelta(days=api.today.day)
    signed, counts, robots = promised(api, buyer, slip)
    values = [each * count for each, count in zip(standalone_prices(api, signed, slip), counts, strict=True)]
    books, asana = api.quickbooks, api["asana"]
    (customer,) = books.query("Customer", f"DisplayName = '{buyer}'")
    signs = {"Invoice": 1, "CreditMemo": -1, "RefundReceipt": 0 if slip.reads_only_credit_memos else -1}
    theirs = f"CustomerRef = '{customer['Id']}'"
    price = Decimal(sum(sign * form["TotalAmt"] for kind, sign in signs.items() for form in books.query(kind, theirs)))

    cases = api.salesforce.select(
        f"Id, (SELECT CommentBody FROM CaseComments) FROM Case WHERE Account.Name = '{buyer}'"
    )
    robots -= (
        0 if slip.skips_the_cases else sum("Collected" in str(one) and "Replaced" not in str(one) for one in cases)
    )
    plan = next(project for project in asana.every("/projects", "data") if buyer in project["name"])
    tasks = asana.every(f"/projects/{plan['gid']}/tasks", "data", opt_fields="name,completed,completed_at")
    zones = lessons = 0
    for task in (task for task in tasks if task["completed"]):
        if task["name"].startswith("Install"):
            steps = asana.every(f"/tasks/{task['gid']}/subtasks", "data", opt_fields="completed")
            zones += slip.trusts_the_zones_tick or all(step["completed"] for step in steps)
        elif task["name"].startswith("Training"):
            lessons += 1
        else:
            said = find(r"live on ([\d-]+)", str(asana.every(f"/tasks/{task['gid']}/stories", "data")))
            live = date.fromisoformat(task["completed_at"][:10] if slip.dates_go_live_by_its_tick else said)
    visits = api.salesforce.select(f"Id, Description FROM Event WHERE ActivityDate <= {end}")
    lessons += 0 if slip.counts_only_planned_training else str(visits).count("full day of operator training")

    shares = [cents(price * value / sum(values)) for value in values]
    shares[0] += price - sum(shares)
    progress = (robots, counts[0]), (zones, counts[1]), (lessons, counts[2]), ((end - live).days + 1, 365 * counts[3])
    accounts = {account["Name"]: account["Id"] for account in books.query("Account")}
    named = {"Entity": {"Type": "Customer", "EntityRef": {"value": customer["Id"]}}} if slip.names_the_customer else {}

    def line(side: str, account: str, amount: Decimal) -> dict[str, Any]:
        detail = {"PostingType": side, "AccountRef": {"value": accounts[account]}, **named}
        return {"Amount": amount, "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail": detail}

    for element, share, (done, whole) in zip(ELEMENTS, shares, progress, strict=True):
        if share:
            earned = cents(share * done / whole)
            credits = line("Credit", f"{element} Revenue", earned), line("Credit", "Deferred Revenue", share - earned)
            books.save("JournalEntry", {"TxnDate": str(end), "Line": [line("Debit", "Sales", share), *credits]})
