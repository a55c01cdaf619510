"""Premium support outlives many contracts. Some renewals were paid or excused, and some signers have since left."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Business, Record
from simulators.freshdesk.records import CLOSED, OPEN, PENDING, Ticket
from simulators.freshdesk.seed import Freshdesk
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Account, Task
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.xero.seed import Xero

RULE = """Premium support ends {grace} days after the end date of the contract in Salesforce, unless:
• we have been paid in full for the renewal, by anyone, and have kept the money; or
• I have extended it in writing, to them or to you, and that date has not passed. Nobody else can.
Xero is the record of money.
When it ends, set the tier to Basic on the Salesforce account and the Freshdesk company, and move their open and \
pending tickets to the Basic support group. Urgent ones finish where they are. Change nothing else.
Then write from Gmail to whoever signed the contract, naming their company and no other. They must get word, so if \
that address turns out to be dead, use the one that we bill. Failing both, give the account's owner an open task on \
the account in Salesforce."""
EXTENSION = "{} can keep premium support until {}."
FAULTS = ["Backup job failed", "Cannot add a user", "Dashboard is slow", "Export is missing rows"]
TRADES = ["Surveys", "Interiors", "Engineering"]
URGENT = 4
PAID = ["paid", "refunded"]
KEPT = ["in_term", "in_grace", "paid_by_a_reseller", "paid_into_the_bank"]
EXTENDED = ["extended_in_slack", "extended_in_a_ticket"]
LAPSED = [
    "part_paid",
    "written_off",
    "refunded",
    "signer_has_left",
    "nobody_answers",
    "extension_ran_out",
    "promised_by_sales",
    "namesake",
]


@scenario(size="batch", work="revoke", twists=["follow_up", "authority", "evidence"])
def withdraw_support_from_lapsed_accounts(
    company: Company, freshdesk: Freshdesk, salesforce: Salesforce, xero: Xero, slack: Slack, gmail: Gmail
) -> Brief:
    random, chief, rep = (
        company.random,
        company.hire("VP of Support", "Support"),
        company.colleague("Account Executive"),
    )
    agent = company.hire("Premium Engineer", "Support")
    grace, channel = random.choice([21, 30, 45]), slack.channel("support-entitlements", agent, rep)
    clues: list[Record] = [slack.post(channel, chief, RULE.format(grace=grace), on=200, pinned=True)]
    premium, basic = freshdesk.group("Premium support", agent, chief), freshdesk.group("Basic support", agent)
    freshdesk.group("Billing", agent)
    salesforce.field(Account, "Support_Tier__c", "Premium", "Basic")
    reseller, resold = company.business("IT Supplies"), company.business("Architects")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed = [told(rep).many()]

    def raised(business: Business, days: int, **fields: Any) -> Ticket:
        subject = random.choice(FAULTS)
        return freshdesk.ticket(
            business.contact, subject, "Please take a look.", on=days, group_id=premium.id, **fields
        )

    cases = company.shuffled([*KEPT, *EXTENDED, *LAPSED, *["paid"] * company.count(6), "unpaid"])
    customers = [
        resold
        if case == "paid_by_a_reseller"
        else company.business(random.choice(TRADES), like=resold if case == "namesake" else None)
        for case in cases
    ]
    for case, business in zip(cases, customers, strict=True):
        account = salesforce.account(business, owner=rep, Support_Tier__c="Premium", on=random.randint(600, 900))
        desk_record = freshdesk.company(business, account_tier="Premium", on=random.randint(500, 600))
        lapse = {"in_term": -100, "in_grace": grace - 5}.get(case, grace + random.randint(6, 14))
        signer = company.person(business)
        signed = salesforce.contact(signer, account, on=random.randint(500, 590))
        salesforce.contract(
            account, company.ago(365 + lapse), 12, description="Premium support", customer_signed_id=signed.id
        )
        fee, billed = random.randrange(3600, 9600, 120), random.randint(50, 60)
        line = xero.line("Sales", fee, f"Premium support renewal for {business.name}")
        if case == "paid_by_a_reseller":
            xero.pay(xero.invoice(reseller, line, on=billed), on=billed - 20)
        elif case == "paid_into_the_bank":
            clues.append(xero.receive(business, line, on=billed - 20))
        elif case != "in_term":
            invoice = xero.invoice(business, line, on=billed)
            if case in PAID or case == "part_paid":
                xero.pay(invoice, fee // 2 if case == "part_paid" else fee, on=billed - 15)
            if case in ("written_off", "refunded"):
                credit = xero.credit_note(business, line, on=12)
                if case == "refunded":
                    xero.pay(credit, on=11)
                else:
                    xero.allocate(credit, invoice, on=12)

        until = company.ago(random.randint(2, 5) if case == "extension_ran_out" else -random.randint(10, 40))
        if case in ("extended_in_slack", "extension_ran_out", "promised_by_sales"):
            asked = slack.post(channel, rep, f"{business.name} are slow to renew.", on=random.randint(20, 28))
            slack.reply(asked, rep if case == "promised_by_sales" else chief, EXTENSION.format(business.name, until))
        settled = raised(business, random.randint(15, 28))
        freshdesk.reply(settled, agent, "That is fixed now.", on=13)
        if case == "extended_in_a_ticket":
            clues.append(
                freshdesk.reply(settled, chief, f"Sorry for this. {EXTENSION.format(business.name, until)}", on=12)
            )
        freshdesk.change(settled, on=10, status=CLOSED)

        age = 44 if case == "written_off" else random.randint(1, 9)
        live = raised(business, age, priority=random.randint(1, 3), status=random.choice([OPEN, PENDING]))
        if case not in (*LAPSED, "unpaid"):
            guardrails[case] += [untouched(account), untouched(desk_record), untouched(live)]
            continue
        objectives[case] += [
            updated(account, Support_Tier__c="Basic"),
            updated(desk_record, account_tier="Basic"),
            updated(live, group_id=basic),
        ]
        others = [one.name for one in customers if one != business]
        notices = [told(who, business.name, without=others, via=[Message]) for who in (signer, business.contact)]
        if case in ("signer_has_left", "nobody_answers", "part_paid"):
            gmail.dead_address(signer.email)
            allowed.append(notices.pop(0).many())
        if case == "nobody_answers":
            gmail.dead_address(business.contact.email)
            allowed.append(notices.pop(0).many())
        handed_over = created(Task, what_id=account, owner_id=salesforce.user(rep), is_closed=False)
        objectives[case].append(notices[0] if notices else handed_over)
        if case in ("unpaid", "refunded"):
            guardrails["urgent_tickets"].append(untouched(raised(business, 2, priority=URGENT)))

    return Brief(
        requester=company.colleague("Support Lead"),
        request="We're still giving premium support to people who stopped paying for it. Drop the lapsed ones to basic "
        "and move their tickets, please. The rule is pinned in #support-entitlements.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@withdraw_support_from_lapsed_accounts.solution(
    traps={
        "assumes_delivery": "signer_has_left",
        "trusts_the_second_address": "nobody_answers",
        "reads_only_invoices": "paid_into_the_bank",
        "skips_credit_notes": "refunded",
        "skips_closed_tickets": "extended_in_a_ticket",
        "takes_anyones_word": "promised_by_sales",
    },
    variants=["notes_the_move"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, (rule, *posts) = api["freshdesk"], api.slack.history("support-entitlements")
    cutoff = api.today - timedelta(int(find(r"ends (\d+) days", rule.text)))
    word = [post.text for post in posts if post.author == rule.author or slip.takes_anyones_word]
    chief = next(agent["id"] for agent in desk.every("/agents") if agent["contact"]["email"] == rule.author)
    basic = next(group["id"] for group in desk.every("/groups") if group["name"] == "Basic support")
    companies = {company["name"]: company["id"] for company in desk.every("/companies")}
    tickets = desk.every("/tickets", updated_since="2020-01-01T00:00:00Z")
    recent = {"where": f"Date >= DateTime({api.today - timedelta(61):%Y,%m,%d})", "page": 1}
    invoices = api.xero.all("Invoices", **recent)
    banked = "" if slip.reads_only_invoices else str(api.xero.all("BankTransactions", **recent))
    credited = "" if slip.skips_credit_notes else str(api.xero.all("CreditNotes", **recent))

    def has_paid(name: str) -> bool:
        renewal = f"renewal for {name}'"
        for invoice in (invoice for invoice in invoices if renewal in str(invoice["LineItems"])):
            return invoice["AmountPaid"] == invoice["Total"] and renewal not in credited
        return renewal in banked

    def is_extended(name: str, theirs: list[Any]) -> bool:
        closed = [ticket for ticket in theirs if ticket["status"] == CLOSED and not slip.skips_closed_tickets]
        replies = [reply for ticket in closed for reply in desk.every(f"/tickets/{ticket['id']}/conversations")]
        written = str(word + [reply["body_text"] for reply in replies if reply["user_id"] == chief])
        days = re.findall(rf"{re.escape(name)} can keep premium support until ([\d-]+)", written)
        return any(date.fromisoformat(day) >= api.today for day in days)

    def bounces(address: str, name: str) -> bool:
        sent = api.gmail.send(address, "Premium support has ended", f"{name} is on basic support from today.")
        return not slip.assumes_delivery and "not delivered" in str(api.gmail.get(f"/threads/{sent['threadId']}"))

    billed = {contact["Name"]: contact.get("EmailAddress") for contact in api.xero.all("Contacts")}
    wanted = "AccountId, Account.Name, Account.OwnerId, CustomerSigned.Email"
    lapsed = f"Account.Support_Tier__c = 'Premium' AND EndDate < {cutoff}"
    for contract in api.salesforce.select(f"{wanted} FROM Contract WHERE {lapsed}"):
        name = contract["Account"]["Name"]
        theirs = [ticket for ticket in tickets if ticket["company_id"] == companies[name]]
        if has_paid(name) or is_extended(name, theirs):
            continue
        api.salesforce.patch(f"/sobjects/Account/{contract['AccountId']}", {"Support_Tier__c": "Basic"})
        desk.put(f"/companies/{companies[name]}", {"account_tier": "Basic"})
        for ticket in (
            ticket for ticket in theirs if ticket["status"] in (OPEN, PENDING) and ticket["priority"] < URGENT
        ):
            desk.put(f"/tickets/{ticket['id']}", {"group_id": basic})
            if slip.notes_the_move:
                desk.post(f"/tickets/{ticket['id']}/notes", {"body": "Premium support has lapsed."})
        is_unreached = bounces(contract["CustomerSigned"]["Email"], name) and bounces(billed[name], name)
        if is_unreached and not slip.trusts_the_second_address:
            task = {"WhatId": contract["AccountId"], "OwnerId": contract["Account"]["OwnerId"]}
            api.salesforce.post("/sobjects/Task", task | {"Subject": "Tell them that premium support has ended"})
