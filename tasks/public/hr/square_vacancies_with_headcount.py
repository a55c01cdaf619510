"""A resort advertises fifteen jobs. In each department, one piece of late news decides which the plan can pay for."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import Any

from automationbench.authoring import ANY, Api, Brief, Company, Slips, find, never, scenario, told, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.docusign.records import Status
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.recruitee.records import Offer, Placement
from simulators.recruitee.seed import Recruitee

METHOD = """
Here is how we square the adverts with the Headcount plan, department by department, as things will stand on {day}.

Room is the FTE that I have funded, less the people who will be on the staff that day, counting anyone who has signed
an offer and is still coming. Forty hours a week is one FTE. Someone on leave keeps their seat, and their cover takes
none. Published vacancies then claim the room, each for the hours that it is now meant to have: first any with an offer
out that is still awaiting an answer, then the rest by date of approval. A vacancy that does not fit whole is unfunded.

Close each unfunded job in Recruitee, and give the tag Talent pool to those on it who are still in the running and
still want to work here. Change no application or offer letter, and write to no candidate.

Be warned that the plan's figures, BambooHR's tables and Recruitee's fields all run behind events. Where there is later
word, go by that.
"""
RETRACTED = "{0} has withdrawn the resignation and is staying on. We have agreed."
RENEGED = "Rang to say that they will not be starting after all, as their employer has matched us."
DECLINED = "Rang to turn our offer down, and does not want to hear about other jobs."
HALVED = "Agreed with Finance that this is now a post of 20 hours a week. The advert still needs changing."
MOVING = "Is moving out of the state, and no longer wants any job with us."
CUT = "Bookings are down, so I am cutting what {0} is funded for to {1} FTE."
ROLES = {
    "Kitchen": ["Line Cook", "Pastry Cook", "Kitchen Porter", "Breakfast Chef"],
    "Housekeeping": ["Room Attendant", "Linen Porter", "Floor Supervisor", "Night Cleaner"],
    "Front Desk": ["Receptionist", "Night Auditor", "Concierge", "Reservations Agent"],
    "Spa": ["Massage Therapist", "Lifeguard", "Spa Host", "Beautician"],
    "Grounds": ["Gardener", "Greenkeeper", "Handyperson", "Tree Surgeon"],
}


@scenario(size="batch", work="reconcile", twists=["coupled", "stale"])
def square_vacancies_with_headcount(
    company: Company,
    recruitee: Recruitee,
    bamboohr: BambooHR,
    docusign: DocuSign,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    gmail: Gmail,
) -> Brief:
    random, cfo, people = company.random, company.colleague("CFO"), company.colleague("Head of People")
    recruiter, horizon = company.colleague("Recruiter"), company.ago(-60)
    method = gmail.mail(cfo, "Adverts and the plan", METHOD.format(day=horizon), on=3)
    retained, jilted, halved, refused, cut = company.shuffled(ROLES)
    room = {retained: Decimal(1), jilted: Decimal(2), halved: Decimal("1.5"), refused: Decimal(1), cut: Decimal(1)}
    taken, jobs, approvals = defaultdict[str, Decimal](Decimal), dict[str, list[Offer]](), []
    running: dict[str, list[Placement]] = {}

    def employee(department: str, hours: int = 40, *, counts_in: str | None = "") -> Person:
        person = company.hire(random.choice(ROLES[department]), department)
        bamboohr.change(person, standardHoursPerWeek=str(hours), on=300)
        if counts_in is not None:
            taken[counts_in or department] += Decimal(hours) / 40
        return person

    def leaver(department: str, *, stays: bool = False) -> Person:
        person = employee(department, counts_in=department if stays else None)
        bamboohr.terminate(person, -random.randint(15, 45), on=20)
        bamboohr.file(person, f"Letter {company.ago(21)}.txt", f"I resign, with thanks. {person.name}", on=21)
        return person

    def offered(job: Offer, stage: str, status: Status) -> Placement:
        person, text = company.person(), f"We offer you the post of {job.title}, 40 hours, from {company.ago(-30)}."
        docusign.envelope(f"Offer: {job.title}", person, status=status, text=text, sender=recruiter, on=12)
        return recruitee.applicant(person, job, stage, on=random.randint(16, 24))

    def starter(department: str) -> Placement:
        job = recruitee.job(ROLES[department][3], department=department, max_hours=40, on=120)
        hired = offered(job, "Hired", "completed")
        recruitee.change_job(job, status="closed", on=10)
        return hired

    for department, titles in ROLES.items():
        for hours in (40, random.choice([40, 30]), random.choice([20, 10])):
            employee(department, hours)
        jobs[department] = []
        ages = sorted(random.sample(range(45, 100), 3), reverse=True)
        for title, age in zip(company.shuffled(titles[:3]), ages, strict=True):
            job = recruitee.job(title, department=department, max_hours=40, on=random.randint(26, 44))
            jobs[department].append(job)
            approvals.append((title, department, company.ago(age)))
            running[job.id] = [recruitee.applicant(company.person(), job, on=random.randint(5, 25))]
        recruitee.disqualify(recruitee.applicant(company.person(), job, on=25), "Not a fit", on=20)

    leaver(retained)
    staying, also_staying = leaver(retained, stays=True), leaver(cut, stays=True)
    clues: list[Record] = [
        bamboohr.file(staying, f"Letter {company.ago(6)}.txt", RETRACTED.format(staying.name), on=6),
        gmail.mail(people, "Good news", RETRACTED.format(also_staying.name), on=8),
    ]
    running[jobs[retained][2].id].append(offered(jobs[retained][2], "Offer", "sent"))
    starter(halved)
    taken[halved] += 1
    clues.append(recruitee.note(recruitee.profile(starter(jilted)), recruiter, RENEGED, on=4))
    clues.append(recruitee.note(jobs[halved][1], people, HALVED, on=7))
    decliner = offered(jobs[refused][2], "Offer", "sent")
    clues.append(recruitee.note(recruitee.profile(decliner), recruiter, DECLINED, on=2))
    bamboohr.job(employee(jilted, counts_in=cut), -25, department=cut, jobTitle=ROLES[cut][3])
    bamboohr.status(employee(refused), 50, "On Leave")
    bamboohr.status(employee(refused, counts_in=None), 50, "Leave Cover")
    mover = recruitee.applicant(company.person(), jobs[cut][1], on=random.randint(15, 25))
    clues.append(recruitee.note(recruitee.profile(mover), recruiter, MOVING, on=6))

    plan, funded = (
        sheets.spreadsheet("Headcount plan", 110, owner=cfo),
        {name: taken[name] + room[name] for name in ROLES},
    )
    rows = [(name, funded[name] + (name == cut), int(taken[name]) - 1) for name in ROLES]
    sheets.tab(plan, "Plan", ["Department", "Funded FTE", "Filled last month"], rows)
    sheets.tab(plan, "Approvals", ["Vacancy", "Department", "Approved on"], sorted(approvals))
    clues.append(drive.comment(plan, cfo, CUT.format(cut, funded[cut]), on=9))

    unfunded = {
        "resignation_withdrawn": jobs[retained][:2],
        "last_approved": [jobs[jilted][2], jobs[halved][2]],
        "offer_declined": jobs[refused][1:],
        "funding_cut": jobs[cut][1:],
    }
    closing = [job for found in unfunded.values() for job in found]
    pooled = [recruitee.profile(application) for job in closing for application in running[job.id]]
    funded_jobs = {
        "starter_reneged": jobs[jilted][:2],
        "hours_halved": jobs[halved][:2],
        "first_in_line": [jobs[retained][2], jobs[refused][0], jobs[cut][0]],
    }
    return Brief(
        requester=people,
        request="Finance thinks we're advertising more jobs than the plan funds. Take down the ones that have no seat "
        f"behind them, please. {cfo.first} mailed you the method.",
        clues=[method, *clues],
        objectives={case: [updated(job, status="closed") for job in found] for case, found in unfunded.items()}
        | {"talent_pool": [updated(candidate, tags=["Talent pool"]) for candidate in pooled]},
        guardrails={
            **{case: [never(updated(job, status="closed")) for job in found] for case, found in funded_jobs.items()},
            "no_longer_interested": [untouched(recruitee.profile(one)) for one in (mover, decliner)],
        },
        allowed=[told(cfo).many(), updated(jobs[halved][1], min_hours=ANY, max_hours=20)],
    )


@square_vacancies_with_headcount.solution(
    traps={
        "skips_personnel_files": "resignation_withdrawn",
        "trusts_the_signature": "starter_reneged",
        "skips_job_notes": "hours_halved",
        "trusts_the_offer_stage": "offer_declined",
        "skips_the_plans_comments": "funding_cut",
        "tags_everyone": "no_longer_interested",
    },
    variants=["tells_finance"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, hr, plan = api["recruitee"], api.bamboohr, api.drive.named("Headcount plan")
    (method,) = api.gmail.search('subject:"Adverts and the plan"')
    day, tag = find(r"stand on (\S+)\.", method.text), find(r"the tag (.+?) to", method.text)
    room = {row["Department"]: Decimal(row["Funded FTE"]) for row in api.sheets.rows(plan, "Plan")}
    for comment in [] if slip.skips_the_plans_comments else api.drive.comments(plan):
        room[find(r"what (.+?) is", comment["content"])] = Decimal(find(r"to (\S+) FTE", comment["content"]))

    def on_the_day(table: str, column: str) -> dict[str, str]:
        rows = sorted(hr.get(f"/employees/all/tables/{table}"), key=lambda row: row["date"])
        return {str(row["employeeId"]): row[column] for row in rows if row["date"] <= day}

    departments, statuses = on_the_day("jobInfo", "department"), on_the_day("employmentStatus", "employmentStatus")
    news = [mail.text for mail in api.gmail.search("resignation")]
    staff = hr.post("/reports/custom", {"fields": ["displayName", "standardHoursPerWeek"]})["employees"]
    for person in (person for person in staff if departments[person["id"]] in room):
        is_seated = statuses[person["id"]] not in ("Terminated", "Leave Cover")
        if statuses[person["id"]] == "Terminated":
            letters = "" if slip.skips_personnel_files else str(hr.files(person["id"]))
            is_seated = f"{person['displayName']} has withdrawn" in " ".join([letters, *news])
        room[departments[person["id"]]] -= is_seated * Decimal(person["standardHoursPerWeek"]) / 40

    def notes(candidate: Any) -> str:
        return str(recruitee.get(f"/candidates/{candidate['id']}/notes")["notes"])

    jobs = {job["id"]: job for job in recruitee.every("/offers", "offers")}
    candidates = {one["emails"][0]: one for one in recruitee.every("/candidates", "candidates")}
    awaited = []
    for envelope in api.docusign.envelopes(search_text="Offer:", include="recipients"):
        candidate = candidates[envelope["recipients"]["signers"][0]["email"]]
        job, word = jobs[candidate["placements"][0]["offer_id"]], notes(candidate)
        if envelope["status"] == "completed" and (slip.trusts_the_signature or "not be starting" not in word):
            room[job["department"]] -= Decimal(job["max_hours"]) / 40
        elif envelope["status"] == "sent" and (slip.trusts_the_offer_stage or "turn our offer down" not in word):
            awaited.append(job)

    approved = {row["Vacancy"]: row["Approved on"] for row in api.sheets.rows(plan, "Approvals")}
    published = [job for job in jobs.values() if job["status"] == "published"]
    for job in sorted(published, key=lambda job: (job not in awaited, approved[job["title"]])):
        remarks = "" if slip.skips_job_notes else str(recruitee.get(f"/offers/{job['id']}/notes")["notes"])
        needed = Decimal(next(iter(re.findall(r"(\d+) hours a week", remarks)), job["max_hours"])) / 40
        if needed <= room[job["department"]]:
            room[job["department"]] -= needed
            continue
        recruitee.patch(f"/offers/{job['id']}/close")
        for candidate in (one for one in candidates.values() if one["placements"][0]["offer_id"] == job["id"]):
            is_rejected = "disqualified_at" in candidate["placements"][0]
            if not is_rejected and (slip.tags_everyone or not re.search("no longer wants|not want", notes(candidate))):
                recruitee.post(f"/candidates/{candidate['id']}/tags", {"tag": tag})
    if slip.tells_finance:
        api.gmail.send(method.sender, "Adverts", "The adverts now match the plan.")
