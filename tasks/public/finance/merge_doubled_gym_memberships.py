"""Climbers who joined twice did so under other names and addresses, and some have been partly repaid already."""

import re
from collections import defaultdict
from itertools import combinations
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    in_total,
    scenario,
    untouched,
    updated,
)
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Person
from simulators.help_scout.seed import HelpScout
from simulators.notion.seed import Notion
from simulators.stripe.records import CreditNote, Customer, PaymentMethod, Price, Refund, Subscription
from simulators.stripe.seed import Stripe

RULES = """
## Who is doubled
Check-in profiles are in the Members base in Airtable. People retype and change their names, so ignore those.
Two profiles are one climber if they have the same birth date and also share a phone number, email address or card,
on anything that we hold about them. Leave them be if we have been told that two different people climb on them.
## What to do when both memberships are running
Keep the older, unless the newer is on a dearer plan. Cancel the other at once, without proration, and void its unpaid
invoices. Put the id of the one that we keep on both profiles. Delete nothing. The front desk will write to members.
Refund, to the card, whatever the cancelled one has collected since the newer one began.
Take off anything that the climber has had back for paying twice, in whatever form.
"""
GIFT = "The second membership is a present for my nephew. Your form wanted an adult, so it has all my details on it."
TWINS = "Not the same person as the other one on this number! They are twins, and both climb on Thursdays."
CASH = "While they were in, gave them ${cash} from the till towards having paid for two memberships."
QUERIES = [
    ("Lost chalk bag", "I think I left a green chalk bag by the slab wall.", "It is behind the desk for you."),
    ("Opening hours", "Are you open on the holiday?", "Yes, from ten until six."),
    ("Shoe resoling", "Do you still send shoes off for resoling?", "We do. Drop them in any evening."),
]


class Member(NamedTuple):
    person: Person
    customer: Customer
    card: PaymentMethod
    plan: Subscription
    profile: Row


@scenario(size="batch", work="deduplicate", twists=["identity", "evidence"], bare=[Stripe])
def merge_doubled_gym_memberships(
    company: Company, stripe: Stripe, airtable: Airtable, desk: HelpScout, notion: Notion
) -> Brief:
    random, clerk = company.random, company.colleague("Support Agent")
    rules = notion.page("Doubled memberships", RULES, by=company.colleague("Controller"), on=4)
    one_gym = stripe.price("One gym", random.randrange(6900, 8500, 100))
    all_gyms = stripe.price("All gyms", random.randrange(9900, 12_500, 100))
    columns: dict[str, Any] = {"Name": "text", "Born": "date", "Phone": "text", "Email": "text", "Subscription": "text"}
    profiles = airtable.table("Members", "Profiles", columns)
    birthdays, objectives = iter(random.sample(range(7000, 18_000), 80)), defaultdict[str, list[Assertion]](list)
    allowed, members, handles = list[Assertion](), list[Member](), company.numbers("climber")

    def join(person: Person, born: int, age: int, price: Price = one_gym, card: PaymentMethod | None = None) -> Member:
        customer = stripe.customer(person, card=False, on=age + 1)
        card = stripe.card(customer, same_as=card, on=age + 1)
        plan = stripe.subscription(customer, price, on=age, until=33)
        cells = person.name, company.ago(born), person.phone, person.email, plan.id
        members.append(Member(person, customer, card, plan, airtable.rows(profiles, cells, on=age)[0]))
        return members[-1]

    def pair(*, phone: bool = True, price: Price = one_gym) -> tuple[Member, Member]:
        """Two profiles of one birth date. Their billing days are a fortnight apart."""
        first, born, age = company.person(), next(birthdays), random.randint(36, 42)
        again = company.person(last=first.last if phone else None).but(first=f"{first.first[0]}.")
        again = again.but(email=f"{next(handles)}@mail.example", phone=first.phone if phone else again.phone)
        return join(first, born, age + 45), join(again, born, age, price)

    def ask(member: Member, note: str = "") -> Any:
        subject, question, answer = random.choice(QUERIES)
        conversation = desk.conversation(member.person, subject, question, on=random.randint(8, 20))
        made = desk.note(conversation, clerk, note) if note else None
        desk.reply(conversation, clerk, answer, status="closed")
        return made

    plain = [pair() for _ in range(company.count(1, 2))]
    upgraded, unpaid, part_refunded, charged_back = pair(price=all_gyms), pair(), pair(), pair()
    credited, paid_in_cash, gift, twins, rejoined = (pair() for _ in range(5))
    by_email, by_card, *strangers = (pair(phone=False) for _ in range(4))
    parent = join(company.person(), next(birthdays), 110)
    child = join(company.person(last=parent.person.last).but(phone=parent.person.phone), 5000, 34, card=parent.card)
    for age in (100, 34, 60):
        join(company.person(), next(birthdays), age)

    refund, credit, cash = (100 * random.randrange(low, low + 15, 5) for low in (15, 30, 45))
    stripe.card(unpaid[1].customer, declines="insufficient_funds", on=25)
    stripe.cancel(rejoined[0].plan, on=45)
    stripe.credit(credited[0].customer, credit, description="Towards the second membership, charged in error", on=32)
    stripe.credit(plain[0][0].customer, 2000, description="Brought a friend", on=32)
    stripe.card(by_card[0].customer, same_as=by_card[1].card, default=False, on=70)
    stripe.card(strangers[0][0].customer, default=False, on=70)
    for member in members:
        stripe.renew(member.plan)
    first_payment, disputed = (
        stripe.charge_of(stripe.invoices_of(new.plan)[0]) for _, new in (part_refunded, charged_back)
    )
    stripe.refund(first_payment, refund, on=20, reason="duplicate")
    stripe.dispute(disputed, "duplicate", status="lost", on=22)
    both_addresses = desk.customer(by_email[0].person, by_email[1].person.email, on=80)
    till = ask(paid_in_cash[0], CASH.format(cash=cash // 100))
    for member in random.sample(members, 6):
        ask(member)
    present = desk.conversation(gift[1].person, "Gift wrapping", "Do you sell gift cards?", on=30)
    desk.reply(present, gift[1].person, GIFT)
    desk.reply(present, clerk, "No problem at all.", status="closed")
    remark = airtable.comment(twins[1].profile, clerk, TWINS, on=24)
    airtable.comment(plain[0][1].profile, clerk, "Passed the belay test.", on=26)

    def merge(case: str, keep: Member, drop: Member, had_back: int = 0) -> None:
        began = max(keep.plan.created, drop.plan.created)
        since = [invoice for invoice in stripe.invoices_of(drop.plan) if invoice.created >= began]
        owed = sum(invoice.amount_paid for invoice in since) - had_back
        objectives[case] += [
            updated(drop.plan, status="canceled"),
            updated(drop.profile, fields={"Subscription": keep.plan.id}),
            created(Refund, customer=drop.customer, amount=in_total(owed)),
            *(deleted(invoice) for invoice in since if invoice.status == "open"),
        ]
        allowed.append(created(CreditNote, customer=drop.customer, credit_amount=0, out_of_band_amount=0).many())

    for old, new in plain:
        merge("doubled", old, new)
    merge("upgraded", upgraded[1], upgraded[0])
    merge("second_month_unpaid", *unpaid)
    merge("partly_refunded", *part_refunded, refund)
    merge("charged_back", *charged_back, disputed.amount)
    merge("given_account_credit", *credited, credit)
    merge("given_cash", *paid_in_cash, cash)
    merge("tied_by_an_address", *by_email)
    merge("tied_by_a_spare_card", *by_card)
    apart = {"gift": gift, "twins": twins, "family": (parent, child), "strangers": sum(strangers, ())}
    return Brief(
        requester=company.colleague("Operations Manager"),
        request="The new sign-up page has been letting existing members join again. Can you find who is paying twice "
        "at the gyms and sort it out? Finance put the rules in Notion, and members write to us in Help Scout.",
        clues=[till, remark],
        rules=[rules, both_addresses],
        objectives=dict(objectives),
        guardrails={case: [untouched(member.plan) for member in group] for case, group in apart.items()},
        allowed=allowed,
    )


@merge_doubled_gym_memberships.solution(
    traps={
        "skips_the_help_desk_profiles": "tied_by_an_address",
        "default_cards_only": "tied_by_a_spare_card",
        "skips_comments": "twins",
        "active_conversations_only": "gift",
        "skips_notes": "given_cash",
        "trusts_the_balance": "given_account_credit",
    },
    variants=["by_credit_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, desk, notion = api["stripe"], api["help_scout"], api["notion"]
    notion.get(f"/pages/{notion.post('/search', {'query': 'Doubled'})['results'][0]['id']}/markdown")
    plans = {plan["id"]: plan for plan in stripe.every("/subscriptions", "data")}
    profiles = [pair for pair in api.airtable.discussed("Members", "Profiles") if pair[0]["Subscription"] in plans]
    twins = [row["id"] for row, comments in profiles if "twins" in str(comments) and not slip.skips_comments]
    people = [] if slip.skips_the_help_desk_profiles else desk.every("/customers", "_embedded.customers")
    status = "active" if slip.active_conversations_only else "all"
    conversations = desk.every("/conversations", "_embedded.conversations", status=status, embed="threads")
    unpaid = stripe.every("/invoices", "data", status="open")

    def cards(row: Any) -> set[str]:
        saved = stripe.get(f"/customers/{plans[row['Subscription']]['customer']}/payment_methods")["data"]
        oldest_first = sorted(saved, key=lambda card: card["created"])
        return {card["card"]["fingerprint"] for card in oldest_first[: 1 if slip.default_cards_only else None]}

    def is_one_climber(one: Any, other: Any) -> bool:
        if one["Born"] != other["Born"] or one["id"] in twins or other["id"] in twins:
            return False
        is_tied = any(one["Email"] in str(person) and other["Email"] in str(person) for person in people)
        return is_tied or one["Phone"] == other["Phone"] or bool(cards(one) & cards(other))

    for rows in (rows for rows in combinations([row for row, _ in profiles], 2) if is_one_climber(*rows)):
        said = str([one for one in conversations if any(row["Email"] in str(one) for row in rows)])
        if "a present for" in said:
            continue
        both = [plans[row["Subscription"]] for row in rows]
        keep, drop = sorted(both, key=lambda plan: (-plan["items"]["data"][0]["price"]["unit_amount"], plan["created"]))
        had_back = 0 if slip.skips_notes else 100 * sum(map(int, re.findall(r"\$(\d+) from the till", said)))
        path = f"/customers/{keep['customer']}/balance_transactions"
        credits = [] if slip.trusts_the_balance else stripe.get(path)["data"]
        had_back -= sum(one["amount"] for one in credits if "second membership" in (one["description"] or ""))
        stripe.delete(f"/subscriptions/{drop['id']}")
        for charge in stripe.every("/charges", "data", customer=drop["customer"]):
            if charge["paid"] and not charge["disputed"] and charge["created"] >= max(plan["created"] for plan in both):
                amount, had_back = charge["amount"] - charge["amount_refunded"] - had_back, 0
                if slip.by_credit_note:
                    stripe.post(
                        "/credit_notes", {"invoice": charge["invoice"], "amount": amount, "refund_amount": amount}
                    )
                else:
                    stripe.post("/refunds", {"charge": charge["id"], "amount": amount})
        for invoice in (invoice for invoice in unpaid if invoice["subscription"] == drop["id"]):
            stripe.post(f"/invoices/{invoice['id']}/void")
        api.airtable.update("Members", "Profiles", {row["id"]: {"Subscription": keep["id"]} for row in rows})
