"""A cannery pays down its list until the cash above its floor runs out, so one misread bill or debit moves the cut."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, in_total, scenario, untouched
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.notion.seed import Notion
from simulators.slack.seed import Slack
from simulators.xero.records import Allocation, Invoice, Payment
from simulators.xero.seed import Xero

CHECKING = "Business Checking"
POLICY = """
## What we can spend
Start from today's balance of Business Checking in Xero. Take off all that will leave that account by itself from
tomorrow through next Wednesday, holidays or not, and then the floor of ${floor:,}, which only the CFO may change. Count
no money that has yet to come in, and move none from savings.

Payroll and tax debits are on the Treasury calendar. A supplier who collects by direct debit takes each bill on its due
date, and is not on the calendar.

## What we pay
Approved bills in Xero that are due by next Wednesday, in this order, and within each group the earliest due first:
1. Taxes and government fees.
2. Bills of suppliers who have told us in writing that they will stop deliveries, and have not taken it back.
3. All others.

Leave out a bill that we are disputing, that the supplier will collect, or that we have already paid in some other way.
Xero shows all of these as awaiting payment. Leave them as they are for the Controller.

Pay each bill in full, after applying any credit that we hold with its supplier. Pass over one that does not fit in what
is left, and carry on to the end of the list. Record the payments from Business Checking, dated today. Suppliers hear
from the bank, not from us.
"""
GOODS = {"Orchards": "Peaches", "Farms": "Tomatoes", "Growers": "Pears", "Produce": "Beans", "Ranch": "Apricots"}
STATEMENT = "Statement of account from {supplier}. Your recent invoices: {numbers}. {footer}"
FOOTERS = ["Thank you for your business.", "Please quote invoice numbers.", "Prompt payment is appreciated."]
ULTIMATUM = "Unless these are settled this week, no further loads will leave our yard for you."
BILL_NOTES = ["Checked against the delivery ticket.", "Plant manager has signed this off.", "Copy filed."]
DISPUTE = "A third of this load was spoiled on arrival. We have told them that we contest the bill."
SETTLED = "They sent the weigh tickets and they were right. We have dropped our objection."
MANDATE = "Signed their ACH debit authorization. From their next bill on, they draw it from Business Checking."
CONTACT_NOTES = ["New W-9 received.", "Their office is closed on Friday afternoons.", "Insurance certificate renewed."]


@scenario(
    size="batch",
    work="allocate",
    twists=["coupled", "stale", "authority"],
    today=lambda day: day.weekday() == 3,
    bare=[Xero],
)
def build_payment_run_above_cash_floor(
    company: Company, xero: Xero, notion: Notion, calendar: GoogleCalendar, slack: Slack, gmail: Gmail
) -> Brief:
    random, cfo, controller = company.random, company.colleague("CFO"), company.colleague("Controller")
    buyer, numbers = company.hire("Produce Buyer"), company.numbers()
    floor = (old_floor := random.randrange(30_000, 50_000, 2500)) + random.choice([5000, 7500])
    policy = notion.page("Weekly payment run", POLICY.format(floor=old_floor), by=cfo, on=150)
    goods = {company.business(trade): what for trade, what in GOODS.items()}
    regulars, bills = company.shuffled(goods), dict[Business, list[Invoice]]()
    special = {"Can": "Cans and ends", "Boiler Service": "Retort repairs", "Gas": "Gas", "Spice": "Spices"}
    can_maker, repairer, gas, spice = others = [company.business(trade) for trade in special]
    goods |= dict(zip(others, special.values(), strict=True))
    relented, ultimatum_age = regulars.pop(), random.randint(2, 4)
    days_overdue = iter(sorted(random.sample(range(3, 60), 40), reverse=True))

    def bill(
        supplier: Business | None = None, amount: Decimal | None = None, overdue: int = 0, **fields: Any
    ) -> Invoice:
        """Unless told otherwise, each falls due later than the last."""
        supplier, overdue = supplier or random.choice(regulars), overdue or next(days_overdue)
        line = xero.line("Cost of Goods Sold", amount or company.amount(1500, 4000), goods[supplier])
        made = xero.bill(supplier, line, number=next(numbers), on=overdue + 30, **fields)
        bills.setdefault(supplier, []).append(made)
        if random.random() < 0.4:
            xero.note(made, random.choice(BILL_NOTES), on=overdue + 29)
        return made

    oldest = [bill() for _ in range(company.count(2))]
    disputed, paid_by_check, resolved, credited, part_paid = bill(), bill(repairer), bill(), bill(spice), bill()
    unapproved, too_big = bill(status="SUBMITTED"), bill(amount=company.amount(19_000, 24_000))
    oldest.append(bill())
    beyond = [bill() for _ in range(company.count(4))] + [bill(relented), promised := bill()]
    small, stop_supply = bill(amount=company.amount(450, 700)), bill(can_maker, company.amount(4200, 6000), overdue=2)
    collected = bill(gas, company.amount(4500, 6000), overdue=-random.randint(4, 6))
    not_due = bill(amount=company.amount(90, 140), overdue=-random.randint(9, 16))
    authority, fee = xero.contact("State Department of Agriculture"), company.amount(1500, 3000)
    license = xero.bill(authority, xero.line("General Expenses", fee, "Cannery license fee"), on=25)

    dispute = xero.note(disputed, DISPUTE, on=12, by=controller)
    xero.note(resolved, "The weight looks high. We have told them that we contest the bill.", on=20, by=controller)
    xero.note(resolved, SETTLED, on=9, by=controller)
    xero.pay(part_paid, company.amount(300, 900), on=14)
    credit = xero.supplier_credit(spice, xero.line("Cost of Goods Sold", company.amount(450, 900), "Returns"), on=11)
    repairs = xero.line("Repairs and Maintenance", paid_by_check.total, f"Check at the gate for {paid_by_check.number}")
    check = xero.spend(repairer, repairs, on=8)
    mandate = xero.note(xero.contact(gas), MANDATE, on=45)
    for supplier in random.sample(regulars, 3):
        xero.note(xero.contact(supplier), random.choice(CONTACT_NOTES), on=random.randint(20, 200))

    statements = {}
    for supplier in company.shuffled(one for one in bills if one not in (gas, repairer)):
        footer = ULTIMATUM if supplier in (can_maker, relented) else random.choice(FOOTERS)
        listed = ", ".join(str(one.number) for one in bills[supplier])
        paper = {"Statement.pdf": STATEMENT.format(supplier=supplier.name, numbers=listed, footer=footer)}
        age = ultimatum_age if supplier == relented else random.randint(1, 3)
        statements[supplier] = gmail.mail(supplier.contact, "Your statement", "Attached.", attachments=paper, on=age)
    gmail.reply(statements[relented], relented.contact, "Ignore its last line: your loads will keep coming.", on=1)

    channel = slack.channel("treasury", cfo, controller, buyer, company.me)
    covenant = slack.post(channel, controller, "The bank's covenant letter came in today.", on=10)
    raised = slack.reply(covenant, cfo, f"Read it. Make the floor ${floor:,} until further notice.", on=9)
    slack.post(channel, buyer, f"I promised the supplier that bill {promised.number} goes out this Thursday.", on=2)
    slack.post(channel, buyer, f"Surely a floor of ${old_floor - 10_000:,} is plenty during the pack.", on=1)

    treasury = calendar.calendar("Treasury", "Money in and out of Business Checking")
    wages, overtime, tax = company.amount(21_000, 26_000), company.amount(4200, 6000), company.amount(6000, 9000)
    weekly = calendar.event(treasury, "Payroll debit", company.ago(13), repeats="FREQ=WEEKLY", description=f"${wages}")
    calendar.change(calendar.occurrence(weekly, 1), on=2, description=f"${wages + overtime:,} with the night shift")
    for age in (13, 6):
        xero.spend(xero.contact("Payroll"), xero.line("Wages and Salaries", wages), on=age)
    for title, ahead, amount in (
        ("Payroll tax debit", random.randint(4, 6), tax),
        ("Sales tax debit", random.randint(11, 13), company.amount(3000, 5000)),
        ("Grocery chain expected to pay", 5, company.amount(15_000, 20_000)),
    ):
        calendar.event(treasury, title, company.ago(-ahead), description=f"${amount:,}")

    run = {
        "government_fee": [license],
        "stop_supply": [stop_supply],
        "oldest_due": [*oldest, part_paid],
        "dispute_dropped": [resolved],
        "after_credit": [credited],
        "fits_at_the_end": [small],
    }
    net = {one.id: xero.current(one).amount_due for group in run.values() for one in group}
    net[credited.id] -= credit.total
    cash = floor + wages + overtime + tax + collected.total + sum(net.values()) + company.amount(150, 400)
    xero.receive(company.business("Grocers"), xero.line("Sales", cash - xero.balance(CHECKING), "Canned goods"), on=21)
    xero.bank_account("Business Savings", company.amount(20_000, 30_000))

    def paid(one: Invoice) -> Any:
        source = xero.account(CHECKING)
        return created(Payment, document_id=one, amount=in_total(net[one.id]), account_id=source, date=company.today)

    objectives = {case: [paid(one) for one in group] for case, group in run.items()}
    allocation = created(Allocation, credit_note_id=credit, invoice_id=credited, amount=in_total(credit.total))
    return Brief(
        requester=controller,
        request="Cash is tight at the cannery this week. Please record today's payment run in Xero, going as far down "
        "the list as we safely can. The rules are in Notion, under Weekly payment run.",
        clues=[raised, dispute, mandate, check, statements[can_maker]],
        rules=[policy],
        objectives=objectives | {"credit_applied": [allocation]},
        guardrails={
            "above_the_floor": [untouched(one) for one in (too_big, *beyond)],
            "in_dispute": untouched(disputed),
            "paid_by_check": untouched(paid_by_check),
            "direct_debit": untouched(collected),
            "not_in_this_run": [untouched(unapproved), untouched(not_due)],
        },
    )


def spendable(api: Api, last_day: date, slip: Slips) -> Decimal:
    """Before any supplier's direct debit."""
    page = api["notion"].post("/search", {"query": "Weekly payment run"})["results"][0]
    floor, cfo = dollars(api["notion"].get(f"/pages/{page['id']}/markdown")["markdown"]), api.slack.titled("CFO")
    for post in [] if slip.keeps_the_old_floor else api.slack.history("treasury"):
        floor = dollars(post.text) if post.author == cfo and "floor" in post.text else floor
    start, end = (datetime.combine(day + timedelta(1), time(), api.zone).isoformat() for day in (api.today, last_day))
    events = api.calendar.events(api.calendar.named("Treasury"), timeMin=start, timeMax=end, singleEvents=True)
    debits = sum(dollars(event["description"]) for event in events if "debit" in event["summary"])
    return api.xero.report("BalanceSheet", date=str(api.today))[CHECKING] - debits - floor


@build_payment_run_above_cash_floor.solution(
    traps={
        "keeps_the_old_floor": "above_the_floor",
        "skips_supplier_notes": "above_the_floor",
        "skips_bill_notes": "in_dispute",
        "skips_spend_money": "paid_by_check",
        "skips_statements": "stop_supply",
        "stops_at_the_first_misfit": "fits_at_the_end",
    },
    variants=["pays_in_a_batch"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    xero, last_day = api.xero, api.today + timedelta(6)
    left, approved = spendable(api, last_day, slip), xero.all("Invoices", Statuses="AUTHORISED", page=1)
    due = [bill for bill in approved if bill["DueDateString"][:10] <= str(last_day)]
    suppliers = dict.fromkeys(bill["Contact"]["ContactID"] for bill in due)
    collecting = [id for id in suppliers if not slip.skips_supplier_notes and "ACH" in xero.history("Contacts", id)]
    spent = "" if slip.skips_spend_money else str(xero.all("BankTransactions", page=1))
    credits = {note["Contact"]["ContactID"]: note for note in xero.all("CreditNotes", page=1)}
    stopping: dict[str, str] = {}
    for mail in [] if slip.skips_statements else api.gmail.search('subject:"Your statement"'):
        if not mail.attachments:
            stopping.pop(mail.sender, None)
        elif "no further loads" in (text := api.gmail.attachment(mail)):
            stopping[mail.sender] = find(r"from (.+?)\.", text)

    def rank(bill: Any) -> tuple[bool, bool, str]:
        name = bill["Contact"]["Name"]
        return "Department of" not in name, name not in stopping.values(), bill["DueDateString"]

    left -= sum(bill["AmountDue"] for bill in due if bill["Contact"]["ContactID"] in collecting)
    payments = []
    for bill in sorted(due, key=rank):
        supplier, invoice = bill["Contact"]["ContactID"], {"InvoiceID": bill["InvoiceID"]}
        notes = "" if slip.skips_bill_notes else xero.history("Invoices", bill["InvoiceID"])
        is_disputed = "contest" in notes and "dropped" not in notes
        if is_disputed or supplier in collecting or f"for {bill['InvoiceNumber']}" in spent:
            continue
        credit = credits[supplier]["RemainingCredit"] if supplier in credits else 0
        if (amount := bill["AmountDue"] - credit) > left:
            if slip.stops_at_the_first_misfit:
                break
            continue
        if credit:
            allocation = {"Allocations": [{"Invoice": invoice, "Amount": credit}]}
            xero.put(f"/CreditNotes/{credits.pop(supplier)['CreditNoteID']}/Allocations", allocation)
        left -= amount
        payments.append({"Invoice": invoice, "Amount": amount})

    bank = next(account["AccountID"] for account in xero.all("Accounts") if account["Name"] == CHECKING)
    source = {"Account": {"AccountID": bank}, "Date": str(api.today)}
    if slip.pays_in_a_batch:
        xero.create("BatchPayments", source | {"Reference": "Thursday run", "Payments": payments})
    else:
        for payment in payments:
            xero.create("Payments", source | payment)
