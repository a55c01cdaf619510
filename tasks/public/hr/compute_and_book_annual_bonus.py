"""A plant hire firm's managers are paid on revenue and goals. One customer was bought, and not every excuse counts."""

import re
from collections import defaultdict
from datetime import date, timedelta
from fractions import Fraction
from itertools import cycle
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    either,
    find,
    never,
    scenario,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

PLAN = """
Management bonus plan, {year}

1. A division's revenue is its Sales for the year in Xero, less what it billed to any company while that company \
belonged to our group. Not all of ours carry our name, so Finance records such ties on the customer. Against the \
target in the Management bonuses workbook, the multiplier is 60% below 95% of target, 80% from 95%, 100% from 100% \
and 120% from 105%. Only a minuted resolution of the Remuneration Committee can change one.

2. Each month earns a twelfth of {depot}% of salary for a Depot Manager, or of {area}% for an Area Manager, times the \
division's multiplier. Job, division and salary are those in BambooHR on the first of the month. A month that begins \
before someone joins, after they leave or during unpaid leave earns nothing.

3. Multiply the year's sum by the share of the goals set for the person that they had completed by 31 December. A goal \
that was dropped counts as missed. One that the CEO, and nobody else, has excused is left out of the count. Only then \
round down to a whole dollar.

4. A minimum promised in a signed offer letter is honoured if the CFO signed for us. Anyone who has left or given \
notice by today gets nothing, unless the reason is retirement.

5. Each bonus is charged whole to the division that the person was last in. Add a row for it to the Bonuses tab, and \
send the DocuSign bonus statement to their work address, or to the home address of someone who has left.

6. Post one journal in Xero, dated 31 December, between Management Bonus and Bonus Accrual, that brings each \
division's Management Bonus expense for the year to the total of its bonuses.
"""
MINUTES = """
Remuneration Committee, {day}

Following the yard accident, it was resolved that the {year} multiplier for {capped} shall not exceed {cap}%.
The CEO proposed treating {short} as on target. The proposal was not carried.
"""
PLEA = "{short} had wretched weather all spring. As far as I am concerned they hit target, so please use 100%."
OFFER = "We are pleased to offer you a post at {company}, on the terms in the schedule."
MINIMUM = "Your management bonus for the calendar year in which you join will be no less than ${:,}."
TERMS = ["A van is provided.", "Either side may give three months' notice.", "You may join the pension plan at once."]
EXCUSE = "The site never became available, so this goal is excused."
PROGRESS = [
    "Further on than it looks.",
    "Slower than we hoped this autumn.",
    "Let us talk about this one in the review.",
]
CUSTOMER_NOTES = ["Statements go to their head office.", "Wants an order number on everything.", "Pays by check."]
GOALS = ["Open a second yard", "Halve late returns", "Train two fitters", "Pass the safety audit", "Cut idle stock"]
DIVISIONS, HEADER = ["Cranes", "Scaffolding", "Generators"], ["Employee number", "Division", "Bonus"]
DEPOT, AREA = "Depot Manager", "Area Manager"


def plant_revenue(company: Company, xero: Xero, targets: dict[str, int], end: date) -> Any:
    """The divisions come to 98%, 101.5% and 108% of target, in that order. Gives the note of the takeover."""
    random, (short, level, capped) = company.random, targets
    *customers, bought, abroad = (company.business(trade) for trade in ["Builders", "Civils", "Roofing"] * 2)
    for customer in (*customers, bought, abroad):
        xero.note(xero.contact(customer, on=800), random.choice(CUSTOMER_NOTES), on=random.randint(400, 700))
    day = date(end.year, 7, 1)
    takeover = xero.note(xero.contact(bought), f"Wholly owned by {company.name} since {day}.", on=day)
    sister = xero.contact(f"{company.name} Canada", on=800)
    xero.note(sister, f"Wholly owned by {company.name} since {end.year - 6}-01-01.", on=790)

    def sale(division: str, percent: float) -> Any:
        amount = round(targets[division] * percent / 100)
        return xero.line("Sales", amount, "Plant hire", xero.tracking("Division", division))

    def in_month(month: int) -> date:
        return date(end.year, month, random.randint(3, 25))

    for division, shares in ((short, (31, 27, 39)), (level, (22, 30.5, 26)), (capped, (41, 32, 35))):
        for percent in shares:
            xero.invoice(
                random.choice(customers), sale(division, percent), on=in_month(random.randint(1, 11)), status="PAID"
            )
    for party, month in ((bought, 4), (bought, 10), (sister, 8)):
        xero.invoice(party, sale(short, 4), on=in_month(month), status="PAID")
    xero.credit_note(customers[0], sale(short, 3), on=in_month(12))
    xero.currency("EUR", "0.8")
    xero.invoice(abroad, sale(level, 16), on=in_month(11), currency="EUR")
    xero.receive(customers[1], sale(level, 3), on=in_month(6))
    return takeover


@scenario(
    size="long", work="calculate", twists=["units", "authority"], today=lambda day: day.month == 1 and day.day > 17
)
def compute_and_book_annual_bonus(
    company: Company,
    bamboo: BambooHR,
    xero: Xero,
    docusign: DocuSign,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    gmail: Gmail,
) -> Brief:
    random, year = company.random, company.today.year - 1
    ceo, cfo, coo = map(company.colleague, ("CEO", "CFO", "COO"))
    short, level, capped = divisions = company.shuffled(DIVISIONS)
    end, cap = date(year, 12, 31), random.choice([70, 90, 110])
    rates = {DEPOT: random.randint(9, 12), AREA: random.randint(15, 18)}
    text = PLAN.format(year=year, depot=rates[DEPOT], area=rates[AREA])
    plan = drive.doc("Management bonus plan", text, owner=cfo, on=date(year, 1, 5))
    committee, met = drive.shared_drive("Remuneration Committee", ceo, cfo, on=700), company.ago(9)
    text = MINUTES.format(day=met, year=year, capped=capped, cap=cap, short=short)
    minutes = drive.doc(f"Minutes {met}", text, folder=committee, owner=cfo, on=8)
    gmail.mail(ceo, "Bonuses", PLEA.format(short=short), on=4)
    targets = {division: random.randrange(2_400_000, 4_800_000, 10_000) for division in divisions}
    takeover, multipliers = plant_revenue(company, xero, targets, end), {short: 80, level: 100, capped: cap}
    book = sheets.spreadsheet("Management bonuses", date(year, 1, 5), owner=cfo)
    sheets.tab(sheets.spreadsheet("Yard keys", 700), "Keys", ["Key", "Holder"], [["Main gate", coo]])
    tab = sheets.tab(book, "Bonuses", HEADER)
    sheets.tab(book, "Targets", ["Division", "Revenue target"], sorted(targets.items()))
    statement = docusign.template("Bonus statement", "Your management bonus is shown here.", {"Manager": ["Bonus"]})

    excused = ["excused_by_the_ceo", "excused_by_the_coo"]
    joiners = ["minimum_promised", "minimum_without_the_cfo"]
    moves = ["promoted", "transferred", "unpaid_leave", "paid_leave", "retired", "resigned", "working_notice"]
    cases = [*excused, *joiners, *moves, "goal_dropped", "goal_finished_late", "minimum_spent"]
    turn, clues = cycle(divisions), [plan, minutes, takeover]
    home = {case: next(turn) for case in company.shuffled([*cases, *(f"plain_{n}" for n in range(company.count(9)))])}

    def set_goals(case: str, person: Person, hired: date) -> Fraction:
        """Gives the share that counts as completed."""
        done, on = random.randint(2, 3), max(hired, date(year, 1, 12))
        *finished, last = random.sample(GOALS, done + 1)
        for title in finished:
            bamboo.goal(person, title, end, percent=100, completion_date=date(year, random.randint(7, 8), 15), on=on)
        if case == "goal_finished_late":
            bamboo.goal(person, last, end, percent=100, completion_date=company.ago(6), on=on)
            return Fraction(done, done + 1)
        goal = bamboo.goal(
            person, last, end, percent=random.randrange(30, 90, 10), closed=case == "goal_dropped", on=on
        )
        author = ceo if case == "excused_by_the_ceo" else coo
        remark = EXCUSE if case in excused else random.choice(PROGRESS)
        comment = bamboo.goal_comment(goal, author, remark, on=date(year, 9, random.randint(2, 12)))
        clues.extend([comment] * (author is ceo))
        return Fraction(done, done + (author is not ceo))

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    guardrails, totals = {}, dict.fromkeys(divisions, 0)
    for case, division in home.items():
        title = AREA if case.startswith("plain") and random.random() < 0.3 else DEPOT
        person, salary = company.hire(title), random.randrange(66_000, 84_000, 500) + 25_000 * (title == AREA)
        hired = date(year, 4, 14) if case in joiners else company.ago(random.randint(500, 900))
        private = f"{person.last}@home.example".lower()
        employee = bamboo.hire(person, hired, division=division, payRate=salary, homeEmail=private)
        number, minimum = int(employee.employee_number or 0), random.randrange(12_000, 15_000, 250)
        terms = MINIMUM.format(minimum) if case.startswith("minimum") else random.choice(TERMS)
        letter = {"Letter": OFFER.format(company=company.name), "Schedule": terms}
        signer = coo if case in ("minimum_without_the_cfo", "paid_leave", "retired") else cfo
        signers, sent = (person.but(email=private), signer), hired - timedelta(days=30)
        docusign.envelope(f"Offer letter: {person.name}", *signers, status="completed", text=letter, on=sent)
        share = set_goals(case, person, hired)

        # Each spell is its months, salary, job and division.
        months = {"unpaid_leave": 10, "retired": 9, **dict.fromkeys(joiners, 8)}.get(case, 12)
        spells = [(months, salary, title, division)]
        if case == "promoted":
            bamboo.job(person, date(year, 5, 18), jobTitle=AREA)
            bamboo.pay(person, date(year, 5, 18), salary + 21_000, reason="Promotion")
            spells = [(5, salary, DEPOT, division), (7, salary + 21_000, AREA, division)]
        elif case == "transferred":
            former, division = division, divisions[divisions.index(division) - 1]
            bamboo.job(person, date(year, 9, 1), division=division)
            spells = [(8, salary, title, former), (4, salary, title, division)]
        elif case.endswith("leave"):
            kind = "Unpaid Leave" if case == "unpaid_leave" else "Parental Leave"
            bamboo.leave(person, date(year, 3, 20), date(year, 5, 9), kind)
        elif case == "retired":
            bamboo.terminate(person, date(year, 9, 20), "Retirement")
        elif case in ("resigned", "working_notice"):
            bamboo.terminate(person, date(year, 11, 14) if case == "resigned" else -50, "Other employment")
            guardrails[case] = never(created(Row, cells={"Employee number": number}))
            continue
        earned = sum(months * pay * rates[job] * multipliers[where] for months, pay, job, where in spells)
        bonus = minimum if case == "minimum_promised" else int(earned * share / 120_000)
        totals[division] += bonus
        address = private if case == "retired" else person.email
        objectives["ordinary" if case.startswith("plain") else case] += [
            created(Row, cells=dict(zip(HEADER, (number, division, bonus), strict=True)), tab=tab),
            created(Envelope, signers=[address], template_id=statement, tabs={"Bonus": bonus}, status="sent"),
        ]

    expense, accrual = xero.account("Management Bonus", "EXPENSE"), xero.account("Bonus Accrual", "CURRLIAB")
    options = {division: xero.tracking("Division", division) for division in DIVISIONS}
    # One division has been over-accrued, and the others under.
    quarterly = {name: round(total * (0.4 if name == capped else 0.25), -2) for name, total in totals.items()}
    for day in (date(year, 3, 31), date(year, 6, 30), date(year, 9, 30), end):
        lines = [xero.line(expense, int(quarterly[name]), "Accrual", option) for name, option in options.items()]
        credit = (accrual, -int(sum(quarterly.values())))
        xero.journal("Quarterly bonus accrual", *lines, credit, on=day, status="DRAFT" if day == end else "POSTED")
    gaps = {options[name]: total - 3 * int(quarterly[name]) for name, total in totals.items()}
    whole: dict[str, Any] = {"date": end, "status": "POSTED"}
    whole["net"] = {expense: sum(gaps.values()), accrual: -sum(gaps.values())}
    expense_only = {option: {expense: gap} for option, gap in gaps.items()}
    both_sides = {option: {expense: gap, accrual: -gap} for option, gap in gaps.items()}
    journal = either(*(created(ManualJournal, **whole, net_by_option=way) for way in (expense_only, both_sides)))
    return Brief(
        requester=cfo,
        request=f"Revenue for {year} is final. Please work out the management bonuses, true up the accrual and send "
        "the statements. The plan is in Drive.",
        clues=clues,
        objectives={**objectives, "journal": journal},
        guardrails=guardrails,
    )


def read_books(api: Api, year: int, slip: Slips) -> dict[str, tuple[Fraction, int]]:
    """Each division's outside revenue, and its bonus expense so far."""
    xero, span = api.xero, {"fromDate": f"{year}-01-01", "toDate": f"{year}-12-31"}
    (category,) = xero.get("/TrackingCategories")["TrackingCategories"]
    invoices = [one for one in xero.all("Invoices", where='Type=="ACCREC"') if one["LineItems"][0].get("Tracking")]
    customers = {one["Contact"]["ContactID"]: one["Contact"]["Name"] for one in invoices}
    owned = {}
    for id, name in customers.items():
        if since := re.findall(r"Wholly owned .* since ([\d-]+)", xero.history("Contacts", id)):
            owned[id] = "9999" if slip.goes_by_the_name and "Canada" not in name else since[0]
    books = {}
    for option in category["Options"]:
        figures = xero.report("ProfitAndLoss", trackingOptionID=option["TrackingOptionID"], **span)
        own = [one for one in invoices if one["LineItems"][0]["Tracking"][0]["Option"] == option["Name"]]
        sales = sum(one["SubTotal"] for one in own) if slip.adds_up_invoices else figures["Sales"]
        internal = [one for one in own if one["DateString"] >= owned.get(one["Contact"]["ContactID"], "9999")]
        revenue = Fraction(sales - sum(one["SubTotal"] for one in internal))
        books[option["Name"]] = revenue, int(figures["Management Bonus"])
    return books


def goal_share(api: Api, id: str, ceo: str, year: int, slip: Slips) -> Fraction:
    path, wider = f"/performance/employees/{id}/goals", {} if slip.misses_closed_goals else {"filter": "status-all"}
    results = []
    for goal in api.bamboohr.get(path, **wider)["goals"]:
        is_met = goal["status"] == "completed" and goal["completionDate"] <= f"{year}-12-31"
        comments = [] if is_met else api.bamboohr.get(f"{path}/{goal['id']}/comments")["comments"]
        excusers = [str(comment["authorUserId"]) for comment in comments if "excused" in comment["text"]]
        if not (ceo in excusers or (excusers and slip.anyone_may_excuse)):
            results.append(is_met)
    return Fraction(sum(results), len(results))


@compute_and_book_annual_bonus.solution(
    traps={
        "goes_by_the_name": "ordinary",
        "adds_up_invoices": "journal",
        "misses_the_minutes": "journal",
        "misses_closed_goals": "goal_dropped",
        "anyone_may_excuse": "excused_by_the_coo",
        "anyone_may_promise": "minimum_without_the_cfo",
        "skips_the_schedules": "minimum_promised",
    },
    variants=["tracks_both_sides"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, year, book = api.bamboohr, int(find(r"for (\d{4})", request)), api.drive.named("Management bonuses")
    plan, books = api.drive.read(api.drive.named("bonus plan")), read_books(api, year, slip)
    rates = {title: int(rate) for rate, title in re.findall(r"(\d+)% (?:of salary )?for an? (\w+ Manager)", plan)}
    steps = [(int(floor), int(multiplier)) for multiplier, floor in re.findall(r"(\d+)% from (\d+)%", plan)]
    multipliers = {}
    for row in api.sheets.rows(book, "Targets"):
        reached = 100 * books[row["Division"]][0] / int(row["Revenue target"])
        earned = [multiplier for floor, multiplier in steps if reached >= floor]
        multipliers[row["Division"]] = max(earned, default=int(find(r"is (\d+)% below", plan)))
    for file in api.drive.find("name contains 'Minutes'", shared_drives=not slip.misses_the_minutes):
        for division, cap in re.findall(r"for (\w+) shall not exceed (\d+)%", api.drive.read(file)):
            multipliers[division] = min(multipliers[division], int(cap))

    fields = ["displayName", "jobTitle", "division", "employeeNumber", "workEmail", "homeEmail", "hireDate"]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    ceo, cfo = (next(one for one in staff if one["jobTitle"] == title) for title in ("CEO", "CFO"))
    tables = {name: hr.get(f"/employees/all/tables/{name}") for name in ("jobInfo", "compensation", "employmentStatus")}
    leave = hr.get("/time_off/requests", start=f"{year}-01-01", end=f"{year}-12-31", status="approved")
    offers = api.docusign.envelopes(search_text="Offer letter", status="completed", include="recipients")
    (template,) = api.docusign.get("/templates", search_text="Bonus statement")["envelopeTemplates"]

    def row_on(table: str, person: Any, day: str) -> Any:
        dated = {row.get("date") or row["startDate"]: row for row in tables[table] if row["employeeId"] == person["id"]}
        return dated[max(start for start in dated if start <= day)]

    rows, totals = [], dict.fromkeys(books, 0)
    for person in (one for one in staff if one["jobTitle"] in rates):
        status, name = row_on("employmentStatus", person, "9999"), person["displayName"]
        has_left = status["employmentStatus"] == "Terminated"
        if has_left and "Retirement" not in str(status):
            continue
        unpaid = [one for one in leave if one["name"] == name and "Unpaid" in one["type"]["name"]]
        total = Fraction()
        for day in (f"{year}-{month:02}-01" for month in range(1, 13)):
            is_employed = person["hireDate"] <= day and not (has_left and status["date"] < day)
            if is_employed and not any(one["start"] <= day <= one["end"] for one in unpaid):
                job, pay = row_on("jobInfo", person, day), row_on("compensation", person, day)
                salary = Fraction(find(r"([\d.]+)", str(pay["rate"])))
                total += salary / 12 * rates[job["jobTitle"]] / 100 * multipliers[job["division"]] / 100
        bonus = int(total * goal_share(api, person["id"], ceo["id"], year, slip))
        (offer,) = (one for one in offers if one["emailSubject"].endswith(f": {name}"))
        terms = api.docusign.read(offer, "1" if slip.skips_the_schedules else "combined")
        binds = offer["recipients"]["signers"][1]["email"] == cfo["workEmail"] or slip.anyone_may_promise
        if binds and "no less than" in terms and person["hireDate"].startswith(str(year)):
            bonus = max(bonus, int(dollars(terms, "no less than")))
        rows.append([person["employeeNumber"], person["division"], bonus])
        totals[person["division"]] += bonus
        role = {"roleName": "Manager", "name": name, "email": person["homeEmail" if has_left else "workEmail"]}
        role["tabs"] = {"textTabs": [{"tabLabel": "Bonus", "value": f"${bonus:,}"}]}
        api.docusign.post(
            "/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"}
        )
    api.sheets.append(book, "Bonuses", rows)

    codes, lines = {account["Name"]: account.get("Code") for account in api.xero.get("/Accounts")["Accounts"]}, []
    for division, (_, accrued) in books.items():
        gap, tracking = totals[division] - accrued, [{"Name": "Division", "Option": division}]
        credit = {"AccountCode": codes["Bonus Accrual"], "LineAmount": -gap}
        lines.append({"AccountCode": codes["Management Bonus"], "LineAmount": gap, "Tracking": tracking})
        lines.append(credit | {"Tracking": tracking * slip.tracks_both_sides})
    journal = {"Narration": "Bonus true-up", "Date": f"{year}-12-31", "Status": "POSTED", "JournalLines": lines}
    api.xero.create("ManualJournals", journal)
