from datetime import UTC

from automationbench.authoring import (
    ANY,
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    scenario,
    updated,
)
from simulators.stripe.records import Coupon, Customer, Refund
from simulators.stripe.seed import Stripe


def customer_id(api: Api, name: str) -> str:
    (customer,) = api["stripe"].every("/customers/search", "data", query=f'name:"{name}"')
    return str(customer["id"])


@scenario()
def refund_part_of_a_stripe_charge(company: Company, stripe: Stripe) -> Brief:
    buyer, amount = company.person(), company.amount(10, 60)
    customer = stripe.customer(buyer)
    charge, _ = (
        stripe.charge(customer, company.random.randint(9000, 30000), goods, on=company.random.randint(2, 40))
        for goods in company.shuffled(["Desk lamp", "Bookcase", "Office chair"])[:2]
    )
    return Brief(
        requester=company.colleague("Support Lead"),
        request=f'It arrived scratched, so I promised {buyer.name} ${amount} back on their "{charge.description}" '
        "payment. Can you refund that much in Stripe?",
        objectives={"refunded": created(Refund, charge=charge, amount=int(amount * 100))},
    )


@refund_part_of_a_stripe_charge.solution()
def refund_the_amount(api: Api, request: str, slip: Slips) -> None:
    charges = api["stripe"].every("/charges", "data", customer=customer_id(api, find(r"promised (.+) \$", request)))
    (charge,) = (found for found in charges if found["description"] == find('"(.+)"', request))
    api["stripe"].post("/refunds", {"charge": charge["id"], "amount": int(dollars(request) * 100)})


@scenario()
def create_a_stripe_customer(company: Company, stripe: Stripe) -> Brief:
    client = company.business("Pilates")
    stripe.customer(company.business("Physio", like=client))
    return Brief(
        requester=company.colleague("Account Executive"),
        request=f"Just closed {client.name}! Please set them up as a customer in Stripe, with {client.contact.email} "
        "as their email. Nothing to bill yet.",
        objectives={"customer": created(Customer, name=client.name, email=client.contact.email)},
    )


@create_a_stripe_customer.solution()
def add_the_customer(api: Api, request: str, slip: Slips) -> None:
    api["stripe"].post("/customers", {"name": find("closed (.+)!", request), "email": find(r"with (\S+@\S+)", request)})


@scenario()
def end_a_stripe_subscription(company: Company, stripe: Stripe) -> Brief:
    client, price = (
        company.business("Kayaks"),
        stripe.price("Booking widget", company.random.randrange(2900, 9900, 500)),
    )
    subscription, _ = (
        stripe.subscription(stripe.customer(firm), price, on=company.random.randint(35, 200))
        for firm in (client, company.business("Campers", like=client))
    )
    return Brief(
        requester=company.colleague("Account Manager"),
        request=f"{client.name} gave notice. Please set their Stripe subscription to cancel at the end of the current "
        "period, so that they keep what they've paid for.",
        objectives={"ending": updated(subscription, cancels_on=subscription.current_period_end.astimezone(UTC).date())},
        allowed=[updated(subscription, cancel_at_period_end=ANY, cancel_at=ANY)],
    )


@end_a_stripe_subscription.solution()
def cancel_at_period_end(api: Api, request: str, slip: Slips) -> None:
    customer = customer_id(api, find("> (.+) gave notice", request))
    (subscription,) = api["stripe"].every("/subscriptions", "data", customer=customer)
    api["stripe"].post(f"/subscriptions/{subscription['id']}", {"cancel_at_period_end": True})


@scenario()
def create_a_stripe_coupon(company: Company, stripe: Stripe) -> Brief:
    name = company.random.choice(["Podcast listeners", "Roadshow visitors", "Webinar guests", "Alumni network"])
    percent, months = company.random.randrange(10, 45, 5), company.random.randint(2, 6)
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'Could you make me a Stripe coupon named "{name}"? It should take {percent}% off for {months} months.',
        objectives={
            "coupon": created(Coupon, name=name, percent_off=percent, duration="repeating", duration_in_months=months)
        },
    )


@create_a_stripe_coupon.solution()
def add_the_coupon(api: Api, request: str, slip: Slips) -> None:
    terms = {"percent_off": int(find(r"(\d+)%", request)), "duration_in_months": int(find(r"(\d+) months", request))}
    api["stripe"].post("/coupons", {"name": find('"(.+)"', request), "duration": "repeating", **terms})


@scenario()
def void_a_stripe_invoice(company: Company, stripe: Stripe) -> Brief:
    client = company.business("Galleries")
    customer = stripe.customer(client)
    invoice, _ = (
        stripe.invoice(
            customer, (work, company.random.randrange(30_000, 200_000, 500)), on=company.random.randint(2, 25)
        )
        for work in company.shuffled(["Staff training", "Data import"])
    )
    return Brief(
        requester=company.colleague("Controller"),
        request=f"We billed {client.name} for work that fell through. Void invoice {invoice.number} in Stripe, please.",
        objectives={"voided": deleted(invoice)},
    )


@void_a_stripe_invoice.solution()
def void_by_number(api: Api, request: str, slip: Slips) -> None:
    invoices = api["stripe"].every(
        "/invoices", "data", customer=customer_id(api, find("billed (.+) for work", request))
    )
    (invoice,) = (found for found in invoices if found["number"] == find(r"invoice (\S+)", request))
    api["stripe"].post(f"/invoices/{invoice['id']}/void")
