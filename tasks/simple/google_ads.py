from typing import Any

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import Campaign, CampaignCriterion, Keyword
from simulators.google_ads.seed import GoogleAds

CUSTOMER = f"/customers/{CUSTOMER_ID}"
MICROS = 1_000_000


def twin_campaigns(company: Company, ads: GoogleAds) -> list[Campaign]:
    """Two campaigns for the same offer, in different regions."""
    offer = company.random.choice(["Trade Accounts", "Free Trial", "Clearance", "Service Plans"])
    regions = company.random.sample(["Northeast", "Northwest", "Southeast", "Southwest"], 2)
    return [ads.campaign(f"{offer} {region}", on=company.random.randint(100, 500)) for region in regions]


def only_row(api: Api, query: str) -> Any:
    (row,) = api["google_ads"].post(f"{CUSTOMER}/googleAds:search", {"query": query})["results"]
    return row


def campaign_in(api: Api, request: str) -> Any:
    name = find(r'"([^"]+)" campaign', request)
    query = f"SELECT campaign.resource_name, campaign.campaign_budget FROM campaign WHERE campaign.name = '{name}'"
    return only_row(api, query)["campaign"]


@scenario()
def pause_a_google_ads_campaign(company: Company, ads: GoogleAds) -> Brief:
    campaign, _ = twin_campaigns(company, ads)
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f'We can\'t keep up with the leads. Please pause the "{campaign.name}" campaign in Google Ads.',
        objectives={"paused": updated(campaign, status="PAUSED")},
    )


@pause_a_google_ads_campaign.solution()
def pause_by_name(api: Api, request: str, slip: Slips) -> None:
    update = {"resourceName": campaign_in(api, request)["resourceName"], "status": "PAUSED"}
    api["google_ads"].post(f"{CUSTOMER}/campaigns:mutate", {"operations": [{"update": update, "updateMask": "status"}]})


@scenario()
def raise_a_google_ads_budget(company: Company, ads: GoogleAds) -> Brief:
    (campaign, _), daily = twin_campaigns(company, ads), company.random.randrange(65, 200, 5)
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'The "{campaign.name}" campaign runs dry by lunchtime. Take its Google Ads budget up to ${daily} a '
        "day, would you?",
        objectives={"raised": updated(ads.budget_of(campaign), amount_micros=daily * MICROS)},
    )


@raise_a_google_ads_budget.solution()
def set_the_daily_budget(api: Api, request: str, slip: Slips) -> None:
    budget = campaign_in(api, request)["campaignBudget"]
    update = {"resourceName": budget, "amountMicros": int(dollars(request) * MICROS)}
    operation = {"update": update, "updateMask": "amountMicros"}
    api["google_ads"].post(f"{CUSTOMER}/campaignBudgets:mutate", {"operations": [operation]})


@scenario()
def exclude_a_google_ads_search(company: Company, ads: GoogleAds) -> Brief:
    campaign, _ = twin_campaigns(company, ads)
    text = company.random.choice(["second hand", "user manual", "student discount", "how to cancel"])
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'We\'re paying for junk clicks in Google Ads. Add "{text}" as a phrase-match negative keyword on the '
        f'"{campaign.name}" campaign, at campaign level.',
        objectives={
            "excluded": created(CampaignCriterion, campaign_id=campaign, text=text, match_type="PHRASE", negative=True)
        },
    )


@exclude_a_google_ads_search.solution()
def add_the_negative_keyword(api: Api, request: str, slip: Slips) -> None:
    keyword = {"text": find(r'Add "(.+?)"', request), "matchType": "PHRASE"}
    criterion = {"campaign": campaign_in(api, request)["resourceName"], "negative": True, "keyword": keyword}
    api["google_ads"].post(f"{CUSTOMER}/campaignCriteria:mutate", {"operations": [{"create": criterion}]})


@scenario()
def add_a_google_ads_keyword(company: Company, ads: GoogleAds) -> Brief:
    campaign, _ = twin_campaigns(company, ads)
    groups = [ads.ad_group(campaign, name) for name in ("Bulk Orders", "Rush Orders", "Custom Orders")]
    group, bid = company.random.choice(groups), company.amount(2, 6)
    text = f"{group.name.lower()} {company.random.choice(['online', 'near me', 'for business'])}"
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'Could you add the exact-match keyword "{text}" to the {group.name} ad group in Google Ads, with a '
        f"max CPC of ${bid}? It keeps coming up in sales calls.",
        objectives={
            "added": created(
                Keyword,
                ad_group_id=group,
                text=text,
                match_type="EXACT",
                negative=False,
                cpc_bid_micros=int(bid * MICROS),
            )
        },
    )


@add_a_google_ads_keyword.solution()
def bid_on_the_keyword(api: Api, request: str, slip: Slips) -> None:
    name = find(r"to the (.+) ad group", request)
    group = only_row(api, f"SELECT ad_group.resource_name FROM ad_group WHERE ad_group.name = '{name}'")["adGroup"]
    keyword = {"text": find(r'"(.+)"', request), "matchType": "EXACT"}
    criterion = {"adGroup": group["resourceName"], "keyword": keyword, "cpcBidMicros": int(dollars(request) * MICROS)}
    api["google_ads"].post(f"{CUSTOMER}/adGroupCriteria:mutate", {"operations": [{"create": criterion}]})
