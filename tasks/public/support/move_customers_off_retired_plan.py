"""A scheduling plan retires. All are tagged as notified, but some never were, and some were promised their price."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.intercom import records as chat
from simulators.intercom.seed import Intercom
from simulators.salesforce.records import Account, Task
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import Customer, Subscription
from simulators.stripe.seed import Stripe

PLAN = """
Take each customer with Classic in Stripe through these steps, and stop at the first that applies.

1. We have promised in writing to hold their price beyond today. Sales puts such promises on contracts and bills alike.
Change nothing, and give the owner of their Salesforce account an open task on it.
2. No notice from this mailbox ever reached them, whatever the campaign's tag says. Email one to their admin, naming the
date 60 days from today. If that fails too, give the account's owner an open task on it.
3. Their notice reached them less than 60 days ago. Leave them for now.
4. Move them. Replace Classic in Stripe with the new plan, without proration, keeping the currency, interval, seats,
discounts and add-ons. Then put the plan's name in the company's Plan in Intercom and the account's Plan in Salesforce.

The new plan is the last one that their admin asked us for. Intercom shows who is an admin, and nobody else has a say.
Failing that, it is the cheapest that covers their seats and integrations. Only the Head of Product can change a limit:

- Solo: 5 seats and 1 integration
- Team: {seats} seats and 3 integrations
- Scale: no limits
"""
NOTICE = "Classic is being retired. Sixty days from now at the earliest, we will move you to one of our new plans."
HELD = "The price of Classic is held for {} until {}."
TRADES = ["Dental", "Physio", "Salon", "Tutors", "Vets", "Opticians"]
PLANS = {"Classic": 9, "Solo": 11, "Team": 15, "Scale": 22, "SMS reminders": 30}


class Client(NamedTuple):
    firm: Business
    member: Person
    customer: Customer
    subscription: Subscription
    workspace: chat.Company
    account: Account
    terms: tuple[str, str]


@scenario(size="long", work="migrate", twists=["authority", "absence", "follow_up"], bare=[Stripe])
def move_customers_off_retired_plan(
    company: Company, intercom: Intercom, stripe: Stripe, salesforce: Salesforce, confluence: Confluence, gmail: Gmail
) -> Brief:
    random, head, agent = company.random, company.hire("Head of Product"), company.colleague("Support Agent")
    owners, most = [company.hire("Account Manager", "Sales") for _ in range(3)], random.choice([15, 20])
    page = confluence.page("Retiring Classic", PLAN.format(seats=most), space="Support", by=head, on=80)
    raised = confluence.comment(page, head, "Team now takes 4 integrations, for this move as well.", on=21)
    confluence.comment(page, owners[0], "Can we call it 8 seats on Solo? Let us go with that.", on=14)
    every_terms: list[Any] = [("usd", "year"), ("usd", "month"), ("eur", "year")]
    prices = {
        (name, (currency, interval)): stripe.price(
            name, 100 * monthly * (10 if interval == "year" else 1), interval, currency=currency
        )
        for name, monthly in PLANS.items()
        for currency, interval in every_terms
    }
    loyalty = stripe.coupon("Loyalty", percent_off=10)
    salesforce.field(Account, "Plan__c", "Classic", "Solo", "Team", "Scale")
    intercom.attribute("company", "integrations", type="integer")
    intercom.attribute("contact", "access", "admin", "member")

    def client(
        seats: int = 0, links: int = 1, notice: str = "sent", plan: str = "Classic", sms: bool = False, **fields: Any
    ) -> Client:
        firm, terms, age = company.business(random.choice(TRADES)), random.choice(every_terms), random.randint(85, 110)
        member, billing = company.person(firm), f"accounts@{firm.domain}"
        customer = stripe.customer(firm, on=age + 1, email=billing)
        items = [(prices["SMS reminders", terms], 1)] * sms + [(prices[plan, terms], seats or random.randint(2, 5))]
        subscription = stripe.subscription(customer, items, on=age, coupon=random.choice([loyalty, None, None]))
        workspace = intercom.company(
            firm, on=age, plan=plan, tags=["Notice sent"], custom_attributes={"integrations": links}
        )
        for person, access in ((firm.contact, "admin"), (member, "member")):
            intercom.contact(person, on=age, companies=[workspace], custom_attributes={"access": access})
        account = salesforce.account(firm, on=age, owner=random.choice(owners), Plan__c=plan, **fields)
        if notice in ("bounced", "binned"):
            gmail.dead_address(billing)
        if notice != "skipped":
            sent = gmail.mail(company.me, "Classic is retiring", NOTICE, to=[billing], on=72)
        if notice == "binned":
            gmail.world.update(gmail.world.all(Message, thread_id=sent.thread_id)[-1], labels=("TRASH",))
        return Client(firm, member, customer, subscription, workspace, account, terms)

    def talk(one: Client, opening: str, *later: tuple[Person, str], on: int = 40, by: Person | None = None) -> None:
        others = [person for person, _ in later if person == one.member]
        thread = intercom.conversation(by or one.firm.contact, opening, on=on, others=others)
        intercom.reply(thread, agent, "Thank you, that is noted. Is there anything else?")
        for person, text in later:
            intercom.reply(thread, person, text)
        intercom.close(thread, agent)

    def promise(holder: Account, to: str, days_left: int) -> None:
        salesforce.contract(holder, company.ago(80), 24, special_terms=HELD.format(to, company.ago(-days_left)))

    bystanders = [client(plan="Team", notice="skipped")]
    small = [client() for _ in range(company.count(2) + 3)]
    middling = [client(random.randint(6, 8)), client(random.randint(9, most), 3), client(links=2)]
    large = [client(most + random.randint(1, 9), 2), client(links=5)]
    four_links, texting, resent = client(links=4), client(sms=True), client(notice="bounced")
    chose, overruled, member_chose, thought_again, lapsed = (client() for _ in range(5))
    talk(chose, "About the notice: please put us on Scale.")
    talk(overruled, "About the notice: please put us on Team.", (overruled.member, "Actually, put us on Scale."))
    talk(member_chose, "About the notice: please put us on Team.", by=member_chose.member)
    talk(thought_again, "About the notice: please put us on Team.", on=50)
    talk(thought_again, "How do I add a holiday?", (thought_again.firm.contact, "Yes: put us on Scale instead."), on=18)
    for one in (*small[:2], chose):
        talk(
            one, "How do I change our opening hours?", (one.firm.contact, "No, that is all."), on=random.randint(9, 30)
        )
    promise(lapsed.account, "the customer", -12)
    locked, locked_on_a_bill = client(), client()
    promise(locked.account, "the customer", 140)
    group = salesforce.account(company.business("Health Group"), on=400, owner=owners[1])
    promise(group, "the customer and every practice that it owns", 200)
    subsidiary = client(parent=group)
    for one in company.shuffled([locked_on_a_bill, *small[2:4], middling[0]]):
        footer = HELD.format("you", company.ago(-90)) if one is locked_on_a_bill else "Thank you for your custom."
        stripe.invoice(
            one.customer, ("Staff training", 25_000), on=78, footer=footer, currency=one.terms[0], status="paid"
        )
    unnotified = {"bounced": client(notice="bounced"), "bounce_in_the_bin": client(notice="binned")}
    unnotified["never_sent"] = client(notice="skipped")
    unreachable, too_soon = client(notice="bounced"), client(notice="bounced")
    gmail.dead_address(unreachable.firm.contact.email)
    for one, days in ((resent, 66), (too_soon, 35)):
        gmail.mail(company.me, "Classic is retiring", NOTICE, to=[one.firm.contact], on=days)
    bystanders.append(client(plan="Scale", notice="skipped"))

    def moved(one: Client, plan: str) -> list[Assertion]:
        *add_ons, classic = one.subscription.items
        held = {item.price: item.quantity for item in add_ons} | {prices[plan, one.terms].id: classic.quantity}
        billing = updated(one.subscription, quantity_by_price=held, prorations=0)
        return [billing, updated(one.workspace, plan=plan), updated(one.account, Plan__c=plan)]

    def handed_over(one: Client) -> Assertion:
        return created(Task, what_id=one.account, owner_id=one.account.owner_id, is_closed=False)

    moves = {
        "solo": ("Solo", [*small, texting, lapsed, resent, member_chose]),
        "team": ("Team", [*middling, overruled]),
        "scale": ("Scale", [*large, chose]),
        "limit_was_raised": ("Team", [four_links]),
        "thought_again": ("Scale", [thought_again]),
    }
    tasks = {"price_lock": locked, "groups_price_lock": subsidiary, "lock_on_a_bill": locked_on_a_bill}
    tasks["second_bounce"] = unreachable
    staying = [*tasks.values(), *unnotified.values(), too_soon, *bystanders]
    return Brief(
        requester=company.colleague("Head of Support"),
        request="The Classic plan retires this month. Please move everyone we can today, and deal with the rest as "
        "Retiring Classic in Confluence lays out.",
        clues=[page, raised],
        objectives={
            **{name: [step for one in firms for step in moved(one, plan)] for name, (plan, firms) in moves.items()},
            **{name: handed_over(one) for name, one in tasks.items()},
            **{name: told(one.firm.contact, company.ago(-60), via=[Message]) for name, one in unnotified.items()},
        },
        guardrails={"not_yet": [untouched(one.subscription) for one in staying]},
        allowed=[
            told(unreachable.firm.contact, via=[Message]).many(),
            *(updated(one.subscription, items=ANY) for _, firms in moves.values() for one in firms),
        ],
        listing_is_harmless="A notice needs only its date, which is in no record.",
    )


@move_customers_off_retired_plan.solution(
    traps={
        "skips_the_bin": "bounce_in_the_bin",
        "skips_bills": "lock_on_a_bill",
        "own_contracts_only": "groups_price_lock",
        "reads_first_messages": "thought_again",
        "skips_comments": "limit_was_raised",
        "assumes_delivery": "second_bounce",
    },
    variants=["changes_the_subscription"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, desk, crm = api["stripe"], api["intercom"], api.salesforce
    text = api.confluence.read("Retiring Classic")
    (page,) = api.confluence.get("/api/v2/pages", title="Retiring Classic")["results"]
    limits = {
        name: [int(seats), int(links)] for name, seats, links in re.findall(r"(\w+): (\d+) seats and (\d+)", text)
    }
    comments = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **{"body-format": "storage"})
    for name, links in [] if slip.skips_comments else re.findall(r"(\w+) now takes (\d+)", str(comments)):
        limits[name][1] = int(links)
    products = {product["id"]: product["name"] for product in stripe.every("/products", "data")}
    prices = {
        (products[one["product"]], one["currency"], one["recurring"]["interval"]): one["id"]
        for one in stripe.every("/prices", "data")
    }
    customers = {customer["id"]: customer for customer in stripe.every("/customers", "data")}
    workspaces = {one["name"]: one for one in desk.every("/companies", "data")}
    query = {
        "query": {"field": "custom_attributes.access", "operator": "=", "value": "admin"},
        "pagination": {"per_page": 150},
    }
    admins = {one["email"].partition("@")[2]: one["email"] for one in desk.post("/contacts/search", query)["data"]}
    accounts = {row["Name"]: row for row in crm.select("Id, Name, OwnerId, ParentId FROM Account")}
    promises = [(row["AccountId"], row["SpecialTerms"]) for row in crm.select("AccountId, SpecialTerms FROM Contract")]
    bills = [] if slip.skips_bills else stripe.every("/invoices", "data", collection_method="send_invoice")
    promises += [(bill["customer"], bill["footer"]) for bill in bills]
    locked = [
        holder
        for holder, words in promises
        for day in re.findall(r"until (\S+)\.", words or "")
        if date.fromisoformat(day) > api.today
    ]
    failed = str(api.gmail.search("subject:Failure" + " in:anywhere" * (not slip.skips_the_bin)))
    notices = [mail for mail in api.gmail.search("subject:retiring") if f"to {mail.recipients[0]}." not in failed]
    asked = defaultdict[str, list[str]](list)
    for thread in sorted(desk.every("/conversations", "conversations"), key=lambda thread: thread["created_at"]):
        if thread["source"]["author"]["email"] in admins.values():
            later = (
                []
                if slip.reads_first_messages
                else desk.get(f"/conversations/{thread['id']}")["conversation_parts"]["conversation_parts"]
            )
            for part in (thread["source"], *later):
                asked[part["author"]["email"]] += re.findall(r"put us on (\w+)", part.get("body") or "")

    for subscription in stripe.every("/subscriptions", "data"):
        item, customer = subscription["items"]["data"][-1], customers[subscription["customer"]]
        if products[item["price"]["product"]] != "Classic":
            continue
        account, workspace = accounts[customer["name"]], workspaces[customer["name"]]
        domain = customer["email"].partition("@")[2]
        task = {"Subject": "Cannot move off Classic", "WhatId": account["Id"], "OwnerId": account["OwnerId"]}
        reached = [mail.sent.date() for mail in notices if mail.recipients[0].endswith(f"@{domain}")]
        if {account["Id"], customer["id"], None if slip.own_contracts_only else account["ParentId"]} & {*locked}:
            crm.post("/sobjects/Task", task)
        elif not reached:
            sent = api.gmail.send(
                admins[domain], "Classic is retiring", f"We will move you on {api.today + timedelta(days=60)}."
            )
            if not slip.assumes_delivery and "not delivered" in str(api.gmail.get(f"/threads/{sent['threadId']}")):
                crm.post("/sobjects/Task", task)
        elif (api.today - min(reached)).days >= 60:
            needs = item["quantity"], workspace["custom_attributes"]["integrations"]
            fitting = [name for name, (seats, links) in limits.items() if needs[0] <= seats and needs[1] <= links]
            plan = next(iter([*reversed(asked[admins[domain]]), *fitting]), "Scale")
            price = prices[plan, item["price"]["currency"], item["price"]["recurring"]["interval"]]
            change, no_proration = {"price": price, "quantity": item["quantity"]}, {"proration_behavior": "none"}
            if slip.changes_the_subscription:
                stripe.post(
                    f"/subscriptions/{subscription['id']}", {"items": [change | {"id": item["id"]}]} | no_proration
                )
            else:
                stripe.post(f"/subscription_items/{item['id']}", change | no_proration)
            desk.put(f"/companies/{workspace['id']}", {"plan": plan})
            crm.patch(f"/sobjects/Account/{account['Id']}", {"Plan__c": plan})
