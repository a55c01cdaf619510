"""Convertible notes turn into shares. The notes account tells only most of what the holders lent."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    in_total,
    scenario,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks

MEMO = """
The Series A closed on {closing} at ${price:.2f} a share. Fully diluted shares before the round: {shares:,}.

A note's terms are those of the papers that both its holder and the Company have signed. We sign in DocuSign.
QuickBooks is the record of what money came and went, and when, whoever sent it for the holder and however we booked it.

In the Cap Table base, add a row to Holdings for each note: its holder, class Series A, the shares, and the closing
date. Mark it Converted in Notes. Counsel will write to the holders.

Book the conversion by journal on the closing date, and edit nothing that is already posted. All that converts goes to
Series A Preferred Stock, and no note money may be left anywhere else in the books. Our accruals were estimates: clear
Accrued Note Interest, and take the difference to Interest Expense.
"""
NOTE = """
Convertible note {number}, issued to {holder} for up to ${face:,}.

1. Principal is what the Company has received under this note and kept. Each part of it bears simple interest at {rate}%
a year, for the actual days from its receipt to the closing, over 365. The total interest is rounded to the cent.
2. At the closing of a priced round, principal and unpaid interest convert at the lower of the round's price less 20%,
and the valuation cap of ${cap:,} divided by the fully diluted shares before the round.
3. That price is rounded to the nearest $0.0001. Shares are rounded down, and nothing is paid for a fraction.
"""
FAVOURED = "If any note issued after {0} has a lower valuation cap at the closing, {0} takes the lowest such cap."
RECAPPED = "The parties agree that the valuation cap of note {0} is ${1:,} instead."
SCHEDULE = "Schedule to the note. Notices go to the parties' registered offices. Delaware law governs. {0}"
RIDER = "For this holder, clause 2 says less 25% in place of the 20% printed there."
NOMINEE = "Family office. Its wire was sent for {0}, as a further advance under {1}."
CUSTOMERS = ["One-off pilot, paid by wire.", "Bought a data licence.", "Paid for a study. Did not renew."]
ADVANCE = "Wire from {0}, further advance under {1}"
NOTES, ACCRUED, INTEREST = "Convertible Notes", "Accrued Note Interest", "Interest Expense"
PREFERRED, REVENUE, RECEIVABLE = "Series A Preferred Stock", "Service Revenue", "Accounts Receivable"
PRICE_STEP = Decimal("0.0001")


@dataclass
class Note:
    number: str
    firm: Business
    rate: int
    cap: int
    row: Row
    receipts: list[tuple[int, int]]
    """How many days ago, and how much."""
    discount: int


@scenario(size="deep", work="calculate", twists=["paging", "authority"], today=lambda day: day.weekday() > 0)
def convert_notes_at_priced_round(
    company: Company, books: QuickBooks, docusign: DocuSign, airtable: Airtable, drive: GoogleDrive
) -> Brief:
    random, ceo, cfo = company.random, company.colleague("CEO"), company.colleague("CFO")
    closing, numbers = company.ago(1), company.numbers("CN-")
    price, shares = Decimal(random.randint(200, 230)) / 100, random.randint(10_100_000, 10_600_000)
    memo = drive.doc("Series A closing memo", MEMO.format(closing=closing, price=price, shares=shares), owner=cfo, on=1)
    payable, accrued = books.account(NOTES, "Long Term Liability"), books.account(ACCRUED, "Other Current Liability")
    expense, preferred = books.account(INTEREST, "Other Expense"), books.account(PREFERRED, "Equity")
    terms = {"Note": "text", "Holder": "text", "Up to": "currency", "Cap": "currency"}
    tracker = airtable.table("Cap Table", "Notes", {**terms, "Status": ["Outstanding", "Converted"]})
    columns: dict[str, Any] = {"Holder": "text", "Class": ["Common", "Series A"], "Shares": "integer", "Issued": "date"}
    holdings = airtable.table("Cap Table", "Holdings", columns)
    airtable.rows(holdings, [ceo.name, "Common", 7_000_000, company.ago(880)], on=880)

    def issue(age: int, millions: int, *, undrawn: int = 0, rider: str = "") -> Note:
        firm, number = company.business(random.choice(["Capital", "Holdings", "Partners"])), next(numbers)
        lent, rate, age = random.randrange(60_000, 300_000, 10_000), random.randint(5, 8), age + random.randrange(30)
        face, cap = lent + undrawn, millions * 1_000_000 + random.randrange(0, 1_000_000, 250_000)
        text = NOTE.format(number=number, holder=firm.name, face=face, rate=rate, cap=cap)
        papers = {"Note": text, "Schedule": SCHEDULE.format(rider)}
        docusign.envelope(f"Convertible note {number}", firm.contact, ceo, status="completed", text=papers, on=age)
        (row,) = airtable.rows(tracker, [number, firm.name, face, cap, "Outstanding"], on=age)
        wired = age - random.randint(3, 25)
        books.deposit(books.line(payable, lent, f"Wire from {firm.name}"), on=wired)
        return Note(number, firm, rate, cap, row, [(wired, lent)], 25 if rider else 20)

    def letter(note: Note, text: str, *signers: Person, **more: Any) -> Any:
        subject, age = f"Letter on {note.number}", random.randint(40, 100)
        return docusign.envelope(subject, *signers, text=text, status="completed", on=age, **more)

    favoured, topped_up, with_rider = issue(540, 14), issue(440, 12, undrawn=40_000), issue(360, 26, rider=RIDER)
    recapped, not_recapped = issue(290, 15, undrawn=25_000), issue(150, 13, undrawn=30_000)
    recapped.cap = favoured.cap = random.randrange(10_000_000, 11_500_000, 250_000)
    favour = letter(favoured, FAVOURED.format(favoured.number), favoured.firm.contact, ceo)
    letter(recapped, RECAPPED.format(recapped.number, recapped.cap), recapped.firm.contact, ceo)
    letter(not_recapped, RECAPPED.format(not_recapped.number, 9_500_000), not_recapped.firm.contact, cc=[ceo])

    item = books.item("Other income", income=REVENUE)
    for remark in company.shuffled([NOMINEE.format(topped_up.firm.name, topped_up.number), *CUSTOMERS]):
        payer = books.customer(company.business("Group").name, notes=remark)
        age, amount = random.randint(70, 150), random.randrange(8_000, 24_000, 1_000)
        books.sales_receipt(payer, books.line(item, amount, "Wire received"), on=age)
        if remark not in CUSTOMERS:
            returned = random.randrange(2_000, 6_000, 500)
            refund = books.refund(payer, books.line(item, returned, "Wire was too large: excess sent back"), on=age)
            nominee, in_revenue = payer, amount - returned
            topped_up.receipts.append((age, in_revenue))
        books.customer(payer, active=False, on=20)
    # The bank feed matched this wire to a customer with a similar name, where it sits unapplied.
    namesake = books.customer(f"{recapped.firm.name.rpartition(' ')[0]} Logistics")
    age, unapplied = random.randint(110, 150), random.randrange(9_000, 20_000, 1_000)
    wire = ADVANCE.format(recapped.firm.name, recapped.number)
    advance = books.payment(customer_id=namesake.id, total=unapplied, memo=wire, on=age)
    books.invoice(namesake, unapplied + company.amount(900, 4_000), on=12, due=30)
    recapped.receipts.append((age, unapplied))
    estimates = [company.amount(7_000, 9_000) for _ in range(5)]
    for quarter, estimate in enumerate(estimates):
        books.journal("Note interest, estimated", (expense, estimate), (accrued, -estimate), on=35 + 91 * quarter)

    cases = {"favoured": favoured, "partly_sent_back": topped_up, "rider": with_rider}
    cases |= {"booked_as_a_payment": recapped, "we_did_not_sign": not_recapped}
    objectives, principal, total = {}, 0, Decimal()
    for case, note in cases.items():
        lent, dollar_days = sum(part for _, part in note.receipts), sum(part * (age - 1) for age, part in note.receipts)
        owed = lent + cents(Decimal(dollar_days * note.rate) / 100 / 365)
        each = min(price * (100 - note.discount) / 100, Decimal(note.cap) / shares).quantize(PRICE_STEP, ROUND_HALF_UP)
        fields = {"Holder": note.firm.name, "Class": "Series A", "Shares": int(owed / each), "Issued": closing}
        converted = updated(note.row, fields={"Status": "Converted"})
        objectives[case] = [created(Row, fields=fields, table=holdings), converted]
        principal, total = principal + lent, total + owed
    misbooked = {books.account(REVENUE): in_revenue, books.account(RECEIVABLE): unapplied}
    net = {payable: principal - in_revenue - unapplied, accrued: sum(estimates), **misbooked}
    net |= {preferred: -total, expense: total - principal - sum(estimates)}
    return Brief(
        requester=cfo,
        request="The Series A closed yesterday! Please convert the outstanding notes in the cap table and take them "
        "off the balance sheet. My closing memo is in Drive.",
        clues=[memo, favour, nominee, refund, advance],
        objectives={**objectives, "journal": created(JournalEntry, date=closing, net=in_total(net))},
        allowed=[updated(note.row, fields={"Cap": ANY}) for note in (favoured, recapped)],
    )


@convert_notes_at_priced_round.solution(
    traps={
        "skips_the_refunds": "partly_sent_back",
        "skips_the_payments": "booked_as_a_payment",
        "trusts_the_status": "we_did_not_sign",
        "active_customers_only": "partly_sent_back",
        "first_document_only": "rider",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    memo, books = api.drive.read(api.drive.named("closing memo")), api.quickbooks
    closing, price = date.fromisoformat(find(r"closed on (\S+)", memo)), dollars(memo)
    shares = int(find(r"round: ([\d,]+)", memo).replace(",", ""))
    document = "1" if slip.first_document_only else "combined"
    notes, signers, letters = dict[str, str](), dict[str, Any](), defaultdict[str, list[str]](list)
    for envelope in api.docusign.envelopes(search_text="CN-", include="recipients", order_by="sent", order="asc"):
        number = find(r"(CN-\d+)", envelope["emailSubject"])
        text = api.docusign.read(envelope, document)
        signed = [signer["email"] for signer in envelope["recipients"]["signers"]]
        if number not in notes:
            notes[number], signers[number] = text, signed
        elif signed == signers[number] or slip.trusts_the_status:
            letters[number].append(text)
    caps = {number: dollars(" ".join([*letters[number], note]), "valuation cap of") for number, note in notes.items()}
    accounts = {account["Name"]: account for account in books.query("Account")}
    deposits, sales = books.query("Deposit"), books.query("SalesReceipt")
    refunds = [] if slip.skips_the_refunds else books.query("RefundReceipt")
    payments = [] if slip.skips_the_payments else books.query("Payment")
    customers = books.query("Customer", "" if slip.active_customers_only else "Active IN (true, false)")

    def moved(transactions: list[Any], words: str) -> list[tuple[date, Decimal]]:
        lines = [(date.fromisoformat(one["TxnDate"]), line) for one in transactions for line in one["Line"]]
        return [(day, Decimal(line["Amount"])) for day, line in lines if words in line.get("Description", "")]

    rows, journal = [], defaultdict[str, Decimal](Decimal, {ACCRUED: abs(accounts[ACCRUED]["CurrentBalance"])})
    names = {}
    for position, (number, note) in enumerate(notes.items()):
        holder, cap, side = find("issued to (.+) for up", note), caps[number], " ".join(letters[number])
        agents = [customer["Id"] for customer in customers if number in customer.get("Notes", "")]
        theirs = [sale for sale in sales if sale["CustomerRef"]["value"] in agents]
        received = {NOTES: moved(deposits, holder), REVENUE: moved(theirs, "Wire")}
        given_back = [refund for refund in refunds if refund["CustomerRef"]["value"] in agents]
        received[REVENUE] += [(day, -amount) for day, amount in moved(given_back, "Wire")]
        for payment in (payment for payment in payments if number in payment.get("PrivateNote", "")):
            received[RECEIVABLE] = [(date.fromisoformat(payment["TxnDate"]), Decimal(payment["TotalAmt"]))]
            names[RECEIVABLE] = {"Entity": {"Type": "Customer", "EntityRef": payment["CustomerRef"]}}
        parts = [part for found in received.values() for part in found]
        dollar_days = sum(amount * (closing - day).days for day, amount in parts)
        interest = cents(dollar_days * Decimal(find(r"at (\d+)%", note)) / 100 / int(find(r"over (\d+)", note)))
        owed = interest + sum(amount for _, amount in parts)
        cap = min(list(caps.values())[position:]) if "lowest such cap" in side else cap
        each = min(price * (100 - int(find(r"(?s).*less (\d+)%", note))) / 100, cap / shares)
        count = int(owed / each.quantize(PRICE_STEP, ROUND_HALF_UP))
        rows.append({"fields": {"Holder": holder, "Class": "Series A", "Shares": count, "Issued": closing}})
        journal[PREFERRED] -= owed
        for name, found in received.items():
            journal[name] += sum(amount for _, amount in found)
    api.airtable.post(api.airtable.path("Cap Table", "Holdings"), {"records": rows})
    tracked = api.airtable.rows("Cap Table", "Notes")
    api.airtable.update("Cap Table", "Notes", {row["id"]: {"Status": "Converted"} for row in tracked})

    journal[INTEREST] = -sum(journal.values(), Decimal())
    lines = [
        {
            "Amount": abs(amount),
            "DetailType": "JournalEntryLineDetail",
            "JournalEntryLineDetail": {
                "PostingType": "Debit" if amount > 0 else "Credit",
                "AccountRef": {"value": accounts[name]["Id"]},
                **names.get(name, {}),
            },
        }
        for name, amount in journal.items()
        if amount
    ]
    books.save("JournalEntry", {"TxnDate": closing, "Line": lines})
