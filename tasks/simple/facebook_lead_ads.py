from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, scenario, updated
from simulators.facebook_lead_ads.records import Form
from simulators.facebook_lead_ads.seed import FacebookLeadAds

OFFERS = ("Free estimate", "Sample pack", "Showroom visit", "Trade account", "Design consultation")


def forms_path(api: Api) -> str:
    (page,) = api["facebook_lead_ads"].every("/me/accounts", "data")
    return f"/{page['id']}/leadgen_forms"


def account_path(api: Api, edge: str) -> str:
    (account,) = api["facebook_lead_ads"].every("/me/adaccounts", "data")
    return f"/{account['id']}/{edge}"


def id_of(api: Api, path: str, name: str) -> str:
    (found,) = [one for one in api["facebook_lead_ads"].every(path, "data", fields="name") if one["name"] == name]
    return str(found["id"])


@scenario()
def create_a_facebook_lead_form(company: Company, facebook: FacebookLeadAds) -> Brief:
    name = f"{company.random.choice(OFFERS)} sign-up"
    privacy, thanks = f"{facebook.website}/privacy", f"{facebook.website}/thanks"
    questions = ["FULL_NAME", "EMAIL", "PHONE"]
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'I need a new Facebook lead form on our Page, named "{name}", with just the standard full name, '
        f"email and phone number questions. The privacy policy is at {privacy} and the follow-up URL should be "
        f"{thanks}",
        objectives={
            "form": created(
                Form, name=name, question_types=questions, privacy_policy_url=privacy, follow_up_action_url=thanks
            )
        },
    )


@create_a_facebook_lead_form.solution()
def build_the_form(api: Api, request: str, slip: Slips) -> None:
    form = {
        "name": find(r'"(.+?)"', request),
        "questions": [{"type": "FULL_NAME"}, {"type": "EMAIL"}, {"type": "PHONE"}],
        "privacy_policy": {"url": find(r"is at (\S+)", request)},
        "follow_up_action_url": find(r"should be (\S+)", request),
    }
    api["facebook_lead_ads"].post(forms_path(api), form)


@scenario()
def archive_a_facebook_lead_form(company: Company, facebook: FacebookLeadAds) -> Brief:
    offer, (region, other) = company.random.choice(OFFERS), company.random.sample(["Ohio", "Texas", "Utah", "Maine"], 2)
    form = facebook.form(f"{offer} - {region}", on=company.random.randint(100, 300))
    facebook.form(f"{offer} - {other}", on=company.random.randint(100, 300))
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'That offer is over in {region}, so please archive the "{form.name}" form in Facebook Lead Ads.',
        objectives={"archived": updated(form, status="ARCHIVED")},
    )


@archive_a_facebook_lead_form.solution()
def archive_the_form(api: Api, request: str, slip: Slips) -> None:
    form = id_of(api, forms_path(api), find(r'"(.+?)"', request))
    api["facebook_lead_ads"].post(f"/{form}", {"status": "ARCHIVED"})


@scenario()
def cut_a_facebook_lead_campaign_budget(company: Company, facebook: FacebookLeadAds) -> Brief:
    offer, budget = company.random.choice(OFFERS), company.random.randrange(20, 95, 5)
    campaign = facebook.campaign(f"{offer} - prospecting", daily_budget=12000, on=company.random.randint(100, 300))
    facebook.campaign(f"{offer} - retargeting", daily_budget=12000, on=company.random.randint(100, 300))
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f'We\'re getting more Facebook leads than we can call. Bring the "{campaign.name}" campaign down to '
        f"${budget} a day.",
        objectives={"cut": updated(campaign, daily_budget=budget * 100)},
    )


@cut_a_facebook_lead_campaign_budget.solution()
def set_the_budget_in_cents(api: Api, request: str, slip: Slips) -> None:
    campaign = id_of(api, account_path(api, "campaigns"), find(r'"(.+?)"', request))
    api["facebook_lead_ads"].post(f"/{campaign}", {"daily_budget": int(dollars(request) * 100)})


@scenario()
def pause_a_facebook_lead_ad(company: Company, facebook: FacebookLeadAds) -> Brief:
    offer, age = company.random.choice(OFFERS), company.random.randint(100, 300)
    form, campaign = facebook.form(offer, on=age), facebook.campaign(offer, on=age)
    ads = [
        facebook.ad(campaign, form, f"{offer} - {style}", on=company.random.randint(20, age - 1))
        for style in company.shuffled(["carousel", "video", "testimonial"])
    ]
    outdated = company.random.choice(ads)
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f'Oops, the Facebook lead ad "{outdated.name}" still shows our old logo. Could you pause it while I '
        "redo the artwork? The other ads in its campaign are fine.",
        objectives={"paused": updated(outdated, status="PAUSED")},
    )


@pause_a_facebook_lead_ad.solution()
def pause_the_ad(api: Api, request: str, slip: Slips) -> None:
    ad = id_of(api, account_path(api, "ads"), find(r'"(.+?)"', request))
    api["facebook_lead_ads"].post(f"/{ad}", {"status": "PAUSED"})
