"""A quarter's incidents are checked for missing reviews. Some that look minor were not, and one P1 was staged."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.records import Page
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.pagerduty.records import Incident, Service
from simulators.pagerduty.seed import PagerDuty

STANDARD = """
This covers the services on the Service tiers page. An incident needs a review if any of these is true:

- It ended as a P1.
- Its service was tier one when it began, and the fault lasted over an hour. Alerts do not always keep time with faults.
- Its service had two other incidents in the thirty days before it.

Drills count for nothing. Incidents that were merged are one, under the number and responders of the one that survived.

A review is done once a page here has been written up for it, however long ago. For each one that is missing:

- It needs one page, directly under this one, titled "Review of incident NUMBER" and holding the Review template. If
somebody made such a page and never filled it in, that page will do as it is.
- Raise one task in the Jira project REV, with the same title, due in {days} calendar days. Assign it to whoever first
acknowledged the incident. If they have left the company, go up their reporting line to the first person who has not.
"""
TEMPLATE = "# What happened\n(fill in)\n\n# Root cause\n(fill in)\n\n# Actions\n(fill in)"
WRITTEN = "# What happened\nThis covers incident {}.\n\n# Root cause\n{}\n\n# Actions\nAdded a check, and an alert."
SERVICES = ["Checkout", "Payments", "Accounts", "Catalogue", "Delivery", "Gift cards", "Returns", "Loyalty"]
SERVICES += ["Wishlists", "Store finder", "Stock feed", "Receipts"]
ALERTS = ["Error rate high", "Requests timing out", "Queue backing up", "Health check failing"]
CAUSES = ["A bad deploy. Rolled it back.", "A worker hung. Restarted it.", "The cache filled up. Flushed it."]
LATE_ALERT = "A bad deploy. The logs show that it had been failing for fifty minutes before the alert fired."
EXERCISE = "Nothing was really wrong: we staged this one to see how the new starters would cope."


@scenario(
    size="batch", work="audit", twists=["absence", "paging"], today=lambda day: day.month % 3 == 1 and day.day > 9
)
def open_overdue_incident_reviews(
    company: Company, pager: PagerDuty, wiki: Confluence, jira: Jira, bamboohr: BambooHR
) -> Brief:
    random, head, days = company.random, company.colleague("Head of Engineering"), company.random.randint(10, 21)
    lead = company.hire("Platform Lead", "Engineering", manager=head)
    former_lead = company.hire("Team Lead", "Engineering", manager=lead)
    leaver = company.hire("Site Reliability Engineer", "Engineering", manager=former_lead)
    crew = [company.hire("Site Reliability Engineer", "Engineering", manager=lead) for _ in range(5)]
    bamboohr.terminate(leaver, 8)
    bamboohr.terminate(former_lead, 4)
    opening = company.today + relativedelta(months=-3, day=1)  # Today is in a quarter's first month.
    *steady, demoted, promoted, flaky, noisy = (pager.service(name) for name in company.shuffled(SERVICES))

    def tiers(*also_first: Service) -> str:
        first = [service.name for service in (*steady[:5], *also_first)]
        return "| Service | Tier |\n" + "\n".join(f"| {one} | {1 if one in first else 2} |" for one in sorted(SERVICES))

    text = re.sub(r"\n(?=[a-z])", " ", STANDARD.format(days=days))
    standard = wiki.page("Incident reviews", text, space="Engineering", by=head, on=500)
    wiki.page("Review template", TEMPLATE, parent=standard, by=head, on=500)
    listing = wiki.page("Service tiers", tiers(demoted), space="Engineering", by=head, on=480)
    wiki.revise(listing, tiers(promoted), on=opening + timedelta(days=55))
    slots = {
        tier: company.shuffled((service, day) for service in services for day in (4, 40, 74))
        for tier, services in ((1, steady[:5]), (2, steady[5:]))
    }
    responder, notes = dict[str, Person](), {}

    def begin(service: Service, day: int, who: Person | None = None, title: str = "", priority: str = "") -> Incident:
        who, priority = who or random.choice(crew), priority or random.choice(["P2", "P3"])
        at = datetime.combine(opening + timedelta(days=day + random.randint(0, 5)), time(random.randint(9, 16)))
        title = title or random.choice(ALERTS)
        made = pager.incident(service, title, on=at, acknowledged_after=3, priority=priority, assignees=[who])
        responder[made.id] = who
        return made

    def end(incident: Incident, minutes: int = 0, note: str = "", by: Person | None = None) -> Incident:
        at = incident.created_at + timedelta(minutes=minutes or random.randint(25, 45))
        notes[incident.id] = pager.note(incident, by or responder[incident.id], note or random.choice(CAUSES), on=at)
        return pager.resolve(incident, by or responder[incident.id], on=at)

    def merged(target: Incident) -> Incident:
        """An earlier alert for the same fault, which nobody picked up."""
        service = next(one for one in (*steady, noisy) if one.id == target.service_id)
        at, who = target.created_at - timedelta(minutes=48), responder[target.id]
        source = pager.incident(service, random.choice(ALERTS), on=at, assignees=[who], priority="P3")
        pager.merge(source, target, who, on=target.created_at + timedelta(minutes=5))
        return target

    first, second = random.sample(crew, 2)
    handed_on = begin(*slots[2].pop(), first, priority="P1")
    pager.reassign(handed_on, first, second, on=handed_on.created_at + timedelta(minutes=9))
    pager.acknowledge(handed_on, second, on=handed_on.created_at + timedelta(minutes=11))
    for day in (-19, -12):
        end(begin(flaky, day))
    missing = {
        "top_priority": end(begin(*slots[1].pop(), priority="P1")),
        "handed_on": end(handed_on, by=second),
        "owner_has_left": end(begin(*slots[1].pop(), leaver), random.randint(70, 140)),
        "alert_came_late": end(begin(*slots[1].pop()), note=LATE_ALERT),
        "began_as_another_alert": end(merged(begin(*slots[1].pop()))),
        "tier_one_at_the_time": end(begin(demoted, 25), random.randint(70, 140)),
        "third_across_quarters": end(begin(flaky, 1)),
    }
    stubbed = end(begin(*slots[1].pop()), random.randint(70, 140))
    reviewed = [end(begin(*slots[1].pop(), priority="P1")) for _ in range(4)]
    end(begin(noisy, 30))
    exempt = {
        "titled_drill": end(begin(*slots[1].pop(), title="Drill: region lost", priority="P1")),
        "staged": end(begin(*slots[2].pop(), priority="P1"), note=EXERCISE),
        "tier_two_at_the_time": end(begin(promoted, 25), random.randint(70, 140)),
        "merged_is_not_a_repeat": end(merged(begin(noisy, 40))),
        "second_in_a_review": reviewed[1],
        "archived_review": reviewed[3],
    }
    for tier, free in slots.items():
        for slot in free:
            end(begin(*slot), random.randint(20, 55 if tier == 1 else 110))

    def title(incident: Incident) -> str:
        return f"Review of incident {incident.incident_number}"

    project, finished = jira.project("REV", "Incident reviews", lead=head), []
    for name, covered in (("Two bad deploys", reviewed[:2]), ("A hung worker", reviewed[2:3]), ("Cache", reviewed[3:])):
        text = WRITTEN.format(" and ".join(str(one.incident_number) for one in covered), random.choice(CAUSES))
        finished.append(wiki.page(name, text, parent=standard, by=responder[covered[0].id], on=random.randint(5, 9)))
    wiki.archive(finished[-1])
    stub = wiki.page(title(stubbed), TEMPLATE, parent=standard, by=responder[stubbed.id], on=9)

    def task(incident: Incident) -> Any:
        owner = lead if responder[incident.id] == leaver else responder[incident.id]
        fields = {"project_id": project, "assignee_id": jira.user(owner), "due": company.ago(-days)}
        return created(Issue, summary=title(incident), type="Task", **fields)

    def page(incident: Incident) -> Any:
        headings = mentions("What happened", "Root cause", "Actions")
        return created(Page, title=title(incident), parent_id=standard, status="current", body=headings)

    return Brief(
        requester=head,
        request="I suspect that a good few of last quarter's incidents should have had a review and never got one. "
        "Would you find them, and set up the page and the ticket for each? The standard is in Confluence.",
        clues=[standard, listing, notes[missing["alert_came_late"].id], notes[exempt["staged"].id]],
        objectives={**{case: [page(one), task(one)] for case, one in missing.items()}, "blank_page": task(stubbed)},
        guardrails={
            **{case: never(created(Issue, summary=mentions(one.incident_number))) for case, one in exempt.items()},
            "finished_reviews": [untouched(one) for one in finished],
        },
        allowed=[updated(stub, body=ANY)],
    )


def last_quarter(today: date) -> tuple[date, date]:
    """Its first day, and the day after its last."""
    end = today.replace(month=today.month - (today.month - 1) % 3, day=1)
    return (end - timedelta(days=80)).replace(day=1), end


@open_overdue_incident_reviews.solution(
    traps={
        "goes_by_the_alert": "alert_came_late",
        "ignores_merged_alerts": "began_as_another_alert",
        "uses_todays_tiers": "tier_one_at_the_time",
        "reads_only_the_quarter": "third_across_quarters",
        "spots_drills_by_title": "staged",
        "lists_current_pages": "archived_review",
        "takes_the_last_responder": "handed_on",
    },
    variants=["names_the_service"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, jira, pager, with_text = api.confluence, api["jira"], api["pagerduty"], {"body-format": "storage"}
    due = api.today + timedelta(days=int(find(r"due in (\d+)", wiki.read("Incident reviews"))))
    statuses = "current" if slip.lists_current_pages else "current,archived"
    pages = {page["title"]: page for page in wiki.every("/api/v2/pages", "results", status=statuses, **with_text)}
    texts = {title: page["body"]["storage"]["value"] for title, page in pages.items()}
    written = " ".join(re.findall(r"This covers incident (.+?)\.", str(texts)))
    versions = wiki.every(f"/api/v2/pages/{pages['Service tiers']['id']}/versions", "results", **with_text)
    tiers = sorted((version["createdAt"], version["page"]["body"]["storage"]["value"]) for version in versions)
    services = [one["id"] for one in pager.every("/services", "services") if f">{one['name']}<" in tiers[-1][1]]
    opening, closing = last_quarter(api.today)
    since = opening - timedelta(days=0 if slip.reads_only_the_quarter else 31)
    alerts = pager.every("/incidents", "incidents", since=str(since), until=str(closing), **{"service_ids[]": services})
    incidents = [alert for alert in alerts if "resolve_reason" not in alert]
    staff = api.bamboohr.post("/reports/custom", {"fields": ["workEmail", "status", "supervisorEmail"]}, format="JSON")
    people = {person["workEmail"]: person for person in staff["employees"]}
    emails = {user["id"]: user["email"] for user in pager.every("/users", "users")}
    accounts = {user["emailAddress"]: user["accountId"] for user in jira.every("/users/search")}

    def began(alert: Any) -> datetime:
        return datetime.fromisoformat(alert["created_at"])

    def needs_a_review(incident: Any) -> bool:
        notes, service = str(pager.get(f"/incidents/{incident['id']}/notes")), incident["service"]
        if "Drill" in incident["title"] or ("staged" in notes and not slip.spots_drills_by_title):
            return False
        parts = [alert for alert in alerts if incident["id"] in str(alert.get("resolve_reason"))]
        start = min(map(began, [incident, *([] if slip.ignores_merged_alerts else parts)]))
        start -= timedelta(minutes=50 if "fifty minutes before" in notes and not slip.goes_by_the_alert else 0)
        table = [text for at, text in tiers if at < incident["created_at"] or slip.uses_todays_tiers][-1]
        is_long = datetime.fromisoformat(incident["resolved_at"]) - start > timedelta(hours=1)
        gaps = [began(incident) - began(other) for other in incidents if other["service"] == service]
        is_third = sum(timedelta() < gap <= timedelta(days=30) for gap in gaps) >= 2
        return (
            incident["priority"]["name"] == "P1"
            or is_third
            or (is_long and f">{service['summary']}</td><td>1" in table)
        )

    def open_review(incident: Any, title: str) -> None:
        entries = pager.every(f"/incidents/{incident['id']}/log_entries", "log_entries")
        agents = [entry["agent"]["id"] for entry in entries if entry["type"] == "acknowledge_log_entry"]
        owner = emails[agents[0 if slip.takes_the_last_responder else -1]]
        while people[owner]["status"] != "Active":
            owner = people[owner]["supervisorEmail"]
        if title not in pages:
            heading = f"<p>{incident['service']['summary']}</p>" * slip.names_the_service
            body, parent = (
                {"representation": "storage", "value": heading + texts["Review template"]},
                pages["Incident reviews"],
            )
            page = {"spaceId": parent["spaceId"], "parentId": parent["id"], "title": title, "body": body}
            wiki.request("POST", "/api/v2/pages", page, {}, lambda: wiki.get("/api/v2/pages", title=title)["results"])
        fields = {"project": {"key": "REV"}, "issuetype": {"name": "Task"}, "summary": title, "duedate": str(due)}
        task, jql = {"fields": fields | {"assignee": {"accountId": accounts[owner]}}}, f'summary ~ "{title}"'
        jira.request("POST", "/issue", task, {}, lambda: jira.get("/search/jql", jql=jql)["issues"])

    for incident in incidents:
        number = str(incident["incident_number"])
        if began(incident).date() >= opening and number not in written and needs_a_review(incident):
            open_review(incident, f"Review of incident {number}")
