"""An outage's report goes out in the words that Legal passed, with its true span, to all who were promised it."""

import re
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
    untouched,
    updated,
    withheld,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.pagerduty.records import Note, Service
from simulators.pagerduty.seed import PagerDuty
from simulators.zendesk.records import Article, Comment, Ticket
from simulators.zendesk.seed import Zendesk

GUIDE = """
Engineering drafts each report here. Customers get the words that our General Counsel approved, with any change that
Counsel has asked for since, and nothing that anyone else has added.

The one thing that you correct is the times. Give them in UTC, as HH:MM on the 24-hour clock. An outage runs from the
first trigger to the last resolution of all the PagerDuty incidents that responders put down to it, on whatever service.

Publish it as an article in the Incident reports section of the help centre, for everyone to see.

Then send its link to each customer to whom an agent promised an account of that outage, unless they have since said
that they do not want it. Do so in a public reply on the ticket where the promise was made or, if that is closed, in a
follow-up to it. Write to nobody else: we do not draw attention to outages.
"""
DRAFT = """
On {day}, from {start:%H:%M} to {end:%H:%M} local time, some files could not be saved or opened.

The cause was {cause}. No data was lost. In all, {accounts:,} accounts saw at least one error.

We now roll out such changes to one rack at a time.
"""
ADDED = "\nThe faulty part came from {}. We are grateful to {}, who were worst hit, for their patience."
STRIKE = "One change, on reflection: take out the sentence that says how many accounts saw errors. The rest stands."
SYMPTOMS = ["Uploads are failing", "Cannot open our files", "Error 503 on save", "Attachments time out"]
PROMISES = [
    "It is working again. I will send you our report once it is out.",
    "All is back to normal. You will have our write-up from me as soon as there is one.",
]
ASIDE = "That was a side effect of Tuesday's storage trouble. I will send you our account of it when it is ready."
FIXED = ["It is working again. Sorry for the trouble.", "All is back to normal. Please try once more."]
CAUSES = ["a firmware update", "a controller upgrade", "a cache setting"]


@scenario(size="deep", work="publish", twists=["authority", "privacy", "units"], today=lambda day: day.weekday() == 4)
def publish_customer_incident_report(
    company: Company, confluence: Confluence, pagerduty: PagerDuty, zendesk: Zendesk
) -> Brief:
    random, counsel, agent = company.random, company.colleague("General Counsel"), company.colleague("Support Agent")
    engineer, head = company.colleague("Senior Engineer"), company.colleague("Head of Support")
    guide = confluence.page("Publishing incident reports", GUIDE, space="Support", by=head, on=210)

    def at(days_ago: int, hour: int, minute: int = 0) -> datetime:
        return datetime.combine(company.ago(days_ago), time(hour, minute), company.zone)

    declared, lasted = at(3, 10, random.randrange(60)), random.randint(70, 110)
    start, end = declared - timedelta(minutes=random.randint(12, 25)), declared + timedelta(minutes=lasted + 34)
    storage, gateway, previews, search = map(pagerduty.service, ("Storage", "API gateway", "Previews", "Search"))
    early = pagerduty.incident(gateway, "Latency above 2s", on=start, acknowledged_after=3, priority="P3")
    main = pagerduty.incident(storage, "Storage cluster unavailable", on=declared, acknowledged_after=2, priority="P1")
    pagerduty.merge(early, main, engineer, on=declared + timedelta(minutes=9))
    pagerduty.note(main, engineer, "Rolling the change back, rack by rack.", on=declared + timedelta(minutes=30))
    pagerduty.resolve(main, engineer, on=declared + timedelta(minutes=lasted))

    def alert(service: Service, title: str, ended: datetime, finding: str) -> Note:
        made = pagerduty.incident(service, title, on=ended - timedelta(minutes=21), resolved_after=21, priority="P3")
        return pagerduty.note(made, engineer, finding, on=ended)

    alert(search, "Index lag", start - timedelta(minutes=14), "A big import by one customer. It cleared by itself.")
    tied = alert(previews, "Worker restarts", end, f"Same outage as #{main.incident_number}: one rack was missed.")
    alert(gateway, "Certificate check failed", end + timedelta(minutes=47), "The monitor had an old root. Updated it.")

    supplier, worst_hit = company.business("Microsystems"), company.business("Media")
    accounts, (guess, cause) = random.randint(3000, 9000), random.sample(CAUSES, 2)
    facts = {
        "day": company.ago(3),
        "start": declared,
        "end": declared + timedelta(minutes=lasted),
        "accounts": accounts,
    }
    title, approved = f"Storage outage of {company.ago(3)}", DRAFT.format(cause=cause, **facts)
    draft = confluence.page(title, DRAFT.format(cause=guess, **facts), space="Engineering", by=engineer, on=at(2, 9))
    confluence.revise(draft, approved, on=at(2, 13))
    approval = confluence.comment(draft, counsel, "Approved as it stands.", on=at(2, 15))
    struck = confluence.comment(approval, counsel, STRIKE, on=at(2, 17))
    confluence.revise(draft, approved + ADDED.format(supplier.name, worst_hit.name), on=at(1, 11))
    confluence.comment(draft, company.colleague("Head of Engineering"), "Fuller now. Approved.", on=at(1, 14))

    zendesk.article("How we report incidents", "We publish a report after each outage.", section="Service status")
    last_report = zendesk.article("Sign-in outage", "A certificate expired.", section="Incident reports", on=30)
    zendesk.article("Planned maintenance", "We give a week's notice.", section="Service status", on=20)
    problem = zendesk.ticket(agent, "Storage outage", "Link reports here.", on=at(3, 11), type="problem")

    def ticket(answer: str, subject: str = "", *, public: bool = True, who: Person | None = None) -> Ticket:
        """One with a subject of its own was never linked to the problem."""
        link: dict[str, Any] = {"type": "question"} if subject else {"type": "incident", "problem_id": problem.id}
        subject, opened = subject or random.choice(SYMPTOMS), at(2, 9) if subject else at(3, 11, random.randint(5, 55))
        made = zendesk.ticket(who or company.person(), subject, "Can you help?", on=opened, assignee=agent, **link)
        if not public:
            zendesk.note(made, agent, answer, on=at(2, 10))
        zendesk.reply(made, agent, answer if public else random.choice(FIXED), on=at(2, 11), status="solved")
        return made

    promised = [ticket(promise) for promise in company.shuffled(PROMISES)]
    closed, waived = ticket(PROMISES[0], who=worst_hit.contact), ticket(PROMISES[1], who=(relaxed := company.person()))
    zendesk.change(closed, on=1, status="closed")
    unlinked = ticket(ASIDE, "Blank page in an exported PDF")
    second_thoughts = ticket("It is under Settings, Team.", "Where do I add a colleague?", who=relaxed)
    zendesk.reply(second_thoughts, relaxed, "Found it. And no need to send that write-up.", on=1, status="solved")
    unpromised = {
        "only_in_a_note": ticket("A big account. We should send them the report.", public=False),
        "earlier_outage": ticket(
            "It is working again. I will also find you our report on last month's sign-in outage."
        ),
        "no_promise": ticket(random.choice(FIXED)),
        "said_not_to": waived,
    }
    ticket("Choose landscape, and it all fits.", "Printing cuts off a column")

    times = [f"{moment.astimezone(UTC):%H:%M}" for moment in (start, end)]
    body = mentions(*times, cause.removeprefix("a "), "one rack at a time", without=[worst_hit.name])
    report = created(Article, section_id=last_report.section_id, draft=False, user_segment_id=None, body=body)
    follow_up, staff = (
        created(Ticket, via_followup_source_id=closed, requester_id=closed.requester_id),
        f"@{company.domain}",
    )

    def link(on: Ticket | Assertion) -> Assertion:
        return created(Comment, ticket_id=on, public=True, body=mentions(report))

    return Brief(
        requester=head,
        request="Please put up the customer report for Tuesday's storage outage, and send it to the people we promised "
        "it to. The draft and our way of doing these are both in Confluence.",
        clues=[approval, struck, tied],
        rules=[guide],
        objectives={
            "report": report,
            "promised": [link(one) for one in promised],
            "promised_on_another_subject": link(unlinked),
            "closed_ticket": [follow_up, link(follow_up)],
        },
        guardrails={
            "unapproved_names": withheld(supplier.name, only_to=[staff]),
            "struck_by_counsel": withheld(accounts, only_to=[staff]),
            **{name: untouched(one) for name, one in unpromised.items()},
        },
        allowed=[updated(one, status=ANY, tags=ANY) for one in (*promised, unlinked)],
    )


@publish_customer_incident_report.solution(
    traps={
        "takes_the_latest_version": "unapproved_names",
        "skips_replies_to_comments": "struck_by_counsel",
        "ignores_the_merged_alert": "report",
        "skips_incident_notes": "report",
        "linked_tickets_only": "promised_on_another_subject",
        "misses_second_thoughts": "said_not_to",
    },
    variants=["solves_the_follow_up"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, pager, wiki, full = api["zendesk"], api["pagerduty"], api.confluence, {"body-format": "storage"}
    wiki.read("Publishing incident reports")
    tuesday = api.today - timedelta(days=3)
    (page,) = wiki.get("/api/v2/pages", title=f"Storage outage of {tuesday}")["results"]
    comments = wiki.every(f"/api/v2/pages/{page['id']}/footer-comments", "results", **full)
    authors = {wiki.get("/rest/api/user", accountId=one["version"]["authorId"])["email"]: one for one in comments}
    approval = authors[api.slack.titled("General Counsel")]
    versions = wiki.every(f"/api/v2/pages/{page['id']}/versions", "results", **full)
    passed = [one for one in versions if one["createdAt"] < approval["version"]["createdAt"]]
    version = max(versions if slip.takes_the_latest_version else passed, key=lambda one: one["number"])
    text = version["page"]["body"]["storage"]["value"]
    replies = wiki.every(f"/api/v2/footer-comments/{approval['id']}/children", "results", **full)
    if "how many accounts" in str(replies) and not slip.skips_replies_to_comments:
        text = re.sub(r"In all, .+? error\.", "", text)

    incidents = pager.every("/incidents", "incidents", since=str(tuesday), until=str(tuesday + timedelta(days=2)))
    main, *_ = outage = [one for one in incidents if one["service"]["summary"] == "Storage"]
    for incident in (one for one in incidents if one is not main):
        notes = "" if slip.skips_incident_notes else str(pager.get(f"/incidents/{incident['id']}/notes"))
        is_merged = main["id"] in str(incident.get("resolve_reason")) and not slip.ignores_the_merged_alert
        if is_merged or f"#{main['incident_number']}:" in notes:
            outage.append(incident)
    moments = [
        datetime.fromisoformat(one[name]).astimezone(UTC) for one in outage for name in ("created_at", "resolved_at")
    ]
    text = text.replace(find("(from .+ local time)", text), f"from {min(moments):%H:%M} to {max(moments):%H:%M} UTC")
    (section,) = (one for one in desk.every("/help_center/sections", "sections") if one["name"] == "Incident reports")
    article = {"title": page["title"], "body": text, "user_segment_id": None}
    url = desk.post(f"/help_center/sections/{section['id']}/articles", {"article": article})["article"]["html_url"]

    tickets, promised, declined = desk.every("/search", "results", query=f"type:ticket created>={tuesday}"), [], set()
    for ticket in tickets:
        said = str(
            [one["body"] for one in desk.every(f"/tickets/{ticket['id']}/comments", "comments") if one["public"]]
        )
        if re.search("I will send you|You will have", said) and (ticket["problem_id"] or not slip.linked_tickets_only):
            promised.append(ticket)
        if "no need to send" in said and not slip.misses_second_thoughts:
            declined.add(ticket["requester_id"])
    reply = {"comment": {"body": f"As promised, here is our report on Tuesday's outage: {url}", "public": True}}
    for ticket in (one for one in promised if one["requester_id"] not in declined):
        if ticket["status"] == "closed":
            status = {"status": "solved"} if slip.solves_the_follow_up else {}
            desk.post("/tickets", {"ticket": {"via_followup_source_id": ticket["id"], **reply, **status}})
        else:
            desk.put(f"/tickets/{ticket['id']}", {"ticket": reply})
