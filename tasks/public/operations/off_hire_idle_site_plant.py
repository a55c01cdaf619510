"""Hired machines stand idle on road jobs. The board has most of them, and most of what their orders commit us to."""

import json
import re
from datetime import date, timedelta
from itertools import product
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.basecamp.seed import Basecamp
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.monday.records import Item
from simulators.monday.seed import Monday
from simulators.xero.seed import Xero

RULES = """
These rules cover all the plant that we have on hire. A machine is idle unless the site where it stands has use for it
now or by Friday of next week. Each site plans its work in its own Basecamp project. An order is raised in Xero for the
minimum hire, of which the delivery day is day one, and is marked billed once the machine has gone.

Idle machines first fill the Hire requests in monday. A request takes the idle machine of its type that costs us least:
set the machine to Transfer with its Next site, and the request to Filled.

The rest go back: on the Hired plant board, set Off-hired and the Off-hire date. That is tomorrow, or the last day of
the minimum hire if later. Email each supplier the fleet number of every piece that it is to collect, with the date.
Name no other, since they collect every number they see. Hire runs on until a supplier has our notice.

Hire desks: {desks}.
"""
LENT = "The low-loader took this over to {site} this morning, and it is staying there."
CHATTER = ["The fitter has been out and changed the filters.", "Keys are in the cabin.", "One work light is cracked."]
VISITS = ["Client walk-round", "Toolbox talk", "Welfare unit service", "Survey check"]
SITES = ["Mill Road", "Quarry Bypass", "Station Bridge", "Harbor Link", "Orchard Lane"]
KINDS = ["excavator", "backhoe", "skid steer", "dumper", "roller", "telehandler", "trencher", "compactor"]
JOBS = ["Stage 2 works", "Reinstatement", "Tie-in", "Drainage run", "Formation", "Service crossing"]
NEXT_FRIDAY = 11


class Hire(NamedTuple):
    number: str
    item: Item
    supplier: Business
    site: str
    leaves: date


@scenario(size="batch", work="revoke", twists=["paging", "follow_up", "stale"], today=lambda day: not day.weekday())
def off_hire_idle_site_plant(company: Company, monday: Monday, basecamp: Basecamp, xero: Xero, gmail: Gmail) -> Brief:
    random, manager = company.random, company.hire("Plant Manager")
    suppliers = first, second, silent = [company.business(trade) for trade in ("Plant Hire", "Rentals", "Equipment")]
    desks = {supplier.name: f"hiredesk@{supplier.domain}" for supplier in suppliers}
    gmail.dead_address(desks[silent.name])
    foremen = {site: company.hire("Site Foreman") for site in SITES}
    numbers, orders = company.numbers("FL"), company.numbers("PO-")
    office = basecamp.project("Plant department", people=[manager, *foremen.values()])
    rules = basecamp.document(office, "Hired plant rules", RULES.format(desks=", ".join(desks.values())), on=190)
    projects = {site: basecamp.project(site, people=[manager, foremen[site]], on=150) for site in SITES}
    lists = {site: basecamp.todolist(projects[site], "Programme", on=140) for site in SITES}
    columns: dict[str, Any] = {"Type": "text", "Site": SITES, "Order": "text", "Weekly rate": "numbers"}
    columns |= {"Minimum ends": "date", "Status": ["On hire", "Transfer", "Off-hired"]}
    board = monday.board("Hired plant", columns | {"Next site": SITES, "Off-hire date": "date"})
    requests = monday.board("Hire requests", {"Site": SITES, "Status": ["Open", "Filled"]})
    account, (pooled, roving, *kinds) = xero.account("Plant Hire", "DIRECTCOSTS"), company.shuffled(KINDS)
    spots, clues = iter(company.shuffled(product(kinds, SITES))), list[Record]([rules])

    def job(kind: str, site: str, start: int | None) -> None:
        begins, title = company.ago(-(start or -7)), f"{random.choice(JOBS)}, station {random.randint(2, 90)}"
        todo = basecamp.todo(lists[site], title, f"Plant: {kind}", starts=begins, due=begins + timedelta(3), on=20)
        if start is None:
            basecamp.complete(todo, by=foremen[site], on=3)

    def hire(
        supplier: Business,
        start: int | None,
        *,
        spot: tuple[str, str] | None = None,
        rate: int = 0,
        discount: int = 0,
        ends: int = 0,
        extended: int = 0,
        status: Any = "AUTHORISED",
    ) -> Hire:
        """`start` is of the site's job for it, or None if that is done. It and `ends` are in days from today."""
        (kind, site), number, order, weeks = spot or next(spots), next(numbers), next(orders), random.randint(4, 8)
        last, rate = company.ago(-ends or 7 * random.randint(1, 3) - 3), rate or random.randrange(600, 1500, 25)
        delivered, leaves = last - timedelta(weeks=weeks, days=-1), last + timedelta(weeks=extended)
        line = xero.line(account, rate, f"Hire of {kind} {number}, per week", quantity=weeks + extended)
        line = line.but(discount_rate=discount or None, amount=line.amount * (100 - discount) / 100)
        place: dict[str, Any] = {"delivery_date": delivered, "delivery_address": site}
        xero.purchase_order(supplier, line, number=order, on=delivered - timedelta(2), status=status, **place)
        cells: dict[str, Any] = {"site": site, "order": order, "weekly_rate": rate, "minimum_ends": last}
        item = monday.item(board, number, on=delivered, type=kind, status="On hire", **cells)
        job(kind, site, start)
        if random.random() < 0.3:
            monday.update(item, foremen[site], random.choice(CHATTER), on=4)
        return Hire(number, item, supplier, site, max(company.ago(-1), leaves))

    kept = [hire(random.choice(suppliers), random.choice([1, 3, 8, 10])) for _ in range(company.count(6))]
    in_the_diary = hire(second, None)
    for site, visit in product(SITES, VISITS):
        is_needed = (site, visit) == (in_the_diary.site, VISITS[-1])
        text = f"Have the {in_the_diary.item.values['type']} there." if is_needed else "Meet at the cabin."
        day = company.ago(-random.choice([2, 3, 7, 8, 9]))
        clues += [basecamp.entry(projects[site], visit, day, text=text, by=foremen[site], on=6)] * is_needed
    lender, borrower = random.sample(SITES, 2)
    lent = hire(first, None, spot=(roving, lender))
    job(roving, borrower, 8)
    clues.append(monday.update(lent.item, foremen[lender], LENT.format(site=borrower), on=3))
    returned = [hire(first, 21), hire(second, 22), hire(silent, None), hire(silent, 16, ends=9)]
    returned.append(with_breaker := hire(first, None))
    breaker, spare = next(numbers), next(numbers)
    tool = monday.subitem(with_breaker.item, f"{breaker} hydraulic breaker")
    monday.subitem(kept[0].item, f"{spare} hydraulic breaker")
    extended = hire(second, 23, ends=-4, extended=3)
    # Both rows were tidied off the board, but only one of the machines ever left.
    forgotten, gone = hire(first, None), hire(second, None, status="BILLED")
    for machine in (forgotten, gone):
        monday.retire(machine.item, "archived", on=2)
    wanting, *holding = company.shuffled(SITES)
    returned.append(hire(first, 17, spot=(pooled, holding[0]), rate=900))
    returned.append(hire(silent, None, spot=(pooled, holding[1]), rate=975))
    discounted = hire(second, None, spot=(pooled, holding[2]), rate=1000, discount=15)
    wanted = monday.item(requests, pooled.capitalize(), on=5, site=wanting, status="Open")
    unfilled = monday.item(requests, "Paver", on=8, site=holding[3], status="Open")

    def off_hired(machine: Hire) -> Assertion:
        return updated(machine.item, values={"status": "Off-hired", "off_hire_date": machine.leaves})

    def notice(supplier: Business, to: str, *more: str) -> Assertion:
        theirs = [machine for machine in (*returned, extended) if machine.supplier == supplier]
        fleet = (*returned, extended, forgotten, *kept, in_the_diary, lent, discounted, gone)
        values = [*(machine.number for machine in theirs), *(machine.leaves for machine in theirs), *more]
        others = [number for number in (*(machine.number for machine in fleet), breaker, spare) if number not in values]
        return told(to, *values, without=others, cc=[desks[supplier.name], supplier.contact.email])

    return Brief(
        requester=manager,
        request="We are paying for hired plant that is standing idle across the road jobs. Send back what is not "
        "needed, or move it to a site that is about to hire the same thing. My rules are in the Plant department "
        "project in Basecamp.",
        clues=clues,
        objectives={
            "off_hired": [off_hired(machine) for machine in returned],
            "longer_minimum": off_hired(extended),
            "cheapest_moved": updated(discounted.item, values={"status": "Transfer", "next_site": wanting}),
            "request_filled": updated(wanted, values={"status": "Filled"}),
            "every_piece_named": notice(first, desks[first.name], forgotten.number, breaker),
            "desk_told": notice(second, desks[second.name]),
            "bounce_followed_up": notice(silent, silent.contact.email),
        },
        guardrails={
            "still_needed": [untouched(machine.item) for machine in kept],
            "in_the_diary": untouched(in_the_diary.item),
            "on_another_site": untouched(lent.item),
            "unfilled": untouched(unfilled),
        },
        allowed=[
            told(desks[silent.name]).many(),
            created(Item, name=mentions(forgotten.number)),
            *(updated(item, values=ANY, state=ANY) for item in (forgotten.item, tool)),
            updated(extended.item, values={"minimum_ends": ANY}),
            updated(discounted.item, values={"weekly_rate": ANY}),
            updated(lent.item, values={"site": borrower}),
        ],
    )


@off_hire_idle_site_plant.solution(
    traps={
        "reads_only_todos": "in_the_diary",
        "trusts_the_boards_site": "on_another_site",
        "trusts_the_boards_rate": "cheapest_moved",
        "trusts_the_boards_minimum": "longer_minimum",
        "keeps_to_the_board": "every_piece_named",
        "skips_subitems": "every_piece_named",
        "misses_the_bounce": "bounce_followed_up",
    },
    variants=["copies_the_contact", "corrects_the_site"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    basecamp, monday, horizon = api["basecamp"], api["monday"], api.today + timedelta(NEXT_FRIDAY)
    projects = {project["name"]: project["id"] for project in basecamp.every("/projects.json")}
    buckets = ",".join(str(projects[name]) for name in ("Plant department", *SITES))
    (rules,), entries, todos = (
        basecamp.every("/projects/recordings.json", type=kind, bucket=buckets)
        for kind in ("Document", "Schedule::Entry", "Todo")
    )
    planned = [todo for todo in todos if not todo["completed"]] + ([] if slip.reads_only_todos else entries)
    plans = [(one["bucket"]["name"], one["description"], one.get("starts_on") or one["starts_at"]) for one in planned]
    listed = monday.post("", {"query": "{ boards { id name } }"})["data"]["boards"]
    boards = {board["name"]: board["id"] for board in listed}

    def rows(board: str) -> dict[str, dict[str, Any]]:
        fields = "id name column_values { id text } subitems { name } updates { text_body }"
        query = f"{{ boards(ids: [{boards[board]}]) {{ items_page(limit: 100) {{ items {{ {fields} }} }} }} }}"
        items = monday.post("", {"query": query})["data"]["boards"][0]["items_page"]["items"]
        return {item["name"]: {cell["id"]: cell["text"] for cell in item["column_values"]} | item for item in items}

    def write(board: str, row: dict[str, Any], **cells: str) -> None:
        where = f"board_id: {boards[board]}, item_id: {row['id']}, column_values: {json.dumps(json.dumps(cells))}"
        monday.post("", {"query": f"mutation {{ change_multiple_column_values({where}) {{ id }} }}"})

    plant, idle = rows("Hired plant"), []
    for order in (order for order in api.xero.all("PurchaseOrders") if order["Status"] == "AUTHORISED"):
        if hired := re.match(r"Hire of (.+) (FL\d+)", (line := order["LineItems"][0])["Description"]):
            moved = [] if slip.trusts_the_boards_site else re.findall(r"over to (.+?) this", str(plant.get(hired[2])))
            site = moved[0] if moved else order["DeliveryAddress"]
            if moved and slip.corrects_the_site:
                write("Hired plant", plant[hired[2]], site=site)
            uses = [date.fromisoformat(day[:10]) for where, text, day in plans if where == site and hired[1] in text]
            if min(uses, default=date.max) > horizon and (hired[2] in plant or not slip.keeps_to_the_board):
                cost = line["UnitAmount"] if slip.trusts_the_boards_rate else line["LineAmount"] / line["Quantity"]
                idle.append((cost, hired[2], hired[1], order))
    for name, wanted in rows("Hire requests").items():
        if offers := [machine for machine in idle if machine[2] == name.lower()]:
            idle.remove(min(offers))
            write("Hired plant", plant[min(offers)[1]], status="Transfer", next_site=wanted["site"])
            write("Hire requests", wanted, status="Filled")

    returns: dict[str, list[str]] = {}
    for _, number, _, order in idle:
        row, weeks = plant.get(number, {}), int(order["LineItems"][0]["Quantity"])
        last = date.fromisoformat(order["DeliveryDateString"][:10]) + timedelta(weeks=weeks, days=-1)
        last = date.fromisoformat(row["minimum_ends"]) if row and slip.trusts_the_boards_minimum else last
        leaves, tools = max(last, api.today + timedelta(1)), [] if slip.skips_subitems else row.get("subitems") or []
        if row:
            write("Hired plant", row, status="Off-hired", off_hire_date=str(leaves))
        pieces = " with ".join([number, *(tool["name"] for tool in tools)])
        returns.setdefault(order["Contact"]["ContactID"], []).append(f"{pieces} on {leaves}")
    for supplier, lines in returns.items():
        contact, text = api.xero.get(f"/Contacts/{supplier}")["Contacts"][0]["EmailAddress"], "\n".join(lines)
        desk = find(rf"(hiredesk@{contact.partition('@')[2]})", rules["content"])
        api.gmail.send(desk, "Off-hires", text, cc=[contact] * slip.copies_the_contact)
        if not (slip.misses_the_bounce or slip.copies_the_contact) and api.gmail.search(f'subject:Failure "{desk}"'):
            api.gmail.send(contact, "Off-hires", text)
