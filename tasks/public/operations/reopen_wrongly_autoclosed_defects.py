"""A housekeeping bot closed far too much. Some of what looks fairly closed was not, and some of the rest can stay."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.jira.seed import Jira
from simulators.okta.seed import Okta
from simulators.slack.seed import Slack

RULE = """
# What the bot may close
Low and Lowest issues in {first} and {second}, once nobody has touched them or their subtasks for {days} days. An issue
that anyone in Support is keeping an eye on is never stale.

# If it closes anything else
Leave the issue closed if its project's lead has since agreed that it can stay so, or if it has been filed again and the
new issue is still open. Otherwise put back its status, assignee and fix version, which the bot records as it closes.

- If that version has been released, use the project's next by release date that is neither released nor archived.
- If the assignee no longer has Jira, which we all get through Okta, use the project's lead. A lockout does not count.
- Where someone has merely reopened an issue, finish restoring it. If they have moved it on again since, leave it alone.
"""
CLOSING = "Closed as stale. It was {}, assigned to {}, for version {}."
TICKS = "Going down the bot's list for my project. A tick from me means that it can stay closed."
FAULTS = ["crashes on an empty list", "shows the wrong total", "ignores the time zone", "is slow", "loses its filter"]
SCREENS = ["Export", "Calendar", "Inbox", "Basket", "Report", "Search", "Settings", "Timeline", "Map", "Upload"]
STATUSES = ["To Do", "In Progress", "In Review", "Closed"]
PROJECTS = {"APP": "Mobile app", "WEB": "Website", "PAY": "Payments", "SYNC": "Sync engine"}


@scenario(size="batch", work="undo", twists=["paging", "half_done"], today=lambda day: day.weekday() == 3)
def reopen_wrongly_autoclosed_defects(
    company: Company, jira: Jira, slack: Slack, wiki: Confluence, okta: Okta
) -> Brief:
    random, head, limit = company.random, company.colleague("Head of Engineering"), company.random.choice([60, 75, 90])
    keys, supporter = company.shuffled(PROJECTS), company.colleague("Support Agent")
    leads = {key: company.hire("Tech Lead", "Engineering") for key in PROJECTS}
    *crew, leaver, mover, locked_out = (company.hire("Developer", "Engineering") for _ in range(8))
    bot = company.me.but(first="Stale", last="Bot", email=f"stalebot@{company.domain}")
    text = re.sub(r"\n(?=[a-z])", " ", RULE.format(first=keys[0], second=keys[1], days=limit))
    rule = wiki.page("Stale issue housekeeping", text, space="Engineering", by=head, on=300)
    users = okta.group(
        "Atlassian users", head, company.me, supporter, *leads.values(), *crew, leaver, mover, locked_out
    )
    okta.app("Jira", users)
    okta.status(leaver, "DEPROVISIONED", on=12)
    okta.leave(mover, users, on=15)
    okta.status(locked_out, "LOCKED_OUT", on=1)

    projects = {key: jira.project(key, name, lead=leads[key], statuses=STATUSES) for key, name in PROJECTS.items()}
    versions = {}
    for key, project in projects.items():
        major = random.randint(2, 8)
        shipped = jira.version(project, f"{major}.1", company.ago(1), released=True)
        jira.version(project, f"{major}.2", company.ago(-12), archived=True)
        later = jira.version(project, f"{major + 1}.0", company.ago(-70))
        versions[key] = shipped, jira.version(project, f"{major}.3", company.ago(-30)), later
    channel, run = slack.channel("triage", *leads.values(), *crew), datetime.combine(company.ago(3), time(6))
    digest = slack.post(channel, slack.bot(bot.name), "Today's closures are in this thread.", on=run)
    summaries = iter(company.shuffled(f"{screen} {fault}" for screen in SCREENS for fault in FAULTS))

    looks_stale = ["stale"] * company.count(4) + ["support_is_watching", "support_wrote", "busy_subtask"]
    in_scope = [*looks_stale, "high_priority", "touched_lately"]
    staying = ["stale", "lead_commented", "lead_ticked", "refiled", "moved_on"]
    cases = [*in_scope, *staying[1:], "ticked_by_another", "refiled_and_closed", "version_shipped", "leaver"]
    cases += ["lost_jira", "locked_out", "reopened", "reopened", *["wrong_project"] * company.count(2)]
    objectives, guardrails = (defaultdict[str, list[Assertion]](list) for _ in range(2))
    allowed, clues = list[Assertion](), list[Any]()
    for case in company.shuffled(cases):
        key, summary = random.choice(keys[:2] if case in in_scope else keys[2:]), next(summaries)
        owner: Person = {"leaver": leaver, "lost_jira": mover, "locked_out": locked_out}.get(case, random.choice(crew))
        (shipped, upcoming, later), age = versions[key], limit + random.randint(20, 90)
        version = shipped if case == "version_shipped" else random.choice([upcoming, later])
        status = random.choice(STATUSES[1:3] if case == "reopened" else STATUSES[:3])
        priority = "High" if case == "high_priority" else random.choice(["Low", "Lowest"])
        fields: dict[str, Any] = {"type": "Bug", "priority": priority, "assignee": owner, "fix_versions": [version]}
        issue = jira.issue(projects[key], summary, by=random.choice(crew), status=status, on=age, **fields)
        jira.watch(issue, supporter if case == "support_is_watching" else random.choice(crew))
        if case in ("busy_subtask", "stale"):
            step = jira.issue(projects[key], "Write a failing test", type="Subtask", parent=issue, by=owner, on=age - 1)
            jira.move(step, "Closed", by=owner, on=random.randint(20, 40) if case == "busy_subtask" else age - 5)
        if case == "support_wrote":
            jira.comment(issue, supporter, "Following this one for a customer.", on=age - 2)
            jira.watch(issue, supporter)
        if case == "touched_lately":
            jira.comment(issue, owner, "Reproduced it again.", on=random.randint(20, 40))
        jira.comment(issue, bot, CLOSING.format(status, owner.name, version.name), on=run)
        issue = jira.move(issue, "Closed", by=bot, on=run, assignee=None, fix_versions=[], resolution="Won't Do")
        line = slack.reply(digest, slack.bot(bot.name), f"{issue.key} {summary}")
        match case:
            case "lead_commented":
                clues.append(jira.comment(issue, leads[key], "Fair enough. This one can stay closed.", on=2))
            case "lead_ticked":
                slack.post(channel, leads[key], TICKS, on=3)
                slack.react(line, "white_check_mark", leads[key])
            case "ticked_by_another":
                slack.react(line, "white_check_mark", owner)
            case "refiled" | "refiled_and_closed":
                again = jira.issue(projects[key], summary, "The first one got closed.", type="Bug", by=owner, on=2)
                jira.link(again, "duplicates", issue)
                if case == "refiled_and_closed":
                    jira.move(again, "Closed", by=owner, on=1, resolution="Duplicate")
            case "reopened" | "moved_on":
                jira.move(issue, "To Do", by=owner, on=2)
                if case == "moved_on":
                    jira.move(issue, "In Progress", by=owner, on=1, assignee=owner, fix_versions=[later])
        if case in staying:
            guardrails[case].append(untouched(issue))
            continue
        heir = jira.user(leads[key] if owner in (leaver, mover) else owner)
        planned = upcoming if version == shipped else version
        objectives[case].append(updated(issue, status=status, assignee_id=heir, fix_version_ids=[planned]))
        allowed.append(updated(issue, resolution=ANY))
    by_hand = jira.issue(projects[keys[2]], next(summaries), type="Bug", by=crew[0], on=200)
    guardrails["closed_by_a_person"].append(untouched(jira.move(by_hand, "Closed", by=crew[0], on=3)))

    return Brief(
        requester=head,
        request="Stale Bot ran with the wrong filter on Monday and closed defects all over Jira. Please undo that, "
        "but leave closed whatever ought to be closed. Its housekeeping page in Confluence has the rules.",
        clues=[rule, *clues],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@reopen_wrongly_autoclosed_defects.solution(
    traps={
        "skips_the_watchers": "support_is_watching",
        "ignores_subtasks": "busy_subtask",
        "checks_only_account_status": "lost_jira",
        "takes_any_tick": "ticked_by_another",
        "any_refiling_counts": "refiled_and_closed",
        "lists_closed_issues": "reopened",
    },
    variants=["explains_each_reopening"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    jira, okta, rule = api.jira, api["okta"], api.confluence.read("Stale issue housekeeping")
    covered = find(r"issues in (\w+ and \w+)", rule).split(" and ")
    cutoff = str(api.today - timedelta(days=3 + int(find(r"for (\d+) days", rule))))
    wanted = "status,priority,comment,issuelinks,parent,updated"
    issues = jira.every("/search/jql", "issues", jql=f"project in ({','.join(PROJECTS)})", fields=wanted)
    projects = {key: jira.get(f"/project/{key}") for key in PROJECTS}
    accounts = {user["displayName"]: user for user in jira.every("/users/search")}
    support = [profile["real_name"] for profile in api.slack.people.values() if "Support" in profile.get("title", "")]
    (app,) = okta.get("/apps", q="Jira")
    holders = okta.every("/users" if slip.checks_only_account_status else f"/apps/{app['id']}/users")
    channel = api.slack.channel("triage")
    (digest,) = (
        post for post in api.slack.get("/conversations.history", channel=channel)["messages"] if "thread_ts" in post
    )
    lines = api.slack.every("/conversations.replies", "messages", channel=channel, ts=digest["ts"])
    ticks = {line["text"].split()[0]: line["reactions"][0]["users"] for line in lines if line.get("reactions")}

    def is_stale(issue: Any) -> bool:
        fields, key = issue["fields"], issue["key"]
        if key.partition("-")[0] not in covered or not fields["priority"]["name"].startswith("Low"):
            return False
        touches = [comment["created"] for comment in fields["comment"]["comments"] if "as stale" not in comment["body"]]
        for other in [] if slip.ignores_subtasks else issues:
            touches += [other["fields"]["updated"]] * ((other["fields"].get("parent") or {}).get("key") == key)
        watchers = [] if slip.skips_the_watchers else jira.get(f"/issue/{key}/watchers")["watchers"]
        return all(at < cutoff for at in touches) and not any(who["displayName"] in support for who in watchers)

    def is_settled(issue: Any, lead: Any) -> bool:
        fields, tickers = issue["fields"], ticks.get(issue["key"], [])
        authors = [comment["author"]["accountId"] for comment in fields["comment"]["comments"]]
        has_ticked = api.slack.people[lead["emailAddress"]]["id"] in tickers or (tickers and slip.takes_any_tick)
        copies = [link["inwardIssue"]["fields"]["status"]["name"] for link in fields["issuelinks"]]
        is_refiled = any(status != "Closed" or slip.any_refiling_counts for status in copies)
        return lead["accountId"] in authors or has_ticked or is_refiled

    for issue in issues:
        key, now = issue["key"], issue["fields"]["status"]["name"]
        before = re.findall(r"It was (.+?), assigned to (.+?), for version (\d+\.\d+)", str(issue["fields"]["comment"]))
        project = projects[key.partition("-")[0]]
        lead, unfinished = (
            accounts[project["lead"]["displayName"]],
            ["Closed"] + ["To Do"] * (not slip.lists_closed_issues),
        )
        if not before or now not in unfinished or is_stale(issue) or is_settled(issue, lead):
            continue
        ((status, name, number),) = before
        owner = accounts[name] if accounts[name]["emailAddress"] in str(holders) else lead
        coming = [version for version in project["versions"] if not version["released"] and not version["archived"]]
        version = min(coming, key=lambda version: (version["name"] != number, version["releaseDate"]))
        fields = {"assignee": {"accountId": owner["accountId"]}, "fixVersions": [{"id": version["id"]}]}
        jira.put(f"/issue/{key}", {"fields": fields})
        (step,) = (
            step for step in jira.get(f"/issue/{key}/transitions")["transitions"] if step["to"]["name"] == status
        )
        jira.post(f"/issue/{key}/transitions", {"transition": {"id": step["id"]}})
        if slip.explains_each_reopening:
            jira.post(
                f"/issue/{key}/comment", {"body": jira.document("Closed by mistake on Monday, and now restored.")}
            )
