from typing import Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Harmless, Map, Money, Record, World, ids
from simulators.families import linkedin

ConversionType = Literal[
    "ADD_TO_CART",
    "APPLY_JOB",
    "BOOK_APPOINTMENT",
    "COMPLETE_SIGNUP",
    "CONTACT",
    "DOWNLOAD",
    "INSTALL",
    "KEY_PAGE_VIEW",
    "LEAD",
    "OTHER",
    "PURCHASE",
    "QUALIFIED_LEAD",
    "REQUEST_QUOTE",
    "SCHEDULE",
    "SIGN_UP",
    "START_CHECKOUT",
    "START_TRIAL",
    "SUBMIT_APPLICATION",
    "SUBSCRIBE",
]
Attribution = Literal["LAST_TOUCH_BY_CAMPAIGN", "LAST_TOUCH_BY_CONVERSION"]
Window = Literal[1, 7, 30, 90, 180, 365]
ValueType = Literal["DYNAMIC", "FIXED", "NO_VALUE"]


class Conversion(Record, ids=ids.number(8)):
    """A conversion rule."""

    account_id: str
    name: str
    type: ConversionType
    enabled: bool = True
    conversion_method: Literal["CONVERSIONS_API"] | None = "CONVERSIONS_API"
    """None for a rule that the Insight Tag feeds from the website."""
    attribution_type: Attribution = "LAST_TOUCH_BY_CAMPAIGN"
    post_click_attribution_window_size: Window = 30
    view_through_attribution_window_size: Window = 7
    value_type: ValueType = "DYNAMIC"
    value: Money | None = None
    currency: str | None = None
    created_at: AwareDatetime
    last_modified_at: Harmless[AwareDatetime]


class CampaignConversion(Record):
    campaign_id: str
    conversion_id: str
    created_at: Harmless[AwareDatetime]

    def natural_key(self, world: World) -> str:
        return f"{self.campaign_id} {self.conversion_id}"

    def shown_as(self) -> str:
        return self.campaign_id


class ConversionEvent(Record, undo="impossible"):
    conversion_id: str
    happened_at: AwareDatetime
    event_id: str | None = None
    amount: Money | None = None
    currency: str | None = None
    email_hashes: tuple[str, ...] = ()
    other_ids: Map[str] = EMPTY
    """By their type, such as LinkedIn's click id."""
    external_ids: tuple[str, ...] = ()
    lead: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    company_name: str | None = None
    title: str | None = None
    country_code: str | None = None
    created_at: AwareDatetime

    def shown_as(self) -> str:
        """Events cannot be read back: a rule shows only when its latest arrived."""
        return str(linkedin.millis(self.created_at))
