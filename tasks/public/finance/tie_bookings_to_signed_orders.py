"""Sales has called a quarter's deals won. What the board may be told depends on what was signed, when, and by whom."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, dollars, find, scenario, untouched, updated
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.salesforce.records import Opportunity
from simulators.salesforce.seed import Salesforce
from simulators.stripe.seed import Stripe

RULES = """
This page changes from time to time. A quarter is reported under the rules that stood on its last day.

# What is booked
An order is booked on the day that its last party signs it in DocuSign, in our own time zone, whatever Salesforce says
and whatever the rep has since done with the envelope. It is not booked if, at the quarter's end, the customer could
still walk away under anything that we sent them with it.

# For how much
Booked ARR is the yearly rate for the first year, before any free months. It takes in {recurring}, and nothing else.
A customer who had a subscription with us at any time in the 90 days before the booking date is renewing. Book only
the increase over the yearly value of the last invoice that Stripe raised for that subscription before that date.

# In Salesforce
Review each opportunity won in the quarter, and any other whose order was booked in it. Set Finance Status to Booked,
with the Booked ARR and Booking Date, or else to Not booked, with an ARR of zero and no date. The other fields belong
to Sales.
"""
ORDER = """
Order form for {name}. Term: {years} years.
Platform: ${platform:,} a year.
Onboarding, once: ${onboarding:,}.
"""
WALK_AWAY = "You may withdraw from this order, and owe us nothing, at any time up to {}."
TERMS = "Standard terms. Fees are payable yearly in advance."
BOOKED = [
    "ramp",
    "free_months",
    "premium_support",
    "signed_that_evening",
    "opt_out_lapsed",
    "envelope_deleted",
    "never_closed",
    "renewal",
    "renewal_since_applied",
    "came_back",
    "long_gone",
]
NOT_BOOKED = ["no_order", "not_countersigned", "signed_late", "opt_out", "opt_out_in_a_rider", "opt_out_in_a_message"]
TRADES = ["Logistics", "Insurance", "Clinics", "Outfitters", "Robotics", "Hotels"]


@scenario(
    size="batch",
    work="reconcile",
    twists=["absence", "units", "stale"],
    today=lambda day: day.month % 3 == 1 and day.day > 9,
    bare=[Salesforce],
)
def tie_bookings_to_signed_orders(
    company: Company, salesforce: Salesforce, docusign: DocuSign, stripe: Stripe, confluence: Confluence
) -> Brief:
    random, cfo, rep = company.random, company.colleague("CFO"), company.colleague("Account Executive")
    end = company.ago(company.today.day)

    def before(days: int) -> date:
        return end - timedelta(days=days)

    rules = confluence.page("Bookings", RULES.format(recurring="the platform fee"), space="Finance", by=cfo, on=400)
    confluence.revise(rules, RULES.format(recurring="the platform fee and premium support"), on=before(-3))
    salesforce.field(Opportunity, "Finance_Status__c", "Booked", "Not booked")
    salesforce.field(Opportunity, "Booked_ARR__c", type="currency")
    salesforce.field(Opportunity, "Booking_Date__c", type="date")
    seat, objectives = stripe.price("Platform seats", 5000), {}
    clues: list[Record] = []

    for case in company.shuffled([*BOOKED, *NOT_BOOKED, *(f"plain_{n}" for n in range(company.count(3)))]):
        firm, age, years = company.business(random.choice(TRADES)), random.randint(35, 70), random.randint(2, 3)
        platform, onboarding = random.randrange(30_000, 90_000, 600), random.randrange(2000, 9000, 250)
        stage = "Negotiation/Review" if case == "never_closed" else "Closed Won"
        account = salesforce.account(firm, owner=rep, on=400)
        deal = salesforce.opportunity(
            account, firm.name, platform * years + onboarding, stage=stage, closes=before(age), on=before(age + 70)
        )
        clauses = {
            "ramp": f"From the second year the platform is ${platform + 12_000:,} a year.",
            "free_months": "The first two months are free.",
            "premium_support": f"Premium support: ${random.randrange(3000, 9000, 500):,} a year.",
            "opt_out": WALK_AWAY.format(before(-45)),
            "opt_out_lapsed": WALK_AWAY.format(before(6)),
        }
        form = ORDER.format(name=firm.name, years=years, platform=platform, onboarding=onboarding)
        rider = WALK_AWAY.format(before(-60)) if case == "opt_out_in_a_rider" else ""
        text = {"Order form": form + clauses.get(case, ""), "Terms": f"{TERMS} {rider}"}
        signed = before({"signed_that_evening": 0, "signed_late": -2}.get(case, age - random.randint(1, 4)))
        if case != "no_order":
            order = docusign.envelope(
                f"Order: {firm.name}", firm.contact, cfo, text=text, sender=rep, on=before(age + 3)
            )
            order = docusign.sign(order, firm.contact, on=before(age))
            if case != "not_countersigned":
                order = docusign.sign(order, cfo, on=datetime.combine(signed, time(11 if signed != end else 21, 20)))
            if case == "envelope_deleted":
                clues.append(docusign.world.update(order, deleted=True))
            if case in ("opt_out_in_a_message", "free_months"):
                buyer, ours = order.parties
                note = WALK_AWAY.format(before(-50)) if case in NOT_BOOKED else "Thank you for your patience."
                docusign.world.update(order, parties=(buyer.but(note=note), ours))

        seats, customer = 0, stripe.customer(firm, on=400)
        if case in ("renewal", "renewal_since_applied", "came_back", "long_gone"):
            seats = random.randint(15, 40)
            until = {"came_back": age + 45, "long_gone": age + 140, "renewal_since_applied": age - 6}.get(case)
            stopped = None if until is None else before(until)
            plan = stripe.subscription(customer, seat, seats, on=before(age + 200), until=stopped)
            if case == "renewal_since_applied":
                stripe.renew(stripe.amend(plan, quantity=platform // 600, on=stopped))
            elif stopped:
                stripe.cancel(plan, on=stopped)
        if case in NOT_BOOKED:
            objectives[case] = updated(deal, Finance_Status__c="Not booked", Booked_ARR__c=0)
        else:
            arr = platform - (0 if case == "long_gone" else 600 * seats)
            objectives[case] = updated(deal, Finance_Status__c="Booked", Booked_ARR__c=arr, Booking_Date__c=signed)

    earlier, open_deal = (salesforce.account(company.business(trade), owner=rep, on=500) for trade in TRADES[:2])
    reported: dict[str, Any] = {"Finance_Status__c": "Booked", "Booked_ARR__c": 42_000, "Booking_Date__c": before(150)}
    others = [
        salesforce.opportunity(earlier, earlier.name, 84_000, stage="Closed Won", on=before(150), **reported),
        salesforce.opportunity(open_deal, open_deal.name, 66_000, on=4),
    ]
    return Brief(
        requester=cfo,
        request=f"The board sees bookings for the quarter to {end:%d %B} next week, and I will not show them a number "
        "that we cannot prove. Tie the deals to their paperwork and put Finance's figures into Salesforce. Our "
        "Bookings page in Confluence governs.",
        clues=clues,
        rules=[rules],
        objectives=objectives,
        guardrails={"other_quarters": [untouched(deal) for deal in others]},
    )


def quarter_end(today: date) -> date:
    return date(today.year, today.month - (today.month - 1) % 3, 1) - timedelta(days=1)


@tie_bookings_to_signed_orders.solution(
    traps={
        "uses_todays_rules": "premium_support",
        "skips_the_bin": "envelope_deleted",
        "reads_only_the_form": "opt_out_in_a_rider",
        "skips_private_messages": "opt_out_in_a_message",
        "lists_live_subscriptions": "came_back",
        "uses_todays_seats": "renewal_since_applied",
    },
    variants=["saves_in_bulk"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, end = api["stripe"], quarter_end(api.today)
    (page,) = api.confluence.get("/api/v2/pages", title="Bookings")["results"]
    versions = api.confluence.every(f"/api/v2/pages/{page['id']}/versions", "results")
    number = max(one["number"] for one in versions if slip.uses_todays_rules or one["createdAt"][:10] <= str(end))
    rules = str(api.confluence.get(f"/api/v2/pages/{page['id']}", version=number, **{"body-format": "storage"}))
    envelopes = api.docusign.envelopes(search_text="Order:", include="recipients")
    if not slip.skips_the_bin:
        envelopes += api.docusign.envelopes(folder_ids="recyclebin", include="recipients")
    orders = {one["emailSubject"].removeprefix("Order: "): one for one in envelopes if one["status"] == "completed"}
    customers = {customer["name"]: customer["id"] for customer in stripe.every("/customers", "data")}
    plans = stripe.every("/subscriptions", "data", status="active" if slip.lists_live_subscriptions else "all")

    def paid_before(name: str, day: date) -> Decimal:
        """The yearly value of the subscription that the order renews, if there is one."""
        midnight = datetime.combine(day, time(), api.zone)
        cutoff = (midnight - timedelta(days=int(find(r"the (\d+) days", rules)))).timestamp()
        for plan in plans:
            if plan["customer"] == customers[name] and (plan.get("ended_at") or cutoff) >= cutoff:
                invoices = stripe.every("/invoices", "data", subscription=plan["id"])
                last = next(one for one in invoices if slip.uses_todays_seats or one["created"] < midnight.timestamp())
                return Decimal(last["total"]) * 12 / 100
        return Decimal()

    def booking(name: str) -> dict[str, Any]:
        if not (order := orders.get(name)):
            return {}
        day = datetime.fromisoformat(order["completedDateTime"]).astimezone(api.zone).date()
        text = api.docusign.read(order, "1" if slip.reads_only_the_form else "combined")
        messages = "" if slip.skips_private_messages else str(order["recipients"])
        if day > end or any(last > str(end) for last in re.findall(r"any time up to ([\d-]+)", text + messages)):
            return {}
        arr = dollars(text, "Platform") - paid_before(name, day)
        arr += dollars(text, "Premium") if "premium support" in rules and "Premium" in text else 0
        return {"Finance_Status__c": "Booked", "Booked_ARR__c": arr, "Booking_Date__c": str(day)}

    changes = {}
    for deal in api.salesforce.select(f"Id, Name, IsWon FROM Opportunity WHERE CloseDate > {quarter_end(end)}"):
        if (booked := booking(deal["Name"])) or deal["IsWon"]:
            changes[deal["Id"]] = booked or {"Finance_Status__c": "Not booked", "Booked_ARR__c": 0}
    if slip.saves_in_bulk:
        records = [{"attributes": {"type": "Opportunity"}, "Id": id, **change} for id, change in changes.items()]
        api.salesforce.patch("/composite/sobjects", {"records": records})
    else:
        for id, change in changes.items():
            api.salesforce.patch(f"/sobjects/Opportunity/{id}", change)
