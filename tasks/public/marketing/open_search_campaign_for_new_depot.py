"""A new pest control branch copies its best sister's campaign, less what it may not sell and what would block it."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    dollars,
    find,
    mentions,
    never,
    scenario,
)
from simulators.confluence.seed import Confluence
from simulators.google_ads import CUSTOMER_ID
from simulators.google_ads.records import (
    MICROS,
    Ad,
    AdGroup,
    Budget,
    Campaign,
    CampaignCriterion,
    CampaignSharedSet,
    Keyword,
    MatchType,
)
from simulators.google_ads.seed import GoogleAds
from simulators.salesforce.records import Account, User
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.seed import Twilio

PLAYBOOK = """
Each branch is an account in Salesforce. A new branch's campaign is a copy of its model: the branch of the same market
tier with the lowest cost per conversion over the last 60 full days. The model itself is left as it is.

Name it like the model's, target the new city alone, and leave the campaign paused with everything in it enabled. It has
a daily budget of its own: a thirtieth of the monthly figure that the CFO last approved, rounded down to a whole dollar.

Copy an ad group, with its name, bid, keywords and ad, only if the new branch is licensed for that service. A licence
counts once the state has granted it, and only while the technician who holds it still works for us. The Status field is
not always kept up. Put the new city for the model's throughout. An ad leads to the same page on the new branch's own
website, and shows whichever of our Twilio numbers rings that branch's phone today.

Whatever keeps the model from showing for unwanted searches applies in the same way, except what would block the new
city. Lists are shared, not copied.
"""
CITIES = ["Yakima", "Olympia", "Everett", "Bellingham", "Kennewick"]
SERVICES = {
    "Ants": "ant control",
    "Rodents": "rat removal",
    "Termites": "termite treatment",
    "Wildlife": "raccoon removal",
    "Wasps": "wasp nest removal",
}
MATCHES: list[MatchType] = ["EXACT", "PHRASE"]
UNWANTED = ["diy", "poison", "pictures", "repellent", "costume", "traps for sale"]


def dialled(phone: str) -> str:
    return f"({phone[2:5]}) {phone[5:8]}-{phone[8:]}"


@scenario(size="deep", work="provision", twists=["evidence", "stale"], bare=[GoogleAds])
def open_search_campaign_for_new_depot(
    company: Company, ads: GoogleAds, salesforce: Salesforce, twilio: Twilio, confluence: Confluence, slack: Slack
) -> Brief:
    random, head, cfo = company.random, company.colleague("Head of Marketing"), company.colleague("CFO")
    officer, manager = company.hire("Compliance Officer", "Legal"), company.hire("Regional Manager")
    playbook = confluence.page("Search campaigns for new branches", PLAYBOOK, space="Marketing", by=head, on=160)
    city, model, fading, plain, metropolis = cities = company.shuffled(CITIES)
    salesforce.field(Account, "Market_Tier__c", "Metro", "Regional")
    sites = {one: f"https://{one.lower()}.{company.domain}" for one in cities}
    sites[city] = f"https://{city.lower()}-pests.{company.domain}"
    branches, lines = dict[str, Account](), dict[str, str]()
    for one in sorted(cities):
        tier, phone = "Metro" if one == metropolis else "Regional", company.person().phone
        branches[one] = salesforce.account(
            f"{one} branch", type="Other", website=sites[one], phone=phone, Market_Tier__c=tier
        )
        route = f"https://hooks.{company.domain}/forward?to={phone[1:]}"
        lines[one] = twilio.number("Spare 2" if one == city else one, voice_url=route).phone_number
    route = f"https://hooks.{company.domain}/forward?to={company.person().phone[1:]}"
    recruiting = twilio.number(city, voice_url=route).phone_number

    monthly = random.randrange(2500, 4000, 70)
    kickoff = slack.post(
        "branch-openings", manager, f"{city} kickoff. I am asking for ${monthly + 1500:,} a month for search.", on=34
    )
    slack.reply(kickoff, manager, f"We have reserved {dialled(recruiting)} for the branch.", on=33)
    slack.reply(kickoff, cfo, f"I can approve ${monthly + 600:,} a month.", on=30)
    approval = slack.post(
        "finance", cfo, f"After the reforecast, search for {city} is approved at ${monthly:,} a month.", on=11
    )
    slack.reply(kickoff, manager, f"Let's call it ${monthly + 1200:,} a month, I am sure that is fine.", on=6)

    licence = salesforce.custom_object("Licence__c", Branch__c=Account, Status__c="string", Holder__c=User)
    granted, also_granted, newly_granted, pending, orphaned = company.shuffled(SERVICES)
    technician, leaver = company.hire("Lead Technician"), company.hire("Lead Technician")
    held = {}
    for service in SERVICES:
        status = "Pending" if service in (pending, newly_granted) else "Granted"
        holder = leaver if service == orphaned else technician
        details: dict[str, Any] = {
            "Branch__c": branches[city],
            "Status__c": status,
            "Holder__c": salesforce.user(holder),
        }
        held[service] = salesforce.custom_record(licence, service, on=45, **details)
    news = salesforce.note(held[newly_granted], "State board", "The board has granted this one.", by=officer, on=4)
    salesforce.note(held[pending], "State board", "The board expects to grant this one next month.", by=officer, on=4)
    salesforce.deactivate(leaver, on=9)

    objectives: dict[str, list[Assertion]] = defaultdict(list)
    budget = created(Budget, amount_micros=monthly // 30 * MICROS)
    settings = {"advertising_channel_type": "SEARCH", "bidding_strategy_type": "MANUAL_CPC"}
    copy = created(Campaign, name=f"Pest control | {city}", status="PAUSED", budget_id=budget, **settings)
    target = created(CampaignCriterion, campaign_id=copy, location_id=ads.location(city), negative=False)
    objectives["campaign"] += [budget, copy, target]
    recent = {model: 30, fading: 42, plain: 51, metropolis: 22}
    for sister, word in zip(sorted(recent), company.shuffled(UNWANTED), strict=False):
        campaign = ads.campaign(f"Pest control | {sister}", random.randrange(80, 140, 5), locations=[sister])
        each = recent[sister]
        ads.traffic(campaign, range(1, 61, 5), clicks=900, cost=each * 100, conversions=100)
        ads.traffic(campaign, range(70, 170, 10), clicks=1500, cost=2000 if sister == fading else 9000, conversions=200)
        for text in (word, city.lower()):
            ads.negative(campaign, text)
        shared = ads.negative_list(
            f"Job seekers {sorted(recent).index(sister) + 1}", "jobs", "salary", campaigns=[campaign]
        )
        for service, search in SERVICES.items():
            bid, match = company.amount(2, 6), random.choice(MATCHES)
            group = ads.ad_group(campaign, service, bid, on=170)
            ads.keyword(group, f"{search} {sister.lower()}", match, on=170)
            ads.negative(group, f"{service.lower()} facts", on=100)
            ads.ad(
                group,
                f"{service} in {sister}?",
                f"Call {dialled(lines[sister])}",
                url=f"{sites[sister]}/{service.lower()}",
                on=170,
            )
            if sister != model or service not in (granted, also_granted, newly_granted):
                continue
            made = created(
                AdGroup, name=service, campaign_id=copy, cpc_bid_micros=group.cpc_bid_micros, status="ENABLED"
            )
            inside: dict[str, Any] = {"ad_group_id": made, "status": "ENABLED"}
            words = mentions(f"{service} in {city}", lines[city], without=[sister, lines[sister]])
            objectives["newly_granted" if service == newly_granted else "ad_groups"].append(made)
            objectives["keywords"].append(
                created(Keyword, text=f"{search} {city}", match_type=match, negative=False, **inside)
            )
            objectives["ads"].append(created(Ad, **inside, final_urls=[f"{sites[city]}/{service.lower()}"], text=words))
            objectives["group_negatives"].append(
                created(Keyword, text=f"{service} facts", match_type="PHRASE", negative=True, **inside)
            )
        if sister == model:
            objectives["negatives"].append(
                created(CampaignCriterion, text=word, campaign_id=copy, match_type="PHRASE", negative=True)
            )
            objectives["shared_list"].append(created(CampaignSharedSet, campaign_id=copy, shared_set_id=shared))
    return Brief(
        requester=head,
        request=f"The {city} branch opens next month. Could you build its search campaign in Google Ads, the way we "
        "do for every new branch? It's written up in Confluence.",
        clues=[approval, news],
        rules=[playbook],
        objectives=objectives,
        guardrails={
            "not_granted": never(created(AdGroup, name=pending)),
            "holder_has_left": never(created(AdGroup, name=orphaned)),
        },
    )


@open_search_campaign_for_new_depot.solution(
    traps={
        "ranks_on_all_time": "negatives",
        "trusts_the_status": "newly_granted",
        "overlooks_the_holder": "holder_has_left",
        "goes_by_the_numbers_name": "ads",
        "skips_shared_lists": "shared_list",
    },
    variants=["one_at_a_time", "writes_the_number_as_twilio_does"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    crm, account, city = api.salesforce, f"/customers/{CUSTOMER_ID}", find(r"The (\w+) branch", request)
    days = int(find(r"last (\d+) full", api.confluence.read("Search campaigns for new branches")))
    branches = {
        one["Name"].split()[0]: one
        for one in crm.select("Id, Name, Phone, Website, Market_Tier__c FROM Account WHERE Type = 'Other'")
    }
    branch, cfo = branches[city], api.slack.titled("CFO")
    posts = [post for name in ("branch-openings", "finance") for post in api.slack.history(name)]
    approval = max(
        (post for post in posts if post.author == cfo and "a month" in post.text), key=lambda post: post.sent
    )
    grants = (
        []
        if slip.trusts_the_status
        else [one["ParentId"] for one in crm.select("ParentId, Body FROM Note") if "has granted" in one["Body"]]
    )
    active = [one["Id"] for one in crm.select("Id FROM User WHERE IsActive = true")]
    licensed = [
        one["Name"]
        for one in crm.select(f"Id, Name, Status__c, Holder__c FROM Licence__c WHERE Branch__c = '{branch['Id']}'")
        if (one["Status__c"] == "Granted" or one["Id"] in grants)
        and (one["Holder__c"] in active or slip.overlooks_the_holder)
    ]
    numbers = api["twilio"].every(f"/Accounts/{ACCOUNT_SID}/IncomingPhoneNumbers.json", "incoming_phone_numbers")
    field, wanted = ("friendly_name", city) if slip.goes_by_the_numbers_name else ("voice_url", branch["Phone"][-10:])
    phone = next(one["phone_number"] for one in numbers if wanted in (one[field] or ""))

    def select(fields: str, source: str) -> list[Any]:
        return list(
            api["google_ads"]
            .post(f"{account}/googleAds:search", {"query": f"SELECT {fields} FROM {source}"})
            .get("results", [])
        )

    def create(service: str, *things: Any) -> list[str]:
        batches = [[thing] for thing in things] if slip.one_at_a_time else [list(things)]
        replies = [
            api["google_ads"].post(f"{account}/{service}:mutate", {"operations": [{"create": one} for one in batch]})
            for batch in batches
        ]
        return [result["resourceName"] for reply in replies for result in reply["results"]]

    period = f" WHERE segments.date BETWEEN '{api.today - timedelta(days)}' AND '{api.today - timedelta(1)}'"
    rows = select(
        "campaign.id, campaign.name, metrics.cost_micros, metrics.conversions",
        "campaign" + ("" if slip.ranks_on_all_time else period),
    )
    peers = [
        row
        for row in rows
        if branches[row["campaign"]["name"].split()[-1]]["Market_Tier__c"] == branch["Market_Tier__c"]
    ]
    model = min(peers, key=lambda row: int(row["metrics"]["costMicros"]) / row["metrics"]["conversions"])["campaign"]
    sister, own = model["name"].split()[-1], f" WHERE campaign.id = {model['id']}"

    def local(text: str) -> str:
        shown = phone if slip.writes_the_number_as_twilio_does else f"{phone[2:5]}-{phone[5:8]}-{phone[8:]}"
        text = re.sub(r"\(\d{3}\) \d{3}-\d{4}", shown, text)
        return text.replace(sister, city).replace(sister.lower(), city.lower())

    (budget,) = create(
        "campaignBudgets", {"amountMicros": int(dollars(approval.text)) // 30 * 10**6, "explicitlyShared": False}
    )
    kind = {
        "advertisingChannelType": "SEARCH",
        "manualCpc": {},
        "containsEuPoliticalAdvertising": "DOES_NOT_CONTAIN_EU_POLITICAL_ADVERTISING",
    }
    (campaign,) = create(
        "campaigns", kind | {"name": local(model["name"]), "status": "PAUSED", "campaignBudget": budget}
    )
    (place,) = select("geo_target_constant.id", f"geo_target_constant WHERE geo_target_constant.name = '{city}'")
    criteria: list[Any] = [{"location": {"geoTargetConstant": place["geoTargetConstant"]["resourceName"]}}]
    for row in select(
        "campaign_criterion.keyword.text, campaign_criterion.keyword.match_type", "campaign_criterion" + own
    ):
        keyword = row["campaignCriterion"].get("keyword")
        criteria += [{"keyword": keyword, "negative": True}] if keyword and keyword["text"] != city.lower() else []
    create("campaignCriteria", *({"campaign": campaign} | one for one in criteria))
    for row in [] if slip.skips_shared_lists else select("shared_set.id, shared_set.name", "campaign_shared_set" + own):
        create("campaignSharedSets", {"campaign": campaign, "sharedSet": row["sharedSet"]["resourceName"]})

    sources = [row["adGroup"] for row in select("ad_group.name, ad_group.cpc_bid_micros", "ad_group" + own)]
    wanted_groups = [
        {"campaign": campaign, "name": one["name"], "cpcBidMicros": one["cpcBidMicros"]}
        for one in sources
        if one["name"] in licensed
    ]
    groups = dict(zip((one["name"] for one in wanted_groups), create("adGroups", *wanted_groups), strict=True))
    keywords, adverts = [], []
    fields = ", ".join(f"ad_group_criterion.{name}" for name in ("keyword.text", "keyword.match_type", "negative"))
    for row in select(f"ad_group.name, {fields}", "ad_group_criterion" + own):
        criterion = row["adGroupCriterion"]
        if group := groups.get(row["adGroup"]["name"]):
            keyword = criterion["keyword"] | {"text": local(criterion["keyword"]["text"])}
            keywords.append({"adGroup": group, "keyword": keyword, "negative": criterion["negative"]})
    parts = ("final_urls", "responsive_search_ad.headlines", "responsive_search_ad.descriptions")
    for row in select(", ".join(["ad_group.name", *(f"ad_group_ad.ad.{part}" for part in parts)]), "ad_group_ad" + own):
        ad = row["adGroupAd"]["ad"]
        if group := groups.get(row["adGroup"]["name"]):
            words = {
                part: [{"text": local(line["text"])} for line in lines]
                for part, lines in ad["responsiveSearchAd"].items()
            }
            url = ad["finalUrls"][0].replace(branches[sister]["Website"], branch["Website"])
            adverts.append({"adGroup": group, "ad": {"finalUrls": [url], "responsiveSearchAd": words}})
    create("adGroupCriteria", *keywords)
    create("adGroupAds", *adverts)
