"""Next year's audits go round a panel in turn. Time and again, whoever is next has a past that rules them out."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.core import Record
from simulators.notion.seed import Notion

RULES = """
Only the Quality Director may vary these rules. The panel is {panel}.

Take the audits in date order. Assign each to the eligible member of the panel with the fewest audit days so far in that
year's programme, counting an audit's first and last day. A tie goes to whoever is named first above. If nobody is
eligible, leave it unassigned and move it to the External section. Change nothing else.

Judge each audit as things will stand on its dates, going by HR's records. A lead auditor must:

- hold a Lead auditor certificate that is in date, and not be on approved leave;
- not have belonged to that department in the two years before, nor report to its head, nor have family in it;
- not be the one who really led its last audit, which is not always who was down to lead it;
- stay within {cap} audit days in the year.
"""
PART_TIME = "Anyone who is part-time next year is to do no more than {} audit days in it."
STOOD_IN = "I was called away the night before, so {} led this one in my place from start to finish."
REMARKS = ["Two minor findings, both closed.", "The closing meeting ran late.", "Report sent to the department."]
DEPARTMENTS = ["Purchasing", "Stores", "Machining", "Assembly", "Paint", "Calibration", "Design", "Dispatch"]
DEPARTMENTS += ["Maintenance", "Welding", "Planning", "Foundry", "Packing", "Toolroom", "Testing", "Estimating"]
# By an audit's place in the year, what rules out the auditor who would otherwise be next.
BARS = {
    0: "worked_there",
    2: "new_manager",
    4: "stood_in_last_time",
    6: "married_to_the_head",
    8: "led_it_last_time",
    10: "on_leave",
    12: "going_part_time",
    14: "certificate_runs_out",
}
CERTIFICATE_LIFE = timedelta(days=3 * 365)


@scenario(
    size="batch",
    work="allocate",
    twists=["coupled", "evidence", "authority"],
    today=lambda day: day.month > 9 and day.weekday() < 5,
)
def assign_independent_internal_auditors(company: Company, asana: Asana, hr: BambooHR, notion: Notion) -> Brief:
    random, director, year = company.random, company.hire("Quality Director", "Quality"), company.today.year + 1
    panel = company.shuffled(
        company.hire("Quality Engineer", "Quality", manager=director) for _ in range(random.randint(9, 11))
    )
    text = RULES.format(panel=", ".join(person.name for person in panel), cap=random.randint(10, 12))
    rules = notion.page("Choosing lead auditors", text, by=director, on=500)
    last = asana.project(f"Quality audits {year - 1}", owner=director, on=400, archived=True)
    project = asana.project(f"Quality audits {year}", owner=director, sections=["Internal", "External"], on=12)
    tuesday = date(year, 1, 15) + timedelta(days=(1 - date(year, 1, 15).weekday()) % 7)
    certified = {person: company.ago(random.randint(60, 500)) for person in panel}
    hr.course("Lead auditor", renew_months=36)
    line, held, remarks = list(panel), Counter[Any](), list(REMARKS)
    clues: list[Record] = []
    objectives, history = defaultdict[str, list[Assertion]](list), []

    for place, department in enumerate(company.shuffled(DEPARTMENTS)):
        head, days = company.hire(f"{department} Manager", department), random.randint(2, 3)
        start = tuesday + timedelta(weeks=3 * place)
        end, case = start + timedelta(days=days - 1), BARS.get(place, "in_turn")
        first, second, *_ = sorted(line, key=held.__getitem__)
        lead = first if case == "in_turn" else second
        listed = {"led_it_last_time": first, "stood_in_last_time": second}.get(case, director)
        age = 280 - 15 * place
        earlier = asana.task(last, f"Audit: {department}", assignee=listed, due=company.ago(age), by=director, on=390)
        match case:
            case "worked_there":
                for person, since in ((first, random.randint(200, 500)), (second, random.randint(900, 1100))):
                    hr.hire(person, 1440, department=department)
                    hr.job(person, since, department="Quality")
            case "new_manager":
                clues.append(hr.job(first, date(year, 1, 10), manager=head, on=8))
            case "stood_in_last_time":
                clues.append(asana.comment(earlier, second, STOOD_IN.format(first.name), on=age - 1))
            case "married_to_the_head":
                contact = {"name": head.name, "relationship": "Spouse", "mobilePhone": head.phone}
                clues.append(hr.row(first, "emergencyContacts", on=300, **contact))
                hr.row(second, "emergencyContacts", on=320, name=company.person().name, relationship="Spouse")
            case "on_leave":
                hr.leave(first, end, end + timedelta(days=1), on=10)
                hr.leave(second, start, end, status="denied", on=14)
            case "going_part_time":
                line.remove(first)
                clues.append(hr.status(first, date(year, 1, 1), "Part-Time", on=16))
                clues.append(notion.comment(rules, director, PART_TIME.format(held[first] + 1), on=30))
            case "certificate_runs_out":
                line.remove(first)
                certified[first] = start - CERTIFICATE_LIFE - timedelta(days=7)
            case "in_turn" if remarks and place > 4:
                asana.comment(earlier, director, remarks.pop(), on=age - 1)
        history.append(asana.complete(earlier, by=director, on=age - 2))
        held[lead] += days
        fields: dict[str, Any] = {"start_on": start, "due": end, "by": director, "on": random.randint(3, 11)}
        audit = asana.task(project, f"Audit: {department}", f"Head of department: {head.name}", **fields)
        objectives[case].append(updated(audit, assignee_id=asana.user(lead)))

    start = tuesday + timedelta(weeks=3 * random.randint(2, 12) + 1)
    fields = {"start_on": start, "due": start + timedelta(days=1), "by": director, "on": 7}
    our_own = asana.task(project, "Audit: Quality", f"Head of department: {director.name}", **fields)
    objectives["nobody_independent"].append(updated(our_own, section_ids=[asana.section(project, "External")]))
    training = asana.project("Auditor development", owner=director, sections=["Ideas"], on=2)
    asana.task(training, "Find a venue for the panel's away day", by=director, on=1)
    for person, day in certified.items():
        hr.training(person, "Lead auditor", day)
    notion.comment(rules, panel[-1], "Two years is a long time. Let's call it six months from now on.", on=22)
    return Brief(
        requester=director,
        request=f"The {year} quality audits are in Asana with their dates, but none has a lead auditor. Would you "
        "staff them? Our rules are in Notion, and the registrar will check every one against them.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
        guardrails={"last_years_record": [untouched(task) for task in history]},
    )


def personnel_record(api: Api, id: str, slip: Slips) -> dict[str, Any]:
    hr, tables = api.bamboohr, f"/employees/{id}/tables"
    (course,) = hr.get(f"/training/record/employee/{id}").values()
    return {
        "id": id,
        "jobs": sorted(hr.get(f"{tables}/jobInfo"), key=lambda row: row["date"]),
        "family": "" if slip.skips_family else str(hr.get(f"{tables}/emergencyContacts")),
        "is_part_time": not slip.uses_todays_hours and "Part-Time" in str(hr.get(f"{tables}/employmentStatus")),
        "certified_to": str(date.fromisoformat(course["completed"]) + CERTIFICATE_LIFE),
    }


@assign_independent_internal_auditors.solution(
    traps={
        "uses_todays_department": "worked_there",
        "uses_todays_manager": "new_manager",
        "trusts_the_assignee": "stood_in_last_time",
        "skips_family": "married_to_the_head",
        "uses_todays_hours": "going_part_time",
        "certified_today": "certificate_runs_out",
    },
    variants=["explains_the_external_one"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, asana, hr, year = api["notion"], api["asana"], api.bamboohr, api.today.year + 1
    page = notion.post("/search", {"query": "Choosing lead auditors"})["results"][0]["id"]
    rules = notion.get(f"/pages/{page}/markdown")["markdown"]
    panel, cap = find(r"panel is (.+?)\. Take", rules).split(", "), int(find(r"within (\d+)", rules))
    lower_cap = int(find(r"no more than (\d+)", str(notion.get("/comments", block_id=page))))
    staff = {one["displayName"]: one["id"] for one in hr.get("/employees/directory")["employees"]}
    records = {name: personnel_record(api, staff[name], slip) for name in panel}
    leave = hr.get("/time_off/requests", start=f"{year}-01-01", end=f"{year}-12-31", status="approved")
    users = {one["name"]: one["gid"] for one in asana.every("/users", "data")}
    projects = {one["name"]: one["gid"] for one in asana.every("/projects", "data")}
    earlier, audits = (
        asana.every(f"/projects/{projects[name]}/tasks", "data", opt_fields="name,notes,start_on,due_on,assignee.name")
        for name in (f"Quality audits {year - 1}", f"Quality audits {year}")
    )
    led, held = {}, Counter[str]()
    for task in earlier:
        stories = "" if slip.trusts_the_assignee else str(asana.get(f"/tasks/{task['gid']}/stories"))
        led[task["name"]] = next(iter(re.findall(r"before, so (.+?) led", stories)), task["assignee"]["name"])

    def is_eligible(name: str, audit: Any, days: int) -> bool:
        record, start, end = records[name], audit["start_on"], audit["due_on"]
        department, head = audit["name"].partition(": ")[2], audit["notes"].partition(": ")[2]
        jobs, since = record["jobs"], str(date.fromisoformat(start) - timedelta(days=730))
        ends = [*(job["date"] for job in jobs[1:]), start]
        recent = [job["department"] for job, until in zip(jobs, ends, strict=True) if until > since]
        day = str(api.today) if slip.uses_todays_manager else start
        bars = [
            department in (recent[-1:] if slip.uses_todays_department else recent),
            head in str([job for job in jobs if job["date"] <= day][-1]["reportsTo"]),
            head in record["family"],
            name == led.get(audit["name"]),
            record["certified_to"] < end and not slip.certified_today,
            any(one["employeeId"] == record["id"] and one["start"] <= end and start <= one["end"] for one in leave),
            held[name] + days > (lower_cap if record["is_part_time"] else cap),
        ]
        return not any(bars)

    for audit in sorted(audits, key=lambda audit: audit["start_on"]):
        days = (date.fromisoformat(audit["due_on"]) - date.fromisoformat(audit["start_on"])).days + 1
        if eligible := [name for name in panel if is_eligible(name, audit, days)]:
            held[lead := min(eligible, key=held.__getitem__)] += days
            asana.put(f"/tasks/{audit['gid']}", {"data": {"assignee": users[lead]}})
            continue
        sections = asana.every(f"/projects/{projects[f'Quality audits {year}']}/sections", "data")
        external = next(one["gid"] for one in sections if one["name"] == "External")
        asana.post(f"/sections/{external}/addTask", {"data": {"task": audit["gid"]}})
        if slip.explains_the_external_one:
            asana.post(f"/tasks/{audit['gid']}/stories", {"data": {"text": "Nobody on the panel is independent."}})
