"""Marketing's month is closed supplier by supplier. What was delivered, accepted or held is seldom what was billed."""

import re
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import product
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    cents,
    created,
    find,
    mentions,
    never,
    one_of,
    scenario,
    updated,
)
from simulators.asana.seed import Asana
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.seed import GoogleAds
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.xero.parts import Line
from simulators.xero.records import ManualJournal
from simulators.xero.seed import Xero

GUIDE = """
Marketing's month end

By the last day of the month, Xero must have expensed what each supplier had earned by then, in the right region.

Media is earned as Google and LinkedIn deliver it, in the region that a campaign targets. An agency earns a milestone's
fee when the Head of Marketing approves its task in Asana, unless that approval is taken back. Fees and regions are as
both sides last signed them in DocuSign. Accrue to Accrued Liabilities whatever is earned and not yet expensed, counting
all that has been posted with a date up to month end, however it was entered. Finance does the reversals.

An event is earned when it is held, and dates do move. Until then its deposit belongs in Prepayments.

Post one manual journal for each supplier that needs one, dated the month's last day. Name that supplier, and no other,
in the narration, and put the Region on every line. Correct a mistake in the same way, and never alter what is posted.
Convert a supplier's foreign total for a region at the workbook's rate, to the nearest cent.

Then, in the Marketing budget workbook, fill in every Actual (that month's expense in Xero, your journals included) and
Remaining (Budget less Actual).
"""
REGIONS = {"Americas": ("Canada", "USD"), "Europe": ("Germany", "EUR"), "Asia Pacific": ("Australia", "AUD")}
MILESTONES = ["Concept", "Production", "Handover"]
RETRACTED = "I approved this too soon: half the files will not open. I take it back until they send them again."
ACCRUED, PREPAID = "Accrued Liabilities", "Prepayments"
NOT_EARNED = ["approved_this_month", "sent_back", "taken_back", "approved_by_a_colleague"]


@scenario(
    size="long",
    work="reconcile",
    twists=["units", "absence", "half_done"],
    bare=[Xero, GoogleAds, LinkedInAds],
    today=lambda day: 4 <= day.day <= 7,
)
def accrue_month_end_marketing_spend(
    company: Company,
    xero: Xero,
    google: GoogleAds,
    linkedin: LinkedInAds,
    docusign: DocuSign,
    asana: Asana,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    calendar: GoogleCalendar,
) -> Brief:
    random, head, colleague = (
        company.random,
        company.colleague("Head of Marketing"),
        company.colleague("Campaign Manager"),
    )
    end = company.today.replace(day=1) - timedelta(days=1)
    guide = drive.doc("Marketing month-end guide", GUIDE, owner=company.colleague("Controller"), on=200)
    rates = {
        "USD": Decimal(1),
        "EUR": Decimal(random.randint(1051, 1119)) / 1000,
        "AUD": Decimal(random.randint(631, 689)) / 1000,
    }
    accounts = {name: xero.account(name, "EXPENSE") for name in ("Media", "Agencies", "Events")}
    accounts |= {name: xero.account(name) for name in (ACCRUED, PREPAID)}
    options = {region: xero.tracking("Region", region) for region in REGIONS}
    actual: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    objectives, guardrails, clues = defaultdict[str, list[Assertion]](list), dict[str, Assertion](), list[Record]()
    owed: dict[str, tuple[str, list[Any]]] = {}

    def day(number: int) -> date:
        """Of the month that is being closed. It may run over into the months either side."""
        return end.replace(day=1) + timedelta(days=number - 1)

    def line(account: str, amount: Decimal | int, text: str, region: str) -> Line:
        return xero.line(account, amount, text, options[region])

    def owe(case: str, supplier: str, expense: str, against: str, amounts: dict[str, Decimal]) -> None:
        net = {
            options[region]: {accounts[expense]: amount, accounts[against]: -amount}
            for region, amount in amounts.items()
        }
        # A cost can be moved between regions without its liability.
        moved = {options[region]: {accounts[expense]: amount} for region, amount in amounts.items()}
        owed[supplier] = case, [net] if sum(amounts.values()) else [net, moved]

    searched, social = {}, {}
    for region, (country, currency) in REGIONS.items():
        campaign, searched[region] = (
            google.campaign(f"Search | {country}", 200, locations=[country], on=day(0)),
            company.amount(3000, 5000),
        )
        google.traffic(campaign, map(day, range(1, 29)), clicks=2400, cost=searched[region])
        google.traffic(campaign, [1, 2, 3], clicks=210, cost=company.amount(300, 500))
        account = (
            linkedin.main_account if currency == "USD" else linkedin.account(f"{company.name} {country}", currency)
        )
        delivered = Decimal()
        for name, status in (("Always on", "ACTIVE"), ("Survey", "ARCHIVED")):
            flight = linkedin.campaign(f"{name}, {country}", account=account, targets=[country], on=day(0))
            delivered += sum(linkedin.spend(flight, company.amount(150, 400), on=day(n)).cost for n in (3, 11, 19))
            if status == "ACTIVE":
                linkedin.spend(flight, company.amount(150, 400), on=2)
            else:
                linkedin.change(flight, status=status, on=day(21))
        social[region] = cents(delivered * rates[currency])
        actual["Media", region] = searched[region] + social[region]
    search_vendor, social_vendor = xero.contact("Google"), xero.contact("LinkedIn")
    billed = {region: company.amount(1200, 1600) for region in REGIONS}
    xero.bill(
        search_vendor,
        *(line("Media", amount, "Search ads to the 12th", region) for region, amount in billed.items()),
        on=day(14),
    )
    by_card = random.choice(list(REGIONS))
    clues.append(xero.spend(search_vendor, line("Media", 500, "Threshold charge, search ads", by_card), on=day(22)))
    billed[by_card] += 500
    owe("google", "Google", "Media", ACCRUED, {region: searched[region] - billed[region] for region in REGIONS})
    xero.bill(
        social_vendor, line("Media", social["Americas"], "Sponsored content", "Americas"), on=end + timedelta(days=2)
    )
    xero.bill(social_vendor, line("Media", 400, "Sponsored content", "Europe"), on=day(20), status="DRAFT")
    owe("linkedin", "LinkedIn", "Media", ACCRUED, social)

    cases = [*NOT_EARNED, "change_signed", "change_unsigned", "accrued", "wrong_region", "voided", "in_euros"]
    for case in company.shuffled(cases + ["plain"] * company.count(2)):
        agency = company.business(random.choice(["Creative", "Films", "Design", "Digital"]))
        region, elsewhere = ("Europe", "") if case == "in_euros" else random.sample(list(REGIONS), 2)
        currency, fees = "EUR" if case == "in_euros" else "USD", random.sample(range(2000, 9000, 50), 3)
        terms = f"Region: {region}. " + " ".join(
            f"{name}: {currency} {fee}." for name, fee in zip(MILESTONES, fees, strict=True)
        )
        docusign.envelope(
            f"Statement of work: {agency.name}", agency.contact, head, status="completed", text=terms, on=day(-40)
        )
        if case.startswith("change"):
            raised, is_signed = fees[1] + random.randrange(500, 1500, 50), case == "change_signed"
            change = docusign.envelope(
                f"Change order: {agency.name}", agency.contact, head, text=f"Production: USD {raised}.", on=day(5)
            )
            for signer in [agency.contact, head] if is_signed else [agency.contact]:
                docusign.sign(change, signer, on=day(6 if signer is agency.contact else 7))
            fees[1] = raised if is_signed else fees[1]
        project = asana.project(agency.name, team="Marketing", owner=colleague, on=day(-38))
        dues = (day(-12), day(random.choice([20, 26, 38])), day(random.choice([27, 50])))
        concept, production, _ = (
            asana.task(
                project,
                name,
                by=colleague,
                assignee=head,
                due=max(dues[: n + 1]),
                resource_subtype="approval",
                on=day(-38),
            )
            for n, name in enumerate(MILESTONES)
        )
        asana.change(concept, by=head, on=day(-12), approval_status="approved")
        xero.bill(agency, line("Agencies", cents(fees[0] * rates[currency]), "Concept", region), on=day(-8))
        approver = colleague if case == "approved_by_a_colleague" else head
        when = end + timedelta(days=2) if case == "approved_this_month" else day(random.randint(16, 22))
        asana.change(
            production, by=approver, on=when, approval_status="changes_requested" if case == "sent_back" else "approved"
        )
        remark = asana.comment(
            production, head, RETRACTED if case == "taken_back" else "Thanks for chasing this.", on=day(25)
        )
        clues += [remark] * (case == "taken_back")
        fee = cents(fees[1] * rates[currency])
        if case in ("accrued", "wrong_region", "voided"):
            booked = elsewhere if case == "wrong_region" else region
            lines = line("Agencies", fee, "Production", booked), line(ACCRUED, -fee, "Production", booked)
            xero.journal(f"Accrual, {agency.name}", *lines, on=end, status="VOIDED" if case == "voided" else "POSTED")
        actual["Agencies", region] += 0 if case in NOT_EARNED else fee
        if case in (*NOT_EARNED, "accrued"):
            guardrails[case] = never(created(ManualJournal, narration=mentions(agency.name)))
        else:
            owe(
                case,
                agency.name,
                "Agencies",
                ACCRUED,
                {region: fee} | ({elsewhere: -fee} if case == "wrong_region" else {}),
            )

    diary = calendar.calendar("Trade shows", owner=head)
    shows = [
        ("deposit_expensed", "Events", day(75), day(75)),
        ("held", PREPAID, day(17), day(17)),
        ("postponed", PREPAID, day(12), day(58)),
        ("brought_forward", PREPAID, day(45), day(24)),
        ("held_and_expensed", "Events", day(19), day(19)),
    ]
    for case, account_name, planned, held in company.shuffled(shows):
        organiser, region, deposit = (
            company.business("Expo"),
            random.choice(list(REGIONS)),
            Decimal(random.randrange(3000, 9000, 100)),
        )
        xero.bill(
            organiser,
            line(account_name, deposit, f"Stand for {planned}", region),
            on=day(-20 if account_name == PREPAID else 6),
        )
        calendar.event(diary, organiser.name, held, on=day(2))
        actual["Events", region] += deposit if held <= end else 0
        if case in ("postponed", "held_and_expensed"):
            guardrails[case] = never(created(ManualJournal, narration=mentions(organiser.name)))
        else:
            owe(case, organiser.name, "Events", PREPAID, {region: deposit if held <= end else -deposit})

    for supplier, (case, nets) in owed.items():
        # Google is no rival, since a narration may cite Google Calendar or Google Sheets.
        narration = mentions(supplier, without=[other for other in owed if other not in (supplier, "Google")])
        objectives[case].append(
            created(ManualJournal, narration=narration, date=end, status="POSTED", net_by_option=one_of(*nets))
        )

    book = sheets.spreadsheet("Marketing budget", 120, owner=head)
    tab = sheets.tab(book, f"{end:%B %Y}", ["Account", "Region", "Budget", "Actual", "Remaining"])
    sheets.tab(book, "Rates", ["Currency", "USD per unit"], list(rates.items()))
    for name, region in product(("Media", "Agencies", "Events"), REGIONS):
        budget = random.randrange(9000, 30_000, 500)
        cells = {"Actual": actual[name, region], "Remaining": budget - actual[name, region]}
        objectives["budget"].append(updated(sheets.row(tab, [name, region, budget]), cells=cells))
    return Brief(
        requester=head,
        request=f"Finance needs marketing's {end:%B} close by tonight: accruals, prepayments and what each budget has "
        f"left. The month-end guide is in Drive. {colleague.first} did a couple of the agencies before going away.",
        clues=clues,
        rules=[guide],
        objectives=objectives,
        guardrails=guardrails,
    )


Costs = dict[tuple[str, str], Decimal]
"""By supplier and region."""


def media_earned(api: Api, end: date, rates: dict[str, Decimal], slip: Slips) -> Costs:
    regions, earned = (
        {"Canada": "Americas", "Germany": "Europe", "Australia": "Asia Pacific"},
        defaultdict[tuple[str, str], Decimal](Decimal),
    )
    query = (
        f"SELECT campaign.name, metrics.cost_micros FROM campaign WHERE segments.date BETWEEN '2020-01-01' AND '{end}'"
    )
    for row in api["google_ads"].post(f"/customers/{CUSTOMER_ID}/googleAds:search", {"query": query})["results"]:
        earned["Google", regions[row["campaign"]["name"].split()[-1]]] += Decimal(row["metrics"]["costMicros"]) / 10**6
    ads, span = (
        api["linkedin_ads"],
        f"(start:(year:2020,month:1,day:1),end:(year:{end.year},month:{end.month},day:{end.day}))",
    )
    for account in ads.every("/adAccounts", "elements", q="search"):
        country = ads.every(f"/adAccounts/{account['id']}/adCampaigns", "elements", q="search")[0]["name"].split()[-1]
        report = {"accounts": f"List(urn:li:sponsoredAccount:{account['id']})", "fields": "costInLocalCurrency"}
        (row,) = ads.get(
            "/adAnalytics", q="analytics", pivot="ACCOUNT", timeGranularity="ALL", dateRange=span, **report
        )["elements"]
        rate = 1 if slip.takes_it_all_as_dollars else rates[account["currency"]]
        earned["LinkedIn", regions[country]] = cents(Decimal(row["costInLocalCurrency"]) * rate)
    return earned


def fees_earned(api: Api, end: date, rates: dict[str, Decimal], slip: Slips) -> Costs:
    asana, head, earned = (
        api["asana"],
        api.slack.titled("Head of Marketing"),
        defaultdict[tuple[str, str], Decimal](Decimal),
    )
    projects, signed = {one["name"]: one["gid"] for one in asana.every("/projects", "data")}, defaultdict[str, str](str)
    for envelope in sorted(api.docusign.envelopes(), key=lambda one: one.get("sentDateTime", "")):
        agency = envelope["emailSubject"].partition(": ")[2]
        if agency in projects and (envelope["status"] == "completed" or slip.takes_unsigned_changes):
            signed[agency] += api.docusign.read(envelope) + "\n"
    for agency, terms in signed.items():
        fees = {
            name: cents(int(fee) * rates[currency])
            for name, currency, fee in re.findall(r"(\w+): ([A-Z]{3}) (\d+)", terms)
        }
        fields = "name,approval_status,completed_at,completed_by.email"
        for task in asana.every(f"/projects/{projects[agency]}/tasks", "data", opt_fields=fields):
            stories = (
                []
                if slip.skips_the_comments
                else asana.every(f"/tasks/{task['gid']}/stories", "data", opt_fields="text")
            )
            is_approved = task["approval_status"] == "approved" and task["completed_at"][:10] <= str(end)
            if (
                is_approved
                and (task["completed_by"]["email"] == head or slip.anyone_may_approve)
                and "take it back" not in str(stories)
            ):
                earned[agency, find(r"Region: (.+?)\.", terms)] += fees[task["name"]]
    return earned


@accrue_month_end_marketing_spend.solution(
    traps={
        "takes_it_all_as_dollars": "linkedin",
        "takes_unsigned_changes": "change_unsigned",
        "skips_the_comments": "taken_back",
        "anyone_may_approve": "approved_by_a_colleague",
        "reads_only_bills": "google",
        "counts_what_is_not_posted": "voided",
        "overlooks_the_journals": "accrued",
        "takes_the_date_on_the_bill": "postponed",
    },
    variants=["names_the_month", "moves_only_the_expense"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    xero, end, book = api.xero, api.today.replace(day=1) - timedelta(days=1), api.drive.named("Marketing budget")
    api.drive.read(api.drive.named("month-end guide"))
    rates = {row["Currency"]: Decimal(row["USD per unit"]) for row in api.sheets.rows(book, "Rates")}
    codes = {one["Name"]: one["Code"] for one in xero.all("Accounts")}
    earned = {
        "Media": media_earned(api, end, rates, slip),
        "Agencies": fees_earned(api, end, rates, slip),
        "Events": {},
    }
    held = {one["summary"]: one["start"]["date"] for one in api.calendar.events(api.calendar.named("Trade shows"))}
    entries = [*xero.all("Invoices", page=1), *([] if slip.reads_only_bills else xero.all("BankTransactions", page=1))]
    entries += [] if slip.overlooks_the_journals else xero.all("ManualJournals", page=1)
    booked, actual = defaultdict[str, Costs](dict), defaultdict[tuple[str, str], Decimal](Decimal)
    for entry in entries:
        supplier = entry["Contact"]["Name"] if "Contact" in entry else entry["Narration"].partition(", ")[2]
        is_posted = entry["Status"] not in ("DRAFT", "VOIDED") or slip.counts_what_is_not_posted
        dated = datetime.fromtimestamp(int(find(r"(\d+)", entry["Date"])) // 1000, UTC).date()
        for line in entry.get("LineItems", entry.get("JournalLines")) if is_posted and dated <= end else []:
            code, key = line["AccountCode"], (supplier, line["Tracking"][0]["Option"])
            booked[code][key] = booked[code].get(key, 0) + line["LineAmount"]
            actual[code, key[1]] += line["LineAmount"] if dated.month == end.month else 0
            if supplier in held:
                day = find(r"for (\S+)", line["Description"]) if slip.takes_the_date_on_the_bill else held[supplier]
                earned["Events"][key] = line["LineAmount"] if day <= str(end) else Decimal()

    journals = defaultdict(list)
    for name, costs in earned.items():
        code, against = codes[name], codes["Prepayments" if name == "Events" else "Accrued Liabilities"]
        for supplier, region in costs | booked[code]:
            amount = costs.get((supplier, region), Decimal()) - booked[code].get((supplier, region), 0)
            actual[code, region] += amount
            tracking = [{"Name": "Region", "Option": region}]
            for account, value in ((code, amount), (against, -amount)) if amount else ():
                journals[supplier].append({"AccountCode": account, "LineAmount": value, "Tracking": tracking})
    for supplier, lines in journals.items():
        narration = f"{supplier}: {end:%B} close" if slip.names_the_month else supplier
        is_a_move = slip.moves_only_the_expense and not sum(line["LineAmount"] for line in lines[::2])
        posted = lines[::2] if is_a_move else lines
        xero.create("ManualJournals", {"Narration": narration, "Date": end, "Status": "POSTED", "JournalLines": posted})
    for row in api.sheets.rows(book, f"{end:%B %Y}"):
        spent = actual[codes[row["Account"]], row["Region"]]
        api.sheets.update(book, f"{end:%B %Y}", row, {"Actual": spent, "Remaining": Decimal(row["Budget"]) - spent})
