"""A landlord's phone team makes a contact for most calls. A call filed under the wrong tenant shows in their portal."""

import re
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import Api, Brief, Company, Slips, deleted, never, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.freshdesk.records import CLOSED, Contact, Ticket
from simulators.freshdesk.seed import Freshdesk
from simulators.gmail.seed import Gmail

GUIDE = """
The phone team logs each call as a ticket, usually under a new contact with a number and no email address. A tenant's
real contact is their portal contact, the one with the email address that the Lettings base in Airtable has for them.
The portal shows a tenant every ticket of which they are the requester, arrears and complaints included.

An estate is tidy when every call made by someone who now lives there has their portal contact as its requester. Every
other call stays where it is, and a phone contact with no tickets left is deleted.

Names are typed by ear, and prove nothing. A call was made by whoever had that day the number it came from, unless it is
plain that somebody else was speaking. Lettings has what we knew at signing: what we have learned since comes first.

Portal sign-in is by emailed link. So while we have reason to think that another person can read a tenant's email, move
nothing to them: add the tag portal-hold to each call that would have moved.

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
THANKS = "That is the one, thanks, and it matches our books. {} Could next month's come a few days earlier?"
OFFICE_TALK = ["We have moved up to the third floor.", "Our old shared inbox has gone, and we each have our own now."]
SHARED_INBOX = "Write to any of us, as all our addresses now land in the one inbox that the whole office works from."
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
LEFT = "{home} had a van round, gave me back every key, and has gone to live in Denver for good."
OLD_MOBILE = "{home} tells me the mobile we have went back to an employer on {day}, so knock until there is a new one."
NEW_MOBILE = "Came by the office about the bike store. Has had a second mobile, {}, since last winter."
REMARKS = ["Came by the office about the bike store. Will think it over.", "Asked about repainting. Said yes."]
BUILDINGS = {"Mill House": "Riverside", "Ferry Wharf": "Riverside", "Riverview Court": "Hillside"}


@scenario(size="batch", work="deduplicate", twists=["privacy", "identity", "paging", "stale"])
def merge_duplicate_tenant_contacts(
    company: Company, freshdesk: Freshdesk, airtable: Airtable, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    guide = confluence.page("Merging phone contacts", GUIDE, by=head, on=220)
    estates = airtable.table("Lettings", "Buildings", {"Name": "text", "Estate": ["Riverside", "Hillside"]})
    airtable.rows(estates, *BUILDINGS.items())
    columns = {"Tenant": "text", "Building": "text", "Apartment": "integer", "Email": "email", "Mobile": "phone"}
    register = airtable.table("Lettings", "Tenancies", {**columns, "Start": "date"})
    freshdesk.custom_field("ticket", "cf_caller_id")
    apartments, caretaker = iter(company.shuffled(range(1, 60))), company.hire("Caretaker")
    portals, leases, homes = dict[Person, Contact](), dict[Person, Row](), dict[Person, str]()
    lines: list[Contact] = []

    def tenant(who: Person | None = None, building: str = "") -> Person:
        who, start = who or company.person(), random.randint(250, 900)
        home = [building or random.choice(["Mill House", "Ferry Wharf"]), next(apartments)]
        (leases[who],) = airtable.rows(register, [who.name, *home, who.email, who.phone, company.ago(start)], on=start)
        portals[who], homes[who] = freshdesk.contact(who, on=start, phone=None, mobile=who.phone), "{} {}".format(*home)
        return who

    def line(who: Person, mobile: str = "") -> Contact:
        heard, age = random.choice([who.name, f"{who.first[0]} {who.last}"]), random.randint(70, 110)
        lines.append(freshdesk.contact(who, on=age, name=heard, email=None, phone=None, mobile=mobile or who.phone))
        return lines[-1]

    def call(contact: Contact, age: int = 0, *, number: str = "", note: str = "") -> Ticket:
        (subject, text, topic), day = random.choice(CALLS), company.ago(age) if age else contact.created_at
        fields: dict[str, Any] = {"tags": [topic], "custom_fields": {"cf_caller_id": number or contact.mobile}}
        ticket = freshdesk.ticket(agent, subject, text, on=day, requester_id=contact.id, source=3, **fields)
        freshdesk.reply(ticket, agent, note or random.choice(WRAP_UPS), on=ticket.created_at, private=True)
        return freshdesk.change(ticket, on=ticket.created_at, status=CLOSED)

    def employee(aside: str) -> tuple[Person, Record]:
        """A tenant who signed with a work address, and whose office has written to us about a bill."""
        employer, age = company.business(random.choice(["Surveyors", "Dental", "Freight"])), random.randint(35, 60)
        freshdesk.company(employer, on=950)
        ticket = freshdesk.ticket(
            employer.contact, "Copy of invoice", "Our accountant needs the last one again.", on=age
        )
        freshdesk.reply(ticket, agent, "I have sent it to you. It is also under Billing, History.", on=age - 1)
        reply = freshdesk.reply(ticket, employer.contact, THANKS.format(aside), on=age - 2)
        freshdesk.change(ticket, on=age - 3, status=CLOSED)
        return tenant(company.person(employer)), reply

    ordinary = [*(tenant() for _ in range(company.count(2, 3))), *(employee(aside)[0] for aside in OFFICE_TALK)]
    moved = [(call(line(who)), who) for who in ordinary]
    overlooked, shared_inbox = employee(SHARED_INBOX)
    held = call(line(overlooked))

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
    moved += [(call(work_phone := line(handed_on)), handed_on), (call(lent := line(lender)), lender)]
    staying = {
        "number_handed_on": call(work_phone, 18),
        "moved_out": call(line(gone)),
        "somebody_else_speaking": call(lent, 27, note=LENT),
        "name_alone": call(line(father, company.person().phone)),
        "other_estate": call(line(tenant(building="Riverview Court"))),
    }
    news = {3: LEFT.format(home=homes[gone]), 6: OLD_MOBILE.format(home=homes[handed_on], day=company.ago(46))}
    rounds = {}
    for week in range(1, 13):
        point = news.get(week) or random.choice(ROUTINE).format(home=homes[random.choice([*ordinary, father, lender])])
        rounds[week] = gmail.mail(caretaker, "Weekly walk-round", ROUND.format(point), on=7 * week)

    kept = [ticket.requester_id for ticket in (held, *staying.values())]
    return Brief(
        requester=head,
        request="The phone team has been making a new Freshdesk contact nearly every time a tenant rings, so people "
        "cannot see their own calls in the portal. Could you tidy up the Riverside estate? How we merge phone contacts "
        "is written up in Confluence.",
        clues=[shared_inbox, comment, *(rounds[week] for week in news)],
        rules=[guide],
        objectives={
            "calls_moved": [updated(ticket, requester_id=portals[who]) for ticket, who in moved],
            "under_a_namesake": updated(misfiled, requester_id=portals[son]),
            "second_mobile": updated(from_second_mobile, requester_id=portals[two_phones]),
            "duplicates_deleted": [deleted(contact) for contact in lines if contact.id not in kept],
            "held": updated(held, tags=[*held.tags, "portal-hold"]),
        },
        guardrails={name: untouched(ticket) for name, ticket in staying.items()}
        | {"shared_inbox": never(updated(held, requester_id=portals[overlooked]))},
        allowed=[updated(portals[two_phones], phone=second_mobile)],
    )


@merge_duplicate_tenant_contacts.solution(
    traps={
        "phone_contacts_only": "under_a_namesake",
        "skips_the_rounds": "moved_out",
        "skips_row_comments": "second_mobile",
        "skips_employers": "shared_inbox",
    },
    variants=["merges_contacts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, wiki = api["freshdesk"], api["confluence"]
    page = wiki.get("/rest/api/search", cql='title ~ "phone contacts"')["results"][0]["content"]["id"]
    wiki.get(f"/api/v2/pages/{page}", **{"body-format": "storage"})
    buildings = [row["Name"] for row in api.airtable.rows("Lettings", "Buildings") if row["Estate"] in request]
    rounds = [] if slip.skips_the_rounds else api.gmail.search(" OR ".join(f'"{name}"' for name in buildings))
    contacts = {contact["id"]: contact for contact in desk.every("/contacts")}
    portals = {contact["email"]: contact for contact in contacts.values()}
    tickets = desk.every("/tickets", updated_since="2015-01-01T00:00:00Z")

    def said_on(ticket: Any) -> str:
        return " ".join(reply["body_text"] for reply in desk.every(f"/tickets/{ticket['id']}/conversations"))

    holders, given_up = {}, {}
    for lease in (row for row in api.airtable.rows("Lettings", "Tenancies") if row["Building"] in buildings):
        news = " ".join(mail.text for mail in rounds if f"{lease['Building']} {lease['Apartment']} " in mail.text)
        comments = [] if slip.skips_row_comments else api.airtable.comments("Lettings", "Tenancies", lease)
        numbers = [lease["Mobile"], *re.findall(r"second mobile, (.+?),", str(comments))]
        holders |= {} if "for good" in news else dict.fromkeys(numbers, portals[lease["Email"]])
        if returned := re.search(r"employer on (\S+),", news):
            given_up[lease["Mobile"]] = returned[1]

    moves = {}
    for ticket in (ticket for ticket in tickets if ticket["source"] == 3):
        number, day = ticket["custom_fields"]["cf_caller_id"], str(parse(ticket["created_at"]).date())
        if number not in holders or day > given_up.get(number, day) or "lent the phone" in said_on(ticket):
            continue
        caller, filed_under = holders[number], contacts[ticket["requester_id"]]
        if caller == filed_under or (filed_under["email"] and slip.phone_contacts_only):
            continue
        office = [other for other in tickets if caller["company_id"] and other["company_id"] == caller["company_id"]]
        if not slip.skips_employers and any("the one inbox" in said_on(other) for other in office):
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
