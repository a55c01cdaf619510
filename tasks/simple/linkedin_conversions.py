from datetime import UTC, datetime, time
from hashlib import sha256

from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.families.linkedin import ACCOUNT_ID
from simulators.linkedin_ads.seed import LinkedInAds
from simulators.linkedin_conversions.records import CampaignConversion, Conversion, ConversionEvent
from simulators.linkedin_conversions.seed import LinkedInConversions

# The system prompt gives the ad account.
ACCOUNT = f"urn:li:sponsoredAccount:{ACCOUNT_ID}"
OFFERS = ("Site survey", "Product demo", "Consultation", "Showroom visit", "Workshop")


def rule_id(api: Api, name: str) -> int:
    rules = api["linkedin_conversions"].every("/conversions", "elements", q="account", account=ACCOUNT)
    (rule,) = [rule for rule in rules if rule["name"] == name]
    return int(rule["id"])


@scenario()
def create_a_linkedin_conversion_rule(company: Company, conversions: LinkedInConversions) -> Brief:
    name, days = f"{company.random.choice(OFFERS)} completed", company.random.choice([7, 90])
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'Could you set up a LinkedIn conversion rule called "{name}"? The type is qualified lead, we\'ll '
        f"feed it through the Conversions API, and I want a {days}-day post-click window. Don't attach any campaigns "
        "yet.",
        objectives={
            "rule": created(
                Conversion,
                name=name,
                type="QUALIFIED_LEAD",
                conversion_method="CONVERSIONS_API",
                post_click_attribution_window_size=days,
            )
        },
    )


@create_a_linkedin_conversion_rule.solution()
def create_the_rule(api: Api, request: str, slip: Slips) -> None:
    rule = {
        "account": ACCOUNT,
        "name": find(r'"(.+?)"', request),
        "type": "QUALIFIED_LEAD",
        "conversionMethod": "CONVERSIONS_API",
        "postClickAttributionWindowSize": int(find(r"(\d+)-day", request)),
    }
    api["linkedin_conversions"].post("/conversions", rule)


@scenario()
def disable_a_linkedin_conversion_rule(company: Company, conversions: LinkedInConversions) -> Brief:
    offer, (channel, other) = company.random.choice(OFFERS), company.shuffled(["phone", "chat"])
    rule = conversions.rule(f"{offer} booked by {channel}", on=company.random.randint(100, 600))
    conversions.rule(f"{offer} booked by {other}", on=company.random.randint(100, 600))
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'We no longer take bookings by {channel}. Please switch off the "{rule.name}" conversion rule on '
        "LinkedIn.",
        objectives={"disabled": updated(rule, enabled=False)},
    )


@disable_a_linkedin_conversion_rule.solution()
def switch_the_rule_off(api: Api, request: str, slip: Slips) -> None:
    rule = rule_id(api, find(r'"(.+?)"', request))
    api["linkedin_conversions"].post(f"/conversions/{rule}", {"patch": {"$set": {"enabled": False}}}, account=ACCOUNT)


@scenario()
def attach_a_linkedin_conversion_to_a_campaign(
    company: Company, conversions: LinkedInConversions, ads: LinkedInAds
) -> Brief:
    offer = company.random.choice(OFFERS)
    campaign = ads.campaign(f"{offer} promotion", on=company.random.randint(20, 120))
    rule = conversions.rule(f"{offer} booked", on=company.random.randint(100, 600))
    conversions.rule(f"{offer} attended", on=company.random.randint(100, 600))
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'No wonder the LinkedIn campaign "{campaign.name}" shows no conversions: I never gave it a rule to '
        f'track. Would you attach the conversion rule "{rule.name}" to it?',
        objectives={"attached": created(CampaignConversion, campaign_id=campaign, conversion_id=rule)},
    )


@attach_a_linkedin_conversion_to_a_campaign.solution()
def associate_rule_and_campaign(api: Api, request: str, slip: Slips) -> None:
    campaigns = api["linkedin_ads"].every(f"/adAccounts/{ACCOUNT_ID}/adCampaigns", "elements", q="search")
    (found,) = [one for one in campaigns if one["name"] == find(r'campaign "(.+?)"', request)]
    rule = rule_id(api, find(r'rule "(.+?)"', request))
    campaign, conversion = f"urn:li:sponsoredCampaign:{found['id']}", f"urn:lla:llaPartnerConversion:{rule}"
    path = f"/campaignConversions/(campaign:{campaign},conversion:{conversion})"
    api["linkedin_conversions"].put(path, {"campaign": campaign, "conversion": conversion})


@scenario()
def report_a_won_deal_to_linkedin(company: Company, conversions: LinkedInConversions) -> Brief:
    buyer, amount = company.business("Logistics"), company.amount(2000, 20000)
    signed = datetime.combine(company.ago(company.random.randint(1, 6)), time(company.random.randint(15, 20)), UTC)
    rule = conversions.rule("Contract signed", "PURCHASE", on=company.random.randint(100, 600))
    conversions.rule("Contract sent", on=company.random.randint(100, 600))
    hashes = [conversions.hashed(buyer.contact)]
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f"{buyer.name} signed for ${amount:,} (USD) on {signed:%Y-%m-%d at %H:%M} UTC. Please report that to "
        f'LinkedIn as a conversion under "{rule.name}", with that value and time. Match it on the buyer\'s email, '
        f"{buyer.contact.email}.",
        objectives={
            "reported": created(
                ConversionEvent,
                conversion_id=rule,
                email_hashes=hashes,
                amount=amount,
                currency="USD",
                happened_at=signed,
            )
        },
    )


@report_a_won_deal_to_linkedin.solution()
def send_the_conversion_event(api: Api, request: str, slip: Slips) -> None:
    rule, email = rule_id(api, find(r'"(.+?)"', request)), find(r"email, (\S+)\.", request)
    signed = datetime.strptime(find(r"\) on (.+? UTC)", request), "%Y-%m-%d at %H:%M UTC").replace(tzinfo=UTC)
    event = {
        "conversion": f"urn:lla:llaPartnerConversion:{rule}",
        "conversionHappenedAt": int(signed.timestamp()) * 1000,
        "conversionValue": {"currencyCode": "USD", "amount": str(dollars(request))},
        "user": {"userIds": [{"idType": "SHA256_EMAIL", "idValue": sha256(email.encode()).hexdigest()}]},
    }
    api["linkedin_conversions"].post("/conversionEvents", event)
