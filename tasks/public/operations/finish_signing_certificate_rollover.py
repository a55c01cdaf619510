"""An engineer goes on leave halfway through a certificate rollover, and few lines of his tracker are still true."""

import re
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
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
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.core.markup import text_of
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.jira.records import Link
from simulators.jira.seed import Jira
from simulators.slack.seed import Slack

RUNBOOK = """
The new certificate's fingerprint is {new} in production and {staging} in staging. The old one expires on {expiry}.
Each partner has a page in the Partners space. Bring each to one of three states.

- Live: its feed is on the new certificate now. The bot in #deploys logs cutovers, but not rollbacks, which are done by
hand.
- Booked: it is not live, and its registered contact has emailed us the production fingerprint. That must come first,
and holds good after a rollback. It has one hour on the Cutovers calendar, with its name in the title, in the first of
its weekly windows after today that it has not ruled out.
- Waiting: any other. It has no booking. Get a fresh email with the production fingerprint to its registered contact or,
only if they cannot be reached, to their deputy.

In the Rollover tracker, change only the word in the State column. In the Jira project CERT, a partner's issue is Done
if it is live and To Do if it is not. The revocation stays open. It must be blocked by the issue of every partner that
is not live, and have no other link.
"""
PARTNER = """
Registered contact: {contact.name}, {contact.email}

Deputy: {deputy.name}, {deputy.email}

Weekly change window: {day:%A}s at {hour}:00 UTC
"""
NOTICE = "Dear partners (all in Bcc), our new signing certificate is on the portal. Please reply with its fingerprint."
CONFIRMED = ["We have loaded it. The fingerprint is {}.", "Installed on our side: {}.", "All set. We see {}."]
FREEZE = "They rang today: stocktaking, so no changes on their side up to and including {}."
ROLLED_BACK = "Their gateway choked overnight, so I put them back on the old certificate."
# What the tracker says of each partner, and what it should say.
CASES = {
    "live": ("Live", "Live"),
    "live_unrecorded": ("Waiting", "Live"),
    "rollback_in_thread": ("Live", "Booked"),
    "rollback_in_work_log": ("Live", "Booked"),
    "already_booked": ("Booked", "Booked"),
    "never_put_on_the_calendar": ("Booked", "Booked"),
    "stocktaking": ("Waiting", "Booked"),
    "confirmed_into_spam": ("Waiting", "Booked"),
    "staging_fingerprint": ("Booked", "Waiting"),
    "mailbox_closed": ("Waiting", "Waiting"),
    "confirmed_by_another": ("Booked", "Waiting"),
}


def tracker_of(states: dict[str, str]) -> str:
    return "\n".join(["| Partner | State |", *(f"| {name} | {state} |" for name, state in sorted(states.items()))])


@scenario(size="deep", work="resume", twists=["half_done", "ordering", "absence"], today=lambda day: not day.weekday())
def finish_signing_certificate_rollover(
    company: Company, wiki: Confluence, jira: Jira, gmail: Gmail, calendar: GoogleCalendar, slack: Slack
) -> Brief:
    random, head = company.random, company.colleague("Head of Engineering")
    engineer, bot = company.hire("Integration Engineer", "Engineering", manager=head), slack.bot("Deploy Bot")
    new, staging = (random.randbytes(8).hex(":").upper() for _ in range(2))
    text = RUNBOOK.format(new=new, staging=staging, expiry=company.ago(-random.randint(18, 25)))
    clues: list[Record] = [wiki.page("Signing certificate rollover", text, space="Engineering", by=head, on=30)]
    notice = gmail.mail(engineer, "Our new signing certificate", NOTICE, on=20)
    project, cutovers = jira.project("CERT", "Certificates", lead=head), calendar.calendar("Cutovers")
    calendar.calendar("Releases")
    revocation = jira.issue(project, "Revoke the old signing certificate", by=engineer, on=21)
    objectives, allowed = defaultdict[str, list[Assertion]](list), []
    guardrails, recorded, true = {}, {}, {}
    slots = company.shuffled((ahead, hour) for ahead in range(1, 5) for hour in (14, 16, 18, 20))
    for case, (ahead, hour) in zip(company.shuffled(CASES), slots, strict=False):
        firm = company.business(random.choice(["Bank", "Payments", "Insurance", "Freight", "Clearing"]))
        contact, deputy, (said, state) = firm.contact, company.person(firm), CASES[case]
        recorded[firm.name], true[firm.name] = said, state
        window = datetime.combine(company.ago(-ahead), time(hour), UTC)
        details = PARTNER.format(contact=contact, deputy=deputy, day=window, hour=hour)
        page = wiki.page(firm.name, details, space="Partners", by=engineer, on=random.randint(100, 500))
        issue = jira.issue(project, f"Cut over {firm.name}", by=engineer, assignee=engineer, on=21)

        answer = random.choice(CONFIRMED).format(staging if case == "staging_fingerprint" else new)
        if case == "confirmed_into_spam":
            clues.append(gmail.mail(contact, "Certificate loaded", answer, on=9, labels=["SPAM"]))
        elif case == "mailbox_closed":
            gmail.reply(notice, contact, "Automatic reply: thank you for your message, which we have received.", on=20)
            gmail.dead_address(contact.email)
        else:
            sender = company.person(firm) if case == "confirmed_by_another" else contact
            gmail.reply(notice, sender, answer, on=random.randint(15, 19))
        if said == "Live" or state == "Live":
            age = random.randint(10, 13)
            logged = slack.post("deploys", bot, f"Cut over {firm.name} to the new signing certificate.", on=age)
            if case == "rollback_in_thread":
                clues.append(slack.reply(logged, engineer, ROLLED_BACK, on=age - 1))
            if case == "rollback_in_work_log":
                clues.append(jira.worklog(issue, engineer, 45, ROLLED_BACK, on=age - 1))
        if said == "Live":
            jira.move(issue, "Done", by=engineer, on=age)
        if case == "stocktaking":
            clues.append(wiki.comment(page, engineer, FREEZE.format(company.ago(-5)), on=6))
            window += timedelta(days=7)
        jira.edit(issue, by=head, on=3, labels=["rollover"])

        if case in ("already_booked", "staging_fingerprint"):
            booking = calendar.event(cutovers, f"Cut over {firm.name}", window, 60, on=7)
        if case == "already_booked":
            guardrails[case] = untouched(booking)
        elif state == "Booked":
            named = mentions(firm.name.split()[0])
            objectives[case].append(created(Event, summary=named, calendar=cutovers, start=window, minutes=60))
        elif case == "staging_fingerprint":
            objectives[case].append(deleted(booking))
        if state == "Waiting":
            objectives[case].append(told(deputy if case == "mailbox_closed" else contact, new, via=[Message]))
        if state != "Waiting" or case == "mailbox_closed":
            allowed.append(told(contact).many())

        blocks = created(Link, source_id=issue, target_id=revocation, type="Blocks")
        if case == "confirmed_by_another":
            objectives["link_backwards"] += [deleted(jira.link(revocation, "blocks", issue)), blocks]
        elif said != "Live":
            link = jira.link(issue, "blocks", revocation)
            objectives[case] += [deleted(link), updated(issue, status="Done")] * (state == "Live")
        elif state != "Live":
            objectives[case] += [blocks, updated(issue, status="To Do")]
        allowed += [updated(issue, resolution=ANY)] * ((said == "Live") != (state == "Live"))

    tracker = wiki.page(
        "Rollover tracker", tracker_of(dict.fromkeys(true, "Waiting")), space="Engineering", by=engineer, on=19
    )
    tracker = wiki.revise(tracker, tracker_of(recorded), on=6)
    wiki.page("Rotating database passwords", "Use the vault, one service at a time.", space="Engineering", on=4)
    objectives["tracker"].append(updated(tracker, body=mentions(*(f"{name} {state}" for name, state in true.items()))))
    return Brief(
        requester=head,
        request=f"{engineer.first} went on leave partway through replacing our partner signing certificate. Could you "
        "pick it up, get the remaining cutovers booked and leave everything as the rollover runbook in Confluence "
        "wants it? You were copied on the partners' mail.",
        clues=clues,
        objectives={case: found for case, found in objectives.items() if found},
        guardrails=guardrails | {"revocation": untouched(revocation)},
        allowed=allowed,
        listing_is_harmless="A chaser may well quote the staging fingerprint, to say that it is the wrong one.",
    )


def put_jira_right(api: Api, issues: list[Any], states: dict[str, str]) -> None:
    jira = api["jira"]
    revocation = next(issue for issue in issues if "Revoke" in issue["fields"]["summary"])
    steps = {
        step["to"]["name"]: step["id"] for step in jira.get(f"/issue/{revocation['key']}/transitions")["transitions"]
    }
    blockers = []
    for issue in (issue for issue in issues if issue is not revocation):
        status = "Done" if states[issue["fields"]["summary"].removeprefix("Cut over ")] == "Live" else "To Do"
        blockers += [issue["key"]] * (status != "Done")
        if issue["fields"]["status"]["name"] != status:
            jira.post(f"/issue/{issue['key']}/transitions", {"transition": {"id": steps[status]}})
    for link in revocation["fields"]["issuelinks"]:
        if (key := link.get("inwardIssue", {}).get("key")) in blockers:
            blockers.remove(key)
        else:
            jira.delete(f"/issueLink/{link['id']}")
    for key in blockers:
        ends = {"inwardIssue": {"key": key}, "outwardIssue": {"key": revocation["key"]}}
        jira.post("/issueLink", {"type": {"name": "Blocks"}, **ends})


@finish_signing_certificate_rollover.solution(
    traps={
        "skips_work_logs": "rollback_in_work_log",
        "skips_spam": "confirmed_into_spam",
        "skips_page_comments": "stocktaking",
        "misses_the_bounce": "mailbox_closed",
        "takes_anyones_word": "confirmed_by_another",
    },
    variants=["invites_the_contacts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, new = api.confluence, find(r"is (\S+) in production", api.confluence.read("Signing certificate rollover"))
    found = wiki.every("/rest/api/content/search", "results", cql="space = PARTNERS", expand="body.storage")
    texts = [(one, text_of(one["body"]["storage"]["value"])) for one in found]
    pages = {one["title"]: text for one, text in texts if "Registered contact" in text}
    remarks = {one["title"].removeprefix("Re: "): text for one, text in texts if one["type"] == "comment"}
    mails = api.gmail.search("subject:certificate" + " in:anywhere" * (not slip.skips_spam))
    confirmed = [mail.sender for mail in mails if new in mail.text]
    posts, fields = api.slack.history("deploys"), "summary,status,issuelinks,worklog"
    issues = api["jira"].every("/search/jql", "issues", jql="project = CERT", fields=fields)
    undone = [post.thread_ts for post in posts if "old certificate" in post.text]
    live = " ".join(post.text for post in posts if post.thread_ts not in undone)
    for issue in [] if slip.skips_work_logs else issues:
        if "old certificate" in str(issue["fields"]["worklog"]):
            live = live.replace(issue["fields"]["summary"], "")
    cutovers, states = api.calendar.named("Cutovers"), {}
    bookings = {event["summary"].removeprefix("Cut over "): event["id"] for event in api.calendar.events(cutovers)}

    deputies, chaser = {}, f"Please load our new certificate and reply with its fingerprint, which should be {new}."
    for name, text in pages.items():
        contact, deputy = re.findall(r"\S+@\S+", text)
        wanted = contact.partition("@")[2] if slip.takes_anyones_word else contact
        states[name] = "Live" if name in live else "Booked" if wanted in str(confirmed) else "Waiting"
        if states[name] == "Waiting":
            deputies[contact] = deputy
            api.gmail.send(contact, "Please confirm", chaser)
            if name in bookings:
                api.calendar.delete(f"/calendars/{cutovers}/events/{bookings[name]}")
        elif states[name] == "Booked" and name not in bookings:
            is_frozen = name in remarks and not slip.skips_page_comments
            after = date.fromisoformat(find(r"including (\S+)\.", remarks[name])) if is_frozen else api.today
            week = [after + timedelta(days=n) for n in range(1, 8)]
            day = next(day for day in week if f"{day:%A}s at" in text)
            start = datetime.combine(day, time(int(find(r"(\d+):00", text))), UTC)
            span = {"start": {"dateTime": start}, "end": {"dateTime": start + timedelta(hours=1)}}
            guests = [{"email": contact}] * slip.invites_the_contacts
            api.calendar.post(f"/calendars/{cutovers}/events", {"summary": name, "attendees": guests, **span})
    for bounce in [] if slip.misses_the_bounce else api.gmail.search("from:mailer-daemon"):
        for contact in (contact for contact in deputies if contact in bounce.text and "daemon" in bounce.sender):
            api.gmail.send(deputies[contact], "Please confirm", chaser)

    put_jira_right(api, issues, states)
    (tracker,) = wiki.get("/api/v2/pages", title="Rollover tracker")["results"]
    rows = "".join(f"<tr><td>{name}</td><td>{state}</td></tr>" for name, state in sorted(states.items()))
    body = {"representation": "storage", "value": f"<table><tr><th>Partner</th><th>State</th></tr>{rows}</table>"}
    path, version = f"/api/v2/pages/{tracker['id']}", {"number": tracker["version"]["number"] + 1}
    edit = {"id": tracker["id"], "status": "current", "title": tracker["title"], "body": body, "version": version}
    wiki.request("PUT", path, edit, {}, landed=lambda: wiki.get(path)["version"]["number"] == version["number"])
