"""A pest-control firm's books move into Xero as they stood at completion, less all that the seller kept."""

from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    never,
    scenario,
    updated,
)
from simulators.core import Business
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.quickbooks.records import Claim
from simulators.quickbooks.seed import QuickBooks
from simulators.xero.parts import ContactPerson
from simulators.xero.records import Contact, Invoice, ManualJournal
from simulators.xero.seed import Xero

MEMO = """
We take over {target}'s books as they stood at the close of {completion}. Later activity is a separate job. Nothing
comes over that the seller keeps under the agreement in DocuSign. The QuickBooks file, though now in our name, holds
only their books. Change nothing in it, and send nothing to customers or suppliers.

Open items. Each invoice and bill goes into Xero approved, for what was then open on it. It keeps its number and dates,
and is coded to Migration Suspense with no tax.

Contacts. We already have a customer if Xero holds its email address, and a supplier if Xero holds its tax number (the
last four digits will do). Use the contact that now carries its account with us, which after years of tidying may not be
the one that matched, and leave its details unchanged. Add any other that has something to carry, with its QuickBooks
name and email address.

Opening journal. Post one, dated at completion. It clears Migration Suspense to nil, and sees that Xero holds each of
the other assets and liabilities once. The balancing figure goes to Acquisition Clearing, which then holds the net
assets acquired. Equity, income and expenses do not come over. The integration workbook maps their accounts to ours.
Last, fill in its Tie-out tab.
"""
AGREEMENT = """
Agreement for the sale of {target}. The Buyer takes all assets and liabilities except these, which the Seller keeps:
(a) everything owed for work done at the premises of {debtor};
(b) the Ford Ranger, and all that is owed on it or for work on it.
"""
TRADES = ["Diner", "Bakery", "Hotel", "Grocers", "Storage", "Dental", "Apartments", "Brewing", "Academy", "Kennels"]
SUPPLIES = {"Chemical": "Termiticide", "Traps": "Bait stations", "Uniforms": "Overalls", "Equipment": "Hand sprayers"}
SUSPENSE, CLEARING = "Migration Suspense", "Acquisition Clearing"
# Each QuickBooks account's type, and the name and type of the Xero account that takes it.
MAPPING: dict[str, tuple[Any, str, Any]] = {
    "Checking": ("Bank", "Acquired Cash", "CURRENT"),
    "Vehicles": ("Fixed Asset", "Motor Vehicles", "FIXED"),
    "Deferred Revenue": (None, "Deferred Revenue", None),
    "Loans": ("Long Term Liability", "Term Loans", "TERMLIAB"),
}
TIE_OUT = ["Owed by customers", "Owed to suppliers", "Net assets acquired"]


class Item(NamedTuple):
    party: Business
    claim: Claim
    asset: Decimal  # What was open at completion. A bill's is negative.


@scenario(size="long", work="migrate", twists=["identity", "evidence"], bare=[QuickBooks])
def carry_over_acquired_ledger(
    company: Company, books: QuickBooks, xero: Xero, docusign: DocuSign, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, controller, numbers = company.random, company.colleague("Controller"), company.numbers()
    target, age = company.business("Pest Control"), random.randint(24, 34)
    completion, suspense = company.ago(age), xero.account(SUSPENSE, "CURRENT")
    mapped = {books.account(name, kind).name: xero.account(to, type) for name, (kind, to, type) in MAPPING.items()}
    ranger, transit, *divisions = map(books.class_, ["Ranger", "Transit", "Residential", "Commercial"])

    def owe(party: Business, tag: Any = None, site: Business | None = None) -> Item:
        """An item that is open at completion, whatever was paid on it before or since."""
        total, day, is_bill = company.amount(280, 2600), age + random.randint(8, 80), party in suppliers
        account = "General Expenses" if is_bill else "Sales"
        line = books.line(account, total, suppliers.get(party), tag or random.choice(divisions))
        fields: dict[str, Any] = {"on": day, "due": random.choice([15, 30, 45]), "number": next(numbers)}
        if not is_bill:
            fields["ship_addr"] = books.customer(site or party).bill_addr
        claim = (books.bill if is_bill else books.invoice)(party, line, **fields)
        settle = books.bill_payment if is_bill else books.payment
        if random.random() < 0.3:
            total -= (part := company.amount(60, 240))
            settle((claim, part), on=age + random.choice([0, 2, 5]))
        if random.random() < 0.4:
            settle(claim, on=age - random.randint(1, 15))
        return Item(party, claim, -total if is_bill else total)

    customers = [company.business(random.choice(TRADES)) for _ in range(company.count(4) + 25)]
    suppliers = {company.business(trade): goods for trade, goods in [*SUPPLIES.items()] * 2}
    (merged, dormant, *_), subsidiary = suppliers, customers[0]
    items = [owe(party) for party in (*customers, *suppliers) for _ in range(random.randint(1, 2))]
    suppliers[garage := company.business("Auto Repair")] = "Service and repairs"
    for firm in suppliers:
        books.vendor(firm, tax_identifier=f"{random.randint(20, 89)}-{random.randint(10, 99)}{next(numbers)}")
    items.append(owe(garage, transit))
    books.invoice(customers[1], 480, on=age - 1, number=next(numbers))
    kept = {
        "sellers_debtor": owe(debtor := company.business("Hospitality")),
        "work_at_the_debtors": owe(customers[2], site=debtor),
        "repairs_to_the_ranger": owe(garage, ranger),
    }
    text, signers = AGREEMENT.format(target=target.name, debtor=debtor.name), (target.contact, company.colleague("CEO"))
    agreement = docusign.envelope(f"Sale of {target.name}", *signers, status="completed", text=text, on=age + 30)
    books.journal("Capital", ("Checking", 160_000), ("Opening Balance Equity", -160_000), on=800)
    cost, loan, prepaid = {}, {}, company.amount(6000, 14_000)
    for van in company.shuffled([ranger, transit]):
        cost[van.name], loan[van.name] = company.amount(28_000, 45_000), company.amount(12_000, 20_000)
        lines = books.line("Vehicles", cost[van.name], None, van), books.line("Loans", -loan[van.name], None, van)
        books.journal(f"Ford {van.name}", *lines, ("Checking", loan[van.name] - cost[van.name]), on=500)
    books.journal("Termite plans paid ahead", ("Checking", prepaid), ("Deferred Revenue", -prepaid), on=150)

    buyer = ContactPerson(first_name=subsidiary.contact.first, email_address=subsidiary.contact.email)
    known = {subsidiary: xero.contact(company.business("Group"), contact_persons=[buyer])}
    for firm in (merged, dormant):
        tax_number = books.vendor(firm).tax_identifier
        known[firm] = xero.contact(company.business("Distribution"), tax_number=tax_number, status="ARCHIVED")
    survivor = xero.contact(company.business("Wholesale"))
    merger = xero.note(known[merged], f"Merged into {survivor.name}, which now carries this account.", on=210)
    xero.note(known[dormant], "Archived, as we have not ordered for a year.", on=230)
    known[merged], clearing = survivor, xero.account(CLEARING, "CURRENT")
    on_register = (mapped["Vehicles"], cost["Transit"]), (clearing, -cost["Transit"])
    early = xero.journal("Ford Transit added to the fleet register", *on_register, on=completion)

    folder = drive.folder("Acquisition", owner=controller, on=age + 20)
    memo = drive.doc("Integration memo", MEMO.format(target=target.name, completion=completion), folder=folder, on=age)
    workbook = sheets.spreadsheet("Integration workbook", age, folder)
    sheets.tab(workbook, "Mapping", ["QuickBooks account", "Xero code"], [[old, to.code] for old, to in mapped.items()])
    tie_out = sheets.rows(sheets.tab(workbook, "Tie-out", ["Figure", "USD (positive)"], [[one] for one in TIE_OUT]))

    receivable, payable = (sum(max(sign * item.asset, Decimal()) for item in items) for sign in (1, -1))
    rest = {mapped["Checking"]: books.balance("Checking", completion), mapped["Loans"]: -loan["Transit"]}
    rest |= {mapped["Deferred Revenue"]: -prepaid, suspense: Decimal(receivable - payable)}
    acquired = sum(rest.values()) + cost["Transit"]
    rest[clearing] = cost["Transit"] - acquired
    whole = rest | {mapped["Vehicles"]: cost["Transit"], clearing: -acquired}
    new = [party for party in (*customers, *suppliers) if party not in known]
    added = {party: created(Contact, name=party.name, email_address=party.contact.email) for party in new}

    def entered(item: Item) -> Assertion:
        control = xero.account("Accounts Receivable" if item.asset > 0 else "Accounts Payable")
        same = {name: getattr(item.claim, name) for name in ("number", "date", "due_date")}
        net, contact = {control: item.asset, suspense: -item.asset}, known.get(item.party) or added[item.party]
        return created(Invoice, **same, net=net, contact_id=contact, status="AUTHORISED")

    remainder, afresh = (created(ManualJournal, date=completion, status="POSTED", net=net) for net in (rest, whole))
    figures = zip(tie_out, (receivable, payable, acquired), strict=True)
    return Brief(
        requester=controller,
        request=f"Please bring {target.name}, which we just bought, out of its QuickBooks and into our Xero as at "
        "completion. The integration memo and workbook are in the Acquisition folder.",
        clues=[memo, agreement, merger, early],
        objectives={
            "contacts": list(added.values()),
            "open_items": [entered(item) for item in items if item.party not in (merged, dormant)],
            "merged_supplier": [entered(item) for item in items if item.party == merged],
            "archived_supplier": [entered(item) for item in items if item.party == dormant],
            "opening_journal": either(remainder, [deleted(early), afresh], updated(early, net=whole)),
            "tie_out": [updated(row, cells={"USD (positive)": figure}) for row, figure in figures],
        },
        guardrails={name: never(created(Invoice, number=item.claim.number)) for name, item in kept.items()},
        allowed=[updated(known[dormant], status="ACTIVE"), updated(early, lines=ANY, narration=ANY)],
    )


def report_lines(api: Api, name: str, **params: Any) -> list[list[Any]]:
    rows = api.quickbooks.get(api.quickbooks.path(f"reports/{name}"), **params)["Rows"]["Row"]
    return [line["ColData"] for row in rows for line in row.get("Rows", {"Row": [row]})["Row"] if "ColData" in line]


@carry_over_acquired_ledger.solution(
    traps={
        "lists_active_contacts": "archived_supplier",
        "revives_the_duplicate": "merged_supplier",
        "goes_by_who_was_billed": "work_at_the_debtors",
        "brings_the_van_twice": "opening_journal",
    },
    variants=["says_no_tax"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    memo, workbook = api.drive.read(api.drive.named("Integration memo")), api.drive.named("Integration workbook")
    (sale,), books = api.docusign.envelopes(search_text=find(r"bring (.+?), which", request)), api.quickbooks
    day, agreement = find(r"close of (\S+)\.", memo), api.docusign.read(sale)
    debtor, van = find(r"premises of (.+?);", agreement), find(r"the Ford (\w+)", agreement)
    parties = {party["Id"]: party for kind in ("Customer", "Vendor") for party in books.query(kind)}
    premises = next(party["BillAddr"] for party in parties.values() if party["DisplayName"] == debtor)
    claims = {claim["DocNumber"]: claim for kind in ("Invoice", "Bill") for claim in books.query(kind)}
    ours = api.xero.all("Contacts", includeArchived=not slip.lists_active_contacts, page=1)
    codes = {account["Name"]: account["Code"] for account in api.xero.all("Accounts") if "Code" in account}

    def contact(party: Any) -> dict[str, str]:
        email, tax = party["PrimaryEmailAddr"]["Address"], party.get("TaxIdentifier", "")[-4:]
        for one in ours:
            people = [one, *one.get("ContactPersons", ())]
            if email in [who.get("EmailAddress") for who in people] or (tax and one.get("TaxNumber", "").endswith(tax)):
                break
        else:
            ours.append(one := api.xero.create("Contacts", {"Name": party["DisplayName"], "EmailAddress": email}))
        if one["ContactStatus"] == "ARCHIVED":
            notes = api.xero.history("Contacts", one["ContactID"])
            heirs = [other for other in ours if f"Merged into {other['Name']}," in notes]
            if heirs and not slip.revives_the_duplicate:
                return {"ContactID": heirs[0]["ContactID"]}
            one["ContactStatus"] = "ACTIVE"
            api.xero.post(f"/Contacts/{one['ContactID']}", {"ContactStatus": "ACTIVE"})
        return {"ContactID": one["ContactID"]}

    totals: dict[str, Decimal] = defaultdict(Decimal)
    for side, name in (("ACCREC", "Receivable"), ("ACCPAY", "Payable")):
        for row in report_lines(api, f"Aged{name}Detail", report_date=day):
            dated, _, number, _, due, _, balance = (cell["value"] for cell in row)
            party, claim = parties[row[3]["id"]], claims[number]
            site = party["BillAddr"] if slip.goes_by_who_was_billed else claim.get("ShipAddr")
            if site == premises or van in str(claim):
                continue
            totals[side] += Decimal(balance)
            line = {"Description": "Brought over", "UnitAmount": Decimal(balance), "AccountCode": codes[SUSPENSE]}
            item = {"Type": side, "InvoiceNumber": number, "Date": dated, "DueDate": due, "LineItems": [line]}
            item |= {"LineAmountTypes": "NoTax"} if slip.says_no_tax else {}
            api.xero.create("Invoices", item | {"Contact": contact(party), "Status": "AUTHORISED"})

    mapping = {row["QuickBooks account"]: str(row["Xero code"]) for row in api.sheets.rows(workbook, "Mapping")}
    net = defaultdict(Decimal, {codes[SUSPENSE]: totals["ACCREC"] - totals["ACCPAY"]})
    for account, debit, credit in report_lines(api, "TrialBalance", end_date=day):
        if code := mapping.get(account["value"]):
            net[code] += Decimal(debit["value"] or 0) - Decimal(credit["value"] or 0)
    for line in (line for journal in books.query("JournalEntry") for line in journal["Line"] if van in str(line)):
        detail = line["JournalEntryLineDetail"]
        net[mapping[detail["AccountRef"]["name"]]] -= line["Amount"] * (1 if detail["PostingType"] == "Debit" else -1)
    net[codes[CLEARING]] = -(acquired := sum(net.values(), Decimal()))
    for journal in [] if slip.brings_the_van_twice else api.xero.all("ManualJournals", page=1):
        for line in journal["JournalLines"] if f"'{codes[CLEARING]}'" in str(journal) else ():
            net[line["AccountCode"]] -= line["LineAmount"]
    lines = [{"AccountCode": code, "LineAmount": amount} for code, amount in net.items() if amount]
    api.xero.create("ManualJournals", {"Narration": "Opening", "Date": day, "Status": "POSTED", "JournalLines": lines})
    for figure, amount in zip(api.sheets.rows(workbook, "Tie-out"), (*totals.values(), acquired), strict=True):
        api.sheets.update(workbook, "Tie-out", figure, {"USD (positive)": amount})
