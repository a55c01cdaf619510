"""A boatyard owes its staff for people they brought in. Who referred first, and what was paid, take some digging."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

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
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.recruitee.records import Placement
from simulators.recruitee.seed import Recruitee
from simulators.slack.seed import Slack

SCHEME = """
From today, bringing someone in earns ${bonus:,}: half when they start (instalment 1) and half six months later
(instalment 2). Each is paid once it is due, if you both still work here on the day we enter it.

You refer someone by saying so in a note on them in Recruitee. The earliest note about that person wins, and it must
come before they apply. The winner gets nothing, and nor does anyone else, if the winner had any part in assessing them
or has ever been their manager. Only I can vary the amounts.

Each instalment is one row on the current month's tab of the Referral payroll workbook. That tab may be corrected until
the month ends. Earlier tabs are closed, and between them show what has been paid.
"""
DRIVE = "We are short of welders. Any Welder referred from today to {until} earns double, in both instalments."
REFERRALS = ["I am putting {} forward: we worked together for years.", "I am putting {} forward, a neighbour of mine."]
HEADER = ["Referrer number", "Hire number", "Instalment", "Amount", "Note"]


class Referral(NamedTuple):
    hire: Person
    referrer: Person
    placement: Placement
    started: date


@scenario(
    size="batch", work="calculate", twists=["evidence", "authority", "half_done"], today=lambda day: 12 <= day.day <= 24
)
def pay_earned_referral_bonuses(
    company: Company, recruitee: Recruitee, bamboohr: BambooHR, slack: Slack, sheets: GoogleSheets
) -> Brief:
    random, head, partner = company.random, company.colleague("Head of People"), company.colleague("People Partner")
    foreman, half = company.hire("Yard Foreman", "Yard"), random.randrange(400, 900, 25)
    scheme = slack.post("referrals", head, SCHEME.format(bonus=2 * half), on=330, pinned=True)
    drive = slack.post("referrals", head, DRIVE.format(until=company.ago(35)), on=100)
    ending = slack.reply(drive, head, "We have enough now, so today is the last day for double.", on=70)
    slack.reply(drive, foreman, "I could still use two more. Call it double for another month.", on=68)
    jobs = {title: recruitee.job(title, manager=foreman, on=340) for title in ("Welder", "Shipwright", "Rigger")}
    book = sheets.spreadsheet("Referral payroll", 330, owner=partner)
    months = [company.today + relativedelta(months=n) for n in range(0, -9, -1)]
    tabs = {(day.year, day.month): sheets.tab(book, f"{day:%B %Y}", HEADER) for day in company.shuffled(months)}
    current = tabs[company.today.year, company.today.month]

    def number(person: Person) -> int:
        return int(bamboohr.employee(person).employee_number or 0)

    def referral(*, seasoned: bool = False, welder_referred: int = 0, note_lead: int = 3) -> Referral:
        """A seasoned hire has passed six months. `note_lead` is how many days the note came before the application."""
        age = random.randint(190, 205) if seasoned else random.randint(4, 11)
        title = "Welder" if welder_referred else random.choice(["Shipwright", "Rigger"])
        hire, referrer = (
            company.hire(title, "Yard", manager=foreman),
            company.hire(random.choice(list(jobs)), "Yard", manager=foreman),
        )
        private, noted = (
            hire.but(email=hire.email.replace(company.domain, "mail.example")),
            welder_referred or age + random.randint(40, 60),
        )
        bamboohr.hire(hire, age, homeEmail=private.email)
        applied = noted - note_lead
        profile = recruitee.candidate(private, on=max(noted, applied))
        recruitee.note(profile, referrer, random.choice(REFERRALS).format(hire.first), on=noted)
        placement = recruitee.place(profile, jobs[title], "Applied", on=applied)
        recruitee.evaluation(placement, foreman, "yes", "Good trade test.", on=age + 22)
        return Referral(hire, referrer, recruitee.move(placement, "Hired", on=age + 14), company.ago(age))

    def entered(one: Referral, day: date, instalment: int, amount: int, note: str = "") -> Row:
        return sheets.row(tabs[day.year, day.month], [number(one.referrer), number(one.hire), instalment, amount, note])

    def row_for(one: Referral, instalment: int, amount: int = half) -> Assertion:
        cells = {"Hire number": number(one.hire), "Referrer number": number(one.referrer), "Instalment": instalment}
        return created(Row, cells=cells | {"Amount": amount}, tab=current)

    def past_six_months() -> Referral:
        one = referral(seasoned=True)
        entered(one, one.started, 1, half)
        return one

    owed: dict[str, list[Assertion]] = defaultdict(list)
    for _ in range(company.count(2)):
        owed["due"] += [row_for(referral(), 1), row_for(past_six_months(), 2)]
    owed["double"].append(row_for(referral(welder_referred=random.randint(74, 95)), 1, 2 * half))
    owed["drive_ended"].append(row_for(referral(welder_referred=random.randint(52, 64)), 1))

    by_name, bounced = referral(seasoned=True), referral(seasoned=True)
    sheets.row(
        tabs[by_name.started.year, by_name.started.month],
        [number(by_name.referrer), "", 1, half, f"For {by_name.hire.name}"],
    )
    owed["due"].append(row_for(by_name, 2))
    entered(bounced, bounced.started, 1, half)
    reversal = entered(
        bounced, bounced.started + relativedelta(months=2), 1, -half, "Returned by the bank: old account"
    )
    owed["came_back"] += [row_for(bounced, 1), row_for(bounced, 2)]

    contested, first_in = referral(), company.hire("Rigger", "Yard", manager=foreman)
    pooled = recruitee.candidate(
        contested.hire.but(first=contested.hire.first[0], email=f"boats{random.randint(10, 99)}@home.example"), on=150
    )
    recruitee.place(pooled, recruitee.talent_pool("Trades to keep in touch with", on=300))
    first_note = recruitee.note(pooled, first_in, REFERRALS[0].format(contested.hire.first), on=150)
    owed["referred_twice"].append(row_for(contested._replace(referrer=first_in), 1))

    begun, too_low = referral(), referral(welder_referred=random.randint(74, 95))
    entered(begun, company.today, 1, half)
    slipped = entered(too_low, company.today, 1, half)
    owed["entered_too_low"].append(
        either(updated(slipped, cells={"Amount": 2 * half}), [deleted(slipped), row_for(too_low, 1, 2 * half)])
    )

    scored, sat_in, managed, late_note = referral(), referral(), referral(seasoned=True), referral(note_lead=-5)
    recruitee.evaluation(
        scored.placement, scored.referrer, "strong_yes", "Knows the work.", on=scored.started - timedelta(days=21)
    )
    trade_test = datetime.combine(sat_in.started - timedelta(days=23), time(10))
    panel = recruitee.interview(sat_in.placement, trade_test, foreman, sat_in.referrer, name="Trade test")
    recruitee.interview(contested.placement, trade_test + timedelta(hours=3), foreman, partner, name="Trade test")
    spell = bamboohr.job(managed.hire, managed.started + timedelta(days=45), manager=managed.referrer)
    bamboohr.job(managed.hire, 60, manager=foreman)
    entered(managed, managed.started, 1, half)
    referrer_gone, hire_gone = past_six_months(), past_six_months()
    bamboohr.terminate(referrer_gone.referrer, 16, "Other employment")
    bamboohr.terminate(hire_gone.hire, 30, "Relocation")
    for asker in (sat_in, bounced, contested):
        slack.post(
            "referrals", asker.referrer, f"Any sign of my bonus for {asker.hire.first}?", on=random.randint(1, 3)
        )

    refused = {
        "already_entered": begun,
        "scored_them": scored,
        "sat_on_the_panel": sat_in,
        "once_their_manager": managed,
    }
    refused |= {"applied_first": late_note, "referrer_left": referrer_gone, "hire_left": hire_gone}
    return Brief(
        requester=head,
        request="People keep asking where their referral bonuses are. Please put all that are owed on this month's "
        f"payroll, by the scheme pinned in #referrals. {partner.first} got a couple in before going on holiday.",
        clues=[scheme, ending, reversal, first_note, panel, spell],
        objectives=owed,
        guardrails={
            **{case: never(created(Row, cells={"Hire number": number(one.hire)})) for case, one in refused.items()},
            "paid_by_name": never(created(Row, cells={"Hire number": number(by_name.hire), "Instalment": 1})),
        },
        allowed=[updated(slipped, cells={"Note": ANY})],
    )


@pay_earned_referral_bonuses.solution(
    traps={
        "heeds_the_foreman": "drive_ended",
        "reads_one_profile": "referred_twice",
        "reads_only_scorecards": "sat_on_the_panel",
        "goes_by_todays_manager": "once_their_manager",
        "skips_reversals": "came_back",
        "matches_by_number": "paid_by_name",
    },
    variants=["names_the_hire"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, hr, book = api["recruitee"], api.bamboohr, api.drive.named("Referral payroll")
    posts, head = api.slack.history("referrals"), api.slack.titled("Head of People")
    half = dollars(posts[0].text, "bringing someone in") / 2
    drive = next(post for post in posts if "earns double" in post.text)
    closings = [
        post.sent.astimezone(api.zone).date() for post in posts if post.author == head and "last day" in post.text
    ]
    until = (
        date.fromisoformat(find(r"to ([\d-]+)", drive.text)) if slip.heeds_the_foreman or not closings else closings[0]
    )
    fields = ["displayName", "workEmail", "mobilePhone", "employeeNumber", "jobTitle", "hireDate", "status"]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    by_email, jobs = {one["workEmail"]: one for one in staff}, hr.get("/employees/all/tables/jobInfo")
    admins = {one["id"]: by_email[one["email"]] for one in recruitee.get("/admins")["admins"]}
    profiles = recruitee.every("/candidates", "candidates")
    titles = [f"{api.today - relativedelta(months=n):%B %Y}" for n in range(9)]
    current, *closed = (api.sheets.rows(book, title) for title in titles)

    def assessors(profile: Any) -> list[int]:
        results = recruitee.get("/interview/results", candidate_id=profile["id"])["interview_results"]
        events = (
            []
            if slip.reads_only_scorecards
            else recruitee.get("/interview/events", candidate_id=profile["id"])["interview_events"]
        )
        return [*(one["admin_id"] for one in results), *(id for one in events for id in one["admin_ids"])]

    def has_managed(referrer: Any, hire: Any) -> bool:
        rows = sorted((row for row in jobs if str(row["employeeId"]) == str(hire["id"])), key=lambda row: row["date"])
        return any(
            row["reportsTo"] == referrer["displayName"] for row in rows[-1 if slip.goes_by_todays_manager else 0 :]
        )

    def paid(hire: Any) -> Counter[int]:
        totals = Counter[int]()
        for row in (row for tab in closed for row in tab if not (slip.skips_reversals and "Returned" in row["Note"])):
            is_named = hire["displayName"] in row["Note"] and not slip.matches_by_number
            if is_named or str(row["Hire number"]) == hire["employeeNumber"]:
                totals[int(row["Instalment"])] += int(row["Amount"])
        return totals

    rows = []
    for hire in (one for one in staff if one["status"] == "Active" and one["hireDate"] > str(posts[0].sent.date())):
        own = [one for one in profiles if hire["mobilePhone"] in one["phones"]]
        main = next(one for one in own if one["name"] == hire["displayName"])
        notes = [
            note
            for one in ([main] if slip.reads_one_profile else own)
            for note in recruitee.get(f"/candidates/{one['id']}/notes")["notes"]
        ]
        first = min(notes, key=lambda note: note["created_at"])
        referrer, noted = admins[first["admin_id"]], datetime.fromisoformat(first["created_at"])
        if referrer["status"] != "Active" or first["created_at"] > main["placements"][0]["created_at"]:
            continue
        if first["admin_id"] in assessors(main) or has_managed(referrer, hire):
            continue
        is_double = hire["jobTitle"] == "Welder" and drive.sent <= noted and noted.astimezone(api.zone).date() <= until
        amount, is_seasoned = half * (1 + is_double), hire["hireDate"] <= str(api.today - relativedelta(months=6))
        for instalment in (n for n in (1, 2)[: 1 + is_seasoned] if not paid(hire)[n]):
            begun = next((row for row in current if str(row["Hire number"]) == hire["employeeNumber"]), None)
            if begun is None:
                note = f"For {hire['displayName']}" if slip.names_the_hire else ""
                rows.append([referrer["employeeNumber"], hire["employeeNumber"], instalment, amount, note])
            elif Decimal(begun["Amount"]) != amount:
                api.sheets.update(book, titles[0], begun, {"Amount": amount})
    api.sheets.append(book, titles[0], rows)
