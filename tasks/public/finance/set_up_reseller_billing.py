"""A university buys through a reseller's Canadian arm, and its order form gives only half of what the bill needs."""

import re
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import FeedItem, Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import Invoice, Subscription
from simulators.stripe.seed import Stripe

GUIDE = """
We bill the reseller company that signed the order form, never its customer. The form governs quantities, list prices
and currency. After it is signed, only the CFO can lower a price.

Margin is {silver}% for Silver and {gold}% for Gold, by the tier that the reseller held on the day the form was fully
signed. Add {bonus} points if it had registered the deal with us and we had accepted that. Margin is on seats only.

Start a yearly subscription in Stripe today, to the product Campus seat. Put the margin in the unit price and use no
coupon. Bill by invoice, due in 30 days unless the partner agreement now in force says otherwise. One-off fees go on
that same first invoice. All of it bears our tax rate for the province in which the seats will be used, which is not
always that of the customer's main address.

In the subscription's metadata, set end_customer to the customer's name in Salesforce, and po_number to the reseller's
current purchase order. Last, put the subscription's id on the opportunity.
"""
FORM = """
Order form. Reseller: {reseller}. End customer: {university}, whose own order on the reseller is {theirs}.
{seats} seats at a list price of ${price} a year each. Onboarding, once: ${fee:,}. All sums are in Canadian dollars.
Reseller's purchase order: {order}.
"""
NEW_ORDER = "Our buyers have cancelled {old} for {university}, and raised {new} in its place. Nothing else changes."
REGISTRATION = "Deal registration, sent through the partner form by {0}. Our answer: {1}."
PROVINCES = {"Ontario": 13, "Nova Scotia": 14, "Alberta": 5}


@scenario(size="deep", work="provision", twists=["identity", "authority"])
def set_up_reseller_billing(
    company: Company, salesforce: Salesforce, docusign: DocuSign, stripe: Stripe, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, cfo, rep = company.random, company.colleague("CFO"), company.colleague("Account Executive")
    silver, bonus, days = random.choice([10, 15, 20]), random.choice([3, 4, 5]), random.choice([45, 60])
    guide = confluence.page(
        "Billing through resellers", GUIDE.format(silver=silver, gold=silver + 10, bonus=bonus), space="Finance", on=210
    )
    parent, university, rival = (company.business(trade) for trade in ("Systems", "University", "Computing"))
    reseller, (home, campus, _) = company.business("Systems Canada", like=parent), company.shuffled(PROVINCES)
    rates = {
        name: stripe.tax_rate("GST/HST", percent, country="CA", jurisdiction=name)
        for name, percent in PROVINCES.items()
    }
    stripe.customer(parent, card=False)
    payer = stripe.customer(reseller, card=False, address={"state": home, "country": "CA"})
    trial = stripe.customer(university, on=120, card=False, address={"state": home, "country": "CA"})
    price, fee, seats = (
        random.randrange(100, 300, 100),
        random.randrange(3000, 5000, 200),
        random.randrange(120, 300, 5),
    )
    product = stripe.product("Campus seat")
    stripe.price(product, 100 * price, "year", currency="cad", nickname="List")
    stripe.price("Onboarding", 100 * fee, None, currency="cad", nickname="List")

    salesforce.field(Opportunity, "Stripe_Subscription__c")
    canada: dict[str, Any] = {
        "billing_country": "Canada",
        "billing_state": home,
        "billing_city": None,
        "billing_postal_code": None,
    }
    group = salesforce.account(parent, type="Partner", description="Gold partner.", on=900)
    partner = salesforce.account(reseller, type="Partner", description="Gold partner.", parent=group, on=800, **canada)
    salesforce.contract(group, company.ago(300), 24, special_terms="Gold tier. Invoices are due in 15 days.")
    expired = salesforce.contract(partner, company.ago(369), status="Expired", special_terms="Silver tier.")
    renewed = salesforce.contract(partner, company.ago(4), special_terms=f"Gold tier. Invoices are due in {days} days.")
    account = salesforce.account(university, on=130, **canada)
    deal = salesforce.opportunity(
        account,
        f"{university.name}: campus seats",
        stage="Closed Won",
        closes=company.ago(2),
        on=95,
        lead_source="Partner Referral",
        owner=rep,
    )
    where = f"All for the nursing school, at its own campus in {campus}."
    line = salesforce.line_item(deal, salesforce.product("Campus seat", price), seats + 30, description=where)
    accepted = salesforce.lead(
        university.contact,
        university,
        on=100,
        lead_source="Partner Referral",
        description=REGISTRATION.format(reseller.name, "accepted"),
    )
    salesforce.convert(accepted, salesforce.contact(university.contact, account, on=95), deal, on=95)
    refusal = REGISTRATION.format(rival.name, "refused")
    salesforce.lead(
        company.person(university),
        university,
        on=70,
        status="Unqualified",
        lead_source="Partner Referral",
        description=refusal,
    )

    orders, signers = company.numbers("PO-"), (reseller.contact, company.colleague("Head of Sales"))
    terms: dict[str, Any] = {"reseller": reseller.name, "university": university.name, "price": price, "fee": fee}
    terms |= {"theirs": next(orders), "order": next(orders)}
    subject, text = f"Order form: {university.name}", FORM.format(seats=seats + 30, **terms)
    docusign.envelope(subject, *signers, status="voided", text=text, on=24, ended=20, reason="Seat count changed.")
    form = docusign.envelope(
        subject, *signers, status="completed", text=FORM.format(seats=seats, **terms), on=18, ended=14
    )
    text = NEW_ORDER.format(old=terms["order"], university=university.name, new=(order := next(orders)))
    replaced = gmail.mail(reseller.contact, "Our purchase order", text, on=3)
    reduced = fee - random.randrange(600, 1400, 100)
    text = f"They waited a long time for us. I am taking onboarding on this one down to ${reduced:,}."
    concession = salesforce.record(FeedItem, parent=deal, body=text, by=cfo, on=6)
    salesforce.record(
        FeedItem, parent=deal, body="I told them that we could probably make onboarding $0.", by=rep, on=5
    )

    unit = price * (100 - silver - bonus)
    plan: dict[str, Any] = {
        "product": product,
        "unit_amount": unit,
        "quantity": seats,
        "interval": "year",
        "currency": "cad",
    }
    plan |= {"collection_method": "send_invoice", "days_until_due": days, "default_tax_rates": [rates[campus]]}
    plan |= {"metadata": {"end_customer": university.name, "po_number": order}, "status": "active"}
    subscription = created(Subscription, customer=payer, **plan)
    total = (unit * seats + 100 * reduced) * (100 + PROVINCES[campus]) // 100
    return Brief(
        requester=company.colleague("Controller"),
        request=f"The {university.name} deal has closed, through a reseller. Would you get billing set up? Their first "
        "invoice has to be right first time. Confluence has the rules.",
        clues=[guide, form, expired, renewed, line, accepted, replaced, concession],
        objectives={
            "subscription": subscription,
            "first_invoice": created(Invoice, subscription=subscription, total=total, status="open"),
            "opportunity": updated(deal, Stripe_Subscription__c=subscription),
        },
        guardrails={"end_customer": untouched(trial)},
    )


@set_up_reseller_billing.solution(
    traps={
        "todays_tier": "subscription",
        "skips_converted_leads": "subscription",
        "taxes_the_main_address": "subscription",
        "skips_chatter": "first_invoice",
    },
    variants=["adds_the_fee_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, select, university = api["stripe"], api.salesforce.select, find(r"The (.+?) deal", request)
    guide = api.confluence.read("Billing through resellers")
    (envelope,) = api.docusign.envelopes(search_text=university, status="completed")
    form, signed = (
        api.docusign.read(envelope),
        str(api.today) if slip.todays_tier else envelope["completedDateTime"][:10],
    )
    reseller = find(r"Reseller: (.+?)\.", form)
    agreements = select(
        f"Id, StartDate, SpecialTerms FROM Contract WHERE Account.Name = '{reseller}' ORDER BY StartDate"
    )
    tier = [one["SpecialTerms"].split()[0] for one in agreements if one["StartDate"] <= signed][-1]
    margin = int(find(rf"(\d+)% for {tier}", guide))
    for lead in select(f"IsConverted, Description FROM Lead WHERE Company = '{university}'"):
        if f"{reseller}. Our answer: accepted" in lead["Description"] and not slip.skips_converted_leads:
            margin += int(find(r"Add (\d+) points", guide))

    (deal,) = select(f"Id, Account.BillingState FROM Opportunity WHERE Account.Name = '{university}'")
    (line,) = select(f"Id, Description FROM OpportunityLineItem WHERE OpportunityId = '{deal['Id']}'")
    province = (
        deal["Account"]["BillingState"]
        if slip.taxes_the_main_address
        else find(r"campus in (.+)\.", line["Description"])
    )
    (rate,) = (rate["id"] for rate in stripe.every("/tax_rates", "data") if rate["jurisdiction"] == province)
    posts = [] if slip.skips_chatter else select(f"Body, CreatedBy.Title FROM FeedItem WHERE ParentId = '{deal['Id']}'")
    fee = min(
        [dollars(form, "Onboarding"), *(dollars(post["Body"]) for post in posts if post["CreatedBy"]["Title"] == "CFO")]
    )
    mails = " ".join(mail.text for mail in api.gmail.search(f'"{university}"'))
    order = [find(r"purchase order: (\S+)\.", form), *re.findall(r"raised (\S+)", mails)][-1]

    (payer,) = stripe.get("/customers/search", query=f"name:'{reseller}'")["data"]
    products = {product["name"]: product["id"] for product in stripe.every("/products", "data")}
    unit = int(dollars(form, "list price") * (100 - margin))
    seat = {
        "product": products["Campus seat"],
        "currency": "cad",
        "unit_amount": unit,
        "recurring": {"interval": "year"},
    }
    onboarding = {"price_data": {"product": products["Onboarding"], "currency": "cad", "unit_amount": int(100 * fee)}}
    if slip.adds_the_fee_first:
        stripe.post(
            "/invoiceitems",
            {"customer": payer["id"], "currency": "cad", "amount": int(100 * fee), "description": "Onboarding"},
        )
    plan = {
        "customer": payer["id"],
        "items": [{"price_data": seat, "quantity": int(find(r"(\d+) seats", form))}],
        "add_invoice_items": [] if slip.adds_the_fee_first else [onboarding],
        "collection_method": "send_invoice",
        "days_until_due": int(find(r"due in (\d+)", agreements[-1]["SpecialTerms"])),
        "default_tax_rates": [rate],
        "metadata": {"end_customer": university, "po_number": order},
    }
    started = stripe.post("/subscriptions", plan)
    api.salesforce.patch(f"/sobjects/Opportunity/{deal['Id']}", {"Stripe_Subscription__c": started["id"]})
