"""Forty jobs compete for four days, three crews and one crane. Each that is wrongly let in pushes others about."""

import json
import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    created,
    mentions,
    scenario,
    told,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.jira.seed import Jira
from simulators.monday.records import Item, Update
from simulators.monday.seed import Monday
from simulators.quickbooks.seed import QuickBooks

RULES = """
The machine stops for four days from {start}. Take the jobs in the Jira project SHUT in order: statutory ones first, and
otherwise by risk score, highest first. A job is deferred for the first of these reasons that applies.

- RUNNING: it does not need the machine stopped.
- LATE: it was raised after {frozen}, unless by the Plant Manager.
- PARTS: its purchase order in QuickBooks is not due by {cutoff}.
- PLAN: its isolation plan, in the Safety space, lacks the Safety Engineer's own approval, or that has been withdrawn.
- PREDECESSOR: it is blocked by a deferred job.
- NO SLOT: no day suits it.

Otherwise it takes the earliest day that suits, whole. A day suits if its crew has the hours left, it is later than the
day of any job that blocks it, and its needs are met. The crane serves one booking a day. For confined space, someone in
its crew must be at work that day with an entry ticket in date, as BambooHR has them.

The Crews board in monday has each crew's people and usual hours a day, which allow for leave. Take off any hours that a
crew's lead has said they will lose.

Put each job that goes ahead on the Work list board, with its key in the name, its crew and its day, and leave it as it
is in Jira. If it needs the crane, book the whole day on the Mill crane calendar, with its key in the title. Give each
deferred job its Deferral reason, and move it to the version Next stop.
"""
PLAN = "Lock off the drive and vent the steam lines before work starts.\n\nStatus: {}"
WITHDRAWN = "I take back my approval: the steam valve on this one is passing. We need a new isolation point."
INDUCTION = "Heads up: our site induction falls on {day}, so we will have only {hours} hours on the tools that day."
WORK = ["Overhaul", "Inspect", "Realign", "Reseal", "Replace the bearings of", "Rewire", "Descale"]
PLANT = ["couch roll", "headbox", "size press", "dryer hood", "fan pump", "reel drum", "refiner", "calender", "pulper"]
CREWS = ["Mechanical", "Electrical", "Pipework"]
CRANE, CONFINED, TICKET = "Crane", "Confined space", "Confined space entry"
# In falling order of risk, so that a job always outranks the one that it blocks.
CASES = {
    "approval_withdrawn": "PLAN",
    "first_of_two": "",
    "blocked_by_a_deferred_job": "PREDECESSOR",
    "second_of_two": "",
    "self_approved": "PLAN",
    "managers_addition": "",
    "supervisors_addition": "LATE",
    "ticket_runs_out": "",
    "parts_late": "PARTS",
    "never_approved": "PLAN",
    "no_plan": "PLAN",
    "can_be_done_running": "RUNNING",
    "entrant_on_leave": "",
}
BLOCKERS = {"blocked_by_a_deferred_job": "approval_withdrawn", "second_of_two": "first_of_two"}
ENTRIES = {"entrant_on_leave": "Mechanical", "ticket_runs_out": "Pipework"}


@scenario(size="long", work="schedule", twists=["coupled", "absence", "authority"])
def scope_paper_mill_shutdown(
    company: Company,
    jira: Jira,
    monday: Monday,
    books: QuickBooks,
    hr: BambooHR,
    wiki: Confluence,
    calendar: GoogleCalendar,
) -> Brief:
    random, start = company.random, company.ago(company.today.weekday() - 21)
    manager, safety, supervisor = map(company.hire, ("Plant Manager", "Safety Engineer", "Shift Supervisor"))
    days, cutoff = [start + timedelta(days=n) for n in range(4)], start - timedelta(days=3)
    text = RULES.format(start=start, frozen=company.ago(10), cutoff=cutoff)
    clues: list[Record] = [wiki.page("Freezing the shutdown work list", text, by=manager, on=60)]
    crews = monday.board("Crews", {"Lead": "text", "Mate": "text", "Hours a day": "numbers"})
    board = monday.board("Work list", {"Crew": CREWS, "Day": "date"}, on=40)
    monday.board("Stores requests", {"Wanted by": "date"}, on=20)
    hr.course(TICKET, renew_months=12)
    hours: dict[tuple[str, date], int] = {}
    for crew in company.shuffled(CREWS):
        lead, mate, usual = company.hire(f"{crew} Lead"), company.hire(f"{crew} Fitter"), random.randint(10, 12)
        row = monday.item(crews, crew, on=90, lead=lead.name, mate=mate.name, hours_a_day=usual)
        hours |= {(crew, day): usual for day in days}
        hr.training(mate, TICKET, 360 if crew == "Pipework" else random.randint(60, 250))
        if crew == "Mechanical":
            clues.append(hr.leave(mate, days[0], days[1], on=30))
        elif crew == "Electrical":
            hours[crew, start] = 2
            clues.append(monday.update(row, lead, INDUCTION.format(day=start, hours=2), on=4))
    crane, crane_days = calendar.calendar("Mill crane"), company.shuffled(days)
    calendar.event(crane, "Wood yard: chipper motor lift", crane_days.pop())
    calendar.event(calendar.calendar("Forklift"), "Reel store stocktake", start)

    project, orders, supplier = jira.project("SHUT", "Shutdown"), company.numbers("PO-"), company.business("Bearings")
    this, following = jira.version(project, "This shutdown", start), jira.version(project, "Next stop")
    jira.version(project, "Annual rebuild")
    jira.custom_field("Crew", *CREWS)
    jira.custom_field("Needs", "Machine stopped", CRANE, CONFINED, many=True)
    jira.custom_field("Purchase order")
    for name in ("Hours", "Risk score"):
        jira.custom_field(name, type="number")
    why = jira.custom_field("Deferral reason", "RUNNING", "LATE", "PARTS", "PLAN", "PREDECESSOR", "NO SLOT")
    cases = [*CASES, *["work_list"] * (company.count(5) + 26)]
    risks = random.sample(range(10, 100), len(cases))
    risks[: len(CASES)] = sorted(risks[: len(CASES)], reverse=True)
    titles = iter(company.shuffled(f"{work} the {part}" for work in WORK for part in PLANT))
    jobs, issues = [], {}
    for number, (case, risk) in company.shuffled(enumerate(zip(cases, risks, strict=True))):
        crew, is_statutory = ENTRIES.get(case, CREWS[number % 3]), case == "entrant_on_leave" or number == 20
        needs = ["Machine stopped"] * (case != "can_be_done_running") + [CONFINED] * (case in ENTRIES)
        needs += [CRANE] * (case in ("approval_withdrawn", "self_approved") or (number > 20 and number % 4 == 0))
        custom: dict[str, Any] = {"Crew": crew, "Needs": needs, "Hours": random.randint(3, 6), "Risk score": risk}
        if case == "parts_late" or random.random() < 0.3:
            due = cutoff + timedelta(days=random.randint(1, 9) if case == "parts_late" else -random.randint(0, 9))
            order = books.purchase_order(supplier, company.amount(400, 9000), on=8, number=next(orders), due_date=due)
            custom["Purchase order"] = order.number
        by, age = manager if case == "managers_addition" else supervisor, 8 if "addition" in case else 35
        fields: dict[str, Any] = {"labels": ["statutory"] * is_statutory, "fix_versions": [this], "custom": custom}
        issues[case] = issue = jira.issue(project, next(titles), by=by, on=age, **fields)
        jobs.append((not is_statutory, -risk, case, issue, custom))
        if case != "no_plan":
            title = f"Isolation plan for {issue.key}"
            plan = wiki.page(title, PLAN.format("awaiting approval"), space="Safety", by=supervisor, on=7)
        if case not in ("no_plan", "never_approved"):
            approver = supervisor if case == "self_approved" else safety
            wiki.revise(plan, PLAN.format("approved"), by=approver, on=random.randint(4, 6))
        if case == "approval_withdrawn":
            clues.append(wiki.comment(plan, safety, WITHDRAWN, on=2))
    for case, blocker in BLOCKERS.items():
        jira.link(issues[case], "is blocked by", issues[blocker])

    objectives, placed = defaultdict[str, list[Assertion]](list), dict[str, date]()
    allowed = [told(safety).many()]
    for *_, case, issue, job in sorted(jobs, key=lambda job: job[:2]):
        crew, blocker, reason = job["Crew"], BLOCKERS.get(case, ""), CASES.get(case)
        suit = {"entrant_on_leave": days[2:], "ticket_runs_out": []}.get(case, days)
        suit = [day for day in suit if hours[crew, day] >= job["Hours"] and day > placed.get(blocker, company.today)]
        suit = [day for day in suit if day in crane_days or CRANE not in job["Needs"]]
        reason = reason or ("PREDECESSOR" if blocker and blocker not in placed else "" if suit else "NO SLOT")
        if reason:
            objectives[case].append(updated(issue, fix_version_ids=[following], custom_fields={why.id: reason}))
            continue
        placed[case] = day = suit[0]
        hours[crew, day] -= job["Hours"]
        cells = {"crew": crew, "day": day}
        objectives[case].append(listed := created(Item, name=mentions(issue.key), board_id=board, values=cells))
        allowed.append(created(Update, item_id=listed).many())
        if CRANE in job["Needs"]:
            crane_days.remove(day)
            whole_day = {"day": day, "minutes": between(24 * 60 - 1, 24 * 60)}
            objectives["crane"].append(created(Event, summary=mentions(issue.key), calendar=crane, **whole_day))

    return Brief(
        requester=manager,
        request="It is time to freeze the work list for the mill shutdown and lay it out by crew and day. Whatever "
        "cannot be done goes to the next stop. I wrote down how in Confluence.",
        clues=clues,
        objectives=dict(objectives),
        allowed=allowed,
    )


def ask(api: Api, query: str) -> Any:
    return api["monday"].post("", {"query": query})["data"]


def crew_days(api: Api, board: str, days: list[str], slip: Slips) -> dict[tuple[str, str], dict[str, Any]]:
    """Each crew's hours on each day, and whether it can enter a confined space."""
    hr, found = api.bamboohr, {}
    staff = {person["displayName"]: person["id"] for person in hr.get("/employees/directory")["employees"]}
    away = [] if slip.forgets_leave else hr.get("/time_off/whos_out", start=days[0], end=days[-1])
    ticket = next(id for id, course in hr.get("/training/type").items() if course["name"] == TICKET)
    parts = "name column_values { id text } updates { text_body }"
    (crews,) = ask(api, f"{{ boards(ids: [{board}]) {{ items_page {{ items {{ {parts} }} }} }} }}")["boards"]
    for crew in crews["items_page"]["items"]:
        cells, valid = {cell["id"]: cell["text"] for cell in crew["column_values"]}, []
        lost = {} if slip.skips_crew_updates else dict(re.findall(r"on (\S+), so .+? only (\d+)", str(crew)))
        for name in (cells["lead"], cells["mate"]):
            for record in dict(hr.get(f"/training/record/employee/{staff[name]}")).values():
                until = date.fromisoformat(record["completed"]) + timedelta(days=365)
                off = [day for day in days for one in away if one["name"] == name and one["start"] <= day <= one["end"]]
                valid += [day for day in days if str(record["type"]) == ticket and day < str(until) and day not in off]
        for day in days:
            found[crew["name"], day] = {"hours": int(lost.get(day, cells["hours_a_day"])), "enters": day in valid}
    return found


def approved_jobs(api: Api, slip: Slips) -> list[str]:
    wiki, keys = api.confluence, []
    space = next(one for one in wiki.every("/api/v2/spaces", "results") if one["name"] == "Safety")
    formatted: dict[str, Any] = {"body-format": "storage"}
    name = api.slack.people[api.slack.titled("Safety Engineer")]["real_name"]
    (found,) = wiki.get("/rest/api/search/user", cql=f'user.fullname ~ "{name}"')["results"]
    for plan in wiki.every(f"/api/v2/spaces/{space['id']}/pages", "results", **formatted):
        is_hers = plan["version"]["authorId"] == found["user"]["accountId"] or slip.takes_anyones_approval
        if "Status: approved" in str(plan) and is_hers:
            path = f"/api/v2/pages/{plan['id']}/footer-comments"
            if slip.skips_plan_comments or "take back" not in str(wiki.get(path, **formatted)):
                keys.append(plan["title"].split()[-1])
    return keys


@scope_paper_mill_shutdown.solution(
    traps={
        "skips_plan_comments": "approval_withdrawn",
        "takes_anyones_approval": "self_approved",
        "skips_crew_updates": "work_list",
        "forgets_leave": "entrant_on_leave",
    },
    variants=["names_by_key_alone"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    rules, jira = api.confluence.read("Freezing the shutdown work list"), api["jira"]
    start, frozen, cutoff = re.findall(r"\d{4}-\d\d-\d\d", rules)
    days = [str(date.fromisoformat(start) + timedelta(days=n)) for n in range(4)]
    boards = {board["name"]: board["id"] for board in ask(api, "{ boards { id name } }")["boards"]}
    crews, approved = crew_days(api, boards["Crews"], days, slip), approved_jobs(api, slip)
    due = {order.get("DocNumber"): order.get("DueDate") for order in api.quickbooks.query("PurchaseOrder")}
    crane, manager = api.calendar.named("Mill crane"), api.slack.titled("Plant Manager")
    lifts = [event["start"]["date"] for event in api.calendar.events(crane)]
    ids = {field["name"]: field["id"] for field in jira.get("/field") if field["custom"]}
    fields, jobs = ",".join(["summary,labels,reporter,created,issuelinks", *ids.values()]), []
    for issue in jira.every("/search/jql", "issues", jql="project = SHUT", fields=fields):
        jobs.append(issue["fields"] | {name: issue["fields"][id] for name, id in ids.items()} | {"key": issue["key"]})

    placed: dict[str, str] = {}
    for job in sorted(jobs, key=lambda job: ("statutory" not in job["labels"], -job["Risk score"])):
        key, crew, needs = job["key"], job["Crew"]["value"], [need["value"] for need in job["Needs"] or ()]
        blockers = [link["inwardIssue"]["key"] for link in job["issuelinks"] if "inwardIssue" in link]
        suit = [day for day in days if crews[crew, day]["hours"] >= job["Hours"]]
        suit = [day for day in suit if all(day > placed.get(blocker, "") for blocker in blockers)]
        suit = [day for day in suit if CRANE not in needs or day not in lifts]
        suit = [day for day in suit if CONFINED not in needs or crews[crew, day]["enters"]]
        reasons = {
            "RUNNING": "Machine stopped" not in needs,
            "LATE": job["created"][:10] > frozen and job["reporter"]["emailAddress"] != manager,
            "PARTS": job["Purchase order"] and due[job["Purchase order"]] > cutoff,
            "PLAN": key not in approved,
            "PREDECESSOR": any(blocker not in placed for blocker in blockers),
            "NO SLOT": not suit,
        }
        if reason := next((code for code, applies in reasons.items() if applies), None):
            moved = {"fixVersions": [{"name": "Next stop"}], ids["Deferral reason"]: {"value": reason}}
            jira.put(f"/issue/{key}", {"fields": moved})
            continue
        placed[key] = day = suit[0]
        crews[crew, day]["hours"] -= job["Hours"]
        name = key if slip.names_by_key_alone else f"{key} {job['summary']}"
        cells = json.dumps(json.dumps({"crew": {"label": crew}, "day": {"date": day}}))
        item = f'board_id: {boards["Work list"]}, item_name: "{name}", column_values: {cells}'
        ask(api, f"mutation {{ create_item({item}) {{ id }} }}")
        if CRANE in needs:
            lifts.append(day)
            whole_day = {"start": {"date": day}, "end": {"date": str(date.fromisoformat(day) + timedelta(days=1))}}
            api.calendar.post(f"/calendars/{crane}/events", {"summary": name, **whole_day})
