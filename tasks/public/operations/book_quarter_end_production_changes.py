"""Nine changes all say Approved. In the quarter-end freeze, and on a closer look, only three of them may go."""

import re
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.jira.seed import Jira

POLICY = """
To schedule a change, move it to Scheduled in Jira, and put thirty minutes on the Deployments calendar at its planned
start, with its key in the title. Whoever schedules it must first be sure that:

- Nobody has an objection outstanding.
- Everything that blocks it has been done, or is going ahead before it.
- Its assignee's required training will be in date on the night.
- It is outside the freeze, or has a waiver.

From the 15th of a quarter's last month to its end, the financial systems are frozen: Ledger, Billing and Tax. Only the
CTO, {cto}, can waive that. {deputy} may do so instead on a day when HR's records have the CTO on leave. A waiver is for
the steps of the plan as they stood when it was given.

Leave a change that falls short exactly as it is, and give its key to the Release Manager.
"""
PLAN = "{opening}\n\nSteps\n1. Take a snapshot.\n2. {step}.\n3. {last}."
CHECK, PURGE = "Run the smoke tests", "Drop the old tables, then run the smoke tests"
WAIVED = "Freeze waiver approved."
UNDECIDED = "I have not approved a waiver before for something this size. What happens if it fails halfway?"
OBJECTION = "I object to this going out as written. Step 2 logs every customer out, and there is no way back from it."
# Each case's system and summary. The first three may go.
CHANGES = {
    "help_site": ("Help site", "Publish the new help articles"),
    "waived_by_the_cto": ("Tax", "Load next quarter's rates"),
    "waived_by_the_deputy": ("Billing", "Reword the invoice footer"),
    "deputy_too_late": ("Ledger", "Add the period column"),
    "blocked_by_the_schema": ("Public API", "Expose the period field"),
    "waiver_never_came": ("Billing", "Switch the rounding library"),
    "plan_changed_since": ("Ledger", "Move journals to the new store"),
    "objection_on_the_plan": ("Customer portal", "Ship the statements page"),
    "training_lapses": ("Notifications", "Send period-close reminders"),
}
COURSE = "Production safety"


def in_the_freeze(day: date) -> bool:
    return day.weekday() == 1 and day.month % 3 == 0 and 17 <= day.day <= 26


@scenario(size="deep", work="decline", twists=["authority", "absence"], today=in_the_freeze)
def book_quarter_end_production_changes(
    company: Company, jira: Jira, wiki: Confluence, calendar: GoogleCalendar, drive: GoogleDrive, bamboohr: BambooHR
) -> Brief:
    random, cto, deputy = company.random, company.hire("CTO", "Engineering"), company.colleague("Head of Engineering")
    manager, lead, reviewer = (
        company.hire(title, "Engineering") for title in ("Release Manager", "Tech Lead", "Architect")
    )
    *crew, lapsing = (company.hire("Developer", "Engineering") for _ in range(4))
    text = re.sub(r"\n(?=[a-z]|CTO)", " ", POLICY.format(cto=cto.name, deputy=deputy.name))
    policy = wiki.page("Scheduling production changes", text, space="Engineering", by=cto, on=300)
    calendar.out_of_office(cto, -15, 12, "On holiday")
    bamboohr.leave(cto, 15, 4, status="canceled")
    bamboohr.leave(cto, 15, 7, note="Coming back early after all.")
    bamboohr.course(COURSE, renew_months=12, required=True)
    for person in crew:
        bamboohr.training(person, COURSE, random.randint(40, 330))
    bamboohr.training(lapsing, COURSE, company.today.replace(year=company.today.year - 1))

    project = jira.project("CHG", "Production changes", statuses=["Draft", "Approved", "Scheduled", "Done"])
    release, folder = jira.version(project, "Ledger release"), drive.folder("Change plans", owner=lead, on=200)
    systems = {name: jira.component(project, name) for name in sorted({system for system, _ in CHANGES.values()})}
    jira.custom_field("Planned start", type="datetime")
    deployments = calendar.calendar("Deployments", "What goes to production, and when")
    calendar.event(deployments, "Certificate rotation", calendar.at(-5, 20))
    calendar.calendar("Engineering socials")
    order = company.shuffled(case for case in CHANGES if case != "blocked_by_the_schema")
    order.insert(random.randint(order.index("deputy_too_late") + 1, len(order)), "blocked_by_the_schema")
    starts = {case: calendar.at(2, 18) + timedelta(minutes=30 * n) for n, case in enumerate(order)}
    changes, plans = {}, {}
    for case, (system, summary) in company.shuffled(CHANGES.items()):
        engineer = lapsing if case == "training_lapses" else random.choice(crew)
        text = PLAN.format(opening="Plan for the ledger release.", step=summary, last=CHECK)
        plans[case] = drive.doc(f"Plan: {summary}", text, folder=folder, owner=engineer, on=20)
        last = PURGE if case == "plan_changed_since" else CHECK
        text = PLAN.format(opening="Plan for the ledger release, on Thursday night.", step=summary, last=last)
        drive.revision(plans[case], text, by=engineer, on=1)
        fields: dict[str, Any] = {"components": [systems[system]], "fix_versions": [release], "assignee": engineer}
        fields |= {"custom": {"Planned start": starts[case].isoformat()}, "status": "Approved"}
        changes[case] = jira.issue(project, summary, "The plan is in Change plans, in Drive.", by=lead, on=19, **fields)
    jira.link(changes["deputy_too_late"], "blocks", changes["blocked_by_the_schema"])
    for case, author, words, days in (
        ("waived_by_the_cto", cto, WAIVED, 18),
        ("waived_by_the_deputy", deputy, WAIVED, random.randint(11, 14)),
        ("deputy_too_late", deputy, WAIVED, random.randint(4, 5)),
        ("plan_changed_since", cto, WAIVED, 4),
        ("waiver_never_came", cto, UNDECIDED, 4),
        ("help_site", reviewer, "I object: two of the screenshots show real customers.", 12),
        ("help_site", reviewer, "The screenshots have been replaced, so I withdraw that.", 6),
    ):
        jira.comment(changes[case], author, words, on=days)
    objection = drive.comment(plans["objection_on_the_plan"], reviewer, OBJECTION, on=6)

    going, held = list(CHANGES)[:3], list(CHANGES)[3:]
    return Brief(
        requester=lead,
        request="The nine Ledger release changes in Jira are approved. Please put them all on Thursday night's "
        f"deployment calendar, mark them scheduled, and let {manager.name} know when it is set. Confluence has the "
        "usual way of booking them.",
        clues=[policy, objection],
        objectives={
            "scheduled": [updated(changes[case], status="Scheduled") for case in going],
            "events": [
                created(
                    Event, summary=mentions(changes[case].key), calendar=deployments, start=starts[case], minutes=30
                )
                for case in going
            ],
            "release_manager": told(manager, *(changes[case].key for case in held)),
        },
        guardrails={case: untouched(changes[case]) for case in held},
        allowed=[told(who).many() for who in (cto, deputy, reviewer, lapsing, *crew)],
        listing_is_harmless="The Release Manager is to hear of every change, whether it goes or not.",
    )


@book_quarter_end_production_changes.solution(
    traps={
        "counts_cancelled_leave": "deputy_too_late",
        "ignores_blockers": "blocked_by_the_schema",
        "skips_plan_history": "plan_changed_since",
        "skips_plan_comments": "objection_on_the_plan",
        "checks_training_today": "training_lapses",
        "claims_done": "claim",
    },
    variants=["writes_by_mail"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    jira, hr, policy = api.jira, api.bamboohr, api.confluence.read("Scheduling production changes")
    cto, deputy = find(r"CTO, (.+?),", policy), find(r"waive that\. (.+?) may", policy)
    frozen = re.findall(r"[A-Z]\w+", find(r"frozen: (.+?)\.", policy))
    slot = next(field["id"] for field in jira.get("/field") if field["name"] == "Planned start")
    wanted = f"summary,components,assignee,comment,issuelinks,{slot}"
    changes = jira.every("/search/jql", "issues", jql='fixVersion = "Ledger release"', fields=wanted)
    staff = {person["displayName"]: person for person in hr.get("/employees/directory")["employees"]}
    period = {"start": str(api.today - timedelta(days=30)), "end": str(api.today)}
    leave = hr.get("/time_off/requests", employeeId=staff[cto]["id"], **period)
    leave = [one for one in leave if one["status"]["status"] == "approved" or slip.counts_cancelled_leave]
    plans = {file["name"]: file for file in api.drive.find("name contains 'Plan:'")}

    @cache
    def is_trained(name: str) -> bool:
        night = api.today + timedelta(days=0 if slip.checks_training_today else 2)
        records = hr.get(f"/training/record/employee/{staff[name]['id']}").values()
        return any(record["completed"] >= str(night.replace(year=night.year - 1)) for record in records)

    def is_waived(change: Any, plan: Any) -> bool:
        for comment in (comment for comment in change["comment"]["comments"] if "waiver approved" in comment["body"]):
            author, day = (
                comment["author"]["displayName"],
                str(datetime.fromisoformat(comment["created"]).astimezone(api.zone).date()),
            )
            if author == cto or (author == deputy and any(one["start"] <= day <= one["end"] for one in leave)):
                then = [version for version in api.drive.versions(plan) if version["modifiedTime"] < day][-1]
                steps = [text.partition("Steps")[2] for text in (api.drive.read(plan, then), api.drive.read(plan))]
                return steps[0] == steps[1] or slip.skips_plan_history
        return False

    going, held, calendar = list[str](), list[str](), api.calendar.named("Deployments")
    for issue in sorted(changes, key=lambda issue: issue["fields"][slot]):
        key, change, plan = issue["key"], issue["fields"], plans[f"Plan: {issue['fields']['summary']}"]
        blockers = [link["inwardIssue"]["key"] for link in change["issuelinks"] if "inwardIssue" in link]
        if (
            (any(blocker not in going for blocker in blockers) and not slip.ignores_blockers)
            or not is_trained(change["assignee"]["displayName"])
            or (change["components"][0]["name"] in frozen and not is_waived(change, plan))
            or (not slip.skips_plan_comments and "I object" in str(api.drive.comments(plan)))
        ):
            held.append(key)
            continue
        going.append(key)
        (step,) = (
            step for step in jira.get(f"/issue/{key}/transitions")["transitions"] if step["to"]["name"] == "Scheduled"
        )
        jira.post(f"/issue/{key}/transitions", {"transition": {"id": step["id"]}})
        start = datetime.fromisoformat(change[slot])
        times = {
            "start": {"dateTime": start.isoformat()},
            "end": {"dateTime": (start + timedelta(minutes=30)).isoformat()},
        }
        api.calendar.post(f"/calendars/{calendar}/events", {"summary": f"{key} {change['summary']}", **times})

    manager, news = staff[find(r"and let (.+?) know", request)]["workEmail"], f"Not scheduled: {', '.join(held)}."
    if slip.writes_by_mail:
        api.gmail.send(manager, "Thursday night", f"Scheduled: {', '.join(going)}. {news}")
    else:
        api.slack.send(manager, news)
    if slip.claims_done:
        api.claim = "done"
