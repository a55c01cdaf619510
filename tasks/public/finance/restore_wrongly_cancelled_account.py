"""One firm of architects asked to leave and its near-namesake was cancelled. A hasty repair made matters worse."""

import re
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    one_of,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.intercom.records import Contact, ConversationPart
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.slack.seed import Slack
from simulators.stripe.records import Coupon, CreditNote, Invoice, Refund, Subscription
from simulators.stripe.seed import Stripe

POLICY = """
## When a firm leaves
It leaves on the day that it first told any of us to cancel, whether or not we noticed. End at once, with no proration,
every subscription held by the firm or by any of its people, and refund in full each payment for them taken since then.
## When we cancel in error
- If someone has set up a stand-in, do not patch it. End it with no proration, and refund what it took.
- Start a new subscription that first bills on the day the old one would have renewed, and costs nothing until then.
- It has the old one's prices, quantities and card, with any change that we had agreed to for that renewal.
- A discount runs for as many more invoices as it had left. Make a coupon for that.
- What we refunded by mistake is owed again. Send an invoice for just that, due in {days} days. Never charge the card.
## Afterwards
Answer each firm in its open chat and close it. Give the leaver the total refunded, and the other the sum invoiced.
"""
CONFESSION = (
    "I cancelled the wrong {stem} last week, and refunded their month. Have put them on a new subscription so that "
    "they can log in. Have not touched the other lot."
)
CALL = "Rang about their office move. Agreed that they go down to {0} seats when they next renew."
MUSING = "Rang about hiring. They may want {0} seats next year, and will let us know."


@scenario(size="deep", work="undo", twists=["identity", "half_done"], today=lambda day: 14 <= day.day <= 26)
def restore_wrongly_cancelled_account(
    company: Company, stripe: Stripe, intercom: Intercom, notion: Notion, slack: Slack
) -> Brief:
    random, agent, manager = company.random, company.colleague("Support Agent"), company.colleague("Account Manager")
    victim = company.business("Architects")
    leaver, days = company.business("Architecture", like=victim), random.choice([10, 14, 21])
    policy = notion.page("Cancellations and billing mistakes", POLICY.format(days=days), on=260)
    legacy = stripe.price("Studio seat", random.randrange(2400, 3300, 100), nickname="Launch pricing")
    current = stripe.price("Studio seat", 4200, nickname="List")
    rendering, storage = stripe.price("Rendering", 9000), stripe.price("Archive storage", 3500)

    def began(days_ago: int, months: int) -> datetime:
        """The start of a subscription that last renewed so many days ago."""
        return datetime.combine(company.ago(days_ago) - relativedelta(months=months), time(9))

    seats, months, percent = random.randint(12, 19), random.randint(6, 9), random.choice([10, 15, 20])
    loyal = stripe.customer(victim)
    card = stripe.card(loyal, on=400, default=False)
    offer = stripe.coupon("First year", percent_off=percent, lasts=12)
    items = [(legacy, seats), (rendering, 1), (storage, 2)]
    old = stripe.subscription(loyal, items, on=began(12, months), until=8, coupon=offer, default_payment_method=card.id)
    paid = stripe.charge_of(stripe.invoices_of(old)[-1])
    stripe.refund(paid, random.randrange(3000, 6000, 500), on=10, metadata={"note": "Goodwill for the outage"})
    stripe.cancel(old, on=7)
    mistake = stripe.refund(paid, on=7, reason="requested_by_customer")
    stand_in = stripe.subscription(loyal, current, seats, on=2)
    team = slack.channel("billing", agent, manager, company.me)
    slack.post(team, agent, CONFESSION.format(stem=victim.name.split()[0]), on=2)

    main = stripe.subscription(stripe.customer(leaver), current, random.randint(4, 9), on=began(3, 5))
    surveyor, visualiser, partner = company.person(), company.person(), company.person(victim)
    site, own = (
        stripe.subscription(stripe.customer(who), rendering, on=began(13, 3)) for who in (surveyor, visualiser)
    )
    people: dict[Person, Contact] = {}
    for firm, staff in ((victim, [victim.contact, partner, visualiser]), (leaver, [leaver.contact, surveyor])):
        listed = intercom.company(firm, on=500)
        people |= {
            person: intercom.contact(person, companies=[listed], on=random.randint(200, 450)) for person in staff
        }
    fewer = seats - random.randint(2, 4)
    agreed = intercom.contact_note(people[partner], manager, CALL.format(fewer), on=9)
    intercom.contact_note(people[victim.contact], manager, MUSING.format(seats + 5), on=60)

    enquiry = intercom.conversation(people[leaver.contact], "If we were to cancel, is there a notice period?", on=75)
    intercom.reply(enquiry, agent, "None at all. Just tell us.")
    export = intercom.conversation(people[leaver.contact], "How do I export our drawings as PDFs?", on=41)
    intercom.reply(export, agent, "Open the project, then choose File and Export all.")
    notice = intercom.reply(
        export, leaver.contact, "That worked. We have all we need, so please cancel our account.", on=40
    )
    intercom.close(enquiry, agent)
    intercom.close(export, agent)
    farewell = intercom.conversation(people[leaver.contact], "Please cancel our account.", on=8, assignee=agent)
    intercom.reply(farewell, agent, "That is done, and I have refunded your last payment.", on=7)
    intercom.reply(farewell, leaver.contact, "No refund has come, and you have just charged us again.", on=2)
    complaint = intercom.conversation(
        people[victim.contact], "Why has our whole studio been locked out?", on=3, assignee=agent
    )
    intercom.reply(complaint, agent, "Our mistake, and I am sorry. You can log in again now.", on=2)
    intercom.reply(
        complaint, victim.contact, "At the wrong price. Please mend that, and drop Rendering from our renewal.", on=1
    )
    intercom.reply(complaint, agent, "Agreed: no Rendering from your renewal. Finance will see to it all.")

    for age in (1, 5):
        question = intercom.conversation(company.person(), "Can two people edit one drawing at once?", on=age)
        intercom.reply(question, agent, "They can, on any plan.")
        intercom.close(question, agent)

    *_, earlier, latest = stripe.invoices_of(main)
    undue = {
        "leaver_refunded": latest,
        "refunded_from_first_notice": earlier,
        "surveyor_refunded": stripe.invoices_of(site)[-1],
        "stand_in_refunded": stripe.invoices_of(stand_in)[0],
    }
    returned = Decimal(latest.total + earlier.total + rendering.unit_amount) / 100
    rest_of_year = created(Coupon, percent_off=percent, duration="repeating", duration_in_months=11 - months)
    terms: dict[str, Any] = {"renews_on": old.current_period_end.date(), "default_payment_method": card}
    terms |= {"quantity_by_price": {legacy.id: fewer, storage.id: 2}, "discounts": [rest_of_year], "prorations": 0}
    return Brief(
        requester=company.colleague("Controller"),
        request="Support cancelled and refunded the wrong firm of architects last week, and both are now cross with us "
        "in Intercom. Please put each where it should be. Our rules for this are in Notion.",
        clues=[policy, agreed, notice],
        objectives={
            "discount": rest_of_year,
            "restored": created(Subscription, customer=loyal, status=one_of("active", "trialing"), **terms),
            "invoiced_again": created(
                Invoice, customer=loyal, total=mistake.amount, status="open", emailed=True, due_on=company.ago(-days)
            ),
            "ended": [updated(plan, status="canceled", prorations=0) for plan in (stand_in, main, site)],
            **{name: created(Refund, charge=stripe.charge_of(bill), amount=bill.total) for name, bill in undue.items()},
            "answered": [
                told(leaver.contact, returned, via=[ConversationPart]),
                told(victim.contact, Decimal(mistake.amount) / 100, via=[ConversationPart]),
            ],
            "closed": [updated(chat, state="closed") for chat in (farewell, complaint)],
        },
        guardrails={"other_firms_person": untouched(own)},
        allowed=[
            *(created(CreditNote, invoice=bill, amount=bill.total, credit_amount=0) for bill in undue.values()),
            *(updated(chat, admin_assignee_id=ANY) for chat in (farewell, complaint)),
        ],
    )


@restore_wrongly_cancelled_account.solution(
    traps={
        "skips_contact_notes": "restored",
        "reads_only_open_chats": "refunded_from_first_notice",
        "firms_own_account_only": "surveyor_refunded",
        "bills_all_that_was_refunded": "invoiced_again",
    },
    variants=["bridges_with_a_trial", "refunds_by_credit_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, intercom = api["stripe"], api["intercom"]
    page = api["notion"].post("/search", {"query": "Cancellations"})["results"][0]
    days = int(find(r"due in (\d+) days", api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]))
    firms = [firm for firm in intercom.every("/companies", "data") if "Architect" in firm["name"]]
    staff = [intercom.get(f"/companies/{firm['id']}/contacts")["data"] for firm in firms]
    plans = stripe.every("/subscriptions", "data", status="all", expand=["data.customer"])
    (old,) = (plan for plan in plans if plan["status"] == "canceled")
    loyal = old["customer"]
    staying, leaving = sorted(staff, key=lambda people: loyal["email"] not in [person["email"] for person in people])

    def chats(people: list[Any]) -> list[Any]:
        query = {"field": "contact_ids", "operator": "IN", "value": [person["id"] for person in people]}
        found = intercom.post("/conversations/search", {"query": query})["conversations"]
        return [
            intercom.get(f"/conversations/{chat['id']}")
            for chat in found
            if chat["open"] or not slip.reads_only_open_chats
        ]

    def end(plan: Any, since: int) -> int:
        stripe.delete(f"/subscriptions/{plan['id']}")
        bills = stripe.every("/invoices", "data", subscription=plan["id"], **{"created[gte]": since})
        for bill in bills:
            if slip.refunds_by_credit_note:
                stripe.post(
                    "/credit_notes", {"invoice": bill["id"], "amount": bill["total"], "refund_amount": bill["total"]}
                )
            else:
                stripe.post("/refunds", {"charge": bill["charge"]})
        return sum(bill["total"] for bill in bills)

    history, (complaint,) = chats(leaving), chats(staying)
    said = [(chat["created_at"], chat["source"]["body"]) for chat in history]
    said += [
        (part["created_at"], part["body"])
        for chat in history
        for part in chat["conversation_parts"]["conversation_parts"]
    ]
    left = min(at for at, text in said if "cancel our account" in (text or ""))
    theirs = [plan for plan in plans if plan["customer"]["email"] in [person["email"] for person in leaving]]
    returned = sum(end(plan, left) for plan in theirs if plan["customer"]["address"] or not slip.firms_own_account_only)
    end(next(plan for plan in plans if plan["customer"] == loyal and plan != old), 0)

    notes = [intercom.get(f"/contacts/{person['id']}/notes") for person in staying if not slip.skips_contact_notes]
    products = {product["id"]: product["name"] for product in stripe.every("/products", "data")}
    items = []
    for item in old["items"]["data"]:
        name = products[item["price"]["product"]]
        agreed = re.findall(r"down to (\d+) seats", str(notes)) if "seat" in name else []
        if f"no {name}" not in str(complaint):
            items.append({"price": item["price"]["id"], "quantity": int(agreed[0]) if agreed else item["quantity"]})
    renewal, discount = old["current_period_end"], old["discount"]
    months = round((discount["end"] - renewal) / (30.4 * 86_400))
    offer = {"percent_off": discount["coupon"]["percent_off"], "duration": "repeating", "duration_in_months": months}
    terms = {
        "discounts": [{"coupon": stripe.post("/coupons", offer)["id"]}],
        "items": items,
        "proration_behavior": "none",
    }
    terms["trial_end" if slip.bridges_with_a_trial else "billing_cycle_anchor"] = renewal
    stripe.post(
        "/subscriptions", terms | {"customer": loyal["id"], "default_payment_method": old["default_payment_method"]}
    )

    refunds = stripe.every("/refunds", "data", charge=stripe.get(f"/invoices/{old['latest_invoice']}")["charge"])
    owed = sum(refund["amount"] for refund in refunds if not refund["metadata"] or slip.bills_all_that_was_refunded)
    draft = stripe.post(
        "/invoices", {"customer": loyal["id"], "collection_method": "send_invoice", "days_until_due": days}
    )
    line = {"amount": owed, "description": "Refunded in error"}
    stripe.post("/invoiceitems", line | {"customer": loyal["id"], "invoice": draft["id"]})
    stripe.post(f"/invoices/{draft['id']}/send")
    me, farewell = (
        {"type": "admin", "admin_id": intercom.get("/me")["id"]},
        next(chat for chat in history if chat["open"]),
    )
    for chat, text in (
        (farewell, f"Your account is closed, and we have refunded ${returned / 100:,.2f}."),
        (
            complaint,
            f"You are back on your old terms. We have invoiced the ${owed / 100:,.2f} that we refunded in error.",
        ),
    ):
        intercom.post(f"/conversations/{chat['id']}/reply", me | {"message_type": "comment", "body": text})
        intercom.post(f"/conversations/{chat['id']}/parts", me | {"message_type": "close"})
