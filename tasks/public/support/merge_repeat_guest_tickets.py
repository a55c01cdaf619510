"""Holiday-let guests write again and again. A merge cannot be undone, and some look-alikes are not repeats."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.zendesk.records import Ticket
from simulators.zendesk.seed import Zendesk

GUIDE = """
Merge unsolved tickets when they are about one reservation and its booker wrote them. Use Zendesk's own merge, into the
oldest of them, and give that one the highest priority among them. Change nothing else, and do not write to guests.

Reservations are in the Stays base in Airtable. One that was rebooked under a new code is still one reservation. The
Replaces column is filled in only when the guest rebooks online, not when our desk does it for them.

A name proves nothing. The booker is whoever has the reservation's email address on their Zendesk profile, or writes
through its agency relay address. A merge shows each side's messages to the other, so whatever a host, a companion or
anyone else wrote stays apart, whoever is shown as its requester now.

A ticket that we have referred to Trust and Safety is evidence, whatever they made of it. Leave it out of every merge.
"""
ASKS = [
    ("Door code", "We have not had the door code yet."),
    ("Any news?", "I wrote before and have heard nothing."),
    ("Parking", "Where do we leave the car?"),
    ("Cot", "Could someone confirm the cot?"),
    ("My stay", "Please call me about my stay."),
    ("Late arrival", "Our flight lands at eleven. Is that all right?"),
]
ANSWERS = ["Thanks, we are looking into it.", "I have asked the host, and will come back to you."]
PRIORITIES = ["low", "normal", "high", "urgent"]
COLUMNS = ["Code", "Booker", "Email", "Host", "Agency relay", "Replaces"]


class Stay(NamedTuple):
    code: str
    booker: Person
    host: Person
    row: Row


@scenario(size="batch", work="deduplicate", twists=["identity", "privacy", "paging"])
def merge_repeat_guest_tickets(company: Company, zendesk: Zendesk, airtable: Airtable, confluence: Confluence) -> Brief:
    random, lead, agent = company.random, company.colleague("Support Lead"), company.colleague("Support Agent")
    guide, codes = (
        confluence.page("Merging guest tickets", GUIDE, space="Support", by=lead, on=90),
        company.numbers("HM"),
    )
    reservations = airtable.table("Stays", "Reservations", dict.fromkeys(COLUMNS, "text"))
    support, safety = zendesk.group("Support"), zendesk.group("Trust and Safety", lead)
    zendesk.view("Morning queue", "status<pending")
    objectives = defaultdict[str, list[Assertion]](list)

    def book(booker: Person | None = None, relay: str = "", replaces: str = "") -> Stay:
        code, booker, host = next(codes), booker or company.person(), company.person()
        (row,) = airtable.rows(reservations, (code, booker.name, booker.email, host.name, relay, replaces), on=70)
        return Stay(code, booker, host, row)

    def write(stay: Stay, days_ago: int, by: Person | None = None, **fields: Any) -> Ticket:
        subject, text = random.choice(ASKS)
        fields.setdefault("priority", random.choice(PRIORITIES[:3]))
        ticket = zendesk.ticket(
            by or stay.booker, subject, f"{text} Our code is {stay.code}.", group=support, on=days_ago, **fields
        )
        if random.random() < 0.3 and "status" not in fields:
            zendesk.reply(ticket, agent, random.choice(ANSWERS))
        return ticket

    def repeats(case: str, oldest: Ticket, *later: Ticket) -> None:
        objectives[case] += [updated(ticket, status="closed", merged_into_id=oldest) for ticket in later]
        highest = max((str(ticket.priority) for ticket in (oldest, *later)), key=PRIORITIES.index)
        if highest != oldest.priority:
            objectives["priorities"].append(updated(oldest, priority=highest))

    def pair(case: str) -> Stay:
        stay = book()
        repeats(case, write(stay, random.randint(5, 6)), write(stay, random.randint(1, 2)))
        return stay

    for _ in range(company.count(2)):
        stay = book()
        repeats("repeats", write(stay, 5, priority="low"), write(stay, 3), write(stay, 1, priority="urgent"))
        write(book(), random.randint(1, 7))
    stay = book()
    solved = write(stay, 50, status="solved")
    repeats("oldest_is_on_hold", write(stay, 44, status="hold"), write(stay, 2), write(stay, 1))
    relay = company.person(company.business("Travel"))
    stay = book(relay=relay.email)
    repeats("through_the_agency", write(stay, 4, relay), write(stay, 2))
    stay = book()
    repeats("rebooked_online", write(stay, 6), write(book(stay.booker, replaces=stay.code), 2))
    stay = book()
    rebooked = book(stay.booker)
    by_phone = airtable.comment(stay.row, agent, f"Guest rang to change dates. Rebooked as {rebooked.code}.", on=4)
    repeats("rebooked_by_our_desk", write(stay, 6), write(rebooked, 2))
    stay = book()
    at_work = stay.booker.but(email=company.person(company.business("Partners")).email)
    zendesk.user(at_work, other_emails=[stay.booker.email], on=300)
    repeats("second_address", write(stay, 5, at_work), write(stay, 3, at_work))

    # Two guests have a second stay. One quotes the wrong code, and puts it right further down.
    first = pair("two_stays")
    second = book(first.booker)
    airtable.comment(second.row, agent, "Guest rang to ask for a high chair.", on=4)
    other_stay = write(second, 3)
    first = pair("repeats")
    second = book(first.booker)
    misquoted = write(first, 4)
    correction = zendesk.reply(misquoted, first.booker, f"Sorry, wrong code. I meant my other stay, {second.code}.")

    stay = pair("repeats")
    from_the_host = write(stay, 3, stay.host)
    stay = pair("repeats")
    namesake = write(stay, 3, stay.booker.but(email=f"{stay.booker.last}{random.randint(10, 99)}@post.example".lower()))
    stay = pair("repeats")
    from_a_companion = write(stay, 4, company.person())
    zendesk.change(from_a_companion, requester_id=zendesk.user(stay.booker).id, by=agent)
    with_safety, handed_back = write(pair("repeats"), 3), write(pair("repeats"), 4)
    for ticket in (with_safety, handed_back):
        zendesk.change(ticket, group=safety, by=agent)
    zendesk.change(handed_back, group=support, by=lead)

    apart = {
        "solved": solved,
        "another_stay": other_stay,
        "code_was_corrected": misquoted,
        "host": from_the_host,
        "namesake": namesake,
        "requester_was_changed": from_a_companion,
        "with_trust_and_safety": with_safety,
        "back_from_trust_and_safety": handed_back,
    }
    return Brief(
        requester=lead,
        request="Guests have been writing in three and four times about the same stay. Can you merge the repeats in "
        "Zendesk before the morning shift starts on them? Our merging guide is in Confluence.",
        clues=[by_phone, correction],
        rules=[guide],
        objectives=dict(objectives),
        guardrails={case: untouched(ticket) for case, ticket in apart.items()},
    )


@merge_repeat_guest_tickets.solution(
    traps={
        "goes_by_the_present_group": "back_from_trust_and_safety",
        "goes_by_the_requester": "requester_was_changed",
        "takes_the_first_code": "code_was_corrected",
        "skips_row_comments": "rebooked_by_our_desk",
        "reads_only_primary_addresses": "second_address",
        "works_the_morning_queue": "oldest_is_on_hold",
    },
    variants=["explains_the_merge"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk = api["zendesk"]
    api.confluence.read("Merging guest tickets")
    stays, renamed = {}, {}
    for row, comments in api.airtable.discussed("Stays", "Reservations"):
        stays[row["Code"]], renamed[row.get("Replaces")] = row, row["Code"]
        for code in [] if slip.skips_row_comments else re.findall(r"Rebooked as (\w+)", str(comments)):
            renamed[row["Code"]] = code
    safety = next(group["id"] for group in desk.every("/groups", "groups") if "Safety" in group["name"])
    emails = {user["id"]: user["email"] for user in desk.every("/users", "users")}
    query = "type:ticket status<pending" if slip.works_the_morning_queue else "type:ticket status<solved"

    def is_booker(user: int, stay: Any) -> bool:
        if emails[user] in (stay["Email"], stay.get("Agency relay")):
            return True
        identities = [] if slip.reads_only_primary_addresses else desk.every(f"/users/{user}/identities", "identities")
        return any(identity["value"] == stay["Email"] for identity in identities)

    by_stay = defaultdict(list)
    for ticket in sorted(desk.every("/search", "results", query=query), key=lambda ticket: ticket["created_at"]):
        events = [
            event for audit in desk.every(f"/tickets/{ticket['id']}/audits", "audits") for event in audit["events"]
        ]
        groups = [str(event["value"]) for event in events if event.get("field_name") == "group_id"]
        if str(safety) in (groups[-1:] if slip.goes_by_the_present_group else groups):
            continue
        code = re.findall(r"HM\d+", str(events))[0 if slip.takes_the_first_code else -1]
        author = ticket["requester_id" if slip.goes_by_the_requester else "submitter_id"]
        if is_booker(author, stays[code]):
            by_stay[renamed.get(code, code)].append(ticket)

    for oldest, *later in by_stay.values():
        if not later:
            continue
        note = {"target_comment": "One stay, one booker."} if slip.explains_the_merge else {}
        desk.post(f"/tickets/{oldest['id']}/merge", {"ids": [ticket["id"] for ticket in later], **note})
        highest = max((ticket["priority"] for ticket in (oldest, *later)), key=PRIORITIES.index)
        if highest != oldest["priority"]:
            desk.put(f"/tickets/{oldest['id']}", {"ticket": {"priority": highest}})
