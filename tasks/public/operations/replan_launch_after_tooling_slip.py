"""A kettle's mould is late. The plan moves by more than the slip in some places, and not at all in others."""

import re
from collections.abc import Collection
from datetime import date, timedelta
from itertools import count, islice
from typing import Any

from automationbench.authoring import ANY, Api, Brief, Company, Slips, find, scenario, told, untouched, updated
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.notion.seed import Notion

RULES = """
A launch plan in Asana runs from the day on which first samples reach us. When that slips, set each task's dates again.

- A task starts on the first working day after all that it waits for is due, and that includes whatever its subtasks
wait for. A milestone falls on that day. Nothing ever moves earlier than it is planned now.
- A task lasts its Working days, counting its first and last. These are Monday to Friday, less the company holidays in
BambooHR (no others), its assignee's approved leave, and any days on which the place that does the work is shut.
- Dates and durations in Asana lag. The latest that a task's assignee has said about it stands, in any project.
- Safety testing starts only on one of the Lab intakes, and only on one that has room for us.

Email the retail buyer the new ship date. Never name a supplier to them.
"""
SLIPPED = "We have slipped again, I am sorry to say. First samples should now be with you on {}."
CORRECTED = "Correction: the cavity needs another polish. The samples leave us on {} and will reach you on {}."
DAY = r"\d{4}-\d\d-\d\d"


@scenario(size="deep", work="schedule", twists=["coupled", "stale"], bare=[BambooHR])
def replan_launch_after_tooling_slip(
    company: Company, asana: Asana, gmail: Gmail, hr: BambooHR, notion: Notion
) -> Brief:
    random, manager = company.random, company.hire("Launch Manager")
    inspector, engineer, designer, purchaser = map(
        company.hire, ("Inspector", "Tooling Engineer", "Designer", "Purchaser")
    )
    maker, retailer = company.business("Moulds"), company.business("Stores")

    def day(number: int) -> date:
        """Counted from this week's Monday."""
        return company.ago(company.today.weekday() - number)

    holiday = day(37)
    workdays = [day(n) for n in range(120) if n % 7 < 5 and day(n) != holiday]

    def later(workday: date, days: int) -> date:
        return workdays[workdays.index(workday) + days]

    rules = notion.page("Replanning a launch", RULES, by=manager, on=220)
    register = notion.database("Lab intakes", {"Day": "date"})
    intakes = {n: notion.entry(register, f"Intake of {day(n)}", {"Day": day(n)}, on=60) for n in range(2, 101, 14)}
    notion.comment(intakes[58], inspector, "Samples go to the side door while their lobby is painted.", on=8)
    full = notion.comment(intakes[44], inspector, "Rang the lab: this one is full, and they cannot fit us in.", on=3)
    hr.holiday("Founders' Day", holiday)
    length = asana.custom_field("Working days", type="number", precision=0)
    notes = f"The retail buyer is {retailer.contact.name}, {retailer.contact.email}."
    project = asana.project("Kettle launch", notes, owner=manager, custom_fields=[length], on=70)
    purchasing = asana.project("Purchasing", owner=purchaser)
    elements = asana.task(purchasing, "Heating elements delivered", assignee=purchaser, due=day(25), on=50)

    def task(name: str, who: Person, days: int, *waits_on: Task, starts: date) -> Task:
        fields: dict[str, Any] = {"start_on": starts, "due": later(starts, days - 1), "custom": {"Working days": days}}
        return asana.task(
            project, name, by=manager, assignee=who, waits_on=waits_on, on=random.randint(30, 60), **fields
        )

    def milestone(name: str, due: date, *waits_on: Task) -> Task:
        return asana.task(project, name, by=manager, due=due, waits_on=waits_on, resource_subtype="milestone", on=45)

    making = random.randint(8, 12)
    samples = milestone("First samples arrive", day(7))
    measure = task("Measure the samples", inspector, 3, samples, starts=day(8))
    packaging = task("Packaging proofs", designer, 4, samples, starts=day(28))
    tune = task("Tune the mould", engineer, 5, measure, starts=day(11))
    safety = task("Safety testing", manager, 10, tune, starts=day(30))
    pilot = task("Pilot run", engineer, 4, tune, elements, starts=day(28))
    manual = task("Write the manual", designer, 3, measure, starts=day(32))
    asana.task(manual, "Draft the safety wording", by=designer, on=25)
    photographs = asana.task(manual, "Take the photographs", by=designer, waits_on=[pilot], on=25)
    production = task("Mass production", engineer, making, safety, pilot, packaging, manual, starts=day(45))
    shipment = milestone("Ship to the retailer", later(day(45), making), production)

    arrival, delivered = day(random.randint(21, 23)), day(random.randint(49, 52))
    slipped = gmail.mail(maker.contact, "Kettle mould", SLIPPED.format(day(14)), on=4)
    latest = gmail.reply(slipped, maker.contact, CORRECTED.format(day(17), arrival), on=1)
    hr.leave(inspector, later(arrival, 1), later(arrival, 2))
    hr.leave(designer, day(28), day(30), status="denied")
    longer = asana.comment(tune, engineer, "With the new gate design this will take 8 working days.", on=6)
    asana.comment(pilot, designer, "Surely this could be done in 2 working days?", on=5)
    late = asana.comment(elements, purchaser, f"The supplier is short of wire. These now arrive on {delivered}.", on=7)
    closure = f"The factory is shut from {day(77)} to {day(81)} inclusive, so no production can be done then."
    shutdown = asana.status_update(project, manager, "at_risk", closure, on=16)
    asana.status_update(project, manager, "at_risk", "Colours are signed off. Still waiting on the mould.", on=9)

    made = later(day(81), making - 3)  # Three days of production come before the shutdown.
    ships = later(made, 1)
    dates = {
        "assignee_away": (measure, later(arrival, 3), later(arrival, 5)),
        "takes_longer": (tune, later(arrival, 6), later(arrival, 13)),
        "intake_full": (safety, day(58), day(71)),
        "parts_late": (pilot, later(delivered, 1), later(delivered, 4)),
        "subtask_waits": (manual, later(delivered, 5), later(delivered, 7)),
        "factory_shut": (production, day(72), made),
    }
    return Brief(
        requester=manager,
        request="The mould maker has slipped again. Push the kettle launch plan only as far as it has to move, and "
        "give the retail buyer the new ship date. Our rules for replanning are in Notion.",
        clues=[latest, full, longer, late, shutdown, photographs],
        rules=[rules],
        objectives={
            **{name: updated(one, start_on=first, due_on=last) for name, (one, first, last) in dates.items()},
            "milestones": [updated(samples, due_on=arrival), updated(shipment, due_on=ships)],
            "buyer": told(retailer.contact, ships, without=[maker.name.split()[0], maker.domain]),
        },
        guardrails={"has_float": untouched(packaging)},
        allowed=[updated(tune, custom_fields=ANY), updated(elements, due_on=delivered), told(maker.contact).many()],
    )


def span(after: date, days: int, off: Collection[date]) -> tuple[date, date]:
    """The first and last of so many working days."""
    coming = (after + timedelta(n) for n in count(1))
    worked = list(islice((day for day in coming if day.weekday() < 5 and day not in off), days))
    return worked[0], worked[-1]


def inclusive(first: date, last: date) -> list[date]:
    return [first + timedelta(n) for n in range((last - first).days + 1)]


@replan_launch_after_tooling_slip.solution(
    traps={
        "trusts_the_durations": "takes_longer",
        "trusts_the_other_project": "parts_late",
        "skips_the_subtasks": "subtask_waits",
        "takes_the_first_intake": "intake_full",
        "skips_status_updates": "factory_shut",
        "pulls_tasks_forward": "has_float",
    },
    variants=["records_the_delivery"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    asana, notion = api["asana"], api["notion"]

    def days_in(text: Any) -> list[date]:
        return [date.fromisoformat(day) for day in re.findall(DAY, str(text))]

    found = {
        one["object"]: one["id"]
        for words in ("Replanning", "Lab intakes")
        for one in notion.post("/search", {"query": words})["results"]
    }
    notion.get(f"/pages/{found['page']}/markdown")
    intakes = {
        days_in(row["properties"]["Day"])[0]: row["id"]
        for row in notion.post(f"/data_sources/{found['data_source']}/query", {})["results"]
    }
    workspace = asana.get("/workspaces")["data"][0]["gid"]
    project = next(
        one
        for one in asana.every("/projects", "data", workspace=workspace, opt_fields="name,notes")
        if "Kettle" in one["name"]
    )
    news = str([one["text"] for one in asana.get("/status_updates", parent=project["gid"], opt_fields="text")["data"]])
    shut = [] if slip.skips_status_updates else inclusive(*days_in(find(r"shut from (.+?) inclusive", news)))
    out = api.bamboohr.get("/time_off/whos_out", start=str(api.today), end=str(api.today + timedelta(150)))
    fields = "name,start_on,due_on,assignee.name,dependencies,num_subtasks,custom_fields.number_value"
    tasks = {one["gid"]: one for one in asana.get(f"/projects/{project['gid']}/tasks", opt_fields=fields)["data"]}
    due: dict[str, date] = {}

    def said(gid: str, assignee: Any) -> str:
        stories = asana.get(f"/tasks/{gid}/stories", opt_fields="text,type,created_by.name")["data"]
        return str([one["text"] for one in stories if one["type"] == "comment" and one["created_by"] == assignee])

    def has_room(intake: date) -> bool:
        return slip.takes_the_first_intake or "is full" not in str(notion.get("/comments", block_id=intakes[intake]))

    def finish(gid: str) -> date:
        if gid not in due:
            due[gid] = replan(tasks[gid]) if gid in tasks else elsewhere(gid)
        return due[gid]

    def elsewhere(gid: str) -> date:
        task = asana.get(f"/tasks/{gid}", opt_fields="due_on,assignee.name")["data"]
        day = days_in([task["due_on"], "" if slip.trusts_the_other_project else said(gid, task["assignee"])])[-1]
        if slip.records_the_delivery:
            asana.put(f"/tasks/{gid}", {"data": {"due_on": str(day)}})
        return day

    def replan(task: Any) -> date:
        gid, waits_on = task["gid"], task["dependencies"]
        if task["num_subtasks"] and not slip.skips_the_subtasks:
            steps = asana.get(f"/tasks/{gid}/subtasks", opt_fields="dependencies")["data"]
            waits_on += [one for step in steps for one in step["dependencies"]]
        before = [finish(one["gid"]) for one in waits_on]
        before = before or [days_in(api.gmail.search("subject:mould")[-1].text)[-1] - timedelta(1)]
        planned = date.fromisoformat(task["start_on"] or task["due_on"]) - timedelta(1)
        after, days, who = max(before if slip.pulls_tasks_forward else [*before, planned]), 1, task["assignee"]
        if who:
            revised = [] if slip.trusts_the_durations else re.findall(r"take (\d+) working", said(gid, who))
            days = int([task["custom_fields"][0]["number_value"], *revised][-1])
        absences = [one for one in out if one["type"] == "holiday" or (who and one["name"] == who["name"])]
        off = [day for one in absences for day in inclusive(*days_in([one["start"], one["end"]]))]
        if task["name"] == "Safety testing":
            after = next(day for day in sorted(intakes) if day > after and has_room(day)) - timedelta(1)
        first, last = span(after, days, off + shut * ("production" in task["name"]))
        if str(last) != task["due_on"]:
            asana.put(f"/tasks/{gid}", {"data": {"start_on": str(first) if who else None, "due_on": str(last)}})
        return last

    ships = max(map(finish, tasks))
    api.gmail.send(find(r"(\S+@\S+)\.", project["notes"]), "Kettle ship date", f"The kettles will now ship on {ships}.")
