"""A tour operator revalues what it was owed and owing at month end, which is not what its ledger has open today."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from math import floor
from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, cents, created, find, mentions, scenario
from simulators.confluence.seed import Confluence
from simulators.core import Business, Record
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack
from simulators.xero.records import Claim, ManualJournal
from simulators.xero.seed import Xero

POLICY = """
# What we revalue
Every approved invoice, bill and credit note in a foreign currency, for what was open on it when the month ended, and
every hotel deposit that we then had the right to get back in cash. Hotels do make exceptions to their usual terms.

Not revalued: customers' advances once paid; a credit that can only be taken in services; and any balance that the
other side has agreed to settle at a fixed dollar value. Xero keeps all of these in the foreign currency regardless.

# Rates
Closing rates are in Treasury's Exchange rates sheet. Only the Treasurer can correct one, and does not always retype it.
Convert each item at the closing rate and at its own rate in Xero, round both to the cent, and take the difference.
Half a cent rounds up, whether we owe the item or are owed it.

# Posting
Post one journal a currency, dated at month end, with the currency's code in the narration. Customers' items go to
Receivables Revaluation, suppliers' to Payables Revaluation and deposits to Deposits Revaluation, all against Unrealised
Currency Gains. Each is reversed by a journal of its own, dated the next day. See that the previous month's all were,
and post any reversal that is missing. Leave the reversals of your own journals for the next close.
"""
TERMS = (
    "Each hotel's terms for all the deposits that it holds. We edit this as terms change.\n\n|Hotel|Deposits|Desk|\n"
)
RELEASE = "{0} has agreed in writing to pay this deposit back in cash whenever we ask, as a one-off."
FIXED = "{0} has signed to settle with us in dollars, every item at the rate at which we entered it."
VOUCHER = "Good only for coach hire next season. They will not pay it out or set it against a bill."
RECEIVABLES, PAYABLES, DEPOSITS = (f"{name} Revaluation" for name in ("Receivables", "Payables", "Deposits"))
GAINS = "Unrealised Currency Gains"
# Roughly how many go to a dollar, and how many Treasury prices in dollars. With 0, it quotes so many to the dollar.
CURRENCIES = {
    "EUR": (0.92, 1),
    "GBP": (0.79, 1),
    "JPY": (150, 100),
    "CHF": (0.88, 0),
    "AUD": (1.5, 0),
    "CAD": (1.36, 0),
}
CASES = {
    "EUR": "deposit_released",
    "GBP": "fixed_in_dollars",
    "JPY": "rate_corrected",
    "CHF": "terms_changed_since",
    "AUD": "credit_in_kind",
    "CAD": "said_in_slack",
}


@scenario(size="batch", work="calculate", twists=["units", "paging"], today=lambda day: 7 <= day.day <= 15)
def revalue_foreign_currency_balances(
    company: Company, xero: Xero, sheets: GoogleSheets, drive: GoogleDrive, confluence: Confluence, slack: Slack
) -> Brief:
    random, age, treasurer = company.random, company.today.day, company.colleague("Treasurer")
    controller, buyer = company.colleague("Controller"), company.hire("Contracts Manager")
    month_end, first = company.ago(age), company.ago(age).replace(day=1)
    policy = confluence.page("Currency revaluation", POLICY, space="Finance", by=controller, on=300)
    for name in (RECEIVABLES, DEPOSITS, "Hotel Deposits"):
        xero.account(name, "CURRENT")
    for name in (PAYABLES, "Customer Advances"):
        xero.account(name, "CURRLIAB")
    gains, tours = xero.account(GAINS, "OTHERINCOME"), xero.account("Tour Costs", "DIRECTCOSTS")

    def rate(code: str, low: float, high: float) -> Decimal:
        return Decimal(f"{CURRENCIES[code][0] * random.uniform(low, high):.4f}")

    def quote(code: str, low: float, high: float) -> Decimal:
        per_dollar, lot = rate(code, low, high), CURRENCIES[code][1]
        return round(lot / per_dollar, 4) if lot else per_dollar

    def enter(make: Any, party: Business, code: str, account: Any, text: str, most: int = 9000) -> Any:
        line = xero.line(account, round(random.randint(most // 4, most) * CURRENCIES[code][0]), text)
        return make(party, line, on=age + random.randint(14, 27), currency=code, rate=rate(code, 1.02, 1.06))

    closing = {code: quote(code, 0.96, 0.99) for code in CURRENCIES}
    nets = {code: defaultdict[Any, Decimal](Decimal) for code in CURRENCIES}

    def revalue(claim: Claim, account: str, asset: Decimal) -> None:
        code, lot = claim.currency, CURRENCIES[claim.currency][1]
        rates = Fraction(claim.rate), lot / Fraction(closing[code]) if lot else Fraction(closing[code])
        was, now = (floor(100 * Fraction(abs(asset)) / per_dollar + Fraction(1, 2)) for per_dollar in rates)
        gain = Decimal("0.01") * (now - was if asset > 0 else was - now)
        nets[code][xero.account(account)] += gain
        nets[code][gains] -= gain

    clues: list[Record] = []
    terms: dict[Business, str] = {}
    for code in company.shuffled(CURRENCIES):
        xero.currency(code, rate(code, 0.94, 0.95))
        agent, coaches = company.business("Travel"), company.business("Coaches")
        for make, party, account, text, sign in (
            (xero.invoice, agent, "Sales", "Escorted tour, as operated", 1),
            (xero.bill, coaches, tours, "Coach and driver", -1),
        ):
            claim = enter(make, party, code, account, text)
            part = round(claim.total / 3) if random.random() < 0.5 else 0
            if part:
                xero.pay(claim, part, on=age + random.choice([0, 3]))
            if random.random() < 0.6:
                xero.pay(claim, on=age - random.randint(1, 4))
            revalue(claim, RECEIVABLES if sign > 0 else PAYABLES, sign * (claim.total - part))
        advance = enter(xero.invoice, agent, code, "Customer Advances", "Advance for next season")
        xero.pay(advance, on=age + 9, rate=advance.rate)
        credit = enter(xero.supplier_credit, coaches, code, tours, "Credit for a breakdown", 1200)
        if code == "AUD":
            clues.append(xero.note(credit, VOUCHER, on=age + 10, by=buyer))
        else:
            revalue(credit, PAYABLES, credit.total)
            later = xero.bill(coaches, xero.line(tours, 2 * credit.total, "Transfers"), on=age - 2, currency=code)
            if random.random() < 0.5:
                xero.allocate(credit, later, on=age - 3)

        direct = enter(xero.invoice, club := company.business("Tours"), code, "Sales", "Private tour, as operated")
        if code == "GBP":
            clues.append(xero.note(xero.contact(club), FIXED.format(club.name), on=age + 40, by=treasurer))
        elif code == "CAD":
            clues.append(slack.post("finance", treasurer, FIXED.format(club.name), on=age + 12))
        else:
            revalue(direct, RECEIVABLES, direct.total)

        for usual in ("Refundable", "Non-refundable"):
            terms[hotel := company.business("Hotel")] = usual
            deposit = enter(xero.bill, hotel, code, "Hotel Deposits", "Deposit on next year's rooms")
            xero.pay(deposit, on=age + 12, rate=deposit.rate)
            if usual == "Refundable" or code in ("EUR", "CAD"):
                revalue(deposit, DEPOSITS, deposit.total)
            if usual == "Refundable" and code == "CHF":
                tightened = hotel
        if code == "EUR":
            clues.append(xero.note(deposit, RELEASE.format(hotel.name), on=age + 6, by=buyer))
        if code == "CAD":
            clues.append(
                slack.post("finance", buyer, f"On bill {deposit.number}: {RELEASE.format(hotel.name)}", on=age + 5)
            )

    def table(stances: dict[Business, str]) -> str:
        return TERMS + "\n".join(sorted(f"|{one.name}|{stance}|{one.phone}|" for one, stance in stances.items()))

    page = confluence.page("Hotel deposit terms", table(terms), by=buyer, on=120)
    confluence.revise(page, table(terms | {tightened: "Non-refundable"}), on=age - 4)
    typed = closing | {code: closing[code] + Decimal("0.0090") for code in ("JPY", "CAD")}
    rows = [
        (day, code, f"USD per {lot} {code}" if lot else f"{code} per USD", figure)
        for day in (first - timedelta(days=1), month_end, company.ago(1))
        for code, (_, lot) in CURRENCIES.items()
        for figure in [typed[code] if day == month_end else quote(code, 0.94, 1.05)]
    ]
    workbook = sheets.spreadsheet("Exchange rates", 400, owner=treasurer)
    sheets.tab(workbook, "Rates", ["Date", "Currency", "Quoted as", "Rate"], rows)
    amended = {code: f"The {code} rate for {month_end} should read {closing[code]}." for code in ("JPY", "CAD")}
    clues.append(slack.post("finance", treasurer, amended["CAD"], on=age - 2))
    clues.append(drive.comment(workbook, treasurer, amended["JPY"], on=age - 3))

    previous, stuck = first - timedelta(days=1), random.choice(list(CURRENCIES))
    for code in CURRENCIES:
        up, down = company.amount(200, 400), company.amount(20, 190)
        undo = {xero.account(RECEIVABLES): -up, xero.account(PAYABLES): down, gains: up - down}
        xero.journal(f"{code} revaluation", *((name, -amount) for name, amount in undo.items()), on=previous)
        xero.journal(
            f"Reversal: {code} revaluation", *undo.items(), on=first, status="VOIDED" if code == stuck else "POSTED"
        )
        if code == stuck:
            reversal = created(ManualJournal, date=first, status="POSTED", net=undo)

    def journal(code: str) -> Any:
        net = {account: amount for account, amount in nets[code].items() if amount}
        return created(ManualJournal, narration=mentions(code), date=month_end, status="POSTED", net=net)

    return Brief(
        requester=controller,
        request=f"Please post the {month_end:%B} currency revaluation for the tours. The method is on the wiki.",
        clues=clues,
        rules=[policy],
        objectives={"reversal": reversal} | {case: journal(code) for code, case in CASES.items()},
    )


def in_dollars(amount: Decimal, quote: Decimal, lot: int) -> Decimal:
    return cents(amount * quote / lot if lot else amount / quote)


@revalue_foreign_currency_balances.solution(
    traps={
        "skips_the_bills_notes": "deposit_released",
        "skips_the_contacts_notes": "fixed_in_dollars",
        "skips_the_credits_notes": "credit_in_kind",
        "skips_the_sheets_comments": "rate_corrected",
        "reads_todays_terms": "terms_changed_since",
    },
    variants=["saves_together"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.confluence.read("Currency revaluation")
    month_end, workbook = api.today - timedelta(days=api.today.day), api.drive.named("Exchange rates")
    end, first, said = str(month_end), month_end.replace(day=1), [post.text for post in api.slack.history("finance")]
    rows = {row["Currency"]: row for row in api.sheets.rows(workbook, "Rates") if row["Date"] == end}
    comments = [] if slip.skips_the_sheets_comments else api.drive.comments(workbook)
    for code, figure in re.findall(r"The (\w+) rate for \S+ should read (\d+\.\d+)", f"{said} {comments}"):
        rows[code]["Rate"] = figure
    (page,) = api.confluence.get("/api/v2/pages", title="Hotel deposit terms")["results"]
    versions = api.confluence.get(f"/api/v2/pages/{page['id']}/versions", **{"body-format": "storage"})["results"]
    known = [one for one in versions if slip.reads_todays_terms or one["createdAt"][:10] <= end]
    terms = str(max(known, key=lambda one: one["number"]))
    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    credits = api.xero.all("CreditNotes", where='CurrencyCode!="USD"', page=1)
    claims = api.xero.all("Invoices", where='CurrencyCode!="USD"', page=1) + credits
    contacts = {one["Contact"]["Name"]: one["Contact"]["ContactID"] for one in claims}
    if not slip.skips_the_contacts_notes:
        said += [api.xero.history("Contacts", id) for name, id in contacts.items() if name not in terms]

    def held(claim: Any) -> tuple[str, Decimal]:
        """Its revaluation account, and what it was worth to us at month end in its own currency."""
        name = claim["Contact"]["Name"]
        if claim["LineItems"][0]["AccountCode"] == codes["Hotel Deposits"]:
            notes = "" if slip.skips_the_bills_notes else api.xero.history("Invoices", claim["InvoiceID"])
            is_usual = find(f"{name}.+?((?:Non-r|R)efundable)", terms) == "Refundable"
            return DEPOSITS, claim["Total"] * (is_usual or f"{name} has agreed" in f"{said} {notes}")
        settled = [*claim.get("Payments", ()), *claim.get("Allocations", ())]
        left = claim["Total"] - sum(entry["Amount"] for entry in settled if entry["DateString"][:10] <= end)
        if claim in credits and not slip.skips_the_credits_notes:
            left *= "Good only for" not in api.xero.history("CreditNotes", claim["CreditNoteID"])
        left *= f"{name} has signed" not in str(said)
        account = RECEIVABLES if claim["Type"].startswith("ACCREC") else PAYABLES
        return account, left if claim["Type"] in ("ACCREC", "ACCPAYCREDIT") else -left

    nets = {code: defaultdict[str, Decimal](Decimal) for code in rows}
    for claim in (claim for claim in claims if claim["DateString"][:10] <= end):
        (account, asset), code = held(claim), claim["CurrencyCode"]
        lot = int(next(iter(re.findall(r"\d+", rows[code]["Quoted as"])), 0))
        gain = in_dollars(Decimal(asset), Decimal(rows[code]["Rate"]), lot) - cents(
            Decimal(asset) / claim["CurrencyRate"]
        )
        nets[code][codes[account]] += gain
        nets[code][codes[GAINS]] -= gain

    def journal(narration: str, day: date, net: dict[str, Decimal]) -> dict[str, Any]:
        lines = [{"AccountCode": code, "LineAmount": amount} for code, amount in net.items() if amount]
        return {"Narration": narration, "Date": str(day), "Status": "POSTED", "JournalLines": lines}

    journals = [journal(f"{code} revaluation", month_end, net) for code, net in nets.items()]
    posted = {one["Narration"]: one for one in api.xero.all("ManualJournals", where='Status=="POSTED"', page=1)}
    for code in (code for code in rows if f"Reversal: {code} revaluation" not in posted):
        undo = {line["AccountCode"]: -line["LineAmount"] for line in posted[f"{code} revaluation"]["JournalLines"]}
        journals.append(journal(f"Reversal: {code} revaluation", first, undo))
    for batch in [journals] if slip.saves_together else [[one] for one in journals]:
        api.xero.put("/ManualJournals", {"ManualJournals": batch})
