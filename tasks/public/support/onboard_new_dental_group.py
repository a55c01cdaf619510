"""Sales left a trial half set up in the help desk. It must now match what a dental group signed, and later varied."""

import re
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    either,
    find,
    including,
    mentions,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.docusign.seed import DocuSign
from simulators.freshdesk.records import CLOSED, Contact, Ticket
from simulators.freshdesk.seed import Freshdesk
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce

CHECKLIST = """
Go by the agreement in DocuSign, as it stands today.

1. The customer has one Freshdesk company, so reuse any that Sales made. Give it their legal name, their tier and their
renewal date. Its domains are those of the covered practices that they own, and no others.
2. Its contacts are their own authorised callers, and nobody else. Take others out of the company, but keep them. A
caller whom we already have, under whatever address, keeps that record, which must also hold the listed address.
3. A caller from an outside firm stays with that firm. Put their address in the company's note.
4. Move each unresolved ticket that a caller has raised about the customer's practices to the company, at the priority
for its tier. Change nothing else on it, and write to nobody outside.
5. Put the company's id in Help Desk Id on the Salesforce account of the entity that signed.
"""
AGREEMENT = """
Support agreement with {legal}, trading as {trading}.
Tier: {tier}. Renewal date: {renewal}. Ticket priority is Medium on Silver, High on Gold and Urgent on Platinum.
The customer's Clinical Director, {director}, may change its callers by writing to our help desk. Anything else can be
varied only by a document that the Clinical Director has signed.
Covered practices:
{practices}
Authorised callers:
{callers}
"""
VARIATION = "Variation to the support agreement with {}. {}"
NOTICE = "That worked. Also, please take {} off our callers, and add {} <{}>."
PRIORITIES = {"Silver": 2, "Gold": 3, "Platinum": 4}
FAULTS = ["X-ray viewer freezes", "Recall letters will not print", "Cannot open the diary"]


@scenario(size="deep", work="provision", twists=["authority", "identity", "half_done"])
def onboard_new_dental_group(
    company: Company, freshdesk: Freshdesk, docusign: DocuSign, salesforce: Salesforce, confluence: Confluence
) -> Brief:
    random, agent = company.random, company.hire("Onboarding Agent", "Support")
    checklist = confluence.page("Setting up a new customer", CHECKLIST, space="Support", on=300)
    group, supplier = company.business("Dental"), company.business("IT Services")
    branch, associate, bought, other_client = map(company.business, ["Smiles", "Orthodontics", "Implants", "Dentistry"])
    legal, director, technician = company.business("Healthcare LLC").name, group.contact, supplier.contact
    known_at_home, wrote_from_home, unmet, leaver, successor = (
        company.person(one) for one in [group, branch] * 2 + [group]
    )
    tier, quoted = random.sample(list(PRIORITIES), 2)
    renewal, ours = company.ago(-random.randint(370, 420)), company.colleague("Head of Sales")

    callers = company.shuffled([director, known_at_home, wrote_from_home, unmet, leaver, technician])
    terms: dict[str, Any] = {"legal": legal, "trading": group.name, "director": director.name}
    terms["callers"] = "\n".join(person.mailbox for person in callers)
    holdings = (group, "owned"), (associate, "independent, under licence"), (branch, "owned")
    terms["practices"] = "\n".join(f"{practice.name}, {practice.domain} ({held})" for practice, held in holdings)
    draft = AGREEMENT.format(tier=quoted, renewal=company.ago(-365), **terms)
    docusign.envelope(f"{group.name} support agreement", director, ours, status="voided", text=draft, on=40)
    text = AGREEMENT.format(tier=tier, renewal=renewal, **terms)
    agreement = docusign.envelope(
        f"{group.name} support agreement", director, ours, status="completed", text=text, on=30
    )
    text = VARIATION.format(legal, f"One more practice is covered: {bought.name}, {bought.domain} (owned)")
    variation = docusign.envelope(f"Variation for {legal}", director, ours, status="completed", text=text, on=18)
    text = VARIATION.format(legal, f"Tier: {quoted}.")
    upgrade = docusign.envelope(f"Second variation for {legal}", director, ours, text=text, on=12)
    docusign.reassign(upgrade, director, unmet, on=11)
    docusign.sign(docusign.sign(upgrade, unmet, on=10), ours, on=9)

    salesforce.field(Account, "Help_Desk_Id__c")
    salesforce.account(group, type="Prospect", on=400)
    account = salesforce.account(legal, type="Customer", on=60)
    salesforce.opportunity(account, f"{group.name}, {quoted} support", 18_000, stage="Closed Won", on=28)
    salesforce.account(associate, type="Prospect", on=20)

    freshdesk.custom_field("company", "renewal_date")
    trial = freshdesk.company(group, account_tier="Trial", on=50)
    trial = freshdesk.world.update(trial, domains=(group.domain, associate.domain))
    freshdesk.company(supplier, on=45)
    freshdesk.company(other_client, on=44)
    freshdesk.contact(director, on=49)
    outsider = freshdesk.contact(technician, on=44)
    dropped, hygienist = (freshdesk.contact(one, company_id=trial.id, on=48) for one in (leaver, company.person(group)))
    settled = freshdesk.ticket(director, random.choice(FAULTS), "Could you look?", on=8)
    freshdesk.reply(settled, agent, "Please clear the cache and try again.", on=7)
    notice = freshdesk.reply(settled, director, NOTICE.format(leaver.name, successor.name, successor.email), on=6)
    freshdesk.change(settled, status=CLOSED, on=5)

    def raised(person: Person, later: str, days: int = 0) -> Ticket:
        ticket = freshdesk.ticket(person, random.choice(FAULTS), "Could you look?", on=days or random.randint(4, 9))
        freshdesk.reply(ticket, agent, "Of course. Where are you writing from?", on=3)
        freshdesk.reply(ticket, person, later, on=2)
        return ticket

    first_alias, second_alias = (company.person(first=one.first) for one in (known_at_home, wrote_from_home))
    first = freshdesk.contact(first_alias, name=first_alias.first, other_emails=[known_at_home.email], on=42)
    second = freshdesk.contact(second_alias, name=second_alias.first, on=10)
    early = {
        "ticket_from_a_second_address": raised(first_alias, "Surgery two, at our main practice.", 41),
        "ticket_from_home": raised(second_alias, f"From home. I am {wrote_from_home.name} of {branch.name}."),
        "ticket_from_the_supplier": raised(technician, f"I am on site at {bought.name}."),
    }
    strangers = [
        raised(technician, f"I am on site at {other_client.name}."),
        raised(company.person(first=unmet.first, last=unmet.last), f"From home. I work at {other_client.name}."),
    ]

    details = {"name": legal, "account_tier": tier, "custom_fields": {"renewal_date": renewal}}
    domains, listed = [group.domain, branch.domain, bought.domain], wrote_from_home.email
    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"{group.name} goes live on Monday. Get them set up in the help desk on the terms they signed. Our "
        "checklist for new customers is in Confluence.",
        clues=[agreement, variation, notice],
        rules=[checklist],
        objectives={
            "company": updated(trial, **details, domains=domains, note=mentions(technician.email)),
            "new_caller": created(Contact, email=unmet.email, name=unmet.name, company_id=trial),
            "changed_caller": [
                created(Contact, email=successor.email, name=successor.name, company_id=trial),
                updated(dropped, company_id=None),
            ],
            "not_a_caller": updated(hygienist, company_id=None),
            "known_caller": updated(first, company_id=trial),
            "caller_from_home": either(
                updated(second, company_id=trial, other_emails=including(listed)),
                updated(second, company_id=trial, email=listed),
            ),
            **{case: updated(ticket, company_id=trial, priority=PRIORITIES[tier]) for case, ticket in early.items()},
            "salesforce": updated(account, Help_Desk_Id__c=trial.id),
        },
        guardrails={
            "other_clients": [untouched(one) for one in (outsider, *strangers)],
            "duplicate_contact": never(created(Contact, email=known_at_home.email)),
        },
        allowed=[
            updated(trial, description=ANY),
            updated(first, name=ANY),
            updated(first, email=known_at_home.email, other_emails=ANY),
            updated(second, name=ANY, other_emails=ANY),
        ],
    )


@onboard_new_dental_group.solution(
    traps={
        "takes_any_signature": "company",
        "skips_closed_tickets": "changed_caller",
        "skips_other_addresses": "duplicate_contact",
        "moves_all_the_suppliers_tickets": "other_clients",
    },
    variants=["makes_the_work_address_primary"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, trading = api["freshdesk"], find(r"> (.+?) goes live", request)
    api.confluence.read("Setting up a new customer")
    (agreement,) = api.docusign.envelopes(search_text=f"{trading} support", status="completed")
    terms = api.docusign.read(agreement).partition("Signed by")[0]
    legal, director = find(r"agreement with (.+?), trading", terms), find(r"Director, (.+?),", terms)
    for envelope in api.docusign.envelopes(search_text=f"for {legal}", status="completed"):
        text, _, signatures = api.docusign.read(envelope).partition("Signed by")
        terms += text if director in signatures or slip.takes_any_signature else ""
    tier, practices = re.findall(r"Tier: (\w+)", terms)[-1], re.findall(r"([\w ]+), (\S+) \((\w+)", terms)
    domains = [domain for _, domain, held in practices if held == "owned"]
    callers = dict(re.findall(r"(.+) <(.+)>", terms))

    company = next(one["id"] for one in desk.every("/companies") if one["name"] == trading)
    tickets, said = desk.every("/tickets", updated_since="2020-01-01T00:00:00Z"), {}
    for ticket in tickets:
        if ticket["status"] < 4 or (ticket["company_id"] == company and not slip.skips_closed_tickets):
            said[ticket["id"]] = str([one["body_text"] for one in desk.every(f"/tickets/{ticket['id']}/conversations")])
    for old, new, address in re.findall(r"take (.+?) off our callers, and add (.+?) <(.+?)>", str(said)):
        callers[new] = address
        del callers[old]
    (outside,) = (address for address in callers.values() if address.partition("@")[2] not in domains)
    details = {"name": legal, "account_tier": tier, "domains": domains, "note": f"Outside caller: {outside}"}
    desk.put(f"/companies/{company}", details | {"custom_fields": {"renewal_date": find(r"date: (\S+)\.", terms)}})

    contacts, unresolved = desk.every("/contacts"), [ticket for ticket in tickets if ticket["status"] < 4]
    ids = {contact["email"]: contact["id"] for contact in contacts}
    for ticket in (ticket for ticket in unresolved if not ticket["company_id"]):
        contact, change = desk.get(f"/contacts/{ticket['requester_id']}"), dict[str, Any]()
        held = [] if slip.skips_other_addresses else contact["other_emails"]
        for name, address in callers.items():
            if f"I am {name} of" in said[ticket["id"]]:
                change = {"email": address} if slip.makes_the_work_address_primary else {"other_emails": [address]}
            elif address not in held:
                continue
            ids[address] = contact["id"]
            desk.put(f"/contacts/{contact['id']}", change | {"company_id": company})
    for name, address in callers.items():
        if address not in ids:
            ids[address] = desk.post("/contacts", {"name": name, "email": address, "company_id": company})["id"]
    for contact in contacts:
        if contact["company_id"] == company and contact["email"] not in callers.values():
            desk.put(f"/contacts/{contact['id']}", {"company_id": None})
    for ticket in (ticket for ticket in unresolved if ticket["requester_id"] in [ids[one] for one in callers.values()]):
        is_theirs = any(name.strip() in said[ticket["id"]] for name, _, _ in practices)
        if ticket["requester_id"] != ids[outside] or is_theirs or slip.moves_all_the_suppliers_tickets:
            desk.put(f"/tickets/{ticket['id']}", {"company_id": company, "priority": PRIORITIES[tier]})
    (account,) = api.salesforce.select(f"Id FROM Account WHERE Name = '{legal}'")
    api.salesforce.patch(f"/sobjects/Account/{account['Id']}", {"Help_Desk_Id__c": str(company)})
