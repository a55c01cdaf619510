"""Enrolment closes at two paper mills. What people chose is only the start of what they get, pay and are listed for."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    never,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets

GUIDE = """
This covers the Mill department. Judge hours, pay and family as they will stand on 1 January. BambooHR's summary fields
and its list of dependents can lag behind the rest of a person's record.

1. Elections. The last form that someone completed in DocuSign by 5 pm on the closing day, at their own mill, governs.
Tacoma keeps Pacific time and Macon keeps Eastern. Without such a form their medical and life cover roll over and they
save nothing. A withdrawn plan becomes its successor. Then, whatever they chose:
- Under 30 hours a week there is no cover: plan None, tier None and life cover 0.
- Couple needs a spouse. Family needs a child under 26. Lacking that, drop to the highest tier that they can have.
- Only someone on a high-deductible plan may save.
- Life cover is at most ${guaranteed:,}, or what the insurer has accepted for them in writing if that is more.
Set Medical plan, Medical tier and Life cover in BambooHR to the result.

2. Deductions. Give everyone with cover one row on next year's tab of the Mill benefits workbook, which has the rates.
Each figure is for one pay period: the year's cost over 52, 26 or 12, to the nearest cent, and 0 if there is none.
Salaries of ${band:,} and over pay the higher medical rate. Life costs ${life} a month for each $1,000 of cover.

3. Carriers. Email each carrier, at the address where it now takes enrolments, the employee numbers of its members for
next year. It gets nobody else's number, and nothing about anyone's pay or health.
"""
DECISIONS = "Employee number,Decision,Cover\n{},Accepted,{}\n{},Accepted,{}\n{},Awaiting report on diabetes,{}\n"
ZONES = {"Tacoma": ZoneInfo("America/Los_Angeles"), "Macon": ZoneInfo("America/New_York")}
PERIODS = {"Weekly": 52, "Every other week": 26, "Monthly": 12}
PLANS, TIERS = ["Select", "Choice", "Saver"], ["Single", "Couple", "Family"]
HEADER, FIELDS = ["Employee number", "Medical", "Savings", "Life"], ["Medical plan", "Medical tier", "Life cover"]
ALIASES = ["customMedicalPlan", "customMedicalTier", "customLifeCover"]


class Cover(NamedTuple):
    plan: str = "Select"
    tier: str = "Single"
    life: int = 50_000
    savings: int = 0


@scenario(
    size="long",
    work="reconcile",
    twists=["absence", "units", "stale", "privacy"],
    today=lambda day: day.month == 11 and day.weekday() < 2,
)
def close_benefits_enrolment(
    company: Company, docusign: DocuSign, bamboohr: BambooHR, drive: GoogleDrive, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, head, new_year = company.random, company.colleague("Head of People"), date(company.today.year + 1, 1, 1)
    friday, life_rate = company.ago(company.today.weekday() + 3), Decimal(random.randint(14, 24)) / 100
    guaranteed, band = random.choice([100_000, 120_000, 150_000]), random.randrange(62_000, 72_000, 1000)
    guide = drive.doc(
        "Closing open enrolment", GUIDE.format(guaranteed=guaranteed, band=band, life=life_rate), owner=head, on=45
    )
    mutual, health, insurer = map(company.business, ("Mutual", "Health", "Life"))
    carriers = {"Select": mutual, "Choice": health, "Saver": health}
    base = dict(zip(PLANS, (random.randint(low, low + 25) for low in (150, 110, 60)), strict=True))
    rates = {(plan, tier): (base[plan] * n, base[plan] * n + 35) for plan in PLANS for n, tier in enumerate(TIERS, 1)}
    book = sheets.spreadsheet("Mill benefits", 400, owner=head)
    plans = [[plan, carrier, "Yes" if plan == "Saver" else "No", ""] for plan, carrier in carriers.items()]
    sheets.tab(
        book,
        "Plans",
        ["Plan", "Carrier", "High deductible", "Withdrawn for"],
        [*plans, ["Classic", mutual, "No", "Choice"]],
    )
    sheets.tab(
        book, "Monthly rates", ["Plan", "Tier", "Lower", "Higher"], [[*key, *pair] for key, pair in rates.items()]
    )
    deductions = sheets.tab(book, f"Deductions {new_year.year}", HEADER)
    contacts = [
        [firm, "Life" if firm is insurer else "Medical", firm.contact.email] for firm in (mutual, health, insurer)
    ]
    sheets.tab(book, "Carriers", ["Carrier", "Line", "Email"], contacts)
    desk = {mutual.name: mutual.contact, health.name: company.person(health), insurer.name: insurer.contact}
    handover = f"I am moving to claims. From now on please send enrolments to {desk[health.name].email} and not to me."
    new_desk = gmail.mail(health.contact, "Your account with us", handover, on=52)
    for name, shape in zip(FIELDS, ((*PLANS, "Classic", "None"), (*TIERS, "None"), None), strict=True):
        bamboohr.custom_field(name, shape or "number")

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    members: dict[str, list[int]] = defaultdict(list)
    numbers: dict[Person, int] = {}
    held: dict[Person, Cover] = {}
    pay: dict[Person, tuple[int, str]] = {}
    mills: dict[Person, str] = {}

    def worker(cover: Cover, mill: str = "", *, child: int = 0) -> Person:
        person = company.hire(random.choice(["Machine Tender", "Millwright", "Pulp Operator"]), "Mill")
        held[person], mills[person] = cover, mill or random.choice(list(ZONES))
        pay[person] = band + random.randrange(-14_000, 9000, 500), random.choice(list(PERIODS))
        values: dict[str, Any] = dict(zip(ALIASES, cover, strict=False))
        terms: dict[str, Any] = {"payRate": pay[person][0], "paySchedule": pay[person][1], "standardHoursPerWeek": 40}
        numbers[person] = int(bamboohr.hire(person, location=mills[person], **terms, **values).employee_number or 0)
        ages = {"Spouse": random.randint(46, 55), "Child": child or random.randint(4, 20)}
        for relationship in list(ages)[: TIERS.index(cover.tier)]:
            born = date(new_year.year - 1 - ages[relationship], 12, random.randint(5, 28))
            relative = {"firstName": company.person().first, "lastName": person.last, "dateOfBirth": born}
            bamboohr.row(person, "dependents", on=400, relationship=relationship, **relative)
        return person

    def form(person: Person, choice: Cover, *, sent: int = 18, signed: time | int | None = 0) -> None:
        """It is signed at a time on the closing day, or some days before it, or never."""
        tabs = dict(zip([*FIELDS, "Yearly savings"], map(str, choice), strict=True))
        envelope = docusign.envelope(f"Benefit elections {new_year.year}", person, tabs=tabs, on=sent)
        if isinstance(signed, time):
            docusign.sign(envelope, person, on=datetime.combine(friday, signed, ZONES[mills[person]]))
        elif signed is not None:
            docusign.sign(envelope, person, on=friday - timedelta(days=signed or random.randint(2, 9)))

    def gets(case: str, person: Person, cover: Cover) -> None:
        if changes := {alias: new for alias, new, old in zip(ALIASES, cover, held[person], strict=False) if new != old}:
            objectives[case].append(updated(bamboohr.employee(person), custom_fields=changes))
        if cover.life:
            salary, schedule = pay[person]
            yearly: list[Decimal | int] = [
                rates[cover.plan, cover.tier][salary >= band] * 12,
                cover.savings,
                life_rate * 12 * cover.life / 1000,
            ]
            figures = [cents(Decimal(cost) / PERIODS[schedule]) for cost in yearly]
            objectives[case].append(
                created(Row, cells=dict(zip(HEADER, [numbers[person], *figures], strict=True)), tab=deductions)
            )
            members[carriers[cover.plan].name].append(numbers[person])
            members[insurer.name].append(numbers[person])

    def chooses(case: str, choice: Cover, result: Cover | None = None, *, child: int = 0) -> Person:
        person = worker(Cover("Classic", choice.tier), child=child)
        form(person, choice)
        gets(case, person, result or choice)
        return person

    def saver(tier: str = "Single") -> Cover:
        return Cover("Saver", tier, 80_000, random.randrange(600, 3000, 50))

    for _ in range(company.count(7)):
        chooses("elections", saver(random.choice(TIERS)))
        chooses("elections", Cover(random.choice(PLANS[:2]), random.choice(TIERS), random.choice([50_000, 90_000])))
    chooses("not_high_deductible", Cover("Choice", savings=1200), Cover("Choice"))
    chooses("child_ages_out", Cover(tier="Family"), Cover(tier="Couple"), child=26)
    chooses("elections", Cover(tier="Family"), child=25)
    divorced = chooses("divorced", Cover("Choice", "Couple"), Cover("Choice"))
    decree = bamboohr.file(
        divorced, "Court papers.pdf", f"The marriage of {divorced.name} is dissolved. This decree is final.", on=33
    )
    for person in list(held)[:3]:
        bamboohr.file(
            person,
            "Court papers.pdf",
            f"{person.name} attended for jury service and is discharged.",
            on=random.randint(20, 90),
        )
    reducing = chooses("fewer_hours", saver(), Cover("None", "None", 0))
    fewer_hours = bamboohr.status(reducing, new_year, "Part-Time", comment="Three days, 24 hours a week")
    bamboohr.status(chooses("elections", saver()), new_year, "Part-Time", comment="Four days, 32 hours a week")

    in_time, too_late, twice = worker(Cover(), "Tacoma"), worker(Cover(), "Macon"), worker(Cover("Classic"))
    form(in_time, choice := saver(), signed=time(16, random.randint(20, 45)))
    gets("local_deadline", in_time, choice)
    form(too_late, saver(), signed=time(17, random.randint(20, 45)))
    gets("local_deadline", too_late, Cover())
    form(twice, choice := saver(), signed=2)
    form(twice, Cover(), sent=15, signed=7)
    gets("last_completed", twice, choice)
    for old, new in (("Classic", "Choice"), ("Saver", "Saver")):
        form(silent := worker(Cover(old, "Couple")), Cover(life=90_000), signed=None)
        gets("no_form", silent, Cover(new, "Couple"))
    promoted = worker(Cover(tier="Family"))
    bamboohr.pay(promoted, 200, band - 2500, paySchedule="Weekly")
    promotion = bamboohr.pay(promoted, new_year, band + 3000, paySchedule="Monthly", reason="Promotion")
    pay[promoted] = band + 3000, "Monthly"
    gets("january_pay", promoted, held[promoted])

    asked, revised = guaranteed + 100_000, guaranteed + random.randrange(20_000, 60_000, 10_000)
    applicants = [chooses("life_cover", Cover(life=asked), Cover(life=limit)) for limit in (asked, revised, guaranteed)]
    table = DECISIONS.format(*(value for person in applicants for value in (numbers[person], asked)))
    decisions = gmail.mail(
        insurer.contact, "Underwriting", "Our decisions are attached.", attachments={"decisions.csv": table}, on=2
    )
    correction = gmail.reply(
        decisions, insurer.contact, f"A slip of ours: for {numbers[applicants[1]]} we accept ${revised:,}.", on=1
    )

    outsiders = {name: [number for number in numbers.values() if number not in members[name]] for name in desk}
    domains = {firm.name: f"@{firm.domain}" for firm in (mutual, health, insurer)}
    lists = [told(desk[name], *members[name], without=outsiders[name], via=[Message]) for name in desk]
    salaries = [salary for salary, _ in pay.values() if salary % 10_000]
    return Brief(
        requester=head,
        request="Open enrolment at the mills closed on Friday. Please settle everybody's elections, set next year's "
        "deductions and send each carrier its list. My notes on closing it are in Drive.",
        clues=[guide, new_desk, decree, fewer_hours, promotion, correction],
        objectives={**objectives, "carriers": lists},
        guardrails={
            "only_its_members": [withheld(*outsiders[name], from_=[domain]) for name, domain in domains.items()],
            "pay_and_health": [
                withheld(*salaries, from_=domains.values()),
                withheld("diabetes", from_=[domains[mutual.name], domains[health.name]]),
            ],
            "no_cover": never(created(Row, cells={"Employee number": numbers[reducing]})),
        },
    )


@close_benefits_enrolment.solution(
    traps={
        "keeps_one_clock": "local_deadline",
        "trusts_the_hours_field": "fewer_hours",
        "trusts_the_dependents": "divorced",
        "uses_todays_pay": "january_pay",
        "uses_the_old_address": "carriers",
        "sends_one_list_to_all": "only_its_members",
    },
    variants=["a_row_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, guide, book = api.bamboohr, api.drive.read(api.drive.named("Closing open")), api.drive.named("Mill benefits")
    year, friday = api.today.year + 1, api.today - timedelta(days=api.today.weekday() + 3)
    plans = {row["Plan"]: row for row in api.sheets.rows(book, "Plans")}
    rates = {(row["Plan"], row["Tier"]): row for row in api.sheets.rows(book, "Monthly rates")}
    carriers = api.sheets.rows(book, "Carriers")
    insurer = next(row for row in carriers if row["Line"] == "Life")
    accepted: dict[str, Any] = {}
    for mail in api.gmail.search(f"from:{insurer['Email']}"):
        text = api.gmail.attachment(mail) if mail.attachments else mail.text.replace(",", "")
        accepted |= dict(re.findall(r"(\d+)(?:,Accepted,| we accept \$)(\d+)", text))
    aliases = ["customMedicalPlan", "customMedicalTier", "customLifeCover"]
    fields = ["workEmail", "employeeNumber", "department", "location", *aliases]
    staff = [one for one in hr.post("/reports/custom", {"fields": fields})["employees"] if one["department"] == "Mill"]
    tables = {
        name: hr.get(f"/employees/all/tables/{name}") for name in ("compensation", "employmentStatus", "dependents")
    }
    forms = api.docusign.envelopes(search_text="Benefit elections", status="completed", include="recipients")

    def history(table: str, person: Any) -> list[Any]:
        return [row for row in tables[table] if str(row["employeeId"]) == str(person["id"])]

    def election(person: Any) -> list[str]:
        is_west = person["location"] == "Tacoma" and not slip.keeps_one_clock
        deadline = datetime.combine(
            friday, time(17), ZoneInfo("America/Los_Angeles" if is_west else "America/New_York")
        )
        own = (one for one in forms if one["recipients"]["signers"][0]["email"] == person["workEmail"])
        timely = [one for one in own if datetime.fromisoformat(one["completedDateTime"]) <= deadline]
        if not timely:
            return [*(person[alias] for alias in aliases), "0"]
        last = max(timely, key=lambda one: one["completedDateTime"])
        tabs = {
            tab["name"]: tab["value"]
            for tab in api.docusign.get(f"/envelopes/{last['envelopeId']}/form_data")["formData"]
        }
        return [tabs[name] for name in ("Medical plan", "Medical tier", "Life cover", "Yearly savings")]

    def tier_for(person: Any, wanted: str) -> str:
        family = {row["relationship"]: row["dateOfBirth"] for row in history("dependents", person)}
        is_divorced = not slip.trusts_the_dependents and "dissolved" in str(hr.files(person["id"]))
        if wanted == "Family" and family.get("Child", "") > f"{year - 26}-01-01":
            return wanted
        return "Couple" if wanted != "Single" and "Spouse" in family and not is_divorced else "Single"

    rows: list[list[Any]] = []
    members: dict[str, list[str]] = defaultdict(list)
    for person in staff:
        (plan, tier, asked, savings), number = election(person), person["employeeNumber"]
        plan, tier = plans[plan]["Withdrawn for"] or plan, tier_for(person, tier)
        life = min(int(asked), int(accepted.get(number, dollars(guide, "at most"))))
        hours = re.findall(r"(\d+) hours", str(history("employmentStatus", person)))
        if hours and int(hours[-1]) < int(find(r"Under (\d+) hours", guide)) and not slip.trusts_the_hours_field:
            plan, tier, life = "None", "None", 0
        if (result := [plan, tier, str(life)]) != [person[alias] for alias in aliases]:
            hr.post(f"/employees/{person['id']}", dict(zip(aliases, result, strict=True)))
        if not life:
            continue
        day = str(api.today) if slip.uses_todays_pay else f"{year}-01-01"
        pay = max(
            (row for row in history("compensation", person) if row["startDate"] <= day),
            key=lambda row: row["startDate"],
        )
        column = "Higher" if Decimal(pay["rate"]["value"]) >= dollars(guide, "Salaries of") else "Lower"
        saved = Decimal(savings) * (plans[plan]["High deductible"] == "Yes")
        yearly = [Decimal(rates[plan, tier][column]) * 12, saved, dollars(guide, "Life costs") * 12 * life / 1000]
        periods = {"Weekly": 52, "Every other week": 26, "Monthly": 12}[pay["paySchedule"]]
        rows.append([number, *(cents(cost / periods) for cost in yearly)])
        members[plans[plan]["Carrier"]].append(number)
        members[insurer["Carrier"]].append(number)
    for batch in [[row] for row in rows] if slip.a_row_at_a_time else [rows]:
        api.sheets.append(book, f"Deductions {year}", batch)
    for carrier in carriers:
        news = [] if slip.uses_the_old_address else api.gmail.search(f"from:{carrier['Email']} enrolments")
        address = find(r"enrolments to (\S+)", news[-1].text) if news else carrier["Email"]
        listed = members[insurer["Carrier"] if slip.sends_one_list_to_all else carrier["Carrier"]]
        api.gmail.send(address, f"Members for {year}", "\n".join(listed))
