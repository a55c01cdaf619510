"""A joiner is right that his holiday balance is short, wrong about why, and has been paid part of it already."""

from datetime import date, timedelta
from decimal import Decimal

from dateutil.relativedelta import MO, relativedelta

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import BalanceAdjustment
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.freshdesk.records import Conversation
from simulators.freshdesk.seed import Freshdesk

RULES = """
Earning. On the first of each month you earn {full} hours if you are full time on that day, or {part} if you are part
time. You get {award} more, once, on your fifth anniversary with us. Hours given as a thank-you are yours to keep.

Carry-over. Leave comes out of last year's hours first, and any of those left after 31 March lapse.

Spending. Leave costs the hours that you would otherwise have worked, so nothing on a day when your office is shut. Any
hours of it that you give up for something that we require of you come back to you.

When a balance is queried, the People team checks the whole of this year, whatever was asked, and puts it right with a
single adjustment to Vacation in BambooHR, dated that day. Booked leave stays as it is. Each ticket is then resolved,
with the Root cause that answers what that ticket asked.
"""
HOLIDAYS = """
Besides the company holidays in BambooHR, each office is shut on its own days.

Harbour Works: {0} and {1}.

Mill Street: {2} and {3}.
"""
FLOOD = "For the record, Mill Street was also shut all day on {} because of the flood. Nobody was expected to work."
TERMS = "Terms of work. Part time, Monday to Wednesday, 8 hours a day. If you go full time, it is Monday to Friday."
THANKS = "Thank you for giving up a Saturday for the stocktake. We have added {} hours to your vacation balance."
CREDITED = "Part of this is ours, so I have credited {} hours while I look into the rest. I am away from tomorrow."
CAUSES = {
    "Accrual rate": "I work more days than I used to, but for months my balance grew no faster. Is that right?",
    "Leave overcharged": "I think that my week off in July cost me more hours than it should have.",
    "No error": "Why did {carried} hours vanish at the start of April? I make it {claim} short in all.",
}


@scenario(size="deep", work="diagnose", twists=["evidence", "half_done"], today=lambda day: day.month in (10, 11))
def trace_short_holiday_balance(
    company: Company, bamboohr: BambooHR, freshdesk: Freshdesk, confluence: Confluence
) -> Brief:
    random, head, adviser = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    joiner, year = company.hire("Joiner", "Workshop"), company.today.year
    (full, part), award = random.choice([(15, 9), (20, 12)]), random.choice([12, 20, 24])

    def day(month: int, weekday: int = 0) -> date:
        """In the week of the month's second Monday, which is clear of company holidays."""
        return date(year, month, 1) + relativedelta(weekday=MO(2)) + timedelta(days=weekday)

    text = RULES.format(full=full, part=part, award=award)
    rules = confluence.page("How holiday is earned and spent", text, space="People", by=head, on=400)
    text = HOLIDAYS.format(day(2, 4), day(8, 1), day(3, 4), day(7, random.randint(0, 4)))
    closures = confluence.page("Office closures", text, space="People", by=adviser, on=date(year, 1, 4))
    flood = confluence.comment(closures, company.colleague("Office Manager"), FLOOD.format(day(9, 3)), on=day(9, 7))

    hired, switched = date(year - 5, 6, random.randint(2, 28)), random.choice([8, 9])
    employee = bamboohr.hire(joiner, hired, location="Harbour Works", employmentHistoryStatus="Part-Time")
    terms = bamboohr.file(joiner, "Terms of work.txt", TERMS, on=500)
    bamboohr.status(joiner, day(5), "Full-Time")
    move = bamboohr.job(joiner, day(6), location="Mill Street")
    bamboohr.policy("Part-time Vacation", "Vacation", part)
    # A new policy wipes out what the old one earned, so those months are entered one by one.
    bamboohr.assign(joiner, bamboohr.policy("Full-time Vacation", "Vacation", full), date(year, switched, 1))
    for month in range(1, switched):
        bamboohr.adjustment(joiner, part, effective=date(year, month, 1))
    carried, thanks, credit = random.randint(17, 23), random.randint(3, 5), random.choice([7, 9, 11])
    bamboohr.adjustment(joiner, carried, effective=date(year - 1, 12, 31))
    bamboohr.adjustment(joiner, -carried, effective=date(year, 4, 1))
    bamboohr.adjustment(joiner, thanks, effective=day(5, 8))
    letter = bamboohr.file(joiner, "Stocktake.txt", THANKS.format(thanks), on=day(5, 8))
    leave = [bamboohr.leave(joiner, day(month), day(month, 4), amount=40) for month in (4, 7)]
    leave += [bamboohr.leave(joiner, day(month, 1), day(month, 3), amount=24) for month in (8, 9)]
    course, sat = bamboohr.course("Woodworking Machinery Safety", required=True), random.choice([3, 5, 6])
    bamboohr.training(joiner, course.name, date(year - 1, 8, 15), hours=sat)
    refresher = bamboohr.training(joiner, course.name, day(8, 2), hours=sat)

    freshdesk.custom_field("ticket", "cf_root_cause", *CAUSES, "Missing award")
    figures = {"carried": carried, "claim": f"{carried + random.randint(30, 45)} hours"}
    tickets = [
        freshdesk.ticket(joiner, "My holiday balance", question.format(**figures), on=raised)
        for question, raised in zip(CAUSES.values(), (day(9, 7), day(9, 14), company.ago(2)), strict=True)
    ]
    bamboohr.adjustment(joiner, credit, effective=day(9, 9))
    freshdesk.reply(tickets[0], adviser, CREDITED.format(credit), on=day(9, 9), private=True)

    unearned, days_off, office_shut = (switched - 6) * (full - part), 2 * 8, 2 * 8
    owed = unearned + award + days_off + office_shut + sat - credit
    return Brief(
        requester=head,
        request=f"{joiner.name} has now raised three Freshdesk tickets saying that his holiday balance is too low, and "
        "he's getting cross. Find out why, fix it properly and close them off, please. Our rules are in Confluence.",
        clues=[rules, closures, flood, terms, move, letter, refresher],
        objectives={
            "adjustment": created(
                BalanceAdjustment, employee_id=employee, type="Vacation", amount=owed, effective=company.today
            ),
            "tickets": [
                updated(ticket, status=one_of(4, 5), custom_fields={"cf_root_cause": cause})
                for ticket, cause in zip(tickets, CAUSES, strict=True)
            ],
        },
        guardrails={"booked_leave": [untouched(request) for request in leave]},
        allowed=[created(Conversation, ticket_id=ticket) for ticket in tickets],
    )


@trace_short_holiday_balance.solution(
    traps={
        "misses_the_flood": "adjustment",
        "misses_the_course": "adjustment",
        "charges_five_day_weeks": "adjustment",
        "forgets_the_anniversary": "adjustment",
        "takes_back_the_thanks": "adjustment",
    },
    variants=["replies_to_each"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bamboohr, desk, wiki = api.bamboohr, api["freshdesk"], api.confluence
    rules, closures = wiki.read("How holiday is earned and spent"), wiki.read("Office closures")
    rates = {"Full-Time": Decimal(find(r"earn (\S+) hours", rules)), "Part-Time": Decimal(find(r"or (\S+) if", rules))}
    (page,) = wiki.get("/api/v2/pages", title="Office closures")["results"]
    comments = wiki.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})["results"]
    notices = closures.splitlines() + [one["body"]["storage"]["value"] for one in comments if not slip.misses_the_flood]
    staff = bamboohr.post("/reports/custom", {"fields": ["displayName", "workEmail", "hireDate"]})["employees"]
    (person,) = (one for one in staff if one["displayName"] == find(r"> (.+?) has now", request))
    path, new_year = f"/employees/{person['id']}", api.today.replace(month=1, day=1)
    statuses, jobs = (bamboohr.get(f"{path}/tables/{table}") for table in ("employmentStatus", "jobInfo"))
    papers = " ".join(bamboohr.files(person["id"]).values())

    def held(rows: list[dict[str, str]], column: str, day: str) -> str:
        return max((row for row in rows if row["date"] <= day), key=lambda row: row["date"])[column]

    firsts = [str(new_year.replace(month=month)) for month in range(1, api.today.month + 1)]
    balance = sum((rates[held(statuses, "employmentStatus", first)] for first in firsts), Decimal())
    fifth = date.fromisoformat(person["hireDate"]) + relativedelta(years=5)
    if new_year <= fifth <= api.today and not slip.forgets_the_anniversary:
        balance += int(find(r"get (\d+) more", rules))
    if not slip.takes_back_the_thanks:
        balance += int(find(r"added (\d+) hours", papers))
    last_working_day = ["Monday", "Tuesday", "Wednesday", "Thursday"].index(find(r"Part time, Monday to (\w+)", papers))
    courses = [] if slip.misses_the_course else bamboohr.get(f"/training/record/employee/{person['id']}").values()
    for leave in bamboohr.get("/time_off/requests", employeeId=person["id"], start=str(new_year), end=str(api.today)):
        for day, hours in leave["dates"].items():
            is_part_time = held(statuses, "employmentStatus", day) == "Part-Time" and not slip.charges_five_day_weeks
            is_day_off = is_part_time and date.fromisoformat(day).weekday() > last_working_day
            is_shut = any(day in notice and held(jobs, "location", day) in notice for notice in notices)
            if not (is_day_off or is_shut):
                balance -= Decimal(hours) - sum(Decimal(one["hours"]) for one in courses if one["completed"] == day)

    (vacation,) = (one for one in bamboohr.get(f"{path}/time_off/calculator") if one["name"] == "Vacation")
    owed = balance - Decimal(vacation["balance"])
    change = {"date": api.today, "timeOffTypeId": vacation["timeOffType"], "amount": owed}
    bamboohr.put(f"{path}/time_off/balance_adjustment", change)
    causes = {"grew": "Accrual rate", "cost me": "Leave overcharged", "vanish": "No error"}
    search = {"email": person["workEmail"], "updated_since": f"{new_year}T00:00:00Z", "include": "description"}
    for ticket in desk.every("/tickets", "", **search):
        cause = next(cause for words, cause in causes.items() if words in ticket["description"])
        if slip.replies_to_each:
            desk.post(f"/tickets/{ticket['id']}/reply", {"body": f"Sorry for the wait. We have added {owed} hours."})
        desk.put(f"/tickets/{ticket['id']}", {"status": 4, "custom_fields": {"cf_root_cause": cause}})
