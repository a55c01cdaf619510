"""More coaches fall due than one pit can take. The office's dates are mostly right, and first come is not cheapest."""

from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.seed import Notion
from simulators.quickbooks.records import Bill, Purchase
from simulators.quickbooks.seed import QuickBooks

PLAN = """
A coach's inspect-by date is the 42nd day after its last full safety inspection, whoever did it, or the 28th for a
coach of twelve years or more. The Fleet base in Airtable is the office's copy, and yields to any first-hand record.

We inspect a coach on that date or in the six days before. It takes the pit and our Vehicle Examiner for a whole
weekday, holiday or not. No coach comes off work that we have agreed with a customer. Inspections already booked stand.

Whatever we cannot fit in goes to the dealer, who works nights and whose prices are in Drive. Keep the dealer's bill
as low as it can be. Among the ways of doing that, take the one that brings coaches in the fewest days early in total.

A booking of ours is an event from 8:00 to 16:00 on the pit's calendar, with the fleet number in its title. Fill in
Inspect by and Venue for each coach that you place, with us or with the dealer, and for no other. The foreman rings the
dealer from that list, so nobody needs to be told.
"""
FULL_CHECK = "{plate}, done {day}: full safety inspection with roller brake test, passed."
SMALL_JOBS = [
    "{plate}, done {day}: two steer tires fitted, wheel nuts inspected and torqued.",
    "{plate}, done {day}: coolant hose replaced. Full safety inspection offered, driver had no time.",
]
NOT_DONE = "Bill {bill} cancelled in full. Our brake roller was down that day, so the job was never finished."
OVERCHARGED = "Bill {bill}: labor was charged above your agreed rate. Difference credited."
IMPORTED = "The date here is when we got it onto our plates. By its first title it has been on the road since {born}."
REMARKS = ["Drivers like this one.", "Seats were re-covered in the spring.", "The spare key is in the traffic office."]
MAKES = ["Prevost", "Van Hool", "Setra", "Temsa", "Irizar"]
TRIPS = ["Band tour", "Seniors' outing", "College team", "Wedding party", "Church retreat", "Winery circuit"]
HORIZON = 18


class Coach(NamedTuple):
    number: str
    plate: str
    row: Row
    due: int  # In days from today, a Monday, like every day in the story.


@scenario(size="batch", work="schedule", twists=["coupled", "stale", "evidence"], today=lambda day: not day.weekday())
def book_coach_safety_inspections(
    company: Company,
    airtable: Airtable,
    calendar: GoogleCalendar,
    quickbooks: QuickBooks,
    notion: Notion,
    drive: GoogleDrive,
) -> Brief:
    random, manager, examiner = company.random, company.hire("Transport Manager"), company.hire("Vehicle Examiner")
    plan, makes = notion.page("Fleet maintenance plan", PLAN, by=manager, on=300), company.shuffled(MAKES)
    dealer, garage = company.business("Truck and Bus"), company.business("Diesel Service")
    prices = [f"{make}: ${price} an inspection" for make, price in zip(makes, (410, 455, 520, 590, 640), strict=True)]
    clues: list[Record] = [drive.file(f"{dealer.name} price list.pdf", "\n".join(sorted(prices)), on=120)]
    pit, charters = calendar.calendar("Inspection pit"), calendar.calendar("Charters", "Kept by the traffic office")
    columns: dict[str, Any] = {"Fleet number": "text", "Plate": "text", "Make": MAKES, "First registered": "date"}
    columns |= {"Last inspection": "date", "Interval": "integer", "Inspect by": "date", "Venue": ["Pit", "Dealer"]}
    fleet = airtable.table("Fleet", "Coaches", columns)
    airtable.formula(fleet, "Next due", "DATETIME_FORMAT(DATEADD({Last inspection}, {Interval}, 'days'), 'YYYY-MM-DD')")
    numbers, plates, jobs = iter(random.sample(range(201, 900), 60)), company.numbers("BX"), company.numbers("Q")
    customers, pit_days = [company.business(trade) for trade in ("College", "Tours", "Travel", "Academy")], []

    def charge(coach: Coach, text: str, day: int, *, by_card: bool = False) -> Bill | Purchase:
        work = text.format(plate=coach.plate, day=company.ago(-day))
        line = quickbooks.line("General Expenses", company.amount(380, 660), work)
        return quickbooks.expense(garage, line, on=-day) if by_card else quickbooks.bill(garage, line, on=-day - 2)

    def credit(bill: Bill | Purchase, text: str, amount: Any) -> Record:
        line = quickbooks.line("General Expenses", amount, text.format(bill=bill.number))
        return quickbooks.vendor_credit(garage, line, on=3)

    def quote(coach: Coach, start: int, days: int, status: str = "Accepted", *, is_paid: bool = False) -> Record:
        job, trip, first, customer = next(jobs), random.choice(TRIPS), company.ago(-start), random.choice(customers)
        text = f"{trip}, coach {coach.number}, {first} to {first + timedelta(days - 1)}"
        if status == "Accepted":
            calendar.event(charters, f"{coach.number} {trip}", first, days=days, description=f"Estimate {job}")
        line, age = quickbooks.line("Sales", company.amount(1500, 4000), text), random.randint(6, 30)
        estimate = quickbooks.estimate(customer, line, on=age, number=job, txn_status=status)
        deposit = quickbooks.line("Sales", 400, f"Deposit taken by phone, booking confirmed as per estimate {job}")
        return quickbooks.sales_receipt(customer, deposit, on=age - 3) if is_paid else estimate

    def plant(due: int, make: int, *away: int, months: int = 0, every: int = 42, years_abroad: int = 0) -> Coach:
        """`make` ranks the dealer's price, and `away` is the first day and the length of its charter."""
        number, plate, months = f"C{next(numbers)}", next(plates), months or random.randint(20, 138)
        born, last = company.ago(random.randint(0, 20)) - relativedelta(months=months), due - every
        registered = born + relativedelta(years=years_abroad)
        cells = [number, plate, makes[make], registered, company.ago(-last), 42 if years_abroad else every]
        coach = Coach(number, plate, airtable.rows(fleet, cells, on=random.randint(100, 280))[0], due)
        if years_abroad:
            clues.append(airtable.comment(coach.row, manager, IMPORTED.format(born=born)))
        elif random.random() < 0.25:
            airtable.comment(coach.row, manager, random.choice(REMARKS))
        if last % 7 < 5 and last not in pit_days:
            pit_days.append(last)
            calendar.event(pit, f"{number} safety inspection", calendar.at(last, 8), 480, description="Signed off.")
        else:
            charge(coach, FULL_CHECK, last)
        if away:
            quote(coach, away[0], away[1], is_paid=random.random() < 0.3)
        if random.random() < 0.5:
            charge(coach, random.choice(SMALL_JOBS), -random.randint(3, 10), by_card=random.random() < 0.5)
        return coach

    imported = plant(12, 2, 8, 3, months=160, every=28, years_abroad=5)
    promised, unfinished = plant(17, 2), plant(11, 3, 9, 2)
    # The one cheapest plan. Several coaches must come in early to leave a later day to another.
    early = [(plant(7, 3, 4, 3), 1), (plant(7, 2, 1, 2, months=170, every=28), 3), (plant(10, 3, 6, 3), 4)]
    early += [(plant(16, 1, 11, 3), 10), (plant(12, 2, 7, 4), 11)]
    late = [(plant(14, 3, 9, 4, months=155, every=28), 14), (plant(17, 2, 13, 2), 16)]
    late += [(plant(18, 1, 14, 3), 17), (plant(18, 4, 16, 2, months=141), 18)]
    to_dealer = [plant(4, 0, 1, 2), plant(9, 1, 3, 3)]
    billed, card_paid, booked = plant(10, 0, 7, 2), plant(15, 4, 10, 2), plant(3, 2, 4, 3)
    resting = [plant(random.randint(22, 36), random.randrange(5), 3, 2) for _ in range(company.count(4))]

    credit(charge(billed, FULL_CHECK, -6), OVERCHARGED, 45)
    cancelled = charge(unfinished, FULL_CHECK, -7)
    clues += [credit(cancelled, NOT_DONE, cancelled.total), charge(card_paid, FULL_CHECK, -12, by_card=True)]
    clues.append(quote(promised, 15, 3, "Pending", is_paid=True))
    for coach, day in ((imported, 7), (resting[0], 9), (resting[1], 15), (card_paid, 16)):
        quote(coach, day, 1, "Rejected" if coach is imported else "Pending")
    calendar.event(pit, f"{booked.number} safety inspection", calendar.at(2, 8), 480)
    airtable.change(booked.row, {"Inspect by": company.ago(-booked.due), "Venue": "Pit"}, on=3)
    calendar.event(pit, "Pit lift service", company.ago(-9))
    calendar.clear(examiner)
    clues.append(calendar.out_of_office(examiner, company.ago(-15), summary="Examiner refresher course"))

    def placed(coach: Coach, day: int = 0) -> list[Assertion]:
        row = updated(coach.row, fields={"Inspect by": company.ago(-coach.due), "Venue": "Pit" if day else "Dealer"})
        hours = {"start": calendar.at(day, 8), "end": calendar.at(day, 16)}
        return [row, created(Event, summary=mentions(coach.number), calendar=pit, **hours)] if day else [row]

    corrections = dict.fromkeys(["Last inspection", "Interval", "First registered"], ANY)
    return Brief(
        requester=manager,
        request=f"Please place every coach that must be inspected by {company.ago(-HORIZON):%A, %B %d, %Y}, as the "
        "maintenance plan in Notion says. Today is spoken for. Next due in the Fleet base should save you some sums, "
        "and there is a Charters calendar.",
        clues=clues,
        rules=[plan],
        objectives={
            "brought_forward": [step for booking in early for step in placed(*booking)],
            "last_week": [step for booking in late for step in placed(*booking)],
            "dealer": [step for coach in to_dealer for step in placed(coach)],
            "unfinished": placed(unfinished, 8),
            "imported": placed(imported, 7),
            "promised": placed(promised),
        },
        guardrails={
            "inspected_on_the_road": [untouched(coach.row) for coach in (billed, card_paid)],
            "not_due": [untouched(coach.row) for coach in (booked, *resting)],
        },
        allowed=[updated(coach.row, fields=corrections) for coach in (imported, billed, card_paid)],
    )


def day_of(event: dict[str, Any]) -> date:
    return date.fromisoformat(event["start"].get("date") or event["start"]["dateTime"][:10])


@book_coach_safety_inspections.solution(
    traps={
        "skips_the_credits": "unfinished",
        "skips_the_comments": "imported",
        "trusts_the_status": "promised",
        "forgets_the_examiner": "dealer",
        "takes_the_latest_day": "brought_forward",
    },
    variants=["corrects_the_list"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    horizon, calendar = parse(find(r"by Friday, (\w+ \d+, \d+)", request)).date(), api.calendar
    page = api["notion"].post("/search", {"query": "maintenance plan"})["results"][0]
    api["notion"].get(f"/pages/{page['id']}/markdown")
    prices = api.drive.read(api.drive.named("price list"))
    pit = calendar.events(board := calendar.named("Inspection pit"))
    diary = calendar.events(api.slack.titled("Vehicle Examiner"), singleEvents=True)
    taken = {day_of(event) for event in pit + ([] if slip.forgets_the_examiner else diary)}
    query = api.quickbooks.query
    credits = "" if slip.skips_the_credits else str(query("VendorCredit"))
    paid = [bill for bill in query("Bill") if f"{bill['DocNumber']} cancelled" not in credits] + query("Purchase")
    checks = [line["Description"] for one in paid for line in one["Line"] if "passed" in line.get("Description", "")]
    deposits = "" if slip.trusts_the_status else str(query("SalesReceipt"))
    agreed = [one for one in query("Estimate") if one["TxnStatus"] == "Accepted" or one["DocNumber"] in deposits]
    jobs = [one["Line"][0]["Description"] for one in agreed]

    changes: dict[str, dict[str, Any]] = {}
    # For each set of days used, the best so far: the dealer's bill, the days early, and who comes in when.
    plans: dict[frozenset[date], tuple[Any, int, list[tuple[str, str, date]]]] = {frozenset(): (0, 0, [])}
    for coach in sorted(api.airtable.rows("Fleet", "Coaches"), key=lambda coach: coach["Next due"]):
        number, typed = coach["Fleet number"], date.fromisoformat(coach["Last inspection"])
        done = [day_of(event) for event in pit if number in event["summary"] and event.get("description")]
        done += [date.fromisoformat(find(r"done ([\d-]+)", text)) for text in checks if coach["Plate"] in text]
        said = "" if slip.skips_the_comments else str(api.airtable.comments("Fleet", "Coaches", coach))
        born = date.fromisoformat(find(r"since ([\d-]+)", said) if "title" in said else coach["First registered"])
        due = max(done) + timedelta(28 if relativedelta(api.today, born).years >= 12 else 42)
        if slip.corrects_the_list and max(done) != typed:
            api.airtable.update("Fleet", "Coaches", {coach["id"]: {"Last inspection": str(max(done))}})
        if due > horizon or "Venue" in coach:
            continue
        changes[coach["id"]] = {"Inspect by": str(due), "Venue": "Dealer"}
        trips = [text.split(", ")[-1].split(" to ") for text in jobs if number in text]
        days = [day for back in range(7) if (day := due - timedelta(back)) > api.today and day.weekday() < 5]
        days = [day for day in days if day not in taken and not any(out <= str(day) <= home for out, home in trips)]
        before, price = plans, dollars(prices, coach["Make"])
        plans = {used: (bill + price, lost, visits) for used, (bill, lost, visits) in before.items()}
        for used, (bill, lost, visits) in before.items():
            for day in (day for day in days[: 1 if slip.takes_the_latest_day else 7] if day not in used):
                option = bill, lost + (due - day).days, [*visits, (coach["id"], number, day)]
                plans[used | {day}] = min(option, plans.get(used | {day}, option))

    for row, number, day in min(plans.values())[2]:
        start, end = ({"dateTime": datetime.combine(day, time(hour), api.zone).isoformat()} for hour in (8, 16))
        event = {"summary": f"{number} safety inspection", "start": start, "end": end}
        calendar.post(f"/calendars/{board}/events", event)
        api.airtable.update("Fleet", "Coaches", {row: changes.pop(row) | {"Venue": "Pit"}})
    api.airtable.update("Fleet", "Coaches", changes)
