"""The last of the old controllers go to the quotes at the head of the queue. There are fewer than the shelf says."""

import re
from collections import defaultdict
from decimal import Decimal
from math import ceil
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import (
    Asset,
    Case,
    Group,
    Opportunity,
    OpportunityLineItem,
    Pricebook2,
    PricebookEntry,
)
from simulators.salesforce.seed import Salesforce

BULLETIN = """
Product bulletin, {day}: the KC-20 and KC-40 are discontinued

Last stock. The Supply base counts what is on the shelves. A sale leaves them on its line's Date. Whatever is fit to
sell and not already owed to a customer goes to open quotes, in order of Close Date as it stood on the day of this
bulletin. Fill whole lines only, passing over any that no longer fits. A line that gets stock stays as it is.

Successors. Replace every other line with one for the same quantity, by the site's present supply:
KC-20 at 240 V becomes NX-22. KC-20 at 480 V becomes NX-24. KC-40 at 240 V becomes NX-42. KC-40 at 480 V becomes NX-44.
At 480 V, add a line of AD-1 adapters, one for every two controllers or part of two. Should a successor itself be
withdrawn, use its B revision.

Prices. Until a quote's Valid Until has passed, the new line totals what the old one did and adapters are free.
After that, both go to list in the quote's price book, with no discount.

Certified sites. Substitute nothing where the equipment is certified as built. If such a line gets no stock, leave it,
and open a case on the account for the Engineering queue, with the quote's number in its subject.

The Sites table is filled in at the first survey and seldom after, so later word about a site outranks it.
Reps will tell their own customers. Leave the Supply base as it is.
"""
DAMAGED = "A pipe burst over this bay. {} of these are ruined, and must sit here until the insurer has seen them."
REWIRED = "Their new transformer is in, and the whole plant now runs on 480 V."
REMARKS = ["Ask for the duty electrician at the gate.", "The panel room is up two flights, and has no lift."]
SUCCESSORS = {("KC-20", 240): "NX-22", ("KC-20", 480): "NX-24B", ("KC-40", 240): "NX-42", ("KC-40", 480): "NX-44"}
PARTS = ["KC-20", "KC-40", "NX-22", "NX-24", "NX-24B", "NX-42", "NX-44", "AD-1", "Commissioning"]
# After the quotes that get stock, the next in each queue is the one that a miscount would reach.
NEXT_IN_LINE = {"KC-20": "ruined_stock", "KC-40": "stock_already_sold"}
OTHERS = ["rewired_site", "certified_site", "certified_panel", "distributor", "discounted", "withdrawn_successor"]


@scenario(size="batch", work="migrate", twists=["follow_up", "coupled", "paging"])
def replace_discontinued_parts_on_quotes(
    company: Company, salesforce: Salesforce, airtable: Airtable, drive: GoogleDrive
) -> Brief:
    random, numbers, storeman = company.random, company.numbers("Q-"), company.hire("Stores Lead")
    manager, surveyor = company.hire("Product Manager"), company.hire("Field Engineer")
    bulletin = drive.doc("KC range: end of sale", BULLETIN.format(day=company.ago(12)), owner=manager, on=12)
    salesforce.field(Opportunity, "Valid_Until__c", type="date")
    salesforce.queue("Billing")
    engineering, trade = (
        salesforce.queue("Engineering"),
        salesforce.record(Pricebook2, name="Distributors", is_active=True, on=700),
    )
    salesforce.record(Pricebook2, name="Export", is_active=True, on=300)
    salesforce.record(Group, name="Returns", on=100)
    prices = {
        part: random.randrange(80, 160, 10) if part == "AD-1" else random.randrange(900, 2400, 50) for part in PARTS
    }
    products = {
        part: salesforce.product(part, prices[part], is_active=part != "NX-24") for part in company.shuffled(PARTS)
    }
    for part, product in products.items():
        entry: dict[str, Any] = {"pricebook2": trade, "product2": product, "unit_price": prices[part] * 8 // 10}
        salesforce.record(PricebookEntry, on=690, is_active=True, **entry)
    for listed in salesforce.world.all(PricebookEntry, product2_id=products["NX-24"].id):
        salesforce.change(listed, on=3, is_active=False)
    sites = airtable.table("Supply", "Sites", {"Customer": "text", "Volts": "integer", "Certified": "checkbox"})
    shelves = airtable.table("Supply", "Stock", {"Part": "text", "On the shelf": "integer"})

    queue = [("gets_stock", part) for part in [*NEXT_IN_LINE] * 2]
    queue += [(case, part) for part, case in NEXT_IN_LINE.items()]
    later = company.shuffled([*OTHERS, "close_date_pulled_in", *["successors"] * company.count(4)])
    queue += [(case, "KC-20" if case == "withdrawn_successor" else random.choice([*NEXT_IN_LINE])) for case in later]
    queue += [("shipped", "KC-20"), ("won", "KC-40"), ("lost", "KC-20"), ("current_range", "NX-22")]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    on_shelf, clues, allowed = dict.fromkeys(NEXT_IN_LINE, 1), list[Record]([bulletin]), []
    for place, (case, part) in company.shuffled(enumerate(queue)):
        firm, number = company.business(random.choice(["Dairy", "Aggregates", "Plastics", "Water"])), next(numbers)
        volts = 480 if case in ("rewired_site", "withdrawn_successor") else random.choice([240, 480])
        surveyed = firm.name, 240 if case == "rewired_site" else volts, case == "certified_site"
        (site,), account = airtable.rows(sites, surveyed, on=500), salesforce.account(firm, on=500)
        is_valid = case == "discounted" or (case != "distributor" and random.random() < 0.6)
        fields: dict[str, Any] = {"Valid_Until__c": company.ago(random.randint(3, 25) * (-1 if is_valid else 1))}
        fields |= {"pricebook2": trade} if case == "distributor" else {}
        closes, name = company.ago(-10 - 2 * place), f"{number} {firm.name}"
        deal = salesforce.opportunity(
            account, name, stage="Proposal/Price Quote", closes=closes, on=random.randint(40, 70), **fields
        )
        quantity = random.randint(6, 9) if case in ("gets_stock", "won") else random.randint(2, 5)
        price, discount = prices[part] - random.randrange(100, 300, 10), 10 if case == "discounted" else 0
        ships = company.ago(9) if case == "shipped" else closes + (closes - company.today)
        line = salesforce.line_item(
            deal, products[part], quantity, unit_price=price, discount=discount, service_date=ships
        )
        salesforce.line_item(deal, products["Commissioning"])
        if case in ("gets_stock", "won"):
            on_shelf[part] += quantity
        if case in ("shipped", "won", "lost"):
            stage = "Closed Lost" if case == "lost" else "Closed Won"
            salesforce.change(deal, on=30, stage_name=stage, close_date=company.ago(30))
        if case == "close_date_pulled_in":
            salesforce.change(deal, on=7, close_date=company.ago(-7))
        if case == "rewired_site":
            clues.append(airtable.comment(site, surveyor, REWIRED, on=90))
        if place < len(REMARKS):
            airtable.comment(site, surveyor, REMARKS[place], on=200)
        if case == "certified_panel":
            panel: dict[str, Any] = {"status": "Installed", "description": "Certified as built to UL 698A."}
            clues.append(salesforce.record(Asset, name="Main control panel", account=account, on=150, **panel))
        if case.startswith("certified"):
            objectives[case].append(created(Case, account_id=account, owner_id=engineering, subject=mentions(number)))
        if case.startswith("certified") or case in ("gets_stock", "shipped", "won", "lost", "current_range"):
            guardrails["lines_that_stay"].append(untouched(line))
            continue
        successor, share = SUCCESSORS[part, volts], Decimal("0.8") if case == "distributor" else Decimal(1)
        total = line.total_price if is_valid else prices[successor] * share * quantity
        wanted: list[tuple[str, int, Any]] = [(successor, quantity, total)]
        if volts == 480:
            wanted.append(("AD-1", ceil(quantity / 2), 0 if is_valid else prices["AD-1"] * share * ceil(quantity / 2)))
        objectives[case].append(deleted(line))
        for new, count, cost in wanted:
            objectives[case].append(
                created(
                    OpportunityLineItem,
                    opportunity_id=deal,
                    product2_id=products[new],
                    quantity=count,
                    total_price=cost,
                )
            )
        allowed.append(updated(deal, amount=ANY))

    ruined = random.randint(5, 7)
    counts = {part: on_shelf.get(part) or random.randint(40, 90) for part in PARTS[:-1]}
    counts["KC-20"] += ruined
    stock = dict(zip(counts, airtable.rows(shelves, *counts.items(), on=20), strict=True))
    clues.append(airtable.comment(stock["KC-20"], storeman, DAMAGED.format(ruined), on=5))
    return Brief(
        requester=manager,
        request="We have stopped making the KC controllers, but they are still all over the open quotes in Salesforce. "
        "Please put every one of those right, following my end of sale bulletin in Drive.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@replace_discontinued_parts_on_quotes.solution(
    traps={
        "trusts_the_shelf_count": "ruined_stock",
        "reads_only_open_quotes": "stock_already_sold",
        "takes_todays_close_dates": "close_date_pulled_in",
        "trusts_the_survey": "rewired_site",
        "skips_assets": "certified_panel",
        "drops_the_discount": "discounted",
    },
    variants=["gives_a_unit_price"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    bulletin, select = api.drive.read(api.drive.named("end of sale")), api.salesforce.select
    successors = {
        (old, int(volts)): new for old, volts, new in re.findall(r"(KC-\d+) at (\d+) V becomes (NX-\d+)", bulletin)
    }
    free, sites = {}, {}
    for row, comments in api.airtable.discussed("Supply", "Stock"):
        ruined = [] if slip.trusts_the_shelf_count else re.findall(r"(\d+) of these are ruined", str(comments))
        free[row["Part"]] = row["On the shelf"] - sum(map(int, ruined))
    for row, comments in api.airtable.discussed("Supply", "Sites"):
        news = [] if slip.trusts_the_survey else re.findall(r"runs on (\d+) V", str(comments))
        sites[row["Customer"]] = row | {"Volts": int(news[0]) if news else row["Volts"]}
    panels = [] if slip.skips_assets else select("Id, AccountId FROM Asset WHERE Name LIKE '%panel%'")
    entries = select("Id, Name, Pricebook2Id, Product2Id, UnitPrice FROM PricebookEntry WHERE IsActive = true")
    fields = "Id, Name, AccountId, Account.Name, IsClosed, IsWon, CloseDate, Valid_Until__c, Pricebook2Id"
    deals = {deal["Id"]: deal for deal in select(f"{fields} FROM Opportunity WHERE Name LIKE 'Q-%'")}
    since = find(r"bulletin, (\S+):", bulletin)
    recent = f"Field = 'CloseDate' AND CreatedDate > {since}T00:00:00Z"
    moved = f"OpportunityId, OldValue FROM OpportunityFieldHistory WHERE {recent}"
    for change in [] if slip.takes_todays_close_dates else select(moved):
        deals[change["OpportunityId"]]["CloseDate"] = change["OldValue"]
    fields = "Id, OpportunityId, Product2.Name, Quantity, UnitPrice, TotalPrice, ServiceDate"
    lines = select(f"{fields} FROM OpportunityLineItem WHERE Product2.Name LIKE 'KC-%'")
    (engineering,) = select("Id FROM Group WHERE Name = 'Engineering'")

    def add(deal: Any, part: str, quantity: Any, total: Any) -> None:
        book = {entry["Name"]: entry for entry in entries if entry["Pricebook2Id"] == deal["Pricebook2Id"]}
        entry = book.get(part) or book[f"{part}B"]
        if deal["Valid_Until__c"] < str(api.today):
            total = entry["UnitPrice"] * quantity
        price = {"UnitPrice": Decimal(total) / quantity} if slip.gives_a_unit_price else {"TotalPrice": total}
        item = {"OpportunityId": deal["Id"], "PricebookEntryId": entry["Id"], "Quantity": quantity}
        api.salesforce.post("/sobjects/OpportunityLineItem", item | price)

    for line in sorted(lines, key=lambda line: deals[line["OpportunityId"]]["CloseDate"]):
        deal, part, quantity = deals[line["OpportunityId"]], line["Product2"]["Name"], line["Quantity"]
        site = sites[deal["Account"]["Name"]]
        if deal["IsClosed"]:
            is_owed = deal["IsWon"] and line["ServiceDate"] > str(api.today) and not slip.reads_only_open_quotes
            free[part] -= quantity * is_owed
        elif quantity <= free[part]:
            free[part] -= quantity
        elif site.get("Certified") or deal["AccountId"] in str(panels):
            case = {"Subject": f"No stock for {deal['Name']}", "AccountId": deal["AccountId"]}
            api.salesforce.post("/sobjects/Case", case | {"OwnerId": engineering["Id"]})
        else:
            total = line["UnitPrice"] * quantity if slip.drops_the_discount else line["TotalPrice"]
            add(deal, successors[part, site["Volts"]], quantity, total)
            if site["Volts"] == 480:
                add(deal, "AD-1", ceil(quantity / 2), 0)
            api.salesforce.delete(f"/sobjects/OpportunityLineItem/{line['Id']}")
