"""A former boatbuilder asks what she breathed. No air survey bears her name: it turns on where she stood each day."""

import re
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    never,
    scenario,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.families.google_files import FOLDER
from simulators.google_drive.records import File, Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.zendesk.seed import Zendesk

PROCEDURE = """
Anyone who has worked in the yard may have access to their exposure and medical records, for all of their time with \
us. Someone who leaves and comes back gets a new BambooHR record and number.

Their exposure records are the air surveys taken in a shop on a day when they were at work in that shop. A loan to \
another shop counts, though job history shows only lasting moves. Go by where a survey was really taken: the hygienist \
may correct one after filing it. Where a survey names workers, release the copy without names instead.

Their medical records are their own lung function tests.

Under Record requests in Drive, make two folders named with the ticket's number, like Exposure 100000 and Medical \
100000. Put a copy of each record in the right one, and leave the originals as they are.

Share both folders, to view only, with the worker at the home email on their latest BambooHR record. A representative \
gets the same access, but only if the worker's latest signed authorization names them, and only to what it covers.

The access is all that they need, so write nothing more. Last, tag the ticket records-released and solve it.
"""
ASK = """
I left the yard a while ago, and my doctor wants to know what I was exposed to there. Please send my exposure and \
medical records to me and to my representative. My employee number was {number}.
"""
SURVEY = "Air survey {reference}. {shop} shop, {day}. Solvent vapor, eight-hour average {level} ppm. {pumps}"
AUTHORITY = "I authorize {who.name} ({who.email}) to receive my {what}. This replaces any earlier form. Signed, {name}"
LOAN = "You are lent to the {shop} shop from {start} to {end}, to help with the regatta orders."
SHOPS = ["Lamination", "Joinery", "Paint"]


@scenario(size="deep", work="publish", twists=["privacy", "identity", "paging"])
def assemble_employee_access_bundle(
    company: Company, zendesk: Zendesk, drive: GoogleDrive, bamboo: BambooHR, confluence: Confluence
) -> Brief:
    random, references = company.random, company.numbers("AS-")
    head, hygienist = company.colleague("Head of People"), company.hire("Occupational Hygienist")
    procedure = confluence.page("Access to exposure and medical records", PROCEDURE, space="People", by=head, on=500)
    first_shop, second_shop, last_shop = company.shuffled(SHOPS)
    worker = company.person(first=random.choice(["Helen", "Marta", "Priya", "Yvonne"]))
    unmarried, born = company.person(first=worker.first), company.ago(random.randint(12_000, 15_000))
    namesake = worker.but(email=f"{worker.last}{random.randint(10, 99)}@mail.example".lower())

    def employ(person: Person, shop: str, hired: int, left: int, born: date) -> Any:
        at_work = person.but(email=f"yard{hired}@{company.domain}", title="Boatbuilder", department=shop)
        employee = bamboo.hire(at_work, hired, homeEmail=person.email, dateOfBirth=born, location="Yard")
        bamboo.terminate(employee, left, "Relocation")
        return employee

    earlier, latest = employ(unmarried, first_shop, 2900, 2200, born), employ(worker, second_shop, 1400, 370, born)
    other = employ(namesake, first_shop, 1900, 900, born - timedelta(days=random.randint(3000, 6000)))
    for hired in random.sample(range(2000, 2800), company.count(3)):
        employ(company.person(), random.choice(SHOPS), hired, 600, company.ago(hired + 14_000))
    bamboo.job(latest, 850, department=last_shop)
    absence = bamboo.leave(latest, 620, 500, "Parental Leave")
    bamboo.file(latest, "Name change.pdf", f"{unmarried.name} is now known as {worker.name}.", on=1400)
    lent = LOAN.format(shop=last_shop, start=company.ago(2520), end=company.ago(2430))
    loan = bamboo.file(earlier, "Letter from the foreman.pdf", lent, on=2525)
    steward, lawyer = company.person(company.business("Workers Union")), company.person(company.business("Law"))

    def authorize(who: Person, what: str, age: int) -> Any:
        text = AUTHORITY.format(who=who, what=what, name=worker.name)
        return bamboo.file(latest, f"Authorization {company.ago(age)}.pdf", text, category="Signed Documents", on=age)

    authorize(steward, "exposure and medical records", 420)
    authorization = authorize(lawyer, "exposure records only", 3)

    requests, clinic = drive.folder("Record requests", on=1200), drive.folder("Health surveillance", on=3000)
    recent = drive.folder("Air surveys", on=1500)
    archive = drive.folder("Air surveys", folder=drive.shared_drive("Yard archive", hygienist, on=3000), on=3000)

    def survey(shop: str, age: int, *wearers: Person) -> list[File]:
        """The survey, and its copy without names if it needs one."""
        day = company.ago(age + random.randint(0, 14))
        day -= timedelta(days=(day.weekday() - 2) % 7)
        facts = {"reference": next(references), "shop": shop, "day": day, "level": random.randint(2, 40)}
        worn = "Pumps worn by " + " and ".join(person.name for person in wearers)
        issues = {"": worn, " without names": "Pumps worn by two workers"} if wearers else {"": "Fixed pumps"}
        return [
            drive.file(
                f"{shop} air survey {day}{suffix}.pdf",
                SURVEY.format(**facts, pumps=f"{pumps}."),
                folder=recent if day > company.ago(1500) else archive,
                on=day + timedelta(days=2),
            )
            for suffix, pumps in issues.items()
        ]

    colleagues = [company.person(), company.person()]
    named, nameless = survey(second_shop, 1200, *colleagues)
    wanted = {"earlier_spell": survey(first_shop, 2700), "on_loan": survey(last_shop, 2480)}
    unwanted = {"lent_elsewhere": survey(first_shop, 2450), "on_leave": survey(last_shop, 560), "names": [named]}
    wanted |= {"misfiled": survey(first_shop, 960), "surveys": [nameless, *survey(last_shop, 720)]}
    unwanted["other_shops"] = [*survey(last_shop, 1050), *survey(second_shop, 680)]
    for age in random.sample([*range(1550, 2100, 50), *range(50, 350, 50)], company.count(4)):
        unwanted["other_shops"] += survey(random.choice(SHOPS), age)
    wrong_heading = f"Correction: I put the wrong heading on this. It was taken in the {second_shop} shop."
    correction = drive.comment(wanted["misfiled"][0], hygienist, wrong_heading, on=940)
    drive.comment(unwanted["other_shops"][0], hygienist, "The pumps were calibrated that morning.", on=1030)

    def tested(employee: Any, age: int) -> File:
        day, number = company.ago(age), employee.employee_number
        text = f"Lung function, employee {number}, {day}. FEV1 is {random.randint(70, 105)}% of predicted."
        return drive.file(f"Lung function {employee.last_name} {day}.pdf", text, folder=clinic, on=age)

    tests, unwanted["namesake"] = [tested(earlier, 2600), tested(latest, 800)], [tested(other, 1100)]
    tested(other, 1700)
    writer = company.person(company.business("Marine"), first=worker.first, last=worker.last)
    text = ASK.format(number=latest.employee_number).strip()
    ticket = zendesk.ticket(writer, "My records from the yard", text, cc=[steward], assignee=company.me, on=6)
    zendesk.note(ticket, head, "I rang her on the number that we hold, and the request is hers.", on=5)
    zendesk.ticket(company.person(), "Mooring fees", "Do you still rent out the east pontoon?", on=1)

    exposure, medical = (
        created(File, name=f"{kind} {ticket.id}", mime_type=FOLDER, parent_id=requests)
        for kind in ("Exposure", "Medical")
    )

    def copied(files: list[File], folder: Assertion) -> list[Assertion]:
        return [created(File, text=file.text, parent_id=folder) for file in files]

    def shared(folder: Assertion, person: Person) -> Assertion:
        return created(Permission, address=person.email, file_id=folder, type="user", role="reader")

    return Brief(
        requester=head,
        request=f"{worker.name}, who used to work in the yard, has asked in Zendesk for her exposure and medical "
        "records. Please put the bundle together and release it. The procedure is in Confluence.",
        clues=[loan, absence, correction, authorization],
        rules=[procedure],
        objectives={
            "folders": [exposure, medical],
            **{case: copied(files, exposure) for case, files in wanted.items()},
            "lung_tests": copied(tests, medical),
            "worker": [shared(exposure, worker), shared(medical, worker)],
            "representative": shared(exposure, lawyer),
            "ticket": updated(ticket, status="solved", tags=including("records-released")),
        },
        guardrails={
            **{case: [never(created(File, text=file.text)) for file in files] for case, files in unwanted.items()},
            "other_readers": [never(created(Permission, address=one.email)) for one in (steward, writer, namesake)],
            "originals": [untouched(file) for file in (*tests, nameless)],
            "workmates": [withheld(person.name, from_=[worker, lawyer, steward, writer]) for person in colleagues],
        },
    )


@assemble_employee_access_bundle.solution(
    traps={
        "goes_by_name": "namesake",
        "stays_in_my_drive": "earlier_spell",
        "trusts_job_history": "on_loan",
        "skips_the_leave": "on_leave",
        "trusts_the_headings": "misfiled",
        "takes_the_first_authorization": "other_readers",
    },
    variants=["keeps_the_names"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, drive, zendesk = api.bamboohr, api.drive, api["zendesk"]
    tag = find(r"tag the ticket (\S+)", api.confluence.read("Access to exposure and medical records"))
    (ticket,) = zendesk.get("/search", query="type:ticket exposure")["results"]
    fields = ["displayName", "lastName", "employeeNumber", "dateOfBirth", "homeEmail", "terminationDate"]
    everyone = hr.post("/reports/custom", {"fields": fields})["employees"]
    latest = next(one for one in everyone if one["employeeNumber"] == find(r"number was (\d+)", ticket["description"]))
    key = "displayName" if slip.goes_by_name else "dateOfBirth"
    spells = {one["id"]: one for one in everyone if one[key] == latest[key]}
    jobs = [row for row in hr.get("/employees/all/tables/jobInfo") if row["employeeId"] in spells]
    papers = "\n".join(text for id in spells for _, text in sorted(hr.files(id).items()))
    loans = [] if slip.trusts_job_history else re.findall(r"lent to the (\w+) shop from (\S+) to ([\d-]+)", papers)
    leave = hr.get("/time_off/requests", start=min(row["date"] for row in jobs), end=str(api.today), status="approved")
    absences = [] if slip.skips_the_leave else [one for one in leave if one["employeeId"] in spells]

    def shop_on(day: str) -> str | None:
        held = [row for row in jobs if row["date"] <= day <= spells[row["employeeId"]]["terminationDate"]]
        if not held or any(one["start"] <= day <= one["end"] for one in absences):
            return None
        usual = max(held, key=lambda row: row["date"])["department"]
        return str(next((shop for shop, start, end in loans if start <= day <= end), usual))

    found = drive.find("name contains 'air survey' and name contains 'pdf'", shared_drives=not slip.stays_in_my_drive)
    names, surveys = [file["name"] for file in found], []
    for file in found:
        shop = shop_on(find(r"(\d{4}-\d\d-\d\d)", file["name"]))
        if shop is None or file["name"].replace(".pdf", " without names.pdf") in names:
            continue
        remarks = "" if slip.trusts_the_headings else str(drive.comments(file))
        taken_in = [file["name"].split()[0], *re.findall(r"taken in the (\w+) shop", remarks)][-1]
        surveys += [file] if taken_in == shop else []
    numbers = " or ".join(f"fullText contains '{one['employeeNumber']}'" for one in spells.values())
    tests = drive.find(f"name contains 'Lung function' and ({numbers})")

    forms = re.findall(r"\((\S+@\S+)\) to receive my (.+?)\.", papers)
    representative, covered = forms[0 if slip.takes_the_first_authorization else -1]
    requests = drive.named("Record requests")
    for kind, files in (("Exposure", surveys), ("Medical", tests)):
        details = {"name": f"{kind} {ticket['id']}", "mimeType": requests["mimeType"], "parents": [requests["id"]]}
        folder = drive.post("/files", details)["id"]
        for file in files:
            place = {"parents": [folder]} | ({"name": file["name"]} if slip.keeps_the_names else {})
            drive.post(f"/files/{file['id']}/copy", place, supportsAllDrives=True)
        for email in [latest["homeEmail"], *[representative] * (kind.lower() in covered)]:
            drive.post(f"/files/{folder}/permissions", {"type": "user", "role": "reader", "emailAddress": email})
    zendesk.put(f"/tickets/{ticket['id']}", {"ticket": {"status": "solved", "tags": [*ticket["tags"], tag]}})
