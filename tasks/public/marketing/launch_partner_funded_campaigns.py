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
to a whole dollar. Suppliers' invoices come to the operations mailbox. Convert euros at Finance's planning rate for the
month in which the approval number was first issued.

A campaign ends at 23:59 UTC on the last day that the fund covers. If the first such day is still ahead, it is switched
on now with a start of 00:00 UTC that day; otherwise its start can stay. Switching a campaign on includes its ads.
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
RECEIPT = """
Thank you. Request {reference} for a contribution of EUR {euros:,} has passed our completeness checks and is accepted
into the programme queue under number {number}. Please quote this number in correspondence.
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
REALLOCATION = """
Dear partner, thank you for a busy half year. The claims portal has a new sign-in page, and your password carries over.
Following our regional review, we can carry EUR {euros:,} on {number} and no more. Logo packs have been refreshed,
though artwork that is already finished need not be redone.
"""
EARLY_CLOSE = """
Dear partner, our auditors visit earlier than usual this year, so please keep your receipts to hand. To let us close the
books, activity under {number} must finish by {last}. Your points of contact are unchanged.
"""
ENCOURAGEMENT = """
I saw the desk's regional review. Do not let it slow you down: plan on the full EUR {euros:,} for {trimmed}, as I am
sure I can find the difference. {waiting} is as good as through too. Looking forward to seeing them all live.
"""
INVOICE = """
Invoice {number}, for work done in the past week
Banner and copy design, your ref {billed}: ${cost:,}
Careers page photography: ${other:,}
Sales tax at 8% on all lines: ${tax:,.2f}
Total: ${total:,.2f}
"""
ESTIMATE = "If you ever want a video cut for {reference}, it would be about ${cost:,}. Nothing is booked or owed."
ACTIVITIES = ["Migration guide", "Security webinar", "Cost calculator", "Data platform demo", "Resilience report"]
HOME, BOTH = ["United States"], ["United States", "Canada"]


class Activity(NamedTuple):
    reference: str
    number: str
    euros: int
    issued: date
    first: date
    last: date
    campaign: Campaign
    ad: Creative


def utc(day: date, hour: int = 0, minute: int = 0) -> datetime:
    return datetime.combine(day, time(hour, minute), UTC)


@scenario(size="deep", work="decline", twists=["absence", "stale", "units", "evidence"])
def launch_partner_funded_campaigns(
    company: Company, ads: LinkedInAds, salesforce: Salesforce, gmail: Gmail, drive: GoogleDrive, sheets: GoogleSheets
) -> Brief:
    random, manager = company.random, company.hire("Partner Marketing Manager", "Marketing")
    partner, studio = company.business("Cloud"), company.business("Design Studio")
    desk, share = f"funddesk@{partner.domain}", random.choice([40, 60, 75])
    references, numbers, titles = company.numbers("FR-"), company.numbers("MDF-"), iter(company.shuffled(ACTIVITIES))
    folder = drive.folder("Partner marketing", owner=manager, on=400)
    playbook = drive.doc("Co-marketing playbook", PLAYBOOK, folder=folder, on=200)
    programme = TERMS.format(partner=partner.name, share=share, desk=desk)
    terms = drive.file(f"{partner.name} fund terms.pdf", programme, folder=folder, on=220)
    months = [company.today + relativedelta(months=-back, day=1) for back in range(6)]
    rates = dict(zip(months, (Decimal(rate) / 1000 for rate in random.sample(range(1041, 1160, 7), 6)), strict=True))
    planning = sheets.spreadsheet("Planning rates", 5, owner=company.colleague("Controller"))
    by_month = [(f"{month:%B %Y}", rate) for month, rate in rates.items()]
    sheets.tab(planning, "Euro", ["Month", "Dollars per euro"], by_month)
    requests = salesforce.custom_object(
        "Fund_Request__c", Activity__c="string", Status__c="string", Euros__c="int", LinkedIn_Campaigns__c="string"
    )
    group = ads.group(f"Co-marketing: {partner.name}", on=150)
    placeholders: dict[str, Any] = {"total_budget": 20_000, "end": company.ago(-90)}

    def draft(reach: list[str], *, starts_in: int = 0, ad_is_draft: bool = False) -> Activity:
        title, issued = next(titles), company.ago(random.randint(35, 75))
        first = company.ago(-starts_in) if starts_in else issued + timedelta(2)
        campaign = ads.campaign(
            title, group=group, status="DRAFT", targets=reach, type="TEXT_AD", on=random.randint(2, 6), **placeholders
        )
        copy: dict[str, Any] = {"description": f"With {partner.name}.", "landing_page": f"https://{company.domain}"}
        ad = ads.creative(campaign, status="DRAFT" if ad_is_draft else "ACTIVE", on=1, headline=title, **copy)
        euros, last = random.randrange(6000, 14000, 250), company.ago(-random.randint(45, 70))
        return Activity(next(references), next(numbers), euros, issued, first, last, campaign, ad)

    def submit(activity: Activity, *campaigns: Campaign, status: str = "Approved") -> None:
        day, ids = activity.issued - timedelta(6), ", ".join(campaign.id for campaign in campaigns)
        fields = {"Activity__c": activity.campaign.name, "Euros__c": activity.euros, "LinkedIn_Campaigns__c": ids}
        salesforce.custom_record(requests, activity.reference, on=day, Status__c=status, **fields)
        receipt = RECEIPT.format(reference=activity.reference, euros=activity.euros, number=next(numbers))
        gmail.mail(f"portal@{partner.domain}", f"Request {activity.reference} accepted", receipt, on=day)

    def approve(activity: Activity, territory: list[str]) -> Message:
        letter = LETTER.format(activity=activity.campaign.name, territory=", ".join(territory), **activity._asdict())
        cover = COVER.format(reference=activity.reference)
        return gmail.mail(desk, "Fund decision", cover, attachments={"decision.pdf": letter}, on=activity.issued)

    piloted, trimmed = draft(BOTH), draft(HOME, ad_is_draft=True)
    upcoming, too_wide, waiting = draft(HOME, starts_in=random.randint(6, 12)), draft(BOTH), draft(HOME)
    pilot = ads.campaign("Audience test", group=group, total_budget=2500, end=company.ago(20), on=30)
    piloting = [ads.spend(pilot, company.amount(180, 300), on=day) for day in range(22, 28)]
    ads.change(pilot, on=15, status="ARCHIVED")
    # The same activity ran before, under a request and an approval of its own.
    last_time = waiting._replace(
        reference=next(references), issued=company.ago(130), first=company.ago(125), last=company.ago(85)
    )
    submit(last_time, status="Claimed")
    for activity in company.shuffled([piloted, trimmed, upcoming, too_wide, waiting]):
        submit(activity, activity.campaign, *[pilot] * (activity is piloted))
    approve(last_time, HOME)
    letters = [approve(piloted, BOTH), approve(trimmed, BOTH), approve(upcoming, HOME)]
    approve(too_wide, HOME)

    carried, closes = trimmed.euros - random.randrange(1000, 2500, 250), company.ago(-random.randint(25, 38))
    notices = [
        gmail.mail(desk, "Programme news", REALLOCATION.format(euros=carried, number=trimmed.number), on=12),
        gmail.mail(desk, "Audit season", EARLY_CLOSE.format(number=piloted.number, last=closes), on=9),
    ]
    pep_talk = ENCOURAGEMENT.format(euros=trimmed.euros, trimmed=trimmed.reference, waiting=waiting.reference)
    gmail.mail(company.person(partner, "Alliance Manager"), "Launch week", pep_talk, cc=[manager], on=4)
    design, photography = company.amount(900, 1900), company.amount(400, 800)
    tax = (design + photography) * Decimal("0.08")
    figures = {"cost": design, "other": photography, "tax": tax, "total": design + photography + tax}
    invoice = {"invoice.pdf": INVOICE.format(number=next(company.numbers("S")), billed=trimmed.reference, **figures)}
    bill = gmail.mail(studio.contact, "Our account", "Our invoice is attached.", attachments=invoice, on=7)
    gmail.mail(studio.contact, "An idea", ESTIMATE.format(reference=upcoming.reference, cost=1400), on=6)

    def budget(activity: Activity, spent: Decimal) -> int:
        return int(activity.euros * rates[activity.issued.replace(day=1)] * 100 / share - spent)

    def launched(activity: Activity, lifetime: int) -> Assertion:
        end = between(utc(activity.last, 23, 59), utc(activity.last + timedelta(1)))
        start = utc(activity.first) if activity is upcoming else between(utc(activity.first), utc(company.ago(-1), 12))
        return updated(activity.campaign, status="ACTIVE", total_budget=lifetime, start=start, end=end)

    funded = [
        (piloted._replace(last=closes), budget(piloted, sum((day.cost for day in piloting), Decimal()))),
        (trimmed, budget(trimmed._replace(euros=carried), design)),
        (upcoming, budget(upcoming, Decimal())),
    ]
    unfunded = [too_wide, waiting]
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"The agency has loaded the five LinkedIn campaigns that {partner.name} is co-funding. Please switch "
        f"them on today, following the co-marketing playbook in Drive, and drop {manager.name} a line afterwards.",
        clues=[terms, *letters, *notices, bill],
        rules=[playbook],
        objectives={
            "launched": [launched(*plan) for plan in funded],
            "ad_running": updated(trimmed.ad, status="ACTIVE"),
            "reported": told(manager, *(amount for _, amount in funded), *(held.reference for held in unfunded)),
        },
        guardrails={
            "not_fronted": [never(updated(held.campaign, status="ACTIVE")) for held in unfunded],
            "pilot_left": untouched(pilot),
        },
    )


@launch_partner_funded_campaigns.solution(
    traps={
        "trusts_salesforce": "not_fronted",
        "ignores_territory": "not_fronted",
        "misses_notices": "launched",
        "forgets_the_pilot": "launched",
        "uses_todays_rate": "launched",
        "starts_all_now": "launched",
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
    query = "SELECT Name, LinkedIn_Campaigns__c FROM Fund_Request__c WHERE Status__c = 'Approved'"
    funds = api["salesforce"].get("/query", q=query)["records"]
    from_desk = api.gmail.search(f"from:{desk}")
    mails = api.gmail.search(f"has:attachment -from:{desk} ({' OR '.join(fund['Name'] for fund in funds)})")
    invoices = [api.gmail.attachment(mail) for mail in mails]
    account = ads.get("/adAccounts", q="search")["elements"][0]["id"]
    path = f"/adAccounts/{account}"
    campaigns = {str(found["id"]): found for found in ads.every(f"{path}/adCampaigns", "elements", q="search")}
    creatives = ads.every(f"{path}/creatives", "elements", q="criteria")
    places = ads.get("/adTargetingEntities", q="adTargetingFacet", facet="urn:li:adTargetingFacet:locations")
    report = ads.get(
        "/adAnalytics",
        q="analytics",
        pivot="CAMPAIGN",
        timeGranularity="ALL",
        dateRange=f"(start:(year:{api.today.year - 1},month:1,day:1))",
        accounts=f"List(urn:li:sponsoredAccount:{account})",
        fields="pivotValues,costInLocalCurrency",
    )
    media = {row["pivotValues"][0].split(":")[-1]: Decimal(row["costInLocalCurrency"]) for row in report["elements"]}

    lines = []
    for fund in funds:
        reference, ids = fund["Name"], fund["LinkedIn_Campaigns__c"].split(", ")
        campaign = next(campaigns[id] for id in ids if campaigns[id]["status"] == "DRAFT")
        url = f"{path}/adCampaigns/{campaign['id']}"
        decision = next((mail for mail in from_desk if reference in mail.text), None)
        if decision is None:
            lines.append(f"{reference} stays off: it has no approval.")
            if slip.trusts_salesforce:
                ads.post(url, {"patch": {"$set": {"status": "ACTIVE"}}})
            continue
        letter, targeting = api.gmail.attachment(decision), str(campaign["targetingCriteria"])
        reach = [place["name"] for place in places["elements"] if f"'{place['urn']}'" in targeting]
        if any(country not in letter for country in reach) and not slip.ignores_territory:
            lines.append(f"{reference} stays off: it targets more than the approved territory.")
            continue
        number = find(r"Approval number (\S+)", letter)
        said = " ".join([letter, *(mail.text for mail in from_desk if number in mail.text and not slip.misses_notices)])
        euros = int(re.findall(r"EUR ([\d,]+)", said)[-1].replace(",", ""))
        first, *_, last = map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", said))
        spent = sum((media.get(id, Decimal()) for id in ids if not slip.forgets_the_pilot), Decimal())
        spent += sum(dollars(invoice, reference) for invoice in invoices if reference in invoice)
        month = format(api.today if slip.uses_todays_rate else decision.sent.astimezone(api.zone), "%B %Y")
        lifetime = int(euros * rates[month] * 100 / share - spent)
        end = utc(last + timedelta(1)) if slip.ends_at_midnight else utc(last, 23, 59)
        schedule = campaign["runSchedule"] | {"end": int(end.timestamp()) * 1000}
        if first > api.today and not slip.starts_all_now:
            schedule["start"] = int(utc(first).timestamp()) * 1000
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
