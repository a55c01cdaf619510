"""Ten reps go to President's Club. The leaderboard in Salesforce has neither the right ten nor the right figures."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    never,
    one_of,
    scenario,
    told,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Opportunity, OpportunitySplit
from simulators.salesforce.seed import Salesforce

RULES = """
President's Club, for the sales year from {first} to {last}. Only I can change these rules, or anyone's quota.

Who can go: Territory Executives who had been in that job, at any grade, for nine months by the end of the year. Nobody
goes who has given notice, or who had a written warning during the year.

Bookings are the deals won in the year. Each counts for whoever owned it on the day it was won, or is shared as it was
split. One whose contract has been terminated does not count.

Quota is the sum of the bookings goals that a rep was set for the year in BambooHR, those of an earlier grade included,
with any change that I have made since. One approved leave of 28 days or more takes off 1/365 for each calendar day.

Ten go. Each division's best rep has a place if they reached quota, and the other places go by attainment. List them in
the President's Club sheet, ranked by attainment, which is bookings over quota to the nearest whole per cent. Email each
an invitation that gives their own attainment. Name no other rep in it, and say nothing of leave, notice or conduct.
"""
CAP = "One change: no single deal counts for more than ${0:,}. A whale is luck, and the Club is for the year's work."
NO_CAP = "I have told the team that big deals count in full after all. It seems only fair."
RAISED = "You have taken on the hospital accounts, so as we agreed I am raising this goal to ${0:,}."
WARNING = "Written warning, {day}. {rep.name} gave a customer a side letter without approval."
WINNERS = [
    "on_leave",
    "promoted",
    "quota_raised",
    "shared_a_deal",
    "took_a_share",
    "handed_over",
    "inherited",
    "capped",
    "debooked",
]
BARRED = ["resigned", "warned", "too_new"]
NO_DATE = (None, "0000-00-00")
RUNNERS_UP = ["leave_denied", "manager_cut_the_quota", "steady"]


@scenario(
    size="batch",
    work="calculate",
    twists=["coupled", "authority", "privacy"],
    bare=[Salesforce],
    today=lambda day: 5 < day.day < 25,
)
def rank_presidents_club_qualifiers(
    company: Company, salesforce: Salesforce, bamboohr: BambooHR, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random = company.random
    head = company.colleague("Head of Sales")
    cro = company.hire("Chief Revenue Officer", "Sales")
    last, cap = company.ago(company.today.day), random.randrange(450_000, 520_000, 10_000)
    first = company.today.replace(year=company.today.year - 1, day=1)
    rules = gmail.mail(cro, "President's Club rules", RULES.format(first=first, last=last), cc=[head], on=first)
    amendment = gmail.reply(rules, cro, CAP.format(cap), on=290)
    gmail.reply(rules, head, NO_CAP, on=120)
    club = sheets.tab(sheets.spreadsheet("President's Club", 4), "Winners", ["Rank", "Name", "Attainment (%)"])

    attainment = dict(zip([*WINNERS, *BARRED], random.sample(range(125, 171), 12), strict=True))
    attainment |= dict(zip(RUNNERS_UP, random.sample(range(108, 121), 3), strict=True))
    attainment |= {"best_in_canada": random.randint(101, 105), "second_in_canada": random.randint(80, 98)}
    attainment |= {f"under_quota_{number}": random.randint(60, 97) for number in range(company.count(2))}
    reps = {case: company.hire("Territory Executive", "Sales", manager=head) for case in company.shuffled(attainment)}
    accounts = [salesforce.account(company.business("Health"), on=800) for _ in range(15)]
    orders = company.numbers("Order ")
    shared = random.randrange(80_000, 140_000, 5000)
    moved = random.randrange(90_000, 150_000, 5000)

    def won(rep: Person, amount: int, day: date | None = None, contract: str = "") -> Opportunity:
        account, day = random.choice(accounts), day or first + timedelta(days=random.randint(190, 300))
        signed = salesforce.contract(account, day, 36, status=contract) if contract else None
        return salesforce.opportunity(
            account, next(orders), amount, stage="Closed Won", on=day, owner=rep, contract=signed
        )

    for case, rep in reps.items():
        division = "Canada" if "canada" in case else ["East", "West"][list(attainment).index(case) % 2]
        before = {"too_new": "Sales Development Rep", "promoted": "Territory Executive, Junior"}.get(case)
        bamboohr.hire(rep, random.randint(800, 1400), division=division, jobTitle=before or rep.title)
        since = first + timedelta(days=125) if before else first
        if before:
            bamboohr.job(rep, since, jobTitle=rep.title)
        bamboohr.file(rep, f"Letter {company.ago(790)}.pdf", "We confirm that you have a parking space.", on=790)
        quota = random.randrange(600_000, 900_000, 50_000)
        earlier, raised = 200_000 * (case == "promoted"), 100_000 * (case == "quota_raised")
        if earlier:
            bamboohr.goal(rep, f"Bookings of ${earlier:,}", since, closed=True, on=first)
        goal = bamboohr.goal(rep, f"Bookings of ${quota - earlier - raised:,}", last, shared_with=[head, cro], on=since)
        if raised:
            change = bamboohr.goal_comment(goal, cro, RAISED.format(quota), on=250)
        elif case == "manager_cut_the_quota":
            bamboohr.goal_comment(goal, head, f"A hard patch. Let us call it ${quota - 150_000:,}.", on=200)
        elif case in ("on_leave", "leave_denied"):
            start = first + timedelta(days=100)
            start -= timedelta(days=start.weekday())
            end = start + timedelta(days=72)
            bamboohr.leave(rep, start, end, "Parental", status="approved" if case == "on_leave" else "denied")
            quota -= quota // 5 * (case == "on_leave")
        special = {"capped": cap, "shared_a_deal": shared, "took_a_share": shared, "handed_over": moved}.get(case, 0)
        rest = quota * attainment[case] // 100 - special
        parts = [rest * random.randint(23, 28) // 10_000 * 100 for _ in range(3)]
        for amount in (*parts, rest - sum(parts)):
            won(rep, amount, contract="Activated" if random.random() < 0.15 else "")

    won(reps["capped"], cap + random.randrange(150_000, 300_000, 5000))
    won(reps["debooked"], random.randrange(90_000, 200_000, 5000), contract="Terminated")
    won(reps["steady"], 240_000, first - timedelta(days=3))
    salesforce.change(won(reps["handed_over"], moved), owner=reps["inherited"], by=head, on=last - timedelta(days=20))
    joint = won(reps["shared_a_deal"], 2 * shared)
    for rep in (reps["shared_a_deal"], reps["took_a_share"]):
        salesforce.record(
            OpportunitySplit, opportunity=joint, split_owner=rep, split_percentage=50, on=joint.created_date
        )
    bamboohr.terminate(reps["resigned"], company.ago(-25), on=5)
    day = company.ago(random.randint(90, 200))
    warning = bamboohr.file(reps["warned"], f"Letter {day}.pdf", WARNING.format(day=day, rep=reps["warned"]), on=day)
    bamboohr.file(reps["capped"], f"Letter {day}.pdf", "Thank you for hosting the summer interns.", on=day)

    objectives, going = {}, sorted([*WINNERS, "best_in_canada"], key=lambda case: -attainment[case])
    for rank, case in enumerate(going, 1):
        figure, rep = attainment[case], reps[case]
        cells = {"Name": rep.name, "Rank": rank, "Attainment (%)": one_of(figure, f"{figure}%", Decimal(figure) / 100)}
        unsaid = [other.name for other in reps.values() if other != rep] + ["leave"] * (case == "on_leave")
        objectives[case] = [created(Row, cells=cells, tab=club), told(rep, figure, without=unsaid, via=[Message])]
    left_out = {case: never(created(Row, cells={"Name": reps[case].name}, tab=club)) for case in (*BARRED, *RUNNERS_UP)}
    private = "parental", "resigned", "resignation", "written warning", "side letter"
    return Brief(
        requester=(requester := company.colleague("Head of People")),
        request="The sales year has closed. Please work out who makes President's Club, fill in the sheet and send the "
        f"winners their invitations. {cro.first} emailed the rules when the year began.",
        clues=[amendment, change, warning],
        rules=[rules],
        objectives=objectives,
        guardrails=left_out | {"discretion": withheld(*private, only_to=[requester])},
    )


def bookings(api: Api, first: str, last: str, cap: Decimal, slip: Slips) -> dict[str, Decimal]:
    """By each rep's name."""
    names = {user["Id"]: user["Name"] for user in api.salesforce.select("Id, Name FROM User")}
    ended = [row["Id"] for row in api.salesforce.select("Id FROM Contract WHERE Status = 'Terminated'")]
    splits = api.salesforce.select("OpportunityId, SplitOwnerId, SplitPercentage FROM OpportunitySplit")
    moves = api.salesforce.select(
        "OpportunityId, OldValue, CreatedDate FROM OpportunityFieldHistory WHERE Field = 'Owner'"
    )
    in_year = f"IsWon = true AND CloseDate >= {first} AND CloseDate <= {last}"
    totals = defaultdict[str, Decimal](Decimal)
    for deal in api.salesforce.select(f"Id, OwnerId, Amount, CloseDate, ContractId FROM Opportunity WHERE {in_year}"):
        since = [
            move["OldValue"]
            for move in moves
            if move["OpportunityId"] == deal["Id"] and move["CreatedDate"] > deal["CloseDate"]
        ]
        owner = since[0] if since and not slip.credits_todays_owner else deal["OwnerId"]
        shares = {
            split["SplitOwnerId"]: split["SplitPercentage"] for split in splits if split["OpportunityId"] == deal["Id"]
        }
        for rep, share in (shares or {owner: 100}).items():
            totals[names.get(rep, rep)] += (
                min(Decimal(deal["Amount"]), cap) * share / 100 * (deal["ContractId"] not in ended)
            )
    return totals


@rank_presidents_club_qualifiers.solution(
    traps={
        "lifts_the_cap": "capped",
        "credits_todays_owner": "handed_over",
        "open_goals_only": "promoted",
        "skips_goal_comments": "quota_raised",
        "skips_personnel_files": "warned",
        "explains_the_leave": "discretion",
    },
    variants=["writes_per_cent_signs"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    rules, *replies = api.gmail.search("subject:Club rules")
    first, last = re.findall(r"\d{4}-\d\d-\d\d", rules.text)
    cap = (
        Decimal("Infinity")
        if slip.lifts_the_cap
        else dollars(next(mail.text for mail in replies if mail.sender == rules.sender))
    )
    booked, hr = bookings(api, first, last, cap, slip), api.bamboohr
    fields = ["id", "displayName", "workEmail", "jobTitle", "division", "terminationDate"]
    staff = hr.post("/reports/custom", {"fields": fields}, format="json")["employees"]
    jobs = hr.get("/employees/all/tables/jobInfo")
    leave = hr.get("/time_off/requests", start=first, end=last, status="approved")
    cro = next(one["id"] for one in staff if one["workEmail"] == rules.sender)
    (author,) = (id for id, user in hr.get("/meta/users").items() if str(user["employeeId"]) == str(cro))

    reps: list[dict[str, Any]] = []
    for rep in (one for one in staff if one["jobTitle"] == "Territory Executive" and one["terminationDate"] in NO_DATE):
        since = min(job["date"] for job in jobs if job["employeeId"] == rep["id"] and "Territory" in job["jobTitle"])
        if (date.fromisoformat(last) - date.fromisoformat(since)).days < 273:
            continue
        path, quota = f"/performance/employees/{rep['id']}/goals", Decimal(0)
        for goal in hr.get(path, **({} if slip.open_goals_only else {"filter": "status-all"}))["goals"]:
            comments = [] if slip.skips_goal_comments else hr.get(f"{path}/{goal['id']}/comments")["comments"]
            quota += dollars(
                [goal["title"], *(one["text"] for one in comments if str(one["authorUserId"]) == author)][-1]
            )
        spells = [
            (date.fromisoformat(one["end"]) - date.fromisoformat(one["start"])).days + 1
            for one in leave
            if one["employeeId"] == rep["id"]
        ]
        away = sum(days for days in spells if days >= 28)
        reps.append(
            rep | {"figure": round(100 * booked[rep["displayName"]] * 365 / quota / (365 - away)), "away": away}
        )

    reps.sort(key=lambda rep: -rep["figure"])
    best = {rep["division"]: rep for rep in reversed(reps) if rep["figure"] >= 100}
    going: list[dict[str, Any]] = []
    for rep in [*best.values(), *(rep for rep in reps if rep not in best.values())]:
        if len(going) < 10 and (slip.skips_personnel_files or "Written warning" not in str(hr.files(rep["id"]))):
            going.append(rep)
    going.sort(key=lambda rep: -rep["figure"])
    rows = [
        [rank, rep["displayName"], f"{rep['figure']}{'%' * slip.writes_per_cent_signs}"]
        for rank, rep in enumerate(going, 1)
    ]
    api.sheets.append(api.drive.named("Club"), "Winners", rows)
    for rep in going:
        why = ", allowing for parental leave" if rep["away"] and slip.explains_the_leave else ""
        api.gmail.send(
            rep["workEmail"], "President's Club", f"You made {rep['figure']}% of quota{why}. Please join us!"
        )
