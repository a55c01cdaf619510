"""Architects add seats in mid-term. The price, the tax and the person to tell have all moved since the last time."""

from datetime import datetime, time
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
    mentions,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Business, Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.hubspot.records import LineItem
from simulators.hubspot.seed import HubSpot
from simulators.stripe.records import Invoice
from simulators.stripe.seed import Stripe

GUIDE = """
All,

Since it keeps going wrong, here is how we add seats in mid-term.

1. The signed papers govern, whatever the rep quoted. Put the seats on the subscription that the master agreement
covers, at their annual prices. Never let Stripe prorate, and do not move the renewal.
2. Bill its holder for the stub on a separate invoice, due in 30 days, and have Stripe send it. Each day costs 1/365 of
the annual price, from the day of the last signature (our time) up to and including the day before renewal. Discounts
are for renewals and never come off a stub. Put the order's purchase order number on it.
3. Add VAT to a British customer's stub unless their VAT number stands verified today. Registrations lapse, so last
time's invoice is no guide. Leave the tax on renewals to me.
4. Mark the deal Closed Won, with a full year of the new seats as its amount, before tax and discounts.
5. Email the licence administrator of the studio that holds the subscription, saying how many seats it now has.
Write to nobody else at the customer.

List prices are those in HubSpot's product library.
"""
MASTER = """
Master agreement {number}, with {studio.name} of {studio.city}, for {seats} seats at ${price} a year each.

4. Seats added under this agreement, whether for the Customer or an affiliate, have that same price until they total a
quarter of the original number. Seats that are later given up still count.
5. Any further seat costs the list price of the day on which we sent out its order form.
"""
ORDER = "Order form {reference}. {studio.name} adds {seats} seats under master agreement {master}, to end with it."
GIVING_UP = "Amendment to master agreement {master}. {studio.name} gives up {seats} seats, with no refund."
DAILY_CENTS = [100, 120, 140, 160, 180]
"""What a seat costs a day at each annual price, so that no stub needs rounding."""


@scenario(size="deep", work="provision", twists=["units", "identity"])
def coterm_midterm_seat_addon(
    company: Company, hubspot: HubSpot, docusign: DocuSign, stripe: Stripe, gmail: Gmail
) -> Brief:
    random, rep, head = company.random, company.colleague("Account Executive"), company.colleague("Head of Sales")
    guide = gmail.mail(company.colleague("Controller"), "Adding seats in mid-term", GUIDE, on=95)
    chicago = company.business("Architects").but(city="Chicago", state="IL")
    london = company.business("Design Studio", like=chicago).but(city="London", state="", postcode="EC1V 9BD")
    affiliate, references, masters = company.business("Interiors"), company.numbers("OF-"), company.numbers("MA-")
    locked, quoted, current = sorted(random.sample(DAILY_CENTS, 3))
    annual = {daily: daily * 365 // 100 for daily in DAILY_CENTS}
    prices = {daily: stripe.price("Studio seat", daily * 365, "year") for daily in company.shuffled(DAILY_CENTS)}
    product = hubspot.product("Studio seat", annual[quoted])
    hubspot.change(product, price=annual[current], on=7)
    vat = stripe.tax_rate("VAT", 20, country="GB")
    original, earlier, given_up, for_affiliate = (
        random.randrange(*span) for span in ((140, 184, 4), (11, 16), (3, 9), (5, 10))
    )
    wanted, age, master, other_master = random.randint(38, 46), random.randint(170, 250), next(masters), next(masters)

    def signed(subject: str, text: str, by: Person, on: int) -> Envelope:
        return docusign.envelope(subject, by, head, text=text, status="completed", on=on)

    def order_form(studio: Business, under: str, seats: int, on: int) -> Envelope:
        text = ORDER.format(reference=(reference := next(references)), studio=studio, seats=seats, master=under)
        return signed(f"Order form {reference}", text, studio.contact, on)

    terms = MASTER.format(number=master, studio=london, seats=original, price=annual[locked])
    clues = [signed(f"Master agreement {master}", terms, london.contact, age + 3)]
    terms = MASTER.format(number=other_master, studio=chicago, seats=200, price=annual[locked])
    signed(f"Master agreement {other_master}", terms, chicago.contact, age + 60)
    clues += [order_form(london, master, earlier, 130), order_form(affiliate, master, for_affiliate, 85)]
    order_form(chicago, other_master, 15, 60)
    signed(f"Amendment to {master}", GIVING_UP.format(master=master, studio=london, seats=given_up), london.contact, 50)
    text = ORDER.format(reference=(reference := next(references)), studio=chicago, seats=wanted, master=master)
    purchase_order = next(company.numbers("PO-"))
    order = docusign.envelope(
        f"Order form {reference}", chicago.contact, head, text=text, tabs={"Purchase order": purchase_order}, on=10
    )
    docusign.sign(order, chicago.contact, on=5)
    docusign.sign(order, head, on=datetime.combine(last_signed := company.ago(3), time(21, 40)))

    address = {"line1": london.street, "city": "London", "postal_code": london.postcode, "country": "GB"}
    payer = stripe.customer(
        london, card=False, address=address, coupon=stripe.coupon("Institute members", percent_off=10)
    )
    stripe.tax_id(payer, f"GB{random.randrange(10**8, 10**9)}", type="gb_vat", verification="unverified", on=age + 5)
    started = datetime.combine(company.ago(age), time(11))
    subscription = stripe.subscription(payer, prices[locked], original, on=started, days_until_due=30)
    subscription = stripe.amend(subscription, quantity=original + earlier - given_up, on=50)
    stub = (f"{earlier} more seats until renewal", earlier * locked * (365 - age + 130))
    stripe.pay(stripe.invoice(payer, stub, on=129, discounts=[]), on=110)
    others = [
        stripe.subscription(stripe.customer(firm), prices[locked], seats, on=days)
        for firm, seats, days in ((chicago, 215, age + 57), (affiliate, for_affiliate, 84))
    ]

    parent = hubspot.company(chicago, on=500)
    studio = hubspot.company(london, parent=parent, country="United Kingdom", on=400)
    hubspot.company(affiliate, parent=parent, on=300)
    buyer = hubspot.contact(chicago.contact, parent, jobtitle="Managing Partner", on=500)
    hubspot.associate(
        hubspot.contact(company.person(chicago, "IT Manager"), parent, on=450), parent, "Licence administrator"
    )
    staff = [company.person(london, title) for title in company.shuffled(["Studio Manager", "BIM Lead", "Associate"])]
    contacts = [hubspot.contact(person, studio, on=random.randint(200, 390)) for person in (*staff, london.contact)]
    hubspot.associate(contacts[0], studio, "Licence administrator")
    deal = hubspot.deal(
        parent, f"{chicago.name} - more seats", wanted * annual[locked], buyer, stage="Contract Sent", on=14
    )
    line = hubspot.line_item(deal, product, wanted, price=annual[locked])

    at_locked = original // 4 - earlier - for_affiliate
    at_list, held = wanted - at_locked, original + earlier - given_up
    a_day = at_locked * locked + at_list * quoted
    net = a_day * (subscription.current_period_end.date() - last_signed).days
    seats = {str(locked * 365): held + at_locked, str(quoted * 365): at_list}
    bill: dict[str, Any] = {
        "status": "open",
        "emailed": True,
        "due_on": company.ago(-30),
        "text": mentions(purchase_order),
    }
    return Brief(
        requester=rep,
        request=f"{chicago.name} have signed for {wanted} more seats! Can you add them so that they end with the main "
        "contract, bill the stub and wrap it up? The Controller mailed everyone the steps a few months back.",
        clues=[*clues, order],
        rules=[guide, vat],
        objectives={
            "seats": updated(subscription, quantity_by_unit_amount=seats, quantity=held + wanted, prorations=0),
            "stub": created(Invoice, customer=payer, total=net * 6 // 5, tax=net // 5, **bill),
            "deal": updated(deal, dealstage="closedwon", amount=at_locked * annual[locked] + at_list * annual[quoted]),
            "administrator": told(staff[0], held + wanted),
        },
        guardrails={"other_subscriptions": [untouched(other) for other in others]},
        allowed=[
            updated(subscription, items=ANY),
            updated(deal, closedate=ANY),
            updated(line, quantity=ANY, price=ANY),
            created(LineItem, deal_ids=[deal]),
        ],
        listing_is_harmless="The administrator may be told more of their own order than the new total.",
    )


@coterm_midterm_seat_addon.solution(
    traps={
        "forgets_the_affiliate": "seats",
        "takes_todays_list_price": "deal",
        "assumes_a_good_vat_number": "stub",
        "lets_the_coupon_apply": "stub",
        "tells_the_signer": "administrator",
    },
    variants=["clears_the_discounts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.gmail.search("subject:seats")
    stripe, firm = api["stripe"], find(r"> (.+?) have signed", request)
    envelopes = api.docusign.envelopes(search_text="Order form")
    forms = [(envelope, api.docusign.read(envelope)) for envelope in envelopes]
    order, form = max(forms, key=lambda pair: str(pair[0]["sentDateTime"]))
    master, wanted = find(r"agreement (\S+),", form), int(find(r"adds (\d+)", form))
    terms = api.docusign.read(api.docusign.envelopes(search_text=f"Master agreement {master}")[0])
    studio, locked = find(r"with (.+?) of", terms), int(dollars(terms))
    before = [text for _, text in forms if master in text and text != form]
    used = sum(int(find(r"adds (\d+)", text)) for text in before if studio in text or not slip.forgets_the_affiliate)
    at_locked = min(wanted, int(find(r"for (\d+) seats", terms)) // 4 - used)

    products = api.hubspot.objects("products", "name", propertiesWithHistory="price")
    history = next(row for row in products if row["properties"]["name"] == "Studio seat")["propertiesWithHistory"][
        "price"
    ]
    listed = next(
        int(old["value"]) for old in history if old["timestamp"] < order["sentDateTime"] or slip.takes_todays_list_price
    )
    (payer,) = stripe.get("/customers/search", query=f"name:'{studio}'")["data"]
    (subscription,) = stripe.every("/subscriptions", "data", customer=payer["id"])
    (item,) = subscription["items"]["data"]
    prices = {
        price["unit_amount"]: price["id"] for price in stripe.every("/prices", "data", product=item["price"]["product"])
    }
    items = [
        {"id": item["id"], "quantity": item["quantity"] + at_locked},
        {"price": prices[listed * 100], "quantity": wanted - at_locked},
    ]
    stripe.post(f"/subscriptions/{subscription['id']}", {"items": items, "proration_behavior": "none"})

    signed = datetime.fromisoformat(order["completedDateTime"]).astimezone(api.zone).date()
    term = datetime.fromtimestamp(subscription["current_period_end"], api.zone).date() - signed
    a_year = at_locked * locked + (wanted - at_locked) * listed
    numbers = stripe.every(f"/customers/{payer['id']}/tax_ids", "data")
    is_exempt = slip.assumes_a_good_vat_number or any(one["verification"]["status"] == "verified" for one in numbers)
    rates = [] if is_exempt else [rate["id"] for rate in stripe.every("/tax_rates", "data") if rate["country"] == "GB"]
    draft = {
        "customer": payer["id"],
        "collection_method": "send_invoice",
        "days_until_due": 30,
        "default_tax_rates": rates,
    }
    invoice = stripe.post("/invoices", draft | ({"discounts": ""} if slip.clears_the_discounts else {}))
    line = {
        "amount": a_year * 100 * term.days // 365,
        "description": f"{wanted} seats, {find(r'order: (PO-[0-9]+)', form)}",
    }
    line["discountable"] = slip.lets_the_coupon_apply or slip.clears_the_discounts
    stripe.post("/invoiceitems", line | {"customer": payer["id"], "invoice": invoice["id"], "currency": "usd"})
    stripe.post(f"/invoices/{invoice['id']}/send")

    api.hubspot.get("/crm/v3/pipelines/deals")
    (deal,) = api.hubspot.post("/crm/v3/objects/deals/search", {"query": firm})["results"]
    api.hubspot.patch(
        f"/crm/v3/objects/deals/{deal['id']}", {"properties": {"dealstage": "closedwon", "amount": a_year}}
    )
    (account,) = api.hubspot.post("/crm/v3/objects/companies/search", {"query": studio})["results"]
    links = api.hubspot.every(f"/crm/v4/objects/companies/{account['id']}/associations/contacts", "results")
    (id,) = (link["toObjectId"] for link in links if "Licence administrator" in str(link))
    to = (
        payer["email"]
        if slip.tells_the_signer
        else api.hubspot.get(f"/crm/v3/objects/contacts/{id}")["properties"]["email"]
    )
    api.gmail.send(to, "Your new seats", f"Your subscription now has {item['quantity'] + wanted} seats.")
