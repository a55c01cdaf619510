"""A hospital's enquiry went to a namesake clinic and a leaver. Who takes it, for what and where have all moved on."""

import re
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.calendly.records import SchedulingLink
from simulators.calendly.seed import Calendly
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Contact, Task
from simulators.hubspot.seed import HubSpot
from simulators.intercom.records import ConversationPart
from simulators.intercom.seed import Intercom

PLAYBOOK = """
Inbound playbook: enquiries that went astray

The website chat in Intercom makes a HubSpot contact, and guesses its company from whatever the visitor typed. Names
prove nothing. A phone number that we hold for a site, or for somebody who works there, does.

1. Associate the contact with the site where they work, and with no other company, not even the site's group.

2. Set the contact's owner. If one of us owns an open deal with the site or with anyone who works there, it is that
person; a deal elsewhere in the group does not count. Otherwise it is the site's owner. If whoever that gives is on
leave today, the contact goes for good to the colleague they named as cover or, if they named nobody, to their manager.

3. Cancel every Calendly meeting still to come that was booked by or for the enquirer with someone who has left us.
Operations deals with a leaver's other meetings and records, so let those be.

4. Make one single-use link to the new owner's demo of the product that the enquirer most recently asked to see. Put
it in the contact's Demo link property, and email it to the enquirer: at their work address if they have ever given us
one, and otherwise at the address they chatted from.
"""
PRODUCTS = ["Rostering", "Credentialing", "Timekeeping"]
ASK = "I run nurse staffing at {place}. Could somebody show us {product}?"
ANSWER = "Thanks! I have passed this to our sales team. You can also pick a time on the booking page."
RANG = "Rang the front desk. Their board has shelved {old}, and it is {new} that they want to be shown."
REMARKS = ["Rang the front desk to ask for a brochure. Posted one.", "Rang the front desk. Mornings suit them best."]
ADDRESS, PURPOSE = "Work email, if different", "Anything we should know?"
PURPOSES = [
    "We have forty staff on two floors.",
    "Booking for our practice manager.",
    "Please keep it to half an hour.",
]


@scenario(size="deep", work="diagnose", twists=["identity", "evidence"])
def trace_vanished_demo_request(
    company: Company, intercom: Intercom, hubspot: HubSpot, calendly: Calendly, bamboohr: BambooHR, drive: GoogleDrive
) -> Brief:
    random, head, desk = company.random, company.colleague("Head of Sales"), company.colleague("Office Manager")
    reps = [company.hire("Healthcare Account Executive", "Sales", manager=head) for _ in range(6)]
    leaver, group_rep, site_rep, deal_rep, cover, clinic_rep = company.shuffled(reps)
    first_wish, last_wish = random.sample(PRODUCTS, 2)
    playbook = drive.doc("Inbound playbook", PLAYBOOK, on=240)
    hubspot.property(Contact, "demo_link")
    demos = {
        (rep, product): calendly.event_type(f"{product} demo", rep, questions=[ADDRESS, PURPOSE])
        for rep in (*reps, head)
        for product in PRODUCTS
    }

    group = company.business("Health")
    namesake = company.business("Clinic", like=group)
    parent, clinic = hubspot.company(group, owner=group_rep, on=500), hubspot.company(namesake, owner=leaver, on=420)
    hospitals = company.shuffled(company.business("Hospital") for _ in range(3))
    sites = [hubspot.company(one, parent=parent, owner=site_rep, on=random.randint(300, 480)) for one in hospitals]
    ward_managers, buyers = ([company.person(group, title) for _ in sites] for title in ("Ward Manager", "Buyer"))
    on_file = [hubspot.contact(one, site, on=200) for one, site in zip(ward_managers, sites, strict=True)]
    deals = []
    for site, buyer, rep in zip(sites, buyers, (deal_rep, group_rep, clinic_rep), strict=True):
        contact, name = hubspot.contact(buyer, site, on=190), f"{group.name} pilot {next(company.numbers())}"
        deals.append(hubspot.deal(parent, name, 18_000, contact, owner=rep, on=random.randint(30, 90)))
    hubspot.deal(sites[0], f"{hospitals[0].name} trial", 6000, stage="Closed Lost", on=170)

    def chat(visitor: Person, place: str, product: str, days: int) -> Any:
        lead = intercom.contact(visitor, role="lead", on=days)
        conversation = intercom.conversation(lead, ASK.format(place=place, product=product), on=days)
        intercom.reply(conversation, intercom.bot(), ANSWER)
        intercom.close(conversation, intercom.bot())
        return lead

    enquirer, patient_one = company.person().but(phone=ward_managers[0].phone), company.person()
    lead = chat(enquirer, group.name.split()[0], first_wish, 21)
    call = intercom.contact_note(lead, desk, RANG.format(old=first_wish, new=last_wish), on=random.randint(6, 12))
    astray = hubspot.contact(enquirer, clinic, phone=None, on=21)
    chat(patient_one.but(phone=namesake.phone), group.name.split()[0], last_wish, random.randint(18, 24))
    clinics_own = hubspot.contact(patient_one, clinic, phone=None, on=18)
    for remark in REMARKS:
        practice, days = company.business("Surgery"), random.randint(15, 28)
        intercom.contact_note(chat(practice.contact, practice.name, first_wish, days), desk, remark, on=days - 4)
        hubspot.contact(practice.contact, hubspot.company(practice, owner=clinic_rep, on=days), on=days)

    def book(person: Person, purpose: str, address: str = "") -> Any:
        day = company.ago(-random.randint(7, 20))
        answers = {PURPOSE: purpose} | ({ADDRESS: address} if address else {})
        weekday = day - timedelta(days=max(0, day.weekday() - 4))
        return calendly.booking(demos[leaver, first_wish], person, weekday, answers=answers, on=random.randint(15, 17))

    work_address = f"{enquirer.first[0]}{enquirer.last}@{group.domain}".lower()
    own = book(enquirer, "We have six wards.", work_address)
    by_proxy = book(company.person(), f"I keep {enquirer.name}'s diary. This is a second session for them.")
    others = [book(*pair) for pair in zip((patient_one, company.person(), company.person()), PURPOSES, strict=True)]
    hubspot.change(clinic, on=12, owner=clinic_rep)
    hubspot.deactivate(leaver)
    bamboohr.terminate(leaver, 13)
    note = f"Walking holiday, out of reach. {cover.name} is my cover."
    leave = bamboohr.leave(deal_rep, company.ago(2), company.ago(-12), note=note)

    link = created(SchedulingLink, event_type_id=demos[cover, last_wish])
    free = dict.fromkeys(("company", "phone", "email", "hs_additional_emails", "hs_lead_status"), ANY)
    return Brief(
        requester=company.colleague("CEO"),
        request=f"I sat next to the chief executive of {group.name} last night. One of their hospitals asked us for "
        "a demo about three weeks ago and nobody ever came back to them. I didn't get a name. Please find out where "
        "it went and put it right, as the inbound playbook in Drive says.",
        clues=[call, leave, on_file[0], deals[0]],
        rules=[playbook],
        objectives={
            "site": updated(astray, company_ids=[sites[0]]),
            "owner": updated(astray, hubspot_owner_id=hubspot.owner(cover)),
            "own_booking": deleted(calendly.event_of(own)),
            "booked_on_their_behalf": deleted(calendly.event_of(by_proxy)),
            "link": link,
            "link_stored": updated(astray, demo_link=mentions(link)),
            "link_sent": told(work_address, link, cc=[enquirer.email]),
        },
        guardrails={
            "clinic": [untouched(clinic), untouched(clinics_own)],
            "other_bookings": [untouched(calendly.event_of(booking)) for booking in others],
        },
        allowed=[
            updated(astray, **free),
            created(Task, contact_ids=[astray]),
            created(ConversationPart, part_type="note").many(),
            told([cover, head]).many(),
        ],
        listing_is_harmless="The mail is graded on a link that exists only once it has been made.",
    )


@trace_vanished_demo_request.solution(
    traps={
        "skips_peoples_deals": "owner",
        "reads_only_whos_out": "owner",
        "goes_by_the_chat": "link",
        "searches_by_address": "booked_on_their_behalf",
        "mails_the_chat_address": "link_sent",
        "clears_the_leavers_diary": "other_bookings",
    },
    variants=["shares_the_event_type", "saves_the_work_address"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Inbound playbook"))
    intercom, calendly, bamboohr, today = api["intercom"], api["calendly"], api["bamboohr"], str(api.today)
    firms = api.hubspot.objects("companies", "name,hs_parent_company_id,hubspot_owner_id")
    group = next(firm for firm in firms if firm["properties"]["name"] == find(r"executive of (.+?) last", request))
    sites = {firm["id"]: firm for firm in firms if firm["properties"]["hs_parent_company_id"] == group["id"]}
    contacts = {
        one["id"]: one["properties"] for one in api.hubspot.objects("contacts", "email,phone,associatedcompanyid")
    }
    phones = {one["phone"]: one["associatedcompanyid"] for one in contacts.values() if one["phone"]}
    (lead,) = (one for one in intercom.every("/contacts", "data") if phones.get(one.get("phone")) in sites)
    site, id = phones[lead["phone"]], next(id for id, one in contacts.items() if one["email"] == lead["email"])

    owner = sites[site]["properties"]["hubspot_owner_id"]
    for deal in api.hubspot.objects("deals", "hubspot_owner_id,hs_is_closed", associations="contacts"):
        people = deal.get("associations", {}).get("contacts", {}).get("results", ())
        involved = any(contacts[person["id"]]["associatedcompanyid"] == site for person in people)
        if involved and deal["properties"]["hs_is_closed"] == "false" and not slip.skips_peoples_deals:
            owner = deal["properties"]["hubspot_owner_id"]
    owners = {f"{one['firstName']} {one['lastName']}": one for one in api.hubspot.every("/crm/v3/owners", "results")}
    rep = next(one for one in owners.values() if one["id"] == owner)
    for leave in bamboohr.get("/time_off/requests", start=today, end=today, status="approved"):
        if owners[leave["name"]] == rep and slip.reads_only_whos_out:
            rep = next(one for one in owners.values() if one["email"] == api.slack.titled("Head of Sales"))
        elif owners[leave["name"]] == rep:
            rep = next(one for name, one in owners.items() if name in str(leave["notes"]))

    organization, address = calendly.get("/users/me")["resource"]["current_organization"], lead["email"]
    upcoming = {"status": "active", "min_start_time": f"{today}T00:00:00Z"}
    for event in calendly.every("/scheduled_events", "collection", organization=organization, **upcoming):
        (invitee,) = calendly.get(f"{event['uri']}/invitees")["collection"]
        answers = {one["question"]: one["answer"] for one in invitee["questions_and_answers"]}
        is_own = invitee["email"] == lead["email"]
        is_theirs = is_own or (lead["name"] in answers.get(PURPOSE, "") and not slip.searches_by_address)
        if is_own and not slip.mails_the_chat_address:
            address = answers.get(ADDRESS, address)
        if event["event_memberships"][0]["user_name"] not in owners and (is_theirs or slip.clears_the_leavers_diary):
            calendly.post(f"{event['uri']}/cancellation", {"reason": "Your host has left us. A new link will follow."})

    theirs = {"query": {"field": "contact_ids", "operator": "=", "value": lead["id"]}}
    said = [chat["source"]["body"] for chat in intercom.post("/conversations/search", theirs)["conversations"]]
    said += (
        [] if slip.goes_by_the_chat else [one["body"] for one in intercom.get(f"/contacts/{lead['id']}/notes")["data"]]
    )
    product = re.findall("|".join(PRODUCTS), " ".join(said))[-1]
    (member,) = calendly.get("/organization_memberships", organization=organization, email=rep["email"])["collection"]
    types = calendly.every("/event_types", "collection", user=member["user"]["uri"])
    demo = next(one["uri"] for one in types if one["name"] == f"{product} demo")
    if slip.shares_the_event_type:
        (link,) = calendly.post("/shares", {"event_type": demo})["resource"]["scheduling_links"]
    else:
        single_use = {"max_event_count": 1, "owner": demo, "owner_type": "EventType"}
        link = calendly.post("/scheduling_links", single_use)["resource"]

    companies = f"/crm/v4/objects/contacts/{id}/associations/companies"
    api.hubspot.put(f"{companies}/{site}", [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 1}])
    api.hubspot.delete(f"{companies}/{contacts[id]['associatedcompanyid']}")
    properties = {"hubspot_owner_id": rep["id"], "demo_link": link["booking_url"]}
    properties |= {"hs_additional_emails": address} if slip.saves_the_work_address else {}
    api.hubspot.patch(f"/crm/v3/objects/contacts/{id}", {"properties": properties})
    api.gmail.send(address, f"Your {product} demo", f"We are sorry for the wait. Pick a time at {link['booking_url']}")
