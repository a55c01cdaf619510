from datetime import UTC, datetime, timedelta

import pytest

from simulators.core import unix
from simulators.stripe.records import Invoice, InvoiceItem, Subscription
from tests.simulators.bench import Bench


@pytest.fixture
def stripe():
    return Bench("stripe")


@pytest.fixture
def customer(stripe):
    return stripe.seed.customer(stripe.seed.names.business("Foods"))


def graded(stripe, kind, id):
    record = stripe.world.get(kind, id)
    return record.facts(stripe.world) | record.implied(stripe.world)


def test_every_way_to_build_an_invoice_leaves_one_record_with_the_same_lines(stripe, customer):
    item = {"customer": customer.id, "amount": 4200, "description": "Setup"}
    first = stripe.ok("POST", "/invoices", {"customer": customer.id})["id"]
    stripe.ok("POST", "/invoiceitems", item | {"invoice": first})
    stripe.ok("POST", "/invoiceitems", item)
    assert stripe.ok("POST", "/invoices", {"customer": customer.id})["total"] == 0
    second = stripe.ok("POST", "/invoices", {"customer": customer.id, "pending_invoice_items_behavior": "include"})[
        "id"
    ]
    assert graded(stripe, Invoice, first)["lines"] == graded(stripe, Invoice, second)["lines"] != ()
    assert stripe.world.all(InvoiceItem, customer=customer.id) == []
    assert [item["invoice"] for item in stripe.get("/invoiceitems", customer=customer.id)["data"]] == [second, first]


def test_an_invoice_takes_discount_then_tax_then_credit_and_voiding_returns_the_credit(stripe, customer):
    coupon, rate = stripe.seed.coupon("Tenth", percent_off=10), stripe.seed.tax_rate("VAT", 20)
    draft = stripe.seed.invoice(customer, ("Seat", 2500, 4), status="draft", coupon=coupon, default_tax_rates=[rate.id])
    stripe.ok("POST", f"/customers/{customer.id}", {"balance": -800})
    invoice = stripe.ok("POST", f"/invoices/{draft.id}/finalize")
    assert (invoice["tax"], invoice["total"], invoice["amount_due"]) == (1800, 10800, 10000)
    assert stripe.get(f"/customers/{customer.id}")["balance"] == 0
    stripe.refused("POST", f"/invoices/{draft.id}", {"days_until_due": 5})
    stripe.refused("DELETE", f"/invoices/{draft.id}")
    stripe.ok("POST", f"/invoices/{draft.id}/void")
    assert stripe.get(f"/customers/{customer.id}")["balance"] == -800


def test_a_declined_renewal_is_past_due_until_it_is_paid_out_of_band(stripe, customer):
    subscription = stripe.seed.subscription(customer, stripe.seed.price("Plan", 1000), on=45, until=40)
    stripe.seed.card(customer, declines="insufficient_funds")
    subscription = stripe.seed.renew(subscription)
    assert subscription.status == "past_due"
    declined = stripe.refused("POST", f"/invoices/{subscription.latest_invoice}/pay")
    assert (declined.status, declined.body["error"]["decline_code"]) == (402, "insufficient_funds")
    stripe.ok("POST", f"/invoices/{subscription.latest_invoice}/pay", "paid_out_of_band=true")
    assert stripe.get(f"/subscriptions/{subscription.id}")["status"] == "active"
    assert [charge["paid"] for charge in stripe.get("/charges", customer=customer.id)["data"]] == [False, True]


@pytest.mark.parametrize(
    ("behavior", "pending", "invoiced"),
    [("none", [], 1), ("create_prorations", [3000, -1000], 1), ("always_invoice", [], 2)],
)
def test_a_change_of_seats_is_prorated_as_asked(stripe, customer, behavior, pending, invoiced):
    began = datetime(2027, 3, 1, tzinfo=UTC)
    subscription = stripe.seed.subscription(customer, stripe.seed.price("Plan", 1000), 2, on=began)
    change = {"quantity": 6, "proration_behavior": behavior, "proration_date": unix(began + timedelta(days=15.5))}
    stripe.ok("POST", f"/subscription_items/{subscription.items[0].id}", change)
    items = stripe.get("/invoiceitems", customer=customer.id, pending=True)["data"]
    assert [item["amount"] for item in items] == pending
    assert len(stripe.seed.invoices_of(subscription)) == invoiced
    assert graded(stripe, Subscription, subscription.id)["prorations"] == (0 if behavior == "none" else 2000)


def test_a_new_price_resets_the_quantity_and_implies_the_same_however_it_was_given(stripe, customer):
    old, new = stripe.seed.price("Plan", 1000), stripe.seed.price("Plan", 1200)
    inline = {"product": old.product, "currency": "usd", "unit_amount": 1200, "recurring": {"interval": "month"}}
    for item, quantity in (({"price": new.id}, 1), ({"price_data": inline, "quantity": 7}, 7)):
        subscription = stripe.seed.subscription(customer, old, 7, on=5)
        stripe.ok("POST", f"/subscriptions/{subscription.id}", {"items": [{"id": subscription.items[0].id, **item}]})
        found = graded(stripe, Subscription, subscription.id)
        assert (found["unit_amount"], found["quantity"], found["product"]) == (1200, quantity, old.product)


def test_a_new_subscription_is_the_only_graded_write_and_bills_up_to_its_anchor(stripe, customer):
    price, mark = stripe.seed.price("Plan", 7000, "week"), len(stripe.world.journal)
    anchor = unix(stripe.world.now + timedelta(days=3))
    body = {"customer": customer.id, "items[0][price]": price.id, "billing_cycle_anchor": anchor}
    made = stripe.ok("POST", "/subscriptions", body | {"expand[]": "latest_invoice.charge"})
    assert (made["current_period_end"], made["latest_invoice"]["charge"]["amount"]) == (anchor, 3000)
    assert {write.kind for write in stripe.world.journal[mark:] if not write.derived} == {Subscription}
    assert stripe.get("/invoices/upcoming", customer=customer.id)["total"] == 7000


def test_a_trial_can_be_extended_and_is_billed_when_it_is_ended(stripe, customer):
    trial = stripe.seed.subscription(customer, stripe.seed.price("Plan", 1000), on=5, trial_period_days=14)
    path, later = f"/subscriptions/{trial.id}", unix(trial.trial_end + timedelta(days=7))
    assert stripe.ok("POST", path, {"trial_end": later})["current_period_end"] == later
    assert stripe.ok("POST", path, {"trial_end": "now"})["status"] == "active"
    assert [invoice.total for invoice in stripe.seed.invoices_of(trial)] == [0, 1000]
    stripe.ok("DELETE", path, params={"prorate": True, "invoice_now": True})
    assert stripe.get(f"/customers/{customer.id}")["balance"] == -1000
    stripe.refused("POST", path, {"trial_end": later})
    assert stripe.get("/subscriptions", customer=customer.id)["data"] == []


def test_a_repeating_coupon_ends_after_its_months(stripe, customer):
    coupon = stripe.seed.coupon("Two months", percent_off=50, lasts=2)
    subscription = stripe.seed.subscription(customer, stripe.seed.price("Plan", 1000), on=70, coupon=coupon)
    assert [invoice.total for invoice in stripe.seed.invoices_of(subscription)] == [500, 500, 1000]


def test_refunds_stop_at_the_charges_amount_and_at_a_dispute(stripe, customer):
    charge, disputed = stripe.seed.charge(customer, 5000), stripe.seed.charge(customer, 5000, on=9)
    stripe.seed.dispute(disputed, on=2)
    stripe.ok("POST", "/refunds", {"charge": charge.id, "amount": 2000})
    stripe.refused("POST", "/refunds", {"charge": charge.id, "amount": 3001})
    assert stripe.ok("POST", "/refunds", {"payment_intent": charge.payment_intent})["amount"] == 3000
    for id, code in ((charge.id, "charge_already_refunded"), (disputed.id, "charge_disputed")):
        assert stripe.refused("POST", "/refunds", {"charge": id}).body["error"]["code"] == code


def test_a_credit_note_settles_an_open_invoice_and_must_be_allocated_on_a_paid_one(stripe, customer):
    unpaid, paid = (stripe.seed.invoice(customer, ("Work", 9000), status=status) for status in ("open", "paid"))
    stripe.ok("POST", "/credit_notes", {"invoice": unpaid.id, "amount": 9000})
    assert stripe.get(f"/invoices/{unpaid.id}")["status"] == "paid"
    stripe.refused("POST", "/credit_notes", {"invoice": paid.id, "amount": 3000})
    stripe.ok(
        "POST", "/credit_notes", {"invoice": paid.id, "amount": 3000, "refund_amount": 1000, "credit_amount": 2000}
    )
    charge = stripe.get(f"/charges/{paid.charge}", expand=["customer", "refunds"])
    assert (charge["refunds"]["data"][0]["amount"], charge["customer"]["balance"]) == (1000, -2000)


def test_evidence_can_be_staged_but_submitted_only_once(stripe):
    path = "/disputes/<dispute_id>"
    assert (
        stripe.ok("POST", path, {"evidence": {"customer_name": "Ada"}, "submit": False})["status"] == "needs_response"
    )
    submitted = stripe.ok("POST", path, {"evidence": {"service_date": "2027-03-01"}})
    assert (submitted["status"], len(submitted["evidence"])) == ("under_review", 2)
    stripe.refused("POST", path, {"evidence": {"customer_name": "Bea"}})


def test_an_automatic_payout_equals_the_net_of_its_transactions(stripe):
    payout = stripe.get("/payouts", status="paid")["data"][0]
    entries = stripe.get("/balance_transactions", payout=payout["id"], limit=100)["data"]
    assert sum(entry["net"] for entry in entries if entry["type"] != "payout") == payout["amount"]
    stripe.refused("POST", "/payouts", {"amount": 99_000_000, "currency": "usd"})


def test_a_planted_fee_is_written_at_its_own_date_so_that_lists_show_it_in_order(stripe):
    fee = stripe.seed.fee("Radar", 900, on=20)
    assert stripe.world.journal[-1].at == fee.created < stripe.world.now - timedelta(days=19)


def test_metadata_merges_and_search_finds_it(stripe, customer):
    path = f"/customers/{customer.id}"
    stripe.ok("POST", path, "metadata[tier]=gold&metadata[region]=west")
    assert stripe.ok("POST", path, "metadata[region]=&metadata[id]=7")["metadata"] == {"tier": "gold", "id": "7"}
    for query in (
        "metadata['tier']:'gold' AND name~'food'",
        'metadata["id"]:"7" OR email:null',
        "-metadata['id']:null",
    ):
        assert [found["id"] for found in stripe.get("/customers/search", query=query)["data"]] == [customer.id]
    for query in ("name:'a' AND name:'b' OR name:'c'", "balance>0", "name~'a'", "name:unquoted"):
        stripe.refused("GET", "/customers/search", params={"query": query})


def test_an_idempotency_key_refunds_once(stripe):
    body, key = {"charge": "<charge_id>", "amount": 100}, {"Idempotency-Key": "ticket-7"}
    assert stripe.ok("POST", "/refunds", body, headers=key) == stripe.ok("POST", "/refunds", body, headers=key)
    reused = stripe.refused("POST", "/refunds", body | {"amount": 200}, headers=key)
    assert reused.body["error"]["type"] == "idempotency_error"


def test_paging_continues_after_an_invoice_that_no_longer_matches(stripe, customer):
    older, newer = (stripe.seed.invoice(customer, ("Work", 9000), on=age) for age in (9, 3))
    stripe.ok("POST", f"/invoices/{newer.id}/void")
    rest = stripe.get("/invoices", customer=customer.id, status="open", starting_after=newer.id)
    assert [invoice["id"] for invoice in rest["data"]] == [older.id]
