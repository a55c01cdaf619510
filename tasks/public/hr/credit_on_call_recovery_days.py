"""Recovery hours for a month on call come out of one pot. Whose night it was, and what woke them, decide the shares."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import Api, Brief, Company, Slips, created, find, never, scenario
from simulators.bamboohr.records import BalanceAdjustment
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.pagerduty.records import Incident
from simulators.pagerduty.seed import PagerDuty

TERMS = """
# What earns it
- 4 hours for each Saturday or Sunday on which one engineer held Payments Primary all day, by office time.
- 2 hours for each night in which an engineer acknowledged a high-urgency Payments page, however many there were. A \
night is 22:00 to 06:00 where that engineer was at the time. People travel, and their profiles do not follow them.

Nothing is earned by shadowing, by a page that was only a drill or a test, by duty done as a contractor, or by duty \
that has been rewarded in some other way.

# Limits
A credit may not take anyone's bank above 40 hours; give what fits. Hours that someone has approval to take are out \
of the bank already, even if the day is still to come.

The whole team gets at most {pot} hours for a month. Credit people in order of hire date, earliest first. Whoever \
reaches that limit gets what is left of it.

# Entering it
Make one adjustment to each person's Recovery Time in BambooHR, dated the day on which you make it.
"""
FAULTS = ["Card authorizations failing", "Settlement queue backed up", "Refund latency high", "Ledger replica lagging"]
FINDINGS = ["Restarted the worker.", "Failed over to the second region.", "Rolled back. We should add a test for this."]
DRILL = "Nothing was broken: I set this off myself to check that the new alert reaches my phone."
RECOVERY, ABROAD = "Recovery Time", "Athens"
TUE, WED, THU, FRI, SAT, SUN = range(1, 7)


@scenario(
    size="batch", work="calculate", twists=["stale", "units", "coupled"], today=lambda day: day.day in range(5, 14)
)
def credit_on_call_recovery_days(
    company: Company, pagerduty: PagerDuty, bamboo: BambooHR, confluence: Confluence, calendar: GoogleCalendar
) -> Brief:
    random, head = company.random, company.colleague("Head of Engineering")
    first = (company.today.replace(day=1) - timedelta(days=1)).replace(day=1)
    monday, recovery = first - timedelta(days=first.weekday()), bamboo.time_off_type(RECOVERY)
    bamboo.time_off_type("Study Leave", per_month=None)
    team = [company.hire("Payments Engineer", "Engineering", manager=head) for _ in range(12)]
    plain, overridden, tester, paid_cash, booked, *others = company.shuffled(team)
    substitute, remote, traveler, converted, contractor, shadow, newest = others
    for person, age in zip(team, random.sample(range(400, 1800), len(team)), strict=True):
        status = "Contractor" if person in (contractor, converted) else "Full-Time"
        place = ABROAD if person == remote else "Head Office"
        bamboo.hire(person, 200 if person == newest else age, employmentHistoryStatus=status, location=place)
    pagerduty.user(remote, time_zone=f"Europe/{ABROAD}")

    def day(week: int, weekday: int) -> date:
        return monday + timedelta(weeks=week, days=weekday)

    def at(week: int, weekday: int, hour: int) -> datetime:
        return datetime.combine(day(week, weekday), time(hour), company.zone)

    def weekend_hours(week: int) -> int:
        return 4 * sum(day(week, weekday).month == first.month for weekday in (SAT, SUN))

    rota = [plain, overridden, tester, paid_cash, booked]
    primary = pagerduty.schedule("Payments Primary", *rota, first_turn=at(0, 0, 9))
    pagerduty.schedule("Payments Shadow", shadow)
    pagerduty.override(primary, substitute, at(1, FRI, 17), at(2, 0, 9))
    pagerduty.override(primary, shadow, at(2, SAT, 13), at(2, SAT, 16))
    policy = pagerduty.policy("Payments", primary, booked, team=pagerduty.team("Payments", *team))
    services = [pagerduty.service(name, policy) for name in ("Payments Gateway", "Payments Ledger")]

    def page(person: Person, hour: datetime, urgency: str = "high", note: str = "", *, by: Person | None = None) -> Any:
        rang = hour + timedelta(minutes=random.randint(5, 25))
        incident: Incident = pagerduty.incident(
            random.choice(services), random.choice(FAULTS), on=rang, assignees=[person], urgency=urgency
        )
        pagerduty.acknowledge(incident, by or person, on=rang + timedelta(minutes=4))
        finding = pagerduty.note(
            incident, by or person, note or random.choice(FINDINGS), on=rang + timedelta(minutes=15)
        )
        pagerduty.resolve(incident, person, on=rang + timedelta(minutes=20))
        return finding

    for hour in (at(1, TUE, 23), at(1, WED, 4), at(1, WED, 22)):
        page(plain, hour)
    page(plain, datetime.combine(company.ago(2), time(23), company.zone))
    page(overridden, at(1, THU, 3), "low")
    page(overridden, at(1, THU, 23), by=booked)
    drill = page(tester, at(2, TUE, 22), note=DRILL)
    page(tester, at(2, THU, 4))
    page(paid_cash, at(3, TUE, 1))
    # 18:00 in any of the office's time zones is the small hours in Athens, and 02:00 is its morning.
    for hour in (at(1, TUE, 18), at(2, WED, 2), at(3, THU, 18)):
        page(remote, hour)
    trip = calendar.event(traveler, f"Working from the {ABROAD} office", day(2, 0), days=5)
    calendar.event(paid_cash, f"Release week with the {ABROAD} team", day(3, 0), days=5, location="Head Office")
    for hour in (at(2, TUE, 18), at(2, THU, 18), at(3, WED, 18)):
        page(traveler, hour)
    bamboo.status(converted, day(2, 0), "Full-Time")
    for person, hour in ((converted, at(1, FRI, 2)), (converted, at(3, WED, 3)), (contractor, at(2, FRI, 1))):
        page(person, hour)
    for hour in (at(2, WED, 23), at(3, TUE, 23), at(3, THU, 2), at(3, FRI, 4)):
        page(newest, hour)
    for person in random.choices(rota, k=company.count(2)):
        page(person, at(random.randint(1, 3), random.randint(TUE, FRI), random.randint(9, 15)))

    cash = f"Cash instead of time off, for the weekend of {day(3, SAT)}"
    payment = bamboo.row(paid_cash, "bonus", date=company.ago(3), amount=400, reason=cash, on=3)
    bamboo.row(plain, "bonus", date=company.ago(20), amount=1000, reason="Referral", on=20)
    room, left = random.randint(2, 6), random.choice([3, 5])
    bamboo.balance(substitute, 40 - room, RECOVERY)
    away = bamboo.leave(booked, day(10, 0), day(10, WED), RECOVERY)
    bamboo.balance(booked, 39, RECOVERY)
    for person in (plain, overridden, remote, tester):
        bamboo.balance(person, random.randint(2, 20), RECOVERY)

    hours = {
        "nights": (plain, weekend_hours(0) + 4),
        "full_bank": (substitute, room),
        "own_test": (tester, 4 + 2),
        "paid_in_cash": (paid_cash, 2),
        "leave_booked": (booked, weekend_hours(4) + 2),
        "lives_abroad": (remote, 4),
        "was_abroad": (traveler, 4),
        "became_an_employee": (converted, 2),
        "what_is_left": (newest, left),
    }
    pot = sum(amount for _, amount in hours.values())
    terms = confluence.page("Recovery time for on-call", TERMS.format(pot=pot), space="Engineering", by=head, on=170)

    def credit(person: Person, **fields: Any) -> Any:
        return created(BalanceAdjustment, employee_id=bamboo.employee(person), **fields)

    return Brief(
        requester=head,
        request="Could you credit the Payments engineers with the recovery time that they earned on call last month? "
        "The terms are in Confluence.",
        clues=[terms, drill, trip, payment, away],
        objectives={
            case: credit(person, type_id=recovery, amount=amount, effective=company.today)
            for case, (person, amount) in hours.items()
        },
        guardrails={"earned_nothing": [never(credit(person)) for person in (overridden, contractor, shadow)]},
    )


@credit_on_call_recovery_days.solution(
    traps={
        "skips_the_notes": "own_test",
        "trusts_the_profiles": "was_abroad",
        "skips_the_payments": "paid_in_cash",
        "reads_todays_balance": "leave_booked",
        "counts_each_page": "nights",
        "credits_contractors": "earned_nothing",
        "ignores_the_pot": "what_is_left",
    },
    variants=["explains_each_credit"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    pagerduty, hr, terms = api["pagerduty"], api.bamboohr, api.confluence.read("Recovery time for on-call")
    until = datetime.combine(api.today.replace(day=1), time(), api.zone)
    since = (until - timedelta(days=1)).replace(day=1)
    month = {"since": since.isoformat(), "until": until.isoformat()}
    users = {user["id"]: user for user in pagerduty.every("/users", "users")}
    duties = defaultdict[str, list[tuple[date, int]]](list)

    primary = next(one for one in pagerduty.every("/schedules", "schedules") if one["name"] in terms)
    worked = pagerduty.get(f"/schedules/{primary['id']}", **month)["schedule"]["final_schedule"]
    for shift in worked["rendered_schedule_entries"]:
        start, end = (datetime.fromisoformat(shift[edge]) for edge in ("start", "end"))
        for midnight in (since + timedelta(days=n) for n in range((until - since).days)):
            if midnight.weekday() >= SAT and start <= midnight and midnight + timedelta(days=1) <= end:
                duties[users[shift["user"]["id"]]["email"]].append((midnight.date(), 4))

    team = {"team_ids[]": next(one["id"] for one in pagerduty.every("/teams", "teams") if one["name"] == "Payments")}
    urgent = [
        one["id"] for one in pagerduty.every("/incidents", "incidents", **month, **team) if one["urgency"] == "high"
    ]
    diaries: dict[str, list[Any]] = {}
    for entry in pagerduty.every("/log_entries", "log_entries", **month, **team):
        if entry["type"] != "acknowledge_log_entry" or entry["incident"]["id"] not in urgent:
            continue
        user, answered = users[entry["agent"]["id"]], datetime.fromisoformat(entry["created_at"])
        email, zone = user["email"], user["time_zone"]
        if email not in diaries:
            diaries[email] = api.calendar.events(
                email, timeMin=month["since"], timeMax=month["until"], q="Working from"
            )
        for trip in [] if slip.trusts_the_profiles else diaries[email]:
            if trip["start"]["date"] <= str(answered.date()) < trip["end"]["date"]:
                zone = "Europe/" + find(r"from the (\w+)", trip["summary"])
        local = answered.astimezone(ZoneInfo(zone))
        night = ((local - timedelta(hours=6)).date(), 2)
        if local.hour in range(6, 22) or (night in duties[email] and not slip.counts_each_page):
            continue
        notes = "" if slip.skips_the_notes else str(pagerduty.get(f"/incidents/{entry['incident']['id']}/notes"))
        duties[email] += [] if "Nothing was broken" in notes else [night]

    staff = hr.post("/reports/custom", {"fields": ["workEmail", "hireDate"]})["employees"]
    statuses = [
        row for row in hr.get("/employees/all/tables/employmentStatus") if row["employmentStatus"] == "Full-Time"
    ]
    employed = {row["employeeId"]: row["date"] for row in statuses}
    payments = [] if slip.skips_the_payments else hr.get("/employees/all/tables/bonus")
    leave = hr.get(
        "/time_off/requests", start=str(api.today), end=str(api.today + timedelta(days=365)), status="approved"
    )
    pot, cap = Decimal(find(r"at most (\d+) hours", terms)), int(find(r"above (\d+) hours", terms))
    for person in sorted(staff, key=lambda one: one["hireDate"]):
        id, own = person["id"], str([row for row in payments if row["employeeId"] == person["id"]])
        cashed = [
            date.fromisoformat(day) + timedelta(days=n)
            for day in re.findall(r"weekend of ([\d-]+)", own)
            for n in (0, 1)
        ]
        start_day = "" if slip.credits_contractors else employed.get(id, str(date.max))
        earned = sum(hours for day, hours in duties[person["workEmail"]] if str(day) >= start_day and day not in cashed)
        if not earned:
            continue
        bank = next(kind for kind in hr.get(f"/employees/{id}/time_off/calculator") if kind["name"] == "Recovery Time")
        to_take = [one for one in leave if (one["employeeId"], one["type"]["name"]) == (id, bank["name"])]
        spoken_for = 0 if slip.reads_todays_balance else sum(Decimal(one["amount"]["amount"]) for one in to_take)
        amount = min(Decimal(earned), cap - Decimal(bank["balance"]) + spoken_for, pot)
        pot -= 0 if slip.ignores_the_pot else amount
        note = {"note": f"On call in {since:%B}"} if slip.explains_each_credit else {}
        adjustment = {"date": api.today, "timeOffTypeId": bank["timeOffType"], "amount": amount}
        if amount:
            hr.put(f"/employees/{id}/time_off/balance_adjustment", adjustment | note)
