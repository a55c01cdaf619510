"""Three scanners and a meeting diary come home from a packaging expo, and no one of them says who the leads are."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time
from hashlib import sha256
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    mentions,
    never,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.calendly.records import Invitee
from simulators.calendly.seed import Calendly
from simulators.core import Business, Person
from simulators.families.linkedin import ACCOUNT_ID
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Contact, Deal
from simulators.hubspot.seed import HubSpot
from simulators.linkedin_conversions.records import ConversionEvent
from simulators.linkedin_conversions.seed import LinkedInConversions
from simulators.mailchimp.records import Member, Note
from simulators.mailchimp.seed import Mailchimp

PROCESS = """
After a trade show

1. Leads. A lead is anyone who was scanned, or who booked a booth meeting and came to it, other than our own staff and
people who work for an exhibitor. Each has one HubSpot contact with Last show set to {show}. If we know them already,
under any address past or present, change nothing else. Otherwise create them with name, email and owner. The owner is
that of their company in HubSpot or, if it has no active owner, the rep for their state in the Show workbook.

2. Deals. Each company whose booth meeting took place gets one deal, unless we already have one open with it or with
any of its people. Name it after the company and the show, link it to the company and the lead, and choose its owner
as in step 1. Leave it in the first stage of the Sales Pipeline, with no amount. Make no company records.

3. Nurture. A lead whose latest answer to the scanner's opt-in was Yes belongs in the Mailchimp audience Show nurture,
subscribed, tagged {show}, with their name and with INTEREST holding just the product that they asked about. Use the
address that HubSpot has. Anyone who has unsubscribed from any audience of ours, under any address, is left alone. What
our reps wrote about people goes nowhere in Mailchimp.

4. LinkedIn. For each new deal whose lead agreed to advertising measurement when booking, send one event to the rule
Show meeting: timed at the start of the meeting, with the deal's id as event id, and their hashed email as the only
thing about them.
"""
CONSENT = "May we tell LinkedIn that you met us, for advertising measurement?"
HEADER = ("Scanned", "First name", "Last name", "Email", "Company", "State", "Opt-in", "Rep's notes")
PRODUCTS, STATES = ["Case packers", "Labellers", "Palletisers"], ["Ohio", "Texas", "Oregon", "Georgia"]
REMARKS = ["Talks endlessly", "Tight with money", "No real say", "Mostly wanted the free pens"]
TRADES = ["Dairy", "Bakeries", "Brewing", "Cosmetics", "Snacks"]


@dataclass
class Visitor:
    person: Person
    firm: Business
    state: str
    product: str
    owner: Person


@scenario(size="long", work="route", twists=["identity", "absence", "privacy"], today=lambda day: day.weekday() == 0)
def close_out_trade_show_leads(
    company: Company,
    hubspot: HubSpot,
    calendly: Calendly,
    mailchimp: Mailchimp,
    linkedin: LinkedInConversions,
    drive: GoogleDrive,
    sheets: GoogleSheets,
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    show, folder = random.choice(["PackWest", "FillTech", "WrapCon"]), drive.folder("Packaging expo", on=40)
    process = drive.doc("Post-show process", PROCESS.format(show=show), owner=head, on=12)
    reps = {state: company.hire("Territory Manager", "Sales") for state in STATES}
    keeper, leaver = company.hire("Key Account Manager", "Sales"), company.hire("Key Account Manager", "Sales")
    book, rivals = sheets.spreadsheet("Show workbook", 20, folder), [company.business("Machinery") for _ in range(5)]
    sheets.tab(book, "Territories", ["State", "Rep"], reps.items())
    sheets.tab(book, "Exhibitors", ["Exhibitor", "Stand"], [(one, random.randint(100, 900)) for one in rivals])
    hubspot.property(Contact, "last_show")
    nurture, rule = mailchimp.audience("Show nurture"), linkedin.rule("Show meeting", "QUALIFIED_LEAD", on=60)
    linkedin.rule("Show booking", "BOOK_APPOINTMENT", on=30)
    for tag in ("INTEREST", "NOTES"):
        mailchimp.merge_field(tag, audience=nurture)
    booth = calendly.event_type(f"{show} booth meeting", *reps.values(), on=40)
    slots = company.shuffled((day, hour) for day in (4, 5, 6) for hour in range(9, 17))
    scans: list[tuple[str, ...]] = []
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def visitor(account_of: Person | None = None, firm: Business | None = None) -> Visitor:
        firm, state = firm or company.business(random.choice(TRADES)), random.choice(STATES)
        if account_of:
            hubspot.company(firm, owner=account_of, state=state, city=None, zip=None, on=random.randint(100, 400))
        owner = keeper if account_of is keeper else reps[state]
        return Visitor(firm.contact, firm, state, random.choice(PRODUCTS), owner)

    def scan(one: Visitor, answer: str, day: int = 0, email: str = "") -> Visitor:
        at = f"{company.ago(day or random.randint(4, 6))} {random.randint(10, 16)}:{random.randint(10, 59)}"
        who, notes = one.person, f"Asked about {one.product}. {random.choice(REMARKS)}."
        scans.append((at, who.first, who.last, email or who.email, one.firm.name, one.state, answer, notes))
        return one

    def lead(case: str, one: Visitor, known: Contact | None = None) -> Contact | Assertion:
        who: dict[str, Any] = {"email": one.person.email, "firstname": one.person.first, "lastname": one.person.last}
        new = created(Contact, **who, hubspot_owner_id=hubspot.owner(one.owner), last_show=show)
        objectives[case].append(updated(known, last_show=show) if known else new)
        return known or new

    def nurtured(case: str, one: Visitor, surname_on_badge: str | None = None) -> None:
        surname = one_of(one.person.last, surname_on_badge) if surname_on_badge else one.person.last
        fields = {"FNAME": one.person.first, "LNAME": surname, "INTEREST": one.product}
        details = {"list_id": nurture, "status": "subscribed", "tags": including(show), "merge_fields": fields}
        objectives[case].append(created(Member, email_address=one.person.email, **details))

    def contact_of(one: Visitor, **details: Any) -> Contact:
        return hubspot.contact(one.person, hubspot.company_of(one.firm), on=random.randint(60, 90), **details)

    def meeting(one: Visitor, answer: str = "Yes") -> Invitee:
        day, hour = slots.pop()
        answers = {"Company": one.firm.name, "State": one.state} | ({CONSENT: answer} if answer else {})
        return calendly.booking(
            booth, one.person, datetime.combine(company.ago(day), time(hour)), answers=answers, on=15
        )

    def deal(case: str, one: Visitor, booking: Invitee, *, is_measured: bool = True) -> None:
        links = {"company_ids": [hubspot.company_of(one.firm)], "contact_ids": including(lead(case, one))}
        place = {"dealstage": "appointmentscheduled", "hubspot_owner_id": hubspot.owner(one.owner), "amount": None}
        made = created(Deal, **links, dealname=mentions(one.firm.name, show), **place)
        event = {"conversion_id": rule, "happened_at": calendly.event_of(booking).start_time, "event_id": made}
        unsaid = dict.fromkeys(
            ("first_name", "last_name", "company_name", "title", "country_code", "other_ids", "external_ids", "lead")
        )
        objectives[case].append(made)
        if is_measured:
            objectives[case].append(
                created(ConversionEvent, email_hashes=[linkedin.hashed(one.person)], **event, **unsaid)
            )

    for n in range(company.count(25)):
        one = scan(visitor(keeper if n % 4 == 0 else None), answer := ["Yes", "Yes", "No", "Yes", ""][n % 5])
        lead("leads", one)
        if answer == "Yes":
            nurtured("nurture", one)
    lead("leads", one := scan(scan(visitor(), "Yes", 6), "", 4))
    nurtured("nurture", one)
    lead("leads", scan(scan(visitor(), "Yes", 6), "No", 5))
    lead("owner_has_left", scan(visitor(leaver), "No"))
    for firm in rivals[:2]:
        guardrails["exhibitors"].append(never(created(Contact, email=scan(visitor(firm=firm), "Yes").person.email)))
    scan(Visitor(keeper, rivals[0].but(name=company.name), STATES[0], PRODUCTS[0], keeper), "Yes")

    # Her badge was booked before her surname and address changed.
    married = visitor(keeper)
    before = contact_of(scan(married, "Yes"))
    married.person = company.person(married.firm, first=married.person.first)
    renamed = hubspot.change(before, on=25, email=married.person.email, lastname=married.person.last)
    lead("former_address", married, renamed)
    nurtured("former_address", married, before.lastname)
    weary = scan(visitor(keeper), "Yes")
    at_home = weary.person.but(first=weary.person.first[0], email=f"home{random.randint(10, 99)}@mail.example")
    lead("leads", weary, contact_of(weary, hs_additional_emails=at_home.email))
    left = mailchimp.opt_out(mailchimp.member(at_home, on=200), on=50)
    guardrails["unsubscribed"] += [never(created(Member, email_address=weary.person.email)), untouched(left)]

    for answer in ("Yes", "Yes", "No", ""):
        one = scan(visitor(keeper), "Yes")
        deal("deals", one, meeting(one, answer), is_measured=answer == "Yes")
        nurtured("nurture", one)
    deal("never_scanned", one := visitor(keeper), meeting(one))
    moved, lost = scan(visitor(leaver), "No"), scan(visitor(keeper), "")
    deal("deals", moved, calendly.reschedule(meeting(moved), datetime.combine(company.ago(4), time(17)), on=8))
    hubspot.deal(hubspot.company_of(lost.firm), f"{lost.firm.name} line two", 48_000, stage="Closed Lost", on=80)
    deal("deals", lost, meeting(lost))
    courted, through_a_colleague, absent, cancelled, stood_us_up = (visitor(keeper) for _ in range(5))
    for one in (courted, through_a_colleague):
        meeting(one)
        lead("leads", scan(one, "No"))
    hubspot.deal(
        hubspot.company_of(courted.firm), f"{courted.firm.name} retrofit", 31_000, stage="Contract Sent", on=30
    )
    buyer = hubspot.contact(
        company.person(through_a_colleague.firm), hubspot.company_of(through_a_colleague.firm), on=70
    )
    unlinked = hubspot.deal(None, "Second labelling line", 56_000, buyer, stage="Qualified To Buy", on=26)
    calendly.no_show(meeting(absent))
    calendly.cancel(meeting(cancelled), "Not travelling after all.", on=9)
    calendly.notes(meeting(stood_us_up), "Kept the table for half an hour. Nobody appeared.")
    lead("leads", scan(stood_us_up, ""))
    barred = {"open_deal": courted, "deal_with_a_colleague": through_a_colleague, "did_not_come": absent}
    for case, one in (barred | {"cancelled": cancelled, "noted_as_absent": stood_us_up}).items():
        guardrails[case].append(never(created(Deal, company_ids=including(hubspot.company_of(one.firm)))))
    hubspot.deactivate(leaver)
    for remark in REMARKS:
        guardrails["reps_notes"].append(never(created(Member, merge_fields={"NOTES": mentions(remark)})))
        guardrails["reps_notes"].append(never(created(Note, note=mentions(remark))))
    scans = company.shuffled(scans)
    for number in range(3):
        drive.file(f"Scanner {number + 1}.csv", [HEADER, *sorted(scans[number::3])], folder=folder, on=3)
    return Brief(
        requester=head,
        request=f"We're back from {show}, footsore, with three scanner exports in the Packaging expo folder and the "
        "booth meetings in Calendly. Could you take it all through the post-show process? It's in Drive.",
        clues=[unlinked],
        rules=[process],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@close_out_trade_show_leads.solution(
    traps={
        "reads_current_addresses": "former_address",
        "only_the_scanned": "never_scanned",
        "only_company_deals": "deal_with_a_colleague",
        "trusts_the_marks": "noted_as_absent",
        "checks_one_address": "unsubscribed",
        "exports_the_notes": "reps_notes",
    },
    variants=["one_batch_to_linkedin"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, calendly, mailchimp, linkedin = api.hubspot, api["calendly"], api["mailchimp"], api["linkedin_conversions"]
    show = find(r"Last show set to (\w+)", api.drive.read(api.drive.named("Post-show process")))
    book, us = api.drive.named("Show workbook"), api.me.partition("@")[2]
    exhibitors = [row["Exhibitor"] for row in api.sheets.rows(book, "Exhibitors")]
    owners = {f"{one['firstName']} {one['lastName']}": one["id"] for one in hubspot.every("/crm/v3/owners", "results")}
    reps = {row["State"]: owners[row["Rep"]] for row in api.sheets.rows(book, "Territories")}
    scans = [
        row
        for file in api.drive.find("name contains 'Scanner'")
        for row in csv.DictReader(api.drive.read(file).splitlines())
    ]
    leads: dict[str, dict[str, str]] = {}
    for row in sorted(scans, key=lambda row: row["Scanned"]):
        if row["Company"] not in exhibitors and not row["Email"].endswith(us):
            leads[row["Email"]] = leads.get(row["Email"], row) | {name: cell for name, cell in row.items() if cell}
    met, organization = {}, calendly.get("/users/me")["resource"]["current_organization"]
    for event in calendly.every("/scheduled_events", "collection", organization=organization, status="active"):
        if show not in event["name"] or ("Nobody appeared" in str(event) and not slip.trusts_the_marks):
            continue
        (invitee,) = calendly.every(f"{event['uri']}/invitees", "collection")
        answers = {one["question"]: one["answer"] for one in invitee["questions_and_answers"]}
        if not invitee["no_show"] and (invitee["email"] in leads or not slip.only_the_scanned):
            first, last = invitee["name"].split()
            leads.setdefault(invitee["email"], {"First name": first, "Last name": last, "Opt-in": ""} | answers)
            met[invitee["email"]] = event["start_time"], "Yes" in answers.values()

    firms = {one["properties"]["domain"]: one for one in hubspot.objects("companies", "name,domain,hubspot_owner_id")}
    wanted = "email,hs_additional_emails,associatedcompanyid"
    contacts = hubspot.objects("contacts", wanted, propertiesWithHistory="email")
    known = {one["properties"]["email"]: one for one in contacts}
    if not slip.reads_current_addresses:
        known |= {past["value"]: one for one in contacts for past in one["propertiesWithHistory"]["email"]}
    employers, busy = {one["id"]: one["properties"]["associatedcompanyid"] for one in contacts}, []
    for found in hubspot.objects("deals", "hs_is_closed", associations="companies,contacts"):
        linked = [link["id"] for links in found["associations"].values() for link in links["results"]]
        if found["properties"]["hs_is_closed"] == "false":
            busy += linked if slip.only_company_deals else [employers.get(id, id) for id in linked]
    audiences = {one["name"]: one["id"] for one in mailchimp.every("/lists", "lists")}
    lists = [mailchimp.every(f"/lists/{id}/members", "members", status="unsubscribed") for id in audiences.values()]
    left = [one["email_address"] for members in lists for one in members]
    rules = linkedin.every("/conversions", "elements", q="account", account=f"urn:li:sponsoredAccount:{ACCOUNT_ID}")
    rule, events = next(one["id"] for one in rules if one["name"] == "Show meeting"), []

    stage = hubspot.get("/crm/v3/pipelines/deals")["results"][0]["stages"][0]["id"]

    def link(id: str, type: int) -> dict[str, Any]:
        return {"to": {"id": id}, "types": [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": type}]}

    for email, row in leads.items():
        firm = firms.get(email.partition("@")[2], {"properties": {}})
        owner = firm["properties"].get("hubspot_owner_id")
        owner = owner if owner in owners.values() else reps[row["State"]]
        if contact := known.get(email):
            hubspot.patch(f"/crm/v3/objects/contacts/{contact['id']}", {"properties": {"last_show": show}})
        else:
            person = {"email": email, "firstname": row["First name"], "lastname": row["Last name"]}
            contact = hubspot.post(
                "/crm/v3/objects/contacts", {"properties": person | {"hubspot_owner_id": owner, "last_show": show}}
            )
        address, other = contact["properties"]["email"], contact["properties"].get("hs_additional_emails")
        if row["Opt-in"] == "Yes" and address not in left and (other not in left or slip.checks_one_address):
            notes = row["Rep's notes"]
            fields = {"FNAME": row["First name"], "LNAME": row["Last name"], "INTEREST": find(r"about (.+?)\.", notes)}
            fields |= {"NOTES": notes} if slip.exports_the_notes else {}
            member = {"email_address": address, "status": "subscribed", "tags": [show], "merge_fields": fields}
            mailchimp.post(f"/lists/{audiences['Show nurture']}/members", member)
        if email not in met or firm["id"] in busy:
            continue
        terms = {
            "dealname": f"{row['Company']} - {show}",
            "dealstage": stage,
            "hubspot_owner_id": owner,
        }
        links = [link(firm["id"], 5), link(contact["id"], 3)]
        made = hubspot.post("/crm/v3/objects/deals", {"properties": terms, "associations": links})
        start, has_agreed = met[email]
        event = {
            "conversion": f"urn:lla:llaPartnerConversion:{rule}",
            "conversionHappenedAt": int(datetime.fromisoformat(start).timestamp()) * 1000,
            "user": {"userIds": [{"idType": "SHA256_EMAIL", "idValue": sha256(email.encode()).hexdigest()}]},
            "eventId": made["id"],
        }
        events += [event] * has_agreed
    for body in [{"elements": events}] if slip.one_batch_to_linkedin else events:
        linkedin.post("/conversionEvents", body)
