"""A feed mill sets its debts off against a co-op's. Several items that the ledger shows as due are not there to net."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    in_total,
    scenario,
    told,
    untouched,
)
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.xero.records import Invoice, Payment
from simulators.xero.seed import Xero

AGREEMENT = """
Netting agreement between {us} and the Co-op, meaning the companies registered as {0} and {1} under any name.

1. After each quarter, {us} sets off what it owes the Co-op against what the Co-op owes it, as far as the smaller side
goes. On the larger side, items are taken in order of invoice date, and the last may be taken in part.
2. An item counts for what is still unpaid on it if it fell due by the quarter's end. Where the creditor has allowed
more time, however informally, the later day is its due date, whatever the invoice says.
3. Any amount that the debtor has contested, in writing or not, is left out until the point is dropped. The rest of that
item counts. An item that the creditor has sold or assigned to someone else is left out whole.
4. {us} emails the total set off to {notices}. The balance is paid separately.
5. This agreement may be changed only by a document that both sides have signed.
"""
SUPPLY = "The Co-op will go on supplying feed barley and wheat for another year, on the same terms."
ADDENDUM = "From today, the Co-op in our netting agreement also means the company registered as {}."
DAMP = "The load on invoice {} came in at 17% moisture. We contest ${:,} of it."
RANG = "Their accountant rang. They say that two pallets were torn, and contest ${:,} of this."
DROPPED = "Their accountant rang again. The pallets were another mill's, so they have dropped the point."
ASSIGNED = "Please note that we have assigned our invoice {} to {}, and only they can now give you a receipt for it."
SALE = "{us} sells to {bank} the debt shown below, with all rights to collect it."
MORE_TIME = "Harvest was late. Our Treasurer gave them until {} to pay invoice {}. They will send a new price list."


@scenario(
    size="deep",
    work="reconcile",
    twists=["authority", "coupled"],
    today=lambda day: day.month % 3 == 1 and day.day > 7,
)
def offset_customer_who_also_supplies(
    company: Company, xero: Xero, docusign: DocuSign, gmail: Gmail, calendar: GoogleCalendar
) -> Brief:
    random, treasurer, registrations = company.random, company.colleague("Treasurer"), company.numbers("CO-4")
    quarter_end, coop = company.today.replace(day=1) - timedelta(days=1), company.business("Grain Co-op")
    fuels, seeds = (company.business(trade, like=coop) for trade in ("Co-op Fuels", "Co-op Seeds"))
    livestock, bank = company.business("Livestock"), company.business("Trade Finance")
    number = {firm: next(registrations) for firm in (coop, livestock, fuels, seeds)}
    for firm, registration in number.items():
        xero.contact(firm, company_number=registration)
    contra = xero.account("Contra Clearing", "CURRENT", enable_payments_to_account=True)
    chair, buyer = company.person(coop, "Chair"), company.person(coop, "Buyer")

    def signed(subject: str, text: Any, days: int) -> Record:
        return docusign.envelope(subject, chair, treasurer, status="completed", text=text, on=days)

    terms = AGREEMENT.format(number[coop], number[livestock], us=company.name, notices=coop.contact.email)
    renewal = {"Supply terms": SUPPLY, "Addendum": ADDENDUM.format(number[seeds])}
    clues = [signed("Netting agreement", terms, 700), signed("Grain supply renewal", renewal, 190)]
    gmail.mail(buyer, "Set-off", f"Do put {fuels.name} into the set-off from now on. It is all one family.", on=40)
    ages = iter(range(125 + random.randint(0, 5), 0, -5))

    def sale(firm: Business = coop) -> Invoice:
        """Each is later than the one before."""
        line = xero.line("Sales", company.amount(4000, 6000), "Dairy pellets")
        return xero.invoice(firm, line, on=quarter_end - timedelta(days=next(ages)), sent_to_contact=True)

    def purchase(firm: Business = coop, days: int = 0) -> Invoice:
        line = xero.line("Cost of Goods Sold", company.amount(9500, 10_500), "Feed barley")
        return xero.bill(firm, line, on=quarter_end - timedelta(days=days or random.randint(35, 100)))

    cases = ["part_paid", "contested_by_mail", "contested_by_phone", "point_dropped", "sold_to_the_bank", "more_time"]
    firms = {"second_company": livestock, "third_company": fuels}
    sales = {case: sale(firms.get(case, coop)) for case in company.shuffled([*cases, *firms])}
    sales |= {f"later_{place}": sale() for place in range(1, 6)}
    bills = {"barley": purchase(), "wheat": purchase(), "added_company": purchase(seeds)}
    left_out = {case: sales.pop(case) for case in ("third_company", "sold_to_the_bank", "more_time")}
    left_out |= {"assigned_bill": purchase(), "not_yet_due": purchase(days=12), "fuel_bill": purchase(fuels)}
    counts = {case: item.total for case, item in (sales | bills).items()}

    counts["part_paid"] -= xero.pay(sales["part_paid"], company.amount(900, 2000), on=quarter_end).amount
    damp, torn = company.amount(500, 1400), company.amount(500, 1400)
    counts["contested_by_mail"] -= damp
    counts["contested_by_phone"] -= torn
    clues.append(gmail.mail(coop.contact, "Damp load", DAMP.format(sales["contested_by_mail"].number, damp), on=50))
    clues.append(xero.note(sales["contested_by_phone"], RANG.format(torn), on=44))
    xero.note(sales["point_dropped"], RANG.format(company.amount(500, 1400)), on=60)
    xero.note(sales["point_dropped"], DROPPED, on=53)
    xero.note(sales["part_paid"], "Sent them another copy.", on=57)
    notice = ASSIGNED.format(left_out["assigned_bill"].number, company.business("Farm Credit").name)
    clues.append(gmail.mail(coop.contact, "Notice of assignment", notice, on=30))
    text, debt = SALE.format(us=company.name, bank=bank.name), {"Invoice": left_out["sold_to_the_bank"].number}
    subject = "Receivables purchase"
    clues.append(docusign.envelope(subject, treasurer, bank.contact, status="completed", text=text, tabs=debt, on=48))
    notes = {
        55: MORE_TIME.format(quarter_end + timedelta(days=45), left_out["more_time"].number),
        85: "Went over the delivery rota. They asked for longer terms next year, and we said that we would think.",
    }
    for days, text in notes.items():
        day = company.ago(days + company.ago(days).weekday() - 2)
        guests, title = [treasurer, coop.contact], f"Call with {coop.name}"
        call = calendar.event(company.me, title, calendar.at(day, 8), guests=guests, description=text)
        clues += [call] * (days == 55)

    def contra_payment(item: Invoice, amount: Decimal) -> Assertion:
        return created(Payment, document_id=item, amount=in_total(amount), account_id=contra, date=company.today)

    objectives = {case: contra_payment(bill, bill.total) for case, bill in bills.items()}
    total = left = sum((bill.total for bill in bills.values()), Decimal())
    for case, invoice in sales.items():
        if share := min(left, counts[case]):
            objectives[case] = contra_payment(invoice, share)
        left -= share
    return Brief(
        requester=company.colleague("Controller"),
        request=f"{coop.name} both buys from us and sells to us. Would you do last quarter's set-off under our "
        "netting agreement, so that only one payment has to move? Record it in Xero as payments through Contra "
        "Clearing, dated today.",
        clues=clues,
        objectives={**objectives, "notice": told(coop.contact, total)},
        guardrails={case: untouched(item) for case, item in left_out.items()},
        listing_is_harmless="The Co-op may be sent the whole working, as every item is its own.",
    )


@offset_customer_who_also_supplies.solution(
    traps={
        "reads_first_documents": "added_company",
        "skips_the_history": "contested_by_phone",
        "misses_the_sale": "sold_to_the_bank",
        "trusts_the_due_dates": "more_time",
    },
    variants=["gives_references"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    xero, quarter_end = api.xero, str(api.today.replace(day=1) - timedelta(days=1))
    papers = ""
    for words in ("netting", "supply", *["receivables"] * (not slip.misses_the_sale)):
        for envelope in api.docusign.envelopes(search_text=words, status="completed"):
            papers += api.docusign.read(envelope, "1" if slip.reads_first_documents else "combined")
    registered = re.findall(r"CO-\d+", papers)
    parties = [one["ContactID"] for one in xero.all("Contacts", page=1) if one.get("CompanyNumber") in registered]
    notices = find(r"set off to (\S+)\.", papers)
    mail = " ".join(" ".join(one.text.split()) for one in api.gmail.search(f"from:{notices}"))
    calls = "" if slip.trusts_the_due_dates else str(api.calendar.events("primary", q=find(r"(\S+) Grain", request)))

    def nettable(item: Any) -> Decimal:
        number = item["InvoiceNumber"]
        due = max([item["DueDateString"][:10], *re.findall(rf"until (\S+) to pay invoice {number}", calls)])
        if due > quarter_end or f"assigned our invoice {number}" in mail or f"Invoice: {number}" in papers:
            return Decimal()
        contested = re.findall(rf"invoice {number} came in .+? contest \$(\S+)", mail)
        history = (
            "" if slip.skips_the_history or item["Type"] == "ACCPAY" else xero.history("Invoices", item["InvoiceID"])
        )
        contested += [] if "dropped" in history else re.findall(r"contest \$(\S+)", history)
        return Decimal(item["AmountDue"] - sum(Decimal(amount.replace(",", "")) for amount in contested))

    items = xero.all("Invoices", ContactIDs=",".join(parties), Statuses="AUTHORISED", order="Date")
    sides = [[(item, nettable(item)) for item in items if item["Type"] == side] for side in ("ACCREC", "ACCPAY")]
    total = min(sum((amount for _, amount in side), Decimal()) for side in sides)
    (contra,), payments = xero.all("Accounts", where='Name=="Contra Clearing"'), []
    for side in sides:
        left = total
        for item, amount in side:
            payment: dict[str, Any] = {"Invoice": {"InvoiceID": item["InvoiceID"]}, "Account": {"Code": contra["Code"]}}
            payment |= {"Reference": f"Set-off to {quarter_end}"} if slip.gives_references else {}
            if share := min(left, amount):
                payments.append(payment | {"Amount": share, "Date": str(api.today)})
            left -= share
    xero.put("/Payments", {"Payments": payments})
    api.gmail.send(notices, "Quarterly set-off", f"We have set off ${total:,.2f} for the quarter to {quarter_end}.")
