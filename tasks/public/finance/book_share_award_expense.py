"""Rolling the grant ledger forward three months is right for a few awards. Something has happened to the rest."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, either, scenario, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

MEMO = """
Accounting for share awards

An award costs its shares times their value at grant, spread evenly over its months of service. Service starts on the
first of the month after the board approves it. A whole calendar month on unpaid leave is not served. The shares vest
in equal parts at the end of each twelve months served. Judge everything at the quarter's last day.

Only an award that the board has approved costs anything; any other is Not approved. One with a condition costs
nothing unless meeting it is probable, and then catches up in full. The board judges company targets. For a personal
goal, take the latest word of the holder's manager, since progress figures are the holder's own.

Someone who stops serving us keeps what has vested, and the cost of the rest is reversed: Forfeited. Payroll terminates
anyone who comes off its books, but a person who carries straight on as our consultant is still serving. If the board
vests an award early (Vested), or a serving holder gives one up in writing (Cancelled), charge its whole cost at once.
Every other award is Active.

The Grants table in Airtable is typed up when an award is proposed, and neither HR nor whoever finds a slip in it
corrects the cells. Use the true facts, but change only Cumulative expense and Status, which stand as at last quarter.

Post the quarter's movement as one journal, dated its last day, between Share-Based Pay and Share Award Reserve. Track
the expense by Department: an award's whole movement goes to where its holder worked on that day, or on leaving.
"""
MINUTES = "Minutes of the board, {day}\n\nThe accounts were received. The board approved these share awards: {awards}."
DECISIONS = """
The board resolved that award {accelerated} shall vest in full today. It noted that {cancelled} has been given up by
its holder, in a letter to the chair. It now considers the revenue target probable, and the margin target still not.
"""
CONSULTANCY = "{name} will serve the company as a consultant from the day after leaving its payroll, with no end date."
WAIVER = "{day}. On my tax adviser's advice I give up all my rights under share award {award}. Signed, {name}."
CORRECTION = "Two digits were swapped when this was typed up. The valuer's report for the grant date says ${} a share."
OFF_COURSE = "With the pilot site gone there is no realistic way of reaching this now. Let us talk about what is next."
ON_COURSE = "Going well. I fully expect you to reach this."
DEPARTMENTS = ["Engineering", "Sales", "Operations"]
STATUSES = ["Proposed", "Active", "Vested", "Forfeited", "Cancelled", "Not approved"]
EXPENSE = "Cumulative expense"
TERM = 48


class Award(NamedTuple):
    number: str
    holder: Person
    row: Row


@scenario(
    size="batch", work="calculate", twists=["absence", "stale"], today=lambda day: day.month % 3 == 1 and day.day > 7
)
def book_share_award_expense(
    company: Company, airtable: Airtable, bamboohr: BambooHR, drive: GoogleDrive, xero: Xero
) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers("SA-")
    end, manager = company.ago(company.today.day), company.colleague("COO")
    expense, reserve = xero.account("Share-Based Pay", "EXPENSE"), xero.account("Share Award Reserve", "EQUITY")
    columns: dict[str, Any] = {"Award": "text", "Holder": "text", "Department": "text", "Shares": "integer"}
    columns |= {"Value per share": "currency", "Months": "integer", "Condition": "text", EXPENSE: "currency"}
    grants = airtable.table("Equity", "Grants", columns | {"Status": STATUSES})

    def day_in(months_back: int, day: int) -> date:
        return end + relativedelta(months=-months_back, day=day)

    # Months since approval, months' worth charged so far, months' worth that should be, status, and any condition.
    cases = {
        "new": (2, 0, 2, "Active", ""),
        "never_approved": (2, 0, 0, "Not approved", ""),
        "left_part_vested": (29, 26, 24, "Forfeited", ""),
        "left_in_first_year": (8, 5, 0, "Forfeited", ""),
        "left_since": (17, 14, 17, "Active", ""),
        "now_a_contractor": (17, 14, 17, "Active", ""),
        "consultancy_on_file": (29, 26, 29, "Active", ""),
        "accelerated": (17, 14, TERM, "Vested", ""),
        "cancelled": (8, 5, TERM, "Cancelled", ""),
        "waiver_on_file": (17, 14, TERM, "Cancelled", ""),
        "now_probable": (17, 0, 17, "Active", "Revenue target"),
        "still_improbable": (17, 0, 0, "Active", "Margin target"),
        "goal_on_course": (8, 5, 8, "Active", "Personal goal: launch the partner scheme"),
        "goal_off_course": (8, 5, 0, "Active", "Personal goal: open the second depot"),
        "unpaid_leave": (29, 26, 27, "Active", ""),
        "mistyped_value": (8, 5, 8, "Active", ""),
        "moved": (29, 26, 29, "Active", ""),
        "moved_since": (17, 14, 17, "Active", ""),
    }
    for n, age in enumerate(random.choices([8, 17, 29], k=company.count(4))):
        cases[f"steady_{n}"] = age, age - 3, age, "Active", ""
    awards, approved = dict[str, Award](), defaultdict[int, list[str]](list)
    movement, objectives, booked = defaultdict[str, Decimal](Decimal), dict[str, Assertion](), Decimal()
    clues: list[Record] = []
    for case, (age, charged, due, status, condition) in company.shuffled(cases.items()):
        department, other = random.sample(DEPARTMENTS, 2)
        holder, number = company.hire("Team Lead", department, manager=manager), next(numbers)
        bamboohr.hire(holder, random.randint(1100, 1450))
        shares, (units, tenths) = TERM * random.randrange(25, 200, 5), random.sample(range(2, 10), 2)
        value = typed = Decimal(f"{units}.{tenths}{random.randint(0, 9)}")
        if case == "mistyped_value":
            value = Decimal(f"{tenths}.{units}{str(typed)[-1]}")
        so_far, total = shares * typed * charged / TERM, shares * value * due / TERM
        cells = number, holder, department, shares, typed, TERM, condition, so_far, "Active" if age > 3 else "Proposed"
        (row,) = airtable.rows(grants, cells, on=day_in(age, 3))
        awards[case], booked = Award(number, holder, row), booked + so_far
        approved[age] += [number] * (case != "never_approved")
        if case.startswith("moved"):
            bamboohr.job(holder, day_in(1, 1) if case == "moved" else end + timedelta(days=3), department=other)
        movement[other if case == "moved" else department] += total - so_far
        if case != "still_improbable":
            objectives[case] = updated(row, fields={EXPENSE: total, "Status": status})
        if case == "mistyped_value":
            clues.append(airtable.comment(row, controller, CORRECTION.format(value), on=day_in(1, 20)))
        if condition.startswith("Personal"):
            goal = bamboohr.goal(holder, condition.partition(": ")[2].capitalize(), -300, percent=60, on=day_in(age, 4))
            bamboohr.goal_comment(goal, manager, ON_COURSE, on=day_in(5, 9))
            if not due:
                clues.append(bamboohr.goal_comment(goal, manager, OFF_COURSE, on=day_in(0, 6)))

    for case in ("left_part_vested", "left_in_first_year", "consultancy_on_file"):
        bamboohr.terminate(awards[case].holder, day_in(1, random.randint(8, 20)))
    bamboohr.terminate(awards["left_since"].holder, end + timedelta(days=4))
    bamboohr.status(awards["now_a_contractor"].holder, day_in(1, 1), "Contractor", comment="Consulting from today.")
    bamboohr.leave(awards["unpaid_leave"].holder, day_in(2, 1), day_in(0, 9), "Unpaid Leave")
    bamboohr.leave(awards["steady_0"].holder, day_in(1, 6), day_in(1, 24), "Unpaid Leave")
    consultant, (waived, waiver, _) = awards["consultancy_on_file"].holder, awards["waiver_on_file"]
    letters = {
        consultant: CONSULTANCY.format(name=consultant.name),
        waiver: WAIVER.format(day=day_in(1, 7), award=waived, name=waiver.name),
    }
    for person, text in letters.items():
        clues.append(bamboohr.file(person, "Signed letter.pdf", text, category="Signed Documents", on=day_in(1, 7)))
    airtable.comment(awards["steady_1"].row, controller, "Sent the holder a copy of the plan.", on=day_in(4, 2))
    xero.journal("Share awards to date", (expense, booked), (reserve, -booked), on=day_in(3, 31))

    folder = drive.folder("Share plan", owner=controller, on=1000)
    memo = drive.doc("Share award memo", MEMO, folder=folder, on=950)
    for age, listed in approved.items():
        text = MINUTES.format(day=day_in(age, 12), awards=", ".join(listed))
        if age == 2:
            text += DECISIONS.format(accelerated=awards["accelerated"].number, cancelled=awards["cancelled"].number)
        clues.append(drive.doc(f"Board minutes {day_in(age, 12)}", text, folder=folder, on=day_in(age, 14)))

    options = {name: xero.tracking("Department", name) for name in DEPARTMENTS}
    charges, charge = {options[name]: amount for name, amount in movement.items() if amount}, sum(movement.values())
    whole: dict[str, Any] = {"date": end, "status": "POSTED", "net": {expense: charge, reserve: -charge}}
    expense_only = {option: {expense: amount} for option, amount in charges.items()}
    both_sides = {option: {expense: amount, reserve: -amount} for option, amount in charges.items()}
    journal = either(*(created(ManualJournal, **whole, net_by_option=way) for way in (expense_only, both_sides)))
    return Brief(
        requester=controller,
        request="Share-based pay is the last thing open for the quarter just ended. Post the charge in Xero and bring "
        "the grant ledger up to date, please. My memo and the board minutes are in the Share plan folder.",
        clues=clues,
        rules=[memo],
        objectives={**objectives, "journal": journal},
    )


def quarter_end(today: date) -> date:
    return date(today.year, today.month - (today.month - 1) % 3, 1) - timedelta(days=1)


@book_share_award_expense.solution(
    traps={
        "opens_no_files": "consultancy_on_file",
        "opens_leavers_files": "waiver_on_file",
        "trusts_the_progress_figure": "goal_off_course",
        "trusts_the_cells": "mistyped_value",
        "reverses_everything": "left_part_vested",
        "uses_todays_department": "journal",
    },
    variants=["tracks_both_sides"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    end, hr = quarter_end(api.today), api.bamboohr
    files = api.drive.inside(api.drive.find("name = 'Share plan'")[0])
    texts = {file["name"]: " ".join(api.drive.read(file).split()) for file in files}
    minutes = {date.fromisoformat(name[-10:]): text for name, text in texts.items() if "minutes" in name}
    staff = {f"{one['firstName']} {one['lastName']}": one["employeeId"] for one in hr.every("/employees", "data")}
    jobs, statuses = (hr.get(f"/employees/all/tables/{table}") for table in ("jobInfo", "employmentStatus"))
    leave = hr.get("/time_off/requests", start=str(min(minutes)), end=str(end), status="approved")

    def latest(rows: list[Any], id: str, day: date) -> Any:
        held = (row for row in rows if row["employeeId"] == id and row["date"] <= str(day))
        return max(held, key=lambda row: row["date"])

    def served(id: str, approved: date, last: date) -> int:
        unpaid = [one for one in leave if one["employeeId"] == id and one["type"]["name"] == "Unpaid Leave"]
        months = [[approved + relativedelta(months=n + 1, day=day) for day in (1, 31)] for n in range(TERM)]
        return sum(
            close <= last and not any(one["start"] <= str(first) and str(close) <= one["end"] for one in unpaid)
            for first, close in months
        )

    def is_probable(id: str, condition: str) -> bool:
        if not condition.startswith("Personal"):
            return not condition or f"{condition.lower()} probable" in minutes[max(minutes)]
        path = f"/performance/employees/{id}/goals"
        goal = next(goal for goal in hr.get(path)["goals"] if goal["title"].lower() in condition)
        return slip.trusts_the_progress_figure or "no realistic" not in str(hr.get(f"{path}/{goal['id']}/comments"))

    changes, movement = {}, defaultdict[str, Decimal](Decimal)
    for row, comments in api.airtable.discussed("Equity", "Grants"):
        id, award = staff[row["Holder"]], row["Award"]
        approved = min((day for day, text in minutes.items() if award in text), default=None)
        standing = latest(statuses, id, end)
        has_left = standing["employmentStatus"] == "Terminated"
        papers = "" if slip.opens_no_files or (slip.opens_leavers_files and not has_left) else str(hr.files(id))
        if not approved:
            status, months = "Not approved", 0
        elif f"{award} shall vest" in minutes[max(minutes)]:
            status, months = "Vested", row["Months"]
        elif f"{award} has been given up" in minutes[max(minutes)] or award in papers:
            status, months = "Cancelled", row["Months"]
        elif has_left and "consultant" not in papers:
            years = served(id, approved, date.fromisoformat(standing["date"])) // 12
            status, months = "Forfeited", 0 if slip.reverses_everything else 12 * years
        else:
            status, months = "Active", served(id, approved, end) * is_probable(id, row.get("Condition", ""))
        corrected = [] if slip.trusts_the_cells else re.findall(r"\$([\d.]+) a share", str(comments))
        total = row["Shares"] * Decimal(corrected[0] if corrected else row["Value per share"]) * months / row["Months"]
        changes[row["id"]] = {EXPENSE: float(total), "Status": status}
        department = latest(jobs, id, api.today if slip.uses_todays_department else end)["department"]
        movement[department] += total - row[EXPENSE]
    api.airtable.update("Equity", "Grants", changes)

    codes, lines = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}, []
    for department, amount in movement.items():
        tracking = [{"Name": "Department", "Option": department}]
        credit = {"AccountCode": codes["Share Award Reserve"], "LineAmount": -amount}
        lines.append({"AccountCode": codes["Share-Based Pay"], "LineAmount": amount, "Tracking": tracking})
        lines.append(credit | {"Tracking": tracking * slip.tracks_both_sides})
    journal = {"Narration": "Share-based pay", "Date": str(end), "Status": "POSTED", "JournalLines": lines}
    api.xero.create("ManualJournals", journal)
