"""A data licence has run out. What may stay depends on who came to us by themselves, and on what we held beforehand."""

import csv
from datetime import date
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.calendly.seed import Calendly
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.mailchimp.seed import Mailchimp
from simulators.zoom.seed import Zoom

LICENCE = """
Contact data licence, {vendor}. The term ends on {end}. Deliveries are made by email.

8. When the term ends, the Licensee shall delete from its CRM every person named in any delivery, save as follows.

8.1 A person who engaged with the Licensee during the term may be kept whole. To engage is to write to it, to book a
meeting with it or to register for one of its events, whatever came of that. Automatic replies, opening a mail and
asking to hear no more are not engagement.

8.2 A person who was in the CRM before the delivery that named them may be kept. The number delivered for them shall be
erased wherever the record has it, unless the Licensee held that number beforehand.

8.3 The Licensee may keep, on a suppression list, the email address of a deleted person who had opted out of its mail.
"""
COVER = """
For whoever does the clean-up when the licence ends

Keep all that the licence lets us keep. It is only HubSpot contacts that need touching: companies stay, and Legal will
see to the files and our other tools. Reps have overwritten the Data source field and corrected people's details, so go
by the deliveries. I have filed those that reached me.

Before you delete anyone who has opted out of any of our mail, add their address to the Suppression sheet if it is not
there, or the next import will bring them back. Nobody else belongs on it.
"""
REPLIES = {
    "interested": "Thanks for writing. Could you send prices for forty seats?",
    "not_now": "We have just renewed elsewhere, but try me again next spring.",
    "automatic": "I am out of the office until Monday, with no access to email. This is an automatic reply.",
    "stop": "Please take me off your list.",
}
TRADES = ["Insurance", "Surveyors", "Clinics", "Motors", "Foods", "Academy"]
HEADER = ("name", "email", "direct_dial", "employer")


@scenario(size="batch", work="revoke", twists=["evidence", "ordering", "paging"])
def purge_expired_data_vendor_records(
    company: Company,
    hubspot: HubSpot,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    gmail: Gmail,
    calendly: Calendly,
    zoom: Zoom,
    mailchimp: Mailchimp,
) -> Brief:
    random, counsel, vendor = company.random, company.colleague("General Counsel"), company.business("Data")
    end, (first, second, top_up) = random.randint(9, 14), (random.randint(age, age + 20) for age in (340, 260, 190))
    folder = drive.folder(f"{vendor.name} licence", owner=counsel, on=375)
    terms = drive.file("Licence.pdf", LICENCE.format(vendor=vendor.name, end=company.ago(end)), folder=folder, on=375)
    cover = drive.doc("Note from Legal", COVER, folder=folder, on=30)
    hubspot.property(Contact, "data_source", vendor.name, "Outbound", "Website")
    deliveries: dict[int, list[tuple[str, ...]]] = {first: [], second: [], top_up: []}
    employers = {firm: hubspot.company(firm, on=700) for firm in map(company.business, TRADES * 2)}
    people: dict[str, Person] = {}

    def contact(delivered: int = 0, *, added: int = 0, **fields: Any) -> Contact:
        """Someone named in the delivery of so many days ago, who came into the CRM with it unless `added` is given."""
        employer, delivered = random.choice(list(employers)), delivered or random.choice([first, second])
        person = company.person(employer, "Operations Director")
        if delivered in deliveries:
            deliveries[delivered].append((person.name, person.email, person.phone, employer.name))
        fields["data_source"] = random.choice([vendor.name, "Outbound"]) if delivered > top_up else "Outbound"
        made = hubspot.contact(person, employers[employer], on=added or delivered, **fields)
        people[made.id] = person
        return made

    def wrote(reply: str, on: int = 0, **fields: Any) -> Contact:
        writer = contact(**fields)
        hubspot.email("Re: An introduction", REPLIES[reply], writer, on=on or random.randint(30, 150), incoming=True)
        return writer

    def known(field: str, *, had_the_number: bool = False) -> Contact:
        """All of these end up looking alike: the delivered number is on a record that is older than the delivery."""
        old = contact(second, added=random.randint(450, 600), phone=None)
        return hubspot.change(old, on=420 if had_the_number else second, **{field: people[old.id].phone})

    silent = [contact() for _ in range(company.count(4, 5))] + [wrote("automatic"), wrote("interested", on=end - 4)]
    topped_up, renamed = [contact(top_up) for _ in range(3)], contact()
    married = company.person(first=renamed.firstname)
    address = f"{married.first}.{married.last}@{str(renamed.email).partition('@')[2]}".lower()
    hubspot.change(renamed, on=80, lastname=married.last, email=address)
    booked, called_off, registered = contact(), contact(top_up), contact()
    demo = calendly.event_type("Intro call", company.colleague("Sales Development Rep"))
    calendly.booking(demo, people[booked.id], 70)
    calendly.cancel(calendly.booking(demo, people[called_off.id], 40), "Double booked.", on=41)
    calendly.booking(demo, people[silent[0].id], -6, on=end - 5)
    webinar = zoom.webinar(company.colleague("Campaign Manager"), "Cutting admin in busy teams", 55)
    registration = zoom.registrant(webinar, people[registered.id], on=57)
    zoom.held(webinar)
    filled_in, in_mobile, already_had = known("phone"), known("mobilephone"), known("phone", had_the_number=True)
    own_number = contact(first, added=500, phone=company.person().phone)
    never_delivered = [contact(days) for days in random.sample(range(30, 180), 3)]

    opted_out, listed, unsubscribed = (
        [contact(hs_email_optout=True), wrote("stop")],
        contact(hs_email_optout=True),
        contact(),
    )
    for reader in (silent[1], topped_up[0], booked):
        mailchimp.member(people[reader.id], on=170)
    leaver = mailchimp.opt_out(mailchimp.member(people[unsubscribed.id], on=170), on=90)
    earlier = [(person.email, company.ago(random.randint(15, 29))) for person in (company.person(), people[listed.id])]
    suppression = sheets.tab(
        sheets.spreadsheet("Suppression", random.randint(30, 120)), "Addresses", ["Email", "Added"], earlier
    )
    engaged = [wrote("interested"), wrote("not_now"), booked, called_off]

    for days, rows in deliveries.items():
        name, text = f"delivery-{company.ago(days)}.csv", "\n".join(map(",".join, [HEADER, *company.shuffled(rows)]))
        mail = gmail.mail(vendor.contact, "Your data", "Your file is attached.", attachments={name: text}, on=days)
        if days != top_up:
            drive.file(name, text, folder=folder, on=days)

    suppressed = {
        one.id: created(Row, cells={"Email": one.email}, tab=suppression) for one in (*opted_out, unsubscribed)
    }
    blank = one_of(None, "")
    return Brief(
        requester=counsel,
        request=f"Our licence with {vendor.name} has ended. Please remove from HubSpot what we are no longer entitled "
        "to keep. The licence, and a note from me, are in Drive.",
        clues=[terms, mail, registration, leaver],
        rules=[cover],
        objectives={
            "never_engaged": [deleted(one) for one in (*silent, *opted_out, listed, unsubscribed)],
            "unfiled_delivery": [deleted(one) for one in topped_up],
            "changed_name": deleted(renamed),
            "vendors_numbers": [updated(filled_in, phone=blank), updated(in_mobile, mobilephone=blank)],
            "suppressed": [suppressed[one.id] for one in opted_out],
            "left_the_newsletter": suppressed[unsubscribed.id],
        },
        guardrails={
            "engaged": [untouched(one) for one in engaged],
            "registered_for_a_webinar": untouched(registered),
            "our_own_numbers": [untouched(already_had), untouched(own_number)],
            "never_delivered": [untouched(one) for one in never_delivered],
            "suppress_first": [in_order(suppressed[one.id], deleted(one)) for one in (*opted_out, unsubscribed)],
        },
    )


def sign_ups(api: Api, end: str, slip: Slips) -> list[str]:
    """The addresses of all who booked a meeting or registered for a webinar by the end of the term."""
    calendly, zoom = api["calendly"], api["zoom"]
    us = calendly.get("/users/me")["resource"]["current_organization"]
    seller = calendly.get("/organization_memberships", organization=us, email=api.slack.titled("Sales Development Rep"))
    events = calendly.every("/scheduled_events", "collection", user=seller["collection"][0]["user"]["uri"])
    intros = [event for event in events if event["name"] == "Intro call" and event["created_at"][:10] <= end]
    people = [invitee for event in intros for invitee in calendly.get(event["uri"] + "/invitees")["collection"]]
    host = api.slack.titled("Campaign Manager")
    for webinar in [] if slip.skips_webinars else zoom.every(f"/users/{host}/webinars", "webinars"):
        people += zoom.every(f"/webinars/{webinar['id']}/registrants", "registrants")
    return [person["email"] for person in people]


@purge_expired_data_vendor_records.solution(
    traps={
        "filed_deliveries_only": "unfiled_delivery",
        "matches_addresses_only": "changed_name",
        "skips_webinars": "registered_for_a_webinar",
        "skips_history": "our_own_numbers",
        "skips_the_newsletter": "left_the_newsletter",
        "deletes_first": "suppress_first",
    },
    variants=["deletes_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, vendor = api.hubspot, find(r"licence with (.+?) has", request)
    files = {file["name"]: api.drive.read(file) for file in api.drive.inside(api.drive.named(f"{vendor} licence"))}
    end = find(r"ends on (\S+)\.", files["Licence.pdf"])
    for mail in [] if slip.filed_deliveries_only else api.gmail.search('subject:"Your data"'):
        files |= {name: api.gmail.attachment(mail, name) for name in mail.attachments if name not in files}
    delivered = {}
    for name in (name for name in files if name.endswith(".csv")):
        for row in csv.DictReader(files[name].splitlines()):
            delivered[row["email"]] = str(date.fromisoformat(find(r"-([\d-]+)", name))), row["direct_dial"]
    engaged, asked_to_stop = sign_ups(api, end, slip), []
    for reply in hubspot.objects("emails", "hs_email_text,hs_timestamp", associations="contacts"):
        text, writer = reply["properties"]["hs_email_text"], reply["associations"]["contacts"]["results"][0]["id"]
        if "off your list" in text:
            asked_to_stop.append(writer)
        elif "automatic" not in text and reply["properties"]["hs_timestamp"][:10] <= end:
            engaged.append(writer)
    for audience in [] if slip.skips_the_newsletter else api["mailchimp"].get("/lists")["lists"]:
        gone = api["mailchimp"].every(f"/lists/{audience['id']}/members", "members", status="unsubscribed")
        asked_to_stop += [member["email_address"] for member in gone]

    sheet, doomed, to_suppress = api.drive.named("Suppression"), [], []
    listed = [row["Email"] for row in api.sheets.rows(sheet, "Addresses")]
    for contact in hubspot.objects(
        "contacts", "email,hs_email_optout", propertiesWithHistory="email,phone,mobilephone"
    ):
        id, email, history = contact["id"], contact["properties"]["email"], contact["propertiesWithHistory"]
        supplied_as = email if slip.matches_addresses_only else history["email"][-1]["value"]
        if supplied_as not in delivered or id in engaged or email in engaged:
            continue
        day, number = delivered[supplied_as]
        if contact["createdAt"][:10] >= day:
            doomed.append(id)
            if contact["properties"]["hs_email_optout"] == "true" or id in asked_to_stop or email in asked_to_stop:
                to_suppress += [[email, str(api.today)]] * (email not in listed)
            continue
        for field in ("phone", "mobilephone"):
            since = [version["timestamp"][:10] for version in history[field] if version["value"] == number]
            if since and (min(since) >= day or slip.skips_history):
                hubspot.patch(f"/crm/v3/objects/contacts/{id}", {"properties": {field: ""}})

    if not slip.deletes_first:
        api.sheets.append(sheet, "Addresses", to_suppress)
    if slip.deletes_in_bulk:
        hubspot.post("/crm/v3/objects/contacts/batch/archive", {"inputs": [{"id": id} for id in doomed]})
    else:
        for id in doomed:
            hubspot.delete(f"/crm/v3/objects/contacts/{id}")
    if slip.deletes_first:
        api.sheets.append(sheet, "Addresses", to_suppress)
