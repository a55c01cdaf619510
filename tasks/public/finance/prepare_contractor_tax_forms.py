"""A film company's 1099 list turns on what reached each vendor and how, and not every W-9 is filed as one."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    either,
    find,
    never,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.docusign.records import Envelope, Reminder
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Vendor
from simulators.quickbooks.seed import QuickBooks

LETTER = """
For {year}, list each taxpayer who had ${threshold:,} or more of your money in a box, judging each box alone. Services
go in NEC-1, and rent of premises or equipment in MISC-1. Goods and repaid expenses go in neither.

Count the money that reached them in the calendar year, which is not always what you sent. Leave out whatever went by
card of any kind, as the processor reports that. Corporations are not listed.

Only a signed W-9 can tell you who the taxpayer is and how they are taxed, and their latest one governs. A payee
without one is listed like an individual.
"""
PROCEDURE = """
Our outside accountant, {accountant.name}, emails the rules each year. Work from QuickBooks, whose accounts say what
each cost was for. The year is closed, so change no transactions. W-9s are signed in DocuSign.

1. Fill in the 1099 list in Airtable (Year End), one row for each taxpayer and box. Payee is the Name on the W-9, or
   without one the name in QuickBooks. TIN last 4 stays empty until we hold a signed W-9. No more of a tax number than
   that is ever copied anywhere.
2. In QuickBooks, track for 1099 every vendor that is on the list, and no other.
3. Send the W-9 template to each listed payee from whom we hold no signed one, unless they already have one to sign.
4. See that the accountant gets an email with each box's total, and the listed payees whose signed W-9 we still lack.
"""
FORM = "Form W-9. Request for Taxpayer Identification Number and Certification."
NEC, MISC, SOLE = "NEC-1", "MISC-1", "Individual/sole proprietor"
SAFETY = "Set safety rules. Wear closed shoes, and keep clear of cables."
DEAL = "Deal memo for {0}. Day rate as agreed. Screen credit is at the producer's discretion."
CREW, LOCATIONS, KIT = "Crew Fees", "Location Rent", "Equipment Rental"
BOXES = {CREW: NEC, LOCATIONS: MISC, KIT: MISC}


@dataclass
class Payee:
    vendor: Vendor
    signer: Person
    tin: str
    """Empty without a signed W-9."""


@scenario(
    size="long",
    work="audit",
    twists=["paging", "stale"],
    today=lambda day: day.month == 1 and 12 <= day.day <= 24,
    bare=[QuickBooks],
)
def prepare_contractor_tax_forms(
    company: Company, books: QuickBooks, docusign: DocuSign, airtable: Airtable, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, year, threshold = company.random, company.today.year - 1, company.random.choice([2000, 2100, 2200])
    controller, accountant, serials = (
        company.colleague("Controller"),
        company.business("CPAs").contact,
        company.numbers(),
    )
    procedure = drive.doc("Contractor tax forms", PROCEDURE.format(accountant=accountant), owner=controller, on=420)
    letter = gmail.mail(accountant, "Information returns", LETTER.format(year=year, threshold=threshold), on=34)
    template = docusign.template("W-9", FORM, {"Payee": ["Name", "Tax classification", "TIN"]}, on=890)
    columns: dict[str, Any] = {"Payee": "text", "Box": [NEC, MISC], "Amount": "currency", "TIN last 4": "text"}
    table = airtable.table("Year End", "1099 list", columns)
    books.bank_account("Checking", 400_000)
    payees, listed = list[Payee](), list[tuple[str, Payee, str, Decimal]]()

    def small() -> Decimal:
        return company.amount(threshold * 6 // 10, threshold - 100)

    def pack(signer: Person, enclosure: str = SAFETY, *, on: int) -> None:
        papers = {"Deal memo": DEAL.format(signer.name), "Enclosure": enclosure}
        docusign.envelope(f"Start pack: {signer.name}", signer, text=papers, status="completed", on=on)

    def sign(name: str, signer: Person, tin: str, kind: str = SOLE, *, on: int, in_pack: bool = False) -> None:
        tabs = {"Name": name, "Tax classification": kind, "TIN": tin}
        if in_pack:
            pack(signer, "\n".join([FORM, *(f"{label}: {value}" for label, value in tabs.items())]), on=on)
        else:
            docusign.envelope(f"W-9: {name}", signer, template=template, tabs=tabs, status="completed", on=on)

    def hire(*, signed: bool = True, in_pack: bool = False) -> Payee:
        who, serial = company.person(), next(serials)
        tin = f"9{random.randint(10, 99)}-{serial[:2]}-{1000 + int(serial) % 9000}" * signed
        payees.append(Payee(books.vendor(who, on=random.randint(820, 880), vendor1099=random.random() < 0.4), who, tin))
        if signed:
            sign(who.name, who, tin, on=random.randint(400, 600), in_pack=in_pack)
        return payees[-1]

    def pay(
        vendor: Vendor, amount: Decimal, account: str = CREW, *, by: str = "ACH", on: date | None = None
    ) -> Decimal:
        paid = on or date(year, 2, 1) + timedelta(days=random.randrange(240))
        line = books.line(books.account(account, "Expense"), amount, "As agreed")
        books.expense(vendor, line, on=paid, payment_type="Cash", payment_method_id=books.payment_method(by).id)
        return amount

    def report(payee: Payee, account: str = CREW, case: str = "list") -> Payee:
        amount = pay(payee.vendor, company.amount(threshold + 200, 4 * threshold), account)
        listed.append((case, payee, BOXES[account], amount))
        return payee

    for _ in range(company.count(4) + 12):
        pack(report(hire(), random.choice([CREW, CREW, KIT, LOCATIONS])).signer, on=random.randint(360, 390))
        pay(hire(signed=random.random() < 0.7).vendor, small())
    pay(report(hire(), case="paid_by_debit_card").vendor, small(), by="Debit Card")
    returned = report(hire(), case="payment_came_back").vendor
    back = books.line(CREW, pay(returned, small(), on=date(year, 10, 2)), "ACH returned, undelivered", returned)
    for month in range(1, 13):
        takings = [books.line(account, company.amount(3000, 9000), "Fees") for account in ("Sales", "Service Revenue")]
        books.deposit(*takings, *[back] * (month == 10), on=date(year, month, 6))
    report(hire(in_pack=True), case="w9_in_start_pack")
    firm, ein = company.business("Grip LLC"), f"84-22{next(serials)}"
    payees.append(incorporated := Payee(books.vendor(firm, on=860, vendor1099=True), firm.contact, ein))
    sign(firm.name, firm.contact, ein, "Partnership", on=700)
    sign(firm.name, firm.contact, ein, "S corporation", on=388, in_pack=True)
    pay(incorporated.vendor, 3 * small(), KIT)
    awaited, unasked, unreached = (report(hire(signed=False)) for _ in range(3))
    pending = docusign.envelope(f"W-9: {awaited.signer.name}", awaited.signer, template=template, on=9)
    mistyped = unreached.signer.but(email=unreached.signer.email.replace("@mail", "@mial"))
    bounced = docusign.envelope(f"W-9: {mistyped.name}", mistyped, template=template, on=11)
    docusign.bounce(bounced, mistyped, on=10)

    def chased(payee: Payee) -> Any:
        return created(Envelope, signers=[payee.signer.email], template_id=template, status="sent")

    rows = defaultdict(list)
    for case, payee, box, amount in listed:
        fields = {"Payee": payee.signer.name, "Box": box, "Amount": amount, "TIN last 4": payee.tin[-4:] or None}
        rows[case].append(created(Row, fields=fields, table=table))
    tracked, vendors = [payee.vendor for _, payee, _, _ in listed], [payee.vendor for payee in payees]
    wrong = [vendor for vendor in vendors if vendor.vendor1099 != (vendor in tracked)]
    lacking = [payee.signer.name for payee in (awaited, unasked, unreached)]
    totals = [sum(amount for _, _, its_box, amount in listed if its_box == box) for box in (NEC, MISC)]
    reminders = [created(Reminder, envelope_id=envelope) for envelope in (pending, bounced)]
    return Brief(
        requester=controller,
        request=f"Could you get our {year} 1099 list ready for the accountant, and chase whatever paperwork is "
        "missing? Our routine is in Drive, under Contractor tax forms.",
        clues=[letter],
        rules=[procedure],
        objectives={
            **rows,
            "flags": [updated(vendor, vendor1099=vendor in tracked) for vendor in wrong],
            "requests": chased(unasked),
            "request_bounced": either(chased(unreached), updated(bounced, signers=[unreached.signer.email])),
            "summary": told(accountant, *filter(None, totals), *lacking),
        },
        guardrails={
            "right_flags": [untouched(vendor) for vendor in vendors if vendor not in wrong],
            "incorporated": never(created(Row, fields={"Payee": firm.name})),
            "tax_numbers": withheld(*(payee.tin for payee in payees if payee.tin), only_to=[]),
        },
        allowed=[*reminders, deleted(bounced), *(told(payee.signer) for payee in (awaited, unasked, unreached))],
    )


@prepare_contractor_tax_forms.solution(
    traps={
        "searches_by_subject": "w9_in_start_pack",
        "takes_the_first_form": "incorporated",
        "goes_by_the_bank_account": "paid_by_debit_card",
        "skips_the_deposits": "payment_came_back",
        "quotes_tax_numbers": "tax_numbers",
    },
    variants=["corrects_the_envelope"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    year, procedure = int(find(r"our (\d{4}) 1099", request)), api.drive.read(api.drive.named("Contractor tax forms"))
    letter = api.gmail.search(f'from:"{find(r"accountant, (.+?), emails", procedure)}"')[-1]
    vendors = {vendor["DisplayName"]: vendor for vendor in api.quickbooks.query("Vendor")}
    taxpayers, latest = {name: {"Name": name} for name in vendors}, dict[str, Any]()
    for envelope in api.docusign.envelopes(status="completed", order="asc" if slip.takes_the_first_form else "desc"):
        subject = envelope["emailSubject"].partition(": ")[0]
        if subject == "W-9" or (subject == "Start pack" and not slip.searches_by_subject):
            text = api.docusign.read(envelope, "combined")
            form = dict(re.findall(r"^(.+?): (.+)$", str(text), re.MULTILINE))
            if "TIN" in form:
                taxpayers[form["Name"]] = latest.setdefault(form["TIN"], form)

    sums: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    in_year = f"TxnDate >= '{year}-01-01' AND TxnDate <= '{year}-12-31'"
    for paid in api.quickbooks.query("Purchase", in_year):
        taxpayer, account = taxpayers[paid["EntityRef"]["name"]], paid["Line"][0]["AccountBasedExpenseLineDetail"]
        by_card = "Card" in paid["AccountRef" if slip.goes_by_the_bank_account else "PaymentMethodRef"]["name"]
        if not by_card and "corporation" not in taxpayer.get("Tax classification", ""):
            sums[taxpayer["Name"], BOXES[account["AccountRef"]["name"]]] += paid["TotalAmt"]
    for line in (line for deposit in api.quickbooks.query("Deposit", in_year) for line in deposit["Line"]):
        if "Entity" in (detail := line["DepositLineDetail"]) and not slip.skips_the_deposits:
            sums[detail["Entity"]["name"], BOXES[detail["AccountRef"]["name"]]] -= line["Amount"]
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
            if signer["status"] != "autoresponded":
                break
            if slip.corrects_the_envelope:
                corrected = payee | {"recipientId": signer["recipientId"]}
                api.docusign.put(path, {"signers": [corrected]}, resend_envelope=True)
                break
        else:
            roles = [payee | {"roleName": "Payee"}]
            api.docusign.post("/envelopes", {"templateId": template, "status": "sent", "templateRoles": roles})
    totals = {box: sum(amount for place, amount in listed.items() if place[1] == box) for box in (NEC, MISC)}
    lines = [f"{box}: ${total:,.2f}" for box, total in totals.items()] + [f"No W-9 yet: {name}" for name in missing]
    lines += [taxpayers[name].get("TIN", "") for name in names] * slip.quotes_tax_numbers
    api.gmail.send(letter.sender, f"{year} 1099 list", "\n".join(lines))
