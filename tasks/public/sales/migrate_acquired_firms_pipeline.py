"""A bought firm's live deals move from its HubSpot to our Salesforce, around the nine that were loaded by hand."""

from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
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
)
from simulators.core import Business
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot import records as theirs
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.salesforce.records import Account, Contact, FeedItem, Opportunity, OpportunityContactRole
from simulators.salesforce.seed import Salesforce

PLAN = """
The HubSpot portal holds only {bought}'s records. Every open deal comes over, unless no call, meeting or email has
passed between them and the buyer in the last {idle} days. Tell no buyer. Stages and exchange rates are in the Pipeline
mapping sheet.
## Accounts
Match a company by registration number or, failing that, by domain. We have retired a few accounts without deleting
them: where one matches, use the account that replaced it. Leave matched accounts as they are. Otherwise add one with
the company's name, website and registration number, owned by the deal's owner.
## Opportunities
Keep the deal's name and close date, and put its record id in HubSpot Id. The account's owner owns it. Its Type is
Existing Business if we have a contract running with the account, and otherwise New Business. Their Amount is the first
month's bill. Ours is the first year's, in US dollars, so what recurs counts twelve times. Add no products.
## People
The deal's contact gets a contact role on the opportunity. Add them to the account, with their name and email address,
unless they are a contact already. Anyone who has ever opted out of all email from either firm must end with Email Opt
Out ticked.
## Loaded by hand
For a deal that is already in, just fill in HubSpot Id, and correct the account and owner if they are wrong.
## Last
Write each opportunity's id into Salesforce id on its deal.
"""
STAGES = {
    ("Direct", "Discovery"): "Qualification",
    ("Direct", "Evaluation"): "Needs Analysis",
    ("Direct", "Quoted"): "Proposal/Price Quote",
    ("Referrals", "Evaluation"): "Value Proposition",
    ("Referrals", "Paperwork"): "Negotiation/Review",
}
RETIRED = "We no longer use this account. {0} replaced it."
TRADES = ["Couriers", "Removals", "Plant Hire", "Coaches", "Recycling", "Plumbing", "Landscapes"]
LOADED = 9


@scenario(size="long", work="migrate", twists=["identity", "half_done", "units", "paging"], bare=[HubSpot])
def migrate_acquired_firms_pipeline(
    company: Company, hubspot: HubSpot, salesforce: Salesforce, notion: Notion, sheets: GoogleSheets
) -> Brief:
    random, head, bought = company.random, company.colleague("Head of Sales"), company.business("Telematics")
    sellers = [company.hire("Fleet Sales Rep", "Sales", manager=head) for _ in range(2)]
    ours = [company.colleague("Account Executive"), company.colleague("Account Manager")]
    starter, numbers = company.colleague("Operations Manager"), company.numbers("48")
    idle, rate = random.choice([45, 60]), Decimal(random.randint(71, 76)) / 100
    plan = notion.page("Pipeline migration plan", PLAN.format(bought=bought.name, idle=idle), on=20, by=head)
    workbook = sheets.spreadsheet("Pipeline mapping", 20, owner=head)
    rows = [[*old, new] for old, new in STAGES.items()]
    sheets.tab(workbook, "Stages", ["Pipeline", "Their stage", "Our stage"], rows)
    sheets.tab(workbook, "Rates", ["Currency", "US dollars"], [["USD", 1], ["CAD", rate]])
    steps = {name: [stage for line, stage in STAGES if line == name] for name in ("Direct", "Referrals")}
    pipelines = {name: hubspot.pipeline(name, *stages) for name, stages in steps.items()}
    hubspot.property(theirs.Company, "registration_number")
    hubspot.property(theirs.Deal, "salesforce_id")
    salesforce.field(Account, "Registration_Number__c")
    salesforce.field(Opportunity, "HubSpot_Id__c", external_id=True)
    tracking, fitting = hubspot.product("Tracking, per vehicle per month", 20), hubspot.product("Fitting, one-off", 45)
    objectives = defaultdict[str, list[Assertion]](list)
    registration = defaultdict[Business, str](lambda: next(numbers))

    def firm() -> Business:
        return company.business(random.choice(TRADES))

    def account(business: Business, registered_as: Business | None = None, **fields: Any) -> Account:
        fields |= {"Registration_Number__c": registered_as and registration[registered_as], "type": None}
        return salesforce.account(business, owner=random.choice(ours), on=random.randint(100, 700), **fields)

    def deal(
        business: Business, *, fitted: bool = False, currency: str = "USD", talks: bool = True, opted_out: bool = False
    ) -> tuple[theirs.Deal, theirs.Contact, dict[str, Any]]:
        """The deal, its contact, and the fields that its opportunity should have."""
        vehicles, (line, stage), seller = random.randint(12, 90), random.choice(list(STAGES)), random.choice(sellers)
        buyer = hubspot.company(business, owner=seller, registration_number=registration[business], on=200)
        person = hubspot.contact(business.contact, buyer, hs_email_optout=opted_out or None, on=190)
        monthly, once, closes = 20 * vehicles, 45 * vehicles * fitted, company.ago(-random.randint(20, 90))
        terms: dict[str, Any] = {"stage": stage, "closes": closes, "deal_currency_code": currency}
        terms |= {"pipeline": pipelines[line], "on": random.randint(120, 180)}
        made = hubspot.deal(buyer, f"{business.name} fleet", monthly + once, person, **terms)
        for product in (tracking, fitting)[: 1 + fitted]:
            hubspot.line_item(made, product, vehicles)
        hubspot.call("Catch-up", made, person, on=random.randint(22, 38) if talks else random.randint(80, 110))
        amount = (12 * monthly + once) * (rate if currency == "CAD" else 1)
        fields = {"name": made.dealname, "amount": amount, "stage_name": STAGES[line, stage], "close_date": closes}
        return made, person, fields | {"owner_id": salesforce.user(seller).id, "type": "New Business"}

    def carry(
        case: str,
        business: Business,
        into: Account | None = None,
        *,
        known: Contact | None = None,
        silenced: bool = False,
        customer: bool = False,
        **terms: Any,
    ) -> tuple[theirs.Deal, theirs.Contact]:
        source, person, fields = deal(business, **terms)
        home: Any = into
        if into:
            fields |= {"owner_id": into.owner_id} | ({"type": "Existing Business"} if customer else {})
        else:
            details = {"website": mentions(business.domain), "Registration_Number__c": registration[business]}
            home = created(Account, name=business.name, owner_id=fields["owner_id"], **details)
            objectives[case].append(home)
        opportunity, who = created(Opportunity, HubSpot_Id__c=source, account_id=home, **fields), business.contact
        details = {"first_name": who.first, "last_name": who.last, "has_opted_out_of_email": silenced}
        contact = known or created(Contact, email=who.email, account_id=home, **details)
        role = created(OpportunityContactRole, opportunity_id=opportunity, contact_id=contact)
        objectives[case] += [contact] if isinstance(contact, Assertion) else []
        objectives[case] += opportunity, role, updated(source, salesforce_id=opportunity)
        return source, person

    for _ in range(company.count(4)):
        carry("new_accounts", firm())
    carry("in_canadian_dollars", firm(), currency="CAD")
    for currency in ("USD", "CAD"):
        carry("one_off_charge", firm(), fitted=True, currency=currency)
    account(subsidiary := firm())
    carry("registration_first", subsidiary, account(firm(), subsidiary))
    for status in ("Activated", "Terminated"):
        salesforce.contract(held := account(client := firm()), company.ago(200), 24, status=status)
        carry("cross_sell", client, held, customer=status == "Activated")
    renamed, merged, successor, survivor = firm(), firm(), account(firm()), account(firm())
    account(renamed, renamed, description=RETIRED.format(successor.name))
    post = salesforce.record(FeedItem, parent=account(merged, merged), body=RETIRED.format(survivor.name), on=70)
    salesforce.record(FeedItem, parent=held, body="They have moved offices. The address here is the new one.", on=60)
    carry("retired_account", renamed, successor)
    carry("retired_account", merged, survivor)

    carry("opted_out_with_them", firm(), opted_out=True, silenced=True)
    for opts_out_here in (True, False):
        held = account(client := firm(), client)
        known = salesforce.contact(client.contact, held, has_opted_out_of_email=opts_out_here, on=90)
        carry("known_contacts", client, held, known=known, opted_out=not opts_out_here)
        objectives["known_contacts"] += [] if opts_out_here else [updated(known, has_opted_out_of_email=True)]
        enquirer = firm()
        salesforce.lead(enquirer.contact, enquirer, status="Unqualified", has_opted_out_of_email=opts_out_here, on=300)
        carry("once_our_lead", enquirer, silenced=opts_out_here)
    _, correspondent = carry("alive_by_email", firm(), talks=False)
    hubspot.email("Re: your quote", "Still keen. The board meets next month.", correspondent, on=24, incoming=True)
    hubspot.meeting("Depot visit", carry("alive_by_meeting", firm(), talks=False)[0], at=30)
    left_behind = [deal(firm(), talks=False)[0] for _ in range(3)]
    hubspot.note("Tidied the deal's name for the handover.", left_behind[0], on=25)
    left_behind += [hubspot.change(deal(firm())[0], on=21, stage=stage) for stage in ("Closed Won", "Closed Lost")]

    for number in range(LOADED):
        source, _, fields = deal(client := firm())
        filed = right = account(client, client)
        if number == 0:
            filed = account(namesake := company.business("Fleet Services", like=client), namesake)
        fields = {"amount": fields["amount"], "stage": fields["stage_name"], "closes": fields["close_date"]}
        loaded = salesforce.opportunity(filed, str(source.dealname), type="New Business", on=12, by=starter, **fields)
        salesforce.contact_role(loaded, salesforce.contact(client.contact, right, on=12))
        if number == 1:
            salesforce.change(loaded, on=4, stage_name="Closed Won")
        mended = updated(loaded, HubSpot_Id__c=source, account_id=right, owner_id=right.owner_id)
        objectives["loaded_by_hand"] += mended, updated(source, salesforce_id=loaded)

    return Brief(
        requester=head,
        request=f"Bring {bought.name}'s open pipeline out of their HubSpot and into Salesforce, please, as the "
        f"migration plan in Notion sets out. {starter.first} made a start before being pulled on to other things.",
        clues=[plan, post],
        objectives=dict(objectives),
        guardrails={"left_behind": [untouched(one) for one in left_behind]},
    )


def linked(record: Any) -> list[str]:
    return [link["id"] for kind in record.get("associations", {}).values() for link in kind["results"]]


@migrate_acquired_firms_pipeline.solution(
    traps={
        "multiplies_everything": "one_off_charge",
        "skips_chatter": "retired_account",
        "skips_leads": "once_our_lead",
        "deal_activity_only": "alive_by_email",
        "open_opportunities_only": "loaded_by_hand",
    },
    variants=["full_website"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, select, workbook = api.hubspot, api.salesforce.select, api.drive.named("Pipeline mapping")
    (page,) = api["notion"].post("/search", {"query": "migration plan"})["results"]
    days = int(find(r"last (\d+) days", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]))
    mapping = {(row["Pipeline"], row["Their stage"]): row["Our stage"] for row in api.sheets.rows(workbook, "Stages")}
    rates = {row["Currency"]: Decimal(row["US dollars"]) for row in api.sheets.rows(workbook, "Rates")}
    pipelines = hubspot.get("/crm/v3/pipelines/deals")["results"]
    stages = {stage["id"]: mapping.get((one["label"], stage["label"])) for one in pipelines for stage in one["stages"]}
    users = {user["Email"]: user["Id"] for user in select("Id, Email FROM User")}
    owners = {owner["id"]: users[owner["email"]] for owner in hubspot.every("/crm/v3/owners", "results")}
    parties = hubspot.objects("companies", "name,domain,registration_number")
    parties += hubspot.objects("contacts", "email,firstname,lastname,hs_email_optout")
    details, alive = {party["id"]: party["properties"] for party in parties}, []
    links = "deals" if slip.deal_activity_only else "deals,contacts"
    for kind in ("calls", "meetings", "emails"):
        for one in hubspot.objects(kind, "hs_timestamp", associations=links):
            alive += linked(one) if one["properties"]["hs_timestamp"] >= str(api.today - timedelta(days=days)) else []
    lines = [] if slip.multiplies_everything else hubspot.objects("line_items", "name,amount", associations="deals")
    once = {linked(line)[0]: line["properties"]["amount"] for line in lines if "one-off" in line["properties"]["name"]}

    accounts = select("Id, Name, Website, OwnerId, Description, Registration_Number__c FROM Account")
    posts = {row["ParentId"]: row["Body"] for row in select("ParentId, Body FROM FeedItem") if not slip.skips_chatter}
    customers = [row["AccountId"] for row in select("AccountId FROM Contract WHERE Status = 'Activated'")]
    contacts = {row["Email"]: row for row in select("Id, Email, HasOptedOutOfEmail FROM Contact")}
    silenced = "" if slip.skips_leads else str(select("Email FROM Lead WHERE HasOptedOutOfEmail = true"))
    which = " WHERE IsClosed = false" * slip.open_opportunities_only
    loaded = {row["Name"]: row["Id"] for row in select(f"Id, Name FROM Opportunity{which}")}

    def add(kind: str, **fields: Any) -> str:
        def landed() -> Any:
            key = next(iter(fields))
            return next(({"id": row["Id"]} for row in select(f"Id FROM {kind} WHERE {key} = '{fields[key]}'")), None)

        return str(api.salesforce.request("POST", f"/sobjects/{kind}", fields, {}, landed)["id"])

    def account_for(firm: Any, owner: str) -> Any:
        matches = [one for one in accounts if one["Registration_Number__c"] == firm["registration_number"]]
        for match in matches or [one for one in accounts if one["Website"] == firm["domain"]]:
            said = f"{match['Description']} {posts.get(match['Id'])}"
            return next((one for one in accounts if f". {one['Name']} replaced it" in said), match)
        fields = {"Registration_Number__c": firm["registration_number"], "Name": firm["name"], "OwnerId": owner}
        fields["Website"] = "https://" * slip.full_website + firm["domain"]
        return fields | {"Id": add("Account", **fields)}

    def contact_for(person: Any, account: str) -> str:
        opted_out = person["hs_email_optout"] == "true" or person["email"] in silenced
        if not (known := contacts.get(person["email"])):
            fields = {"Email": person["email"], "FirstName": person["firstname"], "LastName": person["lastname"]}
            return add("Contact", **fields, AccountId=account, HasOptedOutOfEmail=opted_out)
        if opted_out and not known["HasOptedOutOfEmail"]:
            api.salesforce.patch(f"/sobjects/Contact/{known['Id']}", {"HasOptedOutOfEmail": True})
        return str(known["Id"])

    wanted = "dealname,amount,dealstage,closedate,deal_currency_code,hubspot_owner_id"
    for deal in hubspot.objects("deals", wanted, associations="companies,contacts"):
        id, facts, (firm, person) = deal["id"], deal["properties"], dict.fromkeys(linked(deal))
        if not stages[facts["dealstage"]] or not (id in alive or person in alive):
            continue
        account = account_for(details[firm], owners[facts["hubspot_owner_id"]])
        fields = {"HubSpot_Id__c": id, "AccountId": account["Id"], "OwnerId": account["OwnerId"]}
        if opportunity := loaded.get(facts["dealname"]):
            api.salesforce.patch(f"/sobjects/Opportunity/{opportunity}", fields)
        else:
            year = 12 * Decimal(facts["amount"]) - 11 * Decimal(once.get(id, 0))
            fields |= {"Name": facts["dealname"], "Amount": year * rates[facts["deal_currency_code"]]}
            fields |= {"StageName": stages[facts["dealstage"]], "CloseDate": facts["closedate"][:10]}
            fields["Type"] = "Existing Business" if account["Id"] in customers else "New Business"
            opportunity, contact = add("Opportunity", **fields), contact_for(details[person], account["Id"])
            add("OpportunityContactRole", OpportunityId=opportunity, ContactId=contact)
        hubspot.patch(f"/crm/v3/objects/deals/{id}", {"properties": {"salesforce_id": opportunity}})
