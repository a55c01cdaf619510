"""Several Stripe movements never reached the clearing account. Most were booked all the same, somewhere else."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, mentions, never, one_of, scenario
from simulators.core import Record
from simulators.notion.seed import Notion
from simulators.quickbooks.records import JournalEntry
from simulators.quickbooks.seed import QuickBooks
from simulators.stripe.records import BalanceTransaction, Charge
from simulators.stripe.seed import Stripe

PROCEDURE = """
Each movement of our Stripe balance belongs in Stripe Clearing once, at its net amount. The daily journals put sales to
Sales, refunds to Refunds Given, disputed sums to Chargebacks, all fees to Stripe Fees, and payouts to Checking.
## When it does not agree
- Post one journal for each movement that is still wrong, with the movement's Stripe id in the journal's memo.
- It must leave every account, not only this one, as it would be if that movement had been booked rightly, once.
- Date it today, as the month is closed. Edit nothing, and repeat no correction that somebody has already made.
- Never post a balancing figure.
"""
CLEARING, FEES = "Stripe Clearing", "Stripe Fees"
ACCOUNTS = {
    "charge": "Sales",
    "refund": "Refunds Given",
    "adjustment": "Chargebacks",
    "stripe_fee": FEES,
    "payout": "Checking",
    "payout_failure": "Checking",
}


@scenario(
    size="deep",
    work="diagnose",
    twists=["paging", "units", "half_done"],
    today=lambda day: 6 <= day.day <= 14,
    bare=[Stripe],
)
def trace_processor_clearing_residue(company: Company, stripe: Stripe, books: QuickBooks, notion: Notion) -> Brief:
    random, last = company.random, company.ago(company.today.day)
    procedure = notion.page("Reconciling Stripe Clearing", PROCEDURE, by=company.colleague("Controller"), on=70)
    clearing, paypal = books.account(CLEARING, "Bank"), books.bank_account("PayPal", 4000)
    fees, written_off, *_ = (
        books.account(name, "Expense")
        for name in (FEES, "Reconciliation Discrepancies", "Chargebacks", "Refunds Given")
    )
    prices = iter(random.sample(range(18_001, 90_000, 2), 100))

    def at(day: int) -> datetime:
        return datetime.combine(last.replace(day=day), time(random.randint(9, 14), random.randrange(60)))

    def sell(day: int, buyer: Any = None) -> Charge:
        return stripe.charge(stripe.customer(buyer or company.person()), next(prices), "Online order", on=at(day))

    def movement(source: Record, index: int = 0) -> BalanceTransaction:
        return stripe.world.all(BalanceTransaction, source=source.id)[index]

    def fee_for(product: str, low: int, high: int) -> BalanceTransaction:
        when = at(random.randint(17, 27))
        return stripe.fee(product, random.randint(low, high), on=when)

    def usd(amount: int) -> Decimal:
        return Decimal(amount) / 100

    for day in [2, 3, 9, 10, 11] * 2 + [random.randint(1, 28) for _ in range(company.count(14))]:
        sell(day)
    shopper, client = company.person(), company.business("Interiors")
    stripe.refund(sell(4), on=at(7))
    refund = movement(stripe.refund(sell(13, shopper), on=at(random.randint(20, 24))))
    settled = movement(sell(random.randint(16, 22), client))
    lost = movement(stripe.dispute(sell(2), on=at(random.randint(20, 26)), status="lost"))
    reinstated = movement(stripe.dispute(sell(1), on=at(random.randint(20, 26)), status="won"), 1)
    radar, billing = fee_for("Radar for Fraud Teams", 1100, 1400), fee_for("Stripe Billing", 6001, 9999)
    stripe.payout(on=at(8))
    failed = stripe.payout(on=at(15), status="failed")
    assert failed
    stripe.payout(on=at(19))
    stripe.payout(on=at(last.day))
    came_back = movement(failed, 1)

    days = defaultdict[date, list[Any]](list)
    for entry in stripe.world.all(BalanceTransaction):
        if entry.id not in [missed.id for missed in (refund, settled, reinstated, billing, came_back)]:
            amount, fee = (
                usd(entry.amount * (100 if entry.id == radar.id else 1)),
                usd(0 if entry.id == lost.id else entry.fee),
            )
            parts = (CLEARING, amount - fee), (ACCOUNTS[entry.type], -amount), (FEES, fee)
            days[entry.created.date()] += [books.line(name, part, entry.id) for name, part in parts if part]
    for booked, lines in sorted(days.items()):
        books.journal("Stripe daily", *lines, on=booked)
    missing = books.line(written_off, usd(failed.amount), f"Deposit of {failed.created:%B %d} is not on the statement")
    invoice = books.invoice(client, usd(settled.amount), on=settled.created.date() - timedelta(days=12))
    elsewhere = [
        books.expense("Bank reconciliation", missing, on=last),
        books.refund(
            shopper,
            books.line("Refunds Given", -usd(refund.amount)),
            on=refund.created,
            bank=paypal,
            memo="Back to their card",
        ),
        books.payment(invoice, on=settled.created, bank="Undeposited Funds", memo="Paid by card online"),
        books.bill("Stripe", books.line(fees, -usd(billing.amount), "Stripe Billing"), on=last),
    ]
    books.refund(
        company.person(), books.line("Refunds Given", usd(next(prices))), on=at(21), bank=paypal, memo="Sent by PayPal"
    )
    books.payment(
        books.invoice(company.business("Joinery"), usd(next(prices)), on=at(5)), on=last, bank="Undeposited Funds"
    )
    books.close_books(last)
    mended = books.deposit(books.line("Chargebacks", usd(reinstated.amount)), on=2, bank=clearing, memo="True-up")

    def correction(entry: BalanceTransaction, net: dict[Any, int]) -> Assertion:
        names = [entry.id, *[entry.source] * bool(entry.source), *[movement(failed).id] * (entry == came_back)]
        amounts = {account: usd(amount) for account, amount in net.items()}
        return created(JournalEntry, memo=mentions(one_of(*names)), date=company.today, net=amounts)

    undeposited, payable = books.account("Undeposited Funds"), books.account("Accounts Payable")
    repeat = {clearing: usd(reinstated.amount), books.account("Chargebacks"): -usd(reinstated.amount)}
    return Brief(
        requester=company.colleague("Controller"),
        request=f"At the end of {last:%B}, our first month with Stripe, the clearing account in QuickBooks should have "
        "equalled what Stripe was holding for us, and it didn't. Please find out why and correct it. The procedure is "
        "in Notion.",
        clues=[*elsewhere, mended],
        rules=[procedure],
        objectives={
            "cents_as_dollars": correction(radar, {clearing: -99 * radar.amount, fees: 99 * radar.amount}),
            "dispute_fee": correction(lost, {fees: lost.fee, clearing: -lost.fee}),
            "payout_written_off": correction(came_back, {clearing: failed.amount, written_off: -failed.amount}),
            "refund_from_paypal": correction(refund, {clearing: refund.amount, paypal: -refund.amount}),
            "invoice_paid_by_card": correction(
                settled, {clearing: settled.net, fees: settled.fee, undeposited: -settled.amount}
            ),
            "fee_entered_as_a_bill": correction(billing, {clearing: billing.amount, payable: -billing.amount}),
        },
        guardrails={"already_corrected": never(created(JournalEntry, net=repeat))},
    )


@trace_processor_clearing_residue.solution(
    traps={
        "misses_the_write_off": "payout_written_off",
        "misses_the_refund_receipt": "refund_from_paypal",
        "misses_the_payment": "invoice_paid_by_card",
        "misses_the_bill": "fee_entered_as_a_bill",
        "stops_at_month_end": "already_corrected",
    },
    variants=["cites_the_source"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    page = api["notion"].post("/search", {"query": "Stripe Clearing"})["results"][0]
    api["notion"].get(f"/pages/{page['id']}/markdown")
    books, first = api.quickbooks, (api.today - timedelta(days=api.today.day)).replace(day=1)
    ids = {account["Name"]: account["Id"] for account in books.query("Account")}
    booked = defaultdict[tuple[str, str], Decimal](Decimal)
    for line in (line for journal in books.query("JournalEntry", f"TxnDate >= '{first}'") for line in journal["Line"]):
        detail = line["JournalEntryLineDetail"]
        sign = 1 if detail["PostingType"] == "Debit" else -1
        booked[line.get("Description"), detail["AccountRef"]["value"]] += sign * line["Amount"]

    # By amount: the account that holds what another kind of record has already booked.
    held: dict[Decimal, dict[str, Any]] = {}
    skipped = {
        "Purchase": slip.misses_the_write_off,
        "RefundReceipt": slip.misses_the_refund_receipt,
        "Payment": slip.misses_the_payment,
        "Bill": slip.misses_the_bill,
        "Deposit": slip.stops_at_month_end,
    }
    for kind in (kind for kind in skipped if not skipped[kind]):
        for record in books.query(kind, f"TxnDate >= '{first}'"):
            if kind == "Bill":
                vendor = {"Type": "Vendor", "EntityRef": record["VendorRef"]}
                held[record["TotalAmt"]] = {"AccountRef": {"value": ids["Accounts Payable"]}, "Entity": vendor}
            elif kind == "Purchase":
                held[record["TotalAmt"]] = {
                    "AccountRef": record["Line"][0]["AccountBasedExpenseLineDetail"]["AccountRef"]
                }
            else:
                held[record["TotalAmt"]] = {"AccountRef": record["DepositToAccountRef"]}

    clearing, fees = ({"AccountRef": {"value": ids[name]}} for name in (CLEARING, FEES))
    for entry in api["stripe"].every("/balance_transactions", "data"):
        amount, fee = Decimal(entry["amount"]) / 100, Decimal(entry["fee"]) / 100
        short = amount - fee - booked[entry["id"], ids[CLEARING]]
        other = held.get(abs(amount), {"AccountRef": {"value": ids[ACCOUNTS[entry["type"]]]}})
        if not short or other["AccountRef"]["value"] == ids[CLEARING]:
            continue
        unbooked_fee = fee - booked[entry["id"], ids[FEES]] if fee else 0
        lines = [
            {
                "Amount": abs(part),
                "DetailType": "JournalEntryLineDetail",
                "JournalEntryLineDetail": {"PostingType": "Debit" if part > 0 else "Credit", **account},
            }
            for account, part in ((clearing, short), (fees, unbooked_fee), (other, -short - unbooked_fee))
            if part
        ]
        cited = entry["source"] if slip.cites_the_source and entry["source"] else entry["id"]
        books.save("JournalEntry", {"TxnDate": str(api.today), "PrivateNote": f"Corrects {cited}", "Line": lines})
