"""Hotels claim for the hours that their car chargers were out, at whatever rate the CFO really approved."""

import re
from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    scenario,
    updated,
)
from simulators.core import Business, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.pagerduty.seed import PagerDuty
from simulators.salesforce.records import Contract
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import CreditNote
from simulators.stripe.seed import Stripe
from simulators.zendesk.records import Comment
from simulators.zendesk.seed import Zendesk

GUARANTEE = """
Settling charger uptime claims

Each site is a service in PagerDuty, and each outage an incident. It lasts until it is resolved, unless our engineer
recorded that the charger was working sooner. An outage that the customer's own people or power supply caused earns
nothing. Every other that began in the month earns the hourly rate for each whole hour after its first {grace}.

The rate is on the contract in Salesforce, which is not updated for addenda. Those are in Drive, wherever Sales or Legal
filed them. One counts only if our CFO has approved it in writing, and only in the words that the CFO approved.

Take off whatever the customer has already had for that month's outages, in any form. Then pay no more than the contract
has left: its Credit Cap less its Credited To Date, which is right as it stands.

Issue what remains as one Stripe credit note, to the customer's balance, on that month's invoice. Add it to Credited To
Date. Put the same dollar amount, or 0, in the ticket's Credit issued field, and solve the ticket.
"""
ADDENDUM = "Addendum with {name}\n\nFrom {day}, charger outages are credited at ${rate} an hour.\n\nSigned: {signed}"
FIXES = ["Replaced the contactor.", "Reflashed the controller.", "Fitted a new cable.", "Swapped the modem."]
THEIR_FAULT = "Nothing wrong with the unit. The hotel's electrician had left its breaker off."
BACK_SOONER = "Charging normally since {:%Y-%m-%d %H:%M} UTC. I am leaving this open to watch it."
ADDENDA = ["countersigned", "approved_in_a_comment", "filed_by_legal", "never_approved", "edited_after_signing"]
CASES = [*ADDENDA, "their_fault", "back_sooner", "part_credited", "had_goodwill", "had_a_referral_bonus"]
CASES += ["near_its_cap", "within_the_grace", "paid_in_full"]


@scenario(
    size="long", work="calculate", twists=["units", "authority", "half_done"], today=lambda day: 9 <= day.day <= 24
)
def credit_uptime_breaches(
    company: Company, zendesk: Zendesk, pagerduty: PagerDuty, salesforce: Salesforce, drive: GoogleDrive, stripe: Stripe
) -> Brief:
    random, cfo, seller = company.random, company.colleague("CFO"), company.colleague("Account Manager")
    engineer, agent = company.colleague("Engineer"), company.colleague("Support Agent")
    now, grace = company.today.replace(day=1), random.randint(3, 6)
    month = now - relativedelta(months=1)
    clues: list[Record] = [drive.doc("Settling uptime claims", GUARANTEE.format(grace=grace), owner=cfo, on=250)]
    sales, legal = drive.folder("Customer paperwork", on=500), drive.shared_drive("Legal", cfo, on=600)
    for name in ("Hourly_Rate__c", "Credit_Cap__c", "Credited_To_Date__c"):
        salesforce.field(Contract, name, type="currency")
    issued, queue = zendesk.field("Credit issued", type="decimal"), zendesk.group("Uptime claims", agent)
    objectives, allowed = defaultdict[str, list[Assertion]](list), []

    def rate_in_force(case: str, hotel: Business, listed: int) -> int:
        if case not in ADDENDA:
            return listed
        agreed, age = listed + random.randint(2, 5), random.randint(100, 150)
        signers = [hotel.contact] if case in ("approved_in_a_comment", "never_approved") else [hotel.contact, cfo]
        words = {"name": hotel.name, "day": company.ago(age), "signed": " and ".join(one.name for one in signers)}
        folder, text = legal if case == "filed_by_legal" else sales, ADDENDUM.format(rate=agreed, **words)
        paper = drive.doc(
            f"Addendum, {hotel.name}", text, folder=folder, owner=cfo if cfo in signers else seller, on=age
        )
        if case == "approved_in_a_comment":
            clues.append(drive.comment(paper, cfo, "I approve this as it stands.", on=age - 2))
        elif case == "never_approved":
            drive.comment(paper, company.colleague("Head of Sales"), "I approve this as it stands.", on=age - 2)
        elif case == "edited_after_signing":
            drive.revision(paper, ADDENDUM.format(rate=agreed + 4, **words), by=seller, on=age - 25)
        return listed if case == "never_approved" else agreed

    def hours_out(case: str, hotel: Business) -> int:
        """Those that earn a credit. What is special about a case is in its second outage."""
        site, earned = pagerduty.service(hotel.name), 0
        for day in (random.randint(2, 9), random.randint(14, 21))[: 1 if case in ADDENDA else 2]:
            start = datetime.combine(month.replace(day=day), time(random.randint(8, 20)), UTC)
            hours = random.randint(1, grace) if case == "within_the_grace" else random.randint(16, 30)
            minutes, twist = 60 * hours + random.randint(5, 50), case if day > 9 else ""
            open_for = minutes + 60 * random.randint(6, 12) * (twist == "back_sooner")
            incident = pagerduty.incident(site, "Charger offline", on=start, resolved_after=open_for)
            end = start + timedelta(minutes=minutes)
            text = {"their_fault": THEIR_FAULT, "back_sooner": BACK_SOONER.format(end)}.get(twist, random.choice(FIXES))
            note = pagerduty.note(incident, engineer, text, on=end)
            clues.extend([note] * (text not in FIXES))
            earned += 0 if twist == "their_fault" else max(0, hours - grace)
        return earned

    for case in company.shuffled([*CASES, *["ordinary"] * company.count(2)]):
        hotel, listed = company.business(random.choice(["Hotel", "Inn", "Lodge"])), random.randint(6, 12)
        owed = Decimal(rate_in_force(case, hotel, listed) * hours_out(case, hotel))
        customer, fee, given = stripe.customer(hotel), random.randrange(1800, 2600) * 100, random.randint(20, 55)
        invoice = stripe.invoice(customer, (f"Charger service, {month:%B}", fee), status="paid", on=month)
        reason, day = f"Charger outages in {month:%B}", month.replace(day=26)
        if case in ("part_credited", "paid_in_full"):
            given = int(owed) if case == "paid_in_full" else given
            stripe.credit_note(invoice, 100 * given, memo=reason, on=company.ago(3))
            owed -= given
        elif case == "had_goodwill":
            clues.append(stripe.credit(customer, 100 * given, description=f"With apologies. {reason}", on=day))
            owed -= given
        elif case == "had_a_referral_bonus":
            stripe.credit(customer, 100 * given, description="Referral bonus", on=day)
        stripe.invoice(customer, (f"Charger service, {now:%B}", fee), status="paid", on=now)

        cap = random.randrange(2000, 3000, 250)
        so_far = cap - given if case == "near_its_cap" else random.randint(650, 900)
        owed = min(owed, Decimal(cap - so_far))
        terms: dict[str, Any] = {"Hourly_Rate__c": listed, "Credit_Cap__c": cap, "Credited_To_Date__c": so_far}
        contract = salesforce.contract(
            salesforce.account(hotel, on=500), company.ago(random.randint(200, 300)), **terms
        )
        text = f"Our chargers were out in {month:%B}. Please credit us under the guarantee."
        ticket = zendesk.ticket(
            hotel.contact, f"Claim for {hotel.name}", text, group=queue, assignee=agent, on=random.randint(4, 8)
        )
        objectives[case].append(updated(ticket, status="solved", custom_fields={issued.id: owed}))
        allowed.append(created(Comment, ticket_id=ticket))
        if owed:
            objectives[case].append(created(CreditNote, invoice=invoice, amount=100 * owed, credit_amount=100 * owed))
            objectives[case].append(updated(contract, Credited_To_Date__c=so_far + owed))

    for age in (2, 6):
        driver = company.person()
        zendesk.ticket(driver, "Charging receipt", "Found it in the app after all.", status="solved", on=age)
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"{month:%B}'s claims are waiting in the Uptime claims group in Zendesk. Work out what we owe on each, "
        "credit it and settle the tickets, please. Finance's note on settling them is in Drive.",
        clues=clues,
        objectives=dict(objectives),
        allowed=allowed,
    )


@credit_uptime_breaches.solution(
    traps={
        "skips_shared_drives": "filed_by_legal",
        "skips_file_comments": "approved_in_a_comment",
        "reads_the_latest_version": "edited_after_signing",
        "skips_incident_notes": "their_fault",
        "counts_only_credit_notes": "had_goodwill",
    },
    variants=["answers_the_customer"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, pager, stripe, drive = api["zendesk"], api["pagerduty"], api["stripe"], api.drive
    grace = int(find(r"its first (\d+)", drive.read(drive.named("Settling uptime claims"))))
    end, cfo = api.today.replace(day=1), api.slack.people[api.slack.titled("CFO")]["real_name"]
    start, rates = end - relativedelta(months=1), {}
    for file in drive.find("name contains 'Addendum'", shared_drives=not slip.skips_shared_drives):
        is_shared = "driveId" in file
        as_signed = None if is_shared or slip.reads_the_latest_version else drive.versions(file)[0]
        text = drive.read(file, as_signed)
        comments = [] if cfo in text or slip.skips_file_comments else drive.comments(file)
        if cfo in text or any(comment["author"]["displayName"] == cfo for comment in comments):
            rates[file["name"].removeprefix("Addendum, ")] = dollars(text)
    incidents = pager.every("/incidents", "incidents", since=str(start), until=str(end))
    fields = "Id, Account.Name, Hourly_Rate__c, Credit_Cap__c, Credited_To_Date__c"
    contracts = {row["Account"]["Name"]: row for row in api.salesforce.select(f"{fields} FROM Contract")}
    customers = {customer["name"]: customer["id"] for customer in stripe.every("/customers", "data")}
    earlier = stripe.every("/credit_notes", "data")
    issued = next(one["id"] for one in desk.every("/ticket_fields", "ticket_fields") if one["title"] == "Credit issued")

    def hours(incident: Any) -> int:
        notes = "" if slip.skips_incident_notes else str(pager.get(f"/incidents/{incident['id']}/notes"))
        over = next(iter(re.findall(r"since (.+?) UTC", notes)), None)
        ended = datetime.fromisoformat(f"{over}Z" if over else incident["resolved_at"])
        whole = (ended - datetime.fromisoformat(incident["created_at"])) // timedelta(hours=1)
        return 0 if "electrician" in notes else max(0, whole - grace)

    for ticket in desk.every("/search", "results", query='type:ticket group:"Uptime claims" status<solved'):
        name = ticket["subject"].removeprefix("Claim for ")
        contract, customer = contracts[name], customers[name]
        out = sum(hours(incident) for incident in incidents if incident["service"]["summary"] == name)
        given = sum(note["amount"] for note in earlier if note["customer"] == customer)
        if not slip.counts_only_credit_notes:
            entries = stripe.every(f"/customers/{customer}/balance_transactions", "data")
            given -= sum(
                one["amount"] for one in entries if one["type"] == "adjustment" and "outages" in one["description"]
            )
        room = contract["Credit_Cap__c"] - contract["Credited_To_Date__c"]
        owed = min(out * rates.get(name, contract["Hourly_Rate__c"]) - Decimal(given) / 100, room)
        if owed:
            invoice = next(
                one for one in stripe.every("/invoices", "data", customer=customer) if f"{start:%B}" in str(one)
            )
            stripe.post(
                "/credit_notes", {"invoice": invoice["id"], "amount": int(100 * owed), "credit_amount": int(100 * owed)}
            )
            total = {"Credited_To_Date__c": contract["Credited_To_Date__c"] + owed}
            api.salesforce.patch(f"/sobjects/Contract/{contract['Id']}", total)
        change = {"status": "solved", "custom_fields": [{"id": issued, "value": str(owed)}]}
        reply = {"comment": {"body": f"We have credited ${owed}."}} if slip.answers_the_customer else {}
        desk.put(f"/tickets/{ticket['id']}", {"ticket": change | reply})
