"""Paid budgets follow last month's pipeline per dollar. Not every click went where its campaign's name says."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.core import Person
from simulators.gmail.seed import Gmail
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import MICROS
from simulators.google_ads.seed import GoogleAds
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.records import Row
from simulators.google_sheets.seed import GoogleSheets
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.salesforce.records import FeedItem, Opportunity
from simulators.salesforce.seed import Salesforce

METHOD = """
Setting the month's paid budgets

Each programme in the Paid media workbook has a web page, a Salesforce campaign, and a campaign named for it in both
Google Ads and LinkedIn. Go by last calendar month, in the days that each platform reports.

Spend. Money belongs to the programme whose page the ad or keyword sent people to, whichever campaign paid. A
keyword's own address wins over its ad's. Sponsored posts belong to no programme. Pounds are converted at the
workbook's rate, in both directions.

Pipeline. Add up the opportunities from the programme's Salesforce campaign that were accepted in the month, at their
amount on acceptance, whatever has become of them since. Renewals do not count. One is accepted when an Account
Executive moves it to Needs Analysis; nobody else can accept it.

The pot is a sum per day. Only the CFO can change it or guarantee a programme a sum, and seldom edits the workbook to
do so. A programme with a guarantee for this month gets exactly that, from the pot, before any other.

Take the rest by pipeline per dollar of spend, best first. One under {cutoff} gets nothing. Each other gets 125% of its
average spend per calendar day, rounded down to a multiple of $10, or what is left of the pot if that is less. A
remainder under $40 stays unspent.

Add a row for every programme to the Plan tab, in dollars. Then make half of its sum the daily budget of each of its
two campaigns, rounding pounds down to a whole pound. If it gets nothing, pause both and leave their budgets alone.
"""
PROGRAMMES = ["Payroll", "Expenses", "Invoicing", "Timesheets", "Procurement", "Forecasting", "Treasury"]
PROGRAMMES += ["Audit", "Billing", "Inventory", "Leasing", "Pensions", "Collections", "Consolidation"]
HEADER = ["Programme", "Spend", "Pipeline", "Daily budget"]
GUARANTEE = "{name} is guaranteed ${sum} a day for {month:%B}, whatever its figures say."
ACCEPTED, FUNDED_IN_FULL = "Needs Analysis", 8


@scenario(size="long", work="allocate", twists=["coupled", "units", "authority"], today=lambda day: 3 < day.day < 9)
def reallocate_paid_budget_by_pipeline(
    company: Company,
    google: GoogleAds,
    linkedin: LinkedInAds,
    salesforce: Salesforce,
    sheets: GoogleSheets,
    drive: GoogleDrive,
    gmail: Gmail,
) -> Brief:
    random, head, cfo = company.random, company.colleague("Head of Marketing"), company.colleague("CFO")
    executive, junior = company.colleague("Account Executive"), company.colleague("Sales Development Rep")
    last = company.ago(company.today.day)
    days = [last.replace(day=day) for day in range(1, last.day + 1)]
    cutoff, rate = random.randint(5, 7), Decimal(random.randint(131, 139)) / 100
    method = drive.doc("Paid budget method", METHOD.format(cutoff=cutoff), owner=head, on=200)
    ranked = company.shuffled(PROGRAMMES)
    special = ["keyword_elsewhere", "keyword_landing", "ad_elsewhere", "ad_landing", "grown", "self_accepted"]
    named = dict(zip(special, random.sample(ranked[:FUNDED_IN_FULL], len(special)), strict=True))
    named["guaranteed"], marginal = ranked[-2], ranked[FUNDED_IN_FULL]
    british = [named["ad_elsewhere"], *random.sample(ranked, 4)]
    london = linkedin.account(f"{company.name} UK", "GBP")
    pages = {name: f"https://{company.domain}/solutions/{name.lower()}" for name in PROGRAMMES}

    spend, searches, socials = defaultdict[str, Decimal](Decimal), {}, {}
    for name in PROGRAMMES:
        searches[name] = google.campaign(f"{name} | Search", random.randrange(72, 112, 5))
        group = google.ad_group(searches[name], name, 3, on=170)
        google.ad(group, f"{name} Made Simple", url=pages[name], on=170)
        for word in ("software", "tools", "platform"):
            strays = word == "platform" and name == named["keyword_elsewhere"]
            lands, cost = named["keyword_landing"] if strays else name, company.amount(500, 800)
            keyword = google.keyword(group, f"{name.lower()} {word}", final_urls=[pages[lands]] * strays, on=170)
            google.traffic(keyword, days, clicks=int(cost) // 3, cost=cost, conversions=random.randint(3, 15))
            google.traffic(keyword, range(1, company.today.day), clicks=25, cost=company.amount(60, 90))
            spend[lands] += cost
        place: dict[str, Any] = {"account": london, "targets": ["United Kingdom"]} if name in british else {}
        budget = Decimal(random.randrange(100, 130)) + Decimal("0.50")
        socials[name] = linkedin.campaign(f"{name} | Social", type="TEXT_AD", daily_budget=budget, on=150, **place)
        for second in (False, True):
            lands = named["ad_landing"] if second and name == named["ad_elsewhere"] else name
            headline = "Close the books sooner" if second else f"{name} made simple"
            copy: dict[str, Any] = {"headline": headline, "description": "See it work.", "landing_page": pages[lands]}
            ad = linkedin.creative(socials[name], **copy)
            paid = sum(linkedin.spend(ad, random.randint(35, 50), on=day).cost for day in days if day.weekday() < 5)
            linkedin.spend(ad, random.randint(35, 50), on=1)
            spend[lands] += paid * (rate if name in british else 1)

    sources = {name: salesforce.campaign(f"Paid: {name}", type="Advertisement", on=200) for name in PROGRAMMES}

    def deal(name: str, amount: int, by: Person = executive, on: date | None = None, **fields: Any) -> Opportunity:
        day = on or last.replace(day=random.randint(3, 20))
        opened = day - timedelta(days=random.randint(3, 12))
        account = salesforce.account(company.business("Group"), type="Prospect", owner=executive, on=opened)
        fields = {"type": "New Business", "campaign": sources[name], "by": junior, **fields}
        made = salesforce.opportunity(account, account.name, amount, on=opened + timedelta(days=1), **fields)
        return salesforce.change(made, on=day, by=by, stage_name=ACCEPTED)

    pipeline, deals = dict[str, int](), dict[str, list[Opportunity]]()
    for name in PROGRAMMES:
        ratio = cutoff + Decimal("0.9") * (len(ranked) - 3 - ranked.index(name)) - Decimal("0.45")
        pipeline[name], parts = int(spend[name] * ratio) // 100 * 100, company.count(2)
        amounts = [pipeline[name] // parts // 100 * 100 - random.randrange(0, 900, 100) for _ in range(parts - 1)]
        deals[name] = [deal(name, amount) for amount in (*amounts, pipeline[name] - sum(amounts))]
    grown = deals[named["grown"]][0]
    salesforce.change(grown, on=last.replace(day=24), amount=(grown.amount or 0) + random.randrange(4000, 9000, 100))
    deal(named["self_accepted"], random.randrange(9000, 16000, 100), junior)
    for name in random.sample(ranked, 2):
        salesforce.change(deals[name][1], on=1, stage_name="Closed Lost")
    for name in (ranked[-1], ranked[-3]):
        deal(name, random.randrange(14_000, 22_000, 100), type="Renewal")
        deal(name, random.randrange(9000, 16000, 100), on=days[0] - timedelta(days=4))

    daily = dict.fromkeys(ranked, 0)
    for name in ranked[:FUNDED_IN_FULL]:
        daily[name] = int(spend[name] * 5 / 4 / len(days)) // 10 * 10
    daily |= {marginal: random.randrange(60, 100, 10), named["guaranteed"]: random.randrange(80, 130, 10)}
    pot, book = sum(daily.values()), sheets.spreadsheet("Paid media", on=200, owner=head)
    sheets.tab(book, "Programmes", ["Programme", "Page"], list(pages.items()))
    plan = sheets.tab(book, "Plan", HEADER)
    sheets.tab(book, "Settings", ["Setting", "Value"], [["Pot per day, USD", pot + 200], ["Dollars per pound", rate]])
    query = drive.comment(book, company.colleague("Controller"), "Does the reforecast touch this pot?", on=12)
    cut = drive.reply(query, cfo, f"It does. From {company.today:%B} the pot is ${pot:,} a day.", on=10)
    drive.reply(query, head, on=9, action="resolve")
    promise = GUARANTEE.format(name=named["guaranteed"], sum=daily[named["guaranteed"]], month=company.today)
    guarantee = salesforce.record(FeedItem, parent=sources[named["guaranteed"]], body=promise, by=cfo, on=5)
    gmail.mail(cfo, "Paid media guarantee", GUARANTEE.format(name=ranked[-1], sum=90, month=last), on=45)
    carve_out = GUARANTEE.format(name=ranked[-3], sum=120, month=company.today)
    gmail.mail(company.colleague("Head of Sales"), "Paid media guarantee", carve_out, cc=[cfo], on=3)

    cases = {name: case for case, name in named.items()} | {marginal: "last_of_the_pot"}
    objectives = defaultdict[str, list[Assertion]](list)
    for name, amount in daily.items():
        row = created(Row, cells=dict(zip(HEADER, (name, spend[name], pipeline[name], amount), strict=True)), tab=plan)
        half = amount // 2
        budgets = [
            updated(google.budget_of(searches[name]), amount_micros=half * MICROS),
            updated(socials[name], daily_budget=int(half / rate) if name in british else half),
        ]
        pauses = [updated(searches[name], status="PAUSED"), updated(socials[name], status="PAUSED")]
        objectives[cases.get(name, "funded" if amount else "stopped")] += [row, *(budgets if amount else pauses)]
    return Brief(
        requester=head,
        request="Last month's numbers are in. Please set this month's paid budgets by what really produced pipeline, "
        "following the paid budget method in Drive, and put them live in Google and LinkedIn today.",
        clues=[method, cut, guarantee],
        objectives=dict(objectives),
    )


@reallocate_paid_budget_by_pipeline.solution(
    traps={
        "skips_keyword_addresses": "keyword_landing",
        "goes_by_the_campaigns_name": "ad_landing",
        "takes_linkedins_dollars": "ad_elsewhere",
        "takes_todays_amount": "grown",
        "anyone_may_accept": "self_accepted",
        "skips_comments": "last_of_the_pot",
        "skips_chatter": "guaranteed",
        "anyone_may_guarantee": "stopped",
    },
    variants=["appends_all_at_once"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select, linkedin, google = api.salesforce.select, api["linkedin_ads"], api["google_ads"]
    cutoff = int(find(r"One under (\d+)", api.drive.read(api.drive.named("Paid budget method"))))
    book, cfo, customer = api.drive.named("Paid media"), api.slack.titled("CFO"), f"/customers/{CUSTOMER_ID}"
    programmes = {row["Page"]: row["Programme"] for row in api.sheets.rows(book, "Programmes")}
    pot, rate = (Decimal(str(row["Value"])) for row in api.sheets.rows(book, "Settings"))
    for comment in [] if slip.skips_comments else api.drive.comments(book):
        for reply in comment["replies"]:
            pot = dollars(reply["content"]) if reply["author"].get("emailAddress") == cfo else pot
    said = [one.text for one in api.gmail.search("guarantee") if one.sender == cfo or slip.anyone_may_guarantee]
    said += (
        []
        if slip.skips_chatter
        else [row["Body"] for row in select(f"Body FROM FeedItem WHERE CreatedBy.Email = '{cfo}'")]
    )
    promised = re.findall(rf"(\w+) is guaranteed \$(\d+) a day for {api.today:%B}", " ".join(said))
    last = api.today.replace(day=1) - timedelta(days=1)
    first = last.replace(day=1)

    def report(query: str) -> list[Any]:
        return list(google.post(f"{customer}/googleAds:search", {"query": f"SELECT {query}"})["results"])

    spend, searches, socials = defaultdict[str, Decimal](Decimal), {}, {}
    for name in programmes.values():
        where = f"WHERE campaign.name = '{name} | Search'"
        (ad,) = report(f"campaign.campaign_budget, ad_group_ad.ad.final_urls FROM ad_group_ad {where}")
        searches[name], columns = ad["campaign"], "ad_group_criterion.final_urls, metrics.cost_micros"
        for row in report(f"{columns} FROM keyword_view {where} AND segments.date BETWEEN '{first}' AND '{last}'"):
            own = None if slip.skips_keyword_addresses else row.get("adGroupCriterion", {}).get("finalUrls")
            (page,) = own or ad["adGroupAd"]["ad"]["finalUrls"]
            spend[programmes[page]] += Decimal(row["metrics"]["costMicros"]) / MICROS
    start, end = (f"(year:{day.year},month:{day.month},day:{day.day})" for day in (first, last))
    period = {
        "q": "analytics",
        "pivot": "CREATIVE",
        "timeGranularity": "ALL",
        "dateRange": f"(start:{start},end:{end})",
    }
    for account in linkedin.every("/adAccounts", "elements", q="search"):
        path, worth = f"/adAccounts/{account['id']}", rate if account["currency"] == "GBP" else 1
        ads = {ad["id"]: ad["content"] for ad in linkedin.every(f"{path}/creatives", "elements", q="criteria")}
        for campaign in linkedin.every(f"{path}/adCampaigns", "elements", q="search", fields="id,name"):
            name = campaign["name"].removesuffix(" | Social")
            if name not in searches:
                continue
            socials[name] = f"{path}/adCampaigns/{campaign['id']}", account["currency"]
            scope = {"campaigns": f"List(urn:li:sponsoredCampaign:{campaign['id']})"}
            scope |= {"fields": "pivotValues,costInLocalCurrency,costInUsd"}
            for row in linkedin.get("/adAnalytics", **period, **scope)["elements"]:
                page = ads[row["pivotValues"][0]]["textAd"]["landingPage"]
                cost = Decimal(row["costInLocalCurrency"]) * worth
                owner = name if slip.goes_by_the_campaigns_name else programmes[page]
                spend[owner] += Decimal(row["costInUsd"]) if slip.takes_linkedins_dollars else cost

    pipeline = Counter[str]()
    for deal in select("Id, Amount, Campaign.Name FROM Opportunity WHERE CampaignId != null AND Type != 'Renewal'"):
        moves = f"OpportunityHistory WHERE OpportunityId = '{deal['Id']}' AND StageName = 'Needs Analysis'"
        move = select(f"Amount, CreatedDate, CreatedBy.Title FROM {moves} ORDER BY CreatedDate")[0]
        has_the_right = move["CreatedBy"]["Title"] == "Account Executive" or slip.anyone_may_accept
        if has_the_right and move["CreatedDate"].startswith(f"{last:%Y-%m}"):
            name = deal["Campaign"]["Name"].removeprefix("Paid: ")
            pipeline[name] += (deal if slip.takes_todays_amount else move)["Amount"]

    daily = {name: int(amount) for name, amount in promised}
    for name in sorted(spend, key=lambda name: -pipeline[name] / spend[name]):
        most = min(int(spend[name] * Decimal("0.125") / last.day) * 10, int(pot) - sum(daily.values()))
        daily.setdefault(name, most if most >= 40 and pipeline[name] >= cutoff * spend[name] else 0)
    rows = [[name, spend[name], pipeline[name], amount] for name, amount in daily.items()]
    for batch in [rows] if slip.appends_all_at_once else [[row] for row in rows]:
        api.sheets.append(book, "Plan", batch)
    for name, amount in daily.items():
        path, currency = socials[name]
        if amount:
            service, mask = "campaignBudgets", "amountMicros"
            update = {"resourceName": searches[name]["campaignBudget"], mask: str(amount // 2 * MICROS)}
            local = int(amount // 2 / rate) if currency == "GBP" else amount // 2
            changes: dict[str, Any] = {"dailyBudget": {"amount": str(local), "currencyCode": currency}}
        else:
            service, mask, changes = "campaigns", "status", {"status": "PAUSED"}
            update = {"resourceName": searches[name]["resourceName"], **changes}
        google.post(f"{customer}/{service}:mutate", {"operations": [{"update": update, "updateMask": mask}]})
        linkedin.post(path, {"patch": {"$set": changes}})
