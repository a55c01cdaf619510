"""A trainee solved a whole view for want of a reply. A ticket's own thread is not all that its customer has said."""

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
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business, Person, Record
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio
from simulators.zendesk.records import Comment, Ticket
from simulators.zendesk.seed import Zendesk

HANDBOOK = """
Support handbook: tickets that go quiet

The No response macro is for when we are waiting on the customer: our latest public message asked them for something
at least {days} days before, and it had still not reached the company, from anyone or by any route.

Whatever was solved too soon goes back to the status and owner that it had just before, unless the fault has since been
put right for good, by us or not. Only give a ticket to someone who is here to work on it this week (not every absence
gets into a diary). Failing that, it is the Support Lead's. A closed ticket cannot be edited, so one linked follow-up
for the same requester stands in for it.

No ticket that is back in work may carry the tag no_response. Other tags stay. Tickets that were rightly solved, or no
longer need us, are left exactly as they are.
"""
MACHINES = ["dishwasher", "ice maker", "fryer", "combi oven", "mixer", "walk-in cooler", "grinder", "griddle"]
FAULTS = ["trips the breaker", "stops mid-cycle", "rattles badly", "will not start in the morning"]
QUESTION = "Sorry to hear that. Could you get me the serial number? I need it to find the right part."
PROMISE = "Thanks, that is all I need. Leave it with me, and I will see about a part and an engineer."
SIGNATURE = "\n{name}, Support. Call or text {phone}."
GOODBYE = "We have not heard back, so I am marking this as solved."
PLATE = "Your colleague wanted the number off our {machine}. The plate reads {serial}."
PAPERWORK = ["last month's invoice", "our statement", "the price list"]
THANKS = "Got it, thank you. That is with our bookkeeper now."
RELAPSE = "It is {business} here. The {machine} lasted one evening after your visit, and now it is as bad as ever."
MENDED = "Changed a burnt relay in the {}. Ran it for an hour with the chef, and all is well."
NOT_MENDED = ["Looked at the {}, but the part on the van did not fit.", "Nobody in, so never saw the {}."]
TAG = "no_response"


class Case(NamedTuple):
    ticket: Ticket
    business: Business
    owner: Person
    machine: str


@scenario(size="batch", work="undo", twists=["half_done", "evidence", "paging"], today=lambda day: day.weekday() == 3)
def reverse_mistaken_bulk_solve(
    company: Company, zendesk: Zendesk, drive: GoogleDrive, calendar: GoogleCalendar, twilio: Twilio, hr: BambooHR
) -> Brief:
    random, head, lead = company.random, company.colleague("Head of Support"), company.colleague("Support Lead")
    trainee, away, ill, *agents = (company.hire(title, "Support") for title in ["Trainee", *["Specialist"] * 5])
    wait, friday, machines = random.choice([7, 8, 10]), 6, cycle(company.shuffled(MACHINES))
    handbook = drive.doc("Support handbook", HANDBOOK.format(days=wait), owner=head, on=150)
    actions = {"status": "solved", "current_tags": TAG, "assignee_id": "current_user"}
    macro = zendesk.macro("No response", GOODBYE, on=300, active=True, groups=(), **actions)
    run = datetime.combine(company.ago(friday), time(15, random.randrange(40)))
    leave = calendar.out_of_office(away, -3, 19)
    sick_leave = hr.leave(ill, 3, -1, "Sick")
    hr.leave(agents[0], 10, friday)
    engineer, serials = company.hire("Field Engineer", "Support"), company.numbers("SN")

    def case(text: str, waited: int = 0, owner: Person | None = None, **fields: Any) -> Case:
        """A fault that we last wrote about `waited` days before the run. By default that is long enough."""
        business, machine = company.business(random.choice(["Bistro", "Bakery", "Diner"])), next(machines)
        owner, day = owner or random.choice(agents), friday + (waited or wait + random.randint(2, 5))
        zendesk.organization(business, on=400, details=f"{business.street}, {business.city}")
        fault = f"Our {machine} {random.choice(FAULTS)}."
        fields = {"tags": ["equipment"], "assignee": owner, **fields}
        ticket = zendesk.ticket(business.contact, f"Trouble with the {machine}", fault, on=day + 1, **fields)
        status = "hold" if text == PROMISE else "pending"
        text += SIGNATURE.format(name=owner.first, phone=twilio.main_number.phone_number)
        zendesk.reply(ticket, owner, text, on=day, status=status)
        return Case(ticket.but(status=status), business, owner, machine)

    def recent(owner: Person | None = None) -> Case:
        return case(QUESTION, random.randint(2, wait - 2), owner)

    def solved(case: Case) -> Case:
        zendesk.apply(macro, case.ticket, trainee, on=run)
        return case

    def site_visit(site: Case, report: str) -> Record:
        start, report = calendar.at(-random.randint(2, 3), random.randint(8, 16)), report.format(site.machine)
        return calendar.event(engineer, "Site visit", start, 60, location=site.business.street, description=report)

    def restored(case: Case, owner: Person | None = None, status: Any = None) -> Assertion:
        tags, assignee = mentions(*case.ticket.tags, without=[TAG]), zendesk.agent(owner or case.owner)
        return updated(case.ticket, status=status or case.ticket.status, assignee_id=assignee, tags=tags)

    too_soon = [solved(recent(owner)) for owner in agents * company.count(1)]
    owner_away, owner_ill, misassigned = (solved(recent(owner)) for owner in (away, ill, agents[1]))
    closed = solved(case(PROMISE))
    zendesk.change(misassigned.ticket, on=2, assignee=agents[2], status="pending", tags=["equipment"])
    zendesk.change(closed.ticket, on=3, status="closed")

    # Zendesk solves a problem's incidents with it, and gives them neither the macro's tag nor its assignee.
    problem = case(PROMISE, 20, type="problem")
    linked: dict[str, Any] = {"type": "incident", "problem_id": problem.ticket.id, "tags": ["warranty"]}
    incidents, settled_before = [case(PROMISE, **linked) for _ in range(2)], case(PROMISE, **linked)
    zendesk.reply(settled_before.ticket, settled_before.owner, "Do keep the loan unit.", on=8, status="solved")
    solved(problem)

    def plate(case: Case) -> str:
        return PLATE.format(machine=case.machine, serial=next(serials))

    def paperwork(case: Case, postscript: str = "") -> Comment:
        """Someone else at the same business asks for a document, and has it before the run."""
        clerk, agent, paper = company.person(at=case.business), random.choice(agents), random.choice(PAPERWORK)
        ticket = zendesk.ticket(clerk, f"Copy of {paper}", f"Could you send {paper} again?", on=12, assignee=agent)
        zendesk.reply(ticket, agent, "It is on its way to you.", on=11, status="pending")
        thanks = zendesk.reply(ticket, clerk, f"{THANKS} {postscript}".strip(), on=10)
        zendesk.change(ticket, by=agent, on=9, status="solved")
        return thanks

    by_text, by_clerk, *silent = company.shuffled(solved(case(QUESTION)) for _ in range(2 + company.count(3)))
    text = twilio.reply(by_text.business.contact, plate(by_text), on=9)
    aside = paperwork(by_clerk, plate(by_clerk))
    for bystander in (*silent[:2], too_soon[0], problem):
        paperwork(bystander)

    mended, relapsed, *still_broken = company.shuffled(solved(case(PROMISE)) for _ in range(4))
    visit = site_visit(mended, MENDED)
    for site, report in zip((relapsed, *still_broken), (MENDED, *NOT_MENDED), strict=True):
        site_visit(site, report)
    complaint = RELAPSE.format(business=relapsed.business.name, machine=relapsed.machine)
    twilio.call(relapsed.business.contact, 20, transcript=complaint, on=1)

    follow_up = created(
        Ticket,
        via_followup_source_id=closed.ticket,
        requester_id=closed.ticket.requester_id,
        status="hold",
        assignee_id=zendesk.agent(closed.owner),
        tags=mentions(without=[TAG]),
    )
    answered = {"answered_by_text": by_text, "answered_on_another_ticket": by_clerk}
    back = [*too_soon, problem, *still_broken, misassigned]
    tickets = [case.ticket for case in (*back, *incidents, *answered.values(), owner_away, owner_ill, relapsed)]
    return Brief(
        requester=head,
        request=f"{trainee.name} ran the No response macro over the wrong view last Friday. Please put back whatever "
        "shouldn't have been solved, going by the support handbook in Drive. "
        "Some repairs were started, but I don't know how well.",
        clues=[handbook, leave, sick_leave, text, aside, visit],
        objectives={
            "restored": [restored(case) for case in back],
            "linked_incidents": [restored(case) for case in incidents],
            **{name: restored(case, status=one_of("pending", "open")) for name, case in answered.items()},
            "owner_away": restored(owner_away, lead),
            "owner_ill": restored(owner_ill, lead),
            "broke_again": restored(relapsed),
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
        "skips_the_texts": "answered_by_text",
        "reads_one_thread": "answered_on_another_ticket",
        "skips_the_voicemail": "broke_again",
        "skips_the_visits": "since_mended",
        "trusts_the_diaries": "owner_ill",
    },
    variants=["apologises"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, phones, account = api["zendesk"], api["twilio"], f"/Accounts/{ACCOUNT_SID}"
    wait = int(find(r"at least (\d+) days", api.drive.read(api.drive.named("Support handbook"))))
    staff = {user["id"]: user for user in desk.every("/users", "users", role="agent,admin")}
    trainee = next(id for id, user in staff.items() if user["name"] in request.partition(">")[2])
    lead = next(id for id, user in staff.items() if user["email"] == api.slack.titled("Support Lead"))
    friday = api.today - timedelta(days=(api.today.weekday() - 4) % 7)
    sites = {found["id"]: found for found in desk.every("/organizations", "organizations")}
    texts = [] if slip.skips_the_texts else phones.every(f"{account}/Messages.json", "messages")
    voicemail = "" if slip.skips_the_voicemail else str(phones.get(f"{account}/Transcriptions.json"))
    absent = "" if slip.trusts_the_diaries else str(api.bamboohr.get("/time_off/whos_out", end=api.today))
    threads = [] if slip.reads_one_thread else desk.every("/search", "results", query='type:ticket "plate reads"')
    senders = [text["from"] for text in texts if "plate reads" in text["body"]]
    answered = [user["organization_id"] for user in desk.every("/users", "users") if user.get("phone") in senders]
    for thread in threads:
        if "plate reads" in str(desk.every(f"/tickets/{thread['id']}/comments", "comments")):
            answered.append(thread["organization_id"])

    def day_of(event: dict[str, Any]) -> date:
        return datetime.fromisoformat(event["created_at"]).astimezone(api.zone).date()

    def diary(email: str, since: date) -> list[Any]:
        window = {"timeMin": f"{since}T12:00:00Z", "timeMax": f"{api.today + timedelta(1)}T12:00:00Z"}
        return api.calendar.events(email, singleEvents=True, **window)

    visits = [] if slip.skips_the_visits else diary(api.slack.titled("Field Engineer"), friday)
    mended = [visit["location"] for visit in visits if "all is well" in visit.get("description", "")]
    for ticket in desk.every("/search", "results", query=f"type:ticket updated>={friday}"):
        audits = desk.every(f"/tickets/{ticket['id']}/audits", "audits")
        run = next((audit for audit in audits if audit["author_id"] == trainee), None)
        if run is None or (slip.goes_by_the_macro and "equipment" not in ticket["tags"]):
            continue
        before = {event["field_name"]: event["previous_value"] for event in run["events"] if event["type"] == "Change"}
        ours = [event for audit in audits[: audits.index(run)] for event in audit["events"] if "body" in event][-1]
        site = sites[ticket["organization_id"]]
        is_mended = site["details"].partition(",")[0] in mended and site["name"] not in voicemail
        was_waiting = "serial number" in ours["body"] and ticket["organization_id"] not in answered
        if (was_waiting and (friday - day_of(ours)).days >= wait) or is_mended:
            continue
        owner = int(before.get("assignee_id", ticket["assignee_id"]))
        is_away = any(event["eventType"] == "outOfOffice" for event in diary(staff[owner]["email"], api.today))
        wanted = {
            "status": before["status"],
            "assignee_id": lead if is_away or staff[owner]["name"] in absent else owner,
            "tags": before.get("tags", ticket["tags"]),
            "comment": {"body": "This was solved by mistake, and we are back on it.", "public": slip.apologises},
        }
        if ticket["status"] == "closed":
            desk.post("/tickets", {"ticket": wanted | {"via_followup_source_id": ticket["id"]}})
        else:
            desk.put(f"/tickets/{ticket['id']}", {"ticket": wanted})
