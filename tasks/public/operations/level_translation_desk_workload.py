"""Eight translators are over their hours. The job that looks easiest to move, or the obvious taker, is often wrong."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business, Person, Record
from simulators.notion.seed import Notion
from simulators.salesforce.seed import Salesforce

METHOD = """
A full-timer has 40 hours a week and a part-timer 24, by their status in BambooHR for that week, less approved leave.
Public holidays make no difference. Every job in the Next week project counts in full, started or not. Take three
quarters of its repeats off its words, then allow {rate} words an hour to translate and 1,200 to review.

Go down the jobs once, latest due first. If a job's holder is at that point over their hours, move it, unless it must
stay. It must stay if any work has been done on it (people forget to drag their cards across), or if a running client
contract in Salesforce ties that work to its holder. What an account manager would like is not binding.

Give it to the translator with the most hours free who works from its language and can fit it in. Nobody reviews their
own translation, and a sworn job takes a Sworn translator credential that is in date. If nobody can take it, unassign it
and move it to the Outsource section. Change nothing else.
"""
TIED = "All work for {} and its subsidiaries is to be done by {}."
BEGUN = "I had a spare hour, so the first few pages of this are translated."
REMARKS = ["The client has sent a cleaner scan.", "They want British spelling.", "I have not opened this one yet."]
KEEPS_THE_LATEST = ["said_to_be_begun", "step_ticked_off", "tied_by_contract"]
CASES = [*KEEPS_THE_LATEST, "only_a_preference", "own_translation", "sworn", "going_part_time", "outsourced"]
STEPS = ["Translate the body", "Translate the appendix"]
REVIEW_RATE = 1200


@scenario(size="batch", work="allocate", twists=["coupled", "units", "authority"], today=lambda day: day.weekday() == 3)
def level_translation_desk_workload(
    company: Company, asana: Asana, hr: BambooHR, salesforce: Salesforce, notion: Notion
) -> Brief:
    random, numbers, rate = company.random, company.numbers("J"), company.random.choice([320, 360, 400])
    manager, monday = company.hire("Desk Manager"), company.ago(-4)
    method = notion.page("Levelling the week", METHOD.format(rate=rate), by=manager, on=200)
    *staff, spanish = company.shuffled(company.hire("Translator", "Translation") for _ in range(len(CASES) + 4))
    holders, takers = dict(zip(CASES, staff, strict=False)), staff[len(CASES) :]
    fields = [asana.custom_field(name) for name in ("Client", "Language")]
    fields += [asana.custom_field(name, type="number", precision=0) for name in ("Words", "Repeats")]
    sections = ["Not started", "In progress", "Outsource"]
    finished = asana.project("This week", owner=manager, custom_fields=fields, on=210)
    project = asana.project("Next week", owner=manager, sections=sections, custom_fields=fields)
    clients = [company.business(trade) for trade in ("Pharma", "Motors", "Legal", "Foods", "Insurance", "Devices")]
    accounts = [salesforce.account(client, on=random.randint(500, 800)) for client in clients]
    *others, fond, subsidiary = clients
    group = salesforce.account(company.business("Group"), on=850)
    salesforce.change(accounts[-1], parent=group, on=450)
    terms = TIED.format(group.name, holders["tied_by_contract"].name)
    clues: list[Record] = [salesforce.contract(group, company.ago(200), 24, description=terms)]
    favourite = holders["only_a_preference"]
    salesforce.contract(accounts[-2], company.ago(490), 12, description=TIED.format(fond.name, favourite.name))
    salesforce.note(accounts[-2], "Linguist", f"Please keep all their work with {favourite.name}.", on=30)
    hours = company.shuffled((day, hour) for day in range(5) for hour in range(9, 18))
    deadlines = (datetime.combine(monday + timedelta(days=day), time(hour), company.zone) for day, hour in hours)
    languages = {person: random.choice(["French", "German"]) for person in holders.values()}
    languages |= {holders["outsourced"]: "Finnish", spanish: "Spanish"} | dict.fromkeys(takers, "French, German")
    hr.custom_field("Works from")
    for person, known in languages.items():
        hr.change(person, customWorksFrom=known, on=300)

    def job(
        holder: Person, length: Any, due: datetime, kind: str = "Translate", client: Business | None = None, **more: Any
    ) -> Task:
        repeats = random.randrange(0, 1300, 100)
        words = int(length * (REVIEW_RATE if kind == "Review" else rate)) + repeats * 3 // 4
        custom = {"Client": (client or random.choice(others)).name, "Language": languages[holder].split(",")[0]}
        more |= {"assignee": holder, "due": due, "custom": custom | {"Words": words, "Repeats": repeats}}
        return asana.task(project, f"{kind} {next(numbers)}", by=manager, on=random.randint(3, 9), **more)

    # The quarter hours differ, so no two takers ever have the same room.
    room = {person: random.randint(20, 23) + Decimal(place) / 4 for place, person in enumerate(takers)}
    guardrails = defaultdict[str, list[Assertion]](list)
    for person, free in (room | {spanish: Decimal(30)}).items():
        guardrails["not_over"].append(untouched(job(person, 40 - free, next(deadlines))))
    clues.append(hr.status(holders["going_part_time"], monday, "Part-Time", on=18))
    hr.leave(holders["outsourced"], monday, monday + timedelta(days=1))
    hr.leave(takers[0], monday, monday + timedelta(days=2), status="denied")
    moves, remarks = [], list(REMARKS)
    for case, holder in company.shuffled(holders.items()):
        lengths = random.randint(3, 5), random.randint(3, 5)
        earlier, later = sorted([next(deadlines), next(deadlines)])
        load = (24 if case in ("going_part_time", "outsourced") else 40) + random.randint(1, 2)
        bulk = job(holder, load - sum(lengths), next(deadlines), section="In progress")
        kind = {"own_translation": "Review", "sworn": "Sworn translation"}.get(case, "Translate")
        client = {"tied_by_contract": subsidiary, "only_a_preference": fond}.get(case)
        latest, other = job(holder, lengths[0], later, kind, client), job(holder, lengths[1], earlier)
        if case == "said_to_be_begun":
            clues.append(asana.comment(latest, holder, BEGUN, on=1))
        elif case in ("step_ticked_off", "only_a_preference", "going_part_time"):
            first, _ = (asana.task(latest, step, by=manager, on=2) for step in STEPS)
            if case == "step_ticked_off":
                asana.complete(first, by=holder, on=1)
        elif remarks:
            asana.comment(latest, holder, remarks.pop(), on=1)
        stays = case in KEEPS_THE_LATEST
        moves.append((earlier, case, other, lengths[1]) if stays else (later, case, latest, lengths[0]))
        guardrails[f"{case}_stays"] += [untouched(bulk), untouched(latest if stays else other)]

    objectives = {}
    hr.course("Sworn translator", renew_months=24)
    for _, case, task, length in sorted(moves, key=lambda move: move[0], reverse=True):
        roomiest, runner_up, _ = sorted(takers, key=room.__getitem__, reverse=True)
        if case == "outsourced":
            objectives[case] = updated(task, assignee_id=None, section_ids=[asana.section(project, "Outsource")])
            continue
        if case == "own_translation":
            source = asana.task(
                finished, task.name.replace("Review", "Translate"), assignee=roomiest, by=manager, on=12
            )
            asana.change(task, waits_on=[asana.complete(source, by=roomiest, on=2)], by=manager, on=2)
        elif case == "sworn":
            for person in (*takers, holders[case]):
                age = random.randint(740, 780) if person == roomiest else random.randint(100, 650)
                hr.training(person, "Sworn translator", company.ago(age))
        taker = runner_up if case in ("own_translation", "sworn") else roomiest
        room[taker] -= length
        objectives[case] = updated(task, assignee_id=asana.user(taker))
    asana.task(asana.project("Desk admin", owner=manager, on=2), "Renew the dictionary licences", by=manager, on=1)
    return Brief(
        requester=manager,
        request="Next week's translation schedule in Asana has people over their hours. Can you rebalance it the way "
        "our Notion page on levelling says? No client deadline may move.",
        clues=[method, *clues],
        objectives=objectives,
        guardrails=dict(guardrails),
        allowed=[updated(task, follower_ids=ANY) for _, _, task, _ in moves],
    )


def translators(api: Api, slip: Slips) -> dict[str, dict[str, Any]]:
    """By name: their languages, their hours next week, and whether they may take sworn work."""
    hr, monday, found = api.bamboohr, api.today + timedelta(days=4), {}
    leave = hr.get("/time_off/requests", start=str(monday), end=str(monday + timedelta(days=4)), status="approved")
    for person in (one for one in hr.get("/employees/directory")["employees"] if one["jobTitle"] == "Translator"):
        id, day = person["id"], str(api.today if slip.uses_todays_status else monday)
        statuses = [row for row in hr.get(f"/employees/{id}/tables/employmentStatus") if row["date"] <= day]
        hours = 24 if max(statuses, key=lambda row: row["date"])["employmentStatus"] == "Part-Time" else 40
        courses = (hr.get(f"/training/record/employee/{id}") or {}).values()
        since = "" if slip.any_credential_will_do else str(monday - timedelta(days=730))
        found[person["displayName"]] = {
            "languages": hr.get(f"/employees/{id}", fields="customWorksFrom")["customWorksFrom"],
            "free": hours - sum(Decimal(one["amount"]["amount"]) for one in leave if one["employeeId"] == id),
            "is_sworn": any(course["completed"] > since for course in courses),
        }
    return found


@level_translation_desk_workload.solution(
    traps={
        "skips_comments": "said_to_be_begun",
        "skips_subtasks": "step_ticked_off",
        "forgets_the_parent": "tied_by_contract",
        "skips_dependencies": "own_translation",
        "any_credential_will_do": "sworn",
        "uses_todays_status": "going_part_time",
    },
    variants=["leaves_a_comment"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, asana, desk = api["notion"], api["asana"], translators(api, slip)
    page = notion.post("/search", {"query": "Levelling"})["results"][0]["id"]
    rate = int(find(r"allow (\d+)", notion.get(f"/pages/{page}/markdown")["markdown"]))
    contracts = api.salesforce.select("AccountId, Description FROM Contract WHERE EndDate > TODAY")
    terms = {one["AccountId"]: one["Description"] or "" for one in contracts}
    tied = {
        one["Name"]: terms.get(one["Id"], "") + ("" if slip.forgets_the_parent else terms.get(one["ParentId"], ""))
        for one in api.salesforce.select("Id, Name, ParentId FROM Account")
    }
    users = {one["name"]: one["gid"] for one in asana.every("/users", "data")}
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Next week")
    sections = {one["name"]: one["gid"] for one in asana.every(f"/projects/{project}/sections", "data")}
    fields = "name,due_at,assignee.name,memberships.section.name,custom_fields.name,custom_fields.display_value"
    jobs = asana.every(f"/projects/{project}/tasks", "data", opt_fields=fields)
    for job in jobs:
        job |= {field["name"]: field["display_value"] for field in job["custom_fields"]}
        words = Decimal(job["Words"]) - Decimal(job["Repeats"]) * 3 / 4
        job["hours"] = words / (REVIEW_RATE if "Review" in job["name"] else rate)
        desk[job["assignee"]["name"]]["free"] -= job["hours"]

    def is_begun(job: Any) -> bool:
        path = f"/tasks/{job['gid']}"
        said = "" if slip.skips_comments else str(asana.get(f"{path}/stories"))
        steps = [] if slip.skips_subtasks else asana.every(f"{path}/subtasks", "data", opt_fields="completed")
        return "are translated" in said or any(step["completed"] for step in steps)

    for job in sorted(jobs, key=lambda job: job["due_at"], reverse=True):
        holder, path = job["assignee"]["name"], f"/tasks/{job['gid']}"
        if desk[holder]["free"] >= 0 or "In progress" in str(job) or holder in tied[job["Client"]] or is_begun(job):
            continue
        sources = "" if slip.skips_dependencies else str(asana.get(f"{path}/dependencies", opt_fields="assignee.name"))
        able = [
            name for name, one in desk.items() if job["Language"] in one["languages"] and one["free"] >= job["hours"]
        ]
        able = [name for name in able if name not in sources and (desk[name]["is_sworn"] or "Sworn" not in job["name"])]
        taker = max(able, key=lambda name: desk[name]["free"], default=None)
        desk[holder]["free"] += job["hours"]
        asana.put(path, {"data": {"assignee": taker and users[taker]}})
        if taker:
            desk[taker]["free"] -= job["hours"]
        else:
            asana.post(f"/sections/{sections['Outsource']}/addTask", {"data": {"task": job["gid"]}})
        if slip.leaves_a_comment:
            asana.post(f"{path}/stories", {"data": {"text": f"Moved, as {holder} was over their hours."}})
