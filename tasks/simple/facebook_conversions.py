from datetime import UTC, datetime, time
from hashlib import sha256

from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, dollars, find, scenario, updated
from simulators.facebook_conversions.records import Event, Pixel
from simulators.facebook_conversions.seed import FacebookConversions

OFFERS = ("Quote", "Sample", "Demo", "Callback", "Brochure")


def account_path(api: Api, edge: str) -> str:
    (account,) = api["facebook_conversions"].every("/me/adaccounts", "data")
    return f"/{account['id']}/{edge}"


def id_of(api: Api, edge: str, name: str) -> str:
    listed = api["facebook_conversions"].every(account_path(api, edge), "data", fields="name")
    (found,) = [one for one in listed if one["name"] == name]
    return str(found["id"])


@scenario()
def report_a_store_purchase_to_facebook(company: Company, facebook: FacebookConversions) -> Brief:
    buyer, amount = company.person(), company.amount(80, 900)
    paid = datetime.combine(company.ago(company.random.randint(1, 5)), time(company.random.randint(16, 21)), UTC)
    pixel = facebook.pixel("Showroom sales", on=company.random.randint(200, 600))
    facebook.pixel("Online sales", on=company.random.randint(200, 600))
    purchase = created(
        Event,
        pixel_id=pixel,
        event_name="Purchase",
        event_time=paid,
        action_source="physical_store",
        user_data={"em": facebook.hashed("em", buyer.email)},
        value=amount,
        currency="USD",
    )
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'One in-store sale never reached Facebook. Can you send it to the "{pixel.name}" pixel as a '
        f"Purchase, through the Conversions API? The customer's email is {buyer.email}, and they paid ${amount} "
        f"(USD) in our physical store on {paid:%Y-%m-%d at %H:%M} UTC.",
        objectives={"reported": purchase},
    )


@report_a_store_purchase_to_facebook.solution()
def send_the_purchase_event(api: Api, request: str, slip: Slips) -> None:
    pixel, email = id_of(api, "adspixels", find(r'"(.+?)"', request)), find(r"email is (\S+),", request)
    paid = datetime.strptime(find(r"store on (.+? UTC)", request), "%Y-%m-%d at %H:%M UTC").replace(tzinfo=UTC)
    event = {
        "event_name": "Purchase",
        "event_time": int(paid.timestamp()),
        "action_source": "physical_store",
        "user_data": {"em": [sha256(email.encode()).hexdigest()]},
        "custom_data": {"value": dollars(request), "currency": "USD"},
    }
    api["facebook_conversions"].post(f"/{pixel}/events", {"data": [event]})


@scenario()
def create_a_facebook_pixel(company: Company, facebook: FacebookConversions) -> Brief:
    country = company.random.choice(["Canada", "Mexico", "Ireland", "Australia", "Germany", "Japan"])
    name = f"{country} {company.random.choice(['shop', 'storefront', 'trade portal'])}"
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"Our site for {country} launches soon and needs its own Facebook pixel. Please create one in our ad "
        f'account and call it "{name}".',
        objectives={"pixel": created(Pixel, name=name)},
    )


@create_a_facebook_pixel.solution()
def add_the_pixel(api: Api, request: str, slip: Slips) -> None:
    api["facebook_conversions"].post(account_path(api, "adspixels"), {"name": find(r'"(.+?)"', request)})


@scenario()
def revalue_a_facebook_custom_conversion(company: Company, facebook: FacebookConversions) -> Brief:
    pixel, offer, value = facebook.pixel("Main website"), company.random.choice(OFFERS), company.amount(20, 90)
    conversions = {
        step: facebook.custom_conversion(
            pixel,
            f"{offer} request {step}",
            {"and": [{"url": {"i_contains": f"/{offer.lower()}/{step}"}}]},
            default_conversion_value=10,
        )
        for step in company.shuffled(["started", "sent"])
    }
    return Brief(
        requester=company.colleague("Controller"),
        request=f'I have redone the sums on what an enquiry is worth to us. The Facebook custom conversion "{offer} '
        f'request sent" should have a default value of ${value}. Kindly change it.',
        objectives={"revalued": updated(conversions["sent"], default_conversion_value=value)},
    )


@revalue_a_facebook_custom_conversion.solution()
def set_the_default_value(api: Api, request: str, slip: Slips) -> None:
    conversion = id_of(api, "customconversions", find(r'"(.+?)"', request))
    api["facebook_conversions"].post(f"/{conversion}", {"default_conversion_value": dollars(request)})


@scenario()
def delete_a_facebook_custom_conversion(company: Company, facebook: FacebookConversions) -> Brief:
    pixel = facebook.pixel("Main website")
    conversions = [
        facebook.custom_conversion(
            pixel, f"{prize} giveaway entry", {"and": [{"url": {"i_contains": f"/win/{prize.lower()}"}}]}
        )
        for prize in company.shuffled(["Bike", "Tablet", "Hamper", "Camera", "Grill"])
    ]
    ended = company.random.choice(conversions)
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'Hey, can you delete the "{ended.name}" custom conversion in Facebook? That draw is over and it\'s '
        "cluttering my reports.",
        objectives={"deleted": deleted(ended)},
    )


@delete_a_facebook_custom_conversion.solution()
def remove_the_custom_conversion(api: Api, request: str, slip: Slips) -> None:
    conversion = id_of(api, "customconversions", find(r'"(.+?)"', request))
    api["facebook_conversions"].delete(f"/{conversion}")
