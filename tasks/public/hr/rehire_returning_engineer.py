"""A grid planner did work here before, under another surname. The old login can still reach the control room."""

import re
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.records import Employee, JobRow, PayRow, PolicyAssignment, StatusRow
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.okta.records import Membership, User
from simulators.okta.seed import Okta
from simulators.recruitee.seed import Recruitee

POLICY = """
Someone who comes back gets their old BambooHR record and Okta account, never new ones. Names change, so know them by \
date of birth and mobile number together. Their terms are those of the latest contract that is completed in DocuSign.

# BambooHR
- Bring the name and home email up to date. Keep the work email, and all history.
- Add a Full-Time status, the job (title, department, location and manager) and the yearly pay, all from the start date.
- The hire date becomes the start date, and the original hire date shows the old hire date.
- After a break of under two years, the Service date is the start date moved back by their earlier service. That is \
the days from the old hire date to the termination date, less any spent as a contractor.
- From the start date, their Vacation policy is the one for their completed years since the Service date.

# Okta
Bring the name up to date, keep the login and email, and switch the account on without waiting for the start. First \
take away everything that is left from the old job: any access or privilege that the new one does not have, and any \
way of signing in from a company device. They have their department's groups, as Okta groups by department has them, \
with any correction from the IT Manager.
"""
GROUPS = """
| Department | Groups |
| System Control | All Staff, Control Room, Switching Authority |
| Grid Planning | All Staff, Grid Planning, Load Models |
| Metering | All Staff, Meter Data |
"""
CORRECTION = "Since the migration, new people in Grid Planning get {} in place of Load Models."
TIERS = {"Vacation, under 2 years": 10, "Vacation, 2 to 4 years": 12, "Vacation, 5 years or more": 15}
DEPARTMENT, TITLE, LOCATION = "Grid Planning", "Planning Engineer", "Riverside"


@scenario(size="deep", work="provision", twists=["identity", "stale"], today=lambda day: day.weekday() in (1, 2, 3))
def rehire_returning_engineer(
    company: Company, bamboo: BambooHR, okta: Okta, recruitee: Recruitee, docusign: DocuSign, confluence: Confluence
) -> Brief:
    random, head, it = company.random, company.colleague("Head of People"), company.colleague("IT Manager")
    policy = confluence.page("Rehiring a former employee", POLICY, space="People", by=head, on=300)
    table = confluence.page("Okta groups by department", GROUPS, by=it, on=280)
    successor = random.choice(["Network Studies", "Capacity Models"])
    manager, controller = company.hire("Planning Manager", DEPARTMENT), company.hire("Shift Engineer", "System Control")
    correction = confluence.comment(table, it, CORRECTION.format(successor), on=60)
    confluence.comment(table, manager, "I think that new people in Grid Planning should get Meter Data too.", on=35)
    bamboo.custom_field("Service date", "date")
    tiers = [bamboo.policy(name, "Vacation", hours) for name, hours in TIERS.items()]
    person, start = company.person(), company.ago(company.today.weekday() - 7)
    born, left = company.ago(random.randint(11_000, 15_000)), company.ago(random.randint(400, 640))
    employed, contracted = random.randint(1450, 1750), random.randint(400, 520)
    hired = left - timedelta(days=employed + contracted)

    def former(who: Person, earlier: int = 0, **values: Any) -> Person:
        address = f"{who.email.partition('@')[0]}@{company.domain}"
        who = who.but(email=address, title="Control Engineer", department="System Control")
        bamboo.hire(who, hired - timedelta(days=earlier), manager=controller, **values)
        return who

    maiden = former(
        company.person(first=person.first).but(phone=person.phone), dateOfBirth=born, homeEmail=company.person().email
    )
    namesake = former(person.but(phone=company.person().phone), dateOfBirth=born + timedelta(days=1700), earlier=90)
    same_birthday = former(company.person(), dateOfBirth=born, earlier=-200)
    went_freelance = hired + timedelta(days=random.randint(500, 800))
    freelance = bamboo.status(maiden, went_freelance, "Contractor")
    bamboo.status(maiden, went_freelance + timedelta(days=contracted), "Full-Time")
    departures = {maiden: left, namesake: left + timedelta(days=110), same_birthday: left - timedelta(days=75)}
    for leaver, day in departures.items():
        bamboo.terminate(leaver, day, "Relocation", terminationRehireId="Yes")
    employee = bamboo.employee(maiden)
    bamboo.change(employee, customServiceDate=hired, on=hired)
    bamboo.assign(employee, tiers[2], left - timedelta(days=20))
    (assignment,) = bamboo.world.all(PolicyAssignment, policy_id=tiers[2].id)

    salary = random.randrange(92_000, 118_000, 250)
    job = recruitee.job(TITLE, department=DEPARTMENT, manager=manager, on=90)
    application = recruitee.applicant(person, job, "Hired", on=55)
    recruitee.field(recruitee.profile(application), "Salary offered", salary - 4000)
    terms = {"Legal name": person.name, "Born": str(born), "Start date": str(start), "Job title": TITLE}
    terms |= {"Department": DEPARTMENT, "Manager": manager.name}
    for age, pay, location in ((26, salary - 4000, "Head Office"), (11, salary, LOCATION)):
        tabs, text = terms | {"Location": location, "Salary": str(pay)}, "We employ you on the terms in this form."
        docusign.envelope("Employment contract", person, head, status="completed", text=text, tabs=tabs, on=age)

    accounts = [okta.account(who, on=hired) for who in company.shuffled([maiden, namesake, same_birthday])]
    account, before = okta.user(maiden), left - timedelta(days=200)
    okta.group("All Staff", *accounts, manager, controller, on=before)
    control = [okta.group(name, account, controller, on=before) for name in ("Control Room", "Switching Authority")]
    groups = {name: okta.group(name, manager) for name in (DEPARTMENT, "Load Models", successor)}
    okta.group("Meter Data", on=100)
    switching = okta.app("Switching Console", on=before - timedelta(days=90))
    okta.assign(okta.user(controller), switching, on=before + timedelta(days=random.randint(-80, 80)))
    okta.assign(okta.user(manager), switching, on=before - timedelta(days=85))
    console = okta.assign(account, switching, on=before)
    role = okta.role(account, "HELP_DESK_ADMIN", on=before)
    tablet = okta.factor(account, on=before, name="Company tablet, control desk")
    mobile = okta.factor(account, "sms", on=before, phoneNumber=person.phone)
    for leaver, day in departures.items():
        okta.status(leaver, "SUSPENDED", on=day)

    service_date = {"customServiceDate": start - timedelta(days=employed)}
    details = {"last_name": person.last, "home_email": person.email, "hire_date": start, "original_hire_date": hired}
    new = {"employee_id": employee, "effective": start}
    post = {"job_title": TITLE, "department": DEPARTMENT, "location": LOCATION}
    exits = [deleted(okta.join(account, group)) for group in control]
    switched_on = updated(account, status="ACTIVE")
    accrual = {"policy_id": tiers[1], "accrual_start_date": start}
    return Brief(
        requester=head,
        request=f"{person.name} has signed and starts on Monday in grid planning. Can you do the setup? I have a "
        "feeling that they have worked here before, in which case the rehiring page in Confluence applies.",
        clues=[correction, freelance],
        rules=[policy],
        objectives={
            "record": updated(employee, **details, custom_fields=service_date),
            "terms": [
                created(StatusRow, **new, employment_status="Full-Time"),
                created(JobRow, **new, **post, supervisor_id=bamboo.employee(manager)),
                created(PayRow, **new, rate=salary, paid_per="Year"),
            ],
            "leave_tier": either(
                updated(assignment, **accrual),
                [deleted(assignment), created(PolicyAssignment, employee_id=employee, **accrual)],
            ),
            "account": updated(account, status="ACTIVE", last_name=person.last),
            "groups": [
                *exits,
                *(created(Membership, group_id=groups[name], user_id=account) for name in (DEPARTMENT, successor)),
            ],
            "own_app": deleted(console),
            "admin_role": deleted(role),
            "tablet": deleted(tablet),
        },
        guardrails={
            "cleared_first": [in_order(step, switched_on) for step in (*exits, *map(deleted, (console, role, tablet)))],
            "no_duplicate": [never(created(Employee)), never(created(User))],
            "namesake": [untouched(bamboo.employee(namesake)), untouched(okta.user(namesake))],
        },
        allowed=[
            deleted(mobile),
            updated(employee, status=ANY),
            updated(account, title=ANY, department=ANY, manager=ANY, manager_id=ANY, display_name=ANY),
        ],
    )


@rehire_returning_engineer.solution(
    traps={
        "goes_by_name": "namesake",
        "takes_the_first_contract": "terms",
        "counts_the_freelance_spell": "leave_tier",
        "skips_the_comments": "groups",
        "minds_only_groups": "admin_role",
        "switches_on_first": "cleared_first",
    },
    variants=["resets_every_factor", "removes_the_old_policy"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, name = api.bamboohr, api["okta"], find(r"(\S+ \S+) has signed", request)
    api.confluence.read("Rehiring a former employee")
    contracts = sorted(
        api.docusign.envelopes(search_text=name, status="completed"), key=lambda one: one["sentDateTime"]
    )
    form = api.docusign.get(
        f"/envelopes/{contracts[0 if slip.takes_the_first_contract else -1]['envelopeId']}/form_data"
    )
    terms = {tab["name"]: tab["value"] for tab in form["formData"]}
    candidate = next(one for one in api["recruitee"].every("/candidates", "candidates") if one["name"] == name)
    fields = ["displayName", "workEmail", "dateOfBirth", "mobilePhone", "hireDate"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    marks = terms["Born"], candidate["phones"][0]
    match = next(one for one in staff.values() if (one["dateOfBirth"], one["mobilePhone"]) == marks)
    employee = staff[name] if slip.goes_by_name else match

    path, start, service = f"/employees/{employee['id']}", terms["Start date"], timedelta()
    spells = sorted(hr.get(f"{path}/tables/employmentStatus"), key=lambda row: row["date"])
    for spell, following in pairwise(spells):
        if spell["employmentStatus"] != "Contractor" or slip.counts_the_freelance_spell:
            service += date.fromisoformat(following["date"]) - date.fromisoformat(spell["date"])
    surname = {"lastName": terms["Legal name"].split()[-1]}
    dates = {"hireDate": start, "originalHireDate": employee["hireDate"]}
    dates["customServiceDate"] = date.fromisoformat(start) - service
    hr.post(path, surname | dates | {"homeEmail": candidate["emails"][0]})
    hr.post(f"{path}/tables/employmentStatus", {"date": start, "employmentStatus": "Full-Time"})
    job = {"jobTitle": terms["Job title"], "department": terms["Department"], "location": terms["Location"]}
    hr.post(f"{path}/tables/jobInfo", job | {"date": start, "reportsTo": staff[terms["Manager"]]["id"]})
    pay = {"startDate": start, "rate": terms["Salary"], "type": "Salary", "paidPer": "Year"}
    hr.post(f"{path}/tables/compensation", pay)
    policies = hr.get("/meta/time_off/policies")
    tiers = {int(found[1]): one["id"] for one in policies if (found := re.match(r"Vacation, (\d+)", one["name"]))}
    tier = tiers[max(years for years in tiers if years <= service.days // 365)]
    if slip.removes_the_old_policy:
        hr.put(f"{path}/time_off/policies", [{"timeOffPolicyId": tiers[max(tiers)], "accrualStartDate": None}])
    hr.put(f"{path}/time_off/policies", [{"timeOffPolicyId": tier, "accrualStartDate": start}])

    (page,) = api.confluence.get("/api/v2/pages", title="Okta groups by department", **{"body-format": "storage"})[
        "results"
    ]
    wanted = find(r"(All Staff, " + terms["Department"] + r"[^<]*)", page["body"]["storage"]["value"])
    comments = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})
    for new, old in [] if slip.skips_the_comments else re.findall(r"get ([\w ]+) in place of ([\w ]+)", str(comments)):
        wanted = wanted.replace(old, new)
    id = okta.get(f"/users/{employee['workEmail']}")["id"]
    if slip.switches_on_first:
        okta.post(f"/users/{id}/lifecycle/unsuspend")
    held = [group["id"] for group in okta.every(f"/users/{id}/groups")]
    for group in okta.every("/groups"):
        is_wanted = group["profile"]["name"] in wanted.split(", ")
        if group["type"] != "BUILT_IN" and is_wanted != (group["id"] in held):
            okta.request("PUT" if is_wanted else "DELETE", f"/groups/{group['id']}/users/{id}", None, {})
    if not slip.minds_only_groups:
        for app in okta.every("/apps", filter=f'user.id eq "{id}"'):
            if okta.get(f"/apps/{app['id']}/users/{id}")["scope"] == "USER":
                okta.delete(f"/apps/{app['id']}/users/{id}")
        for role in okta.get(f"/users/{id}/roles"):
            okta.delete(f"/users/{id}/roles/{role['id']}")
    for factor in okta.get(f"/users/{id}/factors"):
        if "Company" in str(factor["profile"]) or slip.resets_every_factor:
            okta.delete(f"/users/{id}/factors/{factor['id']}")
    okta.post(f"/users/{id}", {"profile": surname})
    if not slip.switches_on_first:
        okta.post(f"/users/{id}/lifecycle/unsuspend")
