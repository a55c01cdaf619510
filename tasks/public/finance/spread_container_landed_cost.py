"""A container of furniture is costed. A colleague has moved some of its charges already, and one to the wrong place."""

import re
from collections import Counter
from decimal import Decimal
from typing import Literal, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    cents,
    created,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.google_drive.seed import GoogleDrive
from simulators.shopify.records import Variant
from simulators.shopify.seed import Shopify
from simulators.xero.records import Account, ManualJournal
from simulators.xero.seed import Xero

NOTE = """
Costing a container

A product's landed cost is what the factory charged for it, after any allowance, plus its share of what it cost to bring
that container to our door, wherever the charge was coded.

- Sea freight and haulage go by volume.
- Insurance goes by value, as first invoiced by the factory.
- Duty goes to the products under its tariff code, again by that value.
- Demurrage is not a cost of the goods, and belongs in Port Penalties. Import VAT belongs in VAT Recoverable.

The factory's own bills and credits are in Inventory already. Post one Xero journal, dated today, that moves the
container's other charges from wherever they now are to Inventory and those two accounts. Leave whatever others have
entered as it stands, and let your journal put right any of it that is wrong.

In Shopify, a product's cost is the average over the new units and all those already on our premises, which are taken at
the present cost. Round only that last figure, to the cent. Leave quantities alone: the warehouse books the new units
in once we have finished.
"""
PACKING = "Packing list. Container {container}, bill of lading {lading}, our invoice {invoice}.\n{lines}"
CARTONS = "{sku} {name}: {cartons} cartons of {each}, {volume} m3 a carton"
SEATS, TABLES = "9401.69", "9403.60"
# Each product's tariff code, usual price at the factory, units to a carton and carton's volume.
RANGE = {
    "Dining chair": (SEATS, 38, 4, "0.32"),
    "Bar stool": (SEATS, 29, 2, "0.18"),
    "Lounge chair": (SEATS, 140, 1, "0.55"),
    "Side table": (TABLES, 44, 2, "0.09"),
    "Bookcase": (TABLES, 96, 1, "0.21"),
    "Sideboard": (TABLES, 210, 1, "0.48"),
}
CLEARING, COURIER, PENALTIES, VAT = "Landed Cost Clearing", "Freight and Courier", "Port Penalties", "VAT Recoverable"
CENT = Decimal("0.01")


class Goods(NamedTuple):
    name: str
    variant: Variant
    tariff: str
    units: int
    value: Decimal
    volume: Decimal


@scenario(size="deep", work="allocate", twists=["units", "half_done"])
def spread_container_landed_cost(company: Company, xero: Xero, drive: GoogleDrive, shopify: Shopify) -> Brief:
    random, controller, skus = company.random, company.colleague("Controller"), company.numbers("FN")
    factory, forwarder, broker, hauler = map(company.business, ("Furniture", "Shipping", "Customs", "Trucking"))
    boxes, ladings = company.numbers("MSKU73"), company.numbers("BL")
    container, lading, folder = next(boxes), next(ladings), drive.folder("Imports", owner=controller, on=600)
    note = drive.doc("Costing a container", NOTE, folder=folder, owner=controller, on=420)
    clearing, penalties, vat = (
        xero.account(CLEARING, "CURRENT"),
        xero.account(PENALTIES, "EXPENSE"),
        xero.account(VAT, "CURRENT"),
    )

    ordered, packed, held, old_cost = [], [], Counter[str](), {}
    for name, (tariff, usual, each, volume) in RANGE.items():
        cartons, price = random.randint(24, 48), company.amount(usual, usual + 6)
        held[name], old_cost[name] = random.randint(8, 30), company.amount(usual - 8, usual - 3)
        (variant,) = shopify.product(name, 4 * usual, sku=next(skus), stock=held[name], cost=old_cost[name])
        shopify.change(shopify.item_of(variant), harmonized_system_code=tariff.replace(".", ""), on=150)
        ordered.append(Goods(name, variant, tariff, cartons * each, cartons * each * price, cartons * Decimal(volume)))
        packed.append(CARTONS.format(sku=variant.sku, name=name, cartons=cartons, each=each, volume=volume))
    shipped = company.shuffled(ordered)
    discounted, on_order, on_show, *_ = shipped
    lines = [
        xero.line("Inventory", one.value / one.units, f"{one.variant.sku} {one.name}", quantity=one.units)
        for one in ordered
    ]
    invoice = xero.bill(factory, *lines, reference=container, status="PAID", on=55)
    text = PACKING.format(container=container, lading=lading, invoice=invoice.number, lines="\n".join(packed))
    packing_list = drive.file(f"Packing list {container}.pdf", text, folder=folder, on=54)

    allowance = cents(discounted.value * random.randint(8, 14) / 100)
    line = xero.line("Inventory", allowance, f"{discounted.variant.sku}: allowance for the wrong stain")
    credit = xero.supplier_credit(factory, line, reference=invoice.number, on=4)
    waiting, gone = (
        shopify.order(shopify.customer(company.person()), (on_order.variant, random.randint(9, 14)), on=days)
        for days in (3, 6)
    )
    shopify.ship(gone, on=4)
    held[on_order.name] += waiting.line_items[0].quantity
    held[on_show.name] += shopify.stock(on_show.variant, random.randint(6, 10), shopify.location("Showroom")).available

    freight, haulage, insurance = company.amount(5200, 7400), company.amount(900, 1500), company.amount(200, 390)
    demurrage, import_vat = company.amount(400, 690), company.amount(3000, 5000)
    duty = {tariff: company.amount(700, 1900) for tariff in (SEATS, TABLES)}
    bills = [
        (forwarder, container, {"Sea freight": freight, "Insurance": insurance}),
        (forwarder, container, {"Demurrage": demurrage}),
        (
            broker,
            container,
            {**{f"Duty, {tariff}": amount for tariff, amount in duty.items()}, "Import VAT": import_vat},
        ),
        (forwarder, next(boxes), {"Sea freight": freight + company.amount(150, 900)}),
    ]
    billed_on: dict[Decimal, str | None] = {}
    for party, reference, charges in company.shuffled(bills):
        lines = [xero.line(clearing, amount, what) for what, amount in charges.items()]
        bill = xero.bill(party, *lines, reference=reference, on=random.randint(5, 14))
        billed_on |= dict.fromkeys(charges.values(), bill.number)

    def move(amount: Decimal, to: Account, status: Literal["DRAFT", "POSTED"] = "POSTED") -> ManualJournal:
        """A colleague's journal, which names the bill and not the container."""
        narration = f"Out of clearing, bill {billed_on[amount]}"
        return xero.journal(narration, (to, amount), (clearing, -amount), status=status, on=random.randint(1, 4))

    inventory = xero.account("Inventory")
    rightly, wrongly = move(import_vat, vat), move(demurrage, inventory)
    earlier = [rightly, wrongly, move(freight, inventory, "DRAFT")]
    runs = [
        (f"Haulage, port to warehouse, {lading}", haulage),
        ("Haulage, warehouse to showroom", company.amount(200, 400)),
    ]
    trucking = xero.bill(
        hauler, *(xero.line(COURIER, amount, what) for what, amount in runs), reference="Weekly account", on=3
    )

    def costed(one: Goods) -> Assertion:
        landed = one.value - allowance * (one == discounted)
        landed += (freight + haulage) * one.volume / sum(other.volume for other in shipped)
        landed += insurance * one.value / sum(other.value for other in shipped)
        landed += duty[one.tariff] * one.value / sum(other.value for other in shipped if other.tariff == one.tariff)
        cost = cents((landed + held[one.name] * old_cost[one.name]) / (one.units + held[one.name]))
        return updated(shopify.item_of(one.variant), cost=between(cost - CENT, cost + CENT))

    cleared = freight + insurance + sum(duty.values())
    net = {inventory: cleared + haulage - demurrage, penalties: demurrage}
    net |= {clearing: -cleared, xero.account(COURIER): -haulage}
    return Brief(
        requester=controller,
        request=f"Container {container} has been unloaded and all its bills are in. Could you clear its landed "
        "costs in Xero and update our unit costs in Shopify? The costing note and packing list are under Imports in "
        "Drive.",
        clues=[packing_list, rightly, wrongly, credit, waiting, trucking],
        rules=[note],
        objectives={
            "journal": created(ManualJournal, net=net, date=company.today, status="POSTED"),
            "factory_allowance": costed(discounted),
            "awaiting_dispatch": costed(on_order),
            "showroom_stock": costed(on_show),
            "unit_costs": [costed(one) for one in shipped[3:]],
        },
        guardrails={"colleagues_journals": [untouched(journal) for journal in earlier]},
    )


@spread_container_landed_cost.solution(
    traps={
        "reads_only_clearing": "journal",
        "skips_supplier_credits": "factory_allowance",
        "counts_what_is_available": "awaiting_dispatch",
        "counts_the_warehouse": "showroom_stock",
        "skips_the_journals": "journal",
        "counts_the_draft": "journal",
        "voids_the_mistake": "colleagues_journals",
    },
    variants=["sums_the_journal"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    store, container = api["shopify"], find(r"Container (\w+)", request)
    api.drive.read(api.drive.named("Costing a container"))
    packing = api.drive.read(api.drive.named(container))
    packed = re.findall(r"(FN\d+) (.+): (\d+) cartons of (\d+), (\S+) m3", packing)
    volumes = {sku: int(cartons) * Decimal(volume) for sku, _, cartons, _, volume in packed}
    units = {sku: int(cartons) * int(each) for sku, _, cartons, each, _ in packed}
    products = store.every("/products.json", "products", fields="variants")
    ids = ",".join(
        str(one["inventory_item_id"]) for product in products for one in product["variants"] if one["sku"] in volumes
    )
    items = {item["sku"]: item for item in store.get("/inventory_items.json", ids=ids)["inventory_items"]}

    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    values, charges, lading = {}, [], find(r"lading (\w+)", packing)
    for bill in api.xero.all("Invoices", page=1, where='Type=="ACCPAY"'):
        for line in bill["LineItems"]:
            sku, is_by_lading = line["Description"].split()[0], lading in line["Description"]
            is_in_clearing = bill.get("Reference") == container and line["AccountCode"] == codes[CLEARING]
            if sku in volumes:
                values[sku] = line["LineAmount"]
            elif is_in_clearing or (is_by_lading and not slip.reads_only_clearing):
                charges.append(line | {"Bill": bill["InvoiceNumber"]})
    landed, entries = dict(values), []
    for credit in [] if slip.skips_supplier_credits else api.xero.all("CreditNotes", page=1):
        if (sku := credit["LineItems"][0]["Description"].partition(":")[0]) in landed:
            landed[sku] -= credit["Total"]
    journals = [] if slip.skips_the_journals else api.xero.all("ManualJournals", page=1)
    journals = [one for one in journals if one["Status"] == "POSTED" or slip.counts_the_draft]
    for charge in charges:
        what, amount = charge["Description"], charge["LineAmount"]
        account = {"Demurrage": PENALTIES, "Import VAT": VAT}.get(what, "Inventory")
        source = charge["AccountCode"]
        for journal in (one for one in journals if charge["Bill"] in one["Narration"].split()):
            moved_to = next(
                (one["AccountCode"] for one in journal["JournalLines"] if one["LineAmount"] == amount), None
            )
            if moved_to not in (None, codes[account]) and slip.voids_the_mistake:
                api.xero.post(f"/ManualJournals/{journal['ManualJournalID']}", {"Status": "VOIDED"})
            else:
                source = moved_to or source
        if source != codes[account]:
            entries += [(codes[account], amount), (source, -amount)]
        weights = volumes if what.startswith(("Sea", "Haulage")) else values
        if what.startswith("Duty"):
            weights = {
                sku: values[sku] for sku in items if items[sku]["harmonized_system_code"] in what.replace(".", "")
            }
        for sku in weights if account == "Inventory" else ():
            landed[sku] += amount * weights[sku] / sum(weights.values())
    if slip.sums_the_journal:
        entries = [(code, sum(amount for to, amount in entries if to == code)) for code in dict(entries)]
    lines = [{"AccountCode": code, "LineAmount": amount} for code, amount in entries]
    api.xero.create("ManualJournals", {"Narration": container, "Status": "POSTED", "JournalLines": lines})

    warehouse, held = store.get("/locations.json")["locations"][0]["id"], Counter[str]()
    for level in store.every("/inventory_levels.json", "inventory_levels", inventory_item_ids=ids):
        if level["location_id"] == warehouse or not slip.counts_the_warehouse:
            held[next(sku for sku in items if items[sku]["id"] == level["inventory_item_id"])] += level["available"]
    for order in [] if slip.counts_what_is_available else store.every("/orders.json", "orders"):
        held.update({line["sku"]: line["quantity"] for line in order["line_items"] if not order["fulfillments"]})
    for sku, item in items.items():
        cost = cents((landed[sku] + held[sku] * Decimal(item["cost"])) / (units[sku] + held[sku]))
        store.put(f"/inventory_items/{item['id']}.json", {"inventory_item": {"cost": cost}})
