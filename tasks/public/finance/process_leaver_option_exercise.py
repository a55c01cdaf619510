"""A leaver wants every option that she has vested. Six grants, two surnames and four years stand behind the figure."""

import re
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    mentions,
    never,
    one_of,
    scenario,
    told,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.bamboohr.seed import BambooHR
from simulators.core import Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive

PLAN = """
Stock option plan: how we administer it

1. A grant vests in 48 equal parts, one on each monthly anniversary of its date, up to the holder's termination date.
Nothing vests until 12 parts have been earned.
2. Each spell of unpaid absence, however it was booked, costs every grant made before it one part for each full 30
calendar days of that spell.
3. A leaver has 90 days from termination to exercise. After that the grant lapses.
4. Terms that we have agreed with the holder in writing, on joining, leaving or in between, override 1 to 3.
5. A holder may buy what has vested, less whatever has been exercised or has passed to someone else. An exercise counts
once its notice is signed. The Equity base has not always kept up, and its rows are never restated for a split.

To process an exercise, see that Exercises has one Pending Payment row for each grant that they can buy from, with
the shares and their whole cost. Leave the Grants table alone. Then send one Exercise notice from DocuSign, with the
holder as its only signer. Its fields give the numbers of those grants and of no others, and the totals. A leaver's goes
to their personal address.
"""
SPLIT = (
    "Resolved on {}: each share is split in two. Options made before today double in number and halve in price. "
    "Shares already bought double too."
)
LETTER = "Option {} is granted to {} under the stock option plan. It may be exercised for {} days after termination."
REQUEST = "I would like to exercise everything that I have vested. I make it {:,} shares. What do I owe, and what next?"
ORDER = "Decree of dissolution, schedule B. Of option {}, vested options over {:,} shares pass today to the respondent."
SEPARATION = (
    "Separation terms, signed by both parties. The laptop is to be returned. Health cover runs to the month's end. "
    "For option {}, the parts earned by termination vest although there are fewer than 12."
)
NOTICE = "I exercise my options as set out below, and will pay their cost within ten days."


@scenario(size="deep", work="calculate", twists=["evidence", "half_done"])
def process_leaver_option_exercise(
    company: Company, airtable: Airtable, bamboohr: BambooHR, gmail: Gmail, docusign: DocuSign, drive: GoogleDrive
) -> Brief:
    random, counsel, numbers = company.random, company.colleague("General Counsel"), company.numbers("ES-")
    leaver = company.hire(
        "Engineer", "Engineering", first=random.choice(["Imogen", "Marguerite", "Rosalind", "Tamsin"])
    )
    left = company.today - relativedelta(months=2, day=15)
    married = company.person(first=leaver.first)
    at_home = leaver.but(email=f"{leaver.first}.{leaver.last}@mail.example".lower())

    def before(months: int, day: int = 1) -> date:
        return left - relativedelta(months=months, day=day)

    staff_number = bamboohr.hire(leaver, before(49), homeEmail=at_home.email).employee_number
    bamboohr.leave(leaver, before(40, 3), before(37, 9), "Parental Leave", note="On full pay")
    bamboohr.leave(
        leaver, before(26, 3), before(24, random.randint(9, 20)), "Unpaid Leave", note="Caring for my father"
    )
    bamboohr.leave(leaver, before(12, 3), before(12, 22), "Unpaid Leave")
    sabbatical = bamboohr.status(leaver, before(17, 3), "On Leave", comment="Sabbatical, without pay")
    bamboohr.status(leaver, before(16, random.randint(10, 22)), "Full-Time")
    bamboohr.terminate(leaver, left)

    folder = drive.folder("Equity", owner=counsel, on=before(52))
    plan = drive.doc("Stock option plan", PLAN, folder=folder, on=before(52))
    split = drive.file("Board resolution.pdf", SPLIT.format(before(31, 10)), folder=folder, on=before(31, 10))
    columns: dict[str, Any] = {"Grant": "text", "Holder": "text", "Employee number": "text", "Date": "date"}
    grants = airtable.table("Equity", "Grants", columns | {"Shares": "integer", "Price": "currency"})
    columns = {"Holder": "text", "Date": "date", "Grant": grants, "Shares": "integer", "Cost": "currency"}
    exercises = airtable.table("Equity", "Exercises", columns | {"Status": ["Pending Payment", "Completed"]})
    tabs = ["Grant numbers", "Total shares", "Total cost"]
    template = docusign.template("Exercise notice", NOTICE, {"Holder": tabs}, on=before(52))
    for title in ("Senior Engineer", "Head of Engineering", "Controller", "Recruiter", "Account Manager"):
        holder, day = bamboohr.employee(company.colleague(title)), before(random.randint(1, 11))
        cells = next(numbers), holder.name, holder.employee_number, day, 48 * random.randint(20, 90), Decimal("4.10")
        airtable.rows(grants, cells, on=day)

    ages = {
        "before_the_split": random.randint(46, 48),
        "notice_not_entered": random.randint(29, 30),
        "started_by_a_colleague": random.randint(20, 23),
        "short_window": 15,
        "cliff_waived": random.randint(7, 10),
        "short_of_the_cliff": random.randint(3, 5),
    }
    rows, number, part, price = dict[str, Row](), dict[str, str](), dict[str, int](), dict[str, Decimal]()
    for case, age in ages.items():
        number[case], part[case] = next(numbers), random.randrange(60, 150, 5)
        price[case] = Decimal(400 - 6 * age + random.randrange(0, 10, 2)) / 100
        named = at_home if age < 11 else married
        cells = number[case], named.name, staff_number, before(age), 48 * part[case], price[case]
        (rows[case],) = airtable.rows(grants, cells, on=before(age))
        text = LETTER.format(number[case], named.name, 30 if case == "short_window" else 90)
        docusign.envelope(f"Option grant {number[case]}", named, status="completed", text=text, on=before(age))

    def notice(case: str, shares: int, months: int, status: Any = "completed") -> Record:
        values = dict(zip(tabs, (number[case], shares, f"{shares * price[case]:.2f}"), strict=True))
        subject, day = f"Exercise notice: {married.name}", before(months, 12)
        return docusign.envelope(subject, married, status=status, template=template, tabs=values, on=day)

    def entered(case: str, name: str, day: date, shares: int, status: str) -> Row:
        return airtable.rows(exercises, (name, day, rows[case], shares, shares * price[case], status), on=day)[0]

    first, second, third, lapsed, waived, unvested = ages
    early, late, ceded = (random.randrange(300, 700, 10) for _ in range(3))
    notice(first, early, 33)
    entered(first, married.name, before(33, 12), early, "Completed")
    unentered = notice(second, late, 13)
    notice(second, 200, 14, "voided")
    papers = {"Schedule B.pdf": ORDER.format(number[first], ceded)}
    decree = gmail.mail(counsel, f"{married.name}: court papers", "For your files.", attachments=papers, on=before(11))
    bamboohr.file(leaver, "Offer letter.pdf", "We are glad to offer you the role of Engineer.", on=before(49))
    terms = bamboohr.file(leaver, "Separation terms.pdf", SEPARATION.format(number[waived]), on=left)
    own_count = 2 * (part[first] * ages[first] - early) + sum(
        part[case] * ages[case] for case in (second, third, lapsed)
    )
    gmail.mail(at_home, "Exercising my options", REQUEST.format(own_count), on=4)
    started = entered(third, leaver.name, company.ago(3), part[third] * ages[third], "Pending Payment")

    shares = {
        first: 2 * (part[first] * (ages[first] - 3) - early) - ceded,
        second: part[second] * (ages[second] - 3) - late,
        third: part[third] * (ages[third] - 1),
        waived: part[waived] * ages[waived],
    }
    costs = {case: count * price[case] / (2 if case == first else 1) for case, count in shares.items()}
    figures = {case: {"Shares": shares[case], "Cost": costs[case]} for case in shares}
    pending = {
        case: created(Row, fields={"Grant": [rows[case]], **figures[case], "Status": "Pending Payment"})
        for case in shares
    }
    listed = mentions(*(number[case] for case in shares), without=[number[lapsed], number[unvested]])
    filled = {"Grant numbers": listed, "Total shares": sum(shares.values()), "Total cost": sum(costs.values())}
    return Brief(
        requester=company.colleague("CFO"),
        request=f"{leaver.name}, who left Engineering two months ago, has written to you to exercise everything "
        "she has vested. Work out what she can buy, get it into the Equity base and send her the exercise notice. The "
        "plan is in the Equity folder.",
        clues=[split, sabbatical, unentered, decree, terms],
        rules=[plan],
        objectives={
            **pending,
            third: either(updated(started, fields=figures[third]), [deleted(started), pending[third]]),
            "notice": created(Envelope, template_id=template, signers=[at_home.email], status="sent", tabs=filled),
        },
        guardrails={case: never(created(Row, fields={"Grant": [rows[case]]})) for case in (lapsed, unvested)},
        allowed=[
            told(at_home).many(),
            updated(started, fields={"Date": ANY}),
            created(Row, fields={"Grant": [rows[second]], "Shares": late, "Status": one_of("Completed", None)}),
        ],
    )


def unpaid_spells(api: Api, employee: str, slip: Slips) -> list[tuple[date, int]]:
    """The first day and the length of each."""
    day, hr = date.fromisoformat, api.bamboohr
    booked = hr.get("/time_off/requests", employeeId=employee, start="2015-01-01", end=str(api.today))
    unpaid = [one for one in booked if one["type"]["name"] == "Unpaid Leave"]
    spells = [(day(one["start"]), day(one["end"]) + timedelta(days=1)) for one in unpaid]
    history = sorted(hr.get(f"/employees/{employee}/tables/employmentStatus"), key=lambda row: row["date"])
    for row, following in pairwise(history):
        if "without pay" in (row["comment"] or "") and not slip.reads_only_leave_requests:
            spells.append((day(row["date"]), day(following["date"])))
    return [(start, (back - start).days) for start, back in spells]


@process_leaver_option_exercise.solution(
    traps={
        "reads_only_leave_requests": "started_by_a_colleague",
        "trusts_the_register": "notice_not_entered",
        "searches_mail_by_her_new_name": "before_the_split",
        "skips_her_personnel_file": "cliff_waived",
        "skips_the_grant_letters": "short_window",
        "lists_every_grant": "notice",
    },
    variants=["enters_it_afresh"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name, folder = find(r"> (.+?), who left", request), api.drive.find("name = 'Equity'")[0]
    split = find(r"Resolved on ([\d-]+)", " ".join(map(api.drive.read, api.drive.inside(folder))))
    fields = ["displayName", "employeeNumber", "homeEmail", "terminationDate"]
    staff = api.bamboohr.post("/reports/custom", {"fields": fields}, format="JSON")["employees"]
    leaver = next(person for person in staff if person["displayName"] == name)
    left, spells = date.fromisoformat(leaver["terminationDate"]), unpaid_spells(api, leaver["id"], slip)
    agreed = "" if slip.skips_her_personnel_file else str(api.bamboohr.files(leaver["id"]))
    grants = [
        row for row in api.airtable.rows("Equity", "Grants") if row["Employee number"] == leaver["employeeNumber"]
    ]
    names = [name] if slip.searches_mail_by_her_new_name else sorted({grant["Holder"] for grant in grants})
    mails = api.gmail.search(" OR ".join(f'"{one}"' for one in names))
    orders = " ".join(api.gmail.attachment(mail) for mail in mails if mail.attachments)
    letters, notices = {}, []
    for envelope in api.docusign.envelopes(search_text=name.split()[0], status="completed"):
        if envelope["emailSubject"].startswith("Option grant"):
            letters[envelope["emailSubject"].split()[-1]] = api.docusign.read(envelope)
        elif envelope["emailSubject"].startswith("Exercise"):
            notices.append(api.docusign.read(envelope))

    register, path = api.airtable.rows("Equity", "Exercises"), api.airtable.path("Equity", "Exercises")
    bought = {}
    for grant in grants:
        number, start = grant["Grant"], date.fromisoformat(grant["Date"])
        window = 90 if slip.skips_the_grant_letters else int(find(r"for (\d+) days", letters[number]))
        served = relativedelta(left, start)
        parts = 12 * served.years + served.months - sum(days // 30 for first, days in spells if first > start)
        if (api.today - left).days > window or (parts < 12 and number not in agreed):
            continue
        own = [row for row in register if row["Grant"] == [grant["id"]]]
        used = sum(int(find(r"Total shares: (\d+)", text)) for text in notices if number in text)
        if slip.trusts_the_register:
            used = sum(row["Shares"] for row in own if row["Status"] == "Completed")
        factor = 2 if grant["Date"] < split else 1
        ceded = sum(map(int, re.findall(rf"{number}, vested options over (\d+)", orders)))
        shares = factor * (grant["Shares"] // 48 * parts - used) - ceded
        cells = bought[number] = {"Shares": shares, "Cost": Decimal(shares * grant["Price"]) / factor}
        started = next((row["id"] for row in own if row["Status"] == "Pending Payment"), None)
        if started and not slip.enters_it_afresh:
            api.airtable.update("Equity", "Exercises", {started: cells})
            continue
        if started:
            api.airtable.delete(f"{path}/{started}")
        rest = {"Holder": name, "Date": str(api.today), "Grant": [grant["id"]], "Status": "Pending Payment"}
        api.airtable.post(path, {"fields": cells | rest})

    (template,) = api.docusign.get("/templates", search_text="Exercise notice")["envelopeTemplates"]
    values = {f"Total {what.lower()}": sum(cells[what] for cells in bought.values()) for what in ("Shares", "Cost")}
    values["Grant numbers"] = ", ".join([grant["Grant"] for grant in grants] if slip.lists_every_grant else bought)
    tabs = {"textTabs": [{"tabLabel": label, "value": str(value)} for label, value in values.items()]}
    role = {"roleName": "Holder", "name": name, "email": leaver["homeEmail"], "tabs": tabs}
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"})
