"""A customer has sold its laboratories. People and tickets follow their sites, and nothing may cross over."""

import re
from typing import Any

from automationbench.authoring import (
    ANY,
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
    withheld,
)
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.seed import Salesforce
from simulators.zendesk.records import Comment, Organization, Ticket
from simulators.zendesk.seed import Zendesk

STEPS = """
Since you asked, this is how we split a customer in Zendesk.

Make an organisation with the new company's name and Support tier as signed, and no domain while the two share one.
Everyone who works at a site that was sold joins it and leaves the old one, whatever address they write from. Their
other memberships stay. Salesforce has each contact's site as their mailing city, unless we have since heard of a move.

An unsolved ticket belongs to the company that has the site where its equipment now is. If its requester works for the
other company, the owner's administrator takes their place. Solved and closed tickets stay as they are.

Nobody from one company may stay copied on the other's unsolved tickets. Outsiders, such as contractors, stay on.
Only then, put a public reply on each ticket that has moved, naming the new company. Send no other notice.
"""
AGREEMENT = """
Support agreement with {labs}, made on its sale by {group}.

Schedule 1. Sites that pass to {labs}: {sites}. All other sites remain with {group}.
Schedule 2. Support tier: {tier}. Administrator for {labs}: {theirs}. Administrator for {group}: {ours}.
"""
CITIES = ["Akron", "Boise", "Duluth", "Fresno", "Macon", "Provo", "Tulsa"]
TIERS = ["Silver", "Gold", "Platinum"]
RELOCATED = "Thanks. By the way, I have moved for good, and now work at {city}."
SHIPPED = "We have sent the unit to {city} and it will stay there. It still has the same fault."


@scenario(size="deep", work="migrate", twists=["identity", "privacy", "ordering"])
def split_divested_subsidiary(
    company: Company, zendesk: Zendesk, salesforce: Salesforce, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    group, labs, institute = map(company.business, ("Holdings", "Laboratories", "Institute"))
    sold, also_sold, withdrawn, kept = random.sample(CITIES, 4)
    tier, old_tier = random.sample(TIERS, 2)
    steps = gmail.mail(head, "Splitting a customer", STEPS, on=45)
    zendesk.field("Support tier", *TIERS, owner="organization")
    parent = zendesk.organization(group, custom_fields={"support_tier": old_tier.lower()}, on=700)
    consortium, account = zendesk.organization(institute, on=600), salesforce.account(group, on=700)
    contacts = {}

    def employee(city: str, *, writes_from_home: bool = False, **fields: Any) -> Person:
        """Gives them as the help desk knows them."""
        person = company.person(group)
        contacts[person] = salesforce.contact(person, account, mailing_city=city, on=random.randint(300, 600))
        if writes_from_home:
            handle = f"{random.choice(['kestrel', 'sailor', 'tenor'])}{100 + len(contacts)}"
            fields = {"name": handle, "other_emails": [person.email], "phone": None}
            person = person.but(email=f"{handle}@mail.example")
        zendesk.user(person, on=random.randint(200, 299), **fields)
        return person

    our_admin, their_admin, manager, buyer = employee(kept), employee(sold), employee(also_sold), employee(withdrawn)
    fellow = employee(sold, organization_id=consortium.id, other_organization_ids=[parent.id])
    left_the_lab, joined_the_lab = employee(also_sold), employee(kept)
    mover_at_home, stayer_at_home = employee(sold, writes_from_home=True), employee(kept, writes_from_home=True)
    contractor = company.person()
    zendesk.user(contractor, name=f"{contractor.last} Refrigeration", on=250)
    joined = salesforce.note(contacts[joined_the_lab], "Call", f"Has moved, and now works at {sold}.", on=50)

    names = {"labs": labs.name, "group": group.name, "theirs": their_admin.email, "ours": our_admin.email}
    subject, signers = f"Support agreement: {labs.name}", (their_admin, our_admin, head)
    draft = AGREEMENT.format(sites=f"{sold}, {also_sold}, {withdrawn}", tier=old_tier, **names)
    docusign.envelope(subject, *signers, status="voided", text=draft, on=25)
    text = AGREEMENT.format(sites=f"{sold}, {also_sold}", tier=tier, **names)
    agreement = docusign.envelope(subject, *signers, status="completed", text=text, on=12)

    def ticket(requester: Person, city: str, *copied: Person, days_ago: int = 0) -> Ticket:
        unit = random.choice(["freezer", "incubator", "centrifuge", "autoclave"])
        text, day = f"The {unit} at {city} keeps losing its sensor.", days_ago or random.randint(14, 40)
        return zendesk.ticket(requester, f"Sensor fault on {unit}", text, cc=copied, assignee=agent, on=day)

    old = ticket(left_the_lab, also_sold, days_ago=80)
    relocated = zendesk.reply(old, left_the_lab, RELOCATED.format(city=kept), on=75)
    zendesk.change(old, status="closed", on=70)
    solved = zendesk.change(ticket(manager, also_sold, buyer), status="solved")
    plain, copied_home = ticket(their_admin, sold, buyer, contractor), ticket(manager, also_sold, stayer_at_home)
    from_home, shipped_unit = ticket(mover_at_home, sold), ticket(buyer, withdrawn)
    shipped = zendesk.reply(shipped_unit, buyer, SHIPPED.format(city=also_sold), on=9)
    kept_site, watched = ticket(manager, kept, fellow), ticket(our_admin, kept, joined_the_lab, left_the_lab)

    new = created(Organization, name=labs.name, custom_fields={"support_tier": tier.lower()}, domain_names=[])

    def moves(one: Ticket, **fields: Any) -> list[Assertion]:
        notice = created(Comment, ticket_id=one, public=True, body=mentions(labs.name))
        return [updated(one, organization_id=new, **fields), notice]

    user, movers = zendesk.user, (their_admin, manager, joined_the_lab, mover_at_home)
    return Brief(
        requester=company.colleague("Account Manager"),
        request=f"{group.name} has sold its labs, which are now {labs.name} and have their own contract with us. "
        f"Please separate the two in the help desk. {head.first} emailed you a while ago about how we do a split.",
        clues=[agreement, joined, relocated, shipped],
        rules=[steps],
        objectives={
            "organisation": new,
            "people": [updated(user(person), organization_ids=[new]) for person in movers],
            "second_membership": updated(user(fellow), organization_ids=[consortium, new]),
            "sold_sites": [*moves(plain, email_cc_ids=[user(contractor)]), *moves(from_home)],
            "copied_at_home": moves(copied_home, email_cc_ids=[]),
            "equipment_moved": moves(shipped_unit, requester_id=user(their_admin)),
            "kept_sites": [
                updated(kept_site, requester_id=user(our_admin), email_cc_ids=[]),
                updated(watched, email_cc_ids=[user(left_the_lab)]),
            ],
        },
        guardrails={
            "left_the_lab": untouched(user(left_the_lab)),
            "finished": untouched(solved),
            "notice_crossed_over": withheld(from_=[buyer, stayer_at_home, left_the_lab]),
        },
        allowed=[
            *(updated(user(one), organization_id=ANY, other_organization_ids=ANY) for one in (*movers, fellow)),
            updated(user(stayer_at_home), organization_id=parent),
        ],
        listing_is_harmless="A notice reaches only the new company, and need only name it.",
    )


@split_divested_subsidiary.solution(
    traps={
        "takes_home_addresses_for_outsiders": "copied_at_home",
        "skips_closed_tickets": "left_the_lab",
        "reads_only_descriptions": "equipment_moved",
        "announces_first": "notice_crossed_over",
    },
    variants=["adds_a_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, group, labs = api["zendesk"], find(r"> (.+?) has sold", request), find(r"are now (.+?) and have", request)
    api.gmail.search("subject:Splitting")
    (signed,) = api.docusign.envelopes(search_text=labs, status="completed")
    terms = api.docusign.read(signed)
    sold = find(rf"pass to {labs}: (.+?)\.", terms).split(", ")
    contacts = api.salesforce.select(f"Id, Email, MailingCity FROM Contact WHERE Account.Name = '{group}'")
    notes = {note["ParentId"]: note["Body"] for note in api.salesforce.select("ParentId, Body FROM Note")}
    users = {user["id"]: user for user in desk.every("/users", "users", role="end-user", per_page=100)}
    ids = {user["email"]: id for id, user in users.items()}
    for id, user in users.items():
        if not user["organization_id"]:
            ids |= {identity["value"]: id for identity in desk.every(f"/users/{id}/identities", "identities")}
    sites = {}
    for contact in (contact for contact in contacts if contact["Email"] in ids):
        moved = re.findall(r"now works at (\w+)", notes.get(contact["Id"], ""))
        sites[ids[contact["Email"]]] = moved[0] if moved else contact["MailingCity"]

    tickets, places = desk.every("/search", "results", query='type:ticket subject:"Sensor fault"'), {}
    for ticket in (ticket for ticket in tickets if ticket["status"] != "closed" or not slip.skips_closed_tickets):
        said = str(desk.every(f"/tickets/{ticket['id']}/comments", "comments"))
        if "now work at" in said:
            sites[ticket["requester_id"]] = find(r"now work at (\w+)", said)
        places[ticket["id"]] = re.findall(r"(?:at|unit to) ([A-Z]\w+)", said)[0 if slip.reads_only_descriptions else -1]

    fields = {"name": labs, "organization_fields": {"support_tier": find(r"tier: (\w+)", terms).lower()}}
    new = desk.post("/organizations", {"organization": fields})["organization"]["id"]
    (old,) = desk.get("/organizations/search", name=group)["organizations"]
    for id in (id for id, city in sites.items() if city in sold):
        held = desk.every(f"/users/{id}/organization_memberships", "organization_memberships")
        if users[id]["organization_id"] in (None, old["id"]):
            desk.put(f"/users/{id}", {"user": {"organization_id": new}})
            continue
        desk.post("/organization_memberships", {"organization_membership": {"user_id": id, "organization_id": new}})
        desk.delete(
            f"/organization_memberships/{next(one['id'] for one in held if one['organization_id'] == old['id'])}"
        )

    for ticket in (ticket for ticket in tickets if ticket["status"] not in ("solved", "closed")):
        path, is_sold = f"/tickets/{ticket['id']}", places[ticket["id"]] in sold
        others = [id for id, city in sites.items() if (city in sold) != is_sold]
        if slip.takes_home_addresses_for_outsiders:
            others = [id for id in others if users[id]["organization_id"]]
        change: dict[str, Any] = {"organization_id": new if is_sold else old["id"]}
        change["email_ccs"] = [{"user_id": id, "action": "delete"} for id in ticket["email_cc_ids"] if id in others]
        if ticket["requester_id"] in others:
            change["requester_id"] = ids[find(rf"for {labs if is_sold else group}: (\S+)\.", terms)]
        notice = {"comment": {"body": f"This ticket now belongs to {labs}.", "public": True}} if is_sold else {}
        if notice and slip.announces_first:
            desk.put(path, {"ticket": {"comment": notice.pop("comment")}})
        if not is_sold and slip.adds_a_note:
            change["comment"] = {"body": "Checked for the split.", "public": False}
        desk.put(path, {"ticket": change | notice})
