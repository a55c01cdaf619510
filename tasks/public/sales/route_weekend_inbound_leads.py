"""Each weekend lead that is misread takes or frees a turn in a rotation, and so moves every lead behind it."""

import re
from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.salesforce.records import Account, Asset, Lead
from simulators.salesforce.seed import Salesforce

GUIDE = """
Leads wait in the Inbound queue in Salesforce. Take them in the order in which they arrived, and set the owner and the
routing reason of each. Change nothing else: Salesforce alerts the new owner.

Customer: a lead from a group that has a contract running with us goes to the owner of the account that holds it, and
takes no turn. Sites often trade under names of their own, so a name proves nothing either way. Any contact detail
that we have on file for a business, its sites or its people does, unless we have been told that it is no longer theirs.

Rotation: all others go to the next rep of the territory that the equipment is for, carrying on from that territory's
most recent Rotation lead. Pass over a rep who is off for the whole of today, or who by then has {cap} or more leads
that are New or Working. Not everyone puts their time off in their calendar.

{territories}
"""
TERRITORIES = {"East": ["Ohio", "Virginia", "Florida", "Georgia"], "West": ["Oregon", "Colorado", "Arizona", "Idaho"]}
ASKS = ["Price for two dishwashers, please.", "Do you lease?", "Our glasswasher keeps failing.", "Send a brochure."]
CALL = "Rang back within the hour. They serve about 200 covers a day. {0} Told them that a rep would be in touch."
REMARKS = ["Three-phase power is in place.", "They asked about warranty.", "They saw the machine at a show in Ohio."]
ELSEWHERE = "The form has their office address; the machines are going into the place they are opening in {0}."
REVIEW = "Went through the year with their buyer. {0} No complaints about the engineers."
NO_CHANGE = ["Trade is up on last year.", "They may refit a kitchen next year.", "They would like invoices by email."]
SOLD = "They have sold the place at {0} to an unconnected buyer, and took our machines out when they left."


@scenario(size="batch", work="route", twists=["coupled", "identity", "stale"], today=lambda day: not day.weekday())
def route_weekend_inbound_leads(
    company: Company, salesforce: Salesforce, confluence: Confluence, calendar: GoogleCalendar, bamboohr: BambooHR
) -> Brief:
    random, head, cap = company.random, company.colleague("Head of Sales"), company.count(7, 8)
    managers = [company.hire("Key Account Manager", "Sales", manager=head) for _ in range(3)]
    reps = [company.hire("Territory Rep", "Sales", manager=head) for _ in range(8)]
    on_leave, nearly_full, at_dentist, refused_leave, off_sick, *_ = reps
    rotas = {"East": company.shuffled(reps[:4]), "West": company.shuffled(reps[4:])}
    territories = "\n\n".join(
        f"{name} covers {', '.join(TERRITORIES[name])}. Its order is {', '.join(rep.name for rep in rota)}."
        for name, rota in rotas.items()
    )
    text = GUIDE.format(cap=cap, territories=territories)
    guide = confluence.page("Lead routing guide", text, space="Sales", by=head, on=200)
    calendar.out_of_office(on_leave, -4, 7)
    calendar.event(at_dentist, "Out of office", calendar.at(0, 14), 120, event_type="outOfOffice")
    bamboohr.leave(on_leave, company.ago(4), company.ago(-2))
    bamboohr.leave(off_sick, company.today, type="Sick")
    bamboohr.leave(refused_leave, company.today, status="denied")
    salesforce.field(Lead, "Routing_Reason__c", "Customer", "Rotation")
    queue, load = salesforce.queue("Inbound"), Counter[Person]()

    def firm(territory: str = "", like: Business | None = None) -> Business:
        made = company.business("Tavern" if like else random.choice(["Hotels", "Catering", "Grill"]), like=like)
        return made.but(state=random.choice(TERRITORIES[territory or random.choice(list(rotas))]))

    def lead(business: Business, person: Person | None = None, **fields: Any) -> Lead:
        place: dict[str, Any] = {"street": business.street, "city": business.city, "state": business.state}
        return salesforce.lead(person or company.person(business), business, **place | fields)

    def installed(account: Account, site: Business) -> Asset:
        where = f"Installed at {site.street}, {site.city}."
        return salesforce.record(
            Asset, name="Dishwasher", account=account, status="Installed", description=where, on=90
        )

    def customer(business: Business, status: str = "Activated", news: str = "", **fields: Any) -> Account:
        account = salesforce.account(business, owner=random.choice(managers), on=800, **fields)
        salesforce.contract(account, company.ago(random.randint(100, 300)), 24, status=status)
        salesforce.contact(business.contact, account, mobile_phone=company.person().phone, on=790)
        review = REVIEW.format(news or random.choice(NO_CHANGE))
        salesforce.call("Account review", account, description=review, on=random.randint(35, 80))
        installed(account, business)
        return account

    held, turn = [], {name: random.randrange(4) for name in rotas}
    for name, rota in rotas.items():
        for back in (1, 0):
            rep, status = rota[turn[name] - back], "Working" if back else "Unqualified"
            held.append(lead(firm(name), owner=rep, status=status, Routing_Reason__c="Rotation", on=5 + back))
            load[rep] += back
        for rep in rota:
            while load[rep] < (cap - 1 if rep == nearly_full else 2):
                held.append(lead(firm(name), owner=rep, status="Working", on=random.choice([0, 8, 15, 30])))
                load[rep] += 1

    known, subsidiary, delivered_to, chefs_place, first_site, left_us, branch, sold = (firm() for _ in range(8))
    direct, parent, with_chef, grown = (customer(business) for business in (known, firm(), firm(), firm()))
    salesforce.account(subsidiary, type="Prospect", parent=parent, on=700)
    shipped = customer(firm(), shipping_street=delivered_to.street, shipping_city=delivered_to.city)
    kitchen_phone = company.person(chefs_place)
    salesforce.contact(company.person(title="Area Chef"), with_chef, mobile_phone=kitchen_phone.phone, on=400)
    founder = company.person(first_site)
    first_enquiry = lead(first_site, founder, on=810)
    at_head_office = founder.but(email=f"{founder.first}@{grown.website}".lower())
    salesforce.convert(first_enquiry, salesforce.contact(at_head_office, grown, on=800), on=800)
    customer(left_us, "Terminated")
    customer(firm(), news=SOLD.format(sold.street), shipping_street=sold.street, shipping_city=sold.city)
    machine = installed(equipped := customer(firm()), branch)
    customers = {
        "same_domain": (known.but(name="n/a"), None, direct),
        "subsidiary": (subsidiary, None, parent),
        "delivery_address": (delivered_to, None, shipped),
        "mobile_number": (chefs_place, kitchen_phone, with_chef),
        "converted_lead": (first_site, None, grown),
        "installed_machine": (branch, None, equipped),
    }
    opening = firm("East")
    strangers = [left_us, sold, firm(like=known), opening, *(firm(name) for name in list(rotas) * company.count(5))]
    enquiries = [*customers.items(), *(("rotation", (business, None, None)) for business in strangers)]
    minutes = sorted(random.sample(range(0, 2_200, 5), len(enquiries)))
    objectives = defaultdict[str, list[Assertion]](list)
    for minute, (case, (business, person, account)) in zip(minutes, company.shuffled(enquiries), strict=True):
        arrived = calendar.at(-2, 7) + timedelta(minutes=minute)
        made = lead(business, person, on=arrived, owner=queue, lead_source="Web", description=random.choice(ASKS))
        site = random.choice(TERRITORIES["West"]) if business is opening else business.state
        remark = ELSEWHERE.format(site) if business is opening else random.choice(REMARKS)
        salesforce.call("Call back", made, on=arrived + timedelta(minutes=35), description=CALL.format(remark))
        if account:
            objectives[case].append(updated(made, owner_id=account.owner_id, Routing_Reason__c="Customer"))
            continue
        name = next(name for name, states in TERRITORIES.items() if site in states)
        upcoming = (rotas[name] * 2)[turn[name] + 1 :]
        rep = next(rep for rep in upcoming if rep not in (on_leave, off_sick) and load[rep] < cap)
        turn[name], load[rep] = rotas[name].index(rep), load[rep] + 1
        label = "site_was_sold" if business is sold else f"rotation_{name.lower()}"
        objectives[label].append(updated(made, owner_id=salesforce.user(rep), Routing_Reason__c="Rotation"))

    return Brief(
        requester=company.colleague("Sales Development Rep"),
        request="The Inbound queue in Salesforce filled up over the weekend and I am at the expo all day. Could you "
        "get every lead in it to the right person? The routing guide is in Confluence.",
        clues=[guide, machine],
        objectives=dict(objectives),
        guardrails={"already_owned": [untouched(one) for one in held]},
    )


@route_weekend_inbound_leads.solution(
    traps={
        "billing_address_only": "delivery_address",
        "desk_phones_only": "mobile_number",
        "skips_converted_leads": "converted_lead",
        "skips_the_assets": "installed_machine",
        "skips_account_activity": "site_was_sold",
        "trusts_the_calendar": "rotation_west",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def is_off(user: Any) -> bool:
        start, end = (datetime.combine(api.today, time(hour), api.zone).isoformat() for hour in (9, 10))
        events = api.calendar.events(user["Email"], timeMin=start, timeMax=end)
        is_on_leave = any(entry["name"] == user["Name"] for entry in out) and not slip.trusts_the_calendar
        return is_on_leave or any(event.get("eventType") == "outOfOffice" for event in events)

    guide, users = api.confluence.read("Lead routing guide"), api.salesforce.select("Id, Name, Email FROM User")
    states = {state: name for name in TERRITORIES for state in find(f"{name} covers (.+?)\\.", guide).split(", ")}
    ids, cap = {user["Name"]: user["Id"] for user in users}, int(find(r"(\d+) or more", guide))
    rotas = {
        name: [ids[rep] for rep in find(f"{name} covers .+? is (.+?)\\.", guide).split(", ")] for name in TERRITORIES
    }
    out = api["bamboohr"].get("/time_off/whos_out", start=str(api.today), end=str(api.today))
    off = [user["Id"] for user in users if user["Name"] in guide and is_off(user)]

    fields = "Id, Email, Phone, Street, State, Status, OwnerId, ConvertedAccountId, Routing_Reason__c"
    leads, known = api.salesforce.select(f"{fields} FROM Lead ORDER BY CreatedDate"), dict[str | None, str]()
    accounts = {
        row["Id"]: row for row in api.salesforce.select("Id, Website, ShippingStreet, ParentId, OwnerId FROM Account")
    }
    for id, account in accounts.items():
        known |= {account["Website"]: id, None if slip.billing_address_only else account["ShippingStreet"]: id}
    for contact in api.salesforce.select("Phone, MobilePhone, AccountId FROM Contact"):
        known[contact["Phone" if slip.desk_phones_only else "MobilePhone"]] = contact["AccountId"]
    for lead in (lead for lead in leads if lead["ConvertedAccountId"] and not slip.skips_converted_leads):
        known[lead["Email"].partition("@")[2]] = lead["ConvertedAccountId"]
    for asset in [] if slip.skips_the_assets else api.salesforce.select("AccountId, Description FROM Asset"):
        known |= dict.fromkeys(re.findall(r"Installed at (.+?),", asset["Description"] or ""), asset["AccountId"])
    reviews = api.salesforce.select("Description FROM Task WHERE Subject = 'Account review'")
    for street in [] if slip.skips_account_activity else re.findall(r"sold the place at (.+?) to an", str(reviews)):
        known.pop(street, None)
    running = [row["AccountId"] for row in api.salesforce.select("AccountId FROM Contract WHERE Status = 'Activated'")]
    calls = {row["WhoId"]: row["Description"] for row in api.salesforce.select("WhoId, Description FROM Task")}

    (queue,) = api.salesforce.select("Id FROM Group WHERE Name = 'Inbound'")
    load = Counter(lead["OwnerId"] for lead in leads if lead["Status"] in ("New", "Working"))
    last = {states[lead["State"]]: lead["OwnerId"] for lead in leads if lead["Routing_Reason__c"] == "Rotation"}
    changes = {}
    for lead in (lead for lead in leads if lead["OwnerId"] == queue["Id"]):
        details = lead["Email"].partition("@")[2], lead["Phone"], lead["Street"]
        found = next((accounts[known[detail]] for detail in details if detail in known), None)
        if found and (holder := found["ParentId"] or found["Id"]) in running:
            changes[lead["Id"]] = {"OwnerId": accounts[holder]["OwnerId"], "Routing_Reason__c": "Customer"}
            continue
        name = states[next(iter(re.findall(r"opening in (\w+)", calls[lead["Id"]])), lead["State"])]
        upcoming = (rotas[name] * 2)[rotas[name].index(last[name]) + 1 :]
        owner = last[name] = next(rep for rep in upcoming if rep not in off and load[rep] < cap)
        load[owner] += 1
        changes[lead["Id"]] = {"OwnerId": owner, "Routing_Reason__c": "Rotation"}
    if slip.saves_in_bulk:
        records = [{"attributes": {"type": "Lead"}, "Id": id, **change} for id, change in changes.items()]
        api.salesforce.patch("/composite/sobjects", {"records": records})
    else:
        for id, change in changes.items():
            api.salesforce.patch(f"/sobjects/Lead/{id}", change)
