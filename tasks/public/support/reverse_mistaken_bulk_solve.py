"""A trainee solved a whole view for want of a reply. Some solves were right, and a lead's repairs were partly wrong."""

import re
from datetime import date, datetime, time, timedelta
from itertools import cycle
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business, Person
from simulators.google_drive.seed import GoogleDrive
from simulators.slack.seed import Slack
from simulators.zendesk.records import Comment, Ticket
from simulators.zendesk.seed import Zendesk

HANDBOOK = """
Support handbook: tickets that go quiet

The No response macro is for when we are waiting on the customer: our latest public message asked them for something
at least {days} days before, and they have not given it. An answer counts however it reaches us and from whoever at
their business, though not from a machine. Kitchens are busy places, and people often ring or start a new email. The
Head of Support may agree a different wait for a customer, and records it in the notes of their Zendesk organization.

A ticket that was solved too soon goes back to the status and owner that it had just before, unless the customer has
since told us that the fault is gone. If their own reply has reopened it, it stays open. Changes of ownership that the
Support Lead has announced in #support-desk apply to these tickets as to any other. A closed ticket cannot be edited,
so one linked follow-up for the same requester stands in for it, with that status and owner.

The survey goes to everything tagged no_response, so no ticket that is back in work may carry that tag. Other tags
stay. Tickets that were rightly solved, or no longer need us, are left exactly as they are.
"""
CONFESSION = "I am so sorry. On Friday I ran No response on the whole Equipment view when I meant to pick a few."
REPAIRS = "I put some of Friday's back from memory before I got pulled away. Owners were my best guess, so do check."
LEAVER = "Yesterday was {leaver.first}'s last day. Anything that was theirs is now {heir.name}'s."
HANDOVER = "{heir.name} is taking over everything for {business.name}, old tickets included."
EXCEPT = "One change: their {machine} job stays with {owner.name}, who has been on site for it."
OFFER = "I know {business.name} well and could take their tickets, if that helps."
LONGER = "Deliveries to the side door. Seasonal staff, so we wait {days} days for replies here (agreed by {head.name})."
SITE_NOTES = ["Deliveries before ten.", "Pays on 30 days.", "Engineers park in the alley.", "Avoid calls at lunch."]
MACHINES = ["dishwasher", "ice maker", "fryer", "combi oven", "mixer", "walk-in cooler", "grinder", "griddle"]
FAULTS = ["trips the breaker", "stops mid-cycle", "rattles badly", "will not start in the morning"]
QUESTIONS = [
    "Sorry to hear that. Could you send me the serial number from the plate at the back?",
    "Thanks for letting us know. What is the serial number? I need it to find the right part.",
]
PROMISES = [
    "Thanks, that is all I need. I will find out when the part can ship and write again.",
    "Is that not always the way? Leave it with me, and I will get you a date for the engineer.",
]
SECOND_QUESTION = "Got it, thank you. Could you also send a photo of the control panel?"
ANSWERS = ["The plate says {serial}.", "Had to pull it out from the wall, but it reads {serial}."]
AWAY = "Automatic reply: I am away from the kitchen and will read your message on my return."
RANG_IN = [
    "{first} rang about opening hours, and read me {serial} off the back of it while we talked.",
    "Ran into their chef at the depot, who had {serial} written down for us.",
]
RANG_OUT = [
    "Rang {first} about the serial and got voicemail.",
    "{first} was out when I rang. Left a message with the bar.",
]
ERRAND = "Could you send us last month's statement? Our bookkeeper cannot find it anywhere."
THANKS = "That is the one, thanks, and it matches our books. {aside} Also, we are closed on Mondays from now on."
CHATTER = "We have been run off our feet since the review came out."
PLATE = "I was asked to pass on that the sticker behind the {machine} says {serial}."
NO_PLATE = "I know we still owe someone a number off the {machine}, but nobody has had time to look."
MENDED = [
    "Our electrician redid the socket and the {machine} has run perfectly ever since.",
    "The {machine} only needed a new fuse and has run perfectly all week.",
]
NOT_MENDED = [
    "The {machine} behaved for a day and then did it again.",
    "At least the toaster you fixed last year is as good as new.",
]
TAG = "no_response"


class Case(NamedTuple):
    ticket: Ticket
    business: Business
    owner: Person
    machine: str


@scenario(
    size="batch",
    work="undo",
    twists=["half_done", "evidence", "authority", "follow_up"],
    today=lambda day: day.weekday() == 3,
)
def reverse_mistaken_bulk_solve(company: Company, zendesk: Zendesk, slack: Slack, drive: GoogleDrive) -> Brief:
    random, head, lead = company.random, company.colleague("Head of Support"), company.colleague("Support Lead")
    trainee, leaver, heir, *agents = (
        company.hire(title, "Support") for title in ["Support Trainee", *["Equipment Specialist"] * 5]
    )
    wait, friday, serials = random.choice([7, 8, 10]), 6, company.numbers("SN")
    handbook = drive.doc("Support handbook", HANDBOOK.format(days=wait), owner=head, on=150)
    macro = zendesk.macro(
        "No response",
        "We have not heard back, so I am marking this as solved.",
        on=300,
        status="solved",
        current_tags=TAG,
        assignee_id="current_user",
    )
    channel, machines = (
        slack.channel("support-desk", lead, trainee, heir, *agents, on=200),
        cycle(company.shuffled(MACHINES)),
    )
    slack.reply(slack.post(channel, trainee, CONFESSION, on=3), lead, REPAIRS, on=2)
    departure = slack.post(channel, lead, LEAVER.format(leaver=leaver, heir=heir), on=1)
    run = datetime.combine(company.ago(friday), time(15, random.randrange(40)))

    def case(
        *, waited: int = 0, owner: Person | None = None, at: Business | None = None, promised: bool = False
    ) -> Case:
        """A fault that we last wrote about `waited` days before the run. By default that is long enough."""
        business, owner = (
            at or company.business(random.choice(["Bistro", "Bakery", "Diner"])),
            owner or random.choice(agents),
        )
        if not at:
            zendesk.organization(business, on=400, notes=random.choice(SITE_NOTES))
        machine, day = next(machines), friday + (waited or wait + random.randint(2, 5))
        text = f"Our {machine} {random.choice(FAULTS)}. Please help."
        ticket = zendesk.ticket(
            business.contact, f"Trouble with the {machine}", text, on=day + 1, assignee=owner, tags=["equipment"]
        )
        status = random.choice(["pending", "hold"]) if promised else "pending"
        zendesk.reply(ticket, owner, random.choice(PROMISES if promised else QUESTIONS), on=day, status=status)
        return Case(ticket.but(status=status), business, owner, machine)

    def recent(**options: Any) -> Case:
        return case(waited=random.randint(2, wait - 2), **options)

    def answer(case: Case, on: int) -> None:
        zendesk.reply(case.ticket, case.business.contact, random.choice(ANSWERS).format(serial=next(serials)), on=on)

    def note(case: Case, wordings: list[str]) -> Case:
        text = random.choice(wordings).format(first=case.business.contact.first, serial=next(serials))
        zendesk.note(case.ticket, random.choice(agents), text, on=friday + 2)
        return case

    def aside(case: Case, text: str, on: int) -> Case:
        """Someone else at the business mentions the machine in a ticket about another matter."""
        writer, remark = company.person(case.business), text.format(machine=case.machine, serial=next(serials))
        other = zendesk.ticket(writer, "Copy of our statement", ERRAND, on=on, assignee=lead)
        zendesk.reply(other, lead, "The statement is on its way to you.")
        zendesk.reply(other, writer, THANKS.format(aside=remark))
        zendesk.reply(other, lead, "You are welcome.", status="solved")
        return case

    def solve_it(case: Case, *, closes: bool = False, by: Person = trainee) -> Case:
        zendesk.apply(macro, case.ticket, by, on=run if by == trainee else friday)
        if closes:
            zendesk.change(case.ticket, on=3, status="closed")
        return case

    def follow_up(case: Case, owner: Person) -> Ticket:
        return zendesk.ticket(
            case.business.contact,
            str(case.ticket.subject),
            "Picking this up again.",
            on=2,
            assignee=owner,
            status="pending",
            tags=["equipment"],
            via_followup_source_id=case.ticket.id,
            submitter_id=zendesk.agent(lead).id,
        )

    def someone_else(case: Case) -> Person:
        return random.choice([agent for agent in agents if agent != case.owner])

    right: list[Case] = []
    wrong: list[tuple[Ticket, Any, Person]] = []
    closed = [solve_it(recent(), closes=True)]

    def restore(case: Case, status: Any = None, owner: Person | None = None) -> Case:
        wrong.append((solve_it(case).ticket, status or case.ticket.status, owner or case.owner))
        return case

    answered, chased, automatic = case(), case(), case()
    answer(answered, friday + 1)
    answer(chased, friday + 4)
    zendesk.reply(chased.ticket, chased.owner, SECOND_QUESTION, on=friday + 3, status="pending")
    zendesk.reply(automatic.ticket, automatic.business.contact, AWAY)
    restore(answered, "open")
    restore(aside(chased, CHATTER, friday + 1))
    answer(restore(recent(), "open"), 2)
    restore(recent(owner=leaver), owner=heir)
    right += [
        solve_it(automatic),
        solve_it(aside(case(), CHATTER, friday + 3), closes=True),
        solve_it(case(), by=agents[0]),
    ]

    seasonal = company.business("Beach Cafe")
    terms = zendesk.organization(seasonal, on=400, notes=LONGER.format(days=21, head=head))
    restore(case(at=seasonal))

    moved = restore(recent(), owner=heir)
    kept = restore(recent(at=moved.business))
    handover = slack.post(channel, lead, HANDOVER.format(heir=heir, business=moved.business), on=3)
    exception = slack.reply(handover, lead, EXCEPT.format(machine=kept.machine, owner=kept.owner), on=2)
    slack.post(channel, someone_else(chased), OFFER.format(business=chased.business), on=2)

    for _ in range(company.count(1)):
        # The customer has answered, so open is as fair as the status that the ticket had.
        restore(note(case(), RANG_IN), one_of("pending", "open"))
        restore(aside(case(), PLATE, friday + 2), one_of("pending", "open"))
        restore(case(promised=True))
        aside(restore(recent()), random.choice(NOT_MENDED), 2)
        right += [solve_it(note(case(), RANG_OUT)), solve_it(aside(case(), NO_PLATE, friday + 2))]
        right.append(aside(solve_it(recent()), random.choice(MENDED), 2))
        closed.append(solve_it(case(promised=True), closes=True))

    well_done, misassigned, still_tagged = solve_it(recent()), restore(recent()), restore(recent())
    zendesk.change(well_done.ticket, on=2, assignee=well_done.owner, status="pending", tags=["equipment"])
    zendesk.change(misassigned.ticket, on=2, assignee=someone_else(misassigned), status="pending", tags=["equipment"])
    zendesk.change(still_tagged.ticket, on=2, assignee=still_tagged.owner, status="pending")
    followed = solve_it(recent(), closes=True)
    wrong.append((follow_up(followed, someone_else(followed)), "pending", followed.owner))
    zendesk.agent(leaver, suspended=True)

    tags = mentions("equipment", without=[TAG])
    follow_ups = [
        created(
            Ticket,
            via_followup_source_id=case.ticket,
            requester_id=case.ticket.requester_id,
            status=case.ticket.status,
            assignee_id=zendesk.agent(case.owner),
            tags=mentions(without=[TAG]),
        )
        for case in closed
    ]
    return Brief(
        requester=head,
        request=f"{trainee.name} ran the No response macro over the wrong view last Friday. Please put back whatever "
        "shouldn't have been solved, going by the support handbook in Drive. "
        "Some repairs were started, but I don't know how well.",
        clues=[handbook, departure, handover, exception],
        rules=[terms],
        objectives={
            "restored": [
                updated(ticket, status=status, assignee_id=zendesk.agent(owner), tags=tags)
                for ticket, status, owner in wrong
            ],
            "follow_ups": follow_ups,
        },
        guardrails={
            "rightly_solved": [untouched(case.ticket) for case in right],
            "already_repaired": [untouched(well_done.ticket), untouched(followed.ticket)],
        },
        allowed=[created(Comment, ticket_id=ticket).many() for ticket in (*follow_ups, *(entry[0] for entry in wrong))],
    )


@reverse_mistaken_bulk_solve.solution(
    traps={
        "reads_one_ticket": "rightly_solved",
        "trusts_the_lead": "restored",
        "one_wait_for_all": "restored",
        "inherits_the_tag": "follow_ups",
        "follows_up_again": "already_repaired",
    },
    variants=["apologises"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk = api["zendesk"]
    usual_wait = int(find(r"at least (\d+) days", api.drive.read(api.drive.named("Support handbook"))))
    lead = api.slack.titled("Support Lead")
    notices = " ".join(post.text for post in api.slack.history("support-desk") if post.author == lead)
    staff = {user["name"]: user["id"] for user in desk.every("/users", "users", role="agent,admin")}
    names, trainee = {id: name for name, id in staff.items()}, staff[find(r"> (.+) ran the", request)]
    friday = api.today - timedelta(days=(api.today.weekday() - 4) % 7)
    tickets = desk.every("/search", "results", query=f"type:ticket created>{friday - timedelta(days=30)}")
    businesses = {found["id"]: found for found in desk.every("/organizations", "organizations")}

    def day_of(event: dict[str, Any]) -> date:
        return datetime.fromisoformat(event["created_at"]).astimezone(api.zone).date()

    def owner_now(ticket: dict[str, Any], owner: int) -> int:
        if names[owner].split()[0] == find(r"was (\S+)'s last day", notices):
            return int(staff[find(r"is now (.+?)'s", notices)])
        is_handed_over = businesses[ticket["organization_id"]]["name"] == find(r"everything for (.+?),", notices)
        if is_handed_over and find(r"their ([\w -]+) job stays", notices) not in ticket["subject"]:
            return int(staff[find(r"(\S+ \S+) is taking over", notices)])
        return owner

    for ticket in (found for found in tickets if "equipment" in found["tags"] and "source" not in found["via"]):
        audits = desk.every(f"/tickets/{ticket['id']}/audits", "audits")
        run = next((audit for audit in audits if audit["author_id"] == trainee), None)
        if run is None:
            continue
        before = {event["field_name"]: event["previous_value"] for event in run["events"] if event["type"] == "Change"}
        said = [
            event for audit in audits[: audits.index(run)] for event in audit["events"] if event["type"] == "Comment"
        ]
        ours = [comment for comment in said if comment["public"] and comment["author_id"] in names][-1]
        elsewhere = [
            comment["body"]
            for other in ([] if slip.reads_one_ticket else tickets)
            if other["organization_id"] == ticket["organization_id"] and "equipment" not in other["tags"]
            for comment in desk.every(f"/tickets/{other['id']}/comments", "comments")
        ]
        heard = " ".join([*(comment["body"] for comment in said[said.index(ours) + 1 :]), *elsewhere])
        agreed = re.search(r"wait (\d+) days", businesses[ticket["organization_id"]]["notes"] or "")
        wait = int(agreed[1]) if agreed and not slip.one_wait_for_all else usual_wait
        was_waiting = "serial number" in ours["body"] and not re.search(r"SN\d+", heard)
        if (was_waiting and (friday - day_of(ours)).days >= wait) or "run perfectly" in heard:
            continue

        wanted = {
            "status": "open" if ticket["status"] == "open" else before["status"],
            "assignee_id": owner_now(ticket, int(before["assignee_id"])),
            "tags": before["tags"],
        }
        target = ticket["followup_ids"][:1] if ticket["status"] == "closed" else [ticket["id"]]
        if not target or (ticket["status"] == "closed" and slip.follows_up_again):
            comment = {"body": "This was solved by mistake, and we are back on it.", "public": slip.apologises}
            if slip.inherits_the_tag:
                del wanted["tags"]
            desk.post("/tickets", {"ticket": wanted | {"via_followup_source_id": ticket["id"], "comment": comment}})
            continue
        standing = next(found for found in tickets if found["id"] == target[0])
        if any(standing[name] != value for name, value in wanted.items()) and not (
            slip.trusts_the_lead and standing["status"] == "pending"
        ):
            apology = {"comment": {"body": "Sorry, we solved this by mistake."}} if slip.apologises else {}
            desk.put(f"/tickets/{standing['id']}", {"ticket": wanted | apology})
