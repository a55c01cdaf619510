"""Everyone blames the checkout release. The fault was older, and came from a change that was finished by hand."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, mentions, never, scenario
from simulators.confluence.seed import Confluence
from simulators.jira.records import Issue, Link
from simulators.jira.seed import Jira
from simulators.pagerduty.records import Note
from simulators.pagerduty.seed import PagerDuty
from simulators.slack.records import Message
from simulators.slack.seed import Slack

METHOD = """
We put an outage down to the last change that was completed before the fault first alerted, in the same region, on the
service or on anything that it then depended on, at any remove. A change that had been undone by then does not count.

The fault's first alert is the day's earliest for that service and region, leaving out any that proved to be something
else. Jira's planned windows are only plans. The bot in #deploys says when the pipeline finished, which completes most
changes; where someone did a last step by hand, the change was completed then.

The Service map is edited on the day that a dependency changes. Its Owner column can lag behind a handover.

When you have the change:
- Link it in Jira, so that it causes the outage's review issue.
- Raise one task in the project FIX, with the change's key in its summary, for whoever owns the changed service today.
- Put the change's key in a note on the PagerDuty incident that the review names.
"""
CHANGES = ["Upgrade the runtime", "Tune the connection pool", "Rotate the certificates", "Trim the logging"]
WORK = ["Wrote the plan and had it reviewed.", "Tried it on staging.", "Prepared the dashboards."]
BY_HAND = "Last step: switched the new settings on by hand in production."
FALSE_ALARM = "The probe's own password had expired. Checkout itself was healthy throughout."
HANDED_ON = "{} has taken over {} from me, as of today."


@scenario(size="deep", work="diagnose", twists=["units", "stale"], today=lambda day: day.weekday() == 1)
def identify_change_behind_checkout_outage(
    company: Company, pager: PagerDuty, jira: Jira, wiki: Confluence, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of Engineering")
    region, elsewhere = random.sample(["eu-west", "us-east", "ap-south"], 2)
    payments, basket, adopted = company.shuffled(["Payments", "Basket", "Loyalty"])
    deep, other_deep, unrelated, aside = company.shuffled(["Tokens", "Pricing", "Ledger", "Profiles"])
    needs = {"Checkout": [payments, basket], payments: [deep], basket: [other_deep], adopted: [], aside: [unrelated]}
    needs |= {deep: [], other_deep: [], unrelated: []}
    owners = {name: company.hire("Service Owner", "Engineering") for name in sorted(needs)}
    heir, other_heir, operator = (company.hire("Site Reliability Engineer", "Engineering") for _ in range(3))

    def drawn(opening: str) -> str:
        rows = [f"| {name} | {', '.join(sorted(needs[name]))} | {who.name} |" for name, who in owners.items()]
        return "\n".join([opening, "", "| Service | Depends on | Owner |", *rows])

    text = re.sub(r"\n(?=[a-z])", " ", METHOD)
    method = wiki.page("Attributing an outage", text, space="Engineering", by=head, on=400)
    service_map = wiki.page("Service map", drawn("Who calls whom."), space="Engineering", by=head, on=300)
    needs["Checkout"].append(adopted)
    wiki.revise(service_map, drawn("Who calls whom."), on=4, message=f"Checkout calls {adopted} from today")
    wiki.revise(service_map, drawn("Which service calls which."), on=1, message="Wording")
    question = wiki.comment(service_map, operator, "Is everything on here still right?", on=26)
    handover = wiki.comment(question, owners[deep], HANDED_ON.format(heir.name, deep), on=20)

    first_alert = datetime.combine(company.ago(5), time(19, random.randrange(60)), UTC)
    checkout, alert = pager.service("Checkout"), f"Orders failing in {region}"

    def at(minutes: int) -> datetime:
        return first_alert + timedelta(minutes=minutes)

    probe = pager.incident(checkout, alert, on=at(-220), resolved_after=6, assignees=[operator])
    false_alarm = pager.note(probe, operator, FALSE_ALARM, on=at(-212))
    pager.incident(checkout, f"Orders failing in {elsewhere}", on=at(-150), resolved_after=3, assignees=[operator])
    pager.incident(checkout, alert, on=first_alert, resolved_after=4, assignees=[operator])
    outage = pager.incident(checkout, alert, on=at(95), resolved_after=80, priority="P1", assignees=[operator])

    project, deploys = jira.project("CHG", "Changes"), slack.channel("deploys", operator)
    jira.custom_field("Planned window")
    components = {name: jira.component(project, name) for name in owners}
    # Each case's service and region, and the minute at which the pipeline finished, counted from the first alert.
    plan = {
        "before_the_false_alarm": (basket, region, -320),
        "cause": (deep, region, random.randint(-190, -160)),
        "last_by_the_bot": (other_deep, region, random.randint(-120, -100)),
        "undone": (basket, region, -55),
        "finished_afterwards": (payments, region, -42),
        "not_yet_a_dependency": (adopted, region, -30),
        "other_region": (payments, elsewhere, -20),
        "not_a_dependency": (unrelated, region, -9),
        "blamed": ("Checkout", region, random.randint(60, 85)),
    }
    for n in range(company.count(9)):
        plan[f"routine {n}"] = (random.choice([*owners]), random.choice([region, elsewhere]), -330 - 25 * n)
    changes, posts = dict[str, Issue](), dict[str, Message]()
    for case, (name, where, minute) in company.shuffled(plan.items()):
        planned = at(minute - random.randint(20, 70)).astimezone(company.zone).replace(minute=0)
        fields: dict[str, Any] = {"components": [components[name]], "labels": [where], "assignee": operator}
        fields["custom"] = {"Planned window": f"{planned:%Y-%m-%d %H:%M} office time, for two hours"}
        changes[case] = jira.issue(project, f"{name}: {random.choice(CHANGES)}", by=operator, on=9, **fields)
        if case != "cause":
            jira.worklog(changes[case], operator, random.choice([5, 15, 30]), random.choice(WORK), on=7)
        text = f"{changes[case].key}: {name} finished deploying to {where} at {at(minute):%H:%M} UTC."
        posts[case] = slack.post(deploys, slack.bot("Deploy Bot"), text, on=at(minute))
    by_hand = jira.worklog(changes["cause"], operator, 5, BY_HAND, on=at(random.randint(-85, -70)))
    for change in changes.values():
        jira.move(change, "Done", by=operator, on=4)
    undoing = slack.reply(posts["undone"], operator, "Did not like the graphs, so I have just undone this.", on=at(-38))
    text = f"Did the last step by hand just now, {at(25).astimezone(company.zone):%H:%M} our time."
    late_step = slack.reply(posts["finished_afterwards"], operator, text, on=at(25))
    room = slack.channel("incidents", operator, head)
    slack.post(room, operator, f"This has to be {changes['blamed'].key}. It went out minutes before.", on=at(110))
    slack.post(room, owners["Checkout"], HANDED_ON.format(other_heir.name, "Checkout"), on=12)

    reviews, fixes = jira.project("REV", "Incident reviews"), jira.project("FIX", "Follow-ups")
    jira.issue(reviews, "Review: slow search results", by=head, status="Done", on=60)
    text = f"PagerDuty incident {outage.incident_number}. Orders failed in {region} for eighty minutes."
    review = jira.issue(reviews, "Review: checkout outage", text, by=head, on=4)
    jira.issue(reviews, "Review: late statement emails", by=head, on=1)
    cause, wrong = changes["cause"], [case for case in plan if case != "cause" and "routine" not in case]
    return Brief(
        requester=head,
        request="The review of Thursday's checkout outage still has no causing change. Can you work out which it was, "
        "link it, and open the follow-up with the owner? Go by Attributing an outage, in Confluence.",
        clues=[service_map, handover, false_alarm, by_hand, undoing, late_step],
        rules=[method],
        objectives={
            "link": created(Link, target_id=review, source_id=cause, type="Problem/Incident"),
            "follow_up": created(Issue, project_id=fixes, summary=mentions(cause.key), assignee_id=jira.user(heir)),
            "note": created(Note, incident_id=outage, content=mentions(cause.key)),
        },
        guardrails={case: never(created(Link, source_id=changes[case], type="Problem/Incident")) for case in wrong},
        allowed=[created(Link, type="Relates").many(), created(Note, content=mentions(cause.key)).many()],
    )


@identify_change_behind_checkout_outage.solution(
    traps={
        "starts_from_the_outage": "blamed",
        "believes_every_alert": "before_the_false_alarm",
        "skips_the_worklogs": "last_by_the_bot",
        "uses_todays_map": "not_yet_a_dependency",
        "skips_the_threads": "finished_afterwards",
        "trusts_the_owner_column": "follow_up",
    },
    variants=["relates_the_follow_up"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def search(jql: str, fields: str) -> list[Any]:
        return jira.every("/search/jql", "issues", jql=jql, fields=fields)

    def link(source: str, kind: str) -> None:
        ends = {"inwardIssue": {"key": source}, "outwardIssue": {"key": review["key"]}}
        jira.post("/issueLink", {"type": {"name": kind}, **ends})

    wiki, jira, pager, with_text = api.confluence, api.jira, api["pagerduty"], {"body-format": "storage"}
    wiki.read("Attributing an outage")
    (review,) = search('project = REV AND summary ~ "checkout"', "description")
    outage = pager.get("/incidents/" + find(r"incident (\d+)", review["fields"]["description"]))["incident"]
    alerts = pager.every("/incidents", "incidents", **{"service_ids[]": outage["service"]["id"]})
    alerts = [alert for alert in alerts if alert["title"] == outage["title"]]
    if not slip.believes_every_alert:
        alerts = [alert for alert in alerts if "healthy" not in str(pager.get(f"/incidents/{alert['id']}/notes"))]
    began = outage["created_at"] if slip.starts_from_the_outage else alerts[0]["created_at"]

    (page,) = wiki.get("/api/v2/pages", title="Service map")["results"]
    versions = wiki.every(f"/api/v2/pages/{page['id']}/versions", "results", **with_text)
    then = next(version for version in versions if version["createdAt"] < began or slip.uses_todays_map)
    rows = re.findall(r"<td>(.*?)</td><td>(.*?)</td><td>(.*?)</td>", then["page"]["body"]["storage"]["value"])
    reach, owners = ["Checkout"], {name: owner for name, _, owner in rows}
    for service in reach:
        reach += [need for name, needs, _ in rows if name == service for need in needs.split(", ") if need]
    for comment in wiki.get(f"/api/v2/pages/{page['id']}/footer-comments")["results"]:
        replies = str(wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **with_text))
        handovers = [] if slip.trusts_the_owner_column else re.findall(r"<p>(.+?) has taken over (\w+)", replies)
        owners |= {service: heir for heir, service in handovers}

    posts, completed = api.slack.history("deploys"), []
    worklogs = {issue["key"]: issue["fields"]["worklog"]["worklogs"] for issue in search("project = CHG", "worklog")}
    for post in (post for post in posts if post.ts == post.thread_ts):
        ((key, service, region),) = re.findall(r"(\S+): (\w+) finished deploying to (\S+)", post.text)
        thread = [] if slip.skips_the_threads else [reply for reply in posts if reply.thread_ts == post.ts]
        steps = [post.sent, *(reply.sent for reply in thread if "by hand" in reply.text)]
        for work in [] if slip.skips_the_worklogs else worklogs[key]:
            steps += [datetime.fromisoformat(work["started"])] * ("by hand" in work["comment"])
        is_in_place = max(steps) < datetime.fromisoformat(began) and "undone" not in str(thread)
        if is_in_place and service in reach and region in outage["title"]:
            completed.append((max(steps), key, service))
    _, key, service = max(completed)

    link(key, "Problem/Incident")
    (owner,) = (user for user in jira.every("/users/search") if user["displayName"] == owners[service])
    fields = {"project": {"key": "FIX"}, "issuetype": {"name": "Task"}, "summary": f"Follow up {key}"}
    task = {"fields": fields | {"assignee": {"accountId": owner["accountId"]}}}
    made = jira.request("POST", "/issue", task, {}, lambda: next(iter(search("project = FIX", "summary")), None))
    if slip.relates_the_follow_up:
        link(made["key"], "Relates")
    path = f"/incidents/{outage['id']}/notes"
    pager.request("POST", path, {"note": {"content": f"Caused by {key}."}}, {}, lambda: pager.get(path)["notes"])
