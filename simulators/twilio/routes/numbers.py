from typing import Annotated, Any, Literal

from simulators.core import ApiError, Json, NotFound, Page, PascalBody, Request, Router, World, doc
from simulators.twilio import APP, present, rules
from simulators.twilio.records import Method, PhoneNumber
from simulators.twilio.routes import Url, api

AreaCode = Annotated[str, doc(pattern="^[2-9][0-9]{2}$")]
Webhook = Annotated[Url | Literal[""] | None, doc("Empty to clear it")]

lookups = Router(APP, "/v2", origin="https://lookups.twilio.com")


class Settings(PascalBody):
    friendly_name: Annotated[str | None, doc(min_length=1, max_length=64)] = None
    sms_url: Webhook = None
    sms_method: Method = "POST"
    voice_url: Webhook = None
    voice_method: Method = "POST"
    voice_fallback_url: Webhook = None
    status_callback: Webhook = None

    def stored(self) -> dict[str, Any]:
        return {name: value or None for name, value in self.given("phone_number", "area_code").items()}


class Purchase(Settings):
    phone_number: Annotated[str | None, doc("One that is available")] = None
    area_code: Annotated[AreaCode | None, doc("In place of PhoneNumber, for any number there")] = None


@api.get("/IncomingPhoneNumbers.json")
def list_phone_numbers(
    world: World,
    request: Request,
    page: Page,
    phone_number: Annotated[str, doc("Any run of its digits")] = "",
    friendly_name: str | None = None,
) -> Json:
    """List the company's own phone numbers, from which it can text and call."""
    found = [
        number
        for number in world.all(PhoneNumber, released_on=None)
        if phone_number.strip() in number.phone_number and friendly_name in (None, number.friendly_name)
    ]
    return present.listing("incoming_phone_numbers", request, page, found, present.phone_number)


@api.get("/IncomingPhoneNumbers/{number_sid}.json")
def get_phone_number(world: World, number_sid: str) -> Json:
    """Read one of the company's numbers, with where its calls and texts are routed."""
    return present.phone_number(rules.live_number(world, number_sid))


@api.post("/IncomingPhoneNumbers.json", example={"AreaCode": "503", "FriendlyName": "Events line"}, status=201)
def buy_phone_number(world: World, body: Purchase) -> Json:
    """Buy (provision) a US phone number, which is charged monthly."""
    if body.phone_number:
        wanted = rules.e164(body.phone_number) or ""
        offered = [number for number in rules.available(world, wanted[2:5]) if number == wanted]
    elif body.area_code:
        offered = rules.available(world, body.area_code)
    else:
        raise ApiError("PhoneNumber or AreaCode is required.", reason="missing", code="21451")
    if not offered:
        raise ApiError(f"{body.phone_number or body.area_code} is not available.", code="21422")
    return present.phone_number(rules.buy(world, offered[0], **body.stored()))


@api.post(
    "/IncomingPhoneNumbers/{number_sid}.json",
    example={"VoiceUrl": "https://phones.example/after-hours"},
    read_back="get_phone_number",
)
def update_phone_number(world: World, number_sid: str, body: Settings) -> Json:
    """Rename one of the company's numbers, or route its incoming calls and texts to another webhook."""
    number = world.update(rules.live_number(world, number_sid), **body.stored(), date_updated=world.now)
    return present.phone_number(number)


@api.delete("/IncomingPhoneNumbers/{number_sid}.json", status=204)
def release_phone_number(world: World, number_sid: str) -> None:
    """Release (cancel) one of the company's numbers, which ends its monthly charge."""
    world.update(rules.live_number(world, number_sid), released_on=world.now.date())


@api.get("/AvailablePhoneNumbers/{country_code}/Local.json", query={"AreaCode": "503"})
def search_available_numbers(
    world: World,
    request: Request,
    page: Page,
    country_code: str,
    area_code: AreaCode = "202",
    contains: Annotated[str, doc("A run of digits", pattern=r"^\+?[0-9]*$")] = "",
    sms_enabled: bool = True,
    voice_enabled: bool = True,
) -> Json:
    """Find local phone numbers that are for sale. The country must be US."""
    if country_code.upper() != "US":
        raise NotFound("country with numbers for sale", country_code)

    def offer(number: str) -> Json:
        capabilities = {"voice": True, "SMS": True}
        return {"phone_number": number, "friendly_name": rules.national(number), "capabilities": capabilities}

    found = [number for number in rules.available(world, area_code) if contains in number]
    return present.listing(
        "available_phone_numbers", request, page, found[:30] if sms_enabled and voice_enabled else [], offer
    )


@lookups.get("/PhoneNumbers/{number}", query={"Fields": "line_type_intelligence"})
def look_up_number(world: World, number: str, fields: Literal["line_type_intelligence"] | None = None) -> Json:
    """Check that any phone number is valid, get its E.164 form, and with Fields learn if it is a mobile or landline."""
    found = rules.e164(number)
    return {
        "phone_number": found or number,
        "national_format": found and rules.national(found),
        "valid": bool(found),
        "validation_errors": [] if found else ["NOT_A_NUMBER"],
        "line_type_intelligence": {"type": rules.line(world, found).type} if found and fields else None,
    }
