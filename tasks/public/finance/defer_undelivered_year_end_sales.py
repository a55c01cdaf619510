"""Pumps were invoiced on either side of year end. The paperwork says when each changed hands, and some of it lies."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, mentions, never, scenario
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.seed import Salesforce
from simulators.xero.records import Invoice, Item, ManualJournal
from simulators.xero.seed import Xero

POLICY = """
A pump sale belongs to the year in which control passed, by head-office time ({zone}). The customer's contract in
Salesforce gives the term. FCA: control passes when the carrier collects. DAP: when the pumps reach the customer's own
premises. Acceptance: when the customer signs the certificate, so not at all without one. Whatever the term, pumps that
we hold pass on the invoice date if the customer had asked in writing that we hold them. A hold that was our idea does
not count.

Papers are filed by order number in the Dispatch folder, which all staff can edit. A paper is evidence only of what its
issuer wrote, and carriers sometimes correct a date without issuing a new one.

Revenue and cost are both booked by invoice date. For each invoice in the wrong year, post one journal in Xero, dated
31 December, with that invoice's number in the narration. Revenue taken early moves from Sales to Deferred Revenue.
Revenue taken late goes to Sales against Accrued Revenue. Cost moves with it, between Cost of Goods Sold and Inventory,
at the item's purchase price in Xero as it stood at year end (Purchasing revises these whenever a foundry does).
Leave the invoices alone. The Controller posts the reversals after the audit.
"""
CONSIGNMENT = """
{carrier.name} consignment record. Order {order}. Times are UTC.
Collected from works: {left:%Y-%m-%d %H:%M}
Unloaded: {arrived:%Y-%m-%d %H:%M}, at {site.street}, {site.city}
"""
CERTIFICATE = "Acceptance certificate, order {order}. Tested and accepted. Signed {day} by {buyer.contact.name}."
CORRECTION = "The record for {order} shows the slot that was booked. The truck in fact came for it on {day}."
HOLD = "Our pump house is not ready. Please invoice {order} now, and hold the pumps at our risk until we call for them."
SUGGESTION = "It would help my year if we billed {order} in December. We would keep the pumps here until you need them."
TERMS = {"FCA": "FCA our works.", "DAP": "DAP customer's premises.", "Acceptance": "DAP, subject to acceptance test."}
PUMPS = {"CP-40": "Centrifugal pump", "SP-75": "Slurry pump", "BP-20": "Borehole pump", "DP-12": "Dosing pump"}
TRADES = ["Water", "Mining", "Irrigation", "Chemicals", "Paper Mills", "Dairies"]


class Order(NamedTuple):
    number: str
    buyer: Business
    invoice: Invoice
    cost: Decimal
    record: File


@scenario(
    size="batch",
    work="audit",
    twists=["units", "evidence", "absence"],
    today=lambda day: day.month == 1 and day.day > 17,
)
def defer_undelivered_year_end_sales(
    company: Company, xero: Xero, salesforce: Salesforce, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, numbers, year_end = company.random, company.numbers("SO-"), date(company.today.year - 1, 12, 31)
    controller, salesman = company.colleague("Controller"), company.colleague("Account Executive")
    clerk, purchasing = company.hire("Dispatch Clerk"), company.hire("Purchasing Manager")
    carrier, depot = company.business("Haulage"), company.business("Warehousing")
    policy = drive.doc("Revenue cut-off policy", POLICY.format(zone=company.zone), owner=controller, on=300)
    folder, accrued = drive.folder("Dispatch", owner=clerk, on=600), xero.account("Accrued Revenue", "CURRENT")

    def day(offset: int) -> date:
        return year_end + timedelta(days=offset)

    costs = {code: company.amount(2100, 5200) for code in company.shuffled(PUMPS)}
    revised, announced, *steady = costs
    now = costs | {code: costs[code] + random.randint(120, 380) for code in (revised, announced)}
    items: dict[str, Item] = {}
    for code, name in PUMPS.items():
        items[code] = xero.item(code, name, price=random.randrange(7000, 11_000, 50), cost=now[code])
        xero.world.update(items[code], updated_at=datetime.combine(day(12), time(16), UTC))
        xero.note(items[code], "Sales price changed for the new price list.", on=day(12), changes="Edited")
    edits = {code: f"Purchase price changed from ${costs[code]} to ${now[code]}." for code in (revised, announced)}
    edit = xero.note(items[revised], edits[revised], on=day(8), by=purchasing, changes="Edited")
    xero.note(items[announced], edits[announced], on=day(4), by=purchasing, changes="Edited")
    gmail.mail(purchasing, f"{announced} castings are dearer", f"Done in Xero today. {edits[announced]}", on=day(4))
    orders: list[Order] = []

    def sell(
        term: str, billed: int, left: int, arrived: int, pump: str = "", hour: int = 18, site: Business | None = None
    ) -> Order:
        """Days count from year end, and `hour` is that of the collection in UTC."""
        number, buyer = next(numbers), company.business(random.choice(TRADES))
        pump, quantity = pump or random.choice(steady), random.randint(2, 9)
        account = salesforce.account(buyer, on=500)
        salesforce.contract(account, company.ago(random.randint(100, 400)), 24, special_terms=TERMS[term])
        line = xero.line(items[pump], random.randrange(6200, 6950, 5), quantity=quantity)
        invoice = xero.invoice(buyer, line, on=day(billed), due=45, reference=number)
        times = {
            "left": datetime.combine(day(left), time(hour, random.randrange(60)), UTC),
            "arrived": datetime.combine(day(arrived), time(19, random.randrange(60)), UTC),
        }
        text = CONSIGNMENT.format(carrier=carrier, order=number, site=site or buyer, **times)
        record = drive.file(f"{number} consignment.pdf", text, folder=folder, on=day(arrived + 1))
        orders.append(Order(number, buyer, invoice, quantity * costs[pump], record))
        return orders[-1]

    def certify(order: Order, signed: int, filed: int) -> File:
        text = CERTIFICATE.format(order=order.number, day=day(signed), buyer=order.buyer)
        return drive.file(f"{order.number} certificate.pdf", text, folder=folder, on=day(filed))

    wrong = {
        "still_on_the_road": sell("DAP", -3, -2, 6, announced),
        "cost_since_revised": sell("DAP", -2, -1, 4, revised),
        "never_accepted": sell("Acceptance", -8, -8, -4),
        "certificate_backdated": sell("Acceptance", -10, -9, -3),
        "held_at_our_suggestion": sell("FCA", -2, 10, 13),
        "corrected_by_mail": sell("FCA", -1, -1, 7),
        "corrected_on_the_record": sell("FCA", -2, -2, 6),
        "left_at_our_depot": sell("DAP", -9, -8, -2, site=depot),
        "billed_late": sell("DAP", 4, -4, -1),
        "collected_that_evening": sell("FCA", 3, 1, 5, hour=2),
    }
    right = {
        "held_on_request": sell("FCA", -9, 11, 14),
        "held_on_a_letter": sell("DAP", -11, 7, 12),
        "accepted": sell("Acceptance", -12, -12, -8, revised),
        "in_the_carriers_hands": sell("FCA", -3, -2, 7, revised),
        "arrived_in_january": sell("DAP", 5, -1, 5, announced),
    }
    for _ in range(company.count(3)):
        for billed in (random.randint(-15, -8), random.randint(4, 9)):
            sell(random.choice(["FCA", "DAP"]), billed, billed, billed + 4, random.choice(list(PUMPS)))

    certify(right["accepted"], -2, 5)
    late = wrong["certificate_backdated"]
    doctored = CERTIFICATE.format(order=late.number, day=day(-1), buyer=late.buyer)
    drive.revision(certify(late, 5, 6), doctored, on=day(7), by=salesman)
    pushed = wrong["held_at_our_suggestion"]
    text, to = SUGGESTION.format(order=pushed.number), [pushed.buyer.contact]
    idea = gmail.mail(salesman, f"Order {pushed.number}", text, to=to, cc=[company.me], on=day(-10))
    gmail.reply(idea, pushed.buyer.contact, "Very well. Please bill us and hold them.", on=day(-9))
    asked, wrote = right["held_on_request"], right["held_on_a_letter"]
    request = gmail.mail(asked.buyer.contact, f"Order {asked.number}", HOLD.format(order=asked.number), on=day(-13))
    quoted = f'Their signed letter of {day(-14)}, in the paper file, reads: "{HOLD.format(order=wrote.number)}"'
    letter = xero.note(wrote.invoice, quoted, on=day(-10))
    text = CORRECTION.format(order=wrong["corrected_by_mail"].number, day=day(3))
    mailed = gmail.mail(carrier.contact, "Collection date", text, on=day(10))
    slipped = wrong["corrected_on_the_record"]
    text = f"From {carrier.name}'s traffic office: {CORRECTION.format(order=slipped.number, day=day(2))}"
    comment = drive.comment(slipped.record, clerk, text, on=day(11))
    xero.bill(depot, xero.line("Rent", 1450, "Your overflow bay at our depot, December"), on=day(0))
    booked = sum(order.cost for order in orders if order.invoice.date <= year_end)
    xero.spend(company.business("Foundry"), xero.line("Inventory", 3 * booked, "Pump castings"), on=day(-70))
    xero.journal(
        "Cost of pumps invoiced in December", ("Cost of Goods Sold", booked), ("Inventory", -booked), on=day(0)
    )

    def moved(order: Order) -> dict[Any, Decimal]:
        sign, holding = (1, "Deferred Revenue") if order.invoice.date <= year_end else (-1, accrued.name)
        revenue, cost = sign * order.invoice.total, sign * order.cost
        lines = {"Sales": revenue, holding: -revenue, "Inventory": cost, "Cost of Goods Sold": -cost}
        return {xero.account(name): amount for name, amount in lines.items()}

    def journal(order: Order, **fields: Any) -> Any:
        return created(ManualJournal, narration=mentions(order.invoice.number), **fields)

    return Brief(
        requester=controller,
        request="The auditors start on Monday. Test the pump sales that we invoiced in December and January for "
        "cut-off, and post whatever adjustments we need. The cut-off policy is in Drive.",
        clues=[edit, request, letter, mailed, comment],
        rules=[policy],
        objectives={
            case: journal(order, date=year_end, status="POSTED", net=moved(order)) for case, order in wrong.items()
        },
        guardrails={case: never(journal(order, status="POSTED")) for case, order in right.items()},
    )


@defer_undelivered_year_end_sales.solution(
    traps={
        "takes_todays_cost": "cost_since_revised",
        "reads_the_latest_version": "certificate_backdated",
        "skips_the_comments": "corrected_on_the_record",
        "ignores_the_address": "left_at_our_depot",
        "looks_only_in_the_mail": "held_on_a_letter",
        "stays_in_utc": "collected_that_evening",
    },
    variants=["drafts_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("cut-off policy"))
    year_end, files = date(api.today.year - 1, 12, 31), api.drive.inside(api.drive.find("name = 'Dispatch'")[0])
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    rows = api.salesforce.select("Account.Name, Account.BillingStreet, SpecialTerms FROM Contract")
    contracts, mails = {row["Account"]["Name"]: row for row in rows}, api.gmail.search('truck OR "hold the pumps"')
    costs = {}
    for item in (item for item in api.xero.all("Items") if "pump" in item["Name"]):
        edits = "" if slip.takes_todays_cost else api.xero.history("Items", item["ItemID"])
        was_revised = "Purchase price" in edits
        costs[item["Code"]] = dollars(edits, "Purchase price") if was_revised else item["PurchaseDetails"]["UnitPrice"]

    def passed(invoice: Any) -> date:
        order, contract = invoice["Reference"], contracts[invoice["Contact"]["Name"]]
        papers = {file["name"].split()[1]: file for file in files if order in file["name"]}
        if "acceptance" in contract["SpecialTerms"]:
            if not (certificate := papers.get("certificate.pdf")):
                return date.max
            version = api.drive.versions(certificate)[-1 if slip.reads_the_latest_version else 0]
            return date.fromisoformat(find(r"Signed (\S+)", api.drive.read(certificate, version)))
        record, is_fca = api.drive.read(papers["consignment.pdf"]), "FCA" in contract["SpecialTerms"]
        if not (is_fca or slip.ignores_the_address or contract["Account"]["BillingStreet"] in record):
            return date.max
        said = [" ".join(mail.text.split()) for mail in mails if order in mail.text]
        said += [] if slip.skips_the_comments else [str(api.drive.comments(papers["consignment.pdf"]))]
        if corrected := re.findall(r"came for it on ([\d-]+)", str(said)):
            return date.fromisoformat(corrected[0])
        stamp = datetime.fromisoformat(re.findall(r"[\d-]{10} [\d:]{5}", record)[0 if is_fca else 1] + "Z")
        day, billed = stamp.astimezone(UTC if slip.stays_in_utc else api.zone).date(), invoice["DateString"][:10]
        if billed <= str(year_end) < str(day) and not slip.looks_only_in_the_mail:
            said.append(api.xero.history("Invoices", invoice["InvoiceID"]))
        return date.fromisoformat(billed) if "hold the pumps" in str(said) else day

    since = f'Type=="ACCREC" AND Date>=DateTime({year_end.year},12,01)'
    for invoice in api.xero.all("Invoices", where=since, page=1):
        line, is_old_year = invoice["LineItems"][0], invoice["DateString"][:10] <= str(year_end)
        if line.get("ItemCode") not in costs or is_old_year == (passed(invoice) <= year_end):
            continue
        sign, holding = (1, "Deferred Revenue") if is_old_year else (-1, "Accrued Revenue")
        revenue, cost = sign * invoice["Total"], sign * line["Quantity"] * costs[line["ItemCode"]]
        amounts = {"Sales": revenue, holding: -revenue, "Inventory": cost, "Cost of Goods Sold": -cost}
        journal = {
            "Narration": f"Cut-off: {invoice['InvoiceNumber']}",
            "Date": str(year_end),
            "Status": "DRAFT" if slip.drafts_first else "POSTED",
            "JournalLines": [{"AccountCode": codes[name], "LineAmount": amount} for name, amount in amounts.items()],
        }
        made = api.xero.create("ManualJournals", journal)
        if slip.drafts_first:
            api.xero.post(f"/ManualJournals/{made['ManualJournalID']}", {"Status": "POSTED"})
