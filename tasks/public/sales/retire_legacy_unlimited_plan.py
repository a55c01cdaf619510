"""Gyms leave a flat plan for packages sized to their use, of which the usage export shows only a part."""

import re
from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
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
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.stripe.seed import Stripe

PLAN = """
Each gym on Unlimited moves to the cheapest package that covers its busiest month for active members, with all the
locations on its bill added together, and every feature that it has used. Look back to the start of {since:%B} and no
further. The Gym usage workbook has the packages and the app's own figures, but nothing that we charge for separately.

Change the plan on the existing subscription, without proration, and keep any discount. Email the gym's billing address
once with its package, what that comes to a month after discounts, and the date of the first such bill. Mention no other
package or its price. Every gym that moves must get its notice: if the address is dead, write to the gym's proprietor.

Do not move or write to a gym that has a signed guarantee of its price for life, unless the business has changed hands
since. Nor one whose price before discounts would rise by more than {limit}%: for that, open a HubSpot deal on the
company, for whoever owns the account, at a year of the package's list price.

Only I can change any of this.
"""
DELAY = "One change. Gyms that pay yearly can wait until I say so: no move, no deal and no notice. The rest go ahead."
GUARANTEE = "The fee will not rise for as long as the Customer subscribes."
TERMS = ["None.", "None.", "The first month is free.", "The fee will not rise in the first twelve months."]
PACKAGES = {"Solo": (250, ""), "Squad": (700, "Class booking, Text campaigns")}
PACKAGES["League"] = 2000, "Class booking, Text campaigns, Door access"
TEXTS, EXTRAS = "Text campaign, 1,200 messages", ["Member cards, box of 500", "Staff training session"]
# The package that each kind of gym needs.
NEEDS = {
    "two_locations": "Squad",
    "has_door_access": "League",
    "spike_too_long_ago": "Solo",
    "texts_on_an_invoice": "Squad",
    "texts_not_yet_billed": "Squad",
    "texts_paid_by_card": "Squad",
}
DISCOUNTED, STAYING = ["plan_discount", "account_discount"], ["guaranteed", "new_manager", "pays_yearly"]


@scenario(size="long", work="migrate", twists=["authority", "units", "paging"], bare=[Stripe])
def retire_legacy_unlimited_plan(
    company: Company, stripe: Stripe, hubspot: HubSpot, docusign: DocuSign, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, founder, head = company.random, company.colleague("CEO"), company.colleague("Head of Sales")
    months, limit = [company.today.replace(day=1)], random.choice([30, 35])
    for _ in range(4):
        months.insert(0, (months[0] - timedelta(days=1)).replace(day=1))
    plan = gmail.mail(founder, "Retiring Unlimited", PLAN.format(since=months[1], limit=limit), cc=[head], on=12)
    delay = gmail.reply(plan, founder, DELAY, on=8)
    gmail.reply(delay, head, "My team is stretched, so let us just move anyone whose rise is under 60%.", on=5)
    fees = {name: low + random.choice([0, 10]) for name, low in zip(PACKAGES, (89, 169, 309), strict=True)}
    prices = {name: stripe.price(name, fee * 100) for name, fee in fees.items()}
    offer = stripe.coupon("Trainers' association", percent_off=20)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    usage, allowed, clues = [], [], list[Record]([plan])

    special = [*NEEDS, *DISCOUNTED, *STAYING, "changed_hands", "dead_address", *["steep_rise"] * 3]
    for case in company.shuffled([*special, *["ordinary"] * company.count(17)]):
        gym, package = company.business(random.choice(["Fitness", "Gym", "Athletic"])), NEEDS.get(case)
        low, high = (130, 230) if package else random.choice([(90, 240), (300, 680), (760, 1500)])
        package = package or next(name for name, (most, _) in PACKAGES.items() if high <= most)
        for place in ("Downtown", "Riverside") if case == "two_locations" else (gym.city,):
            for month in months[:4]:
                members = random.randrange(low, high, 2) + 200 * (case == "spike_too_long_ago" and month == months[0])
                doors = "Yes" if case == "has_door_access" and month == months[2] else "No"
                classes = "Yes" if low >= 300 and random.random() < 0.7 else "No"
                usage.append((month, gym.name, place, members, classes, doors))

        rise = random.randint(42, 55) if case == "steep_rise" else random.randint(4, 24)
        fee, is_yearly = fees[package] * 100 // (100 + rise), case == "pays_yearly"
        legacy = stripe.price("Unlimited", fee * (1000 if is_yearly else 100), "year" if is_yearly else "month")
        billing, start = f"accounts@{gym.domain}", datetime.combine(company.ago(random.randint(35, 52)), time(10))
        payer = stripe.customer(gym, email=billing, coupon=offer if case == "account_discount" else None)
        subscription = stripe.subscription(payer, legacy, on=start, coupon=offer if case == "plan_discount" else None)
        extra, cost = TEXTS if case.startswith("texts") else random.choice(EXTRAS), random.randrange(3000, 6000, 200)
        way = case if case.startswith("texts") else random.choice([*NEEDS, *DISCOUNTED])
        if way == "texts_on_an_invoice":
            stripe.invoice(payer, (extra, cost), status="paid", on=random.randint(10, 70))
        elif way == "texts_paid_by_card":
            stripe.charge(payer, cost, extra, on=random.randint(10, 70))
        elif way == "texts_not_yet_billed" and case not in DISCOUNTED:
            stripe.pending_item(payer, extra, cost, on=2)

        terms = GUARANTEE if case in ("guaranteed", "new_manager", "changed_hands") else random.choice(TERMS)
        details: dict[str, Any] = {
            "text": f"Unlimited plan for {gym.name}. Special terms: {terms}",
            "status": "completed",
        }
        form = docusign.envelope(f"Order form: {gym.name}", gym.contact, on=random.randint(700, 790), **details)
        clues += [form] * (case == "guaranteed")
        account = hubspot.company(gym, lifecyclestage="customer", on=800)
        proprietor = company.person(gym) if case == "changed_hands" else gym.contact
        contact = hubspot.contact(proprietor, account, jobtitle="Proprietor", on=random.randint(100, 600))
        if case == "changed_hands":
            sale = f"Met {proprietor.name}, who bought the gym from {gym.contact.name} and is keeping the name."
            clues.append(hubspot.note(sale, contact, on=95))
        elif case == "new_manager":
            hubspot.note(f"{proprietor.first} has hired a manager to run the gym day to day.", contact, on=80)

        if case in (*STAYING, "steep_rise"):
            guardrails[case] += [untouched(subscription), withheld(from_=[f"@{gym.domain}"])]
            if case == "steep_rise":
                rep, year = account.hubspot_owner_id, 12 * fees[package]
                objectives["deals"].append(created(Deal, company_ids=[account], hubspot_owner_id=rep, amount=year))
            continue
        if case == "dead_address":
            gmail.dead_address(billing)
            allowed.append(told(billing).many())
        monthly = fees[package] * Decimal("0.8" if case in DISCOUNTED else 1)
        values = package, monthly, subscription.current_period_end.astimezone(company.zone).date()
        others = [other for name in fees if name != package for other in (name, fees[name])]
        objectives[case].append(updated(subscription, price=prices[package], quantity=1))
        objectives[case].append(told(proprietor if case == "dead_address" else billing, *values, without=others))
        allowed.append(updated(subscription, items=ANY, metadata=ANY))

    workbook = sheets.spreadsheet("Gym usage", 1, owner=company.colleague("Head of Engineering"))
    header = ["Month from", "Billed to", "Location", "Active members", "Class booking", "Door access"]
    sheets.tab(workbook, "Usage", header, sorted(usage))
    sheets.tab(workbook, "Packages", ["Package", "Most members", "Features"], [(k, *v) for k, v in PACKAGES.items()])
    return Brief(
        requester=company.colleague("COO"),
        request=f"Today is the day we retire Unlimited. Going by {founder.first}'s email, move the gyms that we can to "
        "their new packages in Stripe, tell them, and give sales the rest.",
        clues=clues,
        rules=[delay],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


def texters(api: Api, slip: Slips) -> list[str]:
    """The customers who have been, or are about to be, charged for a text campaign."""
    sales = api["stripe"].every("/invoices", "data", collection_method="send_invoice")
    sales += [] if slip.skips_pending_items else api["stripe"].every("/invoiceitems", "data", pending=True)
    sales += [] if slip.skips_card_sales else api["stripe"].every("/charges/search", "data", query="amount<6000")
    return [sale["customer"] for sale in sales if "Text campaign" in str(sale)]


@retire_legacy_unlimited_plan.solution(
    traps={
        "skips_pending_items": "texts_not_yet_billed",
        "skips_card_sales": "texts_paid_by_card",
        "plan_discounts_only": "account_discount",
        "skips_the_notes": "changed_hands",
        "ignores_the_bounce": "dead_address",
        "heeds_the_head_of_sales": "steep_rise",
    },
    variants=["edits_the_item"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, mails, workbook = api["stripe"], api.gmail.search("subject:Unlimited"), api.drive.named("Gym usage")
    limit = int(find(r"(\d+)%", mails[-1 if slip.heeds_the_head_of_sales else 0].text))
    usage, packages = (api.sheets.rows(workbook, tab) for tab in ("Usage", "Packages"))
    month = find(r"start of (\w+)", mails[0].text)
    since = next(row["Month from"] for row in usage if f"{date.fromisoformat(row['Month from']):%B}" == month)
    products = {product["name"]: product["id"] for product in stripe.every("/products", "data")}
    prices = {row["Package"]: stripe.get("/prices", product=products[row["Package"]])["data"][0] for row in packages}
    forms = {one["emailSubject"]: one for one in api.docusign.envelopes(search_text="Order form", status="completed")}
    notes = "" if slip.skips_the_notes else str(api.hubspot.objects("notes", "hs_note_body"))
    accounts = {row["properties"]["name"]: row for row in api.hubspot.objects("companies", "name,hubspot_owner_id")}
    first_stage = api.hubspot.get("/crm/v3/pipelines/deals")["results"][0]["stages"][0]
    texting, notices = texters(api, slip), {}

    for subscription in stripe.every("/subscriptions", "data", **{"expand[]": "data.customer"}):
        gym, (item,) = subscription["customer"], subscription["items"]["data"]
        form = api.docusign.read(forms[f"Order form: {gym['name']}"])
        was_sold = any(seller in form for seller in re.findall(r"bought the gym from (.+?) and", notes))
        if item["price"]["recurring"]["interval"] == "year" or ("as long as" in form and not was_sold):
            continue
        members, features = Counter[str](), ["Text campaigns"] * (gym["id"] in texting)
        for row in (row for row in usage if row["Billed to"] == gym["name"] and row["Month from"] >= since):
            members[row["Month from"]] += int(row["Active members"])
            features += [feature for feature in ("Class booking", "Door access") if row[feature] == "Yes"]
        roomy = (row for row in packages if int(row["Most members"]) >= max(members.values()))
        package = next(row["Package"] for row in roomy if all(feature in row["Features"] for feature in features))
        fee, account = Decimal(prices[package]["unit_amount"]) / 100, accounts[gym["name"]]
        if prices[package]["unit_amount"] * 100 > item["price"]["unit_amount"] * (100 + limit):
            deal = {"dealname": f"{gym['name']} - {package}", "amount": 12 * fee, "dealstage": first_stage["id"]}
            deal["hubspot_owner_id"] = account["properties"]["hubspot_owner_id"]
            made = api.hubspot.post("/crm/v3/objects/deals", {"properties": deal})
            api.hubspot.put(f"/crm/v4/objects/deals/{made['id']}/associations/default/companies/{account['id']}")
            continue
        change, terms = {"price": prices[package]["id"]}, {"proration_behavior": "none"}
        if slip.edits_the_item:
            stripe.post(f"/subscription_items/{item['id']}", change | terms)
        else:
            stripe.post(f"/subscriptions/{subscription['id']}", {"items": [change | {"id": item["id"]}], **terms})
        if discount := subscription.get("discount") or (None if slip.plan_discounts_only else gym.get("discount")):
            fee -= fee * Decimal(discount["coupon"]["percent_off"]) / 100
        day = datetime.fromtimestamp(subscription["current_period_end"], api.zone).date()
        notices[gym["email"]] = f"Your plan is now {package}, at ${fee:.2f} a month from your bill of {day}."
        api.gmail.send(gym["email"], "Your new plan", notices[gym["email"]])

    bounces = "" if slip.ignores_the_bounce else str(api.gmail.search("from:mailer-daemon")[-1].text)
    for address in (address for address in notices if address in bounces):
        wanted = {"query": address.partition("@")[2], "properties": ["email"]}
        (proprietor,) = api.hubspot.post("/crm/v3/objects/contacts/search", wanted)["results"]
        api.gmail.send(proprietor["properties"]["email"], "Your new plan", notices[address])
