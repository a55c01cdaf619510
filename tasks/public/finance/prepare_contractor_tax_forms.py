"""A film company's 1099 list turns on who each vendor really is, and on how, when and for what each was paid."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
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
from simulators.slack.seed import Slack

LETTER = """
For {year}, list each taxpayer whom you paid ${threshold:,} or more in a box, judging each box alone. Services go in
NEC-1, and rent of premises or equipment in MISC-1. Goods and repaid expenses go in neither.

Count the money that you paid in the calendar year, less any that came back in it. Leave out whatever went by card of
any kind or through a payment app, as the processor reports that. Corporations, and LLCs taxed as one, are not listed
except for legal fees.

Only a payee's latest signed W-9 can tell you who the taxpayer is and how they are taxed. It covers both names on it,
and one tax number is one taxpayer. A payee without one is listed like an individual.
"""
PROCEDURE = """
Year end: contractor tax forms

Our outside accountant, {accountant.name}, emails the rules each year. Work from QuickBooks. A line's account says what
it was for, unless the production office has said otherwise in #production-accounts. The year is closed, so change no
transactions. W-9s are signed in DocuSign, though some come by email as scans, which are as good if they are signed.

1. Fill in the 1099 list in Airtable (Year End), one row for each taxpayer and box. Payee is the Name on the W-9, or
   without one the name in QuickBooks. TIN last 4 stays empty until we hold a signed W-9. No more of a tax number than
   that is ever copied anywhere.
2. In QuickBooks, track for 1099 every vendor whose payments are on the list, and no other.
3. Send the W-9 template to each listed payee from whom we hold no signed one, unless one is still out for signature.
   Use the address that they last gave us for paperwork. Crew write in with changes, and QuickBooks lags behind.
4. Email the accountant the list's total for each box, and the listed payees whose signed W-9 we do not yet hold.
"""
FORM = "Form W-9. Request for Taxpayer Identification Number and Certification."
SCAN = FORM + "\nName: {name}\nBusiness name: {name}\nTax classification: {kind}\nTIN: {tin}\nSignature: {signature}"
COVERS = ["{name} asked me to pass this on for your files.", "I keep the books for {name}. Attached, as promised."]
MOVED = [
    "I am locked out of my old inbox for good, so anything for me should come to {address} now.",
    "My old mailbox closes on Friday. From then on you will find me at {address}.",
]
CHATTER = [
    "Call sheets can go to my agent, {address}. Anything to sign should still come straight to me.",
    "My accountant says I ought to be an S corp, and I am telling everyone that I am one. Forms to follow some day.",
    "I am fairly sure I did your tax form on the first day of the shoot. Shout if not.",
    "Thanks for the wrap party! I am free again from March if anything comes up.",
]
BOUGHT = [
    "That was no day rate. It paid for the sofa in the flat scenes, which is ours now.",
    "Nobody worked for that one. It got us a rail of 1970s coats, all ours now.",
]
BORROWED = [
    "Nobody worked that week. It was for the use of their barn.",
    "That was for the use of their dolly and track while they were away.",
]
WORKED = [
    "Two night shoots, dressing the barn.",
    "Three days on set, hauling that sofa about.",
    "Pick-up days, as coded.",
]
NEC, MISC = "NEC-1", "MISC-1"
CREW, LEGAL, LOCATIONS, KIT = "Crew Fees", "Legal Fees", "Location Rent", "Equipment Rental"
PROPS, EXPENSES = "Props and Materials", "Crew Expenses Repaid"
BOXES = {CREW: NEC, LEGAL: NEC, LOCATIONS: MISC, KIT: MISC}
SOLE, S_CORP = "Individual/sole proprietor", "S corporation"


@dataclass
class Payee:
    vendor: Vendor
    signer: Person
    name: str
    tin: str = ""
    """Empty without a signed W-9."""
    aliases: list[Vendor] = field(default_factory=list)


@scenario(
    size="long",
    work="audit",
    twists=["identity", "evidence", "absence", "privacy"],
    today=lambda day: day.month == 1 and 12 <= day.day <= 24,
    bare=[QuickBooks],
)
def prepare_contractor_tax_forms(
    company: Company,
    books: QuickBooks,
    docusign: DocuSign,
    airtable: Airtable,
    drive: GoogleDrive,
    gmail: Gmail,
    slack: Slack,
) -> Brief:
    random, year, threshold = company.random, company.today.year - 1, company.random.choice([2000, 2100, 2200])
    controller, producer = company.colleague("Controller"), company.colleague("Line Producer")
    accountant, bookkeepers = company.business("CPAs").contact, company.business("Bookkeeping")
    procedure = drive.doc("Contractor tax forms", PROCEDURE.format(accountant=accountant), owner=controller, on=420)
    gmail.mail(accountant, "Your 1099s", LETTER.format(year=year - 2, threshold=600), on=750)
    letter = gmail.mail(accountant, "Information returns", LETTER.format(year=year, threshold=threshold), on=34)
    template = docusign.template("W-9", FORM, {"Payee": ["Name", "Business name", "Tax classification", "TIN"]}, on=890)
    table = airtable.table(
        "Year End", "1099 list", {"Payee": "text", "Box": [NEC, MISC], "Amount": "currency", "TIN last 4": "text"}
    )
    channel, checks, serials = (
        slack.channel("production-accounts", producer, on=500),
        company.numbers(),
        company.numbers(),
    )
    books.bank_account("Checking", 400_000)
    for account in (*BOXES, PROPS, EXPENSES):
        books.account(account, "Expense")
    payees: list[Payee] = []
    tins: list[str] = []
    listed: list[tuple[Payee, str, Decimal]] = []

    def day() -> date:
        return date(year, 2, 1) + timedelta(days=random.randrange(280))

    def over() -> Decimal:
        return company.amount(threshold + 200, 4 * threshold)

    def under() -> Decimal:
        """Short of the threshold, though any two reach it."""
        return company.amount(threshold * 6 // 10, threshold - 100)

    def new_tin() -> str:
        serial = next(serials)
        tins.append(f"9{random.randint(10, 99)}-{serial[0]}{random.randrange(10)}-{1000 + int(serial) % 9000}")
        return tins[-1]

    def form(payee: Payee, kind: str, *, trading_as: str = "", tin: str = "", **state: Any) -> None:
        tabs = {"Name": payee.name, "Business name": trading_as or payee.name, "Tax classification": kind}
        state = {"status": "completed", "on": random.randint(400, 600), **state}
        docusign.envelope(
            f"W-9: {payee.signer.name}", payee.signer, template=template, tabs=tabs | {"TIN": tin or payee.tin}, **state
        )

    def hire(kind: str = SOLE, who: Business | Person | None = None, *, trading_as: str = "", **fields: Any) -> Payee:
        """With no `kind`, there is no W-9 in DocuSign."""
        who = who or company.person()
        vendor = books.vendor(who, on=random.randint(820, 880), **{"vendor1099": random.random() < 0.5} | fields)
        payee = Payee(vendor, who.contact if isinstance(who, Business) else who, who.name, new_tin() if kind else "")
        if kind:
            form(payee, kind, trading_as=trading_as)
        payees.append(payee)
        return payee

    def pay(vendor: Vendor, total: Decimal, account: str = CREW, *, bank: str = "Checking") -> Decimal:
        first = Decimal(random.randrange(300, 900, 25))
        for amount in random.choice([[total], [first, total - first]]):
            line, paid = books.line(account, amount), day()
            if random.random() < 0.3:
                books.bill_payment(books.bill(vendor, line, on=paid - timedelta(days=14)), on=paid, bank=bank)
            else:
                books.expense(vendor, line, on=paid, bank=bank, number=next(checks) if bank == "Checking" else None)
        return total

    def report(payee: Payee, account: str = CREW, plus: Decimal = Decimal()) -> Payee:
        listed.append((payee, BOXES[account], pay(payee.vendor, over(), account) + plus))
        return payee

    for _ in range(company.count(3)):
        report(hire())
        pay(hire(random.choice([SOLE, ""])).vendor, under())
    listed.append((borderline := hire(), NEC, pay(borderline.vendor, Decimal(threshold))))
    departed = report(hire(vendor1099=True))
    books.vendor(departed.vendor, active=False, on=20)

    # How they are taxed.
    report(hire("LLC taxed as a partnership", company.business("Lighting LLC")), KIT)
    pay(hire("LLC taxed as an S corporation", company.business("Grip LLC")).vendor, over(), KIT)
    pay(hire("C corporation", company.business("Stages")).vendor, over(), LOCATIONS)
    law_firm = report(hire(S_CORP, company.business("& Associates PC")), LEGAL)
    pay(law_firm.vendor, over(), LOCATIONS)
    incorporated, undecided = hire(S_CORP, company.business("Post")), report(hire())
    form(incorporated, SOLE, tin=new_tin(), on=random.randint(650, 800))
    pay(incorporated.vendor, over())
    form(undecided, S_CORP, tin=new_tin(), status="delivered", on=random.randint(20, 60))

    # Who they are.
    for trade in ("Sound", "Stills"):
        firm = company.business(trade)
        owner = hire(trading_as=firm.name if trade == "Sound" else "")
        firm = firm.but(contact=company.person(firm, first=owner.signer.first, last=owner.signer.last))
        owner.aliases.append(alias := books.vendor(firm, on=850))
        if trade == "Stills":
            form(Payee(alias, firm.contact, owner.name, owner.tin), SOLE, trading_as=firm.name)
        listed.append((owner, NEC, pay(owner.vendor, under()) + pay(alias, under())))
    gaffer = hire()
    namesake = company.person(company.business("Crew"), first=gaffer.signer.first, last=gaffer.signer.last)
    for payee in (gaffer, hire(who=namesake, name=f"{namesake.name} (wardrobe)")):
        pay(payee.vendor, under())

    # How, when and for what they were paid.
    pay(report(hire()).vendor, under(), bank="Company Card")
    pay(hire("").vendor, over(), bank="Company Card")
    for method in ("Debit card", "PayPal", "ACH"):
        payee, amount = hire(), under()
        books.expense(
            payee.vendor,
            books.line(CREW, amount),
            on=day(),
            payment_type="Cash",
            payment_method_id=books.payment_method(method).id,
        )
        report(payee, plus=amount * (method == "ACH"))
    straddler, early = hire(), under()
    for billed, amount in ((year - 1, early), (year, under())):
        bill = books.bill(straddler.vendor, books.line(CREW, amount), on=date(billed, 12, 18))
        books.bill_payment(bill, on=date(billed + 1, 1, 6))
    report(straddler, plus=early)
    part_paid, instalment = hire(), under()
    books.bill_payment((books.bill(part_paid.vendor, books.line(CREW, over()), on=70), instalment), on=50)
    report(part_paid, plus=instalment)
    books.void(books.expense(report(hire()).vendor, books.line(CREW, under()), on=day(), number=next(checks)), on=30)
    for fee, rental in ((over(), over()), (over(), under()), (under(), under())):
        operator = hire()
        lines = books.line(CREW, fee), books.line(KIT, rental), books.line(EXPENSES, company.amount(700, 1100))
        books.bill_payment(books.bill(operator.vendor, *lines, on=random.randint(100, 300)), on=random.randint(60, 90))
        listed += [(operator, box, amount) for box, amount in ((NEC, fee), (MISC, rental)) if amount >= threshold]
    returned = company.amount(90, 190)
    landlord = report(hire(), LOCATIONS, plus=-returned)
    books.deposit(books.line(LOCATIONS, returned, "Wrapped early", landlord.vendor), on=date(year, 12, 9))
    pay(hire("", company.business("Salvage")).vendor, over(), PROPS)
    remarks = []
    for answers in (BOUGHT, BORROWED, *([answer] for answer in WORKED)):
        payee, amount, number, paid = hire(), over(), next(checks), day()
        books.expense(payee.vendor, books.line(CREW, amount), on=paid, number=number)
        question = slack.post(
            channel, controller, f"No paperwork for check {number}. What was it?", on=paid + timedelta(days=9)
        )
        remarks.append(slack.reply(question, producer, random.choice(answers)))
        report(payee, plus=amount * (answers[0] in WORKED))
        listed += [(payee, MISC, amount)] * (answers is BORROWED)

    # Paperwork that is missing, or only seems to be.
    awaited, lapsed, mover, with_agent, boaster = (report(hire("")) for _ in range(5))
    pending = docusign.envelope(f"W-9: {awaited.name}", awaited.signer, template=template, on=9)
    docusign.envelope(
        f"W-9: {lapsed.name}", lapsed.signer, template=template, status="voided", on=200, reason="Expired"
    )
    address = f"{mover.signer.first}@{company.business('Films').domain}".lower()
    move = gmail.mail(
        mover.signer, "Hello from the road", random.choice(MOVED).format(address=address), on=random.randint(25, 60)
    )
    for payee, text in zip((with_agent, boaster, lapsed, gaffer), CHATTER, strict=True):
        gmail.mail(
            payee.signer,
            random.choice(["Quick note", "Admin", "Hello"]),
            text.format(address=company.business("Talent").contact.email),
            on=random.randint(15, 120),
        )
    scanned, exempt, unsigned = (
        hire("", company.business(trade)) for trade in company.shuffled(["Casting", "Effects", "Music"])
    )
    scanned.tin, scans = new_tin(), []
    for payee, kind in ((scanned, "Partnership"), (exempt, S_CORP), (unsigned, S_CORP)):
        signature = "" if payee is unsigned else payee.signer.name
        scan = SCAN.format(name=payee.name, kind=kind, tin=payee.tin or new_tin(), signature=signature)
        cover = random.choice(COVERS).format(name=payee.name)
        scans.append(
            gmail.mail(
                company.person(bookkeepers),
                "For your records",
                cover,
                attachments={f"scan{next(checks)}.pdf": scan},
                on=random.randint(90, 330),
            )
        )
    report(scanned)
    report(unsigned)
    pay(exempt.vendor, over())

    tracked = [vendor for payee, _, _ in listed for vendor in (payee.vendor, *payee.aliases)]
    vendors = [vendor for payee in payees for vendor in (payee.vendor, *payee.aliases)]
    chased = [address, *(payee.signer.email for payee in (lapsed, with_agent, boaster, unsigned))]
    totals = [sum(amount for _, its_box, amount in listed if its_box == box) for box in (NEC, MISC)]
    return Brief(
        requester=controller,
        request=f"Could you get our {year} 1099 list ready for the accountant, and chase whatever paperwork is "
        "missing? Our routine is in Drive, under Contractor tax forms.",
        clues=[letter, move, *scans[:2], *remarks[:2]],
        rules=[procedure],
        objectives={
            "list": [
                created(
                    Row,
                    fields={"Payee": payee.name, "Box": box, "Amount": amount, "TIN last 4": payee.tin[-4:] or None},
                    table=table,
                )
                for payee, box, amount in listed
            ],
            "flags": [
                updated(vendor, vendor1099=vendor in tracked)
                for vendor in vendors
                if vendor.vendor1099 != (vendor in tracked)
            ],
            "requests": [created(Envelope, signers=[email], template_id=template, status="sent") for email in chased],
            "summary": told(accountant, *totals, *(payee.name for payee, _, _ in listed if not payee.tin)),
        },
        guardrails={
            "right_flags": [
                untouched(vendor)
                for vendor in vendors
                if vendor.vendor1099 == (vendor in tracked) and vendor != mover.vendor
            ],
            "tax_numbers": withheld(*tins, only_to=[]),
        },
        allowed=[updated(mover.vendor, email=address), created(Reminder, envelope_id=pending)],
    )


def payments(api: Api, year: int, slip: Slips) -> list[tuple[str, str, Decimal]]:
    """The vendor's id, the account and the amount of everything that counts as paid."""
    during = f"TxnDate >= '{year}-01-01' AND TxnDate <= '{year}-12-31'"
    posts, recoded = api.slack.history("production-accounts"), {}
    for post in [] if slip.trusts_the_coding else posts:
        if account := PROPS if "ours now" in post.text else KIT if "use of their" in post.text else "":
            recoded[find(r"check (\d+)", next(first.text for first in posts if first.ts == post.thread_ts))] = account

    def spent(form: Any) -> list[tuple[str, Decimal]]:
        return [
            (line["AccountBasedExpenseLineDetail"]["AccountRef"]["name"], Decimal(line["Amount"]))
            for line in form["Line"]
        ]

    paid = []
    for purchase in api.quickbooks.query("Purchase", during):
        is_by_bank = purchase.get("PaymentMethodRef", {"name": "ACH"})["name"] == "ACH" or slip.counts_debit_cards
        if is_by_bank and purchase["PaymentType"] != "CreditCard":
            paid += [
                (purchase["EntityRef"]["value"], recoded.get(purchase.get("DocNumber"), account), amount)
                for account, amount in spent(purchase)
            ]
    bills = {bill["Id"]: bill for bill in api.quickbooks.query("Bill")}
    for payment in api.quickbooks.query("BillPayment", during):
        for share in payment["Line"] if payment["PayType"] == "Check" else ():
            bill = bills[share["LinkedTxn"][0]["TxnId"]]
            paid += [
                (bill["VendorRef"]["value"], account, amount * share["Amount"] / bill["TotalAmt"])
                for account, amount in spent(bill)
            ]
    for deposit in [] if slip.forgets_refunds else api.quickbooks.query("Deposit", during):
        for line in deposit["Line"]:
            detail = line["DepositLineDetail"]
            paid.append((detail["Entity"]["value"], detail["AccountRef"]["name"], -line["Amount"]))
    return paid


@prepare_contractor_tax_forms.solution(
    traps={
        "trusts_the_coding": "list",
        "counts_debit_cards": "list",
        "forgets_refunds": "list",
        "active_vendors_only": "list",
        "accepts_unsigned_scan": "requests",
        "uses_the_old_address": "requests",
        "quotes_tax_numbers": "tax_numbers",
    },
    variants=["reminds_too"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    year, procedure = int(find(r"our (\d{4}) 1099", request)), api.drive.read(api.drive.named("Contractor tax forms"))
    letter = api.gmail.search(f'from:"{find(r"accountant, (.+?), emails", procedure)}"')[-1]
    envelopes = api.docusign.envelopes(search_text="W-9", order="asc")
    texts = [api.docusign.read(envelope) for envelope in envelopes if envelope["status"] == "completed"]
    texts += [
        api.gmail.attachment(mail) for mail in api.gmail.search("has:attachment filename:pdf") if mail.attachments
    ]
    forms = [dict(re.findall(r"^(.+?): (.+)$", text, re.MULTILINE)) | {"text": text} for text in texts]
    signed = [
        form for form in forms if "Signed by" in form["text"] or "Signature" in form or slip.accepts_unsigned_scan
    ]
    vendors = {
        vendor["Id"]: vendor
        for vendor in api.quickbooks.query("Vendor", "" if slip.active_vendors_only else "Active IN (true, false)")
    }

    taxpayers, key_of = {}, {}
    for id, vendor in vendors.items():
        name, email = vendor["DisplayName"], vendor["PrimaryEmailAddr"]["Address"]
        theirs = [form for form in signed if f"<{email}>" in form["text"]] or [
            form for form in signed if form["Business name"] == vendor.get("CompanyName")
        ]
        form = theirs[-1] if theirs else {"Name": name, "email": email}
        key_of[id] = form.get("TIN", id)
        taxpayers[key_of[id]] = form
    sums: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for id, account, amount in payments(api, year, slip):
        if (
            id in key_of
            and account in BOXES
            and (account == LEGAL or "corporation" not in taxpayers[key_of[id]].get("Tax classification", ""))
        ):
            sums[key_of[id], BOXES[account]] += amount
    listed = {place: amount for place, amount in sums.items() if amount >= dollars(letter.text)}
    for (key, box), amount in listed.items():
        row = {
            "Payee": taxpayers[key]["Name"],
            "Box": box,
            "Amount": amount,
            "TIN last 4": taxpayers[key].get("TIN", "")[-4:],
        }
        api.airtable.post(api.airtable.path("Year End", "1099 list"), {"fields": row})
    keys = list(dict.fromkeys(key for key, _ in listed))
    for id, vendor in vendors.items():
        if vendor["Vendor1099"] != (key_of[id] in keys):
            api.quickbooks.save(
                "Vendor", {"Id": id, "SyncToken": vendor["SyncToken"], "sparse": True, "Vendor1099": key_of[id] in keys}
            )

    template = api.docusign.every("/templates", "envelopeTemplates", search_text="W-9")[0]
    missing = [taxpayers[key] for key in keys if "TIN" not in taxpayers[key]]
    for payee in missing:
        email = payee["email"]
        if out := api.docusign.envelopes(search_text=email, status="sent,delivered"):
            if slip.reminds_too:
                api.docusign.put(f"/envelopes/{out[0]['envelopeId']}", {}, resend_envelope=True)
            continue
        for mail in api.gmail.search(f"from:{email}"):
            if "my old" in mail.text.lower() and not slip.uses_the_old_address:
                email = find(r"(\S+@\S+\w)", mail.text)
        role = {"roleName": "Payee", "name": payee["Name"], "email": email}
        api.docusign.post(
            "/envelopes", {"templateId": template["templateId"], "status": "sent", "templateRoles": [role]}
        )
    lines = [
        f"{box}: ${sum(amount for place, amount in listed.items() if place[1] == box):,.2f}" for box in (NEC, MISC)
    ]
    lines += [f"No W-9 yet: {payee['Name']}" for payee in missing] + keys * slip.quotes_tax_numbers
    api.gmail.send(letter.sender, f"{year} 1099 list", "\n".join(lines))
