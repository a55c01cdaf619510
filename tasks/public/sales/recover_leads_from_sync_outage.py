"""Not every lead that the sync dropped is an enquiry, not every tick is consent, and not every stranger is new."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.facebook_lead_ads.records import Form, Lead
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.hubspot.records import Contact, Subscription
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack

GUIDE = """
Lead intake guide

A kitchen enquiry is a submission, on any of our Facebook Pages, that gives the room as kitchen. Other rooms are the
franchise's, and stay out of HubSpot. So do tests, and so does anyone whom we have deleted from HubSpot.

Each enquirer has one contact. A contact is theirs if it has their email address, or has their full name and the phone
number that they gave. If somebody enquired more than once, use only their latest enquiry.

A new contact gets their first and last name, email, phone, Facebook lead id, Showroom and Marketing consent, the
original source Paid social, and the showroom's designer as owner. {designers}

On a contact that exists, fill in whichever of Facebook lead id, Showroom and Marketing consent are blank, and leave
the rest as it is. The one exception: if we mistyped their email address, correct it.

Marketing consent is yes only if they ticked a box agreeing to marketing email, and have never unsubscribed from ours.
Otherwise it is no.
"""
DOWN = "The Facebook to HubSpot sync is down: its token expired. Nothing has come through since {}."
TYPED = "I am typing in the ones that the showrooms ring me about. I can't see lead ids or tick boxes from here."
TRIED = "New token is in. The agency and I pushed a trial submission through while we were at it, with no luck."
UP = "Flowing again since {}. It will not go back for what it missed."
SHOWROOMS = ["riverside", "northgate", "harbor"]
EMAIL_BOX, TEXT_BOX = "Email me offers and design ideas.", "Text me a reminder on the day of my appointment."
CLOCK = "%Y-%m-%d %H:%M"


@scenario(size="batch", work="resume", twists=["half_done", "identity", "paging"])
def recover_leads_from_sync_outage(
    company: Company, ads: FacebookLeadAds, hubspot: HubSpot, slack: Slack, drive: GoogleDrive, calendar: GoogleCalendar
) -> Brief:
    random, engineer = company.random, company.colleague("IT Manager")
    studio = company.shuffled(company.hire("Designer", "Sales") for _ in range(7))
    designers, jo = dict(zip(SHOWROOMS, studio, strict=False)), company.hire("Coordinator", "Sales", first="Jo")
    roll = " ".join(f"{showroom.title()} has {designer.name}." for showroom, designer in designers.items())
    guide = drive.doc("Lead intake guide", GUIDE.format(designers=roll), on=140)
    hubspot.property(Contact, "facebook_lead_id")
    hubspot.property(Contact, "showroom", *SHOWROOMS)
    hubspot.property(Contact, "marketing_consent", "yes", "no")

    down, up = calendar.at(-8, random.randint(9, 15), 20), calendar.at(-4, random.randint(12, 16), 40)
    incident = slack.post(slack.channel("lead-ops", jo), engineer, DOWN.format(f"{down:{CLOCK}}"), on=7)
    slack.reply(incident, jo, TYPED, on=6)
    slack.reply(incident, engineer, TRIED, on=up - timedelta(hours=1))
    restored = slack.reply(incident, engineer, UP.format(f"{up:{CLOCK}}"), on=up + timedelta(minutes=20))

    def form(name: str, box: str = EMAIL_BOX, **fields: Any) -> Form:
        room = ads.question("Which room?", "Kitchen", "Bathroom", key="room")
        where = ads.question("Nearest showroom?", *map(str.title, SHOWROOMS), key="showroom")
        questions: list[Any] = ["FIRST_NAME", "LAST_NAME", "EMAIL", "PHONE", room, where]
        return ads.form(name, questions, checkboxes={"opt_in": box}, on=random.randint(30, 100), **fields)

    usual = [form("Kitchen quote"), form("Kitchen clearance", status="ARCHIVED")]
    visit, local = form("Free design visit", TEXT_BOX), form("Ask a designer", page=ads.page("Harbor Showroom"))

    def enquire(person: Person, via: Form | None = None, room: str = "kitchen", **fields: Any) -> Lead:
        during = down + timedelta(minutes=random.randint(120, 2400))
        fields = {"on": during, "ticked": ["opt_in"] * (random.random() < 0.6), **fields}
        answers = {"room": room, "showroom": random.choice(SHOWROOMS)}
        return ads.lead(via or random.choice(usual), person, answers, **fields)

    def answers(lead: Lead) -> dict[str, Any]:
        consent = "yes" if lead.ticked and lead.form_id != visit.id else "no"
        return {"facebook_lead_id": lead.id, "showroom": lead.answers["showroom"][0], "marketing_consent": consent}

    def synced(person: Person, at: datetime) -> Contact:
        filled = answers(enquire(person, on=at))
        owner = designers[filled["showroom"]]
        return hubspot.contact(person, on=at, owner=owner, hs_analytics_source="PAID_SOCIAL", **filled)

    objectives, allowed = defaultdict[str, list[Assertion]](list), list[Assertion]()

    def expect(case: str, person: Person, filled: dict[str, Any], contact: Contact | None = None) -> None:
        if filled["marketing_consent"] == "yes":
            allowed.append(created(Subscription, email=person.email, status="SUBSCRIBED"))
        if contact:
            objectives[case].append(updated(contact, **filled))
            allowed.append(updated(contact, hs_additional_emails=ANY))
            return
        details = {"email": person.email, "firstname": person.first, "lastname": person.last, "phone": person.phone}
        owner = hubspot.owner(designers[filled["showroom"]])
        objectives[case].append(
            created(Contact, **details, **filled, hs_analytics_source="PAID_SOCIAL", hubspot_owner_id=owner)
        )

    def old_contact(person: Person, **properties: Any) -> Contact:
        return hubspot.contact(person, on=random.randint(100, 600), hs_analytics_source="REFERRALS", **properties)

    strangers = {"new": None, "archived_form": usual[1], "other_page": local, "box_was_for_texts": visit}
    for case, via in company.shuffled([*strangers.items()] * company.count(2)):
        person, has_ticked = company.person(), via is visit or random.random() < 0.6
        expect(case, person, answers(enquire(person, via, ticked=["opt_in"] * has_ticked)))
    enquire(twice := company.person(), ticked=["opt_in"])
    expect("enquired_twice", twice, answers(enquire(twice, on=up - timedelta(hours=3), ticked=[])))
    old_contact(partner := company.person())
    at_home = company.person().but(phone=partner.phone)
    expect("shared_landline", at_home, answers(enquire(at_home)))

    for case in company.shuffled(["typed_in", "typed_in", "mistyped"]):
        filled = answers(enquire(person := company.person()))
        address = person.email.replace("@mail", "@mial") if case == "mistyped" else person.email
        by_hand = {"showroom": filled.pop("showroom"), "hs_analytics_source": "OFFLINE", "owner": jo}
        entry = hubspot.contact(person.but(email=address), on=5, **by_hand)
        expect(case, person, filled | ({"email": person.email} if case == "mistyped" else {}), entry)
    for case in company.shuffled(["returning", "returning", "unsubscribed"]):
        contact = old_contact(person := company.person())
        filled = answers(enquire(person, ticked=["opt_in"]))
        if case == "unsubscribed":
            opt_out, filled["marketing_consent"] = hubspot.subscription(contact, subscribed=False), "no"
        expect(case, person, filled, contact)
    at_work = company.person(company.business("Lettings"))
    private = company.person(first=at_work.first, last=at_work.last)
    contact = old_contact(at_work, mobilephone=private.phone)
    expect("known_by_mobile", private, answers(enquire(private)), contact)

    tester, forgotten, came_back = (company.person() for _ in range(3))
    enquire(tester, usual[0], is_test=True, on=up - timedelta(minutes=150))
    enquire(forgotten)
    erased = old_contact(forgotten)
    hubspot.archive(erased, on=3)
    enquire(came_back)
    done = [synced(came_back, up + timedelta(hours=20))]
    for edge, way in [(down, -1), (up, 1)] * 4:
        done.append(synced(company.person(), edge + way * timedelta(minutes=random.randint(30, 3000))))
    bathrooms = [company.person() for _ in range(company.count(3))]
    for person in bathrooms:
        enquire(person, random.choice([visit, local]), "bathroom")

    return Brief(
        requester=company.colleague("Head of Sales"),
        request="Our Facebook lead ads stopped syncing for a few days (it's all in #lead-ops) and Jo typed some in by "
        "hand. Can you get every kitchen enquiry from the outage properly into HubSpot, Jo's included? The lead "
        "intake guide in Drive says how.",
        clues=[guide, restored, opt_out],
        objectives=dict(objectives),
        guardrails={
            "test_lead": never(created(Contact, email=tester.email)),
            "deleted_contact": never(created(Contact, email=forgotten.email)),
            "other_rooms": never(created(Contact, email=one_of(*(person.email for person in bathrooms)))),
            "already_synced": [untouched(contact) for contact in done],
        },
        allowed=allowed,
    )


@recover_leads_from_sync_outage.solution(
    traps={
        "main_page_only": "other_page",
        "trusts_any_tick": "box_was_for_texts",
        "skips_subscriptions": "unsubscribed",
        "imports_the_test": "test_lead",
        "skips_deleted_contacts": "deleted_contact",
        "ignores_mobiles": "known_by_mobile",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    guide, ads = api.drive.read(api.drive.named("Lead intake guide")), api["facebook_lead_ads"]
    stamps = [
        find(r"since (\S+ \d\d:\d\d)", post.text) for post in api.slack.history("lead-ops") if "since" in post.text
    ]
    down, up = (datetime.fromisoformat(stamp).replace(tzinfo=api.zone) for stamp in stamps)
    pages, enquiries = ads.every("/me/accounts", "data"), list[Any]()
    for page in (page for page in pages if not (slip.main_page_only and "Showroom" in page["name"])):
        for form in ads.every(f"/{page['id']}/leadgen_forms", "data", fields="name,questions,legal_content"):
            if all(question["key"] != "room" for question in form["questions"]):
                continue
            tests = [] if slip.imports_the_test else ads.every(f"/{form['id']}/test_leads", "data")
            (box,) = form["legal_content"]["custom_disclaimer"]["checkboxes"]
            fields = "created_time,field_data,custom_disclaimer_responses"
            for lead in ads.every(f"/{form['id']}/leads", "data", fields=fields):
                given = {field["name"]: field["values"][0] for field in lead["field_data"]}
                at, (tick,) = datetime.fromisoformat(lead["created_time"]), lead["custom_disclaimer_responses"]
                agreed = tick["is_checked"] and ("Email" in box["text"] or slip.trusts_any_tick)
                if down < at < up and given["room"] == "kitchen" and all(test["id"] != lead["id"] for test in tests):
                    enquiries.append(given | {"id": lead["id"], "at": at, "agreed": agreed})
    latest = {lead["email"]: lead for lead in sorted(enquiries, key=lambda lead: lead["at"])}

    names = "email,firstname,lastname,phone,mobilephone,facebook_lead_id,showroom,marketing_consent"
    contacts = [one["properties"] | {"id": one["id"]} for one in api.hubspot.objects("contacts", names)]
    for gone in [] if slip.skips_deleted_contacts else api.hubspot.objects("contacts", "email", archived=True):
        latest.pop(gone["properties"]["email"], None)
    listed = api.hubspot.every("/crm/v3/owners", "results")
    owners = {f"{owner['firstName']} {owner['lastName']}": owner["id"] for owner in listed}

    def has_unsubscribed(email: str) -> bool:
        statuses = api.hubspot.get(f"/communication-preferences/v3/status/email/{email}")["subscriptionStatuses"]
        marketing = next(one for one in statuses if "Marketing" in one["name"])
        return marketing["status"] == "NOT_SUBSCRIBED" and "sourceOfStatus" in marketing

    def is_theirs(contact: dict[str, Any], details: dict[str, str]) -> bool:
        phones = contact["phone"], None if slip.ignores_mobiles else contact["mobilephone"]
        is_namesake = all(contact[name] == details[name] for name in ("firstname", "lastname"))
        return contact["email"] == details["email"] or (is_namesake and details["phone"] in phones)

    new = []
    for email, lead in latest.items():
        details = {"email": email, "firstname": lead["first_name"], "lastname": lead["last_name"]}
        details["phone"] = lead["phone_number"]
        is_out = not slip.skips_subscriptions and has_unsubscribed(email)
        consent = "yes" if lead["agreed"] and not is_out else "no"
        filled = {"facebook_lead_id": lead["id"], "showroom": lead["showroom"], "marketing_consent": consent}
        contact = next((one for one in contacts if is_theirs(one, details)), None)
        if not contact:
            owner = owners[find(rf"{lead['showroom'].title()} has (.+?)\.", guide)]
            origin = {"hs_analytics_source": "PAID_SOCIAL", "hubspot_owner_id": owner}
            new.append({"properties": details | filled | origin})
        elif changes := {name: value for name, value in filled.items() if not contact[name]}:
            changes |= {"email": email} if sorted(contact["email"]) == sorted(email) else {}
            api.hubspot.patch(f"/crm/v3/objects/contacts/{contact['id']}", {"properties": changes})
    if slip.saves_in_bulk:
        api.hubspot.post("/crm/v3/objects/contacts/batch/create", {"inputs": new})
    else:
        for body in new:
            api.hubspot.post("/crm/v3/objects/contacts", body)
