"""A hospital lab's August leave is decided in turn. Who will really be at each bench is not on the leave calendar."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar

RULES = """
The lab works Monday to Friday. Its benches are the departments {benches} in BambooHR.

# Order
Take first the requests of anyone to whom we refused leave for last August, then the rest. Within each group go by the \
day of submission, earliest first. Each request is approved whole if it passes both tests below, counting what has \
been approved before it, and is otherwise denied. We never split or move one.

# Cover
On every day of the request, the bench must still have three of its own people at work, at least one of them with a \
current result sign-off. Count those who will really be there on the day: leave is not the only thing that takes \
people away for a day, and the benches do not stand still. Nobody is borrowed from another bench.

A sign-off lasts twelve months from the assessment, and is good on any bench. An assessment at another hospital counts \
the same, although those do not always reach the training records.

# Balance
Vacation may be taken before it has accrued, but all that is approved for the year must be covered by December 31.
"""
CERTIFICATE = "{hospital} certifies that {name} passed the {subject} assessment on {day}."
BENCHES = ["Hematology", "Chemistry", "Microbiology"]
NOTES = ["Family trip", "School holidays", "A cousin's wedding", "Cabin is booked", None, None]
SIGN_OFF, JUNE, AUGUST = "Result sign-off", 6, 8
MON, TUE, WED, THU, FRI = range(5)


@scenario(size="batch", work="allocate", twists=["coupled", "paging"], today=lambda day: day.month == JUNE)
def decide_summer_leave_requests(
    company: Company, bamboo: BambooHR, confluence: Confluence, calendar: GoogleCalendar
) -> Brief:
    random, year, manager = company.random, company.today.year, company.hire("Laboratory Manager")
    rules = confluence.page("Lab summer leave", RULES.format(benches=", ".join(BENCHES)), by=manager, on=75)
    first_of_august, hospital = date(year, AUGUST, 1), company.business("Memorial Hospital").name
    first_monday = first_of_august + timedelta(days=-first_of_august.weekday() % 7)
    benches, staff = company.shuffled(BENCHES), defaultdict[str, list[Person]](list)
    for bench in company.shuffled(BENCHES * 5):
        staff[bench].append(company.hire("Laboratory Scientist", bench, manager=manager))
    first, second, third = (company.shuffled(staff[bench]) for bench in benches)
    submitted = {bench: sorted(random.sample(range(3, 36), 12)) for bench in BENCHES}
    pending: list[tuple[str, Person, date, date, int, str]] = []

    def day(week: int, weekday: int) -> date:
        return first_monday + timedelta(weeks=week, days=weekday)

    def asks(case: str, week: int, *requests: tuple[Person, int, int, str], bench: str = "") -> None:
        """A bench's requests are submitted in the order in which they are listed here."""
        for person, start, end, verdict in requests:
            age = submitted[bench or person.department].pop()
            pending.append((case, person, day(week, start), day(week, end), age, verdict))

    def certificate(person: Person, subject: str) -> Any:
        age = random.randint(20, 60)
        text = CERTIFICATE.format(hospital=hospital, name=person.name, subject=subject, day=company.ago(age))
        return bamboo.file(person, f"Certificate {random.randint(1000, 9999)}.pdf", text, on=age - 5)

    def last_summer(person: Person, month: int, status: Any) -> Any:
        start = date(year - 1, month, random.randint(10, 18))
        return bamboo.leave(person, start, start + timedelta(days=6), status=status)

    bamboo.course(SIGN_OFF, renew_months=12)
    for person in (*first, *second, *third):
        bamboo.training(person, "Specimen handling", random.randint(30, 300))
    for signer in (first[0], second[0], *third[:2]):
        bamboo.training(signer, SIGN_OFF, random.randint(30, 220))
    for person in (first[1], second[3], third[2]):
        certificate(person, random.choice(["phlebotomy", "first aid"]))

    signer, lapsing, early, refused_before, gave_up = first
    bamboo.training(lapsing, SIGN_OFF, day(1, FRI + 1).replace(year=year - 1))
    refusal = last_summer(refused_before, AUGUST, "denied")
    last_summer(gave_up, AUGUST, "canceled")
    last_summer(gave_up, AUGUST - 1, "denied")
    last_summer(early, AUGUST, "approved")
    course = calendar.event(
        refused_before, "Transfusion practice course", day(1, WED), days=2, location=hospital, on=40
    )
    on_course = [(gave_up, MON, FRI, "approved"), (early, MON, THU, "denied"), (lapsing, MON, MON, "approved")]
    in_turn = [(early, MON, THU, "approved"), (gave_up, TUE, THU, "denied"), (refused_before, MON, WED, "approved")]
    lapsed = [(signer, TUE, FRI, "denied"), (refused_before, MON, FRI, "approved"), (gave_up, WED, THU, "approved")]
    asks("sign_off_lapses", 2, *lapsed)
    asks("cover", 0, (signer, MON, FRI, "approved"), (lapsing, THU, FRI, "denied"), (early, WED, FRI, "approved"))
    asks("refused_last_year", 3, *in_turn)
    asks("away_on_a_course", 1, *on_course)

    signer, assessed_elsewhere, parent, overdrawn, mover = second
    bamboo.training(assessed_elsewhere, SIGN_OFF, random.randint(370, 400))
    renewal = certificate(assessed_elsewhere, SIGN_OFF.lower())
    bamboo.leave(parent, day(1, MON), day(1, FRI), "Parental Leave", on=60)
    transfer = bamboo.job(mover, day(2, MON), department=benches[2], on=12)
    bamboo.leave(overdrawn, day(9, MON), day(10, FRI), on=90)
    bamboo.balance(overdrawn, 56, as_of=date(year, 12, 31))
    renewed = [(signer, MON, FRI, "approved"), (parent, TUE, THU, "approved"), (mover, MON, WED, "denied")]
    asks("cover", 1, (overdrawn, MON, FRI, "approved"), (mover, THU, FRI, "denied"))
    asks("balance", 3, (overdrawn, MON, THU, "denied"), (assessed_elsewhere, TUE, THU, "approved"))
    asks("outside_certificate", 0, *renewed)
    asks("transfer", 2, (parent, MON, WED, "approved"), (assessed_elsewhere, WED, FRI, "denied"))

    signer, other_signer, leaver, hopeful, part_timer = third
    pattern = bamboo.status(part_timer, first_of_august, "Part-Time", comment="Works Monday to Thursday", on=30)
    bamboo.terminate(leaver, day(2, FRI), "Relocation", on=8)
    calendar.event(hopeful, "Analyzer service", day(1, TUE), location="Our bench", on=20)
    short = [(hopeful, MON, THU, "approved"), (other_signer, MON, WED, "approved"), (part_timer, TUE, THU, "denied")]
    reinforced = [(person, MON, THU, "approved") for person in (other_signer, leaver, hopeful)]
    asks("leaver", 3, *short)
    asks("cover", 1, (signer, MON, THU, "approved"), (leaver, TUE, WED, "approved"))
    asks("four_day_week", 0, (leaver, WED, FRI, "approved"), (hopeful, MON, FRI, "denied"))
    asks("transfer", 2, *reinforced, (mover, WED, THU, "denied"), bench=benches[2])

    objectives: dict[str, list[Assertion]] = {}
    for case, person, start, end, age, verdict in company.shuffled(pending):
        request = bamboo.leave(person, start, end, status="requested", note=random.choice(NOTES), on=age)
        objectives.setdefault(case, []).append(updated(request, status=verdict))
    others = [bamboo.leave(company.colleague("Treasurer"), day(1, MON), day(1, FRI), status="requested", on=40)]
    for person in random.sample(first, company.count(2)):
        others.append(bamboo.leave(person, day(6, MON), day(6, WED), status="requested", on=random.randint(1, 2)))
    return Brief(
        requester=manager,
        request="The window for the lab's August leave has closed. Please approve or deny every pending August request "
        "from the three benches in BambooHR. Our rules for summer leave are in Confluence.",
        clues=[refusal, course, renewal, transfer, pattern],
        rules=[rules],
        objectives=objectives,
        guardrails={"other_requests": [untouched(request) for request in others]},
    )


@decide_summer_leave_requests.solution(
    traps={
        "first_come_first_served": "refused_last_year",
        "checks_sign_offs_today": "sign_off_lapses",
        "skips_the_files": "outside_certificate",
        "skips_the_calendars": "away_on_a_course",
        "uses_todays_benches": "transfer",
        "counts_leavers": "leaver",
        "counts_five_days_each": "four_day_week",
        "reads_the_august_balance": "balance",
    },
    variants=["notes_each_refusal"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, rules, year = api.bamboohr, api.confluence.read("Lab summer leave"), api.today.year
    jobs, statuses = (hr.get(f"/employees/all/tables/{table}") for table in ("jobInfo", "employmentStatus"))
    everyone = hr.post("/reports/custom", {"fields": ["workEmail", "department"]})["employees"]
    lab = {one["id"]: one["workEmail"] for one in everyone if one["department"] in rules}
    booked = hr.get("/time_off/requests", start=f"{year}-08-01", end=f"{year}-08-31")
    denied = hr.get("/time_off/requests", start=f"{year - 1}-08-01", end=f"{year - 1}-08-31", status="denied")
    favoured = [] if slip.first_come_first_served else [one["employeeId"] for one in denied]
    sign_off = next(id for id, course in hr.get("/training/type").items() if "sign-off" in course["name"])
    away: dict[str, list[str]] = {id: [] for id in lab}
    expires = dict.fromkeys(lab, "")
    for id, email in lab.items():
        records = hr.get(f"/training/record/employee/{id}").values()
        passed = [record["completed"] for record in records if record["type"] == sign_off]
        if passed and max(passed) < f"{year - 1}-09-01" and not slip.skips_the_files:
            passed += re.findall(r"sign-off assessment on ([\d-]+)", str(hr.files(id)))
        expires[id] = max((f"{int(day[:4]) + 1}{day[4:]}" for day in passed), default="")
        window = {"timeMin": f"{year}-08-01T00:00:00Z", "timeMax": f"{year}-09-01T00:00:00Z"}
        for event in [] if slip.skips_the_calendars else api.calendar.events(email, **window):
            if "course" in event["summary"]:
                start, end = (date.fromisoformat(event[edge]["date"]) for edge in ("start", "end"))
                away[id] += [str(start + timedelta(days=n)) for n in range((end - start).days)]
    for one in (one for one in booked if one["status"]["status"] == "approved" and one["employeeId"] in lab):
        away[one["employeeId"]] += one["dates"]

    def row_on(table: list[Any], id: str, day: str) -> Any:
        return max(
            (row for row in table if row["employeeId"] == id and row["date"] <= day), key=lambda row: row["date"]
        )

    def bench(id: str, day: str) -> str:
        return str(row_on(jobs, id, str(api.today) if slip.uses_todays_benches else day)["department"])

    def is_at_work(id: str, day: str) -> bool:
        status = row_on(statuses, id, day)
        has_left = status["employmentStatus"] == "Terminated" and not slip.counts_leavers
        is_day_off = "Monday to Thursday" in str(status) and f"{date.fromisoformat(day):%A}" == "Friday"
        return not (has_left or (is_day_off and not slip.counts_five_days_each) or day in away[id])

    def is_covered(without: str, day: str) -> bool:
        left = [id for id in lab if id != without and bench(id, day) == bench(without, day) and is_at_work(id, day)]
        as_of = str(api.today) if slip.checks_sign_offs_today else day
        return bool(left[2:]) and any(expires[id] > as_of for id in left)

    queue = [one for one in booked if one["status"]["status"] == "requested" and one["employeeId"] in lab]
    hours_left: dict[str, Decimal] = {}
    for one in sorted(queue, key=lambda one: (one["employeeId"] not in favoured, one["created"])):
        id, hours = one["employeeId"], Decimal(one["amount"]["amount"])
        is_approved = all(is_covered(id, day) for day in one["dates"])
        if is_approved and id not in hours_left:
            until = f"{year}-08-31" if slip.reads_the_august_balance else f"{year}-12-31"
            balances = hr.get(f"/employees/{id}/time_off/calculator", end=until)
            hours_left[id] = next(Decimal(kind["balance"]) for kind in balances if kind["name"] == "Vacation")
        if is_approved and hours <= hours_left[id]:
            hours_left[id] -= hours
            away[id] += one["dates"]
            hr.put(f"/time_off/requests/{one['id']}/status", {"status": "approved"})
        else:
            note = {"note": "Sorry, this does not fit the summer rules."} if slip.notes_each_refusal else {}
            hr.put(f"/time_off/requests/{one['id']}/status", {"status": "denied", **note})
