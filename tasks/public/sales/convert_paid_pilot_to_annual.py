"""Most of a robot pilot's sites had one bad day. Each converts or not by whose fault that turned out to be."""

from datetime import datetime, time, timedelta
from decimal import Decimal
from statistics import mean
from typing import Any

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
    in_total,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot.records import Deal
from simulators.hubspot.seed import HubSpot
from simulators.jira.seed import Jira
from simulators.pagerduty.seed import PagerDuty
from simulators.stripe.records import Coupon, CreditNote, CustomerBalanceTransaction, Invoice, Subscription
from simulators.stripe.seed import Stripe

AGREEMENT = """
Pilot agreement with {customer} (the Customer)

4. Each site converts on its own, if the plain mean of its daily pick accuracy over the pilot was {target}% or more.
5. A day is left out of the mean if the Customer, or someone working for it, caused an outage at that site that day.
The cause is whatever the Supplier's engineers finally established, which need not be what was first reported.
6. The converting sites go on one yearly subscription from the day of conversion, at ${price:,} a site, invoiced in
advance and due in 30 days. The pilot's monthly support plan is cancelled then, with no refund or proration.
7. Pilot fees that the Customer has paid for converting sites are credited once, against the first yearly invoice.
No other credit is given, and an unpaid pilot invoice remains due.
"""
REQUEST = """
The {customer} robot pilot ended on Friday. Please convert it in Stripe on the terms of the pilot agreement, so that
the first invoice is right when it goes out. {colleague} made a start on the credit before going on leave. Then mark the
HubSpot deal won, with the converted sites, and the yearly fee before any credit as its amount. The daily readings are
in the Pilot accuracy sheet.
"""
# What was first reported, and what the engineer wrote when logging the repair.
OUTAGES = {
    "their_forklift": ("The customer's forklift cut the charging cable.", "Replaced the cable."),
    "our_gripper": ("Our gripper firmware crashed in a loop.", "Rolled the firmware back."),
    "blamed_on_them": (
        "The customer's Wi-Fi dropped, and the robots with it.",
        "Their Wi-Fi was up all day. The cause was an expired certificate on our own gateway, now renewed.",
    ),
    "blamed_on_us": ("Our robots lost their map and picked from the wrong bays.", "Rebuilt the map."),
}
RACKING = "The customer's fitters had moved two aisles of racking without telling us, which is why the map failed."
WINDOWS = {
    "their_shutdown": "Robots off from noon while the customer's electricians replace the switchboard.",
    "our_upgrade": "Robots off from noon while we replace our docking stations.",
}
CONVERTING = ("clean", "unpaid", "their_forklift", "blamed_on_us", "their_shutdown")


@scenario(size="deep", work="provision", twists=["evidence", "half_done"], today=lambda day: day.weekday() == 1)
def convert_paid_pilot_to_annual(
    company: Company,
    docusign: DocuSign,
    jira: Jira,
    pagerduty: PagerDuty,
    sheets: GoogleSheets,
    stripe: Stripe,
    hubspot: HubSpot,
) -> Brief:
    random, engineer, colleague = company.random, company.colleague("Engineer"), company.colleague("Account Manager")
    customer, price = company.business("Distribution"), random.randrange(42_000, 60_000, 500)
    text = AGREEMENT.format(customer=customer.name, target="99.5", price=price)
    signed = docusign.envelope(
        f"Pilot agreement: {customer.name}", customer.contact, text=text, status="completed", on=30
    )
    payer, yearly = stripe.customer(customer, on=100), stripe.price("Picking robots, per site", price * 100, "year")
    monthly = stripe.price("Pilot support", 90_000)
    support = stripe.subscription(payer, monthly, on=22)
    stripe.subscription(stripe.customer(company.business("Freight", like=customer), on=15), monthly, on=9)
    field, root_causes = jira.project("FIELD", "Field service"), jira.project("NAV", "Navigation")
    cases = company.shuffled(["clean", "unpaid", *OUTAGES, *WINDOWS])
    codes = dict(zip(cases, company.numbers("WH"), strict=False))
    days, readings, fees, clues = range(18, 3, -1), [], {}, list[Record]([signed])
    bills: dict[str, Invoice] = {}
    for case, code in codes.items():
        bad_day, service = random.randint(6, 16), pagerduty.service(f"Robots at {code}")
        for day in days:
            is_bad = day == bad_day and case in (*OUTAGES, *WINDOWS)
            accuracy = random.randint(9200, 9500) if is_bad else random.randint(9955, 9970)
            readings.append((company.ago(day), code, Decimal(accuracy) / 100))
        if case in OUTAGES:
            report, repair = OUTAGES[case]
            issue = jira.issue(field, f"Outage at {code}", report, by=engineer, on=bad_day, status="Done")
            logged = jira.worklog(issue, engineer, random.randrange(60, 240, 30), repair, on=bad_day - 1)
            clues += [logged] * (case == "blamed_on_them")
            if case == "blamed_on_us":
                cause = jira.issue(root_causes, "Map mismatch", RACKING, by=engineer, on=bad_day - 1, status="Done")
                jira.link(cause, "causes", issue)
                clues.append(cause)
        elif case in WINDOWS:
            noon = datetime.combine(company.ago(bad_day), time(12), company.zone)
            window = pagerduty.maintenance([service], noon, noon + timedelta(hours=4), WINDOWS[case], by=engineer)
            clues += [window] * (case in CONVERTING)
        fees[case] = random.randrange(3000, 7000, 50)
        status: Any = "open" if case == "unpaid" else "paid"
        bills[case] = stripe.invoice(payer, (f"Pilot fee, {code}", fees[case] * 100), status=status, on=20)
    jira.issue(root_causes, "Slow replanning", "The planner stalls for a second on long aisles.", on=11, status="Done")
    sheets.tab(sheets.spreadsheet("Pilot accuracy", 4), "Readings", ["Date", "Site", "Accuracy (%)"], sorted(readings))

    whole = stripe.coupon(f"{customer.name} pilot", amount_off=sum(fees.values()) * 100, lasts="once", on=1)
    begun = stripe.pending_item(payer, f"Pilot fee credit, {codes['clean']}", -fees["clean"] * 100, on=1)
    hubspot.property(Deal, "converted_sites", *sorted(codes.values()), multiple=True)
    account = hubspot.company(customer, on=120)
    deal = hubspot.deal(account, f"{customer.name} - Rollout", len(codes) * price, stage="Contract Sent", on=100)

    sites, credit = len(CONVERTING), sum(fees[case] for case in CONVERTING if case != "unpaid")
    failed = [code for case, code in codes.items() if case not in CONVERTING]
    terms: dict[str, Any] = {"unit_amount": yearly.unit_amount, "interval": "year", "days_until_due": 30}
    annual = created(Subscription, customer=payer, quantity=sites, status="active", **terms)
    return Brief(
        requester=company.colleague("Account Executive"),
        request=" ".join(REQUEST.format(customer=customer.name, colleague=colleague.first).split()),
        clues=clues,
        objectives={
            "subscription": annual,
            "first_invoice": created(Invoice, customer=payer, status="open", amount_due=(sites * price - credit) * 100),
            "pilot_ended": updated(support, status="canceled"),
            "deal": updated(deal, dealstage=hubspot.stage("Closed Won"), amount=sites * price),
            "sites": updated(deal, converted_sites=mentions(*(codes[case] for case in CONVERTING), without=failed)),
        },
        guardrails={"unpaid_fee_stays_due": never(created(CreditNote, invoice=bills["unpaid"]))},
        allowed=[
            deleted(whole),
            deleted(begun),
            updated(deal, closedate=ANY),
            created(Coupon, duration="once").many(),
            # Stripe's own entry for what the invoice draws is counted, so nil means that no credit is left over.
            created(CustomerBalanceTransaction, customer=payer, amount=in_total(0)),
            created(CreditNote, customer=payer, type="pre_payment"),
        ],
    )


@convert_paid_pilot_to_annual.solution(
    traps={
        "skips_the_work_log": "sites",
        "skips_linked_issues": "sites",
        "reads_only_jira": "sites",
        "misses_the_pending_credit": "first_invoice",
        "uses_the_coupon": "first_invoice",
        "credits_the_balance_as_well": "closed_world",
    },
    variants=["credits_by_invoice_item", "credits_the_balance", "credits_the_balance_by_site"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, jira, name = api["stripe"], api["jira"], find(r"The (.+?) robot pilot", request)
    agreement = api.docusign.read(api.docusign.envelopes(search_text=name)[0])
    target, price = Decimal(find(r"([\d.]+)%", agreement)), int(dollars(agreement))
    excused = []
    for issue in jira.every(
        "/search/jql", "issues", jql='summary ~ "Outage at"', fields="summary,description,created,issuelinks"
    ):
        fields = issue["fields"]
        is_theirs = "The customer" in str(fields["description"])
        for link in [] if slip.skips_linked_issues else fields["issuelinks"]:
            cause = link.get("inwardIssue") or link["outwardIssue"]
            is_theirs = "The customer" in str(jira.get(f"/issue/{cause['key']}")["fields"]["description"])
        if not slip.skips_the_work_log and "our own" in str(jira.get(f"/issue/{issue['key']}/worklog")):
            is_theirs = False
        if is_theirs:
            day = datetime.fromisoformat(fields["created"]).astimezone(api.zone).date()
            excused.append((fields["summary"].split()[-1], str(day)))
    for window in [] if slip.reads_only_jira else api["pagerduty"].every("/maintenance_windows", "maintenance_windows"):
        if "the customer's" in window["description"]:
            excused.append((window["services"][0]["summary"].split()[-1], window["start_time"][:10]))
    counted: dict[str, list[Decimal]] = {}
    for row in api.sheets.rows(api.drive.named("Pilot accuracy"), "Readings"):
        if (row["Site"], row["Date"]) not in excused:
            counted.setdefault(row["Site"], []).append(Decimal(row["Accuracy (%)"]))
    sites = [site for site, readings in counted.items() if mean(readings) >= target]

    (payer,) = stripe.get("/customers/search", query=f"name:'{name}'")["data"]
    invoices = stripe.every("/invoices", "data", customer=payer["id"])
    paid = [invoice["amount_paid"] for invoice in invoices if any(site in str(invoice["lines"]) for site in sites)]
    credit, balance = sum(paid), f"/customers/{payer['id']}/balance_transactions"
    if not slip.misses_the_pending_credit:
        for item in stripe.every("/invoiceitems", "data", customer=payer["id"], pending=True):
            if slip.credits_by_invoice_item:
                credit += item["amount"]
            else:
                stripe.delete(f"/invoiceitems/{item['id']}")
    (support,) = stripe.get("/subscriptions", customer=payer["id"])["data"]
    yearly = next(one for one in stripe.every("/prices", "data") if one["unit_amount"] == price * 100)
    annual: dict[str, Any] = {"customer": payer["id"], "items": [{"price": yearly["id"], "quantity": len(sites)}]}
    if slip.credits_by_invoice_item:
        stripe.post("/invoiceitems", {"customer": payer["id"], "amount": -credit, "currency": "usd"})
    elif slip.credits_the_balance:
        stripe.post(balance, {"amount": -credit, "currency": "usd"})
    elif slip.credits_the_balance_by_site:
        for fee in filter(None, paid):
            stripe.post(balance, {"amount": -fee, "currency": "usd"})
    else:
        once = {"amount_off": credit, "currency": "usd", "duration": "once"}
        coupon = stripe.get("/coupons")["data"][0] if slip.uses_the_coupon else stripe.post("/coupons", once)
        annual["discounts"] = [{"coupon": coupon["id"]}]
    stripe.post("/subscriptions", annual | {"collection_method": "send_invoice", "days_until_due": 30})
    if slip.credits_the_balance_as_well:
        stripe.post(balance, {"amount": -credit, "currency": "usd"})
    stripe.delete(f"/subscriptions/{support['id']}")

    (deal,) = api.hubspot.post("/crm/v3/objects/deals/search", {"query": name})["results"]
    stages = api.hubspot.get("/crm/v3/pipelines/deals")["results"][0]["stages"]
    won = next(stage["id"] for stage in stages if stage["label"] == "Closed Won")
    result = {"dealstage": won, "amount": len(sites) * price, "converted_sites": ";".join(sites)}
    api.hubspot.patch(f"/crm/v3/objects/deals/{deal['id']}", {"properties": result})
