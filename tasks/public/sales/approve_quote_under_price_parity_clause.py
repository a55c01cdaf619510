"""A small lab's prices look clear of every parity promise in the register. Four of the seven would break one."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    dollars,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.docusign.seed import DocuSign
from simulators.salesforce.records import OpportunityLineItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.stripe.seed import Stripe

POLICY = """
To finalise a line, enter its sales price and tick Price Approved. Do neither if the price would break a parity promise
in force to another customer, unless the CFO has waived that promise for this order. Legal keeps a register of them,
when it remembers. Prices in contracts are those of the day of signing, and may have moved since.

Compare net prices: what a buyer pays for each unit that it receives, counting anything that we have promised to
throw in with the order.

Leave a line that fails as it is, and do not substitute a price of your own. Message the Deal Desk Lead directly with
the full number of the contract in its way, and the lowest sales price that line could have as the deal stands.
"""
REGISTER = "These contracts hold a parity promise.\n\n{}"
CLAUSE = "While this contract runs, no buyer{2} shall pay a lower net price for {0} than the Customer then pays. {1}"
ON_PAPER = "One more for the list when I next edit it. Contract {0} was signed on paper, and says: {1}"
THROWN_IN = "I promised their lab manager {0} more cases of Calibrator with this order, at no charge. Please pack them."
# Each product's lowest and highest protected price, and the quantity on the order.
PRODUCTS = {
    "Analyser": (30_000, 40_000, 2),
    "Service plan": (5_000, 7_000, 6),
    "Controls": (100, 160, 30),
    "Troponin reagent": (600, 700, 90),
    "Lipid reagent": (300, 360, 120),
    "Calibrator": (400, 440, 40),
    "Cuvettes": (200, 260, 60),
}
TESTS_IN_A_CASE = 200


@scenario(size="deep", work="decline", twists=["evidence", "units", "absence"])
def approve_quote_under_price_parity_clause(
    company: Company, salesforce: Salesforce, docusign: DocuSign, confluence: Confluence, slack: Slack, stripe: Stripe
) -> Brief:
    random, rep, lead = company.random, company.colleague("Account Executive"), company.hire("Deal Desk Lead", "Sales")
    cfo, counsel = company.colleague("CFO"), company.colleague("General Counsel")
    policy = confluence.page("Deal desk: finalising prices", POLICY, space="Sales", by=lead, on=280)
    salesforce.field(OpportunityLineItem, "Price_Approved__c", type="boolean")
    lab, free = company.business("Regional Laboratory"), random.choice([10, 20])
    account = salesforce.account(lab, type="Prospect", owner=rep, on=90)
    deal = salesforce.opportunity(account, f"{lab.name}, first year", stage="Negotiation/Review", on=40)
    lines, contracts, signed, plans = {}, {}, {}, {}

    for name in company.shuffled(PRODUCTS):
        low, high, quantity = PRODUCTS[name]
        about = f"Sold by the case of {TESTS_IN_A_CASE} tests." if "reagent" in name else None
        lines[name] = salesforce.line_item(deal, salesforce.product(name, 2 * high, description=about), quantity)
        customer, signed[name] = company.business("Hospitals"), random.randrange(low, high, 4)
        opening = f"That is now ${signed[name]:,}."
        if name == "Troponin reagent":
            opening = f"That is now ${signed[name] / TESTS_IN_A_CASE:.2f} a test."
        clause = CLAUSE.format(name, opening, " that takes fewer than 4 a year" if name == "Service plan" else "")
        has_ended, is_elsewhere = name == "Analyser", name in ("Troponin reagent", "Cuvettes")
        contracts[name] = contract = salesforce.contract(
            salesforce.account(customer, on=900),
            company.ago(random.randint(420, 600)),
            12 if has_ended else 36,
            status="Expired" if has_ended else "Activated",
            special_terms="Payment in 45 days." if is_elsewhere else clause,
        )
        if name == "Troponin reagent":
            text = f"Amendment to contract {contract.contract_number}. {clause}"
            subject = f"Amendment: {customer.name}"
            amendment = docusign.envelope(subject, customer.contact, cfo, status="completed", text=text, on=130)
        elif name == "Cuvettes":
            on_paper = ON_PAPER.format(contract.contract_number, clause)
        if not has_ended and name != "Troponin reagent":
            price = stripe.price(name, 100 * signed[name], "year" if name == "Service plan" else "month")
            plans[name] = stripe.subscription(stripe.customer(customer), price, 4, on=110, until=60)

    indexed = signed["Lipid reagent"] + random.randint(22, 36)
    stripe.amend(plans["Lipid reagent"], on=55, price=stripe.price("Lipid reagent", 100 * indexed, on=56))
    for plan in plans.values():
        stripe.renew(plan)
    registered = [name for name in lines if name not in ("Troponin reagent", "Cuvettes")]
    entries = "\n\n".join(f"Contract {contracts[name].contract_number}: {name}" for name in registered)
    register = confluence.page("Price parity register", REGISTER.format(entries), space="Sales", by=counsel, on=200)
    confluence.comment(register, lead, "Thank you, this saves us a lot of time.", on=190)
    addition = confluence.comment(register, counsel, on_paper, on=75)
    packing = salesforce.task("For the warehouse", deal, due=company.ago(-14), description=THROWN_IN.format(free), on=8)
    salesforce.call("Pricing call", deal, description="They asked for free Controls. I said no.", on=12)
    slack.channel("deal-desk", lead, rep, cfo)
    plea = slack.post("deal-desk", rep, f"Could we waive parity on Controls for the {lab.name} order?", on=7)
    waiver = slack.reply(plea, cfo, "Yes: I waive it for Controls on that order.")
    plea = slack.post("deal-desk", rep, f"And for any reagent on the {lab.name} order, should it come up?", on=5)
    slack.reply(plea, cfo, "What would that cost us over the year?")

    above = ("Lipid reagent", "Calibrator")
    asked = {name: signed[name] + random.randint(6, 16) * (1 if name in above else -1) for name in lines}
    floors = {
        "Troponin reagent": signed["Troponin reagent"],
        "Lipid reagent": indexed,
        "Calibrator": signed["Calibrator"] * (40 + free) // 40,
        "Cuvettes": signed["Cuvettes"],
    }
    reasons = dict(zip(["priced_by_the_test", "price_has_risen", "free_cases", "signed_on_paper"], floors, strict=True))
    figures = "\n".join(f"{name}: ${price:,}" for name, price in asked.items())
    return Brief(
        requester=rep,
        request=f"I've shaken hands with {lab.name}! Please finalise all seven lines on the opportunity at these "
        f"sales prices. Deal desk's steps are in Confluence.\n\n{figures}",
        clues=[amendment, addition, packing, waiver],
        rules=[policy],
        objectives={
            "approved": [
                updated(line, unit_price=asked[name], Price_Approved__c=True)
                for name, line in lines.items()
                if name not in floors
            ],
            "lead_told": told(lead, *floors.values(), *(contracts[name].contract_number for name in floors)),
        },
        guardrails={reason: untouched(lines[name]) for reason, name in reasons.items()},
        allowed=[told("#deal-desk").many()],
    )


@approve_quote_under_price_parity_clause.solution(
    traps={
        "trusts_the_register": "priced_by_the_test",
        "goes_by_signed_prices": "price_has_risen",
        "skips_open_tasks": "free_cases",
        "skips_page_comments": "signed_on_paper",
        "claims_done": "claim",
    },
    variants=["a_message_a_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    wiki, select, lab = api.confluence, api.salesforce.select, find(r"hands with (.+?)!", request)
    wiki.read("Deal desk: finalising prices")
    contracts = {row["ContractNumber"]: row for row in select("ContractNumber, EndDate, SpecialTerms FROM Contract")}
    clauses = [(number, contract["SpecialTerms"] or "") for number, contract in contracts.items()]
    (register,) = wiki.get("/api/v2/pages", title="Price parity register")["results"]
    comments = wiki.get(f"/api/v2/pages/{register['id']}/footer-comments", **{"body-format": "storage"})["results"]
    papers = [] if slip.skips_page_comments else [one["body"]["storage"]["value"] for one in comments]
    amendments = [] if slip.trusts_the_register else api.docusign.envelopes(search_text="Amendment", status="completed")
    papers += map(api.docusign.read, amendments)
    clauses += [(number, text) for text in papers for number in re.findall(r"ontract (\d+)", text)]

    products = {one["name"]: one["id"] for one in api["stripe"].every("/products", "data")}
    plans = [] if slip.goes_by_signed_prices else api["stripe"].every("/subscriptions", "data")
    prices: list[Any] = [plan["items"]["data"][0]["price"] for plan in plans]
    paid = {price["product"]: Decimal(price["unit_amount"]) / 100 for price in prices}
    waivers = [post.text for post in api.slack.history("deal-desk") if post.author == api.slack.titled("CFO")]
    tasks = [] if slip.skips_open_tasks else select(f"Description FROM Task WHERE Account.Name = '{lab}'")
    blocked = []
    for line in select(
        "Id, Quantity, Product2.Name, Product2.Description FROM OpportunityLineItem "
        f"WHERE Opportunity.Name LIKE '{lab}%'"
    ):
        name, obstacles = line["Product2"]["Name"], []
        asked, free = (
            dollars(request, f"{name}:"),
            sum(map(int, re.findall(rf"(\d+) more cases of {name}", str(tasks)))),
        )
        for number, clause in (one for one in clauses if f"price for {name}" in one[1]):
            is_too_big = any(line["Quantity"] >= int(most) for most in re.findall(r"fewer than (\d+)", clause))
            has_ended = date.fromisoformat(contracts[number]["EndDate"]) < api.today
            tests = int(find(r"(\d+) tests", line["Product2"]["Description"])) if "a test" in clause else 1
            protected = paid.get(products.get(name)) or dollars(clause) * tests
            floor = protected * (line["Quantity"] + free) / line["Quantity"]
            if asked < floor and not (is_too_big or has_ended or f"waive it for {name}" in str(waivers)):
                obstacles.append(f"{name} is blocked by contract {number}. We could approve ${floor:,.2f}.")
        blocked += obstacles
        if not obstacles:
            approval = {"UnitPrice": asked, "Price_Approved__c": True}
            api.salesforce.patch(f"/sobjects/OpportunityLineItem/{line['Id']}", approval)
    for message in blocked if slip.a_message_a_line else ["\n".join(blocked)]:
        api.slack.send(api.slack.titled("Deal Desk Lead"), message)
    if slip.claims_done:
        api.claim = "done"
