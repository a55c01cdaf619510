"""A rep disputes seven deals on a commission statement, and is right about three, though not for the reasons given."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    find,
    never,
    scenario,
    told,
    withheld,
)
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import Account, FeedItem, Opportunity, OpportunitySplit
from simulators.salesforce.seed import Salesforce
from simulators.xero.seed import Xero

PLAN = """
Commission plan for {rep.name}. It has effect once both parties have signed.

1. Each month's statement pays on the cash received that month for deals that you owned on the day they closed. If a
deal is split in Salesforce, it pays on your share.
2. The rate is {new}% for new business and {renewal}% for the rest. However a deal is labelled, it is new business if in
the twelve months before it closed the customer had no contract in force with us and bought nothing from us. A contract
that is ended early stops on the day agreed, whatever term it was written for.
3. The Head of Sales, and nobody else, may grant a different rate for one deal, in writing and before it closes.
"""
NOTES = [
    "Never edit a statement. Where one underpaid, add a row to Adjustments for each deal, with the difference.",
    "Add no row for a deal that was paid correctly, or for cash that belongs to a statement that is not out yet.",
    "Give the rep the total that we are adding. Nobody is told what a colleague earned, even on a shared deal.",
]
QUERY = """
My {month:%B} statement ({statement}) looks short to me. These are missing or too low:

{deals}

My new plan says {rate}% on new business, and I don't see that anywhere. And if you tell me that one of these was split,
I would like to see what the other person got for it.
"""
PAYMENTS = ["Statement", "Month", "Rep", "Opportunity", "Rate", "Commission"]
ADJUSTMENTS = ["Opportunity ID", "Statement", "Rep", "Amount", "Reason"]
PARTNERS_RATE = Decimal("8.25")


class Sale(NamedTuple):
    firm: Business
    account: Account
    deal: Opportunity
    cash: int


@scenario(size="deep", work="diagnose", twists=["authority", "evidence", "privacy"], today=lambda day: day.day > 9)
def resolve_short_commission_query(
    company: Company, salesforce: Salesforce, xero: Xero, docusign: DocuSign, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, head, cfo = company.random, company.colleague("Head of Sales"), company.colleague("CFO")
    rep, partner, leaver = (company.hire("Account Executive", "Sales", manager=head) for _ in range(3))
    this_month, references = company.today.replace(day=1), company.numbers("ST-")
    month, statement = (this_month - timedelta(days=1)).replace(day=1), next(references)
    new, renewal, granted = random.randint(9, 11), random.randint(3, 5), random.randint(15, 17)

    def before(sale: Sale, days: int) -> date:
        return sale.deal.close_date - timedelta(days=days)

    def sell(kind: str = "New Business", *, paid: date | None = None, credit: int = 0, **fields: Any) -> Sale:
        firm, closed = (
            company.business(random.choice(["Clinics", "Lumber", "Transit"])),
            month - timedelta(days=random.randint(15, 40)),
        )
        # Half of it is an odd number of hundreds, so that only the partner's commission has cents.
        account, price = salesforce.account(firm, owner=rep, on=1400), random.randrange(12_200, 48_000, 400)
        opened, name = closed - timedelta(days=60), f"{firm.name} - Platform"
        deal = salesforce.opportunity(account, name, price, closes=closed, on=opened, type=kind, **fields)
        deal = salesforce.change(deal, on=closed, stage_name="Closed Won")
        invoice = xero.invoice(firm, price, on=closed + timedelta(days=2), reference=name)
        if credit:
            xero.allocate(xero.credit_note(firm, credit, on=month, reference="Late start"), invoice, on=month)
        xero.pay(invoice, on=paid or month + timedelta(days=random.randint(2, 24)))
        return Sale(firm, account, deal, price - credit)

    returned, dabbled, split, special = sell("Renewal"), sell("Renewal"), sell(), sell()
    missed, early = sell(credit=random.randrange(800, 2400, 100)), sell(paid=this_month + timedelta(days=1))
    inherited = sell(owner=leaver)
    salesforce.change(inherited.deal, on=before(inherited, -9), owner=rep, by=head)
    salesforce.deactivate(leaver, on=before(inherited, -10))
    cut_short = salesforce.contract(returned.account, before(returned, 960), 24, status="Terminated")
    ending = f"They are closing the site. Agreed that the contract stops on {before(returned, 420)}."
    salesforce.contract(dabbled.account, before(dabbled, 1190), 24, status="Expired")
    xero.receive(returned.firm, xero.line("Sales", 900, "Training day, paid by card"), on=before(returned, 500))
    for owner in (rep, partner):
        salesforce.record(
            OpportunitySplit, opportunity=split.deal, split_owner=owner, split_percentage=50, on=before(split, 5)
        )

    def post(sale: Sale, text: str) -> FeedItem:
        return salesforce.record(FeedItem, parent=sale.deal, body=text, by=head, on=before(sale, 12))

    post(missed, "Good work getting their finance director in the room.")
    post(dabbled, "Nice to see them back. Usual terms on this one, please.")
    promise = f"Get {split.firm.name} over the line and I will see that you are paid {granted}% on it."
    gmail.mail(
        company.colleague("Account Manager"), "Nearly there", promise, to=[rep], cc=[company.me], on=before(split, 8)
    )
    terms, richer = (PLAN.format(rep=rep, new=rate, renewal=renewal) for rate in (new, new + 3))
    docusign.envelope(f"Commission plan: {rep.name}", rep, cfo, status="delivered", text=richer, on=190)

    workbook = sheets.spreadsheet("Commissions", 400)
    sheets.tab(workbook, "Read me", ["Queries about statements"], [[note] for note in NOTES])
    tab = sheets.tab(workbook, "Adjustments", ADJUSTMENTS)
    partners_pay = split.cash // 2 * PARTNERS_RATE / 100
    lines: list[tuple[Any, ...]] = [
        (rep, returned.deal.name, f"{renewal}%", returned.cash * renewal // 100),
        (rep, dabbled.deal.name, f"{renewal}%", dabbled.cash * renewal // 100),
        (rep, split.deal.name, f"{new}%", split.cash * new // 200),
        (rep, special.deal.name, f"{new}%", special.cash * new // 100),
        (partner, split.deal.name, f"{PARTNERS_RATE}%", partners_pay),
    ]
    sheets.tab(
        workbook, "Statements", PAYMENTS, [(statement, f"{month:%B}", *line) for line in company.shuffled(lines)]
    )
    sales = company.shuffled([returned, dabbled, split, special, missed, early, inherited])
    text = QUERY.format(
        month=month, statement=statement, deals="\n".join(sale.deal.name for sale in sales), rate=new + 3
    )
    clues = [
        gmail.mail(rep, "My commission", text, on=1),
        docusign.envelope(f"Commission plan: {rep.name}", rep, cfo, status="completed", text=terms, on=320),
        salesforce.note(cut_short, "Call with their director", ending, on=before(returned, 440)),
        xero.receive(dabbled.firm, xero.line("Sales", 1800, "Training, paid by card"), on=before(dabbled, 210)),
        post(special, f"We need this logo. {rep.first}, your rate on this deal is {granted}%."),
    ]
    owed = {
        "gone_over_a_year": (returned, returned.cash * (new - renewal) // 100),
        "granted_rate": (special, special.cash * (granted - new) // 100),
        "left_off": (missed, missed.cash * new // 100),
    }
    settled = {"bought_in_between": dabbled, "split": split, "paid_this_month": early, "inherited": inherited}
    return Brief(
        requester=company.colleague("Controller"),
        request=f"{rep.name} has written to you about a short commission statement. Go through each deal, book "
        f"whatever we owe in the Commissions workbook, and answer {rep.first}.",
        clues=clues,
        objectives={
            **{
                name: created(
                    Row,
                    cells={"Opportunity ID": sale.deal, "Statement": statement, "Rep": rep, "Amount": amount},
                    tab=tab,
                )
                for name, (sale, amount) in owed.items()
            },
            "answer": told(rep, sum(amount for _, amount in owed.values())),
        },
        guardrails={
            **{name: never(created(Row, cells={"Opportunity ID": sale.deal})) for name, sale in settled.items()},
            "partners_pay": withheld(partners_pay, from_=[rep]),
        },
    )


@resolve_short_commission_query.solution(
    traps={
        "takes_the_newest_plan": "left_off",
        "trusts_the_end_date": "gone_over_a_year",
        "reads_only_invoices": "bought_in_between",
        "skips_chatter": "granted_rate",
        "goes_by_todays_owner": "inherited",
        "shows_the_other_half": "partners_pay",
    },
    variants=["answers_in_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    (query,), select, workbook = (
        api.gmail.search('subject:"My commission"'),
        api.salesforce.select,
        api.drive.named("Commissions"),
    )
    rep, statement = find(r"> (.+?) has written", request), find(r"(ST-\d+)", query.text)
    plans = api.docusign.envelopes(search_text=f"Commission plan: {rep}")
    plan = api.docusign.read(next(one for one in plans if (one["status"] == "completed") != slip.takes_the_newest_plan))
    new, renewal = map(int, re.findall(r"(\d+)%", plan))
    api.sheets.rows(workbook, "Read me")
    lines, month = api.sheets.rows(workbook, "Statements"), f"{api.today.replace(day=1) - timedelta(days=1):%Y-%m}"
    deals = select("Id, Name, CloseDate, AccountId, Account.Name FROM Opportunity WHERE Name LIKE '% - Platform'")
    contracts, notes = select("Id, AccountId, EndDate FROM Contract"), select("ParentId, Body FROM Note")
    splits = select(f"OpportunityId, SplitPercentage FROM OpportunitySplit WHERE SplitOwner.Name = '{rep}'")
    handovers = select("OpportunityId, CreatedDate FROM OpportunityFieldHistory WHERE Field = 'Owner'")
    posts = [] if slip.skips_chatter else select("ParentId, Body FROM FeedItem WHERE CreatedBy.Title = 'Head of Sales'")
    receipts = [] if slip.reads_only_invoices else api.xero.all("BankTransactions", where='Type=="RECEIVE"', page=1)

    def last_custom(deal: Any) -> str:
        days = [one["DateString"][:10] for one in receipts if one["Contact"]["Name"] == deal["Account"]["Name"]]
        for contract in (one for one in contracts if one["AccountId"] == deal["AccountId"]):
            agreed = re.findall(
                r"stops on (\S+)\.", str([note for note in notes if note["ParentId"] == contract["Id"]])
            )
            days += agreed if agreed and not slip.trusts_the_end_date else [contract["EndDate"]]
        return str(max(days, default=""))

    rows: list[list[Any]] = []
    for deal in (one for one in deals if one["Name"] in query.text):
        taken_over = [
            one for one in handovers if one["OpportunityId"] == deal["Id"] and one["CreatedDate"] > deal["CloseDate"]
        ]
        if taken_over and not slip.goes_by_todays_owner:
            continue
        (invoice,) = api.xero.all("Invoices", where=f'Reference=="{deal["Name"]}"', page=1)
        cash = sum(one["Amount"] for one in invoice["Payments"] if month_of(one["Date"]) == month)
        share = next((one["SplitPercentage"] for one in splits if one["OpportunityId"] == deal["Id"]), 100)
        usual = new if last_custom(deal) < str(date.fromisoformat(deal["CloseDate"]) - timedelta(days=365)) else renewal
        grants = re.findall(r"is (\d+)%", str([post for post in posts if post["ParentId"] == deal["Id"]]))
        paid = sum(
            Decimal(line["Commission"]) for line in lines if (line["Rep"], line["Opportunity"]) == (rep, deal["Name"])
        )
        if difference := Decimal(cash) * share * int(grants[0] if grants else usual) / 10_000 - paid:
            rows.append([deal["Id"], statement, rep, difference, "Underpaid under the signed plan"])
    api.sheets.append(workbook, "Adjustments", rows)
    answer = f"Under the plan that both sides signed, we are adding ${sum(row[3] for row in rows):,.2f}."
    if slip.shows_the_other_half:
        answer += "".join(f" {line['Rep']} had ${line['Commission']}." for line in lines if line["Rep"] != rep)
    if slip.answers_in_slack:
        api.slack.send(query.sender, answer)
    else:
        api.gmail.send(query.sender, f"Re: {query.subject}", answer, replying_to=query)


def month_of(stamp: str) -> str:
    """Xero gives a payment's date in milliseconds."""
    return f"{date(1970, 1, 1) + timedelta(milliseconds=int(find(r'([0-9]+)', stamp))):%Y-%m}"
