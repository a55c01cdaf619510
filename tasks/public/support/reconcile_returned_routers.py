"""Everyone who was charged for a router says that they sent it back. The warehouse's scans say which, and when."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    either,
    find,
    never,
    scenario,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.stripe.records import CreditNote, Customer, Invoice, Refund
from simulators.stripe.seed import Stripe
from simulators.zoho_desk.records import Ticket
from simulators.zoho_desk.seed import ZohoDesk

PROCEDURE = """
A leaver must send back the router that they last had from us, with its power supply. The invoice shows the one
they started with. Match it to the Returns log by serial or, where that could not be read, by the label on their
cancellation ticket. Senders' names mean nothing. The log is what was seen on the day; the warehouse has the last word.

It is in time if it was posted no more than {days} days after service ended, or by a later date that we gave in writing.

| Return outcome | What the customer should bear |
| Complete | Nothing |
| No power supply | The power supply's line |
| Late | The whole invoice |
| Not returned | The whole invoice |

Set Return outcome on each open ticket about the fee, and leave it open: the desk writes to the customer afterwards.

Then give back the difference, less anything that the customer has already had back on this fee in any form. If the
invoice was paid, refund the card. If it is open, issue a credit note, and do not void it.
"""
COMPLAINTS = [
    "I sent the router back weeks ago and you have charged me for it.",
    "Why am I billed for equipment? It went in the post.",
    "Your box is not in my house, yet here is an invoice for it.",
]
FAREWELL = (
    "We are sorry to see you go. Your line will be switched off on the date agreed, and your last bill runs to that "
    "day. Please pack the router and its power supply, and use label {label}, which any post office will take. {more}"
)
SIGN_OFFS = ["Your mailbox stays open for a month.", "You would be welcome back at any time."]
LONGER = "As you will be in hospital, you have until {} to post it."
SWAP = "Engineer called. The router was dead, so fitted {} and left the old one with the customer."
VISITS = ["Engineer called. Remade the joint at the pole.", "Engineer called. Moved the router off the floor."]
COMPLETE, INCOMPLETE, LATE, MISSING = "Complete", "No power supply", "Late", "Not returned"


class Leaver(NamedTuple):
    person: Person
    customer: Customer
    invoice: Invoice
    ticket: Ticket
    label: str


@scenario(size="batch", work="reconcile", twists=["identity", "stale"], bare=[Stripe])
def reconcile_returned_routers(
    company: Company, desk: ZohoDesk, stripe: Stripe, sheets: GoogleSheets, drive: GoogleDrive, confluence: Confluence
) -> Brief:
    random, lead, agent = company.random, company.colleague("Support Lead"), company.colleague("Support Agent")
    serials, labels, days = company.numbers("RT"), company.numbers("LB"), random.choice([21, 28, 30])
    router, supply = random.randrange(12_000, 18_000, 500), random.randrange(1_500, 2_900, 100)
    procedure = confluence.page(
        "Unreturned equipment fees", PROCEDURE.format(days=days), space="Support", by=lead, on=210
    )
    desk.field("Return outcome", COMPLETE, INCOMPLETE, LATE, MISSING)
    desk.field("Return label")
    scans: list[list[Any]] = []

    def scan(posted: date, label: str, serial: str, sender: str, has_supply: bool = True) -> None:
        received = posted + timedelta(days=random.randint(4, 8))
        scans.append([received, posted, label, serial, sender, "Yes" if has_supply else "No"])

    def leaver(
        after: int | None = 10,
        *,
        sent: str = "",
        has_supply: bool = True,
        paid: bool = True,
        grace: int = 0,
        visit: str = "",
    ) -> Leaver:
        """So many days after service ended, they posted their first router, or else what was `sent`."""
        person, serial, label, age = company.person(), next(serials), next(labels), random.randint(60, 75)
        ended, customer = company.ago(age), stripe.customer(person)
        if visit:
            fault = desk.ticket(person, "No internet", "Nothing since last night.", on=age + random.randint(60, 200))
            desk.comment(fault, agent, visit)
            desk.change(fault, status="Closed")
        notice = desk.ticket(person, "Cancelling", "Please close my account.", on=age + 14, assignee=agent)
        more = LONGER.format(ended + timedelta(days=days + grace)) if grace else random.choice(SIGN_OFFS)
        desk.reply(notice, agent, FAREWELL.format(label=label, more=more))
        desk.change(notice, status="Closed", cf={"cf_return_label": label})
        lines = (f"Router {serial}", router), ("Power supply", supply)
        text = f"Unreturned equipment. Service ended {ended}."
        invoice = stripe.invoice(customer, *lines, on=age - days - 1, description=text, days_until_due=60)
        if paid:
            invoice = stripe.pay(invoice, on=age - days - 2)
        if after is not None:
            sender = random.choice([person.last, person.last, "Post office"])
            scan(ended + timedelta(days=after), label, sent or serial, sender, has_supply)
        ticket = desk.ticket(person, "Equipment fee", random.choice(COMPLAINTS), on=random.randint(12, 20))
        return Leaver(person, customer, invoice, ticket, label)

    whole, replacement = router + supply, next(serials)
    refunded, bounced, credited, found = leaver(), leaver(), leaver(), leaver(has_supply=False)
    goodwill = random.randrange(3_000, 6_000, 500)
    stripe.refund(stripe.charge_of(refunded.invoice), 5_000, on=9)
    stripe.refund(stripe.charge_of(bounced.invoice), on=9, fails="unknown")
    desk.comment(bounced.ticket, agent, "Refunded in full.", on=9)
    credit = stripe.credit(
        credited.customer, goodwill, description="Part of the unreturned equipment fee, given back", on=22
    )
    stripe.credit(credited.customer, -goodwill, description="Balance paid out by cheque", on=10)
    namesake = leaver(None)
    scan(company.ago(50), next(labels), next(serials), namesake.person.last)
    # Each case has its outcome, and the cents still to give back.
    cases = [
        *(
            ("in_time", leaver(random.randint(2, 15), paid=bool(n % 2)), COMPLETE, whole)
            for n in range(company.count(3))
        ),
        ("in_time", leaver(days, visit=VISITS[0]), COMPLETE, whole),
        ("matched_by_label", leaver(sent="unreadable", paid=False), COMPLETE, whole),
        ("no_power_supply", leaver(has_supply=False), INCOMPLETE, router),
        ("no_power_supply", leaver(has_supply=False, paid=False), INCOMPLETE, router),
        ("supply_found_later", found, COMPLETE, whole),
        *(("late", leaver(days + random.randint(1, 6), paid=bool(n % 2)), LATE, 0) for n in range(company.count(2))),
        ("given_longer", leaver(days + 8, grace=14), COMPLETE, whole),
        ("never_arrived", leaver(None, paid=False, visit=VISITS[1]), MISSING, 0),
        ("never_arrived", namesake, MISSING, 0),
        ("somebody_elses_router", leaver(sent=next(serials)), MISSING, 0),
        ("sent_the_dead_router", leaver(visit=SWAP.format(next(serials))), MISSING, 0),
        ("sent_the_replacement", leaver(sent=replacement, visit=SWAP.format(replacement)), COMPLETE, whole),
        ("part_refunded", refunded, COMPLETE, whole - 5_000),
        ("refund_failed", bounced, COMPLETE, whole),
        ("part_paid_by_cheque", credited, COMPLETE, whole - goodwill),
    ]
    for _ in range(company.count(25)):
        scan(
            company.ago(random.randint(15, 80)),
            next(labels),
            next(serials),
            company.person().last,
            random.random() < 0.85,
        )
    storeman = company.hire("Warehouse Supervisor")
    log = sheets.spreadsheet("Returns log", 400, owner=storeman)
    sheets.tab(log, "Scans", ["Received", "Posted", "Label", "Serial", "Sender", "Power supply"], sorted(scans))
    remark = drive.comment(
        log, storeman, f"The power supply for {found.label} was there after all, under the packing.", on=25
    )
    drive.comment(log, storeman, "The scanner at bay two has a new battery.", on=40)

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for case, one, outcome, amount in cases:
        objectives[case].append(updated(one.ticket, cf={"cf_return_outcome": outcome}))
        if not amount:
            guardrails["fee_stands"] += [never(created(kind, invoice=one.invoice)) for kind in (Refund, CreditNote)]
        elif one.invoice.status == "open":
            objectives[case].append(created(CreditNote, invoice=one.invoice, amount=amount))
        else:
            plain, noted = (created(Refund, invoice=one.invoice, amount=amount) for _ in range(2))
            note = created(CreditNote, invoice=one.invoice, amount=amount, credit_amount=0, out_of_band_amount=0)
            objectives[case].append(either(plain, [noted, note]))
    return Brief(
        requester=lead,
        request="We have a run of former customers in Zoho Desk who say they sent their routers back and were still "
        "charged. Please check each against the warehouse's log and put the fees right. There is a page on it in "
        "Confluence.",
        clues=[procedure, credit, remark],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[updated(one.ticket, resolution=ANY) for _, one, _, _ in cases],
    )


@reconcile_returned_routers.solution(
    traps={
        "trusts_the_invoice": "sent_the_dead_router",
        "skips_the_farewell": "given_longer",
        "trusts_the_scanner": "supply_found_later",
        "counts_only_refunds": "part_paid_by_cheque",
    },
    variants=["refunds_by_credit_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, stripe, log = api["zoho_desk"], api["stripe"], api.drive.named("Returns log")
    days = int(find(r"no more than (\d+) days", api.confluence.read("Unreturned equipment fees")))
    scans, remarks = api.sheets.rows(log, "Scans"), "" if slip.trusts_the_scanner else str(api.drive.comments(log))
    invoices = {invoice["customer_email"]: invoice for invoice in stripe.every("/invoices", "data")}
    refunds = [refund for refund in stripe.every("/refunds", "data") if refund["status"] == "succeeded"]
    tickets = desk.every("/tickets/search", "data", subject="Equipment fee,Cancelling,No internet")

    for ticket in (ticket for ticket in tickets if ticket["subject"] == "Equipment fee"):
        theirs = {one["subject"]: one for one in tickets if one["contactId"] == ticket["contactId"]}
        invoice, label = invoices[ticket["email"]], theirs["Cancelling"]["cf"]["cf_return_label"]
        router = next(line for line in invoice["lines"]["data"] if "Router" in line["description"])
        serial = router["description"].split()[1]
        if "No internet" in theirs and not slip.trusts_the_invoice:
            notes = str(desk.get(f"/tickets/{theirs['No internet']['id']}/comments"))
            serial = next(iter(re.findall(r"fitted (\w+)", notes)), serial)
        matches = (
            row for row in scans if row["Serial"] == serial or (row["Serial"], row["Label"]) == ("unreadable", label)
        )
        parcel = next(matches, None)
        last_day = str(date.fromisoformat(find(r"ended ([\d-]+)", invoice["description"])) + timedelta(days=days))
        if parcel and parcel["Posted"] > last_day and not slip.skips_the_farewell:
            farewell = str(desk.get(f"/tickets/{theirs['Cancelling']['id']}/latestThread"))
            last_day = next(iter(re.findall(r"until ([\d-]+)", farewell)), last_day)

        if not parcel or parcel["Posted"] > last_day:
            outcome, amount = LATE if parcel else MISSING, 0
        elif parcel["Power supply"] == "Yes" or f"{label} was there" in remarks:
            outcome, amount = COMPLETE, invoice["total"]
        else:
            outcome, amount = INCOMPLETE, router["amount"]
        desk.patch(f"/tickets/{ticket['id']}", {"cf": {"cf_return_outcome": outcome}})
        if not amount:
            continue
        amount -= sum(refund["amount"] for refund in refunds if refund["charge"] == invoice.get("charge"))
        if not slip.counts_only_refunds:
            entries = stripe.get(f"/customers/{invoice['customer']}/balance_transactions")["data"]
            amount += sum(entry["amount"] for entry in entries if "equipment fee" in entry["description"])
        if invoice["status"] == "open":
            stripe.post("/credit_notes", {"invoice": invoice["id"], "amount": amount})
        elif slip.refunds_by_credit_note:
            stripe.post("/credit_notes", {"invoice": invoice["id"], "amount": amount, "refund_amount": amount})
        else:
            stripe.post("/refunds", {"charge": invoice["charge"], "amount": amount})
