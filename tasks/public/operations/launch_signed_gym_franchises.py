"""Sixteen gym franchises are marked won. Some are not signed or paid as they seem, and some have been here before."""

from collections import defaultdict
from datetime import date, timedelta
from functools import partial
from re import findall
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.basecamp.records import Project, Todo, Todolist
from simulators.basecamp.seed import Basecamp
from simulators.confluence.seed import Confluence
from simulators.docusign.seed import DocuSign
from simulators.okta.records import Membership, User
from simulators.okta.seed import Okta
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Opportunity
from simulators.salesforce.seed import Salesforce

PLAYBOOK = """
A site is ready when the franchisee has signed its agreement without conditions, our CEO or COO has countersigned it,
and we hold its whole initial fee in money. Owners pay through their holding companies, and an invoice's balance is not
proof either way. Do nothing at all for a site that is not ready. For one that is:

1. It has one active Basecamp project, named for the site. Never start a second: carry on with any that it has had.
2. The project has one to-do for each step below, under that title, due that many weekdays before the opening date now
in Salesforce. Ignore holidays, assign nobody, and leave alone what has been ticked off. Pool steps are only for sites
whose signed agreement includes a pool; the tick in Salesforce dates from the first enquiry.
3. The opportunity's Site Manager is in the site's Okta group. A person has one login for life, under whatever address:
bring back a closed one, and make a new, activated one at their Salesforce address only if they never had any.
4. The opportunity's launch status is Launched.

{steps}
"""
STEPS = [
    "Approve floor plan",
    "Order equipment",
    "Hire trainers",
    "Open presales",
    "Install signage",
    "Fire inspection",
]
POOL_STEPS = ["Pool permit", "Pool water test"]
TOWNS = ["Ashgrove", "Bellmont", "Cedarholm", "Dunmore", "Elkridge", "Foxhollow", "Glenrock", "Harwick", "Ivywood"]
TOWNS += ["Juniper", "Kingsmill", "Larkspur", "Millbrook", "Norcross", "Oakhurst", "Pinecrest"]
READY = ["with_a_pool", "first_of_two", "second_of_two", "unapplied_payment", "pool_added", "known_manager"]
READY += ["returning_manager", "date_moved", "shelved_project", "ordinary"]
UNREADY = ["not_countersigned", "signed_by_a_rep", "conditional", "part_paid", "settled_by_credit", "refunded"]
CONDITION = "Subject to the landlord's consent, which we have yet to get."


@scenario(size="long", work="provision", twists=["absence", "half_done", "identity"])
def launch_signed_gym_franchises(
    company: Company,
    docusign: DocuSign,
    books: QuickBooks,
    basecamp: Basecamp,
    okta: Okta,
    salesforce: Salesforce,
    confluence: Confluence,
) -> Brief:
    random, head, rep = company.random, company.hire("Head of Openings"), company.hire("Franchise Rep", "Sales")
    offsets = dict(zip(STEPS, sorted(random.sample(range(6, 60), len(STEPS)), reverse=True), strict=True))
    offsets |= dict(zip(POOL_STEPS, (random.randint(40, 55), random.randint(3, 9)), strict=True))
    steps = "\n".join(f"- {step}: {days}" for step, days in offsets.items())
    playbook = confluence.page("Franchise opening playbook", PLAYBOOK.format(steps=steps), by=head, on=300)
    salesforce.field(Opportunity, "Launch_Status__c", "Waiting", "Launched")
    salesforce.field(Opportunity, "Opening_Date__c", type="date")
    salesforce.field(Opportunity, "Pool__c", type="boolean")
    fee, two_sites, owing = random.randrange(30_000, 45_000, 500), company.business("Holdings"), []
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed = []

    for case, town in zip(company.shuffled(READY + UNREADY), TOWNS, strict=True):
        site, age = f"{town} Gym", random.randint(30, 60)
        owner, manager = two_sites if case.endswith("of_two") else company.business("Holdings"), company.person()
        opening = company.ago(1 - random.randint(110, 170))
        opening -= timedelta(days=max(opening.weekday() - 4, 0))  # Not at a weekend.
        fields: dict[str, Any] = {"Opening_Date__c": opening, "Pool__c": case == "with_a_pool"}
        account = salesforce.account_of(owner)
        deal = salesforce.opportunity(
            account, site, fee, stage="Closed Won", on=age, Launch_Status__c="Waiting", **fields
        )
        salesforce.contact_role(deal, salesforce.contact(manager, account, on=age + 5), "Site Manager")
        has_pool = case in ("with_a_pool", "pool_added")
        docusign.envelope(
            f"Franchise agreement: {site}",
            owner.contact,
            rep if case == "signed_by_a_rep" else company.colleague(random.choice(["CEO", "COO"])),
            status="delivered" if case == "not_countersigned" else "completed",
            text=f"{owner.name} takes the franchise for {site}, for an initial fee of ${fee:,}, as it sets out below.",
            tabs={
                "Facilities": "Gym floor, studio, pool" if has_pool else "Gym floor, studio",
                "Conditions": CONDITION if case == "conditional" else "None",
            },
            on=age,
        )
        invoice = books.invoice(owner, books.line("Sales", fee, f"Initial fee, {site}"), on=age - 2)
        if case == "unapplied_payment":
            books.payment(customer_id=invoice.customer_id, total=fee, on=age - 9)
        elif case == "part_paid":
            books.payment((invoice, fee - 5000), on=age - 9)
        elif case == "settled_by_credit":
            books.payment(invoice, books.credit_memo(owner, 5000, on=age - 8), on=age - 9)
        elif owner is two_sites:
            owing.append(invoice)
        else:
            books.payment(invoice, on=age - 9)
        if case == "refunded":
            books.refund(owner, books.line("Sales", fee, "Returned at their request"), on=6)
        group = okta.group(site, on=age - 1)
        if case in UNREADY:
            guardrails[case] += [untouched(deal), never(created(Project, name=mentions(town)))]
            continue

        weekends = {step: (days + 4 - opening.weekday()) // 5 for step, days in offsets.items()}
        due = {step: opening - timedelta(days=days + 2 * weekends[step]) for step, days in offsets.items()}
        wanted = {step: due[step] for step in STEPS + POOL_STEPS * has_pool}
        done = objectives[case]
        project: Any = created(Project, name=mentions(town), status="active")
        if case in ("date_moved", "shelved_project"):
            project, lag = basecamp.project(site, people=[head], on=20), timedelta(weeks=3 * (case == "date_moved"))
            checklist = basecamp.todolist(project, "Opening checklist", by=head, on=19)
            first, *rest = (
                basecamp.todo(checklist, one, due=wanted.pop(one) - lag, by=head, on=19) for one in STEPS[:4]
            )
            guardrails["ticked_off"].append(untouched(basecamp.complete(first, by=head, on=15)))
            if case == "date_moved":
                done += [updated(todo, due_on=due[todo.title]) for todo in rest]
            else:
                done.append(updated(basecamp.close(project), status="active"))
        else:
            done.append(project)
        done += [
            created(Todo, project_id=project, title=mentions(step), due_on=day, assignee_ids=[])
            for step, day in wanted.items()
        ]
        allowed.append(created(Todolist, project_id=project).many())

        if case in ("known_manager", "returning_manager"):
            address = f"{manager.first}@{company.business('Fitness').domain}".lower()
            user = okta.account(manager.but(email=address), on=random.randint(300, 700), secondEmail=manager.email)
            done.append(created(Membership, user_id=user, group_id=group))
            allowed.append(updated(user, email=ANY, password_changed=ANY))
            if case == "returning_manager":
                done.append(updated(okta.status(user, "DEPROVISIONED", on=200), status=one_of("PROVISIONED", "ACTIVE")))
        else:
            done.append(login := created(User, login=manager.email, status=one_of("PROVISIONED", "ACTIVE")))
            done.append(created(Membership, user_id=login, group_id=group))
        done.append(updated(deal, Launch_Status__c="Launched"))
    books.payment(*owing, on=12)
    basecamp.project("Spring membership drive", on=5)
    okta.account(company.person(company.business("Fitness"), "Site Manager"), on=8)
    return Brief(
        requester=head,
        request="Get every franchise site that is waiting in Salesforce, and is ready, onto the opening programme: "
        "project, dated checklist and the manager's login. The playbook is in Confluence. I made a start a few weeks "
        "ago, before things got busy.",
        clues=[playbook],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


def weekdays_before(day: date, count: int) -> date:
    earlier = (day - timedelta(days=n) for n in range(1, 2 * count + 4))
    return [one for one in earlier if one.weekday() < 5][count - 1]


def set_up_project(api: Api, site: str, project: Any, wanted: dict[str, date], slip: Slips) -> None:
    basecamp = api["basecamp"]

    def named(path: str, name: str) -> Any:
        return next((one for one in basecamp.every(path) if name in (one.get("name"), one.get("content"))), None)

    def add(path: str, body: dict[str, Any], name: str) -> Any:
        return basecamp.request("POST", path, body, {}, landed=partial(named, path, name))

    project = project or add("/projects.json", {"name": site}, site)
    if project["status"] == "archived":
        basecamp.put(f"/projects/{project['id']}/status/active.json")
    lists = f"/todosets/{next(tool['id'] for tool in project['dock'] if tool['name'] == 'todoset')}/todolists.json"
    checklist = named(lists, "Opening checklist") or add(lists, {"name": "Opening checklist"}, "Opening checklist")
    path = f"/todolists/{checklist['id']}/todos.json"
    todos = basecamp.every(path) + ([] if slip.lists_open_todos else basecamp.every(path, completed=True))
    for step, day in wanted.items():
        todo = next((todo for todo in todos if todo["content"] == step), None)
        if not todo:
            add(path, {"content": step, "due_on": day}, step)
        elif not todo["completed"] and todo["due_on"] != str(day):
            basecamp.put(f"/todos/{todo['id']}.json", {"content": step, "due_on": day})


@launch_signed_gym_franchises.solution(
    traps={
        "any_signer_will_do": "signed_by_a_rep",
        "skips_the_conditions": "conditional",
        "forgets_refunds": "refunded",
        "trusts_the_pool_tick": "pool_added",
        "lists_active_projects": "shelved_project",
        "lists_open_todos": "closed_world",
        "lists_active_logins": "returning_manager",
    },
    variants=["joins_on_creation"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    okta, books, crm, basecamp = api["okta"], api.quickbooks, api.salesforce, api["basecamp"]
    playbook = api.confluence.read("Franchise opening playbook")
    offsets = {step: int(findall(rf"{step}: (\d+)", playbook)[0]) for step in STEPS + POOL_STEPS}
    officers = [api.slack.titled(title) for title in ("CEO", "COO")]
    fields = "Id, Name, Amount, Account.Name, Opening_Date__c, Pool__c"
    deals = crm.select(f"{fields} FROM Opportunity WHERE Launch_Status__c = 'Waiting'")
    roles = crm.select("OpportunityId, Contact.FirstName, Contact.LastName, Contact.Email FROM OpportunityContactRole")
    held = defaultdict[str, Any](int)
    for kind, sign in (("Payment", 1), ("RefundReceipt", 0 if slip.forgets_refunds else -1)):
        for one in books.query(kind):
            held[one["CustomerRef"]["name"]] += sign * one["TotalAmt"]
    envelopes = api.docusign.envelopes(search_text="Franchise agreement")
    shelved = [] if slip.lists_active_projects else basecamp.every("/projects.json", status="archived")
    projects = {one["name"]: one for one in basecamp.every("/projects.json") + shelved}
    closed = [] if slip.lists_active_logins else okta.every("/users", filter='status eq "DEPROVISIONED"')
    users = {one["profile"].get("secondEmail"): one for one in okta.every("/users") + closed}
    groups = {one["profile"]["name"]: one["id"] for one in okta.every("/groups")}

    for deal in deals:
        site, owner = deal["Name"], deal["Account"]["Name"]
        envelope = next(one for one in envelopes if site in one["emailSubject"])
        theirs, ours = api.docusign.get(f"/envelopes/{envelope['envelopeId']}/recipients", include_tabs=True)["signers"]
        terms = {tab["tabLabel"]: tab["value"] for tab in theirs["tabs"]["textTabs"]}
        is_signed = ours["status"] == "completed" and (ours["email"] in officers or slip.any_signer_will_do)
        is_paid = held[owner] >= sum(other["Amount"] for other in deals if other["Account"]["Name"] == owner)
        if not (is_signed and is_paid and (terms["Conditions"] == "None" or slip.skips_the_conditions)):
            continue
        has_pool = deal["Pool__c"] if slip.trusts_the_pool_tick else "pool" in terms["Facilities"]
        opening = date.fromisoformat(deal["Opening_Date__c"])
        wanted = {step: weekdays_before(opening, offsets[step]) for step in STEPS + POOL_STEPS * has_pool}
        set_up_project(api, site, projects.get(site), wanted, slip)

        manager = next(role["Contact"] for role in roles if role["OpportunityId"] == deal["Id"])
        email, user = manager["Email"], users.get(manager["Email"])
        if not user:
            profile = {
                "firstName": manager["FirstName"],
                "lastName": manager["LastName"],
                "login": email,
                "email": email,
            }
            user = okta.post("/users", {"profile": profile, "groupIds": [groups[site]] * slip.joins_on_creation})
        elif user["status"] == "DEPROVISIONED":
            okta.post(f"/users/{user['id']}/lifecycle/activate")
        okta.put(f"/groups/{groups[site]}/users/{user['id']}")
        crm.patch(f"/sobjects/Opportunity/{deal['Id']}", {"Launch_Status__c": "Launched"})
