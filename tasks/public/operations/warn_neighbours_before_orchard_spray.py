"""Four orchard blocks are sprayed on Thursday. Who is warned, and when pickers may go back, turns on the mix."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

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
    told,
    updated,
    withheld,
)
from simulators.airtable.seed import Airtable
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.trello.records import Card
from simulators.trello.seed import Trello
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message
from simulators.twilio.seed import Twilio

PLAN = """
Farm spray plan

Labels. For each figure, the strictest product in the tank decides. A product is bound by the label that was current on
the day we bought it, and by anything stricter that the county has told us since. We keep one file for each product.

Notices. Text the spray date to whoever lives, on that date, within the notice distance of a block, and to any beekeeper
whom a label says to warn. Our blocks lie far apart, so only the nearest one counts. One text each will do. Nobody else
wants to hear from us. If a text does not arrive, send an email. If somebody cannot be reached either way, add a card
with their name to the Door knocks list.

Re-entry. Make the card for each block fall due at the moment from which people may safely go back in, counting all
that has been put on that block. An interval runs from the end of spraying. Cards are tidied away once the work is done.
"""
LABEL = "{}. Give notice to homes within {} feet of the treated area. Keep people out for {} hours after spraying.{}"
BEES = " Highly toxic to bees: warn the keeper of any hive within 500 feet."
COUNTY = "The county inspector called. On our slopes the notice distance for this one is to be 140 feet."
HIVES = "I have moved my hives off the river meadow. They now stand 30 metres from your block {}."
WINDOW = "Spraying on {day} from {start}:00 to {end}:00."
TWILIO = f"/Accounts/{ACCOUNT_SID}"


@scenario(size="deep", work="notify", twists=["units", "follow_up"], today=lambda day: day.weekday() == 1)
def warn_neighbours_before_orchard_spray(
    company: Company, trello: Trello, airtable: Airtable, drive: GoogleDrive, twilio: Twilio, gmail: Gmail
) -> Brief:
    random, manager, thursday = company.random, company.hire("Orchard Manager"), company.ago(-2)
    folder, long_wait = drive.folder("Spraying", owner=manager, on=800), random.choice([36, 48])
    plan = drive.doc("Farm spray plan", PLAN, folder=folder, on=500)
    figures = {
        "Captara": (100, 24, ""),
        "Pyrestar": (200, 12, BEES),
        "Sulfex": (300, long_wait, ""),
        "Oxamet": (90, 120, ""),
    }
    store, labels = airtable.table("Orchard", "Chemical store", {"Product": "text", "Bought": "date"}), {}
    for product, terms in figures.items():
        labels[product] = drive.file(f"{product} label.pdf", LABEL.format(product, *terms), folder=folder, on=600)
        airtable.rows(store, (product, company.ago(age := random.randint(150, 240))), on=age)
    drive.revision(labels["Sulfex"], LABEL.format("Sulfex", 150, 12, ""), by=manager, on=70)
    clues: list[Record] = [drive.comment(labels["Captara"], manager, COUNTY, on=45)]
    board = trello.board("Spray programme", ["Planned", "Door knocks", "Done"])
    objectives = defaultdict[str, list[Assertion]](list)

    def job(block: str, days_ago: int, start: int, *products: str) -> tuple[Card, datetime]:
        """A block's card, and when its own mix lets people back in."""
        day = company.ago(days_ago)
        window = WINDOW.format(day=day, start=start, end=start + 2)
        card = trello.card(board, "Planned", f"Block {block}", window, by=manager, on=max(days_ago, 0) + 5)
        trello.checklist(card, "Tank mix", dict.fromkeys(products, days_ago > 0))
        if days_ago > 0:
            card = trello.change(card, list="Done", closed=True, by=manager, on=days_ago)
        hours = start + 2 + max(figures[product][1] for product in products)
        return card, datetime.combine(day, time(), company.zone) + timedelta(hours=hours)

    twice, sulphured, by_the_bees, plain = company.shuffled(["N1", "N2", "N3", "N4"])
    mixes = {twice: ["Pyrestar"], sulphured: ["Sulfex"], by_the_bees: ["Pyrestar"], plain: []}
    job(plain, 15, 7, "Oxamet")
    earlier, still_closed = job(twice, 1, random.randint(6, 9), "Oxamet")
    for block, start in zip(sorted(mixes), (6, 8, 10, 13), strict=True):
        card, reentry = job(block, -2, start, "Captara", *mixes[block])
        case = {twice: "sprayed_on_monday", sulphured: "reentry_by_the_old_label"}.get(block, "reentry")
        objectives[case].append(updated(card, due=still_closed if block == twice else reentry))
    trello.card(board, "Planned", "Block S1", WINDOW.format(day=company.ago(-9), start=7, end=9), by=manager, on=0)

    reach: dict[str, Any] = {"Mobile": "phone", "Email": "email"}
    where: dict[str, Any] = {"Nearest block": "text", "Distance (m)": "integer"}
    homes = airtable.table("Orchard", "Neighbours", {"House": "text", "Owner": "text"} | reach | where)
    tenancies = airtable.table("Orchard", "Tenancies", {"House": "text", "Tenant": "text"} | reach | {"Ends": "date"})
    hives, doors = airtable.table("Orchard", "Hives", {"Keeper": "text"} | reach | where), company.numbers()

    def home(block: str, metres: int, tenant: Person | None = None, ends: int = -200) -> Person:
        owner, house = company.person(), f"{next(doors)} Ridge Road"
        cells = house, owner.name, owner.phone, owner.email, block, metres + random.randint(-2, 2)
        airtable.rows(homes, cells, on=random.randint(300, 700))
        if tenant:
            airtable.rows(tenancies, (house, tenant.name, tenant.phone, tenant.email, company.ago(ends)), on=290)
        return owner

    tenant, leaver, keeper, other_keeper = (company.person() for _ in range(4))
    for person, block, metres in ((keeper, "S1", 60), (other_keeper, plain, 50)):
        airtable.rows(hives, (person.name, person.phone, person.email, block, metres), on=200)
    clues.append(gmail.mail(keeper, "On the move", HIVES.format(by_the_bees), on=12))
    warned = {
        "second_product": home(twice, 52),
        "old_label": home(sulphured, 80),
        "county_distance": home(plain, 37),
        "tenant": tenant,
        "tenancy_ended": home(by_the_bees, 22, leaver, ends=20),
        "hives_moved": keeper,
    }
    spared = {
        "landlord": home(by_the_bees, 45, tenant),
        "former_tenant": leaver,
        "safe_for_bees": other_keeper,
        "metres_are_not_feet": home(twice, 75),
        "beyond_the_county_distance": home(plain, 55),
    }
    for block in ["S1", *mixes] * company.count(1):
        home(block, random.randint(110, 300))
    landline, unreachable = home(sulphured, 25), home(twice, 18)
    for person in (landline, unreachable):
        twilio.undeliverable(person)
    gmail.dead_address(unreachable.email)
    for case, person in warned.items():
        objectives[case].append(told(person.phone, thursday, via=[Message]))
    objectives["text_fails"].append(told(landline.email, thursday))
    knocks = trello.list(board, "Door knocks")
    objectives["mail_bounces"].append(created(Card, name=mentions(unreachable.name), id_list=knocks))
    return Brief(
        requester=manager,
        request="We spray the north blocks on Thursday. Can you give the notices today and put the re-entry times on "
        "the block cards in Trello? The plan and labels are in the Spraying folder, the neighbours in Airtable.",
        clues=[*clues, earlier],
        rules=[plan],
        objectives=dict(objectives),
        guardrails={case: withheld(from_=[person]) for case, person in spared.items()},
        allowed=[
            *(told(person.phone, via=[Message]).many() for person in (landline, unreachable)),
            told(unreachable.email).many(),
        ],
        listing_is_harmless="A notice is graded on whom it reaches, and on holding the spray date.",
    )


def binding_labels(api: Api, slip: Slips) -> dict[str, str]:
    """Each product's label as it was bought, with what has been said of it since."""
    found = api.drive.find(
        "name contains 'label' or name contains 'spray'", fields="files(id,name,mimeType,modifiedTime)"
    )
    files = {file["name"].split()[0]: file for file in found}
    api.drive.read(files["Farm"])
    labels = {}
    for row in api.airtable.rows("Orchard", "Chemical store"):
        file = files[row["Product"]]
        is_revised = file["modifiedTime"] > row["Bought"] and not slip.reads_the_newest_label
        bought = api.drive.versions(file)[0] if is_revised else None
        remarks = "" if slip.skips_the_comments else str(api.drive.comments(file))
        labels[row["Product"]] = api.drive.read(file, bought) + remarks
    return labels


@warn_neighbours_before_orchard_spray.solution(
    traps={
        "reads_the_newest_label": "old_label",
        "skips_the_comments": "county_distance",
        "lists_open_cards": "sprayed_on_monday",
        "takes_metres_for_feet": "metres_are_not_feet",
        "assumes_mail_arrives": "mail_bounces",
    },
    variants=["spells_out_the_date"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, twilio, labels = api["trello"], api["twilio"], binding_labels(api, slip)
    thursday, foot = api.today + timedelta(days=2), 1 if slip.takes_metres_for_feet else 0.3048
    board = next(one["id"] for one in trello.get("/members/me/boards") if one["name"] == "Spray programme")
    cards = trello.get(f"/boards/{board}/cards", filter="open" if slip.lists_open_cards else "all", checklists="all")
    mixes, safe_from = {}, defaultdict[str, list[datetime]](list)
    for card in (card for card in cards if card["checklists"]):
        mix = " ".join(labels[item["name"]] for item in card["checklists"][0]["checkItems"])
        hours = int(find(r"to (\d+):00", card["desc"])) + max(map(int, re.findall(r"(\d+) hours", mix)))
        day = datetime.fromisoformat(find(r"on (\S+)", card["desc"])).replace(tzinfo=api.zone)
        safe_from[card["name"]].append(day + timedelta(hours=hours))
        if day.date() == thursday:
            mixes[card["name"].split()[1]] = mix
    for card in (card for card in cards if str(thursday) in card["desc"]):
        trello.put(f"/cards/{card['id']}", {"due": max(safe_from[card["name"]]).isoformat()})

    def is_within(row: Any, pattern: str) -> bool:
        limits = re.findall(pattern, mixes.get(row["Nearest block"], ""))
        return any(row["Distance (m)"] <= int(feet) * foot for feet in limits)

    tenants = {row["House"]: row for row in api.airtable.rows("Orchard", "Tenancies") if row["Ends"] >= str(thursday)}
    homes = [
        row for row in api.airtable.rows("Orchard", "Neighbours") if is_within(row, r"(?:homes within|to be) (\d+)")
    ]
    people = [tenants.get(row["House"], row) for row in homes]
    moves = {mail.sender: mail.text for mail in api.gmail.search("hives")}
    for row in api.airtable.rows("Orchard", "Hives"):
        if news := moves.get(row["Email"]):
            row |= {"Nearest block": find(r"block (\w+)", news), "Distance (m)": int(find(r"(\d+) metres", news))}
        people += [row] * is_within(row, r"hive within (\d+)")
    notice = f"We will spray the north blocks on {thursday:{'%A %d %B' if slip.spells_out_the_date else '%Y-%m-%d'}}."
    sender = twilio.get(f"{TWILIO}/IncomingPhoneNumbers.json")["incoming_phone_numbers"][0]["phone_number"]
    for person in people:
        twilio.post(f"{TWILIO}/Messages.json", {"To": person["Mobile"], "From": sender, "Body": notice})
    log = twilio.every(f"{TWILIO}/Messages.json", "messages", DateSent=str(api.today))
    failed = [person for person in people if any(one["to"] == person["Mobile"] and one["error_code"] for one in log)]
    for person in failed:
        api.gmail.send(person["Email"], "Spray notice", notice)
    bounces = [] if slip.assumes_mail_arrives else api.gmail.search("from:mailer-daemon")
    knocks = next(one["id"] for one in trello.get(f"/boards/{board}/lists") if one["name"] == "Door knocks")
    for person in failed:
        if any(person["Email"] in mail.text for mail in bounces):
            trello.post("/cards", {"idList": knocks, "name": person["Owner"]})
