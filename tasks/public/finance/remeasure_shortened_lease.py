"""A floor goes back to the landlord. The deed and the register give a tidy answer, on the wrong rent, term and rate."""

import re
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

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
    in_total,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.slack.seed import Slack
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

MEMO = """
When we give back part of a lease

Post this as of the day on which the change takes effect, rounding each step half up to the cent.

1. Start from the site's liability and right-of-use asset in Xero at the close of the day before. The register lags.
2. Write off the same share of each as the share of the floor area given up. The difference goes to Lease Gains.
3. So does any sum that has been charged or credited to us because of the surrender. Move it from where it was coded.
4. Remeasure the liability as the monthly rent times the annuity factor in the register's workbook, and take the change
to the asset. The rent is what we are now bound to pay under everything that both sides have signed, service charge
aside. The months run to the end of the lease, or to a break date if the board has decided to use it. The rate is the
Treasurer's latest for that many months.
5. Bring the site's row in the register up to date: area, rent, months, rate and the remeasured liability.
"""
LEASE = """
Lease of the head office, {area:,} sq ft on three floors, expiring on {expiry}. The rent is ${rent:,} a month in
arrears. The Tenant may instead end this lease on {early}, at no cost, by giving six months' notice.
"""
DEED = """
With effect from {day} the Tenant surrenders the top floor of the head office, being {area:,} sq ft. From then the
Tenant pays ${total:,} a month, of which ${service:,} is service charge. In all else the lease stands.
"""
CONCESSION = "As the Tenant no longer uses the {}, its head office rent is ${:,} a month less from {} onwards."
MINUTES = """
1. The accounts were received.
2. Premises. {}
3. The next meeting will be held at the depot.
"""
RESOLVED = "The board resolved to leave the head office at the first date that its lease allows. Notice will follow."
DEFERRED = "The board discussed leaving the depot early, and decided to stay."
REQUOTED = "The bank has repriced since my mail. For terms up to 36 months, use {}% from now on. Longer ones stand."
RATES = [Decimal(tenths) / 10 for tenths in range(60, 95, 5)]
COLUMNS = ["Site", "Area (sq ft)", "Monthly rent", "Months left", "Rate (%)", "Liability"]
LIABILITY, ASSET = "Lease Liability", "Right-of-Use Assets"


@scenario(size="deep", work="calculate", twists=["authority", "stale"], today=lambda day: day.day > 12, bare=[Xero])
def remeasure_shortened_lease(
    company: Company,
    xero: Xero,
    docusign: DocuSign,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    gmail: Gmail,
    slack: Slack,
    confluence: Confluence,
) -> Brief:
    random, cfo, treasurer = company.random, company.colleague("CFO"), company.colleague("Treasurer")
    landlord, agent, day = company.business("Estates"), company.business("Property"), company.today.replace(day=1)
    months, whole_term, (rate, mailed, longer) = random.choice([24, 36]), 60, sorted(random.sample(RATES, 3))
    area, given_up = random.randrange(18_000, 24_000, 100), random.randrange(5000, 7000, 100)
    old_rent, service, off = 2 * area, random.randrange(2100, 3400, 50), random.randrange(600, 1400, 50)
    rent, folder = 2 * (area - given_up) + random.randrange(500, 1500, 50), drive.folder("Leases", on=800)
    memo = drive.doc("Lease accounting memo", MEMO, folder=folder, owner=cfo, on=300)

    def signed(subject: str, text: str, before: int, status: Any = "completed") -> Record:
        return docusign.envelope(subject, landlord.contact, cfo, status=status, text=text, on=day - timedelta(before))

    expiry, early = (day + relativedelta(months=term, days=-1) for term in (whole_term, months))
    draft = DEED.format(day=day, area=given_up + 400, total=rent + service - 900, service=service)
    signed("Deed of surrender", draft, 30, "voided")
    signed("Letter on signage", CONCESSION.format("lobby sign", 300, day), 9, "declined")
    clues = [
        signed("Head office lease", LEASE.format(area=area, expiry=expiry, rent=old_rent, early=early), 730),
        signed("Deed of surrender", DEED.format(day=day, area=given_up, total=rent + service, service=service), 21),
        signed("Letter on the terrace", CONCESSION.format("roof terrace", off, day), 12),
    ]
    for days, item in ((160, DEFERRED), (random.randint(55, 80), RESOLVED), (250, "The depot roof has been repaired.")):
        minutes = confluence.page(f"Board minutes, {company.ago(days)}", MINUTES.format(item), space="Legal", on=days)
        clues += [minutes] * (item == RESOLVED)
    offer = f"Our borrowing rate is {mailed}% for terms up to 36 months, and {longer}% for longer ones."
    gmail.mail(treasurer, "Rates for lease accounting", offer, on=day - timedelta(25))
    channel = slack.channel("treasury", treasurer, joined=False)
    asked = slack.post(channel, cfo, "How did it go with the bank?", on=day - timedelta(6))
    clues.append(slack.reply(asked, treasurer, REQUOTED.format(rate)))
    slack.reply(asked, company.colleague("Senior Accountant"), f"I would have used {longer}% throughout, myself.")

    liability, asset = xero.account(LIABILITY, "TERMLIAB"), xero.account(ASSET, "FIXED")
    gains, interest = xero.account("Lease Gains", "OTHERINCOME"), xero.account("Lease Interest", "EXPENSE")
    owed, held, register, month_end = {}, {}, [], day - timedelta(1)
    for name, feet, monthly in (("Depot", 9000, 8100), ("Head office", area, old_rent)):
        site, owing = xero.tracking("Site", name), company.amount(monthly * 50, monthly * 51)
        carried, charge, wear = cents(owing * Decimal("0.93")), cents(owing / 200), cents(owing / 66)
        lines = xero.line(asset, carried, name, site), xero.line(liability, -owing, name, site)
        xero.journal("Leases brought forward", *lines, ("Retained Earnings", owing - carried), on=day - timedelta(35))
        lines = xero.line(asset, -wear, name, site), xero.line(liability, -charge, name, site)
        xero.journal("Monthly lease entry", *lines, ("Depreciation", wear), (interest, charge), on=month_end)
        xero.spend(landlord, xero.line(liability, monthly, "Rent", site), on=month_end)
        owed[name], held[name] = owing + charge - monthly, carried - wear
        register.append((name, feet, monthly, whole_term + 1, 6, owing))
    fee, rebate = company.amount(9000, 14_000), company.amount(2000, 5000)
    xero.bill(landlord, xero.line("Rent", fee, "Fee for accepting the surrender of the top floor"), on=day)
    xero.bill(agent, xero.line("Repairs and Maintenance", 840, "Annual lift inspection"), on=day)
    xero.supplier_credit(agent, xero.line("Repairs and Maintenance", 190, "Window cleaning billed twice"), on=9)
    allowance = xero.line("Repairs and Maintenance", rebate, "Landlord's payment for giving up the top floor early")
    clues.append(xero.supplier_credit(agent, allowance, on=day))

    def factor(term: int, percent: Decimal) -> Decimal:
        return round((1 - (1 + percent / 1200) ** -term) / (percent / 1200), 4)

    workbook = sheets.spreadsheet("Lease register", random.randint(50, 100), folder)
    depot, office = sheets.rows(sheets.tab(workbook, "Register", COLUMNS, register))
    factors = [(term, *(factor(term, percent) for percent in RATES)) for term in (12, 24, 36, 48, 60)]
    sheets.tab(workbook, "Annuity factors", ["Months", *(f"At {percent}%" for percent in RATES)], factors)
    released, written_off = (cents(figure["Head office"] * given_up / area) for figure in (owed, held))
    remeasured = cents((rent - off) * factor(months, rate))
    net = {
        liability: owed["Head office"] - remeasured,
        asset: remeasured - (owed["Head office"] - released) - written_off,
        gains: written_off - released + fee - rebate,
        xero.account("Rent"): -fee,
        xero.account("Repairs and Maintenance"): rebate,
    }
    figures = area - given_up, rent - off, months, one_of(rate, rate / 100), remeasured
    names = "area", "rent", "term", "rate", "liability"
    return Brief(
        requester=company.colleague("Controller"),
        request="We handed back the top floor at head office on the first of this month. Please book the lease "
        "modification by manual journal and update the register. The CFO's memo is with it in the Leases folder.",
        clues=clues,
        rules=[memo],
        objectives={
            "journal": created(ManualJournal, date=day, status="POSTED", net=in_total(net)),
            **{
                name: updated(office, cells={column: figure})
                for name, column, figure in zip(names, COLUMNS[1:], figures, strict=True)
            },
        },
        guardrails={"other_site": untouched(depot)},
    )


@remeasure_shortened_lease.solution(
    traps={
        "reads_only_the_deed": "rent",
        "skips_the_minutes": "term",
        "goes_by_the_mail": "rate",
        "skips_credit_notes": "journal",
        "skips_the_rent_paid": "journal",
    },
    variants=["writes_a_percentage"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("Lease accounting memo"))
    papers = {}
    for envelope in api.docusign.envelopes(status="completed"):
        if re.search("lease|Deed|Letter", envelope["emailSubject"]):
            papers[envelope["emailSubject"]] = api.docusign.read(envelope)
    lease, deed = papers["Head office lease"], papers["Deed of surrender"]
    area, given_up = (int(find(r"([\d,]+) sq ft", text).replace(",", "")) for text in (lease, deed))
    day, rent = date.fromisoformat(find(r"effect from (\S+)", deed)), dollars(deed) - dollars(deed, "of which")
    rent -= sum(dollars(text) for text in papers.values() if "a month less" in text and not slip.reads_only_the_deed)
    pages = api.confluence.every("/api/v2/pages", "results")
    minutes = [api.confluence.read(page["title"]) for page in pages if page["title"].startswith("Board minutes")]
    is_leaving = "resolved to leave the head office" in str(minutes) and not slip.skips_the_minutes
    last_day = date.fromisoformat(find(r"this lease on (\S+)," if is_leaving else r"expiring on (\S+)\.", lease))
    months = 12 * (last_day.year - day.year) + last_day.month - day.month + 1
    (mail,) = api.gmail.search("subject:Rates")
    short, long = re.findall(r"([\d.]+)%", mail.text)
    for post in [] if slip.goes_by_the_mail else api.slack.history("treasury"):
        short = find(r"([\d.]+)%", post.text) if post.author == mail.sender else short
    rate, workbook = short if months <= 36 else long, api.drive.named("Lease register")
    (factors,) = (row for row in api.sheets.rows(workbook, "Annuity factors") if int(row["Months"]) == months)
    remeasured = cents(rent * Decimal(factors[f"At {rate}%"]))

    codes = {account["Name"]: account.get("Code") for account in api.xero.all("Accounts")}
    balances, net = defaultdict[str, Decimal](Decimal), defaultdict[str, Decimal](Decimal)
    for journal in api.xero.get("/Journals")["Journals"]:
        for line in [] if slip.skips_the_rent_paid and journal["SourceType"] == "CASHPAID" else journal["JournalLines"]:
            balances[line["AccountName"]] += line["NetAmount"] * ("Head office" in str(line.get("TrackingCategories")))
    released, written_off = (cents(abs(balances[name]) * given_up / area) for name in (LIABILITY, ASSET))
    net[codes[LIABILITY]] = -balances[LIABILITY] - remeasured
    net[codes[ASSET]] = remeasured + balances[LIABILITY] + released - written_off
    for kind, sign in (("Invoices", -1), *[("CreditNotes", 1)] * (not slip.skips_credit_notes)):
        for line in (line for one in api.xero.all(kind, page=1) for line in one["LineItems"]):
            net[line["AccountCode"]] += sign * line["LineAmount"] * ("top floor" in line["Description"])
    net[codes["Lease Gains"]] = -sum(net.values(), Decimal())
    lines = [{"AccountCode": code, "LineAmount": amount} for code, amount in net.items() if amount]
    head = {"Narration": "Head office lease modification", "Date": str(day), "Status": "POSTED"}
    api.xero.create("ManualJournals", head | {"JournalLines": lines})
    (row,) = (row for row in api.sheets.rows(workbook, "Register") if row["Site"] == "Head office")
    figures = area - given_up, rent, months, rate + "%" * slip.writes_a_percentage, remeasured
    api.sheets.update(workbook, "Register", row, dict(zip(COLUMNS[1:], figures, strict=True)))
