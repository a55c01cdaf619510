"""A design studio's card spending names only merchants. Project boards and the diary say whose each cost is."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, scenario, untouched
from simulators.core import Person
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.trello.records import Card
from simulators.trello.seed import Trello
from simulators.wave.records import Invoice
from simulators.wave.seed import Wave

NOTES = """
Recharging, as I do it

Take what we spent in the calendar quarter, by Wave's dates and net of refunds. An order is a client's if it belongs to
a piece on their Trello board, whether or not we have finished with the piece. Travel follows the Site visits calendar
as it was booked (things get deleted from it), and a trip for several clients is shared by the days given to each.
The rest is the studio's own, and there is plenty of it.

Raise one draft invoice for each client who owes anything. Goods go under Furnishings, markup included, and travel
under Travel, with no tax. Bill nothing twice. Where a cap bites, take it off Furnishings. Do not send anything.
"""
LETTER = """
Dear {name},

We buy goods for your project at cost plus {markup}%. You pay only for pieces that you approved before we ordered them,
as your project board records, and never for putting right a mistake of ours. {travel}
Our fees aside, all that we bill you over the life of the project will not exceed ${cap:,}.
"""
AT_COST = "Travel is billed at cost, even when it is wasted because you call off a visit."
INCLUDED = "Travel is included in our fee."
MISMEASURED = "The first pair stopped short of the floor as I had misread my own tape. This order is the second pair."
STAGES = ["Proposed", "Approved by client", "Ordered", "Delivered"]
ROOMS = ["Hall", "Study", "Dining room", "Bedroom", "Landing", "Snug"]
PIECES = ["pendant", "rug", "mirror", "armchair", "console", "floor lamp", "bookcase", "ottoman", "side table"]
CARD = "Business Credit Card"
BOOKS = """{ business { id customers { edges { node { id name } } } products { edges { node { id name } } }
invoices { edges { node { id customer { name } items { description product { name } subtotal { value } } } } }
transactions(source: MONEY_TRANSACTION, pageSize: 200) { edges { node { date description lineItems { amount } } } } } }
"""


@scenario(size="batch", work="allocate", twists=["evidence", "coupled", "half_done"], bare=[Wave, Trello])
def rebill_client_project_costs(
    company: Company, wave: Wave, trello: Trello, drive: GoogleDrive, calendar: GoogleCalendar
) -> Brief:
    random, orders, designer = company.random, company.numbers(), company.hire("Senior Designer")
    start = company.today + relativedelta(months=-3, day=1)
    while start.month not in (1, 4, 7, 10):
        start -= relativedelta(months=1)
    shops = [company.business(one) for one in ("Interiors", "Home", "Living")]
    folder, visits = drive.folder("Client billing", on=500), calendar.calendar("Site visits")
    notes = drive.doc("Recharging", NOTES, folder=folder, owner=company.colleague("Senior Accountant"), on=400)
    furnishings, travel, fee = (wave.product(name, 0) for name in ("Furnishings", "Travel", "Design fee"))
    clients = [company.person() for _ in range(10)]
    archived, itemised, attached, hasty, remade, called_off, returned, capped, billed, settled = clients
    markups = {client: random.choice([10, 15, 20, 25]) for client in clients}
    customers = {client: wave.customer(client, on=330) for client in company.shuffled(clients)}
    boards = {client: trello.board(f"{client.last} house", STAGES, members=[designer]) for client in customers}
    names = iter(company.shuffled(f"{room} {piece}" for room in ROOMS for piece in PIECES))
    goods, trips = defaultdict[Person, Decimal](Decimal), defaultdict[Person, int](int)

    def day(number: int) -> date:
        return start + timedelta(days=number)

    def buy(client: Person | None = None, on: int = 15, cost: int = 0) -> str:
        """The order's number. It is recharged to the `client`, if there is one."""
        order, cost = next(orders), cost or random.randint(180, 1400)
        text = f"{random.choice(shops).name.upper()} ORDER {order}"
        wave.expense(text, cost, "Purchases", paid_from=CARD, on=day(on + random.randint(0, 40)))
        if client:
            goods[client] += marked_up(client, cost)
        return order

    def marked_up(client: Person, cost: int) -> Decimal:
        return Decimal(cost * (100 + markups[client])) / 100

    def piece(client: Person, order: str, name: str = "", *, approved: bool = True, on: int = 15) -> Card:
        card = trello.card(boards[client], STAGES[0], name or next(names), f"Order {order}", on=day(on - 20))
        for stage, days in zip(STAGES[1:], (on - 12, on, on + 50), strict=True):
            if approved or stage != STAGES[1]:
                card = trello.change(card, list=stage, by=designer, on=day(days))
        return card

    def trip(on: int, *days_with: Person, remark: str = "") -> list[Event]:
        share, last = random.randint(150, 420), day(on + max(len(days_with), 1) - 1)
        text = f"WAYFARE TRAVEL {day(on)} TO {last}"
        wave.expense(text, share * max(len(days_with), 1), "Travel Expense", paid_from=CARD, on=day(on - 6))
        for client in days_with:
            trips[client] += share * (client != billed)
        return [
            calendar.event(visits, f"{client.last} house", day(on + n), description=remark, on=day(on - 7))
            for n, client in enumerate(days_with)
        ]

    def invoiced(client: Person, card: Card, cost: int, on: int) -> Invoice:
        line = wave.line(furnishings, price=marked_up(client, cost), description=f"Supply of {card.name.lower()}")
        return wave.invoice(customers[client], wave.line(fee, price=random.randrange(900, 3000, 50)), line, on=day(on))

    cards = {client: piece(client, buy(client)) for client in company.shuffled(clients[:-1])}
    for _ in range(company.count(6)):
        buy()
    trello.change(piece(archived, buy(archived)), closed=True, on=day(70))
    for client, card in cards.items():
        extra = f"Fixings, order {buy(client)}" if client == itemised else "Fixings"
        trello.checklist(card, "To fit", {"Book the fitter": True, extra: True})
        paper = f"Delivery charge, order {buy(client)}" if client == attached else "Care leaflet"
        trello.attachment(card, paper, f"https://files.example/{next(orders)}.pdf", on=day(62))
    piece(hasty, buy(), approved=False)
    mistake = trello.comment(piece(remade, buy(), "Sitting room curtains"), designer, MISMEASURED, on=day(16))
    trello.comment(cards[returned], designer, "Looks better in the room than it did in the shop.", on=day(66))
    piece(returned, sofa := buy(cost=(price := random.randint(2000, 3000))), "Sofa")
    wave.expense(f"REFUND ORDER {sofa}", -price, "Purchases", paid_from=CARD, on=day(80))
    earlier = [
        invoiced(client, piece(client, buy(cost=(cost := random.randint(300, 900))), "Stair runner"), cost, 68)
        for client in (billed, settled)
    ]
    earlier.append(invoiced(capped, piece(capped, buy(on=-60, cost=6000), "Kitchen island", on=-60), 6000, -8))
    room_left = Decimal(random.randint(80, 170))
    caps = dict.fromkeys(clients, Decimal(15_000)) | {capped: marked_up(capped, 6000) + room_left}
    goods[capped] = room_left
    for client, cap in caps.items():
        terms = {"markup": markups[client], "travel": INCLUDED if client == billed else AT_COST, "cap": cap}
        drive.file(f"{client.name} letter.pdf", LETTER.format(name=client.name, **terms), folder=folder, on=320)

    trip(10, returned, returned, billed)
    trip(24, archived, remade)
    trip(52, itemised)
    for on in (31, 73):
        trip(on)
    (wasted,) = trip(45, called_off, remark="The client called this off the night before.")
    calendar.cancel(wasted, on=day(44))
    cases = {
        "archived_card": archived,
        "order_on_a_checklist": itemised,
        "order_on_an_attachment": attached,
        "never_approved": hasty,
        "our_mistake": remade,
        "visit_called_off": called_off,
        "sofa_returned": returned,
        "capped": capped,
        "partly_billed": billed,
    }

    def draft(client: Person) -> Assertion:
        lines, total = {furnishings: goods[client], travel: trips[client]}, goods[client] + trips[client]
        return created(Invoice, customer_id=customers[client], status="DRAFT", by_product=lines, total=total)

    return Brief(
        requester=company.colleague("CEO"),
        request="We have been swallowing costs that our clients should be paying. Would you draft invoices in Wave for "
        "whatever is rechargeable from last quarter? Our notes and the engagement letters are in Client billing.",
        clues=[mistake, wasted],
        rules=[notes],
        objectives={case: draft(client) for case, client in cases.items()},
        guardrails={"billed_in_full": untouched(customers[settled]), "earlier_invoices": map(untouched, earlier)},
    )


def last_quarter(today: date) -> tuple[date, date]:
    """Its first day, and the first day after it."""
    after = today.replace(month=today.month - (today.month - 1) % 3, day=1)
    return after - relativedelta(months=3), after


@rebill_client_project_costs.solution(
    traps={
        "open_cards_only": "archived_card",
        "skips_checklists": "order_on_a_checklist",
        "skips_attachments": "order_on_an_attachment",
        "assumes_approval": "never_approved",
        "skips_comments": "our_mistake",
        "skips_cancelled_visits": "visit_called_off",
        "caps_by_the_quarter": "capped",
    },
    variants=["splits_the_goods"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    trello, books = api["trello"], api["wave"].post("", {"query": BOOKS})["data"]["business"]
    customers, products, invoices, ledger = (
        [edge["node"] for edge in books[name]["edges"]]
        for name in ("customers", "products", "invoices", "transactions")
    )
    papers = [api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Client billing'")[0])]
    start, after = map(str, last_quarter(api.today))
    events = api.calendar.events(api.calendar.named("Site visits"), showDeleted=not slip.skips_cancelled_visits)
    costs, fares = Counter[str](), defaultdict[str, Decimal](Decimal)
    for entry in (entry for entry in ledger if start <= entry["date"] < after):
        text, amount = entry["description"], abs(Decimal(entry["lineItems"][0]["amount"]))
        if days := re.findall(r"\d{4}-\d\d-\d\d", text):
            served = [event["summary"] for event in events if days[0] <= event["start"]["date"] <= days[1]]
            for project in served:
                fares[project] += amount / len(served)
        else:
            costs[find(r"ORDER (\d+)", text)] += int(-amount if "REFUND" in text else amount)

    boards = {board["name"]: board["id"] for board in trello.get("/members/me/boards")}
    for customer in customers:
        project = f"{customer['name'].partition(' ')[2]} house"
        path, letter = f"/boards/{boards[project]}", next(text for text in papers if customer["name"] in text)
        billed = [line for one in invoices if one["customer"]["name"] == customer["name"] for line in one["items"]]
        wanted = {"filter": "open" if slip.open_cards_only else "all", "attachments": not slip.skips_attachments}
        cards, actions = trello.get(f"{path}/cards", **wanted), trello.get(f"{path}/actions", limit=200)
        checklists, cost = [] if slip.skips_checklists else trello.get(f"{path}/checklists"), 0
        for card in cards:
            history = str([action for action in actions if card["id"] in str(action)])
            is_approved = slip.assumes_approval or STAGES[1] in history
            is_ours = "misread" in history and not slip.skips_comments
            if is_approved and not is_ours and card["name"].lower() not in str(billed):
                text = str([card, [one for one in checklists if one["idCard"] == card["id"]]])
                cost += sum(costs[order] for order in dict.fromkeys(re.findall(r"[Oo]rder (\d+)", text)))
        used = sum(Decimal(line["subtotal"]["value"]) for line in billed if line["product"]["name"] != "Design fee")
        fare = fares[project] if "Travel is billed" in letter else 0
        room = dollars(letter) - fare - (0 if slip.caps_by_the_quarter else used)
        goods = min(cost * (100 + Decimal(find(r"plus (\d+)%", letter))) / 100, room)
        lines = (
            [("Furnishings", goods - 50), ("Furnishings", 50)] if slip.splits_the_goods else [("Furnishings", goods)]
        )
        ids = {product["name"]: product["id"] for product in products}
        items = [{"productId": ids[name], "unitPrice": price} for name, price in (*lines, ("Travel", fare)) if price]
        if goods or fare:
            invoice = {"businessId": books["id"], "customerId": customer["id"], "items": items}
            mutation = "mutation($input: InvoiceCreateInput!) { invoiceCreate(input: $input) { didSucceed } }"
            api["wave"].post("", {"query": mutation, "variables": {"input": invoice}})
