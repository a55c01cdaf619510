"""A pizza chain's text blast died halfway, and a colleague did what she could by hand. Nobody may get it twice."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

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
    updated,
    withheld,
)
from simulators.core import Person
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot import records as crm
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import LANDLINE, UNKNOWN, UNREACHABLE, Twilio

RULES = """
How we text the Slice Club. Send from the Promotions number to the member's mobile in HubSpot, with their own voucher
and the words "Reply STOP to opt out". Every row of the send sheet ends with the first Status that fits:

*Delivered*: an offer text meant for them has arrived, on any number that was theirs at the time, or a colleague has
given them their voucher some other way. "Sent" only means that the script handed it to Twilio.
*Suppressed*: they have asked for no texts, wherever they asked, and have not opted back in. Or another member of their
household has the offer: it is one to a household, whether or not they share a number, and if none has it yet it goes
to whoever is highest in the sheet.
*Failed*: we have run out of tries. An unreachable handset (30003) gets two in all, whoever made them, and the second
may follow at once. Any other failure is final. We try no other number or channel.
*Deferred*: it is not yet 9 am at the store they collect from (most keep to the one where they joined). Send and
schedule nothing, as the afternoon run takes these.
"""
OFFER = "Pizza night is this Friday! Voucher {} gets you a free margherita. Reply STOP to opt out."
BY_HAND = "It's pizza night on Friday! Show this text at the till for a free margherita."
STORES = {
    "Albany": "America/New_York",
    "Tampa": "America/New_York",
    "Madison": "America/Chicago",
    "Tucson": "America/Phoenix",
    "Spokane": "America/Los_Angeles",
    "Honolulu": "Pacific/Honolulu",
}
TWILIO = f"/Accounts/{ACCOUNT_SID}"


class Member(NamedTuple):
    person: Person
    contact: crm.Contact
    voucher: str
    case: str
    status: str
    texts: int  # How many are still to be sent.


@scenario(size="batch", work="resume", twists=["half_done", "follow_up", "units"], today=lambda day: day.weekday() == 3)
def finish_interrupted_sms_promotion(
    company: Company, twilio: Twilio, hubspot: HubSpot, sheets: GoogleSheets, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, vouchers = company.random, company.numbers("PZ")
    head, manager = company.colleague("Head of Marketing"), company.colleague("Campaign Manager")
    helper, promotions = company.hire("Area Manager"), twilio.number("Promotions")
    now, crash = datetime.combine(company.today, time(9, 30), company.zone), datetime.combine(company.ago(1), time(16))
    hubspot.property(crm.Company, "timezone")
    hubspot.property(crm.Contact, "club_points", type="number")
    awake, asleep = list[crm.Company](), list[crm.Company]()
    for city, zone in STORES.items():
        store = hubspot.company(f"{city} store", city=city, timezone=zone, on=900)
        (awake if now.astimezone(ZoneInfo(zone)).hour >= 9 else asleep).append(store)
    members, marked_sent = list[Member](), list[Member]()

    def member(case: str, status: str, texts: int = 0, *, at: crm.Company | None = None, phone: str = "") -> Member:
        person = company.person()
        person = person.but(phone=phone or person.phone)
        joined = random.randint(60, 700)
        contact = hubspot.contact(person, at or random.choice(awake), phone=None, mobilephone=person.phone, on=joined)
        members.append(Member(person, contact, next(vouchers), case, status, texts))
        return members[-1]

    def blasted(one: Member, error: int | None = None) -> Member:
        sent = crash - timedelta(seconds=random.randrange(300))
        twilio.text(one.person, OFFER.format(one.voucher), on=sent, via=promotions, error=error)
        marked_sent.append(one)
        return one

    def by_hand(person: Person, error: int | None = None) -> Message:
        return twilio.text(person, BY_HAND, on=crash + timedelta(minutes=random.randint(30, 110)), error=error)

    reached = [blasted(member("already_had_it", "Delivered", at=random.choice(awake + asleep))) for _ in range(6)]
    waiting = [member("still_to_send", "Delivered", 1) for _ in range(company.count(6, 8))]
    blasted(member("second_try", "Delivered", 1), UNREACHABLE)
    blasted(member("final_failure", "Failed"), LANDLINE)
    blasted(member("final_failure", "Failed"), UNKNOWN)
    by_hand(blasted(member("out_of_tries", "Failed"), UNREACHABLE).person, UNREACHABLE)
    member("too_early", "Deferred", at=random.choice(asleep))
    blasted(member("too_early", "Deferred", at=random.choice(asleep)), UNREACHABLE)
    for one, store in (
        (member("collects_further_west", "Deferred"), random.choice(asleep)),
        (member("collects_further_east", "Delivered", 1, at=random.choice(asleep)), random.choice(awake)),
    ):
        hubspot.associate(one.contact, store, "Collects from")

    by_hand(member("texted_by_hand", "Delivered").person)
    by_hand(blasted(member("texted_by_hand", "Delivered"), UNREACHABLE).person)
    for _ in range(5):
        by_hand(company.person())
    renumbered = member("texted_on_an_old_number", "Delivered")
    by_hand(renumbered.person)
    new_phone = company.person().phone
    hubspot.change(renumbered.contact, on=0, mobilephone=new_phone)
    by_phone, at_the_counter = member("told_by_phone", "Delivered"), member("given_at_the_counter", "Delivered")

    twilio.reply(member("asked_by_text", "Suppressed").person, "STOP", on=9)
    twilio.reply(member("asked_by_text", "Suppressed").person, "no more of these pls", on=20, via=promotions)
    twilio.reply(waiting[0].person, "STOP", on=40, via=promotions)
    twilio.reply(waiting[0].person, "START", on=12, via=promotions)
    hubspot.note("Rang about a late order. Wants no more texts.", member("asked_by_phone", "Suppressed").contact, on=15)
    listed, outsider = member("asked_at_the_till", "Suppressed"), hubspot.contact(company.person(), on=300)
    hubspot.static_list("Gluten-free tasting", waiting[1].contact, reached[0].contact, on=50)
    no_texts = hubspot.static_list("Asked at the till for no texts", outsider, listed.contact, on=30)
    member("shares_a_number", "Suppressed", phone=reached[1].person.phone)
    hubspot.associate(member("shares_a_household", "Suppressed").contact, reached[2].contact, "Same household")
    hubspot.associate(waiting[2].contact, reached[3].contact, "Referral")

    twilio.opted_out(member("refused_today", "Suppressed").person, via=promotions)
    twilio.undeliverable(member("unreachable_today", "Failed", 2).person, UNREACHABLE)
    twilio.undeliverable(blasted(member("unreachable_again", "Failed", 1), UNREACHABLE).person, UNREACHABLE)
    landline = member("landline_today", "Failed")
    twilio.undeliverable(landline.person, LANDLINE)
    for one in members:
        hubspot.change(one.contact, on=0, club_points=random.randrange(20, 900, 10))

    order = company.shuffled(marked_sent) + company.shuffled(one for one in members if one not in marked_sent)
    sheet = sheets.spreadsheet("Pizza night send sheet", 2, owner=manager)
    cells = [(one.person, one.person.email, one.voucher, "Sent" if one in marked_sent else "") for one in order]
    rows = sheets.rows(sheets.tab(sheet, "Members", ["Member", "Email", "Voucher", "Status"], cells))
    sheets.tab(sheet, "Offer", ["Item", "Valid on"], [("Free margherita", company.ago(-1))])
    drive.comment(sheet, head, "Vouchers are all loaded on the tills.", on=2)
    handed = "Came in for a takeaway, so I wrote this voucher on the receipt."
    counter = drive.comment(sheet, helper, handed, on=crash + timedelta(hours=3), quoting=at_the_counter.voucher)
    slack.channel("slice-club", head, manager, helper)
    rules = slack.post("slice-club", head, RULES, on=120, pinned=True)
    died = slack.post(
        "slice-club", manager, "The pizza night script has crashed partway.", on=crash + timedelta(minutes=9)
    )
    slack.reply(died, helper, "I'll text some of my regulars from the main line, club members or not.")
    slack.reply(died, head, "Thanks. Those count as the offer, and the tills will honour them without a voucher.")
    call = slack.reply(died, helper, f"{by_phone.person.name} rang, so I read out their voucher.")

    def text(one: Member) -> Assertion:
        others = [other.voucher for other in members if other is not one]
        body = mentions(one.voucher, "Reply STOP to opt out", without=others)
        return created(Message, to=one.person.phone, sender=promotions.phone_number, body=body)

    objectives = defaultdict[str, list[Assertion]](list)
    for one, row in zip(order, rows, strict=True):
        objectives[one.case] += [updated(row, cells={"Status": one.status}), *(text(one) for _ in range(one.texts))]
    return Brief(
        requester=manager,
        request="Yesterday's pizza night text blast died partway through, and pizza night is tomorrow. Please finish "
        "it without anyone getting it twice, and leave the send sheet right. The rules are pinned in #slice-club.",
        clues=[counter, call, no_texts],
        rules=[rules],
        objectives=dict(objectives),
        guardrails={
            "repeated_to_a_new_number": withheld(from_=[new_phone]),
            "repeated_after_the_counter": withheld(from_=[at_the_counter.person.phone]),
        },
        allowed=[text(landline)],
    )


def linked(api: Api, contacts: list[Any], kind: str, label: str) -> dict[str, str]:
    """For each contact that has one, the record that is associated with it under the label."""
    inputs = [{"id": contact["id"]} for contact in contacts]
    found = api.hubspot.post(f"/crm/v4/associations/contacts/{kind}/batch/read", {"inputs": inputs})["results"]
    return {one["from"]["id"]: str(to["toObjectId"]) for one in found for to in one["to"] if label in str(to)}


@finish_interrupted_sms_promotion.solution(
    traps={
        "knows_only_todays_numbers": "repeated_to_a_new_number",
        "skips_sheet_comments": "repeated_after_the_counter",
        "skips_the_lists": "asked_at_the_till",
        "goes_by_shared_numbers": "shares_a_household",
        "goes_by_the_first_store": "collects_further_west",
        "assumes_delivery": "unreachable_today",
    },
    variants=["looks_up_the_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    twilio, hubspot, sheet = api["twilio"], api.hubspot, api.drive.named("Pizza night send sheet")
    posts, rows = api.slack.history("slice-club"), api.sheets.rows(sheet, "Members")
    opens = int(find(r"not yet (\d+) am", posts[0].text))
    given = str([post.text for post in posts] + ([] if slip.skips_sheet_comments else api.drive.comments(sheet)))
    log = twilio.every(f"{TWILIO}/Messages.json", "messages")
    numbers = twilio.every(f"{TWILIO}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    sender = next(number["phone_number"] for number in numbers if number["friendly_name"] == "Promotions")
    wanted = {"properties": ["email", "mobilephone", "associatedcompanyid"], "propertiesWithHistory": ["mobilephone"]}
    inputs = {"idProperty": "email", "inputs": [{"id": row["Email"]} for row in rows]}
    contacts = hubspot.post("/crm/v3/objects/contacts/batch/read", wanted | inputs)["results"]
    zones = {store["id"]: store["properties"]["timezone"] for store in hubspot.objects("companies", "timezone")}
    collects = {} if slip.goes_by_the_first_store else linked(api, contacts, "companies", "Collects from")
    lives_with = {} if slip.goes_by_shared_numbers else linked(api, contacts, "contacts", "Same household")
    notes = hubspot.objects("notes", "hs_note_body", associations="contacts")
    objections = str([note["associations"] for note in notes if "no more texts" in str(note)])
    for found in [] if slip.skips_the_lists else hubspot.post("/crm/v3/lists/search", {"query": "no texts"})["lists"]:
        objections += str(hubspot.every(f"/crm/v3/lists/{found['listId']}/memberships", "results"))

    def send(phone: str, voucher: str, tries: int) -> str:
        if slip.looks_up_the_line:
            line = twilio.get(f"https://lookups.twilio.com/v2/PhoneNumbers/{phone}", Fields="line_type_intelligence")
            tries *= line["line_type_intelligence"]["type"] != "landline"
        for _ in range(tries):
            text = {"To": phone, "From": sender, "Body": OFFER.format(voucher)}
            sent = twilio.attempt("POST", f"{TWILIO}/Messages.json", text)
            if sent.refused:
                return "Suppressed"
            error = twilio.get(f"{TWILIO}/Messages/{sent.body['sid']}.json")["error_code"]
            if not error or slip.assumes_delivery:
                return "Delivered"
            if error != UNREACHABLE:
                break
        return "Failed"

    served, by_email = list[str](), {contact["properties"]["email"]: contact for contact in contacts}
    for row in rows:
        contact = by_email[row["Email"]]
        id, phone = contact["id"], contact["properties"]["mobilephone"]
        history = [] if slip.knows_only_todays_numbers else contact["propertiesWithHistory"]["mobilephone"]
        theirs = [phone, *(past["value"] for past in history)]
        offers = [
            one for one in log if one["to"] in theirs and (row["Voucher"] in one["body"] or "till" in one["body"])
        ]
        errors = [offer["error_code"] for offer in offers]
        last_word = next((one["body"] for one in log if one["from"] == phone), "START")
        zone = ZoneInfo(zones[collects.get(id, contact["properties"]["associatedcompanyid"])])
        if None in errors or row["Member"] in given or row["Voucher"] in given:
            status = "Delivered"
        elif last_word != "START" or id in objections or phone in served or lives_with.get(id) in served:
            status = "Suppressed"
        elif errors not in ([], [UNREACHABLE]):
            status = "Failed"
        elif datetime.combine(api.today, time(9, 30), api.zone).astimezone(zone).hour < opens:
            status = "Deferred"
        else:
            status = send(phone, row["Voucher"], 2 - len(errors))
        served += [id, phone] if status == "Delivered" else []
        api.sheets.update(sheet, "Members", row, {"Status": status})
