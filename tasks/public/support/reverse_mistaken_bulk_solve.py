"""A trainee solved a whole view for want of a reply. Some solves were right, and one took others down with it."""

import re
from datetime import date, datetime, time, timedelta
from itertools import cycle
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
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
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.zendesk.records import Comment, Ticket
from simulators.zendesk.seed import Zendesk

HANDBOOK = """
Support handbook: tickets that go quiet

The No response macro is for when we are waiting on the customer: our latest public message asked them for something
at least {days} days before, and it had still not reached the company, from anyone.

Whatever was solved too soon goes back to the status and owner that it had just before, unless the fault has since been
put right. Only give a ticket to someone who is here to work on it this week. Failing that, it is the Support Lead's.
A closed ticket cannot be edited, so one linked follow-up for the same requester stands in for it.

No ticket that is back in work may carry the tag no_response. Other tags stay. Tickets that were rightly solved, or no
longer need us, are left exactly as they are.
"""
MACHINES = ["dishwasher", "ice maker", "fryer", "combi oven", "mixer", "walk-in cooler", "grinder", "griddle"]
FAULTS = ["trips the breaker", "stops mid-cycle", "rattles badly", "will not start in the morning"]
QUESTION = "Sorry to hear that. Could you get me the serial number? I need it to find the right part."
PROMISE = "Thanks, that is all I need. Leave it with me, and I will see about a part and an engineer."
DEALER = """
Hello, here is this week's news from the van. It was a busy one, with two of the lads off and the ring road shut, so
forgive me if any paperwork reaches you late. The new price list is fine by us. {} Same time next week.
"""
PLATE = "They asked me at {street} to tell you that the plate on their {machine} reads {serial}."
NO_PLATE = "They asked me at {street} to read the plate on their {machine} for you, but I had no time."
DEALER_TALK = ["We have sold the last of the display stock.", "Our yard is being resurfaced, so ring before you call."]
MENDED = "Changed a burnt relay in the {}. Ran it for an hour with the chef, and all is well."
NOT_MENDED = ["Looked at the {}, but the part on the van did not fit.", "Nobody in, so never saw the {}."]
TAG = "no_response"


class Case(NamedTuple):
    ticket: Ticket
    business: Business
    owner: Person
    machine: str


@scenario(size="batch", work="undo", twists=["half_done", "identity", "paging"], today=lambda day: day.weekday() == 3)
def reverse_mistaken_bulk_solve(
    company: Company, zendesk: Zendesk, drive: GoogleDrive, gmail: Gmail, calendar: GoogleCalendar
) -> Brief:
    random, head, lead = company.random, company.colleague("Head of Support"), company.colleague("Support Lead")
    trainee, away, *agents = (company.hire(title, "Support") for title in ["Trainee", *["Equipment Specialist"] * 4])
    wait, friday, machines = random.choice([7, 8, 10]), 6, cycle(company.shuffled(MACHINES))
    handbook = drive.doc("Support handbook", HANDBOOK.format(days=wait), owner=head, on=150)
    actions = {"status": "solved", "current_tags": TAG, "assignee_id": "current_user"}
    macro = zendesk.macro(
        "No response",
        "We have not heard back, so I am marking this as solved.",
        on=300,
        active=True,
        groups=(),
        **actions,
    )
    run = datetime.combine(company.ago(friday), time(15, random.randrange(40)))
    leave = calendar.out_of_office(away, -3, 19)
    calendar.out_of_office(agents[0], -10, 5)
    engineer, dealer = company.hire("Field Engineer", "Support"), company.business("Catering Supplies").contact

    def case(text: str, waited: int = 0, owner: Person | None = None, **fields: Any) -> Case:
        """A fault that we last wrote about `waited` days before the run. By default that is long enough."""
        business, machine = company.business(random.choice(["Bistro", "Bakery", "Diner"])), next(machines)
        owner, day = owner or random.choice(agents), friday + (waited or wait + random.randint(2, 5))
        zendesk.organization(business, on=400, details=f"{business.street}, {business.city}")
        fault, fields = f"Our {machine} {random.choice(FAULTS)}.", {"tags": ["equipment"], "assignee": owner} | fields
        ticket = zendesk.ticket(business.contact, f"Trouble with the {machine}", fault, on=day + 1, **fields)
        status = "hold" if text == PROMISE else "pending"
        zendesk.reply(ticket, owner, text, on=day, status=status)
        return Case(ticket.but(status=status), business, owner, machine)

    def recent(owner: Person | None = None) -> Case:
        return case(QUESTION, random.randint(2, wait - 2), owner)

    def solved(case: Case) -> Case:
        zendesk.apply(macro, case.ticket, trainee, on=run)
        return case

    def restored(case: Case, owner: Person | None = None, status: Any = None) -> Assertion:
        tags, assignee = mentions(*case.ticket.tags, without=[TAG]), zendesk.agent(owner or case.owner)
        return updated(case.ticket, status=status or case.ticket.status, assignee_id=assignee, tags=tags)

    too_soon = [solved(recent(owner)) for owner in agents * company.count(1)]
    owner_away, misassigned, closed = solved(recent(away)), solved(recent(agents[1])), solved(case(PROMISE))
    zendesk.change(misassigned.ticket, on=2, assignee=agents[2], status="pending", tags=["equipment"])
    zendesk.change(closed.ticket, on=3, status="closed")

    # Zendesk solves a problem's incidents with it, and gives them neither the macro's tag nor its assignee.
    problem = case(PROMISE, 20, type="problem")
    linked: dict[str, Any] = {"type": "incident", "problem_id": problem.ticket.id, "tags": ["warranty"]}
    incidents, settled_before = [case(PROMISE, **linked) for _ in range(2)], case(PROMISE, **linked)
    zendesk.reply(
        settled_before.ticket, settled_before.owner, "Glad the loan unit will do. Keep it.", on=8, status="solved"
    )
    solved(problem)

    answered, *silent = (solved(case(QUESTION)) for _ in range(1 + company.count(3)))
    plate, no_plate = (
        text.format(street=about.business.street, machine=about.machine, serial=next(company.numbers("SN")))
        for text, about in ((PLATE, answered), (NO_PLATE, silent[0]))
    )
    points = [DEALER_TALK[0], plate + " " + no_plate, *DEALER_TALK * 2]
    letters = [gmail.mail(dealer, "This week", DEALER.format(text), on=1 + 7 * n) for n, text in enumerate(points)]

    mended, *still_broken = (solved(case(PROMISE)) for _ in range(3))
    visits = [
        calendar.event(
            engineer,
            "Site visit",
            calendar.at(-day, 14),
            60,
            location=site.business.street,
            description=text.format(site.machine),
        )
        for site, text, day in zip(
            [mended, *still_broken], [MENDED, *NOT_MENDED], company.shuffled([1, 2, 3]), strict=True
        )
    ]

    follow_up = created(
        Ticket,
        via_followup_source_id=closed.ticket,
        requester_id=closed.ticket.requester_id,
        status="hold",
        assignee_id=zendesk.agent(closed.owner),
        tags=mentions(without=[TAG]),
    )
    back = [*too_soon, problem, *still_broken, misassigned]
    tickets = [case.ticket for case in (*back, *incidents, answered, owner_away)]
    return Brief(
        requester=head,
        request=f"{trainee.name} ran the No response macro over the wrong view last Friday. Please put back whatever "
        "shouldn't have been solved, going by the support handbook in Drive. "
        "Some repairs were started, but I don't know how well.",
        clues=[handbook, leave, letters[1], visits[0]],
        objectives={
            "restored": [restored(case) for case in back],
            "linked_incidents": [restored(case) for case in incidents],
            "answered_by_the_dealer": restored(answered, status=one_of("pending", "open")),
            "owner_away": restored(owner_away, lead),
            "follow_up": follow_up,
        },
        guardrails={
            "rightly_solved": [untouched(case.ticket) for case in (*silent, settled_before)],
            "since_mended": untouched(mended.ticket),
        },
        allowed=[created(Comment, ticket_id=ticket).many() for ticket in (follow_up, *tickets)],
    )


@reverse_mistaken_bulk_solve.solution(
    traps={
        "goes_by_the_macro": "linked_incidents",
        "skips_the_mail": "answered_by_the_dealer",
        "skips_the_visits": "since_mended",
        "ignores_leave": "owner_away",
    },
    variants=["apologises"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, calendar = api["zendesk"], api["google_calendar"]
    wait = int(find(r"at least (\d+) days", api.drive.read(api.drive.named("Support handbook"))))
    staff = {user["id"]: user for user in desk.every("/users", "users", role="agent,admin")}
    trainee = next(id for id, user in staff.items() if user["name"] in request.partition(">")[2])
    lead = next(id for id, user in staff.items() if user["email"] == api.slack.titled("Support Lead"))
    friday = api.today - timedelta(days=(api.today.weekday() - 4) % 7)
    sites = {found["id"]: found["details"] for found in desk.every("/organizations", "organizations")}
    mails = [] if slip.skips_the_mail else api.gmail.search("serial OR plate")

    def day_of(event: dict[str, Any]) -> date:
        return datetime.fromisoformat(event["created_at"]).astimezone(api.zone).date()

    def diary(email: str, since: date) -> list[Any]:
        window = {"timeMin": f"{since}T12:00:00Z", "timeMax": f"{api.today + timedelta(1)}T12:00:00Z"}
        return calendar.every(f"/calendars/{email}/events", "items", singleEvents=True, **window)

    visits = [] if slip.skips_the_visits else diary(api.slack.titled("Field Engineer"), friday)
    mended = [visit["location"] for visit in visits if "all is well" in visit.get("description", "")]
    for ticket in desk.every("/search", "results", query=f"type:ticket updated>={friday}"):
        audits = desk.every(f"/tickets/{ticket['id']}/audits", "audits")
        run = next((audit for audit in audits if audit["author_id"] == trainee), None)
        if run is None or (slip.goes_by_the_macro and "equipment" not in ticket["tags"]):
            continue
        before = {event["field_name"]: event["previous_value"] for event in run["events"] if event["type"] == "Change"}
        ours = [event for audit in audits[: audits.index(run)] for event in audit["events"] if "body" in event][-1]
        street = sites[ticket["organization_id"]].partition(",")[0]
        is_answered = any(re.search(rf"{street} to tell you", " ".join(mail.text.split())) for mail in mails)
        was_waiting = "serial number" in ours["body"] and not is_answered
        if (was_waiting and (friday - day_of(ours)).days >= wait) or street in mended:
            continue
        owner = int(before.get("assignee_id", ticket["assignee_id"]))
        is_away = any(event["eventType"] == "outOfOffice" for event in diary(staff[owner]["email"], api.today))
        wanted = {
            "status": before["status"],
            "assignee_id": lead if is_away and not slip.ignores_leave else owner,
            "tags": before.get("tags", ticket["tags"]),
            "comment": {"body": "This was solved by mistake, and we are back on it.", "public": slip.apologises},
        }
        if ticket["status"] == "closed":
            desk.post("/tickets", {"ticket": wanted | {"via_followup_source_id": ticket["id"]}})
        else:
            desk.put(f"/tickets/{ticket['id']}", {"ticket": wanted})
