from typing import Any
from urllib.parse import quote

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.linkedin_ads.records import SegmentEntry
from simulators.linkedin_ads.seed import LinkedInAds

SECTORS = ("Healthcare", "Hospitality", "Education", "Construction", "Retail")


def account_id(api: Api) -> int:
    (account,) = api["linkedin_ads"].every("/adAccounts", "elements", q="search")
    return int(account["id"])


def named(api: Api, path: str, name: str, **params: str) -> Any:
    (found,) = [one for one in api["linkedin_ads"].every(path, "elements", **params) if one["name"] == name]
    return found


@scenario()
def raise_a_linkedin_campaign_budget(company: Company, ads: LinkedInAds) -> Brief:
    sector, budget = company.random.choice(SECTORS), company.random.randrange(80, 250, 5)
    campaign = ads.campaign(f"{sector} demos - US", on=company.random.randint(20, 120))
    ads.campaign(f"{sector} demos - Canada", targets=["Canada"], on=company.random.randint(20, 120))
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'The "{campaign.name}" campaign in LinkedIn Ads runs out of money by lunchtime. '
        f"Take its daily budget up to ${budget}, please.",
        objectives={"raised": updated(campaign, daily_budget=budget)},
    )


@raise_a_linkedin_campaign_budget.solution()
def set_the_daily_budget(api: Api, request: str, slip: Slips) -> None:
    path = f"/adAccounts/{account_id(api)}/adCampaigns"
    campaign = named(api, path, find(r'"(.+?)"', request), q="search")
    budget = {"amount": str(dollars(request)), "currencyCode": "USD"}
    api["linkedin_ads"].post(f"{path}/{campaign['id']}", {"patch": {"$set": {"dailyBudget": budget}}})


@scenario()
def pause_a_linkedin_text_ad(company: Company, ads: LinkedInAds) -> Brief:
    name, age = f"{company.random.choice(SECTORS)} offers", company.random.randint(20, 120)
    campaign = ads.campaign(name, type="TEXT_AD", cost_type="CPC", unit_cost=company.amount(3, 8), on=age)
    page = f"https://{company.domain}/offers"
    creatives = [
        ads.creative(
            campaign, headline=f"Save {percent}% on setup", description="For new customers.", landing_page=page
        )
        for percent in company.random.sample(range(10, 45, 5), 3)
    ]
    expired = company.random.choice(creatives)
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="Hi, one of our discounts has ended. In LinkedIn Ads, could you pause the ad headlined "
        f'"{expired.headline}" in the campaign "{name}"? The rest of the campaign should keep running.',
        objectives={"paused": updated(expired, status="PAUSED")},
    )


@pause_a_linkedin_text_ad.solution()
def pause_the_creative(api: Api, request: str, slip: Slips) -> None:
    account, headline = f"/adAccounts/{account_id(api)}", find(r'headlined "(.+?)"', request)
    campaign = named(api, f"{account}/adCampaigns", find(r'campaign "(.+?)"', request), q="search")
    within = f"List(urn:li:sponsoredCampaign:{campaign['id']})"
    creatives = api["linkedin_ads"].every(f"{account}/creatives", "elements", q="criteria", campaigns=within)
    (ad,) = [creative for creative in creatives if creative["content"]["textAd"]["headline"] == headline]
    api["linkedin_ads"].post(
        f"{account}/creatives/{quote(ad['id'])}", {"patch": {"$set": {"intendedStatus": "PAUSED"}}}
    )


@scenario()
def add_a_company_to_a_linkedin_audience(company: Company, ads: LinkedInAds) -> Brief:
    sector, prospect = company.random.choice(SECTORS), company.business("Holdings")
    audience = ads.audience(f"{sector} prospects", company.business("Group"), on=company.random.randint(30, 300))
    ads.audience(f"{sector} prospects (lost)", company.business("Partners"), on=company.random.randint(30, 300))
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f"I want {prospect.name} to start seeing our ads. Please add the company, by name and by its website "
        f'domain ({prospect.domain}), to the "{audience.name}" matched audience in LinkedIn Ads.',
        objectives={"added": created(SegmentEntry, segment_id=audience, company=prospect.name, domain=prospect.domain)},
    )


@add_a_company_to_a_linkedin_audience.solution()
def stream_the_company(api: Api, request: str, slip: Slips) -> None:
    account = f"urn:li:sponsoredAccount:{account_id(api)}"
    audience = named(api, "/dmpSegments", find(r'"(.+?)"', request), q="account", account=account)
    name, domain = find(r"I want (.+?) to start", request), find(r"domain \((.+?)\)", request)
    entry = {"action": "ADD", "companyName": name, "companyWebsiteDomain": domain}
    api["linkedin_ads"].post(f"/dmpSegments/{audience['id']}/companies", {"elements": [entry]})


@scenario()
def archive_a_linkedin_campaign_group(company: Company, ads: LinkedInAds) -> Brief:
    sector = company.random.choice(SECTORS)
    coast, other = company.shuffled(["East", "West"])
    group = ads.group(f"{sector} roadshow {coast}", status="PAUSED", on=company.random.randint(100, 500))
    ads.group(f"{sector} roadshow {other}", status="PAUSED", on=company.random.randint(100, 500))
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'Bit of tidying in LinkedIn Ads: we won\'t be using the campaign group "{group.name}" again, so '
        "archive it.",
        objectives={"archived": updated(group, status="ARCHIVED")},
    )


@archive_a_linkedin_campaign_group.solution()
def archive_the_group(api: Api, request: str, slip: Slips) -> None:
    path = f"/adAccounts/{account_id(api)}/adCampaignGroups"
    group = named(api, path, find(r'"(.+?)"', request), q="search")
    api["linkedin_ads"].post(f"{path}/{group['id']}", {"patch": {"$set": {"status": "ARCHIVED"}}})
