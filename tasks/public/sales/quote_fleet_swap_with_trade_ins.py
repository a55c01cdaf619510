"""A bakery trades in its six oldest vans. Which six, their worth and their debts lie all over the dealership."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    scenario,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Deal, LineItem
from simulators.hubspot.seed import HubSpot
from simulators.quickbooks.seed import QuickBooks

RULES = [
    "Age runs from first registration. Count only vans that the customer still has: our Workshop base is slow to hear.",
    "Value each van by the highest mileage that we have written down for it, on any record. A mile is 1.609 km.",
    "Plates move between vans, and chassis numbers do not.",
    "Trade equity is the vans' value, less the latest settlement figure for any finance on them, even if greater.",
    "The manufacturer's bonus is ${bonus:,} a new van, for five vans at most to one customer in any twelve months.",
    "Net payable is the new vans at list price, less the bonus, the trade equity and any money of theirs that we hold.",
    "Put the trade equity and the bonus on the deal, and the net payable as its amount. There is no tax at this stage.",
    "Send the Fleet swap proposal template from DocuSign, filled in, for the customer's finance manager alone to sign.",
]
SETTLEMENT = "Finance on the van with chassis {}: the figure to settle is ${:,}, good for sixty days."
WRITTEN_OFF = "{} went into a wall on the ice. The insurer has paid out and taken it, so they need a loan van for now."
DENTED = "{} was backed into a bollard. It is at the body shop until Friday, so they need a loan van for now."
FLOORS = [0, 60_000, 90_000, 120_000]
KM = Decimal("1.609")


class Van(NamedTuple):
    plate: str
    chassis: str


@scenario(size="deep", work="calculate", twists=["identity", "units", "stale"])
def quote_fleet_swap_with_trade_ins(
    company: Company,
    hubspot: HubSpot,
    airtable: Airtable,
    gmail: Gmail,
    sheets: GoogleSheets,
    docusign: DocuSign,
    books: QuickBooks,
) -> Brief:
    random, plates, serials = company.random, company.numbers("KV"), company.numbers("WF0XTTG4")
    bakery, lender = company.business("Bakery"), company.business("Vehicle Finance")
    bonus, price = random.randrange(1500, 3000, 250), random.randrange(44_000, 52_000, 100)
    values = [random.randrange(low, low + 2000, 50) for low in (14_000, 10_500, 7000, 3500)]
    guide = sheets.spreadsheet("Trade-in guide", 30, owner=company.colleague("Head of Sales"))
    bands = sheets.tab(guide, "Values", ["From miles", "Value ($)"], zip(FLOORS, values, strict=True))
    sheets.tab(guide, "Desk notes", ["Note"], [[rule.format(bonus=bonus)] for rule in RULES])
    columns: dict[str, Any] = {"Plate": "text", "Chassis": "text", "Customer": "text", "First registered": "date"}
    vehicles = airtable.table("Workshop", "Vehicles", columns)
    jobs = airtable.table("Workshop", "Jobs", {"Plate": "text", "Date": "date", "Odometer": "integer", "Unit": "text"})
    moves = airtable.table(
        "Workshop", "Plate changes", {"Chassis": "text", "Date": "date", "Old": "text", "New": "text"}
    )

    def van(age: int, owner: str = bakery.name) -> Van:
        made = Van(next(plates), next(serials))
        airtable.rows(vehicles, (*made, owner, company.ago(age)), on=random.randint(400, 600))
        return made

    def serviced(plate: str, band: int, days: int, unit: str = "mi") -> None:
        miles = FLOORS[band] + random.randint(21_000, 28_000)
        for before, reading in ((200, miles - 14_000), (0, miles)):
            odometer = int(reading * KM) if unit == "km" else reading
            airtable.rows(jobs, (plate, company.ago(days + before), odometer, unit), on=days + before)

    ages = sorted(random.sample(range(1700, 3300, 20), 7))
    seventh, *others = map(van, ages)
    wrecked, imported, replated, new_tyres, financed, under_water = company.shuffled(others)
    flagship, *younger = (van(random.randint(700, 1500)) for _ in range(1 + company.count(3)))
    namesake = company.business("Bagels", like=bakery)
    strangers = [van(random.randint(2000, 3600), namesake.name) for _ in range(3)]
    for one in (wrecked, *younger, *strangers):
        serviced(one.plate, random.randint(0, 2), random.randint(70, 150))
    for one, band in ((seventh, 0), (new_tyres, 1), (financed, 1), (under_water, 3)):
        serviced(one.plate, band, random.randint(120, 160))
    serviced(imported.plate, 1, 60, "km")
    # The bakery's favourite plate went to a newer van, so the old one's last jobs are under that plate.
    serviced(flagship.plate, 2, 90)
    airtable.rows(jobs, (flagship.plate, company.ago(20), random.randint(30_000, 40_000), "mi"), on=20)
    swap = (replated.chassis, company.ago(50), flagship.plate, replated.plate)
    airtable.rows(moves, swap, (flagship.chassis, company.ago(50), next(plates), flagship.plate), on=50)
    true_bands = {seventh: 0, imported: 1, replated: 2, new_tyres: 2, financed: 1, under_water: 3}

    def fitted(one: Van, miles: int) -> Any:
        return books.line("Sales", company.amount(300, 700), f"Tires fitted to {one.plate}, odometer {miles:,} mi")

    tyres = books.sales_receipt(bakery, fitted(new_tyres, random.randint(91_000, 96_000)), on=12)
    books.payment(books.invoice(bakery, fitted(financed, random.randint(88_100, 89_900)), on=45), on=30)
    held = random.randrange(2000, 6000, 250)
    deposit = books.payment(customer_id=books.customer(bakery).id, total=held, on=9)

    hubspot.property(Deal, "trade_equity", type="number")
    hubspot.property(Deal, "manufacturer_bonus", type="number")
    account, electric = hubspot.company(bakery, on=1000), hubspot.product("Volta e-Van", price)
    driver = hubspot.contact(bakery.contact, account, jobtitle="Transport Manager", on=990)
    finance = company.person(bakery, "Finance Manager")
    hubspot.contact(finance, account, on=700)
    used = random.randint(1, 3)
    for name, quantity, days in (("Market vans", used, 170), ("Trial van", 1, 430)):
        earlier = hubspot.deal(
            account, f"{bakery.name} - {name}", quantity * (price - bonus), stage="Closed Won", on=days
        )
        hubspot.line_item(earlier, electric, quantity, price=price - bonus, description="After manufacturer's bonus")
        for _ in range(quantity):
            van(days - 5)
    deal = hubspot.deal(account, f"{bakery.name} - Fleet swap", None, driver, stage="Qualified To Buy", on=25)
    crash = hubspot.ticket(driver, "Loan van", WRITTEN_OFF.format(wrecked.plate), stage="Closed", on=40)
    hubspot.ticket(driver, "Loan van", DENTED.format(imported.plate), stage="Closed", on=75)
    owed, sunk = random.randrange(2000, 5000, 5), values[3] + random.randrange(800, 2500, 5)
    letter = gmail.mail(lender.contact, "Settlement figure", SETTLEMENT.format(financed.chassis, owed + 415), on=20)
    revised = gmail.reply(
        letter, lender.contact, f"After this month's payment: {SETTLEMENT.format(financed.chassis, owed)}", on=4
    )
    logged = hubspot.email("Your enquiry", SETTLEMENT.format(under_water.chassis, sunk), deal, on=7, incoming=True)
    hubspot.email("Charging", "Our electrician says that the yard can take six chargers.", deal, on=15, incoming=True)

    text = "We offer six Volta e-Vans for the net sum shown, on taking in the vans that are listed."
    template = docusign.template("Fleet swap proposal", text, {"Customer": ["Chassis numbers", "Net payable"]})
    traded, worth = [one.chassis for one in true_bands], sum(values[band] for band in true_bands.values())
    staying = [one.chassis for one in (wrecked, flagship, *younger, *strangers)]
    equity, granted = worth - owed - sunk, (5 - used) * bonus
    net = 6 * price - granted - equity - held
    tabs = {"Chassis numbers": mentions(*traded, without=staying), "Net payable": net}
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"{bakery.name} want to swap their six oldest vans for six Volta e-Vans. Can you work out the net "
        "figure, put it on the HubSpot deal and send the proposal? The Trade-in guide sheet has how we do it.",
        clues=[sheets.rows(bands)[1], tyres, deposit, crash, revised, logged],
        objectives={
            "trade_equity": updated(deal, trade_equity=equity),
            "bonus": updated(deal, manufacturer_bonus=granted),
            "net_payable": updated(deal, amount=net),
            "proposal": created(Envelope, template_id=template, signers=[finance.email], status="sent", tabs=tabs),
        },
        allowed=[
            updated(deal, dealstage=ANY, hs_next_step=ANY, description=ANY),
            created(LineItem, deal_ids=[deal]).many(),
        ],
    )


@quote_fleet_swap_with_trade_ins.solution(
    traps={
        "skips_the_tickets": "proposal",
        "skips_the_receipts": "trade_equity",
        "skips_logged_mail": "trade_equity",
        "goes_by_plate": "trade_equity",
        "grants_all_five": "bonus",
        "forgets_the_deposit": "net_payable",
    },
    variants=["advances_the_deal", "lists_the_vans"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def search(kind: str, query: str, *properties: str) -> list[Any]:
        wanted = {"query": query, "properties": properties}
        return [
            row["properties"] | {"id": row["id"]}
            for row in api.hubspot.every(f"/crm/v3/objects/{kind}/search", "results", wanted)
        ]

    name, guide = find(r"(\w+ Bakery) want", request), api.drive.named("Trade-in guide")
    bonus = dollars(str(api.sheets.rows(guide, "Desk notes")))
    bands = {int(row["From miles"]): int(row["Value ($)"]) for row in api.sheets.rows(guide, "Values")}
    gone = "" if slip.skips_the_tickets else str(search("tickets", "insurer", "content"))
    fleet = [row for row in api.airtable.rows("Workshop", "Vehicles") if row["Customer"] == name]
    traded = sorted((row for row in fleet if row["Plate"] not in gone), key=lambda row: row["First registered"])[:6]

    readings = [
        (job["Plate"], job["Date"], job["Odometer"] / (KM if job["Unit"] == "km" else 1))
        for job in api.airtable.rows("Workshop", "Jobs")
    ]
    (customer,) = api.quickbooks.query("Customer", f"DisplayName = '{name}'")
    theirs = f"CustomerRef = '{customer['Id']}'"
    for kind in ["Invoice"] if slip.skips_the_receipts else ["Invoice", "SalesReceipt"]:
        for sale in api.quickbooks.query(kind, theirs):
            plate, miles = re.findall(r"fitted to (\w+), odometer ([\d,]+)", str(sale))[0]
            readings.append((plate, sale["TxnDate"], int(miles.replace(",", ""))))
    changes = {row["Chassis"]: row for row in api.airtable.rows("Workshop", "Plate changes") if not slip.goes_by_plate}
    letters = [mail.text for mail in api.gmail.search("subject:settlement")]
    letters += (
        [] if slip.skips_logged_mail else [row["hs_email_text"] for row in search("emails", "enquiry", "hs_email_text")]
    )
    owed, equity = {find(r"chassis (\w+)", letter): dollars(letter) for letter in letters}, Decimal()
    for van in traded:
        change = changes.get(van["Chassis"], {"Date": "", "Old": ""})
        own = [
            miles
            for plate, day, miles in readings
            if plate == (change["Old"] if day < change["Date"] else van["Plate"])
        ]
        equity += bands[max(floor for floor in bands if floor <= max(own, default=0))] - owed.get(van["Chassis"], 0)

    deals, used = search("deals", name, "dealname", "closedate", "hs_is_closed_won"), 0
    year_ago = str(api.today - timedelta(days=365))
    for won in (one for one in deals if one["hs_is_closed_won"] == "true" and one["closedate"] > year_ago):
        (link,) = api.hubspot.get(f"/crm/v4/objects/deals/{won['id']}/associations/line_items")["results"]
        used += int(api.hubspot.get(f"/crm/v3/objects/line_items/{link['toObjectId']}")["properties"]["quantity"])
    granted = (5 if slip.grants_all_five else 5 - used) * bonus
    payments = [] if slip.forgets_the_deposit else api.quickbooks.query("Payment", theirs)
    (electric,) = search("products", "Volta", "name", "price")
    net = 6 * Decimal(electric["price"]) - granted - equity - sum(payment["UnappliedAmt"] for payment in payments)
    figures: dict[str, Any] = {"amount": net, "trade_equity": equity, "manufacturer_bonus": granted}
    figures |= {"dealstage": "contractsent"} if slip.advances_the_deal else {}
    deal = next(one for one in deals if "swap" in one["dealname"])
    api.hubspot.patch(f"/crm/v3/objects/deals/{deal['id']}", {"properties": figures})
    if slip.lists_the_vans:
        line = {"hs_product_id": electric["id"], "quantity": 6}
        item = api.hubspot.post("/crm/v3/objects/line_items", {"properties": line})
        api.hubspot.put(f"/crm/v4/objects/line_items/{item['id']}/associations/default/deals/{deal['id']}")

    people = search("contacts", name, "email", "firstname", "lastname", "jobtitle")
    signer = next(one for one in people if one["jobtitle"] == "Finance Manager")
    values = {"Chassis numbers": ", ".join(van["Chassis"] for van in traded), "Net payable": f"${net:,.2f}"}
    role = {"roleName": "Customer", "name": f"{signer['firstname']} {signer['lastname']}", "email": signer["email"]}
    role["tabs"] = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Fleet swap")
    api.docusign.post("/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"})
