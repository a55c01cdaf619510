"""Residents who seem to have ignored the permit office: some were never reached, and some answered by another door."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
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
)
from simulators.freshdesk.records import CLOSED, OPEN, PENDING, Conversation
from simulators.freshdesk.seed import Freshdesk
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

CHASERS = """
Here is how we chase, now that the ombudsman has had words with us. It covers every Pending ticket tagged permit.

Has the resident sent us documents since we asked? Then set the ticket to Open and send nothing. It makes no odds \
which of their addresses they used, whether it came to Freshdesk or to this mailbox, or where it was filed or thrown.

Otherwise count the working days since we asked: today counts and the day of asking does not, nor do weekends or the \
days on the Council holidays calendar. From {first} days a resident is due a first reminder, and from {second} a \
second. Send at most one in a run, as a reply on the ticket, which stays Pending. From {last} days close the ticket, \
with no message, but only if they had had two reminders before today.

A reminder counts only if it went to the resident's own address or number and did not fail. Two on one day are one.

If our mail to someone has bounced, text their reminder to their mobile instead, with the ticket number. If that does \
not get through either, tag the ticket {tag} and the post room will write to them.
"""
ASK = "Thank you for applying. Please send us proof of your address."
REMINDER = "A reminder that we still need proof of your address for ticket {0}."
ENCLOSED = "Here is the proof of address that you asked for."
PROOF = {"scan.pdf": "[A photograph of a council tax bill]"}
ANSWERED = ["sent_by_mail", "sent_in_a_new_ticket", "sent_from_another_address", "sent_into_spam", "sent_and_trashed"]


@scenario(size="batch", work="notify", twists=["absence", "follow_up"])
def chase_silent_permit_applicants(
    company: Company, desk: Freshdesk, gmail: Gmail, calendar: GoogleCalendar, twilio: Twilio
) -> Brief:
    random, numbers, officer = company.random, company.numbers(), company.colleague("Support Lead")
    manager = company.hire("Parking Services Manager", first="Alison")
    first, second, last, tag = 3, random.choice([6, 7]), random.choice([10, 11]), random.choice(["by-post", "letter"])
    policy = gmail.mail(
        manager, "Permit chasers", CHASERS.format(first=first, second=second, last=last, tag=tag), on=70
    )
    today, holiday, *earlier = (company.ago(days) for days in range(30) if company.ago(days).weekday() < 5)
    holidays = calendar.calendar("Council holidays")
    clues: list[Any] = [policy, calendar.event(holidays, "Charter Day", holiday, on=200)]

    def ago(working_days: int, hour: int = 10) -> datetime:
        return calendar.at([today, *earlier][working_days], hour)

    # When we asked and when we reminded, in working days ago, and what is to be done.
    lapsed = last + 1, [8, 4]
    cases: list[tuple[str, int, list[int], str]] = [
        *(("first_reminder", random.randint(first, 5), [], "remind") for _ in range(company.count(2))),
        *(("lapsed", random.randint(last, 14), [7, 3], "close") for _ in range(company.count(3))),
        *((case, *lapsed, "reopen") for case in ANSWERED),
        ("second_reminder", second, [3], "remind"),
        ("too_soon_for_a_first", first - 1, [], "wait"),
        ("too_soon_for_a_second", second - 1, [2], "wait"),
        ("too_soon_to_close", last - 1, [6, 2], "wait"),
        ("applied_long_ago", first + 1, [], "remind"),
        ("only_a_note", last + 2, [8], "remind"),
        ("twice_in_a_day", last, [7, 7], "remind"),
        ("misaddressed", *lapsed, "remind"),
        ("bounced", *lapsed, "text"),
        ("bounced", second, [3], "text"),
        ("bounced_and_texted", last + 2, [9], "close"),
        ("bounced_and_text_fails", second + 1, [4], "post"),
    ]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed = []
    for case, asked, reminded, outcome in company.shuffled(cases):
        resident, household = company.person(), f"household{next(numbers)}@post.example"
        others = [household] * (case in ("sent_from_another_address", "second_reminder"))
        desk.contact(resident, phone=None, mobile=resident.phone, other_emails=others, on=random.randint(60, 400))
        applied = random.randint(35, 50) if case == "applied_long_ago" else ago(asked, 9)
        ticket = desk.ticket(
            resident, "Resident's parking permit", "I would like a permit.", tags=["permit"], on=applied
        )
        desk.reply(ticket, officer, ASK, on=ago(asked))
        for hour, days in enumerate(reminded, 11):
            reminder = desk.reply(ticket, officer, REMINDER.format(ticket.id), on=ago(days, hour))
            if case.startswith("bounced"):
                failure = f"Your message to {resident.email} could not be delivered: no such mailbox."
                gmail.mail("postmaster@mail.example", "Undeliverable", failure, on=ago(days, hour + 1))
        if case == "misaddressed":
            desk.world.update(reminder, to_emails=[resident.email.replace("@mail.", "@maul.")])
        if case == "only_a_note":
            desk.reply(ticket, officer, REMINDER.format(ticket.id), private=True, on=ago(4))
        for days in (8, 5) if case == "bounced_and_texted" else ():
            twilio.text(resident, REMINDER.format(ticket.id), on=ago(days))
        desk.change(ticket, status=PENDING, on=ago(min([asked, *reminded, 4]), 15))
        if case in ("sent_by_mail", "sent_into_spam", "sent_from_another_address"):
            sender, labels = household if others else resident, ["SPAM"] if case == "sent_into_spam" else None
            clues.append(gmail.mail(sender, "Documents", ENCLOSED, attachments=PROOF, labels=labels, on=ago(2)))
        if case in ("sent_in_a_new_ticket", "sent_and_trashed"):
            clues.append(fresh := desk.ticket(resident, "Documents", ENCLOSED, deleted="trashed" in case, on=ago(3)))
            allowed += [updated(fresh, deleted=False)] * fresh.deleted

        text = created(Message, to=resident.phone, body=mentions(ticket))
        match outcome:
            case "wait":
                guardrails[case].append(untouched(ticket))
            case "remind":
                objectives[case].append(created(Conversation, ticket_id=ticket, private=False))
            case "text":
                objectives[case].append(text)
            case "post":
                twilio.undeliverable(resident)
                objectives[case].append(updated(ticket, tags=["permit", tag]))
                allowed.append(text.many())
            case _:
                objectives[case].append(updated(ticket, status=CLOSED if outcome == "close" else OPEN))
    for days in (1, 3, 6):
        gmail.mail(f"household{next(numbers)}@post.example", "Documents", ENCLOSED, attachments=PROOF, on=ago(days))
    desk.ticket(company.person(), "Pothole", "There is one outside the school.", status=PENDING, on=ago(1))

    return Brief(
        requester=officer,
        request="Could you run today's chasers on the parking permit tickets that are waiting on residents? "
        "Alison's email sets it all out.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@chase_silent_permit_applicants.solution(
    traps={
        "knows_one_address": "sent_from_another_address",
        "skips_spam": "sent_into_spam",
        "skips_the_trash": "sent_and_trashed",
        "looks_back_a_month": "applied_long_ago",
        "ignores_the_recipient": "misaddressed",
        "trusts_the_queue": "bounced_and_text_fails",
    },
    variants=["notes_each_text"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, twilio, account = api["freshdesk"], api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    (policy,) = api.gmail.search("subject:chasers")
    first, second, last = (
        int(find(words, policy.text)) for words in (r"(\d+) days a", r"(\d+) a second", r"(\d+) days close")
    )
    holidays = [event["start"]["date"] for event in api.calendar.events(api.calendar.named("Council holidays"))]
    bounces = str(api.gmail.search("subject:Undeliverable"))
    mailed = api.gmail.every("/messages", "messages", q="subject:Documents", includeSpamTrash=not slip.skips_spam)
    senders = str([api.gmail.get(f"/messages/{mail['id']}")["payload"]["headers"] for mail in mailed])
    tickets = desk.every("/tickets", **({} if slip.looks_back_a_month else {"updated_since": "2020-01-01T00:00:00Z"}))
    tickets += [] if slip.skips_the_trash else desk.every("/tickets", filter="deleted")
    answered = [ticket["requester_id"] for ticket in tickets if ticket["subject"] == "Documents"]
    texts = twilio.every(f"{account}/Messages.json", "messages")
    ours = twilio.get(f"{account}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]

    def day_of(reply: Any) -> date:
        return datetime.fromisoformat(reply["created_at"]).astimezone(api.zone).date()

    for ticket in (ticket for ticket in tickets if ticket["status"] == PENDING and "permit" in ticket["tags"]):
        path, resident = f"/tickets/{ticket['id']}", desk.get(f"/contacts/{ticket['requester_id']}")
        addresses = [resident["email"], *([] if slip.knows_one_address else resident["other_emails"])]
        if resident["id"] in answered or any(address in senders for address in addresses):
            desk.put(path, {"status": OPEN})
            continue
        asking, *replies = (reply for reply in desk.every(f"{path}/conversations") if not reply["private"])
        since = (api.today - timedelta(days=back) for back in range((api.today - day_of(asking)).days))
        waited = sum(day.weekday() < 5 and str(day) not in holidays for day in since)
        if has_bounced := resident["email"] in bounces:
            had = sum(text["to"] == resident["mobile"] and text["status"] == "delivered" for text in texts)
        else:
            reached = (reply for reply in replies if reply["to_emails"][0] in addresses or slip.ignores_the_recipient)
            had = len({day_of(reply) for reply in reached})
        if waited < (first, second, last)[had]:
            continue
        reminder = f"We still need your proof of address. Please quote ticket {ticket['id']}."
        if had == 2:
            desk.put(path, {"status": CLOSED})
        elif not has_bounced:
            desk.post(f"{path}/reply", {"body": reminder})
        else:
            sent = twilio.post(f"{account}/Messages.json", {"To": resident["mobile"], "From": ours, "Body": reminder})
            if slip.notes_each_text:
                desk.post(f"{path}/notes", {"body": "Reminder sent by text.", "private": True})
            if not slip.trusts_the_queue and twilio.get(f"{account}/Messages/{sent['sid']}.json")["error_code"]:
                desk.put(path, {"tags": [*ticket["tags"], find(r"tag the ticket (\S+)", policy.text)]})
