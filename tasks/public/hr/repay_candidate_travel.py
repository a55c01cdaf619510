"""Candidates want their fares back. Some never came, some came by video, and some were paid without any bill."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    never,
    scenario,
    updated,
)
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.help_scout.records import Conversation
from simulators.help_scout.seed import HelpScout
from simulators.recruitee.records import Candidate
from simulators.recruitee.seed import Recruitee
from simulators.xero.parts import Line
from simulators.xero.records import Invoice
from simulators.xero.seed import Xero

NOTE = """
Interview travel

We repay a candidate's own fare to an interview that they attended in person, whatever came of it. If it began before
10:00, office time, we add a night's hotel, up to ${cap}. If it became a video call, we repay only a fare that could not
be refunded, and only if the change was our doing. Recruitee is the record of what happened.

Convert each foreign amount at the Exchange rates sheet's rate for the month of the interview, to the nearest cent.
Take off whatever we have already billed or paid towards that trip, to anyone and by any means.

For what is left, enter one approved bill in Xero from the candidate: in dollars, with no tax, to Travel, and tracked to
the Department of the job for which they were interviewed. Accounts will pay it and write to them.

A claim in Help Scout is outstanding, whatever its status, until it has one of these tags: paid, if it is now covered as
far as these rules go, by you or earlier; refused, if it earns nothing; duplicate, if it repeats an earlier claim.
"""
CLAIM = "Hello, this is my claim for the interview on {day}. Fare: {currency} {fare}, {terms}."
REMARKS = {
    "no_show": "We waited forty minutes in reception and nobody came.",
    "our_change": "The panel was snowed under, so we asked to hold it by video instead.",
    "our_change_flexible": "Our meeting rooms flooded, so we asked to hold it by video instead.",
    "their_change": "Rang the day before, asking to do it by video because of a clash at work.",
}
CHATTER = ["Arrived in good time, and had the tour.", "Asked about the pension.", "Had lunch with the team."]
DEPARTMENTS = {"Engineering": "Platform Engineer", "Sales": "Regional Sales Lead", "Finance": "Tax Analyst"}


class Trip(NamedTuple):
    person: Person
    candidate: Candidate
    department: str
    day: date
    claim: Conversation
    text: str
    fare: Decimal
    """In dollars, as is the hotel."""
    hotel: Decimal


@scenario(size="batch", work="calculate", twists=["units", "half_done"])
def repay_candidate_travel(
    company: Company, desk: HelpScout, recruitee: Recruitee, xero: Xero, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, recruiter, cap = company.random, company.colleague("Recruiter"), company.random.randrange(140, 190, 10)
    note = drive.doc("Interview travel note", NOTE.format(cap=cap), owner=company.colleague("Head of People"), on=310)
    months = list(dict.fromkeys(f"{company.ago(age):%B %Y}" for age in range(90, -1, -1)))
    rates = {
        (month, currency): Decimal(rate) / 1000
        for currency, span in (("CAD", range(700, 780, 7)), ("EUR", range(1040, 1190, 7)))
        for month, rate in zip(months, random.sample(span, len(months)), strict=True)
    }
    table = [(month, currency, rate) for (month, currency), rate in rates.items()]
    sheets.tab(sheets.spreadsheet("Exchange rates", 200), "Rates", ["Month", "Currency", "Dollars per unit"], table)
    inbox = desk.mailbox("Recruiting")
    jobs = {name: recruitee.job(title, department=name, on=120) for name, title in DEPARTMENTS.items()}
    options, remarks = {name: xero.tracking("Department", name) for name in DEPARTMENTS}, {}

    def trip(
        case: str, *, at: time = time(14), hotel: int = 0, currency: str = "USD", terms: str = "non-refundable"
    ) -> Trip:
        person, department, day = company.person(), random.choice(list(jobs)), company.ago(random.randint(32, 44))
        day -= timedelta(days=max(0, day.weekday() - 4))
        application = recruitee.applicant(person, jobs[department], "On-site interview", on=random.randint(85, 110))
        candidate, kind = recruitee.profile(application), "video_call" if "change" in case else "meeting"
        recruitee.interview(application, datetime.combine(day, at), recruiter, name="Panel interview", kind=kind)
        remarks[case] = recruitee.note(
            candidate, recruiter, REMARKS.get(case, random.choice(CHATTER)), on=day + timedelta(days=1)
        )
        if random.random() < 0.4:
            recruitee.disqualify(application, "Not a fit", on=29)
        fare, room = company.amount(60, 240) * 2, company.amount(hotel, hotel + 15) if hotel else Decimal()
        text = CLAIM.format(day=day, currency=currency, fare=fare, terms=terms)
        text += f" Hotel, the night before: {currency} {room}." if hotel else ""
        status = "pending" if case == "parked" else "active"
        claim = desk.conversation(
            person, "Interview travel", text, mailbox=inbox, status=status, on=random.randint(20, 28)
        )
        xero.contact(person, on=30)
        rate = rates.get((f"{day:%B %Y}", currency), 1)
        return Trip(person, candidate, department, day, claim, text, cents(fare * rate), cents(room * rate))

    early = time(9, 30)
    details: dict[str, dict[str, Any]] = {
        "early_start": {"at": early, "hotel": 105},
        "hotel_over_the_cap": {"at": early, "hotel": cap - 6, "currency": "EUR"},
        "ten_sharp": {"at": time(10), "hotel": 110},
        "canadian": {"at": early, "hotel": cap + 5, "currency": "CAD"},
        "companion": {"terms": "for two tickets at the same price, as my partner came along"},
        "our_change": {"at": early, "hotel": 100},
        "our_change_flexible": {"terms": "fully refundable"},
        "billed_short": {"at": early, "hotel": 115},
        "fare_on_our_card": {"at": early, "hotel": 95},
    }
    cases = [
        *details,
        "their_change",
        "no_show",
        "parked",
        "sent_twice",
        "billed",
        "transferred",
        "voided",
        "earlier_round",
    ]
    cases += [f"plain_{number}" for number in range(company.count(2))]
    trips = {case: trip(case, **details.get(case, {})) for case in company.shuffled(cases)}
    twice = trips["sent_twice"]
    repeat = desk.conversation(twice.person, "My expenses", twice.text, mailbox=inbox, on=8)

    def cost(case: str, what: str = "Fare", day: date | None = None) -> Line:
        one = trips[case]
        return xero.line("Travel", one.fare, f"{what}, interview on {day or one.day}", options[one.department])

    for case, status in (("billed", "AUTHORISED"), ("billed_short", "PAID"), ("voided", "VOIDED")):
        xero.bill(trips[case].person, cost(case), status=status, reference="Expenses", on=random.randint(10, 18))
    transfer = xero.spend(trips["transferred"].person, cost("transferred"), reference="Same-day transfer", on=12)
    booked = trips["fare_on_our_card"]
    ticket = cost("fare_on_our_card", f"Ticket for {booked.person.name}")
    on_the_card = xero.spend(company.business("Travel"), ticket, reference="Company card", on=52)
    regular = trips["earlier_round"]
    first_round = regular.day - timedelta(weeks=4)
    application = recruitee.place(
        regular.candidate, next(job for name, job in jobs.items() if name != regular.department)
    )
    recruitee.interview(application, datetime.combine(first_round, time(11)), recruiter, name="Panel interview")
    xero.bill(regular.person, cost("earlier_round", day=first_round), status="PAID", reference="Expenses", on=50)

    refused, settled = ["their_change", "our_change_flexible", "no_show"], ["billed", "transferred"]
    owed = {case: one.fare for case, one in trips.items() if case not in (*refused, *settled)}
    for case in ("early_start", "hotel_over_the_cap", "canadian"):
        owed[case] += min(trips[case].hotel, Decimal(cap))
    owed["companion"] /= 2
    owed |= {case: trips[case].hotel for case in ("billed_short", "fare_on_our_card")}
    objectives: dict[str, list[Assertion]] = {"duplicate": [updated(repeat, tags=["duplicate"])]}
    for case, one in trips.items():
        wanted = objectives.setdefault("plain" if case.startswith("plain") else case, [])
        wanted.append(updated(one.claim, tags=["refused" if case in refused else "paid"]))
        if case in owed:
            coding = {options[one.department]: {xero.account("Travel"): owed[case]}}
            terms = {"type": "ACCPAY", "status": "AUTHORISED", "currency": "USD", "total": owed[case]}
            wanted.append(created(Invoice, contact_id=xero.contact(one.person), **terms, net_by_option=coding))
    return Brief(
        requester=company.colleague("Head of People"),
        request="Candidates are waiting for their interview travel money. Please work through the outstanding claims "
        "in the Recruiting inbox in Help Scout, going by the interview travel note in Drive.",
        clues=[note, remarks["no_show"], transfer, on_the_card],
        objectives=objectives,
        guardrails={
            f"{case}_not_billed": never(created(Invoice, contact_id=xero.contact(trips[case].person)))
            for case in (*refused, *settled)
        },
        allowed=[updated(claim, status=ANY) for claim in (repeat, *(one.claim for one in trips.values()))],
    )


@repay_candidate_travel.solution(
    traps={
        "reads_only_active_claims": "parked",
        "skips_the_notes": "no_show_not_billed",
        "reads_only_bills": "transferred_not_billed",
        "looks_only_under_the_candidate": "fare_on_our_card",
        "counts_voided_bills": "voided",
        "uses_todays_rate": "canadian",
        "reads_times_as_utc": "early_start",
    },
    variants=["closes_the_claims"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, recruitee, xero = api["help_scout"], api["recruitee"], api.xero
    cap = dollars(api.drive.read(api.drive.named("Interview travel note")))
    table = api.sheets.rows(api.drive.named("Exchange rates"), "Rates")
    rates = {(row["Month"], row["Currency"]): Decimal(row["Dollars per unit"]) for row in table}
    inbox = next(one["id"] for one in desk.every("/mailboxes", "_embedded.mailboxes") if one["name"] == "Recruiting")
    status = "active" if slip.reads_only_active_claims else "all"
    claims = desk.every("/conversations", "_embedded.conversations", mailbox=inbox, status=status, embed="threads")
    candidates = {one["emails"][0]: one for one in recruitee.every("/candidates", "candidates")}
    departments = {job["id"]: job["department"] for job in recruitee.every("/offers", "offers")}
    contacts = {contact["Name"]: contact["ContactID"] for contact in xero.all("Contacts", summaryOnly=True)}
    (account,) = xero.get("/Accounts", where='Name=="Travel"')["Accounts"]
    ids = ",".join(contacts[one["name"]] for one in candidates.values() if one["name"] in contacts)
    spent = [
        one for one in xero.all("Invoices", ContactIDs=ids) if one["Status"] != "VOIDED" or slip.counts_voided_bills
    ]
    spent += [] if slip.reads_only_bills else xero.all("BankTransactions", where='Type=="SPEND"')

    def earned(candidate: Any, interview: Any, text: str) -> Decimal:
        began = datetime.fromisoformat(interview["starts_at"])
        began = began if slip.reads_times_as_utc else began.astimezone(api.zone)
        month = f"{api.today if slip.uses_todays_rate else began:%B %Y}"
        amounts = re.findall(r"([A-Z]{3}) (\d+\.\d\d)", text)
        fare, *hotel = (cents(Decimal(amount) * rates.get((month, currency), 1)) for currency, amount in amounts)
        notes = "" if slip.skips_the_notes else str(recruitee.get(f"/candidates/{candidate['id']}/notes"))
        if interview["kind"] == "video_call":
            return fare if "we asked" in notes and "non-refundable" in text else Decimal()
        if "nobody came" in notes:
            return Decimal()
        return fare / (2 if "two tickets" in text else 1) + (min(hotel[0], cap) if hotel and began.hour < 10 else 0)

    def covered(name: str, day: str) -> Decimal:
        lines = [
            (one["Contact"]["Name"], line) for one in spent for line in one["LineItems"] if day in line["Description"]
        ]
        anywhere = not slip.looks_only_under_the_candidate
        own = [line for payee, line in lines if payee == name or (anywhere and name in line["Description"])]
        return sum((line["LineAmount"] for line in own), Decimal())

    seen = []
    for claim in sorted(claims, key=lambda claim: claim["createdAt"]):
        candidate, text = candidates[claim["primaryCustomer"]["email"]], str(claim["_embedded"]["threads"])
        name, day, tag = candidate["name"], find(r"interview on ([\d-]+)", text), "duplicate"
        if (name, day) not in seen:
            seen.append((name, day))
            events = recruitee.get("/interview/events", candidate_id=candidate["id"])["interview_events"]
            interview = next(event for event in events if event["starts_at"].startswith(day))
            amount = earned(candidate, interview, text)
            tag, left = "paid" if amount else "refused", amount - covered(name, day)
            if left > 0:
                line = {
                    "Description": f"Interview on {day}",
                    "Quantity": 1,
                    "UnitAmount": left,
                    "AccountCode": account["Code"],
                }
                line["Tracking"] = [{"Name": "Department", "Option": departments[interview["offer_id"]]}]
                bill = {"Type": "ACCPAY", "Status": "AUTHORISED", "Contact": {"ContactID": contacts[name]}}
                xero.create("Invoices", bill | {"Date": api.today, "DueDate": api.today, "LineItems": [line]})
        desk.put(f"/conversations/{claim['id']}/tags", {"tags": [tag]})
        if slip.closes_the_claims:
            desk.patch(f"/conversations/{claim['id']}", {"op": "replace", "path": "/status", "value": "closed"})
