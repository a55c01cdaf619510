"""A weekend's test drives spill from dealer to dealer, and the network sheet is behind on who may take how many."""

import re
from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import ANY, Api, Assertion, Brief, Company, Slips, created, scenario, untouched, updated
from simulators.core import Person
from simulators.facebook_lead_ads.records import Form
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack

RULES = """
Routing the weekend's test drives. Take the Facebook requests made since Saturday began, oldest first. If someone \
asked more than once, only their last request counts. Leave alone anyone who has been routed since then.

Each person ends with one HubSpot contact, whose Dealer, Test drive model and Routed on (today) are set. We know \
people by email or phone, never by name. Give a new contact its first name, last name, email and phone, and leave \
those of an existing one as they are.

Someone with an open deal goes to the dealer on that deal, whatever else applies, and takes up no place. Anyone else \
goes to the dealer for the ZIP code on their request. If that dealer is suspended, has no place left, or is not \
certified for an electric model, try its overflow dealer, and so on. Places are per weekend, and those already routed \
count. The Dealer network sheet is reissued each quarter. Between issues only the Network Manager can change what it \
says about a dealer, and those rulings are not copied into its cells.
"""
WITHDRAWN = "Site visit. Their only high-voltage technician has left, so I have withdrawn their certification."
VISITS = ["Site visit. New signage is up.", "Site visit. Workshop is tidy, and the chargers all work."]
PETROL, ELECTRIC = ["Tern", "Ridgeway", "Corso"], ["Aura", "Lumen"]
OVERFLOW = {"busy": "trimmed", "trimmed": "big", "suspended": "spare", "reinstated": "spare", "lapsed": "spare"}
OVERFLOW |= {"spare": "big", "big": "spare"}
# Each case's territory, and the dealer who should get it. The first six compete for places, in this order.
IN_TURN = {
    "known_by_phone": ("busy", "reinstated"),
    "in_spanish": ("busy", "busy"),
    "first_at_the_trimmed": ("trimmed", "trimmed"),
    "lost_last_time": ("busy", "busy"),
    "spills_over": ("busy", "trimmed"),
    "fewer_places": ("trimmed", "big"),
}
ANY_TIME = {
    "suspended": ("suspended", "spare"),
    "electric_twice_over": ("suspended", "big"),
    "reinstated": ("reinstated", "reinstated"),
    "electric_uncertified": ("lapsed", "big"),
    "petrol_still_fine": ("lapsed", "lapsed"),
    "claimed": ("spare", "spare"),
    "asked_twice": ("reinstated", "reinstated"),
    "joint_buyer": ("big", "suspended"),
    "namesake": ("big", "big"),
}
MONDAY = 0


@scenario(
    size="batch", work="route", twists=["coupled", "identity", "authority"], today=lambda day: day.weekday() == MONDAY
)
def route_test_drive_leads_to_dealers(
    company: Company,
    lead_ads: FacebookLeadAds,
    hubspot: HubSpot,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    slack: Slack,
) -> Brief:
    random, head, manager = (
        company.random,
        company.colleague("Head of Marketing"),
        company.hire("Network Manager", "Sales"),
    )
    rules = slack.post(slack.channel("test-drives", head, on=300), head, RULES, on=130, pinned=True)
    firms = {role: company.business("Motors") for role in company.shuffled(OVERFLOW)}
    dealers = {role: hubspot.company(firm, type="RESELLER", owner=manager, on=400) for role, firm in firms.items()}
    codes = iter(random.sample(range(43_001, 43_999), 3 * len(firms)))
    zips = {role: [str(next(codes)) for _ in range(3)] for role in firms}
    places = {role: random.randint(5, 7) for role in firms} | {"busy": 3, "trimmed": 4, "big": 20}
    book = sheets.spreadsheet("Dealer network", on=70, owner=manager)
    rows: list[Any] = [
        [firm, " / ".join(zips[role]), places[role], "No" if role == "spare" else "Yes", firms[OVERFLOW[role]]]
        for role, firm in firms.items()
    ]
    sheets.tab(book, "Dealers", ["Dealer", "ZIP codes", "Places", "Electric certified", "Overflow"], rows)
    sheets.tab(
        book,
        "Models",
        ["Model", "Power"],
        sorted([name, "Electric" if name in ELECTRIC else "Petrol"] for name in PETROL + ELECTRIC),
    )

    worry = drive.comment(book, head, f"Can {firms['trimmed'].name} cope while they rebuild?", on=16)
    cut = drive.reply(worry, manager, "No. They have 2 places until I say otherwise.", on=15)
    drive.comment(book, company.colleague("Head of Sales"), f"{firms['busy'].name} can have 6 places now.", on=10)
    withdrawal = hubspot.note(WITHDRAWN, dealers["lapsed"], owner=manager, on=11)
    for role in ("big", "busy", "reinstated"):
        hubspot.note(random.choice(VISITS), dealers[role], owner=manager, on=random.randint(5, 40))
    network = slack.channel("dealer-network", manager, on=300)
    stopped = slack.post(network, manager, f"{firms['reinstated'].name} is suspended pending its audit.", on=24)
    slack.reply(stopped, manager, "The audit was clean, so that is lifted.", on=12)
    suspension = slack.post(network, manager, f"{firms['suspended'].name} is suspended from today.", on=6)
    slack.reply(
        suspension, firms["suspended"].contact, "We have fixed everything, so that is lifted. Send them on.", on=4
    )
    claim = (
        f"As agreed between ourselves, {firms['big'].name} now covers all of the ZIP codes of {firms['spare'].name}."
    )
    slack.post(network, firms["big"].contact, claim, on=3)

    hubspot.property(Contact, "dealer", *sorted(firm.name for firm in firms.values()))
    hubspot.property(Contact, "test_drive_model", *sorted(PETROL + ELECTRIC))
    hubspot.property(Contact, "routed_on", type="date")

    def form(name: str, label: str, **fields: Any) -> Form:
        model = lead_ads.question(label, *sorted(PETROL + ELECTRIC), key="model")
        return lead_ads.form(name, ["FIRST_NAME", "LAST_NAME", "EMAIL", "PHONE", "ZIP", model], **fields)

    english = form("Book a test drive", "Which model?")
    spanish = form("Prueba de manejo", "¿Qué modelo?", locale="es_LA", page=lead_ads.page(f"{company.name} en Español"))
    saturday = datetime.combine(company.ago(2), time(8), company.zone)

    def ask(person: Person, territory: str, model: str, on: datetime | int, source: Form = english) -> None:
        postcode = next(question.key for question in source.questions if question.type == "ZIP")
        lead_ads.lead(source, person, {postcode: random.choice(zips[territory]), "model": model.lower()}, on=on)

    def routed(territory: str, on: datetime | int, age: int) -> Contact:
        person, model = company.person(), random.choice(PETROL)
        ask(person, territory, model, on)
        return hubspot.contact(
            person, dealer=firms[territory].name, test_drive_model=model, routed_on=company.ago(age), on=age
        )

    for territory in ("busy", "trimmed", "trimmed", "big", "lapsed"):
        routed(territory, random.randint(8, 9), 7)
    early_bird = routed("busy", saturday, 1)
    cases = IN_TURN | ANY_TIME | {f"plain {n}": ("big", "big") for n in range(company.count(4))}
    turns = iter(IN_TURN)
    queue = [next(turns) if case in IN_TURN else case for case in company.shuffled(cases)]
    objectives, allowed = defaultdict[str, list[Assertion]](list), []
    for case, minutes in zip(queue, sorted(random.sample(range(60, 2200, 7), len(queue))), strict=True):
        (territory, dealer), person, contact = cases[case], company.person(), None
        model = random.choice(ELECTRIC if case.startswith("electric") else PETROL + ELECTRIC * (dealer == "big"))
        ask(
            person,
            territory,
            model,
            saturday + timedelta(minutes=minutes),
            spanish if case == "in_spanish" else english,
        )
        other_address = f"{person.last}@home.example".lower()
        if case == "asked_twice":
            ask(person.but(email=other_address), "busy", ELECTRIC[0], saturday + timedelta(minutes=20))
        if case == "known_by_phone":
            mobile = f"({person.phone[2:5]}) {person.phone[5:8]}-{person.phone[8:]}"
            contact = hubspot.contact(person, email=other_address, phone=None, mobilephone=mobile, on=50)
            hubspot.deal(dealers[dealer], f"{person.last} purchase", 34_500, contact, on=20)
        if case == "lost_last_time":
            contact = hubspot.contact(person, dealer=firms["big"].name, on=200)
            hubspot.deal(dealers["big"], f"{person.last} purchase", 29_900, contact, stage="closedlost", on=150)
        if case == "joint_buyer":
            partner, contact = hubspot.contact(company.person(), on=40), hubspot.contact(person, on=40)
            hubspot.deal(dealers[dealer], f"{partner.lastname} purchase", 41_200, partner, contact, on=25)
        if case == "namesake":
            twin = hubspot.contact(company.person(first=person.first, last=person.last), email=other_address, on=60)
            hubspot.deal(dealers["lapsed"], f"{person.last} purchase", 31_000, twin, on=18)
        routing = {"dealer": firms[dealer].name, "test_drive_model": model, "routed_on": company.today}
        details = {"email": person.email, "firstname": person.first, "lastname": person.last, "phone": person.phone}
        change = updated(contact, **routing) if contact else created(Contact, **details, **routing)
        objectives[case.split()[0]].append(change)
        allowed += [updated(contact, zip=ANY)] if contact else []
    return Brief(
        requester=head,
        request="The weekend's Facebook test-drive requests are still sitting in the forms. Please get them into "
        "HubSpot with the right dealer this morning. The routing rules are pinned in #test-drives.",
        clues=[cut, withdrawal],
        rules=[rules, suspension],
        objectives=dict(objectives),
        guardrails={"already_routed": untouched(early_bird)},
        allowed=allowed,
    )


@route_test_drive_leads_to_dealers.solution(
    traps={
        "reads_one_page": "in_spanish",
        "skips_sheet_comments": "fewer_places",
        "skips_dealer_notes": "electric_uncertified",
        "takes_anyones_word": "suspended",
        "matches_by_email_alone": "known_by_phone",
        "starts_with_all_places": "spills_over",
    },
    variants=["records_the_zip"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    graph, hubspot, book = api["facebook_lead_ads"], api.hubspot, api.drive.named("Dealer network")
    api.slack.history("test-drives")
    manager, saturday = api.slack.titled("Network Manager"), api.today - timedelta(days=2)
    dealers = {row["Dealer"]: row for row in api.sheets.rows(book, "Dealers")}
    models = {row["Model"].lower(): row for row in api.sheets.rows(book, "Models")}
    firms = {row["id"]: row["properties"]["name"] for row in hubspot.objects("companies", "name")}

    def linked(record: Any, kind: str) -> list[str]:
        return [link["id"] for link in record.get("associations", {}).get(kind, {}).get("results", [])]

    threads = defaultdict[str, str](str)
    for post in api.slack.history("dealer-network"):
        threads[post.thread_ts] += post.text if post.author == manager or slip.takes_anyones_word else ""
    for comment in [] if slip.skips_sheet_comments else api.drive.comments(book):
        answers = [reply["content"] for reply in comment["replies"] if reply["author"]["emailAddress"] == manager]
        threads[comment["id"]] = " ".join([comment["content"], *answers]) if answers else ""
    for note in [] if slip.skips_dealer_notes else hubspot.objects("notes", "hs_note_body", associations="companies"):
        threads[note["id"]] = " ".join(
            [*(firms[id] for id in linked(note, "companies")), note["properties"]["hs_note_body"]]
        )
    for name, dealer in dealers.items():
        for ruling in (text for text in threads.values() if name in text):
            dealer["Places"] = next(iter(re.findall(r"(\d+) places", ruling)), dealer["Places"])
            dealer["Places"] = 0 if "suspended" in ruling and "lifted" not in ruling else dealer["Places"]
            dealer["Electric certified"] = "No" if "withdrawn" in ruling else dealer["Electric certified"]

    def digits(phone: str | None) -> str:
        return re.sub(r"\D", "", phone or "")[-10:]

    contacts = hubspot.objects("contacts", "email,phone,mobilephone,dealer,routed_on")
    done = [one for one in contacts if (one["properties"]["routed_on"] or "") >= str(saturday)]
    taken = Counter[str]([] if slip.starts_with_all_places else [one["properties"]["dealer"] for one in done])
    deals = hubspot.objects("deals", "hs_is_closed", associations="contacts,companies")
    live = [deal for deal in deals if str(deal["properties"]["hs_is_closed"]).lower() == "false"]
    pages = [page for page in graph.every("/me/accounts", "data") if page["name"].isascii() or not slip.reads_one_page]
    forms = [form for page in pages for form in graph.every(f"/{page['id']}/leadgen_forms", "data")]
    leads = [lead for form in forms for lead in graph.every(f"/{form['id']}/leads", "data")]
    latest: dict[str, list[str]] = {}
    for lead in sorted(leads, key=lambda lead: lead["created_time"]):
        answers = [answer["values"][0] for answer in lead["field_data"]]
        if datetime.fromisoformat(lead["created_time"]).astimezone(api.zone).date() >= saturday:
            latest.pop(answers[3], None)
            latest[answers[3]] = answers

    for first, last, email, phone, postcode, model in latest.values():
        ways = [] if slip.matches_by_email_alone else ["phone", "mobilephone"]
        same = [one for one in contacts if one["properties"]["email"] == email]
        same += [one for one in contacts for way in ways if digits(one["properties"][way]) == digits(phone)]
        if same and same[0] in done:
            continue
        buying = [deal for deal in live if same and same[0]["id"] in linked(deal, "contacts")]
        if buying:
            name = firms[linked(buying[0], "companies")[0]]
        else:
            name = next(name for name, dealer in dealers.items() if postcode in dealer["ZIP codes"])
            is_electric = models[model]["Power"] == "Electric"
            while taken[name] >= int(dealers[name]["Places"]) or (
                is_electric and dealers[name]["Electric certified"] == "No"
            ):
                name = dealers[name]["Overflow"]
            taken[name] += 1
        routing = {"dealer": name, "test_drive_model": models[model]["Model"], "routed_on": str(api.today)}
        routing |= {"zip": postcode} if slip.records_the_zip else {}
        if same:
            hubspot.patch(f"/crm/v3/objects/contacts/{same[0]['id']}", {"properties": routing})
        else:
            details = {"firstname": first, "lastname": last, "email": email, "phone": phone}
            hubspot.post("/crm/v3/objects/contacts", {"properties": details | routing})
