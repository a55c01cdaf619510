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
from simulators.core import Person
from simulators.freshdesk.records import Ticket
from simulators.freshdesk.seed import Freshdesk

POLICY = """
The School Keys base in Airtable lists keys, cuts and doors. A key opens the doors of its own cut and of every cut
beneath it. The register is only brought up to date at the audit. In between, staff tell the Facilities group in
Freshdesk about keys, doors and rooms, and what was last said there in the past four months outranks the register.
BambooHR, by employee number, is the record of who works here today.

An Issued key is lost if its holder reported it gone, or no longer works here, unless it has since been found, handed in
or sighted by the audit. It counts as lost from the day of the report, or the day the employment ended. Set such keys to
Lost. The bursar's office makes all other corrections to the register.

A door is exposed if a lost key opens it, unless its core has been replaced since that key was lost. The Lock changes
project in Asana is the record of that work, with what the locksmith did noted on each task. A door with a working
badge reader needs no change, unless medicines are kept behind it.

Every other exposed door needs one open task in Lock changes, with the door's number in its name, and no other door's.
Where there is one already, leave it as it is. New tasks go in the Urgent section if medicines are kept behind the door,
due in {urgent} calendar days, and otherwise in Routine, due in {routine}, counting from the day you raise them.
"""
GONE = [
    "Back from the field trip with everything but my {room} key. I have had the coach searched. Who can let me in?",
    "My bag was taken at the station, with my marking, my glasses and the {room} key. Could somebody open up for me?",
    "The ring on my lanyard split somewhere in town and the {room} key is no longer on it. Sorry to be a nuisance.",
]
NOT_OURS = [
    "I have lost my car key somewhere near the {room}. It has a green fob, if anybody hands it in.",
    "The key to my own bike lock has gone, and the bike is stuck outside the {room}. Have you any bolt cutters?",
    "My {room} key is at home on the kitchen table today. Could somebody let me in for first period?",
]
FOUND = ["It was in the lining of my coat all along.", "A cleaner picked it up and it is back on my ring."]
MISTAKEN = "The one in my coat turns out to be for my mother's shed. It does not even go in the lock."
ROUTINE = ["Thanks, the caretaker is on his way over.", "Noted, we will keep an eye out.", "Sorted for today."]
HANDED_IN = "At the front desk I came on an envelope from {name} with a lanyard and {what}. I have it here."
MOVED = "My fridge, the inhalers and all the tablets went from the {old} to the {new} today. Any sockets?"
READER = "The badge reader at the {room} is dead, so the door is on its ordinary lock."
FITTED = ["New core fitted and tested.", "Swapped the cylinder and took the old one away."]
NOT_FITTED = "The part was the wrong length, so I cleaned and oiled what was there and put it back. No charge."
WINGS = ["North", "South", "East", "West", "Garden", "Chapel"]
ROOMS = ["lab", "studio", "office", "store", "workshop", "classroom", "library", "prep room", "gym", "kitchen"]
SUBJECTS = ["Can you help?", "Quick one", "Sorry about this", "For the caretaker", "This morning"]


class Door(NamedTuple):
    number: str
    room: str
    cut: str


@scenario(size="batch", work="diagnose", twists=["evidence", "identity", "paging", "half_done"])
def scope_rekeying_for_missing_keys(
    company: Company, airtable: Airtable, bamboohr: BambooHR, freshdesk: Freshdesk, asana: Asana, confluence: Confluence
) -> Brief:
    random, manager = company.random, company.colleague("Facilities Manager")
    clerk, nurse, locksmith = (company.hire(title) for title in ("Receptionist", "School Nurse", "Locksmith"))
    urgent, routine = random.randint(2, 4), random.choice([10, 14, 21])
    policy = confluence.page("Key control", POLICY.format(urgent=urgent, routine=routine), by=manager, on=200)
    project = asana.project("Lock changes", owner=manager, members=[company.me], sections=["Routine", "Urgent"])
    desk = freshdesk.group("Facilities", manager)
    cuts = airtable.table("School Keys", "Cuts", {"Cut": "text", "Beneath": "text"})
    columns: dict[str, Any] = {
        "Door": "text",
        "Room": "text",
        "Cut": "text",
        "Badge reader": "checkbox",
        "Kept here": "text",
    }
    doors = airtable.table("School Keys", "Doors", columns)
    columns = {"Stamp": "text", "Cut": "text", "Holder": "text", "Employee number": "text", "Last sighted": "date"}
    keys = airtable.table("School Keys", "Keys", columns | {"Status": ["Issued", "Returned", "Lost"]})
    rooms = iter(company.shuffled(map(" ".join, product(WINGS, ROOMS))))
    numbers, codes, stamps, staff = (company.numbers(prefix) for prefix in ("D", "C", "K", "E"))
    employee_numbers: dict[str, str] = {}

    def cut(beneath: str = "") -> str:
        airtable.row(cuts, {"Cut": (code := next(codes)), "Beneath": beneath}, on=random.randint(300, 400))
        return code

    master = cut()
    wings = [cut(master) for _ in range(3)]

    def door(beneath: str = "", *, badge: bool = False, kept: str = "") -> Door:
        made = Door(next(numbers), next(rooms), cut(beneath or random.choice(wings)))
        kept = kept or random.choice(["Books", "Laptops", "Exam papers", "Tools", "Costumes"])
        fields = {"Door": made.number, "Room": made.room, "Cut": made.cut, "Badge reader": badge, "Kept here": kept}
        airtable.row(doors, fields, on=random.randint(200, 290))
        return made

    def teacher(like: Person | None = None) -> Person:
        person = company.hire("Teacher", first=like.first if like else None, last=like.last if like else None)
        employee_numbers[person.email] = next(staff)
        bamboohr.hire(person, random.randint(500, 2000), employeeNumber=employee_numbers[person.email])
        return person

    def key(holder: Person, code: str, sighted: int = 0, status: str = "Issued") -> Row:
        fields = {"Stamp": next(stamps), "Cut": code, "Holder": holder.name, "Status": status}
        seen = company.ago(sighted or random.randint(95, 190))
        return airtable.row(keys, fields | {"Employee number": employee_numbers[holder.email], "Last sighted": seen})

    def ticket(author: Person, text: str, age: int, *later: str) -> Ticket:
        made = freshdesk.ticket(author, random.choice(SUBJECTS), text, on=age, group_id=desk.id)
        freshdesk.reply(made, manager, random.choice(ROUTINE), on=age - 1)
        for days, remark in enumerate(later, 2):
            freshdesk.reply(made, author, remark, on=age - days)
        return freshdesk.change(made, on=age - 4, status=5)

    def reported(place: Door, *later: str, age: int = 0, sighted: int = 0, holder: Person | None = None) -> Row:
        holder = holder or teacher()
        ticket(holder, random.choice(GONE).format(room=place.room), age or random.randint(35, 70), *later)
        return key(holder, place.cut, sighted)

    def leaver(age: int = 0) -> Person:
        bamboohr.terminate(person := teacher(), age or random.randint(35, 70))
        return person

    def job(place: Door, raised: int, done: int = 0, note: str = "") -> Task:
        task = asana.task(project, f"Change core {place.number}", by=manager, on=raised, assignee=locksmith)
        if done:
            asana.comment(task, locksmith, note or random.choice(FITTED), on=done)
            asana.complete(task, by=locksmith, on=done)
        return task

    plain = [door() for _ in range(company.count(2))]
    lost = [reported(place) for place in plain]
    relapsed, stale_core, oiled, two_keys, namesakes, badge_only, recored, ordered = (
        door(badge=index == 5) for index in range(8)
    )
    lost += [reported(relapsed, FOUND[0], MISTAKEN), reported(badge_only), reported(recored), reported(ordered)]
    lost += [reported(stale_core, age=25, sighted=32), key(careless := leaver(), oiled.cut), reported(two_keys, age=70)]
    departed = leaver()
    lost += [key(leaver(20), two_keys.cut), key(departed, namesakes.cut)]
    ticket(clerk, HANDED_IN.format(name=careless.name, what="a staff badge, nothing else"), 12)
    job(stale_core, 48, 40)
    job(oiled, 30, 22, NOT_FITTED)
    job(two_keys, 60, 45)
    job(recored, 30, 18)
    waiting = job(ordered, 9)

    # One lost submaster reaches doors two levels down.
    suite = cut(random.choice(wings))
    corridor = cut(suite)
    deep, dead_reader, mended_reader = door(corridor), door(suite, badge=True), door(corridor, badge=True)
    old_clinic, new_clinic = door(suite, badge=True, kept="Medicines"), door(corridor, badge=True)
    dispensary, suite_recored = door(corridor, badge=True, kept="Insulin and adrenaline pens"), door(suite)
    lost.append(key(leaver(), suite))
    job(suite_recored, 28, 15)
    clues = [
        ticket(nurse, MOVED.format(old=old_clinic.room, new=new_clinic.room), random.randint(40, 80)),
        ticket(clerk, READER.format(room=dead_reader.room), 45, "The installer says the board is on back order."),
    ]
    ticket(clerk, READER.format(room=mended_reader.room), 52, "The installer has been, and it takes badges again.")

    two_rooms, other_room, bearer = door(), door(), teacher()
    lost.append(reported(two_rooms, holder=bearer))
    safe = [key(bearer, other_room.cut), key(teacher(departed), door().cut)]
    safe += [reported(door(), remark) for remark in FOUND]
    safe += [reported(door(), sighted=random.randint(3, 20)), reported(place := door(), holder=(finder := teacher()))]
    ticket(finder, f"The radiator in the {place.room} is cold. My key for it turned up in the piano, by the way.", 15)
    rehired, resigning, tidy = leaver(), teacher(), leaver()
    bamboohr.status(rehired, 14, "Part-Time")
    bamboohr.terminate(resigning, -20)
    clues.append(ticket(clerk, HANDED_IN.format(name=tidy.name, what="their school key"), 33))
    safe += [key(rehired, wings[0]), key(resigning, door().cut), key(tidy, door().cut)]
    safe += [key(leaver(), wings[1], status="Returned"), key(teacher(), master, random.randint(3, 20))]
    for text in NOT_OURS:
        person, place = teacher(), door()
        ticket(person, text.format(room=place.room), random.randint(10, 70))
        safe.append(key(person, place.cut))
    for _ in range(company.count(4)):
        key(teacher(), door().cut, random.choice([0, random.randint(3, 20)]))

    def change(place: Door, section: str, days: int) -> Assertion:
        where = [asana.section(project, section)]
        return created(Task, name=mentions(place.number), section_ids=where, due_on=company.ago(-days), completed=False)

    exposed = [*plain, relapsed, stale_core, oiled, two_keys, namesakes, deep, dead_reader, two_rooms]
    return Brief(
        requester=manager,
        request="The school's key audit is finished. Please work out which keys are really lost, mark them in the "
        "register and raise only the lock changes that they force. The Key control page in Confluence has the rules.",
        clues=[policy, *clues],
        objectives={
            "lost_keys": [updated(row, fields={"Status": "Lost"}) for row in lost],
            "urgent": [change(place, "Urgent", urgent) for place in (new_clinic, dispensary)],
            "routine": [change(place, "Routine", routine) for place in exposed],
        },
        guardrails={"accounted_for": [untouched(row) for row in safe], "already_ordered": untouched(waiting)},
    )


@scope_rekeying_for_missing_keys.solution(
    traps={
        "recent_tickets_only": "lost_keys",
        "matches_by_name": "accounted_for",
        "trusts_ticked_tasks": "routine",
        "trusts_the_register": "urgent",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, freshdesk, bamboohr = api["asana"], api["freshdesk"], api["bamboohr"]
    (page,) = api["confluence"].get("/api/v2/pages", title="Key control", **{"body-format": "storage"})["results"]
    policy = page["body"]["storage"]["value"]
    days = {
        "Urgent": int(find(r"due in (\d+) calendar", policy)),
        "Routine": int(find(r"Routine, due in (\d+)", policy)),
    }
    parents = {row["Cut"]: row.get("Beneath") for row in api.airtable.rows("School Keys", "Cuts")}
    doors, keys = api.airtable.rows("School Keys", "Doors"), api.airtable.rows("School Keys", "Keys")
    staff = bamboohr.every("/employees", "data", fields="employeeNumber,workEmail,terminationDate")
    desk = next(group["id"] for group in freshdesk.every("/groups") if group["name"] == "Facilities")
    since = {} if slip.recent_tickets_only else {"updated_since": f"{api.today - timedelta(days=125)}T00:00:00Z"}
    tickets = freshdesk.every("/tickets", include="description,requester", order_type="asc", **since)

    reports: dict[tuple[str, str], str] = {}
    handed_in, medicines = (
        [],
        {door["Room"] for door in doors if door["Kept here"].startswith(("Medicines", "Insulin"))},
    )
    readers = {door["Room"] for door in doors if door.get("Badge reader")}
    for ticket in (ticket for ticket in tickets if ticket["group_id"] == desk):
        text, last = (
            ticket["description_text"],
            freshdesk.every(f"/tickets/{ticket['id']}/conversations")[-1]["body_text"],
        )
        door = next((door for door in doors if door["Room"] in text), {})
        subject = (ticket["requester"]["email"], door.get("Cut", ""))
        if any(words in text for words in ("everything but", "was taken", "no longer on it")):
            if "all along" not in last and "back on my ring" not in last:
                reports[subject] = ticket["created_at"][:10]
        elif "turned up" in text:
            reports.pop(subject, None)
        elif "their school key" in text:
            handed_in.append(find(r"envelope from (.+) with", text))
        elif "inhalers" in text and not slip.trusts_the_register:
            medicines = medicines - {find(r"from the (.+) to the", text)} | {find(r"to the (.+) today", text)}
        elif "is dead" in text and "badges again" not in last:
            readers.discard(door["Room"])

    lost, lost_on = {}, dict[str, str]()
    for key in (key for key in keys if key["Status"] == "Issued" and key["Holder"] not in handed_in):
        holder = next(person for person in staff if person["employeeNumber"] == key["Employee number"])
        if slip.matches_by_name:
            matches = [person for person in staff if f"{person['firstName']} {person['lastName']}" == key["Holder"]]
            holder = max(matches, key=lambda person: person["status"])
        day = (
            holder["terminationDate"]
            if holder["status"] == "Inactive"
            else reports.get((holder["workEmail"], key["Cut"]))
        )
        if day and day > key["Last sighted"]:
            lost[key["id"]] = {"Status": "Lost"}
            lost_on[key["Cut"]] = max(day, lost_on.get(key["Cut"], ""))
    api.airtable.update("School Keys", "Keys", lost)

    workspace = asana.get("/workspaces")["data"][0]["gid"]
    projects = asana.every("/projects", "data", workspace=workspace)
    project = next(project["gid"] for project in projects if project["name"] == "Lock changes")
    sections = {section["name"]: section["gid"] for section in asana.every(f"/projects/{project}/sections", "data")}
    secured = {}
    for task in asana.every(f"/projects/{project}/tasks", "data", opt_fields="name,completed_at"):
        notes = " ".join(story["text"] for story in asana.every(f"/tasks/{task['gid']}/stories", "data"))
        if "put it back" not in notes or slip.trusts_ticked_tasks:
            secured[task["name"].split()[-1]] = (task["completed_at"] or str(api.today))[:10]

    def latest_loss(cut: str | None) -> str:
        return max(lost_on.get(cut, ""), latest_loss(parents[cut])) if cut else ""

    for door in doors:
        section = "Urgent" if door["Room"] in medicines else "Routine"
        if latest_loss(door["Cut"]) > secured.get(door["Door"], "") and (
            section == "Urgent" or door["Room"] not in readers
        ):
            fields = {"name": f"Change core {door['Door']}", "due_on": api.today + timedelta(days=days[section])}
            place = {"projects": [project], "memberships": [{"project": project, "section": sections[section]}]}
            asana.post("/tasks", {"data": fields | place})
