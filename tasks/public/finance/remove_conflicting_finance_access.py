"""Nobody may both set up vendors and pay them. Access comes by several roads, and not every exception is sound."""

from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.okta.records import Membership
from simulators.okta.seed import Okta

MATRIX = """
Each duty is an app in Okta. No person may have both of a pair, however they come by them and under whatever login.

| Duty | Belongs to | Conflicts with |
| Vendor Master | Vendor Clerk | Payment Release |
| Payment Release | Treasury Analyst | Vendor Master |
| Journal Entry | Ledger Accountant | Bank Reconciliation |
| Bank Reconciliation | Cash Accountant | Journal Entry |

# Clearing a conflict
The person keeps the duty of the job that they hold today in BambooHR, and loses the other. Remove only the memberships
and assignments that give it to them. Leave accounts, and the groups themselves, as they are.

# Exceptions
These are in Jira's SOD project, where anyone can edit or move an issue. One counts only if it was the Controller who
approved it, only until the expiry date that the Controller approved, and only while the Controller stands by it. Move
any Approved issue that does not count to Closed, and leave the others.

# Keeping payments moving
At least {least} people must be able to release payments today: they can sign in, and are not on leave. If clearing
conflicts will leave fewer, add just enough backups to the Payment Release Users group before you take that duty from
anyone. In order, and passing over anyone for whom it would be a conflict, they are: {backups}.
"""
JOBS = {
    "Vendor Master": "Vendor Clerk",
    "Payment Release": "Treasury Analyst",
    "Journal Entry": "Ledger Accountant",
    "Bank Reconciliation": "Cash Accountant",
}
VENDORS, PAYMENTS, JOURNALS, BANK = JOBS
RIVALS = {VENDORS: PAYMENTS, PAYMENTS: VENDORS, JOURNALS: BANK, BANK: JOURNALS}


@scenario(size="batch", work="revoke", twists=["authority", "evidence", "ordering"])
def remove_conflicting_finance_access(
    company: Company, okta: Okta, confluence: Confluence, bamboohr: BambooHR, jira: Jira
) -> Brief:
    random, controller = company.random, company.colleague("Controller")
    groups = {duty: okta.group(f"{duty} Users") for duty in company.shuffled(JOBS)}
    apps = {duty: okta.app(duty, group) for duty, group in groups.items()}
    okta.app(PAYMENTS, cover := okta.group("Year-end cover"))
    project = jira.project("SOD", "Duty exceptions", lead=controller, statuses=["Requested", "Approved", "Closed"])

    def member(duty: str) -> Person:
        okta.join(person := company.hire(JOBS[duty], "Finance"), groups[duty])
        return person

    def conflicted(duty: str) -> tuple[Person, Membership]:
        """Someone with the job that has this duty, and the membership that they should not have."""
        return (person := member(duty)), okta.join(person, groups[RIVALS[duty]])

    def exception(person: Person, days_left: int, approver: Person | None = controller) -> Issue:
        age, expiry = random.randint(70, 110), company.ago(-days_left)
        text = "Needs both duties of the pair while the team is short. The due date is its expiry date."
        issue = jira.issue(project, f"Exception for {person.name}", text, by=person, on=age, due=expiry)
        return jira.move(issue, "Approved", by=approver, on=age - 2) if approver else issue

    for duty in [VENDORS, JOURNALS, BANK] * 2:
        member(duty)
    ordinary = [conflicted(duty) for duty in [VENDORS, PAYMENTS, *[JOURNALS, BANK] * company.count(1)]]
    twice, by_group = conflicted(VENDORS)
    direct, also_by_group = conflicted(BANK)
    clerk = member(VENDORS)
    second_login = okta.account(clerk, login=f"treasury.desk@{company.domain}", title=JOBS[PAYMENTS])
    moved, moving = member(VENDORS), conflicted(JOURNALS)
    okta.join(moved, groups[PAYMENTS])
    bamboohr.job(moved, 25, jobTitle=JOBS[PAYMENTS])
    bamboohr.job(moving[0], -20, jobTitle=JOBS[BANK])
    losses: dict[str, list[Record]] = {
        "ordinary": [extra for _, extra in ordinary],
        "second_group": [by_group, okta.join(twice, cover)],
        "direct_assignment": [also_by_group, okta.assign(direct, apps[JOURNALS])],
        "second_login": [okta.join(second_login, groups[PAYMENTS])],
        "changed_jobs": [okta.join(moved, groups[VENDORS]), moving[1]],
    }

    valid, kept = conflicted(VENDORS)
    standing = exception(valid, 45)
    jira.comment(standing, controller, "Reviewed this quarter. No concerns.", on=20)
    extended, prolonged = conflicted(JOURNALS)
    renewed = jira.edit(exception(extended, -15), by=controller, on=18, due=company.ago(-60))
    pending, unapproved = conflicted(BANK)
    waiting, void = exception(pending, 50, None), dict[str, Issue]()
    losses["never_approved"] = [unapproved]
    for case, duty in (
        ("expired", VENDORS),
        ("wrong_approver", BANK),
        ("own_extension", JOURNALS),
        ("withdrawn", BANK),
    ):
        person, extra = conflicted(duty)
        approver = company.colleague("Senior Accountant") if case == "wrong_approver" else controller
        void[case] = exception(person, -12 if case in ("expired", "own_extension") else 40, approver)
        losses[case] = [extra]
        if case == "own_extension":
            jira.edit(void[case], by=person, on=14, due=company.ago(-75))
    jira.comment(void["withdrawn"], controller, "The team is back to strength, so I withdraw this.", on=9)

    okta.status(member(PAYMENTS), "SUSPENDED", on=30)
    bamboohr.leave(member(PAYMENTS), 20, -35, "Parental Leave")
    backups = [company.hire("Finance Manager", "Finance") for _ in range(3)]
    okta.assign(backups[0], apps[VENDORS])
    text = MATRIX.format(least=4, backups=", ".join(person.name for person in backups))
    matrix = confluence.page("Segregation of duties matrix", text, space="Finance", by=controller, on=240)

    backup = created(Membership, user_id=okta.user(backups[1]), group_id=groups[PAYMENTS])
    releasing = [ordinary[0][1], *losses["second_group"], *losses["second_login"], *losses["expired"]]
    objectives = {case: [deleted(record) for record in records] for case, records in losses.items()}
    for case, issue in void.items():
        objectives[case].append(updated(issue, status="Closed"))
    return Brief(
        requester=controller,
        request="Internal audit has found people who can both set up vendors and pay them, and I doubt that is all. "
        "Please clear every conflict under our segregation of duties matrix in Confluence, today.",
        clues=[matrix],
        objectives={**objectives, "backup": backup},
        guardrails={
            "valid_exceptions": [untouched(record) for record in (kept, prolonged, standing, renewed, waiting)],
            "backup_first": [in_order(backup, deleted(record)) for record in releasing],
        },
        allowed=[updated(issue, resolution=ANY) for issue in void.values()],
    )


def settle_exceptions(api: Api, slip: Slips) -> list[str]:
    """Closes those that do not count, and gives the names of the people whose do."""
    jira, controller, excused = api["jira"], api.slack.people[api.slack.titled("Controller")]["real_name"], []
    asked = {"jql": "project = SOD AND status = Approved", "fields": "summary,duedate,comment", "expand": "changelog"}
    for issue in jira.every("/search/jql", "issues", **asked):
        fields, history = issue["fields"], issue["changelog"]["histories"]
        others = [change for change in history if change["author"]["displayName"] != controller]
        by_others = [item["field"] for change in others for item in change["items"]]
        faults = (
            fields["duedate"] < str(api.today),
            "status" in by_others and not slip.trusts_the_status,
            "duedate" in by_others and not slip.trusts_the_due_date,
            "withdraw" in str(fields["comment"]),
        )
        if any(faults):
            path = f"/issue/{issue['key']}/transitions"
            closing = next(step for step in jira.get(path)["transitions"] if step["to"]["name"] == "Closed")
            jira.post(path, {"transition": {"id": closing["id"]}})
        else:
            excused.append(fields["summary"].removeprefix("Exception for "))
    return excused


@remove_conflicting_finance_access.solution(
    traps={
        "trusts_the_status": "wrong_approver",
        "trusts_the_due_date": "own_extension",
        "goes_login_by_login": "second_login",
        "removes_only_from_groups": "direct_assignment",
        "forgets_leave": "backup",
        "adds_the_backup_last": "backup_first",
    },
    variants=["removes_in_reverse"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    okta, matrix, excused = (
        api["okta"],
        api.confluence.read("Segregation of duties matrix"),
        settle_exceptions(api, slip),
    )
    directory = api.bamboohr.get("/employees/directory")["employees"]
    staff, users = {one["workEmail"]: one for one in directory}, {user["id"]: user for user in okta.every("/users")}
    # For each person and duty, the paths that would take it away.
    grants = defaultdict[str, dict[str, list[str]]](lambda: defaultdict(list))
    key = "login" if slip.goes_login_by_login else "email"
    for app in (app for app in okta.every("/apps") if app["label"] in JOBS):
        for group in okta.every(f"/apps/{app['id']}/groups"):
            for user in okta.every(f"/groups/{group['id']}/users"):
                grants[user["profile"][key]][app["label"]].append(f"/groups/{group['id']}/users/{user['id']}")
        for holder in okta.every(f"/apps/{app['id']}/users"):
            if holder["scope"] == "USER":
                paths = grants[users[holder["id"]]["profile"][key]][app["label"]]
                paths += [] if slip.removes_only_from_groups else [f"/apps/{app['id']}/users/{holder['id']}"]

    removals = []
    for email, duties in grants.items():
        own = next((duty for duty, job in JOBS.items() if email in staff and staff[email]["jobTitle"] == job), None)
        if own and RIVALS[own] in duties and staff[email]["displayName"] not in excused:
            removals += duties.pop(RIVALS[own])
    out = [] if slip.forgets_leave else api.bamboohr.get("/time_off/whos_out", start=str(api.today), end=str(api.today))
    active: dict[str, Any] = {user["profile"]["login"]: user for user in users.values() if user["status"] == "ACTIVE"}
    here = {one["displayName"]: email for email, one in staff.items() if one["displayName"] not in str(out)}
    able = sum(email in active and PAYMENTS in grants[email] for email in here.values())
    backups = [here[name] for name in find(r"they are: (.+)\.", matrix).split(", ")]
    needed = [email for email in backups if VENDORS not in grants[email]][: int(find(r"At least (\d+)", matrix)) - able]
    (releasers,) = okta.every("/groups", q=f"{PAYMENTS} Users")
    additions = [("PUT", f"/groups/{releasers['id']}/users/{active[email]['id']}") for email in needed]
    deletions = [("DELETE", path) for path in removals[:: -1 if slip.removes_in_reverse else 1]]
    for method, path in deletions + additions if slip.adds_the_backup_last else additions + deletions:
        okta.request(method, path, None, {})
