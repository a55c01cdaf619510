"""After a stormy week, passengers claim for delays. Not every delay was the weather's, and some are already settled."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.xero.records import Invoice
from simulators.xero.seed import Xero
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

MANUAL = """
A claim is decided under the terms that we offered on the day of travel. We pay when a booking reached its final
destination three hours late or more, unless the cause was weather. A missed connection counts only within one booking,
and its cause is that of the flight before. Times are in the Operations base in Airtable. Causes are in the Delay log,
as first coded: Flight Operations has the last word on them.

Each passenger who flew in a seat of their own gets ${short} for a booking of up to 1,000 miles, and ${long} for a
longer one. Bookings shows what was sold. Nothing is due on a booking that the airport, Finance or this desk has already
settled, in money or in vouchers.

On each open claim set Decision and Amount, which is the booking's total or 0. An agency's claim is a Duplicate if the
passenger has claimed too. Leave the status alone and send nothing, as the letters go out from those fields.

For each booking that we pay, raise one draft bill in Xero from the lead passenger's contact, coded to Passenger
Compensation with no tax.
"""
OFFSETS = {"Phoenix": -7, "San Juan": -4, "Panama City": -5, "Honolulu": -10}
VOUCHERS = "Took travel vouchers for the whole party, in full settlement of the delay on {}."
RECODED = "{} should be Crew, not Weather. The storm had passed, and we had no captain in hours."
STAYED_HOME = "I should add that my brother was ill and stayed at home, so his seat went empty."
FLIGHTS = ["Flight", "To", "Due (local time)", "Arrived (UTC)"]
CLOCK = "%Y-%m-%d %H:%M"


class Claim(NamedTuple):
    passenger: Person
    code: str
    ticket: Ticket
    worth: int


@scenario(size="batch", work="calculate", twists=["units", "evidence"])
def assess_flight_delay_claims(
    company: Company,
    zendesk: Zendesk,
    airtable: Airtable,
    confluence: Confluence,
    xero: Xero,
    drive: GoogleDrive,
    sheets: GoogleSheets,
) -> Brief:
    random, lead, agent = company.random, company.colleague("Support Lead"), company.colleague("Support Agent")
    controller, agency = company.hire("Head of Flight Operations"), company.business("Flight Claims").contact
    short, long = random.randrange(150, 260, 10), random.randrange(400, 510, 10)
    manual = confluence.page(
        "Delay claims manual", MANUAL.format(short=short, long=long), space="Support", by=lead, on=300
    )
    confluence.revise(manual, MANUAL.format(short=short, long=long - 50), on=9)
    airtable.rows(
        airtable.table("Operations", "Airports", {"Airport": "text", "Hours from UTC": "integer"}), *OFFSETS.items()
    )
    flights = airtable.table("Operations", "Flights", dict.fromkeys(FLIGHTS, "text"))
    columns: dict[str, Any] = dict.fromkeys(["Booking", "Lead passenger", "Flights booked", "Flights flown"], "text")
    columns |= dict.fromkeys(["Miles", "Passengers", "Of whom lap infants"], "integer")
    bookings, log = (
        airtable.table("Operations", "Bookings", columns),
        sheets.spreadsheet("Delay log", 22, owner=controller),
    )
    causes = sheets.tab(log, "Delays", ["Flight", "Cause"])
    decision, amount = zendesk.field("Decision", "Pay", "Decline", "Duplicate"), zendesk.field("Amount", type="decimal")
    queue, expense = zendesk.group("Delay claims", agent), xero.account("Passenger Compensation", "EXPENSE")
    numbers, codes = iter(random.sample(range(100, 999), 60)), company.numbers("PX")
    objectives = defaultdict[str, list[Assertion]](list)

    def flight(late: int = 0, cause: str = "Crew", to: str = "", due: datetime | None = None) -> str:
        """`late` is in minutes, and by default well over three hours."""
        number, to, late = f"ZW{next(numbers)}", to or random.choice(list(OFFSETS)), late or random.randint(200, 400)
        due = due or datetime.combine(company.ago(random.randint(16, 20)), time(random.randint(9, 21), 10))
        arrived = due + timedelta(minutes=late, hours=-OFFSETS[to])
        airtable.rows(flights, (number, to, f"{due:{CLOCK}}", f"{arrived:{CLOCK}}"), on=14)
        if late > 15:
            sheets.row(causes, [number, cause])
        return number

    def ask(sender: Person, code: str) -> Ticket:
        text = f"The journey on booking {code} was badly delayed. Please pay what is due."
        return zendesk.ticket(sender, f"Delay claim {code}", text, group=queue, on=random.randint(7, 13))

    def claim(
        booked: str, flown: str = "", *, seats: int = 0, infants: int = 0, miles: int = 0, by: Person | None = None
    ) -> Claim:
        passenger, code, seats = company.person(), next(codes), seats or random.randint(1, 3)
        miles = miles or random.choice([random.randint(400, 950), random.randint(1100, 2900)])
        airtable.rows(bookings, (code, passenger.name, booked, flown or booked, miles, seats + infants, infants), on=60)
        xero.contact(passenger, on=60)
        return Claim(passenger, code, ask(by or passenger, code), seats * (short if miles <= 1000 else long))

    def refuse(case: str, ticket: Ticket, why: str = "decline") -> None:
        objectives[case].append(updated(ticket, custom_fields={decision.id: why, amount.id: 0}))

    def pay(case: str, one: Claim, total: int = 0) -> Claim:
        total, contact = total or one.worth, xero.contact(one.passenger)
        net = {expense: total, xero.account("Accounts Payable"): -total}
        objectives[case].append(updated(one.ticket, custom_fields={decision.id: "pay", amount.id: total}))
        objectives[case].append(created(Invoice, contact_id=contact, type="ACCPAY", status="DRAFT", net=net))
        return one

    for _ in range(company.count(2)):
        refuse(
            "agency_duplicate",
            ask(agency, pay("payable", claim(flight(cause="Technical"), miles=800)).code),
            "duplicate",
        )
        refuse("weather", claim(flight(cause="Weather")).ticket)
    pay("terms_on_the_day", claim(flight(), miles=2100))
    pay("through_the_agency", claim(flight(), by=agency))
    regular = pay("lap_infant", claim(flight(), infants=1))
    refuse("under_three_hours", claim(flight(random.randint(160, 175))).ticket)
    evening = datetime.combine(company.ago(18), time(17))
    feeder = flight(95, to="Phoenix", due=evening - timedelta(hours=10))
    missed, later = (flight(5, to="Honolulu", due=evening + timedelta(hours=hours)) for hours in (-4, 1))
    pay("missed_connection", claim(f"{feeder}, {missed}", f"{feeder}, {later}", miles=3600))
    separate = claim(feeder, miles=700)
    airtable.rows(bookings, (next(codes), separate.passenger.name, missed, later, 2900, 1, 0), on=45)
    zendesk.reply(separate.ticket, separate.passenger, "It made me miss my flight to Honolulu, and cost me five hours.")
    refuse("separate_bookings", separate.ticket)
    pay("recoded", claim(stormy := flight(cause="Weather")))
    recoded = drive.comment(log, controller, RECODED.format(stormy), quoting=stormy, on=11)
    party = claim(flight(), seats=3)
    absent = zendesk.reply(party.ticket, party.passenger, STAYED_HOME, on=5)
    pay("one_stayed_home", party, party.worth // 3 * 2)

    at_the_desk, at_the_airport, by_finance = (claim(flight()) for _ in range(3))
    zendesk.note(at_the_desk.ticket, agent, VOUCHERS.format(at_the_desk.code), on=5)
    cash = xero.spend(
        at_the_airport.passenger,
        xero.line(expense, at_the_airport.worth, f"Paid at the gate, {at_the_airport.code}"),
        on=15,
    )
    vouchers = xero.note(xero.contact(by_finance.passenger), VOUCHERS.format(by_finance.code), on=6)
    xero.note(xero.contact(regular.passenger), "Prefers remittance advice by post.", on=40)
    for case, one in (
        ("settled_by_us", at_the_desk),
        ("paid_at_the_gate", at_the_airport),
        ("settled_by_finance", by_finance),
    ):
        refuse(case, one.ticket)
    zendesk.ticket(regular.passenger, "Lost pushchair", "It has turned up. Thank you!", status="solved", on=2)
    return Brief(
        requester=lead,
        request="Please decide the delay claims from the storm week, and raise what we owe passengers. They are with "
        "the Delay claims group in Zendesk, and the manual is in Confluence.",
        clues=[manual, recoded, absent, cash, vouchers],
        objectives=dict(objectives),
    )


@assess_flight_delay_claims.solution(
    traps={
        "pays_todays_rates": "terms_on_the_day",
        "trusts_the_first_coding": "recoded",
        "pays_for_seats_sold": "one_stayed_home",
        "looks_only_for_bills": "paid_at_the_gate",
        "skips_contact_notes": "settled_by_finance",
    },
    variants=["bills_a_line_a_seat"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, xero, log = api["zendesk"], api.xero, api.drive.named("Delay log")
    flights, bookings, airports = (
        {row[key]: row for row in api.airtable.rows("Operations", f"{key}s")}
        for key in ("Flight", "Booking", "Airport")
    )
    (page,) = api.confluence.get("/api/v2/pages", title="Delay claims manual")["results"]
    versions = api.confluence.every(f"/api/v2/pages/{page['id']}/versions", "results", **{"body-format": "storage"})
    storm = min(flight["Due (local time)"] for flight in flights.values())
    terms = next(str(one["page"]) for one in versions if one["createdAt"] < storm or slip.pays_todays_rates)
    causes = {row["Flight"]: row["Cause"] for row in api.sheets.rows(log, "Delays")}
    if not slip.trusts_the_first_coding:
        causes |= dict(re.findall(r"(ZW\d+) should be (\w+)", str(api.drive.comments(log))))
    contacts = {contact["Name"]: contact["ContactID"] for contact in xero.all("Contacts", page=1)}
    account = next(one["Code"] for one in xero.all("Accounts") if one["Name"] == "Passenger Compensation")
    recent = f"Date>=DateTime({storm[:10].replace('-', ',')})"
    spent = "" if slip.looks_only_for_bills else str(xero.all("BankTransactions", page=1, where=recent))
    fields = {field["title"]: field["id"] for field in desk.every("/ticket_fields", "ticket_fields")}
    tickets = desk.every("/search", "results", query='type:ticket group:"Delay claims" status<solved')
    (agency,) = (user["id"] for user in desk.get("/users/search", query="flightclaims")["users"])

    def seats_owed(booking: Any, ticket: Any) -> int:
        booked, flown = booking["Flights booked"].split(", "), booking["Flights flown"].split(", ")
        last = flights[flown[-1]]
        arrived = datetime.fromisoformat(last["Arrived (UTC)"]) + timedelta(
            hours=airports[last["To"]]["Hours from UTC"]
        )
        late = arrived - datetime.fromisoformat(flights[booked[-1]]["Due (local time)"])
        if late < timedelta(hours=3) or causes[booked[0]] == "Weather" or booking["Booking"] in spent:
            return 0
        said = str(desk.every(f"/tickets/{ticket['id']}/comments", "comments"))
        said += "" if slip.skips_contact_notes else xero.history("Contacts", contacts[booking["Lead passenger"]])
        absent = "stayed at home" in said and not slip.pays_for_seats_sold
        return 0 if "settlement" in said else int(booking["Passengers"] - booking["Of whom lap infants"] - absent)

    for ticket in tickets:
        booking = bookings[find(r"(PX\d+)", ticket["subject"])]
        is_repeat = ticket["requester_id"] == agency and sum(one["subject"] == ticket["subject"] for one in tickets) > 1
        seats = 0 if is_repeat else seats_owed(booking, ticket)
        rate = dollars(terms, "own gets" if booking["Miles"] <= 1000 else "miles, and")
        if seats:
            line = {"Description": ticket["subject"], "AccountCode": account}
            lines = (
                [line | {"UnitAmount": rate}] * seats
                if slip.bills_a_line_a_seat
                else [line | {"UnitAmount": rate * seats}]
            )
            bill = {"Type": "ACCPAY", "Contact": {"ContactID": contacts[booking["Lead passenger"]]}, "LineItems": lines}
            xero.create("Invoices", bill | {"Status": "DRAFT", "LineAmountTypes": "NoTax"})
        values = {"Decision": "pay" if seats else "duplicate" if is_repeat else "decline", "Amount": str(rate * seats)}
        change = [{"id": fields[title], "value": value} for title, value in values.items()]
        desk.put(f"/tickets/{ticket['id']}", {"ticket": {"custom_fields": change}})
