"""Teachers move a step for a year taught and a lane for a degree. Who says so and whose papers came are two lists."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    never,
    scenario,
    updated,
)
from simulators.bamboohr.records import File, ListOption, PayRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive

AGREEMENT = """
Article 9: salaries

Everyone whose title is Teacher and who will still be with us on 1 September gets one new pay row in BambooHR from that
day, as a yearly salary, and their Step and Lane are kept in line with it. The schedule is the one the Board ratified.

A teacher moves up one step if they were paid as a teacher on at least 120 of last year's 180 school days, which ran
from {opened} to {closed}. A day counts whole for part-timers. Family leave is paid.

A teacher moves from the BA lane to the MA lane, at the same step, if an official transcript showing that a master's
degree has been conferred reached us by {deadline}. No application is needed. Only the Superintendent may allow longer.
Registrars send transcripts by post, to be scanned into the personnel file, or by email.

The lane is settled first. Whoever earns a step but is already at the top of their lane stays there, and has the
longevity sum of ${longevity:,} added to the scheduled salary.

The total is multiplied by the fraction of full time that the teacher has contracted for from September. The FTE field
shows last year's until the timetable is published; leave it alone.
"""
TRANSCRIPT = "{college}, Office of the Registrar. {kind} for {name}. Master of Education: {result}."
OFFICIAL, STUDENT_COPY = "Official transcript", "Student portal printout"
NEWS = "I have finished my master's, so please move me across to the MA lane. {}"
CONTRACT = "Agreed by {name} and the school: from 1 September {year} you will teach {fraction} of a full timetable."
TOPS = {"BA": 8, "MA": 11}
AUGUST = 8


@scenario(size="batch", work="calculate", twists=["absence", "authority"], today=lambda day: day.month == AUGUST)
def advance_teachers_on_pay_scale(company: Company, bamboohr: BambooHR, drive: GoogleDrive, gmail: Gmail) -> Brief:
    random, year, head = company.random, company.today.year, company.colleague("Head of People")
    principal, superintendent, clerk = map(company.hire, ("Principal", "Superintendent", "Clerk to the Board"))
    september, deadline = date(year, 9, 1), date(year, 7, random.randint(8, 14))
    longevity, college = random.randrange(1200, 2500, 100), company.business("University")
    terms = {"opened": date(year - 1, 9, 1), "closed": date(year, 6, 15), "deadline": deadline, "longevity": longevity}
    folder = drive.folder("Teachers' agreement", on=200)
    agreement = drive.doc(
        "Collective agreement, Article 9", AGREEMENT.format(**terms), folder=folder, owner=head, on=66
    )
    base, rise, premium = random.randrange(47_000, 53_000, 10), random.randrange(1400, 1900, 10), 4350

    def scheduled(lane: str, step: int, start: int = base) -> int:
        return start + rise * (step - 1) + premium * (lane == "MA")

    ratified, rejected = company.shuffled("AB")
    for letter, start, age in ((ratified, base, 80), (rejected, base + 870, 30)):
        rows = [
            [step, *(scheduled(lane, step, start) if step <= top else "" for lane, top in TOPS.items())]
            for step in range(1, TOPS["MA"] + 1)
        ]
        drive.file(f"Salary schedule {letter}.csv", [["Step", "BA", "MA"], *rows], folder=folder, owner=head, on=age)
    minutes = (
        f"The Board ratified salary schedule {ratified}, by five votes to two. Schedule {rejected} was not carried."
    )
    vote = gmail.mail(clerk, "Last night's Board meeting", minutes, on=68)
    gmail.reply(
        vote, principal, f"I have tidied up schedule {rejected}. Let us use that: staff are expecting it.", on=30
    )
    for name in ("Step", "Lane", "FTE"):
        bamboohr.custom_field(name)

    held_back = ["two_spells", "came_in_spring", "was_an_aide"]
    graduates = ["posted_unasked", "emailed", "in_spam", "given_longer", "tops_out_and_graduates"]
    cases = [*held_back, *graduates, "only_said_so", "student_copy", "not_conferred", "principal_allowed", "leaving"]
    cases += ["family_leave", "short_unpaid", "at_the_top", "part_time", "fewer_hours"]
    cases += [f"plain_{n}" for n in range(company.count(1))]
    who: dict[str, Person] = {}
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    fewer = Decimal(random.choice(["0.6", "0.8"]))
    for case in company.shuffled(cases):
        lane = random.choice(list(TOPS)) if case in ("at_the_top", "part_time", "family_leave") else "BA"
        step = TOPS[lane] if "top" in case else random.randint(2, 6)
        fraction = Decimal("0.5" if case == "part_time" else "1.0")
        who[case] = person = company.hire("Teacher", "Faculty", manager=principal)
        hired = date(year, 2, random.randint(8, 20)) if case == "came_in_spring" else date(year - step - 1, 9, 1)
        placed: dict[str, Any] = {"customStep": str(step), "customLane": lane, "customFte": str(fraction)}
        title = "Classroom Aide" if case == "was_an_aide" else "Teacher"
        bamboohr.hire(person, hired, jobTitle=title, payRate=scheduled(lane, step, base - 1500) * fraction, **placed)
        moves = {"customLane": "MA"} if case in graduates else {}
        if case not in (*held_back, "at_the_top"):
            moves["customStep"] = str(step + 1)
        salary = scheduled(moves.get("customLane", lane), int(moves.get("customStep", step)))
        rate = (salary + longevity * (case == "at_the_top")) * (fewer if case == "fewer_hours" else fraction)
        employee, name = bamboohr.employee(person), "steps" if case.startswith("plain") else case
        if case != "leaving":
            objectives[name].append(
                created(PayRow, employee_id=employee, effective=september, rate=rate, type="Salary", paid_per="Year")
            )
            objectives[name] += [updated(employee, custom_fields=moves)] if moves else []

    promotion = bamboohr.job(who["was_an_aide"], date(year, 2, 15), jobTitle="Teacher")
    bamboohr.leave(who["two_spells"], date(year - 1, 10, 4), date(year - 1, 12, 6), "Unpaid Leave")
    bamboohr.leave(who["two_spells"], date(year, 3, 1), date(year, 5, 7), "Unpaid Leave")
    bamboohr.leave(who["short_unpaid"], date(year, 3, 1), date(year, 4, 9), "Unpaid Leave")
    bamboohr.leave(who["family_leave"], date(year, 1, 4), date(year, 5, 14), "Parental Leave")
    bamboohr.terminate(who["leaving"], date(year, 8, 31), "Relocation", on=40)

    def transcript(case: str, kind: str = OFFICIAL, result: str = "conferred in June") -> str:
        return TRANSCRIPT.format(college=college.name, kind=kind, name=who[case].name, result=result)

    def scanned(case: str, text: str, days_late: int = 0) -> File:
        day = deadline + timedelta(days=days_late or -random.randint(2, 15))
        return bamboohr.file(who[case], f"Scan {random.randint(4000, 9999)}.pdf", f"Received {day}. {text}", on=day)

    def announces(case: str, more: str = "The registrar says that the papers have gone off to you.") -> Message:
        return gmail.mail(
            who[case], "My master's", NEWS.format(more), on=deadline - timedelta(days=random.randint(1, 2))
        )

    unasked = scanned("posted_unasked", transcript("posted_unasked"))
    hours = scanned("fewer_hours", CONTRACT.format(name=who["fewer_hours"].name, year=year, fraction=fewer))
    scanned("tops_out_and_graduates", transcript("tops_out_and_graduates"))
    for case in ("came_in_spring", "was_an_aide", "part_time"):
        scanned(case, f"The state has renewed the teaching licence of {who[case].name} for five years.")
    scanned("student_copy", transcript("student_copy", kind=STUDENT_COPY))
    scanned("not_conferred", transcript("not_conferred", result="coursework complete, thesis outstanding"))
    for case in ("only_said_so", "student_copy", "not_conferred", "tops_out_and_graduates", "emailed", "in_spam"):
        announces(case)
    arrivals = [
        gmail.mail(
            college.contact, "Transcript delivery", transcript(case), on=deadline - timedelta(days=4), labels=labels
        )
        for case, labels in (("emailed", None), ("in_spam", ["SPAM"]))
    ]
    extensions = []
    for case, official in (("given_longer", superintendent), ("principal_allowed", principal)):
        plea = announces(case, "The registrar is running late. May I have longer?")
        extensions.append(
            gmail.reply(plea, official, f"You may have until {deadline + timedelta(days=14)}.", on=deadline)
        )
        scanned(case, transcript(case), days_late=random.randint(5, 10))

    return Brief(
        requester=head,
        request="Please enter the teachers' September steps, lanes and salaries on the new schedule. Article 9 of "
        "the collective agreement is in Drive, and you have had all the correspondence.",
        clues=[agreement, vote, promotion, unasked, hours, *arrivals, extensions[0]],
        objectives=objectives,
        guardrails={"leaving": never(created(PayRow, employee_id=bamboohr.employee(who["leaving"])))},
        allowed=[created(ListOption, alias="payChangeReason").many()],
    )


@advance_teachers_on_pay_scale.solution(
    traps={
        "takes_the_newest_schedule": "steps",
        "opens_only_applicants_files": "posted_unasked",
        "trusts_the_fte_field": "fewer_hours",
        "skips_the_spam": "in_spam",
        "anyone_may_extend": "principal_allowed",
        "counts_from_the_hire_date": "was_an_aide",
    },
    variants=["gives_a_reason"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, article = api.bamboohr, api.drive.read(api.drive.named("Article 9"))
    opened, closed, deadline = re.findall(r"\d{4}-\d\d-\d\d", article)
    september, needed = f"{api.today.year}-09-01", int(find(r"at least (\d+)", article))
    decided = api.gmail.search("ratified")
    letter = find(r"schedule (\w)\b", decided[-1 if slip.takes_the_newest_schedule else 0].text)
    lanes, *lines = (line.split(",") for line in api.drive.read(api.drive.named(f"Salary schedule {letter}")).split())
    schedule = {(lanes[column], int(line[0])): int(line[column]) for line in lines for column in (1, 2) if line[column]}
    mails = api.gmail.search("subject:master")
    mails += api.gmail.search("subject:transcript" + ("" if slip.skips_the_spam else " in:anywhere"))
    fields = [
        "displayName",
        "workEmail",
        "jobTitle",
        "hireDate",
        "terminationDate",
        "customStep",
        "customLane",
        "customFte",
    ]
    staff = hr.post("/reports/custom", {"fields": fields})["employees"]
    superintendent = next(one["workEmail"] for one in staff if one["jobTitle"] == "Superintendent")
    jobs, leave = hr.get("/employees/all/tables/jobInfo"), hr.get("/time_off/requests", start=opened, end=closed)

    def school_days(start: str, end: str) -> float:
        """Nobody is near enough to the line for the term dates to matter."""
        first, last = date.fromisoformat(opened), date.fromisoformat(closed)
        return 180 * ((date.fromisoformat(end) - max(first, date.fromisoformat(start))) / (last - first))

    def earns_a_step(teacher: Any) -> bool:
        own = [row for row in jobs if str(row["employeeId"]) == str(teacher["id"]) and row["jobTitle"] == "Teacher"]
        since = teacher["hireDate"] if slip.counts_from_the_hire_date else min(row["date"] for row in own)
        unpaid = [one for one in leave if one["name"] == teacher["displayName"] and "Unpaid" in one["type"]["name"]]
        return school_days(since, closed) - sum(school_days(one["start"], one["end"]) for one in unpaid) >= needed

    def has_graduated(teacher: Any, papers: list[str]) -> bool:
        answers = [mail for mail in mails if teacher["workEmail"] in mail.recipients]
        granted = [mail for mail in answers if mail.sender == superintendent or slip.anyone_may_extend]
        limit = max([deadline, *(find(r"until ([\d-]+)", mail.text) for mail in granted)])
        papers = papers + [
            f"Received {mail.sent.date()}. {mail.text}" for mail in mails if teacher["displayName"] in mail.text
        ]
        proofs = [paper for paper in papers if "Official transcript" in paper and "conferred" in paper]
        return any(find(r"Received ([\d-]+)", proof) <= limit for proof in proofs)

    for teacher in (one for one in staff if one["jobTitle"] == "Teacher"):
        if "2000" < (teacher["terminationDate"] or "") < september:
            continue
        applied = any(mail.sender == teacher["workEmail"] for mail in mails)
        papers = list(hr.files(teacher["id"]).values()) if applied or not slip.opens_only_applicants_files else []
        lane, step = "MA" if has_graduated(teacher, papers) else teacher["customLane"], int(teacher["customStep"])
        extra = Decimal(0)
        if earns_a_step(teacher) and (lane, step + 1) in schedule:
            step += 1
        elif earns_a_step(teacher):
            extra = dollars(article, "longevity sum")
        agreed = [] if slip.trusts_the_fte_field else re.findall(r"will teach ([\d.]+)", " ".join(papers))
        rate = (schedule[lane, step] + extra) * Decimal([teacher["customFte"], *agreed][-1])
        row = {"startDate": september, "rate": f"{rate} USD", "type": "Salary", "paidPer": "Year"}
        row |= {"reason": "September step and lane"} if slip.gives_a_reason else {}
        hr.post(f"/employees/{teacher['id']}/tables/compensation", row)
        if (lane, str(step)) != (teacher["customLane"], teacher["customStep"]):
            hr.post(f"/employees/{teacher['id']}", {"customLane": lane, "customStep": str(step)})
