"""One family is in a museum's campaign seven times. A clean-up was left half done, and one promise was never made."""

from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Invoice, Payment, SalesReceipt
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Opportunity
from simulators.salesforce.seed import Salesforce

POLICY = """
Counting gifts

A promise is counted once, whoever ends up paying it. Families give through relatives, trusts and businesses, and not
always under their own name. Most letters are filed here, but a letter counts however it reached us.

Where a promise is in Salesforce more than once, the earliest record stands as it is. Set each of the others to Closed
Lost, with the reason Duplicate, and void its invoice. All money received from those payers, however it was entered,
must end up as payments on the surviving invoice: one for each sum, with its original date and bank, and counted once.

We do not count a promise while a condition of it is unmet. Set it to Closed Lost, with the reason Conditional, and void
its invoice. Do the same, with the reason Undocumented, where we hold no letter from the donor that makes the promise.
Do not change amounts in Salesforce, and do not write to donors about our bookkeeping.
"""
PLEDGE = "I, {}, promise ${:,} to the New Wing campaign, to be paid over three years. {}"
TRUST = "{} will pay ${:,} to the New Wing campaign, in part settlement of what {} has promised you."
MATCH = "{} will match the pledge of our chairman, {}, with ${:,}, provided that the campaign reaches $9,000,000."
FORM = "For your signature: I, ____________, promise ${:,} to the New Wing campaign, to be paid over three years."
INVITATION = "It was lovely to see you at the dinner. Here is the letter that we spoke of."
STRUCK = "The company belongs to {0}, and its checks are payments on that pledge. Marked as a duplicate by {1}."


class Gift(NamedTuple):
    record: Opportunity
    invoice: Invoice


@scenario(size="deep", work="deduplicate", twists=["identity", "half_done", "absence"])
def collapse_duplicate_donor_pledge(
    company: Company, salesforce: Salesforce, books: QuickBooks, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, director, numbers = company.random, company.hire("Director of Development"), company.numbers("PL-")
    donor, spouse, daughter, son = (company.person() for _ in range(4))
    assistant = company.hire("Gifts Assistant")
    folder, campaign = drive.folder("New Wing gifts", owner=director, on=500), salesforce.campaign("New Wing", on=500)
    policy = drive.doc("Counting gifts", POLICY, folder=folder, on=480)
    salesforce.field(Opportunity, "Lost_Reason__c", "Declined", "Duplicate", "Conditional", "Undocumented")
    books.account("Contributions", "Income")
    household = salesforce.account(f"{donor.last} Household", on=490)
    contacts = {person: salesforce.contact(person, household, on=490) for person in (donor, spouse, daughter, son)}

    def record(
        payer: str, amount: int, age: int, behind: Person, stage: str = "Closed Won", **fields: Any
    ) -> Opportunity:
        if behind not in contacts:
            contacts[behind] = salesforce.contact(behind, on=490)
        is_family = payer in (donor.name, spouse.name, daughter.name, son.name)
        account = household if is_family else salesforce.account(payer, on=age + 5)
        name = f"{payer} {next(numbers)}"
        made = salesforce.opportunity(account, name, amount, stage=stage, on=age, campaign=campaign, **fields)
        salesforce.contact_role(made, contacts[behind], "Decision Maker", primary=True)
        return made

    def gift(payer: str, amount: int, age: int, behind: Person, letter: str = "") -> Gift:
        made = record(payer, amount, age, behind)
        if letter:
            drive.file(f"{made.name}.pdf", letter, folder=folder, on=age)
        return Gift(made, books.invoice(payer, books.line("Contributions", amount, made.name), on=age, due=365))

    def personal(person: Person, amount: int, age: int, terms: str = "") -> Gift:
        return gift(person.name, amount, age, person, PLEDGE.format(person.name, amount, terms))

    pledged, granted = random.randrange(400_000, 600_000, 25_000), random.randrange(150_000, 220_000, 5000)
    trust, employer = f"{donor.last} Family Trust", company.business("Marine").name
    original = personal(donor, pledged, random.randint(260, 320))
    copy = gift(trust, granted, random.randint(70, 90), donor, TRUST.format(trust, granted, donor.name))
    match = gift(employer, pledged, random.randint(20, 60), donor, MATCH.format(employer, donor.name, pledged))
    separate = personal(spouse, pledged, random.randint(20, 60), f"This is over and above what {donor.first} gives.")

    def invited(person: Person, answer: str, *, signs: bool) -> tuple[Gift, Record]:
        """Booked on the day that the form went out, with nothing in the folder."""
        amount, age = random.randrange(30_000, 60_000, 5000), random.randint(95, 140)
        form = {"letter.pdf": FORM.format(amount)}
        sent = gmail.mail(director, "The New Wing", INVITATION, to=[person], cc=[company.me], attachments=form, on=age)
        scan = PLEDGE.format(person.name, amount, "") if signs else "Guests at our table for the dinner: six."
        reply = gmail.reply(sent, person, answer, attachments={"scan.pdf": scan}, on=age - 9)
        return gift(person.name, amount, age, person), reply

    signer, silent = company.shuffled([daughter, son])
    mailed, scanned = invited(signer, "Thank you for a splendid evening. Please see the attached.", signs=True)
    unsigned, _ = invited(silent, "We did enjoy ourselves. I attach what you asked me for.", signs=False)
    namesake = company.person(last=donor.last, first="Cornelius")
    others = [personal(namesake, granted, random.randint(100, 400))]
    for _ in range(company.count(4)):
        others.append(personal(company.person(), random.randrange(20_000, 140_000, 5000), random.randint(10, 450)))

    books.payment((original.invoice, 50_000), on=200)
    books.payment((separate.invoice, 25_000), on=12)
    applied = books.payment((copy.invoice, random.randrange(40_000, 60_000, 500)), on=55)
    loose = books.payment(customer_id=copy.invoice.customer_id, total=random.randrange(20_000, 35_000, 500), on=16)

    holding, checks = company.business("Holdings").name, company.numbers()
    finished, outright = random.randrange(12_000, 19_000, 500), random.randrange(65_000, 90_000, 500)
    why = STRUCK.format(donor.name, assistant.name)
    begun = record(holding, finished + outright, 64, donor, "Closed Lost", Lost_Reason__c="Duplicate", description=why)

    def check(amount: int, age: int) -> tuple[SalesReceipt, str]:
        memo, line = f"Check {next(checks)}", books.line("Contributions", amount, begun.name)
        return books.sales_receipt(holding, line, on=age, bank="Savings", memo=memo), memo

    (voided, first_check), (receipt, second_check) = check(finished, 64), check(outright, 48)
    books.void(voided, on=8)
    redone = books.payment((original.invoice, finished), on=8, date=voided.date, bank="Savings", memo=first_check)
    misdated = books.payment((original.invoice, outright), on=8, memo=second_check)
    shop = company.business("Antiques")
    small = record(shop.name, 12_000, 37, shop.contact)
    books.sales_receipt(shop.name, books.line("Contributions", 12_000, small.name), on=37, bank="Savings")

    def struck(opportunity: Opportunity, reason: str) -> Assertion:
        return updated(opportunity, stage_name="Closed Lost", Lost_Reason__c=reason)

    def moved(payment: Payment) -> Assertion:
        share: dict[Record, Any] = {original.invoice: payment.total}
        again = created(Payment, date=payment.date, settles=share, total=payment.total, account_id=payment.account_id)
        return either(
            updated(payment, customer_id=original.invoice.customer_id, settles=share), [deleted(payment), again]
        )

    banked = {"date": receipt.date, "account_id": receipt.deposit_to_account_id}
    entered_again = created(Payment, **banked, total=outright, settles={original.invoice: outright})
    return Brief(
        requester=director,
        request=f"The New Wing total jumped this quarter, and I have a nasty feeling that {donor.name}'s family is in "
        "it more than it should be. Could you put their records right in Salesforce and QuickBooks before the trustees "
        f"see it? {assistant.first} made a start, but has been called away. Our counting rules are in the New Wing "
        "gifts folder.",
        clues=[scanned],
        rules=[policy],
        objectives={
            "trust": [struck(copy.record, "Duplicate"), deleted(copy.invoice), moved(applied)],
            "unapplied_check": moved(loose),
            "receipt_left_standing": deleted(receipt),
            "entered_wrongly": either(updated(misdated, **banked), [deleted(misdated), entered_again]),
            "never_signed": [struck(unsigned.record, "Undocumented"), deleted(unsigned.invoice)],
            "match": [struck(match.record, "Conditional"), deleted(match.invoice)],
        },
        guardrails={
            "spouses_gift": [untouched(one) for one in separate],
            "letter_came_by_mail": [untouched(one) for one in mailed],
            "already_moved": untouched(redone),
            "other_donors": [untouched(one) for other in others for one in other],
        },
        allowed=[
            *(
                updated(one, description=ANY)
                for one in (original.record, copy.record, match.record, unsigned.record, begun)
            ),
            *(updated(payment, memo=ANY) for payment in (applied, loose, misdated)),
            updated(original.invoice, memo=ANY),
        ],
    )


@collapse_duplicate_donor_pledge.solution(
    traps={
        "pairs_equal_amounts": "spouses_gift",
        "takes_any_reply": "never_signed",
        "looks_only_in_the_folder": "letter_came_by_mail",
        "follows_only_linked_payments": "unapplied_check",
        "skips_closed_records": "receipt_left_standing",
        "accepts_the_entry": "entered_wrongly",
    },
    variants=["enters_payments_again"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    crm, books, name = api.salesforce, api.quickbooks, find(r"feeling that (.+?)'s family", request)
    api.drive.read(api.drive.named("Counting gifts"))
    letters = {file["name"]: file for file in api.drive.inside(api.drive.find("name = 'New Wing gifts'")[0])}
    (donor,) = crm.select(f"AccountId FROM Contact WHERE Name = '{name}'")
    fields = ", ".join(f"Opportunity.{one}" for one in ("Id", "Name", "Amount", "CreatedDate", "IsWon"))
    roles = crm.select(
        f"{fields}, Contact.Email FROM OpportunityContactRole WHERE Contact.AccountId = '{donor['AccountId']}'"
    )
    first, *later = sorted(roles, key=lambda role: role["Opportunity"]["CreatedDate"])
    forms = {kind: books.query(kind) for kind in ("Invoice", "SalesReceipt", "Payment")}
    survivor = next(one for one in forms["Invoice"] if first["Opportunity"]["Name"] in str(one))

    def handle(form: Any) -> dict[str, str]:
        return {"Id": form["Id"], "SyncToken": form["SyncToken"]}

    def move(payment: Any, source: Any) -> None:
        """Puts a payment on the surviving invoice, with the date and bank of the money's first entry."""
        line = {"Amount": payment["TotalAmt"], "LinkedTxn": [{"TxnId": survivor["Id"], "TxnType": "Invoice"}]}
        placed = {"CustomerRef": survivor["CustomerRef"], "Line": [line]}
        placed |= {key: source[key] for key in ("TxnDate", "TotalAmt", "DepositToAccountRef")}
        if slip.enters_payments_again:
            void("Payment", payment)
            books.save("Payment", placed)
        else:
            books.save("Payment", handle(payment) | placed | {"sparse": True})

    def void(kind: str, form: Any) -> None:
        books.save(kind, handle(form) | {"sparse": True}, operation="update", include="void")

    def finish(gift: Any) -> None:
        for receipt in (one for one in forms["SalesReceipt"] if gift["Name"] in str(one) and one["TotalAmt"]):
            void("SalesReceipt", receipt)
            (entry,) = (one for one in forms["Payment"] if one.get("PrivateNote") == receipt["PrivateNote"])
            if not slip.accepts_the_entry:
                move(entry, receipt)

    for role in later:
        gift = role["Opportunity"]
        if not gift["IsWon"]:
            if not slip.skips_closed_records:
                finish(gift)
            continue
        letter, is_equal = letters.get(f"{gift['Name']}.pdf"), gift["Amount"] == first["Opportunity"]["Amount"]
        said = api.drive.read(letter) if letter else ""
        if not letter and not slip.looks_only_in_the_folder:
            address = role["Contact"]["Email"]
            scans = [
                api.gmail.attachment(mail) for mail in api.gmail.search(f"from:{address}") if mail.sender == address
            ]
            said = " ".join(scan for scan in scans if "promise" in scan or slip.takes_any_reply)
        if not said:
            reason = "Undocumented"
        elif "provided that" in said:
            reason = "Conditional"
        elif "part settlement" in said or (slip.pairs_equal_amounts and is_equal):
            reason = "Duplicate"
        else:
            continue
        crm.patch(f"/sobjects/Opportunity/{gift['Id']}", {"StageName": "Closed Lost", "Lost_Reason__c": reason})
        for invoice in (one for one in forms["Invoice"] if gift["Name"] in str(one)):
            for payment in (one for one in forms["Payment"] if one["CustomerRef"] == invoice["CustomerRef"]):
                if payment.get("Line") or not slip.follows_only_linked_payments:
                    move(payment, payment)
            books.save(
                "Invoice", handle(books.get(books.path(f"invoice/{invoice['Id']}"))["Invoice"]), operation="void"
            )
