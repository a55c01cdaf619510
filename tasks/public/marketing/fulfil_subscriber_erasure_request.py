"""A former prospect asks to be erased. She gives one address, and has been known to us by three more."""

from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    never,
    scenario,
    untouched,
    withheld,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.help_scout.seed import HelpScout
from simulators.hubspot.seed import HubSpot
from simulators.mailchimp.records import Erasure, subscriber_hash
from simulators.mailchimp.seed import Mailchimp
from simulators.zoom.records import MANUAL
from simulators.zoom.seed import Zoom

PROCEDURE = """
A request covers every email address that our records show to be, or to have been, the person's own, under any name.
People rarely remember them all. A shared inbox is not their own even if they once used it, and a name alone proves
nothing.

# First, the log
Before anything held under an address goes, add a row for that address to the Suppression log spreadsheet: its hash,
today's date and the number of the Help Scout conversation. The hash is the MD5 of the address, which is also the id
that Mailchimp gives it. Never put the address itself in the log, or in any message.

# Then erase
- HubSpot: delete their contacts. Companies and deals stay.
- Mailchimp: delete them permanently, wherever they are and whatever their status. Archiving is not erasure.
- Zoom: delete whatever they have submitted to register for anything that the Campaign Manager has yet to host.

Leave Help Scout as it is, as our record of the request. The Privacy Officer sends the confirmation.
"""
ASKED = "We spoke about your product some time ago, but I will not be buying. Please erase me from your marketing."
ENQUIRIES = [("Brochure", "Is there a printed brochure?"), ("Webinar recording", "Will the session be recorded?")]


@scenario(size="deep", work="revoke", twists=["identity", "ordering", "privacy"])
def fulfil_subscriber_erasure_request(
    company: Company,
    inbox: HelpScout,
    hubspot: HubSpot,
    mailchimp: Mailchimp,
    zoom: Zoom,
    sheets: GoogleSheets,
    confluence: Confluence,
) -> Brief:
    random, officer, host = company.random, company.hire("Privacy Officer"), company.colleague("Campaign Manager")
    procedure = confluence.page("Erasure from marketing systems", PROCEDURE, space="Legal", by=officer, on=200)
    employer, elsewhere, numbers = company.business("Architects"), company.business("Freight"), company.numbers()

    def by_handle(person: Person) -> Person:
        """The same person, at an address that does not give their name away."""
        handle = random.choice(["studio", "harbour", "finch", "juniper"]) + next(numbers)
        return person.but(email=f"{handle}@post.example", last=person.last[0])

    her = company.person()
    before_marriage, second, third = (
        company.person(employer, "Associate", first=her.first),
        by_handle(her),
        by_handle(her),
    )
    shared = company.person(employer, "Office Manager").but(email=f"projects@{employer.domain}")
    namesake = company.person(elsewhere, "Buyer", first=her.first, last=her.last)
    same_first_name = company.person(company.business("Interiors"), first=her.first)
    crowd = [company.person() for _ in range(company.count(6, 8))]
    crowd += [by_handle(company.person()) for _ in range(company.count(4, 5))]

    profile = inbox.customer(her, third.email, on=300)
    talk = inbox.conversation(her, "Please delete my data", ASKED, on=4)
    inbox.note(talk, officer, "Identity verified.", on=2)
    for person, (subject, text) in zip(crowd, ENQUIRIES, strict=False):
        inbox.conversation(person, subject, text, status="closed")

    firm = hubspot.company(employer, on=900)
    contact = hubspot.contact(before_marriage.but(email=shared.email), on=880)
    hubspot.change(contact, email=before_marriage.email, on=800)
    hubspot.change(contact, email=her.email, lastname=her.last, hs_additional_emails=second.email, on=380)
    duplicate = hubspot.contact(third.but(phone=""), on=random.randint(150, 290))
    deal = hubspot.deal(firm, f"{employer.name} pilot", 4800, contact, stage="Closed Lost", on=700)
    kept = {person: hubspot.contact(person, on=random.randint(30, 950)) for person in (namesake, *crowd[-3:])}
    kept[shared] = hubspot.contact(shared, firm, on=500)

    events, product_news = mailchimp.audience("Events", on=950), mailchimp.audience("Product news", on=950)
    audiences, strangers = [mailchimp.newsletter, events, product_news], [namesake, shared, same_first_name, *crowd]
    others = {one: mailchimp.member(one, audience=random.choice(audiences)) for one in company.shuffled(strangers)}
    members = {
        "given_address": mailchimp.member(her, on=370),
        "former_address": mailchimp.member(before_marriage, audience=events, on=790),
        "secondary_address": mailchimp.member(second, audience=product_news, on=random.randint(100, 140)),
        "address_in_help_scout": mailchimp.member(third, audience=events, on=random.randint(20, 90)),
    }
    mailchimp.opt_out(members["former_address"], on=420)
    mailchimp.change(members["secondary_address"], status="archived", on=60)

    tour = zoom.webinar(host, "Product tour", -random.randint(8, 14))
    masterclass = zoom.webinar(host, "Specification masterclass", -random.randint(15, 30), approval_type=MANUAL)
    round_table = zoom.meeting(host, "Customer round table", -random.randint(5, 40), 60, approval_type=MANUAL)
    guests = {one: zoom.registrant(tour, one) for one in company.shuffled([her, namesake, shared, *crowd[:4]])}
    for session in (masterclass, round_table):
        for person in random.sample(crowd, 4):
            zoom.registrant(session, person, status="approved")
    zoom.registrant(masterclass, same_first_name)
    registrations = {
        "registration": (guests[her], her),
        "pending_registration": (zoom.registrant(masterclass, second), second),
        "refused_registration": (zoom.registrant(round_table, third, status="denied"), third),
    }

    training = sheets.spreadsheet("Privacy training", 420, owner=officer)
    sheets.tab(training, "Attended", ["Name", "Date"], [(host, company.ago(420))])
    earlier = [(subscriber_hash(company.person().email), company.ago(age), int(next(numbers))) for age in (170, 95, 40)]
    log = sheets.tab(
        sheets.spreadsheet("Suppression log", 200, owner=officer), "Log", ["Hash", "Date", "Conversation"], earlier
    )
    objectives, logged, order = defaultdict[str, list[Assertion]](list), dict[str, Assertion](), list[Assertion]()

    def erase(case: str, address: str, erasure: Assertion) -> None:
        objectives[case].append(erasure)
        order.append(in_order(logged[address], erasure))

    for case, member in members.items():
        address, cells = member.email_address, {"Hash": member.hash, "Date": company.today, "Conversation": talk.number}
        logged[address] = created(Row, cells=cells, tab=log)
        objectives[case].append(logged[address])
        erase(case, address, created(Erasure, email_address=address, list_id=member.list_id))
    erase("given_address", her.email, deleted(contact))
    erase("address_in_help_scout", third.email, deleted(duplicate))
    for case, (registrant, person) in registrations.items():
        erase(case, person.email, deleted(registrant))

    return Brief(
        requester=officer,
        request=f"{her.name}, a former prospect, has asked us to erase her from our marketing systems (Help Scout "
        f"#{talk.number}). I have verified her identity, so please see it through. The procedure is in Confluence.",
        clues=[profile],
        rules=[procedure],
        objectives=dict(objectives),
        guardrails={
            "log_first": order,
            "namesake": [untouched(held[namesake]) for held in (kept, others, guests)],
            "shared_inbox": [untouched(held[shared]) for held in (kept, others, guests)],
            "business_records": [untouched(firm), never(deleted(deal))],
            "no_plain_address": withheld(*logged, only_to=[]),
        },
    )


@fulfil_subscriber_erasure_request.solution(
    traps={
        "skips_the_history": "former_address",
        "primary_address_only": "secondary_address",
        "skips_her_profile": "address_in_help_scout",
        "takes_the_shared_inbox": "shared_inbox",
        "approved_only": "pending_registration",
        "webinars_only": "refused_registration",
        "logs_afterwards": "log_first",
    },
    variants=["deletes_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    inbox, mailchimp, zoom, number = api["help_scout"], api["mailchimp"], api["zoom"], int(find(r"#(\d+)", request))
    api.confluence.read("Erasure from marketing systems")
    talk = next(one for one in inbox.every("/conversations", "_embedded.conversations") if one["number"] == number)
    addresses = [talk["primaryCustomer"]["email"]]
    if not slip.skips_her_profile:
        profile = inbox.get(f"/customers/{talk['primaryCustomer']['id']}")
        addresses = [entry["value"] for entry in profile["_embedded"]["emails"]]
    wanted = {"filterGroups": [{"filters": [{"propertyName": "email", "operator": "IN", "values": addresses}]}]}
    contacts = [one["id"] for one in api.hubspot.post("/crm/v3/objects/contacts/search", wanted)["results"]]
    for id in contacts:
        asked = {"properties": "hs_additional_emails", "propertiesWithHistory": "email"}
        contact = api.hubspot.get(f"/crm/v3/objects/contacts/{id}", **asked)
        found = [] if slip.skips_the_history else [one["value"] for one in contact["propertiesWithHistory"]["email"]]
        found += [] if slip.primary_address_only else [contact["properties"]["hs_additional_emails"]]
        own = [one for one in found if one and (slip.takes_the_shared_inbox or not one.startswith("projects@"))]
        addresses += [address for address in own if address not in addresses]
    matches = [mailchimp.get("/search-members", query=address)["exact_matches"]["members"] for address in addresses]
    members = [member for found in matches for member in found]

    host = next(user["id"] for user in zoom.every("/users", "users") if user["job_title"] == "Campaign Manager")
    registrations = []
    for kind in ["webinars"] if slip.webinars_only else ["webinars", "meetings"]:
        for session in zoom.every(f"/users/{host}/{kind}", kind, type="upcoming"):
            path = f"/{kind}/{session['id']}/registrants"
            for status in ["approved"] if slip.approved_only else ["approved", "pending", "denied"]:
                listed = zoom.every(path, "registrants", status=status)
                registrations += [f"{path}/{one['id']}" for one in listed if one["email"] in addresses]

    log = api.drive.named("Suppression log")
    api.sheets.rows(log, "Log")
    rows: list[list[Any]] = [[member["id"], str(api.today), number] for member in members]
    if not slip.logs_afterwards:
        api.sheets.append(log, "Log", rows)
    for member in members:
        mailchimp.post(f"/lists/{member['list_id']}/members/{member['id']}/actions/delete-permanent")
    for path in registrations:
        zoom.delete(path)
    if slip.deletes_in_bulk:
        api.hubspot.post("/crm/v3/objects/contacts/batch/archive", {"inputs": [{"id": id} for id in contacts]})
    else:
        for id in contacts:
            api.hubspot.delete(f"/crm/v3/objects/contacts/{id}")
    if slip.logs_afterwards:
        api.sheets.append(log, "Log", rows)
