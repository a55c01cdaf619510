"""A pallet network's damage claims. What each is worth, and who pays us back, rests on papers kept in four places."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    scenario,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Business, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import CreditMemo, VendorCredit
from simulators.quickbooks.seed import QuickBooks
from simulators.zoho_desk.records import Ticket
from simulators.zoho_desk.seed import ZohoDesk

MANUAL = """
Reject a claim unless it is from whoever we billed for the freight, and its ticket was opened in time: within 21 days of
delivery, or within 5 if no damage was written on the delivery receipt. Our scans of receipts do not catch everything.

The loss is the value of the goods claimed, less anything that the claimant got for them as salvage. A claim cannot be
increased once its time has run out. The settlement is the loss, up to ${rate} a kilo of the consignment's weight (a
pound is 0.4536 kg; round only the result, to the cent). There is no such limit where they had bought extra cover before
the day of pickup, and kept it.

Raise a credit memo for the settlement, less whatever we have already given them towards it, in any form.

The leg at fault is the first that ended with a scan showing damage. If a subcontractor ran it and we accept the claim,
put their name in the consignment's Liable haulier. Then enter a vendor credit, numbered as the consignment, for the
whole settlement, up to the cap in their terms as those stood on the day of pickup. Otherwise recharge nobody.

Set each ticket's Decision and, if it is accepted, its Settlement. Then close it. Accounts will write to everybody.
"""
TERMS = "Terms of carriage with {name}. Their liability is capped at ${cap} a consignment. Invoices go to {desk}."
RECEIPT = "Delivery receipt for {number}. One pallet received. Remarks: {remarks}"
OVERLEAF = "I have the paper copy here. The consignee wrote 'cartons crushed' on the back, which we did not scan."
NOTES = ["Rang them, and they have sent the photographs.", "Rang them, and they have thrown the damaged goods away."]
SALVAGE = "Rang them, and they have sold the damaged goods to a clearance dealer for ${0}."
TRADES = ["Tiles", "Furniture", "Glassware", "Paints", "Lighting", "Ceramics", "Appliances"]
CASES = [
    "late_on_a_clean_receipt",
    "noted_overleaf",
    "too_late",
    "consignee_paid",
    "in_pounds",
    "cover_on_the_invoice",
    "cover_by_card",
    "cover_too_late",
    "cover_refunded",
    "interim_credit",
    "interim_check",
    "salvaged",
    "raised_too_late",
    "cap_has_changed",
    "our_own_leg",
    "no_damaged_scan",
]
OWN, POUND = "Own fleet", Decimal("0.4536")


@scenario(size="long", work="calculate", twists=["units", "absence", "half_done"], bare=[QuickBooks])
def settle_freight_damage_claims(
    company: Company, desk: ZohoDesk, books: QuickBooks, airtable: Airtable, drive: GoogleDrive
) -> Brief:
    random, manager, numbers = company.random, company.hire("Claims Manager", "Support"), company.numbers("CN")
    agent, rate = company.colleague("Support Agent"), random.randint(3, 4)
    folder = drive.folder("Damage claims", owner=manager, on=700)
    clues: list[Record] = [drive.doc("Claims manual", MANUAL.format(rate=rate), folder=folder, on=300)]
    receipts, caps = drive.folder("Delivery receipts", folder=folder, on=690), dict[str, int]()
    books.vendor(company.business("Fuels"), on=900)
    *usual, revised = hauliers = [company.business("Haulage") for _ in range(3)]
    for haulier, cap in zip(hauliers, (750, 1500, 400), strict=True):
        caps[haulier.name] = cap = cap + random.randrange(0, 100, 10)
        terms = TERMS.format(name=haulier.name, cap=cap, desk="head office")
        paper = drive.doc(f"{haulier.name} terms", terms, folder=folder, on=500)
        terms = TERMS.format(name=haulier.name, cap=cap + 350 * (haulier is revised), desk="the depot")
        drive.revision(paper, terms, on=random.randint(12, 20), by=manager)
        books.vendor(haulier, on=600)
    books.vendor(company.business("Tyres"), on=30)
    books.account("Damage claims", "Expense")
    claims = desk.department("Claims", agent, manager, company.me)
    desk.field("Consignment")
    desk.field("Decision", "Accepted", "Rejected")
    for label in ("Goods value", "Settlement"):
        desk.field(label, type="Decimal")
    columns: dict[str, Any] = {"Number": "text", "Shipper": "text", "Consignee": "text", "Weight": "integer"}
    columns |= {"Unit": ["kg", "lb"], "Picked up": "date", "Delivered": "date", "Liable haulier": "text"}
    consignments = airtable.table("Network", "Consignments", columns)
    columns = {"Consignment": "text", "Leg": "integer", "Run by": "text", "Scan at end of leg": ["Sound", "Damaged"]}
    legs, objectives = airtable.table("Network", "Legs", columns), defaultdict[str, list[Assertion]](list)
    allowed = []

    def claim(firm: Business, number: str, value: Decimal, age: int) -> Ticket:
        cf = {"cf_consignment": number, "cf_goods_value": str(value)}
        text = f"Pallet {number} arrived damaged, and {firm.name} claims for the goods."
        ticket = desk.ticket(firm.contact, "Damage claim", text, on=age, department=claims, channel="Web", cf=cf)
        allowed.append(updated(ticket, resolution=ANY))
        return ticket

    def reject(case: str, ticket: Ticket) -> None:
        objectives[case].append(updated(ticket, status="Closed", cf={"cf_decision": "Rejected"}))
        allowed.append(updated(ticket, cf={"cf_settlement": 0}))

    for case in company.shuffled([*CASES, *["plain"] * company.count(1)]):
        number, delivered = next(numbers), random.randint(32, 45)
        payer, other = (company.business(random.choice(TRADES)) for _ in range(2))
        ends = (other.name, payer.name) if case == "consignee_paid" else (payer.name, other.name)
        weight, unit = (random.randint(700, 1300), "lb") if case == "in_pounds" else (random.randint(300, 600), "kg")
        value = (
            company.amount(520, 700) if case in ("salvaged", "raised_too_late", "plain") else company.amount(2600, 4800)
        )
        cells = number, *ends, weight, unit, company.ago(delivered + 2), company.ago(delivered)
        (row,) = airtable.rows(consignments, cells, on=delivered + 4)
        runners = company.shuffled([OWN, *(haulier.name for haulier in usual)])
        fault = runners.index(OWN) if case == "our_own_leg" else runners.index(random.choice(usual).name)
        runners[fault] = revised.name if case == "cap_has_changed" else runners[fault]
        for leg, runner in enumerate(runners):
            scan = "Damaged" if leg >= fault and case != "no_damaged_scan" else "Sound"
            airtable.rows(legs, (number, leg + 1, runner, scan), on=delivered)
        is_clean = case in ("late_on_a_clean_receipt", "noted_overleaf", "no_damaged_scan")
        text = RECEIPT.format(number=number, remarks="none" if is_clean else "wrap torn, goods damaged")
        receipt = drive.file(f"{number}.pdf", text, folder=receipts, on=delivered)
        lag = {"too_late": 24, "no_damaged_scan": 4}.get(case, random.randint(8, 15))
        ticket, salvage = claim(payer, number, value, delivered - lag), random.randint(90, 220) * (case == "salvaged")

        cover, interim = books.line("Sales", 45, f"Extra cover, {number}"), random.randrange(200, 400, 25)
        freight, advance = books.line("Sales", 180, f"Freight, {number}"), f"On account of claim, {number}"
        books.invoice(payer, freight, *[cover] * (case == "cover_on_the_invoice"), on=delivered + 4)
        match case:
            case "cover_by_card" | "cover_too_late" | "cover_refunded":
                books.sales_receipt(payer, cover, on=delivered + (1 if case == "cover_too_late" else 4))
                if case == "cover_refunded":
                    clues.append(books.refund(payer, cover, on=delivered + 3))
            case "interim_credit":
                books.credit_memo(payer, books.line("Damage claims", interim, advance), on=9)
            case "interim_check":
                clues.append(books.expense(books.customer(payer), books.line("Damage claims", interim, advance), on=8))
            case "noted_overleaf":
                clues.append(drive.comment(receipt, agent, OVERLEAF, on=10))
            case "raised_too_late":
                ticket = desk.change(ticket, by=agent, on=6, cf=dict(ticket.cf) | {"cf_goods_value": str(value + 175)})
            case "consignee_paid":
                reject("not_the_payer", claim(other, number, value, delivered - 3))
        desk.comment(
            ticket, agent, SALVAGE.format(salvage) if salvage else random.choice(NOTES), on=random.randint(2, 5)
        )
        if case in ("late_on_a_clean_receipt", "too_late"):
            reject(case, ticket)
            continue

        limit = (
            value
            if case in ("cover_on_the_invoice", "cover_by_card")
            else rate * weight * (POUND if unit == "lb" else 1)
        )
        settlement = cents(min(value - salvage, Decimal(limit)))
        due = settlement - interim * case.startswith("interim")
        objectives[case].append(created(CreditMemo, customer_id=books.customer(payer), total=due))
        objectives[case].append(
            updated(ticket, status="Closed", cf={"cf_decision": "Accepted", "cf_settlement": settlement})
        )
        if case not in ("our_own_leg", "no_damaged_scan"):
            liable = next(haulier for haulier in hauliers if haulier.name == runners[fault])
            recovered = min(settlement, Decimal(caps[liable.name]))
            objectives[case].append(
                created(VendorCredit, number=number, vendor_id=books.vendor(liable), total=recovered)
            )
            objectives[case].append(updated(row, fields={"Liable haulier": liable.name}))
    desk.change(desk.ticket(company.person(), "Claim form", "Found it.", on=1, department=claims), status="Closed")
    return Brief(
        requester=manager,
        request="Please clear the backlog of pallet damage claims in Zoho Desk, and recharge the subcontractors where "
        "it happened on their leg. The manual and the paperwork are in the Damage claims folder.",
        clues=clues,
        objectives=dict(objectives),
        allowed=allowed,
    )


@settle_freight_damage_claims.solution(
    traps={
        "trusts_the_scan": "noted_overleaf",
        "skips_the_history": "raised_too_late",
        "skips_the_notes": "salvaged",
        "reads_todays_terms": "cap_has_changed",
        "skips_the_checks": "interim_check",
        "skips_the_refunds": "cover_refunded",
    },
    variants=["writes_nil_on_rejections", "writes_a_resolution"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, books, rate = api["zoho_desk"], api.quickbooks, dollars(api.drive.read(api.drive.named("Claims manual")))
    consignments = {row["Number"]: row for row in api.airtable.rows("Network", "Consignments")}
    legs = sorted(api.airtable.rows("Network", "Legs"), key=lambda leg: leg["Leg"])
    receipts = {file["name"]: file for file in api.drive.inside(api.drive.named("Delivery receipts"))}
    ledger = {
        kind: books.query(kind) for kind in ("Invoice", "SalesReceipt", "RefundReceipt", "CreditMemo", "Purchase")
    }
    ledger |= {"Purchase": []} if slip.skips_the_checks else {"RefundReceipt": []} if slip.skips_the_refunds else {}
    (item,), (account,) = (books.query(kind, "Name = 'Damage claims'") for kind in ("Item", "Account"))
    vendors = {vendor["DisplayName"]: vendor["Id"] for vendor in books.query("Vendor")}

    def entries(words: str, *kinds: str) -> list[Any]:
        return [entry for kind in kinds for entry in ledger[kind] if words in str(entry["Line"])]

    def cap(haulier: str, day: str) -> Decimal:
        paper = api.drive.named(f"{haulier} terms")
        then = [version for version in api.drive.versions(paper) if version["modifiedTime"] < day][-1]
        return dollars(api.drive.read(paper, None if slip.reads_todays_terms else then))

    for ticket in desk.every("/tickets/search", "data", status="Open"):
        path, number = f"/tickets/{ticket['id']}", ticket["cf"]["cf_consignment"]
        if slip.writes_a_resolution:
            desk.patch(path, {"resolution": "Decided under the claims manual."})
        job, receipt, (invoice,) = (
            consignments[number],
            receipts[f"{number}.pdf"],
            entries(f"Freight, {number}", "Invoice"),
        )
        is_noted = "damaged" in api.drive.read(receipt) or (not slip.trusts_the_scan and api.drive.comments(receipt))
        days = (date.fromisoformat(ticket["createdTime"][:10]) - date.fromisoformat(job["Delivered"])).days
        if days > (21 if is_noted else 5) or invoice["CustomerRef"]["name"] not in ticket["description"]:
            nil = {"cf_settlement": "0"} if slip.writes_nil_on_rejections else {}
            desk.patch(path, {"status": "Closed", "cf": {"cf_decision": "Rejected"} | nil})
            continue
        earlier = (
            [] if slip.skips_the_history else re.findall(r"previousValue': '([\d.]+)", str(desk.get(f"{path}/History")))
        )
        salvage = [] if slip.skips_the_notes else re.findall(r"dealer for \$(\d+)", str(desk.get(f"{path}/comments")))
        amount = Decimal((earlier or [ticket["cf"]["cf_goods_value"]])[-1]) - sum(map(Decimal, salvage))
        bought = [
            one for one in entries(f"cover, {number}", "Invoice", "SalesReceipt") if one["TxnDate"] < job["Picked up"]
        ]
        if not bought or entries(f"cover, {number}", "RefundReceipt"):
            amount = min(amount, cents(rate * job["Weight"] * (POUND if job["Unit"] == "lb" else 1)))
        due = amount - sum(one["TotalAmt"] for one in entries(number, "CreditMemo", "Purchase"))
        line = {
            "Amount": due,
            "DetailType": "SalesItemLineDetail",
            "SalesItemLineDetail": {"ItemRef": {"value": item["Id"]}},
        }
        books.save("CreditMemo", {"CustomerRef": invoice["CustomerRef"], "Line": [line]})
        damaged = (
            leg["Run by"] for leg in legs if leg["Consignment"] == number and leg["Scan at end of leg"] == "Damaged"
        )
        if (haulier := next(damaged, OWN)) != OWN:
            kind = "AccountBasedExpenseLineDetail"
            line = {"Amount": min(amount, cap(haulier, job["Picked up"])), "DetailType": kind}
            line[kind] = {"AccountRef": {"value": account["Id"]}}
            books.save("VendorCredit", {"VendorRef": {"value": vendors[haulier]}, "DocNumber": number, "Line": [line]})
            api.airtable.update("Network", "Consignments", {job["id"]: {"Liable haulier": haulier}})
        desk.patch(path, {"status": "Closed", "cf": {"cf_decision": "Accepted", "cf_settlement": str(amount)}})
