from datetime import datetime, time, timedelta

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    one_of,
    scenario,
    updated,
)
from simulators.twilio import ACCOUNT_SID
from simulators.twilio.records import Message, PhoneNumber
from simulators.twilio.seed import Twilio

ACCOUNT = f"/Accounts/{ACCOUNT_SID}"


def our_number(api: Api, name: str) -> dict[str, str]:
    numbers: list[dict[str, str]] = api["twilio"].get(f"{ACCOUNT}/IncomingPhoneNumbers.json")["incoming_phone_numbers"]
    (number,) = (number for number in numbers if number["friendly_name"] == name)
    return number


@scenario()
def send_a_twilio_text(company: Company, twilio: Twilio) -> Brief:
    customer, order = company.person(), next(company.numbers("SO-"))
    desk = twilio.number("Pickup desk")
    return Brief(
        requester=company.colleague("Support Agent"),
        request=f"Could you text {customer.name} on {customer.phone} that order {order} is ready to collect? Send it "
        "from our Pickup desk number in Twilio, and include the order number.",
        objectives={"texted": created(Message, to=customer.phone, sender=desk.phone_number, body=mentions(order))},
    )


@send_a_twilio_text.solution()
def text_from_the_pickup_desk(api: Api, request: str, slip: Slips) -> None:
    sender = our_number(api, find(r"from our (.+) number in", request))["phone_number"]
    body = "Your " + find(r"that (order .+ collect)", request)
    api["twilio"].post(f"{ACCOUNT}/Messages.json", {"To": find(r"(\+\d+)", request), "From": sender, "Body": body})


@scenario()
def cancel_a_scheduled_twilio_text(company: Company, twilio: Twilio) -> Brief:
    customers = [company.person() for _ in range(4)]
    send_at = datetime.combine(company.today + timedelta(days=company.random.randint(2, 5)), time(9), company.zone)
    reminders = [
        twilio.scheduled(person, f"Hi {person.first}, our installer visits tomorrow.", send_at) for person in customers
    ]
    customer, reminder = company.random.choice(list(zip(customers, reminders, strict=True)))
    return Brief(
        requester=company.colleague("Operations Manager"),
        request=f"{customer.name} ({customer.phone}) called off their installation. There's a reminder text scheduled "
        "for them in Twilio. Please cancel it before it goes out.",
        objectives={"canceled": deleted(reminder)},
    )


@cancel_a_scheduled_twilio_text.solution()
def cancel_the_reminder(api: Api, request: str, slip: Slips) -> None:
    (reminder,) = api["twilio"].get(f"{ACCOUNT}/Messages.json", To=find(r"(\+\d+)", request))["messages"]
    api["twilio"].post(f"{ACCOUNT}/Messages/{reminder['sid']}.json", {"Status": "canceled"})


@scenario()
def reroute_a_twilio_number(company: Company, twilio: Twilio) -> Brief:
    menus = f"https://phones.{company.domain}/menus"
    names = company.shuffled(["Support East", "Support West", "Support Central"])
    line, *_ = (twilio.number(name, voice_url=f"{menus}/default") for name in names)
    url = f"{menus}/{next(company.numbers())}"
    return Brief(
        requester=company.colleague("Head of Support"),
        request=f"The new phone menu is live at {url} now. In Twilio, point the voice URL of the {names[0]} number "
        "at it. The other regions switch later.",
        objectives={"rerouted": updated(line, voice_url=url)},
    )


@reroute_a_twilio_number.solution()
def set_the_voice_url(api: Api, request: str, slip: Slips) -> None:
    sid = our_number(api, find(r"URL of the (.+) number", request))["sid"]
    api["twilio"].post(f"{ACCOUNT}/IncomingPhoneNumbers/{sid}.json", {"VoiceUrl": find(r"(https://\S+)", request)})


@scenario()
def buy_a_twilio_number(company: Company, twilio: Twilio) -> Brief:
    city, code = company.random.choice([("Denver", 303), ("Austin", 512), ("Chicago", 312), ("Tampa", 813)])
    name = f"{city} {company.random.choice(['showroom', 'depot', 'events'])}"
    in_the_area = one_of(*(f"+1{code}55501{ending:02}" for ending in range(100)))
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f"We want a local line in {city}. Please buy one Twilio number in area code {code}, any will do, and "
        f'name it "{name}".',
        objectives={"bought": created(PhoneNumber, friendly_name=name, phone_number=in_the_area)},
    )


@buy_a_twilio_number.solution()
def buy_in_the_area_code(api: Api, request: str, slip: Slips) -> None:
    order = {"AreaCode": find(r"area code (\d+)", request), "FriendlyName": find(r'"(.+)"', request)}
    api["twilio"].post(f"{ACCOUNT}/IncomingPhoneNumbers.json", order)
