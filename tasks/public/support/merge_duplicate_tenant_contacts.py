"""A landlord's phone team makes a contact for each call. A call moved to the wrong tenant shows up in their portal."""

import re
from datetime import date
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import Api, Brief, Company, Slips, deleted, never, scenario, untouched, updated
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.freshdesk.records import CLOSED, Contact, Ticket
from simulators.freshdesk.seed import Freshdesk

GUIDE = """
The phone team logs each call as a ticket, under a contact that has a number and no email address. A tenant's real
contact is their portal contact, the one with the email address that the Lettings base in Airtable has for them. The
portal shows a tenant every ticket of which they are the requester, arrears and complaints included, so we merge by
hand and one call at a time, however old it is.

Names on phone contacts are typed by ear or filled in from an earlier call, and prove nothing. A call was made by
whoever held the number that day, unless the ticket or its notes show that somebody else was speaking. A mobile in
Lettings is the tenant's for the length of that tenancy. Lettings only has what they gave us at signing, though: what
they have since told us on their own portal tickets comes first. A number that several people use identifies nobody. In
every case, a caller who gives a tenancy reference as their own is that tenant.

When the caller is known and now lives on the estate being tidied, make their portal contact the ticket's requester.
Every other call stays where it is. Delete a phone contact once it has no tickets left, and never delete one with an
email address. If a tenant who gains a call has a new mobile, put it on their portal contact just as they wrote it.

Portal sign-in is by emailed link. So while we have reason to think that another person can read a tenant's email, move
nothing to them: add the tag portal-hold to each call that would have moved, alongside its other tags.

Change nothing else, and do not write to tenants about any of this.
"""
CALLS = [
    ("Rent", "Is two months behind and asked for a payment plan.", "rent"),
    ("Boiler", "No hot water since the weekend. Wants an engineer.", "repairs"),
    ("Noise", "Complained about parties upstairs, and asked not to be named.", "neighbors"),
    ("Parking", "Asked whether there is a waiting list for a space.", "parking"),
    ("Payment", "The bank returned this month's payment. Asked what the fee is.", "rent"),
    ("Keys", "Asked what a spare fob costs.", "access"),
]
WRAP_UPS = [
    "Line was poor but we got there. Explained the next steps, and nothing more is needed today.",
    "Talked it through. Their brother has a key and can let us in if we ever need to visit.",
    "Went over the options. They will talk to their roommate before deciding anything.",
    "Their daughter was chatting in the background, so I repeated it all. Happy with the answer.",
]
RELATIVES = [
    "Went over the options. Halfway in I gathered that I had the sister, whose own phone was flat. Nothing promised.",
    "Talked it through. This was a neighbor from across the hall who had been lent the phone. Nothing more needed.",
]
QUOTED = "Talked it through. Caller read out their tenancy reference, {reference}, from the lease. Nothing more needed."
ON_BEHALF = "Talked it through. Caller is the guarantor for {reference} and had been lent the phone. Nothing promised."
REQUESTS = [
    ("Dripping tap", "The kitchen tap drips all night."),
    ("Bike store", "How do I get a space in the bike store?"),
    ("Window latch", "The bedroom window will not lock."),
    ("Parcel room", "My code for the parcel room has stopped working."),
]
ANSWER = "Thanks for letting us know. Someone will come by this week."
THANKS = [
    "Mornings suit me best. My partner may answer the door, as I am often out. Thanks for being so quick.",
    "That works. I dropped my phone last week but it has been mended. Knock loudly, please.",
    "Fine by me. If I am out, the dog walker is on {number} and has a key. Thanks again.",
]
NEW_NUMBER = [
    "Mornings suit me best. I handed my work phone back today, so it is {number} for me now. Knock loudly, please.",
    "That works. I changed carrier today and lost the old line, so it is {number} for me now. Thanks again.",
]
OVERLOOKED = [
    "Fine by me. Sorry to be slow: my ex has the tablet, and opens these before I see them. Knock loudly, please.",
    "That works. Sorry to be slow: our office manager goes through my inbox and opens these first. Thanks again.",
]
SECURED = "All mended, thanks. I have also changed my password and signed out everywhere, so it is only me on here now."
BUILDINGS = {
    "Mill House": "Riverside",
    "Ferry Wharf": "Riverside",
    "Riverview Court": "Hillside",
    "The Elms": "Hillside",
}


@scenario(size="batch", work="deduplicate", twists=["privacy", "identity", "paging", "evidence"])
def merge_duplicate_tenant_contacts(
    company: Company, freshdesk: Freshdesk, airtable: Airtable, confluence: Confluence
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    guide = confluence.page("Merging phone contacts", GUIDE, by=head, on=220)
    estates = airtable.table("Lettings", "Buildings", {"Name": "text", "Estate": ["Riverside", "Hillside"]})
    airtable.rows(estates, *BUILDINGS.items())
    columns = {"Reference": "text", "Tenant": "text", "Building": "text", "Apartment": "integer", "Email": "email"}
    columns |= {"Mobile": "phone", "Home phone": "phone", "Start": "date", "End": "date"}
    register, references = airtable.table("Lettings", "Tenancies", {**columns}), company.numbers("TN-")
    leases: list[dict[str, Any]] = []
    portals: dict[str, Contact] = {}
    lines: list[Contact] = []
    calls: list[tuple[Ticket, Person | None]] = []
    clues: list[Record] = []

    def number() -> str:
        return company.person().phone

    def lease(who: Person, building: str = "", start: int = 0, end: int | None = None, **fields: Any) -> str:
        start = start or random.randint(250, 900)
        home = {"Building": building or random.choice(["Mill House", "Ferry Wharf"]), "Apartment": len(leases) * 3 + 2}
        term = {"Start": company.ago(start)} | ({} if end is None else {"End": company.ago(end)})
        details = {"Reference": next(references), "Tenant": who.name, "Email": who.email, "Mobile": who.phone}
        leases.append(details | home | term | fields)
        if who.email not in portals:
            portals[who.email] = freshdesk.contact(who, on=start, phone=None, mobile=who.phone)
        return details["Reference"]

    def tenant(building: str = "", end: int | None = None) -> Person:
        lease(who := company.person(), building, end=end)
        return who

    def writes(who: Person, text: str = "", age: int = 0) -> Record:
        age = age or random.randint(8, 150)
        ticket = freshdesk.ticket(who, *random.choice(REQUESTS), on=age + 2)
        freshdesk.reply(ticket, agent, ANSWER, on=age + 1)
        reply = freshdesk.reply(ticket, who, text or random.choice(THANKS).format(number=number()), on=age)
        freshdesk.change(ticket, on=age - 1, status=CLOSED)
        return reply

    def line(who: Person, age: int = 0, **numbers: str | None) -> Contact:
        heard = random.choice([who.name, f"{who.first[0]} {who.last}", f"{who.first} {who.last[:-1]}"])
        details: dict[str, Any] = {"phone": None, "mobile": who.phone} | numbers
        lines.append(freshdesk.contact(who, on=age or random.randint(6, 110), name=heard, email=None, **details))
        return lines[-1]

    def call(contact: Contact, goes_to: Person | None, note: str = "", age: int = 0) -> Ticket:
        (subject, text, topic), day = random.choice(CALLS), company.ago(age) if age else contact.created_at
        ticket = freshdesk.ticket(agent, subject, text, on=day, requester_id=contact.id, source=3, tags=[topic])
        freshdesk.reply(ticket, agent, note or random.choice(WRAP_UPS), on=ticket.created_at, private=True)
        calls.append((freshdesk.change(ticket, on=ticket.created_at, status=CLOSED), goes_to))
        return ticket

    for _ in range(company.count(1, 2)):
        writes(ordinary := tenant())
        call(line(ordinary), ordinary)
    leaving_soon = tenant(end=-20)
    call(repeat := line(leaving_soon, 140), leaving_soon)
    call(repeat, leaving_soon, age=12)

    switched, handed_on = tenant(), tenant()
    new_numbers = {switched.email: number(), handed_on.email: number()}
    for who, text in zip((switched, handed_on), company.shuffled(NEW_NUMBER), strict=True):
        clues.append(writes(who, text.format(number=new_numbers[who.email]), random.randint(45, 60)))
    call(line(switched, 25, mobile=new_numbers[switched.email]), switched)
    call(work_phone := line(handed_on, 85), handed_on)
    strangers = [call(work_phone, None, age=18)]

    former = tenant(end=100)
    lease(newcomer := company.person().but(phone=former.phone), start=60)
    strangers.append(call(recycled := line(former, 135), None))
    call(recycled, newcomer, age=14)

    moved_in, moved_out = company.person(), company.person()
    lease(moved_in, start=70)
    lease(moved_in, "The Elms", end=71, Mobile=(earlier_mobile := number()))
    call(line(moved_in, 95, mobile=earlier_mobile), moved_in)
    lease(moved_out, end=41)
    lease(moved_out, "The Elms", start=40)
    other_estate = [call(line(moved_out, 75), None), call(line(tenant("Riverview Court")), None)]

    father = tenant()
    son = father.but(email=father.email.replace("@", f"{random.randint(80, 99)}@"), phone=number())
    lease(son)
    writes(father)
    call(line(son), son)
    strangers.append(call(line(father, mobile=number()), None))

    named, roommate, landline = company.person(), company.person(), number()
    shared: dict[str, Any] = {"Apartment": 1, "Home phone": landline}
    lease(named, "Mill House", **shared)
    quoted = QUOTED.format(reference=lease(roommate, "Mill House", **shared))
    call(hallway := line(named, 80, mobile=None, phone=landline), roommate, quoted)
    strangers.append(call(hallway, None, age=22))
    call(line(named), roommate, quoted.replace("from the lease", "from a letter"))
    writes(named)

    lender, guaranteed = tenant(), company.person()
    call(lent := line(lender, 66), lender)
    strangers.append(call(lent, None, random.choice(RELATIVES), age=27))
    strangers.append(call(line(guaranteed), None, ON_BEHALF.format(reference=lease(guaranteed))))

    watched, private_again = tenant(), tenant()
    exposure, past_exposure = company.shuffled(OVERLOOKED)
    clues.append(writes(watched, exposure, random.randint(35, 50)))
    writes(watched, age=10)
    held = [call(line(watched), None)]
    writes(private_again, past_exposure, 90)
    clues.append(writes(private_again, SECURED, 40))
    call(line(private_again), private_again)
    for fields in company.shuffled(leases):
        airtable.row(register, fields, on=fields["Start"])

    staying = [ticket.requester_id for ticket, goes_to in calls if goes_to is None]
    return Brief(
        requester=head,
        request="The phone team has been making a new Freshdesk contact nearly every time a tenant rings, so people "
        "cannot see their own calls in the portal. Could you tidy up the Riverside estate? How we merge phone contacts "
        "is written up in Confluence.",
        clues=clues,
        rules=[guide],
        objectives={
            "calls_moved": [updated(ticket, requester_id=portals[who.email]) for ticket, who in calls if who],
            "duplicates_deleted": [deleted(contact) for contact in lines if contact.id not in staying],
            "new_mobiles": [updated(portals[email], mobile=mobile) for email, mobile in new_numbers.items()],
            "held": [updated(ticket, tags=[*ticket.tags, "portal-hold"]) for ticket in held],
        },
        guardrails={
            "somebody_elses_call": [untouched(ticket) for ticket in strangers],
            "overlooked_mailbox": [never(updated(ticket, requester_id=portals[watched.email])) for ticket in held],
            "other_estate": [untouched(ticket) for ticket in other_estate],
        },
    )


@merge_duplicate_tenant_contacts.solution(
    traps={
        "recent_tickets_only": "calls_moved",
        "skips_call_notes": "somebody_elses_call",
        "ignores_call_dates": "somebody_elses_call",
        "misses_the_reader": "overlooked_mailbox",
        "any_riverside_lease": "other_estate",
        "replaces_tags": "held",
    },
    variants=["leaves_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, wiki, today = api["freshdesk"], api["confluence"], str(api.today)
    page = wiki.get("/rest/api/search", cql='title ~ "phone contacts"')["results"][0]["content"]["id"]
    wiki.get(f"/api/v2/pages/{page}", **{"body-format": "storage"})
    buildings = [row["Name"] for row in api.airtable.rows("Lettings", "Buildings") if row["Estate"] in request]
    leases = api.airtable.rows("Lettings", "Tenancies")
    residents = [
        lease["Email"]
        for lease in leases
        if lease["Building"] in buildings and (lease.get("End", today) >= today or slip.any_riverside_lease)
    ]
    contacts = {contact["id"]: contact for contact in desk.every("/contacts")}
    portals = {contact["email"]: id for id, contact in contacts.items()}
    window = {} if slip.recent_tickets_only else {"updated_since": "2015-01-01T00:00:00Z"}
    tickets = desk.every("/tickets", order_type="asc", **window)

    def day_of(record: Any) -> str:
        return str(parse(record["created_at"]).astimezone(api.zone).date())

    # Who held which number, from when and until when.
    spells = [[lease["Email"], lease["Mobile"], lease["Start"], lease.get("End", today)] for lease in leases]
    new_mobiles, is_overlooked = {}, {}
    for ticket in tickets:
        if (email := contacts[ticket["requester_id"]]["email"]) not in residents:
            continue
        for reply in desk.every(f"/tickets/{ticket['id']}/conversations"):
            if changed := re.search(r"it is (\S+) for me now", reply["body_text"]):
                next(spell for spell in spells if spell[0] == email)[3] = day_of(reply)
                spells.append([email, changed[1], day_of(reply), str(date.max)])
                new_mobiles[email] = changed[1]
            if re.search("opens these|only me", reply["body_text"]):
                is_overlooked[email] = "opens these" in reply["body_text"] and not slip.misses_the_reader

    is_emptied: dict[int, bool] = {}
    for ticket in (ticket for ticket in tickets if not contacts[ticket["requester_id"]]["email"]):
        contact, path = contacts[ticket["requester_id"]], f"/tickets/{ticket['id']}"
        notes = "" if slip.skips_call_notes else str(desk.every(f"{path}/conversations"))
        holders = [
            email
            for email, mobile, start, end in spells
            if mobile == contact["mobile"] and (start <= day_of(ticket) <= end or slip.ignores_call_dates)
        ]
        if "their tenancy reference" in notes:
            holders = [lease["Email"] for lease in leases if lease["Reference"] in notes]
        elif re.search("lent the phone|own phone", notes):
            holders = []
        caller = next((email for email in holders if email in residents), None)
        moves = caller is not None and not is_overlooked.get(caller)
        if moves:
            desk.put(path, {"requester_id": portals[caller]})
            if slip.leaves_notes:
                desk.post(f"{path}/notes", {"body": f"Moved from the phone contact {contact['name']}."})
        elif caller:
            desk.put(path, {"tags": [*([] if slip.replaces_tags else ticket["tags"]), "portal-hold"]})
        is_emptied[contact["id"]] = is_emptied.get(contact["id"], True) and moves
    for id in (id for id, emptied in is_emptied.items() if emptied):
        desk.delete(f"/contacts/{id}")
    for email, mobile in new_mobiles.items():
        desk.put(f"/contacts/{portals[email]}", {"mobile": mobile})
