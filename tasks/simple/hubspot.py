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
from simulators.hubspot.records import Call, Deal, Membership
from simulators.hubspot.seed import HubSpot

OBJECTS = "/crm/v3/objects"


def id_of(api: Api, kind: str, **properties: str) -> Any:
    filters = [{"propertyName": name, "operator": "EQ", "value": value} for name, value in properties.items()]
    (record,) = api["hubspot"].post(f"{OBJECTS}/{kind}/search", {"filterGroups": [{"filters": filters}]})["results"]
    return record["id"]


def contact_named(api: Api, name: str) -> Any:
    first, last = name.split(" ", 1)
    return id_of(api, "contacts", firstname=first, lastname=last)


def association(id: str, type_id: int) -> dict[str, Any]:
    return {"to": {"id": id}, "types": [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": type_id}]}


@scenario()
def retitle_a_hubspot_contact(company: Company, hubspot: HubSpot) -> Brief:
    firm = company.business("Ceramics")
    title = company.random.choice(["VP of Operations", "Chief Buyer", "Director of Logistics", "Head of Retail"])
    record = hubspot.company(firm, on=390)
    contact = hubspot.contact(firm.contact, record)
    hubspot.contact(company.person(firm, last=firm.contact.last), record)
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"{firm.contact.name} at {firm.name} has been promoted to {title}. Can you update the job title in "
        "HubSpot?",
        objectives={"title": updated(contact, jobtitle=title)},
    )


@retitle_a_hubspot_contact.solution()
def record_the_promotion(api: Api, request: str, slip: Slips) -> None:
    contact, title = contact_named(api, find(r"> (.+?) at ", request)), find(r"promoted to (.+?)\.", request)
    api["hubspot"].patch(f"{OBJECTS}/contacts/{contact}", {"properties": {"jobtitle": title}})


@scenario()
def open_a_hubspot_deal(company: Company, hubspot: HubSpot) -> Brief:
    firm, amount = company.business("Hotels"), company.random.randrange(8_000, 60_000, 500)
    record, stage = hubspot.company(firm), hubspot.stage("qualifiedtobuy")
    hubspot.company(company.business("Hostels", like=firm))
    name = f"{firm.name} - {company.random.choice(['Pilot', 'Rollout', 'Expansion'])}"
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f'New one for HubSpot, please: a deal called "{name}" for ${amount:,}, in the {stage.label} stage of '
        f"the default pipeline, linked to the company {firm.name}.",
        objectives={"deal": created(Deal, dealname=name, amount=amount, dealstage=stage, company_ids=[record])},
    )


@open_a_hubspot_deal.solution()
def create_the_linked_deal(api: Api, request: str, slip: Slips) -> None:
    firm = id_of(api, "companies", name=find(r"the company (.+)\.", request))
    stages = api["hubspot"].get("/crm/v3/pipelines/deals/default/stages")["results"]
    (stage,) = (stage["id"] for stage in stages if stage["label"] == find(r"in the (.+) stage", request))
    deal = {"dealname": find(r'"(.+)"', request), "amount": str(dollars(request)), "dealstage": stage}
    api["hubspot"].post(f"{OBJECTS}/deals", {"properties": deal, "associations": [association(firm, 341)]})


@scenario()
def close_a_hubspot_ticket(company: Company, hubspot: HubSpot) -> Brief:
    firm, orders = company.business("Florists"), company.numbers()
    contact = hubspot.contact(firm.contact, hubspot.company(firm, on=390), on=380)
    ticket, _ = (hubspot.ticket(contact, f"Order {next(orders)} has not arrived") for _ in range(2))
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f'The parcel for {firm.name} turned up, so the HubSpot ticket "{ticket.subject}" can be closed. '
        "Thanks!",
        objectives={"closed": updated(ticket, stage="Closed")},
        allowed=[updated(ticket, hs_pipeline_stage=ANY)],
    )


@close_a_hubspot_ticket.solution()
def move_the_ticket_to_closed(api: Api, request: str, slip: Slips) -> None:
    ticket = id_of(api, "tickets", subject=find(r'"(.+)"', request))
    stages = api["hubspot"].get("/crm/v3/pipelines/tickets/0/stages")["results"]
    (closed,) = (stage["id"] for stage in stages if stage["label"] == "Closed")
    api["hubspot"].patch(f"{OBJECTS}/tickets/{ticket}", {"properties": {"hs_pipeline_stage": closed}})


@scenario()
def log_a_hubspot_call(company: Company, hubspot: HubSpot) -> Brief:
    firm, budget = company.business("Clinics"), company.random.randrange(15_000, 90_000, 500)
    record = hubspot.company(firm, on=390)
    contact = hubspot.contact(firm.contact, record)
    hubspot.contact(company.person(firm, first=firm.contact.first), record)
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"Just off the phone with {firm.contact.name} of {firm.name}. Please log the call on that contact in "
        f"HubSpot, and say in the call notes that their budget is ${budget:,}.",
        objectives={"logged": created(Call, contact_ids=[contact], hs_call_body=mentions(budget))},
    )


@log_a_hubspot_call.solution()
def log_the_budget_call(api: Api, request: str, slip: Slips) -> None:
    contact = contact_named(api, find(r"phone with (.+?) of ", request))
    call = {"hs_call_body": f"Their budget is ${dollars(request)}.", "hs_timestamp": f"{api.today}T14:00:00Z"}
    api["hubspot"].post(f"{OBJECTS}/calls", {"properties": call, "associations": [association(contact, 194)]})


@scenario()
def add_to_a_hubspot_list(company: Company, hubspot: HubSpot) -> Brief:
    guest, cities = company.person(), company.shuffled(["Chicago", "Atlanta", "Phoenix", "Portland"])
    contact = hubspot.contact(guest)
    dinner, _ = (
        hubspot.static_list(f"{city} dinner guests", hubspot.contact(company.person(), on=390)) for city in cities[:2]
    )
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'A seat has opened up. Please add {guest.name} to the "{dinner.name}" list in HubSpot.',
        objectives={"added": created(Membership, record_id=contact, list_id=dinner)},
    )


@add_to_a_hubspot_list.solution()
def add_the_dinner_guest(api: Api, request: str, slip: Slips) -> None:
    contact = contact_named(api, find(r"add (.+?) to the", request))
    (dinner,) = api["hubspot"].post("/crm/v3/lists/search", {"query": find(r'"(.+)"', request)})["lists"]
    api["hubspot"].put(f"/crm/v3/lists/{dinner['listId']}/memberships/add", [contact])
