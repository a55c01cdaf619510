"""A hinge is withdrawn. More than the hinge has to come out, and some of the orders for it can no longer be stopped."""

import re
from typing import Any

from automationbench.authoring import ANY, Api, Brief, Company, Slips, find, in_order, scenario, untouched, updated
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.jira.records import Issue
from simulators.jira.seed import Jira
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks

PROCEDURE = """
Withdrawing an engineering change

1. Design. In the Product base, each model that the change converted gets back the parts that it replaced. Anything
brought in since only to suit the withdrawn parts is undone with them, whether or not a change was raised for it. All
other later work stands. A model that was born with the new parts has nothing to go back to: leave its components as
they are and put it on Hold. Do not edit the Parts table.

2. Orders. We want no more of any part that step 1 takes out, from any source. Close each undelivered purchase order
for one in QuickBooks or, if it has other goods on it too, take off just those lines. But once a supplier has begun
making an order we are bound to take it, so it must end up open and whole. Take it that they have not begun unless
something in our records shows that they have. Purchasing will write to the suppliers and see to its own tickets.

3. Only when all that is done, move the change to Withdrawn in Jira. Leave the other issues where they are.
"""
CHANGE = "Replace hinge {} with {}, and pivot bolt {} with {}. There is a subtask for each model to be converted."
LATCH = "The forged hinge stands too proud for the latch to close. On the {}, replace latch {} with {}."
WASHER = "The plain washer rusts in coastal towns. On the {}, replace pivot washer {} with {}."
SHIM = "The line asked for this, as the forged knuckle is a millimetre narrower than the cast one. It has no other use."
SECOND_SOURCE = "{} make these for us too, under their own number, {}. That is how it is set up in QuickBooks."
VISIT = "At their works about another job. Walked past this order on the mill, with about a third of it cut."
CHASING = ["Rang them to agree the packing.", "Went through the drawing with their estimator.", "Checked the price."]
BEGUN = "Your order {} went on the press this morning, and the first blanks look good."
QUEUED = "Thank you for order {}. It is in the queue, and we have not yet bought the material."
MODELS = ["Wren", "Finch", "Swift", "Plover", "Linnet", "Merlin", "Pipit", "Dunlin", "Avocet"]
FITTINGS = ["Frame", "Fork", "Seat post", "Stem", "Saddle", "Chainset", "Mudguard", "Cable guide", "Spacer", "Bush"]


@scenario(size="deep", work="undo", twists=["half_done", "ordering"])
def unwind_withdrawn_hinge_change(
    company: Company, jira: Jira, airtable: Airtable, books: QuickBooks, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, numbers = company.random, company.numbers("P")
    engineer, buyer, planner = map(company.hire, ("Chief Engineer", "Buyer", "Production Planner"))
    forge, works, fasteners, turner = map(company.business, ("Forge", "Engineering", "Fasteners", "Turned Parts"))
    procedure = drive.doc("Withdrawing an engineering change", PROCEDURE, owner=engineer, on=500)
    parts = airtable.table("Product", "Parts", {"Number": "text", "Name": "text"})
    models = airtable.table("Product", "Models", {"Name": "text", "Status": ["Released", "Hold"], "Components": parts})
    catalogue: dict[str, Row] = {}

    def part(name: str, days: int = 0) -> str:
        number = next(numbers)
        (catalogue[number],) = airtable.rows(parts, (number, name), on=days or random.randint(62, 700))
        return number

    def rows(*fitted: str) -> list[Row]:
        return [catalogue[number] for number in fitted]

    old_hinge, old_bolt = part("Hinge, cast", 720), part("Pivot bolt, M8", 720)
    old_latch, old_washer = part("Latch, short", 720), part("Pivot washer, plain", 720)
    hinge, bolt = part("Hinge, forged", 95), part("Pivot bolt, M10", 95)
    latch, washer, shim = part("Latch, long", 70), part("Pivot washer, stainless", 65), part("Spacer, type D", 66)
    fittings = [[part(f"{name}, type {letter}") for letter in "ABC"] for name in FITTINGS]
    shim_note = airtable.comment(catalogue[shim], planner, SHIM, on=66)
    alias = next(numbers)
    alias_note = airtable.comment(catalogue[bolt], buyer, SECOND_SOURCE.format(turner.name, alias), on=50)

    changes = jira.project("ECO", "Engineering changes", statuses=["Draft", "Released", "Withdrawn"])
    released: dict[str, Any] = {"by": engineer, "status": "Released"}
    jira.issue(changes, "Lighter saddle rails", "Same part number, new supplier.", on=200, **released)
    text = CHANGE.format(old_hinge, hinge, old_bolt, bolt)
    change = jira.issue(changes, "Forged main hinge for the folding bikes", text, on=95, **released)
    names = iter(company.shuffled(MODELS))
    named, designs = {}, {}
    restored = [old_hinge, old_bolt, old_latch, old_washer]
    for case, now, after in company.shuffled(
        [
            ("plain_model", [hinge, bolt, old_latch, old_washer], restored),
            ("later_washer", [hinge, bolt, old_latch, washer], [old_hinge, old_bolt, old_latch, washer]),
            ("latch_to_suit", [hinge, bolt, latch, old_washer], restored),
            ("spacer_to_suit", [hinge, bolt, old_latch, old_washer, shim], restored),
            ("half_reverted", [old_hinge, bolt, old_latch, old_washer], restored),
        ]
    ):
        named[case] = next(names)
        rest = [random.choice(kinds) for kinds in fittings[: 8 if shim in now else random.randint(7, 10)]]
        (model,) = airtable.rows(models, (named[case], "Released", rows(*company.shuffled(now + rest))), on=600)
        designs[case] = updated(model, fields={"Components": rows(*after, *rest)})
        jira.issue(changes, f"Convert the {named[case]}", type="Subtask", parent=change, on=90, **released)
    fitted = rows(hinge, bolt, old_latch, old_washer, *map(random.choice, fittings))
    (newborn,) = airtable.rows(models, (next(names), "Released", fitted), on=40)
    (rigid,) = airtable.rows(models, (next(names), "Released", rows(*map(random.choice, fittings))), on=650)
    text = LATCH.format(named["latch_to_suit"], old_latch, latch)
    follow_on = jira.issue(changes, "Longer latch", text, on=70, **released)
    text = WASHER.format(named["later_washer"], old_washer, washer)
    jira.link(jira.issue(changes, "Stainless pivot washer", text, on=65, **released), "relates to", change)

    buying = jira.project("BUY", "Purchasing", statuses=["Ordered", "In production", "On hold", "Received"])
    tickets: dict[str, Issue] = {}

    def order(supplier: Business, *goods: str) -> PurchaseOrder:
        days, items = random.randint(24, 45), [books.item(number, cost=5) for number in goods]
        lines = [books.line(item, company.amount(2, 9), quantity=random.randrange(200, 900, 50)) for item in items]
        placed = books.purchase_order(supplier, *lines, on=days)
        tickets[placed.id] = jira.issue(buying, f"Order {placed.number}, {supplier.name}", by=buyer, on=days)
        return placed

    sources = {hinge: [forge, works], bolt: [fasteners]}
    unwanted = [order(random.choice(sources[number]), number) for number in (hinge, hinge, bolt, hinge)]
    confirmed, closed_early, logged, tracked = company.shuffled(order(firm, hinge) for firm in [forge, works] * 2)
    mixed, renumbered, spacers = order(fasteners, bolt, washer), order(turner, alias), order(turner, shim)
    others = [order(random.choice([works, fasteners, turner]), random.choice(kinds)) for kinds in fittings[4:]]
    others += [order(firm, next(numbers)) for firm in (turner, fasteners, works)]
    for placed, words in ((confirmed, BEGUN), (closed_early, BEGUN), (unwanted[0], QUEUED)):
        sender = next(firm for firm in (forge, works) if books.vendor(firm).id == placed.vendor_id).contact
        gmail.mail(sender, f"Order {placed.number}", words.format(placed.number), on=random.randint(8, 20))
    books.change(closed_early, po_status="Closed", on=1)
    jira.move(tickets[tracked.id], "In production", by=buyer, on=12)
    visit = jira.worklog(tickets[logged.id], engineer, 60, VISIT, on=9)
    for placed, words in zip((unwanted[1], others[0], others[1]), CHASING, strict=True):
        jira.worklog(tickets[placed.id], buyer, 60, words, on=random.randint(9, 20))
    for placed in company.shuffled([*unwanted, confirmed, closed_early, logged, tracked, mixed]):
        jira.move(tickets[placed.id], "On hold", by=buyer, on=2)
    text = (
        f"Fatigue rig failed the hinge. I made a start on the {named['half_reverted']} and the orders, but am off now."
    )
    jira.comment(change, planner, text, on=1)

    steps = {
        **{case: [design] for case, design in designs.items()},
        "new_model": [updated(newborn, fields={"Status": "Hold"})],
        "orders": [updated(placed, po_status="Closed") for placed in unwanted],
        "second_source": [updated(renumbered, po_status="Closed")],
        "spacer_order": [updated(spacers, po_status="Closed")],
        "mixed_order": [updated(mixed, total=mixed.lines[1].amount)],
        "closed_too_soon": [updated(closed_early, po_status="Open")],
    }
    withdrawn = updated(change, status="Withdrawn")
    return Brief(
        requester=engineer,
        request="The forged hinge failed fatigue testing, so I am withdrawing its engineering change. Please put the "
        "folding bikes back on the old design and deal with what we have on order. The procedure is in Drive.",
        clues=[shim_note, alias_note, visit, follow_on],
        rules=[procedure],
        objectives={**steps, "withdrawn": withdrawn},
        guardrails={
            "supplier_wrote": untouched(confirmed),
            "seen_on_a_visit": untouched(logged),
            "begun_before_the_hold": untouched(tracked),
            "not_affected": [untouched(record) for record in (rigid, *others)],
            "change_closes_last": [in_order(step, withdrawn) for group in steps.values() for step in group],
        },
        allowed=[
            updated(change, resolution=ANY),
            updated(mixed, lines=ANY),
            *(updated(placed, memo=ANY) for placed in (*unwanted, renumbered, spacers, mixed, closed_early)),
        ],
    )


@unwind_withdrawn_hinge_change.solution(
    traps={
        "skips_part_comments": "spacer_to_suit",
        "knows_one_number": "second_source",
        "skips_the_worklogs": "seen_on_a_visit",
        "reads_current_status": "begun_before_the_hold",
        "undoes_the_washer": "later_washer",
        "lists_open_orders": "closed_too_soon",
        "closes_first": "change_closes_last",
    },
    variants=["leaves_a_memo"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def search(jql: str, fields: str, **params: Any) -> list[Any]:
        return jira.every("/search/jql", "issues", jql=jql, fields=fields, **params)

    def withdraw() -> None:
        path = f"/issue/{change['key']}/transitions"
        (step,) = (step for step in jira.get(path)["transitions"] if step["to"]["name"] == "Withdrawn")
        jira.post(path, {"transition": {"id": step["id"]}})

    jira = api.jira
    api.drive.read(api.drive.named("Withdrawing an engineering change"))
    changes = search("project = ECO", "summary,description,subtasks")
    (change,) = (issue for issue in changes if issue["fields"]["subtasks"])
    back: dict[str, str] = {}
    for text in (issue["fields"]["description"] or "" for issue in changes):
        if "hinge" in text or slip.undoes_the_washer:
            back |= {new: old for old, new in re.findall(r"(P\d+) with (P\d+)", text)}
    parts, unwanted = api.airtable.discussed("Product", "Parts"), list(back)
    for part, comments in [] if slip.skips_part_comments else parts:
        if "no other use" in str(comments):
            unwanted.append(part["Number"])
        if part["Number"] in back and not slip.knows_one_number:
            unwanted += re.findall(r"own number, (\w+)", str(comments))
    if slip.closes_first:
        withdraw()

    ids, edits = {part["Number"]: part["id"] for part, _ in parts}, dict[str, dict[str, Any]]()
    for model in api.airtable.rows("Product", "Models"):
        fitted = [number for number, id in ids.items() if id in model["Components"]]
        if f"Convert the {model['Name']}" in str(change):
            kept = [back.get(number, number) for number in fitted if number in back or number not in unwanted]
            edits[model["id"]] = {"Components": [ids[number] for number in kept]}
        elif any(number in back for number in fitted):
            edits[model["id"]] = {"Status": "Hold"}
    api.airtable.update("Product", "Models", edits)

    begun = [find(r"order (\d+)", mail.text) for mail in api.gmail.search('"on the press"')]
    for ticket in search("project = BUY", "summary,worklog", expand="changelog"):
        was_started = "In production" in str(ticket["changelog"]) and not slip.reads_current_status
        if was_started or ("on the mill" in str(ticket["fields"]["worklog"]) and not slip.skips_the_worklogs):
            begun.append(find(r"Order (\d+)", ticket["fields"]["summary"]))
    for order in api.quickbooks.query("PurchaseOrder"):
        goods = [line.get("ItemBasedExpenseLineDetail", {}).get("ItemRef", {}).get("name") for line in order["Line"]]
        wanted = [line for line, name in zip(order["Line"], goods, strict=True) if name not in unwanted]
        edit: dict[str, Any] = {"Id": order["Id"], "SyncToken": order["SyncToken"], "sparse": True}
        edit |= {"PrivateNote": f"{change['key']} withdrawn"} if slip.leaves_a_memo else {}
        if order["DocNumber"] in begun:
            if order["POStatus"] == "Closed" and not slip.lists_open_orders:
                api.quickbooks.save("PurchaseOrder", edit | {"POStatus": "Open"})
        elif wanted != order["Line"]:
            api.quickbooks.save("PurchaseOrder", edit | ({"Line": wanted} if wanted else {"POStatus": "Closed"}))
    if not slip.closes_first:
        withdraw()
