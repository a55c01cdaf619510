"""The wage floor rises on the first. It follows where a cleaner will be working then, and lifts ripple up the line."""

import re
from datetime import date, timedelta
from decimal import ROUND_CEILING, Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, never, scenario
from simulators.airtable.seed import Airtable
from simulators.bamboohr.records import ListOption, PayRow
from simulators.bamboohr.seed import BambooHR, Shape
from simulators.core import Person, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack

PLEDGE = """
Our living wage pledge

The pledge covers the employees of the Cleaning department, but not contractors. The Head of People sets its two hourly
floors in #pay-and-benefits. Judge everything as it will stand on the day that new floors start: who is on the staff,
what they are paid, whom they report to and where they work.

A cleaner's floor is that of the one site where they work most hours, or the higher floor if two sites tie. The Metro
floor is for sites in Harborside, Midtown or Old Quarter, and the Regional floor for everywhere else. BambooHR is the
record of employment, pay, standard hours and deductions. The Contracts base in Airtable is the record of sites and of
who cleans them. Its cells are only refreshed twice a year: in between, Operations put what has been settled in comments
on the row concerned.

The floor must be left over after anything that we charge a person for what they need to do the job, spread over their
standard weekly hours. What they choose to buy or save through payroll is their own affair. A salary is tested as 52
weeks of standard hours. Supervisors of every rank have no site floor, but stay at least ${margin} an hour above the
highest base hourly rate among the employees who report directly to them, once those have been lifted.

Whoever would fall short gets one new compensation row, starting on that day, at the least that complies, with their pay
type and period unchanged. Round an hourly rate up to the cent. Existing rows stay as they are. Payroll tells people.
"""
FLOORS = "Living wage floors from {first}: Metro ${metro} an hour, Regional ${regional}."
CORRECTED = "The foundation has reissued its city table, so make that ${metro} for Metro. The other one stands."
PLEA = "Margins are thin out of town. Let's work to ${regional} for Regional until the contracts renew."
CHATTER = ["Payslips will be out a day early this month.", "The dental plan's new cards are in the post."]
AROUND = "Site visit done, store cupboard tidy and sign-in book up to date. {} Ordered more mop heads."
ROSTER_REMARKS = {
    "moved_in": "Settled with both clients: from {soon} the whole of this round is at {metro} instead.",
    "moved_out": "Hands in the badge here on {soon} and does the same hours at {regional} from then on.",
    "rebalanced": "Both clients have signed off on ten hours a week going from the first site to the second on {soon}.",
    "moves_later": "Settled with both clients: from {late} the whole of this round is at {metro} instead.",
    "only_asked": "Would like the whole round to be at {metro} from {soon}. I said that I would ask, no promises.",
    "covering": "Doing all hours at {metro} while a colleague is away, and back on the usual round on {soon}.",
    "called_off": "Settled with both clients: from {soon} the whole of this round is at {metro} instead.",
}
CALLED_OFF = "The other client has changed its mind about the extra pair of hands, so carry on as before."
UNEVENTFUL = [
    "The client praised the washrooms.",
    "Now starts half an hour earlier on Fridays and finishes earlier to match.",
    "Has moved house to Midtown and comes in by bus.",
    "New door fob issued, as the old one had cracked.",
    "Did a one-off deep clean at {metro} last month.",
]
RELOCATION = "Their lease here is up, and from {day} we clean their new floor at {address} instead, same team."
HEAD_OFFICE = "Their accounts team has moved to 12 Quay Street, Harborside, so invoices go there from now on."
METRO, REGIONAL = ("Harborside", "Midtown", "Old Quarter"), ("Eastfield", "Mill Creek", "Northgate")
# Cases by the floor that governs them on the day.
AT_METRO = ("metro", "second_site", "tied", "moved_in", "rebalanced", "site_moved", "salaried", "starter", "late_rise")
AT_REGIONAL = (
    *(
        "regional",
        "moved_out",
        "moves_later",
        "only_asked",
        "covering",
        "called_off",
        "site_moves_later",
        "minor_metro",
    ),
    *("uniform", "equipment", "paid_off", "savings", "small_rise", "leaves_later", "made_permanent"),
)
NOT_DUE = ("at_the_floor", "early_rise", "leaver", "contractor", "comfortable", "transfers")
CHARGES = {
    "uniform": "Work tunic rental",
    "equipment": "Site radio rental",
    "paid_off": "Safety shoes",
    "savings": "Holiday savings club",
    "comfortable": "Work tunic rental",
}


@scenario(
    size="batch", work="audit", twists=["evidence", "stale", "coupled", "units"], today=lambda day: 4 < day.day < 19
)
def lift_pay_to_living_wage(
    company: Company, bamboohr: BambooHR, airtable: Airtable, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    operations, first = company.colleague("Operations Manager"), company.today + relativedelta(months=1, day=1)
    soon, late = first - timedelta(days=random.randint(3, 6)), first + timedelta(days=random.randint(6, 14))
    regional_floor, margin = company.amount(17, 18), Decimal(random.choice(["1.25", "1.40", "1.75"]))
    metro_floor, cent = regional_floor + company.amount(2, 3), Decimal("0.01")
    pledge = drive.doc("Living wage pledge", PLEDGE.format(margin=margin), owner=head, on=380)
    channel = slack.channel("pay-and-benefits", head, operations)
    announced = FLOORS.format(first=first, metro=metro_floor - 35 * cent, regional=regional_floor)
    floors = slack.post(channel, head, announced, on=20)
    clues: list[Record] = [pledge, floors, slack.reply(floors, head, CORRECTED.format(metro=metro_floor), on=12)]
    slack.reply(floors, operations, PLEA.format(regional=regional_floor - 40 * cent), on=9)
    for age, text in zip((8, 3), CHATTER, strict=True):
        slack.post(channel, head, text, on=age)

    sites = airtable.table("Contracts", "Sites", {"Site": "text", "Address": "text"})
    columns = {"Cleaner": "text", "Site 1": "text", "Hours 1": "integer", "Site 2": "text", "Hours 2": "integer"}
    roster = airtable.table("Contracts", "Rounds", columns)
    trades = company.shuffled(["Insurance", "Clinic", "Academy", "Bank", "Law", "Media", "Logistics"])
    names = [company.business(trade).name for trade in trades]
    metro_sites, regional_sites, (moving, moving_later) = names[:2], names[2:5], names[5:]
    for name in company.shuffled(names):
        address = f"{random.randint(2, 90)} Station Road, {random.choice(METRO if name in metro_sites else REGIONAL)}"
        site = airtable.row(sites, {"Site": name, "Address": address}, on=150)
        remark = HEAD_OFFICE if name == regional_sites[0] else UNEVENTFUL[0]
        if name in (moving, moving_later):
            remark = RELOCATION.format(
                day=soon if name == moving else late, address=f"8 Mint Lane, {random.choice(METRO)}"
            )
        comment = airtable.comment(site, operations, AROUND.format(remark), on=random.randint(5, 30))
        clues += [comment] * (name == moving)
    shape: dict[str, Shape] = {"Deduction": "text", "Weekly amount": "currency", "Last taken on": "date"}
    deductions = bamboohr.custom_table("Payroll deductions", shape)

    def employ(title: str, boss: Person, rate: Decimal, hours: int = 40, kind: str = "") -> Person:
        person = company.hire(title, "Cleaning", manager=boss)
        terms = {"payRate": rate * hours * 52} if kind == "salaried" else {"payRate": rate, "payType": "Hourly"}
        status = (
            "Contractor" if kind in ("contractor", "made_permanent") else "Full-Time" if hours > 34 else "Part-Time"
        )
        hired = soon if kind == "starter" else None
        bamboohr.hire(person, hired, standardHoursPerWeek=str(hours), employmentHistoryStatus=status, **terms)
        return person

    area_lead = employ("Area Supervisor", operations, metro_floor + margin + company.amount(0, 1))
    city_lead, county_lead, receiving_lead, settled_lead = (
        employ("Cleaning Supervisor", area_lead, rate + margin - cent * random.randint(10, 60))
        for rate in (metro_floor, regional_floor, regional_floor + 2, regional_floor + 1)
    )
    lifted: dict[str, list[tuple[Person, Decimal, bool]]] = {"cleaners": [], "supervisors": []}
    best_paid: dict[str, Decimal] = {}
    spared = [settled_lead]
    extras = random.choices(["comfortable", "at_the_floor"], k=company.count(4))
    for kind in company.shuffled([*AT_METRO, *AT_REGIONAL, *NOT_DUE, *extras]):
        floor, hours = metro_floor if kind in AT_METRO else regional_floor, random.choice([24, 30, 36, 40])
        rate = floor - cent * random.randint(20, 90)
        if kind in ("uniform", "at_the_floor"):
            rate = floor
        if kind in ("comfortable", "transfers"):
            rate = floor + (cent * random.randint(30, 39) if kind == "comfortable" else 2 + company.amount(0, 1))
        boss = city_lead if kind in AT_METRO else settled_lead if kind in NOT_DUE else county_lead
        person = employ("Cleaner", boss, rate, hours, kind)

        metro, (regional, elsewhere) = random.choice(metro_sites), random.sample(regional_sites, 2)
        rounds = {
            "second_site": (regional, hours // 2 - 4, metro),
            "tied": (regional, hours // 2, metro),
            "rebalanced": (regional, hours // 2 + 4, metro),
            "minor_metro": (metro, hours // 2 - 3, regional),
            "site_moved": (moving, hours, None),
            "site_moves_later": (moving_later, hours, None),
            "comfortable": (regional, hours - 6, elsewhere),
        }
        is_listed_metro = kind in ("metro", "salaried", "starter", "late_rise", "moved_out")
        main, main_hours, second = rounds.get(kind, (metro if is_listed_metro else regional, hours, None))
        cells = (person.name, main, main_hours, second, hours - main_hours)
        row = airtable.row(roster, {name: cell for name, cell in zip(columns, cells, strict=True) if cell}, on=45)
        remark = ROSTER_REMARKS.get(kind, random.choice(UNEVENTFUL))
        remark = remark.format(soon=soon, late=late, metro=metro, regional=regional)
        if kind != "starter":
            comment = airtable.comment(row, operations, AROUND.format(remark), on=random.randint(9, 30))
            clues += [comment] * (kind in ("moved_in", "moved_out", "rebalanced"))
        if kind == "called_off":
            clues.append(airtable.comment(row, operations, CALLED_OFF, on=4))

        if kind in CHARGES:
            weekly = company.amount(3, 6)
            charge = {"customDeduction": CHARGES[kind], "customWeeklyAmount": weekly}
            ending = (
                {"customLastTakenOn": soon if kind == "paid_off" else late} if kind in ("paid_off", "equipment") else {}
            )
            bamboohr.row(person, deductions, on=100, **charge, **ending)
            if kind in ("uniform", "equipment"):
                floor = (floor + weekly / hours).quantize(cent, ROUND_CEILING)
        if kind in ("early_rise", "late_rise", "small_rise"):
            risen = floor + (-10 if kind == "small_rise" else 25) * cent
            bamboohr.pay(person, late if kind == "late_rise" else soon, risen, reason="Anniversary", on=15)
        if kind in ("leaver", "leaves_later"):
            bamboohr.terminate(person, soon if kind == "leaver" else late, on=10)
        if kind == "made_permanent":
            bamboohr.status(person, soon, "Full-Time" if hours > 34 else "Part-Time", on=11)
        if kind == "transfers":
            bamboohr.job(person, soon, manager=receiving_lead, on=7)
            best_paid[receiving_lead.email] = rate
        if kind in NOT_DUE:
            spared.append(person)
        else:
            lifted["cleaners"].append((person, floor * (hours * 52 if kind == "salaried" else 1), kind == "salaried"))
            best_paid[boss.email] = max(best_paid.get(boss.email, floor), floor)
    for lead in (city_lead, county_lead, receiving_lead):
        lifted["supervisors"].append((lead, best_paid[lead.email] + margin, False))
    lifted["supervisors"].append((area_lead, max(best_paid.values()) + 2 * margin, False))

    return Brief(
        requester=head,
        request="Our living wage floors go up on the first of next month. Please check the whole Cleaning department "
        "against the pledge in Drive, and enter a rise in BambooHR for everyone who would otherwise fall short.",
        clues=clues,
        objectives={
            group: [
                created(
                    PayRow,
                    employee_id=bamboohr.employee(person),
                    effective=first,
                    rate=rate,
                    type="Salary" if is_salaried else "Hourly",
                    paid_per="Year" if is_salaried else "Hour",
                )
                for person, rate, is_salaried in rises
            ]
            for group, rises in lifted.items()
        },
        guardrails={"not_due": [never(created(PayRow, employee_id=bamboohr.employee(person))) for person in spared]},
        allowed=[created(ListOption, alias="payChangeReason").many()],
    )


def busiest_sites(row: dict[str, Any], remarks: str, sites: list[str], day: date) -> list[str]:
    hours = {row[f"Site {place}"]: row[f"Hours {place}"] for place in (1, 2) if f"Site {place}" in row}
    is_settled = re.search("Settled|Hands in|signed off", remarks) and "changed its mind" not in remarks
    if is_settled and find(r"(\d{4}-\d\d-\d\d)", remarks) <= str(day):
        if named := [site for site in sites if site in remarks]:
            return named
        hours = {row["Site 1"]: row["Hours 1"] - 10, row["Site 2"]: row["Hours 2"] + 10}
    return [site for site, worked in hours.items() if worked == max(hours.values())]


@lift_pay_to_living_wage.solution(
    traps={
        "trusts_the_cells": "cleaners",
        "misses_the_correction": "cleaners",
        "ignores_charges": "cleaners",
        "judges_as_of_today": "not_due",
        "no_ripple": "supervisors",
    },
    variants=["gives_a_reason"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, pledge = api["bamboohr"], api.drive.read(api.drive.named("Living wage pledge"))
    margin, districts = dollars(pledge, "at least"), re.split(", | or ", find(r"sites in (.+?), and the", pledge))
    head = api.slack.titled("Head of People")
    posts = [post.text for post in api.slack.history("pay-and-benefits") if post.author == head and "$" in post.text]
    first, regional = date.fromisoformat(find(r"from (\S+):", posts[0])), dollars(posts[0], "Regional")
    metro = dollars(posts[0 if slip.misses_the_correction else -1])

    def remarks(table: str, row: dict[str, Any]) -> str:
        comments = [] if slip.trusts_the_cells else api.airtable.comments("Contracts", table, row)
        return " ".join(comment["text"] for comment in comments)

    def on_the_day(table: str, column: str = "date") -> dict[str, Any]:
        rows = sorted(bamboohr.get(f"/employees/all/tables/{table}"), key=lambda row: row[column])
        return {
            row["employeeId"]: row
            for row in rows
            if row[column] <= str(api.today if slip.judges_as_of_today else first)
        }

    floors = {}
    for site in api.airtable.rows("Contracts", "Sites"):
        move = re.search(r"from (\S+) we clean their new floor at (.+) instead", remarks("Sites", site))
        address = move[2] if move and move[1] <= str(first) else site["Address"]
        floors[site["Site"]] = metro if address.split(", ")[-1] in districts else regional
    rounds = {row["Cleaner"]: row for row in api.airtable.rows("Contracts", "Rounds")}
    jobs, statuses, pay = on_the_day("jobInfo"), on_the_day("employmentStatus"), on_the_day("compensation", "startDate")
    charges = [
        charge
        for charge in bamboohr.get("/employees/all/tables/customPayrollDeductions")
        if "savings" not in charge["customDeduction"] and (charge["customLastTakenOn"] or "9") >= str(first)
    ]
    report = bamboohr.post("/reports/custom", {"fields": ["displayName", "standardHoursPerWeek"]}, format="JSON")
    staff = {employee["id"]: employee for employee in report["employees"]}

    rates: dict[str, Decimal] = {}
    for title in ("Cleaner", "Cleaning Supervisor", "Area Supervisor"):
        for id, job in jobs.items():
            if job["jobTitle"] != title or statuses[id]["employmentStatus"] in ("Terminated", "Contractor"):
                continue
            name, hours = staff[id]["displayName"], Decimal(staff[id]["standardHoursPerWeek"])
            period = hours * 52 if pay[id]["type"] == "Salary" else 1
            current = Decimal(pay[id]["rate"]["value"]) / period
            if title == "Cleaner":
                sites = busiest_sites(rounds[name], remarks("Rounds", rounds[name]), list(floors), first)
                charged = sum(Decimal(row["customWeeklyAmount"]["value"]) for row in charges if row["employeeId"] == id)
                least = max(floors[site] for site in sites) + (0 if slip.ignores_charges else charged / hours)
            else:
                reports = [rate for report_id, rate in rates.items() if jobs[report_id]["reportsTo"] == name]
                least = max(reports, default=Decimal()) + margin
            least = least.quantize(Decimal("0.01"), ROUND_CEILING)
            rates[id] = current if slip.no_ripple else max(current, least)
            if least > current:
                row = {column: pay[id][column] for column in ("type", "paidPer", "exempt", "paySchedule")}
                row |= {"startDate": first, "rate": f"{least * period} USD"}
                reason = {"reason": "Living wage", "comment": "Under the pledge"} if slip.gives_a_reason else {}
                bamboohr.post(f"/employees/{id}/tables/compensation", row | reason)
