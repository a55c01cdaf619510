"""A pest-control firm's books move into Xero as they stood at completion, less all that the seller kept."""

from collections import defaultdict
from dataclasses import dataclass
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
    find,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import Bill, Claim, Class
from simulators.quickbooks.seed import QuickBooks
from simulators.xero.parts import ContactPerson
from simulators.xero.records import Contact, Invoice, ManualJournal
from simulators.xero.seed import Xero

MEMO = """
We take over {target}'s books as they stood at the close of {completion}. Later activity is a separate job. Nothing
comes over that the seller keeps under the agreement in DocuSign. The QuickBooks file, though now in our name, holds
only their books. Change nothing in it, and send nothing to customers or suppliers.

Open items. Each invoice and bill belongs in Xero once, approved, for what was then open on it, and worth what it was in
their books. It keeps its number, dates and currency, and is coded to Migration Suspense with no tax. Correct in place
any that is there already.

Contacts. A job belongs to its parent customer. We already have a customer if Xero holds its email address, and a
supplier if Xero holds its tax number (the last four digits will do). Use that contact, restored if need be, with its
details unchanged. Add any other that has something to carry, with its QuickBooks name and email address.

Opening journal. Post one, dated at completion. It brings in the other assets and liabilities through the Mapping tab of
the integration workbook and clears Migration Suspense to nil. The balancing figure, the net assets acquired, goes
to Acquisition Clearing. Equity, income and expenses do not come over. Then fill in the workbook's Tie-out tab.
"""
AGREEMENT = """
Agreement for the sale of {target}. The Buyer takes all assets and liabilities except these, which the Seller keeps:
(a) everything owed by the company {debtor}; (b) the Ford Ranger, and all that is owed on it or for it.
"""
TRADES = ["Diner", "Bakery", "Hotel", "Grocers", "Storage", "Dental", "Apartments", "Brewing", "Academy", "Kennels"]
SUPPLIES = ["Chemical", "Traps", "Uniforms", "Safety"]
SUSPENSE, CLEARING = "Migration Suspense", "Acquisition Clearing"
# Each QuickBooks account's type, and the name and type of the Xero account that takes it.
MAPPING: dict[str, tuple[Any, str, Any]] = {
    "Checking": ("Bank", "Acquired Cash", "CURRENT"),
    "Vehicles": ("Fixed Asset", "Motor Vehicles", "FIXED"),
    "Deferred Revenue": (None, "Deferred Revenue", None),
    "Loans": ("Long Term Liability", "Term Loans", "TERMLIAB"),
}
TIE_OUT = ["Owed by customers", "Owed to suppliers", "Net assets acquired"]


@dataclass
class Item:
    party: Business
    claim: Claim
    amount: Decimal
    """In dollars, as at completion."""

    @property
    def asset(self) -> Decimal:
        return -self.amount if isinstance(self.claim, Bill) else self.amount


@scenario(size="long", work="migrate", twists=["identity", "units", "half_done", "stale"], bare=[QuickBooks])
def carry_over_acquired_ledger(
    company: Company, books: QuickBooks, xero: Xero, docusign: DocuSign, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers()
    target, age = company.business("Pest Control"), random.randint(24, 34)
    completion, suspense = company.ago(age), xero.account(SUSPENSE, "CURRENT")
    mapped = {books.account(name, kind).name: xero.account(to, type) for name, (kind, to, type) in MAPPING.items()}
    ranger, transit, *divisions = map(books.class_, ["Ranger", "Transit", "Residential", "Commercial"])

    def owe(party: Business, *tags: Class, site: Any = None, amount: int = 0, **fields: Any) -> Item:
        total, is_bill = amount or company.amount(280, 2600), party in suppliers
        account = "General Expenses" if is_bill else "Service Revenue"
        line = books.line(account, total, None, *(tags or [random.choice(divisions)]))
        fields = {"on": age + random.randint(8, 80), "due": random.choice([15, 30, 45]), **fields}
        claim = (books.bill if is_bill else books.invoice)(site or party, line, number=next(numbers), **fields)
        return Item(party, claim, claim.total * claim.rate)

    def carry(party: Business, *tags: Class, **how: Any) -> Item:
        """An item that is open at completion, whatever was paid on it before or since."""
        item = owe(party, *tags, **how)
        settle = books.bill_payment if party in suppliers else books.payment
        if random.random() < 0.3:
            item.amount -= (part := company.amount(60, 240))
            settle((item.claim, part), on=age + random.choice([0, 2, 5]))
        if random.random() < 0.4:
            settle(item.claim, on=age - random.randint(1, 15))
        return item

    customers = [company.business(random.choice(TRADES)) for _ in range(company.count(4) + 21)]
    suppliers = [company.business(trade) for trade in ("Auto Repair", *SUPPLIES, *SUPPLIES)]
    for firm in suppliers:
        books.vendor(firm, tax_identifier=f"{random.randint(20, 89)}-{random.randint(10, 99)}{next(numbers)}")
    items = [carry(party) for party in (*customers, *suppliers[1:]) for _ in range(random.randint(1, 2))]
    (chain, subsidiary, piloted, *_), (garage, renamed, dormant, *_) = customers, suppliers
    items += [carry(chain, site=books.job(chain, "Depot")), carry(garage, transit), carry(garage, transit)]
    owe(chain, on=age - 1)
    books.customer(canadian := company.business("Lodge"), currency="CAD")
    xero.currency("CAD", "1.35")
    foreign = owe(canadian, amount=random.randrange(900, 2600, 5), rate=Decimal("0.8"))

    debtor, trading_name = company.business("Hospitality"), company.business("Tavern")
    books.customer(trading_name, company_name=debtor.name)
    kept = {
        "sellers_debtor": [owe(debtor), owe(debtor, site=books.job(debtor, "Annex"))],
        "debtor_under_another_name": [owe(trading_name)],
        "repairs_to_the_ranger": [owe(garage, ranger)],
    }
    text, signers = AGREEMENT.format(target=target.name, debtor=debtor.name), (target.contact, company.colleague("CEO"))
    agreement = docusign.envelope(f"Sale of {target.name}", *signers, status="completed", text=text, on=age + 30)
    books.journal("Capital", ("Checking", 160_000), ("Opening Balance Equity", -160_000), on=800)
    sellers: dict[str, Decimal] = {}
    for van in company.shuffled([ranger, transit]):
        cost, loan, day = company.amount(28_000, 45_000), company.amount(12_000, 20_000), random.randint(300, 600)
        books.journal(f"Ford {van.name}", books.line("Vehicles", cost, None, van), ("Checking", -cost), on=day)
        books.journal("Credit union advance", ("Checking", loan), books.line("Loans", -loan, None, van), on=day + 2)
        sellers |= {"Vehicles": cost, "Loans": -loan} if van is ranger else {}
    prepaid = company.amount(6000, 14_000)
    books.journal("Termite plans paid ahead", ("Checking", prepaid), ("Deferred Revenue", -prepaid), on=150)

    buyer = ContactPerson(first_name=subsidiary.contact.first, email_address=subsidiary.contact.email)
    known = {
        subsidiary: xero.contact(company.business("Group"), contact_persons=[buyer]),
        piloted: xero.contact(piloted, on=5),
    }
    for firm, status in ((renamed, "ACTIVE"), (dormant, "ARCHIVED")):
        tax_number = books.vendor(firm).tax_identifier
        known[firm] = xero.contact(company.business("Distribution"), tax_number=tax_number, status=status)
    right, misdated, sent_direct = owe(piloted, due=30), owe(piloted, due=45), owe(renamed, due=30)
    trial, wrong_terms = (
        xero.invoice(piloted, xero.line(suspense, one.amount), on=one.claim.date, due=30, number=one.claim.number)
        for one in (right, misdated)
    )
    number = f"INV-{sent_direct.claim.number}"
    expensed = xero.bill(known[renamed], sent_direct.amount, on=sent_direct.claim.date, due=30, number=number)

    folder = drive.folder("Acquisition", owner=controller, on=age + 20)
    memo = drive.doc("Integration memo", MEMO.format(target=target.name, completion=completion), folder=folder, on=age)
    workbook = sheets.spreadsheet("Integration workbook", age, folder)
    codes = [[name, account.code] for name, account in mapped.items()]
    sheets.tab(workbook, "Mapping", ["QuickBooks account", "Xero code"], codes)
    tie_out = sheets.rows(sheets.tab(workbook, "Tie-out", ["Figure", "USD (positive)"], [[one] for one in TIE_OUT]))

    assets = [item.asset for item in (*items, foreign, right, misdated, sent_direct)]
    receivable, payable = sum(one for one in assets if one > 0), -sum(one for one in assets if one < 0)
    net = {account: books.balance(name, completion) - sellers.get(name, 0) for name, account in mapped.items()}
    net[suspense] = Decimal(receivable - payable)
    net[xero.account(CLEARING, "CURRENT")] = -(acquired := sum(net.values(), Decimal()))
    new = [party for party in (*customers, *suppliers, canadian) if party not in known]
    added = {party: created(Contact, name=party.name, email_address=party.contact.email) for party in new}

    def facts(item: Item) -> dict[str, Any]:
        control = xero.account("Accounts Receivable" if item.asset > 0 else "Accounts Payable")
        return {"number": item.claim.number, "net": {control: item.asset, suspense: -item.asset}}

    def entered(item: Item) -> Assertion:
        same = {name: getattr(item.claim, name) for name in ("date", "due_date", "currency")}
        contact = known.get(item.party) or added[item.party]
        return created(Invoice, **facts(item), **same, contact_id=contact, status="AUTHORISED")

    return Brief(
        requester=controller,
        request=f"Please bring {target.name}, which we just bought, out of its QuickBooks and into our Xero as at "
        "completion. The integration memo and workbook are in the Acquisition folder.",
        clues=[memo, agreement],
        objectives={
            "contacts": [*added.values(), updated(known[dormant], status="ACTIVE")],
            "open_items": [entered(item) for item in items if item.party != subsidiary],
            "known_by_a_contact_person": [entered(item) for item in items if item.party == subsidiary],
            "canadian_invoice": entered(foreign),
            "trial_due_date": updated(wrong_terms, **facts(misdated), due_date=vars(misdated.claim)["due_date"]),
            "bill_we_had_entered": updated(expensed, **facts(sent_direct)),
            "opening_journal": created(ManualJournal, date=completion, status="POSTED", net=net),
            "tie_out": [
                updated(row, cells={"USD (positive)": figure})
                for row, figure in zip(tie_out, (receivable, payable, acquired), strict=True)
            ],
        },
        guardrails={
            **{name: [never(created(Invoice, number=one.claim.number)) for one in its] for name, its in kept.items()},
            "already_right": untouched(trial),
        },
        allowed=[updated(one, lines=ANY, reference=ANY, line_amount_types=ANY) for one in (wrong_terms, expensed)],
    )


def report(api: Api, name: str, **params: Any) -> list[list[Any]]:
    """The cells of a QuickBooks report's lines."""
    rows = api.quickbooks.get(api.quickbooks.path(f"reports/{name}"), **params)["Rows"]["Row"]
    return [line["ColData"] for row in rows for line in row.get("Rows", {"Row": [row]})["Row"] if "ColData" in line]


@carry_over_acquired_ledger.solution(
    traps={
        "goes_by_display_name": "debtor_under_another_name",
        "ignores_classes": "repairs_to_the_ranger",
        "reads_only_main_addresses": "known_by_a_contact_person",
        "copies_the_rate": "canadian_invoice",
        "matches_numbers_exactly": "bill_we_had_entered",
    },
    variants=["says_no_tax"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    memo, workbook = api.drive.read(api.drive.named("Integration memo")), api.drive.named("Integration workbook")
    (sale,), books = api.docusign.envelopes(search_text=find(r"bring (.+?), which", request)), api.quickbooks
    day, agreement = find(r"close of (\S+)\.", memo), api.docusign.read(sale)
    debtor, van = find(r"the company (.+?);", agreement), find(r"the Ford (\w+)", agreement)
    parties = {party["Id"]: party for kind in ("Customer", "Vendor") for party in books.query(kind)}
    claims = {claim["DocNumber"]: claim for kind in ("Invoice", "Bill") for claim in books.query(kind)}
    ours, prefix = (
        api.xero.all("Contacts", includeArchived=True, page=1),
        "" if slip.matches_numbers_exactly else "INV-",
    )
    entered = {one["InvoiceNumber"].removeprefix(prefix): one for one in api.xero.all("Invoices", page=1)}
    codes = {account["Name"]: account["Code"] for account in api.xero.all("Accounts") if "Code" in account}

    def contact(party: Any) -> dict[str, str]:
        email, tax = party["PrimaryEmailAddr"]["Address"], party.get("TaxIdentifier", "")[-4:]
        for one in ours:
            people = [one] if slip.reads_only_main_addresses else [one, *one.get("ContactPersons", ())]
            if email in [who.get("EmailAddress") for who in people] or (tax and one.get("TaxNumber", "").endswith(tax)):
                break
        else:
            ours.append(one := api.xero.create("Contacts", {"Name": party["DisplayName"], "EmailAddress": email}))
        if one["ContactStatus"] == "ARCHIVED":
            one["ContactStatus"] = "ACTIVE"
            api.xero.post(f"/Contacts/{one['ContactID']}", {"ContactStatus": "ACTIVE"})
        return {"ContactID": one["ContactID"]}

    totals: dict[str, Decimal] = defaultdict(Decimal)
    for side, name in (("ACCREC", "Receivable"), ("ACCPAY", "Payable")):
        for row in report(api, f"Aged{name}Detail", report_date=day):
            dated, _, number, _, due, _, balance = (cell["value"] for cell in row)
            party, claim = parties[row[3]["id"]], claims[number]
            party = parties[party.get("ParentRef", {"value": party["Id"]})["value"]]
            is_debtors = party["DisplayName" if slip.goes_by_display_name else "CompanyName"] == debtor
            if is_debtors or (van in str(claim["Line"]) and not slip.ignores_classes):
                continue
            totals[side] += Decimal(balance)
            rate = Decimal(claim.get("ExchangeRate", 1))
            line = {
                "Description": "Brought over",
                "UnitAmount": Decimal(balance) / rate,
                "AccountCode": codes[SUSPENSE],
            }
            item = {"InvoiceNumber": number, "DueDate": due, "LineItems": [line]}
            item |= {"LineAmountTypes": "NoTax"} if slip.says_no_tax else {}
            if not (there := entered.get(number)):
                # QuickBooks gives dollars to the unit, and Xero wants units to the dollar.
                item |= {
                    "CurrencyCode": claim["CurrencyRef"]["value"],
                    "CurrencyRate": rate if slip.copies_the_rate else 1 / rate,
                }
                api.xero.create(
                    "Invoices", item | {"Type": side, "Contact": contact(party), "Date": dated, "Status": "AUTHORISED"}
                )
            elif (there["DueDateString"][:10], there["LineItems"][0]["AccountCode"]) != (due, codes[SUSPENSE]):
                api.xero.post(f"/Invoices/{there['InvoiceID']}", item)

    mapping = {row["QuickBooks account"]: str(row["Xero code"]) for row in api.sheets.rows(workbook, "Mapping")}
    net = defaultdict(Decimal, {codes[SUSPENSE]: totals["ACCREC"] - totals["ACCPAY"]})
    for account, debit, credit in report(api, "TrialBalance", end_date=day):
        if code := mapping.get(account["value"]):
            net[code] += Decimal(debit["value"] or 0) - Decimal(credit["value"] or 0)
    for line in (line for journal in books.query("JournalEntry") for line in journal["Line"] if van in str(line)):
        detail = line["JournalEntryLineDetail"]
        net[mapping[detail["AccountRef"]["name"]]] -= line["Amount"] * (1 if detail["PostingType"] == "Debit" else -1)
    net[codes[CLEARING]] = -(acquired := sum(net.values(), Decimal()))
    lines = [{"AccountCode": code, "LineAmount": amount} for code, amount in net.items()]
    api.xero.create("ManualJournals", {"Narration": "Opening", "Date": day, "Status": "POSTED", "JournalLines": lines})
    for figure, amount in zip(api.sheets.rows(workbook, "Tie-out"), (*totals.values(), acquired), strict=True):
        api.sheets.update(workbook, "Tie-out", figure, {"USD (positive)": amount})
