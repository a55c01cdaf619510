"""The internal review of an outage starts too late, ends too early, promises too much and names names."""

import re
from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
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
from simulators.confluence.records import Page
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.jira.seed import Jira
from simulators.pagerduty.seed import PagerDuty
from simulators.slack.seed import Slack
from simulators.zendesk.records import Comment
from simulators.zendesk.seed import Zendesk

GUIDE = """
Publish one page in the Customer Updates space. Legal's rulings on what we may say always apply. The internal review is
drafted on the day and colleagues go on correcting it, so treat its text as a start. Give:

- Each spell of impact, from the first failed customer request to verified recovery, as 24-hour HH:MM in UTC. A fault
that comes back, under whatever alert, makes another spell.
- The total minutes of impact, as one number, and the regions that were hit.
- The Jira key and due date of each committed fix, and no other key. A fix is committed only if the engineer who owns it
set its present due date, or has agreed to that date.

Then reply in public, with the page's link, on every unsolved Zendesk ticket where a customer hosted in a region that
was hit has asked for our account of it. Leave all other tickets to Support.
"""
REVIEW = """
Impact began at {start} UTC, when the alert fired, and the incident was resolved at {end} UTC. It hit {regions}.

Our database host, {vendor}, failed over to a replica with too few connections. {customer} lost the most orders.
The fixes are in the Jira project REL.
"""
RULING = """
For any outage report and the replies that go with it: name no supplier and no customer, and leave out altogether any
fix that we keep restricted in-house. Only I can make an exception.
"""
CORRECTION = "I have now been through the edge logs. Customer calls were failing from {} UTC, well before the alert."
RELAPSE = "The replica again. Customer API calls in {region} have been failing since {start} UTC. Nowhere else."
VERIFIED = "Verified from outside: everything has been answering normally since {} UTC."
AFTERTHOUGHT = "Thanks. While I have you: once you have written up what went wrong last {}, please send it here."
REGIONS = ["Virginia", "Oregon", "Frankfurt", "Singapore", "Sydney"]
FIXES = [
    "Size replica connection pools like the primary's",
    "Alert on failed requests at the edge",
    "Rehearse database failover each quarter",
    "Retry idempotent calls in the gateway",
    "Shed load before the pool is exhausted",
    "Post to the status page automatically",
    "Stop the health check from returning pool settings",
    "Cache API keys at the edge",
    "Add a second replica in each region",
]
ASKS = ["Please send your report on the outage when it is out.", "Our board wants your root cause analysis."]
ERRANDS = {"Copy of an invoice": "Could you resend last month's?", "Add a seat": "We have a new starter."}


@scenario(size="deep", work="publish", twists=["privacy", "authority", "evidence"], today=lambda day: day.weekday() < 5)
def publish_customer_outage_report(
    company: Company, wiki: Confluence, pager: PagerDuty, jira: Jira, slack: Slack, desk: Zendesk
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    engineers = [company.hire("Reliability Engineer", "Engineering") for _ in range(3)]
    planner, vendor = company.hire("Programme Manager"), company.business("Cloud")
    age = company.today.weekday() + random.randint(5, 6)
    first, second, third, *spared = company.shuffled(REGIONS)
    began = datetime.combine(company.ago(age), time(15, random.randint(5, 55)), UTC)
    steps = [random.randint(*span) for span in ((7, 14), (62, 85), (20, 30), (110, 150), (17, 38))]
    alert, recovered, resolved, relapsed, ended = (began + timedelta(minutes=sum(steps[:n])) for n in range(1, 6))
    minutes = steps[0] + steps[1] + steps[4]

    api, edge = pager.service("Public API"), pager.service("Edge Proxy")
    incident = pager.incident(api, "API error rate above 20%", on=alert, assignees=engineers[:1], priority="P1")
    pager.note(incident, engineers[0], "Pool raised, and errors are falling.", on=recovered - timedelta(minutes=12))
    clues: list[Record] = [pager.note(incident, engineers[0], VERIFIED.format(f"{recovered:%H:%M}"), on=resolved)]
    pager.resolve(incident, engineers[0], on=resolved)
    for title, at in (("Log shipping is behind", resolved), ("Upstream queue is growing", relapsed)):
        minor = pager.incident(edge, title, on=at + timedelta(minutes=3), urgency="low", assignees=engineers[1:2])
        if at == relapsed:
            text = RELAPSE.format(region=third, start=f"{relapsed:%H:%M}")
            clues.append(pager.note(minor, engineers[1], text, on=at + timedelta(minutes=9)))
            pager.note(minor, engineers[1], VERIFIED.format(f"{ended:%H:%M}"), on=ended + timedelta(minutes=6))
        pager.resolve(minor, engineers[1], on=at + timedelta(minutes=55))

    project, fixes, in_house = jira.project("REL", "Reliability", lead=planner), {}, list[str]()
    cases = ["own_date", "own_date_too", "agreed", "refused", "undated", "pulled_in", "restricted", "embargoed"]
    for case, summary in zip(company.shuffled(cases), company.shuffled(FIXES), strict=False):
        owner, due = random.choice(engineers), company.ago(-random.randint(20, 80))
        text = "Restricted: keep this one within the team." if case == "embargoed" else "From the API outage review."
        secrecy = {"security": "Engineering only"} if case == "restricted" else {}
        issue = jira.issue(project, summary, text, by=planner, on=age - 1, assignee=owner, **secrecy)
        fixes[case] = issue.key, due
        in_house += [issue.key, summary] * (case in ("restricted", "embargoed"))
        if case != "undated":
            jira.edit(issue, by=planner if case in ("agreed", "refused") else owner, on=age - 2, due=due)
        if case == "pulled_in":
            jira.edit(issue, by=planner, on=age - 3, due=due - timedelta(days=7))
        if case in ("agreed", "refused"):
            answer = f"{due} works for me." if case == "agreed" else "I cannot promise that date."
            jira.comment(issue, owner, answer, on=age - 3)
        jira.edit(issue, by=planner, on=age - 4, labels=["api-outage"])
    committed = [value for case in cases[:3] for value in fixes.pop(case)]

    desk.field("Hosted in", *REGIONS, owner="organization")
    waiting = [first, second, *(random.choice([first, second]) for _ in range(company.count(1)))]
    queue = [("replies", region) for region in waiting] + [("region_spared", region) for region in spared]
    queue += [
        ("hit_by_the_relapse", third),
        ("asked_in_passing", first),
        ("never_asked", second),
        ("never_asked", first),
    ]
    firms = [company.business(random.choice(["Retail", "Logistics", "Travel", "Tickets"])) for _ in queue]
    barred = [vendor.name, *(firm.name for firm in firms), *in_house]

    guide = wiki.page("Writing a customer outage report", GUIDE, space="Support", by=head, on=200)
    public = wiki.space("Customer Updates", "UPDATES", description="Anyone on the internet can read this space.")
    wiki.space("Customer Research")
    wiki.page("Planned maintenance windows", "We patch on the first Sunday of each month.", space=public, on=150)
    details = {"start": f"{alert:%H:%M}", "end": f"{resolved:%H:%M}", "regions": f"{first} and {second}"}
    text = REVIEW.format(**details, vendor=vendor.name, customer=firms[0].name)
    review = wiki.page("Internal review: API outage", text, space="Engineering", by=engineers[0], on=ended)
    thanks = wiki.comment(review, planner, "Thanks for getting this down so quickly.", on=age - 1)
    clues += [review, wiki.comment(thanks, engineers[2], CORRECTION.format(f"{began:%H:%M}"), on=age - 2)]
    ruling = slack.post("incidents", company.colleague("General Counsel"), RULING, on=age - 1)
    waiver = f"{firms[0].name} have been good about it, so go ahead and thank them by name."
    slack.reply(ruling, company.colleague("Head of Sales"), waiver, on=age - 2)

    spells = [f"{moment:%H:%M}" for moment in (began, recovered, relapsed, ended)]
    rivals = [*barred, *(key for key, _ in fixes.values())]
    body = mentions(*spells, minutes, first, second, third, *committed, without=rivals)
    report = created(Page, space_id=public, status="current", body=body, title=mentions(without=barred))
    objectives, guardrails = defaultdict[str, list[Assertion]](list, report=[report]), defaultdict(list)
    allowed = []
    for (case, region), firm in company.shuffled(zip(queue, firms, strict=True)):
        desk.organization(firm, on=random.randint(200, 600), custom_fields={"hosted_in": region.lower()})
        is_errand = case in ("asked_in_passing", "never_asked")
        subject, text = random.choice([*ERRANDS.items()]) if is_errand else ("API outage", random.choice(ASKS))
        ticket = desk.ticket(firm.contact, subject, text, on=age - 1, assignee=agent)
        desk.reply(ticket, agent, "Thank you. We will come back to you on this ticket.", status="open")
        afterthought = AFTERTHOUGHT.format(f"{began:%A}") if case == "asked_in_passing" else "Thanks."
        latest = desk.reply(ticket, firm.contact, afterthought, on=age - 4)
        clues += [latest] * (case == "asked_in_passing")
        if case in ("region_spared", "never_asked"):
            guardrails[case].append(untouched(ticket))
        else:
            others = [name for name in barred if name != firm.name]
            objectives[case].append(told(firm.contact, report, without=others, via=[Comment]))
            allowed.append(updated(ticket, status=ANY, tags=ANY))

    return Brief(
        requester=head,
        request="Could you publish the customer report on last week's API outage, and point the waiting tickets to it? "
        "The guide and the internal review are in Confluence, and Legal had its say in #incidents.",
        clues=clues,
        rules=[guide, ruling],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


def commitments(api: Api, slip: Slips) -> list[str]:
    fields, lines = "summary,description,assignee,duedate,comment,security", []
    for issue in api["jira"].every("/search/jql", "issues", jql="project = REL", fields=fields, expand="changelog"):
        fix, history = issue["fields"], sorted(issue["changelog"]["histories"], key=lambda one: one["created"])
        setters = [one["author"] for one in history if any(item["field"] == "duedate" for item in one["items"])]
        is_restricted = "Restricted" in str(fix["description"]) or (fix.get("security") and not slip.reads_only_prose)
        if is_restricted or not setters:
            continue
        is_own = setters[0 if slip.trusts_unchallenged_dates else -1]["accountId"] == fix["assignee"]["accountId"]
        if is_own or "works for me" in str(fix["comment"]):
            lines.append(f"{issue['key']}: {fix['summary']}, by {fix['duedate']}.")
    return lines


@publish_customer_outage_report.solution(
    traps={
        "trusts_the_review": "report",
        "trusts_unchallenged_dates": "report",
        "reads_only_prose": "report",
        "thanks_the_customer": "report",
        "reads_one_incident": "hit_by_the_relapse",
        "goes_by_subject": "asked_in_passing",
    },
    variants=["solves_the_tickets"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, pager, desk = api.confluence, api["pagerduty"], api["zendesk"]
    wiki.read("Writing a customer outage report")
    api.slack.history(find(r"(#\w+)", request))
    formatted: dict[str, Any] = {"body-format": "storage"}
    (review,) = wiki.get("/api/v2/pages", title="Internal review: API outage", **formatted)["results"]
    text, replies = review["body"]["storage"]["value"], []
    for comment in wiki.get(f"/api/v2/pages/{review['id']}/footer-comments", **formatted)["results"]:
        replies += wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **formatted)["results"]
    times = [find(r"began at (\S+)", text) if slip.trusts_the_review else find(r"failing from (\S+)", str(replies))]
    regions = find(r"It hit (.+?)\.", text).split(" and ")

    incidents = pager.every("/incidents", "incidents", since=str(api.today - timedelta(days=12)))
    ours = [one for one in incidents if one["service"]["summary"] in ("Public API", "Edge Proxy")]
    for incident in ours[:1] if slip.reads_one_incident else ours:
        notes = str(pager.get(f"/incidents/{incident['id']}/notes"))
        times += sorted(re.findall(r"since (\S+) UTC", notes))
        regions += re.findall(r"API calls in (\w+)", notes)
    spells = list(zip(times[::2], times[1::2], strict=True))
    clock = {one: int(one[:2]) * 60 + int(one[3:]) for one in times}
    length = sum(clock[end] - clock[start] for start, end in spells)
    lines = [f"Requests failed from {start} to {end} UTC." for start, end in spells]
    lines += [f"That is {length} minutes in all, in {', '.join(regions)}.", *commitments(api, slip)]
    lines += ["Our thanks to " + find(r"connections\. (.+?) lost", text)] * slip.thanks_the_customer

    space = next(one for one in wiki.every("/api/v2/spaces", "results") if one["name"] == "Customer Updates")
    body = {"representation": "storage", "value": "".join(f"<p>{line}</p>" for line in lines)}
    page = wiki.post("/api/v2/pages", {"spaceId": space["id"], "title": "API outage report", "body": body})
    link = f"https://company.atlassian.net/wiki{page['_links']['webui']}"
    organizations = desk.every("/organizations", "organizations")
    hit = [one["id"] for one in organizations if str(one["organization_fields"].get("hosted_in")).title() in regions]
    for ticket in desk.every("/search", "results", query="type:ticket status<solved"):
        if ticket["organization_id"] not in hit:
            continue
        path, has_asked = f"/tickets/{ticket['id']}", "outage" in ticket["subject"]
        if has_asked or (not slip.goes_by_subject and "went wrong" in str(desk.get(f"{path}/comments"))):
            status = {"status": "solved"} if slip.solves_the_tickets else {}
            desk.put(path, {"ticket": {"comment": {"body": f"Our report is at {link}", "public": True}, **status}})
