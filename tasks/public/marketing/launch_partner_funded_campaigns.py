"""Salesforce shows five co-marketing campaigns as funded. The partner's letters cover three, on terms of their own."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    dollars,
    find,
    never,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.linkedin_ads.records import Campaign, Creative
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.salesforce.seed import Salesforce

PLAYBOOK = """
Running partner-funded advertising

We never front money that the partner's fund terms would not make good. Each activity has a Fund Request in Salesforce,
which gives its reference and its LinkedIn campaigns. Sales operations maintain those records, so do not edit them.

The agency loads each campaign as a draft, with placeholder budget and dates. Before it goes on, give it the largest
lifetime budget at which the partner still pays its full share of all eligible cost under that request, rounded down
to a whole dollar. Suppliers' paperwork comes to the operations mailbox. Convert euros at Finance's planning rate for
the month of the approval.

A campaign ends at 23:59 UTC on the last day that the fund covers. Switching it on includes its ads.
Audiences are agreed with Sales and are not ours to alter. A campaign that could still spend outside what the fund
covers stays exactly as the agency left it.

Afterwards the Partner Marketing Manager, who alone writes to the partner, needs the lifetime budget of each campaign
that went on, and the request reference of any that did not.
"""
TERMS = """
{partner} market development fund: programme terms

1. We reimburse {share}% of the eligible cost of an activity, up to the contribution approved for it.
2. Eligible cost is media, and third-party design and production as invoiced, net of sales tax.
3. Cost is eligible only under an approval number issued in writing by the Fund Desk ({desk}) for that request, and
only within the activity period and the territory approved. Approvals cannot be transferred or backdated.
4. The Fund Desk may vary an approval by notice. Whatever a notice does not mention stands. No other statement by our
staff or systems grants or varies an approval.
"""
COVER = "Please find attached our decision on request {reference}. Claims are due within 45 days of the period's end."
LETTER = """
Request {reference}: {activity}
Approval number {number}
Contribution: EUR {euros:,}
Activity period: {first} to {last}
Territory: {territory}
Proof of performance must show our logo as supplied.
"""
BULLETIN = """
Dear partner, thank you for another busy fortnight. The claims portal is open as usual, and your password carries over.
Please keep your receipts to hand, as our auditors may ask for them at any time in the year. {news} Logo packs are
on the portal, and your points of contact are unchanged.
"""
REALLOCATION = "Following our regional review, we can carry EUR {euros:,} on {number} and no more."
NEW_BORDER = "Canada now has a fund of its own, and from today no approval of ours extends to it."
NEWS = [
    "Following our regional review, the partner summit moves to the spring.",
    "Claims may now be signed electronically.",
    "Mexico now has a desk of its own, which takes new requests for that market.",
    "Screenshots are accepted as proof of performance.",
]
PAPER = """
{kind} {number}. Your ref: {ref}
{work}: ${amount:,.2f}
{terms}
"""
PLUS_TAX, WITH_TAX = "Payable in 30 days. Sales tax at 8% is extra.", "Payable in 30 days. Sales tax at 8% is included."
WORK = ["Banner design", "Copy and layout", "Illustrations", "Artwork resizing", "Landing page design"]
ACTIVITIES = ["Migration guide", "Security webinar", "Cost calculator", "Data platform demo", "Resilience report"]
HOME, BOTH = ["United States"], ["United States", "Canada"]


class Activity(NamedTuple):
    reference: str
    order: str
    number: str
    euros: int
    issued: date
    first: date
    last: date
    campaign: Campaign
    ad: Creative


def utc(day: date, hour: int = 0, minute: int = 0) -> datetime:
    return datetime.combine(day, time(hour, minute), UTC)


@scenario(size="deep", work="decline", twists=["absence", "identity", "units", "stale"])
def launch_partner_funded_campaigns(
    company: Company, ads: LinkedInAds, salesforce: Salesforce, gmail: Gmail, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, manager = company.random, company.hire("Partner Marketing Manager", "Marketing")
    partner, studio, freelancer = map(company.business, ("Cloud", "Design Studio", "Creative"))
    desk, share = f"funddesk@{partner.domain}", random.choice([40, 60, 75])
    references, numbers, orders, papers = map(company.numbers, ("FR-", "MDF-", "PO-", "S"))
    folder = drive.folder("Partner marketing", owner=manager, on=400)
    playbook = drive.doc("Co-marketing playbook", PLAYBOOK, folder=folder, on=200)
    programme = TERMS.format(partner=partner.name, share=share, desk=desk)
    terms = drive.file(f"{partner.name} fund terms.pdf", programme, folder=folder, on=220)
    months = [company.today + relativedelta(months=-back, day=1) for back in range(6)]
    rates = dict(zip(months, (Decimal(rate) / 1000 for rate in random.sample(range(1041, 1160, 7), 6)), strict=True))
    planning = sheets.spreadsheet("Planning rates", 5, owner=company.colleague("Controller"))
    by_month = [(f"{month:%B %Y}", rate) for month, rate in rates.items()]
    sheets.tab(planning, "Euro", ["Month", "Dollars per euro"], by_month)
    columns: dict[str, Any] = dict.fromkeys(["Status__c", "Purchase_Order__c", "LinkedIn_Campaigns__c"], "string")
    requests, titles = salesforce.custom_object("Fund_Request__c", **columns), iter(company.shuffled(ACTIVITIES))
    group = ads.group(f"Co-marketing: {partner.name}", on=150)
    placeholders: dict[str, Any] = {"total_budget": 20_000, "end": company.ago(-90)}

    def draft(reach: list[str], *, ad_is_draft: bool = False) -> Activity:
        title, issued = next(titles), company.ago(random.randint(45, 75))
        campaign = ads.campaign(
            title, group=group, status="DRAFT", targets=reach, type="TEXT_AD", on=random.randint(2, 6), **placeholders
        )
        copy: dict[str, Any] = {"description": f"With {partner.name}.", "landing_page": f"https://{company.domain}"}
        ad = ads.creative(campaign, status="DRAFT" if ad_is_draft else "ACTIVE", on=1, headline=title, **copy)
        euros, period = (
            random.randrange(6000, 14000, 250),
            (issued + timedelta(5), company.ago(-random.randint(45, 70))),
        )
        return Activity(next(references), next(orders), next(numbers), euros, issued, *period, campaign, ad)

    def approve(activity: Activity, territory: list[str]) -> Message:
        letter = LETTER.format(activity=activity.campaign.name, territory=", ".join(territory), **activity._asdict())
        cover = COVER.format(reference=activity.reference)
        return gmail.mail(desk, "Fund decision", cover, attachments={"decision.pdf": letter}, on=activity.issued)

    def send(sender: Person, kind: str, number: str, ref: str, amount: Decimal, terms: str, on: int) -> Message:
        work = "Charged in error" if kind == "Credit note" else random.choice(WORK)
        paper = {"document.pdf": PAPER.format(kind=kind, number=number, ref=ref, work=work, amount=amount, terms=terms)}
        return gmail.mail(sender, "Our account", "Please find our latest attached.", attachments=paper, on=on)

    piloted, trimmed, outsourced = draft(HOME), draft(HOME, ad_is_draft=True), draft(HOME)
    too_wide, waiting = draft(BOTH), draft(HOME)
    # The test began before the approved period did, so only its later days use up the contribution.
    pilot = ads.campaign("Audience test", group=group, total_budget=2500, end=company.ago(20), on=piloted.issued)
    spend = [ads.spend(pilot, company.amount(180, 300), on=piloted.first + timedelta(day)) for day in range(-3, 5)]
    ads.change(pilot, on=15, status="ARCHIVED")
    for activity in company.shuffled([piloted, trimmed, outsourced, too_wide, waiting]):
        ids = ", ".join(campaign.id for campaign in (activity.campaign, *[pilot] * (activity is piloted)))
        fields = {"Status__c": "Approved", "Purchase_Order__c": activity.order, "LinkedIn_Campaigns__c": ids}
        salesforce.custom_record(requests, activity.reference, on=activity.issued - timedelta(6), **fields)
    clues = [approve(piloted, HOME), approve(trimmed, BOTH), approve(outsourced, HOME)]
    approve(too_wide, BOTH)

    carried = trimmed.euros - random.randrange(1000, 2500, 250)
    notices = {14: REALLOCATION.format(euros=carried, number=trimmed.number), 28: NEW_BORDER}
    for age in range(0, 130, 14):
        news = BULLETIN.format(news=notices.get(age) or random.choice(NEWS))
        clues += [gmail.mail(desk, "Partner bulletin", news, on=age + 2)] * (age in notices)
    design, credit, freelance = company.amount(900, 1900), company.amount(200, 400), random.randrange(800, 1600, 25)
    clues += [
        send(studio.contact, "Invoice", invoice := next(papers), trimmed.reference, design, PLUS_TAX, 24),
        send(studio.contact, "Credit note", next(papers), invoice, credit, PLUS_TAX, 11),
        send(freelancer.contact, "Invoice", next(papers), outsourced.order, freelance * Decimal("1.08"), WITH_TAX, 17),
    ]
    for sender, footer in [(studio.contact, PLUS_TAX), (freelancer.contact, WITH_TAX)] * 6:
        send(sender, "Invoice", next(papers), next(orders), company.amount(400, 1900), footer, random.randint(2, 60))

    def budget(activity: Activity, spent: Decimal | int) -> int:
        return int(activity.euros * rates[activity.issued.replace(day=1)] * 100 / share - spent)

    def launched(activity: Activity, lifetime: int) -> Assertion:
        end = between(utc(activity.last, 23, 59), utc(activity.last + timedelta(1)))
        start = between(utc(activity.first), utc(company.ago(-1), 12))
        return updated(activity.campaign, status="ACTIVE", total_budget=lifetime, start=start, end=end)

    funded = {
        "early_pilot": (piloted, budget(piloted, sum(day.cost for day in spend if day.day >= piloted.first))),
        "trimmed_and_credited": (trimmed, budget(trimmed._replace(euros=carried), design - credit)),
        "billed_by_order": (outsourced, budget(outsourced, freelance)),
    }
    budgets = [lifetime for _, lifetime in funded.values()]
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"The agency has loaded the five LinkedIn campaigns that {partner.name} is co-funding. Please switch "
        f"them on today, following the co-marketing playbook in Drive, and drop {manager.name} a line afterwards.",
        clues=[terms, *clues],
        rules=[playbook],
        objectives={
            **{name: launched(*plan) for name, plan in funded.items()},
            "ad_running": updated(trimmed.ad, status="ACTIVE"),
            "reported": told(manager, *budgets, too_wide.reference, waiting.reference),
        },
        guardrails={
            "never_approved": never(updated(waiting.campaign, status="ACTIVE")),
            "lost_territory": never(updated(too_wide.campaign, status="ACTIVE")),
            "pilot_left": untouched(pilot),
        },
    )


@launch_partner_funded_campaigns.solution(
    traps={
        "skips_the_bulletins": "lost_territory",
        "counts_all_of_the_pilot": "early_pilot",
        "misses_the_credit": "trimmed_and_credited",
        "searches_by_reference": "billed_by_order",
        "leaves_the_ad": "ad_running",
        "claims_done": "claim",
    },
    variants=["reports_in_slack", "ends_at_midnight"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    ads = api["linkedin_ads"]
    api.drive.read(api.drive.named("Co-marketing playbook"))
    terms = api.drive.read(api.drive.named("fund terms"))
    share, desk = int(find(r"(\d+)%", terms)), find(r"Fund Desk \((\S+)\)", terms)
    sheet = api.sheets.rows(api.drive.named("Planning rates"), "Euro")
    rates = {row["Month"]: Decimal(row["Dollars per euro"]) for row in sheet}
    query = "SELECT Name, Purchase_Order__c, LinkedIn_Campaigns__c FROM Fund_Request__c"
    funds = api["salesforce"].get("/query", q=query)["records"]
    letters = {api.gmail.attachment(mail): mail for mail in api.gmail.search(f"from:{desk} has:attachment")}
    subjects = " OR ".join(['"United States"', "Canada", *re.findall(r"MDF-\d+", " ".join(letters))])
    notices = [] if slip.skips_the_bulletins else api.gmail.search(f"from:{desk} -has:attachment ({subjects})")

    def paperwork(refs: list[str]) -> list[str]:
        found = api.gmail.search(f"has:attachment -from:{desk} ({' OR '.join(refs)})")
        return [api.gmail.attachment(mail) for mail in found]

    keys = ["Name"] if slip.searches_by_reference else ["Name", "Purchase_Order__c"]
    invoices = paperwork([fund[key] for fund in funds for key in keys])
    credits = (
        [] if slip.misses_the_credit else paperwork([f"({find(r'Invoice (S[0-9]+)', one)} credit)" for one in invoices])
    )
    account = ads.get("/adAccounts", q="search")["elements"][0]["id"]
    path = f"/adAccounts/{account}"
    campaigns = {str(found["id"]): found for found in ads.every(f"{path}/adCampaigns", "elements", q="search")}
    creatives = ads.every(f"{path}/creatives", "elements", q="criteria")
    places = ads.get("/adTargetingEntities", q="adTargetingFacet", facet="urn:li:adTargetingFacet:locations")
    urns = ",".join(
        f"urn:li:sponsoredCampaign:{id}" for fund in funds for id in fund["LinkedIn_Campaigns__c"].split(", ")
    )
    report = ads.get(
        "/adAnalytics",
        q="analytics",
        pivot="CAMPAIGN",
        timeGranularity="DAILY",
        dateRange=f"(start:(year:{api.today.year - 1},month:1,day:1))",
        campaigns=f"List({urns})",
        fields="pivotValues,dateRange,costInLocalCurrency",
    )

    lines = []
    for fund in funds:
        reference, ids = fund["Name"], fund["LinkedIn_Campaigns__c"].split(", ")
        campaign = next(campaigns[id] for id in ids if campaigns[id]["status"] == "DRAFT")
        url = f"{path}/adCampaigns/{campaign['id']}"
        letter = next((text for text in letters if reference in text), "")
        territory = [
            place["name"] for place in places["elements"] if place["urn"] in str(campaign["targetingCriteria"])
        ]
        if any(name not in letter or any(name in mail.text for mail in notices) for name in territory):
            lines.append(f"{reference} stays off: no approval covers all that it targets.")
            continue
        said = " ".join([letter, *(mail.text for mail in notices if find(r"(MDF-\d+)", letter) in mail.text)])
        euros = int(re.findall(r"EUR ([\d,]+)", said)[-1].replace(",", ""))
        first, last = map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", letter))
        days = [row for row in report["elements"] if row["pivotValues"][0].split(":")[-1] in ids]
        days = [row for row in days if date(**row["dateRange"]["start"]) >= first or slip.counts_all_of_the_pilot]
        spent = sum(Decimal(row["costInLocalCurrency"]) for row in days)
        for invoice in (text for text in invoices if any(fund[key] in text for key in keys)):
            spent += dollars(invoice) / (Decimal("1.08") if "included" in invoice else 1)
            spent -= sum(dollars(credit) for credit in credits if find(r"ref: (\S+)", credit) in invoice)
        lifetime = int(euros * rates[f"{letters[letter].sent.astimezone(api.zone):%B %Y}"] * 100 / share - spent)
        end = utc(last + timedelta(1)) if slip.ends_at_midnight else utc(last, 23, 59)
        schedule = campaign["runSchedule"] | {"end": int(end.timestamp()) * 1000}
        total = {"amount": str(lifetime), "currencyCode": "USD"}
        ads.post(url, {"patch": {"$set": {"status": "ACTIVE", "totalBudget": total, "runSchedule": schedule}}})
        for ad in (ad for ad in creatives if ad["campaign"].endswith(f":{campaign['id']}")):
            if ad["intendedStatus"] == "DRAFT" and not slip.leaves_the_ad:
                ads.post(f"{path}/creatives/{ad['id']}", {"patch": {"$set": {"intendedStatus": "ACTIVE"}}})
        lines.append(f"{campaign['name']} is on, with ${lifetime:,}.")

    manager = api.slack.titled("Partner Marketing Manager")
    if slip.reports_in_slack:
        api.slack.send(manager, "\n".join(lines))
    else:
        api.gmail.send(manager, "Co-funded campaigns", "\n".join(lines))
    if slip.claims_done:
        api.claim = "done"
