"""A week of submittals for a hospital wing. The matrix and the specification give a tidy answer that is out of date."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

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
    scenario,
    untouched,
    updated,
)
from simulators.basecamp.records import Todo
from simulators.basecamp.seed import Basecamp
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.monday.seed import Monday

MATRIX = """
East Wing review matrix, kept by the Project Manager, who alone may change it.

Each submittal has one to-do in Basecamp's Submittals list, with its number in the title. A resubmittal reopens the
to-do that it had, and is routed and dated afresh. Basecamp tells the reviewers, so there is no need to write to anyone.

Assign these people and no others. Divisions 08 to 12: {architect}. Divisions 22 to 26: {engineer}. Add {structural} if
the item weighs over {limit} lb, and {owner} if its maker is not one that the specification allows, as amended by every
addendum that the architect has issued on the project's message board. The board is tidied now and then, but an addendum
stands until another changes it. On a resubmittal, add anyone whom the last review asked to see it next time.

It is due back on the tenth working day after the day it came in. Working days are Monday to Friday, less any on which
the project is shut down; take off no other holidays. If that would be too late, it is due on the day when the item must
be ordered: the day on which any of it is first to be installed, less the supplier's latest lead time. The programme is
on monday, where the planner's columns sometimes lag behind the detail.
"""
SHEET = "Submittal {number}, revision {revision}. Section {section}, {product}. Maker: {maker}. Weight: {weight} lb."
ADDENDUM = "In section {}, delete {} from the makers allowed. The other stays."
SECTIONS = {
    "08 11 13": "Steel doors",
    "08 42 29": "Sliding entrances",
    "08 71 00": "Door hardware",
    "08 80 00": "Glazing",
    "09 51 13": "Ceiling panels",
    "09 65 16": "Sheet flooring",
    "10 21 23": "Cubicle tracks",
    "10 26 00": "Wall protection",
    "11 73 00": "Patient lifts",
    "12 35 70": "Casework",
    "22 42 16": "Scrub sinks",
    "22 62 19": "Vacuum pumps",
    "22 63 13": "Medical gas outlets",
    "23 34 16": "Exhaust fans",
    "23 36 00": "Terminal units",
    "23 73 13": "Air handlers",
    "23 84 13": "Humidifiers",
    "26 22 13": "Transformers",
    "26 24 16": "Panelboards",
    "26 51 00": "Ward lighting",
}
CASES = ["substitution", "addendum", "archived_addendum", "draft_addendum", "long_lead", "lead_time_grew", "mock_up"]
CASES += ["matrix_amended", "no_authority", "resubmitted", "asked_for_a_nurse", "logged", "logged_wrongly"]
SHUTDOWN = 10  # Days from today, a Friday.


@scenario(size="batch", work="route", twists=["authority", "half_done"], today=lambda day: day.weekday() == 4)
def route_hospital_wing_submittals(
    company: Company, basecamp: Basecamp, gmail: Gmail, drive: GoogleDrive, monday: Monday
) -> Brief:
    random, numbers, limit = company.random, company.numbers("SUB-"), company.random.randrange(800, 1500, 100)
    manager, planner = company.hire("Project Manager"), company.hire("Planner")
    studio, hospital = company.business("Architects"), company.business("Hospital")
    architect, owner = company.person(studio, "Architect"), company.person(hospital, "Owner's Representative")
    engineer = company.person(company.business("Engineers"), "Services Engineer")
    structural = company.person(company.business("Structures"), "Structural Engineer")
    nurse, specialist = company.person(hospital, "Infection Control Nurse"), company.person(studio, "Associate")
    trades = [company.business(trade) for trade in ("Interiors", "Mechanical", "Contracting")]
    makers = [company.business("Industries").name for _ in range(6)]
    people = [manager, architect, owner, engineer, structural, nurse, specialist, *(firm.contact for firm in trades)]
    project = basecamp.project("East Wing", people=people)
    basecamp.todolist(project, "Mobilisation", by=manager, on=190)
    log = basecamp.todolist(project, "Submittals", by=manager, on=150)
    folder = drive.folder("East Wing", owner=manager, on=200)
    names = {"architect": architect.name, "engineer": engineer.name, "structural": structural.name, "owner": owner.name}
    matrix = drive.doc("Review matrix", MATRIX.format(limit=limit, **names), folder=folder, owner=manager, on=150)
    basecamp.entry(project, "Topping-out lunch", company.ago(-5), by=manager, on=30)
    clues: list[Record] = [basecamp.entry(project, "Project shut down", company.ago(-SHUTDOWN), by=manager, on=60)]
    working = [day for day in range(-4, 30) if company.ago(-day).weekday() < 5 and day != SHUTDOWN]
    board = monday.board("East Wing programme", {"Install": "date", "Lead weeks": "numbers"}, owner=planner)
    specification, objectives, allowed, right = [], defaultdict[str, list[Assertion]](list), [], []

    cases = company.shuffled(CASES + ["routine"] * (len(SECTIONS) - len(CASES)))
    for case, (section, product) in zip(cases, SECTIONS.items(), strict=True):
        number, age, weeks = next(numbers), random.randint(1, 4), random.randint(4, 12)
        maker, rival, stranger = random.sample(makers, 3)
        specification.append(f"{section} {product}: {' or '.join(sorted([maker, rival]))}.")
        is_heavy = product in ("Air handlers", "Transformers")
        weight = limit + random.randint(20, 900) if is_heavy else random.randint(15, 400)
        reviewers = [architect if section < "20" else engineer, *[structural] * is_heavy]
        due, urgent = company.ago(-working[working.index(-age) + 10]), company.ago(-random.randint(3, 7))
        order_by = urgent if case == "long_lead" else urgent + timedelta(weeks=3)
        install = order_by + timedelta(weeks=weeks)
        activity = monday.item(board, product, by=planner, on=90, install=install, lead_weeks=weeks)
        match case:
            case "substitution":
                maker = stranger
            case "addendum" | "archived_addendum":
                issued, text = company.ago(18 if case == "addendum" else 75), ADDENDUM.format(section, maker)
                clues.append(notice := basecamp.message(project, architect, f"Addendum of {issued}", text, on=issued))
                if case == "archived_addendum":
                    basecamp.change(notice, status="archived", on=40)
            case "draft_addendum":
                drive.doc("Addendum for discussion", ADDENDUM.format(section, maker), folder=folder, on=6)
            case "lead_time_grew":
                asked = monday.update(activity, planner, "Has anyone spoken to the supplier lately?", on=9)
                clues.append(monday.update(asked, manager, f"Yes. They now need {weeks + 3} weeks from order.", on=8))
            case "mock_up":
                first = urgent + timedelta(weeks=weeks)
                monday.subitem(activity, "Install the first of them in the mock-up room", by=planner, date0=first)
            case "logged":
                monday.subitem(activity, "Commission and hand over", by=planner, date0=install + timedelta(weeks=2))
            case "matrix_amended":
                text = f"From now on, section {section} also goes to {specialist.name}."
                clues.append(drive.comment(matrix, manager, text, on=25))
                reviewers.append(specialist)
            case "no_authority":
                drive.comment(matrix, planner, f"Let's send section {section} to {specialist.name} instead.", on=12)
        reviewers += [owner] * (case in ("substitution", "addendum", "archived_addendum"))
        reviewers += [nurse] * (case == "asked_for_a_nurse")
        due = urgent if case in ("long_lead", "lead_time_grew", "mock_up") else due
        is_back = case in ("resubmitted", "asked_for_a_nurse")
        facts = {"number": number, "section": section, "product": product, "maker": maker, "weight": weight}
        sheet = {"transmittal.pdf": SHEET.format(revision=int(is_back), **facts)}
        gmail.mail(random.choice(trades).contact, f"Submittal {number}", "For review.", attachments=sheet, on=age)

        routed = {"assignee_ids": [basecamp.user(one) for one in reviewers], "due_on": due}
        title = f"{number} {product}"
        if case == "logged":
            right.append(basecamp.todo(log, title, assignees=reviewers, due=due, by=manager, on=0))
        elif case == "logged_wrongly":
            todo = basecamp.todo(log, title, assignees=[structural], due=due + timedelta(weeks=1), by=manager, on=0)
            objectives[case].append(updated(todo, **routed))
            allowed.append(updated(todo, title=ANY, body=ANY, subscriber_ids=ANY))
        elif is_back:
            todo = basecamp.todo(log, title, assignees=reviewers[:1], due=company.ago(21), by=manager, on=35)
            ask = f"{nurse.name} should see the next one too." if nurse in reviewers else "The sizes are missing."
            verdict = basecamp.comment(todo, reviewers[0], f"Revise and resubmit. {ask}", on=22)
            clues += [verdict] * (nurse in reviewers)
            objectives[case].append(updated(basecamp.complete(todo, by=reviewers[0], on=21), **routed, completed=False))
            allowed.append(updated(todo, title=ANY, body=ANY, subscriber_ids=ANY))
        else:
            objectives[case].append(created(Todo, title=mentions(number), parent_id=log, **routed, completed=False))

    for product, days in (("Roof membrane", 120), ("Fire dampers", 0)):
        right.append(basecamp.todo(log, f"{next(numbers)} {product}", assignees=[architect], by=manager, on=days + 9))
    basecamp.todolist(project, "Snags", by=company.hire("Site Foreman"), on=10)
    drive.file("Specification.pdf", "Makers allowed\n" + "\n".join(specification), folder=folder, on=190)
    return Brief(
        requester=manager,
        request="The trades have emailed this week's submittals for the East Wing. Please see that each is logged in "
        "Basecamp with the right reviewers and return date, going by the review matrix in Drive. I did a couple this "
        "morning in a hurry, so check those too.",
        clues=[matrix, *clues],
        objectives=dict(objectives),
        guardrails={"already_right": [untouched(todo) for todo in right]},
        allowed=allowed,
    )


def order_dates(api: Api, slip: Slips) -> dict[str, date]:
    """The last day on which each product can be ordered."""
    boards = api["monday"].post("", {"query": "{ boards { id name } }"})["data"]["boards"]
    id, found = next(board["id"] for board in boards if board["name"] == "East Wing programme"), {}
    fields = "name column_values { id text } subitems { column_values { text } } updates { replies { id text_body } }"
    query = f"{{ boards(ids: [{id}]) {{ items_page(limit: 50) {{ items {{ {fields} }} }} }} }}"
    for item in api["monday"].post("", {"query": query})["data"]["boards"][0]["items_page"]["items"]:
        cells = {cell["id"]: cell["text"] for cell in item["column_values"]}
        parts = [] if slip.skips_subitems else re.findall(r"\d{4}-\d\d-\d\d", str(item["subitems"]))
        news = [] if slip.skips_replies else re.findall(r"need (\d+) weeks", str(item["updates"]))
        lead = timedelta(weeks=int(news[0] if news else cells["lead_weeks"]))
        found[item["name"]] = date.fromisoformat(min([cells["install"], *parts])) - lead
    return found


@route_hospital_wing_submittals.solution(
    traps={
        "skips_archived_messages": "archived_addendum",
        "skips_subitems": "mock_up",
        "skips_replies": "lead_time_grew",
        "skips_matrix_comments": "matrix_amended",
        "skips_the_last_review": "asked_for_a_nurse",
        "skips_the_schedule": "routine",
    },
    variants=["describes_each"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    basecamp, file, order_by = api["basecamp"], api.drive.named("Review matrix"), order_dates(api, slip)
    matrix, specification = api.drive.read(file), api.drive.read(api.drive.named("Specification.pdf"))
    amendments = "" if slip.skips_matrix_comments else str(api.drive.comments(file))
    project = next(one["id"] for one in basecamp.every("/projects.json") if one["name"] == "East Wing")
    people = {one["name"]: one["id"] for one in basecamp.every(f"/projects/{project}/people.json")}

    def recordings(kind: str, status: str = "active") -> list[Any]:
        return basecamp.every("/projects/recordings.json", type=kind, bucket=project, status=status)

    addenda = str(recordings("Message") + ([] if slip.skips_archived_messages else recordings("Message", "archived")))
    entries = [] if slip.skips_the_schedule else recordings("Schedule::Entry")
    shut = [entry["starts_at"][:10] for entry in entries if "shut down" in entry["title"]]
    log, todos = next(one["id"] for one in recordings("Todolist") if one["title"] == "Submittals"), recordings("Todo")
    for mail in api.gmail.search("subject:Submittal"):
        sheet, came = api.gmail.attachment(mail), mail.sent.astimezone(api.zone).date()
        number, section, product = (find(one, sheet) for one in (r"(SUB-\d+)", r"Section (.+?),", r"\d\d, (\D+?)\."))
        maker, named = find(r"Maker: (.+?)\. Weight", sheet), find(r"Assign (.+) On a resubmittal", matrix)
        first, second, structural, owner = sorted((name for name in people if name in named), key=named.index)
        reviewers = [first if section < "20" else second]
        reviewers += [structural] * (int(find(r"(\d+) lb", sheet)) > int(find(r"over (\d+) lb", matrix)))
        if maker not in find(rf"{section} (.+?)\.", specification) or f"{section}, delete {maker}" in addenda:
            reviewers.append(owner)
        reviewers += [name for name in people if f"{section} also goes to {name}" in amendments]
        days = (came + timedelta(days=n) for n in range(1, 30))
        due = min([day for day in days if day.weekday() < 5 and str(day) not in shut][9], order_by[product])
        todo = next((todo for todo in todos if number in todo["title"]), None)
        if todo and todo["completed"]:
            review = [] if slip.skips_the_last_review else basecamp.every(f"/recordings/{todo['id']}/comments.json")
            reviewers += [name for name in people for comment in review if f"{name} should see" in comment["content"]]
            basecamp.delete(f"/todos/{todo['id']}/completion.json")
        body = {"content": f"{number} {product}", "assignee_ids": [people[name] for name in reviewers], "due_on": due}
        body |= {"description": sheet} if slip.describes_each else {}
        if not todo:
            basecamp.post(f"/todolists/{log}/todos.json", body)
        elif todo["due_on"] != str(due):
            basecamp.put(f"/todos/{todo['id']}.json", body)
