"""A wine club member has died. He had two addresses, a gift running, and a card that his widow's account also holds."""

import re
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.help_scout.records import Thread
from simulators.help_scout.seed import HelpScout
from simulators.mailchimp.seed import Mailchimp
from simulators.notion.seed import Notion
from simulators.shopify.seed import Shopify
from simulators.stripe.records import CreditNote, Refund
from simulators.stripe.seed import Stripe

PROCEDURE = """
This covers everything that the member had with us, under any address of theirs. The family's own memberships go on.

1. Before anything else, archive them in every Mailchimp audience.
2. Cancel their own subscriptions at once, with no proration. A prepaid gift runs to its term, and must not renew.
3. Cancel any order of their own that has not shipped. Orders only instruct the warehouse: all money is in Stripe.
4. Refund to the card what we still hold of each payment taken after the date on the death certificate.
Keep one only if its case was signed for at their home. A parcel shows as delivered wherever it ends up.
5. No card that they paid us with may stay saved in Stripe, on any account. Keep the accounts themselves.
6. Reply on the conversation with the total that you have just refunded. Write to nobody else in the family.
"""
ADDITION = "Agreed with Finance, from now on: we also refund the last club payment before the death, signed for or not."
NEWS = "My father, {name}, died on {day}. The wine keeps coming and it upsets my mother. Could you close it all down?"
CERTIFICATE = "The certificate gives the date of death as {day}. I gave you the day of the funeral, sorry."
SIGNED = "Delivered to the front door. Signed for by {0}."
SCANS = {
    "left_outside": "Delivered. Left in the porch, no signature obtained.",
    "came_back": "Delivered to the sender's loading dock. Signed for by GOODS IN.",
}


@scenario(size="deep", work="revoke", twists=["identity", "ordering"])
def close_deceased_members_account(
    company: Company, inbox: HelpScout, stripe: Stripe, shop: Shopify, mailchimp: Mailchimp, notion: Notion
) -> Brief:
    random, lead, member = company.random, company.colleague("Support Lead"), company.person()
    widow, daughter, nephew = (company.person(last=member.last) for _ in range(3))
    alias = member.but(first="", last="", email=f"cellarbook{random.randint(20, 99)}@mail.example")
    page = notion.page("When a member dies", PROCEDURE, by=lead, on=400)
    addition = notion.comment(notion.block(page, "Refund to the card"), lead, ADDITION, on=230)

    price = random.randrange(8900, 14_900, 500)
    club, journal = stripe.price("Wine club", price), stripe.price("Tasting journal", 4500, "year")
    his, hers = stripe.customer(member, card=False), stripe.customer(widow, card=False, on=500)
    other = stripe.customer(alias, card=False, name=None, phone=None, on=420)
    card, second_card = stripe.card(his, on=600), stripe.card(other, on=420)
    shared, her_card = stripe.card(hers, same_as=card, default=False, on=490), stripe.card(hers, on=480)
    membership = stripe.subscription(his, club, on=random.randint(187, 191))
    side = stripe.subscription(other, journal, on=random.randint(250, 300))
    gift_price, recipient = stripe.price("Wine club, a year's gift", 96_000, "year"), {"recipient": nephew.name}
    gift = stripe.subscription(his, gift_price, on=random.randint(230, 280), metadata=recipient)
    her_membership = stripe.subscription(hers, club, on=random.randint(70, 80))
    for age in (20, 700):
        stripe.subscription(stripe.customer(company.person(), on=age + 5), journal, on=age)

    (case,) = shop.product("Club case", 0)
    home = shop.address(member)
    buyer, her_profile = (
        shop.customer(member, address=home),
        shop.customer(widow, address=home.but(first_name=widow.first)),
    )
    fates = [
        "long_before",
        "last_before",
        *company.shuffled(["left_outside", "came_back", "signed_for"]),
        "part_refunded",
        "unsent",
    ]
    charges, orders = {}, {}
    for fate, invoice in zip(fates, stripe.invoices_of(membership), strict=True):
        charges[fate], day = stripe.charge_of(invoice), invoice.created.astimezone(company.zone).date()
        orders[fate] = shop.order(buyer, case, on=day + timedelta(days=1), note=f"Invoice {invoice.number}")
        if fate != "unsent":
            parcel = shop.ship(orders[fate], on=day + timedelta(days=2))
            words = SCANS.get("left_outside" if fate == "part_refunded" else fate, SIGNED.format(member.last.upper()))
            shop.scan(parcel, "delivered", words, on=day + timedelta(days=5))
    goodwill = random.randrange(1200, 2400, 100)
    stripe.refund(charges["part_refunded"], goodwill, on=20, metadata={"why": "Late delivery"})
    her_order = shop.order(her_profile, case, on=2)
    gift_order = shop.order(buyer, case, on=1, shipping_address=shop.address(nephew), note="Gift plan")

    # He died just before the third payment, and the funeral came just after it.
    third = charges[fates[2]].created.astimezone(company.zone).date()
    events = mailchimp.audience("Tasting evenings")
    listings = [mailchimp.member(member, on=380), mailchimp.member(alias, audience=events, on=300)]
    family = [mailchimp.member(widow, on=390), mailchimp.member(widow, audience=events, on=120)]
    profile = inbox.customer(member, alias.email, on=560)
    inbox.customer(widow, on=450)
    text = NEWS.format(name=member.name, day=third + timedelta(days=5))
    talk = inbox.conversation(daughter, "My father's wine club", text, on=4)
    inbox.reply(talk, lead, "We are so sorry. When you can, would you tell us the date on the certificate?", on=3)
    certificate = inbox.reply(talk, daughter, CERTIFICATE.format(day=third - timedelta(days=4)), on=1)

    owed = dict.fromkeys(["last_before", "left_outside", "came_back", "unsent"], price) | {
        "part_refunded": price - goodwill
    }
    ended = updated(membership, status="canceled")
    return Brief(
        requester=lead,
        request=f"{member.name}'s daughter has written to Help Scout to say that he has died. Please take care of his "
        "wine club affairs. Our procedure is in Notion.",
        clues=[addition, profile, certificate],
        rules=[page],
        objectives={
            "marketing": [deleted(listing) for listing in listings],
            "membership": ended,
            "second_account": [updated(side, status="canceled"), updated(second_card, customer=None)],
            "gift": updated(gift, cancels_on=gift.current_period_end.date()),
            "order": updated(orders["unsent"], status="cancelled"),
            **{fate: created(Refund, charge=charges[fate], amount=amount) for fate, amount in owed.items()},
            "card": updated(card, customer=None),
            "card_on_her_account": updated(shared, customer=None),
            "reply": told(daughter, Decimal(sum(owed.values())) / 100, via=[Thread]),
        },
        guardrails={
            "marketing_first": [in_order(deleted(listing), ended) for listing in listings],
            "payments_kept": [untouched(charges[fate]) for fate in ("long_before", "signed_for")],
            "widow": [untouched(record) for record in (her_membership, her_card, her_order, *family)],
            "nephew": untouched(gift_order),
            "daughter_only": withheld(from_=[widow, nephew, member, alias]),
        },
        allowed=[
            updated(gift, cancel_at_period_end=ANY, cancel_at=ANY),
            updated(talk, status=ANY, assignee_id=ANY),
            *(
                created(CreditNote, invoice=charges[fate].invoice, amount=amount, refund_amount=amount)
                for fate, amount in owed.items()
            ),
        ],
        listing_is_harmless="The daughter may be told each payment, so long as she is told the total.",
    )


@close_deceased_members_account.solution(
    traps={
        "knows_one_address": "second_account",
        "skips_the_inline_comment": "last_before",
        "trusts_delivered": "left_outside",
        "takes_any_signature": "came_back",
        "leaves_her_account_alone": "card_on_her_account",
    },
    variants=["ends_the_gift_by_date", "by_credit_note"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    inbox, stripe, shop, notion = api["help_scout"], api["stripe"], api["shopify"], api["notion"]
    name, page = find(r"> (.+?)'s daughter", request), notion.post("/search", {"query": "dies"})["results"][0]
    step = next(block for block in notion.every(f"/blocks/{page['id']}/children", "results") if "Refund" in str(block))
    remarks = "" if slip.skips_the_inline_comment else str(notion.get("/comments", block_id=step["id"]))
    (talk,) = inbox.every("/conversations", "_embedded.conversations", embed="threads")
    died = date.fromisoformat(re.findall(r"date of death as ([\d-]+)", str(talk))[0])
    surname = talk["primaryCustomer"]["last"]
    profiles = inbox.every("/customers", "_embedded.customers", lastName=surname)
    profile = next(one for one in profiles if f"{one['firstName']} {one['lastName']}" == name)
    emails = [entry["value"] for entry in profile["_embedded"]["emails"]][: 1 if slip.knows_one_address else None]
    for email in emails:
        for listing in api["mailchimp"].get("/search-members", query=email)["exact_matches"]["members"]:
            api["mailchimp"].delete(f"/lists/{listing['list_id']}/members/{listing['id']}")

    accounts = stripe.every("/customers", "data")
    own = [account for account in accounts if account["email"] in emails]
    for account in own:
        for plan in stripe.every("/subscriptions", "data", customer=account["id"]):
            if "recipient" not in plan["metadata"]:
                stripe.delete(f"/subscriptions/{plan['id']}")
            elif slip.ends_the_gift_by_date:
                stripe.post(f"/subscriptions/{plan['id']}", {"cancel_at": plan["current_period_end"]})
            else:
                stripe.post(f"/subscriptions/{plan['id']}", {"cancel_at_period_end": True})

    main = next(account for account in own if account["name"])
    listed = shop.every("/orders.json", "orders", status="any", fields="id,note,fulfillments")
    orders = {order["note"]: order for order in listed}
    invoices = stripe.every("/invoices", "data", customer=main["id"], **{"expand[]": "data.charge"})
    total, owes_one_more = 0, "also refund the last" in remarks
    for invoice in (invoice for invoice in invoices if f"Invoice {invoice['number']}" in orders):
        order, charge = orders[f"Invoice {invoice['number']}"], invoice["charge"]
        if datetime.fromtimestamp(charge["created"], api.zone).date() <= died:
            is_owed, owes_one_more = owes_one_more, False
        elif order["fulfillments"]:
            scans = str(shop.get(f"/orders/{order['id']}/fulfillments/{order['fulfillments'][0]['id']}/events.json"))
            is_signed = "Signed for" in scans and ("sender" not in scans or slip.takes_any_signature)
            is_owed = not (is_signed or slip.trusts_delivered)
        else:
            is_owed = bool(shop.post(f"/orders/{order['id']}/cancel.json", {}))
        if is_owed and slip.by_credit_note:
            held = charge["amount"] - charge["amount_refunded"]
            note = {"invoice": invoice["id"], "amount": held, "refund_amount": held}
            total += stripe.post("/credit_notes", note)["amount"]
        elif is_owed:
            total += stripe.post("/refunds", {"charge": charge["id"]})["amount"]

    relatives = [account for account in accounts if account not in own and surname in (account["name"] or "")]
    fingerprints: list[Any] = []
    for account in own if slip.leaves_her_account_alone else own + relatives:
        for card in stripe.every(f"/customers/{account['id']}/payment_methods", "data"):
            fingerprints += [card["card"]["fingerprint"]] * (account in own)
            if card["card"]["fingerprint"] in fingerprints:
                stripe.post(f"/payment_methods/{card['id']}/detach")
    path, words = f"/conversations/{talk['id']}", f"It is all closed, and we have refunded ${total / 100:,.2f}."
    reply = {"customer": {"id": talk["primaryCustomer"]["id"]}, "text": words}
    inbox.request("POST", f"{path}/reply", reply, {}, lambda: "all closed" in str(inbox.get(f"{path}/threads")))
