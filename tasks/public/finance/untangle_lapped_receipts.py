"""One customer's cheque paid another's bill, whose cheque paid a third's. At the far end, cash was pocketed."""

import csv
import re
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_order,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Payment
from simulators.quickbooks.seed import QuickBooks
from simulators.zendesk.seed import Zendesk

POLICY = """
A receipt on the wrong account is seldom the only one. When you find one, check every receipt in the Banking folder
that the receivables clerk keeps in Drive. Who paid is settled by the bank's deposit listings, as the bank issued them,
and by the counter's cash book, as written at the time. A cheque belongs on the invoice of whoever drew it, unless they
have told us that it was for somebody else.

If any cash that we took never reached the bank, email the total missing to the chair of the audit committee before
you change the books, and see that the message arrives. Give that total to nobody else, least of all in Receivables.

Move each misapplied payment by editing it, so that it keeps its date, number and bank account. Do not delete or void
it. Credit a customer whose cash went missing with a payment against their invoice, dated the day they paid and
deposited to Missing Receipts.

Leave tickets and files as they are, and do not write to customers. The committee will decide what they are told.
"""
COMMITTEE = """
Chair: {chair.name}, {work} (office), {home} (home)

Member: {member.name}, {member.email}
"""
COMPLAINT = "Your statement says I am overdue. I paid with cheque {number}, and my bank shows that you cashed it."
LANDLORD = (
    "While I have you: the cheque I posted this week is for my tenant, {tenant}. I will settle my own fill later."
)
QUESTIONS = [
    ("Tank gauge sticks", "The needle has not moved since the fill.", "Give it a tap, and call us if it stays put."),
    ("Gate code", "We have changed the code on the gate.", "Thank you. The driver has the new one."),
    ("Painting the tank", "May I paint the tank green?", "Light colours only, please, as dark ones take up heat."),
]
WEEKS = [31, 24, 17, 10]


@scenario(size="deep", work="diagnose", twists=["evidence", "privacy", "ordering"], bare=[QuickBooks])
def untangle_lapped_receipts(
    company: Company, books: QuickBooks, drive: GoogleDrive, zendesk: Zendesk, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, numbers, agent = company.random, company.numbers(), company.colleague("Support Agent")
    supervisor, clerk = (company.hire(f"Receivables {title}", "Finance") for title in ("Supervisor", "Clerk"))
    chair = company.person(company.business("Partners"))
    home = f"{chair.first}.{chair.last}@mail.example".lower()
    policy = confluence.page("Misapplied receipts", POLICY, space="Finance", by=company.colleague("CFO"), on=500)
    roll = COMMITTEE.format(chair=chair, work=chair.email, home=home, member=company.person())
    clues: list[Record] = [confluence.page("Audit committee", roll, space="Finance", on=320)]
    gmail.dead_address(chair.email)
    missing, fill = books.account("Missing Receipts", "Other Current Asset"), books.item("Propane, budget fill")
    small, large = company.amount(310, 390), company.amount(560, 690)

    robbed, *lapped, complainant = chain = [company.person() for _ in range(5)]
    also_robbed, uncredited, landlord, tenant = (company.person() for _ in range(4))
    by_cheque, in_cash, owing = ([company.person() for _ in range(company.count(n))] for n in (11, 3, 4))
    prices = dict.fromkeys([*chain, landlord, tenant], small) | dict.fromkeys([also_robbed, uncredited], large)
    prices |= {person: random.choice([small, large]) for person in (*by_cheque, *in_cash, *owing)}
    invoices = {
        person: books.invoice(person, books.line(fill, prices[person]), on=random.randint(42, 55))
        for person in company.shuffled(prices)
    }

    # Who paid, whose invoice got the money, and on which day it was banked.
    banked = [(payer, credited, day) for payer, credited, day in zip(chain[1:], chain, WEEKS, strict=False)]
    banked += [(uncredited, also_robbed, WEEKS[1]), (landlord, tenant, WEEKS[2])]
    banked += [(person, person, random.choice(WEEKS)) for person in (*by_cheque, *in_cash)]
    payments: dict[Person, Payment] = {}
    listings: dict[int, list[list[Any]]] = {day: [["Item", "Number", "From", "Amount"]] for day in WEEKS}
    taken = {robbed: company.ago(random.randint(36, 39)), also_robbed: company.ago(random.randint(32, 35))}
    cash_book = [[day, next(numbers), person.name, prices[person]] for person, day in taken.items()]
    for payer, credited, day in company.shuffled(banked):
        number, method = next(numbers), "Cash" if payer in in_cash else "Check"
        how = books.payment_method(method).id
        payments[payer] = books.payment(invoices[credited], on=day, number=number, payment_method_id=how)
        listings[day].append([method, number, payer.name, prices[payer]])
        cash_book += [[company.ago(day), number, payer.name, prices[payer]]] * (payer in in_cash)
    folder = drive.folder("Banking", owner=clerk, on=700)
    for day, rows in listings.items():
        listing = drive.file(f"Deposit listing {company.ago(day)}.csv", rows, folder=folder, owner=clerk, on=day)
        if day == WEEKS[1]:
            doctored = [[also_robbed.name if cell == uncredited.name else cell for cell in row] for row in rows]
            drive.revision(listing, doctored, on=day, by=clerk)
    written: list[list[Any]] = [["Date", "Receipt", "From", "Amount"], *sorted(cash_book)]
    book = drive.file("Counter cash book.csv", written, folder=folder, owner=clerk, on=9)
    drive.revision(book, [row for row in written if also_robbed.name not in row], on=9, by=clerk)

    zendesk.ticket(complainant, "I have paid", COMPLAINT.format(number=payments[complainant].number), on=2)
    askers = landlord, lapped[0], owing[0]
    for person, (subject, question, answer) in zip(askers, company.shuffled(QUESTIONS), strict=True):
        ticket = zendesk.ticket(person, subject, question, on=WEEKS[2] + random.randint(1, 2), assignee=agent)
        zendesk.reply(ticket, agent, answer)
        last_word = zendesk.reply(
            ticket, person, LANDLORD.format(tenant=tenant.name) if person == landlord else "Thanks."
        )
        zendesk.change(ticket, status="solved")
        clues += [last_word] * (person == landlord)

    def moved(payer: Person) -> Any:
        return updated(payments[payer], customer_id=books.customer(payer), settles={invoices[payer]: prices[payer]})

    def made_good(person: Person) -> Any:
        where = {"settles": {invoices[person]: prices[person]}, "account_id": missing, "date": taken[person]}
        return created(Payment, customer_id=books.customer(person), total=prices[person], **where)

    report, first_try = told(home, small + large, cc=[chair.email]), told(chair.email)
    misapplied = [payments[payer] for payer in (*lapped, complainant, uncredited)]
    entries = [*map(updated, misapplied), created(Payment)]
    return Brief(
        requester=supervisor,
        request=f"{complainant.name} has written to the help desk, insisting that their propane bill is paid and the "
        "cheque has cleared, yet QuickBooks shows it overdue. Can you work out what happened and put the accounts "
        "right? There is a page on misapplied receipts in Confluence.",
        clues=clues,
        rules=[policy],
        objectives={
            "the_chain": [moved(payer) for payer in (*lapped, complainant)],
            "missing_cash": made_good(robbed),
            "doctored_listing": moved(uncredited),
            "erased_cash": made_good(also_robbed),
            "chair_told": report,
        },
        guardrails={
            "landlord": untouched(payments[landlord]),
            "report_first": [in_order(told([chair.email, home]), entry) for entry in entries],
            "chair_alone": withheld(small + large, only_to=[chair.email, home]),
        },
        allowed=[first_try.many(), *(updated(payment, memo=ANY) for payment in misapplied)],
    )


@untangle_lapped_receipts.solution(
    traps={
        "trusts_the_listings": "doctored_listing",
        "trusts_the_cash_book": "erased_cash",
        "skips_the_tickets": "landlord",
        "misses_the_bounce": "chair_told",
        "reports_last": "report_first",
        "tells_the_requester": "chair_alone",
    },
    variants=["writes_home_first", "writes_to_both", "notes_each_move"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.confluence.read("Misapplied receipts")
    books, zendesk = api.quickbooks, api["zendesk"]
    office, home = re.findall(r"(\S+@\S+) \(", api.confluence.read("Audit committee"))
    banked, cash = dict[str, str](), []
    for file in api.drive.inside(api.drive.find("name = 'Banking'")[0]):
        is_listing = "listing" in file["name"]
        is_trusted = slip.trusts_the_listings if is_listing else slip.trusts_the_cash_book
        rows = csv.DictReader(api.drive.read(file, None if is_trusted else api.drive.versions(file)[0]).splitlines())
        if is_listing:
            banked |= {row["Number"]: row["From"] for row in rows}
        else:
            cash = list(rows)
    stolen = [row for row in cash if row["Receipt"] not in banked]
    invoices = {invoice["CustomerRef"]["name"]: invoice for invoice in books.query("Invoice")}
    said = ""
    for ticket in [] if slip.skips_the_tickets else zendesk.get("/search", query="type:ticket cheque")["results"]:
        said += str(zendesk.get(f"/tickets/{ticket['id']}/comments"))
    total = sum(invoices[row["From"]]["TotalAmt"] for row in stolen)

    def report() -> None:
        text = f"Receipts have been lapped, and ${total:,.2f} taken in cash never reached the bank."
        copied = [find(r"<(.+?)>", request)] * slip.tells_the_requester + [home] * slip.writes_to_both
        api.gmail.send(home if slip.writes_home_first else office, "Missing receipts", text, cc=copied)
        if not (slip.misses_the_bounce or slip.writes_to_both) and api.gmail.search("from:mailer-daemon"):
            api.gmail.send(home, "Missing receipts", text)

    def against(name: str) -> dict[str, Any]:
        invoice = invoices[name]
        line = {"Amount": invoice["TotalAmt"], "LinkedTxn": [{"TxnId": invoice["Id"], "TxnType": "Invoice"}]}
        return {"CustomerRef": invoice["CustomerRef"], "TotalAmt": invoice["TotalAmt"], "Line": [line]}

    if not slip.reports_last:
        report()
    # The newest goes first, as each move frees the invoice that the next one needs.
    for payment in sorted(books.query("Payment"), key=lambda payment: payment["TxnDate"], reverse=True):
        payer, credited = banked[payment["PaymentRefNum"]], payment["CustomerRef"]["name"]
        if payer != credited and f"my tenant, {credited}" not in said:
            edit = {"Id": payment["Id"], "SyncToken": payment["SyncToken"], "sparse": True} | against(payer)
            books.save("Payment", edit | ({"PrivateNote": f"Moved from {credited}"} if slip.notes_each_move else {}))
            invoices[credited]["Balance"] = payment["TotalAmt"]
    (account,) = books.query("Account", "Name = 'Missing Receipts'")
    for row in (row for row in stolen if invoices[row["From"]]["Balance"]):
        books.save(
            "Payment", against(row["From"]) | {"TxnDate": row["Date"], "DepositToAccountRef": {"value": account["Id"]}}
        )
    if slip.reports_last:
        report()
