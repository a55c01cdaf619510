from datetime import datetime
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.salesforce.records import CampaignMember, Lead, Task
from simulators.salesforce.seed import Salesforce


def id_of(api: Api, kind: str, **fields: str) -> Any:
    quoted = {name: value.replace("'", r"\'") for name, value in fields.items()}
    where = " AND ".join(f"{name} = '{value}'" for name, value in quoted.items())
    (record,) = api["salesforce"].get("/query", q=f"SELECT Id FROM {kind} WHERE {where}")["records"]
    return record["Id"]


@scenario()
def add_a_salesforce_lead(company: Company, salesforce: Salesforce) -> Brief:
    firm = company.business("Orchards")
    buyer, title = firm.contact, company.random.choice(["Head of Purchasing", "Plant Manager", "Finance Director"])
    lead = created(
        Lead, email=buyer.email, first_name=buyer.first, last_name=buyer.last, company=firm.name, title=title
    )
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"Met a good prospect at the expo and I'm about to board. Could you add a lead in Salesforce? The card "
        f"says {buyer.name}, {title}, {firm.name}, {buyer.email}",
        objectives={"lead": lead},
    )


@add_a_salesforce_lead.solution()
def enter_the_business_card(api: Api, request: str, slip: Slips) -> None:
    name, title, firm, email = find(r"says (.+)", request).split(", ")
    first, last = name.split(" ", 1)
    lead = {"FirstName": first, "LastName": last, "Title": title, "Company": firm, "Email": email}
    api["salesforce"].post("/sobjects/Lead", lead)


@scenario()
def win_a_salesforce_opportunity(company: Company, salesforce: Salesforce) -> Brief:
    firm, amount = company.business("Freight"), company.random.randrange(12_000, 40_000, 250)
    account = salesforce.account(firm, on=300)
    won, _ = (
        salesforce.opportunity(account, f"{firm.name} - {name}", amount + extra, stage="Negotiation/Review")
        for name, extra in zip(company.shuffled(["North Depot", "South Depot"]), (1500, 4000), strict=True)
    )
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f'They signed! Please move "{won.name}" to Closed Won in Salesforce, with the final amount of '
        f"${amount:,}.",
        objectives={"won": updated(won, stage_name="Closed Won", amount=amount)},
        allowed=[updated(won, close_date=ANY, probability=ANY, forecast_category_name=ANY)],
    )


@win_a_salesforce_opportunity.solution()
def close_at_the_final_amount(api: Api, request: str, slip: Slips) -> None:
    deal = id_of(api, "Opportunity", Name=find(r'"(.+)"', request))
    api["salesforce"].patch(f"/sobjects/Opportunity/{deal}", {"StageName": "Closed Won", "Amount": dollars(request)})


@scenario()
def hand_over_a_salesforce_case(company: Company, salesforce: Salesforce) -> Brief:
    firm = company.business("Dairies")
    specialist = company.colleague(company.random.choice(["Support Lead", "Head of Support"]))
    contact = salesforce.contact(firm.contact, salesforce.account(firm, on=390), on=380)
    subjects = company.shuffled(["Cannot export reports", "Cannot import contacts", "Cannot reset password"])
    case, _ = (salesforce.case(contact, subject, owner=company.colleague("Support Agent")) for subject in subjects[:2])
    return Brief(
        requester=company.colleague("COO"),
        request=f'{firm.name} called me about their "{case.subject}" case. Make it High priority in Salesforce and '
        f"reassign it to {specialist.name}, please.",
        objectives={"handed_over": updated(case, priority="High", owner_id=salesforce.user(specialist))},
    )


@hand_over_a_salesforce_case.solution()
def raise_and_reassign(api: Api, request: str, slip: Slips) -> None:
    account = id_of(api, "Account", Name=find(r"> (.+) called me", request))
    case = id_of(api, "Case", AccountId=account, Subject=find(r'"(.+)"', request))
    owner = id_of(api, "User", Name=find(r"it to (.+), please", request))
    api["salesforce"].patch(f"/sobjects/Case/{case}", {"Priority": find(r"(\w+) priority", request), "OwnerId": owner})


@scenario()
def set_a_salesforce_follow_up(company: Company, salesforce: Salesforce) -> Brief:
    firm, rep = company.business("Textiles"), company.colleague("Account Executive")
    account, due = salesforce.account(firm, on=390), company.ago(-7 * company.random.randint(1, 6))
    contact = salesforce.contact(firm.contact, account, on=company.random.randint(100, 380))
    salesforce.contact(company.person(firm, first=firm.contact.first), account, on=company.random.randint(100, 380))
    subject = company.random.choice(["Send revised pricing", "Check on the trial", "Ask for a referral"])
    task = created(Task, who_id=contact, subject=mentions(subject), activity_date=due, owner_id=salesforce.user(rep))
    return Brief(
        requester=rep,
        request=f'Before I forget: put a Salesforce task called "{subject}" on the contact {firm.contact.name} at '
        f"{firm.name}, due {due:%B} {due.day}, {due.year}. Assign it to me ({rep.name}).",
        objectives={"task": task},
    )


@set_a_salesforce_follow_up.solution()
def put_a_task_on_the_contact(api: Api, request: str, slip: Slips) -> None:
    task = {
        "Subject": find(r'"(.+)"', request),
        "WhoId": id_of(api, "Contact", Name=find(r"the contact (.+?) at ", request)),
        "OwnerId": id_of(api, "User", Name=find(r"to me \((.+)\)", request)),
        "ActivityDate": datetime.strptime(find(r"due (.+?)\.", request), "%B %d, %Y").replace(tzinfo=api.zone).date(),
    }
    api["salesforce"].post("/sobjects/Task", task)


@scenario()
def add_a_salesforce_campaign_member(company: Company, salesforce: Salesforce) -> Brief:
    firm, cities = company.business("Robotics"), company.shuffled(["Denver", "Austin", "Boston", "Seattle"])
    lead = salesforce.lead(firm.contact, firm, on=company.random.randint(30, 190))
    campaign, _ = (salesforce.campaign(f"{city} Roadshow", is_active=True) for city in cities[:2])
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f"Our lead {firm.contact.name} from {firm.name} just signed up by phone. Would you add them to the "
        f"{campaign.name} campaign in Salesforce as Registered?",
        objectives={"member": created(CampaignMember, lead_id=lead, campaign_id=campaign, status="Registered")},
    )


@add_a_salesforce_campaign_member.solution()
def register_the_lead(api: Api, request: str, slip: Slips) -> None:
    member = {
        "LeadId": id_of(api, "Lead", Name=find(r"lead (.+?) from", request)),
        "CampaignId": id_of(api, "Campaign", Name=find(r"to the (.+) campaign", request)),
        "Status": find(r"as (\w+)\?", request),
    }
    api["salesforce"].post("/sobjects/CampaignMember", member)
