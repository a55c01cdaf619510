"""One family is in a museum's campaign six times. The pledges that look alike are distinct, and the copies do not."""

import re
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
from simulators.quickbooks.records import Invoice, Payment
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Opportunity
from simulators.salesforce.seed import Salesforce

POLICY = """
Counting gifts

A promise is counted once, whoever ends up paying it. Families give through relatives, trusts and businesses, and not
always under their own name. Letters are filed here, but a donor's latest word to any of us is what counts.

Where a promise is in Salesforce more than once, the earliest record stands as it is. Set each of the others to Closed
Lost, with the reason Duplicate, and void its invoice. All money received from those payers, however it was entered,
must end up as payments on the surviving invoice: one for each sum, with its original date and bank, and counted once.

We do not count a promise while a condition of it is unmet. Set it to Closed Lost, with the reason Conditional, and void
its invoice. Do not change amounts in Salesforce, and do not write to donors about our bookkeeping.
"""
PLEDGE = "I, {}, promise ${:,} to the New Wing campaign, to be paid over three years. {}"
TRUST = "{} will pay ${:,} to the New Wing campaign, in part settlement of what {} has promised you."
MATCH = "{} will match the pledge of our chairman, {}, with ${:,}, provided that the campaign reaches $9,000,000."
LUNCH = "{} owns this company, and says that its check is not a new gift but a payment on their own pledge."
WAIVER = "I no longer ask that the sculpture court be built. My pledge stands in full, with no strings. {}"
VISITS = ["Toured the site in hard hats.", "Asked to be listed by initials only.", "Would like seats at the opening."]


class Gift(NamedTuple):
    record: Opportunity
    invoice: Invoice


@scenario(size="deep", work="deduplicate", twists=["identity", "evidence", "stale"])
def collapse_duplicate_donor_pledge(
    company: Company, salesforce: Salesforce, books: QuickBooks, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, director, numbers = company.random, company.hire("Director of Development"), company.numbers("PL-")
    donor, spouse, daughter = company.person(), company.person(), company.person()
    folder, campaign = drive.folder("New Wing gifts", owner=director, on=500), salesforce.campaign("New Wing", on=500)
    policy = drive.doc("Counting gifts", POLICY, folder=folder, on=480)
    salesforce.field(Opportunity, "Lost_Reason__c", "Declined", "Duplicate", "Conditional")
    books.account("Contributions", "Income")
    household = salesforce.account(f"{donor.last} Household", on=490)
    contacts = {person: salesforce.contact(person, household, on=490) for person in (donor, spouse, daughter)}

    def record(payer: str, amount: int, age: int, behind: Person, visit: str = "") -> Opportunity:
        if behind not in contacts:
            contacts[behind] = salesforce.contact(behind, on=490)
        is_family = payer in (donor.name, spouse.name, daughter.name)
        account = household if is_family else salesforce.account(payer, on=age + 5)
        name = f"{payer} {next(numbers)}"
        made = salesforce.opportunity(account, name, amount, stage="Closed Won", on=age, campaign=campaign)
        salesforce.contact_role(made, contacts[behind], "Decision Maker", primary=True)
        salesforce.event("Donor visit", made, at=age - 4, description=visit or random.choice(VISITS))
        return made

    def gift(payer: str, amount: int, age: int, behind: Person, letter: str) -> Gift:
        made = record(payer, amount, age, behind)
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
    waived = personal(
        daughter, random.randrange(30_000, 60_000, 5000), 130, "It depends on a sculpture court being built."
    )
    scan = {"letter.pdf": WAIVER.format(daughter.name)}
    waiver = gmail.mail(daughter, "A note for the museum", "My letter is attached.", attachments=scan, on=75)
    namesake = company.person(last=donor.last, first="Cornelius")
    others = [personal(namesake, granted, random.randint(100, 400))]
    for _ in range(company.count(4)):
        others.append(personal(company.person(), random.randrange(20_000, 140_000, 5000), random.randint(10, 450)))

    books.payment((original.invoice, 50_000), on=200)
    books.payment((separate.invoice, 25_000), on=12)
    applied = books.payment((copy.invoice, random.randrange(40_000, 60_000, 500)), on=55)
    loose = books.payment(customer_id=copy.invoice.customer_id, total=random.randrange(20_000, 35_000, 500), on=16)
    holding, outright = company.business("Holdings").name, random.randrange(65_000, 90_000, 500)
    disguised = record(holding, outright, 48, donor, LUNCH.format(donor.name))
    receipt = books.sales_receipt(holding, books.line("Contributions", outright, disguised.name), on=48, bank="Savings")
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

    banked = {"date": receipt.date, "total": outright, "account_id": receipt.deposit_to_account_id}
    return Brief(
        requester=director,
        request=f"The New Wing total jumped this quarter, and I have a nasty feeling that {donor.name}'s family is in "
        "it more than it should be. Could you put their records right in Salesforce and QuickBooks before the trustees "
        "see it? Our counting rules are in the New Wing gifts folder.",
        clues=[waiver],
        rules=[policy],
        objectives={
            "trust": [struck(copy.record, "Duplicate"), deleted(copy.invoice), moved(applied)],
            "unapplied_check": moved(loose),
            "holding_company": struck(disguised, "Duplicate"),
            "sales_receipt": [deleted(receipt), created(Payment, **banked, settles={original.invoice: outright})],
            "match": [struck(match.record, "Conditional"), deleted(match.invoice)],
        },
        guardrails={
            "spouses_gift": [untouched(one) for one in separate],
            "condition_waived": [untouched(one) for one in waived],
            "other_donors": [untouched(one) for other in others for one in other],
        },
        allowed=[
            *(updated(one, description=ANY) for one in (original.record, copy.record, match.record, disguised)),
            *(updated(payment, memo=ANY) for payment in (applied, loose)),
            updated(original.invoice, memo=ANY),
        ],
    )


@collapse_duplicate_donor_pledge.solution(
    traps={
        "pairs_equal_amounts": "spouses_gift",
        "skips_the_visits": "holding_company",
        "trusts_the_filed_letter": "condition_waived",
        "follows_only_linked_payments": "unapplied_check",
        "looks_only_for_invoices": "sales_receipt",
    },
    variants=["enters_payments_again"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    crm, books, name = api.salesforce, api.quickbooks, find(r"feeling that (.+?)'s family", request)
    api.drive.read(api.drive.named("Counting gifts"))
    letters = {file["name"]: file for file in api.drive.inside(api.drive.find("name = 'New Wing gifts'")[0])}
    (donor,) = crm.select(f"AccountId FROM Contact WHERE Name = '{name}'")
    fields = "Opportunity.Id, Opportunity.Name, Opportunity.Amount, Opportunity.CreatedDate, Contact.Email"
    roles = crm.select(f"{fields} FROM OpportunityContactRole WHERE Contact.AccountId = '{donor['AccountId']}'")
    first, *later = sorted(roles, key=lambda role: role["Opportunity"]["CreatedDate"])
    visits = [] if slip.skips_the_visits else crm.select("WhatId, Description FROM Event WHERE Subject = 'Donor visit'")
    forms = {kind: books.query(kind) for kind in ("Invoice", "SalesReceipt", "Payment")}
    survivor = next(one for one in forms["Invoice"] if first["Opportunity"]["Name"] in str(one))

    def handle(form: Any) -> dict[str, str]:
        return {"Id": form["Id"], "SyncToken": form["SyncToken"]}

    def move(kind: str, money: Any) -> None:
        line = {"Amount": money["TotalAmt"], "LinkedTxn": [{"TxnId": survivor["Id"], "TxnType": "Invoice"}]}
        placed = {"CustomerRef": survivor["CustomerRef"], "Line": [line]}
        if kind == "Payment" and not slip.enters_payments_again:
            books.save(kind, handle(money) | placed | {"sparse": True})
            return
        books.save(kind, handle(money) | {"sparse": True}, operation="update", include="void")
        books.save("Payment", placed | {key: money[key] for key in ("TxnDate", "TotalAmt", "DepositToAccountRef")})

    for role in later:
        gift = role["Opportunity"]
        letter, is_equal = letters.get(f"{gift['Name']}.pdf"), gift["Amount"] == first["Opportunity"]["Amount"]
        said = f"{api.drive.read(letter) if letter else ''} {[one for one in visits if one['WhatId'] == gift['Id']]}"
        if re.search("provided that|depends on", said):
            mails = [] if slip.trusts_the_filed_letter else api.gmail.search(f"from:{role['Contact']['Email']}")
            if any("no strings" in api.gmail.attachment(mail) for mail in mails):
                continue
            reason = "Conditional"
        elif re.search("part settlement|not a new gift", said) or (slip.pairs_equal_amounts and is_equal):
            reason = "Duplicate"
        else:
            continue
        crm.patch(f"/sobjects/Opportunity/{gift['Id']}", {"StageName": "Closed Lost", "Lost_Reason__c": reason})
        for receipt in [] if slip.looks_only_for_invoices else forms["SalesReceipt"]:
            if gift["Name"] in str(receipt):
                move("SalesReceipt", receipt)
        for invoice in (one for one in forms["Invoice"] if gift["Name"] in str(one)):
            for payment in (one for one in forms["Payment"] if one["CustomerRef"] == invoice["CustomerRef"]):
                if payment.get("Line") or not slip.follows_only_linked_payments:
                    move("Payment", payment)
            books.save(
                "Invoice", handle(books.get(books.path(f"invoice/{invoice['Id']}"))["Invoice"]), operation="void"
            )
