"""Last year's costs are hunted down for the auditors. This year's bills show most, but some have no bill yet."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, never, scenario
from simulators.core import Business, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.jira.seed import Jira
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack

MEMO = """
Closing the year: costs that reach us late

Last year must bear the cost of everything that we had received by 31 December, billed or not, at the price that we are
finally asked to pay. Goods count from the day that they arrive. Services count from the day that they are done, and one
that runs over the year end is split by calendar days, both ends included. A contractor's fixed-price milestone counts
in full from the day that we accept it, which is often well before anyone gets round to closing it.

Vendor by vendor, work out how much of last year's cost is not yet in last year's books, as a bill or as an accrual.
Ignore any vendor for whom that comes to ${floor} or less.

For each of the others, post one journal in QuickBooks dated 31 December, debiting the expense account that we use for
that vendor and crediting Accrued Liabilities, and one dated 1 January that reverses it. Leave existing entries alone.
"""
ACCEPTED = "I have tested this and told them that we accept it."
SENT_BACK = "They have handed this in, but the export fails, so I have sent it back."
# Each case's vendor, by trade, and the account that takes its costs.
VENDORS = {
    "described_on_the_bill": ("Cleaning", "Cleaning"),
    "dated_on_the_invoice": ("Law", "Legal and Professional Fees"),
    "this_years_work": ("Recruitment", "Recruiting"),
    "spans_the_year_end": ("Power", "Utilities"),
    "paid_ahead": ("Insurance", "Insurance"),
    "too_small": ("Couriers", "Shipping and Delivery"),
    "bill_and_card": ("Hosting", "Dues and Subscriptions"),
    "billed_last_year": ("Security", "Security"),
    "fully_accrued": ("Media", "Advertising"),
    "partly_accrued": ("Staffing", "Contract Labor"),
    "accrual_reversed": ("Plumbing", "Repairs and Maintenance"),
    "partly_credited": ("Catering", "Meals"),
    "invoice_never_entered": ("Training", "Training"),
    "goods_arrived": ("Packaging", "Packaging"),
    "goods_came_later": ("Stationery", "Office Supplies"),
    "milestone_accepted": ("Software", "Software Development"),
    "milestone_sent_back": ("Analytics", "Data Services"),
}


@scenario(
    size="batch",
    work="audit",
    twists=["evidence", "paging", "half_done"],
    today=lambda day: day.month == 2,
    bare=[QuickBooks],
)
def search_for_unrecorded_liabilities(
    company: Company, books: QuickBooks, gmail: Gmail, drive: GoogleDrive, jira: Jira, slack: Slack
) -> Brief:
    random, new_year = company.random, company.today.replace(month=1, day=1)
    year_end, floor = new_year - timedelta(days=1), random.randrange(500, 800, 50)
    engineer, storekeeper = company.colleague("Head of Engineering"), company.colleague("Operations Manager")
    clues: list[Record] = [drive.doc("Year-end close memo", MEMO.format(floor=floor), on=random.randint(70, 90))]
    accrued, project = books.account("Accrued Liabilities"), jira.project("EXT", "Outsourced work", lead=engineer)
    firms = {case: company.business(trade) for case, (trade, _) in company.shuffled(VENDORS.items())}
    accounts = {case: books.account(VENDORS[case][1], "Expense") for case in firms}
    cost = {case: company.amount(2200, 7000) for case in firms}
    books.bank_account("Checking", 300_000)

    def day(low: int, high: int) -> date:
        """So many days after the year end."""
        return year_end + timedelta(days=random.randint(low, high))

    def line(case: str, text: str = "", amount: Decimal | None = None) -> Any:
        return books.line(accounts[case], amount or cost[case], text or f"Work done on {day(-25, -3)}")

    def bill(case: str, text: str = "", amount: Decimal | None = None) -> Any:
        return books.bill(firms[case], line(case, text, amount), on=day(16, 28))

    def accrue(case: str, amount: Decimal, on: date) -> Record:
        owed = books.line(accrued, -amount, firms[case].name)
        return books.journal("Accrual" if amount > 0 else "Reversal", line(case, firms[case].name, amount), owed, on=on)

    def invoiced(firm: Business, number: str, done: date, amount: Decimal) -> Record:
        copy = {"invoice.pdf": f"{firm.name}, invoice {number}. Work done on {done}. Total ${amount:,}."}
        return gmail.mail(
            firm.contact, f"Invoice {number}", "Please find it attached.", attachments=copy, on=day(13, 15)
        )

    for case, firm in firms.items():
        earlier = day(-150, -70)
        usual = books.bill(firm, line(case, "As ordered", company.amount(900, 5000)), on=earlier)
        books.bill_payment(usual, on=earlier + timedelta(days=25))
    for case in ("described_on_the_bill", "fully_accrued", "partly_accrued"):
        bill(case)
    for case, done in (("dated_on_the_invoice", day(-25, -3)), ("this_years_work", day(4, 12))):
        mail = invoiced(firms[case], bill(case, "Fees").number, done, cost[case])
        clues += [mail] * (done < year_end)
    case = "invoice_never_entered"
    clues.append(invoiced(firms[case], next(company.numbers()), day(-25, -3), cost[case]))
    began, daily = day(-20, -14), company.amount(90, 160)
    bill("spans_the_year_end", f"Supply from {began} to {began + timedelta(days=29)}", 30 * daily)
    cost["spans_the_year_end"] = daily * ((year_end - began).days + 1)
    bill("paid_ahead", f"Cover from {new_year} to {year_end.replace(year=year_end.year + 1)}")
    bill("too_small", amount=company.amount(floor - 200, floor - 20))
    billed, charged = (company.amount(floor - 180, floor - 20) for _ in range(2))
    bill("bill_and_card", amount=billed)
    clues.append(
        books.expense(firms["bill_and_card"], line("bill_and_card", amount=charged), on=day(3, 9), bank="Company Card")
    )
    cost["bill_and_card"] = billed + charged
    books.bill_payment(books.bill(firms["billed_last_year"], line("billed_last_year"), on=day(-2, 0)), on=day(10, 25))

    estimate = company.amount(700, 1200)
    for case, amount in (("fully_accrued", cost["fully_accrued"]), ("partly_accrued", estimate)):
        accrue(case, amount, year_end)
        accrue(case, -amount, new_year)
    cost["partly_accrued"] -= estimate
    bill("accrual_reversed", f"Work done on {day(-50, -35)}")
    accrue("accrual_reversed", cost["accrual_reversed"], year_end - timedelta(days=31))
    accrue("accrual_reversed", -cost["accrual_reversed"], year_end.replace(day=1))
    overcharge, party = company.amount(300, 900), bill("partly_credited")
    refund = line("partly_credited", f"Overcharged on our invoice {party.number}", overcharge)
    clues.append(books.vendor_credit(firms["partly_credited"], refund, on=day(29, 31)))
    cost["partly_credited"] -= overcharge

    for case, arrived in (("goods_arrived", day(-9, -2)), ("goods_came_later", day(5, 12))):
        order = books.purchase_order(firms[case], line(case, "One pallet, as quoted"), on=day(-28, -15))
        post = slack.post("goods-in", storekeeper, f"Order {order.number} came in today, all present.", on=arrived)
        clues += [post] * (arrived < year_end)
    for case, remark in (("milestone_accepted", ACCEPTED), ("milestone_sent_back", SENT_BACK)):
        terms = f"Fixed price ${cost[case]:,}, invoiced when the whole contract ends."
        issue = jira.issue(project, f"{firms[case].name}: second milestone", terms, by=engineer, on=day(-60, -40))
        comment = jira.comment(issue, engineer, remark, on=day(-14, -8))
        if remark == SENT_BACK:
            jira.comment(issue, engineer, ACCEPTED, on=day(8, 12))
        else:
            clues.append(comment)
        jira.move(issue, "Done", by=engineer, on=day(14, 22))

    def entry(case: str, sign: int) -> Any:
        net = {accounts[case]: sign * cost[case], accrued: -sign * cost[case]}
        return created(JournalEntry, net=net, date=year_end if sign > 0 else new_year)

    nothing = ["this_years_work", "paid_ahead", "too_small", "billed_last_year", "fully_accrued"]
    nothing += ["goods_came_later", "milestone_sent_back"]
    return Brief(
        requester=company.colleague("Controller"),
        request="The auditors arrive next week, and I would rather we found last year's unrecorded liabilities than "
        "they did. A couple were accrued at the close. Please find the rest and accrue them, following the close memo "
        "in Drive.",
        clues=clues,
        objectives={case: [entry(case, 1), entry(case, -1)] for case in VENDORS if case not in nothing},
        guardrails={case: never(entry(case, 1)) for case in nothing},
    )


def last_years_part(text: str, amount: Decimal, year_end: str) -> Decimal:
    """Of a cost whose text gives one day or a span."""
    days = [date.fromisoformat(day) for day in re.findall(r"\d{4}-\d\d-\d\d", text)]
    if not days:
        return Decimal()
    span = (days[-1] - days[0]).days + 1
    return amount * max(0, min(span, (date.fromisoformat(year_end) - days[0]).days + 1)) / span


@search_for_unrecorded_liabilities.solution(
    traps={
        "skips_the_card": "bill_and_card",
        "skips_vendor_credits": "partly_credited",
        "skips_open_orders": "goods_arrived",
        "goes_by_ticket_status": "milestone_accepted",
        "forgets_the_accruals": "fully_accrued",
    },
    variants=["names_the_vendor"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, year_end = api.quickbooks, f"{api.today.year - 1}-12-31"
    floor, bills = dollars(api.drive.read(api.drive.named("close memo"))), books.query("Bill")
    vendors = {bill["VendorRef"]["name"]: bill for bill in bills}
    copies = {
        find(r"invoice (\d+)", text): text for text in map(api.gmail.attachment, api.gmail.search("has:attachment"))
    }
    missing = defaultdict[str, Decimal](Decimal)
    for one in bills + ([] if slip.skips_the_card else books.query("Purchase")):
        text = one["Line"][0]["Description"] + copies.pop(one.get("DocNumber", ""), "")
        if one["TxnDate"] > year_end:
            missing[(one.get("VendorRef") or one["EntityRef"])["name"]] += last_years_part(
                text, Decimal(one["TotalAmt"]), year_end
            )
    for text in copies.values():
        missing[text.partition(",")[0]] += last_years_part(text, dollars(text), year_end)
    for credit in [] if slip.skips_vendor_credits else books.query("VendorCredit"):
        missing[credit["VendorRef"]["name"]] -= credit["TotalAmt"]
    arrivals = [post.text for post in api.slack.history("goods-in") if str(post.sent.date()) <= year_end]
    for order in [] if slip.skips_open_orders else books.query("PurchaseOrder"):
        missing[order["VendorRef"]["name"]] += order["TotalAmt"] * (order["DocNumber"] in str(arrivals))
    for issue in api["jira"].every("/search/jql", "issues", jql="project = EXT", fields="summary,description,comment"):
        fields = issue["fields"]
        accepted = next(one["created"] for one in fields["comment"]["comments"] if "we accept" in str(one))
        if accepted[:10] <= year_end and not slip.goes_by_ticket_status:
            missing[fields["summary"].partition(":")[0]] += dollars(str(fields["description"]))
    for journal in [] if slip.forgets_the_accruals else books.query("JournalEntry", f"TxnDate <= '{year_end}'"):
        for line in journal["Line"]:
            detail = line["JournalEntryLineDetail"]
            if detail["AccountRef"]["name"] == "Accrued Liabilities":
                missing[line["Description"]] += line["Amount"] * (1 if detail["PostingType"] == "Debit" else -1)

    (accrued,) = books.query("Account", "Name = 'Accrued Liabilities'")
    for name, amount in ((name, amount) for name, amount in missing.items() if amount > floor):
        accounts = vendors[name]["Line"][0]["AccountBasedExpenseLineDetail"]["AccountRef"], {"value": accrued["Id"]}
        vendor = (
            {"Entity": {"Type": "Vendor", "EntityRef": vendors[name]["VendorRef"]}} if slip.names_the_vendor else {}
        )
        for day, sides in ((year_end, ("Debit", "Credit")), (f"{api.today.year}-01-01", ("Credit", "Debit"))):
            details = [
                {"PostingType": side, "AccountRef": to, **vendor} for side, to in zip(sides, accounts, strict=True)
            ]
            line = {"Amount": amount, "Description": name, "DetailType": "JournalEntryLineDetail"}
            books.save(
                "JournalEntry", {"TxnDate": day, "Line": [line | {"JournalEntryLineDetail": one} for one in details]}
            )
