from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Harmless, Map, Money, Part, Record, ids

ActionSource = Literal["website", "email", "phone_call", "chat", "physical_store", "system_generated", "other"]
MatchingField = Literal["em", "ph", "fn", "ln", "ge", "db", "ct", "st", "zp", "country", "external_id"]
DataUse = Literal["ADVERTISING_AND_ANALYTICS", "ANALYTICS_ONLY"]
CookieStatus = Literal["FIRST_PARTY_COOKIE_ENABLED", "FIRST_PARTY_COOKIE_DISABLED"]
Category = Literal[
    "ADD_PAYMENT_INFO",
    "ADD_TO_CART",
    "COMPLETE_REGISTRATION",
    "CONTACT",
    "CONTENT_VIEW",
    "DONATE",
    "INITIATED_CHECKOUT",
    "LEAD",
    "OTHER",
    "PURCHASE",
    "SCHEDULE",
    "START_TRIAL",
    "SUBMIT_APPLICATION",
    "SUBSCRIBE",
]


class Pixel(Record, ids=ids.number(14, prefix="15"), undo="impossible"):
    account_id: str
    name: str
    enable_automatic_matching: bool = False
    automatic_matching_fields: tuple[MatchingField, ...] = ()
    data_use_setting: DataUse = "ADVERTISING_AND_ANALYTICS"
    first_party_cookie_status: CookieStatus = "FIRST_PARTY_COOKIE_ENABLED"
    creation_time: AwareDatetime


class Signal(Part):
    """What a pixel was told."""

    pixel_id: str
    event_name: str
    event_time: AwareDatetime
    event_id: str | None = None
    action_source: ActionSource
    event_source_url: str | None = None
    user_data: Map[str | tuple[str, ...]] = EMPTY
    """A key with one value holds text, whether or not it was sent as a list."""
    value: Money | None = None
    currency: str | None = None
    """In capitals."""
    custom_data: Map[Any] = EMPTY
    """All but the value and the currency."""
    opt_out: bool = False
    data_processing_options: tuple[str, ...] = ()
    data_processing_options_country: int | None = None
    data_processing_options_state: int | None = None
    test_event_code: str | None = None
    source: Literal["SERVER", "BROWSER"] = "SERVER"
    received_time: Harmless[AwareDatetime]


class Event(Record, Signal, undo="impossible"):
    """One that Meta counts."""

    def shown_as(self) -> str:
        return self.event_name


class Duplicate(Record, Signal, role="harmless"):
    """One that Meta received and discarded as a repeat."""

    def shown_as(self) -> str:
        return self.event_name


class CustomConversion(Record, ids=ids.number(14, prefix="16")):
    account_id: str
    pixel_id: str
    name: str
    description: str | None = None
    rule: Map[Any]
    custom_event_type: Category = "OTHER"
    default_conversion_value: Money | None = None
    is_archived: bool = False
    creation_time: AwareDatetime

    def gone(self) -> bool:
        return self.is_archived
