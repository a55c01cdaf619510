"""The wage floor rises on the first. It must survive what cleaners are charged, and each lift ripples up the line."""

import re
from datetime import date, timedelta
from decimal import ROUND_CEILING, Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    either,
    find,
    never,
    scenario,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.bamboohr.records import ListOption, PayRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack

PLEDGE = """
Our living wage pledge

From the day that new floors start, no employee of the Cleaning department is paid less than their floor. The Head of
People sets the two hourly floors in #pay-and-benefits. Judge jobs and sites as they will stand on that day.

A cleaner's floor is that of the one site where they work most hours; Operations track that in the Contracts base in
Airtable. The Metro floor is for sites in Harborside, Midtown or Old Quarter, and the Regional floor for all others. It
must be left over after anything that we are then charging the person for what they need to do the job, spread over
their standard weekly hours. Supervisors of every rank have no site floor, but stay at least ${margin} an hour above
the highest hourly rate of anyone who reports directly to them.

Whoever would fall short gets a new compensation row in BambooHR, starting on that day, at the least that complies,
rounded up to the cent. Rows that have taken effect stay as they are. Payroll tells people.
"""
FLOORS = "Living wage floors from {first}: Metro ${metro} an hour, Regional ${regional}."
WELL_DONE = "Well done to the cleaners who have qualified for the clinic work this year."
COURSE = "Clinical Area Cleaning"
COURSE_TERMS = "Needed to work at a clinic. We pay the college, then take the cost from pay evenly over 26 weeks."
RELOCATION = "Their lease here is up, and from {day} we clean their new floor at 8 Mint Lane, Midtown instead."
METRO, REGIONAL, CENT = ("Harborside", "Old Quarter"), ("Eastfield", "Mill Creek", "Northgate"), Decimal("0.01")


@scenario(size="batch", work="audit", twists=["stale", "coupled", "units"], today=lambda day: 4 < day.day < 19)
def lift_pay_to_living_wage(
    company: Company, bamboohr: BambooHR, airtable: Airtable, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    operations, first = company.colleague("Operations Manager"), company.today + relativedelta(months=1, day=1)
    soon, late = first - timedelta(days=random.randint(3, 6)), first + timedelta(days=random.randint(6, 14))
    regional, margin = company.amount(17, 18), Decimal(random.choice(["1.25", "1.40", "1.75"]))
    metro, channel = regional + company.amount(2, 3), slack.channel("pay-and-benefits", head, operations)
    pledge = drive.doc("Living wage pledge", PLEDGE.format(margin=margin), owner=head, on=380)
    slack.post(channel, operations, WELL_DONE, on=33)
    floors = slack.post(channel, head, FLOORS.format(first=first, metro=metro, regional=regional), on=20)

    sites = airtable.table("Contracts", "Sites", {"Site": "text", "Address": "text"})
    rounds = airtable.table("Contracts", "Rounds", {"Cleaner": "text", "Site": "text", "Hours": "integer"})
    trades = ("Bank", "Law", "Media", "Clinic", "Academy", "Logistics")
    bank, chambers, moving, clinic, school, depot = names = [company.business(trade).name for trade in trades]
    addresses = {
        name: random.choice(METRO if name in (bank, chambers) else REGIONAL) for name in company.shuffled(names)
    }
    rows = {
        name: airtable.row(sites, {"Site": name, "Address": f"{random.randint(2, 90)} Station Road, {area}"}, on=150)
        for name, area in addresses.items()
    }
    relocation = airtable.comment(rows[moving], operations, RELOCATION.format(day=soon), on=12)
    kit = bamboohr.custom_table("Kit issued", {"Item": "text", "Weekly charge": "currency"})
    bamboohr.course(COURSE, description=COURSE_TERMS)
    roster: list[tuple[str, str, int]] = []

    def employ(title: str, boss: Person, rate: Decimal, hours: int = 40, department: str = "Cleaning") -> Person:
        person = company.hire(title, department, manager=boss)
        bamboohr.hire(person, standardHoursPerWeek=str(hours), payRate=rate, payType="Hourly")
        return person

    def below(floor: Decimal) -> Decimal:
        return floor - CENT * random.randint(20, 90)

    def cleaner(boss: Person, rate: Decimal, *work: tuple[str, int]) -> Person:
        person = employ("Cleaner", boss, rate, sum(hours for _, hours in work))
        roster.extend((person.name, site, hours) for site, hours in work)
        return person

    def lift(person: Person, rate: Decimal) -> Assertion:
        least, employee = rate.quantize(CENT, ROUND_CEILING), bamboohr.employee(person)
        return created(PayRow, employee_id=employee, effective=first, rate=least, type="Hourly", paid_per="Hour")

    area_lead = employ("Area Supervisor", operations, metro + margin + company.amount(0, 1))
    city_lead, county_lead, depot_lead = (
        employ("Cleaning Supervisor", area_lead, below(floor + margin)) for floor in (metro, regional, regional)
    )
    drivers_rate = regional + 1 + company.amount(0, 1)
    employ("Van Driver", depot_lead, drivers_rate, department="Operations")
    plain = {cleaner(city_lead, below(metro), (bank, 30)): metro for _ in range(company.count(2))}
    plain[cleaner(city_lead, below(metro), (school, 14), (bank, 10), (bank, 8))] = metro
    plain[cleaner(depot_lead, below(regional), (depot, 16), (bank, 10), (chambers, 10))] = regional
    relocated, renting = cleaner(city_lead, below(metro), (moving, 36)), cleaner(depot_lead, regional, (depot, 30))
    rent, fee = company.amount(3, 6), 26 * company.amount(5, 9)
    bamboohr.row(renting, kit, customItem="Work tunic", customWeeklyCharge=rent, on=100)
    repaying, repaid = (cleaner(county_lead, regional + 5 * CENT, (clinic, 24)) for _ in range(2))
    training = bamboohr.training(repaying, COURSE, random.randint(40, 70), cost=fee)
    bamboohr.training(repaid, COURSE, random.randint(220, 260), cost=fee)
    undercut, risen, leaver = (cleaner(county_lead, below(regional - CENT * 30), (school, 40)) for _ in range(3))
    old_promise = bamboohr.pay(undercut, late, regional - 10 * CENT, reason="Anniversary", on=45)
    bamboohr.pay(risen, soon, regional + 5 * CENT, reason="Anniversary", on=15)
    bamboohr.terminate(leaver, soon, on=10)
    airtable.rows(rounds, *company.shuffled(roster), on=45)

    with_fee, spared = regional + fee / 26 / 24, (repaid, risen, leaver)
    return Brief(
        requester=head,
        request="Our living wage floors go up on the first of next month. Please check the whole Cleaning department "
        "against the pledge in Drive, and put BambooHR right for everyone who would otherwise fall short.",
        clues=[pledge, floors, relocation, training],
        objectives={
            "cleaners": [lift(person, floor) for person, floor in (*plain.items(), (undercut, regional))],
            "site_moves": lift(relocated, metro),
            "kit_rental": lift(renting, regional + rent / 30),
            "course_fee": [lift(repaying, with_fee), lift(county_lead, with_fee + margin)],
            "later_row": either(updated(old_promise, rate=regional), deleted(old_promise)),
            "other_department": lift(depot_lead, drivers_rate + margin),
            "supervisors": [lift(city_lead, metro + margin), lift(area_lead, metro + 2 * margin)],
        },
        guardrails={"not_due": [never(created(PayRow, employee_id=bamboohr.employee(person))) for person in spared]},
        allowed=[created(ListOption, alias="payChangeReason").many(), updated(old_promise, reason=ANY, comment=ANY)],
    )


@lift_pay_to_living_wage.solution(
    traps={
        "trusts_the_cells": "site_moves",
        "charges_for_kit_only": "course_fee",
        "stops_at_the_first": "later_row",
        "stays_in_the_department": "other_department",
    },
    variants=["deletes_the_later_row"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, pledge = api["bamboohr"], api.drive.read(api.drive.named("Living wage pledge"))
    margin, districts = dollars(pledge, "at least"), re.split(", | or ", find(r"sites in (.+?), and the", pledge))
    notice = next(post.text for post in api.slack.history("pay-and-benefits") if "$" in post.text)
    first, floors = date.fromisoformat(find(r"from (\S+):", notice)), {}
    for site in api.airtable.rows("Contracts", "Sites"):
        remarks = [] if slip.trusts_the_cells else api.airtable.comments("Contracts", "Sites", site)
        address = remarks[0]["text"] if remarks else site["Address"]
        floors[site["Site"]] = dollars(notice, "Metro" if any(area in address for area in districts) else "Regional")
    rounds, kit = api.airtable.rows("Contracts", "Rounds"), bamboohr.get("/employees/all/tables/customKitIssued")
    pay = sorted(bamboohr.get("/employees/all/tables/compensation"), key=lambda row: row["startDate"])
    rates = {row["employeeId"]: Decimal(row["rate"]["value"]) for row in pay if row["startDate"] <= str(first)}
    fields = ["displayName", "standardHoursPerWeek", "jobTitle", "department", "supervisorEId", "terminationDate"]
    staff = bamboohr.post("/reports/custom", {"fields": fields})["employees"]
    staff = [one for one in staff if not "1" < (one.get("terminationDate") or "") < str(first)]
    staff = [one for one in staff if one["department"] == "Cleaning" or not slip.stays_in_the_department]
    course = next(known for known in bamboohr.get("/training/type").values() if "from pay" in str(known))
    weeks = int(find(r"over (\d+) weeks", course["description"]))

    def floor_of(cleaner: Any) -> Decimal:
        own = [row for row in rounds if row["Cleaner"] == cleaner["displayName"]]
        site = max(floors, key=lambda site: sum(row["Hours"] for row in own if row["Site"] == site))
        charges = [Decimal(row["customWeeklyCharge"]["value"]) for row in kit if row["employeeId"] == cleaner["id"]]
        for taken in dict(bamboohr.get(f"/training/record/employee/{cleaner['id']}")).values():
            is_owing = taken["completed"] > str(first - timedelta(weeks=weeks)) and not slip.charges_for_kit_only
            if taken["type"] == course["id"] and is_owing:
                charges.append(Decimal(find(r"([\d.]+)", taken["cost"])) / weeks)
        return floors[site] + sum(charges) / Decimal(cleaner["standardHoursPerWeek"])

    for title in ("Cleaner", "Cleaning Supervisor", "Area Supervisor"):
        for person in (one for one in staff if one["jobTitle"] == title):
            id, table = person["id"], f"/employees/{person['id']}/tables/compensation"
            reports = [rates[one["id"]] for one in staff if one["supervisorEId"] == id]
            least = (max(reports) + margin if reports else floor_of(person)).quantize(CENT, ROUND_CEILING)
            if least > rates[id]:
                bamboohr.post(table, {"startDate": first, "rate": f"{least} USD", "type": "Hourly", "paidPer": "Hour"})
                rates[id] = least
            for row in pay:
                is_later = row["employeeId"] == id and row["startDate"] > str(first) and not slip.stops_at_the_first
                if is_later and slip.deletes_the_later_row:
                    bamboohr.delete(f"{table}/{row['id']}")
                elif is_later and Decimal(row["rate"]["value"]) < least:
                    bamboohr.post(f"{table}/{row['id']}", {"rate": f"{least} USD"})
