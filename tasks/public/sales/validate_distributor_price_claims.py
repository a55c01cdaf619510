"""A distributor claims back the gap between its cost and our special prices. Each authorisation has a past."""

import csv
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, updated
from simulators.core import Business
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import CreditMemo, Invoice
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Contract
from simulators.salesforce.seed import Salesforce

TERMS = """
Every special price is authorised by a contract in Salesforce. Take the claim's lines in order of ship date, and give
each its Accepted quantity and the first Reason that fits.

REPEAT (accept 0): we have already made that shipment good, by whatever means and under whatever claim number.
UNCOVERED (0): the part is not the contract's, or the buyer is neither its customer nor the manufacturer that it names.
DATE (0): the contract was not running on the ship date.
LIMIT: the line is for more than is left of the contract's quantity. Accept what is left.
OK: accept it all.

A contract's quantity is for its whole life. Every unit that we have made good uses it up, and every unit that the buyer
has since returned to the distributor goes back on. The distributor uploads each month's returns report over the last.
The money for returns is settled separately.

Each accepted unit earns what the distributor really paid us for it, on the invoice that the line cites and after any
later change of price, less the special price. Raise one credit memo an authorisation in QuickBooks, to the
distributor's current account, using the item Ship and debit. Its number is the authorisation's with the month added, as
in SPA-10000-NOV. Do not send or apply it.
"""
HEADER = [
    "Shipment",
    "Shipped",
    "Authorisation",
    "Part",
    "Buyer",
    "Your invoice",
    "Quantity",
    "Our cost",
    "Accepted",
    "Reason",
]
HISTORIES = [
    "credited_before",
    "old_account",
    "paid_by_check",
    "returned_in_november",
    "returned_in_october",
    "price_cut_since",
]
RETURNS = ["Returned", "Authorisation", "Units"]


@dataclass
class Deal:
    number: str
    part: str
    buyer: Business
    invoice: Invoice
    listed: Decimal
    margin: Decimal
    """What an accepted unit earns."""
    left: int
    credit: Decimal = Decimal()


@scenario(
    size="batch",
    work="audit",
    twists=["coupled", "paging", "half_done"],
    today=lambda day: day.month == 12 and 5 < day.day < 18,
)
def validate_distributor_price_claims(
    company: Company, salesforce: Salesforce, books: QuickBooks, sheets: GoogleSheets, drive: GoogleDrive
) -> Brief:
    random, year, manager = company.random, company.today.year, company.hire("Channel Manager", "Sales")
    numbers, parts, shipments = company.numbers("SPA-"), company.numbers("MX"), company.numbers("SH-")
    distributor, assembler = company.business("Components"), company.business("Assembly")
    former = books.customer(company.business("Electronics", like=distributor))
    folder, rebate = drive.folder("Distribution", on=500), books.item("Ship and debit", income="Discounts Given")
    terms = drive.doc("Checking ship-and-debit claims", TERMS, folder=folder, owner=manager, on=300)
    for name in ("Authorisation__c", "Part__c", "Manufacturer__c"):
        salesforce.field(Contract, name)
    salesforce.field(Contract, "Special_Price__c", type="currency")
    salesforce.field(Contract, "Quantity__c", type="int")

    def deal(starts: int = 3, months: int = 12, **fields: Any) -> Deal:
        number, part, buyer = (
            next(numbers),
            next(parts),
            company.business(random.choice(["Robotics", "Audio", "Meters"])),
        )
        listed, margin, quantity = company.amount(6, 14), company.amount(1, 3), random.randrange(6000, 9000, 500)
        fields |= {"Part__c": part, "Special_Price__c": listed - margin, "Quantity__c": quantity}
        salesforce.contract(
            salesforce.account(buyer, on=500), date(year, starts, 16), months, Authorisation__c=number, **fields
        )
        stock = books.line(books.item(part, price=listed + 1), listed, quantity=12_000)
        invoice = books.invoice(distributor, stock, on=date(year, 8, random.randint(3, 28)))
        return Deal(number, part, buyer, invoice, listed, margin, quantity)

    def made_good(one: Deal, units: int, make: Any = books.credit_memo, to: Any = distributor) -> str:
        """Gives the shipment."""
        shipment, one.left = next(shipments), one.left - units
        line = books.line(rebate, one.margin, f"{one.number}, shipment {shipment}", quantity=units)
        make(to, line, on=date(year, 9, random.randint(3, 28)))
        return shipment

    deals = {case: deal() for case in company.shuffled(HISTORIES)}
    deals |= {"expired": deal(5, 6), "built_under_contract": deal(Manufacturer__c=assembler.name)}
    for one in deals.values():
        made_good(one, random.randrange(2000, 3000, 100))
    made_good(deals["old_account"], random.randrange(600, 1200, 100), to=former)
    books.customer(former, active=False)
    repeats = {
        "credited_before": made_good(deals["credited_before"], 700),
        "paid_by_check": made_good(deals["paid_by_check"], 900, books.refund),
    }
    cut, cheaper = Decimal(random.randint(20, 70)) / 100, deals["price_cut_since"]
    line = books.line(
        books.item("Price protection"), cut, f"Price protection on {cheaper.invoice.number}", quantity=12_000
    )
    protection = books.credit_memo(distributor, line, on=date(year, 10, 20))
    cheaper.margin -= cut
    reports = []
    for month, one in ((10, deals["returned_in_october"]), (11, deals["returned_in_november"])):
        one.left += (units := random.randrange(200, 500, 50))
        reports.append([RETURNS, [str(date(year, month, 2)), one.number, str(units)]])
    report = drive.file(f"{distributor.name} returns.csv", reports[0], folder=folder, on=date(year, 11, 3))
    drive.revision(report, reports[1], on=date(year, 12, 2))

    lines: list[tuple[list[Any], str, dict[str, Any]]] = []

    def claim(
        case: str,
        day: int,
        units: int,
        refused: str = "",
        shipment: str = "",
        part: str = "",
        buyer: Business | None = None,
    ) -> None:
        """Claim on each authorisation in order of date."""
        one, accepted = deals[case], 0 if refused else min(units, deals[case].left)
        one.left, one.credit = one.left - accepted, one.credit + accepted * one.margin
        cells = [shipment or next(shipments), date(year, 11, day), one.number, part or one.part, buyer or one.buyer]
        cells += [one.invoice.number, units, one.listed + random.choice([0, 1])]
        lines.append(
            (cells, case, {"Accepted": accepted, "Reason": refused or ("OK" if accepted == units else "LIMIT")})
        )

    for case, one in deals.items():
        for day in random.sample(range(5, 13), company.count(1)):
            claim(case, day, random.randrange(300, 700, 50))
        if case == "expired":
            claim(case, random.randint(18, 28), 800, "DATE")
        else:
            buyer = assembler if case == "built_under_contract" else None
            claim(case, random.randint(20, 28), one.left + random.randrange(100, 500, 50), buyer=buyer)
    claim("credited_before", 14, 700, "REPEAT", repeats["credited_before"])
    claim("paid_by_check", 16, 900, "REPEAT", repeats["paid_by_check"])
    claim("price_cut_since", 15, 450, "UNCOVERED", buyer=assembler)
    claim("old_account", 17, 350, "UNCOVERED", part=cheaper.part)
    claim(
        "returned_in_november",
        13,
        500,
        "UNCOVERED",
        buyer=company.business("Lighting", like=deals["returned_in_november"].buyer),
    )
    random.shuffle(lines)
    tab = sheets.tab(sheets.spreadsheet("November claim", 3, folder), "Lines", HEADER, [cells for cells, *_ in lines])
    sheets.tab(sheets.spreadsheet("Channel visits", 1), "January", ["Distributor", "Who"], [(distributor, manager)])

    objectives = defaultdict[str, list[Assertion]](list)
    for row, (_, case, verdict) in zip(sheets.rows(tab), lines, strict=True):
        objectives[case].append(updated(row, cells=verdict))
    for case, one in deals.items():
        net = {books.account("Discounts Given"): one.credit, books.account("Accounts Receivable"): -one.credit}
        objectives[case].append(
            created(CreditMemo, number=f"{one.number}-NOV", customer_id=books.customer(distributor), net=net)
        )
    return Brief(
        requester=manager,
        request=f"{distributor.name} has sent its ship-and-debit claim for November, and it is their biggest yet. "
        "Check every line and credit what stands. The claim and my checking notes are in the Distribution folder.",
        clues=[protection],
        rules=[terms],
        objectives=dict(objectives),
    )


@validate_distributor_price_claims.solution(
    traps={
        "reads_one_account": "old_account",
        "reads_only_credit_memos": "paid_by_check",
        "reads_the_latest_returns": "returned_in_october",
        "takes_the_invoice_price": "price_cut_since",
    },
    variants=["credits_by_the_unit"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Checking ship-and-debit"))
    books, claim, report = api.quickbooks, api.drive.named("November claim"), api.drive.named("returns.csv")
    fields = (
        "Authorisation__c, Part__c, Manufacturer__c, Special_Price__c, Quantity__c, StartDate, EndDate, Account.Name"
    )
    contracts = {row["Authorisation__c"]: row for row in api.salesforce.select(f"{fields} FROM Contract")}
    name = find(r"(\S+ \S+) has sent", request)
    (distributor,) = books.query("Customer", f"DisplayName = '{name}'")
    (item,), theirs = books.query("Item", "Name = 'Ship and debit'"), f"CustomerRef = '{distributor['Id']}'"
    paid = {
        one["DocNumber"]: one["Line"][0]["SalesItemLineDetail"]["UnitPrice"] for one in books.query("Invoice", theirs)
    }
    earlier = books.query("CreditMemo", theirs if slip.reads_one_account else "")
    earlier += [] if slip.reads_only_credit_memos else books.query("RefundReceipt")
    used = Counter[str]()
    for line in (one["Line"][0] for one in earlier):
        text, detail = line.get("Description", ""), line["SalesItemLineDetail"]
        if text.startswith("Price protection") and not slip.takes_the_invoice_price:
            paid[text.split()[-1]] -= detail["UnitPrice"]
        elif "shipment" in text:
            used[text.partition(",")[0]] += int(detail["Qty"])
    for version in api.drive.versions(report)[-1 if slip.reads_the_latest_returns else 0 :]:
        for returned in csv.DictReader(api.drive.read(report, version).splitlines()):
            used[returned["Authorisation"]] -= int(returned["Units"])

    def refusal(row: Any, contract: Any) -> str:
        if row["Shipment"] in str(earlier):
            return "REPEAT"
        buyers = contract["Account"]["Name"], contract["Manufacturer__c"]
        if row["Part"] != contract["Part__c"] or row["Buyer"] not in buyers:
            return "UNCOVERED"
        return "" if contract["StartDate"] <= row["Shipped"] <= contract["EndDate"] else "DATE"

    credits = defaultdict[str, list[tuple[int, Decimal]]](list)
    for row in sorted(api.sheets.rows(claim, "Lines"), key=lambda row: row["Shipped"]):
        number, units = row["Authorisation"], int(row["Quantity"])
        refused, left = refusal(row, contracts[number]), int(contracts[number]["Quantity__c"]) - used[number]
        used[number] += (accepted := 0 if refused else min(units, left))
        reason = refused or ("OK" if accepted == units else "LIMIT")
        api.sheets.update(claim, "Lines", row, {"Accepted": accepted, "Reason": reason})
        if accepted:
            credits[number].append((accepted, paid[row["Your invoice"]] - contracts[number]["Special_Price__c"]))
    kind = "SalesItemLineDetail"
    for number, shares in credits.items():
        whole = [(1, sum((units * each for units, each in shares), Decimal()))]
        lines = [
            {
                "Amount": units * each,
                "DetailType": kind,
                kind: {"ItemRef": {"value": item["Id"]}, "Qty": units, "UnitPrice": each},
            }
            for units, each in (shares if slip.credits_by_the_unit else whole)
        ]
        books.save(
            "CreditMemo", {"CustomerRef": {"value": distributor["Id"]}, "DocNumber": f"{number}-NOV", "Line": lines}
        )
