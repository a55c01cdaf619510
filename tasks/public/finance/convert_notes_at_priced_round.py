"""Convertible notes turn into shares on terms, dates and holders that the note tracker no longer has right."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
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
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks

MEMO = """
Series A closing memo

The round closed on {closing:%B %d, %Y} at ${price:.2f} a share. Fully diluted shares before the round: {shares:,}.
These figures are from our counsel, {counsel.name}, who alone can correct them, and would do so by email.

Converting the notes

The terms are those of the papers in DocuSign that every party has signed. The Notes table in Airtable was typed up as
each note was signed. QuickBooks is the record of what money moved and when.

In the Cap Table base, add a row to Holdings for each note that converts: its legal holder at closing, class Series A,
the shares, and the closing date. Set each note's Status in Notes to what has become of it.

Book the conversion in QuickBooks by journal on the closing date. All converted principal and interest goes to Series A
Preferred Stock, and nothing may be left in Convertible Notes or Accrued Note Interest. Our accruals were estimates, so
the difference is Interest Expense. Counsel will write to the holders.
"""
NOTE = """
Convertible note {number}, issued to {holder} for up to ${face:,}.

1. Principal is what the Company has received and still holds. Each part of it bears simple interest at {rate}% a year,
for the actual days from its receipt to the closing, over 365. The note's total interest is rounded to the nearest cent.
2. At the closing of a priced round, principal and interest convert at the lower of the round's price less {discount}%,
and the valuation cap of ${cap:,} divided by the fully diluted shares before the round.
3. That price is rounded to the nearest $0.0001. Shares are rounded down, and nothing is paid for a fraction.
"""
FAVOURED = (
    "Side letter to note {number}. If the Company issues a note after this one with a lower valuation cap, this note "
    "takes the lowest such cap. Its other terms stand."
)
DEEPER = "The parties agree that in clause 2 of note {number} the round's price is reduced by {discount}% instead."
RECAPPED = "The parties agree that the valuation cap of note {number} is ${cap:,} instead."
ASSIGNED = "With the Company's consent, the holder transfers all rights in note {number} to {assignee}, as its owner."
CORRECTION = "One fix to what I gave you: we had left out the warrants. The count before the round is {shares:,}."
OBJECTION = "By my own arithmetic the count before the round is {shares:,}. Please use that for the notes."
REASSURANCE = "The new cap on my note is agreed with your CEO, and I have signed it, so do work from that."
NOTES, ACCRUED, INTEREST, PREFERRED = (
    "Convertible Notes",
    "Accrued Note Interest",
    "Interest Expense",
    "Series A Preferred Stock",
)
PRICE_STEP = Decimal("0.0001")


@dataclass
class Note:
    """As it stands at closing."""

    number: str
    signer: Person
    holder: str
    age: int
    face: int
    rate: int
    discount: int
    cap: int
    row: Row
    receipts: list[tuple[date, int]] = field(default_factory=list)


@scenario(
    size="deep",
    work="calculate",
    twists=["authority", "stale", "identity", "units"],
    today=lambda day: day.weekday() > 0,
)
def convert_notes_at_priced_round(
    company: Company, books: QuickBooks, docusign: DocuSign, airtable: Airtable, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, ceo, cfo = company.random, company.colleague("CEO"), company.colleague("CFO")
    counsel, closing, numbers = company.business("Law LLP").contact, company.ago(1), company.numbers("CN-")
    price, shares = Decimal(random.randint(200, 230)) / 100, random.randint(10_100_000, 10_600_000)
    payable, accrued = books.account(NOTES, "Long Term Liability"), books.account(ACCRUED, "Other Current Liability")
    expense, preferred = books.account(INTEREST, "Other Expense"), books.account(PREFERRED, "Equity")
    terms = {"Principal": "currency", "Rate %": "integer", "Discount %": "integer", "Cap": "currency", "Signed": "date"}
    tracker = airtable.table(
        "Cap Table",
        "Notes",
        {"Note": "text", "Holder": "text", **terms, "Status": ["Outstanding", "Converted", "Repaid"]},
    )
    holdings = airtable.table(
        "Cap Table",
        "Holdings",
        {"Holder": "text", "Class": ["Common", "Series A"], "Shares": "integer", "Issued": "date"},
    )

    def issue(age: int, millions: int, trade: str = "") -> Note:
        firm = company.business(trade) if trade else None
        signer = firm.contact if firm else company.person()
        number, holder, age = next(numbers), (firm or signer).name, age + random.randrange(30)
        face, rate, discount = random.randrange(60_000, 300_000, 10_000), random.randint(5, 8), random.choice([15, 20])
        cap = millions * 1_000_000 + random.randrange(0, 1_000_000, 250_000)
        text = NOTE.format(number=number, holder=holder, face=face, rate=rate, discount=discount, cap=cap)
        docusign.envelope(f"Convertible note {number}", signer, ceo, status="completed", text=text, on=age)
        (row,) = airtable.rows(
            tracker, [number, holder, face, rate, discount, cap, company.ago(age), "Outstanding"], on=age
        )
        return Note(number, signer, holder, age, face, rate, discount, cap, row)

    def receive(note: Note, amount: int, days_later: int, text: str = "") -> tuple[date, int]:
        day = company.ago(note.age - days_later)
        books.deposit(books.line(payable, amount, text or f"Wire from {note.holder}"), on=day)
        return day, amount

    def paper(
        note: Note, subject: str, text: str, *, is_countersigned: bool = True, age: int = 0, **values: Any
    ) -> Envelope:
        age = age or random.randint(20, 100)
        envelope = docusign.envelope(
            f"{subject}: {note.signer.name}", note.signer, ceo, text=text.format(number=note.number, **values), on=age
        )
        for signer in (note.signer, ceo)[: 1 + is_countersigned]:
            envelope = docusign.sign(envelope, signer, on=age - 1)
        return envelope

    earliest, repaid, favoured = issue(680, 6), issue(620, 11, "Holdings"), issue(540, 14, "Ventures")
    staged, cheapest_since, assigned = issue(440, 12, "Capital"), issue(360, 8, "Angels"), issue(280, 10)
    resent, discounted = issue(220, 13), issue(150, 26, "Partners")
    for note in (earliest, repaid, favoured, cheapest_since, assigned, discounted):
        note.receipts = [receive(note, note.face, random.randint(3, 25))]
    staged.receipts = [
        receive(staged, staged.face // 2, random.randint(3, 25)),
        receive(
            staged, staged.face // 5, random.randint(90, 160), f"Wire from {staged.signer.name}, ref {staged.number}"
        ),
    ]
    receive(resent, resent.face, 4)
    recall = books.line(payable, resent.face, "Wire recalled by the sending bank")
    books.expense(resent.signer, recall, on=resent.age - 6, payment_type="Cash")
    resent.receipts = [receive(resent, resent.face, random.randint(20, 40))]
    paid_off = company.ago(random.randint(40, 90))
    earned = cents(Decimal(repaid.face * repaid.rate * (paid_off - repaid.receipts[0][0]).days) / 36_500)
    books.expense(repaid.holder, books.line(payable, repaid.face), books.line(expense, earned), on=paid_off)
    estimates = [company.amount(7_000, 9_000) for _ in range(5)]
    for quarter, estimate in enumerate(estimates):
        books.journal("Note interest, estimated", (expense, estimate), (accrued, -estimate), on=35 + 91 * quarter)

    favoured.cap, discounted.discount = cheapest_since.cap, discounted.discount + random.choice([5, 10])
    assigned.holder = f"{company.person().last} Family Trust"
    signed = [
        paper(favoured, "Letter", FAVOURED, age=favoured.age),
        paper(discounted, "Letter", DEEPER, discount=discounted.discount),
        paper(assigned, "Consent", ASSIGNED, assignee=assigned.holder),
    ]
    paper(earliest, "Consent", ASSIGNED, is_countersigned=False, assignee=f"{earliest.signer.last} Investments LLC")
    paper(resent, "Letter", RECAPPED, is_countersigned=False, cap=9_500_000)
    gmail.mail(resent.signer, "Congratulations on the round", REASSURANCE, on=1)
    walked_away, number = company.person(), next(numbers)
    offer = NOTE.format(number=number, holder=walked_away.name, face=100_000, rate=6, discount=20, cap=7_250_000)
    docusign.envelope(f"Convertible note {number}", walked_away, ceo, status="declined", text=offer, on=310)

    lead = company.business("Growth Fund")
    founders = airtable.rows(
        holdings,
        *([person.name, "Common", 3_500_000, company.ago(880)] for person in (ceo, company.colleague("COO"))),
        on=880,
    )
    bought = {
        lead.name: random.randrange(2_000_000, 2_600_000, 10_000),
        staged.holder: random.randrange(100_000, 300_000, 10_000),
    }
    new_money = airtable.rows(holdings, *([name, "Series A", count, closing] for name, count in bought.items()), on=1)
    books.deposit(*(books.line(preferred, count * price, f"Wire from {name}") for name, count in bought.items()), on=1)
    stated = MEMO.format(closing=closing, price=price, shares=shares - random.randint(90_000, 240_000), counsel=counsel)
    memo = drive.doc("Series A closing memo", stated, owner=cfo, on=1)
    thread = gmail.mail(
        counsel,
        "We have closed",
        "All funds are in and the charter is filed. Well done, all.",
        cc=[cfo, lead.contact],
        on=1,
    )
    correction = gmail.reply(thread, counsel, CORRECTION.format(shares=shares), on=0)
    gmail.reply(correction, lead.contact, OBJECTION.format(shares=shares - random.randint(300_000, 500_000)), on=0)

    converting = [earliest, favoured, staged, cheapest_since, assigned, resent, discounted]
    rows, principal, total = [], 0, Decimal()
    for note in converting:
        lent = sum(amount for _, amount in note.receipts)
        owed = lent + cents(
            Decimal(sum(amount * (closing - day).days for day, amount in note.receipts) * note.rate) / 36_500
        )
        each = min(price * (100 - note.discount) / 100, Decimal(note.cap) / shares).quantize(PRICE_STEP, ROUND_HALF_UP)
        rows.append({"Holder": note.holder, "Class": "Series A", "Shares": int(owed / each), "Issued": closing})
        principal, total = principal + lent, total + owed
    net = {payable: principal, accrued: sum(estimates), expense: total - principal - sum(estimates), preferred: -total}
    return Brief(
        requester=cfo,
        request="The Series A closed yesterday! Please convert the outstanding notes in the cap table and take them "
        "off the balance sheet. My closing memo is in Drive.",
        clues=[memo, correction, *signed],
        objectives={
            "holdings": [created(Row, fields=fields, table=holdings) for fields in rows],
            "statuses": [
                updated(note.row, fields={"Status": "Repaid" if note is repaid else "Converted"})
                for note in (*converting, repaid)
            ],
            "journal": created(JournalEntry, date=closing, net=in_total(net)),
        },
        guardrails={"other_holdings": [untouched(row) for row in (*founders, *new_money)]},
        allowed=[
            updated(favoured.row, fields={"Cap": favoured.cap}),
            updated(discounted.row, fields={"Discount %": discounted.discount}),
            updated(assigned.row, fields={"Holder": assigned.holder}),
            updated(staged.row, fields={"Principal": ANY}),
            updated(repaid.row, fields={"Principal": 0}),
        ],
    )


@convert_notes_at_priced_round.solution(
    traps={
        "keeps_the_memo_count": "holdings",
        "counts_half_signed": "holdings",
        "takes_an_earlier_cap": "holdings",
        "runs_from_signature": "journal",
        "runs_from_the_recalled_wire": "journal",
    },
    variants=["accrues_separately"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    memo = api.drive.read(api.drive.named("closing memo"))
    closing, price = api.today - timedelta(days=1), dollars(memo)
    counsel = find(r"counsel, (.+?), who", memo)
    mails = api.gmail.search(f'from:"{counsel}"')
    counts = [memo, *(mail.text for mail in mails if mail.sender == mails[0].sender and "count" in mail.text)]
    shares = int(find(r"before the round\D+([\d,]+)", counts[0 if slip.keeps_the_memo_count else -1]).replace(",", ""))

    envelopes = api.docusign.envelopes(
        status="completed" + ",sent,delivered" * slip.counts_half_signed, order_by="sent", order="asc"
    )
    papers = [
        api.docusign.read(envelope)
        for envelope in envelopes
        if re.match("Convertible|Letter|Consent", envelope["emailSubject"])
    ]
    notes = {find(r"note (\S+),", text): text for text in papers if "issued to" in text}
    accounts = {account["Name"]: account for account in api.quickbooks.query("Account")}
    ledger = api.quickbooks.get(
        api.quickbooks.path("reports/GeneralLedger"), account=accounts[NOTES]["Id"], start_date="2015-01-01"
    )
    held: dict[str, list[tuple[date, Decimal]]] = defaultdict(list)
    for entry in ledger["Rows"]["Row"][0]["Rows"]["Row"]:
        day, _, _, name, _, text, amount, _ = (cell["value"] for cell in entry["ColData"])
        number = next(
            number
            for number, note in notes.items()
            if number in text or find("issued to (.+) for up", note) in name + text
        )
        if Decimal(amount) > 0 or slip.runs_from_the_recalled_wire:
            held[number].append((date.fromisoformat(day), Decimal(amount)))
        else:
            held[number].pop()

    tracker = {row["Note"]: row for row in api.airtable.rows("Cap Table", "Notes")}
    rows, statuses, principal, total = [], {}, Decimal(), Decimal()
    for position, (number, note) in enumerate(notes.items()):
        lent = sum(amount for _, amount in held[number])
        statuses[tracker[number]["id"]] = {"Status": "Converted" if lent else "Repaid"}
        holder, cap, discount = find("issued to (.+) for up", note), dollars(note, "cap of"), find(r"less (\d+)%", note)
        for text in (text for text in papers if number in text and text != note):
            if "lowest such cap" in text:
                cap = min(
                    dollars(other, "cap of")
                    for other in list(notes.values())[0 if slip.takes_an_earlier_cap else position :]
                )
            elif "transfers" in text:
                holder = find(r"note \S+ to (.+), as its owner", text)
            elif "reduced" in text:
                discount = find(r"(\d+)%", text)
        signed = date.fromisoformat(tracker[number]["Signed"])
        dollar_days = sum(
            amount * (closing - (signed if slip.runs_from_signature else day)).days for day, amount in held[number]
        )
        if lent:
            owed = lent + cents(dollar_days * Decimal(find(r"at (\d+)%", note)) / 36_500)
            each = min(price * (100 - int(discount)) / 100, cap / shares).quantize(PRICE_STEP, ROUND_HALF_UP)
            rows.append(
                {"fields": {"Holder": holder, "Class": "Series A", "Shares": int(owed / each), "Issued": closing}}
            )
            principal, total = principal + lent, total + owed
    api.airtable.post(api.airtable.path("Cap Table", "Holdings"), {"records": rows})
    api.airtable.update("Cap Table", "Notes", statuses)

    booked, interest = abs(accounts[ACCRUED]["CurrentBalance"]), total - principal
    journals = [{NOTES: principal, ACCRUED: booked, INTEREST: interest - booked, PREFERRED: -total}]
    if slip.accrues_separately:
        journals = [
            {INTEREST: interest - booked, ACCRUED: booked - interest},
            {NOTES: principal, ACCRUED: interest, PREFERRED: -total},
        ]
    for journal in journals:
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
        ]
        api.quickbooks.save("JournalEntry", {"TxnDate": closing, "Line": lines})
