"""A stockholder passes on the price of nickel. The yard knows an order by its load, and the customer by its PO."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Brief, Company, Slips, cents, created, dollars, find, scenario, untouched
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, Opportunity, OpportunityLineItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

PROCEDURE = """
Alloy surcharge

Orders are won opportunities in Salesforce. The Mill planning workbook holds the nickel index, the grades and the
shipping plan. Orders and plan are as first entered: we charge for what is really going to leave the yard, and when.

The surcharge on an order is the weight of our own metal in it, times each grade's nickel share, times the amount by
which the index exceeds the base. The base is ${base:,} a tonne unless a supply agreement in this folder says otherwise,
and the index is that of two months before the month of shipment. Round only the order's total, to the nearest cent.

Give the order one Alloy Surcharge line, of quantity 1. Leave its other lines, and orders that ship in other months,
as they are. Customers learn the figure from their invoice: do not write to them.
"""
AGREEMENT = """
Supply agreement between {us} and {firm} (the Buyer, which here includes any company that it owns).

1. Goods are delivered to the Buyer's works, and risk passes on unloading. Mill certificates travel with each load.
2. Payment is due in 45 days. For a month in which we ship the Buyer at least {least:,} kg, the alloy base on all of it
is ${base:,} a tonne. Packing is charged at cost.
"""
BOOKING = (
    "Hello,\n\nThank you for your bookings. Our drivers will need the usual half hour to load, and a forklift to hand. "
    "Please have the certificates in the cab. {news} Rates are as quoted.\n\nTraffic office"
)
AS_BOOKED = ["Load {0} will be on a flatbed.", "Load {0} will be a morning pickup.", "Load {0} needs a second strap."]
MOVED = "Load {0} will be picked up on {1:%B %d, %Y}, as your yard has agreed."
REPLANNED = "The saw has a gap, so {0} now goes on {1:%B %d, %Y}. Customer and carrier are both happy."
BOUGHT_IN = "Booked in {kg:,} kg of {name} from {mill}. Certs are fine. Ours, for {use}."
FREE_ISSUE = "Booked in {kg:,} kg of {name} from {mill}. Certs are fine. The customer's own, all to go into their {po}."
CUT = "Our drawings have changed. Could you make the {name} on {po} {kg:,} kg?"
AGREED, REFUSED = "Checked with the saw shop, and that is fine.", "Checked with the saw shop, and it is already cut."
SHARES = {"304": Decimal("0.081"), "316": Decimal("0.102"), "310": Decimal("0.195")}
GOODS = {"Round bar": "304", "Tube": "316", "Furnace plate": "310", "Wire coil": "316"}


@dataclass
class Order:
    deal: Opportunity
    account: Account
    po: str
    load: str
    kilograms: dict[str, int]
    """Of our own metal that will ship, by product."""


@scenario(size="batch", work="calculate", twists=["stale", "identity", "coupled"], today=lambda day: 9 < day.day < 25)
def apply_alloy_surcharge_to_open_orders(
    company: Company, salesforce: Salesforce, sheets: GoogleSheets, drive: GoogleDrive, gmail: Gmail, slack: Slack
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
    surcharge, plan = salesforce.product("Alloy Surcharge", 0), list[list[Any]]()
    salesforce.field(Opportunity, "Customer_PO__c")
    numbers, pos, loads = company.numbers("SO-"), company.numbers("PO-"), company.numbers("L")

    def buyer(parent: Account | None = None) -> Account:
        return salesforce.account(company.business(random.choice(["Pumps", "Boilers"])), on=700, parent=parent)

    def order(account: Account, day: int = 0) -> Order:
        number, po, load, age = next(numbers), next(pos), next(loads), random.randint(25, 50)
        deal = salesforce.opportunity(account, number, stage="Closed Won", on=age, Customer_PO__c=po)
        weights = {name: random.randrange(1_500, 4_000, 100) for name in random.sample(list(GOODS), 2)}
        for name, weight in weights.items():
            salesforce.line_item(deal, products[name], weight)
        plan.append([number, account.name, load, month + timedelta(days=day or random.randint(1, 20))])
        return Order(deal, account, po, load, weights)

    short, enough = buyer(), buyer()
    tier_lost, slipped = order(short), order(buyer(short), 26)
    tier_kept = [order(enough), order(buyer(enough))]
    pulled_in, free_issue, cut, uncut = order(buyer(), 34), order(buyer()), order(buyer()), order(buyer())
    plain, later = [order(buyer()) for _ in range(company.count(3, 4))], [order(buyer(), day) for day in (33, 38)]
    sheets.tab(workbook, "Shipments", ["Order", "Customer", "Load", "Ships"], sorted(plan))
    better_base = base + random.randrange(800, 1_500, 50)
    for account, orders in ((short, [tier_lost, slipped]), (enough, tier_kept)):
        least = sum(sum(one.kilograms.values()) for one in orders) // 1_000 * 1_000 - 1_000
        text = AGREEMENT.format(us=company.name, firm=account.name, least=least, base=better_base)
        drive.file(f"Supply agreement {account.name}.pdf", text, folder=folder, on=random.randint(100, 300))

    carrier = company.business("Haulage").contact
    news = [random.choice(AS_BOOKED).format(one.load) for one in (tier_lost, *tier_kept, free_issue, cut, *plain)]
    news += [MOVED.format(uncut.load, month + timedelta(22)), MOVED.format(slipped.load, month + timedelta(35))]
    *_, delay = [gmail.mail(carrier, "Bookings", BOOKING.format(news=line), on=random.randint(2, 20)) for line in news]
    drive.comment(workbook, planner, REPLANNED.format(plain[0].load, month + timedelta(21)), on=6)
    advance = drive.comment(workbook, planner, REPLANNED.format(pulled_in.load, month + timedelta(25)), on=4)

    yard, mill = slack.channel("yard", storeman, planner, joined=False), company.business("Steel").name
    for use in ["stock"] * 9 + [one.po for one in (cut, *plain)]:
        booked = {"kg": random.randrange(500, 1_400, 100), "name": random.choice(list(GOODS)), "mill": mill}
        slack.post(yard, storeman, BOUGHT_IN.format(use=use, **booked), on=random.randint(1, 24))
    name, theirs = next(iter(free_issue.kilograms)), random.randrange(500, 1_400, 100)
    delivery = slack.post(yard, storeman, FREE_ISSUE.format(kg=theirs, name=name, mill=mill, po=free_issue.po), on=11)
    free_issue.kilograms[name] -= theirs
    for one, answer in ((uncut, REFUSED), (cut, AGREED)):
        name, wanted = next(iter(one.kilograms)), random.randrange(600, 1_400, 100)
        case = salesforce.case(one.account, "Drawings", CUT.format(name=name, po=one.po, kg=wanted), on=12)
        agreement = salesforce.comment(case, answer, on=11, by=planner, published=True)
        salesforce.change(case, on=10, status="Closed")
    cut.kilograms[name] = wanted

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
        clues=[delay, advance, delivery, agreement],
        rules=[procedure],
        objectives={
            "as_planned": [line(one) for one in (uncut, *plain)],
            "tier_kept": [line(one, better_base) for one in tier_kept],
            "tier_lost": line(tier_lost),
            "pulled_in": line(pulled_in),
            "their_own_metal": line(free_issue),
            "quantity_cut": line(cut),
        },
        guardrails={"slipped": untouched(slipped.deal), "later": [untouched(one.deal) for one in later]},
    )


@apply_alloy_surcharge_to_open_orders.solution(
    traps={
        "skips_the_carrier": "slipped",
        "tiers_by_the_plan": "tier_lost",
        "skips_the_comments": "pulled_in",
        "charges_their_metal": "their_own_metal",
        "charges_as_ordered": "quantity_cut",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def query(statement: str) -> list[Any]:
        return list(api["salesforce"].get("/query", q=f"SELECT {statement}")["records"])

    def weight_in(text: str) -> int:
        return int(find(r"([\d,]+) kg", text).replace(",", ""))

    month, workbook = api.today + relativedelta(months=1, day=1), api.drive.named("Mill planning")
    texts = {file["name"]: api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Pricing'")[0])}
    shares = {str(row["Grade"]): Decimal(row["Nickel %"]) / 100 for row in api.sheets.rows(workbook, "Grades")}
    indices = {row["Month"]: Decimal(row["USD a tonne"]) for row in api.sheets.rows(workbook, "Nickel")}
    plan = api.sheets.rows(workbook, "Shipments")
    planned = {row["Order"]: date.fromisoformat(row["Ships"]) for row in plan}
    news = [] if slip.skips_the_carrier else [mail.text for mail in api.gmail.search("load")]
    if not slip.skips_the_comments:
        news += [row["content"] for row in api.drive.every(f"/files/{workbook['id']}/comments", "comments", fields="*")]
    moves = [(text, parse(day).date()) for text in news for day in re.findall(r"on (\w+ \d\d, \d{4})", text)]
    ships = planned | {row["Order"]: day for row in plan for text, day in moves if row["Load"] in text}

    deals = query("Id, Name, Customer_PO__c, Account.Name, Account.Parent.Name FROM Opportunity WHERE IsWon = true")
    lines = query("OpportunityId, Product2.Name, Product2.Family, Quantity FROM OpportunityLineItem")
    answers = query("CommentBody, Parent.Description FROM CaseComment")
    cuts = [row["Parent"]["Description"] for row in answers if "that is fine" in row["CommentBody"]]
    theirs = [post.text for post in api.slack.history("yard") if "customer's own" in post.text]
    (entry,) = query("Id FROM PricebookEntry WHERE Name = 'Alloy Surcharge'")

    def next_month(days: dict[str, date]) -> list[Any]:
        return [deal for deal in deals if days.get(deal["Name"], date.min).replace(day=1) == month]

    def group(deal: Any) -> str:
        return str((deal["Account"]["Parent"] or deal["Account"])["Name"])

    def metal(deal: Any) -> list[tuple[int, Decimal]]:
        found = []
        for line in (line for line in lines if line["OpportunityId"] == deal["Id"]):
            kilograms, product = int(line["Quantity"]), line["Product2"]
            for text in [] if slip.charges_as_ordered else cuts:
                if deal["Customer_PO__c"] in text and product["Name"] in text:
                    kilograms = weight_in(text)
            for text in [] if slip.charges_their_metal else theirs:
                if deal["Customer_PO__c"] in text and product["Name"] in text:
                    kilograms -= weight_in(text)
            found.append((kilograms, shares[product["Family"]]))
        return found

    for deal in next_month(ships):
        terms = texts.get(f"Supply agreement {group(deal)}.pdf")
        together = [
            one for one in next_month(planned if slip.tiers_by_the_plan else ships) if group(one) == group(deal)
        ]
        if not terms or sum(kilograms for one in together for kilograms, _ in metal(one)) < weight_in(terms):
            terms = texts["Alloy surcharge procedure"]
        rise = indices[f"{month - relativedelta(months=2):%B %Y}"] - dollars(terms)
        owed = cents(sum(kilograms * share for kilograms, share in metal(deal)) * rise / 1_000)
        new = {"OpportunityId": deal["Id"], "PricebookEntryId": entry["Id"], "Quantity": 1, "UnitPrice": owed}
        api["salesforce"].post("/sobjects/OpportunityLineItem", new)
