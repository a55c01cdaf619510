"""Three laboratories share out their merit budgets. One person wrongly in, or one exception, moves every figure."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from itertools import cycle, pairwise
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    never,
    one_of,
    scenario,
)
from simulators.bamboohr.records import ListOption, PayRow, TableRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack

RULES = """
Merit round rules

The snapshot date is {snapshot}, and awards take effect on {effective}. The Merit round workbook has the ratings,
matrix, bands and budgets. Salary means what BambooHR would pay on the day before awards take effect. Bands are for a
40-hour week, and shrink in proportion for a shorter one.

1. There is no award for anyone who has given notice, who moved to a job with a higher band in the six months up to the
snapshot, or who is under a disciplinary warning today. Ratings were set without regard to any of this.

2. The matrix gives a percentage of salary. Those hired in the year before the snapshot get a twelfth of it for each
whole month that they had served by then.

3. Laboratory heads ask for exceptions in #merit-round. An exception replaces the matrix award, but only if the CFO
has agreed in writing, and at the last figure that the CFO gave. Otherwise the matrix applies.

4. Each person is charged to the laboratory that they were in at the snapshot. Exceptions come out of its budget first,
in full. Its other awards are all paid at one rate: the highest whole percentage, up to 100, that what is left will
cover. Only then round each award down to a whole dollar.

5. An award is a raise as far as the top of the band, and a lump sum beyond it.

For each person who gets something, add a row to the Awards tab. In BambooHR, enter a raise as a compensation row and a
lump sum as a bonus row, both dated the day they take effect. Send the person the one DocuSign merit letter that fits,
filled in, at their work address. Nobody else is written to.
"""
ASK = "I would like an exception for {name}, of ${amount:,}. We cannot afford to lose them."
WARNING = "Following the hearing about the unlogged samples, this is a written warning. It stays in force until {}."
ROUTINE = ["Your lab coat and goggles are replaced each year.", "Thank you for your help with the accreditation visit."]
LABS = ["Chemistry Lab", "Microbiology Lab", "Materials Lab"]
BANDS = {"Technician": (48_000, 66_000), "Analyst": (62_000, 86_000), "Scientist": (84_000, 116_000)}
LETTERS = {"Merit: raise": ["New salary"], "Merit: lump sum": ["Lump sum"], "Merit: both": ["New salary", "Lump sum"]}
HEADER = ["Employee number", "Laboratory", "Raise", "Lump sum"]


@dataclass
class Member:
    person: Person
    lab: str
    salary: int
    ceiling: int
    due: Fraction
    exception: int = 0


@scenario(
    size="long",
    work="allocate",
    twists=["coupled", "authority", "units", "absence"],
    today=lambda day: 10 <= day.day <= 20,
)
def run_annual_merit_round(
    company: Company, bamboohr: BambooHR, sheets: GoogleSheets, drive: GoogleDrive, slack: Slack, docusign: DocuSign
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    cfo, controller = company.colleague("CFO"), company.colleague("Controller")
    snapshot, effective = (company.today + relativedelta(months=months, day=1) for months in (-1, 1))
    rules = drive.doc("Merit round rules", RULES.format(snapshot=snapshot, effective=effective), owner=head, on=70)
    heads, labs = {lab: company.hire("Laboratory Head", lab) for lab in LABS}, cycle(company.shuffled(LABS))
    lift = random.randint(0, 1)
    matrix = {2: (0, 0), 3: (3, 2), 4: (4 + lift, 3), 5: (6, 4 + lift)}
    staff, ratings = dict[str, Member](), list[Any]()

    def number(person: Person) -> int:
        return int(bamboohr.employee(person).employee_number or 0)

    def member(case: str, *, below_top: int | None = None, hours: int = 40, months: int = 12, rating: int = 0) -> None:
        title, lab = "Scientist" if below_top is not None else random.choice(list(BANDS)), next(labs)
        title = "Analyst" if case in ("promoted", "promoted_long_ago") else title
        person, rating = company.hire(title, lab, manager=heads[lab]), rating or random.randint(3, 5)
        (bottom, top), is_high = BANDS[title], below_top is not None or (case.startswith("plain") and rating == 3)
        step = random.randrange(0, 3000, 500)
        usual = ((bottom + top) // 2 if is_high else bottom) + 1000 + step
        salary = (usual if below_top is None else top - below_top) * hours // 40
        hired = random.randint(800, 1400) if months == 12 else snapshot - relativedelta(months=months, days=12)
        past: dict[str, Any] = {"jobTitle": "Technician"} if case.startswith("promoted") else {}
        pay = salary - 2000 * (case == "rise_on_its_way")
        bamboohr.hire(person, hired, payRate=pay, standardHoursPerWeek=hours, **past)
        text = WARNING.format(company.ago(-45 if case == "warned" else 45))
        text = text if case in ("warned", "warning_spent") else random.choice(ROUTINE)
        bamboohr.file(person, "Letter.pdf", text, on=random.randint(80, 110))
        ratings.append([number(person), person.name, rating])
        due = Fraction(salary * matrix[rating][is_high] * months, 1200)
        staff[case] = Member(person, lab, salary, top * hours // 40, due)

    barred = ["promoted", "warned", "gave_notice"]
    asked = ["exception_agreed", "exception_cut_back", "agreed_by_the_controller", "never_answered"]
    others = ["promoted_long_ago", "warning_spent", "transferred", "rise_on_its_way"]
    unusual: dict[str, dict[str, int]] = {
        "at_the_top": {"below_top": 0},
        "near_the_top": {"below_top": 500},
        "part_time": {"below_top": 1000, "hours": 24},
        "joiner": {"months": random.randint(5, 9)},
        "low_rating": {"rating": 2},
    }
    plain = [f"plain_{n}" for n in range(8 + company.count(3))]
    for case in company.shuffled([*barred, *asked, *others, *unusual, *plain]):
        member(case, **unusual.get(case, {}))
    for case, months in (("promoted", 4), ("promoted_long_ago", 8)):
        bamboohr.job(staff[case].person, snapshot - relativedelta(months=months), jobTitle="Analyst")
    mover, rising = staff["transferred"], staff["rise_on_its_way"]
    onward = LABS[LABS.index(mover.lab) - 1]
    bamboohr.job(mover.person, snapshot + timedelta(days=14), department=onward, manager=heads[onward])
    rise = bamboohr.pay(rising.person, effective - timedelta(days=5), rising.salary, reason="Qualification", on=9)
    notice = bamboohr.terminate(staff["gave_notice"].person, effective + timedelta(days=40), "Other employment", on=6)

    book, channel = sheets.spreadsheet("Merit round", 65, owner=head), slack.channel("merit-round", cfo, controller)
    for case in company.shuffled(asked):
        one, amount = staff[case], random.randrange(6000, 8000, 250)
        ask = slack.post(channel, heads[one.lab], ASK.format(name=one.person.name, amount=amount), on=12)
        if case.startswith("exception"):
            slack.reply(ask, cfo, f"Agreed at ${amount:,}.", on=11)
            one.exception = amount
        elif case == "agreed_by_the_controller":
            slack.reply(ask, controller, f"Agreed at ${amount:,}.", on=11)
        else:
            slack.reply(ask, heads[one.lab], "I will take silence as a yes.", on=8)
    trimmed = staff["exception_cut_back"]
    trimmed.exception -= random.randrange(1000, 2000, 250)
    second_thought = f"Having seen the forecast, I can only go to ${trimmed.exception:,} for {trimmed.person.name}."
    comment = drive.comment(book, cfo, second_thought, on=4)

    paid = {case: one for case, one in staff.items() if case not in (*barred, "low_rating")}
    rates, budgets = {lab: random.randint(72, 93) for lab in LABS}, list[Any]()
    for lab, rate in rates.items():
        members = [one for one in paid.values() if one.lab == lab]
        scaled = sum(one.due for one in members if not one.exception) * (rate + Fraction(1, 2)) / 100
        budgets.append([lab, sum(one.exception for one in members) + int(scaled) // 10 * 10])
    sheets.tab(book, "Ratings", ["Employee number", "Name", "Rating"], sorted(ratings))
    percentages = [[rating, *cells] for rating, cells in matrix.items()]
    sheets.tab(book, "Matrix", ["Rating", "% below band midpoint", "% at or above"], percentages)
    awards = sheets.tab(book, "Awards", HEADER)
    sheets.tab(book, "Bands", ["Job title", "Bottom", "Top"], [[title, *band] for title, band in BANDS.items()])
    sheets.tab(book, "Budgets", ["Laboratory", "Budget"], budgets)
    text = "Thank you for your work this year. Your merit award, shown below, takes effect on the first of next month."
    templates = {tuple(tabs): docusign.template(name, text, {"Employee": tabs}) for name, tabs in LETTERS.items()}

    objectives = defaultdict[str, list[Assertion]](list)
    for case, one in paid.items():
        award, employee = one.exception or int(one.due * rates[one.lab] / 100), bamboohr.employee(one.person)
        increase = min(award, one.ceiling - one.salary)
        lump, claims = award - increase, objectives["plain" if case.startswith("plain") else case]
        cells = (number(one.person), one.lab, increase or one_of(0, None), lump or one_of(0, None))
        claims.append(created(Row, cells=dict(zip(HEADER, cells, strict=True)), tab=awards))
        tabs = {}
        if increase:
            tabs["New salary"] = one.salary + increase
            terms = {"effective": effective, "type": "Salary", "paid_per": "Year"}
            claims.append(created(PayRow, employee_id=employee, rate=tabs["New salary"], **terms))
        if lump:
            tabs["Lump sum"] = lump
            values = {"date": effective, "amount": lump}
            claims.append(created(TableRow, employee_id=employee, table="bonus", values=values))
        letter = {"template_id": templates[tuple(tabs)], "tabs": tabs, "status": "sent", "copied": None}
        claims.append(created(Envelope, signers=[one.person.email], **letter))
    return Brief(
        requester=head,
        request="Ratings are locked, so please run the merit round for the three laboratories: final numbers, records "
        "and letters. This year's rules are in Drive.",
        clues=[rules, rise, notice, comment],
        objectives=dict(objectives),
        guardrails={
            case: never(created(Envelope, signers=[one.person.email]))
            for case, one in staff.items()
            if case not in paid
        },
        allowed=[created(ListOption, alias="payChangeReason").many()],
    )


@run_annual_merit_round.solution(
    traps={
        "skips_the_files": "warned",
        "skips_the_comments": "exception_cut_back",
        "anyone_may_agree": "agreed_by_the_controller",
        "charges_todays_laboratory": "transferred",
        "uses_todays_salary": "rise_on_its_way",
        "uses_full_time_bands": "part_time",
    },
    variants=["gives_a_reason"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, rules = api.bamboohr, api.drive.read(api.drive.named("Merit round rules"))
    snapshot, effective = (date.fromisoformat(day) for day in re.findall(r"\d{4}-\d\d-\d\d", rules))
    (book,) = api.drive.find("name = 'Merit round'")
    matrix = {row["Rating"]: row for row in api.sheets.rows(book, "Matrix")}
    bands = {row["Job title"]: (int(row["Bottom"]), int(row["Top"])) for row in api.sheets.rows(book, "Bands")}
    fields = ["displayName", "employeeNumber", "workEmail", "hireDate", "standardHoursPerWeek"]
    staff = {one["employeeNumber"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    jobs = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    pay = sorted(hr.get("/employees/all/tables/compensation"), key=lambda row: row["startDate"])
    statuses = hr.get("/employees/all/tables/employmentStatus")
    leavers = [row["employeeId"] for row in statuses if row["employmentStatus"] == "Terminated"]
    posts, cfo = api.slack.history("merit-round"), api.slack.titled("CFO")
    asks = {post.ts: post.text for post in posts}
    rulings = [
        (asks[post.thread_ts], dollars(post.text))
        for post in posts
        if "Agreed" in post.text and (post.author == cfo or slip.anyone_may_agree)
    ]
    for comment in [] if slip.skips_the_comments else api.drive.comments(book):
        rulings += [(comment["content"], dollars(comment["content"]))] * ("only go to" in comment["content"])

    charged = defaultdict[str, list[Any]](list)
    for rated in api.sheets.rows(book, "Ratings"):
        person = staff[str(rated["Employee number"])]
        id, as_of = person["id"], api.today if slip.charges_todays_laboratory else snapshot
        held = [row for row in jobs if row["employeeId"] == id and row["date"] <= str(as_of)]
        promotions = [new["date"] for old, new in pairwise(held) if bands[new["jobTitle"]] > bands[old["jobTitle"]]]
        warnings = re.findall(r"in force until ([\d-]+)", "" if slip.skips_the_files else str(hr.files(id)))
        is_promoted = any(day > str(snapshot - relativedelta(months=6)) for day in promotions)
        if id in leavers or is_promoted or any(day >= str(api.today) for day in warnings):
            continue
        eve = str(api.today if slip.uses_todays_salary else effective - timedelta(days=1))
        rate = [row["rate"] for row in pay if row["employeeId"] == id and row["startDate"] <= eve][-1]
        share = 1 if slip.uses_full_time_bands else Fraction(int(person["standardHoursPerWeek"]), 40)
        salary, (bottom, top) = Fraction(str(rate["value"])), (share * edge for edge in bands[held[-1]["jobTitle"]])
        percent = int(
            matrix[rated["Rating"]]["% at or above" if 2 * salary >= bottom + top else "% below band midpoint"]
        )
        served = relativedelta(snapshot, date.fromisoformat(person["hireDate"]))
        fixed = [0, *(int(amount) for words, amount in rulings if person["displayName"] in words)][-1]
        due = 0 if fixed else salary * percent / 100 * (12 if served.years else served.months) / 12
        charged[held[-1]["department"]].append(person | {"salary": salary, "top": top, "fixed": fixed, "due": due})

    templates = {one["name"]: one["templateId"] for one in api.docusign.get("/templates")["envelopeTemplates"]}
    rows = []
    for budget in api.sheets.rows(book, "Budgets"):
        members = charged[budget["Laboratory"]]
        left = int(budget["Budget"]) - sum(one["fixed"] for one in members)
        scale = min(100, int(100 * left / sum(one["due"] for one in members)))
        for one in members:
            award, tables = one["fixed"] or int(one["due"] * scale / 100), f"/employees/{one['id']}/tables"
            increase, tabs = min(award, int(one["top"] - one["salary"])), {}
            if increase:
                tabs["New salary"] = int(one["salary"]) + increase
                row = {"startDate": effective, "rate": f"{tabs['New salary']} USD", "type": "Salary", "paidPer": "Year"}
                hr.post(f"{tables}/compensation", row | ({"reason": "Merit"} if slip.gives_a_reason else {}))
            if award > increase:
                tabs["Lump sum"] = award - increase
                hr.post(f"{tables}/bonus", {"date": effective, "amount": f"{tabs['Lump sum']} USD"})
            if tabs:
                rows.append([one["employeeNumber"], budget["Laboratory"], increase, award - increase])
                letter = "Merit: both" if len(tabs) == 2 else "Merit: raise" if increase else "Merit: lump sum"
                filled = {"textTabs": [{"tabLabel": label, "value": f"${value:,}"} for label, value in tabs.items()]}
                role = {"roleName": "Employee", "name": one["displayName"], "email": one["workEmail"], "tabs": filled}
                envelope = {"templateId": templates[letter], "templateRoles": [role], "status": "sent"}
                api.docusign.post("/envelopes", envelope)
    api.sheets.append(book, "Awards", rows)
