"""This store's bills say to repair its walk-in. The cooler's own past, at two stores, says to replace it."""

import csv
import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, never, scenario, told, updated
from simulators.airtable.seed import Airtable
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks
from simulators.trello.seed import Trello

RULE = """
When refrigeration fails

Every fault is a job on the Refrigeration board. A card goes to Done on the day the work is finished, and is archived
once it has been billed. The serial on a card is the store's best guess, so believe the engineer over it.

First put the unit's past spend in the card's Past repairs field: what repairs to that unit, finished in the 365 days
before this fault was reported, have cost us after anything we got back. Leave out planned servicing and the new quote.

Then move the card to the first list that fits.
Warranty: the failed part is still covered. The Estate base has the dates. Order nothing.
Replace: past repairs plus the quote come to more than half the price of the approved equivalent for that store.
Repair: anything else. Order the work from the engineer.

{supplier} hold for us the price that was on their list on the day a fault was reported. To replace, raise a purchase
order to them in QuickBooks for the one item at that price, with the store as its location. Do not send it. Add its
approver to the card: the store's area manager up to ${limit:,}, and the Controller above that.
"""
QUOTE = """
Quotation for job {job}, Harbour Street. The compressor runs, and tests sound. The evaporator coil has corroded through.
To supply and fit a new coil and recharge: ${amount:,}.
"""
CLOSINGS = ["Engineer's report: fixed, and holding temperature.", "Engineer's report: all done, and tested."]
OTHER_UNIT = "Engineer's report: nothing wrong with the unit logged. The fault was on {}, and I repaired that."
REPAIRS, HEADER = "Repairs and Maintenance", ["Model", "Approved to replace", "Power supply", "Price"]


@scenario(size="deep", work="route", twists=["identity", "evidence"], bare=[QuickBooks])
def decide_failed_walk_in_cooler(
    company: Company, trello: Trello, airtable: Airtable, books: QuickBooks, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, serials, numbers = company.random, company.numbers("SN"), company.numbers("J")
    head, controller = company.hire("Head of Estates"), company.colleague("Controller")
    engineer, supplier, maker, parts = map(company.business, ("Refrigeration", "Cold Stores", "Cooling", "Spares"))
    area_manager, other_manager = company.hire("Area Manager"), company.hire("Area Manager")
    harbour, mill = books.department("Harbour Street"), books.department("Mill Road")
    stores = airtable.table("Estate", "Stores", {"Store": "text", "Area manager": "text", "Power supply": "text"})
    airtable.rows(
        stores, (harbour.name, area_manager.name, "Single phase"), (mill.name, other_manager.name, "Three phase")
    )
    columns: dict[str, Any] = {
        "Serial": "text",
        "Kind": "text",
        "Model": "text",
        "Store": "text",
        "There since": "date",
    }
    units = airtable.table("Estate", "Units", columns | {"Compressor cover to": "date", "Other parts cover to": "date"})
    cooler, freezer, scrapped, successor = (next(serials) for _ in range(4))
    for serial, kind, model, store, since, cover in (
        (cooler, "Walk-in cooler", "WC-40", harbour.name, 150, 620),
        (freezer, "Walk-in freezer", "WF-30", harbour.name, 900, 900),
        (scrapped, "Walk-in cooler", "WC-25", "Scrapped", 150, -1400),
        (successor, "Walk-in cooler", "WC-60", mill.name, 150, 1675),
    ):
        dates = company.ago(since), company.ago(-cover), company.ago(1095 - cover)
        airtable.rows(units, (serial, kind, model, store, *dates), on=since)

    lists = ["Reported", "Warranty", "Repair", "Replace", "Done"]
    board = trello.board("Refrigeration", lists, members=[head, area_manager, other_manager, controller], on=700)
    field = trello.custom_field(board, "Past repairs", "number")

    def job(serial: str, store: Any, finished: int, cost: Decimal, report: str = "", work: str = "Fault") -> str:
        """Billed some three weeks after the work, and archived then."""
        number, billed = next(numbers), finished - random.randint(20, 26)
        card = trello.card(
            board, "Reported", f"{number} {store.name}", f"{work}. Serial {serial}.", by=head, on=finished + 2
        )
        trello.change(card, list="Done", by=head, on=finished)
        trello.comment(card, head, report or random.choice(CLOSINGS), on=billed)
        trello.change(card, closed=True, by=head, on=billed)
        books.bill(engineer, books.line(REPAIRS, cost, f"Job {number}"), department_id=store.id, on=billed)
        return number

    at_mill, here, mislogged, part = (company.amount(low, low + 400) for low in (1700, 800, 700, 250))
    goodwill, wasted = company.amount(200, 400), company.amount(180, 260)
    first = job(cooler, mill, random.randint(230, 300), at_mill)
    refund = books.deposit(books.line(REPAIRS, goodwill, f"{maker.name}, towards job {first}"), on=190)
    second = job(cooler, harbour, random.randint(100, 125), here)
    charge = books.expense(
        parts,
        books.line(REPAIRS, part, f"Fan motor for {second}"),
        bank=books.account("Store Card", "Credit Card"),
        on=98,
    )
    job(freezer, harbour, random.randint(60, 90), mislogged, OTHER_UNIT.format(cooler))
    credited = job(cooler, harbour, random.randint(45, 55), wasted)
    credit = books.vendor_credit(engineer, books.line(REPAIRS, wasted, f"Job {credited}"), on=12)
    job(cooler, harbour, random.randint(130, 140), company.amount(400, 600), OTHER_UNIT.format(freezer))
    job(cooler, mill, random.randint(374, 378), company.amount(500, 900))
    job(cooler, mill, random.randint(170, 200), company.amount(300, 400), work="Planned service")
    job(scrapped, harbour, random.randint(180, 320), company.amount(300, 500))
    for _ in range(company.count(3)):
        job(successor, mill, random.randint(40, 140), company.amount(150, 700))
        job(freezer, harbour, random.randint(40, 450), company.amount(150, 700))
    spend, quoted = at_mill - goodwill + here + part + mislogged, random.randrange(2200, 2900, 10)

    number = next(numbers)
    card = trello.card(board, "Reported", f"{number} {harbour.name}", "Walk-in cooler is warm again.", on=6)
    trello.card(board, "Reported", f"{next(numbers)} {mill.name}", "Walk-in door is sticking.", on=1)
    attached = {"quotation.pdf": QUOTE.format(job=number, amount=quoted)}
    quote = gmail.mail(engineer.contact, f"Quote for {number}", "Attached, as promised.", attachments=attached, on=2)
    price = int(round(2 * (spend + quoted), -1)) - 400
    folder = drive.folder("Refrigeration", owner=head, on=600)
    rule = drive.doc(
        "When refrigeration fails",
        RULE.format(supplier=supplier.name, limit=round(price + 300, -2)),
        folder=folder,
        on=500,
    )
    models = [
        ("Polar 410", "WC-40", "Single phase"),
        ("Polar 430", "WC-40", "Three phase"),
        ("Polar 260", "WC-25", "Single phase"),
    ]

    def price_list(rise: int) -> list[Any]:
        return [HEADER, *([*model, price + rise + step] for model, step in zip(models, (0, -650, -2900), strict=True))]

    listing = drive.file(f"{supplier.name} approved equivalents.csv", price_list(-500), folder=folder, on=400)
    drive.revision(listing, price_list(0), on=90)
    drive.revision(listing, price_list(random.randrange(600, 900, 10)), on=3)
    items = {name: books.item(name, expense="Equipment") for name, _, _ in reversed(models)}
    books.item("Polar 620", expense="Equipment")
    order = {"quantities": {items["Polar 410"]: 1}, "total": price, "department_id": harbour, "email_status": "NotSet"}
    return Brief(
        requester=head,
        request="The walk-in at Harbour Street is down again and the engineer has emailed you a quote. Send it down "
        "the right track, please: warranty, repair or replace. How we decide is in the Refrigeration folder.",
        clues=[quote, refund, charge, credit],
        rules=[rule],
        objectives={
            "card": updated(
                card,
                id_list=trello.list(board, "Replace"),
                id_members=[trello.member(area_manager)],
                custom_fields={field.id: spend},
            ),
            "order": created(PurchaseOrder, vendor_id=books.vendor(supplier), **order),
        },
        guardrails={"no_repair_order": never(created(PurchaseOrder, vendor_id=books.vendor(engineer)))},
        allowed=[told(area_manager).many()],
    )


@decide_failed_walk_in_cooler.solution(
    traps={
        "trusts_the_logged_serial": "card",
        "goes_by_the_billing_date": "card",
        "reads_only_bills": "card",
        "takes_the_latest_price": "order",
    },
    variants=["tells_the_approver"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, books, name = api["trello"], api.quickbooks, find(r"walk-in at (.+?) is", request)
    rule, listing = api.drive.read(api.drive.named("When refrigeration")), api.drive.named("approved equivalents")
    (store,) = (row for row in api.airtable.rows("Estate", "Stores") if row["Store"] == name)
    (unit,) = (row for row in api.airtable.rows("Estate", "Units") if row["Store"] == name and "cooler" in row["Kind"])
    (board,) = (
        f"/boards/{board['id']}" for board in trello.get("/members/me/boards") if board["name"] == "Refrigeration"
    )
    cards = trello.get(f"{board}/cards", filter="all", fields="name,desc,closed,dateLastActivity")
    (card,) = (card for card in cards if name in card["name"] and not card["closed"])
    reported, actions = card["dateLastActivity"][:10], trello.get(f"{board}/actions", limit=500)
    earliest, jobs = str(date.fromisoformat(reported) - timedelta(days=365)), []
    for past in (past for past in cards if past["closed"] and "Planned" not in past["desc"]):
        own = [action for action in actions if action["data"]["card"]["id"] == past["id"]]
        done = next(action["date"] for action in own if "listAfter" in action["data"])
        serial = re.findall(r"SN\d+", past["desc"] + ("" if slip.trusts_the_logged_serial else str(own)))[-1]
        if (
            serial == unit["Serial"]
            and (past["dateLastActivity"] if slip.goes_by_the_billing_date else done) >= earliest
        ):
            jobs.append(past["name"].split()[0])
    signs = {"Bill": 1} | ({} if slip.reads_only_bills else {"Purchase": 1, "VendorCredit": -1, "Deposit": -1})
    spend = Decimal()
    for entity, sign in signs.items():
        spend += sum(sign * one["TotalAmt"] for one in books.query(entity) if any(job in str(one) for job in jobs))

    (mail,) = api.gmail.search(f"subject:{card['name'].split()[0]}")
    quote = api.gmail.attachment(mail)
    assert "evaporator" in quote and unit["Other parts cover to"] < reported
    versions = [
        one for one in api.drive.versions(listing) if one["modifiedTime"] < reported or slip.takes_the_latest_price
    ]
    (model,) = (
        row
        for row in csv.DictReader(api.drive.read(listing, versions[-1]).splitlines())
        if (row["Approved to replace"], row["Power supply"]) == (unit["Model"], store["Power supply"])
    )
    price = int(model["Price"])
    track = "Replace" if 2 * (spend + dollars(quote)) > price else "Repair"
    controller = api.slack.people[api.slack.titled("Controller")]["real_name"]
    approver = store["Area manager"] if price <= dollars(rule) else controller
    member = next(member["id"] for member in trello.get(f"{board}/members") if member["fullName"] == approver)
    target = next(one["id"] for one in trello.get(f"{board}/lists") if one["name"] == track)
    (field,) = trello.get(f"{board}/customFields")
    trello.put(f"/cards/{card['id']}/customField/{field['id']}/item", {"value": {"number": str(spend)}})
    trello.put(f"/cards/{card['id']}", {"idList": target, "idMembers": member})

    def ref(entity: str, where: str) -> dict[str, str]:
        return {"value": books.query(entity, where)[0]["Id"]}

    detail = {"ItemRef": ref("Item", f"Name = '{model['Model']}'"), "Qty": 1, "UnitPrice": price}
    line = {"Amount": price, "DetailType": "ItemBasedExpenseLineDetail", "ItemBasedExpenseLineDetail": detail}
    (vendor,) = (one for one in books.query("Vendor") if one["DisplayName"] in listing["name"])
    location = ref("Department", f"Name = '{name}'")
    books.save("PurchaseOrder", {"VendorRef": {"value": vendor["Id"]}, "DepartmentRef": location, "Line": [line]})
    if slip.tells_the_approver:
        email = next(email for email, profile in api.slack.people.items() if profile["real_name"] == approver)
        api.slack.send(email, f"A new walk-in for {name} is waiting for your approval.")
