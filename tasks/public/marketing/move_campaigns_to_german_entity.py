"""Ads for a webinar bill the wrong company. They are rebuilt in euros, along with what no campaign shows."""

import math
from collections import defaultdict
from datetime import UTC, date, datetime, time
from decimal import ROUND_DOWN, Decimal
from itertools import count
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    between,
    created,
    either,
    find,
    in_order,
    never,
    scenario,
    untouched,
    updated,
)
from simulators.families.linkedin import ACCOUNT_ID
from simulators.gmail.seed import Gmail
from simulators.linkedin.records import Post
from simulators.linkedin.seed import LinkedIn
from simulators.linkedin_ads.records import Campaign, CampaignGroup, Creative
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.linkedin_conversions.records import CampaignConversion
from simulators.linkedin_conversions.seed import LinkedInConversions
from simulators.notion.seed import Notion
from simulators.xero.records import PurchaseOrder
from simulators.xero.seed import Xero

PROCEDURE = """
LinkedIn cannot move a campaign between ad accounts, so we rebuild it. A campaign is part of whichever promotion its ads
lead to, wherever it is filed. Move those that are running or have yet to start, and leave the others alone.

The promotion's authorised purchase order in Xero names the company that pays, and the cost centre. Each ad account
bills the company whose LinkedIn page it is tied to, and has a campaign group for each cost centre.

Pause the original before you create its copy, and change nothing else about it. The copy is active, with the same name,
objective, language, way of bidding and end. It starts today, or when the original would have if that is later. It has
the ads that are active now, and no others. It must reach the same people and count the same results as the original,
using only what belongs to its own account. Each account keeps its own set of such things, under the same names.

The copy's lifetime budget is what the original has left unspent, rounded down to a whole euro, and it has no daily
budget. Its bid is the original's, rounded down to the cent. Convert both at the Treasurer's rate for the month in which
the purchase order is dated.
"""
RATE = "The booking rate for {month:%B %Y} is EUR 1 = USD {rate}."


@scenario(size="deep", work="migrate", twists=["units", "ordering"])
def move_campaigns_to_german_entity(
    company: Company,
    ads: LinkedInAds,
    linkedin: LinkedIn,
    conversions: LinkedInConversions,
    xero: Xero,
    gmail: Gmail,
    notion: Notion,
) -> Brief:
    random, treasurer, stem = company.random, company.colleague("Treasurer"), company.name.split()[0]
    procedure = notion.page("Moving a campaign to another ad account", PROCEDURE, on=250)
    ordered_on, rates = company.ago(random.randint(42, 48)), {}
    months = dict.fromkeys(company.ago(age).replace(day=1) for age in range(80, 2, -1))
    for month, thousandths in zip(months, random.sample(range(1052, 1130, 7), len(months)), strict=True):
        rates[month] = Decimal(thousandths) / 1000
        gmail.mail(treasurer, f"Booking rate, {month:%B}", RATE.format(month=month, rate=rates[month]), on=month)
    rate, centres = rates[ordered_on.replace(day=1)], company.shuffled(["Field events", "Demand generation"])
    german, dutch = f"{stem} GmbH", f"{stem} B.V."
    numbered = zip(company.shuffled([german, dutch]), ("EMEA 1", "EMEA 2"), strict=True)
    accounts = {payer: ads.account(name, "EUR", organization_id=linkedin.page(payer).id) for payer, name in numbered}
    groups = {
        (payer, centre): ads.group(centre, account=one) for payer, one in accounts.items() for centre in sorted(centres)
    }
    registered = [company.person() for _ in range(3)]
    audiences, rules = {}, {}
    for payer, account in (("parent", ads.main_account), *accounts.items()):
        audiences[payer] = ads.audience("Already registered", *registered, account=account, on=60)
        for name in company.shuffled(["Webinar sign-up", "Trial started", "Guide download"]):
            rules[payer, name] = conversions.rule(name, account=account)

    webinar, guide = (f"https://{company.domain}/de/{path}" for path in ("webinar", "leitfaden"))

    def order(promotion: str, link: str, payer: str, centre: str, on: date) -> PurchaseOrder:
        terms: dict[str, Any] = {
            "reference": promotion,
            "delivery_instructions": f"Bill to {payer}. Cost centre: {centre}. Ads lead to {link}",
        }
        return xero.purchase_order(network, random.randrange(24_000, 30_000, 500), on=on, **terms)

    network = company.business("Media")
    purchase = order("DACH webinar", webinar, german, centres[0], ordered_on)
    order("Benelux webinar", f"https://{company.domain}/nl/webinar", dutch, centres[1], company.ago(12))
    dach, evergreen = ads.group("DACH"), ads.group("Retargeting")
    texts = (f"Jetzt mehr erfahren, Folge {number}." for number in count(1))

    def campaign(
        name: str, group: CampaignGroup, link: str, *places: str, began: int = 0, **fields: Any
    ) -> tuple[Campaign, Post, Decimal]:
        """With the post of its one active ad, and what it has spent on that and on an ad since paused."""
        began, bid = began or random.randint(34, 40), Decimal(random.randint(600, 1200)) / 100
        run: dict[str, Any] = {
            "start": company.ago(began),
            "end": company.ago(-random.randint(15, 25)),
            "on": max(began + 1, 5),
        }
        fields |= {
            "total_budget": random.randrange(4000, 8000, 250),
            "unit_cost": bid,
            "cost_type": "CPC",
            "locale": "de_DE",
        }
        made = ads.campaign(name, group=group, targets=[*places, "Finance"], **run | fields)
        post = linkedin.ad_post(next(texts), link, on=42)
        ad = ads.creative(made, post, status="ACTIVE")
        tired = ads.creative(made, linkedin.ad_post(next(texts), link, on=42), status="PAUSED")
        days = [
            ads.spend(tired if age > 28 else ad, company.amount(90, 160), on=age) for age in range(began - 1, 0, -4)
        ]
        return made, post, sum((day.cost for day in days), Decimal())

    moving = {
        "excludes_the_registered": campaign("DACH webinar: Germany", dach, webinar, "Germany"),
        "yet_to_start": campaign(
            "DACH webinar: last call", dach, webinar, "Austria", "Switzerland", began=-random.randint(6, 9)
        ),
        "filed_elsewhere": campaign("Finance leaders, warm", evergreen, webinar, "Germany", "Austria"),
    }
    other_promotion = campaign("DACH: finance leaders", dach, guide, "Germany", "Switzerland")[0]
    stopped = ads.change(campaign("DACH webinar: first test", dach, webinar, "Austria")[0], on=1, status="PAUSED")
    conversions.association(rules["parent", "Guide download"], other_promotion, on=3)
    tracked = {"excludes_the_registered": ["Webinar sign-up"], "filed_elsewhere": ["Webinar sign-up", "Trial started"]}

    def leaving_out(payer: str) -> dict[str, list[str]]:
        return {"audienceMatchingSegments": [f"urn:li:adSegment:{audiences[payer].id}"]}

    today = between(
        datetime.combine(company.today, time(), UTC), datetime.combine(company.ago(-1), time(), company.zone)
    )
    objectives, pausing = defaultdict[str, list[Assertion]](list), []
    for case, (original, post, spent) in moving.items():
        is_excluding = case == "excludes_the_registered"
        original = ads.change(original, on=30, exclude=leaving_out("parent")) if is_excluding else original
        assert original.total_budget and original.unit_cost
        kept = {name: getattr(original, name) for name in ("objective_type", "locale", "cost_type", "end", "include")}
        copy = created(
            Campaign,
            name=original.name,
            group_id=groups[german, centres[0]],
            status="ACTIVE",
            start=original.start if case == "yet_to_start" else today,
            total_budget=(original.total_budget - spent) // rate,
            daily_budget=None,
            unit_cost=original.unit_cost * 100 // rate / 100,
            exclude=leaving_out(german) if is_excluding else None,
            audience_expansion_enabled=False,
            offsite_delivery_enabled=False,
            **kept,
        )
        paused = updated(original, status="PAUSED")
        # The post is tied to the old account, so it may be made again in the new one.
        content = {name: getattr(post, name) for name in ("commentary", "landing_page", "call_to_action", "in_feed")}
        remade = created(Post, **content, ad_account_id=accounts[german])
        same_ad, new_ad = (created(Creative, post_id=one, campaign_id=copy, status="ACTIVE") for one in (post, remade))
        objectives[case] += [paused, copy, either(same_ad, [remade, new_ad])]
        pausing.append(in_order(paused, created(Campaign, name=original.name)))
        for name in tracked.get(case, []):
            conversions.association(rules["parent", name], original, on=30)
            objectives["results_counted"].append(
                created(CampaignConversion, campaign_id=copy, conversion_id=rules[german, name])
            )

    return Brief(
        requester=company.colleague("Head of Marketing"),
        request="Finance says the DACH webinar push on LinkedIn is billing the wrong company. Please move what's left "
        "of it to the right ad account today. There's a procedure for moving campaigns in Notion.",
        clues=[purchase],
        rules=[procedure],
        objectives=objectives,
        guardrails={
            "paused_first": pausing,
            "not_part_of_it": [untouched(other_promotion), never(created(Campaign, name=stopped.name))],
        },
    )


def urn(kind: str, id: object) -> str:
    return f"urn:li:{kind}:{id}"


def counterparts(client: Any, path: str, account: str) -> dict[str, Any]:
    """From the id of each of the main account's audiences or conversion rules to that of its namesake."""
    old, new = (
        client.every(path, "elements", q="account", account=urn("sponsoredAccount", id)) for id in (ACCOUNT_ID, account)
    )
    return {str(one["id"]): other["id"] for one in old for other in new if other["name"] == one["name"]}


@move_campaigns_to_german_entity.solution(
    traps={
        "goes_by_the_name": "filed_elsewhere",
        "moves_the_whole_group": "not_part_of_it",
        "keeps_the_old_audience": "excludes_the_registered",
        "forgets_conversions": "results_counted",
        "uses_this_months_rate": "yet_to_start",
        "copies_the_budget": "excludes_the_registered",
        "pauses_afterwards": "paused_first",
    },
    variants=["builds_it_as_a_draft", "remakes_the_posts"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    ads, linkedin, conversions, notion = (
        api["linkedin_ads"],
        api["linkedin"],
        api["linkedin_conversions"],
        api["notion"],
    )
    notion.get(f"/pages/{notion.post('/search', {'query': 'Moving a campaign'})['results'][0]['id']}/markdown")
    order = next(one for one in api.xero.all("PurchaseOrders") if one.get("Reference") and one["Reference"] in request)
    terms, month = order["DeliveryInstructions"], f"{date.fromisoformat(order['DateString'][:10]):%B}"
    rate = Decimal(
        find(r"USD (\d\.\d+)", api.gmail.search(f"subject:booking {month * (not slip.uses_this_months_rate)}")[-1].text)
    )
    account = next(
        str(one["id"])
        for one in ads.every("/adAccounts", "elements", q="search")
        if one["currency"] == "EUR"
        and linkedin.get(f"/organizations/{one['reference'].split(':')[-1]}")["localizedName"] in terms
    )
    old, new = f"/adAccounts/{ACCOUNT_ID}", f"/adAccounts/{account}"
    group = next(
        one["id"] for one in ads.every(f"{new}/adCampaignGroups", "elements", q="search") if one["name"] in terms
    )
    creatives = ads.every(f"{old}/creatives", "elements", q="criteria", intendedStatuses="List(ACTIVE)")
    references = ",".join(
        dict.fromkeys(one["content"]["reference"] for one in creatives if "reference" in one["content"])
    )
    posts = linkedin.get("/posts", ids=f"List({references.replace(':', '%3A')})")["results"]
    audiences, rules = counterparts(ads, "/dmpSegments", account), counterparts(conversions, "/conversions", account)
    since = {"dateRange": f"(start:(year:{api.today.year - 1},month:1,day:1))", "timeGranularity": "ALL"}
    since |= {"accounts": f"List({urn('sponsoredAccount', ACCOUNT_ID)})", "fields": "pivotValues,costInLocalCurrency"}
    report = ads.get("/adAnalytics", q="analytics", pivot="CAMPAIGN", **since)["elements"]
    spent = {row["pivotValues"][0]: Decimal(row["costInLocalCurrency"]) for row in report if not slip.copies_the_budget}
    noon = int(datetime.combine(api.today, time(12), api.zone).timestamp()) * 1000

    def set_status(root: str, id: object, status: str) -> None:
        ads.post(f"{root}/adCampaigns/{id}", {"patch": {"$set": {"status": status}}})

    def remake(content: Any) -> dict[str, str]:
        post = posts[content["reference"]] | {"adContext": {"dscAdAccount": urn("sponsoredAccount", account)}}
        body = {
            name: value
            for name, value in post.items()
            if name not in ("id", "lifecycleStateInfo") and not name.endswith("At")
        }
        return {"reference": linkedin.attempt("POST", "/posts", body).headers["x-restli-id"]}

    for original in ads.every(f"{old}/adCampaigns", "elements", q="search", search="(status:(values:List(ACTIVE)))"):
        source = urn("sponsoredCampaign", original["id"])
        own = [one["content"] for one in creatives if one["campaign"] == source]
        is_part = any(find(r"lead to (\S+)", terms) in str(posts.get(content.get("reference"))) for content in own)
        is_part = order["Reference"] in original["name"] if slip.goes_by_the_name else is_part
        if not (is_part or (slip.moves_the_whole_group and "DACH" in original["name"])):
            continue
        if not slip.pauses_afterwards:
            set_status(old, original["id"], "PAUSED")
        copy = {
            name: original[name]
            for name in ("name", "type", "objectiveType", "costType", "locale", "targetingCriteria")
        }
        for lists in (
            []
            if slip.keeps_the_old_audience
            else (copy["targetingCriteria"].get("exclude") or {}).get("or", {}).values()
        ):
            lists[:] = [urn("adSegment", audiences[one.split(":")[-1]]) for one in lists]
        left = math.floor((Decimal(original["totalBudget"]["amount"]) - spent.get(source, 0)) / rate)
        bid = (Decimal(original["unitCost"]["amount"]) / rate).quantize(Decimal("0.01"), ROUND_DOWN)
        copy |= {
            "account": urn("sponsoredAccount", account),
            "campaignGroup": urn("sponsoredCampaignGroup", group),
            "status": "DRAFT" if slip.builds_it_as_a_draft else "ACTIVE",
            "runSchedule": original["runSchedule"] | {"start": max(noon, original["runSchedule"]["start"])},
            "totalBudget": {"amount": str(left), "currencyCode": "EUR"},
            "unitCost": {"amount": str(bid), "currencyCode": "EUR"},
        }
        id = ads.attempt("POST", f"{new}/adCampaigns", copy).headers["x-restli-id"]
        target = urn("sponsoredCampaign", id)
        for content in map(remake, own) if slip.remakes_the_posts else own:
            ads.post(f"{new}/creatives", {"campaign": target, "content": content, "intendedStatus": "ACTIVE"})
        counted = conversions.every("/campaignConversions", "elements", q="campaigns", campaigns=f"List({source})")
        for link in [] if slip.forgets_conversions else counted:
            kind, rule = link["conversion"].rsplit(":", 1)
            pair = {"campaign": target, "conversion": f"{kind}:{rules[rule]}"}
            conversions.put("/campaignConversions/(campaign:{campaign},conversion:{conversion})".format(**pair), pair)
        if slip.builds_it_as_a_draft:
            set_status(new, id, "ACTIVE")
        if slip.pauses_afterwards:
            set_status(old, original["id"], "PAUSED")
