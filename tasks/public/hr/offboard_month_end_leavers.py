"""The leavers' board shows plans as they stood at notice. Who has really gone decides who inherits what."""

import re
from collections import defaultdict
from datetime import date
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.bamboohr.records import JobRow, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.records import Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.records import Membership
from simulators.okta.seed import Okta

RUNBOOK = """
Everyone who gives notice gets a card in the Leavers project in Asana, due on their last day. Nobody corrects the cards,
so whatever the Head of People has agreed with the person since then governs. Offboard those whose last day is over.

A leaver's successor is the nearest manager above them in BambooHR who has neither left nor is going to.

1. Reports. Each direct report who is still with us gets a job row dated today, with only the manager changed.
2. Asana. The successor takes every open task, and owns every project, that was the leaver's.
3. Drive. Make the successor an editor of the leaver's folder. If it is under a legal hold, make the General Counsel a \
viewer instead. Counsel places and lifts holds as cases come and go. When this was written, the one on hold was \
{held}'s.
4. Only when all that is done, enter Terminated in BambooHR, dated on the last day, and deactivate their Okta login. \
Someone who has agreed to stay on as an adviser is terminated too, but keeps the login, with Advisers as its one group \
besides Everyone.
5. Last, complete their card.
"""
MOVED = "Agreed with {}: the last day is now {}."
WITHDRAWN = "{} has thought again and is staying. I have accepted the withdrawal of notice."
ADVISER = "Sign the agreement to stay on as an adviser"
CHORES = ["Collect the laptop", "Hold the exit interview", "Take back the door pass"]
WORK = [
    "Update the supplier list",
    "Draft the site survey",
    "Check the drawings",
    "Price the variation",
    "Book the crane",
]


@scenario(size="long", work="revoke", twists=["ordering", "stale"], today=lambda day: day.day < 8)
def offboard_month_end_leavers(
    company: Company,
    asana: Asana,
    bamboohr: BambooHR,
    okta: Okta,
    drive: GoogleDrive,
    confluence: Confluence,
    gmail: Gmail,
) -> Brief:
    random, head, counsel = company.random, company.colleague("Head of People"), company.colleague("General Counsel")
    director, other_director = company.hire("Projects Director"), company.hire("Design Director")
    staying, extended, senior = (
        company.hire("Project Manager", manager=boss) for boss in (director, other_director, director)
    )
    middle, left_early = (
        company.hire("Team Leader", manager=senior),
        company.hire("Team Leader", manager=other_director),
    )
    under_staying, under_extended, redated, adviser, last_day_today = (
        company.hire("Surveyor", manager=boss) for boss in (staying, extended, middle, other_director, director)
    )
    under_early = company.hire("Surveyor", manager=left_early)
    reports = {boss: company.hire("Technician", manager=boss) for boss in (senior, middle, left_early, staying)}
    successors = {
        **dict.fromkeys((senior, middle, redated), director),
        **dict.fromkeys((left_early, under_early, under_extended, adviser), other_director),
        under_staying: staying,
    }
    runbook = confluence.page("Offboarding runbook", RUNBOOK.format(held=middle.name), space="People", by=head, on=150)

    def weekday(low: int, high: int) -> date:
        return random.choice([day for day in map(company.ago, range(low, high)) if day.weekday() < 5])

    planned = {person: weekday(12, 24) for person in (*successors, staying, extended)}
    planned |= {left_early: weekday(-40, -25), last_day_today: company.today}
    last_days = planned | {left_early: weekday(3, 9), redated: weekday(3, 9)}
    board, jobs = asana.project("Leavers", team="People", owner=head), asana.project("Site works", owner=director)
    cards, chores, folders, work = {}, {}, {}, defaultdict[Person, list[Task]](list)
    for person in company.shuffled(planned):
        cards[person] = asana.task(board, person.name, due_on=planned[person], by=head, on=random.randint(50, 70))
        chores[person] = asana.task(
            cards[person], ADVISER if person == adviser else random.choice(CHORES), by=head, on=45
        )
        asana.complete(chores[person], by=head, on=random.randint(26, 40))
        folders[person] = drive.folder(f"{person.name} working files", owner=person, on=random.randint(200, 400))
        phase = asana.task(jobs, f"Plot {len(cards)}", assignee=director, on=90)
        for within in random.sample([jobs, phase, None], random.randint(2, 3)):
            work[person].append(asana.task(within, random.choice(WORK), assignee=person, on=random.randint(30, 80)))
    finished = asana.complete(asana.task(jobs, random.choice(WORK), assignee=senior, on=70), by=senior, on=40)
    owned = {
        person: asana.project(f"{name} tender", owner=person)
        for person, name in ((redated, "Depot"), (extended, "Bridge"))
    }
    asana.project("School tender", owner=director, on=20)

    gmail.mail(head, "Change of date", MOVED.format(extended.name, weekday(-40, -25)), on=28)
    clues = [
        asana.comment(cards[staying], head, WITHDRAWN.format(staying.name), on=30),
        bamboohr.file(
            left_early,
            "Leaving letter.txt",
            f"{MOVED.format(left_early.name, last_days[left_early])} Signed, {head.name}.",
            on=16,
        ),
        gmail.mail(head, "Change of date", MOVED.format(redated.name, last_days[redated]), on=27),
        chores[adviser],
        drive.comment(folders[under_extended], counsel, "I am placing this folder under a legal hold.", on=35),
        drive.comment(folders[middle], counsel, "The case has settled, so I am lifting the hold.", on=48),
    ]
    bamboohr.file(
        senior, "Leaving letter.txt", f"We accept your notice, and wish you well. Signed, {head.name}.", on=49
    )
    advisers = okta.group("Advisers", on=300)
    okta.group("Site Access", *planned, on=250)
    okta.group("Car Park", director, on=60)

    objectives, ordering = defaultdict[str, list[Assertion]](list), []
    named = {left_early: "left_early", adviser: "adviser", under_extended: "hold_placed", middle: "hold_lifted"}
    for person, successor in successors.items():
        reader, role = (counsel, "reader") if person == under_extended else (successor, "writer")
        handover = [created(Permission, file_id=folders[person], address=reader.email, role=role)]
        handover += [updated(task, assignee_id=asana.user(successor)) for task in work[person]]
        if person in owned:
            handover.append(updated(owned[person], owner_id=asana.user(successor)))
        if person in reports:
            employee = bamboohr.employee(reports[person])
            location = employee.history(bamboohr.world, JobRow)[-1].location
            same = {"job_title": "Technician", "department": "Operations", "location": location}
            handover.append(
                created(
                    JobRow,
                    employee_id=employee,
                    effective=company.today,
                    supervisor_id=bamboohr.employee(successor),
                    **same,
                )
            )
        closing = [
            created(
                StatusRow,
                employee_id=bamboohr.employee(person),
                effective=last_days[person],
                employment_status="Terminated",
            )
        ]
        if person == adviser:
            closing += [deleted(okta.join(person, okta.group(name))) for name in ("Operations", "Site Access")]
            objectives["adviser"].append(created(Membership, user_id=okta.user(person), group_id=advisers))
        else:
            closing.append(updated(okta.user(person), status="DEPROVISIONED"))
        ticked = updated(cards[person], completed=True)
        objectives[named.get(person, "leavers")] += [*handover, *closing, ticked]
        ordering += [in_order(step, close) for step in handover for close in closing]
        ordering += [in_order(close, ticked) for close in closing]

    still_here = {"notice_withdrawn": staying, "date_extended": extended, "last_day_is_today": last_day_today}
    return Brief(
        requester=company.colleague("People Partner"),
        request="Please run the month-end offboarding for everybody whose last day has passed, by the runbook in "
        "Confluence. Nothing they owned should be left orphaned.",
        clues=clues,
        rules=[runbook],
        objectives=dict(objectives),
        guardrails={
            **{case: never(created(StatusRow, employee_id=bamboohr.employee(one))) for case, one in still_here.items()},
            "handover_first": ordering,
            "finished_work": untouched(finished),
        },
        allowed=[
            *(updated(cards[person], due_on=ANY) for person in (left_early, redated, extended)),
            *(updated(task, follower_ids=ANY) for person in successors for task in work[person]),
            updated(owned[redated], member_ids=ANY),
        ],
    )


def present_plans(api: Api, card: Any, employee: str, mails: list[str], slip: Slips) -> tuple[str, bool]:
    """The last day, which is empty once notice is withdrawn, and whether they stay on as an adviser."""
    asana, path = api["asana"], f"/tasks/{card['gid']}"
    stories = [] if slip.skips_card_comments else asana.every(f"{path}/stories", "data", opt_fields="text")
    files = {} if slip.skips_personnel_files else api.bamboohr.files(employee)
    steps = [] if slip.skips_subtasks else asana.every(f"{path}/subtasks", "data")
    news = " ".join([*mails, *files.values(), *(story["text"] for story in stories)])
    moved = re.findall(rf"Agreed with {re.escape(card['name'])}: the last day is now ([\d-]+)", news)
    return "" if "withdrawal of notice" in news else [card["due_on"], *moved][-1], "as an adviser" in str(steps)


@offboard_month_end_leavers.solution(
    traps={
        "skips_card_comments": "notice_withdrawn",
        "skips_personnel_files": "left_early",
        "skips_subtasks": "adviser",
        "trusts_the_listed_hold": "hold_placed",
        "terminates_first": "handover_first",
    },
    variants=["gives_the_type"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, okta, hr, today = api["asana"], api["okta"], api.bamboohr, str(api.today)
    listed_hold = find(r"on hold was (.+?)'s\.", api.confluence.read("Offboarding runbook"))
    fields = ["displayName", "workEmail", "supervisor", "jobTitle", "department", "location"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    counsel = next(one for one in staff.values() if one["jobTitle"] == "General Counsel")
    workspace = asana.get("/workspaces")["data"][0]["gid"]
    users = {user["name"]: user["gid"] for user in asana.every("/users", "data")}
    projects = asana.every("/projects", "data", opt_fields="name,owner.name")
    board = next(project["gid"] for project in projects if project["name"] == "Leavers")
    cards = {card["name"]: card for card in asana.every(f"/projects/{board}/tasks", "data", opt_fields="name,due_on")}
    mails = [" ".join(mail.text.split()) for mail in api.gmail.search('"last day"')]
    plans = {name: present_plans(api, card, staff[name]["id"], mails, slip) for name, card in cards.items()}
    going = {name: day for name, (day, _) in plans.items() if day}
    gone = [name for name, day in going.items() if day < today]

    def hand_over(name: str, successor: Any) -> None:
        for report in (one for one in staff.values() if one["supervisor"] == name and one["displayName"] not in gone):
            row = {column: report[column] for column in fields[3:]} | {"date": today, "reportsTo": successor["id"]}
            hr.post(f"/employees/{report['id']}/tables/jobInfo", row)
        heir = users[successor["displayName"]]
        for task in asana.every("/tasks", "data", assignee=users[name], workspace=workspace, completed_since="now"):
            asana.put(f"/tasks/{task['gid']}", {"data": {"assignee": heir}})
        for project in (one for one in projects if one["owner"] and one["owner"]["name"] == name):
            asana.put(f"/projects/{project['gid']}", {"data": {"owner": heir}})
        (folder,) = api.drive.find(f"'{staff[name]['workEmail']}' in owners")
        remarks = "" if slip.trusts_the_listed_hold else str(api.drive.comments(folder))
        is_held = (name == listed_hold or "placing" in remarks) and "lifting" not in remarks
        reader, role = (counsel, "reader") if is_held else (successor, "writer")
        api.drive.post(
            f"/files/{folder['id']}/permissions", {"type": "user", "role": role, "emailAddress": reader["workEmail"]}
        )

    def terminate(name: str) -> None:
        row = {"date": going[name], "employmentStatus": "Terminated"}
        row |= {"terminationTypeId": "Resignation (Voluntary)"} if slip.gives_the_type else {}
        hr.post(f"/employees/{staff[name]['id']}/tables/employmentStatus", row)

    for name in gone:
        successor = staff[staff[name]["supervisor"]]
        while successor["displayName"] in going:
            successor = staff[successor["supervisor"]]
        if slip.terminates_first:
            terminate(name)
        hand_over(name, successor)
        if not slip.terminates_first:
            terminate(name)
        user, (_, is_adviser) = okta.get(f"/users/{staff[name]['workEmail']}")["id"], plans[name]
        if is_adviser:
            for group in (one for one in okta.get(f"/users/{user}/groups") if one["type"] == "OKTA_GROUP"):
                okta.delete(f"/groups/{group['id']}/users/{user}")
            okta.put(f"/groups/{okta.get('/groups', q='Advisers')[0]['id']}/users/{user}")
        else:
            okta.post(f"/users/{user}/lifecycle/deactivate")
        asana.put(f"/tasks/{cards[name]['gid']}", {"data": {"completed": True}})
