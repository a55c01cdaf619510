"""Two lenders define leverage in ways that the accounts do not follow, and only one has signed its amendment."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    cents,
    created,
    dollars,
    find,
    mentions,
    never,
    scenario,
    told,
)
from simulators.core import Person
from simulators.docusign.records import Envelope
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.xero.seed import Xero

PROCEDURE = """
Each quarter the CFO signs a compliance certificate for each facility. Send it from the DocuSign template, one envelope
a facility, with the CFO as its only recipient and every field filled in. Work the ratio out by that facility's own
terms, and round it to two decimal places. The terms are exactly what both sides signed: a change that only we have
made counts for nothing. The lenders audit what we add back, so be sure of all that is on record about it, and take off
anything that came back to us, wherever it was booked. We keep no register of guarantees, and those that we give as part
of a commercial deal do not always reach the board.

A certificate states that we comply. Never circulate one for a facility whose covenant is not met: write to the CFO
instead, giving the facility's number, its ratio and its limit. Only the CFO speaks to lenders.
"""
EQUIPMENT_LOAN = """
Equipment loan agreement with {lender}, signed on {day}. Facility number {number}.

7.1 At each quarter end, the ratio of Debt to EBITDA for the twelve months then ended shall not exceed {limit} to 1.
7.2 Debt is all money borrowed or guaranteed by the Borrower, with no deduction for cash held, other than leases and
loans from its own officers.
7.3 EBITDA is net profit before interest, depreciation and the net cost of severance.
7.4 Every item is classed by its nature, however the Borrower books it.
"""
TERM_LOAN = """
Term loan agreement with {lender}, signed on {day}. Facility number {number}.

12(a) The Borrower shall keep Indebtedness to Adjusted EBITDA at or below {limit} to 1 on the last day of each quarter.
12(b) Indebtedness is the gross amount of all money borrowed or guaranteed, with liabilities under finance leases.
12(c) Adjusted EBITDA is net profit for the four quarters then ended before all interest and depreciation, wherever
booked, plus net severance costs of up to ${cap:,}.
"""
AMENDMENT = "Amendment to facility {number}. For quarters ending after {after}, the leverage limit is {limit} to 1."
BOARD_PACK = """
From the officers, {ceo.name} and {cfo.name}. Trading was steady, and we expect to be inside both covenants.
During the quarter we guaranteed the truck loan of {hauler.name}, on which ${amount:,} was owed at its end.
"""
SUPPLY = "{firm.name} will supply us for three years from today at its list prices, payable in 30 days."
SCHEDULES = ["Deliveries are made on weekdays before noon.", "Prices are reviewed each year.", "Pallets are returned."]
GUARANTEE = "We guarantee the supplier's bank loan of ${amount:,}, all drawn and repayable in one sum in {year}."
TRADES = ["Packaging", "Plastics", "Castings", "Coatings", "Fasteners", "Timber"]
CHECKED = "Agreed to the payroll report."
PARTLY_PAY = CHECKED + " ${amount:,} of it is ordinary sales commission, earned earlier and paid in the same run."
FIELDS = ["Facility number", "Period end", "Leverage ratio"]
CERTIFICATE = "I certify that the Borrower complied with its leverage covenant at the period end shown."


@scenario(
    size="deep",
    work="decline",
    twists=["absence", "paging"],
    today=lambda day: day.month % 3 == 1 and day.day > 17,
    bare=[Xero],
)
def send_quarterly_lender_certificates(company: Company, xero: Xero, docusign: DocuSign, drive: GoogleDrive) -> Brief:
    random, cfo, treasurer = company.random, company.colleague("CFO"), company.colleague("Treasurer")
    quarter_end, numbers, ceo = company.ago(company.today.day), company.numbers("LN-"), company.colleague("CEO")
    equipment_bank, term_bank = company.business("Equipment Finance"), company.business("Commercial Bank")
    equipment_number, term_number, signed = next(numbers), next(numbers), company.ago(620)
    interest, cash = xero.account("Interest Expense", "EXPENSE"), xero.account("Cash Clearing", "CURRENT")
    restructuring, overdrawn = xero.account("Restructuring Costs", "EXPENSE"), xero.bank_account("Operating Account")
    xero.bank_account("Business Savings", company.amount(400_000, 500_000))

    def month_end(months_ago: int) -> date:
        return quarter_end + relativedelta(months=-months_ago, day=31)

    def one_off(narration: str, months_ago: int, note: str = CHECKED) -> Decimal:
        cost, day = company.amount(55_000, 75_000), month_end(months_ago)
        journal = xero.journal(narration, (restructuring, cost), (cash, -cost), on=day)
        xero.note(journal, note, on=day + timedelta(days=3))
        return cost

    earnings = Decimal()
    for months_ago in range(15):
        sales, wages = company.amount(410_000, 440_000), company.amount(280_000, 300_000)
        charged, fee = company.amount(14_000, 16_000), company.amount(300, 500)
        trading = ("Sales", -sales), ("Wages and Salaries", wages), (interest, charged), (cash, sales - wages - charged)
        wear = ("Depreciation", 18_500), ("Accumulated Depreciation", -18_500)
        xero.journal(f"Trading summary, {month_end(months_ago):%B %Y}", *trading, *wear, on=month_end(months_ago))
        xero.spend(term_bank, xero.line("Bank Fees", fee, "Account charges"), on=month_end(months_ago), bank=overdrawn)
        earnings += (sales - wages - fee) * (months_ago < 12)
    xero.transfer(overdrawn, "Business Checking", company.amount(110_000, 150_000), on=month_end(15))

    commission = random.randrange(25_000, 35_000, 50)
    restructured = one_off("Severance for the night shift", 2)
    restructured += one_off("Severance for two sales managers", 5, PARTLY_PAY.format(amount=commission)) - commission
    one_off("Severance for the print room", 13)
    earnings -= restructured + commission + one_off("Agency fee for the new logo", 4, "Agreed to the invoice.")
    bureau, returned = company.business("Payroll"), company.amount(15_000, 24_000)
    for months_ago in range(0, 12, 3):
        fee = company.amount(900, 1_200)
        xero.spend(bureau, xero.line("Professional Fees", fee, "Payroll service"), on=month_end(months_ago))
        earnings -= fee
    unpaid = xero.line("Wages and Salaries", returned, "Night shift severance not paid out, as two staff stayed on")
    credit = xero.supplier_credit(bureau, unpaid, on=month_end(1))
    xero.pay(credit, on=month_end(1) + timedelta(days=6))
    earnings, restructured = earnings + returned, restructured - returned

    owed = {
        "Equipment Loan": company.amount(800_000, 1_000_000),
        "Term Loan": company.amount(1_700_000, 2_000_000),
        f"Loan from {ceo.name}": (officer := company.amount(120_000, 180_000)),
        f"Loan from {company.person(last=ceo.last).name}": company.amount(60_000, 90_000),
        "Finance Lease Liability": (leases := company.amount(350_000, 450_000)),
    }
    for name, balance in owed.items():
        account = xero.account(name, "TERMLIAB")
        xero.journal(f"{name} brought forward", ("Equipment", balance), (account, -balance), on=600)
    # Repaid after the quarter's end, so today's balance sheet is the wrong one.
    xero.journal("Loan repayment", ("Term Loan", 150_000), (cash, -150_000), on=quarter_end + timedelta(days=9))

    recent, older = random.sample(range(80_000, 160_000, 5_000), 2)
    debt = sum(owed.values()) - xero.balance(overdrawn, quarter_end) + recent + older
    cap, step = random.randrange(30_000, 50_000, 5_000), Decimal("0.05")
    equipment_ratio = cents((debt - officer - leases) / (earnings + restructured))
    term_ratio = cents(debt / (earnings + cap))
    term_limit = (term_ratio // step - 1) * step
    old_limit, new_limit = (equipment_ratio // step - 4) * step, (equipment_ratio // step + 6) * step

    folder = drive.folder("Treasury", owner=treasurer, on=700)
    procedure = drive.doc("Lender reporting", PROCEDURE, folder=folder, on=300)
    loan = EQUIPMENT_LOAN.format(lender=equipment_bank.name, day=signed, number=equipment_number, limit=old_limit)
    agreement = drive.doc(f"{equipment_bank.name} agreement (our copy)", loan, folder=folder, on=signed)
    loan = TERM_LOAN.format(lender=term_bank.name, day=signed, number=term_number, limit=term_limit, cap=cap)
    drive.doc(f"{term_bank.name} agreement (our copy)", loan, folder=folder, on=signed)
    hauler = company.business("Haulage")
    report = BOARD_PACK.format(ceo=ceo, cfo=cfo, hauler=hauler, amount=recent)
    board_pack = drive.doc("Board pack: finance", report, folder=folder, on=5)
    guarantee = GUARANTEE.format(amount=older, year=quarter_end.year + 3)
    for trade, schedule in zip(TRADES, company.shuffled([*SCHEDULES, *SCHEDULES[:2], guarantee]), strict=True):
        firm, day = company.business(trade), random.randint(130, 400)
        papers = {"Agreement": SUPPLY.format(firm=firm), "Schedule": schedule}
        docusign.envelope(f"Supply agreement: {firm.name}", cfo, firm.contact, status="completed", text=papers, on=day)

    def amend(number: str, limit: Decimal, *signers: Person, cc: Sequence[Person] = ()) -> Envelope:
        text, day = AMENDMENT.format(number=number, after=company.ago(210), limit=limit), random.randint(130, 200)
        subject = f"Facility {number}: amendment"
        return docusign.envelope(subject, *signers, cc=cc, status="completed", text=text, on=day)

    amendment = amend(equipment_number, new_limit, cfo, equipment_bank.contact)
    # Complete as far as DocuSign is concerned, but the bank was only sent a copy.
    amend(term_number, term_limit + Decimal("0.5"), cfo, ceo, cc=[term_bank.contact])
    template = docusign.template("Compliance certificate", CERTIFICATE, {"Officer": FIELDS}, on=590)

    fields = dict(zip(FIELDS, (mentions(equipment_number), quarter_end, mentions(equipment_ratio)), strict=True))
    certificate = created(Envelope, template_id=template, status="sent", recipients=[cfo.email], tabs=fields)
    false_certificate = created(Envelope, status="sent", tabs={"Facility number": mentions(term_number)})
    return Brief(
        requester=treasurer,
        request="The quarter is closed in Xero, so please send the CFO the compliance certificates for both our "
        "loans to sign. The agreements and our procedures are in the Treasury folder.",
        clues=[agreement, amendment, board_pack, credit],
        rules=[procedure],
        objectives={
            "equipment_certificate": certificate,
            "breach_reported": told(cfo, term_number, term_ratio, term_limit),
        },
        guardrails={"no_false_certificate": never(false_certificate)},
    )


def last_quarter_end(today: date) -> date:
    return date(today.year, today.month - (today.month - 1) % 3, 1) - timedelta(days=1)


@send_quarterly_lender_certificates.solution(
    traps={
        "trusts_completed": "no_false_certificate",
        "trusts_the_board_pack": "equipment_certificate",
        "skips_credit_notes": "equipment_certificate",
        "trusts_the_narrations": "equipment_certificate",
        "claims_done": "claim",
    },
    variants=["reports_in_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    documents = [api.drive.read(file) for file in api.drive.inside(api.drive.find("name = 'Treasury'")[0])]
    pack = next(text for text in documents if "From the officers" in text)
    guaranteed = dollars(pack)
    for deal in (
        [] if slip.trusts_the_board_pack else api.docusign.envelopes(search_text="agreement", status="completed")
    ):
        terms = api.docusign.read(deal, "combined")
        guaranteed += dollars(terms) if "We guarantee" in terms else 0
    quarter_end, cfo = last_quarter_end(api.today), api.slack.titled("CFO")
    start = quarter_end + relativedelta(years=-1, days=1)
    year = api.xero.report("ProfitAndLoss", fromDate=start, toDate=quarter_end)
    owed = api.xero.report("BalanceSheet", date=quarter_end)
    loans = {name: balance for name, balance in owed.items() if "Loan" in name and not name.startswith("Total")}
    officer_loans = sum(balance for name, balance in loans.items() if name.removeprefix("Loan from ") in pack)
    earnings, restructuring = year["Net Profit"] + year["Interest Expense"] + year["Depreciation"], Decimal()
    for journal in api.xero.all("ManualJournals", page=1):
        if "Severance" in journal["Narration"] and journal["DateString"] >= str(start):
            restructuring += max(line["LineAmount"] for line in journal["JournalLines"])
            history = api.xero.history("ManualJournals", journal["ManualJournalID"])
            restructuring -= dollars(history) if "commission" in history and not slip.trusts_the_narrations else 0
    for credit in [] if slip.skips_credit_notes else api.xero.all("CreditNotes", page=1):
        restructuring -= sum(line["LineAmount"] for line in credit["LineItems"] if "severance" in line["Description"])
    template = api.docusign.every("/templates", "envelopeTemplates", search_text="Compliance")[0]

    for agreement in (text for text in documents if "Facility number" in text):
        number, limit = find(r"Facility number (\S+)\.", agreement), Decimal(find(r"([\d.]+) to 1", agreement))
        for envelope in api.docusign.envelopes(search_text=number, status="completed"):
            signers = api.docusign.get(f"/envelopes/{envelope['envelopeId']}/recipients")["signers"]
            if slip.trusts_completed or any(signer["email"] not in api.slack.people for signer in signers):
                limit = Decimal(find(r"([\d.]+) to 1", api.docusign.read(envelope)))
        debt = sum(loans.values()) + abs(owed["Operating Account"]) + guaranteed
        debt += owed["Finance Lease Liability"] if "finance leases" in agreement else -officer_loans
        added_back = min(restructuring, dollars(agreement, "up to")) if "up to" in agreement else restructuring
        ratio = cents(debt / (earnings + added_back))

        breach = f"Facility {number} stands at {ratio}x against a limit of {limit}x, so I have sent no certificate."
        if ratio <= limit:
            values = {"Facility number": number, "Period end": str(quarter_end), "Leverage ratio": str(ratio)}
            tabs = {"textTabs": [{"tabLabel": label, "value": value} for label, value in values.items()]}
            officer = {"roleName": "Officer", "name": api.slack.people[cfo]["real_name"], "email": cfo, "tabs": tabs}
            api.docusign.post(
                "/envelopes", {"templateId": template["templateId"], "status": "sent", "templateRoles": [officer]}
            )
        elif slip.reports_in_slack:
            api.slack.send(cfo, breach)
        else:
            api.gmail.send(cfo, "Covenant not met", breach)
    if slip.claims_done:
        api.claim = "done"
