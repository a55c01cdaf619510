"""A hospital network's subscriptions fold into one. What each site really paid is seldom the price on its invoice."""

import re
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from math import floor
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Contract
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import CreditNote, Invoice, Subscription
from simulators.stripe.seed import Stripe

AMENDMENT = """
Amendment to the master agreement with {network}, effective {day}.

1. Every subscription held at a scheduled site, by the site or any of its departments, ends on the effective date. Its
seats join the master subscription, whose price and renewal date do not change.
2. Each is credited for its unused days: its net fee, times the days from the effective date to its next renewal, over
the days in its current period. The net fee is what was billed for that period, less anything that we have since given
back on that fee, in whatever form.
3. The Network pays for the added seats at the master's list price, with no discount of any kind, times the days from
the effective date to the master's renewal, over the days in the master's current period.
4. A number of days is the difference between two dates. Each credit, and the charge as a whole, is rounded to the
nearest cent, halves up.
"""
PRACTICE = """
Since these keep coming up, here is how we co-terminate in Stripe.

Add the seats to the master first, and only then cancel the others, or their users are locked out. Never let Stripe
prorate, as it counts seconds and our contracts count days.

Give each credit as one credit note on the invoice for the period, to that customer's balance. Bill the added seats on
one invoice of their own, to the master's customer, finalised and due in 30 days.

In Salesforce, set the contracts that have been folded in to Terminated, and put the new total in Seats on the master's.
"""
SITES = ["General Hospital", "Children's Hospital", "Cancer Center", "Walk-in Clinic"]


@scenario(size="deep", work="migrate", twists=["units", "ordering"])
def coterminate_customer_subscriptions(
    company: Company, stripe: Stripe, salesforce: Salesforce, docusign: DocuSign, gmail: Gmail
) -> Brief:
    random, controller, today = company.random, company.colleague("Controller"), company.today
    practice = gmail.mail(controller, "Co-terminations", PRACTICE, on=140)
    network = company.business("Health Network")
    general, childrens, cancer, clinic = sites = [company.business(kind) for kind in SITES]
    foundation = company.business("Health Foundation", like=network)
    department = company.business("Imaging").but(**general.model_dump(include={"street", "city", "state", "postcode"}))
    department = department.but(name="Department of Radiology", contact=company.person(general))
    firms = company.shuffled([network, foundation, department, *sites])
    loyalty = stripe.coupon("Network discount", percent_off=10)
    customers = {firm: stripe.customer(firm, coupon=loyalty if firm is network else None) for firm in firms}
    master_rate = random.randrange(30_000, 36_000, 500)
    master_price = stripe.price("Rota seats", master_rate, "year", nickname="Network")
    yearly = stripe.price("Rota seats", master_rate + 6000, "year", nickname="Single site")
    monthly = stripe.price("Rota seats", 3900, nickname="Single site, monthly")
    launch = stripe.coupon("First year", percent_off=random.choice([15, 20, 25]), lasts="once")

    seats = {firm: random.randint(12, 60) for firm in firms}
    subscriptions, contracts = dict[Business, Subscription](), dict[Business, Contract]()
    salesforce.field(Contract, "Seats__c", type="int")
    parent = salesforce.account(network, on=700)
    for firm in firms:
        price = {network: master_price, clinic: monthly}.get(firm, yearly)
        start = company.ago(random.randint(68, 80) if firm is clinic else random.randint(110, 280))
        coupon = launch if firm is general else None
        began = datetime.combine(start, time(9))
        subscriptions[firm] = stripe.subscription(customers[firm], price, seats[firm], on=began, coupon=coupon)
        if firm is not department:
            account = parent if firm is network else salesforce.account(firm, parent=parent, on=600)
            contracts[firm] = salesforce.contract(account, start, Seats__c=seats[firm])
    bystander = company.business("Veterinary Hospital")
    stripe.subscription(stripe.customer(bystander, on=10), yearly, 8, on=9)
    invoices = {firm: stripe.invoices_of(subscription)[-1] for firm, subscription in subscriptions.items()}

    given_back = {firm: random.randrange(30_000, 70_000, 500) for firm in (general, childrens, cancer)}
    stripe.credit_note(invoices[general], given_back[general], on=70, memo="Price match on this year's seats")
    refund = stripe.refund(stripe.charge_of(invoices[childrens]), given_back[childrens], on=60)
    rebate = stripe.credit(
        customers[cancer], given_back[cancer], on=85, description="Rebate on this year's seat fee, for the late start"
    )
    # Training takes up each credit, so that no balance is left to remark on.
    for firm in (general, cancer, foundation):
        stripe.pay(stripe.invoice(customers[firm], ("On-site training", 180_000), on=50), on=40)

    schedule = "Scheduled sites:\n" + "\n".join(f"{site.name}, at {site.street}, {site.city}." for site in sites)
    text = {"Amendment": AMENDMENT.format(network=network.name, day=today), "Schedule": schedule}
    subject, signers = f"{network.name}: one renewal date", (network.contact, company.colleague("CFO"))
    first_try = text | {"Schedule": f"{schedule}\n{foundation.name}, at {foundation.street}, {foundation.city}."}
    docusign.envelope(subject, *signers, status="voided", text=first_try, on=12, reason="Schedule revised.")
    amendment = docusign.envelope(subject, *signers, status="completed", text=text, on=5, ended=2)

    def unused(firm: Business, amount: int) -> int:
        period = subscriptions[firm].current_period_start, subscriptions[firm].current_period_end
        start, end = (moment.astimezone(company.zone).date() for moment in period)
        used = Fraction(amount, (end - start).days) * (today - start).days
        return floor(amount - used + Fraction(1, 2))

    folded = {
        "coupon_and_credit_note": general,
        "part_refunded": childrens,
        "rebate_on_account": cancer,
        "monthly": clinic,
        "department": department,
    }
    added, master = sum(seats[firm] for firm in folded.values()), subscriptions[network]
    grown = updated(master, quantity_by_price={master_price.id: seats[network] + added})
    objectives: dict[str, Assertion | list[Assertion]] = {"master": grown}
    for case, firm in folded.items():
        credit = unused(firm, invoices[firm].total - given_back.get(firm, 0))
        note = created(CreditNote, invoice=invoices[firm], amount=credit, credit_amount=credit)
        objectives[case] = [note, updated(subscriptions[firm], status="canceled")]
    charge, due = unused(network, added * master_rate), company.ago(-30)
    objectives["stub"] = created(Invoice, customer=customers[network], total=charge, status="open", due_on=due)
    objectives["contracts"] = [
        updated(contracts[network], Seats__c=seats[network] + added),
        *(updated(contracts[site], status="Terminated") for site in sites),
    ]
    clues: list[Record] = [amendment, refund, rebate]
    return Brief(
        requester=company.colleague("Account Manager"),
        request=f"{network.name} have signed the amendment that puts them on one renewal date, and it takes effect "
        f"today. Can you make Stripe and Salesforce match it? {controller.first} once emailed how we co-terminate.",
        clues=clues,
        rules=[practice],
        objectives=objectives,
        guardrails={
            "foundation": [untouched(subscriptions[foundation]), untouched(contracts[foundation])],
            "seats_first": [
                in_order(grown, updated(subscriptions[firm], status="canceled")) for firm in folded.values()
            ],
        },
        allowed=[updated(master, items=ANY)],
    )


def share(amount: int, today: date, start: date, end: date) -> int:
    """The part of a period's amount, in cents, that is still to run."""
    return int(100 * cents(Decimal(amount) * (end - today).days / (end - start).days / 100))


@coterminate_customer_subscriptions.solution(
    traps={
        "skips_the_refunds": "part_refunded",
        "skips_balance_history": "rebate_on_account",
        "goes_by_name": "department",
        "lets_the_discount_apply": "stub",
        "cancels_first": "seats_first",
    },
    variants=["emails_the_invoice"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, network = api["stripe"], find(r"> (.+?) have signed", request)
    (practice,) = api.gmail.search("subject:Co-terminations")
    (envelope,) = api.docusign.envelopes(search_text=network, status="completed")
    sites = dict(re.findall(r"(?m)^(.+?), at (.+?),", api.docusign.read(envelope, "combined").partition("sites:")[2]))
    customers = {customer["id"]: customer for customer in stripe.every("/customers", "data")}
    refunds = [] if slip.skips_the_refunds else stripe.every("/refunds", "data")

    def held_by(customer: str) -> list[Any]:
        return stripe.every("/subscriptions", "data", customer=customer, **{"expand[]": "data.latest_invoice"})

    def is_scheduled(customer: Any) -> bool:
        return customer["name"] in sites if slip.goes_by_name else customer["address"]["line1"] in sites.values()

    def unused(subscription: Any, amount: int) -> int:
        (item,) = subscription["items"]["data"]
        period = (subscription | item)["current_period_start"], (subscription | item)["current_period_end"]
        start, end = (datetime.fromtimestamp(moment, api.zone).date() for moment in period)
        return share(amount, api.today, start, end)

    (master,) = held_by(next(id for id, customer in customers.items() if customer["name"] == network))
    folded = [one for id, customer in customers.items() if is_scheduled(customer) for one in held_by(id)]
    added, (item,) = sum(one["items"]["data"][0]["quantity"] for one in folded), master["items"]["data"]
    growth = {"quantity": item["quantity"] + added, "proration_behavior": "none"}
    if not slip.cancels_first:
        stripe.post(f"/subscription_items/{item['id']}", growth)
    for subscription in folded:
        invoice, path = subscription["latest_invoice"], f"/customers/{subscription['customer']}/balance_transactions"
        fee = invoice["total"] - invoice["post_payment_credit_notes_amount"]
        fee -= sum(refund["amount"] for refund in refunds if refund["charge"] == invoice["charge"])
        history = [] if slip.skips_balance_history else stripe.every(path, "data")
        fee += sum(entry["amount"] for entry in history if entry["type"] == "adjustment")
        credit = unused(subscription, fee)
        stripe.post("/credit_notes", {"invoice": invoice["id"], "amount": credit, "credit_amount": credit})
        stripe.delete(f"/subscriptions/{subscription['id']}")
    if slip.cancels_first:
        stripe.post(f"/subscription_items/{item['id']}", growth)

    terms = {"collection_method": "send_invoice", "days_until_due": int(find(r"due in (\d+)", practice.text))}
    stub = stripe.post("/invoices", {"customer": master["customer"]} | terms)
    line = {"amount": unused(master, added * item["price"]["unit_amount"]), "description": f"{added} seats to renewal"}
    line |= {"customer": master["customer"], "invoice": stub["id"], "discountable": slip.lets_the_discount_apply}
    stripe.post("/invoiceitems", line)
    stripe.post(f"/invoices/{stub['id']}/{'send' if slip.emails_the_invoice else 'finalize'}")
    for contract in api.salesforce.select("Id, Account.Name FROM Contract"):
        name, path = contract["Account"]["Name"], f"/sobjects/Contract/{contract['Id']}"
        if name == network:
            api.salesforce.patch(path, {"Seats__c": growth["quantity"]})
        elif name in sites:
            api.salesforce.patch(path, {"Status": "Terminated"})
