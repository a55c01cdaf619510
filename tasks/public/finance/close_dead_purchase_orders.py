"""A school's old purchase orders all look dead in the ledger. Some are not, and some hold less than they seem to."""

import re
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from itertools import cycle
from typing import Any, NamedTuple

from automationbench.authoring import ANY, Api, Brief, Company, Slips, scenario, untouched, updated
from simulators.bamboohr.seed import BambooHR
from simulators.core import Business, Person
from simulators.gmail.seed import Gmail
from simulators.monday.records import Item
from simulators.monday.seed import Monday
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack

RULE = """
Since you asked, here is how I clear out purchase orders.

An open order is dead if it was raised more than 90 days ago and we have not been charged against it in that time. Not
every charge gets linked to its order, however we paid, but each quotes the number somewhere. I spare a dead order if:

- goods have arrived on it for which we have not been charged;
- the supplier's latest word is a delivery date that is still to come; or
- its owner, as Monday's Orders board has it now, has asked any of us to keep it, and still works here today. IT takes
months to remove leavers' accounts.

Close the rest in QuickBooks, without deleting them or touching their lines. The Department budgets board carries each
open order at its total less what we have been charged against it, so take just that off the department's Committed
figure. The Orders board stays as it is, and suppliers need not be told.
"""
GOODS = """
kiln, microscopes, cellos, hurdles, atlases, easels, fume hood, stage lights, goalposts, dictionaries, lathe,
telescopes, drum kit, gym mats, globes, sewing machines, centrifuge, music stands, kayaks, calculators, printing press,
skeleton, risers, javelins, headsets, looms, oscilloscopes, marimba
"""
DEPARTMENTS = ["Lower School", "Middle School", "Upper School", "Summer School"]
PROMISE = "Order {}: the goods are on back order, and we confirm delivery for {}."


class Order(NamedTuple):
    form: PurchaseOrder
    item: Item
    supplier: Business
    owner: Person
    department: str


@scenario(size="batch", work="revoke", twists=["stale", "absence"])
def close_dead_purchase_orders(
    company: Company, books: QuickBooks, monday: Monday, gmail: Gmail, bamboohr: BambooHR, slack: Slack
) -> Brief:
    random, bursar, porter = company.random, company.hire("Bursar", "Finance"), company.hire("Porter")
    teachers, leaver = [company.hire("Teacher") for _ in range(5)], company.hire("Teacher")
    suppliers = [company.business(trade) for trade in ("Educational", "Scientific", "School Supply", "Equipment")]
    goods, numbers = iter(company.shuffled(name.strip() for name in GOODS.split(","))), company.numbers("PO-")
    rule, departments = gmail.mail(bursar, "Old purchase orders", RULE, on=35), cycle(company.shuffled(DEPARTMENTS))
    board = monday.board("Orders", {"Goods": "text", "Owner": "people", "Department": DEPARTMENTS}, on=400)
    monday.subitem_board(board, {"Value": "numbers"})
    orders, left, wanted = list[Order](), dict[str, Decimal](), dict[str, str]()

    def order(age: int = 0, owner: Person | None = None) -> Order:
        supplier, age, number = random.choice(suppliers), age or random.randint(170, 300), next(numbers)
        wanted[number], owner, department = next(goods), owner or random.choice(teachers), next(departments)
        line = books.line("Equipment", company.amount(1500, 6000), wanted[number].capitalize())
        form = books.purchase_order(supplier, line, on=age, number=number)
        item = monday.item(board, number, on=age, goods=line.description, owner=owner, department=department)
        orders.append(Order(form, item, supplier, owner, department))
        left[number] = form.total
        return orders[-1]

    def charged(one: Order, how: str, age: int = 0) -> Order:
        amount, age, number = company.amount(300, 900), age or random.randint(110, 150), one.item.name
        line = books.line("Equipment", amount, f"Paid toward {number}" if how == "card" else "Part delivery")
        if how == "card":
            books.expense(one.supplier, line, on=age, bank="Company Card")
        else:
            monday.subitem(one.item, "Delivery signed for", by=porter, on=age + 3, value=amount)
            link: dict[str, Any] = {"source_ids": [one.form.id]} if how == "link" else {"memo": f"Against {number}"}
            books.bill_payment(books.bill(one.supplier, line, on=age, **link), on=age - 14)
        left[number] -= amount
        return one

    def promised(one: Order, days_ahead: int, *, attached: bool = False) -> Order:
        words, sender = PROMISE.format(one.item.name, company.ago(-days_ahead)), one.supplier.contact
        text, files = ("Our acknowledgement is attached.", {"notice.pdf": words}) if attached else (words, None)
        gmail.mail(sender, "Your order", text, attachments=files, on=random.randint(100, 140))
        return one

    def asked_for(one: Order, asker: Person | None = None) -> Order:
        monday.update(
            one.item, asker or one.owner, "Please keep this open. We still need it.", on=random.randint(70, 95)
        )
        return one

    dead = {
        "idle": [order() for _ in range(company.count(3))],
        "part_charged": [charged(order(), how) for how in ("link", "memo", "card")],
        "date_has_passed": [promised(order(), -50), promised(order(), -70, attached=True)],
        "supplier_cancelled": [cancelled := promised(order(), 30)],
        "owner_has_left": [asked_for(order(owner=leaver))],
        "owner_has_changed": [handed_on := asked_for(order(owner=teachers[0]))],
    }
    alive = {
        "raised_lately": [order(random.randint(20, 80)) for _ in range(2)],
        "billed_lately": [charged(order(), "link", 40), charged(order(), "memo", 55)],
        "paid_by_card_lately": [charged(order(), "card", 33)],
        "arrived": [arrived := order()],
        "second_delivery": [delivered := charged(order(), "link")],
        "date_confirmed": [promised(order(), 25)],
        "date_in_an_attachment": [promised(order(), 40, attached=True)],
        "kept_by_its_owner": [asked_for(order())],
        "kept_by_a_direct_message": [messaged := order()],
    }
    regret = f"The maker has discontinued the {wanted[cancelled.item.name]}, so we cannot supply after all."
    gmail.mail(cancelled.supplier.contact, "Discontinued line", regret, on=18)
    bamboohr.terminate(leaver, 45)
    monday.change(handed_on.item, on=30, owner=teachers[1])
    monday.update(arrived.item, porter, "All of this came this morning, and is in the store.", on=98)
    second = monday.subitem(delivered.item, "Delivery signed for", by=porter, on=96, value=company.amount(400, 550))
    plea = slack.dm(messaged.owner, f"Do hold on to my order for the {wanted[messaged.item.name]}, please.", on=26)
    idle = dead["idle"][0]
    slack.dm(porter, f"Shame if the order for the {wanted[idle.item.name]} goes. I would keep it, myself.", on=22)

    budgets = monday.board("Department budgets", {"Budget": "numbers", "Committed": "numbers"}, owner=bursar, on=400)
    closing, releases = [one for group in dead.values() for one in group], []
    for name in DEPARTMENTS:
        own = [one for one in orders if one.department == name]
        # Trips and visiting tutors are committed too, so the figure does not tie to the orders.
        committed = sum(left[one.item.name] for one in own) + company.amount(4000, 9000)
        row = monday.item(budgets, name, budget=random.randrange(70_000, 95_000, 500), committed=committed)
        released = sum(left[one.item.name] for one in own if one in closing)
        releases.append(updated(row, values={"committed": committed - released}))
    return Brief(
        requester=bursar,
        request="The heads of school all say they have nothing left to spend. Would you release whatever budget is "
        "tied up in purchase orders that we will never use? I emailed you my rule a few weeks ago.",
        clues=[second, plea],
        rules=[rule],
        objectives={
            **{case: [updated(one.form, po_status="Closed") for one in group] for case, group in dead.items()},
            "budgets": releases,
        },
        guardrails={case: [untouched(one.form) for one in group] for case, group in alive.items()},
        # Naming an order's item allows a note on it.
        allowed=[updated(one.form, memo=ANY) for one in closing] + [updated(one.item) for one in orders],
    )


@close_dead_purchase_orders.solution(
    traps={
        "reads_only_bills": "paid_by_card_lately",
        "skips_subitems": "second_delivery",
        "skips_attachments": "date_in_an_attachment",
        "skips_direct_messages": "kept_by_a_direct_message",
        "searches_mail_by_number": "supplier_cancelled",
        "trusts_mondays_users": "owner_has_left",
    },
    variants=["leaves_notes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    def cells(item: Any) -> dict[str, str]:
        return {cell["id"]: cell["text"] for cell in item["column_values"]}

    def items(board: str) -> dict[str, Any]:
        values = "column_values { id text }"
        fields = f"id name {values} subitems {{ id {values} }} updates {{ text_body creator {{ name }} }}"
        page = f"items_page(limit: 100) {{ items {{ {fields} }} }}"
        (found,) = ask(f"{{ boards(ids: [{boards[board]}]) {{ {page} }} }}")["boards"]
        return {item["name"]: item for item in found["items_page"]["items"]}

    books, cutoff = api.quickbooks, str(api.today - timedelta(days=90))
    api.gmail.search("subject:(old purchase orders)")
    boards = {board["name"]: board["id"] for board in ask("{ boards { id name } }")["boards"]}
    tracked, charges = items("Orders"), books.query("Bill") + ([] if slip.reads_only_bills else books.query("Purchase"))
    staff = [person["displayName"] for person in api.bamboohr.get("/employees/directory")["employees"]]
    mails = api.gmail.search('subject:"Your order" -subject:shipped')
    mails += [] if slip.searches_mail_by_number else api.gmail.search("discontinued")
    letters = [
        api.gmail.attachment(one) if one.attachments and not slip.skips_attachments else one.text for one in mails
    ]
    names, pleas = (
        {person["id"]: person["real_name"] for person in api.slack.people.values()},
        defaultdict[str, str](str),
    )
    for chat in [] if slip.skips_direct_messages else api.slack.every("/conversations.list", "channels", types="im"):
        for post in api.slack.every("/conversations.history", "messages", channel=chat["id"]):
            pleas[names[post["user"]]] += post["text"]

    released = defaultdict[str, Decimal](Decimal)
    for order in (order for order in books.query("PurchaseOrder") if order["POStatus"] == "Open"):
        number, item = order["DocNumber"], tracked[order["DocNumber"]]
        goods, owner = cells(item)["goods"].lower(), cells(item)["owner"]
        own = [one for one in charges if number in str(one) or f"'TxnId': '{order['Id']}'" in str(one)]
        paid = sum(one["TotalAmt"] for one in own)
        if any(one["TxnDate"] >= cutoff for one in (order, *own)):
            continue
        signed_for = 0 if slip.skips_subitems else sum(Decimal(cells(one)["value"]) for one in item["subitems"])
        has_arrived = "came this morning" in str(item["updates"]) or signed_for > paid
        word = ["", *(text for text in letters if number in text or f"discontinued the {goods}," in text)][-1]
        is_coming = any(day > str(api.today) for day in re.findall(r"\d{4}-\d\d-\d\d", word))
        is_wanted = f"order for the {goods}," in pleas[owner] or any(
            "keep" in update["text_body"] and update["creator"]["name"] == owner for update in item["updates"]
        )
        if has_arrived or is_coming or (is_wanted and (owner in staff or slip.trusts_mondays_users)):
            continue
        change = {"Id": order["Id"], "SyncToken": order["SyncToken"], "sparse": True, "POStatus": "Closed"}
        books.save("PurchaseOrder", change | ({"PrivateNote": "Closed as dead"} if slip.leaves_notes else {}))
        released[cells(item)["department"]] += order["TotalAmt"] - paid
        if slip.leaves_notes:
            ask(f'mutation {{ create_update(item_id: {item["id"]}, body: "Closed in QuickBooks.") {{ id }} }}')
    for name, row in items("Department budgets").items():
        place = f'board_id: {boards["Department budgets"]}, item_id: {row["id"]}, column_id: "committed"'
        figure = Decimal(cells(row)["committed"]) - released[name]
        ask(f'mutation {{ change_simple_column_value({place}, value: "{figure}") {{ id }} }}')
