"""Six laboratory procedures were edited this month. What the editors said they did is no guide to who must retrain."""

import re
from collections import defaultdict
from datetime import date, timedelta
from itertools import pairwise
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
    never,
    scenario,
    untouched,
    updated,
)
from simulators.asana.records import Task
from simulators.asana.seed import Asana
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person

MANUAL = """
# Retraining

A procedure calls for retraining if its Method now says anything other than it did when the month began. Editors often
misjudge how much they have changed.

Those who will hold a role that uses it on the go-live day must retrain, as HR's records now stand. Exempt are whoever
last changed its Method, and anyone who has passed its course since that change.

Each has one Asana task for each such procedure, assigned to them and named for the procedure's code and its page's
current version, as in "SOP-100 v7". New ones go in the Retraining project. Where a supervisor has already set one up,
keep it where it is and correct it if need be.

It is due on the go-live day. For someone who is on approved leave that day, it is due on the fifth weekday after the
last day of their absence, public holidays counting as weekdays.

# Who uses what

Only the Quality Manager may add to this list.

{matrix}
"""
PROCEDURE = "# Method\n\n1. {step}\n2. Record the result on the bench sheet.\n\n# Help\n\nRing extension {extension}."
# Each procedure's first step, the role that uses it, and this month's edits: days ago, change to its figure, message.
PROCEDURES: dict[str, tuple[str, str, list[tuple[int, int, str]]]] = {
    "Plate counts": ("Incubate for {} hours.", "Microbiologist", [(9, 4, "Longer incubation")]),
    "Media preparation": ("Autoclave for {} minutes.", "Microbiologist", [(8, 3, "Tidied up"), (3, 0, "Phone")]),
    "Titration": ("Stir for {} seconds.", "Chemist", [(10, 5, "Longer stir"), (2, 0, "New extension")]),
    "Moisture": ("Dry for {} minutes.", "Chemist", [(12, 6, "Longer drying"), (6, 2, "Follow-up"), (1, 0, "Phone")]),
    "Sample receipt": ("Chill within {} minutes.", "Sample Clerk", [(11, 5, "New limit"), (4, -5, "After review")]),
    "Glassware": ("Rinse for {} seconds.", "Laboratory Assistant", [(7, 0, "Annual review and reissue")]),
}
STAFF = {
    "Microbiologist": ["editor", "retrained", "failed", "on_leave", "leaving"],
    "Chemist": ["author", "trained_too_soon", "moving_out", "begun"],
    "Sample Clerk": ["moving_in", "moving_later"],
    "Laboratory Assistant": ["added_role", "begun_elsewhere"],
}
ADDED = "Yes. From now on every Laboratory Assistant uses {} as well."


@scenario(
    size="batch",
    work="provision",
    twists=["evidence", "half_done"],
    today=lambda day: day.day > 14 and day.weekday() < 5,
)
def assign_retraining_for_revised_procedures(
    company: Company, confluence: Confluence, hr: BambooHR, asana: Asana
) -> Brief:
    random, numbers = company.random, company.numbers("SOP-")
    manager, supervisor = company.hire("Quality Manager"), company.hire("Laboratory Supervisor")
    go_live = company.ago(company.today.weekday() - 14)
    hires = company.shuffled((case, role) for role, cases in STAFF.items() for case in cases)
    staff, roles = {case: company.hire(role, "Laboratory") for case, role in hires}, dict(hires)
    codes, names = {title: next(numbers) for title in PROCEDURES}, {}
    editors = {"Plate counts": staff["editor"], "Titration": staff["author"]}
    for title, (step, _, edits) in PROCEDURES.items():
        figure = random.randint(20, 40)
        text = PROCEDURE.format(step=step.format(figure), extension=200)
        page = confluence.page(f"{codes[title]} {title}", text, space="Laboratory", by=manager, on=500)
        older = [(days, 0, "Annual review") for days in (400, 200, 70)[: random.randint(1, 3)]]
        for version, (days, change, message) in enumerate(older + edits, 2):
            figure += change
            by = editors.get(title, supervisor) if change else staff["trained_too_soon"]
            text = PROCEDURE.format(step=step.format(figure), extension=200 + version)
            confluence.revise(page, text, by=by, on=days, message=message, minor=not change or message == "Tidied up")
            names[title] = f"{codes[title]} v{version}"
    matrix = "\n".join(f"- {codes[title]}: {role}" for title, (_, role, _) in PROCEDURES.items())
    manual = confluence.page("Quality manual", MANUAL.format(matrix=matrix), space="Laboratory", by=manager, on=450)
    question = confluence.comment(manual, supervisor, "Does the list need another look?", on=60)
    addition = confluence.comment(question, manager, ADDED.format(codes["Media preparation"]), on=58)

    def train(person: Person, title: str, days: int, notes: str = "Passed.") -> Any:
        return hr.training(person, f"{codes[title]} {title}", company.ago(days), notes=notes)

    for case, person in staff.items():
        for title in (title for title, (_, role, _) in PROCEDURES.items() if role == roles[case]):
            train(person, title, random.randint(80, 300))
    train(staff["trained_too_soon"], "Moisture", 9)
    train(staff["failed"], "Plate counts", 4, "Attended, but did not pass the practical.")
    clues = [
        addition,
        train(staff["retrained"], "Media preparation", 5),
        hr.job(staff["moving_in"], go_live - timedelta(days=3), jobTitle="Chemist", on=20),
        hr.job(staff["moving_out"], go_live - timedelta(days=4), jobTitle="Buyer", on=25),
        hr.terminate(staff["leaving"], go_live - timedelta(days=3), on=15),
    ]
    hr.job(staff["moving_later"], go_live + timedelta(days=14), jobTitle="Microbiologist", on=10)
    roles |= {"moving_in": "Chemist", "moving_out": "Buyer", "leaving": ""}
    last_day = go_live + timedelta(days=random.randint(7, 10))
    hr.leave(staff["on_leave"], go_live, go_live + timedelta(days=4), on=30)
    hr.leave(staff["on_leave"], go_live + timedelta(days=7), last_day, "Unpaid Leave", on=12)
    hr.leave(staff["failed"], go_live, go_live + timedelta(days=2), status="denied", on=9)

    uses = {"Microbiologist": ["Plate counts", "Media preparation"], "Chemist": ["Titration", "Moisture"]}
    uses["Laboratory Assistant"] = ["Media preparation"]
    exempt = [("editor", "Plate counts"), ("author", "Titration"), ("retrained", "Media preparation")]
    project = asana.project("Retraining", owner=manager)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed = []
    for case, person in staff.items():
        due = last_day + timedelta(weeks=1) if case == "on_leave" else go_live
        for title in uses.get(roles[case], ()):
            begun: dict[str, Any] = {"assignee": person, "due": due, "by": supervisor, "on": 1}
            if (case, title) in exempt:
                guardrails[case].append(never(created(Task, assignee=person.email, name=mentions(codes[title]))))
            elif (case, title) == ("begun", "Titration"):
                task = asana.task(project, f"{codes[title]} v1", **begun)
                objectives[case].append(updated(task, name=mentions(names[title], without=["v1"])))
                allowed.append(updated(task, notes=ANY))
            elif case == "begun":
                guardrails[case].append(untouched(asana.task(project, names[title], **begun)))
            elif case == "begun_elsewhere":
                parent = asana.task(project, "Prep room", by=supervisor, on=2)
                guardrails[case].append(untouched(asana.task(parent, names[title], **begun)))
                guardrails[case].append(never(created(Task, assignee=person.email)))
            else:
                placed = {"due_on": due, "project_ids": [project], "completed": False}
                objectives[case].append(created(Task, assignee=person.email, name=mentions(names[title]), **placed))
        if roles[case] not in uses:
            guardrails[case].append(never(created(Task, assignee=person.email)))
    return Brief(
        requester=manager,
        request=f"Six laboratory procedures were revised in Confluence this month, and they go live on {go_live}. "
        "Would you set up the retraining, as the quality manual lays down? Our supervisor has made a start.",
        clues=clues,
        rules=[manual],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


def revised_methods(api: Api, slip: Slips) -> dict[str, tuple[str, str, str]]:
    """By code: the task's name, and the day and author of the last change to the Method."""
    wiki, found = api.confluence, {}
    for page in wiki.get("/rest/api/content/search", cql='title ~ "SOP"')["results"]:
        path, code = f"/api/v2/pages/{page['id']}/versions", page["title"].split()[0]
        versions = wiki.every(path, "results", sort="modified-date", **{"body-format": "storage"})
        for version in versions:
            version["method"] = find(r"Method(.+)Help", version["page"]["body"]["storage"]["value"])
        before = [one for one in versions if one["createdAt"] < str(api.today.replace(day=1))][-1]
        changes = [new for old, new in pairwise(versions) if old["method"] != new["method"]]
        changes = [one for one in changes if not (slip.trusts_the_minor_tick and one["minorEdit"])]
        if changes and before["method"] != versions[-1]["method"]:
            author = wiki.get("/rest/api/user", accountId=changes[-1]["authorId"])["email"]
            found[code] = f"{code} v{versions[-1]['number']}", changes[-1]["createdAt"][:10], author
    return found


@assign_retraining_for_revised_procedures.solution(
    traps={
        "trusts_the_minor_tick": "editor",
        "skips_comment_replies": "added_role",
        "uses_todays_jobs": "moving_in",
        "skips_leavers": "leaving",
        "counts_attendance": "failed",
        "skips_subtasks": "begun_elsewhere",
    },
    variants=["words_the_name"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, hr, asana, go_live = api.confluence, api.bamboohr, api["asana"], find(r"live on (\S+)\.", request)
    uses, revised = re.findall(r"(SOP-\d+): ([\w ]+)", wiki.read("Quality manual")), revised_methods(api, slip)
    (manual,) = wiki.get("/api/v2/pages", title="Quality manual")["results"]
    comments = wiki.every(f"/api/v2/pages/{manual['id']}/footer-comments", "results")
    for comment in [] if slip.skips_comment_replies else comments:
        replies = wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **{"body-format": "storage"})
        uses += [(code, role) for role, code in re.findall(r"every ([\w ]+) uses (SOP-\d+)", str(replies))]
    project = next(one["gid"] for one in asana.every("/projects", "data") if one["name"] == "Retraining")
    tasks = asana.every(f"/projects/{project}/tasks", "data", opt_fields="name,assignee.email")
    for task in [] if slip.skips_subtasks else list(tasks):
        tasks += asana.every(f"/tasks/{task['gid']}/subtasks", "data", opt_fields="name,assignee.email")
    courses = {str(one["id"]): one["name"].split()[0] for one in hr.get("/training/type").values()}
    until = date.fromisoformat(go_live) + timedelta(weeks=4)
    leave = hr.get("/time_off/requests", start=go_live, end=str(until), status="approved")

    for person in (one for one in hr.get("/employees/directory")["employees"] if one["department"] == "Laboratory"):
        id, email, day = person["id"], person["workEmail"], str(api.today) if slip.uses_todays_jobs else go_live
        jobs = [row for row in hr.get(f"/employees/{id}/tables/jobInfo") if row["date"] <= day]
        role = max(jobs, key=lambda row: row["date"])["jobTitle"]
        if not slip.skips_leavers and "Terminated" in str(hr.get(f"/employees/{id}/tables/employmentStatus")):
            continue
        records = hr.get(f"/training/record/employee/{id}").values()
        passed = [one for one in records if slip.counts_attendance or one["notes"] == "Passed."]
        ends = [date.fromisoformat(one["end"]) for one in leave if one["employeeId"] == id]
        due = max(ends) + timedelta(weeks=1) if ends else go_live
        for code in (code for code, user in uses if user == role and code in revised):
            name, changed, author = revised[code]
            if email == author or any(
                courses[str(one["type"])] == code and one["completed"] > changed for one in passed
            ):
                continue
            task = next((task for task in tasks if code in task["name"] and email in str(task["assignee"])), None)
            if not task:
                name = f"Retrain on {name}" if slip.words_the_name else name
                asana.post("/tasks", {"data": {"name": name, "assignee": email, "due_on": due, "projects": [project]}})
            elif task["name"] != name:
                asana.put(f"/tasks/{task['gid']}", {"data": {"name": name}})
