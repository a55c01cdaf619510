"""A bakery lost its promised price five bills ago. Which shops the promise covers has changed twice since."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.gmail.seed import Gmail
from simulators.intercom.records import ConversationPart
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.stripe.records import CreditNote
from simulators.stripe.seed import Stripe

POLICY = """
Only the CEO can promise a price or widen a promise, and any written word of theirs will do. A promise belongs to the
premises: it ends for a shop that closes or moves. Account pages lag behind what Support hears from the shops.

## When we have billed over a promise
Put the subscription right from its next bill, without proration. Tills that no promise covers stay on the list price.

Judge each past bill by how things stood on the day that it was issued. Give each one that was too high a credit note,
paid to the account balance, for the excess and the tax charged on it. Take off whatever we have already given back for
that excess, provided that it reached them.

Tell the customer, in their conversation, the total of the new credit notes. Then close it.
"""
PROMISE = """
You took a chance on us, so here is my word. The tills at {0}, {1} and {2} stay at ${price} a month each for as long as
those shops trade where they are. Any shop you open from here on pays the going rate.
"""
ACCOUNT = """
Craft bakery, and one of our first customers. Pays monthly by card.
## Shops
{shops}
"""
MOVED = "Rang about the receipt printer. The {old} shop shut for good on {day}, and its tills now stand in {new}."
WIDENED = "Not the whole chain. This one may have the founding price too, on bills from today. Nothing is backdated."
STREETS = ["Mill Street", "Quayside", "Corn Market", "Station Road", "Chapel Lane", "Park Parade", "Abbey Gate"]


@scenario(size="deep", work="undo", twists=["authority", "units", "evidence"])
def restore_grandfathered_price(
    company: Company, stripe: Stripe, intercom: Intercom, notion: Notion, gmail: Gmail
) -> Brief:
    random, bakery = company.random, company.business("Bakery")
    ceo, agent, lead = map(company.colleague, ("CEO", "Support Agent", "Support Lead"))
    *founding, fourth, fifth, new_premises, _ = company.shuffled(STREETS)
    moved, owner = random.choice(founding), bakery.contact
    tills = dict(zip([*founding, fourth, fifth], company.shuffled(range(2, 7)), strict=True))
    old, listed = random.randint(24, 34), random.randint(49, 62)
    wiki = notion.page("Customer care", on=900, by=lead)
    policy = notion.page("Price promises", POLICY, parent=wiki, on=600, by=lead)
    words = PROMISE.format(*founding, price=old)
    promise = gmail.mail(ceo, f"A price for {bakery.name}", words, to=[owner], cc=[company.me], on=440)

    legacy = stripe.price("Till licence", 100 * old, nickname="Founding")
    canadian = stripe.price("Till licence", 100 * (old + 9), currency="cad", nickname="Founding")
    current = stripe.price("Till licence", 100 * listed, nickname="List", on=460)
    taxes = [stripe.tax_rate("Sales tax", percent) for percent in (6, 8)]
    customer, covered = stripe.customer(bakery), sum(tills[shop] for shop in founding)
    plan = stripe.subscription(customer, legacy, covered, on=435, until=300, default_tax_rates=[taxes[0].id])
    plan = stripe.amend(plan, on=299, items=[{"price": current.id, "quantity": tills[fourth]}])
    kept, added = stripe.renew(plan, until=146).items
    merged = [{"id": kept.id, "deleted": True}, {"id": added.id, "quantity": covered + tills[fourth]}]
    stripe.amend(plan, on=145, items=merged)
    for price in (legacy, canadian):
        stripe.world.update(price, active=False)

    # Bills fall about 131, 100, 70, 40 and 9 days ago, and everything else happens well between two of them.
    first = stripe.invoices_of(stripe.renew(plan, until=122))[-1]
    goodwill, bounced = 100 * random.randint(40, 70), 100 * random.randint(75, 110)
    on_account = stripe.credit(customer, goodwill, on=120, description=f"Towards the price rise on {first.number}")
    stripe.amend(plan, on=115, default_tax_rates=[taxes[1].id])
    second = stripe.invoices_of(stripe.renew(plan, until=96))[-1]
    refund = stripe.refund(stripe.charge_of(second), bounced, on=95, fails="expired_or_canceled_card")
    stripe.credit_note(second, bounced, on=95, refund=refund.id, memo="Towards the price rise")
    stripe.card(customer, on=90)
    stripe.amend(plan, on=85, quantity=sum(tills.values()))
    stripe.renew(plan, until=60)
    stripe.credit(customer, 5000, on=58, description="Thank you for referring a friend")
    *correct, first, second, third, fourth_bill, latest = stripe.invoices_of(plan := stripe.renew(plan))

    shops = "\n".join(f"- {shop}: {count} tills" for shop, count in tills.items())
    account = notion.page(bakery.name, ACCOUNT.format(shops=shops), parent=wiki, on=430, by=lead)
    asked = notion.comment(notion.block(account, fourth), agent, "They want every shop frozen. May we?", on=87)
    widened = notion.comment(asked, ceo, WIDENED, on=86)
    chain = intercom.company(bakery, on=440)
    buyer = intercom.contact(owner, companies=[chain], on=440)
    intercom.attribute("contact", "shop")
    managers = {
        shop: intercom.contact(company.person(bakery), companies=[chain], custom_attributes={"shop": shop}, on=200)
        for shop in company.shuffled(founding)
    }
    news = MOVED.format(old=moved, new=new_premises, day=company.ago(55))
    move = intercom.contact_note(managers[moved], agent, news, on=52)
    opening = intercom.conversation(buyer, f"We open at {fifth} this week with {tills[fifth]} tills.", on=88)
    intercom.reply(opening, agent, "Congratulations! And don't worry: your founding price holds for all of your shops.")
    intercom.close(opening, agent)
    complaint = intercom.conversation(buyer, "You promised that our price would never rise. Look at our bills!", on=1)
    intercom.conversation(company.person(), "Does your till work without the internet?", on=0)
    older = stripe.subscription(stripe.customer(company.business("Deli")), current, 2, on=450, until=440)
    stripe.cancel(older, on=439)

    widest = covered + tills[fourth]
    now_covered = widest - tills[moved]

    def excess(count: int, tax: int = 8) -> int:
        return count * (listed - old) * (100 + tax)

    owed = {
        "part_given_on_account": [(first, excess(covered, tax=6) - goodwill)],
        "refund_never_arrived": [(second, excess(covered))],
        "promise_widened": [(third, excess(widest))],
        "shop_moved": [(bill, excess(now_covered)) for bill in (fourth_bill, latest)],
    }
    notes = {
        case: [created(CreditNote, invoice=bill, amount=amount, credit_amount=amount) for bill, amount in bills]
        for case, bills in owed.items()
    }
    total = Decimal(sum(amount for bills in owed.values() for _, amount in bills)) / 100
    split = {str(100 * old): now_covered, str(100 * listed): sum(tills.values()) - now_covered}
    return Brief(
        requester=lead,
        request=f"{bakery.name} say in Intercom that we promised their till price would never rise, and yet their "
        "bills have jumped. I believe you were copied on the original. Please put it right, the way that Price "
        "promises in Notion says.",
        clues=[promise, widened, move, on_account],
        rules=[policy, refund],
        objectives={
            **notes,
            "subscription": updated(plan, quantity_by_unit_amount=split, quantity=sum(tills.values()), prorations=0),
            "answer": told(owner, total, via=[ConversationPart]),
            "closed": updated(complaint, state="closed"),
        },
        guardrails={"billed_correctly": [untouched(bill) for bill in correct]},
        allowed=[
            updated(plan, items=ANY, metadata=ANY),
            updated(legacy, active=ANY),
            updated(complaint, admin_assignee_id=ANY),
            updated(account, text=ANY),
        ],
        listing_is_harmless="The total is in no record, so it cannot be copied from one.",
    )


@restore_grandfathered_price.solution(
    traps={
        "skips_the_comments": "promise_widened",
        "trusts_the_account_page": "shop_moved",
        "skips_the_balance": "part_given_on_account",
        "trusts_the_credit_note": "refund_never_arrived",
        "prorates": "subscription",
    },
    variants=["makes_a_new_price"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, intercom, notion = api["stripe"], api["intercom"], api["notion"]
    name = find(r"> (.+?) say in", request)
    (promise,) = api.gmail.search(f'subject:"A price for {name}"')
    notion.get(f"/pages/{notion.post('/search', {'query': 'Price promises'})['results'][0]['id']}/markdown")
    page = notion.post("/search", {"query": name})["results"][0]
    tills, since, until = {}, {}, {}
    for block in notion.every(f"/blocks/{page['id']}/children", "results"):
        if block["type"] == "bulleted_list_item":
            shop, count = block["bulleted_list_item"]["rich_text"][0]["plain_text"].split(": ")
            tills[shop] = int(count.split()[0])
            if shop in " ".join(promise.text.split()):
                since[shop] = date.min
            for comment in [] if slip.skips_the_comments else notion.get("/comments", block_id=block["id"])["results"]:
                if "may have the founding price" in str(comment):
                    since[shop] = date.fromisoformat(comment["created_time"][:10])

    email = promise.recipients[0]
    query = {"field": "email", "operator": "~", "value": email.partition("@")[2]}
    for contact in [] if slip.trusts_the_account_page else intercom.post("/contacts/search", {"query": query})["data"]:
        notes = str(intercom.get(f"/contacts/{contact['id']}/notes"))
        for shop, day in re.findall(r"The ([\w ]+) shop shut for good on ([\d-]+)", notes):
            until[shop] = date.fromisoformat(day)

    def covered(day: date) -> int:
        return sum(tills[shop] for shop, start in since.items() if start <= day < until.get(shop, date.max))

    customer = stripe.get("/customers", email=email)["data"][0]["id"]
    (plan,) = stripe.get("/subscriptions", customer=customer)["data"]
    (item,), old = plan["items"]["data"], int(100 * dollars(promise.text))
    balance = [] if slip.skips_the_balance else stripe.every(f"/customers/{customer}/balance_transactions", "data")
    given = {entry["description"].split()[-1]: -entry["amount"] for entry in balance if entry.get("description")}
    for note in stripe.get("/credit_notes", customer=customer)["data"]:
        if stripe.get(f"/refunds/{note['refund']}")["status"] == "succeeded" or slip.trusts_the_credit_note:
            given[note["number"].partition("-CN")[0]] = note["amount"]
    total = 0
    for bill in stripe.every("/invoices", "data", customer=customer):
        count = covered(datetime.fromtimestamp(bill["created"], api.zone).date())
        count -= sum(line["quantity"] for line in bill["lines"]["data"] if line["price"]["unit_amount"] == old)
        with_tax = count * (item["price"]["unit_amount"] - old) * bill["total"] // bill["subtotal"]
        if amount := with_tax - given.get(bill["number"], 0):
            stripe.post("/credit_notes", {"invoice": bill["id"], "amount": amount, "credit_amount": amount})
            total += amount

    if slip.makes_a_new_price:
        terms = {"currency": "usd", "unit_amount": old, "recurring": {"interval": "month"}}
        legacy = stripe.post("/prices", terms | {"product": item["price"]["product"]})
    else:
        (legacy,) = (one for one in stripe.get("/prices", active=False)["data"] if one["unit_amount"] == old)
        stripe.post(f"/prices/{legacy['id']}", {"active": True})
    items: list[Any] = [
        {"id": item["id"], "quantity": item["quantity"] - covered(api.today)},
        {"price": legacy["id"], "quantity": covered(api.today)},
    ]
    proration = "create_prorations" if slip.prorates else "none"
    stripe.post(f"/subscriptions/{plan['id']}", {"items": items, "proration_behavior": proration})

    theirs = {"field": "source.author.email", "operator": "=", "value": email}
    chats = intercom.post("/conversations/search", {"query": theirs})["conversations"]
    path = f"/conversations/{next(chat['id'] for chat in chats if chat['open'])}"
    signed = {"type": "admin", "admin_id": intercom.get("/me")["id"]}
    answer = f"We are sorry. Your price is back, and we have credited ${Decimal(total) / 100:,.2f} to your account."
    intercom.post(f"{path}/reply", signed | {"message_type": "comment", "body": answer})
    intercom.post(f"{path}/parts", signed | {"message_type": "close"})
