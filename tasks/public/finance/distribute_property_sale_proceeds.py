"""An apartment building is sold. Whatever one partner is owed first comes out of what they all share last."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, cents, created, dollars, find, never, scenario
from simulators.airtable.records import Row
from simulators.airtable.seed import Airtable
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.google_drive.seed import GoogleDrive
from simulators.quickbooks.records import Purchase, Vendor
from simulators.quickbooks.seed import QuickBooks

AGREEMENT = """
Operating agreement. The Sponsor is {sponsor.name}, which signs by {sponsor.contact.name}.

7. On a sale, the net proceeds, less a reserve of ${reserve:,}, shall be paid in this order:
(a) what remains of any partner's loan, which bears no interest;
(b) a preferred return of 9% a year, simple, on each contribution, less any already paid. It runs for the actual days
from the contribution to the closing, counting one end only, over a year of 360;
(c) each partner's capital;
(d) of the rest, {share}% to the partners in proportion to capital, each to the nearest cent, and the balance to the
Sponsor.

8. A contribution is made on the day that we bank it, provided that it is honoured, or on the day that the partner pays
a cost for us.

9. An assignment takes effect only when the Sponsor has signed it. The assignee takes that share of the capital, and of
the unpaid preferred return from the beginning.

10. A side letter that the Sponsor has signed, electronically or in ink, prevails over this agreement.

11. A partner's money goes to the partner, or to whomever they have directed in writing.
"""
ROUTINE = """
Record one check in QuickBooks for each payee, dated today, from the account that holds the money. Split it between
Partner Loans, Preferred Return, Partner Capital and Profit Distributions. Add any payee whom QuickBooks lacks as a
vendor, under the name in the papers. Then add a row for each check to Distributions in Airtable. The Partners table
is the investor relations team's: it is often behind, but leave it to them.
"""
SIDE_LETTER = "Side letter. The preferred return of {name} shall be {rate}% a year, from the first contribution."
ASSIGNMENT = "{name} assigns half of their interest in the partnership to {assignee}."
DIRECTION = "Signed letter received today: all future distributions are to be paid to {name} instead."
ACCOUNTS = LOANS, PREFERRED, CAPITAL, PROFIT = [
    "Partner Loans",
    "Preferred Return",
    "Partner Capital",
    "Profit Distributions",
]
CASES = [
    "assignor",
    "directed_to_a_trust",
    "assigned_without_consent",
    "cheque_bounced",
    "paid_the_roofer",
    "side_letter",
    "paper_side_letter",
]
UNIT = 24_000  # So that every preferred return comes to whole dollars a day.


@scenario(size="deep", work="allocate", twists=["coupled", "identity"], bare=[QuickBooks])
def distribute_property_sale_proceeds(
    company: Company, books: QuickBooks, drive: GoogleDrive, airtable: Airtable, docusign: DocuSign
) -> Brief:
    random, controller, sponsor = company.random, company.colleague("Controller"), company.business("Realty")
    building, closing = company.business("Apartments").name, random.randint(3, 6)
    reserve, share = random.randrange(40_000, 90_000, 5000), random.choice([70, 75, 80])
    folder, counsel = drive.folder(building, owner=controller, on=890), company.colleague("General Counsel")
    text = AGREEMENT.format(sponsor=sponsor, reserve=reserve, share=share)
    clues: list[Record] = [drive.file("Operating agreement.pdf", text, folder=folder, on=880)]
    routine = drive.doc("Recording a distribution", ROUTINE, folder=folder, on=400)
    accounts = {name: books.account(name, "Long Term Liability" if name == LOANS else "Equity") for name in ACCOUNTS}
    bank, property_ = books.account("Sale Proceeds", "Bank"), books.account("Building", "Fixed Asset")
    roll = airtable.table("Investors", "Partners", {"Partner": "text", "Email": "email", "Ownership": "percent"})
    paid = airtable.table("Investors", "Distributions", {"Payee": "text", "Date": "date", "Amount": "currency"})
    partners = {case: company.person() for case in company.shuffled(CASES)}
    rates = defaultdict(lambda: Decimal(9), side_letter=Decimal("10.5"), paper_side_letter=Decimal(12))
    stakes = {case: UNIT * random.randint(4, 10) for case in partners}
    founded, called, owed, rows = random.randint(820, 860), random.randint(480, 520), {}, {}
    books.vendor(sponsor)

    for case, partner in partners.items():
        vendor, call, day = books.vendor(partner, on=880), UNIT * random.randint(1, 2), called - random.randint(0, 4)
        books.deposit(books.line(CAPITAL, stakes[case], "Subscription", vendor), on=founded)
        line = books.line(CAPITAL, call, "Capital call", vendor)
        if case == "cheque_bounced":
            books.deposit(line, on=day)
            books.expense(vendor, books.line(CAPITAL, call, "Item returned by the bank"), on=day - 4)
            day -= random.randint(40, 70)
        if case == "paid_the_roofer":
            books.journal("Roofer paid direct", (property_, call), line.but(amount=-call), on=day)
        else:
            books.deposit(line, on=day)
        interim = stakes[case] * 4 // 100
        books.expense(vendor, books.line(PREFERRED, interim), on=300)
        airtable.rows(paid, (partner.name, company.ago(300), interim), on=300)
        ownership = round(Decimal(stakes[case]) / sum(stakes.values()), 4)
        (rows[case],) = airtable.rows(roll, (partner.name, partner.email, ownership), on=founded)
        accrued = (stakes[case] * (founded - closing) + call * (day - closing)) * rates[case] / 36_000
        owed[case] = {PREFERRED: accrued - interim, CAPITAL: Decimal(stakes[case] + call)}

    lender, lent = books.vendor(partners["side_letter"]), random.randrange(50_000, 80_000, 1000)
    books.deposit(books.line(LOANS, lent, "Loan for the boiler", lender), on=250)
    books.expense(lender, books.line(LOANS, 15_000), on=120)
    owed["side_letter"][LOANS] = Decimal(lent - 15_000)
    payees = {case: partner.name for case, partner in partners.items()} | {"sponsor": sponsor.name}
    assignee, hopeful, trust = company.person(), company.person(), company.business("Family Trust")
    for case, taker in (("assignor", assignee), ("assigned_without_consent", hopeful)):
        consenting, copied = ([sponsor.contact], []) if case == "assignor" else ([], [sponsor.contact])
        text = ASSIGNMENT.format(name=payees[case], assignee=taker.name)
        details: dict[str, Any] = {"status": "completed", "text": text, "cc": copied, "on": random.randint(60, 200)}
        docusign.envelope("Assignment of interest", partners[case], taker, *consenting, **details)
    owed["assignor"] = {name: amount / 2 for name, amount in owed["assignor"].items()}
    owed["assignee"], payees["assignee"] = dict(owed["assignor"]), assignee.name
    letters = {case: SIDE_LETTER.format(name=payees[case], rate=rates[case]) for case in CASES[-2:]}
    signers = partners["side_letter"], sponsor.contact
    docusign.envelope("Side letter", *signers, status="completed", text=letters["side_letter"], on=870)
    legal = drive.shared_drive("Legal", counsel, on=890)
    scan = f"{letters['paper_side_letter']}\nSigned in ink for the Sponsor by {sponsor.contact.name}."
    clues.append(drive.file(f"{building} side letter.pdf", scan, folder=legal, on=868))
    relations = company.hire("Investor Relations Manager")
    clues.append(airtable.comment(rows["directed_to_a_trust"], relations, DIRECTION.format(name=trust.name), on=90))
    payees["directed_to_a_trust"] = trust.name

    profit, capital = company.amount(400_000, 700_000), sum(tiers[CAPITAL] for tiers in owed.values())
    proceeds = reserve + profit + sum(sum(tiers.values()) for tiers in owed.values())
    books.deposit(books.line(property_, proceeds, "Net proceeds, wired at closing"), bank=bank, on=closing)
    for tiers in owed.values():
        tiers[PROFIT] = cents(profit * share * tiers[CAPITAL] / capital / 100)
    owed["sponsor"] = {PROFIT: profit - sum(tiers[PROFIT] for tiers in owed.values())}
    added = {name: created(Vendor, name=name) for name in (assignee.name, trust.name)}
    objectives: dict[str, Any] = {"new_payees": list(added.values())}
    for case, tiers in owed.items():
        name, total = payees[case], sum(tiers.values())
        payee = added.get(name) or books.vendor(name)
        net = {accounts[tier]: amount for tier, amount in tiers.items()} | {bank: -total}
        objectives[case] = [
            created(Purchase, entity_id=payee, payment_type="Check", net=net, date=company.today),
            created(Row, fields={"Payee": name, "Date": company.today, "Amount": total}, table=paid),
        ]
    return Brief(
        requester=controller,
        request=f"The sale of {building} closed and funded on {company.ago(closing)}. Please run the waterfall and "
        "record everyone's distribution. The papers are in Drive and DocuSign, and the books in QuickBooks.",
        clues=clues,
        rules=[routine],
        objectives=objectives,
        guardrails={"no_consent": never(created(Vendor, name=hopeful.name))},
    )


def movements(api: Api, slip: Slips) -> list[tuple[str, str, date, Decimal]]:
    """Who, on which account, when and how much. Money that came to the partnership is positive."""
    found = []
    for kind in ("Deposit", "JournalEntry", "Purchase"):
        for form in [] if kind == "JournalEntry" and slip.skips_journals else api.quickbooks.query(kind):
            for line in form["Line"]:
                detail = line[line["DetailType"]]
                party = form.get("EntityRef") or detail.get("Entity", {})
                name, amount = party.get("EntityRef", party).get("name"), Decimal(line["Amount"])
                day, sign = date.fromisoformat(form["TxnDate"]), -1 if kind == "Purchase" else 1
                found.append((name, detail["AccountRef"]["name"], day, sign * amount))
    return found


@distribute_property_sale_proceeds.solution(
    traps={
        "skips_shared_drives": "paper_side_letter",
        "skips_the_comments": "directed_to_a_trust",
        "skips_journals": "paid_the_roofer",
        "takes_any_assignment": "no_consent",
        "counts_the_bounced_days": "cheque_bounced",
    },
    variants=["gives_a_memo"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    books, closing = api.quickbooks, date.fromisoformat(find(r"funded on (\S+)\.", request))
    folder = api.drive.find(f"name = '{find(r'sale of (.+?) closed', request)}'")[0]
    agreement = next(text for text in list(map(api.drive.read, api.drive.inside(folder))) if "Sponsor" in text)
    sponsor, signatory = find(r"Sponsor is (.+?),", agreement), find(r"signs by (.+?)\.", agreement)
    scans = api.drive.find("name contains 'side letter'", shared_drives=not slip.skips_shared_drives)
    envelopes = (one for one in api.docusign.envelopes() if re.match("Side|Assignment", one["emailSubject"]))
    papers = [*map(api.drive.read, scans), *(api.docusign.read(one, "combined") for one in envelopes)]
    binding = "\n".join(text for text in papers if signatory in text or slip.takes_any_assignment)
    rates = dict(re.findall(r"return of (.+?) shall be ([\d.]+)%", binding))

    moves, owed = movements(api, slip), defaultdict[str, dict[str, Decimal]](lambda: defaultdict(Decimal))
    for name, account, day, amount in (move for move in moves if move[1] in ACCOUNTS):
        owed[name][account] += amount
        if account == CAPITAL:
            if amount < 0 and not slip.counts_the_bounced_days:
                day = max(when for who, _, when, _ in moves if who == name and when < day)
            rate = Decimal(rates.get(name) or find(r"return of (\d+)%", agreement))
            owed[name][PREFERRED] += amount * rate * (closing - day).days / 36_000
    for name, assignee in re.findall(r"(?m)^(.+?) assigns half .+? to (.+?)\.", binding):
        owed[name] = {account: amount / 2 for account, amount in owed[name].items()}
        owed[assignee] = dict(owed[name])
    accounts = {account["Name"]: account for account in books.query("Account")}
    profit = accounts["Sale Proceeds"]["CurrentBalance"] - dollars(agreement, "reserve")
    profit -= sum(sum(tiers.values()) for tiers in owed.values())
    share, capital = int(find(r"rest, (\d+)%", agreement)), sum(tiers[CAPITAL] for tiers in owed.values())
    for tiers in owed.values():
        tiers[PROFIT] = cents(profit * share * tiers[CAPITAL] / capital / 100)
    owed[sponsor] = {PROFIT: profit - sum(tiers[PROFIT] for tiers in owed.values())}
    for row, comments in [] if slip.skips_the_comments else api.airtable.discussed("Investors", "Partners"):
        for payee in re.findall(r"paid to (.+?) instead", " ".join(comment["text"] for comment in comments)):
            owed[payee] = owed.pop(row["Partner"])

    vendors, rows = {vendor["DisplayName"]: vendor for vendor in books.query("Vendor")}, []
    for name, tiers in owed.items():
        vendor, kind = vendors.get(name) or books.save("Vendor", {"DisplayName": name}), "AccountBasedExpenseLineDetail"
        lines = [
            {"Amount": cents(amount), "DetailType": kind, kind: {"AccountRef": {"value": accounts[account]["Id"]}}}
            for account, amount in tiers.items()
        ]
        check = {"AccountRef": {"value": accounts["Sale Proceeds"]["Id"]}, "PaymentType": "Check", "Line": lines}
        check |= {"PrivateNote": "Distribution on sale"} if slip.gives_a_memo else {}
        books.save("Purchase", check | {"EntityRef": {"value": vendor["Id"], "type": "Vendor"}})
        rows.append({"fields": {"Payee": name, "Date": str(api.today), "Amount": float(sum(tiers.values()))}})
    api.airtable.post(api.airtable.path("Investors", "Distributions"), {"records": rows})
