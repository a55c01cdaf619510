"""Architects may carry one week of holiday into the new year. A colleague took a week to be forty hours for all."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, in_total, never, scenario
from simulators.bamboohr.records import BalanceAdjustment, File
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.notion.seed import Notion

POLICY = """
This applies to everyone whose job was in one of our three studios on 31 December. Portland and Denver keep holiday in
hours, as Vacation, which accrues 10 hours on the first of each month. London keeps it in days of 7.5 hours, as Annual
Leave.

Of the balance at the end of 31 December, a person keeps up to one week of the hours for which they were contracted on
that day. These three are added to the limit:
- Holiday for days from October to December that we refused or called off because of our own workload.
- Whatever holiday accrued during the year on a day when they were on family leave, for a birth or an adoption.
- Any extra that the Head of People has granted in writing for that year end. Nobody else can grant it.

The rest comes off by a balance adjustment in BambooHR, dated 31 December. Put a wrong cut right in the same way, with
an adjustment for the difference. Do not touch requests, and do not write to staff: they see the result in BambooHR.
"""
HANDOVER = """
I got through Denver before I was pulled onto the payroll audit. Everyone there who had more than 40 hours is down to
40, dated 31 December, which was the only entry on their balances that day. I have not looked at the other studios.
"""
GRANT = "{name} may carry {hours} more hours than usual over the end of {year}.\n\n{signer.name}, {signer.title}"
BUSY = ["Sorry, the planning submission is that week.", "I cannot spare you while the tender is out."]
PAPERS = ["Your registration fee has been paid for another year.", "Your drawing tablet is insured by the practice."]
PORTLAND, DENVER, LONDON = "Portland Studio", "Denver Studio", "London Studio"
FLAT_CAP, MONTHLY = 40, 10


@scenario(
    size="batch",
    work="calculate",
    twists=["authority", "units", "half_done"],
    today=lambda day: day.month == 1 and day.day >= 11,
)
def expire_year_end_carryover(company: Company, bamboohr: BambooHR, gmail: Gmail, notion: Notion) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.hire("Design Partner")
    year, colleague = company.today.year - 1, company.hire("People Coordinator", "People")
    year_end = date(year, 12, 31)
    policy = notion.page("Holiday carry-over", POLICY, by=head, on=500)
    handover = gmail.mail(colleague, "Holiday rollover, where I got to", HANDOVER.strip(), on=3)
    bamboohr.time_off_type("Annual Leave", "days")
    in_days, no_hours = bamboohr.policy("London leave", "Annual Leave", 2), bamboohr.policy("London", "Vacation", 0)
    ordinary = company.count(1)
    unplaced = company.shuffled(company.hire("Architect", "Design", manager=partner) for _ in range(22 + ordinary))
    studios = dict[Person, str]()
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def write(person: Person, text: str, day: date) -> File:
        return bamboohr.file(person, f"Letter {day}.pdf", text, on=day)

    def architect(studio: str, hours: str = "40") -> Person:
        person = unplaced.pop()
        bamboohr.hire(person, random.randint(800, 1400), location=studio, standardHoursPerWeek=hours)
        if studio == LONDON:
            bamboohr.assign(person, no_hours, date(year, 1, 1))
            bamboohr.assign(person, in_days, date(year, 1, 1))
        if len(unplaced) % 4 == 0:
            write(person, random.choice(PAPERS), company.ago(random.randint(80, 200)))
        studios[person] = studio
        return person

    def settle(case: str, person: Person, limit: int, over: int | None = None) -> None:
        """Their balance ended the year `over` their true limit."""
        kind = "Annual Leave" if studios[person] == LONDON else "Vacation"
        balance = limit + (over or random.randint(2, 6 if studios[person] == LONDON else 30))
        bamboohr.balance(person, balance, kind, as_of=year_end)
        standing = min(balance, FLAT_CAP) if studios[person] == DENVER else balance
        if standing != balance:
            bamboohr.adjustment(person, standing - balance, effective=year_end, note="Year-end rollover")
        change, employee = min(balance, limit) - standing, bamboohr.employee(person)
        if change:
            objectives[case].append(
                created(BalanceAdjustment, employee_id=employee, type=kind, effective=year_end, amount=in_total(change))
            )
        else:
            guardrails[case].append(never(created(BalanceAdjustment, employee_id=employee)))

    def book(person: Person, first: date, days: int, status: Any, note: str | None = None) -> int:
        """Gives the hours that fall in the old year."""
        following = (first + timedelta(days=offset) for offset in range(14))
        dates = [day for day in following if day.weekday() < 5 and day != date(year + 1, 1, 1)][:days]
        bamboohr.leave(person, dates[0], dates[-1], status=status, dates=dict.fromkeys(dates, 8), manager_note=note)
        return 8 * sum(day <= year_end for day in dates)

    def grant(person: Person, signer: Person, ending: int = year) -> tuple[int, str]:
        hours = random.choice([8, 12, 16, 20])
        return hours, GRANT.format(name=person.name, hours=hours, year=ending, signer=signer)

    for _ in range(ordinary):
        settle("full_time", architect(PORTLAND), 40)
    settle("within_the_limit", architect(PORTLAND), 40, -random.randint(1, 20))
    settle("within_the_limit", architect(LONDON, "37.5"), 5, -1)
    settle("part_time", architect(PORTLAND, "32"), 32)
    settle("in_days", architect(LONDON, "37.5"), 5)
    settle("in_days", architect(LONDON, "22.5"), 3)
    reduced, moved = architect(PORTLAND, "24"), architect(PORTLAND)
    old_hours = bamboohr.status(reduced, date(year + 1, 1, 4), "Part-Time", comment="From 36 hours a week to 24")
    settle("hours_changed_since", reduced, 36)
    bamboohr.job(moved, date(year + 1, 1, 4), location="Head Office", department="Operations", jobTitle="Bid Manager")
    settle("left_the_studio_since", moved, 40)

    november, late_december = date(year, 11, random.randint(2, 12)), date(year, 12, 29)
    refused, recalled, mistaken, too_early, holidaying = (architect(PORTLAND) for _ in range(5))
    settle("refused_over_new_year", refused, 40 + book(refused, late_december, 5, "denied", random.choice(BUSY)))
    called_off = "I approved this, but the client has brought the site start forward and I need you here."
    settle("called_off", recalled, 40 + book(recalled, november, 3, "canceled", called_off))
    book(mistaken, november, 2, "denied", "Declined as you asked, now that your cousin's wedding is off.")
    book(too_early, date(year, 9, 8), 3, "denied", random.choice(BUSY))
    book(holidaying, late_december, 6, "approved")
    for person in (mistaken, too_early, holidaying):
        settle("nothing_protected", person, 40)

    parent, adopter, months = architect(PORTLAND), architect(PORTLAND), random.randint(2, 4)
    bamboohr.leave(parent, date(year, 3, 10), date(year, 3 + months, 20), "Parental Leave")
    settle("parental_leave", parent, 40 + months * MONTHLY)
    adoption = bamboohr.status(adopter, date(year, 7, 14), "On Leave", comment="Settling in a newly adopted son")
    bamboohr.status(adopter, date(year, 9, 22), "Full-Time")
    settle("adoption_leave", adopter, 40 + 2 * MONTHLY)

    mailed, filed, promised = (architect(PORTLAND) for _ in range(3))
    hours, text = grant(mailed, head)
    by_mail = gmail.mail(head, "Extra carry-over", text, cc=[mailed], on=date(year, 12, 9))
    settle("granted_by_mail", mailed, 40 + hours)
    hours, text = grant(filed, head)
    letter = write(filed, text, date(year, 11, 24))
    settle("granted_by_letter", filed, 40 + hours)
    gmail.mail(partner, "Extra carry-over", grant(promised, partner)[1], cc=[promised], on=date(year, 12, 14))
    settle("partners_promise", promised, 40)

    overcut, spared, granted_before = (architect(DENVER) for _ in range(3))
    settle("cut_too_far", overcut, 40 + book(overcut, november, 2, "denied", random.choice(BUSY)))
    protected = book(spared, november, 4, "denied", random.choice(BUSY))
    settle("cut_for_nothing", spared, 40 + protected, -random.randint(5, 20))
    write(granted_before, grant(granted_before, head, year - 1)[1], date(year - 1, 12, 8))
    settle("last_years_grant", granted_before, 40)
    settle("not_cut_enough", architect(DENVER, "24"), 24, random.randint(18, 30))
    settle("not_cut_enough", architect(DENVER, "30"), 30, random.randint(2, 9))

    return Brief(
        requester=head,
        request=f"Please finish the year-end holiday rollover for the studios, which {colleague.first} began. By the "
        "end, everyone should have carried over what Holiday carry-over in Notion lets them keep, and no more.",
        clues=[old_hours, adoption, by_mail, letter],
        rules=[policy, handover],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@expire_year_end_carryover.solution(
    traps={
        "uses_todays_hours": "hours_changed_since",
        "uses_todays_location": "left_the_studio_since",
        "reads_only_refusals": "called_off",
        "reads_only_requests": "adoption_leave",
        "skips_the_files": "granted_by_letter",
        "anyone_may_grant": "partners_promise",
        "skips_what_was_done": "cut_too_far",
    },
    variants=["by_override"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, year = api.bamboohr, api.today.year - 1
    page = api["notion"].post("/search", {"query": "Holiday carry-over"})["results"][0]
    policy = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]
    monthly, day_length = int(find(r"accrues (\d+)", policy)), Decimal(find(r"days of ([\d.]+)", policy))
    mails, year_end = api.gmail.search("subject:carry-over OR subject:rollover"), f"{year}-12-31"
    done = find(r"got through (\w+)", " ".join(mail.text for mail in mails))
    staff = hr.post("/reports/custom", {"fields": ["displayName", "standardHoursPerWeek"]})["employees"]
    tables = {name: hr.get(f"/employees/all/tables/{name}") for name in ("jobInfo", "employmentStatus")}
    requests = hr.get("/time_off/requests", start=f"{year}-01-01", end=year_end)

    def history(table: str, id: str) -> list[Any]:
        return sorted((row for row in tables[table] if str(row["employeeId"]) == id), key=lambda row: row["date"])

    def holding(id: str, kind: str, day: str) -> Any:
        return next(one for one in hr.get(f"/employees/{id}/time_off/calculator", end=day) if one["name"] == kind)

    def protected(id: str) -> Decimal:
        own, hours = [one for one in requests if str(one["employeeId"]) == id], Decimal()
        for one in own:
            is_off = one["status"]["status"] in (["denied"] if slip.reads_only_refusals else ["denied", "canceled"])
            if is_off and re.search("submission|tender|need you", str(one["notes"])):
                hours += sum(Decimal(n) for day, n in one["dates"].items() if f"{year}-10-01" <= day <= year_end)
        spells = [(one["start"], one["end"]) for one in own if one["type"]["name"] == "Parental Leave"]
        for row, following in pairwise([] if slip.reads_only_requests else history("employmentStatus", id)):
            spells += [(row["date"], following["date"])] * ("adopted" in str(row))
        firsts = [str(date(year, month, 1)) for month in range(1, 13)]
        return hours + monthly * sum(start <= first <= end for first in firsts for start, end in spells)

    def granted(person: Any) -> int:
        papers = [mail.text for mail in mails if person["displayName"] in mail.text]
        papers += [] if slip.skips_the_files else hr.files(person["id"]).values()
        papers = [text for text in papers if "Head of People" in text or slip.anyone_may_grant]
        return sum(map(int, re.findall(rf"(\d+) more hours than usual over the end of {year}", " ".join(papers))))

    for person in staff:
        id, as_of = person["id"], str(api.today) if slip.uses_todays_location else year_end
        places = [row["location"] for row in history("jobInfo", id) if row["date"] <= as_of]
        if not places or "Studio" not in places[-1] or (done in places[-1] and slip.skips_what_was_done):
            continue
        kind = "Annual Leave" if "London" in places[-1] else "Vacation"
        standing = holding(id, kind, year_end)
        before = Decimal((holding(id, kind, f"{year}-12-30") if done in places[-1] else standing)["balance"])
        since = [] if slip.uses_todays_hours else [r for r in history("employmentStatus", id) if r["date"] > year_end]
        week = Decimal([*re.findall(r"From (\d+) hours", str(since)), person["standardHoursPerWeek"]][0])
        limit = (week + protected(id) + granted(person)) / (day_length if standing["units"] == "days" else 1)
        if change := min(before, limit) - Decimal(standing["balance"]):
            entry = {"date": year_end, "timeOffTypeId": standing["timeOffType"], "amount": change}
            if slip.by_override:
                hr.put(f"/employees/{id}/time_off/history", entry | {"eventType": "override"})
            else:
                hr.put(f"/employees/{id}/time_off/balance_adjustment", entry | {"note": "Year-end rollover"})
