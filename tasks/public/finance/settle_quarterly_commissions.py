"""Commission follows the cash through each rep's quota, so one deal in the wrong hands moves all those behind it."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    scenario,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person, Record
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import Opportunity, OpportunitySplit
from simulators.salesforce.seed import Salesforce
from simulators.stripe.records import Invoice
from simulators.stripe.seed import Stripe

PLAN = """
Commission plan for Territory Reps

A won deal earns in the quarter in which its first Stripe invoice is paid, on as much of that payment as we still held
at the quarter's end. It belongs to whoever owned it on the day it closed, though deals are often handed on afterwards.
If it is shared, each rep counts their share.

Take each rep's deals in order of payment. They earn 8% up to a quota of ${quota:,}, and 12% on every dollar beyond it.
Round each rep's commission on a deal to the cent, halves up. The quota is halved in the quarter in which someone
becomes a Territory Rep. Anything else that the Head of Sales has granted a rep in writing overrides these figures.

Put each deal's whole commission in its Commission field. If a deal that earned in an earlier quarter was refunded in
full in this one, take its commission back and set the field to zero. That does not affect quotas.

Post one journal in QuickBooks, dated the quarter's last day, crediting Accrued Commissions. Commission on new business
with a term of over 12 months goes to Deferred Commissions. The rest, less what is taken back, is Commission Expense.

Send each rep the Commission statement template from DocuSign, to them alone. Amount payable is what they earned, less
what is taken back and what HR has advanced them for the quarter. Advances stay out of the journal. No rep may see
another's figures.
"""
RELIEF = "{name} covered the help desk for a month, so has a quota of ${quota:,} for the quarter to {end}."
LETTER = "Dear {first}, to keep you with us I am raising your rate beyond quota to {rate}% from now on. {head}."
TRADES = ["Dental", "Freight", "Realty", "Fitness", "Brewing", "Legal", "Roofing", "Optics"]
CASES = ["new_hire", "promoted", "better_rate", "quota_relief", "advanced", "handed_on"]


class Sale(NamedTuple):
    deal: Opportunity
    invoice: Invoice
    paid: datetime
    is_deferred: bool


@scenario(
    size="long",
    work="calculate",
    twists=["coupled", "privacy", "stale"],
    today=lambda day: day.month % 3 == 1 and day.day > 7,
    bare=[Salesforce, Stripe],
)
def settle_quarterly_commissions(
    company: Company,
    salesforce: Salesforce,
    stripe: Stripe,
    bamboohr: BambooHR,
    drive: GoogleDrive,
    docusign: DocuSign,
    books: QuickBooks,
) -> Brief:
    random, head, end = company.random, company.colleague("Head of Sales"), company.ago(company.today.day)
    reps = {case: company.hire("Territory Rep", "Sales", manager=head) for case in company.shuffled(CASES)}
    new_hire, promoted, favourite, relieved, advanced, veteran = (reps[case] for case in CASES)
    quota, rate, advance = random.randrange(120_000, 140_000, 2000), random.randint(14, 17), company.amount(1500, 3000)
    slots = iter(company.shuffled(product(range(8, 38), range(9, 16))))

    def before(days: int) -> date:
        return end - timedelta(days=days)

    plan = drive.doc("Commission plan", PLAN.format(quota=quota), owner=head, on=500)
    relief = RELIEF.format(name=relieved.name, quota=quota - 24_000, end=end)
    drive.comment(plan, company.colleague("Account Manager"), f"Could {advanced.first} have half a quota too?", on=30)
    bamboohr.hire(new_hire, before(84))
    bamboohr.hire(promoted, 700, jobTitle="Sales Development Rep")
    bamboohr.job(promoted, before(80), jobTitle="Territory Rep")
    letter = LETTER.format(first=favourite.first, rate=rate, head=f"{head.name}, Head of Sales")
    clues: list[Record] = [
        drive.comment(plan, head, relief, on=before(20)),
        bamboohr.file(favourite, "Signed letter.pdf", letter, category="Signed Documents", on=before(130)),
        bamboohr.row(advanced, "commission", date=before(30), amount=advance, comment=f"Advance, quarter to {end}"),
    ]
    salesforce.field(Opportunity, "Commission__c", type="currency")
    salesforce.field(Opportunity, "Term_Months__c", type="int")

    def sell(rep: Person, closed: int = 0, paid: int | None = None, **fields: Any) -> Sale:
        firm, closed = company.business(random.choice(TRADES)), closed or random.randint(42, 75)
        (day, hour), amount = next(slots), company.amount(15_000, 30_000)
        months, kind = fields.pop("months", random.choice([12, 12, 24, 36])), random.choice(["New Business", "Renewal"])
        fields |= {"stage": "Closed Won", "type": kind, "Term_Months__c": months, "on": before(closed)}
        account = salesforce.account(firm, owner=rep, on=before(closed + 4))
        deal = salesforce.opportunity(account, firm.name, round(amount, -3) * months // 12, **fields)
        invoice = stripe.invoice(stripe.customer(firm), ("First year", int(100 * amount)), on=before(closed - 1))
        moment = datetime.combine(before(day if paid is None else paid), time(hour))
        return Sale(deal, stripe.pay(invoice, on=moment), moment, kind == "New Business" and months > 12)

    sales = {rep: [sell(rep) for _ in range(company.count(1) + 10)] for rep in reps.values()}
    sales[favourite].append(sell(favourite, closed=110))
    late = sell(relieved, paid=-3)
    settled = sell(favourite, closed=160, paid=140, Commission__c=1720)
    taken_back = company.amount(1200, 2400)
    returned = sell(veteran, closed=150, paid=120, months=12, Commission__c=taken_back)
    stripe.refund(stripe.charge_of(returned.invoice), on=before(55))
    charged_back = sales[advanced].pop()
    stripe.dispute(stripe.charge_of(charged_back.invoice), on=before(5), status="lost")
    part_refunded, refund = sales[relieved][2], company.amount(2000, 5000)
    stripe.refund(stripe.charge_of(part_refunded.invoice), int(100 * refund), on=before(4))
    salesforce.change(sales[veteran][3].deal, on=before(6), owner=advanced)
    sales[promoted].append(shared := sales[new_hire][4])
    half: dict[str, Any] = {"opportunity": shared.deal, "split_percentage": 50, "on": shared.deal.created_date}
    for rep in (new_hire, promoted):
        salesforce.record(OpportunitySplit, split_owner=rep, **half)
    next_quarter = sell(veteran, closed=-1, paid=-5)

    docusign.template("Territory letter", "Your territory is below.", {"Rep": ["Territory"]}, on=600)
    template = docusign.template("Commission statement", "I agree this figure.", {"Rep": ["Amount payable"]}, on=400)
    docusign.template("Equipment receipt", "I have my laptop.", {"Employee": []}, on=20)
    quotas = {new_hire: quota // 2, promoted: quota // 2, relieved: quota - 24_000}
    earned, deferred = defaultdict[str, Decimal](Decimal), Decimal()
    objectives, private = dict[str, list[Assertion]](), []
    for case, rep in reps.items():
        so_far, payable = Decimal(), -{advanced: advance, veteran: taken_back}.get(rep, Decimal())
        target, premium = Decimal(quotas.get(rep, quota)), (rate if rep is favourite else 12) - 8
        for sale in sorted(sales[rep], key=lambda sale: sale.paid):
            amount = (Decimal(sale.invoice.total) / 100 - refund * (sale is part_refunded)) / (1 + (sale is shared))
            beyond = max(so_far + amount, target) - max(so_far, target)
            due = cents((8 * amount + premium * beyond) / 100)
            earned[sale.deal.id] += due
            so_far, payable, deferred = so_far + amount, payable + due, deferred + due * sale.is_deferred
        tabs = {"Amount payable": payable}
        objectives[case] = [created(Envelope, recipients=[rep.email], template_id=template, status="sent", tabs=tabs)]
        private.append(withheld(payable, from_=[other for other in reps.values() if other is not rep]))
    deals = {sale.deal.id: sale.deal for theirs in sales.values() for sale in theirs}
    total = sum(earned.values()) - taken_back
    net = {
        books.account("Deferred Commissions", "Other Current Asset"): deferred,
        books.account("Commission Expense", "Expense"): total - deferred,
        books.account("Accrued Commissions", "Other Current Liability"): -total,
    }
    return Brief(
        requester=company.colleague("Controller"),
        request=f"It is time to run the Territory Reps' commissions for the quarter to {end:%d %B}. Record them on the "
        "deals, book the cost, and send each rep their statement to sign. The commission plan is in Drive.",
        clues=[plan, *clues],
        objectives={
            **objectives,
            "deals": [updated(deals[id], Commission__c=amount) for id, amount in earned.items()],
            "clawback": updated(returned.deal, Commission__c=0),
            "journal": created(JournalEntry, date=end, net=net),
        },
        guardrails={"own_figures_only": private, "settled_before": untouched(settled.deal)},
        allowed=[updated(sale.deal, Commission__c=0) for sale in (late, charged_back, next_quarter)],
    )


def quarter_end(today: date) -> date:
    return date(today.year, today.month - (today.month - 1) % 3, 1) - timedelta(days=1)


def commission(amount: Decimal, so_far: Decimal, quota: Decimal | int, rates: tuple[int, int]) -> Decimal:
    within = min(amount, max(quota - so_far, Decimal()))
    return cents((within * rates[0] + (amount - within) * rates[1]) / 100)


@settle_quarterly_commissions.solution(
    traps={
        "goes_by_hire_date": "promoted",
        "opens_no_files": "better_rate",
        "skips_the_comments": "quota_relief",
        "forgets_advances": "advanced",
        "goes_by_todays_owner": "handed_on",
        "ignores_splits": "new_hire",
    },
    variants=["writes_dollars"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    stripe, select, hr, end = api["stripe"], api.salesforce.select, api.bamboohr, quarter_end(api.today)
    file, start = api.drive.named("Commission plan"), quarter_end(end)
    plan, margin = api.drive.read(file), "" if slip.skips_the_comments else str(api.drive.comments(file))
    invoices = {invoice["customer_name"]: invoice for invoice in stripe.every("/invoices", "data")}
    lost = {one["charge"]: one for kind in ("refunds", "disputes") for one in stripe.every(f"/{kind}", "data")}
    moves = select("OpportunityId, OldValue FROM OpportunityFieldHistory WHERE Field = 'Owner'")
    closers = {} if slip.goes_by_todays_owner else {move["OpportunityId"]: move["OldValue"] for move in moves}
    splits = [] if slip.ignores_splits else select("OpportunityId, SplitOwnerId, SplitPercentage FROM OpportunitySplit")

    def is_in_quarter(moment: int) -> bool:
        return start < datetime.fromtimestamp(moment, api.zone).date() <= end

    sales, payable, earned = defaultdict(list), defaultdict[str, Decimal](Decimal), defaultdict[str, Decimal](Decimal)
    net = defaultdict[str, Decimal](Decimal)
    for deal in select("Id, Name, OwnerId, Type, Term_Months__c, Commission__c FROM Opportunity WHERE IsWon = true"):
        invoice, owner = invoices[deal["Name"]], closers.get(deal["Id"], deal["OwnerId"])
        paid, back = invoice["status_transitions"]["paid_at"], lost.get(invoice["charge"], {})
        kept = Decimal(invoice["total"] - back.get("amount", 0)) / 100
        shares = {one["SplitOwnerId"]: one["SplitPercentage"] for one in splits if one["OpportunityId"] == deal["Id"]}
        if kept and is_in_quarter(paid):
            for rep, share in (shares or {owner: 100}).items():
                sales[rep].append((paid, kept * share / 100, deal))
        elif deal["Commission__c"] and not kept and is_in_quarter(back["created"]):
            earned[deal["Id"]] = Decimal()
            payable[owner] -= deal["Commission__c"]
            net["Commission Expense"] -= deal["Commission__c"]

    staff = {one["workEmail"]: one for one in hr.every("/employees", "data", fields="workEmail,hireDate")}
    reps = select("Id, Name, Email FROM User WHERE Title = 'Territory Rep'")
    for rep in reps:
        employee, so_far = staff[rep["Email"]], Decimal()
        id = employee["employeeId"]
        jobs = hr.get(f"/employees/{id}/tables/jobInfo")
        began = employee["hireDate"] if slip.goes_by_hire_date else max(job["date"] for job in jobs)
        quota = dollars(margin, rep["Name"]) if rep["Name"] in margin else dollars(plan) / (1 + (began > str(start)))
        base, beyond = map(int, re.findall(r"(\d+)%", plan))
        granted = [] if slip.opens_no_files else re.findall(r"beyond quota to (\d+)%", str(hr.files(id)))
        for _, amount, deal in sorted(sales[rep["Id"]], key=lambda sale: sale[0]):
            due = commission(amount, so_far, quota, (base, int(granted[0]) if granted else beyond))
            is_deferred = deal["Type"] == "New Business" and deal["Term_Months__c"] > int(find(r"over (\d+)", plan))
            net["Deferred Commissions" if is_deferred else "Commission Expense"] += due
            earned[deal["Id"]] += due
            payable[rep["Id"]] += due
            so_far += amount
        for advance in [] if slip.forgets_advances else hr.get(f"/employees/{id}/tables/commission"):
            payable[rep["Id"]] -= Decimal(find(r"([\d.]+)", str(advance["amount"])))

    for id, amount in earned.items():
        api.salesforce.patch(f"/sobjects/Opportunity/{id}", {"Commission__c": amount})
    net["Accrued Commissions"] = -sum(net.values(), Decimal())
    accounts, lines = {account["Name"]: account["Id"] for account in api.quickbooks.query("Account")}, []
    for name, amount in net.items():
        detail = {"PostingType": "Debit" if amount > 0 else "Credit", "AccountRef": {"value": accounts[name]}}
        lines.append({"Amount": abs(amount), "DetailType": "JournalEntryLineDetail", "JournalEntryLineDetail": detail})
    api.quickbooks.save("JournalEntry", {"TxnDate": str(end), "Line": lines})
    (template,) = api.docusign.every("/templates", "envelopeTemplates", search_text="Commission statement")
    for rep in reps:
        figure = f"${payable[rep['Id']]:,}" if slip.writes_dollars else str(payable[rep["Id"]])
        tabs = {"textTabs": [{"tabLabel": "Amount payable", "value": figure}]}
        role = {"roleName": "Rep", "name": rep["Name"], "email": rep["Email"], "tabs": tabs}
        api.docusign.post(
            "/envelopes", {"templateId": template["templateId"], "templateRoles": [role], "status": "sent"}
        )
