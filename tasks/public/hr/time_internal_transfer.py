"""A manager who is losing an engineer asks in the open to keep him, and quietly moves the date of his release."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.rrule import MONTHLY, rrule

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    including,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.records import Goal, JobRow, PayRow
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.jira.seed import Jira
from simulators.recruitee.seed import Recruitee
from simulators.slack.seed import Slack

RULES = """
# The date
Pay periods start on the 1st and the 16th, working days or not. A transfer falls on the first such day that is:
- at least four weeks after the offer was accepted;
- after the due date of each unfinished release assigned to the mover and due within twelve weeks of acceptance;
- not a day on which someone else is already down to join the receiving team, which can settle in only one at a time.

Once someone has applied, no decision of the manager who stands to lose them may delay the move, unless a
vice-president has approved it. Work out the date as if that decision had not been made.

# The record
From that date, BambooHR shows the advertised title and department, with the hiring manager as manager. A sideways move
keeps its pay, less any support allowance, which is part of the rate and is whatever People last confirmed in writing.
All else on the job and pay rows carries over. In Recruitee, move the application to Hired, and disqualify any other
that the mover has open as Withdrew. Recruiting sees to the advert and the other applicants.

# Goals
Do these at once. Goals that are more than half done stay for assessment, and the rest are closed. Progress is the
mover's own figure, unless their manager has assessed it otherwise. Add the standard goals that the receiving manager
now sets for joiners, titled as given, due 90 days after the transfer date and shared with that manager.
"""
JOINERS = "Everyone who joins the Platform team starts with these goals.\n\n{0}"
STANDARD = ["Ship a change to production", "Shadow an on-call week", "Write one runbook", "Rebuild a staging cluster"]
SWAP = "For anyone who joins from now on, “{0}” is out and “{1}” takes its place."
LETTER = "Dear {0},\n\nYour salary from {1} is ${2:,} a year, of which ${3:,} is your support allowance.\n\n{4}, People"
GOALS = ["Halve the escalation queue", "Document the billing API", "Automate log collection", "Coach two new agents"]
GOALS += ["Retire the old status page", "Tidy the macro library", "Review the severity guide"]


@scenario(size="deep", work="migrate", twists=["coupled", "authority", "evidence"])
def time_internal_transfer(
    company: Company, bamboohr: BambooHR, recruitee: Recruitee, jira: Jira, confluence: Confluence, slack: Slack
) -> Brief:
    random, people, head = company.random, company.colleague("Head of People"), company.colleague("Head of Support")
    vice_president, releases = company.hire("Vice President", "Engineering"), company.hire("Release Manager")
    losing = company.hire("Support Engineering Manager", "Support", manager=head)
    gaining = company.hire("Platform Manager", "Platform", manager=vice_president)
    mover, peer, other_joiner = (company.hire("Support Engineer", "Support", manager=losing) for _ in range(3))
    teammate = company.hire("Platform Engineer", "Platform", manager=gaining)
    rules = confluence.page("Internal mobility rules", RULES, space="People", by=people, on=300)

    accepted = company.ago(random.randint(3, 6))
    days = (accepted + timedelta(days=count) for count in range(28, 100))
    earliest, taken, transfer, *_ = (day for day in days if day.day in (1, 16))
    job = recruitee.job("Platform Engineer", "A sideways move.", department="Platform", manager=gaining, on=60)
    sales_pipeline = recruitee.pipeline("Sales", "Phone interview", "Demo", "Offer")
    elsewhere = recruitee.job("Solutions Engineer", department="Sales", pipeline=sales_pipeline, on=55)
    for offer in (job, elsewhere):
        recruitee.applicant(company.person(), offer, "Phone interview", on=random.randint(42, 50))
    application = recruitee.applicant(mover, job, "Offer", on=40)
    at_home = mover.but(email=f"{mover.first}.{mover.last}@mail.example".lower())
    second = recruitee.applicant(at_home, elsewhere, "Phone interview", on=38)
    outsider = company.person(company.business("Software"), first=mover.first, last=mover.last)
    namesake = recruitee.applicant(outsider, elsewhere, on=30)
    recruitee.note(recruitee.profile(application), people, f"Accepted the offer today, {accepted}.", on=accepted)
    booked = bamboohr.job(other_joiner, taken, manager=gaining, jobTitle="Platform Engineer", department="Platform")

    project = jira.project("REL", "Releases", lead=releases)
    names, leads = company.shuffled(["Help centre", "Ticket router", "Chat widget", "Call recorder"]), [mover, peer] * 2
    planned = [earliest - timedelta(days=6), transfer + timedelta(days=4), company.ago(-130), company.ago(-20)]
    led, watched, *_ = issues = [
        jira.issue(project, f"Release: {name}", by=releases, on=90, assignee=lead, due=due, status="In Progress")
        for name, lead, due in zip(names, leads, planned, strict=True)
    ]
    jira.watch(watched, mover)
    jira.edit(led, by=releases, on=25, due=taken - timedelta(days=random.randint(3, 9)))
    jira.edit(led, by=losing, on=random.randint(9, 15), due=transfer + timedelta(days=random.randint(1, 3)))
    for issue in issues:
        jira.comment(issue, releases, "Weekly check: no blockers.", on=2)
    channel = slack.channel("internal-moves", people, losing, gaining, head, vice_president)
    plea = slack.post(channel, losing, f"I need to keep {mover.first} until {company.ago(-150):%B}, sorry.", on=2)
    slack.reply(plea, head, "Approved, as far as I am concerned.")

    salary, allowance = random.randrange(78_000, 96_000, 500), random.randrange(4200, 6000, 100)
    first_allowance, reviewed = allowance - random.randrange(600, 1200, 100), company.ago(random.randint(100, 200))
    start, location = salary - 9000, random.choice(["Head Office", "Remote"])
    employee = bamboohr.hire(mover, 900, manager=losing, location=location, payRate=start, paySchedule="Twice a month")
    bamboohr.pay(mover, 600, start + first_allowance, comment=f"Support allowance of ${first_allowance:,} added")
    pay = bamboohr.pay(mover, reviewed, salary, reason="Annual review")
    letter = LETTER.format(mover.first, reviewed, salary, allowance, people.name)
    review = bamboohr.file(mover, "Annual review.txt", letter, on=reviewed)

    figures = company.shuffled(zip(company.shuffled(GOALS), (80, 70, 60, 50, 40, 30, 20), strict=True))
    goals = {percent: bamboohr.goal(mover, title, -120, percent=percent, on=110) for title, percent in figures}
    marked_down = bamboohr.goal_comment(goals[70], losing, "Much is still in draft. I assess this at 40%.", on=48)
    bamboohr.goal_comment(goals[40], peer, "You are too modest. I assess this at 75%.", on=45)
    marked_up = slack.post(channel, losing, f"For {mover.first}'s goals: I assess '{goals[30].title}' at 65%.", on=1)
    *listed, added = company.shuffled(STANDARD)
    text = JOINERS.format("\n".join(f"- {title}" for title in listed))
    page = confluence.page("Platform team goals for joiners", text, space="Engineering", by=gaining, on=250)
    swap = confluence.comment(page, gaining, SWAP.format(listed[0], added), on=35)
    confluence.comment(page, teammate, SWAP.format(listed[1], "Read the incident archive"), on=20)

    manager, due = bamboohr.employee(gaining), transfer + timedelta(days=90)
    seat: dict[str, Any] = {"job_title": job.title, "department": "Platform", "supervisor_id": manager}
    terms = {name: getattr(pay, name) for name in ("type", "paid_per", "pay_schedule", "exempt")}
    shared = including(manager)
    return Brief(
        requester=people,
        request=f"{mover.name} has accepted the Platform job, which is a sideways move. Please fix the transfer date "
        "under our mobility rules, and move the record and the goals over.",
        clues=[review, marked_down, marked_up, swap, booked],
        rules=[rules],
        objectives={
            "job_row": created(JobRow, employee_id=employee, effective=transfer, location=location, **seat),
            "pay_row": created(PayRow, employee_id=employee, effective=transfer, rate=salary - allowance, **terms),
            "goals_closed": [updated(goals[percent], status="closed") for percent in (50, 40, 20)],
            "goal_marked_down": updated(goals[70], status="closed"),
            "new_goals": [
                created(Goal, title=title, employee_id=employee, due_date=due, shared_with_employee_ids=shared)
                for title in (*listed[1:], added)
            ],
            "hired": updated(application, stage_id=recruitee.stage(job, "Hired")),
            "withdrawn": updated(second, disqualify_reason_id=recruitee.reason("Withdrew")),
        },
        guardrails={
            "goals_kept": [untouched(goals[percent]) for percent in (80, 60)],
            "goal_marked_up": never(updated(goals[30], status="closed")),
            "namesake": untouched(namesake),
        },
        allowed=[
            updated(goals[30], percent_complete=65),
            updated(goals[70], percent_complete=40),
            *(told(who).many() for who in (mover, losing, gaining, "#internal-moves")),
        ],
    )


@time_internal_transfer.solution(
    traps={
        "trusts_the_due_date": "job_row",
        "ignores_the_other_joiner": "job_row",
        "takes_the_first_allowance": "pay_row",
        "skips_goal_comments": "goal_marked_down",
        "skips_page_comments": "new_goals",
    },
    variants=["tells_the_managers"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    name, recruitee, hr = find(r"\s([^>]+?) has accepted", request).strip(), api["recruitee"], api.bamboohr
    weeks = {"four": 4, "twelve": 12}
    rules = api.confluence.read("Internal mobility rules")
    notice, horizon = (timedelta(weeks=weeks[word]) for word in re.findall(r"(\w+)\s+weeks", rules))
    staff = {person["displayName"]: person for person in hr.get("/employees/directory")["employees"]}
    mover = staff[name]
    losing, path = staff[mover["supervisor"]], f"/employees/{mover['id']}"
    profiles = recruitee.every("/candidates", "candidates", query=name)
    profile = next(one for one in profiles if mover["workEmail"] in one["emails"])
    (application,) = profile["placements"]
    job = recruitee.get(f"/offers/{application['offer_id']}")["offer"]
    admin = next(one for one in recruitee.get("/admins")["admins"] if one["id"] == job["hiring_manager_id"])
    gaining = staff[f"{admin['first_name']} {admin['last_name']}"]
    notes = str(recruitee.get(f"/candidates/{profile['id']}/notes"))
    accepted = date.fromisoformat(find(r"offer today, (\S+)\.", notes))

    ready = accepted + notice
    jql = f'project = REL AND assignee = "{name}" AND statusCategory != Done'
    for issue in api.jira.get("/search/jql", jql=jql, fields="duedate")["issues"]:
        due = issue["fields"]["duedate"]
        for change in [] if slip.trusts_the_due_date else api.jira.every(f"/issue/{issue['key']}/changelog", "values"):
            if change["author"]["displayName"] == losing["displayName"]:
                due = change["items"][0]["fromString"][:10]
        if date.fromisoformat(due) <= accepted + horizon:
            ready = max(ready, date.fromisoformat(due) + timedelta(days=1))
    jobs = hr.get("/employees/all/tables/jobInfo")
    taken = [
        row["date"] for row in jobs if row["department"] == job["department"] and not slip.ignores_the_other_joiner
    ]
    starts = (start.date() for start in rrule(MONTHLY, ready, bymonthday=(1, 16)))
    day = next(start for start in starts if str(start) not in taken)

    location = [row["location"] for row in jobs if str(row["employeeId"]) == mover["id"]][-1]
    seat = {"jobTitle": job["title"], "department": job["department"], "reportsTo": gaining["id"]}
    hr.post(f"{path}/tables/jobInfo", {"date": day, "location": location, **seat})
    history, letters = hr.get(f"{path}/tables/compensation"), str(hr.files(mover["id"]))
    allowance = dollars(str(history), "allowance") if slip.takes_the_first_allowance else dollars(letters, "of which")
    terms = {column: history[-1][column] for column in ("type", "paidPer", "paySchedule", "exempt")}
    rate = Decimal(history[-1]["rate"]["value"]) - allowance
    hr.post(f"{path}/tables/compensation", {"startDate": day, "rate": f"{rate} USD", **terms})

    posts = [post.text for post in api.slack.history("internal-moves") if post.author == losing["workEmail"]]
    login = next(id for id, user in hr.get("/meta/users").items() if str(user["employeeId"]) == losing["id"])
    for goal in hr.get(f"/performance{path}/goals")["goals"]:
        url = f"/performance{path}/goals/{goal['id']}"
        comments = [] if slip.skips_goal_comments else hr.get(f"{url}/comments")["comments"]
        said = [comment["text"] for comment in comments if str(comment["authorUserId"]) == login]
        assessed = re.findall(r"at (\d+)%", str(said + [text for text in posts if goal["title"] in text]))
        if int(assessed[-1] if assessed else goal["percentComplete"]) <= 50:
            hr.post(f"{url}/close", {})
    storage = {"body-format": "storage"}
    (page,) = api.confluence.get("/api/v2/pages", title="Platform team goals for joiners", **storage)["results"]
    titles = re.findall(r"<li>(?:<p>)?(.+?)<", page["body"]["storage"]["value"])
    remarks = api.confluence.every(f"/api/v2/pages/{page['id']}/footer-comments", "results", **storage)
    for remark in [] if slip.skips_page_comments else remarks:
        if remark["version"]["authorId"] == page["authorId"]:
            out, added = re.findall(r"“(.+?)”", remark["body"]["storage"]["value"])
            titles[titles.index(out)] = added
    for title in titles:
        readers = [mover["id"], gaining["id"]]
        goal = {"title": title, "dueDate": day + timedelta(days=90), "sharedWithEmployeeIds": readers}
        hr.post(f"/performance{path}/goals", goal)

    hired = next(stage for stage in job["pipeline_template"]["stages"] if stage["name"] == "Hired")
    recruitee.patch(f"/placements/{application['id']}/change_stage", {"stage_id": hired["id"]})
    reasons = {one["name"]: one["id"] for one in recruitee.get("/disqualify_reasons")["disqualify_reasons"]}
    for other in (one for one in profiles if one != profile and one["phones"] == profile["phones"]):
        withdrew = {"disqualify_reason_id": reasons["Withdrew"]}
        recruitee.patch(f"/placements/{other['placements'][0]['id']}/disqualify", withdrew)
    if slip.tells_the_managers:
        api.slack.send("#internal-moves", f"{name} moves to Platform on {day}.")
