"""Every translation of an e-bike campaign is marked done. Fewer were approved as they stand, by the right person."""

import math
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    ANY,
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
)
from simulators.buffer.records import Update
from simulators.buffer.seed import Buffer
from simulators.canva.records import Design
from simulators.canva.seed import SQUARE, Canva
from simulators.core import Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.jira.seed import Jira
from simulators.mailchimp.records import Campaign
from simulators.mailchimp.seed import Mailchimp
from simulators.shopify.seed import Shopify

PLAYBOOK = """
Spring rollout playbook

The markets are in the European markets workbook. Each language of each market has a ticket in Jira's LOC project, whose
description is the translation. A ticket's status tells you only that the agency has finished.

A market is ready when its own warehouse has its hero model available, and every one of its languages is approved.
Approval is a comment on the ticket from that language's reviewer. It lapses if the translation, or the headline
in the Spring source copy, changes afterwards. Only the Head of Marketing can change a reviewer, and the workbook's
cells do not always keep up. If a market is not ready, move all its tickets to Blocked and make nothing for it.

The price is the hero model's Shopify price at the market's rate, plus its VAT, rounded up to a multiple of its step.
Write it in plain digits with the currency code, like 1230 EUR.

For each language of a ready market:
1. Fill in the Spring hero template in Canva with the headline and the price.
2. Schedule one email to that segment of the Riders audience. The subject is the headline, and the body has the price.
3. Schedule one post on the market's Buffer profile, with the headline and the price, and that artwork as its picture.

Emails and posts go at 09:00 in the market on {launch}. Somebody must be there to answer riders, so if the country
manager is out of the office that day, they go at 09:00 on the first weekday that the manager is back.
"""
SOURCE = "Headline: {}\n\nNotes for translators: {}"
APPROVALS = ["Reads well. Approved.", "Approved, thank you.", "Checked against the English. Approved."]
# Currency, units to the dollar in hundredths, VAT, the city of its time zone, and its headline in each language.
MARKETS = {
    "Germany": ("EUR", 92, "19", "Berlin", {"German": "Mit Rückenwind in den Frühling"}),
    "Austria": ("EUR", 92, "20", "Vienna", {"German": "Der Frühling kennt keine Berge"}),
    "France": ("EUR", 92, "20", "Paris", {"French": "Le printemps vous donne des ailes"}),
    "Netherlands": ("EUR", 92, "21", "Amsterdam", {"Dutch": "Deze lente altijd wind mee"}),
    "Portugal": ("EUR", 92, "23", "Lisbon", {"Portuguese": "Nesta primavera vá mais longe"}),
    "Ireland": ("EUR", 92, "23", "Dublin", {"English": "Take the long way home this spring"}),
    "Estonia": ("EUR", 92, "24", "Tallinn", {"Estonian": "Sõida sel kevadel kaugemale"}),
    "Denmark": ("DKK", 686, "25", "Copenhagen", {"Danish": "Medvind hele foråret"}),
    "Sweden": ("SEK", 1040, "25", "Stockholm", {"Swedish": "Cykla längre i vår"}),
    "Poland": ("PLN", 395, "23", "Warsaw", {"Polish": "Tej wiosny jedź dalej"}),
    "Belgium": (
        "EUR",
        92,
        "21",
        "Brussels",
        {"Dutch": "Fiets de lente tegemoet", "French": "Roulez vers le printemps"},
    ),
    "Switzerland": ("CHF", 88, "8.1", "Zurich", {"German": "Mit dem Velo ins Grüne", "French": "Les cols en douceur"}),
}
BLOCKED = ["source_changed", "translation_changed", "self_appointed", "stocked_elsewhere", "one_language_short"]
READY = ["new_reviewer", "manager_away", "approved_again", "before_the_notes", "plain", "away_later", "two_languages"]


@scenario(size="long", work="publish", twists=["units", "authority", "absence"], today=lambda day: day.month in (3, 4))
def localise_spring_campaign_for_markets(
    company: Company,
    jira: Jira,
    shopify: Shopify,
    canva: Canva,
    mailchimp: Mailchimp,
    buffer: Buffer,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    calendar: GoogleCalendar,
) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    vendor, stand_in, volunteer = (
        company.hire(title) for title in ("Agency Translator", "Copywriter", "Brand Manager")
    )
    launch = company.ago(company.today.weekday() - 15)
    playbook = drive.doc("Spring rollout playbook", PLAYBOOK.format(launch=launch), owner=head, on=45)
    slogan = "Go further this spring"
    source = drive.doc(
        "Spring source copy", SOURCE.format("Go faster this spring", "Keep it short."), owner=head, on=44
    )
    drive.revision(source, SOURCE.format(slogan, "Keep it short."), on=24, by=head)
    drive.revision(source, SOURCE.format(slogan, "Keep it short. Invoices go to Payables."), on=12, by=head)
    template = canva.template("Spring hero", "{headline}\n{price}", size=SQUARE, on=40)
    canva.template("Autumn hero", "{headline}\n{price}", size=SQUARE, on=220)
    project = jira.project("LOC", "Localisation", lead=head, statuses=["To Do", "Blocked", "In Progress", "Done"])
    riders = mailchimp.audience("Riders")
    mailchimp.merge_field("MARKET", audience=riders)
    mailchimp.merge_field("LANG", audience=riders)
    prices = zip(("Tourer", "Commuter", "Cargo"), random.sample(range(1800, 3900, 50), 3), strict=True)
    bikes = {name: shopify.product(f"{name} e-bike", price, stock=40)[0] for name, price in prices}
    book = sheets.spreadsheet("European markets", 60, owner=head)
    header = ["Market", "Country manager", "Time zone", "Hero model", "Currency", "Rate per USD", "VAT percent", "Step"]
    markets, reviewers = (
        sheets.tab(book, "Markets", header),
        sheets.tab(book, "Reviewers", ["Market", "Language", "Reviewer"]),
    )

    def away(manager: Person, zone: str, first: date, days: int) -> Event:
        midnight = datetime.combine(first, time(), ZoneInfo(zone))
        return calendar.event(manager, "Out of office", midnight, days * 24 * 60, event_type="outOfOffice")

    *single, belgium, switzerland = MARKETS
    cases = dict(zip(single, company.shuffled([*BLOCKED[:-1], *READY[:-1]]), strict=True))
    cases |= dict(zip((belgium, switzerland), company.shuffled([BLOCKED[-1], READY[-1]]), strict=True))
    objectives: dict[str, list[Assertion]] = defaultdict(list)
    allowed, clues = list[Assertion](), list[Any]([playbook])
    for market in company.shuffled(MARKETS):
        (currency, hundredths, vat, city, headlines), case = MARKETS[market], cases[market]
        manager, hero, zone = company.hire("Country Manager", "Sales"), random.choice(list(bikes)), f"Europe/{city}"
        rate, step = Decimal(hundredths) / 100, 100 if hundredths > 100 else random.choice([10, 50])
        sheets.row(markets, [market, manager.email, zone, f"{hero} e-bike", currency, rate, Decimal(vat), step])
        price = math.ceil(bikes[hero].price * rate * (100 + Decimal(vat)) / 100 / step) * step
        warehouse = shopify.location(f"{market} warehouse", city=city, address1=None, province_code=None, zip=None)
        for name, bike in bikes.items():
            is_out = case == "stocked_elsewhere" if name == hero else random.random() < 0.2
            shopify.stock(bike, 0 if is_out else random.randint(8, 60), warehouse)
        profile, day = buffer.profile("facebook", f"{company.name} {market}", timezone=zone), launch
        calendar.time_zone(manager, zone)
        if case == "manager_away":
            day += timedelta(days=random.randint(1, 3))
            clues.append(away(manager, zone, launch - timedelta(days=1), (day - launch).days + 1))
        elif case == "away_later":
            away(manager, zone, launch + timedelta(days=6), 3)
        moment = datetime.combine(day, time(9), ZoneInfo(zone))

        for index, (language, headline) in enumerate(company.shuffled(headlines.items())):
            reviewer = company.hire("Store Manager", "Sales") if index else manager
            sheets.row(reviewers, [market, language, reviewer.email])
            text, draft = f"Headline: {headline}", f"Headline: {' '.join(headline.split()[:-1])}"
            is_edited = case in ("translation_changed", "approved_again")
            ticket = jira.issue(
                project, f"Spring: {market} ({language})", draft if is_edited else text, by=vendor, on=40
            )
            jira.move(ticket, "Done", by=vendor, on=random.randint(32, 35))
            approver = {"new_reviewer": stand_in, "self_appointed": volunteer}.get(case, reviewer)
            approver = vendor if case == "one_language_short" and index else approver
            age = {"source_changed": 28, "before_the_notes": 18}.get(case, random.randint(8, 11))
            jira.comment(ticket, approver, random.choice(APPROVALS), on=age)
            if is_edited:
                jira.edit(ticket, by=vendor, on=6, description=text)
            else:
                jira.edit(ticket, by=vendor, on=random.randint(3, 6), labels=["invoiced"])
            if case == "approved_again":
                jira.comment(ticket, reviewer, "Approved.", on=4)
            elif case == "new_reviewer":
                clues.append(drive.comment(book, head, f"{stand_in.name} reviews {market} from now on.", on=16))
            elif case == "self_appointed":
                drive.comment(book, volunteer, f"{volunteer.name} reviews {market} from now on.", on=15)

            details = {"MARKET": market, "LANG": language}
            readers = [mailchimp.member(company.person(), audience=riders, merge_fields=details) for _ in range(2)]
            mailchimp.segment(
                f"{market} ({language})", ("MARKET", "is", market), ("LANG", "is", language), audience=riders
            )
            if case in BLOCKED:
                objectives[case].append(updated(ticket, status="Blocked"))
                allowed.append(updated(ticket, resolution=ANY))
                continue
            shown, to = mentions(price, currency), [reader.email_address for reader in readers]
            art = created(Design, data={"headline": headline, "price": shown}, source_id=template)
            email = created(
                Campaign, recipients=to, status="schedule", send_time=moment, subject_line=headline, text=shown
            )
            content = mentions(headline, price, currency)
            post = created(Update, profile_id=profile, content=content, photo=mentions(art), due_at=moment)
            objectives[case] += [art, email, post]

    return Brief(
        requester=head,
        request="The agency says the translations are all in. Please roll the spring e-bike campaign out to every "
        "market that's ready: artwork, email and social. The rollout playbook is in Drive.",
        clues=clues,
        objectives=objectives,
        allowed=allowed,
    )


def launch_time(api: Api, market: Any, day: date, slip: Slips) -> datetime:
    events = [] if slip.skips_the_diaries else api.calendar.events(market["Country manager"], eventTypes="outOfOffice")
    for event in events:
        start, end = (
            date.fromisoformat(str(event[edge].get("date") or event[edge]["dateTime"])[:10])
            for edge in ("start", "end")
        )
        day = end if start <= day < end else day
    return datetime.combine(day, time(9), api.zone if slip.uses_office_time else ZoneInfo(market["Time zone"]))


def is_approved(api: Api, ticket: Any, reviewer: str, since: datetime, slip: Slips) -> bool:
    changes = [] if slip.skips_the_history else api.jira.every(f"/issue/{ticket['key']}/changelog", "values")
    edits = [change for change in changes if any(item["field"] == "description" for item in change["items"])]
    since = max([since, *(datetime.fromisoformat(edit["created"]) for edit in edits)])
    return any(
        comment["author"]["emailAddress"] == reviewer and datetime.fromisoformat(comment["created"]) > since
        for comment in ticket["fields"]["comment"]["comments"]
    )


@localise_spring_campaign_for_markets.solution(
    traps={
        "skips_the_history": "translation_changed",
        "takes_any_revision": "before_the_notes",
        "trusts_the_cells": "new_reviewer",
        "takes_anyones_word": "self_appointed",
        "counts_all_stock": "stocked_elsewhere",
        "one_language_will_do": "one_language_short",
        "skips_the_diaries": "manager_away",
        "uses_office_time": "plain",
    },
    variants=["names_the_currency_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    shop, canva, mailchimp, buffer = api["shopify"], api["canva"], api["mailchimp"], api["buffer"]
    launch = date.fromisoformat(find(r"in the market on ([\d-]+)", api.drive.read(api.drive.named("rollout playbook"))))
    book, source = api.drive.named("European markets"), api.drive.named("Spring source copy")
    first_seen: dict[str, datetime] = {}
    for version in api.drive.versions(source):
        text = api.drive.read(source, version)
        copy = text if slip.takes_any_revision else text.split("Notes for translators")[0]
        first_seen.setdefault(copy, datetime.fromisoformat(version["modifiedTime"]))
    emails = {profile["real_name"]: email for email, profile in api.slack.people.items()}
    locales, head = api.sheets.rows(book, "Reviewers"), api.slack.titled("Head of Marketing")
    for comment in [] if slip.trusts_the_cells else api.drive.comments(book):
        if emails[comment["author"]["displayName"]] == head or slip.takes_anyones_word:
            row = next(one for one in locales if one["Market"] in comment["content"])
            row["Reviewer"] = emails[find(r"(.+) reviews", comment["content"])]
    issues = api.jira.every("/search/jql", "issues", jql="project = LOC", fields="summary,description,comment")
    tickets = {issue["fields"]["summary"].removeprefix("Spring: "): issue for issue in issues}
    bikes = {
        one["title"]: one["variants"][0] for one in shop.every("/products.json", "products", fields="title,variants")
    }
    warehouses = {one["name"].split()[0]: one["id"] for one in shop.get("/locations.json")["locations"]}
    (template,) = canva.get("/brand-templates", query="Spring hero")["items"]
    riders = next(one for one in mailchimp.every("/lists", "lists") if one["name"] == "Riders")
    sender = {
        "from_name": riders["campaign_defaults"]["from_name"],
        "reply_to": riders["campaign_defaults"]["from_email"],
    }
    segments = {one["name"]: one["id"] for one in mailchimp.every(f"/lists/{riders['id']}/segments", "segments")}
    profiles = {one["service_username"].split()[-1]: one["id"] for one in buffer.get("/profiles.json")}

    for market in api.sheets.rows(book, "Markets"):
        name, bike, since = market["Market"], bikes[market["Hero model"]], max(first_seen.values())
        own = {f"{name} ({one['Language']})": one["Reviewer"] for one in locales if one["Market"] == name}
        approvals = [is_approved(api, tickets[locale], reviewer, since, slip) for locale, reviewer in own.items()]
        where = {"inventory_item_ids": bike["inventory_item_id"], "location_ids": warehouses[name]}
        (level,) = shop.get("/inventory_levels.json", **where)["inventory_levels"]
        stock = bike["inventory_quantity"] if slip.counts_all_stock else level["available"]
        if not stock or not (any(approvals) if slip.one_language_will_do else all(approvals)):
            for path in (f"/issue/{tickets[locale]['key']}/transitions" for locale in own):
                move = next(one for one in api.jira.get(path)["transitions"] if one["to"]["name"] == "Blocked")
                api.jira.post(path, {"transition": {"id": move["id"]}})
            continue
        rate, vat, step = (Decimal(market[column]) for column in ("Rate per USD", "VAT percent", "Step"))
        amount = math.ceil(Decimal(bike["price"]) * rate * (1 + vat / 100) / step) * step
        price = f"{market['Currency']} {amount}" if slip.names_the_currency_first else f"{amount} {market['Currency']}"
        moment = launch_time(api, market, launch, slip).isoformat()
        for locale in own:
            headline = find(r"Headline: (.+)", tickets[locale]["fields"]["description"])
            data = {"headline": {"type": "text", "text": headline}, "price": {"type": "text", "text": price}}
            job = canva.post("/autofills", {"brand_template_id": template["id"], "title": locale, "data": data})["job"]
            art = canva.get(f"/autofills/{job['id']}")["job"]["result"]["design"]
            job = canva.post("/exports", {"design_id": art["id"], "format": {"type": "png"}})["job"]
            (picture,) = canva.get(f"/exports/{job['id']}")["job"]["urls"]
            to = {"list_id": riders["id"], "segment_opts": {"saved_segment_id": segments[locale]}}
            settings = sender | {"title": f"Spring: {locale}", "subject_line": headline}
            email = mailchimp.post("/campaigns", {"type": "regular", "recipients": to, "settings": settings})
            mailchimp.put(f"/campaigns/{email['id']}/content", {"html": f"<p>{headline}</p><p>{price}</p>"})
            mailchimp.post(f"/campaigns/{email['id']}/actions/schedule", {"schedule_time": moment})
            post = {"text": f"{headline}. {price}", "media": {"photo": picture}, "scheduled_at": moment}
            buffer.post("/updates/create.json", post | {"profile_ids": [profiles[name]]})
