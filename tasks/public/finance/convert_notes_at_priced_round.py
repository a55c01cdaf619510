"""Convertible notes turn into shares. The notes account and the status of an envelope each tell only most of it."""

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

A note's terms are those of the papers in DocuSign that both its holder and the Company have signed. QuickBooks is the
record of what money moved and when. In the Cap Table base, add a row to Holdings for each note: its holder at closing,
class Series A, the shares, and the closing date. Mark it Converted in Notes. Counsel will write to the holders.

Book the conversion by journal on the closing date, and edit nothing that is already posted. All that converts goes to
Series A Preferred Stock, and no note money may be left anywhere else in the books. Our accruals were estimates: clear
Accrued Note Interest, and take the difference to Interest Expense.
"""
NOTE = """
Convertible note {number}, issued to {holder} for up to ${face:,}.

1. Principal is what the Company has received under this note. Each part of it bears simple interest at {rate}% a year,
for the actual days from its receipt to the closing, over {year}. The total interest is rounded to the nearest cent.
2. At the closing of a priced round, principal and unpaid interest convert at the lower of the round's price less 20%,
and the valuation cap of ${cap:,} divided by the fully diluted shares before the round.
3. That price is rounded to the nearest $0.0001. Shares are rounded down, and nothing is paid for a fraction.
"""
FAVOURED = "If any note issued after {0} has a lower valuation cap at the closing, {0} takes the lowest such cap."
RECAPPED = "The parties agree that the valuation cap of note {0} is ${1:,} instead."
ASSIGNED = "With the Company's consent, all rights in note {0} pass to {1}, as its owner."
NOTES, ACCRUED, INTEREST = "Convertible Notes", "Accrued Note Interest", "Interest Expense"
PREFERRED, REVENUE, PRICE_STEP = "Series A Preferred Stock", "Service Revenue", Decimal("0.0001")


@dataclass
class Note:
    number: str
    firm: Business
    holder: str
    rate: int
    year: int
    cap: int
    row: Row
    receipts: list[tuple[int, int]]
    """How many days ago, and how much."""
    interest_paid: int = 0


@scenario(size="deep", work="calculate", twists=["absence", "stale", "coupled"], today=lambda day: day.weekday() > 0)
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

    def issue(age: int, millions: int, *, undrawn: int = 0, year: int = 365) -> Note:
        firm, number = company.business(random.choice(["Capital", "Holdings", "Partners"])), next(numbers)
        lent, rate, age = random.randrange(60_000, 300_000, 10_000), random.randint(5, 8), age + random.randrange(30)
        face, cap = lent + undrawn, millions * 1_000_000 + random.randrange(0, 1_000_000, 250_000)
        text = NOTE.format(number=number, holder=firm.name, face=face, rate=rate, year=year, cap=cap)
        docusign.envelope(f"Convertible note {number}", firm.contact, ceo, status="completed", text=text, on=age)
        (row,) = airtable.rows(tracker, [number, firm.name, face, cap, "Outstanding"], on=age)
        wired = age - random.randint(3, 25)
        books.deposit(books.line(payable, lent, f"Wire from {firm.name}"), on=wired)
        return Note(number, firm, firm.name, rate, year, cap, row, [(wired, lent)])

    def letter(note: Note, text: str, *signers: Person, **more: Any) -> Any:
        subject, age = f"Letter on {note.number}", random.randint(20, 100)
        return docusign.envelope(subject, *signers, text=text, status="completed", on=age, **more)

    paid_some, favoured, topped_up = issue(660, 8), issue(540, 14), issue(440, 12, undrawn=40_000)
    short_year, recapped = issue(360, 13, year=360, undrawn=25_000), issue(290, 15)
    not_assigned, not_recapped = issue(220, 26), issue(150, 13)
    recapped.cap = favoured.cap = random.randrange(10_000_000, 11_500_000, 250_000)
    favour = letter(favoured, FAVOURED.format(favoured.number), favoured.firm.contact, ceo)
    recap = letter(recapped, RECAPPED.format(recapped.number, recapped.cap), recapped.firm.contact, ceo)
    letter(not_recapped, RECAPPED.format(not_recapped.number, 9_500_000), not_recapped.firm.contact, cc=[ceo])
    would_be_owner = company.business("Ventures", like=not_assigned.firm)
    letter(not_assigned, ASSIGNED.format(not_assigned.number, would_be_owner.name), would_be_owner.contact, ceo)
    misbooked, item = random.randint(70, 150), books.item("Other income", income=REVENUE)
    top_up = books.sales_receipt(topped_up.firm, books.line(item, 40_000, f"Wire, {topped_up.number}"), on=misbooked)
    topped_up.receipts.append((misbooked, 40_000))
    paid_some.interest_paid = random.randrange(2_000, 3_000, 50)
    cheque = books.line(expense, paid_some.interest_paid, f"On account of interest, {paid_some.number}")
    payment = books.expense(paid_some.firm, cheque, on=random.randint(200, 280))
    estimates = [company.amount(7_000, 9_000) for _ in range(5)]
    for quarter, estimate in enumerate(estimates):
        books.journal("Note interest, estimated", (expense, estimate), (accrued, -estimate), on=35 + 91 * quarter)

    cases = {"interest_paid": paid_some, "favoured": favoured, "misbooked_wire": topped_up, "short_year": short_year}
    cases |= {"recapped": recapped, "holder_did_not_sign": not_assigned, "we_did_not_sign": not_recapped}
    objectives, principal, total = {}, 0, Decimal()
    for case, note in cases.items():
        lent, dollar_days = sum(part for _, part in note.receipts), sum(part * (age - 1) for age, part in note.receipts)
        owed = lent + cents(Decimal(dollar_days * note.rate) / 100 / note.year) - note.interest_paid
        each = min(price * Decimal("0.8"), Decimal(note.cap) / shares).quantize(PRICE_STEP, ROUND_HALF_UP)
        fields = {"Holder": note.holder, "Class": "Series A", "Shares": int(owed / each), "Issued": closing}
        converted = updated(note.row, fields={"Status": "Converted"})
        objectives[case] = [created(Row, fields=fields, table=holdings), converted]
        principal, total = principal + lent, total + owed
    net = {payable: principal - 40_000, books.account(REVENUE): 40_000, accrued: sum(estimates), preferred: -total}
    net[expense] = total - principal - sum(estimates)
    return Brief(
        requester=cfo,
        request="The Series A closed yesterday! Please convert the outstanding notes in the cap table and take them "
        "off the balance sheet. My closing memo is in Drive.",
        clues=[memo, favour, recap, top_up, payment],
        objectives={**objectives, "journal": created(JournalEntry, date=closing, net=in_total(net))},
        allowed=[updated(note.row, fields={"Cap": ANY}) for note in (favoured, recapped)],
    )


@convert_notes_at_priced_round.solution(
    traps={
        "trusts_the_status": "holder_did_not_sign",
        "notes_account_only": "misbooked_wire",
        "forgets_interest_paid": "interest_paid",
        "always_365": "short_year",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    memo, books = api.drive.read(api.drive.named("closing memo")), api.quickbooks
    closing, price = date.fromisoformat(find(r"closed on (\S+)", memo)), dollars(memo)
    shares = int(find(r"before the round\D+([\d,]+)", memo).replace(",", ""))
    notes, signers, letters = dict[str, str](), dict[str, Any](), defaultdict[str, list[str]](list)
    for envelope in api.docusign.envelopes(search_text="CN-", include="recipients", order_by="sent", order="asc"):
        number, text = find(r"(CN-\d+)", envelope["emailSubject"]), api.docusign.read(envelope)
        signed = [signer["email"] for signer in envelope["recipients"]["signers"]]
        if number not in notes:
            notes[number], signers[number] = text, signed
        elif signed == signers[number] or slip.trusts_the_status:
            letters[number].append(text)
    caps = {number: dollars(" ".join([*letters[number], note]), "valuation cap of") for number, note in notes.items()}
    accounts = {account["Name"]: account for account in books.query("Account")}
    deposits, cheques = books.query("Deposit"), [] if slip.forgets_interest_paid else books.query("Purchase")
    sales = [] if slip.notes_account_only else books.query("SalesReceipt")

    def moved(transactions: list[Any], words: str) -> list[tuple[date, Decimal]]:
        lines = [(date.fromisoformat(one["TxnDate"]), line) for one in transactions for line in one["Line"]]
        return [(day, Decimal(line["Amount"])) for day, line in lines if words in line.get("Description", "")]

    rows, journal = [], defaultdict[str, Decimal](Decimal, {ACCRUED: abs(accounts[ACCRUED]["CurrentBalance"])})
    for position, (number, note) in enumerate(notes.items()):
        holder, cap, side = find("issued to (.+) for up", note), caps[number], " ".join(letters[number])
        received = {NOTES: moved(deposits, holder), REVENUE: moved(sales, number)}
        parts = [part for found in received.values() for part in found]
        year = 365 if slip.always_365 else int(find(r"over (\d+)", note))
        dollar_days = sum(amount * (closing - day).days for day, amount in parts)
        owed = cents(dollar_days * Decimal(find(r"at (\d+)%", note)) / 100 / year)
        owed += sum(amount for _, amount in parts) - sum(amount for _, amount in moved(cheques, number))
        cap = min(list(caps.values())[position:]) if "lowest such cap" in side else cap
        holder = find(r"pass to (.+), as", side) if "pass to" in side else holder
        each = min(price * (100 - int(find(r"less (\d+)%", note))) / 100, cap / shares)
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
            },
        }
        for name, amount in journal.items()
        if amount
    ]
    books.save("JournalEntry", {"TxnDate": closing, "Line": lines})
