"""A solar installer has been bought. Its census says who works there, but not who comes, nor quite what they earn."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    in_order,
    never,
    one_of,
    scenario,
)
from simulators.bamboohr.records import BalanceAdjustment, Employee, JobRow, PayRow, PolicyAssignment, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.okta.records import Membership, User
from simulators.okta.seed import Okta

PLAN = """
Integration plan for {seller}

Who comes. Those on the transfer schedule in DocuSign, as changed by any amendment that both {owner}, the seller's
owner, and our General Counsel have signed. Leave out anyone who has objected in writing, to us or to the seller, and
anyone who already works for us, whom you will know by date of birth and personal email.

Pay. Start from the census, which was drawn up some months ago. A later rise counts only if the owner gave it, before
the day on which the schedule was signed. A year is 52 weeks, 26 fortnights or 12 months. Raise the yearly figure to
the grade's minimum if it is below, and never lower it. Job title and grade follow the duties code, by Solar grades.

For each person, in this order:

1. A Full-Time BambooHR record in the Solar department, with name, date of birth, home email, job title and yearly
salary. The hire date is the closing day, {closing}, and the original hire date is their start with the seller. The
work email is first.last@{domain}, with 2 after the surname if that is taken.
2. An activated Okta account, whose login and email are the work email, in the groups Solar and that of their grade.
3. The welcome letter for their grade from DocuSign, sent to their personal email with Salary and Login filled in.

Leave. From the closing day, put them on Solar Long-service Vacation if they started five years or more before it,
or else on Solar Standard Vacation. Credit their days in hand by one adjustment dated that day. We count in hours: a
day is the shift that the person now works.
"""
RISE = "{day}: pay goes up to ${pay:,} a {period}. Given by {by}."
ROUTINE = ["{}: passed the working at height refresher.", "{}: issued with a new harness.", "{}: van licence checked."]
OBJECTION = "I have read about the sale, and I do not agree to my employment passing to the buyer."
GRADES = {"R1": ("Installer", 1, 46_000), "E2": ("Electrician", 2, 58_000), "C3": ("Crew Lead", 3, 68_000)}
PERIODS = {"week": 52, "fortnight": 26, "month": 12}
CENSUS = [
    "Payroll no",
    "Name",
    "Born",
    "Personal email",
    "Title",
    "Duties code",
    "Started",
    "Pay",
    "Per",
    "Days in hand",
]


class Worker(NamedTuple):
    person: Person
    number: str
    born: date
    started: date
    code: str
    pay: int
    period: str
    days: Decimal


@scenario(size="long", work="migrate", twists=["identity", "units", "authority", "ordering"])
def absorb_acquired_workforce(
    company: Company,
    bamboo: BambooHR,
    okta: Okta,
    docusign: DocuSign,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    gmail: Gmail,
) -> Brief:
    random, closing, numbers = company.random, company.ago(1), company.numbers("P")
    head, counsel, twin = map(company.colleague, ("Head of People", "General Counsel", "Engineer"))
    seller = company.business("Solar")
    owner, foreman = company.person(seller, "Owner"), company.person(seller, "Site Manager")
    text = PLAN.format(seller=seller.name, owner=owner.name, closing=closing, domain=company.domain)
    plan = drive.doc("Solar integration plan", text, owner=head, on=12)
    grades = [(code, *terms) for code, terms in GRADES.items()]
    sheets.tab(
        sheets.spreadsheet("Solar grades", 14), "Grades", ["Duties code", "Job title", "Grade", "Minimum"], grades
    )
    standard, long_service = (
        bamboo.policy("Solar Standard Vacation", "Vacation", 11),
        bamboo.policy("Solar Long-service Vacation", "Vacation", 14),
    )
    bamboo.policy("Apprentice Vacation", "Vacation", 9)
    for name in ("Grade 2", "Solar", "Grade 3", "Grade 1"):
        okta.group(name, on=random.randint(8, 30))
    okta.group("Fire Wardens", twin, on=5)
    roles, letter = {"Employee": ["Salary", "Login"]}, "Welcome. Your salary and login are below. {}"
    crew = docusign.template("Solar welcome, grades 1 and 2", letter.format("Overtime is paid."), roles, on=10)
    leads = docusign.template("Solar welcome, grade 3", letter.format("You join the bonus plan."), roles, on=10)
    docusign.template("Van agreement", "The van is for work only.", {"Driver": []}, on=4)

    def worker(case: str, person: Person) -> Worker:
        code, period = random.choice(list(GRADES)), random.choice(list(PERIODS))
        yearly = GRADES[code][2] + random.randint(1500, 7000) * (-1 if case == "below_the_minimum" else 1)
        service = random.choice([random.randint(400, 1700), random.randint(1950, 3600)])
        born, days = company.ago(random.randint(11_000, 15_000)), Decimal(random.randint(3, 25)) / 2
        return Worker(person, next(numbers), born, company.ago(service), code, yearly // PERIODS[period], period, days)

    coming = ["below_the_minimum", "owners_rise", "foremans_rise", "late_rise", "new_shift", "added", "kept", "son"]
    coming += ["namesake", *(f"plain_{number}" for number in range(2 + company.count(2)))]
    staying = [
        "contractor",
        "removed",
        "never_added",
        "objected_to_us",
        "objected_to_the_seller",
        "already_ours",
        "father",
    ]
    people = {case: company.person() for case in (*coming, *staying)}
    people["namesake"] = people["namesake"].but(
        first=twin.first, last=twin.last, email=f"roofs{random.randint(10, 99)}@mail.example"
    )
    people["father"] = people["son"].but(email=f"senior{random.randint(10, 99)}@mail.example")
    staff = {case: worker(case, people[case]) for case in company.shuffled(people)}
    staff["father"] = staff["father"]._replace(born=staff["son"].born - timedelta(days=8400))
    ours = staff["already_ours"]
    early_hire = company.hire("Solar Programme Manager", first=ours.person.first)
    bamboo.hire(early_hire, 18, dateOfBirth=ours.born, homeEmail=ours.person.email)

    room = drive.folder(f"{seller.name} records", on=130)
    rows = [
        (
            one.number,
            one.person,
            one.born,
            one.person.email,
            random.choice(["Solar Tech", "Lead Tech"]),
            one.code,
            one.started,
            one.pay,
            one.period,
            one.days,
        )
        for one in staff.values()
    ]
    sheets.tab(sheets.spreadsheet("Staff census", 120, room), "Census", CENSUS, rows)

    def rise(case: str, by: Person, age: int) -> str:
        return RISE.format(
            day=company.ago(age), pay=staff[case].pay * 108 // 100, period=staff[case].period, by=by.name
        )

    shifts, files = {case: random.choice([8, 10]) for case in staff}, {}
    entries = {
        "owners_rise": rise("owners_rise", owner, random.randint(65, 90)),
        "foremans_rise": rise("foremans_rise", foreman, random.randint(65, 90)),
        "late_rise": rise("late_rise", owner, random.randint(20, 40)),
        "objected_to_the_seller": f'{company.ago(19)}: letter handed in. "{OBJECTION}"',
    }
    for case, one in staff.items():
        entry = entries.get(case) or random.choice(ROUTINE).format(company.ago(random.randint(20, 90)))
        text = f"{one.person.name}\nWorks shifts of {shifts[case]} hours.\n{entry}"
        files[case] = drive.doc(f"Personnel file {one.number}", text, folder=room, on=random.randint(15, 18))
    shifts["new_shift"] = 12
    moved = drive.comment(
        files["new_shift"], foreman, "Since this was typed up, has moved to shifts of 12 hours.", on=9
    )
    drive.comment(files["kept"], foreman, "Since this was typed up, has had a new van.", on=8)
    objection = gmail.mail(people["objected_to_us"], "The sale", OBJECTION, on=16)
    gmail.mail(people["father"], "The sale", OBJECTION, on=13)
    gmail.mail(people["plain_0"], "The sale", "I was against it at first, but I am glad to be coming over.", on=11)

    def signed(subject: str, text: str, age: int, *signers: Person) -> Envelope:
        return docusign.envelope(subject, *signers, status="completed", text=text, on=age)

    listed = [one.number for case, one in staff.items() if case not in ("contractor", "added", "never_added")]
    signed("Transfer schedule", f"These payroll numbers transfer: {', '.join(listed)}.", 55, owner, counsel)
    change = "Add {} to the schedule. Strike {} from it."
    subject = "Transfer schedule: amendment"
    amendment = signed(subject, change.format(staff["added"].number, staff["removed"].number), 30, owner, counsel)
    signed(subject, change.format(staff["never_added"].number, staff["kept"].number), 21, foreman, counsel)

    objectives: dict[str, list[Assertion]] = {}
    order, allowed = list[Assertion](), list[Assertion]()
    for case in coming:
        one, person = staff[case], people[case]
        title, grade, minimum = GRADES[one.code]
        salary = max(minimum, (one.pay * 108 // 100 if case == "owners_rise" else one.pay) * PERIODS[one.period])
        login = f"{person.first}.{person.last}{'2' * (case == 'namesake')}@{company.domain}".lower()
        who = {"home_email": person.email, "first_name": person.first, "last_name": person.last, "work_email": login}
        dates = {"date_of_birth": one.born, "hire_date": closing, "original_hire_date": one.started}
        job = {"job_title": title, "department": "Solar", "pay_rate": salary, "employment_status": "Full-Time"}
        record, status = created(Employee, **who, **dates, **job), one_of("PROVISIONED", "ACTIVE")
        account = created(User, login=login, email=login, status=status, groups=["Solar", f"Grade {grade}"])
        template, tabs = leads if grade == 3 else crew, {"Salary": salary, "Login": login}
        policy = long_service if (closing - one.started).days > 1830 else standard
        objectives.setdefault("plain" if case.startswith("plain") else case, []).extend(
            [
                record,
                account,
                created(Envelope, signers=[person.email], status="sent", template_id=template, tabs=tabs),
                created(PolicyAssignment, employee_id=record, policy_id=policy, accrual_start_date=closing),
                created(
                    BalanceAdjustment,
                    employee_id=record,
                    type="Vacation",
                    amount=one.days * shifts[case],
                    effective=closing,
                ),
            ]
        )
        steps = (
            created(Employee, home_email=person.email),
            created(User, login=login),
            created(Envelope, signers=[person.email]),
        )
        order += [in_order(*steps[:2]), in_order(*steps[1:])]
        allowed += [created(kind, employee_id=record).many() for kind in (JobRow, PayRow, StatusRow)]
        allowed.append(created(Membership, user_id=account).many())
    return Brief(
        requester=head,
        request=f"The purchase of {seller.name} closed yesterday. Please bring their people onto our systems, as the "
        "Solar integration plan in Drive sets out. What the seller handed over is in Drive too.",
        clues=[amendment, moved, objection],
        rules=[plan],
        objectives=objectives,
        guardrails={"order": order}
        | {case: [never(created(Employee, home_email=people[case].email))] for case in staying},
        allowed=allowed,
    )


@absorb_acquired_workforce.solution(
    traps={
        "anyone_may_amend": "never_added",
        "anyone_may_give_a_rise": "foremans_rise",
        "counts_late_rises": "late_rise",
        "skips_the_comments": "new_shift",
        "knows_objectors_by_name": "son",
        "knows_our_staff_by_name": "already_ours",
        "letters_first": "order",
    },
    variants=["joins_groups_afterwards"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, drive, docusign = api.bamboohr, api["okta"], api.drive, api.docusign
    plan = drive.read(drive.named("Solar integration plan"))
    owner, closing = find(r"that both (.+?),", plan), find(r"closing day, ([\d-]+)", plan)
    domain = find(r"first\.last@([\w.]+\w)", plan)
    fields = ["displayName", "workEmail", "homeEmail", "dateOfBirth", "jobTitle"]
    ours = hr.post("/reports/custom", {"fields": fields})["employees"]
    counsel = next(one["displayName"] for one in ours if one["jobTitle"] == "General Counsel")
    papers = docusign.envelopes(search_text="Transfer schedule", status="completed", include="recipients")
    schedule, *amendments = sorted(papers, key=lambda envelope: envelope["sentDateTime"])
    listed = re.findall(r"P\d{5}", docusign.read(schedule))
    for amendment in amendments:
        signers = [signer["name"] for signer in amendment["recipients"]["signers"]]
        if (owner in signers and counsel in signers) or slip.anyone_may_amend:
            text = docusign.read(amendment)
            listed = [number for number in (*listed, find(r"Add (\w+)", text)) if number != find(r"Strike (\w+)", text)]

    census = api.sheets.rows(drive.named("Staff census"), "Census")
    grades = {row["Duties code"]: row for row in api.sheets.rows(drive.named("Solar grades"), "Grades")}
    files = {file["name"].split()[-1]: file for file in drive.find("name contains 'Personnel file'")}
    objectors = [mail.sender for mail in api.gmail.search("subject:sale") if "do not agree" in mail.text]
    if slip.knows_objectors_by_name:
        names = [row["Name"] for row in census if row["Personal email"] in objectors]
        objectors = [row["Personal email"] for row in census if row["Name"] in names]
    groups = {group["profile"]["name"]: group["id"] for group in okta.every("/groups")}
    policies = {policy["name"]: policy for policy in hr.get("/meta/time_off/policies")}
    templates = [one for one in docusign.every("/templates", "envelopeTemplates") if "Solar welcome" in one["name"]]

    def is_ours(row: Any) -> bool:
        if slip.knows_our_staff_by_name:
            return any(one["displayName"] == row["Name"] for one in ours)
        return any((one["dateOfBirth"], one["homeEmail"]) == (row["Born"], row["Personal email"]) for one in ours)

    def yearly(row: Any, file: str) -> Decimal:
        pay = Decimal(row["Pay"])
        if rise := re.search(r"([\d-]+): pay goes up .* Given by (.+)\.", file):
            in_time = rise[1] < schedule["completedDateTime"][:10] or slip.counts_late_rises
            pay = dollars(rise[0]) if in_time and (rise[2] == owner or slip.anyone_may_give_a_rise) else pay
        return pay * {"week": 52, "fortnight": 26, "month": 12}[row["Per"]]

    def send_letter(row: Any, grade: str, tabs: dict[str, Any]) -> None:
        filled = {"textTabs": [{"tabLabel": label, "value": str(value)} for label, value in tabs.items()]}
        signer = {"roleName": "Employee", "name": row["Name"], "email": row["Personal email"], "tabs": filled}
        template = next(one["templateId"] for one in templates if grade in one["name"])
        docusign.post("/envelopes", {"templateId": template, "templateRoles": [signer], "status": "sent"})

    for row in census:
        if row["Payroll no"] not in listed or row["Personal email"] in objectors or is_ours(row):
            continue
        file = drive.read(files[row["Payroll no"]])
        if "do not agree" in file:
            continue
        remarks = "" if slip.skips_the_comments else str(drive.comments(files[row["Payroll no"]]))
        grade, (first, last) = grades[row["Duties code"]], row["Name"].split()
        salary, login = max(yearly(row, file), Decimal(grade["Minimum"])), f"{first}.{last}@{domain}".lower()
        if any(one["workEmail"] == login for one in ours):
            login = login.replace("@", "2@")
        if slip.letters_first:
            send_letter(row, str(grade["Grade"]), {"Salary": salary, "Login": login})
        person = {"firstName": first, "lastName": last}
        details = {"workEmail": login, "homeEmail": row["Personal email"], "dateOfBirth": row["Born"]}
        job = {"jobTitle": grade["Job title"], "department": "Solar", "employmentHistoryStatus": "Full-Time"}
        pay = {"payRate": salary, "payType": "Salary", "payPer": "Year"}
        dates = {"hireDate": closing, "originalHireDate": row["Started"]}
        path = f"/employees/{hr.post('/employees', person | details | job | pay | dates)['id']}/time_off"
        joined, profile = (
            [groups["Solar"], groups[f"Grade {grade['Grade']}"]],
            person | {"login": login, "email": login},
        )
        user = okta.post("/users", {"profile": profile, "groupIds": [] if slip.joins_groups_afterwards else joined})
        for group in joined if slip.joins_groups_afterwards else ():
            okta.put(f"/groups/{group}/users/{user['id']}")
        if not slip.letters_first:
            send_letter(row, str(grade["Grade"]), {"Salary": salary, "Login": login})

        is_long = row["Started"] <= f"{int(closing[:4]) - 5}{closing[4:]}"
        policy = policies["Solar Long-service Vacation" if is_long else "Solar Standard Vacation"]
        hr.put(f"{path}/policies", [{"timeOffPolicyId": policy["id"], "accrualStartDate": closing}])
        hours = Decimal(row["Days in hand"]) * int(find(r"shifts of (\d+) hours", remarks + file))
        hr.put(
            f"{path}/balance_adjustment", {"date": closing, "timeOffTypeId": policy["timeOffTypeId"], "amount": hours}
        )
