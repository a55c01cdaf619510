"""A stockholder passes on the price of nickel. The yard knows an order by its load, and the customer by its PO."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.parser import parse
from dateutil.relativedelta import MO, relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, cents, created, dollars, find, scenario, untouched
from simulators.core import Person
from simulators.docusign.records import Envelope, Status
from simulators.docusign.seed import DocuSign
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, Asset, Opportunity, OpportunityLineItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

PROCEDURE = """
Alloy surcharge

Orders are won opportunities in Salesforce. The Mill planning workbook holds the nickel index, the grades and the
shipping plan. Orders, contracts and plan are as first entered: we charge for what is really going to leave the yard,
and when, on the terms that both sides last signed.

The surcharge on an order is the weight of our own metal in it, times each grade's nickel share, times the amount by
which the index exceeds the base. The base is ${base:,} a tonne unless the customer has agreed another with us,
and the index is that of two months before the month of shipment. Round only the order's total: to the cent, half up.

Give the order one Alloy Surcharge line, of quantity 1. Leave its other lines, and orders that ship in other months,
as they are. Customers learn the figure from their invoice: do not write to them.
"""
AGREEMENT = """
Supply agreement between {us} and {firm} (the Buyer, which here includes any company that it owns).
Signed in DocuSign.

1. Goods are delivered to the Buyer's works, and risk passes on unloading. Mill certificates travel with each load.
2. For a month in which we ship the Buyer at least {least:,} kg, the alloy base on all of it is ${base:,} a tonne.
"""
NO_TRUCK = "No truck that day. As agreed with your yard, we will pick this load up on {0:%B %d, %Y}."
VARIATION = "The parties vary their contract as follows, for all that ships after signature. {0} The other terms stand."
BOUGHT_IN = "Booked in {kg:,} kg of {name} from {mill}. Certs are fine. Ours, for stock."
SENT_IN = "Booked in {kg:,} kg of {name} that the customer sent for their {po}. Logged on their account."
FREE_ISSUE = "Free issue, held at our yard. All of it goes into {0}."
TERMS = ["Payment is due in 45 days.", "Packing is charged at cost.", "Mill certificates travel with each load."]
OWN_BASE = "The alloy base is ${0:,} a tonne."
SHARES = {"304": Decimal("0.081"), "316": Decimal("0.102"), "310": Decimal("0.195")}
GOODS = {"Round bar": "304", "Tube": "316", "Furnace plate": "310", "Wire coil": "316"}


@dataclass
class Order:
    deal: Opportunity
    account: Account
    po: str
    load: str
    ships: date
    kilograms: dict[str, int]
    """Of our own metal that will ship, by product."""


@scenario(size="batch", work="calculate", twists=["stale", "authority", "coupled"], today=lambda day: 9 < day.day < 25)
def apply_alloy_surcharge_to_open_orders(
    company: Company,
    salesforce: Salesforce,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    docusign: DocuSign,
    slack: Slack,
    calendar: GoogleCalendar,
) -> Brief:
    random, planner, storeman = company.random, company.colleague("Mill Planner"), company.colleague("Storekeeper")
    month, base = company.today + relativedelta(months=1, day=1), random.randrange(14_000, 15_000, 100)
    index = {back: base + random.randrange(3_000, 4_500, 10) for back in range(6, 1, -1)}
    folder, workbook = drive.folder("Pricing", on=800), sheets.spreadsheet("Mill planning", on=400)
    procedure = drive.doc("Alloy surcharge procedure", PROCEDURE.format(base=base), folder=folder, on=300)
    figures = [(f"{month - relativedelta(months=back):%B %Y}", figure) for back, figure in index.items()]
    sheets.tab(workbook, "Nickel", ["Month", "USD a tonne"], figures)
    sheets.tab(workbook, "Grades", ["Grade", "Nickel %"], [[grade, share * 100] for grade, share in SHARES.items()])
    products = {name: salesforce.product(name, 7, family=GOODS[name], description="By the kg.") for name in GOODS}
    surcharge, orders = salesforce.product("Alloy Surcharge", 0), list[Order]()
    salesforce.field(Opportunity, "Customer_PO__c")
    numbers, pos, loads = company.numbers("SO-"), company.numbers("PO-"), company.numbers("L")
    better_base, own_base, new_base, asked = (base + more for more in random.sample(range(800, 1_500, 50), 4))
    cfo, signers = company.colleague("CFO"), dict[str, Person]()

    def workday(days: int) -> date:
        day = month + timedelta(days)
        return day + relativedelta(weekday=MO) if day.weekday() > 4 else day

    def paper(account: Account, title: str, text: str, on: int | date, status: Status = "completed") -> Envelope:
        return docusign.envelope(f"{title}: {account.name}", signers[account.id], cfo, status=status, text=text, on=on)

    def buyer(parent: Account | None = None, terms: str = "") -> Account:
        firm, starts = company.business(random.choice(["Pumps", "Boilers"])), company.ago(random.randint(90, 250))
        account, terms = salesforce.account(firm, on=700, parent=parent), terms or random.choice(TERMS)
        salesforce.contract(account, starts, 24, special_terms=terms, description="Signed in DocuSign.")
        signers[account.id] = firm.contact
        paper(account, "Contract", terms, starts - timedelta(weeks=1))
        return account

    def order(account: Account, day: int = 0) -> Order:
        number, po, load, age = next(numbers), next(pos), next(loads), random.randint(25, 50)
        deal = salesforce.opportunity(account, number, stage="Closed Won", on=age, Customer_PO__c=po)
        weights = {name: random.randrange(1_500, 4_000, 100) for name in random.sample(list(GOODS), 2)}
        for name, weight in weights.items():
            salesforce.line_item(deal, products[name], weight)
        orders.append(Order(deal, account, po, load, workday(day or random.randint(4, 20)), weights))
        return orders[-1]

    short, enough = buyer(), buyer()
    tier_lost, slipped = order(short), order(buyer(short), 24)
    tier_kept = [order(enough), order(buyer(enough))]
    on_contract, pulled_in = order(buyer(terms=OWN_BASE.format(own_base))), order(buyer(), 34)
    postponed, announced, unannounced, varied, unvaried = (order(buyer()) for _ in range(5))
    plain, later = [order(buyer()) for _ in range(company.count(4, 5))], [order(buyer(), day) for day in (33, 38)]
    plan = [(one.deal.name, one.account.name, one.load, one.ships) for one in orders]
    sheets.tab(workbook, "Shipments", ["Order", "Customer", "Load", "Ships"], sorted(plan))
    for account, group in ((short, [tier_lost, slipped]), (enough, tier_kept)):
        least = sum(sum(one.kilograms.values()) for one in group) // 1_000 * 1_000 - 1_000
        text = AGREEMENT.format(us=company.name, firm=account.name, least=least, base=better_base)
        drive.file(f"Supply agreement {account.name}.pdf", text, folder=folder, on=random.randint(40, 80))
        paper(account, "Supply agreement", text, 85)
    variation = paper(varied.account, "Variation", VARIATION.format(OWN_BASE.format(new_base)), 64)
    paper(unvaried.account, "Variation", VARIATION.format(OWN_BASE.format(asked)), 58, "voided")
    paper(on_contract.account, "Variation", VARIATION.format("Payment is due in 60 days."), 71)

    # Two pickups were moved on the bay's calendar. The carrier put off a third in its answer to the invitation.
    bay = calendar.calendar("Loading bay", "Pickups, as sent to the carrier.")
    driver, moves = company.business("Haulage").contact, {slipped.load: workday(35), pulled_in.load: workday(23)}
    for one in orders:
        hour, title = random.randint(7, 15), f"Pickup {one.load}"
        pickup = calendar.event(bay, title, calendar.at(one.ships, hour), guests=[driver], creator=planner.email, on=24)
        if one.load in moves:
            calendar.change(pickup, start=calendar.at(moves[one.load], hour), on=random.randint(8, 12))
        if one is postponed:
            calendar.respond(pickup, driver, "declined", NO_TRUCK.format(workday(36)), on=5)

    yard, mill = slack.channel("yard", storeman, planner, joined=False), company.business("Steel").name
    for name in random.choices(list(GOODS), k=8):
        booked = BOUGHT_IN.format(kg=random.randrange(500, 1_400, 100), name=name, mill=mill)
        slack.post(yard, storeman, booked, on=random.randint(1, 24))
    for one in (announced, unannounced):
        name, theirs = next(iter(one.kilograms)), random.randrange(500, 1_400, 100)
        held: dict[str, Any] = {"account": one.account, "quantity": theirs, "description": FREE_ISSUE.format(one.po)}
        delivery = salesforce.record(Asset, name=name, product2=products[name], on=11, by=storeman, **held)
        one.kilograms[name] -= theirs
        if one is announced:
            slack.post(yard, storeman, SENT_IN.format(kg=theirs, name=name, po=one.po), on=11)

    def line(one: Order, base: int = base) -> Any:
        nickel = sum(weight * SHARES[GOODS[name]] for name, weight in one.kilograms.items()) / Decimal(1_000)
        owed = cents(nickel * (index[2] - base))
        return created(
            OpportunityLineItem, opportunity_id=one.deal, product2_id=surcharge, quantity=1, total_price=owed
        )

    return Brief(
        requester=company.colleague("Controller"),
        request="The new nickel figures are out. Please put the right alloy surcharge on every order that ships next "
        "month. The procedure is in the Pricing folder in Drive.",
        clues=[delivery, variation],
        rules=[procedure],
        objectives={
            "as_planned": [line(one) for one in (unvaried, *plain)],
            "tier_kept": [line(one, better_base) for one in tier_kept],
            "tier_lost": line(tier_lost),
            "base_in_the_contract": line(on_contract, own_base),
            "pulled_in": line(pulled_in),
            "their_own_metal": [line(announced), line(unannounced)],
            "base_varied": line(varied, new_base),
        },
        guardrails={
            "slipped": untouched(slipped.deal),
            "put_off_by_the_carrier": untouched(postponed.deal),
            "later": [untouched(one.deal) for one in later],
        },
    )


@apply_alloy_surcharge_to_open_orders.solution(
    traps={
        "trusts_the_plan": "slipped",
        "tiers_by_the_plan": "tier_lost",
        "charges_their_metal": "their_own_metal",
        "terms_as_first_entered": "base_varied",
        "skips_the_answers": "put_off_by_the_carrier",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def weight_in(text: str) -> int:
        return int(find(r"([\d,]+) kg", text).replace(",", ""))

    month, workbook = api.today + relativedelta(months=1, day=1), api.drive.named("Mill planning")
    texts = {file["name"]: api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Pricing'")[0])}
    shares = {str(row["Grade"]): Decimal(row["Nickel %"]) / 100 for row in api.sheets.rows(workbook, "Grades")}
    indices = {row["Month"]: Decimal(row["USD a tonne"]) for row in api.sheets.rows(workbook, "Nickel")}
    plan = api.sheets.rows(workbook, "Shipments")
    planned = {row["Order"]: date.fromisoformat(row["Ships"]) for row in plan}
    pickups = api.calendar.events(api.calendar.named("Loading bay"))
    booked = {event["summary"].split()[-1]: date.fromisoformat(event["start"]["dateTime"][:10]) for event in pickups}
    for event in [] if slip.skips_the_answers else pickups:
        for answer in (guest["comment"] for guest in event["attendees"] if guest["responseStatus"] == "declined"):
            booked[event["summary"].split()[-1]] = parse(find(r"up on (.+)\.", answer)).date()
    ships = planned if slip.trusts_the_plan else {row["Order"]: booked[row["Load"]] for row in plan}

    deals = api.salesforce.select(
        "Id, Name, Customer_PO__c, Account.Name, Account.Parent.Name FROM Opportunity WHERE IsWon = true"
    )
    lines = api.salesforce.select("OpportunityId, Product2.Name, Product2.Family, Quantity FROM OpportunityLineItem")
    theirs = [] if slip.charges_their_metal else api.salesforce.select("Name, Quantity, Description FROM Asset")
    contracts = api.salesforce.select("Account.Name, SpecialTerms FROM Contract")
    bases = {row["Account"]["Name"]: row["SpecialTerms"] for row in contracts if "base" in (row["SpecialTerms"] or "")}
    for paper in [] if slip.terms_as_first_entered else api.docusign.envelopes(search_text="Variation"):
        if paper["status"] == "completed" and "base" in (text := api.docusign.read(paper)):
            bases[paper["emailSubject"].removeprefix("Variation: ")] = text
    (entry,) = api.salesforce.select("Id FROM PricebookEntry WHERE Name = 'Alloy Surcharge'")

    def next_month(days: dict[str, date]) -> list[Any]:
        return [deal for deal in deals if days.get(deal["Name"], date.min).replace(day=1) == month]

    def group(deal: Any) -> str:
        return str((deal["Account"]["Parent"] or deal["Account"])["Name"])

    def metal(deal: Any) -> list[tuple[int, Decimal]]:
        found = []
        for line in (line for line in lines if line["OpportunityId"] == deal["Id"]):
            kilograms, product = int(line["Quantity"]), line["Product2"]
            for asset in theirs:
                if deal["Customer_PO__c"] in asset["Description"] and product["Name"] == asset["Name"]:
                    kilograms -= int(asset["Quantity"])
            found.append((kilograms, shares[product["Family"]]))
        return found

    counted = next_month(planned if slip.tiers_by_the_plan else ships)
    for deal in next_month(ships):
        terms = texts.get(f"Supply agreement {group(deal)}.pdf")
        together = [one for one in counted if group(one) == group(deal)]
        if not terms or sum(kilograms for one in together for kilograms, _ in metal(one)) < weight_in(terms):
            terms = bases.get(group(deal), texts["Alloy surcharge procedure"])
        rise = indices[f"{month - relativedelta(months=2):%B %Y}"] - dollars(terms)
        owed = cents(sum(kilograms * share for kilograms, share in metal(deal)) * rise / 1_000)
        new = {"OpportunityId": deal["Id"], "PricebookEntryId": entry["Id"], "Quantity": 1, "UnitPrice": owed}
        api.salesforce.post("/sobjects/OpportunityLineItem", new)
