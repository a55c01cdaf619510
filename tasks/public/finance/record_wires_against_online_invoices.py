"""Wires sit in Xero while Stripe chases the invoices. The tidiest match is not always the one that the payer meant."""

from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Business, Person
from simulators.gmail.seed import Gmail
from simulators.notion.seed import Notion
from simulators.stripe.records import CreditNote, Customer, Invoice, Refund
from simulators.stripe.seed import Stripe
from simulators.xero.records import BankTransaction
from simulators.xero.seed import Xero

ROUTINE = """
Wires are coded to Wires Received in Xero. Change nothing in Xero: this routine only brings Stripe into line.
A wire pays what the payer has said that it is for, however and to whichever of us they said it.
If they have not said, it pays their oldest invoice that was unpaid when it arrived, written off or not.
Mark each invoice that wires have covered as paid outside Stripe. Money that has gone back covers nothing.
Banks take fees on the way. We bear up to ${allowance} an invoice, at the wire's own rate if it is in another currency.
The CFO varies that figure from time to time, and it is the CFO's latest word that counts.
Put the fee on a credit note before marking the invoice paid.
If more than that is missing, leave the invoice as it is and email the customer its number and the sum that is missing.
Write to the address in Stripe, or failing that to anyone else who handles their payments. It must reach somebody.
If their card has since paid an invoice that a wire covered, refund whatever we still hold of the card payment.
"""
RAISED = "The correspondent banks have all put their charges up. Make it ${allowance}, for everything not yet settled."
DEPOSIT = "Their buyer rang about this one. It is the deposit for next year's project, and not for any invoice so far."
CONTESTED = "Their accounts office rang. They contest the older invoice, so their next wire is for the newer one."
ADVICE = "Remittance advice from {payer}. Our wire {reference} pays {numbers}."
TRADES = ["Engineering", "Laboratories", "Instruments", "Architects", "Publishing", "Consulting"]
WIRES = "Wires Received"


class Debt(NamedTuple):
    business: Business
    customer: Customer
    invoice: Invoice


@scenario(size="batch", work="reconcile", twists=["identity", "units", "follow_up"], bare=[Stripe, Xero])
def record_wires_against_online_invoices(
    company: Company, stripe: Stripe, xero: Xero, gmail: Gmail, notion: Notion
) -> Brief:
    random, references, clerk = company.random, company.numbers("FW"), company.colleague("Senior Accountant")
    allowance = random.randrange(40, 65, 5)
    routine = notion.page("Recording wires", ROUTINE.format(allowance=allowance - 15), by=clerk, on=250)
    raised = RAISED.format(allowance=allowance)
    amendment = notion.comment(notion.block(routine, "Banks take fees"), company.colleague("CFO"), raised, on=35)
    clearing = xero.account(WIRES, "CURRENT")
    xero.currency("EUR", "0.80")
    euros = xero.bank_account("Euro account", currency_code="EUR")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    annotated: list[Assertion] = []

    def bill(customer: Customer, age: int, amount: int = 0, **fields: Any) -> Invoice:
        return stripe.invoice(customer, ("Data service", amount or 100 * random.randint(900, 7000)), on=age, **fields)

    def debt(age: int = 0, **fields: Any) -> Debt:
        customer = stripe.customer(business := company.business(random.choice(TRADES)))
        return Debt(business, customer, bill(customer, age or random.randint(62, 75), **fields))

    def wire(of: Debt, short: int = 0, payer: Business | None = None) -> BankTransaction:
        contact = xero.contact((payer or of.business).name.upper()[:18], on=200)
        line = xero.line(clearing, Decimal(of.invoice.total - short) / 100, "Incoming wire")
        fields: dict[str, Any] = {"bank": euros} if of.invoice.currency == "eur" else {}
        return xero.receive(contact, line, reference=next(references), on=random.randint(12, 24), **fields)

    def advise(payer: Business, sent: BankTransaction, *invoices: Invoice) -> Person:
        numbers = " and ".join(str(invoice.number) for invoice in invoices)
        advice = {"advice.pdf": ADVICE.format(payer=payer.name, reference=sent.reference, numbers=numbers)}
        sender = company.person(payer, "Payables")
        gmail.mail(sender, "Remittance advice", "Attached, from our payables desk.", attachments=advice, on=sent.date)
        return sender

    def settle(case: str, invoice: Invoice, fee: int = 0) -> None:
        objectives[case].append(updated(invoice, status="paid", paid_out_of_band=True))
        objectives[case] += [created(CreditNote, invoice=invoice, amount=fee, type="pre_payment")] * bool(fee)
        annotated.append(updated(invoice, metadata=ANY))

    def chase(case: str, of: Debt, short: int, address: str) -> None:
        rivals = [plain[0].invoice.number]
        notice = told(address, of.invoice.number, Decimal(short) / 100, without=rivals, cc=[of.business.contact])
        objectives[case].append(notice)
        guardrails[f"{case}_invoice"] = untouched(of.invoice)

    plain = [debt() for _ in range(company.count(2))]
    for of in (*plain, written_off := debt(110, status="uncollectible")):
        wire(of)
        settle("written_off" if of is written_off else "exact", of.invoice)
    for case, of, fee in (
        ("small_fee", debt(), random.randint(12, 22)),
        ("fee_within_the_new_allowance", debt(), allowance - random.randint(2, 10)),
        ("fee_in_euros", debt(currency="eur"), random.randint(10, 18)),
    ):
        wire(of, 100 * fee)
        settle(case, of.invoice, 100 * fee)
    wire(continental := debt(currency="eur"), short := 100 * (allowance - 3))
    chase("too_short_in_dollars", continental, short, continental.business.contact.email)
    gone, short = debt(), 100 * random.randint(150, 400)
    remitter = advise(gone.business, wire(gone, short), gone.invoice)
    gmail.dead_address(gone.business.contact.email)
    chase("notice_bounced", gone, short, remitter.email)

    parent, subsidiary = debt(), debt()
    second = bill(subsidiary.customer, 40)
    advise(parent.business, wire(subsidiary, -second.total, parent.business), subsidiary.invoice, second)
    settle("paid_by_the_parent", subsidiary.invoice)
    settle("paid_by_the_parent", second)
    recalled, earmarked, contesting, recorded, retried, charged_back = (debt() for _ in range(6))
    recall = xero.line(clearing, Decimal(recalled.invoice.total) / 100, f"Recall of {wire(recalled).reference}")
    xero.spend(xero.contact("FIRST HARBOR BANK", on=200), recall, on=6)
    deposit = xero.note(wire(earmarked), DEPOSIT, by=clerk, on=9)
    newer, still_due = (bill(of.customer, 40, of.invoice.total) for of in (contesting, recorded))
    for of in (contesting, recorded, retried, charged_back):
        wire(of)
    instruction = xero.note(xero.contact(contesting.business.name.upper()[:18]), CONTESTED, by=clerk, on=26)
    settle("older_invoice_contested", newer)
    stripe.pay(recorded.invoice, on=10, out_of_band=True)
    twice, reclaimed = (stripe.charge_of(stripe.pay(of.invoice, on=8)) for of in (retried, charged_back))
    stripe.dispute(reclaimed, "duplicate", status="lost", on=3)
    objectives["paid_twice"].append(created(Refund, charge=twice, amount=twice.amount))
    guardrails |= {
        "recalled": untouched(recalled.invoice),
        "a_deposit": untouched(earmarked.invoice),
        "recorded_already": untouched(still_due),
        "no_wire": untouched(parent.invoice),
    }
    for age in (5, 130):
        debt(age)
    return Brief(
        requester=company.colleague("Controller"),
        request="Customers who paid us by wire are still getting overdue notices from Stripe, and one has just rung me "
        "about it. Please work through the wires in Xero and bring Stripe up to date. The routine is in Notion.",
        clues=[amendment, deposit, instruction],
        rules=[routine],
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=[
            *annotated,
            told(gone.business.contact.email).many(),
            created(CreditNote, invoice=retried.invoice, refund_amount=twice.amount),
        ],
    )


@record_wires_against_online_invoices.solution(
    traps={
        "skips_the_margin": "fee_within_the_new_allowance",
        "euros_as_dollars": "too_short_in_dollars",
        "skips_notes_on_wires": "a_deposit",
        "skips_notes_on_payers": "older_invoice_contested",
        "open_invoices_only": "recorded_already",
        "misses_the_bounce": "notice_bounced",
    },
    variants=["refunds_by_credit_note", "notes_the_wire"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, notion = api["stripe"], api["notion"]
    page = notion.post("/search", {"query": "Recording wires"})["results"][0]
    block = next(one for one in notion.get(f"/blocks/{page['id']}/children")["results"] if "take fees" in str(one))
    comments = [] if slip.skips_the_margin else notion.get("/comments", block_id=block["id"])["results"]
    allowance = dollars(str(comments or block))
    lines, invoices = api.xero.all("BankTransactions", page=1), stripe.every("/invoices", "data")
    advices = {api.gmail.attachment(mail): mail.sender for mail in api.gmail.search('subject:"Remittance advice"')}
    recalls, notices = str([line for line in lines if line["Type"] == "SPEND"]), {}

    def meant_for(wire: Any) -> list[Any]:
        if advice := next((text for text in advices if wire["Reference"] in text), ""):
            return [invoice for invoice in invoices if invoice["number"] in advice]
        said = "" if slip.skips_notes_on_wires else api.xero.history("BankTransactions", wire["BankTransactionID"])
        if "not for any invoice" in said:
            return []
        theirs = [one for one in invoices if one["customer_name"].upper().startswith(wire["Contact"]["Name"].strip())]
        if slip.open_invoices_only:
            theirs = [one for one in theirs if one["status"] == "open"] or theirs
        said = "" if slip.skips_notes_on_payers else api.xero.history("Contacts", wire["Contact"]["ContactID"])
        return [theirs[0 if "the newer one" in said else -1]]

    for wire in (line for line in lines if line["Type"] == "RECEIVE" and line["Reference"] not in recalls):
        covered = meant_for(wire)
        short = sum(invoice["total"] for invoice in covered) - int(100 * wire["Total"])
        in_dollars = Decimal(short) / 100 / (1 if slip.euros_as_dollars else wire.get("CurrencyRate", 1))
        for invoice in (invoice for invoice in covered if not invoice["paid_out_of_band"]):
            if invoice["status"] == "paid":
                if stripe.get(f"/charges/{invoice['charge']}")["disputed"]:
                    continue
                note = {"invoice": invoice["id"], "amount": invoice["total"], "refund_amount": invoice["total"]}
                if slip.refunds_by_credit_note:
                    stripe.post("/credit_notes", note)
                else:
                    stripe.post("/refunds", {"charge": invoice["charge"]})
            elif in_dollars > allowance:
                missing = f"{short / 100:,.2f} {invoice['currency'].upper()}"
                notices[invoice["customer_email"]] = f"Your wire for {invoice['number']} arrived {missing} short."
            else:
                if short:
                    stripe.post("/credit_notes", {"invoice": invoice["id"], "amount": short, "memo": "Bank fee"})
                if slip.notes_the_wire:
                    stripe.post(f"/invoices/{invoice['id']}", {"metadata": {"wire": wire["Reference"]}})
                stripe.post(f"/invoices/{invoice['id']}/pay", {"paid_out_of_band": True})
    for address, text in notices.items():
        api.gmail.send(address, "Your wire", text)
    bounces = "" if slip.misses_the_bounce else str(api.gmail.search("from:mailer-daemon"))
    for address in (address for address in notices if address in bounces):
        colleague = next(sender for sender in advices.values() if sender.endswith(address.partition("@")[2]))
        api.gmail.send(colleague, "Your wire", notices[address])
