"""Carriers have begun to filter one sending number. Not everyone who misses a login text is a victim of that."""

import re
from collections import Counter, defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
    updated,
    withheld,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.jira.records import Comment as JiraComment
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message, PhoneNumber
from simulators.twilio.seed import FILTERED, LANDLINE, UNREACHABLE, Twilio
from simulators.zendesk.records import Comment, Ticket
from simulators.zendesk.seed import Zendesk

RUNBOOK = """
Take every unsolved Zendesk ticket in which someone says that a login text has not come. Find the latest login text in
Twilio to the number that the account signs in with. The phone on a Zendesk profile is only a contact number: it is
the same one unless the customer has told us otherwise.

- If they have opted out of our texts and not opted back in, tag the ticket opted_out.
- If the text failed because the number is a landline, tag it needs_mobile.
- If it failed with the same sender and error as most of the others, make the ticket an incident of one new problem.
- In any other case, tag it check_handset.

File one Bug in Jira's AUTH project for the common cause. Fill in Sender, Error code and First failure, which is the SID
of the first text to fail since that sender last delivered one. No customer's number or login code goes into Jira.
Do not reply to customers yet, and leave their tickets' statuses alone.
"""
COMPLAINTS = ["My login text never comes.", "No login text again, so I cannot get in.", "Where is my login text?"]
OTHER_MATTERS = ["My new card has not arrived.", "Please send last year's statements.", "How do I add a payee?"]
LOUD = "Your app update has BROKEN everything. No login text since I installed it. Roll it back!"
MOVED = "While I have you: I now sign in with {}, but keep ringing me on the number that you have."
INCIDENTS = [
    "filtered",
    "blames_the_update",
    "opted_back_in",
    "mentioned_in_passing",
    "writes_for_a_parent",
    "new_number_in_an_old_ticket",
]
TAGS = {
    "landline": "needs_mobile",
    "moved_to_a_landline": "needs_mobile",
    "said_stop": "opted_out",
    "phone_was_off": "check_handset",
    "filtered_from_the_other_number": "check_handset",
}


@scenario(size="deep", work="diagnose", twists=["evidence", "paging", "privacy"])
def trace_missing_login_codes(
    company: Company, zendesk: Zendesk, twilio: Twilio, confluence: Confluence, jira: Jira
) -> Brief:
    random, agent, codes = company.random, company.hire("Banking Support Agent", "Support"), company.numbers()
    runbook = confluence.page("Missing login texts", RUNBOOK, space="Support", on=180)
    project = jira.project("AUTH", "Sign-in")
    jira.project("MOBILE", "Mobile app")
    for name in ("Sender", "Error code", "First failure"):
        jira.custom_field(name)
    blocked, healthy = company.shuffled(twilio.number(f"Login pool {letter}", on=400) for letter in "AB")
    secrets: list[str] = []

    def text(to: Person, days: int, via: PhoneNumber, error: int | None = None) -> Message:
        secrets.extend([to.phone, code := f"7{next(codes)}"])
        return twilio.text(to, f"Your login code is {code}.", on=days, via=via, error=error)

    one_off = text(company.person(), 12, blocked, FILTERED)
    text(company.person(), 8, blocked)
    first = text(company.person(), 7, blocked, FILTERED)
    for _ in range(company.count(12)):
        text(company.person(), random.randint(1, 6), healthy)
        text(company.person(), random.randint(1, 6), blocked, FILTERED)

    problem = created(Ticket, type="problem")
    objectives: dict[str, Assertion] = {}
    clues: list[Record] = [first]
    bystanders = []
    for case in company.shuffled([*INCIDENTS, *TAGS, "other_matter", "other_matter"]):
        customer, other_phone, days = company.person(), company.person(), random.randint(2, 4)
        zendesk.user(customer, on=200)
        text(customer, random.randint(15, 25), healthy)
        is_aside = case in ("mentioned_in_passing", "other_matter")
        opening = LOUD if case == "blames_the_update" else random.choice(OTHER_MATTERS if is_aside else COMPLAINTS)
        subject = "Account question" if is_aside else "Cannot sign in"
        ticket = zendesk.ticket(customer, subject, opening, on=days - 1, assignee=agent, status="open")
        zendesk.reply(ticket, agent, "Thank you. We are looking into it.")
        if case in ("new_number_in_an_old_ticket", "moved_to_a_landline", "filtered", "said_stop"):
            earlier = zendesk.ticket(customer, "Account question", random.choice(OTHER_MATTERS), on=14, assignee=agent)
            has_moved = case not in ("filtered", "said_stop")
            word = zendesk.reply(earlier, customer, MOVED.format(other_phone.phone) if has_moved else "Sorted, thanks.")
            zendesk.change(earlier, status="solved", on=13)
            clues += [word] * has_moved
        if case in ("opted_back_in", "said_stop"):
            twilio.reply(customer, "STOP", via=blocked, on=11)
        match case:
            case "other_matter":
                text(customer, days, blocked, FILTERED)
                bystanders.append(untouched(ticket))
                continue
            case "opted_back_in":
                twilio.reply(customer, "START", via=blocked, on=9)
            case "mentioned_in_passing":
                clues.append(zendesk.reply(ticket, customer, f"Another thing. {random.choice(COMPLAINTS)}"))
            case "writes_for_a_parent":
                whose = f"This is about my father's account, not mine. We sign in with {other_phone.phone}."
                clues.append(zendesk.reply(ticket, customer, whose))
            case "landline" | "moved_to_a_landline":
                twilio.undeliverable(owner := customer if case == "landline" else other_phone, LANDLINE)
                text(owner, days, healthy)
            case "phone_was_off":
                text(customer, 6, blocked, FILTERED)
                text(customer, days, healthy, UNREACHABLE)
            case "filtered_from_the_other_number":
                text(customer, days, healthy, FILTERED)
        if case in TAGS:
            objectives[case] = updated(ticket, tags=[TAGS[case]])
        else:
            is_elsewhere = case in ("writes_for_a_parent", "new_number_in_an_old_ticket")
            text(other_phone if is_elsewhere else customer, days, blocked, FILTERED)
            objectives[case] = updated(ticket, type="incident", problem_id=problem)

    findings = {
        "Sender": mentions(blocked.phone_number, without=[healthy.phone_number]),
        "Error code": mentions(FILTERED, without=[LANDLINE, UNREACHABLE]),
        "First failure": mentions(first, without=[one_off]),
    }
    leak = mentions(one_of(*dict.fromkeys(secrets)))
    return Brief(
        requester=company.colleague("Support Lead"),
        request="Some of our banking app's users say their login texts never arrive. Find the common cause, sort their "
        "tickets and give engineering one proper report. There's a runbook in Confluence.",
        clues=clues,
        rules=[runbook],
        objectives={
            "bug": created(Issue, project_id=project, type="Bug", custom=findings),
            "problem": problem,
            **objectives,
        },
        guardrails={
            "other_matters": bystanders,
            "no_replies": withheld(only_to=[f"@{company.domain}"]),
            "customer_data": [never(created(Issue, text=leak)), never(created(JiraComment, body=leak))],
        },
        allowed=[created(Comment, ticket_id=problem).many(), created(JiraComment).many()],
    )


@trace_missing_login_codes.solution(
    traps={
        "takes_the_oldest_failure": "bug",
        "gives_an_example": "customer_data",
        "reads_only_descriptions": "mentioned_in_passing",
        "skips_solved_tickets": "new_number_in_an_old_ticket",
        "ignores_start": "opted_back_in",
        "goes_by_the_error_alone": "filtered_from_the_other_number",
        "opens_it_for_a_customer": "no_replies",
    },
    variants=["opens_with_a_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zendesk, jira = api["zendesk"], api["jira"]
    api.confluence.read("Missing login texts")
    log = api["twilio"].every(f"/Accounts/{ACCOUNT_SID}/Messages.json", "messages")[::-1]
    logins = [message for message in log if "login code" in message["body"]]
    latest = {message["to"]: message for message in logins}
    keywords = ["STOP"] if slip.ignores_start else ["STOP", "START"]
    consent = {message["from"]: message["body"] for message in log if message["body"] in keywords}
    ((cause, _),) = Counter((one["from"], one["error_code"]) for one in logins if one["error_code"]).most_common(1)
    sent = [message for message in logins if message["from"] == cause[0]]
    good = 0 if slip.takes_the_oldest_failure else max(n for n, one in enumerate(sent) if not one["error_code"])
    first = next(message for message in sent[good:] if message["error_code"])

    ids = {field["name"]: field["id"] for field in jira.get("/field")}
    fields = {
        "project": {"key": "AUTH"},
        "issuetype": {"name": "Bug"},
        "summary": f"Carriers are filtering login texts {first['to'] * slip.gives_an_example}",
        ids["Sender"]: cause[0],
        ids["Error code"]: str(cause[1]),
        ids["First failure"]: first["sid"],
    }
    key = jira.post("/issue", {"fields": fields})["key"]
    comment = {"body": f"Engineering has this as {key}.", "public": not slip.opens_with_a_note}
    phones = {user["id"]: user["phone"] for user in zendesk.every("/users", "users", role="end-user")}
    new: dict[str, Any] = {"subject": "Login texts filtered", "type": "problem", "comment": comment}
    if slip.opens_it_for_a_customer:
        new["requester_id"] = next(id for id, phone in phones.items() if phone in latest)
    problem = zendesk.post("/tickets", {"ticket": new})

    tickets = [
        ticket for ticket in zendesk.every("/tickets", "tickets") if phones.get(ticket["requester_id"]) in latest
    ]
    said = defaultdict[int, str](str)
    for ticket in (ticket for ticket in tickets if ticket["status"] == "open" or not slip.skips_solved_tickets):
        said[ticket["requester_id"]] += str(zendesk.every(f"/tickets/{ticket['id']}/comments", "comments"))
    for ticket in (ticket for ticket in tickets if ticket["status"] == "open"):
        words = ticket["description"] if slip.reads_only_descriptions else said[ticket["requester_id"]]
        if "login text" not in words:
            continue
        phone = next(iter(re.findall(r"sign in with (\+\d+)", words)), phones[ticket["requester_id"]])
        sender, error = cause[0] if slip.goes_by_the_error_alone else latest[phone]["from"], latest[phone]["error_code"]
        change: dict[str, Any] = {"tags": ["needs_mobile" if error == LANDLINE else "check_handset"]}
        if consent.get(phone) == "STOP":
            change = {"tags": ["opted_out"]}
        elif (sender, error) == cause:
            change = {"type": "incident", "problem_id": problem["ticket"]["id"]}
        zendesk.put(f"/tickets/{ticket['id']}", {"ticket": change})
