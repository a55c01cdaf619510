"""Invoices from draft to paid, and the items that become their lines."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from simulators.core import ApiError, NotFound, World
from simulators.stripe.records import Coupon, Customer, Invoice, InvoiceItem, Product, Subscription, TaxRate
from simulators.stripe.rules import catalog, customers, discounts, objects, payments
from simulators.stripe.rules.amounts import percent, rounded

EDITABLE_WHEN_FINAL = ("metadata", "description", "auto_advance", "default_payment_method")
TRANSITIONS = {
    "open": "finalized_at",
    "paid": "paid_at",
    "void": "voided_at",
    "uncollectible": "marked_uncollectible_at",
}


def add_item(world: World, customer: str, *, invoice: str | None = None, **fields: Any) -> InvoiceItem:
    """Without an invoice, the item waits for the customer's next one."""
    payer = objects.find(world, Customer, customer, "customer")
    draft = world.require(Invoice, invoice, field="invoice") if invoice else None
    usual = {
        "currency": draft.currency if draft else customers.currency_of(payer),
        "period": {"start": world.now, "end": world.now},
    }
    fields = usual | _priced(world, {name: value for name, value in fields.items() if value is not None}, None)
    fields.setdefault("discountable", fields["amount"] >= 0)
    item = objects.create(world, InvoiceItem, customer=customer, **fields)
    if draft:
        _take(world, draft, [item])
    return item


def find_item(world: World, id: str) -> tuple[InvoiceItem, Invoice | None]:
    """An item, and the invoice that it is on."""
    if found := next(((item, invoice) for item, invoice in all_items(world) if item.id == id), None):
        return found
    raise NotFound("invoice item", id)


def all_items(world: World) -> list[tuple[InvoiceItem, Invoice | None]]:
    found: list[tuple[InvoiceItem, Invoice | None]] = [(item, None) for item in world.all(InvoiceItem)]
    found += [(line, invoice) for invoice in world.all(Invoice) for line in invoice.lines if line.type == "invoiceitem"]
    return sorted(found, key=lambda pair: pair[0].created)


def change_item(world: World, item: InvoiceItem, invoice: Invoice | None, **fields: Any) -> InvoiceItem:
    if "metadata" in fields:
        fields["metadata"] = objects.merged(item.metadata, fields["metadata"])
    fields = _priced(world, fields, item)
    if invoice is None:
        return world.update(item, **fields)
    changed = item.but(**fields)
    _set_lines(world, invoice, [changed if line.id == item.id else line for line in invoice.lines])
    return changed


def remove_item(world: World, item: InvoiceItem, invoice: Invoice | None) -> None:
    if invoice is None:
        world.delete(item)
    else:
        _set_lines(world, invoice, [line for line in invoice.lines if line.id != item.id])


def pending_items(world: World, customer: str, currency: str, subscription: str | None) -> list[InvoiceItem]:
    """A subscription's invoice leaves the items that wait for another subscription."""
    waiting = world.all(InvoiceItem, customer=customer, currency=currency)
    return [item for item in waiting if subscription is None or item.subscription in (None, subscription)]


def draft(world: World, customer: str, *, include_pending: bool = False, **fields: Any) -> Invoice:
    """Unless it is given discounts, it takes the subscription's or else the customer's."""
    payer = objects.find(world, Customer, customer, "customer")
    subscription = world.get(Subscription, fields.get("subscription"))
    inherited = discounts.running(subscription.discounts, world.now) if subscription else ()
    fields.setdefault("discounts", inherited or discounts.running(payer.discounts, world.now))
    waiting = world.first(InvoiceItem, customer=customer) if include_pending else None
    fields["currency"] = fields.get("currency") or (waiting.currency if waiting else customers.currency_of(payer))
    invoice = _check_terms(world, objects.create(world, Invoice, customer=customer, **_dated(world, fields)))
    items = pending_items(world, customer, invoice.currency, invoice.subscription) if include_pending else []
    return _take(world, invoice, items)


def change(world: World, invoice: Invoice, **fields: Any) -> Invoice:
    if invoice.status == "draft":
        if fields.get("collection_method") == "charge_automatically":
            fields.setdefault("due_date", None)
        return _totalled(world, _check_terms(world, objects.change(world, invoice, **_dated(world, fields))))
    if fixed := [name for name in fields if name not in EDITABLE_WHEN_FINAL]:
        message = f"Finalized invoices can't be updated in this way: {', '.join(fixed)}."
        raise ApiError(message, code="invoice_not_editable", field=fixed[0])
    return objects.change(world, invoice, **fields)


def finalize(world: World, invoice: Invoice) -> Invoice:
    """The customer's balance is applied, and an invoice with nothing left to pay is paid."""
    if invoice.status != "draft":
        raise ApiError("This invoice is already finalized, you can't re-finalize a non-draft invoice.")
    invoice, customer = _totalled(world, invoice), objects.find(world, Customer, invoice.customer)
    number = f"{customer.invoice_prefix}-{customer.next_invoice_sequence:04}"
    with world.consequences():
        sequence = customer.next_invoice_sequence + 1
        world.update(customer, next_invoice_sequence=sequence, currency=customer.currency or invoice.currency)
        if drawn := _drawn_from_balance(invoice):
            type = "applied_to_invoice"
            customers.adjust_balance(world, customer.id, drawn, invoice.currency, type=type, invoice=invoice.id)
        _use_up_discounts(world, invoice)
    invoice = move(world, invoice, "open", number=number)
    return invoice if invoice.amount_due else move(world, invoice, "paid")


def attempt_payment(world: World, invoice: Invoice, payment_method: str | None = None) -> Invoice:
    """A decline leaves the invoice as it was, but for its failed charge."""
    subscription = world.get(Subscription, invoice.subscription)
    method = (
        payment_method
        or invoice.default_payment_method
        or (subscription.default_payment_method if subscription else None)
        or payments.default_card(world, invoice.customer)
    )
    details = {"amount": invoice.amount_due, "currency": invoice.currency, "description": f"Invoice {invoice.number}"}
    with world.consequences():
        intent = payments.intend(world, customer=invoice.customer, invoice=invoice.id, **details)
        charge = payments.confirm(world, intent, method)
    invoice = world.update(invoice, charge=charge.id, payment_intent=intent.id, attempt_count=invoice.attempt_count + 1)
    return invoice if charge.decline_code else move(world, invoice, "paid", amount_paid=charge.amount)


def pay(world: World, invoice: Invoice, *, out_of_band: bool = False, payment_method: str | None = None) -> Invoice:
    if invoice.status in ("paid", "void"):
        raise ApiError(f"Invoice is already {invoice.status}")
    if invoice.status == "draft":
        invoice = finalize(world, invoice)
    if invoice.status == "paid":
        return invoice
    if out_of_band:
        return move(world, invoice, "paid", paid_out_of_band=True)
    return attempt_payment(world, invoice, payment_method)


def send(world: World, invoice: Invoice) -> Invoice:
    if invoice.collection_method != "send_invoice":
        raise ApiError("You can only manually send an invoice if its collection method is 'send_invoice'.")
    if invoice.status in ("void", "uncollectible"):
        raise ApiError(f"This invoice is {invoice.status} and cannot be sent.")
    if invoice.status == "draft":
        invoice = finalize(world, invoice)
    if invoice.emailed:
        return world.update(invoice, reminders=invoice.reminders + 1)
    with world.consequences():
        return world.update(invoice, emailed=True)


def void(world: World, invoice: Invoice) -> Invoice:
    if invoice.status not in ("open", "uncollectible"):
        raise ApiError(f"You can only void an open or uncollectible invoice. This one is {invoice.status}.")
    if drawn := _drawn_from_balance(invoice):
        with world.consequences():
            type = "unapplied_from_invoice"
            customers.adjust_balance(world, invoice.customer, -drawn, invoice.currency, type=type, invoice=invoice.id)
    return move(world, invoice, "void")


def write_off(world: World, invoice: Invoice) -> Invoice:
    if invoice.status != "open":
        raise ApiError(f"You can only mark an open invoice as uncollectible. This one is {invoice.status}.")
    return move(world, invoice, "uncollectible")


def move(world: World, invoice: Invoice, status: str, **fields: Any) -> Invoice:
    """A subscription that was waiting for this invoice stops waiting once it is no longer open."""
    subscription = world.get(Subscription, invoice.subscription)
    if subscription and subscription.latest_invoice == invoice.id and status != "open":
        expires = subscription.status == "incomplete" and status == "void"
        if subscription.status in ("incomplete", "past_due", "unpaid"):
            with world.consequences():
                world.update(subscription, status="incomplete_expired" if expires else "active")
    transitions = {**invoice.status_transitions, TRANSITIONS[status]: world.now}
    return world.update(invoice, status=status, status_transitions=transitions, **fields)


def _priced(world: World, fields: Mapping[str, Any], held: InvoiceItem | None) -> dict[str, Any]:
    """An item's fields, with its amount worked out from whichever of the ways to give one was used."""
    ways = ("amount", "unit_amount", "unit_amount_decimal", "price", "price_data")
    used = [name for name in ways if fields.get(name) is not None]
    if len(used) > 1 or not (used or held):
        raise ApiError(f"You must specify exactly one of these parameters: {', '.join(ways)}.", field="amount")
    if used == ["amount"] and fields.get("quantity") is not None:
        raise ApiError("You may only specify one of these parameters: amount, quantity.", field="amount")
    result = {name: value for name, value in fields.items() if name not in ways}
    if used == ["amount"]:
        return result | {"amount": fields["amount"], "quantity": 1, "price": None}
    unit: Fraction | Decimal = Fraction(held.amount, held.quantity or 1) if held else Fraction()
    if price := catalog.price_for(world, fields):
        if price.recurring:
            raise ApiError("The price specified is recurring, but this field only accepts one_time.", field="price")
        unit = Fraction(price.unit_amount)
        name = held.description if held else world.require(Product, price.product).name
        result = {"description": name, **result, "price": price.id, "currency": price.currency}
    elif used:
        unit, result["price"] = Decimal(fields[used[0]]), None
    quantity = result["quantity"] if result.get("quantity") is not None else held.quantity if held else 1
    return result | {"amount": rounded(unit * quantity), "quantity": quantity}


def _take(world: World, invoice: Invoice, items: list[InvoiceItem]) -> Invoice:
    with world.consequences():
        for item in items:
            world.delete(item)
    return _set_lines(world, invoice, [*invoice.lines, *items])


def _set_lines(world: World, invoice: Invoice, lines: Iterable[InvoiceItem]) -> Invoice:
    if invoice.status != "draft":
        raise ApiError("You can only change the items of a draft invoice.", code="invoice_not_editable")
    invoice = world.update(invoice, lines=lines)
    for line in invoice.lines:
        if (line.customer, line.currency) != (invoice.customer, invoice.currency):
            message = f"An item on this invoice must be for {invoice.customer} and in {invoice.currency}."
            raise ApiError(message, field="invoice")
    return _totalled(world, invoice)


def _totalled(world: World, invoice: Invoice) -> Invoice:
    customer = world.require(Customer, invoice.customer)
    subtotal = sum(line.amount for line in invoice.lines)
    discountable = sum(line.amount for line in invoice.lines if line.discountable)
    reductions = discounts.reductions(world, invoice.discounts, discountable, invoice.currency)
    rates = [world.require(TaxRate, id) for id in invoice.default_tax_rates]
    net = subtotal - sum(reductions)
    untaxed = 100 * net / (100 + Fraction(sum(rate.percentage for rate in rates if rate.inclusive)))
    if customer.tax_exempt == "none":
        tax = sum(percent(untaxed, rate.percentage) for rate in rates)
        total = net + sum(percent(untaxed, rate.percentage) for rate in rates if not rate.inclusive)
    else:
        tax, total = 0, rounded(untaxed)
    balance = customers.balance_in(customer, invoice.currency)
    return world.update(
        invoice,
        customer_name=customer.name,
        customer_email=customer.email,
        subtotal=subtotal,
        discount_amounts=reductions,
        tax=tax,
        total=total,
        starting_balance=balance,
        amount_due=max(total + balance, 0),
    )


def _drawn_from_balance(invoice: Invoice) -> int:
    return min(invoice.total, -invoice.starting_balance)


def _use_up_discounts(world: World, invoice: Invoice) -> None:
    spent = [found for found in invoice.discounts if world.require(Coupon, found.coupon).duration == "once"]
    for holder in (world.get(Customer, invoice.customer), world.get(Subscription, invoice.subscription)):
        if holder and invoice.subtotal:
            world.update(holder, discounts=[found for found in holder.discounts if found not in spent])


def _dated(world: World, fields: dict[str, Any]) -> dict[str, Any]:
    days = fields.pop("days_until_due", None)
    if days is not None and fields.get("due_date"):
        raise ApiError("You may only specify one of these parameters: days_until_due, due_date.", field="due_date")
    if fields.get("due_date") and fields["due_date"] < world.now:
        raise ApiError("Invalid timestamp: must be an integer Unix timestamp in the future.", field="due_date")
    return fields if days is None else fields | {"due_date": world.now + timedelta(days=days)}


def _check_terms(world: World, invoice: Invoice) -> Invoice:
    is_sent = invoice.collection_method == "send_invoice"
    if is_sent != (invoice.due_date is not None):
        message = "due_date or days_until_due goes with collection_method=send_invoice, and only so."
        raise ApiError(message, field="days_until_due")
    if is_sent and not world.require(Customer, invoice.customer).email:
        raise ApiError("Missing email. To be sent an invoice, the customer must have one.", field="customer")
    return invoice
