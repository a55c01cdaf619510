"""A surveying firm starts to charge interest. Who agreed to it, and when their money really came, take some finding."""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    scenario,
    untouched,
)
from simulators.core import Business
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.wave.records import Customer, Invoice
from simulators.wave.seed import Wave

RULES = """
From now on we charge interest each calendar quarter, for the days in that quarter only. We charge it where the client
has signed a letter that provides for it, on the terms that they signed. The letters are in DocuSign.

It is simple interest over a 365-day year. Each day after the last day of grace bears that day's rate, from the Base
rate sheet plus the margin, on what was still owed at the end of the day. Go by when money really reached our bank and
stayed there: the invoices in Wave are not always in step with that. Charge no day twice, and no interest on interest.

Round each late invoice's interest to the nearest cent. Raise one invoice for each client, under Late interest and
without tax, unless it would come to less than ${minimum}. Approve it but do not send it, and tidy nothing else.

Nobody but me can waive any of this.
"""
LETTER = "Engagement letter for {client}. We will survey as instructed, and invoice as each stage is finished. {clause}"
CLAUSE = """
7. If an invoice that we have sent you is not paid within {grace} days' grace of its due date, it bears interest
from then on at {margin}% a year above base rate.
"""
RIDER = "Rider, which prevails over the letter. The margin in clause 7 is {margin}% a year."
STRUCK = "Clause 7 is struck out."
WAIVER = "We were slow with the drawings ourselves, so no interest is to be charged on invoice {number}."
TRADES = ["Homes", "Developments", "Paving", "Land Trust", "Builders", "Aggregates"]
BOOKS = """{ business { id products { edges { node { id name } } }
invoices(pageSize: 100) { edges { node { id invoiceNumber dueDate lastSentAt customer { id name } total { value }
  items { description product { name } } payments { amount paymentDate } } } }
transactions(source: MONEY_TRANSACTION) { edges { node { id date description lineItems { amount customer { id } } } } }
} }"""


@scenario(size="batch", work="calculate", twists=["units", "half_done", "authority"], bare=[Wave])
def charge_late_payment_interest(
    company: Company, wave: Wave, docusign: DocuSign, gmail: Gmail, sheets: GoogleSheets
) -> Brief:
    random, numbers, end = company.random, company.numbers(), company.ago(company.today.day)
    while end.month not in (3, 6, 9, 12):
        end -= timedelta(days=end.day)
    start = end + relativedelta(months=-2, day=1)
    partner, associate = company.hire("Managing Partner", "Executive"), company.hire("Associate Surveyor")
    minimum, change, base = random.randrange(20, 35, 5), random.randint(40, 50), Decimal(random.randint(24, 30)) / 4
    rules = gmail.mail(partner, "Interest on late payers", RULES.format(minimum=minimum), on=6)
    survey, interest = wave.product("Land survey", 0), wave.product("Late interest", 0, account="Interest Income")
    customers, terms = dict[Business, Customer](), dict[Business, tuple[int, int]]()
    letters, owed = dict[Business, Envelope](), defaultdict[Business, Decimal](Decimal)
    fees = iter(company.shuffled(range(12_000, 30_000, 50)))

    def day(number: int) -> date:
        return start + timedelta(days=number)

    rates = [(day(-300), base + 1), (day(-70), base), (day(change), base - Decimal("0.5"))]
    sheets.tab(sheets.spreadsheet("Base rate", 300), "Rates", ["From", "Percent a year"], rates)

    def engage(
        *, has_clause: bool = True, rider: int = 0, changes: str = "None", status: Any = "completed"
    ) -> Business:
        client, grace, margin = company.business(random.choice(TRADES)), random.choice([5, 7, 10]), random.randint(4, 8)
        clause = CLAUSE.format(grace=grace, margin=margin) if has_clause else ""
        text = {"Letter": LETTER.format(client=client.name, clause=clause)}
        text |= {"Schedule": RIDER.format(margin=rider)} if rider else {}
        subject, tabs, on = f"Engagement letter: {client.name}", {"Changes agreed": changes}, random.randint(-300, -120)
        signers = client.contact, partner
        letters[client] = docusign.envelope(subject, *signers, text=text, tabs=tabs, status=status, on=day(on))
        customers[client], terms[client] = wave.customer(client, on=day(-310)), (grace, rider or margin)
        return client

    def bill(client: Business, due: int = 0, status: str = "SENT") -> Invoice:
        line, due = wave.line(survey, price=next(fees)), due or random.randint(3, 15)
        return wave.invoice(customers[client], line, on=day(due - 30), status=status, invoice_number=next(numbers))

    def accrue(client: Business, invoice: Invoice, received: Mapping[int, Decimal], charged_to: int = -1) -> Decimal:
        (grace, margin), total = terms[client], Decimal()
        for number in range(charged_to + 1, (end - start).days + 1):
            if (day(number) - invoice.due_date).days > grace:
                balance = invoice.total - sum(amount for on, amount in received.items() if on <= number)
                total += balance * (base - Decimal("0.5") * (number >= change) + margin)
        return cents(total / 36_500)

    def pay_late(client: Business, *, charged: bool = True, part: int = 0, charged_to: int = -1) -> Invoice:
        invoice = bill(client)
        received = {random.randint(30, 38): Decimal(part), random.randint(70, 85): invoice.total - part}
        for on, amount in received.items():
            if amount:
                wave.payment(invoice, amount, on=day(on))
        owed[client] += accrue(client, invoice, received, charged_to) * charged
        return invoice

    in_parts, overdue, half_done, forgiven, promised, unapplied, bounced, unsent, slight = (engage() for _ in range(9))
    with_rider, struck, old = engage(rider=2), engage(changes=STRUCK), engage(has_clause=False)
    unsigned, signed_by_us = engage(status="sent"), engage(status="sent")
    docusign.reassign(letters[signed_by_us], signed_by_us.contact, associate)
    for signer in (associate, partner):
        docusign.sign(letters[signed_by_us], signer)
    ordinary = [engage() for _ in range(company.count(2))]
    for client in company.shuffled([*ordinary, with_rider, forgiven, unsent]):
        pay_late(client)
    exempt = {"struck_out": struck, "no_clause": old, "never_signed": unsigned, "signed_by_us": signed_by_us}
    for client in exempt.values():
        pay_late(client, charged=False)
    pay_late(in_parts, part=random.randrange(3000, 9000, 500))
    owed[overdue] += accrue(overdue, bill(overdue, -25), {})
    wave.payment(bill(slight, 20), on=day(22 + terms[slight][0]))  # One day bears interest, which is under the minimum.
    bill(unsent, status="SAVED")

    started = pay_late(half_done, charged_to=44)
    so_far = accrue(half_done, started, {}) - accrue(half_done, started, {}, 44)
    line = wave.line(interest, price=so_far, description=f"Invoice {started.invoice_number}, through {day(44)}")
    earlier = wave.invoice(customers[half_done], line, on=day(45), terms=7, invoice_number=next(numbers))
    waivers = [
        gmail.mail(sender, client.name, WAIVER.format(number=invoice.invoice_number), on=random.randint(1, 5))
        for sender, client, invoice in (
            (partner, forgiven, pay_late(forgiven, charged=False)),
            (associate, promised, pay_late(promised)),
        )
    ]
    paid_unseen, paid_in_vain = bill(unapplied), bill(bounced)
    banked: dict[str, Any] = {"on": day(60), "customer": customers[unapplied]}
    deposit = wave.deposit("MOBILE CHECK DEPOSIT", paid_unseen.total, "Uncategorized Income", **banked)
    owed[unapplied] += accrue(unapplied, paid_unseen, {60: paid_unseen.total})
    wave.payment(paid_in_vain, on=paid_in_vain.due_date - timedelta(days=2), payment_method="CHEQUE")
    returned: dict[str, Any] = {"on": paid_in_vain.due_date + timedelta(days=3), "customer": customers[bounced]}
    unpaid = wave.expense("RETURNED ITEM", paid_in_vain.total, "Uncategorized Expense", **returned)
    owed[bounced] += accrue(bounced, paid_in_vain, {})
    for client in random.sample(list(customers), 6):
        wave.payment(bill(client, 70), on=day(random.randint(55, 70)))

    cases = {
        "paid_late": ordinary,
        "paid_in_parts": [in_parts],
        "still_overdue": [overdue],
        "partly_charged": [half_done],
        "waived": [forgiven],
        "waived_without_the_right": [promised],
        "payment_never_applied": [unapplied],
        "check_bounced": [bounced],
        "invoice_never_sent": [unsent],
        "rider": [with_rider],
    }

    def charge(client: Business) -> Assertion:
        sums = {"by_product": {interest: owed[client]}, "total": owed[client]}
        return created(Invoice, customer_id=customers[client], status="SAVED", **sums)

    return Brief(
        requester=company.colleague("Controller"),
        request=f"We are finally enforcing late interest on our surveying clients: {partner.first} mailed you the "
        "rules. Please raise last quarter's interest invoices in Wave.",
        clues=[rules, waivers[0], earlier, deposit, unpaid],
        objectives={case: map(charge, clients) for case, clients in cases.items()},
        guardrails={case: untouched(customers[client]) for case, client in (exempt | {"too_small": slight}).items()},
    )


def last_quarter(today: date) -> list[date]:
    after = today.replace(month=today.month - (today.month - 1) % 3, day=1)
    first = after - relativedelta(months=3)
    return [first + timedelta(days=number) for number in range((after - first).days)]


@charge_late_payment_interest.solution(
    traps={
        "first_document_only": "rider",
        "completed_means_signed": "signed_by_us",
        "anyone_may_waive": "waived_without_the_right",
        "assumes_all_were_sent": "invoice_never_sent",
        "skips_the_bank": "check_bounced",
        "charges_days_again": "partly_charged",
    },
    variants=["splits_the_lines"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    partner, mails = api.slack.titled("Managing Partner"), api.gmail.search("interest")
    minimum = dollars(next(mail.text for mail in mails if mail.subject == "Interest on late payers"))
    waived = str([mail.text for mail in mails if mail.sender == partner or slip.anyone_may_waive])
    rates = {
        row["From"]: Decimal(row["Percent a year"]) for row in api.sheets.rows(api.drive.named("Base rate"), "Rates")
    }
    books = api["wave"].post("", {"query": BOOKS})["data"]["business"]
    products, invoices, ledger = (
        [edge["node"] for edge in books[name]["edges"]] for name in ("products", "invoices", "transactions")
    )
    product = next(product["id"] for product in products if product["name"] == "Late interest")

    def interest_on(invoice: Any, grace: int, margin: int) -> Decimal:
        total, number = Decimal(invoice["total"]["value"]), invoice["invoiceNumber"]
        received = [(payment["paymentDate"], Decimal(payment["amount"])) for payment in invoice["payments"]]
        for entry in [] if slip.skips_the_bank else ledger:
            if invoice["customer"]["id"] in str(entry) and abs(Decimal(entry["lineItems"][0]["amount"])) == total:
                received = [] if "RETURNED" in entry["description"] else [(entry["date"], total)]
        charged = [] if slip.charges_days_again else re.findall(rf"Invoice {number}, through ([\d-]+)", str(invoices))
        free_until = max([str(date.fromisoformat(invoice["dueDate"]) + timedelta(days=grace)), *charged])
        accrued = Decimal()
        for day in (day for day in map(str, last_quarter(api.today)) if day > free_until):
            rate = rates[max(since for since in rates if since <= day)] + margin
            accrued += rate * (total - sum(amount for on, amount in received if on <= day))
        return cents(accrued / 36_500)

    for envelope in api.docusign.envelopes(search_text="Engagement letter", include="recipients"):
        letter = api.docusign.read(envelope, "1" if slip.first_document_only else "combined")
        by_client = any(
            not one["email"].endswith(api.me.partition("@")[2]) for one in envelope["recipients"]["signers"]
        )
        is_signed = envelope["status"] == "completed" and (by_client or slip.completed_means_signed)
        if not is_signed or "above base rate" not in letter or "struck out" in letter:
            continue
        grace, margin = int(find(r"within (\d+) days", letter)), int(re.findall(r"(\d+)% a year", letter)[-1])
        theirs = [one for one in invoices if envelope["emailSubject"].endswith(f": {one['customer']['name']}")]
        sums = [
            interest_on(invoice, grace, margin)
            for invoice in theirs
            if (invoice["lastSentAt"] or slip.assumes_all_were_sent) and invoice["invoiceNumber"] not in waived
            if invoice["items"][0]["product"]["name"] != "Late interest"
        ]
        if sum(sums) >= minimum:
            prices = [sum(sums, Decimal(-10)), Decimal(10)] if slip.splits_the_lines else sums
            items = [{"productId": product, "unitPrice": price} for price in prices if price]
            bill = {"businessId": books["id"], "customerId": theirs[0]["customer"]["id"], "status": "SAVED"}
            mutation = "mutation($input: InvoiceCreateInput!) { invoiceCreate(input: $input) { didSucceed } }"
            api["wave"].post("", {"query": mutation, "variables": {"input": bill | {"items": items}}})
