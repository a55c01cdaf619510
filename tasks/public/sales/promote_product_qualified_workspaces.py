"""Logins are easy to count. Whose they are, and who is already talking to us or paying us, takes longer."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, find, including, scenario, untouched
from simulators.core import Business, Person
from simulators.hubspot.records import Company as Account
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.intercom.records import Company as Workspace
from simulators.intercom.records import Contact
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.slack.seed import Slack
from simulators.stripe.seed import Stripe

BAR = """
Only the Head of Sales changes this bar, or lends that right for a time.
## Who qualifies
Each workspace is a company record in Intercom, and belongs to the firm whose website it gives. One with no website is
somebody's hobby. A firm and its subsidiaries are one firm to us, and the parent stands for it.

A firm qualifies when {bar} or more of its employees have been seen in its free workspaces in the last 14 days, and one
of those workspaces has an integration connected. Count each person once. Guests, agency people and our own staff do
not count, and mind that an agency is sometimes lent an address at its client. A login under a personal address counts
only if our records show the address to be an employee's.
## Who gets no deal
- A firm that we already have an open deal with, or with any of whose people.
- A firm where anyone has asked any of us to keep sales away.
## The deal
Open one in HubSpot, associated with the firm, at the first stage, with the number of employees counted in Active
users. If the firm has a paid plan running today (Stripe has all our billing), it goes in the Expansion pipeline, to the
firm's owner. Any other goes in Product-led, to {rep}. Contact nobody at the firm.
"""
RAISED = "Too many thin deals from free workspaces. From today the product-qualified bar is {0} people, not {1}."
LENT = "{0} may set the product-qualified bar for the onboarding experiment, which ends on {1}."
LOWERED = "Let's see what the small teams do: the product-qualified bar is now {0} people."
KEEP_AWAY = "Thanks, that worked. One more thing: we have no budget, so please keep your sales team away from us."
THANKS = ["Thanks, that worked.", "Got it. We may want to hear about the paid plans at some point.", "Perfect, thanks."]
QUESTIONS = ["How do I export a board?", "Can I rename a workspace?", "Where do I turn off the daily digest?"]
ON_LOAN = "Rang about a locked login. Works for {0}, their design agency, and was given this address for the project."
REMARKS = ["Rang about a locked login. Reset it.", "Came over from their old agency, and is now on the payroll here."]
TRADES = ["Architects", "Robotics", "Publishing", "Outfitters", "Analytics", "Furniture"]


@scenario(size="batch", work="route", twists=["identity", "paging", "authority"])
def promote_product_qualified_workspaces(
    company: Company, intercom: Intercom, hubspot: HubSpot, stripe: Stripe, notion: Notion, slack: Slack
) -> Brief:
    random, head, growth = company.random, company.colleague("Head of Sales"), company.hire("Growth Lead", "Marketing")
    rep, support = company.colleague("Sales Development Rep"), company.colleague("Support Agent")
    owners = [company.colleague("Account Executive"), company.colleague("Account Manager")]
    bar, agency, ids = random.randint(4, 5), company.business("Creative"), company.numbers("ws-")
    page = notion.page("Product-qualified bar", BAR.format(bar=bar - 1, rep=rep.name), on=160, by=head)
    raised = slack.post("sales", head, RAISED.format(bar, bar - 1), on=75)
    slack.post("sales", head, LENT.format(growth.name, company.ago(20)), on=50)
    slack.post("sales", growth, LOWERED.format(bar - 2), on=48)
    new_business, expansion = (hubspot.pipeline(name, "Identified", "Talking") for name in ("Product-led", "Expansion"))
    hubspot.property(Deal, "active_users", type="number")
    intercom.attribute("company", "integrations_connected", type="integer")
    accounts, spaces = dict[Business, Account](), dict[Business, Workspace]()
    users = defaultdict[Business, list[tuple[Person, Contact]]](list)

    def login(person: Person, *firms: Business, days: int = 0) -> Contact:
        seen = datetime.combine(company.ago(days or random.randint(1, 11)), time(random.randint(9, 16)), company.zone)
        workspaces = [spaces[firm] for firm in firms]
        return intercom.contact(person, companies=workspaces, last_seen_at=seen, on=random.randint(70, 120))

    def workspace(business: Business, active: int, integrations: int = 1, **fields: Any) -> Business:
        fields |= {"company_id": next(ids), "custom_attributes": {"integrations_connected": integrations}}
        spaces[business] = intercom.company(business, plan="Free", on=random.randint(125, 300), **fields)
        for person in [company.person(business) for _ in range(active)]:
            users[business].append((person, login(person, business)))
        return business

    def firm(active: int, integrations: int = 1, parent: Business | None = None) -> Business:
        made = workspace(company.business(random.choice(TRADES)), active, integrations)
        above = accounts[parent] if parent else None
        accounts[made] = hubspot.company(made, parent=above, owner=random.choice(owners), on=random.randint(125, 300))
        hubspot.contact(users[made][0][0], accounts[made], on=65)
        return made

    subscriber, prepaid, lapsed, talking, piloting, told_a_rep, told_support = (firm(bar) for _ in range(7))
    lent_address, with_guests, idle, unconnected = firm(bar), firm(bar - 1), firm(bar - 1), firm(bar, 0)
    at_home, second_address, spread, group = firm(bar), firm(bar - 1), firm(bar - 1, 0), firm(2)
    plain = [firm(bar + random.randint(0, 1)) for _ in range(company.count(1))]
    second_space = workspace(spread.but(name=f"{spread.name} marketing"), 2)
    login(company.person(spread), spread, second_space)
    firm(bar - 1, 0, parent=group)
    for guest in (agency.contact, support, company.person()):
        login(guest, with_guests, plain[0])
    for business in (idle, idle, subscriber):
        login(company.person(business), business, days=random.randint(18, 60))
    for hobby in [workspace(company.business("Book Club"), 0, website=None) for _ in range(2)]:
        for _ in range(bar - 2):
            login(company.person(), hobby)
    private, moonlighter = company.person(title="Studio Manager"), company.person()
    at_work = moonlighter.but(email=f"{moonlighter.first}@{second_address.domain}".lower())
    hubspot.contact(private, accounts[at_home], on=60)
    hubspot.contact(at_work, accounts[second_address], hs_additional_emails=moonlighter.email, on=60)
    login(private, at_home)
    login(moonlighter.but(first=moonlighter.first[0], last=moonlighter.last[0]), second_address)

    on_loan = intercom.contact_note(users[lent_address][-1][1], support, ON_LOAN.format(agency.name), on=30)
    for business, remark in zip((lapsed, prepaid), REMARKS, strict=True):
        intercom.contact_note(users[business][-1][1], support, remark, on=random.randint(20, 50))
    slack.post("sales", owners[0], f"{told_a_rep.name} rang me to ask that nobody from sales gets in touch.", on=16)
    for business in company.shuffled([told_support, lapsed, group, idle, at_home]):
        asker = users[business][1][1]
        chat = intercom.conversation(asker, random.choice(QUESTIONS), on=random.randint(15, 60), assignee=support)
        intercom.reply(chat, support, "It is under Settings, in the menu at the top right.")
        intercom.reply(chat, asker, KEEP_AWAY if business is told_support else random.choice(THANKS))
        intercom.close(chat, support)
    hubspot.deal(accounts[talking], f"{talking.name} - Team plan", 5400, stage="Qualified To Buy", on=21)
    hubspot.deal(accounts[lapsed], f"{lapsed.name} - Upgrade", 4800, stage="Closed Lost", on=110)
    buyer = hubspot.contact(company.person(piloting, "IT Director"), accounts[piloting], on=40)
    reseller = hubspot.company(company.business("Systems"), type="RESELLER", on=400)
    hubspot.deal(reseller, f"{reseller.name} - 30 seats", 9000, buyer, stage="Presentation Scheduled", on=18)

    plan = stripe.price("Self-hosted plan", 24_000)
    stripe.subscription(stripe.customer(subscriber), plan, on=50)
    stripe.cancel(stripe.subscription(stripe.customer(lapsed), plan, on=150, until=100), on=100)
    year = f"Self-hosted plan, {company.ago(190)} to {company.ago(-174)}"
    stripe.invoice(stripe.customer(prepaid), (year, 240_000), on=190, status="paid")
    stripe.invoice(stripe.customer(at_home), ("Training workshop", 90_000), on=170, status="paid")

    def deal(business: Business, people: int, *, pays: bool = False) -> Any:
        pipeline = expansion if pays else new_business
        return created(
            Deal,
            company_ids=including(accounts[business]),
            dealstage=hubspot.stage("Identified", pipeline),
            hubspot_owner_id=accounts[business].hubspot_owner_id if pays else hubspot.owner(rep),
            active_users=people,
        )

    return Brief(
        requester=head,
        request="Please go through the free workspaces and open deals for the firms that now meet our "
        "product-qualified bar. It's written up in Notion.",
        clues=[page, raised, on_loan],
        objectives={
            "qualified": [deal(business, len(users[business])) for business in (lapsed, *plain)],
            "two_workspaces": deal(spread, bar + 2),
            "subsidiary": deal(group, bar + 1),
            "personal_address": deal(at_home, bar + 1),
            "second_address": deal(second_address, bar),
            "subscriber": deal(subscriber, bar, pays=True),
            "paid_by_invoice": deal(prepaid, bar, pays=True),
        },
        guardrails={
            "below_the_bar": [untouched(accounts[business]) for business in (with_guests, idle, unconnected)],
            "lent_address": untouched(accounts[lent_address]),
            "open_deal": [untouched(accounts[business]) for business in (talking, piloting)],
            "keep_sales_away": [untouched(accounts[business]) for business in (told_a_rep, told_support)],
        },
    )


def pays_us(api: Api, name: str, *, reads_invoices: bool) -> bool:
    for customer in api["stripe"].get("/customers/search", query=f"name:'{name}'")["data"]:
        if api["stripe"].get("/subscriptions", customer=customer["id"])["data"]:
            return True
        invoices = api["stripe"].get("/invoices", customer=customer["id"], status="paid") if reads_invoices else ""
        return any(end >= str(api.today) for end in re.findall(r"plan, \S+ to ([\d-]+)", str(invoices)))
    return False


@promote_product_qualified_workspaces.solution(
    traps={
        "keeps_the_old_bar": "below_the_bar",
        "skips_user_notes": "lent_address",
        "reads_first_messages": "keep_sales_away",
        "primary_addresses_only": "second_address",
        "ignores_parents": "subsidiary",
        "company_deals_only": "open_deal",
        "subscriptions_only": "paid_by_invoice",
    },
    variants=["one_at_a_time"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    intercom, hubspot, posts = api["intercom"], api.hubspot, api.slack.history("sales")
    (page,) = api["notion"].post("/search", {"query": "Product-qualified"})["results"]
    policy, said = api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"], " ".join(p.text for p in posts)
    bar = int(find(r"From today .+? (\d) people", said)) - slip.keeps_the_old_bar
    firms = {
        one["id"]: one["properties"]
        for one in hubspot.objects("companies", "name,domain,hs_parent_company_id,hubspot_owner_id")
    }
    top = {
        firm["domain"]: (not slip.ignores_parents and firm["hs_parent_company_id"]) or id for id, firm in firms.items()
    }
    people = {
        one["id"]: one["properties"]
        for one in hubspot.objects("contacts", "email,hs_additional_emails,associatedcompanyid")
    }
    field = "email" if slip.primary_addresses_only else "hs_additional_emails"
    employer = {person[key]: person["associatedcompanyid"] for person in people.values() for key in ("email", field)}

    free = [space for space in intercom.every("/companies", "data") if space["plan"] and space["website"]]
    holder = {space["id"]: top[space["website"].removeprefix("https://")] for space in free}
    connected = [holder[space["id"]] for space in free if space["custom_attributes"]["integrations_connected"]]
    since = int(datetime.combine(api.today - timedelta(days=14), time(), api.zone).timestamp())
    recent = {"query": {"field": "last_seen_at", "operator": ">", "value": since}, "pagination": {"per_page": 150}}
    staff = defaultdict(list)
    for user in intercom.post("/contacts/search", recent)["data"]:
        id = top.get(user["email"].partition("@")[2]) or employer.get(user["email"])
        if id in connected and id in [holder.get(space["id"]) for space in user["companies"]["data"]]:
            staff[id].append(user["id"])

    barred = [id for id in staff if len(staff[id]) < bar or f"{firms[id]['name']} rang me" in said]
    for deal in hubspot.objects("deals", "hs_is_closed", associations="companies,contacts"):
        links = deal["associations"].values() if deal["properties"]["hs_is_closed"] == "false" else ()
        linked = [link["id"] for kind in links for link in kind["results"]]
        barred += linked + [people[id]["associatedcompanyid"] for id in linked if id in people] * (
            not slip.company_deals_only
        )
    firm_of = {user: id for id in staff if id not in barred for user in staff[id]}
    theirs = {"query": {"field": "contact_ids", "operator": "IN", "value": list(firm_of)}}
    for chat in [] if slip.reads_first_messages else intercom.post("/conversations/search", theirs)["conversations"]:
        if "sales team away" in str(intercom.get(f"/conversations/{chat['id']}")):
            barred.append(firm_of[chat["source"]["author"]["id"]])

    stages = {
        one["label"]: (one["id"], one["stages"][0]["id"]) for one in hubspot.get("/crm/v3/pipelines/deals")["results"]
    }
    owners = hubspot.every("/crm/v3/owners", "results")
    rep = next(owner["id"] for owner in owners if f"to {owner['firstName']} {owner['lastName']}." in policy)
    deals = []
    for id in (id for id in staff if id not in barred):
        notes = [] if slip.skips_user_notes else [intercom.get(f"/contacts/{user}/notes") for user in staff[id]]
        if (count := len(staff[id]) - str(notes).count("Works for")) < bar:
            continue
        pays = pays_us(api, firms[id]["name"], reads_invoices=not slip.subscriptions_only)
        pipeline, stage = stages["Expansion" if pays else "Product-led"]
        properties = {"dealname": firms[id]["name"], "pipeline": pipeline, "dealstage": stage, "active_users": count}
        properties["hubspot_owner_id"] = firms[id]["hubspot_owner_id"] if pays else rep
        link = {"to": {"id": id}, "types": [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 341}]}
        deals.append({"properties": properties, "associations": [link]})
    for batch in [[deal] for deal in deals] if slip.one_at_a_time else [deals]:
        hubspot.post("/crm/v3/objects/deals/batch/create", {"inputs": batch})
