"""The higher rate opens for a whole team once it passes its target, so one misjudged order moves three people's pay."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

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
    updated,
    withheld,
)
from simulators.core import Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.records import Message as Mail
from simulators.gmail.seed import Gmail
from simulators.google_sheets.seed import GoogleSheets
from simulators.salesforce.records import OpportunitySplit
from simulators.salesforce.seed import Salesforce
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

RULES = """
An order counts in the quarter in which its last signature was given. It is worth the first year on its invoice, in
dollars at that invoice's rate, less any introduction fee that we have paid or promised for it. While a customer
disputes the bill, however we came to hear of it, the order counts for nothing. Credit goes to the opportunity's owner,
or by its split.

Take each team's credit in order of signature. A rep earns their base rate on each dollar until the team has reached
its target, and their upper rate on each dollar after. Only a plan or amendment signed by both sides sets a rate.

Draws are loans, paid from Sales Draws in Xero. What a rep has not repaid, and I have not forgiven, is recovered from
the commission, as far as the commission goes. The rest is carried forward. I write off forgiven draws myself.

Fill in each rep's row of the ledger, with 0 for nothing. Post one journal dated {end}: each team's commission to its
own expense account, what is recovered to Sales Draws, and the payouts to Accrued Commissions. Email each rep their
commission and payout, and nobody else's figures.
"""
PLAN = "Plan for {0}. The base rate is {1}% and the upper rate is {2}%."
AMENDMENT = "Amendment for {0}. On orders signed from {1}, the base rate is {2}% and the upper rate is {3}%."
DISPUTE = "{0} disputes the bill: they say that half of the seats were never ordered. Still open."
REMARKS = ["They would like a copy sent to their head office.", "They queried the due date, and now accept it."]
FIGURES = ["Credit", "Commission", "Draw recovered", "Payout", "Draw carried"]
# Each rep has one order of their own kind, or a plan or a draw that needs care.
REPS = ["disputed_on_the_invoice", "disputed_on_the_contact", "fee_promised", "amended", "forgiven", "overdrawn"]
ODD_ORDERS = ["disputed_by_mail", "fee_paid", "signed_late", "two_years", "in_euros", "in_euros", "split", "split"]


@scenario(
    size="long",
    work="calculate",
    twists=["coupled", "units", "authority", "privacy"],
    today=lambda day: day.month % 3 == 1 and 5 < day.day < 15,
    bare=[Salesforce, Xero],
)
def close_quarterly_commissions(
    company: Company, salesforce: Salesforce, docusign: DocuSign, xero: Xero, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, cfo, head = company.random, company.colleague("CFO"), company.colleague("Head of Sales")
    shut, reps = company.today.day, {case: company.hire("Field Rep", "Sales") for case in company.shuffled(REPS)}
    teams = dict(zip(reps.values(), ["East", "West"] * 3, strict=True))
    rules = gmail.mail(cfo, "How we close commissions", RULES.format(end=company.ago(shut)), on=shut + 1)
    rates: dict[Person, tuple[int, int]] = {}
    for case, rep in reps.items():
        base, upper, since = random.randint(5, 8), random.randint(11, 15), str(company.ago(shut + 45))
        docusign.envelope(
            f"Plan: {rep.name}", rep, cfo, text=PLAN.format(rep.name, base, upper), status="completed", on=200
        )
        rates[rep], text = (base, upper), AMENDMENT.format(rep.name, since, base + 1, upper + 2)
        if case == "amended":
            docusign.envelope(f"Plan change: {rep.name}", rep, cfo, text=text, status="completed", on=shut + 48)
        elif case == "overdrawn":
            docusign.envelope(f"Plan change: {rep.name}", rep, cfo, text=text, status="delivered", on=shut + 50)
            gmail.mail(head, "Your rates", "Count on the better rates.", to=[rep], cc=[company.me], on=shut + 40)

    xero.currency("EUR", "0.9")
    xero.account("Introduction Fees", "EXPENSE")
    kinds = [*REPS[:3], *ODD_ORDERS, *["plain"] * (company.count(4) + 18)]
    ages, agent = (
        random.sample([age for age in range(3, 87) if not 43 < age < 47], len(kinds)),
        company.business("Advisers"),
    )
    credits, clues = {team: dict[int, tuple[Person, Decimal]]() for team in ("East", "West")}, list[Record]()
    for index, kind in company.shuffled(enumerate(kinds)):
        rep, firm, value = reps[REPS[index % 6]], company.business("Foods"), Decimal(random.randrange(9005, 40_000, 10))
        age, total = (
            shut - 2 if kind == "signed_late" else shut + ages[index],
            value * (2 if kind == "two_years" else 1),
        )
        account = salesforce.account(firm.name, owner=rep, on=200)
        deal = salesforce.opportunity(account, firm.name, total, stage="Closed Won", on=shut + ages[index])
        docusign.envelope(f"Order: {firm.name}", firm.contact, status="completed", sender=rep, on=age + 1, ended=age)
        money: dict[str, Any] = {"currency": "EUR", "rate": Decimal("0.8")} if kind == "in_euros" else {}
        years = ["Year 1", "Year 2"] if kind == "two_years" else ["Year 1"]
        lines = [xero.line("Sales", value * money.get("rate", 1), year) for year in years]
        invoice, dispute = xero.invoice(firm, *lines, on=age, due=120, **money), DISPUTE.format(firm.name)
        if kind == "disputed_by_mail":
            clues.append(gmail.mail(company.colleague("Senior Accountant"), "A disputed bill", dispute, on=shut))
        elif kind.startswith("disputed"):
            clues.append(xero.note(invoice if "invoice" in kind else xero.contact(firm), dispute, on=shut + 1))
        elif kind.startswith("fee"):
            value -= (fee := random.randrange(900, 2500, 50))
            line = xero.line("Introduction Fees", fee, f"Introducing {firm.name}")
            (xero.spend if kind == "fee_paid" else xero.purchase_order)(agent, line, on=age - 1)
        elif index % 14 == 0:
            xero.note(invoice, random.choice(REMARKS), on=age - 1)
        shares = {rep: 100}
        if kind == "split":
            shares = {rep: 60, random.choice([other for other in teams if teams[other] != teams[rep]]): 40}
            for person, share in shares.items():
                salesforce.record(
                    OpportunitySplit, opportunity=deal, split_owner=person, split_percentage=share, on=shut
                )
        if kind != "signed_late" and not kind.startswith("disputed"):
            for person, share in shares.items():
                credits[teams[person]][age] = person, value * share / 100

    credited, earned, targets = defaultdict[Person, Decimal](Decimal), defaultdict[Person, Decimal](Decimal), {}
    for team, by_age in credits.items():
        sold = sum(amount for _, amount in by_age.values())
        targets[team] = int(sold // 2000 * 1000)
        # What the team sold beyond its target is its newest credit, so count back from the quarter's end.
        beyond = Decimal(sold - targets[team])
        for age, (rep, amount) in sorted(by_age.items()):
            base, upper = rates[rep]
            if rep == reps["amended"] and age <= shut + 45:
                base, upper = base + 1, upper + 2
            beyond -= (at_upper := min(amount, beyond))
            credited[rep] += amount
            earned[rep] += (amount * base + at_upper * (upper - base)) / 100
    book = sheets.spreadsheet("Commission ledger", shut)
    rows = sheets.rows(sheets.tab(book, "Ledger", ["Rep", "Team", *FIGURES], teams.items()))
    sheets.tab(book, "Targets", ["Team", "Target"], targets.items())
    expenses = {team: xero.account(f"Commissions {team}", "EXPENSE") for team in targets}
    draws, accrued = xero.account("Sales Draws", "CURRENT"), xero.account("Accrued Commissions", "CURRLIAB")

    def lend(rep: Person, monthly: int) -> list[Any]:
        return [xero.spend(rep, xero.line(draws, monthly, "Draw"), on=shut + days) for days in (80, 50, 20)]

    small, large = random.randrange(600, 1000, 50), int(earned[reps["overdrawn"]] // 300 * 100 + 600)
    lend(reps["overdrawn"], large)
    lend(reps["amended"], small)
    xero.receive(reps["amended"], xero.line(draws, 500, "Draw repaid"), on=shut + 10)
    pardon = "I have forgiven this one, as they were off sick for most of that month."
    clues.append(xero.note(lend(reps["forgiven"], small)[1], pardon, by=cfo, on=shut + 5))
    owed = {"overdrawn": 3 * large, "amended": 3 * small - 500, "forgiven": 2 * small}

    objectives, private = dict[str, list[Assertion]](), []
    net = defaultdict[Record, Decimal](Decimal)
    for (case, rep), row in zip(reps.items(), rows, strict=True):
        commission, debt = earned[rep], Decimal(owed.get(case, 0))
        recovered = min(commission, debt)
        payout = commission - recovered
        cells = dict(zip(FIGURES, (credited[rep], commission, recovered, payout, debt - recovered), strict=True))
        objectives[case] = [updated(row, cells=cells), told(rep, *filter(None, (commission, payout)), via=[Mail])]
        private.append(withheld(*filter(None, (commission, payout)), from_=[one for one in teams if one != rep]))
        for ledger, amount in ((expenses[teams[rep]], commission), (draws, -recovered), (accrued, -payout)):
            net[ledger] += amount
    journal = created(ManualJournal, date=company.ago(shut), status="POSTED", net=net)
    return Brief(
        requester=company.colleague("Controller"),
        request="Could you run last quarter's commissions for the six field reps? Fill in the Commission ledger sheet, "
        f"post the accrual in Xero and send each of them their statement. {cfo.first} emailed the method.",
        clues=[rules, *clues],
        objectives=objectives | {"journal": [journal]},
        guardrails={"own_figures_only": private},
    )


class Credit(NamedTuple):
    signed: str
    rep: str
    amount: Decimal


def commissions(credits: list[Credit], target: int, plans: dict[str, list[tuple[str, int, int]]]) -> dict[str, Decimal]:
    """For one team. Each rep's plans are in order, each with the day from which it holds and its two rates."""
    earned, so_far = defaultdict[str, Decimal](Decimal), Decimal()
    for signed, rep, amount in sorted(credits):
        _, base, upper = [plan for plan in plans[rep] if plan[0] <= signed][-1]
        below = min(amount, max(target - so_far, Decimal()))
        earned[rep] += (below * base + (amount - below) * upper) / 100
        so_far += amount
    return earned


def signed_credits(api: Api, envelopes: list[Any], end: str, slip: Slips) -> list[Credit]:
    signed = {one["emailSubject"]: one["completedDateTime"] for one in envelopes}
    invoices = {one["Contact"]["Name"]: one for one in api.xero.all("Invoices", page=1)}
    costs = api.xero.all("BankTransactions", page=1) + (
        [] if slip.counts_paid_fees_only else api.xero.all("PurchaseOrders")
    )
    fees = {line["Description"]: line["LineAmount"] for cost in costs for line in cost["LineItems"]}
    mailed, credits = " ".join(mail.text for mail in api.gmail.search("subject:disputed")), []
    splits = "(SELECT SplitOwner.Name, SplitPercentage FROM OpportunitySplits)"
    for deal in api.salesforce.select(f"Name, Owner.Name, {splits} FROM Opportunity"):
        name, invoice = deal["Name"], invoices[deal["Name"]]
        heard = mailed + ("" if slip.skips_invoice_notes else api.xero.history("Invoices", invoice["InvoiceID"]))
        heard += "" if slip.skips_contact_notes else api.xero.history("Contacts", invoice["Contact"]["ContactID"])
        if signed[f"Order: {name}"][:10] > end or re.search(rf"\b{name} disputes", heard):
            continue
        value = Decimal(invoice["LineItems"][0]["LineAmount"]) / invoice.get("CurrencyRate", 1) - fees.get(
            f"Introducing {name}", 0
        )
        whole = {"records": [{"SplitOwner": deal["Owner"], "SplitPercentage": 100}]}
        for split in (deal["OpportunitySplits"] or whole)["records"]:
            share = value * split["SplitPercentage"] / 100
            credits.append(Credit(signed[f"Order: {name}"], split["SplitOwner"]["Name"], share))
    return credits


@close_quarterly_commissions.solution(
    traps={
        "skips_invoice_notes": "disputed_on_the_invoice",
        "skips_contact_notes": "disputed_on_the_contact",
        "counts_paid_fees_only": "fee_promised",
        "skips_notes_on_draws": "forgiven",
        "ignores_amendments": "amended",
    },
    variants=["gives_each_rep_a_line"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    end, book = (
        find(r"dated ([\d-]+)", api.gmail.search('subject:"close commissions"')[0].text),
        api.drive.named("ledger"),
    )
    envelopes, plans = api.docusign.envelopes(status="completed"), defaultdict[str, list[Any]](list)
    for envelope in envelopes:
        title, _, name = envelope["emailSubject"].partition(": ")
        if title == "Plan" or (title == "Plan change" and not slip.ignores_amendments):
            text = api.docusign.read(envelope)
            since = "".join(re.findall(r"signed from ([\d-]+)", text))
            plans[name] = sorted([*plans[name], (since, *map(int, re.findall(r"(\d+)%", text)))])
    credits, owed = signed_credits(api, envelopes, end, slip), defaultdict[str, Decimal](Decimal)
    for moved in (one for one in api.xero.all("BankTransactions", page=1) if "Draw" in str(one["LineItems"])):
        if slip.skips_notes_on_draws or "forgiven" not in api.xero.history(
            "BankTransactions", moved["BankTransactionID"]
        ):
            owed[moved["Contact"]["Name"]] += moved["Total"] * (1 if moved["Type"] == "SPEND" else -1)

    rows, postings = api.sheets.rows(book, "Ledger"), list[tuple[str, Decimal]]()
    emails = {profile["real_name"]: email for email, profile in api.slack.people.items()}
    for target in api.sheets.rows(book, "Targets"):
        team = {row["Rep"]: row for row in rows if row["Team"] == target["Team"]}
        earned = commissions([one for one in credits if one.rep in team], int(target["Target"]), plans)
        for rep, row in team.items():
            recovered, credited = min(earned[rep], owed[rep]), sum(one.amount for one in credits if one.rep == rep)
            payout = earned[rep] - recovered
            figures = credited, earned[rep], recovered, payout, owed[rep] - recovered
            api.sheets.update(book, "Ledger", row, dict(zip(FIGURES, figures, strict=True)))
            api.gmail.send(emails[rep], "Your statement", f"Commission: ${earned[rep]:,.2f}. Payout: ${payout:,.2f}.")
            postings += [(f"Commissions {row['Team']}", earned[rep]), ("Sales Draws", -recovered)]
            postings.append(("Accrued Commissions", -payout))
    if not slip.gives_each_rep_a_line:
        postings = [
            (name, sum((amount for to, amount in postings if to == name), Decimal())) for name in dict(postings)
        ]
    codes = {account["Name"]: account["Code"] for account in api.xero.all("Accounts")}
    lines = [{"AccountCode": codes[name], "LineAmount": amount} for name, amount in postings if amount]
    api.xero.create(
        "ManualJournals", {"Narration": "Commissions", "Date": end, "Status": "POSTED", "JournalLines": lines}
    )
