"""A stainless stockholder passes on the price of nickel. Hardly two customers pay for it in the same way."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    deleted,
    dollars,
    either,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, OpportunityLineItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack

PROCEDURE = """
Alloy surcharge

Orders are won opportunities in Salesforce, and are placed on their close date. The Mill planning workbook says when
each ships, and holds the nickel index and the grades. The index's publisher has the last word on its own figures.

The surcharge on an order is the weight of our own metal in it, times each grade's nickel share, times the amount by
which the index exceeds the base. On standard terms the base is ${base:,} a tonne and the index is that of two months
before the month of shipment, so March's shipments use January's. A fall earns no credit. A tonne is 1,000 kg, and a
pound is 0.45359237 kg. Round only the order's total, to the nearest cent.

A supply agreement, kept in this folder, overrides standard terms for orders that ship while it runs. Only the Head of
Sales can concede anything beyond that, and does so in #pricing.

An order that owes a surcharge carries exactly one Alloy Surcharge line, of quantity 1. One that owes nothing carries
none. Leave orders that ship in other months alone. Customers learn the figure from their invoice: do not write to them.
"""
AGREEMENT = """
Supply agreement between {us} and {firm} (the Buyer), running until {until:%B} {until.day}, {until.year}.

1. Goods are delivered to the Buyer's works, and risk passes on unloading. Mill certificates travel with each load.
2. Payment is due in 45 days. {clause} Packing is charged at cost.
3. Only the Buyer may order on these terms{group}. The Seller's standard terms govern everything else.
"""
CLAUSES = {
    "own_base": "The alloy base is ${base:,} a tonne.",
    "per_pound": "The alloy base is ${per_pound} a pound.",
    "lagged": "Alloy is reckoned on the index of three months before the month of shipment.",
    "averaged": "Alloy is reckoned on the mean of the indices of two, three and four months before shipment.",
    "band": "The Seller absorbs the first ${band} a tonne by which nickel exceeds the base.",
    "capped": "Nickel is never taken to stand more than ${cap:,} a tonne above the base.",
    "firm": "Orders placed on or before {cutoff} are at firm prices, with nothing added for alloy.",
    "high_base": "The alloy base is ${high:,} a tonne.",
}
BULLETIN = "Stocks in warehouse fell again and trade was thin. {news} Our offices close early on the last Friday."
CORRECTION = "A late trade was left out of the {month:%B %Y} nickel average, which should read ${index:,} a tonne."
FORECAST = "Our desk expects nickel to average ${index:,} a tonne in {month:%B %Y}."
CONCESSION = "To make up for the late loads, {firm} pay no alloy on what ships in {month:%B}."
NARROWED = "Finance have pushed back. That holds for their 316 only: any other grade is charged as usual."
CHATTER = ["Nickel is up again, so expect some calls.", "Reminder that quotes are good for 14 days.", "Saw 2 is back."]
REMARKS = [None, None, "Bundle in tens.", "Deliver to their own yard.", "To their drawing, from our stock."]
FREE_ISSUE = [
    "Cut from the lengths that they sent over to us.",
    "Their lorry drops off the stock for this; we finish it.",
]
SHARES = {"304": Decimal("0.081"), "316": Decimal("0.102"), "310": Decimal("0.195"), "430": Decimal(0)}
POUND = Decimal("0.45359237")
# Name, grade, how it is sold, and kilograms in each unit sold.
GOODS = [
    ("Round bar 40 mm", "304", "Sold by the metre. 9.92 kg a metre.", Decimal("9.92")),
    ("Tube 2 in", "316", "Sold by the foot. 3.65 lb a foot.", Decimal("3.65") * POUND),
    ("Furnace plate", "310", "Sold by the piece. 47.5 kg a piece.", Decimal("47.5")),
    ("Wire coil", "316", "Sold by the pound.", POUND),
    ("Flange blank", "304", "Sold by the box of 12. 1.8 kg a piece.", Decimal("21.6")),
    ("Trim sheet", "430", "Sold by the piece. 18.2 kg a piece.", Decimal("18.2")),
]


@dataclass
class Buyer:
    firm: Business
    account: Account
    rise: Decimal
    """Dollars a tonne of nickel that it pays."""


@scenario(size="batch", work="calculate", twists=["units", "authority", "stale"], today=lambda day: 9 < day.day < 25)
def apply_alloy_surcharge_to_open_orders(
    company: Company, salesforce: Salesforce, sheets: GoogleSheets, drive: GoogleDrive, gmail: Gmail, slack: Slack
) -> Brief:
    random, head, rep = company.random, company.colleague("Head of Sales"), company.colleague("Account Manager")
    month, numbers = company.today + relativedelta(months=1, day=1), company.numbers("SO-")
    base, cutoff = random.randrange(14_000, 15_000, 100), company.ago(random.randint(30, 45))
    published = {back: base + random.randrange(4_200 - 400 * back, 4_500 - 400 * back) for back in range(2, 8)}
    index, last_month = published[2] + random.randrange(120, 300), month - relativedelta(months=2)
    terms: dict[str, Any] = {
        "base": base + random.randrange(500, 1_200, 50),
        "per_pound": Decimal(random.randint(690, 740)) / 100,
        "band": random.randrange(400, 900, 50),
        "cap": random.randrange(1_500, 2_500, 100),
        "high": base + 6_000,
        "cutoff": cutoff,
    }
    rises = {
        "own_base": index - terms["base"],
        "per_pound": index - terms["per_pound"] * 1000 / POUND,
        "lagged": published[3] - base,
        "averaged": Decimal(index + published[3] + published[4]) / 3 - base,
        "band": index - base - terms["band"],
        "capped": terms["cap"],
        "high_base": 0,
    }
    folder = drive.folder("Pricing", owner=head, on=800)
    procedure = drive.doc("Alloy surcharge procedure", PROCEDURE.format(base=base), folder=folder, on=300)
    workbook = sheets.spreadsheet("Mill planning", on=400)
    figures = [(f"{month - relativedelta(months=back):%B %Y}", published[back]) for back in range(7, 1, -1)]
    sheets.tab(workbook, "Nickel", ["Month", "USD a tonne (Metals Gazette)"], figures)
    sheets.tab(workbook, "Grades", ["Grade", "Nickel %"], [[grade, share * 100] for grade, share in SHARES.items()])
    gazette, broker = "Metals Gazette <prices@metalsgazette.example>", company.business("Metal Brokers").contact
    first_word = f"Nickel averaged ${published[2]:,} a tonne in {last_month:%B %Y}."
    gmail.mail(gazette, "Gazette bulletin", BULLETIN.format(news=first_word), on=8)
    corrected = CORRECTION.format(month=last_month, index=index)
    correction = gmail.mail(gazette, "Gazette bulletin", BULLETIN.format(news=corrected), on=4)
    gmail.mail(gazette, "Gazette bulletin", BULLETIN.format(news=FORECAST.format(index=index + 450, month=month)), on=1)
    gmail.mail(broker, "Nickel", f"By our own sums nickel averaged ${index - 700:,} in {last_month:%B}.", on=2)
    products = [
        salesforce.product(name, 20 + int(kilograms * 5), family=f"Grade {grade}", description=unit)
        for name, grade, unit, kilograms in GOODS
    ]
    surcharge = salesforce.product("Alloy Surcharge", 0)

    def buyer(clause: str = "", *, parent: Buyer | None = None, until: date | None = None, group: str = "") -> Buyer:
        firm = company.business(random.choice(["Fabrication", "Pumps", "Boilers", "Valves"]))
        account = salesforce.account(firm, on=700, owner=rep, parent=parent.account if parent else None)
        if clause:
            ends, wording = until or company.ago(-random.randint(120, 400)), CLAUSES[clause].format(**terms)
            text = AGREEMENT.format(us=company.name, firm=firm.name, until=ends, clause=wording, group=group)
            drive.file(f"Supply agreement {firm.name}.pdf", text, folder=folder, on=random.randint(100, 300))
        return Buyer(firm, account, Decimal(rises.get(clause, index - base)))

    standard, narrowed, waived, promised, firm_priced = buyer(), buyer(), buyer(), buyer(), buyer("firm")
    group, alone = buyer("own_base", group=", with any company that it owns"), buyer("band")
    expiring, covered = buyer("capped", until=month + timedelta(days=13)), buyer(parent=group)
    covered.rise = group.rise
    others = [buyer(clause) for clause in ("per_pound", "lagged", "averaged")]
    channel = slack.channel("pricing", head, rep)
    for remark in CHATTER:
        slack.post(channel, random.choice([head, rep]), remark, on=random.randint(1, 25))
    slack.post(channel, head, CONCESSION.format(firm=standard.firm.name, month=company.today), on=35)
    slack.post(channel, rep, CONCESSION.format(firm=promised.firm.name, month=month), on=7)
    waiver = slack.post(channel, head, CONCESSION.format(firm=waived.firm.name, month=month), on=6)
    offer = slack.post(channel, head, CONCESSION.format(firm=narrowed.firm.name, month=month), on=9)
    narrowing = slack.reply(offer, head, NARROWED, on=5)

    # Each order: its buyer, and what is unusual about it.
    orders = [(who, "") for who in (group, alone, covered, buyer(parent=alone), promised, *others, *others)]
    orders += [(standard, "") for _ in range(company.count(2))]
    orders += [(standard, case) for case in ("free_issue", "no_nickel", "estimated", "later", "earlier", "lost")]
    orders += [
        (group, "free_issue"),
        (alone, "estimated"),
        (alone, "later"),
        (narrowed, "mixed"),
        (waived, "estimated"),
    ]
    orders += [(firm_priced, "at_cutoff"), (firm_priced, ""), (buyer("high_base"), ""), (others[0], "earlier")]
    orders += [(expiring, "before_expiry"), (expiring, "after_expiry")]
    schedule = sheets.tab(workbook, "Shipments", ["Order", "Customer", "First promised", "Ships"])
    objectives: dict[str, list[Assertion]] = {"surcharges": [], "estimates_replaced": []}
    nothing_due, allowed = [], []
    for who, case in company.shuffled(orders):
        offsets = {"later": 33, "earlier": -2, "before_expiry": 10, "after_expiry": 16}
        ships = month + timedelta(days=offsets.get(case, random.randint(0, 27)))
        placed = cutoff if case == "at_cutoff" else cutoff + timedelta(days=random.randint(1, 20))
        number, stage = next(numbers), "Closed Lost" if case == "lost" else "Closed Won"
        deal = salesforce.opportunity(who.account, f"{number} {who.firm.name}", stage=stage, closes=placed, on=placed)
        first_promised = month + timedelta(days=random.choice([5, 12] if case in offsets else [-4, 5, 12, 19]))
        sheets.row(schedule, [number, who.firm.name, first_promised, ships])
        chosen = {"no_nickel": [5], "mixed": [0, 1, 2]}.get(case) or random.sample(range(5), random.randint(2, 3))
        nickel = Decimal()
        for position, item in enumerate(chosen):
            (_, grade, _, kilograms), is_theirs = GOODS[item], case == "free_issue" and position == 1
            quantity = int(random.randint(600, 4_000) / kilograms)
            remark_on_line = random.choice(FREE_ISSUE if is_theirs else REMARKS)
            salesforce.line_item(deal, products[item], quantity, description=remark_on_line)
            if not is_theirs and not (who is narrowed and grade == "316"):
                nickel += quantity * kilograms * SHARES[grade] / 1000
        owed = cents(nickel * (index - base if case == "after_expiry" else who.rise))
        if who is waived or case in ("later", "earlier", "lost", "at_cutoff"):
            owed = Decimal()
        line = created(OpportunityLineItem, opportunity_id=deal, product2_id=surcharge, quantity=1, total_price=owed)
        if case in ("estimated", "earlier"):
            estimate = salesforce.line_item(deal, surcharge, unit_price=random.randrange(150, 300, 10))
        if case == "estimated":
            repriced = either(updated(estimate, unit_price=owed), [deleted(estimate), line])
            objectives["estimates_replaced"].append(repriced if owed else deleted(estimate))
            allowed.append(updated(estimate, description=ANY))
        elif owed:
            objectives["surcharges"].append(line)
        else:
            nothing_due.append(untouched(deal))

    return Brief(
        requester=company.colleague("Controller"),
        request="The new nickel figures are out. Please put the right alloy surcharge on every order that ships next "
        "month. The procedure is in the Pricing folder in Drive.",
        clues=[correction, waiver, narrowing],
        rules=[procedure],
        objectives=dict(objectives),
        guardrails={"nothing_due": nothing_due},
        allowed=allowed,
    )


@apply_alloy_surcharge_to_open_orders.solution(
    traps={
        "trusts_the_sheet": "surcharges",
        "pounds_as_kilograms": "surcharges",
        "charges_their_metal": "surcharges",
        "keeps_estimates": "estimates_replaced",
    },
    variants=["deletes_and_adds"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    salesforce, month = api["salesforce"], api.today + relativedelta(months=1, day=1)

    def query(statement: str) -> list[Any]:
        return list(salesforce.get("/query", q=f"SELECT {statement}")["records"])

    files = api.drive.inside(api.drive.find("name = 'Pricing'")[0])
    texts = {file["name"]: " ".join(api.drive.read(file).split()) for file in files}
    procedure, workbook = texts["Alloy surcharge procedure"], api.drive.named("Mill planning")
    pound = Decimal(find(r"pound is ([\d.]+) kg", procedure))
    shares = {str(row["Grade"]): Decimal(row["Nickel %"]) / 100 for row in api.sheets.rows(workbook, "Grades")}
    indices = {row["Month"]: Decimal([*row.values()][1]) for row in api.sheets.rows(workbook, "Nickel")}
    for mail in api.gmail.search("from:metalsgazette.example"):
        if "should read" in mail.text and not slip.trusts_the_sheet:
            indices[find(r"of the (\w+ \d+)", mail.text)] = dollars(mail.text, "should read")
    head = api.slack.titled("Head of Sales")
    rulings = [post for post in api.slack.history("pricing") if post.author == head]
    limits = {post.thread_ts: find(r"their (\d+) only", post.text) for post in rulings if " only:" in post.text}
    products = {product["Id"]: product for product in query("Id, Name, Family, Description FROM Product2")}
    (entry,) = query("Id, Product2Id FROM PricebookEntry WHERE Name = 'Alloy Surcharge'")
    deals = query("Id, Name, CloseDate, Account.Name, Account.Parent.Name FROM Opportunity WHERE IsWon = true")
    lines = query("Id, OpportunityId, Product2Id, Quantity, Description FROM OpportunityLineItem")
    shipping = {row["Order"]: date.fromisoformat(row["Ships"]) for row in api.sheets.rows(workbook, "Shipments")}

    def rise(deal: Any, ships: date) -> Decimal:
        inherited = texts.get(f"Supply agreement {(deal['Account']['Parent'] or {}).get('Name')}.pdf", "")
        terms = texts.get(f"Supply agreement {deal['Account']['Name']}.pdf", inherited * ("it owns" in inherited))
        if terms and parse(find(r"until (.+?)\.", terms)).date() < ships:
            terms = ""
        if "firm prices" in terms and deal["CloseDate"] <= find(r"before (\S+)", terms):
            return Decimal()
        lags = [2, 3, 4] if "mean of" in terms else [3] if "three months" in terms else [2]
        index = sum(indices[f"{month - relativedelta(months=lag):%B %Y}"] for lag in lags) / Decimal(len(lags))
        base = dollars(terms if "base is" in terms else procedure, "base is")
        excess = index - base * (1000 / pound if "a pound" in terms else 1)
        excess -= dollars(terms) if "absorbs" in terms else 0
        return max(Decimal(), min(excess, dollars(terms)) if "never taken" in terms else excess)

    def nickel(line: Any, customer: str) -> Decimal:
        product = products[line["Product2Id"]]
        grade, unit = product["Family"].split()[1], product["Description"]
        concessions = [post for post in rulings if customer in post.text and f"in {month:%B}" in post.text]
        is_theirs = re.search("they sent|drops off", line["Description"] or "") and not slip.charges_their_metal
        if is_theirs or any(limits.get(post.ts, grade) == grade for post in concessions):
            return Decimal()
        weight = Decimal(1 if "the pound" in unit else find(r"([\d.]+) (?:kg|lb)", unit))
        weight *= int(find(r"box of (\d+)", unit)) if "box" in unit else 1
        weight *= pound if "kg" not in unit and not slip.pounds_as_kilograms else 1
        return Decimal(line["Quantity"]) * weight * shares[grade] / 1000

    for deal in deals:
        ships = shipping.get(deal["Name"].split()[0], date.min)
        if ships.replace(day=1) != month:
            continue
        own = [line for line in lines if line["OpportunityId"] == deal["Id"]]
        estimates = [line for line in own if line["Product2Id"] == entry["Product2Id"]]
        tonnes = sum(nickel(line, deal["Account"]["Name"]) for line in own if line not in estimates)
        owed, path = cents(tonnes * rise(deal, ships)), "/sobjects/OpportunityLineItem"
        if estimates and slip.keeps_estimates:
            continue
        if estimates and owed and not slip.deletes_and_adds:
            salesforce.patch(f"{path}/{estimates[0]['Id']}", {"UnitPrice": owed})
            continue
        for estimate in estimates:
            salesforce.delete(f"{path}/{estimate['Id']}")
        if owed:
            new = {"OpportunityId": deal["Id"], "PricebookEntryId": entry["Id"], "Quantity": 1, "UnitPrice": owed}
            salesforce.post(path, new)
