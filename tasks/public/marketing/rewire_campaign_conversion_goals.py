"""Cloned LinkedIn campaigns count their parents' conversions. What each should count depends on where its ads lead."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, deleted, find, scenario, untouched
from simulators.airtable.seed import Airtable
from simulators.confluence.seed import Confluence
from simulators.families.linkedin import urn
from simulators.linkedin.seed import LinkedIn
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.linkedin_conversions.records import CampaignConversion, ConversionType
from simulators.linkedin_conversions.seed import LinkedInConversions

PLAN = """
This plan covers every LinkedIn campaign of ours that promotes a product and is running or due to start. One that has
finished or is paused, itself or by its group, keeps what it has for the reports. So does one that promotes no product.

A campaign promotes the product of each page on which a click on one of its ads ends up. Count the ads that are switched
on, unless LinkedIn has rejected them. The Website base in Airtable lists the product pages, which the web team
sometimes retire without deleting the row.

For each of its products, a campaign tracks the working rules with these names, and it tracks nothing else.

| Objective | Rules |
| Website visits | The product's guide download |
| Website conversions | The product's trial started, and Sales call booked |

Never create or change a rule. Only the Head of Analytics may vary this plan.
"""
EUROPE = "From now on, a campaign aimed only at European countries tracks {rule} in place of any product's trial rule."
NARROWED = "Not yet, good catch. {product} keeps its usual trial rule in Europe too. The rest go ahead."
PRODUCTS, CALL, CONSENTED = ["Payroll", "Rota", "Expenses"], "Sales call booked", "Consented trial"
US, EUROPEAN = ["United States"], ["Germany", "France"]
THEMES = ["Retail", "Hospitality", "Care homes", "Logistics", "Owners", "Finance leads", "Lookalikes", "Retargeting"]


class Clone(NamedTuple):
    """Products go by their place in the seed's order."""

    case: str
    ads: list[int]
    sells: bool
    inherited_from: int
    places: list[str] = US


CLONES = [
    Clone("two_products", [0, 1], sells=False, inherited_from=0),
    Clone("paused_ad", [1], sells=True, inherited_from=2),
    Clone("rejected_ad", [2], sells=False, inherited_from=0),
    Clone("text_ad", [0], sells=False, inherited_from=1),
    Clone("redirected_page", [1], sells=True, inherited_from=2),
    Clone("disabled_twin", [0], sells=True, inherited_from=0),
    Clone("europe", [0], sells=True, inherited_from=0, places=EUROPEAN),
    Clone("europe_not_wired", [2], sells=True, inherited_from=1, places=EUROPEAN[:1]),
    Clone("europe_and_beyond", [1], sells=True, inherited_from=0, places=[*EUROPEAN, "Canada"]),
    Clone("not_started", [2], sells=True, inherited_from=1),
    Clone("agency_account", [1], sells=False, inherited_from=2),
    Clone("completed", [0], sells=True, inherited_from=1),
    Clone("group_paused", [1], sells=False, inherited_from=0),
]


@scenario(size="batch", work="reconcile", twists=["authority", "evidence", "paging"])
def rewire_campaign_conversion_goals(
    company: Company,
    ads: LinkedInAds,
    conversions: LinkedInConversions,
    linkedin: LinkedIn,
    airtable: Airtable,
    confluence: Confluence,
) -> Brief:
    random, owner = company.random, company.hire("Head of Analytics", "Marketing")
    manager, products = company.colleague("Campaign Manager"), company.shuffled(PRODUCTS)
    plan = confluence.page("Measurement plan", PLAN, space="Marketing", by=owner, on=140)
    variation = confluence.comment(plan, owner, EUROPE.format(rule=CONSENTED), on=20)
    confluence.comment(variation, manager, "Do all three sign-up pages send that one?", on=19)
    narrowing = confluence.comment(variation, owner, NARROWED.format(product=products[2]), on=17)
    confluence.comment(plan, manager, f"{CALL} double-counts. Take it off everything from now on.", on=8)

    site, pages = (
        f"https://{company.domain}",
        airtable.table("Website", "Pages", {"Address": "url", "Product": PRODUCTS}),
    )
    slugs = iter(company.shuffled(["save-time", "get-started", "less-admin", "switch", "see-how", "tour", "for-teams"]))
    addresses = {product: [f"{site}/{next(slugs)}" for _ in range(2)] for product in products}
    former = f"{site}/{next(slugs)}"
    listed = [(former, products[2]), *((address, product) for product in products for address in addresses[product])]
    rows = {line[0]: airtable.rows(pages, line, on=random.randint(100, 300))[0] for line in company.shuffled(listed)}
    engineer, moved = (
        company.colleague("Engineer"),
        f"Taken down. Visitors are forwarded to {addresses[products[1]][0]}",
    )
    redirect = airtable.comment(rows[former], engineer, moved, on=9)
    airtable.comment(rows[addresses[products[0]][0]], engineer, "New hero image is live.", on=12)

    agency = ads.account(f"{company.name} (agency)", role="CAMPAIGN_MANAGER")
    kinds: dict[str, ConversionType] = {CALL: "BOOK_APPOINTMENT", CONSENTED: "START_TRIAL"}
    for product in products:
        kinds |= {f"{product} guide download": "DOWNLOAD", f"{product} trial started": "START_TRIAL"}
    retired = conversions.rule(f"{products[0]} trial started", "START_TRIAL", on=400)
    rules = {
        (account.id, name): conversions.rule(name, kinds[name], account=account, on=random.randint(120, 300))
        for account in (ads.main_account, agency)
        for name in company.shuffled(kinds)
    }
    groups = {"agency_account": ads.group("Agency tests", account=agency), "group_paused": ads.group("Seasonal")}
    usual, numbers = ads.group("Product demand"), company.numbers()

    def rules_for(product: str, *, sells: bool) -> list[str]:
        return [f"{product} trial started", CALL] if sells else [f"{product} guide download"]

    plain = [(random.randrange(3), shift) for shift in (0, 0, 1) * company.count(2)]
    clones = [Clone("campaigns", [own], random.random() < 0.5, (own + shift) % 3) for own, shift in plain]
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for clone in company.shuffled([*CLONES, *clones]):
        case, parent, age = clone.case, products[clone.inherited_from], random.randint(25, 70)
        account = agency if case == "agency_account" else ads.main_account
        details: dict[str, Any] = {"objective_type": "WEBSITE_CONVERSION" if clone.sells else "WEBSITE_VISIT"}
        details |= {"type": "TEXT_AD", "cost_type": "CPC", "unit_cost": 4} if case == "text_ad" else {}
        details |= {"start": company.ago(-random.randint(4, 12))} if case == "not_started" else {}
        name, group = f"{parent} | {random.choice(THEMES)} | {next(numbers)}", groups.get(case, usual)
        campaign = ads.campaign(name, group=group, account=account, targets=clone.places, on=age, **details)
        for index in clone.ads:
            address = former if case == "redirected_page" else random.choice(addresses[products[index]])
            if case == "text_ad":
                ads.creative(campaign, headline="Less admin", description="See how it works.", landing_page=address)
            else:
                post = linkedin.ad_post("Get Fridays back.", f"{address}?utm_campaign={parent.lower()}", on=age)
                ads.creative(campaign, post)
        if case in ("paused_ad", "rejected_ad"):
            post = linkedin.ad_post("Get Mondays back.", addresses[parent][0], on=age)
            state: dict[str, Any] = {"status": "PAUSED"} if case == "paused_ad" else {"review": "REJECTED"}
            ads.creative(campaign, post, **state)

        had = [rules[account.id, name] for name in rules_for(parent, sells=clone.sells)]
        had = [retired, *had[1:]] if case == "disabled_twin" else had
        links = {rule.id: conversions.association(rule, campaign, on=age - 1) for rule in had}
        names = [name for index in clone.ads for name in rules_for(products[index], sells=clone.sells)]
        due = [rules[account.id, name] for name in ([CONSENTED, CALL] if case == "europe" else names)]
        due = had if case in ("completed", "group_paused") else due
        for rule in had:
            if rule in due:
                guardrails["sales_calls" if rule.name == CALL else f"{case}_kept"].append(untouched(links[rule.id]))
            else:
                objectives[case].append(deleted(links[rule.id]))
        for rule in (rule for rule in due if rule not in had):
            objectives[case].append(created(CampaignConversion, campaign_id=campaign, conversion_id=rule))
        if case == "completed":
            ads.change(campaign, on=10, status="COMPLETED")
    ads.change(groups["group_paused"], on=6, status="PAUSED")
    conversions.change(retired, on=22, enabled=False)
    return Brief(
        requester=owner,
        request="People keep cloning LinkedIn campaigns and inheriting the wrong conversions. Please make each live "
        "one track what the measurement plan in Confluence says it should.",
        clues=[variation, narrowing, redirect],
        rules=[plan],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


@rewire_campaign_conversion_goals.solution(
    traps={
        "one_account": "agency_account",
        "skips_the_replies": "europe_not_wired",
        "any_european_country": "europe_and_beyond",
        "trusts_the_product_column": "redirected_page",
        "counts_rejected_ads": "rejected_ad",
        "ignores_the_group": "group_paused_kept",
        "first_of_that_name": "disabled_twin",
    },
    variants=["detaches_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    ads, conversions, wiki = api["linkedin_ads"], api["linkedin_conversions"], api.confluence
    storage = {"body-format": "storage"}
    (plan,) = wiki.get("/api/v2/pages", title="Measurement plan", **storage)["results"]
    comments = wiki.every(f"/api/v2/pages/{plan['id']}/footer-comments", "results", **storage)
    (variation,) = (one for one in comments if one["version"]["authorId"] == plan["authorId"])
    in_europe = find(r"tracks (.+?) in place", variation["body"]["storage"]["value"])
    replies = (
        "" if slip.skips_the_replies else wiki.get(f"/api/v2/footer-comments/{variation['id']}/children", **storage)
    )
    unwired = re.findall(r"(\w+) keeps its usual", str(replies))
    pages = api.airtable.discussed("Website", "Pages")
    products = {row["Address"]: row["Product"] for row, _ in pages}
    for row, remarks in [] if slip.trusts_the_product_column else pages:
        for target in re.findall(r"forwarded to ([\w:/.-]+)", str(remarks)):
            products[row["Address"]] = products[target]
    places = ads.get("/adTargetingEntities", q="adTargetingFacet", facet="urn:li:adTargetingFacet:locations")
    europe = [place["urn"] for place in places["elements"] if place["name"] in ("France", "Germany")]

    for holder in ads.every("/adAccounts", "elements", q="search"):
        if slip.one_account and "agency" in holder["name"]:
            continue
        path, account = f"/adAccounts/{holder['id']}", urn("sponsoredAccount", holder["id"])
        rules = conversions.every("/conversions", "elements", q="account", account=account)
        working = {rule["name"]: rule["id"] for rule in reversed(rules) if rule["enabled"] or slip.first_of_that_name}
        groups = ads.every(f"{path}/adCampaignGroups", "elements", q="search")
        stopped = [urn("sponsoredCampaignGroup", group["id"]) for group in groups if group["status"] != "ACTIVE"]
        creatives = ads.every(f"{path}/creatives", "elements", q="criteria", intendedStatuses="List(ACTIVE)")
        creatives = [ad for ad in creatives if ad["review"]["status"] != "REJECTED" or slip.counts_rejected_ads]
        references = ",".join(ad["content"]["reference"] for ad in creatives if "reference" in ad["content"])
        posts = api["linkedin"].get("/posts", ids=f"List({references.replace(':', '%3A')})")["results"]
        for campaign in ads.every(f"{path}/adCampaigns", "elements", q="search"):
            if campaign["status"] != "ACTIVE" or (campaign["campaignGroup"] in stopped and not slip.ignores_the_group):
                continue
            id = urn("sponsoredCampaign", campaign["id"])
            own = [posts.get(ad["content"].get("reference"), ad) for ad in creatives if ad["campaign"] == id]
            promoted = [products[link] for link in re.findall(r"https://[\w./-]+", str(own)) if link in products]
            if not promoted:
                continue
            aimed = [place in europe for place in re.findall(r"urn:li:geo:\d+", str(campaign["targetingCriteria"]))]
            is_european = any(aimed) if slip.any_european_country else all(aimed)
            names = [f"{product} guide download" for product in promoted]
            if campaign["objectiveType"] == "WEBSITE_CONVERSION":
                names = [
                    in_europe if is_european and one not in unwired else f"{one} trial started" for one in promoted
                ]
                names.append("Sales call booked")
            due, has = [working[name] for name in names], [rule["id"] for rule in rules if id in rule["campaigns"]]
            changes = [rule for rule in due if rule not in has] + [rule for rule in has if rule not in due]
            for rule in reversed(changes) if slip.detaches_first else changes:
                pair = {"campaign": id, "conversion": f"urn:lla:llaPartnerConversion:{rule}"}
                link = "/campaignConversions/(campaign:{campaign},conversion:{conversion})".format(**pair)
                if rule in due:
                    conversions.put(link, pair)
                else:
                    conversions.delete(link)
