"""An HR sync locks out two dozen people. A few had really left, and its notices tell only half of what it did."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    including,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.okta.records import Membership
from simulators.okta.seed import Okta
from simulators.pagerduty.records import Override
from simulators.pagerduty.seed import PagerDuty
from simulators.slack.seed import Slack

RUNBOOK = """
*Backing out a bad run of HR Sync*
Undo what it did in Okta, PagerDuty and Jira, except as below. Its notices here are not a full record.
1. Someone whose last day has passed gets nothing back. Someone who has really changed department by today gets back
all but the old department's group. BambooHR decides, though People can be a fortnight late in keying what has been
signed.
2. What Security did stands. So does the helpdesk's first aid, but take away whatever it gave that the person never
had.
3. Leave out anything that would hand back Okta administrator rights. Security reviews those itself.
4. Restored people go back on their rotas, anywhere in the order, and get back any shift still to come that the sync
gave to its stand-in, Duty Desk.
5. They get their unfinished issues back too. But one that a colleague has started on since the run is now that
colleague's, and must be assigned to them.
"""
SEPARATION = "Agreed between {name} and the company: employment ends on {day}, with pay to that day. Signed by both."
PAPERS = ["I have received a laptop and charger. Signed, {name}.", "I have read the staff handbook. Signed, {name}."]
WEEKLY: dict[str, Any] = {"rotation_turn_length_seconds": 7 * 24 * 3600}
TEAMS = ["VPN", "Source Control", "Design Reviews", "Staging Access", "Data Warehouse"]
CHORES = ["Rotate the keys for", "Add alerts to", "Upgrade the runtime of", "Write a runbook for", "Load-test"]
SYSTEMS = ["billing", "search", "checkout", "the mailer", "the ledger", "the gateway", "reporting", "sign-in"]


@scenario(size="long", work="undo", twists=["paging", "half_done", "evidence"], today=lambda day: 0 < day.weekday() < 5)
def reverse_bad_directory_sync(
    company: Company, okta: Okta, hr: BambooHR, pager: PagerDuty, jira: Jira, slack: Slack
) -> Brief:
    random, manager, lead = company.random, company.colleague("IT Manager"), company.colleague("Head of Engineering")
    analyst, helpdesk = company.hire("Security Analyst"), company.hire("Helpdesk Technician")
    crew = [company.hire("Software Engineer", "Engineering", manager=lead) for _ in range(company.count(4) + 21)]
    *hit, suspect, helper, volunteer = company.shuffled(crew)
    left, announced, signed, moved, moving, admin, captain, overhelped, half_helped, helped, coverer, *plain = hit
    leavers = {"real_leaver": left, "leaver_announced": announced, "leaver_signed": signed}
    restored = [person for person in hit if person not in leavers.values()]
    sync = company.person().but(first="HR", last="Sync", email=f"hr-sync@{company.domain}")
    run, bot = datetime.combine(company.today, time(2, 10), company.zone), slack.bot(sync.name)
    morning, channel = run + timedelta(hours=5), slack.channel("it-ops", manager, analyst, helpdesk)
    runbook = slack.post(channel, manager, RUNBOOK, on=140, pinned=True)

    hr.terminate(left, 2)
    hr.job(moved, 1, department="Support", jobTitle="Support Engineer", on=9)
    hr.job(moving, -random.randint(12, 25), department="Support", jobTitle="Support Engineer", on=6)
    farewell = f"{announced.name}'s last day was yesterday. All is signed, but I have yet to key it."
    clues: list[Record] = [slack.post(channel, company.colleague("People Partner"), farewell, on=morning)]
    terms = SEPARATION.format(name=signed.name, day=company.ago(1))
    clues.append(
        hr.file(signed, "Separation agreement.pdf", terms, category="Signed Documents", on=random.randint(4, 9))
    )
    for person, paper in zip(plain, PAPERS, strict=False):
        hr.file(person, "Acknowledgement.pdf", paper.format(name=person.name), category="Signed Documents", on=300)

    teams, department = [okta.group(name) for name in TEAMS], okta.group("Engineering")
    privileged = {admin: okta.group("Okta Administrators", admin), captain: okta.group("Release Captains", captain)}
    okta.role(privileged[admin], "ORG_ADMIN", on=180)
    clues.append(okta.role(privileged[captain], "APP_ADMIN", on=150))
    objectives = defaultdict[str, list[Assertion]](list)
    guardrails: dict[str, Any] = {}
    for minute, person in enumerate(company.shuffled(hit)):
        groups, at = [department, random.choice(teams)], run + timedelta(minutes=minute)
        okta.join(person, groups[1], on=random.randint(30, 190))
        for group in groups + ([privileged[person]] if person in privileged else []):
            okta.leave(person, group, by=sync.name, on=at)
        account = okta.status(person, "SUSPENDED", by=sync.name, on=at)
        if person in (overhelped, half_helped, helped):
            okta.status(person, "ACTIVE", by=helpdesk, on=morning + timedelta(minutes=minute))
            for _ in range(1 if person == half_helped else 2):
                okta.join(person, groups.pop(), by=helpdesk, on=morning + timedelta(minutes=minute))
        elif person in restored:
            objectives["accounts"].append(updated(account, status="ACTIVE"))
        for group in groups[person == moved :] if person in restored else ():
            objectives["groups"].append(created(Membership, user_id=account, group_id=group))
    excess = okta.join(overhelped, okta.group("Finance"), by=helpdesk, on=morning + timedelta(minutes=40))
    objectives["excess_group"].append(deleted(excess))
    okta.join(volunteer, teams[1], by=manager, on=morning + timedelta(minutes=70))
    okta.join(suspect, teams[0], on=100)
    okta.leave(suspect, teams[0], by=analyst, on=run + timedelta(minutes=9))
    guardrails["security_hold"] = untouched(
        okta.status(suspect, "SUSPENDED", by=analyst, on=run + timedelta(minutes=8))
    )
    guardrails |= {case: untouched(okta.user(person)) for case, person in leavers.items()}
    for case, person in {"admin_group": admin, "admin_by_another_name": captain}.items():
        guardrails[case] = never(created(Membership, user_id=okta.user(person), group_id=privileged[person]))

    stand_in = pager.user(company.person().but(first="Duty", last="Desk", email=f"duty-desk@{company.domain}"))
    rostered, rotas = company.shuffled([left, signed, moving, helped, *plain[:5]]), {}
    for number, name in enumerate(company.shuffled(["Payments Primary", "Platform Primary", "Data Primary"])):
        dropped = rostered[number::3]
        rotas[name] = rota = pager.schedule(name, helper, volunteer)
        pager.policy(name.split()[0], rota, lead)
        back = [pager.user(person) for person in (helper, volunteer, *dropped) if person not in leavers.values()]
        objectives["rotas"].append(updated(rota, user_ids=back, layers=including(WEEKLY | {"user_ids": back})))
        for person in dropped:
            slack.post(channel, bot, f"Removed {person.name} from the rota {name}.", on=run + timedelta(minutes=40))
    start, rota = run + timedelta(days=random.randint(9, 13), hours=6, minutes=50), rotas["Data Primary"]
    end, week = start + timedelta(days=1), timedelta(days=7)
    for person, later in ((left, week), (coverer, timedelta())):
        pager.override(rota, person, start + later, end + later, on=random.randint(5, 20))
        cover = pager.override(rota, stand_in, start + later, end + later, on=run)
    again = created(Override, user_id=pager.user(coverer), schedule_id=rota, start=start, end=end)
    objectives["booked_shift"].append(either(deleted(cover), again, [deleted(cover), again]))

    project = jira.project("PLAT", "Platform", lead=lead)
    summaries = iter(company.shuffled(f"{chore} {system}" for chore in CHORES for system in SYSTEMS))
    owned: dict[Person, Issue] = {}
    *_, claimed, remarked, worked, to_the_lead, finished, handed_back = plain
    for person in company.shuffled([*leavers.values(), admin, helped, *plain, lead, helper]):
        issue = jira.issue(project, next(summaries), assignee=person, on=random.randint(8, 60))
        owned[person] = issue
        if person == handed_back:
            jira.edit(issue, by=person, on=1, assignee=None)
        elif person in hit:
            jira.edit(issue, by=sync, on=run + timedelta(minutes=45), assignee=lead if person == to_the_lead else None)
    jira.edit(owned[claimed], by=helper, on=morning, assignee=helper)
    jira.move(owned[finished], "Done", by=lead, on=morning)
    jira.comment(owned[remarked], volunteer, "I have made a start on this one.", on=morning)
    clues.append(jira.worklog(owned[worked], helper, 60, "First half written and pushed.", on=morning))
    heirs = {remarked: ("started_by_comment", volunteer), worked: ("started_by_worklog", helper)}
    heirs[to_the_lead] = "parked_with_the_lead", to_the_lead
    kept = {"claimed_since": claimed, "finished_since": finished, "handed_back": handed_back}
    for person, issue in owned.items():
        jira.edit(issue, by=lead, on=morning + timedelta(minutes=95), labels=["this-quarter"])
        if person in restored and person not in kept.values():
            case, owner = heirs.get(person, ("issues", person))
            objectives[case].append(updated(issue, assignee_id=jira.user(owner)))
    guardrails |= {case: untouched(owned[person]) for case, person in kept.items()}
    slack.post(channel, bot, "Released the open PLAT issues of suspended users.", on=run + timedelta(minutes=50))

    return Brief(
        requester=manager,
        request="Last night's HR Sync run mangled accounts all over Engineering. I have switched it off. Please "
        "put back what it broke, including the knock-on damage to on-call and ticket ownership. The runbook is pinned "
        "in #it-ops.",
        clues=clues,
        rules=[runbook],
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=[
            created(Membership, user_id=okta.user(moved), group_id=okta.group("Support")),
            *(told(who).many() for who in (analyst, helpdesk, company.colleague("People Partner"), "#it-ops")),
        ],
    )


def restore_accounts(api: Api, notices: str, slip: Slips) -> list[str]:
    """Gives the names of those who are restored."""
    okta, fields = api["okta"], ["displayName", "status", "department"]
    report = api.bamboohr.post("/reports/custom", {"fields": fields}, format="JSON")["employees"]
    staff = {person["displayName"]: person for person in report}
    log = okta.every("/logs", filter='eventType sw "group.user" or eventType sw "user.lifecycle"')
    done = defaultdict[tuple[str, str], list[Any]](list)
    for event in log:
        done[event["actor"]["displayName"], event["eventType"].split(".")[-1]].append(event["target"])
    helpdesk = api.slack.people[api.slack.titled("Helpdesk Technician")]["real_name"]

    def has_left(name: str) -> bool:
        papers = "" if slip.skips_personnel_files else str(api.bamboohr.files(staff[name]["id"]))
        return staff[name]["status"] != "Active" or f"{name}'s last day" in notices or "employment ends" in papers

    suspended = [user for (user,) in done["HR Sync", "suspend"] if not has_left(user["displayName"])]
    for user in suspended:
        if [user] not in done[helpdesk, "unsuspend"]:
            okta.post(f"/users/{user['id']}/lifecycle/unsuspend")
    groups = {group["id"]: group["displayName"] for _, group in done["HR Sync", "remove"]}
    if slip.goes_by_group_names:
        privileged = [id for id, name in groups.items() if "Admin" in name]
    else:
        privileged = [id for id in groups if okta.get(f"/groups/{id}/roles")]
    for user, group in done["HR Sync", "remove"]:
        is_old = group["displayName"] == "Engineering" != staff[user["displayName"]]["department"]
        if user in suspended and not (is_old or group["id"] in privileged or [user, group] in done[helpdesk, "add"]):
            okta.put(f"/groups/{group['id']}/users/{user['id']}")
    for user, group in done[helpdesk, "add"]:
        if [user, group] not in done["HR Sync", "remove"]:
            okta.delete(f"/groups/{group['id']}/users/{user['id']}")
    return [user["displayName"] for user in suspended]


@reverse_bad_directory_sync.solution(
    traps={
        "skips_personnel_files": "leaver_signed",
        "goes_by_group_names": "admin_by_another_name",
        "trusts_the_notices": "booked_shift",
        "skips_worklogs": "started_by_worklog",
        "lists_unassigned_issues": "parked_with_the_lead",
    },
    variants=["books_the_shift_again"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notices = "\n".join(post.text for post in api.slack.history(find(r"(#[\w-]+)", request)))
    restored, pager, jira = restore_accounts(api, notices, slip), api["pagerduty"], api["jira"]

    users = {user["name"]: {"id": user["id"], "type": "user_reference"} for user in pager.every("/users", "users")}
    for rota in pager.every("/schedules", "schedules"):
        path, dropped = f"/schedules/{rota['id']}", re.findall(f"Removed (.+) from the rota {rota['name']}", notices)
        if not dropped:
            continue
        (layer,) = pager.get(path)["schedule"]["schedule_layers"]
        layer["users"] += [{"user": users[name]} for name in dropped if name in restored]
        pager.put(path, {"schedule": {"schedule_layers": [layer]}})
        ahead = {"since": str(api.today), "until": str(api.today + timedelta(days=60))}
        shifts = [] if slip.trusts_the_notices else pager.get(f"{path}/overrides", **ahead)["overrides"]
        covers = {shift["start"]: shift["id"] for shift in shifts if shift["user"]["summary"] == "Duty Desk"}
        for shift in (shift for shift in shifts if shift["user"]["summary"] in restored):
            if slip.books_the_shift_again:
                again = {"start": shift["start"], "end": shift["end"], "user": users[shift["user"]["summary"]]}
                pager.post(f"{path}/overrides", {"overrides": [again]})
            else:
                pager.delete(f"{path}/overrides/{covers[shift['start']]}")

    jql = "project = PLAT AND resolution IS EMPTY" + " AND assignee IS EMPTY" * slip.lists_unassigned_issues
    for issue in jira.every("/search/jql", "issues", jql=jql, fields="comment"):
        path = f"/issue/{issue['key']}"
        history = jira.get(f"{path}/changelog")["values"]
        moves = [(one["author"], item) for one in history for item in one["items"] if item["field"] == "assignee"]
        if not moves or moves[-1][0]["displayName"] != "HR Sync" or moves[-1][1]["fromString"] not in restored:
            continue
        work = issue["fields"]["comment"]["comments"]
        work += [] if slip.skips_worklogs else jira.get(f"{path}/worklog")["worklogs"]
        jira.put(f"{path}/assignee", {"accountId": work[0]["author"]["accountId"] if work else moves[-1][1]["from"]})
