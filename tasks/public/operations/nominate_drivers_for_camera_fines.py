"""The key log names someone for nearly every camera notice. Often enough, it was somebody else at the wheel."""

import json
import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.pipefy.seed import Form, Pipefy
from simulators.slack.records import Message
from simulators.slack.seed import Slack
from simulators.xero.parts import Line
from simulators.xero.seed import Xero

RULES = """
Every New notice gets a Respond by date and moves on. Allow {speeding} days after the day of issue for speeding and
{bus_lane} for a bus lane, and if that is a Saturday or Sunday take the Friday before. Notices give our local time.

Work out who had the van at that moment. The Key log in Airtable says only who signed for it: a handover that the
drivers or dispatch recorded outranks it, as does what Accounts holds in Xero about garage visits, hires and sales.
Put just the name in Nominee, and move the card to:
- Driver, for one of our own. Give the first name and surname on their driving licence, or the court throws it out.
- Agency, for someone who was an agency's worker on that day, according to BambooHR. Name the agency.
- Garage, if it was in a garage's hands, or Sold, if it had been sold. Name that business.
- Fleet manager, with no Nominee, if nobody had signed for it or whoever did was on leave that day. Fobs get borrowed.
"""
VISIT = "{job} on {van}. In the workshop on {day} from 09:00 to 12:30, road test included."
COMEBACK = "The fault came back, so they had {van} again on {day} from 09:00 to 12:30. No charge, under warranty."
HANDOVER = "{taker} took the van over from {giver} at {clock}, for the rest of that shift."
LICENCE = "Driver license, class C. Surname: {last}. First name: {first}. Number {number}."
PHASES = ["Driver", "Agency", "Garage", "Sold", "Fleet manager"]


class Outing(NamedTuple):
    day: date
    van: str
    driver: Person
    other: Person
    row: Row
    post: Message


@scenario(size="batch", work="route", twists=["units", "stale"])
def nominate_drivers_for_camera_fines(
    company: Company, pipefy: Pipefy, airtable: Airtable, slack: Slack, bamboohr: BambooHR, xero: Xero
) -> Brief:
    random, numbers, manager = company.random, company.numbers(), company.hire("Fleet Manager")
    dispatcher, drivers = company.hire("Dispatcher"), [company.hire("Driver") for _ in range(9)]
    temp, taken_on, married, absent, *regulars = company.shuffled(drivers)
    garage, dealer, rental = map(company.business, ("Auto Repair", "Van Sales", "Rentals"))
    agency, other_agency = company.business("Staffing"), company.business("Personnel")
    allowance = {"Speeding": random.choice([28, 30]), "Bus lane": random.choice([35, 42])}
    form: Form = {"Plate": "short_text", "Offence": list(allowance), "Seen at": "short_text", "Issued": "date"}
    form = {**form, "Nominee": "short_text", "Respond by": "date"}
    rules = RULES.format(speeding=allowance["Speeding"], bus_lane=allowance["Bus lane"]).strip()
    pipe = pipefy.pipe("Camera notices", ["New"], form, done=PHASES, members=[manager], description=rules)
    pipefy.pipe("Van defects", ["Reported"], {"Fault": "short_text"}, done=["Mended"], on=120)
    plates = {f"Van {letter}": f"VN{next(numbers)}" for letter in "ABCDEFG"}
    airtable.rows(airtable.table("Fleet", "Vans", {"Van": "text", "Plate": "text"}), *plates.items(), on=380)
    log = airtable.table("Fleet", "Key log", {"Van": "text", "Driver": "text", "Out": "datetime", "In": "datetime"})
    sold, *vans = company.shuffled(plates)
    dispatch, married_name = slack.channel("dispatch", dispatcher, *drivers), company.person().last

    for driver in drivers:
        bamboohr.hire(driver, random.randint(300, 900))
        licence = LICENCE.format(last=driver.last, first=driver.first, number=next(numbers))
        if driver is married:
            licence = licence.replace(f"Surname: {driver.last}", f"Surname: {married_name}")
        bamboohr.file(driver, "License.pdf", licence, on=random.randint(40, 200))
    bamboohr.status(temp, 250, "Contractor", comment=f"Supplied by {agency.name}")
    bamboohr.status(taken_on, 280, "Contractor", comment=f"Supplied by {other_agency.name}")
    bamboohr.status(taken_on, 5, "Full-Time", comment="Taken on directly")

    workdays = iter(company.shuffled(day for day in map(company.ago, range(8, 31)) if day.weekday() < 5))
    objectives = defaultdict[str, list[Assertion]](list)
    clues: list[Record] = [pipe]

    def at(day: date, hour: int, minute: int = 0) -> datetime:
        return datetime.combine(day, time(), company.zone) + timedelta(hours=hour, minutes=minute)

    def outing(driver: Person | None = None, out: int = 6) -> Outing:
        """Each is on a day of its own, so that no two cases meet."""
        day, van, (usual, other) = next(workdays), random.choice(vans), random.sample(regulars, 2)
        signed = van, driver or usual, at(day, out), at(day, out + 7)
        (row,) = airtable.rows(log, signed, on=day)
        post = slack.post(dispatch, dispatcher, f"{(driver or usual).first} has {van} today.", on=at(day, out, 5))
        return Outing(day, van, driver or usual, other, row, post)

    def notice(case: str, day: date, plate: str, phase: str, *names: str, hour: int = 10) -> None:
        offence, issued = random.choice(list(allowance)), day + timedelta(random.randint(2, 4))
        seen = f"{at(day, hour, random.randint(5, 55)):%Y-%m-%d %H:%M}"
        values: dict[str, Any] = {"plate": plate, "offence": offence, "seen_at": seen, "issued": issued}
        card = pipefy.card(pipe, f"Notice {next(numbers)}", on=issued + timedelta(2), **values)
        due = issued + timedelta(allowance[offence])
        answer: dict[str, Any] = {"respond_by": due - timedelta(max(0, due.weekday() - 4))}
        rivals = [one.name for one in drivers if one.name != " ".join(names)]
        answer |= {"nominee": mentions(*names, without=rivals)} if names else {}
        objectives[case].append(updated(card, phase_id=pipefy.phase(pipe, phase), values=answer))

    def handover(trip: Outing, clock: str) -> str:
        return HANDOVER.format(taker=trip.other.name, giver=trip.driver.first, clock=clock)

    trip = outing(out=19)
    notice("past_midnight", trip.day, plates[trip.van], "Driver", trip.driver.first, trip.driver.last, hour=24)
    trip = outing()
    clues.append(slack.reply(trip.post, dispatcher, handover(trip, "09:40"), on=at(trip.day, 13)))
    notice("before_the_handover", trip.day, plates[trip.van], "Driver", trip.driver.first, trip.driver.last, hour=8)
    notice("handover_in_a_thread", trip.day, plates[trip.van], "Driver", trip.other.first, trip.other.last)
    trip = outing()
    clues.append(airtable.comment(trip.row, trip.driver, handover(trip, "08:50"), on=at(trip.day, 19)))
    notice("handover_on_the_log", trip.day, plates[trip.van], "Driver", trip.other.first, trip.other.last)
    for case, driver, phase, names in (
        ("agency_worker", temp, "Agency", [agency.name]),
        ("agency_worker_at_the_time", taken_on, "Agency", [other_agency.name]),
        ("name_on_the_licence", married, "Driver", [married.first, married_name]),
        ("on_leave", absent, "Fleet manager", []),
    ):
        trip = outing(driver)
        notice(case, trip.day, plates[trip.van], phase, *names)
    # The hours are given because the shift may fall on a company holiday, which counts for none by itself.
    bamboohr.leave(absent, trip.day, type="Sick", amount=8, on=trip.day)
    notice("nobody_signed", trip.day, plates[trip.van], "Fleet manager", hour=16)

    def visit(job: str, van: str, day: date) -> Line:
        return xero.line("General Expenses", company.amount(150, 900), VISIT.format(job=job, van=van, day=day))

    billed, ordered, comeback = outing(), outing(), outing()
    clues.append(xero.bill(garage, visit("Brakes", billed.van, billed.day), on=billed.day))
    clues.append(xero.purchase_order(garage, visit("Steering", ordered.van, ordered.day), on=ordered.day))
    for van in vans:
        day = company.ago(random.randint(33, 70))
        bill = xero.bill(garage, visit(random.choice(["Clutch", "Exhaust", "Gearbox"]), van, day), on=day)
        if van == comeback.van:
            clues.append(xero.note(bill, COMEBACK.format(van=van, day=comeback.day), on=comeback.day + timedelta(1)))
    for case, trip in (("garage_bill", billed), ("garage_not_yet_billed", ordered), ("warranty_visit", comeback)):
        notice(case, trip.day, plates[trip.van], "Garage", garage.name)
    notice(
        "before_the_garage", billed.day, plates[billed.van], "Driver", billed.driver.first, billed.driver.last, hour=7
    )
    trip, hired = outing(), f"VN{next(numbers)}"
    hire = xero.line("General Expenses", 95, f"Day's hire of {hired} on {trip.day}, to run as {trip.van}.")
    clues.append(xero.bill(rental, hire, on=trip.day))
    notice("hired_van", trip.day, hired, "Driver", trip.driver.first, trip.driver.last)
    day = next(workdays)
    xero.invoice(dealer, xero.line("Sales", 8400, f"Sale of {plates[sold]}, collected today."), on=day - timedelta(2))
    notice("sold", day, plates[sold], "Sold", dealer.name)
    for trip in (outing(out=14), outing(out=14)):
        notice("as_logged", trip.day, plates[trip.van], "Driver", trip.driver.first, trip.driver.last, hour=15)

    answered = []
    for _ in range(company.count(5)):
        day, van, driver = company.ago(random.randint(72, 140)), random.choice(vans), random.choice(regulars)
        card = pipefy.card(pipe, f"Notice {next(numbers)}", on=day, plate=plates[van], offence="Speeding", issued=day)
        answered.append(pipefy.move(card, "Driver", on=day + timedelta(3), nominee=driver.name))
    return Brief(
        requester=manager,
        request="The Camera notices pipe has got away from me this month. Please deal with all the new ones as its "
        "description says. I will do the posting, so there is no need to write to anyone.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"already_answered": [untouched(card) for card in answered]},
    )


def ask(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


@nominate_drivers_for_camera_fines.solution(
    traps={
        "skips_log_comments": "handover_on_the_log",
        "skips_bill_history": "warranty_visit",
        "skips_purchase_orders": "garage_not_yet_billed",
        "goes_by_status_today": "agency_worker_at_the_time",
        "skips_the_licences": "name_on_the_licence",
        "forgets_leave": "on_leave",
    },
    variants=["puts_the_surname_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    (organization,) = ask(api, "{ organizations { pipes { name description phases { id name } } } }")["organizations"]
    (pipe,) = (pipe for pipe in organization["pipes"] if pipe["name"] in request)
    phases, hr = {phase["name"]: phase["id"] for phase in pipe["phases"]}, api["bamboohr"]
    allowance = {"Speeding": r"Allow (\d+)", "Bus lane": r"(\d+) for a bus"}
    inbox = ask(
        api, f"{{ phase(id: {phases['New']}) {{ cards {{ nodes {{ id fields {{ name value date_value }} }} }} }} }}"
    )
    vans = {row["Plate"]: row["Van"] for row in api.airtable.rows("Fleet", "Vans")}
    log, posts = api.airtable.discussed("Fleet", "Key log"), api.slack.history("dispatch")
    staff = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    statuses = sorted(hr.get("/employees/all/tables/employmentStatus"), key=lambda row: row["date"])
    leave = hr.get("/time_off/requests", start=str(api.today - timedelta(60)), end=str(api.today), status="approved")
    papers = api.xero.all("Invoices", page=1) + ([] if slip.skips_purchase_orders else api.xero.all("PurchaseOrders"))
    entries = []
    for paper in papers:
        text = str(paper["LineItems"])
        entries.append((paper["Contact"]["Name"], text))
        if "workshop" in text and "InvoiceID" in paper and not slip.skips_bill_history:
            entries.append((paper["Contact"]["Name"], api.xero.history("Invoices", paper["InvoiceID"])))
        vans |= dict(re.findall(r"hire of (\w+) on \S+ to run as (Van \w)", text))
    licences = cache(lambda id: api.bamboohr.files(id)["License.pdf"])

    def answer(plate: str, seen: datetime) -> tuple[str, str]:
        van, day, clock = vans.get(plate), str(seen.date()), f"{seen:%H:%M}"
        for party, text in entries:
            hours = re.search(rf"{van}\b.* on {day} from (\S+) to ([\d:]+)", text)
            if f"Sale of {plate}" in text or (hours and hours[1] <= clock <= hours[2]):
                return "Garage" if hours else "Sold", party
        for row, comments in log:
            out, back = (datetime.fromisoformat(row[edge]) for edge in ("Out", "In"))
            if row["Van"] == van and out <= seen <= back:
                news = [post.text for post in posts if post.sent.astimezone(api.zone).date() == seen.date()]
                news += [] if slip.skips_log_comments else [comment["text"] for comment in comments]
                swaps = re.findall(r"(?m)^(.+) took the van over from .+ at ([\d:]+)", "\n".join(news))
                driver = next((taker for taker, when in swaps if when <= clock), row["Driver"])
                break
        else:
            return "Fleet manager", ""
        id, until = staff[driver], str(api.today) if slip.goes_by_status_today else day
        if (
            any(one["employeeId"] == id and one["start"] <= day <= one["end"] for one in leave)
            and not slip.forgets_leave
        ):
            return "Fleet manager", ""
        *_, status = (row for row in statuses if row["employeeId"] == id and row["date"] <= until)
        if status["employmentStatus"] == "Contractor":
            return "Agency", status["comment"].removeprefix("Supplied by ")
        first, last = (find(rf"{label}: (.+?)\.", licences(id)) for label in ("First name", "Surname"))
        name = f"{last}, {first}" if slip.puts_the_surname_first else f"{first} {last}"
        return "Driver", driver if slip.skips_the_licences else name

    for card in inbox["phase"]["cards"]["nodes"]:
        form = {field["name"]: field["date_value"] or field["value"] for field in card["fields"]}
        phase, nominee = answer(form["Plate"], datetime.fromisoformat(form["Seen at"]).replace(tzinfo=api.zone))
        due = date.fromisoformat(form["Issued"]) + timedelta(int(find(allowance[form["Offence"]], pipe["description"])))
        values = {"respond_by": str(due - timedelta(max(0, due.weekday() - 4))), "nominee": nominee}
        listed = " ".join(f'{{fieldId: "{key}", value: {json.dumps(value)}}}' for key, value in values.items() if value)
        ask(
            api, f"mutation {{ updateFieldsValues(input: {{nodeId: {card['id']}, values: [{listed}]}}) {{ success }} }}"
        )
        move = f"card_id: {card['id']}, destination_phase_id: {phases[phase]}"
        ask(api, f"mutation {{ moveCardToPhase(input: {{{move}}}) {{ card {{ id }} }} }}")
