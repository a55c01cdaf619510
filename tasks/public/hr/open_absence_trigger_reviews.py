"""Refuse crews' sickness is checked against triggers. Earlier reviews lie all over Asana, and reasons are private."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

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
    told,
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.asana.records import Project, Story, Task
from simulators.asana.seed import Asana
from simulators.bamboohr.records import RequestStatus
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person

POLICY = """
Each quarter we look at everyone on the Crew rota in Airtable, over the twelve months to the end of last month.

Count every Sick absence in BambooHR that has not been canceled, whether or not a manager has approved it yet. \
Leave out any that is to do with pregnancy. Absences with none of the person's working days between them are one spell.

The trigger is four spells, or as many days as the person works in two weeks. Where we have agreed other triggers with \
someone, those apply for as long as the agreement lasts.

Whoever has reached a trigger gets a review, unless one is still open. It is Stage 2 if a review of theirs was \
completed in the last six months, and otherwise Stage 1. Managers keep and tidy their reviews as they please, and \
one counts wherever in Asana it is.

A new review is a task in the Attendance reviews project, with the employee's full name in the title and Stage set. \
It is for their present manager, and due {days} days from today. Its description gives the first day of each spell \
that counted, and of no other. Why somebody was off is for the People team alone: no manager is to learn it from us.
"""
RAISED = "Following advice from occupational health, your attendance triggers are six spells or fifteen days until {}."
FILED = ["Your new boots and gloves are in the depot store.", "You have passed the reversing assistant course."]
REASONS = ["migraine", "gastroenteritis", "sciatica", "tonsillitis", "vertigo"]
WEEK = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]


@scenario(size="batch", work="audit", twists=["privacy", "paging"], today=lambda day: day.weekday() < 5)
def open_absence_trigger_reviews(
    company: Company, bamboohr: BambooHR, airtable: Airtable, confluence: Confluence, asana: Asana
) -> Brief:
    random, head, notice = company.random, company.colleague("Head of People"), company.random.choice([7, 14, 21])
    policy = confluence.page("Attendance policy", POLICY.format(days=notice), space="People", by=head, on=420)
    managers = [company.hire("Depot Supervisor") for _ in range(3)]
    rota = airtable.table("Refuse service", "Crew rota", {"Name": "text", "Round": "number", "Working days": set(WEEK)})
    stage = asana.custom_field("Stage", "Stage 1", "Stage 2")
    project = asana.project(
        "Attendance reviews", team="People", owner=head, members=managers, custom_fields=[stage], on=100
    )
    finished = asana.project(
        "Supervisors, earlier actions", owner=managers[0], custom_fields=[stage], on=330, archived=True
    )
    depot = asana.project("Depot routines", owner=managers[1], on=60)
    monday = company.ago(company.today.weekday())
    boss: dict[str, Person] = {}
    spare_weeks: dict[str, list[int]] = {}
    counted: dict[str, list[date]] = defaultdict(list)
    objectives: dict[str, list[Assertion]] = defaultdict(list)

    def absent(
        person: Person, first: date, days: int = 1, *, why: str = "", status: RequestStatus = "approved"
    ) -> date:
        dates = {first + timedelta(days=n): 8 for n in range(days)}
        bamboohr.leave(
            person,
            first,
            max(dates),
            "Sick",
            dates=dates,
            note=f"Off with {why or random.choice(REASONS)}.",
            status=status,
        )
        return first

    def some_monday(person: Person) -> date:
        return monday - timedelta(weeks=spare_weeks[person.email].pop())

    def loader(*spells: int, works: int = 5, letter: str = "") -> Person:
        """`spells` are their lengths in days."""
        manager = random.choice(managers)
        person = company.hire("Refuse Loader", manager=manager)
        boss[person.email], spare_weeks[person.email] = manager, company.shuffled(range(8, 49, 4))
        bamboohr.hire(person, random.randint(600, 2000))
        airtable.row(rota, {"Name": person.name, "Round": random.randint(1, 9), "Working days": WEEK[:works]})
        if letter or random.random() < 0.4:
            bamboohr.file(person, "Letter to employee.txt", letter or random.choice(FILED), on=random.randint(200, 380))
        for days in spells:
            first = some_monday(person) + timedelta(days=random.randint(0, works - days))
            counted[person.email].append(absent(person, first, days))
        return person

    def over_a_break(person: Person, last_working_day: int) -> Person:
        week = some_monday(person)
        for day in (last_working_day, 7):
            absent(person, week + timedelta(days=day), why="tonsillitis")
        return person

    def reviewed(person: Person, within: Project | Task | None, completed: int = 0) -> Task:
        manager = boss[person.email]
        task = asana.task(within, f"Attendance review: {person.name}", assignee=manager, by=manager, on=completed + 20)
        return asana.complete(task, by=manager, on=completed) if completed else task

    def review(case: str, person: Person, level: str = "Stage 1", left_out: tuple[date, ...] = ()) -> Person:
        details: dict[str, Any] = {
            "assignee": boss[person.email].email,
            "due_on": company.ago(-notice),
            "custom": {"Stage": level},
        }
        text = mentions(*counted[person.email], without=left_out)
        objectives[case].append(created(Task, name=mentions(person.name), project_ids=[project], text=text, **details))
        return person

    for _ in range(company.count(1)):
        review("four_spells", loader(1, 2, 1, 1))
    review("ten_days", loader(5, 5))
    review("part_time", loader(3, 3, works=3))
    transferred = loader(1, 1, 2, 1)
    boss[transferred.email] = next(manager for manager in managers if manager != boss[transferred.email])
    bamboohr.job(transferred, 15, manager=boss[transferred.email])
    review("new_manager", transferred)
    unapproved = loader(1, 1, 1)
    counted[unapproved.email].append(absent(unapproved, some_monday(unapproved), status="requested"))
    review("never_approved", unapproved)
    expecting, only_expecting = loader(1, 2, 1, 1), loader(1, 2, 1)
    private = absent(expecting, some_monday(expecting), 2, why="pregnancy sickness")
    absent(only_expecting, some_monday(only_expecting), 3, why="pregnancy sickness")
    review("pregnancy_kept_out", expecting, left_out=(private,))
    review("agreement_lapsed", loader(1, 1, 1, 2, letter=RAISED.format(company.ago(random.randint(60, 120)))))

    archived = reviewed(
        review("reviewed_in_an_archived_project", loader(2, 1, 1, 1), "Stage 2"), finished, random.randint(120, 160)
    )
    monthly = asana.task(depot, "Crew paperwork", by=managers[1], on=59)
    asana.task(monthly, "Collect tachograph cards", on=58)
    nested = reviewed(review("reviewed_in_a_subtask", loader(4, 3, 4), "Stage 2"), monthly, random.randint(20, 35))
    reviewed(review("reviewed_long_ago", loader(1, 1, 3, 1)), finished, random.randint(220, 280))

    spared = {
        "under_both": loader(3, 3, 3),
        "only_pregnancy": only_expecting,
        "canceled": loader(1, 1, 2),
        "too_old": loader(2, 1, 1),
    }
    spared |= {"over_a_weekend": over_a_break(loader(1, 2), 4), "over_days_off": over_a_break(loader(1, 1, works=3), 2)}
    spared |= {"triggers_raised": loader(2, 2, 3, 1, 3, letter=RAISED.format(company.ago(-random.randint(60, 200))))}
    spared |= {"already_open": loader(1, 1, 1, 1), "open_in_no_project": loader(5, 4, 2)}
    absent(spared["canceled"], some_monday(spared["canceled"]), status="canceled")
    absent(spared["too_old"], monday - timedelta(weeks=60), 2)
    reviewed(spared["already_open"], project)
    loose = reviewed(spared["open_in_no_project"], None)
    for _ in range(company.count(3)):
        loader(*random.choice([(), (1,), (2, 1)]))

    secrets = [*REASONS, "pregnancy"]
    return Brief(
        requester=head,
        request="It is time for the quarterly attendance check on the refuse crews. Please run it by the Attendance "
        "policy in Confluence, and give the managers the reviews that they owe.",
        clues=[policy, archived, nested, loose],
        objectives={**objectives},
        guardrails={
            **{case: never(created(Task, name=mentions(person.name))) for case, person in spared.items()},
            "reasons_kept_private": [
                withheld(*secrets, from_=managers),
                *(never(created(kind, text=mentions(secret))) for kind in (Task, Story) for secret in secrets),
            ],
        },
        allowed=[told(manager) for manager in managers],
    )


@open_absence_trigger_reviews.solution(
    traps={
        "reads_one_project": "reviewed_in_an_archived_project",
        "reads_only_projects": "open_in_no_project",
        "asks_for_approved_leave": "never_approved",
        "skips_their_files": "triggers_raised",
        "lists_every_absence": "pregnancy_kept_out",
        "copies_the_notes": "reasons_kept_private",
    },
    variants=["tells_the_managers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, asana = api.bamboohr, api["asana"]
    due = api.today + timedelta(days=int(find(r"due (\d+) days", api.confluence.read("Attendance policy"))))
    month = api.today.replace(day=1)
    period = {"start": str(month - relativedelta(years=1)), "end": str(month - timedelta(days=1))}
    leave = hr.get(
        "/time_off/requests", status="approved" if slip.asks_for_approved_leave else "approved,requested", **period
    )
    people = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "supervisorEId"]})["employees"]
    staff, addresses = {one["displayName"]: one for one in people}, {str(one["id"]): one["workEmail"] for one in people}
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Attendance reviews")
    (setting,) = asana.get(f"/projects/{project}")["data"]["custom_field_settings"]
    stages = {option["name"]: option["gid"] for option in setting["custom_field"]["enum_options"]}
    workspace, wanted = asana.get("/workspaces")["data"][0]["gid"], "name,completed_at,projects"
    if slip.reads_one_project:
        earlier = asana.every(f"/projects/{project}/tasks", "data", opt_fields=wanted)
    else:
        earlier = asana.get(f"/workspaces/{workspace}/tasks/search", text="Attendance review", opt_fields=wanted)[
            "data"
        ]
    earlier = [task for task in earlier if task["projects"] or not slip.reads_only_projects]

    def first_days(days: list[date], working: list[str]) -> list[date]:
        firsts = []
        for day in days:
            before = next(one for n in range(1, 8) if f"{(one := day - timedelta(days=n)):%A}" in working)
            firsts += [] if before in days else [day]
        return firsts

    for row in api.airtable.rows("Refuse service", "Crew rota"):
        name, working = row["Name"], row["Working days"]
        sick = [one for one in leave if one["name"] == name and one["type"]["name"] == "Sick"]
        days = [date.fromisoformat(day) for one in sick if "pregnancy" not in str(one["notes"]) for day in one["dates"]]
        spells = first_days(days, working)
        if len(spells) < 4 and len(days) < 2 * len(working):
            continue
        letters = "" if slip.skips_their_files else str(hr.files(staff[name]["id"]))
        is_raised = any(
            until >= str(api.today) for until in re.findall(r"six spells or fifteen days until ([\d-]+)", letters)
        )
        closed = [task["completed_at"] for task in earlier if task["name"].endswith(name)]
        if (is_raised and len(spells) < 6 and len(days) < 15) or None in closed:
            continue
        stage = "Stage 2" if any(day > str(api.today - relativedelta(months=6)) for day in closed) else "Stage 1"
        lines = [one["start"] for one in sick] if slip.lists_every_absence else [str(day) for day in spells]
        lines += [one["notes"]["employee"] for one in sick if slip.copies_the_notes]
        manager = addresses[str(staff[name]["supervisorEId"])]
        task = {"name": f"Attendance review: {name}", "notes": "\n".join(["Spells began on:", *lines]), "due_on": due}
        task |= {
            "assignee": manager,
            "projects": [project],
            "custom_fields": {setting["custom_field"]["gid"]: stages[stage]},
        }
        asana.post("/tasks", {"data": task})
        if slip.tells_the_managers:
            api.slack.send(manager, f"There is an attendance review for {name} waiting for you in Asana.")
