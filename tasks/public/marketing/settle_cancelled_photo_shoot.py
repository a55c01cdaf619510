"""A shoot is called off, and four suppliers each count the notice in their own way, from their own moment."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    deleted,
    dollars,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.records import CreditNote, Invoice
from simulators.xero.seed import Xero

HANDBOOK = """
When a shoot is called off

The charge. Each supplier's terms are in DocuSign, and so are our notices. The fee is the amount on the purchase order
as the Head of Marketing raised or last changed it. Others can edit an order, but their figures bind nobody. Bookings
are the holds on the Shoots calendar, and we move one by deleting it and inviting the supplier afresh.

The books. Take off whatever we have paid ahead that still stands against the job: producers do shift deposits between
jobs. If we owe the rest, enter one approved bill, dated today and due in {days} days. If they owe us, enter one
approved supplier credit note, dated today. Either goes wholly to Cancellation Fees, with no tax, and has the order's
number as its reference. Where there is a draft already, make it that bill and do not add another. Pay nothing, leave
orders and deposits as they are, and do not write to suppliers, as Finance does that.

The diary. Delete every hold for the job that is still to come, wherever its producer put it.
"""
TERMS = """
Booking terms of {firm.name} for job {job}

1. On cancellation the Client pays {low}% of the fee on at least {least} {unit} of notice, and otherwise {high}%.
2. Notice runs from when it is first sent, in writing, to an address that reaches us. {counting}
3. Only {firm.contact.name} can vary these terms or waive a charge for us. An email will do.
"""
COUNTING = {
    "business days": "Count each Monday to Friday, holiday or not, after the day of notice and before the shoot day.",
    "hours": "It runs to the start of our booking.",
    "days": "It runs to the shoot day or, if our booking was ever moved, to the earliest day that we were given.",
}
WAIVER = "Sorry about {}. We will waive half of the charge, if by the time you settle we have accepted another shoot."
NOTICE = "We are cancelling your booking for job {}. Please sign to acknowledge this."


@scenario(
    size="deep", work="calculate", twists=["units", "authority", "half_done"], today=lambda day: day.weekday() == 3
)
def settle_cancelled_photo_shoot(
    company: Company, xero: Xero, docusign: DocuSign, calendar: GoogleCalendar, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, head, jobs = company.random, company.colleague("Head of Marketing"), company.numbers("JOB-")
    producer, days = company.hire("Shoot Producer", "Marketing", manager=head), random.choice([10, 14, 21])
    job, knitwear, resort = next(jobs), next(jobs), next(jobs)
    firms = [company.business(trade) for trade in ("Photography", "Daylight Studio", "Models", "Hair and Make-up")]
    photographer, studio, agency, stylist = firms
    handbook = drive.doc("Shoot handbook", HANDBOOK.format(days=days), owner=head, on=300)
    production, fees = xero.account("Photo Production", "EXPENSE"), xero.account("Cancellation Fees", "EXPENSE")
    fee = {firm: Decimal(random.randrange(6000, 12_000, 100)) for firm in firms}
    low, high = ({firm: random.choice(steps) for firm in firms} for steps in ([20, 25, 30], [40, 50, 60]))
    ladders = {photographer: (9, "business days"), studio: (216, "hours"), agency: (9, "days"), stylist: (5, "days")}
    raised = {photographer: random.randrange(700, 1500, 100), agency: random.randrange(700, 1500, 100)}
    orders, contracts = {}, []
    for firm in company.shuffled(firms):
        least, unit = ladders[firm]
        ladder = {"low": low[firm], "high": high[firm], "least": least, "unit": unit, "counting": COUNTING[unit]}
        text = TERMS.format(firm=firm, job=job, **ladder)
        subject = f"Booking terms, {job}: {firm.name}"
        contracts.append(docusign.envelope(subject, firm.contact, head, status="completed", text=text, on=40))
        line = xero.line(production, fee[firm] + raised.get(firm, 0), "Swimwear shoot")
        orders[firm] = xero.purchase_order(firm, line, reference=job, on=random.randint(34, 39))
        xero.note(orders[firm], "Raised and approved.", by=head, on=orders[firm].created_at, changes="Approved")
        first_tried = firm.contact.but(email=f"bookings@{firm.domain}") if firm is studio else firm.contact
        sent = calendar.at(-3, 10, random.randrange(30))
        notice = docusign.envelope(
            f"Notice, {job}: {firm.name}", first_tried, text=NOTICE.format(job), sender=producer, on=sent
        )
        if firm is studio:
            notice = docusign.bounce(notice, first_tried, on=sent + timedelta(minutes=2))
            notice = docusign.reassign(notice, first_tried, firm.contact, on=calendar.at(-2, 15))
        docusign.sign(notice, firm.contact, on=1)
    edits = [
        xero.note(
            orders[firm],
            f"Total changed from ${fee[firm]:,} to ${orders[firm].total:,}.",
            by=by,
            on=20,
            changes="Edited",
        )
        for firm, by in ((photographer, producer), (agency, head))
    ]

    def deposit(firm: Business, amount: Decimal) -> Invoice:
        bill = xero.bill(firm, xero.line(production, amount, "Deposit"), reference=orders[firm].number, on=30, due=7)
        xero.pay(bill, on=27)
        return bill

    first, by_card, shifted = (Decimal(random.randrange(300, 550, 10)) for _ in range(3))
    deposit(photographer, first)
    xero.spend(photographer, xero.line(production, by_card, "Rest of swimwear deposit, by card"), on=16)
    held = fee[studio] * Decimal("0.8")
    words = f"Agreed with the studio that ${shifted} of this now stands against {knitwear} instead."
    shift = xero.note(deposit(studio, held), words, by=producer, on=12)
    in_full = xero.line(production, orders[agency].total, "Swimwear shoot, three models")
    draft = xero.bill(agency, in_full, reference=job, status="DRAFT", on=2)
    xero.bill(stylist, xero.line(production, company.amount(400, 900), "Staff portraits"), status="PAID", on=1)
    waiver = gmail.mail(photographer.contact, "Swimwear shoot", WAIVER.format(job), on=1, cc=[producer])
    gmail.mail(stylist.contact, "Swimwear shoot", WAIVER.format(job), on=2, cc=[producer])
    gmail.mail(company.person(agency, "Booker"), "Swimwear shoot", WAIVER.format(job), on=2, cc=[producer])

    shoots = calendar.calendar("Shoots", "Holds with our suppliers")

    def hold(title: str, number: str, day: int, *guests: Business, on: int, **fields: Any) -> Any:
        invited = [firm.contact for firm in guests]
        start = calendar.at(day, 9)
        return calendar.event(
            shoots, title, start, 480, guests=invited, description=number, creator=producer.email, on=on, **fields
        )

    calendar.cancel(first_date := hold("Swimwear: models", job, 4, agency, on=38), on=33)
    kept = [hold("Knitwear: studio", knitwear, 8, studio, on=45)]
    holds = [
        hold("Swimwear: crew", job, 7, photographer, stylist, on=random.randint(30, 33)),
        hold("Swimwear: studio", job, 7, studio, on=random.randint(30, 33)),
        hold("Swimwear: models", job, 7, agency, on=33),
    ]
    fitting = calendar.event(producer, "Sample steaming and fitting", calendar.at(6, 14), 120, description=job, on=25)
    kept.append(calendar.event(shoots, "Swimwear: location recce", calendar.at(-14, 11), description=job, on=28))
    kept.append(
        hold("Resort: crew", resort, 42, photographer, stylist, agency, on=1, responses={stylist.contact: "declined"})
    )

    def entry(firm: Business, owed: Decimal) -> dict[str, Any]:
        net = {fees: cents(owed), xero.account("Accounts Payable"): -cents(owed)}
        usual = {"net": net, "reference": mentions(orders[firm].number), "date": company.today, "status": "AUTHORISED"}
        return usual | ({"due_date": company.ago(-days)} if owed > 0 else {})

    def bill(firm: Business, owed: Decimal) -> Assertion:
        return created(Invoice, contact_id=xero.contact(firm), type="ACCPAY", **entry(firm, owed))

    refund = entry(studio, fee[studio] * high[studio] / 100 - (held - shifted))
    return Brief(
        requester=head,
        request=f"We called off the swimwear shoot, {job}, on Monday, and {producer.first} has been pulled on to "
        "something else. Could you work out where we stand with each supplier, put that in Xero and tidy up the "
        "bookings? It is all in the Shoot handbook.",
        clues=[handbook, *contracts, edits[0], shift, waiver, first_date],
        objectives={
            "photographer": bill(photographer, fee[photographer] * high[photographer] / 200 - first - by_card),
            "studio": created(CreditNote, contact_id=xero.contact(studio), type="ACCPAYCREDIT", **refund),
            "agency": updated(draft, **entry(agency, orders[agency].total * high[agency] / 100)),
            "stylist": bill(stylist, fee[stylist] * low[stylist] / 100),
            "holds": [deleted(one) for one in holds],
            "producers_own_hold": deleted(fitting),
        },
        guardrails={"other_bookings": [untouched(one) for one in kept]},
        allowed=[updated(draft, lines=ANY, line_amount_types=ANY, number=ANY)],
    )


def notice_given(api: Api, envelope: Any, slip: Slips) -> datetime:
    trail = api.docusign.get(f"/envelopes/{envelope['envelopeId']}/audit_events")["auditEvents"]
    events = [{field["name"]: field["value"] for field in event["eventFields"]} for event in trail]
    corrected = [event["logTime"] for event in events if "orrect" in event["Action"] and not slip.trusts_the_sent_date]
    return datetime.fromisoformat([envelope["sentDateTime"], *corrected][-1]).astimezone(api.zone)


@settle_cancelled_photo_shoot.solution(
    traps={
        "trusts_the_order": "photographer",
        "trusts_the_sent_date": "studio",
        "counts_the_whole_deposit": "studio",
        "counts_to_the_last_date": "agency",
        "ignores_the_reply": "stylist",
        "clears_one_calendar": "producers_own_hold",
    },
    variants=["shows_the_working"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    job, xero = find(r"(JOB-\d+)", request), api.xero
    days = int(find(r"due in (\d+) days", api.drive.read(api.drive.named("Shoot handbook"))))
    envelopes = {envelope["emailSubject"]: envelope for envelope in api.docusign.envelopes(search_text=job)}
    shoots, waivers = api.calendar.named("Shoots"), api.gmail.search("waive half")
    events = api.calendar.events(shoots, showDeleted=not slip.counts_to_the_last_date)
    holds = [event for event in events if event["description"] == job and "attendees" in event]
    orders = [order for order in xero.all("PurchaseOrders") if order.get("Reference") == job]
    bills = xero.all("Invoices", ContactIDs=",".join(order["Contact"]["ContactID"] for order in orders))
    spent = xero.all("BankTransactions", page=1)
    (account,) = xero.all("Accounts", where='Name=="Cancellation Fees"')
    for order in orders:
        contact, number, fee = order["Contact"], order["PurchaseOrderNumber"], Decimal(order["Total"])
        terms = api.docusign.read(envelopes[f"Booking terms, {job}: {contact['Name']}"])
        address = find(r"Only (.+?) can vary", terms).lower().replace(" ", ".") + "@"
        for change in xero.get(f"/PurchaseOrders/{order['PurchaseOrderID']}/History")["HistoryRecords"]:
            if change["Changes"] == "Edited" and change["User"] not in request and not slip.trusts_the_order:
                fee = dollars(change["Details"])
        given = notice_given(api, envelopes[f"Notice, {job}: {contact['Name']}"], slip)
        start = min(
            datetime.fromisoformat(one["start"]["dateTime"]) for one in holds if address in str(one["attendees"])
        )
        between = [given + timedelta(days=n) for n in range(1, (start.date() - given.date()).days)]
        notice = {
            "hours": (start - given).total_seconds() / 3600,
            "days": len(between) + 1,
            "business days": sum(day.weekday() < 5 for day in between),
        }[find(r"at least \d+ (.+?) of notice", terms)]
        low, high = map(int, re.findall(r"(\d+)%", terms))
        charge = fee * (low if notice >= int(find(r"at least (\d+)", terms)) else high) / 100
        invited = [
            who for one in events if one["description"] != job for who in one["attendees"] if address in who["email"]
        ]
        is_rebooked = any(who["responseStatus"] == "accepted" or slip.ignores_the_reply for who in invited)
        charge /= 2 if is_rebooked and any(address in mail.sender for mail in waivers) else 1

        theirs = [one for one in bills + spent if one["Contact"]["ContactID"] == contact["ContactID"]]
        paid = sum(Decimal(one["Total"]) for one in theirs if "BankTransactionID" in one)
        for deposit in (one for one in theirs if one.get("Reference") == number):
            notes = "" if slip.counts_the_whole_deposit else xero.history("Invoices", deposit["InvoiceID"])
            paid += deposit["AmountPaid"] - (dollars(notes) if "instead" in notes else 0)
        sign = 1 if charge > paid else -1
        amounts = [charge, -paid] if slip.shows_the_working and paid else [charge - paid]
        lines = [
            {"Description": "Cancellation", "UnitAmount": sign * one, "AccountCode": account["Code"]} for one in amounts
        ]
        entry = {"Reference": number, "Date": api.today, "Status": "AUTHORISED", "LineItems": lines}
        due = api.today + timedelta(days=days)
        party = {"Contact": {"ContactID": contact["ContactID"]}}
        if drafts := [one for one in theirs if one["Status"] == "DRAFT"]:
            xero.post(f"/Invoices/{drafts[0]['InvoiceID']}", entry | {"DueDate": due})
        elif sign > 0:
            xero.create("Invoices", entry | party | {"Type": "ACCPAY", "DueDate": due})
        else:
            xero.create("CreditNotes", entry | party | {"Type": "ACCPAYCREDIT"})

    for calendar in [shoots] if slip.clears_one_calendar else [shoots, holds[0]["creator"]["email"]]:
        for event in api.calendar.events(calendar, q=job, timeMin=f"{api.today}T00:00:00Z"):
            api.calendar.delete(f"/calendars/{calendar}/events/{event['id']}")
