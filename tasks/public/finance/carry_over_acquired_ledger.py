"""A pest-control firm's books move into Xero as they stood at completion, less what the seller kept or got wrong."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import Bill, Claim, Customer
from simulators.quickbooks.seed import QuickBooks
from simulators.xero.records import Contact, CreditNote, Invoice, ManualJournal
from simulators.xero.seed import Xero

MEMO = """
Integration memo: {target}

We take over its books as they stood at the close of the day on which the deal completed, which our lawyer,
{lawyer.name}, confirms by email. Later activity is a separate job. Nothing comes over that the seller keeps under the
papers signed by both sides in DocuSign. The QuickBooks file, though now in our name, holds only their books.
Change nothing in it, and send nothing to customers or suppliers.

Open items. Each invoice, bill and credit comes over approved, for what was then open on it, with its own number, date
and due date, coded to Migration Suspense with no tax. An unapplied receipt becomes a credit note under its reference
number. Allocate nothing. Their bookkeeper, {bookkeeper.name}, emails us as things turn up: where the books prove wrong,
carry over what they should have shown. Disputes and requests change nothing. A few items went in as a trial; correct
those in place if need be.

Contacts. A job belongs to its parent customer. We already have a customer if the email address is the same, and a
supplier if the tax number is (the last four digits will do). Use that contact, restored if need be, with its details
unchanged. Add any other that has something to carry, with its QuickBooks name and email address.

Opening journal. Post one, dated at completion. It brings in the other assets and liabilities through the Mapping tab of
the integration workbook and clears Migration Suspense to nil. The balancing figure, the net assets acquired, goes
to Acquisition Clearing. Equity, income and expenses do not come over. Then fill in the workbook's Tie-out tab.
"""
AGREEMENT = """
Agreement for the sale of {target} by {seller.name} (the Seller). Completion is planned for {planned}.

The Buyer takes all assets and liabilities except these, which the Seller keeps:
(a) everything owed by {first} and by {second}, for any site;
(b) any money lent to the business by the Seller;
(c) the {pickup}, with its depreciation;
(d) advisers' fees for work on this sale.
"""
RELEASED = "In clause (a), the debts of {freed} now pass to the Buyer, and the Seller keeps those of {kept}."
PROPOSED = "Clause (a) of the sale agreement is varied: the Seller also keeps the debts of {kept}."
COMPLETED = "The bank missed its cut-off on the planned day. Funds arrived and we completed on {day}."
TWICE = [
    "I keyed {copy} from the reminder, not noticing that it is the same delivery as {original}.",
    "{copy} is just the emailed copy of {original}. Only one lot ever came.",
]
RETRACTED = "I spoke too soon. The store found a second delivery slip, so there were two lots after all."
WRONG_NAME = [
    "The visit on {number} was really at {name}. I picked the wrong line in the list.",
    "Our technician's sheet for {number} is signed by {name}, whose job it was. The name I put on it is wrong.",
]
SWAPPED = "I found the paper for {number}. It is for ${amount:,}, so I mistyped it. None of it had been paid."
GRUMBLES = [
    "They say the ants came back and they do not see why they should pay {number}. The work was done as ordered.",
    "They rang to ask for another month on {number}. I said that is for the new owners.",
    "They would like 10% off {number} for the late arrival. Nobody has promised anything.",
    "They tell me a check for {number} is in the mail. I have heard that before.",
]
TRADES = ["Diner", "Bakery", "Hotel", "Grocers", "Storage", "Dental", "Apartments", "Brewing", "Academy", "Kennels"]
SUPPLIES = ["Chemical", "Traps", "Fuel", "Uniforms", "Auto Repair", "Safety"]
SUSPENSE, CLEARING, PICKUP = "Migration Suspense", "Acquisition Clearing", "Ford Ranger"
# Each QuickBooks account's type, and the name and type of the Xero account that takes it.
MAPPING: dict[str, tuple[Any, str, Any]] = {
    "Checking": ("Bank", "Acquired Cash", "CURRENT"),
    "Undeposited Funds": (None, "Acquired Cash", "CURRENT"),
    "Prepaid Expenses": (None, "Prepayments", None),
    "Vehicles": ("Fixed Asset", "Motor Vehicles", "FIXED"),
    "Accumulated Depreciation": (None, "Accumulated Depreciation", None),
    "Company Card": (None, "Accrued Liabilities", None),
    "Deferred Revenue": (None, "Deferred Revenue", None),
    "Loans": ("Long Term Liability", "Term Loans", "TERMLIAB"),
}
TIE_OUT = ["Owed by customers, net of credits", "Owed to suppliers, net of credits", "Net assets acquired"]


@dataclass
class Item:
    party: Business
    type: str
    number: str | None
    day: date
    amount: Decimal
    due: date | None = None

    @property
    def asset(self) -> Decimal:
        return self.amount if self.type in ("ACCREC", "ACCPAYCREDIT") else -self.amount


@scenario(size="long", work="migrate", twists=["identity", "authority", "half_done", "evidence"], bare=[QuickBooks])
def carry_over_acquired_ledger(
    company: Company,
    books: QuickBooks,
    xero: Xero,
    docusign: DocuSign,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    gmail: Gmail,
) -> Brief:
    random, controller, ceo = company.random, company.colleague("Controller"), company.colleague("CEO")
    target, lawyer, numbers = company.business("Pest Control"), company.business("Law LLP").contact, company.numbers()
    seller, bookkeeper, age = target.contact, company.person(target), random.randint(24, 34)
    completion, items = company.ago(age), list[Item]()
    suspense, clearing = xero.account(SUSPENSE, "CURRENT"), xero.account(CLEARING, "CURRENT")
    mapped = {
        books.account(name, theirs).name: xero.account(ours, type) for name, (theirs, ours, type) in MAPPING.items()
    }

    def owe(
        party: Business, *, buys: bool = True, site: Customer | None = None, on: int = 0, work: str = ""
    ) -> tuple[Claim, Item]:
        amount, day, number = company.amount(280, 2600), on or age + random.randint(8, 80), next(numbers)
        line = books.line("Service Revenue" if buys else "General Expenses", amount, work or None)
        terms: dict[str, Any] = {"on": day, "due": random.choice([15, 30, 45]), "number": number}
        claim = books.invoice(site or party, line, **terms) if buys else books.bill(party, line, **terms)
        return claim, Item(party, "ACCREC" if buys else "ACCPAY", number, claim.date, amount, claim.due_date)

    def carry(party: Business, **how: Any) -> Item:
        """An item that is open at completion, whatever was paid on it before or since."""
        claim, item = owe(party, **how)
        settle = books.bill_payment if isinstance(claim, Bill) else books.payment
        if random.random() < 0.3:
            item.amount -= (part := company.amount(60, 240))
            settle((claim, part), on=age + random.choice([0, 2, 5]) * (claim.date < completion))
        if random.random() < 0.4:
            settle(claim, on=age - random.randint(1, 15))
        items.append(item)
        return item

    def customer() -> Business:
        return company.business(random.choice(TRADES))

    def supplier(trade: str = "") -> Business:
        firm = company.business(trade or random.choice(SUPPLIES))
        books.vendor(firm, tax_identifier=f"{random.randint(20, 89)}-{random.randint(10, 99)}{next(numbers)}")
        return firm

    customers, suppliers = (
        [customer() for _ in range(company.count(4) + 12)],
        [supplier() for _ in range(company.count(2) + 6)],
    )
    for party in (*customers, *suppliers):
        for _ in range(random.randint(1, 2)):
            carry(party, buys=party in customers)
    chain, same_day, credited, overpaid, shared, lookalike, freed, wanted, visited, piloted, *others = customers
    for site in ("North Street", "Depot"):
        carry(chain, site=books.job(chain, site))
    carry(same_day, on=age)
    books.payment(owe(same_day)[0], on=age, bank="Undeposited Funds")
    owe(same_day, on=age - 1)
    owe(customer(), on=age - 6)
    books.payment(owe(customer())[0], on=age + 1)
    departed = customer()
    last, item = owe(departed)
    books.payment(last, on=age - 3)
    books.customer(departed, active=False, on=age - 4)
    credit = books.credit_memo(credited, company.amount(200, 270), on=age + 6, number=next(numbers))
    offset, reduced = owe(credited)
    reduced.amount -= (used := company.amount(50, 150))
    books.payment((offset, used), (credit, used), on=age + 4)
    receipt = books.payment(
        customer_id=books.customer(overpaid).id, total=company.amount(90, 400), on=age + 3, number=next(numbers)
    )
    rebate = books.vendor_credit(suppliers[0], company.amount(60, 250), on=age + 9, number=next(numbers))
    items += [item, reduced, Item(credited, "ACCRECCREDIT", credit.number, credit.date, credit.total - used)]
    items.append(Item(overpaid, "ACCRECCREDIT", receipt.number, receipt.date, receipt.total))
    items.append(Item(suppliers[0], "ACCPAYCREDIT", rebate.number, rebate.date, rebate.total))

    # What the seller keeps.
    first, third, advisers = customer(), customer(), supplier("CPAs")
    kept = [owe(first)[1], owe(first, site=books.job(first, "Annex"))[1], owe(third)[1]]
    kept.append(owe(advisers, buys=False, work=f"Answering {company.name}'s due diligence questions")[1])
    carry(advisers, buys=False, work="Quarterly payroll returns")
    carry(company.business("Laundry", like=first))
    text = AGREEMENT.format(
        target=target.name,
        seller=seller,
        planned=company.ago(age + 3),
        first=first.name,
        second=freed.name,
        pickup=PICKUP,
    )
    agreement = docusign.envelope(f"Sale of {target.name}", seller, ceo, status="completed", text=text, on=age + 30)
    variation = docusign.envelope(
        f"Letter from {seller.name}",
        seller,
        ceo,
        status="completed",
        text=RELEASED.format(freed=freed.name, kept=third.name),
        on=age + 9,
    )
    docusign.envelope(
        f"Second letter from {seller.name}",
        seller,
        ceo,
        status="delivered",
        text=PROPOSED.format(kept=wanted.name),
        on=age + 5,
    )
    plan = gmail.mail(lawyer, "Timetable", f"All is set for {company.ago(age + 3)}.", on=age + 8)
    confirmation = gmail.reply(plan, lawyer, COMPLETED.format(day=completion), on=age - 1)
    pickup, worn, lent = company.amount(24_000, 31_000), company.amount(5000, 9000), company.amount(15_000, 40_000)
    for memo, debit, source, amount in [
        ("Capital", "Checking", "Opening Balance Equity", company.amount(150_000, 180_000)),
        (f"Advance from {seller.name}", "Checking", "Loans", lent),
        ("Advance from County Credit Union", "Checking", "Loans", company.amount(20_000, 45_000)),
        (PICKUP, "Vehicles", "Checking", pickup),
        ("Ford Transit", "Vehicles", "Checking", company.amount(35_000, 48_000)),
        (f"Depreciation, {PICKUP}", "Depreciation", "Accumulated Depreciation", worn),
        ("Depreciation, Ford Transit", "Depreciation", "Accumulated Depreciation", company.amount(7000, 12_000)),
        ("Liability insurance", "Prepaid Expenses", "Company Card", company.amount(2000, 5000)),
        ("Termite plans paid ahead", "Checking", "Deferred Revenue", company.amount(6000, 14_000)),
    ]:
        books.journal(
            memo,
            (debit, amount),
            (source, -amount),
            on=random.randint(130, 170) + 200 * (source != "Accumulated Depreciation"),
        )
    drawn = company.amount(2000, 6000)
    books.journal(f"Part repaid to {seller.name}", ("Loans", drawn), ("Checking", -drawn), on=age + 40)
    sellers = {"Vehicles": pickup, "Accumulated Depreciation": -worn, "Loans": drawn - lent}

    # What the bookkeeper has found since.
    def write(text: str) -> Any:
        return gmail.mail(
            bookkeeper,
            random.choice(["One more thing", "From the filing cabinet", "FYI"]),
            text,
            on=random.randint(6, 20),
        )

    findings = []
    for party, remark in zip(suppliers[1:3], company.shuffled(TWICE), strict=True):
        original = owe(party, buys=False)[1]
        twin = books.bill(party, original.amount, on=original.day + timedelta(days=4), due=30, number=next(numbers))
        copy, mail = (
            Item(party, "ACCPAY", twin.number, twin.date, twin.total, twin.due_date),
            write(remark.format(copy=twin.number, original=original.number)),
        )
        is_retracted = party == suppliers[2]
        items += [original, copy] if is_retracted else [original]
        kept += [] if is_retracted else [copy]
        findings.append(gmail.reply(mail, bookkeeper, RETRACTED, on=3) if is_retracted else mail)
    misnamed, mistyped = owe(others[0])[1], owe(suppliers[0], buys=False)[1]
    misnamed.party, mistyped.amount = visited, mistyped.amount + random.choice([-180, 90, 270])
    findings.append(write(random.choice(WRONG_NAME).format(number=misnamed.number, name=visited.name)))
    findings.append(write(SWAPPED.format(number=mistyped.number, amount=mistyped.amount)))
    for grumble, item in zip(
        GRUMBLES, random.sample([item for item in items if item.type == "ACCREC"], len(GRUMBLES)), strict=True
    ):
        write(grumble.format(number=item.number))
    items += [misnamed, mistyped]

    # Whom and what Xero already has.
    renamed, dormant, unrelated = suppliers[3:6]
    known = {
        shared.name: xero.contact(company.business("Group"), email_address=shared.contact.email),
        piloted.name: xero.contact(piloted, on=5),
    }
    for firm, status in ((renamed, "ACTIVE"), (dormant, "ARCHIVED")):
        known[firm.name] = xero.contact(
            company.business("Distribution"), tax_number=books.vendor(firm).tax_identifier, status=status
        )
    namesakes = [
        xero.contact(company.business("Services", like=unrelated), tax_number=f"47-31{next(numbers)}"),
        xero.contact(company.business("Group", like=lookalike)),
    ]
    part_paid, overstated = owe(piloted)
    overstated.amount -= (part := company.amount(60, 240))
    books.payment((part_paid, part), on=age + 2)
    right = carry(piloted)
    trial = [
        xero.invoice(
            piloted, xero.line(suspense, amount, "Brought over"), on=item.day, due=item.due or 0, number=item.number
        )
        for item, amount in ((right, right.amount), (overstated, part_paid.total))
    ]

    folder = drive.folder("Acquisition", owner=controller, on=age + 20)
    rules = drive.doc(
        "Integration memo", MEMO.format(target=target.name, lawyer=lawyer, bookkeeper=bookkeeper), folder=folder, on=age
    )
    workbook = sheets.spreadsheet("Integration workbook", age, folder)
    sheets.tab(
        workbook,
        "Mapping",
        ["QuickBooks account", "Xero code"],
        [[name, account.code] for name, account in mapped.items()],
    )
    tie_out = sheets.rows(
        sheets.tab(workbook, "Tie-out", ["Figure", "Carried to Xero (positive)"], [[label] for label in TIE_OUT])
    )

    receivable = sum(item.asset for item in (*items, overstated) if item.type.startswith("ACCREC"))
    payable = -sum(item.asset for item in items if item.type.startswith("ACCPAY"))
    net = defaultdict(Decimal, {suspense.name: Decimal(receivable - payable)})
    for name, account in mapped.items():
        net[account.name] += books.balance(name, completion) - sellers.get(name, 0)
    acquired = sum(net.values())
    parties = {item.party.name: item.party for item in items if item.party.name not in known}
    added = {name: created(Contact, name=name, email_address=party.contact.email) for name, party in parties.items()}
    contacts: dict[str, Contact | Assertion] = {**known, **added}

    def posted(item: Item) -> dict[Any, Decimal]:
        control = xero.account("Accounts Receivable" if item.type.startswith("ACCREC") else "Accounts Payable")
        return {control: item.asset, suspense: -item.asset}

    def entered(item: Item) -> Assertion:
        fields = {"type": item.type, "contact_id": contacts[item.party.name], "date": item.day, "status": "AUTHORISED"}
        return created(
            Invoice if item.due else CreditNote,
            number=item.number,
            net=posted(item),
            **fields,
            **({"due_date": item.due} if item.due else {}),
        )

    return Brief(
        requester=controller,
        request=f"Please bring {target.name}, which we just bought, out of its QuickBooks and into our Xero as at "
        "completion. The integration memo and workbook are in the Acquisition folder.",
        clues=[agreement, variation, confirmation, *findings],
        rules=[rules],
        objectives={
            "contacts": [*added.values(), updated(known[dormant.name], status="ACTIVE")],
            "open_items": [entered(item) for item in items if item is not right],
            "trial_corrected": updated(trial[1], net=posted(overstated)),
            "opening_journal": created(
                ManualJournal,
                date=completion,
                status="POSTED",
                net={xero.account(name): amount for name, amount in net.items()} | {clearing: -acquired},
            ),
            "tie_out": [
                updated(row, cells={"Carried to Xero (positive)": figure})
                for row, figure in zip(tie_out, (receivable, payable, acquired), strict=True)
            ],
        },
        guardrails={
            "not_ours": [never(created(Invoice, number=item.number)) for item in kept],
            "already_right": [untouched(record) for record in (trial[0], *namesakes)],
        },
        allowed=[updated(trial[1], lines=ANY, reference=ANY, line_amount_types=ANY)],
    )


def report(api: Api, name: str, **params: Any) -> list[list[Any]]:
    """The cells of a QuickBooks report's lines."""
    rows = api.quickbooks.get(api.quickbooks.path(f"reports/{name}"), **params)["Rows"]["Row"]
    return [line["ColData"] for row in rows for line in row.get("Rows", {"Row": [row]})["Row"] if "ColData" in line]


@carry_over_acquired_ledger.solution(
    traps={
        "takes_the_planned_day": "opening_journal",
        "misses_the_letter": "not_ours",
        "misses_the_retraction": "open_items",
        "skips_archived_contacts": "contacts",
        "trusts_the_trial": "trial_corrected",
        "takes_whole_accounts": "opening_journal",
    },
    variants=["says_no_tax"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    memo, workbook = api.drive.read(api.drive.named("Integration memo")), api.drive.named("Integration workbook")
    mails = api.gmail.search(f'from:"{find(r"lawyer, (.+?), confirms", memo)}"')
    day = find(r"(\d{4}-\d\d-\d\d)", mails[0 if slip.takes_the_planned_day else -1].text)
    (sale,) = api.docusign.envelopes(search_text=find(r"bring (.+?), which", request))[-1:]
    agreement = api.docusign.read(sale)
    seller, kept = (
        find(r" by (.+?) \(the Seller", agreement),
        [find(r"owed by (.+?) and by", agreement), find(r"and by (.+?), for", agreement)],
    )
    for envelope in (
        [] if slip.misses_the_letter else api.docusign.envelopes(search_text=f"from {seller}", status="completed")
    ):
        letter = api.docusign.read(envelope)
        kept = [name for name in kept if name not in letter] + [find(r"keeps those of (.+?)\.", letter)]
    threads = {
        mail.thread_id: mail.text
        for mail in api.gmail.search(f'from:"{find(r"bookkeeper, (.+?), emails", memo)}"')
        if not (slip.misses_the_retraction and "too soon" in mail.text)
    }

    parties = {
        party["Id"]: party
        for kind in ("Customer", "Vendor")
        for party in api.quickbooks.query(kind, "Active IN (true, false)")
    }
    ours = api.xero.all("Contacts", includeArchived=not slip.skips_archived_contacts)
    codes = {account["Name"]: account["Code"] for account in api.xero.all("Accounts") if "Code" in account}
    sale_fees = [
        bill["DocNumber"]
        for bill in api.quickbooks.query("Bill")
        if "due diligence" in bill["Line"][0].get("Description", "")
    ]

    def contact(party: Any) -> dict[str, str]:
        email, tax = party["PrimaryEmailAddr"]["Address"], party.get("TaxIdentifier", "")[-4:]
        found = next(
            (
                one
                for one in ours
                if one.get("EmailAddress") == email or (tax and one.get("TaxNumber", "").endswith(tax))
            ),
            None,
        )
        if found is None:
            ours.append(found := api.xero.create("Contacts", {"Name": party["DisplayName"], "EmailAddress": email}))
        elif found["ContactStatus"] == "ARCHIVED":
            found["ContactStatus"] = "ACTIVE"
            api.xero.post(f"/Contacts/{found['ContactID']}", {"Contacts": [{"ContactStatus": "ACTIVE"}]})
        return {"ContactID": found["ContactID"]}

    aged = [
        (side, row)
        for side, name in (("ACCREC", "Receivable"), ("ACCPAY", "Payable"))
        for row in report(api, f"Aged{name}Detail", report_date=day)
    ]
    trial = {
        one["InvoiceNumber"]: one
        for one in api.xero.all("Invoices", InvoiceNumbers=",".join(row[2]["value"] for _, row in aged))
    }
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for side, row in aged:
        dated, _, number, _, due, _, balance = (cell["value"] for cell in row)
        party, amount = parties[row[3]["id"]], Decimal(balance)
        party = parties[party.get("ParentRef", {"value": party["Id"]})["value"]]
        said = " ".join(text for text in threads.values() if re.findall(r"\d{5}", text)[:1] == [number])
        if party["DisplayName"] in kept or number in sale_fees or re.search("same delivery|emailed copy", said):
            continue
        party = next((other for other in parties.values() if "wrong" in said and other["DisplayName"] in said), party)
        amount = Decimal(find(r"\$([\d,.]+\d)", said).replace(",", "")) if "mistyped" in said else amount
        totals[side] += amount
        line = {"Description": "Brought over", "Quantity": 1, "UnitAmount": abs(amount), "AccountCode": codes[SUSPENSE]}
        lines = {"LineItems": [line]} | ({"LineAmountTypes": "NoTax"} if slip.says_no_tax else {})
        document = {**lines, "Contact": contact(party), "Date": dated, "Status": "AUTHORISED"}
        if number in trial:
            if trial[number]["Total"] != amount and not slip.trusts_the_trial:
                api.xero.post(f"/Invoices/{trial[number]['InvoiceID']}", {"Invoices": [lines]})
        elif amount > 0:
            api.xero.create("Invoices", document | {"Type": side, "InvoiceNumber": number, "DueDate": due})
        else:
            api.xero.create("CreditNotes", document | {"Type": f"{side}CREDIT", "CreditNoteNumber": number})

    mapping = {row["QuickBooks account"]: str(row["Xero code"]) for row in api.sheets.rows(workbook, "Mapping")}
    net = defaultdict(Decimal, {codes[SUSPENSE]: totals["ACCREC"] - totals["ACCPAY"]})
    vehicle = find(r"\(c\) the (.+?), with", agreement)
    for account, debit, credit in report(api, "TrialBalance", end_date=day):
        if code := mapping.get(account["value"]):
            net[code] += Decimal(debit["value"] or 0) - Decimal(credit["value"] or 0)
        if account["value"] in ("Vehicles", "Accumulated Depreciation", "Loans") and not slip.takes_whole_accounts:
            entries = report(api, "GeneralLedger", account=account["id"], start_date="2015-01-01", end_date=day)
            theirs = sum(
                Decimal(entry[6]["value"])
                for entry in entries
                if seller in entry[5]["value"] or vehicle in entry[5]["value"]
            )
            net[code] += theirs if account["value"] == "Loans" else -theirs
    acquired = sum(net.values(), Decimal())
    journal = [
        {"AccountCode": code, "LineAmount": amount} for code, amount in (*net.items(), (codes[CLEARING], -acquired))
    ]
    api.xero.create(
        "ManualJournals", {"Narration": "Opening balances", "Date": day, "Status": "POSTED", "JournalLines": journal}
    )
    for figure, amount in zip(
        api.sheets.rows(workbook, "Tie-out"), (totals["ACCREC"], totals["ACCPAY"], acquired), strict=True
    ):
        api.sheets.update(workbook, "Tie-out", figure, {"Carried to Xero (positive)": amount})
