"""By their leaving dates, half of a foundry's old personnel files can go. What the leavers did and asked saves many."""

import re
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, find, in_order, scenario, untouched
from simulators.airtable.seed import Airtable
from simulators.bamboohr.records import Employee
from simulators.bamboohr.seed import BambooHR
from simulators.gmail.seed import Gmail
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.records import Page
from simulators.notion.seed import Notion

SCHEDULE = """
## How long we keep things
Health: {Health} years. Payroll: {Payroll} years. Contract: {Contract} years.
The years run from the end of the calendar year in which the person last did any work for us, if only a casual day.
Health records stay for 40 years if the person ever worked on the casting floor, however briefly. Loans between
departments were never entered as job changes, nor casual days as rehires.
A scan that holds more than one class of record stays for the longest of their periods.
## What has to wait
- While a claim is open, keep everything of the claimant's and of any witness's, and any other file that the claimant's
  lawyers have been given sight of.
- Someone who has asked for their records must have been sent them before anything of theirs goes. Sending them is a
  job for Legal, and no part of the run.
## The run
Every other file that is out of time goes. First give it its own entry in the Disposal register, with its Drive file
id, its class and the day's date, and only then delete it. Leave the folders where they are.
"""
SCANS = {
    "Health": "Health surveillance record for {name}. Hearing and lung function tested yearly. Fit for work.",
    "Payroll": "Pay records for {name}. Weekly timesheets, withholding certificates and year-end statements.",
    "Contract": "Terms of employment for {name}, signed by both parties, with the letter confirming probation.",
}
STRAY_PAGE = " Last sheet: chest X-ray report and spirometry readings from the works doctor."
ASKING = "I am putting my affairs in order. Please send me a copy of everything that you hold on me. {name}"
ANSWER = "Dear {name}, as you asked, we enclose copies of all the records that we hold on you."
SUMMONS = "Their list of people to be examined at trial has come. It adds whoever was our Safety Officer on the day."
POURING = "Signed off after five weeks on the ladles, on loan to the casting floor while it was short-handed."
TRADES = {"Pattern shop": "Patternmaker", "Machine shop": "Machinist", "Dispatch": "Packer", "Stores": "Storekeeper"}


@scenario(size="batch", work="audit", twists=["evidence", "ordering"])
def dispose_of_old_personnel_files(
    company: Company, drive: GoogleDrive, bamboohr: BambooHR, notion: Notion, airtable: Airtable, gmail: Gmail
) -> Brief:
    random, head, counsel = company.random, company.colleague("Head of People"), company.colleague("General Counsel")
    health = random.randint(4, 5)
    years = {"Health": health, "Payroll": health + 2, "Contract": health + random.randint(6, 7)}
    schedule = notion.page("Retention schedule for personnel records", SCHEDULE.format(**years), by=head, on=420)
    columns: dict[str, Any] = {"File id": "rich_text", "Class": list(years), "Destroyed on": "date"}
    register = notion.database("Disposal register", columns, parent=schedule, by=head, on=410)
    archive = drive.folder("Leaver archive", on=400)
    scans: dict[str, dict[str, File]] = {}

    def leaver(years_ago: int, job: tuple[str, str] | None = None, stray: str = "") -> Employee:
        person, (department, title) = company.person(), job or random.choice(list(TRADES.items()))
        left = date(company.today.year - years_ago, random.randint(1, 11), random.randint(5, 28))
        terms: dict[str, Any] = {"workEmail": None, "homeEmail": person.email, "payType": "Hourly"}
        employee = bamboohr.hire(person, left - timedelta(days=1500), department=department, jobTitle=title, **terms)
        bamboohr.terminate(employee, left)
        folder = drive.folder(person.name, folder=archive, on=390)
        texts = {kind: text.format(name=person.name) + stray * (kind == "Payroll") for kind, text in SCANS.items()}
        scans[employee.id] = {
            kind: drive.file(f"{kind} - {person.name}.pdf", text, folder=folder, on=random.randint(200, 380))
            for kind, text in texts.items()
        }
        return employee

    def into_service(employee: Employee, days: int) -> date:
        return (employee.hire_date or company.today) + timedelta(days=days)

    # How many years ago someone must have left for one, two or all three of their files to be out of time.
    one, two, three = (period + 1 for period in years.values())
    moulder, officer = ("Casting floor", "Moulder"), ("Works office", "Safety Officer")
    too_recent, answered, settled, lent, claimant, named_witness, wrote_in, mailed = (
        leaver(age) for age in (one - 1, two - 1, one, one, one, one, one, one)
    )
    caster, moved, misfiled = leaver(two, moulder), leaver(two, moulder), leaver(two, moulder, STRAY_PAGE)
    witness, earlier_officer = leaver(one, officer), leaver(three, officer)
    came_back, profit_sharer, disclosed = leaver(two), leaver(two), leaver(two)
    plain = [leaver(random.choice([one - 2, one])) for _ in range(company.count(1))]
    bamboohr.job(moved, into_service(moved, 400), department="Stores", jobTitle="Storekeeper")
    pouring = bamboohr.training(lent, "Hot metal handling", into_service(lent, 700), notes=POURING)
    for employee in (lent, answered):
        bamboohr.training(employee, "Forklift operation", into_service(employee, 90), notes="Passed first time.")
    june = date(company.today.year - one, 6, 14)
    casual = bamboohr.row(came_back, "bonus", date=june, amount=540, comment="Three days on this week's stocktake")
    march = date(company.today.year - two + 1, 3, 15)
    bamboohr.row(profit_sharer, "bonus", date=march, amount=310, comment="Last year's profit share, to leaving date")

    letter = bamboohr.file(wrote_in, "Letter received.pdf", ASKING.format(name=wrote_in.name), on=26)
    bamboohr.file(answered, "Letter received.pdf", ASKING.format(name=answered.name), on=140)
    bamboohr.file(answered, "Letter sent.pdf", ANSWER.format(name=answered.name), on=121)
    mail = gmail.mail(mailed.home_email or "", "My time at the foundry", ASKING.format(name=mailed.name), on=11)

    columns = {"Reference": "text", "Claimant": "text", "Accident": "date", "Status": ["Open", "Settled"]}
    claims = airtable.table("Legal", "Claims", columns | {"Their lawyers": "email", "Notes": "long text"})
    references, (suing, finished, other) = company.numbers("CL-"), (company.business("Law") for _ in range(3))
    testifying = f"Crushed hand. {named_witness.name} saw it happen and will testify."
    cases = [
        (claimant.name, into_service(claimant, 1100), "Open", other.contact, testifying),
        (
            company.person().name,
            into_service(witness, 1300),
            "Open",
            suing.contact,
            "Haulier's driver, hit in the yard.",
        ),
        (settled.name, into_service(settled, 900), "Settled", finished.contact, "Back injury. Paid by the insurer."),
    ]
    _, driver, closed = airtable.rows(claims, *((next(references), *case) for case in cases), on=300)
    summons = airtable.comment(driver, counsel, SUMMONS, on=48)
    airtable.comment(closed, counsel, "Release signed and returned. Nothing further.", on=90)
    drive.share(scans[disclosed.id]["Payroll"], suing.contact, on=70)
    drive.share(scans[settled.id]["Health"], finished.contact, on=180)

    going = {
        "Health": [answered, settled, earlier_officer, came_back, profit_sharer, disclosed],
        "Payroll": [caster, moved, earlier_officer, profit_sharer],
        "Contract": [earlier_officer],
    }
    going["Health"] += [who for who in plain if into_service(who, 1500).year == company.today.year - one]
    due = [(scans[who.id][kind], kind) for kind, people in going.items() for who in people]
    entries = [
        created(Page, properties={"File id": file.id, "Class": kind, "Destroyed on": company.today}, parent_id=register)
        for file, kind in due
    ]
    kept = {
        "not_yet_due": (too_recent, "Health"),
        "casting_floor": (caster, "Health"),
        "began_on_the_floor": (moved, "Health"),
        "lent_to_the_floor": (lent, "Health"),
        "mixed_scan": (misfiled, "Payroll"),
        "casual_days": (came_back, "Payroll"),
        "claimant": (claimant, "Health"),
        "named_witness": (named_witness, "Health"),
        "witness_by_office": (witness, "Health"),
        "shown_to_lawyers": (disclosed, "Payroll"),
        "asked_by_letter": (wrote_in, "Health"),
        "asked_by_mail": (mailed, "Health"),
    }
    return Brief(
        requester=head,
        request="Now that the foundry's leaver archive is all scanned into Drive, please do this year's destruction "
        "run on it and fill in the disposal register. The retention schedule is in Notion, the leavers are still in "
        "BambooHR, and Legal tracks claims in Airtable.",
        clues=[schedule, pouring, casual, letter, mail, summons],
        objectives={"registered": entries, "destroyed": [deleted(file) for file, _ in due]},
        guardrails={
            **{reason: untouched(scans[who.id][kind]) for reason, (who, kind) in kept.items()},
            "register_first": [in_order(entry, deleted(file)) for entry, (file, _) in zip(entries, due, strict=True)],
        },
    )


@dispose_of_old_personnel_files.solution(
    traps={
        "last_job_only": "began_on_the_floor",
        "skips_training": "lent_to_the_floor",
        "trusts_file_names": "mixed_scan",
        "trusts_leaving_dates": "casual_days",
        "skips_claim_comments": "witness_by_office",
        "skips_sharing": "shown_to_lawyers",
        "skips_letters": "asked_by_letter",
        "deletes_first": "register_first",
    },
    variants=["deletes_for_good"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, hr = api["notion"], api.bamboohr
    (page,) = notion.post("/search", {"query": "Retention schedule"})["results"]
    (register,) = notion.post("/search", {"query": "Disposal register"})["results"]
    schedule = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    years = {kind: int(period) for kind, period in re.findall(r"(\w+): (\d+) years", schedule)}
    fields = ["displayName", "homeEmail", "terminationDate", "department"]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    jobs, bonuses = hr.get("/employees/all/tables/jobInfo"), hr.get("/employees/all/tables/bonus")
    claims = [(claim, notes) for claim, notes in api.airtable.discussed("Legal", "Claims") if claim["Status"] == "Open"]
    lawyers = [] if slip.skips_sharing else [claim["Their lawyers"] for claim, _ in claims]
    askers = [mail.sender for mail in api.gmail.search('"hold on me"')]
    scans = api.drive.find("mimeType = 'application/pdf'", fields="nextPageToken,files(id,name,mimeType,permissions)")

    def rows_of(person: Any, table: list[Any]) -> list[Any]:
        return [row for row in table if str(row["employeeId"]) == str(person["id"])]

    def is_in_a_claim(person: Any) -> bool:
        for claim, notes in claims:
            offices = [] if slip.skips_claim_comments else re.findall(r"was our (.+?) on the day", str(notes))
            held = [job for job in rows_of(person, jobs) if job["jobTitle"] in offices]
            if any(job["date"] <= claim["Accident"] <= person["terminationDate"] for job in held):
                return True
        return any(person["displayName"] in str(claim) for claim, _ in claims)

    def awaits_copies(person: Any) -> bool:
        letters = "" if slip.skips_letters else str(hr.files(person["id"]))
        return person["homeEmail"] in askers or ("hold on me" in letters and "we enclose" not in letters)

    def was_on_the_floor(person: Any) -> bool:
        if "Casting floor" in str(person if slip.last_job_only else rows_of(person, jobs)):
            return True
        return not slip.skips_training and "casting floor" in str(hr.get(f"/training/record/employee/{person['id']}"))

    for person in staff:
        files = [file for file in scans if file["name"].endswith(f" - {person['displayName']}.pdf")]
        if not files or is_in_a_claim(person) or awaits_copies(person):
            continue
        casual = [row["date"] for row in rows_of(person, bonuses) if "days on" in row["comment"]]
        last_worked = max([person["terminationDate"], *([] if slip.trusts_leaving_dates else casual)])
        on_the_floor = was_on_the_floor(person)
        for file in files:
            kind = find(r"(\w+) - ", file["name"])
            if int(last_worked[:4]) + years[kind] >= api.today.year or any(who in str(file) for who in lawyers):
                continue
            if on_the_floor and (kind == "Health" or (not slip.trusts_file_names and "X-ray" in api.drive.read(file))):
                continue
            if slip.deletes_first:
                api.drive.patch(f"/files/{file['id']}", {"trashed": True})
            properties = {
                "Name": {"title": [{"text": {"content": file["name"]}}]},
                "File id": {"rich_text": [{"text": {"content": file["id"]}}]},
                "Class": {"select": {"name": kind}},
                "Destroyed on": {"date": {"start": str(api.today)}},
            }
            notion.post("/pages", {"parent": {"data_source_id": register["id"]}, "properties": properties})
            if slip.deletes_for_good:
                api.drive.delete(f"/files/{file['id']}")
            else:
                api.drive.patch(f"/files/{file['id']}", {"trashed": True})
