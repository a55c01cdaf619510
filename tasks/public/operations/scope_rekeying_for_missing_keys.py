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
from simulators.asana.records import Task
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

A door is exposed if a lost key opens the core that is in it today. The Lock changes project in Asana is the record of
the locksmith's work. A door with a badge reader needs no change, unless medicines are kept behind it.

Every other exposed door needs one open task in Lock changes, with the door's number in its name, and no other door's.
We pay for each task, so never order a door twice. New tasks go in the Urgent section if medicines are kept behind the
door, due in {urgent} calendar days, and otherwise in Routine, due in {routine}, counting from the day you raise them.
"""
GONE = [
    "Back from the field trip with everything but my school key. I have had the coach searched. Who can let me in?",
    "The ring on my lanyard split somewhere in town and my school key is no longer on it. Sorry to be a nuisance.",
]
FOUND = "It was in the lining of my coat all along."
LAPTOP = "Could I borrow a laptop for a few days? I have reports to write."
BAG = (
    "Thanks, collected. Mine was in the bag that went at the station, with my glasses and all that was on my key ring."
)
CHARGER = "Thanks, collected. Mine only wants a new battery, and should be back from the shop on Friday."
ERRANDS = [
    "The projector in my room shows everything green.",
    "Could I have a second whiteboard before half term?",
    "I have lost my car key. It has a green fob, if anybody hands it in.",
    "The radiator under the window is cold again.",
]
MOVED = "Thanks. While the floor is up, my fridge and all the tablets are in the {new}, and there they will stay."
FITTED = "New core fitted and tested, on a fresh cut outside the old suites."
REUSED = "Van was out of stock, so this has the core that I took out of {number} last week. Works sweetly."
OILED = "The part was the wrong length, so I cleaned and oiled what was there and put it back."
WINGS = ["North", "South", "East", "West", "Garden", "Chapel"]
ROOMS = ["lab", "studio", "office", "store", "workshop", "classroom", "library", "prep room", "gym", "kitchen"]
SUBJECTS = ["Can you help?", "Quick one", "Sorry about this", "When you have a moment", "This morning"]


class Door(NamedTuple):
    number: str
    room: str
    cut: str


@scenario(size="batch", work="diagnose", twists=["identity", "paging", "half_done", "stale"])
def scope_rekeying_for_missing_keys(
    company: Company, airtable: Airtable, bamboohr: BambooHR, freshdesk: Freshdesk, asana: Asana, confluence: Confluence
) -> Brief:
    random, manager = company.random, company.colleague("Facilities Manager")
    technician, nurse, locksmith = (company.hire(title) for title in ("IT Technician", "School Nurse", "Locksmith"))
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

    master = cut()
    wings = [cut(master) for _ in range(3)]

    def door(beneath: str = "", *, badge: bool = False, kept: str = "") -> Door:
        made = Door(next(numbers), next(rooms), cut(beneath or random.choice(wings)))
        kept = kept or random.choice(["Books", "Laptops", "Exam papers", "Tools", "Costumes"])
        airtable.rows(doors, (*made, badge, kept), on=random.randint(200, 290))
        return made

    def issue(*opens: str, left: int = 0, status: str = "Issued") -> tuple[Person, list[Row]]:
        holder, number = company.hire("Teacher"), next(staff)
        bamboohr.hire(holder, random.randint(500, 2000), employeeNumber=number)
        if left:
            bamboohr.terminate(holder, left)
        rows = [(next(stamps), code, holder.name, number, status) for code in opens]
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

    def job(place: Door, done: int = 0, note: str = FITTED, *, why: str = "Key missing") -> Record:
        task = asana.task(project, f"Change core {place.number}", why, by=manager, on=done + 6, assignee=locksmith)
        if not done:
            return task
        asana.complete(task, by=locksmith, on=done)
        return asana.comment(task, locksmith, note, on=done)

    plain = [door() for _ in range(company.count(3))]
    oiled, recored, ordered, bundled, inherited, *stolen = (door() for _ in range(7))
    lost = [row for place in (*plain, oiled, recored, ordered, bundled, door(badge=True)) for row in reported(place)]
    clues = [policy, job(oiled, 22, OILED), job(inherited, 18, REUSED.format(number=recored.number), why="Core worn")]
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
    corridor, old_clinic = cut(suite), door(suite, badge=True, kept="Medicines")
    deep, new_clinic, dispensary = door(corridor), door(corridor, badge=True), door(suite, badge=True, kept="Insulin")
    lost += issue(suite, left=random.randint(35, 70))[1]
    clues.append(ticket(nurse, f"The floor of the {old_clinic.room} is lifting.", MOVED.format(new=new_clinic.room)))
    safe = reported(door(), FOUND) + issue(door().cut, left=-20)[1] + issue(wings[1], left=50, status="Returned")[1]
    for errand in [*ERRANDS, *ERRANDS, *[LAPTOP] * 4]:
        holder, rows = issue(door().cut)
        ticket(holder, errand, CHARGER if errand == LAPTOP else "Thank you.", is_it=errand in (LAPTOP, ERRANDS[0]))
        safe += rows

    def change(place: Door, section: str = "Routine") -> Assertion:
        where, day = [asana.section(project, section)], company.ago(-(urgent if section == "Urgent" else routine))
        return created(Task, name=mentions(place.number), section_ids=where, due_on=day, completed=False)

    return Brief(
        requester=manager,
        request="Too many of the school's keys are adrift. Please work out which are really lost, mark them in the "
        "register and raise only the lock changes that they force. The Key control page in Confluence has the rules.",
        clues=clues,
        objectives={
            "lost_keys": [updated(row, fields={"Status": "Lost"}) for row in lost],
            "stolen_ring": [*(updated(row, fields={"Status": "Lost"}) for row in on_the_ring), *map(change, stolen)],
            "medicines": [change(place, "Urgent") for place in (new_clinic, dispensary)],
            "routine": [change(place) for place in (*plain, deep, oiled)],
            "reused_core": change(inherited),
        },
        guardrails={
            "accounted_for": [untouched(row) for row in safe],
            "already_ordered": [never(created(Task, name=mentions(place.number))) for place in (ordered, bundled)],
        },
    )


@scope_rekeying_for_missing_keys.solution(
    traps={
        "facilities_tickets_only": "stolen_ring",
        "trusts_ticked_tasks": "routine",
        "forgets_the_old_core": "reused_core",
        "skips_subtasks": "already_ordered",
        "trusts_the_register": "medicines",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, freshdesk = api["asana"], api["freshdesk"]
    (page,) = api["confluence"].get("/api/v2/pages", title="Key control", **{"body-format": "storage"})["results"]
    policy = page["body"]["storage"]["value"]
    days = {"Urgent": find(r"due in (\d+) calendar", policy), "Routine": find(r"Routine, due in (\d+)", policy)}
    parents = {row["Cut"]: row.get("Beneath") for row in api.airtable.rows("School Keys", "Cuts")}
    doors, keys = api.airtable.rows("School Keys", "Doors"), api.airtable.rows("School Keys", "Keys")
    staff = api["bamboohr"].every("/employees", "data", fields="employeeNumber,workEmail")
    desk = next(group["id"] for group in freshdesk.every("/groups") if group["name"] == "Facilities")
    since, colleagues = f"{api.today - timedelta(days=125)}T00:00:00Z", [person["workEmail"] for person in staff]
    medicines, keyless = {door["Room"] for door in doors if door["Kept here"] in ("Medicines", "Insulin")}, []
    for ticket in freshdesk.every("/tickets", include="description,requester", updated_since=since):
        author, text = ticket["requester"]["email"], ticket["description_text"]
        if author in colleagues and (ticket["group_id"] == desk or not slip.facilities_tickets_only):
            last = freshdesk.every(f"/tickets/{ticket['id']}/conversations")[-1]["body_text"]
            keyless += [author] * (("school key" in text and "all along" not in last) or "key ring" in last)
            if "tablets" in last and not slip.trusts_the_register:
                medicines = {room for room in medicines if room not in text} | {find(r"are in the (.+?),", last)}
    gone = [one["employeeNumber"] for one in staff if one["status"] == "Inactive" or one["workEmail"] in keyless]
    lost = [key for key in keys if key["Status"] == "Issued" and key["Employee number"] in gone]
    api.airtable.update("School Keys", "Keys", {key["id"]: {"Status": "Lost"} for key in lost})

    projects = asana.every("/projects", "data", workspace=asana.get("/workspaces")["data"][0]["gid"])
    project = next(project["gid"] for project in projects if project["name"] == "Lock changes")
    sections = {section["name"]: section["gid"] for section in asana.every(f"/projects/{project}/sections", "data")}
    registered = {door["Door"]: door["Cut"] for door in doors}
    cores, ordered = dict(registered), ""
    for task in asana.every(f"/projects/{project}/tasks", "data", opt_fields="name,completed"):
        if not task["completed"]:
            parts = [] if slip.skips_subtasks else asana.every(f"/tasks/{task['gid']}/subtasks", "data")
            ordered += " ".join(one["name"] for one in (task, *parts))
            continue
        notes = " ".join(story["text"] for story in asana.every(f"/tasks/{task['gid']}/stories", "data"))
        if "put it back" not in notes or slip.trusts_ticked_tasks:
            reused = (cut for number, cut in registered.items() if f"out of {number}" in notes)
            cores[task["name"].split()[-1]] = None if slip.forgets_the_old_core else next(reused, None)

    def is_open(cut: str | None) -> bool:
        return cut is not None and (any(key["Cut"] == cut for key in lost) or is_open(parents[cut]))

    for door in (door for door in doors if is_open(cores[door["Door"]]) and door["Door"] not in ordered):
        section = "Urgent" if door["Room"] in medicines else "Routine"
        if section == "Urgent" or not door.get("Badge reader"):
            fields = {"name": f"Change core {door['Door']}", "due_on": api.today + timedelta(int(days[section]))}
            place = {"projects": [project], "memberships": [{"project": project, "section": sections[section]}]}
            asana.post("/tasks", {"data": fields | place})
