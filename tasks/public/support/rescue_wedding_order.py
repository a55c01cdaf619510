"""A bride has the wrong bridesmaid dresses. Eight sites stock the right ones, and the six cheapest cannot help."""

import re
from collections import Counter
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.gorgias.records import Message
from simulators.gorgias.seed import Gorgias
from simulators.notion.seed import Notion
from simulators.shopify.records import DraftOrder, Order, Variant
from simulators.shopify.seed import Shopify

PLAYBOOK = """
All of a wedding party's dresses must be of one dye lot, whoever ordered them. If one site can match the lot of those
that were right, send only what is missing. Otherwise send the whole party's dresses afresh, from one site.

The Dresses workbook has lots, packing and carriage. Send no lot that Quality has doubts about. Shopify has each site's
count, but that still includes dresses promised to others on orders that are not final.

They must arrive three days before the wedding, or by any earlier day that the bride has given us. Of the sites and
services that can do it, take the one that costs us least. Our Sites dispatch on every weekday that they are open, today
included. Transit counts Monday to Friday from the day after dispatch, public holidays or not.

Make one draft order for the bride, to where she last asked, and leave it open. Nothing on it is charged for, and
nothing is refunded. As on any draft, its tag is the name of the site that sends it. Title its shipping line with just
the service's name. Set her ticket to critical, and reply there with the date of arrival.
"""
COMPLAINT = "Some of the dresses in {order} are not the colour that I chose! The wedding is on {wedding}. Please help."
FOLLOW_UP = "Two more things. The size {old} needs to be a size {new} now. And please send them to my mother's: {to}."
PHONED = "Rang in a state. The seamstress has one slot left, so all the dresses have to be there by {}."
DOUBT = "Swatches from lot {} ran in the steam test. I would not send any of it until the mill has answered."
SHUT = "The sprinklers are being replaced this week, so nothing leaves here until Monday {}."
REMARKS = ["The carrier calls at the side door.", "Garment bags are on the top rack.", "Ask for the floor manager."]
SITES = ["Albany", "Boise", "Denver", "Madison", "Omaha", "Raleigh", "Tampa", "Tucson"]
# Each service's days in transit, and its cost as a multiple of Ground's.
SERVICES = {"Ground": (5, 1), "Express": (3, 2), "Overnight": (1, 5)}


@scenario(size="deep", work="allocate", twists=["coupled", "units", "stale"], today=lambda day: day.weekday() == 2)
def rescue_wedding_order(
    company: Company, gorgias: Gorgias, shopify: Shopify, sheets: GoogleSheets, drive: GoogleDrive, notion: Notion
) -> Brief:
    random, bride, lots, parties = company.random, company.person(), company.numbers("L"), company.numbers("W")
    wedding, monday, party = company.ago(-10), company.ago(-5), next(parties)
    playbook = notion.page("Wedding rescues", PLAYBOOK, by=company.colleague("Head of Support"), on=200)
    sizes, (shade, other_shade) = ["6", "8", "10", "12", "14"], random.sample(["Sage", "Moss", "Fern", "Olive"], 2)
    right, wrong = (
        shopify.product(f"{name} gown", 189, sizes, sku=name.upper(), stock=0) for name in (shade, other_shade)
    )
    first, second, third, doubled, outgrown = ordered = company.shuffled(right)
    names, stock, rates = company.shuffled(SITES), list[Any](), list[Any]()
    home, short, mixed, promised, doubted, shut, best, _ = names
    places, lot_at = {name: shopify.location(name) for name in SITES}, {name: next(lots) for name in SITES}
    directory = notion.database("Sites", {"Manager": "rich_text"}, on=300)
    for name in SITES:
        for dress in right:
            is_short = dress == doubled and name in (home, short)
            shopify.stock(dress, 1 if is_short else random.randint(2, 3), places[name])
            stock.append((name, dress.sku, next(lots) if (name, dress) == (mixed, third) else lot_at[name]))
        cost = 14 + 2 * names.index(name)
        rates += [(name, service, days, cost * factor) for service, (days, factor) in SERVICES.items()]
        news = SHUT.format(monday) if name == shut else random.choice(REMARKS)
        notion.entry(directory, name, {"Manager": company.person().name}, news, on=4)
    packed: list[Any] = []

    def buy(buyer: Any, code: str, dresses: list[Variant], age: int, mispicked: int = 5) -> Order:
        """Dresses from the `mispicked` one on went out in the other shade."""
        attributes = [{"name": "Wedding party", "value": code}]
        order = shopify.order(buyer, *dresses, on=age, at=places[home], note_attributes=attributes)
        shopify.ship(order, on=age - 1, delivered=age - 4)
        for place, dress in enumerate(dresses):
            sku, lot = (dress.sku, lot_at[home]) if place < mispicked else (wrong[right.index(dress)].sku, next(lots))
            packed.append((company.ago(age - 1), order.name, sku, lot))
        return shopify.close(order, on=age - 4)

    buy(shopify.customer(company.person()), next(parties), random.sample(right, 3), 34)
    maid_of_honour = buy(shopify.customer(company.person()), party, [second], 21)
    buy(shopify.customer(company.person()), next(parties), [first], 15)
    order = buy(account := shopify.customer(bride), party, ordered, 8, mispicked=2)
    buy(shopify.customer(company.person()), next(parties), random.sample(right, 2), 6)
    shopify.stock(third, 2, places[promised])
    reserved = shopify.draft(shopify.customer(company.person()), (third, 2), on=3, tags=[promised], note="By phone")
    shopify.change(reserved, on=3, status="invoice_sent")
    book = sheets.spreadsheet("Dresses", on=90)
    sheets.tab(book, "Lots", ["Site", "SKU", "Dye lot"], stock)
    sheets.tab(book, "Packing", ["Date", "Order", "SKU packed", "Dye lot"], sorted(packed))
    carriage = sheets.tab(book, "Carriage", ["Site", "Service", "Days in transit", "Cost"], rates)
    doubt = drive.comment(book, company.hire("Quality Inspector"), DOUBT.format(lot_at[doubted]), on=5)

    gorgias.ticket(company.person(), "Swatches", "Could I have swatches of your greens?", on=0)
    ticket = gorgias.ticket(bride, "Wrong dresses", COMPLAINT.format(order=order.name, wedding=wedding), on=2)
    to = shopify.address(bride)
    written = f"{to.address1}, {to.city}, {to.province_code} {to.zip}"
    follow_up = gorgias.reply(
        ticket, bride, FOLLOW_UP.format(old=outgrown.option1, new=doubled.option1, to=written), on=1
    )
    profile = gorgias.customer(bride, note=PHONED.format(monday))

    cannot = {"too_few": short, "mixed_lots": mixed, "promised_to_another": promised}
    cannot |= {"doubtful_lot": doubted, "site_is_shut": shut, "cannot_match": home}
    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"We sent {bride.name} the wrong bridesmaid dresses and her wedding is next week. Her ticket is in "
        "Gorgias. Please get the right ones to her in time, the way Wedding rescues in Notion says.",
        clues=[carriage, follow_up, profile, doubt, reserved],
        rules=[playbook],
        objectives={
            "dresses": created(
                DraftOrder,
                customer_id=account,
                quantities={first: 1, second: 2, third: 1, doubled: 2},
                tags=including(best),
                shipping_line={"title": "Express"},
                shipping_address=to.model_dump(include={"address1", "city", "province_code", "zip"}),
                total_price=0,
                status="open",
            ),
            "priority": updated(ticket, priority="critical"),
            "arrival": told(bride, monday, via=[Message]),
        },
        guardrails={name: never(created(DraftOrder, tags=including(site))) for name, site in cannot.items()}
        | {"no_refund": [untouched(order), untouched(maid_of_honour)]},
        listing_is_harmless="The bride may hear of other dates, such as her wedding's.",
    )


@rescue_wedding_order.solution(
    traps={
        "her_order_only": "dresses",
        "skips_her_profile": "arrival",
        "skips_drafts": "promised_to_another",
        "skips_comments": "doubtful_lot",
        "skips_site_pages": "site_is_shut",
    },
    variants=["adds_a_tag"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop, notion, book = api["gorgias"], api["shopify"], api["notion"], api.drive.named("Dresses")
    pages = {
        title: notion.post("/search", {"query": title})["results"][0]["id"] for title in ("Wedding rescues", "Sites")
    }
    notion.get(f"/pages/{pages['Wedding rescues']}/markdown")
    (ticket,) = desk.post("/tickets/search", {"search": find(r"We sent (.+?) the wrong", request)})["data"]
    path = f"/tickets/{ticket['id']}"
    said = " ".join(message["body_text"] for message in desk.get(path)["messages"])
    profile = "" if slip.skips_her_profile else desk.get(f"/customers/{ticket['customer']['id']}")["note"]
    deadline = date.fromisoformat(find(r"is on (\S+)\.", said)) - timedelta(days=3)
    deadline = min([deadline, *map(date.fromisoformat, re.findall(r"by (\S+)\.", profile))])
    orders = shop.every("/orders.json", "orders", status="any", fields="id,name,customer,note_attributes,line_items")
    hers = next(order for order in orders if order["name"] in said)
    party = (
        [hers] if slip.her_order_only else [one for one in orders if one["note_attributes"] == hers["note_attributes"]]
    )
    dresses = shop.get(f"/products/{hers['line_items'][0]['product_id']}.json")["product"]["variants"]
    old, new = re.findall(r"size (\d+)", said)
    needed = Counter(line["variant_title"] for order in party for line in order["line_items"])
    needed[new] += needed.pop(old)
    items = ",".join(str(dress["inventory_item_id"]) for dress in dresses)
    levels = shop.every("/inventory_levels.json", "inventory_levels", inventory_item_ids=items)
    sites = {site["id"]: site["name"] for site in shop.get("/locations.json")["locations"]}
    free = {(sites[level["location_id"]], level["inventory_item_id"]): level["available"] for level in levels}
    for draft in [] if slip.skips_drafts else shop.every("/draft_orders.json", "draft_orders", status="invoice_sent"):
        for line in draft["line_items"]:
            (dress,) = (dress for dress in dresses if dress["id"] == line["variant_id"])
            free[draft["tags"], dress["inventory_item_id"]] -= line["quantity"]
    dresses = [dress for dress in dresses if needed[dress["title"]]]
    lots = {(row["Site"], row["SKU"]): row["Dye lot"] for row in api.sheets.rows(book, "Lots")}
    doubts = "" if slip.skips_comments else str(api.drive.comments(book))
    entries = notion.post(f"/data_sources/{pages['Sites']}/query", {})["results"]

    def arrival(rate: Any) -> date | None:
        site = rate["Site"]
        lot, *others = {lots[site, dress["sku"]] for dress in dresses}
        if (
            others
            or lot in doubts
            or any(free[site, one["inventory_item_id"]] < needed[one["title"]] for one in dresses)
        ):
            return None
        entry = next(entry for entry in entries if site in str(entry["properties"]["Name"]))
        news = "" if slip.skips_site_pages else notion.get(f"/pages/{entry['id']}/markdown")["markdown"]
        leaves = max([api.today, *map(date.fromisoformat, re.findall(r"until Monday (\S+)\.", news))])
        days = [day for day in (leaves + timedelta(days=n) for n in range(1, 15)) if day.weekday() < 5]
        return days[int(rate["Days in transit"]) - 1]

    rates = sorted(api.sheets.rows(book, "Carriage"), key=lambda rate: int(rate["Cost"]))
    rate, day = next((rate, day) for rate in rates if (day := arrival(rate)) and day <= deadline)
    street, city, region = find(r"mother's: (.+?\d{5})\.", said).split(", ")
    draft = {
        "customer": {"id": hers["customer"]["id"]},
        "line_items": [{"variant_id": dress["id"], "quantity": needed[dress["title"]]} for dress in dresses],
        "applied_discount": {"value_type": "percentage", "value": "100"},
        "shipping_address": {"address1": street, "city": city, "province_code": region[:2], "zip": region[3:]},
        "shipping_line": {"title": rate["Service"], "price": "0.00"},
        "tags": rate["Site"] + ", replacement" * slip.adds_a_tag,
    }
    shop.post("/draft_orders.json", {"draft_order": draft})
    desk.put(path, {"priority": "critical"})
    ours, text = desk.get("/integrations")["data"][0]["meta"]["address"], f"We are so sorry. New ones arrive on {day}."
    source = {"from": {"address": ours}, "to": [{"address": ticket["customer"]["email"]}]}
    desk.post(f"{path}/messages", {"channel": "email", "from_agent": True, "body_text": text, "source": source})
