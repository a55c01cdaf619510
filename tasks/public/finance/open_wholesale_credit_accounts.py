"""Twenty cafés ask a roaster for credit. Their forms all look alike, and what else is known of them does not."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    scenario,
    updated,
)
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.notion.seed import Notion
from simulators.pipefy.seed import Form, Pipefy
from simulators.shopify.seed import Shopify
from simulators.xero.parts import ContactPerson
from simulators.xero.records import Contact
from simulators.xero.seed import Xero

RULES = """
Only the Controller may vary these rules, and does not always rewrite them after doing so. The first that fits decides.

1. Existing account: the business has terms with us already. A new branch shares them, so only its card moves.
2. Prepay only: any of its owners was one of the people on an account on which we wrote off a debt.
3. Awaiting references: we lack an emailed reference from one or both of its referees. One from a firm that shares an
owner with the applicant is no reference. We buy from most of these firms ourselves, so go by all that we have on them.
4. Prepay only: it has paid us less than ${least} for Shopify orders. Count only money that we received and kept,
whatever the shop's totals say. Refunds are not that, and nor are gift cards, which we hand out and never sell.
5. Approved: any other. Its credit limit is what it has paid us, counted in that way and rounded down to a whole $100.

Terms are 30 days from the invoice date for a business that has traded for 2 years, and otherwise 14.

Move each card to its phase, and fill in the limit only if it is approved. An approved business has one Xero contact,
under its business name and email address, with its sales terms set. Add the tag `net-30` or `net-14` to its customer
in Shopify. Pipefy writes to the applicant, so we do not.
"""
REFERENCE = "{} has an account with us and pays on time. We are glad to recommend them."
SHARED = "{1} owns half of this firm, so we know {0} well. They always pay on time."
BOUGHT = "The founders have retired and sold the firm to {}. Same drivers, same bank account."
TRADES = ["Cafe", "Espresso", "Coffee House", "Tea Rooms", "Kitchen", "Deli"]
REFEREES = ["Dairy", "Bakery", "Packaging", "Produce", "Creamery", "Linen"]
OUTCOMES = ["Approved", "Prepay only", "Existing account"]
WAITING, BAG = "Awaiting references", 95
FORM: Form = {
    "Business name": "short_text",
    "Owners": "short_text",
    "Email": "email",
    "Trading since": "date",
    "First referee": "short_text",
    "Second referee": "short_text",
    "Limit requested": "currency",
}
CASES = {
    "Approved": [
        "young",
        "in_its_third_year",
        "promised_sixty_days",
        "known_to_xero",
        "reference_in_spam",
        "part_refunded",
        "gift_card_noted",
        "gift_card_unremarked",
    ],
    "Prepay only": ["owner_written_off", "partner_written_off", "small_spend", "mostly_refunded"],
    WAITING: ["one_reference", "no_references", "other_referee", "referee_shares_owner", "referee_was_bought"],
    "Existing account": ["second_branch"],
}


@scenario(size="batch", work="provision", twists=["absence", "authority"])
def open_wholesale_credit_accounts(
    company: Company, pipefy: Pipefy, xero: Xero, shopify: Shopify, gmail: Gmail, notion: Notion
) -> Brief:
    random, controller, seller = company.random, company.colleague("Controller"), company.colleague("Head of Sales")
    text = RULES.format(least=random.randrange(600, 850, 50))
    rules = notion.page("Trade credit rules", text, by=controller, on=300)
    stricter = "Make that 3 years, for every application that we have yet to decide."
    clues: list[Record] = [rules, notion.comment(notion.block(rules, "Terms are"), controller, stricter, on=40)]
    notion.comment(notion.block(rules, "Awaiting"), seller, "One reference should do from now on.", on=25)
    pipe = pipefy.pipe("Trade applications", ["To decide", WAITING], FORM, done=OUTCOMES)
    pipefy.field(pipefy.phase(pipe, "To decide"), "Credit limit", "currency")
    pipefy.pipe("Grinder loans", ["On loan"], {"Serial": "short_text"}, done=["Returned"])
    (beans,) = shopify.product("House espresso, 5 lb", BAG, stock=400, on=850)
    referees, bad_debts = [company.business(trade) for trade in REFEREES], xero.account("Bad Debts", "EXPENSE")
    for firm in referees:
        xero.bill(firm, company.amount(150, 600), on=random.randint(40, 90), status="PAID")
    xero.note(xero.contact(referees[0]), "Delivers on Tuesdays now, to the side door.", on=130)

    def written_off(firm: Business, **fields: Any) -> None:
        debt = xero.invoice(firm, company.amount(900, 2400), on=390)
        credit = xero.credit_note(firm, xero.line(bad_debts, debt.total, "Ceased trading"), on=240)
        xero.allocate(credit, debt, on=240)
        xero.contact(firm, on=230, **fields)

    cases = [(case, phase) for phase, names in CASES.items() for case in names]
    cases += [("sound", "Approved")] * company.count(2)
    related = {"referee_shares_owner": referees[2], "referee_was_bought": referees[4]}
    objectives = defaultdict[str, list[Assertion]](list)
    for case, phase in company.shuffled(cases):
        cafe, partner, age = company.business(random.choice(TRADES)), company.person(), random.randint(8, 20)
        second = related.get(case) or random.choice(referees)
        first, unnamed = random.sample([firm for firm in referees if firm is not second], 2)
        months = {"young": 14, "in_its_third_year": 30}.get(case, random.randint(42, 110))
        answers: dict[str, Any] = {
            "business_name": cafe.name,
            "owners": f"{cafe.contact.name}, {partner.name}",
            "email": cafe.contact.email,
            "trading_since": company.ago(30 * months + random.randint(0, 29)),
            "first_referee": first.name,
            "second_referee": second.name,
            "limit_requested": random.randrange(4000, 9000, 500),
        }
        title = f"{cafe.name}, {cafe.street}"
        card = pipefy.card(pipe, title, on=age, **answers)
        writers = {"one_reference": [first], "no_references": [], "other_referee": [first, unnamed]}
        for firm in writers.get(case, [first, second]):
            labels = ["SPAM"] if case == "reference_in_spam" and firm is second else None
            wording = SHARED if case == "referee_shares_owner" and firm is second else REFERENCE
            text = wording.format(cafe.name, partner.name)
            mail = gmail.mail(firm.contact, "Trade reference", text, on=age - 3, labels=labels)
            clues += [mail] if labels else []

        tags = ["cafe", "net-30"] if case == "second_branch" else ["cafe"]
        customer = shopify.customer(cafe, tags=tags, on=random.randint(200, 400))
        bags = random.randint(2, 4) if case == "small_spend" else random.randint(14, 30)
        order = shopify.order(customer, (beans, bags), on=random.randint(40, 170))
        orders = [order]
        if returned := {"part_refunded": 3, "mostly_refunded": bags - 4}.get(case):
            shopify.refund(order, (beans, returned), on=30, note="Ordered too many")
            bags -= returned
        if case.startswith("gift_card") or case in ("young", "sound", "known_to_xero"):
            more, is_gift = random.randint(3, 5), case.startswith("gift_card")
            note = "Paid with the gift card from our latte art final." if case == "gift_card_noted" else None
            gateway = "gift_card" if is_gift else "shopify_payments"
            orders.append(
                shopify.order(customer, (beans, more), on=random.randint(40, 170), gateway=gateway, note=note)
            )
            bags += 0 if is_gift else more
        for order in orders:
            shopify.ship(order, on=28)
            shopify.close(order, on=27)

        match case:
            case "second_branch":
                xero.contact(cafe.but(street=company.business("").street), terms=30)
            case "owner_written_off":
                written_off(company.business("Bistro"), first_name=cafe.contact.first, last_name=cafe.contact.last)
            case "partner_written_off":
                listed = ContactPerson(first_name=partner.first, last_name=partner.last)
                written_off(company.business("Canteen"), contact_persons=[listed], status="ARCHIVED")
            case "referee_was_bought":
                clues.append(xero.note(xero.contact(second), BOUGHT.format(partner.name), on=110))
            case "promised_sixty_days":
                pipefy.comment(card, seller, "I have promised them sixty days and the limit they asked for.", on=5)
        if phase != "Approved":
            objectives[case].append(updated(card, phase_id=pipefy.phase(pipe, phase)))
            continue
        days, limit = 30 if months > 36 else 14, bags * BAG // 100 * 100
        terms = {"day": days, "type": "DAYSAFTERBILLDATE"}
        account = created(Contact, name=cafe.name, email_address=cafe.contact.email, sales_terms=terms)
        objectives[case] += [
            updated(card, phase_id=pipefy.phase(pipe, phase), values={"credit_limit": limit}),
            updated(customer, tags=["cafe", f"net-{days}"]),
            updated(xero.contact(cafe), sales_terms=terms) if case == "known_to_xero" else account,
        ]

    return Brief(
        requester=company.colleague("Senior Accountant"),
        request="The cafés' applications for trade terms have piled up in Pipefy. Would you decide them all, and set "
        "up the ones that pass? Our trade credit rules are in Notion, and the referees were asked to write to you.",
        clues=clues,
        objectives=dict(objectives),
    )


@open_wholesale_credit_accounts.solution(
    traps={
        "skips_spam": "reference_in_spam",
        "skips_the_margin": "in_its_third_year",
        "trusts_the_order_notes": "gift_card_unremarked",
        "skips_the_referees_history": "referee_was_bought",
        "lists_active_contacts": "partner_written_off",
    },
    variants=["gives_a_contact_name"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    notion, shop = api["notion"], api["shopify"]
    page = notion.post("/search", {"query": "Trade credit rules"})["results"][0]["id"]
    rules, blocks = (
        notion.get(f"/pages/{page}/markdown")["markdown"],
        notion.every(f"/blocks/{page}/children", "results"),
    )
    margin = notion.get("/comments", block_id=next(block["id"] for block in blocks if "Terms are" in str(block)))
    years = int(find(r"(\d) years", rules if slip.skips_the_margin else f"{margin} {rules}"))
    pipes = ask("{ organizations { pipes { id name phases { id name } } } }")["organizations"][0]["pipes"]
    pipe = next(pipe for pipe in pipes if pipe["name"] == "Trade applications")
    phases = {phase["name"]: phase["id"] for phase in pipe["phases"]}
    cards = ask(f"{{ allCards(pipeId: {pipe['id']}) {{ nodes {{ id fields {{ name value date_value }} }} }} }}")
    forms = {
        card["id"]: {field["name"]: field["date_value"] or field["value"] for field in card["fields"]}
        for card in cards["allCards"]["nodes"]
    }
    contacts = {one["Name"]: one for one in api.xero.all("Contacts", includeArchived=not slip.lists_active_contacts)}
    code = api.xero.all("Accounts", where='Name=="Bad Debts"')[0]["Code"]
    lost = [note for note in api.xero.all("CreditNotes", page=1) if note["LineItems"][0]["AccountCode"] == code]
    debtors = [contacts[name] for note in lost if (name := note["Contact"]["Name"]) in contacts]
    barred = [
        f"{who['FirstName']} {who['LastName']}" for one in debtors for who in (one, *one.get("ContactPersons", ()))
    ]
    written, known = {}, {}
    for name in sorted({form[which] for form in forms.values() for which in ("First referee", "Second referee")}):
        query = f"from:{contacts[name]['EmailAddress']}"
        written[name] = str(api.gmail.every("/threads", "threads", q=query, includeSpamTrash=not slip.skips_spam))
        known[name] = (
            "" if slip.skips_the_referees_history else api.xero.history("Contacts", contacts[name]["ContactID"])
        )
    customers = {one["email"]: one for one in shop.every("/customers.json", "customers", fields="id,email,tags")}
    orders = shop.every("/orders.json", "orders", status="any", fields="id,email,note")

    def paid(email: str) -> Decimal:
        total = Decimal()
        for order in (order for order in orders if order["email"] == email):
            for move in shop.get(f"/orders/{order['id']}/transactions.json")["transactions"]:
                is_gift = bool(order.get("note")) if slip.trusts_the_order_notes else move["gateway"] == "gift_card"
                total += 0 if is_gift else Decimal(move["amount"]) * (-1 if move["kind"] == "refund" else 1)
        return total

    for id, form in forms.items():
        name, owners = form["Business name"], form["Owners"].split(", ")
        referees = form["First referee"], form["Second referee"]
        if "PaymentTerms" in contacts.get(name, {}):
            phase = "Existing account"
        elif any(owner in barred for owner in owners):
            phase = "Prepay only"
        elif any(
            name not in written[firm] or re.search("|".join(owners), written[firm] + known[firm]) for firm in referees
        ):
            phase = WAITING
        elif (total := paid(form["Email"])) < dollars(rules):
            phase = "Prepay only"
        else:
            phase, traded = "Approved", api.today - date.fromisoformat(form["Trading since"])
            days, customer = 30 if traded.days > 365 * years else 14, customers[form["Email"]]
            terms = {"PaymentTerms": {"Sales": {"Day": days, "Type": "DAYSAFTERBILLDATE"}}}
            if name in contacts:
                api.xero.post(f"/Contacts/{contacts[name]['ContactID']}", terms)
            else:
                person = {"FirstName": owners[0].split()[0]} if slip.gives_a_contact_name else {}
                api.xero.create("Contacts", {"Name": name, "EmailAddress": form["Email"]} | terms | person)
            shop.put(f"/customers/{customer['id']}.json", {"customer": {"tags": f"{customer['tags']}, net-{days}"}})
            limit = f'card_id: {id}, field_id: "credit_limit", new_value: "{total // 100 * 100}"'
            ask(f"mutation {{ updateCardField(input: {{{limit}}}) {{ success }} }}")
        move = f"card_id: {id}, destination_phase_id: {phases[phase]}"
        ask(f"mutation {{ moveCardToPhase(input: {{{move}}}) {{ card {{ id }} }} }}")
