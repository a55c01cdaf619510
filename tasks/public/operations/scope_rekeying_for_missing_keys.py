"""A school's missing keys are traced through tickets and HR's records, and only the locks they open are changed."""

from datetime import timedelta
from itertools import product
from typing import Any, NamedTuple

from automationbench.authoring import (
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
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.asana.records import Story, Task
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.freshdesk.seed import Freshdesk

POLICY = """
The School Keys base in Airtable lists keys, cuts and doors. A key opens the cores of its own cut and of every cut
beneath it. The base is only brought up to date once a year, so it yields to what has happened in the past four months.

An Issued key is lost if it has been reported gone and has not turned up, or if whoever has it no longer works here.
Set such keys to Lost. The bursar's office makes all other corrections to the base.

A door is exposed if a lost key opens the core that is in it today. Every job that the locksmith does for us is ticked
off in Asana. A door with a badge reader needs no change, unless medicines are kept behind it.

Every other exposed door needs one open task in the Lock changes project, named with its number and no other door's.
We pay for each task, so never order a door twice. New tasks go in the Urgent section if medicines are kept behind the
door, due in {urgent} calendar days, and otherwise in Routine, due in {routine}, counting from the day you raise them.
"""
GONE = [
    "Back from the field trip with everything but my school key. I have had the coach searched. Who can let me in?",
    "The ring on my lanyard split somewhere in town and my school key is no longer on it. Sorry to be a nuisance.",
]
FOUND = "It was in the lining of my coat all along."
LAPTOP = "Could I borrow a laptop for a few days? I have reports to write."
BAG = "Thanks. Mine was in the bag that went at the station, with my glasses and all that was on my key ring."
CHARGER = "Thanks, collected. Mine only wants a new battery, and should be back from the shop on Friday."
ERRANDS = [
    "The projector in my room shows everything green.",
    "Could I have a second whiteboard before half term?",
    "I have lost my car key. It has a green fob, if anybody hands it in.",
    "The radiator under the window is cold again.",
]
FITTED = "New core fitted and tested, on a fresh cut outside the old suites."
SIGNED_OVER = "Signed over at my desk today to {name}, who has taken on the room."
REMARKS = ["Checked against its stamp at the spot check.", "A little stiff, so I gave it some graphite."]
CHECKLIST = "Leaving checklist. Final pay agreed. Handed in to HR and locked in the safe: {items}. Nothing else."
WINGS = ["North", "South", "East", "West", "Garden", "Chapel"]
ROOMS = ["lab", "studio", "office", "store", "workshop", "classroom", "library", "prep room", "gym", "kitchen"]
SUBJECTS = ["Can you help?", "Quick one", "Sorry about this", "When you have a moment", "This morning"]


class Door(NamedTuple):
    number: str
    cut: str


@scenario(size="batch", work="diagnose", twists=["evidence", "paging", "half_done", "stale"])
def scope_rekeying_for_missing_keys(
    company: Company, airtable: Airtable, bamboohr: BambooHR, freshdesk: Freshdesk, asana: Asana, confluence: Confluence
) -> Brief:
    random, manager = company.random, company.colleague("Facilities Manager")
    technician, locksmith = company.hire("IT Technician"), company.hire("Locksmith")
    urgent, routine = random.randint(2, 4), random.choice([10, 14, 21])
    policy = confluence.page("Key control", POLICY.format(urgent=urgent, routine=routine), by=manager, on=200)
    project = asana.project("Lock changes", owner=manager, members=[company.me], sections=["Routine", "Urgent"])
    facilities, computing = freshdesk.group("Facilities", manager), freshdesk.group("Classroom IT", technician)
    cuts = airtable.table("School Keys", "Cuts", {"Cut": "text", "Beneath": "text"})
    columns: dict[str, Any] = {"Door": "text", "Room": "text", "Cut": "text", "Badge reader": "checkbox"}
    doors = airtable.table("School Keys", "Doors", columns | {"Kept here": "text"})
    columns = {"Stamp": "text", "Cut": "text", "Holder": "text", "Employee number": "text"}
    keys = airtable.table("School Keys", "Keys", columns | {"Status": ["Issued", "Returned", "Lost"]})
    rooms = iter(company.shuffled(map(" ".join, product(WINGS, ROOMS))))
    numbers, codes, stamps, staff = map(company.numbers, "DCKE")

    def cut(beneath: str = "") -> str:
        airtable.rows(cuts, (code := next(codes), beneath), on=random.randint(300, 400))
        return code

    master, clues = cut(), list[Record]([policy])
    wings, every_door = [cut(master) for _ in range(3)], list[Door]()

    def door(beneath: str = "", *, badge: bool = False, kept: str = "") -> Door:
        made = Door(next(numbers), cut(beneath or random.choice(wings)))
        kept = kept or random.choice(["Books", "Laptops", "Exam papers", "Tools", "Costumes"])
        airtable.rows(doors, (made.number, next(rooms), made.cut, badge, kept), on=random.randint(200, 290))
        every_door.append(made)
        return made

    def issue(*opens: str, left: int = 0, hands_in: bool = False, status: str = "Issued") -> tuple[Person, list[Row]]:
        holder, number, stamped = company.hire("Teacher"), next(staff), {next(stamps): code for code in opens}
        bamboohr.hire(holder, random.randint(500, 2000), employeeNumber=number)
        if left:
            bamboohr.terminate(holder, left)
        if left > 0:
            items = ", ".join(["laptop", "badge", *(f"key {stamp}" for stamp in stamped if hands_in)])
            checklist = bamboohr.file(holder, "Leaving checklist.txt", CHECKLIST.format(items=items), on=left)
            clues.extend([checklist] * (hands_in and status == "Issued"))
        rows = [(stamp, code, holder.name, number, status) for stamp, code in stamped.items()]
        return holder, airtable.rows(keys, *rows, on=random.randint(130, 190))

    def ticket(author: Person, text: str, later: str = "Thank you.", *, is_it: bool = False) -> Record:
        age, group, agent = random.randint(40, 80), *((computing, technician) if is_it else (facilities, manager))
        made = freshdesk.ticket(author, random.choice(SUBJECTS), text, on=age, group_id=group.id)
        freshdesk.reply(made, agent, "We will see to it today.", on=age - 1)
        last_word = freshdesk.reply(made, author, later, on=age - 2)
        freshdesk.change(made, on=age - 4, status=5)
        return last_word

    def reported(place: Door, later: str = "Thank you.") -> list[Row]:
        holder, rows = issue(place.cut)
        ticket(holder, random.choice(GONE), later)
        return rows

    def job(place: Door, done: int = 0, *, why: str = "Key missing", is_filed: bool = True) -> Task:
        people: dict[str, Any] = {"by": manager, "assignee": locksmith, "followers": [company.me]}
        task = asana.task(project if is_filed else None, f"Change core {place.number}", why, on=done + 6, **people)
        if done:
            asana.complete(task, by=locksmith, on=done)
            asana.comment(task, locksmith, FITTED, on=done)
        return task

    plain = [door() for _ in range(company.count(3))]
    called_out, recored, ordered, bundled, passed_on, vacated, *stolen = (door() for _ in range(8))
    lost = [row for one in (*plain, called_out, recored, ordered, bundled, door(badge=True)) for row in reported(one)]
    clues.append(job(called_out, 22, is_filed=False))
    job(recored, 25)
    job(ordered)
    for _ in range(5):
        job(door(), random.randint(5, 60), why="Core worn")
    visit = asana.task(project, "Locksmith's next visit", by=manager, on=12, assignee=locksmith)
    for place in (bundled, door()):
        asana.task(visit, f"Change core {place.number}", by=manager, on=11)
    robbed, on_the_ring = issue(*(place.cut for place in stolen))
    clues.append(ticket(robbed, LAPTOP, BAG, is_it=True))

    # One leaver's submaster reaches doors two levels down.
    suite = cut(random.choice(wings))
    deep, dispensary = door(cut(suite)), door(suite, badge=True, kept="Insulin")
    lost += issue(suite, left=random.randint(35, 70))[1]
    (handed_in,) = issue(vacated.cut, left=random.randint(20, 70), hands_in=True)[1]
    (signed_over,) = issue(passed_on.cut)[1]
    successor, safe = issue(wings[1], left=random.randint(20, 50), hands_in=True, status="Returned")
    clues.append(airtable.comment(signed_over, manager, SIGNED_OVER.format(name=successor.name), on=95))
    safe += reported(door(), FOUND) + issue(door().cut, left=-20)[1]
    for errand in [*ERRANDS, *ERRANDS, *[LAPTOP] * 4]:
        holder, rows = issue(door().cut)
        ticket(holder, errand, CHARGER if errand == LAPTOP else "Thank you.", is_it=errand in (LAPTOP, ERRANDS[0]))
        safe += rows
    for row in random.sample(lost + safe, 5):
        airtable.comment(row, manager, random.choice(REMARKS), on=random.randint(90, 110))

    def change(place: Door, section: str = "Routine") -> Assertion:
        where, day = [asana.section(project, section)], company.ago(-(urgent if section == "Urgent" else routine))
        name = mentions(place.number, without=[other.number for other in every_door if other != place])
        return created(Task, name=name, section_ids=where, due_on=day, completed=False)

    orders = {place: change(place) for place in (*stolen, passed_on, *plain, deep)}
    orders[dispensary] = change(dispensary, "Urgent")
    return Brief(
        requester=manager,
        request="Too many of the school's keys are adrift. Please work out which are really lost, mark them in the "
        "register and raise only the lock changes that they force. The Key control page in Confluence has the rules.",
        clues=clues,
        objectives={
            "lost_keys": [updated(row, fields={"Status": "Lost"}) for row in lost],
            "stolen_ring": [
                *(updated(row, fields={"Status": "Lost"}) for row in on_the_ring),
                *(orders[place] for place in stolen),
            ],
            "signed_over": [updated(signed_over, fields={"Status": "Lost"}), orders[passed_on]],
            "medicines": orders[dispensary],
            "routine": [orders[place] for place in (*plain, deep)],
        },
        guardrails={
            "accounted_for": [untouched(row) for row in safe],
            "handed_in": [untouched(handed_in), never(created(Task, name=mentions(vacated.number)))],
            "changed_on_a_call_out": never(created(Task, name=mentions(called_out.number))),
            "already_ordered": [never(created(Task, name=mentions(place.number))) for place in (ordered, bundled)],
        },
        allowed=[created(Story, task_id=order).many() for order in orders.values()],
    )


@scope_rekeying_for_missing_keys.solution(
    traps={
        "facilities_tickets_only": "stolen_ring",
        "trusts_the_holder": "signed_over",
        "skips_leavers_files": "handed_in",
        "keeps_to_the_project": "changed_on_a_call_out",
        "skips_subtasks": "already_ordered",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, freshdesk, bamboohr = api["asana"], api["freshdesk"], api.bamboohr
    policy = api.confluence.read("Key control")
    days = {"Urgent": find(r"due in (\d+) calendar", policy), "Routine": find(r"Routine, due in (\d+)", policy)}
    parents = {row["Cut"]: row.get("Beneath") for row in api.airtable.rows("School Keys", "Cuts")}
    staff, keyless = bamboohr.every("/employees", "data", fields="employeeNumber,workEmail"), []
    desk = next(group["id"] for group in freshdesk.every("/groups") if group["name"] == "Facilities")
    since, colleagues = f"{api.today - timedelta(days=125)}T00:00:00Z", [person["workEmail"] for person in staff]
    for ticket in freshdesk.every("/tickets", include="description,requester", updated_since=since):
        author, text = ticket["requester"]["email"], ticket["description_text"]
        if author in colleagues and (ticket["group_id"] == desk or not slip.facilities_tickets_only):
            last = freshdesk.every(f"/tickets/{ticket['id']}/conversations")[-1]["body_text"]
            keyless += [author] * (("school key" in text and "all along" not in last) or "key ring" in last)
    leavers = [one for one in staff if one["status"] == "Inactive"]
    handed_in = "" if slip.skips_leavers_files else str([api.bamboohr.files(one["employeeId"]) for one in leavers])
    gone, lost = leavers + [one for one in staff if one["workEmail"] in keyless], {}
    for key, comments in api.airtable.discussed("School Keys", "Keys"):
        said = "" if slip.trusts_the_holder else str(comments)
        holder = find(r"today to (.+?),", said) if "Signed over" in said else key["Holder"]
        is_gone = any(holder == f"{one['firstName']} {one['lastName']}" for one in gone)
        if key["Status"] == "Issued" and is_gone and key["Stamp"] not in handed_in:
            lost[key["id"]] = key["Cut"]
    api.airtable.update("School Keys", "Keys", {id: {"Status": "Lost"} for id in lost})

    workspace = asana.get("/workspaces")["data"][0]["gid"]
    projects = asana.every("/projects", "data", workspace=workspace)
    project = next(project["gid"] for project in projects if project["name"] == "Lock changes")
    sections = {section["name"]: section["gid"] for section in asana.every(f"/projects/{project}/sections", "data")}
    theirs = {"assignee": api.slack.titled("Locksmith"), "workspace": workspace}
    scope = {"project": project} if slip.keeps_to_the_project else theirs
    jobs = asana.every("/tasks", "data", opt_fields="name,completed", **scope)
    for task in [task for task in jobs if not task["completed"] and not slip.skips_subtasks]:
        jobs += asana.every(f"/tasks/{task['gid']}/subtasks", "data")

    def is_open(cut: str | None) -> bool:
        return cut is not None and (cut in lost.values() or is_open(parents[cut]))

    seen_to, doors = [task["name"].split()[-1] for task in jobs], api.airtable.rows("School Keys", "Doors")
    for door in (door for door in doors if is_open(door["Cut"]) and door["Door"] not in seen_to):
        section = "Urgent" if door["Kept here"] == "Insulin" else "Routine"
        if section == "Urgent" or not door.get("Badge reader"):
            fields = {"name": f"Change core {door['Door']}", "due_on": api.today + timedelta(int(days[section]))}
            place = {"projects": [project], "memberships": [{"project": project, "section": sections[section]}]}
            asana.post("/tasks", {"data": fields | place})
