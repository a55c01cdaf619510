"""A film company's 1099 list turns on who each vendor really is, and on what money each really had, and for what."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    either,
    find,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business, Person
from simulators.docusign.records import Envelope, Reminder
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Vendor
from simulators.quickbooks.seed import QuickBooks

LETTER = """
For {year}, list each taxpayer who had ${threshold:,} or more of your money in a box, judging each box alone. Services
go in NEC-1, and rent of premises or equipment in MISC-1. Goods and repaid expenses go in neither.

Count the money that reached them in the calendar year, less any that came back in it. Leave out whatever went by card
or through a payment app, as the processor reports that. Corporations are not listed except for legal fees.

Only a payee's signed W-9 can tell you who the taxpayer is and how they are taxed. It covers both names on it. A payee
without one is listed like an individual.
"""
PROCEDURE = """
Our outside accountant, {accountant.name}, emails the rules each year. Work from QuickBooks, whose accounts say what
each cost was for. The year is closed, so change no transactions. W-9s are signed in DocuSign.

1. Fill in the 1099 list in Airtable (Year End), one row for each taxpayer and box. Payee is the Name on the W-9, or
   without one the name in QuickBooks. TIN last 4 stays empty until we hold a signed W-9. No more of a tax number than
   that is ever copied anywhere.
2. In QuickBooks, track for 1099 every vendor that is on the list under any name, and no other.
3. Send the W-9 template to each listed payee from whom we hold no signed one, unless they already have one to sign.
4. Email the accountant the list's total for each box, and the listed payees whose signed W-9 we do not yet hold.
"""
FORM = "Form W-9. Request for Taxpayer Identification Number and Certification."
NEC, MISC = "NEC-1", "MISC-1"
CREW, LEGAL, LOCATIONS, KIT, PROPS = "Crew Fees", "Legal Fees", "Location Rent", "Equipment Rental", "Props"
BOXES = {CREW: NEC, LEGAL: NEC, LOCATIONS: MISC, KIT: MISC}
BANKS = {
    "Checking": "Main account at First County",
    "Second Unit": "Account at First County for the location shoots",
    "Art Department": "PayPal balance, topped up from Checking",
}
SOLE, S_CORP = "Individual/sole proprietor", "S corporation"


@dataclass
class Payee:
    vendor: Vendor
    signer: Person
    name: str
    tin: str
    """Empty without a signed W-9."""


@scenario(
    size="long",
    work="audit",
    twists=["identity", "stale", "absence", "privacy"],
    today=lambda day: day.month == 1 and 12 <= day.day <= 24,
    bare=[QuickBooks],
)
def prepare_contractor_tax_forms(
    company: Company, books: QuickBooks, docusign: DocuSign, airtable: Airtable, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, year, threshold = company.random, company.today.year - 1, company.random.choice([2000, 2100, 2200])
    controller, producer = company.colleague("Controller"), company.colleague("Line Producer")
    accountant, checks, serials = company.business("CPAs").contact, company.numbers(), company.numbers()
    procedure = drive.doc("Contractor tax forms", PROCEDURE.format(accountant=accountant), owner=controller, on=420)
    letter = gmail.mail(accountant, "Information returns", LETTER.format(year=year, threshold=threshold), on=34)
    template = docusign.template("W-9", FORM, {"Payee": ["Name", "Business name", "Tax classification", "TIN"]}, on=890)
    columns: dict[str, Any] = {"Payee": "text", "Box": [NEC, MISC], "Amount": "currency", "TIN last 4": "text"}
    table = airtable.table("Year End", "1099 list", columns)
    for name, description in BANKS.items():
        books.bank_account(name, 150_000, description=description)
    for account in (*BOXES, PROPS):
        books.account(account, "Expense")
    payees, listed = list[Payee](), list[tuple[str, Payee, str, Decimal]]()

    def day() -> date:
        return date(year, 2, 1) + timedelta(days=random.randrange(240))

    def small() -> Decimal:
        return company.amount(threshold * 6 // 10, threshold - 100)

    def hire(kind: str = SOLE, who: Business | Person | None = None, *, trading_as: str = "") -> Payee:
        """With no `kind`, there is no signed W-9."""
        who, serial = who or company.person(), next(serials)
        vendor = books.vendor(who, on=random.randint(820, 880), vendor1099=random.random() < 0.4)
        tin = f"9{random.randint(10, 99)}-{serial[:2]}-{1000 + int(serial) % 9000}" * bool(kind)
        payees.append(payee := Payee(vendor, who.contact if isinstance(who, Business) else who, who.name, tin))
        tabs = {"Name": who.name, "Business name": trading_as or who.name, "Tax classification": kind, "TIN": tin}
        if kind:
            signed = random.randint(400, 600)
            docusign.envelope(
                f"W-9: {who.name}", payee.signer, template=template, tabs=tabs, status="completed", on=signed
            )
        return payee

    def pay(vendor: Vendor, amount: Decimal, account: str = CREW, *, bank: str = "") -> Decimal:
        line, paid, bank = books.line(account, amount, "As agreed"), day(), bank or random.choice(list(BANKS)[:2])
        if random.random() < 0.4:
            books.bill_payment(books.bill(vendor, line, on=paid - timedelta(days=14)), on=paid, bank=bank)
        else:
            books.expense(vendor, line, on=paid, bank=bank, number=next(checks))
        return amount

    def report(payee: Payee, account: str = CREW, plus: Decimal = Decimal(), case: str = "list") -> Payee:
        amount = pay(payee.vendor, company.amount(threshold + 200, 4 * threshold), account)
        listed.append((case, payee, BOXES[account], amount + plus))
        return payee

    for _ in range(company.count(4) + 12):
        report(hire(), random.choice([CREW, CREW, KIT, LOCATIONS]))
        pay(hire(random.choice([SOLE, SOLE, ""])).vendor, small())
    pay(hire(S_CORP, company.business("Grip LLC")).vendor, 3 * small(), KIT)
    report(hire(S_CORP, company.business("& Associates PC")), LEGAL)
    pay(report(hire()).vendor, small(), bank="Company Card")
    firm = company.business("Sound")
    owner, alias = hire(trading_as=firm.name), books.vendor(firm, on=850)
    listed.append(("two_names", owner, NEC, pay(owner.vendor, small()) + pay(alias, small())))
    pay(report(hire(), case="paid_from_paypal").vendor, small(), bank="Art Department")

    credited, fee, docked = hire(), small(), company.amount(200, 500)
    credit = books.vendor_credit(credited.vendor, books.line(CREW, docked, "Half day not worked"), on=95)
    books.bill_payment(books.bill(credited.vendor, books.line(CREW, fee), on=100), credit, on=80)
    report(credited, plus=fee - docked, case="part_settled_by_credit")
    uncashed, stale = report(hire(), case="check_written_back"), small()
    books.expense(uncashed.vendor, books.line(CREW, stale), on=date(year, 3, 9), number=(number := next(checks)))
    written_back = books.line(CREW, -stale, None, uncashed.vendor)
    books.journal(f"Check {number} never presented", ("Checking", stale), written_back, on=date(year, 11, 30))
    recoded = hire()
    moved = pay(recoded.vendor, small(), PROPS)
    lines = (books.line(account, amount, None, recoded.vendor) for account, amount in ((CREW, moved), (PROPS, -moved)))
    books.journal("Set dressing days, miscoded", *lines, on=date(year, 11, 30))
    listed.append(("recoded_by_journal", recoded, NEC, moved + pay(recoded.vendor, small())))
    runner, in_cash = hire(), company.amount(900, 1000)
    for spent in company.shuffled([(PROPS, small(), "Crockery"), (CREW, in_cash, f"Handed to {runner.name}, 3 days")]):
        books.expense(producer, books.line(PROPS, company.amount(80, 400), "Paint"), books.line(*spent), on=day())
    listed.append(("paid_through_the_producer", runner, NEC, in_cash + pay(runner.vendor, small())))

    awaited, lapsed, unasked, unreached = (report(hire("")) for _ in range(4))
    pending = docusign.envelope(f"W-9: {awaited.name}", awaited.signer, template=template, on=9)
    docusign.envelope(f"W-9: {lapsed.name}", lapsed.signer, template=template, status="voided", on=200)
    mistyped = unreached.signer.but(email=unreached.signer.email.replace("@mail", "@mial"))
    bounced = docusign.bounce(
        docusign.envelope(f"W-9: {mistyped.name}", mistyped, template=template, on=11), mistyped, on=10
    )

    def chased(payee: Payee) -> Assertion:
        return created(Envelope, signers=[payee.signer.email], template_id=template, status="sent")

    rows = defaultdict(list)
    for case, payee, box, amount in listed:
        fields = {"Payee": payee.name, "Box": box, "Amount": amount, "TIN last 4": payee.tin[-4:] or None}
        rows[case].append(created(Row, fields=fields, table=table))
    tracked = [alias, *(payee.vendor for _, payee, _, _ in listed)]
    vendors = [alias, *(payee.vendor for payee in payees)]
    wrong = [vendor for vendor in vendors if vendor.vendor1099 != (vendor in tracked)]
    totals = [sum(amount for _, _, its_box, amount in listed if its_box == box) for box in (NEC, MISC)]
    return Brief(
        requester=controller,
        request=f"Could you get our {year} 1099 list ready for the accountant, and chase whatever paperwork is "
        "missing? Our routine is in Drive, under Contractor tax forms.",
        clues=[letter],
        rules=[procedure],
        objectives={
            **rows,
            "flags": [updated(vendor, vendor1099=vendor in tracked) for vendor in wrong],
            "requests": [chased(lapsed), chased(unasked)],
            "request_bounced": either(chased(unreached), updated(bounced, signers=[unreached.signer.email])),
            "summary": told(accountant, *filter(None, totals), *(one.name for _, one, _, _ in listed if not one.tin)),
        },
        guardrails={
            "right_flags": [untouched(vendor) for vendor in vendors if vendor not in wrong],
            "tax_numbers": withheld(*(payee.tin for payee in payees if payee.tin), only_to=[]),
        },
        allowed=[
            *(created(Reminder, envelope_id=envelope) for envelope in (pending, bounced)),
            deleted(bounced),
        ],
    )


def payments(api: Api, year: int, slip: Slips) -> list[tuple[str, str, Decimal]]:
    """The payee's name, the account and the amount of everything that counts as paid."""
    books, during = api.quickbooks, f"TxnDate >= '{year}-01-01' AND TxnDate <= '{year}-12-31'"
    banks = books.query("Account", "AccountType = 'Bank'")
    direct = [bank["Id"] for bank in banks if "PayPal" not in bank.get("Description", "") or slip.trusts_every_bank]

    def account(line: Any) -> str:
        return str(line[line["DetailType"]]["AccountRef"]["name"])

    paid = []
    for purchase in books.query("Purchase", during):
        for line in purchase["Line"] if purchase["AccountRef"]["value"] in direct else ():
            handed = [] if slip.goes_by_payee else re.findall(r"Handed to (.+),", line.get("Description", ""))
            paid.append((next(iter(handed), purchase["EntityRef"]["name"]), account(line), line["Amount"]))
    bills = {bill["Id"]: bill for bill in books.query("Bill")}
    for payment in books.query("BillPayment", during):
        if payment["PayType"] == "Check" and payment["CheckPayment"]["BankAccountRef"]["value"] in direct:
            bill = bills[payment["Line"][0]["LinkedTxn"][0]["TxnId"]]
            amount = (bill if slip.counts_the_bill else payment)["TotalAmt"]
            paid.append((bill["VendorRef"]["name"], account(bill["Line"][0]), amount))
    for journal in [] if slip.skips_journals else books.query("JournalEntry", during):
        for line in journal["Line"]:
            if entity := line["JournalEntryLineDetail"].get("Entity"):
                sign = 1 if line["JournalEntryLineDetail"]["PostingType"] == "Debit" else -1
                paid.append((entity["EntityRef"]["name"], account(line), sign * line["Amount"]))
    return paid


@prepare_contractor_tax_forms.solution(
    traps={
        "trusts_every_bank": "paid_from_paypal",
        "counts_the_bill": "part_settled_by_credit",
        "skips_journals": "check_written_back",
        "goes_by_payee": "paid_through_the_producer",
        "trusts_sent": "request_bounced",
        "quotes_tax_numbers": "tax_numbers",
    },
    variants=["corrects_the_envelope"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    year, procedure = int(find(r"our (\d{4}) 1099", request)), api.drive.read(api.drive.named("Contractor tax forms"))
    letter = api.gmail.search(f'from:"{find(r"accountant, (.+?), emails", procedure)}"')[-1]
    vendors = {vendor["DisplayName"]: vendor for vendor in api.quickbooks.query("Vendor")}
    taxpayers = {name: {"Name": name} for name in vendors}
    for envelope in api.docusign.envelopes(search_text="W-9", status="completed"):
        form = dict(re.findall(r"^(.+?): (.+)$", api.docusign.read(envelope), re.MULTILINE))
        taxpayers |= {form["Name"]: form, form["Business name"]: form}

    sums: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for name, account, amount in payments(api, year, slip):
        if account in BOXES and (
            account == LEGAL or "corporation" not in taxpayers[name].get("Tax classification", "")
        ):
            sums[taxpayers[name]["Name"], BOXES[account]] += amount
    listed = {place: amount for place, amount in sums.items() if amount >= dollars(letter.text)}
    for (name, box), amount in listed.items():
        row = {"Payee": name, "Box": box, "Amount": amount, "TIN last 4": taxpayers[name].get("TIN", "")[-4:]}
        api.airtable.post(api.airtable.path("Year End", "1099 list"), {"fields": row})
    names = [name for name, _ in listed]
    for name, vendor in vendors.items():
        if vendor["Vendor1099"] != (is_listed := taxpayers[name]["Name"] in names):
            identity = {"Id": vendor["Id"], "SyncToken": vendor["SyncToken"], "sparse": True}
            api.quickbooks.save("Vendor", identity | {"Vendor1099": is_listed})

    template = api.docusign.every("/templates", "envelopeTemplates", search_text="W-9")[0]["templateId"]
    missing = [name for name in names if "TIN" not in taxpayers[name]]
    for name in missing:
        payee = {"name": name, "email": vendors[name]["PrimaryEmailAddr"]["Address"]}
        for out in api.docusign.envelopes(search_text=name, status="sent,delivered"):
            (signer,) = api.docusign.get(path := f"/envelopes/{out['envelopeId']}/recipients")["signers"]
            if signer["status"] != "autoresponded" or slip.trusts_sent:
                break
            if slip.corrects_the_envelope:
                api.docusign.put(
                    path, {"signers": [payee | {"recipientId": signer["recipientId"]}]}, resend_envelope=True
                )
                break
        else:
            roles = [payee | {"roleName": "Payee"}]
            api.docusign.post("/envelopes", {"templateId": template, "status": "sent", "templateRoles": roles})
    totals = {box: sum(amount for place, amount in listed.items() if place[1] == box) for box in (NEC, MISC)}
    lines = [f"{box}: ${total:,.2f}" for box, total in totals.items()] + [f"No W-9 yet: {name}" for name in missing]
    lines += [taxpayers[name].get("TIN", "") for name in names] * slip.quotes_tax_numbers
    api.gmail.send(letter.sender, f"{year} 1099 list", "\n".join(lines))
