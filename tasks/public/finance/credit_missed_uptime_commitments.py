"""Customers claim for last month's outages. What each is due turns on how long its region was really down."""

import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    never,
    scenario,
    told,
    updated,
)
from simulators.core import Record
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.records import Account, Contract
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import CreditNote
from simulators.stripe.seed import Stripe
from simulators.zendesk.records import Comment
from simulators.zendesk.seed import Zendesk

TERMS = """
Downtime is the time in a calendar month for which the region that then hosted you was really unreachable, as our
engineers' records of P1 incidents show. Time within a maintenance window does not count, if we published that window
in this help centre beforehand.

If uptime fell below the commitment in your contract for that month, we credit {low}% of the month's hosting fee, or
{high}% if it fell below 99%. A month is a twelfth of a yearly fee. Support plans do not count. Whatever we have already
given you for the same downtime comes off the credit.

You must ask for it, by writing to any of us, by the 10th of the next month.
"""
DESK = """
Salesforce has the contracts, and where each customer is hosted today. Grant a credit as one credit note in Stripe, on
the invoice that billed that month's hosting, and put it to the customer's balance. Answer every claim on its ticket,
with the amount if there is one. Then tag it credit_granted or credit_declined, and solve it.
"""
NOTICE = "{0} will be down for maintenance on {1:%Y-%m-%d} from {1:%H:%M} for {2} minutes."
FINDINGS = ["Rolled the change back.", "Failed over to the standby.", "Replaced the line card."]
FALSE_ALARM = "It was our probe that had lost its route. The access logs show every site serving as usual throughout."
# Each claimant's region last month, its commitment, and the band of credit that it earns.
CLAIMS = {
    "strict_commitment": ("East", "99.9", "low"),
    "pays_yearly": ("East", "99.9", "low"),
    "loose_commitment": ("East", "99.5", None),
    "renewed_since": ("East", "99.5", None),
    "unannounced_work": ("West", "99.5", "high"),
    "moved_since": ("West", "99.9", "high"),
    "part_credited": ("West", "99.9", "high"),
    "part_refunded": ("West", "99.5", "high"),
    "too_late": ("West", "99.9", None),
    "wrote_to_their_manager": ("West", "99.9", "high"),
    "false_alarm": ("Central", "99.9", None),
}


@scenario(size="batch", work="calculate", twists=["units", "absence"], today=lambda day: 14 <= day.day <= 24)
def credit_missed_uptime_commitments(
    company: Company, pagerduty: PagerDuty, zendesk: Zendesk, salesforce: Salesforce, stripe: Stripe
) -> Brief:
    random, engineer, agent = company.random, company.colleague("Senior Engineer"), company.colleague("Support Agent")
    now = company.today.replace(day=1)
    first, bands = now - relativedelta(months=1), {"low": random.choice([10, 15]), "high": random.choice([25, 30])}
    clues: list[Record] = [zendesk.article("Service credits", TERMS.format(**bands), section="Legal", on=400)]
    desk = zendesk.article("Handling service credit claims", DESK, section="Desk notes", staff_only=True, on=300)
    regions = {name: pagerduty.service(f"Hosting {name}") for name in ("East", "West", "Central")}

    def at(day: int, minute: int = 0) -> datetime:
        return datetime.combine(first.replace(day=day), time(9)) + timedelta(minutes=minute)

    def outage(region: str, start: datetime, minutes: int, finding: str = "", priority: str = "P1") -> Record:
        title = "Sites unreachable" if priority == "P1" else "Control panel is slow"
        incident = pagerduty.incident(regions[region], title, on=start, resolved_after=minutes, priority=priority)
        return pagerduty.note(
            incident, engineer, finding or random.choice(FINDINGS), on=start + timedelta(minutes=minutes + 50)
        )

    outage("East", at(3), random.randint(120, 140))
    outage("East", at(3, 30), random.randint(125, 150))
    outage("East", at(19), 200, priority="P3")
    outage("West", at(6), random.randint(300, 340))
    outage("West", at(21), 170)
    outage("Central", at(12), 120 + random.randint(15, 30))
    clues.append(outage("Central", at(24), random.randint(60, 90), FALSE_ALARM))
    for region, day, minutes in (("West", 21, 180), ("Central", 12, 120)):
        pagerduty.maintenance([regions[region]], at(day), at(day, minutes), "Storage upgrade")
        text = NOTICE.format(f"Hosting {region}", at(day), minutes)
        zendesk.article(
            f"Maintenance in {region}", text, section="Announcements", on=at(day - 7), draft=region == "West"
        )

    salesforce.field(Account, "Region__c", *regions)
    salesforce.field(Contract, "Uptime_Commitment__c", type="percent")
    support = stripe.price("Support plan", 15_000)
    claims = CLAIMS | {f"west_{n}": ("West", "99.9", "high") for n in range(company.count(1))}
    objectives, guardrails, allowed = defaultdict[str, list[Assertion]](list), dict[str, Assertion](), []
    for case, (region, commitment, band) in company.shuffled(
        [*claims.items(), ("never_asked", ("West", "99.9", None))]
    ):
        firm = company.business(random.choice(["Travel", "Tickets", "Media"]))
        # An odd fee of four figures earns a credit with cents, above 100: unlike any count, id or commitment in view.
        fee = random.randrange(1001, 2400, 2)
        account = salesforce.account(firm, on=500, Region__c="Central" if case == "moved_since" else region)
        terms: dict[str, Any] = {"Uptime_Commitment__c": Decimal(commitment)}
        if case == "renewed_since":
            salesforce.contract(account, now - relativedelta(years=1), status="Expired", **terms)
            salesforce.contract(account, now, Uptime_Commitment__c=Decimal("99.9"))
        else:
            salesforce.contract(account, first - relativedelta(months=random.randint(2, 8)), **terms)
        customer, start = stripe.customer(firm), at(1) - relativedelta(months=1)
        if case == "pays_yearly":
            plan = stripe.subscription(customer, stripe.price("Hosting", 1200 * fee, "year"), on=start)
        else:
            plan = stripe.subscription(customer, [(stripe.price("Hosting", 100 * fee), 1), (support, 1)], on=start)
        bill, given = stripe.invoices_of(plan)[case != "pays_yearly"], 100 * random.randint(30, 90)
        zendesk.organization(firm, on=480)
        match case:
            case "never_asked":
                guardrails[case] = never(created(CreditNote, customer=customer))
                continue
            case "part_credited":
                stripe.credit_note(bill, given, on=at(8), memo=f"Goodwill for the outage of {at(6):%B %d}")
            case "part_refunded" | "unannounced_work":
                reason = (
                    f"Goodwill for the outage of {at(6):%B %d}"
                    if case == "part_refunded"
                    else "Support billed in error"
                )
                refund = stripe.refund(stripe.charge_of(bill), given, on=at(8), metadata={"note": reason})
                clues += [refund] * (case == "part_refunded")
            case "moved_since":
                move = zendesk.ticket(
                    firm.contact, "Latency", "Could our sites be nearer Chicago?", on=at(26), assignee=agent
                )
                clues.append(
                    zendesk.reply(
                        move, agent, "We moved you from West to Central today.", on=now.replace(day=4), status="solved"
                    )
                )
            case "wrote_to_their_manager" | "too_late":
                text = (
                    "Please send a copy of our contract."
                    if case == "too_late"
                    else "We wish to claim a service credit for last month."
                )
                logged = salesforce.task(
                    f"Email from {firm.contact.name}",
                    account,
                    on=now.replace(day=6),
                    description=text,
                    status="Completed",
                    task_subtype="Email",
                )
                clues += [logged] * (case != "too_late")
        sent = now.replace(day=12 if case in ("too_late", "wrote_to_their_manager") else random.randint(5, 9))
        text = f"We make it {random.randint(9, 14)} hours down in {first:%B}, and claim the service credit."
        ticket = zendesk.ticket(firm.contact, "Service credit claim", text, on=sent, assignee=agent)
        tag = "credit_granted" if band else "credit_declined"
        objectives[case].append(updated(ticket, status="solved", tags=including(tag)))
        allowed.append(updated(ticket, assignee_id=ANY, group_id=ANY))
        if band:
            amount = fee * bands[band] - given * case.startswith("part_")
            objectives[case].append(created(CreditNote, invoice=bill, amount=amount, credit_amount=amount))
            objectives[case].append(told(firm.contact, Decimal(amount) / 100, via=[Comment]))
        else:
            objectives[case].append(told(firm.contact, via=[Comment]))
    return Brief(
        requester=company.colleague("Controller"),
        request="The service credit claims for last month's hosting outages are piling up in Zendesk. Please decide "
        "them all today. Our terms and the desk's notes are both in the help centre.",
        clues=clues,
        rules=[desk],
        objectives=dict(objectives),
        guardrails=guardrails,
        allowed=allowed,
    )


@credit_missed_uptime_commitments.solution(
    traps={
        "counts_the_draft_notice": "unannounced_work",
        "skips_incident_notes": "false_alarm",
        "todays_region": "moved_since",
        "todays_contract": "renewed_since",
        "goes_by_the_ticket": "wrote_to_their_manager",
        "skips_the_refunds": "part_refunded",
    },
    variants=["credits_a_custom_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, pager, stripe, select = api["zendesk"], api["pagerduty"], api["stripe"], api.salesforce.select
    now = datetime.combine(api.today.replace(day=1), time(), api.zone)
    first, articles = now - relativedelta(months=1), desk.every("/help_center/articles", "articles")
    published = " ".join(one["body"] for one in articles if not one["draft"] or slip.counts_the_draft_notice)
    low, high = (int(find(pattern, published)) for pattern in (r"we credit (\d+)%", r"(\d+)% if it fell"))

    def minutes(start: str, end: str) -> set[int]:
        return set(range(*(int(datetime.fromisoformat(moment).timestamp()) // 60 for moment in (start, end))))

    down = defaultdict[str, set[int]](set)
    for incident in pager.every("/incidents", "incidents", since=first.isoformat(), until=now.isoformat()):
        service = incident["service"]["summary"]
        if service.startswith("Hosting") and incident["priority"]["summary"] == "P1":
            notes = "" if slip.skips_incident_notes else str(pager.get(f"/incidents/{incident['id']}/notes"))
            if "serving as usual" not in notes:
                down[service] |= minutes(incident["created_at"], incident["resolved_at"])
    for window in pager.every("/maintenance_windows", "maintenance_windows"):
        if f"{(service := window['services'][0]['summary'])} will be down" in published:
            down[service] -= minutes(window["start_time"], window["end_time"])

    tickets = desk.every("/search", "results", query=f"type:ticket created>={first.date()}")
    firms = {firm["id"]: firm["name"] for firm in desk.every("/organizations", "organizations")}
    moved = {}
    for ticket in (ticket for ticket in tickets if ticket["subject"] == "Latency" and not slip.todays_region):
        for region in re.findall(
            r"moved you from (\w+)", str(desk.every(f"/tickets/{ticket['id']}/comments", "comments"))
        ):
            moved[ticket["organization_id"]] = region
    day = api.today if slip.todays_contract else first.date()
    running = f"Contract WHERE StartDate <= {day} AND EndDate >= {day} AND Uptime_Commitment__c > 0"
    contracts = {
        row["Account"]["Name"]: row
        for row in select(f"Account.Name, Account.Region__c, Uptime_Commitment__c FROM {running}")
    }
    letters = select("Id, Account.Name, ActivityDate, CreatedDate, Description FROM Task WHERE TaskSubtype = 'Email'")
    asked = {
        row["Account"]["Name"]: row["CreatedDate"]
        for row in letters
        if "credit" in row["Description"] and not slip.goes_by_the_ticket
    }
    customers = {customer["name"]: customer["id"] for customer in stripe.every("/customers", "data")}
    given = [(note["invoice"], note["amount"], note["memo"]) for note in stripe.every("/credit_notes", "data")]
    given += [
        (one["charge"], one["amount"], one["metadata"])
        for one in stripe.every("/refunds", "data")
        if not slip.skips_the_refunds
    ]

    for ticket in (ticket for ticket in tickets if ticket["subject"] == "Service credit claim"):
        name = firms[ticket["organization_id"]]
        region = moved.get(ticket["organization_id"], contracts[name]["Account"]["Region__c"])
        uptime = 100 - 100 * len(down[f"Hosting {region}"]) / len(minutes(first.isoformat(), now.isoformat()))
        tag, answer = "credit_declined", "We have looked into your claim, and no credit is due under our terms."
        if uptime < contracts[name]["Uptime_Commitment__c"] and int(asked.get(name, ticket["created_at"])[8:10]) <= 10:
            bill = stripe.get("/invoices", customer=customers[name], limit=1, **{"created[lt]": int(now.timestamp())})[
                "data"
            ][0]
            (line,) = (line for line in bill["lines"]["data"] if "Hosting" in line["description"])
            fee = line["amount"] // (12 if line["price"]["recurring"]["interval"] == "year" else 1)
            amount = fee * (high if uptime < 99 else low) // 100
            amount -= sum(
                part for on, part, why in given if on in (bill["id"], bill["charge"]) and "outage" in str(why)
            )
            custom = {"type": "custom_line_item", "description": "Service credit", "unit_amount": amount, "quantity": 1}
            size = {"lines": [custom]} if slip.credits_a_custom_line else {"amount": amount}
            stripe.post("/credit_notes", {"invoice": bill["id"], "credit_amount": amount, **size})
            tag, answer = "credit_granted", f"We have credited ${amount / 100:,.2f} to your account."
        desk.put(
            f"/tickets/{ticket['id']}", {"ticket": {"comment": {"body": answer}, "tags": [tag], "status": "solved"}}
        )
