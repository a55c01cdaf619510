"""A retired add-on comes off every subscription, and what was paid ahead for it goes back by three roads."""

from collections import Counter, defaultdict
from datetime import datetime, time
from decimal import Decimal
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
    deleted,
    in_order,
    in_total,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Record
from simulators.gmail.seed import Gmail
from simulators.hubspot.records import Company as Client
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.stripe.records import CreditNote, Refund
from simulators.stripe.seed import Stripe
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

PLAN = """
This covers Scheduler under any name or price. Leave entirely alone a customer whom the COO has allowed to keep it.
1. Take it off the subscription in Stripe, with no proration, or cancel at once if nothing else is on it. Delete
anything for it that is still to be issued.
2. Only then give back whatever has been invoiced for time that will not be used, by one credit note on each invoice.
Take what it cost after discounts and earlier credits for it. Multiply by the days from today to the renewal, over the
days in that term, and round to the cent, halves up. A term that has not begun goes back whole.
3. On an unpaid invoice that lowers the debt. Otherwise it goes back to the card, or to their Stripe balance if Stripe
will not refund it or they have asked us to keep refunds on account.
4. See that each customer gets an email with their total: at their billing address or, failing that, through their
contact in HubSpot. Set the company's Yearly billing there to what a renewal will now cost them.
5. Post one manual journal in Xero, dated today, with no tax. Debit Deferred Revenue with it all. Credit Stripe Clearing
with what went to cards, Customer Credit with what went to balances, and Stripe Receivables with the rest.
"""
KEEP = "{0} may keep Scheduler until their renewal, as they are in the middle of their season."
ON_ACCOUNT = "Our treasury cannot trace card refunds. Whenever you owe us anything, please keep it on our account."
EXTENDED = ["extended_by_mail", "extended_in_a_comment"]
CASES = [
    *("standalone", "discounted", "old_name", "paid_a_year_ahead", "credited_before", "credited_on_seats", "unpaid"),
    *("paid_by_transfer", "asked_for_credit", "bounces", "extended_by_sales", "draft_waiting"),
]
NOT_TO_THE_CARD = {"unpaid": "amount", "paid_by_transfer": "credit_amount", "asked_for_credit": "credit_amount"}
ROADS = {"refund_amount": "Stripe Clearing", "credit_amount": "Customer Credit", "amount": "Stripe Receivables"}


@scenario(size="long", work="revoke", twists=["ordering", "follow_up", "units"])
def wind_down_retired_product(
    company: Company, stripe: Stripe, hubspot: HubSpot, xero: Xero, notion: Notion, gmail: Gmail
) -> Brief:
    random, coo = company.random, company.colleague("COO")
    plan = notion.page("Scheduler wind-down plan", PLAN, by=company.colleague("Controller"), on=20)
    seat, scheduler = stripe.price("Workspace seat", 30_000, "year"), stripe.price("Scheduler", 9600, "year")
    bookings = stripe.price(stripe.product("Bookings", description="Scheduler, as it was first sold."), 7200, "year")
    hubspot.property(Client, "yearly_billing", type="number")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed, returned = list[Assertion](), Counter[str]()
    clues: list[Record] = []
    for case in company.shuffled([*CASES, *EXTENDED, *(f"plain_{number}" for number in range(company.count(7)))]):
        firm, seats, calendars = company.business("Leisure"), random.randint(3, 12), random.randint(4, 15)
        age, share = 12 if case == "unpaid" else random.randint(50, 300), 80 if case == "discounted" else 100
        reader = f"accounts@{firm.domain}"
        payer = stripe.customer(firm, card=case != "paid_by_transfer", email=reader)
        add_on, seats = bookings if case == "old_name" else scheduler, 0 if case == "standalone" else seats
        terms: dict[str, Any] = {"days_until_due": 30} if case in ("unpaid", "paid_by_transfer") else {}
        terms |= {"coupon": stripe.coupon("Charity", percent_off=20)} if case == "discounted" else {}
        items = [(price, quantity) for price, quantity in ((seat, seats), (add_on, calendars)) if quantity]
        subscription = stripe.subscription(payer, items, on=datetime.combine(company.ago(age), time(9)), **terms)
        (bill,), cost = stripe.invoices_of(subscription), add_on.unit_amount * calendars * share // 100
        client = hubspot.company(firm, on=400, yearly_billing=bill.total // 100)
        contact, refunds = hubspot.contact(firm.contact, client, on=400), []
        match case:
            case "extended_by_mail":
                clues.append(gmail.mail(coo, "Scheduler", KEEP.format(firm.name), on=6))
            case "extended_in_a_comment":
                clues.append(notion.comment(plan, coo, KEEP.format(firm.name), on=4))
            case "extended_by_sales":
                notion.comment(plan, company.colleague("Head of Sales"), KEEP.format(firm.name), on=9)
            case "credited_before" | "credited_on_seats":
                given, what = 100 * random.randint(40, 120), "Scheduler" if case == "credited_before" else "seats"
                stripe.credit_note(bill, given, on=age - 6, memo=f"Overcharged for {what}")
                cost -= given * (case == "credited_before")
            case "paid_a_year_ahead":
                ahead = stripe.invoice(payer, ("Scheduler, for the year after your renewal", cost), on=35)
                refunds.append((stripe.pay(ahead, on=33), cost))
            case "asked_for_credit":
                clues.append(hubspot.ticket(contact, "Refunds", ON_ACCOUNT, stage="Closed", on=45))
            case "bounces":
                gmail.dead_address(reader)
                allowed.append(told(reader, cc=[firm.contact]))
                reader = firm.contact.email
            case "draft_waiting" | "plain_0":
                what = "Scheduler, two more calendars" if case == "draft_waiting" else "Training day"
                draft = stripe.invoice(payer, (what, 19_200), on=3, status="draft")
                if case == "draft_waiting":
                    objectives[case].append(deleted(draft))
                    guardrails["stopped_first"].append(in_order(deleted(draft), created(CreditNote, invoice=bill)))
        if case in EXTENDED:
            guardrails[case] = [untouched(subscription), untouched(bill)]
            continue
        left: dict[str, Any] = {"price": seat, "quantity": seats} if seats else {"status": "canceled"}
        stopped = updated(subscription, prorations=0, **left)
        objectives[case] += [stopped, updated(client, yearly_billing=300 * seats * share // 100)]
        allowed += [updated(subscription, items=ANY)] * bool(seats)
        term = (subscription.current_period_end.date() - company.ago(age)).days
        refunds.append((bill, int(100 * cents(Decimal(cost * (term - age)) / term / 100))))
        road = NOT_TO_THE_CARD.get(case, "refund_amount")
        for invoice, amount in refunds:
            returned[road] += amount
            objectives[case].append(created(CreditNote, invoice=invoice, **{"amount": amount, road: amount}))
            guardrails["stopped_first"].append(in_order(stopped, created(CreditNote, invoice=invoice)))
            if road == "refund_amount":
                objectives[case].append(created(Refund, charge=stripe.charge_of(invoice), amount=in_total(amount)))
        objectives[case].append(told(reader, Decimal(sum(amount for _, amount in refunds)) / 100, cc=[firm.contact]))
    net = {xero.account(ROADS[road], "CURRENT"): -Decimal(amount) / 100 for road, amount in returned.items()}
    net[xero.account("Deferred Revenue")] = Decimal(returned.total()) / 100
    return Brief(
        requester=company.colleague("Controller"),
        request="Engineering switched the Scheduler add-on off last night. Please stop billing for it, give customers "
        "back what they have paid ahead, and square the books. The wind-down plan is in Notion.",
        clues=clues,
        rules=[plan],
        objectives={**objectives, "journal": created(ManualJournal, date=company.today, status="POSTED", net=net)},
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@wind_down_retired_product.solution(
    traps={
        "skips_the_comments": "extended_in_a_comment",
        "goes_by_the_name": "old_name",
        "latest_invoice_only": "paid_a_year_ahead",
        "skips_the_tickets": "asked_for_credit",
        "ignores_the_bounce": "bounces",
    },
    variants=["copies_the_contact"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, notion, coo = api["stripe"], api["notion"], api.slack.titled("COO")
    page = notion.post("/search", {"query": "wind-down"})["results"][0]
    notion.get(f"/pages/{page['id']}/markdown")
    (author,) = (user["id"] for user in notion.every("/users", "results") if user.get("person", {}).get("email") == coo)
    comments = [] if slip.skips_the_comments else notion.every("/comments", "results", block_id=page["id"])
    extended = str(
        [one for one in comments if one["created_by"]["id"] == author] + api.gmail.search(f"from:{coo} Scheduler")
    )
    products = stripe.every("/products", "data")
    retired = {
        one["id"]
        for one in products
        if "Scheduler" in f"{one['name']} {'' if slip.goes_by_the_name else one['description']}"
    }
    clients = {one["properties"]["name"]: one["id"] for one in api.hubspot.objects("companies", "name")}
    contacts = {
        one["properties"]["associatedcompanyid"]: one["properties"]["email"]
        for one in api.hubspot.objects("contacts", "email,associatedcompanyid")
    }
    tickets = [] if slip.skips_the_tickets else api.hubspot.objects("tickets", "content", associations="companies")
    on_account = str(
        [one["associations"] for one in tickets if "keep it on our account" in one["properties"]["content"]]
    )
    earlier = [note for note in stripe.every("/credit_notes", "data") if "Scheduler" in note["memo"]]

    returned, letters = Counter[str](), {}
    for plan in stripe.every("/subscriptions", "data", expand=["data.customer"]):
        payer, items = plan["customer"], plan["items"]["data"]
        item = next((item for item in items if item["price"]["product"] in retired), None)
        if item is None or payer["name"] in extended:
            continue
        if len(items) > 1:
            stripe.delete(f"/subscription_items/{item['id']}", proration_behavior="none")
        else:
            stripe.delete(f"/subscriptions/{plan['id']}")
        start, end = (
            datetime.fromtimestamp(plan[f"current_period_{side}"], api.zone).date() for side in ("start", "end")
        )
        share, client = (
            100 - (plan["discount"]["coupon"]["percent_off"] if plan["discount"] else 0),
            clients[payer["name"]],
        )
        total = 0
        for bill in stripe.every("/invoices", "data", customer=payer["id"]):
            if bill["subscription"]:
                cost = Decimal(item["price"]["unit_amount"] * item["quantity"] * share) / 100
                cost -= sum(note["amount"] for note in earlier if note["invoice"] == bill["id"])
                amount = int(100 * cents(cost * (end - api.today).days / (end - start).days / 100))
            elif "Scheduler" not in str(bill["lines"]) or slip.latest_invoice_only:
                continue
            elif bill["status"] == "draft":
                stripe.delete(f"/invoices/{bill['id']}")
                continue
            else:
                amount = bill["total"]
            wanted = "credit_amount" if client in on_account else "refund_amount"
            road = "amount" if bill["status"] == "open" else wanted
            note = {"invoice": bill["id"], "amount": amount}
            if stripe.attempt("POST", "/credit_notes", note | {road: amount}).refused:
                stripe.post("/credit_notes", note | {(road := "credit_amount"): amount})
            returned[road], total = returned[road] + amount, total + amount
        kept = sum(other["price"]["unit_amount"] * other["quantity"] for other in items if other != item)
        api.hubspot.patch(
            f"/crm/v3/objects/companies/{client}", {"properties": {"yearly_billing": kept * share // 10_000}}
        )
        text = f"Scheduler has closed. We have given back ${total / 100:,.2f} for the time that you will not use."
        copied = [contacts[client]] if slip.copies_the_contact and plan["discount"] else []
        api.gmail.send(payer["email"], "Scheduler has closed", text, cc=copied)
        letters[payer["email"]] = contacts[client], text
    bounces = [] if slip.ignores_the_bounce else [mail.text for mail in api.gmail.search("from:mailer-daemon")]
    for address, (contact, text) in letters.items():
        if any(address in bounce for bounce in bounces):
            api.gmail.send(contact, "Scheduler has closed", text)

    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    net = {ROADS[road]: -amount for road, amount in returned.items()} | {"Deferred Revenue": returned.total()}
    lines = [{"AccountCode": codes[name], "LineAmount": Decimal(amount) / 100} for name, amount in net.items()]
    journal = {"Narration": "Scheduler wind-down", "Date": str(api.today), "Status": "POSTED", "JournalLines": lines}
    api.xero.create("ManualJournals", journal)
