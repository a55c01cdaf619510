"""The depot's untaken leave is valued at year end. In each department, one person's balance is not what it seems."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, mentions, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

METHOD = """
This covers the depot's departments: Assembly, Dispatch, Installation, Repairs and Warehouse. The payroll bureau
accounts for office staff. Take every fact as it stood at the close of 31 December.

# Hours
Count vacation and time off in lieu, but not sick leave. A day is a fifth of the person's standard week.
1. Start from the BambooHR balance, and treat days up to year end that still await approval as taken.
2. Take off hours that we had paid out by then, whether to a leaver or to someone who sold them back.
3. Vacation above {cap} hours is forfeited, and overdrawn vacation counts as nil.

Nobody adjusts a balance when leave is paid out, and a leaver who had not yet been paid still counts. Nothing is
forfeited in California. Where we have agreed a higher limit with someone in writing, that limit applies.

# Value
An hour is worth the person's basic rate plus any standing hourly allowance then in force. For a salary, the basic rate
is the year's pay over 52 standard weeks. Add {on_costs}% for employer's costs.

# Posting
Post one Xero journal for each department, dated 31 December, for the movement only, between Accrued Leave and Leave
Expense. Tag both lines with the department. Supervisors can read journals, so keep names and pay out of them.
"""
HIGHER_LIMIT = (
    "As we asked you to work through the autumn, {name}, you may carry {hours} hours of vacation into {year}."
)
DEPARTMENTS = ["Assembly", "Dispatch", "Installation", "Repairs", "Warehouse"]
LIEU, LIABILITY, EXPENSE = "Time off in lieu", "Accrued Leave", "Leave Expense"


@scenario(
    size="batch",
    work="calculate",
    twists=["units", "privacy", "stale"],
    today=lambda day: day.month == 1 and 12 <= day.day <= 22,
)
def true_up_holiday_pay_liability(
    company: Company, hr: BambooHR, xero: Xero, confluence: Confluence, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, controller, people_lead = (
        company.random,
        company.colleague("Controller"),
        company.colleague("Head of People"),
    )
    year = company.today.year
    end, january = date(year - 1, 12, 31), date(year, 1, 6)
    cap, on_costs = random.choice([64, 72, 80]), random.choice([12, 16, 20])
    text = METHOD.format(cap=cap, on_costs=on_costs)
    method = confluence.page("Valuing untaken leave", text, space="Finance", by=controller, on=330)
    hr.time_off_type(LIEU, "days")
    columns: dict[str, Any] = {"Duty": "text", "Per hour": "number", "From": "date", "Until": "date"}
    allowances = hr.custom_table("Extra duties", columns)
    first_aid, buy_back, leavers, letters, plain = company.shuffled(DEPARTMENTS)
    worth, staff = defaultdict[str, Decimal](Decimal), list[Person]()

    salaries: list[Decimal] = []

    def worker(
        team: str, held: int, counts: int | None = None, *, extra: int = 0, week: int = 40, **job: Any
    ) -> Person:
        """`held` is the vacation balance in hours, and `counts` the hours that the method values."""
        person, rate = company.hire("Depot Technician", team), Decimal(random.randint(84, 140)) / 4
        pay_type, pay = random.choice([("Hourly", rate), ("Salary", rate * 52 * week)])
        job.setdefault("location", "Reno, Nevada")
        hr.hire(person, standardHoursPerWeek=week, payType=pay_type, payRate=pay, **job)
        hr.balance(person, held, as_of=end)
        if random.random() < 0.4:
            hr.pay(person, january, pay * Decimal("1.04"), reason="Annual review")
        worth[team] += (held if counts is None else counts) * (rate + extra)
        staff.append(person)
        salaries.append(rate * 52 * week)
        return person

    def some() -> int:
        return random.randint(34, cap - 4)

    def allow(person: Person, duty: str, rate: int, since: date, until: date | None = None) -> Any:
        return hr.row(
            person, allowances, customDuty=duty, customPerHour=rate, customFrom=since, customUntil=until, on=4
        )

    spring, autumn, extra = date(year - 1, 4, 1), date(year - 1, 10, 30), random.randint(2, 4)
    allowance = allow(worker(first_aid, some(), extra=extra), "First aider", extra, spring)
    allow(worker(first_aid, some()), "Key holder", 2, spring, autumn)
    allow(worker(plain, some()), "Key holder", 2, january)

    held, sold = some(), random.choice([16, 24])
    seller, late_seller = worker(buy_back, held, held - sold), worker(letters, some())
    sale = hr.row(
        seller, "bonus", date=autumn, amount=28 * sold, reason=f"Sold back {sold} hours of vacation", on=autumn
    )
    hr.row(late_seller, "bonus", date=january, amount=450, reason="Sold back 16 hours of vacation", on=january)
    for person in random.sample(staff, 3):
        hr.row(person, "bonus", date=spring, amount=random.randrange(200, 600, 50), reason="Referral", on=spring)

    def settle(person: Person, what: str, day: date) -> Any:
        line = xero.line("Wages and Salaries", company.amount(1500, 2900), what)
        return xero.spend(person, line, on=day, reference="Off-cycle check")

    settled, paid_by_hand, paid_late = worker(plain, some(), 0), worker(leavers, some(), 0), worker(leavers, some())
    hr.terminate(settled, autumn, "Moved away", comment="Untaken leave was paid out with final wages.")
    for leaver in (paid_by_hand, paid_late):
        hr.terminate(leaver, end - timedelta(days=random.randint(13, 20)), "Other employment")
    cheque = settle(paid_by_hand, "Final wages and all untaken leave", end - timedelta(days=9))
    settle(paid_late, "Final wages to the last day worked", end - timedelta(days=9))
    settle(paid_late, "All untaken leave", january)

    def offer(person: Person) -> str:
        return HIGHER_LIMIT.format(name=person.name, hours=cap + 24, year=year)

    by_letter, withdrawn = worker(letters, cap + 35, cap + 24), worker(letters, cap + random.randint(9, 30), cap)
    letter = docusign.envelope(
        f"Letter to {by_letter.name}", by_letter, text=offer(by_letter), status="completed", on=70
    )
    docusign.envelope(
        f"Letter to {withdrawn.name}", withdrawn, text=offer(withdrawn), status="voided", reason="Sent in error.", on=72
    )
    by_mail = worker(plain, cap + random.randint(5, 20))
    mail = gmail.mail(people_lead, "Your vacation", offer(by_mail), to=[by_mail], cc=[company.me], on=64)

    worker(first_aid, cap + random.randint(10, 50), location="Fresno, California")
    hr.job(worker(buy_back, cap + random.randint(10, 50), cap), january, location="Fresno, California")
    hr.job(worker(leavers, some()), january, department=plain)
    worker(buy_back, -random.randint(4, 16), 0)
    held, days = some(), random.randint(2, 4)
    hr.balance(worker(plain, held, held + 5 * days, week=25), days, LIEU, as_of=end)
    weekdays = [day for day in (end + timedelta(days=n) for n in range(-3, 6)) if day.weekday() < 5]
    away = [day for day in weekdays if day != date(year, 1, 1)]
    held = some()
    awaiting = worker(plain, held, held - 8 * sum(day <= end for day in away))
    hr.leave(awaiting, away[0], away[-1], status="requested")
    hr.leave(worker(first_aid, some()), away[0], away[1], status="denied")
    for _ in range(company.count(3)):
        worker(random.choice(DEPARTMENTS), some(), week=random.choice([30, 40]))

    liability, expense = xero.account(LIABILITY, "CURRLIAB"), xero.account(EXPENSE, "EXPENSE")
    anonymous = mentions(without=[*(person.name for person in staff), *salaries])

    def trued_up(team: str) -> Assertion:
        option, movement = xero.tracking("Department", team), worth[team] * (100 + on_costs) / 100
        # An odd tenth of a cent cannot arise, as rates are in quarter dollars and on-costs in steps of 4%.
        for day, amount in ((date(year - 2, 12, 31), company.amount(1500, 2500)), (spring, company.amount(100, 400))):
            lines = xero.line(expense, amount, None, option), xero.line(liability, -amount, None, option)
            xero.journal(f"Untaken leave, {team}", *lines, on=day)
            movement -= amount
        net = {option: {expense: movement, liability: -movement}}
        return created(
            ManualJournal, net_by_option=net, date=end, status="POSTED", narration=anonymous, lines=anonymous
        )

    return Brief(
        requester=controller,
        request="The auditors start next week and the depot's untaken leave liability still stands at its spring "
        "figure. Would you bring it up to date for year end, department by department? The method is in Confluence.",
        clues=[method, allowance, sale, cheque, letter, mail],
        objectives={
            "standing_allowance": trued_up(first_aid),
            "hours_sold_back": trued_up(buy_back),
            "leaver_paid_by_hand": trued_up(leavers),
            "signed_higher_limit": trued_up(letters),
            "pending_and_lieu": trued_up(plain),
        },
    )


@true_up_holiday_pay_liability.solution(
    traps={
        "basic_pay_only": "standing_allowance",
        "skips_the_bonus_table": "hours_sold_back",
        "skips_the_bank": "leaver_paid_by_hand",
        "skips_signed_letters": "signed_higher_limit",
        "eight_hour_days": "pending_and_lieu",
        "names_the_staff": "pending_and_lieu",
    },
    variants=["posts_them_together"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, end, method = api["bamboohr"], f"{api.today.year - 1}-12-31", api.confluence.read("Valuing untaken leave")
    cap, on_costs = int(find(r"above (\d+) hours", method)), int(find(r"Add (\d+)%", method))

    def at_year_end(table: str, dated: str = "date") -> dict[str, Any]:
        rows = sorted(hr.get(f"/employees/all/tables/{table}"), key=lambda row: row[dated])
        return {row["employeeId"]: row for row in rows if row[dated] <= end}

    jobs, pay, status = (
        at_year_end("jobInfo"),
        at_year_end("compensation", "startDate"),
        at_year_end("employmentStatus"),
    )
    custom = next(table["alias"] for table in hr.get("/meta/tables") if table["alias"].startswith("custom"))
    duties = {} if slip.basic_pay_only else at_year_end(custom, "customFrom")
    bonuses = {} if slip.skips_the_bonus_table else at_year_end("bonus")
    pending = hr.get("/time_off/requests", start=f"{end[:4]}-01-01", end=end, status="requested")
    spent = [] if slip.skips_the_bank else api.xero.all("BankTransactions", page=1)
    paid_out = [
        one["Contact"]["Name"] for one in spent if "untaken leave" in str(one) and one["DateString"][:10] <= end
    ]
    promises = [mail.text for mail in api.gmail.search("carry vacation")]
    signed = [] if slip.skips_signed_letters else api.docusign.envelopes(status="completed", search_text="Letter to")
    promises += [api.docusign.read(envelope) for envelope in signed]
    limits = {find(r"autumn, (.+?), you", text): int(find(r"carry (\d+)", text)) for text in promises}

    worth, names = defaultdict[str, Decimal](Decimal), defaultdict[str, str](str)
    for person in hr.post("/reports/custom", {"fields": ["displayName", "standardHoursPerWeek"]})["employees"]:
        id, name = person["id"], person["displayName"]
        team = jobs[id]["department"]
        if team not in DEPARTMENTS or name in paid_out or "paid out" in (status[id]["comment"] or ""):
            continue
        week = Decimal(person["standardHoursPerWeek"])
        held = {one["name"]: Decimal(one["balance"]) for one in hr.get(f"/employees/{id}/time_off/calculator", end=end)}
        days = [pair for leave in pending if leave["employeeId"] == id for pair in leave["dates"].items()]
        hours = held["Vacation"] - sum(Decimal(taken) for day, taken in days if day <= end)
        hours -= sum(map(int, re.findall(r"Sold back (\d+)", str(bonuses.get(id)))))
        if "California" not in jobs[id]["location"]:
            hours = min(hours, Decimal(limits.get(name, cap)))
        hours = max(hours, Decimal()) + held[LIEU] * (8 if slip.eight_hour_days else week / 5)
        rate = Decimal(pay[id]["rate"]["value"]) / (1 if pay[id]["type"] == "Hourly" else 52 * week)
        if id in duties and (duties[id]["customUntil"] or end) >= end:
            rate += Decimal(duties[id]["customPerHour"])
        worth[team] += hours * rate * (100 + on_costs) / 100
        names[team] += f", {name}"

    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    for journal in api.xero.all("ManualJournals", page=1):
        for line in (line for line in journal["JournalLines"] if line["AccountCode"] == codes[LIABILITY]):
            worth[line["Tracking"][0]["Option"]] += line["LineAmount"]
    journals = []
    for team, movement in worth.items():
        tracking = [{"Name": "Department", "Option": team}]
        sides = (EXPENSE, movement), (LIABILITY, -movement)
        lines = [{"AccountCode": codes[name], "LineAmount": amount, "Tracking": tracking} for name, amount in sides]
        narration = f"Untaken leave, {team}{names[team] * slip.names_the_staff}"
        journals.append({"Narration": narration, "Date": end, "Status": "POSTED", "JournalLines": lines})
    for batch in [journals] if slip.posts_them_together else [[journal] for journal in journals]:
        api.xero.put("/ManualJournals", {"ManualJournals": batch})
