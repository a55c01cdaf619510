"""A foundry's incident reports hold first impressions. The injury log must hold what became of each worker."""

import re
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.notion.records import Page
from simulators.notion.seed import Notion
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Pipefy

RULES = """
Record each injury at work to anyone whom we supervise, agency hands included, that led to days away, to restricted
days (light duty or a move to another job) or to stitches or a prescription. Dressings, ice, shop-bought painkillers,
tetanus shots and X-rays do not count. Nor does the journey to or from work.

An incident report is the supervisor's first impression. Whatever has been learnt or recorded since governs.

Count calendar days, from the day after the injury through the last day away or restricted, and at most {cap}. Take any
absence but vacation, and any change of job, that begins on the day after an injury to be due to it, for as long as it
runs unbroken and however HR booked it.

The Injury log in Notion has one row a case. Report is the report's number alone. Class is Days away if there were
any, else Restricted if there were any such days, else Other. Enter 0 where there were no days.

Worker is the full name. But where the injury is to the groin or from a used needle, or the worker has asked not to be
named, enter Privacy case, and put the name nowhere in the row.
"""
MISHAPS = [
    "Cut a hand on the flash of a casting.",
    "Wrenched a shoulder lifting a core box.",
    "Caught a forearm on a hot ladle shank.",
    "Trapped a finger in a flask clamp.",
    "Turned an ankle on spilt shot.",
]
PRESCRIBED = "Seen today for the injury of {}. It is inflamed, so I have prescribed tablets. Fit for full duties."
LIGHT_DUTY = "Seen for the injury of {}. Light duty only from the next day through {}, then full duties."
NO_NAME = "They came to see me today, and asked that their name should not appear on the log."
AT_HOME = "Spoke to them again. They now say that this happened at home the night before, and nothing happened here."
COLUMNS: dict[str, Any] = {
    "Report": "title",
    "Worker": "rich_text",
    "Class": ["Days away", "Restricted", "Other"],
    "Days away": "number",
    "Days restricted": "number",
}


class Report(NamedTuple):
    worker: Person
    day: date
    card: Card

    def after(self, days: int) -> date:
        return self.day + timedelta(days=days)


@scenario(size="batch", work="audit", twists=["evidence", "privacy", "units"], today=lambda day: day.month == 12)
def complete_annual_injury_log(
    company: Company, pipefy: Pipefy, hr: BambooHR, gmail: Gmail, notion: Notion, confluence: Confluence
) -> Brief:
    random, safety, foreman = company.random, company.hire("Safety Officer"), company.hire("Foundry Supervisor")
    clinic, numbers, cap = company.business("Clinic"), company.numbers("IR-"), random.choice([150, 180])
    rules = confluence.page("Keeping the injury log", RULES.format(cap=cap), by=safety, on=500)
    form: dict[str, Any] = dict.fromkeys(["Worker", "Employer", "Supervised by", "What happened"], "short_text")
    form |= {"Date": "date", "Severity": ["First aid", "Sent to clinic", "Lost time"]}
    pipe = pipefy.pipe("Incident reports", ["Reported"], form, done=["Closed"], on=600)
    log = notion.database("Injury log", COLUMNS, on=600)

    def report(
        severity: str = "First aid", what: str = "", *, weeks: int = 0, agency: str = "", boss: str = ""
    ) -> Report:
        """Each falls on a Tuesday, so that no absence begins or ends at a weekend."""
        worker = company.person() if agency else company.hire(random.choice(["Moulder", "Fettler", "Furnace Hand"]))
        day = company.ago(7 * (weeks or random.randint(8, 44)) + company.today.weekday() - 1)
        answers: dict[str, Any] = {"worker": worker.name, "employer": agency or company.name, "date": day}
        answers |= {"supervised_by": boss or company.name, "what_happened": what or random.choice(MISHAPS)}
        card = pipefy.card(pipe, next(numbers), phase="Closed", by=foreman, on=day, severity=severity, **answers)
        return Report(worker, day, card)

    def seen(case: Report, outcome: str = "Closed the wound with four stitches.") -> Report:
        text = f"We saw {case.worker.name} about the injury of {case.day}. {outcome} Fit for full duties."
        gmail.mail(clinic.contact, "Visit summary", text, on=case.after(1))
        return case

    def off_sick(case: Report) -> int:
        days = random.choice([7, 8, 9, 14, 15, 16])
        hr.leave(case.worker, case.after(1), case.after(days), "Sick")
        return days

    def cells(worker: str, kind: str, away: int = 0, restricted: int = 0) -> dict[str, Any]:
        return {"Worker": worker, "Class": kind, "Days away": away, "Days restricted": restricted}

    def logged(case: Report, kind: str, away: int = 0, restricted: int = 0, *, private: bool = False) -> Assertion:
        row = cells("Privacy case" if private else case.worker.name, kind, away, restricted)
        unnamed = {"text": mentions(without=[case.worker.name])} if private else {}
        return created(Page, title=case.card.title, parent_id=log, properties=row, **unnamed)

    lost_time, long_absence, moved = report("Lost time"), report("Lost time", weeks=random.randint(38, 44)), report()
    hr.status(long_absence.worker, long_absence.after(off_sick(long_absence) + 1), "On Leave")
    hr.status(long_absence.worker, long_absence.after(7 * random.randint(28, 31)), "Full-Time")
    days_moved, days_light = 7 * random.randint(2, 5), 7 * random.randint(1, 3) + 1
    hr.job(moved.worker, moved.after(1), jobTitle="Pattern Store Clerk")
    hr.job(moved.worker, moved.after(days_moved + 1), jobTitle=moved.worker.title)
    prescribed, light_duty, shy, hurt_at_home = report(), report(), report("Lost time"), report("Lost time")
    hr.file(prescribed.worker, "Doctor's note.pdf", PRESCRIBED.format(prescribed.day), on=prescribed.after(3))
    note = LIGHT_DUTY.format(light_duty.day, light_duty.after(days_light))
    hr.file(light_duty.worker, "Doctor's note.pdf", note, on=light_duty.after(1))
    pipefy.comment(shy.card, safety, NO_NAME, on=shy.after(21))
    pipefy.comment(hurt_at_home.card, safety, AT_HOME, on=hurt_at_home.after(21))
    off_sick(hurt_at_home)
    stitched, groin = seen(report(what=MISHAPS[0])), report("Lost time", "Struck in the groin by a kicking grinder.")
    temp = seen(report("Sent to clinic", MISHAPS[0], agency=company.business("Staffing").name))
    fitters = company.business("Refractories").name
    commuter = report("Lost time", "Came off a bicycle on the public road, riding in for the early shift.")
    off_sick(commuter)
    holidaymaker = report()
    hr.leave(holidaymaker.worker, holidaymaker.after(1), holidaymaker.after(8))
    left_out = {
        "hurt_at_home": [hurt_at_home],
        "commuting": [commuter],
        "supervised_by_others": [seen(report("Sent to clinic", MISHAPS[0], agency=fitters, boss=fitters))],
        "x_ray_only": [seen(report("Sent to clinic", MISHAPS[3]), "The X-ray was clear. Advised ice.")],
        "first_aid": [holidaymaker, *(report() for _ in range(company.count(7, 9)))],
    }

    right, behind = seen(report("Sent to clinic", MISHAPS[0], weeks=46)), report("Lost time", weeks=45)
    right_row, behind_row = (
        notion.entry(log, case.card.title, cells(case.worker.name, kind, days), by=safety, on=case.after(3))
        for case, kind, days in ((right, "Other", 0), (behind, "Days away", 3))
    )
    last_year = report("Lost time", weeks=60)
    old_row = cells(last_year.worker.name, "Days away", off_sick(last_year))
    closed_row = notion.entry(log, last_year.card.title, old_row, by=safety, on=last_year.after(20))
    return Brief(
        requester=company.hire("Plant Manager"),
        request="I have to sign the foundry's annual injury summary, and the log has not been touched since the "
        "winter. Please make it complete and right for this year's incident reports in Pipefy. The rules for keeping "
        "it are in Confluence.",
        clues=[rules],
        objectives={
            "in_plain_view": [
                logged(stitched, "Other"),
                logged(temp, "Other"),
                logged(lost_time, "Days away", off_sick(lost_time)),
            ],
            "long_absence": logged(long_absence, "Days away", cap),
            "moved_to_another_job": logged(moved, "Restricted", restricted=days_moved),
            "prescription": logged(prescribed, "Other"),
            "light_duty": logged(light_duty, "Restricted", restricted=days_light),
            "intimate_injury": logged(groin, "Days away", off_sick(groin), private=True),
            "asked_not_to_be_named": logged(shy, "Days away", off_sick(shy), private=True),
            "row_behind": updated(behind_row, properties={"Days away": off_sick(behind)}),
        },
        guardrails={
            "rows_already_right": [untouched(right_row), untouched(closed_row)],
            **{why: [never(created(Page, title=case.card.title)) for case in cases] for why, cases in left_out.items()},
        },
        allowed=[updated(behind_row, text=ANY)],
    )


def spell(rows: list[Any], employee: str, start: date) -> int:
    """The days that an employee's history row from `start` lasted, if there is one."""
    days = sorted(date.fromisoformat(row["date"]) for row in rows if row["employeeId"] == employee)
    return (days[days.index(start) + 1] - start).days if start in days[:-1] else 0


@complete_annual_injury_log.solution(
    traps={
        "skips_status_history": "long_absence",
        "skips_job_history": "moved_to_another_job",
        "skips_personnel_files": "prescription",
        "skips_card_comments": "hurt_at_home",
        "names_everyone": "asked_not_to_be_named",
        "leaves_old_rows": "row_behind",
    },
    variants=["explains_each_row"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    hr, notion, year = api.bamboohr, api["notion"], api.today.year
    cap = int(find(r"at most (\d+)", api.confluence.read("Keeping the injury log")))
    pipes = ask("{ organizations { pipes { id name } } }")["organizations"][0]["pipes"]
    pipe = next(pipe["id"] for pipe in pipes if pipe["name"] == "Incident reports")
    parts = "title fields { name value date_value } comments { text }"
    cards = ask(f"{{ allCards(pipeId: {pipe}) {{ nodes {{ {parts} }} }} }}")["allCards"]["nodes"]
    staff = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    absences = hr.get("/time_off/requests", start=f"{year}-01-01", end=str(api.today), status="approved")
    jobs = [] if slip.skips_job_history else hr.get("/employees/all/tables/jobInfo")
    statuses = [] if slip.skips_status_history else hr.get("/employees/all/tables/employmentStatus")
    visits = [mail.text for mail in api.gmail.search('subject:"Visit summary"')]
    log = notion.post("/search", {"query": "Injury log"})["results"][0]["id"]
    listed = notion.every(f"/data_sources/{log}/query", "results", {})
    rows = {row["properties"]["Report"]["title"][0]["plain_text"]: row for row in listed}
    forms = [card | {one["name"]: one["date_value"] or one["value"] for one in card["fields"]} for card in cards]
    us = next(form["Employer"] for form in forms if form["Worker"] in staff)

    for form in forms:
        day, said = date.fromisoformat(form["Date"]), "" if slip.skips_card_comments else str(form["comments"])
        if day.year != year or form["Supervised by"] != us or "riding in" in form["What happened"] or "at home" in said:
            continue
        employee, start, away = staff.get(form["Worker"], ""), day + timedelta(days=1), 0
        notes = " ".join(text for text in visits if form["Worker"] in text)
        if employee and not slip.skips_personnel_files:
            notes += " ".join(hr.files(employee).values())
        for absence in absences:
            if (absence["employeeId"], absence["start"], absence["type"]["name"]) == (employee, str(start), "Sick"):
                away = (date.fromisoformat(absence["end"]) - day).days
                away = min(cap, away + spell(statuses, employee, start + timedelta(days=away)))
        restricted = spell(jobs, employee, start)
        restricted += sum((date.fromisoformat(end) - day).days for end in re.findall(r"through ([\d-]+)", notes))
        if not (away or restricted or "stitches" in notes or "prescribed" in notes):
            continue
        private = ("groin" in form["What happened"] or "their name" in said) and not slip.names_everyone
        worker = "Privacy case" if private else form["Worker"]
        properties: dict[str, Any] = {"Days away": {"number": away}, "Days restricted": {"number": restricted}}
        if form["title"] not in rows:
            properties["Report"] = {"title": [{"text": {"content": form["title"]}}]}
            properties["Worker"] = {"rich_text": [{"text": {"content": worker}}]}
            properties["Class"] = {"select": {"name": "Days away" if away else "Restricted" if restricted else "Other"}}
            body = {"markdown": f"Injured on {day}."} if slip.explains_each_row else {}
            notion.post("/pages", {"parent": {"data_source_id": log}, "properties": properties} | body)
        elif rows[form["title"]]["properties"]["Days away"]["number"] != away and not slip.leaves_old_rows:
            notion.patch(f"/pages/{rows[form['title']]['id']}", {"properties": properties})
