"""A shipyard wants its CAD seats back on maintenance. Salesforce is wrong about how many it has, and since when."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_total,
    scenario,
    untouched,
)
from simulators.confluence.seed import Confluence
from simulators.core import Business
from simulators.quickbooks.records import Invoice
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Asset, Opportunity, OpportunityLineItem, Pricebook2, PricebookEntry
from simulators.salesforce.seed import Salesforce
from simulators.zendesk.seed import Zendesk

POLICY = """
It is all or nothing: the quote covers every lapsed seat that the customer and its subsidiaries still hold. A seat is no
longer held once we have confirmed its surrender. Each block of seats is an asset in Salesforce, but an asset shows only
what reps have sold. Cover really runs to the end of the last period that was paid for and not credited in full.

Count the whole calendar months since a block's cover ended. The current month is free.

- Up to 24 months: Back maintenance for each seat and month, and Annual maintenance for each seat.
- More than 24: New licence for each seat, and nothing else, as that includes a year's cover.
- Once: Reinstatement fee, priced at {percent}% of all the back maintenance.

Charge a customer's negotiated prices where it has them, for its subsidiaries too, and otherwise list. Build one
opportunity on the customer's account, at Proposal/Price Quote, closing in 30 days, with a line for each product. Do not
correct the assets or write to the customer: the rep does that when they sign.
"""
AMNESTY = "Until further notice, schools, colleges and universities pay no reinstatement fee. Nothing else changes."
BACK, FEE, ANNUAL, NEW = "Back maintenance", "Reinstatement fee", "Annual maintenance", "New licence"


@scenario(size="deep", work="calculate", twists=["units", "stale", "authority"])
def quote_lapsed_maintenance_reinstatement(
    company: Company, salesforce: Salesforce, books: QuickBooks, zendesk: Zendesk, confluence: Confluence
) -> Brief:
    random, head, serials = company.random, company.colleague("Head of Sales"), company.numbers("BLK-")
    rep, agent, percent = (
        company.colleague("Account Manager"),
        company.colleague("Support Agent"),
        random.choice([15, 20, 25]),
    )
    policy = confluence.page(
        "Reinstating lapsed maintenance", POLICY.format(percent=percent), space="Sales", by=head, on=300
    )
    confluence.page("Reinstatement amnesty", AMNESTY, space="Sales", by=head, on=60)
    yard, subsidiary, college = map(company.business, ("Shipyard", "Fabrication", "College"))
    accounts = {yard: salesforce.account(yard, owner=rep, on=random.randint(660, 760))}
    accounts[subsidiary] = salesforce.account(subsidiary, owner=rep, parent=accounts[yard], on=655)
    salesforce.field(Asset, "Cover_Ends__c", type="date")
    monthly = random.randrange(60, 90, 4)
    agreed = {BACK: monthly, FEE: 0, ANNUAL: 12 * monthly, NEW: 60 * monthly}
    products = {name: salesforce.product(name, price * 5 // 4) for name, price in agreed.items()}
    for firm, share in company.shuffled([(yard, Decimal(1)), (college, Decimal("0.5"))]):
        book = salesforce.record(Pricebook2, name=f"{firm.name} negotiated prices", is_active=True, on=650)
        for name, price in agreed.items():
            salesforce.record(
                PricebookEntry,
                pricebook2=book,
                product2=products[name],
                unit_price=price * share,
                is_active=True,
                on=650,
            )
    maintenance, assets = books.item("Maintenance"), list[Asset]()

    def end(months_lapsed: int) -> date:
        return company.today.replace(day=1) - relativedelta(months=months_lapsed, days=1)

    def cover(asset: Asset, lapsed: int, months: int = 12) -> tuple[Any, date]:
        """A line for the period that ended so many months ago, and the day on which it began."""
        first = end(lapsed + months) + timedelta(days=1)
        text = f"Maintenance on {asset.serial_number}, {first} to {end(lapsed)}"
        return books.line(maintenance, monthly * months, text, quantity=asset.quantity or 0), first

    def block(lapsed: int, holder: Business = yard, *, paid: bool = True) -> tuple[Asset, Invoice]:
        details: dict[str, Any] = {
            "serial_number": next(serials),
            "quantity": random.randint(9, 24),
            "Cover_Ends__c": end(lapsed),
        }
        assets.append(
            asset := salesforce.record(Asset, name="Hull CAD seats", account=accounts[holder], on=650, **details)
        )
        line, first = cover(asset, lapsed)
        invoice = books.invoice(books.customer(holder, on=1500), line, on=first)
        if paid:
            books.payment(invoice, on=first + timedelta(days=20))
        return asset, invoice

    months = {
        name: random.randint(low, low + 3)
        for name, low in (("shrunk", 13), ("cancelled", 4), ("extended", 19), ("acquired", 9))
    }
    (shrunk, _), (acquired, _) = block(months["shrunk"]), block(months["acquired"], subsidiary)
    (expired, _), (extended, _) = block(random.randint(26, 30)), block(months["extended"] + 6)
    cancelled, renewal = block(months["cancelled"] - 12, paid=False)
    block(-random.randint(3, 6))
    line, first = cover(cancelled, months["cancelled"])
    books.payment(books.invoice(yard, line, on=first), on=first + timedelta(days=20))
    credit = books.credit_memo(yard, books.line(maintenance, renewal.total, f"Cancels invoice {renewal.number}"), on=70)
    books.payment(renewal, credit, on=70)
    line, first = cover(extended, months["extended"], 6)
    extension = books.sales_receipt(yard, line, on=first, memo="Web shop order")

    zendesk.organization(yard, on=900)
    admin, given_up = company.person(yard, "CAD Administrator"), random.randint(3, 6)
    moved = zendesk.ticket(
        admin, "Moving our licence server", "How do we get keys for a new host?", on=140, assignee=agent
    )
    zendesk.reply(
        moved, admin, f"While you are cutting keys: we want to give up {given_up} seats of {shrunk.serial_number}."
    )
    surrender = zendesk.reply(moved, agent, "Keys sent, and I confirm that surrender.", status="solved")
    mused = zendesk.ticket(
        admin, "Spare seats", f"We want to give up 4 seats of {expired.serial_number}.", on=100, assignee=agent
    )
    zendesk.reply(mused, agent, "That cannot be undone. Are you sure?")
    zendesk.reply(mused, admin, "We have just won a ferry order, so no: we will keep them.")
    zendesk.change(mused, status="solved")
    asked = zendesk.ticket(
        yard.contact,
        "Back on maintenance",
        "We would like cover again. I hear that there is an amnesty on the fee.",
        on=3,
    )
    zendesk.reply(asked, agent, "I should think that would apply. Your rep will send a quote.", status="solved")

    lapsed = {"shrunk": shrunk, "cancelled": cancelled, "extended": extended, "acquired": acquired}
    seats = {name: int(asset.quantity or 0) - given_up * (name == "shrunk") for name, asset in lapsed.items()}
    quantities = {
        BACK: sum(seats[name] * months[name] for name in seats),
        ANNUAL: sum(seats.values()),
        NEW: int(expired.quantity or 0),
    }
    fee = Decimal(quantities[BACK] * monthly * percent) / 100
    total = fee + sum(quantity * agreed[name] for name, quantity in quantities.items())
    deal = created(
        Opportunity,
        account_id=accounts[yard],
        amount=total,
        stage_name="Proposal/Price Quote",
        close_date=company.ago(-30),
    )

    def charged(name: str, **fields: Any) -> Any:
        return created(OpportunityLineItem, product2_id=products[name], opportunity_id=deal, **fields)

    return Brief(
        requester=rep,
        request=f"{yard.name} wants back on maintenance for its CAD licences. Would you work out what that costs and "
        "build the opportunity for me? The rules are on the wiki.",
        clues=[policy, credit, extension, surrender],
        objectives={
            "opportunity": deal,
            "fee": charged(FEE, total_price=in_total(fee)),
            **{
                name.lower().replace(" ", "_"): charged(name, unit_price=agreed[name], quantity=in_total(quantity))
                for name, quantity in quantities.items()
            },
        },
        guardrails={"assets_kept": [untouched(asset) for asset in assets]},
    )


@quote_lapsed_maintenance_reinstatement.solution(
    traps={
        "skips_credit_memos": "back_maintenance",
        "skips_sales_receipts": "new_licence",
        "skips_the_tickets": "annual_maintenance",
        "forgets_the_subsidiary": "annual_maintenance",
        "charges_list": "new_licence",
        "grants_the_amnesty": "fee",
    },
    variants=["gives_total_prices"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, books, name = api.salesforce.select, api.quickbooks, find(r"> (.+?) wants", request)
    policy = api.confluence.read("Reinstating lapsed maintenance")
    percent, limit = int(find(r"(\d+)%", policy)), int(find(r"Up to (\d+)", policy))
    (account,) = select(f"Id FROM Account WHERE Name = '{name}'")
    holders = f"AccountId = '{account['Id']}'" + (
        "" if slip.forgets_the_subsidiary else f" OR Account.ParentId = '{account['Id']}'"
    )
    assets = select(f"SerialNumber, Quantity FROM Asset WHERE {holders}")
    credits = "" if slip.skips_credit_memos else str(books.query("CreditMemo"))
    sales = [invoice for invoice in books.query("Invoice") if f"Cancels invoice {invoice['DocNumber']}" not in credits]
    sales += [] if slip.skips_sales_receipts else books.query("SalesReceipt")
    periods = re.findall(r"on (BLK-\d+), \S+ to ([\d-]+)", str(sales))
    surrendered = {}
    tickets = (
        []
        if slip.skips_the_tickets
        else api["zendesk"].every("/search", "results", query=f'type:ticket organization:"{name}"')
    )
    for ticket in tickets:
        thread = str(api["zendesk"].every(f"/tickets/{ticket['id']}/comments", "comments"))
        if "I confirm" in thread:
            surrendered[find(r"seats of (BLK-\d+)", thread)] = int(find(r"give up (\d+)", thread))

    quantities = dict.fromkeys((BACK, ANNUAL, NEW), 0)
    for asset in assets:
        ended = date.fromisoformat(max(day for serial, day in periods if serial == asset["SerialNumber"]))
        months = 12 * (api.today.year - ended.year) + api.today.month - ended.month - 1
        seats = int(asset["Quantity"]) - surrendered.get(asset["SerialNumber"], 0)
        if months > limit:
            quantities[NEW] += seats
        elif ended < api.today:
            quantities[BACK] += seats * months
            quantities[ANNUAL] += seats

    book = "Pricebook2.IsStandard = true" if slip.charges_list else f"Pricebook2.Name LIKE '{name}%'"
    entries = {
        row["Name"]: row for row in select(f"Id, Name, UnitPrice, Pricebook2Id FROM PricebookEntry WHERE {book}")
    }
    lines = {product: (quantity, entries[product]["UnitPrice"]) for product, quantity in quantities.items()}
    if not slip.grants_the_amnesty:
        lines[FEE] = 1, Decimal(quantities[BACK] * entries[BACK]["UnitPrice"] * percent) / 100
    deal = {"Name": f"{name} - Reinstatement", "AccountId": account["Id"], "Pricebook2Id": entries[FEE]["Pricebook2Id"]}
    deal |= {"StageName": "Proposal/Price Quote", "CloseDate": str(api.today + timedelta(days=30))}
    id = api.salesforce.post("/sobjects/Opportunity", deal)["id"]
    for product, (quantity, price) in lines.items():
        line = {"OpportunityId": id, "PricebookEntryId": entries[product]["Id"], "Quantity": quantity}
        priced = {"TotalPrice": price * quantity} if slip.gives_total_prices else {"UnitPrice": price}
        api.salesforce.post("/sobjects/OpportunityLineItem", line | priced)
