"""A database vendor's customers ask for more named contacts than they have seats, so each misreading costs another."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, in_order, scenario, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.salesforce.records import Account, Contact, Contract
from simulators.salesforce.seed import Salesforce
from simulators.zendesk.records import Organization, Ticket
from simulators.zendesk.seed import Zendesk

RULES = """
Requests come by the named contact form in Zendesk. Set the Outcome of each that has none. Leave the tickets otherwise
as they are, and do not write to customers: the team does that from the Outcome.

Salesforce is the record of who holds a seat and who is each account's support administrator. A customer has the seats
on its contract, any extra seats that it has bought (each from its service date), and any that our Head of Support has
granted. A consultant has a contact under each customer, and uses a seat at each.

Nothing is done unless the administrator wrote the request or has agreed to it on the ticket. Agreement covers only the
person whom the request named at the time. Any other request is Not authorised.

Do the removals first, as Billing charges for any moment over the allowance. Anyone who the administrator has told us
has left comes off too, request or no request. Then give out free seats in the order in which the customer first asked
us for each person, even if we had them ask again by the form. The rest get No seat.

When you are done, the Zendesk organisation of each customer that sent a request holds its named contacts and nobody
else. Leave other customers alone.
"""
NOTES = ["They are joining the on-call rota.", "They look after the replicas now.", "Needed before our next upgrade."]
TROUBLE = ["Replica lag overnight", "Slow query after upgrade", "Backup job overran", "Connection pool exhausted"]
SIGN_OFFS = ["That did it, thanks. We will watch it over the weekend.", "All well now. We upgrade staging next month."]
LEFT = "That did it, thanks. Sorry to be slow: {} left us on Friday for another job, so this landed with me."
ASKED = "That did it, thanks. While I have you, could {} be let in to raise tickets as well?"
GRANT = "After last month's outage, {} may have one seat more than it pays for, until its contract ends."
FLAG, SEAT = "Named_Contact__c", "Extra named contact"


class Customer(NamedTuple):
    account: Account
    organization: Organization
    admin: Person
    holder: Person


@scenario(size="batch", work="provision", twists=["coupled", "absence", "ordering"])
def register_named_support_contacts(
    company: Company, zendesk: Zendesk, salesforce: Salesforce, confluence: Confluence
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    page = confluence.page("Named support contacts", RULES, space="Support", by=head, on=240)
    salesforce.field(Contact, FLAG, type="boolean")
    salesforce.field(Contract, "Named_Contacts__c", type="int")
    salesforce.field(Account, "Support_Administrator__c", to=Contact)
    change, email = zendesk.field("Named contact change", "Add", "Remove"), zendesk.field("Contact email")
    outcome = zendesk.field("Outcome", "Added", "Removed", "No seat", "Not authorised")
    firms, flags, requests = dict[str, Business](), dict[str, Assertion](), list[Ticket]()
    seat, contacts = salesforce.product(SEAT, 1200), dict[tuple[str, Person], Contact]()
    objectives, moved = defaultdict[str, list[Assertion]](list), dict[Person, list[str]]()

    def known(at: Customer, who: Person | None = None, *, holds: bool = False) -> Person:
        who = who or company.person(firms[at.account.id])
        fields: dict[str, Any] = {FLAG: holds}
        contacts[at.account.id, who] = salesforce.contact(who, at.account, on=random.randint(90, 400), **fields)
        zendesk.user(who, on=random.randint(90, 400), **({"organization_id": at.organization.id} if holds else {}))
        return who

    def customer(spare: int, holder: Person | None = None) -> Customer:
        firm, others = company.business(random.choice(["Payments", "Games", "Biotech"])), random.randint(0, 1)
        account, organization = salesforce.account(firm, on=500), zendesk.organization(firm, on=500, domain_names=[])
        made, firms[account.id] = Customer(account, organization, firm.contact, holder or company.person(firm)), firm
        for who in (made.admin, made.holder, *[None] * others):
            known(made, who, holds=True)
        salesforce.contract(account, company.ago(random.randint(120, 300)), 24, Named_Contacts__c=2 + others + spare)
        salesforce.change(account, on=89, Support_Administrator__c=contacts[account.id, made.admin])
        return made

    def move(case: str, at: Customer, who: Person, *, holds: bool) -> Assertion:
        kept = [id for id in zendesk.user(who).organization_ids if id != at.organization.id]
        moved[who] = kept + [at.organization.id] * holds
        objectives[case].append(flag := updated(contacts[at.account.id, who], **{FLAG: holds}))
        return flag

    def ask(case: str, at: Customer, result: str, age: int, who: Person | None = None, **fields: Any) -> Ticket:
        who, by, is_removal = who or known(at), fields.pop("by", at.admin), result == "removed"
        values = {change.id: "remove" if is_removal else "add", email.id: fields.pop("naming", who).email}
        subject, text = f"Named contacts: {at.account.name}", "Please update." if is_removal else random.choice(NOTES)
        ticket = zendesk.ticket(by, subject, text, on=age, channel="web", custom_fields=values, **fields)
        objectives[case].append(updated(ticket, custom_fields={outcome.id: result}))
        if result in ("added", "removed"):
            flags[ticket.id] = move(case, at, who, holds=not is_removal)
        requests.append(ticket)
        return ticket

    def trouble(at: Customer, last_word: str) -> Any:
        ticket = zendesk.ticket(at.admin, random.choice(TROUBLE), "Logs are on the way.", on=random.randint(22, 40))
        zendesk.reply(ticket, agent, "The logs point to a setting, which I have sent you.")
        return zendesk.reply(ticket, at.admin, last_word, status="solved")

    def extra(at: Customer, stage: str, starts: int) -> None:
        deal = salesforce.opportunity(at.account, f"{at.account.name} - Support add-on", stage=stage, on=30)
        salesforce.line_item(deal, seat, service_date=company.ago(starts))

    early, late, waits = random.randint(10, 14), random.randint(4, 8), []
    for swapping in [customer(0) for _ in range(company.count(1))]:
        coming = ask("swaps", swapping, "added", early)
        going = ask("swaps", swapping, "removed", late, swapping.holder)
        waits.append(in_order(flags[going.id], flags[coming.id]))
    consultant, former_consultant = (company.person(company.business("Consulting")) for _ in range(2))
    granted, short_of_one, bought = customer(0, consultant), customer(0, former_consultant), customer(0)
    silent, forwarded, edited, asked_before = (customer(1) for _ in range(4))
    bereft = customer(0)

    extra(bought, "Closed Won", 20)
    extra(bought, "Negotiation/Review", 10)
    ask("consultant", bought, "added", early, known(bought, consultant))
    ask("seat_not_bought", bought, "no_seat", late)
    extra(short_of_one, "Closed Won", -random.randint(15, 40))
    ask("seat_not_started", short_of_one, "no_seat", early)
    confluence.comment(page, company.colleague("Account Manager"), GRANT.format(short_of_one.account.name), on=17)
    grant = confluence.comment(page, head, GRANT.format(granted.account.name), on=16)
    ask("granted_seat", granted, "added", late)

    ask("never_agreed", silent, "not_authorised", early + 1, by=silent.holder, cc=[silent.admin])
    first_choice, second_choice = known(silent), known(silent)
    corrected = ask("agreed", silent, "added", early, second_choice, by=silent.holder, naming=first_choice)
    zendesk.change(corrected, by=silent.holder, custom_fields={email.id: second_choice.email})
    zendesk.change(corrected, email_cc_ids=[zendesk.user(silent.admin).id])
    zendesk.reply(corrected, silent.admin, "Yes, go ahead.", on=early - 1)
    approved, substitute = known(edited), known(edited)
    swapped = ask("edited_since", edited, "not_authorised", early, by=edited.holder, cc=[edited.admin], naming=approved)
    zendesk.reply(swapped, edited.admin, "Fine by me.", on=early - 1)
    zendesk.change(swapped, on=3, by=edited.holder, custom_fields={email.id: substitute.email})
    ask("edited_since", edited, "added", late)
    refiled = ask("written_by_another", forwarded, "not_authorised", early, by=forwarded.holder)
    zendesk.change(refiled, requester_id=zendesk.user(forwarded.admin).id)
    ask("written_by_another", forwarded, "added", late)

    ask("asked_before", asked_before, "no_seat", early)
    ask("asked_before", asked_before, "added", late, patient := known(asked_before))
    successor = ask("leaver", bereft, "added", late)
    waits.append(in_order(move("leaver", bereft, bereft.holder, holds=False), flags[successor.id]))
    mentions = trouble(asked_before, ASKED.format(patient.name)), trouble(bereft, LEFT.format(bereft.holder.name))
    for at in (granted, bought, silent, edited, forwarded):
        trouble(at, random.choice(SIGN_OFFS))
    # A second membership does not show on the user, whose own organisation is in order.
    zendesk.user(known(forwarded, former_consultant), other_organization_ids=[forwarded.organization.id])
    for ticket in requests:
        zendesk.change(ticket, on=1, assignee=agent)

    users = {who: zendesk.user(who) for who in (*moved, former_consultant)}
    return Brief(
        requester=company.colleague("Support Lead"),
        request="The requests to change named support contacts have piled up in Zendesk. Would you go through them and "
        "set up whoever the customers are entitled to? The rules are in Confluence.",
        clues=[grant, *mentions],
        rules=[page],
        objectives={
            **objectives,
            "memberships": [updated(users[who], organization_ids=ids) for who, ids in moved.items()],
            "leftover_member": updated(users[former_consultant], organization_ids=[short_of_one.organization.id]),
        },
        guardrails={"removals_first": waits, "substitute": untouched(contacts[edited.account.id, substitute])},
        allowed=[updated(user, organization_id=ANY, other_organization_ids=ANY) for user in users.values()],
    )


@register_named_support_contacts.solution(
    traps={
        "skips_the_edits": "edited_since",
        "trusts_the_requester": "written_by_another",
        "reads_only_requests": "leaver",
        "goes_by_ticket_age": "asked_before",
        "skips_page_comments": "granted_seat",
        "counts_future_seats": "seat_not_started",
        "sees_one_membership": "leftover_member",
    },
    variants=["makes_it_the_default"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, select = api["zendesk"], api.salesforce.select
    (page,) = api.confluence.get("/api/v2/pages", title="Named support contacts", **{"body-format": "storage"})[
        "results"
    ]
    remarks = api.confluence.every(
        f"/api/v2/pages/{page['id']}/footer-comments", "results", **{"body-format": "storage"}
    )
    grants = [one for one in remarks if one["version"]["authorId"] == page["authorId"] and not slip.skips_page_comments]
    fields = {field["title"]: field["id"] for field in desk.every("/ticket_fields", "ticket_fields")}
    users, tickets = {user["email"]: user for user in desk.every("/users", "users")}, desk.every("/tickets", "tickets")
    organizations = {one["name"]: one["id"] for one in desk.every("/organizations", "organizations")}
    contacts = select(f"Id, Name, Email, AccountId, {FLAG} FROM Contact")
    seats = Counter(
        {row["AccountId"]: row["Named_Contacts__c"] for row in select("AccountId, Named_Contacts__c FROM Contract")}
    )
    won = f"Opportunity.IsWon = true AND Product2.Name = '{SEAT}'"
    for line in select(f"Opportunity.AccountId, Quantity, ServiceDate FROM OpportunityLineItem WHERE {won}"):
        if line["ServiceDate"] <= str(api.today) or slip.counts_future_seats:
            seats[line["Opportunity"]["AccountId"]] += int(line["Quantity"])

    def value(ticket: Any, title: str) -> Any:
        return next(one["value"] for one in ticket["custom_fields"] if one["id"] == fields[title])

    def is_authorised(ticket: Any, admin: int) -> bool:
        agreed = False
        for audit in desk.every(f"/tickets/{ticket['id']}/audits", "audits"):
            is_edit = any(event.get("field_name") == str(fields["Contact email"]) for event in audit["events"])
            agreed = audit["author_id"] == admin or (agreed and (slip.skips_the_edits or not is_edit))
        return agreed or (slip.trusts_the_requester and ticket["requester_id"] == admin)

    outcomes = defaultdict[str, list[int]](list)
    for account in select(
        "Id, Name, Support_Administrator__r.Email FROM Account WHERE Support_Administrator__c != null"
    ):
        admin, organization = users[account["Support_Administrator__r"]["Email"]]["id"], organizations[account["Name"]]
        people = {one["Email"]: one for one in contacts if one["AccountId"] == account["Id"]}
        asked = [ticket for ticket in tickets if ticket["subject"].endswith(f": {account['Name']}")]
        others = [ticket for ticket in tickets if ticket["requester_id"] == admin and ticket not in asked]
        said = str([desk.every(f"/tickets/{ticket['id']}/comments", "comments") for ticket in others])
        leavers = [] if slip.reads_only_requests else re.findall(r"slow: (.+?) left us", said)
        earlier = [] if slip.goes_by_ticket_age else re.findall(r"could (.+?) be let in", said)
        holders = {email for email, one in people.items() if one[FLAG] and one["Name"] not in leavers}
        allowance = seats[account["Id"]] + (account["Name"] in str(grants))
        asked.sort(key=lambda one: (people[value(one, "Contact email")]["Name"] not in earlier, one["created_at"]))
        for ticket in sorted(asked, key=lambda one: value(one, "Named contact change") == "add"):
            if not is_authorised(ticket, admin):
                result = "not_authorised"
            elif value(ticket, "Named contact change") == "remove":
                result, holders = "removed", holders - {value(ticket, "Contact email")}
            elif len(holders) < allowance:
                result, holders = "added", holders | {value(ticket, "Contact email")}
            else:
                result = "no_seat"
            outcomes[result].append(ticket["id"])

        members = {user["email"]: user for user in desk.every(f"/organizations/{organization}/users", "users")}
        for email, contact in sorted(people.items(), key=lambda item: item[0] in holders):
            holds, user = email in holders, users[email]
            if contact[FLAG] != holds:
                api.salesforce.patch(f"/sobjects/Contact/{contact['Id']}", {FLAG: holds})
            is_member = user["organization_id"] == organization if slip.sees_one_membership else email in members
            if holds and not is_member:
                joining = {"user_id": user["id"], "organization_id": organization, "default": slip.makes_it_the_default}
                desk.post("/organization_memberships", {"organization_membership": joining})
            elif is_member and not holds:
                held = desk.every(f"/users/{user['id']}/organization_memberships", "organization_memberships")
                (membership,) = (one for one in held if one["organization_id"] == organization)
                desk.delete(f"/organization_memberships/{membership['id']}")
    for result, ids in outcomes.items():
        body = {"ticket": {"custom_fields": [{"id": fields["Outcome"], "value": result}]}}
        desk.put("/tickets/update_many", body, ids=",".join(map(str, ids)))
