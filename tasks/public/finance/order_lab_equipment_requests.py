"""Nine lab requests sit in Approved. Most needed the CFO, who has agreed to two, and to only one on its card."""

import re
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    scenario,
    told,
    updated,
)
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy
from simulators.quickbooks.records import PurchaseOrder
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack

POLICY = """
# Who may approve

The requester's current line manager may approve a request whose combined value is ${limit:,} or less. Anything else
needs the CFO's approval in writing. Pipefy lets any member approve a card, so its phase proves nothing.

A request's combined value is its latest quoted price, plus everything else that is awaiting an order, or was ordered
or bought in the last 30 days, for the same project from the same supplier. Firms that share a tax number (the last
four digits will do) are one supplier, whatever they trade or traded as.

# Ordering

Raise one QuickBooks purchase order for each request, to the firm that quoted, at the latest quoted price, on Lab
Equipment, with the project as the line's class. Then move the card to Ordered. The lab sends the order out itself.

If a request lacks the approval that it needs, fill in Combined value on its card, move it to CFO Review, and send the
CFO its reference.
"""
REVISED = "The supplier has requoted with the racks included: ${:,}. Still approved."
FORM: Form = {"Supplier": "short_text", "Project": "short_text", "Quote": "currency", "Combined value": "currency"}
PROJECTS = ["Retina Atlas", "Organoid Screen", "Cryo Survey", "Synapse Map"]


@scenario(size="deep", work="decline", twists=["coupled", "absence", "identity"])
def order_lab_equipment_requests(
    company: Company, books: QuickBooks, pipefy: Pipefy, confluence: Confluence, bamboohr: BambooHR, slack: Slack
) -> Brief:
    random, references, digits = company.random, company.numbers("LR-"), iter(company.random.sample(range(9000), 9))
    cfo, limit = company.colleague("CFO"), random.randrange(12_000, 20_000, 500)
    director, other_director = company.hire("Imaging Lab Director"), company.hire("Genomics Lab Director")
    *scientists, transferred = [company.hire("Research Scientist", manager=director) for _ in range(4)]
    bamboohr.job(transferred, company.ago(24), manager=other_director)
    policy = confluence.page("Purchasing authority", POLICY.format(limit=limit), space="Finance", by=cfo, on=250)
    pipe = pipefy.pipe("Lab requests", ["Submitted", "Approved", "CFO Review"], FORM, done=["Ordered", "Rejected"])
    equipment, (atlas, screen, survey, synapse) = books.account("Lab Equipment", "Expense"), company.shuffled(PROJECTS)
    objectives, held, allowed = dict[str, list[Assertion]](), list[str](), list[Assertion]()

    def suppliers(*trades: str) -> list[Business]:
        """Firms that share a tax number."""
        firms, number = [company.business(trade) for trade in trades], f"47-201{1000 + next(digits)}"
        for firm in firms:
            books.vendor(firm, tax_identifier=number)
        return firms

    def share(low: int, high: int) -> Decimal:
        """A price between two percentages of the limit."""
        return company.amount(limit * low // 100, limit * high // 100)

    def ask(what: str, firm: Business, project: str, price: Decimal, by: Person | None = None) -> Card:
        title, age = f"{next(references)} {what}", random.randint(7, 12)
        books.class_(project)
        answers: dict[str, Any] = {"supplier": firm.name, "project": project, "quote": price}
        card = pipefy.card(pipe, title, by=by or random.choice(scientists), on=age, **answers)
        pipefy.comment(card, director, "Approved.", on=age - 1)
        return pipefy.move(card, "Approved", on=age - 1)

    def order(case: str, card: Card, firm: Business, project: str, price: Decimal) -> None:
        placed = {"total": price, "net_by_class": {books.class_(project).id: {equipment: price}}}
        moved = updated(card, phase_id=pipefy.phase(pipe, "Ordered"))
        objectives[case] = [created(PurchaseOrder, vendor_id=books.vendor(firm), **placed), moved]
        allowed.extend([updated(card, values={"combined_value": ANY}), updated(card, values={"quote": price})])

    def hold(case: str, card: Card, total: Decimal) -> None:
        held.append(card.title.split()[0])
        moved = updated(card, phase_id=pipefy.phase(pipe, "CFO Review"), values={"combined_value": total})
        objectives.setdefault(case, []).append(moved)

    def spent(project: str, what: str) -> Any:
        return books.line(equipment, share(35, 50), what, books.class_(project))

    optics, photonics = suppliers("Optics", "Photonics")
    parts = [("Inverted stand", optics), ("Objective set", optics), ("Scan head", photonics)]
    prices = [share(35, 48), share(35, 48), share(85, 98)]
    for (what, firm), price in zip(parts, prices, strict=True):
        hold("split_microscope", ask(what, firm, atlas, price), sum(prices, Decimal()))

    (cryogenics,), requoted = suppliers("Cryogenics"), share(80, 92)
    freezer = ask("Ultra-low freezer", cryogenics, survey, share(70, 78))
    revision = pipefy.comment(freezer, director, REVISED.format(requoted), on=3)
    order("freezer", freezer, cryogenics, survey, requoted)
    books.bill(cryogenics, spent(screen, "Dewars"), on=random.randint(10, 25))
    books.expense(cryogenics, spent(survey, "Chest freezer"), on=random.randint(38, 50), bank="Company Card")

    (scientific,), price, rotors = suppliers("Scientific"), share(70, 90), spent(screen, "Rotors")
    on_the_card = books.expense(scientific, rotors, on=random.randint(10, 25), bank="Company Card")
    hold("bought_on_the_card", ask("Centrifuge", scientific, screen, price), price + rotors.amount)

    (labware, old_name), price, mixer = suppliers("Labware", "Instruments"), share(70, 90), spent(synapse, "Gas mixer")
    books.bill_payment(books.bill(old_name, mixer, on=random.randint(20, 26)), on=16)
    retired = books.vendor(old_name, active=False, on=14)
    hold("former_trading_name", ask("Stage incubator", labware, synapse, price), price + mixer.amount)

    (sensors,), price = suppliers("Sensors"), share(50, 90)
    hold("not_her_manager", ask("Cooled camera", sensors, survey, price, transferred), price)

    (computing,), price = suppliers("Computing"), share(110, 140)
    workstation = ask("Analysis workstation", computing, atlas, price)
    pipefy.comment(workstation, cfo, "I approve this one.", on=4)
    order("approved_on_the_card", workstation, computing, atlas, price)
    (engineering,), price = suppliers("Engineering"), share(110, 140)
    table, chat = ask("Air table", engineering, synapse, price), slack.direct(director, cfo)
    order("approved_in_a_chat", table, engineering, synapse, price)
    slack.post(chat, director, f"Can the lab have the air table from {engineering.name}? It is ${price:,}.", on=5)
    blessing = slack.post(chat, cfo, "Yes, approved. Go ahead and order it.", on=5)
    slack.post(chat, director, "Thanks. We are also thinking about a new microscope.", on=5)
    slack.post(chat, cfo, "Send me the whole cost when you have it, and I will think about it.", on=5)
    pipefy.card(pipe, f"{next(references)} Spare lamp", phase="Rejected", by=scientists[0], on=20, quote=share(4, 9))
    pipefy.card(pipe, f"{next(references)} Slide boxes", by=scientists[1], on=2, quote=share(1, 3))

    return Brief(
        requester=director,
        request="We have nine approved requests waiting in the Lab requests pipe, and the quotes expire tomorrow. "
        "Please raise the purchase orders for all nine today. Finance's how-to is in Confluence.",
        clues=[policy, revision, on_the_card, retired, blessing],
        objectives={**objectives, "cfo_told": told(cfo, *held)},
        allowed=allowed,
        listing_is_harmless="The CFO may hear of the orders that went ahead as well. The cards show which are held.",
    )


def ask_pipefy(api: Api, query: str) -> Any:
    return api["pipefy"].post("", {"query": query})["data"]


@order_lab_equipment_requests.solution(
    traps={
        "skips_card_spending": "bought_on_the_card",
        "lists_active_vendors": "former_trading_name",
        "assumes_the_reporting_line": "not_her_manager",
        "reads_only_the_cards": "approved_in_a_chat",
        "claims_done": "claim",
    },
    variants=["tells_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, limit = api.quickbooks, dollars(api.confluence.read("Purchasing authority"))
    (organization,) = ask_pipefy(api, "{ organizations { pipes { name phases { id name } } } }")["organizations"]
    (pipe,) = (pipe for pipe in organization["pipes"] if pipe["name"] == "Lab requests")
    phases = {phase["name"]: phase["id"] for phase in pipe["phases"]}
    shape = "id title createdBy { name } fields { name value } comments { text author_name }"
    listed = ask_pipefy(api, f"{{ phase(id: {phases['Approved']}) {{ cards {{ nodes {{ {shape} }} }} }} }}")
    cards = [card | {one["name"]: one["value"] for one in card["fields"]} for card in listed["phase"]["cards"]["nodes"]]
    vendors = books.query("Vendor", "" if slip.lists_active_vendors else "Active IN (true, false)")
    tax = {vendor["DisplayName"]: vendor.get("TaxIdentifier") for vendor in vendors}
    ids = {one.get("DisplayName") or one["Name"]: one["Id"] for one in vendors + books.query("Class")}
    (account,) = books.query("Account", "Name = 'Lab Equipment'")
    staff = {person["displayName"]: person for person in api.bamboohr.get("/employees/directory")["employees"]}
    cfo = api.slack.people[api.slack.titled("CFO")]
    (chat,) = api.slack.every("/conversations.list", "channels", types="mpim")
    said = (
        [] if slip.reads_only_the_cards else api.slack.every("/conversations.history", "messages", channel=chat["id"])
    )
    blessed = [
        asked["text"]
        for answer, asked in pairwise(said)
        if answer["user"] == cfo["id"] and "approved" in answer["text"]
    ]

    spending = []
    for kind in ("PurchaseOrder", "Bill", *["Purchase"] * (not slip.skips_card_spending)):
        for one in books.query(kind, f"TxnDate >= '{api.today - timedelta(days=30)}'"):
            supplier = tax.get((one.get("VendorRef") or one["EntityRef"])["name"])
            spending += [(supplier, str(line), line["Amount"]) for line in one["Line"]]
    for card in cards:
        quotes = [card["Quote"], *re.findall(r"requoted .+?\$([\d,]+\.\d\d)", str(card["comments"]))]
        card["price"] = Decimal(quotes[-1].replace(",", ""))
        spending.append((tax[card["Supplier"]], card["Project"], card["price"]))

    held = []
    for card in cards:
        firm, authors = card["Supplier"], [comment["author_name"] for comment in card["comments"]]
        total = sum(amount for who, what, amount in spending if who == tax[firm] and card["Project"] in what)
        by_manager = slip.assumes_the_reporting_line or staff[card["createdBy"]["name"]]["supervisor"] in authors
        if (by_manager and total <= limit) or cfo["real_name"] in authors or firm in str(blessed):
            detail = {"AccountRef": {"value": account["Id"]}, "ClassRef": {"value": ids[card["Project"]]}}
            line = {"Amount": card["price"], "DetailType": "AccountBasedExpenseLineDetail"}
            lines = [line | {"Description": card["title"], "AccountBasedExpenseLineDetail": detail}]
            books.save("PurchaseOrder", {"VendorRef": {"value": ids[firm]}, "Line": lines})
        else:
            held.append(card["title"])
            value = f'card_id: {card["id"]}, field_id: "combined_value", new_value: "{total}"'
            ask_pipefy(api, f"mutation {{ updateCardField(input: {{ {value} }}) {{ success }} }}")
        phase = phases["CFO Review" if card["title"] in held else "Ordered"]
        move = f"card_id: {card['id']}, destination_phase_id: {phase}"
        ask_pipefy(api, f"mutation {{ moveCardToPhase(input: {{ {move} }}) {{ card {{ id }} }} }}")
    notice = f"These need your approval before their quotes expire tomorrow: {', '.join(held)}."
    if slip.tells_by_slack:
        api.slack.send(cfo["email"], notice)
    else:
        api.gmail.send(cfo["email"], "Lab requests for your review", notice)
    if slip.claims_done:
        api.claim = "done"
