"""A steel stockholder reviews its credit. Who owns whom, what is on order and what is disputed all decide a hold."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    dollars,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Account, FeedItem
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.xero.records import Invoice
from simulators.xero.seed import Xero

POLICY = """
The review covers every Salesforce account that has a credit status. We judge a group as one: all the businesses that
have the same ultimate owner today. Reps are slow to update an account's parent, an order's stage or a case's status.

Exposure is what the group has yet to pay on approved invoices, less its unused credit, plus the won orders that still
stand and have been neither invoiced nor paid for. Xero carries our account and order numbers.

The limit is the lower of our own, on the owner's account, and the insurer's latest endorsement for the owner, if there
is one. The Credit Manager alone may grant a temporary limit in #credit, which replaces both until it expires.

A group is on Hold if its exposure is over its limit, or if any invoice is more than 60 days past due and the customer
is not disputing it in writing. Otherwise it is Open. Put the group's status and exposure on each of its accounts.
Leave a group on Legal hold exactly as it is. The reps tell the customers, so write to none.
"""
ENDORSEMENT = (
    "Endorsement of {day} to our trade credit policy. Cover for {name} and its subsidiaries is now ${cover:,}."
)
UPLIFT = "{name} can go up to ${limit:,} until {day}."
BOUGHT = "Heard from their buyer: the sale went through, and {buyer} now owns all of {name}."
TALKS = "Heard from their buyer: {buyer} looked at buying {name}, but walked away."
DISPUTE = "The plate was under gauge. We dispute invoice {number} and will not pay it until that is put right."
TRADES = ["Fabrication", "Engineering", "Trailers", "Structures", "Tanks", "Railings", "Boilerworks", "Shipyard"]


@dataclass
class Group:
    limit: int
    members: dict[Business, Account] = field(default_factory=dict)
    exposure: Decimal = Decimal()

    @property
    def owner(self) -> Business:
        return next(iter(self.members))

    @property
    def account(self) -> Account:
        return self.members[self.owner]


@scenario(size="batch", work="revoke", twists=["identity", "coupled", "authority"])
def withdraw_trade_credit(
    company: Company, salesforce: Salesforce, xero: Xero, slack: Slack, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, manager = company.random, company.hire("Credit Manager", "Finance")
    orders, numbers, folder = company.numbers("SO-"), company.numbers("C"), drive.folder("Credit control", on=700)
    policy = drive.doc("Credit policy", POLICY, folder=folder, owner=manager, on=400)
    salesforce.field(Account, "Credit_Status__c", "Open", "Hold", "Legal hold")
    for name in ("Credit_Limit__c", "Exposure__c"):
        salesforce.field(Account, name, type="currency")
    reviewed = defaultdict[str, list[tuple[Group, str]]](list)

    def order(account: Account, amount: Decimal, days: int) -> str:
        salesforce.opportunity(account, number := next(orders), amount, stage="Closed Won", on=days)
        return number

    def group(case: str, was: str, becomes: str, used: int, size: int = 1) -> Group:
        """It has used about `used` per cent of its limit, shared among `size` businesses that each own the next."""
        made, parent = Group(random.randrange(60_000, 160_000, 5000)), None
        for _ in range(size):
            firm, number = company.business(random.choice(TRADES)), next(numbers)
            credit = {"Credit_Status__c": was, "Credit_Limit__c": None if parent else made.limit}
            parent = salesforce.account(firm, account_number=number, parent=parent, on=600, **credit)
            made.members[firm] = parent
            xero.contact(firm, account_number=number)
            share = Decimal(made.limit * used) / 100 / size
            billed, on_order = cents(share * 3 / 4) + company.amount(1, 300), cents(share / 4)
            reference = order(parent, billed + 2000, days := random.randint(25, 50))
            xero.pay(xero.invoice(firm, billed + 2000, on=days - 6, reference=reference), 2000, on=5)
            order(parent, on_order, random.randint(2, 20))
            made.exposure += billed + on_order
        reviewed[case].append((made, becomes))
        return made

    def overdue(late: Group, days: int = 75) -> Invoice:
        invoice = xero.invoice(late.owner, company.amount(3000, 9000), on=30 + days + random.randint(0, 12))
        late.exposure += invoice.total
        return invoice

    def endorse(insured: Group, *covers: int) -> None:
        for days, percent in zip((random.randint(150, 200), random.randint(8, 40)), covers, strict=True):
            text = ENDORSEMENT.format(
                day=company.ago(days), name=insured.owner.name, cover=insured.limit * percent // 100
            )
            drive.file(f"Endorsement {next(numbers)}.pdf", text, folder=folder, on=days)

    group("whole_group", "Open", "Hold", 115, size=3)
    endorse(group("insured_limit", "Open", "Hold", 80), 120, 70)
    endorse(group("insured_limit", "Hold", "Open", 80), 70, 120)
    for by, left, becomes in company.shuffled(
        [(manager, 9, "Open"), (manager, -3, "Hold"), (company.colleague("Head of Sales"), 14, "Hold")]
    ):
        over = group("temporary_limit", "Open", becomes, 112)
        text = UPLIFT.format(name=over.owner.name, limit=over.limit + 30_000, day=company.ago(-left))
        slack.post("credit", by, text, on=random.randint(12, 25))
    in_credit = group("unused_credit", "Hold", "Open", 104, size=2)
    in_credit.exposure -= xero.credit_note(list(in_credit.members)[1], in_credit.limit // 10, on=9).total
    overdue(group("overdue", "Open", "Hold", 40))
    overdue(group("overdue", "Hold", "Open", 40), days=42)

    complaint = overdue(by_mail := group("overdue", "Hold", "Open", 50))
    gmail.mail(by_mail.owner.contact, "Your statement", DISPUTE.format(number=complaint.number), on=20)
    raised, dropped = group("dispute_raised", "Hold", "Open", 45), group("dispute_dropped", "Open", "Hold", 45)
    certificates = salesforce.case(raised.account, "Mill certificates", "Please send them for our last load.", on=70)
    quoted = f"Their email today: '{DISPUTE.format(number=overdue(raised).number)}'"
    clues = [salesforce.comment(certificates, quoted, on=30)]
    gauge = salesforce.case(dropped.account, "Plate thickness", DISPUTE.format(number=overdue(dropped).number), on=66)
    clues.append(salesforce.comment(gauge, "Their email today: 'Our gauge was out. We withdraw the dispute.'", on=16))

    prepaid, ahead = group("paid_with_order", "Hold", "Open", 88), company.amount(24_000, 29_000)
    reference = order(prepaid.account, ahead, 12)
    receipt = xero.receive(prepaid.owner, xero.line("Sales", ahead, "Paid with order"), reference=reference, on=11)
    unbilled, drafted = group("draft_invoice", "Open", "Hold", 88), company.amount(24_000, 29_000)
    xero.invoice(unbilled.owner, drafted, reference=order(unbilled.account, drafted, 15), status="DRAFT", on=4)
    unbilled.exposure += drafted
    shelved, postponed = group("order_cancelled", "Hold", "Open", 88), group("order_stands", "Open", "Hold", 88)
    for buyer, news in ((shelved, "We agreed to cancel this order."), (postponed, "They will take this a week later.")):
        deal = salesforce.opportunity(buyer.account, next(orders), drafted + 700, stage="Closed Won", on=18)
        salesforce.event("Site meeting", deal, at=6, description=f"Their job has changed. {news}")
    postponed.exposure += drafted + 700

    acquirer, acquired = group("change_of_owner", "Open", "Hold", 85, size=2), group("merged", "Open", "Hold", 55)
    suitor, courted = (group("within_limit", "Open", "Open", used) for used in (85, 55))
    sale, _ = (
        salesforce.record(
            FeedItem, parent=target.account, body=news.format(buyer=by.owner.name, name=target.owner.name), on=13
        )
        for news, by, target in ((BOUGHT, acquirer, acquired), (TALKS, suitor, courted))
    )
    acquirer.members |= acquired.members
    acquirer.exposure += acquired.exposure
    for _ in range(company.count(2)):
        group("within_limit", "Open", "Open", random.randint(20, 90))
    with_lawyers = group("legal", "Legal hold", "Legal hold", 30, size=2)

    def review(one: Group, status: str) -> list[Assertion]:
        return [updated(account, Credit_Status__c=status, Exposure__c=one.exposure) for account in one.members.values()]

    del reviewed["merged"], reviewed["legal"]
    return Brief(
        requester=company.colleague("CFO"),
        request=f"{manager.first} is out this week, so the monthly credit review falls to you. Put on hold the steel "
        "customers who should be, and lift the holds that no longer apply. The policy is in the Credit control folder.",
        clues=[*clues, receipt, sale],
        rules=[policy],
        objectives={case: [step for one in groups for step in review(*one)] for case, groups in reviewed.items()},
        guardrails={"legal_hold": [untouched(account) for account in with_lawyers.members.values()]},
        allowed=[updated(acquired.account, parent_id=ANY)],
    )


@withdraw_trade_credit.solution(
    traps={
        "trusts_the_parent_field": "change_of_owner",
        "skips_case_comments": "dispute_raised",
        "skips_money_received": "paid_with_order",
        "skips_meetings": "order_cancelled",
        "takes_anyones_uplift": "temporary_limit",
    },
    variants=["corrects_the_parent"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    crm, files = api.salesforce, api.drive.inside(api.drive.named("Credit control"))
    texts = [api.drive.read(file) for file in files]
    covers = {find(r"Cover for (.+?) and its", text): dollars(text) for text in sorted(texts) if "Cover for" in text}
    manager, uplifts = api.slack.titled("Credit Manager"), {}
    for post in api.slack.history("credit"):
        if (post.author == manager or slip.takes_anyones_uplift) and find(r"until (\S+)\.", post.text) >= str(
            api.today
        ):
            uplifts[find(r"(.+) can go", post.text)] = dollars(post.text)

    fields = "Id, Name, AccountNumber, ParentId, Credit_Limit__c, Credit_Status__c"
    accounts = {row["Id"]: row for row in crm.select(f"{fields} FROM Account WHERE Credit_Status__c != null")}
    ids = {account["Name"]: id for id, account in accounts.items()}
    for item in [] if slip.trusts_the_parent_field else crm.select("ParentId, Body FROM FeedItem"):
        for buyer in re.findall(r"and (.+) now owns", item["Body"]):
            accounts[item["ParentId"]]["ParentId"] = ids[buyer]
            if slip.corrects_the_parent:
                crm.patch(f"/sobjects/Account/{item['ParentId']}", {"ParentId": ids[buyer]})

    def owner(id: str) -> str:
        return owner(accounts[id]["ParentId"]) if accounts[id]["ParentId"] else id

    cases = {row["Id"]: row["Description"] or "" for row in crm.select("Id, Description FROM Case")}
    for comment in [] if slip.skips_case_comments else crm.select("ParentId, CommentBody FROM CaseComment"):
        cases[comment["ParentId"]] += comment["CommentBody"]
    complaints = [*cases.values(), *(mail.text for mail in api.gmail.search("dispute"))]
    disputed = re.findall(r"dispute invoice (\S+)", " ".join(text for text in complaints if "withdraw" not in text))

    exposure, late = defaultdict[str, Decimal](Decimal), set()
    invoices = api.xero.all("Invoices", Statuses="AUTHORISED,PAID", where='Type=="ACCREC"')
    for invoice in (invoice for invoice in invoices if invoice["Contact"]["Name"] in ids):
        top = owner(ids[invoice["Contact"]["Name"]])
        exposure[top] += invoice["AmountDue"]
        days = (api.today - date.fromisoformat(invoice["DueDateString"][:10])).days
        if invoice["AmountDue"] and days > 60 and invoice["InvoiceNumber"] not in disputed:
            late.add(top)
    for credit in (credit for credit in api.xero.all("CreditNotes") if credit["Contact"]["Name"] in ids):
        exposure[owner(ids[credit["Contact"]["Name"]])] -= credit["RemainingCredit"]
    received = [] if slip.skips_money_received else api.xero.all("BankTransactions")
    settled = [document.get("Reference") for document in (*invoices, *received)]
    meetings = [] if slip.skips_meetings else crm.select("WhatId, Description FROM Event")
    cancelled = [meeting["WhatId"] for meeting in meetings if "agreed to cancel" in (meeting["Description"] or "")]
    for deal in crm.select("Id, Name, AccountId, Amount FROM Opportunity WHERE IsWon = true"):
        if deal["AccountId"] in accounts and deal["Name"] not in settled and deal["Id"] not in cancelled:
            exposure[owner(deal["AccountId"])] += deal["Amount"]

    for id in (id for id, account in accounts.items() if account["Credit_Status__c"] != "Legal hold"):
        top = owner(id)
        name, ours = accounts[top]["Name"], accounts[top]["Credit_Limit__c"]
        limit = uplifts.get(name) or min(ours, covers.get(name, ours))
        status = "Hold" if top in late or exposure[top] > limit else "Open"
        crm.patch(f"/sobjects/Account/{id}", {"Credit_Status__c": status, "Exposure__c": exposure[top]})
