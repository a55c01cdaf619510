"""Apple sign-in gave a magazine's readers nameless second accounts. Only a card says whose each one is."""

from datetime import datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    in_order,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.intercom.records import Contact, Conversation, ConversationPart
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.stripe.records import CreditNote, Customer, PaymentMethod, Price, Refund, Subscription
from simulators.stripe.seed import Stripe

POLICY = """
Signing in with Apple makes a new account with a relay address and no name, and some people did it more than once. Such
an account is a reader's own if it is paid by a card of theirs, unless we have been told that somebody else reads it.

1. Of a reader's own Magazine subscriptions, keep the one that their money pays for furthest ahead. It must go on
renewing.
2. Before you cancel another, put on the kept subscription any discount or add-on that the reader would otherwise lose.
3. Cancel the others now. Prorate nothing in Stripe at any step.
4. Refund to the card the share of each cancelled subscription's last payment that bought days which the kept one covers
too, unless it has gone back already. Count by dates, with a period's first day in and its end date out, and round to
the nearest cent.
5. Close the chat if you cancelled anything. Otherwise leave it open for the Support Lead.
"""
ASKS = [
    "My statement has more than one charge from you. Is that right?",
    "I seem to be paying you more than once. Could you have a look?",
    "There is a payment to you that I was not expecting. Have I doubled up?",
]
NEPHEW = "Rang about the print size. Says that this was a birthday present from {}, and that he reads it every day."
STUDENT = "That worked. It is my first subscription: {} pays for it while I am away at college."


class Account(NamedTuple):
    customer: Customer
    contact: Contact
    card: PaymentMethod
    plan: Subscription


class Reader(NamedTuple):
    person: Person
    chat: Conversation
    old: Account
    new: Account


@scenario(size="batch", work="deduplicate", twists=["identity", "units", "ordering"], bare=[Stripe])
def collapse_double_subscriptions(company: Company, intercom: Intercom, stripe: Stripe, notion: Notion) -> Brief:
    random, agent, relays = company.random, company.colleague("Support Agent"), company.numbers("r")
    policy = notion.page("Doubled subscriptions", POLICY, by=company.colleague("Head of Support"), on=4)
    monthly = stripe.price("Magazine", 100 * random.randint(11, 16) + 99)
    yearly = stripe.price("Magazine", 100 * random.randint(118, 149), "year")
    puzzles, teachers = stripe.price("Crossword", 300), stripe.coupon("Teachers", percent_off=random.choice([20, 25]))

    def account(
        person: Person | None, price: Any, age: int, card: PaymentMethod | None = None, **terms: Any
    ) -> Account:
        """With no person, it is an Apple account."""
        start = datetime.combine(company.ago(age), time(10))
        hidden: dict[str, Any] = {} if person else {"name": None, "phone": None}
        person = person or company.person().but(email=f"{next(relays)}@privaterelay.example")
        customer = stripe.customer(person, on=start, card=False, coupon=terms.pop("standing", None), **hidden)
        card = stripe.card(customer, on=start, same_as=card, **terms.pop("printed", {}))
        plan = stripe.subscription(customer, price, on=start, **terms)
        return Account(customer, intercom.contact(person, on=start, **hidden), card, plan)

    def reader(old: Any = yearly, new: Price = monthly, **terms: Any) -> Reader:
        """The old subscription last renewed three weeks ago or more, and the new one began after that."""
        person = company.person()
        first = account(person, old, random.randint(90, 280) if old is yearly else random.randint(53, 56), **terms)
        second = account(None, new, random.randint(8, 16), first.card)
        chat = intercom.conversation(
            first.contact, random.choice(ASKS), on=random.randint(1, 6), tags=["double-billed"]
        )
        return Reader(person, chat, first, second)

    def refund(dropped: Account, kept: Account) -> Assertion:
        bill, plan = stripe.invoices_of(dropped.plan)[-1], dropped.plan
        start, end = plan.current_period_start.date(), plan.current_period_end.date()
        shared = (end - max(start, kept.plan.start_date.date())).days
        amount = int(100 * cents(Decimal(bill.total) * shared / (end - start).days / 100))
        return created(Refund, charge=stripe.charge_of(bill), amount=amount)

    silent = account(company.person(), yearly, 300)
    silent_twin = account(None, monthly, 18, silent.card)
    plain = [reader() for _ in range(company.count(1))]
    two_cards, renewed_early = reader(), reader(yearly, yearly)
    spare = stripe.card(two_cards.old.customer, on=40, default=False)
    third = account(None, monthly, random.randint(8, 16), spare)
    teacher, long_standing = reader(monthly, yearly, coupon=teachers), reader(monthly, monthly, standing=teachers)
    puzzler, leaving, repaid = reader([(monthly, 1), (puzzles, 1)]), reader(), reader(yearly, yearly)
    stripe.amend(leaving.old.plan, on=7, cancel_at_period_end=True)
    stripe.refund(stripe.charge_of(stripe.invoices_of(repaid.new.plan)[0]), on=7, reason="requested_by_customer")
    gifts = {"gift_on_the_account": reader(), "gift_in_a_note": reader(), "gift_in_a_chat": reader()}
    shown, noted, chatted = gifts.values()
    stripe.world.update(shown.new.customer, description=f"Gift subscription, read by {company.person().name}")
    note = intercom.contact_note(noted.new.contact, agent, NEPHEW.format(noted.person.name), on=7)
    for one, answer in (
        (chatted, STUDENT.format(chatted.person.name)),
        (teacher, "That worked."),
        (leaving, "Thanks."),
    ):
        chat = intercom.conversation(one.new.contact, "The app will not download this week's issue.", on=7)
        intercom.reply(chat, agent, "Please update the app and try again.")
        intercom.reply(chat, one.new.contact, answer)
        intercom.close(chat, agent)
    stranger = account(None, monthly, 2, printed={"last4": plain[0].old.card.card.last4})
    intercom.conversation(silent.contact, "Do you sell back issues?", on=0)

    keeps_old, keeps_new = [*plain, two_cards, leaving], [renewed_early, teacher, long_standing, puzzler]
    dropped = [*(one.new for one in (*keeps_old, repaid)), *(one.old for one in keeps_new)]
    carried = [
        ("discount", teacher, updated(teacher.new.plan, discounts=[teachers])),
        ("discount_on_the_account", long_standing, updated(long_standing.new.plan, discounts=[teachers])),
        ("add_on", puzzler, updated(puzzler.new.plan, quantity_by_price={monthly.id: 1, puzzles.id: 1}, prorations=0)),
    ]
    pairs = [*((one.new, one.old) for one in keeps_old), *((one.old, one.new) for one in keeps_new)]
    refunded = [third, *(one for one, _ in pairs)]
    lead = company.colleague("Support Lead")
    return Brief(
        requester=lead,
        request="Lots of readers ended up with extra subscriptions after we added Apple sign-in. Please sort out the "
        "ones who have written in (tagged double-billed in Intercom), following Doubled subscriptions in Notion.",
        clues=[note, spare],
        rules=[policy],
        objectives={
            "cancellations": [updated(one.plan, status="canceled") for one in dropped],
            "refunds": [refund(*pair) for pair in pairs],
            "third_account": [updated(third.plan, status="canceled"), refund(third, two_cards.old)],
            "goes_on_renewing": updated(leaving.old.plan, cancel_at_period_end=False),
            **{name: change for name, _, change in carried},
            "chats": [updated(one.chat, state="closed") for one in (*keeps_old, *keeps_new, repaid)],
        },
        guardrails={
            **{name: untouched(one.new.plan) for name, one in gifts.items()},
            "paid_for": untouched(repaid.old.plan),
            "not_theirs_or_not_asked": [untouched(stranger.plan), untouched(silent_twin.plan)],
            "carried_over_first": [
                in_order(change, updated(one.old.plan, status="canceled")) for _, one, change in carried
            ],
        },
        allowed=[
            updated(puzzler.new.plan, items=ANY),
            *(updated(one.chat, admin_assignee_id=intercom.admin(lead)) for one in gifts.values()),
            *(created(CreditNote, invoice=stripe.invoices_of(one.plan)[-1], credit_amount=0) for one in refunded),
            *(
                told(one.person, via=[ConversationPart]).many()
                for one in (*keeps_old, *keeps_new, repaid, *gifts.values())
            ),
        ],
    )


@collapse_double_subscriptions.solution(
    traps={
        "default_cards_only": "third_account",
        "skips_notes": "gift_in_a_note",
        "skips_other_chats": "gift_in_a_chat",
        "ignores_refunds": "paid_for",
        "skips_account_discounts": "discount_on_the_account",
        "lets_it_lapse": "goes_on_renewing",
        "cancels_first": "carried_over_first",
    },
    variants=["replies_on_closing", "assigns_the_lead"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, stripe, notion = api["intercom"], api["stripe"], api["notion"]
    notion.get(f"/pages/{notion.post('/search', {'query': 'Doubled'})['results'][0]['id']}/markdown")
    me, chats = desk.get("/me")["id"], desk.every("/conversations", "conversations")
    contacts = {contact["email"]: contact["id"] for contact in desk.every("/contacts", "data")}
    customers = {customer["email"]: customer for customer in stripe.every("/customers", "data")}
    plans = {plan["customer"]: plan for plan in stripe.every("/subscriptions", "data")}
    charges = {charge["customer"]: charge for charge in reversed(stripe.every("/charges", "data"))}

    def is_a_gift(customer: Any) -> bool:
        said = [customer.get("description")]
        said += [] if slip.skips_notes else desk.every(f"/contacts/{contacts[customer['email']]}/notes", "data")
        for chat in [] if slip.skips_other_chats else chats:
            if chat["source"]["author"].get("email") == customer["email"]:
                said.append(desk.get(f"/conversations/{chat['id']}"))
        return any(words in str(said) for words in ("Gift", "present from", "pays for it"))

    def paid_until(customer: Any) -> int:
        is_unpaid = charges[customer["id"]]["refunded"] and not slip.ignores_refunds
        return 0 if is_unpaid else int(plans[customer["id"]]["current_period_end"])

    def fold(customer: Any, kept: Any) -> None:
        plan, charge = plans[customer["id"]], charges[customer["id"]]
        if slip.cancels_first:
            stripe.delete(f"/subscriptions/{plan['id']}")
        if discount := plan.get("discount") or (None if slip.skips_account_discounts else customer.get("discount")):
            stripe.post(f"/subscriptions/{kept['id']}", {"discounts": [{"coupon": discount["coupon"]["id"]}]})
        for item in plan["items"]["data"][1:]:
            added = {"subscription": kept["id"], "price": item["price"]["id"], "proration_behavior": "none"}
            stripe.post("/subscription_items", added)
        if not slip.cancels_first:
            stripe.delete(f"/subscriptions/{plan['id']}")
        moments = plan["current_period_start"], plan["current_period_end"], kept["start_date"]
        start, end, covered = (datetime.fromtimestamp(moment, api.zone).date() for moment in moments)
        share = cents(Decimal(charge["amount"]) * (end - max(start, covered)).days / (end - start).days / 100)
        if not charge["refunded"]:
            stripe.post("/refunds", {"charge": charge["id"], "amount": int(100 * share)})

    for chat in (chat for chat in chats if "double-billed" in str(chat["tags"])):
        own = customers[chat["source"]["author"]["email"]]
        saved = stripe.every(f"/customers/{own['id']}/payment_methods", "data")
        cards = str(charges[own["id"]] if slip.default_cards_only else saved)
        twins = [
            other
            for other in customers.values()
            if other != own and charges[other["id"]]["payment_method_details"]["card"]["fingerprint"] in cards
        ]
        *others, best = sorted([own, *(twin for twin in twins if not is_a_gift(twin))], key=paid_until)
        kept = plans[best["id"]]
        if kept["cancel_at_period_end"] and not slip.lets_it_lapse:
            stripe.post(f"/subscriptions/{kept['id']}", {"cancel_at_period_end": False})
        for customer in others:
            fold(customer, kept)
        if others:
            closing = {"message_type": "close", "type": "admin", "admin_id": me}
            reply = {"body": "You now have one subscription."} if slip.replies_on_closing else {}
            desk.post(f"/conversations/{chat['id']}/parts", closing | reply)
        elif slip.assigns_the_lead:
            lead = next(admin["id"] for admin in desk.get("/admins")["admins"] if admin["email"] in request)
            handing = {"message_type": "assignment", "type": "admin", "admin_id": me, "assignee_id": lead}
            desk.post(f"/conversations/{chat['id']}/parts", handing)
