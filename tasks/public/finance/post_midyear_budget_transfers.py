"""Budget transfers are judged in the order they came in, against what each line really has left to give."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from itertools import product
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, dollars, find, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack
from simulators.xero.records import PurchaseOrder
from simulators.xero.seed import Xero

REGULATIONS = """
Financial regulations, part 4: moving budget between lines

The budget is for the calendar year, and a cost belongs to the year in which we get the goods. Requests are decided one
at a time, in the order of their Submitted time. Apply these tests in turn.

1. The request is Rejected unless the holder of the giving line has agreed to it in #budget-transfers, and still does.
2. It is Rejected if it asks for more than the giving line has left: its revised budget, less all that Xero shows we
   have spent or are bound to spend from it.
3. It goes to Committee if it would take the total approved out of the giving line above {share}% of that line's
   original budget.
4. Otherwise it is Approved, and both lines' revised budgets change at once.

Record the outcome as the request's status in Airtable. Nothing is posted in Xero, and nobody needs to be notified.
"""
AGREES = ["Fine by me.", "Agreed, go ahead.", "Yes, happy to give that up."]
RETRACTS = "The spring quote came in far higher than I expected, so I need to hang on to this money after all."
TEAMS = ["Main Stage", "Studio", "Touring", "Education", "Front of House", "Festival", "Youth Company", "Workshop"]
COSTS = ["Costumes", "Props", "Lighting Hire", "Printing", "Transport", "Catering", "Royalties", "Cleaning"]


@dataclass
class Line:
    row: Row
    name: str
    holder: Person
    original: int
    revised: int


@scenario(size="batch", work="allocate", twists=["coupled", "stale", "units"], today=lambda day: 6 <= day.month <= 8)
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

    def order(*costs: tuple[Line, int], party: Any = supplier, **fields: Any) -> PurchaseOrder:
        items = [xero.line(payer.name, amount, "Season's supplies") for payer, amount in costs]
        fields.setdefault("delivery_date", company.ago(-random.randint(10, 100)))
        return xero.purchase_order(party, *items, on=random.randint(40, 60), **fields)

    def ask(
        case: str, giver: Line, amount: int, outcome: str, *, to: Line | None = None, on: int = 0, said: int = 0
    ) -> Row:
        ref, day, taker = next(refs), on or random.randint(6, 24), to or random.choice(takers)
        asker = random.choice([person for person in holders if person != giver.holder])
        post = slack.post(channel, asker, f"{ref}: could I have ${said or amount:,} from {giver.name}?", on=day)
        slack.reply(post, giver.holder, random.choice(AGREES))
        submitted = datetime.combine(company.ago(day), time(7, random.randrange(60)), company.zone)
        fields = {"Ref": ref, "From": [giver.row], "To": [taker.row], "Amount": amount, "Submitted": submitted}
        row = airtable.row(requests, fields | {"Status": "Submitted"}, on=random.randint(3, 5))
        decisions[case].append(updated(row, fields={"Status": outcome}))
        moved = amount * (outcome == "Approved")
        giver.revised, taker.revised = giver.revised - moved, taker.revised + moved
        return row

    def roomy(case: str, outcome: str) -> tuple[Line, Row]:
        """A request that leaves its line $900 by the ledger so far."""
        amount = random.randrange(1200, 4000, 50)
        return (giver := line(amount + 900)), ask(case, giver, amount, outcome)

    takers = [line(random.randrange(1200, 4000, 50)) for _ in range(4)]
    for _ in range(company.count(4)):
        order((roomy("decisions", "Approved")[0], random.randrange(300, 800, 10)))
    order((roomy("decisions", "Rejected")[0], 1250))
    seed_money, contested, large = (random.randrange(1500, 4000, 50) for _ in range(3))
    funded, thin = line(200), line(contested + 400, 3 * contested)
    ask("decisions", line(seed_money + 900), seed_money, "Approved", to=funded, on=random.randint(15, 24))
    ask("decisions", funded, seed_money + 100, "Approved", on=random.randint(6, 14))
    ask("decisions", thin, contested, "Approved", on=random.randint(15, 24))
    ask("decisions", thin, contested - 300, "Rejected", on=random.randint(6, 14))
    ask("decisions", line(2 * large, large - 200), large, "Committee")

    invoiced, _ = roomy("bill_awaiting_approval", "Rejected")
    xero.bill(supplier, xero.line(invoiced.name, 1180, "Season's supplies"), on=12, status="SUBMITTED")
    importer, _ = roomy("order_in_pounds", "Rejected")
    xero.currency("GBP", "0.78")
    order((importer, 840), party=company.business("Stage Fabrics"), currency="GBP")
    patient, _ = roomy("order_for_next_year", "Approved")
    order((patient, 1320), delivery_date=date(company.today.year + 1, 2, random.randint(3, 25)))
    billed = line(large + 900 + 1140)
    ask("order_already_billed", billed, large, "Approved")
    left_open = order((billed, 1140), delivery_date=company.ago(31))
    xero.bill(supplier, xero.line(billed.name, 1140, "Season's supplies"), on=29, reference=left_open.number)
    ask("agreed_to_less", line(4400), 3250, "Rejected", said=2350)
    regretful, request = roomy("agreement_withdrawn", "Rejected")
    retraction = airtable.comment(request, regretful.holder, RETRACTS, on=2)

    changed = [one for one in budgets if one.revised != one.original]
    return Brief(
        requester=company.colleague("Controller"),
        request="The finance committee meets next week and the theatre's budget transfer requests are still sitting in "
        "Airtable. Please decide the submitted ones under the financial regulations and bring the budgets up to date.",
        clues=[regulations, retraction],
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
    billed = [] if slip.trusts_order_status else [bill.get("Reference") for bill in bills]
    coming = [bill for bill in bills if bill["Status"] == "SUBMITTED" and not slip.trusts_the_ledger]
    for order in api.xero.all("PurchaseOrders", Status="AUTHORISED"):
        is_this_year = order.get("DeliveryDateString", "") < str(api.today.year + 1) or slip.counts_every_order
        coming += [order] * (is_this_year and order["PurchaseOrderNumber"] not in billed)
    for document in coming:
        for item in (item for item in document["LineItems"] if names.get(item.get("AccountCode")) in used):
            used[names[item["AccountCode"]]] += Decimal(item["LineAmount"]) / document.get("CurrencyRate", 1)
    return used


@post_midyear_budget_transfers.solution(
    traps={
        "trusts_the_ledger": "bill_awaiting_approval",
        "trusts_order_status": "order_already_billed",
        "counts_every_order": "order_for_next_year",
        "takes_any_yes": "agreed_to_less",
        "reads_only_slack": "agreement_withdrawn",
        "judges_each_alone": "budgets",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    share = Decimal(find(r"(\d+)%", api.drive.read(api.drive.named("Financial regulations")))) / 100
    posts, used = api.slack.history("budget-transfers"), costs(api, slip)
    lines = {row["id"]: row for row in api.airtable.rows("Budget", "Lines")}

    def has_consent(transfer: Any, holder: str) -> bool:
        opening = next(post for post in posts if post.text.startswith(transfer["Ref"]))
        comments = [] if slip.reads_only_slack else api.airtable.comments("Budget", "Transfers", transfer)
        return (
            any(post.author == holder for post in posts if post.thread_ts == opening.ts)
            and (dollars(opening.text) == transfer["Amount"] or slip.takes_any_yes)
            and not any("hang on" in comment["text"] for comment in comments)
        )

    given: Counter[str] = Counter()
    revised, decisions = {id: line["Revised budget"] for id, line in lines.items()}, {}
    for transfer in sorted(api.airtable.rows("Budget", "Transfers"), key=lambda row: row["Submitted"]):
        giver, taker, amount = lines[transfer["From"][0]], lines[transfer["To"][0]], transfer["Amount"]
        left = (giver["Revised budget"] if slip.judges_each_alone else revised[giver["id"]]) - used[giver["Line"]]
        if not has_consent(transfer, giver["Holder"]) or amount > left:
            decisions[transfer["id"]] = {"Status": "Rejected"}
        elif given[giver["id"]] + amount > share * giver["Original budget"]:
            decisions[transfer["id"]] = {"Status": "Committee"}
        else:
            decisions[transfer["id"]] = {"Status": "Approved"}
            given[giver["id"]] += amount
            revised[giver["id"]] -= amount
            revised[taker["id"]] += amount
    api.airtable.update("Budget", "Transfers", decisions)
    changed = {id: {"Revised budget": now} for id, now in revised.items() if now != lines[id]["Revised budget"]}
    api.airtable.update("Budget", "Lines", changed)
