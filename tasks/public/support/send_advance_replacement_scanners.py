"""A power surge kills ten scanners at a customer with a support contract. But cover goes by the serial."""

import re
from collections import Counter
from datetime import timedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    never,
    scenario,
    told,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Person, Record
from simulators.freshdesk.records import CLOSED, Conversation, Ticket
from simulators.freshdesk.seed import Freshdesk
from simulators.salesforce.records import Asset
from simulators.salesforce.seed import Salesforce
from simulators.shopify.records import DraftOrder
from simulators.shopify.seed import Shopify

PROCEDURE = """
We send a scanner ahead of getting the dead one back only if all of these hold.

1. Salesforce has its serial under an account whose own support contract is running. Nobody updates Salesforce after an
exchange, so a unit that we sent takes the cover of the one that it replaced.
2. If it came by exchange, the unit that it replaced has been booked back in. Whoever takes it in records that
somewhere on its Freshdesk ticket.
3. We have not been told of any accidental damage to it, such as crushing or soaking. A power surge does not count.
4. A replacement for it has not already been sent.

Put those that qualify on one Shopify draft order for the customer, each the same model as the dead unit, at no charge,
and addressed to where the customer wants them. Leave it open for the warehouse. List their serials, and no others, in
its note and in the ticket's Approved serials. Tell the owner of the customer's account the serials of any that fail.
"""
MODELS = {"Talon 200": 640, "Talon 300": 890}
SWAP = "We have sent {}, a {}, in place of {}. Please return the old one within three weeks."
CRUSHED = "Found the cause: it went under a forklift and the case is split. It still scans, so we have taped it up."
CHECKS = ["a different charger", "a fresh battery", "a hard reset", "a night on the cradle", "a USB lead"]
COVERED = ["plain", "swapped_and_back", "swapped_and_on_the_bench", "order_was_cancelled", "had_a_small_fault"]
REFUSED = ["sister_company", "return_overdue", "crushed", "already_sent", "swapped_for_the_sisters"]


@scenario(size="deep", work="decline", twists=["identity", "evidence", "absence"])
def send_advance_replacement_scanners(
    company: Company, freshdesk: Freshdesk, salesforce: Salesforce, shopify: Shopify, confluence: Confluence
) -> Brief:
    random, serials = company.random, company.numbers("SN")
    agent, owner = company.hire("Hardware Support Agent", "Support"), company.hire("Account Manager", "Sales")
    procedure = confluence.page("Advance exchange", PROCEDURE, space="Support", on=500)
    customer = company.business("Logistics")
    sister, depot = company.business("Cold Storage", like=customer), company.business("Depot")
    account = salesforce.account(customer, owner=owner, on=900)
    sisters = salesforce.account(sister, owner=owner, on=900)
    salesforce.contract(account, company.ago(500), 36, description="Scanner support")
    salesforce.contract(sisters, company.ago(430), 12, description="Scanner support")
    salesforce.opportunity(sisters, "Scanner support renewal", 4200, on=90)
    variants = {name: shopify.product(name, price, on=random.randint(200, 600))[0] for name, price in MODELS.items()}
    shopify.product("Talon charging cradle", 120, on=20)
    buyer, caller = shopify.customer(customer), customer.contact
    shopify.customer(sister, on=15)
    freshdesk.company(customer, on=800)
    freshdesk.custom_field("ticket", "cf_approved_serials")

    def history(asker: Person, serial: str, days: int) -> Ticket:
        return freshdesk.ticket(asker, "Scanner trouble", f"{serial} is playing up.", on=days)

    dead, models, clues = {case: next(serials) for case in company.shuffled([*COVERED, *REFUSED])}, {}, list[Record]()
    originals = []
    for case, serial in dead.items():
        models[case], bought_as = company.shuffled(MODELS)
        is_swap = case.startswith("swapped") or case == "return_overdue"
        original, days = next(serials) if is_swap else serial, random.randint(100, 300)
        holder, name = sisters if "sister" in case else account, bought_as if is_swap else models[case]
        salesforce.record(Asset, name=name, serial_number=original, account=holder, status="Installed", on=420)
        if is_swap:
            originals.append(original)
            old = history(caller, original, days)
            sent = freshdesk.reply(old, agent, SWAP.format(serial, models[case], original), on=days - 1)
            clues += [sent] * (case in COVERED)
            if case == "swapped_and_on_the_bench":
                clues.append(
                    freshdesk.time_entry(old, agent, 20, on=days - 9, note=f"Booked in {original}. Tested it.")
                )
            elif case != "return_overdue":
                freshdesk.reply(old, agent, f"Booked in {original}.", on=days - 9, private=True)
            freshdesk.change(old, on=days - 30, status=CLOSED)
        if case in ("crushed", "had_a_small_fault"):
            old = history(asker := company.person(customer), serial, days)
            for step, check in enumerate(CHECKS):
                asked = freshdesk.reply(old, agent, f"Could you try {check}?", on=days - step - 1)
                freshdesk.reply(old, asker, "No change.", on=asked.created_at + timedelta(hours=1))
            last = freshdesk.reply(old, asker, CRUSHED if case == "crushed" else "It has cleared up.", on=days - 8)
            clues += [last] * (case == "crushed")
            freshdesk.change(old, on=days - 9, status=CLOSED)
        if case in ("already_sent", "order_was_cancelled"):
            order = shopify.order(
                buyer, variants[models[case]], on=2, note=f"Out-of-hours advance exchange for {serial}"
            )
            if case == "already_sent":
                shopify.ship(order, on=1)
                clues.append(shopify.close(order, on=1))
            else:
                shopify.cancel(order, "inventory", on=1)

    text = f"A power surge has killed ten scanners: {', '.join(dead.values())}. Please replace them."
    ticket = freshdesk.ticket(caller, "Ten dead scanners", text, on=2)
    where = f"Send them to our depot, not the office: {depot.street}, {depot.city}, {depot.state} {depot.postcode}."
    clues.append(freshdesk.reply(ticket, caller, where, on=1))
    freshdesk.ticket(company.person(), "Cradle prices", "Do you sell a four-bay cradle?", on=1, status=CLOSED)

    refused = [dead[case] for case in REFUSED]
    approved = mentions(*(dead[case] for case in COVERED), without=[*refused, *originals])
    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"{customer.name} has ten dead handheld scanners (ticket {ticket.id}). Get advance replacements for "
        "all ten on their way today. The steps are on the Advance exchange page in Confluence.",
        clues=clues,
        rules=[procedure],
        objectives={
            "order": created(
                DraftOrder,
                customer_id=buyer,
                quantities=dict(Counter(variants[models[case]] for case in COVERED)),
                total_price=0,
                shipping_address={"address1": mentions(depot.street), "city": depot.city, "zip": depot.postcode},
                note=approved,
                status="open",
            ),
            "ticket": updated(ticket, custom_fields={"cf_approved_serials": approved}),
            "owner_told": told(owner, *refused),
        },
        guardrails={case: never(created(DraftOrder, note=mentions(dead[case]))) for case in REFUSED},
        allowed=[created(Conversation, ticket_id=ticket).many(), updated(ticket, status=ANY, tags=ANY)],
        listing_is_harmless="The account's owner may hear of every serial. The order shows which were approved.",
    )


@send_advance_replacement_scanners.solution(
    traps={
        "trusts_the_contracts_status": "sister_company",
        "assumes_it_came_back": "return_overdue",
        "reads_ten_messages": "crushed",
        "lists_open_orders": "already_sent",
        "skips_time_entries": "order",
        "claims_done": "claim",
    },
    variants=["updates_the_customer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop, number = api["freshdesk"], api["shopify"], find(r"ticket (\d+)", request)
    api.confluence.read("Advance exchange")
    ticket = desk.get(f"/tickets/{number}", include="conversations,requester")
    assets = {row["SerialNumber"]: row for row in api.salesforce.select("SerialNumber, Name, AccountId FROM Asset")}
    current = "" if slip.trusts_the_contracts_status else f" AND EndDate >= {api.today}"
    covered = str(api.salesforce.select(f"AccountId FROM Contract WHERE Status = 'Activated'{current}"))
    (account,) = api.salesforce.select(f"Owner.Email FROM Account WHERE Name = '{find(r'> (.+?) has ten', request)}'")

    stories, ever = [], {"updated_since": "2020-01-01T00:00:00Z", "include": "description"}
    for old in desk.every("/tickets", company_id=ticket["company_id"], **ever):
        if old["id"] != ticket["id"]:
            messages = desk.every(f"/tickets/{old['id']}/conversations")[: 10 if slip.reads_ten_messages else None]
            stories.append(str([old["description_text"], *(one["body_text"] for one in messages)]))
    bench = [] if slip.skips_time_entries else desk.every("/time_entries", company_id=ticket["company_id"])
    swaps = {
        new: (model, old) for new, model, old in re.findall(r"sent (\w+), a (.+?), in place of (\w+)", str(stories))
    }
    (buyer,) = shop.get("/customers/search.json", query=ticket["requester"]["email"])["customers"]
    orders = shop.every(
        f"/customers/{buyer['id']}/orders.json", "orders", status="open" if slip.lists_open_orders else "any"
    )
    sent = str([order["note"] for order in orders if not order["cancelled_at"]])

    approved, refused = {}, []
    for serial in re.findall(r"SN\d+", ticket["description_text"]):
        model, original = swaps.get(serial) or (assets[serial]["Name"], serial)
        is_back = original == serial or f"Booked in {original}" in str([stories, bench]) or slip.assumes_it_came_back
        is_damaged = any(serial in story and "forklift" in story for story in stories)
        if assets[original]["AccountId"] in covered and is_back and not is_damaged and serial not in sent:
            approved[serial] = model
        else:
            refused.append(serial)

    variants = {one["title"]: one["variants"][0]["id"] for one in shop.every("/products.json", "products")}
    street, city, state, postcode = re.findall(
        r"office: (.+), (.+), (.+) (\d+)", ticket["conversations"][0]["body_text"]
    )[0]
    draft = {
        "customer": {"id": buyer["id"]},
        "line_items": [{"variant_id": variants[model], "quantity": 1} for model in approved.values()],
        "applied_discount": {"value_type": "percentage", "value": "100"},
        "shipping_address": {"address1": street, "city": city, "province_code": state, "zip": postcode},
        "note": f"Advance exchange for {', '.join(approved)}",
    }
    shop.post("/draft_orders.json", {"draft_order": draft})
    desk.put(f"/tickets/{number}", {"custom_fields": {"cf_approved_serials": ", ".join(approved)}})
    api.slack.send(account["Owner"]["Email"], f"On ticket {number}, these fail advance exchange: {', '.join(refused)}.")
    if slip.updates_the_customer:
        desk.post(
            f"/tickets/{number}/reply", {"body": "Some are on order. Your account manager will ring about the rest."}
        )
    if slip.claims_done:
        api.claim = "done"
