from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, find, scenario, updated
from simulators.jira.records import Issue, Worklog
from simulators.jira.seed import Jira


def key_of(api: Api, words: str) -> str:
    (issue,) = api["jira"].get("/search/jql", jql=f'summary ~ "{words}"', fields="summary")["issues"]
    return str(issue["key"])


@scenario()
def file_a_jira_bug(company: Company, jira: Jira) -> Brief:
    project, priority = jira.project("DRV", "Driver App"), company.random.choice(["Highest", "High", "Low"])
    jira.project("DRP", "Driver Payroll")
    summary = f"Route screen freezes above {company.random.randint(25, 90)} stops"
    return Brief(
        requester=company.colleague("Support Lead"),
        request=f'Can you file a bug in the Driver App project in Jira? Summary: "{summary}". Priority is {priority}.',
        objectives={"filed": created(Issue, summary=summary, project_id=project, type="Bug", priority=priority)},
    )


@file_a_jira_bug.solution()
def create_the_bug(api: Api, request: str, slip: Slips) -> None:
    name = find(r"in the (.+) project", request)
    (project,) = (project for project in api["jira"].get("/project") if project["name"] == name)
    fields = {
        "project": {"id": project["id"]},
        "issuetype": {"name": "Bug"},
        "summary": find(r'"(.+)"', request),
        "priority": {"name": find(r"Priority is (\w+)", request)},
    }
    api["jira"].post("/issue", {"fields": fields})


@scenario()
def transition_a_jira_issue(company: Company, jira: Jira) -> Brief:
    project, first = jira.project("INT", "Integrations"), company.business("Couriers")
    firms = [first, company.business("Shipping", like=first), company.business("Haulage")]
    issues = [jira.issue(project, f"Tracking feed for {firm.name}", status="In Progress", on=20) for firm in firms]
    issue, status = company.random.choice(issues), company.random.choice(["In Review", "Done"])
    return Brief(
        requester=company.colleague("Senior Engineer"),
        request=f'Forgot to update Jira before I left. Could you move "{issue.summary}" to {status}? Thanks.',
        objectives={"moved": updated(issue, status=status)},
    )


@transition_a_jira_issue.solution()
def take_the_transition(api: Api, request: str, slip: Slips) -> None:
    key, status = key_of(api, find(r'"(.+)"', request)), find(r'" to (.+)\?', request)
    steps = api["jira"].get(f"/issue/{key}/transitions")["transitions"]
    (step,) = (step for step in steps if step["to"]["name"] == status)
    api["jira"].post(f"/issue/{key}/transitions", {"transition": {"id": step["id"]}})


@scenario()
def reassign_a_jira_issue(company: Company, jira: Jira) -> Brief:
    project, away = jira.project("INFRA", "Infrastructure"), company.colleague("Engineer")
    cover = company.hire("Platform Engineer", "Engineering")
    company.hire("Buyer", first=cover.first)
    systems = company.shuffled(["VPN", "intranet", "mail relay"])
    issues = [jira.issue(project, f"Renew the {system} certificate", assignee=away, on=16) for system in systems]
    issue = company.random.choice(issues)
    return Brief(
        requester=company.colleague("Head of Engineering"),
        request=f'{away.first} has too much on. Reassign "{issue.summary}" to {cover.name} in Jira, please.',
        objectives={"reassigned": updated(issue, assignee_id=jira.user(cover))},
        allowed=[updated(issue, watcher_ids=ANY)],
    )


@reassign_a_jira_issue.solution()
def set_the_assignee(api: Api, request: str, slip: Slips) -> None:
    key = key_of(api, find(r'"(.+)"', request))
    (user,) = api["jira"].get("/user/search", query=find(r'" to (.+) in Jira', request))
    api["jira"].put(f"/issue/{key}/assignee", {"accountId": user["accountId"]})


@scenario()
def log_work_in_jira(company: Company, jira: Jira) -> Brief:
    project, first = jira.project("ONB", "Client Onboarding"), company.business("Optics")
    firms = [first, company.business("Dairy", like=first)]
    issue = company.random.choice([jira.issue(project, f"Data import for {firm.name}", on=30) for firm in firms])
    hours, minutes = company.random.randint(2, 6), company.random.choice([15, 30, 45])
    return Brief(
        requester=company.colleague("Operations Manager"),
        request=f'Please log {hours}h {minutes}m of work on "{issue.summary}" in Jira, so that we can bill it. '
        "Under your own name is fine.",
        objectives={"logged": created(Worklog, issue_id=issue, seconds=3600 * hours + 60 * minutes)},
    )


@log_work_in_jira.solution()
def add_the_worklog(api: Api, request: str, slip: Slips) -> None:
    key = key_of(api, find(r'"(.+)"', request))
    api["jira"].post(f"/issue/{key}/worklog", {"timeSpent": find(r"log (.+) of work", request)})
