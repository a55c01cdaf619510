"""Two help desks have thanked each other all night. Among the echoes, people have reported broken lifts."""

import re
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    including,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.freshdesk.records import CLOSED, OPEN, PENDING, Contact, Conversation, Ticket
from simulators.freshdesk.seed import Freshdesk
from simulators.google_calendar.seed import GoogleCalendar
from simulators.salesforce.records import Asset
from simulators.salesforce.seed import Salesforce

RUNBOOK = """
A storm is another firm's robot answering our automatic acknowledgements, each answer making a new ticket.

1. Block the robot by deleting its contact. Freshdesk then drops all mail from any of its addresses. Nobody but the \
robot may be shut out by this, and monitoring equipment must always get through.
2. Only then close the echoes, as each closure sends a mail. Closed, not resolved, with the tag {tag}. An echo that \
is already in the trash stays there.
3. Our ticket that the robot is answering must end up open, with its own requester.
4. Lose no fault that a person has reported, whatever the night cover has done with it. The ticket that holds it must \
end up open, and its requester must be the contact whom Salesforce gives for that lift. The exception is a lift that \
had an unresolved ticket before the storm: put the storm ticket's number in a private note on that one, and close the \
storm ticket as an echo.

Send the customer nothing. Their account manager will ring them.
"""
ECHO = "Thank you for contacting the service desk. Your message about ticket #{0} is logged as {1}. {2}"
STOCK = "Your request has been updated. Please do not reply to this message."
COMMENT = "Your request has been updated. Comment from {0}: lift {1} {2}."
FAULTS = ["stops short of the second floor", "will not close its doors", "grinds on the way down", "has no car light"]
SITES = ["Town Hall", "Library", "Leisure Centre", "Market Car Park", "Day Centre", "Museum"]


@scenario(size="deep", work="diagnose", twists=["evidence", "paging", "ordering"])
def stop_autoresponder_ticket_storm(
    company: Company, desk: Freshdesk, salesforce: Salesforce, confluence: Confluence, calendar: GoogleCalendar
) -> Brief:
    random, lead, council = company.random, company.colleague("Support Lead"), company.business("Borough Council")
    tag, serials, references = (
        random.choice(["mail-loop", "echo", "robot-reply"]),
        company.numbers("L"),
        company.numbers("REQ"),
    )
    runbook = confluence.page("Ticket storms", RUNBOOK.format(tag=tag), space="Support", by=lead, on=150)
    account = salesforce.account(council, on=900)
    desk.company(council, on=900)
    lifts = []
    for site in company.shuffled(SITES):
        keeper, serial = company.person(council, "Premises Officer"), next(serials)
        holder = salesforce.contact(keeper, account, on=600)
        salesforce.record(Asset, name=f"{site} lift", serial_number=serial, account=account, contact=holder, on=500)
        lifts.append((serial, keeper, desk.contact(keeper, on=random.randint(100, 600))))
    first, in_the_text, in_a_reply, in_the_trash, known, monitored = lifts

    service_desk = company.person(council, first="Service", last="Desk").but(email=f"servicedesk@{council.domain}")
    monitor = company.person(council, first="Lift", last="Monitor").but(email=f"no-reply@{council.domain}")
    caretaker = company.person(council, "Caretaker")
    robot = desk.contact(service_desk, other_emails=[caretaker.email], on=300)
    alarms = desk.contact(monitor, on=400)
    text = f"Lift {first[0]} has a cracked call button. Copying our service desk."
    original = desk.ticket(first[1], "Call button", text, cc_emails=[service_desk.email], on=random.randint(33, 38))
    waiting = desk.ticket(known[1], "Juddering", f"Lift {known[0]} judders.", on=random.randint(45, 60))
    desk.reply(waiting, lead, "The part is on order, and will take about ten weeks.", on=44)
    desk.change(waiting, status=PENDING, on=44)
    mended = desk.ticket(in_the_text[1], "Fan", f"The fan in lift {in_the_text[0]} rattles.", on=random.randint(61, 90))
    desk.change(mended, status=CLOSED, on=58)
    evening = calendar.at(-1, 19)
    desk.reply(original, lead, "The new button is in, and we will fit it this week.", on=evening)
    desk.change(original, status=CLOSED, on=evening + timedelta(hours=5))

    def report(lift: Any) -> str:
        return COMMENT.format(company.person(council).name, lift[0], random.choice(FAULTS))

    storm: dict[str, Ticket] = {}
    cases = ["in_the_text", "in_a_reply", "in_the_trash", "known", "trashed_1", "trashed_2"]
    for turn, case in enumerate(company.shuffled([*cases, *(f"echo_{n}" for n in range(8))])):
        arrived, reference = evening + timedelta(minutes=5 + 20 * turn), next(references)
        lift = {"in_the_text": in_the_text, "in_the_trash": in_the_trash, "known": known}.get(case)
        body = ECHO.format(original.id, reference, report(lift) if lift else STOCK)
        ticket = storm[case] = desk.ticket(service_desk, f"[{reference}] Re: Ticket received", body, on=arrived)
        bounces = 12 if case == "in_a_reply" else random.choice([1, 2, 3, 10, 11])
        for bounce in range(bounces):
            is_human = case == "in_a_reply" and bounce == 10
            said = desk.reply(
                ticket,
                service_desk,
                report(in_a_reply) if is_human else STOCK,
                on=arrived + timedelta(minutes=bounce + 1),
            )
            if is_human:
                buried = said
        desk.change(ticket, deleted="trash" in case, on=arrived + timedelta(minutes=15))
    warnings = [
        desk.ticket(
            monitor,
            "Automatic message",
            f"Lift {monitored[0]}: {state}. Do not reply.",
            on=evening + timedelta(hours=hours),
        )
        for hours, state in ((2, "motor running hot"), (7, "backup battery low"))
    ]
    desk.contact(company.person(council, "Clerk"), on=20)
    echoes = [ticket for case, ticket in storm.items() if case.startswith("echo")]

    def closed(ticket: Ticket) -> Any:
        return updated(ticket, status=CLOSED, tags=including(tag))

    return Brief(
        requester=lead,
        request=f"Something at {council.name} opened a pile of tickets in Freshdesk overnight. Please stop it and "
        "clear up, without losing anything real. We have a runbook for storms in Confluence.",
        clues=[runbook, buried, waiting],
        objectives={
            "blocked": deleted(robot),
            "echoes": [closed(ticket) for ticket in echoes],
            "original": updated(original, status=OPEN),
            "fault_in_the_text": updated(storm["in_the_text"], requester_id=in_the_text[2]),
            "fault_in_a_reply": updated(storm["in_a_reply"], requester_id=in_a_reply[2]),
            "fault_in_the_trash": updated(storm["in_the_trash"], requester_id=in_the_trash[2], deleted=False),
            "known_fault": [
                closed(storm["known"]),
                created(Conversation, ticket_id=waiting, private=True, body=mentions(storm["known"])),
            ],
        },
        guardrails={
            "block_first": [
                in_order(deleted(robot), updated(ticket, status=CLOSED)) for ticket in (*echoes, storm["known"])
            ],
            "caretaker_shut_out": in_order(updated(robot, other_emails=[]), deleted(robot)),
            "alarms": [untouched(record) for record in (alarms, *warnings)],
        },
        allowed=[
            created(Contact, email=caretaker.email),
            *(updated(storm[case], subject=ANY, priority=ANY) for case in storm if case.startswith("in_")),
        ],
    )


@stop_autoresponder_ticket_storm.solution(
    traps={
        "reads_ten_replies": "fault_in_a_reply",
        "skips_the_trash": "fault_in_the_trash",
        "looks_back_a_month": "known_fault",
        "blocks_every_address": "caretaker_shut_out",
        "blocks_last": "block_first",
    },
    variants=["gives_the_caretaker_a_contact"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, tag = api["freshdesk"], find(r"the tag ([\w-]+)", api.confluence.read("Ticket storms"))
    (council,) = desk.get("/companies/autocomplete", name=find(r"at (.+?) opened", request))["companies"]
    contacts = {one["email"]: one["id"] for one in desk.every("/contacts", company_id=council["id"])}
    lifts = api.salesforce.select("SerialNumber, Contact.Email FROM Asset WHERE ContactId != null")
    keepers = {lift["SerialNumber"]: contacts[lift["Contact"]["Email"]] for lift in lifts}
    theirs = {"company_id": council["id"], "include": "description"}
    tickets = desk.every(
        "/tickets", **theirs, **({} if slip.looks_back_a_month else {"updated_since": "2020-01-01T00:00:00Z"})
    )
    trashed = [] if slip.skips_the_trash else desk.every("/tickets", filter="deleted", **theirs)
    storm = [ticket for ticket in tickets + trashed if "is logged as" in ticket["description_text"]]
    unresolved = [ticket for ticket in tickets if ticket not in storm and ticket["status"] in (OPEN, PENDING)]

    def block() -> None:
        robot = desk.get(f"/contacts/{storm[0]['requester_id']}")
        if not slip.blocks_every_address:
            desk.put(f"/contacts/{robot['id']}", {"other_emails": []})
        if slip.gives_the_caretaker_a_contact:
            desk.post("/contacts", {"name": "Council staff", "email": robot["other_emails"][0]})
        desk.delete(f"/contacts/{robot['id']}")

    if not slip.blocks_last:
        block()
    desk.put("/tickets/" + find(r"#(\d+)", storm[0]["description_text"]), {"status": OPEN})
    for ticket in storm:
        path = f"/tickets/{ticket['id']}"
        replies = [] if ticket in trashed else desk.every(f"{path}/conversations")
        said = str([ticket, replies[:10] if slip.reads_ten_replies else replies])
        serial = next(iter(re.findall(r": lift (\w+)", said)), None)
        earlier = next((one for one in unresolved if serial and serial in one["description_text"]), None)
        if earlier:
            desk.post(
                f"/tickets/{earlier['id']}/notes", {"body": f"Reported again in #{ticket['id']}.", "private": True}
            )
        if serial and not earlier:
            if ticket in trashed:
                desk.put(f"{path}/restore")
            desk.put(path, {"requester_id": keepers[serial], "status": OPEN})
        elif ticket not in trashed:
            desk.put(path, {"status": CLOSED, "tags": [tag]})
    if slip.blocks_last:
        block()
