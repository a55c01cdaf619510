from datetime import timedelta
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, mentions, scenario, updated
from simulators.basecamp.records import Access, Message, Todo
from simulators.basecamp.seed import Basecamp


def named_in(text: str, api: Api, path: str) -> Any:
    (found,) = (item for item in api["basecamp"].every(path) if item["name"] in text)
    return found


def tool_id(project: Any, name: str) -> str:
    return next(str(tool["id"]) for tool in project["dock"] if tool["name"] == name)


@scenario()
def assign_a_new_basecamp_todo(company: Company, basecamp: Basecamp) -> Brief:
    owner, due = company.colleague("Campaign Manager"), company.today + timedelta(weeks=company.random.randint(1, 5))
    project = basecamp.project("Trade show", people=[owner, company.hire("Buyer", first=owner.first)])
    lists = [basecamp.todolist(project, name, on=60) for name in ("Printing", "Giveaways")]
    todolist, title = company.random.choice(lists), f"Order {company.random.randrange(200, 900, 50)} postcards"
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'In Basecamp, add a to-do to the {todolist.title} list in Trade show: "{title}". '
        f"It's for {owner.name}, due {due:%B %d, %Y}.",
        objectives={"added": created(Todo, title=title, parent_id=todolist, assignees=[owner.email], due_on=due)},
    )


@assign_a_new_basecamp_todo.solution()
def add_the_todo(api: Api, request: str, slip: Slips) -> None:
    todoset = tool_id(named_in(request, api, "/projects.json"), "todoset")
    todolist = named_in(request, api, f"/todosets/{todoset}/todolists.json")
    todo = {
        "content": find(r'"(.+)"', request),
        "assignee_ids": [named_in(find(r"It's for (.+?),", request), api, "/people.json")["id"]],
        "due_on": parse(find(r"due (.+)\.", request)).date(),
    }
    api["basecamp"].post(f"/todolists/{todolist['id']}/todos.json", todo)


@scenario()
def check_off_a_basecamp_todo(company: Company, basecamp: Basecamp) -> Brief:
    todolist = basecamp.todolist(basecamp.project("Annual audit"), "Balance confirmations", on=60)
    first = company.business("Bank")
    firms = [first, company.business("Leasing", like=first), company.business("Capital")]
    todo = company.random.choice([basecamp.todo(todolist, f"Get the letter from {firm.name}", on=45) for firm in firms])
    return Brief(
        requester=company.colleague("Senior Accountant"),
        request=f'It finally arrived! Can you check off "{todo.title}" in the Annual audit project on Basecamp?',
        objectives={"completed": updated(todo, completed=True)},
    )


@check_off_a_basecamp_todo.solution()
def complete_the_todo(api: Api, request: str, slip: Slips) -> None:
    (todo,) = api["basecamp"].get("/search.json", q=find(r'"(.+)"', request))
    api["basecamp"].post(f"/todos/{todo['id']}/completion.json")


@scenario()
def post_a_basecamp_message(company: Company, basecamp: Basecamp) -> Brief:
    lead, total = company.colleague("People Partner"), company.amount(1500, 9000)
    projects = [basecamp.project(f"Charity {event}", people=[lead]) for event in ("run", "auction")]
    project, charity = company.random.choice(projects), company.business("Trust")
    return Brief(
        requester=lead,
        request=f'Please post to the message board of the {project.name} project in Basecamp, titled "Final total". '
        f"Tell everyone that we raised ${total:,} for {charity.name}.",
        objectives={
            "posted": created(
                Message, project_id=project, title="Final total", status="active", body=mentions(total, charity.name)
            )
        },
    )


@post_a_basecamp_message.solution()
def announce_the_total(api: Api, request: str, slip: Slips) -> None:
    board = tool_id(named_in(request, api, "/projects.json"), "message_board")
    text = f"We raised ${dollars(request):,} for {find(r' for (.+)', request)}"
    message = {"subject": find(r'"(.+)"', request), "content": f"<div>{text}</div>", "status": "active"}
    api["basecamp"].post(f"/message_boards/{board}/messages.json", message)


@scenario()
def add_someone_to_a_basecamp_project(company: Company, basecamp: Basecamp) -> Brief:
    lead, joiner = company.colleague("Operations Manager"), company.hire("Site Planner")
    company.hire("Buyer", last=joiner.last)
    sites = company.shuffled(["Riverside", "Airport", "Downtown"])
    project = company.random.choice([basecamp.project(f"{site} store opening", people=[lead]) for site in sites])
    return Brief(
        requester=lead,
        request=f"{joiner.name} is joining us on the {project.name} and can't see it in Basecamp. "
        "Could you add them to the project?",
        objectives={"added": created(Access, email=joiner.email, project_id=project)},
    )


@add_someone_to_a_basecamp_project.solution()
def grant_access(api: Api, request: str, slip: Slips) -> None:
    project = named_in(request, api, "/projects.json")
    person = named_in(find(r"(\S+ \S+) is joining", request), api, "/people.json")
    api["basecamp"].put(f"/projects/{project['id']}/people/users.json", {"grant": [person["id"]]})
