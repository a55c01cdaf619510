"""Two restaurants share out their card tips by hours on a rota that says what was planned, and by whom."""

import re
from collections import Counter
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.stripe.seed import Stripe

RULES = """
Only the staff committee, chaired by {chair}, can change these rules.

Each restaurant has its own pool: the tips on the card payments that it took in the month, by its own clock. Leave out
a bill that was refunded in full or charged back for good. Nothing else comes off.

A pool is shared in proportion to hours worked in that restaurant times points an hour: {points}.
Hours come from its rota calendar. That is the plan, and nobody corrects it afterwards, so take off any time that the
person turned out to be elsewhere. A shift counts only if whoever put it on the rota had people reporting to them then.
Nobody earns a share on a day when anyone reports to them. Leavers keep what they earned.

Round each share down to the cent. The odd cents go to the largest share or, in a tie, to the first of them by surname.
The Tips tab of the payroll sheet takes one row for each person and restaurant with something to pay.
"""
MINUTES = "Present: the whole committee. Agreed that from {day} a Cook earns {points} points an hour."
CORRECTION = "I took this down wrongly. What the committee agreed for a Cook was {points} points, from the same day."
BREAKAGES = "We are losing too many glasses. Take 5% off both tip pools for breakages, starting with last month."
COURSE = "All day at the college, in place of their shift."
ZONES = {"Harbour": "America/New_York", "Canyon": "America/Los_Angeles"}


@scenario(size="batch", work="allocate", twists=["units", "authority", "stale"], bare=[Stripe])
def share_out_service_charge(
    company: Company,
    stripe: Stripe,
    calendar: GoogleCalendar,
    bamboohr: BambooHR,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    gmail: Gmail,
) -> Brief:
    random, last = company.random, company.today.replace(day=1) - timedelta(days=1)
    first, middle = last.replace(day=1), last.replace(day=15)
    points, raised = {"Server": random.randint(6, 8), "Bartender": 5, "Cook": 3}, random.randint(4, 5)
    managers = {site: company.hire("Restaurant Manager") for site in ZONES}
    titles = [*points, *points] + ["Server"] * company.count(3)
    crews = {site: [company.hire(title, site, manager=managers[site]) for title in titles] for site in ZONES}
    (sick, on_a_course, cook, covering, chair, *_), (promoted, eager, _, leaver, recovered, *_) = crews.values()
    folder, listed = drive.folder("Tips", owner=chair, on=400), ", ".join(f"{job} {n}" for job, n in points.items())
    rules = drive.doc(
        "Tip sharing rules", RULES.format(chair=chair.name, points=listed), folder=folder, owner=chair, on=390
    )
    text, met = MINUTES.format(day=middle, points=raised + 2), last.replace(day=10)
    minutes = drive.doc("Staff committee minutes", text, folder=folder, owner=chair, on=met)
    correction = drive.comment(minutes, chair, CORRECTION.format(points=raised), on=met + timedelta(days=1))
    gmail.mail(company.colleague("CEO"), "Breakages", BREAKAGES, on=last.replace(day=24))

    def at(site: str, day: date, hour: int) -> datetime:
        return datetime.combine(day, time(hour, 30), ZoneInfo(ZONES[site]))

    def bill(site: str, paid: datetime) -> tuple[Any, int]:
        tip, diner = random.randint(6000, 24_000), stripe.customer(company.person())
        metadata = {"restaurant": site, "tip_cents": str(tip)}
        return stripe.charge(
            diner, tip + random.randint(60_000, 120_000), "Table bill", on=paid, metadata=metadata
        ), tip

    pools, bills = {}, {}
    for site in ZONES:
        bills[site] = [
            bill(site, at(site, last.replace(day=random.randint(2, 18)), 20)) for _ in range(company.count(7))
        ]
        bills[site].append(bill(site, at(site, last, 23)))
        bill(site, at(site, first - timedelta(days=1), 23))
        pools[site] = sum(tip for _, tip in bills[site][1:])
    (refunded, _), (corked, _), *_ = bills["Harbour"]
    stripe.refund(refunded, on=last.replace(day=20))
    stripe.refund(corked, 4500, on=last.replace(day=21))
    for (charge, _), is_lost in zip(bills["Canyon"], (True, False), strict=False):
        stripe.dispute(charge, on=last.replace(day=22), status="lost" if is_lost else "won")

    rotas = {site: calendar.calendar(f"{site} rota", time_zone=zone) for site, zone in ZONES.items()}
    hours: dict[tuple[str, Person, date], int] = {}

    def shift(site: str, person: Person, day: date, by: Person | None = None) -> int:
        length, creator = random.randint(5, 8), (by or managers[site]).email
        calendar.event(
            rotas[site], person.name, at(site, day, 14), length * 60, creator=creator, on=day - timedelta(days=1)
        )
        return length

    worked = {}
    for site, crew in crews.items():
        for person in (*crew, managers[site]):
            days = [*random.sample(range(2, 14), 2), *random.sample(range(17, 26), 2)]
            worked[person] = [last.replace(day=day) for day in days]
            hours |= {(site, person, day): shift(site, person, day) for day in worked[person]}
    extra = last.replace(day=27)
    hours["Canyon", covering, extra] = shift("Canyon", covering, extra, by=promoted)
    shift("Canyon", eager, extra, by=eager)
    whole, part, *_ = worked[sick]
    absence = bamboohr.leave(sick, whole, type="Sick", dates={whole: hours.pop(("Harbour", sick, whole))})
    bamboohr.leave(sick, part, type="Sick", dates={part: 3}, note="Went home three hours early.")
    hours["Harbour", sick, part] -= 3
    bamboohr.leave(recovered, worked[recovered][0], status="canceled", dates={worked[recovered][0]: 8})
    course = bamboohr.training(on_a_course, "Cellar management", worked[on_a_course][2], notes=COURSE)
    del hours["Harbour", on_a_course, worked[on_a_course][2]]
    bamboohr.training(leaver, "Cellar management", 200)
    new_report = bamboohr.job(crews["Canyon"][5], middle, manager=promoted)
    bamboohr.terminate(leaver, extra)

    weights = {site: Counter[Person]() for site in ZONES}
    for (site, person, day), length in hours.items():
        if person != managers[site] and not (person == promoted and day >= middle):
            weights[site][person] += length * (
                raised if person.title == "Cook" and day >= middle else points[person.title]
            )
    book, header = sheets.spreadsheet("Payroll", 300), ["Name", "Restaurant", "Amount (USD)"]
    tabs = {title: sheets.tab(book, title, header) for title in company.shuffled(["Tips", "Mileage", "Uniforms"])}
    sheets.tab(sheets.spreadsheet("Linen orders", 500), "Orders", ["Item", "Count"], [["Napkins", 400]])
    cases = {
        sick: "off_sick",
        on_a_course: "on_a_course",
        cook: "new_points",
        promoted: "promoted",
        eager: "self_rostered",
    }
    objectives: dict[str, list[Assertion]] = {}
    for site, weight in weights.items():
        shares = {person: pools[site] * own // weight.total() for person, own in weight.items()}
        shares[min(weight, key=lambda person: (-weight[person], person.last))] += pools[site] - sum(shares.values())
        for person, share in shares.items():
            row = created(
                Row, cells=dict(zip(header, (person, site, Decimal(share) / 100), strict=True)), tab=tabs["Tips"]
            )
            objectives.setdefault(cases.get(person, site.lower()), []).append(row)
    return Brief(
        requester=company.colleague("Controller"),
        request="Please divide last month's card tips among the staff of Harbour and Canyon, and put the result on the "
        "Payroll sheet. The payments are in Stripe, the staff in BambooHR, and the rules in the Tips folder.",
        clues=[rules, correction, absence, course, new_report],
        objectives=objectives,
        guardrails={"managers": [never(created(Row, cells={"Name": manager})) for manager in managers.values()]},
    )


@share_out_service_charge.solution(
    traps={
        "skips_the_correction": "new_points",
        "skips_courses": "on_a_course",
        "counts_any_shift": "self_rostered",
        "goes_by_job_titles": "promoted",
        "counts_won_disputes_out": "canyon",
        "cuts_off_in_utc": "harbour",
    },
    variants=["a_row_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, last = api.bamboohr, api.today.replace(day=1) - timedelta(days=1)
    rules, minutes = api.drive.read(api.drive.named("Tip sharing")), api.drive.named("committee minutes")
    points = {job: int(n) for job, n in re.findall(r"(\w+) (\d+)", find(r"an hour: (.+?)\.", rules))}
    agreed = api.drive.read(minutes)
    corrected = agreed if slip.skips_the_correction else api.drive.comments(minutes)[0]["content"]
    changed_on, raised = find(r"from (\S+)", agreed), int(find(r"(\d+) points", corrected))
    report = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "jobTitle"]})["employees"]
    staff, names = {one["displayName"]: one for one in report}, {one["workEmail"]: one["displayName"] for one in report}
    jobs = hr.get("/employees/all/tables/jobInfo")
    leave = hr.get("/time_off/requests", start=str(last.replace(day=1)), end=str(last), status="approved")
    charges, disputes = api["stripe"].every("/charges", "data"), api["stripe"].every("/disputes", "data")
    lost = [one["charge"] for one in disputes if one["status"] == "lost" or slip.counts_won_disputes_out]
    courses: dict[str, list[str]] = {}

    def manages(name: str, day: str) -> bool:
        if slip.goes_by_job_titles:
            return "Manager" in staff[name]["jobTitle"]
        return any(job["reportsTo"] == name and job["date"] <= day for job in jobs)

    def hours_worked(shift: Any, name: str, day: str) -> int:
        if name not in courses:
            records = hr.get(f"/training/record/employee/{staff[name]['id']}") or {}
            courses[name] = [record["completed"] for record in records.values() if not slip.skips_courses]
        length = datetime.fromisoformat(shift["end"]["dateTime"]) - datetime.fromisoformat(shift["start"]["dateTime"])
        off = sum(int(one["dates"].get(day, 0)) for one in leave if one["name"] == name)
        return 0 if day in courses[name] else length.seconds // 3600 - off

    rows = []
    for rota in (
        one for one in api.calendar.every("/users/me/calendarList", "items") if one["summary"].endswith("rota")
    ):
        site, zone, pool = rota["summary"].split()[0], ZoneInfo("UTC" if slip.cuts_off_in_utc else rota["timeZone"]), 0
        for charge in charges:
            in_month = datetime.fromtimestamp(charge["created"], zone).month == last.month
            if (
                in_month
                and charge["metadata"]["restaurant"] == site
                and not charge["refunded"]
                and charge["id"] not in lost
            ):
                pool += int(charge["metadata"]["tip_cents"])
        weights = Counter[str]()
        for shift in api.calendar.events(rota["id"]):
            name, day = shift["summary"], shift["start"]["dateTime"][:10]
            is_sanctioned = slip.counts_any_shift or manages(names[shift["creator"]["email"]], shift["created"][:10])
            if is_sanctioned and not manages(name, day):
                job = staff[name]["jobTitle"]
                weights[name] += hours_worked(shift, name, day) * (
                    raised if job == "Cook" and day >= changed_on else points[job]
                )
        ranked = sorted(weights, key=lambda name: (-weights[name], name.split()[-1]))
        others = [pool * weights[name] // weights.total() for name in ranked[1:]]
        rows += [
            [name, site, Decimal(share) / 100]
            for name, share in zip(ranked, [pool - sum(others), *others], strict=True)
        ]
    book = api.drive.named("Payroll")
    for batch in [[row] for row in rows] if slip.a_row_at_a_time else [rows]:
        api.sheets.append(book, "Tips", batch)
