"""The bank feed has put a bakery's loan instalments wholly to principal, and other payments never reached the loan."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    cents,
    created,
    dollars,
    find,
    mentions,
    one_of,
    scenario,
    untouched,
)
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.wave.records import MoneyTransaction
from simulators.wave.seed import BANK, Wave

NOTE = """
Equipment note {number}, for one deck oven. On {day}, {bank} lent ${principal:,} at {rate}% a year.

Simple interest accrues on each day's principal, on a year of 365 days. An instalment of ${instalment:,} is due on
the 5th of each month. It first pays the interest accrued up to and including the day before it is paid, rounded to the
cent, and the rest is principal. Any other sum paid towards the note, by anyone, is all principal. Principal falls on
the day of payment. A payment that is returned was never made. Fees are not added to principal.

The bank may change the rate by notice, sent by post or email.
"""
INSTRUCTIONS = """
To put a loan right, work it through from the note. For each payment that Wave still has wrong, post one correction,
dated today, with that payment's date in its description. Change nothing that is already there, and accrue nothing.

Interest goes to Interest Expense, and fees to Bank Service Charges. Leave a payment that bounced as it is, and move its
return to the same account. What somebody else paid for us never went through checking, whatever was picked in Wave.
"""
NOTICE = "From {day}, the rate on equipment note {number} is {rate}% a year. Your instalment does not change."
POST = ["Notice of the fire inspection. No faults were found.", "From next month, bins are emptied on Tuesdays."]
PAY_THE_BANK = "Please pay this straight to {bank}, for the credit of note {number}."
DAY, PENNY = timedelta(days=1), Decimal("0.01")


@scenario(size="deep", work="diagnose", twists=["paging", "half_done"], today=lambda day: 8 <= day.day <= 28)
def rebuild_equipment_loan_balance(company: Company, wave: Wave, gmail: Gmail, drive: GoogleDrive) -> Brief:
    random, bank, numbers = company.random, company.business("Savings Bank"), company.numbers()
    number, van_number = next(numbers), next(numbers)
    due = [company.today.replace(day=5) - relativedelta(months=10 - month) for month in range(11)]
    oven, van = wave.account("Oven Loan", "LOANS"), wave.account("Van Loan", "LOANS")
    interest, repairs, sales = map(wave.account, ("Interest Expense", "Repairs", "Sales"))
    lent, instalment = random.randrange(52_000, 68_000, 500), random.randrange(1250, 1450, 5)
    rates = {due[0]: Decimal(random.randrange(625, 750, 25)) / 100}
    for month in (4, 7, 9):
        rates[due[month].replace(day=1)] = max(rates.values()) + Decimal(random.choice([25, 50, 75])) / 100

    folder = drive.folder("Loans", on=due[0])
    text = NOTE.format(
        number=number, day=due[0], bank=bank.name, principal=lent, rate=rates[due[0]], instalment=instalment
    )
    note = drive.file("Oven note.pdf", text, folder=folder, on=due[0])
    instructions = drive.doc("From our accountant: correcting loans", INSTRUCTIONS, folder=folder, on=6)
    (first, plain), (second, posted), (third, attached) = (
        (day - 20 * DAY, NOTICE.format(day=day, number=number, rate=rate)) for day, rate in list(rates.items())[1:]
    )
    for_the_van = NOTICE.format(day=due[6], number=van_number, rate="9.75")
    notices = [
        gmail.mail(bank.contact, "Change of rate", plain, on=first),
        gmail.mail(
            bank.contact,
            "A document for you",
            "Please see the attached.",
            attachments={"letter.pdf": attached},
            on=third,
        ),
    ]
    gmail.mail(bank.contact, "Change of rate", for_the_van, on=due[5])
    post, scans = drive.folder("Scanned post", on=500), []
    for text, day in zip([f"{bank.name}. {posted}", *POST], (second, due[3], due[9]), strict=True):
        scans.append(drive.file(f"Scan {day}.pdf", text, folder=post, on=day))

    def feed(amount: Decimal | int, account: Any, day: date, words: str = "LOAN PMT", of: str = number) -> Any:
        return wave.expense(f"{bank.name.upper()} {words} {of}", amount, account, on=day)

    def correction(amount: Any, debit: Any, credit: Any, *days: date, slack: Decimal = Decimal()) -> Assertion:
        net = {debit: between(amount - slack, amount + slack), credit: between(-amount - slack, -amount + slack)}
        return created(MoneyTransaction, description=mentions(one_of(*days)), net=net, date=company.today)

    wave.journal("Deck oven", {wave.account("Equipment", "PROPERTY_PLANT_EQUIPMENT"): lent, oven: -lent}, on=due[0])
    wave.journal("Delivery van", {"Equipment": 48_000, van: -48_000}, on=due[0])
    extra_day, bounced_day, sale_day = due[6] + 10 * DAY, due[8], due[9] + 9 * DAY
    lump_sums = {extra_day: random.randrange(1500, 3000, 50), sale_day: random.randrange(3100, 4500, 50)}
    extra = wave.expense("Check at the counter", lump_sums[extra_day], repairs, on=extra_day, notes=f"Towards {number}")
    wave.expense("Check at the counter", 900, van, on=due[7] + 4 * DAY, notes=f"Towards {van_number}")
    wave.expense("Oven door seal", company.amount(300, 700), repairs, on=due[7] + 8 * DAY)
    equipment = wave.product("Used equipment", 0, account="Sale of Equipment")
    for thing, price, day, memo in (
        ("Rack oven", lump_sums[sale_day], sale_day, PAY_THE_BANK.format(bank=bank.name, number=number)),
        ("Spiral mixer", 1400, due[5] + 9 * DAY, "Please pay into our checking account."),
    ):
        line = wave.line(equipment, price=price, description=thing)
        bill = wave.invoice(
            wave.customer(company.business("Cafe"), on=day - 9 * DAY), line, on=day - 6 * DAY, memo=memo
        )
        wave.payment(bill, on=day, memo="Paid as asked. The buyer sent the bank's receipt.")
    feed(instalment, oven, bounced_day)
    wave.deposit(f"RETURNED ITEM {number}", instalment, sales, on=bounced_day + 2 * DAY)
    paid_on = [*due[1:8], bounced_day + 11 * DAY, *due[9:]]
    feed(fee := random.randrange(35, 70, 5), oven, fee_day := bounced_day + 13 * DAY, "LATE FEE")

    objectives = defaultdict[str, list[Assertion]](list)
    principal, accrued = Decimal(lent), Decimal()
    for day in (due[0] + count * DAY for count in range((due[-1] - due[0]).days + 1)):
        principal -= lump_sums.get(day, 0)
        if day in paid_on:
            month, owed, accrued = paid_on.index(day) + 1, cents(accrued), Decimal()
            principal -= instalment - owed
            van_payment: dict[Any, int] = {
                BANK: -instalment - 20,
                van: instalment - 300 + 6 * month,
                interest: 320 - 6 * month,
            }
            wave.journal(f"{bank.name.upper()} LOAN PMT {van_number}", van_payment, on=due[month])
            if month <= 3:
                wave.journal(
                    "Oven loan instalment", {BANK: -instalment, oven: instalment - owed, interest: owed}, on=day
                )
            else:
                feed(instalment, oven, day)
            moved = {4: owed, 5: owed - 90}.get(month, Decimal())
            if moved:
                wave.journal(f"Interest in the payment of {day}", {oven: -moved, interest: moved}, on=due[6] - 3 * DAY)
            if month > 4:
                name = "half_corrected" if moved else "interest_after_the_sale" if day > sale_day else "interest"
                objectives[name].append(correction(owed - moved, interest, oven, day, slack=PENNY))
        accrued += principal * max(rate for start, rate in rates.items() if start <= day) / 36_500
    return Brief(
        requester=company.hire("Head Baker"),
        request="I rang the bank about paying off the oven loan. They won't give a figure until I commit, but they "
        "laughed at the one I read out from Wave. Can you find what we have booked wrongly on it and put it right? "
        "The note and the accountant's instructions are in the Loans folder.",
        clues=[note, *notices, scans[0], extra],
        rules=[instructions],
        objectives={
            **objectives,
            "coded_to_repairs": correction(lump_sums[extra_day], oven, repairs, extra_day),
            "paid_by_the_buyer": correction(lump_sums[sale_day], oven, wave.account(BANK), sale_day),
            "returned": correction(instalment, sales, oven, bounced_day, bounced_day + 2 * DAY),
            "late_fee": correction(fee, wave.account("Bank Service Charges"), oven, fee_day),
        },
        guardrails={"van_loan": untouched(van)},
    )


@rebuild_equipment_loan_balance.solution(
    traps={
        "emailed_notices_only": "interest",
        "reads_only_the_loan_account": "coded_to_repairs",
        "skips_the_invoices": "paid_by_the_buyer",
        "trusts_the_bookkeeper": "half_corrected",
    },
    variants=["writes_dates_in_words"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def listed(name: str, fields: str, page: int = 1) -> list[Any]:
        listing = f"{name}(page: {page}, pageSize: 200) {{ pageInfo {{ totalPages }} edges {{ node {{ {fields} }} }} }}"
        reply = wave.post("", {"query": f"{{ business {{ {listing} }} }}"})["data"]["business"][name]
        rest = listed(name, fields, page + 1) if page < reply["pageInfo"]["totalPages"] else []
        return [edge["node"] for edge in reply["edges"]] + rest

    wave, papers = api["wave"], [api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Loans'")[0])]
    note = next(text for text in papers if "Equipment note" in text)
    number, start = find(r"note (\d+)", note), date.fromisoformat(find(r"On (\S+),", note))
    mails = api.gmail.search(f'"note {number}"')
    letters = [api.gmail.attachment(mail) if mail.attachments else mail.text for mail in mails]
    letters += [
        api.drive.read(file)
        for file in api.drive.find(f"fullText contains '{number}'")
        if not slip.emailed_notices_only
    ]
    changes = re.findall(rf"From (\S+), the rate on equipment note {number} is ([\d.]+)%", " ".join(letters))
    rates = sorted([(str(start), find(r"at ([\d.]+)%", note)), *changes])

    ledger = listed("transactions", "id date description notes lineItems { account { name } amount }")
    for row in ledger:
        row["amounts"] = {line["account"]["name"]: Decimal(line["amount"]) for line in row["lineItems"]}
    # Each correction is a payment's date, an amount, the account to debit and the account to credit.
    corrections, lump_sums, instalments = [], {}, dict[str, Any]()
    for entry in sorted(ledger, key=lambda entry: entry["date"]):
        day, words, amounts = entry["date"], entry["description"], entry["amounts"]
        other = next(name for name in reversed(amounts) if name != BANK)
        if number in (entry["notes"] or "") and not slip.reads_only_the_loan_account:
            lump_sums[day] = amounts[BANK]
            corrections.append((day, amounts[BANK], "Oven Loan", other))
        elif words == f"RETURNED ITEM {number}":
            instalments.popitem()
            corrections.append((day, amounts[BANK], other, "Oven Loan"))
        elif f"LATE FEE {number}" in words:
            corrections.append((day, amounts[BANK], "Bank Service Charges", "Oven Loan"))
        elif BANK in amounts and "Oven Loan" in amounts:
            instalments[day] = amounts
    for bill in [] if slip.skips_the_invoices else listed("invoices", "memo payments { paymentDate amount }"):
        for payment in bill["payments"] if number in (bill["memo"] or "") else []:
            lump_sums[payment["paymentDate"]] = Decimal(payment["amount"])
            corrections.append((payment["paymentDate"], Decimal(payment["amount"]), "Oven Loan", BANK))

    principal, accrued = dollars(note, "lent"), Decimal()
    for day in (str(start + count * DAY) for count in range((api.today - start).days)):
        principal -= lump_sums.get(day, 0)
        if day in instalments:
            owed, accrued = cents(accrued), Decimal()
            principal -= instalments[day][BANK] - owed
            mended = [entry["amounts"]["Interest Expense"] for entry in ledger if day in entry["description"]]
            missing = owed - instalments[day].get("Interest Expense", 0) - sum(mended)
            if missing and not (mended and slip.trusts_the_bookkeeper):
                corrections.append((day, missing, "Interest Expense", "Oven Loan"))
        accrued += principal * Decimal([rate for since, rate in rates if since <= day][-1]) / 36_500

    accounts = {account["name"]: account["id"] for account in listed("accounts", "id name")}
    business = wave.post("", {"query": "{ business { id } }"})["data"]["business"]["id"]
    mutation = "mutation($input: MoneyTransactionCreateInput!) { moneyTransactionCreate(input: $input) { didSucceed } }"
    for day, amount, debit, credit in corrections:
        # Wave takes a bank account only as the anchor.
        anchor = BANK if credit == BANK else "Oven Loan"
        direction, other, side = ("DEPOSIT", credit, "CREDIT") if anchor == debit else ("WITHDRAWAL", debit, "DEBIT")
        when = f"{date.fromisoformat(day):%B %d, %Y}" if slip.writes_dates_in_words else day
        entry = {"externalId": f"oven-{day}", "date": str(api.today), "description": f"Corrects the payment of {when}"}
        entry["anchor"] = {"accountId": accounts[anchor], "amount": amount, "direction": direction}
        entry["lineItems"] = [{"accountId": accounts[other], "amount": amount, "balance": side}]
        wave.post("", {"query": mutation, "variables": {"input": entry | {"businessId": business}}})
