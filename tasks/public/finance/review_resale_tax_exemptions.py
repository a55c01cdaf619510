"""Most of a nursery's trade buyers have a tidy resale certificate on file. Fewer have one that would pass an audit."""

import re
from collections import defaultdict
from datetime import date
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, untouched, updated
from simulators.core import Business, Record
from simulators.core.organization import PLACES
from simulators.google_drive.seed import GoogleDrive
from simulators.gorgias.seed import Gorgias
from simulators.notion.seed import Notion
from simulators.shopify.seed import Shopify

POLICY = """
A Shopify customer tagged wholesale buys tax-free if, and only if, we hold a good resale certificate for the state of
its default address, and for every other state where it has taken delivery from us in the last twelve months. That
goes by where the plants ended up, whatever the label said.

A good certificate is signed, is in the buyer's legal name (the company on its default address), is still within its
state's period, counted from its date, and meets that state's own requirements. The States table below is our
authority on each state. Treat an unsigned form as if it had never been sent.

All of a buyer's certificates are void once we have heard, by whatever means, that the business has closed or changed
hands, or that its permit is cancelled.

Certificates are filed in the Resale certificates folder in Drive. Those sent to the help desk count from the day they
arrive, filed or not. The dates in Shopify's customer notes are typed from memory.

## When a buyer's standing changes
- If it loses the exemption, switch that off and add one tag: cert-void if its certificates are void, cert-expired if
age is all that is wrong, and cert-needed for anything else.
- If it earns the exemption back, switch that on and take the cert- tag off.
- Either way, give the same tax setting to each of its draft orders that has not been completed. Orders already placed
stay as they are.

Change nothing else, notes included, and write to no buyer. The Controller does the filing and the chasing.
"""
CERTIFICATE = """
Resale certificate for the state of {state}
Purchaser: {name}
Permit number: {permit}
Goods bought for resale: {goods}
Date: {day}
Signature: {signature}
"""
GENERAL, PLANTS = "General merchandise", "Trees, shrubs and perennials"
STRICT = f'The certificate must say what kind of goods are bought. One that says only "{GENERAL}" is not accepted.'
EASY = ["A scan is as good as the original.", "Returns are due quarterly.", "Electronic signatures are accepted."]
CLOSED = "We shut the gates for good last week and have wound the business up. Thank you for all the good plants."
SOLD = "Rang to say that the business was sold last month. The new owners are keeping the name and the email address."
CANCELLED = "Looked this number up on the state's site today. The permit has been cancelled."
HABITS = ["Prefers a call to an email.", "No forklift on site, so send a tail lift."]
TAGS = {
    "cert-expired": ["expired", "renewal_unsigned"],
    "cert-void": ["closed", "changed_hands", "permit_cancelled"],
    "cert-needed": ["unsigned", "wrong_state", "sister_company", "goods_not_described", "second_yard", "redirected"],
}
RESTORED = ["new_one_filed", "new_one_at_the_desk"]
SOUND = ["renewed_at_the_desk", "covers_both_states", "cancelled_order", "delivered_long_ago"]


@scenario(size="batch", work="revoke", twists=["absence", "identity", "stale"])
def review_resale_tax_exemptions(
    company: Company, shopify: Shopify, drive: GoogleDrive, gorgias: Gorgias, notion: Notion
) -> Brief:
    random, controller, permits = company.random, company.colleague("Controller"), company.numbers("P-")
    policy = notion.page("Selling for resale", POLICY, by=controller, on=420)
    table = notion.database("States", {"Period (months)": "number"}, parent=policy, by=controller, on=420)
    places = {place[1]: place for place in random.sample([place for place in PLACES if place[1] != "OR"], 7)}
    strict, *easy = places
    months = dict(zip(places, company.shuffled([12, 12, 24, 24, 36, 36, 48]), strict=True))
    for state in company.shuffled(places):
        text = STRICT if state == strict else random.choice(EASY)
        notion.entry(table, state, {"Period (months)": months[state]}, text, by=controller, on=410)
    folder = drive.folder("Resale certificates", owner=controller, on=1700)
    shopify.sales_tax(6)
    (maple,) = shopify.product("Japanese maple, 5 gal", 38, stock=900, on=800)

    def moved(firm: Business, state: str) -> Business:
        city, _, postcode, _ = places[state]
        return firm.but(city=city, state=state, postcode=f"{postcode}{random.randint(10, 99)}")

    def certificate(firm: Business, age: int, *, signed: bool = True, goods: str = "") -> str:
        goods = goods or (PLANTS if firm.state == strict else random.choice([GENERAL, PLANTS]))
        signature = f"/s/ {firm.contact.name}" if signed else "____________"
        details = {"name": firm.name, "permit": next(permits), "day": company.ago(age), "signature": signature}
        return CERTIFICATE.format(state=firm.state, goods=goods, **details)

    losers = {case: tag for tag, cases in TAGS.items() for case in cases}
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    clues: list[Record] = []
    for case in company.shuffled([*losers, *RESTORED, *SOUND, "still_lapsed", *["in_order"] * company.count(2)]):
        home, away = random.sample(easy, 2)
        home = strict if case in ("goods_not_described", "in_order") else home
        firm = moved(company.business(random.choice(["Garden Center", "Nursery", "Greenhouses"])), home)
        is_taxed = case in (*RESTORED, "still_lapsed")
        is_old = is_taxed or case in ("expired", "renewal_unsigned", "renewed_at_the_desk")
        age = months[home] * 31 + random.randint(70, 120) if is_old else random.randint(100, months[home] * 30 - 40)
        named = moved(firm, away) if case == "wrong_state" else firm
        if case == "sister_company":
            named = moved(company.business("Holdings", like=firm), home)
        text = certificate(named, age, signed=case != "unsigned", goods=GENERAL * (case == "goods_not_described"))
        filed = drive.file(f"{firm.name} {company.ago(age)}.pdf", text, folder=folder, on=age)
        tags = ["wholesale", random.choice(["net-30", "prepaid"])]
        note = f"Resale certificate good to {company.ago(random.randint(-300, 20)):%B %Y}."
        held = [*tags, *["cert-expired"] * is_taxed]
        customer = shopify.customer(firm, tags=held, note=note, tax_exempt=not is_taxed, on=random.randint(600, 790))
        habit = random.choice(HABITS) if case in ("in_order", "unsigned") else None
        gorgias.customer(firm.contact, note=SOLD if case == "changed_hands" else habit, on=500)

        elsewhere = moved(firm.but(street=company.business("Yard").street), away)
        ships_away = case in ("second_yard", "covers_both_states", "cancelled_order", "delivered_long_ago")
        days = random.randint(400, 480) if case == "delivered_long_ago" else random.randint(50, 90)
        label = shopify.address(elsewhere if ships_away else firm)
        order = shopify.order(customer, (maple, random.randint(10, 60)), on=days, shipping_address=label)
        if case == "cancelled_order":
            shopify.cancel(order, on=days - 1)
        else:
            end = elsewhere if ships_away or case == "redirected" else firm
            parcel = shopify.ship(order, on=days - 1)
            if case == "redirected":
                shopify.scan(parcel, "in_transit", "Redirected at the recipient's request", on=days - 2)
            scan = shopify.scan(parcel, "delivered", f"Delivered in {end.city}, {end.state}", on=days - 4)
            shopify.close(order, on=days - 6)
            clues += [scan] * (case == "redirected")

        recent = random.randint(8, 30)
        if case in ("renewal_unsigned", "renewed_at_the_desk", "new_one_at_the_desk"):
            text = "Here is our new form." + certificate(firm, recent, signed=case != "renewal_unsigned")
            gorgias.ticket(firm.contact, "Paperwork", text, on=recent, status="closed")
        elif case in ("new_one_filed", "covers_both_states"):
            text = certificate(elsewhere if ships_away else firm, recent)
            drive.file(f"{firm.name} {company.ago(recent)}.pdf", text, folder=folder, on=recent)
        elif case == "closed":
            gorgias.ticket(firm.contact, "Thank you", CLOSED, on=recent, status="closed")
        elif case == "permit_cancelled":
            clues.append(drive.comment(filed, controller, CANCELLED, on=recent))

        drafts = []
        if case in ("expired", "wrong_state", "new_one_filed", "sister_company", "in_order", "still_lapsed"):
            drafts.append((case, shopify.draft(customer, (maple, random.randint(10, 60)), on=random.randint(2, 7))))
        if case in ("unsigned", "new_one_at_the_desk"):
            sent = shopify.draft(customer, (maple, random.randint(10, 60)), on=6, status="invoice_sent")
            drafts.append(("invoiced_drafts", sent))
        if case in (*losers, *RESTORED):
            tags += [losers[case]] if case in losers else []
            objectives[case].append(updated(customer, tax_exempt=is_taxed, tags=tags))
            for name, draft in drafts:
                objectives[name].append(updated(draft, tax_exempt=is_taxed))
        else:
            guardrails[case] += [untouched(customer), *(untouched(draft) for _, draft in drafts)]

    return Brief(
        requester=controller,
        request="The sales tax auditor is coming next month. Please check which of our wholesale customers are "
        "entitled to buy tax-free as of today, and put Shopify right. Selling for resale, in Notion, has the rules.",
        clues=clues,
        rules=[policy],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@review_resale_tax_exemptions.solution(
    traps={
        "reads_only_the_table": "goods_not_described",
        "skips_file_comments": "permit_cancelled",
        "skips_desk_notes": "changed_hands",
        "lists_open_orders": "second_yard",
        "trusts_the_label": "redirected",
        "lists_open_drafts": "invoiced_drafts",
        "reads_only_drive": "renewed_at_the_desk",
    },
    variants=["drafts_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, shopify, gorgias = api["notion"], api["shopify"], api["gorgias"]
    (policy,) = notion.post("/search", {"query": "Selling for resale"})["results"]
    notion.get(f"/blocks/{policy['id']}/children")
    (table,) = notion.post("/search", {"query": "States", "filter": {"property": "object", "value": "data_source"}})[
        "results"
    ]
    months, strict = {}, []
    for row in notion.post(f"/data_sources/{table['id']}/query", {})["results"]:
        state = row["properties"]["Name"]["title"][0]["plain_text"]
        months[state] = int(row["properties"]["Period (months)"]["number"])
        if not slip.reads_only_the_table and "not accepted" in str(notion.get(f"/blocks/{row['id']}/children")):
            strict.append(state)
    files = api.drive.inside(api.drive.find("name = 'Resale certificates'")[0])
    messages = [] if slip.reads_only_drive else gorgias.every("/messages", "data")
    shoppers = [] if slip.skips_desk_notes else gorgias.every("/customers", "data")
    status, fields = "open" if slip.lists_open_orders else "any", "id,email,created_at,fulfillments,shipping_address"
    orders = shopify.every("/orders.json", "orders", status=status, fields=fields)
    drafts = shopify.every("/draft_orders.json", "draft_orders")
    if not slip.lists_open_drafts:
        drafts += shopify.every("/draft_orders.json", "draft_orders", status="invoice_sent")

    def delivered_in(order: Any) -> str:
        if slip.trusts_the_label:
            return str(order["shipping_address"]["province_code"])
        scans = shopify.get(f"/orders/{order['id']}/fulfillments/{order['fulfillments'][0]['id']}/events.json")
        return find(r"Delivered in [^,]+, (\w\w)", str(scans))

    def fault(customer: Any) -> str | None:
        name, email = customer["default_address"]["company"], customer["email"]
        own = [file for file in files if file["name"].startswith(name)]
        heard = [message["body_text"] for message in messages if message["sender"]["email"] == email]
        heard += [shopper.get("note") or "" for shopper in shoppers if shopper["email"] == email]
        heard += [] if slip.skips_file_comments else [str(api.drive.comments(file)) for file in own]
        if re.search("wound the business up|business was sold|permit has been cancelled", " ".join(heard)):
            return "cert-void"
        expiries = defaultdict(list)
        for text in (*map(api.drive.read, own), *heard):
            if f"Purchaser: {name}\n" in text and "/s/" in text:
                state, day = find(r"state of (\w+)", text), date.fromisoformat(find(r"Date: (\S+)", text))
                if not (state in strict and GENERAL in text):
                    expiries[state].append(day + relativedelta(months=months[state]))
        states, since = [customer["default_address"]["province_code"]], str(api.today - relativedelta(years=1))
        if states[0] not in expiries:
            return "cert-needed"
        shipped = (order for order in orders if order["email"] == email and order["fulfillments"])
        states += [delivered_in(order) for order in shipped if order["created_at"] > since]
        if any(state not in expiries for state in states):
            return "cert-needed"
        return "cert-expired" if any(max(expiries[state]) < api.today for state in states) else None

    writes = []
    for customer in shopify.every("/customers/search.json", "customers", query="tag:wholesale"):
        reason = fault(customer)
        if (is_exempt := reason is None) == customer["tax_exempt"]:
            continue
        tags = [tag for tag in customer["tags"].split(", ") if not tag.startswith("cert-")] + [reason or ""]
        change = {"tax_exempt": is_exempt, "tags": ", ".join(filter(None, tags))}
        writes.append((f"/customers/{customer['id']}.json", {"customer": change}))
        for draft in (draft for draft in drafts if draft["email"] == customer["email"]):
            writes.append((f"/draft_orders/{draft['id']}.json", {"draft_order": {"tax_exempt": is_exempt}}))
    for path, body in reversed(writes) if slip.drafts_first else writes:
        shopify.put(path, body)
