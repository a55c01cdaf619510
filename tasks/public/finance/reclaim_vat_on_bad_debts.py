"""A print works' bad debt relief is not a sixth of its write-offs: each debt and unpaid bill has a past."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    deleted,
    either,
    find,
    never,
    scenario,
    updated,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.xero.records import Contact, Invoice, ManualJournal
from simulators.xero.seed import Xero

NOTE = """
Bad debts and VAT: a note from {adviser}

Judge everything as it stood at the quarter's last day. The clock on an invoice or bill starts on the later of the day
on which the work was delivered and the day on which payment fell due, as last agreed. Take both from the document
unless your people have recorded otherwise about it: nobody edits a document's dates once it is approved.

Reclaim the VAT in a debt that you have written off, once its clock has run six months. Do not if you have sold the
debt, which the ledger's figures do not show, or if it has been claimed on a return already. Repay the VAT in whatever
you recovered during the quarter, in money or by set-off, on a debt that was claimed.

It cuts both ways. Repay the VAT in what you still owe on a supplier's bill whose clock has run six months, unless you
have repaid it already. Reclaim it in the quarter in which you pay.

The VAT in a sum is that sum times the document's VAT over its total, to the cent.

Each quarter's schedule has one row for each invoice or bill adjusted, and no other rows. Repayments are negative.
Earlier schedules show what you sent me, but it is the return as filed that counts. When I change one in filing I tell
you, and I book the difference myself at the year end.

Post one journal for the net, dated the quarter's last day and with no tax. A net reclaim is a debit to VAT Adjustments
and a credit to Bad Debt Relief.
"""
ADDED = "Filed today. I put {} on the return as well, since it was ready to be claimed."
SOLD = "{collector} have bought this customer's whole balance from us, so it is theirs to chase now."
HELD = "They asked us to keep this job in our store until their launch. It was delivered on {}."
EXTENDED = "Their accounts office has agreed in writing that we need not pay this until {}."
TRADES = ["Theatre", "Estates", "Festivals", "Motors", "Press", "Gallery", "Travel", "Brewery"]
JOBS = ["Posters", "Letterheads", "Window graphics", "Business cards", "Calendars", "Folders"]
HEADER = ["Document", "VAT", "Remarks"]


@scenario(
    size="batch",
    work="audit",
    twists=["units", "half_done", "paging"],
    today=lambda day: day.month % 3 == 1 and day.day > 9,
    bare=[Xero],
)
def reclaim_vat_on_bad_debts(
    company: Company, xero: Xero, drive: GoogleDrive, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers()
    adviser, collector = company.business("Tax Advisers"), company.business("Recoveries")
    end, previous, oldest = (company.today + relativedelta(months=-back, day=31) for back in (1, 4, 7))
    standard, zero = xero.tax_rate("VAT 20%", 20), xero.tax_rate("Zero rated", 0)
    lost, recovered = xero.account("Bad Debts", "EXPENSE"), xero.account("Bad Debts Recovered", "OTHERINCOME")
    control, relief = xero.account("VAT Adjustments", "CURRLIAB"), xero.account("Bad Debt Relief", "OTHERINCOME")

    def before(days: int) -> date:
        return end - timedelta(days=days)

    def buyer(invoice: Invoice) -> Contact:
        return xero.world.require(Contact, invoice.contact_id)

    def sale(overdue: int, *, jobs: int = 1, books: int = 0) -> Invoice:
        lines = [xero.line("Sales", random.randrange(1500, 6000, 5), random.choice(JOBS), tax=standard)] * jobs
        lines += [xero.line("Sales", random.randrange(1500, 4000, 5), "Paperback books", tax=zero)] * books
        customer = company.business(random.choice(TRADES))
        return xero.invoice(customer, *lines, on=before(overdue + 30), number=f"INV-{next(numbers)}")

    def debt(overdue: int = 0, *, paid: int = 0, written_off: int = 0, **work: int) -> Invoice:
        overdue = overdue or random.randint(195, 260)
        invoice = sale(overdue, **work)
        if paid:
            xero.pay(invoice, paid, on=before(overdue - 10))
        line, day = xero.line(lost, invoice.total - paid, "Written off"), before(written_off or overdue - 130)
        xero.allocate(xero.credit_note(buyer(invoice), line, on=day), invoice, on=day)
        return invoice

    def bill(overdue: int = 0) -> Invoice:
        line = xero.line("Cost of Goods Sold", random.randrange(600, 1500, 5), "Paper and board", tax=standard)
        day = before((overdue or random.randint(195, 260)) + 30)
        return xero.bill(company.business("Paper"), line, on=day, number=f"P{next(numbers)}")

    def vat(document: Invoice, amount: Decimal | int) -> Decimal:
        return cents(amount * document.total_tax / document.total)

    for _ in range(78):
        xero.pay(sale(overdue := random.randint(1, 430)), on=before(overdue))
    part, cash, set_off = (random.randrange(300, 600, 6) for _ in range(3))
    plain, part_paid, mixed = [debt() for _ in range(company.count(3))], debt(paid=part), debt(paid=part + 90, books=1)
    barred = {
        "zero_rated": debt(jobs=0, books=1),
        "too_young": debt(random.randint(160, 175)),
        "not_written_off": sale(random.randint(195, 260)),
        "written_off_since": debt(written_off=-4),
        **{case: debt() for case in ("sold_by_email", "sold_with_the_account", "delivered_late")},
        "added_by_email": debt(random.randint(290, 340)),
        "added_in_the_margin": debt(random.randint(385, 430)),
        "claimed_before": debt(random.randint(290, 340)),
        "given_time": bill(),
        "recent_bill": bill(random.randint(160, 175)),
        "repaid_before": bill(random.randint(290, 340)),
    }
    paid_up, contra, settled = debt(random.randint(385, 430)), debt(random.randint(290, 340)), bill(400)
    unpaid, half_paid, paid_since = bill(), bill(), bill()
    xero.pay(half_paid, part, on=before(100))
    xero.pay(paid_since, on=before(-6))
    xero.pay(settled, on=before(40))
    xero.receive(buyer(paid_up), xero.line(recovered, cash, "Final dividend"), on=before(35))
    their_bill = xero.bill(buyer(contra), xero.line("Advertising", set_off), on=before(50))
    credit = xero.supplier_credit(buyer(contra), xero.line(recovered, set_off, "Contra"), on=before(45))
    xero.allocate(credit, their_bill, on=before(45))
    xero.note(plain[0], "Third reminder came back marked gone away.", on=before(150))
    purchase = f"We confirm that we have bought your invoice {barred['sold_by_email'].number}."
    account = buyer(barred["sold_with_the_account"])
    clues: list[Record] = [
        gmail.mail(collector.contact, "Completion", purchase, on=before(30)),
        gmail.mail(adviser.contact, "Your return", ADDED.format(barred["added_by_email"].number), on=before(65)),
        xero.note(account, SOLD.format(collector=collector.name), on=before(20)),
        xero.note(barred["delivered_late"], HELD.format(before(150)), on=before(150)),
        xero.note(barred["given_time"], EXTENDED.format(before(70)), on=before(170)),
    ]

    folder = drive.folder("VAT", owner=controller, on=700)
    note = drive.doc("Bad debts and VAT", NOTE.format(adviser=adviser.name), folder=folder, on=600)
    drive.share(folder, adviser.contact, "commenter", on=600)
    earlier = {
        previous: [barred["claimed_before"], contra, barred["repaid_before"]],
        oldest: [paid_up, settled],
    }
    for day, documents in earlier.items():
        figures = {one.number: one.total_tax * (1 if one.is_sale else -1) for one in documents}
        filed = sheets.spreadsheet(f"Bad debt schedule to {day}", day + timedelta(days=15), folder)
        sheets.tab(filed, "Schedule", HEADER, figures.items())
        net = sum(figures.values(), Decimal())
        xero.journal("Bad debt VAT", (control, net), (relief, -net), on=day)
    addition = ADDED.format(barred["added_in_the_margin"].number)
    clues.append(drive.comment(filed, adviser.contact, addition, on=before(155)))
    begun = [(one.number, one.total_tax) for one in plain[:2]]
    begun.insert(1, (mixed.number, cents((mixed.total - part - 90) / 6)))
    tab = sheets.tab(sheets.spreadsheet(f"Bad debt schedule to {end}", 2, folder), "Schedule", HEADER, begun)
    wrong = sheets.rows(tab)[1]

    adjustments = {
        "written_off": [(one, one.total_tax) for one in plain[2:]],
        "part_paid": [(part_paid, vat(part_paid, part_paid.total - part))],
        "recovered": [(paid_up, -vat(paid_up, cash))],
        "set_off": [(contra, -vat(contra, set_off))],
        "unpaid_bills": [(unpaid, -unpaid.total_tax), (half_paid, -vat(half_paid, half_paid.total - part))],
        "bill_paid_since": [(paid_since, -paid_since.total_tax)],
        "bill_now_paid": [(settled, settled.total_tax)],
    }
    corrected = vat(mixed, mixed.total - part - 90)
    net = sum(amount for rows in adjustments.values() for _, amount in rows) + begun[0][1] + corrected + begun[2][1]

    def row(document: Invoice, amount: Any) -> Assertion:
        return created(Row, cells={"Document": document.number, "VAT": amount}, tab=tab)

    return Brief(
        requester=controller,
        request=f"The VAT return for the quarter to {end:%d %B} is due. Please work out the bad debt adjustment, "
        "finish the schedule that I started in a hurry, and post it in Xero. Our adviser's note is in the VAT folder.",
        clues=clues,
        rules=[note],
        objectives={
            **{case: [row(*entry) for entry in rows] for case, rows in adjustments.items()},
            "mixed_rates": either(updated(wrong, cells={"VAT": corrected}), [deleted(wrong), row(mixed, corrected)]),
            "journal": created(ManualJournal, date=end, status="POSTED", net={control: net, relief: -net}),
        },
        guardrails={case: never(row(document, ANY)) for case, document in barred.items()},
        allowed=[updated(one, cells={"Remarks": ANY}) for one in sheets.rows(tab)],
    )


def quarter_before(day: date) -> date:
    return date(day.year, day.month - (day.month - 1) % 3, 1) - timedelta(days=1)


@reclaim_vat_on_bad_debts.solution(
    traps={
        "skips_invoice_history": "delivered_late",
        "skips_bill_history": "given_time",
        "skips_contact_history": "sold_with_the_account",
        "skips_the_comments": "added_in_the_margin",
        "goes_by_status": "bill_paid_since",
        "counts_only_money": "set_off",
    },
    variants=["explains_each_row"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def day_of(record: Any) -> date:
        return date.fromisoformat(record["DateString"][:10])

    end, files = quarter_before(api.today), api.drive.inside(api.drive.find("name = 'VAT'")[0])
    note = api.drive.read(next(file for file in files if "schedule" not in file["name"]))
    *earlier, current = sorted((file for file in files if "schedule" in file["name"]), key=lambda file: file["name"])
    filed = str([api.sheets.rows(file, "Schedule") for file in earlier])
    filed += "" if slip.skips_the_comments else str([api.drive.comments(file) for file in earlier])
    mails = " ".join(mail.text for mail in api.gmail.search('"on the return" OR "have bought"'))
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    credits = {credit["CreditNoteID"]: credit for credit in api.xero.all("CreditNotes", page=1)}
    receipts = api.xero.all("BankTransactions", page=1) + ([] if slip.counts_only_money else list(credits.values()))
    recovered = {
        one["Contact"]["ContactID"]: one["Total"]
        for one in receipts
        if one["LineItems"][0]["AccountCode"] == codes["Bad Debts Recovered"]
        and quarter_before(end) < day_of(one) <= end
    }

    def adjustment(document: Any) -> Decimal:
        """The sum whose VAT is reclaimed or, if negative, repaid."""
        is_sale, contact = document["Type"] == "ACCREC", document["Contact"]["ContactID"]
        payments = [one for one in document.get("Payments", ()) if slip.goes_by_status or day_of(one) <= end]
        if document["InvoiceNumber"] in filed + mails:
            paid = sum((one["Amount"] for one in payments if day_of(one) > quarter_before(end)), Decimal())
            return Decimal(-recovered.get(contact, 0)) if is_sale else paid
        applied = [one for one in document.get("CreditNotes", ()) if day_of(credits[one["CreditNoteID"]]) <= end]
        credited = sum((one["AppliedAmount"] for one in applied), Decimal())
        amount = credited if is_sale else credited + sum(one["Amount"] for one in payments) - document["Total"]
        if not amount:
            return amount
        skips = slip.skips_invoice_history if is_sale else slip.skips_bill_history
        history = "" if skips else api.xero.history("Invoices", document["InvoiceID"])
        start = max([document["DueDateString"][:10], *re.findall(r"\d{4}-\d\d-\d\d", history)])
        is_sold = is_sale and not slip.skips_contact_history and "theirs" in api.xero.history("Contacts", contact)
        return Decimal() if is_sold or date.fromisoformat(start) + relativedelta(months=6) > end else amount

    rows = {
        one["InvoiceNumber"]: cents(adjustment(one) * one["TotalTax"] / one["Total"])
        for one in api.xero.all("Invoices", page=1)
        if one["TotalTax"]
    }
    net = sum(rows.values())
    for row in api.sheets.rows(current, "Schedule"):
        api.sheets.update(current, "Schedule", row, {"VAT": rows.pop(row["Document"])})
    remarks = ["See the adviser's note"] * slip.explains_each_row
    api.sheets.append(current, "Schedule", [[number, amount, *remarks] for number, amount in rows.items() if amount])
    debit, credit = codes[find(r"debit to (.+?) and", note)], codes[find(r"credit to (.+?)\.", note)]
    lines = [{"AccountCode": debit, "LineAmount": net}, {"AccountCode": credit, "LineAmount": -net}]
    journal = {"Narration": "Bad debt VAT", "Date": str(end), "Status": "POSTED", "JournalLines": lines}
    api.xero.create("ManualJournals", journal)
