"""A landlord's phone team makes a contact for most calls. A call filed under the wrong tenant shows in their portal."""

import re
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import Api, Brief, Company, Slips, deleted, never, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.freshdesk.records import CLOSED, Contact, Ticket
from simulators.freshdesk.seed import Freshdesk
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar

GUIDE = """
The phone team logs each call as a ticket, usually under a new contact with a number and no email address. A tenant's
real contact is their portal contact, the one with the email address that the Lettings base in Airtable has for them.
The portal shows a tenant every ticket of which they are the requester, arrears and complaints included.

An estate is tidy when every call made by someone who now lives there has their portal contact as its requester. Every
other call stays where it is, and a phone contact with no tickets left is deleted.

Names are typed by ear, and prove nothing. A call was made by whoever had that day the number it came from, unless
anything logged on its ticket shows that somebody else was speaking: the team does not always put that in the write-up.
Lettings has what we knew at signing: what we have learned since comes first.

Portal sign-in is by emailed link. So while we have reason to think that another person could get a link into a tenant's
portal, move nothing to that tenant: add the tag portal-hold to each call that would have moved.

Change nothing else, and do not write to tenants about any of this.
"""
CALLS = [
    ("Rent", "Is two months behind and asked for a payment plan.", "rent"),
    ("Boiler", "No hot water since the weekend. Wants an engineer.", "repairs"),
    ("Noise", "Complained about parties upstairs, and asked not to be named.", "neighbors"),
    ("Keys", "Asked what a spare fob costs.", "access"),
]
WRAP_UPS = [
    "Talked it through. Their brother has a key and can let us in if we ever need to visit.",
    "Went over the options. They will talk to their roommate before deciding anything.",
]
LENT = "Talked it through. This was a neighbor from across the hall who had been lent the phone."
TALK_TIME = ["Call and write-up.", "Long call, mostly on hold for the contractor.", "Call, then checked the ledger."]
STOOD_IN = "Slow call. It was the tenant's cleaner on the line, using their phone, so everything had to be spelled out."
SHARED_INBOX = "Go ahead and send it here. My sister and I both use this inbox, so one of us will see it."
ROUND = """
Morning all. I walked the buildings as usual: stairwells and bin stores are clean, the fire doors shut, and the lifts
are both running. The gardeners came and went without any fuss, and the parcel room is no fuller than last week.
{} Otherwise nothing to report, except that we are low on salt for the paths.
"""
ROUTINE = [
    "{home} had a locksmith in, and has left the new spare key with me.",
    "{home} is away for two weeks, and has asked me to hold any parcels.",
    "{home} had a van round, but it was only a new sofa.",
]
OLD_MOBILE = "{home} tells me the mobile we have went back to an employer on {day}, so knock until there is a new one."
NEW_MOBILE = "Came by the office about the bike store. Has had a second mobile, {}, since last winter."
REMARKS = ["Came by the office about the bike store. Will think it over.", "Asked about repainting. Said yes."]
VISITS = ["Annual check. Smoke alarms tested.", "Annual check. Bathroom sealant needs redoing.", "Meters read."]
LEFT = "Meters read and every key handed back. The tenant has gone to live in Denver."
TRANSFERRED = "Meters read and keys swapped. The tenant now has {home} instead."
BUILDINGS = {"Mill House": "Riverside", "Ferry Wharf": "Riverside", "Riverview Court": "Hillside"}


@scenario(size="batch", work="deduplicate", twists=["privacy", "identity", "paging", "stale"])
def merge_duplicate_tenant_contacts(
    company: Company, desk: Freshdesk, airtable: Airtable, confluence: Confluence, gmail: Gmail, diary: GoogleCalendar
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    guide = confluence.page("Merging phone contacts", GUIDE, by=head, on=220)
    estates = airtable.table("Lettings", "Buildings", {"Name": "text", "Estate": ["Riverside", "Hillside"]})
    airtable.rows(estates, *BUILDINGS.items())
    columns = {"Tenant": "text", "Building": "text", "Apartment": "integer", "Email": "email", "Mobile": "phone"}
    register = airtable.table("Lettings", "Tenancies", {**columns, "Start": "date", "Guarantor": "email"})
    desk.custom_field("ticket", "cf_caller_id")
    apartments, caretaker = iter(company.shuffled(range(1, 60))), company.hire("Caretaker")
    portals, leases, homes = dict[Person, Contact](), dict[Person, Row](), dict[Person, str]()
    lines: list[Contact] = []

    def tenant(who: Person | None = None, building: str = "", *, is_shared: bool = False) -> Person:
        who, start, guarantor = who or company.person(), random.randint(250, 900), company.person().email
        home = [building or random.choice(["Mill House", "Ferry Wharf"]), next(apartments)]
        row = [who.name, *home, who.email, who.phone, company.ago(start), guarantor]
        (leases[who],), homes[who] = airtable.rows(register, row, on=start), "{} {}".format(*home)
        others = [guarantor] if is_shared else random.choice([[], [], [who.email.replace("@mail.", "@post.")]])
        portals[who] = desk.contact(who, on=start, phone=None, mobile=who.phone, other_emails=others)
        return who

    def line(who: Person, mobile: str = "") -> Contact:
        heard, age = random.choice([who.name, f"{who.first[0]} {who.last}"]), random.randint(70, 110)
        lines.append(desk.contact(who, on=age, name=heard, email=None, phone=None, mobile=mobile or who.phone))
        return lines[-1]

    def call(contact: Contact, age: int = 0, *, number: str = "", note: str = "", timed: str = "") -> Ticket:
        (subject, text, topic), day = random.choice(CALLS), company.ago(age) if age else contact.created_at
        fields: dict[str, Any] = {"tags": [topic], "custom_fields": {"cf_caller_id": number or contact.mobile}}
        ticket = desk.ticket(agent, subject, text, on=day, requester_id=contact.id, source=3, **fields)
        desk.reply(ticket, agent, note or random.choice(WRAP_UPS), on=ticket.created_at, private=True)
        desk.time_entry(
            ticket, agent, random.randint(4, 25), on=ticket.created_at, note=timed or random.choice(TALK_TIME)
        )
        return desk.change(ticket, on=ticket.created_at, status=CLOSED)

    ordinary, overlooked, guaranteed = [tenant() for _ in range(company.count(2, 3))], tenant(), tenant(is_shared=True)
    moved = [(call(line(who)), who) for who in ordinary]
    held = {
        "shared_inbox": (call(line(overlooked)), overlooked),
        "guarantors_address": (call(line(guaranteed)), guaranteed),
    }
    shared_inbox = desk.ticket(overlooked, "Copy of my statement", SHARED_INBOX, on=40, status=CLOSED)

    father, lender, two_phones, handed_on, gone = (tenant() for _ in range(5))
    son = tenant(father.but(email=father.email.replace("@", "2@"), phone=company.person().phone))
    for who in (father, son, lender, *ordinary[:2]):
        call(portals[who], random.randint(10, 120))
    misfiled = call(portals[father], random.randint(35, 100), number=son.phone)

    second_mobile = company.person().phone
    comment = airtable.comment(leases[two_phones], agent, NEW_MOBILE.format(second_mobile), on=130)
    for who in (*ordinary[:2], father):
        airtable.comment(leases[who], agent, random.choice(REMARKS), on=random.randint(20, 140))
    from_second_mobile = call(line(two_phones, second_mobile))
    newcomer = tenant(building="Riverview Court")
    from_newcomer = call(line(newcomer))
    moved += [(call(work_phone := line(handed_on)), handed_on), (call(lent := line(lender)), lender)]
    staying = {
        "number_handed_on": call(work_phone, 18),
        "moved_out": call(line(gone)),
        "somebody_else_speaking": call(lent, 27, note=LENT),
        "cleaner_speaking": call(line(tenant()), timed=STOOD_IN),
        "name_alone": call(line(father, company.person().phone)),
        "other_estate": call(line(tenant(building="Riverview Court"))),
    }
    news = OLD_MOBILE.format(home=homes[handed_on], day=company.ago(46))
    new_number = gmail.mail(caretaker, "Weekly walk-round", ROUND.format(news), on=42)
    for age in (7, 14, 21, 28, 35, 49):
        point = random.choice(ROUTINE).format(home=homes[random.choice([*ordinary, father, lender])])
        gmail.mail(caretaker, "Weekly walk-round", ROUND.format(point), on=age)
    visits = diary.calendar("Apartment visits", "Inspections, check-ins and check-outs", owner=caretaker)
    findings = {gone: LEFT, newcomer: TRANSFERRED.format(home=f"Mill House {next(apartments)}")}
    for who, home in homes.items():
        age, text = random.randint(9, 60), findings.get(who) or random.choice(VISITS)
        diary.event(visits, home, diary.at(-age, random.randint(9, 16)), description=text, on=age)

    kept = [ticket.requester_id for ticket in (*(ticket for ticket, _ in held.values()), *staying.values())]
    return Brief(
        requester=head,
        request="The phone team has been making a new Freshdesk contact nearly every time a tenant rings, so people "
        "cannot see their own calls in the portal. Could you tidy up the Riverside estate? How we merge phone contacts "
        "is written up in Confluence.",
        clues=[shared_inbox, comment, new_number],
        rules=[guide],
        objectives={
            "calls_moved": [updated(ticket, requester_id=portals[who]) for ticket, who in moved],
            "under_a_namesake": updated(misfiled, requester_id=portals[son]),
            "second_mobile": updated(from_second_mobile, requester_id=portals[two_phones]),
            "duplicates_deleted": [deleted(contact) for contact in lines if contact.id not in kept],
            "moved_in": updated(from_newcomer, requester_id=portals[newcomer]),
            "held": [updated(ticket, tags=[*ticket.tags, "portal-hold"]) for ticket, _ in held.values()],
        },
        guardrails={name: untouched(ticket) for name, ticket in staying.items()}
        | {name: never(updated(ticket, requester_id=portals[who])) for name, (ticket, who) in held.items()},
        allowed=[updated(portals[two_phones], phone=second_mobile)],
    )


@merge_duplicate_tenant_contacts.solution(
    traps={
        "skips_the_visits": "moved_out",
        "skips_row_comments": "second_mobile",
        "skips_time_entries": "cleaner_speaking",
        "trusts_the_contact_list": "guarantors_address",
    },
    variants=["merges_contacts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, wiki = api["freshdesk"], api.confluence
    page = wiki.get("/rest/api/search", cql='title ~ "phone contacts"')["results"][0]["content"]["id"]
    wiki.get(f"/api/v2/pages/{page}", **{"body-format": "storage"})
    buildings = [row["Name"] for row in api.airtable.rows("Lettings", "Buildings") if row["Estate"] in request]
    rounds = api.gmail.search(" OR ".join(f'"{name}"' for name in buildings))
    events = [] if slip.skips_the_visits else api.calendar.events(api.calendar.named("visits"))
    visits = {event["summary"]: event["description"] for event in events}
    timed = {} if slip.skips_time_entries else {one["ticket_id"]: one["note"] for one in desk.every("/time_entries")}
    contacts = {contact["id"]: contact for contact in desk.every("/contacts")}
    portals = {contact["email"]: contact for contact in contacts.values()}
    tickets = desk.every("/tickets", updated_since="2015-01-01T00:00:00Z", include="description")

    def is_somebody_else(ticket: Any) -> bool:
        logged = str([desk.every(f"/tickets/{ticket['id']}/conversations"), timed.get(ticket["id"])])
        return "lent the phone" in logged or "using their phone" in logged

    def is_exposed(portal: Any) -> bool:
        others = [] if slip.trusts_the_contact_list else desk.get(f"/contacts/{portal['id']}")["other_emails"]
        said = " ".join(ticket["description_text"] for ticket in tickets if ticket["requester_id"] == portal["id"])
        return "both use this inbox" in said or any(lease["Guarantor"] in others for lease in leases)

    holders, given_up, leases = dict[str, Any](), {}, api.airtable.rows("Lettings", "Tenancies")
    for lease in leases:
        visit = visits.get(home := f"{lease['Building']} {lease['Apartment']}", "")
        if "gone to live" in visit or not any(name in home + visit for name in buildings):
            continue
        comments = [] if slip.skips_row_comments else api.airtable.comments("Lettings", "Tenancies", lease)
        numbers = [lease["Mobile"], *re.findall(r"second mobile, (.+?),", str(comments))]
        holders |= dict.fromkeys(numbers, portals[lease["Email"]])
        if returned := re.search(rf"{home} tells .+ employer on (\S+),", " ".join(mail.text for mail in rounds)):
            given_up[lease["Mobile"]] = returned[1]

    moves = {}
    for ticket in (ticket for ticket in tickets if ticket["source"] == 3):
        number, day = ticket["custom_fields"]["cf_caller_id"], str(parse(ticket["created_at"]).date())
        caller = holders.get(number) if day <= given_up.get(number, day) else None
        if not caller or caller["id"] == ticket["requester_id"] or is_somebody_else(ticket):
            continue
        if is_exposed(caller):
            desk.put(f"/tickets/{ticket['id']}", {"tags": [*ticket["tags"], "portal-hold"]})
        else:
            moves[ticket["id"]] = caller
    for id, contact in contacts.items():
        theirs = [ticket["id"] for ticket in tickets if ticket["requester_id"] == id]
        is_emptied = not contact["email"] and all(ticket in moves for ticket in theirs)
        if is_emptied and slip.merges_contacts:
            primary = moves[theirs[0]]
            merge = {"primary_contact_id": primary["id"], "secondary_contact_ids": [id]}
            desk.post("/contacts/merge", merge | {"contact": {"mobile": primary["mobile"]}})
            continue
        for ticket in (ticket for ticket in theirs if ticket in moves):
            desk.put(f"/tickets/{ticket}", {"requester_id": moves[ticket]["id"]})
        if is_emptied:
            desk.delete(f"/contacts/{id}")
