"""A parent and its UK subsidiary agree their quarter. Some costs are wrong in one ledger, and some are in neither."""

from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from dateutil.relativedelta import relativedelta

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, cents, created, find, in_order, scenario
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import JournalEntry, Purchase
from simulators.quickbooks.seed import QuickBooks
from simulators.slack.seed import Slack
from simulators.xero.records import BankTransaction, ManualJournal
from simulators.xero.seed import Xero

MANUAL = """
The parent keeps QuickBooks and the UK company Xero, both in dollars. A pound is $1.25. Whichever pays a cost for the
other debits its Intercompany account. The other credits its own, and debits the expense account that the charge names.

# Agree the charges
A cost for a person or an office belongs to the company that employed them, or ran it, on the day. Any that the wrong
one has borne must be recharged, even if nobody has thought to. The payer's record of a charge governs, unless the other
company objected in writing within ten days of its date and has not withdrawn: then the payer bears the cost.

Never edit or void. Put each charge right by one journal in each ledger that is wrong, dated the quarter's last day.
For each journal add a row to the Intercompany workbook: the payer's document number, the ledger (QuickBooks or Xero)
and the amount, unsigned. Cash that is on its way at quarter end needs no correction.

# Service fee
The UK then charges the parent its expenses for the quarter plus {markup}%, to the nearest cent. Leave out interest,
and anything bought on a client's behalf, however it was coded. Journal the fee in both ledgers on the quarter's last
day, against UK Service Fee. It needs no row in the workbook.

# Settle
Last, record the wire that clears Intercompany to nil, dated today, through each company's checking account: an expense
in QuickBooks, and money received in Xero. Each names the other company as its contact or payee.
"""
NOTICE = "We paid ${amount:,} for you on {day}, and have recharged it as {number}."
OBJECTION = "We do not accept {number}: that was the parent's own project."
WITHDRAWAL = "I was thinking of another job. It is ours, so I withdraw that."
COSTS = {"Advertising": "search ads", "Travel": "hotel block", "Contract Labor": "freelance support"}
QUICKBOOKS, XERO, ACCOUNT, FEE = "QuickBooks", "Xero", "Intercompany", "UK Service Fee"
POUND = Decimal("1.25")


@scenario(
    size="long",
    work="reconcile",
    twists=["units", "ordering", "half_done"],
    today=lambda day: day.month % 3 == 1 and 8 <= day.day <= 20,
    bare=[Xero],
)
def agree_and_settle_intercompany(
    company: Company, books: QuickBooks, xero: Xero, sheets: GoogleSheets, wiki: Confluence, slack: Slack, hr: BambooHR
) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers("R")
    end, markup = company.ago(company.today.day), random.choice([6, 7, 8, 9])
    manual = wiki.page("Intercompany close", MANUAL.format(markup=markup), space="Finance", by=controller, on=400)
    log = sheets.tab(sheets.spreadsheet("Intercompany workbook", 30), "Corrections", ["Number", "Ledger", "Amount"])
    ours = {ACCOUNT: books.account(ACCOUNT, "Other Current Asset"), FEE: books.account(FEE, "Expense")}
    theirs = {ACCOUNT: xero.account(ACCOUNT, "CURRENT"), FEE: xero.account(FEE, "REVENUE")}
    subsidiary, parent = books.vendor(f"{company.name} UK Ltd"), xero.contact(company.name)
    suppliers = [company.business(trade) for trade in ("Media", "Travel", "Associates")]
    accountant, objectives = company.hire("UK Finance Manager", "Finance"), defaultdict[str, list[Assertion]](list)
    hr.hire(accountant, division=subsidiary.name, location="London")
    xero.currency("GBP", 1 / POUND)
    debited = defaultdict[tuple[str, str], Decimal](Decimal)

    def journal(ledger: str, other: str, amount: Decimal) -> Assertion:
        """It debits Intercompany, and credits the other account."""
        debited[ledger, other] -= amount
        debited[ledger, ACCOUNT] += amount
        if ledger == XERO:
            net = {theirs[ACCOUNT]: amount, xero.account(other): -amount}
            return created(ManualJournal, net=net, date=end, status="POSTED")
        return created(JournalEntry, net={ours[ACCOUNT]: amount, books.account(other): -amount}, date=end)

    def correct(case: str, ledger: str, number: str, cost: str, amount: Decimal) -> None:
        row = created(Row, cells={"Number": number, "Ledger": ledger, "Amount": abs(amount)}, tab=log)
        objectives[case] += [journal(ledger, cost, amount), row]

    def charge(case: str, payer: str, *entries: Decimal | int, stands: bool = True) -> tuple[str, Decimal, date]:
        """The other company has entered it as each of `entries` times its worth."""
        number, cost, pounds = next(numbers), random.choice(list(COSTS)), random.randint(150, 2400)
        day, amount, supplier = end - timedelta(days=random.randint(18, 85)), pounds * POUND, random.choice(suppliers)
        other, what = XERO if payer == QUICKBOOKS else QUICKBOOKS, f"{cost}: {COSTS[cost]}"
        if payer == QUICKBOOKS:
            books.expense(supplier, books.line(ACCOUNT, amount, what), number=number, on=day)
        else:
            xero.bill(supplier, xero.line(ACCOUNT, pounds, what), number=number, currency="GBP", on=day)
        for share, memo, later in zip(entries, (f"Recharge {number}", f"Tidy-up of {number}"), (3, 16), strict=False):
            sides = (cost, amount * share), (ACCOUNT, -amount * share)
            (xero if other == XERO else books).journal(memo, *sides, on=day + timedelta(days=later))
        if not stands:
            correct(case, payer, number, cost, -amount)
        elif sum(entries) != 1:
            correct(case, other, number, cost, amount * (sum(entries) - 1))
        return number, amount, day

    kinds: list[tuple[Any, ...]] = [("pounds_as_dollars", XERO, 1 / POUND)] * 7
    for payer in (QUICKBOOKS, XERO):
        kinds += [("missing", payer)] * 8 + [("reversed", payer, -1)] * 4 + [("agreed", payer, 1)] * company.count(4)
        kinds += [("already_mended", payer, -1, 2), ("mended_by_half", payer, -1, 1)]
    for kind in company.shuffled(kinds):
        charge(*kind)
    for case, delay in company.shuffled([("objected_in_slack", 6), ("objected_too_late", 13)]):
        number, _, day = charge(case, QUICKBOOKS, stands=delay > 10)
        slack.post("intercompany", accountant, OBJECTION.format(number=number), on=day + timedelta(days=delay))
    for case in company.shuffled(["objected_on_the_notice", "objection_withdrawn", *["missing"] * 4]):
        number, amount, day = charge(case, QUICKBOOKS, stands=case != "objected_on_the_notice")
        text = NOTICE.format(amount=amount, day=day, number=number)
        notice = wiki.page(f"Recharge notice {number}", text, space="Finance", by=controller, on=day)
        text = "Seen, thank you." if case == "missing" else OBJECTION.format(number=number)
        comment = wiki.comment(notice, accountant, text, on=day + timedelta(days=4))
        if case == "objection_withdrawn":
            withdrawal = wiki.comment(comment, accountant, WITHDRAWAL, on=day + timedelta(days=9))

    settled, mover, stayer = (company.hire("Implementation Consultant") for _ in range(3))
    hr.hire(settled, division=subsidiary.name, location="London")
    hr.job(mover, end - timedelta(days=25), division=subsidiary.name, location="London")
    borne = {"London office": "uk_office", settled.name: "uk_employee", mover.name: "", stayer.name: ""}
    for who, case in company.shuffled(borne.items()):
        number, amount = next(numbers), company.amount(400, 1900)
        line = books.line("Travel", amount, f"Travel: rail passes for {who}")
        books.expense(suppliers[1], line, number=number, on=end - timedelta(days=random.randint(40, 70)))
        for ledger, sign in ((QUICKBOOKS, 1), (XERO, -1)) if case else ():
            correct(case, ledger, number, "Travel", sign * amount)

    interest, for_client = xero.account("Interest Paid", "EXPENSE"), company.amount(2000, 5000)
    for days in (5, 35, 65):
        wages, loan = xero.line("Wages and Salaries", company.amount(38_000, 44_000)), xero.line(interest, 480)
        xero.spend(xero.contact("Payroll bureau"), wages, xero.line("Rent", 5200), loan, on=end - timedelta(days=days))
    advice = xero.line("Professional Fees", company.amount(900, 2500), "Annual filing")
    survey = xero.line("Professional Fees", for_client, "Site survey, ordered for our client and to be billed on")
    xero.bill(suppliers[2], advice, survey, on=end - timedelta(days=40))
    advance = random.randrange(20_000, 40_000, 1000)
    books.expense(subsidiary, books.line(ACCOUNT, advance, "Advance wired to the UK"), on=end)
    xero.receive(parent, xero.line(ACCOUNT, advance, "Advance from the parent"), on=end + timedelta(days=3))

    expenses = (*COSTS, "Wages and Salaries", "Rent", "Professional Fees")
    base = sum(xero.balance(name) + debited[XERO, name] for name in expenses) - for_client
    fee = cents(base * (100 + markup) / 100)
    fees = [journal(XERO, FEE, fee), journal(QUICKBOOKS, FEE, -fee)]
    due = xero.balance(ACCOUNT) + debited[XERO, ACCOUNT]
    received = {xero.account("Business Checking"): due, theirs[ACCOUNT]: -due}
    sent = {books.account("Checking"): -due, ours[ACCOUNT]: due}
    wires = [
        created(BankTransaction, net=received, contact_id=parent, date=company.today),
        created(Purchase, net=sent, entity_id=subsidiary, date=company.today),
    ]
    return Brief(
        requester=controller,
        request="Get us and the UK company to agree for the quarter just ended, book the service fee, then record the "
        "net settlement, which Treasury will wire from your figure. 'Intercompany close' in Confluence has the rules.",
        clues=[manual, withdrawal],
        objectives={**objectives, "service_fee": fees, "settlement": wires},
        guardrails={"fee_first": [in_order(*steps) for steps in zip(fees, wires, strict=True)]},
    )


@agree_and_settle_intercompany.solution(
    traps={
        "reads_only_slack": "objected_on_the_notice",
        "skips_replies": "objection_withdrawn",
        "skips_hr": "uk_employee",
        "marks_up_the_survey": "service_fee",
    },
    variants=["logs_at_the_end"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, wiki, end = api.quickbooks, api.confluence, api.today - timedelta(days=api.today.day)
    start = end + timedelta(days=1) - relativedelta(months=3)
    markup, workbook = int(find(r"plus (\d+)%", wiki.read("Intercompany close"))), api.drive.named("Intercompany")
    ids = {account["Name"]: account["Id"] for account in books.query("Account")}
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}

    def post(ledger: str, other: str, amount: Decimal) -> None:
        sides = (ACCOUNT, amount), (other, -amount)
        if ledger == XERO:
            lines = [{"AccountCode": codes[name], "LineAmount": debit} for name, debit in sides]
            api.xero.create(
                "ManualJournals", {"Narration": other, "Date": end, "Status": "POSTED", "JournalLines": lines}
            )
            return
        details = [
            {"PostingType": "Debit" if debit > 0 else "Credit", "AccountRef": {"value": ids[name]}}
            for name, debit in sides
        ]
        line = {"Amount": abs(amount), "DetailType": "JournalEntryLineDetail"}
        books.save(
            "JournalEntry", {"TxnDate": end, "Line": [line | {"JournalEntryLineDetail": one} for one in details]}
        )

    objected = {
        find(r"accept (\w+)", said.text): said.sent.astimezone(api.zone).date()
        for said in api.slack.history("intercompany")
    }
    in_full: dict[str, Any] = {"body-format": "storage"}
    for page in [] if slip.reads_only_slack else wiki.every("/api/v2/pages", "results"):
        path = f"/api/v2/pages/{page['id']}/footer-comments"
        for comment in wiki.get(path, **in_full)["results"] if "Recharge notice" in page["title"] else ():
            replies = wiki.get(f"/api/v2/footer-comments/{comment['id']}/children", **in_full)
            if "not accept" in str(comment) and (slip.skips_replies or "withdraw" not in str(replies)):
                objected[page["title"].split()[-1]] = date.fromisoformat(comment["version"]["createdAt"][:10])
    names = {one["id"]: one["displayName"] for one in api["bamboohr"].get("/employees/directory")["employees"]}
    jobs = [] if slip.skips_hr else api["bamboohr"].get("/employees/all/tables/jobInfo")
    in_the_uk = {names[job["employeeId"]]: job["date"] for job in jobs if job["division"]} | {"London office": ""}

    # Each charge is its number, payer, day, description and amount. `held` is its debit to Intercompany in a ledger.
    charges, held, bills = [], defaultdict[tuple[str, str], Decimal](Decimal), api.xero.all("Invoices", page=1)
    for paid in (paid for paid in books.query("Purchase", f"TxnDate >= '{start}'") if "DocNumber" in paid):
        what, number = paid["Line"][0]["Description"], paid["DocNumber"]
        is_charged = paid["Line"][0]["AccountBasedExpenseLineDetail"]["AccountRef"]["value"] == ids[ACCOUNT]
        held[QUICKBOOKS, number] = paid["TotalAmt"] * is_charged
        if is_charged or in_the_uk.get(what.partition(" for ")[2], "9999") <= paid["TxnDate"]:
            charges.append((number, QUICKBOOKS, paid["TxnDate"], what, paid["TotalAmt"]))
    for bill in (bill for bill in bills if bill["LineItems"][0]["AccountCode"] == codes[ACCOUNT]):
        number, what = bill["InvoiceNumber"], bill["LineItems"][0]["Description"]
        held[XERO, number] = bill["Total"] * POUND
        charges.append((number, XERO, bill["DateString"][:10], what, held[XERO, number]))
    for entry in books.query("JournalEntry", f"TxnDate >= '{start}'"):
        for line in entry["Line"]:
            detail = line["JournalEntryLineDetail"]
            sign = (detail["AccountRef"]["value"] == ids[ACCOUNT]) * (1 if detail["PostingType"] == "Debit" else -1)
            held[QUICKBOOKS, entry["PrivateNote"].split()[-1]] += sign * line["Amount"]
    for entry in api.xero.all("ManualJournals", page=1):
        for line in (line for line in entry["JournalLines"] if line["AccountCode"] == codes[ACCOUNT]):
            held[XERO, entry["Narration"].split()[-1]] += line["LineAmount"]

    rows = []
    for number, payer, day, what, amount in charges:
        stands = (objected.get(number, date.max) - date.fromisoformat(day)).days > 10
        for ledger in (QUICKBOOKS, XERO):
            if gap := amount * stands * (1 if ledger == payer else -1) - held[ledger, number]:
                post(ledger, what.partition(":")[0], gap)
                rows.append([number, ledger, abs(gap)])
                if not slip.logs_at_the_end:
                    api.sheets.append(workbook, "Corrections", rows[-1:])
    if slip.logs_at_the_end:
        api.sheets.append(workbook, "Corrections", rows)

    spent = api.xero.report("ProfitAndLoss", fromDate=start, toDate=end)
    passed_on = sum(line["LineAmount"] for bill in bills for line in bill["LineItems"] if "client" in str(line))
    base = spent["Total Operating Expenses"] - spent["Interest Paid"] - passed_on * (not slip.marks_up_the_survey)
    post(XERO, FEE, fee := cents(base * (100 + markup) / 100))
    post(QUICKBOOKS, FEE, -fee)
    due = api.xero.report("BalanceSheet", date=api.today)[ACCOUNT]
    parent = next(one["Contact"] for one in api.xero.all("BankTransactions") if one["Type"] == "RECEIVE")
    wire = {"Type": "RECEIVE", "Contact": parent, "BankAccount": {"Code": codes["Business Checking"]}}
    item = {"Description": "Settlement", "UnitAmount": due, "AccountCode": codes[ACCOUNT]}
    api.xero.create("BankTransactions", wire | {"Date": api.today, "LineItems": [item]})
    (payee,) = books.query("Vendor", "DisplayName LIKE '%UK Ltd'")
    detail = "AccountBasedExpenseLineDetail"
    item = {"Amount": due, "DetailType": detail, detail: {"AccountRef": {"value": ids[ACCOUNT]}}}
    wire = {"PaymentType": "Cash", "AccountRef": {"value": ids["Checking"]}, "EntityRef": {"value": payee["Id"]}}
    books.save("Purchase", wire | {"Line": [item]})
