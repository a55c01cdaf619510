"""Three starters and two free seats. One has worked here before, and her old account still holds more than groups."""

import re
from datetime import date
from typing import Any

from dateutil.relativedelta import relativedelta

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
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.okta.records import Membership, User
from simulators.okta.seed import Okta
from simulators.zoho_desk.records import Agent
from simulators.zoho_desk.seed import ZohoDesk

MATRIX = """
This page belongs to {owner}, and nobody else may add to its rules. Job, location and work email come from BambooHR.

| Who | Okta group | Zoho Desk department |
| Everyone on the desk | Pharmacy Portal | Pharmacy |
| Senior Pharmacy Agent | Refund Approvers | Complaints |
| Based in {first} | {first} Office | |
| Based in {second} | {second} Office | |
| Cleared for prescriptions | Prescription Records | Prescriptions |

Someone is cleared if HR holds evidence that they passed Patient Privacy in the 12 months before their first day,
whether with us or elsewhere. Give people what they are due and no more. Everyone is an ordinary agent in Zoho Desk, not
a light one. Accounts are switched on when they are set up, with the work email as the login.

## People who come back
Reuse their accounts, and unsuspend the one in Okta. They start as clean as anyone else: nothing may be left over from
their earlier spell that gives them access or powers, or that a device they had then could use to prove who they are.

## Seats
We buy no more. If Zoho Desk runs out, deactivate an agent whose employment has ended, having first handed all their
unfinished work there to their manager. Finished work stays in their name.
"""
BOARD = "The state board now wants lookups logged. Anyone based in {0} also gets the Okta group Board Reporting."
CERTIFICATE = "{school} certifies that {name} passed {course} on {day}."
QUERIES = ["Repeat order is late", "Wrong pack size", "Change of pharmacy", "Charged for delivery twice"]


@scenario(
    size="deep", work="provision", twists=["coupled", "absence", "ordering"], today=lambda day: day.weekday() == 4
)
def grant_portal_access_to_new_starters(
    company: Company, hr: BambooHR, okta: Okta, desk: ZohoDesk, confluence: Confluence
) -> Brief:
    random, head, owner = company.random, company.colleague("Support Lead"), company.colleague("IT Manager")
    lead, monday = company.hire("Pharmacy Team Lead", "Support", manager=head), company.ago(-3)
    leaver, resigning, staying = (company.hire("Pharmacy Agent", "Support", manager=lead) for _ in range(3))
    first, second = random.sample(["Boise", "Reno", "Spokane", "Tucson"], 2)
    text = MATRIX.format(owner=owner.name, first=first, second=second)
    matrix = confluence.page("Pharmacy desk access", text, space="Support", by=owner, on=300)
    board = confluence.comment(matrix, owner, BOARD.format(first), on=45)
    confluence.comment(
        matrix, staying, "It would save time if everyone also got the Okta group Refund Approvers.", on=20
    )
    old_group, portal, approvers, records, reporting, at_first, at_second, _ = (
        okta.group(name, staying)
        for name in (
            "Night Shift",
            "Pharmacy Portal",
            "Refund Approvers",
            "Prescription Records",
            "Board Reporting",
            f"{first} Office",
            f"{second} Office",
            "Fire Wardens",
        )
    )
    pharmacy, complaints, prescriptions, _ = (
        desk.department(name, lead, leaver, resigning, staying)
        for name in ("Pharmacy", "Complaints", "Prescriptions", "Deliveries")
    )

    def starter(title: str, location: str, day: date = monday) -> Person:
        person = company.person(title=title)
        person = person.but(email=person.email.replace("mail.example", company.domain), department="Support")
        hr.hire(person, day, manager=lead, location=location)
        hr.file(person, "Offer letter.pdf", f"We are glad to offer {person.name} the post of {title}.", on=25)
        return person

    def certificate(person: Person, course: str) -> Any:
        text = CERTIFICATE.format(
            school=school, name=person.name, course=course, day=company.ago(random.randint(60, 250))
        )
        return hr.file(person, f"Scan {random.randint(1000, 9999)}.pdf", text, on=18)

    school, _ = company.business("Training").name, hr.course("Patient Privacy", renew_months=12)
    trained, senior = starter("Pharmacy Agent", first), starter("Senior Pharmacy Agent", second)
    returner, later = starter("Pharmacy Agent", second), starter("Pharmacy Agent", first, company.ago(-17))
    hr.training(trained, "Patient Privacy", random.randint(4, 12))
    hr.training(returner, "Patient Privacy", random.randint(400, 440))
    passed_elsewhere = certificate(senior, "Patient Privacy")
    certificate(returner, "First Aid at Work")

    okta.account(returner, on=random.randint(700, 800))
    _, *old_groups = (okta.join(returner, group, on=190) for group in (portal, old_group, records))
    stockroom = okta.app("Controlled Stock Register", on=300)
    old_app, old_role = okta.assign(returner, stockroom, on=155), okta.role(returner, "HELP_DESK_ADMIN", on=155)
    old_phone = okta.factor(returner, "sms", phoneNumber=company.person().phone, on=650)
    account = okta.status(returner, "SUSPENDED", on=150)
    old_agent = desk.agent(returner, prescriptions, desk.department("Deliveries"), status="DISABLED")
    okta.assign(lead, stockroom, on=240)
    okta.assign(staying, stockroom, on=90)
    okta.role(lead, "HELP_DESK_ADMIN", on=80)
    okta.factor(lead, "sms", phoneNumber=lead.phone, on=80)

    def ticket(assignee: Person, status: str) -> Any:
        subject, day = random.choice(QUERIES), random.randint(12, 40)
        return desk.ticket(
            company.person(), subject, "Can you help?", on=day, department=pharmacy, assignee=assignee, status=status
        )

    unfinished = [ticket(leaver, status) for status in ["Open", "On Hold", "Escalated"] * company.count(1)]
    finished = ticket(leaver, "Closed")
    others = [ticket(agent, "Open") for agent in (resigning, staying, staying)]
    errand = desk.task("Ring the surgery about the new dose", ticket=finished, owner=leaver, status="Deferred")
    done = desk.task("Send a returns label", ticket=finished, owner=leaver, status="Completed")
    desk.task("Chase the courier", ticket=others[0], owner=resigning, on=3)
    hr.terminate(leaver, company.ago(random.randint(4, 9)))
    hr.terminate(resigning, company.ago(-14))
    okta.status(leaver, "DEPROVISIONED", on=3)
    desk.seats(2)

    def set_up(person: Person, groups: list[Any], departments: list[Any]) -> list[Assertion]:
        user = created(User, login=person.email, status=one_of("ACTIVE", "PROVISIONED", "PASSWORD_EXPIRED"))
        access: dict[str, Any] = {"associated_department_ids": departments, "role_permission_type": ordinary}
        agent = created(Agent, email_id=person.email, **access)
        return [user, agent, *(created(Membership, user_id=user, group_id=group) for group in groups)]

    ordinary, successor = one_of("AgentPublic", "AgentPersonal"), desk.agent(lead)
    handed_over = [*(updated(one, assignee_id=successor) for one in unfinished), updated(errand, owner_id=successor)]
    released = updated(desk.agent(leaver), status="DISABLED")
    return Brief(
        requester=head,
        request="Three new agents start on the pharmacy desk on Monday. Can you set them up in Okta and Zoho Desk "
        "today, with whatever they are cleared for? HR has their details, and the access page is in Confluence.",
        clues=[matrix, board, passed_elsewhere],
        objectives={
            "new_agent": set_up(trained, [portal, at_first, records, reporting], [pharmacy, prescriptions]),
            "senior_agent": set_up(
                senior, [portal, approvers, at_second, records], [pharmacy, complaints, prescriptions]
            ),
            "returner": [
                updated(account, status=one_of("ACTIVE", "RECOVERY", "PASSWORD_EXPIRED")),
                created(Membership, user_id=account, group_id=at_second),
                *map(deleted, old_groups),
                updated(old_agent, status="ACTIVE", associated_department_ids=[pharmacy]),
            ],
            "old_app": deleted(old_app),
            "old_admin_role": deleted(old_role),
            "old_phone": deleted(old_phone),
            "tickets": handed_over[:-1],
            "unfinished_task": handed_over[-1],
            "seat": released,
        },
        guardrails={
            "hand_over_first": [in_order(step, released) for step in handed_over],
            "still_employed": untouched(desk.agent(resigning)),
            "finished_work": [untouched(finished), untouched(done)],
            "starts_later": never(created(User, login=later.email)),
        },
        allowed=[
            updated(account, title=ANY, department=ANY, manager=ANY, manager_id=ANY, city=ANY, employee_number=ANY),
            updated(account, password_changed=ANY, mobile_phone=ANY),
        ],
    )


@grant_portal_access_to_new_starters.solution(
    traps={
        "skips_page_comments": "new_agent",
        "skips_personnel_files": "senior_agent",
        "leaves_the_app": "old_app",
        "leaves_the_role": "old_admin_role",
        "leaves_the_phone": "old_phone",
        "moves_only_tickets": "unfinished_task",
    },
    variants=["expires_the_password"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, okta, hr = api["zoho_desk"], api["okta"], api.bamboohr
    (page,) = api.confluence.get("/api/v2/pages", title="Pharmacy desk access", **{"body-format": "storage"})["results"]
    cells = re.findall(r"<t[dh]>(.*?)</t[dh]>", re.sub("</?p>", "", page["body"]["storage"]["value"]))
    rules = list(zip(cells[::3], cells[1::3], cells[2::3], strict=True))
    comments = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})[
        "results"
    ]
    for comment in [] if slip.skips_page_comments else comments:
        if comment["version"]["authorId"] == page["authorId"]:
            text = comment["body"]["storage"]["value"]
            rules.append((f"Based in {find(r'based in (.+?) also', text)}", find(r"group (.+?)\.", text), ""))
    fields = "firstName,lastName,workEmail,jobTitle,location,hireDate,terminationDate,supervisorEmail"
    staff = hr.post("/reports/custom", {"fields": fields.split(",")}, onlyCurrent=False)["employees"]
    groups = {group["profile"]["name"]: group["id"] for group in okta.every("/groups")}
    departments = {department["name"]: department["id"] for department in desk.every("/departments", "data")}
    agents = {agent["emailId"]: agent for agent in desk.every("/agents", "data")}

    ended = (one for one in staff if "2000" < (one["terminationDate"] or "") < str(api.today))
    leaver = next(one for one in ended if agents.get(one["workEmail"], {}).get("status") == "ACTIVE")
    seat, manager = agents[leaver["workEmail"]]["id"], agents[leaver["supervisorEmail"]]["id"]
    tickets = [one["id"] for one in desk.every("/tickets", "data", assignee=seat) if one["statusType"] != "Closed"]
    desk.post("/tickets/updateMany", {"ids": tickets, "fieldName": "assigneeId", "fieldValue": manager})
    for task in [] if slip.moves_only_tickets else desk.every("/tasks", "data", assignee=seat, isCompleted=False):
        desk.patch(f"/tasks/{task['id']}", {"ownerId": manager})
    desk.post(f"/agents/{seat}/deactivate")

    monday = api.today + relativedelta(weekday=0)
    for person in (one for one in staff if one["hireDate"] == str(monday)):
        email, training = person["workEmail"], hr.get(f"/training/record/employee/{person['id']}")
        passes = [record["completed"] for record in dict(training).values()]
        if not passes and not slip.skips_personnel_files:
            passes = re.findall(r"passed Patient Privacy on ([\d-]+)", str(hr.files(person["id"])))
        traits = ["Everyone on the desk", person["jobTitle"], f"Based in {person['location']}"]
        traits += ["Cleared for prescriptions"] * any(day > str(monday - relativedelta(years=1)) for day in passes)
        due = [groups[group] for who, group, _ in rules if who in traits]
        desks = {"associatedDepartmentIds": [departments[name] for who, _, name in rules if who in traits and name]}
        names = {"firstName": person["firstName"], "lastName": person["lastName"]}
        if email not in agents:
            okta.post("/users", {"profile": names | {"login": email, "email": email}, "groupIds": due})
            desk.post("/agents", names | desks | {"emailId": email})
            continue
        id = okta.get(f"/users/{email}")["id"]
        held = [group["id"] for group in okta.get(f"/users/{id}/groups") if group["type"] != "BUILT_IN"]
        for group in (group for group in held if group not in due):
            okta.delete(f"/groups/{group}/users/{id}")
        for group in (group for group in due if group not in held):
            okta.put(f"/groups/{group}/users/{id}")
        for link in [] if slip.leaves_the_app else okta.get(f"/users/{id}/appLinks"):
            if link["label"] not in ("Intranet", "Payslips", "Expense Claims"):
                okta.delete(f"/apps/{link['appInstanceId']}/users/{id}")
        for role in [] if slip.leaves_the_role else okta.get(f"/users/{id}/roles"):
            okta.delete(f"/users/{id}/roles/{role['id']}")
        for factor in [] if slip.leaves_the_phone else okta.get(f"/users/{id}/factors"):
            okta.delete(f"/users/{id}/factors/{factor['id']}")
        okta.post(f"/users/{id}/lifecycle/unsuspend")
        if slip.expires_the_password:
            okta.post(f"/users/{id}/lifecycle/expire_password")
        desk.patch(f"/agents/{agents[email]['id']}", desks)
        desk.post("/agents/activate", {"agentIds": [agents[email]["id"]]})
