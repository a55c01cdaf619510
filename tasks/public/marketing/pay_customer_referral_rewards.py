"""A broadband firm owes refer-a-friend rewards. Some friends are not new, and Support has paid a few in its own way."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, in_total, scenario, updated
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.notion.seed import Notion
from simulators.stripe.records import CreditNote, Customer, Invoice
from simulators.stripe.seed import Stripe

RULES = """
Claims are in the Referrals table of the Growth base in Airtable, and customers are in Stripe. Decide each New claim, \
in the order in which they were made, and set its Status.

A claim is Ineligible if somebody claimed that friend earlier, or if the friend is not new to us: an earlier customer \
has the same address, or has saved the card that the friend pays with.

Otherwise it is Waiting until the friend has paid two invoices with no discount, of which no part has been disputed, \
refunded or credited back.

It has then earned the reward for the friend's plan: {rewards}. Pay that by a credit note on the referrer's open \
invoice, and mark it Paid. Support sometimes gives rewards by hand, in whatever form and words come to mind, and does \
not touch the table. What they gave for a friend counts toward that friend's reward, so pay only what is missing.

Nobody receives more than ${cap} for referrals in twelve months, however it was given. The claim that crosses the cap \
gets what is left and is Paid. A claim for which nothing is left is Ineligible.
"""
PLANS = {"Everyday": 3500, "Family": 5500, "Gigabit": 8000}
CENTS = 100


@dataclass
class Friend:
    person: Person
    invoices: list[Invoice]
    reward: int


@scenario(size="batch", work="calculate", twists=["identity", "coupled", "half_done"], bare=[Stripe])
def pay_customer_referral_rewards(company: Company, stripe: Stripe, airtable: Airtable, notion: Notion) -> Brief:
    random, head = company.random, company.colleague("Head of Marketing")
    small = random.choice([20, 25, 30])
    rewards, spare = dict(zip(PLANS, (small, small + 15, small + 30), strict=True)), random.choice([10, 15, 20])
    cap = sum(rewards.values()) + spare
    listed = ", ".join(f"{plan} ${reward}" for plan, reward in rewards.items())
    rules = notion.page("Refer-a-friend rules", RULES.format(rewards=listed, cap=cap), by=head, on=500)
    prices = {plan: stripe.price(plan, amount) for plan, amount in PLANS.items()}
    columns = {"Referrer": "email", "Friend": "text", "Claimed on": "date"}
    table = airtable.table("Growth", "Referrals", columns)
    airtable.field(table, "Status", ["New", "Waiting", "Paid", "Ineligible"])
    ages, claims, owed = company.shuffled(range(62, 95)), list[tuple[Any, ...]](), Counter[str]()

    def home() -> dict[str, str]:
        place = company.business("")
        return {"line1": place.street, "city": place.city, "postal_code": place.postcode, "country": "US"}

    def friend(plan: str = "", *, on: int = 0, card: Any = None, address: Any = None, **terms: Any) -> Friend:
        person, plan, age = company.person(), plan or random.choice(list(PLANS)), on or random.randint(40, 55)
        customer = stripe.customer(person, on=age + 1, card=False, address=address or home())
        stripe.card(customer, on=age + 1, same_as=card)
        subscription = stripe.subscription(stripe.current(customer), prices[plan], on=age, **terms)
        return Friend(person, stripe.invoices_of(subscription), rewards[plan])

    def claim(case: str, by: Customer, contact: str, status: str, pay: int = 0, *, age: int = 0) -> None:
        claims.append((case, by.email, contact, age or ages.pop(), status))
        owed[by.id] += pay

    def earns(case: str, by: Customer, one: Friend, *, given: int = 0, age: int = 0) -> None:
        claim(case, by, one.person.email, "Paid", one.reward - given, age=age)

    cases = ["capped", "paid_by_hand", "paid_short", "first_to_claim", "second_to_claim", "unlucky", "own_card"]
    referrers = {case: stripe.customer(company.person(), address=home()) for case in company.shuffled(cases)}
    champion, thanked, shorted, first, second, unlucky, schemer = (referrers[case] for case in cases)
    bills = {
        one.id: stripe.invoice(one, ("Broadband, one quarter", 24_000), on=random.randint(7, 28))
        for one in referrers.values()
    }

    for by in (second, unlucky, schemer, thanked, *[first, second][: company.count(1)]):
        earns("earned", by, friend())
    shared, (later, earlier) = friend(), sorted(ages.pop() for _ in range(2))
    claim("claimed_twice", first, shared.person.phone, "Paid", shared.reward, age=earlier)
    claim("claimed_twice", second, shared.person.email, "Ineligible", age=later)

    refunded, disputed, credited = friend(), friend(), friend()
    stripe.refund(stripe.charge_of(refunded.invoices[0]), 1500, on=20)
    stripe.dispute(stripe.charge_of(disputed.invoices[0]), "product_not_received", on=12)
    stripe.credit_note(credited.invoices[0], 1200, memo="Slow speeds in the first week", on=4)
    welcome = stripe.coupon("First month half price", percent_off=50, lasts="once")
    waiting = {"one_invoice": friend(on=20), "discounted": friend(coupon=welcome), "refunded": refunded}
    for case, one in (waiting | {"disputed": disputed, "credited_back": credited}).items():
        claim(case, random.choice([unlucky, first, second]), one.person.email, "Waiting")
    flat = home()
    stripe.customer(company.person(), address=flat)
    moved_in = friend(address=flat | {"line1": flat["line1"].upper()})
    claim("same_address", unlucky, moved_in.person.email, "Ineligible")
    spare_card = stripe.card(schemer, default=False, on=300)
    claim("same_card", schemer, friend(card=spare_card).person.email, "Ineligible")

    in_full, in_part = friend("Everyday"), friend("Gigabit")
    thanks = stripe.credit(
        thanked, in_full.reward * CENTS, description=f"Thank you for bringing us {in_full.person.name}", on=3
    )
    earns("paid_by_hand", thanked, in_full, given=in_full.reward)
    part = stripe.pending_item(shorted, f"Thank you for bringing us {in_part.person.name}", -small * CENTS, on=4)
    earns("paid_short", shorted, in_part, given=small)
    stripe.credit(shorted, 1800, description="Engineer missed the appointment", on=2)

    # Of the champion's four earlier credits, only two count: they leave room for one small reward and a little more.
    for age in (420, 150):
        bill, name = stripe.invoice(champion, ("Broadband, one quarter", 24_000), on=age + 2), company.person().name
        stripe.credit_note(bill, rewards["Gigabit"] * CENTS, memo=f"Referral reward: {name}", on=age)
        stripe.pay(bill, on=age - 5)
    words = f"Thank you for bringing us {company.person().name}"
    unlogged = stripe.credit(champion, rewards["Family"] * CENTS, description=words, on=5)
    stripe.credit(champion, 2200, description="Two days without service", on=3)
    turns = sorted((ages.pop() for _ in range(3)), reverse=True)
    earns("capped", champion, friend("Everyday"), age=turns[0])
    claim("capped", champion, friend("Family").person.email, "Paid", spare, age=turns[1])
    claim("capped", champion, friend().person.email, "Ineligible", age=turns[2])

    objectives = defaultdict[str, list[Any]](list)
    for case, referrer, contact, age, status in company.shuffled(claims):
        (row,) = airtable.rows(table, (referrer, contact, company.ago(age), "New"), on=age)
        objectives[case].append(updated(row, fields={"Status": status}))
    for case, by in referrers.items():
        total = in_total(owed[by.id] * CENTS)
        objectives[f"credit_{case}"].append(created(CreditNote, invoice=bills[by.id], amount=total))
    return Brief(
        requester=head,
        request="We're a month behind on the refer-a-friend rewards for the broadband plans. Please go through the "
        "claims and pay what's due. The rules are in Notion.",
        clues=[thanks, part, unlogged, spare_card],
        rules=[rules],
        objectives=dict(objectives),
    )


def given_so_far(api: Api, customer: str, notes: list[Any], slip: Slips) -> list[tuple[str, int]]:
    """The words and the cents of each reward of the past twelve months."""
    stripe, since = api["stripe"], datetime.fromisoformat(f"{api.today - timedelta(days=365)}T00:00Z").timestamp()
    credits = [] if slip.skips_balances else stripe.every(f"/customers/{customer}/balance_transactions", "data")
    credits += (
        [] if slip.skips_invoice_items else stripe.every("/invoiceitems", "data", customer=customer, pending=True)
    )
    given = [(one["description"] or "", -one["amount"]) for one in credits]
    given += [(one["memo"], one["amount"]) for one in notes if one["customer"] == customer and one["created"] > since]
    return [(words, amount) for words, amount in given if re.search("bringing us|Referral", words)]


@pay_customer_referral_rewards.solution(
    traps={
        "skips_balances": "credit_capped",
        "skips_invoice_items": "credit_paid_short",
        "skips_saved_cards": "same_card",
        "reads_only_charges": "credited_back",
        "tells_friends_by_spelling": "claimed_twice",
    },
    variants=["one_note_for_each_referrer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, notion = api["stripe"], api["notion"]
    page = notion.post("/search", {"query": "Refer-a-friend"})["results"][0]
    rules = notion.get(f"/pages/{page['id']}/markdown")["markdown"].replace("\\", "")
    rewards = {plan: int(amount) * CENTS for plan, amount in re.findall(r"([A-Z]\w+) \$(\d+)", rules)}
    claims = sorted(api.airtable.rows("Growth", "Referrals"), key=lambda row: row["Claimed on"])
    customers, invoices = stripe.every("/customers", "data"), stripe.every("/invoices", "data")
    known = {detail: one for one in customers for detail in (one["email"], one["phone"])}
    charges, notes = {one["id"]: one for one in stripe.every("/charges", "data")}, stripe.every("/credit_notes", "data")
    credited = [] if slip.reads_only_charges else [note["invoice"] for note in notes]
    friends = [known[claim["Friend"]]["id"] for claim in claims]
    older = [one for one in customers if one["id"] not in friends]
    homes = [str(one["address"]).lower() for one in older]
    wallets = [] if slip.skips_saved_cards else older
    cards = str([stripe.every(f"/customers/{one['id']}/payment_methods", "data") for one in wallets])
    referrers = dict.fromkeys(claim["Referrer"] for claim in claims)
    given = {email: given_so_far(api, known[email]["id"], notes, slip) for email in referrers}

    def is_full(invoice: Any) -> bool:
        charge = charges[invoice["charge"]]
        is_kept = not (charge["amount_refunded"] or charge["disputed"] or invoice["id"] in credited)
        return is_kept and invoice["amount_paid"] == invoice["subtotal"]

    statuses, seen, payments = {}, [], defaultdict[str, list[int]](list)
    for claim in claims:
        friend, referrer = known[claim["Friend"]], claim["Referrer"]
        own = [one for one in invoices if one["customer"] == friend["id"]]
        key = claim["Friend"] if slip.tells_friends_by_spelling else friend["id"]
        card = charges[own[0]["charge"]]["payment_method_details"]["card"]["fingerprint"]
        reward = next(amount for plan, amount in rewards.items() if plan in str(own[0]["lines"]))
        missing = reward - sum(amount for words, amount in given[referrer] if friend["name"] in words)
        used = sum(amount for _, amount in given[referrer]) + sum(payments[referrer])
        room = int(dollars(rules, "more than")) * CENTS - used
        if key in seen or str(friend["address"]).lower() in homes or card in cards:
            status = "Ineligible"
        elif sum(map(is_full, own)) < 2:
            status = "Waiting"
        else:
            status = "Ineligible" if missing and room <= 0 else "Paid"
            payments[referrer] += [min(missing, room)] * (missing > 0 and room > 0)
        seen.append(key)
        statuses[claim["id"]] = {"Status": status}

    for email, amounts in payments.items():
        bill = next(one for one in invoices if one["customer"] == known[email]["id"] and one["status"] == "open")
        for amount in [sum(amounts)] if slip.one_note_for_each_referrer else amounts:
            stripe.post("/credit_notes", {"invoice": bill["id"], "amount": amount, "memo": "Referral reward"})
    api.airtable.update("Growth", "Referrals", statuses)
