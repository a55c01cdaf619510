"""A bank's return file names only trace numbers, and what each return costs a household depends on its history."""

import csv
import re
from collections import defaultdict
from decimal import Decimal
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    either,
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.notion.seed import Notion
from simulators.quickbooks.parts import Address
from simulators.quickbooks.records import Invoice, Payment
from simulators.quickbooks.seed import QuickBooks

RULES = """
## Reopening
Void each returned payment, which reopens its invoice. Its reference is the debit's trace number. If the bank presented
the debit again and it cleared, it does not count as a return for any purpose. Nor does a notice of change. A debit
that fails again is still one return.
## Fee
A return for insufficient funds (R01), and no other, costs ${fee} or the limit of the state where we deliver, whichever
is less. Raise it on an invoice of its own, dated today, with the item Returned payment fee. Never charge for one
return twice, and keep any promise about fees that our office or a driver has made to the household.
## Terms
Change the customer's terms to Due on receipt if the bank account is closed (R02), or if the household had another
payment returned in the past twelve months. That holds however the earlier one was booked, and even if the account at
that home was then in another member's name. Leave the terms of existing invoices alone.
## Mistakes
If a good payment was voided, enter it again as it was, with its date, reference, invoice and bank account, and cancel
any fee. Send customers nothing: their statements will show it all.
## Limits
{limits}
"""
REASONS = {"R01": "Insufficient funds", "R02": "Account closed", "R08": "Payment stopped", "C01": "Notice of change"}
RETRIED = "Trace,Result\n{0},Cleared\n{1},Not paid\n"
ACCESS = ["Leave the bottles on the porch.", "Side gate; the dog is friendly.", "Ring first.", "Use the garage."]
PROMISED = "We missed two drops running. Told them that we will not charge a fee the next time a debit bounces."
OFFERED = "We missed two drops running. Told them that the next cooler cleaning is free."
HANDED_OVER = "Closed at their request. Their partner {}, at the same home, looks after the bills from now on."
FEE, PLANS = "Returned payment fee", ["38.50", "38.50", "54.00", "71.25"]


@scenario(size="batch", work="undo", twists=["half_done", "paging", "identity"], today=lambda day: day.weekday() < 5)
def reverse_returned_customer_debits(
    company: Company, books: QuickBooks, gmail: Gmail, drive: GoogleDrive, notion: Notion
) -> Brief:
    random, traces, bank = company.random, company.numbers("1210428800"), company.business("Bank")
    fee, clerk = random.choice([30, 32, 35]), company.colleague("Billing Clerk")
    limits = dict(zip(company.shuffled(["MD", "VA", "PA"]), (random.choice([15, 20]), 25, 40), strict=True))
    strict, middling, lax = limits
    table = "\n".join(f"- {state}: ${limit}" for state, limit in limits.items())
    rules = notion.page("Returned payments", RULES.format(fee=fee, limits=table), on=420)
    route = notion.database("Route book", {"Day": ["Monday", "Wednesday", "Friday"]}, on=600)
    income, receivable = books.account("Fee Income", "Income"), books.account("Accounts Receivable")
    item, ach = books.item(FEE, income=income), books.payment_method("ACH")
    water = books.item("Water delivery")
    homes: dict[Person, Address] = {}
    debits: dict[Person, Payment] = {}
    pages, returns = {}, dict[Person, str]()

    def household(code: str = "", state: str = "", note: str = "", like: Person | None = None, **fields: Any) -> Person:
        person, place = company.person(last=like.last if like else None), company.business("Homes")
        homes[person] = Address(line1=place.street, country_sub_division_code=state or random.choice(list(limits)))
        fields = {"bill_addr": homes[person], "on": 500, **fields}
        books.customer(person, terms=15, ship_addr=homes[person], **fields)
        text, day = f"{random.choice(ACCESS)}\n{note}", random.choice(["Monday", "Wednesday", "Friday"])
        pages[person] = notion.entry(route, person.name, {"Day": day}, text, on=random.randint(25, 90))
        debits[person] = debit(person, 9, debits[like].total if like else random.choice(PLANS))
        if code:
            returns[person] = code
        return person

    def debit(person: Person, age: int, price: Decimal | str = PLANS[0]) -> Payment:
        invoice = books.invoice(person, books.line(water, price), on=age + 10)
        return books.payment(invoice, on=age, number=next(traces), payment_method_id=ach.id)

    def reverse(payment: Payment, age: int) -> Payment:
        return books.void(books.change(payment, on=age, memo=f"Returned R01. {clerk.first}"), on=age)

    def charged_back(person: Person, age: int) -> Any:
        old, customer = debit(person, age + 4), books.customer(person)
        line = books.line(receivable, old.total, f"Debit {old.number} returned R01", customer)
        books.deposit(line.but(description="Made good in cash"), on=age - 6)
        return books.expense(customer, line, on=age)

    elsewhere = Address(line1="PO Box 418", country_sub_division_code=lax)
    cases = {
        "plain": [household("R01", note=OFFERED), *(household("R01") for _ in range(company.count(1)))],
        "stopped": [household("R08")],
        "closed_account": [closed := household("R02")],
        "billed_in_another_state": [household("R01", strict, bill_addr=elsewhere)],
        "failed_again": [unpaid := household("R01", middling)],
        "fee_waived": [waived := household("R01", note=PROMISED)],
        "second_return": [repeater := household("R01")],
        "first_booked_as_an_expense": [expensed := household("R01")],
        "first_in_a_partners_name": [partner := household("R08", on=100)],
        "first_too_long_ago": [forgiven := household("R01")],
        "mistaken_for_a_namesake": [missed := household("R01", lax)],
    }
    cleared, changed, wronged = household("R01"), household("C01"), household(state=lax, like=missed)
    done, paid_the_driver = household("R01", lax), household("R01", lax)
    bystanders = [household(like=person) for person in (closed, repeater)] + [household() for _ in range(4)]
    for person, age in ((repeater, random.randint(70, 200)), (former := company.person(), random.randint(150, 250))):
        reverse(old := debit(person, age), age - 4)
        books.payment(books.world.require(Invoice, next(iter(old.settles))), on=age - 12)
    handed_over = HANDED_OVER.format(partner.first)
    old_account = books.customer(former, ship_addr=homes[partner], notes=handed_over, active=False, on=101)
    expense = charged_back(expensed, random.randint(70, 250))
    charged_back(forgiven, random.randint(400, 440))
    for person in (done, paid_the_driver, wronged):
        reverse(debits[person], 2)
    _, wrong_fee = (books.invoice(person, books.line(item, fee), on=2) for person in (done, wronged))
    receipt = books.sales_receipt(paid_the_driver, books.line(item, fee), on=1, memo="Cash to the driver")

    rows = [f"{debits[who].number},{debits[who].total},{code},{REASONS[code]}" for who, code in returns.items()]
    text = "\n".join(["Trace,Amount,Code,Reason", *company.shuffled(rows)])
    file = drive.file(f"ACH returns {company.ago(5)}.csv", text, folder=drive.folder("Bank files", on=600), on=5)
    results = {"results.csv": RETRIED.format(debits[cleared].number, debits[unpaid].number)}
    retried = gmail.mail(bank.contact, "Items presented again", "Results are attached.", attachments=results, on=1)

    objectives = defaultdict[str, list[Assertion]](list)
    for case, person in ((case, person) for case, people in cases.items() for person in people):
        customer, amount = books.customer(person), min(fee, limits[str(homes[person].country_sub_division_code)])
        objectives[case].append(deleted(debits[person]))
        charge = created(Invoice, customer_id=customer, date=company.today, net={receivable: amount, income: -amount})
        if person == missed:
            objectives[case].append(either([charge, deleted(wrong_fee)], updated(wrong_fee, customer_id=customer)))
        elif returns[person] == "R01" and person != waived:
            objectives[case].append(charge)
        if person in (closed, repeater, expensed, partner):
            objectives[case].append(updated(customer, term_id=books.term(0)))
    same = {name: getattr(debits[wronged], name) for name in ("number", "customer_id", "date", "total", "account_id")}
    settles = {books.world.require(Invoice, id): share for id, share in debits[wronged].settles.items()}
    return Brief(
        requester=company.colleague("Controller"),
        request="The bank sent back a batch of our water customers' debits. Its file is in Drive, and anything since "
        f"comes by email. {clerk.first} made a start before going off sick, so check that too. Please reopen what they "
        "owe in QuickBooks and apply the returned-payment rules in Notion.",
        clues=[rules, file, retried, pages[waived], expense, old_account, receipt],
        objectives={**objectives, "restored": created(Payment, **same, settles=settles)},
        guardrails={
            "cleared_second_time": untouched(debits[cleared]),
            "not_returned": [untouched(debits[person]) for person in (changed, *bystanders)],
            "promise_kept": never(created(Invoice, customer_id=books.customer(waived))),
            "fee_already_billed": never(created(Invoice, customer_id=books.customer(done))),
            "fee_already_paid": never(created(Invoice, customer_id=books.customer(paid_the_driver))),
        },
        allowed=[
            updated(wrong_fee, date=ANY, due_date=ANY, bill_email=ANY, bill_addr=ANY, ship_addr=ANY, memo=ANY),
            *(updated(books.customer(person), notes=ANY) for person in (*returns, wronged)),
            *(updated(debits[person], memo=ANY) for people in cases.values() for person in people),
        ],
    )


@reverse_returned_customer_debits.solution(
    traps={
        "skips_the_route_book": "promise_kept",
        "skips_sales_receipts": "fee_already_paid",
        "skips_the_expenses": "first_booked_as_an_expense",
        "lists_active_customers": "first_in_a_partners_name",
        "goes_by_the_billing_state": "billed_in_another_state",
        "skips_the_mail": "cleared_second_time",
    },
    variants=["deletes"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, notion = api.quickbooks, api["notion"]

    def read(title: str) -> str:
        page = notion.post("/search", {"query": title})["results"][0]
        return str(notion.get(f"/pages/{page['id']}/markdown")["markdown"]).replace("\\", "")

    def cancel(kind: str, record: Any) -> None:
        voiding = {"operation": "update", "include": "void"} if kind == "Payment" else {"operation": "void"}
        how = {"operation": "delete"} if slip.deletes else voiding
        books.save(kind, {"Id": record["Id"], "SyncToken": record["SyncToken"]}, **how)

    rules, file = read("Returned payments"), api.drive.read(api.drive.named("ACH returns"))
    mails = [] if slip.skips_the_mail else api.gmail.search('subject:"presented again"')
    cleared = [trace for mail in mails for trace in re.findall(r"(\d+),Cleared", api.gmail.attachment(mail))]
    codes = {row["Trace"]: row["Code"] for row in csv.DictReader(file.splitlines()) if row["Trace"] not in cleared}
    everyone = books.query("Customer", "" if slip.lists_active_customers else "Active IN (true, false)")
    customers, payments = {one["Id"]: one for one in everyone}, books.query("Payment")
    invoices = books.query("Invoice", "Balance > '0'")
    sales = invoices + ([] if slip.skips_sales_receipts else books.query("SalesReceipt"))
    fees = {one["CustomerRef"]["value"]: one for one in sales if FEE in str(one)}
    (item,), (on_receipt,) = books.query("Item", f"Name = '{FEE}'"), books.query("Term", "Name = 'Due on receipt'")
    batch = next(one["TxnDate"] for one in payments if one.get("PaymentRefNum") in codes)
    voided = [one for one in payments if not one["TotalAmt"]]
    year = f"TxnDate > '{api.today.year - 1}-{api.today:%m}-{min(api.today.day, 28):02}'"
    expenses = [] if slip.skips_the_expenses else books.query("Purchase", year)
    earlier = [one["CustomerRef"]["value"] for one in voided if one["TxnDate"] < batch]
    earlier += [one["EntityRef"]["value"] for one in expenses if "returned" in str(one)]
    repeaters = [customers[id]["ShipAddr"]["Line1"] for id in earlier if id in customers]

    for payment in (one for one in voided if one["TxnDate"] == batch and one["PaymentRefNum"] not in codes):
        wrong_fee = fees[payment["CustomerRef"]["value"]]
        (bill,) = (one for one in invoices if one["CustomerRef"] == payment["CustomerRef"] and one is not wrong_fee)
        line = {"Amount": bill["Balance"], "LinkedTxn": [{"TxnId": bill["Id"], "TxnType": "Invoice"}]}
        same = {name: payment[name] for name in ("CustomerRef", "TxnDate", "PaymentRefNum", "DepositToAccountRef")}
        books.save("Payment", same | {"TotalAmt": bill["Balance"], "Line": [line]})
        cancel("Invoice", wrong_fee)

    for payment in (one for one in payments if codes.get(one.get("PaymentRefNum"), "").startswith("R")):
        code, customer = codes[payment["PaymentRefNum"]], customers[payment["CustomerRef"]["value"]]
        if payment["TotalAmt"]:
            cancel("Payment", payment)
        is_due = code == "R01" and customer["Id"] not in fees
        if is_due and (slip.skips_the_route_book or "not charge a fee" not in read(customer["DisplayName"])):
            state = customer["BillAddr" if slip.goes_by_the_billing_state else "ShipAddr"]["CountrySubDivisionCode"]
            amount = min(dollars(rules, "costs"), Decimal(find(rf"{state}: \$(\d+)", rules)))
            detail = {"ItemRef": {"value": item["Id"]}}
            line = {"Amount": amount, "DetailType": "SalesItemLineDetail", "SalesItemLineDetail": detail}
            books.save("Invoice", {"CustomerRef": payment["CustomerRef"], "Line": [line]})
        if code == "R02" or customer["ShipAddr"]["Line1"] in repeaters:
            change = {"sparse": True, "SalesTermRef": {"value": on_receipt["Id"]}}
            books.save("Customer", {"Id": customer["Id"], "SyncToken": customer["SyncToken"], **change})
