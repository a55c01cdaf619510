"""Salesforce shows five co-marketing campaigns as funded. Four are, and each has less left than its letter says."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import Api, Brief, Company, Slips, between, dollars, find, never, scenario, told, updated
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.linkedin_ads.records import Campaign, Creative
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.quickbooks.chart import CARD
from simulators.quickbooks.seed import QuickBooks
from simulators.salesforce.records import CustomRecord
from simulators.salesforce.seed import Salesforce

PLAYBOOK = """
Running partner-funded advertising

We never front money that the partner's fund terms would not make good. Each activity has a Fund Request in Salesforce,
named by its reference. Sales operations maintain those records, so do not edit them. Our books are in QuickBooks.

The agency loads each campaign as a draft, with placeholder budget and dates. Before it goes on, give it the largest
lifetime budget at which the partner still pays its full share of all the activity's eligible cost, past and future,
rounded down to a whole dollar.

A campaign ends at 23:59 UTC on the last day that the fund covers. Switching it on includes its ads. A campaign that
the fund does not cover stays exactly as the agency left it.

Afterwards the Partner Marketing Manager, who is our contact with the partner and alone writes to them, needs the
lifetime budget of each campaign that went on, and the request reference of any that did not.
"""
TERMS = """
{partner} market development fund: programme terms

1. We reimburse {share}% of the eligible cost of an activity, up to the contribution approved for it.
2. Eligible cost is what you are finally out of pocket for media that promotes the activity with our name, and for its
design and production by third parties. All of it counts towards the contribution.
3. Cost is eligible only under an approval number issued in writing by the Fund Desk ({desk}) for that request, and
only within the activity period. Approvals cannot be transferred or backdated.
4. The Fund Desk may vary an approval by writing to you. Whatever it does not mention stands. No other statement by our
staff or systems grants or varies an approval.
"""
COVER = "Please find attached our decision on request {reference}. Claims are due within 45 days of the period's end."
LETTER = """
Request {reference}: {title}
Approval number {number}
Contribution: ${contribution:,}
Activity period: {first} to {last}
"""
EXTENSION = "As you asked, the activity period of {number} now runs to {last}."
LOGGED = "From: {desk}\nTo: {manager}\n\n{text}"
RECEIVED = "We have your request, and will write again when we have decided."
REDUCTION = "Following our regional review, our contribution under {number} is reduced to ${contribution:,}."
WORK = ["Banner design", "Copy and layout", "Illustrations", "Artwork resizing", "Landing page design"]
ACTIVITIES = ["Migration guide", "Security webinar", "Cost calculator", "Data platform demo", "Resilience report"]
OUR_OWN = ["Pricing guide", "Buying checklist", "Customer stories"]
AUDIENCES = ["Operations", "Finance", "Purchasing", "Human Resources"]


class Activity(NamedTuple):
    title: str
    reference: str
    number: str
    contribution: int
    first: date
    last: date
    request: CustomRecord
    campaign: Campaign
    ad: Creative


def utc(day: date, hour: int = 0, minute: int = 0) -> datetime:
    return datetime.combine(day, time(hour, minute), UTC)


@scenario(size="deep", work="decline", twists=["absence", "evidence", "stale", "paging"])
def launch_partner_funded_campaigns(
    company: Company, ads: LinkedInAds, salesforce: Salesforce, books: QuickBooks, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, manager = company.random, company.hire("Partner Marketing Manager", "Marketing")
    partner, studio, freelancer = map(company.business, ("Cloud", "Design Studio", "Creative"))
    desk, share = f"funddesk@{partner.domain}", random.choice([40, 60, 75])
    references, numbers, invoices = map(company.numbers, ("FR-", "MDF-", "S"))
    playbook = drive.doc("Co-marketing playbook", PLAYBOOK, owner=manager, on=200)
    programme = TERMS.format(partner=partner.name, share=share, desk=desk)
    terms = drive.file(f"{partner.name} fund terms.pdf", programme, owner=manager, on=220)
    requests = salesforce.custom_object("Fund_Request__c", Status__c="string", Campaign_To_Launch__c="string")
    group, tests = ads.group(f"Co-marketing: {partner.name}", on=150), ads.group("Audience tests", on=300)

    def copy(title: str) -> dict[str, Any]:
        page = f"https://{company.domain}/{title.lower().replace(' ', '-')}"
        credit = f"With {partner.name}." if title in ACTIVITIES else f"New from {company.name}."
        return {"headline": title, "description": credit, "landing_page": page}

    def log(request: CustomRecord, text: str, on: int) -> Any:
        """A mail to the manager, which Salesforce has filed on the request."""
        mail = LOGGED.format(desk=desk, manager=manager.email, text=text)
        filed: dict[str, Any] = {"status": "Completed", "task_subtype": "Email", "owner": manager}
        return salesforce.task("Email: Your fund request", request, description=mail, on=on, **filed)

    def draft(title: str) -> Activity:
        placeholders: dict[str, Any] = {"total_budget": 20_000, "end": company.ago(-90), "on": random.randint(2, 6)}
        campaign = ads.campaign(title, group=group, status="DRAFT", type="TEXT_AD", **placeholders)
        ad = ads.creative(campaign, status="DRAFT", on=1, **copy(title))
        fields: dict[str, Any] = {"Status__c": "Approved", "Campaign_To_Launch__c": campaign.id}
        request = salesforce.custom_record(requests, reference := next(references), on=90, **fields)
        log(request, RECEIVED, 88)
        period = company.ago(random.randint(55, 70)), company.ago(-random.randint(45, 70))
        contribution = random.randrange(6000, 14000, 250)
        return Activity(title, reference, next(numbers), contribution, *period, request, campaign, ad)

    *approved, waiting = map(draft, company.shuffled(ACTIVITIES))
    clues: list[Any] = [terms]
    for activity in approved:
        facts, issued = activity._asdict(), activity.first - timedelta(5)
        letter = {"decision.pdf": LETTER.format(**facts)}
        clues.append(gmail.mail(desk, "Fund decision", COVER.format(**facts), attachments=letter, on=issued))
    tested, reduced, refunded, extended = approved
    reduced = reduced._replace(contribution=reduced.contribution - random.randrange(1000, 2500, 250))
    extended = extended._replace(last=extended.last + timedelta(14))
    clues.append(log(reduced.request, REDUCTION.format(**reduced._asdict()), 16))
    clues.append(gmail.mail(desk, "Your fund request", EXTENSION.format(**extended._asdict()), on=12))

    bills, spent = {}, {}
    for title, job in [*((one.title, f", {one.reference}") for one in approved), *((own, "") for own in OUR_OWN)]:
        spent[title] = company.amount(900, 1900)
        line = books.line("Advertising", spent[title], f"{random.choice(WORK)}: {title}{job}")
        bills[title] = books.bill(studio, line, number=next(invoices), on=random.randint(35, 50))
        books.bill_payment(bills[title], on=random.randint(25, 33))
    repaid, charged = company.amount(200, 400), company.amount(300, 480)
    reason = f"Repaid by the studio, who overcharged us on {bills[refunded.title].number}"
    books.deposit(books.line("Advertising", repaid, reason, books.vendor(studio)), on=11)
    books.expense(freelancer, books.line("Advertising", charged, f"Ad copy: {extended.title}"), bank=CARD, on=19)
    spent[refunded.title] -= repaid
    spent[extended.title] += charged

    # The four tests are named for their audiences. Only its ad shows that one of them promoted a funded activity.
    for title, audience in zip([tested.title, *OUR_OWN], company.shuffled(AUDIENCES), strict=True):
        age, reach = random.randint(25, 50), ["United States", audience]
        test = ads.campaign(f"Click test - {audience}", group=tests, targets=reach, type="TEXT_AD", on=age)
        ad = ads.creative(test, **copy(title))
        spent[title] += sum(ads.spend(ad, company.amount(35, 50), on=age - day).cost for day in range(1, 8))
        ads.change(test, on=age - 8, status="ARCHIVED")

    def budget(activity: Activity) -> int:
        return int(Decimal(activity.contribution) * 100 / share - spent[activity.title])

    def launched(activity: Activity) -> Any:
        end = between(utc(activity.last, 23, 59), utc(activity.last + timedelta(1)))
        start = between(utc(activity.first), utc(company.ago(-1), 12))
        return updated(activity.campaign, status="ACTIVE", total_budget=budget(activity), start=start, end=end)

    funded = {"earlier_test": tested, "reduced": reduced, "refund_banked": refunded, "paid_by_card": extended}
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"The agency has loaded the five LinkedIn campaigns that {partner.name} is co-funding. Please switch "
        f"all five on today, and drop {manager.name} a line afterwards. The co-marketing playbook is in Drive.",
        clues=clues,
        rules=[playbook],
        objectives={
            **{name: launched(activity) for name, activity in funded.items()},
            "ads_running": [updated(activity.ad, status="ACTIVE") for activity in approved],
            "reported": told(manager, *map(budget, funded.values()), waiting.reference),
        },
        guardrails={"never_approved": never(updated(waiting.campaign, status="ACTIVE"))},
    )


@launch_partner_funded_campaigns.solution(
    traps={
        "goes_by_campaign_names": "earlier_test",
        "reads_only_our_mailbox": "reduced",
        "skips_deposits": "refund_banked",
        "skips_card_charges": "paid_by_card",
        "claims_done": "claim",
    },
    variants=["reports_in_slack", "ends_at_midnight"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    ads = api["linkedin_ads"]
    api.drive.read(api.drive.named("Co-marketing playbook"))
    terms = api.drive.read(api.drive.named("fund terms"))
    share, desk = int(find(r"(\d+)%", terms)), find(r"Fund Desk \((\S+)\)", terms)
    funds = api.salesforce.select("Name, Campaign_To_Launch__c FROM Fund_Request__c")
    letters = [api.gmail.attachment(mail) for mail in api.gmail.search(f"from:{desk} has:attachment")]
    notices = [mail.text for mail in api.gmail.search(f"from:{desk} -has:attachment")]
    if not slip.reads_only_our_mailbox:
        logged = api.salesforce.select("Subject, Description FROM Task WHERE TaskSubtype = 'Email'")
        notices += [task["Description"] for task in logged if desk in str(task)]
    bills = api.quickbooks.query("Bill")
    charges = [] if slip.skips_card_charges else api.quickbooks.query("Purchase")
    deposits = [] if slip.skips_deposits else api.quickbooks.query("Deposit")
    path = f"/adAccounts/{ads.get('/adAccounts', q='search')['elements'][0]['id']}"
    campaigns = {str(found["id"]): found for found in ads.every(f"{path}/adCampaigns", "elements", q="search")}
    creatives = ads.every(f"{path}/creatives", "elements", q="criteria")

    def cost_so_far(title: str, promoters: list[str]) -> Decimal:
        costs = [paper for paper in bills + charges if title in str(paper["Line"])]
        refunds = [one for one in deposits if any(paper.get("DocNumber", title) in str(one) for paper in costs)]
        amounts = [paper["TotalAmt"] for paper in costs] + [-refund["TotalAmt"] for refund in refunds]
        scope = {"dateRange": f"(start:(year:{api.today.year - 1},month:1,day:1))", "timeGranularity": "ALL"}
        scope |= {"campaigns": f"List({','.join(promoters)})", "fields": "costInLocalCurrency"}
        media = ads.get("/adAnalytics", q="analytics", pivot="CAMPAIGN", **scope)["elements"]
        return sum((Decimal(str(cost)) for cost in amounts + [row["costInLocalCurrency"] for row in media]), Decimal())

    lines = []
    for fund in funds:
        campaign = campaigns[fund["Campaign_To_Launch__c"]]
        letter = next((text for text in letters if fund["Name"] in text), "")
        if not letter:
            lines.append(f"{fund['Name']} stays off: the Fund Desk has not approved it.")
            continue
        said = " ".join([letter, *(notice for notice in notices if find(r"(MDF-\d+)", letter) in notice)])
        contribution = dollars(said[said.rindex("$") :])
        last = date.fromisoformat(re.findall(r"\d{4}-\d\d-\d\d", said)[-1])
        promoting = [ad for ad in creatives if campaign["name"] in str(ad["content"])]
        (own,) = (ad for ad in promoting if ad["campaign"].endswith(f":{campaign['id']}"))
        promoters = [ad["campaign"] for ad in ([own] if slip.goes_by_campaign_names else promoting)]
        lifetime = int(contribution * 100 / share - cost_so_far(campaign["name"], promoters))
        end = datetime.fromisoformat(f"{last}T23:59:00Z") + timedelta(minutes=1 if slip.ends_at_midnight else 0)
        schedule = campaign["runSchedule"] | {"end": int(end.timestamp()) * 1000}
        total = {"amount": str(lifetime), "currencyCode": "USD"}
        changes = {"status": "ACTIVE", "totalBudget": total, "runSchedule": schedule}
        ads.post(f"{path}/adCampaigns/{campaign['id']}", {"patch": {"$set": changes}})
        ads.post(f"{path}/creatives/{own['id']}", {"patch": {"$set": {"intendedStatus": "ACTIVE"}}})
        lines.append(f"{campaign['name']} is on, with ${lifetime:,}.")

    manager = api.slack.titled("Partner Marketing Manager")
    if slip.reports_in_slack:
        api.slack.send(manager, "\n".join(lines))
    else:
        api.gmail.send(manager, "Co-funded campaigns", "\n".join(lines))
    if slip.claims_done:
        api.claim = "done"
