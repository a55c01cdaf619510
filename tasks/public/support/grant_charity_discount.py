"""A food charity's discount is months overdue. Its rate, its start and its reach are each not what they first seem."""

import re
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    exactly,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.core import Business
from simulators.intercom.records import ConversationPart
from simulators.intercom.seed import Intercom
from simulators.notion.seed import Notion
from simulators.stripe.records import CreditNote, Customer, Invoice, Subscription
from simulators.stripe.seed import Stripe

POLICY = """
The discount is for every subscription billed to the charity itself, and for none of a company that it owns. Names are a
poor guide either way: the tax number that we bill under settles it. It replaces any promotion. Put the coupon on the
subscription.

## Rate
Go by the rates in force on the day that they first asked, and by Compliance's latest finding on their income, in the
Charities base in Airtable. Nobody but the CFO may offer more.

| First asked | Income under $250,000 | $250,000 or more |
| --- | --- | --- |
| Before {changed} | {small}% | {large}% |
| From {changed} | 30% | 15% |

## Making up for delay
We need their registration certificate, their accounts and a trustee's letter. The discount is owed from the day on
which we first held all three, however they reached us. Charity applications has an entry for each case. On each
subscription invoice since then, issue a credit note to their account balance: what the discount would have taken off
the full price, less any promotion on that invoice, less anything that we have already allowed towards it.

## Records
On the charity's company in Intercom, set charity_rate to the percentage and charity_review to the date 365 days from
today, as YYYY-MM-DD.
"""
ASK = "We would like the charity discount, please. Our number is {}, and our registration certificate is attached."
BY_POST = "The trustee's letter came in the post on {}. It is in the grey cabinet."
RESTATED = "Their auditor has restated the year, and I have checked it. Income was ${:,}."


@scenario(size="deep", work="provision", twists=["identity", "authority"], bare=[Stripe])
def grant_charity_discount(
    company: Company, intercom: Intercom, stripe: Stripe, airtable: Airtable, notion: Notion
) -> Brief:
    random, agent, officer = company.random, company.colleague("Support Agent"), company.hire("Compliance Officer")
    rates, eins = {"small": random.choice([45, 50]), "large": random.choice([25, 35, 40])}, company.numbers("47-30")
    text = POLICY.format(changed=company.ago(random.randint(82, 90)), **rates)
    policy = notion.page("Charity discount", text, by=company.colleague("CFO"), on=82)
    coupons = {
        rate: stripe.coupon(f"Charity {rate}", percent_off=rate) for rate in sorted([15, 30, *rates.values(), 60])
    }
    seat, promotion = stripe.price("Rota", 100 * random.randint(14, 24)), stripe.coupon("Spring offer", percent_off=10)

    def subscribes(firm: Business, ein: str, age: int, **terms: Any) -> Subscription:
        customer = stripe.customer(firm, on=age + 1)
        stripe.tax_id(customer, ein, type="us_ein", on=age + 1)
        return stripe.subscription(customer, seat, random.randint(12, 40), on=age, **terms)

    charity, number = company.business("Food Network"), next(eins)
    subscribes(company.business("Housing Trust"), next(eins), 150)
    shop = subscribes(trading := company.business("Food Trading", like=charity), next(eins), 105, coupon=promotion)
    main = subscribes(charity, number, random.randint(132, 138), coupon=promotion, until=50)
    pantry = subscribes(company.business("Street Pantry"), number, random.randint(50, 55))
    for trade in ("Youth Club", "Kitchen", "Cycles", "Night Shelter"):
        subscribes(company.business(trade), next(eins), random.randint(20, 45))
    account, third = stripe.world.require(Customer, main.customer), stripe.invoices_of(main)[2]
    advance = 100 * random.randint(12, 22)
    on_account = stripe.credit(account, advance, on=60, description=f"Towards the charity discount on {third.number}")
    stripe.credit(account, 1000, on=56, description="Sorry for Tuesday's outage")
    stripe.renew(main)
    _, second, *owed = stripe.invoices_of(main)

    def before(bill: Invoice, days: int) -> date:
        return bill.created.astimezone(company.zone).date() - timedelta(days=days)

    intercom.attribute("company", "charity_rate", type="integer")
    intercom.attribute("company", "charity_review")
    intercom.contact(trading.contact, companies=[intercom.company(trading, on=105)], on=105)
    workspace = intercom.company(charity, on=138)
    intercom.contact(charity.contact, companies=[workspace], on=138)
    chat = intercom.conversation(charity.contact, ASK.format(number), on=before(second, 8))
    intercom.reply(chat, charity.contact, "Here are our accounts.", on=before(third, 15))
    intercom.reply(
        chat, agent, "Thank you. I cannot see a trustee's letter here. Could you attach one?", on=before(owed[1], 9)
    )
    intercom.reply(chat, charity.contact, "The trustee's letter is attached.", on=before(owed[1], 6))
    intercom.note(
        chat, company.colleague("Account Manager"), "They have been patient. Give them the 60% coupon.", on=12
    )
    intercom.reply(chat, charity.contact, "Is there any news? We are still paying the old price.", on=2)

    low, high = 1000 * random.randint(215, 245), 1000 * random.randint(255, 290)
    filed, restated = company.shuffled([low, high])
    rate = rates["small" if restated == low else "large"]
    register = airtable.table(
        "Charities", "Register", {"Name": "text", "EIN": "text", "Income": "currency", "Checked on": "date"}
    )
    applications = notion.database("Charity applications", {"Stage": ["Waiting", "Granted"]}, on=300)
    for trade in ("Hospice", "Animal Rescue", "Arts Trust"):
        other, age = company.business(trade), random.randint(160, 280)
        airtable.rows(register, (other.name, next(eins), 1000 * random.randint(90, 700), company.ago(age)), on=age)
        notion.entry(applications, other.name, {"Stage": "Granted"}, "All the papers came by chat.", on=age)
    (row,) = airtable.rows(register, (charity.name, number, filed, company.ago(70)), on=70)
    finding = airtable.comment(row, officer, RESTATED.format(restated), on=24)
    entry = notion.entry(
        applications, charity.name, {"Stage": "Waiting"}, BY_POST.format(before(third, 6)), on=before(third, 6)
    )

    def credited(bill: Invoice, allowed: int = 0) -> Assertion:
        amount = bill.subtotal * rate // 100 - sum(bill.discount_amounts) - allowed
        return created(CreditNote, invoice=bill, amount=amount, credit_amount=amount)

    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"{charity.name} has been waiting weeks for its charity discount: see their chat in Intercom. Please "
        "get it applied, and make up for the delay as the Charity discount page in Notion allows.",
        clues=[policy, finding, on_account],
        rules=[entry],
        objectives={
            "coupon": updated(main, discounts=[coupons[rate]]),
            "project_under_its_own_name": [
                updated(pantry, discounts=[coupons[rate]]),
                *map(credited, stripe.invoices_of(pantry)),
            ],
            "first_credit": credited(third, advance),
            "later_credits": [credited(bill) for bill in owed[1:]],
            "company": updated(
                workspace, custom_attributes={"charity_rate": rate, "charity_review": exactly(str(company.ago(-365)))}
            ),
        },
        guardrails={"trading_company": untouched(shop), "before_the_papers": untouched(second)},
        allowed=[
            told(charity.contact, via=[ConversationPart]).many(),
            updated(chat, state="closed"),
            updated(entry, properties={"Stage": "Granted"}),
        ],
    )


@grant_charity_discount.solution(
    traps={
        "trusts_the_income_field": "coupon",
        "goes_by_name": "project_under_its_own_name",
        "dates_from_the_chat": "first_credit",
        "skips_account_credit": "first_credit",
    },
    variants=["marks_it_granted"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, stripe, notion, name = api["intercom"], api["stripe"], api["notion"], find(r"(\S+ Food Network)", request)
    pages = [notion.post("/search", {"query": title})["results"][0]["id"] for title in ("Charity discount", name)]
    policy, entry = (notion.get(f"/pages/{page}/markdown")["markdown"] for page in pages)
    row, comments = next(one for one in api.airtable.discussed("Charities", "Register") if one[0]["Name"] == name)
    income = row["Income"] if slip.trusts_the_income_field or not comments else dollars(comments[-1]["text"])
    listed = next(one for one in desk.every("/conversations", "conversations") if row["EIN"] in one["source"]["body"])
    parts = desk.get(f"/conversations/{listed['id']}")["conversation_parts"]["conversation_parts"]

    def day(stamp: int) -> str:
        return str(datetime.fromtimestamp(stamp, api.zone).date())

    era = "Before" if day(listed["created_at"]) < find(r"Before (\d{4}-\d\d-\d\d)", policy) else "From"
    small, large = re.findall(r"(\d+)%", policy.partition(f"{era} 2")[2])[:2]
    rate = int(small if income < dollars(policy, "Income under") else large)
    since = day(next(part["created_at"] for part in parts if "letter is attached" in part["body"]))
    since = since if slip.dates_from_the_chat else find(r"post on (\S+)\.", entry)
    coupon = next(one["id"] for one in stripe.every("/coupons", "data") if one["name"] == f"Charity {rate}")
    for customer in stripe.every("/customers", "data"):
        path = f"/customers/{customer['id']}"
        if not (customer["name"] == name if slip.goes_by_name else row["EIN"] in str(stripe.get(f"{path}/tax_ids"))):
            continue
        bills = stripe.every("/invoices", "data", customer=customer["id"])
        credits = [] if slip.skips_account_credit else stripe.every(f"{path}/balance_transactions", "data")
        stripe.post(f"/subscriptions/{bills[0]['subscription']}", {"discounts": [{"coupon": coupon}]})
        for bill in (bill for bill in bills if day(bill["created"]) >= since):
            amount = bill["subtotal"] * rate // 100 - (bill["subtotal"] - bill["total"])
            amount += sum(one["amount"] for one in credits if f"discount on {bill['number']}" in str(one))
            stripe.post("/credit_notes", {"invoice": bill["id"], "amount": amount, "credit_amount": amount})
    attributes = {"charity_rate": rate, "charity_review": str(api.today + timedelta(days=365))}
    desk.put(f"/companies/{desk.get('/companies', name=name)['id']}", {"custom_attributes": attributes})
    if slip.marks_it_granted:
        notion.patch(f"/pages/{pages[1]}", {"properties": {"Stage": {"select": {"name": "Granted"}}}})
