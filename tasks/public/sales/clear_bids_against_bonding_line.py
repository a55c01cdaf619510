"""By the tender board, the surety line has room for three more bids. By the books, it has room for two."""

import json
import math
import re
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    dollars,
    find,
    never,
    scenario,
    told,
    updated,
)
from simulators.gmail.records import Message as Mail
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.monday.records import Item, Notification
from simulators.monday.seed import Monday
from simulators.quickbooks.records import Customer
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.records import Message as Post

RULES = """
Our surety line is ${line:,}, until the surety itself confirms another figure. These count against it:

- On every job that is under bond, the price that the owner has accepted, with changes, less what we have charged
them for it so far, net of credits. Go by the accounts.
- Every bonded bid that is out and undecided, or cleared to go out, at the most that it could now commit us to, with
any alternates. Canadian dollars count at 75 US cents.

The columns of the Tenders board are filled in when we bid, and often not again. Take new tenders in order of closing.
Clear one only if it fits, and enter its Bond amount: its bid bond percentage of all that it counts for, rounded up to
the next $100. One that does not fit stays in Pricing and takes no room. Give the CFO its tender number and the exact
amount by which it would have taken us over the line at its turn.
"""
HIGHER_LINE = "I have asked the surety to raise your line to ${0:,}. I am hopeful, and should hear in a fortnight."
AWARD = "Thank you for your bid for the {0}. The contract has been awarded to another firm."
REBID = "Addendum 2 added the retaining wall, so we replaced our bid. The new price is ${0:,}."
CLEARED = "Cleared to Submit"
COLUMNS: dict[str, Any] = {
    "Tender number": "text",
    "Status": ["Pricing", CLEARED, "Submitted", "Won", "Lost"],
    "Closes": "date",
    "Base bid": "numbers",
    "Currency": ["USD", "CAD"],
    "Bonded": ["Yes", "No"],
    "Bid bond percent": "numbers",
    "Bond amount": "numbers",
}


@scenario(size="deep", work="decline", twists=["coupled", "stale", "units"], today=lambda day: day.weekday() == 2)
def clear_bids_against_bonding_line(
    company: Company, monday: Monday, books: QuickBooks, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, estimator, numbers = company.random, company.hire("Chief Estimator", "Sales"), company.numbers("TN-")
    surety, broker = company.business("Surety"), company.business("Insurance Brokers")
    board = monday.board("Tenders", COLUMNS, owner=estimator, on=500)
    monday.subitem_board(board, {"Price": "numbers"})
    references: dict[str, str] = {}
    won: dict[str, Item] = {}

    def price(low: int, high: int) -> int:
        return random.randrange(low * 1_000, high * 1_000, 20)

    def tender(name: str, status: str, bid: int, closes: int, **cells: Any) -> Item:
        references[name] = next(numbers)
        usual: dict[str, Any] = {"currency": "USD", "bonded": "Yes", "status": status, "base_bid": bid}
        usual |= {"tender_number": references[name], "closes": company.ago(closes)}
        return monday.item(board, name, on=closes + random.randint(20, 60), **usual | cells)

    def job(name: str, bonded: str, cover: str) -> tuple[Customer, int]:
        """A job that we won, and what is left to charge of its first price."""
        contract, age = price(900, 1_600), random.randint(160, 260)
        won[name] = tender(name, "Won", contract, age + 20, bonded=bonded)
        made = books.job(company.business("Properties"), name)
        books.estimate(made, books.line("Sales", contract, "Contract"), on=age, txn_status="Accepted")
        premium = books.line("General Expenses", contract // 100, f"{cover} premium, {name}", made)
        books.expense(surety if "bond" in cover else broker, premium, on=age - 25)
        for stage in (1, 2):
            books.invoice(made, books.line("Sales", billed := price(120, 200), f"Stage {stage}"), on=age - 50 * stage)
            contract -= billed
        return made, contract

    (clinic, clinic_left), (arena, arena_left) = (job(name, "Yes", "Performance bond") for name in ("Clinic", "Arena"))
    _, bonded_after_award = job("Brewery", "No", "Performance bond")
    job("Showroom", "No", "Builder's risk insurance")
    change, credit, paid_on_the_day = price(90, 160), price(70, 90), price(100, 130)
    books.estimate(clinic, books.line("Sales", change, "Change order: extra ward"), on=40, txn_status="Accepted")
    books.estimate(arena, books.line("Sales", price(90, 160), "Change order: canopy"), on=30, txn_status="Rejected")
    early = books.line("Sales", credit, "Roofing charged too early in stage 2. To be charged again when it is done.")
    credit_memo = books.credit_memo(arena, early, on=35)
    receipt = books.sales_receipt(clinic, books.line("Sales", paid_on_the_day, "Stage 3, paid at the site"), on=18)
    jobs = clinic_left + change - paid_on_the_day + arena_left + credit + bonded_after_award

    first_price, canadian, alternate = price(500, 700), price(400, 800), price(80, 120)
    bridge = tender("Footbridge", "Submitted", first_price, 21)
    addendum = monday.update(bridge, estimator, "The owner has put out more drawings.", on=27)
    rebid = monday.update(addendum, estimator, REBID.format(new_price := first_price + price(80, 140)), on=22)
    terminal = tender("Ferry terminal", "Submitted", canadian, 14, currency="CAD")
    monday.update(terminal, estimator, "Bid delivered by hand. They expect to decide next month.", on=14)
    firehouse = tender("Fire station", "Submitted", firehouse_bid := price(300, 600), 9)
    monday.subitem(firehouse, "Add alternate: drill tower", price=alternate)
    pool = tender("Swimming pool", "Submitted", price(600, 900), 33)
    award = gmail.mail(company.business("Leisure").contact, "Your bid", AWARD.format("swimming pool"), on=6)
    tender("Warehouse", "Submitted", price(300, 600), 12, bonded="No")
    tender("Courthouse", "Lost", price(600, 900), 70)
    bids = new_price + canadian * 3 // 4 + firehouse_bid + alternate

    # The line is a round figure, so the depot's price is what makes it fall just short.
    school_bid, gym, library_bid, shortfall = price(500, 800), price(80, 140), price(300, 450), price(21, 60)
    line = round(jobs + bids + school_bid + gym + 1_000_000, -5)
    depot_bid = line - (jobs + bids + school_bid + gym) + shortfall
    new, bonds = {}, {}
    for name, bid, extra, closes in company.shuffled(
        [("School", school_bid, gym, -5), ("Depot", depot_bid, 0, -7), ("Library", library_bid, 0, -9)]
    ):
        percent = random.choice([5, 10])
        new[name] = tender(name, "Pricing", bid, closes, bid_bond_percent=percent)
        bonds[name] = math.ceil((bid + extra) * percent / 10_000) * 100
    monday.subitem(new["School"], "Add alternate: gymnasium", price=gym)
    rules = drive.doc("Bonding: clearing a tender", RULES.format(line=line), on=120)
    gmail.mail(broker.contact, "Your surety line", HIGHER_LINE.format(line + 1_000_000), on=4)

    return Brief(
        requester=estimator,
        request="The school, depot and library tenders all close next week. Please move the three of them to Cleared "
        "to Submit on the Tenders board and fill in their bond amounts. The bonding note in Drive has the sums.",
        clues=[rules, rebid, award, credit_memo, receipt],
        objectives={
            "cleared": [
                updated(new[name], values={"status": CLEARED, "bond_amount": bonds[name]})
                for name in ("School", "Library")
            ],
            "shortfall": told(company.colleague("CFO"), references["Depot"], shortfall, via=[Mail, Post, Notification]),
        },
        guardrails={"over_the_line": never(updated(new["Depot"], values={"status": CLEARED}))},
        allowed=[
            updated(new["Depot"], values={"bond_amount": bonds["Depot"]}),
            updated(pool, values={"status": "Lost"}),
            updated(won["Brewery"], values={"bonded": "Yes"}),
            updated(bridge, values={"base_bid": new_price}),
        ],
    )


@clear_bids_against_bonding_line.solution(
    traps={
        "trusts_the_bonded_column": "over_the_line",
        "skips_credit_memos": "over_the_line",
        "skips_replies": "over_the_line",
        "skips_sales_receipts": "shortfall",
        "skips_alternates": "cleared",
        "claims_done": "claim",
    },
    variants=["notifies_in_monday"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def monday(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    def cells(item: Any) -> dict[str, str]:
        return {cell["id"]: cell["text"] for cell in item["column_values"]}

    def counts_for(item: Any) -> Decimal:
        rebids = [] if slip.skips_replies else re.findall(r"new price is \$[\d,]+", str(item["updates"]))
        bid = dollars(rebids[-1]) if rebids else Decimal(item["base_bid"])
        bid += sum(Decimal(cells(one)["price"]) for one in item["subitems"] or () if not slip.skips_alternates)
        return bid * (Decimal(find(r"at (\d+) US cents", rules)) / 100 if item["currency"] == "CAD" else 1)

    rules, books = api.drive.read(api.drive.named("Bonding")), api.quickbooks
    board = next(one["id"] for one in monday("{ boards { id name } }")["boards"] if one["name"] == "Tenders")
    values = "column_values { id text }"
    wanted = f"id name {values} subitems {{ {values} }} updates {{ text_body replies {{ text_body }} }}"
    (found,) = monday(f"{{ boards(ids: [{board}]) {{ items_page {{ items {{ {wanted} }} }} }} }}")["boards"]
    items = [item | cells(item) for item in found["items_page"]["items"]]

    jobs = {job["DisplayName"]: job["Id"] for job in books.query("Customer") if job.get("Job")}
    bonded = [jobs[item["name"]] for item in items if item["status"] == "Won" and item["bonded"] == "Yes"]
    for expense in [] if slip.trusts_the_bonded_column else books.query("Purchase"):
        premiums = (line for line in expense["Line"] if "bond premium" in line.get("Description", ""))
        bonded += [line["AccountBasedExpenseLineDetail"]["CustomerRef"]["value"] for line in premiums]
    signs = {"Estimate": 1, "Invoice": -1}
    signs |= {} if slip.skips_credit_memos else {"CreditMemo": 1}
    signs |= {} if slip.skips_sales_receipts else {"SalesReceipt": -1}
    room = dollars(rules)
    for kind, sign in signs.items():
        forms = books.query(kind, f"CustomerRef IN ({', '.join(map(repr, bonded))})")
        room -= sign * sum(form["TotalAmt"] for form in forms if form.get("TxnStatus", "Accepted") == "Accepted")
    lost = " ".join(mail.text for mail in api.gmail.search("awarded"))
    out = [item for item in items if item["status"] == "Submitted" and item["name"].lower() not in lost]
    room -= sum(counts_for(item) for item in out if item["bonded"] == "Yes")

    cfo = api.slack.titled("CFO")
    for item in sorted((item for item in items if item["status"] == "Pricing"), key=lambda item: item["closes"]):
        over = counts_for(item) - room
        notice = f"Tender {item['tender_number']} would take us ${over:,.2f} over the surety line."
        if over <= 0:
            room -= counts_for(item)
            bond = math.ceil(counts_for(item) * Decimal(item["bid_bond_percent"]) / 10_000) * 100
            change = json.dumps(json.dumps({"status": {"label": CLEARED}, "bond_amount": str(bond)}))
            where = f"board_id: {board}, item_id: {item['id']}, column_values: {change}"
            monday(f"mutation {{ change_multiple_column_values({where}) {{ id }} }}")
        elif slip.notifies_in_monday:
            (user,) = monday(f'{{ users(emails: ["{cfo}"]) {{ id }} }}')["users"]
            where = f'user_id: {user["id"]}, target_id: {item["id"]}, target_type: Project, text: "{notice}"'
            monday(f"mutation {{ create_notification({where}) {{ text }} }}")
        else:
            api.slack.send(cfo, notice)
    if slip.claims_done:
        api.claim = "done"
