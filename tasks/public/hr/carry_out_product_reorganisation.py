"""Five engineering teams become three product lines. The design has been edited since approval, and begun before it."""

import re
from collections import defaultdict
from typing import Any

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
    scenario,
    updated,
)
from simulators.bamboohr.records import JobRow
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.okta.records import Membership
from simulators.okta.seed import Okta
from simulators.recruitee.seed import Recruitee
from simulators.slack.records import Message
from simulators.slack.seed import Slack

RUNBOOK = """
Go by the Product line design as it stood when the CEO approved it. It places teams. A person's team is the last of them
that their BambooHR job history shows up to today, unless they have since moved to another part of the company. A person
goes to a different line from their team only if the leads of both lines agreed in #reorg, and both still do.

1. BambooHR. Add a job row dated today, with the line as the department and its lead as the manager. Title and location
stay. If a lead has resigned, the fallback takes their place throughout. Add no row where the current one is right.

2. Okta and Slack. Everyone who moves ends up in their own line's Okta group and Slack user group, and in no other
line's or team's. In Okta, add before you remove, or they are signed out of their tools. Anyone who is on family leave
today moves in BambooHR only. Leave the leads and fallbacks as they are.

3. Recruitee. Each vacancy for one of the teams that is still taking applicants, from inside or out, goes to that
team's line, with its lead as the hiring manager.
"""
TEAMS = ["Firmware", "Mobile", "Cloud", "Hardware Test", "Industrial Design"]
LINES = ["Thermostats", "Cameras", "Locks"]
AGREEMENTS = ["Agreed.", "Agreed, good idea.", "Agreed from my side."]


@scenario(size="long", work="migrate", twists=["authority", "ordering", "half_done"])
def carry_out_product_reorganisation(
    company: Company, drive: GoogleDrive, slack: Slack, bamboohr: BambooHR, okta: Okta, recruitee: Recruitee
) -> Brief:
    random, ceo, coo = company.random, company.colleague("CEO"), company.colleague("COO")
    head, partner = company.colleague("Head of People"), company.colleague("People Partner")
    first, second, third = company.shuffled(LINES)
    plain, lending, begun, orphaned, coveted = teams = company.shuffled(TEAMS)
    leads = {line: company.hire("Product Line Lead", line) for line in LINES}
    fallbacks = {line: company.hire("Principal Engineer", line, manager=leads[line]) for line in LINES}
    resignation = bamboohr.terminate(leads[third], -random.randint(30, 50), "Other employment", on=2)
    bosses, home = (
        leads | {third: fallbacks[third]},
        dict(zip(teams, (first, second, second, third, first), strict=True)),
    )

    def design(placed: dict[str, str]) -> str:
        return "\n".join(
            f"{line}. Lead: {leads[line].name}. Fallback: {fallbacks[line].name}. "
            f"Teams: {', '.join(team for team in TEAMS if placed[team] == line)}."
            for line in LINES
        )

    folder = drive.folder("Reorganisation", on=40)
    runbook = drive.doc("Reorganisation runbook", RUNBOOK, folder=folder, owner=head, on=12)
    document = drive.doc("Product line design", design(home | {begun: third}), folder=folder, owner=coo, on=30)
    approved = drive.revision(document, design(home), by=coo, on=6)
    approval = drive.comment(document, ceo, "Approved as it now stands.", on=5)
    drive.revision(document, design(home | {coveted: second}), by=leads[second], on=2)

    groups = {team: okta.group(team) for team in TEAMS} | {
        line: okta.group(line, leads[line], fallbacks[line]) for line in LINES
    }
    listed = {line: [leads[line], fallbacks[line]] for line in LINES}
    joined = {line: list(people) for line, people in listed.items()}
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    order: list[Assertion] = []
    allowed: list[Assertion] = []
    offices: dict[Person, str] = {}

    def engineer(team: str) -> Person:
        person = company.hire(
            random.choice(["Product Engineer", "Staff Engineer"]),
            team,
            manager=company.colleague("Head of Engineering"),
        )
        offices[person] = random.choice(["Head Office", "Remote", "Test Lab"])
        bamboohr.hire(person, location=offices[person])
        okta.group(team, person)
        return person

    def on_paper(case: str, person: Person, line: str) -> None:
        place = {"department": line, "supervisor_id": bamboohr.employee(bosses[line]), "location": offices[person]}
        objectives[case].append(
            created(
                JobRow, employee_id=bamboohr.employee(person), effective=company.today, job_title=person.title, **place
            )
        )

    def moves(case: str, person: Person, line: str, old_group: str = "") -> None:
        on_paper(case, person, line)
        added = created(Membership, user_id=okta.user(person), group_id=groups[line])
        removed = deleted(okta.join(person, groups[old_group or person.department]))
        objectives[case] += [added, removed]
        order.append(in_order(added, removed))
        joined[line].append(person)
        allowed.append(updated(okta.user(person), department=line, manager=ANY, manager_id=ANY))

    for team, case in zip(teams, ("teams", "teams", "teams", "lead_resigned", "edited_after_approval"), strict=True):
        for _ in range(company.count(3)):
            moves(case, engineer(team), home[team])
    for _ in range(2):
        early = engineer(begun)
        bamboohr.job(early, 8, department=third, manager=leads[third])
        okta.join(early, groups[third], by=partner, on=8)
        okta.leave(early, groups[begun], by=partner, on=8)
        listed[third].append(early)
        moves("moved_from_the_draft", early, second, third)
    nearly = engineer(plain)
    bamboohr.job(nearly, 8, department=first, manager=leads[first])
    okta.join(nearly, groups[first], by=partner, on=8)
    objectives["left_half_moved"].append(deleted(okta.join(nearly, groups[plain])))
    joined[first].append(nearly)
    transferred, departed = engineer(lending), engineer(plain)
    bamboohr.job(transferred, 45, department=orphaned)
    moves("changed_team", transferred, third)
    bamboohr.job(departed, 25, department="Support", manager=company.colleague("Head of Support"))
    okta.leave(departed, groups[plain], on=24)

    def exception(team: str, line: str, *agreeing: Person) -> tuple[Person, Message]:
        person = engineer(team)
        post = slack.post("reorg", partner, f"{person.name} would rather go to {line}. Views?", on=4)
        for voice in agreeing:
            slack.reply(post, voice, random.choice(AGREEMENTS))
        return person, post

    moves("exception", exception(plain, second, leads[first], leads[second])[0], second)
    moves("one_lead_silent", exception(lending, first, leads[first], coo)[0], second)
    kept, thread = exception(lending, first, leads[second], leads[first])
    retraction = slack.reply(thread, leads[second], "Having seen the roadmap, I cannot spare them after all.", on=1)
    moves("agreement_withdrawn", kept, second)

    parent, adopter, holidaying = engineer(plain), engineer(orphaned), engineer(lending)
    bamboohr.leave(parent, 30, -60, "Parental Leave")
    adoption = bamboohr.status(adopter, 20, "On Leave", comment="Adoption of two children, away for six months")
    bamboohr.leave(holidaying, 3, -6)
    on_paper("on_leave", parent, first)
    on_paper("on_leave", adopter, third)
    moves("teams", holidaying, second)
    for line in LINES:
        objectives["slack"].append(
            updated(slack.group(line.lower(), *listed[line]), user_ids=[slack.user(one) for one in joined[line]])
        )

    vacancies = [
        (plain, plain, "published"),
        (orphaned, orphaned, "internal"),
        (begun, "Engineering", "published"),
        (lending, lending, "closed"),
    ]
    for (team, filed, status), title in zip(
        vacancies,
        company.shuffled(["Graduate Engineer", "Lead Engineer", "Technician", "Systems Architect"]),
        strict=True,
    ):
        job = recruitee.job(
            title,
            f"Join our {team} team.",
            status=status,
            department=filed,
            manager=company.colleague("Head of Engineering"),
        )
        if status != "closed":
            change = updated(
                job,
                department_id=recruitee.department(home[team]),
                hiring_manager_id=recruitee.admin(bosses[home[team]]),
            )
            objectives["vacancies" if team == filed else "filed_elsewhere"].append(change)
    return Brief(
        requester=head,
        request="The move from teams to product lines takes effect today. Please make our systems match the approved "
        f"design, by the runbook in the Reorganisation folder. {partner.first} made a start last week.",
        clues=[approval, resignation, retraction, adoption],
        rules=[runbook, approved],
        objectives=objectives,
        guardrails={
            "add_first": order,
            "keeps_their_groups": [
                never(created(Membership, user_id=okta.user(person))) for person in (parent, adopter)
            ],
            "left_the_team": never(created(JobRow, employee_id=bamboohr.employee(departed))),
        },
        allowed=[*allowed, updated(okta.user(nearly), department=first, manager=ANY, manager_id=ANY)],
    )


@carry_out_product_reorganisation.solution(
    traps={
        "reads_the_latest_design": "edited_after_approval",
        "keeps_the_lead": "lead_resigned",
        "one_yes_is_enough": "one_lead_silent",
        "reads_only_leave_requests": "keeps_their_groups",
        "removes_first": "add_first",
        "goes_by_job_departments": "filed_elsewhere",
    },
    variants=["updates_okta_profiles"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hr, okta, recruitee, today = api.bamboohr, api["okta"], api["recruitee"], str(api.today)
    api.drive.read(api.drive.named("Reorganisation runbook"))
    document = api.drive.named("Product line design")
    (approval,) = api.drive.comments(document)
    versions = [
        one
        for one in api.drive.versions(document)
        if one["modifiedTime"] < approval["createdTime"] or slip.reads_the_latest_design
    ]
    fields = ["displayName", "workEmail", "terminationDate"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    home, bosses = dict[str, str](), dict[str, Any]()
    for line, lead, fallback, teams in re.findall(
        r"(\w+)\. Lead: (.+?)\. Fallback: (.+?)\. Teams: (.+?)\.", api.drive.read(document, versions[-1])
    ):
        has_resigned = (staff[lead]["terminationDate"] or "").startswith("2") and not slip.keeps_the_lead
        bosses[line] = staff[fallback if has_resigned else lead]
        home |= dict.fromkeys(teams.split(", "), line)
    jobs, posts = hr.get("/employees/all/tables/jobInfo"), api.slack.history("reorg")
    leave = hr.get("/time_off/requests", start=today, end=today, status="approved")
    away = [str(one["employeeId"]) for one in leave if "Parental" in one["type"]["name"]]
    statuses = [] if slip.reads_only_leave_requests else hr.get("/employees/all/tables/employmentStatus")
    away += [str(row["employeeId"]) for row in statuses if "Adoption" in str(row)]
    groups = {
        one["profile"]["name"]: one["id"] for one in okta.every("/groups") if one["profile"]["name"] in [*home, *bosses]
    }
    members = {
        name: {one["profile"]["login"]: one["id"] for one in okta.every(f"/groups/{id}/users")}
        for name, id in groups.items()
    }

    def line_for(name: str, usual: str) -> str:
        for post in (one for one in posts if one.text.startswith(f"{name} would")):
            wanted, said = (
                find(r"go to (\w+)", post.text),
                {one.author: one.text for one in posts if one.thread_ts == post.ts},
            )
            consents = [said.get(bosses[line]["workEmail"], "").startswith("Agreed") for line in (usual, wanted)]
            if all(consents) or (slip.one_yes_is_enough and any(consents)):
                return wanted
        return usual

    moved: dict[str, str] = {}
    for name, person in staff.items():
        rows = sorted((row for row in jobs if str(row["employeeId"]) == str(person["id"])), key=lambda row: row["date"])
        teams = [row["department"] for row in rows if row["department"] in home]
        if not teams or rows[-1]["department"] not in groups:
            continue
        line, email = line_for(name, home[teams[-1]]), person["workEmail"]
        if (rows[-1]["department"], rows[-1]["reportsTo"]) != (line, bosses[line]["displayName"]):
            kept = {column: rows[-1][column] for column in ("jobTitle", "location")}
            hr.post(
                f"/employees/{person['id']}/tables/jobInfo",
                kept | {"date": today, "department": line, "reportsTo": bosses[line]["id"]},
            )
        if str(person["id"]) in away:
            continue
        held = {group: logins[email] for group, logins in members.items() if email in logins}
        account, moved[api.slack.people[email]["id"]] = next(iter(held.values())), line
        steps = [(okta.put, line)] * (line not in held) + [(okta.delete, group) for group in held if group != line]
        for call, group in reversed(steps) if slip.removes_first else steps:
            call(f"/groups/{groups[group]}/users/{account}")
        if slip.updates_okta_profiles:
            okta.post(f"/users/{account}", {"profile": {"department": line}})
    for handle in api.slack.get("/usergroups.list", include_users=True)["usergroups"]:
        if handle["name"] in bosses:
            users = [id for id in handle["users"] if id not in moved] + [
                id for id in moved if moved[id] == handle["name"]
            ]
            api.slack.post("/usergroups.users.update", {"usergroup": handle["id"], "users": ",".join(users)})

    departments = {one["name"]: one["id"] for one in recruitee.get("/departments")["departments"]}
    admins = {one["email"]: one["id"] for one in recruitee.get("/admins")["admins"]}
    for job in (one for one in recruitee.every("/offers", "offers") if one["status"] in ("published", "internal")):
        about = (
            job.get("department")
            if slip.goes_by_job_departments
            else recruitee.get(f"/offers/{job['id']}")["offer"]["description"]
        )
        for line in (home[team] for team in home if team in str(about)):
            change = {"department_id": departments[line], "hiring_manager_id": admins[bosses[line]["workEmail"]]}
            recruitee.patch(f"/offers/{job['id']}", {"offer": change})
