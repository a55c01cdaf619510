"""An agency bills for every meeting that it says it set. The statement of work pays for about half of them."""

import csv
import re
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.calendly.seed import Calendly
from simulators.core import Business, Person
from simulators.gmail.seed import Gmail
from simulators.hubspot import records as crm
from simulators.hubspot.seed import HubSpot
from simulators.quickbooks.records import Bill
from simulators.quickbooks.seed import QuickBooks
from simulators.zoom.seed import Zoom

STATEMENT = """
Statement of work: appointment setting by {agency}

The fee is ${fee} for each accepted meeting, and is due at most once for any one company. A meeting is accepted unless
one of these applies. The first that does is the reason to be given.

Not sourced: it was booked through the Client's own page, and not the Agency's.
Not held: nobody from the company spent 15 minutes in all with the Client's rep on Zoom that day.
Too junior: nobody who did so is a director, a vice-president or a chief officer.
Too small: the company has fewer than {floor} employees by the Client's CRM.
Known: the Client opened a deal with the company in the six months before the meeting.
Already paid: the Client has paid the Agency for an earlier meeting with the company, and it was not credited.
Rejected: the rep recorded a rejection in the CRM within five days after the meeting.
"""
INVOICE = "Please find invoice {number} attached, dated {day}, for {count} meetings: ${total:,} in all."
REJECTION = "Rejecting this agency meeting. They have no use for the product, and only came for the gift card."
VERDICTS = ["Not sourced", "Not held", "Too junior", "Too small", "Known", "Already paid", "Rejected", "Accepted"]
SENIOR = ["Finance Director", "VP Operations", "Chief Operating Officer"]
TRADES = ["Logistics", "Insurance", "Hospitals", "Utilities", "Packaging", "Airlines"]


class Meeting(NamedTuple):
    firm: Business
    account: crm.Company
    contact: crm.Contact
    start: datetime
    session: Any


@scenario(size="batch", work="reconcile", twists=["evidence", "absence", "paging"])
def verify_appointment_agency_invoice(
    company: Company, gmail: Gmail, calendly: Calendly, hubspot: HubSpot, zoom: Zoom, books: QuickBooks
) -> Brief:
    random, head, agency = company.random, company.colleague("Head of Sales"), company.business("Outreach")
    rep, fee, floor = (
        company.hire("Enterprise Rep", "Sales", manager=head),
        random.randrange(250, 500, 25),
        random.choice([100, 200]),
    )
    terms = {"Statement of work.pdf": STATEMENT.format(agency=agency.name, fee=fee, floor=floor)}
    statement = gmail.mail(
        agency.contact, "Signed statement of work", "Attached, for your files.", attachments=terms, on=140
    )
    their_page, our_page = (calendly.event_type(name, rep) for name in (f"Intro via {agency.name}", "Talk to sales"))
    hubspot.property(crm.Contact, "agency_verdict", *VERDICTS)
    days = [day for day in map(company.ago, range(12, 32)) if day.weekday() < 5]
    slots = company.shuffled(
        datetime(day.year, day.month, day.day, hour, tzinfo=company.zone) for day in days for hour in (9, 11, 13)
    )
    objectives, lines, accepted = defaultdict[str, list[Assertion]](list), list[tuple[str, ...]](), list[Business]()

    def booked(case: str, verdict: str, *, staff: int = 0, page: Any = their_page) -> Meeting:
        firm, start = company.business(random.choice(TRADES)), slots.pop()
        account = hubspot.company(
            firm, numberofemployees=staff or random.randint(floor + 20, 900), owner=rep, on=random.randint(330, 400)
        )
        contact = hubspot.contact(firm.contact, account, jobtitle=random.choice(SENIOR), on=random.randint(42, 60))
        session = zoom.meeting(rep, f"Intro: {firm.name}", start)
        calendly.booking(page, firm.contact, start)
        lines.append((str(start.date()), firm.name, firm.contact.name, firm.contact.email))
        objectives[case].append(updated(contact, agency_verdict=verdict))
        accepted.extend([firm] * (verdict == "Accepted"))
        return Meeting(firm, account, contact, start, session)

    def held(case: str, verdict: str, **details: Any) -> Meeting:
        meeting = booked(case, verdict, **details)
        zoom.held(meeting.session, meeting.firm.contact)
        return meeting

    def stand_in(case: str, verdict: str, title: str) -> None:
        meeting = booked(case, verdict)
        deputy: Person = company.person(meeting.firm, title)
        hubspot.contact(deputy, meeting.account, on=41)
        zoom.held(meeting.session, deputy)

    for _ in range(company.count(3, 4)):
        held("accepted", "Accepted")
    held("own_page", "Not sourced", page=our_page)
    held("too_small", "Too small", staff=floor - random.randint(5, 40))
    stand_in("stand_in", "Too junior", "Operations Analyst")
    stand_in("stand_in", "Accepted", "IT Director")
    moved = held("billed_twice", "Accepted")
    first_date = moved.start - timedelta(days=7, hours=-1)
    calendly.cancel(
        calendly.booking(their_page, moved.firm.contact, first_date),
        "Moving this.",
        on=first_date.date() - timedelta(days=1),
    )
    lines.append((str(first_date.date()), *lines[-1][1:]))

    zoom.held(booked("no_show", "Not held").session)
    brief, kept_out, cut_off = (
        booked("left_early", "Not held"),
        booked("never_admitted", "Not held"),
        booked("rejoined", "Accepted"),
    )
    zoom.attendance(zoom.held(brief.session), brief.firm.contact, 1, 8)
    zoom.attendance(zoom.held(kept_out.session), kept_out.firm.contact, 2, 24, status="in_waiting_room")
    patchy = zoom.held(cut_off.session)
    for joins, leaves in ((0, 11), (14, 26)):
        zoom.attendance(patchy, cut_off.firm.contact, joins, leaves)
    reopened, relocated = held("room_reopened", "Accepted"), booked("in_another_room", "Accepted")
    zoom.held(reopened.session, at=reopened.start + timedelta(minutes=45), minutes=2)
    zoom.held(relocated.session, minutes=4)
    zoom.call(rep, f"{rep.name}'s Zoom Meeting", relocated.start + timedelta(minutes=6), relocated.firm.contact)

    for verdict, age in (("Known", 120), ("Accepted", 300)):
        courted = held("earlier_deal", verdict)
        hubspot.deal(courted.account, f"{courted.firm.name} - Pilot", 8000, stage="Closed Lost", on=age)
    promising = held("accepted", "Accepted")
    hubspot.deal(promising.account, f"{promising.firm.name} - Pilot", 9000, on=promising.start + timedelta(days=2))
    for verdict, delay in (("Rejected", 2), ("Accepted", 9)):
        disliked = held("rejections", verdict)
        hubspot.note(REJECTION, disliked.contact, on=disliked.start + timedelta(days=delay))

    spend = books.account("Lead Generation", "Expense")
    on_a_bill, by_card = held("paid_on_a_bill", "Already paid"), held("paid_in_the_pilot", "Already paid")
    refunded = held("fee_returned", "Accepted")

    def fees(*firms: Business) -> list[Any]:
        return [books.line(spend, fee, f"Meeting with {firm.name}") for firm in firms]

    strangers = [company.business(trade) for trade in TRADES]
    pilot = books.expense(agency, *fees(by_card.firm, *strangers[:2]), on=110)
    books.bill_payment(
        books.bill(agency, *fees(*company.shuffled([on_a_bill.firm, refunded.firm, *strangers[2:]])), on=65), on=50
    )
    credit = books.vendor_credit(agency, *fees(refunded.firm), on=45)
    number, dated = next(company.numbers("INV-")), company.ago(3)
    listing = "\n".join(map(",".join, [("date", "company", "name", "email"), *sorted(lines)]))
    text = INVOICE.format(number=number, day=dated, count=len(lines), total=fee * len(lines))
    invoice = gmail.mail(agency.contact, f"Invoice {number}", text, attachments={f"{number}.csv": listing}, on=3)
    net = {spend: fee * len(accepted), books.account("Accounts Payable"): -fee * len(accepted)}
    objectives["bill"].append(created(Bill, number=number, vendor_id=books.vendor(agency), date=dated, net=net))

    return Brief(
        requester=head,
        request=f"{agency.name} has invoiced us for {len(lines)} meetings, and I don't believe it. Check them against "
        "the statement of work (both are in your mail) and set Agency verdict in HubSpot on each person they list. "
        "Anyone listed more than once gets the best verdict of their meetings. "
        "Then enter a bill in QuickBooks for the meetings we accept, with their invoice number and date, coded as "
        "before. Don't pay it, net anything off it or write to them. I'll take it from there.",
        clues=[statement, invoice, pilot, credit],
        objectives=dict(objectives),
    )


def minutes_with_us(api: Api, days: list[str], slip: Slips) -> Counter[str]:
    """How long each address spent in the rep's Zoom meetings."""
    zoom, spent = api["zoom"], Counter[str]()
    period = {"from": min(days), "to": max(days)}
    for held in zoom.every(f"/report/users/{api.slack.titled('Enterprise Rep')}/meetings", "meetings", **period):
        if slip.booked_rooms_only and not held["topic"].startswith("Intro"):
            continue
        which = held["id"] if slip.latest_sitting_only else quote(quote(held["uuid"], safe=""), safe="")
        for stay in zoom.every(f"/past_meetings/{which}/participants", "participants"):
            if stay["status"] == "in_meeting" or slip.counts_the_waiting_room:
                spent[stay["user_email"]] += stay["duration"] // 60
    return spent


@verify_appointment_agency_invoice.solution(
    traps={
        "latest_sitting_only": "room_reopened",
        "booked_rooms_only": "in_another_room",
        "counts_the_waiting_room": "never_admitted",
        "bills_only": "paid_in_the_pilot",
        "skips_credits": "fee_returned",
    },
    variants=["a_line_for_each"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, calendly, books = api.hubspot, api["calendly"], api.quickbooks
    (signed,), (invoice,) = (
        api.gmail.search('subject:"statement of work"'),
        api.gmail.search("subject:Invoice has:attachment"),
    )
    terms, rows = api.gmail.attachment(signed), csv.DictReader(api.gmail.attachment(invoice).splitlines())
    fee, floor = dollars(terms), int(find(r"fewer than (\d+)", terms))
    claims = {row["email"]: row for row in rows}
    spent = minutes_with_us(api, [claim["date"] for claim in claims.values()], slip)
    host = calendly.get(
        "/organization_memberships",
        organization=calendly.get("/users/me")["resource"]["current_organization"],
        email=api.slack.titled("Enterprise Rep"),
    )
    events = calendly.every("/scheduled_events", "collection", user=host["collection"][0]["user"]["uri"])
    ours = str([calendly.get(event["uri"] + "/invitees") for event in events if event["name"] == "Talk to sales"])
    contacts = {one["properties"]["email"]: one for one in hubspot.objects("contacts", "email,jobtitle")}
    firms = {one["properties"]["name"]: one for one in hubspot.objects("companies", "name,numberofemployees")}
    deals = hubspot.objects("deals", "dealname")
    notes = hubspot.objects("notes", "hs_note_body,hs_timestamp", associations="contacts")
    (vendor,) = books.query("Vendor", f"DisplayName = '{find(r'work: .+? by (.+?) The fee', terms)}'")
    bills, paid = books.query("Bill", f"VendorRef = '{vendor['Id']}'"), Counter[str]()
    paid.update(re.findall(r"Meeting with (.+?)'", str(bills + ([] if slip.bills_only else books.query("Purchase")))))
    paid.subtract(re.findall(r"Meeting with (.+?)'", "" if slip.skips_credits else str(books.query("VendorCredit"))))

    verdicts = {}
    for email, claim in claims.items():
        day, id, domain = date.fromisoformat(claim["date"]), contacts[email]["id"], email.partition("@")[2]
        present = [contacts[who] for who, minutes in spent.items() if who.endswith(f"@{domain}") and minutes >= 15]
        opened = [deal["createdAt"][:10] for deal in deals if claim["company"] in deal["properties"]["dealname"]]
        noted = [note["properties"]["hs_timestamp"][:10] for note in notes if id in str(note.get("associations"))]
        faults = [
            email in ours,
            not present,
            not any(re.search("Director|VP|Chief", person["properties"]["jobtitle"]) for person in present),
            int(firms[claim["company"]]["properties"]["numberofemployees"]) < floor,
            any(str(day - timedelta(days=182)) <= when < str(day) for when in opened),
            paid[claim["company"]] > 0,
            any(when <= str(day + timedelta(days=5)) for when in noted),
        ]
        verdicts[id] = VERDICTS[[*faults, True].index(True)]
    changes = [{"id": id, "properties": {"agency_verdict": verdict}} for id, verdict in verdicts.items()]
    hubspot.post("/crm/v3/objects/contacts/batch/update", {"inputs": changes})

    count, kind = list(verdicts.values()).count("Accepted"), "AccountBasedExpenseLineDetail"
    coding = {"DetailType": kind, kind: {"AccountRef": bills[0]["Line"][0][kind]["AccountRef"]}}
    amounts = [fee] * count if slip.a_line_for_each else [fee * count]
    header = {"DocNumber": find(r"invoice (\S+)", invoice.text), "TxnDate": find(r"dated ([\d-]+)", invoice.text)}
    books.save(
        "Bill", header | {"VendorRef": {"value": vendor["Id"]}, "Line": [coding | {"Amount": one} for one in amounts]}
    )
