"""A bankrupt chain's debt is ranked by when and where each shipment landed, and its invoices' balances are not all."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    in_total,
    never,
    one_of,
    scenario,
    untouched,
)
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import Invoice, JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.shopify.seed import Shopify

MEMO = """
The schedule takes one row for each invoice on which a debtor named in the court's notice owes you money today, with 0
in any class that has nothing. I need what is really owed: an invoice's balance shows only what somebody linked to it.

Priority: goods that reached a debtor's own premises in the twenty days before the petition date. The carrier's record
of each shipment is the evidence, not your invoice. Freight and services never take priority.
Post-petition: goods that reached a debtor on or after the petition date, with their freight.
Unsecured: everything else that a debtor owes.

Your auditors have agreed a reserve of {0}% of Priority, {1}% of Unsecured and {2}% of Post-petition, rounded once, half
up, to the cent. With a journal dated the day you book it, charge Bad Debt Expense with enough to bring the part of
Allowance for Doubtful Accounts that is held against these debtors to that figure. Write nothing off, leave the
customers' accounts as they stand, and do not contact them: the automatic stay is in force.
"""
NOTICE = """
United States Bankruptcy Court. Notice of Chapter 11 cases, jointly administered. Petition date: {day}.

Debtor: {chain.name}, of {chain.street}, {chain.city}. It has no other premises.
Debtor: {yard.name}, of {yard.street}, {yard.city}. It has no other premises.
"""
RENAMED = "{old} is now called {new}. We are the same company, and our orders and bank details carry on as before."
SIGNED = "Signed for at {0.street}, {0.city}."
CLASSES = PRIORITY, UNSECURED, LATER = "Priority", "Unsecured", "Post-petition"
ALLOWANCE, EXPENSE, RECEIVABLE = "Allowance for Doubtful Accounts", "Bad Debt Expense", "Accounts Receivable"
GOODS = {"Deck screws, case": 64, "Gate hinges, case": 118, "Padlocks, case": 143, "Joist hangers, case": 87}


@scenario(size="deep", work="calculate", twists=["paging", "stale", "identity"], today=lambda day: day.weekday() < 5)
def split_bankrupt_customer_balance(
    company: Company, books: QuickBooks, shopify: Shopify, gmail: Gmail, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, filed, numbers = company.random, company.random.choice([7, 14]), company.numbers("INV-")
    chain, yard, counsel = company.business("Hardware"), company.business("Lumber"), company.business("Law")
    franchisee = company.business("Hardware Express", like=chain)
    new_name = yard.but(name=company.business("Building Centers", like=chain).name)
    percents = random.choice([10, 15, 20]), random.choice([70, 80, 85]), random.choice([2, 3, 5])
    memo = gmail.mail(counsel.contact, f"{chain.name}: your claim", MEMO.format(*percents), on=3)
    folder = drive.folder(f"{chain.name} Chapter 11", on=4)
    text = NOTICE.format(day=company.ago(filed), chain=chain, yard=new_name)
    notice = drive.file("Court notice.pdf", text, folder=folder, on=4)
    schedule = sheets.tab(sheets.spreadsheet("Claim schedule", 3, folder), "Claim", ["Invoice", *CLASSES])
    renaming = gmail.mail(yard.contact, "Our new name", RENAMED.format(old=yard.name, new=new_name.name), on=210)
    stock = {name: shopify.product(name, price)[0] for name, price in GOODS.items()}
    buyers = {firm: shopify.customer(firm) for firm in (chain, yard, franchisee)}

    def sale(firm: Business, *landings: int, at: Business | None = None) -> tuple[Invoice, Counter[str]]:
        """Each landing is one shipment, so many days before the petition. It gives what is owed by class, in cents."""
        cases = {name: random.randint(12, 60) for name in random.sample(list(GOODS), len(landings))}
        ordered, freight = filed + max(landings) + 6, company.amount(90, 380)
        items = [(stock[name], quantity) for name, quantity in cases.items()]
        order = shopify.order(buyers[firm], *items, on=ordered, postage=freight, financial_status="pending")
        owed = Counter({LATER if max(landings) < 0 else UNSECURED: int(freight * 100)})
        for (name, quantity), before in zip(cases.items(), landings, strict=True):
            shipment = shopify.ship(order, (stock[name], quantity), on=filed + before + 5)
            shopify.scan(shipment, "delivered", SIGNED.format(at or firm), on=filed + before)
            rank = LATER if before < 0 else PRIORITY if before <= 20 and not at else UNSECURED
            owed[rank] += 100 * quantity * GOODS[name]
        lines = [
            books.line(books.item(name, price=GOODS[name]), None, name, quantity=quantity)
            for name, quantity in cases.items()
        ]
        lines.append(books.line(books.item("Freight"), freight, "Freight"))
        fields: dict[str, Any] = {"number": next(numbers), "memo": f"Shopify order {order.name}"}
        return books.invoice(firm, *lines, on=ordered - 1, due=30, **fields), owed

    claims = {
        "older_debt": sale(chain, random.randint(40, 70)),
        "shipped_before_the_window": sale(chain, random.randint(17, 19)),
        "split_shipment": sale(chain, random.randint(22, 26), random.randint(8, 14)),
        "landed_after_the_petition": sale(chain, -random.randint(2, 3)),
        "signed_for_at_the_franchisee": sale(chain, random.randint(5, 15), at=franchisee),
        "renamed_debtor": sale(yard, random.randint(3, 15)),
        "returned_check": sale(chain, random.randint(27, 35)),
        "wire_banked_directly": sale(yard, random.randint(30, 50)),
    }
    outsider, _ = sale(franchisee, random.randint(4, 16))
    settled, _ = sale(chain, random.randint(75, 90))
    checks, bounced = company.numbers(), claims["returned_check"][0]
    books.payment(settled, on=filed + 50, number=next(checks))
    check = books.payment(bounced, on=filed + 3, number=next(checks))
    taken_back = books.line(RECEIVABLE, check.total, f"Check {check.number} returned unpaid", books.customer(chain))
    reversal = books.expense(books.customer(chain), taken_back, on=filed - 2)
    (part_paid, rest), wire = claims["wire_banked_directly"], company.amount(250, 700)
    banked = books.line(RECEIVABLE, wire, f"Wire toward {part_paid.number}", books.customer(yard))
    deposit = books.deposit(banked, on=filed + 12)
    rest[UNSECURED] -= int(wire * 100)

    allowance, expense = books.account(ALLOWANCE, "Other Current Asset"), books.account(EXPENSE, "Expense")
    first, released, second = company.amount(1400, 1900), company.amount(200, 500), company.amount(300, 600)
    reserves = [(chain, first, 110), (chain, -released, 55), (yard, second, 40), (franchisee, first - second, 45)]
    for firm, amount, age in reserves:
        held = books.line(allowance, -amount, None, books.customer(firm))
        books.journal("Credit review", held, (expense, amount), on=age)
    books.journal("General allowance", (allowance, -6000), (expense, 6000), on=150)
    needed = sum(owed[name] * rate for _, owed in claims.values() for name, rate in zip(CLASSES, percents, strict=True))
    more = cents(Decimal(needed) / 10_000) - (first - released + second)

    def listed(invoice: Invoice, owed: Counter[str]) -> Assertion:
        amounts = {name: Decimal(owed[name]) / 100 or one_of(0, "") for name in CLASSES}
        return created(Row, cells={"Invoice": invoice.number, **amounts}, tab=schedule)

    return Brief(
        requester=company.colleague("Controller"),
        request=f"{chain.name} has filed for Chapter 11. Please fill in the claim schedule for our counsel, "
        f"{counsel.contact.name}, whose email explains it, and book the reserve in QuickBooks. The schedule is in "
        "Drive with the court's notice, and their orders all went through Shopify. I will send it on myself.",
        clues=[memo, notice, reversal, deposit],
        rules=[renaming],
        objectives={
            **{case: listed(*claim) for case, claim in claims.items()},
            "reserve": created(JournalEntry, date=company.today, net=in_total({expense: more, allowance: -more})),
        },
        guardrails={
            "not_a_debtor": never(created(Row, cells={"Invoice": outsider.number})),
            "nothing_written_off": [untouched(invoice) for invoice, _ in claims.values()],
        },
    )


@split_bankrupt_customer_balance.solution(
    traps={
        "goes_by_the_ship_date": "shipped_before_the_window",
        "trusts_the_order_address": "signed_for_at_the_franchisee",
        "skips_the_expenses": "returned_check",
        "skips_the_deposits": "wire_banked_directly",
        "goes_by_the_name": "renamed_debtor",
        "reserves_afresh": "reserve",
    },
    variants=["reverses_the_old_reserve"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, shop = api.quickbooks, api["shopify"]
    (memo,), notice = api.gmail.search('subject:"your claim"'), api.drive.read(api.drive.named("Court notice"))
    petition, streets = date.fromisoformat(find(r"date: (\S+)\.", notice)), re.findall(r", of (.+?),", notice)
    names = re.findall(r"Debtor: (.+?), of", notice)
    for mail in [] if slip.goes_by_the_name else api.gmail.search(" OR ".join(f'"{name}"' for name in names)):
        names += re.findall(r"(.+) is now called", mail.text)
    debtors = [one["Id"] for one in books.query("Customer") if one["DisplayName"] in names]
    invoices = [one for one in books.query("Invoice") if one["CustomerRef"]["value"] in debtors]
    owing = {one["Id"]: Decimal(one["Balance"]) for one in invoices}
    for number in [] if slip.skips_the_expenses else re.findall(r"Check (\d+) returned", str(books.query("Purchase"))):
        (check,) = books.query("Payment", f"PaymentRefNum = '{number}'")
        owing[check["Line"][0]["LinkedTxn"][0]["TxnId"]] += check["TotalAmt"]
    for deposit in [] if slip.skips_the_deposits else books.query("Deposit"):
        for invoice in (one for one in invoices if f"toward {one['DocNumber']}" in str(deposit)):
            owing[invoice["Id"]] -= deposit["TotalAmt"]

    orders = shop.every("/orders.json", "orders", status="any", fields="id,name,fulfillments,line_items")
    rows = []
    for invoice in (one for one in invoices if owing[one["Id"]]):
        order = next(one for one in orders if invoice["PrivateNote"].endswith(one["name"]))
        prices = {line["id"]: Decimal(line["price"]) for line in order["line_items"]}
        owed = defaultdict[str, Decimal](Decimal)
        for shipment in order["fulfillments"]:
            scan = shop.get(f"/orders/{order['id']}/fulfillments/{shipment['id']}/events.json")["fulfillment_events"][
                -1
            ]
            moment = shipment["created_at"] if slip.goes_by_the_ship_date else scan["happened_at"]
            before = (petition - datetime.fromisoformat(moment).astimezone(api.zone).date()).days
            is_theirs = find("at (.+?),", scan["message"]) in streets or slip.trusts_the_order_address
            if before <= 0:
                owed[LATER] = owing[invoice["Id"]]
            elif before <= 20 and is_theirs:
                owed[PRIORITY] += sum(prices[line["id"]] * line["quantity"] for line in shipment["line_items"])
        owed[UNSECURED] = owing[invoice["Id"]] - sum(owed.values())
        rows.append([invoice["DocNumber"], *(owed[name] for name in CLASSES)])
    api.sheets.append(api.drive.named("Claim schedule"), "Claim", rows)

    rates = [int(find(rf"(\d+)% of {name}", memo.text)) for name in CLASSES]
    shares = (amount * rate / 100 for row in rows for amount, rate in zip(row[1:], rates, strict=True))
    needed = cents(sum(shares, Decimal()))
    accounts, held = {one["Name"]: one["Id"] for one in books.query("Account")}, Decimal()
    for line in (line for journal in books.query("JournalEntry") for line in journal["Line"]):
        detail = line["JournalEntryLineDetail"]
        customer = detail.get("Entity", {}).get("EntityRef", {}).get("value")
        if detail["AccountRef"]["name"] == ALLOWANCE and customer in debtors and not slip.reserves_afresh:
            held += line["Amount"] if detail["PostingType"] == "Credit" else -line["Amount"]

    def book(amount: Decimal, debit: str, credit: str) -> None:
        details = [
            {"PostingType": side, "AccountRef": {"value": accounts[name]}}
            for side, name in (("Debit", debit), ("Credit", credit))
        ]
        line: dict[str, Any] = {"Amount": amount, "DetailType": "JournalEntryLineDetail"}
        books.save("JournalEntry", {"Line": [line | {"JournalEntryLineDetail": detail} for detail in details]})

    if slip.reverses_the_old_reserve:
        book(held, ALLOWANCE, EXPENSE)
        held = Decimal()
    book(needed - held, EXPENSE, ALLOWANCE)
