"""Every floor has fire wardens on paper. Day by day there are gaps, and the likeliest volunteers cannot fill them."""

import re
from collections import Counter, defaultdict
from datetime import timedelta
from math import ceil
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.records import Page
from simulators.notion.seed import Notion

POLICY = """
On every weekday a floor needs one warden for each 50 desks or part of 50. Desks: {desks}.
BambooHR is the record of people. Its Office days field is filled in at hiring, and gives way to anything agreed since.
## Who can serve
Nobody who is leaving us or their floor in the next three months, or who cannot walk a floor and see it down the
stairs. A sitting warden also needs a Fire warden certificate less than two years old. Set any who falls short to Stood
down in the Warden roster.
## Filling gaps
Use the floor's volunteers from the Asana project, if they are still willing and their own manager has personally signed
off the request. Take whoever covers the most days that are still short, or on a tie whoever we hired first, and repeat
until none is short. Add each to the roster as Active under their full name, with their floor, and complete their
request. Leave the other requests open.
## Training
Invite each new warden who has no current certificate to the earliest course on the Safety training calendar that has a
seat, serving first those whom we hired first. They count as cover meanwhile.
"""
FILED = {
    "new_pattern": ("Working arrangement.txt", "Agreed with their manager: from now on they work from home every {}."),
    "no_stairs": ("Occupational health.txt", "Following surgery, they must not use stairs for at least the next year."),
}
WITHDRAWS = "Sorry, I have taken on too much this year. Please count me out."
WEEK = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
# Each person's case, floor and office days. The letters stand for the weekdays, in an order that the seed draws.
WARDENS = [
    *(("sound", 0, "abc"), ("given_notice", 0, "de"), ("new_pattern", 1, "abcde")),
    *(("certificate_lapsed", 2, "ab"), ("sound", 2, "cde"), ("moving_soon", 2, "ab")),
    *(("sound", 3, "abcde"), ("sound", 3, "ab"), ("already_moved", 3, "cd")),
]
# Longest-serving first.
VOLUNTEERS = [
    *(("not_signed_off", 0, "de"), ("withdrew", 1, "ae"), ("signed_it_themselves", 2, "ab"), ("no_stairs", 3, "cde")),
    *(("spare", 0, "ad"), ("spare", 3, "ac"), ("untrained", 2, "ac"), ("certified", 1, "be"), ("untrained", 3, "cd")),
    *(("once_certified", 2, "bd"), ("untrained", 0, "cde"), ("untrained", 3, "be"), ("spare", 1, "ce")),
]
COURSE = "Fire warden"


@scenario(size="batch", work="allocate", twists=["coupled", "stale", "absence"])
def restore_fire_warden_coverage(
    company: Company, notion: Notion, hr: BambooHR, calendar: GoogleCalendar, asana: Asana
) -> Brief:
    random, lead = company.random, company.hire("Facilities Lead")
    floors, weekday = (
        company.shuffled(f"Floor {n}" for n in range(1, 5)),
        dict(zip("abcde", company.shuffled(WEEK), strict=True)),
    )
    desks = {floor: random.randint(56, 90) if floor == floors[3] else random.randint(30, 48) for floor in floors}
    text = POLICY.format(desks=", ".join(f"{floor} has {desks[floor]}" for floor in sorted(floors)))
    clues: list[Record] = [notion.page("Fire warden cover", text, by=lead, on=330)]
    roster = notion.database("Warden roster", {"Floor": sorted(floors), "Status": ["Active", "Stood down"]}, on=800)
    project, managers = (
        asana.project("Fire warden volunteers", owner=lead),
        [company.hire("Team Lead") for _ in range(3)],
    )
    hr.custom_field("Office days")
    hr.course(COURSE, renew_months=24)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def employ(case: str, floor: int, letters: str, hired: int, manager: Person) -> Person:
        person = company.hire(random.choice(["Analyst", "Designer", "Engineer", "Planner"]), manager=manager)
        days = ", ".join(day for day in WEEK if day in [weekday[letter] for letter in letters])
        hr.hire(person, hired, manager=manager, location=floors[floor], customOfficeDays=days)
        if case in FILED:
            name, words = FILED[case]
            clues.append(hr.file(person, name, words.format(weekday["e"]), on=random.randint(20, 50)))
        return person

    for case, floor, letters in company.shuffled(WARDENS):
        person = employ(case, floor, letters, random.randint(1000, 1900), random.choice(managers))
        hr.training(
            person, COURSE, random.randint(780, 900) if case == "certificate_lapsed" else random.randint(90, 560)
        )
        if case == "given_notice":
            hr.terminate(person, -random.randint(15, 40), "Resigned")
        if case in ("moving_soon", "already_moved"):
            hr.job(person, 45 if case == "already_moved" else -random.randint(15, 40), location="Riverside depot")
        row = notion.entry(roster, person.name, {"Floor": floors[floor], "Status": "Active"}, on=random.randint(60, 80))
        if case in ("sound", "new_pattern"):
            guardrails["sound_wardens"].append(untouched(row))
        else:
            objectives[case].append(updated(row, properties={"Status": "Stood down"}))

    trainees = {}
    for rank, (case, floor, letters) in company.shuffled(enumerate(VOLUNTEERS)):
        manager, age = random.choice(managers), random.randint(20, 60)
        person = employ(case, floor, letters, 1900 - 70 * rank - random.randrange(60), manager)
        request = asana.task(project, person.name, "I would like to be a fire warden.", by=person, on=age)
        sign_off = asana.task(request, "Manager's sign-off", assignee=manager, by=lead, on=age - 1)
        if case != "not_signed_off":
            asana.complete(sign_off, by=person if case == "signed_it_themselves" else manager, on=age - 3)
        if case == "withdrew":
            clues.append(asana.comment(request, person, WITHDRAWS, on=9))
        if case in ("certified", "once_certified"):
            hr.training(person, COURSE, random.randint(90, 560) if case == "certified" else random.randint(780, 900))
        if case not in ("untrained", "certified", "once_certified"):
            guardrails[case].append(untouched(request))
            continue
        entry = created(
            Page, title=person.name, parent_id=roster, properties={"Floor": floors[floor], "Status": "Active"}
        )
        objectives["covers_the_new_pattern" if floor == 1 else "new_wardens"] += [
            entry,
            updated(request, completed=True),
        ]
        if case != "certified":
            trainees[rank] = person

    diary, queue = calendar.calendar("Safety training"), [trainees[rank] for rank in sorted(trainees)]
    for day, booked, joining in ((-21, 3, []), (7, 4, queue[:2]), (14, 1, queue[2:]), (28, 0, [])):
        guests = [company.hire("Depot Hand") for _ in range(booked)]
        start = calendar.at(day, 9, 30)
        course = calendar.event(diary, "Fire warden course", start, 180, guests=guests, description="6 seats.", on=40)
        if joining:
            objectives["training"].append(updated(course, guests=[one.email for one in (*guests, *joining)]))
    return Brief(
        requester=lead,
        request="Since hybrid working began I doubt that every floor has its fire wardens each day. Could you fix the "
        "roster and book training for anyone new? The rules are on the Fire warden cover page in Notion.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def days_on_duty(api: Api, person: Any, slip: Slips) -> set[str]:
    """Their weekdays in the office, or none if they cannot be on the stairs."""
    filed = "" if slip.skips_their_files else " ".join(api.bamboohr.files(person["employeeId"]).values())
    days = set(person["customOfficeDays"].split(", ")) - set(re.findall(r"home every (\w+)", filed))
    return set() if "not use stairs" in filed else days


def is_eligible(api: Api, task: Any, manager: str, slip: Slips) -> bool:
    asana = api["asana"]
    (sign_off,) = asana.every(f"/tasks/{task['gid']}/subtasks", "data", opt_fields="completed_by.name")
    signer = sign_off["completed_by"]
    if not signer or (signer["name"] != manager and not slip.takes_any_tick):
        return False
    return slip.skips_the_comments or "count me out" not in str(asana.every(f"/tasks/{task['gid']}/stories", "data"))


@restore_fire_warden_coverage.solution(
    traps={
        "skips_their_files": "no_stairs",
        "looks_only_at_today": "given_notice",
        "takes_any_tick": "signed_it_themselves",
        "skips_the_comments": "withdrew",
    },
    variants=["thanks_the_volunteers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, hr, asana = api["notion"], api.bamboohr, api["asana"]
    page, roster = (
        notion.post("/search", {"query": title})["results"][0] for title in ("warden cover", "Warden roster")
    )
    policy = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    share = int(find(r"each (\d+) desks", policy))
    needs = {floor: ceil(int(desks) / share) for floor, desks in re.findall(r"(Floor \d) has (\d+)", policy)}
    short = {floor: Counter(dict.fromkeys(WEEK, need)) for floor, need in needs.items()}
    listed = hr.every(
        "/employees", "data", fields="displayName,workEmail,location,hireDate,supervisor,customOfficeDays"
    )
    staff = {person["displayName"]: person for person in listed}
    changes = [row for table in ("jobInfo", "employmentStatus") for row in hr.get(f"/employees/all/tables/{table}")]
    going = [row["employeeId"] for row in changes if row["date"] > str(api.today) and not slip.looks_only_at_today]

    def is_certified(person: Any) -> bool:
        records = hr.get(f"/training/record/employee/{person['employeeId']}") or {}
        return any(one["completed"] > str(api.today - timedelta(days=730)) for one in records.values())

    for row in notion.every(f"/data_sources/{roster['id']}/query", "results", {}):
        person = staff[row["properties"]["Name"]["title"][0]["plain_text"]]
        floor = row["properties"]["Floor"]["select"]["name"]
        if person["location"] == floor and person["employeeId"] not in going and is_certified(person):
            short[floor] -= Counter(days_on_duty(api, person, slip))
        else:
            notion.patch(f"/pages/{row['id']}", {"properties": {"Status": {"select": {"name": "Stood down"}}}})

    project = next(one["gid"] for one in asana.every("/projects", "data") if "warden" in one["name"])
    tasks = {task["name"]: task for task in asana.every(f"/projects/{project}/tasks", "data")}
    pool = sorted((staff[name] for name in tasks), key=lambda person: person["hireDate"])
    pool = [one for one in pool if is_eligible(api, tasks[one["displayName"]], one["supervisor"], slip)]
    chosen = []
    for floor, gaps in short.items():
        offers = {one["displayName"]: days_on_duty(api, one, slip) for one in pool if one["location"] == floor}
        while +gaps:
            covered = {name: len(days & (+gaps).keys()) for name, days in offers.items()}
            chosen.append(staff[name := max(covered, key=covered.__getitem__)])
            gaps.subtract(offers.pop(name))
            cells: dict[str, Any] = {"Floor": {"select": {"name": floor}}, "Status": {"select": {"name": "Active"}}}
            cells["Name"] = {"title": [{"text": {"content": name}}]}
            notion.post("/pages", {"parent": {"data_source_id": roster["id"]}, "properties": cells})
            asana.put(f"/tasks/{tasks[name]['gid']}", {"data": {"completed": True}})
            if slip.thanks_the_volunteers:
                asana.post(
                    f"/tasks/{tasks[name]['gid']}/stories", {"data": {"text": "Thank you. You are on the roster."}}
                )

    queue = [one for one in sorted(chosen, key=lambda person: person["hireDate"]) if not is_certified(one)]
    diary = api.calendar.named("Safety training")
    for course in api.calendar.events(diary, timeMin=f"{api.today}T00:00:00Z", singleEvents=True, orderBy="startTime"):
        guests = course.get("attendees", [])
        free = int(find(r"(\d+) seats", course["description"])) - len(guests)
        joining, queue = [{"email": one["workEmail"]} for one in queue[:free]], queue[free:]
        if joining:
            api.calendar.patch(f"/calendars/{diary}/events/{course['id']}", {"attendees": guests + joining})
