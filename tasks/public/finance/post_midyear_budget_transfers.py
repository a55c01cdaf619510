"""Budget transfers are judged in the order they came in, against what each line really has left to give."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import product
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, dollars, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack
from simulators.xero.records import Note
from simulators.xero.seed import Xero

REGULATIONS = """
Financial regulations, part 4: moving budget between lines

The budget is for the calendar year, and a cost belongs to the year in which we get the goods. Requests are decided one
at a time, in the order of their Submitted time. Apply these tests in turn.

1. The request is Rejected unless the holder of the giving line has agreed to it in #budget-transfers, and still does.
2. It is Rejected if it asks for more than the giving line has left: its revised budget, less all of this year's costs
   for that line that we have met or are still bound to meet. Our books and orders are in Xero.
3. It goes to Committee if it would take the total approved out of the giving line this year, by anyone, above {share}%
   of that line's original budget. What a line has received does not offset this.
4. Otherwise it is Approved, and both lines' revised budgets change at once.

Record the outcome as the request's status in Airtable. Nothing is posted in Xero, and nobody needs to be notified.
"""
AGREES = ["Fine by me.", "Agreed, go ahead.", "Yes, happy to give that up."]
RETRACTS = "A quote has come in far higher than I expected, so I need to hang on to what I promised in {0}."
CALLED_OFF = "They rang: the cloth is discontinued. We agreed to call the whole order off, with nothing to pay."
CHASED = ["They have confirmed the order.", "Rang to check: on schedule.", "Deliver to the stage door."]
MINUTE = "Finance committee, {0}. Approved and posted to the budget:\n{1}"
TEAMS = ["Main Stage", "Studio", "Touring", "Education", "Front of House", "Festival", "Youth Company", "Workshop"]
COSTS = ["Costumes", "Props", "Lighting Hire", "Printing", "Transport", "Catering", "Royalties", "Cleaning"]


@dataclass
class Line:
    row: Row
    name: str
    holder: Person
    original: int
    revised: int


@scenario(size="batch", work="allocate", twists=["coupled", "stale"], today=lambda day: 6 <= day.month <= 8)
def post_midyear_budget_transfers(
    company: Company, airtable: Airtable, xero: Xero, slack: Slack, drive: GoogleDrive
) -> Brief:
    random, cfo, share = company.random, company.colleague("CFO"), company.random.choice([8, 12, 15])
    holders = [company.hire(f"{team} Manager") for team in TEAMS[:5]]
    channel, supplier = slack.channel("budget-transfers", *holders, on=200), company.business("Theatrical Supplies")
    regulations = drive.doc("Financial regulations", REGULATIONS.format(share=share), owner=cfo, on=400)
    money = {"Original budget": "currency", "Revised budget": "currency"}
    lines = airtable.table("Budget", "Lines", {"Line": "text", "Holder": "email", **money})
    statuses = ["Submitted", "Approved", "Rejected", "Committee"]
    requests = airtable.table(
        "Budget",
        "Transfers",
        {"Ref": "text", "From": lines, "To": lines, "Amount": "currency", "Submitted": "datetime", "Status": statuses},
    )
    names, refs = iter(company.shuffled(map(" ".join, product(TEAMS, COSTS)))), company.numbers("BT-")
    budgets, decisions = list[Line](), defaultdict[str, list[Any]](list)

    def line(unspent: int, ceiling: int = 4500) -> Line:
        """A line that is `unspent` by the ledger so far, and out of which up to `ceiling` may be approved."""
        name, original, holder = next(names), (ceiling // share + 1) * 100, random.choice(holders)
        spent = xero.line(xero.account(name, "EXPENSE"), original - unspent, "Year to date")
        xero.spend(supplier, spent, on=random.randint(30, 140))
        fields = {"Line": name, "Holder": holder.email, "Original budget": original, "Revised budget": original}
        budgets.append(Line(airtable.row(lines, fields, on=random.randint(150, 200)), name, holder, original, original))
        return budgets[-1]

    def order(payer: Line, amount: int, note: str = "") -> Note:
        item, day = xero.line(payer.name, amount, "Season's supplies"), company.ago(-random.randint(10, 100))
        placed = xero.purchase_order(supplier, item, on=random.randint(40, 60), delivery_date=day)
        return xero.note(placed, note or random.choice(CHASED), on=random.randint(26, 38))

    def delivered(payer: Line, amount: int, ordered: date, account: str) -> None:
        """An order that was paid for in advance, and whose goods have come this year."""
        item, day = xero.line(payer.name, amount, "Season's supplies"), company.ago(random.randint(40, 90))
        placed = xero.purchase_order(supplier, item, on=ordered, delivery_date=day, status="BILLED")
        billed = xero.line(account, amount, "Season's supplies")
        xero.bill(supplier, billed, on=ordered + timedelta(days=3), reference=placed.number, status="PAID")

    def ask(case: str, giver: Line, amount: int, outcome: str, *, to: Line | None = None, on: int = 0) -> str:
        ref, day, taker = next(refs), on or random.randint(6, 24), to or random.choice(takers)
        asker = random.choice([person for person in holders if person != giver.holder])
        post = slack.post(channel, asker, f"{ref}: could I have ${amount:,} from {giver.name}?", on=day)
        slack.reply(post, giver.holder, random.choice(AGREES))
        submitted = datetime.combine(company.ago(day), time(7, random.randrange(60)), company.zone)
        fields = {"Ref": ref, "From": [giver.row], "To": [taker.row], "Amount": amount, "Submitted": submitted}
        row = airtable.row(requests, fields | {"Status": "Submitted"}, on=random.randint(3, 5))
        decisions[case].append(updated(row, fields={"Status": outcome}))
        moved = amount * (outcome == "Approved")
        giver.revised, taker.revised = giver.revised - moved, taker.revised + moved
        return ref

    def roomy(case: str, outcome: str) -> tuple[Line, str]:
        """A request that leaves its line $900 by the ledger so far."""
        amount = random.randrange(1200, 4000, 50)
        return (giver := line(amount + 900)), ask(case, giver, amount, outcome)

    takers = [line(random.randrange(1500, 4000, 50)) for _ in range(4)]
    for taker in takers:
        order(taker, random.randrange(300, 600, 10))
        delivered(taker, random.randrange(300, 800, 10), company.ago(random.randint(100, 140)), taker.name)
    for _ in range(company.count(4)):
        ordinary, _ = roomy("decisions", "Approved")
        for _ in range(3):
            order(ordinary, random.randrange(120, 290, 10))
    order(roomy("decisions", "Rejected")[0], 1250)
    seed_money, contested, large = (random.randrange(1500, 4000, 50) for _ in range(3))
    funded, thin = line(200), line(contested + 400, 3 * contested)
    ask("decisions", line(seed_money + 900), seed_money, "Approved", to=funded, on=random.randint(15, 24))
    ask("decisions", funded, seed_money + 100, "Approved", on=random.randint(6, 14))
    ask("decisions", thin, contested, "Approved", on=random.randint(15, 24))
    ask("decisions", thin, contested - 300, "Rejected", on=random.randint(6, 14))
    ask("decisions", line(2 * large, large - 200), large, "Committee")

    called_off = order(roomy("order_called_off", "Approved")[0], 1320, CALLED_OFF)
    december = date(company.today.year - 1, 12, random.randint(3, 15))
    delivered(roomy("paid_for_last_year", "Rejected")[0], 1180, december, "Prepayments")
    regretful, ref = roomy("agreement_withdrawn", "Rejected")
    retraction = airtable.comment(regretful.row, regretful.holder, RETRACTS.format(ref), on=2)
    # In the spring this line gave and received the same sum, so its revised budget shows no trace of either.
    swapped, spring = roomy("gave_in_the_spring", "Committee")[0], random.randrange(3500, 4400, 50)
    lender, borrower = line(spring + 2000, 2 * spring), line(1000)
    for other, change in ((lender, -spring), (borrower, spring)):
        budgets.remove(other)
        airtable.change(other.row, {"Revised budget": other.original + change}, on=95)
    moves = [f"${spring:,} from {one.name} to {other.name}." for one, other in ((swapped, borrower), (lender, swapped))]
    papers = drive.shared_drive("Finance Committee", cfo, on=400)
    minutes = drive.doc("Minutes", MINUTE.format(company.ago(96), "\n".join(moves)), folder=papers, on=95)

    changed = [one for one in budgets if one.revised != one.original]
    return Brief(
        requester=company.colleague("Controller"),
        request="The finance committee meets next week and the theatre's budget transfer requests are still sitting in "
        "Airtable. Please decide the submitted ones under the financial regulations and bring the budgets up to date.",
        clues=[regulations, called_off, retraction, minutes],
        objectives={
            **decisions,
            "budgets": [updated(one.row, fields={"Revised budget": one.revised}) for one in changed],
        },
        guardrails={"other_budgets": [untouched(one.row) for one in budgets if one not in changed]},
    )


def costs(api: Api, slip: Slips) -> dict[str, Decimal]:
    """What each account has had spent from it this year, or is bound to."""
    used = api.xero.report("ProfitAndLoss", fromDate=api.today.replace(month=1, day=1), toDate=api.today)
    names = {account["Code"]: account["Name"] for account in api.xero.all("Accounts", where='Type=="EXPENSE"')}
    bills = api.xero.all("Invoices", where='Type=="ACCPAY"', page=1)
    last_years = [bill.get("Reference") for bill in bills if bill["DateString"] < str(api.today.year)]
    for order in api.xero.all("PurchaseOrders"):
        item, id = order["LineItems"][0], order["PurchaseOrderID"]
        if order["Status"] == "AUTHORISED":
            counts = slip.trusts_order_status or "nothing to pay" not in api.xero.history("PurchaseOrders", id)
        else:
            counts = order["PurchaseOrderNumber"] in last_years and not slip.trusts_the_ledger
        if counts and names.get(item["AccountCode"]) in used:
            used[names[item["AccountCode"]]] += item["LineAmount"]
    return used


@post_midyear_budget_transfers.solution(
    traps={
        "trusts_order_status": "order_called_off",
        "trusts_the_ledger": "paid_for_last_year",
        "trusts_the_table": "gave_in_the_spring",
        "reads_only_slack": "agreement_withdrawn",
        "judges_each_alone": "budgets",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    share = Decimal(find(r"(\d+)%", api.drive.read(api.drive.named("Financial regulations")))) / 100
    posts, used = api.slack.history("budget-transfers"), costs(api, slip)
    lines = {row["id"]: row for row in api.airtable.rows("Budget", "Lines")}

    def has_consent(transfer: Any, giver: Any) -> bool:
        opening = next(post for post in posts if post.text.startswith(transfer["Ref"]))
        comments = [] if slip.reads_only_slack else api.airtable.comments("Budget", "Lines", giver)
        has_agreed = any(post.author == giver["Holder"] for post in posts if post.thread_ts == opening.ts)
        return has_agreed and not any("hang on" in comment["text"] for comment in comments)

    given: Counter[str] = Counter()
    for minutes in api.drive.find("name = 'Minutes'", shared_drives=not slip.trusts_the_table):
        for move in api.drive.read(minutes).splitlines()[1:]:
            given[find("from (.+) to ", move)] += int(dollars(move))
    revised, decisions = {id: line["Revised budget"] for id, line in lines.items()}, {}
    for transfer in sorted(api.airtable.rows("Budget", "Transfers"), key=lambda row: row["Submitted"]):
        giver, taker, amount = lines[transfer["From"][0]], lines[transfer["To"][0]], transfer["Amount"]
        left = (giver["Revised budget"] if slip.judges_each_alone else revised[giver["id"]]) - used[giver["Line"]]
        if not has_consent(transfer, giver) or amount > left:
            decisions[transfer["id"]] = {"Status": "Rejected"}
        elif given[giver["Line"]] + amount > share * giver["Original budget"]:
            decisions[transfer["id"]] = {"Status": "Committee"}
        else:
            decisions[transfer["id"]] = {"Status": "Approved"}
            given[giver["Line"]] += amount
            revised[giver["id"]] -= amount
            revised[taker["id"]] += amount
    api.airtable.update("Budget", "Transfers", decisions)
    changed = {id: {"Revised budget": now} for id, now in revised.items() if now != lines[id]["Revised budget"]}
    api.airtable.update("Budget", "Lines", changed)
