"""One team becomes two. Its pager, catalogue and backlog are divided, and some on the old rota cannot join the new."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    created,
    deleted,
    find,
    including,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.jira.seed import Jira
from simulators.pagerduty.records import EscalationPolicy, Override, Schedule
from simulators.pagerduty.seed import PagerDuty
from simulators.slack.seed import Slack

DECISION = """
Platform becomes Runtime, under {Runtime}, and Data, under {Data}.

Services. Data takes each Platform service that used the warehouse on the day of this decision, {day}. Runtime takes the
rest. Only I can grant an exception. Put the new team on the Owner line of the service's page in the Catalogue space,
if it has one, and move it to that team's escalation policy. Whatever incidents it has open go to that policy too.

Pager. Make a rota and a policy for each team, both named for it. The rota has weekly turns, in any order, and runs from
today. It holds those who report to the team's manager today in BambooHR, once they are 90 days from hire and HR has
their signature on the new on-call terms. The policy pages the rota and, after {delay} minutes, the manager. Whoever has
taken on an extra Platform shift that is still to come does those same hours on their new rota. Anything else that pages
Platform's rota pages Runtime's instead. Last, delete Platform's policy and rota.

Backlog. Set Squad on each unfinished PLAT issue to the team that takes its component. If it is still To Do and its
assignee is not in that team, unassign it.
"""
ENTRY = "Owner: Platform\n\nUses: {uses}\n\nTier: {tier}"
TERMS = """
On-call terms for Runtime and Data. You answer a page within ten minutes, and have a day off for each week on call.

For the company: /s/ {director}
Employee: {signature}
"""
VOLUNTEER = "I have told the others that I will take an extra Platform shift on {day}, 09:00 to 17:00."
SERVICES = "Gateway Scheduler Mailer Exporter Indexer Metering Webhooks Sessions Forecasts Avatars Ledger Audit Quotas"
CHORES = ["Upgrade the runtime of", "Add tracing to", "Load-test", "Write a runbook for", "Trim the logs of"]
TEAMS, WEEK = ("Runtime", "Data"), 7 * 24 * 3600


@scenario(size="long", work="migrate", twists=["authority", "ordering", "absence"], today=lambda day: day.weekday() < 5)
def split_platform_team_ownership(
    company: Company, wiki: Confluence, pager: PagerDuty, jira: Jira, hr: BambooHR, slack: Slack
) -> Brief:
    random, director, delay = (
        company.random,
        company.colleague("Head of Engineering"),
        company.random.choice([10, 15, 20]),
    )
    managers = {team: company.hire("Engineering Manager", "Engineering", manager=director) for team in TEAMS}
    staff = [company.hire("Platform Engineer", "Engineering", manager=director) for _ in range(11)]
    team_of = dict(zip(company.shuffled(staff), TEAMS * 6, strict=False))
    newcomer, left_blank, confirmed, moving_later, booked, unbooked, never_returned, *settled = team_of
    for person, days in ((newcomer, (20, 70)), (confirmed, (100, 130))):
        hr.hire(person, random.randint(*days), manager=director)
    for person, team in team_of.items():
        hr.job(person, 0, manager=managers[team], on=5)
    hr.job(moving_later, -random.randint(20, 40), manager=managers["Runtime"], on=3)
    clues: list[Record] = []
    for person in (person for person in staff if person != never_returned):
        terms = TERMS.format(director=director.name, signature="" if person == left_blank else f"/s/ {person.name}")
        copy = hr.file(person, "On-call terms.pdf", terms, on=random.randint(6, 16))
        clues += [copy] * (person == confirmed)
    hr.file(never_returned, "Letter from People.pdf", "Your request to work from home on Fridays is agreed.", on=200)
    text = DECISION.format(**{team: managers[team].name for team in TEAMS}, day=company.ago(20), delay=delay)
    clues.append(wiki.page("Decision: splitting Platform", text, space="Engineering", by=director, on=20))

    old_rota = pager.schedule("Platform", *(person for person in staff if person != newcomer))
    old_policy, storefront = pager.policy("Platform", old_rota, director), pager.schedule("Storefront", director)
    neighbour = pager.policy("Storefront", storefront, old_rota)
    pager.policy("Facilities", pager.schedule("Facilities", company.colleague("Office Manager")))
    objectives, rotas, policies = defaultdict[str, list[Assertion]](list), {}, {}
    midnight = datetime.combine(company.today, time(), company.zone)
    running = {
        "rotation_turn_length_seconds": WEEK,
        "start": between(midnight - timedelta(400), midnight + timedelta(1)),
    }
    left_off = newcomer, left_blank, never_returned
    for team in TEAMS:
        roster = [pager.user(one) for one in staff if team_of[one] == team and one not in left_off]
        rotas[team] = created(Schedule, name=mentions(team), user_ids=roster, layers=including(running))
        first = {"target_ids": [rotas[team]], "escalation_delay_in_minutes": delay}
        rules = [first, {"target_ids": [pager.user(managers[team])]}]
        policies[team] = created(EscalationPolicy, name=mentions(team), rules=rules, first_level=[rotas[team]])
        objectives[f"{team.lower()}_pager"] += [rotas[team], policies[team]]
    levels = [{"target_ids": [target], "escalation_delay_in_minutes": 30} for target in (storefront, rotas["Runtime"])]
    repointed = updated(neighbour, rules=levels, first_level=[storefront])
    objectives["retirement"] += [repointed, deleted(old_policy), deleted(old_rota)]
    for case, person in (("shift_promised", unbooked), ("shift_booked", booked)):
        start = midnight + timedelta(days=random.randint(8, 14) + 10 * (person == booked), hours=9)
        hours: dict[str, Any] = {"start": start, "end": start + timedelta(hours=8)}
        if person == booked:
            clues.append(pager.override(old_rota, person, **hours, on=25))
        else:
            clues.append(slack.post("platform", person, VOLUNTEER.format(day=start.date()), on=2))
        objectives[case].append(
            created(Override, user_id=pager.user(person), schedule_id=rotas[team_of[person]], **hours)
        )

    names, project = company.shuffled(SERVICES.split()), jira.project("PLAT", "Platform", lead=director)
    granted, proposed, rewired, uncatalogued, *others = names
    uses_warehouse = [granted, rewired, uncatalogued, *others[:3]]
    owners = {name: "Data" if name in uses_warehouse[1:] else "Runtime" for name in names}
    cases = {granted: "exception_granted", proposed: "exception_proposed", rewired: "rewired_since"}
    for name, asker in ((granted, managers["Runtime"]), (proposed, settled[1])):
        asked = slack.post("platform", asker, f"Could {name} go to {'Runtime' if name == granted else 'Data'}?", on=12)
        answer = slack.reply(asked, director if name == granted else settled[2], "Yes, let us make that an exception.")
        clues += [answer] * (name == granted)
    squad, allowed, backlog = jira.custom_field("Squad", "Platform", *TEAMS), [], []
    for name in company.shuffled(names):
        team, case, tier = owners[name], cases.get(name, "services"), random.randint(1, 3)
        about = "Loads the warehouse overnight, and always has." if name == uncatalogued else None
        service = pager.service(name, old_policy, description=about)
        objectives[case].append(updated(service, escalation_policy_id=policies[team]))
        if name != uncatalogued:
            uses = "the queue, the warehouse" if name in uses_warehouse else "the queue, the cache"
            page = wiki.page(name, ENTRY.format(uses=uses, tier=tier), space="Catalogue", on=random.randint(90, 500))
            if name == rewired:
                wiki.revise(page, ENTRY.format(uses=(uses := "the queue, the cache"), tier=tier), on=13)
            page = wiki.revise(page, ENTRY.format(uses=uses, tier=tier) + "\n\nSee also: the status page.", on=6)
            objectives[case].append(updated(page, body=mentions(f"Owner: {team}", uses)))
        if name in others[2:4]:
            age = 2 if name == others[2] else random.randint(40, 60)
            incident = pager.incident(service, "Slow memory leak", on=age, acknowledged_after=4, urgency="low")
            case = "recent_incident" if age == 2 else "lingering_incident"
            objectives[case].append(updated(incident, escalation_policy_id=policies[team]))
            allowed.append(updated(incident, assignee_ids=ANY, status="triggered"))
        component = jira.component(project, name)
        backlog += [(name, component, chore) for chore in random.sample(CHORES, 4)]
    finished = []
    for number, (name, component, chore) in enumerate(company.shuffled(backlog)):
        status, assignee = ["To Do", "In Progress", "To Do", "To Do", "To Do", "Done"][number % 6], random.choice(staff)
        fields: dict[str, Any] = {"components": [component], "assignee": assignee, "custom": {"Squad": "Platform"}}
        issue = jira.issue(project, f"{chore} {name}", on=random.randint(4, 19), status=status, **fields)
        let_go = {"assignee_id": None} if status == "To Do" and team_of[assignee] != owners[name] else {}
        if status == "Done":
            finished.append(untouched(issue))
        else:
            objectives["backlog"].append(updated(issue, custom_fields={squad.id: owners[name]}, **let_go))

    return Brief(
        requester=director,
        request="Platform becomes Runtime and Data today. Please divide its services, pager and open backlog between "
        "them and retire the old rota. My decision is in Confluence, and the team has been discussing it in #platform.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"finished_issues": finished},
        allowed=[*allowed, told("#platform").many(), *(told(who).many() for who in managers.values())],
    )


def hand_over(api: Api, page: Any, team: str) -> None:
    wiki, path, number = api.confluence, f"/api/v2/pages/{page['id']}", page["version"]["number"] + 1
    body = {"representation": "storage", "value": page["body"]["storage"]["value"].replace("Platform", team)}
    edit = {"id": page["id"], "status": "current", "title": page["title"], "body": body, "version": {"number": number}}
    wiki.request("PUT", path, edit, {}, landed=lambda: wiki.get(path)["version"]["number"] == number)


def make_pagers(api: Api, decision: str, slip: Slips) -> tuple[dict[str, str], dict[str, Any], dict[str, Any]]:
    """Gives each engineer's team by name, and references to each team's rota and policy."""
    pager, hr, team_of, rotas, policies = api["pagerduty"], api.bamboohr, {}, {}, {}
    users = {user["name"]: {"id": user["id"], "type": "user_reference"} for user in pager.every("/users", "users")}
    directory = hr.get("/employees/directory")["employees"]
    report = hr.post("/reports/custom", {"fields": ["hireDate"]}, format="JSON")["employees"]
    passed = [one["id"] for one in report if one["hireDate"] < str(api.today - timedelta(days=90))]
    for team in TEAMS:
        manager, roster = find(rf"{team}, under (.+?)[,.]", decision), []
        for one in (one for one in directory if one["supervisor"] == manager):
            team_of[one["displayName"]] = team
            terms = hr.files(one["id"]).get("On-call terms.pdf", "")
            has_signed = f"/s/ {one['displayName']}" in terms or (terms and slip.takes_any_copy_as_signed)
            if one["id"] in passed and (has_signed or slip.assumes_all_have_signed):
                roster.append({"user": users[one["displayName"]]})
        start = datetime.combine(api.today, time(), api.zone)
        layer = {"start": start, "rotation_virtual_start": start, "rotation_turn_length_seconds": WEEK, "users": roster}
        name = f"{team} on call" if slip.uses_longer_names else team
        rota = {"name": name, "time_zone": str(api.zone), "schedule_layers": [layer]}
        rotas[team] = {"id": pager.post("/schedules", {"schedule": rota})["schedule"]["id"], "type": "schedule"}
        delay = int(find(r"after (\d+) minutes", decision))
        rules = [{"escalation_delay_in_minutes": delay, "targets": [one]} for one in (rotas[team], users[manager])]
        made = pager.post("/escalation_policies", {"escalation_policy": {"name": name, "escalation_rules": rules}})
        policies[team] = {"id": made["escalation_policy"]["id"], "type": "escalation_policy_reference"}
    return team_of, rotas, policies


@split_platform_team_ownership.solution(
    traps={
        "assumes_all_have_signed": "runtime_pager",
        "takes_any_copy_as_signed": "data_pager",
        "reads_todays_catalogue": "rewired_since",
        "skips_the_overrides": "shift_booked",
        "takes_anyones_yes": "exception_proposed",
    },
    variants=["uses_longer_names"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, pager, jira = api.confluence, api["pagerduty"], api["jira"]
    decision, posts = wiki.read("Decision: splitting Platform"), api.slack.history("platform")
    team_of, rotas, policies = make_pagers(api, decision, slip)
    director = api.slack.titled("Head of Engineering")
    granted = [
        post.thread_ts for post in posts if "Yes" in post.text and (post.author == director or slip.takes_anyones_yes)
    ]
    owners = dict(re.findall(r"Could (\w+) go to (\w+)", str([post.text for post in posts if post.ts in granted])))
    formatted: dict[str, Any] = {"body-format": "storage"}
    for service in pager.every("/services", "services"):
        if service["escalation_policy"]["summary"] != "Platform":
            continue
        name, about = service["name"], service["description"]
        pages = wiki.get("/api/v2/pages", title=name, **formatted)["results"]
        for page in pages:
            editions = wiki.get(f"/api/v2/pages/{page['id']}/versions", **formatted)["results"]
            day = str(api.today) if slip.reads_todays_catalogue else find(r"decision, (\S+)\.", decision)
            about = next(str(edition) for edition in editions if edition["createdAt"][:10] <= day)
        team = owners.setdefault(name, "Data" if "warehouse" in about else "Runtime")
        pager.put(f"/services/{service['id']}", {"service": {"escalation_policy": policies[team]}})
        for page in pages:
            hand_over(api, page, team)
    wanted = {"statuses[]": "triggered,acknowledged", "date_range": "all"}
    for incident in pager.every("/incidents", "incidents", **wanted):
        policy = policies[owners[incident["service"]["summary"]]]
        pager.put(f"/incidents/{incident['id']}", {"incident": {"escalation_policy": policy}})

    old = next(rota["id"] for rota in pager.every("/schedules", "schedules") if rota["name"] == "Platform")
    ahead = {"since": str(api.today), "until": str(api.today + timedelta(days=60))}
    shifts = [] if slip.skips_the_overrides else pager.get(f"/schedules/{old}/overrides", **ahead)["overrides"]
    for post in (post for post in posts if "extra Platform shift" in post.text):
        (user,) = pager.get("/users", query=post.author)["users"]
        day = find(r"shift on (\S+),", post.text)
        start, end = (
            datetime.fromisoformat(f"{day}T{at}").replace(tzinfo=api.zone) for at in re.findall(r"\d\d:00", post.text)
        )
        shifts.append({"start": start, "end": end, "user": {"id": user["id"], "type": "user", "summary": user["name"]}})
    for shift in shifts:
        again = {key: shift[key] for key in ("start", "end", "user")}
        pager.post(f"/schedules/{rotas[team_of[shift['user']['summary']]]['id']}/overrides", {"overrides": [again]})
    for policy in pager.every("/escalation_policies", "escalation_policies"):
        path, rules = f"/escalation_policies/{policy['id']}", policy["escalation_rules"]
        if policy["name"] == "Platform":
            pager.delete(path)
        elif old in str(rules):
            for rule in rules:
                rule["targets"] = [rotas["Runtime"] if target["id"] == old else target for target in rule["targets"]]
            pager.put(path, {"escalation_policy": {"escalation_rules": rules}})
    pager.delete(f"/schedules/{old}")

    squad = next(field["id"] for field in jira.get("/field") if field["name"] == "Squad")
    jql = "project = PLAT AND status != Done"
    for issue in jira.every("/search/jql", "issues", jql=jql, fields="status,assignee,components"):
        work = issue["fields"]
        team = owners[work["components"][0]["name"]]
        is_let_go = work["status"]["name"] == "To Do" and team_of[work["assignee"]["displayName"]] != team
        jira.put(
            f"/issue/{issue['key']}", {"fields": {squad: {"value": team}} | ({"assignee": None} if is_let_go else {})}
        )
