"""A motor insurer's formal complaints seldom use the word, and several that look settled in time were not."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record, When
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.zoho_desk.records import Ticket
from simulators.zoho_desk.seed import ZohoDesk

PROCEDURE = """
A complaint is a policyholder saying that we have lost them money, in whatever words. Other drivers go through Claims
and are never registered. The regulator counts whatever reached us, even if we misfiled it or filtered it out.

It is received on the day, in our time zone, on which they first told any of us of the loss, by whatever means.

It becomes formal unless the policyholder has accepted our answer, themselves and in writing on the ticket, by midnight
on the third business day after that. Closing a ticket proves nothing. Until that time has run out, leave it alone.
Business days are Monday to Friday, less only the days in the Office closures calendar.

Each formal complaint has one row in the Register in the Motor base. Its deadline is {weeks} weeks from the day of
receipt, whatever day that falls on. Its ticket must show in the Complaints department's list with the status Open, due
at 5 pm our time on the deadline. If it is without an owner there, give it to the Complaints Officer. The officer writes
to the customer, so do not.
"""
LOSSES = {
    "Direct debit": "You took my premium twice, and the overdraft charge has left me ${0} out of pocket.",
    "Courtesy car": "The courtesy car that you promised never came, which cost me ${0} in taxis.",
    "No-claims years": "You left two years off my no-claims record, so I have overpaid by ${0}.",
    "Recovery truck": "Your recovery truck never turned up, and a private tow cost me ${0}.",
}
QUESTIONS = {
    "Certificate": "Could you send me another copy of my certificate?",
    "Driving abroad": "Am I covered for a week in Canada?",
    "Complaint about hold music": "I would like to make a complaint. The same tune played for nine minutes.",
    "Complaint about your app": "The new app is ugly, and you may treat this as a formal complaint.",
}
PREAMBLE = (
    "Thank you for writing back, and for setting it all out so clearly. I am sorry to have been slow, as we have had "
    "family staying and I only get to my email once the house is quiet. I have now read your message through twice. "
)
OFFER = "I am sorry about this. We can offer you half of that as a goodwill payment. Would that settle the matter?"
ACCEPTS = "I accept your offer, and that settles it."
REFUSES = "Half is not enough, and I want the rest."
RANG = "Rang the renewals line today, and I told them to write in. Their words: {0}"
CALLS = ["Rang to ask when the renewal pack goes out.", "Rang to say that the car is now kept in a garage."]


@scenario(
    size="batch",
    work="audit",
    twists=["evidence", "units", "absence"],
    today=lambda day: not day.weekday(),
    bare=[ZohoDesk],
)
def log_regulated_complaints(
    company: Company, desk: ZohoDesk, airtable: Airtable, confluence: Confluence, calendar: GoogleCalendar, gmail: Gmail
) -> Brief:
    random, head, weeks = company.random, company.hire("Head of Compliance", "Legal"), company.random.choice([6, 8])
    officer, senior = company.hire("Complaints Officer", "Support"), company.hire("Senior Adviser", "Support")
    agent, numbers = company.colleague("Support Agent"), company.numbers("MP-")
    complaints = desk.department("Complaints", officer, senior)
    departments = [desk.department(name, agent, senior) for name in ("Support", "Billing", "Claims")]
    desk.agent(company.hire("Claims Handler", "Support"), departments[-1])
    procedure = confluence.page("Formal complaints", PROCEDURE.format(weeks=weeks), space="Legal", by=head, on=300)
    closure = calendar.event(calendar.calendar("Office closures"), "Closed for rewiring", company.ago(11))
    policies = airtable.table("Motor", "Policies", {"Policy": "text", "Holder": "text", "Email": "email"})
    columns: dict[str, Any] = {"Ticket number": "text", "Policy": policies, "Received": "date", "Deadline": "date"}
    register, held, people = airtable.table("Motor", "Register", columns), dict[str, Row](), dict[str, Person]()
    holders = [company.person() for _ in range(70)]
    for holder in company.shuffled(holders):
        (held[holder.email],) = airtable.rows(policies, (next(numbers), holder, holder), on=random.randint(100, 700))

    def loss() -> tuple[str, str]:
        subject = random.choice(list(LOSSES))
        return subject, LOSSES[subject].format(random.randint(60, 400))

    def ticket(on: When, words: tuple[str, str] | None = None, person: Person | None = None, **fields: Any) -> Ticket:
        person, (subject, text) = person or holders.pop(), words or loss()
        fields = {"department": random.choice(departments), "assignee": agent} | fields
        made = desk.ticket(person, subject, text, on=on, **fields)
        people[made.id] = person
        if not made.is_spam:
            desk.reply(made, agent, OFFER if "$" in text else "Thank you for writing. I have seen to that for you.")
        return made

    def closed(made: Ticket, on: When = None, answer: str = ACCEPTS, by: Person | None = None) -> Ticket:
        """With `on`, the customer answered first."""
        if on:
            desk.reply(made, by or people[made.id], PREAMBLE + answer if by is None else answer, on=on)
        return desk.change(made, by=agent, status="Closed")

    question, rang, wrote = next(iter(QUESTIONS.items())), loss(), loss()
    relative = company.person(last=(spoken_for := holders.pop()).last)
    formal = {
        "still_waiting": (ticket(7, assignee=senior), 7),
        "closed_in_silence": (closed(ticket(calendar.at(-10, 21, 30))), 10),
        "accepted_late": (closed(ticket(14), 7), 14),
        "refused_politely": (closed(ticket(12), 10, REFUSES), 12),
        "accepted_by_a_relative": (closed(ticket(13, person=spoken_for), 12, ACCEPTS, relative), 13),
        "raised_on_an_old_ticket": (closed(closed(ticket(26, question)), 10, loss()[1]), 10),
        "rang_first": (closed(ticket(7, rang), 5), 12),
        "mailed_first": (ticket(6, wrote), 10),
        "marked_as_spam": (ticket(12, is_spam=True, assignee=None), 12),
    }
    caller, writer = (people[formal[case][0].id] for case in ("rang_first", "mailed_first"))
    clues: list[Record] = [procedure, closure, gmail.mail(writer, *wrote, on=10)]
    clues.append(
        airtable.comment(held[caller.email], company.colleague("Account Executive"), RANG.format(rang[1]), on=12)
    )
    for remark in CALLS:
        airtable.comment(held[holders.pop().email], agent, remark, on=random.choice([6, 13, 20]))
    namesake = company.person(last=holders[0].last)
    hit = "Your customer hit my car", "Your policyholder reversed into me, and your delay has cost me $350 in car hire."
    informal = {
        "accepted_in_time": [
            closed(ticket(age), age - 1) for age in random.choices([14, 13, 7, 6], k=company.count(2))
        ],
        "accepted_after_the_closure": [closed(ticket(13), 7)],
        "accepted_that_evening": [closed(ticket(7), calendar.at(-4, 22, 15))],
        "time_has_not_run_out": [ticket(4)],
        "third_party": [ticket(12, hit, namesake)],
        "no_loss": [closed(ticket(random.randint(3, 14), words)) for words in QUESTIONS.items()],
    }
    for age, words in zip((33, 29, 22), list(QUESTIONS.items())[:2] * 2, strict=False):
        closed(closed(ticket(age, words)), age - 5, "That is all I needed.")
    for age in (14, 35):
        deadline = company.ago(age - 7 * weeks)
        known = ticket(age, department=complaints, assignee=officer, due_date=calendar.at(deadline, 17))
        airtable.rows(
            register, (known.ticket_number, held[people[known.id].email], company.ago(age), deadline), on=age - 8
        )
        informal.setdefault("already_registered", []).append(known)

    objectives = defaultdict[str, list[Assertion]](list)
    for case, (made, age) in formal.items():
        deadline, owner = company.ago(age - 7 * weeks), senior if case == "still_waiting" else officer
        cells = {"Ticket number": made.ticket_number, "Policy": [held[people[made.id].email]]}
        entry = created(Row, fields=cells | {"Received": company.ago(age), "Deadline": deadline}, table=register)
        state = {"status": "Open", "is_spam": False, "due_date": calendar.at(deadline, 17)}
        objectives[case] += [entry, updated(made, department_id=complaints, assignee_id=desk.agent(owner), **state)]
    return Brief(
        requester=head,
        request="I think we are missing formal complaints among the ordinary motor tickets in Zoho Desk. Please go "
        f"through what we have received since {company.ago(14):%B} {company.ago(14).day}, that day included, and "
        "deal with every one that we should have registered. The procedure is in Confluence.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={
            name: [untouched(made) for made in tickets]
            + [never(created(Row, fields={"Ticket number": made.ticket_number})) for made in tickets]
            for name, tickets in informal.items()
        },
    )


@log_regulated_complaints.solution(
    traps={
        "trusts_the_list": "marked_as_spam",
        "reads_only_new_tickets": "raised_on_an_old_ticket",
        "skips_the_policy_comments": "rang_first",
        "takes_anyones_word": "accepted_by_a_relative",
        "forgets_the_closure": "accepted_after_the_closure",
        "leaves_them_ownerless": "accepted_late",
    },
    variants=["leaves_a_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def day_of(stamp: str) -> date:
        return datetime.fromisoformat(stamp).astimezone(api.zone).date()

    desk, weeks = api["zoho_desk"], int(find(r"(\d+) weeks", api.confluence.read("Formal complaints")))
    start, is_loss = api.today - timedelta(days=14), re.compile("out of pocket|cost me|overpaid").search
    closures = [] if slip.forgets_the_closure else api.calendar.events(api.calendar.named("Office closures"))
    shut = [event["start"]["date"] for event in closures]
    days = (start + timedelta(days=number) for number in range(30))
    business_days = [day for day in days if day.weekday() < 5 and str(day) not in shut]
    policies = {row["Email"]: (row, comments) for row, comments in api.airtable.discussed("Motor", "Policies")}
    registered = [row["Ticket number"] for row in api.airtable.rows("Motor", "Register")]
    mails = api.gmail.search('"out of pocket" OR "cost me" OR overpaid')
    complaints = next(one["id"] for one in desk.every("/departments", "data") if one["name"] == "Complaints")
    agents = {agent["emailId"]: agent["id"] for agent in desk.every("/agents", "data")}
    officer = agents[api.slack.titled("Complaints Officer")]

    for ticket in desk.every("/tickets" if slip.trusts_the_list else "/tickets/search", "data"):
        path, holder = f"/tickets/{ticket['id']}", ticket["email"]
        is_passed_over = slip.reads_only_new_tickets and day_of(ticket["createdTime"]) < start
        if holder not in policies or ticket["ticketNumber"] in registered or is_passed_over:
            continue
        (policy, comments), letters = policies[holder], []
        for thread in desk.get(f"{path}/threads")["data"]:
            if thread["fromEmailAddress"] == holder or (slip.takes_anyones_word and thread["direction"] == "in"):
                is_cut = thread["summary"].endswith("...")
                text = desk.get(f"{path}/threads/{thread['id']}")["content"] if is_cut else thread["summary"]
                letters.append((day_of(thread["createdTime"]), text))
        elsewhere = [(mail.sent.astimezone(api.zone).date(), mail.text) for mail in mails if mail.sender == holder]
        elsewhere += [
            (day_of(one["createdTime"]), one["text"]) for one in comments if not slip.skips_the_policy_comments
        ]
        received = min((day for day, text in letters + elsewhere if is_loss(text)), default=None)
        if not received:
            continue
        limit = [day for day in business_days if day > received][2]
        if limit >= api.today or any("I accept" in text and day <= limit for day, text in letters):
            continue
        deadline = received + timedelta(weeks=weeks)
        cells = {"Ticket number": ticket["ticketNumber"], "Policy": [policy["id"]]}
        cells |= {"Received": str(received), "Deadline": str(deadline)}
        api.airtable.post(api.airtable.path("Motor", "Register"), {"fields": cells})
        if ticket["isSpam"]:
            desk.post("/tickets/markSpam", {"ids": [ticket["id"]], "isSpam": False})
        moved = desk.post(f"{path}/move", {"departmentId": complaints})
        change = {"status": "Open", "dueDate": datetime.combine(deadline, time(17), api.zone).isoformat()}
        is_owned = moved["assigneeId"] or slip.leaves_them_ownerless
        desk.patch(path, change if is_owned else change | {"assigneeId": officer})
        if slip.leaves_a_note:
            desk.post(f"{path}/comments", {"content": f"Registered as received on {received}."})
