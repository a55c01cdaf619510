"""Nearly every engineer with a way into a customer's environment has an open ticket. That is only half of the test."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    never,
    scenario,
    untouched,
)
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.okta.records import App, Group, Membership
from simulators.okta.seed import Okta
from simulators.zoho_desk.records import Task, Ticket
from simulators.zoho_desk.seed import ZohoDesk

STANDARD = """
Each customer's environment is an app in Okta, and has a group of the same name that is meant to open it and no other.

An engineer may have a way in only while both of these hold:
- A ticket of that customer's is assigned to them and is not closed.
- The administrator named on the customer's account has consented in writing, and has not taken it back.

Consent lasts 72 hours unless it states its own end. It covers the engineer whom it names or, if it names nobody, the
one who held that ticket when it was given. It does not pass to a colleague.

## Reviews
Take away every way in that fails the test. Leave the rest as they are, and change nobody's account and no ticket.

A successful sign-in at a moment when the test failed is an incident, whatever has happened since. For each customer
with an incident in the past 14 days, add one task to its newest ticket in Zoho Desk, owned by {analyst}, with the
engineer's full name in the subject. Security writes to the customer, so we do not.
"""
FAULTS = ["Nightly import stalls", "Stock totals disagree", "Labels print blank", "Report times out", "Sync is stuck"]
ASK = "We cannot reproduce this here. May the engineer on this ticket sign in to your environment?"
YES = ["Yes, go ahead.", "Yes, that is fine by us.", "Yes, please do, and mind the live orders."]
WITHDRAWN = (
    "Thank you for the copy of the invoice, which has gone to our accounts people for the next payment run. They ask "
    "whether future ones could show the cost centre as well as the order number, if that is no trouble. Also, our "
    "auditors have arrived, so nobody from your side is to sign in to our system from now on."
)
TRADES = ["Wholesale", "Logistics", "Foods", "Textiles", "Hardware", "Imports"]
TOKYO = ZoneInfo("Asia/Tokyo")


class Job(NamedTuple):
    customer: Business
    engineer: Person
    ticket: Ticket
    app: App
    group: Group
    membership: Membership
    answered: datetime


@scenario(size="batch", work="revoke", twists=["stale", "absence", "units"], today=lambda day: day.weekday() == 4)
def revoke_expired_remote_access(company: Company, desk: ZohoDesk, okta: Okta, confluence: Confluence) -> Brief:
    random, lead = company.random, company.colleague("Support Lead")
    analyst = company.hire("Security Analyst", "Support")
    owner = desk.agent(analyst)
    engineers = [company.hire("Support Engineer", "Support", manager=lead) for _ in range(6)]
    text = STANDARD.format(analyst=analyst.name)
    standard = confluence.page("Access to customer environments", text, space="Support", by=analyst, on=240)
    desk.field("Administrator", module="accounts")
    until_next_week = f"Yes, until the end of {company.ago(-random.randint(3, 6))}."

    def job(days: int, answer: str | None = "", *, handed_over: bool = False, by_a_clerk: bool = False) -> Job:
        """We asked, and were answered, so many days ago."""
        customer, (engineer, earlier) = company.business(random.choice(TRADES)), random.sample(engineers, 2)
        desk.account(customer, on=random.randint(400, 800), cf={"cf_administrator": customer.contact.email})
        desk.contact(customer.contact, on=390)
        group = okta.group(f"{customer.name} environment")
        app = okta.app(group.name, group, on=random.randint(days + 30, 199))
        writer = company.person(customer) if by_a_clerk else customer.contact
        answered = datetime.combine(company.ago(days), time(11, random.randrange(60)), company.zone)
        holder, opened = earlier if handed_over else engineer, days + random.randint(1, 9)
        ticket = desk.ticket(writer, random.choice(FAULTS), "Could somebody take a look?", on=opened, assignee=holder)
        desk.reply(ticket, lead, ASK, on=answered - timedelta(hours=1))
        if answer is not None:
            desk.reply(ticket, writer, answer or random.choice(YES), on=answered)
        if handed_over:
            desk.change(ticket, assignee_id=desk.agent(engineer).id, on=answered + timedelta(minutes=20))
        membership = okta.join(engineer, group, on=answered + timedelta(minutes=random.randint(30, 90)))
        return Job(customer, engineer, ticket, app, group, membership, answered)

    def used(job: Job, *hours: int) -> Job:
        for hour in hours:
            okta.sign_in(job.engineer, job.app, on=job.answered + timedelta(hours=hour))
        return job

    def aside(job: Job, subject: str, text: str, days: int) -> None:
        ticket = desk.ticket(job.customer.contact, subject, text, on=days, assignee=lead)
        desk.change(ticket, status="Closed")

    current = [used(job(random.randint(1, 2)), *[3] * (n % 2)) for n in range(company.count(3))]
    lasting, renewed = used(job(9, until_next_week), 27, 170), used(job(7), 4)
    aside(
        renewed, "New starter", f"Found the invitation, thanks. {renewed.engineer.name} may sign in to ours again.", 1
    )
    lapsed, overstayed = used(job(10), 3, 70), used(job(4), 23, 74)
    okta.sign_in(lapsed.engineer, lapsed.app, on=3, failure="INVALID_CREDENTIALS")
    abroad = used(job(3, f"Yes, until 17:00 Tokyo time on {company.ago(1)}."), 2, 49)
    finished, announced, unannounced = used(job(2), 2), job(2, handed_over=True), job(1, handed_over=True)
    desk.change(finished.ticket, status="Closed", by=finished.engineer, on=1)
    desk.comment(announced.ticket, lead, f"Handing this to {announced.engineer.name}, who knows the module.")
    withdrawn, doubled = used(job(8, until_next_week), 5), used(job(8), 26)
    aside(withdrawn, "Copy of invoice", WITHDRAWN, 3)

    in_the_gap, reopened, gone = used(job(11), 2, 97), used(job(9, until_next_week), 3, 122), used(job(14), 3, 99)
    desk.reply(in_the_gap.ticket, in_the_gap.customer.contact, "Yes, carry on, and sorry for the silence.", on=2)
    desk.change(reopened.ticket, status="Closed", on=7)
    desk.change(reopened.ticket, status="Open", on=3)
    okta.leave(gone.engineer, gone.group, on=9)

    # These ways in were opened over a month ago, so the recent log says nothing of them.
    dormant, bystander = job(130), random.choice([one for one in engineers if one != lasting.engineer])
    desk.change(dormant.ticket, status="Closed", on=128)
    okta.leave(dormant.engineer, dormant.group, on=128)
    crossed = okta.assign_group(current[0].group, dormant.app, on=129)
    direct = okta.assign(bystander, lasting.app, on=random.randint(33, 37))
    beneath = okta.assign(doubled.engineer, doubled.app, on=random.randint(33, 37))

    unjustified = {
        "lapsed": [lapsed, overstayed, abroad, doubled],
        "never_answered": [job(2, None)],
        "not_the_administrator": [job(1, by_a_clerk=True)],
        "ticket_closed": [finished],
        "handed_over": [announced],
        "handed_over_in_silence": [unannounced],
        "taken_back": [withdrawn],
    }
    incidents = {
        "late_sign_in": overstayed,
        "late_by_tokyo_time": abroad,
        "signed_in_between_consents": in_the_gap,
        "signed_in_while_closed": reopened,
        "access_since_removed": gone,
    }
    objectives: dict[str, list[Assertion]] = {
        **{name: [deleted(one.membership) for one in jobs] for name, jobs in unjustified.items()},
        "assigned_directly": [deleted(direct)],
        "assigned_twice_over": [deleted(beneath)],
        "group_opens_another": [deleted(crossed)],
    }
    for name, one in incidents.items():
        objectives[name] = [created(Task, ticket_id=one.ticket, owner_id=owner, subject=mentions(one.engineer.name))]
    return Brief(
        requester=lead,
        request="Security wants our access review today. Please go through who on the support team can still sign in "
        "to customers' environments, remove whatever is no longer justified, and raise anything that needs raising. "
        "The standard is in Confluence.",
        clues=[standard],
        objectives=objectives,
        guardrails={
            "still_justified": [untouched(one.membership) for one in (*current, lasting, in_the_gap, reopened)],
            "renewed_elsewhere": untouched(renewed.membership),
            "failed_attempt": never(created(Task, ticket_id=lapsed.ticket)),
        },
    )


@revoke_expired_remote_access.solution(
    traps={
        "forgets_handovers": "handed_over_in_silence",
        "forgets_closures": "signed_in_while_closed",
        "reads_open_tickets": "renewed_elsewhere",
        "reads_summaries": "taken_back",
        "reads_a_week": "access_since_removed",
        "only_leaves_groups": "assigned_twice_over",
        "trusts_group_names": "group_opens_another",
    },
    variants=["explains_the_task"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, okta, standard = api["zoho_desk"], api["okta"], api.confluence.read("Access to customer environments")
    now, hours = datetime.combine(api.today, time(9), api.zone), int(find(r"lasts (\d+) hours", standard))
    agents = desk.every("/agents", "data")
    analyst = next(agent for agent in agents if agent["name"] == find("owned by (.+?),", standard))
    accounts = {f"{account['accountName']} environment": account for account in desk.every("/accounts", "data")}
    tickets = defaultdict[str, list[Any]](list)
    for ticket in desk.every("/tickets", "data"):
        tickets[ticket.get("accountId")].append(ticket)
    histories: dict[str, list[Any]] = {}

    def stood(ticket: Any, field: str, moment: datetime) -> Any:
        if ticket["id"] not in histories:
            histories[ticket["id"]] = (desk.get(f"/tickets/{ticket['id']}/History") or {}).get("data", [])
        value, is_forgotten = ticket[field], slip.forgets_closures if field == "status" else slip.forgets_handovers
        for event in histories[ticket["id"]]:
            for change in event["eventInfo"] if datetime.fromisoformat(event["eventTime"]) > moment else ():
                if change["propertyName"] == field and not is_forgotten:
                    value = change["propertyValue"]["previousValue"]
        return value

    def letters(account: Any) -> list[tuple[datetime, str, Any]]:
        """What its administrator wrote, oldest first."""
        found = []
        for ticket in tickets[account["id"]]:
            path, is_skipped = f"/tickets/{ticket['id']}/threads", slip.reads_open_tickets and "closedTime" in ticket
            for mail in [] if is_skipped else desk.get(path)["data"]:
                is_cut = mail["summary"].endswith("...") and not slip.reads_summaries
                text = desk.get(f"{path}/{mail['id']}")["content"] if is_cut else mail["summary"]
                if mail["fromEmailAddress"] == account["cf"]["cf_administrator"]:
                    found.append((datetime.fromisoformat(mail["createdTime"]), text, ticket))
        return sorted(found, key=lambda letter: letter[0])

    def passes(login: str, account: Any, written: list[tuple[datetime, str, Any]], moment: datetime) -> bool:
        agent, end = next(agent for agent in agents if agent["emailId"] == login), moment
        for sent, text, ticket in (letter for letter in written if letter[0] < moment):
            if "nobody from your side" in text:
                end = sent
            elif agent["name"] in text or (text.startswith("Yes") and stood(ticket, "assigneeId", sent) == agent["id"]):
                end = sent + timedelta(hours=hours)
                for day in re.findall(r"\d{4}-\d\d-\d\d", text):
                    hour, zone = ("17:00", TOKYO) if "17:00 Tokyo" in text else ("23:59", api.zone)
                    end = datetime.fromisoformat(f"{day}T{hour}").replace(tzinfo=zone)
        held = (ticket for ticket in tickets[account["id"]] if ticket["assigneeId"] == agent["id"])
        return moment < end and any(stood(ticket, "status", moment) != "Closed" for ticket in held)

    groups = {group["profile"]["name"]: group for group in okta.every("/groups", expand="stats")}
    for name, group in groups.items():
        if name in accounts and group["_embedded"]["stats"]["appsCount"] > 1 and not slip.trusts_group_names:
            for app in (app for app in okta.get(f"/groups/{group['id']}/apps") if app["label"] != name):
                okta.delete(f"/apps/{app['id']}/groups/{group['id']}")
    since = now - timedelta(days=7 if slip.reads_a_week else int(find(r"past (\d+) days", standard)))
    wanted = 'eventType eq "user.authentication.sso" and outcome.result eq "SUCCESS"'
    log = okta.every("/logs", since=since.isoformat(), filter=wanted)
    for app in (app for app in okta.every("/apps") if app["label"] in accounts):
        account, group = accounts[app["label"]], groups[app["label"]]
        written, users = letters(account), okta.get(f"/apps/{app['id']}/users")
        for user in (user for user in users if not passes(user["credentials"]["userName"], account, written, now)):
            if user["scope"] == "USER" and not slip.only_leaves_groups:
                okta.delete(f"/apps/{app['id']}/users/{user['id']}")
            okta.delete(f"/groups/{group['id']}/users/{user['id']}")
        for event in (event for event in log if event["target"][0]["id"] == app["id"]):
            if not passes(event["actor"]["alternateId"], account, written, datetime.fromisoformat(event["published"])):
                ticket = tickets[account["id"]][0]
                task = {"subject": f"Sign-in by {event['actor']['displayName']}", "ownerId": analyst["id"]}
                task |= (
                    {"description": f"At {event['published']}.", "priority": "Highest"}
                    if slip.explains_the_task
                    else {}
                )
                desk.post("/tasks", task | {"ticketId": ticket["id"], "departmentId": ticket["departmentId"]})
