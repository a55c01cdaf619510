from datetime import timedelta

from dateutil.parser import parse

from automationbench.authoring import Api, Brief, Company, Slips, created, find, mentions, scenario, updated
from simulators.asana.records import StatusUpdate, Task
from simulators.asana.seed import Asana


def gid_of(api: Api, path: str, name: str) -> str:
    return next(str(found["gid"]) for found in api["asana"].every(path, "data") if found["name"] == name)


@scenario()
def assign_a_new_asana_task(company: Company, asana: Asana) -> Brief:
    owner, venue = company.hire("Events Coordinator"), company.business("Hall")
    company.hire("Buyer", first=owner.first)
    project, due = asana.project("Customer day"), company.today + timedelta(weeks=company.random.randint(1, 5))
    name = f"Confirm catering with {venue.name}"
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'Could you add "{name}" to the Customer day project in Asana? Give it to {owner.name}, '
        f"due {due:%B %d, %Y}.",
        objectives={"added": created(Task, name=name, project_ids=[project], assignee=owner.email, due_on=due)},
    )


@assign_a_new_asana_task.solution()
def add_the_task(api: Api, request: str, slip: Slips) -> None:
    task = {
        "name": find(r'"(.+)"', request),
        "projects": [gid_of(api, "/projects", find(r"to the (.+) project", request))],
        "assignee": gid_of(api, "/users", find(r"Give it to (.+?),", request)),
        "due_on": parse(find(r"due (.+)\.", request)).date(),
    }
    api["asana"].post("/tasks", {"data": task})


@scenario()
def complete_an_asana_task(company: Company, asana: Asana) -> Brief:
    project, first = asana.project("Insurance checks"), company.business("Roofing")
    firms = [first, company.business("Glazing", like=first), company.business("Paving")]
    tasks = [asana.task(project, f"Collect certificate from {firm.name}", on=20) for firm in firms]
    firm, task = company.random.choice(list(zip(firms, tasks, strict=True)))
    return Brief(
        requester=company.colleague("Operations Manager"),
        request=f"The certificate from {firm.name} came in this morning. Please mark its task complete in Asana, "
        "under Insurance checks.",
        objectives={"completed": updated(task, completed=True)},
    )


@complete_an_asana_task.solution()
def tick_off_the_task(api: Api, request: str, slip: Slips) -> None:
    project = gid_of(api, "/projects", find(r"under (.+)\.", request))
    task = gid_of(api, f"/projects/{project}/tasks", "Collect " + find(r"The (.+) came in", request))
    api["asana"].put(f"/tasks/{task}", {"data": {"completed": True}})


@scenario()
def move_an_asana_task_to_a_section(company: Company, asana: Asana) -> Brief:
    stages = ["Drafting", "Legal review", "Customer approval", "Design"]
    project, stage = asana.project("Case studies", sections=stages), company.random.choice(stages[1:])
    first = company.business("Bakery")
    firms = [first, company.business("Cycles", like=first), company.business("Dental")]
    task = company.random.choice([asana.task(project, f"{firm.name} story", on=25) for firm in firms])
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f"Done drafting the {task.name}. Mind moving it to {stage} on our Case studies board in Asana?",
        objectives={"moved": updated(task, section_ids=[asana.section(project, stage)])},
    )


@move_an_asana_task_to_a_section.solution()
def add_it_to_the_section(api: Api, request: str, slip: Slips) -> None:
    project = gid_of(api, "/projects", find(r"on our (.+) board", request))
    task = gid_of(api, f"/projects/{project}/tasks", find(r"drafting the (.+?)\.", request))
    section = gid_of(api, f"/projects/{project}/sections", find(r"moving it to (.+) on our", request))
    api["asana"].post(f"/sections/{section}/addTask", {"data": {"task": task}})


@scenario()
def post_an_asana_status_update(company: Company, asana: Asana) -> Brief:
    sites = company.shuffled(["North", "South", "Harbor"])
    project = company.random.choice([asana.project(f"{site} depot refit") for site in sites])
    supplier, days = company.business("Racking"), company.random.randint(11, 28)
    return Brief(
        requester=company.colleague("COO"),
        request=f"Post a status update on the {project.name} project in Asana, marked at risk. "
        f"Say that {supplier.name} is delivering {days} days late.",
        objectives={
            "posted": created(
                StatusUpdate, parent_id=project, status_type="at_risk", text=mentions(supplier.name, days)
            )
        },
    )


@post_an_asana_status_update.solution()
def flag_the_project_at_risk(api: Api, request: str, slip: Slips) -> None:
    project = gid_of(api, "/projects", find(r"on the (.+) project", request))
    update = {"parent": project, "status_type": "at_risk", "text": find(r"Say that (.+)", request)}
    api["asana"].post("/status_updates", {"data": update})
